//! Word-level rewriting: the identities that bit-blasting would hide.
//!
//! Rules that the gates find by themselves, such as `x & 0` or slices of concatenations, are left
//! to them. Arithmetic is not rearranged, which would lose sharing: a word is only replaced by an
//! earlier one with the same polynomial.

use super::polynomial::Polynomial;
use crate::collections::{Map, Set};
use crate::term::{BitOp, Op, Rational, Relation, Substitution, Term, TermStore};

/// How deep a conversion from integers is pushed into sums and branches.
const DEEPEST_CONVERSION: u32 = 6;

/// Rewrites terms to equivalent ones, and remembers its results.
#[derive(Default)]
pub struct Rewriter {
    rewritten: Substitution,
    rules: Rules,
}

impl Rewriter {
    /// A term with the value of `term` in every model.
    pub fn rewrite(&mut self, terms: &mut TermStore, term: Term) -> Term {
        self.rewritten.apply_with(terms, term, |terms, node| self.rules.apply(terms, node))
    }
}

#[derive(Default)]
struct Rules {
    /// Results, which are not rewritten again.
    finished: Set<Term>,
    polynomials: Map<Term, Polynomial>,
    representatives: Map<Polynomial, Term>,
    conversions: Map<(Term, u32), Term>,
}

impl Rules {
    /// Rewrites a node whose arguments are rewritten.
    fn apply(&mut self, terms: &mut TermStore, term: Term) -> Term {
        let node = term.positive();
        if self.finished.contains(&node) {
            return term;
        }
        let result = match (terms.op(node), terms.args(node)) {
            (Op::Equal, &[a, b]) if terms.width(a) > 0 => self.equality(terms, a, b),
            (Op::Bits(BitOp::FromInteger(width)), &[a]) => self.wrap(terms, a, width, 0),
            (Op::Bits(op), &[a, b]) => {
                let simpler = with_constant(terms, op, a, b).unwrap_or(node);
                self.representative(terms, simpler)
            }
            (Op::Bits(_), _) => self.representative(terms, node),
            (Op::Compare(relation), &[a]) if terms.op(a) == Op::Bits(BitOp::ToNatural) => {
                let (word, bound) = (terms.args(a)[0], terms.numbers(node)[0].clone());
                bound_on_word(terms, word, relation, &bound)
            }
            _ => node,
        };
        self.finished.insert(result.positive());
        result.negated_if(term.is_negated())
    }

    fn polynomial(&self, terms: &TermStore, word: Term) -> Polynomial {
        match (terms.as_constant(word), self.polynomials.get(&word)) {
            (Some(value), _) => Polynomial::constant(terms.width(word), value.clone()),
            (_, Some(known)) => known.clone(),
            _ => Polynomial::word(terms.width(word), word),
        }
    }

    /// The polynomial of an arithmetic node, from those of its arguments.
    fn expand(&self, terms: &mut TermStore, word: Term) -> Option<Polynomial> {
        let Op::Bits(op) = terms.op(word) else { return None };
        let (args, width) = (terms.args(word).to_vec(), terms.width(word));
        let operand = |position: usize| self.polynomial(terms, args[position]);
        let polynomial = match op {
            BitOp::Add => operand(0).plus(&operand(1)),
            BitOp::Subtract => operand(0).plus(&operand(1).negated()),
            BitOp::Multiply => operand(0).times(&operand(1)),
            BitOp::Negate => operand(0).negated(),
            BitOp::Not => {
                operand(0).negated().plus(&Polynomial::constant(width, Rational::MINUS_ONE))
            }
            BitOp::ShiftLeft => {
                let one = terms.word(width, &Rational::ONE);
                let power = terms.bit_op(op, &[one, args[1]]);
                self.polynomial(terms, args[0]).times(&self.polynomial(terms, power))
            }
            _ => return None,
        };
        polynomial.is_small().then_some(polynomial)
    }

    /// The first word seen with the polynomial of `word`.
    fn representative(&mut self, terms: &mut TermStore, word: Term) -> Term {
        let Some(polynomial) = self.expand(terms, word) else { return word };
        match polynomial.split_constant() {
            (constant, []) => terms.word(terms.width(word), &constant),
            (constant, [(factors, coefficient)])
                if constant.is_zero() && coefficient.is_one() && factors.len() == 1 =>
            {
                factors[0]
            }
            _ => {
                let first = *self.representatives.entry(polynomial.clone()).or_insert(word);
                self.polynomials.entry(first).or_insert(polynomial);
                first
            }
        }
    }

    /// `a = b`, with common summands cancelled where that leaves `x = c` or `x = y`.
    fn equality(&mut self, terms: &mut TermStore, a: Term, b: Term) -> Term {
        let width = terms.width(a);
        let difference = self.polynomial(terms, a).plus(&self.polynomial(terms, b).negated());
        let minus_one = &Rational::power_of_two(width) - &Rational::ONE;
        match difference.split_constant() {
            (constant, []) => constant.is_zero().into(),
            (constant, [(x, factor)])
                if x.len() == 1 && (factor.is_one() || *factor == minus_one) =>
            {
                let value = terms.word(width, &-(&constant * factor));
                terms.equal(x[0], value)
            }
            (constant, [(x, c), (y, d)])
                if constant.is_zero() && x.len() + y.len() == 2 && c.min(d).is_one() =>
            {
                if *c.max(d) == minus_one { terms.equal(x[0], y[0]) } else { terms.equal(a, b) }
            }
            _ => terms.equal(a, b),
        }
    }

    /// The word that `integer` wraps to. Wrapping commutes with sums, products and branches, so
    /// integers that came from words never reach the simplex.
    fn wrap(&mut self, terms: &mut TermStore, integer: Term, width: u32, depth: u32) -> Term {
        if let Some(&known) = self.conversions.get(&(integer, width)) {
            return known;
        }
        let word = self.push_conversion(terms, integer, width, depth);
        let word = word.unwrap_or_else(|| terms.bit_op(BitOp::FromInteger(width), &[integer]));
        self.conversions.insert((integer, width), word);
        word
    }

    fn push_conversion(
        &mut self,
        terms: &mut TermStore,
        integer: Term,
        width: u32,
        depth: u32,
    ) -> Option<Term> {
        let args = terms.args(integer).to_vec();
        match terms.op(integer) {
            Op::Bits(BitOp::ToNatural) => {
                let resize = match width.checked_sub(terms.width(args[0])) {
                    Some(0) => return Some(args[0]),
                    Some(more) => BitOp::ZeroExtend(more),
                    None => BitOp::Extract { high: width - 1, low: 0 },
                };
                Some(terms.bit_op(resize, &args))
            }
            _ if depth == DEEPEST_CONVERSION => None,
            Op::Ite => {
                let [a, b] = [args[1], args[2]].map(|arg| self.wrap(terms, arg, width, depth + 1));
                Some(terms.ite(args[0], a, b))
            }
            Op::Product => {
                let factors = [args[0], args[1]].map(|arg| self.wrap(terms, arg, width, depth + 1));
                Some(self.build(terms, BitOp::Multiply, factors))
            }
            Op::Sum => {
                let linear = terms.linear(integer);
                let mut total = terms.word(width, &linear.constant);
                for (key, coefficient) in linear.monomials() {
                    let factors =
                        [self.wrap(terms, *key, width, depth + 1), terms.word(width, coefficient)];
                    let product = self.build(terms, BitOp::Multiply, factors);
                    total = self.build(terms, BitOp::Add, [total, product]);
                }
                Some(total)
            }
            _ => None,
        }
    }

    fn build(&mut self, terms: &mut TermStore, op: BitOp, args: [Term; 2]) -> Term {
        let word = terms.bit_op(op, &args);
        self.representative(terms, word)
    }
}

/// A cheaper form of `a op b`, for equal operands or a power of two on the right.
fn with_constant(terms: &mut TermStore, op: BitOp, a: Term, b: Term) -> Option<Term> {
    let width = terms.width(a);
    if a == b {
        return match op {
            BitOp::And | BitOp::Or => Some(a),
            BitOp::Xor
            | BitOp::UnsignedRemainder
            | BitOp::SignedRemainder
            | BitOp::SignedModulo => Some(terms.word(width, &Rational::ZERO)),
            _ => None,
        };
    }
    let divisor = terms.as_constant(b)?;
    let exponent = divisor.bits() as u32 - 1;
    if *divisor != Rational::power_of_two(exponent) {
        return None;
    }
    let (op, operand) = match op {
        BitOp::UnsignedDivide => (BitOp::LogicalShiftRight, i64::from(exponent).into()),
        BitOp::UnsignedRemainder => (BitOp::And, divisor - &Rational::ONE),
        _ => return None,
    };
    let operand = terms.word(width, &operand);
    Some(terms.bit_op(op, &[a, operand]))
}

/// A bound on the unsigned value of `word`, as an atom over words.
fn bound_on_word(terms: &mut TermStore, word: Term, relation: Relation, bound: &Rational) -> Term {
    let width = terms.width(word);
    if bound.is_negative() || *bound >= Rational::power_of_two(width) {
        return relation.holds(&Rational::ZERO, bound).into();
    }
    let limit = terms.word(width, bound);
    match relation {
        Relation::Equal => terms.equal(word, limit),
        Relation::AtMost => !terms.bit_op(BitOp::UnsignedLess, &[limit, word]),
        Relation::Less => terms.bit_op(BitOp::UnsignedLess, &[word, limit]),
    }
}

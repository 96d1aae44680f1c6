//! Projection of words, and of other variables that linear elimination cannot reach.
//!
//! Any term that keeps the literals true in the model may stand for the variable. Candidates come
//! from solving each literal for it, at the boundary of an inequality (after Niemetz, Preiner,
//! Reynolds, Barrett and Tinelli, CAV 2018). They need not be exact, because the model tests them.

use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::interp::eliminate::dependents;
use crate::term::{BitOp, Op, Rational, Relation, Sort, Substitution, Term, TermStore, Value};

/// Replaces `variable` in `literals` by a term under which they stay true, if one is found, and
/// returns that term.
pub fn substitute_witness(
    terms: &mut TermStore,
    literals: &mut Vec<Term>,
    variable: Term,
    model: &mut dyn FnMut(&TermStore, Term) -> Value,
    budget: &Budget,
) -> Result<Option<Term>, Stop> {
    let all = terms.all(literals.iter().copied());
    let dependent = dependents(terms, all, &Set::from_iter([variable]));
    let mut own: Vec<Term> =
        literals.extract_if(.., |l| dependent.contains(&l.positive())).collect();
    let is_equation = |l: Term| {
        matches!(terms.op(l), Op::Equal | Op::Compare(Relation::Equal)) && !l.is_negated()
    };
    own.sort_by_key(|&literal| !is_equation(literal));
    let mut search = Search { terms, variable, dependent: &dependent, model };
    let mut candidates = Vec::new();
    for &literal in own.iter().take(budget.tuning().project_witness_most_solved as usize) {
        candidates.extend(search.candidates(literal));
    }
    let mut witness = None;
    for candidate in candidates {
        budget.spend(60 * dependent.len() as u64)?;
        let mut substitution = Substitution::default();
        substitution.bind(variable, candidate);
        let images: Vec<Term> = own.iter().map(|&l| substitution.apply(terms, l)).collect();
        if images.iter().all(|&image| model(terms, image).is_true()) {
            (own, witness) = (images, Some(candidate));
            break;
        }
    }
    literals.extend(own);
    budget.spend(100 * literals.len() as u64)?;
    Ok(witness)
}

struct Search<'a> {
    terms: &'a mut TermStore,
    variable: Term,
    dependent: &'a Set<Term>,
    model: &'a mut dyn FnMut(&TermStore, Term) -> Value,
}

impl Search<'_> {
    /// Of two operands, the position of the only one with the variable.
    fn only_side(&self, a: Term, b: Term) -> Option<usize> {
        let sides = [a, b].map(|side| self.dependent.contains(&side));
        (sides[0] != sides[1]).then_some(usize::from(sides[1]))
    }

    /// Values of the variable at which `literal` just holds.
    fn candidates(&mut self, literal: Term) -> Option<Term> {
        let (op, args) = (self.terms.op(literal), self.terms.args(literal).to_vec());
        if let Op::Compare(_) = op {
            return self.solve_linear(literal);
        }
        let &[a, b] = &args[..] else { return None };
        let side = self.only_side(a, b)?;
        let offset = match (op, literal.is_negated()) {
            (Op::Equal, false) | (Op::Bits(_), true) => {
                return self.invert(args[side], args[1 - side]);
            }
            (Op::Equal | Op::Bits(_), _) if self.terms.width(a) > 0 => 2 * side as i64 - 1,
            _ => return None,
        };
        let step = self.terms.word(self.terms.width(a), &offset.into());
        let neighbour = self.terms.bit_op(BitOp::Add, &[args[1 - side], step]);
        self.invert(args[side], neighbour)
    }

    fn solve_linear(&mut self, literal: Term) -> Option<Term> {
        let (left, sort) = (self.terms.args(literal)[0], self.terms.sort(self.variable));
        let mut rest = self.terms.atom_form(literal);
        if literal.is_negated() && self.terms.sort(left) == Sort::Int {
            rest.constant -= &Rational::ONE;
        }
        let coefficient = rest.remove(self.variable)?;
        let stays_whole = self.terms.sort(left) == Sort::Int && coefficient.abs().is_one();
        let is_solved = !rest.keys().any(|key| self.dependent.contains(&key));
        (is_solved && (sort == Sort::Real || stays_whole))
            .then(|| self.terms.sum(sort, &rest.scaled(&-coefficient.reciprocal())))
    }

    /// A value of the variable that may give `term` the value `target`.
    fn invert(&mut self, mut term: Term, mut target: Term) -> Option<Term> {
        while term != self.variable {
            let Op::Bits(op) = self.terms.op(term) else { return None };
            (term, target) = match *self.terms.args(term) {
                [a] => (a, self.invert_unary(op, a, target)?),
                [a, b] => {
                    let side = self.only_side(a, b)?;
                    ([a, b][side], self.invert_binary(op, [a, b], side, target)?)
                }
                _ => return None,
            };
        }
        Some(target)
    }

    fn slice(&mut self, word: Term, low: u32, end: u32) -> Option<Term> {
        (low < end).then(|| self.terms.bit_op(BitOp::Extract { high: end - 1, low }, &[word]))
    }

    fn invert_unary(&mut self, op: BitOp, operand: Term, target: Term) -> Option<Term> {
        let width = self.terms.width(operand);
        match op {
            BitOp::Not | BitOp::Negate => Some(self.terms.bit_op(op, &[target])),
            BitOp::ZeroExtend(_) | BitOp::SignExtend(_) => self.slice(target, 0, width),
            // The other bits keep their values.
            BitOp::Extract { high, low } => {
                let value = (self.model)(self.terms, operand);
                let value = self.terms.constant(Sort::BitVec(width), value);
                let parts =
                    [self.slice(value, high + 1, width), Some(target), self.slice(value, 0, low)];
                parts.into_iter().flatten().reduce(|a, b| self.terms.bit_op(BitOp::Concat, &[a, b]))
            }
            _ => None,
        }
    }

    fn invert_binary(
        &mut self,
        op: BitOp,
        args: [Term; 2],
        side: usize,
        target: Term,
    ) -> Option<Term> {
        let other = args[1 - side];
        let (inverse, operands) = match (op, side) {
            (BitOp::Add, _) => (BitOp::Subtract, [target, other]),
            (BitOp::Subtract, 0) => (BitOp::Add, [target, other]),
            (BitOp::Subtract | BitOp::Xor, _) => (op, [other, target]),
            (BitOp::And | BitOp::Or, _) | (BitOp::UnsignedRemainder, 0) => return Some(target),
            (BitOp::ShiftLeft, 0) => (BitOp::LogicalShiftRight, [target, other]),
            (BitOp::LogicalShiftRight | BitOp::ArithmeticShiftRight, 0) => {
                (BitOp::ShiftLeft, [target, other])
            }
            (BitOp::UnsignedDivide | BitOp::SignedDivide, 0) => (BitOp::Multiply, [target, other]),
            (BitOp::Multiply, _) => match self.modular_inverse(other) {
                Some(inverse) => (BitOp::Multiply, [target, inverse]),
                None => (BitOp::UnsignedDivide, [target, other]),
            },
            (BitOp::Concat, 0) => {
                return self.slice(target, self.terms.width(other), self.terms.width(target));
            }
            (BitOp::Concat, _) => return self.slice(target, 0, self.terms.width(args[1])),
            _ => return None,
        };
        Some(self.terms.bit_op(inverse, &operands))
    }

    /// The inverse of an odd constant.
    fn modular_inverse(&mut self, word: Term) -> Option<Term> {
        let width = self.terms.width(word);
        let modulus = Rational::power_of_two(width).to_bigint();
        let inverse = self.terms.as_constant(word)?.to_bigint().modinv(&modulus)?;
        Some(self.terms.word(width, &inverse.into()))
    }
}

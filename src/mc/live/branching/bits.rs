//! Bounded integers as bits, so that the solver's recheck needs no arithmetic.
//!
//! Each bounded variable is replaced by its least value plus a weighted sum of fresh Booleans. A
//! comparison of such sums becomes a circuit, as wide as its numbers need; one that has no circuit
//! here is left to the solver. The result is equivalent wherever the variables are within their
//! ranges. It shares nothing with the arithmetic of diagrams.

use num_bigint::{BigInt, Sign};
use num_integer::Integer;
use num_traits::{One, Zero};

use crate::collections::Map;
use crate::term::{Op, Rational, Relation, Sort, Substitution, Term, TermStore};

/// Wider numbers are left to the solver.
const WIDEST: usize = 128;

/// `offset` plus the natural number with these bits, lowest first.
#[derive(Clone, Default)]
struct Whole {
    offset: BigInt,
    bits: Vec<Term>,
}

#[derive(Clone)]
struct Fraction {
    numerator: Whole,
    /// It is positive.
    denominator: BigInt,
}

fn bit(bits: &[Term], position: usize) -> Term {
    bits.get(position).copied().unwrap_or(Term::FALSE)
}

fn trimmed(mut bits: Vec<Term>) -> Vec<Term> {
    while bits.pop_if(|last| *last == Term::FALSE).is_some() {}
    bits
}

/// The bits of a natural number.
fn constant(value: &BigInt) -> Vec<Term> {
    (0..value.bits()).map(|position| value.bit(position).into()).collect()
}

fn add(terms: &mut TermStore, a: &[Term], b: &[Term]) -> Vec<Term> {
    let mut carry = Term::FALSE;
    let digit = |position: usize| {
        let differ = terms.xor(bit(a, position), bit(b, position));
        let sum = terms.xor(differ, carry);
        carry = terms.ite(differ, carry, bit(a, position));
        sum
    };
    trimmed((0..=a.len().max(b.len())).map(digit).collect())
}

fn multiply(terms: &mut TermStore, a: &[Term], b: &[Term]) -> Vec<Term> {
    b.iter().enumerate().fold(Vec::new(), |product, (shift, &factor)| {
        let row = a.iter().map(|&own| terms.and(own, factor));
        let row: Vec<Term> = std::iter::repeat_n(Term::FALSE, shift).chain(row).collect();
        add(terms, &product, &row)
    })
}

fn select(terms: &mut TermStore, condition: Term, a: &[Term], b: &[Term]) -> Vec<Term> {
    trimmed(
        (0..a.len().max(b.len())).map(|at| terms.ite(condition, bit(a, at), bit(b, at))).collect(),
    )
}

fn is_at_least(terms: &mut TermStore, bits: &[Term], bound: &BigInt) -> Term {
    if bound.sign() != Sign::Plus {
        return Term::TRUE;
    }
    (0..bound.bits().max(bits.len() as u64)).fold(Term::TRUE, |so_far, position| {
        let own = bit(bits, position as usize);
        if bound.bit(position) { terms.and(own, so_far) } else { terms.or(own, so_far) }
    })
}

/// The floor of `bits / divisor`, by long division.
fn divide(terms: &mut TermStore, bits: &[Term], divisor: &BigInt) -> Vec<Term> {
    let width = divisor.bits() as usize + 1;
    // Adding this subtracts the divisor, within that width.
    let complement = constant(&((BigInt::one() << width) - divisor));
    let mut quotient = bits.to_vec();
    let mut remainder = Vec::new();
    for position in (0..bits.len()).rev() {
        remainder.insert(0, bits[position]);
        quotient[position] = is_at_least(terms, &remainder, divisor);
        let reduced = add(terms, &remainder, &complement);
        remainder = select(terms, quotient[position], &reduced, &remainder);
        // It is now below the divisor.
        remainder.truncate((divisor - 1_u8).bits() as usize);
    }
    trimmed(quotient)
}

impl Whole {
    fn plus(&self, terms: &mut TermStore, other: &Whole) -> Whole {
        Whole { offset: &self.offset + &other.offset, bits: add(terms, &self.bits, &other.bits) }
    }

    fn times(&self, terms: &mut TermStore, factor: &BigInt) -> Whole {
        if factor.sign() != Sign::Minus {
            return Whole {
                offset: &self.offset * factor,
                bits: multiply(terms, &self.bits, &constant(factor)),
            };
        }
        let greatest = &self.offset + (BigInt::one() << self.bits.len()) - 1_u8;
        let opposite =
            Whole { offset: -greatest, bits: self.bits.iter().map(|&own| !own).collect() };
        opposite.times(terms, &-factor)
    }

    /// The bits of the distance from `base`, which is not above the offset.
    fn above(&self, terms: &mut TermStore, base: &BigInt) -> Vec<Term> {
        add(terms, &self.bits, &constant(&(&self.offset - base)))
    }
}

impl Fraction {
    /// The numerator of this over a multiple of its denominator.
    fn over(&self, terms: &mut TermStore, denominator: &BigInt) -> Whole {
        self.numerator.times(terms, &(denominator / &self.denominator))
    }

    fn times(&self, terms: &mut TermStore, factor: &Rational) -> Fraction {
        let numerator = self.numerator.times(terms, &factor.numerator().to_bigint());
        Fraction { numerator, denominator: &self.denominator * factor.denominator().to_bigint() }
    }

    fn of(value: &Rational) -> Fraction {
        let numerator = Whole { offset: value.numerator().to_bigint(), bits: Vec::new() };
        Fraction { numerator, denominator: value.denominator().to_bigint() }
    }
}

#[derive(Default)]
pub struct Bits {
    substitution: Substitution,
    /// By node, for those that have been met: its circuit, if it has one.
    numbers: Map<Term, Option<Fraction>>,
}

impl Bits {
    /// Replaces `variable`. Returns the greatest value that it can then take, at least `high`.
    pub fn declare(
        &mut self,
        terms: &mut TermStore,
        variable: Term,
        (low, high): (i64, i64),
    ) -> Rational {
        let width = u64::BITS - high.abs_diff(low).leading_zeros();
        let [one, zero] = [1, 0].map(|value| terms.integer(value));
        let mut parts = vec![terms.integer(low)];
        for position in 0..width {
            let is_set = terms.variable(Sort::Bool);
            let digit = terms.ite(is_set, one, zero);
            parts.push(terms.scale(&Rational::power_of_two(position), digit));
        }
        self.substitution.bind(variable, terms.add_all(&parts));
        &(&Rational::from(low) + &Rational::power_of_two(width)) - &Rational::ONE
    }

    pub fn translate(&mut self, terms: &mut TermStore, formula: Term) -> Term {
        let numbers = &mut self.numbers;
        self.substitution.apply_with(terms, formula, |terms, node| match terms.op(node) {
            Op::Compare(relation) => compare(terms, numbers, node, relation)
                .map_or(node, |own| own.negated_if(node.is_negated())),
            _ => node,
        })
    }
}

fn compare(
    terms: &mut TermStore,
    numbers: &mut Map<Term, Option<Fraction>>,
    node: Term,
    relation: Relation,
) -> Option<Term> {
    let root = terms.args(node)[0];
    let mut pending = vec![root];
    while let Some(&term) = pending.last() {
        let waiting = pending.len();
        let is_new = |arg: &&Term| terms.sort(**arg).is_numeric() && !numbers.contains_key(*arg);
        pending.extend(terms.args(term).iter().filter(is_new));
        if pending.len() == waiting {
            pending.pop();
            if !numbers.contains_key(&term) {
                let number =
                    circuit(terms, numbers, term).filter(|own| own.numerator.bits.len() <= WIDEST);
                numbers.insert(term, number);
            }
        }
    }
    let Fraction { numerator: Whole { offset, bits }, denominator } = numbers[&root].as_ref()?;
    let bound = &(&terms.numbers(node)[0] * &denominator.clone().into()) - &offset.clone().into();
    let reaches = is_at_least(terms, bits, &bound.ceil().to_bigint());
    let exceeds = is_at_least(terms, bits, &(bound.floor().to_bigint() + 1_u8));
    Some(match relation {
        Relation::Less => !reaches,
        Relation::AtMost => !exceeds,
        Relation::Equal if !bound.is_integer() || bound.is_negative() => Term::FALSE,
        Relation::Equal => {
            let wanted = constant(&bound.to_bigint());
            let agrees = |at: usize| bit(bits, at).negated_if(bit(&wanted, at) == Term::FALSE);
            terms.all((0..bits.len().max(wanted.len())).map(agrees))
        }
    })
}

/// The circuit of a number whose arguments have been met.
fn circuit(
    terms: &mut TermStore,
    numbers: &Map<Term, Option<Fraction>>,
    term: Term,
) -> Option<Fraction> {
    let args = terms.args(term).to_vec();
    let constants = terms.numbers(term).to_vec();
    let number = |position: usize| numbers.get(&args[position])?.as_ref();
    Some(match terms.op(term) {
        Op::Constant | Op::Sum => {
            let mut sum = Fraction::of(constants.last()?);
            for (position, factor) in constants[..args.len()].iter().enumerate() {
                let part = number(position)?.times(terms, factor);
                let denominator = sum.denominator.lcm(&part.denominator);
                let [a, b] = [&sum, &part].map(|own| own.over(terms, &denominator));
                sum = Fraction { numerator: a.plus(terms, &b), denominator };
            }
            sum
        }
        Op::Ite => {
            let denominator = number(1)?.denominator.lcm(&number(2)?.denominator);
            let [a, b] = [number(1)?, number(2)?].map(|own| own.over(terms, &denominator));
            // Natural numbers all count from zero, so that a long choice among them needs no adder.
            let offset = a.offset.clone().min(b.offset.clone()).min(BigInt::zero());
            let [a, b] = [a, b].map(|own| own.above(terms, &offset));
            Fraction {
                numerator: Whole { offset, bits: select(terms, args[0], &a, &b) },
                denominator,
            }
        }
        Op::Floor => {
            let Fraction { numerator, denominator } = number(0)?;
            let offset = numerator.offset.div_floor(denominator);
            let rest = numerator.above(terms, &(&offset * denominator));
            Fraction {
                numerator: Whole { offset, bits: divide(terms, &rest, denominator) },
                denominator: BigInt::one(),
            }
        }
        Op::Product => {
            let [a, b] = [number(0)?, number(1)?];
            let variable = Whole { offset: BigInt::zero(), bits: b.numerator.bits.clone() };
            let parts = [
                a.numerator.times(terms, &b.numerator.offset),
                variable.times(terms, &a.numerator.offset),
            ];
            let both = Whole {
                offset: BigInt::zero(),
                bits: multiply(terms, &a.numerator.bits, &variable.bits),
            };
            let numerator = parts.iter().fold(both, |sum, part| sum.plus(terms, part));
            Fraction { numerator, denominator: &a.denominator * &b.denominator }
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::budget::Budget;
    use crate::random::Random;
    use crate::smt::{Answer, Solver};

    #[test]
    fn circuits_agree_with_arithmetic() {
        let mut random = Random::new(7);
        let budget = Budget::unlimited();
        for _ in 0..300 {
            let mut terms = TermStore::new();
            let mut bits = Bits::default();
            let mut fixed = Substitution::default();
            let mut equations = Vec::new();
            let mut pool = Vec::new();
            for _ in 0..2 {
                let variable = terms.variable(Sort::Int);
                let low = random.between(-5, 3);
                bits.declare(&mut terms, variable, (low, low + 6));
                let value = terms.integer(random.between(low, low + 6));
                fixed.bind(variable, value);
                equations.push(terms.equal(variable, value));
                pool.push(variable);
            }
            let mut test = Term::TRUE;
            for _ in 0..6 {
                let [a, b] = [(); 2].map(|()| *random.pick(&pool));
                let constant = terms.integer(*random.pick(&[-3, 2, 4, 5]));
                let number = match random.below(6) {
                    0 => terms.subtract(a, b),
                    1 => terms.multiply(a, *random.pick(&[b, constant])),
                    2 => terms.divide(a, constant),
                    3 => terms.modulo(a, constant),
                    4 => terms.add(a, constant),
                    _ => terms.ite(test, a, b),
                };
                test = if random.chance(50) {
                    terms.less(number, b)
                } else {
                    terms.equal(number, constant)
                };
                pool.push(number);
            }
            let holds = fixed.apply(&mut terms, test) == Term::TRUE;
            equations.push(test);
            let parts: Vec<Term> =
                equations.iter().map(|&own| bits.translate(&mut terms, own)).collect();
            assert_eq!(Solver::new().check(&mut terms, &parts, &budget) == Ok(Answer::Sat), holds);
        }
    }
}

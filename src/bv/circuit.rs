//! Circuits for the operations on words. A word is a slice of Boolean terms, lowest bit first.
//!
//! The gates fold constants, so one circuit serves constant and variable operands alike.

use crate::budget::{Budget, Stop};
use crate::term::{BitOp, Term, TermStore};

/// The work of making and hashing one adder cell.
const CELL_WORK: u64 = 40;

/// A store of more nodes than this takes gigabytes once encoded.
const MOST_NODES: usize = 1 << 25;

/// Builds gates in a store, within a budget.
pub struct Circuit<'a> {
    pub terms: &'a mut TermStore,
    pub budget: &'a Budget,
}

/// What an adder gives.
pub struct Sum {
    pub bits: Vec<Term>,
    /// After a subtraction: whether it needed no borrow.
    pub carry: Term,
}

/// What a divider gives.
struct Division {
    quotient: Vec<Term>,
    remainder: Vec<Term>,
}

fn complement(a: &[Term]) -> Vec<Term> {
    a.iter().map(|&bit| !bit).collect()
}

/// The highest bit.
pub fn top(a: &[Term]) -> Term {
    a[a.len() - 1]
}

fn extend(a: &[Term], more: u32, fill: Term) -> Vec<Term> {
    a.iter().copied().chain(std::iter::repeat_n(fill, more as usize)).collect()
}

impl Circuit<'_> {
    /// Pays for one cell.
    pub fn spend(&self) -> Result<(), Stop> {
        if self.terms.len() > MOST_NODES {
            return Err(Stop::Memory);
        }
        self.budget.spend(CELL_WORK)
    }

    /// The bits of `op` on the first and last arguments; one bit, for a comparison.
    pub fn apply(&mut self, op: BitOp, a: &[Term], b: &[Term]) -> Result<Vec<Term>, Stop> {
        Ok(match op {
            BitOp::Not => complement(a),
            BitOp::And => self.bitwise(a, b, TermStore::and)?,
            BitOp::Or => self.bitwise(a, b, TermStore::or)?,
            BitOp::Xor => self.bitwise(a, b, TermStore::xor)?,
            BitOp::Negate => self.negate_if(Term::TRUE, a)?,
            BitOp::Add => self.add(a, b, Term::FALSE)?.bits,
            BitOp::Subtract => self.subtract(a, b)?.bits,
            BitOp::Multiply => self.multiply(a, b)?,
            BitOp::UnsignedDivide => self.divide(a, b)?.quotient,
            BitOp::UnsignedRemainder => self.divide(a, b)?.remainder,
            BitOp::SignedDivide => self.divide_signed(a, b)?.quotient,
            BitOp::SignedRemainder => self.divide_signed(a, b)?.remainder,
            BitOp::SignedModulo => self.modulo_signed(a, b)?,
            BitOp::ShiftLeft => {
                let reversed: Vec<Term> = a.iter().rev().copied().collect();
                self.shift_right(&reversed, b, Term::FALSE)?.into_iter().rev().collect()
            }
            BitOp::LogicalShiftRight => self.shift_right(a, b, Term::FALSE)?,
            BitOp::ArithmeticShiftRight => self.shift_right(a, b, top(a))?,
            BitOp::Concat => [b, a].concat(),
            BitOp::Extract { high, low } => a[low as usize..=high as usize].to_vec(),
            BitOp::ZeroExtend(more) => extend(a, more, Term::FALSE),
            BitOp::SignExtend(more) => extend(a, more, top(a)),
            BitOp::UnsignedLess => vec![self.less(a, b, false)?],
            BitOp::SignedLess => vec![self.less(a, b, true)?],
            // A conversion keeps the bits; the blaster relates them to the integer.
            BitOp::ToNatural | BitOp::FromInteger(_) => a.to_vec(),
        })
    }

    /// Whether two words are equal.
    pub fn equal(&mut self, a: &[Term], b: &[Term]) -> Result<Term, Stop> {
        let differences = self.bitwise(a, b, TermStore::xor)?;
        Ok(!self.terms.any(differences))
    }

    /// `a` if `condition`, else `b`.
    pub fn select(&mut self, condition: Term, a: &[Term], b: &[Term]) -> Result<Vec<Term>, Stop> {
        self.bitwise(a, b, |terms, x, y| terms.ite(condition, x, y))
    }

    fn bitwise(
        &mut self,
        a: &[Term],
        b: &[Term],
        mut gate: impl FnMut(&mut TermStore, Term, Term) -> Term,
    ) -> Result<Vec<Term>, Stop> {
        let mut bits = Vec::with_capacity(a.len());
        for (&x, &y) in a.iter().zip(b) {
            self.spend()?;
            bits.push(gate(self.terms, x, y));
        }
        Ok(bits)
    }

    /// `a + b + carry`, by a ripple of full adders.
    pub(super) fn add(&mut self, a: &[Term], b: &[Term], mut carry: Term) -> Result<Sum, Stop> {
        let bits = self.bitwise(a, b, |terms, x, y| {
            // Sorted inputs put constants first, and let permuted adders share their gates.
            let mut inputs = [x, y, carry];
            inputs.sort_unstable();
            let differ = terms.xor(inputs[0], inputs[1]);
            carry = terms.ite(differ, inputs[2], inputs[0]);
            terms.xor(differ, inputs[2])
        })?;
        Ok(Sum { bits, carry })
    }

    /// `a - b`.
    pub(super) fn subtract(&mut self, a: &[Term], b: &[Term]) -> Result<Sum, Stop> {
        self.add(a, &complement(b), Term::TRUE)
    }

    /// Negation flips every bit above the lowest one that is set.
    pub(super) fn negate_if(&mut self, condition: Term, a: &[Term]) -> Result<Vec<Term>, Stop> {
        let mut any_below = Term::FALSE;
        self.bitwise(a, a, |terms, bit, _| {
            let flip = terms.and(condition, any_below);
            any_below = terms.or(any_below, bit);
            terms.xor(bit, flip)
        })
    }

    pub(super) fn less(&mut self, a: &[Term], b: &[Term], signed: bool) -> Result<Term, Stop> {
        let mut less = Term::FALSE;
        for (position, (&x, &y)) in a.iter().zip(b).enumerate() {
            self.spend()?;
            let flip = signed && position + 1 == a.len();
            let (x, y) = (!x.negated_if(flip), y.negated_if(flip));
            let agree = !self.terms.xor(x, y);
            less = self.terms.ite(agree, x.min(y), less);
        }
        Ok(less)
    }

    /// Shift and add, with one row for each bit of the sparser operand.
    fn multiply(&mut self, a: &[Term], b: &[Term]) -> Result<Vec<Term>, Stop> {
        let cost = |word: &[Term]| {
            let unknown = word.iter().filter(|bit| bit.as_bool().is_none()).count();
            (unknown, word.iter().filter(|&&bit| bit == Term::TRUE).count())
        };
        let (rows, word) = if (cost(a), a) <= (cost(b), b) { (a, b) } else { (b, a) };
        let mut product = vec![Term::FALSE; a.len()];
        let mut position = 0;
        while position < rows.len() {
            // A run of constant ones is one subtraction and one addition (Booth, 1951).
            let run = rows[position..].iter().take_while(|&&bit| bit == Term::TRUE).count();
            if run > 2 {
                self.accumulate(&mut product[position + run..], word, Term::TRUE, false)?;
                self.accumulate(&mut product[position..], word, Term::TRUE, true)?;
                position += run;
            } else {
                self.accumulate(&mut product[position..], word, rows[position], false)?;
                position += 1;
            }
        }
        Ok(product)
    }

    /// Adds `word` to `total`, or subtracts it, if `enabled`.
    fn accumulate(
        &mut self,
        total: &mut [Term],
        word: &[Term],
        enabled: Term,
        subtract: bool,
    ) -> Result<(), Stop> {
        if enabled != Term::FALSE {
            let row = self.bitwise(word, total, |terms, bit, _| {
                terms.and(bit, enabled).negated_if(subtract)
            })?;
            total.copy_from_slice(&self.add(total, &row, subtract.into())?.bits);
        }
        Ok(())
    }

    /// Quotient and remainder by restoring division, which gives SMT-LIB's results for zero.
    fn divide(&mut self, a: &[Term], b: &[Term]) -> Result<Division, Stop> {
        // The partial remainder has one bit more at each step; a longer divisor cannot fit in it.
        let mut any_from = vec![Term::FALSE; b.len() + 1];
        for position in (0..b.len()).rev() {
            self.spend()?;
            any_from[position] = self.terms.or(any_from[position + 1], b[position]);
        }
        let divisor = complement(b);
        let (mut quotient, mut remainder) = (vec![Term::FALSE; a.len()], Vec::new());
        for position in (0..a.len()).rev() {
            remainder.insert(0, a[position]);
            let Sum { bits: reduced, carry: no_borrow } =
                self.add(&remainder, &divisor, Term::TRUE)?;
            quotient[position] = self.terms.and(no_borrow, !any_from[remainder.len()]);
            remainder = self.select(quotient[position], &reduced, &remainder)?;
        }
        Ok(Division { quotient, remainder })
    }

    fn divide_signed(&mut self, a: &[Term], b: &[Term]) -> Result<Division, Stop> {
        let dividend = self.negate_if(top(a), a)?;
        let divisor = self.negate_if(top(b), b)?;
        let Division { quotient, remainder } = self.divide(&dividend, &divisor)?;
        let signs_differ = self.terms.xor(top(a), top(b));
        Ok(Division {
            quotient: self.negate_if(signs_differ, &quotient)?,
            remainder: self.negate_if(top(a), &remainder)?,
        })
    }

    fn modulo_signed(&mut self, a: &[Term], b: &[Term]) -> Result<Vec<Term>, Stop> {
        let mut remainder = self.divide_signed(a, b)?.remainder;
        let signs_differ = self.terms.xor(top(a), top(b));
        let inexact = self.terms.any(remainder.iter().copied());
        let adjust = self.terms.and(signs_differ, inexact);
        self.accumulate(&mut remainder, b, adjust, false)?;
        Ok(remainder)
    }

    /// A barrel shifter. Bits of the distance that are worth the width or more share one stage.
    fn shift_right(&mut self, a: &[Term], by: &[Term], fill: Term) -> Result<Vec<Term>, Stop> {
        let stages = a.len().next_power_of_two().trailing_zeros() as usize;
        let mut word = a.to_vec();
        for (stage, &enabled) in by[..stages].iter().enumerate() {
            let shifted = extend(&word[1 << stage..], 1 << stage, fill);
            word = self.select(enabled, &shifted, &word)?;
        }
        let too_far = self.terms.any(by[stages..].iter().copied());
        self.select(too_far, &vec![fill; a.len()], &word)
    }
}

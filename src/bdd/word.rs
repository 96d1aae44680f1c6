//! Integers as vectors of diagrams. Results are as wide as they need to be, so nothing wraps.

use num_bigint::{BigInt, Sign};

use super::{Bdd, Manager};
use crate::budget::{Budget, Stop};

/// Two's complement, least significant bit first. The last bit is the sign, and repeats for ever.
#[derive(Clone, Debug)]
pub struct Word(Vec<Bdd>);

impl Word {
    fn trimmed(mut bits: Vec<Bdd>) -> Word {
        while matches!(bits[..], [.., below, sign] if below == sign) {
            bits.pop();
        }
        Word(bits)
    }

    pub fn constant(value: &BigInt) -> Word {
        Word::trimmed((0..=value.bits()).map(|at| Bdd::FALSE.negated_if(value.bit(at))).collect())
    }

    /// The natural number with these bits.
    pub fn unsigned(bits: impl IntoIterator<Item = Bdd>) -> Word {
        Word::trimmed(bits.into_iter().chain([Bdd::FALSE]).collect())
    }

    pub fn bit(&self, at: usize) -> Bdd {
        self.0[at.min(self.0.len() - 1)]
    }

    /// The bits up to the sign.
    pub fn bits(&self) -> &[Bdd] {
        &self.0
    }

    /// The natural number of the lowest `width` bits.
    pub fn wrapped(&self, width: u32) -> Word {
        Word::unsigned((0..width as usize).map(|at| self.bit(at)))
    }

    /// The same bits in two's complement.
    pub fn signed(&self, width: u32) -> Word {
        Word::trimmed((0..width as usize).map(|at| self.bit(at)).collect())
    }

    pub fn is_negative(&self) -> Bdd {
        self.bit(usize::MAX)
    }

    /// `-self - 1` if `invert`.
    fn inverted_if(&self, invert: bool) -> Word {
        Word(self.0.iter().map(|bit| bit.negated_if(invert)).collect())
    }
}

impl Manager {
    /// `a - b` if `subtract`, else `a + b`.
    pub fn add(
        &mut self,
        a: &Word,
        b: &Word,
        subtract: bool,
        budget: &Budget,
    ) -> Result<Word, Stop> {
        let (b, mut carry) = (b.inverted_if(subtract), Bdd::FALSE.negated_if(subtract));
        let mut bits = Vec::new();
        for at in 0..=a.0.len().max(b.0.len()) {
            let differ = self.xor(a.bit(at), b.bit(at), budget)?;
            bits.push(self.xor(differ, carry, budget)?);
            carry = self.ite(differ, carry, a.bit(at), budget)?;
        }
        Ok(Word::trimmed(bits))
    }

    /// `if condition then a else b`.
    pub fn select(
        &mut self,
        condition: Bdd,
        a: &Word,
        b: &Word,
        budget: &Budget,
    ) -> Result<Word, Stop> {
        let bit = |at| self.ite(condition, a.bit(at), b.bit(at), budget);
        Ok(Word::trimmed((0..a.0.len().max(b.0.len())).map(bit).collect::<Result<_, _>>()?))
    }

    pub fn is_zero(&mut self, a: &Word, budget: &Budget) -> Result<Bdd, Stop> {
        a.0.iter().try_fold(Bdd::TRUE, |all, &bit| self.and(all, !bit, budget))
    }

    pub fn equal(&mut self, a: &Word, b: &Word, budget: &Budget) -> Result<Bdd, Stop> {
        (0..a.0.len().max(b.0.len())).try_fold(Bdd::TRUE, |all, at| {
            let differ = self.xor(a.bit(at), b.bit(at), budget)?;
            self.and(all, !differ, budget)
        })
    }

    pub fn less(&mut self, a: &Word, b: &Word, budget: &Budget) -> Result<Bdd, Stop> {
        let sign = a.0.len().max(b.0.len()) - 1;
        (0..=sign).try_fold(Bdd::FALSE, |is_less, at| {
            let differ = self.xor(a.bit(at), b.bit(at), budget)?;
            self.ite(differ, b.bit(at).negated_if(at == sign), is_less, budget)
        })
    }

    /// `sum + factor * a`.
    pub fn add_multiple(
        &mut self,
        sum: &Word,
        factor: &BigInt,
        a: &Word,
        budget: &Budget,
    ) -> Result<Word, Stop> {
        let product =
            self.multiply(a, &Word::constant(&factor.magnitude().clone().into()), budget)?;
        self.add(sum, &product, factor.sign() == Sign::Minus, budget)
    }

    pub fn multiply(&mut self, a: &Word, b: &Word, budget: &Budget) -> Result<Word, Stop> {
        let mut product = Word::unsigned([]);
        for (at, &bit) in b.0.iter().enumerate().filter(|entry| *entry.1 != Bdd::FALSE) {
            let mut partial = vec![Bdd::FALSE; at];
            for &own in &a.0 {
                partial.push(self.and(own, bit, budget)?);
            }
            budget.spend(partial.len() as u64)?;
            product = self.add(&product, &Word(partial), at + 1 == b.0.len(), budget)?;
        }
        Ok(product)
    }

    /// The Euclidean quotient; 0 where the divisor is.
    pub fn divide(&mut self, a: &Word, b: &Word, budget: &Budget) -> Result<Word, Stop> {
        let zero = Word::unsigned([]);
        let opposite = self.add(&zero, b, true, budget)?;
        let divisor = self.select(b.is_negative(), &opposite, b, budget)?;
        // For a negative `a`, the floor of `a / d` is the inverse of that of `inverse(a) / d`.
        let (mut remainder, mut bits) = (zero.clone(), vec![a.is_negative(); a.0.len()]);
        for at in (0..a.0.len() - 1).rev() {
            remainder.0.insert(0, self.xor(a.bit(at), a.is_negative(), budget)?);
            let reduced = self.add(&remainder, &divisor, true, budget)?;
            remainder = self.select(reduced.is_negative(), &remainder, &reduced, budget)?;
            bits[at] = self.xor(!reduced.is_negative(), a.is_negative(), budget)?;
        }
        let floor = Word::trimmed(bits);
        let opposite = self.add(&zero, &floor, true, budget)?;
        let quotient = self.select(b.is_negative(), &opposite, &floor, budget)?;
        let is_undefined = self.is_zero(b, budget)?;
        self.select(is_undefined, &zero, &quotient, budget)
    }
}

//! Incremental bit-blasting: atoms over words become Boolean terms, each word being blasted once.
//!
//! Variables, applications and conversions from integers are the leaves, and get fresh bits. The
//! conditions of if-then-else are kept as they are, for the caller to lower when it meets them.

use super::circuit::Circuit;
use super::rewrite::Rewriter;
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::term::{BitOp, Op, Rational, Sort, Term, TermStore};

/// Translates words to bits.
#[derive(Default)]
pub struct Blaster {
    rewriter: Rewriter,
    bits: Map<Term, Vec<Term>>,
}

impl Blaster {
    /// Whether `term` is a Boolean or an integer that is computed straight from words.
    pub fn reads_words(terms: &TermStore, term: Term) -> bool {
        match terms.op(term) {
            Op::Bits(_) => terms.width(term) == 0,
            Op::Equal => terms.width(terms.args(term)[0]) > 0,
            Op::Compare(_) => terms.op(terms.args(term)[0]) == Op::Bits(BitOp::ToNatural),
            _ => false,
        }
    }

    /// An equivalent over bits of a term that [reads words](Self::reads_words).
    pub fn lower(
        &mut self,
        terms: &mut TermStore,
        term: Term,
        budget: &Budget,
    ) -> Result<Term, Stop> {
        let term = self.rewriter.rewrite(terms, term);
        if !Blaster::reads_words(terms, term) {
            return Ok(term);
        }
        let args = terms.args(term);
        let (first, last) = (args[0], args[args.len() - 1]);
        if terms.width(first) == 0 {
            let sum = self.lower(terms, first, budget)?;
            return Ok(terms.rebuild(term, &[sum]).negated_if(term.is_negated()));
        }
        let mut circuit = Circuit { terms, budget };
        self.blast(&mut circuit, vec![first, last])?;
        let (a, b) = (&self.bits[&first], &self.bits[&last]);
        let lowered = match circuit.terms.op(term) {
            Op::Bits(BitOp::ToNatural) => natural(&mut circuit, a)?,
            Op::Bits(op) => circuit.apply(op, a, b)?[0],
            _ => circuit.equal(a, b)?,
        };
        Ok(lowered.negated_if(term.is_negated()))
    }

    /// The bits of any word, lowest first.
    pub fn bits_of(
        &mut self,
        terms: &mut TermStore,
        word: Term,
        budget: &Budget,
    ) -> Result<&[Term], Stop> {
        self.blast(&mut Circuit { terms, budget }, vec![word])?;
        Ok(&self.bits[&word])
    }

    /// The value of a word that has been blasted, given the truth of each of its bits.
    pub fn value(&self, word: Term, mut is_set: impl FnMut(Term) -> bool) -> Option<Rational> {
        let mut byte =
            |bits: &[Term]| bits.iter().rfold(0, |sum, &b| sum << 1 | u8::from(is_set(b)));
        let bytes: Vec<u8> = self.bits.get(&word)?.chunks(8).map(&mut byte).collect();
        Some(num_bigint::BigInt::from_bytes_le(num_bigint::Sign::Plus, &bytes).into())
    }

    fn blast(&mut self, circuit: &mut Circuit, mut pending: Vec<Term>) -> Result<(), Stop> {
        while let Some(&word) = pending.last() {
            if self.bits.contains_key(&word) {
                pending.pop();
                continue;
            }
            let operands = operands(circuit.terms, word);
            let waiting = pending.len();
            pending.extend(operands.iter().filter(|&operand| !self.bits.contains_key(operand)));
            if pending.len() == waiting {
                let bits = self.combine(circuit, word)?;
                self.bits.insert(word, bits);
            }
        }
        Ok(())
    }

    /// The bits of a word whose operands have theirs.
    fn combine(&mut self, circuit: &mut Circuit, word: Term) -> Result<Vec<Term>, Stop> {
        let width = circuit.terms.width(word);
        circuit.budget.spend(width.into())?;
        if let Some(value) = circuit.terms.as_constant(word).map(Rational::to_bigint) {
            return Ok((0..width).map(|position| value.bit(position.into()).into()).collect());
        }
        match (circuit.terms.op(word), operands(circuit.terms, word)) {
            (Op::Ite, &[a, b]) => {
                circuit.select(circuit.terms.args(word)[0], &self.bits[&a], &self.bits[&b])
            }
            (Op::Bits(op), &[a]) => circuit.apply(op, &self.bits[&a], &self.bits[&a]),
            (Op::Bits(op), &[a, b]) => circuit.apply(op, &self.bits[&a], &self.bits[&b]),
            _ => (0..width)
                .map(|_| circuit.spend().map(|()| circuit.terms.variable(Sort::Bool)))
                .collect(),
        }
    }
}

/// The words that a word is computed from; none for a leaf.
fn operands(terms: &TermStore, word: Term) -> &[Term] {
    match terms.op(word) {
        Op::Bits(BitOp::FromInteger(_)) | Op::Apply(_) => &[],
        Op::Ite => &terms.args(word)[1..],
        _ => terms.args(word),
    }
}

/// The unsigned value of `bits`, as a weighted sum of zeros and ones.
fn natural(circuit: &mut Circuit, bits: &[Term]) -> Result<Term, Stop> {
    let (zero, one) = (circuit.terms.integer(0), circuit.terms.integer(1));
    let mut parts = Vec::new();
    for (position, &bit) in (0..).zip(bits).filter(|(_, bit)| **bit != Term::FALSE) {
        circuit.budget.spend(position.into())?;
        parts.push((circuit.terms.ite(bit, one, zero), Rational::power_of_two(position)));
    }
    let sum = circuit.terms.combine(parts.iter().map(|part| (part.0, &part.1)), Rational::ZERO);
    Ok(circuit.terms.sum(Sort::Int, &sum))
}

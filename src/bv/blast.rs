//! Incremental bit-blasting: atoms over words become Boolean terms, each word being blasted once.
//!
//! Floats and rounding modes count as words. Variables, applications, elements of arrays and
//! conversions from numbers are the leaves, and get fresh bits. The conditions of if-then-else are
//! kept as they are, for the caller to lower when it meets them.

use num_bigint::{BigInt, Sign};

use super::circuit::Circuit;
use super::rewrite::Rewriter;
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::term::{BitOp, FloatOp, Op, Rational, Sort, Substitution, Term, TermStore, Value};

/// Translates words to bits.
#[derive(Default)]
pub struct Blaster {
    rewriter: Rewriter,
    bits: Map<Term, Vec<Term>>,
    /// The sorts of the variables whose bits are no unsigned number.
    encoded: Map<Term, Sort>,
    /// The leaves other than variables that the caller has not taken yet.
    new_leaves: Vec<Term>,
}

impl Blaster {
    /// Whether `term` is a Boolean or an integer that is computed straight from words.
    pub fn reads_words(terms: &TermStore, term: Term) -> bool {
        match terms.op(term) {
            Op::Bits(_) => terms.width(term) == 0,
            Op::Float(_) => terms.sort(term) == Sort::Bool,
            Op::Equal => bit_count(terms.sort(terms.args(term)[0])) > 0,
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
        let operand = terms.sort(first);
        if bit_count(operand) == 0 {
            let sum = self.lower(terms, first, budget)?;
            return Ok(terms.rebuild(term, &[sum]).negated_if(term.is_negated()));
        }
        let mut circuit = Circuit { terms, budget };
        self.blast(&mut circuit, vec![first, last])?;
        let (a, b) = (&self.bits[&first], &self.bits[&last]);
        let lowered = match circuit.terms.op(term) {
            Op::Bits(BitOp::ToNatural) => natural(&mut circuit, a)?,
            Op::Bits(op) => circuit.apply(op, a, b)?[0],
            Op::Float(op) => circuit.apply_float(op, operand, &[a, b])?[0],
            _ => match operand {
                Sort::Float(format) => circuit.same_float(format, a, b)?,
                Sort::RoundingMode => circuit.same_mode(a, b)?,
                _ => circuit.equal(a, b)?,
            },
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
        let word = self.rewriter.rewrite(terms, word);
        self.blast(&mut Circuit { terms, budget }, vec![word])?;
        Ok(&self.bits[&word])
    }

    /// The bits of a word, or none if it has not been blasted.
    pub fn bits(&self, word: Term) -> &[Term] {
        self.bits.get(&word).map_or(&[], Vec::as_slice)
    }

    /// The sort of a variable that has been blasted.
    pub fn sort_of_leaf(&self, variable: Term) -> Sort {
        self.encoded
            .get(&variable)
            .copied()
            .unwrap_or(Sort::BitVec(self.bits(variable).len() as u32))
    }

    /// The unsigned value of a word that has been blasted, as an integer over its bits.
    pub fn natural(
        &self,
        terms: &mut TermStore,
        word: Term,
        budget: &Budget,
    ) -> Result<Term, Stop> {
        natural(&mut Circuit { terms, budget }, self.bits(word))
    }

    /// An application or a conversion that got fresh bits, which the caller must define.
    pub fn take_leaf(&mut self) -> Option<Term> {
        self.new_leaves.pop()
    }

    /// Maps each fresh bit to the atom that says that this bit of its word is set.
    pub fn meanings_of_bits(&self, terms: &mut TermStore) -> Substitution {
        let mut meanings = Substitution::default();
        for (&word, bits) in &self.bits {
            if terms.is_variable(word) || is_computed_leaf(terms.op(word)) {
                for (low, &bit) in (0..).zip(bits) {
                    meanings.bind(bit, is_set(terms, word, low));
                }
            }
        }
        meanings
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
                if circuit.terms.is_variable(word) && circuit.terms.width(word) == 0 {
                    self.encoded.insert(word, circuit.terms.sort(word));
                }
                if is_computed_leaf(circuit.terms.op(word)) {
                    self.new_leaves.push(word);
                }
            }
        }
        Ok(())
    }

    /// The bits of a word whose operands have theirs.
    fn combine(&mut self, circuit: &mut Circuit, word: Term) -> Result<Vec<Term>, Stop> {
        let sort = circuit.terms.sort(word);
        let width = bit_count(sort);
        circuit.budget.spend(width.into())?;
        if let Some(value) = circuit.terms.as_constant(word) {
            let value =
                if let Sort::Float(format) = sort { format.bits(value) } else { value.clone() };
            let value = value.to_bigint();
            return Ok((0..width).map(|position| value.bit(position.into()).into()).collect());
        }
        match (circuit.terms.op(word), operands(circuit.terms, word)) {
            (Op::Ite, &[a, b]) => {
                circuit.select(circuit.terms.args(word)[0], &self.bits[&a], &self.bits[&b])
            }
            (Op::Bits(op), &[a]) => circuit.apply(op, &self.bits[&a], &self.bits[&a]),
            (Op::Bits(op), &[a, b]) => circuit.apply(op, &self.bits[&a], &self.bits[&b]),
            (Op::Float(op), args @ &[first, ..]) => {
                let args: Vec<&[Term]> = args.iter().map(|arg| &self.bits[arg][..]).collect();
                circuit.apply_float(op, circuit.terms.sort(first), &args)
            }
            _ => (0..width)
                .map(|_| circuit.spend().map(|()| circuit.terms.variable(Sort::Bool)))
                .collect(),
        }
    }
}

fn is_computed_leaf(op: Op) -> bool {
    matches!(
        op,
        Op::Bits(BitOp::FromInteger(_))
            | Op::Float(FloatOp::FromNumber(..))
            | Op::Apply(_)
            | Op::Array(_)
    )
}

/// How many bits a term of `sort` is blasted to; 0 if it is not.
fn bit_count(sort: Sort) -> u32 {
    match sort {
        Sort::BitVec(width) => width,
        Sort::Float(format) => format.width(),
        Sort::RoundingMode => 3,
        _ => 0,
    }
}

/// The atom that says that a bit of `word` is set.
fn is_set(terms: &mut TermStore, word: Term, position: u32) -> Term {
    let word = match terms.sort(word) {
        Sort::Float(_) => terms.float_op(FloatOp::ToBits, &[word]),
        Sort::RoundingMode => {
            let modes = (0..5_i64).filter(|mode| mode >> position & 1 == 1);
            let is_mode = |mode: i64| {
                let mode = terms.constant(Sort::RoundingMode, Value::Number(mode.into()));
                terms.equal(word, mode)
            };
            let cases: Vec<Term> = modes.map(is_mode).collect();
            return terms.any(cases);
        }
        _ => word,
    };
    let slice = terms.bit_op(BitOp::Extract { high: position, low: position }, &[word]);
    let one = terms.word(1, &Rational::ONE);
    terms.equal(slice, one)
}

/// The value of `sort` whose bits have this unsigned value.
pub fn value_of_bits(sort: Sort, bits: Rational) -> Rational {
    match sort {
        Sort::Float(format) => format.read_bits(&bits),
        Sort::RoundingMode => bits.min(4.into()),
        _ => bits,
    }
}

/// The number with these bits, lowest first.
pub fn unsigned_value<T>(bits: &[T], is_set: impl Fn(&T) -> bool) -> Rational {
    let byte = |bits: &[T]| bits.iter().rfold(0, |sum, bit| sum << 1 | u8::from(is_set(bit)));
    let bytes: Vec<u8> = bits.chunks(8).map(byte).collect();
    BigInt::from_bytes_le(Sign::Plus, &bytes).into()
}

/// The words that a word is computed from; none for a leaf.
fn operands(terms: &TermStore, word: Term) -> &[Term] {
    match terms.op(word) {
        op if is_computed_leaf(op) => &[],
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

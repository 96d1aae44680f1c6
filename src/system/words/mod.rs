//! Words as bounded integers.
//!
//! Counters, sums and fixed-point products have short proofs over the integers and very long ones
//! over bits. The translation is exact: a word becomes an integer congruent to it, and is wrapped
//! into its range wherever its value is compared, chosen or stored. Intervals show where no
//! wrapping is needed, or one subtraction is enough (compare Zohar et al., VMCAI 2022). They come
//! from the types alone, so the translation assumes nothing about the runs.

mod operations;
#[cfg(test)]
mod tests;

use super::ranges::Interval;
use super::{Constraint, Latch, System, Trace};
use crate::collections::{Map, Set};
use crate::source::Span;
use crate::term::{BitOp, Op, Rational, Relation, Sort, Term, TermStore, Value};

/// A system without words that has the same runs as one with them, its variables in the same order.
pub struct Integers {
    pub system: System,
    /// Whether the words were only added, scaled and compared. If not, bits may well be better.
    pub is_linear: bool,
}

/// An integer term, with bounds on its value.
#[derive(Clone)]
struct Bounded {
    term: Term,
    range: Interval,
}

struct Translation {
    terms: TermStore,
    /// The widths whose words are stored as signed numbers.
    signed_widths: Set<u32>,
    /// For a word, an integer that is congruent to it.
    words: Map<Term, Bounded>,
    others: Map<Term, Term>,
    is_linear: bool,
}

/// The least and the greatest value of a word.
fn limits(width: u32, signed: bool) -> [Rational; 2] {
    let low = if signed { -Rational::power_of_two(width - 1) } else { Rational::ZERO };
    let high = &(&low + &Rational::power_of_two(width)) - &Rational::ONE;
    [low, high]
}

fn range_of(width: u32, signed: bool) -> Interval {
    let [low, high] = limits(width, signed);
    Interval::between(low, high)
}

impl System {
    /// Whether any latch or input is a word, or any number is made into one.
    pub(crate) fn has_words(&self) -> bool {
        let mut nodes = (0..self.terms.len()).map(Term::from_index);
        self.variables().any(|variable| self.terms.width(variable) > 0)
            || nodes.any(|node| matches!(self.terms.op(node), Op::Bits(BitOp::FromInteger(_))))
    }

    /// The widths at which words are used as signed numbers, and so translated as such.
    pub(crate) fn signed_widths(&self) -> Set<u32> {
        use BitOp::*;
        let terms = &self.terms;
        let is_sign_bit = |&arg: &Term| {
            terms.as_constant(arg) == Some(&Rational::power_of_two(terms.width(arg) - 1))
        };
        let is_signed = |node: &Term| match terms.op(*node) {
            Op::Bits(SignedLess | SignExtend(_) | ArithmeticShiftRight) => true,
            Op::Bits(SignedDivide | SignedRemainder | SignedModulo) => true,
            // This is how a signed word becomes an integer.
            Op::Bits(Xor) => terms.args(*node).iter().any(is_sign_bit),
            _ => false,
        };
        let signed = terms.subterms(self.roots()).into_iter().filter(is_signed);
        signed.map(|node| terms.width(terms.args(node)[0])).collect()
    }

    /// [`Self::words_as_integers`], if this system does only linear arithmetic on words.
    pub(crate) fn with_words_as_integers(&self) -> Option<System> {
        self.words_as_integers().filter(|own| own.is_linear).map(|own| own.system)
    }

    /// `None` if this system combines the bits of two words that overlap.
    pub(crate) fn words_as_integers(&self) -> Option<Integers> {
        let mut map = Translation {
            terms: self.terms.clone(),
            signed_widths: self.signed_widths(),
            words: Map::default(),
            others: Map::default(),
            is_linear: true,
        };
        for term in self.terms.subterms(self.roots().chain([self.first])) {
            map.translate(term)?;
        }
        let translated =
            |c: &Constraint| Constraint { holds: map.stored(c.holds), origin: c.origin };
        let mut constraints: Vec<Constraint> = self.constraints.iter().map(translated).collect();
        for Bounded { term, range } in self.variables().filter_map(|own| map.words.get(&own)) {
            let bounds = range.bounds(&mut map.terms, *term);
            constraints.push(Constraint { holds: map.terms.all(bounds), origin: Span::default() });
        }
        let translated =
            |latch: &Latch| Latch { state: map.stored(latch.state), next: map.stored(latch.next) };
        let system = System {
            latches: self.latches.iter().map(translated).collect(),
            inputs: self.inputs.iter().map(|&input| map.stored(input)).collect(),
            properties: self.properties.iter().map(|&property| map.stored(property)).collect(),
            first: self.first,
            constraints,
            terms: map.terms,
        };
        Some(Integers { system, is_linear: map.is_linear })
    }
}

impl Trace {
    /// This trace of [`System::words_as_integers`], as one of the `original` system.
    pub(crate) fn with_integers_as_words(mut self, original: &System) -> Trace {
        let latches =
            self.initial.iter_mut().zip(original.latches.iter().map(|latch| &latch.state));
        let inputs = self.steps.iter_mut().flat_map(|step| step.iter_mut().zip(&original.inputs));
        for (value, &variable) in latches.chain(inputs) {
            if let Sort::BitVec(width) = original.terms.sort(variable) {
                *value = Value::Number(value.number().rem_euclid(&Rational::power_of_two(width)));
            }
        }
        self
    }
}

impl Translation {
    /// The image of a translated term; for a word, the value that a variable would store.
    fn stored(&mut self, term: Term) -> Term {
        match self.terms.width(term) {
            0 => self.others[&term.positive()].negated_if(term.is_negated()),
            width => self.value(term, self.signed_widths.contains(&width)).term,
        }
    }

    /// The signed or unsigned value of a translated word.
    fn value(&mut self, word: Term, signed: bool) -> Bounded {
        self.wrapped(self.words[&word].clone(), self.terms.width(word), signed)
    }

    /// The values of words of one width, signed or unsigned alike: whichever needs less wrapping.
    fn values<const N: usize>(&mut self, words: [Term; N]) -> [Bounded; N] {
        let width = self.terms.width(words[0]);
        let usual = self.signed_widths.contains(&width);
        let wraps = |signed: bool| {
            let range = range_of(width, signed);
            let is_exact =
                |own: &Bounded| own.range.as_point().is_some() || own.range.is_within(&range);
            words.iter().filter(|word| !is_exact(&self.words[*word])).count()
        };
        let signed = if wraps(!usual) < wraps(usual) { !usual } else { usual };
        words.map(|word| self.value(word, signed))
    }

    /// The value of this type that is congruent to `number`.
    fn wrapped(&mut self, number: Bounded, width: u32, signed: bool) -> Bounded {
        let [low, high] = limits(width, signed);
        let period = Rational::power_of_two(width);
        if number.range.is_within(&range_of(width, signed)) {
            return number;
        }
        let terms = &mut self.terms;
        let start = terms.number(Sort::Int, low.clone());
        let size = terms.number(Sort::Int, period.clone());
        let mut term = number.term;
        if number.range.is_within(&Interval::between(&low - &period, &high + &period)) {
            if !number.range.is_within(&Interval::at_most(high.clone())) {
                let fits = terms.compare_to(number.term, Relation::AtMost, &high);
                let lowered = terms.subtract(number.term, size);
                term = terms.ite(fits, term, lowered);
            }
            if !number.range.is_within(&Interval::at_least(low)) {
                let underflows = terms.less(number.term, start);
                let raised = terms.add(number.term, size);
                term = terms.ite(underflows, raised, term);
            }
        } else {
            let offset = terms.subtract(term, start);
            let remainder = terms.modulo(offset, size);
            term = terms.add(remainder, start);
        }
        match terms.as_constant(term) {
            Some(constant) => Bounded { term, range: Interval::point(constant.clone()) },
            None => Bounded { term, range: range_of(width, signed) },
        }
    }

    /// Translates a node whose arguments are done. `None` if it has no counterpart.
    fn translate(&mut self, term: Term) -> Option<()> {
        let args = self.terms.args(term).to_vec();
        let reads_words = args.iter().any(|&arg| self.terms.width(arg) > 0);
        let image = match (self.terms.op(term), self.terms.width(term)) {
            (Op::Bits(op @ (BitOp::SignedLess | BitOp::UnsignedLess)), _) => {
                let [a, b] =
                    [args[0], args[1]].map(|arg| self.value(arg, op == BitOp::SignedLess).term);
                self.terms.less(a, b)
            }
            (Op::Equal, _) if reads_words => {
                let [a, b] = self.values([args[0], args[1]]);
                self.terms.equal(a.term, b.term)
            }
            (Op::Bits(BitOp::ToNatural), _) => self.value(args[0], false).term,
            (_, 0) if reads_words => return None,
            (_, 0) => {
                let images: Vec<Term> = args.iter().map(|&arg| self.stored(arg)).collect();
                self.terms.rebuild(term, &images)
            }
            (op, width) => {
                let number = self.word(term, op, &args, width)?;
                self.words.insert(term, number);
                return Some(());
            }
        };
        self.others.insert(term, image);
        Some(())
    }

    fn word(&mut self, term: Term, op: Op, args: &[Term], width: u32) -> Option<Bounded> {
        let signed = self.signed_widths.contains(&width);
        Some(match op {
            Op::Variable(_) => {
                Bounded { term: self.terms.variable(Sort::Int), range: range_of(width, signed) }
            }
            Op::Constant => {
                let unsigned = self.constant(self.terms.as_constant(term)?.clone());
                self.wrapped(unsigned, width, signed)
            }
            Op::Ite => {
                let condition = self.stored(args[0]);
                let [a, b] = self.values([args[1], args[2]]);
                self.choice(condition, a, b)
            }
            Op::Bits(BitOp::FromInteger(_)) => {
                Bounded { term: self.stored(args[0]), range: Interval::default() }
            }
            Op::Bits(op) => return self.operation(op, args[0], args[args.len() - 1], width),
            _ => return None,
        })
    }
}

//! Words as bounded integers, for systems that only do linear arithmetic on them.
//!
//! Counters and sums in machine integers have short proofs over the integers and very long ones
//! over bits. The translation is exact: a word becomes an integer congruent to it, and is wrapped
//! into its range wherever its value is compared, chosen or stored. Intervals show where no
//! wrapping is needed, or one subtraction is enough (compare Zohar et al., VMCAI 2022).

use super::{Constraint, Latch, System, Trace};
use crate::collections::{Map, Set};
use crate::source::Span;
use crate::term::{BitOp, Op, Rational, Relation, Sort, Term, TermStore, Value};

/// An integer term, with bounds on its value.
#[derive(Clone)]
struct Bounded {
    term: Term,
    low: Rational,
    high: Rational,
}

struct Translation {
    terms: TermStore,
    /// The widths whose words are stored as signed numbers.
    signed_widths: Set<u32>,
    /// For a word, an integer that is congruent to it.
    words: Map<Term, Bounded>,
    others: Map<Term, Term>,
}

/// The least and the greatest value of a word.
fn range(width: u32, signed: bool) -> (Rational, Rational) {
    let low = if signed { -Rational::power_of_two(width - 1) } else { Rational::ZERO };
    let high = &(&low + &Rational::power_of_two(width)) - &Rational::ONE;
    (low, high)
}

impl System {
    /// The latches, and then the inputs.
    pub(crate) fn variables(&self) -> impl Iterator<Item = Term> {
        self.latches.iter().map(|latch| latch.state).chain(self.inputs.iter().copied())
    }

    /// Whether any latch or input is a word.
    pub(crate) fn has_words(&self) -> bool {
        self.variables().any(|variable| self.terms.width(variable) > 0)
    }

    /// The widths at which words are compared as signed numbers, and so translated as such.
    pub(crate) fn signed_widths(&self) -> Set<u32> {
        let subterms = self.terms.subterms(self.roots()).into_iter();
        let signed = subterms.filter(|&term| self.terms.op(term) == Op::Bits(BitOp::SignedLess));
        signed.map(|term| self.terms.width(self.terms.args(term)[0])).collect()
    }

    /// A system without words that has the same runs, its variables in the same order. `None` if
    /// this one does anything to words that is not linear.
    pub(crate) fn with_words_as_integers(&self) -> Option<System> {
        let subterms = self.terms.subterms(self.roots().chain([self.first]));
        let signed_widths = self.signed_widths();
        let (words, others) = Default::default();
        let mut map = Translation { terms: self.terms.clone(), signed_widths, words, others };
        for term in subterms {
            map.translate(term)?;
        }
        let translated =
            |c: &Constraint| Constraint { holds: map.stored(c.holds), origin: c.origin };
        let mut constraints: Vec<Constraint> = self.constraints.iter().map(translated).collect();
        for Bounded { term, low, high } in
            self.variables().filter_map(|variable| map.words.get(&variable))
        {
            let bounds = [
                !map.terms.compare_to(*term, Relation::Less, low),
                map.terms.compare_to(*term, Relation::AtMost, high),
            ];
            constraints.push(Constraint { holds: map.terms.all(bounds), origin: Span::default() });
        }
        let translated =
            |latch: &Latch| Latch { state: map.stored(latch.state), next: map.stored(latch.next) };
        Some(System {
            latches: self.latches.iter().map(translated).collect(),
            inputs: self.inputs.iter().map(|&input| map.stored(input)).collect(),
            properties: self.properties.iter().map(|&property| map.stored(property)).collect(),
            first: self.first,
            constraints,
            terms: map.terms,
        })
    }
}

impl Trace {
    /// This trace of [`System::with_words_as_integers`], as one of the `original` system.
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
        let (number, width) = (self.words[&word].clone(), self.terms.width(word));
        let ((low, high), period) = (range(width, signed), Rational::power_of_two(width));
        if low <= number.low && number.high <= high {
            return number;
        }
        let terms = &mut self.terms;
        let (start, size) =
            (terms.number(Sort::Int, low.clone()), terms.number(Sort::Int, period.clone()));
        let mut term = number.term;
        if number.low < &low - &period || number.high > &high + &period {
            let offset = terms.subtract(term, start);
            let remainder = terms.modulo(offset, size);
            term = terms.add(remainder, start);
        } else {
            if number.high > high {
                let (fits, wrapped) = (
                    terms.compare_to(number.term, Relation::AtMost, &high),
                    terms.subtract(number.term, size),
                );
                term = terms.ite(fits, term, wrapped);
            }
            if number.low < low {
                let (underflows, wrapped) =
                    (terms.less(number.term, start), terms.add(number.term, size));
                term = terms.ite(underflows, wrapped, term);
            }
        }
        match terms.as_constant(term) {
            Some(constant) => Bounded { term, low: constant.clone(), high: constant.clone() },
            None => Bounded { term, low, high },
        }
    }

    /// Translates a node whose arguments are done. `None` if it has no linear counterpart.
    fn translate(&mut self, term: Term) -> Option<()> {
        let args = self.terms.args(term).to_vec();
        let image = match (self.terms.op(term), self.terms.width(term)) {
            (Op::Bits(op @ (BitOp::SignedLess | BitOp::UnsignedLess)), _) => {
                let [a, b] =
                    [args[0], args[1]].map(|arg| self.value(arg, op == BitOp::SignedLess).term);
                self.terms.less(a, b)
            }
            (Op::Bits(BitOp::ToNatural), _) => self.value(args[0], false).term,
            (Op::Apply(_), _) if args.iter().any(|&arg| self.terms.width(arg) > 0) => return None,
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
        let (low, high) = range(width, signed);
        Some(match op {
            Op::Variable(_) => Bounded { term: self.terms.variable(Sort::Int), low, high },
            Op::Constant => {
                let offset = (self.terms.as_constant(term)? - &low)
                    .rem_euclid(&Rational::power_of_two(width));
                self.combination(&[], &low + &offset)
            }
            Op::Ite => {
                let (condition, a, b) = (
                    self.stored(args[0]),
                    self.value(args[1], signed),
                    self.value(args[2], signed),
                );
                Bounded {
                    term: self.terms.ite(condition, a.term, b.term),
                    low: a.low.min(b.low),
                    high: a.high.max(b.high),
                }
            }
            Op::Bits(BitOp::FromInteger(_)) => {
                let (integer, size) = (
                    self.stored(args[0]),
                    self.terms.number(Sort::Int, Rational::power_of_two(width)),
                );
                Bounded {
                    term: self.terms.modulo(integer, size),
                    low: Rational::ZERO,
                    high: range(width, false).1,
                }
            }
            Op::Bits(op) => return self.operation(op, args[0], args[args.len() - 1], width),
            _ => return None,
        })
    }

    fn operation(&mut self, op: BitOp, first: Term, last: Term, width: u32) -> Option<Bounded> {
        let (a, b) = (self.words[&first].clone(), self.words[&last].clone());
        let constant = self.terms.as_constant(last).cloned();
        let shift_factor = || {
            let distance = constant.clone()?.min(i64::from(width).into()).to_i64()?;
            Some(Rational::power_of_two(distance as u32))
        };
        let (zero, one, minus_one) = (Rational::ZERO, Rational::ONE, Rational::MINUS_ONE);
        Some(match op {
            BitOp::Add => self.combination(&[(a, one.clone()), (b, one)], zero),
            BitOp::Subtract => self.combination(&[(a, one), (b, minus_one)], zero),
            BitOp::Negate => self.combination(&[(a, minus_one)], zero),
            BitOp::Not => self.combination(&[(a, minus_one.clone())], minus_one),
            BitOp::Multiply if a.low == a.high => self.combination(&[(b, a.low)], zero),
            BitOp::Multiply if b.low == b.high => self.combination(&[(a, b.low)], zero),
            BitOp::ShiftLeft => self.combination(&[(a, shift_factor()?)], zero),
            BitOp::Concat => {
                let low_part = self.value(last, false);
                self.combination(
                    &[(a, Rational::power_of_two(self.terms.width(last))), (low_part, one)],
                    zero,
                )
            }
            BitOp::ZeroExtend(_) => self.value(first, false),
            BitOp::SignExtend(_) => self.value(first, true),
            BitOp::Extract { low, .. } => self.quotient(a, &Rational::power_of_two(low)),
            BitOp::LogicalShiftRight | BitOp::ArithmeticShiftRight => {
                let value = self.value(first, op == BitOp::ArithmeticShiftRight);
                self.quotient(value, &shift_factor()?)
            }
            BitOp::UnsignedDivide
            | BitOp::UnsignedRemainder
            | BitOp::SignedDivide
            | BitOp::SignedRemainder
            | BitOp::SignedModulo => self.division(op, first, last)?,
            _ => return None,
        })
    }

    /// Division or remainder by a positive constant.
    fn division(&mut self, op: BitOp, first: Term, last: Term) -> Option<Bounded> {
        let signed = !matches!(op, BitOp::UnsignedDivide | BitOp::UnsignedRemainder);
        let (dividend, Bounded { low: divisor, high, .. }) =
            (self.value(first, signed), self.value(last, signed));
        if divisor != high || !divisor.is_positive() {
            return None;
        }
        let greatest = &divisor - &Rational::ONE;
        let truncates = matches!(op, BitOp::SignedDivide | BitOp::SignedRemainder);
        let mut quotient = self.quotient(dividend.clone(), &divisor);
        if truncates && dividend.low.is_negative() {
            let raised = self.combination(&[(dividend.clone(), Rational::ONE)], greatest.clone());
            let (ceiling, is_negative) = (
                self.quotient(raised, &divisor),
                self.terms.compare_to(dividend.term, Relation::Less, &Rational::ZERO),
            );
            (quotient.term, quotient.high) =
                (self.terms.ite(is_negative, ceiling.term, quotient.term), ceiling.high);
        }
        if matches!(op, BitOp::UnsignedDivide | BitOp::SignedDivide) {
            return Some(quotient);
        }
        let term = self
            .combination(&[(dividend, Rational::ONE), (quotient, -divisor)], Rational::ZERO)
            .term;
        Some(Bounded {
            term,
            low: if truncates { -&greatest } else { Rational::ZERO },
            high: greatest,
        })
    }

    /// The quotient by a positive number, rounded down.
    fn quotient(&mut self, number: Bounded, divisor: &Rational) -> Bounded {
        let constant = self.terms.number(Sort::Int, divisor.clone());
        let (low, high) = (number.low.div_euclid(divisor), number.high.div_euclid(divisor));
        Bounded { term: self.terms.divide(number.term, constant), low, high }
    }

    /// `Σ factor * number + constant`.
    fn combination(&mut self, parts: &[(Bounded, Rational)], constant: Rational) -> Bounded {
        let (mut low, mut high) = (constant.clone(), constant.clone());
        for (number, factor) in parts {
            let (least, greatest) = if factor.is_negative() {
                (&number.high, &number.low)
            } else {
                (&number.low, &number.high)
            };
            low.add_product(factor, least);
            high.add_product(factor, greatest);
        }
        let linear = self
            .terms
            .combine(parts.iter().map(|(number, factor)| (number.term, factor)), constant);
        Bounded { term: self.terms.sum(Sort::Int, &linear), low, high }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;
    use crate::term::{Evaluator, Model};
    use BitOp::*;

    const WIDTH: u32 = 4;

    fn random_word(system: &mut System, random: &mut Random, depth: usize) -> Term {
        let constant = system.terms.word(WIDTH, &random.between(1, 7).into());
        if depth == 0 {
            let any = system.terms.word(WIDTH, &random.between(0, 15).into());
            return *random.pick(&[system.inputs[0], system.inputs[1], system.inputs[0], any]);
        }
        let [a, b] = [(); 2].map(|()| random_word(system, random, depth - 1));
        let terms = &mut system.terms;
        let (op, args) = match random.below(8) {
            0 | 1 => (*random.pick(&[Add, Subtract]), vec![a, b]),
            2 => (*random.pick(&[Not, Negate]), vec![a]),
            3 => (
                *random.pick(&[Multiply, ShiftLeft, LogicalShiftRight, ArithmeticShiftRight]),
                vec![a, constant],
            ),
            4 => (
                *random.pick(&[
                    UnsignedDivide,
                    UnsignedRemainder,
                    SignedDivide,
                    SignedRemainder,
                    SignedModulo,
                ]),
                vec![a, constant],
            ),
            5 => {
                let wide = match random.below(3) {
                    0 => terms.bit_op(Concat, &[a, b]),
                    choice => terms.bit_op([ZeroExtend, SignExtend][choice - 1](WIDTH), &[a]),
                };
                let low = random.below(5) as u32;
                (Extract { high: low + WIDTH - 1, low }, vec![wide])
            }
            6 => {
                let natural = terms.bit_op(ToNatural, &[a]);
                (FromInteger(WIDTH), vec![terms.scale(&(-3).into(), natural)])
            }
            _ => {
                let tests = [
                    terms.bit_op(SignedLess, &[a, b]),
                    terms.bit_op(UnsignedLess, &[a, b]),
                    terms.equal(a, b),
                ];
                return terms.ite(*random.pick(&tests), b, constant);
            }
        };
        terms.bit_op(op, &args)
    }

    #[test]
    fn the_integers_compute_what_the_words_do_at_every_input() {
        for seed in 0..600 {
            let mut words = System::default();
            (0..2).for_each(|_| _ = words.add_input(Sort::BitVec(WIDTH)));
            let latch = words.add_latch(Sort::BitVec(WIDTH));
            words.latches[latch].next = random_word(&mut words, &mut Random::new(seed), 3);
            let integers = words.with_words_as_integers().expect("only linear operations");
            let mut admitted = 0;
            for (x, y) in (-8..16).flat_map(|x| (-8..16).map(move |y| (x, y))) {
                let model = |system: &System, inputs: &[Value]| Model {
                    variables: system.inputs.iter().copied().zip(inputs.iter().cloned()).collect(),
                    ..Model::default()
                };
                let inputs = [x, y].map(|n| Value::Number(n.into()));
                let (point, mut evaluator) = (model(&integers, &inputs), Evaluator::default());
                if integers
                    .constraints
                    .iter()
                    .all(|c| evaluator.holds(&integers.terms, &point, c.holds))
                {
                    admitted += 1;
                    let initial =
                        vec![evaluator.value(&integers.terms, &point, integers.latches[0].next)];
                    let trace = Trace { initial, steps: vec![inputs.to_vec()], ..Trace::default() }
                        .with_integers_as_words(&words);
                    let expected = Evaluator::default().value(
                        &words.terms,
                        &model(&words, &trace.steps[0]),
                        words.latches[0].next,
                    );
                    assert_eq!(trace.initial[0], expected, "seed {seed} at {x}, {y}");
                }
            }
            assert_eq!(admitted, 256);
        }
    }
}

//! What is true of one rounding, as lemmas of real arithmetic.
//!
//! The error is bounded: absolutely within a range, and relatively everywhere (Higham, Accuracy and
//! Stability of Numerical Algorithms, chapter 2). Rounding is monotone, and fixes floats. A *cut*
//! between two neighbouring floats says on which side of it each exact result falls. Cuts alone
//! pin a rounding down, so adding them where models are wrong ends in its exact meaning.

use std::collections::BTreeSet;

use super::Interval;
use super::exact::{Exact, Shape};
use crate::term::{Format, Rational, Relation, Rounding, Sort, Term, TermStore, Value};

/// A rounded result, or a free float, which is its own exact value.
pub struct Rounded {
    format: Format,
    mode: Rounding,
    shape: Shape,
    /// For a root, the radicand.
    pub exact: Term,
    pub result: Term,
    /// Whether the float is finite. Otherwise `result` is not used, and equals `exact`.
    pub is_ordinary: Term,
    /// The floats that it is compared with, and that have no cuts yet.
    pub thresholds: BTreeSet<Rational>,
}

/// A rounding as a model has it.
struct Sample<'a> {
    rounded: &'a mut Rounded,
    exact: Rational,
    result: Rational,
}

impl Rounded {
    pub fn free(format: Format, value: Term, is_ordinary: Term) -> Rounded {
        let mode = Rounding::NearestEven;
        Rounded {
            format,
            mode,
            shape: Shape::Exact,
            exact: value,
            result: value,
            is_ordinary,
            thresholds: BTreeSet::new(),
        }
    }

    pub(super) fn new(terms: &mut TermStore, exact: &Exact, format: Format) -> Rounded {
        let &Exact { mode, shape, value, .. } = exact;
        let result = match shape {
            // In a directed mode an overflow may end at the largest float.
            Shape::Exact if mode.is_to_nearest() => value,
            Shape::Root => terms.variable(Sort::Real),
            _ => {
                let error = terms.variable(Sort::Real);
                terms.add(value, error)
            }
        };
        Rounded {
            format,
            mode,
            shape,
            exact: value,
            result,
            is_ordinary: Term::TRUE,
            thresholds: BTreeSet::new(),
        }
    }

    /// That the exact result rounds to the float `ordinal` or to a lesser one.
    fn rounds_to_at_most(&self, terms: &mut TermStore, ordinal: &Rational) -> Term {
        match (self.format.boundary(self.mode, ordinal), self.shape) {
            (Err(always), _) => always.into(),
            (Ok((_, boundary)), Shape::Root) if boundary.is_negative() => Term::FALSE,
            (Ok((relation, boundary)), Shape::Root) => {
                terms.compare_to(self.exact, relation, &(&boundary * &boundary))
            }
            (Ok((relation, boundary)), _) => terms.compare_to(self.exact, relation, &boundary),
        }
    }

    /// That the exact result rounds to the infinity of this sign.
    pub fn overflows(&self, terms: &mut TermStore, negative: bool) -> Term {
        match negative {
            true => self.rounds_to_at_most(terms, &self.format.negate(&self.format.infinity())),
            false => !self.rounds_to_at_most(terms, &self.format.largest()),
        }
    }

    /// The greatest error where the last place is worth `2^quantum`.
    fn error_at(&self, quantum: i64) -> Rational {
        Rational::two_to(quantum - i64::from(self.mode.is_to_nearest()))
    }

    /// The greatest error of a result of at most this size, if nothing overflows.
    fn error_up_to(&self, size: &Rational) -> Rational {
        let least = self.format.least_quantum();
        let quantum = (exponent_above(size) - i64::from(self.format.precision())).max(least);
        match self.shape {
            Shape::Exact => Rational::ZERO,
            Shape::Sum(_) if quantum == least => Rational::ZERO,
            Shape::Integer if quantum <= 0 => Rational::ZERO,
            Shape::Halved => self.error_at(least),
            _ => self.error_at(quantum),
        }
    }

    /// That the error is at most `bound`, a term.
    fn error_at_most(&self, terms: &mut TermStore, bound: Term) -> Term {
        let errors = [[self.result, self.exact], [self.exact, self.result]];
        let sides = errors.map(|[a, b]| {
            let error = terms.subtract(a, b);
            terms.at_most(error, bound)
        });
        terms.all(sides)
    }

    /// The bound on the error that follows if the result is in `range`.
    pub fn error_within(&self, terms: &mut TermStore, range: &Interval) -> Term {
        if self.shape == Shape::Root {
            return self.relative_error(terms);
        }
        let sizes = range.finite_part().absolute();
        if !sizes.has_numbers() || sizes.high == self.format.largest() {
            return Term::TRUE;
        }
        // An exact result may lie a little beyond the float that it rounds to.
        let beyond = self.format.real(&(&sizes.high + &Rational::ONE));
        let bound = terms.number(Sort::Real, self.error_up_to(&beyond));
        self.error_at_most(terms, bound)
    }

    /// `lemma`, where the float is finite and, in a directed mode, has not overflowed.
    fn if_in_range(&self, terms: &mut TermStore, lemma: Term) -> Term {
        let mut premise = self.is_ordinary;
        if !self.mode.is_to_nearest() {
            let fits = size_at_most(terms, self.exact, &self.format.real(&self.format.largest()));
            premise = terms.and(premise, fits);
        }
        terms.implies(premise, lemma)
    }

    fn relative_error(&self, terms: &mut TermStore) -> Term {
        let unit = self.error_at(1 - i64::from(self.format.precision()));
        let tiny = self.error_at(self.format.least_quantum());
        let lemma = if self.shape == Shape::Root {
            // Only in a format with very few exponents is a root subnormal.
            let least_normal = 1 - self.format.greatest_exponent();
            if self.format.least_quantum() < 2 * least_normal {
                return Term::TRUE;
            }
            let square = terms.multiply(self.result, self.result);
            let factors = [&Rational::ONE - &unit, &Rational::ONE + &unit];
            let [low, high] = factors.map(|factor| terms.scale(&(&factor * &factor), square));
            let sides = [terms.at_most(low, self.exact), terms.at_most(self.exact, high)];
            terms.all(sides)
        } else {
            let (unit, tiny) = match self.shape {
                Shape::Exact => (Rational::ZERO, Rational::ZERO),
                Shape::Sum(_) | Shape::Integer => (unit, Rational::ZERO),
                Shape::Halved => (Rational::ZERO, tiny),
                _ => (unit, tiny),
            };
            let tiny = terms.number(Sort::Real, tiny);
            let [if_negative, if_positive] = [-&unit, unit].map(|factor| {
                let share = terms.scale(&factor, self.exact);
                let bound = terms.add(share, tiny);
                self.error_at_most(terms, bound)
            });
            let is_negative = terms.compare_to(self.exact, Relation::Less, &Rational::ZERO);
            terms.ite(is_negative, if_negative, if_positive)
        };
        self.if_in_range(terms, lemma)
    }

    /// That the result does not pass `float`, a term, where the exact one does not.
    fn respects(&self, terms: &mut TermStore, float: Term) -> Term {
        let [below, above] = [[self.exact, self.result], [float, float]];
        let cases = [(below, above), (above, below)].map(|(left, right)| {
            let [before, after] = [0, 1].map(|at| terms.at_most(left[at], right[at]));
            terms.implies(before, after)
        });
        let both = terms.all(cases);
        terms.implies(self.is_ordinary, both)
    }

    /// The relative error, and that signs and summands are not passed.
    pub fn general_lemmas(&self, terms: &mut TermStore) -> Vec<Term> {
        if self.result == self.exact {
            return Vec::new();
        }
        let mut floats = vec![terms.number(Sort::Real, Rational::ZERO)];
        if let Shape::Sum(summands) = self.shape {
            floats.extend(summands);
        }
        let mut lemmas: Vec<Term> = floats.iter().map(|&f| self.respects(terms, f)).collect();
        lemmas.push(self.relative_error(terms));
        lemmas
    }

    /// The cut between the finite float `ordinal` and the next greater one.
    fn cut(&self, terms: &mut TermStore, ordinal: &Rational) -> Term {
        let [lower, upper] =
            [ordinal, &self.format.successor(ordinal)].map(|at| self.format.real(at));
        let is_low = terms.compare_to(self.result, Relation::AtMost, &lower);
        let is_high = !terms.compare_to(self.result, Relation::Less, &upper);
        let lemma = if self.result == self.exact {
            terms.or(is_low, is_high)
        } else {
            let rounds_low = self.rounds_to_at_most(terms, ordinal);
            terms.ite(rounds_low, is_low, is_high)
        };
        terms.implies(self.is_ordinary, lemma)
    }

    /// The cuts on both sides of a float, as far as they lie between finite ones.
    fn cuts_around(&self, terms: &mut TermStore, ordinal: &Rational) -> Vec<Term> {
        let format = self.format;
        let predecessor = format.negate(&format.successor(&format.negate(ordinal)));
        let is_inside =
            |at: &&Rational| format.is_finite(at) && format.is_finite(&format.successor(at));
        [&predecessor, ordinal]
            .into_iter()
            .filter(is_inside)
            .map(|at| self.cut(terms, at))
            .collect()
    }

    /// The cuts around the thresholds.
    pub fn take_thresholds(&mut self, terms: &mut TermStore) -> Vec<Term> {
        let thresholds = std::mem::take(&mut self.thresholds);
        thresholds.iter().flat_map(|ordinal| self.cuts_around(terms, ordinal)).collect()
    }

    /// The bound on the error within the binade of `exact`, and below it.
    fn binade_error(&self, terms: &mut TermStore, exact: &Rational) -> Term {
        let size = Rational::two_to(exponent_above(&exact.abs()));
        let is_small = size_at_most(terms, self.exact, &size);
        let bound = terms.number(Sort::Real, self.error_up_to(&size));
        let is_close = self.error_at_most(terms, bound);
        let lemma = terms.implies(is_small, is_close);
        self.if_in_range(terms, lemma)
    }

    /// A difference of floats within a factor of two is exact (Sterbenz, 1974).
    fn cancellation(&self, terms: &mut TermStore, summands: [Term; 2]) -> Term {
        let [a, b] = summands;
        let sides = [[a, b], [b, a]].map(|[x, y]| {
            let sum = terms.add_all(&[x, y, y]);
            let negated = terms.negate(sum);
            [sum, negated].map(|side| terms.compare_to(side, Relation::AtMost, &Rational::ZERO))
        });
        let cases = [terms.and(sides[0][0], sides[1][1]), terms.and(sides[0][1], sides[1][0])];
        let cancels = terms.any(cases);
        let is_exact = terms.equal(self.result, self.exact);
        terms.any([!self.is_ordinary, !cancels, is_exact])
    }
}

/// The least `e` with `size <= 2^e`; for zero, some very small one.
fn exponent_above(size: &Rational) -> i64 {
    let [numerator, denominator] =
        [size.numerator(), size.denominator()].map(|part| part.to_bigint().bits() as i64);
    let estimate = numerator - denominator;
    if *size <= Rational::two_to(estimate) { estimate } else { estimate + 1 }
}

fn size_at_most(terms: &mut TermStore, value: Term, size: &Rational) -> Term {
    let is_below = terms.compare_to(value, Relation::Less, &-size);
    let is_at_most = terms.compare_to(value, Relation::AtMost, size);
    terms.and(!is_below, is_at_most)
}

/// Lemmas against `model`. Each wrong rounding gets those of the most general kind that it breaks.
pub fn lemmas(
    terms: &mut TermStore,
    all: &mut [Rounded],
    model: &mut dyn FnMut(&TermStore, Term) -> Value,
) -> Vec<Term> {
    let mut samples = Vec::new();
    for rounded in all {
        if model(terms, rounded.is_ordinary).is_true() {
            let [exact, result] =
                [rounded.exact, rounded.result].map(|term| model(terms, term).number().clone());
            samples.push(Sample { rounded, exact, result });
        }
    }
    let mut lemmas = Vec::new();
    for Sample { rounded, exact, result } in &mut samples {
        let format = rounded.format;
        let nearest = format.nearest(rounded.mode, exact);
        let is_root = rounded.shape == Shape::Root;
        if !is_root && format.real(&nearest) == *result {
            continue;
        }
        let mut broken = rounded.general_lemmas(terms);
        broken.retain(|&lemma| !model(terms, lemma).is_true());
        if broken.is_empty() {
            // The floats around the right result, and around the model's.
            broken = rounded.cuts_around(terms, &format.nearest(Rounding::Down, result));
            if !is_root {
                broken.extend(rounded.cuts_around(terms, &nearest));
            }
            if !is_root && rounded.result != rounded.exact {
                broken.push(rounded.binade_error(terms, exact));
            }
            if let Shape::Sum(summands) = rounded.shape {
                broken.push(rounded.cancellation(terms, summands));
            }
            broken.retain(|&lemma| !model(terms, lemma).is_true());
            lemmas.extend(rounded.take_thresholds(terms));
        }
        lemmas.extend(broken);
    }
    lemmas.extend(monotonicity(terms, samples));
    lemmas
}

/// That rounding keeps order, for the neighbours in a model that it has swapped.
fn monotonicity(terms: &mut TermStore, mut samples: Vec<Sample>) -> Vec<Term> {
    samples.retain(|sample| sample.rounded.shape != Shape::Root);
    // Among equal exact results the greater rounded one comes first, which shows as a swap.
    samples.sort_by(|a, b| {
        let keys = [a, b].map(|sample| (sample.rounded.format, &sample.exact));
        keys[0].cmp(&keys[1]).then(b.result.cmp(&a.result))
    });
    let mut lemmas = Vec::new();
    for pair in samples.windows(2).filter(|pair| pair[0].result > pair[1].result) {
        let [a, b] = [&*pair[0].rounded, &*pair[1].rounded];
        let is_float = |rounded: &Rounded| rounded.result == rounded.exact;
        if a.format == b.format && (a.mode == b.mode || is_float(a) || is_float(b)) {
            let before = terms.at_most(a.exact, b.exact);
            let after = terms.at_most(a.result, b.result);
            lemmas.push(terms.any([!a.is_ordinary, !b.is_ordinary, !before, after]));
        }
    }
    lemmas
}

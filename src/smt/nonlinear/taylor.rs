//! Lemmas about the mathematical functions: their ranges, their order and symmetry, and lines that
//! bound them near a wrong value.

use std::collections::BTreeSet;

use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::nra::{Piece, pieces_against, range_of};
use crate::smt::refiner::{Candidate, Lemma, Sample};
use crate::term::{Math, Op, Rational, Relation, Term, TermStore};

/// The bits to which a function of a constant is known from the start.
const CONSTANT_BITS: u32 = 56;
/// A cube gets only the latest facts about an application, beside its axioms.
const MOST_FACTS: usize = 8;

/// A comparison that is valid under a guard.
#[derive(Clone, Copy)]
struct Fact {
    guard: Term,
    conclusion: Term,
}

/// What has been said of each application.
#[derive(Default)]
pub struct Taylor {
    axioms: Map<Term, Vec<Fact>>,
    facts: Map<Term, Vec<Fact>>,
    /// The arguments at which its pieces end.
    ends: Map<Term, BTreeSet<Rational>>,
    said: Set<(Term, Term)>,
}

fn implications(terms: &mut TermStore, facts: &[Fact]) -> Term {
    let each: Vec<Term> =
        facts.iter().map(|fact| terms.implies(fact.guard, fact.conclusion)).collect();
    terms.all(each)
}

fn at_least(terms: &mut TermStore, term: Term, bound: &Rational) -> Term {
    !terms.compare_to(term, Relation::Less, bound)
}

/// That `x` is in the domain.
fn domain(terms: &mut TermStore, function: Math, x: Term) -> Term {
    match function {
        Math::Sqrt => at_least(terms, x, &Rational::ZERO),
        Math::Log => !terms.compare_to(x, Relation::AtMost, &Rational::ZERO),
        Math::Asin => {
            let sides = [
                at_least(terms, x, &Rational::MINUS_ONE),
                terms.compare_to(x, Relation::AtMost, &Rational::ONE),
            ];
            terms.all(sides)
        }
        Math::Exp | Math::Sin | Math::Cos | Math::Atan | Math::Erf => Term::TRUE,
    }
}

/// What a piece says of `y = function(x)`.
fn fact_of(terms: &mut TermStore, y: Term, function: Math, piece: &Piece) -> Fact {
    let x = terms.args(y)[0];
    let mut guards = vec![domain(terms, function, x)];
    guards.extend(piece.low.as_ref().map(|low| at_least(terms, x, low)));
    guards.extend(piece.high.as_ref().map(|high| terms.compare_to(x, Relation::AtMost, high)));
    let gap = terms.combine([(y, &Rational::ONE), (x, &-&piece.slope)], -&piece.offset);
    let gap = if piece.is_above { gap } else { gap.scaled(&Rational::MINUS_ONE) };
    Fact { guard: terms.all(guards), conclusion: terms.compare_to_zero(gap, Relation::AtMost) }
}

/// That `y`, an application of `function`, undoes the inverse function in its argument.
fn inversions(terms: &mut TermStore, y: Term, function: Math) -> Vec<Fact> {
    let inverse = match function {
        Math::Exp => Math::Log,
        Math::Log => Math::Exp,
        Math::Sin => Math::Asin,
        _ => return Vec::new(),
    };
    // A language that leaves a function open outside its domain puts it in a branch.
    let x = terms.args(y)[0];
    let cases = match (terms.op(x), terms.args(x)) {
        (Op::Ite, &[condition, a, b]) => vec![(condition, a), (!condition, b)],
        _ => vec![(Term::TRUE, x)],
    };
    let mut facts = Vec::new();
    for (is_taken, branch) in cases {
        if terms.op(branch) == Op::Math(inverse) {
            let original = terms.args(branch)[0];
            let is_defined = domain(terms, inverse, original);
            facts.push(Fact {
                guard: terms.and(is_taken, is_defined),
                conclusion: terms.equal(y, original),
            });
        }
    }
    facts
}

impl Taylor {
    /// The value outside the domain, the range, and how `y` undoes its argument's function.
    pub fn axioms(&mut self, terms: &mut TermStore, y: Term, function: Math) -> Term {
        let x = terms.args(y)[0];
        let always = |conclusion| Fact { guard: Term::TRUE, conclusion };
        let defined = domain(terms, function, x);
        let mut facts = vec![Fact {
            guard: !defined,
            conclusion: terms.compare_to(y, Relation::Equal, &Rational::ZERO),
        }];
        let range = match terms.as_constant(x) {
            Some(at) => function.enclose(&at.clone().into(), CONSTANT_BITS),
            None => range_of(function),
        };
        if let Some(range) = range {
            facts.push(always(at_least(terms, y, &range.low)));
            facts.push(always(terms.compare_to(y, Relation::AtMost, &range.high)));
        }
        match function {
            Math::Exp => {
                facts.push(always(!terms.compare_to(y, Relation::AtMost, &Rational::ZERO)))
            }
            Math::Sqrt => {
                let square = terms.multiply(y, y);
                facts.push(always(at_least(terms, y, &Rational::ZERO)));
                facts.push(Fact { guard: defined, conclusion: terms.equal(square, x) });
            }
            Math::Log | Math::Sin | Math::Cos | Math::Atan | Math::Asin | Math::Erf => {}
        }
        facts.extend(inversions(terms, y, function));
        let axioms = implications(terms, &facts);
        self.axioms.insert(y, facts);
        axioms
    }

    /// Comparisons that hold in the candidate: between which ends of pieces the argument of `term`
    /// lies, and what lemmas say of `term` there.
    pub fn facts(&self, terms: &mut TermStore, term: Term, candidate: &mut Candidate) -> Vec<Term> {
        let mut applies = |fact: &&Fact| {
            candidate.holds(terms, fact.guard) && candidate.holds(terms, fact.conclusion)
        };
        let mut found: Vec<&Fact> =
            self.axioms.get(&term).into_iter().flatten().filter(&mut applies).collect();
        found.extend(
            self.facts.get(&term).into_iter().flatten().rev().filter(applies).take(MOST_FACTS),
        );
        let mut literals: Vec<Term> = found.into_iter().map(|fact| fact.conclusion).collect();
        let x = terms.args(term)[0];
        let at = candidate.value(terms, x).number().clone();
        if let Some(ends) = self.ends.get(&term) {
            if ends.contains(&at) {
                literals.push(terms.compare_to(x, Relation::Equal, &at));
            } else {
                literals.extend(
                    ends.range(..&at)
                        .next_back()
                        .map(|low| !terms.compare_to(x, Relation::AtMost, low)),
                );
                literals.extend(
                    ends.range(&at..).next().map(|high| terms.compare_to(x, Relation::Less, high)),
                );
            }
        }
        literals
    }

    /// New lemmas that the samples break.
    pub fn lemmas(
        &mut self,
        terms: &mut TermStore,
        samples: &[Sample],
        budget: &Budget,
    ) -> Result<Vec<Lemma>, Stop> {
        let function_of = |sample: &Sample| match terms.op(sample.term) {
            Op::Math(function) if function != Math::Sqrt => Some(function),
            _ => None,
        };
        let mut applications: Vec<(Math, &Sample)> =
            samples.iter().filter_map(|sample| Some((function_of(sample)?, sample))).collect();
        let mut found: Vec<(Term, Fact)> = Vec::new();
        let cosines = applications.iter().filter(|(function, _)| *function == Math::Cos);
        let cosines: Map<Term, Term> =
            cosines.map(|(_, sample)| (terms.args(sample.term)[0], sample.term)).collect();
        for &(function, sample) in &applications {
            if let (Math::Sin, Some(&cosine)) = (function, cosines.get(&terms.args(sample.term)[0]))
            {
                let squares = [sample.term, cosine].map(|y| terms.multiply(y, y));
                let sum = terms.add_all(&squares);
                let fact = Fact {
                    guard: Term::TRUE,
                    conclusion: terms.compare_to(sum, Relation::Equal, &Rational::ONE),
                };
                if !self.said.contains(&(sample.term, fact.conclusion)) {
                    self.axioms.entry(sample.term).or_default().push(fact);
                    found.push((sample.term, fact));
                }
            }
            for piece in
                pieces_against(function, sample.args[0].number(), sample.value.number(), budget)?
            {
                self.ends
                    .entry(sample.term)
                    .or_default()
                    .extend(piece.low.iter().chain(&piece.high).cloned());
                found.push((sample.term, fact_of(terms, sample.term, function, &piece)));
            }
        }
        applications.retain(|(function, sample)| function.is_defined_at(sample.args[0].number()));
        applications.sort_by_key(|&(function, sample)| (function, sample.args[0].number()));
        for pair in applications.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            let [(function, lower), (_, upper)] = [pair[0], pair[1]];
            found.extend(
                order(terms, function, lower, upper).into_iter().map(|fact| (upper.term, fact)),
            );
        }
        applications.sort_by_key(|&(function, sample)| (function, sample.args[0].number().abs()));
        for pair in applications.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            let [(function, first), (_, second)] = [pair[0], pair[1]];
            found.extend(symmetry(terms, function, first, second).map(|fact| (second.term, fact)));
        }
        let mut lemmas = Vec::new();
        for (owner, fact) in found {
            let formula = implications(terms, &[fact]);
            if self.said.insert((owner, formula)) {
                self.facts.entry(owner).or_default().push(fact);
                lemmas.push(Lemma { owner, formula });
            }
        }
        Ok(lemmas)
    }
}

/// How the results of two applications compare, if the samples break that. Sine and cosine change
/// no faster than their argument, and the others rise.
fn order(terms: &mut TermStore, function: Math, lower: &Sample, upper: &Sample) -> Vec<Fact> {
    let run = upper.args[0].number() - lower.args[0].number();
    let rise = upper.value.number() - lower.value.number();
    let is_wave = matches!(function, Math::Sin | Math::Cos);
    let agree = rise.cmp(&Rational::ZERO) == run.cmp(&Rational::ZERO);
    if is_wave && rise.abs() <= run || !is_wave && agree {
        return Vec::new();
    }
    let mut facts = Vec::new();
    for [y, z] in [[lower.term, upper.term], [upper.term, lower.term]] {
        let [a, b] = [y, z].map(|result| terms.args(result)[0]);
        if is_wave {
            let guard = terms.at_most(a, b);
            let run = terms.subtract(b, a);
            for rise in [terms.subtract(y, z), terms.subtract(z, y)] {
                facts.push(Fact { guard, conclusion: terms.at_most(rise, run) });
            }
            continue;
        }
        for relation in [Relation::AtMost, Relation::Less] {
            let guards = [
                domain(terms, function, a),
                domain(terms, function, b),
                terms.compare(a, relation, b),
            ];
            facts
                .push(Fact { guard: terms.all(guards), conclusion: terms.compare(y, relation, z) });
        }
    }
    facts
}

/// That a function is even or odd, if the samples break that.
fn symmetry(
    terms: &mut TermStore,
    function: Math,
    first: &Sample,
    second: &Sample,
) -> Option<Fact> {
    let sign = match function {
        Math::Cos => Rational::ONE,
        Math::Sin | Math::Atan | Math::Asin | Math::Erf => Rational::MINUS_ONE,
        Math::Sqrt | Math::Exp | Math::Log => return None,
    };
    let are_opposite = (first.args[0].number() + second.args[0].number()).is_zero();
    if !are_opposite || &(&sign * first.value.number()) == second.value.number() {
        return None;
    }
    let sum = terms.add(terms.args(first.term)[0], terms.args(second.term)[0]);
    let mirrored = terms.scale(&sign, first.term);
    Some(Fact {
        guard: terms.compare_to(sum, Relation::Equal, &Rational::ZERO),
        conclusion: terms.equal(mirrored, second.term),
    })
}

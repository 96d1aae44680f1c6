//! Range analysis: an interval for every stream, by abstract interpretation (Cousot and Cousot,
//! POPL 1977).
//!
//! The first step and the later steps are evaluated apart. The latches' ranges grow until a later
//! step stays within them, and are then narrowed again. Within a step, constraints and conditions
//! also give linear relations, which is what bounds a saturation or a difference.
//!
//! Invariant: the ranges of the latches are inductive, and every other range follows from them and
//! the constraints. Nothing relies on that unchecked: a bound is used only as a claim to recheck.

mod enclose;
mod interval;
mod knowledge;
mod memory;
#[cfg(test)]
mod tests;
mod widening;

pub use interval::Interval;
pub use memory::numeric_cone;

use super::{Stage, System};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::term::{Rational, Relation, Sort, Substitution, Term, TermStore};
use knowledge::{Guarded, Knowledge, truth_range};
use memory::{Memory, memories, thresholds_of};

/// The fuel for rewriting one node is this, divided by the number of nodes, within these limits.
const TOTAL_FUEL: usize = 8_000;
const LEAST_FUEL: usize = 4;
const MOST_FUEL: usize = 32;
/// How deeply the disjunctions of a constraint are looked into.
const CONSTRAINT_SPLITS: usize = 2;
const NARROWING_ROUNDS: usize = 3;
/// A latch that has grown this often is widened in any case: it may feed itself through a condition.
const MOST_EXACT_GROWTHS: usize = 64;

/// The system's terms in one stage, and what is known of them.
struct Step {
    images: Substitution,
    nodes: Vec<Term>,
    constraints: Vec<Term>,
    /// `None` if no run has such a step.
    knowledge: Option<Knowledge>,
}

/// The ranges of a system's terms, on all its runs.
pub struct Ranges {
    first: Step,
    later: Step,
    memories: Vec<Memory>,
    fuel: usize,
}

impl Ranges {
    /// Analyses `system`, in which the `known` formulas hold at every step.
    pub fn new(system: &mut System, known: &[Term], budget: &Budget) -> Result<Ranges, Stop> {
        let [first, later] = [true, false].map(|is_first| Step::new(system, known, is_first));
        budget.spend(60 * (first.nodes.len() + later.nodes.len()) as u64)?;
        let fuel = (TOTAL_FUEL / later.nodes.len().max(1)).clamp(LEAST_FUEL, MOST_FUEL);
        let mut ranges = Ranges { first, later, memories: memories(system, budget)?, fuel };
        ranges.iterate(system, budget)?;
        Ok(ranges)
    }

    /// `term` as it is in `stage`, without `first`.
    pub fn image(&mut self, terms: &mut TermStore, stage: Stage, term: Term) -> Term {
        self.step(stage).images.apply(terms, term)
    }

    /// The values of a number in `stage`, or of a formula as 0 and 1. `None` if there is no step.
    pub fn range(&mut self, terms: &mut TermStore, stage: Stage, term: Term) -> Option<Interval> {
        let fuel = self.fuel;
        self.step(stage).range(terms, Term::TRUE, term, fuel)
    }

    /// What holds at a later step once all of `latches` have been written.
    pub fn are_written(&self, terms: &mut TermStore, latches: &[Term]) -> Term {
        let meant = self.memories.iter().filter(|own| latches.contains(&own.latch.state));
        terms.all(meant.map(|own| own.is_written))
    }

    /// The bounds on the latches, as formulas that hold at every step and are inductive together.
    pub fn claims(&self, system: &mut System) -> Vec<Term> {
        let mut claims = Vec::new();
        for memory in &self.memories {
            let bounds = match &memory.range {
                Some(range) => range.bounds(&mut system.terms, memory.latch.state),
                None => vec![Term::FALSE],
            };
            for bound in bounds {
                claims.push(system.terms.any([system.first, !memory.is_written, bound]));
            }
        }
        claims
    }

    fn step(&mut self, stage: Stage) -> &mut Step {
        match stage {
            Stage::First => &mut self.first,
            Stage::Later => &mut self.later,
        }
    }

    fn iterate(&mut self, system: &mut System, budget: &Budget) -> Result<(), Stop> {
        self.first.evaluate(&system.terms, &[], self.fuel, budget)?;
        let initial = self.written(&mut system.terms, Stage::First);
        self.memories.iter_mut().zip(&initial).for_each(|(own, range)| own.range = range.clone());
        let mut cache = Map::default();
        let mut grown = Set::default();
        let mut narrowings = 0;
        loop {
            self.later.evaluate(&system.terms, &self.memories, self.fuel, budget)?;
            let written = self.written(&mut system.terms, Stage::Later).into_iter().zip(&initial);
            let reached: Vec<Option<Interval>> =
                written.map(|(later, first)| Interval::hull_of([later, first.clone()])).collect();
            let escapes = |at: &usize| match (&reached[*at], &self.memories[*at].range) {
                (Some(reached), Some(range)) => !reached.is_within(range),
                (reached, _) => reached.is_some(),
            };
            let growing: Set<usize> = (0..reached.len()).filter(escapes).collect();
            if growing.is_empty() {
                let is_tight = self.memories.iter().map(|own| &own.range).eq(&reached);
                if is_tight || narrowings == NARROWING_ROUNDS {
                    return Ok(());
                }
                // The next round confirms that the narrower ranges are inductive too.
                narrowings += 1;
                self.memories.iter_mut().zip(reached).for_each(|(own, range)| own.range = range);
            } else {
                grown.extend(&growing);
                for &at in &growing {
                    budget.spend(10 + self.memories[at].sources.len() as u64)?;
                    let thresholds = || thresholds_of(system, self.memories[at].latch);
                    let thresholds = match self.needs_widening(at, &grown) {
                        true => Some(&*cache.entry(at).or_insert_with(thresholds)),
                        false => None,
                    };
                    self.memories[at].grow(&system.terms, reached[at].clone(), thresholds);
                }
            }
            grown = growing;
        }
    }

    /// Whether a latch feeds itself, and nothing that feeds it from outside its loop has `grown`.
    fn needs_widening(&self, at: usize, grown: &Set<usize>) -> bool {
        let sources = &self.memories[at].sources;
        let is_settled = |source: &usize| {
            !grown.contains(source) || self.memories[*source].sources.contains(&at)
        };
        sources.contains(&at) && sources.iter().all(is_settled)
            || self.memories[at].growths > MOST_EXACT_GROWTHS
    }

    /// By latch: what a step in `stage` may write to it.
    fn written(&mut self, terms: &mut TermStore, stage: Stage) -> Vec<Option<Interval>> {
        let step = if stage == Stage::First { &mut self.first } else { &mut self.later };
        self.memories.iter().map(|own| step.range(terms, own.clock, own.value, self.fuel)).collect()
    }
}

impl Interval {
    /// Formulas which say that `term`, a number or a formula, lies in this interval.
    pub fn bounds(&self, terms: &mut TermStore, term: Term) -> Vec<Term> {
        if terms.sort(term) == Sort::Bool {
            return self.as_point().map(|bit| term.negated_if(bit.is_zero())).into_iter().collect();
        }
        let low = self.low.as_ref().map(|low| !terms.compare_to(term, Relation::Less, low));
        let high = self.high.as_ref().map(|high| terms.compare_to(term, Relation::AtMost, high));
        low.into_iter().chain(high).collect()
    }
}

impl Step {
    fn new(system: &mut System, known: &[Term], is_first: bool) -> Step {
        let mut images = Substitution::default();
        images.bind(system.first, is_first.into());
        let constraint = system.constraint();
        let constraint = system.terms.all(known.iter().copied().chain([constraint]));
        let constraint = images.apply(&mut system.terms, constraint);
        let mut roots: Vec<Term> = system.roots().collect();
        roots.iter_mut().for_each(|root| *root = images.apply(&mut system.terms, *root));
        let nodes = system.terms.subterms(roots.into_iter().chain([constraint]));
        Step { images, nodes, constraints: system.terms.conjuncts(constraint), knowledge: None }
    }

    /// Evaluates every node, given the ranges of the latches.
    fn evaluate(
        &mut self,
        terms: &TermStore,
        memories: &[Memory],
        fuel: usize,
        budget: &Budget,
    ) -> Result<(), Stop> {
        self.knowledge = None;
        let mut knowledge = Knowledge::default();
        for Memory { latch, is_written, range, .. } in memories {
            let guarded = Guarded { latch: latch.state, range: range.clone() };
            knowledge.guarded.entry(*is_written).or_default().push(guarded);
        }
        if knowledge.reveal_guarded(terms, Term::TRUE).is_none() {
            return Ok(());
        }
        // A constraint on a computed stream says more once that stream has been evaluated.
        let reads_streams = |&constraint: &Term| match terms.args(constraint) {
            [side] => !terms.is_variable(*side),
            parts => !parts.is_empty(),
        };
        for _ in 0..=usize::from(self.constraints.iter().any(reads_streams)) {
            for &constraint in &self.constraints {
                let outcome = knowledge.learn(terms, constraint, CONSTRAINT_SPLITS);
                budget.spend(std::mem::take(&mut knowledge.work))?;
                let Some(()) = outcome else { return Ok(()) };
            }
            for &node in &self.nodes {
                let outcome = knowledge.evaluate(terms, node, fuel);
                budget.spend(std::mem::take(&mut knowledge.work))?;
                let Some(()) = outcome else { return Ok(()) };
            }
        }
        self.knowledge = Some(knowledge);
        Ok(())
    }

    /// The values of `term` where `condition` holds.
    fn range(
        &mut self,
        terms: &mut TermStore,
        condition: Term,
        term: Term,
        fuel: usize,
    ) -> Option<Interval> {
        let [condition, term] = [condition, term].map(|root| self.images.apply(terms, root));
        self.knowledge.as_mut()?.supposing(|knowledge| {
            knowledge.assume(terms, condition, 0)?;
            match terms.sort(term) {
                Sort::Bool => Some(match knowledge.truth(term) {
                    Some(truth) => truth_range(truth),
                    None => Interval::between(Rational::ZERO, Rational::ONE),
                }),
                Sort::Int | Sort::Real => {
                    let range = knowledge.enclose(terms, terms.linear(term), fuel)?;
                    Some(range.meet(&knowledge.range(term))?.shortened())
                }
                _ => Some(Interval::default()),
            }
        })
    }
}

//! Bounds on some forms in each phase of a system, weakened to cover every state that is shown.
//!
//! The states come from walks that skip to the ends of timers, so a bound is mostly exact at once,
//! as in abstract acceleration (Gonnord and Halbwachs, SAS 2006). Only one that keeps breaking is
//! widened.

use super::rates::Form;
use crate::budget::{Budget, Stop};
use crate::system::System;
use crate::term::{Evaluator, Linear, Model, Rational, Relation, Term, Value};

const MOST_FORMS: usize = 80;
/// The number of phases times the number of forms.
const MOST_BOUNDS: usize = 2400;
/// A form that exceeds 2 to this power has grown on a walk that met no event, and has no bound.
pub const LARGEST_BOUND_BITS: u32 = 42;
/// The rounds in which a bound follows the states exactly, and those after which it is dropped.
const EXACT_ROUNDS: u8 = 5;
const MOST_ROUNDS: u8 = 9;

#[derive(Clone)]
struct Bound {
    /// At least every value seen, or `None` once given up.
    limit: Option<Rational>,
    /// The rounds of candidates before which it was raised.
    rounds: u8,
    was_raised: bool,
}

struct Phase {
    condition: Term,
    /// One for each form, once a state in this phase has been seen.
    bounds: Option<Vec<Bound>>,
}

pub struct Templates {
    /// Each is bounded from above, and followed or preceded by its negation.
    forms: Vec<Form>,
    /// The first has the condition true.
    phases: Vec<Phase>,
    /// What a bound is widened to, in order.
    thresholds: Vec<Rational>,
    evaluator: Evaluator,
}

impl Templates {
    pub fn new(mut forms: Vec<Form>, conditions: &[Term], thresholds: Vec<Rational>) -> Self {
        forms.truncate(MOST_FORMS);
        let conditions = conditions.iter().copied().take(MOST_BOUNDS / forms.len().max(1));
        let phase = |condition| Phase { condition, bounds: None };
        let both_signs = |form: Form| [form.clone(), form.scaled(&Rational::MINUS_ONE)];
        Templates {
            phases: std::iter::once(Term::TRUE).chain(conditions).map(phase).collect(),
            forms: forms.into_iter().flat_map(both_signs).collect(),
            thresholds,
            evaluator: Evaluator::default(),
        }
    }

    /// Weakens the bounds to cover `state`.
    pub fn cover(&mut self, system: &System, state: &[Value], budget: &Budget) -> Result<(), Stop> {
        budget.spend((self.forms.len() * (10 + self.phases.len())) as u64)?;
        system.load_step(&mut self.evaluator, false, state, &[]);
        let value = |form: &Form| form.evaluate(|latch| state[latch].number().clone());
        let values: Vec<Rational> = self.forms.iter().map(value).collect();
        let largest = Rational::power_of_two(LARGEST_BOUND_BITS);
        let raised = |value: &Rational| (*value <= largest).then(|| value.max(&-&largest).clone());
        for phase in &mut self.phases {
            if !self.evaluator.holds(&system.terms, &Model::default(), phase.condition) {
                continue;
            }
            let at = |value| Bound { limit: raised(value), rounds: 0, was_raised: false };
            let bounds = phase.bounds.get_or_insert_with(|| values.iter().map(at).collect());
            for (bound, value) in bounds.iter_mut().zip(&values) {
                if bound.limit.as_ref().is_some_and(|limit| limit < value) {
                    bound.limit = raised(value);
                    bound.was_raised = true;
                }
            }
        }
        Ok(())
    }

    fn widen(&mut self) {
        let bounds = self.phases.iter_mut().filter_map(|phase| phase.bounds.as_mut()).flatten();
        for bound in bounds.filter(|bound| bound.was_raised) {
            bound.was_raised = false;
            bound.rounds += 1;
            let thresholds = &self.thresholds;
            let above = |limit| thresholds.get(thresholds.partition_point(|t| *t < limit)).cloned();
            bound.limit = match bound.limit.take() {
                limit if bound.rounds <= EXACT_ROUNDS => limit,
                // Many relations between timers have no constant.
                Some(limit) if limit.is_negative() && bound.rounds > EXACT_ROUNDS + 1 => {
                    Some(Rational::ZERO)
                }
                limit => limit.and_then(above).filter(|_| bound.rounds <= MOST_ROUNDS),
            };
        }
    }

    /// Formulas that hold of every state covered, the simplest first.
    pub fn candidates(&mut self, system: &mut System, budget: &Budget) -> Result<Vec<Term>, Stop> {
        self.widen();
        let mut found = Vec::new();
        for (position, phase) in self.phases.iter().enumerate() {
            let Some(bounds) = &phase.bounds else {
                found.push(!phase.condition);
                continue;
            };
            let general = self.phases[0].bounds.as_ref().filter(|_| position > 0);
            for (at, (form, bound)) in self.forms.iter().zip(bounds).enumerate() {
                let Some(limit) = &bound.limit else { continue };
                let general = general.and_then(|general| general[at].limit.as_ref());
                if general.is_some_and(|general| general <= limit) {
                    continue;
                }
                budget.spend(100)?;
                let of_latch = |(latch, factor): &(usize, Rational)| {
                    (system.latches[*latch].state, factor.clone())
                };
                let excess = Linear::new(form.monomials().iter().map(of_latch).collect(), -limit);
                let holds = system.terms.compare_to_zero(excess, Relation::AtMost);
                found.push(system.terms.implies(phase.condition, holds));
            }
        }
        found.retain(|&candidate| candidate != Term::TRUE);
        Ok(found)
    }
}

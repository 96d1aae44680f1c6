//! k-liveness (Claessen and Sörensson, FMCAD 2012): a bound on the number of accepting steps.
//!
//! The bound doubles after each counterexample, and the counter is an integer, so a large bound
//! costs no more latches than a small one. Bound 0 is the property as an invariant.

use super::problem::{Problem, Safety};
use super::{Evidence, Found, Method, Origin, Undecided};
use crate::budget::Budget;
use crate::mc::Engine;
use crate::term::{Relation, Sort, Term};

#[derive(Default)]
pub struct KLiveness {
    bound: usize,
    attempts: usize,
}

impl Method for KLiveness {
    fn attempt(
        &mut self,
        problem: &mut Problem,
        budget: &Budget,
    ) -> Result<Option<Found>, Undecided> {
        self.attempts += 1;
        // Bound 0 is cheap and often enough. After it the other engines get their first turns.
        let per_attempt = budget.tuning().live_k_liveness_bounds_per_attempt;
        let tries = if self.attempts == 1 { 1 } else { per_attempt };
        for _ in 0..tries {
            let bound = self.bound;
            match problem.check_monitor(|problem| exceeds(problem, bound), budget)? {
                Safety::Holds(invariant) => {
                    let evidence = Evidence::Bounded { invariant, bound };
                    return Ok(Some(Found { engine: Engine::KLiveness, evidence }));
                }
                Safety::Fails(_) => self.bound = 2 * bound + 1,
            }
        }
        // This asks for another turn, since some larger bound may hold.
        Err(budget.exhaust().into())
    }
}

/// The monitor: that there have been more than `bound` accepting steps, this one included.
fn exceeds(problem: &mut Problem, bound: usize) -> Term {
    if bound == 0 {
        return problem.accept;
    }
    let system = &mut problem.system;
    let latch = system.add_latch(Sort::Int);
    let counter = system.latches[latch].state;
    problem.origins.insert(counter, Origin::Count);
    let terms = &mut system.terms;
    let [zero, one] = [0, 1].map(|number| terms.integer(number));
    let before = terms.ite(system.first, zero, counter);
    let successor = terms.add(before, one);
    let count = terms.ite(problem.accept, successor, before);
    system.latches[latch].next = count;
    !terms.compare_to(count, Relation::AtMost, &(bound as i64).into())
}

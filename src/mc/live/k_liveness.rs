//! k-liveness (Claessen and Sörensson, FMCAD 2012): a bound on the number of accepting steps.
//!
//! The bound doubles after each counterexample, and the counter is an integer, so a large bound
//! costs no more latches than a small one. Bound 0 is the property as an invariant.

use super::problem::{Problem, Safety};
use super::{Evidence, Method, Origin, Undecided};
use crate::budget::Budget;
use crate::mc::Engine;
use crate::term::{Relation, Sort};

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
    ) -> Result<Option<(Engine, Evidence)>, Undecided> {
        self.attempts += 1;
        for _ in 0..if self.attempts == 1 {
            1
        } else {
            budget.tuning().live_k_liveness_bounds_per_attempt as usize
        } {
            let bound = self.bound;
            let monitor = |problem: &mut Problem| {
                if bound == 0 {
                    return problem.accept;
                }
                let latch = problem.system.add_latch(Sort::Int);
                let (system, accept) = (&mut problem.system, problem.accept);
                let (terms, counter) = (&mut system.terms, system.latches[latch].state);
                problem.origins.insert(counter, Origin::Count);
                let (zero, one) = (terms.integer(0), terms.integer(1));
                let before = terms.ite(system.first, zero, counter);
                let successor = terms.add(before, one);
                system.latches[latch].next = terms.ite(accept, successor, before);
                !terms.compare_to(
                    system.latches[latch].next,
                    Relation::AtMost,
                    &(bound as i64).into(),
                )
            };
            match problem.check_monitor(monitor, budget)? {
                Safety::Holds(invariant) => {
                    return Ok(Some((Engine::KLiveness, Evidence::Bounded { invariant, bound })));
                }
                Safety::Fails(_) => self.bound = 2 * bound + 1,
            }
        }
        Err(budget.exhaust().into())
    }
}

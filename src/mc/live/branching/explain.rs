//! The run that shows why a formula fails, as far as one run can (Clarke, Grumberg, McMillan and
//! Zhao, DAC 1995). It follows existential operators, and ends at a universal one.

use super::evaluate::Valuation;
use crate::budget::{Budget, Stop};
use crate::problem::ctl::{FAIR, Node};
use crate::problem::symbolic::{Path, Phase, Set};
use crate::problem::{Kripke, Run};

pub struct Counterexample {
    pub run: Run,
    /// The step that follows the last, if the run goes on for ever.
    pub loop_start: Option<usize>,
}

impl Valuation<'_> {
    /// A run from an initial state in which `violation` holds.
    pub fn explain(
        &mut self,
        violation: usize,
        kripke: &mut Kripke,
        phases: &[Phase; 2],
        budget: &Budget,
    ) -> Result<Counterexample, Stop> {
        let holds = self.set(violation, budget)?;
        let initial = self.fixpoints.initial().clone();
        let mut path = Path::new(self.machine().pick(&holds, &initial, budget)?);
        let mut loop_start = None;
        let mut position = violation;
        while let Some(existential) = self.existential_part(position, path.end(), budget)? {
            position = match self.formula.nodes()[existential] {
                Node::Next(a) => {
                    let targets = self.set(a, budget)?;
                    self.machine().extend(&mut path, &targets, None, budget).map(|()| a)?
                }
                Node::Until(a, b) => {
                    let search = self.until_search(a, b, budget)?;
                    self.machine().descend(&mut path, &search, budget).map(|()| b)?
                }
                _ => {
                    let states = self.set(existential, budget)?;
                    let recurring = self.fixpoints.recurring(true);
                    loop_start =
                        Some(self.machine().close_loop(&mut path, &states, &recurring, budget)?);
                    break;
                }
            };
        }
        // The last state is fair, so it has a step, which gives it inputs.
        if loop_start.is_none() {
            self.machine().extend(&mut path, &Set::everything(), None, budget)?;
        }
        let mut trace =
            self.machine().trace(&mut kripke.system, phases, Some(&path), None, budget)?;
        trace.steps.remove(0);
        Ok(Counterexample { run: kripke.run(&trace), loop_start })
    }

    /// A temporal node that holds in `state`, and is part of why `root` does.
    fn existential_part(
        &mut self,
        root: usize,
        state: &Set,
        budget: &Budget,
    ) -> Result<Option<usize>, Stop> {
        let mut pending = vec![(root, true)];
        let mut seen = crate::collections::Set::default();
        while let Some((position, truth)) = pending.pop() {
            match self.formula.nodes()[position] {
                _ if position == FAIR || !seen.insert(position) => {}
                Node::True | Node::Atom(_) => {}
                Node::Not(a) => pending.push((a, !truth)),
                Node::And(a, b) if truth => pending.extend([(b, true), (a, true)]),
                Node::And(a, b) => {
                    let first = self.set(a, budget)?;
                    pending.push((
                        if self.machine().sets.meet(&first, state, budget)? { b } else { a },
                        false,
                    ));
                }
                _ if truth => return Ok(Some(position)),
                _ => {}
            }
        }
        Ok(None)
    }
}

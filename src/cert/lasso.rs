//! What a lasso must satisfy.
//!
//! Some latches have the same values at both ends of the loop. If from those values, whatever the
//! other latches hold, the loop's inputs meet the constraints, pass an accepting step and lead back
//! to those values, then the loop can be taken for ever. So only the cone has to repeat, and nothing
//! is claimed of the rest. Where every latch returns, evaluation alone shows this.

use super::Fault;
use super::format::Trace;
use super::logic::{FALSE, Node, TRUE};
use super::safety::{Checker, State};
use super::system::{Tables, Window};

/// One turn of a loop, from a state of which only some latches are known.
struct Turn {
    /// That each step meets the constraints, and some step is accepting.
    is_fair: Node,
    /// For each known latch, that it has its value again.
    returns: Vec<Node>,
}

impl Checker<'_> {
    /// Shows that the steps of `trace` from `loop_start` on repeat for ever, and that one accepts.
    pub fn lasso(&mut self, accept: Node, trace: &Trace, loop_start: usize) -> Result<(), Fault> {
        let run = self.run(trace, accept, &[], loop_start)?;
        let accepts = run.watched.iter().skip(loop_start).any(|&accepts| accepts);
        Fault::require(accepts, || "the loop has no accepting step".into())?;
        Fault::require(loop_start > 0, || "the loop does not close".into())?;
        let [before, after] = &run.states;
        if before == after {
            return Ok(());
        }
        // Equal arrays need not be written alike.
        let unchanged = before.iter().zip(after).filter(|&(before @ &(_, value), after)| {
            before == after || self.system.logic.is_array(value)
        });
        let mut known: State = unchanged.map(|(&entry, _)| entry).collect();
        // The greatest set of latches that return whatever the others hold.
        loop {
            let turn = self.turn(accept, trace, loop_start, &known, &run.tables)?;
            let mut kept = State::new();
            for (&entry, returns) in known.iter().zip(turn.returns) {
                let fails = self.system.logic.not(returns);
                if self.refute("a latch returns", fails).is_ok() {
                    kept.push(entry);
                }
            }
            if kept.len() == known.len() {
                let fails = self.system.logic.not(turn.is_fair);
                return self.refute("the loop closes on all that the property depends on", fails);
            }
            known = kept;
        }
    }

    fn turn(
        &mut self,
        accept: Node,
        trace: &Trace,
        loop_start: usize,
        known: &State,
        tables: &Tables,
    ) -> Result<Turn, Fault> {
        let steps = &trace.steps[loop_start..];
        let mut window = Window::with_open_state(&self.system, FALSE, tables);
        known.iter().for_each(|&(latch, value)| window.bind(0, latch, value));
        for (step, inputs) in steps.iter().enumerate() {
            for (input, value) in self.values(inputs, false)? {
                window.bind(step, input, value);
            }
        }
        let (system, budget) = (&mut self.system, self.budget);
        let (mut required, mut accepts, mut returns) = (Vec::new(), Vec::new(), Vec::new());
        for step in 0..steps.len() {
            required.push(window.given(system, step, TRUE, budget)?);
            accepts.push(window.at(system, step, accept, budget)?);
        }
        required.push(system.logic.any(accepts));
        for &(latch, value) in known {
            let last = window.at(system, steps.len(), latch, budget)?;
            returns.push(system.logic.equal(last, value));
        }
        Ok(Turn { is_fair: system.logic.all(required), returns })
    }
}

//! Makes a counterexample easier to read, by changing its inputs as seldom as possible.
//!
//! The result has the same length, and no further change can be removed from it: it is a minimal
//! correction set of "this input keeps its value" (Marques-Silva et al., IJCAI 2013).

use super::unroll::{Origin, Unrolling};
use crate::budget::{Budget, Stop};
use crate::smt::{Answer, Solver};
use crate::system::{System, Trace};
use crate::term::Term;

/// A run as long as `trace` that refutes `property` with few changes of `inputs`. When the budget
/// ends first, it is the smoothest found so far.
pub fn smooth(
    system: &System,
    property: usize,
    inputs: &[Term],
    mut trace: Trace,
    budget: &Budget,
) -> Trace {
    _ = improve(&mut system.clone(), property, inputs, &mut trace, budget);
    trace
}

fn improve(
    system: &mut System,
    property: usize,
    inputs: &[Term],
    best: &mut Trace,
    budget: &Budget,
) -> Result<(), Stop> {
    let length = best.steps.len();
    if length < 2 {
        return Ok(());
    }
    let mut run = Unrolling::new(Origin::Start);
    let mut solver = Solver::new();
    let mut formulas = Vec::new();
    let mut wishes = Vec::new();
    for step in 0..length {
        formulas.push(run.constraint_at(system, step, budget)?);
        for &input in inputs.iter().filter(|_| step > 0) {
            let before = run.at(system, step - 1, input);
            let now = run.at(system, step, input);
            wishes.push(system.terms.equal(before, now));
        }
    }
    formulas.push(!run.at(system, length - 1, system.properties[property]));
    let required = system.terms.all(formulas.iter().copied());
    solver.assert(&mut system.terms, required, budget)?;
    // Groups of wishes are granted whole where possible, and halved where not.
    let mut groups = vec![&wishes[..]];
    while let Some(group) = groups.pop() {
        if solver.check(&mut system.terms, group, budget)? == Answer::Sat {
            *best = run.trace(system, &mut solver, length, &formulas);
            let granted = system.terms.all(group.iter().copied());
            solver.assert(&mut system.terms, granted, budget)?;
        } else if group.len() > 1 {
            let (earlier, later) = group.split_at(group.len() / 2);
            groups.extend([later, earlier]);
        }
    }
    Ok(())
}

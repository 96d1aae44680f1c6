//! Lists every sequence of values that some conditions can take from the start, each with a run.

use crate::budget::{Budget, Stop};
use crate::mc::unroll::{Origin, Unrolling};
use crate::smt::{Answer, Solver};
use crate::system::{System, Trace};
use crate::term::Term;

const MOST_PATHS: usize = 100_000;
const TOO_MANY: Stop = Stop::Incomplete("there are over 100,000 paths of this length");

pub struct Path {
    /// For each step, the value of each condition.
    pub values: Vec<Vec<bool>>,
    pub trace: Trace,
}

/// A path that may go on.
struct Branch {
    path: Path,
    /// For each step, that it is allowed and has the path's values.
    formulas: Vec<Term>,
}

/// Adds to `found` the paths of `length` steps through the properties of `system`, and the shorter
/// ones that the constraints do not let go on.
pub fn paths(
    mut system: System,
    length: usize,
    found: &mut Vec<Path>,
    budget: &Budget,
) -> Result<(), Stop> {
    let conditions = system.properties.clone();
    let mut run = Unrolling::new(Origin::Start);
    let mut solver = Solver::new();
    let empty = Path { values: Vec::new(), trace: Trace::default() };
    let mut pending = vec![Branch { path: empty, formulas: Vec::new() }];
    while let Some(Branch { path, formulas }) = pending.pop() {
        let step = formulas.len();
        let waiting = pending.len();
        if step < length {
            let allowed = run.constraint_at(&mut system, step, budget)?;
            let now: Vec<Term> =
                conditions.iter().map(|&own| run.at(&mut system, step, own)).collect();
            let mut assumptions = [&formulas[..], &[allowed]].concat();
            while solver.check(&mut system.terms, &assumptions, budget)? == Answer::Sat {
                let values: Vec<bool> =
                    now.iter().map(|&own| solver.holds(&system.terms, own)).collect();
                let relevant = [&assumptions[..=step], &now[..]].concat();
                let trace = run.trace(&mut system, &mut solver, step + 1, &relevant);
                let literals = now.iter().zip(&values).map(|(own, &truth)| own.negated_if(!truth));
                let these = system.terms.all(literals);
                assumptions.push(!these);
                pending.push(Branch {
                    path: Path { values: [&path.values[..], &[values]].concat(), trace },
                    formulas: [&formulas[..], &[system.terms.and(allowed, these)]].concat(),
                });
                if found.len() + pending.len() > MOST_PATHS {
                    return Err(TOO_MANY);
                }
            }
        }
        if pending.len() == waiting && step > 0 {
            found.push(path);
        }
    }
    Ok(())
}

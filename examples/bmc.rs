//! A bounded model checker on the public solver API: `cargo run --example bmc`.
//!
//! A tank starts empty. At each step it is filled by 7 litres or drained by 5, and never holds
//! more than 11. Can it hold exactly 1 litre?

use lustrate::solver::{Answer, Budget, Solver, Sort, Stop, Term, TermStore};

const DEEPEST: usize = 20;

/// The level after one more step, which a new input decides.
fn step(terms: &mut TermStore, level: Term) -> Term {
    let (fill, inflow, outflow) = (terms.variable(Sort::Bool), terms.integer(7), terms.integer(-5));
    let change = terms.ite(fill, inflow, outflow);
    terms.add(level, change)
}

fn main() -> Result<(), Stop> {
    let (mut terms, mut solver, budget) = (TermStore::new(), Solver::new(), Budget::unlimited());
    let [empty, target, full] = [0, 1, 11].map(|litres| terms.integer(litres));
    let mut levels = vec![empty];
    for depth in 0..=DEEPEST {
        let level = levels[depth];
        for limit in [terms.at_most(empty, level), terms.at_most(level, full)] {
            solver.assert(&mut terms, limit, &budget)?;
        }
        // An assumption holds for one query, and what the solver learns stays for the next.
        let reached = terms.equal(level, target);
        if solver.check(&mut terms, &[reached], &budget)? == Answer::Sat {
            for (time, &level) in levels.iter().enumerate() {
                println!("step {time}: {} litres", solver.value(&terms, level).number());
            }
            return Ok(());
        }
        levels.push(step(&mut terms, level));
    }
    println!("not within {DEEPEST} steps");
    Ok(())
}

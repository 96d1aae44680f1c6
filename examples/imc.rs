//! McMillan's interpolation-based model checker (CAV 2003), on the public API alone:
//!
//!     cargo run --example imc -- examples/thermostat.lus [--alone]
//!
//! It races the built-in engines, or with `--alone` runs by itself. Reports call it `custom`, and
//! its verdicts are rechecked and replayed like theirs.

use std::time::Duration;

use lustrate::research::{Assignment, CustomEngine, Substitution, TransitionSystem, Unrolling};
use lustrate::solver::{Answer, Solver, Term, sequence_interpolants};
use lustrate::{Budget, CheckOptions, LoadOptions, Model, Stop};

/// The engine.
pub struct Imc;

impl CustomEngine for Imc {
    fn run(&self, assignment: &mut Assignment, budget: &Budget) -> Result<(), Stop> {
        for bound in 1.. {
            let open = assignment.open_properties();
            if open.is_empty() {
                break;
            }
            for property in open {
                if refute(assignment, property, bound, budget)? {
                    continue;
                }
                if let Some(invariant) = fixpoint(assignment.system(), property, bound, budget)? {
                    assignment.prove(property, &[invariant], budget)?;
                }
            }
        }
        Ok(())
    }
}

/// Looks for a run of exactly `length` steps that ends by failing `property`, and hands it in.
fn refute(
    assignment: &mut Assignment,
    property: usize,
    length: usize,
    budget: &Budget,
) -> Result<bool, Stop> {
    let system = assignment.system();
    let (constraints, holds) = (system.constraints(), system.properties()[property]);
    let mut steps = Unrolling::from_start();
    let mut query = vec![!steps.at(system, length - 1, holds)];
    for step in 0..length {
        query.extend(constraints.iter().map(|&constraint| steps.at(system, step, constraint)));
    }
    let mut solver = Solver::new();
    if solver.check(system.terms_mut(), &query, budget)? == Answer::Unsat {
        return Ok(false);
    }
    let run = steps.run(system, &mut solver, length);
    Ok(assignment.refute(property, run))
}

/// Widens the set of reached states by interpolants until it is closed under steps. `None` if it
/// comes within `bound` steps of a failure first; a larger bound then gives finer interpolants.
fn fixpoint(
    system: &mut TransitionSystem,
    property: usize,
    bound: usize,
    budget: &Budget,
) -> Result<Option<Term>, Stop> {
    let latches = system.latches();
    let (constraints, holds) = (system.constraints(), system.properties()[property]);
    let first = system.first();

    // The suffix: from the state in the system's own variables, a failure within `bound` steps.
    let mut later = Unrolling::from_later();
    let mut suffix = Term::FALSE;
    for step in (0..bound).rev() {
        let mut required: Vec<Term> =
            constraints.iter().map(|&own| later.at(system, step, own)).collect();
        let fails = !later.at(system, step, holds);
        required.push(system.terms_mut().or(fails, suffix));
        suffix = system.terms_mut().all(required);
    }

    // The prefix: a step into that state, from one in fresh variables.
    let variables = latches.iter().map(|latch| latch.state).chain(system.inputs().to_vec());
    let terms = system.terms_mut();
    let mut before = Substitution::default();
    for variable in variables.chain([first]) {
        before.bind(variable, terms.variable(terms.sort(variable)));
    }
    let mut step: Vec<Term> = constraints.iter().map(|&own| before.apply(terms, own)).collect();
    for latch in &latches {
        let value = before.apply(terms, latch.next);
        step.push(terms.equal(latch.state, value));
    }
    let step = terms.all(step);

    // The states found at later steps. The first step can be in any state.
    let mut reached = Term::FALSE;
    let mut frontier = first;
    loop {
        let from = before.apply(terms, frontier);
        let prefix = terms.and(from, step);
        let interpolants = sequence_interpolants(terms, &[prefix, suffix], budget)?;
        let Some(&[image]) = interpolants.as_deref() else { return Ok(None) };
        if Solver::new().check(terms, &[image, !reached], budget)? == Answer::Unsat {
            return Ok(Some(terms.or(first, reached)));
        }
        reached = terms.or(reached, image);
        frontier = terms.and(!first, image);
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let path = arguments.first().ok_or("usage: imc FILE [--alone]")?;
    let budget = Budget::with_timeout(Duration::from_secs(60));
    let model = Model::load(path, std::fs::read(path)?, &LoadOptions::default(), &budget)?;

    let mut options = CheckOptions::default();
    if arguments.iter().any(|argument| argument == "--alone") {
        options.engines.clear();
    }
    options.add_engine(Imc);
    for property in model.check(&options, &budget, &mut |_| {}) {
        let engine = property.engine.map_or("no engine", |engine| engine.name());
        println!("{:<11} {}  [{engine}]", property.verdict.name(), property.name);
    }
    Ok(())
}

//! Higher-order programs with integers, as formulas of higher-order fixpoint logic (`%HES`).
//!
//! `refute` looks for a finite refutation, and `infer` for refinement types, of the formula and of its
//! negation, in several ways side by side. Neither is trusted: a verdict is given only after
//! `evidence` has confirmed it, with a fresh solver for the conditions that types leave.

pub mod evidence;
mod infer;
pub mod program;
mod read;
mod refute;

pub use evidence::Evidence;
pub use program::Program;
pub use read::{is_equation_system, read};

use crate::budget::{Budget, Stop};
use crate::guard::{Failure, Fallible, Guard, refuse};
use crate::problem::Lowering;
use crate::schedule;
use crate::smt::{Answer, Solver};
use infer::{Direction, Method, Precision};
use program::{Node, Player};

/// Why there is no checked verdict.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    Stopped(Stop),
    /// Evidence has failed its check in this way, which is a fault of the program.
    Wrong(String),
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Fault {
        match failure {
            Failure::Stopped(stop) => Fault::Stopped(stop),
            Failure::Refused(cause) => Fault::Wrong(cause.message),
            Failure::SymbolicSize(_) => unreachable!("formulas have no arrays"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Way {
    Unfolding,
    UnfoldingOfNegation,
    Types(Method),
    TypesOfNegation(Method),
}

/// The ways that may decide `program`, the likeliest first.
fn ways(program: &Program) -> Vec<Way> {
    let method =
        |precision, direction, has_invariants| Method { precision, direction, has_invariants };
    let forwards = |precision| method(precision, Direction::Forwards, true);
    let precise = [
        forwards(Precision::PerCall),
        forwards(Precision::Captures),
        forwards(Precision::Summaries),
        method(Precision::PerCall, Direction::Backwards, true),
        forwards(Precision::PerRecursion),
    ];
    let plain = [Precision::PerCall, Precision::Shared]
        .map(|precision| Way::Types(method(precision, Direction::Forwards, false)));
    let mut ways = vec![plain[0], Way::Unfolding];
    ways.extend(precise.map(Way::Types));
    ways.push(plain[1]);
    // Without these, every false goal has a finite refutation, and the negation adds nothing.
    if program.rules.iter().any(|rule| rule.favours == Player::Refuter)
        || program.nodes.iter().any(|node| matches!(node, Node::Quantifier(Player::Prover, ..)))
    {
        ways.push(Way::UnfoldingOfNegation);
        ways.extend(precise.map(Way::TypesOfNegation));
    }
    ways
}

/// Decides the goal of `program`, with at most `jobs` searches at once.
pub fn decide(program: &Program, jobs: usize, budget: &Budget) -> Result<Evidence, Fault> {
    let attempt = |way: Way, budget: &Budget| {
        let found = Guard::run(budget, |guard| match way {
            Way::Unfolding => refute::refute(program, guard).map(Evidence::Choices),
            Way::UnfoldingOfNegation => {
                refute::refute(&program.negation(), guard).map(Evidence::ChoicesOfNegation)
            }
            Way::Types(method) => infer::infer(program, method, guard).map(Evidence::Types),
            Way::TypesOfNegation(method) => {
                infer::infer(&program.negation(), method, guard).map(Evidence::TypesOfNegation)
            }
        });
        let checked =
            found.and_then(|evidence| check(program, &evidence, budget).map(|()| evidence));
        match checked.map_err(Fault::from) {
            Err(Fault::Stopped(stop)) => Err(stop),
            outcome => Ok(outcome),
        }
    };
    // Most faults are shallow, and are found before any thread starts.
    let work = budget.tuning().hes_opening_work;
    match budget.limited(work, || attempt(Way::Unfolding, budget)) {
        Ok(Some(outcome)) => return outcome,
        Ok(None) | Err(Stop::Incomplete(_)) => {}
        Err(stop) => return Err(Fault::Stopped(stop)),
    }
    let ways = ways(program);
    let way = |way: usize, budget: &Budget| attempt(ways[way], budget);
    match schedule::first_of(&vec![1; ways.len()], jobs, budget, way) {
        Ok(outcome) => outcome,
        Err(Stop::Incomplete(_)) => {
            Err(Fault::Stopped(Stop::Incomplete("neither types nor a refutation were found")))
        }
        Err(stop) => Err(Fault::Stopped(stop)),
    }
}

/// Confirms `evidence`, asking a fresh solver about each condition that it leaves.
fn check(program: &Program, evidence: &Evidence, budget: &Budget) -> Fallible<()> {
    let problem = evidence.obligations(program, budget)?;
    let mut lowering = Lowering::new(&problem, budget)?;
    for goal in &problem.goals {
        let holds = lowering.expressions(goal.claim.exprs())?;
        let terms = &mut lowering.lowered.system.terms;
        let mut solver = Solver::new();
        solver.assert(terms, !holds[0], budget)?;
        if solver.check(terms, &[], budget)? == Answer::Sat {
            return refuse(goal.span, format!("{} does not hold", goal.name));
        }
    }
    Ok(())
}

/// [`Budget::limited`], for a pass that may also refuse.
fn limited<T>(
    budget: &Budget,
    work: u64,
    pass: impl FnOnce() -> Fallible<T>,
) -> Fallible<Option<T>> {
    let outcome = budget.limited(work, || match pass() {
        Err(Failure::Stopped(stop)) => Err(stop),
        other => Ok(other),
    });
    outcome?.transpose()
}

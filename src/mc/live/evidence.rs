//! What decides a liveness question, and its recheck in fresh solvers.
//!
//! Ranks are read lexicographically (Bradley, Manna and Sipma, CAV 2005). A step *lowers* a list
//! if some rank is at least 0 and falls by at least 1 while none before it rises; it *keeps* the
//! list if none rises. A run whose steps all do one or the other lowers it finitely often.

use super::Undecided;
use super::problem::Problem;
use crate::budget::{Budget, Stop};
use crate::interp::eliminate;
use crate::mc::accel;
use crate::mc::unroll::{self, Unrolling};
use crate::smt::{Answer, Solver};
use crate::system::{System, Trace};
use crate::term::{Rational, Relation, Term, TermStore};

/// What a variable in evidence stands for.
#[derive(Clone, Copy, Debug)]
pub enum Origin {
    /// This variable of the system that was checked, or of the merging of its conditions.
    Given(Term),
    /// This latch, as it was at the step that a monitor saved.
    Saved(Term),
    /// Whether a monitor has saved a step.
    IsSaved,
    /// The input that tells a monitor to save this step.
    Save,
    /// The number of accepting steps before this one.
    Count,
}

/// Why no run is fair, or why one is.
pub enum Evidence {
    /// Where the `invariant` holds, accepting steps lower the `ranks`, and others keep or lower them.
    Ranking { invariant: Vec<Term>, ranks: Vec<Term> },
    /// No run has more than `bound` accepting steps.
    Bounded { invariant: Vec<Term>, bound: usize },
    /// Between any two accepting steps that agree on the `observed` terms, which take finitely
    /// many values, one of the `ranks` is at least 0 and falls by at least 1. By Ramsey's theorem
    /// there are finitely many (Podelski and Rybalchenko, LICS 2004).
    Relations { invariant: Vec<Term>, observed: Vec<Term>, ranks: Vec<Term> },
    /// The steps from `loop_start` on can be repeated for ever, and one of them is accepting.
    Lasso { trace: Trace, loop_start: usize },
    /// The `stem` ends in the `set`. From each state of the set, some `period` steps lead back
    /// into it, and either one of them is accepting or together they lower the `ranks`
    /// (Gupta, Henzinger, Majumdar, Rybalchenko and Xu, POPL 2008).
    Recurrence { stem: Trace, set: Term, period: usize, ranks: Vec<Term> },
}

impl Evidence {
    /// Whether this shows that no run is fair.
    pub fn is_proof(&self) -> bool {
        !matches!(self, Evidence::Lasso { .. } | Evidence::Recurrence { .. })
    }
}

/// That a rank is at least 0 `before`, and at least 1 lower `after`.
pub fn falls(terms: &mut TermStore, before: Term, after: Term) -> Term {
    let change = terms.subtract(after, before);
    let both = [
        !terms.compare_to(before, Relation::Less, &Rational::ZERO),
        terms.compare_to(change, Relation::AtMost, &Rational::MINUS_ONE),
    ];
    terms.all(both)
}

/// That the first `period` steps of `window` lower the ranks, or else keep them and `excused` holds.
fn lowers(
    system: &mut System,
    window: &mut Unrolling,
    period: usize,
    ranks: &[Term],
    excused: Term,
) -> Term {
    ranks.iter().rev().fold(excused, |rest, &rank| {
        let before = window.at(system, 0, rank);
        let after = window.at(system, period, rank);
        let fell = falls(&mut system.terms, before, after);
        let kept = system.terms.at_most(after, before);
        let later = system.terms.and(kept, rest);
        system.terms.or(fell, later)
    })
}

/// The states from which some `period` steps lead into `set`, and accept or lower the `ranks`.
pub fn sustaining_states(
    problem: &mut Problem,
    set: Term,
    period: usize,
    ranks: &[Term],
    budget: &Budget,
) -> Result<Term, Stop> {
    let system = &mut problem.system;
    let mut window = Unrolling::new(unroll::Origin::Later);
    let required = sustains(system, &mut window, set, period, ranks, budget)?;
    eliminate(&mut system.terms, &window.inputs(period), required, budget)
}

/// That the first `period` steps of `window` lead from `set` into it, and accept or lower the `ranks`.
pub fn sustains(
    system: &mut System,
    window: &mut Unrolling,
    set: Term,
    period: usize,
    ranks: &[Term],
    budget: &Budget,
) -> Result<Term, Stop> {
    let mut progress = vec![lowers(system, window, period, ranks, Term::FALSE)];
    let mut required = vec![set, window.at(system, period, set)];
    for step in 0..period {
        required.push(window.constraint_at(system, step, budget)?);
        progress.push(window.at(system, step, !system.properties[0]));
    }
    required.push(system.terms.any(progress));
    Ok(system.terms.all(required))
}

/// Whether `premise` implies `conclusion`, in a fresh solver.
pub fn implies(
    terms: &mut TermStore,
    premise: Term,
    conclusion: Term,
    budget: &Budget,
) -> Result<bool, Stop> {
    Ok(Solver::new().check(terms, &[premise, !conclusion], budget)? == Answer::Unsat)
}

/// Checks `evidence` against the problem's system.
pub fn recheck(
    problem: &mut Problem,
    evidence: &Evidence,
    budget: &Budget,
) -> Result<(), Undecided> {
    let fault = match evidence {
        // These are safety proofs about a monitor, and have been rechecked as such.
        Evidence::Bounded { .. } | Evidence::Relations { .. } => None,
        Evidence::Ranking { invariant, ranks } => ranking_fault(problem, invariant, ranks, budget)?,
        Evidence::Lasso { trace, loop_start } => lasso_fault(problem, trace, *loop_start),
        Evidence::Recurrence { stem, set, period, ranks } => {
            let sustaining = sustaining_states(problem, *set, *period, ranks, budget)?;
            let is_closed = implies(&mut problem.system.terms, *set, sustaining, budget)?;
            let end =
                accel::last_state(&problem.system, stem, budget)?.filter(|_| stem.length() > 0);
            let reaches =
                end.map(|end| problem.system.value_in(&end, &stem.functions, *set).is_true());
            match (is_closed && *period > 0, reaches) {
                // The set's closure holds for every meaning of the functions that the set allows.
                (true, Some(true)) => None,
                (true, _) => Some("the stem does not reach the recurrent set"),
                (false, _) => Some("the set is not recurrent"),
            }
        }
    };
    fault.map_or(Ok(()), |fault| {
        Err(Undecided::InternalError(format!("evidence failed its recheck: {fault}")))
    })
}

fn ranking_fault(
    problem: &mut Problem,
    invariant: &[Term],
    ranks: &[Term],
    budget: &Budget,
) -> Result<Option<&'static str>, Stop> {
    if !invariant.iter().all(|claim| problem.facts.contains(claim)) {
        return Ok(Some("the invariant has not been proved"));
    }
    let system = &mut problem.system;
    let mut window = Unrolling::new(unroll::Origin::Later);
    let mut given = Vec::new();
    for step in 0..2 {
        given.extend([
            window.constraint_at(system, step, budget)?,
            window.all_at(system, step, invariant),
        ]);
    }
    let given = system.terms.all(given);
    let accepts = window.at(system, 0, problem.accept);
    let ranked = lowers(system, &mut window, 1, ranks, !accepts);
    Ok((!implies(&mut system.terms, given, ranked, budget)?)
        .then_some("a step does not lower the ranks"))
}

fn lasso_fault(problem: &Problem, trace: &Trace, loop_start: usize) -> Option<&'static str> {
    let Some(run) = problem.system.replay(trace, &[problem.accept]) else {
        return Some("the lasso breaks a constraint");
    };
    match run.get(loop_start..) {
        Some([head, .., end]) if loop_start > 0 && head.state == end.state => {
            let accepts = run[loop_start..]
                .iter()
                .flat_map(|step| &step.watched)
                .any(|value| value.is_true());
            (!accepts).then_some("the loop has no accepting step")
        }
        _ => Some("the loop does not close"),
    }
}

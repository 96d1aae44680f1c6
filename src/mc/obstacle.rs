//! What stands between a property and its proof: a counterexample to induction, or a term that
//! the solver cannot cope with. These are hints for people, and no verdict rests on them.

use super::unroll::Origin;
use super::window::Window;
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::interp::project;
use crate::smt::Answer;
use crate::system::System;
use crate::term::{BitOp, Evaluator, FloatOp, Model, Op, Substitution, Term, TermStore, Value};

/// A region of at most so many literals is short enough as it is.
const SHORT_REGION: usize = 3;
/// A longer one keeps only the literals that set it apart from runs of up to so many steps.
const COMPARED_STEPS: usize = 8;
/// The most steps of BMC that are tried in search of a stall.
const PROBED_STEPS: usize = 4;

/// Two steps from any state: the property holds at the first, and fails at the second.
pub struct Induction {
    /// For each step, the values of the watched terms.
    pub rows: Vec<Vec<Value>>,
    /// Literals over latches, which hold between the two steps and let the second fail. Unless the
    /// property is false, no run gets there.
    pub suspect: Vec<Term>,
}

/// The steps at which `property` is not inductive, although the `facts` hold at both.
pub fn counterexample_to_induction(
    system: &mut System,
    property: Term,
    facts: &[Term],
    watched: &[Term],
    budget: &Budget,
) -> Result<Option<Induction>, Stop> {
    let Some(mut window) = failing_window(system, property, facts, budget)? else {
        return Ok(None);
    };
    let mut rows = Vec::new();
    for step in 0..2 {
        let value = |&term: &Term| {
            let there = window.steps.at(system, step, term);
            window.solver.value(&system.terms, there)
        };
        rows.push(watched.iter().map(value).collect());
    }

    // The first step of the window has the system's own variables.
    let constraint = system.constraint();
    let failure = system.terms.and(constraint, !property);
    let [own, second] = [0, 1].map(|step| window.steps.at(system, step, failure));
    let trace = window.steps.trace(system, &mut window.solver, 2, &[second]);
    let state = window.steps.state(system, &mut window.solver, 1);
    let mut evaluator = Evaluator::default();
    system.load_step(&mut evaluator, false, &state, &trace.steps[1]);
    let model = Model { functions: trace.functions, ..Model::default() };
    let latches: Set<Term> = system.latches.iter().map(|latch| latch.state).collect();
    let mut value = |terms: &TermStore, term| evaluator.value(terms, &model, term);
    let is_latch = |variable| latches.contains(&variable);
    let work = budget.tuning().explain_query_work;
    let region = budget.limited(work, || {
        let region = project(&mut system.terms, &[own], &mut value, &is_latch, budget)?;
        shortened(system, region, facts, budget)
    });
    Ok(Some(Induction { rows, suspect: region.ok().flatten().unwrap_or_default() }))
}

fn failing_window(
    system: &mut System,
    property: Term,
    facts: &[Term],
    budget: &Budget,
) -> Result<Option<Window>, Stop> {
    let mut window = Window::new(Origin::Later);
    (0..2).try_for_each(|step| window.fill(system, step, facts, budget))?;
    let assumptions = [window.steps.at(system, 0, property), !window.steps.at(system, 1, property)];
    let answer = window.solver.check(&mut system.terms, &assumptions, budget)?;
    Ok((answer == Answer::Sat).then_some(window))
}

/// The literals of `region` that keep short runs out of it; none if such a run enters it.
fn shortened(
    system: &mut System,
    mut region: Vec<Term>,
    facts: &[Term],
    budget: &Budget,
) -> Result<Vec<Term>, Stop> {
    // The types of latches say nothing of this state.
    region.retain(|&literal| system.constraints.iter().all(|own| own.holds != literal));
    if region.len() <= SHORT_REGION {
        return Ok(region);
    }
    let mut run = Window::new(Origin::Start);
    let mut needed = Set::default();
    for step in 1..=COMPARED_STEPS {
        run.fill(system, step - 1, facts, budget)?;
        region.sort_by_key(|literal| !needed.contains(literal));
        let there: Vec<Term> = region.iter().map(|&own| run.steps.at(system, step, own)).collect();
        if run.solver.check(&mut system.terms, &there, budget)? == Answer::Sat {
            return Ok(Vec::new());
        }
        let mut core: Set<Term> = run.solver.core().into_iter().collect();
        let used = region.iter().zip(&there).filter(|(_, there)| core.remove(*there));
        needed.extend(used.map(|(&literal, _)| literal));
    }
    region.retain(|literal| needed.contains(literal));
    Ok(region)
}

/// A term with which the solver cannot answer the first questions about `property`, and without
/// which it can. The property is known to hold for `safe_steps`.
pub fn stalling_term(
    system: &System,
    property: Term,
    safe_steps: usize,
    budget: &Budget,
) -> Result<Option<Term>, Stop> {
    let in_cone = system.cone([property]);
    let nodes = (0..in_cone.len()).filter(|&index| in_cone[index]).map(Term::from_index);
    let hard: Vec<Term> = nodes.filter(|&node| is_hard(&system.terms, node)).collect();
    let steps = (safe_steps + 1).min(PROBED_STEPS);
    let stalls_with = |count: usize| stalls(system, property, &hard[count..], steps, budget);
    if hard.is_empty() || !stalls_with(hard.len())? || stalls_with(0)? {
        return Ok(None);
    }
    // With the first `answering` terms the solver answers, and with the first `stalling` it does not.
    let mut answering = 0;
    let mut stalling = hard.len();
    while answering + 1 < stalling {
        let middle = answering.midpoint(stalling);
        *if stalls_with(middle)? { &mut stalling } else { &mut answering } = middle;
    }
    Ok(Some(hard[answering]))
}

fn is_hard(terms: &TermStore, node: Term) -> bool {
    use BitOp::{Multiply, SignedDivide, SignedRemainder, UnsignedDivide, UnsignedRemainder};
    match terms.op(node) {
        Op::Product | Op::Quotient | Op::Math(_) => true,
        Op::Bits(op) => {
            matches!(
                op,
                Multiply | UnsignedDivide | UnsignedRemainder | SignedDivide | SignedRemainder
            )
        }
        Op::Float(op) => matches!(
            op,
            FloatOp::Add(_) | FloatOp::Multiply(_) | FloatOp::Divide(_) | FloatOp::SquareRoot(_)
        ),
        _ => false,
    }
}

/// Whether the solver fails on one step of induction or some `steps` of BMC, when the `hidden`
/// terms may have any values.
fn stalls(
    given: &System,
    property: Term,
    hidden: &[Term],
    steps: usize,
    budget: &Budget,
) -> Result<bool, Stop> {
    budget.spend(given.terms.len() as u64)?;
    let mut system = given.clone();
    let mut hiding = Substitution::default();
    for &term in hidden {
        hiding.bind(term, system.add_input(given.terms.sort(term)));
    }
    let terms = &mut system.terms;
    let property = hiding.apply(terms, property);
    system.latches.iter_mut().for_each(|latch| latch.next = hiding.apply(terms, latch.next));
    system.constraints.iter_mut().for_each(|own| own.holds = hiding.apply(terms, own.holds));
    let probe = || {
        failing_window(&mut system, property, &[], budget)?;
        let mut run = Window::new(Origin::Start);
        for step in 0..steps {
            run.fill(&mut system, step, &[], budget)?;
            let failure = !run.steps.at(&mut system, step, property);
            run.solver.check(&mut system.terms, &[failure], budget)?;
        }
        Ok(())
    };
    match budget.limited(budget.tuning().explain_query_work, probe) {
        Ok(answered) => Ok(answered.is_none()),
        Err(Stop::Incomplete(_)) => Ok(true),
        Err(stop) => Err(stop),
    }
}

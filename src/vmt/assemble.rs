//! From a draft and its annotations to a problem.

use super::{Annotation, Checked, Draft, Mark, Meaning};
use crate::collections::{Map, Set};
use crate::diagnostic::Diagnostic;
use crate::ltl::Formula;
use crate::problem::{Claim, Expr, Goal, Notation, Op, Problem, Role, Signal, Temporal, When};
use crate::term::Sort;

pub(super) fn assemble(draft: &Draft, problem: &mut Problem) -> Checked<()> {
    let leaves = declare(draft, &states(draft)?, problem);
    problem.graph.functions = draft.graph.functions.clone();
    let mut copies: Map<Expr, Expr> = Map::default();
    for Annotation { term, mark, span } in &draft.annotations {
        if matches!(mark, Mark::Next(_)) {
            continue;
        }
        for node in draft.graph.cone(&[*term], |node| copies.contains_key(&node)) {
            let args: Vec<Expr> = draft.graph.args(node).iter().map(|arg| copies[arg]).collect();
            let op = match draft.graph.op(node) {
                Op::Variable(constant) => &leaves[constant],
                op => op,
            };
            copies.insert(node, problem.graph.make(op.clone(), &args));
        }
        let formula = copies[term];
        if problem.graph.sort(formula) != Sort::Bool {
            return Err(Diagnostic::error(*span, "this annotation needs a Boolean term"));
        }
        let mut add_goal = |name: &String, claim| {
            let (name, instance) = (name.clone(), String::new());
            problem.goals.push(Goal { name, instance, claim, is_range_check: false, span: *span });
        };
        match mark {
            Mark::Invariant(name) => add_goal(name, Claim::Invariant(formula)),
            Mark::Live(name) => {
                let temporal =
                    Temporal { formula: Formula::eventually_always(0), atoms: vec![formula] };
                add_goal(name, Claim::Temporal(temporal));
            }
            Mark::Init if problem.graph.looks_ahead(formula) => {
                return Err(Diagnostic::error(*span, "an initial condition mentions a next value"));
            }
            Mark::Init => problem.require(When::Initially, formula, *span),
            Mark::Trans => problem.require(When::Step, formula, *span),
            Mark::Next(_) => {}
        }
    }
    Ok(())
}

/// By the draft's variable for a state: that for its next value.
fn states(draft: &Draft) -> Checked<Map<usize, usize>> {
    let constant = |term: Expr| match *draft.graph.op(term) {
        Op::Variable(position) => Some(position),
        _ => None,
    };
    let mut states = Map::default();
    let mut paired = Set::default();
    for Annotation { term, mark, span } in &draft.annotations {
        let Mark::Next(name) = mark else { continue };
        let next = match draft.meaning(name) {
            Some(&Meaning::Term(next)) if draft.graph.sort(next) == draft.graph.sort(*term) => {
                constant(next)
            }
            _ => None,
        };
        let Some((state, next)) = constant(*term).zip(next) else {
            return Err(Diagnostic::error(
                *span,
                "`:next` needs two declared constants of one sort",
            ));
        };
        let is_repeated = states.insert(state, next) == Some(next);
        if !(is_repeated || paired.insert(state) && paired.insert(next)) {
            return Err(Diagnostic::error(*span, "a constant is paired by `:next` only once"));
        }
    }
    Ok(states)
}

/// Gives the problem its variables and signals, and says what each of the draft's constants is.
fn declare(draft: &Draft, states: &Map<usize, usize>, problem: &mut Problem) -> Map<usize, Op> {
    let about_states = draft.annotations.iter().filter(|own| !matches!(own.mark, Mark::Trans));
    let roots: Vec<Expr> = about_states.map(|annotation| annotation.term).collect();
    let read_in_states: Set<&Op> =
        draft.graph.cone(&roots, |_| false).into_iter().map(|node| draft.graph.op(node)).collect();
    let next_values: Set<usize> = states.values().copied().collect();

    let mut leaves = Map::default();
    for &constant in draft.constants.iter().filter(|own| !next_values.contains(*own)) {
        let declared = &draft.graph.variables[constant];
        let role = match states.get(&constant) {
            Some(_) => Role::State,
            None if read_in_states.contains(&Op::Variable(constant)) => Role::Input,
            None => Role::Choice,
        };
        let position = problem.graph.declare(declared.name.clone(), declared.sort, role);
        leaves.insert(constant, Op::Variable(position));
        leaves.extend(states.get(&constant).map(|&next| (next, Op::Next(position))));
        problem.signals.push(Signal {
            instance: String::new(),
            name: declared.name.clone(),
            type_name: match declared.sort {
                Sort::BitVec(width) => format!("(_ BitVec {width})"),
                Sort::Bool => "Bool".into(),
                Sort::Int => "Int".into(),
                _ => "Real".into(),
            },
            notation: Notation::Plain,
            is_input: role != Role::State,
            value: problem.graph.make(Op::Variable(position), &[]),
        });
    }
    leaves
}

//! From a draft and its annotations to a problem.

use crate::collections::{Map, Set};
use crate::diagnostic::Diagnostic;
use crate::ltl::Formula;
use crate::problem::{Claim, Expr, Goal, Notation, Op, Problem, Role, Signal, Temporal, When};
use crate::script::{Annotation, Checked, Meaning, Script};
use crate::term::Sort;

/// What an annotation says of its term.
enum Mark<'a> {
    /// It is a state, whose next value has this name.
    Next(&'a str),
    Init,
    Trans,
    Invariant(String),
    Live(String),
    /// It is a predicate that an abstraction might use, which changes no meaning.
    Hint,
}

fn mark(Annotation { keyword, value, span, .. }: &Annotation) -> Checked<Mark<'_>> {
    Ok(match (&keyword[..], value.as_deref()) {
        (":next", Some(name)) => Mark::Next(name),
        (":init", Some("true")) => Mark::Init,
        (":trans", Some("true")) => Mark::Trans,
        (":invar-property", Some(number)) => Mark::Invariant(format!("invar-property {number}")),
        (":live-property", Some(number)) => Mark::Live(format!("live-property {number}")),
        (":predicate", _) => Mark::Hint,
        (":next" | ":init" | ":trans" | ":invar-property" | ":live-property", _) => {
            return Err(Diagnostic::error(*span, format!("`{keyword}` lacks its right value")));
        }
        _ => return Err(Diagnostic::error(*span, format!("unsupported annotation `{keyword}`"))),
    })
}

pub(super) fn assemble(draft: &Script, problem: &mut Problem) -> Checked<()> {
    problem.graph = draft.bare_graph();
    let leaves = declare(draft, &states(draft)?, problem);
    let mut copies: Map<Expr, Expr> = Map::default();
    for annotation in &draft.annotations {
        let (Annotation { term, span, .. }, mark) = (annotation, mark(annotation)?);
        if matches!(mark, Mark::Next(_) | Mark::Hint) {
            continue;
        }
        let formula = draft.copy(*term, &mut problem.graph, &leaves, &mut copies);
        let formula = formula.expect("no parameter outlives its definition");
        if problem.graph.sort(formula) != Sort::Bool {
            return Err(Diagnostic::error(*span, "this annotation needs a Boolean term"));
        }
        let mut add_goal = |name: String, claim| {
            let instance = String::new();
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
            Mark::Next(_) | Mark::Hint => {}
        }
    }
    Ok(())
}

/// By the draft's variable for a state: that for its next value.
fn states(draft: &Script) -> Checked<Map<usize, usize>> {
    let constant = |term: Expr| match *draft.graph.op(term) {
        Op::Variable(position) => Some(position),
        _ => None,
    };
    let mut states = Map::default();
    let mut paired = Set::default();
    for annotation @ Annotation { term, span, .. } in &draft.annotations {
        let Mark::Next(name) = mark(annotation)? else { continue };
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
fn declare(draft: &Script, states: &Map<usize, usize>, problem: &mut Problem) -> Map<usize, Op> {
    let about_states =
        draft.annotations.iter().filter(|own| !matches!(mark(own), Ok(Mark::Trans | Mark::Hint)));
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
            type_name: draft.sort_name(declared.sort),
            notation: Notation::Plain,
            is_input: role != Role::State,
            value: problem.graph.make(Op::Variable(position), &[]),
        });
    }
    leaves
}

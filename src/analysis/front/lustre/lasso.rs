//! The lassos of Lustre programs: closed on every stream if they can be, and then replayed.
//!
//! The engines work on a lowering that has only what the property needs. A lasso of that is carried
//! over to a lowering of all streams, in which `live::close` closes it.

use crate::analysis::execution::Tree;
use crate::analysis::{Argument, Verdict};
use crate::budget::Budget;
use crate::collections::Map;
use crate::lustre::{self, Lowered, Site};
use crate::mc::live;
use crate::system::{System, Trace};
use crate::term::{Term, Value};

/// The choices of a run with a loop, and how that loop is to be reported.
pub struct Looping {
    /// The stem and one turn of the loop.
    pub once: lustre::Scenario,
    /// The same with a second turn.
    pub twice: lustre::Scenario,
    pub loop_start: usize,
    /// The streams that are claimed to repeat, the observed ones first.
    pub repeating: Vec<Site>,
    pub argument: Argument,
}

/// Closes a lasso of `cone`, which is a lowering of the `observed` streams of `tree`.
pub fn close(
    tree: Tree,
    cone: &Lowered,
    observed: &[Site],
    (trace, loop_start): (&Trace, usize),
    budget: &Budget,
) -> Result<Looping, Verdict> {
    let looping = |lowered: &Lowered, trace: &Trace, loop_start: usize, repeating, argument| {
        let mut twice = trace.clone();
        twice.steps.extend_from_within(loop_start..);
        let scenario = |trace| lowered.scenario(tree.program, tree.instances, trace);
        Looping { once: scenario(trace), twice: scenario(&twice), loop_start, repeating, argument }
    };
    let declared = declared_streams(tree);
    let all = [observed, &declared].concat();
    let Ok(mut whole) = lustre::lower_observing(tree.program, tree.instances, &[], &all, budget)
    else {
        let argument = Argument::ConeLasso { loop_start, outside: Vec::new() };
        return Ok(looping(cone, trace, loop_start, observed.to_vec(), argument));
    };
    let scalars = std::mem::take(&mut whole.system.properties);
    let (roots, mut scalars) = scalars.split_at(observed.len());
    let closure =
        live::close(&whole.system, roots, carried_over(trace, cone, &whole), loop_start, budget)
            .ok_or_else(|| Verdict::InternalError("the lasso is no run of the model".into()))?;
    let (mut repeating, mut outside) = (observed.to_vec(), Vec::new());
    for (instance, position) in declared {
        let stream = &tree.node(instance).streams.as_ref()[position];
        let own;
        (own, scalars) = scalars.split_at(tree.program.types.scalars(stream.ty));
        match instance {
            _ if closure.repeats(&whole.system, own) => repeating.push((instance, position)),
            0 => outside.push(stream.name.clone()),
            _ => outside.push(format!("{}.{}", tree.path(instance), stream.name)),
        }
    }
    let argument = Argument::lasso(closure.loop_start, outside);
    Ok(looping(&whole, &closure.trace, closure.loop_start, repeating, argument))
}

/// The streams that the user has named, in every instance.
fn declared_streams(tree: Tree) -> Vec<Site> {
    let of_instance = |instance| {
        let streams = tree.node(instance).streams.iter().enumerate();
        streams.filter(|(_, stream)| stream.role.is_some()).map(move |(at, _)| (instance, at))
    };
    (0..tree.instances.len()).flat_map(of_instance).collect()
}

/// A trace of one lowering as a trace of another. What only the other has is false or zero.
fn carried_over(trace: &Trace, from: &Lowered, to: &Lowered) -> Trace {
    let counterparts: Map<_, Term> =
        from.variables().into_iter().map(|(variable, meaning)| (meaning, variable)).collect();
    let meanings: Map<Term, _> = to.variables().into_iter().collect();
    let carry = |values: &[Value], given: &[Term], wanted: &[Term]| -> Vec<Value> {
        let known: Map<&Term, &Value> = given.iter().zip(values).collect();
        let value = |variable: &Term| {
            let value = counterparts.get(&meanings[variable]).and_then(|own| known.get(own));
            value.map_or_else(|| Value::default_of(to.system.terms.sort(*variable)), |&v| v.clone())
        };
        wanted.iter().map(value).collect()
    };
    let states = |system: &System| system.latches.iter().map(|l| l.state).collect::<Vec<_>>();
    let functions: Map<_, _> = to.functions().map(|(own, meaning)| (meaning, own)).collect();
    let renamed: Map<_, _> = from
        .functions()
        .filter_map(|(own, meaning)| Some((own, functions.get(&meaning)?)))
        .collect();
    let points = trace.functions.iter().filter_map(|((function, point), result)| {
        Some(((**renamed.get(function)?, point.clone()), result.clone()))
    });
    Trace {
        initial: carry(&trace.initial, &states(&from.system), &states(&to.system)),
        steps: (trace.steps.iter())
            .map(|step| carry(step, &from.system.inputs, &to.system.inputs))
            .collect(),
        functions: points.collect(),
        segments: trace.segments.clone(),
    }
}

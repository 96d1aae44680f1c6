//! Watches a run on the reference simulator, and says which obligations it meets.
//!
//! This shares no code with the instrumentation from which tests are generated, and works another
//! way. It tries whether a condition decides by giving it the other value, and it follows effects
//! forwards, as tags on values.

mod known;
mod tags;

use std::rc::Rc;

use super::{Machine, Scenario};
use crate::budget::Budget;
use crate::collections::Map;
use crate::guard::{Fallible, Guard};
use crate::lustre::coverage::{
    Aim, Comparison, Decision, Gate, NEARNESS, Obligation, Side, Subject,
};
use crate::lustre::program::{ExprId, Instances, Op, Program, Purpose, Site};
use crate::lustre::types::Type;
use crate::lustre::value::{Value, fit, operate};
use crate::term::Rational;
use known::Knowledge;
use tags::Tags;

/// What one run shows.
#[derive(Default)]
pub struct Measurement {
    /// By obligation: the first step at which it has been met, and its effect has been seen if that
    /// is asked.
    pub met: Vec<Option<usize>>,
    /// For each stream of the root that was asked for, its value at each step that counts; absent
    /// while its clock rests, or it is undefined.
    pub values: Vec<Vec<Option<Value>>>,
    /// The step from which nothing counts, and why.
    pub end: Option<(usize, End)>,
}

#[derive(Clone, Copy)]
pub enum End {
    /// This constraint fails.
    Broken(Site),
    /// The source may have no such run, for this reason.
    Doubtful(&'static str),
}

/// Runs `scenario`, and records the root's streams at the `watched` positions. A stub of which the
/// scenario says nothing is undefined.
pub fn measure(
    program: &Program,
    instances: &Instances,
    obligations: &[Obligation],
    scenario: &Scenario,
    watched: &[usize],
    budget: &Budget,
) -> Fallible<Measurement> {
    Guard::run(budget, |guard| {
        let machine = Machine::new(program, instances, scenario, guard);
        let known = Knowledge::new(&machine);
        let mut meter = Meter { machine, known, tags: Tags::default(), decisions: Map::default() };
        let values = vec![Vec::new(); watched.len()];
        let mut found = Measurement { met: vec![None; obligations.len()], values, end: None };
        let mut unmet: Vec<usize> = (0..obligations.len()).collect();
        for step in 0..scenario.steps {
            found.end = meter.obstacle()?.map(|end| (step, end));
            if found.end.is_some() {
                break;
            }
            for (&position, row) in watched.iter().zip(&mut found.values) {
                let stream = &meter.machine.node(0).streams.as_ref()[position];
                let is_there = meter.surely_ticks(0, stream.clock)?;
                row.push(if is_there { meter.sure_value(0, stream.definition)? } else { None });
            }
            guard.budget.spend(unmet.len() as u64)?;
            for &position in &unmet {
                if meter.meets(position, &obligations[position])? {
                    found.met[position] = Some(step);
                }
            }
            for position in meter.follow_tags(&found.met)? {
                found.met[position].get_or_insert(step);
            }
            unmet.retain(|&position| found.met[position].is_none());
            meter.remember_knowledge()?;
            meter.machine.remember()?;
            meter.machine.forget_step();
            meter.decisions.clear();
        }
        Ok(found)
    })
}

struct Meter<'a> {
    machine: Machine<'a>,
    known: Knowledge,
    tags: Tags,
    /// By probe, as far as this step has needed them.
    decisions: Map<Site, Rc<Evaluation>>,
}

/// The values within one decision, each `None` if it is undefined.
struct Evaluation {
    conditions: Vec<Option<bool>>,
    gates: Vec<Option<bool>>,
}

impl Meter<'_> {
    /// Why this step does not count, if it does not.
    fn obstacle(&mut self) -> Fallible<Option<End>> {
        let machine = &mut self.machine;
        for instance in 0..machine.instances.len() {
            let constraints = machine.node(instance).constraints.iter().enumerate();
            for (position, constraint) in
                constraints.filter(|(_, own)| own.purpose != Purpose::Hint)
            {
                machine.doubt = None;
                if machine.fails(instance, constraint.clock, constraint.holds)? {
                    return Ok(Some(match constraint.purpose {
                        Purpose::Axiom => End::Doubtful(super::NO_DATATYPE),
                        _ => End::Broken((instance, position)),
                    }));
                }
                if let Some(doubt) = machine.doubt {
                    return Ok(Some(End::Doubtful(doubt)));
                }
            }
        }
        Ok(None)
    }

    /// The value of an expression, if it is defined.
    fn sure_value(&mut self, instance: usize, id: ExprId) -> Fallible<Option<Value>> {
        self.is_defined(instance, id)?.then(|| self.machine.value(instance, id)).transpose()
    }

    fn truth(&mut self, instance: usize, id: ExprId) -> Fallible<Option<bool>> {
        Ok(self.sure_value(instance, id)?.map(|value| value.is_true()))
    }

    /// Whether this step meets the obligation at `position`. If its effect has yet to be seen, it
    /// does not, and the decision is tagged.
    fn meets(&mut self, position: usize, obligation: &Obligation) -> Fallible<bool> {
        let instance = obligation.instance;
        for &probe in &obligation.probes {
            let site = (instance, probe);
            let probe = &self.machine.node(instance).probes[probe];
            if !self.surely_ticks(instance, probe.clock)?
                || self.truth(instance, probe.path)? != Some(true)
            {
                continue;
            }
            let is_met = match (&probe.subject, obligation.aim) {
                (Subject::Event(_), Aim::Nothing) => true,
                (Subject::Decision(decision), Aim::Outcome(truth)) => {
                    self.evaluated(site, decision)?.gates[0] == Some(truth)
                }
                (Subject::Decision(decision), Aim::Condition { position: condition, truth }) => {
                    let decides = self.decides(site, decision, condition, truth)?;
                    if let Some(marker) = decision.marker.filter(|_| decides) {
                        self.tags.attach(instance, marker, position);
                    }
                    decides && decision.marker.is_none()
                }
                (Subject::Comparison(comparison), Aim::Boundary(side)) => {
                    self.side(instance, comparison)? == Some(side)
                }
                _ => unreachable!("an obligation's aim is one that its probes give"),
            };
            if is_met {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// What the decision of the probe at `site` does at this step.
    fn evaluated(&mut self, site: Site, decision: &Decision) -> Fallible<Rc<Evaluation>> {
        if let Some(known) = self.decisions.get(&site) {
            return Ok(Rc::clone(known));
        }
        self.machine.guard.budget.spend(10 * decision.formula.gates.len() as u64)?;
        let conditions = decision.conditions.iter().map(|&id| self.truth(site.0, id));
        let conditions: Vec<Option<bool>> = conditions.collect::<Fallible<_>>()?;
        let gates = outcomes(decision, &conditions, None);
        let evaluation = Rc::new(Evaluation { conditions, gates });
        self.decisions.insert(site, Rc::clone(&evaluation));
        Ok(evaluation)
    }

    /// Whether the condition at `position` is `truth`, and its negation would change the decision.
    fn decides(
        &mut self,
        site: Site,
        decision: &Decision,
        position: usize,
        truth: bool,
    ) -> Fallible<bool> {
        let actual = self.evaluated(site, decision)?;
        if actual.conditions[position] != Some(truth) {
            return Ok(false);
        }
        self.machine.guard.budget.spend(actual.gates.len() as u64)?;
        let mut conditions = actual.conditions.clone();
        conditions[position] = Some(!truth);
        let altered = outcomes(decision, &conditions, Some(&actual.gates));
        Ok(actual.gates[0].zip(altered[0]).is_some_and(|(actual, altered)| actual != altered))
    }

    /// Where the left operand is, if it is at or near the right one.
    fn side(&mut self, instance: usize, comparison: &Comparison) -> Fallible<Option<Side>> {
        let left = self.sure_value(instance, comparison.left)?;
        let Some((left, right)) = left.zip(self.sure_value(instance, comparison.right)?) else {
            return Ok(None);
        };
        let ty = self.machine.node(instance).exprs[comparison.left].ty;
        let ty = self.machine.program.types.get(ty);
        let apply = |op: Op, a: &Value, b: &Value| {
            operate(&op, ty, ty, &[a.clone(), b.clone()]).expect("this operator takes two numbers")
        };
        let is_at_most = |a: &Value, b: &Value| apply(Op::AtMost, a, b).is_true();
        let (side, lesser, greater) = match (is_at_most(&left, &right), is_at_most(&right, &left)) {
            (true, true) => return Ok(Some(Side::At)),
            (true, false) => (Side::Below, &left, &right),
            (false, true) => (Side::Above, &right, &left),
            (false, false) => return Ok(None),
        };
        let is_near = if matches!(ty, Type::Real | Type::Float(_)) {
            let [zero, one, parts] = [0, 1, NEARNESS].map(|number| fit(ty, number.into()));
            let widen = if is_at_most(&zero, &right) { Op::Add } else { Op::Subtract };
            let margin = apply(Op::Divide, &apply(widen, &one, &right), &parts);
            is_at_most(&apply(Op::Subtract, greater, lesser), &margin)
        } else {
            greater.number() - lesser.number() == Rational::ONE
        };
        Ok(is_near.then_some(side))
    }
}

/// The value of each gate of `decision`, or `None` where it is undefined. An operand that a lazy
/// operator has skipped in the `actual` evaluation is taken to let the other one pass.
fn outcomes(
    decision: &Decision,
    conditions: &[Option<bool>],
    actual: Option<&[Option<bool>]>,
) -> Vec<Option<bool>> {
    let gates = &decision.formula.gates;
    let mut values = vec![None; gates.len()];
    for (place, &gate) in gates.iter().enumerate().rev() {
        values[place] = match gate {
            Gate::Condition(position) => conditions[position],
            Gate::Not(operand) => values[operand].map(|truth: bool| !truth),
            Gate::Xor(left, right) => values[left].zip(values[right]).map(|(a, b)| a != b),
            Gate::Junction { left, right, decisive, is_lazy } => {
                let was_skipped = is_lazy && actual.is_some_and(|own| own[left] == Some(decisive));
                match values[left] {
                    Some(truth) if truth == decisive || was_skipped => Some(truth),
                    Some(_) => values[right],
                    None => values[right].filter(|&truth| truth == decisive && !is_lazy),
                }
            }
        };
    }
    values
}

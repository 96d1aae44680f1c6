//! Turns each obligation into a check that fails just at the steps which meet it. This file is
//! trusted: an obligation is infeasible if its check is valid.

use std::ops::Range;

use super::defined::Definedness;
use super::flat::{EXPR_WORK, FALSE, Flat, TRUE};
use super::observable::Observability;
use super::{
    Aim, Comparison, Criterion, Decision, Gate, NEARNESS, Obligation, Probe, Side, Subject,
};
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::lustre::program::{ExprId, Instances, NodeId, Op, Program, Purpose, Site};
use crate::lustre::types::Type;
use crate::lustre::value::fit;
use crate::term::Rational;

/// A node that has been added to a program. Its first checks are those of the obligations, in order.
pub struct Instrumented {
    pub root: NodeId,
    /// By choice, as far as the call tree has it too: which one it is there.
    pub choices: Vec<Site>,
    /// By obligation: whether it is about a value that may be undefined.
    pub may_be_undefined: Vec<bool>,
    /// For observability, the first checks trust the guesses. These fail, obligation by obligation,
    /// only once the effect has arrived.
    pub arrivals: Range<usize>,
    /// Checks that stand for the guesses, and for what fulfils them.
    pub guesses: Range<usize>,
    pub fulfilments: Range<usize>,
    /// For each constraint that may be undefined, that it is not.
    pub defined_constraints: Range<usize>,
    /// What the program claims of itself. A proof may rest on those that it proves too.
    pub lemmas: Range<usize>,
}

pub fn instrument(
    program: &mut Program,
    instances: &Instances,
    obligations: &[Obligation],
    criterion: Criterion,
    budget: &Budget,
) -> Result<Instrumented, Stop> {
    let mut flat = Flat::new(program, instances, &mut |_, _, _| None, budget)?;
    let is_observed = criterion == Criterion::Omcdc;
    let matters = is_observed.then(|| between_markers_and_outputs(&flat, program, instances));
    let defined = Definedness::new(&mut flat, program, instances);
    let observed = matters.map(|matters| Observability::new(&mut flat, &defined, &matters));
    let mut encoder = Encoder::new(&mut flat, program, instances, &defined, observed.as_ref());
    let met = obligations.iter().map(|obligation| encoder.is_met(obligation, budget));
    let met: Vec<ExprId> = met.collect::<Result<_, _>>()?;
    let may_be_undefined = obligations.iter().map(|own| encoder.may_be_undefined(own)).collect();

    for (position, obligation) in obligations.iter().enumerate() {
        flat.seek(obligation.check_name(position), met[position], obligation.span);
    }
    let observed = observed.unwrap_or_default();
    if !observed.guesses.is_empty() {
        let has_arrived = observed.has_arrived(&mut flat);
        for (position, obligation) in obligations.iter().enumerate() {
            let was_met = flat.once(&format!("obligation {}", position + 1), met[position]);
            let is_seen = flat.all(&[was_met, has_arrived]);
            let name = obligation.check_name(position) + ", and is seen";
            flat.seek(name, is_seen, obligation.span);
        }
    }
    let arrivals = obligations.len()..flat.node.checks.len();
    let mut sure = Vec::new();
    for position in 0..flat.node.constraints.len() {
        let constraint = &flat.node.constraints[position];
        let is_defined = defined.of(constraint.holds);
        if constraint.purpose == Purpose::Restriction && is_defined != TRUE {
            let ticks = defined.ticks(constraint.clock);
            sure.push(flat.implies(ticks, is_defined));
        }
    }
    let mut claims = Vec::new();
    for (position, instance) in instances.iter().enumerate() {
        let checks = program.nodes[instance.node].checks.iter();
        for check in checks.filter(|check| !check.kind.seeks_witness()) {
            let ticks = defined.ticks(flat.clock(position, check.clock));
            claims.push(flat.implies(ticks, flat.expr(position, check.holds)));
        }
    }
    Ok(Instrumented {
        arrivals,
        guesses: flat.expose("guess", &observed.guesses),
        fulfilments: flat.expose("fulfilment", &observed.fulfilments),
        defined_constraints: flat.expose("defined constraint", &sure),
        lemmas: flat.expose("claim", &claims),
        may_be_undefined,
        choices: flat.choices,
        root: program.nodes.add(flat.node),
    })
}

/// By expression: whether it is computed from a marker, and an output is computed from it.
fn between_markers_and_outputs(flat: &Flat, program: &Program, instances: &Instances) -> Vec<bool> {
    let mut markers = Vec::new();
    for (position, instance) in instances.iter().enumerate() {
        for probe in &program.nodes[instance.node].probes {
            if let Subject::Decision(Decision { marker: Some(marker), .. }) = probe.subject {
                markers.push(flat.expr(position, marker));
            }
        }
    }
    let outputs = flat.node.outputs.iter().map(|&output| flat.node.streams[output].definition);
    let is_read = flat.cone(outputs.collect());
    flat.dependents(markers).into_iter().zip(is_read).map(|(a, b)| a && b).collect()
}

/// The conditions that something is defined and false, and that it is defined and true.
type Rails = [ExprId; 2];

/// What one decision does at a step.
struct Encoded {
    outcome: Rails,
    /// By condition: its value, at the steps at which the other value would change the outcome.
    deciding: Vec<Rails>,
}

pub struct Encoder<'a> {
    flat: &'a mut Flat,
    program: &'a Program,
    instances: &'a Instances,
    defined: &'a Definedness,
    observed: Option<&'a Observability>,
    decisions: Map<Site, Encoded>,
}

impl<'a> Encoder<'a> {
    pub fn new(
        flat: &'a mut Flat,
        program: &'a Program,
        instances: &'a Instances,
        defined: &'a Definedness,
        observed: Option<&'a Observability>,
    ) -> Self {
        Encoder { flat, program, instances, defined, observed, decisions: Map::default() }
    }

    fn probe(&self, instance: usize, position: usize) -> &'a Probe {
        &self.program.nodes[self.instances[instance].node].probes[position]
    }

    /// The condition that a step meets `obligation`.
    pub fn is_met(&mut self, obligation: &Obligation, budget: &Budget) -> Result<ExprId, Stop> {
        let instance = obligation.instance;
        let mut ways = Vec::new();
        for &position in &obligation.probes {
            budget.spend(10 * EXPR_WORK)?;
            let probe = self.probe(instance, position);
            let ticks = self.defined.surely_ticks(self.flat.clock(instance, probe.clock));
            let path = self.flat.expr(instance, probe.path);
            let mut all = vec![ticks, self.defined.surely(self.flat, path, true)];
            match (&probe.subject, obligation.aim) {
                (Subject::Event(_), Aim::Nothing) => {}
                (Subject::Decision(decision), Aim::Outcome(truth)) => {
                    all.push(
                        self.decision((instance, position), decision).outcome[usize::from(truth)],
                    );
                }
                (Subject::Decision(decision), Aim::Condition { position: condition, truth }) => {
                    let encoded = self.decision((instance, position), decision);
                    all.push(encoded.deciding[condition][usize::from(truth)]);
                    if let Some((observed, marker)) = self.observed.zip(decision.marker) {
                        all.push(observed.of(self.flat.expr(instance, marker)));
                    }
                }
                (Subject::Comparison(comparison), Aim::Boundary(side)) => {
                    all.push(self.boundary(instance, comparison, side));
                }
                _ => unreachable!("an obligation's aim is one that its probes give"),
            }
            ways.push(self.flat.all(&all));
        }
        Ok(self.flat.any(&ways))
    }

    fn may_be_undefined(&self, obligation: &Obligation) -> bool {
        let instance = obligation.instance;
        obligation.probes.iter().any(|&position| {
            let probe = self.probe(instance, position);
            let clock = self.flat.clock(instance, probe.clock);
            let is_unsure = |&id: &ExprId| self.defined.of(self.flat.expr(instance, id)) != TRUE;
            let has_unsure_operand = match &probe.subject {
                Subject::Event(_) => false,
                Subject::Decision(decision) => decision.conditions.iter().any(is_unsure),
                Subject::Comparison(own) => [own.left, own.right].iter().any(is_unsure),
            };
            has_unsure_operand
                || is_unsure(&probe.path)
                || self.defined.surely_ticks(clock) != self.defined.ticks(clock)
        })
    }

    fn decision(&mut self, site: Site, decision: &Decision) -> &Encoded {
        if !self.decisions.contains_key(&site) {
            let values = self.gate_values(site.0, decision);
            let deciding = self.deciding(decision, &values);
            self.decisions.insert(site, Encoded { outcome: values[0], deciding });
        }
        &self.decisions[&site]
    }

    /// The value of each gate.
    fn gate_values(&mut self, instance: usize, decision: &Decision) -> Vec<Rails> {
        let flat = &mut *self.flat;
        let gates = &decision.formula.gates;
        let mut values = vec![[FALSE; 2]; gates.len()];
        for (place, &gate) in gates.iter().enumerate().rev() {
            values[place] = match gate {
                Gate::Condition(position) => {
                    let value = flat.expr(instance, decision.conditions[position]);
                    [false, true].map(|truth| self.defined.surely(flat, value, truth))
                }
                Gate::Not(operand) => [values[operand][1], values[operand][0]],
                Gate::Xor(left, right) => [0, 1].map(|differ| {
                    let ways = [0, 1]
                        .map(|own| flat.all(&[values[left][own], values[right][own ^ differ]]));
                    flat.any(&ways)
                }),
                Gate::Junction { left, right, decisive, is_lazy } => {
                    let [decisive, neutral] = [decisive, !decisive].map(usize::from);
                    let right_is_read = if is_lazy { values[left][neutral] } else { TRUE };
                    let right_decides = flat.all(&[right_is_read, values[right][decisive]]);
                    let mut rails = [FALSE; 2];
                    rails[decisive] = flat.any(&[values[left][decisive], right_decides]);
                    rails[neutral] = flat.all(&[values[left][neutral], values[right][neutral]]);
                    rails
                }
            };
        }
        values
    }

    /// A condition decides if no gate above it masks it.
    fn deciding(&mut self, decision: &Decision, values: &[Rails]) -> Vec<Rails> {
        let flat = &mut *self.flat;
        let mut deciding = vec![[FALSE; 2]; decision.conditions.len()];
        let mut unmasked = vec![TRUE; values.len()];
        for (place, &gate) in decision.formula.gates.iter().enumerate() {
            let own = unmasked[place];
            match gate {
                Gate::Condition(position) => {
                    deciding[position] = values[place].map(|value| flat.all(&[own, value]));
                }
                Gate::Not(operand) => unmasked[operand] = own,
                Gate::Xor(left, right) => {
                    for (operand, other) in [(left, right), (right, left)] {
                        let is_defined = flat.any(&values[other]);
                        unmasked[operand] = flat.all(&[own, is_defined]);
                    }
                }
                Gate::Junction { left, right, decisive, is_lazy } => {
                    let [decisive, neutral] = [decisive, !decisive].map(usize::from);
                    let is_skipped = if is_lazy { values[left][decisive] } else { FALSE };
                    let lets_pass = flat.any(&[values[right][neutral], is_skipped]);
                    unmasked[left] = flat.all(&[own, lets_pass]);
                    unmasked[right] = flat.all(&[own, values[left][neutral]]);
                }
            }
        }
        deciding
    }

    fn boundary(&mut self, instance: usize, comparison: &Comparison, side: Side) -> ExprId {
        let flat = &mut *self.flat;
        let [left, right] = [comparison.left, comparison.right].map(|id| flat.expr(instance, id));
        let ty = flat.node.exprs[left].ty;
        let kind = self.program.types.get(ty);
        let [lesser, greater] = if side == Side::Below { [left, right] } else { [right, left] };
        let constant =
            |flat: &mut Flat, number| flat.make(Op::Constant(fit(kind, number)), ty, &[]);
        let one = constant(flat, Rational::ONE);
        let conditions = match (side, kind) {
            (Side::At, _) => {
                [[left, right], [right, left]].map(|pair| flat.test(Op::AtMost, &pair))
            }
            (_, Type::Real | Type::Float(_)) => {
                let zero = constant(flat, Rational::ZERO);
                let is_negative = flat.test(Op::Less, &[right, zero]);
                let negated = flat.make(Op::Negate, ty, &[right]);
                let size = flat.make(Op::If, ty, &[is_negative, negated, right]);
                let scale = flat.make(Op::Add, ty, &[one, size]);
                let part = constant(flat, Rational::from(NEARNESS).reciprocal());
                let margin = flat.make(Op::Multiply, ty, &[scale, part]);
                let distance = flat.make(Op::Subtract, ty, &[greater, lesser]);
                [
                    flat.test(Op::Less, &[lesser, greater]),
                    flat.test(Op::AtMost, &[distance, margin]),
                ]
            }
            _ => {
                let successor = flat.make(Op::Add, ty, &[lesser, one]);
                [
                    flat.test(Op::Less, &[lesser, greater]),
                    flat.test(Op::Equal, &[successor, greater]),
                ]
            }
        };
        flat.all(&[self.defined.of(left), self.defined.of(right), conditions[0], conditions[1]])
    }
}

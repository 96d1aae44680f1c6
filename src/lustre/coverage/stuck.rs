//! A call tree with a switch for each fault in which a condition is stuck.
//!
//! The fault of an obligation holds its condition at the value that the obligation does not ask for,
//! so it changes the decision just at the steps that meet the obligation. This only helps to choose
//! tests: no verdict rests on it.

use std::ops::Range;

use super::defined::Definedness;
use super::flat::{FALSE, Flat, TRUE};
use super::instrument::Encoder;
use super::{Aim, Decision, Gate, Obligation};
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::lustre::program::{ExprId, Instances, NodeId, Op, Program, Site};

/// A node that has been added to a program. It has the outputs of the call tree.
pub struct Faulty {
    pub root: NodeId,
    /// By choice, as far as the call tree has it too: which one it is there.
    pub choices: Vec<Site>,
    /// The obligation of each fault.
    pub obligations: Vec<usize>,
    /// Checks that stand for the switch of each fault, and for whether it would change its decision.
    pub switches: Range<usize>,
    pub activations: Range<usize>,
    /// For each output, that it is present and defined.
    pub sure_outputs: Range<usize>,
}

pub fn with_stuck_conditions(
    program: &mut Program,
    instances: &Instances,
    obligations: &[Obligation],
    budget: &Budget,
) -> Result<Faulty, Stop> {
    let mut of_probe: Map<Site, Vec<usize>> = Map::default();
    for (position, obligation) in obligations.iter().enumerate() {
        for &probe in &obligation.probes {
            of_probe.entry((obligation.instance, probe)).or_default().push(position);
        }
    }
    let mut switches: Vec<Option<ExprId>> = vec![None; obligations.len()];
    let mut replace = |flat: &mut Flat, site: Site, decision: &Decision| {
        let mut values: Vec<ExprId> =
            decision.conditions.iter().map(|&id| flat.expr(site.0, id)).collect();
        // A constant may have folded away operands that would make a cycle.
        let is_constant: Vec<bool> = values.iter().map(|&id| id == TRUE || id == FALSE).collect();
        for &obligation in of_probe.get(&site)? {
            if let Aim::Condition { position, truth } = obligations[obligation].aim
                && !is_constant[position]
            {
                let switch = *switches[obligation].get_or_insert_with(|| flat.choice("stuck"));
                let is_sound = flat.not(switch);
                values[position] = match truth {
                    true => flat.all(&[values[position], is_sound]),
                    false => flat.any(&[values[position], switch]),
                };
            }
        }
        Some(rebuilt(flat, decision, &values))
    };
    let mut flat = Flat::new(program, instances, &mut replace, budget)?;
    let defined = Definedness::new(&mut flat, program, instances);
    let faulty: Vec<usize> = (0..obligations.len()).filter(|&at| switches[at].is_some()).collect();
    let mut encoder = Encoder::new(&mut flat, program, instances, &defined, None);
    let activations = faulty.iter().map(|&at| encoder.is_met(&obligations[at], budget));
    let activations: Vec<ExprId> = activations.collect::<Result<_, _>>()?;
    let mut sure = Vec::new();
    for output in flat.node.outputs.clone() {
        let stream = &flat.node.streams[output];
        let conditions = [defined.surely_ticks(stream.clock), defined.of(stream.definition)];
        sure.push(flat.all(&conditions));
    }
    let switches: Vec<ExprId> = switches.into_iter().flatten().collect();
    Ok(Faulty {
        obligations: faulty,
        switches: flat.expose("switch", &switches),
        activations: flat.expose("activation", &activations),
        sure_outputs: flat.expose("sure output", &sure),
        choices: flat.choices,
        root: program.nodes.add(flat.node),
    })
}

/// The value of `decision` if its conditions have these `values`.
fn rebuilt(flat: &mut Flat, decision: &Decision, values: &[ExprId]) -> ExprId {
    let gates = &decision.formula.gates;
    let mut built = vec![FALSE; gates.len()];
    for (place, &gate) in gates.iter().enumerate().rev() {
        built[place] = match gate {
            Gate::Condition(position) => values[position],
            Gate::Not(operand) => flat.not(built[operand]),
            Gate::Xor(left, right) => {
                let are_equal = flat.test(Op::Equal, &[built[left], built[right]]);
                flat.not(are_equal)
            }
            Gate::Junction { left, right, decisive: true, .. } => {
                flat.any(&[built[left], built[right]])
            }
            Gate::Junction { left, right, .. } => flat.all(&[built[left], built[right]]),
        };
    }
    built[0]
}

//! Some of a system's variables, constraints and properties, in a store of their own.
//!
//! Engines copy the store that they work on, so a part of a large system must be cut out before it
//! costs no more than a small system does.

use super::{Transform, Transformed};
use crate::collections::Map;
use crate::mc::Proofs;
use crate::system::{Constraint, Latch, System, Trace};
use crate::term::{Term, Value};

/// Positions in a system.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub latches: Vec<usize>,
    pub inputs: Vec<usize>,
    pub constraints: Vec<usize>,
    pub properties: Vec<usize>,
}

pub struct Slice<'a> {
    given: &'a System,
    selection: Selection,
    /// By variable of the slice: the given one.
    origins: Map<Term, Term>,
}

impl<'a> Slice<'a> {
    /// `selection` must hold every variable that its terms mention.
    pub fn apply(given: &'a System, selection: Selection) -> Transformed<Self> {
        let latches = selection.latches.iter().map(|&at| given.latches[at]);
        let inputs = selection.inputs.iter().map(|&at| given.inputs[at]);
        let constraints = selection.constraints.iter().map(|&at| given.constraints[at]);
        let properties = selection.properties.iter().map(|&at| given.properties[at]);
        let variables = latches.clone().map(|latch| latch.state).chain(inputs.clone());
        let variables = variables.chain([given.first]);
        let roots = (variables.clone())
            .chain(latches.clone().map(|latch| latch.next))
            .chain(constraints.clone().map(|constraint| constraint.holds))
            .chain(properties.clone());

        let mut terms = given.terms.blank();
        let mut copies = Map::default();
        terms.copy(&given.terms, &roots.collect::<Vec<_>>(), &mut copies);
        let copy = |term: Term| copies[&term.positive()].negated_if(term.is_negated());
        let system = System {
            terms,
            first: copy(given.first),
            latches: latches
                .map(|own| Latch { state: copy(own.state), next: copy(own.next) })
                .collect(),
            inputs: inputs.map(copy).collect(),
            constraints: constraints
                .map(|own| Constraint { holds: copy(own.holds), ..own })
                .collect(),
            properties: properties.map(copy).collect(),
        };
        let origins: Map<Term, Term> = variables.map(|own| (copy(own), own)).collect();
        debug_assert!(
            system.terms.variables_of(system.roots()).iter().all(|v| origins.contains_key(v))
        );
        Transformed { system, transform: Slice { given, selection, origins } }
    }
}

impl Transform for Slice<'_> {
    /// What is outside the slice is false or zero, which its own constraints may forbid.
    fn trace_back(&self, trace: Trace) -> Trace {
        let System { terms, latches, inputs, .. } = self.given;
        let spread = |values: Vec<Value>,
                      positions: &[usize],
                      all: &mut dyn Iterator<Item = Term>| {
            let mut row: Vec<Value> = all.map(|own| Value::default_of(terms.sort(own))).collect();
            positions.iter().zip(values).for_each(|(&at, value)| row[at] = value);
            row
        };
        let states = &mut latches.iter().map(|latch| latch.state);
        let step = |step| spread(step, &self.selection.inputs, &mut inputs.iter().copied());
        Trace {
            initial: spread(trace.initial, &self.selection.latches, states),
            steps: trace.steps.into_iter().map(step).collect(),
            ..trace
        }
    }

    fn proofs_back(&self, proofs: &mut Proofs) {
        proofs.follow_origins(&self.origins);
        for property in &mut proofs.properties {
            property.position = self.selection.properties[property.position];
        }
    }
}

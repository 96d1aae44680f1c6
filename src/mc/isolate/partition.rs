//! Splits a system into components that share no variable.
//!
//! A constraint that remembers nothing only limits the inputs of its own component, and a typing
//! limits nothing. Other constraints with memory, and uninterpreted functions, could cut short or
//! tie together the runs of any component, so theirs form one *common* component that goes with
//! every other.

use super::typings::typings;
use crate::collections::{Map, Set};
use crate::mc::transform::Selection;
use crate::system::System;
use crate::term::{Op, Term};

pub struct Partition {
    /// The first is the common one. Any may have no property.
    pub components: Vec<Selection>,
    /// The component of each property, and of each latch and input that has one.
    pub of_property: Vec<usize>,
    pub of_latch: Vec<Option<usize>>,
    pub of_input: Vec<Option<usize>>,
    /// The constraints that only give a latch its type.
    pub typings: Set<usize>,
}

pub const COMMON: usize = 0;

/// Disjoint sets of nodes. The set of node 0, which is the constant true, is the common one.
struct Classes(Vec<usize>);

impl Classes {
    fn find(&mut self, mut node: usize) -> usize {
        while self.0[node] != node {
            self.0[node] = self.0[self.0[node]];
            node = self.0[node];
        }
        node
    }

    fn join(&mut self, a: usize, b: usize) {
        let [a, b] = [a, b].map(|node| self.find(node));
        self.0[a.max(b)] = a.min(b);
    }
}

/// What a term depends on at its own step.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Support {
    /// At most on whether that is the first. Such terms are shared without tying anything.
    Nothing,
    Inputs,
    Memory,
}

impl Partition {
    pub fn of(system: &System) -> Partition {
        let terms = &system.terms;
        let in_cone = system.cone(system.properties.iter().copied());
        let mut support = vec![Support::Nothing; terms.len()];
        system.inputs.iter().for_each(|input| support[input.index()] = Support::Inputs);
        system.latches.iter().for_each(|latch| support[latch.state.index()] = Support::Memory);

        let mut classes = Classes((0..terms.len()).collect());
        for node in (0..terms.len()).filter(|&node| in_cone[node]) {
            let term = Term::from_index(node);
            for arg in terms.args(term).iter().map(|arg| arg.index()) {
                if support[arg] > Support::Nothing {
                    support[node] = support[node].max(support[arg]);
                    classes.join(node, arg);
                }
            }
            if matches!(terms.op(term), Op::Apply(_)) {
                support[node] = Support::Memory;
                classes.join(node, COMMON);
            }
        }
        for latch in system.latches.iter().filter(|latch| in_cone[latch.state.index()]) {
            if support[latch.next.index()] > Support::Nothing {
                classes.join(latch.state.index(), latch.next.index());
            }
        }
        let typings = typings(system);
        for (position, constraint) in system.constraints.iter().enumerate() {
            let holds = constraint.holds.index();
            if support[holds] != Support::Inputs && !typings.contains(&position) {
                classes.join(holds, COMMON);
            }
        }

        let mut numbers = Map::from_iter([(0, COMMON)]);
        let mut component = |term: Term| {
            let fresh = numbers.len();
            *numbers.entry(classes.find(term.index())).or_insert(fresh)
        };
        let of_property: Vec<usize> = system.properties.iter().map(|&own| component(own)).collect();
        let of_constraint: Vec<usize> =
            system.constraints.iter().map(|own| component(own.holds)).collect();
        let mut if_in_cone = |term: Term| in_cone[term.index()].then(|| component(term));
        let of_latch: Vec<_> = system.latches.iter().map(|own| if_in_cone(own.state)).collect();
        let of_input: Vec<_> = system.inputs.iter().map(|&own| if_in_cone(own)).collect();

        let mut components = vec![Selection::default(); numbers.len()];
        for (at, &own) in of_property.iter().enumerate() {
            components[own].properties.push(at);
        }
        for (at, &own) in of_constraint.iter().enumerate() {
            components[own].constraints.push(at);
        }
        for (at, own) in of_latch.iter().enumerate() {
            own.iter().for_each(|&own| components[own].latches.push(at));
        }
        for (at, own) in of_input.iter().enumerate() {
            own.iter().for_each(|&own| components[own].inputs.push(at));
        }
        Partition { components, of_property, of_latch, of_input, typings }
    }

    /// The whole system as one component.
    pub fn trivial(system: &System) -> Partition {
        let all = |count: usize| (0..count).collect();
        let whole = Selection {
            latches: all(system.latches.len()),
            inputs: all(system.inputs.len()),
            constraints: all(system.constraints.len()),
            properties: all(system.properties.len()),
        };
        Partition {
            of_property: vec![COMMON; whole.properties.len()],
            of_latch: vec![Some(COMMON); whole.latches.len()],
            of_input: vec![Some(COMMON); whole.inputs.len()],
            components: vec![whole],
            typings: Set::default(),
        }
    }

    /// The variables and constraints of these components and of the common one, with `properties`.
    pub fn select(&self, components: &[usize], properties: Vec<usize>) -> Selection {
        let others = components.iter().copied().filter(|&own| own != COMMON);
        let gather = |part: fn(&Selection) -> &Vec<usize>| {
            let parts = others.clone().chain([COMMON]).map(|own| part(&self.components[own]));
            let mut all: Vec<usize> = parts.flatten().copied().collect();
            all.sort_unstable();
            all
        };
        Selection {
            latches: gather(|own| &own.latches),
            inputs: gather(|own| &own.inputs),
            constraints: gather(|own| &own.constraints),
            properties,
        }
    }

    /// Whether runs of different components can be put side by side.
    pub fn is_disjoint(&self) -> bool {
        let Selection { latches, inputs, constraints, .. } = &self.components[COMMON];
        latches.is_empty() && inputs.is_empty() && constraints.is_empty()
    }
}

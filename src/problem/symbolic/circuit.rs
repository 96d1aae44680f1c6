//! A machine as a list of decisions on the bits of its variables.

use super::{Machine, Set, Stage};
use crate::bdd::Bdd;
use crate::collections::Map;

/// `if bit then high else low`. Those are positions among the nodes: false, true, and the gates.
pub struct Gate {
    pub bit: Bit,
    pub low: usize,
    pub high: usize,
}

/// A bit of a variable's distance from its least value, counted from the least significant.
#[derive(Clone, Copy)]
pub struct Bit {
    pub variable: usize,
    pub position: usize,
    pub is_next: bool,
}

pub struct Circuit {
    pub gates: Vec<Gate>,
    pub outputs: Vec<usize>,
}

impl Machine {
    /// The circuit of `sets`, and then of the clusters of the later steps. The caller numbers the
    /// latches and the inputs.
    pub fn circuit(&self, sets: &[Set], [latches, inputs]: [&[usize]; 2]) -> Circuit {
        let mut bits: Map<u32, Bit> = Map::default();
        // An input that a latch stores is that latch's next value, so the latches come last.
        let variables = self.inputs.iter().zip(inputs).chain(self.latches.iter().zip(latches));
        for (term, &variable) in variables {
            for (position, &own) in self.sets.compiler.bits[term].iter().enumerate() {
                let frames = [(own & !1, false), (own | 1, true)];
                bits.extend(
                    frames.map(|(own, is_next)| (own, Bit { variable, position, is_next })),
                );
            }
        }
        let mut gates = Vec::new();
        let mut nodes = Map::from_iter([(Bdd::FALSE, 0), (Bdd::TRUE, 1)]);
        let output = |set: &Set| {
            self.sets.manager().fold(set.bdd(), &mut nodes, |own, &low, &high| {
                gates.push(Gate { bit: bits[&own], low, high });
                gates.len() + 1
            });
            nodes[&set.bdd()]
        };
        let outputs = sets
            .iter()
            .chain(&self.relations[Stage::Later as usize].clusters)
            .map(output)
            .collect();
        Circuit { gates, outputs }
    }
}

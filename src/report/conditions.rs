//! Which verdicts rest on contracts that the same run has not proved.
//!
//! A contract is proved if its node was analysed with its body, every obligation of that analysis
//! was asked and is valid, and the contracts which that analysis used are proved in turn.

use crate::analysis::{Property, Verdict};
use crate::collections::{Map, Set};

/// The nodes whose contracts a run has proved.
pub struct Conditions<'a> {
    proved: Set<&'a str>,
}

impl<'a> Conditions<'a> {
    /// `properties` has the analyses of callees before those of their callers.
    pub fn new(properties: &'a [Property]) -> Self {
        let mut is_proved: Map<&str, bool> = Map::default();
        for property in properties {
            if property.supports_contract() {
                let stands = |node: &String| is_proved.get(&node[..]) == Some(&true);
                let holds = property.verdict == Verdict::Valid
                    && !property.is_of_partial_analysis
                    && property.abstracted.iter().all(stands);
                *is_proved.entry(&property.node).or_insert(true) &= holds;
            }
        }
        let proved = is_proved.into_iter().filter_map(|(node, holds)| holds.then_some(node));
        Conditions { proved: proved.collect() }
    }

    /// The nodes whose unproved contracts the welcome verdict of `property` rests on.
    pub fn unproved<'p>(&self, property: &'p Property) -> Vec<&'p str> {
        let is_welcome = matches!(property.verdict, Verdict::Valid | Verdict::Reachable);
        // A check of a contract's own modes is about that contract, and takes nothing from it.
        let used = property.abstracted.iter().filter(|&node| is_welcome && *node != property.node);
        used.map(String::as_str).filter(|node| !self.proved.contains(node)).collect()
    }

    /// The condition of that verdict in words, if it has one.
    pub fn of(&self, property: &Property) -> Option<String> {
        let nodes = self.unproved(property).join(", ");
        let verdict = property.verdict.name();
        (!nodes.is_empty()).then(|| {
            format!("{verdict} given the contracts of {nodes}, which this run did not prove")
        })
    }
}

//! The minimal assumptions about its parameters under which a body is rejected.

use smallvec::SmallVec;

use super::Merged;
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::hors::facts::FactId;
use crate::hors::scheme::{Head, Symbol};
use crate::hors::types::Type;

/// One way for a term to have a type.
#[derive(Clone, Default)]
struct Way {
    /// Parameters and the types that they must have, sorted.
    assumptions: SmallVec<[(u32, Type); 4]>,
    premises: SmallVec<[FactId; 4]>,
}

/// By type: the ways in which a slot has it, none of which assumes all that another does.
type Ways = Map<Type, Vec<Way>>;

fn union<A: smallvec::Array<Item: Copy + Ord>>(
    left: &SmallVec<A>,
    right: &SmallVec<A>,
) -> SmallVec<A> {
    let mut both: SmallVec<A> = left.iter().chain(right).copied().collect();
    both.sort_unstable();
    both.dedup();
    both
}

impl Way {
    fn assumes_no_more_than(&self, other: &Way) -> bool {
        let mut others = other.assumptions.iter();
        self.assumptions.len() <= other.assumptions.len()
            && self.assumptions.iter().all(|own| others.find(|&other| other >= own) == Some(own))
    }
}

fn add_way(ways: &mut Vec<Way>, way: Way, budget: &Budget) -> Result<(), Stop> {
    budget.spend(10 + 4 * ways.len() as u64)?;
    if !ways.iter().any(|other| other.assumes_no_more_than(&way)) {
        ways.retain(|other| !way.assumes_no_more_than(other));
        ways.push(way);
    }
    Ok(())
}

impl Merged<'_> {
    /// Learns every minimal type of a non-terminal within the bounds of its parameters.
    pub(super) fn infer(&mut self, symbol: Symbol, budget: &Budget) -> Result<(), Stop> {
        let scheme = &self.problem.scheme;
        let types = &self.facts.types;
        let rule = scheme.rule(symbol);
        let mut slots: Vec<Ways> = Vec::new();
        for parameter in 0..rule.arity {
            let assume = |&has| {
                (
                    has,
                    vec![Way {
                        assumptions: smallvec::smallvec![(parameter, has)],
                        ..Way::default()
                    }],
                )
            };
            let bounds = self.bounds(symbol, parameter).iter();
            slots.push(bounds.flat_map(|&bound| types.members(bound)).map(assume).collect());
            budget.spend(10 + 20 * slots[parameter as usize].len() as u64)?;
        }
        for node in scheme.body(rule) {
            let cite = |&fact: &FactId| {
                let way = Way { premises: smallvec::smallvec![fact], ..Way::default() };
                (self.facts.list[fact as usize].has, vec![way])
            };
            let heads: Vec<(Type, Vec<Way>)> = match node.head {
                Head::Parameter(slot) => slots[slot as usize].clone().into_iter().collect(),
                Head::Symbol(head) => self.known[head as usize].iter().map(cite).collect(),
            };
            let mut own = Ways::default();
            for (mut has, mut ways) in heads {
                budget.spend(20 + node.arguments.len() as u64)?;
                for &argument in scheme.arguments(node) {
                    let needed;
                    (needed, has) = types.split(has);
                    for need in types.members(needed) {
                        let offered =
                            slots[argument as usize].get(need).map_or(&[][..], Vec::as_slice);
                        ways = self.combine(symbol, &ways, offered, budget)?;
                    }
                }
                ways.into_iter()
                    .try_for_each(|way| add_way(own.entry(has).or_default(), way, budget))?;
            }
            slots.push(own);
        }
        for (state, ways) in slots.pop().expect("a body has a root") {
            for way in ways {
                self.learn(symbol, state, &way.assumptions, &way.premises, budget)?;
            }
        }
        Ok(())
    }

    /// The ways to have both of two types.
    fn combine(
        &self,
        symbol: Symbol,
        left: &[Way],
        right: &[Way],
        budget: &Budget,
    ) -> Result<Vec<Way>, Stop> {
        let mut ways = Vec::new();
        for first in left {
            for second in right {
                let assumptions = union(&first.assumptions, &second.assumptions);
                budget.spend(20 + 8 * assumptions.len() as u64)?;
                if assumptions
                    .chunk_by(|a, b| a.0 == b.0)
                    .all(|asked| self.is_bounded(symbol, asked))
                {
                    let premises = union(&first.premises, &second.premises);
                    add_way(&mut ways, Way { assumptions, premises }, budget)?;
                }
            }
        }
        Ok(ways)
    }

    /// Whether one bound has all the types that are `asked` of one parameter.
    fn is_bounded(&self, symbol: Symbol, asked: &[(u32, Type)]) -> bool {
        let has_all = |&bound| asked.iter().all(|&(_, has)| self.facts.types.contains(bound, has));
        asked.len() == 1 || self.bounds(symbol, asked[0].0).iter().any(has_all)
    }
}

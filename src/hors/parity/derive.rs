//! The strongest types that one rule gets from the types of the symbols in its body.

use std::rc::Rc;

use super::table::Table;
use crate::collections::Map;
use crate::guard::{Fallible, Guard};
use crate::hors::automaton::{Gate, State};
use crate::hors::evidence::{GameType, Need, Side};
use crate::hors::scheme::{Head, Problem, Symbol};
use crate::source::Span;

/// A type of a non-terminal that a body uses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Use {
    pub symbol: Symbol,
    pub need: Need,
}

/// A type of a rule, with its move.
pub struct Derived {
    pub has: u32,
    pub uses: Rc<[Use]>,
}

/// A type that may be assumed of a parameter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Candidate {
    pub has: u32,
    /// A bit for each closure that it comes from. If there are many, they share bits.
    pub origins: u64,
}

#[derive(Clone, Copy)]
struct Assumption {
    parameter: u32,
    need: Need,
    /// The closures that may meet it.
    origins: u64,
}

/// One way in which a slot gets a type.
#[derive(Clone, Default)]
struct Way {
    assumptions: Vec<Assumption>,
    uses: Vec<Use>,
}

pub struct Deriver<'a> {
    pub problem: &'a Problem,
    pub guard: &'a Guard<'a>,
    pub table: &'a mut Table,
    pub symbol: Symbol,
    /// By parameter.
    pub candidates: &'a [Vec<Candidate>],
    /// The types that a symbol may be given after a priority.
    pub known: &'a dyn Fn(Symbol, u32) -> Rc<[u32]>,
}

/// By slot and need: the ways that assume least.
type Memory = Map<(u32, Need), Rc<[Way]>>;

impl Deriver<'_> {
    /// The rule's types, of which none follows from another.
    pub fn derive(mut self) -> Fallible<Vec<Derived>> {
        let rule = self.problem.scheme.rule(self.symbol);
        let mut memory = Memory::default();
        let mut derived = Vec::new();
        for state in self.problem.automaton.all_states() {
            let ways = match rule.body.is_empty() {
                true => self.transition(state)?.into(),
                false => {
                    self.ways(rule.slots() - 1, Need { of: state, priority: 0 }, &mut memory)?
                }
            };
            for way in ways.iter() {
                let mut arguments = vec![Vec::new(); rule.arity as usize];
                for assumption in &way.assumptions {
                    arguments[assumption.parameter as usize].push(assumption.need);
                }
                arguments.iter_mut().for_each(|needs| needs.sort_unstable());
                let has = self.table.intern(GameType { arguments, state });
                derived.push(Derived { has, uses: way.uses[..].into() });
            }
        }
        derived.sort_unstable_by_key(|own| own.has);
        Ok(derived)
    }

    /// The ways in which a terminal is won from `state`.
    fn transition(&mut self, state: State) -> Fallible<Vec<Way>> {
        let automaton = &self.problem.automaton;
        let is_automaton = self.table.side == Side::Automaton;
        let mut gates: Vec<Vec<Way>> = Vec::new();
        for &gate in automaton.formula(self.symbol, state) {
            let ways = match gate {
                Gate::Constant(truth) => Vec::from_iter((truth == is_automaton).then(Way::default)),
                Gate::Atom(parameter, of) => {
                    let need = Need { of, priority: automaton.priority(state) };
                    vec![assuming(Assumption { parameter, need, origins: u64::MAX })]
                }
                Gate::And(left, right) | Gate::Or(left, right) => {
                    let mut left = std::mem::take(&mut gates[left as usize]);
                    let right = std::mem::take(&mut gates[right as usize]);
                    if matches!(gate, Gate::And(..)) == is_automaton {
                        self.product(&left, &right)?
                    } else {
                        right.into_iter().try_for_each(|way| self.insert(&mut left, way))?;
                        left
                    }
                }
            };
            gates.push(ways);
        }
        Ok(gates.pop().expect("a formula has a root"))
    }

    /// The assumption that a parameter meets `need`, unless nothing that is passed there can.
    fn assume(&mut self, parameter: u32, need: Need) -> Fallible<Option<Way>> {
        let is_tree = self.table.types[need.of as usize].arguments.is_empty();
        let mut origins = if is_tree { u64::MAX } else { 0 };
        let candidates = &self.candidates[parameter as usize];
        self.guard.budget.spend(4 * candidates.len() as u64)?;
        for candidate in candidates {
            if self.table.is_subtype(candidate.has, need.of) {
                origins |= candidate.origins;
            }
        }
        Ok((origins != 0).then(|| assuming(Assumption { parameter, need, origins })))
    }

    fn ways(&mut self, slot: u32, need: Need, memory: &mut Memory) -> Fallible<Rc<[Way]>> {
        self.guard.descend(Span::default())?;
        if let Some(known) = memory.get(&(slot, need)) {
            return Ok(Rc::clone(known));
        }
        let ways: Rc<[Way]> = match slot < self.problem.scheme.rule(self.symbol).arity {
            true => self.assume(slot, need)?.into_iter().collect(),
            false => self.application(slot, need, memory)?.into(),
        };
        memory.insert((slot, need), Rc::clone(&ways));
        Ok(ways)
    }

    fn application(&mut self, slot: u32, need: Need, memory: &mut Memory) -> Fallible<Vec<Way>> {
        let scheme = &self.problem.scheme;
        let node = scheme.node(scheme.rule(self.symbol), slot);
        let wanted = self.table.get(need.of);
        let heads: Rc<[u32]> = match node.head {
            Head::Symbol(symbol) => (self.known)(symbol, need.priority),
            Head::Parameter(parameter) if node.arguments.is_empty() => {
                return Ok(Vec::from_iter(self.assume(parameter, need)?));
            }
            Head::Parameter(parameter) => {
                self.candidates[parameter as usize].iter().map(|own| own.has).collect()
            }
        };
        self.guard.budget.spend(4 * heads.len() as u64)?;
        let mut all = Vec::new();
        for &of in heads.iter() {
            let head = self.table.get(of);
            if !self.table.ends_in(&head, &wanted) {
                continue;
            }
            let used = Need { of, ..need };
            let mut ways = Vec::from_iter(match node.head {
                Head::Parameter(parameter) => self.assume(parameter, used)?,
                Head::Symbol(symbol) if scheme.is_terminal(symbol) => Some(Way::default()),
                Head::Symbol(symbol) => {
                    Some(Way { uses: vec![Use { symbol, need: used }], ..Way::default() })
                }
            });
            for (&argument, needs) in scheme.arguments(node).iter().zip(&head.arguments) {
                for &inner in needs {
                    if !ways.is_empty() {
                        let inner = Need { priority: inner.priority.max(need.priority), ..inner };
                        let own = self.ways(argument, inner, memory)?;
                        ways = self.product(&ways, &own)?;
                    }
                }
            }
            ways.into_iter().try_for_each(|way| self.insert(&mut all, way))?;
        }
        Ok(all)
    }

    /// The ways to do one of `first` and one of `second`.
    fn product(&mut self, first: &[Way], second: &[Way]) -> Fallible<Vec<Way>> {
        let mut product = Vec::new();
        for (left, right) in first.iter().flat_map(|left| second.iter().map(move |r| (left, r))) {
            let size = left.assumptions.len() * right.assumptions.len();
            self.guard
                .budget
                .spend((40 + 4 * (size + left.uses.len() + right.uses.len())) as u64)?;
            let mut both = left.clone();
            for &new in &right.assumptions {
                if !both.assumptions.iter().any(|&old| self.gives(old, new)) {
                    both.assumptions.retain(|&old| !self.gives(new, old));
                    both.assumptions.push(new);
                }
            }
            // One closure has to meet all that is assumed of a parameter.
            let is_met = |new: &Assumption| {
                let own = both.assumptions.iter().filter(|old| old.parameter == new.parameter);
                own.fold(u64::MAX, |origins, old| origins & old.origins) != 0
            };
            if right.assumptions.iter().all(is_met) {
                both.uses.extend(&right.uses);
                both.uses.sort_unstable();
                both.uses.dedup();
                self.insert(&mut product, both)?;
            }
        }
        Ok(product)
    }

    fn gives(&mut self, offer: Assumption, need: Assumption) -> bool {
        offer.parameter == need.parameter && self.table.gives(offer.need, need.need)
    }

    /// Adds `new` to ways of which none assumes more than another.
    fn insert(&mut self, ways: &mut Vec<Way>, new: Way) -> Fallible<()> {
        self.guard.budget.spend((4 * ways.len() * (1 + new.assumptions.len())) as u64)?;
        let mut assumes_more = |more: &Way, less: &Way| {
            let is_given = |&need| more.assumptions.iter().any(|&offer| self.gives(offer, need));
            less.assumptions.iter().all(is_given)
        };
        if !ways.iter().any(|old| assumes_more(&new, old)) {
            ways.retain(|old| !assumes_more(old, &new));
            ways.push(new);
        }
        Ok(())
    }
}

fn assuming(assumption: Assumption) -> Way {
    Way { assumptions: vec![assumption], uses: Vec::new() }
}

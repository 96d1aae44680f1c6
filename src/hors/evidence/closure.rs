//! The type checker for closed environments of rejection types.
//!
//! The environment gives each symbol its rejection types, and each parameter a [`Place`]: bounds
//! on the types of whatever is passed there. It is *closed* if
//!
//! 1. in every body, the types of each argument lie within one bound of the place it goes to, and
//! 2. whenever the types of the parameters lie within their bounds and the body is rejected from a
//!    state, one of the symbol's types says so.
//!
//! Then a reduct of the start symbol is rejected only if the term before it is (Broadbent and
//! Kobayashi, CSL 2013). So a tree whose start symbol lacks the initial state's type is accepted.
//! The second condition is one propositional query for each symbol.

use std::ops::Range;

use super::Fault;
use crate::budget::{Budget, Stop};
use crate::cert::resolution::{Clauses, Lit};
use crate::collections::Map;
use crate::hors::automaton::{INITIAL, State};
use crate::hors::circuit::Circuit;
use crate::hors::scheme::{Head, Problem, Symbol};
use crate::hors::types::{Type, Types, Value};

/// What may be passed as one argument.
#[derive(Clone, Debug, Default)]
pub struct Place {
    /// The types of each such term are a subset of one of these.
    pub bounds: Vec<Value>,
    /// If it is a function: the places of its own arguments.
    pub arguments: Range<u32>,
}

/// An environment of rejection types that claims to be closed.
#[derive(Clone, Debug, Default)]
pub struct Closure {
    /// By symbol: its types.
    pub types: Vec<Vec<Type>>,
    /// By symbol: the places of its parameters.
    pub parameters: Vec<Range<u32>>,
    /// By number.
    pub places: Vec<Place>,
}

/// Types, each with the condition under which a slot has it.
type Conditions = Map<Type, Lit>;

/// Says that some clauses are unsatisfiable only if they are.
pub type Refuter<'a> = &'a dyn Fn(Clauses) -> Result<bool, Stop>;

impl Closure {
    /// Checks that the environment is closed and does not reject the start symbol.
    pub fn check_with(
        &self,
        is_unsatisfiable: Refuter,
        problem: &Problem,
        types: &Types,
        budget: &Budget,
    ) -> Result<(), Fault> {
        if self.types[problem.scheme.start as usize].contains(&Type(INITIAL)) {
            return Err(Fault::Wrong("the start symbol is rejected"));
        }
        let checker = Checker { problem, types, closure: self, budget };
        problem.scheme.symbols().try_for_each(|symbol| {
            checker.arguments_are_bounded(symbol)?;
            checker.types_are_complete(symbol, is_unsatisfiable)
        })
    }
}

struct Checker<'a> {
    problem: &'a Problem,
    types: &'a Types,
    closure: &'a Closure,
    budget: &'a Budget,
}

impl Checker<'_> {
    fn place(&self, number: u32) -> &Place {
        &self.closure.places[number as usize]
    }

    fn bounds(&self, place: u32) -> Vec<Vec<Type>> {
        self.place(place).bounds.iter().map(|&bound| self.types.members(bound).to_vec()).collect()
    }

    /// Checks that a term may go to `place`, given the sets of types that it may have and the
    /// places of the arguments that it has yet to take.
    fn fits(&self, sets: &[Vec<Type>], rest: Range<u32>, place: u32) -> Result<(), Fault> {
        let Place { bounds, arguments } = self.place(place);
        self.budget.spend((1 + sets.iter().map(Vec::len).sum::<usize>() * bounds.len()) as u64)?;
        let within = |set: &Vec<Type>| {
            set.is_empty()
                || bounds
                    .iter()
                    .any(|&bound| set.iter().all(|&has| self.types.contains(bound, has)))
        };
        if rest.len() != arguments.len() || !sets.iter().all(within) {
            return Err(Fault::Wrong("an argument exceeds the bounds of its place"));
        }
        arguments.clone().zip(rest).try_for_each(|(given, taken)| {
            self.fits(&self.bounds(given), self.place(given).arguments.clone(), taken)
        })
    }

    fn arguments_are_bounded(&self, symbol: Symbol) -> Result<(), Fault> {
        let scheme = &self.problem.scheme;
        let parameters = &self.closure.parameters;
        let rule = scheme.rule(symbol);
        let parameter = |place| (self.bounds(place), self.place(place).arguments.clone());
        let mut slots: Vec<_> = parameters[symbol as usize].clone().map(parameter).collect();
        if slots.len() != rule.arity as usize {
            return Err(Fault::Wrong("a parameter has no place"));
        }
        for node in scheme.body(rule) {
            let (mut sets, mut places) = match node.head {
                Head::Parameter(slot) => slots[slot as usize].clone(),
                Head::Symbol(head) => (
                    vec![self.closure.types[head as usize].clone()],
                    parameters[head as usize].clone(),
                ),
            };
            for &argument in scheme.arguments(node) {
                let (offers, rest) = &slots[argument as usize];
                let place = places.next().ok_or(Fault::Wrong("an argument has no place"))?;
                self.fits(offers, rest.clone(), place)?;
                sets = self.apply(&sets, offers)?;
            }
            slots.push((sets, places));
        }
        Ok(())
    }

    /// The largest sets of types that an application may have.
    fn apply(
        &self,
        functions: &[Vec<Type>],
        offers: &[Vec<Type>],
    ) -> Result<Vec<Vec<Type>>, Fault> {
        let mut sets: Vec<Vec<Type>> = Vec::new();
        let includes = |whole: &[Type], part: &[Type]| part.iter().all(|has| whole.contains(has));
        for function in functions {
            for offer in offers.iter().chain([&Vec::new()]) {
                self.budget.spend((1 + function.len() * (1 + offer.len() + sets.len())) as u64)?;
                let parts = function.iter().map(|&has| self.types.split(has));
                let met = parts.filter(|&(needed, _)| includes(offer, self.types.members(needed)));
                let mut set: Vec<Type> = met.map(|(_, result)| result).collect();
                set.sort_unstable();
                set.dedup();
                if !sets.iter().any(|other| includes(other, &set)) {
                    sets.retain(|other| !includes(&set, other));
                    sets.push(set);
                }
            }
        }
        Ok(sets)
    }

    fn types_are_complete(&self, symbol: Symbol, is_unsatisfiable: Refuter) -> Result<(), Fault> {
        let mut circuit = Circuit::new();
        let scheme = &self.problem.scheme;
        let places = self.closure.parameters[symbol as usize].clone();
        let subset = |place| circuit.subset_of_one(&self.place(place).bounds, self.types);
        let mut slots: Vec<Conditions> = places.map(subset).collect();
        let parameters: Vec<u32> = (0..slots.len() as u32).collect();
        let stated = self.symbol(symbol, &circuit);
        let stated = self.application(stated, &parameters, &slots, &mut circuit)?;
        for node in scheme.body(scheme.rule(symbol)) {
            let head = match node.head {
                Head::Parameter(slot) => slots[slot as usize].clone(),
                Head::Symbol(head) => self.symbol(head, &circuit),
            };
            slots.push(self.application(head, scheme.arguments(node), &slots, &mut circuit)?);
        }
        let rejections: Vec<(State, Lit)> = if scheme.is_terminal(symbol) {
            let automaton = &self.problem.automaton;
            let refuted =
                |state| (state, circuit.refutes(automaton.formula(symbol, state), &slots));
            automaton.all_states().map(refuted).collect()
        } else {
            slots[slots.len() - 1].iter().map(|(has, &condition)| (has.0, condition)).collect()
        };
        let unstated = |(state, rejected): (State, Lit)| {
            circuit.all(vec![rejected, !circuit.condition(&stated, Type(state))])
        };
        let gaps = rejections.into_iter().map(unstated).collect();
        let gap = circuit.any(gaps);
        circuit.require(&[gap]);
        match gap == !circuit.truth() || is_unsatisfiable(circuit.clauses)? {
            true => Ok(()),
            false => Err(Fault::Wrong("a symbol lacks a type that its body has")),
        }
    }

    fn symbol(&self, symbol: Symbol, circuit: &Circuit) -> Conditions {
        self.closure.types[symbol as usize].iter().map(|&has| (has, circuit.truth())).collect()
    }

    fn application(
        &self,
        head: Conditions,
        arguments: &[u32],
        slots: &[Conditions],
        circuit: &mut Circuit,
    ) -> Result<Conditions, Fault> {
        let mut ways: Map<Type, Vec<Lit>> = Map::default();
        for (mut has, condition) in head {
            let mut conditions = vec![condition];
            for &argument in arguments {
                let needed;
                (needed, has) = self.types.split(has);
                let needed = self.types.members(needed).iter();
                conditions
                    .extend(needed.map(|&need| circuit.condition(&slots[argument as usize], need)));
            }
            self.budget.spend(8 * conditions.len() as u64)?;
            ways.entry(has).or_default().push(circuit.all(conditions));
        }
        Ok(ways.into_iter().map(|(has, ways)| (has, circuit.any(ways))).collect())
    }
}

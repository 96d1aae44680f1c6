//! Writes evidence in its stored form, with only the types that it refers to.

use super::automaton::INITIAL;
use super::evidence::stored::{Claim, Stored};
use super::facts::Facts;
use super::{
    Closure, Environment, Evidence, Meaning, Mode, Outcome, Part, Problem, Promise, Type, Types,
    Value,
};
use crate::cert::format::VERSION;
use crate::collections::{Map, Set};

/// Numbers types and sets, each after those that it is built from.
struct Tables<'a> {
    types: &'a Types,
    states: u32,
    type_numbers: Map<Type, u32>,
    set_numbers: Map<Value, u32>,
    sets: Vec<Vec<u32>>,
    arrows: Vec<(u32, u32)>,
}

impl Outcome {
    /// The certificate of this outcome, for the text with this hash.
    pub fn stored(&self, problem: &Problem, sha256: String) -> Stored {
        let (type_numbers, set_numbers, sets, arrows) = Default::default();
        let types = &self.facts.types;
        let states = problem.automaton.states.len() as u32;
        let mut tables = Tables { types, states, type_numbers, set_numbers, sets, arrows };
        let evidence = match &self.evidence {
            Evidence::Accepted(environment) => tables.acceptance(problem, environment),
            Evidence::Closed(closure) => tables.closure(closure),
            Evidence::Won(strategy) => Claim::Strategy(strategy.clone()),
            Evidence::Rejected(tree) if self.mode == Mode::Bounded => {
                let terminal = |part: &Part| match *part {
                    Part::Node(terminal, _) => Some(terminal),
                    _ => None,
                };
                Claim::Tree(tree.parts.iter().map(terminal).collect())
            }
            Evidence::Rejected(_) => tables.rejection(problem, &self.facts),
        };
        let Tables { sets, arrows, .. } = tables;
        Stored { version: VERSION, command: "hors".into(), sha256, sets, arrows, evidence }
    }
}

impl Tables<'_> {
    fn type_number(&mut self, root: Type) -> u32 {
        let mut pending = vec![root];
        let mut new = Set::default();
        while let Some(has) = pending.pop() {
            if has.0 >= self.states && !self.type_numbers.contains_key(&has) && new.insert(has) {
                let (argument, result) = self.types.split(has);
                pending.extend(self.types.members(argument).iter().chain([&result]));
            }
        }
        let mut new: Vec<Type> = new.into_iter().collect();
        new.sort_unstable();
        for has in new {
            let (argument, result) = self.types.split(has);
            let arrow = (self.set_number(argument), self.type_number(result));
            self.type_numbers.insert(has, self.states + self.arrows.len() as u32);
            self.arrows.push(arrow);
        }
        self.type_numbers.get(&root).copied().unwrap_or(root.0)
    }

    fn set_number(&mut self, value: Value) -> u32 {
        if let Some(&known) = self.set_numbers.get(&value) {
            return known;
        }
        let members = self.types.members(value).iter().map(|&has| self.type_number(has)).collect();
        self.sets.push(members);
        *self.set_numbers.entry(value).or_insert(self.sets.len() as u32 - 1)
    }

    fn promises(&mut self, promises: &[Promise]) -> Vec<u32> {
        let number = |promise: &Promise| match promise.meaning() {
            Meaning::Tree(except) => 2 * self.set_number(except),
            Meaning::Function(function) => 2 * function + 1,
        };
        promises.iter().map(number).collect()
    }

    fn acceptance(&mut self, problem: &Problem, environment: &Environment) -> Claim {
        let Environment { tuples, labels, .. } = environment;
        let tuples = (0..tuples.count()).map(|tuple| self.promises(tuples.get(tuple))).collect();
        let function = |(label, function): (&Value, u32)| {
            let rows = environment.rows(function).iter();
            (label.0, rows.map(|row| (row.arguments, self.set_number(row.except))).collect())
        };
        let functions = labels.iter().zip(0..).map(function).collect();
        let binding = |&number: &u32| {
            let (symbol, slots, except) = environment.typing(problem, number);
            (symbol, self.promises(slots), self.set_number(except))
        };
        Claim::Acceptance {
            tuples,
            functions,
            bindings: environment.proof.iter().map(binding).collect(),
        }
    }

    fn closure(&mut self, closure: &Closure) -> Claim {
        let mut symbols = Vec::new();
        let mut places = Vec::new();
        for (types, parameters) in closure.types.iter().zip(&closure.parameters) {
            symbols
                .push((types.iter().map(|&has| self.type_number(has)).collect(), parameters.start));
        }
        for place in &closure.places {
            let bounds = place.bounds.iter().map(|&bound| self.set_number(bound)).collect();
            places.push((bounds, place.arguments.start, place.arguments.len() as u32));
        }
        Claim::Closure { symbols, places }
    }

    fn rejection(&mut self, problem: &Problem, facts: &Facts) -> Claim {
        let mut pending = Vec::from_iter(facts.find(problem.scheme.start, Type(INITIAL)));
        let mut needed = Set::default();
        while let Some(fact) = pending.pop() {
            if needed.insert(fact) {
                pending.extend(facts.premises(fact));
            }
        }
        let mut needed: Vec<u32> = needed.into_iter().collect();
        needed.sort_unstable();
        let position = |fact: &u32| needed.partition_point(|earlier| earlier < fact) as u32;
        let stored = |&number: &u32| {
            let fact = facts.list[number as usize];
            let premises = facts.premises(number);
            (fact.symbol, self.type_number(fact.has), premises.iter().map(position).collect())
        };
        Claim::Rejection(needed.iter().map(stored).collect())
    }
}

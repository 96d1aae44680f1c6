//! The type environments that show a tree to be accepted, in writing.

use crate::collections::{Map, Set};
use crate::hors::{
    Closure, Environment, Evidence, Meaning, Outcome, Problem, Promise, Type, Types, Value,
};

/// An environment as pairs of a name and a type.
#[derive(Default)]
pub struct Listing {
    /// `acceptance` or `rejection`.
    pub kind: &'static str,
    /// Function types that the others refer to by name.
    pub types: Vec<(String, String)>,
    /// The types of symbols.
    pub bindings: Vec<(String, String)>,
    /// The bounds on parameters, and on their own arguments.
    pub bounds: Vec<(String, String)>,
}

/// The environment of an outcome; empty for a violation.
pub fn environment(problem: &Problem, outcome: &Outcome) -> Listing {
    let types = &outcome.facts.types;
    match &outcome.evidence {
        Evidence::Accepted(environment) => {
            let (names, named) = Default::default();
            Acceptance { problem, types, environment, names, named }.listing()
        }
        Evidence::Closed(closure) => closed(problem, types, closure),
        Evidence::Rejected(_) => Listing::default(),
    }
}

fn intersection(members: Vec<String>) -> String {
    if members.is_empty() { "top".to_owned() } else { members.join("^") }
}

/// A rejection type in HorSat2's notation. Recurses once for each order.
pub fn rejection_type(problem: &Problem, types: &Types, of: Type) -> String {
    let arguments =
        types.arguments(of).map(|asked| format!("({}->", rejection_types(problem, types, asked)));
    let state = &problem.automaton.states[types.target(of) as usize];
    format!("{}~{state}{}", arguments.collect::<String>(), ")".repeat(types.arguments(of).count()))
}

fn rejection_types(problem: &Problem, types: &Types, value: Value) -> String {
    intersection(
        types.members(value).iter().map(|&of| rejection_type(problem, types, of)).collect(),
    )
}

fn closed(problem: &Problem, types: &Types, closure: &Closure) -> Listing {
    let mut listing = Listing { kind: "rejection", ..Listing::default() };
    for symbol in problem.scheme.symbols() {
        let name = problem.scheme.rule(symbol).name.to_string();
        let own = closure.types[symbol as usize].iter();
        listing.bindings.extend(own.map(|&of| (name.clone(), rejection_type(problem, types, of))));
        let mut open = vec![(name, closure.parameters[symbol as usize].clone())];
        while let Some((owner, places)) = open.pop() {
            for (place, position) in places.map(|place| &closure.places[place as usize]).zip(1..) {
                let name = format!("{owner}.{position}");
                let bound = |&bound| (name.clone(), rejection_types(problem, types, bound));
                listing.bounds.extend(place.bounds.iter().map(bound));
                open.push((name, place.arguments.clone()));
            }
        }
    }
    listing
}

struct Acceptance<'a> {
    problem: &'a Problem,
    types: &'a Types,
    environment: &'a Environment,
    /// By function type: its position in `named`.
    names: Map<u32, usize>,
    named: Vec<u32>,
}

impl Acceptance<'_> {
    fn listing(mut self) -> Listing {
        let mut listing = Listing { kind: "acceptance", ..Listing::default() };
        let mut seen = Set::default();
        for (symbol, slots, except) in self.environment.typings(self.problem) {
            let rule = self.problem.scheme.rule(symbol);
            let binding =
                (rule.name.to_string(), self.arrow(&slots[..rule.arity as usize], except));
            if seen.insert(binding.clone()) {
                listing.bindings.push(binding);
            }
        }
        while let Some(&function) = self.named.get(listing.types.len()) {
            let environment = self.environment;
            let rows = environment.rows(function).iter();
            let rows = rows.map(|row| {
                format!("({})", self.arrow(environment.tuples.get(row.arguments), row.except))
            });
            listing
                .types
                .push((format!("T{}", listing.types.len() + 1), intersection(rows.collect())));
        }
        listing
    }

    fn arrow(&mut self, arguments: &[Promise], except: Value) -> String {
        let parts = arguments.iter().copied().chain([Promise::tree(except)]);
        parts.map(|part| self.promise(part)).collect::<Vec<_>>().join(" -> ")
    }

    fn promise(&mut self, promise: Promise) -> String {
        match promise.meaning() {
            Meaning::Tree(except) => {
                let states = self.problem.automaton.states.iter().zip(0..);
                let accepting =
                    states.filter(|&(_, state)| !self.types.contains(except, Type(state)));
                intersection(accepting.map(|(name, _)| name.to_string()).collect())
            }
            Meaning::Function(function) => {
                let position = self.names.entry(function).or_insert_with(|| {
                    self.named.push(function);
                    self.named.len()
                });
                format!("T{position}")
            }
        }
    }
}

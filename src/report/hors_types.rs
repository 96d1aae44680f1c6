//! The type environments and strategies that show a verdict, in writing.

use std::fmt::Write;

use serde_json::{Value as Json, json};

use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::hors::{
    Closure, Environment, Evidence, Meaning, Need, Outcome, Problem, Promise, Strategy, Type,
    Types, Value,
};

/// A name and what is said of it.
type Line = (String, String);

/// An environment as pairs of a name and a type.
#[derive(Default)]
pub struct Listing {
    /// `acceptance`, `rejection`, `strategy` or `refinement`.
    pub kind: &'static str,
    /// Function types that the others refer to by name.
    pub types: Vec<(String, String)>,
    /// The types of symbols.
    pub bindings: Vec<(String, String)>,
    /// The bounds on parameters, and on their own arguments.
    pub bounds: Vec<(String, String)>,
    /// What the positions of a strategy use.
    pub moves: Vec<(String, String)>,
    /// The ranks of least fixpoints.
    pub ranks: Vec<(String, String)>,
}

impl Listing {
    /// Its parts, each with its name in JSON and with what stands between a name and its text.
    fn parts(&self) -> [(&'static str, &'static str, &[Line]); 5] {
        [
            ("types", "=", &self.types),
            ("bindings", ":", &self.bindings),
            ("bounds", "in", &self.bounds),
            ("moves", "uses", &self.moves),
            ("ranks", "has the rank", &self.ranks),
        ]
    }

    /// One line for each entry.
    pub fn text(&self) -> String {
        let mut text = String::new();
        for (_, separator, lines) in self.parts() {
            lines.iter().for_each(|(name, is)| _ = writeln!(text, "{name} {separator} {is}"));
        }
        text
    }

    /// The `environment` member of a JSON report.
    pub fn json(&self) -> Json {
        let mut json = json!({ "kind": self.kind });
        for (member, _, lines) in self.parts() {
            if !lines.is_empty() || !["moves", "ranks"].contains(&member) {
                let pair = |(name, is): &(String, String)| json!({ "name": name, "type": is });
                json[member] = lines.iter().map(pair).collect();
            }
        }
        json
    }
}

/// The most text, in bytes, that is written. It can be exponential in the order.
const MAX_TEXT: u64 = 256 << 20;

/// Runs `write`, which spends one unit for each byte, up to the limit on text.
pub fn bounded<T>(budget: &Budget, write: impl FnOnce() -> Result<T, Stop>) -> Result<T, Stop> {
    budget.limited(MAX_TEXT, write)?.ok_or(Stop::Incomplete("the types exceed 256 MB of text"))
}

/// The environment of an outcome; empty for a counterexample.
pub fn environment(problem: &Problem, outcome: &Outcome, budget: &Budget) -> Result<Listing, Stop> {
    let types = &outcome.facts.types;
    bounded(budget, || match &outcome.evidence {
        Evidence::Accepted(environment) => {
            let (names, named) = Default::default();
            Acceptance { problem, types, environment, budget, names, named }.listing()
        }
        Evidence::Closed(closure) => Rejection { problem, types, budget }.listing(closure),
        Evidence::Won(strategy) => strategy_listing(problem, strategy, budget),
        Evidence::Rejected(_) => Ok(Listing::default()),
    })
}

/// What a position of a strategy is called.
pub fn position_name(problem: &Problem, strategy: &Strategy, number: u32) -> String {
    format!("{}#{number}", problem.scheme.rule(strategy.positions[number as usize].symbol).name)
}

fn strategy_listing(
    problem: &Problem,
    strategy: &Strategy,
    budget: &Budget,
) -> Result<Listing, Stop> {
    let mut types: Vec<String> = Vec::new();
    for own in &strategy.types {
        let need = |need: &Need| format!("({}, {})", types[need.of as usize], need.priority);
        let asked =
            own.arguments.iter().map(|needs| intersection(needs.iter().map(need).collect()));
        let state = problem.automaton.states[own.state as usize].to_string();
        let text = asked.chain([state]).collect::<Vec<_>>().join(" -> ");
        budget.spend(text.len() as u64)?;
        types.push(text);
    }
    let mut listing = Listing { kind: "strategy", ..Listing::default() };
    let name = |number| position_name(problem, strategy, number);
    for (position, number) in strategy.positions.iter().zip(0..) {
        budget.spend(types[position.has as usize].len() as u64)?;
        listing.bindings.push((name(number), types[position.has as usize].clone()));
        let used =
            position.uses.iter().map(|used| format!("({}, {})", name(used.of), used.priority));
        if !position.uses.is_empty() {
            listing.moves.push((name(number), used.collect::<Vec<_>>().join(" ")));
        }
    }
    Ok(listing)
}

fn intersection(members: Vec<String>) -> String {
    if members.is_empty() { "top".to_owned() } else { members.join("^") }
}

/// Writes rejection types in HorSat2's notation.
pub struct Rejection<'a> {
    /// Whose states they mention.
    pub problem: &'a Problem,
    /// Their table.
    pub types: &'a Types,
    /// What writing spends.
    pub budget: &'a Budget,
}

impl Rejection<'_> {
    /// One type. Recurses once for each order.
    pub fn one(&self, of: Type) -> Result<String, Stop> {
        let (mut text, mut arity) = (String::new(), 0);
        for asked in self.types.arguments(of) {
            text.extend(["(", &self.all(asked)?, "->"]);
            arity += 1;
        }
        let state = &self.problem.automaton.states[self.types.target(of) as usize];
        self.budget.spend((2 + state.len() + 7 * arity) as u64)?;
        text.extend(["~", state, &")".repeat(arity)]);
        Ok(text)
    }

    fn all(&self, value: Value) -> Result<String, Stop> {
        let members = self.types.members(value).iter().map(|&of| self.one(of));
        members.collect::<Result<_, _>>().map(intersection)
    }

    fn listing(&self, closure: &Closure) -> Result<Listing, Stop> {
        let mut listing = Listing { kind: "rejection", ..Listing::default() };
        for symbol in self.problem.scheme.symbols() {
            let name = self.problem.scheme.rule(symbol).name.to_string();
            for &of in &closure.types[symbol as usize] {
                listing.bindings.push((name.clone(), self.one(of)?));
            }
            let mut open = vec![(name, closure.parameters[symbol as usize].clone())];
            while let Some((owner, places)) = open.pop() {
                for (place, position) in places.zip(1..) {
                    let (place, name) =
                        (&closure.places[place as usize], format!("{owner}.{position}"));
                    self.budget.spend((name.len() * (1 + place.bounds.len())) as u64)?;
                    for &bound in &place.bounds {
                        listing.bounds.push((name.clone(), self.all(bound)?));
                    }
                    open.push((name, place.arguments.clone()));
                }
            }
        }
        Ok(listing)
    }
}

struct Acceptance<'a> {
    problem: &'a Problem,
    types: &'a Types,
    environment: &'a Environment,
    budget: &'a Budget,
    /// By function type: its position in `named`.
    names: Map<u32, usize>,
    named: Vec<u32>,
}

impl Acceptance<'_> {
    fn listing(mut self) -> Result<Listing, Stop> {
        let mut listing = Listing { kind: "acceptance", ..Listing::default() };
        let environment = self.environment;
        for &number in &environment.proof {
            let (symbol, slots, except) = environment.typing(self.problem, number);
            let rule = self.problem.scheme.rule(symbol);
            let parameters = &slots[..rule.arity as usize];
            listing.bindings.push((rule.name.to_string(), self.arrow(parameters, except)?));
        }
        while let Some(&function) = self.named.get(listing.types.len()) {
            let mut rows = Vec::new();
            for row in environment.rows(function) {
                rows.push(format!(
                    "({})",
                    self.arrow(environment.tuples.get(row.arguments), row.except)?
                ));
            }
            listing.types.push((format!("T{}", listing.types.len() + 1), intersection(rows)));
        }
        Ok(listing)
    }

    fn arrow(&mut self, arguments: &[Promise], except: Value) -> Result<String, Stop> {
        let parts = arguments.iter().copied().chain([Promise::tree(except)]);
        let text = parts.map(|part| self.promise(part)).collect::<Vec<_>>().join(" -> ");
        self.budget.spend(text.len() as u64).map(|()| text)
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

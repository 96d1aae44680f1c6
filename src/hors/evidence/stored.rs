//! Evidence as `certificate.json` holds it, and its way back to the checkers.
//!
//! The checkers expect tables whose references exist and whose types are well sorted. Reading
//! establishes both, so that a damaged file is rejected and nothing else.

use serde::{Deserialize, Serialize};

use super::{
    Binding, Closure, Counterexample, Environment, Fault, Meaning, Part, Place, Promise, Row, Side,
    Strategy, rejection,
};
use crate::budget::{Budget, Stop};
use crate::cert::resolution::{Chain, Clauses};
use crate::collections::Set;
use crate::hors::facts::Facts;
use crate::hors::pool::Pool;
use crate::hors::scheme::{Problem, Sort, Symbol, TREE};
use crate::hors::types::{Type, Types, Value};

const DAMAGED: Fault = Fault::Wrong("a reference is missing, or a type does not fit its sort");

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stored {
    pub version: u64,
    pub command: String,
    pub sha256: String,
    /// Sets of types. The first types are the states, and the `arrows` follow.
    pub sets: Vec<Vec<u32>>,
    /// A set of earlier types, and an earlier type.
    pub arrows: Vec<(u32, u32)>,
    pub evidence: Claim,
}

/// A promise is twice the number of a set of states, or one more than twice that of a function.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Claim {
    Acceptance {
        /// Lists of promises.
        tuples: Vec<Vec<u32>>,
        /// A label, and rows of a tuple and a set of states.
        functions: Vec<(u32, Vec<(u32, u32)>)>,
        /// A symbol, the promises of its slots, and a set of states.
        bindings: Vec<(Symbol, Vec<u32>, u32)>,
    },
    Closure {
        /// By symbol: its types, and the first of its parameters' places.
        symbols: Vec<(Vec<u32>, u32)>,
        /// Sets, and the first of the arguments' places with their number.
        places: Vec<(Vec<u32>, u32, u32)>,
    },
    /// Facts: a symbol, its type, and earlier facts. The last rejects the start symbol.
    Rejection(Vec<(Symbol, u32, Vec<u32>)>),
    /// The nodes of a rejected tree, breadth first: a terminal, or none if it does not matter.
    Tree(Vec<Option<Symbol>>),
    Strategy(Strategy),
}

fn at<T>(list: &[T], position: u32) -> Result<&T, Fault> {
    list.get(position as usize).ok_or(DAMAGED)
}

fn require(condition: bool) -> Result<(), Fault> {
    if condition { Ok(()) } else { Err(DAMAGED) }
}

fn tree(nodes: &[Option<Symbol>], problem: &Problem) -> Result<Counterexample, Fault> {
    let mut parts = Vec::new();
    let mut next = 1;
    for &node in nodes {
        require(parts.len() < next && next <= nodes.len())?;
        parts.push(node.map_or(Part::Irrelevant, |terminal| Part::Node(terminal, next as u32)));
        if let Some(terminal) = node {
            require(problem.scheme.is_terminal(terminal))?;
            next += problem.scheme.rule(terminal).arity as usize;
        }
    }
    require(next == nodes.len()).map(|()| Counterexample { parts })
}

struct Reader<'a> {
    problem: &'a Problem,
    types: Types,
    /// By stored number.
    known: Vec<Type>,
    values: Vec<Value>,
    sorted: Set<(Type, Sort)>,
}

impl Stored {
    /// Whether the claim is that the automaton accepts the tree.
    pub fn is_acceptance(&self) -> bool {
        match &self.evidence {
            Claim::Acceptance { .. } | Claim::Closure { .. } => true,
            Claim::Rejection(_) | Claim::Tree(_) => false,
            Claim::Strategy(strategy) => strategy.side == Side::Automaton,
        }
    }

    /// Checks the claim. `hints` is asked for chains that refute clauses, and is not trusted.
    pub fn check(
        &self,
        problem: &Problem,
        hints: fn(&Clauses, &Budget) -> Result<Vec<Chain>, Stop>,
        budget: &Budget,
    ) -> Result<(), Fault> {
        let mut reader = Reader::new(problem, self)?;
        match &self.evidence {
            Claim::Strategy(strategy) => strategy.check(problem, budget),
            Claim::Tree(nodes) => {
                tree(nodes, problem)?.check(problem, Counterexample::MOST_WORK, budget)
            }
            Claim::Acceptance { .. } | Claim::Closure { .. } if !problem.automaton.is_trivial() => {
                Err(Fault::Wrong("these types say nothing of odd priorities"))
            }
            Claim::Acceptance { tuples, functions, bindings } => reader
                .environment(tuples, functions, bindings)?
                .check(problem, &reader.types, budget)
                .map(drop),
            Claim::Closure { symbols, places } => {
                let closure = reader.closure(symbols, places)?;
                let is_unsatisfiable = |mut clauses: Clauses| {
                    for chain in hints(&clauses, budget)? {
                        clauses.derive(&chain, budget)?;
                    }
                    Ok(clauses.is_refuted())
                };
                closure.check_with(&is_unsatisfiable, problem, &reader.types, budget)
            }
            Claim::Rejection(list) => {
                let mut facts = Facts::new(problem.automaton.states.len());
                for ((symbol, has, premises), number) in list.iter().zip(0..) {
                    let has = *at(&reader.known, *has)?;
                    reader.require_sort(&[has], at(&problem.scheme.rules, *symbol)?.sort)?;
                    require(facts.add(*symbol, has, premises) == number)?;
                }
                facts.types = reader.types;
                let goal = list.len().checked_sub(1).ok_or(DAMAGED)?;
                rejection::Checker::new(problem, &facts, budget).check(goal as u32)
            }
        }
    }
}

impl<'a> Reader<'a> {
    fn new(problem: &'a Problem, stored: &Stored) -> Result<Self, Fault> {
        let mut types = Types::new(problem.automaton.states.len());
        let mut known: Vec<Type> = problem.automaton.all_states().map(Type).collect();
        // Sets are listed in the order in which arrows first need them.
        let mut values = Vec::new();
        let mut read_sets = |types: &mut Types, known: &[Type], count: usize| {
            for set in stored.sets.iter().take(count).skip(values.len()) {
                let members = set.iter().map(|&member| at(known, member).copied());
                values.push(types.value(&mut members.collect::<Result<_, _>>()?));
            }
            Ok::<_, Fault>(values.get(count.wrapping_sub(1)).copied())
        };
        for &(argument, result) in &stored.arrows {
            let argument = read_sets(&mut types, &known, argument as usize + 1)?.ok_or(DAMAGED)?;
            known.push(types.arrow(argument, *at(&known, result)?));
        }
        read_sets(&mut types, &known, stored.sets.len())?;
        Ok(Reader { problem, types, known, values, sorted: Set::default() })
    }

    fn require_sort(&mut self, types: &[Type], sort: Sort) -> Result<(), Fault> {
        let mut pending: Vec<(Type, Sort)> = types.iter().map(|&has| (has, sort)).collect();
        while let Some((has, sort)) = pending.pop() {
            require(((has.0 as usize) < self.problem.automaton.states.len()) == (sort == TREE))?;
            if sort != TREE && self.sorted.insert((has, sort)) {
                let (argument, result) = self.types.split(has);
                let arrow = self.problem.scheme.sorts[sort as usize];
                pending.extend(
                    self.types.members(argument).iter().map(|&needed| (needed, arrow.argument)),
                );
                pending.push((result, arrow.result));
            }
        }
        Ok(())
    }

    /// The sort of acceptance types is not checked, because an ill-sorted one is never met.
    fn environment(
        &self,
        tuples: &[Vec<u32>],
        functions: &[(u32, Vec<(u32, u32)>)],
        bindings: &[(Symbol, Vec<u32>, u32)],
    ) -> Result<Environment, Fault> {
        require(self.known.len() == self.problem.automaton.states.len())?;
        let promise = |&number: &u32| match number % 2 {
            0 => at(&self.values, number / 2).map(|&except| Promise::tree(except)),
            _ => at(functions, number / 2).map(|_| Promise::function(number / 2)),
        };
        let promises = |numbers: &[u32]| numbers.iter().map(promise).collect::<Result<Vec<_>, _>>();
        let mut pool = Pool::default();
        let mut rows = Vec::new();
        let mut row_starts = vec![0];
        for (tuple, number) in tuples.iter().zip(0..) {
            require(pool.intern(&promises(tuple)?) == number)?;
        }
        for (_, own) in functions {
            for &(arguments, except) in own {
                at(tuples, arguments)?;
                rows.push(Row { arguments, except: *at(&self.values, except)? });
            }
            row_starts.push(rows.len() as u32);
        }
        let labels: Vec<Value> = functions.iter().map(|function| Value(function.0)).collect();
        let mut keys = Pool::default();
        let mut slots = Vec::new();
        let mut list = Vec::new();
        for ((symbol, own, except), number) in bindings.iter().zip(0..) {
            let rule = at(&self.problem.scheme.rules, *symbol)?;
            let own = promises(own)?;
            require(own.len() == rule.slots() as usize)?;
            let label = |promise: &Promise| match promise.meaning() {
                Meaning::Tree(except) => except.0,
                Meaning::Function(function) => labels[function as usize].0,
            };
            let key: Vec<u32> =
                [*symbol].into_iter().chain(own[..rule.arity as usize].iter().map(label)).collect();
            require(keys.intern(&key) == number)?;
            list.push(Binding { slots: slots.len() as u32, except: *at(&self.values, *except)? });
            slots.extend(own);
        }
        Ok(Environment {
            tuples: pool,
            rows,
            row_starts,
            labels,
            slots,
            bindings: list,
            keys,
            proof: Vec::new(),
        })
    }

    fn closure(
        &mut self,
        symbols: &[(Vec<u32>, u32)],
        places: &[(Vec<u32>, u32, u32)],
    ) -> Result<Closure, Fault> {
        let scheme = &self.problem.scheme;
        let mut closure = Closure::default();
        for (bounds, first, count) in places {
            let bounds = bounds.iter().map(|&bound| at(&self.values, bound).copied());
            let arguments = *first..first.saturating_add(*count);
            closure.places.push(Place { bounds: bounds.collect::<Result<_, _>>()?, arguments });
        }
        require(symbols.len() == scheme.rules.len())?;
        let mut pending = Vec::new();
        let mut seen = Set::default();
        for ((types, first), rule) in symbols.iter().zip(&scheme.rules) {
            let types: Vec<Type> =
                types.iter().map(|&has| at(&self.known, has).copied()).collect::<Result<_, _>>()?;
            self.require_sort(&types, rule.sort)?;
            let parameters = *first..first.saturating_add(rule.arity);
            closure.types.push(types);
            closure.parameters.push(parameters.clone());
            pending.push((parameters, rule.sort));
        }
        while let Some((arguments, sort)) = pending.pop() {
            require(arguments.len() == scheme.sorts[sort as usize].arity as usize)?;
            for (number, sort) in
                arguments.zip(scheme.argument_sorts(sort)).filter(|&pair| seen.insert(pair))
            {
                let place = at(&closure.places, number)?;
                let members: Vec<Type> = place
                    .bounds
                    .iter()
                    .flat_map(|&bound| self.types.members(bound))
                    .copied()
                    .collect();
                self.require_sort(&members, sort)?;
                pending.push((place.arguments.clone(), sort));
            }
        }
        Ok(closure)
    }
}

//! Recovers program counters: a predicate is split into one for each value that they reach.
//!
//! A *counter* is an argument that starts as a constant, and to which rules give only constants and
//! other counters. Which arguments are taken for counters is a guess, and any guess is sound: the
//! solver lists every value that a rule can give them, or the split is given up. This is polyvariant
//! specialisation (Gallagher, VPT 2019). The rules must be normal, and stay so.

use super::functional::{Depth, normalised};
use super::{Change, Location, Place};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::horn::rules::{Atom, Rule, Rules, TERM_WORK};
use crate::mc::definition;
use crate::smt::{Answer, Solver};
use crate::term::{Op, Term, TermStore};

/// The growth of any set of rules that is not held against it.
const FREE_GROWTH: usize = 2_000;

/// A predicate, with a constant for each of its counters.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Valuation {
    predicate: usize,
    constants: Vec<Term>,
}

struct Split<'a> {
    rules: &'a mut Rules,
    counters: Set<Place>,
    /// Each has the predicate that follows those of the rules by its position here.
    reached: Vec<Valuation>,
    positions: Map<Valuation, usize>,
    edges: Vec<Rule>,
    /// How large the edges may still grow.
    room: usize,
}

/// Splits linear rules on their counters, if they have any and that does not cost too much.
pub fn split(rules: &mut Rules, changes: &mut Vec<Change>, budget: &Budget) -> Result<bool, Stop> {
    if rules.rules.iter().any(|rule| rule.body.len() > 1) {
        return Ok(false);
    }
    let counters = counters(rules, budget)?;
    if counters.is_empty() {
        return Ok(false);
    }
    let size: usize = rules.rules.iter().map(|rule| rule.size).sum();
    let room = FREE_GROWTH + budget.tuning().horn_split_growth as usize * size;
    let (reached, positions, edges) = Default::default();
    let mut split = Split { rules, counters, reached, positions, edges, room };
    match budget.limited(budget.tuning().horn_split_work, || split.explore(budget)) {
        Ok(Some(())) => split.commit(changes),
        Ok(None) | Err(Stop::Incomplete(_)) => return Ok(false),
        Err(stop) => return Err(stop),
    }
    Ok(true)
}

fn is_constant(terms: &TermStore, term: Term) -> bool {
    matches!(terms.op(term), Op::True | Op::Constant)
}

/// By variable that is not a premise: the constants and premises that the branches of `rule` equate
/// it with. One that occurs in any other way is left out.
fn assignments(rule: &Rule, terms: &mut TermStore) -> Map<Term, Vec<Term>> {
    let premises: Set<Term> = rule.premises().collect();
    let is_own = |terms: &TermStore, own: Term| terms.is_variable(own) && !premises.contains(&own);
    let own: Set<Term> = rule.variables.iter().copied().filter(|&v| is_own(terms, v)).collect();
    let mut assigned: Map<Term, Vec<Term>> = Map::default();
    let mut others = Vec::new();
    let mut seen = Set::default();
    let mut pending = vec![rule.constraint];
    while let Some(formula) = pending.pop() {
        if !seen.insert(formula) {
            continue;
        }
        if terms.op(formula) == Op::And {
            let args = terms.args(formula).iter();
            pending.extend(args.map(|arg| arg.negated_if(formula.is_negated())));
            continue;
        }
        match definition(terms, formula, &|variable| own.contains(&variable)) {
            Some(found) if is_constant(terms, found.value) || premises.contains(&found.value) => {
                assigned.entry(found.variable).or_default().push(found.value)
            }
            _ => others.push(formula),
        }
    }
    terms.variables_of(others).iter().for_each(|variable| _ = assigned.remove(variable));
    assigned
}

fn counters(rules: &mut Rules, budget: &Budget) -> Result<Set<Place>, Stop> {
    let Rules { terms, rules, .. } = rules;
    let mut counters: Set<Place> = Set::default();
    let mut data: Vec<Place> = Vec::new();
    let mut copies: Map<Place, Vec<Place>> = Map::default();
    for rule in rules.iter() {
        let Some(head) = &rule.head else { continue };
        budget.spend(TERM_WORK * rule.size as u64)?;
        let assigned = if rule.body.is_empty() { Map::default() } else { assignments(rule, terms) };
        let place = |atom: &Atom, position| Place { predicate: atom.predicate, position };
        let premises: Map<Term, Place> = (rule.body.iter())
            .flat_map(|atom| {
                atom.args.iter().zip(0..).map(move |(&arg, at)| (arg, place(atom, at)))
            })
            .collect();
        for (position, &arg) in head.args.iter().enumerate() {
            let own = place(head, position);
            counters.insert(own);
            let values = |choice| assigned.get(&choice).cloned().unwrap_or_else(|| vec![choice]);
            for value in terms.choices(arg).into_iter().flat_map(values) {
                match premises.get(&value) {
                    Some(&source) => copies.entry(source).or_default().push(own),
                    None => data.extend((!is_constant(terms, value)).then_some(own)),
                }
            }
        }
    }
    while let Some(place) = data.pop() {
        if counters.remove(&place) {
            data.extend(copies.get(&place).into_iter().flatten());
        }
    }
    Ok(counters)
}

impl Split<'_> {
    /// Those of `args` of `predicate` that are counters, and the others.
    fn partition(&self, predicate: usize, args: &[Term]) -> (Vec<Term>, Vec<Term>) {
        let mut places = (0..).map(|position| Place { predicate, position });
        args.iter().partition(|_| places.next().is_some_and(|own| self.counters.contains(&own)))
    }

    /// Specialises every rule to every valuation that is reached.
    fn explore(&mut self, budget: &Budget) -> Result<(), Stop> {
        let given = self.rules.rules.clone();
        for fact in given.iter().filter(|rule| rule.body.is_empty()) {
            self.add_edges(fact, budget)?;
        }
        let mut done = 0;
        while let Some(Valuation { predicate, constants }) = self.reached.get(done).cloned() {
            for rule in
                given.iter().filter(|rule| rule.body.iter().any(|own| own.predicate == predicate))
            {
                let (counters, _) = self.partition(predicate, &rule.body[0].args);
                let bindings = counters.into_iter().zip(constants.iter().copied());
                let mut from_here = rule.bound(&mut self.rules.terms, bindings, budget)?.rule;
                let (_, args) = self.partition(predicate, &from_here.body[0].args);
                from_here.body[0] = Atom { predicate: self.rules.parameters.len() + done, args };
                if from_here.constraint != Term::FALSE {
                    let from_here = normalised(self.rules, from_here, Depth::Conjuncts, budget)?;
                    self.add_edges(&from_here, budget)?;
                }
            }
            done += 1;
        }
        Ok(())
    }

    /// Adds a copy of `rule` for each valuation that it can give its head.
    fn add_edges(&mut self, rule: &Rule, budget: &Budget) -> Result<(), Stop> {
        let Some(Atom { predicate, args }) = &rule.head else { return self.keep(rule.clone()) };
        let (counters, _) = self.partition(*predicate, args);
        for constants in valuations(&mut self.rules.terms, rule.constraint, &counters, budget)? {
            let terms = &mut self.rules.terms;
            let bindings = counters.iter().copied().zip(constants.iter().copied());
            let mut edge = rule.bound(terms, bindings, budget)?.rule;
            let valuation = Valuation { predicate: *predicate, constants };
            let position = *self.positions.entry(valuation.clone()).or_insert_with(|| {
                self.reached.push(valuation);
                self.reached.len() - 1
            });
            if position as u64 >= budget.tuning().horn_most_locations {
                return Err(Stop::Incomplete("too many locations"));
            }
            edge.head = edge.head.map(|head| Atom {
                predicate: self.rules.parameters.len() + position,
                args: self.partition(*predicate, &head.args).1,
            });
            let edge = normalised(self.rules, edge, Depth::Conjuncts, budget)?;
            self.keep(edge)?;
        }
        Ok(())
    }

    fn keep(&mut self, edge: Rule) -> Result<(), Stop> {
        self.room = self.room.checked_sub(edge.size).ok_or(Stop::Incomplete("too much growth"))?;
        self.edges.push(edge);
        Ok(())
    }

    fn commit(mut self, changes: &mut Vec<Change>) {
        let given = std::mem::replace(&mut self.rules.rules, std::mem::take(&mut self.edges));
        let mut all: std::collections::BTreeMap<usize, Vec<Location>> =
            given.iter().flat_map(Rule::atoms).map(|atom| (atom.predicate, Vec::new())).collect();
        for Valuation { predicate, constants } in &self.reached {
            let (counters, rest) = self.partition(*predicate, &self.rules.parameters[*predicate]);
            let Rules { terms, parameters, .. } = &mut *self.rules;
            let holds = are_equal(terms, &counters, constants);
            all.entry(*predicate)
                .or_default()
                .push(Location { predicate: parameters.len(), holds });
            parameters.push(rest);
        }
        changes.extend(
            all.into_iter().map(|(predicate, locations)| Change::Split { predicate, locations }),
        );
    }
}

fn are_equal(terms: &mut TermStore, left: &[Term], right: &[Term]) -> Term {
    let equations: Vec<Term> = left.iter().zip(right).map(|(&a, &b)| terms.equal(a, b)).collect();
    terms.all(equations)
}

/// All lists of constants that `counters` can be under `constraint`, and perhaps one more.
fn valuations(
    terms: &mut TermStore,
    constraint: Term,
    counters: &[Term],
    budget: &Budget,
) -> Result<Vec<Vec<Term>>, Stop> {
    if counters.iter().all(|&own| is_constant(terms, own)) {
        return Ok(vec![counters.to_vec()]);
    }
    let mut solver = Solver::new();
    solver.assert(terms, constraint, budget)?;
    let mut found = Vec::new();
    while solver.check(terms, &[], budget)? == Answer::Sat {
        if found.len() as u64 >= budget.tuning().horn_most_locations {
            return Err(Stop::Incomplete("too many locations"));
        }
        let values: Vec<_> = counters.iter().map(|&own| solver.value(terms, own)).collect();
        let constant = |(&own, value): (&Term, _)| terms.constant(terms.sort(own), value);
        let constants: Vec<Term> = counters.iter().zip(values).map(constant).collect();
        let is_this = are_equal(terms, counters, &constants);
        solver.assert(terms, !is_this, budget)?;
        found.push(constants);
    }
    Ok(found)
}

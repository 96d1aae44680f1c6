//! Resolves predicates away, and merges rules that lead from the same body to the same head.
//!
//! A predicate is eliminated if it is not defined by itself and that makes no more rules. With
//! merging, this contracts a program to its loop heads (Beyer and others, FMCAD 2009; Blicha,
//! Britikov and Sharygina, CAV 2023). It also inlines the procedures that do not recurse, which
//! often leaves linear clauses.

use super::Change;
use super::choice::{Case, Choice, select};
use super::prune::{RULE_WORK, is_idle};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::horn::rules::{Atom, Rule, Rules};
use crate::smt::Solver;
use crate::term::Term;

/// What becomes of rules with the same predicates. Only normal rules can be merged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parallel {
    Kept,
    Merged,
}

/// The rules that mention one predicate.
#[derive(Default)]
struct Neighbours<'a> {
    definitions: Vec<&'a Rule>,
    users: Vec<&'a Rule>,
}

/// Chains go before branches, so that a diamond is merged before what leads to it is copied.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    resolvents: usize,
    size: usize,
}

pub fn inline(
    rules: &mut Rules,
    parallel: Parallel,
    changes: &mut Vec<Change>,
    budget: &Budget,
) -> Result<(), Stop> {
    loop {
        if parallel == Parallel::Merged {
            merge_parallel(rules, budget)?;
        }
        budget.spend(RULE_WORK * rules.rules.len() as u64)?;
        let batch = cheapest(&rules.rules, budget.tuning().horn_largest_rule as usize);
        if batch.is_empty() {
            return Ok(());
        }
        let mut touched: Map<usize, Vec<Rule>> = batch.iter().map(|&own| (own, vec![])).collect();
        for rule in std::mem::take(&mut rules.rules) {
            let owner = rule.atoms().map(|atom| atom.predicate).find(|p| touched.contains_key(p));
            owner.and_then(|own| touched.get_mut(&own)).unwrap_or(&mut rules.rules).push(rule);
        }
        for predicate in batch {
            let own = std::mem::take(touched.entry(predicate).or_default());
            eliminate(predicate, &own, rules, budget)?;
            changes.push(Change::Eliminated { predicate, rules: own });
        }
    }
}

fn occurrences(rule: &Rule, predicate: usize) -> usize {
    rule.body.iter().filter(|atom| atom.predicate == predicate).count()
}

/// Predicates that are as cheap to eliminate as any, and of which no two share a rule.
fn cheapest(rules: &[Rule], largest_rule: usize) -> Vec<usize> {
    let mut all: Map<usize, Neighbours> = Map::default();
    for rule in rules {
        if let Some(head) = &rule.head {
            all.entry(head.predicate).or_default().definitions.push(rule);
        }
        for atom in &rule.body {
            let users = &mut all.entry(atom.predicate).or_default().users;
            if users.last().is_none_or(|&last| !std::ptr::eq(last, rule)) {
                users.push(rule);
            }
        }
    }
    let priced = |(&own, near): (&usize, &Neighbours)| Some((near.cost(own, largest_rule)?, own));
    let mut candidates: Vec<(Cost, usize)> = all.iter().filter_map(priced).collect();
    candidates.sort_unstable();
    let least = candidates.first().map(|(cost, _)| cost.resolvents);
    candidates.retain(|(cost, _)| Some(cost.resolvents) == least);
    let mut taken = Set::default();
    let mut batch = Vec::new();
    for (_, predicate) in candidates {
        if !taken.contains(&predicate) {
            let Neighbours { definitions, users } = &all[&predicate];
            let near = definitions.iter().chain(users).flat_map(|rule| rule.atoms());
            taken.extend(near.map(|atom| atom.predicate));
            batch.push(predicate);
        }
    }
    batch
}

impl Neighbours<'_> {
    /// `None` if the predicate must stay.
    fn cost(&self, predicate: usize, largest_rule: usize) -> Option<Cost> {
        let Neighbours { definitions, users } = self;
        let uses = |rule: &Rule| occurrences(rule, predicate);
        let weight = |rule: &Rule| rule.size + rule.variables.len() + rule.body.len();
        let largest = definitions.iter().map(|rule| weight(rule)).max().unwrap_or(0);
        let size = users.iter().map(|rule| weight(rule) + uses(rule) * largest).max().unwrap_or(0);
        let copies = users.iter().map(|rule| definitions.len().saturating_pow(uses(rule) as u32));
        let resolvents = copies.fold(0, usize::saturating_add);
        let is_recursive = definitions.iter().any(|rule| uses(rule) > 0);
        (!is_recursive && resolvents <= definitions.len() + users.len() && size < largest_rule)
            .then_some(Cost { resolvents, size })
    }
}

/// Adds what the rules that mention `predicate` resolve to.
fn eliminate(
    predicate: usize,
    own: &[Rule],
    rules: &mut Rules,
    budget: &Budget,
) -> Result<(), Stop> {
    let (mut pending, definitions): (Vec<Rule>, Vec<Rule>) =
        own.iter().rev().cloned().partition(|rule| occurrences(rule, predicate) > 0);
    while let Some(user) = pending.pop() {
        let Some(position) = user.body.iter().position(|atom| atom.predicate == predicate) else {
            let sealed = rules.sealed(user, budget)?;
            rules.rules.push(sealed);
            continue;
        };
        for definition in &definitions {
            let resolvent = resolve(&user, position, definition, rules, budget)?;
            pending.extend(Some(resolvent).filter(|rule| !is_idle(rule)));
        }
    }
    Ok(())
}

/// `user`, with the body of `definition` in the place of its atom at `position`.
fn resolve(
    user: &Rule,
    position: usize,
    definition: &Rule,
    Rules { terms, .. }: &mut Rules,
    budget: &Budget,
) -> Result<Rule, Stop> {
    let mut inner = definition.bound(terms, [], budget)?.rule;
    let results = inner.head.take().into_iter().flat_map(|head| head.args);
    let args = user.body[position].args.iter().copied();
    let mut user = user.bound(terms, args.zip(results), budget)?.rule;
    user.constraint = terms.and(user.constraint, inner.constraint);
    user.variables.append(&mut inner.variables);
    user.body.splice(position..=position, inner.body);
    inner.origin.append(&mut user.origin);
    Ok(Rule { origin: inner.origin, ..user })
}

fn merge_parallel(rules: &mut Rules, budget: &Budget) -> Result<(), Stop> {
    let mut positions: Map<(bool, Vec<usize>), usize> = Map::default();
    let mut groups: Vec<Vec<Rule>> = Vec::new();
    for rule in std::mem::take(&mut rules.rules) {
        let predicates = (rule.head.is_some(), rule.atoms().map(|atom| atom.predicate).collect());
        let position = *positions.entry(predicates).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(rule);
    }
    for mut group in groups {
        if group.len() > 1 {
            group = vec![merged(&group, rules, budget)?];
        }
        rules.rules.append(&mut group);
    }
    Ok(())
}

/// One rule that does what any of `group` does.
fn merged(group: &[Rule], rules: &mut Rules, budget: &Budget) -> Result<Rule, Stop> {
    let terms = &mut rules.terms;
    let premises: Vec<Term> = group[0].premises().collect();
    let mut ways = vec![group[0].clone()];
    for rule in &group[1..] {
        ways.push(rule.bound(terms, rule.premises().zip(premises.iter().copied()), budget)?.rule);
    }
    let guards: Vec<Term> = ways.iter().map(|way| way.constraint).collect();
    let conditions = Choice::among(&guards, &mut Solver::new(), terms, budget)?.conditions;
    let mut chosen = |value: &dyn Fn(&Rule) -> Term| {
        let cases = ways.iter().zip(&conditions);
        select(terms, cases.map(|(way, &when)| Case { when, value: value(way) }))
    };
    let constraint = chosen(&|way| way.constraint);
    let head = group[0].head.as_ref().map(|Atom { predicate, args }| {
        let arg = |at: usize| chosen(&|way| way.head.as_ref().map_or(args[at], |own| own.args[at]));
        Atom { predicate: *predicate, args: (0..args.len()).map(arg).collect() }
    });
    let mut origin = Vec::new();
    for (way, &when) in ways.iter_mut().zip(&conditions) {
        way.origin.iter_mut().for_each(|own| own.taken = terms.and(own.taken, when));
        origin.append(&mut way.origin);
    }
    rules.sealed(Rule { constraint, head, origin, ..ways.swap_remove(0) }, budget)
}

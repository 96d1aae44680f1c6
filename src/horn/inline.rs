//! Simplification: drops the rules that no refutation can use, and resolves predicates away.
//!
//! A predicate is eliminated if it is not defined by itself and that makes no more rules. This
//! contracts chains of locations (Blicha, Britikov and Sharygina, CAV 2023), and inlines the
//! procedures that have one definition, which often leaves linear clauses.

use super::rules::{Rule, Rules};
use crate::budget::{Budget, Stop};
use crate::term::{Term, TermStore};

/// No predicate is inlined into a rule that would then have more variables than this.
const MOST_VARIABLES: usize = 20_000;
/// The work of looking at one rule.
const RULE_WORK: u64 = 20;

pub struct Inlined {
    pub rules: Vec<Rule>,
    /// By predicate.
    pub fates: Vec<Fate>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Kept,
    Eliminated,
    /// Nothing derives it, so it can mean false.
    Empty,
    /// No query depends on it, so it can mean true.
    Irrelevant,
}

/// The simplified rules, whose terms are added to the store of `given`.
pub fn inline(given: &mut Rules, budget: &Budget) -> Result<Inlined, Stop> {
    let mut rules = given.rules.clone();
    let mut fates = prune(&mut rules, given.parameters.len(), budget)?;
    // Predicates with one definition go first: eliminating them never copies a user.
    for most_definitions in [1, usize::MAX] {
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (predicate, fate) in
                fates.iter_mut().enumerate().filter(|(_, fate)| **fate == Fate::Kept)
            {
                budget.spend(RULE_WORK * rules.len() as u64)?;
                if is_worth_eliminating(&rules, predicate, most_definitions) {
                    rules = eliminate(rules, predicate, &mut given.terms, budget)?;
                    *fate = Fate::Eliminated;
                    has_changed = true;
                }
            }
        }
    }
    Ok(Inlined { rules, fates })
}

fn prune(rules: &mut Vec<Rule>, count: usize, budget: &Budget) -> Result<Vec<Fate>, Stop> {
    let closure = |rules: &[Rule], consequences: &dyn Fn(&Rule, &[bool]) -> Vec<usize>| {
        let mut marked = vec![false; count];
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            budget.spend(RULE_WORK * rules.len() as u64)?;
            for rule in rules {
                for predicate in consequences(rule, &marked) {
                    has_changed |= !std::mem::replace(&mut marked[predicate], true);
                }
            }
        }
        Ok(marked)
    };
    let can_fire =
        |rule: &Rule, derived: &[bool]| rule.body.iter().all(|atom| derived[atom.predicate]);
    let derived = closure(rules, &|rule, derived| {
        rule.head.iter().filter(|_| can_fire(rule, derived)).map(|atom| atom.predicate).collect()
    })?;
    rules.retain(|rule| can_fire(rule, &derived));

    let matters =
        |rule: &Rule, needed: &[bool]| rule.head.as_ref().is_none_or(|head| needed[head.predicate]);
    let needed = closure(rules, &|rule, needed| {
        rule.body.iter().filter(|_| matters(rule, needed)).map(|atom| atom.predicate).collect()
    })?;
    rules.retain(|rule| matters(rule, &needed));

    let fate = |predicate: usize| match (derived[predicate], needed[predicate]) {
        (false, _) => Fate::Empty,
        (_, false) => Fate::Irrelevant,
        _ => Fate::Kept,
    };
    Ok((0..count).map(fate).collect())
}

fn defines(rule: &Rule, predicate: usize) -> bool {
    rule.head.as_ref().is_some_and(|head| head.predicate == predicate)
}

fn is_worth_eliminating(rules: &[Rule], predicate: usize, most_definitions: usize) -> bool {
    let uses = |rule: &Rule| rule.body.iter().filter(|atom| atom.predicate == predicate).count();
    let definitions: Vec<&Rule> = rules.iter().filter(|rule| defines(rule, predicate)).collect();
    if definitions.len() > most_definitions || definitions.iter().any(|rule| uses(rule) > 0) {
        return false;
    }
    let size = |rule: &Rule| rule.variables.len() + rule.origin.len() + rule.body.len();
    let largest = definitions.iter().map(|rule| size(rule)).max().unwrap_or(0);
    let users: Vec<&Rule> = rules.iter().filter(|rule| uses(rule) > 0).collect();
    let resolvents = users.iter().map(|rule| definitions.len().saturating_pow(uses(rule) as u32));
    resolvents.fold(0, usize::saturating_add) <= definitions.len() + users.len()
        && users.iter().all(|rule| size(rule) + uses(rule) * largest <= MOST_VARIABLES)
}

fn eliminate(
    rules: Vec<Rule>,
    predicate: usize,
    terms: &mut TermStore,
    budget: &Budget,
) -> Result<Vec<Rule>, Stop> {
    let (definitions, mut pending): (Vec<Rule>, Vec<Rule>) =
        rules.into_iter().partition(|rule| defines(rule, predicate));
    pending.reverse();
    let mut done = Vec::new();
    while let Some(user) = pending.pop() {
        let Some(position) = user.body.iter().position(|atom| atom.predicate == predicate) else {
            done.push(user);
            continue;
        };
        for (number, definition) in definitions.iter().enumerate() {
            let user = if number == 0 { user.clone() } else { user.bound(terms, [], budget)?.0 };
            let resolvent = resolve(user, position, definition, terms, budget)?;
            pending.extend(Some(resolvent).filter(|rule| rule.constraint != Term::FALSE));
        }
    }
    Ok(done)
}

/// `user`, with the body of `definition` in the place of its atom at `position`.
fn resolve(
    mut user: Rule,
    position: usize,
    definition: &Rule,
    terms: &mut TermStore,
    budget: &Budget,
) -> Result<Rule, Stop> {
    let atom = user.body.remove(position);
    let formal = definition.head.iter().flat_map(|head| head.args.iter().copied());
    let (mut inner, _) = definition.bound(terms, formal.zip(atom.args), budget)?;
    user.constraint = terms.and(user.constraint, inner.constraint);
    user.variables.append(&mut inner.variables);
    user.body.splice(position..position, inner.body);
    inner.origin.append(&mut user.origin);
    Ok(Rule { origin: inner.origin, ..user })
}

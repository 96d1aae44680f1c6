//! Drops the rules that no shortest refutation uses.

use super::Change;
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::horn::rules::{Rule, Rules};
use crate::term::{Term, TermStore};

/// The work of looking at one rule.
pub const RULE_WORK: u64 = 20;

/// Whether `rule` holds whatever its predicates mean.
pub fn is_idle(rule: &Rule) -> bool {
    rule.constraint == Term::FALSE
        || rule.head.as_ref().is_some_and(|head| rule.body.contains(head))
}

/// The predicate that `rule` says is empty, if it says just that.
fn forbidden(rule: &Rule, terms: &TermStore) -> Option<usize> {
    let [atom] = &rule.body[..] else { return None };
    let mut seen = Set::default();
    let mut is_new_variable = |&arg: &Term| terms.is_variable(arg) && seen.insert(arg.positive());
    let is_bare = rule.head.is_none() && rule.constraint == Term::TRUE;
    (is_bare && atom.args.iter().all(&mut is_new_variable)).then_some(atom.predicate)
}

pub fn prune(given: &mut Rules, changes: &mut Vec<Change>, budget: &Budget) -> Result<(), Stop> {
    let Rules { terms, parameters, rules, .. } = given;
    rules.retain(|rule| !is_idle(rule));
    // Nothing need follow from a predicate that is itself a failure.
    let failures: Set<usize> = rules.iter().filter_map(|rule| forbidden(rule, terms)).collect();
    rules.retain(|rule| {
        forbidden(rule, terms).is_some()
            || !rule.body.iter().any(|atom| failures.contains(&atom.predicate))
    });
    let mut occurs = vec![false; parameters.len()];
    rules.iter().flat_map(Rule::atoms).for_each(|atom| occurs[atom.predicate] = true);

    let closure = |rules: &[Rule], consequences: &dyn Fn(&Rule, &[bool]) -> Vec<usize>| {
        let mut marked = vec![false; parameters.len()];
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            budget.spend(RULE_WORK * rules.len() as u64)?;
            for rule in rules.iter().chain(rules.iter().rev()) {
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

    // What nothing derives can mean false, and what no query depends on can mean true.
    for predicate in (0..occurs.len()).filter(|&own| occurs[own] && !needed[own]) {
        changes.push(Change::Fixed { predicate, meaning: derived[predicate].into() });
    }
    Ok(())
}

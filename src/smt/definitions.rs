//! Solving top-level equations: `x = t and F` becomes `F[t/x]`.
//!
//! Scripts often name every intermediate value. Putting the values back in place lets rewriting
//! and structural hashing see through the names, and lets the cone drop what is unused.

use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::term::{Op, Relation, Sort, Substitution, Term, TermStore};

/// Solving a longer sum would make every row that uses its variable dense.
const LONGEST_SOLVED_SUM: usize = 3;

/// The variables that have been solved for, with their values.
#[derive(Default)]
pub struct Definitions {
    rounds: Vec<Substitution>,
}

impl Definitions {
    /// `term` without the solved variables.
    pub fn expand(&mut self, terms: &mut TermStore, term: Term) -> Term {
        self.rounds.iter_mut().fold(term, |term, round| round.apply(terms, term))
    }

    /// Solves equations among the conjuncts of `formula`, and gives what remains of it. The
    /// `solvable` variables must occur in nothing else that is not expanded.
    pub fn solve(
        &mut self,
        terms: &mut TermStore,
        formula: Term,
        solvable: &dyn Fn(Term) -> bool,
        budget: &Budget,
    ) -> Result<Term, Stop> {
        let mut formula = self.expand(terms, formula);
        for _ in 0..(budget.tuning().smt_definitions_most_rounds as usize) {
            let mut candidates = Map::default();
            let mut order = Vec::new();
            for conjunct in terms.conjuncts(formula) {
                let is_open = |variable| solvable(variable) && !candidates.contains_key(&variable);
                if let Some((variable, value)) = solution(terms, conjunct, is_open) {
                    candidates.insert(variable, value);
                    order.push(variable);
                }
            }
            let solved = acyclic(terms, &order, &candidates, budget)?;
            if solved.is_empty() {
                break;
            }
            let mut round = Substitution::default();
            for variable in solved {
                let value = round.apply(terms, candidates[&variable]);
                round.bind(variable, value);
            }
            formula = round.apply(terms, formula);
            self.rounds.push(round);
        }
        Ok(formula)
    }
}

/// A variable that `is_open`, and the value that `literal` forces on it.
fn solution(
    terms: &mut TermStore,
    literal: Term,
    is_open: impl Fn(Term) -> bool,
) -> Option<(Term, Term)> {
    let is_free = |term: Term| terms.is_variable(term) && is_open(term);
    match (terms.op(literal), terms.args(literal), literal.is_negated()) {
        (Op::Variable(_), _, negated) if is_free(literal.positive()) => {
            Some((literal.positive(), (!negated).into()))
        }
        (Op::Xor, &[a, b], negated) => {
            let (variable, other) = [(b, a), (a, b)].into_iter().find(|pair| is_free(pair.0))?;
            Some((variable, other.negated_if(!negated)))
        }
        (Op::Equal, &[a, b], false) => [(b, a), (a, b)].into_iter().find(|pair| is_free(pair.0)),
        (Op::Compare(Relation::Equal), &[left], false) => {
            let mut linear = terms.atom_form(literal);
            let (variable, coefficient) = linear
                .monomials()
                .iter()
                .rev()
                .find(|(key, factor)| {
                    let stays_whole = terms.sort(left) == Sort::Int && factor.abs().is_one();
                    is_free(*key) && (terms.sort(*key) == Sort::Real || stays_whole)
                })?
                .clone();
            linear.remove(variable);
            (linear.monomials().len() < LONGEST_SOLVED_SUM).then(|| {
                (
                    variable,
                    terms.sum(terms.sort(variable), &linear.scaled(&-coefficient.reciprocal())),
                )
            })
        }
        _ => None,
    }
}

/// Those of `variables` whose values do not depend on themselves, each after those that it uses.
fn acyclic(
    terms: &TermStore,
    variables: &[Term],
    values: &Map<Term, Term>,
    budget: &Budget,
) -> Result<Vec<Term>, Stop> {
    let (mut open, mut done) = (Set::default(), Set::default());
    let mut solved = Vec::new();
    // The path of a depth-first search, with how many children each node has had visited.
    let mut path: Vec<(Term, usize)> = Vec::new();
    for &start in variables {
        if !done.contains(&start) {
            open.insert(start);
            path.push((start, 0));
        }
        while let Some((node, visited)) = path.last_mut() {
            budget.spend(10)?;
            let children = values.get(node).map_or(terms.args(*node), std::slice::from_ref);
            *visited += 1;
            match children.get(*visited - 1).map(|child| child.positive()) {
                Some(child) if done.contains(&child) => {}
                Some(child) if open.insert(child) => path.push((child, 0)),
                // A cycle: the last variable on the path stays unsolved.
                Some(_) => {
                    while let Some((node, _)) = path.pop() {
                        open.remove(&node);
                        if values.contains_key(&node) {
                            done.insert(node);
                            break;
                        }
                    }
                }
                None => {
                    solved.extend(values.contains_key(node).then_some(*node));
                    done.insert(*node);
                    path.pop();
                }
            }
        }
    }
    Ok(solved)
}

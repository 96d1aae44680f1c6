//! A conjunction of polynomial constraints, and what a method may find out about it.

use smallvec::SmallVec;

use super::{Monomial, Polynomial};
use crate::term::{Real, Relation};

/// A set of the caller's numbers for its constraints.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reasons(SmallVec<[u64; 2]>);

impl Reasons {
    /// The set of one number.
    pub fn of(number: usize) -> Reasons {
        let mut words = SmallVec::from_elem(0, number / 64 + 1);
        words[number / 64] = 1 << (number % 64);
        Reasons(words)
    }

    /// Adds all of `other`.
    pub fn include(&mut self, other: &Reasons) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(own, added)| *own |= added);
    }

    /// The union of many.
    pub fn union<'a>(sets: impl IntoIterator<Item = &'a Reasons>) -> Reasons {
        let mut all = Reasons::default();
        sets.into_iter().for_each(|set| all.include(set));
        all
    }

    /// The numbers, in rising order.
    pub fn numbers(&self) -> impl Iterator<Item = usize> + '_ {
        (0..64 * self.0.len()).filter(|number| self.0[number / 64] >> (number % 64) & 1 == 1)
    }
}

/// `polynomial relation 0`.
#[derive(Clone, Debug)]
pub struct Constraint {
    pub polynomial: Polynomial,
    pub relation: Relation,
    /// What it follows from.
    pub reasons: Reasons,
}

impl Constraint {
    /// Whether the constraint holds where its polynomial has the exact `value`.
    pub fn admits(&self, value: &Real) -> bool {
        self.relation.admits(value.exact_sign())
    }
}

/// Constraints that are to hold together.
#[derive(Clone, Debug, Default)]
pub struct Problem {
    /// By variable.
    pub is_integer: Vec<bool>,
    pub constraints: Vec<Constraint>,
}

impl Problem {
    /// The number of variables.
    pub fn size(&self) -> usize {
        self.is_integer.len()
    }

    /// Whether a monomial takes only whole values.
    pub fn is_whole(&self, monomial: &Monomial) -> bool {
        monomial.variables().all(|variable| self.is_integer[variable])
    }

    /// The same variables, under other constraints.
    pub fn with(&self, constraints: Vec<Constraint>) -> Problem {
        Problem { is_integer: self.is_integer.clone(), constraints }
    }

    /// The groups of constraints that share no variable, the smallest first.
    pub fn components(&self) -> Vec<Problem> {
        let mut parent: Vec<usize> = (0..=self.size()).collect();
        let find = |parent: &mut [usize], mut node: usize| {
            while parent[node] != node {
                parent[node] = parent[parent[node]];
                node = parent[node];
            }
            node
        };
        for Constraint { polynomial, .. } in &self.constraints {
            for pair in polynomial.variables().windows(2) {
                let root = find(&mut parent, pair[0]);
                parent[root] = find(&mut parent, pair[1]);
            }
        }
        let mut groups = vec![Vec::new(); self.size() + 1];
        for constraint in &self.constraints {
            let member = constraint.polynomial.main_variable().unwrap_or(self.size());
            groups[find(&mut parent, member)].push(constraint.clone());
        }
        groups.retain(|group| !group.is_empty());
        groups.sort_by_key(Vec::len);
        groups.into_iter().map(|group| self.with(group)).collect()
    }
}

/// What a method has found.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// A value for each variable.
    Point(Vec<Real>),
    /// These cannot all hold.
    Conflict(Reasons),
    /// Nothing, and more work would not change that.
    Unknown,
}

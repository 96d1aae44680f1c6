//! The conditions under which relations between timers are sought.
//!
//! A relation holds in a mode, until a timer saturates, or while one timer is ahead of another.
//! Which of these a system has is read off the states that walks have met.

use std::collections::BTreeSet;

use super::cone::Cone;
use super::rates::Rates;
use super::templates::LARGEST_BOUND_BITS;
use crate::collections::Set;
use crate::mc::relevance::atoms_of_states;
use crate::mc::unroll::{Origin, Unrolling};
use crate::system::System;
use crate::term::{Rational, Relation, Sort, Term, Value};

/// An integer that never moves steadily is a mode if it has been seen with at most this many values.
const MOST_MODES: usize = 16;
/// Up to so many combinations of all flags and modes are each a phase, if phases may be fine.
const MOST_LOCATIONS: usize = 48;

/// What has been seen of a cone, which the system is arranged as.
pub struct Phases<'a> {
    pub cone: &'a Cone,
    pub rates: &'a Rates,
    pub states: &'a BTreeSet<Vec<Value>>,
}

impl Phases<'_> {
    /// Formulas over latches, the likeliest to matter first. Fine ones combine several tests.
    pub fn conditions(&self, system: &mut System, are_fine: bool) -> Vec<Term> {
        let mut control = Vec::new();
        let mut modes = Vec::new();
        let mut stops = Vec::new();
        let terms = &mut system.terms;
        for (position, latch) in self.cone.latches.iter().enumerate() {
            let sort = terms.sort(latch.state);
            let values: BTreeSet<&Rational> =
                self.states.iter().map(|state| state[position].number()).collect();
            if sort == Sort::Bool {
                control.push(position);
                modes.extend([latch.state, !latch.state]);
            } else if sort.is_numeric() && self.rates.moves(position) {
                let lowest = values.first().map(|&value| (Relation::AtMost, value));
                let highest = values.last().map(|&value| (Relation::Less, value));
                for (relation, value) in lowest.into_iter().chain(highest) {
                    if value.abs() <= Rational::power_of_two(LARGEST_BOUND_BITS) {
                        stops.push(terms.compare_to(latch.state, relation, value));
                    }
                }
            } else if sort == Sort::Int && values.len() <= MOST_MODES {
                control.push(position);
                let is = |value| terms.compare_to(latch.state, Relation::Equal, value);
                modes.extend(values.into_iter().map(is));
            }
        }
        let mut later = Unrolling::new(Origin::Later);
        let roots = self.cone.roots(system);
        let roots: Vec<Term> = roots.into_iter().map(|root| later.at(system, 0, root)).collect();
        let tests = atoms_of_states(system, &roots).into_iter().chain(stops);
        let mut all = modes.clone();
        all.extend(tests.flat_map(|test| [test, !test]));
        if are_fine {
            all.extend(self.locations(system, &control));
            for order in self.orders(system) {
                for &mode in [Term::TRUE].iter().chain(&modes) {
                    all.extend([order, !order].map(|side| system.terms.and(mode, side)));
                }
            }
        }
        let mut seen = Set::default();
        all.retain(|&condition| seen.insert(condition));
        all
    }

    /// Each combination of values that the latches at the positions `control` have been seen with,
    /// and then that they have none of those.
    fn locations(&self, system: &mut System, control: &[usize]) -> Vec<Term> {
        let values = |state: &Vec<Value>| control.iter().map(|&at| state[at].clone()).collect();
        let seen: BTreeSet<Vec<Value>> = self.states.iter().map(values).collect();
        if seen.len() > MOST_LOCATIONS {
            return Vec::new();
        }
        let terms = &mut system.terms;
        let mut locations = Vec::new();
        for values in seen {
            let mut equations = Vec::new();
            for (&position, value) in control.iter().zip(values) {
                let latch = self.cone.latches[position].state;
                let value = terms.constant(terms.sort(latch), value);
                equations.push(terms.equal(latch, value));
            }
            locations.push(terms.all(equations));
        }
        locations.push(!terms.any(locations.clone()));
        locations
    }

    /// For two timers that have moved together and overtaken each other: which is ahead.
    fn orders(&self, system: &mut System) -> Vec<Term> {
        let mut orders = Vec::new();
        for (a, b) in self.rates.companions() {
            let leads = |a: usize, b: usize| self.states.iter().any(|state| state[a] > state[b]);
            let latches = [a, b].map(|position| self.cone.latches[position].state);
            let are_numbers = latches.iter().all(|&latch| system.terms.sort(latch).is_numeric());
            if are_numbers && leads(a, b) && leads(b, a) {
                orders.push(system.terms.less(latches[1], latches[0]));
            }
        }
        orders
    }
}

//! A finite system with the same runs of its latches, where the memory is finite.
//!
//! An unbounded input that is never stored matters only through the comparisons that it is in.
//! Each of those becomes a Boolean input, and quantifier elimination says which combinations of
//! them are possible, in general and given an observation. Nothing is approximated.

use super::Phase;
use super::machine::{MOST_CHECKED_PAIRS, TOO_MANY_BITS};
use super::order::Groups;
use super::ranges::{self, Ranges};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::interp::eliminate;
use crate::system::System;
use crate::term::{Op, Sort, Substitution, Term, TermStore};

pub const INFINITE: Stop = Stop::Incomplete("decision diagrams need a model with finite memory");

pub struct Finite {
    pub terms: TermStore,
    /// The first step, and the later ones.
    pub phases: [Phase; 2],
    pub latches: Vec<Term>,
    pub inputs: Vec<Term>,
    /// Of each integer latch and input.
    pub ranges: Map<Term, (i64, i64)>,
    /// Inputs in the order that the user wants them in diagrams.
    pub order: Vec<Term>,
    pub hidden: Hidden,
}

/// The unbounded inputs.
#[derive(Default)]
pub struct Hidden {
    /// For each, the definitions of the Boolean inputs that it is linked with.
    definitions: Map<Term, Term>,
    projections: Map<Term, Term>,
}

impl Hidden {
    /// What `observation` says about the finite system's inputs.
    pub fn project(
        &mut self,
        terms: &mut TermStore,
        observation: Term,
        budget: &Budget,
    ) -> Result<Term, Stop> {
        if self.definitions.is_empty() {
            return Ok(observation);
        }
        if let Some(&known) = self.projections.get(&observation) {
            return Ok(known);
        }
        let mentioned = terms.variables_of([observation]);
        let linked: Vec<Term> = mentioned
            .iter()
            .filter_map(|variable| self.definitions.get(variable).copied())
            .collect();
        if linked.is_empty() {
            return Ok(observation);
        }
        let whole = terms.all(linked.into_iter().chain([observation]));
        let projection = self.eliminate(terms, whole, budget)?;
        self.projections.insert(observation, projection);
        Ok(projection)
    }

    /// To be called when the terms of observations are freed.
    pub fn forget(&mut self) {
        self.projections.clear();
    }

    fn eliminate(
        &self,
        terms: &mut TermStore,
        formula: Term,
        budget: &Budget,
    ) -> Result<Term, Stop> {
        let mut variables = terms.variables_of([formula]);
        variables.retain(|variable| self.definitions.contains_key(variable));
        eliminate(terms, &variables, formula, budget)
    }
}

impl Finite {
    /// The view of `system` in which `watched` can be asked about.
    pub fn of(system: &mut System, watched: &[Term], budget: &Budget) -> Result<Finite, Stop> {
        let can_be_finite = |sort| matches!(sort, Sort::Bool | Sort::Int | Sort::BitVec(_));
        if !system.latches.iter().all(|latch| can_be_finite(system.terms.sort(latch.state))) {
            return Err(INFINITE);
        }
        if system.latches.len() > MOST_CHECKED_PAIRS {
            return Err(TOO_MANY_BITS);
        }
        let phases = Phase::both(system, watched);
        let mut ranges = ranges::infer(system, &phases, budget)?;
        ranges::bound_where_read(system, &phases, &mut ranges);
        Finite::new(system, phases, &ranges, budget)
    }

    pub fn new(
        system: &System,
        phases: [Phase; 2],
        ranges: &Ranges,
        budget: &Budget,
    ) -> Result<Finite, Stop> {
        let terms = system.terms.clone();
        let latches: Vec<Term> = system.latches.iter().map(|latch| latch.state).collect();
        let is_finite = |variable: &Term| {
            matches!(terms.sort(*variable), Sort::Bool | Sort::BitVec(_))
                || ranges.get(variable).is_some_and(|r| r.finite().is_some())
        };
        let (inputs, unbounded): (Vec<Term>, Vec<Term>) =
            system.inputs.iter().copied().partition(is_finite);
        let read_at_first: Set<Term> = terms.variables_of(phases[0].roots()).into_iter().collect();
        // Contradictory constraints may swallow the stated ranges, but leave no start to get wrong.
        let has_start = !ranges.values().any(|range| range.is_empty());
        let starts_anywhere = |latch: &Term| {
            has_start
                && read_at_first.contains(latch)
                && ranges.get(latch).is_some_and(|r| r.is_inferred)
        };
        if !latches.iter().all(is_finite)
            || latches.iter().any(starts_anywhere)
            || terms.has_functions()
            || !unbounded.iter().all(|&input| terms.sort(input).is_numeric())
        {
            return Err(INFINITE);
        }
        let ranges =
            ranges.iter().filter_map(|(&term, range)| Some((term, range.finite()?))).collect();
        let (order, hidden) = Default::default();
        let mut finite = Finite { terms, phases, latches, inputs, ranges, order, hidden };
        if !unbounded.is_empty() {
            finite.hide(&unbounded, budget)?;
        }
        Ok(finite)
    }

    fn hide(&mut self, unbounded: &[Term], budget: &Budget) -> Result<(), Stop> {
        let Finite { terms, phases, inputs, hidden, .. } = self;
        hidden.definitions = unbounded.iter().map(|&input| (input, Term::TRUE)).collect();
        let hidden_in = |terms: &TermStore, root: Term| {
            let mut variables = terms.variables_of([root]);
            variables.retain(|variable| hidden.definitions.contains_key(variable));
            variables
        };
        let (mut groups, mut definitions) = (Groups::default(), Vec::new());
        let (mut names, mut naming) = (Map::<Term, Term>::default(), Substitution::default());
        let mut name = |terms: &mut TermStore, node: Term| {
            let mentioned = match terms.op(node) {
                Op::Compare(_) => hidden_in(terms, node),
                _ => return node,
            };
            let Some(&member) = mentioned.first() else { return node };
            let name = *names.entry(node.positive()).or_insert_with(|| {
                let name = terms.variable(Sort::Bool);
                groups.join(&mentioned);
                inputs.push(name);
                definitions.push((member, terms.equal(name, node.positive())));
                name
            });
            name.negated_if(node.is_negated())
        };
        for Phase { constraints, nexts, watched } in phases.iter_mut() {
            for term in constraints.iter_mut().chain(nexts).chain(watched) {
                *term = naming.apply_with(terms, *term, &mut name);
                if !hidden_in(terms, *term).is_empty() {
                    return Err(INFINITE);
                }
            }
        }
        for group in groups.all() {
            let own = definitions.iter().filter(|entry| group.contains(&entry.0));
            let linked = terms.all(own.map(|entry| entry.1));
            hidden.definitions.extend(group.iter().map(|&member| (member, linked)));
            let possible = hidden.eliminate(terms, linked, budget)?;
            phases.iter_mut().for_each(|phase| phase.constraints.extend(terms.conjuncts(possible)));
        }
        Ok(())
    }
}

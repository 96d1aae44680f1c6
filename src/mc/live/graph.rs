//! The system as a finite graph whose edges are polyhedra.
//!
//! A *location* gives a value to each of some observed terms that have finitely many. An *edge* is
//! one way through a later step: a conjunction of literals under which the next state is a linear
//! function of the state and the inputs. Edges are enumerated until they cover every step from
//! the locations that are reachable in the graph.

use super::problem::Problem;
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::interp::project;
use crate::mc::Engine;
use crate::mc::unroll::{Origin, Unrolling};
use crate::smt::{Answer, Solver};
use crate::term::{Op, Substitution, Term, TermStore, Value};

#[derive(Clone)]
pub struct Edge {
    pub source: usize,
    pub target: usize,
    pub accepts: bool,
    /// Over the latches, the inputs and [`Measured::next_variables`].
    pub literals: Vec<Term>,
}

/// The numeric latches that ranks may mention, and a variable for the next value of each.
#[derive(Clone, Default)]
pub struct Measured {
    pub latches: Vec<Term>,
    pub next_variables: Vec<Term>,
}

impl Measured {
    pub fn new(problem: &mut Problem, excluded: &[Term]) -> Measured {
        let terms = &mut problem.system.terms;
        let states = problem.system.latches.iter().map(|latch| latch.state);
        let latches: Vec<Term> = states
            .filter(|latch| terms.sort(*latch).is_numeric() && !excluded.contains(latch))
            .collect();
        let next_variables =
            latches.iter().map(|&latch| terms.variable(terms.sort(latch))).collect();
        Measured { latches, next_variables }
    }

    /// Says that the next variables are the latches at `step` of `window`.
    pub fn bind_to(&self, problem: &mut Problem, window: &mut Unrolling, step: usize) -> Vec<Term> {
        let bind = |(&latch, &variable): (&Term, &Term)| {
            let value = window.at(&mut problem.system, step, latch);
            problem.system.terms.equal(variable, value)
        };
        self.latches.iter().zip(&self.next_variables).map(bind).collect()
    }
}

pub struct Graph {
    /// The formula of each location.
    pub locations: Vec<Term>,
    pub edges: Vec<Edge>,
    pub measured: Measured,
}

/// The locations that have been met.
struct Explorer<'a> {
    observed: &'a [Term],
    values: Vec<Vec<Value>>,
    positions: Map<Vec<Value>, usize>,
    locations: Vec<Term>,
}

impl Explorer<'_> {
    /// The location at which the solver's model puts `images`, the observed terms at some step.
    fn locate(&mut self, terms: &mut TermStore, solver: &mut Solver, images: &[Term]) -> usize {
        let values: Vec<Value> = images.iter().map(|&image| solver.value(terms, image)).collect();
        *self.positions.entry(values.clone()).or_insert_with(|| {
            let has_value = |(&term, value): (&Term, &Value)| {
                let constant = terms.constant(terms.sort(term), value.clone());
                terms.equal(term, constant)
            };
            let parts: Vec<Term> = self.observed.iter().zip(&values).map(has_value).collect();
            self.locations.push(terms.all(parts));
            self.values.push(values);
            self.values.len() - 1
        })
    }

    /// Replaces the observed terms by their values at a location.
    fn specialisation(&self, terms: &mut TermStore, location: usize) -> Substitution {
        let mut known = Substitution::default();
        for (&term, value) in self.observed.iter().zip(&self.values[location]) {
            known.bind(term, terms.constant(terms.sort(term), value.clone()));
        }
        known
    }
}

impl Graph {
    /// Explores the graph over the `observed` terms. Given the facts, no run leaves its locations.
    pub fn explore(
        problem: &mut Problem,
        observed: &[Term],
        budget: &Budget,
    ) -> Result<Graph, Stop> {
        let (values, positions, locations) = Default::default();
        let mut explorer = Explorer { observed, values, positions, locations };
        find_initial_locations(problem, &mut explorer, budget)?;
        let measured = Measured::new(problem, observed);
        let mut edges = Vec::new();
        let mut source = 0;
        while source < explorer.locations.len() {
            edges.extend(edges_from(problem, &mut explorer, &measured, source, budget)?);
            source += 1;
        }
        Ok(Graph { locations: explorer.locations, edges, measured })
    }
}

fn find_initial_locations(
    problem: &mut Problem,
    explorer: &mut Explorer,
    budget: &Budget,
) -> Result<(), Stop> {
    let mut run = Unrolling::new(Origin::Start);
    let mut solver = problem.solver(Engine::Ranking);
    let system = &mut problem.system;
    let mut remaining = run.constraint_at(system, 0, budget)?;
    let images: Vec<Term> = explorer.observed.iter().map(|&term| run.at(system, 1, term)).collect();
    loop {
        solver.assert(&mut system.terms, remaining, budget)?;
        if solver.check(&mut system.terms, &[], budget)? == Answer::Unsat {
            return Ok(());
        }
        let location = explorer.locate(&mut system.terms, &mut solver, &images);
        remaining = !run.at(system, 1, explorer.locations[location]);
    }
}

fn edges_from(
    problem: &mut Problem,
    explorer: &mut Explorer,
    measured: &Measured,
    source: usize,
    budget: &Budget,
) -> Result<Vec<Edge>, Stop> {
    let mut step = Unrolling::new(Origin::Later);
    let mut solver = problem.solver(Engine::Ranking);
    let mut given = measured.bind_to(problem, &mut step, 1);
    let system = &mut problem.system;
    given.push(step.constraint_at(system, 0, budget)?);
    let mut outcomes: Vec<Term> =
        explorer.observed.iter().map(|&term| step.at(system, 1, term)).collect();
    outcomes.push(step.at(system, 0, problem.accept));
    let facts = step.all_at(system, 0, &problem.facts);

    // Fixing the location's latches leaves only its own part of the step.
    let terms = &mut system.terms;
    let mut known = explorer.specialisation(terms, source);
    let mut specialise = |formulas: &[Term]| {
        formulas.iter().map(|&formula| known.apply(terms, formula)).collect::<Vec<_>>()
    };
    let given = specialise(&given);
    let outcomes = specialise(&outcomes);
    let facts = specialise(&[facts])[0];
    budget.spend(60 * known.size() as u64)?;
    let is_about_numbers = |literal: &Term| matches!(terms.op(*literal), Op::Compare(_));
    let context = [facts, explorer.locations[source]]
        .into_iter()
        .flat_map(|formula| terms.conjuncts(formula));
    let context: Vec<Term> = context.filter(is_about_numbers).collect();
    let everything = terms.all(given.iter().copied().chain([facts, explorer.locations[source]]));
    solver.assert(terms, everything, budget)?;

    let next_variables: Set<Term> = measured.next_variables.iter().copied().collect();
    let mut edges = Vec::new();
    while solver.check(terms, &[], budget)? == Answer::Sat {
        let target = explorer.locate(terms, &mut solver, &outcomes[..outcomes.len() - 1]);
        let accepts = solver.holds(terms, outcomes[outcomes.len() - 1]);
        let mut formulas = given.clone();
        for &outcome in &outcomes {
            let sort = terms.sort(outcome);
            let value = solver.value(terms, outcome);
            let constant = terms.constant(sort, value);
            formulas.push(terms.equal(outcome, constant));
        }
        // A disequality says nothing to a linear rank until it is split into its two sides.
        formulas.extend(&context);
        let literals = project(
            terms,
            &formulas,
            &mut |terms, term| solver.value(terms, term),
            &|_| true,
            budget,
        )?;
        let is_guard = |literal: &Term| {
            terms.variables_of([*literal]).iter().all(|v| !next_variables.contains(v))
        };
        let guard: Vec<Term> = literals.iter().copied().filter(is_guard).collect();
        let covered = terms.all(guard);
        solver.assert(terms, !covered, budget)?;
        edges.push(Edge { source, target, accepts, literals });
    }
    Ok(edges)
}

/// For each location, the number of its strongly connected component. No edge leads to a higher
/// number.
pub fn components(count: usize, edges: &[Edge]) -> Vec<usize> {
    let mut successors = vec![Vec::new(); count];
    edges.iter().for_each(|edge| successors[edge.source].push(edge.target));
    crate::collections::components(successors)
}

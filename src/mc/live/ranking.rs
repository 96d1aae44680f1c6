//! Direct synthesis of ranks over the system's graph.
//!
//! Each round numbers the strongly connected components, finds a linear function for each one
//! that matters, and removes the edges that lower it; the numbers and functions of all rounds form
//! a *lexicographic* rank. An edge that lowers a function without a bound is kept only where that
//! is negative, which gives *multiphase* ranks (Larraz, Oliveras, Rodríguez-Carbonell and Rubio,
//! FMCAD 2013). Observing comparisons as well as modes gives *piecewise* ones.

use super::evidence::falls;
use super::farkas::{Shape, find_functions};
use super::graph::{Edge, Graph, components};
use super::problem::Problem;
use super::{Evidence, Found, Method, Undecided, recurrence};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::mc::Engine;
use crate::mc::relevance::atoms_of_states;
use crate::mc::stepper::claim_about_states;
use crate::smt::{Answer, Solver};
use crate::term::{Linear, Op, Rational, Relation, Sort, Substitution, Term, TermStore};

/// Comparisons that a piecewise rank may distinguish.
const MOST_PIECES: usize = 10;

/// What ranking a graph gave.
pub struct Ranked {
    /// Each edge that is gone lowers these, or is not accepting and keeps them.
    pub ranks: Vec<Term>,
    /// The linear functions that they are made of.
    pub functions: Vec<Term>,
    /// The edges of the components with an accepting edge that could not be ranked.
    pub remaining: Vec<Edge>,
}

/// Ranks `edges` of `graph` as far as possible.
pub fn rank(
    terms: &mut TermStore,
    graph: &Graph,
    mut edges: Vec<Edge>,
    budget: &Budget,
) -> Result<Ranked, Stop> {
    let mut result = Ranked { ranks: Vec::new(), functions: Vec::new(), remaining: Vec::new() };
    let mut phases = vec![0; graph.locations.len()];
    while edges.iter().any(|edge| edge.accepts) {
        let component = components(graph.locations.len(), &edges);
        let heights = heights(&component, &edges);
        if heights.iter().any(|&height| height > 0) {
            let height_of = |&number: &usize| Linear::from_constant(heights[number].into());
            let by_height = component.iter().map(height_of).enumerate().collect();
            result.ranks.push(by_location(terms, graph, &by_height));
        }
        edges.retain(|edge| component[edge.source] == component[edge.target]);
        edges.sort_by_key(|edge| component[edge.source]);
        let mut round = Map::default();
        let mut next_edges = Vec::new();
        for cycle in edges.chunk_by(|a, b| component[a.source] == component[b.source]) {
            if !cycle.iter().any(|edge| edge.accepts) {
                // These need no rank, but later rounds must give their locations one number.
                next_edges.extend_from_slice(cycle);
                continue;
            }
            let most_phases = budget.tuning().live_ranking_most_phases as usize;
            let may_split = cycle.iter().all(|edge| phases[edge.source] < most_phases);
            match lower_some_edges(terms, graph, cycle, may_split, budget)? {
                None => result.remaining.extend_from_slice(cycle),
                Some(Lowering { shape, functions, rest }) => {
                    functions
                        .keys()
                        .for_each(|&location| phases[location] += usize::from(!shape.is_bounded));
                    round.extend(functions);
                    next_edges.extend(rest);
                }
            }
        }
        if !round.is_empty() {
            result.ranks.push(by_location(terms, graph, &round));
            result.functions.extend(round.values().map(|function| term_of(terms, function)));
        }
        edges = next_edges;
    }
    Ok(result)
}

/// For each component, the least number that the edges between components lower. When no further
/// rank follows, only the accepting ones need to, which gives fewer cases to read.
fn heights(component: &[usize], edges: &[Edge]) -> Vec<i64> {
    let (mut between, within): (Vec<&Edge>, Vec<&Edge>) =
        edges.iter().partition(|edge| component[edge.source] != component[edge.target]);
    let is_last = !within.iter().any(|edge| edge.accepts);
    between.sort_by_key(|edge| component[edge.source]);
    let mut heights = vec![0; component.len()];
    for edge in between {
        let least = heights[component[edge.target]] + i64::from(edge.accepts || !is_last);
        heights[component[edge.source]] = least.max(heights[component[edge.source]]);
    }
    heights
}

fn term_of(terms: &mut TermStore, function: &Linear) -> Term {
    let is_whole =
        function.constant.is_integer() && function.monomials().iter().all(|m| m.1.is_integer());
    terms.sum(if is_whole { terms.common_sort(function.keys()) } else { Sort::Real }, function)
}

/// The term that is each location's function there, and 0 at the others.
fn by_location(terms: &mut TermStore, graph: &Graph, functions: &Map<usize, Linear>) -> Term {
    struct Piece {
        value: Term,
        locations: Vec<Term>,
    }
    let mut pieces: Vec<Piece> = Vec::new();
    for (location, &formula) in graph.locations.iter().enumerate() {
        let value = term_of(terms, functions.get(&location).unwrap_or(&Linear::default()));
        match pieces.iter_mut().find(|piece| piece.value == value) {
            Some(piece) => piece.locations.push(formula),
            None => pieces.push(Piece { value, locations: vec![formula] }),
        }
    }
    let sort = terms.common_sort(pieces.iter().map(|piece| piece.value));
    // The commonest value needs no condition.
    pieces.sort_by_key(|piece| std::cmp::Reverse(piece.locations.len()));
    let mut whole = None;
    for Piece { value, locations } in pieces {
        let value = terms.sum(sort, &terms.linear(value));
        let condition = terms.any(locations);
        whole = Some(whole.map_or(value, |rest| terms.ite(condition, value, rest)));
    }
    whole.expect("a graph with an edge has a location")
}

/// One step towards a rank of a component.
struct Lowering {
    shape: Shape,
    /// By location.
    functions: Map<usize, Linear>,
    /// The edges, or parts of edges, that do not lower them.
    rest: Vec<Edge>,
}

/// Functions that some edges of a component lower and none raises, of the simplest shape.
fn lower_some_edges(
    terms: &mut TermStore,
    graph: &Graph,
    edges: &[Edge],
    may_split: bool,
    budget: &Budget,
) -> Result<Option<Lowering>, Stop> {
    let is_one_location = edges.iter().all(|edge| edge.source == edge.target);
    for (is_bounded, is_piecewise) in [(true, false), (true, true), (false, false), (false, true)] {
        if (is_piecewise && is_one_location) || (!is_bounded && !may_split) {
            continue;
        }
        let shape = Shape { is_piecewise, is_bounded };
        let Some(mut functions) = find_functions(terms, edges, &graph.measured, shape, budget)?
        else {
            continue;
        };
        // Whole coefficients read better, and a larger multiple falls by more.
        let unit = functions
            .values()
            .fold(Rational::ONE, |unit, f| unit.gcd(&f.content()).gcd(&f.constant));
        for function in functions.values_mut() {
            function.scale(&unit.reciprocal());
            // The next phase then starts well below 0, even where strictness is lost.
            function.constant += &i64::from(!is_bounded).into();
        }
        let rest = unlowered_parts(terms, graph, edges, &functions, !is_bounded, budget)?;
        return Ok(Some(Lowering { shape, functions, rest }));
    }
    Ok(None)
}

fn unlowered_parts(
    terms: &mut TermStore,
    graph: &Graph,
    edges: &[Edge],
    functions: &Map<usize, Linear>,
    splits: bool,
    budget: &Budget,
) -> Result<Vec<Edge>, Stop> {
    let mut solver = Solver::new();
    let mut advance = Substitution::default();
    let mut rest = Vec::new();
    let pairs = graph.measured.latches.iter().zip(&graph.measured.next_variables);
    pairs.for_each(|(&latch, &next)| advance.bind(latch, next));
    for edge in edges {
        let before = term_of(terms, &functions[&edge.source]);
        let after = term_of(terms, &functions[&edge.target]);
        let after = advance.apply(terms, after);
        let mut admits = |terms: &mut TermStore, extra: &[Term]| {
            Ok(solver.check(terms, &[&edge.literals, extra].concat(), budget)? == Answer::Sat)
        };
        let fell = falls(terms, before, after);
        if !admits(terms, &[!fell])? {
            continue;
        }
        let mut part = edge.clone();
        let is_negative = terms.compare_to(before, Relation::Less, &Rational::ZERO);
        if splits && !admits(terms, &[!fell, !is_negative])? {
            part.literals.push(is_negative);
        }
        rest.push(part);
    }
    Ok(rest)
}

/// The engine: ranks graphs of growing detail, and looks for a recurrent set in each that fails.
pub struct Synthesis {
    proves: bool,
    refutes: bool,
    /// 0: modes alone; 1: with generated invariants; 2: with comparisons too.
    detail: usize,
    /// The comparisons on the edges that could not be ranked.
    comparisons: Vec<Term>,
    /// Those that are still to be searched for a recurrent set.
    suspects: Vec<Suspect>,
}

/// A graph, with the edges of it that could not be ranked.
struct Suspect {
    graph: Graph,
    cycles: Vec<Edge>,
}

impl Synthesis {
    pub fn new(proves: bool, refutes: bool) -> Self {
        Synthesis { proves, refutes, detail: 0, comparisons: Vec::new(), suspects: Vec::new() }
    }

    fn rank_next_graph(
        &mut self,
        problem: &mut Problem,
        budget: &Budget,
    ) -> Result<Option<Evidence>, Undecided> {
        if self.detail > 0 {
            problem.generate_invariants(budget)?;
        }
        let mut observed = problem.finite_latches(true);
        observed.extend(self.comparisons.iter().filter(|_| self.detail > 1));
        let graph = Graph::explore(problem, &observed, budget)?;
        let somewhere = problem.system.terms.any(graph.locations.iter().copied());
        let ranked = rank(&mut problem.system.terms, &graph, graph.edges.clone(), budget)?;
        let claim = claim_about_states(&mut problem.system, somewhere);
        if ranked.remaining.is_empty() {
            problem.add_inductive_facts(vec![claim], budget)?;
            return Ok(Some(Evidence::Ranking {
                invariant: problem.facts.clone(),
                ranks: ranked.ranks,
            }));
        }
        self.comparisons = comparisons_on(problem, &ranked.remaining, &graph.measured.latches);
        if self.refutes && self.detail > 0 {
            self.suspects.push(Suspect { graph, cycles: ranked.remaining });
        }
        self.detail += 1;
        Ok(None)
    }
}

/// The bounds on measured latches that some but not all of `edges` test.
fn comparisons_on(problem: &mut Problem, edges: &[Edge], measured: &[Term]) -> Vec<Term> {
    let literals: Vec<Term> = edges.iter().flat_map(|edge| edge.literals.iter().copied()).collect();
    let mut atoms = atoms_of_states(&problem.system, &literals);
    let terms = &mut problem.system.terms;
    atoms.retain(|&atom| {
        matches!(terms.op(atom), Op::Compare(_))
            && terms.variables_of([atom]).iter().all(|v| measured.contains(v))
    });
    let is_everywhere = |literal| edges.iter().all(|edge| edge.literals.contains(&literal));
    atoms.retain(|&atom| !is_everywhere(atom) && !is_everywhere(!atom));
    let mut bounds = Vec::new();
    let mut seen = Set::default();
    for atom in atoms {
        let left = terms.args(atom)[0];
        let limit = terms.numbers(atom)[0].clone();
        match terms.op(atom) {
            Op::Compare(Relation::Equal) => bounds.extend(
                [Relation::Less, Relation::AtMost].map(|r| terms.compare_to(left, r, &limit)),
            ),
            _ => bounds.push(atom),
        }
    }
    bounds.retain(|&bound| seen.insert(bound));
    bounds.truncate(MOST_PIECES);
    bounds
}

impl Method for Synthesis {
    fn attempt(
        &mut self,
        problem: &mut Problem,
        budget: &Budget,
    ) -> Result<Option<Found>, Undecided> {
        while self.detail < 2 || (self.detail == 2 && !self.comparisons.is_empty()) {
            if let Some(evidence) = self.rank_next_graph(problem, budget)? {
                return Ok(self.proves.then_some(Found { engine: Engine::Ranking, evidence }));
            }
        }
        while let Some(Suspect { graph, cycles }) = self.suspects.first() {
            if let Some(evidence) = recurrence::within(problem, graph, cycles, budget)? {
                return Ok(Some(Found { engine: Engine::Recurrence, evidence }));
            }
            self.suspects.remove(0);
        }
        Ok(None)
    }
}

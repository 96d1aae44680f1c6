//! Finds a linear function for each location that no edge raises and some edge lowers (Podelski
//! and Rybalchenko, VMCAI 2004; Alias, Darte, Feautrier and Gonnord, SAS 2010).
//!
//! By Farkas' lemma, a form is non-negative on a polyhedron when it is a combination of the
//! polyhedron's constraints with non-negative weights. That is linear in the unknown coefficients.

use super::graph::{Edge, Measured};
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::smt::{Answer, Solver};
use crate::term::{Linear, Op, Rational, Relation, Sort, Term, TermStore};

/// The real relaxation of an edge, with its equalities solved.
struct Polyhedron {
    /// Forms that are at most 0.
    constraints: Vec<Linear>,
    /// The measured latches, before the step and after.
    before: Vec<Linear>,
    after: Vec<Linear>,
}

impl Polyhedron {
    fn new(terms: &TermStore, edge: &Edge, measured: &Measured) -> Polyhedron {
        let mut equalities = Vec::new();
        let mut constraints = Vec::new();
        for (form, relation) in
            edge.literals.iter().filter_map(|&literal| terms.as_constraint(literal))
        {
            if relation == Relation::Equal { &mut equalities } else { &mut constraints }.push(form);
        }
        for floor in terms
            .subterms(edge.literals.iter().copied())
            .into_iter()
            .filter(|&term| terms.op(term) == Op::Floor)
        {
            let mut excess = terms.linear(terms.args(floor)[0]);
            excess.add_monomial(floor, &Rational::MINUS_ONE);
            constraints.push(excess.clone().scaled(&Rational::MINUS_ONE));
            // Over integers the excess moves in steps, and stays one step short of 1.
            let is_whole = terms.common_sort(excess.keys()) == Sort::Int;
            let step =
                if is_whole { excess.content().gcd(&excess.constant) } else { Rational::ZERO };
            excess.constant += &(&step - &Rational::ONE);
            constraints.push(excess);
        }
        let forms_of = |variables: &[Term]| {
            variables.iter().map(|&variable| Linear::from_key(variable)).collect::<Vec<_>>()
        };
        let mut before = forms_of(&measured.latches);
        let mut after = forms_of(&measured.next_variables);
        while let Some(mut equality) = equalities.pop() {
            let Some(solved) =
                equality.keys().max_by_key(|&key| (measured.next_variables.contains(&key), key))
            else {
                continue;
            };
            let factor = -equality.remove(solved).expect("it is one of the keys").reciprocal();
            equality.scale(&factor);
            let others =
                equalities.iter_mut().chain(&mut constraints).chain(&mut before).chain(&mut after);
            others.for_each(|form| form.substitute(solved, &equality));
        }
        constraints.retain(|form| !form.is_constant());
        Polyhedron { constraints, before, after }
    }
}

/// A form over a polyhedron's variables whose coefficients are forms over the unknowns.
#[derive(Clone, Default)]
struct Template {
    /// `None` stands for the constant term.
    coefficients: Map<Option<Term>, Linear>,
}

impl Template {
    /// Adds `sign * unknown * form`.
    fn add(&mut self, sign: &Rational, unknown: Term, form: &Linear) {
        let monomials = form.monomials().iter().map(|(key, factor)| (Some(*key), factor));
        for (key, factor) in monomials.chain([(None, &form.constant)]) {
            self.coefficients.entry(key).or_default().add_monomial(unknown, &(sign * factor));
        }
    }

    /// Adds `sign` times a function, given by its unknowns, at `values`.
    fn add_function(&mut self, sign: &Rational, unknowns: &[Term], values: &[Linear]) {
        let one = Linear::from_constant(Rational::ONE);
        unknowns
            .iter()
            .zip(values.iter().chain([&one]))
            .for_each(|(&unknown, value)| self.add(sign, unknown, value));
    }

    /// Conditions under which the template is at least some number on the polyhedron, and the form
    /// of that number.
    fn least_on(mut self, unknowns: &mut TermStore, polyhedron: &Polyhedron) -> (Term, Term) {
        let mut conditions = Vec::new();
        for constraint in &polyhedron.constraints {
            let weight = unknowns.variable(Sort::Real);
            conditions.push(!unknowns.compare_to(weight, Relation::Less, &Rational::ZERO));
            self.add(&Rational::ONE, weight, constraint);
        }
        let least = unknowns.sum(Sort::Real, &self.coefficients.remove(&None).unwrap_or_default());
        conditions.extend(
            self.coefficients
                .into_values()
                .map(|form| unknowns.compare_to_zero(form, Relation::Equal)),
        );
        (unknowns.all(conditions), least)
    }
}

/// What is asked of the functions.
#[derive(Clone, Copy)]
pub struct Shape {
    /// Each location has its own coefficients, and not only its own constant.
    pub is_piecewise: bool,
    /// The function is also non-negative on an edge that lowers it.
    pub is_bounded: bool,
}

/// For each location of `edges`, a form over the measured latches; or `None` if there is none.
pub fn find_functions(
    terms: &TermStore,
    edges: &[Edge],
    measured: &Measured,
    shape: Shape,
    budget: &Budget,
) -> Result<Option<Map<usize, Linear>>, Stop> {
    let mut unknowns = TermStore::new();
    let mut solver = Solver::new();
    let fresh = |unknowns: &mut TermStore| {
        measured.latches.iter().map(|_| unknowns.variable(Sort::Real)).collect::<Vec<_>>()
    };
    let shared = fresh(&mut unknowns);
    let mut functions: Map<usize, Vec<Term>> = Map::default();
    for location in edges.iter().flat_map(|edge| [edge.source, edge.target]) {
        functions.entry(location).or_insert_with(|| {
            let slopes = if shape.is_piecewise { fresh(&mut unknowns) } else { shared.clone() };
            [slopes, vec![unknowns.variable(Sort::Real)]].concat()
        });
    }
    let mut successes = Vec::new();
    for edge in edges {
        budget.spend(300 * (edge.literals.len() + measured.latches.len()) as u64)?;
        let polyhedron = Polyhedron::new(terms, edge, measured);
        let mut value = Template::default();
        value.add_function(&Rational::ONE, &functions[&edge.source], &polyhedron.before);
        let mut drop = value.clone();
        drop.add_function(&Rational::MINUS_ONE, &functions[&edge.target], &polyhedron.after);
        let (is_valid, least_drop) = drop.least_on(&mut unknowns, &polyhedron);
        let never_rises = !unknowns.compare_to(least_drop, Relation::Less, &Rational::ZERO);
        let required = unknowns.and(is_valid, never_rises);
        solver.assert(&mut unknowns, required, budget)?;
        let mut success = vec![!unknowns.compare_to(least_drop, Relation::Less, &Rational::ONE)];
        if shape.is_bounded {
            let (is_valid, least) = value.least_on(&mut unknowns, &polyhedron);
            success
                .extend([is_valid, !unknowns.compare_to(least, Relation::Less, &Rational::ZERO)]);
        }
        successes.push((!edge.accepts, unknowns.all(success)));
    }
    // One edge at a time keeps each query a linear program; accepting edges matter most.
    successes.sort_unstable();
    for (_, success) in successes {
        if solver.check(&mut unknowns, &[success], budget)? == Answer::Sat {
            let read = |(location, own): (usize, Vec<Term>)| {
                let mut values: Vec<Rational> = own
                    .iter()
                    .map(|&unknown| solver.value(&unknowns, unknown).number().clone())
                    .collect();
                let constant = values.pop().expect("the last unknown is the constant");
                (
                    location,
                    Linear::new(measured.latches.iter().copied().zip(values).collect(), constant),
                )
            };
            return Ok(Some(functions.into_iter().map(read).collect()));
        }
    }
    Ok(None)
}

//! A linear relaxation, in which each monomial is an unknown of its own.
//!
//! Wherever the simplex gives a monomial a wrong value, cuts are added that the point breaks. When
//! cuts run short, new bounds are offered to the search to decide, which is spatial branching: the
//! next cuts multiply those bounds too. Every cut is valid, and is a step that the checker of
//! certificates knows.

use std::collections::{BTreeMap, BTreeSet};

use super::cuts::{Separation, factorisations};
use super::{
    Bounds, Constraint, Eliminated, Inequality, Monomial, Outcome, Polynomial, Problem, Reasons,
    Step, propagate, split_point,
};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::lia::{Arithmetic, Unknown};
use crate::sat::{self, Answer, Lit};
use crate::term::{Linear, Rational, Real, Relation};

/// Wrong monomials that one round cuts, and that one round splits.
const MOST_CUT: usize = 40;
const MOST_SPLIT: usize = 2;
/// So many points in a row whose errors are all below this are taken for a real solution,
/// which an irrational coordinate may keep out of reach.
const PATIENT_ROUNDS: usize = 10;
const NEGLIGIBLE_ERROR: f64 = 1e-6;
/// Sums whose sign the search decides from the start.
const MOST_COFACTORS: usize = 8;

struct Relaxation<'a> {
    problem: &'a Problem,
    sat: sat::Solver,
    arithmetic: Arithmetic,
    truth: Lit,
    unknowns: BTreeMap<Monomial, Unknown>,
    /// The monomials that the problem has, and their factors. Only these are split.
    original: Set<Monomial>,
    /// The constraints' literals, each with its constraint's position.
    assumed: Vec<(Lit, usize)>,
    /// What may be multiplied while its literal is true.
    inequalities: Map<Inequality, Lit>,
    equations: Vec<Polynomial>,
    taken: Set<Step>,
    /// By sorted clause.
    steps: Map<Vec<Lit>, Step>,
}

/// Looks for a conflict or a point. It may never end.
pub fn relax(problem: &Problem, budget: &Budget) -> Result<Outcome, Stop> {
    let bounds = propagate(problem, budget)?;
    if let Some(reasons) = bounds.conflict {
        return Ok(Outcome::Conflict(reasons));
    }
    let mut bounded = problem.clone();
    for (monomial, bound) in bounds_of_factors(problem, &bounds) {
        let reasons =
            Reasons::union(monomial.variables().map(|variable| &bounds.reasons[variable]));
        let relation = if bound.is_strict { Relation::Less } else { Relation::AtMost };
        bounded.constraints.push(Constraint { polynomial: bound.polynomial, relation, reasons });
    }
    Relaxation::new(&bounded, false).run(budget)
}

/// Steps after which the problem has no solution even with each monomial as an unknown of its
/// own, if it finds any. It may never end.
pub fn refute_in_steps(problem: &Problem, budget: &Budget) -> Result<Option<Vec<Step>>, Stop> {
    let mut unexplained = problem.clone();
    unexplained
        .constraints
        .iter_mut()
        .for_each(|constraint| constraint.reasons = Reasons::default());
    let mut journal = Vec::new();
    let problem =
        Eliminated::recording(&unexplained, 1, &|_| true, Some(&mut journal), budget)?.problem;
    let mut relaxation = Relaxation::new(&problem, true);
    // A bound that propagation finds has no proof yet, so the search is to decide it.
    for (_, bound) in bounds_of_factors(&problem, &propagate(&problem, budget)?) {
        relaxation.offer(bound);
    }
    let Outcome::Conflict(reasons) = relaxation.run(budget)? else { return Ok(None) };
    let mut steps: Vec<Step> = reasons.numbers().map(|number| journal[number].clone()).collect();
    let assumptions: Vec<Lit> = relaxation.assumed.iter().map(|&(literal, _)| literal).collect();
    for step in relaxation.sat.refutation(&assumptions, budget)? {
        if let sat::Step::Given(clause) = step {
            steps.extend(relaxation.steps.remove(&clause));
        }
    }
    Ok(Some(steps))
}

/// The factors of the problem's nonlinear monomials, and their own factors.
fn factors_of(problem: &Problem) -> Vec<Monomial> {
    let monomials = problem.constraints.iter().flat_map(|c| c.polynomial.monomials());
    let mut pending: Vec<Monomial> = monomials.cloned().collect();
    let mut found = BTreeSet::new();
    while let Some(monomial) = pending.pop() {
        if monomial.degree() > 1 {
            let factors = factorisations(&monomial).swap_remove(0);
            pending.extend(factors.into_iter().filter(|factor| found.insert(factor.clone())));
        }
    }
    found.into_iter().collect()
}

/// The shortest linear sums that a variable is multiplied by. Expansion has hidden that they are
/// factors, and their signs often settle a product.
fn cofactors(problem: &Problem) -> Vec<Polynomial> {
    let mut found = Vec::new();
    for Constraint { polynomial, .. } in
        problem.constraints.iter().filter(|c| c.polynomial.degree() > 1)
    {
        for variable in polynomial.variables() {
            if let [_, factor] = &polynomial.coefficients_in(variable)[..]
                && factor.degree() == 1
                && factor.terms().len() > 1
            {
                found.push(factor.normalized());
            }
        }
    }
    found.sort_by(|a, b| (a.terms().len(), a).cmp(&(b.terms().len(), b)));
    found.dedup();
    found.truncate(MOST_COFACTORS);
    found
}

fn bounds_of_factors(problem: &Problem, bounds: &Bounds) -> Vec<(Monomial, Inequality)> {
    let mut found = Vec::new();
    for monomial in factors_of(problem) {
        let range = bounds.of(&monomial).rounded(problem.is_whole(&monomial));
        let value = Polynomial::from(monomial.clone());
        for (end, signed) in [(range.negated().high, -&value), (range.high, value)] {
            let Some(end) = end else { continue };
            let polynomial = &signed - &end.value.into();
            found.push((monomial.clone(), Inequality { polynomial, is_strict: end.is_open }));
        }
    }
    found
}

impl<'a> Relaxation<'a> {
    fn new(problem: &'a Problem, logs_proof: bool) -> Self {
        let mut sat = sat::Solver::default();
        if logs_proof {
            sat.log_proof();
        }
        let truth = sat.new_var(true).lit(true);
        sat.assert_clause(&[truth]);
        let mut relaxation = Relaxation {
            problem,
            sat,
            arithmetic: Arithmetic::default(),
            truth,
            unknowns: BTreeMap::new(),
            original: Set::default(),
            assumed: Vec::new(),
            inequalities: Map::default(),
            equations: Vec::new(),
            taken: Set::default(),
            steps: Map::default(),
        };
        for (position, Constraint { polynomial, relation, .. }) in
            problem.constraints.iter().enumerate()
        {
            let is_strict = *relation == Relation::Less;
            let literal = relaxation.literal(polynomial, is_strict);
            relaxation.assumed.push((literal, position));
            if *relation == Relation::Equal {
                let converse = relaxation.literal(&-polynomial, false);
                relaxation.assumed.push((converse, position));
                relaxation.equations.push(polynomial.clone());
            } else {
                relaxation
                    .inequalities
                    .insert(Inequality { polynomial: polynomial.whole(), is_strict }, literal);
            }
        }
        relaxation.original = relaxation.unknowns.keys().cloned().collect();
        for factor in factors_of(problem) {
            relaxation.split(&factor, &Rational::ZERO);
        }
        for polynomial in cofactors(problem) {
            relaxation.offer(Inequality { polynomial, is_strict: false });
        }
        relaxation
    }

    fn unknown(&mut self, monomial: &Monomial) -> Unknown {
        if let Some(&known) = self.unknowns.get(monomial) {
            return known;
        }
        if monomial.degree() > 1 {
            factorisations(monomial)[0].iter().for_each(|factor| _ = self.unknown(factor));
        }
        let unknown = self.arithmetic.add_unknown(&mut self.sat, self.problem.is_whole(monomial));
        self.sat.add_root(self.arithmetic.anchor(unknown));
        self.unknowns.insert(monomial.clone(), unknown);
        unknown
    }

    /// The literal for `polynomial <= 0`, or `< 0`.
    fn literal(&mut self, polynomial: &Polynomial, is_strict: bool) -> Lit {
        if let Some(constant) = polynomial.as_constant() {
            return self
                .truth
                .negated_if(constant.is_positive() || constant.is_zero() && is_strict);
        }
        let terms = polynomial.terms().iter().filter(|(monomial, _)| monomial.degree() > 0);
        let terms = terms.map(|(monomial, c)| (self.unknown(monomial), c.clone())).collect();
        let form = Linear::new(terms, polynomial.coefficient(&Monomial::default()));
        self.arithmetic.literal(&mut self.sat, form, is_strict)
    }

    /// Has the search decide an inequality, and multiplies whichever side it takes.
    fn offer(&mut self, bound: Inequality) {
        let literal = self.literal(&bound.polynomial, bound.is_strict);
        self.sat.set_decided(literal.var());
        self.sat.add_root(literal.var());
        let is_whole = bound.polynomial.monomials().all(|monomial| self.problem.is_whole(monomial));
        let opposite = Inequality { polynomial: -&bound.polynomial, is_strict: !bound.is_strict };
        for (mut side, literal) in [(bound, literal), (opposite, !literal)] {
            side.polynomial = side.polynomial.whole();
            if is_whole && side.is_strict {
                side = Inequality {
                    polynomial: &side.polynomial + &Rational::ONE.into(),
                    is_strict: false,
                };
            }
            self.inequalities.insert(side, literal);
        }
    }

    /// Has the search put `monomial` below, at or above `point`.
    fn split(&mut self, monomial: &Monomial, point: &Rational) {
        let polynomial = &Polynomial::from(monomial.clone()) - &point.clone().into();
        for is_strict in [false, true] {
            self.offer(Inequality { polynomial: polynomial.clone(), is_strict });
        }
    }

    fn take(&mut self, step: Step) {
        let clauses = match &step {
            Step::Product([a, b]) => {
                let premises =
                    [a, b].map(|premise| self.literal(&premise.polynomial, premise.is_strict));
                let product =
                    self.literal(&-&(&a.polynomial * &b.polynomial), a.is_strict && b.is_strict);
                vec![vec![!premises[0], !premises[1], product]]
            }
            Step::Square(root) => vec![vec![self.literal(&-&(root * root), false)]],
            Step::Multiple { zero, factor } => {
                let premises = [zero, &-zero].map(|side| self.literal(side, false));
                let product = zero * factor;
                let sides = [&product, &-&product].map(|side| self.literal(side, false));
                sides.map(|side| vec![!premises[0], !premises[1], side]).into()
            }
        };
        for mut clause in clauses {
            clause.sort_unstable();
            clause.dedup();
            self.sat.assert_clause(&clause);
            self.steps.insert(clause, step.clone());
        }
        self.taken.insert(step);
    }

    /// The monomials whose value is not the product of their factors', with their relative errors,
    /// the worst first.
    fn wrong_monomials(values: &BTreeMap<Monomial, Rational>) -> Vec<(f64, Monomial)> {
        let error = |(monomial, value): (&Monomial, &Rational)| {
            let [a, b] =
                (monomial.degree() > 1).then(|| factorisations(monomial).swap_remove(0))?;
            let product = &values[&a] * &values[&b];
            let size = 1.0 + product.to_f64().abs().min(value.to_f64().abs());
            (product != *value)
                .then(|| ((&product - value).to_f64().abs() / size, monomial.clone()))
        };
        let mut errors: Vec<(f64, Monomial)> = values.iter().filter_map(error).collect();
        errors.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        errors
    }

    fn run(&mut self, budget: &Budget) -> Result<Outcome, Stop> {
        let assumptions: Vec<Lit> = self.assumed.iter().map(|&(literal, _)| literal).collect();
        let degree = self.original.iter().map(Monomial::degree).fold(2, u32::max);
        let mut round = 0;
        let mut close_rounds = 0;
        while self.sat.solve(&assumptions, &mut self.arithmetic, budget)? == Answer::Sat {
            round += 1;
            budget.spend(300 * self.unknowns.len() as u64 + 60 * self.inequalities.len() as u64)?;
            let value = |(monomial, &unknown): (&Monomial, _)| {
                (monomial.clone(), self.arithmetic.value(unknown))
            };
            let values: BTreeMap<Monomial, Rational> = self.unknowns.iter().map(value).collect();
            let errors = Relaxation::wrong_monomials(&values);
            let worst = errors.iter().find(|(_, monomial)| self.original.contains(monomial));
            let is_close = worst.is_some_and(|(error, _)| *error < NEGLIGIBLE_ERROR);
            close_rounds = if is_close { close_rounds + 1 } else { 0 };
            if close_rounds > PATIENT_ROUNDS {
                return Ok(Outcome::Unknown);
            }
            let mut wrong: Vec<Monomial> =
                errors.into_iter().map(|(_, monomial)| monomial).collect();
            let to_split = wrong.iter().filter(|&monomial| self.original.contains(monomial));
            let to_split: Vec<Monomial> = to_split.take(MOST_SPLIT).cloned().collect();
            if to_split.is_empty() {
                let value = |variable| {
                    values
                        .get(&Monomial::power(variable, 1))
                        .cloned()
                        .map_or(Real::ZERO, Real::from)
                };
                return Ok(Outcome::Point((0..self.problem.size()).map(value).collect()));
            }
            wrong.sort_by_key(|monomial| !self.original.contains(monomial));
            wrong.truncate(MOST_CUT);
            let holding =
                self.inequalities.iter().filter(|&(_, &literal)| self.sat.trail().is_true(literal));
            let separation = Separation {
                values: values
                    .iter()
                    .map(|(monomial, value)| (monomial.clone(), value.to_f64()))
                    .collect(),
                inequalities: holding.map(|(inequality, _)| inequality).collect(),
                equations: &self.equations,
                taken: &self.taken,
                degree,
            };
            let cuts = separation.cuts(&wrong, budget)?;
            self.sat.reset(&mut self.arithmetic);
            let before = self.inequalities.len();
            if cuts.is_empty()
                || round % (budget.tuning().nra_relaxation_rounds_per_split as usize) == 0
            {
                for monomial in to_split {
                    let [a, b] = factorisations(&monomial).swap_remove(0);
                    let points = split_point(&values[&a], &values[&b], &values[&monomial]);
                    if points
                        .iter()
                        .all(|point| point.bits() <= budget.tuning().nra_relaxation_longest_split)
                    {
                        self.split(&a, &points[0]);
                        self.split(&b, &points[1]);
                    }
                }
            }
            if cuts.is_empty() && self.inequalities.len() == before {
                return Ok(Outcome::Unknown);
            }
            for cut in cuts {
                budget.spend(1500)?;
                self.take(cut);
            }
        }
        let mut core = self.sat.core().to_vec();
        let mut reasons = Reasons::default();
        for (literal, position) in &self.assumed {
            // Of constraints with one literal, the first suffices.
            if let Some(at) = core.iter().position(|own| own == literal) {
                core.swap_remove(at);
                reasons.include(&self.problem.constraints[*position].reasons);
            }
        }
        Ok(Outcome::Conflict(reasons))
    }
}

//! Invariants of integer parameters that no query asks for: linear equalities (Karr, Acta
//! Informatica 1976), bounds on the parameters, their sums and their differences (Miné, PADO 2001),
//! and congruences of the parameters (Granger, 1989).
//!
//! A predicate's region starts empty. While some rule derives a point outside the region of its
//! head, the region is widened to that point (Reps, Sagiv and Yorsh, VMCAI 2004). Each point costs
//! an equality, a factor of a modulus or one of the few steps of a bound, so this ends. A predicate
//! with few Boolean parameters, such as a function's result, has a region for each of their cases.

use super::rules::Rules;
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::mc::AffineHull;
use crate::smt::{Answer, Solver};
use crate::term::{Linear, Rational, Relation, Sort, Term, TermStore};

/// The work of weighing one bound and building its term.
const BOUND_WORK: u64 = 250;

struct Bound {
    form: Linear,
    limit: Rational,
}

/// A larger modulus is nearly always an accident of the points, and slows the solver.
const LARGEST_MODULUS: i64 = 16;

/// The parameter has differed from its first value only by multiples of the modulus.
struct Congruence {
    parameter: Term,
    first: Rational,
    modulus: Rational,
}

struct Region {
    congruences: Vec<Congruence>,
    hull: AffineHull,
    bounds: Vec<Bound>,
}

impl Region {
    fn of_point(parameters: &[Term], point: &Map<Term, Rational>, budget: &Budget) -> Region {
        let mut forms = Vec::new();
        // Sums double the cost, and are needed less often than differences.
        let most = budget.tuning().horn_invariants_most_paired as usize;
        let signs = match parameters.len() {
            count if 2 * count <= most => &[Rational::ONE, Rational::MINUS_ONE][..],
            count if count <= most => &[Rational::MINUS_ONE],
            _ => &[],
        };
        for (position, &own) in parameters.iter().enumerate() {
            for &other in &parameters[..position] {
                for sign in signs {
                    let monomials = vec![(own, Rational::ONE), (other, sign.clone())];
                    forms.push(Linear::new(monomials, Rational::ZERO));
                }
            }
        }
        forms.extend(parameters.iter().map(|&own| Linear::from_key(own)));
        let bound = |form: Linear| Bound { limit: form.evaluate(|key| point[&key].clone()), form };
        let both = |form: Linear| [bound(form.clone().scaled(&Rational::MINUS_ONE)), bound(form)];
        let fixed = |&parameter: &Term| Congruence {
            parameter,
            first: point[&parameter].clone(),
            modulus: Rational::ZERO,
        };
        Region {
            congruences: parameters.iter().map(fixed).collect(),
            hull: AffineHull::of_point(parameters, &mut |key| point[&key].clone()),
            bounds: forms.into_iter().flat_map(both).collect(),
        }
    }

    fn cover(&mut self, point: &Map<Term, Rational>) {
        self.hull.cover(&mut |key| point[&key].clone());
        for own in &mut self.congruences {
            own.modulus = own.modulus.gcd(&(&point[&own.parameter] - &own.first).abs());
        }
        // Programs compare with 0, strictly or not, so a bound that breaks stops there or nowhere.
        self.bounds.retain_mut(|bound| {
            let value = bound.form.evaluate(|key| point[&key].clone());
            let holds = value <= bound.limit;
            if !holds {
                bound.limit = value.max(Rational::MINUS_ONE);
            }
            holds || bound.limit <= Rational::ONE
        });
    }

    /// Bounds first, those on pairs before the others, then congruences, and then equalities.
    fn conjuncts(&self, terms: &mut TermStore, budget: &Budget) -> Result<Vec<Term>, Stop> {
        budget.spend(BOUND_WORK * (1 + self.bounds.len() as u64))?;
        let mut conjuncts = Vec::new();
        for Bound { form, limit } in &self.bounds {
            let mut excess = form.clone();
            excess.constant -= limit;
            conjuncts.push(terms.compare_to_zero(excess, Relation::AtMost));
        }
        let moduli = Rational::from(2)..=Rational::from(LARGEST_MODULUS);
        for own in self.congruences.iter().filter(|own| moduli.contains(&own.modulus)) {
            let modulus = terms.number(Sort::Int, own.modulus.clone());
            let residue = terms.modulo(own.parameter, modulus);
            let expected = own.first.rem_euclid(&own.modulus);
            conjuncts.push(terms.compare_to(residue, Relation::Equal, &expected));
        }
        for form in self.hull.equalities(|_| false) {
            conjuncts.push(terms.compare_to_zero(form.clone(), Relation::Equal));
        }
        Ok(conjuncts)
    }
}

/// The regions of one predicate.
struct Cases {
    /// Conditions on its Boolean parameters, of which exactly one holds.
    conditions: Vec<Term>,
    /// By condition.
    regions: Vec<Option<Region>>,
}

impl Cases {
    fn new(parameters: &[Term], terms: &mut TermStore, budget: &Budget) -> Cases {
        let flags: Vec<Term> =
            parameters.iter().copied().filter(|&own| terms.sort(own) == Sort::Bool).collect();
        let mut conditions = vec![Term::TRUE];
        if flags.len() as u64 <= budget.tuning().horn_invariants_most_flags {
            for flag in flags {
                let both = |case| [flag, !flag].map(|literal| terms.all([case, literal]));
                conditions = conditions.into_iter().flat_map(both).collect();
            }
        }
        Cases { regions: conditions.iter().map(|_| None).collect(), conditions }
    }

    /// What the regions say, with the conjuncts of each as `select` leaves them.
    fn meaning(
        &self,
        terms: &mut TermStore,
        select: impl Fn(Vec<Term>, &mut TermStore) -> Result<Vec<Term>, Stop>,
        budget: &Budget,
    ) -> Result<Term, Stop> {
        let mut clauses = Vec::new();
        for (&condition, region) in self.conditions.iter().zip(&self.regions) {
            let conjuncts = match region {
                Some(region) => select(region.conjuncts(terms, budget)?, terms)?,
                None => vec![Term::FALSE],
            };
            clauses.extend(conjuncts.into_iter().map(|conjunct| terms.or(!condition, conjunct)));
        }
        Ok(terms.all(clauses))
    }
}

impl Rules {
    /// By predicate, a formula over its parameters that holds of all that the rules derive. Taken
    /// together they are inductive.
    pub fn invariants(&mut self, budget: &Budget) -> Result<Vec<Term>, Stop> {
        let rules: Vec<_> = self.rules.iter().filter(|rule| rule.head.is_some()).cloned().collect();
        let mut all_cases: Vec<Cases> =
            self.parameters.iter().map(|own| Cases::new(own, &mut self.terms, budget)).collect();
        let mut meanings = vec![Term::FALSE; all_cases.len()];
        let mut solvers: Vec<Solver> = rules.iter().map(|_| Solver::new()).collect();
        let mut is_dirty = vec![true; rules.len()];
        while let Some(position) = is_dirty.iter().position(|&own| own) {
            budget.spend(rules.len() as u64)?;
            is_dirty[position] = false;
            let (rule, solver) = (&rules[position], &mut solvers[position]);
            let Some(head) = &rule.head else { continue };
            let mut query = vec![rule.constraint];
            query.extend(rule.body.iter().map(|atom| self.at(atom, meanings[atom.predicate])));
            query.push(!self.at(head, meanings[head.predicate]));
            if query.contains(&Term::FALSE)
                || solver.check(&mut self.terms, &query, budget)? == Answer::Unsat
            {
                continue;
            }
            let mut integers = Vec::new();
            let mut point = Map::default();
            for (&parameter, &arg) in self.parameters[head.predicate].iter().zip(&head.args) {
                if self.terms.sort(parameter) == Sort::Int {
                    integers.push(parameter);
                    point.insert(parameter, solver.value(&self.terms, arg).number().clone());
                }
            }
            let cases = &mut all_cases[head.predicate];
            for (&condition, region) in cases.conditions.iter().zip(&mut cases.regions) {
                let condition = self.at(head, condition);
                if solver.holds(&self.terms, condition) {
                    let start = || Region::of_point(&integers, &point, budget);
                    region.get_or_insert_with(start).cover(&point);
                }
            }
            meanings[head.predicate] = cases.meaning(&mut self.terms, |all, _| Ok(all), budget)?;
            for (other, is_dirty) in rules.iter().zip(&mut is_dirty) {
                *is_dirty |= other.body.iter().any(|atom| atom.predicate == head.predicate);
            }
            is_dirty[position] = true;
        }
        let concise = |all: Vec<Term>, terms: &mut TermStore| irredundant(all, terms, budget);
        all_cases.iter().map(|cases| cases.meaning(&mut self.terms, concise, budget)).collect()
    }
}

/// The conjuncts, without those that follow from the rest. Earlier ones go first.
fn irredundant(
    mut kept: Vec<Term>,
    terms: &mut TermStore,
    budget: &Budget,
) -> Result<Vec<Term>, Stop> {
    let mut solver = Solver::new();
    let mut position = 0;
    while position < kept.len() {
        let mut query = kept.clone();
        query[position] = !query[position];
        match solver.check(terms, &query, budget)? {
            Answer::Unsat => _ = kept.remove(position),
            Answer::Sat => position += 1,
        }
    }
    Ok(kept)
}

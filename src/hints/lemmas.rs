//! From a lemma of linear arithmetic to Farkas sums, with splits where it needs the integers.
//!
//! Splits are on linear forms. The equations are solved by unimodular steps, and what is left of
//! each inequality over their solutions is split before any single parameter is (compare Dillig,
//! Dillig and Aiken, CAV 2009). That is quick, but may follow an unbounded direction for ever. The
//! second attempt therefore splits only forms that the lemma bounds, which comes to an end, and is
//! enough: the other directions always hold an integer point (Bromberger, IJCAR 2018).

use std::collections::BTreeMap;

use super::{linear, polynomial};
use crate::budget::{Budget, Stop};
use crate::cert::Fault;
use crate::cert::kernel::{Kernel, Monomial};
use crate::cert::resolution::{Chain, ClauseId, Lit};
use crate::collections::Map;
use crate::interp::farkas_weights;
use crate::smt::{Answer, Solver};
use crate::term::{Linear, Rational, Relation, Sort, Term, TermStore};

/// How deep the splits go in the quick attempt, and in the one that is bound to end.
const DEEPEST_QUICK_SPLIT: usize = 40;
const DEEPEST_SPLIT: usize = 300;

type Constraint = (Linear, Relation);

/// For each key that rows mention, the form over the original unknowns that it now stands for.
type Parameters = BTreeMap<Term, Linear>;

/// One lemma, with a real variable for each monomial.
#[derive(Default)]
struct Lemma {
    terms: TermStore,
    variables: Map<Monomial, Term>,
    monomials: Map<Term, Monomial>,
    /// Literals that cannot all hold, and what they say.
    literals: Vec<Lit>,
    constraints: Vec<Constraint>,
    splits: usize,
    /// The forms to split, if they are not chosen afresh each time.
    bounded: Option<Vec<Linear>>,
    deepest: usize,
}

/// Has the kernel accept `clause`, or a part of it.
pub fn justify(kernel: &mut Kernel, clause: &[Lit], budget: &Budget) -> Result<ClauseId, Fault> {
    // Most lemmas compare two bounds on one form.
    if let &[a, b] = clause
        && let [Some(a_says), Some(b_says)] = [!a, !b].map(|literal| kernel.meaning(literal))
        && a_says
            .left
            .minus(&b_says.left.negated())
            .terms()
            .all(|(monomial, _)| monomial.is_empty())
    {
        return kernel.add_farkas(&[!a, !b].map(|literal| (literal, num_traits::One::one())));
    }
    let mut attempt = |is_bounded: bool, deepest: usize| {
        let mut lemma = Lemma { deepest, ..Lemma::default() };
        clause.iter().try_for_each(|&literal| lemma.assume(kernel, !literal))?;
        if is_bounded {
            lemma.bounded = Some(lemma.bounded_forms(kernel, budget)?);
        }
        lemma.refute(kernel, budget)
    };
    attempt(false, DEEPEST_QUICK_SPLIT)
        .or_else(|_| attempt(true, DEEPEST_SPLIT))
        .or_else(|_| attempt(false, DEEPEST_SPLIT))
}

fn unproved() -> Fault {
    Fault::unchecked("a lemma of arithmetic could not be justified")
}

impl Lemma {
    fn assume(&mut self, kernel: &Kernel, literal: Lit) -> Result<(), Fault> {
        let meaning = kernel.meaning(literal).ok_or_else(unproved)?;
        let form = linear(&meaning.left, |monomial| {
            *self.variables.entry(monomial).or_insert_with_key(|monomial| {
                let variable = self.terms.variable(Sort::Real);
                self.monomials.insert(variable, monomial.clone());
                variable
            })
        });
        self.literals.push(literal);
        self.constraints
            .push((form, if meaning.is_strict { Relation::Less } else { Relation::AtMost }));
        Ok(())
    }

    /// Gives the kernel a clause that denies some of the literals.
    fn refute(&mut self, kernel: &mut Kernel, budget: &Budget) -> Result<ClauseId, Fault> {
        if let Some(weights) = farkas_weights(&self.constraints.iter().collect::<Vec<_>>(), budget)?
        {
            let used = self.literals.iter().zip(weights).filter(|(_, weight)| !weight.is_zero());
            let weighted: Vec<_> =
                used.map(|(&l, weight)| (l, weight.to_big().into_owned())).collect();
            return kernel.add_farkas(&weighted);
        }
        let form = self.split(kernel, budget)?.filter(|_| self.splits < self.deepest);
        let left = polynomial(&form.ok_or_else(unproved)?, |key| self.monomials[&key].clone());
        let atom = kernel.atom(left, false);
        let mut chain = Chain { clause: Vec::new(), premises: Vec::new() };
        for side in [atom, !atom] {
            self.assume(kernel, side)?;
            self.splits += 1;
            let premise = self.refute(kernel, budget)?;
            self.splits -= 1;
            self.literals.pop();
            self.constraints.pop();
            let denied = &kernel.clauses()[premise];
            // If this side played no part, the split was needless.
            if !denied.contains(&!side) {
                return Ok(premise);
            }
            chain.clause.extend(denied.iter().filter(|&&literal| literal != !side));
            chain.premises.push(premise);
        }
        chain.clause.sort_unstable();
        chain.clause.dedup();
        kernel.derive(&chain)
    }

    /// A form over integers that is strictly between 0 and 1 in some real solution.
    fn split(&mut self, kernel: &Kernel, budget: &Budget) -> Result<Option<Linear>, Stop> {
        let atom =
            |(form, relation): &Constraint| self.terms.compare_to_zero(form.clone(), *relation);
        let (atoms, mut solver): (Vec<Term>, _) =
            (self.constraints.iter().map(atom).collect(), Solver::new());
        if solver.check(&mut self.terms, &atoms, budget)? == Answer::Unsat {
            return Ok(None);
        }
        let candidates = match &self.bounded {
            Some(forms) => forms.clone(),
            None => self.candidates(kernel, budget)?,
        };
        for mut form in candidates {
            let value = form.evaluate(|key| solver.value(&self.terms, key).number().clone());
            if !value.is_integer() {
                form.constant -= &value.floor();
                return Ok(Some(form));
            }
        }
        Ok(None)
    }

    fn is_integer(&self, kernel: &Kernel, key: Term) -> bool {
        kernel.is_integer(&self.monomials[&key])
    }

    /// Each integer unknown, as a parameter that stands for itself.
    fn parameters(&self, kernel: &Kernel) -> Parameters {
        let keys = self.monomials.keys().filter(|&&key| self.is_integer(kernel, key));
        keys.map(|&key| (key, Linear::from_key(key))).collect()
    }

    /// A basis of the forms over integers that are bounded on the real solutions.
    fn bounded_forms(&mut self, kernel: &Kernel, budget: &Budget) -> Result<Vec<Linear>, Stop> {
        // A row is bounded if no direction in which the solutions go on for ever lowers it.
        let direction =
            |(form, _): &Constraint| Linear::new(form.monomials().to_vec(), Rational::ZERO);
        let directions: Vec<Linear> = self.constraints.iter().map(direction).collect();
        let (mut solver, mut rows) = (Solver::new(), Vec::new());
        for row in &directions {
            let stays = self.terms.compare_to_zero(row.clone(), Relation::AtMost);
            solver.assert(&mut self.terms, stays, budget)?;
        }
        for row in directions {
            let falls = self.terms.compare_to_zero(row.clone(), Relation::Less);
            if solver.check(&mut self.terms, &[falls], budget)? == Answer::Unsat {
                rows.push(row);
            }
        }
        // A row with a real unknown only serves to eliminate that from the others.
        let real = |row: &Linear| {
            row.monomials().iter().find(|(key, _)| !self.is_integer(kernel, *key)).cloned()
        };
        while let Some((at, (key, size))) =
            rows.iter().enumerate().find_map(|(at, row)| Some((at, real(row)?)))
        {
            let pivot = rows.swap_remove(at);
            for row in &mut rows {
                if let Some(times) = row.coefficient(key).map(|own| -&(own / &size)) {
                    row.add_scaled(&times, &pivot);
                }
            }
        }
        rows.sort_by_key(|row| row.monomials().len());
        let all: Vec<usize> = (0..rows.len()).collect();
        solve(&mut rows, &all, &mut self.parameters(kernel), budget)
    }

    /// Forms with whole values, the most promising first.
    fn candidates(&self, kernel: &Kernel, budget: &Budget) -> Result<Vec<Linear>, Stop> {
        let mut parameters = self.parameters(kernel);
        let forms = self.constraints.iter().map(|(form, _)| form.clone());
        let mut rows: Vec<Linear> =
            forms.filter(|form| form.keys().all(|key| self.is_integer(kernel, key))).collect();
        let is_equation = |row: &Linear| rows.contains(&row.clone().scaled(&Rational::MINUS_ONE));
        let equations: Vec<usize> = (0..rows.len()).filter(|&at| is_equation(&rows[at])).collect();
        let mut found = solve(&mut rows, &equations, &mut parameters, budget)?;
        rows.retain(|row| !row.is_constant());
        budget.spend(20 * (rows.len() * rows.len()) as u64)?;
        for row in rows.iter().chain(&coarse_sums(&rows)) {
            let (mut form, content) = (Linear::default(), row.content());
            row.monomials()
                .iter()
                .for_each(|(key, c)| form.add_scaled(&(c / &content), &parameters[key]));
            found.push(form);
        }
        found.extend(parameters.into_values());
        Ok(found)
    }
}

/// Changes the parameters by unimodular steps until each of the `chosen` rows has only one left.
/// Takes those out of all rows, and returns them.
fn solve(
    rows: &mut [Linear],
    chosen: &[usize],
    parameters: &mut Parameters,
    budget: &Budget,
) -> Result<Vec<Linear>, Stop> {
    let mut found = Vec::new();
    for &at in chosen {
        while let Some((least, size)) =
            rows[at].monomials().iter().min_by_key(|(_, size)| size.abs()).cloned()
        {
            budget.spend(20 * rows.len() as u64)?;
            let Some((other, coefficient)) =
                rows[at].monomials().iter().find(|(key, _)| *key != least).cloned()
            else {
                rows.iter_mut().for_each(|row| _ = row.remove(least));
                found.extend(parameters.remove(&least));
                break;
            };
            let (times, added) = ((&coefficient / &size).floor(), parameters[&other].clone());
            parameters.entry(least).or_default().add_scaled(&times, &added);
            for row in rows.iter_mut() {
                let taken = row.coefficient(least).map_or(Rational::ZERO, |own| -&(own * &times));
                row.add_monomial(other, &taken);
            }
        }
    }
    Ok(found)
}

/// The sums of two rows whose coefficients have a common factor, so that rounding tightens them.
fn coarse_sums(rows: &[Linear]) -> Vec<Linear> {
    let pairs = rows.iter().enumerate().flat_map(|(at, a)| rows[..at].iter().map(move |b| (a, b)));
    let coarse = |(a, b): (&Linear, &Linear)| {
        let mut sum = a.clone();
        sum.add_scaled(&Rational::ONE, b);
        let cancels = a.keys().any(|key| sum.coefficient(key).is_none());
        (cancels && !sum.is_constant() && sum.content().abs() > Rational::ONE).then_some(sum)
    };
    pairs.filter_map(coarse).collect()
}

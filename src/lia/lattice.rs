//! The integer solutions of linear equalities, found by changes of variable (Knuth, TAOCP 4.5.2).
//!
//! Each unknown starts as a free *parameter*. An equality is reduced, by Euclid's algorithm on
//! its coefficients, until it has one parameter left, which it then fixes. Every change of integer
//! parameters is unimodular, so each stands for an integer form of the original unknowns, and any
//! whole values of the free ones give an integer solution. A real is simply solved for.
//!
//! Parameters are numbered as `Unknown`s of their own. A replacement mentions only parameters that
//! were not yet replaced when it was made.

use super::simplex::Simplex;
use super::tableau::Unknown;
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::sat::Lit;
use crate::term::{Linear, Rational};

enum Status {
    Free,
    /// Equal to a form of other parameters; `order` counts replacements.
    Replaced {
        order: usize,
        by: Linear<Unknown>,
    },
    /// Fixed by the equality with these reasons, which also used those fixed parameters.
    Fixed {
        value: Rational,
        reasons: Vec<Lit>,
        uses: Vec<Unknown>,
    },
}

struct Parameter {
    status: Status,
    /// The form of original unknowns that an integer parameter stands for; `None` for a real.
    integer_form: Option<Linear<Unknown>>,
}

#[derive(Default)]
pub struct Lattice {
    parameters: Vec<Parameter>,
    of_original: Map<Unknown, Unknown>,
    replaced: Vec<Unknown>,
}

impl Lattice {
    /// The number of parameters.
    pub fn len(&self) -> usize {
        self.parameters.len()
    }

    pub fn is_integer(&self, parameter: Unknown) -> bool {
        self.parameters[parameter.index()].integer_form.is_some()
    }

    /// The current value of an integer parameter, if it is whole.
    pub fn whole_value(&self, simplex: &Simplex, parameter: Unknown) -> Option<Rational> {
        let value = simplex.evaluate(self.parameters[parameter.index()].integer_form.as_ref()?);
        value.is_integer().then_some(value.real)
    }

    /// `unknown` as a form of free parameters, and the fixed ones that went into its constant.
    pub fn reduce(
        &mut self,
        simplex: &Simplex,
        unknown: Unknown,
        budget: &Budget,
    ) -> Result<(Linear<Unknown>, Vec<Unknown>), Stop> {
        let original = simplex.form(unknown);
        let monomials =
            original.monomials().iter().map(|(o, c)| (self.parameter_of(simplex, *o), c.clone()));
        let mut form = Linear::new(monomials.collect(), Rational::ZERO);
        loop {
            budget.spend(20 + 6 * form.monomials().len() as u64)?;
            let replacements =
                form.keys().filter_map(|key| match &self.parameters[key.index()].status {
                    Status::Replaced { order, by } => Some((order, key, by)),
                    _ => None,
                });
            let Some((_, key, by)) = replacements.min_by_key(|found| found.0) else { break };
            form.substitute(key, by);
        }
        let mut used = Vec::new();
        for key in form.keys().collect::<Vec<_>>() {
            if let Status::Fixed { value, .. } = &self.parameters[key.index()].status {
                form.substitute(key, &Linear::from_constant(value.clone()));
                used.push(key);
            }
        }
        Ok((form, used))
    }

    /// Adds the equality of `unknown` with its current value. Gives the reasons of equalities that
    /// have no integer solution, if it finds any.
    pub fn fix(
        &mut self,
        simplex: &Simplex,
        unknown: Unknown,
        reasons: &[Lit],
        budget: &Budget,
    ) -> Result<Option<Vec<Lit>>, Stop> {
        let (mut form, uses) = self.reduce(simplex, unknown, budget)?;
        let target = &simplex.value(unknown).real - &std::mem::take(&mut form.constant);
        let fixed = |value| Status::Fixed { value, reasons: reasons.to_vec(), uses };
        let real = form.keys().find(|&key| !self.is_integer(key));
        if let Some(real) = real {
            let inverse = form.remove(real).expect("it is one of the keys").reciprocal();
            form.add_monomial(self.add(fixed(target), None), &Rational::MINUS_ONE);
            self.replace(real, form.scaled(&-inverse));
            return Ok(None);
        }
        while form.monomials().len() > 1 {
            budget.spend(40 * form.monomials().iter().map(|m| 1 + m.1.bits() / 8).sum::<u64>())?;
            self.shrink_coefficients(&mut form);
        }
        let Some((last, coefficient)) = form.monomials().first() else { return Ok(None) };
        let value = &target / coefficient;
        let is_whole = value.is_integer();
        self.parameters[last.index()].status = fixed(value);
        Ok((!is_whole).then(|| self.reasons(vec![*last])))
    }

    /// The reasons of the equalities that fixed these parameters.
    pub fn reasons(&self, mut pending: Vec<Unknown>) -> Vec<Lit> {
        let (mut seen, mut found) = (Set::default(), Vec::new());
        while let Some(parameter) = pending.pop() {
            if let Status::Fixed { reasons, uses, .. } = &self.parameters[parameter.index()].status
                && seen.insert(parameter)
            {
                found.extend(reasons);
                pending.extend(uses);
            }
        }
        found
    }

    /// The values of the original unknowns, given a value at each free parameter's position.
    pub fn point(&self, mut values: Vec<Rational>) -> Map<Unknown, Rational> {
        for (slot, parameter) in values.iter_mut().zip(&self.parameters) {
            if let Status::Fixed { value, .. } = &parameter.status {
                *slot = value.clone();
            }
        }
        for parameter in self.replaced.iter().rev() {
            if let Status::Replaced { by, .. } = &self.parameters[parameter.index()].status {
                values[parameter.index()] = by.evaluate(|key| values[key.index()].clone());
            }
        }
        self.of_original
            .iter()
            .map(|(&original, p)| (original, values[p.index()].clone()))
            .collect()
    }

    /// One step of Euclid's algorithm: a new parameter takes the place of the one with the least
    /// coefficient, and absorbs the nearest multiple of that coefficient from each of the others.
    fn shrink_coefficients(&mut self, form: &mut Linear<Unknown>) {
        let Some((least, divisor)) = form.monomials().iter().min_by_key(|m| m.1.abs()).cloned()
        else {
            return;
        };
        let half = Rational::from(2).reciprocal();
        let (mut meaning, mut replacement) = (Linear::default(), Vec::new());
        for (key, coefficient) in form.monomials() {
            let quotient = (&(coefficient / &divisor) + &half).floor();
            if let Some(integer_form) = &self.parameters[key.index()].integer_form {
                meaning.add_scaled(&quotient, integer_form);
            }
            if *key != least {
                replacement.push((*key, -quotient));
            }
        }
        replacement.push((self.add(Status::Free, Some(meaning)), Rational::ONE));
        let replacement = Linear::new(replacement, Rational::ZERO);
        form.substitute(least, &replacement);
        self.replace(least, replacement);
    }

    fn parameter_of(&mut self, simplex: &Simplex, original: Unknown) -> Unknown {
        if let Some(&parameter) = self.of_original.get(&original) {
            return parameter;
        }
        let parameter = self
            .add(Status::Free, simplex.is_integer(original).then(|| Linear::from_key(original)));
        self.of_original.insert(original, parameter);
        parameter
    }

    fn add(&mut self, status: Status, integer_form: Option<Linear<Unknown>>) -> Unknown {
        self.parameters.push(Parameter { status, integer_form });
        Unknown(self.parameters.len() as u32 - 1)
    }

    fn replace(&mut self, parameter: Unknown, by: Linear<Unknown>) {
        self.parameters[parameter.index()].status =
            Status::Replaced { order: self.replaced.len(), by };
        self.replaced.push(parameter);
    }
}

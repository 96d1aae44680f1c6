//! Random formulas over a few variables, for the property tests of every layer.

use super::{Evaluator, Model, Rational, Relation, Sort, Term, TermStore, Value};
use crate::random::Random;

pub struct Generator {
    pub terms: TermStore,
    pub variables: Vec<Term>,
    pub random: Random,
}

impl Generator {
    /// With one variable of each of `sorts`, which are Boolean or numeric.
    pub fn new(seed: u64, sorts: &[Sort]) -> Self {
        let mut terms = TermStore::new();
        let variables = sorts.iter().map(|&sort| terms.variable(sort)).collect();
        Generator { terms, variables, random: Random::new(seed) }
    }

    fn variable(&mut self, sort: Sort) -> Option<Term> {
        let of_sort: Vec<Term> =
            self.variables.iter().copied().filter(|&v| self.terms.sort(v) == sort).collect();
        (!of_sort.is_empty()).then(|| *self.random.pick(&of_sort))
    }

    pub fn formula(&mut self, depth: usize) -> Term {
        let choice = self.random.below(if depth == 0 { 4 } else { 9 });
        let formula = match choice {
            0 => self.variable(Sort::Bool).unwrap_or(Term::TRUE),
            1..=4 => {
                let is_real = self.variable(Sort::Real).is_some() && self.random.chance(60);
                let sort = if is_real { Sort::Real } else { Sort::Int };
                let (a, b) = (self.number(sort, depth), self.number(sort, depth / 2));
                let relation =
                    *self.random.pick(&[Relation::AtMost, Relation::Less, Relation::Equal]);
                self.terms.compare(a, relation, b)
            }
            _ => match (choice, [(); 3].map(|()| self.formula(depth - 1))) {
                (5, [a, b, _]) => self.terms.and(a, b),
                (6, [a, b, _]) => self.terms.xor(a, b),
                (7, [a, b, c]) => self.terms.ite(a, b, c),
                (_, all) => self.terms.all(all),
            },
        };
        formula.negated_if(self.random.chance(50))
    }

    pub fn number(&mut self, sort: Sort, depth: usize) -> Term {
        let constant = self.terms.number(sort, self.random.between(-3, 3).into());
        let choice = self.random.below(if depth == 0 { 3 } else { 10 });
        if choice < 3 {
            return self.variable(sort).filter(|_| choice > 0).unwrap_or(constant);
        }
        let (a, b) = (self.number(sort, depth - 1), self.number(sort, depth - 1));
        match (choice, sort) {
            (3, _) => self.terms.subtract(a, b),
            (4 | 5, _) => {
                let multiple = self.terms.multiply(constant, a);
                self.terms.add(multiple, b)
            }
            (6 | 7, _) => {
                let condition = self.formula(depth - 1);
                self.terms.ite(condition, a, b)
            }
            (8, _) => self.terms.divide(a, constant),
            (_, Sort::Real) => {
                let integer = self.number(Sort::Int, depth - 1);
                self.terms.as_real(integer)
            }
            _ => match self.variable(Sort::Real) {
                Some(real) => self.terms.floor(real),
                None => self.terms.modulo(a, constant),
            },
        }
    }

    /// Small values for all the variables.
    pub fn point(&mut self) -> Model {
        let mut model = Model::default();
        for &variable in &self.variables {
            let number = Rational::from(self.random.between(-6, 6));
            let value = match self.terms.sort(variable) {
                Sort::Bool => Value::Bool(number.is_negative()),
                Sort::Real => Value::Number(&number / &self.random.between(1, 3).into()),
                _ => Value::Number(number),
            };
            model.variables.insert(variable, value);
        }
        model
    }

    /// Says that every numeric variable is in `-radius..=radius`.
    pub fn within_box(&mut self, radius: i64) -> Term {
        let mut bounds = Vec::new();
        for &variable in &self.variables {
            if self.terms.sort(variable).is_numeric() {
                bounds.push(self.terms.compare_to(variable, Relation::AtMost, &radius.into()));
                bounds.push(!self.terms.compare_to(variable, Relation::Less, &(-radius).into()));
            }
        }
        self.terms.all(bounds)
    }

    /// Every whole point of that box at which `formula` holds.
    pub fn solutions_in_box(&self, formula: Term, radius: i64) -> Vec<Model> {
        let mut points = vec![Vec::new()];
        for &variable in &self.variables {
            let values: Vec<Value> = match self.terms.sort(variable) {
                Sort::Bool => vec![Value::Bool(false), Value::Bool(true)],
                _ => (-radius..=radius).map(|n| Value::Number(n.into())).collect(),
            };
            let extend = |point: &Vec<_>| {
                values
                    .iter()
                    .map(|v| [&point[..], &[(variable, v.clone())]].concat())
                    .collect::<Vec<_>>()
            };
            points = points.iter().flat_map(extend).collect();
        }
        let mut evaluator = Evaluator::default();
        let models = points
            .into_iter()
            .map(|p| Model { variables: p.into_iter().collect(), ..Model::default() });
        let satisfies = |model: &Model| {
            evaluator.reset();
            evaluator.holds(&self.terms, model, formula)
        };
        models.filter(satisfies).collect()
    }
}

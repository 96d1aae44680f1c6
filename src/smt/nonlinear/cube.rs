//! The conjunction that makes a query true in a candidate, as polynomial constraints.
//!
//! Only what the query needs is taken: one true member of each disjunction, and the branch that
//! each if-then-else takes. Atoms that the search decided for other reasons stay out, and so do the
//! groups of constraints that already hold.
//!
//! Invariant: each constraint follows from the literals of its origin and the conditions of the
//! branches that those read, and all of these hold in the candidate.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::taylor::Taylor;
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::nra::{Application, Constraint, Monomial, Polynomial, Problem, Reasons, Variable};
use crate::smt::refiner::{Candidate, Sample};
use crate::term::{Math, Op, Rational, Real, Relation, Sort, Term, TermStore, Value};

/// A factor is named instead of expanded if the product would have more terms, or a higher degree.
const MOST_EXPANDED_TERMS: usize = 300;
const HIGHEST_EXPANDED_DEGREE: u32 = 16;

/// What a constraint rests on.
struct Origin {
    literal: Term,
    reads: Vec<Term>,
}

/// A cube. The reasons of its constraints are positions of origins.
#[derive(Default)]
pub struct Cube {
    /// What the query asks.
    pub problem: Problem,
    /// What lemmas say of the applications.
    pub known: Vec<Constraint>,
    /// The signs that the candidate gives the factors.
    pub signs: Vec<Constraint>,
    pub applications: Vec<Application>,
    /// By variable: the term that it stands for, and the candidate's value.
    names: Vec<Term>,
    pub values: Vec<Real>,
    origins: Vec<Origin>,
}

struct Builder<'a, 'c> {
    terms: &'a mut TermStore,
    candidate: &'a mut Candidate<'c>,
    budget: &'a Budget,
    cube: Cube,
    /// Formulas that hold and are still to be justified, and all that ever were.
    pending: Vec<Term>,
    seen: Set<Term>,
    polynomials: Map<Term, Polynomial>,
}

impl Cube {
    pub fn new(
        terms: &mut TermStore,
        query: Term,
        candidate: &mut Candidate,
        taylor: &Taylor,
        budget: &Budget,
    ) -> Result<Cube, Stop> {
        let mut builder = Builder {
            terms,
            candidate,
            budget,
            cube: Cube::default(),
            pending: vec![query],
            seen: Set::default(),
            polynomials: Map::default(),
        };
        while let Some(formula) = builder.pending.pop() {
            builder.justify(formula)?;
        }
        let asked = builder.cube.problem.constraints.len();
        for Application { result, .. } in builder.cube.applications.clone() {
            for fact in taylor.facts(builder.terms, builder.cube.names[result], builder.candidate) {
                builder.add_literal(fact)?;
            }
        }
        let known = builder.cube.problem.constraints.len();
        builder.add_signs();
        let mut cube = builder.cube;
        cube.signs = cube.problem.constraints.split_off(known);
        cube.known = cube.problem.constraints.split_off(asked);
        if cube.applications.is_empty() {
            let holds =
                |c: &Constraint| c.admits(&c.polynomial.value(&|variable| &cube.values[variable]));
            let groups = cube.problem.components().into_iter().map(|group| group.constraints);
            cube.problem.constraints =
                groups.filter(|group| !group.iter().all(holds)).flatten().collect();
        }
        Ok(cube)
    }

    /// The constraints that are asked and those that are known.
    pub fn everything(&self) -> Problem {
        self.problem.with([&self.problem.constraints[..], &self.known].concat())
    }

    /// The values that `point` gives the terms in the constraints.
    pub fn assignment(&self, point: &[Real]) -> Map<Term, Value> {
        let constrained = self.problem.constraints.iter().map(|constraint| &constraint.polynomial);
        let arguments = self.applications.iter().map(|application| &application.argument);
        let variables = constrained.chain(arguments).flat_map(Polynomial::variables);
        variables.map(|variable| (self.names[variable], point[variable].clone().into())).collect()
    }

    /// The applications, with the values that `point` gives them and their arguments.
    pub fn samples(&self, point: &[Real]) -> Vec<Sample> {
        let near = |number: &Real| Value::Number(number.approximation().clone());
        let sample = |Application { result, argument, .. }: &Application| Sample {
            term: self.names[*result],
            args: vec![near(&argument.value(&|variable| &point[variable]))],
            value: near(&point[*result]),
        };
        self.applications.iter().map(sample).collect()
    }

    /// The valid clause which says that `reasons` cannot all hold.
    pub fn denial(
        &self,
        terms: &mut TermStore,
        candidate: &mut Candidate,
        reasons: &Reasons,
    ) -> Term {
        let origins = || reasons.numbers().map(|number| &self.origins[number]);
        let mut literals: Vec<Term> = origins().map(|origin| origin.literal).collect();
        let mut pending: Vec<Term> =
            origins().flat_map(|origin| origin.reads.iter().copied()).collect();
        let mut seen = Set::default();
        while let Some(term) = pending.pop() {
            match (terms.op(term), terms.args(term)) {
                _ if !seen.insert(term) => {}
                (Op::Ite, &[condition, a, b]) => {
                    let is_taken = candidate.holds(terms, condition);
                    literals.push(condition.negated_if(!is_taken));
                    pending.push(if is_taken { a } else { b });
                }
                (Op::Sum | Op::Product, args) => pending.extend(args),
                // Any other term is a variable of the cube, with origins of its own.
                _ => {}
            }
        }
        !terms.all(literals)
    }
}

impl Builder<'_, '_> {
    /// Queues `formula` or its negation, whichever holds, and says which.
    fn observe(&mut self, formula: Term) -> bool {
        let holds = self.candidate.holds(self.terms, formula);
        self.pending.push(formula.negated_if(!holds));
        holds
    }

    fn justify(&mut self, formula: Term) -> Result<(), Stop> {
        if !self.seen.insert(formula) {
            return Ok(());
        }
        let args = self.terms.args(formula).to_vec();
        self.budget.spend(60 + 20 * args.len() as u64)?;
        match self.terms.op(formula) {
            Op::And if formula.is_negated() => {
                let holding = args
                    .into_iter()
                    .map(|arg| !arg)
                    .filter(|&arg| self.candidate.holds(self.terms, arg));
                let cost =
                    |member: &Term| (!self.seen.contains(member), !self.terms.is_variable(*member));
                self.pending.extend(holding.min_by_key(cost));
            }
            Op::And => self.pending.extend(args.into_iter().rev()),
            Op::Xor => args.into_iter().for_each(|arg| _ = self.observe(arg)),
            Op::Ite => {
                let branch = if self.observe(args[0]) { args[1] } else { args[2] };
                self.observe(branch);
            }
            Op::Compare(_) => self.add_literal(formula)?,
            // Any other atom keeps its value if its arguments do. The check of a model sees to that.
            _ => {}
        }
        Ok(())
    }

    fn add(&mut self, polynomial: Polynomial, relation: Relation, literal: Term, reads: &[Term]) {
        let reasons = Reasons::of(self.cube.origins.len());
        self.cube.origins.push(Origin { literal, reads: reads.to_vec() });
        self.cube.problem.constraints.push(Constraint { polynomial, relation, reasons });
    }

    /// Adds a comparison that holds. Numbers that differ are taken to differ as they do now.
    fn add_literal(&mut self, mut literal: Term) -> Result<(), Stop> {
        let &[left] = self.terms.args(literal) else { return Ok(()) };
        if literal.is_negated() && self.terms.op(literal) == Op::Compare(Relation::Equal) {
            let bound = self.terms.numbers(literal)[0].clone();
            literal = self.side_of(left, &bound);
        }
        if let Some((form, relation)) = self.terms.as_constraint(literal) {
            form.keys().try_for_each(|key| self.expand(key))?;
            let polynomial =
                self.combination(form.monomials().iter().map(|(key, c)| (*key, c)), &form.constant);
            self.add(polynomial, relation, literal, &form.keys().collect::<Vec<_>>());
        }
        Ok(())
    }

    fn add_signs(&mut self) {
        let monomials = self.cube.problem.constraints.iter().flat_map(|c| c.polynomial.monomials());
        let factors =
            monomials.filter(|monomial| monomial.degree() > 1).flat_map(Monomial::variables);
        for variable in factors.collect::<BTreeSet<Variable>>() {
            let name = self.cube.names[variable];
            let literal = self.side_of(name, &Rational::ZERO);
            let factor = Polynomial::variable(variable);
            match self.cube.values[variable].exact_sign() {
                Ordering::Less => self.add(factor, Relation::Less, literal, &[]),
                Ordering::Equal => self.add(factor, Relation::Equal, literal, &[]),
                Ordering::Greater => self.add(-&factor, Relation::Less, literal, &[]),
            }
        }
    }

    /// The literal that puts `term` below, at or above `bound`, as the candidate does.
    fn side_of(&mut self, term: Term, bound: &Rational) -> Term {
        match self.candidate.value(self.terms, term).number().cmp(bound) {
            Ordering::Less => self.terms.compare_to(term, Relation::Less, bound),
            Ordering::Equal => self.terms.compare_to(term, Relation::Equal, bound),
            Ordering::Greater => !self.terms.compare_to(term, Relation::AtMost, bound),
        }
    }

    fn combination<'r>(
        &self,
        parts: impl Iterator<Item = (Term, &'r Rational)>,
        constant: &Rational,
    ) -> Polynomial {
        let mut sum = Polynomial::from(constant.clone()).terms().to_vec();
        for (term, factor) in parts {
            sum.extend(
                self.polynomials[&term]
                    .terms()
                    .iter()
                    .map(|(monomial, c)| (monomial.clone(), c * factor)),
            );
        }
        Polynomial::new(sum)
    }

    fn variable(&mut self, term: Term) -> Variable {
        self.cube.names.push(term);
        self.cube.values.push(self.candidate.value(self.terms, term).number().clone().into());
        self.cube.problem.is_integer.push(self.terms.sort(term) == Sort::Int);
        self.cube.names.len() - 1
    }

    /// Gives a number and all that it reads their polynomials.
    fn expand(&mut self, root: Term) -> Result<(), Stop> {
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            if self.polynomials.contains_key(&term) {
                pending.pop();
                continue;
            }
            let operands = match (self.terms.op(term), self.terms.args(term)) {
                (Op::Ite, &[condition, a, b]) => vec![if self.observe(condition) { a } else { b }],
                (Op::Sum | Op::Product | Op::Quotient | Op::Floor | Op::Math(_), args) => {
                    args.to_vec()
                }
                _ => Vec::new(),
            };
            let before = pending.len();
            pending.extend(
                operands.iter().rev().filter(|&operand| !self.polynomials.contains_key(operand)),
            );
            if pending.len() == before {
                let polynomial = self.polynomial(term, &operands);
                self.budget.spend(100 + 60 * polynomial.weight())?;
                self.polynomials.insert(term, polynomial);
            }
        }
        Ok(())
    }

    fn polynomial(&mut self, term: Term, operands: &[Term]) -> Polynomial {
        let numbers = self.terms.numbers(term);
        match self.terms.op(term) {
            Op::Ite => self.polynomials[&operands[0]].clone(),
            Op::Constant | Op::Sum => {
                self.combination(operands.iter().copied().zip(numbers), &numbers[operands.len()])
            }
            Op::Product => self.product(operands),
            op => {
                let variable = self.variable(term);
                self.define(op, variable, operands);
                Polynomial::variable(variable)
            }
        }
    }

    fn product(&mut self, operands: &[Term]) -> Polynomial {
        loop {
            let [a, b] = [0, 1].map(|position| &self.polynomials[&operands[position]]);
            let size = a.terms().len() * b.terms().len();
            let is_low =
                a.degree() + b.degree() <= HIGHEST_EXPANDED_DEGREE * if size == 1 { 4 } else { 1 };
            if size <= MOST_EXPANDED_TERMS && is_low {
                return a * b;
            }
            let bulk = |factor: &Polynomial| factor.terms().len() * factor.degree() as usize;
            let larger = operands[usize::from(bulk(b) > bulk(a))];
            let name = Polynomial::variable(self.variable(larger));
            self.add(&self.polynomials[&larger] - &name, Relation::Equal, Term::TRUE, &[larger]);
            self.polynomials.insert(larger, name);
        }
    }

    /// Adds what determines a variable that stands for a term, if polynomials can say it.
    fn define(&mut self, op: Op, variable: Variable, operands: &[Term]) {
        let result = Polynomial::variable(variable);
        let one = Polynomial::from(Rational::ONE);
        let Some(first) = operands.first().map(|operand| self.polynomials[operand].clone()) else {
            return;
        };
        match op {
            Op::Floor => {
                self.add(&result - &first, Relation::AtMost, Term::TRUE, operands);
                self.add(&(&first - &result) - &one, Relation::Less, Term::TRUE, operands);
            }
            Op::Quotient => {
                let side = self.side_of(operands[1], &Rational::ZERO);
                self.pending.push(side);
                let divisor = self.polynomials[&operands[1]].clone();
                let remainder = &first - &(&divisor * &result);
                let value = self.candidate.value(self.terms, operands[1]);
                if value.number().is_zero() {
                    self.add(result, Relation::Equal, side, &[]);
                } else if self.cube.problem.is_integer[variable] {
                    let size = if value.number().is_negative() { -&divisor } else { divisor };
                    self.add(-&remainder, Relation::AtMost, side, operands);
                    self.add(&(&remainder - &size) + &one, Relation::AtMost, side, operands);
                } else {
                    self.add(remainder, Relation::Equal, side, operands);
                }
            }
            Op::Math(Math::Sqrt) => {
                let negative = self.terms.compare_to(operands[0], Relation::Less, &Rational::ZERO);
                if self.observe(negative) {
                    self.add(result, Relation::Equal, negative, &[]);
                } else {
                    self.add(-&result, Relation::AtMost, Term::TRUE, &[]);
                    self.add(&(&result * &result) - &first, Relation::Equal, !negative, operands);
                }
            }
            Op::Math(function) => self.cube.applications.push(Application {
                result: variable,
                function,
                argument: first,
            }),
            _ => unreachable!("only these have operands"),
        }
    }
}

//! The first half of a projection: literals that are true in the model and imply the formulas.
//!
//! Every if-then-else is resolved the way the model goes, and its condition is justified in turn.

use smallvec::SmallVec;

use super::constraints::{Constraints, Kind};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::term::{Linear, Op, Rational, Relation, Sort, Term, TermStore, Value};

/// What implies the formulas.
pub struct Implicant {
    /// Finished literals, over kept variables.
    pub literals: Vec<Term>,
    /// Linear constraints, which may still have other variables.
    pub constraints: Constraints,
    /// The variables that were replaced by their values.
    pub evaluated: Vec<Term>,
}

/// An implicant of `formulas` that is true in `model`.
pub fn implicant(
    terms: &mut TermStore,
    formulas: &[Term],
    model: &mut dyn FnMut(&TermStore, Term) -> Value,
    keep: &dyn Fn(Term) -> bool,
    budget: &Budget,
) -> Result<Implicant, Stop> {
    let mut walk = Walk {
        terms,
        model,
        keep,
        pending: formulas.to_vec(),
        justified: Set::default(),
        forms: Map::default(),
        grounded: Map::default(),
        literals: Vec::new(),
        constraints: Constraints::default(),
        evaluated: Vec::new(),
    };
    while let Some(formula) = walk.pending.pop() {
        if walk.justified.insert(formula) {
            budget.spend(40)?;
            walk.justify(formula);
        }
    }
    budget.spend(60 * (walk.forms.len() + walk.grounded.len()) as u64)?;
    Ok(Implicant {
        literals: walk.literals,
        constraints: walk.constraints,
        evaluated: walk.evaluated,
    })
}

struct Walk<'a> {
    terms: &'a mut TermStore,
    model: &'a mut dyn FnMut(&TermStore, Term) -> Value,
    keep: &'a dyn Fn(Term) -> bool,
    /// True formulas still to justify.
    pending: Vec<Term>,
    justified: Set<Term>,
    /// Numeric terms, as linear forms without if-then-else.
    forms: Map<Term, Linear>,
    /// Terms of other theories, without if-then-else and over kept variables.
    grounded: Map<Term, Term>,
    literals: Vec<Term>,
    constraints: Constraints,
    evaluated: Vec<Term>,
}

impl Walk<'_> {
    fn holds(&mut self, formula: Term) -> bool {
        (self.model)(self.terms, formula).is_true()
    }

    /// Queues `formula` or its negation, whichever is true, and says which.
    fn observe(&mut self, formula: Term) -> bool {
        let truth = self.holds(formula);
        self.pending.push(formula.negated_if(!truth));
        truth
    }

    /// The branch of an if-then-else that the model takes.
    fn branch(&mut self, choice: Term) -> Term {
        let taken = if self.observe(self.terms.args(choice)[0]) { 1 } else { 2 };
        self.terms.args(choice)[taken]
    }

    fn justify(&mut self, formula: Term) {
        let args: SmallVec<[Term; 4]> = self.terms.args(formula).into();
        match self.terms.op(formula) {
            Op::True => {}
            Op::Variable(_) => {
                self.literals.extend((self.keep)(formula.positive()).then_some(formula))
            }
            Op::And if formula.is_negated() => self.justify_disjunction(&args),
            Op::And => self.pending.extend(args),
            Op::Xor => args.into_iter().for_each(|arg| _ = self.observe(arg)),
            Op::Ite => {
                let branch = self.branch(formula);
                self.pending.push(branch.negated_if(formula.is_negated()));
            }
            Op::Compare(relation) => self.justify_comparison(formula, relation),
            _ => {
                let literal = self.ground(formula.positive()).negated_if(formula.is_negated());
                self.literals.push(literal);
            }
        }
    }

    /// One false argument is enough: best one that is justified already, or that costs no literal.
    fn justify_disjunction(&mut self, args: &[Term]) {
        if args.iter().any(|&arg| self.justified.contains(&!arg)) {
            return;
        }
        let mut chosen = None;
        for &arg in args {
            let is_free = self.terms.is_variable(arg) && !(self.keep)(arg.positive());
            if (is_free || chosen.is_none()) && !self.holds(arg) {
                chosen = Some(!arg);
            }
        }
        self.pending.extend(chosen);
    }

    fn justify_comparison(&mut self, literal: Term, relation: Relation) {
        let mut form = self.form(self.terms.args(literal)[0]);
        form.constant -= &self.terms.numbers(literal)[0];
        let (flip, relation) = match (literal.is_negated(), relation) {
            (false, _) => (false, relation),
            (true, Relation::AtMost) => (true, Relation::Less),
            (true, Relation::Less) => (true, Relation::AtMost),
            (true, Relation::Equal) => {
                (self.constraints.value(&form).is_positive(), Relation::Less)
            }
        };
        let form = if flip { form.scaled(&Rational::MINUS_ONE) } else { form };
        self.constraints.add(self.terms, form, Kind::Compare(relation));
    }

    /// A numeric term as a linear form that has the same value wherever the implicant holds.
    fn form(&mut self, root: Term) -> Linear {
        let mut stack = vec![root];
        while let Some(&term) = stack.last() {
            if self.forms.contains_key(&term) {
                stack.pop();
                continue;
            }
            let operands: SmallVec<[Term; 4]> = match self.terms.op(term) {
                Op::Ite => [self.branch(term)].into_iter().collect(),
                Op::Sum | Op::Floor => self.terms.args(term).into(),
                _ => SmallVec::new(),
            };
            let waiting = stack.len();
            stack.extend(operands.iter().filter(|operand| !self.forms.contains_key(*operand)));
            if stack.len() == waiting {
                let form = self.combine(term, &operands);
                self.forms.insert(term, form);
            }
        }
        self.forms[&root].clone()
    }

    fn combine(&mut self, term: Term, operands: &[Term]) -> Linear {
        match self.terms.op(term) {
            Op::Ite => self.forms[&operands[0]].clone(),
            Op::Constant | Op::Sum => {
                let numbers = self.terms.numbers(term);
                let mut total = Linear::from_constant(numbers[operands.len()].clone());
                for (operand, coefficient) in operands.iter().zip(numbers) {
                    total.add_scaled(coefficient, &self.forms[operand]);
                }
                total
            }
            Op::Floor => self.floor(term, self.forms[&operands[0]].clone()),
            Op::Variable(_) => self.operand(term, !(self.keep)(term)),
            _ => {
                let grounded = self.ground(term);
                self.kept_form(grounded)
            }
        }
    }

    /// A floor over kept variables stays a term. Any other becomes an integer to eliminate.
    fn floor(&mut self, term: Term, mut argument: Linear) -> Linear {
        if !argument.keys().any(|key| self.constraints.is_eliminated(key)) {
            let floor = self.terms.floor_of(argument);
            return self.kept_form(floor);
        }
        let whole = self.operand(term, true);
        argument.add_monomial(term, &Rational::MINUS_ONE);
        let shortfall = argument.clone().scaled(&Rational::MINUS_ONE);
        self.constraints.add(self.terms, shortfall, Kind::Compare(Relation::AtMost));
        argument.constant -= &Rational::ONE;
        self.constraints.add(self.terms, argument, Kind::Compare(Relation::Less));
        whole
    }

    fn kept_form(&mut self, term: Term) -> Linear {
        let form = self.terms.linear(term);
        form.keys().for_each(|key| _ = self.operand(key, false));
        form
    }

    fn operand(&mut self, term: Term, eliminated: bool) -> Linear {
        let value = (self.model)(self.terms, term).number().clone();
        self.constraints.declare(term, value, eliminated);
        Linear::from_key(term)
    }

    /// `root` with choices resolved, formulas inside it decided, and other variables replaced by
    /// their values.
    fn ground(&mut self, root: Term) -> Term {
        let mut stack = vec![root];
        while let Some(&term) = stack.last() {
            if self.grounded.contains_key(&term) {
                stack.pop();
                continue;
            }
            let is_choice = self.terms.op(term) == Op::Ite;
            let operands: SmallVec<[Term; 4]> = if is_choice {
                [self.branch(term)].into_iter().collect()
            } else {
                self.terms.args(term).into()
            };
            let mut images: SmallVec<[Term; 4]> = SmallVec::new();
            for &operand in &operands {
                match (self.terms.sort(operand), self.grounded.get(&operand)) {
                    (Sort::Bool, _) => images.push(self.observe(operand).into()),
                    (_, Some(&image)) => images.push(image),
                    (_, None) => stack.push(operand),
                }
            }
            if images.len() == operands.len() {
                let image = match self.terms.op(term) {
                    Op::Ite => images[0],
                    Op::Variable(_) if !(self.keep)(term) => self.evaluate(term),
                    _ => self.terms.rebuild(term, &images),
                };
                self.grounded.insert(term, image);
            }
        }
        self.grounded[&root]
    }

    /// The value of `variable`, which linear constraints must then use as well.
    fn evaluate(&mut self, variable: Term) -> Term {
        let (sort, value) = (self.terms.sort(variable), (self.model)(self.terms, variable));
        self.evaluated.push(variable);
        if sort.is_numeric() {
            let mut difference = self.operand(variable, true);
            difference.constant -= value.number();
            self.constraints.add(self.terms, difference, Kind::Compare(Relation::Equal));
        }
        self.terms.constant(sort, value)
    }
}

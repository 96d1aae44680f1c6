//! From terms to the formulas of a proof, in the form in which people write them.

use crate::budget::Stop;
use crate::collections::Map;
use crate::guard::{Fallible, Guard};
use crate::hes::evidence::proof::{Formula, FormulaId, Operation};
use crate::source::Span;
use crate::term::{Linear, Op, Rational, Relation, Term, TermStore};

const FOREIGN: Stop = Stop::Incomplete("a type has a term that no certificate can state");

pub struct Exporter<'a> {
    guard: &'a Guard<'a>,
    pub formulas: Vec<Formula>,
    numbers: Map<Formula, FormulaId>,
    /// What has been exported for the present scope.
    known: Map<Term, FormulaId>,
}

impl<'a> Exporter<'a> {
    pub fn new(guard: &'a Guard) -> Self {
        Exporter { guard, formulas: Vec::new(), numbers: Map::default(), known: Map::default() }
    }

    /// `root`, whose variables are among those of `scope`.
    pub fn export(&mut self, root: Term, scope: &[Term], terms: &TermStore) -> Fallible<FormulaId> {
        self.known.clear();
        for variable in terms.variables_of([root]) {
            let position = scope.iter().position(|&own| own == variable).ok_or(FOREIGN)?;
            let value = self.add(Formula::Value(position));
            self.known.insert(variable, value);
        }
        self.term(root, terms)
    }

    fn add(&mut self, formula: Formula) -> FormulaId {
        *self.numbers.entry(formula).or_insert_with_key(|formula| {
            self.formulas.push(formula.clone());
            self.formulas.len() - 1
        })
    }

    fn number(&mut self, number: &Rational) -> FormulaId {
        self.add(Formula::Number(number.to_bigint().to_string()))
    }

    fn apply(&mut self, operation: Operation, operands: Vec<FormulaId>) -> FormulaId {
        self.add(Formula::Apply(operation, operands))
    }

    fn term(&mut self, term: Term, terms: &TermStore) -> Fallible<FormulaId> {
        self.guard.descend(Span::default())?;
        if let Some(&known) = self.known.get(&term) {
            return Ok(known);
        }
        let is_negated = term.is_negated();
        let mut operands = |negate: bool| {
            let args = terms.args(term).iter();
            args.map(|arg| self.term(arg.negated_if(negate), terms)).collect::<Fallible<Vec<_>>>()
        };
        let (operation, operands) = match terms.op(term) {
            Op::True | Op::And => {
                (if is_negated { Operation::Or } else { Operation::And }, operands(is_negated)?)
            }
            Op::Xor if is_negated => (Operation::Equal, operands(false)?),
            Op::Xor => (Operation::Not, vec![self.term(!term, terms)?]),
            Op::Compare(relation) if !(is_negated && relation == Relation::Equal) => {
                let (form, relation) = terms.as_constraint(term).ok_or(FOREIGN)?;
                self.comparison(&form, relation, terms)?
            }
            _ if is_negated => (Operation::Not, vec![self.term(!term, terms)?]),
            Op::Ite => (Operation::If, operands(false)?),
            Op::Product => (Operation::Multiply, operands(false)?),
            Op::Constant | Op::Sum => return self.sum(&terms.linear(term), terms),
            Op::Floor => {
                let form = terms.linear(terms.args(term)[0]);
                let numbers = form.monomials().iter().map(|(_, own)| own).chain([&form.constant]);
                let divisor = numbers.fold(Rational::ONE, |all, own| all.lcm(&own.denominator()));
                let dividend = self.sum(&form.scaled(&divisor), terms)?;
                (Operation::Divide, vec![dividend, self.number(&divisor)])
            }
            _ => return Err(FOREIGN.into()),
        };
        let formula = self.apply(operation, operands);
        self.known.insert(term, formula);
        Ok(formula)
    }

    /// That `form` is so related to 0, with its negative summands moved to the right.
    fn comparison(
        &mut self,
        form: &Linear,
        relation: Relation,
        terms: &TermStore,
    ) -> Fallible<(Operation, Vec<FormulaId>)> {
        let side = |form: Linear| {
            let kept = form.monomials().iter().filter(|(_, factor)| factor.is_positive());
            Linear::new(kept.cloned().collect(), form.constant.clone().max(Rational::ZERO))
        };
        let whole = form.clone().scaled(&form.constant.denominator());
        let right = side(whole.clone().scaled(&Rational::MINUS_ONE));
        let sides = vec![self.sum(&side(whole), terms)?, self.sum(&right, terms)?];
        let operation = match relation {
            Relation::Equal => Operation::Equal,
            Relation::Less => Operation::Less,
            Relation::AtMost => Operation::AtMost,
        };
        Ok((operation, sides))
    }

    fn sum(&mut self, form: &Linear, terms: &TermStore) -> Fallible<FormulaId> {
        let mut summands = Vec::new();
        for (key, factor) in form.monomials() {
            let mut summand = self.term(*key, terms)?;
            if !factor.is_one() {
                let factor = self.number(factor);
                summand = self.apply(Operation::Multiply, vec![factor, summand]);
            }
            summands.push(summand);
        }
        if summands.is_empty() || !form.constant.is_zero() {
            summands.push(self.number(&form.constant));
        }
        Ok(if let [only] = summands[..] { only } else { self.apply(Operation::Add, summands) })
    }
}

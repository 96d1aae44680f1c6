//! Quantifiers over infinite domains, which cannot be simulated by trying values.
//!
//! With every stream at its value for this step, the formula is a sentence of linear arithmetic.
//! It is decided by quantifier elimination, the one place where replay relies on the solver.

use super::Machine;
use crate::budget::Stop;
use crate::collections::{Map, Set};
use crate::guard::Fallible;
use crate::interp::eliminate;
use crate::lustre::program::{Expr, ExprId, Op};
use crate::lustre::types::{Type, TypeId, Types};
use crate::lustre::value::Value;
use crate::term::{Evaluator, Model, Sort, Term, TermStore};

const UNSUPPORTED: Stop = Stop::Incomplete("this quantified formula cannot be replayed");

/// One sentence, as it is being written out.
#[derive(Default)]
struct Sentence {
    terms: TermStore,
    /// The scalars of each expression.
    written: Map<ExprId, Vec<Term>>,
    /// The expressions that have a quantified variable below them.
    symbolic: Set<ExprId>,
}

impl Machine<'_> {
    /// Whether the quantified formula `id` is true at this step.
    pub(super) fn decide(&mut self, instance: usize, id: ExprId) -> Fallible<bool> {
        let (exprs, mut sentence) = (&self.node(instance).exprs, Sentence::default());
        self.guard.budget.spend(id.index() as u64)?;
        for part in exprs.ids().take(id.index() + 1) {
            let Expr { op, args, .. } = &exprs[part];
            if matches!(op, Op::Bound(_)) || args.iter().any(|arg| sentence.symbolic.contains(arg))
            {
                sentence.symbolic.insert(part);
            }
        }
        let truth = self.write(instance, id, &mut sentence)?[0];
        Ok(Evaluator::default().holds(&sentence.terms, &Model::default(), truth))
    }

    fn write(
        &mut self,
        instance: usize,
        id: ExprId,
        sentence: &mut Sentence,
    ) -> Fallible<Vec<Term>> {
        if let Some(known) = sentence.written.get(&id) {
            return Ok(known.clone());
        }
        let (node, types) = (self.node(instance), &self.program.types);
        self.guard.descend(node.span)?;
        let expr = &node.exprs[id];
        let scalars = match expr.op {
            _ if !sentence.symbolic.contains(&id) => {
                constants(&mut sentence.terms, types, expr.ty, &self.value(instance, id)?)?
            }
            Op::Arrow(clock) => {
                let taken = if self.is_first_tick(instance, clock)? { 0 } else { 1 };
                self.write(instance, expr.args[taken], sentence)?
            }
            Op::If if !sentence.symbolic.contains(&expr.args[0]) => {
                let taken = if self.value(instance, expr.args[0])?.is_true() { 1 } else { 2 };
                self.write(instance, expr.args[taken], sentence)?
            }
            _ => {
                let args = expr.args.iter().map(|&arg| self.write(instance, arg, sentence));
                let args: Vec<Vec<Term>> = args.collect::<Fallible<_>>()?;
                let first = expr.args.first().map_or(expr.ty, |&arg| node.exprs[arg].ty);
                self.combine(&mut sentence.terms, expr, first, &args)?
            }
        };
        sentence.written.insert(id, scalars.clone());
        Ok(scalars)
    }

    /// The scalars of `expr`, given those of its arguments and the type of the first.
    fn combine(
        &self,
        terms: &mut TermStore,
        expr: &Expr,
        first: TypeId,
        args: &[Vec<Term>],
    ) -> Fallible<Vec<Term>> {
        let (types, flat) = (&self.program.types, args.concat());
        let width = types.scalars(expr.ty);
        Ok(match (&expr.op, args) {
            (Op::Construct, _) => flat,
            (Op::Select(position), _) => {
                let before = types.parts(first).take(*position).map(|part| types.scalars(part));
                flat[before.sum()..][..width].to_vec()
            }
            (Op::If, [test, a, b]) => either(terms, test[0], a, b),
            (Op::Index, [array, index, outside]) => {
                array.chunks(width.max(1)).zip(0..).fold(outside.clone(), |rest, (element, at)| {
                    let here = is_at(terms, index[0], at);
                    either(terms, here, element, &rest)
                })
            }
            (Op::Update, [array, index, new]) => {
                let element = |(old, at)| {
                    let here = is_at(terms, index[0], at);
                    either(terms, here, new, old)
                };
                array.chunks(new.len().max(1)).zip(0..).flat_map(element).collect()
            }
            (Op::Equal, [a, b]) => {
                let pairs: Vec<Term> = a.iter().zip(b).map(|(&a, &b)| terms.equal(a, b)).collect();
                vec![terms.all(pairs)]
            }
            (Op::Forall, [variables @ .., body]) => {
                vec![!eliminate(terms, &variables.concat(), !body[0], self.guard.budget)?]
            }
            (op, _) => vec![scalar(terms, op, sort(types, expr.ty)?, &flat)?],
        })
    }
}

fn is_at(terms: &mut TermStore, index: Term, position: i64) -> Term {
    let position = terms.integer(position);
    terms.equal(index, position)
}

fn either(terms: &mut TermStore, test: Term, a: &[Term], b: &[Term]) -> Vec<Term> {
    a.iter().zip(b).map(|(&a, &b)| terms.ite(test, a, b)).collect()
}

fn sort(types: &Types, ty: TypeId) -> Result<Sort, Stop> {
    match types.get(ty) {
        Type::Bool => Ok(Sort::Bool),
        Type::Real => Ok(Sort::Real),
        Type::Word { .. } => Err(UNSUPPORTED),
        _ => Ok(Sort::Int),
    }
}

fn constants(
    terms: &mut TermStore,
    types: &Types,
    ty: TypeId,
    value: &Value,
) -> Result<Vec<Term>, Stop> {
    match value {
        Value::Bool(truth) => Ok(vec![(*truth).into()]),
        Value::Number(number) => Ok(vec![terms.number(sort(types, ty)?, number.clone())]),
        Value::Irrational(_) => Err(UNSUPPORTED),
        Value::Compound(parts) => {
            let parts = parts
                .iter()
                .zip(types.parts(ty))
                .map(|(part, ty)| constants(terms, types, ty, part));
            Ok(parts.collect::<Result<Vec<_>, _>>()?.concat())
        }
    }
}

fn scalar(terms: &mut TermStore, op: &Op, sort: Sort, args: &[Term]) -> Result<Term, Stop> {
    Ok(match (op, args) {
        (Op::Bound(_), _) => terms.variable(sort),
        (Op::Not, &[a]) => !a,
        (Op::And, _) => terms.all(args.iter().copied()),
        (Op::Or, _) => terms.any(args.iter().copied()),
        (Op::Add, _) => terms.add_all(args),
        (Op::Less, &[a, b]) => terms.less(a, b),
        (Op::AtMost, &[a, b]) => terms.at_most(a, b),
        (Op::Subtract, &[a, b]) => terms.subtract(a, b),
        (Op::Negate, &[a]) => terms.negate(a),
        (Op::Multiply, &[a, b]) => terms.multiply(a, b),
        (Op::Divide, &[a, b]) => terms.divide(a, b),
        (Op::Modulo, &[a, b]) => terms.modulo(a, b),
        (Op::Convert, &[a]) if sort == Sort::Real => terms.as_real(a),
        (Op::Convert, &[a]) => terms.floor(a),
        _ => return Err(UNSUPPORTED),
    })
}

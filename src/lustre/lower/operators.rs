//! Lowering of the operators that have no memory.

use smallvec::SmallVec;

use super::{Lowering, Scalars, floats};
use crate::budget::{Budget, Stop};
use crate::guard::Fallible;
use crate::interp::{dependents, eliminate};
use crate::lustre::program::{Expr, Op};
use crate::lustre::types::{Type, TypeId};
use crate::lustre::value::Value;
use crate::term::{self, BitOp, Rational, Sort, Substitution, Term, TermStore};

pub type Terms = SmallVec<[Term; 4]>;

impl Lowering<'_> {
    /// The scalars of all arguments, one after another.
    pub(super) fn flat_arguments(&mut self, instance: usize, expr: &Expr) -> Fallible<Terms> {
        let mut flat = Terms::new();
        for &arg in &expr.args {
            let scalars = self.expr(instance, arg)?;
            flat.extend_from_slice(&self.pool[scalars.range()]);
        }
        Ok(flat)
    }

    pub(super) fn operation(&mut self, instance: usize, expr: &Expr) -> Fallible<Scalars> {
        let types = &self.program.types;
        let operand = expr.args.first().map_or(expr.ty, |&arg| self.node(instance).exprs[arg].ty);
        match expr.op {
            Op::Select(position) => {
                let whole = self.expr(instance, expr.args[0])?;
                if self.out.layout.is_whole(operand) {
                    let index = self.out.system.terms.integer(position as i64);
                    return self.read(operand, whole, index);
                }
                let start = whole.start + self.out.layout.offset(types, operand, position) as u32;
                return Ok(Scalars { start, end: start + self.width(expr.ty) as u32 });
            }
            Op::Index => return self.index(instance, expr, operand),
            Op::Update => return self.update(instance, expr),
            _ => {}
        }
        let args = self.flat_arguments(instance, expr)?;
        self.apply(expr, operand, args)
    }

    /// The result of an operator whose first argument has the type `operand`.
    #[inline(never)]
    fn apply(&mut self, expr: &Expr, operand: TypeId, args: Terms) -> Fallible<Scalars> {
        let (types, sort) = (&self.program.types, self.sort(expr.ty));
        let terms = &mut self.out.system.terms;
        let result = match (&expr.op, types.get(operand)) {
            (Op::Construct, _) if self.out.layout.is_whole(expr.ty) => {
                return self.whole_array(expr, args);
            }
            (Op::Construct, _) => return self.store(args),
            (Op::Forall, _) => {
                let (variables, body) = args.split_at(args.len() - 1);
                match for_all(terms, variables, body[0], self.guard.budget) {
                    Err(stop @ Stop::Incomplete(_)) => {
                        self.universal(variables, body[0]).ok_or(stop)?
                    }
                    eliminated => eliminated?,
                }
            }
            // Such a type may have any number of elements, but is lowered as if it had infinitely many.
            (Op::Bound(_), Type::Abstract(_)) => {
                return Err(
                    Stop::Incomplete("quantifiers over abstract types are not decided").into()
                );
            }
            (Op::Bound(_), _) => terms.variable(sort),
            (Op::Constant(value), _) => constant(terms, sort, value),
            (Op::Not, _) => !args[0],
            (Op::And, _) => terms.all(args),
            (Op::Or, _) => terms.any(args),
            (Op::Equal, _) => {
                let (a, b) = args.split_at(args.len() / 2);
                let mut pairs = Terms::new();
                for ((&a, &b), leaf) in a.iter().zip(b).zip(self.leaves(operand)) {
                    pairs.push(self.agree(a, b, leaf)?);
                }
                self.out.system.terms.all(pairs)
            }
            (op, Type::Float(_)) => floats::on_floats(terms, op, sort, &args),
            (Op::Convert, from) => convert(terms, from, sort, args[0]),
            (op, &Type::Word { signed, .. }) => on_words(terms, op, signed, sort, &args),
            (op, _) => on_numbers(terms, op, &args),
        };
        self.store([result])
    }
}

/// A formula without `variables` that says that `body` holds for all their values. Operands that
/// are not linear, but do not mention the variables, are unknowns of their own meanwhile.
fn for_all(
    terms: &mut TermStore,
    variables: &[Term],
    body: Term,
    budget: &Budget,
) -> Result<Term, Stop> {
    use term::Op::{Apply, Bits, Product, Quotient};
    let dependent = dependents(terms, body, &variables.iter().copied().collect());
    let (mut hide, mut restore) = (Substitution::default(), Substitution::default());
    for part in terms.subterms([body]) {
        let is_linear = !matches!(terms.op(part), Product | Quotient | Apply(_) | Bits(_));
        if !is_linear && !dependent.contains(&part) {
            let unknown = terms.variable(terms.sort(part));
            hide.bind(part, unknown);
            restore.bind(unknown, part);
        }
    }
    let body = hide.apply(terms, body);
    let never_fails = !eliminate(terms, variables, !body, budget)?;
    Ok(restore.apply(terms, never_fails))
}

fn constant(terms: &mut TermStore, sort: Sort, value: &Value) -> Term {
    match sort {
        Sort::Bool => value.is_true().into(),
        Sort::Float(format) => terms.float(format, value.number().clone()),
        Sort::BitVec(width) => terms.word(width, value.number()),
        _ => terms.number(sort, value.number().clone()),
    }
}

fn on_numbers(terms: &mut TermStore, op: &Op, args: &[Term]) -> Term {
    let (a, b) = (args[0], args[args.len() - 1]);
    match op {
        Op::Less => terms.less(a, b),
        Op::AtMost => terms.at_most(a, b),
        Op::Subtract => terms.subtract(a, b),
        Op::Negate => terms.negate(a),
        Op::Multiply => terms.multiply(a, b),
        Op::Divide => terms.divide(a, b),
        Op::Modulo => terms.modulo(a, b),
        Op::Math(function) => terms.math(*function, a),
        Op::Add => terms.add_all(args),
        _ => unreachable!("expressions are well typed"),
    }
}

fn on_words(terms: &mut TermStore, op: &Op, signed: bool, result: Sort, args: &[Term]) -> Term {
    let by_sign = |if_signed, if_unsigned| if signed { if_signed } else { if_unsigned };
    let less = by_sign(BitOp::SignedLess, BitOp::UnsignedLess);
    let op = match (op, result) {
        (Op::AtMost, _) => return !terms.bit_op(less, &[args[1], args[0]]),
        (Op::Less, _) => less,
        (Op::Subtract, _) => BitOp::Subtract,
        (Op::Negate, _) => BitOp::Negate,
        (Op::Multiply, _) => BitOp::Multiply,
        (Op::Divide, _) => by_sign(BitOp::SignedDivide, BitOp::UnsignedDivide),
        (Op::Modulo, _) => by_sign(BitOp::SignedRemainder, BitOp::UnsignedRemainder),
        (Op::BitNot, _) => BitOp::Not,
        (Op::BitAnd, _) => BitOp::And,
        (Op::BitOr, _) => BitOp::Or,
        (Op::ShiftLeft, _) => BitOp::ShiftLeft,
        (Op::ShiftRight, _) => by_sign(BitOp::ArithmeticShiftRight, BitOp::LogicalShiftRight),
        (Op::Concat, _) => BitOp::Concat,
        (&Op::Extract(low), Sort::BitVec(width)) => BitOp::Extract { high: low + width - 1, low },
        (Op::Add, _) => {
            return args[1..].iter().fold(args[0], |a, &b| terms.bit_op(BitOp::Add, &[a, b]));
        }
        _ => unreachable!("expressions are well typed"),
    };
    terms.bit_op(op, args)
}

fn convert(terms: &mut TermStore, from: &Type, to: Sort, value: Term) -> Term {
    let number = match (from, to) {
        (_, Sort::Float(format)) => return floats::to_float(terms, from, format, value),
        (&Type::Word { signed, width }, Sort::BitVec(target)) => {
            let op = match target.checked_sub(width) {
                None => BitOp::Extract { high: target - 1, low: 0 },
                Some(0) => return value,
                Some(more) if signed => BitOp::SignExtend(more),
                Some(more) => BitOp::ZeroExtend(more),
            };
            return terms.bit_op(op, &[value]);
        }
        (Type::Word { signed: false, .. }, _) => terms.bit_op(BitOp::ToNatural, &[value]),
        (&Type::Word { width, .. }, _) => {
            // Flipping the sign bit adds half the range.
            let half = Rational::power_of_two(width - 1);
            let (sign, offset) = (terms.word(width, &half), terms.number(Sort::Int, half));
            let flipped = terms.bit_op(BitOp::Xor, &[value, sign]);
            let natural = terms.bit_op(BitOp::ToNatural, &[flipped]);
            terms.subtract(natural, offset)
        }
        _ => value,
    };
    match to {
        Sort::Real => terms.as_real(number),
        Sort::BitVec(width) => {
            let whole = terms.floor(number);
            terms.bit_op(BitOp::FromInteger(width), &[whole])
        }
        _ => terms.floor(number),
    }
}

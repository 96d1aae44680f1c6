//! Comparisons of numbers that have square roots in them, made exact by squaring.
//!
//! With `k` roots, a number has `2^k` coefficients. Its halves are the `p` and `q` of `p + q·√e`,
//! where `√e` is the last root, and `p`, `q` and `e` have only the earlier ones. The sign of that
//! follows from those of `p`, `q` and `p² - q²e` (Weispfenning's virtual substitution, 1997).

use super::ast::{self, ExprId, Function, Op, Operator};
use super::build::Builder;
use super::evaluate::{Evaluation, Frame};
use crate::guard::{Fallible, refuse};
use crate::problem::{self, Expr};
use crate::term::{Rational, Sort};

/// Each root doubles the degree of the comparison.
const MOST_ROOTS: usize = 3;
pub const MISPLACED_ROOT: &str = "`sqrt` can only be in a comparison in a monitor's formula, under \
    `+`, `-`, `*`, `abs`, `min`, `max` or a division by a number without roots";

type Surd = Vec<Expr>;

/// The radicands of one comparison.
#[derive(Default)]
struct Tower(Vec<Surd>);

/// `a` with so many coefficients, at least its own.
fn widened(build: &mut Builder, a: &[Expr], length: usize) -> Surd {
    let zero = build.graph.number(Sort::Real, Rational::ZERO);
    a.iter().copied().chain(std::iter::repeat(zero)).take(length).collect()
}

fn pairwise(
    build: &mut Builder,
    a: &[Expr],
    b: &[Expr],
    join: impl Fn(&mut Builder, Expr, Expr) -> Expr,
) -> Surd {
    let [a, b] = [a, b].map(|own| widened(build, own, a.len().max(b.len())));
    a.into_iter().zip(b).map(|(a, b)| join(build, a, b)).collect()
}

fn sum(build: &mut Builder, a: &[Expr], b: &[Expr]) -> Surd {
    pairwise(build, a, b, |build, a, b| build.binary(problem::Op::Add, a, b))
}

fn difference(build: &mut Builder, a: &[Expr], b: &[Expr]) -> Surd {
    pairwise(build, a, b, |build, a, b| build.binary(problem::Op::Subtract, a, b))
}

impl Tower {
    /// The radicand of the last root of a number with twice so many coefficients.
    fn radicand(&self, half: usize) -> &[Expr] {
        &self.0[half.ilog2() as usize]
    }

    fn product(&self, build: &mut Builder, a: &[Expr], b: &[Expr]) -> Surd {
        let half = a.len().max(b.len()) / 2;
        if half == 0 {
            return vec![build.binary(problem::Op::Multiply, a[0], b[0])];
        }
        let [a, b] = [a, b].map(|own| widened(build, own, 2 * half));
        let [(p, q), (r, s)] = [&a, &b].map(|own| own.split_at(half));
        let [pr, qs, ps, qr] =
            [(p, r), (q, s), (p, s), (q, r)].map(|(x, y)| self.product(build, x, y));
        let qse = self.product(build, &qs, self.radicand(half));
        [sum(build, &pr, &qse), sum(build, &ps, &qr)].concat()
    }

    /// That `a` is less than `b`. No coefficients stand for zero.
    fn less(&self, build: &mut Builder, a: &[Expr], b: &[Expr]) -> Expr {
        let whole = difference(build, b, a);
        let (p, q) = whole.split_at(whole.len() / 2);
        if p.is_empty() {
            let zero = build.number_like(q[0], 0);
            return build.binary(problem::Op::Less, zero, q[0]);
        }
        let [p_squared, q_squared] = [p, q].map(|own| self.product(build, own, own));
        let root_squared = self.product(build, &q_squared, self.radicand(p.len()));
        let [p_is_positive, q_is_positive] = [p, q].map(|own| self.less(build, &[], own));
        let p_prevails = self.less(build, &root_squared, &p_squared);
        let root_prevails = self.less(build, &p_squared, &root_squared);
        let ways = [
            [p_is_positive, p_prevails],
            [q_is_positive, root_prevails],
            [p_is_positive, q_is_positive],
        ];
        let ways = ways.map(|both| build.all(both));
        build.any(ways)
    }

    /// The lesser of `a` and `b`, or else the greater.
    fn extreme(&self, build: &mut Builder, a: &[Expr], b: &[Expr], is_least: bool) -> Surd {
        let takes_first = if is_least { self.less(build, a, b) } else { self.less(build, b, a) };
        pairwise(build, a, b, |build, a, b| build.choose(takes_first, a, b))
    }
}

impl Operator {
    pub fn is_comparison(self) -> bool {
        use Operator::*;
        matches!(self, Equal | Unequal | Less | AtMost | Greater | AtLeast)
    }
}

impl Evaluation<'_> {
    pub fn root_comparison(
        &mut self,
        operator: Operator,
        args: &[ExprId],
        scope: &str,
    ) -> Fallible<Expr> {
        let mut tower = Tower::default();
        let a = self.surd(args[0], scope, &mut tower)?;
        let b = self.surd(args[1], scope, &mut tower)?;
        let build = self.build();
        let strict = match operator {
            Operator::Less | Operator::AtLeast => tower.less(build, &a, &b),
            Operator::Greater | Operator::AtMost => tower.less(build, &b, &a),
            _ => {
                let either = [tower.less(build, &a, &b), tower.less(build, &b, &a)];
                build.any(either)
            }
        };
        let is_opposite =
            matches!(operator, Operator::AtLeast | Operator::AtMost | Operator::Equal);
        Ok(build.negated_if(is_opposite, strict))
    }

    fn surd(&mut self, id: ExprId, scope: &str, tower: &mut Tower) -> Fallible<Surd> {
        let ast::Expr { op, args, span, .. } = self.model.syntax[id].clone();
        self.guard.descend(span)?;
        match op {
            _ if !self.has_root.contains(&id) => {
                let value = self.value(id, scope)?;
                let number = self.as_number(id, &value)?;
                return Ok(vec![self.build().as_real(number)]);
            }
            Op::Call(Function::Next) if self.frame == Frame::Now => {
                return self.in_frame(Frame::Next, |this| this.surd(args[0], scope, tower));
            }
            Op::Call(Function::Previous) => {
                return self.at_last_step(span, |this| this.surd(args[0], scope, tower));
            }
            Op::Minus
            | Op::Binary(Operator::Add | Operator::Subtract | Operator::Multiply)
            | Op::Call(
                Function::SquareRoot | Function::Absolute | Function::Minimum | Function::Maximum,
            ) => {}
            Op::Binary(Operator::Divide) if !self.has_root.contains(&args[1]) => {}
            _ => return refuse(span, MISPLACED_ROOT),
        }
        let a = self.surd(args[0], scope, tower)?;
        let b = args.get(1).map_or(Ok(Vec::new()), |&second| self.surd(second, scope, tower))?;
        let build = self.build();
        Ok(match op {
            Op::Minus => difference(build, &[], &a),
            Op::Binary(Operator::Add) => sum(build, &a, &b),
            Op::Binary(Operator::Subtract) => difference(build, &a, &b),
            Op::Binary(Operator::Multiply) => tower.product(build, &a, &b),
            Op::Binary(_) => {
                let quotient =
                    a.iter().map(|&own| build.binary(problem::Op::Divide, own, b[0])).collect();
                let is_zero = build.is(b[0], 0);
                self.fault(is_zero, self.span(args[1]), "this divisor can be zero");
                quotient
            }
            Op::Call(Function::Absolute) => {
                let opposite = difference(build, &[], &a);
                tower.extreme(build, &a, &opposite, false)
            }
            Op::Call(Function::SquareRoot) if tower.0.len() == MOST_ROOTS => {
                return refuse(span, "a comparison can have at most three square roots");
            }
            Op::Call(Function::SquareRoot) => {
                let half = 1 << tower.0.len();
                let mut root = widened(build, &[], 2 * half);
                root[half] = build.number_like(root[0], 1);
                let is_negative = tower.less(build, &a, &[]);
                tower.0.push(a);
                self.fault(
                    is_negative,
                    self.span(args[0]),
                    "the argument of `sqrt` can be negative",
                );
                root
            }
            _ => tower.extreme(build, &a, &b, matches!(op, Op::Call(Function::Minimum))),
        })
    }
}

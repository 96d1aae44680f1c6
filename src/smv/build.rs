//! Makes nodes of a problem's graph. Bounds, widths and indices have to be known as numbers, so
//! operations on constants are carried out; so are connectives with a constant operand.

use crate::problem::{Expr, Graph, Op};
use crate::term::{BitOp, Rational, Sort};

#[derive(Clone)]
pub struct Builder {
    pub graph: Graph,
    /// The constants true and false.
    pub yes: Expr,
    pub no: Expr,
}

impl Default for Builder {
    fn default() -> Self {
        let mut graph = Graph::default();
        Builder { yes: graph.truth(true), no: graph.truth(false), graph }
    }
}

impl Builder {
    pub fn apply(&mut self, op: Op, args: &[Expr]) -> Expr {
        let expr = self.graph.make(op, args);
        match self.graph.value_on_constants(expr) {
            Some(value) => self.graph.make(Op::Constant(self.graph.sort(expr), value), &[]),
            None => expr,
        }
    }

    pub fn bits(&mut self, op: BitOp, args: &[Expr]) -> Expr {
        self.apply(Op::Bits(op), args)
    }

    /// The value of a constant number or word.
    pub fn constant(&self, expr: Expr) -> Option<&Rational> {
        match self.graph.op(expr) {
            Op::Constant(sort, value) if *sort != Sort::Bool => Some(value.number()),
            _ => None,
        }
    }

    pub fn truth(&self, truth: bool) -> Expr {
        if truth { self.yes } else { self.no }
    }

    pub fn integer(&mut self, value: i64) -> Expr {
        self.graph.number(Sort::Int, value.into())
    }

    /// `value` in the sort of `like`.
    pub fn number_like(&mut self, like: Expr, value: i64) -> Expr {
        self.graph.number(self.graph.sort(like), value.into())
    }

    pub fn not(&mut self, a: Expr) -> Expr {
        if *self.graph.op(a) == Op::Not { self.graph.args(a)[0] } else { self.apply(Op::Not, &[a]) }
    }

    pub fn negated_if(&mut self, negate: bool, a: Expr) -> Expr {
        if negate { self.not(a) } else { a }
    }

    /// `op` on `parts`, where `neutral` makes no difference and its opposite decides.
    fn junction(&mut self, op: Op, neutral: bool, parts: impl IntoIterator<Item = Expr>) -> Expr {
        let parts: Vec<Expr> =
            parts.into_iter().filter(|&part| part != self.truth(neutral)).collect();
        match parts[..] {
            _ if parts.contains(&self.truth(!neutral)) => self.truth(!neutral),
            [] => self.truth(neutral),
            [only] => only,
            _ => self.graph.make(op, &parts),
        }
    }

    pub fn all(&mut self, parts: impl IntoIterator<Item = Expr>) -> Expr {
        self.junction(Op::And, true, parts)
    }

    pub fn any(&mut self, parts: impl IntoIterator<Item = Expr>) -> Expr {
        self.junction(Op::Or, false, parts)
    }

    /// `a` and not `b`.
    pub fn without(&mut self, a: Expr, b: Expr) -> Expr {
        let opposite = self.not(b);
        self.all([a, opposite])
    }

    pub fn implies(&mut self, a: Expr, b: Expr) -> Expr {
        let opposite = self.not(a);
        self.any([opposite, b])
    }

    pub fn as_real(&mut self, a: Expr) -> Expr {
        if self.graph.sort(a) == Sort::Int { self.apply(Op::ToReal, &[a]) } else { a }
    }

    /// `a` and `b` in one sort: an integer beside a real becomes one.
    pub fn unified(&mut self, a: Expr, b: Expr) -> [Expr; 2] {
        let is_mixed = self.graph.sort(a) != self.graph.sort(b);
        if is_mixed { [self.as_real(a), self.as_real(b)] } else { [a, b] }
    }

    pub fn binary(&mut self, op: Op, a: Expr, b: Expr) -> Expr {
        let args = self.unified(a, b);
        self.apply(op, &args)
    }

    pub fn equal(&mut self, a: Expr, b: Expr) -> Expr {
        self.binary(Op::Equal, a, b)
    }

    /// That `a` is the number `value`.
    pub fn is(&mut self, a: Expr, value: i64) -> Expr {
        let value = self.number_like(a, value);
        self.equal(a, value)
    }

    pub fn is_negative(&mut self, a: Expr) -> Expr {
        let zero = self.number_like(a, 0);
        self.binary(Op::Less, a, zero)
    }

    /// That `a` is from `low` to `high`.
    pub fn within(&mut self, a: Expr, low: Expr, high: Expr) -> Expr {
        let bounds = [self.binary(Op::AtMost, low, a), self.binary(Op::AtMost, a, high)];
        self.all(bounds)
    }

    pub fn floor(&mut self, a: Expr) -> Expr {
        if self.graph.sort(a) == Sort::Real { self.apply(Op::Floor, &[a]) } else { a }
    }

    pub fn choose(&mut self, condition: Expr, a: Expr, b: Expr) -> Expr {
        match self.unified(a, b) {
            [a, b] if a == b || condition == self.yes => a,
            [_, b] if condition == self.no => b,
            [a, b] => self.graph.choose(condition, a, b),
        }
    }

    /// 1 if `truth` holds and else 0, in `sort`.
    pub fn indicator(&mut self, truth: Expr, sort: Sort) -> Expr {
        let [one, zero] =
            [Rational::ONE, Rational::ZERO].map(|value| self.graph.number(sort, value));
        self.choose(truth, one, zero)
    }
}

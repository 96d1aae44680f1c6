//! Parsing of infix and postfix operators, by precedence climbing.

use super::ast::{Binary, ExprId, ExprKind, Selector, Unary};
use super::declared::Space;
use super::lexer::Kind;
use super::parser::{CURLY, PARENTHESIS, Parser, SQUARE};
use crate::guard::Fallible;
use crate::source::Span;

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    When,
    Concatenation,
    Arrow,
    Implication,
    Disjunction,
    Conjunction,
    Temporal,
    Comparison,
    Sum,
    Product,
    WordConcatenation,
    BitOr,
    BitAnd,
    Shift,
    Repetition,
    Postfix,
}

impl Parser<'_> {
    pub fn expr(&mut self) -> Fallible<ExprId> {
        self.binary(Level::When)
    }

    /// `(a, b, …)`.
    pub fn arguments(&mut self) -> Fallible<Vec<ExprId>> {
        self.expect(Kind::Open, "(")?;
        self.until(PARENTHESIS, Self::expr)
    }

    /// The next infix operator, its level, and the level of its right operand.
    fn infix(&self) -> Option<(Binary, Level, Level)> {
        use Level as L;
        let comparison = |op| (op, L::Comparison, L::Sum);
        let product = |op| (op, L::Product, L::WordConcatenation);
        let are_logical = self.ast.declarations.corrections.logical_ampersands;
        Some(match self.peek(0) {
            Kind::Bar => (Binary::ConcatArrays, L::Concatenation, L::Arrow),
            Kind::Arrow => (Binary::Arrow, L::Arrow, L::Arrow),
            Kind::Implies => (Binary::Implies, L::Implication, L::Implication),
            Kind::LazyImplies => (Binary::LazyImplies, L::Implication, L::Implication),
            Kind::Or if self.peek(1) == Kind::Else => {
                (Binary::OrElse, L::Disjunction, L::Conjunction)
            }
            Kind::Or => (Binary::Or, L::Disjunction, L::Conjunction),
            Kind::Xor => (Binary::Xor, L::Disjunction, L::Conjunction),
            Kind::And if self.peek(1) == Kind::Then => {
                (Binary::AndThen, L::Conjunction, L::Temporal)
            }
            Kind::And => (Binary::And, L::Conjunction, L::Temporal),
            Kind::Equal => comparison(Binary::Equal),
            Kind::Unequal => comparison(Binary::Unequal),
            Kind::Less => comparison(Binary::Less),
            Kind::AtMost => comparison(Binary::AtMost),
            Kind::Greater => comparison(Binary::Greater),
            Kind::AtLeast => comparison(Binary::AtLeast),
            Kind::Plus => (Binary::Add, L::Sum, L::Product),
            Kind::Minus => (Binary::Subtract, L::Sum, L::Product),
            Kind::Star => product(Binary::Multiply),
            Kind::Slash => product(Binary::Divide),
            Kind::Div => product(Binary::IntegerDivide),
            Kind::Mod => product(Binary::Modulo),
            Kind::Concat => (Binary::ConcatWords, L::WordConcatenation, L::BitOr),
            Kind::BitOr if are_logical => (Binary::Or, L::Disjunction, L::Conjunction),
            Kind::BitAnd if are_logical => (Binary::And, L::Conjunction, L::Temporal),
            Kind::BitOr => (Binary::BitOr, L::BitOr, L::BitAnd),
            Kind::BitAnd => (Binary::BitAnd, L::BitAnd, L::Shift),
            Kind::Caret => (Binary::Repeat, L::Repetition, L::Postfix),
            Kind::Word => match self.spelling(0) {
                "fby" => (Binary::FollowedBy, L::Arrow, L::Arrow),
                "in" => comparison(Binary::In),
                "lsh" => (Binary::ShiftLeft, L::Shift, L::Repetition),
                "rsh" => (Binary::ShiftRight, L::Shift, L::Repetition),
                _ => return None,
            },
            _ => return None,
        })
    }

    /// An expression whose outermost operators bind at least as tightly as `lowest`.
    pub fn binary(&mut self, lowest: Level) -> Fallible<ExprId> {
        let start = self.here();
        let mut left = self.nested(Self::operand)?;
        left = self.postfix(start, left)?;
        loop {
            if let Some(operator) = self.temporal_operator().filter(|_| lowest <= Level::Temporal) {
                let kind = self.temporal_infix(operator, left)?;
                left = self.finish(start, kind);
                continue;
            }
            let kind = match self.infix() {
                Some((op, level, right_level)) if level >= lowest => {
                    self.advance();
                    if matches!(op, Binary::AndThen | Binary::OrElse) {
                        self.advance();
                    }
                    let right = self.binary(right_level)?;
                    self.ast.hints.kind2_v3_only |= self.is_set_operation(op, left, right);
                    ExprKind::Binary(op, left, right)
                }
                None if lowest == Level::When && self.eat_word("when") => {
                    ExprKind::When(left, self.clock_condition()?)
                }
                _ => return Ok(left),
            };
            left = self.finish(start, kind);
        }
    }

    /// An operator between two `{…}` is one on sets: comparing them as tuples would mislead.
    fn is_set_operation(&self, op: Binary, left: ExprId, right: ExprId) -> bool {
        let has_braces = |expr: ExprId| matches!(self.ast.exprs[expr].kind, ExprKind::Braces(_));
        op == Binary::In || (op != Binary::Arrow && has_braces(left) && has_braces(right))
    }

    /// What follows `when`: `c`, `not c`, `Value(c)`, or a condition in parentheses.
    pub fn clock_condition(&mut self) -> Fallible<ExprId> {
        self.ast.hints.has_clocks = true;
        let start = self.here();
        let kind = if self.eat(Kind::Not) {
            ExprKind::Unary(Unary::Not, self.nested(Self::clock_condition)?)
        } else if self.at(Kind::Word) && self.peek(self.name_length()) == Kind::Open {
            let value = self.variable()?;
            ExprKind::Binary(Binary::Equal, self.nested(Self::operand)?, value)
        } else if matches!(self.peek(0), Kind::True | Kind::False) && self.peek(1) == Kind::Open {
            let value = self.operand()?;
            ExprKind::Binary(Binary::Equal, self.nested(Self::operand)?, value)
        } else if self.at(Kind::Word) {
            return self.variable();
        } else {
            return self.nested(Self::operand);
        };
        Ok(self.finish(start, kind))
    }

    /// A name, as an expression.
    pub fn variable(&mut self) -> Fallible<ExprId> {
        let name = self.reference(Space::Value)?;
        Ok(self.finish(name.span, ExprKind::Name(name.symbol)))
    }

    fn postfix(&mut self, start: Span, mut expr: ExprId) -> Fallible<ExprId> {
        loop {
            expr = if self.eat(Kind::Dot) {
                let field = Selector::Field(self.name()?);
                self.finish(start, ExprKind::Access(expr, field))
            } else if self.eat(Kind::DotPercent) {
                let position = Selector::Index(self.numeral()?);
                self.finish(start, ExprKind::Access(expr, position))
            } else if self.eat(Kind::OpenSquare) {
                self.nested(|parser| parser.subscripts(start, expr, SQUARE))?
            } else if self.at(Kind::OpenCurly) && self.peek(2) == Kind::Assign {
                self.ast.hints.jkind_only = true;
                self.advance();
                self.nested(|parser| parser.subscripts(start, expr, CURLY))?
            } else {
                return Ok(expr);
            };
        }
    }

    /// The selector that starts with `first`.
    pub fn index_or_slice(&mut self, first: ExprId) -> Fallible<Selector> {
        if !self.eat(Kind::Dots) {
            return Ok(Selector::Index(first));
        }
        let last = self.expr()?;
        let step = self.eat_word("step").then(|| self.expr()).transpose()?;
        Ok(Selector::Slice { first, last, step })
    }

    /// Indices, slices and updates, applied in turn, up to the closing bracket.
    fn subscripts(
        &mut self,
        start: Span,
        mut expr: ExprId,
        close: (Kind, &str),
    ) -> Fallible<ExprId> {
        loop {
            let first = self.expr()?;
            let kind = if self.eat(Kind::Assign) {
                ExprKind::Update(expr, vec![Selector::Index(first)], self.expr()?)
            } else if self.eat(Kind::Colon) {
                ExprKind::Extract { word: expr, high: first, low: self.expr()? }
            } else {
                ExprKind::Access(expr, self.index_or_slice(first)?)
            };
            let more = match kind {
                ExprKind::Update(..) => self.eat(Kind::Semicolon) && !self.at(close.0),
                ExprKind::Access(_, Selector::Index(_)) => self.eat(Kind::Comma),
                _ => false,
            };
            if !more {
                self.expect(close.0, close.1)?;
                return Ok(self.finish(start, kind));
            }
            expr = self.finish(start, kind);
        }
    }
}

//! Expressions, with NuSMV's precedence.
//!
//! The letters of LTL are operators only in a formula, and only where a name could not stand.

use super::ast::{Expr, ExprId, Function, Op, Operator};
use super::lexer::Kind;
use super::parser::Parser;
use crate::guard::{Fallible, refuse};
use crate::ltl::{Binary, Unary, Window};
use crate::term::{Rational, Sort};

/// Levels of precedence that the parser names.
const IMPLICATION: u8 = 1;
const CONDITIONAL: u8 = 3;
const COMPARISON: u8 = 7;
/// The farthest that a bounded operator looks. Each step takes a latch.
const FARTHEST: u32 = 10_000;
const LONGEST_NUMERAL: usize = 4096;

impl Parser<'_> {
    pub fn push(&mut self, op: Op, args: Vec<ExprId>, start: usize) -> ExprId {
        let is_temporal = matches!(op, Op::Prefix(..) | Op::Infix(..))
            || args.iter().any(|&arg| self.syntax[arg].is_temporal);
        self.syntax.push(Expr { op, args, is_temporal, span: self.span_from(start) });
        self.syntax.len() - 1
    }

    pub fn expression(&mut self) -> Fallible<ExprId> {
        self.above(0)
    }

    /// The infix operator that `text` is, with its level.
    fn infix(&self, text: &str) -> Option<(u8, Op)> {
        let (level, operator) = match text {
            "->" => (IMPLICATION, Operator::Implies),
            "<->" => (2, Operator::Iff),
            "?" => return Some((CONDITIONAL, Op::Case)),
            "|" | "||" => (4, Operator::Or),
            "xor" => (4, Operator::Xor),
            "xnor" => (4, Operator::Iff),
            "&" | "&&" => (5, Operator::And),
            "=" => (COMPARISON, Operator::Equal),
            "!=" => (COMPARISON, Operator::Unequal),
            "<" => (COMPARISON, Operator::Less),
            "<=" => (COMPARISON, Operator::AtMost),
            ">" => (COMPARISON, Operator::Greater),
            ">=" => (COMPARISON, Operator::AtLeast),
            "in" => (8, Operator::In),
            "union" => (9, Operator::Union),
            ".." => (10, Operator::Range),
            "+" => (11, Operator::Add),
            "-" => (11, Operator::Subtract),
            "*" => (12, Operator::Multiply),
            "/" => (12, Operator::Divide),
            "mod" => (12, Operator::Modulo),
            _ if !self.in_ltl => return None,
            "U" => return Some((6, Op::Infix(Binary::Until, None))),
            "W" => return Some((6, Op::Infix(Binary::WeakUntil, None))),
            "V" | "R" => return Some((6, Op::Infix(Binary::Release, None))),
            "S" => return Some((6, Op::Infix(Binary::Since, None))),
            "T" => return Some((6, Op::Infix(Binary::Triggered, None))),
            _ => return None,
        };
        Some((level, Op::Binary(operator)))
    }

    /// An expression whose infix operators have at least the level `least`.
    fn above(&mut self, least: u8) -> Fallible<ExprId> {
        let start = self.at;
        let mut left = self.operand()?;
        while let Some((level, op)) = self.infix(self.text(0)).filter(|found| found.0 >= least) {
            self.at += 1;
            left = match op {
                Op::Case => {
                    let then = self.expression()?;
                    self.expect(":")?;
                    let otherwise = self.above(CONDITIONAL)?;
                    let always = self.push(Op::Truth(true), Vec::new(), start);
                    self.push(Op::Case, vec![left, then, always, otherwise], start)
                }
                Op::Infix(operator, _) => {
                    let window = match operator {
                        Binary::WeakUntil => None,
                        _ => self.window(false)?,
                    };
                    let right = self.above(level + 1)?;
                    self.push(Op::Infix(operator, window), vec![left, right], start)
                }
                _ => {
                    let right = self.above(level + u8::from(level != IMPLICATION))?;
                    self.push(op, vec![left, right], start)
                }
            };
        }
        if matches!(self.text(0), "::" | "<<" | ">>") {
            let operator = self.text(0);
            return refuse(
                self.token(0).span,
                format!("the `word` operator `{operator}` is not supported"),
            );
        }
        Ok(left)
    }

    /// `[near, far]`; or for an operator of one step, `^count` or `[count]`.
    fn window(&mut self, is_one_step: bool) -> Fallible<Option<Window>> {
        let (start, is_power) = (self.at, is_one_step && self.accept("^"));
        if !is_power && !self.accept("[") {
            return Ok(None);
        }
        let near = self.distance()?;
        let far =
            if is_one_step { near } else { self.expect(",").and_then(|()| self.distance())? };
        if !is_power {
            self.expect("]")?;
        }
        if near > far {
            return refuse(self.span_from(start), "the lower bound exceeds the upper one");
        }
        Ok(Some(Window { near, far }))
    }

    fn distance(&mut self) -> Fallible<u32> {
        let Some(steps) = self.text(0).parse().ok().filter(|&steps| steps <= FARTHEST) else {
            return self.expected("a number of steps, at most 10,000");
        };
        self.at += 1;
        Ok(steps)
    }

    fn temporal_prefix(&self) -> Option<Unary> {
        let operator = match self.text(0) {
            _ if !self.in_ltl => return None,
            "X" => Unary::Next,
            "F" => Unary::Eventually,
            "G" => Unary::Always,
            "Y" => Unary::Yesterday,
            "Z" => Unary::WeakYesterday,
            "O" => Unary::Once,
            "H" => Unary::Historically,
            _ => return None,
        };
        let after = self.text(1);
        let is_name = matches!(after, "." | "=" | "!=" | "<" | "<=" | ">" | ">=" | "+" | "*");
        (!is_name).then_some(operator)
    }

    fn operand(&mut self) -> Fallible<ExprId> {
        let (start, token, text) = (self.at, self.token(0), self.text(0));
        self.guard.descend(token.span)?;
        if let Some(operator) = self.temporal_prefix() {
            self.at += 1;
            let window = self.window(matches!(
                operator,
                Unary::Next | Unary::Yesterday | Unary::WeakYesterday
            ))?;
            let operand = self.above(COMPARISON)?;
            return Ok(self.push(Op::Prefix(operator, window), vec![operand], start));
        }
        if self.ends_section(0) || matches!(text, "esac" | "in" | "mod" | "union" | "xor" | "xnor")
        {
            return self.expected("an expression");
        }
        self.at += 1;
        let (op, args) = match (token.kind, text) {
            (_, "!") => (Op::Not, vec![self.operand()?]),
            (_, "-") => (Op::Minus, vec![self.operand()?]),
            (_, "(") => {
                let inner = self.expression()?;
                return self.expect(")").map(|()| inner);
            }
            (_, "{") if self.text(0) == "}" => return self.expected("an element"),
            (_, "{") => (Op::Set, self.list("}", Self::expression)?),
            (_, "case") => (Op::Case, self.branches()?),
            (_, "TRUE" | "FALSE") => (Op::Truth(text == "TRUE"), Vec::new()),
            (Kind::Integer | Kind::Real, _) => {
                let Some(value) = numeral(text) else {
                    return refuse(token.span, "this number is too long, or divides by zero");
                };
                let sort = if token.kind == Kind::Real { Sort::Real } else { Sort::Int };
                (Op::Number(value, sort), Vec::new())
            }
            (Kind::Word, _) if self.accept("(") => self.call(text, start)?,
            _ => {
                self.at = start;
                return if token.kind == Kind::Word {
                    self.path()
                } else {
                    self.expected("an expression")
                };
            }
        };
        Ok(self.push(op, args, start))
    }

    fn branches(&mut self) -> Fallible<Vec<ExprId>> {
        let mut args = Vec::new();
        while args.is_empty() || !self.accept("esac") {
            for closing in [":", ";"] {
                args.push(self.expression()?);
                self.expect(closing)?;
            }
        }
        Ok(args)
    }

    fn call(&mut self, name: &str, start: usize) -> Fallible<(Op, Vec<ExprId>)> {
        let (function, arity) = match name {
            "next" => (Function::Next, Some(1)),
            "count" => (Function::Count, None),
            "toint" => (Function::ToInteger, Some(1)),
            "bool" => (Function::ToBoolean, Some(1)),
            "floor" => (Function::Floor, Some(1)),
            "abs" => (Function::Absolute, Some(1)),
            "min" => (Function::Minimum, Some(2)),
            "max" => (Function::Maximum, Some(2)),
            _ => {
                let is_temporal = self.in_ltl && name.chars().all(|c| "XFGYZOH".contains(c));
                let advice =
                    if is_temporal { "; put spaces between temporal operators" } else { "" };
                let message = format!("the function `{name}` is not supported{advice}");
                return refuse(self.tokens[start].span, message);
            }
        };
        let args = self.list(")", Self::expression)?;
        match arity.filter(|&arity| arity != args.len()) {
            Some(1) => refuse(self.span_from(start), format!("`{name}` takes one argument")),
            Some(_) => refuse(self.span_from(start), format!("`{name}` takes two arguments")),
            None => Ok((Op::Call(function), args)),
        }
    }

    /// A name, with any members and indices.
    pub fn path(&mut self) -> Fallible<ExprId> {
        let (start, name) = (self.at, self.name()?);
        let mut path = self.push(Op::Name(name), Vec::new(), start);
        loop {
            path = if self.accept(".") {
                let field = self.name()?;
                self.push(Op::Field(field), vec![path], start)
            } else if self.accept("[") {
                let index = self.expression()?;
                self.expect("]")?;
                self.push(Op::Index, vec![path, index], start)
            } else {
                return Ok(path);
            };
        }
    }
}

/// The value of `12`, `1.5`, `2e-3` or `f'1/3`.
fn numeral(text: &str) -> Option<Rational> {
    if text.len() > LONGEST_NUMERAL {
        return None;
    }
    if let Some((above, below)) = text.split_once('/') {
        let below = Rational::from_decimal(below).filter(|below| !below.is_zero())?;
        return Some(&Rational::from_decimal(&above[2..])? / &below);
    }
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let exponent: i32 = exponent.parse().ok()?;
    let places = Some(exponent.unsigned_abs()).filter(|&n| n as usize <= LONGEST_NUMERAL)?;
    let scale = Rational::from(num_bigint::BigInt::from(10).pow(places));
    let mantissa = Rational::from_decimal(mantissa)?;
    Some(if exponent < 0 { &mantissa / &scale } else { &mantissa * &scale })
}

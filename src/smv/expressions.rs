//! Expressions, with NuSMV's precedence.

use num_bigint::BigInt;

use super::WIDEST_WORD;
use super::ast::{Expr, ExprId, Function, Op, Operator, Type};
use super::lexer::Kind;
use super::parser::{Logic, Parser};
use crate::guard::{Fallible, refuse};
use crate::term::{Rational, Sort};

/// Levels of precedence that the parser names.
const IMPLICATION: u8 = 1;
pub const PSL_BINARY: u8 = 3;
const CONDITIONAL: u8 = 4;
pub const LTL_BINARY: u8 = 7;
pub const COMPARISON: u8 = 8;
const LONGEST_NUMERAL: usize = 4096;

/// The infix operator that `text` is, with its level.
fn infix(text: &str) -> Option<(u8, Op)> {
    let (level, operator) = match text {
        "->" => (IMPLICATION, Operator::Implies),
        "<->" => (2, Operator::Iff),
        "?" => return Some((CONDITIONAL, Op::Case)),
        "|" | "||" => (5, Operator::Or),
        "xor" => (5, Operator::Xor),
        "xnor" => (5, Operator::Iff),
        "&" | "&&" => (6, Operator::And),
        "=" => (COMPARISON, Operator::Equal),
        "!=" => (COMPARISON, Operator::Unequal),
        "<" => (COMPARISON, Operator::Less),
        "<=" => (COMPARISON, Operator::AtMost),
        ">" => (COMPARISON, Operator::Greater),
        ">=" => (COMPARISON, Operator::AtLeast),
        "in" => (9, Operator::In),
        "union" => (10, Operator::Union),
        ".." => (11, Operator::Range),
        "<<" => (12, Operator::ShiftLeft),
        ">>" => (12, Operator::ShiftRight),
        "+" => (13, Operator::Add),
        "-" => (13, Operator::Subtract),
        "*" => (14, Operator::Multiply),
        "/" => (14, Operator::Divide),
        "mod" => (14, Operator::Modulo),
        "::" => (15, Operator::Concatenate),
        _ => return None,
    };
    Some((level, Op::Binary(operator)))
}

impl Parser<'_> {
    pub fn push(&mut self, op: Op, args: Vec<ExprId>, start: usize) -> ExprId {
        let is_temporal = matches!(op, Op::Prefix(..) | Op::Infix(..) | Op::Quantified { .. })
            || args.iter().any(|&arg| self.syntax[arg].is_temporal);
        self.syntax.push(Expr { op, args, is_temporal, span: self.span_from(start) });
        self.syntax.len() - 1
    }

    pub fn expression(&mut self) -> Fallible<ExprId> {
        self.above(0)
    }

    /// An expression whose infix operators have at least the level `least`.
    pub fn above(&mut self, least: u8) -> Fallible<ExprId> {
        let start = self.at;
        let mut left = self.operand()?;
        loop {
            if let Some(whole) = self.temporal_infix(left, start, least)? {
                left = whole;
                continue;
            }
            let Some((level, op)) = infix(self.text(0)).filter(|&(level, _)| level >= least) else {
                return Ok(left);
            };
            self.at += 1;
            left = if matches!(op, Op::Case) {
                let then = self.expression()?;
                self.expect(":")?;
                let otherwise = self.above(CONDITIONAL)?;
                let always = self.push(Op::Truth(true), Vec::new(), start);
                self.push(Op::Case, vec![left, then, always, otherwise], start)
            } else {
                let right = self.above(level + u8::from(level != IMPLICATION))?;
                self.push(op, vec![left, right], start)
            };
        }
    }

    fn operand(&mut self) -> Fallible<ExprId> {
        let start = self.at;
        self.guard.descend(self.token(0).span)?;
        if let Some(formula) = self.temporal_prefix()? {
            return Ok(formula);
        }
        for (mark, op) in [("!", Op::Not), ("-", Op::Minus)] {
            if self.accept(mark) {
                let operand = self.operand()?;
                return Ok(self.push(op, vec![operand], start));
            }
        }
        let primary = self.primary()?;
        self.selections(primary, start)
    }

    fn primary(&mut self) -> Fallible<ExprId> {
        let (start, token, text) = (self.at, self.token(0), self.text(0));
        if self.ends_section(0) || matches!(text, "esac" | "in" | "mod" | "union" | "xor" | "xnor")
        {
            return self.expected("an expression");
        }
        if matches!(text, "signed" | "unsigned") && self.text(1) == "word" {
            return self.cast();
        }
        self.at += 1;
        let (op, args) = match (token.kind, text) {
            (_, "(") => {
                let inner = self.expression()?;
                return self.expect(")").map(|()| inner);
            }
            (_, "{" | "[") if matches!(self.text(0), "}" | "]") => {
                return self.expected("an element");
            }
            (_, "{") => (Op::Set, self.list("}", Self::expression)?),
            (_, "[") => (Op::Array, self.list("]", Self::expression)?),
            (_, "case") => (Op::Case, self.branches()?),
            (_, "TRUE" | "FALSE") => (Op::Truth(text == "TRUE"), Vec::new()),
            (Kind::Integer | Kind::Real, _) => {
                let Some(value) = numeral(text) else {
                    return refuse(token.span, "this number is too long, or divides by zero");
                };
                let sort = if token.kind == Kind::Real { Sort::Real } else { Sort::Int };
                (Op::Number(value, sort), Vec::new())
            }
            (Kind::WordConstant, _) => {
                (word_constant(text).or_else(|cause| refuse(token.span, cause))?, Vec::new())
            }
            (Kind::Word, "CONSTARRAY") if self.accept("(") => self.filled_array()?,
            (Kind::Word, _) if self.accept("(") => self.call(text, start)?,
            (Kind::Word | Kind::Quoted, _) => {
                let bound = self.bound.iter().rfind(|(name, _)| **name == *text);
                (
                    bound.map_or_else(|| Op::Name(text.into()), |(_, value)| value.clone()),
                    Vec::new(),
                )
            }
            _ => {
                self.at = start;
                return self.expected("an expression");
            }
        };
        Ok(self.push(op, args, start))
    }

    /// `unsigned word[width](integer)`, or its signed twin.
    fn cast(&mut self) -> Fallible<ExprId> {
        let start = self.at;
        let Type::Word { width, is_signed } = self.ty()? else { return self.expected("a type") };
        self.expect("(")?;
        let integer = self.expression()?;
        self.expect(")")?;
        Ok(self.push(Op::Call(Function::ToWord(is_signed)), vec![integer, width], start))
    }

    /// The arguments of `CONSTARRAY`.
    fn filled_array(&mut self) -> Fallible<(Op, Vec<ExprId>)> {
        let span = self.token(0).span;
        let (function, shape) = if self.accept("typeof") {
            (Function::FillLike, self.primary()?)
        } else if let Type::Array(indices, _) = self.ty()?
            && let Type::Word { width, .. } = *indices
        {
            (Function::FillWords, width)
        } else {
            return refuse(span, "expected `typeof`, or the type of an array over words");
        };
        self.expect(",")?;
        let element = self.expression()?;
        self.expect(")").map(|()| (Op::Call(function), vec![shape, element]))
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
            "prev" => (Function::Previous, Some(1)),
            "sqrt" => (Function::SquareRoot, Some(1)),
            "count" => (Function::Count, None),
            "toint" => (Function::ToInteger, Some(1)),
            "bool" => (Function::ToBoolean, Some(1)),
            "floor" => (Function::Floor, Some(1)),
            "abs" => (Function::Absolute, Some(1)),
            "min" => (Function::Minimum, Some(2)),
            "max" => (Function::Maximum, Some(2)),
            "word1" => (Function::ToBit, Some(1)),
            "signed" | "unsigned" => (Function::Reinterpret(name == "signed"), Some(1)),
            "swconst" | "uwconst" => (Function::ToWord(name == "swconst"), Some(2)),
            "sizeof" => (Function::SizeOf, Some(1)),
            "extend" => (Function::Extend, Some(2)),
            "resize" => (Function::Resize, Some(2)),
            "READ" => (Function::Read, Some(2)),
            "WRITE" => (Function::Write, Some(3)),
            _ => {
                let is_temporal =
                    self.logic != Logic::None && name.chars().all(|c| "AEXFGYZOH".contains(c));
                let advice =
                    if is_temporal { "; put spaces between temporal operators" } else { "" };
                let message = format!("the function `{name}` is not supported{advice}");
                return refuse(self.tokens[start].span, message);
            }
        };
        let args = self.list(")", Self::expression)?;
        match arity.filter(|&arity| arity != args.len()) {
            Some(1) => refuse(self.span_from(start), format!("`{name}` takes one argument")),
            Some(2) => refuse(self.span_from(start), format!("`{name}` takes two arguments")),
            Some(_) => refuse(self.span_from(start), format!("`{name}` takes three arguments")),
            None => Ok((Op::Call(function), args)),
        }
    }

    /// A name, with any members and indices.
    pub fn path(&mut self) -> Fallible<ExprId> {
        let (start, name) = (self.at, self.name()?);
        let whole = self.push(Op::Name(name), Vec::new(), start);
        self.selections(whole, start)
    }

    /// `whole` with the members, indices and ranges of bits that follow it.
    fn selections(&mut self, mut whole: ExprId, start: usize) -> Fallible<ExprId> {
        loop {
            whole = if self.accept(".") {
                // Translators name the bits of a variable `x.0`, `x.1` and so on.
                let is_number = self.token(0).kind == Kind::Integer;
                let field = if is_number { self.text(0).into() } else { self.name()? };
                self.at += usize::from(is_number);
                self.push(Op::Field(field), vec![whole], start)
            } else if self.accept("[") {
                let mut args = vec![whole, self.expression()?];
                let is_slice = self.accept(":");
                if is_slice {
                    args.push(self.expression()?);
                }
                self.expect("]")?;
                self.push(if is_slice { Op::Slice } else { Op::Index }, args, start)
            } else {
                return Ok(whole);
            };
        }
    }
}

/// The word that a constant such as `0ub4_1001`, `0sd8_100` or `0h_7f` is.
fn word_constant(text: &str) -> Result<Op, &'static str> {
    let is_signed = text[1..].starts_with('s');
    let (base, rest) = text[1..].trim_start_matches(['u', 's']).split_at(1);
    let (width, digits) = rest.split_once('_').ok_or("this word has no digits")?;
    let digits = digits.replace('_', "");
    let radix: u32 = match base {
        "b" | "B" => 2,
        "o" | "O" => 8,
        "d" | "D" => 10,
        _ => 16,
    };
    let width = match width {
        "" if radix == 10 => return Err("a decimal word needs its width, as in `0ud8_5`"),
        "" => u32::try_from(digits.len() * radix.ilog2() as usize).ok(),
        _ => width.parse().ok(),
    };
    let width = width.filter(|width| (1..=WIDEST_WORD).contains(width));
    let width = width.ok_or("a word has from 1 to 16,384 bits")?;
    let digits = Some(digits).filter(|digits| digits.len() <= WIDEST_WORD as usize);
    let value = digits.and_then(|digits| BigInt::parse_bytes(digits.as_bytes(), radix));
    let value = Rational::from(value.ok_or("these are not digits of that base")?);
    // A signed decimal may be the magnitude of the least value, as in `-0sd8_128`.
    let fits = match is_signed && radix == 10 {
        true => value <= Rational::power_of_two(width - 1),
        false => value < Rational::power_of_two(width),
    };
    fits.then_some(Op::Word { value, width, is_signed }).ok_or("this value does not fit its width")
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
    let scale = Rational::from(BigInt::from(10).pow(places));
    let mantissa = Rational::from_decimal(mantissa)?;
    Some(if exponent < 0 { &mantissa / &scale } else { &mantissa * &scale })
}

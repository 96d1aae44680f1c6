//! Modules as they are written. Expressions live in one list, in which operands come first.

use std::sync::Arc;

use super::When;
use crate::ltl::{Binary, Unary, Window};
use crate::source::Span;
use crate::term::{Rational, Sort};

pub type Name = Arc<str>;
/// A position in the list of expressions.
pub type ExprId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Implies,
    Iff,
    Or,
    Xor,
    And,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
    Union,
    Range,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Next,
    Count,
    ToInteger,
    ToBoolean,
    Floor,
    Absolute,
    Minimum,
    Maximum,
}

#[derive(Clone, Debug)]
pub enum Op {
    Truth(bool),
    Number(Rational, Sort),
    Name(Name),
    /// A member of the operand.
    Field(Name),
    Index,
    Call(Function),
    Set,
    /// Conditions and values, in turn.
    Case,
    Not,
    Minus,
    Binary(Operator),
    Prefix(Unary, Option<Window>),
    Infix(Binary, Option<Window>),
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub op: Op,
    pub args: Vec<ExprId>,
    /// Whether there is a temporal operator anywhere in it.
    pub is_temporal: bool,
    pub span: Span,
}

#[derive(Clone)]
pub enum Type {
    Boolean,
    Integer,
    Real,
    /// A range, or a set of constants.
    Values(ExprId),
    Array(ExprId, Box<Type>),
    Instance {
        module: Name,
        arguments: Vec<ExprId>,
        is_process: bool,
    },
}

/// The section that declares a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    State,
    Input,
    Frozen,
}

#[derive(Clone)]
pub enum Statement {
    Invariant(ExprId),
    Temporal(ExprId),
    Unchecked(&'static str),
}

#[derive(Clone)]
pub enum Item {
    Variable(ExprId, Storage, Type),
    Define(ExprId, ExprId),
    Assign(When, ExprId, ExprId),
    Constraint(When, ExprId),
    Fairness(ExprId),
    /// A formula that every fair run satisfies.
    Assume(ExprId),
    Constant(Name),
    Isa(Name, Span),
    Specification {
        name: Option<String>,
        text: String,
        statement: Statement,
        span: Span,
    },
}

pub struct Module {
    pub name: Name,
    pub parameters: Vec<Name>,
    pub items: Vec<Item>,
    pub span: Span,
}

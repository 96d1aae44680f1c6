//! Modules as they are written. Expressions live in one list, in which operands come first.

use std::sync::Arc;

use super::Logic;
use crate::ltl::{Binary, Interval, Unary, Window};
use crate::problem::When;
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
    ShiftLeft,
    ShiftRight,
    Concatenate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Next,
    /// `prev` and `sqrt`, which only monitors have.
    Previous,
    SquareRoot,
    Count,
    ToInteger,
    ToBoolean,
    Floor,
    Absolute,
    Minimum,
    Maximum,
    /// `word1`.
    ToBit,
    /// `signed` and `unsigned`, by whether the result is signed.
    Reinterpret(bool),
    /// `swconst`, `uwconst` and the casts of integers, likewise. The width is the second argument.
    ToWord(bool),
    SizeOf,
    Extend,
    Resize,
    Read,
    Write,
    /// An array of the second argument, with the indices of the first.
    FillLike,
    /// An array of the second argument, with words as wide as the first says for indices.
    FillWords,
}

/// An operator of CTL, without its quantifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modality {
    Next,
    Eventually,
    Always,
    Until,
}

#[derive(Clone, Debug)]
pub enum Op {
    Truth(bool),
    Number(Rational, Sort),
    Word {
        value: Rational,
        width: u32,
        is_signed: bool,
    },
    Name(Name),
    /// A member of the operand.
    Field(Name),
    Index,
    /// A word, and the highest and lowest of the bits that are kept.
    Slice,
    Array,
    Call(Function),
    Set,
    /// Conditions and values, in turn.
    Case,
    Not,
    Minus,
    Binary(Operator),
    Prefix(Unary, Option<Interval>),
    Infix(Binary, Option<Interval>),
    Quantified {
        is_universal: bool,
        modality: Modality,
        window: Option<Window>,
    },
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
    Word {
        width: ExprId,
        is_signed: bool,
    },
    /// A range, or a set of constants.
    Values(ExprId),
    /// The types of its indices and of its elements.
    Array(Box<Type>, Box<Type>),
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
    Branching(ExprId),
    /// `COMPUTE`.
    Distance {
        is_longest: bool,
        from: ExprId,
        to: ExprId,
    },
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
        logic: Logic,
        statement: Statement,
        /// The instance after `IN`, in whose scope it is read.
        context: Option<ExprId>,
        span: Span,
    },
}

pub struct Module {
    pub name: Name,
    pub parameters: Vec<Name>,
    pub items: Vec<Item>,
    pub span: Span,
}

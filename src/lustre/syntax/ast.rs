//! The syntax tree: what was written, with the dialects' spellings unified.
//!
//! Everything that nests is held in an arena, so that dropping a tree does not recurse.

use super::declared::Declarations;
use super::names::{Names, Symbol};
use crate::collections::Set;
use crate::diagnostic::Diagnostic;
use crate::lustre::Dialect;
use crate::lustre::arena::{Arena, Id};
use crate::lustre::guard::{Fallible, refuse};
use crate::source::Span;
use crate::term::Rational;

pub type ExprId = Id<Expr>;
pub type TypeId = Id<Type>;
pub type BlockId = Id<Vec<Statement>>;

/// A whole program, included files and all.
pub struct Ast {
    pub dialect: Dialect,
    pub names: Names,
    pub exprs: Arena<Expr>,
    pub types: Arena<Type>,
    pub blocks: Arena<Vec<Statement>>,
    pub type_declarations: Vec<TypeDeclaration>,
    pub constants: Vec<Constant>,
    pub nodes: Vec<Node>,
    pub contracts: Vec<ContractNode>,
    /// Every name that is called somewhere.
    pub called: Set<Symbol>,
    /// Includes that have not been followed yet.
    pub includes: Vec<(String, Span)>,
    pub warnings: Vec<Diagnostic>,
    pub hints: Hints,
    pub(super) declarations: Declarations,
}

/// Spellings that tell the dialects and their versions apart.
#[derive(Default)]
pub struct Hints {
    pub jkind_only: bool,
    pub kind2_only: bool,
    pub kind2_v3_only: bool,
    /// The first `{a, b}`: a tuple before Kind 2 v3, and a set since.
    pub braces: Option<Span>,
}

impl Ast {
    pub fn new(dialect: Dialect) -> Self {
        Ast {
            dialect,
            names: Names::default(),
            exprs: Arena::default(),
            types: Arena::default(),
            blocks: Arena::default(),
            type_declarations: Vec::new(),
            constants: Vec::new(),
            nodes: Vec::new(),
            contracts: Vec::new(),
            called: Set::default(),
            includes: Vec::new(),
            warnings: Vec::new(),
            hints: Hints::default(),
            declarations: Declarations::default(),
        }
    }

    /// How many declarations there are of each kind.
    pub(super) fn extent(&self) -> [usize; 4] {
        [self.type_declarations.len(), self.constants.len(), self.nodes.len(), self.contracts.len()]
    }

    /// Forgets the declarations since [`Self::extent`], so that a file can be parsed again.
    pub(super) fn truncate(&mut self, [types, constants, nodes, contracts]: [usize; 4]) {
        self.type_declarations.truncate(types);
        self.constants.truncate(constants);
        self.nodes.truncate(nodes);
        self.contracts.truncate(contracts);
        self.includes.clear();
    }

    /// Whether the text uses syntax that only JKind has, and none that only Kind 2 has.
    pub(super) fn looks_like_jkind(&self) -> bool {
        let floor_cast = self.names.find("floor").is_some_and(|floor| {
            self.called.contains(&floor) && self.nodes.iter().all(|node| node.name.symbol != floor)
        });
        (self.hints.jkind_only || floor_cast) && !self.hints.kind2_only && !self.hints.kind2_v3_only
    }

    pub(super) fn refuse_set_literals(&self) -> Fallible<()> {
        match self.hints.braces.filter(|_| self.hints.kind2_v3_only) {
            Some(span) => refuse(span, "sets are not supported; a tuple is written `'(a, b)`"),
            None => Ok(()),
        }
    }
}

/// An identifier where it is written.
#[derive(Clone, Copy, Debug)]
pub struct Name {
    pub symbol: Symbol,
    pub span: Span,
}

pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

pub enum TypeKind {
    Bool,
    Int,
    Real,
    Word { signed: bool, width: u32 },
    Subrange(Option<ExprId>, Option<ExprId>),
    Named(Symbol, Vec<TypeId>),
    Array(TypeId, ExprId),
    Tuple(Vec<TypeId>),
    Record(Symbol, Vec<(Name, TypeId)>),
    Enum(Symbol, Vec<Name>),
    Refined { variable: Symbol, base: TypeId, predicate: ExprId },
}

pub struct TypeDeclaration {
    pub name: Name,
    pub parameters: Vec<Name>,
    /// Absent for an abstract type.
    pub definition: Option<TypeId>,
}

/// A constant, with a type or a value or both. Without a value it is free.
pub struct Constant {
    pub name: Name,
    pub ty: Option<TypeId>,
    pub value: Option<ExprId>,
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub name: Name,
    pub ty: TypeId,
    pub constant: bool,
    /// The condition after `when`.
    pub clock: Option<ExprId>,
}

pub struct Signature {
    pub type_parameters: Vec<Name>,
    pub inputs: Vec<Variable>,
    pub outputs: Vec<Variable>,
}

/// Whether callers see a node's body or its contract.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opacity {
    /// The contract in a compositional analysis, until that proves too weak.
    Translucent,
    /// Always the body.
    Transparent,
    /// Always the contract.
    Opaque,
}

pub struct Node {
    pub name: Name,
    pub span: Span,
    pub is_function: bool,
    pub is_main: bool,
    pub opacity: Opacity,
    pub signature: Signature,
    pub contract: Vec<ContractItem>,
    pub contract_start: Option<Span>,
    /// Absent for an imported node.
    pub body: Option<Body>,
}

/// Local declarations and statements, of a node or of an automaton's state.
pub struct Body {
    pub constants: Vec<Constant>,
    pub locals: Vec<Variable>,
    pub statements: BlockId,
}

pub struct ContractNode {
    pub name: Name,
    pub span: Span,
    pub signature: Signature,
    pub items: Vec<ContractItem>,
}

/// A Boolean expression with the keyword that introduces it, and perhaps a quoted name.
pub struct Claim {
    pub span: Span,
    pub label: Option<String>,
    pub expr: ExprId,
}

pub enum ContractItem {
    Constant(Constant),
    Ghosts(Vec<Variable>, ExprId),
    Assume(Claim),
    Guarantee(Claim),
    Mode(Mode),
    Import(Import),
}

pub struct Mode {
    pub name: Name,
    pub span: Span,
    pub requires: Vec<Claim>,
    pub ensures: Vec<Claim>,
}

pub struct Import {
    pub name: Name,
    pub keyword: Span,
    pub type_arguments: Vec<TypeId>,
    pub inputs: Vec<ExprId>,
    pub outputs: Vec<ExprId>,
}

pub enum Statement {
    Equation(Equation),
    Assert(Claim),
    Property(Claim, PropertyKind),
    /// `if`, `when` and `cond` blocks. The first true condition selects its block.
    Branch {
        lazy: bool,
        arms: Vec<(ExprId, BlockId)>,
        otherwise: BlockId,
        span: Span,
    },
    Frame {
        variables: Vec<Name>,
        initial: BlockId,
        body: BlockId,
    },
    Automaton(Automaton),
}

pub struct Equation {
    pub targets: Vec<Target>,
    pub value: ExprId,
    pub span: Span,
}

/// A variable or a part of one. An index that is a bare name ranges over the whole array.
pub struct Target {
    pub name: Name,
    pub path: Vec<Selector>,
}

pub enum PropertyKind {
    /// `Live`: the claim holds from some step on.
    Live,
    /// `LTL`: the claim may have temporal operators.
    Formula,
    /// No property, but a condition that holds infinitely often on the runs that count.
    Fairness,
    Invariant {
        provided: Option<ExprId>,
    },
    Reachable {
        from: Option<ExprId>,
        within: Option<ExprId>,
    },
}

pub struct Automaton {
    pub name: Option<Name>,
    pub span: Span,
    pub states: Vec<State>,
}

pub struct State {
    pub name: Name,
    pub is_initial: bool,
    pub unless: Vec<Transition>,
    pub body: Body,
    pub until: Vec<Transition>,
}

/// A transition, taken if all its conditions hold and no earlier one is taken.
pub struct Transition {
    /// Each condition, and the truth value that it must have.
    pub conditions: Vec<(ExprId, bool)>,
    pub restart: bool,
    pub target: Name,
}

pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum Selector {
    Field(Name),
    Index(ExprId),
}

pub enum ExprKind {
    TemporalUnary(crate::ltl::Unary, ExprId),
    TemporalBinary(crate::ltl::Binary, ExprId, ExprId),
    Bool(bool),
    Integer(Rational),
    Real(Rational),
    Name(Symbol),
    ModeReference(Vec<Symbol>),
    Last(Name),
    Unary(Unary, ExprId),
    Binary(Binary, ExprId, ExprId),
    If {
        lazy: bool,
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    /// `(a, b)`: several streams side by side, not one value.
    List(Vec<ExprId>),
    Tuple(Vec<ExprId>),
    Array(Vec<ExprId>),
    Record(TypeId, Vec<(Name, ExprId)>),
    Access(ExprId, Selector),
    Update(ExprId, Vec<Selector>, ExprId),
    Slice {
        array: ExprId,
        first: ExprId,
        last: ExprId,
        step: Option<ExprId>,
    },
    Extract {
        word: ExprId,
        high: ExprId,
        low: ExprId,
    },
    Cast(TypeId, ExprId),
    Ascription(ExprId, TypeId),
    Call(Box<Call>),
    /// A stream, and the condition under which it is sampled.
    When(ExprId, ExprId),
    /// A selector, and a stream for each of its values.
    Merge(ExprId, Vec<(ExprId, ExprId)>),
    /// `fby(value; steps; initial)`.
    Delay {
        value: ExprId,
        steps: ExprId,
        initial: ExprId,
    },
    Quantifier {
        universal: bool,
        variables: Vec<Variable>,
        body: ExprId,
    },
    /// `any`, or `choose` if functional.
    Any {
        functional: bool,
        ty: TypeId,
    },
    AtMostOne(Vec<ExprId>),
}

pub struct Call {
    pub callee: Name,
    pub type_arguments: Vec<TypeId>,
    pub arguments: Vec<ExprId>,
    pub activation: Option<ExprId>,
    pub restart: Option<ExprId>,
    /// The outputs before the first activation.
    pub defaults: Vec<ExprId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unary {
    Not,
    Negate,
    BitNot,
    Pre,
    Current,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binary {
    Arrow,
    FollowedBy,
    Implies,
    LazyImplies,
    Or,
    OrElse,
    Xor,
    And,
    AndThen,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Add,
    Subtract,
    Multiply,
    Divide,
    IntegerDivide,
    Modulo,
    BitAnd,
    BitOr,
    ShiftLeft,
    ShiftRight,
    ConcatWords,
    ConcatArrays,
    Repeat,
}

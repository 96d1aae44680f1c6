//! The syntax tree: what was written, with the dialects' spellings unified.
//!
//! Everything that nests is held in an arena, so that dropping a tree does not recurse.
//!
//! A place does not identify a part of the tree: the instances of a model (see `packages`) are read
//! from one text. Handles do, and so does the [`Name`] of a global declaration.

use super::amend::Amendment;
use super::declared::Declarations;
use super::names::{Names, Symbol};
use crate::collections::{Map, Set};
use crate::diagnostic::Diagnostic;
use crate::lustre::Dialect;
use crate::lustre::arena::{Arena, Id};
use crate::source::{FileId, Span};
use crate::term::{Format, Rational};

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
    pub aliases: Vec<Alias>,
    pub contracts: Vec<ContractNode>,
    /// The value of a record's field where a literal omits it, by the field's written type.
    pub field_defaults: Map<TypeId, ExprId>,
    /// Every name that is called somewhere.
    pub called: Set<Symbol>,
    /// Includes that have not been followed yet.
    pub includes: Vec<(String, Span)>,
    /// By the including file's name and the path as written: the file that was found.
    pub included: Map<(String, String), FileId>,
    /// What has been changed in it since it was read.
    pub amendments: Vec<Amendment>,
    pub warnings: Vec<Diagnostic>,
    /// The syntax errors from which the parser has recovered.
    pub(super) errors: Vec<Diagnostic>,
    pub hints: Hints,
    /// Filled in by the checker.
    pub float_numerals: FloatNumerals,
    /// Likewise: the calls that are lifted over arrays, by their first argument, and over how many
    /// dimensions.
    pub lifted_calls: Map<ExprId, usize>,
    pub(super) declarations: Declarations,
}

/// Spellings that tell the dialects and their versions apart.
#[derive(Default)]
pub struct Hints {
    pub jkind_only: bool,
    pub kind2_only: bool,
    pub kind2_v3_only: bool,
    /// Whether a `when` samples a stream or declares a clock.
    pub has_clocks: bool,
    /// Whether a type of floats is named.
    pub has_floats: bool,
    /// Whether a syntax error has cost a whole declaration, and not just a statement.
    pub lost_declaration: bool,
    /// The conversions that take in an operator after them, as in `int8 a + b`, by their type's
    /// place. If that is ill typed, they are read again, and take in only `a`.
    pub wide_casts: Set<Span>,
}

/// The real literals and constants that stand where a float is expected.
#[derive(Default)]
pub struct FloatNumerals {
    pub formats: Map<ExprId, Format>,
    /// For each use of a constant that may so stand, its definition.
    pub definitions: Map<ExprId, ExprId>,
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
            aliases: Vec::new(),
            contracts: Vec::new(),
            field_defaults: Map::default(),
            called: Set::default(),
            includes: Vec::new(),
            included: Map::default(),
            amendments: Vec::new(),
            warnings: Vec::new(),
            errors: Vec::new(),
            hints: Hints::default(),
            float_numerals: FloatNumerals::default(),
            lifted_calls: Map::default(),
            declarations: Declarations::default(),
        }
    }

    pub(super) fn extent(&self) -> Extent {
        Extent {
            types: self.type_declarations.len(),
            constants: self.constants.len(),
            nodes: self.nodes.len(),
            aliases: self.aliases.len(),
            contracts: self.contracts.len(),
            includes: self.includes.len(),
            errors: self.errors.len(),
        }
    }

    /// Forgets what was read since `extent`, so that it can be read again.
    pub(super) fn truncate(&mut self, extent: Extent) {
        self.type_declarations.truncate(extent.types);
        self.constants.truncate(extent.constants);
        self.nodes.truncate(extent.nodes);
        self.aliases.truncate(extent.aliases);
        self.contracts.truncate(extent.contracts);
        self.includes.truncate(extent.includes);
        self.errors.truncate(extent.errors);
    }

    /// Whether the text uses syntax that only JKind has, and none that only Kind 2 has.
    pub(super) fn looks_like_jkind(&self) -> bool {
        let floor_cast = self.names.find("floor").is_some_and(|floor| {
            self.called.contains(&floor) && self.nodes.iter().all(|node| node.name.symbol != floor)
        });
        (self.hints.jkind_only || floor_cast) && !self.hints.kind2_only && !self.hints.kind2_v3_only
    }

    /// The statements of `block`, and then those of all the blocks within it.
    pub fn statements_within(&self, block: BlockId) -> Vec<&Statement> {
        let mut found = Vec::new();
        let mut blocks = vec![block];
        while let Some(block) = blocks.pop() {
            for statement in &self.blocks[block] {
                found.push(statement);
                match statement {
                    Statement::Branch { arms, otherwise, .. } => {
                        blocks.extend(arms.iter().map(|&(_, block)| block).chain([*otherwise]));
                    }
                    Statement::Frame { initial, body, .. } => blocks.extend([*initial, *body]),
                    Statement::Automaton(automaton) => {
                        blocks.extend(automaton.states.iter().map(|state| state.body.statements));
                    }
                    Statement::Equation(_) | Statement::Assert(_) | Statement::Property(..) => {}
                }
            }
        }
        found
    }

    /// Whether `{a, b}` is a set, as since Kind 2 v3, and not a tuple.
    pub fn braces_are_sets(&self) -> bool {
        self.hints.kind2_v3_only
    }
}

/// How many declarations of each kind a tree has.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    types: usize,
    constants: usize,
    nodes: usize,
    aliases: usize,
    contracts: usize,
    includes: usize,
    pub errors: usize,
}

/// An identifier where it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    Float(Format),
    Word {
        signed: bool,
        width: u32,
    },
    Subrange(Option<ExprId>, Option<ExprId>),
    Named(Symbol, Vec<TypeId>),
    Array(TypeId, ExprId),
    Tuple(Vec<TypeId>),
    Record(Symbol, Vec<(Name, TypeId)>),
    Enum(Symbol, Vec<Name>),
    Data(Symbol, Vec<Constructor>),
    Set(TypeId),
    Map(TypeId, TypeId),
    /// The values that a stream has had so far.
    History(ExprId),
    Refined {
        variable: Symbol,
        base: TypeId,
        predicate: ExprId,
    },
}

impl TypeKind {
    /// The types that are written within this one.
    pub fn parts(&self) -> Vec<TypeId> {
        let types = |fields: &[(Name, TypeId)]| Vec::from_iter(fields.iter().map(|&(_, ty)| ty));
        match *self {
            TypeKind::Named(_, ref parts) | TypeKind::Tuple(ref parts) => parts.clone(),
            TypeKind::Array(part, _)
            | TypeKind::Set(part)
            | TypeKind::Refined { base: part, .. } => vec![part],
            TypeKind::Map(key, value) => vec![key, value],
            TypeKind::Record(_, ref fields) => types(fields),
            TypeKind::Data(_, ref forms) => {
                forms.iter().flat_map(|form| types(&form.fields)).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// One form of a datatype's values.
pub struct Constructor {
    pub name: Name,
    pub fields: Vec<(Name, TypeId)>,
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
    /// Whether it is a `function rec` or a `lemma`.
    pub is_recursive: bool,
    /// Whether it is generic in the manner of Lustre v6, and so is checked anew at each use.
    pub is_template: bool,
    pub statics: Vec<StaticParameter>,
    pub opacity: Opacity,
    pub signature: Signature,
    pub contract: Vec<ContractItem>,
    pub contract_start: Option<Span>,
    /// Absent for an imported node.
    pub body: Option<Body>,
}

/// A parameter in `<<…>>`.
#[derive(Clone, Copy)]
pub struct StaticParameter {
    pub name: Name,
    pub kind: StaticKind,
}

#[derive(Clone, Copy)]
pub enum StaticKind {
    Type,
    Constant(TypeId),
    Node,
}

/// An argument in `<<…>>`.
pub enum Static {
    /// A lone name, in each of its readings. The parameter says which is meant.
    Name {
        ty: TypeId,
        value: ExprId,
        node: Name,
    },
    Type(TypeId),
    Value(ExprId),
    /// A node or an iterator, with its own static arguments.
    Operator(Name, Vec<Static>),
    /// An operator such as `+`, as an expression over names that no program can write.
    Primitive {
        parameters: Vec<Symbol>,
        body: ExprId,
    },
}

/// `node name<<…>> = operator`.
pub struct Alias {
    pub name: Name,
    pub statics: Vec<StaticParameter>,
    pub operator: Static,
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
    /// The measures of a recursive function, most significant first.
    Decreases(Span, Vec<ExprId>),
    /// The inputs that a generated assumption may restrict. It means nothing to a check.
    AssumptionVariables(Vec<Name>),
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
        span: Span,
    },
    Automaton(Automaton),
}

pub struct Equation {
    pub targets: Vec<Target>,
    /// Whether it is only a call, whose results are dropped.
    pub is_call: bool,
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
    Slice { first: ExprId, last: ExprId, step: Option<ExprId> },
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
    /// `with c then a else b`, whose condition is a constant. The other branch is never built.
    With {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    /// A value, and patterns with their results. A pattern is a name, or a call of a constructor.
    Match(ExprId, Vec<(ExprId, ExprId)>),
    /// `Constructor?(e)`.
    Tester(Name, ExprId),
    /// `{a, b}`; see [`Ast::braces_are_sets`].
    Braces(Vec<ExprId>),
    /// `{}@<T>` or `map[]@<K, V>`.
    Empty(TypeId),
    /// `map[k := v; …]`.
    Map(Vec<(ExprId, ExprId)>),
    /// `(a, b)`: several streams side by side, not one value.
    List(Vec<ExprId>),
    Tuple(Vec<ExprId>),
    Array(Vec<ExprId>),
    Record(TypeId, Vec<(Name, ExprId)>),
    Access(ExprId, Selector),
    Update(ExprId, Vec<Selector>, ExprId),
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
    pub statics: Vec<Static>,
    pub arguments: Vec<ExprId>,
    pub activation: Option<ExprId>,
    pub restart: Option<ExprId>,
    /// The outputs before the first activation.
    pub defaults: Vec<ExprId>,
}

impl Call {
    /// A plain call, with no arguments yet.
    pub fn of(callee: Name) -> Call {
        Call {
            callee,
            type_arguments: Vec::new(),
            statics: Vec::new(),
            arguments: Vec::new(),
            activation: None,
            restart: None,
            defaults: Vec::new(),
        }
    }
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
    In,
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

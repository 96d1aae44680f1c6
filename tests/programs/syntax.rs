//! The syntax of generated programs. All its types are finite, or kept so by the generator.
//!
//! Invariant: at its own step an expression reads only the variables of earlier statements. Under a
//! `pre` it may read any.

/// The width of machine integers.
pub const WIDTH: i64 = 3;

/// Which syntax a program may use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flavour {
    /// All that lustrate reads.
    Own,
    Kind2,
    JKind,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Type {
    Bool,
    Int,
    /// An enumeration of three values.
    Colour,
    Signed,
    Unsigned,
    /// A record of an integer and a Boolean.
    Pair,
    /// An array of two integers.
    Row,
}

impl Type {
    /// The values of a scalar type. Those of `int` are what an input may have.
    pub fn values(self) -> std::ops::Range<i64> {
        match self {
            Type::Bool => 0..2,
            Type::Signed => -(1 << (WIDTH - 1))..1 << (WIDTH - 1),
            Type::Unsigned => 0..1 << WIDTH,
            _ => 0..3,
        }
    }

    /// Whether an arbitrary value of it can be tried in each of its cases, at little cost.
    pub fn is_small(self) -> bool {
        matches!(self, Type::Bool | Type::Colour)
    }
}

/// A record or an array; or a scalar, and then 0.
pub type Value = [i64; 2];

/// A position among the variables of a node.
pub type Variable = usize;

/// Tells apart the constructs of one node that have a memory.
pub type Site = u8;

/// What works on the values of one step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    /// A binary operator, as it is written.
    Infix(&'static str),
    Not,
    Negate,
    Complement,
    If,
    AtMostOne,
    Convert(Type),
    Build(Type),
    Field(usize),
    WithField(usize),
    Index,
    Update,
    /// `any` of two values.
    Any,
    /// An operator on two rows, whose results are taken modulo 3: as it is, or by `map`.
    Elementwise(&'static str),
    Mapped(&'static str),
    /// `red` with subtraction, from an integer over a row.
    Reduce,
    /// Whether one or two of three conditions hold, by `boolred`.
    Count,
    /// The sum of a row, by a node with a static parameter that calls itself under `with`.
    Total,
    /// A row backwards, as a slice.
    Reverse,
    /// The second element of one row and the first of another, by slices.
    Splice,
    /// An integer if a condition holds, and else 2, by `match` on a datatype.
    Match,
    /// Whether a colour is among those in one set, and not in another.
    Member,
    /// A map from colours to their numbers, bound anew at one key and read at another.
    LookUp,
    /// An array of 100 zeros, written at one multiple of 40 and read at another.
    Memory,
}

pub enum Expr {
    Constant(Type, Value),
    Read(Variable),
    Last(Variable),
    /// The type is that of the operands, where they all have one.
    Apply(Operator, Type, Vec<Expr>),
    /// With `arbitrary`, no arrow guards it, and its first value is any of that type.
    Pre {
        site: Site,
        arbitrary: Option<Type>,
        operand: Box<Expr>,
    },
    Arrow(Box<[Expr; 2]>),
    /// `first fby operand`, or `fby(operand; 2; first)`, with a site for each step of delay.
    Fby {
        sites: Vec<Site>,
        first: Box<Expr>,
        operand: Box<Expr>,
    },
    Call(Box<Call>),
    /// One call on arrays, which stands for two of one node. They make a row.
    Lifted(Box<[Call; 2]>),
    /// `when … then … else`. Each branch takes a step only when it is taken.
    When {
        condition: Box<Expr>,
        branches: Box<[(Site, Expr); 2]>,
    },
    /// `and then`, `or else` or `==>`. The right side takes a step only when it is needed.
    Lazy {
        operator: &'static str,
        site: Site,
        sides: Box<[Expr; 2]>,
    },
    /// A branch for each value of the clock.
    Merge {
        clock: Variable,
        branches: Vec<Branch>,
    },
    Current {
        site: Site,
        ty: Type,
        clock: Variable,
        operand: Box<Branch>,
    },
}

/// A stream that is present only at some values of a clock.
pub enum Branch {
    /// `e when c`: `e` takes every step.
    Sampled(Expr),
    /// An expression over sampled variables, which takes a step only when they are present.
    Slow(Site, Expr),
    /// A call that runs only when it is selected.
    Activated(Call),
}

pub struct Call {
    pub site: Site,
    pub node: usize,
    pub arguments: Vec<Expr>,
    pub activation: Option<Activation>,
    pub restart: Option<Expr>,
}

pub struct Activation {
    pub condition: Expr,
    /// For each output, where it is held and what it is before the first step.
    pub defaults: Vec<(Site, Expr)>,
}

pub enum Statement {
    Equation(Variable, Expr),
    Outputs(Vec<Variable>, Call),
    /// Each condition with its branch, and the `else` branch.
    If {
        branches: Vec<(Expr, Vec<Statement>)>,
        otherwise: Vec<Statement>,
    },
    /// `when … then … else … end`, of which only one branch takes a step.
    When {
        condition: Expr,
        branches: [(Site, Vec<Statement>); 2],
    },
    /// Each listed variable with its first value.
    Frame {
        initial: Vec<(Variable, Expr)>,
        body: Vec<Statement>,
    },
    Automaton(Automaton),
    Assert(Expr),
    Check(Clause),
}

pub struct Automaton {
    pub site: Site,
    pub defines: Vec<Variable>,
    pub initial: usize,
    pub states: Vec<State>,
}

pub struct State {
    pub site: Site,
    pub locals: Vec<Variable>,
    pub unless: Vec<Transition>,
    pub body: Vec<Statement>,
    pub until: Vec<Transition>,
}

pub struct Transition {
    pub condition: Expr,
    pub restarts: bool,
    pub target: usize,
}

/// A condition with a name that no other of its program has.
pub struct Clause {
    pub name: String,
    pub holds: Expr,
}

pub struct Mode {
    pub name: String,
    pub require: Expr,
    pub ensure: Clause,
}

#[derive(Default)]
pub struct Contract {
    pub ghosts: Vec<(Variable, Expr)>,
    pub assumptions: Vec<Clause>,
    pub guarantees: Vec<Clause>,
    pub modes: Vec<Mode>,
    /// Whether it is declared on its own.
    pub is_imported: bool,
}

#[derive(Default)]
pub struct Node {
    /// The type of each variable.
    pub types: Vec<Type>,
    pub inputs: Vec<Variable>,
    pub outputs: Vec<Variable>,
    pub locals: Vec<Variable>,
    /// The variables whose previous values a frame or an automaton needs.
    pub remembered: Vec<Variable>,
    pub contract: Contract,
    pub body: Vec<Statement>,
}

/// A node calls only earlier ones, and the last is the main node.
pub struct Program {
    pub flavour: Flavour,
    pub nodes: Vec<Node>,
}

impl Program {
    pub fn main(&self) -> &Node {
        self.nodes.last().unwrap()
    }

    /// The main node's inputs and outputs, which are scalars.
    pub fn observed(&self) -> Vec<Variable> {
        [&self.main().inputs[..], &self.main().outputs].concat()
    }
}

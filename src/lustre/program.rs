//! The typed core of Lustre, which both lowering and the simulator read.
//!
//! Invariants, all established by elaboration:
//! - Expressions are well typed, and an expression's arguments are older than it.
//! - No stream depends on itself within a step.
//! - [`Op::Pre`] is never observed at its clock's first tick: an unguarded `pre e` has become
//!   `choice -> pre e`.
//! - An expression on a clock is observed only when that clock ticks.
//! - Contracts and refinement types have become constraints and checks.
//! - Each run of the source is a run of the core. So is the converse, as far as a run does not
//!   depend on [`Node::approximations`].

use smallvec::SmallVec;

use super::arena::{Arena, Id};
use super::coverage::Probe;
use super::layout::LongArrayForms;
use super::types::{TypeId, Types};
use super::value::Value;
use crate::collections::{Map, Set};
use crate::source::Span;
use crate::term::Math;

pub type NodeId = Id<Node>;
pub type ExprId = Id<Expr>;
pub type StreamId = Id<Stream>;
pub type ClockId = Id<Clock>;
pub type CallId = Id<Call>;
pub type ChoiceId = Id<Choice>;
pub type FunctionId = Id<Function>;

/// The clock of a node's own activation. It is the first of the node's clocks.
pub const BASE_CLOCK: ClockId = Id::new(0);

/// Nodes, each specialised to its type and constant arguments. Callees come before callers.
#[derive(Default)]
pub struct Program {
    pub types: Types,
    pub nodes: Arena<Node>,
    pub functions: Arena<Function>,
    /// The functions that stand for a result which the language leaves open, as of a division by
    /// zero.
    pub unspecified: Set<FunctionId>,
}

/// An uninterpreted function. One without parameters is a free constant.
pub struct Function {
    pub name: String,
    pub parameters: Vec<TypeId>,
    pub result: TypeId,
}

#[derive(Default)]
pub struct Node {
    pub name: String,
    pub span: Span,
    pub is_function: bool,
    /// Whether the contract stands in for the body.
    pub is_abstract: bool,
    /// Whether it does so although there is a body.
    pub hides_body: bool,
    /// Whether that body may replace the contract.
    pub is_refinable: bool,
    pub exprs: Arena<Expr>,
    pub streams: Arena<Stream>,
    pub outputs: Vec<StreamId>,
    pub clocks: Arena<Clock>,
    pub calls: Arena<Call>,
    pub choices: Arena<Choice>,
    /// The choices, by position, that stand for a value which the core does not compute; each with
    /// what to say of a run that depends on it.
    pub approximations: Map<usize, &'static str>,
    pub constraints: Vec<Constraint>,
    pub checks: Vec<Check>,
    /// Other forms of some checks, which speak of a long array at few indices.
    pub long_arrays: LongArrayForms,
    pub temporal: Vec<Temporal>,
    /// Conditions that hold infinitely often on the runs that temporal properties range over.
    pub fairness: Vec<StreamId>,
    /// The operand of each `pre` in the source, and where that `pre` stands.
    pub written_delays: Vec<(ExprId, Span)>,
    /// The choices, by position, that are the value of a stream before the first step.
    pub prehistory: Map<usize, StreamId>,
    /// The places that a coverage criterion is about, if one was given.
    pub probes: Vec<Probe>,
}

/// A property of infinite runs. Its atoms are Boolean streams on the base clock.
#[derive(Clone)]
pub struct Temporal {
    pub name: String,
    pub wording: Wording,
    pub formula: crate::ltl::Formula,
    pub atoms: Vec<StreamId>,
    pub span: Span,
}

impl Node {
    /// Adds an expression, without the sharing and folding of elaboration.
    pub fn add_expr(&mut self, op: Op, ty: TypeId, args: &[ExprId]) -> ExprId {
        debug_assert!(args.iter().all(|arg| arg.index() < self.exprs.len()));
        self.exprs.add(Expr { op, ty, args: args.into() })
    }

    /// The uninterpreted functions that its expressions apply.
    pub fn applied_functions(&self) -> impl Iterator<Item = FunctionId> {
        self.exprs
            .iter()
            .filter_map(|expr| if let Op::Apply(id) = expr.op { Some(id) } else { None })
    }
}

/// What a stream is to the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// An input of its node.
    Input,
    /// An output of its node.
    Output,
    /// A local variable, or an automaton's state.
    Local,
    /// A variable of a contract.
    Ghost,
    /// Whether a contract's mode is active.
    Mode,
}

pub struct Stream {
    pub name: String,
    /// Absent for a stream that elaboration introduced.
    pub role: Option<Role>,
    pub ty: TypeId,
    pub clock: ClockId,
    pub definition: ExprId,
    /// The defining equation, or else the declaration.
    pub span: Span,
}

/// A clock ticks when its parent does and `active` holds. If `restart` holds at a tick, that tick
/// is a first one again, and so is the next tick of every clock below.
pub struct Clock {
    pub parent: ClockId,
    pub active: ExprId,
    pub restart: ExprId,
}

/// An instance of a node, whose base clock is `clock`.
pub struct Call {
    pub callee: NodeId,
    /// How many earlier calls in this node have a callee of that name.
    pub ordinal: usize,
    pub arguments: Vec<ExprId>,
    pub clock: ClockId,
    pub span: Span,
}

/// A value that is chosen freely at each step.
pub struct Choice {
    /// The stream that it gives a value to, or else the kind of construct.
    pub name: String,
    pub ty: TypeId,
    pub span: Span,
    pub is_input: bool,
}

/// A condition that runs satisfy at every tick of `clock`.
pub struct Constraint {
    pub purpose: Purpose,
    pub holds: ExprId,
    pub clock: ClockId,
    pub span: Span,
}

/// Why a constraint is there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The program rules out the runs that break it.
    Restriction,
    /// It gives uninterpreted functions the meaning of a recursive datatype.
    Axiom,
    /// It is true of every run of the source, and only helps a proof.
    Hint,
}

/// Where a property comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CheckKind {
    /// `--%PROPERTY` or `check`.
    Invariant,
    /// `check reachable`.
    Reachability,
    /// A guarantee of a contract.
    Guarantee,
    /// An `ensure` of a mode.
    Ensure,
    /// A callee's assumption, or the type of its input, at one call.
    Assumption,
    /// A value is within its subrange or refinement type.
    Type,
    /// Some mode of a contract is active.
    Exhaustiveness,
    /// A mode, or the condition after `provided`, can be reached.
    NonVacuity,
    /// Machine arithmetic does not wrap.
    Overflow,
    /// An operation on finite floats does not give an infinity.
    FloatOverflow,
    /// An operation on floats gives no new NaN, and only a finite float is converted.
    InvalidOperation,
    /// A divisor is not zero.
    Division,
    /// An index is within its array.
    Bounds,
    /// `--%PROPERTY Live` or `--%PROPERTY LTL`.
    Liveness,
    /// The arguments of a mathematical function are within its domain.
    Domain,
}

impl CheckKind {
    /// The name used in reports.
    pub fn name(self) -> &'static str {
        match self {
            CheckKind::Invariant => "property",
            CheckKind::Reachability => "reachability",
            CheckKind::Guarantee => "guarantee",
            CheckKind::Ensure => "ensure",
            CheckKind::Assumption => "assumption",
            CheckKind::Type => "type",
            CheckKind::Exhaustiveness => "exhaustiveness",
            CheckKind::NonVacuity => "non-vacuity",
            CheckKind::Overflow => "overflow",
            CheckKind::FloatOverflow => "infinity",
            CheckKind::InvalidOperation => "nan",
            CheckKind::Division => "division",
            CheckKind::Domain => "domain",
            CheckKind::Bounds => "bounds",
            CheckKind::Liveness => "liveness",
        }
    }

    /// Whether the user hopes for a run that reaches a state, not for a proof that none does.
    pub fn seeks_witness(self) -> bool {
        matches!(self, CheckKind::Reachability | CheckKind::NonVacuity)
    }
}

/// How a property is written, for reports that name it in another tool's way.
#[derive(Clone, Debug, Default)]
pub struct Wording {
    /// Its quoted name.
    pub label: Option<String>,
    /// Its text, unless elaboration made it up.
    pub expression: Option<String>,
    /// The imports that it is in and, if it has no label, the mode: `Spec[L9C3].up.`
    pub scope: String,
    /// Whether it has a `provided`, or asks if that condition can be reached.
    pub is_conditional: bool,
    /// Its name as it was cut from the source, if that is not well formed. Certificates use this.
    pub verbatim: Option<String>,
}

/// A condition to prove at every tick of `clock`. If its kind seeks a witness, it is the negation
/// of what should be reached.
#[derive(Clone)]
pub struct Check {
    pub name: String,
    pub wording: Wording,
    pub kind: CheckKind,
    pub holds: ExprId,
    pub clock: ClockId,
    pub span: Span,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Expr {
    pub op: Op,
    pub ty: TypeId,
    pub args: SmallVec<[ExprId; 4]>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Op {
    /// A scalar.
    Constant(Value),
    Stream(StreamId),
    /// The caller's argument at this position.
    Argument(usize),
    /// The callee's output at this position.
    Output(CallId, usize),
    /// Its arguments are only what the choice is taken to depend on, for causality.
    Choice(ChoiceId),
    Apply(FunctionId),
    /// The argument at the clock's previous tick.
    Pre(ClockId),
    /// The first argument at the clock's first tick, and then the second.
    Arrow(ClockId),
    /// A quantified variable, numbered by how many enclose it.
    Bound(usize),
    /// The last argument holds for all values of the others, which are [`Op::Bound`].
    Forall,
    If,
    Not,
    /// Of any number of arguments, as is `Or`; and `Add`, on integers and reals.
    And,
    Or,
    /// That two values are the same: NaN is itself, and the zeros differ.
    Equal,
    Less,
    AtMost,
    Add,
    Subtract,
    Negate,
    /// Of a float, as `SquareRoot` is. Arithmetic on floats is that of IEEE 754.
    Absolute,
    SquareRoot,
    Multiply,
    /// Exact on reals, Euclidean on integers, truncating on words. A zero divisor gives what
    /// SMT-LIB says on words; on other types that result is never observed.
    Divide,
    Modulo,
    /// Of a real. Outside its domain, the result is never observed.
    Math(Math),
    /// To this expression's type, rounding down and wrapping as needed; or to the nearest float. What
    /// an infinity or NaN gives in another type is never observed.
    Convert,
    BitNot,
    BitAnd,
    BitOr,
    ShiftLeft,
    ShiftRight,
    Concat,
    /// The bits from this one up.
    Extract(u32),
    /// A record, tuple or array of the arguments.
    Construct,
    /// The field, component or element at this position.
    Select(usize),
    /// Of an array, an index, and the result for an index out of range.
    Index,
    /// Of an array, an index and a new element. An index out of range changes nothing.
    Update,
}

/// Something of one node instance: the instance's position, and the thing's within the node.
pub type Site = (usize, usize);

/// What a variable of a system, a function or a property is to its node.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    Choice(usize),
    /// The memory of a `pre` on this clock, with this operand.
    Pre(ClockId, ExprId),
    /// The memory that this clock has yet to tick.
    Waiting(ClockId),
    Function(FunctionId),
    Check(usize),
    Temporal(usize),
}

/// One occurrence of a node in the expanded call tree.
pub struct Instance {
    pub node: NodeId,
    /// The calling instance and the call; absent for the root.
    pub caller: Option<(usize, CallId)>,
    first_callee: usize,
}

/// The call tree under a root, callers before callees. The root is at position 0.
pub struct Instances(Vec<Instance>);

impl Instances {
    pub fn new(program: &Program, root: NodeId) -> Self {
        let mut all = vec![Instance { node: root, caller: None, first_callee: 0 }];
        let mut next = 0;
        while next < all.len() {
            all[next].first_callee = all.len();
            let calls = &program.nodes[all[next].node].calls;
            all.extend(calls.ids().map(|call| Instance {
                node: calls[call].callee,
                caller: Some((next, call)),
                first_callee: 0,
            }));
            next += 1;
        }
        Instances(all)
    }

    /// Whether some run of these instances may not be one of the source.
    pub fn are_approximate(&self, program: &Program) -> bool {
        self.iter().any(|instance| !program.nodes[instance.node].approximations.is_empty())
    }

    /// The instance that `call` in `instance` creates.
    pub fn callee(&self, instance: usize, call: CallId) -> usize {
        self.0[instance].first_callee + call.index()
    }

    /// The calls that lead from the root to `instance`.
    pub fn path<'a>(&self, program: &'a Program, mut instance: usize) -> Vec<&'a Call> {
        let mut calls = Vec::new();
        while let Some((caller, call)) = self.0[instance].caller {
            calls.push(&program.nodes[self.0[caller].node].calls[call]);
            instance = caller;
        }
        calls.reverse();
        calls
    }
}

impl std::ops::Deref for Instances {
    type Target = [Instance];
    fn deref(&self) -> &[Instance] {
        &self.0
    }
}

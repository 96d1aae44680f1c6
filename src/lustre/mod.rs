//! The Lustre front end.
//!
//! `syntax` parses, and `check` resolves names and types. `elaborate` specialises each node to its
//! calls, checks sizes, clocks and causality, and rewrites all sugar into the small typed core of
//! `program`. Two independent passes give that core its meaning:
//! `lower` turns it into a transition system, and `simulate` runs it.
//!
//! For other commands than `check`, `contract` makes games, `weaken` and `reduce` remove the elements
//! that `outline` finds, `coverage` says what tests must show, and `survey` lists names for an editor.
//! `observe`, `phrase` and `print` write the solver's terms back as Lustre.

mod arena;
mod check;
pub mod contract;
pub mod coverage;
mod elaborate;
mod float;
mod invariants;
pub mod layout;
mod lower;
mod machine;
pub mod observe;
pub mod outline;
mod phrase;
mod print;
mod program;
pub mod reduce;
mod simulate;
pub mod survey;
mod syntax;
mod types;
mod value;
pub mod weaken;

pub use crate::guard::Failure;
pub use crate::language::Includer;

pub use check::{Reference, check};
pub use elaborate::{
    Abstraction, Elaborated, GLOBAL_CONSTANTS, Goal, Rules, RuntimeChecks, elaborate,
};
pub use float::{float_text, nearest_float, special_float};
pub use lower::{Lowered, Meaning, lower, lower_observing, selectors};
pub use machine::{FloatType, WordType};
pub use print::expression;
pub use program::{
    BASE_CLOCK, Call, Check, CheckKind, Choice, FunctionId, Instances, Node, NodeId, Program, Role,
    Site, Temporal, Wording,
};
pub use program::{ClockId, Expr, ExprId, Op, Part, StreamId};
pub use simulate::{Cone, Run, Scenario, simulate};
pub use syntax::{Amendment, Target, ast::Ast, number, parse, quote};
pub use types::{Type, TypeId, Types};
pub use value::Value;

/// Whose meaning a program has, where Kind 2 and JKind read the same text differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// Kind 2's.
    Kind2,
    /// JKind's.
    JKind,
}

impl Dialect {
    /// The name used on the command line and in reports.
    pub fn name(self) -> &'static str {
        match self {
            Dialect::Kind2 => "kind2",
            Dialect::JKind => "jkind",
        }
    }
}

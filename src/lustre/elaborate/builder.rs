//! Builds one node of the core: shares equal expressions and folds constants.
//!
//! Nothing here checks types; callers have done that.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::Elaborator;
use super::outside::is_placeholder;
use crate::collections::{Map, Set};
use crate::guard::Fallible;
use crate::lustre::arena::Id;
use crate::lustre::program::{
    BASE_CLOCK, CallId, Choice, Clock, ClockId, Expr, ExprId, Node, NodeId, Op, Role, Stream,
    StreamId,
};
use crate::lustre::syntax::Symbol;
use crate::lustre::types::{TypeId, Types};
use crate::lustre::value::{Value, operate};
use crate::source::Span;

pub const TRUE: ExprId = Id::new(0);
pub const FALSE: ExprId = Id::new(1);

pub type Exprs = SmallVec<[ExprId; 4]>;

/// What is known of an expression without running it.
#[derive(Clone, Copy, Default)]
pub struct Facts {
    /// One bit for each quantified variable that is free in it.
    pub open: u64,
    /// Whether it has the same value at every step.
    pub rigid: bool,
    /// Whether it has a `pre` or a `->` in it, other than through streams.
    pub remembers: bool,
    /// Whether it has a `pre` that no `->` in it guards, so that it has no first value.
    pub is_late: bool,
    /// Whether it has a value that is yet to be chosen for each case of a quantifier.
    pub has_placeholder: bool,
}

/// A node under construction.
#[derive(Default)]
pub struct Builder {
    pub node: Node,
    /// Tells this builder's scopes from those of others.
    pub serial: usize,
    /// The number of its [`Variant`](super::variants::Variant), if it is recursive or an abstract function.
    pub variant: usize,
    /// Whether it is analysed itself, and so chooses its inputs.
    pub is_top: bool,
    /// By expression.
    pub facts: Vec<Facts>,
    /// By stream: whether it has its definition.
    pub defined: Vec<bool>,
    /// The clocks that `when` names, by parent and condition. On all others, the streams of the
    /// parent clock are sampled implicitly.
    pub sampled_clocks: Map<(ClockId, ExprId), ClockId>,
    /// Global constants used so far; absent while one's own definition is being read.
    pub constants: Map<Symbol, Option<ExprId>>,
    /// The element that an index out of range gives, by array and index.
    pub beyond_bounds: Map<(ExprId, ExprId), ExprId>,
    /// That element in one case of a quantifier, by placeholder.
    pub case_values: Map<ExprId, ExprId>,
    /// The choice of whether those may differ from each other.
    pub cases_differ: Option<ExprId>,
    /// In JKind's dialect, what each stream was before the first step.
    pub prehistory: Map<ExprId, ExprId>,
    /// `last x` where it starts with an arbitrary value, by variable and clock.
    pub last_values: Map<(ExprId, ClockId), ExprId>,
    /// The streams of the frames that are being read.
    pub framed: Map<StreamId, super::blocks::Framed>,
    /// The declared types of streams, where they say more than the base type.
    pub refinements: Map<StreamId, super::types::Declared>,
    /// Calls of imported nodes that are taken not to read their inputs, to break a cycle.
    pub cut_calls: Set<CallId>,
    /// The arrays whose elements have been given streams of their own, to the same end.
    pub split_arrays: Set<StreamId>,
    /// The outputs of calls of functions that make free choices, by callee, clock and arguments.
    pub function_calls: Map<(NodeId, ClockId, Exprs), Exprs>,
    /// How often each name has been called.
    pub call_counts: Map<Symbol, usize>,
    /// The quantified variables in scope, outermost first.
    pub bound: Vec<ExprId>,
    /// What each conjunction over the elements of a long array has been expanded from.
    pub expansions: Map<ExprId, super::quantifiers::unexpanded::Expansion>,
    /// What each constant that has been exported is as a size, if it is one.
    pub exported: Map<ExprId, Option<super::sizes::SizeId>>,
    /// Whether its integer `const` inputs, if it is a main node, may be sizes.
    pub is_of_any_size: bool,
    pub tracking: super::tracking::Tracking,
    /// What stands for the answer at a key that is not tracked, by collection and key.
    pub untracked: Map<(ExprId, ExprId, super::collections::Question), ExprId>,
    /// Whether two collections are equal, with the sites of that.
    pub equalities: Map<[ExprId; 2], (ExprId, Vec<super::tracking::Site>)>,
    /// Whether an array of symbolic size is being defined element by element.
    pub defines_array: bool,
    /// The set of the values so far, by stream.
    pub histories: Map<ExprId, ExprId>,
    /// The values of recursive datatypes that have their axioms, by clock and by whether a `->`
    /// guards them.
    pub unfolded: Set<(ExprId, ClockId, bool)>,
    pub recursion: Option<super::recursion::Recursion>,
    table: HashTable<ExprId>,
}

impl Builder {
    pub fn new(name: String, span: Span, serial: usize) -> Self {
        let mut builder =
            Builder { node: Node { name, span, ..Node::default() }, serial, ..Builder::default() };
        for truth in [true, false] {
            builder.intern(Op::Constant(Value::Bool(truth)), Types::BOOL, &[]);
        }
        builder.node.clocks.add(Clock { parent: BASE_CLOCK, active: TRUE, restart: FALSE });
        builder
    }

    fn intern(&mut self, op: Op, ty: TypeId, args: &[ExprId]) -> ExprId {
        let expr = Expr { op, ty, args: args.into() };
        let hash = FxBuildHasher.hash_one(&expr);
        if let Some(&known) = self.table.find(hash, |&id| self.node.exprs[id] == expr) {
            return known;
        }
        self.facts.push(self.facts_of(&expr));
        let exprs = &mut self.node.exprs;
        let id = exprs.add(expr);
        self.table.insert_unique(hash, id, |&id| FxBuildHasher.hash_one(&exprs[id]));
        id
    }

    fn facts_of(&self, expr: &Expr) -> Facts {
        let open_in =
            |args: &[ExprId]| args.iter().fold(0, |all, a| all | self.facts[a.index()].open);
        let varies = matches!(
            expr.op,
            Op::Stream(_)
                | Op::Argument(_)
                | Op::Output(..)
                | Op::Choice(_)
                | Op::Pre(_)
                | Op::Arrow(_)
        );
        let open = match (&expr.op, &expr.args[..]) {
            (Op::Bound(level), _) => 1 << level,
            (Op::Forall, [variables @ .., body]) => open_in(&[*body]) & !open_in(variables),
            (_, args) => open_in(args),
        };
        let mut below = expr.args.iter().map(|arg| self.facts[arg.index()]);
        let rigid = !varies && below.clone().all(|facts| facts.rigid);
        let remembers = matches!(expr.op, Op::Pre(_) | Op::Arrow(_)) || below.any(|f| f.remembers);
        let is_late = |arg: &ExprId| self.facts[arg.index()].is_late;
        let is_late = match expr.op {
            Op::Pre(_) => true,
            Op::Arrow(_) => is_late(&expr.args[0]),
            _ => expr.args.iter().any(is_late),
        };
        let has_placeholder = is_placeholder(&self.node, expr)
            || expr.args.iter().any(|arg| self.facts[arg.index()].has_placeholder);
        Facts { open, rigid, remembers, is_late, has_placeholder }
    }
}

impl Elaborator<'_> {
    pub fn core(&self, expr: ExprId) -> &Expr {
        &self.builder.node.exprs[expr]
    }

    pub fn type_of(&self, expr: ExprId) -> TypeId {
        self.core(expr).ty
    }

    /// Whether `expr` mentions a quantified variable.
    pub fn is_open(&self, expr: ExprId) -> bool {
        self.builder.facts[expr.index()].open != 0
    }

    /// The value of a scalar constant.
    pub fn known(&self, expr: ExprId) -> Option<&Value> {
        if let Op::Constant(value) = &self.core(expr).op { Some(value) } else { None }
    }

    pub fn literal(&mut self, ty: TypeId, value: Value) -> ExprId {
        self.builder.intern(Op::Constant(value), ty, &[])
    }

    pub fn integer(&mut self, number: usize) -> ExprId {
        self.literal(Types::INT, Value::integer(number))
    }

    /// `op(args)`, simplified.
    pub fn make(&mut self, op: Op, ty: TypeId, args: &[ExprId]) -> ExprId {
        match (&op, args) {
            (Op::And, _) => return self.connective(op, args, TRUE, FALSE),
            (Op::Or, _) => return self.connective(op, args, FALSE, TRUE),
            (Op::If, &[test, a, b]) if self.known(test).is_some() => {
                return if test == TRUE { a } else { b };
            }
            (Op::If | Op::Arrow(_), &[.., a, b]) if a == b => return a,
            (Op::Not, &[a]) if self.core(a).op == Op::Not => return self.core(a).args[0],
            (Op::Equal, &[a, b]) if a == b => return TRUE,
            (Op::Equal, &[a, b]) if b == TRUE => return a,
            (Op::Equal, &[a, b]) if b == FALSE => return self.not(a),
            (Op::Pre(_), &[a]) if self.builder.facts[a.index()].rigid => return a,
            (Op::Convert, &[a]) if self.type_of(a) == ty => return a,
            (&Op::Select(position), &[whole]) if self.core(whole).op == Op::Construct => {
                return self.core(whole).args[position];
            }
            (Op::Index, &[array, index, outside]) if self.known(index).is_some() => {
                let position = self.known_position(array, index);
                return position.map_or(outside, |position| self.select(array, position));
            }
            _ => {}
        }
        match self.folded(&op, ty, args) {
            Some(value) => self.literal(ty, value),
            None => self.builder.intern(op, ty, args),
        }
    }

    fn folded(&self, op: &Op, ty: TypeId, args: &[ExprId]) -> Option<Value> {
        let types = &self.program.types;
        let last = self.type_of(*args.last().filter(|_| types.arity(ty).is_none())?);
        let small =
            |&arg: &ExprId| self.known(arg).filter(|v| v.number().bits() < 1 << 16).cloned();
        let values: SmallVec<[Value; 2]> = args.iter().map(small).collect::<Option<_>>()?;
        operate(op, types.get(ty), types.get(last), &values)
    }

    /// The position that `index` names in `whole`, if it is constant and in range.
    pub fn known_position(&self, whole: ExprId, index: ExprId) -> Option<usize> {
        self.known(index)?.position(self.program.types.arity(self.type_of(whole))?)
    }

    fn connective(&mut self, op: Op, args: &[ExprId], neutral: ExprId, decisive: ExprId) -> ExprId {
        let args: Exprs = args.iter().copied().filter(|&arg| arg != neutral).collect();
        match args[..] {
            [] => neutral,
            [only] => only,
            _ if args.contains(&decisive) => decisive,
            _ => self.builder.intern(op, Types::BOOL, &args),
        }
    }

    /// A Boolean `op(args)`.
    pub fn test(&mut self, op: Op, args: &[ExprId]) -> ExprId {
        self.make(op, Types::BOOL, args)
    }

    pub fn not(&mut self, a: ExprId) -> ExprId {
        self.test(Op::Not, &[a])
    }

    pub fn implies(&mut self, a: ExprId, b: ExprId) -> ExprId {
        let not_a = self.not(a);
        self.test(Op::Or, &[not_a, b])
    }

    pub fn choose(&mut self, condition: ExprId, a: ExprId, b: ExprId) -> ExprId {
        self.make(Op::If, self.type_of(a), &[condition, a, b])
    }

    pub fn select(&mut self, whole: ExprId, position: usize) -> ExprId {
        let ty = self.program.types.part(self.type_of(whole), position);
        self.make(Op::Select(position), ty, &[whole])
    }

    /// `initial -> pre value`.
    pub fn followed_by(&mut self, clock: ClockId, initial: ExprId, value: ExprId) -> ExprId {
        let ty = self.type_of(value);
        let previous = self.make(Op::Pre(clock), ty, &[value]);
        self.make(Op::Arrow(clock), ty, &[initial, previous])
    }

    /// A new free value, which is taken to depend on `causes`.
    pub fn choice(&mut self, name: &str, ty: TypeId, span: Span, causes: &[ExprId]) -> ExprId {
        let id =
            self.builder.node.choices.add(Choice { name: name.into(), ty, span, is_input: false });
        self.make(Op::Choice(id), ty, causes)
    }

    /// `value`, made to depend on an approximation, for this `reason`.
    pub fn doubtful(&mut self, value: ExprId, reason: &'static str, span: Span) -> ExprId {
        let doubt = self.approximation(Types::BOOL, reason, span);
        self.builder.intern(Op::If, self.type_of(value), &[doubt, value, value])
    }

    /// A new stream, still to be defined, and the expression that reads it.
    pub fn stream(
        &mut self,
        (name, role): (String, Option<Role>),
        ty: TypeId,
        clock: ClockId,
        span: Span,
    ) -> (StreamId, ExprId) {
        let stream = Stream { name, role, ty, clock, definition: TRUE, span };
        let id = self.builder.node.streams.add(stream);
        self.builder.defined.push(false);
        (id, self.make(Op::Stream(id), ty, &[]))
    }

    /// A stream that the user does not see.
    pub fn hidden_stream(&mut self, name: &str, ty: TypeId, span: Span) -> (StreamId, ExprId) {
        self.stream((name.into(), None), ty, BASE_CLOCK, span)
    }

    pub fn define(&mut self, stream: StreamId, definition: ExprId) {
        self.builder.node.streams[stream].definition = definition;
        self.builder.defined[stream.index()] = true;
    }

    /// Copies `root`, with whatever `replace` gives in place of a subexpression.
    pub fn rewrite(
        &mut self,
        root: ExprId,
        done: &mut Map<ExprId, ExprId>,
        replace: &mut dyn FnMut(&mut Self, ExprId) -> Fallible<Option<ExprId>>,
    ) -> Fallible<ExprId> {
        if let Some(&image) = done.get(&root) {
            return Ok(image);
        }
        self.guard.descend(self.builder.node.span)?;
        let image = match replace(self, root)? {
            Some(image) => image,
            None => {
                let Expr { op, ty, mut args } = self.core(root).clone();
                for arg in &mut args {
                    *arg = self.rewrite(*arg, done, replace)?;
                }
                self.make(op, ty, &args)
            }
        };
        done.insert(root, image);
        Ok(image)
    }

    /// Every expression under `root`, not looking into streams' definitions.
    pub fn subexpressions(&self, root: ExprId) -> Vec<ExprId> {
        let mut seen: Set<ExprId> = [root].into_iter().collect();
        let (mut found, mut next) = (vec![root], 0);
        while let Some(&expr) = found.get(next) {
            next += 1;
            found.extend(self.core(expr).args.iter().filter(|&&arg| seen.insert(arg)));
        }
        found
    }
}

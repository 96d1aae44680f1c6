//! A call tree as one node without calls, to which instrumentation adds. This file is trusted.
//!
//! Each instance gets its own streams, clocks and choices. Nothing is folded while it is copied, so
//! the node has the operators that the instances have. Its checks are left behind.

use smallvec::SmallVec;

use super::Decision;
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::lustre::arena::Id;
use crate::lustre::program::{
    BASE_CLOCK, Check, CheckKind, Choice, Clock, ClockId, Constraint, Expr, ExprId, Instances,
    Node, Op, Program, Site, Stream, StreamId, Wording,
};
use crate::lustre::types::{TypeId, Types};
use crate::lustre::value::Value;
use crate::source::Span;

pub const TRUE: ExprId = Id::new(0);
pub const FALSE: ExprId = Id::new(1);

/// The work of copying or building one expression.
pub const EXPR_WORK: u64 = 40;

/// Gives the expression that stands for a marked decision, from the decision's instance and its
/// position among the probes. What is older than the marker has been copied.
pub type Replace<'a> = &'a mut dyn FnMut(&mut Flat, Site, &Decision) -> Option<ExprId>;

#[derive(Default)]
pub struct Flat {
    pub node: Node,
    table: Map<Expr, ExprId>,
    /// By instance, and then by expression or clock of its node: the copy.
    exprs: Vec<Vec<ExprId>>,
    clocks: Vec<Vec<ClockId>>,
    /// By choice of the node, as far as it is a copy: its original.
    pub choices: Vec<Site>,
}

/// Where the streams and the choices of one instance start.
#[derive(Clone, Copy)]
struct Offsets {
    streams: usize,
    choices: usize,
}

impl Flat {
    pub fn new(
        program: &Program,
        instances: &Instances,
        replace: Replace,
        budget: &Budget,
    ) -> Result<Flat, Stop> {
        let root = &program.nodes[instances[0].node];
        let node = Node { name: root.name.clone(), span: root.span, ..Node::default() };
        let mut flat = Flat { node, ..Flat::default() };
        for truth in [true, false] {
            flat.make(Op::Constant(Value::Bool(truth)), Types::BOOL, &[]);
        }
        flat.node.clocks.add(Clock { parent: BASE_CLOCK, active: TRUE, restart: FALSE });
        flat.node.outputs = root.outputs.clone();
        let offsets: Vec<Offsets> = (instances.iter().enumerate())
            .map(|(position, instance)| flat.declare(position, &program.nodes[instance.node]))
            .collect();
        for (position, instance) in instances.iter().enumerate() {
            budget.spend(EXPR_WORK * program.nodes[instance.node].exprs.len() as u64)?;
            flat.copy(program, instances, position, &offsets, replace);
        }
        Ok(flat)
    }

    /// Adds the choices of an instance, and its streams without their definitions.
    fn declare(&mut self, instance: usize, node: &Node) -> Offsets {
        let offsets = Offsets { streams: self.node.streams.len(), choices: self.choices.len() };
        for stream in node.streams.iter() {
            self.add_stream(&stream.name, stream.ty, stream.span);
        }
        for (position, choice) in node.choices.iter().enumerate() {
            if let Some(&reason) = node.approximations.get(&position) {
                self.node.approximations.insert(self.choices.len(), reason);
            }
            self.node.choices.add(Choice { name: choice.name.clone(), ..*choice });
            self.choices.push((instance, position));
        }
        offsets
    }

    fn copy(
        &mut self,
        program: &Program,
        instances: &Instances,
        instance: usize,
        offsets: &[Offsets],
        replace: Replace,
    ) {
        let node = &program.nodes[instances[instance].node];
        let call = (instances[instance].caller)
            .map(|(caller, call)| (caller, &program.nodes[instances[caller].node].calls[call]));
        let base = call.map_or(BASE_CLOCK, |(caller, call)| self.clock(caller, call.clock));
        let mut clocks = vec![base];
        for clock in node.clocks.iter().skip(1) {
            let parent = clocks[clock.parent.index()];
            clocks.push(self.node.clocks.add(Clock { parent, active: TRUE, restart: FALSE }));
        }
        self.clocks.push(clocks);
        self.exprs.push(Vec::with_capacity(node.exprs.len()));

        let mut markers = Map::default();
        for (position, probe) in node.probes.iter().enumerate() {
            if let super::Subject::Decision(decision) = &probe.subject {
                markers.extend(decision.marker.map(|marker| (marker, (position, decision))));
            }
        }
        let stream_of = |instance: usize, stream: StreamId| -> StreamId {
            Id::new(offsets[instance].streams + stream.index())
        };
        for id in node.exprs.ids() {
            let Expr { op, ty, args } = &node.exprs[id];
            let args: SmallVec<[ExprId; 4]> =
                args.iter().map(|&a| self.expr(instance, a)).collect();
            let copy = match (op, call) {
                _ if markers.contains_key(&id) => {
                    let (position, decision) = markers[&id];
                    replace(self, (instance, position), decision)
                        .unwrap_or_else(|| self.node.add_expr(Op::And, *ty, &args))
                }
                (&Op::Argument(at), Some((caller, call))) => self.expr(caller, call.arguments[at]),
                (&Op::Stream(stream), _) => self.read(stream_of(instance, stream)),
                (&Op::Output(call, at), _) => {
                    let callee = instances.callee(instance, call);
                    self.read(stream_of(callee, program.nodes[instances[callee].node].outputs[at]))
                }
                (Op::Choice(choice), _) => self.make(
                    Op::Choice(Id::new(offsets[instance].choices + choice.index())),
                    *ty,
                    &[],
                ),
                (&Op::Pre(clock), _) => self.make(Op::Pre(self.clock(instance, clock)), *ty, &args),
                (&Op::Arrow(own), _) => self.make(Op::Arrow(self.clock(instance, own)), *ty, &args),
                _ => self.make(op.clone(), *ty, &args),
            };
            self.exprs[instance].push(copy);
        }

        for id in node.clocks.ids().skip(1) {
            let Clock { parent, active, restart } = node.clocks[id];
            let copy = self.clock(instance, id);
            self.node.clocks[copy] = Clock {
                parent: self.clock(instance, parent),
                active: self.expr(instance, active),
                restart: self.expr(instance, restart),
            };
        }
        for id in node.streams.ids() {
            let copy = stream_of(instance, id);
            self.node.streams[copy].definition = self.expr(instance, node.streams[id].definition);
            self.node.streams[copy].clock = self.clock(instance, node.streams[id].clock);
        }
        for constraint in &node.constraints {
            let holds = self.expr(instance, constraint.holds);
            let clock = self.clock(instance, constraint.clock);
            self.node.constraints.push(Constraint { holds, clock, ..*constraint });
        }
    }

    /// The copy of an expression of `instance`.
    pub fn expr(&self, instance: usize, id: ExprId) -> ExprId {
        self.exprs[instance][id.index()]
    }

    pub fn clock(&self, instance: usize, id: ClockId) -> ClockId {
        self.clocks[instance][id.index()]
    }

    /// `clock` and those above it, but for the base clock.
    pub fn chain(&self, clock: ClockId) -> impl Iterator<Item = &Clock> {
        let ids = std::iter::successors(Some(clock), |&own| Some(self.node.clocks[own].parent));
        ids.take_while(|&own| own != BASE_CLOCK).map(|own| &self.node.clocks[own])
    }

    /// What the value of `id` is computed from, at this step or an earlier one.
    fn sources(&self, id: ExprId) -> SmallVec<[ExprId; 4]> {
        let expr = &self.node.exprs[id];
        let mut sources = expr.args.clone();
        match expr.op {
            Op::Stream(stream) => sources.push(self.node.streams[stream].definition),
            Op::Arrow(clock) => {
                sources.extend(self.chain(clock).flat_map(|own| [own.active, own.restart]));
            }
            _ => {}
        }
        sources
    }

    /// By expression: whether it is one of `seeds`, or is computed from one.
    pub fn dependents(&self, seeds: Vec<ExprId>) -> Vec<bool> {
        let mut readers = vec![Vec::new(); self.node.exprs.len()];
        for id in self.node.exprs.ids().filter(|_| !seeds.is_empty()) {
            self.sources(id).iter().for_each(|source| readers[source.index()].push(id));
        }
        self.closure(seeds, |id| readers[id.index()].iter().copied().collect())
    }

    /// By expression: whether it is one of `roots`, or one of those is computed from it.
    pub fn cone(&self, roots: Vec<ExprId>) -> Vec<bool> {
        self.closure(roots, |id| self.sources(id))
    }

    fn closure(
        &self,
        mut pending: Vec<ExprId>,
        next: impl Fn(ExprId) -> SmallVec<[ExprId; 4]>,
    ) -> Vec<bool> {
        let mut is_member = vec![false; self.node.exprs.len()];
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_member[id.index()], true) {
                pending.extend(next(id));
            }
        }
        is_member
    }

    /// The streams and delays that a quantified formula reads.
    pub fn read_by(&self, formula: ExprId) -> Vec<ExprId> {
        let mut seen = Set::default();
        let mut found = Vec::new();
        let mut pending = vec![formula];
        while let Some(id) = pending.pop() {
            match self.node.exprs[id].op {
                _ if !seen.insert(id) => {}
                Op::Stream(_) | Op::Pre(_) => found.push(id),
                _ => pending.extend(&self.node.exprs[id].args),
            }
        }
        found
    }

    pub fn make(&mut self, op: Op, ty: TypeId, args: &[ExprId]) -> ExprId {
        let exprs = &mut self.node.exprs;
        let expr = Expr { op, ty, args: args.into() };
        *self.table.entry(expr).or_insert_with_key(|expr| exprs.add(expr.clone()))
    }

    /// A Boolean `op(args)`.
    pub fn test(&mut self, op: Op, args: &[ExprId]) -> ExprId {
        self.make(op, Types::BOOL, args)
    }

    pub fn not(&mut self, a: ExprId) -> ExprId {
        match a {
            _ if a == TRUE => FALSE,
            _ if a == FALSE => TRUE,
            _ => self.test(Op::Not, &[a]),
        }
    }

    /// That `a` has the value `truth`.
    pub fn is(&mut self, a: ExprId, truth: bool) -> ExprId {
        if truth { a } else { self.not(a) }
    }

    pub fn all(&mut self, operands: &[ExprId]) -> ExprId {
        self.junction(Op::And, operands, TRUE, FALSE)
    }

    pub fn any(&mut self, operands: &[ExprId]) -> ExprId {
        self.junction(Op::Or, operands, FALSE, TRUE)
    }

    pub fn implies(&mut self, a: ExprId, b: ExprId) -> ExprId {
        let not_a = self.not(a);
        self.any(&[not_a, b])
    }

    fn junction(
        &mut self,
        op: Op,
        operands: &[ExprId],
        neutral: ExprId,
        decisive: ExprId,
    ) -> ExprId {
        let kept: SmallVec<[ExprId; 4]> =
            operands.iter().copied().filter(|&a| a != neutral).collect();
        match kept[..] {
            [] => neutral,
            [only] => only,
            _ if kept.contains(&decisive) => decisive,
            _ => self.test(op, &kept),
        }
    }

    /// `initial -> pre value`, on the base clock.
    pub fn delay(&mut self, initial: ExprId, value: ExprId) -> ExprId {
        let previous = self.test(Op::Pre(BASE_CLOCK), &[value]);
        self.test(Op::Arrow(BASE_CLOCK), &[initial, previous])
    }

    fn add_stream(&mut self, name: &str, ty: TypeId, span: Span) -> StreamId {
        let name = name.to_owned();
        self.node.streams.add(Stream {
            name,
            role: None,
            ty,
            clock: BASE_CLOCK,
            definition: TRUE,
            span,
        })
    }

    /// A new Boolean stream, which is true until it is defined.
    pub fn stream(&mut self, name: &str) -> StreamId {
        self.add_stream(name, Types::BOOL, self.node.span)
    }

    pub fn read(&mut self, stream: StreamId) -> ExprId {
        self.make(Op::Stream(stream), self.node.streams[stream].ty, &[])
    }

    /// A new Boolean that is free at each step.
    pub fn choice(&mut self, name: &str) -> ExprId {
        let span = self.node.span;
        let choice = Choice { name: name.into(), ty: Types::BOOL, span, is_input: false };
        let id = self.node.choices.add(choice);
        self.test(Op::Choice(id), &[])
    }

    /// Whether `condition` holds now, or has at an earlier step.
    pub fn once(&mut self, name: &str, condition: ExprId) -> ExprId {
        if condition == FALSE {
            return FALSE;
        }
        let stream = self.stream(name);
        let read = self.read(stream);
        let before = self.delay(FALSE, read);
        self.node.streams[stream].definition = self.any(&[condition, before]);
        read
    }

    /// Adds the check that `reached` never holds.
    pub fn seek(&mut self, name: String, reached: ExprId, span: Span) {
        let holds = self.not(reached);
        self.add_check(name, CheckKind::Reachability, holds, span);
    }

    /// Adds checks that claim nothing, and only get a term for each of `signals` from lowering.
    pub fn expose(&mut self, name: &str, signals: &[ExprId]) -> std::ops::Range<usize> {
        let first = self.node.checks.len();
        for &signal in signals {
            self.add_check(name.to_owned(), CheckKind::NonVacuity, signal, self.node.span);
        }
        first..self.node.checks.len()
    }

    fn add_check(&mut self, name: String, kind: CheckKind, holds: ExprId, span: Span) {
        let wording = Wording::default();
        self.node.checks.push(Check { name, wording, kind, holds, clock: BASE_CLOCK, span });
    }
}

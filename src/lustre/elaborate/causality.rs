//! Causality: no stream may depend on itself within a step.
//!
//! Each node is checked once. Its callers see only which inputs each of its outputs reads. An array
//! that seems to depend on itself is split into a stream for each element, since the elements may
//! well depend on each other in turn, as the carries of an adder do.

use super::Elaborator;
use super::builder::{Exprs, FALSE};
use crate::guard::{Fallible, refuse};
use crate::lustre::program::{
    BASE_CLOCK, CallId, ClockId, Constraint, Expr, ExprId, Op, Purpose, StreamId,
};
use crate::lustre::types::Type;
use crate::source::Span;

/// The most variables that a message lists.
const LONGEST_CYCLE_SHOWN: usize = 12;

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    New,
    Open,
    Closed,
}

impl Elaborator<'_> {
    /// Checks the current node, and returns for each output the inputs that it reads at once.
    pub fn check_causality(&mut self, inputs: usize) -> Fallible<Vec<Vec<usize>>> {
        let order = loop {
            match self.schedule()? {
                Ok(order) => break order,
                Err(cycle) => match cycle.iter().find_map(|&id| self.array_read_by(id)) {
                    Some(array) if !self.is_jkind() => self.split_array(array)?,
                    _ => self.handle_cycle(&cycle)?,
                },
            }
        };
        let node = &self.builder.node;
        let mut dependencies = vec![Vec::new(); node.outputs.len()];
        let called = !self.builder.is_top;
        // One pass finds the readers of 64 inputs, one bit each.
        for first in (0..inputs).step_by(64).filter(|_| called) {
            self.guard.budget.spend(8 * order.len() as u64)?;
            let mut masks = vec![0_u64; node.exprs.len()];
            for &id in &order {
                masks[id.index()] = match node.exprs[id].op {
                    Op::Argument(input) if (first..first + 64).contains(&input) => {
                        1 << (input - first)
                    }
                    _ => self.reads(id).iter().fold(0, |all, read| all | masks[read.index()]),
                };
            }
            for (read, &output) in dependencies.iter_mut().zip(&node.outputs) {
                let mask = masks[node.streams[output].definition.index()];
                read.extend((0..64).filter(|bit| mask >> bit & 1 == 1).map(|bit| first + bit));
            }
        }
        Ok(dependencies)
    }

    /// What must be known at a step before `id` can be.
    fn reads(&self, id: ExprId) -> Exprs {
        let node = &self.builder.node;
        let expr = &node.exprs[id];
        match expr.op {
            Op::Pre(_) => Exprs::new(),
            Op::Stream(stream) => smallvec::smallvec![node.streams[stream].definition],
            Op::Arrow(clock) => expr.args.iter().copied().chain(self.restarts(clock)).collect(),
            Op::Output(call, _) if self.builder.cut_calls.contains(&call) => {
                self.restarts(node.calls[call].clock).collect()
            }
            Op::Output(call, position) => {
                let call = &node.calls[call];
                let inputs = &self.summaries[call.callee.index()].dependencies[position];
                inputs
                    .iter()
                    .map(|&input| call.arguments[input])
                    .chain(self.restarts(call.clock))
                    .collect()
            }
            _ => expr.args.clone(),
        }
    }

    fn restarts(&self, clock: ClockId) -> impl Iterator<Item = ExprId> {
        let clocks = &self.builder.node.clocks;
        let chain =
            std::iter::successors(Some(clock), |&c| (c != BASE_CLOCK).then(|| clocks[c].parent));
        chain.map(|clock| clocks[clock].restart).filter(|&restart| restart != FALSE)
    }

    /// Every expression after all that it reads, or else the expressions of a cycle.
    fn schedule(&self) -> Fallible<Result<Vec<ExprId>, Vec<ExprId>>> {
        let exprs = &self.builder.node.exprs;
        let mut marks = vec![Mark::New; exprs.len()];
        let (mut order, mut path) = (Vec::with_capacity(exprs.len()), Vec::new());
        for root in exprs.ids() {
            let mut next = Some(root);
            loop {
                self.guard.budget.spend(4)?;
                match next.map(|id| (id, marks[id.index()])) {
                    Some((id, Mark::New)) => {
                        marks[id.index()] = Mark::Open;
                        path.push((id, self.reads(id)));
                    }
                    Some((id, Mark::Open)) => {
                        let cycle = path.iter().map(|step| step.0).skip_while(|&step| step != id);
                        return Ok(Err(cycle.collect()));
                    }
                    Some((_, Mark::Closed)) => {}
                    None => order.extend(
                        path.pop()
                            .map(|step| step.0)
                            .inspect(|id| marks[id.index()] = Mark::Closed),
                    ),
                }
                let Some((_, unread)) = path.last_mut() else { break };
                next = unread.pop();
            }
        }
        Ok(Ok(order))
    }

    /// The stream of arrays of which `id` selects an element, if it does.
    fn array_read_by(&self, id: ExprId) -> Option<StreamId> {
        let (Op::Select(_), &[whole]) = (&self.core(id).op, &self.core(id).args[..]) else {
            return None;
        };
        match (&self.core(whole).op, self.program.types.get(self.type_of(whole))) {
            (&Op::Stream(stream), Type::Array(..)) => Some(stream),
            _ => None,
        }
    }

    /// Gives each element of `array` a stream, and has all that select an element read that.
    fn split_array(&mut self, array: StreamId) -> Fallible<()> {
        let whole = &self.builder.node.streams[array];
        let (name, ty, clock, span) = (whole.name.clone(), whole.ty, whole.clock, whole.span);
        let definition = whole.definition;
        // Splitting another array may have made new reads of one that is split already.
        if self.builder.split_arrays.insert(array) {
            let mut elements = Exprs::new();
            for position in 0..self.program.types.arity(ty).expect("it is an array") {
                let value = self.narrow_select(definition, position, span)?;
                let label =
                    if name.is_empty() { String::new() } else { format!("{name}[{position}]") };
                let (stream, read) = self.stream((label, None), self.type_of(value), clock, span);
                self.define(stream, value);
                elements.push(read);
            }
            let joined = self.make(Op::Construct, ty, &elements);
            self.define(array, joined);
        }
        let elements = self.core(self.builder.node.streams[array].definition).args.clone();
        for id in self.builder.node.exprs.ids() {
            if let Op::Select(position) = self.core(id).op
                && self.array_read_by(id) == Some(array)
            {
                let Expr { op, ty, .. } = self.core(elements[position]);
                self.builder.node.exprs[id] = Expr { op: op.clone(), ty: *ty, args: Exprs::new() };
            }
        }
        Ok(())
    }

    /// The element at `position`, which reads as little else of `array` as its form allows.
    fn narrow_select(&mut self, array: ExprId, position: usize, span: Span) -> Fallible<ExprId> {
        self.guard.descend(span)?;
        let Expr { op, args, .. } = self.core(array);
        let (op, mut args) = (op.clone(), args.clone());
        if !matches!(op, Op::If | Op::Arrow(_)) {
            return Ok(self.select(array, position));
        }
        let first_branch = args.len() - 2;
        for branch in &mut args[first_branch..] {
            *branch = self.narrow_select(*branch, position, span)?;
        }
        Ok(self.make(op, self.type_of(args[first_branch]), &args))
    }

    /// A call in `cycle` whose outputs are only presumed to read its inputs.
    fn imported_call(&self, cycle: &[ExprId]) -> Option<CallId> {
        let calls = cycle.iter().filter_map(|&id| {
            if let Op::Output(call, _) = self.core(id).op { Some(call) } else { None }
        });
        let callee = |call: CallId| &self.summaries[self.builder.node.calls[call].callee.index()];
        calls
            .into_iter()
            .find(|&call| callee(call).is_imported_node && !self.builder.cut_calls.contains(&call))
    }

    /// Refuses a cycle, unless it passes through a node that is known only by its contract, or
    /// JKind would read one of its equations as a constraint.
    fn handle_cycle(&mut self, cycle: &[ExprId]) -> Fallible<()> {
        if let Some(call) = self.imported_call(cycle).filter(|_| !self.rules.strict) {
            self.builder.cut_calls.insert(call);
            let message = "an output of this call is fed back to it with no `pre` between; only its contract relates them";
            self.warn(self.builder.node.calls[call].span, message);
            return Ok(());
        }
        let stream = |&id: &ExprId| {
            if let Op::Stream(stream) = self.core(id).op { Some(stream) } else { None }
        };
        let cycle: Vec<StreamId> = cycle.iter().filter_map(stream).collect();
        let streams = &self.builder.node.streams;
        let named: Vec<StreamId> =
            cycle.iter().copied().filter(|&s| !streams[s].name.is_empty()).collect();
        let first = *named.first().unwrap_or(&cycle[0]);
        let mut names: Vec<&str> =
            named.iter().map(|&s| &streams[s].name[..]).take(LONGEST_CYCLE_SHOWN).collect();
        names.extend((named.len() > LONGEST_CYCLE_SHOWN).then_some("…"));
        let stream = &streams[first];
        let (name, ty, holds, clock, span) =
            (stream.name.clone(), stream.ty, stream.definition, stream.clock, stream.span);
        let message = format!(
            "`{name}` depends on itself with no `pre` between: {} → {name}",
            names.join(" → ")
        );
        if !self.is_jkind() {
            return refuse(span, message);
        }
        self.warn(span, format!("{message}; its equation is read as a constraint"));
        let solution = self.choice(&name, ty, span, &[]);
        self.define(first, solution);
        let holds = self.test(Op::Equal, &[solution, holds]);
        self.builder.node.constraints.push(Constraint {
            purpose: Purpose::Restriction,
            holds,
            clock,
            span,
        });
        Ok(())
    }
}

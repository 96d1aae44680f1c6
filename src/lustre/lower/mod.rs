//! From a typed program to a transition system.
//!
//! Lowering starts from the constraints and checks and follows what they depend on, so the rest of
//! the program is sliced away. A value becomes the terms that `layout` lists. Streams and calls
//! leave no trace: they are shared terms.
//!
//! The recursion is as deep as the longest chain of dependencies, so its frames are kept small:
//! what is not on its common path is not inlined.

mod arrays;
mod decode;
mod floats;
mod memory;
mod names;
mod operators;
mod tables;
mod universals;

use std::ops::Range;

use super::layout::{Layout, Leaf};
use super::program::{ClockId, Expr, ExprId, FunctionId, Instances, Node, Op, Program, Site};
use super::types::{Type, TypeId};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::guard::{Fallible, Guard};
use crate::interp::Universal;
use crate::source::Span;
use crate::system::{Constraint, System};
use crate::term::{Function, Sort, Term};
use memory::Memory;
pub use names::{Meaning, selectors};

/// A system, and what is needed to read its traces as scenarios.
#[derive(Default)]
pub struct Lowered {
    /// Its properties are the checks that were asked for, in that order.
    pub system: System,
    /// Wherever a position of a scalar is spoken of, it is that of a term in this layout.
    pub layout: Layout,
    /// Each choice, with the position of its first scalar among the system's inputs.
    choices: Vec<(Site, usize)>,
    /// For each latch of a `pre`: the instance, what is delayed, and which of its scalars this is.
    delayed: Map<Term, (usize, ExprId, usize)>,
    /// Each free constant, with the latches that hold its scalars.
    constants: Map<FunctionId, Vec<Term>>,
    /// Each function, with one function of the system for each scalar of its result.
    functions: Map<FunctionId, Vec<Function>>,
    /// Each latch of a delay or a clock, merged ones included.
    memories: Vec<(Term, names::Scalar)>,
    /// Each latch that was merged into another, with that one.
    pub merged: Vec<(Term, Term)>,
}

/// The system of the call tree `instances`, with `checks` as its properties.
pub fn lower(
    program: &Program,
    instances: &Instances,
    checks: &[Site],
    budget: &Budget,
) -> Fallible<Lowered> {
    lower_observing(program, instances, checks, &[], budget)
}

/// The same, with the scalars of `streams` as further properties after the checks.
pub fn lower_observing(
    program: &Program,
    instances: &Instances,
    checks: &[Site],
    streams: &[Site],
    budget: &Budget,
) -> Fallible<Lowered> {
    lower_with(program, instances, checks, streams, Precision::Exact, budget)
}

impl Lowered {
    /// Like [`lower`], but a quantifier that cannot be eliminated is instantiated. The system may then
    /// have runs that the program has not. Large arrays may be whole.
    pub fn for_proof(
        program: &Program,
        instances: &Instances,
        checks: &[Site],
        budget: &Budget,
    ) -> Fallible<Lowered> {
        lower_with(program, instances, checks, &[], Precision::MoreRuns, budget)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Precision {
    Exact,
    MoreRuns,
}

fn lower_with(
    program: &Program,
    instances: &Instances,
    checks: &[Site],
    streams: &[Site],
    precision: Precision,
    budget: &Budget,
) -> Fallible<Lowered> {
    Guard::run(budget, |guard| {
        let mut lowering = Lowering::new(program, instances, guard);
        if precision == Precision::MoreRuns {
            lowering.universals = Some(Vec::new());
            lowering.lookups = Some(Vec::new());
            lowering.out.layout = Layout::for_proof(program, instances);
        }
        for &(instance, position) in checks {
            let node = lowering.node(instance);
            let check = &node.checks[position];
            let condition = lowering.out.layout.condition(node, check);
            let holds = lowering.on_ticks(instance, check.clock, condition)?;
            lowering.out.system.properties.push(holds);
        }
        for &(instance, position) in streams {
            let definition = lowering.node(instance).streams.as_ref()[position].definition;
            let scalars = lowering.expr(instance, definition)?;
            lowering.out.system.properties.extend(&lowering.pool[scalars.range()]);
        }
        for instance in 0..instances.len() {
            for constraint in &lowering.node(instance).constraints {
                let holds = lowering.on_ticks(instance, constraint.clock, constraint.holds)?;
                lowering.constrain(holds, constraint.span);
            }
        }
        lowering.connect_latches()?;
        lowering.instantiate()?;
        lowering.add_facts_of_tables()?;
        Ok(lowering.out)
    })
}

/// The terms of one value, as a range of [`Lowering::pool`].
#[derive(Clone, Copy)]
struct Scalars {
    start: u32,
    end: u32,
}

impl Scalars {
    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

struct Lowering<'a> {
    program: &'a Program,
    instances: &'a Instances,
    guard: &'a Guard<'a>,
    out: Lowered,
    pool: Vec<Term>,
    /// By instance and expression. An instance's table is made when it is first needed.
    lowered: Vec<Vec<Option<Scalars>>>,
    /// By whole array that is written out: its elements.
    cells: Map<Range<usize>, Scalars>,
    constrained: Set<Term>,
    memory: Memory,
    /// The quantifiers that are to be instantiated; `None` if the system must be exact.
    universals: Option<Vec<Universal>>,
    /// The reads of long tables; `None` if the system is to have no facts about them.
    lookups: Option<Vec<tables::Lookup>>,
}

impl<'a> Lowering<'a> {
    fn new(program: &'a Program, instances: &'a Instances, guard: &'a Guard) -> Self {
        let lowered = vec![Vec::new(); instances.len()];
        let (out, pool, constrained, memory) = Default::default();
        Lowering {
            program,
            instances,
            guard,
            out,
            pool,
            lowered,
            constrained,
            memory,
            cells: Map::default(),
            universals: None,
            lookups: None,
        }
    }

    fn node(&self, instance: usize) -> &'a Node {
        &self.program.nodes[self.instances[instance].node]
    }

    fn sort(&self, scalar: TypeId) -> Sort {
        match self.program.types.get(scalar) {
            Type::Bool => Sort::Bool,
            Type::Real => Sort::Real,
            Type::Float(format) => Sort::Float(*format),
            Type::Word { width, .. } => Sort::BitVec(*width),
            _ => Sort::Int,
        }
    }

    fn constrain(&mut self, holds: Term, origin: Span) {
        if holds != Term::TRUE && self.constrained.insert(holds) {
            self.out.system.constraints.push(Constraint { holds, origin });
        }
    }

    /// Keeps a free term within its type, if that is an enumeration.
    fn confine(&mut self, term: Term, leaf: Leaf, origin: Span) {
        if let (Type::Enum { values, .. }, None) =
            (self.program.types.get(leaf.scalar), leaf.length)
        {
            let terms = &mut self.out.system.terms;
            let (least, count) = (terms.integer(0), terms.integer(values.len() as i64));
            for holds in [terms.at_most(least, term), terms.less(term, count)] {
                self.constrain(holds, origin);
            }
        }
    }

    /// `condition` holds, or its clock does not tick.
    fn on_ticks(&mut self, instance: usize, clock: ClockId, condition: ExprId) -> Fallible<Term> {
        let (ticks, holds) = (self.ticks(instance, clock)?, self.scalar(instance, condition)?);
        Ok(self.out.system.terms.implies(ticks, holds))
    }

    fn store(&mut self, terms: impl IntoIterator<Item = Term>) -> Fallible<Scalars> {
        let start = self.pool.len() as u32;
        self.pool.extend(terms);
        if self.pool.len() > 1 << 28 {
            return Err(Stop::Incomplete("the model expands to more than 2^28 terms").into());
        }
        self.guard.budget.spend(8 * (self.pool.len() as u64 - u64::from(start)))?;
        Ok(Scalars { start, end: self.pool.len() as u32 })
    }

    fn scalar(&mut self, instance: usize, id: ExprId) -> Fallible<Term> {
        let scalars = self.expr(instance, id)?;
        Ok(self.pool[scalars.start as usize])
    }

    fn expr(&mut self, instance: usize, id: ExprId) -> Fallible<Scalars> {
        let node = self.node(instance);
        if self.lowered[instance].is_empty() {
            self.lowered[instance] = vec![None; node.exprs.len()];
        }
        if let Some(known) = self.lowered[instance][id.index()] {
            return Ok(known);
        }
        self.guard.descend(node.span)?;
        let expr = &node.exprs[id];
        let scalars = match (&expr.op, self.instances[instance].caller) {
            (&Op::Stream(stream), _) => self.expr(instance, node.streams[stream].definition)?,
            (&Op::Argument(position), Some((caller, call))) => {
                self.expr(caller, self.node(caller).calls[call].arguments[position])?
            }
            (&Op::Output(call, position), _) => {
                let callee = self.instances.callee(instance, call);
                let node = self.node(callee);
                self.expr(callee, node.streams[node.outputs[position]].definition)?
            }
            (&Op::Choice(choice), _) => self.choice((instance, choice.index()), expr.ty)?,
            (&Op::Apply(function), _) => self.application(instance, function, expr)?,
            (&Op::Pre(clock), _) => self.delay(instance, clock, expr)?,
            (&Op::Arrow(clock), _) => {
                let first = self.first_tick(instance, clock)?;
                self.conditional(instance, first, expr.args[0], expr.args[1])?
            }
            (Op::If, _) => {
                let condition = self.scalar(instance, expr.args[0])?;
                self.conditional(instance, condition, expr.args[1], expr.args[2])?
            }
            _ => self.operation(instance, expr)?,
        };
        self.lowered[instance][id.index()] = Some(scalars);
        Ok(scalars)
    }

    fn conditional(
        &mut self,
        instance: usize,
        test: Term,
        a: ExprId,
        b: ExprId,
    ) -> Fallible<Scalars> {
        if let Some(truth) = test.as_bool() {
            return self.expr(instance, if truth { a } else { b });
        }
        let (a, b) = (self.expr(instance, a)?, self.expr(instance, b)?);
        self.select(test, a.range(), b.range())
    }

    /// The scalars in `a` if `test` holds, and else those in `b`.
    #[inline(never)]
    fn select(&mut self, test: Term, a: Range<usize>, b: Range<usize>) -> Fallible<Scalars> {
        let terms = &mut self.out.system.terms;
        let chosen: operators::Terms =
            a.zip(b).map(|(a, b)| terms.ite(test, self.pool[a], self.pool[b])).collect();
        self.store(chosen)
    }

    #[inline(never)]
    fn choice(&mut self, site: Site, ty: TypeId) -> Fallible<Scalars> {
        self.out.choices.push((site, self.out.system.inputs.len()));
        let origin = self.node(site.0).choices.as_ref()[site.1].span;
        let mut inputs = Vec::new();
        for leaf in self.leaves(ty) {
            let sort = self.sort_of_leaf(leaf);
            let input = self.out.system.add_input(sort);
            self.confine(input, leaf, origin);
            inputs.push(input);
        }
        self.store(inputs)
    }

    #[inline(never)]
    fn application(&mut self, instance: usize, id: FunctionId, expr: &Expr) -> Fallible<Scalars> {
        let args = self.flat_arguments(instance, expr)?;
        let leaves = self.leaves(expr.ty);
        let sorts: Vec<Sort> = leaves.iter().map(|&leaf| self.sort_of_leaf(leaf)).collect();
        let Lowered { system, constants, functions, .. } = &mut self.out;
        let results: Vec<Term> = if args.is_empty() {
            let rigid = |&sort| {
                let position = system.add_latch(sort);
                system.latches[position].state
            };
            constants.entry(id).or_insert_with(|| sorts.iter().map(rigid).collect()).clone()
        } else {
            let terms = &mut system.terms;
            let parameters: Vec<Sort> = args.iter().map(|&arg| terms.sort(arg)).collect();
            let declare = || sorts.iter().map(|&sort| terms.function(&parameters, sort)).collect();
            let functions = functions.entry(id).or_insert_with(declare);
            functions.iter().map(|&function| terms.apply(function, &args)).collect()
        };
        for (&result, &leaf) in results.iter().zip(&leaves) {
            self.confine(result, leaf, self.node(instance).span);
        }
        self.store(results)
    }
}

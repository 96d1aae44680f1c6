//! The meaning of the typed core of Lustre, as a transition system.
//!
//! This shares no code with lowering or with the term store. Every check and constraint of every
//! instance is translated, operator by operator, and a value is the list that its layout gives.

mod arrays;

use std::collections::BTreeMap;
use std::rc::Rc;

use super::logic::{FALSE, Node, Op, Range, Sort, Symbol, TRUE, Word};
use super::names::Names;
use super::operators::operate;
use super::rounding::Format;
use super::system::System;
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::guard::{Fallible, Guard};
use crate::lustre::layout::{Layout, Leaf};
use crate::lustre::{self, BASE_CLOCK, ClockId, Expr, ExprId, FunctionId, Part, Type, TypeId};

/// A system, with what has to be shown of it before it may be used.
#[derive(Default)]
pub struct Translation {
    pub system: System,
    /// Each check, by name.
    pub checks: Map<String, Node>,
    /// The root's Boolean streams that liveness observes, by position.
    pub observed: Map<usize, Node>,

    /// The scalars of the root's choices, each with its position; and those of free constants.
    pub choices: Vec<(usize, Node)>,
    pub constants: Vec<Node>,
    /// To be proved valid: that delays which share a latch are written alike.
    pub agreements: Vec<Node>,
}

/// Translates a call tree. A delay that `same` maps to another name shares that one's latch.
pub fn translate(
    names: &Names,
    same: &BTreeMap<String, String>,
    layout: &Layout,
    budget: &Budget,
) -> Fallible<Translation> {
    Guard::run(budget, |guard| {
        let (out, values, clocks, delays, writes) = Default::default();
        let mut this =
            Translator { names, same, layout, guard, out, values, clocks, delays, writes };
        for instance in 0..names.instances.len() {
            for constraint in &this.node(instance).constraints {
                let holds = this.on_ticks(instance, constraint.clock, constraint.holds)?;
                this.out.system.constraints.push(holds);
            }
            for (check, at) in this.node(instance).checks.iter().zip(0..) {
                let condition = layout.condition(this.node(instance), check);
                let holds = this.on_ticks(instance, check.clock, condition)?;
                this.out.checks.insert(names.of(instance, Part::Check(at), 0), holds);
            }
        }
        let root = this.node(0);
        for &stream in root.temporal.iter().flat_map(|t| &t.atoms).chain(&root.fairness) {
            let value = this.value(0, root.streams[stream].definition)?[0];
            this.out.observed.insert(stream.index(), value);
        }
        while let Some((instance, part, latches)) = this.writes.pop() {
            this.write(instance, part, &latches)?;
        }
        this.out.system.names.extend(this.out.checks.clone());
        Ok(this.out)
    })
}

type Scalars = Rc<[Node]>;

struct Translator<'a> {
    names: &'a Names<'a>,
    same: &'a BTreeMap<String, String>,
    layout: &'a Layout,
    guard: &'a Guard<'a>,
    out: Translation,
    values: Map<(usize, ExprId), Scalars>,
    /// By instance, clock and question: whether it ticks, or whether that tick is a first one.
    clocks: Map<(usize, ClockId, bool), Node>,
    delays: Map<String, Node>,
    /// Latches without next values yet; those may depend on what is being translated.
    writes: Vec<(usize, Part, Scalars)>,
}

impl<'a> Translator<'a> {
    fn node(&self, instance: usize) -> &'a lustre::Node {
        &self.names.program.nodes[self.names.instances[instance].node]
    }

    fn sort(&self, scalar: TypeId) -> Sort {
        match *self.names.program.types.get(scalar) {
            Type::Bool => Sort::Bool,
            Type::Real => Sort::Real,
            Type::Float(format) if format.width() == 32 => Sort::Float(Format::Single),
            Type::Float(_) => Sort::Float(Format::Double),
            Type::Word { signed, width } => Sort::Word(Word { signed, width }),
            _ => Sort::Int,
        }
    }

    /// The values of a leaf, if that is one value of an enumeration.
    fn enumerated(&self, Leaf { scalar, length }: Leaf) -> Option<Range> {
        let Type::Enum { values, .. } = self.names.program.types.get(scalar) else { return None };
        length.is_none().then(|| (0.into(), (values.len() as i64 - 1).into()))
    }

    /// That `node` is one of those.
    fn belongs(&mut self, node: Node, leaf: Leaf) -> Node {
        self.enumerated(leaf).map_or(TRUE, |range| self.out.system.logic.between(node, range))
    }

    fn on_ticks(&mut self, instance: usize, clock: ClockId, condition: ExprId) -> Fallible<Node> {
        let (ticks, holds) = (self.ticks(instance, clock)?, self.value(instance, condition)?[0]);
        Ok(self.out.system.logic.implies(ticks, holds))
    }

    fn value(&mut self, instance: usize, id: ExprId) -> Fallible<Scalars> {
        if let Some(known) = self.values.get(&(instance, id)) {
            return Ok(known.clone());
        }
        let (node, instances) = (self.node(instance), self.names.instances);
        self.guard.descend(node.span)?;
        let expr = &node.exprs[id];
        let scalars = match (&expr.op, instances[instance].caller) {
            (&lustre::Op::Stream(stream), _) => {
                self.value(instance, node.streams[stream].definition)?
            }
            (&lustre::Op::Argument(position), Some((caller, call))) => {
                self.value(caller, self.node(caller).calls[call].arguments[position])?
            }
            (&lustre::Op::Output(call, position), _) => {
                let callee = instances.callee(instance, call);
                let node = self.node(callee);
                self.value(callee, node.streams[node.outputs[position]].definition)?
            }
            (&lustre::Op::Choice(choice), _) => self.choice(instance, choice.index(), expr.ty),
            (&lustre::Op::Pre(clock), _) => {
                self.delay(instance, Part::Pre(clock, expr.args[0]), expr.ty)?
            }
            _ => self.operation(instance, expr)?,
        };
        self.values.insert((instance, id), scalars.clone());
        Ok(scalars)
    }

    fn operation(&mut self, instance: usize, expr: &Expr) -> Fallible<Scalars> {
        let args = expr.args.iter().map(|&arg| self.value(instance, arg));
        let args: Vec<Scalars> = args.collect::<Fallible<_>>()?;
        let types = &self.names.program.types;
        let type_of =
            |arg: Option<&ExprId>| arg.map_or(expr.ty, |&a| self.node(instance).exprs[a].ty);
        let (whole, width) = (type_of(expr.args.first()), self.layout.width(types, expr.ty));
        let sorts = [expr.ty, type_of(expr.args.last())].map(|ty| self.sort(ty));
        self.guard.budget.spend(20 * width as u64)?;
        Ok(match expr.op {
            lustre::Op::Apply(function) => self.application(function, args.concat(), expr.ty),
            lustre::Op::Arrow(clock) => {
                let first = self.is_first_tick(instance, clock)?;
                self.select(first, &args[0], &args[1]).into()
            }
            lustre::Op::If => self.select(args[0][0], &args[1], &args[2]).into(),
            lustre::Op::Construct if self.layout.is_whole(expr.ty) => {
                self.whole_array(expr.ty, &args)?.into()
            }
            lustre::Op::Construct => args.concat().into(),
            lustre::Op::Select(position) if self.layout.is_whole(whole) => {
                let index = self.out.system.logic.integer(position);
                self.read(whole, &args[0], index).into()
            }
            lustre::Op::Select(position) => {
                args[0][self.layout.offset(types, whole, position)..][..width].into()
            }
            lustre::Op::Index => self.index(whole, &args[0], args[1][0], &args[2])?.into(),
            lustre::Op::Update => self.update(whole, &args[0], args[1][0], &args[2])?.into(),
            lustre::Op::Equal if self.layout.has_whole_part(types, whole) => {
                [self.agree(whole, &args[0], &args[1])?].into()
            }
            _ => {
                let result = operate(&mut self.out.system.logic, &expr.op, sorts, args.concat());
                [result
                    .ok_or(Stop::Incomplete("the checker lacks one of the model's operators"))?]
                .into()
            }
        })
    }

    fn select(&mut self, test: Node, a: &[Node], b: &[Node]) -> Vec<Node> {
        a.iter().zip(b).map(|(&a, &b)| self.out.system.logic.choose(test, a, b)).collect()
    }

    fn choice(&mut self, instance: usize, position: usize, ty: TypeId) -> Scalars {
        let leaves = self.leaves(ty).into_iter().enumerate();
        let input = |(scalar, leaf): (usize, Leaf)| {
            let name = self.names.of(instance, Part::Choice(position), scalar);
            let sort = self.sort_of_leaf(leaf);
            let input = self.out.system.variable(name, sort);
            self.out.choices.extend((instance == 0).then_some((position, input)));
            let belongs = self.belongs(input, leaf);
            self.out.system.constraints.push(belongs);
            input
        };
        leaves.map(input).collect()
    }

    /// A function without arguments is a latch that keeps its value.
    fn application(&mut self, id: FunctionId, args: Vec<Node>, ty: TypeId) -> Scalars {
        let program = self.names.program;
        let leaves =
            program.functions[id].parameters.iter().flat_map(|&ty| program.types.leaves(ty));
        let parameters: Vec<Sort> = leaves.map(|leaf| self.sort(leaf)).collect();
        let results = self.leaves(ty);
        let result = |(scalar, leaf): (usize, Leaf)| {
            let (name, sort) =
                (self.names.of(0, Part::Function(id), scalar), self.sort_of_leaf(leaf));
            let System { logic, functions, names, next, .. } = &mut self.out.system;
            let symbol = *functions.entry(name.clone()).or_insert_with(|| {
                logic.symbols.push(Symbol {
                    name: name.clone(),
                    parameters: parameters.clone(),
                    sort,
                });
                logic.symbols.len() - 1
            });
            let result = logic.make(Op::Symbol(symbol), args.clone());
            if args.is_empty() {
                names.insert(name, result);
                next.insert(result, result);
                self.out.constants.push(result);
            }
            let (belongs, range) = (self.belongs(result, leaf), self.enumerated(leaf));
            self.out.system.results.extend(range.map(|range| (symbol, range)));
            self.out.system.typings.push(belongs);
            self.out.system.constraints.push(belongs);
            result
        };
        results.into_iter().enumerate().map(result).collect()
    }

    /// The latches of a `pre`. Their first values are never observed, so delays may share them.
    fn delay(&mut self, instance: usize, part: Part, ty: TypeId) -> Fallible<Scalars> {
        let mut latches = Vec::new();
        for (scalar, leaf) in self.leaves(ty).into_iter().enumerate() {
            let (own, sort) = (self.names.of(instance, part, scalar), self.sort_of_leaf(leaf));
            let (name, system) = (self.same.get(&own).unwrap_or(&own), &mut self.out.system);
            // With the sort in the key, only delays of one sort can share.
            let key = format!("{name} {sort:?}");
            let latch = *self
                .delays
                .entry(key)
                .or_insert_with(|| system.logic.variable(name.clone(), sort));
            let belongs = self.belongs(latch, leaf);
            self.out.system.initial.push(belongs);
            self.out.system.names.insert(own, latch);
            latches.push(latch);
        }
        self.writes.push((instance, part, latches[..].into()));
        Ok(latches.into())
    }

    fn write(&mut self, instance: usize, part: Part, latches: &[Node]) -> Fallible<()> {
        let values = match part {
            Part::Pre(clock, delayed) => {
                let (ticks, values) =
                    (self.ticks(instance, clock)?, self.value(instance, delayed)?);
                self.select(ticks, &values, latches)
            }
            Part::Waiting(clock) => {
                let (outer, above) = self.clock_above(instance, clock).unwrap_or((0, BASE_CLOCK));
                let restarts = [self.ticks(outer, above)?, self.is_first_tick(outer, above)?];
                let ticks = self.ticks(instance, clock)?;
                let System { logic, first, .. } = &mut self.out.system;
                let restarts = logic.all(restarts);
                let waits = logic.any([*first, restarts, latches[0]]);
                vec![logic.without(waits, ticks)]
            }
            _ => Vec::new(),
        };
        for (&latch, value) in latches.iter().zip(values) {
            let kept = *self.out.system.next.entry(latch).or_insert(value);
            self.out.agreements.push(self.out.system.logic.equal(kept, value));
        }
        Ok(())
    }

    fn clock_above(&self, instance: usize, clock: ClockId) -> Option<(usize, ClockId)> {
        if clock != BASE_CLOCK {
            return Some((instance, self.node(instance).clocks[clock].parent));
        }
        let (caller, call) = self.names.instances[instance].caller?;
        Some((caller, self.node(caller).calls[call].clock))
    }

    fn ticks(&mut self, instance: usize, clock: ClockId) -> Fallible<Node> {
        let Some((outer, above)) = self.clock_above(instance, clock) else { return Ok(TRUE) };
        if let Some(&known) = self.clocks.get(&(instance, clock, false)) {
            return Ok(known);
        }
        let node = self.node(instance);
        self.guard.descend(node.span)?;
        let both = [self.ticks(outer, above)?, self.value(instance, node.clocks[clock].active)?[0]];
        let ticks = self.out.system.logic.all(both);
        Ok(*self.clocks.entry((instance, clock, false)).or_insert(ticks))
    }

    /// A tick is a first one if the clock above is at one, if it restarts, or if the clock has been
    /// waiting since either. A clock that is always active never waits.
    fn is_first_tick(&mut self, instance: usize, clock: ClockId) -> Fallible<Node> {
        let Some((outer, above)) = self.clock_above(instance, clock) else {
            return Ok(self.out.system.first);
        };
        if let Some(&known) = self.clocks.get(&(instance, clock, true)) {
            return Ok(known);
        }
        let node = self.node(instance);
        self.guard.descend(node.span)?;
        let restart = self.value(instance, node.clocks[clock].restart)?[0];
        let mut reasons = [self.is_first_tick(outer, above)?, restart, FALSE];
        if node.clocks[clock].active != node.clocks[BASE_CLOCK].active {
            let name = self.names.of(instance, Part::Waiting(clock), 0);
            reasons[2] = self.out.system.variable(name, Sort::Bool);
            self.writes.push((instance, Part::Waiting(clock), [reasons[2]].into()));
        }
        let is_first = self.out.system.logic.any(reasons);
        Ok(*self.clocks.entry((instance, clock, true)).or_insert(is_first))
    }
}

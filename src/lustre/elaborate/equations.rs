//! Local variables and equations.
//!
//! A variable that is defined by parts, as in `a[i] = …`, gets one stream for each part. Its name
//! then stands for the array of those streams, so an element may depend on the others.

use super::Elaborator;
use super::builder::Exprs;
use super::data::Part;
use super::nodes::Parameter;
use super::scope::{Binding, Context};
use crate::collections::{Map, Set};
use crate::guard::{Fallible, refuse};
use crate::lustre::program::{ClockId, ExprId, Op, Role, StreamId};
use crate::lustre::syntax::Symbol;
use crate::lustre::syntax::ast::{self, ExprKind, Name, Selector, Statement, Target, Variable};
use crate::lustre::types::{Type, TypeId};
use crate::source::Span;

/// For each name, the longest path of selectors under which an equation defines it.
pub type Depths = Map<Symbol, usize>;

/// What an equation, or a block of them, makes of one stream.
#[derive(Clone, Copy)]
pub struct Definition {
    pub stream: StreamId,
    pub value: ExprId,
    pub span: Span,
}

impl Elaborator<'_> {
    pub fn definition_depths(&self, block: ast::BlockId) -> Fallible<Depths> {
        let statements = self.ast.statements_within(block);
        self.guard.budget.spend(statements.len() as u64)?;
        let mut depths = Depths::default();
        for statement in statements {
            let Statement::Equation(equation) = statement else { continue };
            for target in equation.targets.iter().filter(|target| !target.path.is_empty()) {
                let depth = depths.entry(target.name.symbol).or_default();
                *depth = target.path.len().max(*depth);
            }
        }
        Ok(depths)
    }

    /// Declares a variable that equations will define.
    pub fn declare(
        &mut self,
        variable: &Variable,
        role: Role,
        depths: &Depths,
        context: Context,
    ) -> Fallible<Parameter> {
        let Name { symbol, span } = variable.name;
        let declared = self.resolve(variable.ty, context)?;
        let clock = variable
            .clock
            .map_or(Ok(context.clock), |clock| self.declared_clock(clock, context))?;
        let name = self.text(symbol);
        let (stream, mut expr) = self.stream((name.into(), Some(role)), declared.base, clock, span);
        if let Some(&depth) =
            depths.get(&symbol).filter(|_| self.program.types.arity(declared.base).is_some())
        {
            expr = self.stream_of_parts(name.into(), declared.base, depth, clock, span)?;
            self.define(stream, expr);
        }
        if declared.is_refined() {
            self.builder.refinements.insert(stream, declared);
        }
        self.bind(
            context.scope,
            variable.name,
            Binding { expr, clock: Some(clock), assignable: true },
        );
        Ok(Parameter { name: variable.name, declared, stream, expr })
    }

    /// Declares `variables`, each after those that its clock mentions.
    pub fn declare_all(
        &mut self,
        variables: &[Variable],
        role: Role,
        depths: &Depths,
        context: Context,
    ) -> Fallible<Vec<Parameter>> {
        let mut declared = vec![None; variables.len()];
        for position in self.clock_order(variables)? {
            declared[position] = Some(self.declare(&variables[position], role, depths, context)?);
        }
        Ok(declared.into_iter().flatten().collect())
    }

    fn stream_of_parts(
        &mut self,
        name: String,
        ty: TypeId,
        depth: usize,
        clock: ClockId,
        span: Span,
    ) -> Fallible<ExprId> {
        self.guard.descend(span)?;
        let Some(count) = self.program.types.arity(ty).filter(|_| depth > 0) else {
            return Ok(self.stream((name, None), ty, clock, span).1);
        };
        let mut parts = Vec::new();
        for position in 0..count {
            let name = format!("{name}{}", self.program.types.selector(ty, position));
            parts.push(self.stream_of_parts(
                name,
                self.program.types.part(ty, position),
                depth - 1,
                clock,
                span,
            )?);
        }
        Ok(self.make(Op::Construct, ty, &parts))
    }

    /// Each stream of the variable `target`, with the expression that reads it.
    pub fn parts_of(&self, target: ExprId) -> Vec<(StreamId, ExprId)> {
        match self.core(target).op {
            Op::Stream(stream) => vec![(stream, target)],
            _ => self.core(target).args.iter().flat_map(|&part| self.parts_of(part)).collect(),
        }
    }

    pub fn undefined_parts(&self, target: ExprId) -> Vec<StreamId> {
        let streams = self.parts_of(target).into_iter().map(|part| part.0);
        streams.filter(|stream| !self.builder.defined[stream.index()]).collect()
    }

    /// Each stream of the variable `target`, with its part of `value`.
    pub fn split(&mut self, target: ExprId, value: ExprId) -> Vec<(StreamId, ExprId)> {
        if let Op::Stream(stream) = self.core(target).op {
            return vec![(stream, value)];
        }
        let mut pairs = Vec::new();
        for (position, part) in self.core(target).args.clone().into_iter().enumerate() {
            let value = self.select(value, position);
            pairs.extend(self.split(part, value));
        }
        pairs
    }

    pub fn commit(&mut self, Definition { stream, value, span }: Definition) -> Fallible<()> {
        if self.builder.defined[stream.index()] {
            return self.defined_twice(stream, span);
        }
        self.define(stream, value);
        self.builder.node.streams[stream].span = span;
        Ok(())
    }

    pub fn defined_twice<T>(&self, stream: StreamId, span: Span) -> Fallible<T> {
        refuse(span, format!("`{}` is defined twice", self.builder.node.streams[stream].name))
    }

    /// Declares and defines the locals of a node or a state, whose names get `prefix` in traces.
    /// What the statements define besides is returned.
    pub fn body(
        &mut self,
        body: &ast::Body,
        prefix: &str,
        depths: &Depths,
        context: Context,
    ) -> Fallible<Vec<Definition>> {
        for constant in &body.constants {
            self.local_constant(constant, context)?;
        }
        let first_own = self.builder.node.streams.len();
        let locals = self.declare_all(&body.locals, Role::Local, depths, context)?;
        for local in &locals {
            self.builder.node.streams[local.stream].name.insert_str(0, prefix);
        }
        let mut outer = Vec::new();
        for definition in self.statements(body.statements, depths, context)? {
            match definition.stream.index() < first_own {
                true => outer.push(definition),
                false => self.commit(definition)?,
            }
        }
        for local in locals {
            if let Some(&missing) = self.undefined_parts(local.expr).first() {
                let name = &self.builder.node.streams[missing].name;
                return refuse(local.name.span, format!("no equation defines `{name}`"));
            }
            let clock = self.builder.node.streams[local.stream].clock;
            self.check_type(local.declared, local.expr, local.name, context.on(clock))?;
        }
        Ok(outer)
    }

    /// The variable that `name` defines, and the context of its definition.
    pub fn assignable(&mut self, name: Name, context: Context) -> Fallible<(ExprId, Context)> {
        match self.lookup(context.scope, name)? {
            Binding { expr, clock: Some(own), assignable: true } => Ok((
                expr,
                if self.is_present(own, context.clock) { context } else { context.on(own) },
            )),
            _ => refuse(
                name.span,
                format!("`{}` is not an output or a local variable", self.text(name.symbol)),
            ),
        }
    }

    /// The arrays that several equations of `block` define, each an element or a slice.
    pub fn arrays_in_pieces(&self, block: ast::BlockId) -> Set<Symbol> {
        let (mut seen, mut repeated) = (Set::default(), Set::default());
        for statement in &self.ast.blocks[block] {
            let Statement::Equation(equation) = statement else { continue };
            for Target { name, path } in &equation.targets {
                let is_piece =
                    matches!(path.first(), Some(Selector::Index(_) | Selector::Slice { .. }));
                if is_piece && !seen.insert(name.symbol) {
                    repeated.insert(name.symbol);
                }
            }
        }
        repeated
    }

    pub fn equation(
        &mut self,
        equation: &ast::Equation,
        in_pieces: &Set<Symbol>,
        context: Context,
        out: &mut Vec<Definition>,
    ) -> Fallible<()> {
        if equation.is_call {
            return self.values(equation.value, context).map(drop);
        }
        if let [Target { name, path }] = &equation.targets[..]
            && !self.is_blank(name.symbol, context)
        {
            let (mut target, context) = self.assignable(*name, context)?;
            let mut path = &path[..];
            // An index variable would define the whole array, so here the name is a constant's.
            if let [first @ Selector::Index(index), rest @ ..] = path
                && let ExprKind::Name(symbol) = self.ast.exprs[*index].kind
                && in_pieces.contains(&name.symbol)
                && self.is_constant(context.scope, symbol)
            {
                target = self.fixed_part(target, *first, context)?;
                path = rest;
            }
            return self.define_elements(target, path, equation, context, out);
        }
        let mut targets = Vec::new();
        let mut contexts = Vec::new();
        for Target { name, path } in &equation.targets {
            if self.is_blank(name.symbol, context) {
                targets.push(None);
                contexts.push(None);
                continue;
            }
            let (mut target, own) = self.assignable(*name, context)?;
            for &selector in path {
                target = self.fixed_part(target, selector, own)?;
            }
            targets.push(Some(target));
            contexts.push(Some(own));
        }
        let clock = |position: usize| Some(contexts.get(position).copied()??.clock);
        let common = contexts.iter().flatten().next().copied().unwrap_or(context);
        let value = &self.ast.exprs[equation.value];
        if let ExprKind::Call(call) = &value.kind
            && let Some(call) = self.clocked_call(call, context)?
        {
            let values = self.clocked_outputs(call, &targets, &clock, value.span)?;
            return self.assign(&targets, values, equation, out);
        }
        let values = match &value.kind {
            _ if contexts.iter().flatten().all(|own| own.clock == common.clock) => {
                return self.define_targets(&targets, equation, common, out);
            }
            ExprKind::List(items) if items.len() == targets.len() => {
                let pairs = items.iter().zip(&contexts);
                pairs
                    .map(|(&item, own)| self.single(item, own.unwrap_or(context)))
                    .collect::<Fallible<_>>()?
            }
            _ => return refuse(equation.span, "the variables of one equation must share a clock"),
        };
        self.assign(&targets, values, equation, out)
    }

    fn define_targets(
        &mut self,
        targets: &[Option<ExprId>],
        equation: &ast::Equation,
        context: Context,
        out: &mut Vec<Definition>,
    ) -> Fallible<()> {
        let written = self.span(equation.value);
        let values = match self.is_hole(equation.value, context) {
            true => targets
                .iter()
                .flatten()
                .map(|&target| self.hole(self.type_of(target), written))
                .collect(),
            false => self.values(equation.value, context)?,
        };
        self.assign(targets, values, equation, out)
    }

    fn assign(
        &mut self,
        targets: &[Option<ExprId>],
        values: Exprs,
        equation: &ast::Equation,
        out: &mut Vec<Definition>,
    ) -> Fallible<()> {
        let (span, written) = (equation.span, self.span(equation.value));
        self.expect_count(targets.len(), values.len(), written)?;
        for (&target, value) in targets.iter().zip(values) {
            let Some(target) = target else { continue };
            self.expect_type(value, self.type_of(target), written)?;
            let parts = self.split(target, value).into_iter();
            out.extend(parts.map(|(stream, value)| Definition { stream, value, span }));
        }
        Ok(())
    }

    /// Defines the part of `target` under `path`, once for each value of an index variable.
    fn define_elements(
        &mut self,
        target: ExprId,
        path: &[Selector],
        equation: &ast::Equation,
        context: Context,
        out: &mut Vec<Definition>,
    ) -> Fallible<()> {
        let Some((&selector, rest)) = path.split_first() else {
            return self.define_targets(&[Some(target)], equation, context, out);
        };
        if let Selector::Index(index) = selector
            && let ExprKind::Name(variable) = self.ast.exprs[index].kind
            && let Type::Array(_, length) = *self.program.types.get(self.type_of(target))
        {
            return (0..length).try_for_each(|position| {
                let (element, index) = (self.select(target, position), self.integer(position));
                let index = self.as_int(index);
                let context = self.shadow(context, variable, index);
                self.define_elements(element, rest, equation, context, out)
            });
        }
        if let Selector::Index(index) = selector
            && let ExprKind::Name(variable) = self.ast.exprs[index].kind
            && self.collection(self.type_of(target)).is_some_and(|it| it.size.is_some())
        {
            return self.define_cells(
                target,
                context,
                equation.span,
                &mut |this, cell, index, context| {
                    let context = this.shadow(context, variable, index);
                    this.define_elements(cell, rest, equation, context, out)
                },
            );
        }
        let part = self.fixed_part(target, selector, context)?;
        self.define_elements(part, rest, equation, context, out)
    }

    fn fixed_part(
        &mut self,
        target: ExprId,
        selector: Selector,
        context: Context,
    ) -> Fallible<ExprId> {
        match self.part(target, selector, context)? {
            Part::Slice(positions, span) => self.slice(target, &positions, span),
            Part::Fixed(position) => Ok(self.select(target, position)),
            Part::Selector(Name { span, .. }) | Part::Keyed(_, span) => {
                refuse(span, "this can be defined only as a whole, or with an index variable")
            }
            Part::Indexed(_, span) => {
                refuse(span, "expected an index variable, or a constant within the array")
            }
        }
    }
}

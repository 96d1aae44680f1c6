//! Inputs and outputs on a sub-clock.
//!
//! A parameter's clock is a condition on other parameters. At a call, it is that condition on the
//! arguments, or on the variables that receive the outputs.

use super::Elaborator;
use super::builder::{Exprs, TRUE};
use super::calls::Activation;
use super::scope::Context;
use super::templates::Operator;
use crate::collections::Map;
use crate::guard::{Fallible, refuse};
use crate::lustre::program::{BASE_CLOCK, ClockId, ExprId, Op};
use crate::lustre::syntax::ast::{self, Signature, Variable};
use crate::source::Span;

/// A call of a node with a parameter on a sub-clock.
#[derive(Clone, Copy)]
pub struct ClockedCall<'a> {
    call: &'a ast::Call,
    signature: &'a Signature,
    /// On the clock of the parameters that declare none.
    context: Context,
}

impl<'a> Elaborator<'a> {
    /// The positions of `variables`, each after those that its clock mentions.
    pub fn clock_order(&self, variables: &[Variable]) -> Fallible<Vec<usize>> {
        if variables.iter().all(|variable| variable.clock.is_none()) {
            return Ok((0..variables.len()).collect());
        }
        let positions: Map<_, _> = variables.iter().map(|v| v.name.symbol).zip(0..).collect();
        // By position: absent until it is met, and then whether it is in `order`.
        let mut is_placed = vec![None; variables.len()];
        let mut order = Vec::new();
        let mut pending: Vec<(usize, bool)> =
            (0..variables.len()).rev().map(|at| (at, false)).collect();
        while let Some((position, is_ready)) = pending.pop() {
            let Variable { name, clock, .. } = variables[position];
            match is_placed[position] {
                _ if is_ready => {
                    is_placed[position] = Some(true);
                    order.push(position);
                }
                Some(true) => {}
                Some(false) => {
                    return refuse(name.span, "the clock of this variable depends on itself");
                }
                None => {
                    is_placed[position] = Some(false);
                    pending.push((position, true));
                    let mentioned = clock.into_iter().flat_map(|clock| self.ast.names_in(clock));
                    pending
                        .extend(mentioned.filter_map(|name| Some((*positions.get(&name)?, false))));
                }
            }
        }
        Ok(order)
    }

    /// Whether `clock` ticks, as a condition on the base clock.
    pub fn ticks(&mut self, mut clock: ClockId) -> ExprId {
        let mut all = TRUE;
        while clock != BASE_CLOCK {
            let active = self.builder.node.clocks[clock].active;
            all = self.test(Op::And, &[active, all]);
            clock = self.builder.node.clocks[clock].parent;
        }
        all
    }

    /// `call`, if its callee has a parameter on a sub-clock.
    pub fn clocked_call<'b>(
        &mut self,
        call: &'b ast::Call,
        context: Context,
    ) -> Fallible<Option<ClockedCall<'b>>>
    where
        'a: 'b,
    {
        let callee =
            self.globals.nodes.get(&call.callee.symbol).filter(|_| self.ast.hints.has_clocks);
        let Some(signature) = callee.map(|node| &node.signature).filter(|it| it.has_clocks())
        else {
            return Ok(None);
        };
        if call.activation.is_some() || call.arguments.len() != signature.inputs.len() {
            let cause =
                "a node with sub-clocks takes one argument for each input, and no activation";
            return refuse(call.callee.span, cause);
        }
        self.clock_order(&[&signature.inputs[..], &signature.outputs].concat())?;
        let mut base = None;
        for (input, &argument) in signature.inputs.iter().zip(&call.arguments) {
            if base.is_none() && input.clock.is_none() {
                base = self.own_clock(argument, context)?;
            }
        }
        let context = context.on(base.unwrap_or(self.unsampled(context.clock)));
        Ok(Some(ClockedCall { call, signature, context }))
    }

    /// The clock of the first output of `call`.
    pub fn first_output_clock(&mut self, call: ClockedCall) -> Fallible<Option<ClockId>> {
        call.signature
            .outputs
            .first()
            .map(|output| self.parameter_clock(call, output, &[]))
            .transpose()
    }

    /// The caller's clock for `parameter`. `targets` are the variables that receive the outputs.
    fn parameter_clock(
        &mut self,
        call: ClockedCall,
        parameter: &Variable,
        targets: &[Option<ExprId>],
    ) -> Fallible<ClockId> {
        let span = call.call.callee.span;
        self.guard.descend(span)?;
        let Some(condition) = parameter.clock else { return Ok(call.context.clock) };
        let Signature { inputs, outputs, .. } = call.signature;
        let (mut inner, mut parent) = (self.global_context(), call.context.clock);
        for name in self.ast.names_in(condition) {
            let position_in = |list: &[Variable]| list.iter().position(|v| v.name.symbol == name);
            let value = if let Some(position) = position_in(inputs) {
                let argument = call.call.arguments[position];
                if !self.is_plain(argument) {
                    return refuse(
                        self.span(argument),
                        "the argument for a clock must be a variable",
                    );
                }
                parent = self.parameter_clock(call, &inputs[position], targets)?;
                self.single(argument, call.context.on(parent))?
            } else if let Some(position) = position_in(outputs) {
                parent = self.parameter_clock(call, &outputs[position], targets)?;
                let Some(&Some(target)) = targets.get(position) else {
                    return refuse(span, "an output that is a clock must be given to a variable");
                };
                target
            } else {
                continue;
            };
            inner = self.shadow(inner, name, value);
        }
        let condition = self.condition(condition, inner.on(parent))?;
        Ok(self.sampled_clock(parent, condition))
    }

    /// The outputs of `call`. Each must be present on its clock among `wanted`, if it has one.
    pub fn clocked_outputs(
        &mut self,
        call: ClockedCall,
        targets: &[Option<ExprId>],
        wanted: &dyn Fn(usize) -> Option<ClockId>,
        span: Span,
    ) -> Fallible<Exprs> {
        let ClockedCall { call: written, signature, context } = call;
        let mut arguments = Exprs::new();
        for (input, &argument) in signature.inputs.iter().zip(&written.arguments) {
            let clock = self.parameter_clock(call, input, targets)?;
            arguments.push(self.single(argument, context.on(clock))?);
        }
        for (position, output) in signature.outputs.iter().enumerate() {
            let own = self.parameter_clock(call, output, targets)?;
            if wanted(position).is_some_and(|wanted| !self.is_present(own, wanted)) {
                let name = self.text(output.name.symbol);
                return refuse(
                    span,
                    format!("the output `{name}` of this call is on another clock"),
                );
            }
        }
        let activation = Activation { active: TRUE, restart: self.restart(written, context)? };
        let Operator::Node(_, statics) =
            self.operator(written.callee, &written.statics, context)?
        else {
            return refuse(span, "this name is both a static parameter and a node with sub-clocks");
        };
        self.instance(written, &statics, &arguments, activation, context, span)
    }
}

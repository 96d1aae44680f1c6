//! Calls: their specialisation, activation and restart.

use super::Elaborator;
use super::builder::{Exprs, FALSE, TRUE};
use super::nodes::Specialisation;
use super::scope::Context;
use crate::lustre::guard::{Fallible, refuse};
use crate::lustre::program::{Call, ExprId, NodeId, Op};
use crate::lustre::syntax::ast;
use crate::lustre::types::Types;

use crate::source::Span;

impl<'a> Elaborator<'a> {
    pub fn call(&mut self, call: &ast::Call, context: Context, span: Span) -> Fallible<Exprs> {
        let always = context.on(context.clock);
        let Some(activation) = call.activation else {
            return self.instantiate(call, TRUE, context, span);
        };
        self.require_memory("an activated call", context, span)?;
        let active = self.condition(activation, always)?;
        let outputs = self.instantiate(call, active, always, span)?;
        let defaults = self.all_values(&call.defaults, always)?;
        if !call.defaults.is_empty() {
            self.expect_like(&outputs, &defaults, span)?;
        }
        let hold = |(position, output)| {
            self.hold(output, active, defaults.get(position).copied(), context.clock, span)
        };
        outputs.into_iter().enumerate().map(hold).collect()
    }

    /// A call that is the branch of a `merge` for `case`.
    pub fn merged_call(
        &mut self,
        call: &ast::Call,
        case: ExprId,
        context: Context,
        span: Span,
    ) -> Fallible<Exprs> {
        let always = context.on(context.clock);
        match call.activation {
            None => self.instantiate(call, case, always, span),
            Some(activation)
                if self.is_plain(activation) && self.condition(activation, always)? == case =>
            {
                self.instantiate(call, case, always, span)
            }
            Some(_) => self.call(call, context, span),
        }
    }

    /// Whether elaborating a condition twice is harmless: it only tests variables.
    fn is_plain(&self, condition: ast::ExprId) -> bool {
        let is_name = |id: ast::ExprId| matches!(self.ast.exprs[id].kind, ast::ExprKind::Name(_));
        match self.ast.exprs[condition].kind {
            ast::ExprKind::Unary(ast::Unary::Not, operand) => is_name(operand),
            ast::ExprKind::Binary(ast::Binary::Equal, a, b) => is_name(a) && is_name(b),
            _ => is_name(condition),
        }
    }

    /// The outputs of a new instance that runs when `active` holds.
    fn instantiate(
        &mut self,
        call: &ast::Call,
        active: ExprId,
        context: Context,
        span: Span,
    ) -> Fallible<Exprs> {
        let Some(&declaration) = self.globals.nodes.get(&call.callee.symbol) else {
            return Ok(smallvec::smallvec![self.built_in(call, context, span)?]);
        };
        if !declaration.is_function {
            self.require_memory("a node call", context, span)?;
        }
        let mut always = context.on(context.clock);
        if context.is_lazy || context.stateless.is_some() {
            always.path = context.path;
        }
        let restart = call.restart.map_or(Ok(FALSE), |restart| self.condition(restart, always))?;
        let arguments = self.arguments(call, &declaration.signature, always)?;
        let is_open = arguments.iter().chain([&active, &restart]).any(|&e| self.is_open(e));
        let callee = self.callee(declaration, call, &arguments, is_open, context)?;
        if is_open {
            return self.inline(callee, &arguments, span);
        }
        let clock = match (active, restart) == (TRUE, FALSE) {
            true => context.clock,
            false => self.new_clock(context.clock, active, restart),
        };
        // Equal calls of a function agree, even on what its body leaves open.
        let makes_choices = self.summaries[callee.index()].makes_choices;
        let key =
            (declaration.is_function && makes_choices).then(|| (callee, clock, arguments.clone()));
        if let Some(known) = key.as_ref().and_then(|key| self.builder.function_calls.get(key)) {
            return Ok(known.clone());
        }
        let rigid = declaration.is_function
            && !makes_choices
            && clock == context.clock
            && arguments.iter().all(|arg| self.builder.facts[arg.index()].rigid);
        let counts = self.builder.call_counts.entry(call.callee.symbol);
        let ordinal = *counts.and_modify(|count| *count += 1).or_default();
        let id = self.builder.node.calls.add(Call {
            callee,
            ordinal,
            arguments: arguments.to_vec(),
            clock,
            span,
        });
        let mut outputs = Exprs::new();
        for position in 0..self.program.nodes[callee].outputs.len() {
            let node = &self.program.nodes[callee];
            let output =
                self.make(Op::Output(id, position), node.streams[node.outputs[position]].ty, &[]);
            self.builder.facts[output.index()].rigid = rigid;
            outputs.push(output);
        }
        self.builder.function_calls.extend(key.map(|key| (key, outputs.clone())));
        Ok(outputs)
    }

    /// The conversion that JKind writes as a call.
    fn built_in(&mut self, call: &ast::Call, context: Context, span: Span) -> Fallible<ExprId> {
        match (self.text(call.callee.symbol), &call.arguments[..]) {
            ("floor", &[operand]) => self.cast(Types::INT, operand, context, span),
            (name, _) => refuse(call.callee.span, format!("there is no node or function `{name}`")),
        }
    }

    fn arguments(
        &mut self,
        call: &ast::Call,
        signature: &ast::Signature,
        context: Context,
    ) -> Fallible<Exprs> {
        let mut arguments = Exprs::new();
        for &written in &call.arguments {
            match signature.inputs.get(arguments.len()).filter(|_| self.is_hole(written, context)) {
                Some(input) => {
                    let global = self.global_context();
                    let ty = self.resolve(input.ty, global)?.base;
                    arguments.push(self.hole(ty, self.span(written)));
                }
                None => arguments.extend(self.values(written, context)?),
            }
        }
        Ok(arguments)
    }

    /// The core node for a call, whose arguments are checked against it.
    fn callee(
        &mut self,
        declaration: &'a ast::Node,
        call: &ast::Call,
        arguments: &[ExprId],
        is_inlined: bool,
        context: Context,
    ) -> Fallible<NodeId> {
        let signature = &declaration.signature;
        let types =
            self.type_arguments(call.callee, signature, &call.type_arguments, arguments, context)?;
        let ast = self.ast;
        let place = |position: usize| match call.arguments.len() == arguments.len() {
            true => ast.exprs[call.arguments[position]].span,
            false => call.callee.span,
        };
        let mut constants = Vec::new();
        for (position, &argument) in
            arguments.iter().enumerate().filter(|a| signature.inputs[a.0].constant)
        {
            if !self.builder.facts[argument.index()].rigid {
                return refuse(place(position), "a `const` parameter needs a constant argument");
            }
            constants.extend(
                self.known(argument).map(|value| (position, self.type_of(argument), value.clone())),
            );
        }
        let view = self.view_of_callee(declaration, is_inlined);
        let callee = self.specialise(
            declaration,
            Specialisation { name: call.callee.symbol, view, types, constants },
        )?;
        for (position, &ty) in self.summaries[callee.index()].inputs.iter().enumerate() {
            self.expect_type(arguments[position], ty, place(position))?;
        }
        Ok(callee)
    }

    /// The type arguments of a call or an import, as written or as inferred.
    pub fn type_arguments(
        &mut self,
        callee: ast::Name,
        signature: &ast::Signature,
        written: &[ast::TypeId],
        arguments: &[ExprId],
        context: Context,
    ) -> Fallible<Vec<super::types::Declared>> {
        let (name, wanted, given) =
            (self.text(callee.symbol), signature.inputs.len(), arguments.len());
        if wanted != given {
            return refuse(callee.span, format!("`{name}` takes {wanted} arguments, not {given}"));
        }
        if written.is_empty() {
            let uses = signature
                .inputs
                .iter()
                .zip(arguments)
                .map(|(input, &a)| (input.ty, self.type_of(a)));
            return self.infer(callee, &signature.type_parameters, uses);
        }
        let types = self.resolve_all(written, context)?;
        self.type_scope(callee, &signature.type_parameters, &types)?;
        Ok(types)
    }
}

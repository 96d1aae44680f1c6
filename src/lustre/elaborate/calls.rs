//! Calls: their specialisation, activation and restart.

use super::Elaborator;
use super::builder::{Exprs, FALSE, TRUE};
use super::nodes::Specialisation;
use super::scope::Context;
use super::templates::{Argument, Operator};
use crate::guard::{Failure, Fallible, refuse};
use crate::lustre::program::{Call, ExprId, NodeId, Op};
use crate::lustre::syntax::ast;
use crate::source::Span;

/// When an instance runs, and when it starts afresh.
#[derive(Clone, Copy, PartialEq)]
pub struct Activation {
    pub active: ExprId,
    pub restart: ExprId,
}

impl Activation {
    pub const ALWAYS: Activation = Activation { active: TRUE, restart: FALSE };
}

impl<'a> Elaborator<'a> {
    pub fn call(&mut self, call: &ast::Call, context: Context, span: Span) -> Fallible<Exprs> {
        if let Some((datatype, form)) = self.constructor_named(call.callee.symbol)
            && !self.globals.nodes.contains_key(&call.callee.symbol)
        {
            return Ok(smallvec::smallvec![self.construct(datatype, form, call, context)?]);
        }
        if let Some(clocked) = self.clocked_call(call, context)? {
            return self.clocked_outputs(clocked, &[], &|_| Some(context.clock), span);
        }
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
            _ if self.is_form(call.callee.symbol)
                || self.clocked_call(call, context)?.is_some() =>
            {
                self.call(call, context, span)
            }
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
    pub fn is_plain(&self, condition: ast::ExprId) -> bool {
        let is_name = |id: ast::ExprId| matches!(self.ast.exprs[id].kind, ast::ExprKind::Name(_));
        match self.ast.exprs[condition].kind {
            ast::ExprKind::Unary(ast::Unary::Not, operand) | ast::ExprKind::When(operand, _) => {
                is_name(operand)
            }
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
        let name = call.callee.symbol;
        let is_declared = self.globals.nodes.contains_key(&name)
            || self.globals.aliases.contains_key(&name)
            || self.operator_parameter(name, context).is_some();
        if !is_declared && call.statics.is_empty() {
            return Ok(smallvec::smallvec![self.built_in(call, context, span)?]);
        }
        let operator = self.operator(call.callee, &call.statics, context)?;
        let mut always = context.on(context.clock);
        // A mathematical function is an operator, whose operands are guarded as it is.
        let is_operator =
            self.globals.nodes.get(&name).is_some_and(|node| self.is_mathematical(node));
        if context.is_lazy || context.guards_calls || context.stateless.is_some() || is_operator {
            always.path = context.path;
        }
        let activation = Activation { active, restart: self.restart(call, always)? };
        let lifting = call.arguments.first().and_then(|first| self.ast.lifted_calls.get(first));
        if let Some(&dimensions) = lifting {
            let arguments = self.all_values(&call.arguments, always)?;
            let lifted = self.lifted(operator, self.type_of(arguments[0]), dimensions, span)?;
            return self.operate_when(&lifted, &arguments, activation, always, span);
        }
        match operator {
            Operator::Node(symbol, statics) if symbol == name => {
                let arguments =
                    self.arguments(call, &self.globals.nodes[&name].signature, always)?;
                self.instance(call, &statics, &arguments, activation, context, span)
            }
            _ => {
                let arguments = self.all_values(&call.arguments, always)?;
                self.operate_when(&operator, &arguments, activation, always, span)
            }
        }
    }

    pub fn restart(&mut self, call: &ast::Call, context: Context) -> Fallible<ExprId> {
        let Some(restart) = call.restart else { return Ok(FALSE) };
        let context = self.sampling_context(restart, context)?;
        self.condition(restart, context)
    }

    /// The outputs of a new instance of the node that `call` names.
    pub fn instance(
        &mut self,
        call: &ast::Call,
        statics: &[Argument],
        arguments: &[ExprId],
        activation: Activation,
        context: Context,
        span: Span,
    ) -> Fallible<Exprs> {
        let declaration = self.globals.nodes[&call.callee.symbol];
        if self.is_mathematical(declaration) {
            let context = self.under(activation.active, false, context);
            return Ok(smallvec::smallvec![self.mathematical(
                call.callee,
                arguments,
                context,
                span
            )?]);
        }
        if !declaration.is_function {
            self.require_memory("a node call", context, span)?;
        }
        if call.arguments.is_empty() && declaration.signature.has_clocks() {
            return refuse(span, "a node with sub-clocks can only be called by its own name");
        }
        let Activation { mut active, restart } = activation;
        let is_open = arguments.iter().chain([&active, &restart]).any(|&e| self.is_open(e));
        let key = self.specialisation(declaration, call, statics, arguments, is_open, context)?;
        if declaration.is_recursive && declaration.body.is_some() {
            return self.recursive_call(declaration, key, arguments, activation, context, span);
        }
        let callee = self.specialise_for(declaration, key, arguments, span)?;
        if is_open && self.summaries[callee.index()].is_encoded {
            self.need_instances(span)?;
            return Ok(self.approximate_outputs(callee, span));
        } else if is_open {
            return self.inline(callee, arguments, span);
        }
        if context.guards_calls && declaration.is_function && !self.is_open(context.path) {
            active = self.test(Op::And, &[active, context.path]);
        }
        Ok(self.attach(
            declaration,
            callee,
            arguments,
            Activation { active, restart },
            context,
            span,
        ))
    }

    /// Adds a call of `callee`, a specialisation of `declaration`, and returns its outputs.
    pub fn attach(
        &mut self,
        declaration: &ast::Node,
        callee: NodeId,
        arguments: &[ExprId],
        activation: Activation,
        context: Context,
        span: Span,
    ) -> Exprs {
        let clock = match activation == Activation::ALWAYS {
            true => context.clock,
            false => self.new_clock(context.clock, activation.active, activation.restart),
        };
        // Equal calls of a function agree, even on what its body leaves open.
        let makes_choices = self.summaries[callee.index()].makes_choices;
        let key = (declaration.is_function && makes_choices)
            .then(|| (callee, clock, Exprs::from(arguments)));
        if let Some(known) = key.as_ref().and_then(|key| self.builder.function_calls.get(key)) {
            return known.clone();
        }
        let rigid = declaration.is_function
            && !makes_choices
            && clock == context.clock
            && arguments.iter().all(|arg| self.builder.facts[arg.index()].rigid);
        let counts = self.builder.call_counts.entry(declaration.name.symbol);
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
        self.note_call(callee.index());
        if let Some(demand) = self.summaries[callee.index()].keys.hits.clone() {
            let hits = outputs[outputs.len() - 1];
            self.add_site(None, hits, demand, context.on(clock));
        }
        let declared = self.summaries[callee.index()].outputs.len();
        self.import_temporal(id, outputs.drain(declared..));
        self.builder.function_calls.extend(key.map(|key| (key, outputs.clone())));
        outputs
    }

    /// A function of JKind or Lustre v6 that needs no declaration.
    fn built_in(&mut self, call: &ast::Call, context: Context, span: Span) -> Fallible<ExprId> {
        match (self.text(call.callee.symbol), &call.arguments[..]) {
            ("floor", &[operand]) => {
                let ty = self.int_type();
                self.cast(ty, operand, context, span)
            }
            ("int2real", &[operand]) => {
                let ty = self.real_type();
                self.cast(ty, operand, context, span)
            }
            (name @ ("abs" | "sqrt" | "is_nan" | "is_finite"), &[operand]) => {
                let number = self.single(operand, context)?;
                self.float_function(name, number, context, span)
            }
            ("nor", operands) => {
                let values = self.all_values(operands, context)?;
                self.expect_like(&vec![TRUE; values.len()], &values, span)?;
                let some = self.test(Op::Or, &values);
                Ok(self.not(some))
            }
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

    /// What a call needs of `declaration`.
    fn specialisation(
        &mut self,
        declaration: &'a ast::Node,
        call: &ast::Call,
        statics: &[Argument],
        arguments: &[ExprId],
        is_inlined: bool,
        context: Context,
    ) -> Fallible<Specialisation> {
        let signature = &declaration.signature;
        // A node whose static parameters are all types has them as its type parameters.
        let (types, statics) = statics.split_at(statics.len() - declaration.statics.len());
        let given = types
            .iter()
            .filter_map(|ty| if let Argument::Type(ty) = ty { Some(*ty) } else { None });
        let mut types: Vec<_> = given.collect();
        if types.is_empty() {
            types = self.type_arguments(
                call.callee,
                signature,
                &call.type_arguments,
                arguments,
                context,
            )?;
        }
        self.expect_count(signature.inputs.len(), arguments.len(), call.callee.span)?;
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
        let key = Specialisation::new(call.callee.symbol, view, types);
        Ok(Specialisation { statics: statics.to_vec(), constants, ..key })
    }

    /// The core node for the call at `span`, whose `arguments` are checked against it.
    pub fn specialise_for(
        &mut self,
        declaration: &'a ast::Node,
        mut key: Specialisation,
        arguments: &[ExprId],
        span: Span,
    ) -> Fallible<NodeId> {
        if self.sized_nodes.contains(&key.name) {
            for (position, input) in declaration.signature.inputs.iter().enumerate() {
                if input.constant && self.known(arguments[position]).is_none() {
                    key.sizes.extend(
                        self.export_size(arguments[position], span)?.map(|it| (position, it)),
                    );
                }
            }
        }
        let callee = match self.specialise(declaration, key.clone()) {
            Err(Failure::SymbolicSize(_)) if self.sized_nodes.insert(key.name) => {
                return self.specialise_for(declaration, key, arguments, span);
            }
            outcome => outcome?,
        };
        for (&argument, &ty) in arguments.iter().zip(&self.summaries[callee.index()].inputs) {
            self.expect_type(argument, ty, span)?;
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

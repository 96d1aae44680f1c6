//! Nodes: their variables, and how each is seen from outside.

use super::builder::{Builder, Exprs, TRUE};
use super::contracts::Contract;
use super::equations::Depths;
use super::quantifiers::unexpanded::ANY_INDEX;
use super::scope::{Binding, Context};
use super::sizes::SizeId;
use super::templates::Argument;
use super::tracking::KeySummary;
use super::types::{Declared, MAX_SCALARS};
use super::{Abstraction, Elaborator, GLOBAL_CONSTANTS, Goal, Origin};
use crate::guard::{Failure, Fallible, refuse};
use crate::lustre::program::{
    BASE_CLOCK, CheckKind, ExprId, NodeId, Op, Purpose, Role, StreamId, Temporal,
};
use crate::lustre::syntax::Symbol;
use crate::lustre::syntax::ast::{self, Name, Opacity, Variable};
use crate::lustre::types::{TypeId, Types};
use crate::lustre::value::Value;
use crate::source::Span;

/// The most calls that may enclose one another within `with`.
const MAX_UNFOLDING: usize = 5_000;

/// The part that a node plays in an analysis.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum View {
    /// Analysed: its assumptions are constraints, and its guarantees checks.
    Top,
    /// Only its contract is analysed, to see whether the modes cover every case.
    Modes,
    /// Called: its assumptions and its guarantees are checks.
    Called,
    /// Called, but replaced by its contract: its assumptions are checks, and while they hold its
    /// guarantees are constraints.
    Abstracted,
}

/// What makes one core node of a declaration.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Specialisation {
    pub name: Symbol,
    pub view: View,
    pub types: Vec<Declared>,
    pub statics: Vec<Argument>,
    /// The position, type and value of each `const` argument that is a known scalar.
    pub constants: Vec<(usize, TypeId, Value)>,
    /// The position and value of each other one, if the node needs those as sizes.
    pub sizes: Vec<(usize, SizeId)>,
    /// Whether the integer `const` inputs of a main node may be sizes.
    pub is_of_any_size: bool,
    /// How often the calls in a recursive function are unfolded.
    pub unfoldings: usize,
}

impl Specialisation {
    pub fn new(name: Symbol, view: View, types: Vec<Declared>) -> Self {
        let (statics, constants, sizes) = Default::default();
        Specialisation {
            name,
            view,
            types,
            statics,
            constants,
            sizes,
            is_of_any_size: false,
            unfoldings: 0,
        }
    }
}

/// What callers need to know of a core node.
#[derive(Default)]
pub struct Summary {
    pub declaration: Option<Symbol>,
    /// Whether every part of the declaration was read.
    pub is_complete: bool,
    pub has_modes: bool,
    /// Whether it, or a node that it calls, makes a free choice.
    pub makes_choices: bool,
    /// Whether it is a node without a body, whose outputs are only presumed to read its inputs.
    pub is_imported_node: bool,
    /// Whether it, or a node that it calls, rules out some runs.
    pub restricts_runs: bool,
    /// Whether it, or a node that it calls, has approximations.
    pub is_approximate: bool,
    /// Whether it has those or axioms, so that it is not just the expressions of its outputs.
    pub is_encoded: bool,
    pub keys: KeySummary,
    /// The liveness properties that its callers take on.
    pub temporal: Vec<Temporal>,
    pub inputs: Vec<TypeId>,
    /// The declared outputs. The core node may have hidden ones after them.
    pub outputs: Vec<TypeId>,
    /// For each output, the inputs that it reads within a step.
    pub dependencies: Vec<Vec<usize>>,
    /// Its scalar streams and instances, with all calls expanded.
    size: usize,
}

/// A variable that has been declared.
#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: Name,
    pub declared: Declared,
    pub stream: StreamId,
    pub expr: ExprId,
}

impl<'a> Elaborator<'a> {
    /// The core node for analysing `node` itself. Its type parameters are abstract types.
    pub fn top_level(&mut self, node: &'a ast::Node, view: View) -> Fallible<NodeId> {
        let types = self.abstract_arguments(&node.signature.type_parameters);
        self.specialise(node, Specialisation::new(node.name.symbol, view, types))
    }

    /// The same, for every value of those `const` inputs that are sizes.
    pub fn top_level_of_any_size(&mut self, node: &'a ast::Node, view: View) -> Fallible<NodeId> {
        match self.top_level(node, view) {
            Err(Failure::SymbolicSize(_)) => {}
            outcome => return outcome,
        }
        let types = self.abstract_arguments(&node.signature.type_parameters);
        let key = Specialisation::new(node.name.symbol, view, types);
        self.specialise(node, Specialisation { is_of_any_size: true, ..key })
    }

    pub fn view_of_callee(&self, node: &ast::Node, is_inlined: bool) -> View {
        let by_rule = match &self.rules.abstraction {
            Abstraction::None => false,
            Abstraction::Only(named) => named.contains(self.text(node.name.symbol)),
            Abstraction::AllBut(kept) => {
                !node.contract.is_empty() && !kept.contains(self.text(node.name.symbol))
            }
        };
        match node.opacity {
            _ if node.body.is_none() => View::Abstracted,
            Opacity::Opaque => View::Abstracted,
            Opacity::Translucent if by_rule && !is_inlined => View::Abstracted,
            _ => View::Called,
        }
    }

    pub fn specialise(&mut self, node: &'a ast::Node, key: Specialisation) -> Fallible<NodeId> {
        if let Some(&known) = self.specialised.get(&key) {
            return Ok(known);
        }
        let name = self.text(node.name.symbol);
        let span = node.name.span;
        let build = |this: &mut Self| this.build(name, span, |this| this.node(node, &key));
        let id = if self.static_branches == 0 && !node.is_recursive {
            self.expand(node.name, build)?
        } else if self.unfolding.len() == MAX_UNFOLDING {
            return refuse(span, "this recursion exceeds the limit of 5,000 levels");
        } else if self.unfolding.insert(key.clone()) {
            let built = build(self);
            self.unfolding.remove(&key);
            built?
        } else {
            return refuse(span, format!("`{name}` is defined in terms of itself"));
        };
        self.specialised.insert(key, id);
        Ok(id)
    }

    /// Builds a core node with `fill`, and checks its causality and size.
    pub fn build(
        &mut self,
        name: &str,
        span: Span,
        fill: impl FnOnce(&mut Self) -> Fallible<Summary>,
    ) -> Fallible<NodeId> {
        self.builders_started += 1;
        let outer = Box::new(std::mem::replace(
            &mut self.builder,
            Builder::new(name.into(), span, self.builders_started),
        ));
        let filled = fill(self).and_then(|summary| {
            let temporal = self.export_temporal();
            let keys = self.assume_hits()?;
            self.add_unexpanded_forms()?;
            Ok(Summary {
                keys,
                temporal,
                dependencies: self.check_causality(summary.inputs.len())?,
                ..summary
            })
        });
        let node = std::mem::replace(&mut self.builder, *outer).node;
        let own = node.streams.iter().map(|stream| self.program.types.scalars(stream.ty));
        let called = node.calls.iter().map(|call| self.summaries[call.callee.index()].size);
        let size = own.chain(called).fold(1, usize::saturating_add);
        let calls_one = |test: fn(&Summary) -> bool| {
            node.calls.iter().any(|call| test(&self.summaries[call.callee.index()]))
        };
        let has = |purpose| node.constraints.iter().any(|constraint| constraint.purpose == purpose);
        let is_approximate = !node.approximations.is_empty() || calls_one(|it| it.is_approximate);
        let summary = Summary {
            size,
            makes_choices: node.choices.iter().any(|choice| choice.name != ANY_INDEX)
                || calls_one(|it| it.makes_choices),
            restricts_runs: has(Purpose::Restriction) || calls_one(|it| it.restricts_runs),
            is_approximate,
            is_encoded: is_approximate || has(Purpose::Axiom) || calls_one(|it| it.is_encoded),
            ..filled?
        };
        if let Some(property) = node.temporal.first().filter(|_| is_approximate) {
            let cause = "liveness properties are not supported with recursive functions, or with \
                         sets, maps and arrays that have no bound";
            return refuse(property.span, cause);
        }
        if summary.size > MAX_SCALARS {
            return refuse(span, "this node expands beyond the limit of 10 million scalar streams");
        }
        debug_assert_eq!(self.program.broken_invariant(&node), None, "in `{}`", node.name);
        self.summaries.push(summary);
        Ok(self.program.nodes.add(node))
    }

    fn node(&mut self, node: &'a ast::Node, key: &Specialisation) -> Fallible<Summary> {
        let body = node.body.as_ref().filter(|_| matches!(key.view, View::Top | View::Called));
        let view = if key.view == View::Top && body.is_none() { View::Modes } else { key.view };
        self.builder.node.is_function = node.is_function;
        self.builder.is_top = matches!(view, View::Top | View::Modes);
        self.builder.node.is_abstract = body.is_none();
        self.builder.node.hides_body = body.is_none() && node.body.is_some();
        self.builder.node.is_refinable =
            self.builder.node.hides_body && node.opacity != Opacity::Opaque && !node.is_recursive;
        self.builder.is_of_any_size = key.is_of_any_size;
        if node.is_recursive || (node.is_function && body.is_none()) {
            self.builder.variant = self.variant_number(key)?;
        }
        let statics = self.type_scope(node.name, &node.signature.type_parameters, &key.types)?;
        self.bind_statics(&node.statics, &key.statics, statics, node.name.span)?;
        let context = Context::new(self.new_scope(Some(statics)));
        let mut known = Vec::new();
        for (position, ty, value) in &key.constants {
            known.push((*position, self.literal(*ty, value.clone())));
        }
        for &(position, size) in &key.sizes {
            known.push((position, self.import_size(size)?));
        }
        let inputs = self.inputs(&node.signature.inputs, &known, context)?;
        let arguments: Exprs = inputs.iter().map(|input| input.expr).collect();
        let depths = match body {
            Some(body) => self.definition_depths(body.statements)?,
            None => Depths::default(),
        };
        let outputs = self.declare_all(&node.signature.outputs, Role::Output, &depths, context)?;
        self.builder.node.outputs = outputs.iter().map(|output| output.stream).collect();
        let mut contract = Contract::default();
        if let Some(body) = body {
            let mut inner = Context { scope: self.new_scope(Some(context.scope)), ..context };
            if node.is_recursive {
                inner = self.begin_recursion(node, key, &arguments, inner)?;
            }
            for definition in self.body(body, "", &depths, inner)? {
                self.commit(definition)?;
            }
            if view == View::Called {
                self.end_unfolding(node, &arguments, &outputs, context);
            }
        }
        for (position, output) in outputs.iter().enumerate() {
            let holds =
                self.conforms_when_present(output, Context { is_free: body.is_none(), ..context })?;
            if self.leave_open(node, position, output, &arguments)? && body.is_some() {
                self.warn(
                    output.name.span,
                    "no equation defines this output, so at each call and step it is arbitrary",
                );
                self.constrain(holds, context, output.name.span);
            } else {
                contract.add_type(self.text(output.name.symbol), holds, false, output.name.span);
            }
        }
        for input in &inputs {
            let holds = self.conforms_when_present(
                input,
                Context { is_free: self.builder.is_top, ..context },
            )?;
            contract.add_type(self.text(input.name.symbol), holds, true, input.name.span);
        }
        self.read_contract(&node.contract, context, &mut contract)?;
        let has_modes = self.apply_contract(contract, view, node.body.is_some(), context)?;
        if node.is_recursive && view == View::Called {
            // Its own analysis proves the rest, for all arguments.
            self.builder.node.checks.retain(|check| check.kind == CheckKind::Assumption);
        }
        Ok(Summary {
            declaration: Some(node.name.symbol),
            is_imported_node: !node.is_function && body.is_none(),
            is_complete: body.is_some() || node.body.is_none(),
            has_modes,
            inputs: inputs.iter().map(|input| input.declared.base).collect(),
            outputs: outputs.iter().map(|output| output.declared.base).collect(),
            ..Summary::default()
        })
    }

    /// The condition that `parameter` is of its declared type whenever its clock ticks.
    fn conforms_when_present(
        &mut self,
        parameter: &Parameter,
        context: Context,
    ) -> Fallible<ExprId> {
        let clock = self.builder.node.streams[parameter.stream].clock;
        let holds = self.conforms(parameter.declared, parameter.expr, context.on(clock))?;
        let ticks = self.ticks(clock);
        Ok(if ticks == TRUE { holds } else { self.implies(ticks, holds) })
    }

    /// Declares the inputs, the constant ones first, because the others' types may mention them.
    pub fn inputs(
        &mut self,
        inputs: &[Variable],
        known: &[(usize, ExprId)],
        context: Context,
    ) -> Fallible<Vec<Parameter>> {
        let mut order = self.clock_order(inputs)?;
        order.sort_by_key(|&position| !inputs[position].constant);
        let mut declared = Vec::new();
        for position in order {
            let value = known.iter().find(|&&(at, _)| at == position).map(|&(_, value)| value);
            declared.push((position, self.input(&inputs[position], position, value, context)?));
        }
        declared.sort_by_key(|input| input.0);
        Ok(declared.into_iter().map(|input| input.1).collect())
    }

    fn input(
        &mut self,
        input: &Variable,
        position: usize,
        mut value: Option<ExprId>,
        context: Context,
    ) -> Fallible<Parameter> {
        let clock =
            input.clock.map_or(Ok(BASE_CLOCK), |clock| self.declared_clock(clock, context))?;
        let (name, span) = (self.text(input.name.symbol), input.name.span);
        let declared = self.resolve(input.ty, context)?;
        let (stream, read) =
            self.stream((name.into(), Some(Role::Input)), declared.base, clock, span);
        let source = match self.builder.is_top {
            true => self.choice(name, declared.base, span, &[]),
            false => self.make(Op::Argument(position), declared.base, &[]),
        };
        if let Op::Choice(choice) = self.core(source).op {
            self.builder.node.choices[choice].is_input = true;
            if input.constant && self.builder.is_of_any_size && declared.base == Types::INT {
                let size = self.free_size(name, declared.base, span);
                let size = *value.insert(self.import_size(size)?);
                let is_size = self.test(Op::Equal, &[source, size]);
                self.constrain(is_size, context, span);
            } else if input.constant {
                let before = self.followed_by(BASE_CLOCK, source, source);
                let unchanged = self.test(Op::Equal, &[source, before]);
                self.constrain(unchanged, context, span);
            }
        }
        self.define(stream, source);
        self.builder.facts[read.index()].rigid = input.constant;
        if declared.is_refined() {
            self.builder.refinements.insert(stream, declared);
        }
        let expr = value.filter(|&value| self.type_of(value) == declared.base).unwrap_or(read);
        let clock = (!input.constant).then_some(clock);
        self.bind(context.scope, input.name, Binding { expr, clock, assignable: false });
        Ok(Parameter { name: input.name, declared, stream, expr })
    }

    /// Makes an output arbitrary if nothing defines it, and says whether that was so.
    fn leave_open(
        &mut self,
        node: &ast::Node,
        position: usize,
        output: &Parameter,
        inputs: &[ExprId],
    ) -> Fallible<bool> {
        let undefined = self.undefined_parts(output.expr);
        if undefined.is_empty() {
            return Ok(false);
        }
        if undefined.len() < self.parts_of(output.expr).len() {
            return refuse(output.name.span, "equations define only part of this output");
        }
        let (ty, name) = (output.declared.base, self.text(output.name.symbol));
        let value = if node.is_function && self.builder.node.is_abstract {
            let name = format!("{}.{name}", self.text(node.name.symbol));
            self.apply_to_values(
                Origin::Output { variant: self.builder.variant, position },
                &name,
                inputs,
                ty,
                output.name.span,
            )
        } else {
            self.choice(name, ty, output.name.span, if node.body.is_none() { inputs } else { &[] })
        };
        for (stream, part) in self.split(output.expr, value) {
            self.define(stream, part);
        }
        Ok(true)
    }

    /// Checks the global declarations. Defined constants must be of their declared types; if
    /// that is not evident, it is an analysis of its own.
    pub fn global_declarations(&mut self) -> Fallible<Option<Goal>> {
        let ast = self.ast;
        let Some(span) = (ast.constants.iter().map(|constant| constant.name.span))
            .chain(ast.type_declarations.iter().map(|declaration| declaration.name.span))
            .next()
        else {
            return Ok(None);
        };
        let root = self.build(GLOBAL_CONSTANTS, span, |this| {
            this.builder.is_top = true;
            let context = this.global_context();
            for declaration in &ast.type_declarations {
                let arguments = this.abstract_arguments(&declaration.parameters);
                match this.named_type(declaration.name, &arguments, context.scope) {
                    Ok(_) | Err(Failure::SymbolicSize(_)) => {}
                    Err(failure) => return Err(failure),
                }
            }
            for constant in &ast.constants {
                match this.check_global_constant(constant, context) {
                    Ok(()) | Err(Failure::SymbolicSize(_)) => {}
                    Err(failure) => return Err(failure),
                }
            }
            Ok(Summary::default())
        })?;
        let has_checks = self.program.nodes[root].checks.iter().any(|check| check.holds != TRUE);
        Ok(has_checks.then_some(Goal { root, is_mode_check: false, is_induction: false }))
    }

    fn check_global_constant(
        &mut self,
        constant: &ast::Constant,
        context: Context,
    ) -> Fallible<()> {
        let value = self.global_constant(constant)?;
        let Some(ty) = constant.ty.filter(|_| constant.value.is_some()) else { return Ok(()) };
        let declared = self.resolve(ty, context)?;
        self.check_type(declared, value, constant.name, context)
    }
}

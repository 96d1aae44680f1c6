//! The types of calls, and the names in static arguments.

use smallvec::SmallVec;

use super::expressions::{Values, one};
use super::types::{BOOL, Bindings, Head, INT, REAL, Ty, UNKNOWN};
use super::{Callee, Checker, Global};
use crate::guard::Fallible;
use crate::lustre::syntax::ast::{self, ExprId, ExprKind, Name, Static, StaticKind};
use crate::lustre::syntax::{APPLY, ITERATORS};
use crate::source::Span;

impl Checker<'_> {
    pub fn call(&mut self, call: &ast::Call, span: Span) -> Fallible<Values> {
        call.activation.into_iter().chain(call.restart).try_for_each(|c| self.expect(c, BOOL))?;
        let outputs = self.outputs(call)?;
        if call.defaults.is_empty() {
            return Ok(outputs);
        }
        let defaults = self.all_values(&call.defaults)?;
        self.unify_all(outputs, defaults, span)
    }

    fn outputs(&mut self, call: &ast::Call) -> Fallible<Values> {
        let name = call.callee;
        let is_parameter = self.scope.nodes.iter().any(|node| node.symbol == name.symbol);
        let node = match (self.callees.get(&name.symbol), self.values.get(&name.symbol)) {
            (Some(&Callee::Node(node)), _) if !is_parameter => node,
            (None, Some(&Global::Constructor(declaration, form))) => {
                return self.construction(declaration, form, call).map(one);
            }
            (callee, _) => {
                if callee.is_none()
                    && !is_parameter
                    && let Some(ty) = self.built_in(call)?
                {
                    return Ok(one(ty));
                }
                self.operator(name, &call.statics)?;
                return self.argument_values(&call.arguments).map(|_| None);
            }
        };
        self.operator(name, &call.statics)?;
        let parameters = type_parameters(node);
        let inputs: Vec<_> = node.signature.inputs.iter().map(|input| input.ty).collect();
        let mut values = self.argument_values(&call.arguments)?;
        let mut dimensions = Vec::new();
        if let Some(values) = values.as_mut().filter(|_| parameters.is_empty()) {
            dimensions = self.lift(&inputs, values)?;
        }
        if !dimensions.is_empty() {
            self.report.lifted_calls.insert(call.arguments[0], dimensions.len());
        }
        let bindings =
            self.match_values(name, &parameters, &inputs, &call.type_arguments, values)?;
        let mut outputs = self.instances(&parameters, &node.signature.outputs, &bindings)?;
        for output in &mut outputs {
            for &size in dimensions.iter().rev() {
                *output = self.types.make(Head::Array(size), vec![*output]);
            }
        }
        Ok(Some(outputs))
    }

    fn dimensions(&self, mut ty: Ty) -> usize {
        let mut count = 0;
        while let Head::Array(_) = self.head(ty) {
            count += 1;
            ty = self.parts(ty)[0];
        }
        count
    }

    /// Lustre v4 lifts a call over the dimensions that every argument has beyond its input's. Takes
    /// those off the `values`, and returns their sizes, the outermost first.
    fn lift(
        &mut self,
        inputs: &[ast::TypeId],
        values: &mut [(Ty, Span)],
    ) -> Fallible<Vec<Option<usize>>> {
        let mut sizes = Vec::new();
        if inputs.len() != values.len() || values.iter().any(|&(ty, _)| self.dimensions(ty) == 0) {
            return Ok(sizes);
        }
        let mut excess = Vec::new();
        for (&input, &(actual, _)) in inputs.iter().zip(&*values) {
            let wanted = self.globally(Vec::new(), |this| this.resolve(input))?;
            let is_known = self.element(wanted) != UNKNOWN;
            excess.push(
                self.dimensions(actual).saturating_sub(self.dimensions(wanted))
                    * usize::from(is_known),
            );
        }
        for _ in 0..excess.into_iter().min().unwrap_or(0) {
            let Head::Array(size) = *self.head(values[0].0) else {
                unreachable!("it has this dimension")
            };
            sizes.push(size);
            values.iter_mut().for_each(|(ty, _)| *ty = self.parts(*ty)[0]);
        }
        Ok(sizes)
    }

    /// The result of a function that needs no declaration, if `call` is of one.
    fn built_in(&mut self, call: &ast::Call) -> Fallible<Option<Ty>> {
        match (self.text(call.callee.symbol), &call.arguments[..]) {
            ("floor", &[operand]) => self.number(operand).map(|_| Some(INT)),
            ("int2real", &[operand]) => self.expect(operand, INT).map(|()| Some(REAL)),
            ("abs" | "sqrt", &[operand]) => self.number(operand).map(Some),
            ("is_nan" | "is_finite", &[operand]) => self.number(operand).map(|_| Some(BOOL)),
            ("nor", operands) => self.conditions(operands).map(Some),
            _ => Ok(None),
        }
    }

    /// The types of another declaration's `variables`, whose type `parameters` have `bindings`.
    pub fn instances(
        &mut self,
        parameters: &[Name],
        variables: &[ast::Variable],
        bindings: &Bindings,
    ) -> Fallible<SmallVec<[Ty; 2]>> {
        let instance = |variable: &ast::Variable| {
            let generic = self.globally(parameters.to_vec(), |this| this.resolve(variable.ty))?;
            self.substitute(generic, bindings, variable.name.span)
        };
        variables.iter().map(instance).collect()
    }

    /// Whether `id` is an undeclared `_`, which stands for a value that is yet to be written.
    pub fn is_hole(&self, id: ExprId) -> bool {
        matches!(self.ast.exprs[id].kind, ExprKind::Name(symbol) if self.is_blank(symbol))
    }

    /// Each value among `arguments`, with its place.
    fn argument_values(&mut self, arguments: &[ExprId]) -> Fallible<Option<Vec<(Ty, Span)>>> {
        let mut all = Some(Vec::new());
        for &argument in arguments {
            let values = if self.is_hole(argument) { one(UNKNOWN) } else { self.values(argument)? };
            match (&mut all, values) {
                (Some(all), Some(more)) => {
                    all.extend(more.iter().map(|&ty| (ty, self.span(argument))))
                }
                _ => all = None,
            }
        }
        Ok(all)
    }

    /// Checks `arguments` against the `inputs` of `owner`, and returns what its type `parameters`
    /// stand for: the `type_arguments`, or else what the arguments show.
    pub fn arguments(
        &mut self,
        owner: Name,
        parameters: &[Name],
        inputs: &[ast::TypeId],
        type_arguments: &[ast::TypeId],
        arguments: &[ExprId],
    ) -> Fallible<Bindings> {
        let values = self.argument_values(arguments)?;
        self.match_values(owner, parameters, inputs, type_arguments, values)
    }

    /// The same, given the `values` of the arguments if their number is known.
    fn match_values(
        &mut self,
        owner: Name,
        parameters: &[Name],
        inputs: &[ast::TypeId],
        type_arguments: &[ast::TypeId],
        values: Option<Vec<(Ty, Span)>>,
    ) -> Fallible<Bindings> {
        let mut bindings = Bindings::default();
        if !type_arguments.is_empty() {
            bindings = self.given_bindings(owner, parameters, type_arguments)?;
            type_arguments.iter().try_for_each(|&ty| self.type_conditions(ty))?;
        }
        let Some(values) = values else { return Ok(bindings) };
        let (text, wanted, given) = (self.text(owner.symbol), inputs.len(), values.len());
        if wanted != given {
            self.error(owner.span, format!("`{text}` takes {wanted} arguments, not {given}"));
            return Ok(bindings);
        }
        let generic: Vec<Ty> = self.globally(parameters.to_vec(), |this| {
            inputs.iter().map(|&input| this.resolve(input)).collect::<Fallible<_>>()
        })?;
        for (&generic, &(actual, span)) in generic.iter().zip(&values) {
            self.infer(generic, actual, &mut bindings, span)?;
        }
        for (generic, (actual, span)) in generic.into_iter().zip(values) {
            let wanted = self.substitute(generic, &bindings, span)?;
            self.unify(wanted, actual, span)?;
        }
        Ok(bindings)
    }

    /// Checks the names in `name<<statics>>`.
    fn operator(&mut self, name: Name, statics: &[Static]) -> Fallible<()> {
        self.guard.descend(name.span)?;
        let text = self.text(name.symbol);
        let parameter = self.scope.nodes.iter().find(|node| node.symbol == name.symbol);
        let declared = parameter.copied().or_else(|| match self.callees.get(&name.symbol)? {
            Callee::Node(node) => Some(node.name),
            Callee::Alias(alias) => Some(alias.name),
        });
        match declared {
            Some(declared) => self.refer(name.span, declared.span),
            None if !statics.is_empty() && (text == APPLY || ITERATORS.contains(&text)) => {}
            None => _ = self.error(name.span, format!("there is no node or function `{text}`")),
        }
        statics.iter().try_for_each(|argument| self.static_argument(argument))
    }

    pub fn static_argument(&mut self, argument: &Static) -> Fallible<()> {
        match *argument {
            Static::Type(ty) => self.written_type(ty).map(drop),
            Static::Value(value) => self.values(value).map(drop),
            Static::Operator(name, ref statics) => self.operator(name, statics),
            // Their meaning depends on the parameter that they are given for.
            Static::Name { .. } | Static::Primitive { .. } => Ok(()),
        }
    }
}

/// The type parameters of `node`, static ones included.
pub fn type_parameters(node: &ast::Node) -> Vec<Name> {
    let statics = node.statics.iter().filter(|found| matches!(found.kind, StaticKind::Type));
    node.signature.type_parameters.iter().copied().chain(statics.map(|found| found.name)).collect()
}

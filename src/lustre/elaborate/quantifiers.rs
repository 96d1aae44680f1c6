//! Quantifiers, and the inlining of functions that are applied to quantified variables.
//!
//! A variable with few values, by its type or by constant bounds in the formula, is replaced by
//! each of them. Any other stays in the core, to be eliminated when the node is lowered.

pub mod unexpanded;

use super::Elaborator;
use super::builder::{Exprs, FALSE, TRUE};
use super::outside::BEYOND_BOUNDS;
use super::scope::Context;
use super::shapes::Shape;
use crate::collections::Map;
use crate::guard::{Fallible, refuse};
use crate::lustre::program::{Expr, ExprId, NodeId, Op};
use crate::lustre::syntax::ast::{self, Variable};
use crate::lustre::types::{Type, TypeId};
use crate::lustre::value::{Value, fit};
use crate::source::Span;
use crate::term::Rational;

/// The most instances that one quantifier is expanded to.
const MAX_INSTANCES: usize = 1 << 16;

impl Elaborator<'_> {
    pub fn quantifier(
        &mut self,
        universal: bool,
        variables: &[Variable],
        body: ast::ExprId,
        mut context: Context,
    ) -> Fallible<ExprId> {
        if self.is_instantiated(body) {
            let always = self.instances(variables, body, universal, context)?;
            return Ok(if universal { always } else { self.not(always) });
        }
        self.builder.tracking.quantifiers.push(body);
        let outer = self.builder.bound.len();
        let mut declared = Vec::new();
        for variable in variables {
            let ty = self.resolve(variable.ty, context)?;
            self.expect_quantifiable(ty.base, variable.name.span)?;
            let expr = self.bound_value(ty.base, variable.name.span)?;
            context = self.shadow(context, variable.name.symbol, expr);
            declared.push((ty, expr));
        }
        let conditions = declared.into_iter().map(|(ty, expr)| self.conforms(ty, expr, context));
        let conditions: Exprs = conditions.collect::<Fallible<_>>()?;
        let in_range = self.test(Op::And, &conditions);
        context.path = self.test(Op::And, &[context.path, in_range]);
        let body = self.condition(body, context)?;
        let claim = if universal { body } else { self.not(body) };
        let claim = self.implies(in_range, claim);
        let bound = self.builder.bound.split_off(outer);
        let always = self.for_all(&bound, claim)?;
        self.builder.tracking.quantifiers.pop();
        Ok(if universal { always } else { self.not(always) })
    }

    pub fn expect_quantifiable(&self, ty: TypeId, span: Span) -> Fallible<()> {
        match self.has_shape(ty, |shape| matches!(shape, Shape::Collection(_))) {
            true => refuse(
                span,
                "quantifiers over sets, maps and arrays of symbolic size are not supported",
            ),
            false => Ok(()),
        }
    }

    /// A value of type `ty` whose scalars are new quantified variables.
    pub fn bound_value(&mut self, ty: TypeId, span: Span) -> Fallible<ExprId> {
        if let Some(count) = self.program.types.arity(ty) {
            let parts = (0..count)
                .map(|position| self.bound_value(self.program.types.part(ty, position), span));
            let parts: Exprs = parts.collect::<Fallible<_>>()?;
            return Ok(self.make(Op::Construct, ty, &parts));
        }
        if self.format(ty).is_some() {
            return refuse(span, "quantifiers over floats are not supported");
        }
        let variable = self.bound_variable(self.builder.bound.len(), ty, span)?;
        self.builder.bound.push(variable);
        Ok(variable)
    }

    pub fn bound_variable(&mut self, level: usize, ty: TypeId, span: Span) -> Fallible<ExprId> {
        if level >= u64::BITS as usize {
            return refuse(span, "this exceeds the limit of 64 scalars quantified at once");
        }
        Ok(self.make(Op::Bound(level), ty, &[]))
    }

    /// `claim` holds for all values of `variables`.
    pub fn for_all(&mut self, variables: &[ExprId], mut claim: ExprId) -> Fallible<ExprId> {
        let (whole, mut instances, mut kept) = (claim, 1, Exprs::new());
        for &variable in variables {
            let mask = self.builder.facts[variable.index()].open;
            if self.builder.facts[claim.index()].open & mask == 0 {
                continue;
            }
            let Some(values) = self.domain(variable, whole, MAX_INSTANCES / instances) else {
                kept.push(variable);
                continue;
            };
            instances *= values.len().max(1);
            let mut cases = Exprs::new();
            for value in values {
                let value = self.literal(self.type_of(variable), value);
                cases.push(self.rewrite(claim, &mut Map::default(), &mut |this, part| {
                    let mentions = this.builder.facts[part.index()].open & mask != 0;
                    Ok(if part == variable { Some(value) } else { (!mentions).then_some(part) })
                })?);
            }
            claim = self.test(Op::And, &cases);
        }
        // One free index cannot stand for cases that have choices of their own.
        if kept.is_empty() && !self.has_placeholder(claim) {
            self.note_expansion(claim, variables, whole);
        }
        let claim = self.settle_cases(claim)?;
        if kept.is_empty() || !self.is_open(claim) {
            return Ok(claim);
        }
        // An abstract type may have any number of values, which elimination cannot know.
        let is_abstract =
            |&it: &ExprId| matches!(self.program.types.get(self.type_of(it)), Type::Abstract(_));
        if kept.iter().any(is_abstract) {
            self.need_instances(self.builder.node.span)?;
        }
        let is_open_float =
            |&part: &ExprId| self.is_open(part) && self.format(self.type_of(part)).is_some();
        if self.subexpressions(claim).iter().any(is_open_float) {
            let cause = "a float cannot depend on a quantified variable without constant bounds";
            return refuse(self.builder.node.span, cause);
        }
        self.unexpanded_for_all(&kept, claim)
    }

    /// The values of `variable` at which `claim` can fail, if they are few.
    fn domain(&self, variable: ExprId, claim: ExprId, most: usize) -> Option<Vec<Value>> {
        let ty = self.program.types.get(self.type_of(variable));
        let (mut low, mut high) = match *ty {
            Type::Bool => return Some(vec![Value::Bool(false), Value::Bool(true)]),
            Type::Enum { ref values, .. } => {
                return Some((0..values.len()).map(Value::integer).collect());
            }
            Type::Int => (None, None),
            Type::Word { signed, width } => {
                let least =
                    if signed { -Rational::power_of_two(width - 1) } else { Rational::ZERO };
                (Some(least.clone()), Some(fit(ty, &least - &Rational::ONE).number().clone()))
            }
            _ => return None,
        };
        for (op, a, b) in self.comparisons_on_failure(claim) {
            let gap = if op == Op::Less { Rational::ONE } else { Rational::ZERO };
            if let Some(bound) = self.known(a).filter(|_| b == variable) {
                low = low.max(Some(bound.number() + &gap));
            }
            if let Some(bound) = self.known(b).filter(|_| a == variable) {
                let bound = bound.number() - &gap;
                high = Some(high.map_or(bound.clone(), |high| high.min(bound)));
            }
        }
        let low = low?;
        let count =
            (&(&high? - &low) + &Rational::ONE).to_i64().filter(|&count| count <= most as i64)?;
        Some((0..count).map(|offset| Value::Number(&low + &offset.into())).collect())
    }

    /// Comparisons `a < b` and `a <= b` that hold whenever `claim` is false.
    fn comparisons_on_failure(&self, claim: ExprId) -> Vec<(Op, ExprId, ExprId)> {
        let (mut found, mut pending) = (Vec::new(), vec![(claim, false)]);
        let mut seen = crate::collections::Set::default();
        while let Some((expr, truth)) = pending.pop() {
            match (&self.core(expr).op, &self.core(expr).args[..], truth) {
                _ if !self.is_open(expr) || !seen.insert((expr, truth)) => {}
                (Op::Not, &[a], _) => pending.push((a, !truth)),
                (Op::And, args, true) | (Op::Or, args, false) => {
                    pending.extend(args.iter().map(|&a| (a, truth)))
                }
                (Op::If, &[a, b, c], false) if c == TRUE => pending.extend([(a, true), (b, false)]),
                (Op::If, &[a, b, c], true) if c == FALSE => pending.extend([(a, true), (b, true)]),
                (op @ (Op::Less | Op::AtMost), &[a, b], true) => found.push((op.clone(), a, b)),
                (Op::Less, &[a, b], false) => found.push((Op::AtMost, b, a)),
                (Op::AtMost, &[a, b], false) => found.push((Op::Less, b, a)),
                _ => {}
            }
        }
        found
    }

    /// The outputs of `callee` as expressions over `arguments`.
    pub fn inline(&mut self, callee: NodeId, arguments: &[ExprId], span: Span) -> Fallible<Exprs> {
        let node = &self.program.nodes[callee];
        let remembers = |expr: &Expr| matches!(expr.op, Op::Pre(_) | Op::Arrow(_));
        if !node.constraints.is_empty() || node.exprs.iter().any(remembers) {
            let needs = "a body with no memory and no assertions";
            return refuse(
                span,
                format!("`{}` is applied to a quantified variable, so it needs {needs}", node.name),
            );
        }
        let definitions: Exprs =
            node.outputs.iter().map(|&output| node.streams[output].definition).collect();
        if !node.checks.is_empty() {
            self.warn(
                span,
                "this call depends on a quantified variable, so its contract is not checked",
            );
        }
        let mut done = Map::default();
        definitions
            .into_iter()
            .map(|output| self.copy((callee, output), arguments, &mut done, span))
            .collect()
    }

    /// An expression of another node, in this one.
    fn copy(
        &mut self,
        (from, id): (NodeId, ExprId),
        arguments: &[ExprId],
        done: &mut Map<ExprId, ExprId>,
        span: Span,
    ) -> Fallible<ExprId> {
        if let Some(&known) = done.get(&id) {
            return Ok(known);
        }
        self.guard.descend(span)?;
        let node = &self.program.nodes[from];
        let Expr { op, ty, mut args } = node.exprs[id].clone();
        match op {
            Op::Stream(stream) => args.push(node.streams[stream].definition),
            Op::Output(call, _) => args.extend_from_slice(&node.calls[call].arguments),
            _ => {}
        }
        for arg in &mut args {
            *arg = self.copy((from, *arg), arguments, done, span)?;
        }
        let image = match op {
            Op::Stream(_) => args[0],
            Op::Argument(position) => arguments[position],
            Op::Output(call, position) => {
                self.inline(self.program.nodes[from].calls[call].callee, &args, span)?[position]
            }
            Op::Bound(level) => {
                self.bound_variable(self.first_free_level(arguments) + level, ty, span)?
            }
            Op::Choice(choice)
                if self.program.nodes[from].choices[choice].name.starts_with(BEYOND_BOUNDS) =>
            {
                let name = self.program.nodes[from].choices[choice].name.clone();
                let shared = self.choice(&name, ty, span, &[]);
                self.by_case(shared, arguments)
            }
            Op::Choice(_) => {
                return refuse(
                    span,
                    "this call makes free choices, so it cannot depend on a quantified variable",
                );
            }
            op => self.make(op, ty, &args),
        };
        done.insert(id, image);
        Ok(image)
    }

    /// A level above that of every quantified variable in scope or in `arguments`.
    fn first_free_level(&self, arguments: &[ExprId]) -> usize {
        let open =
            arguments.iter().fold(0_u64, |all, arg| all | self.builder.facts[arg.index()].open);
        self.builder.bound.len().max((u64::BITS - open.leading_zeros()) as usize)
    }
}

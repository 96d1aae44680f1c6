//! Recursive functions and lemmas, by induction on their measures.
//!
//! Each is analysed on its own. There a recursive call is replaced by its contract, but only if its
//! measure is smaller, and that is checked too. Elsewhere a call is unfolded a few times before its
//! contract stands in, or to the end if its arguments are known.
//!
//! What the contract gives in the place of the body is an approximation: a counterexample that
//! depends on it is not reported.

use super::builder::{Exprs, FALSE, TRUE};
use super::calls::Activation;
use super::nodes::{Parameter, Specialisation, View};
use super::scope::Context;
use super::{Elaborator, Origin};
use crate::collections::{Map, Set};
use crate::guard::{Fallible, refuse};
use crate::lustre::program::{CheckKind, ExprId, NodeId, Op, Purpose, StreamId};
use crate::lustre::syntax::Symbol;
use crate::lustre::syntax::ast::{self, Ast, ContractItem, ExprKind, Opacity};
use crate::lustre::types::Types;
use crate::source::Span;

/// How often a call is unfolded. Two levels show a base case and the step that follows it.
const UNFOLDINGS: usize = 2;
/// The most calls with known arguments that are evaluated, in all and within one another.
const MAX_EVALUATIONS: usize = 10_000;
const MAX_EVALUATION_DEPTH: usize = 1_000;

const NOT_UNFOLDED: &str = "the run found depends on a recursive call that is known only by its contract, so it may not be real";

/// The recursive function that is being built.
pub struct Recursion {
    name: Symbol,
    measures: Exprs,
    /// How often its recursive calls are yet to be unfolded.
    unfoldings: usize,
    /// For each of those calls, that its measure is smaller.
    descents: Exprs,
}

/// For each recursive function, those that it calls and that call it, directly or not.
pub fn components(ast: &Ast) -> Map<Symbol, Set<Symbol>> {
    if !ast.nodes.iter().any(|node| node.is_recursive) {
        return Map::default();
    }
    // A contract and a node of one name count as one, which can only add calls.
    let mut owners: Vec<(Span, Symbol)> =
        ast.nodes.iter().map(|it| (it.span, it.name.symbol)).collect();
    owners.extend(ast.contracts.iter().map(|it| (it.span, it.name.symbol)));
    owners.sort_by_key(|&(span, _)| span);
    let calls = ast.exprs.iter().filter_map(|expr| match &expr.kind {
        ExprKind::Call(call) => Some(call.callee),
        _ => None,
    });
    let items = ast
        .nodes
        .iter()
        .flat_map(|it| &it.contract)
        .chain(ast.contracts.iter().flat_map(|it| &it.items));
    let imports = items
        .filter_map(|item| if let ContractItem::Import(it) = item { Some(it.name) } else { None });
    let mut callees: Map<Symbol, Vec<Symbol>> = Map::default();
    let mut callers: Map<Symbol, Vec<Symbol>> = Map::default();
    for used in calls.chain(imports) {
        let before = &owners[..owners.partition_point(|(span, _)| *span <= used.span)];
        let encloses =
            |(span, _): &&(Span, Symbol)| span.file == used.span.file && used.span.end <= span.end;
        if let Some(&(_, owner)) = before.last().filter(encloses) {
            callees.entry(owner).or_default().push(used.symbol);
            callers.entry(used.symbol).or_default().push(owner);
        }
    }
    let recursive = ast.nodes.iter().filter(|node| node.is_recursive).map(|node| node.name.symbol);
    recursive.map(|name| (name, &reachable(name, &callees) & &reachable(name, &callers))).collect()
}

fn reachable(start: Symbol, edges: &Map<Symbol, Vec<Symbol>>) -> Set<Symbol> {
    let (mut found, mut pending) = (Set::default(), vec![start]);
    while let Some(next) = pending.pop() {
        if found.insert(next) {
            pending.extend(edges.get(&next).into_iter().flatten());
        }
    }
    found
}

impl<'a> Elaborator<'a> {
    /// A recursion through a plain function would have no measure.
    pub fn check_recursions(&self) -> Fallible<()> {
        let involved: Set<&Symbol> = self.components.values().flatten().collect();
        match self
            .ast
            .nodes
            .iter()
            .find(|it| !it.is_recursive && involved.contains(&it.name.symbol))
        {
            Some(plain) => refuse(
                plain.name.span,
                "this is part of a recursion, so it must be a `function rec`",
            ),
            None => Ok(()),
        }
    }

    /// The measures of `node` at these `inputs`, which are all that they may mention but constants.
    fn measures(&mut self, node: &ast::Node, inputs: &[ExprId], outer: Context) -> Fallible<Exprs> {
        let global = Context { scope: self.new_scope(None), stateless: Some("a measure"), ..outer };
        let pairs = node.signature.inputs.iter().zip(inputs);
        let context = pairs.fold(global, |context, (input, &value)| {
            self.shadow(context, input.name.symbol, value)
        });
        let mut written = node.contract.iter().filter_map(|item| match item {
            ContractItem::Decreases(_, measures) => Some(measures),
            _ => None,
        });
        written
            .next()
            .into_iter()
            .flatten()
            .map(|&measure| self.typed(measure, Types::INT, context))
            .collect()
    }

    /// Starts the body of a recursive function, and returns its context.
    pub fn begin_recursion(
        &mut self,
        node: &ast::Node,
        key: &Specialisation,
        inputs: &[ExprId],
        context: Context,
    ) -> Fallible<Context> {
        let measures = self.measures(node, inputs, context)?;
        let unfoldings = key.unfoldings;
        self.builder.recursion =
            Some(Recursion { name: key.name, measures, unfoldings, descents: Exprs::new() });
        Ok(Context { guards_calls: true, ..context })
    }

    /// Says that an unfolded call gives what one that is not unfolded would. If the recursion does
    /// not descend there may be no such function, and nothing is said.
    pub fn end_unfolding(
        &mut self,
        node: &ast::Node,
        inputs: &[ExprId],
        outputs: &[Parameter],
        context: Context,
    ) {
        let descents = self.builder.recursion.as_ref().map(|it| it.descents.clone());
        let (Some(descents), Some(inputs)) = (descents, self.all_canonical(inputs)) else { return };
        let descends = self.test(Op::And, &descents);
        for (position, output) in outputs.iter().enumerate() {
            let name = format!("{}.{}", self.text(node.name.symbol), self.text(output.name.symbol));
            let folded = self.apply(
                Origin::Output { variant: self.builder.variant, position },
                &name,
                &inputs,
                output.declared.base,
            );
            if let Some(both) = self.all_canonical(&[folded, output.expr]) {
                let same = self.test(Op::Equal, &both);
                let holds = self.implies(descends, same);
                self.add_constraint(Purpose::Hint, holds, context, output.name.span);
            }
        }
    }

    /// The outputs of a call of the recursive function `node`, which `key` specialises.
    pub fn recursive_call(
        &mut self,
        node: &'a ast::Node,
        key: Specialisation,
        arguments: &[ExprId],
        activation: Activation,
        context: Context,
        span: Span,
    ) -> Fallible<Exprs> {
        let folded = self.specialise_for(
            node,
            Specialisation { view: View::Abstracted, ..key.clone() },
            arguments,
            span,
        )?;
        let wanted = self.test(Op::And, &[activation.active, context.path]);
        if arguments.iter().chain([&wanted]).any(|&expr| self.is_open(expr)) {
            self.need_instances(span)?;
            return Ok(self.approximate_outputs(folded, span));
        }
        let caller = self
            .builder
            .recursion
            .as_ref()
            .filter(|it| self.components[&key.name].contains(&it.name));
        let unfoldings = caller.map_or(UNFOLDINGS, |caller| caller.unfoldings);
        let descends = match caller.map(|caller| caller.measures.clone()) {
            Some(outer) => self.descent(node, &outer, arguments, wanted, context, span)?,
            None => TRUE,
        };
        let active = self.test(Op::And, &[wanted, descends]);
        if active == FALSE {
            return Ok(self.approximate_outputs(folded, span));
        }
        let is_opaque = node.opacity == Opacity::Opaque;
        let known = arguments
            .iter()
            .enumerate()
            .map(|(at, &it)| Some((at, self.type_of(it), self.known(it)?.clone())));
        let may_evaluate =
            self.evaluations < MAX_EVALUATIONS && self.unfolding.len() < MAX_EVALUATION_DEPTH;
        let callee = match known.collect::<Option<Vec<_>>>().filter(|_| may_evaluate) {
            _ if is_opaque => folded,
            Some(constants) => {
                let key = Specialisation { view: View::Called, constants, ..key };
                self.evaluations += usize::from(!self.specialised.contains_key(&key));
                let callee = self.specialise_for(node, key, arguments, span)?;
                if let Some(outputs) = self.evaluated(callee).filter(|_| descends == TRUE) {
                    return Ok(outputs);
                }
                callee
            }
            None if unfoldings == 0 => folded,
            None => {
                let key = Specialisation { view: View::Called, unfoldings: unfoldings - 1, ..key };
                self.specialise_for(node, key, arguments, span)?
            }
        };
        let mut outputs = self.attach(
            node,
            callee,
            arguments,
            Activation { active, ..activation },
            context,
            span,
        );
        for output in &mut outputs {
            if callee == folded && !is_opaque {
                *output = self.doubtful(*output, NOT_UNFOLDED, span);
            }
            if descends != TRUE {
                let undefined = self.approximation(self.type_of(*output), NOT_UNFOLDED, span);
                *output = self.choose(descends, *output, undefined);
            }
        }
        Ok(outputs)
    }

    /// Whether the measures of a call of `node` are below the `outer` ones. That must be so when
    /// the call is `wanted`.
    fn descent(
        &mut self,
        node: &ast::Node,
        outer: &[ExprId],
        arguments: &[ExprId],
        wanted: ExprId,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        let inner = self.measures(node, arguments, context)?;
        if inner.is_empty() || inner.len() != outer.len() {
            return refuse(
                span,
                "this call is recursive, so both ends need a `decreases`, with equally many measures",
            );
        }
        let zero = self.integer(0);
        let mut descends = FALSE;
        for (&new, &old) in inner.iter().zip(outer).rev() {
            let falls = [self.test(Op::Less, &[new, old]), self.test(Op::AtMost, &[zero, old])];
            let stays = [self.test(Op::Equal, &[new, old]), descends];
            let cases = [falls, stays].map(|conditions| self.test(Op::And, &conditions));
            descends = self.test(Op::Or, &cases);
        }
        let holds = self.implies(wanted, descends);
        self.builder.recursion.iter_mut().for_each(|recursion| recursion.descents.push(holds));
        // The function's own analysis checks this for all arguments.
        if self.builder.is_top {
            self.check(
                format!("{} decreases", self.quote(span)),
                CheckKind::Type,
                holds,
                context,
                span,
            )?;
        }
        Ok(descends)
    }

    /// The outputs of `callee`, if they are known scalars and it has nothing left to check.
    fn evaluated(&mut self, callee: NodeId) -> Option<Exprs> {
        let node = &self.program.nodes[callee];
        let is_settled = node.calls.is_empty()
            && node.checks.iter().all(|check| check.holds == TRUE)
            && !self.summaries[callee.index()].restricts_runs;
        let value = |&output: &StreamId| {
            let definition = &node.exprs[node.streams[output].definition];
            if let Op::Constant(value) = &definition.op {
                Some((definition.ty, value.clone()))
            } else {
                None
            }
        };
        let values: Vec<_> =
            node.outputs.iter().map(value).collect::<Option<_>>().filter(|_| is_settled)?;
        Some(values.into_iter().map(|(ty, value)| self.literal(ty, value)).collect())
    }

    pub fn approximate_outputs(&mut self, callee: NodeId, span: Span) -> Exprs {
        let types = self.summaries[callee.index()].outputs.clone();
        types.into_iter().map(|ty| self.approximation(ty, NOT_UNFOLDED, span)).collect()
    }
}

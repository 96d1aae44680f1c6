//! Leaves a probe for each place of the source that a coverage criterion is about (see `coverage`).
//!
//! Probes change no value of the program. Without a criterion, nothing here runs.

use std::rc::Rc;
use std::sync::Arc;

use super::builder::{Exprs, TRUE};
use super::scope::Context;
use super::{Elaborator, Origin};
use crate::collections::Map;
use crate::guard::Fallible;
use crate::lustre::coverage::marks::{self, Mark, Marks};
use crate::lustre::coverage::{Comparison, Criterion, Decision, Formula, Probe, Subject};
use crate::lustre::program::{BASE_CLOCK, ExprId, Op, Role};
use crate::lustre::syntax::ast::{self, Ast, State, Transition};
use crate::lustre::types::{Type, Types};
use crate::lustre::value::Value;
use crate::source::{Sources, Span};

const NOT_SCALAR: &str = "this stands for many decisions at once, and has no obligations";

pub struct Probing {
    marks: Rc<Marks>,
    /// By builder and marked expression: its value, when it was last read.
    values: Map<(usize, ast::ExprId), ExprId>,
}

impl Probing {
    pub fn new(ast: &Ast, sources: &Sources, criterion: Criterion) -> Probing {
        Probing { marks: Rc::new(marks::marks(ast, sources, criterion)), values: Map::default() }
    }
}

impl Elaborator<'_> {
    /// The values of an expression, which gets its probes.
    #[inline(never)]
    pub fn probed_values(&mut self, id: ast::ExprId, context: Context) -> Fallible<Exprs> {
        let mut values = self.unprobed_values(id, context)?;
        let Some(probing) = &mut self.probing else { return Ok(values) };
        let all = Rc::clone(&probing.marks);
        let Some(marks) = all.get(&id) else { return Ok(values) };
        match values[..] {
            [only] => probing.values.insert((self.builder.serial, id), only),
            _ => probing.values.remove(&(self.builder.serial, id)),
        };
        let span = self.span(id);
        for mark in marks {
            let is_probed = match mark {
                _ if self.is_open(context.path) => None,
                Mark::Decision(formula) => self.probe_decision(formula, &mut values, context, span),
                Mark::Selector => {
                    self.marked_value(id).map(|own| self.probe_cases(own, context, span))
                }
                &Mark::Comparison(operands, sides) => {
                    // Other values, and lists of them, have no boundary.
                    if let [Some(left), Some(right)] = operands.map(|own| self.marked_value(own))
                        && self.is_number(left)
                    {
                        let subject = Subject::Comparison(Comparison { left, right, sides });
                        self.add_probe(subject, TRUE, context, span);
                    }
                    Some(())
                }
                Mark::Event { span, text, premises } => {
                    let holds = premises.iter().map(|premise| {
                        let value = self.marked_value(premise.written)?;
                        Some(if premise.truth { value } else { self.not(value) })
                    });
                    holds.collect::<Option<Exprs>>().map(|holds| {
                        let all = self.test(Op::And, &holds);
                        self.add_probe(Subject::Event(text.clone()), all, context, *span);
                    })
                }
            };
            if is_probed.is_none() {
                self.warn(span, NOT_SCALAR);
            }
        }
        Ok(values)
    }

    /// The value of a marked expression, if it has one and that mentions no quantified variable.
    fn marked_value(&self, id: ast::ExprId) -> Option<ExprId> {
        let value = *self.probing.as_ref()?.values.get(&(self.builder.serial, id))?;
        (!self.is_open(value)).then_some(value)
    }

    fn is_number(&self, value: ExprId) -> bool {
        let ty = self.program.types.get(self.type_of(value));
        matches!(ty, Type::Int | Type::Real | Type::Float(_) | Type::Word { .. })
    }

    /// Adds a probe that is reached where `context` is, if `condition` holds.
    fn add_probe(&mut self, subject: Subject, condition: ExprId, context: Context, span: Span) {
        let path = self.test(Op::And, &[context.path, condition]);
        self.builder.node.probes.push(Probe { span, clock: context.clock, path, subject });
    }

    fn probe_decision(
        &mut self,
        formula: &Arc<Formula>,
        values: &mut Exprs,
        context: Context,
        span: Span,
    ) -> Option<()> {
        let condition =
            |written| self.marked_value(written).filter(|&c| self.type_of(c) == Types::BOOL);
        let conditions = formula.conditions.iter().map(|own| condition(own.written));
        let conditions = conditions.collect::<Option<_>>()?;
        let facts = self.builder.facts[values[0].index()];
        // A constant must stay one: sizes, and which elements an array reads, may depend on it.
        let marker = (self.rules.coverage == Some(Criterion::Omcdc) && !facts.rigid).then(|| {
            self.builder.facts.push(facts);
            values[0] = self.builder.node.add_expr(Op::And, Types::BOOL, &[values[0]]);
            values[0]
        });
        let decision = Decision { formula: Arc::clone(formula), conditions, marker };
        self.add_probe(Subject::Decision(decision), TRUE, context, span);
        Some(())
    }

    /// Adds a probe for each value of the selector of a `merge`.
    fn probe_cases(&mut self, selector: ExprId, context: Context, span: Span) {
        let ty = self.type_of(selector);
        let cases: Vec<(String, Value)> = match self.program.types.get(ty) {
            Type::Enum { values, .. } => {
                values.iter().cloned().zip((0..).map(Value::integer)).collect()
            }
            Type::Bool => [true, false].map(|truth| (truth.to_string(), Value::Bool(truth))).into(),
            _ => Vec::new(),
        };
        for (name, value) in cases {
            let value = self.literal(ty, value);
            let is_taken = self.test(Op::Equal, &[selector, value]);
            let text = format!("case `{name}` of `{}` is taken", self.quote(span));
            self.add_probe(Subject::Event(text), is_taken, context, span);
        }
    }

    /// `context` is that of the state's equations.
    pub fn probe_state(&mut self, state: &State, context: Context) {
        if self.rules.coverage == Some(Criterion::States) {
            let text = format!("state `{}` is active", self.text(state.name.symbol));
            self.add_probe(Subject::Event(text), TRUE, context, state.name.span);
        }
    }

    /// `enabled` has the condition of each of `transitions`, last first.
    pub fn probe_transitions(
        &mut self,
        transitions: &[Transition],
        enabled: &[ExprId],
        context: Context,
    ) {
        if self.rules.coverage != Some(Criterion::States) {
            return;
        }
        let mut none_earlier = TRUE;
        for (Transition { target, .. }, &is_enabled) in transitions.iter().zip(enabled.iter().rev())
        {
            let is_taken = self.test(Op::And, &[none_earlier, is_enabled]);
            let text = format!("the transition to `{}` is taken", self.text(target.symbol));
            self.add_probe(Subject::Event(text), is_taken, context, target.span);
            let is_disabled = self.not(is_enabled);
            none_earlier = self.test(Op::And, &[none_earlier, is_disabled]);
        }
    }

    /// Notes what is known only when all nodes are built: the modes, and which functions stand for
    /// a result that the language leaves open.
    pub fn finish_probes(&mut self) {
        for (&(origin, ..), &function) in &self.functions {
            if matches!(
                origin,
                Origin::ByZero(_)
                    | Origin::OutsideDomain(_)
                    | Origin::Element(_)
                    | Origin::ElementOfCase(..)
                    | Origin::CasesDiffer
            ) {
                self.program.unspecified.insert(function);
            }
        }
        for id in self.program.nodes.ids().filter(|_| self.rules.coverage == Some(Criterion::Modes))
        {
            let node = &mut self.program.nodes[id];
            for mode in node.streams.iter().filter(|stream| stream.role == Some(Role::Mode)) {
                let subject = Subject::Event(format!("mode `{}` is active", mode.name));
                node.probes.push(Probe {
                    span: mode.span,
                    clock: BASE_CLOCK,
                    path: mode.definition,
                    subject,
                });
            }
        }
    }
}

//! Finds the expressions of the source that a criterion is about. This file is trusted.
//!
//! *Code* is what the equations and blocks of a body compute. Assertions, properties, contracts,
//! types and quantified formulas are specification, and have no decisions. A *decision* is the
//! condition of an `if`, a transition, an activation or a restart; or else a largest expression
//! whose operator is a connective or a comparison (CAST-10, 2002).

use std::sync::Arc;

use super::obligations::shortened;
use super::{Condition, Criterion, Formula, Gate, Side};
use crate::collections::{Map, Set};
use crate::lustre::syntax::Symbol;
use crate::lustre::syntax::ast::{
    Ast, Binary, Claim, ContractItem, ExprId, ExprKind, PropertyKind, Selector, Statement,
    TypeKind, Unary,
};
use crate::source::{Sources, Span};

/// What elaboration is to record when it has read an expression.
pub enum Mark {
    Decision(Arc<Formula>),
    /// The selector of a `merge`.
    Selector,
    /// A comparison, with its operands.
    Comparison([ExprId; 2], &'static [Side]),
    /// That the expression is reached while the `premises`, which are read before it, hold.
    Event {
        span: Span,
        text: String,
        premises: Vec<Premise>,
    },
}

#[derive(Clone, Copy)]
pub struct Premise {
    pub written: ExprId,
    pub truth: bool,
}

/// The marks of each expression. One that is only mentioned by another's mark has an empty list.
pub type Marks = Map<ExprId, Vec<Mark>>;

/// The variables of one node or contract that a single equation defines.
type Definitions = Map<Symbol, ExprId>;

/// An expression of the code, and whether it is a decision whatever its form.
#[derive(Clone, Copy)]
struct Operand {
    id: ExprId,
    is_control: bool,
}

fn data(id: ExprId) -> Operand {
    Operand { id, is_control: false }
}

fn control(id: ExprId) -> Operand {
    Operand { id, is_control: true }
}

/// A part of a requirement.
#[derive(Clone)]
struct Demand {
    id: ExprId,
    premises: Vec<Premise>,
    /// Whether it is demanded only under a condition that the requirement itself states.
    is_conditional: bool,
}

struct Marker<'a> {
    ast: &'a Ast,
    sources: &'a Sources,
    criterion: Criterion,
    marks: Marks,
    visited: Set<ExprId>,
}

pub fn marks(ast: &Ast, sources: &Sources, criterion: Criterion) -> Marks {
    let mut marker =
        Marker { ast, sources, criterion, marks: Map::default(), visited: Set::default() };
    for node in &ast.nodes {
        let body = node.body.iter().flat_map(|body| ast.statements_within(body.statements));
        let body: Vec<&Statement> = body.collect();
        match criterion {
            Criterion::States | Criterion::Modes => {}
            Criterion::Requirements => {
                marker.properties(&body);
                marker.contract(&node.contract);
            }
            _ => body.into_iter().for_each(|statement| marker.statement(statement)),
        }
    }
    if criterion == Criterion::Requirements {
        ast.contracts.iter().for_each(|contract| marker.contract(&contract.items));
    }
    marker.marks
}

/// The stretches of text that are specification, in order and without overlaps.
pub fn specification(ast: &Ast) -> Vec<Span> {
    let span = |id: &ExprId| ast.exprs[*id].span;
    let mut spans = Vec::new();
    let bodies = ast.nodes.iter().flat_map(|node| &node.body);
    for statement in bodies.flat_map(|body| ast.statements_within(body.statements)) {
        if let Statement::Property(_, PropertyKind::Invariant { provided }) = statement {
            spans.extend(provided.iter().map(span));
        }
        if let Statement::Assert(claim) | Statement::Property(claim, _) = statement {
            spans.push(span(&claim.expr));
        }
    }
    let own = ast.nodes.iter().flat_map(|node| &node.contract);
    for item in own.chain(ast.contracts.iter().flat_map(|contract| &contract.items)) {
        match item {
            ContractItem::Ghosts(_, value) => spans.push(span(value)),
            ContractItem::Assume(claim) | ContractItem::Guarantee(claim) => {
                spans.push(span(&claim.expr));
            }
            ContractItem::Mode(mode) => {
                spans.extend(mode.requires.iter().chain(&mode.ensures).map(|own| span(&own.expr)));
            }
            ContractItem::Import(import) => spans.extend(import.inputs.iter().map(span)),
            _ => {}
        }
    }
    for ty in ast.types.iter() {
        if let TypeKind::Refined { predicate, .. } = &ty.kind {
            spans.push(span(predicate));
        }
    }
    spans.sort_unstable();
    spans.dedup_by(|later, earlier| {
        let overlaps = later.file == earlier.file && later.start < earlier.end;
        if overlaps {
            *earlier = earlier.to(*later);
        }
        overlaps
    });
    spans
}

/// The sides of its boundary on which a comparison gives different results, if `op` is one.
fn sides(op: Binary) -> Option<&'static [Side]> {
    match op {
        Binary::Less | Binary::AtLeast => Some(&[Side::Below, Side::At]),
        Binary::AtMost | Binary::Greater => Some(&[Side::At, Side::Above]),
        Binary::Equal | Binary::Unequal => Some(&[Side::Below, Side::At, Side::Above]),
        _ => None,
    }
}

fn is_connective(op: Binary) -> bool {
    use Binary::*;
    matches!(op, And | AndThen | Or | OrElse | Implies | LazyImplies | Xor)
}

impl Formula {
    fn of(ast: &Ast, root: ExprId) -> Formula {
        let unset = Gate::Condition(0);
        let mut formula = Formula { gates: vec![unset], conditions: Vec::new() };
        let mut pending = vec![(0, root)];
        while let Some((place, written)) = pending.pop() {
            let first = formula.gates.len();
            let gate = match ast.exprs[written].kind {
                ExprKind::List(ref items) if items.len() == 1 => {
                    pending.push((place, items[0]));
                    continue;
                }
                ExprKind::Unary(Unary::Not, operand) => {
                    formula.gates.push(unset);
                    pending.push((first, operand));
                    Gate::Not(first)
                }
                ExprKind::Binary(op, left, right) if is_connective(op) => {
                    formula.gates.extend([unset, unset]);
                    pending.push((first + 1, right));
                    if matches!(op, Binary::Implies | Binary::LazyImplies) {
                        formula.gates[first] = Gate::Not(first + 2);
                        formula.gates.push(unset);
                        pending.push((first + 2, left));
                    } else {
                        pending.push((first, left));
                    }
                    let decisive = !matches!(op, Binary::And | Binary::AndThen);
                    let is_lazy =
                        matches!(op, Binary::AndThen | Binary::OrElse | Binary::LazyImplies);
                    match op {
                        Binary::Xor => Gate::Xor(first, first + 1),
                        _ => Gate::Junction { left: first, right: first + 1, decisive, is_lazy },
                    }
                }
                _ => {
                    formula.conditions.push(Condition { written, span: ast.exprs[written].span });
                    Gate::Condition(formula.conditions.len() - 1)
                }
            };
            formula.gates[place] = gate;
        }
        formula
    }
}

impl Marker<'_> {
    fn watch(&mut self, id: ExprId) -> &mut Vec<Mark> {
        self.marks.entry(id).or_default()
    }

    fn statement(&mut self, statement: &Statement) {
        let mut pending = match statement {
            Statement::Equation(equation) => vec![data(equation.value)],
            Statement::Branch { arms, .. } => arms.iter().map(|&(test, _)| control(test)).collect(),
            Statement::Automaton(automaton) => {
                let states = automaton.states.iter();
                let transitions = states.flat_map(|state| state.unless.iter().chain(&state.until));
                transitions
                    .flat_map(|own| &own.conditions)
                    .map(|&(test, _)| control(test))
                    .collect()
            }
            _ => Vec::new(),
        };
        while let Some(Operand { id, is_control }) = pending.pop() {
            if !self.visited.insert(id) {
                continue;
            }
            let is_decision = match self.ast.exprs[id].kind {
                ExprKind::Unary(Unary::Not, _) => true,
                ExprKind::Binary(op, ..) => is_control || is_connective(op) || sides(op).is_some(),
                _ => is_control,
            };
            if is_decision && self.criterion != Criterion::Boundary {
                let formula = Formula::of(self.ast, id);
                for condition in &formula.conditions {
                    self.watch(condition.written);
                    self.within(condition.written, &mut pending);
                }
                self.watch(id).push(Mark::Decision(Arc::new(formula)));
            } else {
                self.within(id, &mut pending);
            }
        }
    }

    /// Marks what `id` has besides decisions, and adds those of its operands that are code. The
    /// conditions of clocks are not: the clock calculus compares them by their form.
    fn within(&mut self, id: ExprId, pending: &mut Vec<Operand>) {
        let ast = self.ast;
        let is_boundary = self.criterion == Criterion::Boundary;
        let index = |selector: &Selector| match *selector {
            Selector::Index(index) => Some(data(index)),
            _ => None,
        };
        match ast.exprs[id].kind {
            ExprKind::If { condition, then, otherwise, .. } => {
                pending.extend([control(condition), data(then), data(otherwise)]);
            }
            ExprKind::With { then, otherwise, .. } => pending.extend([then, otherwise].map(data)),
            ExprKind::Binary(Binary::Repeat, operand, _)
            | ExprKind::Unary(_, operand)
            | ExprKind::When(operand, _)
            | ExprKind::Extract { word: operand, .. } => pending.push(data(operand)),
            ExprKind::Binary(op, left, right) => {
                if let Some(sides) = sides(op).filter(|_| is_boundary) {
                    self.watch(left);
                    self.watch(right);
                    self.watch(id).push(Mark::Comparison([left, right], sides));
                }
                pending.extend([left, right].map(data));
            }
            ExprKind::Access(whole, ref selector) => {
                pending.extend(index(selector).into_iter().chain([data(whole)]));
            }
            ExprKind::Update(whole, ref path, value) => {
                pending.extend(path.iter().filter_map(index).chain([whole, value].map(data)));
            }
            ExprKind::Map(ref bindings) => {
                pending.extend(bindings.iter().flat_map(|&(key, value)| [key, value].map(data)));
            }
            ExprKind::Call(ref call) => {
                pending.extend(call.arguments.iter().chain(&call.defaults).copied().map(data));
                pending.extend(call.activation.into_iter().chain(call.restart).map(control));
            }
            ExprKind::Match(value, ref arms) => {
                pending.push(data(value));
                for &(pattern, result) in arms {
                    pending.push(data(result));
                    let span = ast.exprs[pattern].span;
                    let text = format!("case `{}` is taken", shortened(self.sources, span));
                    if !is_boundary {
                        self.watch(result).push(Mark::Event { span, text, premises: Vec::new() });
                    }
                }
            }
            ExprKind::Merge(selector, ref cases) => {
                if !is_boundary {
                    self.watch(selector).push(Mark::Selector);
                }
                for &(_, branch) in cases {
                    pending.push(data(branch));
                    // Such an activation repeats the case.
                    if let ExprKind::Call(call) = &ast.exprs[branch].kind {
                        self.visited.extend(call.activation);
                    }
                }
            }
            _ => pending.extend(ast.synchronous_operands(id).into_iter().map(data)),
        }
    }

    fn properties(&mut self, body: &[&Statement]) {
        let mut definitions = Definitions::default();
        let mut repeated = Vec::new();
        for statement in body {
            if let Statement::Equation(equation) = statement
                && let [target] = &equation.targets[..]
                && target.path.is_empty()
                && definitions.insert(target.name.symbol, equation.value).is_some()
            {
                repeated.push(target.name.symbol);
            }
        }
        repeated.iter().for_each(|name| _ = definitions.remove(name));
        for statement in body {
            let Statement::Property(claim, PropertyKind::Invariant { provided }) = statement else {
                continue;
            };
            match *provided {
                None => self.requirement("property", claim, Vec::new(), &definitions),
                Some(written) => {
                    let text = format!("{} is exercised", self.title("property", claim));
                    let premises = vec![Premise { written, truth: true }];
                    self.watch(written).push(Mark::Event { span: claim.span, text, premises });
                }
            }
        }
    }

    fn contract(&mut self, items: &[ContractItem]) {
        let ghost = |item: &ContractItem| match item {
            ContractItem::Ghosts(ghosts, value) if ghosts.len() == 1 => {
                Some((ghosts[0].name.symbol, *value))
            }
            _ => None,
        };
        let definitions: Definitions = items.iter().filter_map(ghost).collect();
        for item in items {
            match item {
                ContractItem::Guarantee(claim) => {
                    self.requirement("guarantee", claim, Vec::new(), &definitions);
                }
                ContractItem::Mode(mode) => {
                    let premise = |own: &Claim| Premise { written: own.expr, truth: true };
                    for claim in &mode.ensures {
                        let premises = mode.requires.iter().map(premise).collect();
                        self.requirement("ensure", claim, premises, &definitions);
                    }
                }
                _ => {}
            }
        }
    }

    fn title(&self, kind: &str, claim: &Claim) -> String {
        let text = || shortened(self.sources, self.ast.exprs[claim.expr].span);
        format!("{kind} `{}`", claim.label.clone().unwrap_or_else(text))
    }

    /// Marks each conclusion of `claim` that has a premise; or, if none has, any one.
    fn requirement(
        &mut self,
        kind: &str,
        claim: &Claim,
        premises: Vec<Premise>,
        definitions: &Definitions,
    ) {
        let whole = Demand { id: claim.expr, premises, is_conditional: false };
        let mut conclusions = self.conclusions(whole, definitions);
        match conclusions.iter().any(|own| own.is_conditional) {
            true => conclusions.retain(|own| own.is_conditional),
            false => conclusions.truncate(1),
        }
        let title = self.title(kind, claim);
        let count = conclusions.len();
        for (Demand { id, premises, .. }, number) in conclusions.into_iter().rev().zip(1..) {
            let part = shortened(self.sources, self.ast.exprs[id].span);
            let text = match count {
                1 => format!("{title} is exercised"),
                _ => format!("{title} is exercised in its part {number}, `{part}`"),
            };
            premises.iter().for_each(|premise| _ = self.watch(premise.written));
            self.watch(id).push(Mark::Event { span: claim.span, text, premises });
        }
    }

    /// The innermost parts of `whole`, last first. Elaboration adds the premises of `=>`, `if` and
    /// `->` to the path by itself; only those of `not a or b` have to be listed.
    fn conclusions(&self, whole: Demand, definitions: &Definitions) -> Vec<Demand> {
        let kind = |id: ExprId| &self.ast.exprs[id].kind;
        let is_claim = |id: &ExprId| !matches!(kind(*id), ExprKind::Bool(true));
        let mut found = Vec::new();
        let mut followed = Set::default();
        let mut pending = vec![whole];
        while let Some(demand) = pending.pop() {
            let part = |id| Demand { id, ..demand.clone() };
            let under_condition = |id| Demand { is_conditional: true, ..part(id) };
            let is_plain = !demand.is_conditional && demand.premises.is_empty();
            match *kind(demand.id) {
                ExprKind::Name(name)
                    if is_plain && definitions.contains_key(&name) && followed.insert(name) =>
                {
                    pending.push(part(definitions[&name]));
                }
                ExprKind::Binary(
                    Binary::Implies | Binary::LazyImplies | Binary::OrElse,
                    _,
                    then,
                ) => {
                    pending.push(under_condition(then));
                }
                ExprKind::Binary(Binary::Arrow, first, then) => {
                    pending
                        .extend(Some(first).filter(is_claim).into_iter().chain([then]).map(part));
                }
                ExprKind::Binary(Binary::And, left, right) if !demand.is_conditional => {
                    pending.extend([left, right].map(part));
                }
                ExprKind::If { then, otherwise, .. } if is_claim(&then) || is_claim(&otherwise) => {
                    pending.extend(
                        [then, otherwise].into_iter().filter(is_claim).map(under_condition),
                    );
                }
                ExprKind::Binary(Binary::Or, mut rest, last) => {
                    let mut earlier = Vec::new();
                    while let ExprKind::Binary(Binary::Or, left, right) = *kind(rest) {
                        earlier.push(right);
                        rest = left;
                    }
                    earlier.push(rest);
                    earlier.retain(|&id| matches!(kind(id), ExprKind::Unary(Unary::Not, _)));
                    if earlier.is_empty() {
                        found.push(demand);
                        continue;
                    }
                    let mut then = under_condition(last);
                    then.premises
                        .extend(earlier.iter().map(|&id| Premise { written: id, truth: false }));
                    pending.push(then);
                }
                _ => found.push(demand),
            }
        }
        found
    }
}

//! Makes elements of a program removable, each by a free Boolean constant of its own.
//!
//! A removed equation leaves its variable arbitrary, and a removed clause restricts nothing. A
//! removed call leaves its results arbitrary, its callee's assertions do not count, and the
//! properties within it fail. So removing more never removes a counterexample. The result is an
//! ordinary program, on which the simulator replays runs with elements removed.

use super::outline::{Category, Element, Outline, Written};
use super::program::{
    BASE_CLOCK, Check, Choice, ExprId, Function, FunctionId, Node, NodeId, Op, Program, Stream,
};
use super::types::Types;
use crate::collections::{Map, Set};
use crate::guard::{Fallible, refuse};
use crate::source::Span;

/// Which elements may be removed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// All elements of these categories.
    pub categories: Vec<Category>,
    /// Also the assumptions and guarantees that are marked `weakly`.
    pub weak: bool,
    /// Also the equations that a `--%IVC` lists.
    pub listed: bool,
    /// Only those of the analysed node, and of its contract.
    pub main_only: bool,
}

/// The equations that `--%IVC` directives list, each as its node and its variable.
pub fn listed_equations(outline: &Outline) -> Fallible<Set<(String, String)>> {
    let mut listed = Set::default();
    for directive in outline.directives("IVC") {
        let node = &outline.ast.nodes[directive.node];
        let locals = node.body.iter().flat_map(|body| &body.locals);
        let defined: Set<&str> =
            locals.chain(&node.signature.outputs).map(|v| outline.text(v.name)).collect();
        for name in directive.names {
            if !defined.contains(&name[..]) {
                let message = format!("`{name}` is not an output or a local variable");
                return refuse(directive.span, message);
            }
            listed.insert((outline.text(node.name).to_owned(), name));
        }
    }
    Ok(listed)
}

/// An element that can be removed.
pub struct Removable {
    pub element: Element,
    /// The constant that is true if it is removed.
    pub flag: FunctionId,
}

/// Makes the selected elements under `root` removable, and returns them in source order.
pub fn weaken(
    program: &mut Program,
    root: NodeId,
    outline: &Outline,
    selection: &Selection,
) -> Fallible<Vec<Removable>> {
    let listed = if selection.listed { listed_equations(outline)? } else { Set::default() };
    // For each node that is called, the position of a new argument: whether its call is kept.
    let mut called: Map<NodeId, usize> = Map::default();
    let mut weakening = Weakening { program, outline, selection, listed, found: Map::default() };
    for id in weakening.program.nodes.ids().rev() {
        if id != root && !called.contains_key(&id) {
            continue;
        }
        let is_selected = id == root || !selection.main_only;
        if is_selected {
            weakening.clauses(id);
            weakening.equations(id);
        }
        weakening.pass_on(id, &mut called, is_selected);
    }
    let mut found: Vec<Removable> = weakening.found.into_values().collect();
    found.sort_by_key(|removable| (removable.element.span, removable.element.category));
    Ok(found)
}

struct Weakening<'a> {
    program: &'a mut Program,
    outline: &'a Outline<'a>,
    selection: &'a Selection,
    listed: Set<(String, String)>,
    found: Map<(Category, Span), Removable>,
}

impl Weakening<'_> {
    /// If `element` is selected, the expression in `node` that says whether it is removed.
    fn flag(&mut self, node: NodeId, element: Element) -> Option<ExprId> {
        let is_selected = |element: &Element| {
            self.selection.categories.contains(&element.category)
                || (self.selection.weak && element.is_weak)
                || (element.category == Category::Equation
                    && self.listed.contains(&(element.owner.clone(), element.name.clone())))
        };
        let element = Some(element).filter(is_selected)?;
        let removable = self.found.entry((element.category, element.span)).or_insert_with(|| {
            let (name, parameters, result) = (element.name.clone(), Vec::new(), Types::BOOL);
            let flag = self.program.functions.add(Function { name, parameters, result });
            Removable { element, flag }
        });
        Some(self.program.nodes[node].add_expr(Op::Apply(removable.flag), Types::BOOL, &[]))
    }

    fn clauses(&mut self, id: NodeId) {
        for position in 0..self.program.nodes[id].constraints.len() {
            let span = self.program.nodes[id].constraints[position].span;
            // That a `const` parameter does not change has the place of its type, and must stay.
            let Outline { clauses, types, constants, .. } = self.outline;
            let clause =
                clauses.get(&span).or(types.get(&span).filter(|_| !constants.contains(&span)));
            if let Some(removed) = clause.and_then(|clause| self.flag(id, clause.clone())) {
                let node = &mut self.program.nodes[id];
                let either = [removed, node.constraints[position].holds];
                node.constraints[position].holds = node.add_expr(Op::Or, Types::BOOL, &either);
            }
        }
    }

    fn equations(&mut self, id: NodeId) {
        for stream in self.program.nodes[id].streams.ids() {
            let Stream { ref name, definition, span, .. } = self.program.nodes[id].streams[stream];
            let Some(written) = self.outline.equations.get(&span) else { continue };
            let name = name.clone();
            if let Some(removed) = self.equation(written, &name).and_then(|e| self.flag(id, e)) {
                let node = &mut self.program.nodes[id];
                node.streams[stream].definition = unless(node, removed, definition, name, span);
            }
        }
    }

    /// The element for the stream `name`, which is a target of the equation or a part of one.
    fn equation(&self, written: &Written, name: &str) -> Option<Element> {
        let targets = || written.equation.targets.iter().map(|target| target.name);
        let is_meant = |word: &str| targets().find(|&target| self.outline.text(target) == word);
        let target = name.split(['.', '[']).find_map(is_meant)?;
        let (name, owner) = (self.outline.text(target), self.outline.text(written.node.name));
        let element = Element::new(Category::Equation, name, owner, target.span);
        Some(Element { extent: written.equation.span, ..element })
    }

    /// Tells each callee whether its call is kept. If `removable`, this node's calls need not be.
    fn pass_on(&mut self, id: NodeId, called: &mut Map<NodeId, usize>, removable: bool) {
        let node = &mut self.program.nodes[id];
        let kept = match called.get(&id) {
            Some(&position) => switch_off_unless(node, position),
            None => node.clocks[BASE_CLOCK].active,
        };
        let mut flags = Map::default();
        for call in node.calls.ids() {
            let (node, nodes) = (&self.program.nodes[id], &self.program.nodes);
            let (callee, span) = (node.calls[call].callee, node.calls[call].span);
            let element = Element::new(Category::Call, &nodes[callee].name, &node.name, span);
            let removed = removable.then(|| self.flag(id, element)).flatten();
            let node = &mut self.program.nodes[id];
            let stays = removed.map_or(kept, |removed| {
                flags.insert(call, removed);
                let stays = node.add_expr(Op::Not, Types::BOOL, &[removed]);
                node.add_expr(Op::And, Types::BOOL, &[kept, stays])
            });
            called.insert(callee, node.calls[call].arguments.len());
            node.calls[call].arguments.push(stays);
        }
        let node = &mut self.program.nodes[id];
        for expr in node.exprs.ids() {
            if let Op::Output(call, _) = node.exprs[expr].op
                && let Some(&removed) = flags.get(&call)
            {
                // Its users are older than any new expression, so they read it through a stream.
                let (copy, name) = (node.exprs[expr].clone(), "call".to_owned());
                let result = node.exprs.add(copy);
                let (ty, span) = (node.exprs[expr].ty, node.calls[call].span);
                let definition = unless(node, removed, result, name.clone(), span);
                let stream = Stream { name, role: None, ty, clock: BASE_CLOCK, definition, span };
                node.exprs[expr].op = Op::Stream(node.streams.add(stream));
            }
        }
    }
}

/// `value`, or an arbitrary one if `removed`.
fn unless(node: &mut Node, removed: ExprId, value: ExprId, name: String, span: Span) -> ExprId {
    let ty = node.exprs[value].ty;
    let choice = node.choices.add(Choice { name, ty, span, is_input: false });
    let arbitrary = node.add_expr(Op::Choice(choice), ty, &[]);
    node.add_expr(Op::If, ty, &[removed, arbitrary, value])
}

/// Makes the node's constraints count, and its checks hold, only if the argument at `position`
/// does. Returns that argument.
fn switch_off_unless(node: &mut Node, position: usize) -> ExprId {
    let kept = node.add_expr(Op::Argument(position), Types::BOOL, &[]);
    let removed = node.add_expr(Op::Not, Types::BOOL, &[kept]);
    for at in 0..node.constraints.len() {
        let either = [removed, node.constraints[at].holds];
        node.constraints[at].holds = node.add_expr(Op::Or, Types::BOOL, &either);
    }
    for at in 0..node.checks.len() {
        node.checks[at].holds = node.add_expr(Op::And, Types::BOOL, &[kept, node.checks[at].holds]);
    }
    kept
}

/// If the check at `position` has the form `a => b` or `c -> a => b`, adds one that `a` never
/// holds, and returns its position. The core does not tell `not a or b` from an implication.
pub fn add_premise_check(node: &mut Node, position: usize) -> Option<usize> {
    let (mut expr, mut arrow) = (node.checks[position].holds, None);
    let mut holds = loop {
        match (&node.exprs[expr].op, &node.exprs[expr].args[..]) {
            (&Op::Stream(stream), _) => expr = node.streams[stream].definition,
            (&Op::Arrow(clock), &[_, later]) => (expr, arrow) = (later, Some(clock)),
            (Op::Or, &[left, _]) => break left,
            _ => return None,
        }
    };
    if let Some(clock) = arrow {
        let truth = node.clocks[BASE_CLOCK].active;
        holds = node.add_expr(Op::Arrow(clock), Types::BOOL, &[truth, holds]);
    }
    node.checks.push(Check { wording: Default::default(), holds, ..node.checks[position].clone() });
    Some(node.checks.len() - 1)
}

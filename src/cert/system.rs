//! The checker's own transition system, and its steps as formulas.
//!
//! Latches start with any values, `first` holds at the first step only, and inputs are free at
//! each step. A run is a sequence of steps that all satisfy the constraints.

use super::Fault;
use super::logic::{FALSE, Logic, Node, Op, Range, Sort, TRUE};
use crate::budget::{Budget, Stop};
use crate::collections::Map;

pub struct System {
    pub logic: Logic,
    pub first: Node,
    /// By latch: its value at the next step. Every other variable but `first` is an input.
    pub next: Map<Node, Node>,
    pub constraints: Vec<Node>,
    /// Constraints on the first step alone.
    pub initial: Vec<Node>,
    /// The constraints which say that a function or a constant has a value of its enumeration.
    /// They hold of any arguments, so they may be assumed anywhere.
    pub typings: Vec<Node>,
    /// By symbol of such a function: the values of its enumeration.
    pub results: Map<usize, Range>,
    /// What a certificate can refer to. Soundness does not depend on what has which name.
    pub names: Map<String, Node>,
    pub functions: Map<String, usize>,
    /// The bound variables of a certificate's lemmas, by name.
    pub bound: Map<String, Node>,
}

pub const FIRST: &str = "first step";

impl Default for System {
    fn default() -> Self {
        let mut logic = Logic::default();
        let first = logic.variable(FIRST.into(), Sort::Bool);
        let (next, constraints, initial, typings, results, functions) = Default::default();
        let names = Map::from_iter([(FIRST.into(), first)]);
        System {
            logic,
            first,
            next,
            constraints,
            initial,
            typings,
            results,
            names,
            functions,
            bound: Map::default(),
        }
    }
}

impl System {
    /// A new input. It becomes a latch if it is given a next value.
    pub fn variable(&mut self, name: String, sort: Sort) -> Node {
        let variable = self.logic.variable(name.clone(), sort);
        self.names.insert(name, variable);
        variable
    }

    /// A Boolean memory that starts false: its latch, and its value.
    pub fn flag(&mut self, name: String) -> (Node, Node) {
        let latch = self.variable(name, Sort::Bool);
        (latch, self.logic.without(latch, self.first))
    }

    /// The constraints, and `facts`.
    pub fn given(&mut self, facts: Node) -> Node {
        let initial = self.logic.all(self.initial.clone());
        let initial = self.logic.implies(self.first, initial);
        self.logic.all([&self.constraints[..], &[initial, facts]].concat())
    }

    /// The variables that a certificate can name, and that are free at each step.
    pub fn inputs(&self) -> Vec<Node> {
        let is_input = |node: &Node| {
            *node != self.first
                && !self.next.contains_key(node)
                && self.logic.as_variable(*node).is_some()
        };
        self.names.values().copied().filter(is_input).collect()
    }

    pub fn named(&self, name: &str) -> Result<Node, Fault> {
        let node = self.names.get(name).copied();
        node.ok_or_else(|| Fault::rejected(format!("the model has no `{name}`")))
    }

    /// The latches that `roots` or the constraints depend on, at this step or an earlier one.
    pub fn latches_behind(&self, roots: &[Node]) -> Vec<Node> {
        let (mut pending, mut seen) = ([roots, &self.constraints].concat(), Map::default());
        while let Some(node) = pending.pop() {
            if seen.insert(node, ()).is_none() {
                pending.extend(self.logic[node].args.iter().chain(self.next.get(&node)));
            }
        }
        let mut latches: Vec<Node> =
            seen.into_keys().filter(|n| self.next.contains_key(n)).collect();
        latches.sort_unstable();
        latches
    }

    /// Fails unless the latches alone determine `nodes`, at every step but the first.
    pub fn require_state(&self, nodes: &[Node], what: &str) -> Result<(), Fault> {
        let is_input = |&node: &Node| {
            let is_state = node == self.first || self.next.contains_key(&node);
            !is_state && self.logic.as_variable(node).is_some()
        };
        let reads_input = self.logic.cone(nodes, |_| false).iter().any(is_input);
        Fault::require(!reads_input, || format!("{what} depends on an input"))
    }
}

/// The values of functions. A point that is not listed gives false or zero.
pub type Tables = Map<(usize, Vec<Node>), Node>;

/// The value of the function `id` at `args`, which need not be constants.
fn look_up(
    logic: &mut Logic,
    tables: &Tables,
    id: usize,
    args: Vec<Node>,
    otherwise: Node,
) -> Node {
    if args.iter().all(|&arg| arg <= TRUE || logic.value(arg).is_some()) {
        return tables.get(&(id, args)).copied().unwrap_or(otherwise);
    }
    let own = tables.iter().filter(|((function, _), _)| *function == id);
    own.fold(otherwise, |rest, ((_, point), &value)| {
        let same: Vec<Node> = args.iter().zip(point).map(|(&a, &b)| logic.equal(a, b)).collect();
        let is_here = logic.all(same);
        logic.choose(is_here, value, rest)
    })
}

/// Consecutive steps. A latch at a later step is its next value at the step before.
#[derive(Default)]
pub struct Window<'a> {
    /// By step and node.
    images: Map<(usize, Node), Node>,
    /// If given, whatever has no value is false or zero, so that every image is a constant.
    tables: Option<&'a Tables>,
    /// Whether, all the same, a latch without a value stays a variable.
    has_open_state: bool,
}

impl<'a> Window<'a> {
    /// A window in which `first` is `starts` at step 0.
    pub fn new(system: &System, starts: Node, tables: Option<&'a Tables>) -> Self {
        Window {
            images: Map::from_iter([((0, system.first), starts)]),
            tables,
            has_open_state: false,
        }
    }

    /// The same, with all but the latches at step 0 as `tables` have it.
    pub fn with_open_state(system: &System, starts: Node, tables: &'a Tables) -> Self {
        Window { has_open_state: true, ..Window::new(system, starts, Some(tables)) }
    }

    /// Fixes a variable at a step. Do so before anything that depends on it is asked for.
    pub fn bind(&mut self, step: usize, variable: Node, value: Node) {
        self.images.insert((step, variable), value);
    }

    /// `root` as it is at `step`.
    pub fn at(
        &mut self,
        system: &mut System,
        step: usize,
        root: Node,
        budget: &Budget,
    ) -> Result<Node, Stop> {
        let mut pending = vec![(step, root)];
        while let Some(&(step, node)) = pending.last() {
            if self.images.contains_key(&(step, node)) {
                pending.pop();
                continue;
            }
            budget.spend(50)?;
            if system.logic[node].op == Op::Forall {
                return Err(Stop::Incomplete(
                    "the checker has no rule for quantifiers over numbers",
                ));
            }
            let earlier = system.next.get(&node).filter(|_| step > 0).map(|&next| (step - 1, next));
            let parts = system.logic[node].args.iter().map(|&arg| (step, arg)).chain(earlier);
            match parts.clone().map(|part| self.images.get(&part).copied()).collect() {
                None => pending.extend(parts),
                Some(images) => {
                    let image = self.image(system, step, node, images);
                    self.images.insert((step, node), image);
                }
            }
        }
        Ok(self.images[&(step, root)])
    }

    fn image(&self, system: &mut System, step: usize, node: Node, images: Vec<Node>) -> Node {
        let logic = &mut system.logic;
        let is_open = self.has_open_state && system.next.contains_key(&node);
        match (logic[node].op.clone(), self.tables.filter(|_| !is_open)) {
            _ if node == system.first => FALSE,
            _ if step > 0 && system.next.contains_key(&node) => images[0],
            (Op::Symbol(id), Some(tables)) => {
                let otherwise = logic.default_like(node);
                look_up(logic, tables, id, images, otherwise)
            }
            (Op::Symbol(id), None) if images.is_empty() => {
                let name = format!("{}@{step}", logic.symbols[id].name);
                logic.variable(name, logic.symbols[id].sort)
            }
            (op, _) => logic.make(op, images),
        }
    }

    /// The typings, at `step`.
    pub fn typed(
        &mut self,
        system: &mut System,
        step: usize,
        budget: &Budget,
    ) -> Result<Node, Stop> {
        let all = system.logic.all(system.typings.clone());
        self.at(system, step, all, budget)
    }

    /// The constraints and `facts`, at `step`.
    pub fn given(
        &mut self,
        system: &mut System,
        step: usize,
        facts: Node,
        budget: &Budget,
    ) -> Result<Node, Stop> {
        let all = system.given(facts);
        self.at(system, step, all, budget)
    }
}

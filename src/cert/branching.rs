//! Evidence about CTL. The rules are those of `problem::ctl`; this gives them the checker's own
//! reading of the model, and sends each obligation to the kernel.

use super::Fault;
use super::format::Term;
use super::logic::{Node, Sort};
use super::operators::fitted;
use super::safety::Checker;
use super::system::Window;
use crate::collections::Set;
use crate::problem::ctl::{self, Choices, Prover};

/// A question about a graph of states. The system's latches are the state, and its inputs are the
/// choices of a step.
pub struct Graph {
    pub formula: ctl::Formula,
    pub question: ctl::Question,
    pub atoms: Vec<Node>,
    pub fairness: Vec<Node>,
    pub initially: Node,
    /// What each state satisfies, be it initial or a successor.
    pub of_states: Node,
    pub of_steps: Node,
    /// By variable of the problem: its latch, and the input that a step chooses for it.
    pub states: Vec<Option<Node>>,
    pub choices: Vec<Option<Node>>,
}

struct Obligations<'a, 'b> {
    checker: &'a mut Checker<'b>,
    graph: &'a Graph,
    table: &'a [Term],
    /// At its first step, every variable is itself.
    window: Window<'static>,
    transition: Node,
}

impl Checker<'_> {
    pub fn branching(
        &mut self,
        graph: &Graph,
        table: &[Term],
        evidence: &ctl::Evidence,
    ) -> Result<(), Fault> {
        self.system.require_state(&graph.atoms, "an atom")?;
        let mut window = Window::new(&self.system, self.system.first, None);
        for &variable in graph.states.iter().chain(&graph.choices).flatten() {
            window.bind(0, variable, variable);
        }
        let arrives = window.at(&mut self.system, 1, graph.of_states, self.budget)?;
        let transition = self.system.logic.all([graph.of_steps, arrives]);
        let mut obligations = Obligations { checker: self, graph, table, window, transition };
        evidence.check(&graph.formula, graph.question, &mut obligations)
    }
}

impl Obligations<'_, '_> {
    /// The entry of the table, if it has this sort and depends on the state alone.
    fn state_term(&self, entry: usize, sort: Sort) -> Result<Node, Fault> {
        let Checker { system, terms, .. } = &*self.checker;
        let &term = self.table.get(entry).ok_or_else(|| self.malformed("a term is missing"))?;
        let node = terms.get(&system.logic, &[term], Some(sort))?[0];
        system.require_state(&[node], "a set or a strategy").map(|()| node)
    }

    /// That each variable of `values` equals its term. `own` has those that may be given one.
    fn equations(
        &mut self,
        values: &Choices,
        own: &[Option<Node>],
        are_constants: bool,
    ) -> Result<Node, Fault> {
        let mut equations = Vec::new();
        let mut seen = Set::default();
        for &(position, entry) in values {
            let variable = own.get(position).copied().flatten().filter(|_| seen.insert(position));
            let symbol = variable.and_then(|own| self.checker.system.logic.as_variable(own));
            let (variable, symbol) = variable
                .zip(symbol)
                .ok_or_else(|| self.malformed("a variable cannot be set here"))?;
            let sort = symbol.sort;
            let value = self.state_term(entry, sort)?;
            let logic = &mut self.checker.system.logic;
            Fault::require(
                !are_constants
                    || logic
                        .cone(&[value], |_| false)
                        .iter()
                        .all(|&own| logic.as_variable(own).is_none()),
                || "an initial value is not constant".into(),
            )?;
            let value = fitted(logic, sort, value);
            equations.push(logic.equal(variable, value));
        }
        Ok(self.all(&equations))
    }
}

impl Prover for Obligations<'_, '_> {
    type Formula = Node;
    type Fault = Fault;

    fn all(&mut self, parts: &[Node]) -> Node {
        self.checker.system.logic.all(parts)
    }

    fn not(&mut self, formula: Node) -> Node {
        self.checker.system.logic.not(formula)
    }

    fn atom(&mut self, atom: usize) -> Node {
        self.graph.atoms[atom]
    }

    fn initial(&mut self) -> Node {
        self.all(&[self.graph.initially, self.graph.of_states])
    }

    fn transition(&mut self) -> Node {
        self.transition
    }

    fn fairness(&mut self) -> Vec<Node> {
        self.graph.fairness.clone()
    }

    fn states(&mut self, entry: usize) -> Result<Node, Fault> {
        self.state_term(entry, Sort::Bool)
    }

    fn after(&mut self, formula: Node) -> Result<Node, Fault> {
        Ok(self.window.at(&mut self.checker.system, 1, formula, self.checker.budget)?)
    }

    fn takes(&mut self, choices: &Choices) -> Result<Node, Fault> {
        self.equations(choices, &self.graph.choices, false)
    }

    fn has(&mut self, values: &Choices) -> Result<Node, Fault> {
        self.equations(values, &self.graph.states, true)
    }

    fn refute(&mut self, title: &str, parts: &[Node]) -> Result<(), Fault> {
        let formula = self.all(parts);
        self.checker.refute(title, formula)
    }

    fn malformed(&self, cause: &str) -> Fault {
        Fault::rejected(cause)
    }
}

//! The meaning of a language-neutral problem, as a transition system.
//!
//! A variable with a `next` function is a latch, and any other an input. A step constraint is about
//! the arrival at a step: its present values are held in latches, and it does not bind the first
//! step. A choice is read only on arrival, so it needs no latch. A word is its unsigned value.
//!
//! This shares no code with lowering or with the term store.

use super::Fault;
use super::branching::Graph;
use super::format::{self, Evidence, Part};
use super::logic::{FALSE, Logic, Node, Op, Sort, Symbol, TRUE, Word};
use super::operators::{fitted, on_words};
use super::part::{Meaning, Question};
use super::system::{System, Tables, Window};
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::problem::{
    self, Branching, Claim, Expr, Function, Problem, Role, Rules, Temporal, Variable, When,
};
use crate::term;

/// The work of translating one node.
const NODE_WORK: u64 = 50;

pub fn variable_name(variable: &Variable) -> String {
    format!("variable {}", variable.name)
}

pub fn previous_name(variable: &Variable) -> String {
    format!("pre {}", variable.name)
}

/// The input of a step in a graph of states that is the variable's next value.
pub fn next_name(variable: &Variable) -> String {
    format!("next {}", variable.name)
}

pub fn function_name(function: &Function) -> String {
    format!("function {}", function.name)
}

/// What a certificate calls each goal: its kind, its name, and a number if those do not suffice.
pub fn goal_names(problem: &Problem) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    let mut counts: Map<String, usize> = Map::default();
    for goal in &problem.goals {
        let kind = match goal.claim {
            Claim::Invariant(_) if goal.is_range_check => "type",
            Claim::Invariant(_) => "property",
            Claim::Reachable(_) => "reachability",
            Claim::Temporal(_) | Claim::Branching(_) | Claim::Unchecked(_) => "liveness",
        };
        let place = if goal.instance.is_empty() { "" } else { " in " };
        let stem = format!("{kind} {}{place}{}", goal.name, goal.instance);
        let mut name = stem.clone();
        // Two goals under one name would let a claim about one pass for the other.
        while counts.contains_key(&name) {
            let count = counts.entry(stem.clone()).or_default();
            *count += 1;
            name = format!("{stem}'{count}");
        }
        counts.insert(name.clone(), 1);
        names.push(name);
    }
    names
}

/// The formula of LTL that `claim` amounts to, if it is no safety goal and has one.
pub fn linear(claim: &Claim) -> Option<Temporal> {
    match claim {
        Claim::Temporal(temporal) => Some(temporal.clone()),
        Claim::Branching(branching) => branching.as_linear(),
        Claim::Invariant(_) | Claim::Reachable(_) | Claim::Unchecked(_) => None,
    }
}

/// What `part` is about.
pub fn meaning(problem: &Problem, part: &Part, budget: &Budget) -> Result<Meaning, Stop> {
    let mut translator = Translator::new(problem, budget);
    let mut checks = Map::default();
    let mut question = Question::Safety;
    let mut goals: Vec<_> = problem.goals.iter().zip(goal_names(problem)).collect();
    if let [claim] = &part.claims[..]
        && matches!(claim.evidence, Evidence::Branching { .. })
        && let Some((goal, _)) = goals.iter().find(|(_, name)| *name == claim.property)
        && let (Some(branching), Ok(rules)) = (problem.branching(&goal.claim), problem.rules())
    {
        question = Question::Branching(translator.graph(&branching, &rules)?);
        goals.clear();
    } else {
        translator.add_behaviour()?;
    }
    for (goal, name) in goals {
        match &goal.claim {
            &Claim::Invariant(condition) => {
                _ = checks.insert(name, translator.check(condition, false)?)
            }
            &Claim::Reachable(condition) => {
                _ = checks.insert(name, translator.check(condition, true)?)
            }
            claim => {
                let Some(temporal) = linear(claim).filter(|_| part.claims_only(&name)) else {
                    continue;
                };
                let whole = problem.under_assumptions(&temporal);
                let atoms = translator.expressions(&whole.atoms)?;
                let fairness = translator.expressions(&problem.fairness)?;
                question = Question::Temporal { formula: whole.formula, atoms, fairness };
            }
        }
    }
    let mut system = translator.system;
    system.names.extend(checks.clone());
    Ok(Meaning {
        system,
        checks,
        question,
        agreements: Vec::new(),
        abstracted: Vec::new(),
        is_refinable: false,
        is_approximate: false,
    })
}

/// The expressions of a problem, where its variables have the values that some evidence gives.
pub struct Evaluation<'a> {
    translator: Translator<'a>,
    /// Each variable that has been set, with its value. The others are false or zero.
    values: Vec<(Node, Node)>,
}

impl<'a> Evaluation<'a> {
    pub fn new(problem: &'a Problem, budget: &'a Budget) -> Self {
        Evaluation { translator: Translator::new(problem, budget), values: Vec::new() }
    }

    pub fn logic(&mut self) -> &mut Logic {
        &mut self.translator.system.logic
    }

    /// Forgets all values, and gives the variables at these positions those that are written.
    pub fn set<'t>(
        &mut self,
        written: impl Iterator<Item = (usize, &'t String)>,
    ) -> Result<(), Fault> {
        let graph = &self.translator.problem.graph;
        self.values.clear();
        for (position, text) in written {
            let sort = sort(self.logic(), &graph.array_sorts, graph.variables[position].sort);
            let value = format::value(self.logic(), sort, text)?;
            self.values.push((self.translator.values[position], value));
        }
        Ok(())
    }

    pub fn values(&mut self, exprs: &[Expr]) -> Result<Vec<Node>, Stop> {
        let nodes = self.translator.expressions(exprs)?;
        let Translator { system, budget, .. } = &mut self.translator;
        let tables = Tables::default();
        let mut window = Window::new(system, TRUE, Some(&tables));
        self.values.iter().for_each(|&(variable, value)| window.bind(0, variable, value));
        nodes.into_iter().map(|node| window.at(system, 0, node, budget)).collect()
    }
}

struct Translator<'a> {
    problem: &'a Problem,
    budget: &'a Budget,
    system: System,
    /// By variable, and by function.
    values: Vec<Node>,
    previous: Vec<Option<Node>>,
    functions: Vec<usize>,
    /// Whether the system is a graph of states, in which a step knows the next values.
    is_graph: bool,
    /// By whether it is read on arrival, and expression.
    images: Map<(bool, Expr), Node>,
}

/// The checker's sort for one of a problem.
pub fn sort(logic: &mut Logic, arrays: &term::ArraySorts, given: term::Sort) -> Sort {
    match given {
        term::Sort::Array(array) => {
            let shape = arrays.shape(array);
            let [index, element] = [shape.index, shape.element].map(|own| sort(logic, arrays, own));
            logic.array_sort(index, element)
        }
        term::Sort::Bool => Sort::Bool,
        term::Sort::Real => Sort::Real,
        term::Sort::BitVec(width) => Sort::Word(Word { signed: false, width }),
        _ => Sort::Int,
    }
}

/// A new variable of `system`, with the sort of `like`.
fn declare(system: &mut System, graph: &problem::Graph, name: String, like: &Variable) -> Node {
    let sort = sort(&mut system.logic, &graph.array_sorts, like.sort);
    system.variable(name, sort)
}

impl<'a> Translator<'a> {
    fn new(problem: &'a Problem, budget: &'a Budget) -> Self {
        let mut system = System::default();
        let graph = &problem.graph;
        let variables = &graph.variables;
        let values = variables
            .iter()
            .map(|own| declare(&mut system, graph, variable_name(own), own))
            .collect();
        let mut functions = Vec::new();
        for function in &problem.graph.functions {
            let name = function_name(function);
            let parameters = function
                .parameters
                .iter()
                .map(|&own| sort(&mut system.logic, &graph.array_sorts, own))
                .collect();
            let sort = sort(&mut system.logic, &graph.array_sorts, function.result);
            functions.push(system.logic.symbols.len());
            system.functions.insert(name.clone(), system.logic.symbols.len());
            system.logic.symbols.push(Symbol { name, parameters, sort });
        }
        let previous = vec![None; variables.len()];
        Translator {
            problem,
            budget,
            system,
            values,
            previous,
            functions,
            is_graph: false,
            images: Map::default(),
        }
    }

    fn add_behaviour(&mut self) -> Result<(), Stop> {
        for (position, variable) in self.problem.graph.variables.iter().enumerate() {
            if let Some(next) = variable.next {
                let next = self.translate(next, false)?;
                self.system.next.insert(self.values[position], next);
            }
        }
        for constraint in &self.problem.constraints {
            let holds = self.translate(constraint.holds, constraint.when == When::Step)?;
            let System { logic, first, constraints, .. } = &mut self.system;
            constraints.push(match constraint.when {
                When::Initially => logic.implies(*first, holds),
                When::Always => holds,
                When::Step => logic.any([*first, holds]),
            });
        }
        Ok(())
    }

    /// Makes the system a graph of states, in the place of [`Self::add_behaviour`].
    fn graph(&mut self, branching: &Branching, rules: &Rules) -> Result<Graph, Stop> {
        self.is_graph = true;
        let (mut states, mut choices) = (Vec::new(), Vec::new());
        for (position, variable) in self.problem.graph.variables.iter().enumerate() {
            let is_state = variable.role == Role::State;
            let next = match variable.next {
                _ if !is_state => self.values[position],
                Some(function) => self.translate(function, false)?,
                None => {
                    declare(&mut self.system, &self.problem.graph, next_name(variable), variable)
                }
            };
            self.system.next.extend(is_state.then_some((self.values[position], next)));
            states.push(is_state.then_some(self.values[position]));
            choices.push((!is_state || variable.next.is_none()).then_some(next));
        }
        let lists = [
            &branching.atoms,
            &self.problem.fairness,
            &rules.initially,
            &rules.of_states,
            &rules.of_steps,
        ];
        let [atoms, fairness, initially, of_states, of_steps] = lists.map(|exprs| {
            exprs.iter().map(|&expr| self.translate(expr, false)).collect::<Result<Vec<_>, _>>()
        });
        let logic = &mut self.system.logic;
        Ok(Graph {
            formula: branching.formula.clone(),
            question: branching.question,
            atoms: atoms?,
            fairness: fairness?,
            initially: logic.all(initially?),
            of_states: logic.all(of_states?),
            of_steps: logic.all(of_steps?),
            states,
            choices,
        })
    }

    /// What holds at every step of every run if `condition` always does, or if `is_denied` never.
    fn check(&mut self, condition: Expr, is_denied: bool) -> Result<Node, Stop> {
        let looks_ahead = self.problem.graph.looks_ahead(condition);
        let truth = self.translate(condition, looks_ahead)?;
        let holds = if is_denied { self.system.logic.not(truth) } else { truth };
        Ok(self.system.logic.any([holds, if looks_ahead { self.system.first } else { FALSE }]))
    }

    fn expressions(&mut self, exprs: &[Expr]) -> Result<Vec<Node>, Stop> {
        exprs
            .iter()
            .map(|&expr| self.translate(expr, self.problem.graph.looks_ahead(expr)))
            .collect()
    }

    fn translate(&mut self, root: Expr, on_arrival: bool) -> Result<Node, Stop> {
        let graph = &self.problem.graph;
        for expr in graph.cone(&[root], |expr| self.images.contains_key(&(on_arrival, expr))) {
            self.budget.spend(NODE_WORK)?;
            let args =
                graph.args(expr).iter().map(|&arg| self.images[&(on_arrival, arg)]).collect();
            let image = self.node(expr, args, on_arrival);
            self.images.insert((on_arrival, expr), image);
        }
        Ok(self.images[&(on_arrival, root)])
    }

    fn node(&mut self, expr: Expr, args: Vec<Node>, on_arrival: bool) -> Node {
        use problem::Op::*;
        let graph = &self.problem.graph;
        let logic = &mut self.system.logic;
        let own_sort = sort(logic, &graph.array_sorts, graph.sort(expr));
        match *graph.op(expr) {
            Constant(term::Sort::Bool, ref value) => [FALSE, TRUE][usize::from(value.is_true())],
            Constant(_, ref value) => logic.number(value.number().to_big().into_owned()),
            Variable(at) if on_arrival && graph.variables[at].role != Role::Choice => {
                self.previous(at)
            }
            Next(at) if self.is_graph => self.system.next[&self.values[at]],
            Variable(at) | Next(at) => self.values[at],
            Apply(at) => logic.make(Op::Symbol(self.functions[at]), args),
            Not => logic.not(args[0]),
            And => logic.all(args),
            Or => logic.any(args),
            Equal => logic.equal(args[0], args[1]),
            If => logic.make(Op::If, args),
            Less => logic.less(args[0], args[1]),
            AtMost => logic.at_most(args[0], args[1]),
            Add | ToReal if args.len() == 1 => args[0],
            Add | ToReal => logic.make(Op::Add, args),
            Subtract => logic.subtract(args[0], args[1]),
            Negate => logic.scaled(-1, args[0]),
            Multiply => logic.make(Op::Multiply, args),
            Divide => logic.make(if own_sort == Sort::Int { Op::Div } else { Op::Divide }, args),
            Modulo => {
                let quotient = logic.make(Op::Div, args.clone());
                logic.remainder(args[0], args[1], quotient)
            }
            Floor => logic.make(Op::Floor, args),
            Select => logic.make(Op::Select, args),
            Store => logic.make(Op::Store, args),
            Fill(_) => logic.make(Op::Fill(own_sort), args),
            Bits(op) => {
                let ends = [0, args.len() - 1];
                let widths = ends.map(|at| graph.width(graph.args(expr)[at]));
                let exact = on_words(logic, op, ends.map(|at| args[at]), widths, false);
                fitted(logic, own_sort, exact)
            }
        }
    }

    fn previous(&mut self, position: usize) -> Node {
        *self.previous[position].get_or_insert_with(|| {
            let graph = &self.problem.graph;
            let variable = &graph.variables[position];
            let latch = declare(&mut self.system, graph, previous_name(variable), variable);
            self.system.next.insert(latch, self.values[position]);
            latch
        })
    }
}

//! A model from which elements can be removed, as certificates of cores and cut sets see it. This
//! file is trusted.
//!
//! The front end gives each element a flag, as it does for the search. Here the flags are then made
//! constant, which leaves an ordinary model with ordinary evidence.

use crate::analysis::Model;
use crate::analysis::execution::Tree;
use crate::analysis::signals::MAIN;
use crate::budget::{Budget, Stop};
use crate::cert::format::{self, Part, Search};
use crate::cert::{self, Fault, Meaning, Names};
use crate::collections::Map;
use crate::lustre::outline::{Category, Element, Outline};
use crate::lustre::weaken::{Selection, weaken};
use crate::lustre::{self, Abstraction, ExprId, Failure, Instances, NodeId, Program, Rules};
use crate::problem::{self, Problem, When};
use crate::smv::{self, Switch};
use crate::source::Sources;

/// A model in a language that has elements.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    Lustre(&'a Model),
    Smv(&'a smv::Model),
}

pub struct Weakened {
    /// The name of each element that can be removed.
    pub elements: Vec<String>,
    /// The called nodes whose contracts stand in for their bodies.
    pub abstracted: Vec<String>,
    pub flagged: Flagged,
}

pub enum Flagged {
    Lustre(Box<CallTree>),
    Smv(Box<Switched>),
}

pub struct CallTree {
    pub program: Program,
    pub instances: Instances,
    readers: Vec<Reader>,
}

/// An expression that says whether an element is removed.
struct Reader {
    node: NodeId,
    expr: ExprId,
    element: usize,
}

pub struct Switched {
    pub problem: Problem,
    switches: Vec<Switch>,
}

/// What a certificate of `node` calls each element. The names are distinct.
pub fn element_names<'a>(node: &str, elements: impl Iterator<Item = &'a Element>) -> Vec<String> {
    let mut counts: Map<String, usize> = Map::default();
    let name = |element: &Element| {
        let mut name = format!("{} {}", element.category.name(), element.name);
        if element.owner != node {
            name += &format!(" in {}", element.owner);
        }
        // A number in front cannot be mistaken for a part of another element's name.
        match *counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => name,
            count => format!("#{count} {name}"),
        }
    };
    elements.map(name).collect()
}

/// Assignments count as equations, and constraints as assertions.
pub fn smv_category(is_assignment: bool) -> Category {
    if is_assignment { Category::Equation } else { Category::Assertion }
}

pub fn smv_element(switch: &Switch) -> Element {
    Element::new(smv_category(switch.is_assignment), &switch.name, MAIN, switch.span)
}

impl Model {
    /// The program and the root of the analysis of `node` in which contracts stand in for the
    /// `abstracted` nodes, as far as the reading allows that.
    pub(in crate::analysis) fn call_tree(
        &self,
        node: &str,
        abstracted: &[String],
        budget: &Budget,
    ) -> Result<(Program, NodeId), Failure> {
        let abstraction = match self.rules.abstraction {
            Abstraction::None => Abstraction::None,
            _ => Abstraction::Only(abstracted.iter().cloned().collect()),
        };
        let main = vec![node.to_owned()];
        let rules = Rules { main, modular: false, abstraction, ..self.rules.clone() };
        let core = lustre::elaborate(&self.ast, &self.sources, &rules, budget)?;
        let is_mode_check = abstracted.iter().any(|own| own == node);
        let is_meant = |goal: &&lustre::Goal| {
            goal.is_mode_check == is_mode_check && core.program.nodes[goal.root].name == node
        };
        let foreign = Stop::Incomplete("the property is not this model's");
        let root = core.goals.iter().find(is_meant).ok_or(foreign)?.root;
        if Instances::new(&core.program, root).are_approximate(&core.program) {
            let cause = "this analysis is not supported with recursive functions, or with sets, maps \
                         and arrays that have no bound";
            return Err(Stop::Incomplete(cause).into());
        }
        Ok((core.program, root))
    }

    fn weakened(
        &self,
        search: &Search,
        selection: &Selection,
        budget: &Budget,
    ) -> Result<Weakened, Failure> {
        let (mut program, root) = self.call_tree(&search.node, &search.abstracted, budget)?;
        let outline = Outline::new(&self.ast, &self.sources);
        let removable = weaken(&mut program, root, &outline, selection)?;
        let by_flag: Map<_, usize> = removable.iter().map(|own| own.flag).zip(0..).collect();
        let mut readers = Vec::new();
        for node in program.nodes.ids() {
            for expr in program.nodes[node].exprs.ids() {
                if let lustre::Op::Apply(function) = program.nodes[node].exprs[expr].op
                    && let Some(&element) = by_flag.get(&function)
                {
                    readers.push(Reader { node, expr, element });
                }
            }
        }
        let instances = Instances::new(&program, root);
        let tree = Tree { sources: &self.sources, program: &program, instances: &instances };
        Ok(Weakened {
            elements: element_names(&search.node, removable.iter().map(|own| &own.element)),
            abstracted: tree.abstracted_nodes(),
            flagged: Flagged::Lustre(Box::new(CallTree { program, instances, readers })),
        })
    }
}

impl<'a> Source<'a> {
    pub fn sources(self) -> &'a Sources {
        match self {
            Source::Lustre(model) => &model.sources,
            Source::Smv(model) => &model.sources,
        }
    }

    pub fn reading(self) -> format::Reading {
        match self {
            Source::Lustre(model) => model.reading(),
            Source::Smv(_) => {
                format::Reading { dialect: smv::Model::LANGUAGE.name.into(), ..Default::default() }
            }
        }
    }

    /// The nodes that the reading analyses.
    pub fn nodes(self) -> Vec<String> {
        match self {
            Source::Lustre(model) => model.nodes_of_command("check"),
            Source::Smv(_) => vec![MAIN.into()],
        }
    }

    /// What `search` is about.
    pub fn weakened(
        self,
        search: &Search,
        selection: &Selection,
        budget: &Budget,
    ) -> Result<Weakened, Fault> {
        let missing = || format!("the model has no such analysis of {}", search.node);
        Fault::require(self.nodes().contains(&search.node), missing)?;
        match self {
            Source::Lustre(model) => {
                model.weakened(search, selection, budget).map_err(|failure| match failure {
                    Failure::Stopped(stop) => stop.into(),
                    _ => Fault::rejected(missing()),
                })
            }
            Source::Smv(model) => {
                let is_removable =
                    |is_assignment| selection.categories.contains(&smv_category(is_assignment));
                let (problem, switches) = model.with_switches(&model.specifications, is_removable);
                let elements: Vec<Element> = switches.iter().map(smv_element).collect();
                Ok(Weakened {
                    elements: element_names(MAIN, elements.iter()),
                    abstracted: Vec::new(),
                    flagged: Flagged::Smv(Box::new(Switched { problem, switches })),
                })
            }
        }
    }
}

impl CallTree {
    /// Makes the program that without the `removed` elements, and with all others.
    pub fn remove(&mut self, removed: &[bool]) {
        for &Reader { node, expr, element } in &self.readers {
            let flag = lustre::Value::Bool(removed[element]);
            self.program.nodes[node].exprs[expr].op = lustre::Op::Constant(flag);
        }
    }
}

impl Switched {
    /// The problem without the `removed` elements, and with all others.
    pub fn without(&self, removed: &[bool]) -> Problem {
        let mut problem = self.problem.clone();
        for (switch, &is_removed) in self.switches.iter().zip(removed) {
            let flag = problem.graph.make(problem::Op::Variable(switch.flag), &[]);
            let holds = if is_removed { flag } else { problem.graph.not(flag) };
            problem.require(When::Always, holds, switch.span);
        }
        problem
    }
}

impl Weakened {
    /// What `part` is about, if it is about the model without the `removed` elements.
    pub fn meaning(
        &mut self,
        removed: &[bool],
        part: &Part,
        budget: &Budget,
    ) -> Result<Meaning, Fault> {
        debug_assert_eq!(removed.len(), self.elements.len());
        // The form that a check has for whole arrays knows nothing of removed calls.
        Fault::require(part.arrays.is_empty(), || "arrays cannot be whole here".into())?;
        match &mut self.flagged {
            Flagged::Lustre(tree) => {
                tree.remove(removed);
                let names = Names::new(&tree.program, &tree.instances);
                // A set is claimed of the model with its contracts, so a run of that one counts.
                Ok(Meaning {
                    is_refinable: false,
                    ..cert::lustre::meaning(&names, part, None, budget)?
                })
            }
            Flagged::Smv(model) => {
                Ok(cert::problem::meaning(&model.without(removed), part, budget)?)
            }
        }
    }
}

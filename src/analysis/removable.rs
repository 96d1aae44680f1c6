//! What the searches for cores and cuts ask of a language, and SMV's answer to that.

use std::sync::Arc;

use super::certificate::{smv_category, smv_element};
use super::front::ProblemModel;
use super::removal::Removal;
use super::signals::execution;
use super::{CheckOptions, Element, Execution, Property};
use crate::budget::{Budget, Stop};
use crate::lustre::CheckKind;
use crate::lustre::weaken::Selection;
use crate::mc::cores::{Cut, Oracle, Shortfall};
use crate::problem::{Lowered, Lowering, Problem, Run};
use crate::smv::{self, Switch};
use crate::term::{Term, Value};

/// A model with a flag for each element. Its properties are those of one class.
pub(super) trait Removable {
    fn elements(&self) -> Arc<[Element]>;

    /// Runs `task` with an oracle whose counterexamples are replayed here.
    fn with_oracle(&self, options: &CheckOptions, task: &mut dyn FnMut(&mut Oracle));

    /// One of the properties `goal` that the cut's trace breaks, and that run.
    fn execution(
        &self,
        cut: &Cut,
        goal: &[usize],
        callees: bool,
        budget: &Budget,
    ) -> Result<(usize, Execution), Shortfall>;
}

/// Makes the elements removable for the properties at some positions.
pub(super) type Weaken<'a> = &'a dyn Fn(&[usize], &Budget) -> Result<Box<dyn Removable + 'a>, Stop>;

impl Removable for Removal<'_> {
    fn elements(&self) -> Arc<[Element]> {
        self.elements.clone()
    }

    fn with_oracle(&self, options: &CheckOptions, task: &mut dyn FnMut(&mut Oracle)) {
        Removal::with_oracle(self, options, task);
    }

    fn execution(
        &self,
        cut: &Cut,
        goal: &[usize],
        callees: bool,
        budget: &Budget,
    ) -> Result<(usize, Execution), Shortfall> {
        Removal::execution(self, cut, goal, callees, budget)
    }
}

/// An SMV model whose invariants are to be explained.
pub struct SmvModel {
    pub model: smv::Model,
    pub front: ProblemModel,
}

struct Switched {
    problem: Problem,
    lowered: Lowered,
    switches: Vec<Switch>,
}

impl SmvModel {
    pub fn new(model: smv::Model) -> SmvModel {
        let mut problem = model.problem(&model.specifications);
        problem.goals.retain(|goal| !goal.is_range_check);
        SmvModel { front: ProblemModel { problem, language: smv::Model::LANGUAGE }, model }
    }

    /// The one class of the `wanted` invariants, if there are any.
    pub(super) fn classes(
        properties: &[Property],
        wanted: impl Fn(&Property) -> bool,
    ) -> Vec<Vec<usize>> {
        let is_member =
            |&at: &usize| properties[at].kind == CheckKind::Invariant && wanted(&properties[at]);
        let class: Vec<usize> = (0..properties.len()).filter(is_member).collect();
        Vec::from_iter((!class.is_empty()).then_some(class))
    }

    pub(super) fn weaken(
        &self,
        (properties, class): (&[Property], &[usize]),
        selection: Option<&Selection>,
        budget: &Budget,
    ) -> Result<Box<dyn Removable>, Stop> {
        let specification = |&at: &usize| {
            let Property { position, instance, name, .. } = &properties[at];
            let is_meant = |own: &&smv::Specification| {
                own.instance == *instance
                    && own.name.as_ref().unwrap_or(&own.text) == name
                    && self.model.sources.position(own.span) == *position
            };
            self.model.specifications.iter().find(is_meant).cloned()
        };
        let specifications: Option<Vec<_>> = class.iter().map(specification).collect();
        let specifications =
            specifications.ok_or(Stop::Incomplete("the property is not this model's"))?;
        let is_removable = |is_assignment| {
            selection.is_none_or(|own| own.categories.contains(&smv_category(is_assignment)))
        };
        let (problem, switches) = self.model.with_switches(&specifications, is_removable);
        let mut lowering = Lowering::new(&problem, budget)?;
        problem.goals.iter().try_for_each(|goal| lowering.add_property(&goal.claim))?;
        let lowered = lowering.lowered;
        Ok(Box::new(Switched { problem, lowered, switches }))
    }
}

impl Switched {
    /// Replays the cut's trace with exactly the cut's elements removed, and finds a broken goal.
    fn replay(
        &self,
        cut: &Cut,
        goal: &[usize],
        budget: &Budget,
    ) -> Result<(usize, Run), Shortfall> {
        let wrong =
            |fault: &str| Shortfall::Internal(format!("on the model, the counterexample {fault}"));
        let mut run = self
            .lowered
            .run(&self.problem, &cut.trace)
            .ok_or_else(|| wrong("breaks a constraint"))?;
        for (element, switch) in self.switches.iter().enumerate() {
            let is_removed = Value::Bool(cut.elements.binary_search(&element).is_ok());
            run.states.iter_mut().for_each(|state| state[switch.flag] = is_removed.clone());
        }
        for &broken in goal {
            if self.problem.ending_fault(&run, &self.problem.goals[broken].claim, budget)?.is_none()
            {
                return Ok((broken, run));
            }
        }
        Err(wrong("is no run that ends in a violation"))
    }
}

impl Removable for Switched {
    fn elements(&self) -> Arc<[Element]> {
        let element = |own| Element::new(&self.problem.sources, &smv_element(own));
        self.switches.iter().map(element).collect()
    }

    fn with_oracle(&self, options: &CheckOptions, task: &mut dyn FnMut(&mut Oracle)) {
        let flags: Vec<Option<Term>> =
            self.switches.iter().map(|own| Some(self.lowered.values[own.flag])).collect();
        let replay =
            |cut: &Cut, goal: &[usize], budget: &Budget| self.replay(cut, goal, budget).map(drop);
        task(&mut Oracle::new(&self.lowered.system, &flags, &options.for_engines(), &replay));
    }

    fn execution(
        &self,
        cut: &Cut,
        goal: &[usize],
        _: bool,
        budget: &Budget,
    ) -> Result<(usize, Execution), Shortfall> {
        let (broken, run) = self.replay(cut, goal, budget)?;
        Ok((broken, execution(&self.problem, &run, run.states.len(), &|_| true, budget)?))
    }
}

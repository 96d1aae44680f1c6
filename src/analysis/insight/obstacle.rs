//! Why a safety property is undecided, in the user's words. `mc/obstacle` does the search.

use super::Studied;
use crate::analysis::removal::analyses;
use crate::analysis::{
    Execution, Model, NodeTrace, Point, Property, Shape, Stream, Value, Verdict,
};
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::lustre::observe::{Observed, Signal, Writer, scalar_value};
use crate::mc::obstacle::{Induction, counterexample_to_induction, stalling_term};
use crate::mc::{Lemmas, attempt};
use crate::source::Position;
use crate::system::System;
use crate::term::Term;

/// A longer formula would explain nothing.
const LONGEST_TEXT: usize = 600;

/// What stands between an undecided property and its proof. These are hints, and prove nothing.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Obstacle {
    /// A counterexample to induction: two steps from a state that no run may reach. The property
    /// holds at the first and fails at the second. What is proved holds at both.
    pub induction: Option<Execution>,
    /// What it is about the first of those steps that lets the second fail.
    pub suspect: Option<Suspect>,
    /// A term with which the solver gives no answer, and without which it does.
    pub stall: Option<Stall>,
}

/// States that are unreachable, unless the property is false.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Suspect {
    /// The condition that describes them.
    pub states: String,
    /// The streams that it reads, each after the calls that lead to it.
    pub streams: Vec<String>,
    /// A property for the analysed node which rules them out, if that node's names suffice.
    pub lemma: Option<String>,
}

/// A term that is too hard for the solver.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stall {
    /// The term, if it can be written with the names of streams.
    pub term: Option<String>,
    /// The stream that is the first to compute it; absent if the property itself is.
    pub stream: Option<String>,
    /// Where that stream is defined, or else where the property is.
    pub position: Position,
}

impl Model {
    /// Gives an [`Obstacle`] to each undecided safety property, as far as `budget` lasts.
    /// `properties` are the result of a check of this model.
    pub fn explain(&self, properties: &mut [Property], budget: &Budget) {
        let is_open = |own: &Property| matches!(own.verdict, Verdict::Unknown(_));
        for class in analyses(properties, is_open) {
            let explain = || self.explain_class(properties, &class, budget);
            if attempt(budget, budget.tuning().explain_work, explain).is_err() {
                return;
            }
        }
    }

    fn explain_class(
        &self,
        properties: &mut [Property],
        class: &[usize],
        budget: &Budget,
    ) -> Result<(), Stop> {
        let (studied, mut checks) = Studied::of_class(self, properties, class, budget)?;
        checks.extend(studied.proved(properties));
        let observed = studied.observe(&checks, budget)?;
        let explainer = Explainer {
            body: studied.body_writer(&observed),
            full: studied.full_writer(&observed),
            studied: &studied,
            observed: &observed,
        };
        let system = &observed.lowered.system;
        let (open, proved) = system.properties.split_at(class.len());
        for (&position, &holds) in class.iter().zip(open) {
            let mut obstacle = Obstacle::default();
            let lemmas = Lemmas::about(system, vec![holds], proved, budget)?;
            let outcome = explainer.fill(&mut obstacle, lemmas, &properties[position], budget);
            let has_hint = obstacle.induction.is_some() || obstacle.stall.is_some();
            properties[position].obstacle = has_hint.then_some(obstacle);
            outcome?;
        }
        Ok(())
    }
}

struct Explainer<'a> {
    studied: &'a Studied<'a>,
    observed: &'a Observed,
    body: Writer<'a>,
    full: Writer<'a>,
}

impl Explainer<'_> {
    /// Fills `obstacle` part by part, so that a stop loses only the rest.
    fn fill(
        &self,
        obstacle: &mut Obstacle,
        mut lemmas: Lemmas,
        property: &Property,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let work = budget.tuning().explain_query_work;
        let holds = lemmas.system.properties[0];
        let plain = lemmas.system.clone();
        let in_cone = plain.cone([holds]);
        let is_shown = |signal: &&Signal| {
            let is_read = |term: Term| {
                let variables = plain.terms.variables_of([term]);
                !variables.is_empty() && variables.iter().all(|own| in_cone[own.index()])
            };
            // A sum is rarely a node of the cone, since it merges into the sums that read it.
            signal.lasting.is_some_and(|term| {
                let is_in_cone = in_cone[term.index()] && term.as_bool().is_none();
                is_in_cone || (signal.instance == 0 && is_read(term))
            })
        };
        let shown: Vec<&Signal> = self.observed.signals.iter().filter(is_shown).collect();
        let watched: Vec<Term> = shown.iter().filter_map(|signal| signal.lasting).collect();

        // A value that range analysis rules out would only distract.
        attempt(budget, work, || lemmas.add_ranges(budget))?;
        let facts = lemmas.known();
        let system = &mut lemmas.system;
        let search = || counterexample_to_induction(system, holds, &facts, &watched, budget);
        if let Some(induction) = attempt(budget, 3 * work, search)?.flatten() {
            obstacle.induction = Some(self.table(&shown, &induction));
            obstacle.suspect = self.suspect(system, &shown, &induction.suspect);
        }
        if let Some(term) = stalling_term(&plain, holds, property.depth, budget)? {
            obstacle.stall = Some(self.stall(system, term, property));
        }
        Ok(())
    }

    fn table(&self, shown: &[&Signal], induction: &Induction) -> Execution {
        let tree = self.studied.tree();
        let types = &tree.program.types;
        let mut nodes: Vec<NodeTrace> = Vec::new();
        let mut functions = Vec::new();
        let mut last_instance = None;
        for (column, signal) in shown.iter().enumerate() {
            let value = |step: usize| {
                let scalar = scalar_value(types.get(signal.ty), &induction.rows[step][column]);
                Value::new(types, signal.ty, &scalar)
            };
            let name = signal.name.clone();
            let shape = Shape::new(types, signal.ty);
            let Some(role) = signal.role else {
                functions.push(Point { name, arguments: Vec::new(), value: value(0), shape });
                continue;
            };
            if last_instance.replace(signal.instance) != Some(signal.instance) {
                let node = tree.node(signal.instance);
                nodes.push(NodeTrace {
                    node: node.name.clone(),
                    instance: tree.path(signal.instance),
                    is_abstract: node.is_abstract,
                    streams: Vec::new(),
                    is_function: node.is_function,
                    calls: tree.calls(signal.instance),
                    caller: None,
                });
            }
            let values = vec![Some(value(0)), Some(value(1))];
            let stream = Stream { name, role, type_name: types.show(signal.ty), values, shape };
            nodes.last_mut().expect("one has just been added").streams.push(stream);
        }
        Execution {
            steps: 2,
            nodes,
            functions,
            choices: Vec::new(),
            node: tree.node(0).name.clone(),
            abstracted: tree.abstracted_nodes(),
            abridged: None,
        }
    }

    fn suspect(&self, system: &mut System, shown: &[&Signal], region: &[Term]) -> Option<Suspect> {
        let states =
            Some(system.terms.all(region.iter().copied())).filter(|_| !region.is_empty())?;
        let read: Set<Term> = system.terms.variables_of([states]).into_iter().collect();
        let latches = system.latches.iter().filter(|latch| read.contains(&latch.state));
        let written: Set<Term> = latches.map(|latch| latch.next.positive()).collect();
        let is_read =
            |signal: &&&Signal| signal.lasting.is_some_and(|own| written.contains(&own.positive()));
        let streams = shown.iter().filter(is_read).map(|signal| self.studied.qualified(signal));
        let is_short = |text: &String| text.len() <= LONGEST_TEXT;
        let denial = self.body.leading_into(system, !states).filter(is_short);
        Some(Suspect {
            states: self.full.leading_into(system, states).filter(is_short)?,
            streams: streams.collect(),
            lemma: denial.map(|text| self.studied.as_property(&text)),
        })
    }

    fn stall(&self, system: &mut System, term: Term, property: &Property) -> Stall {
        // A node is younger than its arguments, so the oldest reader is the nearest.
        let mut reads = vec![false; self.observed.lowered.system.terms.len()];
        for index in term.index()..reads.len() {
            let args = system.terms.args(Term::from_index(index));
            reads[index] = index == term.index() || args.iter().any(|arg| reads[arg.index()]);
        }
        let readers = self.observed.signals.iter().filter(|signal| reads[signal.term.index()]);
        // Among equal streams, the one in the deepest call has the equation.
        let nearest = readers.rev().min_by_key(|signal| signal.term.index());
        let sources = &self.studied.model.sources;
        Stall {
            term: self.full.later_expression(system, term).filter(|own| own.len() <= LONGEST_TEXT),
            stream: nearest.map(|signal| self.studied.qualified(signal)),
            position: nearest.map_or(property.position.clone(), |own| sources.position(own.span)),
        }
    }
}

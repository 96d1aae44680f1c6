//! Finds the evidence for cores and cut sets. `verify` trusts none of this.
//!
//! The search infers most of its answers from others, as a set is a core if a part of it is. So each
//! variant of the model that a certificate needs is decided again here, as `check` would.

use std::sync::Arc;

use super::collect::{About, Collector, Decided};
use super::sets::{PROPERTIES, Request, Variant};
use super::weakened::{Flagged, Source, Weakened, element_names};
use super::{Certificate, Vocabulary, verify};
use crate::analysis::front::{FrontEnd, ProblemModel, vocabulary};
use crate::analysis::replay::stop_of;
use crate::analysis::{CheckOptions, Cores, Cuts, Element, Property};
use crate::budget::{Budget, Stop};
use crate::cert::Names;
use crate::cert::format::{self, ElementSet, Part, Search};
use crate::cert::problem::goal_names;
use crate::collections::Map;
use crate::lustre;
use crate::mc::{self, Event};
use crate::problem::Goal;
use crate::smv;
use crate::system::System;

/// The sets that one search has found.
pub struct Claimed<'a> {
    /// Positions among the properties that were checked.
    properties: &'a [usize],
    elements: &'a [Element],
    sets: Vec<Members<'a>>,
}

struct Members<'a> {
    positions: &'a [usize],
    is_minimal: bool,
}

impl<'a> From<&'a Cores> for Claimed<'a> {
    fn from(Cores { properties, elements, cores, .. }: &'a Cores) -> Self {
        let sets = cores
            .iter()
            .map(|own| Members { positions: &own.elements, is_minimal: own.is_minimal });
        Claimed { properties, elements, sets: sets.collect() }
    }
}

impl<'a> From<&'a Cuts> for Claimed<'a> {
    fn from(Cuts { properties, elements, cuts, .. }: &'a Cuts) -> Self {
        let sets = cuts.iter().map(|own| Members { positions: &own.elements, is_minimal: true });
        Claimed { properties, elements, sets: sets.collect() }
    }
}

/// Gathers the parts of one certificate.
pub struct Justifier<'a> {
    pub source: Source<'a>,
    pub request: Request,
    pub properties: &'a [Property],
    pub options: &'a CheckOptions,
    pub budget: &'a Budget,
}

/// The model of one search, and where that has the search's properties.
struct Subject {
    weakened: Weakened,
    /// The checks of a call tree, or else the goals of a problem.
    sites: Vec<lustre::Site>,
    goals: Vec<usize>,
    names: Vec<String>,
}

impl Justifier<'_> {
    /// The certificate of `all` sets, and whether each claim has got its evidence.
    pub fn certificate<'c>(&self, all: impl Iterator<Item = Claimed<'c>>) -> (Certificate, bool) {
        let mut parts = Vec::new();
        let searches: Vec<Search> = all.map(|claimed| self.search(&claimed, &mut parts)).collect();
        let is_whole = searches
            .iter()
            .flat_map(|search| &search.sets)
            .all(|set| set.minimal.iter().flatten().chain([&set.part]).all(Option::is_some));
        let certificate = format::Certificate {
            version: format::VERSION,
            command: self.request.command(),
            sha256: verify::hash(self.source.sources()),
            reading: self.source.reading(),
            parts,
            undecided: Vec::new(),
            searches,
        };
        (Certificate(certificate), is_whole)
    }

    fn search(&self, claimed: &Claimed, parts: &mut Vec<Part>) -> Search {
        let Property { node, abstracted, .. } = &self.properties[claimed.properties[0]];
        let mut search =
            Search { node: node.clone(), abstracted: abstracted.clone(), ..Search::default() };
        let elements = element_names(node, claimed.elements.iter().map(|own| &own.written));
        let mut subject = self.subject(&search, claimed.properties);
        subject.take_if(|own| own.weakened.elements != elements);
        let reported = |&at: &usize| {
            format!("{} {}", self.properties[at].kind.name(), self.properties[at].name)
        };
        search.properties = match &subject {
            Some(subject) => subject.names.clone(),
            None => claimed.properties.iter().map(reported).collect(),
        };
        let mut known: Map<Variant, Option<usize>> = Map::default();
        let mut part_for = |variant: Variant| {
            *known.entry(variant).or_insert_with_key(|variant| {
                let (system, vocabulary) = self.lowered(subject.as_mut()?, variant).ok()?;
                parts.push(self.decide(node, system, vocabulary, variant.holds)?);
                Some(parts.len() - 1)
            })
        };
        for &Members { positions, is_minimal } in &claimed.sets {
            let variant = Variant::of_set(self.request.sought, elements.len(), positions);
            search.sets.push(ElementSet {
                elements: positions.iter().map(|&member| elements[member].clone()).collect(),
                part: part_for(variant.clone()),
                minimal: is_minimal
                    .then(|| positions.iter().map(|&own| part_for(variant.without(own))).collect()),
            });
        }
        search
    }

    fn subject(&self, search: &Search, asked: &[usize]) -> Option<Subject> {
        let weakened = self.source.weakened(search, &self.request.selection, self.budget).ok()?;
        let mut subject =
            Subject { weakened, sites: Vec::new(), goals: Vec::new(), names: Vec::new() };
        match &subject.weakened.flagged {
            Flagged::Lustre(tree) => {
                let names = Names::new(&tree.program, &tree.instances);
                for &property in asked {
                    let (instance, at) = self.properties[property].site?;
                    tree.program.nodes[tree.instances.get(instance)?.node].checks.get(at)?;
                    subject.sites.push((instance, at));
                    subject.names.push(names.of(instance, lustre::Part::Check(at), 0));
                }
            }
            Flagged::Smv(model) => {
                let names = goal_names(&model.problem);
                for &property in asked {
                    let Property { position, instance, name, .. } = &self.properties[property];
                    let goal = model.problem.goals.iter().position(|own: &Goal| {
                        (&own.instance, &own.name) == (instance, name)
                            && model.problem.sources.position(own.span) == *position
                    })?;
                    subject.goals.push(goal);
                    subject.names.push(names[goal].clone());
                }
            }
        }
        Some(subject)
    }

    fn lowered(
        &self,
        subject: &mut Subject,
        variant: &Variant,
    ) -> Result<(System, Vocabulary), Stop> {
        match &mut subject.weakened.flagged {
            Flagged::Lustre(tree) => {
                tree.remove(&variant.removed);
                let lowered =
                    lustre::lower(&tree.program, &tree.instances, &subject.sites, self.budget)
                        .map_err(stop_of)?;
                let vocabulary = vocabulary(&Names::new(&tree.program, &tree.instances), &lowered);
                Ok((lowered.system, vocabulary))
            }
            Flagged::Smv(model) => {
                let problem = model.without(&variant.removed);
                let front = ProblemModel { problem, language: smv::Model::LANGUAGE };
                let whole = front.subject(0, &[], self.options, self.budget)?;
                let lowering = whole.lower(&subject.goals, None, self.budget)?;
                Ok((lowering.system().clone(), lowering.vocabulary()))
            }
        }
    }

    /// A part which shows that all the properties of `system` hold, or that one fails.
    fn decide(
        &self,
        node: &str,
        mut system: System,
        vocabulary: Vocabulary,
        holds: bool,
    ) -> Option<Part> {
        system.properties = vec![system.terms.all(system.properties.clone())];
        let mut decided = None;
        // One hard variant must leave some time for the others.
        let budget = &self.budget.most();
        let proofs = mc::check(&system, &self.options.for_engines(), budget, &mut |event| {
            let Event::Decided(position, outcome) = event else { return };
            decided = match &outcome.verdict {
                mc::Verdict::Valid if holds => Some(Decided { position, trace: None }),
                mc::Verdict::Falsified(trace) if !holds => {
                    Some(Decided { position, trace: Some(Arc::clone(trace)) })
                }
                _ => None,
            };
        });
        let about = About { analysis: 0, node: node.to_owned(), concrete: Vec::new() };
        let vocabulary = Vocabulary { goals: vec![PROPERTIES.into()], ..vocabulary };
        let proofs = if holds { &proofs[..] } else { &[] };
        let mut collector = Collector::default();
        collector.add_safety(&about, &system, &vocabulary, vec![decided?], proofs);
        collector.parts.pop()
    }
}

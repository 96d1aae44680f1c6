//! One check with a cache: follows its hints, has the engines decide the rest, and makes a new entry.
//!
//! Invariant: a goal counts as valid, and a formula as a fact, only if `Lemmas` or the engines say so.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::terms::{Names, Table};
use super::{Block, Entry, Listener, Question, Run, runs};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::mc::{self, Engine, Event, Lemmas, Outcome, Proof, Proofs, Verdict};
use crate::system::{System, Trace};
use crate::term::Term;

/// What is known of one goal.
#[derive(Clone)]
enum Finding {
    /// With the depth that was reported, and whether a new block has its proof.
    Valid {
        depth: usize,
        is_stored: bool,
    },
    Falsified(Arc<Trace>),
}

/// A form of the system that blocks may be about.
struct View {
    lemmas: Lemmas,
    names: Names,
}

/// One check with the cache.
pub struct Visit<'a> {
    question: &'a Question<'a>,
    /// Both by property of the system.
    labels: Vec<String>,
    findings: Vec<Option<Finding>>,
    plain: View,
    over_integers: Option<View>,
    /// What is to be stored.
    blocks: Vec<Block>,
    /// The rechecked claims of the blocks whose goals are not all proved, and so may help them.
    facts: Vec<Term>,
    /// What has passed of the blocks that prove no goal any more, and so are not stored again.
    orphans: Vec<Proof>,
}

impl<'a> Visit<'a> {
    /// `listed` has the label of each of the subject's goals.
    pub fn new(question: &'a Question<'a>, listed: &[String]) -> Self {
        let labels: Vec<String> = question.asked.iter().map(|&goal| listed[goal].clone()).collect();
        let view = |lemmas: Lemmas| View {
            names: Names::new(
                &lemmas.system,
                &question.vocabulary,
                Some(lemmas.origins()),
                &labels,
            ),
            lemmas,
        };
        Visit {
            question,
            findings: vec![None; question.asked.len()],
            plain: view(Lemmas::new(question.system.clone())),
            over_integers: Lemmas::over_integers(question.system).map(view),
            labels,
            blocks: Vec::new(),
            facts: Vec::new(),
            orphans: Vec::new(),
        }
    }

    pub fn follow_runs(
        &mut self,
        runs: &[Run],
        options: &mc::Options,
        budget: &Budget,
        listener: Listener,
    ) -> Result<(), Stop> {
        let Question { system, vocabulary, .. } = self.question;
        let positions: Map<&String, usize> = self.labels.iter().zip(0..).collect();
        for run in runs {
            budget.poll()?;
            let trace = runs::read(&run.trace, system, vocabulary, budget)?;
            let trace = trace.filter(|trace| options.reads_segments || trace.segments.is_empty());
            let Some(trace) = trace.map(Arc::new) else { continue };
            let mut goals: Vec<usize> =
                run.goals.iter().filter_map(|goal| positions.get(goal).copied()).collect();
            if trace.segments.is_empty() {
                // The front end's replay takes for granted that values are of their types.
                budget.spend((trace.steps.len() * system.terms.len()) as u64)?;
                let watched: Vec<Term> = goals.iter().map(|&own| system.properties[own]).collect();
                let Some(steps) = system.replay(&trace, &watched) else { continue };
                let mut last = steps[trace.steps.len() - 1].watched.iter();
                goals.retain(|_| last.next().is_some_and(|holds| !holds.is_true()));
            }
            for position in goals {
                let verdict = Verdict::Falsified(Arc::clone(&trace));
                let depth = trace.length() as usize;
                let outcome = Outcome { verdict, engine: Some(Engine::Cache), depth };
                if self.findings[position].is_none() && listener(Event::Decided(position, outcome))
                {
                    self.findings[position] = Some(Finding::Falsified(Arc::clone(&trace)));
                }
            }
        }
        Ok(())
    }

    fn view(&mut self, is_over_integers: bool) -> Option<&mut View> {
        if is_over_integers { self.over_integers.as_mut() } else { Some(&mut self.plain) }
    }

    pub fn follow(
        &mut self,
        block: &Block,
        budget: &Budget,
        listener: Listener,
    ) -> Result<(), Stop> {
        let Some(View { lemmas, names }) = self.view(block.is_over_integers) else { return Ok(()) };
        let offered = block.table.read(&mut lemmas.system.terms, names);
        let accepted = match lemmas.add(&offered, budget) {
            Err(Stop::Incomplete(_)) => return Ok(()),
            other => other?,
        };
        let properties = &lemmas.system.properties;
        let mut proved: Vec<usize> = (0..properties.len()).collect();
        proved.retain(|&position| lemmas.holds(properties[position]));
        let table = Table::new(&lemmas.system.terms, &accepted, names);
        let terms = &lemmas.system.terms;
        let facts: Vec<Term> = accepted.iter().flat_map(|proof| proof.results(terms)).collect();

        let mut goals = BTreeMap::new();
        for position in proved {
            let label = &self.labels[position];
            if let (None, Some(&depth)) = (&self.findings[position], block.goals.get(label)) {
                let outcome =
                    Outcome { verdict: Verdict::Valid, engine: Some(Engine::Cache), depth };
                listener(Event::Decided(position, outcome));
                self.findings[position] = Some(Finding::Valid { depth, is_stored: true });
                goals.insert(label.clone(), depth);
            }
        }
        // A goal that has changed may well need the same lemmas.
        if !block.is_over_integers && goals.len() < block.goals.len() {
            self.facts.extend(facts);
            self.orphans.extend(accepted.into_iter().skip(1).filter(|_| goals.is_empty()));
        }
        if !goals.is_empty() {
            self.blocks.push(Block { goals, is_over_integers: block.is_over_integers, table });
        }
        Ok(())
    }

    /// Has the engines decide the goals that are left, given what has been proved.
    pub fn search(
        &mut self,
        options: &mc::Options,
        budget: &Budget,
        listener: Listener,
    ) -> Vec<Proofs> {
        let given = self.question.system;
        let count = given.properties.len();
        let open: Vec<usize> = (0..count).filter(|&own| self.findings[own].is_none()).collect();
        let is_valid = |&own: &usize| matches!(self.findings[own], Some(Finding::Valid { .. }));
        let mut known: Vec<Term> =
            (0..count).filter(is_valid).map(|own| given.properties[own]).collect();
        known.append(&mut self.facts);
        known.sort_unstable();
        known.dedup();

        // The store of the rechecks is full of unrolled steps, which every engine would copy.
        let mut system = System { properties: Vec::new(), ..given.clone() };
        system.properties.extend(open.iter().map(|&own| given.properties[own]));
        for &fact in known.iter().filter(|_| !open.is_empty()) {
            let fact =
                system.terms.import(&self.plain.lemmas.system.terms, given.terms.len(), fact);
            system.properties.push(fact);
        }
        let known = system.properties.len() - open.len();
        let before = budget.spent();
        let mut found = mc::check_knowing(&system, known, options, budget, &mut |event| {
            let Event::Decided(position, outcome) = event else {
                listener(event);
                return;
            };
            self.findings[open[position]] = match &outcome.verdict {
                Verdict::Valid => Some(Finding::Valid { depth: outcome.depth, is_stored: false }),
                Verdict::Falsified(trace) => Some(Finding::Falsified(Arc::clone(trace))),
                _ => None,
            };
            listener(Event::Decided(open[position], outcome));
        });
        // Trimming pays only if it is cheaper than the search.
        let allowance = (budget.spent() - before).max(budget.tuning().cache_least_trimming_work);
        let end = budget.spent() + allowance;
        for proofs in &mut found {
            proofs.properties.retain(|own| own.position < open.len());
            proofs.properties.iter_mut().for_each(|own| own.position = open[own.position]);
            self.store(proofs, end.saturating_sub(budget.spent()), budget);
        }
        found
    }

    /// Makes a block of `proofs`, with so much `work` for leaving out what is not needed.
    fn store(&mut self, proofs: &Proofs, work: u64, budget: &Budget) {
        let claims = proofs.list.iter().flat_map(|proof| proof.claims.iter().copied());
        let claims: Set<Term> = claims.collect();
        let mut goals = BTreeMap::new();
        let mut positions = Vec::new();
        for own in proofs.properties.iter().filter(|own| claims.contains(&own.holds)) {
            if let Some(Finding::Valid { depth, is_stored }) = &mut self.findings[own.position]
                && !std::mem::replace(is_stored, true)
            {
                goals.insert(self.labels[own.position].clone(), *depth);
                positions.push(own.position);
            }
        }
        if goals.is_empty() {
            return;
        }
        let names = Names::of_proofs(proofs, &self.question.vocabulary, &self.labels);
        let mut table = Table::new(&proofs.terms, &proofs.list, &names);
        let is_over_integers = proofs.signed_widths.is_some();
        let orphans = if is_over_integers { Vec::new() } else { self.orphans.clone() };
        if let Some(View { lemmas, names }) = self.view(is_over_integers) {
            let mut list = table.read(&mut lemmas.system.terms, names);
            // The first proof lists what the search was given. The orphans are why that holds.
            if let Some(given) = list.first_mut() {
                let adopted: Set<Term> =
                    orphans.iter().flat_map(|own| own.claims.clone()).collect();
                given.claims.retain(|claim| !adopted.contains(claim));
                list.splice(1..1, orphans);
            }
            let needed: Vec<Term> =
                positions.iter().map(|&own| lemmas.system.properties[own]).collect();
            let has_lemmas =
                list.iter().flat_map(|own| &own.claims).any(|own| !needed.contains(own));
            if has_lemmas
                && let Ok(Some(list)) = budget.limited(work, || lemmas.trim(&list, &needed, budget))
            {
                table = Table::new(&lemmas.system.terms, &list, names);
            }
        }
        self.blocks.push(Block { goals, is_over_integers, table });
    }

    /// What is to be stored, and the proofs that came from the cache.
    pub fn finish(self) -> (Entry, Vec<Proofs>) {
        let Question { system, vocabulary, .. } = self.question;
        let mut runs: Vec<Run> = Vec::new();
        // Many goals may share one run.
        let mut places: Map<*const Trace, usize> = Map::default();
        for (finding, label) in self.findings.iter().zip(self.labels) {
            let Some(Finding::Falsified(trace)) = finding else { continue };
            let place = *places.entry(Arc::as_ptr(trace)).or_insert(runs.len());
            if place == runs.len() {
                runs.push(Run { goals: Vec::new(), trace: vocabulary.trace(system, trace) });
            }
            runs[place].goals.push(label);
        }
        let views =
            [self.plain].into_iter().chain(self.over_integers).map(|own| own.lemmas.into_proofs());
        (Entry { proofs: self.blocks, runs }, views.filter(|own| !own.list.is_empty()).collect())
    }
}

//! What earlier checks have found, as hints for the next (Chockler et al., FMCAD 2011).
//!
//! Proofs and counterexamples are kept under names that outlast edits. A proof is taken only as
//! far as it passes the recheck against the present model, and a run only if it replays there. So
//! nothing here is trusted, and the worst that a wrong cache does is to take time.
//!
//! Invariant: each goal has at most one proof or run, and only while its subject has the goal. So
//! the cache is bounded by the model, however often that changes.

mod runs;
mod terms;
mod visit;

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use super::Property;
use super::certificate::Vocabulary;
use super::execution::numbered;
use crate::budget::Budget;
use crate::cert::format;
use crate::collections::Set;
use crate::lustre::CheckKind;
use crate::mc::{self, Event, Proof, Proofs};
use crate::system::System;
use terms::{Names, Table};
use visit::Visit;

const VERSION: u32 = 1;

/// What earlier checks have found, as hints for later ones. Nothing in it is trusted.
#[derive(Default)]
pub struct Cache(Mutex<BTreeMap<String, Entry>>);

#[derive(Serialize, Deserialize)]
struct Stored<Subjects> {
    lustrate_cache: u32,
    subjects: Subjects,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Entry {
    proofs: Vec<Block>,
    runs: Vec<Run>,
}

/// Proofs that belong together, and by label the goals that they prove, with the depths reported.
#[derive(Clone, Serialize, Deserialize)]
struct Block {
    goals: BTreeMap<String, usize>,
    /// Whether words stand as integers in it.
    is_over_integers: bool,
    table: Table,
}

#[derive(Clone, Serialize, Deserialize)]
struct Run {
    goals: Vec<String>,
    trace: format::Trace,
}

impl std::fmt::Debug for Cache {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("Cache")
    }
}

/// Some safety goals of one subject, and their system.
pub struct Question<'a> {
    pub node: &'a str,
    /// The parts of the subject that are no longer abstract.
    pub concrete: &'a [String],
    /// All goals of the subject, and the positions there of the system's properties.
    pub listed: Vec<Property>,
    pub asked: Vec<usize>,
    pub system: &'a System,
    pub vocabulary: Vocabulary,
}

/// Is told of each outcome. Says whether it stands, which a cached run may not.
pub type Listener<'a> = &'a mut dyn FnMut(Event) -> bool;

impl Cache {
    /// Reads what [`Self::to_json`] has written; `None` if that is not what `contents` are.
    pub fn from_json(contents: &[u8]) -> Option<Cache> {
        let stored: Stored<BTreeMap<String, Entry>> = serde_json::from_slice(contents).ok()?;
        (stored.lustrate_cache == VERSION).then(|| Cache(Mutex::new(stored.subjects)))
    }

    /// The cache as the contents of a file.
    pub fn to_json(&self) -> String {
        let stored = Stored { lustrate_cache: VERSION, subjects: &*self.subjects() };
        serde_json::to_string(&stored).expect("the keys of its maps are strings") + "\n"
    }

    fn subjects(&self) -> MutexGuard<'_, BTreeMap<String, Entry>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Forgets all but the subjects of these nodes.
    pub(crate) fn keep_only(&self, nodes: &[&str]) {
        let is_kept = |key: &str| key.split('/').next().is_some_and(|node| nodes.contains(&node));
        self.subjects().retain(|key, _| is_kept(key));
    }

    /// The unchecked lemmas about `node`, block by block, as far as `system` has their variables.
    pub(crate) fn lemmas(
        &self,
        node: &str,
        system: &mut System,
        names: &Vocabulary,
    ) -> Vec<Vec<Proof>> {
        let blocks = self.subjects().get(node).map_or(Vec::new(), |entry| entry.proofs.clone());
        let names = Names::new(system, names, None, &[]);
        let plain = blocks.iter().filter(|block| !block.is_over_integers);
        plain.map(|block| block.table.read(&mut system.terms, &names)).collect()
    }

    /// Does what [`mc::check`] does, with the help of what is known, and adds what it finds.
    pub(crate) fn check(
        &self,
        question: &Question,
        options: &mc::Options,
        budget: &Budget,
        listener: Listener,
    ) -> Vec<Proofs> {
        let listed = labels(&question.listed);
        let key = question.key();
        let earlier = self.subjects().get(&key).cloned().unwrap_or(Entry::default());
        let mut visit = Visit::new(question, &listed);
        // Hints that no longer help must leave time for the search.
        let share = budget.share(2);
        let follow = || {
            visit.follow_runs(&earlier.runs, options, &share, listener)?;
            earlier.proofs.iter().try_for_each(|block| visit.follow(block, &share, listener))
        };
        _ = share.limited(budget.tuning().cache_work, follow);
        let found = visit.search(options, budget, listener);
        let (renewed, mut proofs) = visit.finish();
        proofs.extend(found);

        let mut subjects = self.subjects();
        subjects.entry(key).or_default().renew(renewed, &listed);
        proofs
    }
}

impl Question<'_> {
    /// The node's name, and after a slash what sets this subject apart from its plain one.
    fn key(&self) -> String {
        let is_of_modes =
            |goal: &Property| goal.kind == CheckKind::Exhaustiveness && goal.calls.is_empty();
        let modes = self.listed.iter().any(is_of_modes).then_some("modes");
        let parts = modes.into_iter().chain(self.concrete.iter().map(String::as_str));
        [self.node].into_iter().chain(parts).collect::<Vec<_>>().join("/")
    }
}

/// A name for each goal, which does not change when it moves in the text.
fn labels(goals: &[Property]) -> Vec<String> {
    let label = |goal: &Property| {
        let calls = goal.calls.iter().map(|call| {
            format!("{}~{}{}.", call.node, call.ordinal, if call.is_clocked { "c" } else { "" })
        });
        (format!("{} {}{}", goal.kind.name(), calls.collect::<String>(), goal.name), ())
    };
    numbered(goals.iter().map(label).collect()).into_iter().map(|(label, ())| label).collect()
}

impl Entry {
    /// Adds `new`, and forgets what that replaces and what is about no `listed` goal.
    fn renew(&mut self, new: Entry, listed: &[String]) {
        let mut kept: Set<&String> = listed.iter().collect();
        let proved = new.proofs.iter().flat_map(|block| block.goals.keys());
        for goal in proved.chain(new.runs.iter().flat_map(|run| &run.goals)) {
            kept.remove(goal);
        }
        self.proofs.retain_mut(|block| {
            block.goals.retain(|goal, _| kept.contains(goal));
            !block.goals.is_empty()
        });
        self.runs.retain_mut(|run| {
            run.goals.retain(|goal| kept.contains(goal));
            !run.goals.is_empty()
        });
        self.proofs.extend(new.proofs);
        self.runs.extend(new.runs);
    }
}

//! The books of one analysis: its levels, and where each goal stands.

use std::collections::BTreeMap;
use std::mem::Discriminant;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Task;
use super::jobs::Asked;
use crate::analysis::front::{GoalKind, Heading, Key, Refinable, Subject};
use crate::analysis::{CheckOptions, Finding, Property, Scope, Verdict};
use crate::budget::Stop;
use crate::collections::{Map, Set};

pub struct Analysis<'a> {
    pub heading: Heading,
    pub levels: Vec<Level<'a>>,
    pub entries: Vec<Entry>,
    by_key: BTreeMap<Key, usize>,
    /// The entries that no task has yet.
    loose: Vec<usize>,
    /// The tasks that are on the agenda or running.
    pub tasks: usize,
    has_branching_task: bool,
    pub began: Option<Instant>,
    pub is_finished: bool,
}

pub struct Level<'a> {
    pub subject: Arc<dyn Subject + 'a>,
    pub concrete: Vec<String>,
    pub scope: Scope,
    pub can_refine: bool,
    /// The kinds of warning that have been given.
    pub warnings: Set<Discriminant<Finding<'static>>>,
    /// By entry: its position among the subject's goals, and what it says there of its proof.
    goals: Map<usize, Placed>,
    batches: Vec<Batch>,
}

struct Placed {
    goal: usize,
    property: Property,
}

/// Safety goals that are checked together.
struct Batch {
    entries: Vec<usize>,
    has_started: bool,
    /// Whether temporal goals still wait for what it may prove.
    is_awaited: bool,
}

pub struct Entry {
    pub property: Property,
    pub kind: GoalKind,
    level: usize,
    /// Whether the certificate has its proof, so that other evidence may rest on it.
    pub is_certified: bool,
}

impl Entry {
    pub fn is_open(&self) -> bool {
        matches!(self.property.verdict, Verdict::Unknown(_))
    }
}

impl<'a> Analysis<'a> {
    pub fn new(heading: Heading) -> Self {
        let (levels, entries, by_key, loose) = Default::default();
        Analysis {
            heading,
            levels,
            entries,
            by_key,
            loose,
            tasks: 1,
            has_branching_task: false,
            began: None,
            is_finished: false,
        }
    }

    /// Adds a level. The goals that it is the first to have belong to it.
    pub fn add_level(
        &mut self,
        subject: Arc<dyn Subject + 'a>,
        concrete: Vec<String>,
        number: usize,
        options: &CheckOptions,
    ) {
        let level = self.levels.len();
        let mut goals = Map::default();
        let all = subject.goals();
        let is_partial = all
            .iter()
            .any(|goal| goal.property.supports_contract() && !options.selects(&goal.property.name));
        for (position, mut goal) in all.into_iter().enumerate() {
            if options.selects(&goal.property.name) {
                goal.property.is_of_partial_analysis = is_partial;
                let entry = *self.by_key.entry(goal.key).or_insert(self.entries.len());
                if entry == self.entries.len() {
                    let (property, kind) = (goal.property.clone(), goal.kind);
                    self.entries.push(Entry { property, kind, level, is_certified: false });
                    self.loose.extend((kind != GoalKind::Unchecked).then_some(entry));
                }
                goals.insert(entry, Placed { goal: position, property: goal.property });
            }
        }
        self.levels.push(Level {
            scope: subject.scope(number),
            can_refine: !subject.refinable().is_empty(),
            subject,
            concrete,
            warnings: Set::default(),
            goals,
            batches: Vec::new(),
        });
    }

    /// The names of the last level's abstract parts that pass `test`.
    pub fn refinable(&self, test: impl Fn(&Refinable) -> bool) -> Vec<String> {
        let parts = self.levels.last().into_iter().flat_map(|last| last.subject.refinable());
        let mut names: Vec<String> = parts.filter(test).map(|part| part.name).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    pub fn nearest_refinable(&self) -> Vec<String> {
        let parts = self.levels.last().into_iter().flat_map(|last| last.subject.refinable());
        let least = parts.map(|part| part.depth).min();
        self.refinable(|part| Some(part.depth) == least)
    }

    /// Moves an open goal to the next level, unless `stop` says why there is none.
    pub fn move_on(&mut self, entry: usize, stop: Option<Stop>) {
        let own = &mut self.entries[entry];
        debug_assert!(own.is_open());
        let next = self.levels.get(own.level + 1).and_then(|next| next.goals.get(&entry));
        match (next, stop) {
            (Some(placed), None) => {
                own.property = placed.property.clone();
                own.level += 1;
                self.loose.push(entry);
            }
            _ => {
                let absent = Stop::Incomplete("the refined model does not have this property");
                own.property.verdict = Verdict::Unknown(stop.unwrap_or(absent));
            }
        }
    }

    /// Moves every goal that has not been started to the last level.
    pub fn move_all_on(&mut self, stop: Option<Stop>) {
        for entry in std::mem::take(&mut self.loose) {
            if stop.is_none() && self.entries[entry].level + 1 == self.levels.len() {
                self.loose.push(entry);
            } else {
                self.move_on(entry, stop);
            }
        }
    }

    /// Gives tasks to the goals that have none and need not wait, and returns those that are new.
    pub fn new_tasks(&mut self) -> Vec<Task> {
        let mut tasks = Vec::new();
        let (safety, temporal): (Vec<usize>, Vec<usize>) = std::mem::take(&mut self.loose)
            .into_iter()
            .partition(|&entry| self.entries[entry].kind.is_safety());
        for entry in safety {
            let level = self.entries[entry].level;
            let batches = &mut self.levels[level].batches;
            match batches.last_mut().filter(|last| !last.has_started) {
                Some(last) => last.entries.push(entry),
                None => {
                    tasks.push(Task::Safety { level, batch: batches.len() });
                    batches.push(Batch {
                        entries: vec![entry],
                        has_started: false,
                        is_awaited: true,
                    });
                }
            }
        }
        for entry in temporal {
            let Entry { level, kind, .. } = self.entries[entry];
            if kind.is_branching() && !std::mem::replace(&mut self.has_branching_task, true) {
                // It is first, since it may answer many goals at once.
                tasks.insert(0, Task::Branching);
            }
            if kind == (GoalKind::Branching { is_linear: false }) {
                continue;
            }
            if self.levels[level].batches.iter().any(|batch| batch.is_awaited) {
                self.loose.push(entry);
            } else {
                tasks.push(Task::Temporal { level, entry });
            }
        }
        self.tasks += tasks.len();
        tasks
    }

    /// Whether the only task is all that there will be.
    pub fn is_one_job(&self) -> bool {
        self.loose.is_empty() && !self.levels.iter().any(|level| level.can_refine)
    }

    /// `entry` as `level` has it, if it is still open there.
    pub fn open_goal(&self, level: usize, entry: usize) -> Option<Asked> {
        let own = &self.entries[entry];
        (own.level == level && own.is_open()).then(|| self.asked(level, entry))?
    }

    fn asked(&self, level: usize, entry: usize) -> Option<Asked> {
        let Placed { goal, property } = self.levels[level].goals.get(&entry)?;
        Some(Asked { entry, goal: *goal, seeks_witness: property.kind.seeks_witness() })
    }

    /// The open goals in CTL. A subject with those has one level.
    pub fn open_branching(&self) -> Vec<Asked> {
        let entries =
            (0..self.entries.len()).filter(|&entry| self.entries[entry].kind.is_branching());
        entries.filter_map(|entry| self.open_goal(0, entry)).collect()
    }

    /// The open goals of a batch, which takes no more from now on.
    pub fn take_batch(&mut self, level: usize, batch: usize) -> Vec<Asked> {
        self.levels[level].batches[batch].has_started = true;
        let entries = self.levels[level].batches[batch].entries.iter();
        let mut goals: Vec<Asked> =
            entries.filter_map(|&entry| self.open_goal(level, entry)).collect();
        goals.sort_by_key(|asked| asked.goal);
        goals
    }

    /// The valid safety goals that a job at `level` may assume.
    pub fn invariants(&self, level: usize, is_certifying: bool) -> Vec<Asked> {
        let may_assume = |entry: &Entry| {
            // A certificate cannot carry a proof over from another level.
            let is_usable = if is_certifying {
                entry.is_certified && entry.level == level
            } else {
                entry.level <= level
            };
            is_usable && entry.kind.is_safety() && entry.property.verdict == Verdict::Valid
        };
        let valid = (0..self.entries.len()).filter(|&entry| may_assume(&self.entries[entry]));
        valid.filter_map(|entry| self.asked(level, entry)).collect()
    }

    pub fn note_overdue(&mut self, task: Task) {
        if let Task::Safety { level, batch } = task {
            self.levels[level].batches[batch].is_awaited = false;
        }
    }

    /// What `task` has left open gets another chance at the next level, if there is one already.
    pub fn note_end(&mut self, task: Task, may_go_on: bool) {
        self.tasks -= 1;
        self.note_overdue(task);
        let (level, entries) = match task {
            Task::Open | Task::Branching => return,
            Task::Safety { level, batch } => {
                (level, self.levels[level].batches[batch].entries.clone())
            }
            Task::Temporal { level, entry } => (level, vec![entry]),
        };
        for entry in entries {
            if may_go_on && level + 1 < self.levels.len() && self.open_goal(level, entry).is_some()
            {
                self.move_on(entry, None);
            }
        }
    }

    /// The undecided properties, in order. `stop` is the reason of those without one of their own.
    pub fn give_up(
        &mut self,
        stop: Option<Stop>,
        time: Duration,
    ) -> impl Iterator<Item = &Property> {
        for entry in self.entries.iter_mut().filter(|entry| entry.is_open()) {
            let has_reason =
                matches!(entry.property.verdict, Verdict::Unknown(Stop::Incomplete(_)));
            if let Some(stop) = stop.filter(|_| !has_reason) {
                entry.property.verdict = Verdict::Unknown(stop);
                entry.property.time = time;
            }
        }
        let in_order = self.by_key.values().map(|&entry| &self.entries[entry]);
        in_order.filter(|entry| entry.is_open()).map(|entry| &entry.property)
    }

    /// Has one undecided `property` stand for all that this analysis would have had.
    pub fn stand_in(&mut self, property: Property) {
        self.by_key.insert(Key::default(), 0);
        self.entries.push(Entry {
            property,
            kind: GoalKind::Unchecked,
            level: 0,
            is_certified: false,
        });
    }

    /// Keeps only the results: a model may have thousands of analyses, each as large as itself.
    pub fn close(&mut self) {
        self.levels.clear();
        self.is_finished = true;
    }

    pub fn into_properties(self) -> impl Iterator<Item = Property> {
        let mut entries: Vec<Option<Entry>> = self.entries.into_iter().map(Some).collect();
        self.by_key.into_values().filter_map(move |entry| Some(entries[entry].take()?.property))
    }
}

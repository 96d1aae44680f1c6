//! What the engines share: proofs so far, and the state of each property.
//!
//! Proofs form a list in which each may assume all before it. They are rechecked only when a
//! verdict needs them. Each property is decided once; later claims about it are ignored.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::recheck::Proof;
use super::{Engine, Event, Outcome, Verdict, Watch};
use crate::budget::Stop;
use crate::collections::Map;
use crate::schedule::Bell;
use crate::system::System;
use crate::term::{Term, TermStore};

/// A property that fails on a run which cannot be reported is given up once it holds for so many steps.
const SHORT_RUN: usize = 100;

pub struct Board {
    /// The system that is searched. Every other store grew from a copy of its terms.
    pub lowered: System,
    /// The system in which proofs are rechecked, if it is another. Its terms are among `lowered`'s,
    /// and each of its runs is one of that.
    pub given: Option<System>,
    pub watch: Option<Arc<dyn Watch>>,
    /// Whether the watch is told of progress. Boards for an engine's own subproblems do not tell.
    pub is_shown: bool,
    /// Whether a counterexample may be in segments.
    pub takes_segments: bool,
    /// Whether a proof may be quantified.
    pub takes_quantifiers: bool,
    shared: Mutex<Shared>,
    open_count: AtomicUsize,
    events: Sender<Event>,
    bell: OnceLock<Bell>,
}

#[derive(Clone)]
struct Shared {
    terms: TermStore,
    proofs: Vec<Proof>,
    rechecked: usize,
    /// By property: `None` once decided, else the number of steps for which it is known to hold.
    safe_steps: Vec<Option<usize>>,
    /// The properties that fail on a run which cannot be reported, with the reason.
    unreportable: Map<usize, Stop>,
}

/// Proofs, with the system to recheck them in.
pub struct Evidence {
    pub system: System,
    pub proofs: Vec<Proof>,
    /// So many of the first have passed already.
    pub rechecked: usize,
}

/// Claims that have left a board, in a store of their own.
pub struct Proved {
    pub terms: TermStore,
    common: usize,
    /// The depth of the deepest proof.
    pub depth: usize,
    /// The first is what the board started with.
    pub proofs: Vec<Proof>,
}

impl Proved {
    /// The claims that others may assume, copied into the store of the board's system.
    pub fn import(&self, target: &mut TermStore) -> Vec<Term> {
        self.import_proofs(target).iter().flat_map(|proof| proof.results(target)).collect()
    }

    /// The proofs, copied there too.
    pub fn import_proofs(&self, target: &mut TermStore) -> Vec<Proof> {
        let mut proofs = self.proofs.clone();
        for claim in proofs.iter_mut().flat_map(Proof::terms_mut) {
            *claim = target.import(&self.terms, self.common, *claim);
        }
        proofs
    }
}

impl Board {
    /// A board that starts with `known`, rechecked formulas that hold at every step.
    pub fn new(
        lowered: System,
        known: &[Term],
        watch: Option<Arc<dyn Watch>>,
        events: Sender<Event>,
    ) -> Self {
        let terms = lowered.terms.clone();
        let count = lowered.properties.len();
        let shared = Shared {
            terms,
            proofs: vec![Proof::new(known.to_vec(), 1)],
            rechecked: 1,
            safe_steps: vec![Some(0); count],
            unreportable: Map::default(),
        };
        Board {
            lowered,
            given: None,
            bell: OnceLock::new(),
            watch,
            is_shown: false,
            takes_segments: false,
            takes_quantifiers: false,
            shared: Mutex::new(shared),
            open_count: count.into(),
            events,
        }
    }

    /// Takes the properties from this position on as decided, and reports nothing of them.
    pub fn close_from(&mut self, position: usize) {
        self.lock().safe_steps[position..].fill(None);
        self.open_count = position.into();
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether every property is decided.
    pub fn is_finished(&self) -> bool {
        self.open_count.load(Ordering::Acquire) == 0
    }

    /// The undecided properties.
    pub fn open(&self) -> Vec<usize> {
        let shared = self.lock();
        (0..shared.safe_steps.len())
            .filter(|&property| shared.safe_steps[property].is_some())
            .collect()
    }

    /// For an undecided property, the number of steps for which it is known to hold.
    pub fn safe_steps(&self, property: usize) -> Option<usize> {
        self.lock().safe_steps[property]
    }

    /// Notes that `property` fails on a run that cannot be reported. That `reason` becomes its
    /// outcome, unless a short run fails it too.
    pub fn record_unreportable(&self, property: usize, reason: Stop) {
        self.lock().unreportable.insert(property, reason);
        self.record_safe_steps(property, 0);
    }

    pub fn record_safe_steps(&self, property: usize, steps: usize) {
        let mut shared = self.lock();
        let reason = shared.unreportable.get(&property).copied();
        let safe_steps = &mut shared.safe_steps;
        if let Some(known) = &mut safe_steps[property] {
            *known = steps.max(*known);
        }
        if let Some(reason) = reason
            && let Some(known @ SHORT_RUN..) = safe_steps[property]
        {
            drop(shared);
            return self.decide(property, Verdict::Unknown(reason), None, known);
        }
        // Once for each round over the open properties is enough.
        if let Some(watch) = self
            .watch
            .as_ref()
            .filter(|_| self.is_shown && safe_steps[property + 1..].iter().all(Option::is_none))
        {
            safe_steps.iter().flatten().min().into_iter().for_each(|&least| watch.progress(least));
        }
    }

    /// Adds a proof whose claims are in `source`, and returns the number of proofs with it.
    pub fn publish(&self, source: &TermStore, proof: Proof) -> usize {
        let mut shared = self.lock();
        self.append(&mut shared, source, proof);
        shared.proofs.len()
    }

    /// Adds proofs that have been rechecked given earlier ones. If all of those have been too,
    /// these need no second recheck.
    pub fn publish_rechecked(&self, source: &TermStore, proofs: Vec<Proof>) {
        let mut shared = self.lock();
        if shared.rechecked == shared.proofs.len() {
            shared.rechecked += proofs.len();
        }
        proofs.into_iter().for_each(|proof| self.append(&mut shared, source, proof));
    }

    fn append(&self, shared: &mut Shared, source: &TermStore, mut proof: Proof) {
        for claim in proof.terms_mut() {
            *claim = shared.terms.import(source, self.lowered.terms.len(), *claim);
        }
        shared.proofs.push(proof);
    }

    /// Copies into `target` the claims of the proofs after the first `seen`, and counts them in.
    pub fn claims_since(&self, seen: &mut usize, target: &mut TermStore) -> Vec<Term> {
        let shared = self.lock();
        let unseen = &shared.proofs[std::mem::replace(seen, shared.proofs.len())..];
        // Only the engine that has found a quantified proof has a use for its bound variables.
        let claims = unseen
            .iter()
            .filter(|proof| !proof.is_quantified)
            .flat_map(|proof| proof.results(&shared.terms));
        claims.map(|claim| target.import(&shared.terms, self.lowered.terms.len(), claim)).collect()
    }

    /// The system in which proofs are rechecked, over `terms`, which have grown from its own.
    pub fn system_for_recheck(&self, terms: TermStore) -> System {
        let System { first, latches, inputs, constraints, properties, .. } =
            self.given.as_ref().unwrap_or(&self.lowered);
        System {
            terms,
            first: *first,
            latches: latches.clone(),
            inputs: inputs.clone(),
            constraints: constraints.clone(),
            properties: properties.clone(),
        }
    }

    /// The first `count` proofs, copied so that they can be rechecked without the lock.
    pub fn evidence(&self, count: usize) -> Evidence {
        let shared = self.lock();
        Evidence {
            system: self.system_for_recheck(shared.terms.clone()),
            proofs: shared.proofs[..count].to_vec(),
            rechecked: shared.rechecked.min(count),
        }
    }

    /// The claims so far, all of them or only the rechecked ones.
    pub fn into_proved(self: Arc<Self>, rechecked_only: bool) -> Proved {
        let common = self.lowered.terms.len();
        let Shared { terms, mut proofs, rechecked, .. } = match Arc::try_unwrap(self) {
            Ok(board) => board.shared.into_inner().unwrap_or_else(PoisonError::into_inner),
            Err(still_in_use) => still_in_use.lock().clone(),
        };
        proofs.truncate(if rechecked_only { rechecked } else { usize::MAX });
        let depth = proofs.iter().map(|proof| proof.depth).max().unwrap_or(1);
        Proved { terms, common, proofs, depth }
    }

    /// Takes back the first proofs, now that they are rechecked.
    pub fn record_rechecked(&self, proofs: Vec<Proof>) {
        let mut shared = self.lock();
        for proof in proofs.into_iter().skip(shared.rechecked) {
            let position = shared.rechecked;
            let Proof { distinct, compared, .. } = proof;
            shared.proofs[position].distinct = distinct;
            shared.proofs[position].compared = compared;
            shared.rechecked += 1;
        }
    }

    /// Reports an outcome, unless the property has one.
    pub fn decide(&self, property: usize, verdict: Verdict, engine: Option<Engine>, depth: usize) {
        // Sent under the lock, so that whoever sees it decided also finds its event.
        let mut shared = self.lock();
        if shared.safe_steps[property].take().is_some() {
            // This fails only for an engine that is no longer waited for.
            _ = self.events.send(Event::Decided(property, Outcome { verdict, engine, depth }));
            self.open_count.fetch_sub(1, Ordering::Release);
            self.bell.get().into_iter().for_each(Bell::ring);
        }
    }

    /// Ends every undecided property with `verdict`.
    pub fn give_up(&self, verdict: &Verdict) {
        for property in self.open() {
            let reason = self.lock().unreportable.get(&property).copied();
            let verdict = match (verdict, reason) {
                (Verdict::Unknown(_), Some(reason)) => Verdict::Unknown(reason),
                _ => verdict.clone(),
            };
            self.decide(property, verdict, None, self.safe_steps(property).unwrap_or(0));
        }
    }

    /// Has `bell` rung whenever there is an event.
    pub fn ring_on_news(&self, bell: Bell) {
        self.bell.get_or_init(|| bell);
    }
}

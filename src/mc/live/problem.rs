//! The question that the liveness engines work on, and what they share.

use super::{Decision, Evidence, Found, Origin, Undecided};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::mc::accel;
use crate::mc::unroll::{self, Unrolling};
use crate::mc::worker::watched_solver;
use crate::mc::{Engine, Event, Options, Proof, Verdict, invariants, recheck, run_engines};
use crate::smt::Solver;
use crate::system::{Latch, System, Trace};
use crate::term::{Op, Sort, Term};

pub struct Problem {
    /// The given system with its conditions merged, and the slice of that which matters.
    whole: System,
    slice: System,
    /// The slice, over integers if it had words. Its one property is that no step is accepting.
    pub system: System,
    pub accept: Term,
    /// Rechecked formulas that hold at every step.
    pub facts: Vec<Term>,
    /// The proofs of the facts that were not given, and of a monitor that holds.
    proofs: Vec<Proof>,
    has_generated_invariants: bool,
    /// The variables that monitors have added.
    pub origins: Map<Term, Origin>,
    options: Options,
}

/// What the safety engines say of a monitor.
pub enum Safety {
    /// Its property is valid, with these supporting claims. The proof has been rechecked.
    Holds(Vec<Term>),
    Fails(Trace),
}

/// The latches in which a monitor remembers one step.
pub struct SavedState {
    /// Whether that step is past.
    pub is_saved: Term,
    /// By latch of the system: its value at that step.
    pub copies: Vec<Term>,
}

/// A condition that holds infinitely often exactly when each of `conditions` does.
fn merge(system: &mut System, conditions: &[Term]) -> Term {
    if conditions.len() <= 1 {
        return system.terms.all(conditions.iter().copied());
    }
    let start = system.latches.len();
    let seen_or_holds =
        |&condition: &Term| system.delay(|terms, seen| terms.or(seen, condition)).next;
    let met: Vec<Term> = conditions.iter().map(seen_or_holds).collect();
    let all_met = system.terms.all(met);
    for latch in &mut system.latches[start..] {
        latch.next = system.terms.and(latch.next, !all_met);
    }
    all_met
}

/// The `pending` latches, and all that read one of them, directly or not.
pub fn with_readers(mut pending: Vec<Term>, readers: &Map<Term, Vec<Term>>) -> Set<Term> {
    let mut reached = Set::default();
    while let Some(latch) = pending.pop() {
        if reached.insert(latch) {
            pending.extend(readers.get(&latch).into_iter().flatten());
        }
    }
    reached
}

impl Problem {
    pub fn new(given: &System, fairness: &[Term], observed: &[Term], options: &Options) -> Problem {
        let mut whole = given.clone();
        let accept = merge(&mut whole, fairness);
        // An invariant that needs more latches would hide the lassos of the cone.
        let in_cone = whole.cone(observed.iter().copied().chain([accept]));
        let is_inside = |fact: &Term| {
            whole
                .terms
                .variables_of([*fact])
                .iter()
                .all(|v| *v == whole.first || in_cone[v.index()])
        };
        whole.properties = [!accept]
            .into_iter()
            .chain(given.properties.iter().copied().filter(is_inside))
            .collect();
        let mut slice = whole.clone();
        slice.latches.retain(|latch| in_cone[latch.state.index()]);
        slice.inputs.retain(|input| in_cone[input.index()]);
        let mut system = slice
            .has_words()
            .then(|| slice.with_words_as_integers())
            .flatten()
            .unwrap_or_else(|| slice.clone());
        let facts = system.properties.split_off(1);
        // Diagrams have a method of their own, and a bounded search for lassos stays bounded.
        let is_bounded =
            options.max_steps.is_some() && options.engines == [Engine::Bmc, Engine::Lasso];
        let is_used = |engine: &Engine| {
            if is_bounded {
                *engine == Engine::Bmc
            } else {
                ![Engine::Diagrams, Engine::Extremes].contains(engine)
            }
        };
        let options = Options {
            engines: Engine::ALL.iter().copied().filter(is_used).collect(),
            ..options.clone()
        };
        let accept = !system.properties[0];
        let origins = Map::default();
        Problem {
            whole,
            slice,
            system,
            accept,
            facts,
            proofs: Vec::new(),
            has_generated_invariants: false,
            origins,
            options,
        }
    }

    /// A solver for `engine`.
    pub fn solver(&self, engine: Engine) -> Solver {
        watched_solver(self.options.watch.as_deref(), engine, &self.system)
    }

    /// Adds generated invariants to the facts, once.
    pub fn generate_invariants(&mut self, budget: &Budget) -> Result<(), Undecided> {
        if !self.has_generated_invariants {
            let watch = &self.options.watch;
            let mut claims = invariants::generate(&mut self.system, watch.clone(), budget)?;
            claims.extend(accel::generate(&mut self.system, watch.clone(), budget)?);
            let mut proofs = vec![Proof::new(claims, 1)];
            proofs.extend(invariants::filter_bounds(&mut self.system, watch.clone(), budget)?);
            self.add_proofs(proofs, budget)?;
            self.has_generated_invariants = true;
        }
        Ok(())
    }

    /// Rechecks that `claims` are inductive together given the facts, and adds them.
    pub fn add_inductive_facts(
        &mut self,
        claims: Vec<Term>,
        budget: &Budget,
    ) -> Result<(), Undecided> {
        self.add_proofs(vec![Proof::new(claims, 1)], budget)
    }

    /// Rechecks `proofs`, which may assume the facts, and adds their results to those.
    fn add_proofs(&mut self, mut proofs: Vec<Proof>, budget: &Budget) -> Result<(), Undecided> {
        proofs.insert(0, Proof::new(self.facts.clone(), 1));
        if let Some(fault) =
            recheck::first_fault(&mut self.system, &mut proofs, 1, &Solver::new, budget)?
        {
            return Err(Undecided::InternalError(format!(
                "a supporting invariant failed its recheck: {fault}"
            )));
        }
        self.facts.extend(proofs[1..].iter().flat_map(|proof| proof.results(&self.system.terms)));
        self.proofs.extend(proofs.into_iter().skip(1));
        Ok(())
    }

    /// Checks the system as `monitor` extends it; the term that it returns should never hold.
    /// The extension is dropped afterwards, but its terms stay valid. A trace has the monitor's
    /// latches and inputs after the system's.
    pub fn check_monitor(
        &mut self,
        monitor: impl FnOnce(&mut Problem) -> Term,
        budget: &Budget,
    ) -> Result<Safety, Undecided> {
        let latches = self.system.latches.len();
        let inputs = self.system.inputs.len();
        self.system.properties = vec![!monitor(self)];
        let mut verdict = Verdict::Unknown(Stop::Cancelled);
        let proved = run_engines(&self.system, &self.facts, &self.options, budget, &mut |event| {
            if let Event::Decided(_, outcome) = event {
                verdict = outcome.verdict;
            }
        });
        self.system.latches.truncate(latches);
        self.system.inputs.truncate(inputs);
        self.system.properties = vec![!self.accept];
        match verdict {
            Verdict::Valid => {
                self.proofs
                    .extend(proved.import_proofs(&mut self.system.terms).into_iter().skip(1));
                Ok(Safety::Holds(proved.import(&mut self.system.terms)))
            }
            Verdict::Falsified(trace) => Ok(Safety::Fails(std::sync::Arc::unwrap_or_clone(trace))),
            Verdict::Unknown(stop) => Err(stop.into()),
            Verdict::InternalError(fault) => Err(Undecided::InternalError(fault)),
        }
    }

    /// Gives a monitor a copy of the state, taken at one later step of its choice at which `when`
    /// holds. The input that chooses is the monitor's first.
    pub fn save_state(&mut self, when: Term) -> SavedState {
        let system = &mut self.system;
        let wish = system.add_input(Sort::Bool);
        let count = system.latches.len();
        let now = system.terms.all([wish, when, !system.first]);
        let is_saved = system.delay(|terms, saved| terms.or(saved, now)).value;
        self.origins.insert(system.latches[count].state, Origin::IsSaved);
        self.origins.insert(wish, Origin::Save);
        let mut copies = Vec::new();
        for position in 0..count {
            let state = system.latches[position].state;
            let latch = system.add_latch(system.terms.sort(state));
            let copy = system.latches[latch].state;
            system.latches[latch].next = system.terms.ite(is_saved, copy, state);
            self.origins.insert(copy, Origin::Saved(self.slice.latches[position].state));
            copies.push(copy);
        }
        SavedState { is_saved, copies }
    }

    /// A monitor's trace without the monitor, and the steps at which its first input is true.
    pub fn split_trace(&self, mut trace: Trace) -> (Trace, Vec<bool>) {
        let count = self.system.inputs.len();
        let wishes = trace
            .steps
            .iter()
            .map(|step| step.get(count).is_some_and(|wish| wish.is_true()))
            .collect();
        trace.initial.truncate(self.system.latches.len());
        trace.steps.iter_mut().for_each(|step| step.truncate(count));
        (trace, wishes)
    }

    /// The latches that take finitely many values on any one run, because after the first step
    /// they only choose among constants and each other. If `from_the_start`, that holds of the
    /// first step too, so that all runs together have finitely many values.
    pub fn finite_latches(&mut self, from_the_start: bool) -> Vec<Term> {
        let system = &mut self.system;
        let mut start = Unrolling::new(unroll::Origin::Start);
        let mut later = Unrolling::new(unroll::Origin::Later);
        let mut finite: Vec<Term> = system.latches.iter().map(|latch| latch.state).collect();
        let states: Set<Term> = finite.iter().copied().collect();
        // By latch: those that may take its value.
        let mut readers: Map<Term, Vec<Term>> = Map::default();
        let mut pending = Vec::new();
        for Latch { state, next } in system.latches.clone() {
            let nexts = [start.at(system, 0, next), later.at(system, 0, next)];
            let terms = &system.terms;
            if terms.sort(state) == Sort::Bool {
                continue;
            }
            let [initially, afterwards] = nexts.map(|next| {
                let mut choices = terms.choices(next);
                choices.retain(|&choice| terms.op(choice) != Op::Constant);
                choices
            });
            let starts_anywhere = from_the_start && !initially.is_empty();
            if starts_anywhere || afterwards.iter().any(|choice| !states.contains(choice)) {
                pending.push(state);
            }
            afterwards
                .into_iter()
                .for_each(|choice| readers.entry(choice).or_default().push(state));
        }
        let infinite = with_readers(pending, &readers);
        finite.retain(|latch| !infinite.contains(latch));
        finite
    }

    /// Puts evidence in terms of the system that was given.
    pub fn conclude(mut self, Found { engine, mut evidence }: Found) -> Decision {
        if let Evidence::Lasso { trace, .. } | Evidence::Recurrence { stem: trace, .. } =
            &mut evidence
        {
            *trace = std::mem::take(trace)
                .with_integers_as_words(&self.slice)
                .widened(&self.slice, &self.whole);
        }
        for (own, given) in self.system.latches.iter().zip(&self.slice.latches) {
            self.origins.insert(own.state, Origin::Given(given.state));
        }
        let inputs = self
            .system
            .inputs
            .iter()
            .zip(&self.slice.inputs)
            .chain([(&self.system.first, &self.slice.first)]);
        self.origins.extend(inputs.map(|(&own, &given)| (own, Origin::Given(given))));
        Decision {
            engine,
            evidence,
            searched: self.system,
            origins: self.origins,
            proofs: self.proofs,
            signed_widths: self.slice.signed_widths(),
            extended: self.whole,
        }
    }
}

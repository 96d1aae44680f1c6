//! From what a formula asks of the future to the signal that says that it has failed.
//!
//! An *obligation* is a clause of future formulas, with a signal for the steps from which the
//! clause has to hold. Each rule passes the obligation on to the operands, under a signal that
//! looks back as far as the operator looks ahead. So one memory serves all instances at once.
//!
//! Invariant: the formula holds on an infinite trace if it never fails and a goal of each list
//! comes often enough; and it does not hold if it fails.

use super::circuit::{Gate, Kind, Scope, Signal};
use super::future::{Chain, Future, Futures, Goal, Hold, Id, MIXED_UNITS, TOO_DEEP, Unsupported};
use crate::collections::Set;
use crate::ltl::Interval;

/// A disjunction of conjunctions may have exponentially many clauses.
const MOST_CLAUSES: usize = 20_000;
const TWO_CLOCKS: Unsupported =
    "a future operator is nested in one side of a disjunction whose other side has a window";

/// What a formula comes to.
#[derive(Clone, Debug)]
pub struct Demands {
    /// Each is true at a step that shows an instance of the formula to be false.
    pub failures: Vec<Signal>,
    /// One goal of each list has to come.
    pub goals: Vec<Vec<Goal>>,
    /// Whether a list of goals may be asked for again and again.
    pub goals_recur: bool,
}

#[derive(Clone)]
struct Obligation {
    trigger: Signal,
    clause: Vec<Id>,
    /// If the windows in the clause have been running for a while: the memory of their start.
    origin: Option<usize>,
    recurs: bool,
}

struct Translation<'a, 'b> {
    futures: &'a mut Futures<'b>,
    /// Whether failures after the first must be right too, which takes more memory.
    counts_all: bool,
    pending: Vec<Obligation>,
    demands: Demands,
}

/// The demands of `formula`, judged at the start.
pub fn translate(
    futures: &mut Futures,
    formula: Id,
    counts_all: bool,
) -> Result<Demands, Unsupported> {
    let trigger = futures.circuit.add(Gate::Start);
    let first = Obligation { trigger, clause: vec![formula], origin: None, recurs: false };
    let demands = Demands { failures: Vec::new(), goals: Vec::new(), goals_recur: false };
    let mut translation = Translation { futures, counts_all, pending: vec![first], demands };
    for _ in 0..MOST_CLAUSES {
        match translation.pending.pop() {
            Some(obligation) => translation.discharge(obligation)?,
            None => return Ok(translation.demands),
        }
    }
    Err(TOO_DEEP)
}

impl Translation<'_, '_> {
    fn discharge(&mut self, obligation: Obligation) -> Result<(), Unsupported> {
        let obligation = self.flattened(obligation);
        if obligation.trigger == Signal::FALSE {
            return Ok(());
        }
        let disjuncts: Vec<Future> =
            obligation.clause.iter().map(|&id| self.futures.get(id)).collect();
        if self.note_goals(&disjuncts, obligation.recurs) {
            return Ok(());
        }
        for (position, disjunct) in disjuncts.iter().enumerate() {
            let replacements = match *disjunct {
                Future::And(a, b) => vec![a, b],
                Future::Chain(chain) if disjuncts.len() > 1 || self.counts_all => {
                    vec![chain.pastified]
                }
                Future::Hold(hold) if disjuncts.len() > 1 && hold.window.near > 0 => {
                    if self.futures.circuit.has_clock {
                        return Err(MIXED_UNITS);
                    }
                    vec![self.futures.deferred(hold)]
                }
                _ => continue,
            };
            for replacement in replacements {
                let mut part = obligation.clone();
                part.clause[position] = replacement;
                self.pending.push(part);
            }
            return Ok(());
        }
        match disjuncts[..] {
            [] => self.demands.failures.push(obligation.trigger),
            [Future::Within { near, far, goal }] => {
                self.within(obligation.trigger, near, far, goal)
            }
            [Future::Chain(chain)] => self.chain(obligation.trigger, chain),
            [Future::Await { window, meanwhile, goal }] => {
                let circuit = &mut *self.futures.circuit;
                let kind = Kind::Deadlines(window);
                let overdue = circuit.memory(kind, !goal, obligation.trigger, Scope::Obligation);
                let trigger = circuit.add(Gate::Pending(overdue.gate()));
                self.demands.failures.push(overdue);
                self.pending.push(Obligation {
                    trigger,
                    clause: vec![meanwhile],
                    origin: None,
                    recurs: true,
                });
            }
            _ => match disjuncts.iter().filter_map(|&disjunct| idle_steps(disjunct)).min() {
                Some(steps) => self.postpone(obligation, steps)?,
                None => self.holds(obligation, &disjuncts)?,
            },
        }
        Ok(())
    }

    /// The same obligation, with no disjunction in its clause and the signals in its trigger.
    fn flattened(&mut self, mut obligation: Obligation) -> Obligation {
        let mut unread = std::mem::take(&mut obligation.clause);
        let mut seen = Set::default();
        while let Some(id) = unread.pop() {
            match self.futures.get(id) {
                _ if !seen.insert(id) => {}
                Future::Or(a, b) => unread.extend([a, b]),
                Future::Now(holds) => {
                    obligation.trigger = self.futures.circuit.and(obligation.trigger, !holds);
                }
                _ => obligation.clause.push(id),
            }
        }
        obligation
    }

    /// A clause with a goal never fails. Says whether this is one.
    fn note_goals(&mut self, disjuncts: &[Future], recurs: bool) -> bool {
        let goal = |disjunct: &Future| {
            if let Future::Sometime(goal) = *disjunct { Some(goal) } else { None }
        };
        let goals: Vec<Goal> = disjuncts.iter().filter_map(goal).collect();
        // `G !a | F a` holds on every trace.
        let is_absence_of_goal = |disjunct: &Future| match *disjunct {
            Future::Hold(hold) => self.futures.signal(hold.body).is_some_and(|absent| {
                goals.iter().any(|goal| goal.counts_now && goal.signal == Some(!absent))
            }),
            _ => false,
        };
        let has_goals = !goals.is_empty();
        if has_goals && !disjuncts.iter().any(is_absence_of_goal) {
            self.demands.goals_recur |= recurs;
            if !self.demands.goals.contains(&goals) {
                self.demands.goals.push(goals);
            }
        }
        has_goals
    }

    fn within(&mut self, trigger: Signal, near: u64, far: u64, goal: Signal) {
        let circuit = &mut *self.futures.circuit;
        let failure = if self.counts_all {
            let is_due = circuit.delay(trigger, far, Scope::Obligation);
            let came = circuit.once(Interval::closed(0, far - near), goal);
            circuit.and(is_due, !came)
        } else {
            // Of the instances that wait, the oldest fails first.
            let opens = circuit.delay(trigger, near, Scope::Obligation);
            let waits = circuit.and(opens, !goal);
            circuit.since(Interval { near: far - near, far: None }, !goal, waits, Scope::Obligation)
        };
        self.demands.failures.push(failure);
    }

    /// At the end of its window, an instance that has not succeeded rests on its last `first`.
    fn chain(&mut self, trigger: Signal, Chain { far, first, gap, second, .. }: Chain) {
        let circuit = &mut *self.futures.circuit;
        let youngest = |far, origin| Kind::Youngest { far: Some(far), origin };
        let is_open = circuit.memory(youngest(gap, None), Signal::TRUE, first, Scope::History);
        let origin = is_open.gate();
        let completes = circuit.and(is_open, second);
        let succeeded =
            circuit.memory(youngest(far, Some(origin)), Signal::TRUE, completes, Scope::History);
        let is_due = circuit.delay(trigger, far, Scope::Obligation);
        let is_left = circuit.and(is_due, !succeeded);
        let has_chance = circuit.once(Interval::closed(0, far.min(gap)), first);
        let waits = circuit.and(is_left, !second);
        let is_overdue = circuit.memory(
            Kind::Inherited { near: gap, origin },
            !second,
            waits,
            Scope::Obligation,
        );
        self.demands.failures.extend([circuit.and(is_left, !has_chance), is_overdue]);
    }

    /// Takes up a clause only after so many steps, before which it cannot fail.
    fn postpone(&mut self, obligation: Obligation, steps: u64) -> Result<(), Unsupported> {
        debug_assert!(obligation.origin.is_none());
        let trigger = self.futures.circuit.delay(obligation.trigger, steps, Scope::Obligation);
        let shifted = obligation.clause.iter().map(|&id| self.futures.shift(id, steps));
        let clause = shifted.collect::<Result<_, _>>()?;
        self.pending.push(Obligation { trigger, clause, ..obligation });
        Ok(())
    }

    /// Until one of several holds ends, each body has to hold, or else one of the other holds from
    /// there on. The youngest instance asks for all that the older ones do.
    fn holds(&mut self, obligation: Obligation, disjuncts: &[Future]) -> Result<(), Unsupported> {
        let hold =
            |disjunct: &Future| if let Future::Hold(hold) = *disjunct { Some(hold) } else { None };
        let holds: Vec<Hold> =
            disjuncts.iter().map(hold).collect::<Option<_>>().ok_or(MIXED_UNITS)?;
        let Obligation { trigger, origin, .. } = obligation;
        let circuit = &mut *self.futures.circuit;
        let released = holds.iter().fold(Signal::FALSE, |any, hold| circuit.or(any, hold.until));
        let keep = !circuit.delay(released, 1, Scope::History);
        let far = holds.iter().filter_map(|hold| hold.window.far).min();
        let is_active = if origin.is_some() || (holds.len() > 1 && far.is_some()) {
            circuit.memory(Kind::Youngest { far, origin }, keep, trigger, Scope::Obligation)
        } else {
            circuit.since(holds[0].window, keep, trigger, Scope::Obligation)
        };
        for (position, hold) in holds.iter().enumerate() {
            let is_timed = |other: usize| other != position && holds[other].window.far.is_some();
            let origin = (0..holds.len()).any(is_timed).then(|| is_active.gate());
            if origin.is_some() && self.futures.signal(hold.body).is_none() {
                return Err(TWO_CLOCKS);
            }
            let mut clause = obligation.clause.clone();
            clause[position] = hold.body;
            let recurs = obligation.recurs || far.is_none();
            self.pending.push(Obligation { trigger: is_active, clause, origin, recurs });
        }
        Ok(())
    }
}

/// A number of steps for which `future` is sure not to fail, if it has one.
fn idle_steps(future: Future) -> Option<u64> {
    match future {
        Future::Next(steps, _) => Some(steps),
        Future::Within { near: 0, far, .. } => Some(far),
        Future::Within { near, .. } => Some(near),
        _ => None,
    }
}

//! Runs a circuit, in Kleene's logic of three values.
//!
//! Each memory exists twice: with the entries that surely were made, and with those that may have
//! been. A memory's output grows with its operands, so the two bound the true one. Until an atom is
//! unknown they would be equal, and only the first is kept up.

use std::collections::VecDeque;

use super::circuit::{Circuit, Gate, Kind, Memory, Scope, Signal};
use crate::rv::Reset;

/// A point in time, in ticks.
pub type Time = i128;

/// A truth value that may not be known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Truth {
    pub surely: bool,
    pub possibly: bool,
}

impl Truth {
    pub const UNKNOWN: Truth = Truth { surely: false, possibly: true };

    pub fn is_known(self) -> bool {
        self.surely == self.possibly
    }

    #[inline]
    pub fn and(self, other: Truth) -> Truth {
        Truth { surely: self.surely & other.surely, possibly: self.possibly & other.possibly }
    }

    #[inline]
    pub fn negated_if(self, negate: bool) -> Truth {
        if negate { Truth { surely: !self.possibly, possibly: !self.surely } } else { self }
    }
}

impl From<bool> for Truth {
    fn from(value: bool) -> Truth {
        Truth { surely: value, possibly: value }
    }
}

/// The times from `start` to `end`, both included.
#[derive(Clone, Copy)]
struct Span {
    start: Time,
    end: Time,
}

/// The entries of one memory.
#[derive(Clone, Default)]
struct Entries {
    /// The time of the youngest or the oldest.
    stamp: Option<Time>,
    /// When the output will be true, in order and apart; for deadlines, each entry's window.
    spans: VecDeque<Span>,
}

#[derive(Clone, Copy, Default)]
struct Clock {
    step: Time,
    now: Time,
    /// The ticks in one unit of a window.
    unit: Time,
}

impl Entries {
    fn clear(&mut self) {
        self.stamp = None;
        self.spans.clear();
    }

    /// Takes a step and gives the output. `stamp` is that of the memory which `kind` names.
    #[inline]
    fn step(
        &mut self,
        kind: Kind,
        keep: bool,
        enter: bool,
        stamp: Option<Time>,
        clock: Clock,
    ) -> bool {
        let Clock { step, now, unit } = clock;
        let ticks = |length: u64| Time::from(length) * unit;
        if !keep && !matches!(kind, Kind::Deadlines(_)) {
            self.clear();
        }
        match kind {
            Kind::Delay(steps) => {
                let due = step + Time::from(steps);
                self.covers(step, enter.then_some(Span { start: due, end: due }))
            }
            Kind::Youngest { far, origin } => {
                if enter {
                    self.stamp = self.stamp.max(if origin.is_some() { stamp } else { Some(now) });
                }
                self.stamp
                    .is_some_and(|youngest| far.is_none_or(|far| now - youngest <= ticks(far)))
            }
            Kind::Oldest { near } => {
                self.stamp = self.stamp.or(enter.then_some(now));
                self.stamp.is_some_and(|oldest| now - oldest >= ticks(near))
            }
            Kind::Inherited { near, .. } => {
                let new = enter.then(|| stamp.unwrap_or(now - ticks(near)));
                self.stamp = self.stamp.into_iter().chain(new).min();
                self.stamp.is_some_and(|oldest| now - oldest >= ticks(near))
            }
            Kind::Spans { near, far, .. } => {
                let span =
                    || Span { start: stamp.unwrap_or(now) + ticks(near), end: now + ticks(far) };
                self.covers(now, enter.then(span))
            }
            Kind::Deadlines(window) => {
                let is_overdue = self.drop_while(|span| span.end < now);
                let start = now + ticks(window.near);
                if enter && self.spans.back().is_none_or(|last| last.start < start) {
                    let end = window.far.map_or(Time::MAX, |far| now + ticks(far));
                    self.spans.push_back(Span { start, end });
                }
                self.drop_while(|span| !keep && span.start <= now);
                is_overdue
            }
        }
    }

    /// Adds a span that starts and ends no earlier than the others, and says if one covers `now`.
    #[inline]
    fn covers(&mut self, now: Time, new: Option<Span>) -> bool {
        self.drop_while(|span| span.end < now);
        if let Some(new) = new {
            match self.spans.back_mut() {
                Some(last) if new.start <= last.end + 1 => {
                    debug_assert!(last.start <= new.start && last.end <= new.end);
                    last.end = new.end;
                }
                _ => self.spans.push_back(new),
            }
        }
        self.spans.front().is_some_and(|first| first.start <= now)
    }

    /// Drops spans from the front, and says whether there were any.
    #[inline]
    fn drop_while(&mut self, test: impl Fn(&Span) -> bool) -> bool {
        let before = self.spans.len();
        while self.spans.front().is_some_and(&test) {
            self.spans.pop_front();
        }
        self.spans.len() < before
    }
}

#[derive(Clone, Default)]
struct Bounds {
    sure: Entries,
    possible: Entries,
}

pub struct Machine {
    /// The gates that matter, in order, each with its position.
    gates: Vec<(usize, Gate)>,
    /// By position.
    values: Vec<Truth>,
    memories: Vec<Bounds>,
    /// Whether every atom has been known since the last hard reset. Then no `possible` is in use.
    is_exact: bool,
    clock: Clock,
}

impl Machine {
    /// A machine for the `outputs` of `circuit`, whose windows count `unit` ticks each.
    pub fn new(
        circuit: &Circuit,
        outputs: impl IntoIterator<Item = Signal>,
        unit: Time,
    ) -> Machine {
        let all = circuit.gates();
        Machine {
            gates: circuit.cone(outputs).into_iter().map(|at| (at, all[at])).collect(),
            values: vec![true.into(); all.len()],
            memories: vec![Bounds::default(); all.len()],
            is_exact: true,
            clock: Clock { unit, ..Clock::default() },
        }
    }

    #[inline]
    pub fn value(&self, signal: Signal) -> Truth {
        self.values[signal.gate()].negated_if(signal.is_negated())
    }

    /// The work of a step.
    pub fn size(&self) -> u64 {
        self.gates.len() as u64
    }

    /// Takes a step. The first has a hard reset. Without a time, a step takes one tick.
    pub fn step(&mut self, atoms: &[Truth], time: Option<Time>, reset: Reset) {
        self.clock.step += 1;
        self.clock.now = time.unwrap_or(self.clock.step);
        self.is_exact |= reset == Reset::Hard;
        for at in 0..self.gates.len() {
            let (position, gate) = self.gates[at];
            self.values[position] = match gate {
                Gate::True => true.into(),
                Gate::Start => (reset != Reset::None).into(),
                Gate::Atom(atom) => {
                    if self.is_exact && !atoms[atom].is_known() {
                        self.keep_both_bounds();
                    }
                    atoms[atom]
                }
                Gate::And(a, b) => self.value(a).and(self.value(b)),
                Gate::Memory(memory) => self.remember(position, memory, reset),
                Gate::Pending(deadlines) => {
                    let (sure, possible) = self.bounds(deadlines);
                    Truth { surely: !sure.spans.is_empty(), possibly: !possible.spans.is_empty() }
                }
            };
        }
    }

    /// It may be called within a step: the gates so far have read only what is known.
    #[cold]
    fn keep_both_bounds(&mut self) {
        self.is_exact = false;
        self.memories.iter_mut().for_each(|own| own.possible.clone_from(&own.sure));
    }

    /// The sure and the possible entries of the memory at `position`.
    #[inline]
    fn bounds(&self, position: usize) -> (&Entries, &Entries) {
        let Bounds { sure, possible } = &self.memories[position];
        (sure, if self.is_exact { sure } else { possible })
    }

    #[inline]
    fn remember(&mut self, position: usize, memory: Memory, reset: Reset) -> Truth {
        let Memory { kind, keep, enter, scope } = memory;
        let [keep, enter] = [self.value(keep), self.value(enter)];
        let [sure_stamp, possible_stamp] = match kind {
            Kind::Youngest { origin: Some(other), .. } | Kind::Spans { from: Some(other), .. } => {
                let (sure, possible) = self.bounds(other);
                [sure.stamp, possible.stamp]
            }
            // The younger the origin, the later this is true.
            Kind::Inherited { origin, .. } => {
                let (sure, possible) = self.bounds(origin);
                [possible.stamp, sure.stamp]
            }
            _ => [None; 2],
        };
        let Bounds { sure, possible } = &mut self.memories[position];
        if reset == Reset::Hard || (reset == Reset::Soft && scope == Scope::Obligation) {
            sure.clear();
            possible.clear();
        }
        let surely = sure.step(kind, keep.surely, enter.surely, sure_stamp, self.clock);
        if self.is_exact {
            return surely.into();
        }
        let possibly =
            possible.step(kind, keep.possibly, enter.possibly, possible_stamp, self.clock);
        debug_assert!(possibly || !surely);
        Truth { surely, possibly }
    }
}

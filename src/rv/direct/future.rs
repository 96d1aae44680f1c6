//! A formula's future operators in negation normal form, over signals for all that is past.
//!
//! Where an operand has to be a signal and is not, it is *pastified* (Maler, Nickovic and Pnueli,
//! CAV 2007): a formula that looks at most `h` steps ahead is a past formula `h` steps later.
//!
//! Invariant: each conversion gives an equivalent formula, with one exception. A shifted
//! [`Future::Sometime`] disregards the steps that were skipped, and so asks for more.

use super::circuit::{Circuit, Kind, Scope, Signal};
use crate::collections::Map;
use crate::ltl::{Core, Interval, Part, Timed};

/// Why a formula has no direct monitor.
pub type Unsupported = &'static str;
pub type Converted = Result<Id, Unsupported>;

const UNBOUNDED_OPERAND: Unsupported =
    "a future operator without a bound is nested where only a bounded one can be counted";
pub const MIXED_UNITS: Unsupported = "with time stamps, a future window can be combined only with \
    conditions on the present and the past (write `prev` for `next`)";
pub const TOO_DEEP: Unsupported = "its future operators are too many, or nested too deeply";
/// The deepest nesting of future operators, which bounds all recursion here.
const DEEPEST: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(usize);

/// `body` holds at the distances in `window`, but not after a step at which `until` has held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hold {
    pub window: Interval,
    pub until: Signal,
    pub body: Id,
}

/// `F[0,far] (first & F[0,gap] second)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Chain {
    pub far: u64,
    pub first: Signal,
    pub gap: u64,
    pub second: Signal,
    /// The same formula in a form that combines with others, but fails only at its horizon.
    pub pastified: Id,
}

/// What has to come, at no particular time. No finite trace refutes that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Goal {
    pub part: Part,
    /// The same, if it is about the past.
    pub signal: Option<Signal>,
    /// Whether the present step counts.
    pub counts_now: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Future {
    Now(Signal),
    And(Id, Id),
    Or(Id, Id),
    Next(u64, Id),
    /// `goal` holds between `near` and `far` steps from now.
    Within {
        near: u64,
        far: u64,
        goal: Signal,
    },
    Hold(Hold),
    Chain(Chain),
    Sometime(Goal),
    /// `meanwhile U[window] goal`, in time and not in steps.
    Await {
        window: Interval,
        meanwhile: Id,
        goal: Signal,
    },
}

struct Entry {
    future: Future,
    /// How many steps it looks ahead, if that is bounded.
    horizon: Option<u64>,
    depth: usize,
}

pub struct Futures<'a> {
    pub circuit: &'a mut Circuit,
    entries: Vec<Entry>,
    ids: Map<Future, Id>,
    shifted: Map<(Id, u64), Id>,
}

impl<'a> Futures<'a> {
    pub fn new(circuit: &'a mut Circuit) -> Self {
        Futures { circuit, entries: Vec::new(), ids: Map::default(), shifted: Map::default() }
    }

    pub fn get(&self, id: Id) -> Future {
        self.entries[id.0].future
    }

    pub fn signal(&self, id: Id) -> Option<Signal> {
        if let Future::Now(signal) = self.get(id) { Some(signal) } else { None }
    }

    fn add(&mut self, future: Future) -> Id {
        let horizon = |id: Id| self.entries[id.0].horizon;
        let depth = |id: Id| self.entries[id.0].depth;
        let (horizon, depth) = match future {
            Future::Now(_) => (Some(0), 0),
            Future::And(a, b) | Future::Or(a, b) => {
                (horizon(a).zip(horizon(b)).map(|(a, b)| a.max(b)), depth(a).max(depth(b)))
            }
            Future::Next(steps, a) => (horizon(a).map(|own| own + steps), depth(a)),
            Future::Within { far, .. } => (Some(far), 0),
            Future::Hold(Hold { window, body, .. }) => {
                let far = window.far.filter(|_| !self.circuit.has_clock);
                (far.zip(horizon(body)).map(|(far, own)| far + own), depth(body))
            }
            Future::Chain(Chain { pastified, .. }) => (horizon(pastified), depth(pastified)),
            Future::Sometime(_) => (None, 0),
            Future::Await { meanwhile, .. } => (None, depth(meanwhile)),
        };
        *self.ids.entry(future).or_insert_with(|| {
            self.entries.push(Entry { future, horizon, depth: depth + 1 });
            Id(self.entries.len() - 1)
        })
    }

    fn now(&mut self, signal: Signal) -> Id {
        self.add(Future::Now(signal))
    }

    fn and(&mut self, a: Id, b: Id) -> Id {
        match (self.signal(a), self.signal(b)) {
            (Some(a), Some(b)) => {
                let both = self.circuit.and(a, b);
                self.now(both)
            }
            (Some(Signal::TRUE), _) | (_, Some(Signal::FALSE)) => b,
            (_, Some(Signal::TRUE)) | (Some(Signal::FALSE), _) => a,
            _ => self.add(Future::And(a, b)),
        }
    }

    fn or(&mut self, a: Id, b: Id) -> Id {
        match (self.signal(a), self.signal(b)) {
            (Some(a), Some(b)) => {
                let either = self.circuit.or(a, b);
                self.now(either)
            }
            (Some(Signal::FALSE), _) | (_, Some(Signal::TRUE)) => b,
            (_, Some(Signal::FALSE)) | (Some(Signal::TRUE), _) => a,
            _ => self.add(Future::Or(a, b)),
        }
    }

    fn next(&mut self, steps: u64, a: Id) -> Id {
        match self.get(a) {
            _ if steps == 0 => a,
            Future::Now(Signal::TRUE | Signal::FALSE) => a,
            Future::Next(more, inner) => self.add(Future::Next(steps + more, inner)),
            _ => self.add(Future::Next(steps, a)),
        }
    }

    fn within(&mut self, near: u64, far: u64, goal: Signal) -> Id {
        if near < far && goal.gate() != Signal::TRUE.gate() {
            return self.add(Future::Within { near, far, goal });
        }
        let then = self.now(goal);
        self.next(near, then)
    }

    fn hold(&mut self, window: Interval, until: Signal, body: Id) -> Id {
        let is_one_step = window.far == Some(0) && !self.circuit.has_clock;
        match is_one_step || self.signal(body) == Some(Signal::TRUE) {
            true => body,
            false => self.add(Future::Hold(Hold { window, until, body })),
        }
    }

    /// The whole of `formula`, and its negation. `atoms` gives the signal of each atom.
    pub fn convert(&mut self, formula: &Timed, atoms: &[Signal]) -> [Converted; 2] {
        // By position, and then by whether it is negated.
        let mut known: Vec<[Converted; 2]> = vec![[Err(TOO_DEEP); 2]; formula.nodes().len()];
        for position in formula.cone([formula.whole]) {
            known[position] = [false, true].map(|is_negated| {
                let id = self.operator(formula.nodes()[position], is_negated, atoms, &known)?;
                if self.entries[id.0].depth > DEEPEST { Err(TOO_DEEP) } else { Ok(id) }
            });
        }
        [formula.whole, !formula.whole]
            .map(|part| known[part.position][usize::from(part.is_negated)])
    }

    fn operator(
        &mut self,
        node: Core,
        is_negated: bool,
        atoms: &[Signal],
        known: &[[Converted; 2]],
    ) -> Converted {
        let get = |part: Part| known[part.position][usize::from(part.is_negated)];
        Ok(match node {
            Core::True => self.now(Signal::TRUE.negated_if(is_negated)),
            Core::Atom(atom) => self.now(atoms[atom].negated_if(is_negated)),
            Core::And(a, b) if is_negated => self.or(get(!a)?, get(!b)?),
            Core::And(a, b) => self.and(get(a)?, get(b)?),
            Core::Next(steps, a) => self.next(steps, get(a.negated_if(is_negated))?),
            Core::Previous(steps, a) => {
                let (lag, [signal]) = self.pastify([get(a)?])?;
                let delayed = self.circuit.delay(signal, steps.saturating_sub(lag), Scope::History);
                let signal =
                    if lag == 0 { delayed } else { self.not_before(lag.max(steps), delayed) };
                let then = self.now(signal.negated_if(is_negated));
                self.next(lag.saturating_sub(steps), then)
            }
            Core::Since(window, a, b) => {
                let (lag, [keep, enter]) = self.pastify_under(window, [get(a)?, get(b)?])?;
                let enter = self.not_before(lag, enter);
                let signal = self.circuit.since(window, keep, enter, Scope::History);
                let then = self.now(signal.negated_if(is_negated));
                self.next(lag, then)
            }
            Core::Until(window, a, b) if is_negated => self.release(window, get(!a)?, get(!b)?)?,
            Core::Until(window, a, b) => {
                let signal = get(b).ok().and_then(|goal| self.signal(goal));
                let goal = Goal { part: b, signal, counts_now: window.near == 0 };
                let sometime = match (window.far, signal) {
                    (Some(_), _) => self.now(Signal::TRUE),
                    (None, Some(Signal::FALSE)) => self.now(Signal::FALSE),
                    (None, _) => self.add(Future::Sometime(goal)),
                };
                if a == Part::TRUE && window.far.is_none() {
                    return Ok(sometime);
                }
                let safety = self.until(window, get(a)?, get(b)?)?;
                self.and(safety, sometime)
            }
        })
    }

    /// `signal`, but false before the step with this number, counted from 0.
    fn not_before(&mut self, step: u64, signal: Signal) -> Signal {
        let has_come = self.circuit.delay(Signal::TRUE, step, Scope::History);
        self.circuit.and(has_come, signal)
    }

    /// How far the operands look ahead, and their values of so many steps ago.
    fn pastify<const N: usize>(&mut self, ids: [Id; N]) -> Result<(u64, [Signal; N]), Unsupported> {
        let mut lag = 0;
        for id in ids {
            lag = lag.max(self.entries[id.0].horizon.ok_or(UNBOUNDED_OPERAND)?);
        }
        let mut signals = [Signal::TRUE; N];
        for (signal, id) in signals.iter_mut().zip(ids) {
            let shifted = self.shift(id, lag)?;
            *signal = self.signal(shifted).ok_or(UNBOUNDED_OPERAND)?;
        }
        Ok((lag, signals))
    }

    /// The same, for the operands of an operator with this window.
    fn pastify_under<const N: usize>(
        &mut self,
        window: Interval,
        ids: [Id; N],
    ) -> Result<(u64, [Signal; N]), Unsupported> {
        let is_past = ids.iter().all(|&id| self.signal(id).is_some());
        if self.circuit.has_clock && window != Interval::ALL && !is_past {
            return Err(MIXED_UNITS);
        }
        self.pastify(ids)
    }

    fn release(&mut self, window: Interval, until: Id, body: Id) -> Converted {
        if let Some(until) = self.signal(until) {
            return Ok(self.hold(window, until, body));
        }
        let (lag, [until, body]) = self.pastify_under(window, [until, body])?;
        let body = self.now(body);
        let then = self.hold(window, until, body);
        Ok(self.next(lag, then))
    }

    /// `meanwhile U[window] goal`, except that the goal need not come if the window has no end.
    fn until(&mut self, window: Interval, meanwhile: Id, goal: Id) -> Converted {
        let Some(signal) = self.signal(goal) else {
            if let Some(sooner) = self
                .settling(window, meanwhile, goal)
                .or_else(|| self.sequence(window, meanwhile, goal))
            {
                return Ok(sooner);
            }
            let (lag, signals) = self.pastify_under(window, [meanwhile, goal])?;
            let [meanwhile, goal] = signals.map(|signal| self.now(signal));
            let then = self.until(window, meanwhile, goal)?;
            return Ok(self.next(lag, then));
        };
        if self.circuit.has_clock && window != Interval::ALL {
            return Ok(self.add(Future::Await { window, meanwhile, goal: signal }));
        }
        let Interval { near, far } = window;
        let either = self.or(goal, meanwhile);
        let waiting =
            self.hold(Interval { near: 0, far: far.map(|far| far - near) }, signal, either);
        let mut all = self.next(near, waiting);
        if near > 0 {
            let before = self.hold(Interval::closed(0, near - 1), Signal::FALSE, meanwhile);
            all = self.and(before, all);
        }
        Ok(far.map_or(all, |far| {
            let in_time = self.within(near, far, signal);
            self.and(all, in_time)
        }))
    }

    /// `F[window] G[..] a`. Pastified, it would fail only when the last run could have ended. It
    /// fails as soon as `a` does, once the last run has begun and none is complete.
    fn settling(&mut self, window: Interval, meanwhile: Id, goal: Id) -> Option<Id> {
        let Future::Hold(Hold { window: run, until: Signal::FALSE, body }) = self.get(goal) else {
            return None;
        };
        if self.circuit.has_clock || self.signal(meanwhile) != Some(Signal::TRUE) {
            return None;
        }
        let slack = window.far? - window.near;
        let length = run.far? - run.near;
        let steady = self.signal(body)?;
        let is_complete = !self.circuit.once(Interval::closed(0, length), !steady);
        let last_run = self.hold(Interval::closed(0, slack.min(length)), is_complete, body);
        let rest = if slack >= length {
            let was_complete = self.circuit.once(Interval::closed(0, slack - length), is_complete);
            let was_complete = self.now(was_complete);
            let either = self.or(was_complete, last_run);
            self.next(slack, either)
        } else {
            let in_every_run = self.hold(Interval::closed(slack, length), Signal::FALSE, body);
            let later = self.next(length, last_run);
            self.and(in_every_run, later)
        };
        Some(self.next(window.near + run.near, rest))
    }

    /// `F[window] (first & then)`, where `then` is an `F` or an `X`. Pastified, it would fail only
    /// when `then` could have come after the end of the window, even if `first` was not there.
    fn sequence(&mut self, window: Interval, meanwhile: Id, goal: Id) -> Option<Id> {
        let Future::And(a, b) = self.get(goal) else { return None };
        let (first, then) = self.signal(a).map(|a| (a, b)).or(self.signal(b).map(|b| (b, a)))?;
        let far = window.far? - window.near;
        if self.circuit.has_clock || far == 0 || self.signal(meanwhile) != Some(Signal::TRUE) {
            return None;
        }
        let (lag, [came]) = self.pastify([goal]).ok()?;
        let whole = match self.get(then) {
            Future::Within { near: 0, far: gap, goal: second } => {
                let in_time = self.within(0, far, came);
                let pastified = self.next(lag, in_time);
                self.add(Future::Chain(Chain { far, first, gap, second, pastified }))
            }
            // At the end of the window, only its last step is still open.
            _ if lag == 1 => {
                let has_come = self.circuit.once(Interval::closed(0, far - 1), came);
                let has_come = self.now(has_come);
                let either = self.or(has_come, goal);
                self.next(far, either)
            }
            _ => return None,
        };
        Some(self.next(window.near, whole))
    }

    /// A hold whose window starts later, in terms of one that starts at once.
    pub fn deferred(&mut self, Hold { window, until, body }: Hold) -> Id {
        let Interval { near, far } = window;
        let released = self.within(0, near - 1, until);
        let rest = self.hold(Interval { near: 0, far: far.map(|far| far - near) }, until, body);
        let later = self.next(near, rest);
        self.or(released, later)
    }

    /// What says, so many steps later, that `id` held.
    pub fn shift(&mut self, id: Id, steps: u64) -> Converted {
        if steps == 0 {
            return Ok(id);
        } else if let Some(&known) = self.shifted.get(&(id, steps)) {
            return Ok(known);
        }
        let result = match self.get(id) {
            Future::Now(signal) => {
                let is_constant = signal.gate() == Signal::TRUE.gate();
                let delayed = self.circuit.delay(signal, steps, Scope::History);
                self.now(if is_constant { signal } else { delayed })
            }
            Future::And(a, b) => {
                let a = self.shift(a, steps)?;
                let b = self.shift(b, steps)?;
                self.and(a, b)
            }
            Future::Or(a, b) => {
                let a = self.shift(a, steps)?;
                let b = self.shift(b, steps)?;
                self.or(a, b)
            }
            Future::Next(own, a) if own >= steps => self.next(own - steps, a),
            Future::Next(own, a) => self.shift(a, steps - own)?,
            Future::Within { near, far, goal } if near >= steps => {
                self.within(near - steps, far - steps, goal)
            }
            Future::Within { near, far, goal } => {
                let passed = Interval::closed(steps.saturating_sub(far), steps - near);
                let came = self.circuit.once(passed, goal);
                let came = self.now(came);
                let comes = if far > steps { self.within(0, far - steps, goal) } else { came };
                self.or(came, comes)
            }
            Future::Hold(hold) if hold.window == Interval::ALL || !self.circuit.has_clock => {
                self.shift_hold(hold, steps)?
            }
            Future::Chain(chain) => self.shift(chain.pastified, steps)?,
            Future::Sometime(_) => id,
            Future::Hold(_) | Future::Await { .. } => return Err(MIXED_UNITS),
        };
        self.shifted.insert((id, steps), result);
        Ok(result)
    }

    fn shift_hold(&mut self, hold: Hold, steps: u64) -> Converted {
        let Hold { window, until, body } = hold;
        let whole = self.add(Future::Hold(hold));
        if window.near > 0 {
            let deferred = self.deferred(hold);
            return self.shift(deferred, steps);
        } else if let Some(far) = window.far.filter(|&far| far < steps) {
            let at_end = self.shift(whole, far)?;
            return self.shift(at_end, steps - far);
        }
        let (so_far, released) = match self.signal(body) {
            _ if steps == 1 => (self.shift(body, 1)?, self.circuit.delay(until, 1, Scope::History)),
            _ if self.circuit.has_clock => return Err(MIXED_UNITS),
            Some(holds) => {
                let failed = self.failed_since(steps, until, holds);
                (self.now(!failed), self.circuit.once(Interval::closed(1, steps), until))
            }
            None => {
                let until = self.now(until);
                let (lag, [until, body]) = self.pastify([until, body])?;
                let body = self.now(body);
                let plain = self.hold(window, until, body);
                let later = self.next(lag, plain);
                return self.shift(later, steps);
            }
        };
        let rest =
            self.hold(Interval { near: 0, far: window.far.map(|far| far - steps) }, until, body);
        let released = self.now(released);
        let from_now = self.or(released, rest);
        Ok(self.and(so_far, from_now))
    }

    /// That in the last `steps` steps or now, `holds` has failed with no `until` before it.
    fn failed_since(&mut self, steps: u64, until: Signal, holds: Signal) -> Signal {
        if until == Signal::FALSE {
            return self.circuit.once(Interval::closed(0, steps), !holds);
        }
        // A failure is one for every start since the last release.
        let keep = !self.circuit.delay(until, 1, Scope::History);
        let run = self.circuit.memory(Kind::Oldest { near: 0 }, keep, Signal::TRUE, Scope::History);
        let kind = Kind::Spans { near: steps, far: steps, from: Some(run.gate()) };
        self.circuit.memory(kind, Signal::TRUE, !holds, Scope::History)
    }
}

//! Straight-line steps over truth values, with six kinds of memory that look into the past.
//!
//! A gate's operands come before it. A step evaluates the gates in order, and no gate's work or
//! code depends on the length of its window.

use crate::collections::{Map, Set};
use crate::ltl::Interval;

/// A window that may need more spans than this is kept as a bit for each step, if that is smaller.
const FEW_SPANS: u64 = 64;
/// The bits of one span in generated code.
const SPAN_BITS: u64 = 128;

/// The output of a gate, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Signal(u32);

impl Signal {
    pub const TRUE: Signal = Signal(0);
    pub const FALSE: Signal = Signal(1);

    pub fn gate(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn negated_if(self, negate: bool) -> Signal {
        Signal(self.0 ^ u32::from(negate))
    }
}

impl std::ops::Not for Signal {
    type Output = Signal;

    fn not(self) -> Signal {
        self.negated_if(true)
    }
}

/// What a memory is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// The trace. It outlasts a soft reset.
    History,
    /// What the formula still asks for. Any reset clears it.
    Obligation,
}

/// What a memory keeps of its entries, and when its output is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// There was an entry exactly so many steps ago. `keep` is always true.
    Delay(u64),
    /// The youngest entry is at most `far` old. An entry is as old as the youngest in `origin`, a
    /// memory of this kind, or else new.
    Youngest { far: Option<u64>, origin: Option<usize> },
    /// The oldest entry is at least `near` old.
    Oldest { near: u64 },
    /// The same, but an entry is as old as the youngest in `origin`, a memory of the kind `Youngest`.
    Inherited { near: u64, origin: usize },
    /// Some entry is between `near` and `far` old. With `from`, a memory of the kind `Oldest`, an
    /// entry stands for one at every time since the oldest there.
    Spans { near: u64, far: u64, from: Option<usize> },
    /// An entry has just become older than the window, and is dropped. Where `keep` is false, only
    /// the entries within the window go, the new one included.
    Deadlines(Interval),
}

/// At each step a memory forgets its entries unless `keep` holds, and then gets one if `enter`
/// holds. Its output grows with both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Memory {
    pub kind: Kind,
    pub keep: Signal,
    pub enter: Signal,
    pub scope: Scope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Gate {
    True,
    /// The formula is judged at this step.
    Start,
    Atom(usize),
    And(Signal, Signal),
    Memory(Memory),
    /// That memory of deadlines has an entry.
    Pending(usize),
}

impl Gate {
    /// The gates that it reads.
    pub fn operands(self) -> impl Iterator<Item = usize> {
        let all = match self {
            Gate::True | Gate::Start | Gate::Atom(_) => [None; 3],
            Gate::And(a, b) => [Some(a.gate()), Some(b.gate()), None],
            Gate::Pending(deadlines) => [Some(deadlines), None, None],
            Gate::Memory(Memory { kind, keep, enter, .. }) => {
                let other = match kind {
                    Kind::Youngest { origin: other, .. } | Kind::Spans { from: other, .. } => other,
                    Kind::Inherited { origin, .. } => Some(origin),
                    _ => None,
                };
                [Some(keep.gate()), Some(enter.gate()), other]
            }
        };
        all.into_iter().flatten()
    }
}

/// The most disjoint spans that a memory can hold at once, if times are integers.
pub fn most_spans(near: u64, far: u64) -> u64 {
    far / (far - near + 2) + 2
}

#[derive(Clone)]
pub struct Circuit {
    gates: Vec<Gate>,
    signals: Map<Gate, Signal>,
    /// Whether windows are measured by time stamps, and not in steps.
    pub has_clock: bool,
}

impl Circuit {
    pub fn new(has_clock: bool) -> Circuit {
        Circuit { gates: vec![Gate::True], signals: Map::default(), has_clock }
    }

    pub fn gates(&self) -> &[Gate] {
        &self.gates
    }

    /// The output of `gate`, which is added if it is new.
    pub fn add(&mut self, gate: Gate) -> Signal {
        debug_assert!(gate.operands().all(|operand| operand < self.gates.len()));
        *self.signals.entry(gate).or_insert_with(|| {
            self.gates.push(gate);
            Signal((self.gates.len() as u32 - 1) << 1)
        })
    }

    pub fn and(&mut self, a: Signal, b: Signal) -> Signal {
        match (a.min(b), a.max(b)) {
            (Signal::TRUE, other) => other,
            (Signal::FALSE, _) => Signal::FALSE,
            _ if a == b => a,
            _ if a == !b => Signal::FALSE,
            (low, high) => self.add(Gate::And(low, high)),
        }
    }

    pub fn or(&mut self, a: Signal, b: Signal) -> Signal {
        !self.and(!a, !b)
    }

    pub fn memory(&mut self, kind: Kind, keep: Signal, enter: Signal, scope: Scope) -> Signal {
        self.add(Gate::Memory(Memory { kind, keep, enter, scope }))
    }

    /// `signal` so many steps ago; false if there is no such step.
    pub fn delay(&mut self, signal: Signal, steps: u64, scope: Scope) -> Signal {
        if steps == 0 || signal == Signal::FALSE {
            signal
        } else if signal == Signal::TRUE && !self.has_clock {
            self.memory(Kind::Oldest { near: steps }, Signal::TRUE, signal, scope)
        } else {
            self.memory(Kind::Delay(steps), Signal::TRUE, signal, scope)
        }
    }

    /// `enter` held at a distance in `window`, and `keep` at every step after that.
    pub fn since(&mut self, window: Interval, keep: Signal, enter: Signal, scope: Scope) -> Signal {
        let Interval { near, far } = window;
        let is_start = self.gates[enter.gate()] == Gate::Start && !enter.is_negated();
        let kind = match far {
            _ if enter == Signal::FALSE => return enter,
            _ if enter == Signal::TRUE && near == 0 => return enter,
            None if is_start && near == 0 && keep == Signal::TRUE => return keep,
            Some(0) if !self.has_clock => return enter,
            _ if near == 0 => Kind::Youngest { far, origin: None },
            None => Kind::Oldest { near },
            Some(far) => {
                let spans = most_spans(near, far);
                if !self.has_clock && spans > FEW_SPANS && spans * SPAN_BITS > near {
                    let lapsed = self.once(Interval::closed(0, near - 1), !keep);
                    let then = self.since(Interval::closed(0, far - near), keep, enter, scope);
                    let delayed = self.delay(then, near, scope);
                    return self.and(!lapsed, delayed);
                }
                Kind::Spans { near, far, from: None }
            }
        };
        self.memory(kind, keep, enter, scope)
    }

    /// `signal` held at a distance in `window`.
    pub fn once(&mut self, window: Interval, signal: Signal) -> Signal {
        self.since(window, Signal::TRUE, signal, Scope::History)
    }

    /// The signals that `signal` is the disjunction of.
    pub fn disjuncts(&self, signal: Signal) -> Vec<Signal> {
        let mut seen = Set::default();
        let (mut pending, mut found) = (vec![signal], Vec::new());
        while let Some(signal) = pending.pop() {
            match self.gates[signal.gate()] {
                _ if !seen.insert(signal) => {}
                Gate::And(a, b) if signal.is_negated() => pending.extend([!a, !b]),
                _ => found.push(signal),
            }
        }
        found
    }

    /// The gates under `roots`, in order.
    pub fn cone(&self, roots: impl IntoIterator<Item = Signal>) -> Vec<usize> {
        let mut seen = Set::default();
        let mut pending: Vec<usize> = roots.into_iter().map(Signal::gate).collect();
        let mut cone = Vec::new();
        while let Some(gate) = pending.pop() {
            if seen.insert(gate) {
                cone.push(gate);
                pending.extend(self.gates[gate].operands());
            }
        }
        cone.sort_unstable();
        cone
    }
}

//! Which variable to decide next, and its saved phase.
//!
//! Variables are ranked by VSIDS activity (Moskewicz et al., DAC 2001). Most queries of a model
//! checker meet few conflicts, and a heap would be their main cost, so a query starts with buckets
//! by the activity's binary exponent and moves to an exact heap only if it turns out hard.
//!
//! Invariant: during a query, every open decided variable is queued.

use super::{Lit, Var};

const DECAY: f64 = 0.95;
const RESCALE_ABOVE: f64 = 1e100;
const BUCKET_COUNT: usize = 64;
/// Buckets above the current increment, for the activity that a query gains before the switch.
const HEADROOM: i64 = 12;
const ABSENT: u32 = u32::MAX;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Mode {
    #[default]
    Idle,
    Buckets,
    Heap,
}

#[derive(Clone, Copy)]
struct Entry {
    activity: f64,
    /// The position in the heap, any number while in a bucket, or `ABSENT`.
    position: u32,
    decided: bool,
    phase: bool,
}

pub struct Order {
    entries: Vec<Entry>,
    increment: f64,
    mode: Mode,
    /// The most active come first.
    buckets: Vec<Vec<Var>>,
    occupied: u64,
    top_exponent: i64,
    heap: Vec<Var>,
}

impl Default for Order {
    fn default() -> Self {
        Order {
            entries: Vec::new(),
            increment: 1.0,
            mode: Mode::Idle,
            buckets: vec![Vec::new(); BUCKET_COUNT],
            occupied: 0,
            top_exponent: 0,
            heap: Vec::new(),
        }
    }
}

fn exponent(activity: f64) -> i64 {
    (activity.to_bits() >> 52) as i64
}

impl Order {
    pub fn add_var(&mut self, decided: bool) {
        self.entries.push(Entry { activity: 0.0, position: ABSENT, decided, phase: false });
    }

    pub fn set_decided(&mut self, var: Var) {
        self.entries[var.index()].decided = true;
    }

    pub fn is_decided(&self, var: Var) -> bool {
        self.entries[var.index()].decided
    }

    /// The value that `var` last had.
    pub fn phase(&self, var: Var) -> bool {
        self.entries[var.index()].phase
    }

    /// Begins a query, with an empty queue.
    pub fn start(&mut self) {
        self.mode = Mode::Buckets;
        self.top_exponent = exponent(self.increment) + HEADROOM;
    }

    /// Ends a query, emptying the queue.
    pub fn stop(&mut self) {
        while self.pop_from_buckets().is_some() {}
        for var in self.heap.drain(..) {
            self.entries[var.index()].position = ABSENT;
        }
        self.mode = Mode::Idle;
    }

    /// Orders the rest of this query exactly.
    pub fn switch_to_heap(&mut self) {
        let queued: Vec<Var> = std::iter::from_fn(|| self.pop_from_buckets()).collect();
        self.mode = Mode::Heap;
        queued.into_iter().for_each(|var| self.insert(var));
    }

    /// Saves the phase of a literal that backtracking undoes, and queues its variable.
    #[inline]
    pub fn unassign(&mut self, literal: Lit) {
        self.entries[literal.var().index()].phase = literal.is_positive();
        self.insert(literal.var());
    }

    #[inline]
    pub fn insert(&mut self, var: Var) {
        let entry = &mut self.entries[var.index()];
        if entry.position != ABSENT || !entry.decided {
            return;
        }
        match self.mode {
            Mode::Idle => {}
            Mode::Buckets => {
                entry.position = 0;
                self.push_to_bucket(var);
            }
            Mode::Heap => {
                self.heap.push(var);
                self.sift_up(self.heap.len() - 1);
            }
        }
    }

    /// The most active queued variable, which may be assigned already.
    #[inline]
    pub fn pop(&mut self) -> Option<Var> {
        if self.mode != Mode::Heap {
            return self.pop_from_buckets();
        }
        let best = *self.heap.first()?;
        self.heap.swap_remove(0);
        self.entries[best.index()].position = ABSENT;
        if !self.heap.is_empty() {
            self.sift_down(0);
        }
        Some(best)
    }

    #[inline]
    pub fn bump(&mut self, var: Var) {
        let entry = &mut self.entries[var.index()];
        let before = exponent(entry.activity);
        entry.activity += self.increment;
        match (entry.position, self.mode) {
            (ABSENT, _) => {}
            (position, Mode::Heap) => self.sift_up(position as usize),
            // The copy left in the lower bucket is skipped when its turn comes.
            _ if exponent(entry.activity) > before => self.push_to_bucket(var),
            _ => {}
        }
    }

    pub fn decay(&mut self) {
        self.increment /= DECAY;
        if self.increment > RESCALE_ABOVE {
            self.increment /= RESCALE_ABOVE;
            self.entries.iter_mut().for_each(|entry| entry.activity /= RESCALE_ABOVE);
            self.top_exponent = exponent(self.increment) + HEADROOM;
        }
    }

    #[inline]
    fn push_to_bucket(&mut self, var: Var) {
        let distance = self.top_exponent - exponent(self.entries[var.index()].activity);
        let bucket = distance.clamp(0, BUCKET_COUNT as i64 - 1) as usize;
        self.buckets[bucket].push(var);
        self.occupied |= 1 << bucket;
    }

    #[inline]
    fn pop_from_buckets(&mut self) -> Option<Var> {
        while self.occupied != 0 {
            let bucket = self.occupied.trailing_zeros() as usize;
            match self.buckets[bucket].pop() {
                Some(var) if self.entries[var.index()].position == ABSENT => {}
                Some(var) => {
                    self.entries[var.index()].position = ABSENT;
                    return Some(var);
                }
                None => self.occupied &= !(1 << bucket),
            }
        }
        None
    }

    fn activity_at(&self, position: usize) -> f64 {
        self.entries[self.heap[position].index()].activity
    }

    fn place(&mut self, position: usize, var: Var) {
        self.heap[position] = var;
        self.entries[var.index()].position = position as u32;
    }

    fn sift_up(&mut self, mut position: usize) {
        let (var, activity) = (self.heap[position], self.activity_at(position));
        while position > 0 && self.activity_at((position - 1) / 2) < activity {
            self.place(position, self.heap[(position - 1) / 2]);
            position = (position - 1) / 2;
        }
        self.place(position, var);
    }

    fn sift_down(&mut self, mut position: usize) {
        let (var, activity) = (self.heap[position], self.activity_at(position));
        while 2 * position + 1 < self.heap.len() {
            let mut child = 2 * position + 1;
            if child + 1 < self.heap.len() && self.activity_at(child + 1) > self.activity_at(child)
            {
                child += 1;
            }
            if self.activity_at(child) <= activity {
                break;
            }
            self.place(position, self.heap[child]);
            position = child;
        }
        self.place(position, var);
    }
}

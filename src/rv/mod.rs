//! Runtime monitors under assumptions, with resets and partial observation (Cimatti, Tian and
//! Tonetta, RV 2019 and RV 2021).
//!
//! The assumption and the tableau of the formula form one system. A monitor tracks a *belief*: the
//! states that system can be in, given the observations, on runs where the formula holds and on
//! runs where it does not. Only states with a fair future count. The verdict says which of the two
//! sets are inhabited.
//!
//! Sets are decision diagrams where the memory is finite (`diagrams`), and else formulas
//! (`formulas`). `monitor` follows one trace; `automaton` explores all, for `emit` to print.
//!
//! Where all is observed, `direct` gives the same verdicts without any sets.

mod automaton;
mod diagrams;
pub mod direct;
pub mod emit;
mod formulas;
mod monitor;
mod problem;
#[cfg(test)]
mod tests;

pub use automaton::{Automaton, Level};
pub use monitor::Monitor;
pub use problem::{Method, Problem, Test};

use crate::budget::{Budget, Stop};
use crate::term::{Term, TermStore};

/// What a monitor says of the trace so far. The numbers are those of generated code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verdict {
    /// The formula holds on some fair continuations and fails on others.
    Unknown = 0,
    /// It holds on all.
    True = 1,
    /// It fails on all.
    False = 2,
    /// There is none.
    OutOfModel = 3,
}

impl Verdict {
    /// The word in reports.
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Unknown => "unknown",
            Verdict::True => "true",
            Verdict::False => "false",
            Verdict::OutOfModel => "out-of-model",
        }
    }
}

/// What happens before a step. The numbers are those of generated code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Reset {
    /// Nothing.
    #[default]
    None = 0,
    /// Everything is forgotten.
    Hard = 1,
    /// The formula is judged at this step. The assumption and past operators keep their history.
    Soft = 2,
}

/// A set of states between two steps, as its [`Space`] numbers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Region(u32);

impl Region {
    /// Any set that is known to have no state with a fair future.
    const EMPTY: Region = Region(0);
    /// Before the first step.
    const INITIAL: Region = Region(u32::MAX);
}

/// The states where the formula holds, and those where it fails.
type Belief = [Region; 2];

const INITIAL_BELIEF: Belief = [Region::INITIAL; 2];

/// A representation of sets of states.
trait Space {
    /// Owns the terms of observations. It grew from the problem's store.
    fn terms(&mut self) -> &mut TermStore;

    /// Where a step from `from` leads, if it satisfies `given`, and the formula has this `truth`.
    fn image(
        &mut self,
        from: Region,
        given: Term,
        truth: Option<bool>,
        budget: &Budget,
    ) -> Result<Region, Stop>;

    fn union(&mut self, a: Region, b: Region, budget: &Budget) -> Result<Region, Stop>;

    /// The part of `region` where the Boolean `latch` has this `value`, with that latch set free.
    fn fix(
        &mut self,
        region: Region,
        latch: Term,
        value: bool,
        budget: &Budget,
    ) -> Result<Region, Stop>;

    /// Whether it is still open if the region has a state with a fair future.
    fn is_doubtful(&self, region: Region) -> bool;

    /// Whether it is time to [`Space::forget`].
    fn is_crowded(&self) -> bool;

    /// Frees every term of an observation, and every region but these, which may be renumbered.
    fn forget(&mut self, keep: &mut Belief, budget: &Budget) -> Result<(), Stop>;
}

impl dyn Space {
    /// The belief after a step that satisfies `given`.
    fn advance(
        &mut self,
        belief: Belief,
        given: Term,
        reset: Reset,
        budget: &Budget,
    ) -> Result<Belief, Stop> {
        let history = match reset {
            _ if belief == INITIAL_BELIEF => Region::INITIAL,
            Reset::Hard => Region::INITIAL,
            Reset::Soft => self.union(belief[0], belief[1], budget)?,
            Reset::None => {
                let holds = self.image(belief[0], given, None, budget)?;
                return Ok([holds, self.image(belief[1], given, None, budget)?]);
            }
        };
        let holds = self.image(history, given, Some(true), budget)?;
        Ok([holds, self.image(history, given, Some(false), budget)?])
    }

    /// The verdict, unless the question of a fair future is open.
    fn verdict(&self, belief: Belief) -> Option<Verdict> {
        let verdict = match belief.map(|region| region != Region::EMPTY) {
            [true, true] => Verdict::Unknown,
            [true, false] => Verdict::True,
            [false, true] => Verdict::False,
            [false, false] => Verdict::OutOfModel,
        };
        (!belief.iter().any(|&region| self.is_doubtful(region))).then_some(verdict)
    }
}

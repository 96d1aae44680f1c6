//! A system that an engine has derived from its own, and on which it runs other engines.
//!
//! They take turns on the caller's thread. What they share stays on a board of its own, because it
//! speaks of the derived system, and may be of no use unless it leads to a proof.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use super::board::{Board, Proved};
use super::{Event, Outcome, Watch};
use crate::system::System;
use crate::term::Term;

pub struct Subproblem {
    pub board: Arc<Board>,
    events: Receiver<Event>,
}

/// What the engines have left of a subproblem.
pub struct Findings {
    /// That of the property that was decided first, if any was.
    pub outcome: Option<Outcome>,
    /// All that they have shared, whether it has been rechecked or not.
    pub shared: Proved,
}

impl Subproblem {
    /// The `known` formulas hold at every step of `system`.
    pub fn new(system: System, known: &[Term], watch: Option<Arc<dyn Watch>>) -> Subproblem {
        let (sender, events) = channel();
        Subproblem { board: Arc::new(Board::new(system, known, watch, sender)), events }
    }

    pub fn finish(self) -> Findings {
        let outcome = self.events.try_iter().find_map(|event| match event {
            Event::Decided(_, outcome) => Some(outcome),
            Event::NoRun { .. } => None,
        });
        Findings { outcome, shared: self.board.into_proved(false) }
    }
}

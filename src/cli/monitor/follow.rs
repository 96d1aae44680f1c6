//! `lustrate monitor` on a trace: feeds the rows to the monitors, and prints what they say.

use std::cell::RefCell;

use crate::analysis::LoadError;
use crate::analysis::monitoring::{self, Assumption, Panel, TraceOptions};
use crate::budget::{Budget, Stop};
use crate::cli::feed::Feed;
use crate::cli::{Console, Exit};
use crate::report::requirements::{Journal, Place};
use crate::report::text;
use crate::report::verdicts::{self, Lines};
use crate::rv::Verdict;

/// While input is at hand, verdicts are held back until the steps have taken this much work.
const WORK_BETWEEN_PRINTS: u64 = 1_000_000;

/// What is printed.
pub enum Listing {
    /// A line for each step.
    Steps(Lines),
    News(Journal),
}

pub struct Trace<'a> {
    pub feed: Feed,
    /// The columns to pass over, and that of the time stamps.
    pub ignored: &'a [String],
    pub time: Option<&'a str>,
}

struct Follower<'a> {
    listing: Listing,
    console: &'a mut Console,
    steps: u64,
    exit: Exit,
    /// By requirement: whether its last verdict was doubtful.
    was_doubtful: Vec<bool>,
}

impl Follower<'_> {
    fn print(&mut self) {
        match &mut self.listing {
            Listing::Steps(lines) => lines.drain(|text| self.console.print(text)),
            Listing::News(journal) => self.console.print(&std::mem::take(&mut journal.text)),
        }
    }

    /// Writes a diagnostic, after the verdicts that came before it.
    fn note(&mut self, text: &str) {
        self.print();
        self.console.note(text);
    }

    /// Takes in the verdicts of the step on this line.
    #[inline]
    fn record(&mut self, panel: &mut Panel, line: usize) {
        self.steps += 1;
        while let Some(warning) = panel.warnings.pop() {
            self.note(&text::message(&warning));
        }
        for (number, status) in panel.statuses().iter().enumerate() {
            let doubt = status.doubt();
            let was_doubtful = std::mem::replace(&mut self.was_doubtful[number], doubt.is_some());
            if let Some(reason) = doubt.filter(|_| !was_doubtful) {
                let name = panel.names().nth(number).filter(|_| panel.statuses().len() > 1);
                self.note(&verdicts::doubtful(self.steps, name, reason));
            }
            match status.verdict {
                Verdict::False | Verdict::OutOfModel => self.exit = Exit::Refuted,
                _ if doubt.is_some() && self.exit == Exit::Holds => self.exit = Exit::Undecided,
                _ => {}
            }
            match &mut self.listing {
                Listing::Steps(lines) => lines.push(status.verdict),
                Listing::News(journal) => {
                    journal.push(number, status.verdict, Place { step: self.steps, line })
                }
            }
        }
    }

    /// How a run ends whose reading has ended with `outcome`.
    fn conclude(mut self, outcome: Result<(), LoadError>, trace: &str) -> Result<Exit, LoadError> {
        self.print();
        if let Listing::News(journal) = &self.listing {
            self.console.print(&journal.summary(self.steps));
        }
        match outcome {
            Ok(()) if self.steps == 0 => self.note(&format!("warning: {trace} has no steps\n")),
            Ok(()) | Err(LoadError::Stopped(Stop::Cancelled)) => {}
            Err(LoadError::Stopped(stop)) => {
                self.note(&format!("error: stopped before step {}: {stop}\n", self.steps + 1));
                return Ok(if self.exit == Exit::Refuted { self.exit } else { Exit::Undecided });
            }
            Err(refusal) => return Err(refusal),
        }
        Ok(self.exit)
    }
}

pub fn follow(
    trace: Trace,
    assumption: &mut Assumption,
    mut panel: Panel,
    listing: Listing,
    console: &mut Console,
    budget: &Budget,
) -> Result<Exit, LoadError> {
    let Trace { feed, ignored, time } = trace;
    let was_doubtful = vec![false; panel.statuses().len()];
    let follower =
        RefCell::new(Follower { listing, console, steps: 0, exit: Exit::Holds, was_doubtful });
    let warn = |warning| follower.borrow_mut().note(&text::message(&warning));
    let options = TraceOptions { name: &feed.name, ignored, time, warn: &warn, budget };
    // Every verdict is printed before the monitor waits for input.
    let mut chunks = || {
        follower.borrow_mut().print();
        feed.next(budget)
    };
    let mut printed_at = budget.spent();
    let outcome = assumption.read_trace(&mut chunks, &options, |terms, row| {
        let place = monitoring::Place::line(row.line);
        panel.step(terms, row, budget).map_err(|error| options.placed(place, error, ""))?;
        let mut follower = follower.borrow_mut();
        follower.record(&mut panel, row.line);
        if budget.spent() > printed_at + WORK_BETWEEN_PRINTS {
            printed_at = budget.spent();
            follower.print();
        }
        Ok(())
    });
    follower.into_inner().conclude(outcome, &feed.name)
}

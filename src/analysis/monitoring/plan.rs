//! Chooses for each requirement between direct evaluation and the automata.
//!
//! Direct evaluation is chosen where it is proved to give the verdicts of the automata, or where
//! the user has asked for something else than those.

use super::compile::Compiler;
use super::{Assumption, Requirement};
use crate::analysis::LoadError;
use crate::budget::Budget;
use crate::rv::Method;
use crate::rv::direct::{self, Mode, Output, Promptness};
use crate::term::Sort;

/// Up to so many steps of windows, the automata are as fast as anything.
const SHORT_REACH: u64 = 4;
/// Beyond so many, they take seconds to start.
pub const LONG_REACH: u64 = 300;

pub const MAY_BE_LATE: &str =
    "it could not be shown that counting finds its verdict at the earliest step";
const HAS_FAIRNESS: &str = "the assumption has formulas or fairness conditions";

/// What the user asks of a monitor.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// That of the automata.
    pub method: Method,
    /// Whether a requirement that cannot be evaluated directly is refused.
    pub is_direct: bool,
    /// Whether a verdict may wait until the trace shows it, although it was certain before.
    pub may_be_late: bool,
    pub mode: Mode,
}

impl Settings {
    /// Whether the verdicts have to be those of the automata.
    pub fn is_prompt(self) -> bool {
        !(self.may_be_late || self.mode.counts_all || self.mode.has_clock)
    }

    pub fn forces_automata(self) -> bool {
        matches!(self.method, Method::Diagrams | Method::Formulas)
    }
}

/// How a requirement can be evaluated directly.
pub enum Direct {
    Fits(Output),
    /// It never gives `true`, though the automata might.
    NeverTrue(Output),
    /// It cannot, for this reason; and whether `--late` would change that.
    Unfit {
        reason: &'static str,
        is_only_late: bool,
    },
}

impl Assumption {
    /// Whether the automata would be slow on `requirement`: it has windows, or remembers numbers.
    pub(super) fn is_costly(&self, requirement: &Requirement) -> bool {
        let base = &self.model.base;
        let is_number = |term| base.terms.sort(term) != Sort::Bool;
        let variables = base.terms.variables_of(requirement.atoms.iter().copied());
        let mut nexts = self.model.variables.iter().map(|variable| variable.next);
        let mut values = requirement.atoms.clone();
        values.extend(self.computed.iter().map(|computed| computed.value));
        let (_, latches) = direct::cone(&base.terms, &base.latches, &values);
        requirement.formula.reach() > SHORT_REACH
            || nexts.any(|next| is_number(next) && variables.contains(&next))
            || latches.iter().any(|latch| is_number(latch.state))
    }

    pub(super) fn direct(
        &self,
        compiler: &mut Compiler,
        requirement: &Requirement,
        settings: Settings,
        budget: &Budget,
    ) -> Result<Direct, LoadError> {
        // To ignore an assumed formula would lose `out-of-model`. Fairness only makes verdicts early.
        if !self.model.assumed.is_empty() {
            return Ok(Direct::Unfit { reason: HAS_FAIRNESS, is_only_late: false });
        }
        let output = match compiler.add(requirement) {
            Ok(output) if !settings.is_prompt() => return Ok(Direct::Fits(output)),
            Ok(output) => output,
            Err(reason) => return Ok(Direct::Unfit { reason, is_only_late: false }),
        };
        if !self.model.fairness.is_empty() {
            return Ok(Direct::Unfit { reason: HAS_FAIRNESS, is_only_late: true });
        }
        Ok(match compiler.program.promptness(&output, budget).map_err(LoadError::Stopped)? {
            Promptness::Same => Direct::Fits(output),
            Promptness::NeverTrue => Direct::NeverTrue(output),
            Promptness::MayBeLate => Direct::Unfit { reason: MAY_BE_LATE, is_only_late: true },
        })
    }
}

/// Why `requirement` is not evaluated directly, and what the user can do.
pub fn explanation(requirement: &Requirement, reason: &str, is_only_late: bool) -> String {
    let advice =
        if is_only_late { "; `--late` accepts a verdict at the step that shows it" } else { "" };
    format!("`{}` cannot be evaluated directly: {reason}{advice}", requirement.name)
}

//! Recursion schemes and higher-order programs with integers, as `lustrate hors` has them.
//!
//! ```
//! use lustrate::Budget;
//! use lustrate::higher_order::{Options, Program, Verdict};
//!
//! let text = r"%HES
//!     Main =v Sum n (\r. r >= n).
//!     Sum x k =v (x > 0 \/ k 0) /\ (x <= 0 \/ Sum (x - 1) (\r. k (x + r))).";
//! let budget = Budget::unlimited();
//! let program = Program::load("sum.hes", text.into(), &budget)?;
//! let decision = program.decide(&Options::default(), &budget);
//! assert_eq!(decision.verdict(), Verdict::Holds);
//!
//! let certificate = decision.certificate().expect("there is a verdict");
//! let verification = program.verify(&certificate, &budget).expect("it is for this program");
//! assert_eq!(verification.overall(), Ok(()));
//! # Ok::<(), lustrate::LoadError>(())
//! ```

use serde_json::Value as Json;

use crate::analysis::schemes::{Question, StoredFormula, Unloaded};
use crate::analysis::{LoadError, Message, Verification};
use crate::budget::{Budget, Stop};
use crate::cert::{Fault, format};
use crate::hes;
use crate::hors;
pub use crate::hors::Mode;
use crate::report::{self, hors::Listing};
use crate::source::{Sources, decode};

/// A recursion scheme with its automaton, or an equation system in the format `%HES`.
pub struct Program {
    pub(crate) question: Question,
    warnings: Vec<Message>,
    /// Empty if no certificate will be asked for.
    sha256: String,
}

/// How to search.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The search for a recursion scheme.
    pub mode: Mode,
    /// The most searches to run at once for an equation system. A scheme gets one.
    pub jobs: usize,
}

impl Default for Options {
    fn default() -> Self {
        Options { mode: Mode::Auto, jobs: 1 }
    }
}

/// The answer. Its evidence has been checked.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The automaton accepts the tree, or the formula is valid.
    Holds,
    /// The automaton rejects the tree, or the formula is invalid.
    Fails,
    /// The search ended first.
    Unknown(Stop),
    /// Evidence failed its check in this way, which is a fault of lustrate.
    InternalError(String),
}

/// A verdict with its evidence.
pub struct Decision<'a> {
    program: &'a Program,
    found: Found<'a>,
}

enum Found<'a> {
    Scheme(&'a hors::Problem, Box<Result<hors::Outcome, hors::Fault>>),
    Formula(&'a hes::Program, &'a Sources, Box<Result<hes::Evidence, hes::Fault>>),
}

impl Program {
    /// Reads the `contents` of a file, which messages call `name`. Its first line says its format.
    pub fn load(name: &str, contents: Vec<u8>, budget: &Budget) -> Result<Program, LoadError> {
        Program::read(name, contents, true, budget).map_err(|unloaded| unloaded.error)
    }

    /// The same. Hashing a large scheme takes a good part of the time that deciding it does.
    pub(crate) fn read(
        name: &str,
        contents: Vec<u8>,
        is_certified: bool,
        budget: &Budget,
    ) -> Result<Program, Unloaded> {
        let text = decode(contents);
        let sha256 = if is_certified { format::hash([&text[..]]) } else { String::new() };
        let (question, warnings) = Question::read(name, text, budget)?;
        Ok(Program { question, warnings, sha256 })
    }

    /// What was accepted, but is probably not meant.
    pub fn warnings(&self) -> &[Message] {
        &self.warnings
    }

    /// Decides the program.
    pub fn decide(&self, options: &Options, budget: &Budget) -> Decision<'_> {
        let found = match &self.question {
            Question::Scheme(problem) => {
                Found::Scheme(problem, Box::new(hors::decide(problem, options.mode, budget)))
            }
            Question::Formula(formula, sources) => {
                let result = hes::decide(formula, options.jobs.max(1), budget);
                Found::Formula(formula, sources, Box::new(result))
            }
        };
        Decision { program: self, found }
    }

    /// The decision of a search that was stopped.
    pub(crate) fn undecided(&self, stop: Stop) -> Decision<'_> {
        let found = match &self.question {
            Question::Scheme(problem) => Found::Scheme(problem, Box::new(Err(stop.into()))),
            Question::Formula(formula, sources) => {
                Found::Formula(formula, sources, Box::new(Err(hes::Fault::Stopped(stop))))
            }
        };
        Decision { program: self, found }
    }

    /// Checks the text of a `certificate.json`, without trusting the search or the solver.
    pub fn verify(&self, certificate: &str, budget: &Budget) -> Result<Verification, Fault> {
        debug_assert!(!self.sha256.is_empty());
        self.question.verify(certificate, &self.sha256, budget)
    }
}

impl Decision<'_> {
    /// The verdict.
    pub fn verdict(&self) -> Verdict {
        let holds = match &self.found {
            Found::Scheme(_, result) => match &**result {
                Ok(outcome) => outcome.evidence.is_acceptance(),
                Err(hors::Fault::Stopped(stop)) => return Verdict::Unknown(*stop),
                Err(hors::Fault::Wrong(cause)) => return Verdict::InternalError((*cause).into()),
            },
            Found::Formula(.., result) => match &**result {
                Ok(evidence) => evidence.is_proof(),
                Err(hes::Fault::Stopped(stop)) => return Verdict::Unknown(*stop),
                Err(hes::Fault::Wrong(cause)) => return Verdict::InternalError(cause.clone()),
            },
        };
        if holds { Verdict::Holds } else { Verdict::Fails }
    }

    /// The report that `lustrate hors --environment` prints: the verdict, and its counterexample,
    /// types or strategy. Types can be far larger in writing than in memory, so this takes a budget.
    pub fn explanation(&self, budget: &Budget) -> Result<String, Stop> {
        Ok(self.text(self.listing(budget).transpose()?))
    }

    /// The text of a `certificate.json`, if there is a verdict.
    pub fn certificate(&self) -> Option<String> {
        let sha256 = self.program.sha256.clone();
        let text = match &self.found {
            Found::Scheme(problem, result) => {
                serde_json::to_string(&result.as_ref().as_ref().ok()?.stored(problem, sha256))
            }
            Found::Formula(.., result) => {
                serde_json::to_string(&StoredFormula::new((**result).clone().ok()?, sha256))
            }
        };
        Some(text.expect("it has no map") + "\n")
    }

    /// The counterexample or the opponent's strategy for a scheme, in the DOT language.
    pub fn graphviz(&self) -> Option<String> {
        let Found::Scheme(problem, result) = &self.found else { return None };
        match &result.as_ref().as_ref().ok().filter(|own| !own.evidence.is_acceptance())?.evidence {
            hors::Evidence::Rejected(found) => Some(report::hors::graphviz(problem, found)),
            hors::Evidence::Won(strategy) => {
                Some(report::hors::strategy_graphviz(problem, strategy))
            }
            _ => None,
        }
    }

    /// The types or the strategy, if there is a verdict.
    pub(crate) fn listing(&self, budget: &Budget) -> Option<Result<Listing, Stop>> {
        Some(match &self.found {
            Found::Scheme(problem, result) => {
                report::hors::environment(problem, result.as_ref().as_ref().ok()?, budget)
            }
            Found::Formula(formula, _, result) => {
                report::hes::environment(formula, result.as_ref().as_ref().ok()?, budget)
            }
        })
    }

    pub(crate) fn text(&self, listing: Option<Listing>) -> String {
        match &self.found {
            Found::Scheme(problem, result) => report::hors::text(problem, result, listing),
            Found::Formula(formula, sources, result) => {
                report::hes::text(formula, sources, result, listing)
            }
        }
    }

    pub(crate) fn json(&self, listing: Option<Listing>) -> Json {
        match &self.found {
            Found::Scheme(problem, result) => report::hors::json(problem, result, listing),
            Found::Formula(formula, sources, result) => {
                report::hes::json(formula, sources, result, listing)
            }
        }
    }
}

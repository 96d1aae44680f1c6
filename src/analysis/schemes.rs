//! Recursion schemes and equation systems: loading them, and their certificates. `verify` here is
//! trusted.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Checked, LoadError, Message, Verification};
use crate::budget::Budget;
use crate::cert::{Fault, format};
use crate::guard::Failure;
use crate::hes;
use crate::hints;
use crate::hors::{self, Unread};
use crate::source::Sources;

/// The type checkers recurse as deeply as a scheme's order is high.
const SCHEME_STACK: usize = 256 << 20;

/// What a file asks.
pub enum Question {
    Scheme(Arc<hors::Problem>),
    /// With its text, in which counterexamples have places.
    Formula(Box<hes::Program>, Sources),
}

/// Why a question was not loaded.
pub struct Unloaded {
    pub error: LoadError,
    /// The file was read and parsed as far as the fault.
    pub parsed: bool,
}

/// What `certificate.json` holds for an equation system. Nothing in it is believed.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredFormula {
    version: u64,
    command: String,
    sha256: String,
    evidence: hes::Evidence,
}

impl StoredFormula {
    pub fn new(evidence: hes::Evidence, sha256: String) -> StoredFormula {
        StoredFormula { version: format::VERSION, command: "hors".into(), sha256, evidence }
    }
}

impl Question {
    /// Reads a scheme or an equation system, with its warnings.
    pub fn read(
        name: &str,
        text: String,
        budget: &Budget,
    ) -> Result<(Question, Vec<Message>), Unloaded> {
        let mut sources = Sources::default();
        let file = sources.add(name.to_owned(), text);
        let unloaded = |failure: Failure, parsed| Unloaded {
            error: LoadError::new(&sources, failure),
            parsed,
        };
        if hes::is_equation_system(sources.text(file)) {
            let program = hes::read(&sources, file, budget).map_err(|own| unloaded(own, false))?;
            return Ok((Question::Formula(Box::new(program), sources), Vec::new()));
        }
        let mut warnings = Vec::new();
        let problem =
            hors::read(&sources, file, &mut warnings, budget).map_err(|unread| match unread {
                Unread::Syntax(diagnostic) => unloaded(diagnostic.into(), false),
                Unread::Meaning(diagnostic) => unloaded(diagnostic.into(), true),
                Unread::Stopped(stop) => unloaded(stop.into(), true),
            })?;
        let warnings = warnings.iter().map(|warning| Message::new(&sources, warning)).collect();
        Ok((Question::Scheme(Arc::new(problem)), warnings))
    }

    /// Checks the text of a certificate against this question, whose own text has this hash.
    pub fn verify(&self, text: &str, sha256: &str, budget: &Budget) -> Result<Verification, Fault> {
        #[derive(Deserialize)]
        struct Subject {
            sha256: String,
        }
        format::require_hash(&format::parse::<Subject>(text)?.sha256, sha256)?;
        let (node, property, verdict, outcome) = match self {
            Question::Scheme(problem) => {
                let stored: hors::Stored = format::parse(text)?;
                let verdict = if stored.is_acceptance() { "satisfied" } else { "violated" };
                let start = &*problem.scheme.rule(problem.scheme.start).name;
                (start, "the automaton", verdict, check_scheme(Arc::clone(problem), stored, budget))
            }
            Question::Formula(program, _) => {
                let evidence = format::parse::<StoredFormula>(text)?.evidence;
                let verdict = if evidence.is_proof() { "valid" } else { "invalid" };
                let outcome = check_formula(program, &evidence, budget);
                (&*program.rules[0].name, "the formula", verdict, outcome)
            }
        };
        let (node, property) = (node.to_owned(), property.to_owned());
        let claim = Checked { node, property, verdict, abstracted: Vec::new(), outcome };
        let (undecided, uncovered, left_out) = Default::default();
        Ok(Verification { claims: vec![claim], undecided, uncovered, reading: None, left_out })
    }
}

fn check_formula(
    program: &hes::Program,
    evidence: &hes::Evidence,
    budget: &Budget,
) -> Result<(), Fault> {
    match evidence.obligations(program, budget).map_err(hes::Fault::from) {
        Ok(problem) if problem.goals.is_empty() => Ok(()),
        Ok(problem) => super::horn::check_validity(&problem, budget),
        Err(hes::Fault::Stopped(stop)) => Err(stop.into()),
        Err(hes::Fault::Wrong(cause)) => Err(Fault::rejected(cause)),
    }
}

fn check_scheme(
    problem: Arc<hors::Problem>,
    stored: hors::Stored,
    budget: &Budget,
) -> Result<(), Fault> {
    // The thread is for its stack. After a stop it is left behind, so that the answer is prompt.
    let ((sender, receiver), own) = (mpsc::channel(), budget.fork(None));
    let check = move || _ = sender.send(stored.check(&problem, hints::chains::refutation, &own));
    drop(std::thread::Builder::new().stack_size(SCHEME_STACK).spawn(check));
    loop {
        match (receiver.recv_timeout(Duration::from_millis(50)), budget.poll()) {
            (Ok(Ok(())), _) => return Ok(()),
            (Ok(Err(hors::Fault::Wrong(cause))), _) => return Err(Fault::rejected(cause)),
            (Ok(Err(hors::Fault::Stopped(stop))), _) | (_, Err(stop)) => return Err(stop.into()),
            (Err(RecvTimeoutError::Disconnected), _) => {
                return Err(Fault::unchecked("the check could not run"));
            }
            (Err(RecvTimeoutError::Timeout), _) => {}
        }
    }
}

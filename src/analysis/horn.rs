//! Horn clauses: loading them, deciding them, and their certificates. `verify` here is trusted.

use serde::{Deserialize, Serialize};

use super::certificate::check_derivation;
use super::{CheckOptions, Checked, LoadError, Verification};
use crate::budget::Budget;
use crate::cert::format::{self, Claim, Evidence, Part};
use crate::cert::{self, Fault};
use crate::diagnostic::Diagnostic;
use crate::guard::Failure;
use crate::horn::{self, Answer, Clauses, Request, Step};
use crate::problem::Problem;
use crate::source::{Sources, decode};
use crate::term::Sort;

/// The clauses of a file.
pub struct Source {
    pub clauses: Clauses,
    sha256: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Sat,
    Unsat,
    Unknown,
    InternalError,
}

pub struct Decision {
    pub verdict: Verdict,
    /// Why there is no answer, or no model.
    pub reason: Option<String>,
    pub model: Option<String>,
    pub derivation: Option<Vec<Step>>,
}

/// What `certificate.json` holds. Nothing in it is believed.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stored {
    version: u64,
    command: String,
    sha256: String,
    model: Option<String>,
    derivation: Option<Vec<Step>>,
}

impl Source {
    pub fn read(name: &str, contents: Vec<u8>, budget: &Budget) -> Result<Source, LoadError> {
        let mut sources = Sources::default();
        let file = sources.add(name.to_owned(), decode(contents));
        let mut clauses = Clauses::default();
        clauses.feed(sources.text(file));
        let mut asked = None;
        while let Some(request) =
            clauses.advance(true, budget).map_err(|failure| LoadError::new(&sources, failure))?
            && request != Request::Exit
        {
            asked.get_or_insert(clauses.clauses.len());
        }
        if let Some(late) = asked.and_then(|count| clauses.clauses.get(count)) {
            let refusal =
                Diagnostic::error(late.span, "a clause after `check-sat` needs `lustrate smt`");
            return Err(LoadError::new(&sources, refusal.into()));
        }
        Ok(Source { clauses, sha256: format::hash([sources.text(file)]) })
    }
}

impl Verdict {
    /// The name used in reports. An internal error is `unknown` there.
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Sat => "sat",
            Verdict::Unsat => "unsat",
            Verdict::Unknown | Verdict::InternalError => "unknown",
        }
    }
}

pub fn decide(
    clauses: &Clauses,
    wants_model: bool,
    options: &CheckOptions,
    budget: &Budget,
) -> Decision {
    let plain = |verdict, reason| Decision { verdict, reason, model: None, derivation: None };
    let faulty = |cause| plain(Verdict::InternalError, Some(format!("internal error: {cause}")));
    match horn::solve(clauses, &options.for_engines(), budget) {
        Err(stop) => plain(Verdict::Unknown, Some(stop.to_string())),
        Ok(Answer::InternalError(cause)) => faulty(cause),
        Ok(Answer::Unsat(steps)) => {
            Decision { derivation: Some(steps), ..plain(Verdict::Unsat, None) }
        }
        Ok(Answer::Sat(_)) if !wants_model => plain(Verdict::Sat, None),
        Ok(Answer::Sat(proof)) => match proof.model(clauses, budget) {
            Ok(Ok(model)) => Decision { model: Some(model), ..plain(Verdict::Sat, None) },
            Ok(Err(cause)) => faulty(cause),
            Err(stop) => {
                plain(Verdict::Sat, Some(format!("the proof was not turned into a model: {stop}")))
            }
        },
    }
}

impl Stored {
    /// The certificate of `decision`, if that has evidence.
    pub fn of(source: &Source, decision: &Decision) -> Option<Stored> {
        (decision.model.is_some() || decision.derivation.is_some()).then(|| Stored {
            version: format::VERSION,
            command: "horn".into(),
            sha256: source.sha256.clone(),
            model: decision.model.clone(),
            derivation: decision.derivation.clone(),
        })
    }

    pub fn verify(&self, source: &Source, budget: &Budget) -> Result<Verification, Fault> {
        format::require_hash(&self.sha256, &source.sha256)?;
        let (verdict, outcome) = match (&self.model, &self.derivation) {
            (Some(model), None) => ("sat", check_model(&source.clauses, model, budget)),
            (None, Some(steps)) => ("unsat", check_derivation(&source.clauses, steps, budget)),
            _ => return Err(Fault::rejected("it must have either a model or a derivation")),
        };
        let claim = Checked {
            node: "horn".into(),
            property: "the set of clauses".into(),
            verdict,
            abstracted: Vec::new(),
            outcome,
        };
        let (undecided, uncovered, left_out) = Default::default();
        Ok(Verification { claims: vec![claim], undecided, uncovered, reading: None, left_out })
    }
}

/// Each clause under the model is an invariant of a problem without state, and needs no lemma.
fn check_model(clauses: &Clauses, model: &str, budget: &Budget) -> Result<(), Fault> {
    let problem = clauses.under(model, budget).map_err(|failure| match failure {
        Failure::Stopped(stop) => stop.into(),
        Failure::Refused(error) => {
            Fault::rejected(format!("the model is malformed: {}", error.message))
        }
        _ => Fault::rejected("the model is malformed"),
    })?;
    check_validity(&problem, budget)
}

/// Has the kernel check that the goals of a problem without state are valid.
pub(super) fn check_validity(problem: &Problem, budget: &Budget) -> Result<(), Fault> {
    let claim = |property| Claim { property, evidence: Evidence::Invariant {} };
    let claims = cert::problem::goal_names(problem).into_iter().map(claim).collect();
    let bits = problem.graph.variables.iter().any(|own| matches!(own.sort, Sort::BitVec(_)));
    let part = Part { claims, bits, ..Part::default() };
    let meaning = cert::problem::meaning(problem, &part, budget)?;
    super::certificate::check_part(meaning, &part, budget)?.into_iter().collect()
}

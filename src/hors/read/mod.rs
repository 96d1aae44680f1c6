//! The reader: HorSat2's format, with TRecS's data, pairs and choices, and HorSatP's automata.
//!
//! `grammar` and `transitions` parse, `sorts` infers simple sorts, and `lower` builds the
//! [`Problem`]. None of them recurses, so terms may nest to any depth.

mod grammar;
mod lower;
mod sorts;
mod tokens;
mod transitions;

use super::scheme::Problem;
use crate::budget::{Budget, Stop};
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Sources};
pub use tokens::skip_comment;
use tokens::{Token, Tokens};

/// Why there is no problem to solve.
#[derive(Debug)]
pub enum Unread {
    /// The input does not parse.
    Syntax(Diagnostic),
    /// It parses, but its names, arities or sorts do not fit together.
    Meaning(Diagnostic),
    /// The budget ended first.
    Stopped(Stop),
}

impl From<Diagnostic> for Unread {
    fn from(diagnostic: Diagnostic) -> Self {
        Unread::Meaning(diagnostic)
    }
}

impl From<Stop> for Unread {
    fn from(stop: Stop) -> Self {
        Unread::Stopped(stop)
    }
}

/// Reads a problem, and adds to `warnings` what is accepted but probably not meant.
pub fn read(
    sources: &Sources,
    file: FileId,
    warnings: &mut Vec<Diagnostic>,
    budget: &Budget,
) -> Result<Problem, Unread> {
    let mut tokens = Tokens::new(sources.text(file), file, budget)?;
    let mut grammar = grammar::parse(&mut tokens, warnings)?;
    let automaton = transitions::parse(&mut tokens, &mut grammar, warnings)?;
    tokens.expect(Token::End, "the end of the file")?;
    if let Some(span) = grammar.first_repetition.filter(|_| !automaton.deterministic) {
        let message = "this non-terminal already has a rule; only `%BEGINA` allows several";
        return Err(Diagnostic::error(span, message).into());
    }
    let sorting = sorts::infer(&grammar, budget)?;
    lower::lower(&grammar, sorting, automaton, budget)
}

/// `1 argument` or `2 arguments`.
fn arguments(count: usize) -> String {
    format!("{count} argument{}", if count == 1 { "" } else { "s" })
}

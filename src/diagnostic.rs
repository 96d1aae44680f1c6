//! The one type for errors and warnings about a user's input.

use crate::source::Span;

/// The most errors that are reported of one input.
pub const MAX_ERRORS: usize = 100;

/// How serious a diagnostic is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The input is refused.
    Error,
    /// The run goes on.
    Warning,
}

/// A message about the input, with the place that it concerns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Whether the input is refused.
    pub severity: Severity,
    /// The cause, in one sentence.
    pub message: String,
    /// Where, if the cause has a place.
    pub span: Option<Span>,
    /// The errors that were found after this one.
    pub further: Vec<Diagnostic>,
}

impl Diagnostic {
    /// An error at `span`.
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        Diagnostic { span: Some(span), ..Diagnostic::unplaced(message) }
    }

    /// A warning at `span`.
    pub fn warning(span: Span, message: impl Into<String>) -> Self {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(span, message) }
    }

    /// An error about the input as a whole.
    pub fn unplaced(message: impl Into<String>) -> Self {
        Diagnostic {
            severity: Severity::Error,
            message: message.into(),
            span: None,
            further: Vec::new(),
        }
    }

    /// The first of `errors` in the text, with the others after it.
    pub fn of_all(mut errors: Vec<Diagnostic>) -> Option<Self> {
        errors.sort_by_key(|error| error.span);
        errors.dedup();
        let mut errors = errors.into_iter().take(MAX_ERRORS);
        let first = errors.next()?;
        Some(Diagnostic { further: errors.collect(), ..first })
    }
}

//! Loading a Lustre program.

use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::diagnostic::{Diagnostic, Severity};
use crate::lustre::{
    self, Abstraction, Amendment, Ast, Dialect, Elaborated, Failure, Includer, Rules,
    RuntimeChecks, Target,
};
use crate::source::{MAX_INPUT_BYTES, Position, Sources, Span, decode};

/// How to read a program, and which properties it has.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoadOptions {
    /// Whose meaning to use. By default Kind 2's, unless the syntax is JKind's alone.
    pub dialect: Option<Dialect>,
    /// The nodes to analyse. By default those that the program marks, else those never called.
    pub main: Vec<String>,
    /// Also analyse each called node on its own.
    pub modular: bool,
    /// Replace called nodes by their contracts, unless those prove too weak.
    pub compositional: bool,
    /// Which run-time errors become properties.
    pub runtime_checks: RuntimeChecks,
    /// Refuse a `pre` that no `->` guards, and a cycle through an imported node.
    pub strict: bool,
    /// Read every `real` as this type of floats.
    pub real_as: Option<lustre::FloatType>,
    /// Read every `int` as this type of machine integers.
    pub int_as: Option<lustre::WordType>,
    /// Check that no operation on floats gives a new infinity or a new NaN.
    pub check_float: bool,
    /// New values for global constants, free ones included: each a name and an expression.
    pub constants: Vec<(String, String)>,
    /// Add the imported nodes `type T` and `const c`, whose contracts say that those have a value.
    pub(crate) declarations_as_nodes: bool,
}

/// An error or a warning, with its place worked out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// Whether the input is refused.
    pub severity: Severity,
    /// The cause.
    pub text: String,
    /// Where, if the cause has a place.
    pub position: Option<Position>,
    /// The source line at that place, and the bytes of it that are meant.
    pub excerpt: Option<(String, std::ops::Range<usize>)>,
    /// If this is the first error of an input, the others that were found.
    pub further: Vec<Message>,
}

impl Message {
    /// A warning that concerns no place in a program.
    pub(crate) fn warning(text: impl Into<String>) -> Message {
        Message {
            severity: Severity::Warning,
            text: text.into(),
            position: None,
            excerpt: None,
            further: Vec::new(),
        }
    }

    /// An error that concerns no place in a program.
    pub(crate) fn error(text: impl Into<String>) -> Message {
        Message { severity: Severity::Error, ..Message::warning(text) }
    }

    /// This message, at a place whose text is not at hand.
    pub(crate) fn at(self, position: Position) -> Message {
        Message { position: Some(position), ..self }
    }

    /// This message, and then the further ones.
    pub(crate) fn with_further(&self) -> impl Iterator<Item = &Message> {
        std::iter::once(self).chain(&self.further)
    }

    pub(crate) fn new(sources: &Sources, diagnostic: &Diagnostic) -> Message {
        let excerpt = |span: Span| {
            let line = sources.line(span).1;
            let marked =
                (span.start - line.start) as usize..(span.end.min(line.end) - line.start) as usize;
            (sources.slice(line).to_owned(), marked)
        };
        Message {
            severity: diagnostic.severity,
            text: diagnostic.message.clone(),
            position: diagnostic.span.map(|span| sources.position(span)),
            excerpt: diagnostic
                .span
                .filter(|_| diagnostic.severity == Severity::Error)
                .map(excerpt),
            further: diagnostic.further.iter().map(|next| Message::new(sources, next)).collect(),
        }
    }
}

impl std::fmt::Display for Message {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some(position) = &self.position {
            write!(out, "{position}: ")?;
        }
        let label = if self.severity == Severity::Error { "error" } else { "warning" };
        write!(out, "{label}: {}", self.text)
    }
}

/// Why an input was not loaded.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// It is wrong, or uses something that is not supported.
    #[error("{0}")]
    Refused(Box<Message>),
    /// The budget ended first.
    #[error("{0}")]
    Stopped(Stop),
}

impl LoadError {
    pub(crate) fn new(sources: &Sources, failure: Failure) -> LoadError {
        let diagnostic = match failure {
            Failure::Stopped(stop) => return LoadError::Stopped(stop),
            Failure::Refused(diagnostic) => *diagnostic,
            Failure::SymbolicSize(span) => {
                Diagnostic::error(span, "a known number is needed here, not a symbolic size")
            }
        };
        LoadError::Refused(Box::new(Message::new(sources, &diagnostic)))
    }

    /// A refusal that concerns no place in a program.
    pub(crate) fn unplaced(text: impl Into<String>) -> LoadError {
        LoadError::Refused(Box::new(Message::error(text)))
    }

    /// A refusal at a place whose text is not at hand.
    pub(crate) fn at(position: Position, text: impl Into<String>) -> LoadError {
        LoadError::Refused(Box::new(Message::error(text).at(position)))
    }
}

/// The includer of a text that comes without files.
pub(super) fn no_files(_: &str, _: &str) -> Result<(String, Vec<u8>), String> {
    Err("no other files were given".to_owned())
}

/// A Lustre program that has passed every static check.
///
/// ```
/// use lustrate::{Budget, CheckOptions, LoadOptions, Model, Verdict};
///
/// let text = "node count() returns (n: int); let n = 0 -> pre n + 1; check n >= 0; tel";
/// let budget = Budget::unlimited();
/// let model = Model::load("count.lus", text.into(), &LoadOptions::default(), &budget)?;
/// let properties = model.check(&CheckOptions::default(), &budget, &mut |_| {});
/// assert_eq!(properties[0].verdict, Verdict::Valid);
/// # Ok::<(), lustrate::LoadError>(())
/// ```
pub struct Model {
    pub(super) sources: Sources,
    pub(super) ast: Ast,
    pub(super) rules: Rules,
    pub(super) core: Elaborated,
}

impl Model {
    pub(crate) fn sources(&self) -> &Sources {
        &self.sources
    }

    /// Loads a program that includes no other file. `name` is used in messages.
    pub fn load(
        name: &str,
        contents: Vec<u8>,
        options: &LoadOptions,
        budget: &Budget,
    ) -> Result<Model, LoadError> {
        Model::load_with_includes(name, contents, &mut no_files, options, budget)
    }

    /// Loads a program. For each `include`, `includer` gets the including file's name and the path
    /// as written. It returns the contents, under a name that is the same however the file is
    /// reached; or why it cannot.
    pub fn load_with_includes(
        name: &str,
        contents: Vec<u8>,
        includer: &mut Includer,
        options: &LoadOptions,
        budget: &Budget,
    ) -> Result<Model, LoadError> {
        if contents.len() > MAX_INPUT_BYTES {
            return Err(LoadError::unplaced(format!("{name} exceeds the limit of 256 MB")));
        }
        let mut sources = Sources::default();
        let file = sources.add(name.to_owned(), decode(contents));
        let rules = Rules {
            main: options.main.clone(),
            modular: options.modular,
            abstraction: match options.compositional {
                true => Abstraction::AllBut(Set::default()),
                false => Abstraction::None,
            },
            runtime_checks: options.runtime_checks,
            strict: options.strict,
            real_as: options.real_as,
            int_as: options.int_as,
            check_float: options.check_float,
            coverage: None,
        };
        let mut amendments: Vec<Amendment> = Vec::new();
        for (name, value) in &options.constants {
            let target = Target::Constant(name.clone());
            amendments.retain(|earlier| earlier.target != target);
            amendments.push(Amendment { target, text: value.clone() });
        }
        let parsed =
            lustre::parse(&mut sources, file, options.dialect, &amendments, includer, budget);
        let loaded = parsed.and_then(|mut ast| {
            if options.declarations_as_nodes {
                ast.wrap_declarations(&options.main);
            }
            Ok((lustre::elaborate(&ast, &sources, &rules, budget)?, ast))
        });
        match loaded {
            Ok((core, ast)) => Ok(Model { sources, ast, rules, core }),
            Err(failure) => Err(LoadError::new(&sources, failure)),
        }
    }

    /// The dialect whose meaning is used.
    pub fn dialect(&self) -> Dialect {
        self.ast.dialect
    }

    /// What is legal in the program, but probably not meant.
    pub fn warnings(&self) -> Vec<Message> {
        let all = self.ast.warnings.iter().chain(&self.core.warnings);
        all.map(|warning| Message::new(&self.sources, warning)).collect()
    }
}

//! Prints an automaton as a program or a model, with NuRV's signatures and codes.
//!
//! Programs walk a `table`, so that a step takes the same few look-ups whatever its input. Their
//! fixed text is in `templates`. Locations are numbered from 1, which is the initial one.
//!
//! `step` prints a direct program instead, which has no locations.

mod fmu;
mod models;
mod programs;
mod scalar;
mod statements;
mod step;
mod table;

pub use step::{Field, Listed, StepListing};

use super::{Automaton, Level};
use crate::budget::Stop;
use crate::term::{Relation, Term, TermStore};

/// Names that some target language does not allow for a function, class or module.
const RESERVED: &str = "abstract and as assert auto bool boolean break byte case catch char check \
    class const continue def default del delete do double elif else enum except exit extern false \
    final finally float fn for from function global goto if impl import in init inline int \
    interface is lambda let list long loop main match mod mode module new next nil node none not \
    null operator or package pass pre private protected public raise real register return returns \
    run self short signed sizeof state static step struct super switch t tel template then this \
    throw time trace true try type typedef union unsigned use var void volatile when while with xor";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cpp,
    Java,
    Lisp,
    Python,
    Rust,
    Smv,
    Lustre,
    Dot,
    Llvm,
    Prolog,
    Fmu,
}

impl Language {
    pub const ALL: &[Language] = {
        use Language::*;
        &[C, Cpp, Java, Lisp, Python, Rust, Smv, Lustre, Dot, Llvm, Prolog, Fmu]
    };

    pub fn name(self) -> &'static str {
        self.name_and_extension().0
    }

    /// That of the main file.
    pub fn extension(self) -> &'static str {
        self.name_and_extension().1
    }

    fn name_and_extension(self) -> (&'static str, &'static str) {
        match self {
            Language::C => ("c", "c"),
            Language::Cpp => ("cpp", "cpp"),
            Language::Java => ("java", "java"),
            Language::Lisp => ("lisp", "lisp"),
            Language::Python => ("python", "py"),
            Language::Rust => ("rust", "rs"),
            Language::Smv => ("smv", "smv"),
            Language::Lustre => ("lustre", "lus"),
            Language::Dot => ("dot", "dot"),
            Language::Llvm => ("llvm", "ll"),
            Language::Prolog => ("prolog", "pl"),
            Language::Fmu => ("fmu", "fmu"),
        }
    }
}

/// Texts, each with what its path adds to the name that the user gave: `.c`, or `/Makefile`.
pub type Files = Vec<(&'static str, String)>;

/// What one position of the input stands for.
#[derive(Clone)]
pub struct Digit {
    /// The variable or expression, as the user wrote it.
    pub name: String,
    pub term: Term,
    /// Absent if the term is Boolean.
    pub bit: Option<Bit>,
    /// For an enumeration, its symbols.
    pub symbols: Option<String>,
    pub is_observed: bool,
}

/// One bit of a number's distance from the low end of its range.
#[derive(Clone, Copy)]
pub struct Bit {
    pub position: u32,
    pub low: i64,
    pub high: i64,
}

impl Digit {
    /// A description for people.
    fn label(&self) -> String {
        match (self.bit, &self.symbols) {
            (None, _) => self.name.clone(),
            (Some(Bit { position: bit, .. }), Some(symbols)) => {
                format!("bit {bit} of the position of {} in {symbols}", self.name)
            }
            (Some(Bit { position: bit, low: 0, .. }), _) => format!("bit {bit} of {}", self.name),
            (Some(Bit { position: bit, low, .. }), _) => {
                format!("bit {bit} of ({} - {low})", self.name)
            }
        }
    }
}

/// An automaton, with all that is printed about it.
pub struct Listing<'a> {
    pub automaton: &'a Automaton,
    /// The name of the files, without folder or extension.
    pub stem: &'a str,
    /// The name of the function, class, module or node.
    pub name: &'a str,
    /// The namespace or package.
    pub package: &'a str,
    pub formula: &'a str,
    pub digits: &'a [Digit],
    /// Owns the digits' terms, whose variables have these names.
    pub terms: &'a TermStore,
    pub variables: &'a [(String, Term)],
}

/// `text` as a name that every target language accepts.
pub fn identifier(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    let is_reserved = RESERVED.split_whitespace().any(|word| word.eq_ignore_ascii_case(&name));
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) && !is_reserved {
        name
    } else {
        format!("rv_{name}")
    }
}

/// The name of a variable in a struct, where fewer words are reserved.
fn field_name(variable: &str) -> String {
    match variable {
        "t" | "state" | "time" | "mode" | "step" | "type" => variable.to_owned(),
        other => identifier(other),
    }
}

/// The operator of `relation`, in C and in Rust.
fn sign(relation: Relation) -> &'static str {
    match relation {
        Relation::AtMost => "<=",
        Relation::Less => "<",
        Relation::Equal => "==",
    }
}

/// Names that differ from each other, one for each of `wanted`.
fn distinct(wanted: impl Iterator<Item = String>) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for mut name in wanted {
        while names.contains(&name) {
            name += &format!("_{}", names.len());
        }
        names.push(name);
    }
    names
}

/// A user's text on one line, with nothing that ends a comment or a string, or that a compiler
/// reads inside one.
fn inert(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let line = line.replace(|c: char| !c.is_ascii() || c.is_control() || "\\\"@$".contains(c), "_");
    line.replace("*/", "* /").replace("/*", "/ *").replace("??", "? ? ").replace("--", "- - ")
}

/// `stem` as it stands in an `#include`, where it must be the header's name to the letter.
fn included(stem: &str) -> Result<String, Stop> {
    let is_special = |own: char| own.is_control() || own == '"' || own == '\\';
    match stem.contains(is_special) || stem.contains("??") {
        true => Err(Stop::Incomplete("C cannot include a header of this name")),
        false => Ok(stem.to_owned()),
    }
}

impl Listing<'_> {
    pub fn files(&self, language: Language) -> Result<Files, Stop> {
        Ok(match language {
            Language::Smv => vec![(".smv", models::smv(self))],
            Language::Lustre => vec![(".lus", models::lustre(self))],
            Language::Dot => vec![(".dot", models::dot(self)?)],
            Language::Fmu if scalar::interface(self, 1).is_none() => {
                return Err(Stop::Incomplete("an FMU needs inputs, in linear arithmetic"));
            }
            Language::Fmu => {
                let sources = programs::files(&Listing { stem: fmu::STEM, ..*self }, Language::C)?;
                let ports: Vec<_> = scalar::ports(self).into_iter().map(|(_, port)| port).collect();
                fmu::files(self.name, sources, &ports, true)?
            }
            _ => programs::files(self, language)?,
        })
    }

    /// The opening comment, each line after `mark`. `inputs` names the digits.
    fn preamble(&self, mark: &str, inputs: &dyn Fn(usize) -> Option<String>) -> String {
        let level = match self.automaton.level {
            Level::Conclusive => "the first conclusive verdict stands, and soft resets are ignored",
            Level::Complete => "soft resets are ignored",
            Level::Resettable => "with soft resets",
            Level::Recurrent => "every step has a soft reset",
        };
        let values = match self.automaton.radix {
            2 => "binary: 0 false, 1 true",
            _ => "ternary: 0 unobserved, 1 true, 2 false",
        };
        let mut lines = vec![
            format!("A runtime monitor, generated by lustrate {}.", env!("CARGO_PKG_VERSION")),
            format!("Formula: {}", inert(self.formula)),
            format!("Level {}: {level}.", self.automaton.level as u8),
            format!("Locations: {}.", self.automaton.verdicts.len()),
            format!("Inputs are {values}."),
        ];
        for (position, digit) in self.digits.iter().enumerate() {
            let ignored = if digit.is_observed { "" } else { " (ignored)" };
            lines.extend(
                inputs(position)
                    .map(|name| format!("  {name}: {}{ignored}", inert(&digit.label()))),
            );
        }
        lines.iter().map(|line| format!("{mark} {line}\n")).collect()
    }
}

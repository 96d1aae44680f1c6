//! The flags of `check`, of which other commands share those that say how to read a model.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};

use crate::analysis::{CheckOptions, LoadOptions};
use crate::cli::artifacts::Artifacts;
use crate::cli::recorder::Recording;
use crate::cli::{console, input};
use crate::lustre::{Dialect, FloatType, RuntimeChecks, WordType};
use crate::mc::Engine;

impl ValueEnum for Engine {
    fn value_variants<'a>() -> &'a [Self] {
        Engine::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(self.name().into())
    }
}

/// Where a program reads the result, a run of up to this many steps keeps its plain form.
const LONGEST_LISTED_FOR_PROGRAMS: u64 = 10_000;

/// How much of each trace to show.
#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Detail {
    /// No trace
    None,
    /// Only the streams that the counterexample rests on
    Cone,
    /// The streams of the main node
    Main,
    /// Those of called nodes too
    #[default]
    All,
}

// The flags that say how to read a model.
#[derive(Args, Default)]
pub struct Reading {
    /// The model, or - for a Lustre program on standard input
    pub file: PathBuf,
    /// Analyse this node; may be repeated
    #[arg(long, value_name = "NODE")]
    pub main: Vec<String>,
    /// Whose meaning to use [default: kind2, unless the syntax is JKind's alone]
    #[arg(long)]
    pub dialect: Option<Dialect>,
    /// Also look for included files in this folder; may be repeated
    #[arg(long, value_name = "DIR")]
    pub include_dir: Vec<PathBuf>,
    /// Refuse a `pre` that no `->` guards
    #[arg(long)]
    pub strict: bool,
    /// Check that machine arithmetic and conversions never wrap
    #[arg(long)]
    pub check_overflow: bool,
    /// Check that no divisor is zero
    #[arg(long)]
    pub check_division: bool,
    /// Check that every index is within its array
    #[arg(long)]
    pub check_bounds: bool,
    /// Check that every mathematical function is called within its domain
    #[arg(long)]
    pub check_domain: bool,
    /// Check that no operation on floats gives a new infinity or a new NaN
    #[arg(long)]
    pub check_float: bool,
    /// Read every `real` as this type of floats
    #[arg(long, value_name = "TYPE")]
    pub real_as: Option<FloatType>,
    /// Read every `int` as this type of machine integers
    #[arg(long, value_name = "TYPE")]
    pub int_as: Option<WordType>,
    /// Give a global constant another value, which may be any expression; may be repeated
    #[arg(long = "const", value_name = "NAME=VALUE", value_parser = assignment)]
    pub constants: Vec<(String, String)>,
}

/// Reads `NAME=VALUE`.
pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

impl Reading {
    pub fn options(&self) -> LoadOptions {
        LoadOptions {
            dialect: self.dialect,
            main: self.main.clone(),
            runtime_checks: RuntimeChecks {
                overflow: self.check_overflow,
                division: self.check_division,
                bounds: self.check_bounds,
                domain: self.check_domain,
            },
            check_float: self.check_float,
            real_as: self.real_as,
            int_as: self.int_as,
            strict: self.strict,
            constants: self.constants.clone(),
            ..LoadOptions::default()
        }
    }
}

#[derive(Args, Default)]
pub struct Arguments {
    #[command(flatten)]
    pub reading: Reading,
    /// Also analyse each called node on its own
    #[arg(long)]
    pub modular: bool,
    /// Replace called nodes by their contracts, unless those prove too weak
    #[arg(long)]
    pub compositional: bool,
    /// Skip the properties, guarantees and types of called nodes
    #[arg(long)]
    pub no_subproperties: bool,
    /// Skip the checks that modes and `provided` conditions can be reached
    #[arg(long)]
    pub no_non_vacuity: bool,
    /// Check only the properties with this name, in which * and ? are wildcards; may be repeated
    #[arg(long, value_name = "NAME")]
    pub property: Vec<String>,
    /// Run only these engines; may be repeated, or a list with commas
    #[arg(long, value_delimiter = ',')]
    pub engine: Vec<Engine>,
    /// Stop after this long, and report what is known
    #[arg(long, value_name = "SECONDS", value_parser = console::seconds)]
    pub timeout: Option<Duration>,
    /// Run at most this many engines at once [default: the number of cores]
    #[arg(long, value_name = "N")]
    pub jobs: Option<std::num::NonZeroUsize>,
    /// Make the inputs of each trace change as little as possible
    #[arg(long)]
    pub smooth: bool,
    /// How much of each trace to show
    #[arg(long, value_name = "DETAIL", default_value = "all")]
    pub traces: Detail,
    /// Print the proved ranges of streams, and the lemmas that the proofs use, as Lustre
    #[arg(long)]
    pub invariants: bool,
    /// After a time-out, take this long to explain what is unknown and to list invariants [default: 0.2]
    #[arg(long, value_name = "SECONDS", value_parser = console::seconds)]
    pub explain_time: Option<Duration>,
    /// Keep proofs and counterexamples in this folder, and try those of earlier runs first
    #[arg(long, value_name = "DIR")]
    pub cache: Option<PathBuf>,
    /// Write evidence for every verdict in this folder, for `verify` and other SMT solvers
    #[arg(long, value_name = "DIR")]
    pub certificate: Option<PathBuf>,
    #[command(flatten)]
    pub artifacts: Artifacts,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub recording: Recording,
}

impl Arguments {
    pub fn options(&self) -> CheckOptions {
        CheckOptions {
            engines: if self.engine.is_empty() {
                Engine::usual().collect()
            } else {
                self.engine.clone()
            },
            jobs: console::jobs(self.jobs),
            subproperties: !self.no_subproperties,
            non_vacuity: !self.no_non_vacuity,
            smooth: self.smooth,
            longest_listed: match self.json || self.artifacts.saves_traces() {
                true => LONGEST_LISTED_FOR_PROGRAMS,
                false => 0,
            },
            trace_callees: self.traces == Detail::All,
            // A trace that nothing shows need not be made whole.
            trace_cone: match self.traces {
                Detail::Cone => !self.artifacts.saves_traces(),
                Detail::None => !self.artifacts.shows_traces(),
                Detail::Main | Detail::All => false,
            },
            causes: self.shows_traces(),
            properties: self.property.clone(),
            ..CheckOptions::default()
        }
    }

    pub fn shows_traces(&self) -> bool {
        self.traces != Detail::None || self.artifacts.has_page()
    }

    /// Says which flag was given that has no meaning for the model's language.
    pub fn misuse(&self) -> Option<String> {
        let language = input::language(&self.reading.file);
        let name = language.map(|language| language.name);
        if self.artifacts.has_witness()
            && language.is_none_or(|language| language.witness.is_none())
        {
            return Some(format!(
                "`--witness` does not apply to {} models",
                name.unwrap_or("Lustre")
            ));
        }
        let flags = [
            ("--main", !self.reading.main.is_empty()),
            ("--dialect", self.reading.dialect.is_some()),
            ("--strict", self.reading.strict),
            ("--check-overflow", self.reading.check_overflow),
            ("--check-division", self.reading.check_division),
            ("--check-domain", self.reading.check_domain),
            ("--check-float", self.reading.check_float),
            ("--real-as", self.reading.real_as.is_some()),
            ("--int-as", self.reading.int_as.is_some()),
            ("--check-bounds", self.reading.check_bounds),
            ("--const", !self.reading.constants.is_empty()),
            ("--invariants", self.invariants),
            ("--modular", self.modular),
            ("--compositional", self.compositional),
            ("--no-subproperties", self.no_subproperties),
            ("--smooth", self.smooth),
        ];
        let (flag, _) = flags.into_iter().find(|&(_, is_given)| is_given)?;
        Some(format!("`{flag}` does not apply to {} models", name?))
    }
}

//! The flags with which an auditor says what a certificate must be about.

use clap::Args;

use crate::analysis::Reading;
use crate::cert::Fault;
use crate::collections::Set;
use crate::lustre::{Dialect, FloatType, WordType};

// A certificate of another reading is rejected. What no flag mentions is left to the certificate.
#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Pinning the reading")]
pub struct Pinned {
    /// Require a certificate of this command
    #[arg(long, value_parser = ["check", "realize", "tests", "cores", "cuts"])]
    command: Option<String>,
    /// Require these main nodes, and no others; may be repeated
    #[arg(long, value_name = "NODE")]
    main: Vec<String>,
    /// Require this dialect
    #[arg(long)]
    pub dialect: Option<Dialect>,
    /// Require that each called node was analysed on its own
    #[arg(long)]
    modular: bool,
    /// Require that contracts replaced called nodes
    #[arg(long)]
    compositional: bool,
    /// Require the checks that machine arithmetic never wraps
    #[arg(long)]
    check_overflow: bool,
    /// Require the checks that no divisor is zero
    #[arg(long)]
    check_division: bool,
    /// Require the checks that every index is within its array
    #[arg(long)]
    check_bounds: bool,
    /// Require the checks that floats stay finite
    #[arg(long)]
    check_float: bool,
    /// Require that every `real` was read as this type
    #[arg(long, value_name = "TYPE")]
    real_as: Option<FloatType>,
    /// Require that every `int` was read as this type
    #[arg(long, value_name = "TYPE")]
    int_as: Option<WordType>,
    /// Require the checks that every mathematical function is called within its domain
    #[arg(long)]
    check_domain: bool,
    /// Require that this constant was given this value; may be repeated
    #[arg(long = "const", value_name = "NAME=VALUE", value_parser = crate::cli::check::assignment)]
    constants: Vec<(String, String)>,
    /// Require the defaults of `check` for whatever these flags leave open
    #[arg(long)]
    pub exact_reading: bool,
}

impl Pinned {
    /// Rejects a reading other than the one that the flags ask for.
    pub fn require(&self, reading: &Reading) -> Result<(), Fault> {
        let differs = |own: String, wanted: String| {
            Err(Fault::rejected(format!("it was made {own}, and not {wanted}")))
        };
        // Only `check` has the flags that add properties.
        let flags = self.flags();
        let is_check = self.exact_reading || flags.iter().any(|&(_, is_given)| is_given);
        let command = self.command.as_deref().or(is_check.then_some("check"));
        // The command may go on with its criterion, or with its elements.
        let own = reading.command.split(' ').next();
        if let Some(command) = command.filter(|&command| Some(command) != own) {
            return differs(format!("by `{}`", reading.command), format!("by `{command}`"));
        }
        if let Some(dialect) = self.dialect.map(Dialect::name).filter(|&d| d != reading.dialect) {
            return differs(format!("in the dialect {}", reading.dialect), format!("in {dialect}"));
        }
        if !self.allows_nodes(reading) {
            let listed = |nodes: &[String]| match nodes {
                [] => "for the model's own main nodes".to_owned(),
                _ => format!("for {}", nodes.join(", ")),
            };
            let own = if reading.main.is_empty() { &reading.nodes } else { &reading.main };
            return differs(listed(own), listed(&self.main));
        }
        let types = [
            ("real-as", self.real_as.map(FloatType::name)),
            ("int-as", self.int_as.map(WordType::name)),
        ];
        for (flag, wanted) in types {
            let own = reading.flags.iter().find_map(|own| own.strip_prefix(flag)).map(str::trim);
            if own != wanted && (wanted.is_some() || self.exact_reading) {
                let worded = |ty: Option<&str>| {
                    ty.map_or(format!("without --{flag}"), |ty| format!("with --{flag} {ty}"))
                };
                return differs(worded(own), worded(wanted));
            }
        }
        let wanted: Vec<String> =
            self.constants.iter().map(|(name, value)| format!("const {name}={value}")).collect();
        if let Some(absent) = wanted.iter().find(|own| !reading.flags.contains(own)) {
            return differs(format!("without --{absent}"), "with it".into());
        }
        let is_extra = |own: &&String| own.starts_with("const ") && !wanted.contains(own);
        if let Some(extra) = reading.flags.iter().find(is_extra).filter(|_| self.exact_reading) {
            return differs(format!("with --{extra}"), "without it".into());
        }
        for (flag, is_given) in flags {
            match (reading.flags.iter().any(|own| own == flag), is_given) {
                (false, true) => return differs(format!("without --{flag}"), "with it".into()),
                (true, false) if self.exact_reading => {
                    return differs(format!("with --{flag}"), "without it".into());
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Rejects a certificate of a recursion scheme or of Horn clauses, if a flag asks for one of a model.
    pub fn require_none(&self) -> Result<(), Fault> {
        Fault::require(*self == Pinned::default(), || "it is not about a reactive model".into())
    }

    fn flags(&self) -> [(&'static str, bool); 7] {
        [
            ("modular", self.modular),
            ("compositional", self.compositional),
            ("check-overflow", self.check_overflow),
            ("check-division", self.check_division),
            ("check-bounds", self.check_bounds),
            ("check-float", self.check_float),
            ("check-domain", self.check_domain),
        ]
    }

    /// Nodes that the model itself chooses are as good as the same ones given by name.
    fn allows_nodes(&self, reading: &Reading) -> bool {
        if self.main.is_empty() {
            return !self.exact_reading || reading.main.is_empty();
        }
        let wanted: Set<&String> = self.main.iter().collect();
        [&reading.main, &reading.nodes].iter().any(|own| wanted == own.iter().collect())
    }
}

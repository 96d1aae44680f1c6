//! `lustrate kind2`: `check`, under Kind 2's flags. A flag that is not listed here is refused.

use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgAction, Args};

use super::check::{self, Reading};
use super::{Console, Exit, console};
use crate::lustre::Dialect;

#[derive(Args)]
#[command(rename_all = "snake_case", args_override_self = true)]
pub struct Arguments {
    /// The Lustre program
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Stop after this long; 0 for never
    #[arg(long, alias = "timeout_wall", value_name = "SECONDS", value_parser = console::seconds)]
    timeout: Option<Duration>,
    /// Analyse this node
    #[arg(long, value_name = "NODE")]
    lus_main: Vec<String>,
    /// Also look for included files in this folder
    #[arg(long, value_name = "DIR")]
    include_dir: Vec<PathBuf>,
    /// Refuse a `pre` that no `->` guards
    #[arg(long, action = ArgAction::Set, default_value = "false")]
    lus_strict: bool,
    /// Also analyse each called node on its own
    #[arg(long, action = ArgAction::Set, default_value = "false")]
    modular: bool,
    /// Replace called nodes by their contracts
    #[arg(long, action = ArgAction::Set, default_value = "false")]
    compositional: bool,
    /// Check the properties of called nodes
    #[arg(long, action = ArgAction::Set, default_value = "true")]
    check_subproperties: bool,
    /// Check that modes and `provided` conditions can be reached
    #[arg(long, action = ArgAction::Set, default_value = "true")]
    check_nonvacuity: bool,
    /// Has no effect: it says how Kind 2 talks to an external solver
    #[arg(long = "check_sat_assume", value_name = "CHECK_SAT_ASSUME")]
    _check_sat_assume: Option<bool>,
}

pub fn run(arguments: Arguments, console: &mut Console) -> Exit {
    let reading = Reading {
        file: arguments.file,
        main: arguments.lus_main,
        dialect: Some(Dialect::Kind2),
        include_dir: arguments.include_dir,
        strict: arguments.lus_strict,
        ..Reading::default()
    };
    let arguments = check::Arguments {
        reading,
        timeout: arguments.timeout,
        modular: arguments.modular,
        compositional: arguments.compositional,
        no_subproperties: !arguments.check_subproperties,
        no_non_vacuity: !arguments.check_nonvacuity,
        ..check::Arguments::default()
    };
    check::run(&arguments, console)
}

//! The commands. Nothing else in the library reads or writes files or streams.

mod check;
mod console;
mod explain;
mod hors;
mod horsat2;
mod input;
mod kind2;
mod recorder;
mod simulate;
mod smt;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use console::Console;

/// How a command ends. The numbers are Kind 2's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Holds = 0,
    Failed = 1,
    Usage = 2,
    Refused = 3,
    Undecided = 30,
    Refuted = 40,
    /// Only for `horsat2`.
    Unparsed = 255,
}

/// A model checker for Lustre
#[derive(Parser)]
#[command(name = "lustrate", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Prove or refute the properties and contracts of a Lustre program
    Check(check::Arguments),
    /// Decide whether contracts can be implemented, and explain those that cannot
    Realize(explain::Realize),
    /// Find which equations, calls and clauses the valid properties rest on
    Cores(explain::FindCores),
    /// Find the smallest sets of equations, calls and clauses whose failure breaks a property
    Cuts(explain::FindCuts),
    /// Run a Lustre node on given inputs, or replay a saved counterexample
    Simulate(simulate::Arguments),
    /// Check a Lustre program, with Kind 2's flags
    Kind2(kind2::Arguments),
    /// Decide whether an automaton accepts the tree of a higher-order recursion scheme
    Hors(hors::Arguments),
    /// Check a recursion scheme, with HorSat2's flags and output
    Horsat2(horsat2::Arguments),
    /// Run the SMT solver on an SMT-LIB 2.6 script
    Smt(smt::Arguments),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    let name = words.first().and_then(|program| Path::new(program).file_stem());
    if let Some(tool) = name.filter(|&name| name == "kind2" || name == "horsat2") {
        words.insert(1, tool.to_owned());
    }
    let command = match Arguments::try_parse_from(words) {
        Ok(arguments) => arguments.command,
        Err(error) => {
            let printed = error.print().is_ok();
            let exit = if error.use_stderr() {
                Exit::Usage
            } else if printed {
                Exit::Holds
            } else {
                Exit::Failed
            };
            return ExitCode::from(exit as u8);
        }
    };
    let mut console = Console::default();
    let exit = match command {
        Command::Check(arguments) => check::run(&arguments, &mut console),
        Command::Realize(arguments) => explain::realize(&arguments, &mut console),
        Command::Cores(arguments) => explain::cores(&arguments, &mut console),
        Command::Cuts(arguments) => explain::cuts(&arguments, &mut console),
        Command::Simulate(arguments) => simulate::run(&arguments, &mut console),
        Command::Kind2(arguments) => kind2::run(arguments, &mut console),
        Command::Hors(arguments) => hors::run(&arguments, &mut console),
        Command::Horsat2(arguments) => horsat2::run(&arguments, &mut console),
        Command::Smt(arguments) => smt::run(&arguments, &mut console),
    };
    ExitCode::from(console.close(exit) as u8)
}

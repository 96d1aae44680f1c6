//! The commands. Nothing else in the library reads or writes files or streams.

mod artifacts;
mod cache;
mod check;
mod console;
mod explain;
mod feed;
mod files;
mod foreign;
mod horn;
mod hors;
mod horsat2;
mod input;
mod jkind;
mod kind2;
mod lsp;
mod monitor;
mod nurv;
mod progress;
mod recorder;
mod signals;
mod simulate;
mod smt;
mod smv;
mod stream;
mod testing;
mod tuning;
mod verify;
mod watchdog;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use console::Console;

/// The commands that are also chosen by the name under which the program is called.
const TOOLS: &[&str] = &["kind2", "jkind", "jrealizability", "horsat2", "nurv", "nusmv", "z3"];

/// How a command ends. The numbers are Kind 2's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Holds = 0,
    Failed = 1,
    Usage = 2,
    Refused = 3,
    Undecided = 30,
    Refuted = 40,
    /// These four are only for `jkind` and `jrealizability`.
    JKindRefused = 250,
    JKindUnparsed = 251,
    JKindUnreadable = 253,
    JKindUsage = 254,
    /// Only for `horsat2`; the other two use its number for any failure.
    Unparsed = 255,
}

impl Exit {
    const JKIND_FAILED: Exit = Exit::Unparsed;
}

const EXAMPLES: &str = "\
Examples:
  lustrate check model.lus --timeout 60 --html report.html
  lustrate check model.lus --modular --compositional --json
  lustrate realize contract.lus
  lustrate cores model.lus --all
  lustrate tests model.lus --coverage mcdc --out suite
  lustrate hors scheme.hrs

Exit codes:
  0 everything holds, 40 something is refuted, 30 something is undecided,
  3 the input is refused, 2 wrong usage, 1 any other failure";

/// Verifies reactive and higher-order programs, on its own SMT solver
#[derive(Parser)]
#[command(name = "lustrate", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Stop once the process holds this much memory, and report what is known
    #[arg(long, global = true, value_name = "MB", value_parser = clap::value_parser!(u64).range(1..))]
    memory: Option<u64>,
    /// Change one of the tuning options that `lustrate options` lists; may be repeated
    #[arg(long, global = true, value_name = "NAME=VALUE")]
    set: Vec<String>,
}

// Building the flags of every command would take a fifth of a small run. When they are deferred, a
// doc comment on a struct of flags replaces its command's description, so those have plain ones.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Prove or refute the properties of a Lustre, SMV, VMT or BTOR2 model
    Check(check::Arguments),
    /// Decide whether contracts can be implemented, and explain those that cannot
    Realize(explain::Realize),
    /// Find which equations, calls and clauses the valid properties rest on
    Cores(explain::FindCores),
    /// Find the smallest sets of equations, calls and clauses whose failure breaks a property
    Cuts(explain::FindCuts),
    /// Find an assumption on the inputs under which the falsifiable properties hold
    Assume(explain::Assume),
    /// Run a Lustre node on given inputs, or replay a saved counterexample
    Simulate(simulate::Arguments),
    /// Generate tests that meet a coverage criterion, such as MC/DC
    Tests(testing::Generate),
    /// Measure the coverage of given tests
    Coverage(testing::Measure),
    /// Check a Lustre program, with Kind 2's flags
    #[command(disable_help_flag = true)]
    Kind2(foreign::Words),
    /// Check a Lustre program, with JKind's flags
    #[command(disable_help_flag = true)]
    Jkind(foreign::Words),
    /// Check a contract's realizability, with JRealizability's flags
    #[command(disable_help_flag = true)]
    Jrealizability(foreign::Words),
    /// Decide whether constrained Horn clauses have a model
    Horn(horn::Arguments),
    /// Decide whether an automaton accepts the tree of a higher-order recursion scheme
    Hors(hors::Arguments),
    /// Check a recursion scheme, with HorSat2's flags and output
    Horsat2(horsat2::Arguments),
    /// Check a certificate against its model, without trusting the solver
    Verify(verify::Arguments),
    /// Watch a trace for an LTL property, or generate code that does
    Monitor(Box<monitor::Arguments>),
    /// Run NuRV's scripts and interactive commands
    Nurv(nurv::Arguments),
    /// Check an SMV model, with NuSMV's flags and output
    Nusmv(nurv::Arguments),
    /// Run the SMT solver on an SMT-LIB 2.6 script
    Smt(smt::Arguments),
    /// Run the SMT solver, with the flags by which other tools start Z3
    #[command(disable_help_flag = true)]
    Z3(foreign::Words),
    /// Serve an editor with errors and verdicts, by the Language Server Protocol
    Lsp(lsp::Arguments),
    /// List the tuning options that --set changes
    Options,
    /// Print a script that makes a shell complete lustrate's commands and flags
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    /// Whether its output is for people, and not in a form that another program lays down.
    fn is_for_people(&self) -> bool {
        matches!(
            self,
            Command::Check(_)
                | Command::Realize(_)
                | Command::Cores(_)
                | Command::Cuts(_)
                | Command::Assume(_)
                | Command::Simulate(_)
                | Command::Tests(_)
                | Command::Coverage(_)
                | Command::Hors(_)
        )
    }
}

fn completions(shell: clap_complete::Shell, console: &mut Console) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut definition(), "lustrate", &mut script);
    console.print(&String::from_utf8_lossy(&script));
    Exit::Holds
}

/// Every command with its flags, from which the man pages are made.
pub fn definition() -> clap::Command {
    Arguments::command()
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    ExitCode::from(run(std::env::args_os().collect()))
}

/// Runs a command line, which starts with the program's name, and returns its exit code.
pub fn run(mut words: Vec<OsString>) -> u8 {
    let name = words.first().and_then(|program| Path::new(program).file_stem());
    if let Some(tool) =
        name.and_then(|name| TOOLS.iter().find(|tool| name.eq_ignore_ascii_case(tool)))
    {
        words.insert(1, tool.into());
    }
    let parsed = Arguments::try_parse_from(words).and_then(|Arguments { command, memory, set }| {
        let refusal = |cause: &str| definition().error(clap::error::ErrorKind::InvalidValue, cause);
        let mut console = Console::new(memory, command.is_for_people()).map_err(refusal)?;
        console.tuning = tuning::parse(&set).map_err(|cause| refusal(&cause))?;
        Ok((console, command))
    });
    let (mut console, command) = match parsed {
        Ok(parsed) => parsed,
        Err(error) => {
            let printed = error.print().is_ok();
            let exit = if error.use_stderr() {
                Exit::Usage
            } else if printed {
                Exit::Holds
            } else {
                Exit::Failed
            };
            return exit as u8;
        }
    };

    // A stand-in may need the arguments for as long as the process lives.
    let exit = match &*Box::leak(Box::new(command)) {
        Command::Check(arguments) => check::run(arguments, &mut console),
        Command::Realize(arguments) => explain::realize(arguments, &mut console),
        Command::Cores(arguments) => explain::cores(arguments, &mut console),
        Command::Cuts(arguments) => explain::cuts(arguments, &mut console),
        Command::Assume(arguments) => explain::assume(arguments, &mut console),
        Command::Simulate(arguments) => simulate::run(arguments, &mut console),
        Command::Tests(arguments) => testing::generate(arguments, &mut console),
        Command::Coverage(arguments) => testing::measure(arguments, &mut console),
        Command::Kind2(words) => kind2::run(words, &mut console),
        Command::Jkind(words) => jkind::run(words, &mut console),
        Command::Jrealizability(words) => jkind::realize(words, &mut console),
        Command::Horn(arguments) => horn::run(arguments, &mut console),
        Command::Hors(arguments) => hors::run(arguments, &mut console),
        Command::Horsat2(arguments) => horsat2::run(arguments, &mut console),
        Command::Verify(arguments) => verify::run(arguments, &mut console),
        Command::Monitor(arguments) => monitor::run(arguments, &mut console),
        Command::Nurv(arguments) => nurv::run(arguments, &mut console),
        Command::Nusmv(arguments) => nurv::run_nusmv(arguments, &mut console),
        Command::Smt(arguments) => smt::run(arguments, &mut console),
        Command::Z3(words) => smt::run_as_z3(words, &mut console),
        Command::Lsp(arguments) => lsp::run(arguments, &mut console),
        Command::Options => tuning::list(&mut console),
        Command::Completions { shell } => completions(*shell, &mut console),
    };
    console.close(exit) as u8
}

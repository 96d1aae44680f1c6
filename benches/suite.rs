//! Runs lustrate on every model in a folder, alone or beside a peer, and compares them.
//!
//!     cargo bench --bench suite -- FOLDER --timeout 10 --peer 'kind2 --timeout 10'
//!
//! One tab-separated row is printed for each file, then a summary. Verdicts are read from exit
//! codes: 0 is valid, 40 is refuted, and anything else is undecided, which counts as the time-out.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use clap::Parser;

/// How long after the time-out a program that has not ended is killed.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Parser)]
struct Arguments {
    /// The folder to search, with its subfolders [default: the examples]
    folder: Option<PathBuf>,
    /// Seconds for each file
    #[arg(long, default_value_t = 10.0)]
    timeout: f64,
    /// Take only every Nth file
    #[arg(long, value_name = "N", default_value = "1")]
    every: std::num::NonZeroUsize,
    /// The ending of the files to take
    #[arg(long, default_value = "lus")]
    extension: String,
    /// Lustrate's command and flags
    #[arg(long, default_value = "check", allow_hyphen_values = true)]
    command: String,
    /// A peer's command line, to which the file's name is added
    #[arg(long)]
    peer: Option<String>,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

struct Run {
    /// Whether everything holds, if that was decided.
    holds: Option<bool>,
    seconds: f64,
}

impl Run {
    fn of(words: &[&str], file: &Path, timeout: f64) -> io::Result<Run> {
        let (program, flags) = words.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let (mut command, started) = (Command::new(program), Instant::now());
        command.args(flags).arg(file).stdin(Stdio::null());
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            if started.elapsed() > Duration::from_secs_f64(timeout) + GRACE {
                child.kill()?;
            }
            // Looking this often keeps the error of a measurement near 1%.
            thread::sleep(started.elapsed() / 100);
        };
        let holds = status.code().filter(|code| [0, 40].contains(code)).map(|code| code == 0);
        let seconds = if holds.is_some() { started.elapsed().as_secs_f64() } else { timeout };
        Ok(Run { holds, seconds })
    }

    fn cells(&self) -> String {
        let verdict = self.holds.map_or("unknown", |holds| if holds { "valid" } else { "refuted" });
        format!("\t{verdict}\t{:.4}", self.seconds)
    }
}

fn find_models(folder: &Path, extension: &str, found: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            find_models(&path, extension, found)?;
        } else if path.extension().is_some_and(|ending| ending == extension) {
            found.push(path);
        }
    }
    Ok(())
}

/// Prints the share decided, and returns the total time and its geometric mean.
fn summarise(name: &str, runs: &[Run]) -> (f64, f64) {
    let decided = runs.iter().filter(|run| run.holds.is_some()).count();
    let total: f64 = runs.iter().map(|run| run.seconds).sum();
    let mean = (runs.iter().map(|run| run.seconds.ln()).sum::<f64>() / runs.len() as f64).exp();
    println!("# {name}: {decided} of {} in {total:.2} s, geometric mean {mean:.4} s", runs.len());
    (total, mean)
}

fn main() -> io::Result<ExitCode> {
    let arguments = Arguments::parse();
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples");
    let mut models = Vec::new();
    find_models(&arguments.folder.unwrap_or(examples), &arguments.extension, &mut models)?;
    models.sort();
    let timeout = arguments.timeout.to_string();
    let mut own = vec![env!("CARGO_BIN_EXE_lustrate")];
    own.extend(arguments.command.split_whitespace().chain(["--timeout", &timeout]));
    let peer = arguments.peer.as_ref().map(|line| line.split_whitespace().collect::<Vec<_>>());

    let (mut ours, mut theirs, mut disagreements) = (Vec::new(), Vec::new(), 0);
    for model in models.iter().step_by(arguments.every.get()) {
        let run = Run::of(&own, model, arguments.timeout)?;
        let mut row = model.display().to_string() + &run.cells();
        if let Some(peer) = &peer {
            let other = Run::of(peer, model, arguments.timeout)?;
            disagreements += usize::from(run.holds.zip(other.holds).is_some_and(|(a, b)| a != b));
            row += &other.cells();
            theirs.push(other);
        }
        println!("{row}");
        ours.push(run);
    }
    let (total, mean) = summarise("lustrate", &ours);
    if peer.is_some() {
        let (peer_total, peer_mean) = summarise("peer", &theirs);
        let (in_total, in_mean) = (peer_total / total, peer_mean / mean);
        println!("# peer / lustrate: {in_total:.1} in total, {in_mean:.1} in geometric mean");
        println!("# disagreements: {disagreements}");
    }
    Ok(if disagreements == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

//! `--dump-smt` and `--stats`: what the engines ask of their solvers.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use clap::Args;
use tempfile::NamedTempFile;

use super::{Console, Exit, files};
use crate::mc::{Engine, Watch};
use crate::smt::{Answer, Observer, Query, Statistics};
use crate::smtlib::{Transcript, logic_of};
use crate::system::System;
use crate::term::{Term, TermStore};

#[derive(Args, Default)]
pub struct Recording {
    /// Write each engine's queries to this folder, as incremental SMT-LIB
    #[arg(long, value_name = "DIR")]
    dump_smt: Option<PathBuf>,
    /// Print each engine's solver counters on standard error
    #[arg(long)]
    stats: bool,
}

/// Gives each solver an observer, and collects what they leave.
#[derive(Clone, Debug)]
pub struct Recorder {
    folder: Option<PathBuf>,
    records: Arc<Mutex<Records>>,
}

#[derive(Debug, Default)]
struct Records {
    engines: BTreeMap<&'static str, Usage>,
    failure: Option<String>,
}

/// The solvers of one engine.
#[derive(Debug, Default)]
struct Usage {
    /// How many it has made.
    solvers: usize,
    /// The counters of those that have ended.
    ended: Vec<Statistics>,
}

impl Recording {
    /// A recorder, if the flags ask for one.
    pub fn start(&self) -> Option<Recorder> {
        let recorder = || Recorder { folder: self.dump_smt.clone(), records: Arc::default() };
        let recorder = (self.stats || self.dump_smt.is_some()).then(recorder)?;
        if let Some(folder) = &recorder.folder {
            recorder.note(folder, std::fs::create_dir_all(folder));
        }
        Some(recorder)
    }

    /// Prints the counters, and fails if a script could not be written.
    pub fn finish(&self, recorder: &Recorder, console: &mut Console) -> Result<(), Exit> {
        let records = recorder.lock();
        if self.stats {
            let names = Statistics::default().counters().map(|(name, _)| format!("{name:>13}"));
            console.note(&format!("{:12}{:>8}{}\n", "engine", "solvers", names.concat()));
            for (engine, Usage { solvers, ended }) in &records.engines {
                let total =
                    |column: usize| ended.iter().map(|s| s.counters()[column].1).sum::<u64>();
                let totals: String =
                    (0..names.len()).map(|c| format!("{:>13}", total(c))).collect();
                console.note(&format!("{engine:12}{solvers:>8}{totals}\n"));
            }
        }
        records.failure.iter().try_for_each(|failure| {
            console.note(failure);
            Err(Exit::Failed)
        })
    }
}

impl Recorder {
    fn lock(&self) -> MutexGuard<'_, Records> {
        self.records.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The result of an operation on `path`. The first failure is kept for the end of the run.
    fn note<T>(&self, path: &Path, result: io::Result<T>) -> Option<T> {
        let message =
            |error: &io::Error| format!("error: cannot write {}: {error}\n", path.display());
        result.inspect_err(|error| _ = self.lock().failure.get_or_insert(message(error))).ok()
    }
}

impl Watch for Recorder {
    fn observer(&self, engine: Engine, system: &System) -> Option<Box<dyn Observer>> {
        let number = {
            let mut records = self.lock();
            let solvers = &mut records.engines.entry(engine.name()).or_default().solvers;
            *solvers += 1;
            *solvers
        };
        let script = self.folder.as_ref().and_then(|folder| {
            let path = folder.join(format!("{}-{number}.smt2", engine.name()));
            let file = self.note(&path, files::draft(&path))?;
            let transcript = Transcript::new(&logic_of(&system.terms, system.roots()));
            Some(Script { path, file: Ok(BufWriter::new(file)), transcript })
        });
        Some(Box::new(Log {
            recorder: self.clone(),
            engine,
            script,
            totals: Statistics::default(),
        }))
    }
}

/// A script being written. It gets its name only when it is whole.
struct Script {
    path: PathBuf,
    file: io::Result<BufWriter<NamedTempFile>>,
    transcript: Transcript,
}

struct Log {
    recorder: Recorder,
    engine: Engine,
    script: Option<Script>,
    totals: Statistics,
}

impl Log {
    fn write(&mut self, call: impl FnOnce(&mut Transcript)) {
        if let Some(Script { file, transcript, .. }) = &mut self.script
            && let Ok(writer) = file
        {
            call(transcript);
            if let Err(error) = writer.write_all(transcript.take_text().as_bytes()) {
                *file = Err(error);
            }
        }
    }
}

impl Observer for Log {
    fn assert(&mut self, terms: &TermStore, guard: Option<Term>, formula: Term) {
        self.write(|transcript| transcript.assert(terms, guard, formula));
    }

    fn retire(&mut self, guard: Term) {
        self.write(|transcript| transcript.retire(guard));
    }

    fn check(
        &mut self,
        terms: &TermStore,
        query: Query,
        answer: Option<Answer>,
        totals: Statistics,
    ) {
        self.totals = totals;
        // A query that was stopped is left out: another solver might never finish it.
        if let Some(answer) = answer {
            self.write(|transcript| transcript.check(terms, query, answer));
        }
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        self.write(|_| {});
        if let Some(Script { path, file, .. }) = self.script.take() {
            let written = file.and_then(|writer| Ok(writer.into_inner()?.persist(&path)?));
            self.recorder.note(&path, written);
        }
        self.recorder.lock().engines.entry(self.engine.name()).or_default().ended.push(self.totals);
    }
}

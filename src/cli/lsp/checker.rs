//! The thread that reads and checks documents. A task that is cancelled leaves its document at the
//! stage that it had, so it is taken up again.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use super::workspace::{Buffers, Document, Stage, identity};
use super::{Server, verdicts};
use crate::analysis::{Cache, CheckOptions, Finding, LoadError, Message, Model, Property};
use crate::budget::{Budget, Stop};
use crate::cli::console;
use crate::report::text;

/// Verdicts that come within this time of each other are published together.
const BATCH_TIME: Duration = Duration::from_millis(20);
/// The time for saying why properties are undecided.
const EXPLAINING_TIME: Duration = Duration::from_secs(1);

struct Task {
    revision: u64,
    name: String,
    text: Arc<str>,
    buffers: Buffers,
    cache: Arc<Cache>,
    /// Present once the text has been read.
    model: Option<Arc<Model>>,
    /// It has no deadline, and ends at an edit.
    budget: Budget,
}

pub fn run(server: &Server) {
    while let Some(task) = next_task(server) {
        let work = || match &task.model {
            None => read(server, &task),
            Some(model) => check(server, &task, model),
        };
        if catch_unwind(AssertUnwindSafe(work)).is_err() {
            update(server, task.revision, |document| {
                document.known.messages.push(Message::warning("internal error in lustrate"));
                document.known.stage = Stage::Done;
            });
        }
    }
}

/// Waits until there is something to do; `None` once the server ends.
fn next_task(server: &Server) -> Option<Task> {
    let waiting = server.bell.wait_while(server.workspace(), |workspace| {
        !workspace.is_closed && workspace.most_urgent().is_none()
    });
    let mut workspace = waiting.unwrap_or_else(PoisonError::into_inner);
    let document = workspace.most_urgent().filter(|_| !workspace.is_closed)?;
    let task = Task {
        revision: document.revision,
        name: document.name.clone(),
        text: document.text.clone(),
        buffers: workspace.buffers(),
        cache: document.cache.clone(),
        model: document.known.model.clone(),
        budget: server.budget(Duration::ZERO),
    };
    workspace.running = Some(task.budget.interrupter());
    Some(task)
}

/// Changes the document and publishes the result, unless it has been edited since `revision`. The
/// lock is held meanwhile, so that no edit comes between.
fn update(server: &Server, revision: u64, change: impl FnOnce(&mut Document)) {
    if let Some(document) = server.workspace().at(revision) {
        change(document);
        verdicts::publish(document);
        server.refresh_hints();
    }
}

fn limited(server: &Server, task: &Task) -> Budget {
    let timeout = server.arguments.timeout;
    task.budget.within(if timeout.is_zero() { Duration::MAX } else { timeout })
}

fn read(server: &Server, task: &Task) {
    let mut included = Some(Vec::new());
    let mut from_files = task.buffers.includer(&task.name, &server.arguments.include_dir);
    let mut includer = |from: &str, written: &str| {
        let found = from_files(from, written);
        match (&found, &mut included) {
            (Ok((name, _)), Some(included)) => included.push(identity(name)),
            _ => included = None,
        }
        found
    };
    let options = server.arguments.load_options();
    let text = task.text.as_bytes().to_vec();
    let budget = limited(server, task);
    let (model, messages) =
        match Model::load_with_includes(&task.name, text, &mut includer, &options, &budget) {
            Ok(model) => {
                task.cache.keep_only(&model.analysed_nodes());
                let warnings = model.warnings();
                (Some(Arc::new(model)), warnings)
            }
            Err(LoadError::Refused(first)) => (None, first.with_further().cloned().collect()),
            Err(LoadError::Stopped(Stop::Cancelled)) => return,
            Err(LoadError::Stopped(stop)) => {
                (None, vec![Message::warning(format!("the model was not read: {stop}"))])
            }
        };
    update(server, task.revision, |document| {
        document.included = included;
        document.known.stage = if model.is_some() { Stage::Unchecked } else { Stage::Done };
        document.known.model = model;
        document.known.messages = messages;
    });
}

fn check(server: &Server, task: &Task, model: &Model) {
    let options = CheckOptions {
        jobs: console::jobs(server.arguments.jobs),
        cache: Some(task.cache.clone()),
        causes: true,
        trace_cone: true,
        longest_listed: 0,
        ..CheckOptions::default()
    };
    let mut warnings = Vec::new();
    let (sender, decided) = channel();
    let mut properties = std::thread::scope(|scope| {
        // Without this thread the verdicts come all at once, at the end.
        drop(
            std::thread::Builder::new()
                .spawn_scoped(scope, || relay(server, task.revision, decided)),
        );
        let sender = sender;
        model.check(&options, &limited(server, task), &mut |finding| match finding {
            Finding::Decided(found) if task.budget.check_clock().is_ok() => {
                drop(sender.send(found.clone()))
            }
            _ => warnings.extend(text::warning(finding)),
        })
    });
    let afterwards = task.budget.within(EXPLAINING_TIME);
    model.explain(&mut properties, &afterwards);
    let plain = CheckOptions { cache: None, ..options };
    warnings.extend(model.vacuous_guarantees(&properties, &plain, &afterwards));
    if task.budget.check_clock().is_ok() {
        update(server, task.revision, |document| {
            document.known.stage = Stage::Done;
            document.known.properties = properties;
            document.known.messages.append(&mut warnings);
        });
    }
}

/// Publishes verdicts as they come, until the check ends.
fn relay(server: &Server, revision: u64, decided: Receiver<Property>) {
    let mut is_first = true;
    while let Ok(found) = decided.recv() {
        let mut batch = vec![found];
        let deadline = std::time::Instant::now() + BATCH_TIME;
        while let Ok(found) =
            decided.recv_timeout(deadline.saturating_duration_since(std::time::Instant::now()))
        {
            batch.push(found);
        }
        update(server, revision, |document| {
            // They may be those of a check that an edit of another document has cut short.
            if std::mem::take(&mut is_first) {
                document.known.properties.clear();
            }
            document.known.properties.append(&mut batch);
        });
    }
}

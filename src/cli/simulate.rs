//! `lustrate simulate`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::check::Reading;
use super::{Console, Exit, console, input};
use crate::analysis::{LoadError, Message, Model, Simulation};
use crate::budget::Budget;
use crate::report::{json, text};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    reading: Reading,
    /// The inputs: CSV, Kind 2's JSON, or a trace that `check` saved
    #[arg(required_unless_present = "steps")]
    trace: Option<PathBuf>,
    /// Run this many steps [default: as many as the trace has]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    steps: Option<u32>,
    /// Stop after this long
    #[arg(long, value_name = "SECONDS", value_parser = console::seconds)]
    timeout: Option<Duration>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Exit {
    let budget = console.budget(arguments.timeout);
    let outcome = input::attempt(
        console,
        input::failure(arguments.json, |message| json::report(None, &[message], [])),
        |_| simulate(arguments, &budget),
    );
    let (model, simulation) = match outcome {
        Ok(outcome) => outcome,
        Err(exit) => return exit,
    };
    let mut messages = model.warnings();
    if simulation.used_defaults {
        messages.push(Message::warning(text::DEFAULT_CHOICES));
    }
    console.note(&messages.iter().map(text::message).collect::<String>());
    if arguments.json {
        let violations = simulation.violations.iter().map(json::violation).collect();
        let results = [("trace", json::execution(&simulation.trace)), ("violations", violations)];
        console.print(&json::report(Some(model.dialect()), &messages, results));
    } else {
        console.print(&text::simulation(&simulation));
    }
    match simulation.violations.is_empty() {
        true if simulation.left_checks_out => Exit::Undecided,
        true => Exit::Holds,
        false => Exit::Refuted,
    }
}

fn simulate(
    arguments: &Arguments,
    budget: &Budget,
) -> Result<(&'static Model, Simulation), LoadError> {
    let Arguments { reading, trace, .. } = arguments;
    let model = input::load(&reading.file, &reading.include_dir, &reading.options(), budget)?;
    let inputs = input::inputs(trace.as_deref(), arguments.steps.map(|steps| steps as usize))?;
    let simulation = model.simulate(&inputs, budget)?;
    Ok((model, simulation))
}

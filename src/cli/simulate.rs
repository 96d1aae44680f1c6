//! `lustrate simulate`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::check::Reading;
use super::{Console, Exit, console, input};
use crate::analysis::testing::{Comparison, Tolerance};
use crate::analysis::{LoadError, Message, Model, Simulation};
use crate::budget::Budget;
use crate::report::{json, testing, text};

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
    /// Check the trace's output columns against the model, and show the first difference
    #[arg(long, requires = "trace")]
    compare: bool,
    /// Let a real or a float be off by this much, times its size if that is over 1
    #[arg(long, value_name = "NUMBER", requires = "compare")]
    tolerance: Option<Tolerance>,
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
    let (model, simulation, comparison) = match outcome {
        Ok(outcome) => outcome,
        Err(exit) => return exit,
    };
    let mut messages = model.warnings();
    match &comparison {
        // No value that is compared rests on a default.
        Some(comparison) => messages.extend(comparison.warnings.iter().cloned()),
        None if simulation.used_defaults => messages.push(Message::warning(text::DEFAULT_CHOICES)),
        None => {}
    }
    console.show(&messages);
    if let Some(comparison) = &comparison {
        return conclude_comparison(arguments, model, &simulation, comparison, &messages, console);
    }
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

/// A property that fails says nothing against the code that made the trace, so it does not decide.
fn conclude_comparison(
    arguments: &Arguments,
    model: &Model,
    simulation: &Simulation,
    comparison: &Comparison,
    messages: &[Message],
    console: &mut Console,
) -> Exit {
    if arguments.json {
        let results = [
            ("trace", json::execution(&simulation.trace)),
            ("violations", simulation.violations.iter().map(json::violation).collect()),
            ("comparison", testing::comparison_json(comparison)),
        ];
        console.print(&json::report(Some(model.dialect()), messages, results));
    } else {
        let file: String = arguments.trace.iter().map(|path| path.to_string_lossy()).collect();
        console
            .print(&(text::violations(simulation) + &testing::comparison_text(comparison, &file)));
    }
    let breaks_constraint = simulation.violations.iter().any(|own| own.kind.is_none());
    if comparison.first.is_some() || breaks_constraint { Exit::Refuted } else { Exit::Holds }
}

fn simulate(
    arguments: &Arguments,
    budget: &Budget,
) -> Result<(&'static Model, Simulation, Option<Comparison>), LoadError> {
    let Arguments { reading, trace, .. } = arguments;
    let model = input::load(&reading.file, &reading.include_dir, &reading.options(), budget)?;
    let inputs = input::inputs(trace.as_deref(), arguments.steps.map(|steps| steps as usize))?;
    if !arguments.compare {
        return Ok((model, model.simulate(&inputs, budget)?, None));
    }
    let (simulation, comparison) = model.compare(&inputs, arguments.tolerance.as_ref(), budget)?;
    Ok((model, simulation, Some(comparison)))
}

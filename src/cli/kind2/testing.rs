//! `--testgen` and `--enable contract_monitor`.

use std::path::{Path, PathBuf};

use super::Report;
use super::flags::Flags;
use crate::analysis::testing::ModePaths;
use crate::analysis::{LoadError, Model, Property, Verdict};
use crate::budget::Budget;
use crate::cli::explain::gravest;
use crate::cli::files::Files;
use crate::cli::{Exit, input};
use crate::report::kind2::{Level, Record, testgen};

/// Writes tests for each analysed node that has modes, and whose `properties` all hold.
pub fn generate(
    model: &Model,
    properties: &[Property],
    flags: &Flags,
    budget: &Budget,
    report: &mut Report,
) -> Exit {
    let mut beside = flags.fake_filepath.as_ref().unwrap_or(&flags.file).clone().into_os_string();
    beside.push(".out");
    let output = flags.testing.output_dir.clone().unwrap_or(PathBuf::from(beside));
    // As in Kind 2, the length is the number of the last step.
    let length = usize::from(flags.testing.testgen_len) + 1;
    let mut nodes = model.analysed_nodes();
    nodes.dedup();
    nodes.retain(|&node| node != crate::lustre::GLOBAL_CONSTANTS);
    let mut exits = Vec::new();
    report.write(&Record::StartTests);
    for (left, &node) in (1..=nodes.len()).rev().zip(&nodes) {
        let mut own = properties.iter().filter(|own| own.node == node && !own.kind.seeks_witness());
        if own.any(|property| property.verdict != Verdict::Valid) {
            let text =
                format!("No tests are generated for node '{node}': it is not proved correct.");
            report.log(Level::Warning, &text);
            continue;
        }
        let Some(ModePaths { runs, stop }) = model.mode_paths(node, length, &budget.share(left))
        else {
            report.log(
                Level::Note,
                &format!("No tests are generated for node '{node}': it has no modes."),
            );
            continue;
        };
        let folder = output.join(node.replace(['/', '\\', ':'], "_")).join("tests");
        let text = format!("Generating tests for node '{node}' to '{}'.", folder.display());
        report.log(Level::Note, &text);
        let stuck = runs.iter().filter(|run| run.steps < length).count();
        if stuck > 0 {
            report.log(Level::Warning, &format!("{stuck} of the paths end in a deadlock."));
        }
        if let Some(stop) = stop {
            report.stopped("Test generation", stop);
            exits.push(Exit::Undecided);
        }
        let mut files = vec![("unit.dot".to_owned(), testgen::graph(&runs))];
        if !flags.testing.testgen_graph_only {
            files.extend(
                runs.iter().zip(1..).map(|(run, at)| (testgen::path(at), testgen::test(run))),
            );
            files.push(("unit.xml".to_owned(), testgen::list(node, &runs)));
        }
        match write(&folder, &files, &report.console.files) {
            Ok(()) if flags.testing.testgen_graph_only => {}
            Ok(()) => {
                report.log(Level::Note, &format!("Done, {} testcases generated.", runs.len()))
            }
            Err(error) => {
                report.log(Level::Error, &format!("cannot write in {}: {error}", folder.display()));
                exits.push(Exit::Failed);
            }
        }
    }
    report.write(&Record::StopPostAnalysis);
    gravest(exits)
}

fn write(folder: &Path, files: &[(String, String)], output: &Files) -> std::io::Result<()> {
    std::fs::create_dir_all(folder.join("unit"))?;
    files.iter().try_for_each(|(name, contents)| output.write(&folder.join(name), contents))
}

pub fn monitor(
    model: &Model,
    flags: &Flags,
    budget: &Budget,
    report: &mut Report,
) -> Result<Exit, LoadError> {
    let steps = Some(flags.testing.monitor_steps as usize).filter(|&steps| steps > 0);
    let inputs = input::inputs(flags.testing.monitor_trace_file.as_deref(), steps)?;
    let monitoring = model.monitor_contract(&inputs, budget)?;
    report.console.dismiss_stand_in();
    report.write(&Record::Monitoring(&monitoring));
    Ok(Exit::Holds)
}

//! Counterexamples that show only the streams that they rest on.
//!
//! Independent properties often share one run. It is simulated once, and each property then costs
//! only as much as its cone is large.

use std::sync::Arc;

use crate::analysis::execution::Tree;
use crate::analysis::replay::{no_violation, require_run, stop_of};
use crate::analysis::{Execution, Verdict};
use crate::budget::Budget;
use crate::collections::{Map, Set};
use crate::lustre::{self, Cone, Lowered, Run, Scenario, Site};
use crate::system::Trace;

/// A trace that the simulator has found to be a run.
pub struct Simulated {
    pub trace: Arc<Trace>,
    scenario: Scenario,
    run: Run,
    /// By stream that was recorded: its row in the run.
    rows: Map<Site, usize>,
    /// The checks that fail at the last step.
    failed: Set<Site>,
    /// By choice that is no input: its name.
    labels: Map<Site, String>,
    /// What every cone shows alike.
    common: Execution,
}

impl Simulated {
    pub fn new(
        tree: Tree,
        lowered: &Lowered,
        trace: &Arc<Trace>,
        budget: &Budget,
    ) -> Result<Self, Verdict> {
        let scenario = lowered.scenario(tree.program, tree.instances, trace);
        let watched = tree.visible_streams(scenario.steps, true);
        let run = lustre::simulate(tree.program, tree.instances, &scenario, &watched, budget)
            .map_err(|failure| Verdict::Unknown(stop_of(failure)))?;
        require_run(&run)?;
        let at_end = run.failed_checks.iter().filter(|(_, step)| step + 1 == scenario.steps);
        Ok(Simulated {
            trace: Arc::clone(trace),
            failed: at_end.map(|&(check, _)| check).collect(),
            rows: watched.into_iter().zip(0..).collect(),
            labels: tree.choice_labels().into_iter().map(|(label, site)| (site, label)).collect(),
            common: Execution { choices: Vec::new(), ..tree.execution(&scenario, &[], &run) },
            scenario,
            run,
        })
    }

    /// The cone of `check` in this run, if the run ends by failing it.
    pub fn refutation_of(&self, tree: Tree, check: Site) -> Result<Execution, Verdict> {
        if !self.failed.contains(&check) {
            return Err(no_violation(&self.run));
        }
        let Cone { mut streams, mut choices, .. } =
            Cone::of_check(tree.program, tree.instances, check);
        streams.retain(|stream| self.rows.contains_key(stream));
        streams.sort_unstable();
        choices.sort_unstable();
        let rows = streams.iter().map(|stream| &self.run.values[self.rows[stream]]);
        let choice =
            |site: Site| tree.chosen(&self.scenario, self.labels.get(&site)?.clone(), site);
        Ok(Execution {
            nodes: tree.node_traces(&streams, rows),
            choices: choices.into_iter().filter_map(choice).collect(),
            ..self.common.clone()
        })
    }
}

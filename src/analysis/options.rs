//! The options of a check.

use std::sync::Arc;
use std::time::Duration;

use super::Cache;
use crate::mc::{self, Engine};
use crate::system::Trace;

/// How to check a model.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CheckOptions {
    /// The engines to run. By default, all but [`Engine::Ic3ia`].
    pub engines: Vec<Engine>,
    /// How many may run at once. With 1 and no time-out, every run gives the same results.
    pub jobs: usize,
    /// Check the properties, guarantees and types of called nodes too. Their assumptions are
    /// always checked.
    pub subproperties: bool,
    /// Check that each mode, and each condition after `provided`, can be reached.
    pub non_vacuity: bool,
    /// Check `reachable` properties.
    pub reachability: bool,
    /// Check that the modes of each contract cover every case.
    pub mode_checks: bool,
    /// Check the bodies of nodes, and not only their contracts.
    pub bodies: bool,
    /// In a compositional analysis, put bodies back for contracts that prove too weak. Without
    /// this, a counterexample may be due to such a contract.
    pub refinement: bool,
    /// The most steps for BMC and induction. With a bound, there is no random simulation
    /// and no acceleration.
    pub max_steps: Option<usize>,
    /// The most time for the analysis of one node.
    pub time_per_node: Option<Duration>,
    /// Make the inputs of each trace change as little as possible.
    pub smooth: bool,
    /// Record the streams of called nodes in traces.
    pub trace_callees: bool,
    /// Record only the streams that a counterexample to a safety property rests on, in whichever
    /// node they are. Such a trace cannot be simulated again.
    pub trace_cone: bool,
    /// Check only the properties that one of these patterns names; without any, all. In a pattern,
    /// `*` stands for any text and `?` for any one character.
    pub properties: Vec<String>,
    /// Find the [causes](crate::Property::causes) of each counterexample and witness.
    pub causes: bool,
    /// Where to find earlier proofs and counterexamples of safety properties, and to leave new ones.
    pub cache: Option<Arc<Cache>>,
    pub(crate) guests: Vec<Arc<dyn mc::Guest>>,
    /// A run that acceleration finds has values at every step if it has at most this many, or at
    /// most 1,000. A longer one is [abridged](crate::Execution::abridged).
    pub longest_listed: u64,
    /// Whether the model's front end replays a run in segments.
    pub(crate) reads_segments: bool,
    pub(crate) watch: Option<Arc<dyn mc::Watch>>,
}

impl Default for CheckOptions {
    fn default() -> Self {
        CheckOptions {
            engines: Engine::usual().collect(),
            jobs: 1,
            subproperties: true,
            non_vacuity: true,
            reachability: true,
            mode_checks: true,
            bodies: true,
            refinement: true,
            max_steps: None,
            time_per_node: None,
            smooth: false,
            trace_callees: true,
            trace_cone: false,
            properties: Vec::new(),
            causes: false,
            cache: None,
            guests: Vec::new(),
            longest_listed: Trace::LONGEST_EXPANDED,
            reads_segments: false,
            watch: None,
        }
    }
}

impl CheckOptions {
    pub(crate) fn for_engines(&self) -> mc::Options {
        // These would never end, and find only counterexamples beyond the bound.
        let goes_beyond = [Engine::Simulation, Engine::Acceleration];
        let is_useful = |engine: &Engine| !goes_beyond.contains(engine) || self.max_steps.is_none();
        mc::Options {
            engines: self.engines.iter().copied().filter(is_useful).collect(),
            jobs: self.jobs.max(1),
            max_steps: self.max_steps,
            reads_segments: self.reads_segments,
            guests: self.guests.clone(),
            watch: self.watch.clone(),
        }
    }

    /// Whether the property with this name is to be checked.
    pub(crate) fn selects(&self, name: &str) -> bool {
        self.properties.is_empty() || self.properties.iter().any(|pattern| is_match(pattern, name))
    }
}

/// Whether `pattern` matches all of `name`.
pub(crate) fn is_match(pattern: &str, name: &str) -> bool {
    let name: Vec<char> = name.chars().collect();
    // By length: whether the pattern so far matches the start of the name that is so long.
    let mut matches: Vec<bool> = (0..=name.len()).map(|length| length == 0).collect();
    for symbol in pattern.chars() {
        if symbol == '*' {
            (1..=name.len()).for_each(|length| matches[length] |= matches[length - 1]);
            continue;
        }
        for length in (1..=name.len()).rev() {
            matches[length] = matches[length - 1] && (symbol == '?' || symbol == name[length - 1]);
        }
        matches[0] = false;
    }
    matches[name.len()]
}

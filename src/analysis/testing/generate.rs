//! Generates tests for what the given ones miss, and proves the rest infeasible.

use std::cell::OnceCell;
use std::time::Duration;

use super::ledger::{Entry, Ledger};
use super::{Criterion, Hit, Status, Suite, mutants};
use crate::analysis::certificate::{About, Collector, Decided, Vocabulary};
use crate::analysis::execution::Tree;
use crate::analysis::front::{Lustre, vocabulary};
use crate::analysis::replay::stop_of;
use crate::analysis::{Certificate, CheckOptions, Inputs, LoadError, Message, Model};
use crate::budget::{Budget, Stop};
use crate::cert::Names;
use crate::lustre::coverage::{self, Instrumented};
use crate::lustre::{self, Instances, Lowered, NodeId, Part, Program, Scenario, Site};
use crate::mc;
use crate::mc::cover::{self, Fate, Found, Kept, Problem, Prophecy};
use crate::system::Trace;

/// After a time-out or a signal, the runs that were found get this long on the simulator.
const GRACE: Duration = Duration::from_millis(250);
const UNCONFIRMED: &str = "the simulator does not confirm the run that was found";

/// A node that instrumentation has made of a call tree, as a system with all its checks.
pub struct Flattened<'a> {
    pub program: &'a Program,
    pub instances: Instances,
    pub lowered: Lowered,
    /// By choice, as far as the call tree has it too: which one it is there.
    pub choices: &'a [Site],
}

impl<'a> Flattened<'a> {
    /// The scalars of the `streams` are properties too, after the checks.
    pub fn new(
        program: &'a Program,
        root: NodeId,
        choices: &'a [Site],
        streams: &[Site],
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let instances = Instances::new(program, root);
        let checks: Vec<Site> = (0..program.nodes[root].checks.len()).map(|at| (0, at)).collect();
        let lowered = match streams {
            [] => Lowered::for_proof(program, &instances, &checks, budget),
            _ => lustre::lower_observing(program, &instances, &checks, streams, budget),
        };
        Ok(Flattened { program, instances, lowered: lowered.map_err(stop_of)?, choices })
    }

    /// `trace`, as a scenario of the call tree.
    pub fn scenario(&self, trace: &Trace) -> Scenario {
        let Scenario { steps, choices, functions } =
            self.lowered.scenario(self.program, &self.instances, trace);
        let original = |((_, at), values): (Site, _)| Some((*self.choices.get(at)?, values));
        Scenario { steps, choices: choices.into_iter().filter_map(original).collect(), functions }
    }
}

impl Model {
    /// The `given` tests and new ones, with a certificate if some obligation is infeasible.
    pub(crate) fn tests(
        &self,
        criterion: Criterion,
        given: &[Inputs],
        options: &CheckOptions,
        budget: &Budget,
    ) -> Result<(Suite, Option<Certificate>), LoadError> {
        let mut probed = (self.probed(criterion, budget))
            .map_err(|failure| LoadError::new(&self.sources, failure))?;
        let instrumented = probed.instrument(budget).map_err(LoadError::Stopped)?;
        let (instances, obligations) = (&probed.instances, &probed.obligations);
        let faulty = (criterion == Criterion::Omcdc)
            .then(|| {
                coverage::with_stuck_conditions(&mut probed.program, instances, obligations, budget)
            })
            .transpose()
            .map_err(LoadError::Stopped)?;
        let mut ledger = Ledger::new(&probed, given, budget)?;
        let options = mc::Options { reads_segments: true, ..options.for_engines() };

        let Instrumented { root, choices, .. } = &instrumented;
        let certificate = match Flattened::new(&probed.program, *root, choices, &[], budget) {
            Ok(flat) => {
                let found = search(&ledger, &instrumented, &flat, &options, budget);
                ledger.take(&found, &instrumented, &flat, budget);
                (!found.valid.is_empty()).then(|| self.certificate(criterion, &flat, &found))
            }
            Err(stop) => {
                ledger.otherwise.fill(Status::Open(stop.to_string()));
                None
            }
        };
        if let Some(faulty) = &faulty {
            mutants::add_tests(&mut ledger, faulty, &options, budget);
        }
        Ok((ledger.into_suite(), certificate))
    }

    fn certificate(&self, criterion: Criterion, flat: &Flattened, found: &Found) -> Certificate {
        let names = Names::new(flat.program, &flat.instances);
        let root = &flat.program.nodes[flat.instances[0].node];
        let goals = (0..root.checks.len()).map(|at| names.of(0, Part::Check(at), 0)).collect();
        let vocabulary = Vocabulary { goals, ..vocabulary(&names, &flat.lowered) };
        let about = About { analysis: 0, node: root.name.clone(), concrete: Vec::new() };
        let decided =
            found.valid.iter().map(|&position| Decided { position, trace: None }).collect();
        let mut collector = Collector::default();
        collector.add_safety(&about, &flat.lowered.system, &vocabulary, decided, &found.proofs);
        collector.finish(&Lustre::new(self), &criterion.command())
    }
}

fn search(
    ledger: &Ledger,
    instrumented: &Instrumented,
    flat: &Flattened,
    options: &mc::Options,
    budget: &Budget,
) -> Found {
    let system = &flat.lowered.system;
    let terms = |checks: &std::ops::Range<usize>| system.properties[checks.clone()].to_vec();
    let promises = terms(&instrumented.guesses).into_iter().zip(terms(&instrumented.fulfilments));
    let is_covered = ledger.covered();
    let problem = Problem {
        system,
        wanted: (0..is_covered.len()).filter(|&goal| !is_covered[goal]).collect(),
        prophecies: promises.map(|(guess, fulfilment)| Prophecy { guess, fulfilment }).collect(),
        arrivals: instrumented.arrivals.clone(),
        lemmas: instrumented.lemmas.clone(),
        preferred: terms(&instrumented.defined_constraints),
    };
    cover::cover(&problem, is_covered.len(), options, budget)
}

impl Ledger<'_> {
    /// Adds the proofs that were `found`, and the fewest of its runs that meet what all of them do.
    fn take(
        &mut self,
        found: &Found,
        instrumented: &Instrumented,
        flat: &Flattened,
        budget: &Budget,
    ) {
        let grace = OnceCell::new();
        let mut obstacle = UNCONFIRMED.to_owned();
        let mut entries = Vec::new();
        // If time runs out here, it should do so on the longest.
        let mut runs: Vec<&Trace> = found.runs.iter().collect();
        runs.sort_by_key(|run| run.steps.len());
        for run in runs {
            let budget = match budget.check_clock() {
                Ok(()) => budget,
                Err(_) => grace.get_or_init(|| Budget::with_timeout(GRACE)),
            };
            match self.as_test(flat.scenario(run), budget) {
                Ok(entry) => entries.push(entry),
                Err(stop) => obstacle = stop.to_string(),
            }
        }
        let is_covered = self.covered();
        let new = |entry: &Entry| {
            entry.hits.iter().filter(|hit| !is_covered[hit.goal]).copied().collect()
        };
        let hits: Vec<Vec<Hit>> = entries.iter().map(new).collect();
        let hits: Vec<&[Hit]> = hits.iter().map(Vec::as_slice).collect();
        let mut entries: Vec<Option<Entry>> = entries.into_iter().map(Some).collect();
        for Kept { run, steps } in cover::minimise(&hits, is_covered.len()) {
            let mut entry = entries[run].take().expect("a run is kept only once");
            entry.truncate(steps);
            self.entries.push(entry);
        }

        for (goal, fate) in found.fates.iter().enumerate() {
            self.otherwise[goal] = match fate {
                Fate::Open(stop) => Status::Open(stop.to_string()),
                Fate::Reached => Status::Open(obstacle.clone()),
                Fate::Unreachable => {
                    Status::Infeasible { may_be_undefined: instrumented.may_be_undefined[goal] }
                }
                Fate::InternalError(cause) => Status::InternalError(cause.clone()),
            };
        }
        self.warnings.extend(found.impossible_length.map(|steps| {
            Message::warning(format!(
                "the assertions and assumptions leave no run of length {steps}, which may be why \
                 obligations are infeasible"
            ))
        }));
    }

    /// Runs a scenario that a search has found. It keeps its undefined values only if the
    /// constraints need them.
    pub fn as_test(&self, mut whole: Scenario, budget: &Budget) -> Result<Entry, Stop> {
        let tree = self.probed.tree();
        complete(tree, &mut whole);
        let mut plain = whole.clone();
        plain.choices.retain(|&(instance, at), _| tree.node(instance).is_given_by_tests(at));
        plain.functions.retain(|(function, _), _| !tree.program.unspecified.contains(function));
        let measurement = self.measure(&plain, &[], budget).map_err(stop_of)?;
        if measurement.end.is_none() {
            return Ok(Entry::new(None, plain, measurement));
        }
        let measurement = self.measure(&whole, &[], budget).map_err(stop_of)?;
        Ok(Entry::new(None, whole, measurement))
    }
}

/// Gives a value to each input, stub and function that the search has left alone.
pub fn complete(tree: Tree, scenario: &mut Scenario) {
    let default = |ty| lustre::Value::default_of(&tree.program.types, ty);
    for instance in 0..tree.instances.len() {
        let node = tree.node(instance);
        for (at, choice) in node.choices.iter().enumerate() {
            if node.is_given_by_tests(at) {
                let values = || vec![default(choice.ty); scenario.steps];
                scenario.choices.entry((instance, at)).or_insert_with(values);
            }
        }
    }
    for (_, id) in tree.function_labels() {
        let function = &tree.program.functions[id];
        let is_listed = scenario.functions.keys().any(|&(own, _)| own == id);
        if !is_listed && !tree.program.unspecified.contains(&id) {
            let point = function.parameters.iter().copied().map(default).collect();
            scenario.functions.insert((id, point), default(function.result));
        }
    }
}

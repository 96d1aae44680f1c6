//! The tests of a suite, with what the reference simulator has seen each of them meet.

use super::probed::Probed;
use super::{Criterion, Hit, Obligation, Status, Suite, Test, table};
use crate::analysis::staged::{Staged, TraceFile};
use crate::analysis::{Certificate, Inputs, LoadError, Message, Model};
use crate::budget::Budget;
use crate::collections::Map;
use crate::diagnostic::Diagnostic;
use crate::guard::Fallible;
use crate::lustre::coverage::{self, End, Measurement};
use crate::lustre::{self, Scenario};
use crate::segments;
use crate::source::Span;

/// A test that has been run.
pub struct Entry {
    /// Absent for a new test.
    pub name: Option<String>,
    pub scenario: Scenario,
    /// By output of the root, and then by step.
    outputs: Vec<Vec<Option<lustre::Value>>>,
    pub hits: Vec<Hit>,
}

impl Entry {
    pub fn new(name: Option<String>, scenario: Scenario, measurement: Measurement) -> Entry {
        let hit = |(goal, step): (usize, Option<usize>)| Some(Hit { goal, steps: step? + 1 });
        let hits = measurement.met.into_iter().enumerate().filter_map(hit).collect();
        let mut entry = Entry { name, scenario, outputs: measurement.values, hits };
        measurement.end.iter().for_each(|&(step, _)| entry.truncate(step));
        entry
    }

    pub fn truncate(&mut self, steps: usize) {
        self.scenario.steps = steps;
        self.scenario.choices.values_mut().for_each(|values| values.truncate(steps));
        self.outputs.iter_mut().for_each(|values| values.truncate(steps));
        self.hits.retain(|hit| hit.steps <= steps);
    }
}

pub struct Ledger<'a> {
    pub probed: &'a Probed<'a>,
    pub entries: Vec<Entry>,
    /// By obligation: its status unless a test meets it.
    pub otherwise: Vec<Status>,
    pub warnings: Vec<Message>,
}

impl Model {
    /// Measures `tests`. The obligations that a `certificate` proves infeasible are not open.
    pub(crate) fn coverage(
        &self,
        criterion: Criterion,
        tests: &[Inputs],
        certificate: Option<&Certificate>,
        budget: &Budget,
    ) -> Result<Suite, LoadError> {
        let probed = (self.probed(criterion, budget))
            .map_err(|failure| LoadError::new(&self.sources, failure))?;
        let mut ledger = Ledger::new(&probed, tests, budget)?;
        if let Some(certificate) = certificate {
            ledger.justify(self, certificate, budget)?;
        }
        Ok(ledger.into_suite())
    }
}

impl<'a> Ledger<'a> {
    /// A ledger with the user's own `tests`.
    pub fn new(probed: &'a Probed, tests: &[Inputs], budget: &Budget) -> Result<Self, LoadError> {
        let otherwise = vec![Status::Open("no test meets it".into()); probed.obligations.len()];
        let warnings = probed.warnings.clone();
        let mut ledger = Ledger { probed, entries: Vec::new(), otherwise, warnings };
        tests.iter().try_for_each(|inputs| ledger.read(inputs, budget))?;
        Ok(ledger)
    }

    /// Runs `scenario`, and records the outputs and then the streams at the `further` positions.
    pub fn measure(
        &self,
        scenario: &Scenario,
        further: &[usize],
        budget: &Budget,
    ) -> Fallible<Measurement> {
        let Probed { program, instances, obligations, .. } = self.probed;
        let outputs = self.probed.tree().node(0).outputs.iter().map(|output| output.index());
        let watched: Vec<usize> = outputs.chain(further.iter().copied()).collect();
        coverage::measure(program, instances, obligations, scenario, &watched, budget)
    }

    fn read(&mut self, inputs: &Inputs, budget: &Budget) -> Result<(), LoadError> {
        let tree = self.probed.tree();
        let file = TraceFile::read(inputs)?;
        let is_of_other = file.stimulus.node.as_ref().is_some_and(|own| *own != tree.node(0).name);
        if is_of_other || file.stimulus.abstracted != tree.abstracted_nodes() {
            return Err(inputs.refusal("this is a run of another node, or of contracts for bodies"));
        }
        let Staged { mut scenario, segments, gaps, .. } = Staged::new(tree, inputs, file, budget)?;
        let mut order = Vec::new();
        if !segments.is_empty() {
            let longest = crate::mc::cover::LONGEST_TEST;
            if segments::length(&segments) > longest {
                return Err(inputs.refusal(format!("a test has at most {longest} steps")));
            }
            order = segments::expanded(&segments);
            scenario.steps = order.len();
            for values in scenario.choices.values_mut() {
                *values = order.iter().map_while(|&step| values.get(step).cloned()).collect();
            }
        }
        let mut sampled: Vec<usize> = gaps.iter().map(|gap| gap.stream).collect();
        sampled.sort_unstable();
        sampled.dedup();
        let mut measurement = (self.measure(&scenario, &sampled, budget))
            .map_err(|failure| LoadError::new(tree.sources, failure))?;
        let causes: Map<_, _> =
            gaps.iter().map(|gap| ((gap.stream, gap.step), &gap.cause)).collect();
        let rows = measurement.values.split_off(tree.node(0).outputs.len());
        for (stream, row) in sampled.into_iter().zip(rows) {
            let present = (0..row.len()).filter(|&step| row[step].is_some());
            let mut listed = present.map(|step| order.get(step).copied().unwrap_or(step));
            if let Some(cause) = listed.find_map(|step| causes.get(&(stream, step))) {
                return Err(inputs.refusal(cause));
            }
        }
        if let Some((step, end)) = measurement.end {
            let text =
                |cause| format!("{} counts only before its step {step}: {cause}", inputs.name);
            self.warnings.push(match end {
                End::Doubtful(cause) => Message::warning(text(cause)),
                End::Broken((instance, position)) => {
                    let span = tree.node(instance).constraints[position].span;
                    let warning = Diagnostic::warning(span, text("there it breaks this condition"));
                    Message::new(tree.sources, &warning)
                }
            });
        }
        self.entries.push(Entry::new(Some(inputs.name.clone()), scenario, measurement));
        Ok(())
    }

    /// Notes the obligations that `certificate` is found to prove infeasible.
    fn justify(
        &mut self,
        model: &Model,
        certificate: &Certificate,
        budget: &Budget,
    ) -> Result<(), LoadError> {
        let refusal =
            |cause: &str| LoadError::unplaced(format!("the certificate is refused: {cause}"));
        let (own, wanted) = (&certificate.0.command, self.probed.criterion.command());
        if *own != wanted {
            return Err(refusal(&format!("it was made by `{own}`, and not by `{wanted}`")));
        }
        let verification = model.verify(certificate, budget).map_err(|own| refusal(own.cause()))?;
        for claim in verification.claims.iter().filter(|claim| claim.verdict == "unreachable") {
            let position = coverage::obligation_number(&claim.property);
            if let Some(status) = position.and_then(|position| self.otherwise.get_mut(position)) {
                *status = match &claim.outcome {
                    Ok(()) => Status::Infeasible { may_be_undefined: false },
                    Err(fault) => {
                        Status::Open(format!("its proof is not accepted: {}", fault.cause()))
                    }
                };
            }
        }
        Ok(())
    }

    /// By obligation: whether some test meets it.
    pub fn covered(&self) -> Vec<bool> {
        let mut is_covered = vec![false; self.otherwise.len()];
        self.entries.iter().flat_map(|own| &own.hits).for_each(|hit| is_covered[hit.goal] = true);
        is_covered
    }

    pub fn into_suite(self) -> Suite {
        let Ledger { probed, entries, otherwise: mut statuses, mut warnings } = self;
        let tree = probed.tree();
        for (test, entry) in entries.iter().enumerate() {
            for hit in &entry.hits {
                let status = &mut statuses[hit.goal];
                match status {
                    Status::Open(_) => *status = Status::Covered { test, step: hit.steps - 1 },
                    Status::Infeasible { .. } => {
                        *status = Status::InternalError("a test meets it despite a proof".into());
                    }
                    _ => {}
                }
            }
        }
        let obligation = |(own, status): (&coverage::Obligation, Status)| Obligation {
            text: own.text.clone(),
            start: tree.sources.position(own.span),
            end: tree.sources.position(Span { start: own.span.end, ..own.span }),
            instance: tree.path(own.instance),
            status,
        };
        let test = |Entry { name, scenario, outputs, hits }| Test {
            is_new: name.is_none(),
            name: name.unwrap_or_default(),
            steps: scenario.steps,
            columns: table::columns(tree, &scenario, &outputs),
            hits,
        };
        let (node, criterion) = (tree.node(0).name.clone(), probed.criterion);
        if statuses.is_empty() {
            let text = format!("`{node}` has no obligations of the kind `{}`", criterion.name());
            warnings.push(Message::warning(text));
        }
        Suite {
            criterion,
            node,
            obligations: probed.obligations.iter().zip(statuses).map(obligation).collect(),
            tests: entries.into_iter().map(test).collect(),
            interface: table::columns(tree, &Scenario::default(), &[]),
            warnings,
        }
    }
}

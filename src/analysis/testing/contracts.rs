//! Testing by a node's contract, as Kind 2 does: a test for each path through its modes, and the
//! truth of each clause on a run of some other implementation.

use super::generate::complete;
use super::probed::main_nodes;
use crate::analysis::execution::Tree;
use crate::analysis::replay::stop_of;
use crate::analysis::staged::{Staged, TraceFile};
use crate::analysis::{Execution, Inputs, LoadError, Model, Shape, Stream, Value};
use crate::budget::{Budget, Stop};
use crate::lustre::coverage::{self, Section};
use crate::lustre::{self, Instances, Role, Site};
use crate::mc::cover;

const UNCONFIRMED: Stop = Stop::Incomplete("the simulator does not confirm a path that was found");

/// A run for each sequence of sets of modes that a node can go through.
pub struct ModePaths {
    /// They have the node's own streams. One that is shorter than was asked cannot go on.
    pub runs: Vec<Execution>,
    /// Why some are missing, if they are.
    pub stop: Option<Stop>,
}

/// A run of a contract alone. Its clauses are in the order of the text.
pub struct Monitoring {
    pub trace: Execution,
    pub assumptions: Vec<Stream>,
    pub guarantees: Vec<Stream>,
    /// For each mode, what it requires and what it ensures.
    pub modes: Vec<Stream>,
}

impl Model {
    /// The paths of `length` steps through the modes of the main node `name`, if it has any modes.
    pub(crate) fn mode_paths(
        &self,
        name: &str,
        length: usize,
        budget: &Budget,
    ) -> Option<ModePaths> {
        let program = &self.core.program;
        let root = main_nodes(&self.core).find(|&root| program.nodes[root].name == name)?;
        let instances = &Instances::new(program, root);
        let tree = Tree { sources: &self.sources, program, instances };
        let streams = program.nodes[root].streams.iter().enumerate();
        let modes = streams.filter(|(_, stream)| stream.role == Some(Role::Mode));
        let modes: Vec<Site> = modes.map(|(position, _)| (0, position)).collect();
        if modes.is_empty() {
            return None;
        }
        let mut runs = Vec::new();
        let mut search = || {
            let lowered = lustre::lower_observing(program, instances, &[], &modes, budget)
                .map_err(stop_of)?;
            let mut paths = Vec::new();
            let outcome = cover::paths(lowered.system.clone(), length, &mut paths, &budget.most());
            for path in paths {
                let mut scenario = lowered.scenario(program, instances, &path.trace);
                complete(tree, &mut scenario);
                let played = tree.play(&scenario, &[], &[], false, budget).map_err(stop_of)?;
                let streams = played.execution.nodes[0].streams.iter();
                let modes = streams.filter(|stream| stream.role == Role::Mode).enumerate();
                let is_as_found = |(mode, stream): (usize, &Stream)| {
                    let found = path.values.iter().map(|step| Some(Value::Bool(step[mode])));
                    found.eq(stream.values.iter().cloned())
                };
                if !played.run.broken_constraints.is_empty() || !modes.into_iter().all(is_as_found)
                {
                    return Err(UNCONFIRMED);
                }
                runs.push(played.execution);
            }
            outcome
        };
        let stop = search().err();
        Some(ModePaths { runs, stop })
    }

    /// Evaluates the main node's contract on a trace that has its inputs and its outputs.
    pub(crate) fn monitor_contract(
        &self,
        inputs: &Inputs,
        budget: &Budget,
    ) -> Result<Monitoring, LoadError> {
        let in_model = |failure| LoadError::new(&self.sources, failure);
        let place = self.tested_node().map_err(in_model)?.span;
        let (program, root, clauses) =
            coverage::contract_alone(&self.ast, &self.sources, place, budget).map_err(in_model)?;
        let instances = &Instances::new(&program, root);
        let tree = Tree { sources: &self.sources, program: &program, instances };
        let file = TraceFile::read(inputs)?;
        if file.stimulus.node.is_some() {
            return Err(inputs.refusal("a saved counterexample has no outputs to monitor"));
        }
        let staged = Staged::new(tree, inputs, file, budget)?;
        let trace = staged.simulate(tree, inputs, budget)?.trace;
        let watched: Vec<Site> = clauses.iter().map(|clause| (0, clause.stream)).collect();
        let run = lustre::simulate(&program, instances, &staged.scenario, &watched, budget)
            .map_err(in_model)?;
        let [assumptions, guarantees, modes] =
            [Section::Assumptions, Section::Guarantees, Section::Modes].map(|section| {
                let own = clauses.iter().zip(&run.values).filter(|(own, _)| own.section == section);
                let truth =
                    |value: &Option<lustre::Value>| Some(Value::Bool(value.as_ref()?.is_true()));
                Vec::from_iter(own.map(|(clause, row)| Stream {
                    name: clause.name.clone(),
                    role: Role::Ghost,
                    type_name: "bool".into(),
                    values: row.iter().map(truth).collect(),
                    shape: Shape::Bool,
                }))
            });
        Ok(Monitoring { trace, assumptions, guarantees, modes })
    }
}

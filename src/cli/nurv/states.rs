//! The shell's commands about the states of a finite model: counting, deadlocks and simulation.

use std::path::Path;

use super::session::{Loaded, Session};
use super::words::Flags;
use super::{Interruption, Outcome};
use crate::analysis::LoadError;
use crate::analysis::monitoring::Row;
use crate::budget::{Budget, Stop};
use crate::mc::live::branching::Checker;
use crate::problem::{Expr, Op, Problem, When};
use crate::report::nurv::{self, boolean_model, nusmv};
use crate::smv::{Claim, Domain, Logic};
use crate::source::Span;

const USUAL_STEPS: usize = 10;
const MOST_STEPS: usize = 1_000_000;

fn stopped(stop: Stop) -> Interruption {
    match stop {
        Stop::Incomplete(reason) => Interruption::Wrong(reason.to_owned()),
        _ => Interruption::Input(LoadError::Stopped(stop)),
    }
}

impl Loaded {
    /// The model's states and transitions, fair or not.
    fn graph(&self) -> Outcome<Problem> {
        let model = &self.assumption.model;
        if let Some(variable) =
            model.variables.iter().find(|own| matches!(own.domain, Domain::Integer | Domain::Real))
        {
            return Err(format!(
                "this needs a finite model, but `{}` is `{}`",
                variable.name, variable.domain
            )
            .into());
        }
        Ok(Problem { assumed: Vec::new(), ..model.relations() })
    }

    /// The condition on a state that `-c` gives.
    fn constraint(&mut self, flags: &Flags, budget: &Budget) -> Outcome<Option<Expr>> {
        let Some(text) = flags.get('c') else { return Ok(None) };
        let read = self.assumption.specification(("constraint", text), Logic::None, budget);
        let Claim::Invariant(holds) = read?.claim else {
            return Ok(None);
        };
        let graph = self.graph()?.graph;
        let is_foreign = |expr: Expr| match *graph.op(expr) {
            Op::Variable(at) => self.assumption.model.variables[at].is_input,
            Op::Next(_) => true,
            _ => false,
        };
        if graph.cone(&[holds], |_| false).into_iter().any(is_foreign) {
            return Err("the constraint must be about one state, without inputs or `next`".into());
        }
        Ok(Some(holds))
    }

    /// A run of `problem` as rows. The last has no inputs.
    fn walk(
        &mut self,
        problem: &Problem,
        steps: usize,
        condition: Option<Expr>,
        flags: &Flags,
        budget: &Budget,
    ) -> Outcome<Vec<Row>> {
        let random = flags.has('r').then_some(&mut self.random);
        let walk = Checker::new(problem, &[], budget)
            .and_then(|mut own| own.walk(problem, steps, condition, random, budget));
        let run = walk.map_err(stopped)?.ok_or("no initial state satisfies the constraints")?;
        let variables = &self.assumption.model.variables;
        let last = run.states.len() - 1;
        let row = |(step, state): (usize, Vec<_>)| {
            let known = variables.iter().zip(state).filter(|(own, _)| step < last || !own.is_input);
            Row { values: known.map(|(own, value)| (own.now, value)).collect(), ..Row::default() }
        };
        Ok(run.states.into_iter().enumerate().map(row).collect())
    }

    /// The `steps` of the trace at this position, if `-p` or `-v` asks for them.
    fn simulated(&self, trace: usize, steps: std::ops::Range<usize>, flags: &Flags) -> String {
        let rows = &self.traces[trace];
        let columns = self.assumption.model.variables.iter().map(|variable| {
            let value = |row: &Row| {
                Some(nurv::shown(
                    &variable.domain,
                    &row.values.iter().find(|own| own.0 == variable.now)?.1,
                ))
            };
            let (type_name, values) =
                (variable.domain.to_string(), rows.iter().map(value).collect());
            nusmv::Column { name: &variable.name, type_name, is_input: variable.is_input, values }
        });
        let trace = nusmv::Trace {
            number: trace + 1,
            description: "Simulation Trace",
            kind: "Simulation",
            columns: columns.collect(),
            steps: steps.collect(),
            loop_start: None,
            is_verbose: flags.has('v'),
        };
        if flags.has('p') || flags.has('v') { trace.text() } else { String::new() }
    }
}

impl Session<'_> {
    pub fn print_reachable_states(&mut self) -> Outcome {
        let (loaded, budget, console) = self.parts()?;
        let census =
            Checker::new(&loaded.graph()?, &[], budget).and_then(|mut own| own.census(budget));
        console.print(&nusmv::census(&loaded.assumption.model, &census.map_err(stopped)?));
        Ok(())
    }

    pub fn check_fsm(&mut self) -> Outcome {
        let (loaded, budget, console) = self.parts()?;
        let problem = loaded.graph()?;
        let deadlock =
            Checker::new(&problem, &[], budget).and_then(|mut own| own.deadlock(&problem, budget));
        console
            .print(&nusmv::totality(&loaded.assumption.model, deadlock.map_err(stopped)?.as_ref()));
        Ok(())
    }

    pub fn pick_state(&mut self, flags: &Flags) -> Outcome {
        let (loaded, budget, console) = self.parts()?;
        let condition = loaded.constraint(flags, budget)?;
        let mut problem = loaded.graph()?;
        condition
            .into_iter()
            .for_each(|holds| problem.require(When::Initially, holds, Span::default()));
        let rows = loaded.walk(&problem, 0, None, flags, budget)?;
        loaded.simulation = Some(loaded.traces.len());
        loaded.traces.push(rows);
        console.print(&loaded.simulated(loaded.traces.len() - 1, 0..1, flags));
        Ok(())
    }

    pub fn simulate(&mut self, flags: &Flags) -> Outcome {
        let (loaded, budget, console) = self.parts()?;
        let steps = match flags.get('k').or(flags.operands.first().copied()) {
            Some(text) => text.parse().ok().filter(|&steps| steps <= MOST_STEPS),
            None => Some(USUAL_STEPS),
        };
        let steps = steps.ok_or("expected a number of steps, at most 1,000,000")?;
        let trace = loaded.simulation.ok_or("there is no current state; use `pick_state`")?;
        let start = loaded.traces[trace].len() - 1;
        let condition = loaded.constraint(flags, budget)?;
        let mut problem = loaded.graph()?;
        problem.constraints.retain(|constraint| constraint.when != When::Initially);
        let variables =
            loaded.assumption.model.variables.iter().enumerate().filter(|(_, own)| !own.is_input);
        for ((position, variable), (_, value)) in variables.zip(&loaded.traces[trace][start].values)
        {
            let own = problem.graph.make(Op::Variable(position), &[]);
            let value =
                problem.graph.make(Op::Constant(variable.domain.sort(), value.clone()), &[]);
            let holds = problem.graph.equal(own, value);
            problem.require(When::Initially, holds, variable.span);
        }
        let rows = loaded.walk(&problem, steps, condition, flags, budget)?;
        console.print(&format!(
            "********  Simulation Starting From State {}.{}   ********\n",
            trace + 1,
            start + 1
        ));
        let taken = rows.len() - 1;
        loaded.traces[trace].splice(start.., rows);
        console.print(&loaded.simulated(trace, start..start + taken + 1, flags));
        if taken < steps {
            console.note(&format!(
                "warning: the simulation stops after {taken} steps, where no step is allowed\n"
            ));
        }
        Ok(())
    }

    pub fn write_boolean_model(&mut self, flags: &Flags) -> Outcome {
        let (loaded, budget, console) = self.parts()?;
        loaded.graph()?;
        let text =
            boolean_model::boolean_model(&loaded.assumption.model, budget).map_err(stopped)?;
        match flags.get('o') {
            Some(path) => console
                .files
                .write(Path::new(path), &text)
                .map_err(|error| format!("cannot write {path}: {error}"))?,
            None => console.print(&text),
        }
        Ok(())
    }
}

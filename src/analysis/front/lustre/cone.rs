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
use crate::lustre::{self, BASE_CLOCK, ClockId, ExprId, Lowered, Op, Run, Scenario, Site};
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
        let Cone { mut streams, mut choices, .. } = Cone::of(tree, check);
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

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Item {
    Expr(ExprId),
    Clock(ClockId),
    /// The stream at this position.
    Stream(usize),
}

/// What a check depends on, at any step.
#[derive(Default)]
struct Cone {
    streams: Vec<Site>,
    choices: Vec<Site>,
    seen: Set<(usize, Item)>,
    pending: Vec<(usize, Item)>,
}

impl Cone {
    fn of(tree: Tree, (instance, position): Site) -> Cone {
        let check = &tree.node(instance).checks[position];
        let mut cone = Cone::default();
        cone.pending
            .extend([(instance, Item::Expr(check.holds)), (instance, Item::Clock(check.clock))]);
        while let Some((instance, item)) = cone.pending.pop() {
            if cone.seen.insert((instance, item)) {
                cone.visit(tree, instance, item);
            }
        }
        cone
    }

    fn visit(&mut self, tree: Tree, instance: usize, item: Item) {
        let node = tree.node(instance);
        let call = tree.instances[instance]
            .caller
            .map(|(caller, call)| (caller, &tree.node(caller).calls[call]));
        let mut add = |instance: usize, item: Item| self.pending.push((instance, item));
        match item {
            Item::Stream(position) => {
                let stream = &node.streams.as_ref()[position];
                self.streams.push((instance, position));
                add(instance, Item::Expr(stream.definition));
                add(instance, Item::Clock(stream.clock));
            }
            Item::Clock(clock) => {
                add(instance, Item::Expr(node.clocks[clock].active));
                add(instance, Item::Expr(node.clocks[clock].restart));
                match call {
                    Some((caller, call)) if clock == BASE_CLOCK => {
                        add(caller, Item::Clock(call.clock))
                    }
                    _ => add(instance, Item::Clock(node.clocks[clock].parent)),
                }
            }
            Item::Expr(id) => {
                node.exprs[id].args.iter().for_each(|&arg| add(instance, Item::Expr(arg)));
                match (&node.exprs[id].op, call) {
                    (Op::Stream(stream), _) => add(instance, Item::Stream(stream.index())),
                    (&Op::Argument(at), Some((caller, call))) => {
                        add(caller, Item::Expr(call.arguments[at]))
                    }
                    (&Op::Output(call, at), _) => {
                        let callee = tree.instances.callee(instance, call);
                        add(callee, Item::Stream(tree.node(callee).outputs[at].index()));
                    }
                    (&(Op::Pre(clock) | Op::Arrow(clock)), _) => add(instance, Item::Clock(clock)),
                    (Op::Choice(choice), _) => self.choices.push((instance, choice.index())),
                    _ => {}
                }
            }
        }
    }
}

//! Realizability of contracts. A deadlock is replayed on the simulator before anyone sees it.

use std::time::{Duration, Instant};

use super::certificate::{Certificate, Collector};
use super::execution::Tree;
use super::replay::stop_of;
use super::{Element, Execution, LoadError, Model};
use crate::budget::{Budget, Stop};
use crate::interp::simplify;
use crate::lustre::contract::{Contract, Side, subjects};
use crate::lustre::outline::Outline;
use crate::lustre::{self, Failure};
use crate::mc::cores::Shortfall;
use crate::mc::realize::{self, Realizability};
use crate::source::Position;

/// The environment gets at most one of so many parts of the time for a contract.
const ENVIRONMENT_PARTS: usize = 4;

/// What to find out about contracts.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RealizeOptions {
    /// Also check that the environment can keep each contract's assumptions.
    pub environment: bool,
    /// Explain each unrealizable group by a deadlock.
    pub deadlocks: bool,
    /// Ask whether an unrealizable contract is at least satisfiable.
    pub satisfiability: bool,
    /// Write out the viable states of a realizable contract.
    pub viable_states: bool,
    /// Show a run of so many steps that keeps a realizable contract; 0 for none.
    pub example_steps: usize,
}

impl Default for RealizeOptions {
    fn default() -> Self {
        RealizeOptions {
            environment: true,
            deadlocks: true,
            satisfiability: true,
            viable_states: false,
            example_steps: 0,
        }
    }
}

/// Whose duties are examined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Party {
    /// The node, which must keep the guarantees.
    Component,
    /// Its environment, which must keep the assumptions.
    Environment,
}

impl Party {
    /// The name used in reports.
    pub fn name(self) -> &'static str {
        match self {
            Party::Component => "contract",
            Party::Environment => "environment",
        }
    }
}

/// Whether one party can keep its side of one contract.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ContractCheck {
    /// The node whose contract it is.
    pub node: String,
    /// Where that node is declared.
    pub position: Position,
    /// The party.
    pub party: Party,
    /// The answer.
    pub verdict: Realizability,
    /// The independent groups of its duties, in source order.
    pub groups: Vec<Group>,
    /// If it is unrealizable, whether some endless run keeps the contract; `None` if not known.
    pub satisfiable: Option<bool>,
    /// If it is realizable, a Lustre expression that holds at a step exactly if the party can go on
    /// from there for ever. `None` if not asked for, or if Lustre cannot name the memory involved.
    pub viable: Option<String>,
    /// If it is realizable, a run that keeps it, if that was asked for and one was found.
    pub example: Option<Execution>,
    /// The time that this check took.
    pub time: Duration,
}

impl ContractCheck {
    /// The shortest of the groups' deadlocks.
    pub fn deadlock(&self) -> Option<&Deadlock> {
        let deadlocks =
            self.groups.iter().filter_map(|group| group.deadlock.as_ref()?.as_ref().ok());
        deadlocks.min_by_key(|deadlock| deadlock.trace.steps)
    }
}

/// Duties that share no output with any others.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Group {
    /// The guarantees; for the environment, the assumptions.
    pub duties: Vec<Element>,
    /// The parameters that the party sets to keep them.
    pub outputs: Vec<String>,
    /// The answer for this group alone.
    pub verdict: Realizability,
    /// If it is unrealizable and a deadlock was asked for: a shortest one, or why none is shown.
    pub deadlock: Option<Result<Deadlock, Shortfall>>,
}

/// A run whose last inputs leave no legal outputs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Deadlock {
    /// The run. Its last outputs break as few duties as any can.
    pub trace: Execution,
    /// Duties that no last outputs keep together. Without any one of them, some do.
    pub conflict: Vec<Element>,
    /// The duties that the last step breaks.
    pub violated: Vec<Element>,
}

impl Model {
    /// Checks the contracts of the main nodes that were named at loading, or else of all nodes, and
    /// tells `observer` of each result at once. Nothing is checked if some contract is refused.
    ///
    /// ```
    /// use lustrate::{Budget, LoadOptions, Model, Realizability, RealizeOptions};
    ///
    /// let text = "node imported half(x: int) returns (y: int); con guarantee 2 * y = x; noc";
    /// let budget = Budget::unlimited();
    /// let model = Model::load("half.lus", text.into(), &LoadOptions::default(), &budget)?;
    /// let checks = model.realize(&RealizeOptions::default(), &budget, &mut |_| {})?;
    /// assert_eq!(checks[0].verdict, Realizability::Unrealizable);
    /// assert_eq!(checks[0].satisfiable, Some(true));
    /// # Ok::<(), lustrate::LoadError>(())
    /// ```
    pub fn realize(
        &self,
        options: &RealizeOptions,
        budget: &Budget,
        observer: &mut dyn FnMut(&ContractCheck),
    ) -> Result<Vec<ContractCheck>, LoadError> {
        self.realize_collecting(options, budget, observer, None)
    }

    /// The same, with a certificate for every game that is decided.
    pub fn certify_contracts(
        &self,
        options: &RealizeOptions,
        budget: &Budget,
        observer: &mut dyn FnMut(&ContractCheck),
    ) -> Result<(Vec<ContractCheck>, Certificate), LoadError> {
        let mut collector = Collector::default();
        let checks = self.realize_collecting(options, budget, observer, Some(&mut collector))?;
        Ok((checks, collector.finish(self, "realize")))
    }

    fn realize_collecting(
        &self,
        options: &RealizeOptions,
        budget: &Budget,
        observer: &mut dyn FnMut(&ContractCheck),
        mut collector: Option<&mut Collector>,
    ) -> Result<Vec<ContractCheck>, LoadError> {
        let (outline, mut tasks) = (Outline::new(&self.ast, &self.sources), Vec::new());
        for subject in subjects(&outline, &self.rules.main) {
            let contract = Contract::new(&outline, &subject, budget);
            let task = match contract.and_then(|contract| Ok((contract.component()?, contract))) {
                Ok((_, contract)) if contract.clauses.is_empty() && !subject.is_explicit => {
                    continue;
                }
                Ok(task) => Ok(task),
                Err(Failure::Stopped(stop)) => Err(stop),
                Err(Failure::SymbolicSize(_)) => {
                    Err(Stop::Incomplete("an array has a symbolic size"))
                }
                Err(refusal) => return Err(LoadError::new(&self.sources, refusal)),
            };
            tasks.push((subject.node, task));
        }
        let mut checks = Vec::new();
        for (left, (node, task)) in (1..=tasks.len()).rev().zip(tasks) {
            let (name, budget) = (self.ast.nodes[node].name, &budget.share(left));
            if let Some(collector) = &mut collector {
                collector.turn_to(node, &Default::default());
            }
            let blank = |party, verdict| ContractCheck {
                node: outline.text(name).to_owned(),
                position: self.sources.position(name.span),
                party,
                verdict,
                groups: Vec::new(),
                satisfiable: None,
                viable: None,
                example: None,
                time: Duration::ZERO,
            };
            let mut tell = |check| {
                observer(&check);
                checks.push(check);
            };
            let (component, contract) = match task {
                Ok(task) => task,
                Err(stop) => {
                    tell(blank(Party::Component, Realizability::Unknown(stop)));
                    continue;
                }
            };
            // With assertions about outputs, the environment's duties cannot be told apart.
            let is_apart = options.environment && component.shared.is_empty();
            let environment = is_apart.then(|| contract.environment());
            let environment =
                environment.filter(|side| !matches!(side, Ok(s) if s.guarantees.is_empty()));
            let sides = environment.map(|side| (Party::Environment, side, ENVIRONMENT_PARTS));
            for (party, side, parts) in
                sides.into_iter().chain([(Party::Component, Ok(component), 1)])
            {
                let (mut check, budget) =
                    (blank(party, Realizability::Realizable), &budget.share(parts));
                let examined = side.and_then(|side| {
                    Examination { model: self, contract: &contract, side }.fill(
                        &mut check,
                        options,
                        collector.as_deref_mut(),
                        budget,
                    )
                });
                if let Err(stop) = examined {
                    check.verdict = Realizability::Unknown(stop);
                }
                tell(check);
            }
        }
        Ok(checks)
    }
}

struct Examination<'a> {
    model: &'a Model,
    contract: &'a Contract,
    side: Side,
}

impl Examination<'_> {
    fn fill(
        mut self,
        check: &mut ContractCheck,
        options: &RealizeOptions,
        collector: Option<&mut Collector>,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let started = Instant::now();
        if !self.side.shared.is_empty() {
            realize::assume_possible(&mut self.side.game, &self.side.shared, budget)?;
        }
        let groups = realize::realize(&mut self.side.game, budget);
        check.verdict = realize::overall(&groups);
        if let Some(collector) = collector
            && let Ok(Some(strategy)) = realize::strategy(&mut self.side.game, &groups, budget)
        {
            collector.add_game(self.contract, &self.side.game.system, check, &strategy);
        }
        let is_lost = |group: &realize::Group| group.verdict == Realizability::Unrealizable;
        let mut left = groups.iter().filter(|group| is_lost(group)).count();
        for group in &groups {
            let deadlock = (options.deadlocks && is_lost(group)).then(|| {
                let (budget, game) = (&budget.share(left), &self.side.game);
                left -= 1;
                self.replay(&realize::deadlock(game, &groups, group, budget)?, budget)
            });
            if let Some(Err(Shortfall::Internal(cause))) = &deadlock {
                check.verdict = Realizability::InternalError(cause.clone());
            }
            let (duties, verdict) = (self.duties(&group.guarantees), group.verdict.clone());
            if !duties.is_empty() || verdict != Realizability::Realizable {
                let outputs = self.contract.parameters(&group.outputs);
                check.groups.push(Group { duties, outputs, verdict, deadlock });
            }
        }
        if options.satisfiability && check.verdict == Realizability::Unrealizable {
            check.satisfiable = realize::is_satisfiable(&self.side.game, budget);
        }
        if options.viable_states && check.verdict == Realizability::Realizable {
            let terms = &mut self.side.game.system.terms;
            let shorter =
                |g: &realize::Group| simplify(terms, g.viable, budget).unwrap_or(g.viable);
            let viable: Vec<_> = groups.iter().map(shorter).collect();
            let viable = terms.all(viable);
            check.viable = self.contract.phrase(terms, viable);
        }
        if options.example_steps > 0
            && check.party == Party::Component
            && check.verdict == Realizability::Realizable
        {
            check.example = self.example(&groups, options.example_steps, budget);
        }
        check.time = started.elapsed();
        Ok(())
    }

    /// A run on which the simulator finds every clause kept.
    fn example(
        &self,
        groups: &[realize::Group],
        steps: usize,
        budget: &Budget,
    ) -> Option<Execution> {
        let Contract { program, instances, lowered, .. } = self.contract;
        let tree = Tree { sources: &self.model.sources, program, instances };
        let trace = realize::example(&self.side.game, groups, steps, budget).ok()??;
        let scenario = lowered.scenario(program, instances, &trace);
        let watched = tree.visible_streams(steps, false);
        let run = lustre::simulate(program, instances, &scenario, &watched, budget).ok()?;
        let is_kept = run.broken_constraints.is_empty()
            && run.failed_checks.iter().all(|failed| failed.0.0 > 0);
        is_kept.then(|| tree.execution(&scenario, &watched, &run))
    }

    /// The stated ones among these properties of the game.
    fn duties(&self, properties: &[usize]) -> Vec<Element> {
        let clauses = properties.iter().filter_map(|&property| self.side.guarantees.get(property));
        clauses.map(|&c| Element::new(&self.model.sources, &self.contract.clauses[c])).collect()
    }

    /// The deadlock's run, if the simulator finds that it keeps and breaks what it is said to.
    fn replay(&self, deadlock: &realize::Deadlock, budget: &Budget) -> Result<Deadlock, Shortfall> {
        let Contract { program, instances, lowered, .. } = self.contract;
        let tree = Tree { sources: &self.model.sources, program, instances };
        let scenario = lowered.scenario(program, instances, &deadlock.trace);
        let watched = tree.visible_streams(scenario.steps, false);
        let run =
            lustre::simulate(program, instances, &scenario, &watched, budget).map_err(stop_of)?;
        let fails = |clause: usize, step| run.failed_checks.contains(&((0, clause), step));
        let (Side { guarantees, assumptions, .. }, last) = (&self.side, scenario.steps - 1);
        let violated = (0..guarantees.len()).filter(|&g| fails(guarantees[g], last));
        let fault = if !run.broken_constraints.is_empty()
            || assumptions.iter().any(|&clause| (0..=last).any(|step| fails(clause, step)))
        {
            "breaks an assumption"
        } else if deadlock.kept.iter().any(|&g| (0..last).any(|step| fails(guarantees[g], step))) {
            "breaks a guarantee before its end"
        } else if deadlock.violated.is_empty() || !violated.eq(deadlock.violated.iter().copied()) {
            "ends by breaking other guarantees"
        } else {
            return Ok(Deadlock {
                trace: tree.execution(&scenario, &watched, &run),
                conflict: self.duties(&deadlock.conflict),
                violated: self.duties(&deadlock.violated),
            });
        };
        Err(Shortfall::Internal(format!("on the simulator, the deadlock {fault}")))
    }
}

//! Realizability of contracts. A deadlock is replayed on the simulator before anyone sees it.

mod examination;
mod games;

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::certificate::{About, Certificate, Collector};
use super::front::Lustre;
use super::{Element, Execution, LoadError, Model};
use crate::budget::{Budget, Stop};
use crate::lustre::Failure;
use crate::lustre::contract::{Contract, Subject, subjects};
use crate::lustre::outline::Outline;
use crate::mc::cores::Shortfall;
use crate::mc::realize::Realizability;
use crate::source::Position;
use games::Game;

/// What to find out about contracts.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RealizeOptions {
    /// How many games may be worked on at once.
    pub jobs: usize,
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
            jobs: 1,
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

/// A contract whose games can be set up.
struct Prepared {
    contract: Contract,
    /// With assertions about outputs, the environment's duties cannot be told apart.
    has_own_environment: bool,
}

impl Prepared {
    fn new(outline: &Outline, subject: &Subject, budget: &Budget) -> Result<Prepared, Failure> {
        let contract = Contract::new(outline, subject, budget)?;
        let has_own_environment = contract.component()?.shared.is_empty();
        Ok(Prepared { contract, has_own_environment })
    }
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
        let collector = Mutex::default();
        let checks = self.realize_collecting(options, budget, observer, Some(&collector))?;
        let collector = collector.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok((checks, collector.finish(&Lustre::new(self), "realize")))
    }

    fn realize_collecting(
        &self,
        options: &RealizeOptions,
        budget: &Budget,
        observer: &mut dyn FnMut(&ContractCheck),
        collector: Option<&Mutex<Collector>>,
    ) -> Result<Vec<ContractCheck>, LoadError> {
        let outline = Outline::new(&self.ast, &self.sources);
        let mut contracts = Vec::new();
        for subject in subjects(&outline, &self.rules.main) {
            let contract = match Prepared::new(&outline, &subject, budget) {
                Ok(own) if own.contract.clauses.is_empty() && !subject.is_explicit => continue,
                Ok(own) => Ok(own),
                Err(Failure::Stopped(stop)) => Err(stop),
                Err(Failure::SymbolicSize(_)) => {
                    Err(Stop::Incomplete("an array has a symbolic size"))
                }
                Err(refusal) => return Err(LoadError::new(&self.sources, refusal)),
            };
            contracts.push((subject.node, contract));
        }

        let mut games = Vec::new();
        for (node, prepared) in &contracts {
            let name = self.ast.nodes[*node].name;
            let about = About {
                analysis: *node,
                node: outline.text(name).to_owned(),
                concrete: Vec::new(),
            };
            let position = self.sources.position(name.span);
            if let Ok(Prepared { contract, has_own_environment: true }) = prepared
                && options.environment
            {
                let side = contract.environment();
                if !side.as_ref().is_ok_and(|side| side.guarantees.is_empty()) {
                    let contract = side.map(|_| contract);
                    games.push(Game::new(&about, &position, Party::Environment, contract));
                }
            }
            let contract = prepared.as_ref().map(|own| &own.contract).map_err(|&stop| stop);
            games.push(Game::new(&about, &position, Party::Component, contract));
        }
        Ok(games::play(self, games, options, budget, observer, collector))
    }
}

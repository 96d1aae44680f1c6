//! Gives the games of all contracts to the scheduler, so that a hard one holds up no other.

use std::sync::Mutex;
use std::time::Duration;

use super::examination::Examination;
use super::{ContractCheck, Party, RealizeOptions};
use crate::analysis::Model;
use crate::analysis::certificate::{About, Collector};
use crate::analysis::replay::stop_of;
use crate::budget::{Budget, Stop};
use crate::lustre::contract::Contract;
use crate::mc::realize::Realizability;
use crate::schedule::{self, Agenda, Pace, Plan, Tell};
use crate::source::Position;

/// The environment's game is of less interest, and gets one part in so many of a component's share.
const ENVIRONMENT_DILUTION: u64 = 3;

pub struct Game<'a> {
    check: ContractCheck,
    about: About,
    /// `None` once the check has its verdict, or its reason for having none.
    contract: Option<&'a Contract>,
    is_told: bool,
}

impl<'a> Game<'a> {
    /// The game of `party`, unless a stop says why there is no `contract` to play on.
    pub fn new(
        about: &About,
        position: &Position,
        party: Party,
        contract: Result<&'a Contract, Stop>,
    ) -> Self {
        let check = ContractCheck {
            node: about.node.clone(),
            position: position.clone(),
            party,
            // `Cancelled` stands for a game that has yet to be played.
            verdict: Realizability::Unknown(contract.err().unwrap_or(Stop::Cancelled)),
            groups: Vec::new(),
            satisfiable: None,
            viable: None,
            example: None,
            time: Duration::ZERO,
        };
        Game { check, about: about.clone(), contract: contract.ok(), is_told: false }
    }
}

struct Tournament<'a> {
    games: Vec<Game<'a>>,
    observer: &'a mut dyn FnMut(&ContractCheck),
}

struct Job<'a> {
    result: Outcome,
    about: About,
    contract: &'a Contract,
}

struct Outcome {
    game: usize,
    check: ContractCheck,
}

/// Decides `games`, tells `observer` of each result at once, and returns them in order.
pub fn play<'a>(
    model: &Model,
    games: Vec<Game<'a>>,
    options: &RealizeOptions,
    budget: &Budget,
    observer: &'a mut dyn FnMut(&ContractCheck),
    collector: Option<&Mutex<Collector>>,
) -> Vec<ContractCheck> {
    let agenda = (0..games.len()).collect();
    let mut plan = Tournament { games, observer };
    let pace = Pace { jobs: options.jobs, lanes: 1, quantum: budget.tuning().analysis_quantum };
    let work = |Job { mut result, about, contract }: Job, budget: &Budget, tell: Tell<Outcome>| {
        let side = match result.check.party {
            Party::Environment => contract.environment(),
            Party::Component => contract.component().map_err(stop_of),
        };
        let examination = side.map(|side| Examination { model, about, contract, side });
        if let Err(stop) =
            examination.and_then(|own| own.fill(&mut result.check, options, collector, budget))
        {
            result.check.verdict = Realizability::Unknown(stop);
        }
        tell(result);
    };
    let stop = schedule::run(&mut plan, agenda, pace, budget, work).err();
    for Game { check, is_told, .. } in &mut plan.games {
        if let (Realizability::Unknown(reason @ Stop::Cancelled), Some(stop)) =
            (&mut check.verdict, stop)
        {
            *reason = stop;
        }
        if !*is_told {
            (plan.observer)(check);
        }
    }
    plan.games.into_iter().map(|game| game.check).collect()
}

impl<'a> Plan for Tournament<'a> {
    type Ticket = usize;
    type Job = Job<'a>;
    type News = Outcome;

    fn prepare(&mut self, &game: &usize) -> Option<Job<'a>> {
        let Game { check, about, contract, .. } = &self.games[game];
        let check = ContractCheck { groups: Vec::new(), ..check.clone() };
        Some(Job { about: about.clone(), contract: (*contract)?, result: Outcome { game, check } })
    }

    fn hear(&mut self, Outcome { game, check }: Outcome, _: &mut Agenda<usize>) {
        let own = &mut self.games[game];
        // A game that has only been made to give way is played again.
        own.contract.take_if(|_| check.verdict != Realizability::Unknown(Stop::Cancelled));
        own.check = check;
    }

    fn may_run_alone(&self, _: &usize) -> bool {
        true
    }

    fn ended(&mut self, game: usize, _: &mut Agenda<usize>) {
        let own = &mut self.games[game];
        own.is_told = own.contract.is_none();
        if own.is_told {
            (self.observer)(&own.check);
        }
    }

    fn dilution(&self, &game: &usize) -> u64 {
        if self.games[game].check.party == Party::Environment { ENVIRONMENT_DILUTION } else { 1 }
    }
}

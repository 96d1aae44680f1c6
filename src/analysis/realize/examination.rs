//! One game of a contract: its verdict, and what explains that.

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use super::{ContractCheck, Deadlock, Group, Party, RealizeOptions};
use crate::analysis::certificate::{About, Collector};
use crate::analysis::execution::Tree;
use crate::analysis::front::vocabulary;
use crate::analysis::long::Played;
use crate::analysis::replay::stop_of;
use crate::analysis::{Element, Execution, Model};
use crate::budget::{Budget, Stop};
use crate::cert::Names;
use crate::interp::simplify;
use crate::lustre::contract::{Contract, Side};
use crate::lustre::{self, Site};
use crate::mc::cores::Shortfall;
use crate::mc::realize::{self, Realizability};

pub struct Examination<'a> {
    pub model: &'a Model,
    pub about: About,
    pub contract: &'a Contract,
    pub side: Side,
}

impl Examination<'_> {
    pub fn fill(
        mut self,
        check: &mut ContractCheck,
        options: &RealizeOptions,
        collector: Option<&Mutex<Collector>>,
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
            let Contract { program, instances, lowered, .. } = self.contract;
            let vocabulary = vocabulary(&Names::new(program, instances), lowered);
            let mut collector = collector.lock().unwrap_or_else(PoisonError::into_inner);
            collector.add_game(
                &self.about,
                &self.side.game.system,
                &vocabulary,
                check.party.name(),
                &strategy,
            );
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
        let Side { guarantees, assumptions, .. } = &self.side;
        let clauses: Vec<Site> = guarantees.iter().chain(assumptions).map(|&at| (0, at)).collect();
        let Played { execution, run, last, .. } = tree
            .play(&scenario, &deadlock.trace.segments, &clauses, false, budget)
            .map_err(stop_of)?;
        let fails = |clause: usize, step| run.failed_checks.contains(&((0, clause), step));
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
                trace: execution,
                conflict: self.duties(&deadlock.conflict),
                violated: self.duties(&deadlock.violated),
            });
        };
        Err(Shortfall::Internal(format!("on the simulator, the deadlock {fault}")))
    }
}

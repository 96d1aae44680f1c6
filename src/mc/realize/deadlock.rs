//! Explains an unrealizable group by a shortest run into a deadlock, and the guarantees that
//! conflict there (Larraz, Viswanathan, Tinelli and Laurent, "Beyond model checking of idealized
//! Lustre in Kind 2"). Beyond a long deadline the run comes from `late`, and need not be shortest.

use super::fixpoint::Winner;
use super::late::{Approach, approach};
use super::synthesis::{Synthesis, Synthesized, model_cube};
use super::{Group, Realizability};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::interp::minimal_core;
use crate::mc::count::at_most;
use crate::mc::unroll::{Origin, Unrolling};
use crate::smt::{Answer, Solver};
use crate::system::{Game, System, Trace};
use crate::term::Term;

/// A run to a late deadlock is sought once there is none of this many steps. Unless it is longer
/// than the second number, the search for a shortest goes on.
const STEPS_BEFORE_ACCELERATION: usize = 12;
const LONGEST_SHORTEST_RUN: u64 = 60;

/// A run that keeps the assumptions, and whose last inputs leave no legal outputs. Guarantees are
/// named by their positions, and are all stated ones.
pub struct Deadlock {
    pub trace: Trace,
    /// The guarantees that hold before the last step: at least the group's.
    pub kept: Vec<usize>,
    /// Those that the last step breaks. No other outputs at that step break fewer.
    pub violated: Vec<usize>,
    /// Guarantees of the group that no last outputs keep together. None of them is needless.
    pub conflict: Vec<usize>,
}

/// A shortest deadlock of `group`, which is one of `groups` and unrealizable. Before its last step
/// it keeps all guarantees, unless another group cannot last that long.
pub fn deadlock(
    game: &Game,
    groups: &[Group],
    group: &Group,
    budget: &Budget,
) -> Result<Deadlock, Stop> {
    let system = game.system.clone();
    let run = Unrolling::new(Origin::Start);
    let mut search = DeadlockSearch { game, group, system, run, budget };
    let stated = |wanted: &dyn Fn(&Group) -> bool| -> Vec<usize> {
        let all = groups.iter().filter(|other| std::ptr::eq(*other, group) || wanted(other));
        all.flat_map(|other| other.guarantees.clone()).filter(|&g| g < game.stated).collect()
    };
    let own = stated(&|_| false);
    let mut choices =
        vec![stated(&|_| true), stated(&|other| other.verdict == Realizability::Realizable)];
    choices.dedup();
    choices.retain(|kept| kept.len() > own.len());
    let mut step = 0;
    loop {
        if let Some(found) = search.ending_at(step, own.clone())? {
            for kept in choices {
                if let Some(better) = search.ending_at(step, kept)? {
                    return Ok(better);
                }
            }
            return Ok(found);
        }
        step += 1;
        if step == STEPS_BEFORE_ACCELERATION
            && let Some(late) = search.late(&choices, &own)?
            && late.trace.length() > LONGEST_SHORTEST_RUN
        {
            return Ok(late);
        }
    }
}

struct DeadlockSearch<'a> {
    game: &'a Game,
    group: &'a Group,
    system: System,
    run: Unrolling,
    budget: &'a Budget,
}

impl DeadlockSearch<'_> {
    /// The guarantees at the positions `kept`, and the unstated ones.
    fn held(&self, kept: &[usize]) -> Vec<Term> {
        let properties = &self.game.system.properties;
        let positions = kept.iter().copied().chain(self.game.stated..properties.len());
        positions.map(|position| properties[position]).collect()
    }

    /// A deadlock after a long deadline, before which the first of the `choices` of guarantees that
    /// can does hold, or else the group's `own`.
    fn late(&self, choices: &[Vec<usize>], own: &[usize]) -> Result<Option<Deadlock>, Stop> {
        let DeadlockSearch { game, group, budget, .. } = *self;
        let Some(Winner::Environment(attack)) = &group.winner else { return Ok(None) };
        if attack.rounds.iter().all(|round| round.rank.is_none()) {
            return Ok(None);
        }
        let wider = choices.iter().map(|kept| (&kept[..], budget.tuning().realize_keeping_work));
        for (kept, work) in wider.chain([(own, u64::MAX)]) {
            let search = || approach(&game.system, attack, &self.held(kept), budget);
            let Some(Approach { mut trace, state }) = budget.limited(work, search)?.flatten()
            else {
                continue;
            };
            let run = Unrolling::new(Origin::Later);
            let mut last = DeadlockSearch { system: game.system.clone(), run, ..*self };
            let mut context = vec![last.run.constraint_at(&mut last.system, 0, budget)?];
            let System { terms, latches, .. } = &mut last.system;
            for (latch, value) in latches.iter().zip(state) {
                let value = terms.constant(terms.sort(latch.state), value);
                context.push(terms.equal(latch.state, value));
            }
            if let Some(mut found) = last.stuck_at(0, false, context, kept.to_vec())? {
                trace.drop_last_step();
                trace.add_step(found.trace.steps.remove(0));
                return Ok(Some(Deadlock { trace, ..found }));
            }
        }
        Ok(None)
    }

    /// A deadlock at step `last`, before which the guarantees `kept` hold.
    fn ending_at(&mut self, last: usize, kept: Vec<usize>) -> Result<Option<Deadlock>, Stop> {
        let held = self.held(&kept);
        let mut context = Vec::new();
        for step in 0..=last {
            context.push(self.run.constraint_at(&mut self.system, step, self.budget)?);
            context.extend((step < last).then(|| self.run.all_at(&mut self.system, step, &held)));
        }
        self.stuck_at(last, last == 0, context, kept)
    }

    /// A deadlock at step `last` of the unrolling, within `context`. If that `is_first` in the run,
    /// the component also picks the first values of its latches.
    fn stuck_at(
        &mut self,
        last: usize,
        is_first: bool,
        context: Vec<Term>,
        kept: Vec<usize>,
    ) -> Result<Option<Deadlock>, Stop> {
        let DeadlockSearch { game, group, ref mut system, ref mut run, budget } = *self;
        let properties = &game.system.properties;
        let guarantees: Vec<Term> = properties.iter().map(|&p| run.at(system, last, p)).collect();
        let own = game.controlled.iter().filter(|o| is_first || game.system.inputs.contains(o));
        let outputs: Set<Term> = own.map(|&output| run.at(system, last, output)).collect();
        let terms = &mut system.terms;
        let context = terms.all(context);
        let goal = terms.all(group.guarantees.iter().map(|&g| guarantees[g]));
        let mut search = Synthesis::new(terms, context, budget)?;
        let found = search.run(terms, goal, &outputs, &mut Map::default(), None, budget)?;
        let Synthesized::Lost(_) = found else { return Ok(None) };
        let outputs: Vec<Term> = outputs.into_iter().collect();
        let read = [&[context], &guarantees[..]].concat();
        let point = model_cube(terms, &mut search.challenger, &read, &outputs);
        let (stated, duties) = guarantees.split_at(game.stated);
        let given = terms.all(point.into_iter().chain([context]).chain(duties.to_vec()));
        let mut ending = LastStep { system, solver: Solver::new(), given, stated };
        let conflict = ending.conflict(group, &game.types, budget)?;
        let violated = ending.fewest_violated(&game.types, budget)?;
        let formulas = [stated, &[given]].concat();
        let trace = run.trace(ending.system, &mut ending.solver, last + 1, &formulas);
        Ok(Some(Deadlock { trace, kept, violated, conflict }))
    }
}

struct LastStep<'a> {
    system: &'a mut System,
    solver: Solver,
    /// The run so far, the last inputs, and the types of the last outputs.
    given: Term,
    stated: &'a [Term],
}

impl LastStep<'_> {
    /// A minimal conflict. Its guarantees are all needed even if every type is given.
    fn conflict(
        &mut self,
        group: &Group,
        types: &[usize],
        budget: &Budget,
    ) -> Result<Vec<usize>, Stop> {
        let own = group.guarantees.iter().copied().filter(|&g| g < self.stated.len());
        let (types, others): (Vec<usize>, Vec<usize>) = own.partition(|g| types.contains(g));
        let mut conflict = self.needed(&others, &types, budget)?;
        conflict.extend(self.needed(&types, &conflict, budget)?);
        if conflict.is_empty() {
            return Err(Stop::Incomplete("the types leave no value to choose"));
        }
        conflict.sort_unstable();
        Ok(conflict)
    }

    /// Some of `candidates` that cannot hold with all of `fixed`, none of them needless.
    fn needed(
        &mut self,
        candidates: &[usize],
        fixed: &[usize],
        budget: &Budget,
    ) -> Result<Vec<usize>, Stop> {
        let terms = &mut self.system.terms;
        let stated = self.stated;
        let context = terms.all(fixed.iter().map(|&g| stated[g]).chain([self.given]));
        let literals = candidates.iter().map(|&g| stated[g]).collect();
        let core = minimal_core(terms, &mut self.solver, context, literals, budget)?;
        let core = core.ok_or(Stop::Incomplete("the deadlock rests on an unspecified value"))?;
        let first_with = |formula: Term| candidates.iter().copied().find(|&g| stated[g] == formula);
        Ok(core.into_iter().filter_map(first_with).collect())
    }

    /// Leaves the solver with a model that breaks as few guarantees as possible, and names them.
    /// It keeps the types if it can.
    fn fewest_violated(&mut self, types: &[usize], budget: &Budget) -> Result<Vec<usize>, Stop> {
        let terms = &mut self.system.terms;
        let typed = terms.all(types.iter().map(|&g| self.stated[g]).chain([self.given]));
        let can_be_typed = self.solver.check(terms, &[typed], budget)? == Answer::Sat;
        let given = if can_be_typed { typed } else { self.given };
        let broken: Vec<Term> = self.stated.iter().map(|&guarantee| !guarantee).collect();
        for most in 1..=broken.len() {
            let few = at_most(terms, &broken, most);
            if self.solver.check(terms, &[given, few], budget)? == Answer::Sat {
                return Ok((0..broken.len())
                    .filter(|&g| self.solver.holds(terms, broken[g]))
                    .collect());
            }
        }
        Err(Stop::Incomplete("the types leave no value to choose"))
    }
}

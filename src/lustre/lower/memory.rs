//! Lowering of clocks and delays.
//!
//! The core never observes a `pre` before it has been written, so a latch's initial value does not
//! matter, and latches that are written alike can be one.

use super::{Lowering, Scalars};
use crate::collections::Map;
use crate::guard::Fallible;
use crate::lustre::program::{BASE_CLOCK, ClockId, Expr, ExprId, Part};
use crate::term::{Sort, Substitution, Term};

/// Merging latches can make others equal. Each round costs a pass over the system.
const MERGE_ROUNDS: usize = 8;

#[derive(Default)]
pub struct Memory {
    ticks: Map<(usize, ClockId), Term>,
    first_ticks: Map<(usize, ClockId), Term>,
    /// Latches whose next values are still to be lowered. That waits, because they may depend on
    /// what is being lowered now.
    pending: Vec<Pending>,
    writes: Vec<Write>,
}

/// The latch of a `pre` at this position takes `value` when its clock `ticks`.
#[derive(Clone, Copy)]
struct Write {
    position: usize,
    ticks: Term,
    value: Term,
}

struct Pending {
    instance: usize,
    clock: ClockId,
    first_latch: usize,
    /// What is delayed; absent for the latch that remembers that `clock` has yet to tick.
    delayed: Option<ExprId>,
}

impl Lowering<'_> {
    fn clock_above(&self, instance: usize, clock: ClockId) -> Option<(usize, ClockId)> {
        match self.instances[instance].caller {
            _ if clock != BASE_CLOCK => Some((instance, self.node(instance).clocks[clock].parent)),
            Some((caller, call)) => Some((caller, self.node(caller).calls[call].clock)),
            None => None,
        }
    }

    /// Whether `clock` ticks.
    pub(super) fn ticks(&mut self, instance: usize, clock: ClockId) -> Fallible<Term> {
        let Some(above) = self.clock_above(instance, clock) else { return Ok(Term::TRUE) };
        if let Some(&known) = self.memory.ticks.get(&(instance, clock)) {
            return Ok(known);
        }
        let node = self.node(instance);
        self.guard.descend(node.span)?;
        let outer = self.ticks(above.0, above.1)?;
        let active = self.scalar(instance, node.clocks[clock].active)?;
        let ticks = self.out.system.terms.and(outer, active);
        self.memory.ticks.insert((instance, clock), ticks);
        Ok(ticks)
    }

    /// Whether this tick of `clock` is a first one. It means nothing when `clock` does not tick.
    #[inline(never)]
    pub(super) fn first_tick(&mut self, instance: usize, clock: ClockId) -> Fallible<Term> {
        let Some(above) = self.clock_above(instance, clock) else {
            return Ok(self.out.system.first);
        };
        if let Some(&known) = self.memory.first_ticks.get(&(instance, clock)) {
            return Ok(known);
        }
        let node = self.node(instance);
        self.guard.descend(node.span)?;
        let outer = self.first_tick(above.0, above.1)?;
        let restart = self.scalar(instance, node.clocks[clock].restart)?;
        let mut waiting = Term::FALSE;
        if node.clocks[clock].active != node.clocks[BASE_CLOCK].active {
            let first_latch = self.out.system.add_latch(Sort::Bool);
            self.memory.pending.push(Pending { instance, clock, first_latch, delayed: None });
            waiting = self.out.system.latches[first_latch].state;
        }
        let first = self.out.system.terms.any([outer, restart, waiting]);
        self.memory.first_ticks.insert((instance, clock), first);
        Ok(first)
    }

    /// The latches of a `pre`.
    #[inline(never)]
    pub(super) fn delay(
        &mut self,
        instance: usize,
        clock: ClockId,
        pre: &Expr,
    ) -> Fallible<Scalars> {
        let first_latch = self.out.system.latches.len();
        self.memory.pending.push(Pending {
            instance,
            clock,
            first_latch,
            delayed: Some(pre.args[0]),
        });
        let mut states = Vec::new();
        for leaf in self.leaves(pre.ty) {
            let sort = self.sort_of_leaf(leaf);
            let position = self.out.system.add_latch(sort);
            let state = self.out.system.latches[position].state;
            // Only values of the type are ever written, so this excludes no run, and it spares
            // the engines from finding that out.
            self.confine(state, leaf, self.node(instance).span);
            self.out.delayed.insert(state, (instance, pre.args[0], states.len()));
            states.push(state);
        }
        self.store(states)
    }

    /// Gives every latch its next value.
    pub(super) fn connect_latches(&mut self) -> Fallible<()> {
        while let Some(Pending { instance, clock, first_latch, delayed }) =
            self.memory.pending.pop()
        {
            let ticks = self.ticks(instance, clock)?;
            self.record(instance, clock, delayed, first_latch);
            if let Some(delayed) = delayed {
                let values = &self.expr(instance, delayed)?.range();
                let writes = self.pool[values.clone()].iter().zip(first_latch..);
                self.memory.writes.extend(writes.map(|(&value, position)| Write {
                    position,
                    ticks,
                    value,
                }));
            } else if let Some((outer, above)) = self.clock_above(instance, clock) {
                let (outer_ticks, outer_first) =
                    (self.ticks(outer, above)?, self.first_tick(outer, above)?);
                let system = &mut self.out.system;
                let restarted = system.terms.and(outer_ticks, outer_first);
                let latch = &mut system.latches[first_latch];
                let waiting = system.terms.any([system.first, restarted, latch.state]);
                latch.next = system.terms.and(!ticks, waiting);
            }
        }
        let system = &mut self.out.system;
        for &Write { position, ticks, value } in &self.memory.writes {
            let latch = &mut system.latches[position];
            latch.next = system.terms.ite(ticks, value, latch.state);
        }
        self.merge_latches()
    }

    /// Notes what the latches from `first` on stand for.
    fn record(&mut self, instance: usize, clock: ClockId, delayed: Option<ExprId>, first: usize) {
        let part = delayed.map_or(Part::Waiting(clock), |delayed| Part::Pre(clock, delayed));
        let count = delayed.map_or(1, |id| self.width(self.node(instance).exprs[id].ty));
        let latches = self.out.system.latches[first..][..count].iter().zip(0..);
        self.out
            .memories
            .extend(latches.map(|(latch, scalar)| (latch.state, (instance, part, scalar))));
    }

    fn merge_latches(&mut self) -> Fallible<()> {
        let mut merged = vec![false; self.out.system.latches.len()];
        for _ in 0..MERGE_ROUNDS {
            let Some(mut substitution) = self.equal_latches(&mut merged) else { break };
            let system = &mut self.out.system;
            let roots = (system.properties.iter_mut())
                .chain(system.constraints.iter_mut().map(|constraint| &mut constraint.holds))
                .chain(system.latches.iter_mut().map(|latch| &mut latch.next))
                .chain(
                    self.memory
                        .writes
                        .iter_mut()
                        .flat_map(|write| [&mut write.ticks, &mut write.value]),
                );
            for root in roots {
                self.guard.budget.spend(100)?;
                *root = substitution.apply(&mut system.terms, *root);
            }
        }
        let mut merged = merged.into_iter();
        self.out.system.latches.retain(|_| merged.next() == Some(false));
        Ok(())
    }

    /// Marks each latch that is written like an earlier one, and maps it to that one.
    fn equal_latches(&mut self, merged: &mut [bool]) -> Option<Substitution> {
        let latches = &self.out.system.latches;
        let mut representatives: Map<(Term, Term), usize> = Map::default();
        let mut substitution = None;
        self.memory.writes.retain(|&Write { position, ticks, value }| {
            let kept = *representatives.entry((ticks, value)).or_insert(position);
            if kept != position {
                merged[position] = true;
                self.out.merged.push((latches[position].state, latches[kept].state));
                let substitution: &mut Substitution = substitution.get_or_insert_default();
                substitution.bind(latches[position].state, latches[kept].state);
            }
            kept == position
        });
        substitution
    }
}

//! Which values of a run are defined: they would be the same whatever the choices were that the
//! test does not make, as far as Kleene's logic shows.

use super::{Machine, Meter};
use crate::collections::Set;
use crate::guard::Fallible;
use crate::lustre::program::{ClockId, ExprId, FunctionId, Op};

pub struct Knowledge {
    /// Whether the run has no undefined value at all. Then nothing below is kept.
    is_total: bool,
    /// The uninterpreted functions that the test gives.
    given: Set<FunctionId>,
    /// By instance and expression: whether it is defined at this step, once that is known.
    now: Vec<Vec<Option<bool>>>,
    /// The delays that hold an undefined value.
    spoilt_delays: Set<(usize, ExprId)>,
    /// The clocks whose beat has been undefined at an earlier step.
    spoilt_clocks: Set<(usize, ClockId)>,
}

impl Knowledge {
    pub fn new(machine: &Machine) -> Self {
        let listed = machine.scenario.functions.keys().map(|&(function, _)| function);
        let given: Set<FunctionId> =
            listed.filter(|function| !machine.program.unspecified.contains(function)).collect();
        let is_total = (0..machine.instances.len()).all(|instance| {
            let node = machine.node(instance);
            (0..node.choices.len()).all(|choice| is_chosen(machine, instance, choice))
                && node.applied_functions().all(|function| given.contains(&function))
        });
        let table = |instance| vec![None; machine.node(instance).exprs.len()];
        let now = (0..machine.instances.len()).filter(|_| !is_total).map(table).collect();
        Knowledge {
            is_total,
            given,
            now,
            spoilt_delays: Set::default(),
            spoilt_clocks: Set::default(),
        }
    }
}

/// Whether the test makes this choice.
fn is_chosen(machine: &Machine, instance: usize, choice: usize) -> bool {
    machine.node(instance).is_given_by_tests(choice)
        && machine.scenario.choices.contains_key(&(instance, choice))
}

impl Meter<'_> {
    pub(super) fn is_defined(&mut self, instance: usize, id: ExprId) -> Fallible<bool> {
        if self.known.is_total {
            return Ok(true);
        }
        if let Some(known) = self.known.now[instance][id.index()] {
            return Ok(known);
        }
        let node = self.machine.node(instance);
        self.machine.guard.descend(node.span)?;
        let expr = &node.exprs[id];
        let args = &expr.args;
        let is_defined = match expr.op {
            Op::Choice(choice) => is_chosen(&self.machine, instance, choice.index()),
            Op::Pre(_) => !self.known.spoilt_delays.contains(&(instance, id)),
            Op::Apply(function) if !self.known.given.contains(&function) => false,
            Op::If if !self.is_defined(instance, args[0])? => false,
            Op::Arrow(clock) if !self.knows_first_tick(instance, clock)? => false,
            Op::And | Op::Or => {
                let mut truths = Vec::with_capacity(args.len());
                for &arg in args {
                    truths.push(self.truth(instance, arg)?);
                }
                truths.contains(&Some(expr.op == Op::Or)) || !truths.contains(&None)
            }
            Op::Index => {
                let length = self.machine.program.types.arity(node.exprs[args[0]].ty);
                let index = self.sure_value(instance, args[1])?;
                let is_within =
                    |length| index.as_ref().and_then(|own| own.position(length)).is_some();
                let read = if length.is_none_or(is_within) { &args[..2] } else { &args[..] };
                self.are_defined(instance, read)?
            }
            Op::Forall => {
                let read = self.variables_under(instance, id);
                self.are_defined(instance, &read)?
            }
            _ => match self.machine.forwarded(instance, id)? {
                Some((owner, other)) => self.is_defined(owner, other)?,
                None => self.are_defined(instance, args)?,
            },
        };
        self.known.now[instance][id.index()] = Some(is_defined);
        Ok(is_defined)
    }

    fn are_defined(&mut self, instance: usize, ids: &[ExprId]) -> Fallible<bool> {
        for &id in ids {
            if !self.is_defined(instance, id)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The streams, results of calls and delays in a quantified formula.
    pub(super) fn variables_under(&self, instance: usize, formula: ExprId) -> Vec<ExprId> {
        let exprs = &self.machine.node(instance).exprs;
        let is_variable =
            |id: &ExprId| matches!(exprs[*id].op, Op::Stream(_) | Op::Output(..) | Op::Pre(_));
        let mut seen = Set::default();
        let mut parts = vec![formula];
        let mut next = 0;
        while let Some(&part) = parts.get(next) {
            next += 1;
            if !is_variable(&part) {
                parts.extend(exprs[part].args.iter().filter(|&&arg| seen.insert(arg)));
            }
        }
        parts.retain(is_variable);
        parts
    }

    /// The conditions under which `clock`, or one above it, restarts.
    pub(super) fn restarts(&self, instance: usize, clock: ClockId) -> Vec<(usize, ExprId)> {
        let above = |&(instance, clock): &(usize, ClockId)| self.machine.parent(instance, clock);
        let restart = |(owner, clock)| (owner, self.machine.node(owner).clocks[clock].restart);
        std::iter::successors(Some((instance, clock)), above).map(restart).collect()
    }

    fn knows_first_tick(&mut self, instance: usize, clock: ClockId) -> Fallible<bool> {
        for (owner, restart) in self.restarts(instance, clock) {
            if !self.is_defined(owner, restart)? {
                return Ok(false);
            }
        }
        Ok(!self.known.spoilt_clocks.contains(&(instance, clock)))
    }

    /// Whether the beat of `clock` is defined, and always has been.
    fn knows_beat(&mut self, instance: usize, clock: ClockId) -> Fallible<bool> {
        let mut link = Some((instance, clock)).filter(|_| !self.known.is_total);
        while let Some((instance, clock)) = link {
            self.machine.guard.budget.spend(10)?;
            link = self.machine.parent(instance, clock);
            let own = &self.machine.node(instance).clocks[clock];
            let is_asked = match link {
                Some((owner, above)) => self.machine.beat(owner, above)?.ticks,
                None => true,
            };
            let ticks = self.machine.beat(instance, clock)?.ticks;
            if self.known.spoilt_clocks.contains(&(instance, clock))
                || (is_asked && !self.is_defined(instance, own.active)?)
                || (ticks && !self.is_defined(instance, own.restart)?)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn surely_ticks(&mut self, instance: usize, clock: ClockId) -> Fallible<bool> {
        Ok(self.machine.beat(instance, clock)?.ticks && self.knows_beat(instance, clock)?)
    }

    /// Stores what the next step needs. Everything is computed before anything is overwritten.
    pub(super) fn remember_knowledge(&mut self) -> Fallible<()> {
        let mut clocks = Vec::new();
        let mut delays = Vec::new();
        for instance in 0..self.known.now.len() {
            let node = self.machine.node(instance);
            for clock in node.clocks.ids() {
                if !self.knows_beat(instance, clock)? {
                    clocks.push((instance, clock));
                }
            }
            for id in node.exprs.ids() {
                if let Op::Pre(clock) = node.exprs[id].op
                    && self.machine.beat(instance, clock)?.ticks
                {
                    delays
                        .push(((instance, id), self.is_defined(instance, node.exprs[id].args[0])?));
                }
            }
        }
        self.known.spoilt_clocks.extend(clocks);
        for (delay, is_defined) in delays {
            match is_defined {
                true => self.known.spoilt_delays.remove(&delay),
                false => self.known.spoilt_delays.insert(delay),
            };
        }
        self.known.now.iter_mut().for_each(|table| table.fill(None));
        Ok(())
    }
}

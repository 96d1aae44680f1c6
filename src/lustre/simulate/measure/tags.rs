//! Follows the effects of conditions to the outputs, as tags on values (Whalen, Gay, You, Heimdahl
//! and Staats, ICSE 2013). A tag is the position of an obligation.

use std::rc::Rc;

use super::Meter;
use crate::collections::Map;
use crate::guard::Fallible;
use crate::lustre::program::{ExprId, Op};

/// Tags in ascending order, if there are any.
type Bundle = Option<Rc<[usize]>>;

/// An expression of the instance at this position.
type Place = (usize, ExprId);

#[derive(Default)]
pub struct Tags {
    /// The tags that decisions get at this step, and the tags of the values that have been followed.
    fresh: Map<Place, Vec<usize>>,
    now: Map<Place, Bundle>,
    /// By delay: the tags of what it holds.
    stored: Map<Place, Rc<[usize]>>,
}

impl Tags {
    pub fn attach(&mut self, instance: usize, marker: ExprId, tag: usize) {
        self.fresh.entry((instance, marker)).or_default().push(tag);
    }
}

fn union(mut bundles: Vec<Rc<[usize]>>) -> Bundle {
    if bundles.len() < 2 {
        return bundles.pop();
    }
    let mut all = bundles.concat();
    all.sort();
    all.dedup();
    Some(all.into())
}

impl Meter<'_> {
    /// The tags that reach an output at this step. Delays keep those that have not been `met`.
    pub(super) fn follow_tags(&mut self, met: &[Option<usize>]) -> Fallible<Vec<usize>> {
        let mut seen = Vec::new();
        if self.tags.fresh.is_empty() && self.tags.stored.is_empty() {
            return Ok(seen);
        }
        let root = self.machine.node(0);
        for &output in &root.outputs {
            let stream = &root.streams[output];
            if self.surely_ticks(0, stream.clock)? {
                seen.extend(
                    self.tags_of((0, stream.definition))?.iter().flat_map(|own| own.iter()),
                );
            }
        }
        let mut written = Vec::new();
        for instance in 0..self.machine.instances.len() {
            let node = self.machine.node(instance);
            for id in node.exprs.ids() {
                if let Op::Pre(clock) = node.exprs[id].op
                    && self.machine.beat(instance, clock)?.ticks
                {
                    written
                        .push(((instance, id), self.tags_of((instance, node.exprs[id].args[0]))?));
                }
            }
        }
        for (delay, bundle) in written {
            let all = bundle.iter().flat_map(|own| own.iter().copied());
            let kept: Rc<[usize]> = all.filter(|&tag| met[tag].is_none()).collect();
            match kept.is_empty() {
                true => self.tags.stored.remove(&delay),
                false => self.tags.stored.insert(delay, kept),
            };
        }
        self.tags.fresh.clear();
        self.tags.now.clear();
        Ok(seen)
    }

    fn tags_of(&mut self, place: Place) -> Fallible<Bundle> {
        if let Some(known) = self.tags.now.get(&place) {
            return Ok(known.clone());
        }
        let (instance, id) = place;
        self.machine.guard.descend(self.machine.node(instance).span)?;
        let mut bundles = Vec::new();
        if self.is_defined(instance, id)? {
            bundles.extend(self.tags.stored.get(&place).cloned());
            bundles.extend(self.tags.fresh.get(&place).map(|own| Rc::from(&own[..])));
            for operand in self.unmasked_operands(place)? {
                bundles.extend(self.tags_of(operand)?);
            }
        }
        self.machine
            .guard
            .budget
            .spend(bundles.iter().skip(1).map(|own| own.len() as u64).sum())?;
        let bundle = union(bundles);
        self.tags.now.insert(place, bundle.clone());
        Ok(bundle)
    }

    /// The operands of a defined expression whose tags it takes on at this step.
    fn unmasked_operands(&mut self, (instance, id): Place) -> Fallible<Vec<Place>> {
        let expr = &self.machine.node(instance).exprs[id];
        let own = |&id: &ExprId| (instance, id);
        let mut operands = Vec::from_iter(self.machine.forwarded(instance, id)?);
        match expr.op {
            Op::Pre(_) | Op::Choice(_) => {}
            Op::Arrow(clock) => operands.extend(self.restarts(instance, clock)),
            Op::If => {
                let then = self.sure_value(instance, expr.args[1])?;
                let otherwise = self.sure_value(instance, expr.args[2])?;
                if then.zip(otherwise).is_some_and(|(a, b)| a != b) {
                    operands.push(own(&expr.args[0]));
                }
            }
            Op::And | Op::Or => {
                let mut masking = Vec::new();
                for arg in &expr.args {
                    if self.truth(instance, *arg)? != Some(expr.op == Op::And) {
                        masking.push(own(arg));
                    }
                }
                match masking[..] {
                    [] => operands.extend(expr.args.iter().map(own)),
                    [only] => operands.push(only),
                    _ => {}
                }
            }
            Op::Forall => operands.extend(self.variables_under(instance, id).iter().map(own)),
            _ => operands.extend(expr.args.iter().map(own)),
        }
        Ok(operands)
    }
}

//! The cone of influence in a call tree: all that some values depend on, at this step or an earlier
//! one. Nothing outside it can change them, so a run may forget the rest, and a trace hide it.

use crate::collections::Set;
use crate::lustre::program::{BASE_CLOCK, ClockId, ExprId, Instances, Op, Program, Site, StreamId};

/// Something of the instance at this position.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Item {
    Expr(usize, ExprId),
    Clock(usize, ClockId),
    Stream(usize, StreamId),
}

impl Item {
    /// An expression, and the clock at whose ticks it counts.
    pub fn on_clock(instance: usize, expr: ExprId, clock: ClockId) -> [Item; 2] {
        [Item::Expr(instance, expr), Item::Clock(instance, clock)]
    }
}

#[derive(Default)]
pub struct Cone {
    items: Set<Item>,
    /// Its streams and its choices, in no order.
    pub streams: Vec<Site>,
    pub choices: Vec<Site>,
}

impl Cone {
    pub fn of_check(program: &Program, instances: &Instances, (instance, position): Site) -> Cone {
        let check = &program.nodes[instances[instance].node].checks[position];
        Cone::of(program, instances, Item::on_clock(instance, check.holds, check.clock).into())
    }

    pub(super) fn of(program: &Program, instances: &Instances, mut pending: Vec<Item>) -> Cone {
        let mut cone = Cone::default();
        while let Some(item) = pending.pop() {
            if cone.items.insert(item) {
                cone.visit(program, instances, item, &mut pending);
            }
        }
        cone
    }

    pub(super) fn contains(&self, item: Item) -> bool {
        self.items.contains(&item)
    }

    /// Notes `item`, and adds what it is computed from to `sources`.
    fn visit(
        &mut self,
        program: &Program,
        instances: &Instances,
        item: Item,
        sources: &mut Vec<Item>,
    ) {
        let (Item::Expr(instance, _) | Item::Clock(instance, _) | Item::Stream(instance, _)) = item;
        let node_of = |instance: usize| &program.nodes[instances[instance].node];
        let node = node_of(instance);
        let call =
            instances[instance].caller.map(|(caller, call)| (caller, &node_of(caller).calls[call]));
        let own = |id: ExprId| Item::Expr(instance, id);
        match item {
            Item::Stream(_, id) => {
                self.streams.push((instance, id.index()));
                let stream = &node.streams[id];
                sources.extend(Item::on_clock(instance, stream.definition, stream.clock));
            }
            Item::Clock(_, id) => {
                let clock = &node.clocks[id];
                sources.extend([clock.active, clock.restart].map(own));
                sources.push(match call {
                    Some((caller, call)) if id == BASE_CLOCK => Item::Clock(caller, call.clock),
                    _ => Item::Clock(instance, clock.parent),
                });
            }
            Item::Expr(_, id) => {
                let expr = &node.exprs[id];
                sources.extend(expr.args.iter().copied().map(own));
                match (&expr.op, call) {
                    (&Op::Stream(stream), _) => sources.push(Item::Stream(instance, stream)),
                    (&Op::Argument(position), Some((caller, call))) => {
                        sources.push(Item::Expr(caller, call.arguments[position]));
                    }
                    (&Op::Output(call, position), _) => {
                        let callee = instances.callee(instance, call);
                        sources.push(Item::Stream(callee, node_of(callee).outputs[position]));
                    }
                    (&(Op::Pre(clock) | Op::Arrow(clock)), _) => {
                        sources.push(Item::Clock(instance, clock));
                    }
                    (Op::Choice(choice), _) => self.choices.push((instance, choice.index())),
                    _ => {}
                }
            }
        }
    }
}

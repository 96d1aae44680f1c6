//! Adds to a flat node, for each expression, the condition that it is defined. This file is trusted.
//!
//! The logic is Kleene's: `false and x` is defined, and so is `if true then 0 else x`. A record or
//! an array is defined only as a whole. Once it has been undefined whether a clock ticks or
//! restarts, all that the clock remembers is undefined for good.
//!
//! Approximations and quantified formulas count as defined. More steps then meet an obligation, so
//! a proof that none does still stands.

use super::flat::{FALSE, Flat, TRUE};
use crate::lustre::program::{
    BASE_CLOCK, Clock, ClockId, Expr, ExprId, Instances, Op, Program, StreamId,
};
use crate::lustre::types::Types;
use crate::lustre::value::Value;

pub struct Definedness {
    /// By expression that the node had: whether it is defined.
    defined: Vec<ExprId>,
    /// By clock: whether it ticks; and whether it does so, and that has never been undefined.
    ticks: Vec<ExprId>,
    sure_ticks: Vec<ExprId>,
    /// By clock whose beat may be undefined: the stream that says that it has not been so far.
    steady: Vec<Option<StreamId>>,
}

impl Definedness {
    pub fn new(flat: &mut Flat, program: &Program, instances: &Instances) -> Self {
        let is_source = |id: &ExprId| match flat.node.exprs[*id].op {
            Op::Choice(choice) => {
                flat.choices.get(choice.index()).is_some_and(|&(instance, at)| {
                    let node = &program.nodes[instances[instance].node];
                    !node.is_given_by_tests(at) && !node.approximations.contains_key(&at)
                })
            }
            Op::Apply(function) => program.unspecified.contains(&function),
            _ => false,
        };
        let originals = flat.node.exprs.ids();
        let sources: Vec<ExprId> = flat.node.exprs.ids().filter(is_source).collect();
        let may_be_undefined = flat.dependents(sources.clone());
        let mut this = Definedness {
            defined: vec![TRUE; may_be_undefined.len()],
            ticks: vec![TRUE],
            sure_ticks: vec![TRUE],
            steady: vec![None],
        };
        sources.iter().for_each(|source| this.defined[source.index()] = FALSE);
        for clock in flat.node.clocks.ids().skip(1) {
            let Clock { parent, active, restart } = flat.node.clocks[clock];
            let is_unsure = this.steady[parent.index()].is_some()
                || [active, restart].iter().any(|own| may_be_undefined[own.index()]);
            let steady = is_unsure.then(|| flat.stream("steady clock"));
            let ticks = flat.all(&[this.ticks[parent.index()], active]);
            let is_steady = steady.map_or(TRUE, |stream| flat.read(stream));
            this.sure_ticks.push(flat.all(&[ticks, is_steady]));
            this.ticks.push(ticks);
            this.steady.push(steady);
        }

        let mut shadows = Vec::new();
        for id in originals.filter(|id| may_be_undefined[id.index()]) {
            let expr = flat.node.exprs[id].clone();
            this.defined[id.index()] = match expr.op {
                _ if this.of(id) == FALSE => FALSE,
                Op::Stream(stream) => {
                    let shadow = flat.stream("defined");
                    shadows.push((shadow, flat.node.streams[stream].definition));
                    flat.read(shadow)
                }
                _ => this.of_operation(flat, &program.types, &expr),
            };
        }
        for (shadow, definition) in shadows {
            flat.node.streams[shadow].definition = this.of(definition);
        }
        flat.node.clocks.ids().skip(1).for_each(|clock| this.define_steadiness(flat, clock));
        this
    }

    pub fn of(&self, id: ExprId) -> ExprId {
        self.defined[id.index()]
    }

    /// That `condition` is defined, and has the value `truth`.
    pub fn surely(&self, flat: &mut Flat, condition: ExprId, truth: bool) -> ExprId {
        let has_value = flat.is(condition, truth);
        flat.all(&[self.of(condition), has_value])
    }

    pub fn ticks(&self, clock: ClockId) -> ExprId {
        self.ticks[clock.index()]
    }

    pub fn surely_ticks(&self, clock: ClockId) -> ExprId {
        self.sure_ticks[clock.index()]
    }

    /// That the beat of `clock` has been defined at every step before this one.
    fn was_steady(&self, flat: &mut Flat, clock: ClockId) -> ExprId {
        let Some(stream) = self.steady[clock.index()] else { return TRUE };
        let steady = flat.read(stream);
        flat.delay(TRUE, steady)
    }

    fn define_steadiness(&self, flat: &mut Flat, clock: ClockId) {
        debug_assert!(clock != BASE_CLOCK);
        let Some(stream) = self.steady[clock.index()] else { return };
        let Clock { parent, active, restart } = flat.node.clocks[clock];
        let conditions = [
            self.was_steady(flat, clock),
            self.steady[parent.index()].map_or(TRUE, |above| flat.read(above)),
            flat.implies(self.ticks(parent), self.of(active)),
            flat.implies(self.ticks(clock), self.of(restart)),
        ];
        flat.node.streams[stream].definition = flat.all(&conditions);
    }

    fn of_operation(&self, flat: &mut Flat, types: &Types, expr: &Expr) -> ExprId {
        let args = &expr.args;
        let defined: Vec<ExprId> = args.iter().map(|&arg| self.of(arg)).collect();
        match expr.op {
            Op::Forall => TRUE,
            Op::Pre(clock) => flat.test(Op::Pre(clock), &defined),
            Op::Arrow(clock) => {
                let mut all: Vec<ExprId> =
                    flat.chain(clock).map(|own| self.of(own.restart)).collect();
                all.push(self.was_steady(flat, clock));
                all.push(flat.test(Op::Arrow(clock), &defined));
                flat.all(&all)
            }
            Op::If => {
                let branch = flat.test(Op::If, &[args[0], defined[1], defined[2]]);
                flat.all(&[defined[0], branch])
            }
            Op::And | Op::Or => {
                let decides = |&arg: &ExprId| self.surely(flat, arg, expr.op == Op::Or);
                let mut reasons: Vec<ExprId> = args.iter().map(decides).collect();
                reasons.push(flat.all(&defined));
                flat.any(&reasons)
            }
            Op::Index => {
                let Some(length) = types.arity(flat.node.exprs[args[0]].ty) else {
                    return flat.all(&defined[..2]);
                };
                let [least, end] = [0, length]
                    .map(|n| flat.make(Op::Constant(Value::integer(n)), Types::INT, &[]));
                let bounds = [
                    flat.test(Op::AtMost, &[least, args[1]]),
                    flat.test(Op::Less, &[args[1], end]),
                ];
                let within = flat.all(&bounds);
                let element = flat.any(&[within, defined[2]]);
                flat.all(&[defined[0], defined[1], element])
            }
            _ => flat.all(&defined),
        }
    }
}

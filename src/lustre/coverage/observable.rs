//! Adds to a flat node, for each expression, the condition that its value reaches an output
//! (Whalen, Gay, You, Heimdahl and Staats, ICSE 2013). This file is trusted.
//!
//! An operand passes its effect on unless it is masked: by another operand of `and` or `or`, by the
//! condition of an `if` or by `->`; and the condition of an `if`, by branches that are equal. No
//! effect passes through an undefined value.
//!
//! What a delay stores is seen only later, so each delay has a free *guess* that it will be. A guess
//! is *fulfilled* at the next step if the stored value is observed then, or is kept and guessed
//! again. The effect has arrived at a step with no guess, if every guess so far was fulfilled.

use super::defined::Definedness;
use super::flat::{FALSE, Flat, TRUE};
use crate::lustre::program::{Expr, ExprId, Op};

#[derive(Default)]
pub struct Observability {
    /// By expression that the program has: whether it is observed, as far as the guesses go.
    observed: Vec<ExprId>,
    /// For each delay between a marker and an output: its guess, and what fulfils the one before.
    pub guesses: Vec<ExprId>,
    pub fulfilments: Vec<ExprId>,
}

/// An operand, and the condition that it is not masked.
struct Passage {
    operand: ExprId,
    is_open: ExprId,
}

impl Observability {
    /// `matters` says, of each expression that the program has, whether it is both computed from a
    /// marker and read for an output.
    pub fn new(flat: &mut Flat, defined: &Definedness, matters: &[bool]) -> Self {
        let mut this = Observability { observed: vec![FALSE; matters.len()], ..Self::default() };
        let ids: Vec<ExprId> =
            flat.node.exprs.ids().filter(|id| matters.get(id.index()) == Some(&true)).collect();
        // By expression: the ways in which it may be observed.
        let mut ways = vec![Vec::new(); matters.len()];
        for output in flat.node.outputs.clone() {
            let stream = &flat.node.streams[output];
            ways[stream.definition.index()].push(defined.surely_ticks(stream.clock));
        }
        // A definition may be younger than a reading of its stream, so these are defined later.
        let mut shadows = vec![None; matters.len()];
        for &id in &ids {
            if let Op::Stream(stream) = flat.node.exprs[id].op {
                let shadow = flat.stream("observed");
                shadows[id.index()] = Some(shadow);
                let definition = flat.node.streams[stream].definition;
                ways[definition.index()].push(flat.read(shadow));
            }
        }
        for &id in ids.iter().rev() {
            let some_way = flat.any(&ways[id.index()]);
            let observed = flat.all(&[some_way, defined.of(id)]);
            this.observed[id.index()] = observed;
            let expr = flat.node.exprs[id].clone();
            if let Some(shadow) = shadows[id.index()] {
                flat.node.streams[shadow].definition = observed;
            } else if let Op::Pre(clock) = expr.op {
                let guess = flat.choice("observed later");
                let rests = flat.not(defined.ticks(clock));
                let is_kept = flat.all(&[rests, guess]);
                this.guesses.push(guess);
                this.fulfilments.push(flat.any(&[observed, is_kept]));
                ways[expr.args[0].index()].push(flat.all(&[defined.ticks(clock), guess]));
            } else {
                for Passage { operand, is_open } in passages(flat, defined, id, &expr) {
                    debug_assert!(operand.index() < id.index());
                    ways[operand.index()].push(flat.all(&[observed, is_open]));
                }
            }
        }
        this
    }

    pub fn of(&self, id: ExprId) -> ExprId {
        self.observed[id.index()]
    }

    /// That every effect which has been taken as observed has by now reached an output.
    pub fn has_arrived(&self, flat: &mut Flat) -> ExprId {
        let mut broken = Vec::new();
        for (&guess, &fulfilment) in self.guesses.iter().zip(&self.fulfilments) {
            let conditions = [flat.delay(FALSE, guess), flat.not(fulfilment)];
            broken.push(flat.all(&conditions));
        }
        let is_broken = flat.any(&broken);
        let obstacles = [flat.once("wrong guess", is_broken), flat.any(&self.guesses)];
        let is_hindered = flat.any(&obstacles);
        flat.not(is_hindered)
    }
}

fn passages(flat: &mut Flat, defined: &Definedness, id: ExprId, expr: &Expr) -> Vec<Passage> {
    let args = &expr.args;
    let always = |operand: ExprId| Passage { operand, is_open: TRUE };
    match expr.op {
        Op::And | Op::Or => {
            let is_neutral = |&arg: &ExprId| defined.surely(flat, arg, expr.op == Op::And);
            let neutral: Vec<ExprId> = args.iter().map(is_neutral).collect();
            let mut all: Vec<Passage> = args.iter().copied().map(always).collect();
            // One pass from each end, so that a long conjunction costs no more than its length.
            for order in [Vec::from_iter(0..args.len()), (0..args.len()).rev().collect()] {
                let mut so_far = TRUE;
                for position in order {
                    all[position].is_open = flat.all(&[all[position].is_open, so_far]);
                    so_far = flat.all(&[so_far, neutral[position]]);
                }
            }
            all
        }
        Op::If => {
            let are_equal = flat.test(Op::Equal, &args[1..]);
            let differ = [defined.of(args[1]), defined.of(args[2]), flat.not(are_equal)];
            vec![
                Passage { operand: args[0], is_open: flat.all(&differ) },
                Passage { operand: args[1], is_open: args[0] },
                Passage { operand: args[2], is_open: flat.not(args[0]) },
            ]
        }
        Op::Arrow(clock) => {
            let is_first = flat.test(Op::Arrow(clock), &[TRUE, FALSE]);
            let mut all: Vec<Passage> = flat.chain(clock).map(|own| always(own.restart)).collect();
            all.push(Passage { operand: args[0], is_open: is_first });
            all.push(Passage { operand: args[1], is_open: flat.not(is_first) });
            all
        }
        Op::Forall => flat.read_by(id).into_iter().map(always).collect(),
        _ => args.iter().copied().map(always).collect(),
    }
}

//! Local search for a model: a formula becomes a distance, which random moves bring down to zero
//! (Fu and Su, CAV 2016).
//!
//! A false comparison counts by the logarithm of the number of floats between its sides. The search
//! can only find models, and each is the result of exact evaluation.

use super::{Interval, Ranges};
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::random::Random;
use crate::term::{Evaluator, FloatOp, Model, Op, Rational, Sort, Term, TermStore, Value};

/// The distance of a false atom that has no finer measure, and of a comparison with NaN.
const FAR: f64 = 70.0;

/// How far a formula is from being true, and from being false.
#[derive(Clone, Copy)]
struct Distances {
    to_true: f64,
    to_false: f64,
}

/// A connective or an atom, with the positions of a connective's arguments.
struct Gate {
    term: Term,
    inputs: Vec<usize>,
}

/// The search for one formula. It can be stopped and taken up again.
pub struct Descent {
    formula: Term,
    /// Arguments first.
    gates: Vec<Gate>,
    distances: Vec<Distances>,
    /// The floats and truth values that may move, the former with their ranges.
    variables: Vec<(Term, Option<Interval>)>,
    /// Variables with terms that they are compared with.
    partners: Vec<(Term, Term)>,
    model: Model,
    evaluator: Evaluator,
    random: Random,
    /// The distance of `model`, and the moves since it last fell.
    distance: f64,
    idle_moves: usize,
    move_cost: u64,
}

impl Descent {
    /// A search that starts at `start`, which gives every variable a value.
    pub fn new(terms: &TermStore, formula: Term, start: &Model) -> Descent {
        let mut ranges = Ranges::default();
        ranges.assume(terms, &[formula]);
        let nodes = terms.subterms([formula]);
        let mut positions: Map<Term, usize> = Map::default();
        let mut gates = Vec::new();
        let mut variables = Vec::new();
        let mut partners = Vec::new();
        for &term in &nodes {
            match (terms.sort(term), terms.is_variable(term)) {
                (Sort::Float(_), true) => variables.push((term, Some(ranges.of(terms, term)))),
                (Sort::Bool, true) => variables.push((term, None)),
                _ => {}
            }
            if terms.sort(term) != Sort::Bool {
                continue;
            }
            let args = terms.args(term);
            let inputs = args.iter().filter_map(|arg| positions.get(&arg.positive()).copied());
            gates.push(Gate { term, inputs: inputs.collect() });
            positions.insert(term, gates.len() - 1);
            if let (Op::Equal | Op::Float(_), &[a, b]) = (terms.op(term), args) {
                let can_move = |term| terms.is_variable(term) && terms.format(term).is_some();
                partners.extend([(a, b), (b, a)].into_iter().filter(|&(moved, _)| can_move(moved)));
            }
        }
        Descent {
            formula,
            gates,
            distances: Vec::new(),
            variables,
            partners,
            model: start.clone(),
            evaluator: Evaluator::default(),
            random: Random::new(0),
            distance: f64::INFINITY,
            idle_moves: 0,
            move_cost: 30 + 12 * nodes.len() as u64,
        }
    }

    /// Goes on until there is a model. `None` if nothing can move.
    pub fn search(&mut self, terms: &TermStore, budget: &Budget) -> Result<Option<Model>, Stop> {
        self.distance = self.measure(terms);
        while self.distance > 0.0 {
            if self.variables.is_empty() {
                return Ok(None);
            }
            budget.spend(self.move_cost)?;
            if self.idle_moves
                > (budget.tuning().float_descent_patience as usize) * self.variables.len()
            {
                self.restart(terms);
                continue;
            }
            let moves = if self.random.chance(25) { 2 } else { 1 };
            let undo: Vec<(Term, Value)> = (0..moves).map(|_| self.step(terms)).collect();
            let distance = self.measure(terms);
            // Gains too small to matter would keep the search in one valley for ever.
            self.idle_moves = if distance < self.distance - 0.02 { 0 } else { self.idle_moves + 1 };
            if distance <= self.distance {
                self.distance = distance;
            } else {
                self.model.variables.extend(undo.into_iter().rev());
            }
        }
        Ok(Some(self.model.clone()))
    }

    fn restart(&mut self, terms: &TermStore) {
        for (variable, range) in &self.variables {
            let value = match range {
                Some(range) => Value::Number(range.draw(&mut self.random)),
                None => Value::Bool(self.random.chance(50)),
            };
            self.model.variables.insert(*variable, value);
        }
        self.distance = self.measure(terms);
        self.idle_moves = 0;
    }

    /// Changes one variable, and returns it with its old value.
    fn step(&mut self, terms: &TermStore) -> (Term, Value) {
        self.evaluator.reset();
        let (variable, value) = if !self.partners.is_empty() && self.random.chance(15) {
            let (variable, partner) = *self.random.pick(&self.partners);
            (variable, self.evaluator.value(terms, &self.model, partner))
        } else {
            let (variable, range) = self.random.pick(&self.variables);
            let old = self.evaluator.value(terms, &self.model, *variable);
            let new = match range {
                None => Value::Bool(!old.is_true()),
                Some(range) if !range.has_numbers() || self.random.chance(15) => {
                    Value::Number(range.draw(&mut self.random))
                }
                Some(range) => Value::Number(nearby(range, old.number(), &mut self.random)),
            };
            (*variable, new)
        };
        let old = self.model.variables.insert(variable, value);
        (variable, old.expect("every variable has a value"))
    }

    /// The distance of the formula from truth, which is 0 only if it holds.
    fn measure(&mut self, terms: &TermStore) -> f64 {
        self.evaluator.reset();
        self.distances.clear();
        for position in 0..self.gates.len() {
            let Gate { term, inputs } = &self.gates[position];
            let input = |at: usize| self.distances[inputs[at]].of(terms.args(*term)[at]);
            let choice = |test: Distances, a: Distances, b: Distances| Distances {
                to_true: (test.to_true + a.to_true).min(test.to_false + b.to_true),
                to_false: (test.to_true + a.to_false).min(test.to_false + b.to_false),
            };
            let distances = match terms.op(*term) {
                Op::And => Distances {
                    to_true: (0..inputs.len()).map(|at| input(at).to_true).sum(),
                    to_false: (0..inputs.len())
                        .map(|at| input(at).to_false)
                        .fold(f64::MAX, f64::min),
                },
                Op::Xor => choice(input(0), input(1).swapped(), input(1)),
                Op::Ite => choice(input(0), input(1), input(2)),
                _ => self.atom(terms, *term),
            };
            self.distances.push(distances);
        }
        self.distances[self.gates.len() - 1].of(self.formula).to_true
    }

    fn atom(&mut self, terms: &TermStore, atom: Term) -> Distances {
        let holds = self.evaluator.holds(terms, &self.model, atom);
        let format = terms.args(atom).first().and_then(|&arg| terms.format(arg));
        let gap = match (terms.op(atom), terms.args(atom), format) {
            (Op::Equal | Op::Float(FloatOp::Less | FloatOp::AtMost), &[a, b], Some(format)) => {
                let [a, b] = [a, b].map(|side| self.evaluator.value(terms, &self.model, side));
                match format.compare(a.number(), b.number()) {
                    Some(_) => (2.0 + (a.number().to_f64() - b.number().to_f64()).abs()).log2(),
                    None => FAR,
                }
            }
            _ => FAR,
        };
        let distances = Distances { to_true: 0.0, to_false: gap };
        if holds { distances } else { distances.swapped() }
    }
}

impl Distances {
    fn swapped(self) -> Distances {
        Distances { to_true: self.to_false, to_false: self.to_true }
    }

    /// The distances of `literal`, given these of its node.
    fn of(self, literal: Term) -> Distances {
        if literal.is_negated() { self.swapped() } else { self }
    }
}

/// A member of `range` at some distance from `old`, every order of magnitude being as likely.
fn nearby(range: &Interval, old: &Rational, random: &mut Random) -> Rational {
    let order = random.below(range.format.precision() as usize + 4) as u32;
    let stride = &Rational::power_of_two(order) * &random.between(-64, 64).into();
    let moved = old + &(&stride / &32.into()).floor();
    moved.clamp(range.low.clone(), range.high.clone())
}

//! Feeds rows to the one direct program that all of a panel's direct monitors share.

use smallvec::SmallVec;

use super::{Assumption, Row};
use crate::rv::Reset;
use crate::rv::direct::{Program, Run, Truth};
use crate::term::Term;

/// The most values that are kept for a handover.
const MOST_LOGGED_VALUES: usize = 100_000;

pub struct Evaluation {
    pub program: Program,
    pub run: Run,
    /// The rows since the last hard reset, for automata that take over; none if they are too many,
    /// or if one says more than the values of variables.
    pub log: Option<Vec<Row>>,
    /// By term: one more than its position among the values of the row at hand, or 0.
    places: Vec<u32>,
    /// By term: whether the run takes a value for it.
    is_variable: Vec<bool>,
}

/// What a step shows, apart from the verdicts.
#[derive(Clone, Copy)]
pub struct Judgement {
    /// Whether the assumption allows it.
    pub is_allowed: Truth,
    /// Whether all that its row says was used.
    pub uses_all: bool,
}

/// What a row comes to in a program whose atoms remember nothing. It is the same each time.
#[derive(Clone)]
pub struct Evaluated {
    atoms: SmallVec<[Truth; 16]>,
    judgement: Judgement,
}

impl Evaluation {
    pub fn new(assumption: &Assumption, program: Program, run: Run) -> Evaluation {
        let mut is_variable = vec![false; assumption.model.base.terms.len()];
        for variable in &assumption.model.variables {
            is_variable[variable.now.index()] = true;
        }
        let places = vec![0; is_variable.len()];
        Evaluation { program, run, log: Some(Vec::new()), places, is_variable }
    }

    /// Runs the program on `row`.
    #[inline]
    pub fn step(&mut self, row: &mut Row) -> Judgement {
        if row.reset == Reset::Hard {
            self.log.get_or_insert_default().clear();
        }
        if let Some(Evaluated { atoms, judgement }) = &row.evaluated {
            self.run.repeat(atoms, row.time, row.reset);
            return *judgement;
        }
        let judgement = self.evaluate(row);
        if self.run.is_memoryless() {
            let atoms = SmallVec::from_slice(&self.run.atoms);
            row.evaluated = Some(Evaluated { atoms, judgement });
        }
        judgement
    }

    fn evaluate(&mut self, row: &Row) -> Judgement {
        let mut uses_all = row.constraint.is_none();
        for ((term, _), place) in row.values.iter().zip(1..) {
            let is_variable =
                !term.is_negated() && self.is_variable.get(term.index()) == Some(&true);
            if is_variable && self.places[term.index()] == 0 {
                self.places[term.index()] = place;
            } else {
                uses_all = false;
            }
        }
        let observed = |variable: Term| {
            let position = self.places.get(variable.index())?.checked_sub(1)?;
            Some(&row.values[position as usize].1)
        };
        let is_allowed = self.run.step(&self.program, observed, row.time, row.reset);
        for (term, _) in &row.values {
            if let Some(place) = self.places.get_mut(term.index()) {
                *place = 0;
            }
        }
        Judgement { is_allowed, uses_all }
    }

    /// Logs `row`, once no automaton needs the steps before it alone.
    #[inline]
    pub fn record(&mut self, row: &Row, uses_all: bool) {
        let Some(log) = &mut self.log else { return };
        if uses_all && log.len() * (1 + row.values.len()) <= MOST_LOGGED_VALUES {
            debug_assert!(row.letter.is_none());
            log.push(row.clone());
        } else {
            self.log = None;
        }
    }
}

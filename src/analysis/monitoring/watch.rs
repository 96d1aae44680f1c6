//! Feeds rows to a monitor. Rows that the monitor cannot tell apart get the same letter, so that a
//! trace of ever new numbers still meets few transitions.

use super::{Assumption, Row};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::rv::{Method, Monitor, Test, Verdict};
use crate::smv::Temporal;
use crate::term::{self, Evaluator, Term, TermStore, Value};

/// The table of letters is emptied once its keys take so many bytes.
const MOST_KEY_BYTES: usize = 16 << 20;
const KEY_OVERHEAD: usize = 64;

pub struct Watch {
    monitor: Monitor,
    /// The size of the model's store when the monitor's was copied from it.
    common: usize,
    alphabet: Alphabet,
}

#[derive(Default)]
struct Alphabet {
    /// Comparisons whose variables matter in no other way; those variables; and their store.
    tests: Vec<Test>,
    tested: Set<Term>,
    terms: TermStore,
    evaluator: Evaluator,
    key: Vec<u8>,
    letters: Map<Box<[u8]>, u64>,
    key_bytes: usize,
    /// No letter is given out twice, even once the table has been emptied.
    issued: u64,
}

impl Assumption {
    /// A monitor of `property`, before its first step.
    pub fn watch(
        &self,
        property: &Temporal,
        method: Method,
        budget: &Budget,
    ) -> Result<Watch, Stop> {
        let problem = self.problem(property);
        let (tests, terms) = (problem.tests(), problem.system.terms.clone());
        let tested = tests.iter().flat_map(|test| &test.variables).copied().collect();
        let alphabet = Alphabet { tests, tested, terms, ..Alphabet::default() };
        let monitor = Monitor::new(problem, method, budget)?;
        Ok(Watch { monitor, common: self.model.base.terms.len(), alphabet })
    }
}

impl Watch {
    /// Whether the assumption has no fair run.
    pub fn is_vacuous(&mut self, budget: &Budget) -> Result<bool, Stop> {
        self.monitor.is_vacuous(budget)
    }

    /// Takes the step `row`, whose terms `source` owns. There is no verdict if a question about it
    /// ran out of work.
    #[inline]
    pub fn step(
        &mut self,
        source: &TermStore,
        row: &mut Row,
        budget: &Budget,
    ) -> Result<Option<Verdict>, Stop> {
        let letter = row.letter.unwrap_or_else(|| self.alphabet.letter(source, row));
        row.letter = Some(letter);
        let observe = |terms: &mut TermStore| {
            let mut parts = Vec::new();
            for (term, value) in &row.values {
                let own = terms.import(source, self.common, *term);
                let value = terms.constant(terms.sort(own), value.clone());
                parts.push(terms.equal(own, value));
            }
            parts.extend(
                row.constraint.iter().map(|entry| terms.import(source, self.common, entry.1)),
            );
            terms.all(parts)
        };
        self.monitor.step(letter, row.reset, observe, budget)
    }
}

/// Adds `value` to a key, so that no two sequences of values give the same bytes.
fn push_value(key: &mut Vec<u8>, value: &Value) {
    match (value, value.number().to_i64()) {
        (Value::Bool(truth), _) => key.push(u8::from(*truth)),
        (_, Some(integer)) => key.extend([2].into_iter().chain(integer.to_le_bytes())),
        _ => key.extend(format!("\x03{};", value.number()).bytes()),
    }
}

impl Alphabet {
    fn letter(&mut self, source: &TermStore, row: &Row) -> u64 {
        let Alphabet { tests, tested, terms, evaluator, key, .. } = self;
        // An observed expression may ask more of a variable than the tests do.
        let uses_tests = !tests.is_empty()
            && row.constraint.is_none()
            && row.values.iter().all(|entry| source.is_variable(entry.0));
        key.clear();
        key.push(u8::from(uses_tests));
        key.extend((row.values.len() as u32).to_le_bytes());
        evaluator.reset();
        let mut given = 0;
        for (term, value) in &row.values {
            key.extend((2 * term.index() as u32 + u32::from(term.is_negated())).to_le_bytes());
            if uses_tests && tested.contains(term) {
                evaluator.assign(*term, value.clone());
                given += 1;
            } else {
                push_value(key, value);
            }
        }
        let (others, value_of) =
            (term::Model::default(), |v: &Term| row.values.iter().find(|e| e.0 == *v));
        // Two columns for one variable may disagree, which no test would show.
        let is_repeated =
            given > 1 && tested.iter().filter(|v| value_of(v).is_some()).count() < given;
        if is_repeated {
            row.values.iter().for_each(|entry| push_value(key, &entry.1));
        }
        for Test { holds, variables } in tests.iter().filter(|_| uses_tests) {
            if variables.iter().all(|variable| value_of(variable).is_some()) {
                key.push(u8::from(evaluator.holds(terms, &others, *holds)));
            } else {
                variables.iter().filter_map(value_of).for_each(|entry| push_value(key, &entry.1));
            }
        }
        key.extend(row.constraint.iter().flat_map(|entry| entry.0.bytes()));
        if let Some(&known) = self.letters.get(&key[..]) {
            return known;
        }
        if self.key_bytes > MOST_KEY_BYTES {
            self.letters.clear();
            self.key_bytes = 0;
        }
        self.key_bytes += key.len() + KEY_OVERHEAD;
        self.issued += 1;
        self.letters.insert(key[..].into(), self.issued);
        self.issued
    }
}

//! Evaluates a system on observed inputs, exactly, and keeps track of what is not known.

use super::machine::Truth;
use crate::collections::{Map, Set};
use crate::system::{Latch, System};
use crate::term::{Evaluator, Model, Op, Term, TermStore, Value};

pub struct Data {
    /// The terms under the roots and their latches, operands first.
    nodes: Vec<Term>,
    inputs: Vec<Term>,
    latches: Vec<Latch>,
    /// The flag of the first step, if it is among the nodes.
    first: Option<Term>,
    /// By latch.
    state: Vec<Option<Value>>,
    evaluator: Evaluator,
    /// Gives its default to what is not known, which no known value depends on.
    defaults: Model,
    /// By node. It is up to date unless `knows_all`.
    is_known: Vec<bool>,
    knows_all: bool,
}

/// The terms under `roots` at any step, operands first, and the latches among them.
pub fn cone(terms: &TermStore, latches: &[Latch], roots: &[Term]) -> (Vec<Term>, Vec<Latch>) {
    let nexts: Map<Term, Term> = latches.iter().map(|latch| (latch.state, latch.next)).collect();
    let mut seen = Set::default();
    let mut pending = roots.to_vec();
    let (mut nodes, mut latches) = (Vec::new(), Vec::new());
    while let Some(term) = pending.pop().map(Term::positive) {
        if seen.insert(term) {
            nodes.push(term);
            pending.extend(terms.args(term));
            pending.extend(nexts.get(&term));
            latches.extend(nexts.get(&term).map(|&next| Latch { state: term, next }));
        }
    }
    nodes.sort_unstable();
    latches.sort_unstable_by_key(|latch| latch.state);
    (nodes, latches)
}

impl Data {
    pub fn new(system: &System, roots: &[Term]) -> Data {
        let (nodes, latches) = cone(&system.terms, &system.latches, roots);
        let inputs =
            system.inputs.iter().copied().filter(|input| nodes.binary_search(input).is_ok());
        Data {
            inputs: inputs.collect(),
            first: nodes.contains(&system.first.positive()).then_some(system.first),
            nodes,
            state: vec![None; latches.len()],
            latches,
            evaluator: Evaluator::default(),
            defaults: Model::default(),
            is_known: vec![true; system.terms.len()],
            knows_all: true,
        }
    }

    /// The work of a step.
    pub fn size(&self) -> u64 {
        self.nodes.len() as u64
    }

    /// Whether the values at a step depend on nothing but what is observed there.
    pub fn is_memoryless(&self) -> bool {
        self.first.is_none() && self.latches.is_empty()
    }

    /// Starts a step, in which `observed` gives the value of each input that has one.
    pub fn begin<'a>(
        &mut self,
        terms: &TermStore,
        is_first: bool,
        observed: impl Fn(Term) -> Option<&'a Value>,
    ) {
        self.evaluator.reset();
        self.knows_all = true;
        if let Some(first) = self.first {
            self.evaluator.assign(first, Value::Bool(is_first));
        }
        for &input in &self.inputs {
            let value = observed(input);
            self.is_known[input.index()] = value.is_some();
            match value {
                Some(value) => self.evaluator.assign(input, value.clone()),
                None => self.knows_all = false,
            }
        }
        for (latch, value) in self.latches.iter().zip(&mut self.state) {
            if is_first {
                // Nothing depends on a latch at the first step.
                *value = Some(Value::default_of(terms.sort(latch.state)));
            }
            self.is_known[latch.state.index()] = value.is_some();
            match value.take() {
                Some(value) => self.evaluator.assign(latch.state, value),
                None => self.knows_all = false,
            }
        }
        if !self.knows_all {
            self.propagate_gaps(terms);
        }
    }

    fn propagate_gaps(&mut self, terms: &TermStore) {
        for at in 0..self.nodes.len() {
            let node = self.nodes[at];
            let args = terms.args(node);
            let all_known = args.iter().all(|arg| self.is_known[arg.index()]);
            self.is_known[node.index()] = match terms.op(node) {
                Op::Variable(_) => continue,
                Op::And => all_known || args.iter().any(|&arg| !self.truth(terms, arg).possibly),
                Op::Ite if self.is_known[args[0].index()] => {
                    let branch = if self.truth(terms, args[0]).surely { args[1] } else { args[2] };
                    self.is_known[branch.index()]
                }
                _ => all_known,
            };
        }
    }

    #[inline]
    pub fn truth(&mut self, terms: &TermStore, term: Term) -> Truth {
        match self.knows_all || self.is_known[term.index()] {
            true => self.evaluator.holds(terms, &self.defaults, term).into(),
            false => Truth::UNKNOWN,
        }
    }

    #[inline]
    pub fn value(&mut self, terms: &TermStore, term: Term) -> Option<Value> {
        let is_known = self.knows_all || self.is_known[term.index()];
        is_known.then(|| self.evaluator.value(terms, &self.defaults, term))
    }

    /// Ends the step.
    pub fn end(&mut self, terms: &TermStore) {
        for at in 0..self.latches.len() {
            self.state[at] = self.value(terms, self.latches[at].next);
        }
    }
}

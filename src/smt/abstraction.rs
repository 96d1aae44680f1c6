//! The loop of lemmas on demand: search, show the model to the refiners, add their lemmas.
//!
//! A model is accepted only when every refiner accepts what lies in the query's domain.

use std::collections::BTreeMap;

use super::congruence::NodeId;
use super::encode::{Encoding, Image};
use super::refiner::{Amended, Candidate, Lemma, Refiner, Sample, Theory};
use crate::budget::{Budget, Stop};
use crate::bv::{unsigned_value, value_of_bits};
use crate::collections::{Map, Set};
use crate::lia::Unknown;
use crate::sat::{Answer, Lit, Var};
use crate::term::{Evaluator, Linear, Model, Sort, Term, TermStore, Value};

/// Where the value of a term is read in a model.
pub enum Probe {
    Literal(Lit),
    Form(Linear<Unknown>),
    Bits(Sort, Vec<Lit>),
    Node(NodeId),
    /// Its value is left to its refiner.
    Array,
}

/// A term that the search leaves free.
struct FreeTerm {
    term: Term,
    theory: Theory,
    /// In the domain whenever a query depends on the term. It owns the lemmas.
    anchor: Var,
    args: Vec<Probe>,
    result: Probe,
}

/// The free terms, and what has been learnt about them.
#[derive(Default)]
pub struct Abstractions {
    free: Vec<FreeTerm>,
    anchors: Map<Term, Var>,
    refiners: BTreeMap<Theory, Box<dyn Refiner>>,
    /// Each lemma that has been added, with the anchor that owns it.
    lemmas: Set<(Var, Term)>,
    evaluator: Evaluator,
    queries: u64,
    /// What the refiners added to the last model.
    pub additions: Model,
    /// Whether a model may give a variable an irrational value.
    pub allows_irrational: bool,
    /// The models rejected so far.
    pub refinements: u64,
}

impl Encoding {
    /// Leaves `term` free, and has every model that `anchor` is part of inspected.
    pub(super) fn abstract_term(
        &mut self,
        terms: &mut TermStore,
        term: Term,
        anchor: Var,
        result: Probe,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let args = (0..terms.args(term).len())
            .map(|position| self.probe(terms, terms.args(term)[position], anchor, budget))
            .collect::<Result<_, _>>()?;
        let theory = Theory::of(terms, term).expect("a free term has a theory");
        self.abstractions.free.push(FreeTerm { term, theory, anchor, args, result });
        self.abstractions.anchors.insert(term, anchor);
        let refiner = self.abstractions.refiners.entry(theory).or_insert_with(|| theory.refiner());
        let axioms = refiner.axioms(terms, term);
        if axioms != Term::TRUE {
            self.add_lemma(terms, anchor, axioms);
        }
        Ok(())
    }

    /// Encodes `term`, so that it has a value whenever `user` is in the domain.
    fn probe(
        &mut self,
        terms: &mut TermStore,
        term: Term,
        user: Var,
        budget: &Budget,
    ) -> Result<Probe, Stop> {
        let (probe, used) = match terms.sort(term) {
            Sort::Bool => {
                let literal = self.literal(terms, term);
                (Probe::Literal(literal), vec![literal.var()])
            }
            Sort::Int | Sort::Real => {
                let form = self.form(terms, &terms.linear(term));
                let anchors = form.keys().map(|key| self.theories.arithmetic.anchor(key)).collect();
                (Probe::Form(form), anchors)
            }
            sort @ (Sort::BitVec(_) | Sort::Float(_) | Sort::RoundingMode) => {
                let bits = self.blaster.bits_of(terms, term, budget)?.to_vec();
                let bits: Vec<Lit> = bits.into_iter().map(|bit| self.literal(terms, bit)).collect();
                let variables = bits.iter().map(|bit| bit.var()).collect();
                (Probe::Bits(sort, bits), variables)
            }
            Sort::Opaque(_) => {
                let (node, anchor) = self.node(terms, term);
                (Probe::Node(node), vec![anchor])
            }
            Sort::Array(_) => (Probe::Array, vec![self.array_anchor(term)]),
        };
        used.into_iter().for_each(|var| self.sat.add_dependency(user, var));
        Ok(probe)
    }

    /// The variable that stands for an array in the domain.
    fn array_anchor(&mut self, array: Term) -> Var {
        if let Image::Array(anchor) = self.image(array) {
            return anchor;
        }
        let anchor = self.sat.new_var(false);
        self.set_image(array, Image::Array(anchor));
        self.pending.push(array);
        anchor
    }

    fn read(&self, probe: &Probe) -> Value {
        let trail = self.sat.trail();
        Value::Number(match probe {
            Probe::Literal(literal) => return Value::Bool(trail.is_true(*literal)),
            Probe::Form(form) => form.evaluate(|unknown| self.theories.arithmetic.value(unknown)),
            Probe::Bits(sort, bits) => {
                value_of_bits(*sort, unsigned_value(bits, |&bit| trail.is_true(bit)))
            }
            Probe::Array => return Value::Compound([].into()),
            Probe::Node(node) => self.element(*node),
        })
    }

    /// Adds a valid formula, which is to matter while `owner` is in the domain. Says if it is new.
    fn add_lemma(&mut self, terms: &mut TermStore, owner: Var, lemma: Term) -> bool {
        if !self.abstractions.lemmas.insert((owner, lemma)) {
            return false;
        }
        for conjunct in terms.conjuncts(lemma) {
            let clause = self.clause(terms, conjunct);
            self.sat.define(owner, &clause);
        }
        true
    }

    /// The value that the last satisfiable search gave a variable, if it has met it.
    pub(super) fn chosen_value(&self, variable: Term) -> Option<Value> {
        let is_set =
            |&bit: &Term| self.known_literal(bit).is_some_and(|l| self.sat.trail().is_true(l));
        match self.image(variable) {
            Image::None => match self.blaster.bits(variable) {
                [] => None,
                bits => {
                    let sort = self.blaster.sort_of_leaf(variable);
                    Some(Value::Number(value_of_bits(sort, unsigned_value(bits, is_set))))
                }
            },
            Image::Literal(literal) => Some(Value::Bool(self.sat.trail().is_true(literal))),
            Image::Unknown(unknown) => Some(Value::Number(self.theories.arithmetic.value(unknown))),
            Image::Array(_) => None,
            Image::Node(node, _) => Some(Value::Number(self.element(node))),
        }
    }

    /// The model of the last satisfiable query.
    pub fn model(&self) -> Amended<'_> {
        Amended { search: self, additions: &self.abstractions.additions }
    }

    /// Decides the clauses under `assumptions`, refining until a model is exact.
    pub fn solve(
        &mut self,
        terms: &mut TermStore,
        assumptions: &[Lit],
        budget: &Budget,
    ) -> Result<Answer, Stop> {
        self.abstractions.queries += 1;
        loop {
            self.define_pending(terms, budget)?;
            let answer = self.sat.resume(assumptions, &mut self.theories, budget)?;
            if answer == Answer::Unsat || self.abstractions.free.is_empty() {
                return Ok(answer);
            }
            let lemmas = self.inspect(terms, budget)?;
            if lemmas.is_empty() {
                return Ok(Answer::Sat);
            }
            self.exclude_model(terms, lemmas)?;
        }
    }

    /// Adds the lemmas against the last model, of which there is at least one.
    fn exclude_model(&mut self, terms: &mut TermStore, lemmas: Vec<Lemma>) -> Result<(), Stop> {
        self.abstractions.refinements += 1;
        // Lemmas about products come a few at a time, and leave most of a model as it is.
        match Theory::of(terms, lemmas[0].owner) {
            Some(Theory::Nonlinear) => self.sat.suspend(),
            _ => self.reset(),
        }
        let mut has_new = false;
        for Lemma { owner, formula } in lemmas {
            has_new |= self.add_lemma(terms, self.abstractions.anchors[&owner], formula);
        }
        // Without a new lemma the search would find the same model for ever.
        has_new
            .then_some(())
            .ok_or(Stop::Incomplete("a theory found no new lemma against a wrong model"))
    }

    /// The lemmas of the first refiner that rejects the search's model; none if all accept it.
    fn inspect(&mut self, terms: &mut TermStore, budget: &Budget) -> Result<Vec<Lemma>, Stop> {
        // A candidate borrows the whole encoding, so what the refiners change is taken out of it.
        let mut evaluator = std::mem::take(&mut self.abstractions.evaluator);
        let samples = self.samples(terms, &mut evaluator, budget)?;
        let mut refiners = std::mem::take(&mut self.abstractions.refiners);
        let mut candidate = Candidate {
            encoding: self,
            evaluator: &mut evaluator,
            query_number: self.abstractions.queries,
            additions: Model::default(),
        };
        let mut verdict = Ok(Vec::new());
        for (theory, refiner) in &mut refiners {
            let Some(samples) = samples.get(theory) else { continue };
            verdict = refiner.refine(terms, samples, &mut candidate, budget);
            if !verdict.as_ref().is_ok_and(Vec::is_empty) {
                break;
            }
        }
        self.abstractions.additions = candidate.additions;
        self.abstractions.refiners = refiners;
        self.abstractions.evaluator = evaluator;
        verdict
    }

    /// By theory: what the search chose for the free terms of the domain. `evaluator` gets those
    /// values, in the place of the true ones.
    fn samples(
        &self,
        terms: &TermStore,
        evaluator: &mut Evaluator,
        budget: &Budget,
    ) -> Result<BTreeMap<Theory, Vec<Sample>>, Stop> {
        evaluator.reset();
        let mut samples: BTreeMap<Theory, Vec<Sample>> = BTreeMap::new();
        for free in self.abstractions.free.iter().filter(|free| self.sat.in_domain(free.anchor)) {
            budget.spend(50)?;
            let args = free.args.iter().map(|arg| self.read(arg)).collect();
            let value = self.read(&free.result);
            // An array that is made from others gets its value by evaluation.
            if !matches!(free.result, Probe::Array) || super::arrays::is_leaf(terms.op(free.term)) {
                evaluator.assign(free.term, value.clone());
            }
            samples.entry(free.theory).or_default().push(Sample { term: free.term, args, value });
        }
        Ok(samples)
    }
}

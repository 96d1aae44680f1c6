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

    /// Adds a valid formula, which is to matter while `owner` is in the domain.
    pub(super) fn add_lemma(&mut self, terms: &mut TermStore, owner: Var, lemma: Term) -> bool {
        let is_new = self.abstractions.lemmas.insert((owner, lemma));
        for conjunct in terms.conjuncts(if is_new { lemma } else { Term::TRUE }) {
            let clause = self.clause(terms, conjunct);
            self.sat.define(owner, &clause);
        }
        is_new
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
            self.abstractions.refinements += 1;
            // Lemmas about products come a few at a time, and leave most of a model as it is.
            match Theory::of(terms, lemmas[0].owner) {
                Some(Theory::Nonlinear) => self.sat.suspend(),
                _ => self.reset(),
            }
            let mut progress = false;
            for Lemma { owner, formula } in lemmas {
                progress |= self.add_lemma(terms, self.abstractions.anchors[&owner], formula);
            }
            if !progress {
                return Err(Stop::Incomplete("a theory found no new lemma against a wrong model"));
            }
        }
    }

    /// The lemmas of the first refiner that rejects the search's model.
    fn inspect(&mut self, terms: &mut TermStore, budget: &Budget) -> Result<Vec<Lemma>, Stop> {
        let mut evaluator = std::mem::take(&mut self.abstractions.evaluator);
        evaluator.reset();
        let mut samples: BTreeMap<Theory, Vec<Sample>> = BTreeMap::new();
        for free in self.abstractions.free.iter().filter(|free| self.sat.in_domain(free.anchor)) {
            budget.spend(50)?;
            let args = free.args.iter().map(|arg| self.read(arg)).collect();
            let value = self.read(&free.result);
            if !matches!(free.result, Probe::Array) || super::arrays::is_leaf(terms.op(free.term)) {
                evaluator.assign(free.term, value.clone());
            }
            samples.entry(free.theory).or_default().push(Sample { term: free.term, args, value });
        }
        let mut refiners = std::mem::take(&mut self.abstractions.refiners);
        let additions = Model::default();
        let query_number = self.abstractions.queries;
        let mut candidate =
            Candidate { encoding: self, evaluator: &mut evaluator, query_number, additions };
        let mut verdicts = refiners.iter_mut().filter_map(|(theory, refiner)| {
            Some(refiner.refine(terms, samples.get(theory)?, &mut candidate, budget))
        });
        let rejection = verdicts.find(|verdict| !verdict.as_ref().is_ok_and(Vec::is_empty));
        self.abstractions.additions = candidate.additions;
        self.abstractions.refiners = refiners;
        self.abstractions.evaluator = evaluator;
        rejection.unwrap_or(Ok(Vec::new()))
    }
}

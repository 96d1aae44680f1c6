//! Lemmas on demand (de Moura and Rueß, SAT 2002) for what no theory decides alone.
//!
//! Applications and products are first left free. Each model is then inspected: two applications
//! with equal arguments and different results get Ackermann's lemma, and a wrong product gets a
//! linear one. A model is accepted only when nothing in the query's domain is wrong, and the
//! inspection leaves the tables of the functions behind.

use super::congruence::NodeId;
use super::encode::Encoding;
use super::nonlinear::{self, Sample};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::lia::Unknown;
use crate::sat::{Answer, Lit, Var};
use crate::term::{
    Evaluator, Function, FunctionTables, Linear, Op, Relation, Sort, Term, TermStore, Value,
};

/// Models with a wrong product after which one query is given up.
const MOST_NONLINEAR_ROUNDS: usize = 120;
/// Products that each wrong one is compared with.
const MOST_COMPARED: usize = 24;
/// The work granted to each search for an exact model.
const PINNED_WORK: u64 = 1_000_000;

/// Where the value of a term is read in a model.
pub enum Probe {
    Literal(Lit),
    Form(Linear<Unknown>),
    Bits(Vec<Lit>),
    Node(NodeId),
}

struct Abstraction {
    term: Term,
    anchor: Var,
    args: Vec<Probe>,
    result: Probe,
}

/// The free terms, and what has been learnt about them.
#[derive(Default)]
pub struct Abstractions {
    entries: Vec<Abstraction>,
    lemmas: Set<(Var, Term)>,
    /// The functions of the last model.
    pub tables: FunctionTables,
    /// The models rejected so far.
    pub refinements: u64,
}

/// What is wrong with a model.
#[derive(Default)]
struct Faults {
    /// Each with the anchor that is to own it.
    lemmas: Vec<(Var, Term)>,
    /// All the products in the domain, if one is wrong.
    products: Vec<(Var, Sample)>,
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
        self.abstractions.entries.push(Abstraction { term, anchor, args, result });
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
            Sort::BitVec(_) => {
                let bits = self.blaster.bits_of(terms, term, budget)?.to_vec();
                let bits: Vec<Lit> = bits.into_iter().map(|bit| self.literal(terms, bit)).collect();
                let variables = bits.iter().map(|bit| bit.var()).collect();
                (Probe::Bits(bits), variables)
            }
            Sort::Opaque(_) => {
                let (node, anchor) = self.node(terms, term);
                (Probe::Node(node), vec![anchor])
            }
        };
        used.into_iter().for_each(|var| self.sat.add_dependency(user, var));
        Ok(probe)
    }

    fn read(&self, probe: &Probe) -> Value {
        let trail = self.sat.trail();
        Value::Number(match probe {
            Probe::Literal(literal) => return Value::Bool(trail.is_true(*literal)),
            Probe::Form(form) => form.evaluate(|unknown| self.theories.arithmetic.value(unknown)),
            Probe::Bits(bits) => crate::bv::unsigned_value(bits, |&bit| trail.is_true(bit)),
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

    /// Decides the clauses under `assumptions`, refining until a model is exact.
    pub fn solve(
        &mut self,
        terms: &mut TermStore,
        assumptions: &[Lit],
        budget: &Budget,
    ) -> Result<Answer, Stop> {
        let mut rounds = 0;
        let mut pinned = Vec::new();
        loop {
            self.define_pending(terms, budget)?;
            let mut search =
                |literals: &[Lit]| self.sat.solve(literals, &mut self.theories, budget);
            let found = !pinned.is_empty()
                && budget.limited(PINNED_WORK, || search(&pinned))? == Some(Answer::Sat);
            if !found && search(assumptions)? == Answer::Unsat {
                return Ok(Answer::Unsat);
            }
            let faults = self.inspect(terms, budget)?;
            if faults.lemmas.is_empty() {
                return Ok(Answer::Sat);
            }
            self.abstractions.refinements += 1;
            rounds += usize::from(!faults.products.is_empty());
            let pins = self.pins(terms, if found { &[] } else { &faults.products }, rounds);
            self.reset();
            let mut progress = found;
            for (owner, lemma) in faults.lemmas {
                progress |= self.add_lemma(terms, owner, lemma);
            }
            if !progress || rounds > MOST_NONLINEAR_ROUNDS {
                return Err(Stop::Incomplete(
                    "nonlinear arithmetic: no exact model or refutation found",
                ));
            }
            pinned = if pins.is_empty() { Vec::new() } else { assumptions.to_vec() };
            for (owner, pin, linear) in pins {
                let lemma = terms.implies(pin, linear);
                self.add_lemma(terms, owner, lemma);
                pinned.push(self.literal(terms, pin));
            }
        }
    }

    /// For each product: its anchor, an equation that fixes one factor, and what then holds. With
    /// all these factors fixed the problem is linear, and any model of it is exact.
    fn pins(
        &self,
        terms: &mut TermStore,
        products: &[(Var, Sample)],
        round: usize,
    ) -> Vec<(Var, Term, Term)> {
        let mut evaluator = Evaluator::default();
        let pin = |(anchor, sample): &(Var, Sample)| {
            let (fixed, other) = (sample.factors[round % 2].0, sample.factors[1 - round % 2].0);
            let value = nonlinear::rounded(evaluator.value(terms, self, fixed).number());
            let multiple = terms.scale(&value, other);
            let pin = terms.compare_to(fixed, Relation::Equal, &value);
            (*anchor, pin, terms.equal(sample.product, multiple))
        };
        products.iter().map(pin).collect()
    }

    fn inspect(&mut self, terms: &mut TermStore, budget: &Budget) -> Result<Faults, Stop> {
        let mut faults = Faults::default();
        if self.abstractions.entries.is_empty() {
            return Ok(faults);
        }
        let mut points: Map<(Function, Vec<Value>), (Value, Term)> = Map::default();
        for entry in self.abstractions.entries.iter().filter(|e| self.sat.in_domain(e.anchor)) {
            budget.spend(50)?;
            let args: Vec<Value> = entry.args.iter().map(|arg| self.read(arg)).collect();
            let value = self.read(&entry.result);
            if let Op::Apply(function) = terms.op(entry.term) {
                let last = points.insert((function, args), (value.clone(), entry.term));
                if let Some((_, twin)) = last.filter(|last| last.0 != value) {
                    faults.lemmas.push((entry.anchor, congruence(terms, twin, entry.term)));
                }
            } else {
                let factors = [0, 1].map(|i| (terms.args(entry.term)[i], args[i].number().clone()));
                let sample = Sample { product: entry.term, factors, value: value.number().clone() };
                faults.products.push((entry.anchor, sample));
            }
        }
        self.abstractions.tables = points.into_iter().map(|(at, (value, _))| (at, value)).collect();
        if faults.products.iter().all(|(_, sample)| sample.is_exact()) {
            faults.products.clear();
        }
        for (position, (anchor, sample)) in faults.products.iter().enumerate() {
            if !sample.is_exact() {
                budget.spend(2000)?;
                let near = faults.products.iter().skip(position.saturating_sub(MOST_COMPARED / 2));
                let broken = near.take(MOST_COMPARED).find_map(|(_, other)| {
                    nonlinear::monotonicity(terms, sample, other)
                        .or_else(|| nonlinear::monotonicity(terms, other, sample))
                });
                faults.lemmas.extend(broken.map(|lemma| (*anchor, lemma)));
                faults.lemmas.push((*anchor, nonlinear::refutation(terms, sample)));
            }
        }
        Ok(faults)
    }
}

/// That two applications of one function are equal if their arguments are.
fn congruence(terms: &mut TermStore, a: Term, b: Term) -> Term {
    let mut clause = vec![terms.equal(a, b)];
    for position in 0..terms.args(a).len() {
        clause.push(!terms.equal(terms.args(a)[position], terms.args(b)[position]));
    }
    terms.any(clause)
}

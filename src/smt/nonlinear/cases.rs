//! Models by cases (Borralleras, Larraz, Oliveras, Rodríguez-Carbonell and Rubio, TOCL 2019).
//!
//! One factor of each product is assumed to take one of a few values, spelt in bits, which makes
//! the product linear. The domains that an unsatisfiable core blames are doubled. An integer whose
//! domain spans its bounds needs no assumption, so a core without any refutes the query.

use super::methods::{Attempt, Finding};
use super::products::quotient_definition;
use crate::budget::Stop;
use crate::collections::Map;
use crate::smt::{Answer, Solver};
use crate::term::{Op, Rational, Relation, Sort, Substitution, Term, TermStore};

/// Wider domains are better left to the other methods.
const MOST_BITS: u32 = 16;

/// What the conjuncts of a query say of one term. Strictness is ignored.
#[derive(Clone, Default)]
pub struct Limits {
    pub low: Option<Rational>,
    pub high: Option<Rational>,
}

impl Limits {
    /// The limits of each term that a conjunct of `query` bounds.
    pub fn of_query(terms: &TermStore, query: Term) -> Map<Term, Limits> {
        let mut found: Map<Term, Limits> = Map::default();
        for conjunct in terms.conjuncts(query) {
            let Op::Compare(relation) = terms.op(conjunct) else { continue };
            let left = terms.args(conjunct)[0];
            let bound = &terms.numbers(conjunct)[0];
            let limits = found.entry(left).or_default();
            if !conjunct.is_negated() {
                limits.high = limits.high.iter().chain([bound]).min().cloned();
            }
            if conjunct.is_negated() != (relation == Relation::Equal) {
                let is_next = conjunct.is_negated() && terms.sort(left) == Sort::Int;
                let bound = if is_next { bound + &Rational::ONE } else { bound.clone() };
                limits.low = limits.low.take().max(Some(bound));
            }
        }
        found
    }

    /// The distance between the limits, if there are both.
    pub fn span(&self) -> Option<Rational> {
        Some(self.high.as_ref()? - self.low.as_ref()?)
    }

    /// Where a window of this `length` starts, so that it is as near to 0 as the limits allow.
    pub fn window(&self, length: &Rational) -> Rational {
        let centred = -(length / &2.into()).floor();
        let below =
            self.high.iter().map(|high| &high.floor() - length).fold(centred, Rational::min);
        self.low.iter().map(Rational::ceil).fold(below, Rational::max)
    }
}

/// The values `start + step * k`, where the bits spell `k`.
struct Domain {
    assumption: Term,
    start: Rational,
    step: Rational,
    bits: Vec<Term>,
}

impl Domain {
    fn new(terms: &mut TermStore, sort: Sort, limits: &Limits, width: u32) -> Domain {
        let width = width + u32::from(limits.low.is_none() && limits.high.is_none());
        let steps = &Rational::power_of_two(width) - &Rational::ONE;
        let (start, step) = match limits.low.clone().zip(limits.span()) {
            Some((low, span)) if sort == Sort::Real => (low, &span / &steps),
            _ => {
                // Reals get finer as well as farther.
                let step = Rational::two_to(if sort == Sort::Real {
                    -i64::from((width - 1) / 2)
                } else {
                    0
                });
                (limits.window(&(&steps * &step)), step)
            }
        };
        let is_complete = sort == Sort::Int && limits.span().is_some_and(|span| span <= steps);
        let assumption = if is_complete { Term::TRUE } else { terms.variable(Sort::Bool) };
        Domain {
            assumption,
            start,
            step,
            bits: (0..width).map(|_| terms.variable(Sort::Bool)).collect(),
        }
    }

    /// The value times `other`.
    fn times(&self, terms: &mut TermStore, other: Term) -> Term {
        let zero = terms.number(terms.sort(other), Rational::ZERO);
        let mut summands = vec![terms.scale(&self.start, other)];
        for (position, &bit) in self.bits.iter().enumerate() {
            let chosen = terms.ite(bit, other, zero);
            summands.push(
                terms.scale(&(&self.step * &Rational::power_of_two(position as u32)), chosen),
            );
        }
        terms.add_all(&summands)
    }
}

/// What has been learnt about one query.
#[derive(Default)]
pub struct Cases {
    /// The query without quotients.
    query: Option<Term>,
    /// By factor: how often its domain has been doubled.
    doublings: Map<Term, u32>,
    is_exhausted: bool,
}

/// `query` with a variable and its definition in the place of each quotient.
fn without_quotients(terms: &mut TermStore, query: Term) -> Term {
    let mut parts = Vec::new();
    let rest = Substitution::default().apply_with(terms, query, |terms, node| {
        match (terms.op(node), terms.args(node)) {
            (Op::Quotient, &[a, b]) => {
                let quotient = terms.variable(terms.sort(node));
                parts.push(quotient_definition(terms, quotient, a, b));
                quotient
            }
            _ => node,
        }
    });
    terms.all(parts.into_iter().chain([rest]))
}

impl Cases {
    /// Goes on from the domains that the last attempt reached. Its `number` varies the factors.
    pub fn search(&mut self, attempt: &mut Attempt, number: usize) -> Result<Finding, Stop> {
        let Attempt { terms, candidate, checker, budget, .. } = attempt;
        if checker.nodes.iter().any(|&node| matches!(terms.op(node), Op::Math(_))) {
            return Ok(Finding::Nothing);
        }
        let query = *self.query.get_or_insert_with(|| without_quotients(terms, checker.query));
        let limits = Limits::of_query(terms, query);
        let mut products = terms.subterms([query]);
        budget.spend(100 * products.len() as u64)?;
        products.retain(|&node| terms.op(node) == Op::Product);
        let mut uses: Map<Term, usize> = Map::default();
        products
            .iter()
            .flat_map(|&product| terms.args(product))
            .for_each(|&factor| *uses.entry(factor).or_default() += 1);
        while !self.is_exhausted {
            let mut solver = Solver::new();
            let mut domains: Map<Term, Domain> = Map::default();
            let mut substitution = Substitution::default();
            for &product in &products {
                // Narrow integers first; then variables; then by turns the most used or the bounded.
                let rank = |factor: Term| {
                    let own = limits.get(&factor).cloned().unwrap_or_default();
                    let span = own
                        .span()
                        .filter(|_| terms.sort(factor) == Sort::Int)
                        .map(|span| span.bits());
                    let is_free = number.is_multiple_of(2) && own.low.is_none();
                    (
                        span.unwrap_or(u64::MAX).min(6),
                        !terms.is_variable(factor),
                        is_free,
                        usize::MAX - uses[&factor],
                    )
                };
                let mut factors = [0, 1].map(|position| terms.args(product)[position]);
                factors.sort_by_key(|&factor| rank(factor));
                let [split, other] = factors.map(|factor| substitution.apply(terms, factor));
                let mut equations = Vec::new();
                let domain = domains.entry(factors[0]).or_insert_with(|| {
                    let own = limits.get(&factors[0]).cloned().unwrap_or_default();
                    let width = 1 + self.doublings.get(&factors[0]).unwrap_or(&0);
                    let domain = Domain::new(terms, terms.sort(split), &own, width);
                    let one = terms.integer(1);
                    equations.push([split, domain.times(terms, one)]);
                    domain
                });
                let name = terms.variable(terms.sort(product));
                substitution.bind(product, name);
                equations.push([name, domain.times(terms, other)]);
                for [a, b] in equations {
                    let equation = terms.equal(a, b);
                    let definition = terms.implies(domain.assumption, equation);
                    solver.assert(terms, definition, budget)?;
                }
            }
            let linear = substitution.apply(terms, query);
            solver.assert(terms, linear, budget)?;
            let mut open: Vec<(Term, Term)> =
                domains.iter().map(|(&factor, domain)| (factor, domain.assumption)).collect();
            open.retain(|&(_, assumption)| assumption != Term::TRUE);
            let all = open.len();
            // Disjoint cores are collected before any domain is rebuilt.
            loop {
                let assumptions: Vec<Term> =
                    open.iter().map(|&(_, assumption)| assumption).collect();
                match solver.check(terms, &assumptions, budget)? {
                    Answer::Sat if open.len() == all => {
                        return Ok(checker.adopt(terms, candidate, &mut solver, budget)?.into());
                    }
                    Answer::Sat => break,
                    Answer::Unsat => {}
                }
                let core = solver.core();
                if core.is_empty() {
                    return Ok(Finding::Conflict(!checker.query));
                }
                for (factor, _) in open.extract_if(.., |(_, assumption)| core.contains(assumption))
                {
                    let doublings = self.doublings.entry(factor).or_default();
                    *doublings += 1;
                    self.is_exhausted |= *doublings >= MOST_BITS;
                }
            }
        }
        Ok(Finding::Nothing)
    }
}

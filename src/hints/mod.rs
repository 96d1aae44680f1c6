//! The untrusted half of `verify`: finds refutations for the kernel to check.
//!
//! The CDCL(T) search runs on the kernel's own clauses and atoms. Functions and products are
//! refined until a model respects them. The theory lemmas of the refutation then become Farkas
//! sums, and its learnt clauses become chains of unit propagation. A fault here can only cost an
//! acceptance.

pub mod chains;
mod lemmas;
mod nonlinear;
mod refine;
mod sums;

use std::ops::Range;

use crate::budget::Budget;
use crate::cert::Fault;
use crate::cert::kernel::{Inequality, Kernel, Monomial, Polynomial};
use crate::cert::logic::Node;
use crate::cert::resolution::{self, ClauseId};
use crate::collections::{Map, Set};
use crate::lia::{Arithmetic, Unknown};
use crate::sat::{self, Answer, Lit, Step, Var};
use crate::term::{Linear, Rational};

/// Rounds of nonlinear lemmas, which need not come to an end, and those among them that find
/// nothing better than tangents.
const MOST_NONLINEAR_ROUNDS: usize = 5000;
const MOST_TANGENT_ROUNDS: usize = 60;
/// The work for refuting a model's products: at first, and once its functions are right.
const QUICK_WORK: u64 = 500_000;
const THOROUGH_WORK: u64 = 30_000_000;

#[derive(Default)]
struct Search {
    sat: sat::Solver,
    arithmetic: Arithmetic,
    /// The search's literal for each of the kernel's variables, and the converse.
    literals: Map<usize, Lit>,
    originals: Map<Var, resolution::Lit>,
    unknowns: Map<Monomial, Unknown>,
    monomials: Map<Unknown, Monomial>,
    /// The kernel's clauses, sorted, and how many have been read.
    given: Map<Vec<Lit>, ClauseId>,
    read: usize,
    /// Clauses that the kernel has derived, and that the search is still to read.
    conclusions: Vec<ClauseId>,
    /// The kernel's literals, but for those that only lemmas about products have.
    facts: Vec<resolution::Lit>,
    /// The pairs of applications whose relation has been added.
    related: Set<[Node; 2]>,
    /// How many models have had a rounding refined.
    rounding_rounds: usize,
}

/// Has the kernel refute its formula, or says why that cannot be done.
pub fn prove(kernel: &mut Kernel, budget: &Budget) -> Result<(), Fault> {
    let mut search = Search::default();
    search.sat.log_proof();
    let too_hard = || Fault::unchecked("its nonlinear arithmetic is too hard");
    let mut nonlinear_rounds = 0;
    let mut tangent_rounds = 0;
    let mut product_clauses = 0..0;
    while search.solve(kernel, &product_clauses, budget)? == Answer::Sat {
        if search.refine_sums(kernel, budget)? || search.refine_functions(kernel)? {
            continue;
        }
        let start = kernel.clauses().count();
        let is_refuted = search.refute_cube(kernel, QUICK_WORK, budget)?;
        product_clauses = start..kernel.clauses().count();
        if !is_refuted && !search.refine_mathematics(kernel, budget)? {
            // Around functions the atoms can often hold, which no amount of work refutes.
            let is_exact = !search.has_inexact_function(kernel);
            let work = if is_exact { THOROUGH_WORK } else { 4 * QUICK_WORK };
            if !search.refute_cube(kernel, work, budget)? {
                if !search.refine_products(kernel, budget)? {
                    return Err(if is_exact {
                        Fault::rejected("it does not hold")
                    } else {
                        too_hard()
                    });
                }
                tangent_rounds += 1;
            }
            product_clauses.end = kernel.clauses().count();
        }
        nonlinear_rounds += 1;
        if nonlinear_rounds > MOST_NONLINEAR_ROUNDS || tangent_rounds > MOST_TANGENT_ROUNDS {
            return Err(too_hard());
        }
    }
    let steps = search.sat.refutation(&[], budget)?;
    search.replay(kernel, steps, budget)
}

impl Search {
    /// Reads the kernel's new clauses, and searches.
    fn solve(
        &mut self,
        kernel: &Kernel,
        product_clauses: &Range<usize>,
        budget: &Budget,
    ) -> Result<Answer, Fault> {
        self.sat.reset(&mut self.arithmetic);
        let conclusions = std::mem::take(&mut self.conclusions);
        for id in (self.read..kernel.clauses().count()).chain(conclusions) {
            budget.spend(100)?;
            let clause = &kernel.clauses()[id];
            let new =
                clause.iter().filter(|literal| !self.literals.contains_key(&literal.variable()));
            self.facts.extend(new.filter(|_| !product_clauses.contains(&id)));
            let mut own: Vec<Lit> = clause.iter().map(|&l| self.literal(kernel, l)).collect();
            // The conclusion of an implication is only propagated. Where the premise is false, an
            // atom then stays out of the simplex.
            let decided = if own.len() == 2 { 1 } else { own.len() };
            own[..decided].iter().for_each(|literal| self.sat.set_decided(literal.var()));
            self.sat.assert_clause(&own);
            own.sort_unstable();
            own.dedup();
            self.given.insert(own, id);
        }
        self.read = kernel.clauses().count();
        Ok(self.sat.solve(&[], &mut self.arithmetic, budget)?)
    }

    fn literal(&mut self, kernel: &Kernel, literal: resolution::Lit) -> Lit {
        if !self.literals.contains_key(&literal.variable()) {
            let positive = resolution::Lit::new(literal.variable(), true);
            let own = match kernel.meaning(positive) {
                None => self.sat.new_var(true).lit(true),
                Some(Inequality { left, is_strict }) => {
                    let form = linear(&left, |monomial| self.unknown(kernel, monomial));
                    self.arithmetic.literal(&mut self.sat, form, is_strict)
                }
            };
            self.literals.insert(literal.variable(), own);
            self.originals.insert(own.var(), positive ^ !own.is_positive());
        }
        self.literals[&literal.variable()].negated_if(!literal.is_positive())
    }

    fn unknown(&mut self, kernel: &Kernel, monomial: Monomial) -> Unknown {
        *self.unknowns.entry(monomial).or_insert_with_key(|monomial| {
            let unknown = self.arithmetic.add_unknown(&mut self.sat, kernel.is_integer(monomial));
            self.monomials.insert(unknown, monomial.clone());
            unknown
        })
    }

    /// The kernel's literal for one of the search's. An atom that branching made is new to it.
    fn original(&mut self, kernel: &mut Kernel, literal: Lit) -> resolution::Lit {
        let positive = *self.originals.entry(literal.var()).or_insert_with(|| {
            let (form, is_strict) =
                self.arithmetic.meaning(literal.var()).expect("the search makes only atoms");
            kernel.atom(polynomial(&form, |unknown| self.monomials[&unknown].clone()), is_strict)
        });
        positive ^ !literal.is_positive()
    }

    /// Leads the kernel through the search's refutation.
    fn replay(
        &mut self,
        kernel: &mut Kernel,
        steps: Vec<Step>,
        budget: &Budget,
    ) -> Result<(), Fault> {
        let mut translated = Vec::with_capacity(steps.len());
        for step in steps {
            translated.push(match step {
                Step::Given(clause) => chains::Step::Given(match self.given.get(&clause) {
                    Some(&id) => id,
                    None => {
                        let lemma = clause.iter().map(|&literal| self.original(kernel, literal));
                        let lemma: Vec<resolution::Lit> = lemma.collect();
                        lemmas::justify(kernel, &lemma, budget)?
                    }
                }),
                Step::Chain(first, links) => {
                    chains::Step::resolvent(first, &links, |pivot| self.original(kernel, pivot))
                }
            });
        }
        let chains = chains::of_steps(kernel.clauses(), translated, budget)?;
        chains.iter().try_for_each(|chain| kernel.derive(chain).map(drop))
    }
}

fn linear<K: Copy + Ord>(sum: &Polynomial, mut key: impl FnMut(Monomial) -> K) -> Linear<K> {
    let (mut monomials, mut constant) = (Vec::new(), Rational::ZERO);
    for (monomial, coefficient) in sum.terms() {
        if monomial.is_empty() {
            constant = coefficient.into();
        } else {
            monomials.push((key(monomial), coefficient.into()));
        }
    }
    Linear::new(monomials, constant)
}

fn polynomial<K: Copy + Ord>(form: &Linear<K>, monomial: impl Fn(K) -> Monomial) -> Polynomial {
    let terms = form.monomials().iter().map(|(key, coefficient)| (monomial(*key), coefficient));
    let terms = terms.chain([(Vec::new(), &form.constant)]);
    Polynomial::from_terms(terms.map(|(monomial, number)| (monomial, number.to_big().into_owned())))
}

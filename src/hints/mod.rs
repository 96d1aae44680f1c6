//! The untrusted half of `verify`: finds refutations for the kernel to check.
//!
//! The CDCL(T) search runs on the kernel's own clauses and atoms. Functions and products are
//! refined until a model respects them. The theory lemmas of the refutation then become Farkas
//! sums, and its learnt clauses become steps for varisat. A fault here can only cost an acceptance.

mod lemmas;
mod nonlinear;
mod refine;
mod sums;

use std::ops::Range;

use crate::budget::Budget;
use crate::cert::Fault;
use crate::cert::kernel::{self, Inequality, Kernel, Monomial, Polynomial};
use crate::cert::logic::Node;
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
    originals: Map<Var, kernel::Lit>,
    unknowns: Map<Monomial, Unknown>,
    monomials: Map<Unknown, Monomial>,
    /// The kernel's clauses, sorted, and how many have been read.
    given: Set<Vec<Lit>>,
    read: usize,
    /// Clauses that the kernel has derived, and that the search is still to read.
    conclusions: Vec<Vec<kernel::Lit>>,
    /// The kernel's literals, but for those that only lemmas about products have.
    facts: Vec<kernel::Lit>,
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
        let start = kernel.clauses().len();
        let is_refuted = search.refute_cube(kernel, QUICK_WORK, budget)?;
        product_clauses = start..kernel.clauses().len();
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
            product_clauses.end = kernel.clauses().len();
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
        let clauses = kernel.clauses().iter().chain(&conclusions);
        for (position, clause) in clauses.enumerate().skip(self.read) {
            budget.spend(100)?;
            let new = clause.iter().filter(|literal| !self.literals.contains_key(&literal.index()));
            self.facts.extend(new.filter(|_| !product_clauses.contains(&position)));
            let mut own: Vec<Lit> = clause.iter().map(|&l| self.literal(kernel, l)).collect();
            // The conclusion of an implication is only propagated. Where the premise is false, an
            // atom then stays out of the simplex.
            let decided = if own.len() == 2 { 1 } else { own.len() };
            own[..decided].iter().for_each(|literal| self.sat.set_decided(literal.var()));
            self.sat.assert_clause(&own);
            own.sort_unstable();
            own.dedup();
            self.given.insert(own);
        }
        self.read = kernel.clauses().len();
        Ok(self.sat.solve(&[], &mut self.arithmetic, budget)?)
    }

    fn literal(&mut self, kernel: &Kernel, literal: kernel::Lit) -> Lit {
        if !self.literals.contains_key(&literal.index()) {
            let positive = literal.var().positive();
            let own = match kernel.meaning(positive) {
                None => self.sat.new_var(true).lit(true),
                Some(Inequality { left, is_strict }) => {
                    let form = linear(&left, |monomial| self.unknown(kernel, monomial));
                    self.arithmetic.literal(&mut self.sat, form, is_strict)
                }
            };
            self.literals.insert(literal.index(), own);
            self.originals.insert(own.var(), positive ^ !own.is_positive());
        }
        self.literals[&literal.index()].negated_if(literal.is_negative())
    }

    fn unknown(&mut self, kernel: &Kernel, monomial: Monomial) -> Unknown {
        *self.unknowns.entry(monomial).or_insert_with_key(|monomial| {
            let unknown = self.arithmetic.add_unknown(&mut self.sat, kernel.is_integer(monomial));
            self.monomials.insert(unknown, monomial.clone());
            unknown
        })
    }

    /// The kernel's literal for one of the search's. An atom that branching made is new to it.
    fn original(&mut self, kernel: &mut Kernel, literal: Lit) -> kernel::Lit {
        let positive = *self.originals.entry(literal.var()).or_insert_with(|| {
            let (form, is_strict) =
                self.arithmetic.meaning(literal.var()).expect("the search makes only atoms");
            kernel.atom(polynomial(&form, |unknown| self.monomials[&unknown].clone()), is_strict)
        });
        positive ^ !literal.is_positive()
    }

    fn replay(
        &mut self,
        kernel: &mut Kernel,
        steps: Vec<Step>,
        budget: &Budget,
    ) -> Result<(), Fault> {
        let (mut clauses, mut learnt) = (Vec::<Vec<Lit>>::new(), Vec::new());
        for step in steps {
            let (clause, is_lemma, is_learnt) = match step {
                Step::Given(clause) => (clause.clone(), !self.given.contains(&clause), false),
                Step::Chain(first, links) => {
                    let pivots: Set<Var> = links.iter().map(|link| link.0.var()).collect();
                    let premises = || links.iter().map(|link| &clauses[link.1]);
                    let all = premises().flatten().chain(&clauses[first]).copied();
                    let mut clause: Vec<Lit> = all.filter(|l| !pivots.contains(&l.var())).collect();
                    clause.sort_unstable();
                    clause.dedup();
                    // Varisat's propagation finds by itself what only drops false literals.
                    (clause, false, premises().any(|premise| premise.len() > 1))
                }
            };
            if is_lemma || is_learnt {
                let original = clause.iter().map(|&literal| self.original(kernel, literal));
                match original.collect::<Vec<_>>() {
                    lemma if is_lemma => lemmas::justify(kernel, &lemma, budget)?,
                    resolvent => learnt.push(resolvent),
                }
            }
            clauses.push(clause);
        }
        learnt.iter().try_for_each(|clause| kernel.derive(clause))?;
        kernel.derive(&[])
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

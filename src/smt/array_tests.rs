//! Random formulas over arrays of small sorts, against enumeration.

use super::{Answer, Solver};
use crate::budget::Budget;
use crate::random::Random;
use crate::term::{Evaluator, Model, Sort, Term, TermStore};

/// Terms by sort: indices, elements, and arrays from the one to the other.
struct Pools([Vec<Term>; 3]);

impl Pools {
    fn literal(&mut self, terms: &mut TermStore, random: &mut Random) -> Term {
        let mut test = Term::TRUE;
        for _ in 0..4 {
            let [index, element, array] = [0, 1, 2].map(|pool| *random.pick(&self.0[pool]));
            let other = *random.pick(&self.0[2]);
            match random.below(6) {
                0 => self.0[2].push(terms.fill(terms.sort(array), element)),
                1 => self.0[2].push(terms.ite(test, array, other)),
                2 | 3 => self.0[2].push(terms.store(array, index, element)),
                _ => self.0[1].push(terms.select(array, index)),
            }
            let pool = &self.0[*random.pick(&[0, 1, 1, 2, 2, 2])];
            test = terms.equal(pool[pool.len() - 1], *random.pick(pool));
        }
        test.negated_if(random.chance(40))
    }
}

fn is_satisfiable(terms: &TermStore, formula: Term) -> bool {
    let variables = terms.variables_of([formula]);
    let domains: Vec<_> = variables
        .iter()
        .map(|&v| terms.array_sorts.all_values(terms.sort(v), 16).unwrap())
        .collect();
    let mut evaluator = Evaluator::default();
    (0..domains.iter().map(Vec::len).product()).any(|mut number: usize| {
        evaluator.reset();
        for (&variable, domain) in variables.iter().zip(&domains) {
            evaluator.assign(variable, domain[number % domain.len()].clone());
            number /= domain.len();
        }
        evaluator.holds(terms, &Model::default(), formula)
    })
}

#[test]
fn arrays_agree_with_enumeration() {
    let budget = Budget::unlimited();
    for seed in 0..150 {
        let mut terms = TermStore::new();
        let mut random = Random::new(seed);
        let nested = terms.array_sort(Sort::Bool, Sort::Bool);
        let (index, element) = *random.pick(&[
            (Sort::Bool, Sort::BitVec(1)),
            (Sort::BitVec(2), Sort::Bool),
            (Sort::BitVec(1), Sort::BitVec(2)),
            (Sort::Bool, nested),
            (nested, Sort::Bool),
        ]);
        let sorts = [index, element, terms.array_sort(index, element)];
        let mut pools = Pools(sorts.map(|sort| vec![terms.variable(sort), terms.variable(sort)]));
        let mut solver = Solver::new();
        let mut formula = Term::TRUE;
        for _ in 0..4 {
            let [asserted, assumed] = [(); 2].map(|()| pools.literal(&mut terms, &mut random));
            solver.assert(&mut terms, asserted, &budget).unwrap();
            formula = terms.and(formula, asserted);
            let query = terms.and(formula, assumed);
            match solver.check(&mut terms, &[assumed], &budget).unwrap() {
                Answer::Sat => assert!(solver.holds(&terms, query), "seed {seed}"),
                Answer::Unsat => assert!(!is_satisfiable(&terms, query), "seed {seed}"),
            }
        }
    }
}

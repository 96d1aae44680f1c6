//! Projections of random formulas: true in the model, over kept variables, and implying the
//! formula for some value of the others.

use super::project;
use crate::budget::Budget;
use crate::smt::{Answer, Solver};
use crate::term::generate::Generator;
use crate::term::{Evaluator, Sort, Substitution, Term};

fn check_projections(sorts: &[Sort]) {
    let budget = Budget::unlimited();
    for seed in 0..500 {
        let mut source = Generator::new(seed, sorts);
        let kept = source.variables[..sorts.len() / 2].to_vec();
        let (point, mut evaluator) = (source.point(), Evaluator::default());
        let mut formulas: Vec<Term> = (0..4).map(|_| source.formula(2)).collect();
        for formula in &mut formulas {
            *formula = formula.negated_if(!evaluator.holds(&source.terms, &point, *formula));
        }
        let mut model = |terms: &_, term| evaluator.value(terms, &point, term);
        let cube =
            project(&mut source.terms, &formulas, &mut model, &|v| kept.contains(&v), &budget)
                .unwrap();
        let cube = source.terms.all(cube);
        assert!(evaluator.holds(&source.terms, &point, cube), "seed {seed}");
        assert!(source.terms.variables_of([cube]).iter().all(|v| kept.contains(v)), "seed {seed}");
        for other in (0..40).map(|_| source.point()).collect::<Vec<_>>() {
            evaluator.reset();
            if !evaluator.holds(&source.terms, &other, cube) {
                continue;
            }
            let (terms, mut fixed) = (&mut source.terms, Substitution::default());
            for &variable in &kept {
                fixed.bind(
                    variable,
                    terms.constant(terms.sort(variable), other.variables[&variable].clone()),
                );
            }
            let rest: Vec<Term> =
                formulas.iter().map(|&formula| fixed.apply(terms, formula)).collect();
            assert_eq!(Solver::new().check(terms, &rest, &budget), Ok(Answer::Sat), "seed {seed}");
        }
    }
}

#[test]
fn integer_projections_are_sound() {
    check_projections(&[Sort::Bool, Sort::Int, Sort::Int, Sort::Bool, Sort::Int, Sort::Int]);
}

#[test]
fn mixed_projections_are_sound() {
    check_projections(&[Sort::Real, Sort::Real, Sort::Int, Sort::Real, Sort::Real, Sort::Int]);
}

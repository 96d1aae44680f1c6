//! Random arithmetic, against enumeration and against solutions planted in advance.

use super::*;
use crate::random::Random;
use crate::term::generate::Generator;
use crate::term::{Linear, Rational, Relation, Sort};

#[test]
fn incremental_integer_queries_agree_with_enumeration() {
    let budget = Budget::unlimited();
    let mut satisfiable = 0;
    for seed in 0..400 {
        let mut source =
            Generator::new(seed, &[Sort::Bool, Sort::Bool, Sort::Int, Sort::Int, Sort::Int]);
        let mut solver = Solver::new();
        let mut asserted = source.within_box(2);
        solver.assert(&mut source.terms, asserted, &budget).unwrap();
        for round in 0..8 {
            if round % 3 == 2 {
                let formula = source.formula(3);
                solver.assert(&mut source.terms, formula, &budget).unwrap();
                asserted = source.terms.and(asserted, formula);
            }
            let assumptions: Vec<Term> = (0..3).map(|_| source.formula(3)).collect();
            let answer = solver.check(&mut source.terms, &assumptions, &budget).unwrap();
            if answer == Answer::Sat {
                satisfiable += 1;
                assert!(solver.holds(&source.terms, asserted), "seed {seed}");
                assert!(assumptions.iter().all(|&a| solver.holds(&source.terms, a)), "seed {seed}");
            } else {
                let core = source.terms.all(solver.core().into_iter().chain([asserted]));
                assert!(source.solutions_in_box(core, 2).is_empty(), "seed {seed}");
            }
        }
    }
    assert!((600..2600).contains(&satisfiable), "both answers are common: {satisfiable}");
}

#[test]
fn mixed_formulas_that_hold_somewhere_are_satisfiable() {
    let budget = Budget::unlimited();
    for seed in 0..400 {
        let mut source =
            Generator::new(seed, &[Sort::Bool, Sort::Int, Sort::Int, Sort::Real, Sort::Real]);
        let mut solver = Solver::new();
        for _ in 0..4 {
            let point = source.point();
            let mut evaluator = Evaluator::default();
            let mut assumptions: Vec<Term> = (0..8).map(|_| source.formula(2)).collect();
            for formula in &mut assumptions {
                *formula = formula.negated_if(!evaluator.holds(&source.terms, &point, *formula));
            }
            let answer = solver.check(&mut source.terms, &assumptions, &budget);
            assert_eq!(answer, Ok(Answer::Sat), "seed {seed}");
            assert!(assumptions.iter().all(|&a| solver.holds(&source.terms, a)), "seed {seed}");
        }
    }
}

/// Thin slabs `low <= form <= low + width` over unbounded integers, with coefficients that share
/// factors: the kind on which branching alone never ends.
#[test]
fn unbounded_slabs_are_decided() {
    let budget = Budget::unlimited();
    let mut satisfiable = 0;
    for seed in 0..300 {
        let mut random = Random::new(seed);
        let mut source = Generator::new(seed, &[Sort::Int; 3]);
        let mut slabs = Vec::new();
        for _ in 0..2 {
            let monomials = source.variables.iter().map(|&v| (v, random.between(-6, 6).into()));
            let form =
                source.terms.sum(Sort::Int, &Linear::new(monomials.collect(), Rational::ZERO));
            let low = random.between(-9, 9);
            slabs.push(!source.terms.compare_to(form, Relation::Less, &low.into()));
            slabs.push(source.terms.compare_to(
                form,
                Relation::AtMost,
                &(low + random.between(0, 2)).into(),
            ));
        }
        let (mut solver, formula) = (Solver::new(), source.terms.all(slabs));
        let answer =
            budget.limited(20_000_000, || solver.check(&mut source.terms, &[formula], &budget));
        if answer.unwrap().unwrap_or_else(|| panic!("seed {seed} is undecided")) == Answer::Sat {
            satisfiable += 1;
            assert!(solver.holds(&source.terms, formula), "seed {seed}");
        } else {
            assert!(source.solutions_in_box(formula, 8).is_empty(), "seed {seed}");
        }
    }
    assert!((100..290).contains(&satisfiable), "both answers are common: {satisfiable}");
}

#[test]
fn a_guarded_assertion_holds_only_while_its_guard_is_assumed() {
    let (mut terms, mut solver, budget) = (TermStore::new(), Solver::new(), Budget::unlimited());
    let (guard, x, zero) =
        (terms.variable(Sort::Bool), terms.variable(Sort::Real), terms.integer(0));
    let (negative, positive) = (terms.less(x, zero), terms.less(zero, x));
    solver.assert_under(&mut terms, guard, negative, &budget).unwrap();
    assert_eq!(solver.check(&mut terms, &[guard, positive], &budget), Ok(Answer::Unsat));
    assert_eq!(solver.core(), [guard, positive]);
    assert_eq!(solver.check(&mut terms, &[positive], &budget), Ok(Answer::Sat));
    solver.retire(guard);
    assert_eq!(solver.check(&mut terms, &[guard], &budget), Ok(Answer::Unsat));
}

/// Dense inequalities, so that most stops fall within a pivot.
#[test]
fn a_solver_that_was_stopped_anywhere_answers_like_a_fresh_one() {
    let (budget, mut stops, mut satisfiable) = (Budget::unlimited(), 0, 0);
    for seed in 0..60 {
        let mut random = Random::new(seed);
        let Generator { mut terms, variables, .. } = Generator::new(seed, &[Sort::Real; 6]);
        let mut solver = Solver::new();
        for _ in 0..5 {
            let mut bound = || {
                let monomials = variables.iter().map(|&v| (v, random.between(-9, 9).into()));
                let form = terms.sum(Sort::Real, &Linear::new(monomials.collect(), Rational::ZERO));
                terms.compare_to(form, Relation::AtMost, &random.between(-9, 2).into())
            };
            let bounds: Vec<Term> = (0..12).map(|_| bound()).collect();
            let mut allowances = (1..).map(|round| 150 * round);
            let answer = loop {
                let check = || solver.check(&mut terms, &bounds, &budget);
                match budget.limited(allowances.next().unwrap(), check).unwrap() {
                    Some(answer) => break answer,
                    None => stops += 1,
                }
            };
            if answer == Answer::Sat {
                satisfiable += 1;
                assert!(bounds.iter().all(|&bound| solver.holds(&terms, bound)), "seed {seed}");
            }
            assert_eq!(
                Solver::new().check(&mut terms, &bounds, &budget),
                Ok(answer),
                "seed {seed}"
            );
        }
    }
    assert!(stops > 1500 && (50..280).contains(&satisfiable), "{stops} stops, {satisfiable} sat");
}

#[test]
fn a_guard_stays_false_though_it_was_retired_before_any_use() {
    use crate::term::{FloatOp, Format};
    let budget = Budget::unlimited();
    let mut terms = TermStore::new();
    let guard = terms.variable(Sort::Bool);
    let float = terms.variable(Sort::Float(Format::SINGLE));
    let is_nan = terms.float_op(FloatOp::IsNan, &[float]);
    for other in [Term::TRUE, is_nan] {
        let mut solver = Solver::new();
        solver.retire(guard);
        assert_eq!(solver.check(&mut terms, &[guard, other], &budget), Ok(Answer::Unsat));
        assert_eq!(solver.check(&mut terms, &[other], &budget), Ok(Answer::Sat));
    }
}

#[test]
fn a_function_undoes_its_inverse_only_in_the_branch_that_has_it() {
    use crate::term::Math;
    let budget = Budget::unlimited();
    let mut terms = TermStore::new();
    let [x, other] = [(); 2].map(|()| terms.variable(Sort::Real));
    let is_positive = !terms.compare_to(x, Relation::AtMost, &Rational::ZERO);
    let logarithm = terms.math(Math::Log, x);
    let argument = terms.ite(is_positive, logarithm, other);
    let power = terms.math(Math::Exp, argument);
    let is_undone = terms.equal(power, x);
    let is_zero = terms.compare_to(other, Relation::Equal, &Rational::ZERO);
    let mut check = |assumed: &[Term]| Solver::new().check(&mut terms, assumed, &budget);
    assert_eq!(check(&[is_positive, !is_undone]), Ok(Answer::Unsat));
    assert_eq!(check(&[!is_positive, is_zero, !is_undone]), Ok(Answer::Sat));
}

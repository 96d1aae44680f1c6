use super::resultant::{Chain, chain, gcd};
use super::*;
use crate::budget::Budget;
use crate::random::Random;
use crate::term::{Rational, Real, Relation};

const VARIABLES: usize = 3;

fn polynomial(random: &mut Random, terms: i64) -> Polynomial {
    let term = |_| {
        let factors =
            (0..random.between(0, 2)).map(|_| Monomial::power(random.below(VARIABLES), 1));
        let monomial = factors.fold(Monomial::default(), |product, factor| product.times(&factor));
        (monomial, Rational::from(random.between(-4, 4)))
    };
    Polynomial::new((0..terms).map(term).collect())
}

fn problem(random: &mut Random) -> Problem {
    let constraint = |number| Constraint {
        polynomial: polynomial(random, 3),
        relation: *random.pick(&[
            Relation::AtMost,
            Relation::Less,
            Relation::Less,
            Relation::Equal,
        ]),
        reasons: Reasons::of(number),
    };
    Problem { is_integer: vec![false; VARIABLES], constraints: (0..4).map(constraint).collect() }
}

fn solves(problem: &Problem, point: &[Real]) -> bool {
    problem.constraints.iter().all(|c| c.admits(&c.polynomial.value(&|variable| &point[variable])))
}

fn restricted(problem: &Problem, reasons: &Reasons) -> Problem {
    problem.with(reasons.numbers().map(|number| problem.constraints[number].clone()).collect())
}

#[test]
fn a_common_factor_is_found_and_makes_the_resultant_vanish() {
    let budget = Budget::unlimited();
    let mut random = Random::new(1);
    for _ in 0..200 {
        let [a, b, rest] = [(); 3].map(|()| polynomial(&mut random, 3));
        let common = &rest + &Monomial::power(VARIABLES - 1, 3).into();
        let [a, b] = [&a * &common, &b * &common];
        if !a.is_zero() && !b.is_zero() {
            let divisor = gcd(&a, &b, &budget).unwrap();
            assert!(divisor.over(&common).is_some());
            assert!(a.over(&divisor).is_some() && b.over(&divisor).is_some());
            assert!(matches!(chain(&a, &b, VARIABLES - 1, &budget), Ok(Chain::Common(_))));
        }
    }
}

#[test]
fn the_methods_agree_and_no_grid_point_escapes_a_conflict() {
    let budget = Budget::unlimited();
    let mut random = Random::new(2);
    let half = |number: usize| Real::from(&Rational::from(number as i64 - 3) / &2.into());
    let grid: Vec<Vec<Real>> =
        (0..343).map(|n| [n % 7, n / 7 % 7, n / 49].map(half).into()).collect();
    let mut counts = [0; 2];
    for _ in 0..250 {
        let problem = problem(&mut random);
        let mut outcomes = Vec::new();
        for attempt in [0, 3] {
            outcomes
                .extend(budget.limited(30_000_000, || cover(&problem, attempt, &budget)).unwrap());
        }
        outcomes.extend(budget.limited(300_000, || relax(&problem, &budget)).unwrap());
        outcomes.extend(conflict_of_bounds(&problem, &budget).unwrap().map(Outcome::Conflict));
        let mut seen = [false; 2];
        for outcome in outcomes {
            match outcome {
                Outcome::Point(point) => {
                    assert!(solves(&problem, &point), "{problem:?}");
                    seen[0] = true;
                }
                Outcome::Conflict(reasons) => {
                    let core = restricted(&problem, &reasons);
                    assert!(!grid.iter().any(|point| solves(&core, point)), "{core:?}");
                    seen[1] = true;
                }
                Outcome::Unknown => {}
            }
        }
        assert_ne!(seen, [true; 2], "{problem:?}");
        counts = [0, 1].map(|kind| counts[kind] + usize::from(seen[kind]));
    }
    assert!(counts[0] > 50 && counts[1] > 50 && counts[0] + counts[1] > 240, "{counts:?}");
}

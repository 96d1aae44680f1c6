use std::cmp::Ordering;

use super::*;
use crate::budget::Budget;
use crate::random::Random;

fn whole(number: i64) -> Real {
    Rational::from(number).into()
}

fn root_of(number: i64) -> Real {
    whole(number).apply(Math::Sqrt).unwrap()
}

#[test]
fn nested_roots_are_compared_exactly() {
    let sum = &root_of(2) + &root_of(3);
    let nested = (&whole(5) + &(&whole(2) * &root_of(6))).apply(Math::Sqrt).unwrap();
    assert_eq!(sum.compare(&nested), Some(Ordering::Equal));
    assert_eq!((&sum * &nested.reciprocal().unwrap()).compare(&Real::ONE), Some(Ordering::Equal));
    let root = sum.as_root(&Budget::unlimited()).unwrap().unwrap();
    assert_eq!(root.coefficients, [1, 0, -10, 0, 1].map(Rational::from));
    assert_eq!(root.index, 4);
    assert_eq!((&root_of(2) * &root_of(8)).floor(), Some(4.into()));
}

#[test]
fn the_roots_of_a_product_are_those_of_its_factors() {
    let mut random = Random::new(1);
    for _ in 0..60 {
        let mut chosen = Vec::new();
        let mut product = vec![whole(3), Real::ZERO, Real::ONE];
        for _ in 0..random.between(1, 4) {
            let third = Real::from(&Rational::from(random.between(-9, 9)) / &3.into());
            let root = &third + &(&whole(random.between(-1, 1)) * &root_of(2));
            product = polynomial::product(&product, &[-&root, Real::ONE]);
            chosen.push(root);
        }
        chosen.sort_by(|a, b| a.compare(b).unwrap());
        chosen.dedup();
        let found = real_roots(product, &Budget::unlimited()).unwrap();
        assert_eq!(found.len(), chosen.len());
        assert!(found.iter().zip(&chosen).all(|(a, b)| a.compare(b) == Some(Ordering::Equal)));
    }
}

#[test]
fn enclosures_are_tight_and_agree_with_the_host() {
    let mut random = Random::new(2);
    for _ in 0..200 {
        let at = &Rational::from(random.between(-3000, 3000)) / &(*random.pick(&[70, 3001])).into();
        for function in Math::ALL.into_iter().filter(|function| function.is_defined_at(&at)) {
            let rough = function.enclose(&at.clone().into(), 24).unwrap();
            let fine = function.enclose(&at.clone().into(), 100).unwrap();
            let expected = function.estimate(at.to_f64());
            let scale = expected.abs().max(1.0);
            assert!((fine.low.to_f64() - expected).abs() < 1e-12 * scale, "{function:?} {at}");
            assert!(fine.width().to_f64() < 1e-28 * scale, "{function:?} {at}");
            assert!(rough.contains(&fine.middle()), "{function:?} {at}");
        }
    }
}

#[test]
fn an_enclosed_number_cancels_itself_and_is_otherwise_not_guessed() {
    let [sine, cosine] = [Math::Sin, Math::Cos].map(|function| Real::ONE.apply(function).unwrap());
    assert_eq!(sine.compare(&Real::ONE.apply(Math::Sin).unwrap()), Some(Ordering::Equal));
    assert_eq!(sine.compare(&cosine), Some(Ordering::Greater));
    assert_eq!((&(&sine * &sine) + &(&cosine * &cosine)).compare(&Real::ONE), None);
}

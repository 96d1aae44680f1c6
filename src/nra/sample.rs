//! Ordering exact real numbers, and choosing simple ones between them.
//!
//! A sample is put into every polynomial above it, so a short one saves work at each later level.

use std::cmp::Ordering;

use crate::term::real::Enclosure;
use crate::term::{Rational, Real};

/// The order of two exact numbers.
pub fn compare(a: &Real, b: &Real) -> Ordering {
    match (a, b) {
        (Real::Rational(a), Real::Rational(b)) => a.cmp(b),
        _ if a == b => Ordering::Equal,
        // Forming the difference is costly, and enclosures nearly always decide.
        _ => [2, 12, 40]
            .into_iter()
            .find_map(|bits| (&a.enclosure(bits) - &b.enclosure(bits)).sign())
            .unwrap_or_else(|| (a - b).exact_sign()),
    }
}

/// A short fraction strictly between two numbers, and a whole one if there is any.
pub fn between(low: Option<&Real>, high: Option<&Real>) -> Rational {
    let is_inside = |number: &Rational| {
        let number = Real::from(number.clone());
        low.is_none_or(|low| compare(low, &number).is_lt())
            && high.is_none_or(|high| compare(&number, high).is_lt())
    };
    let near = |end: &Real| end.enclosure(4).middle().floor();
    let above = low.map(near).into_iter().flat_map(|at| [0, 1, 2].map(|step| &at + &step.into()));
    let below = high.map(near).into_iter().flat_map(|at| [1, 0, -1].map(|step| &at + &step.into()));
    let wholes = [Rational::ZERO].into_iter().chain(above).chain(below);
    if let Some(whole) = wholes.filter(is_inside).min_by_key(Rational::abs) {
        return whole;
    }
    let inner = (2..).find_map(|doublings| {
        let bits = 1 << doublings;
        let Enclosure { low: least, high: start } = low.or(high)?.enclosure(bits);
        let end = match (low, high) {
            (Some(_), Some(high)) => high.enclosure(bits).low,
            (Some(_), None) => return Some((&start + &Rational::ONE).floor().into()),
            (None, _) => return Some((&least - &Rational::ONE).floor().into()),
        };
        let margin = &(&end - &start) / &8.into();
        margin.is_positive().then(|| Enclosure { low: &start + &margin, high: &end - &margin })
    });
    inner.expect("distinct numbers have disjoint enclosures").simplest()
}

use super::functions::Side::{Above, Below};
use super::series::{bounds_slope, bounds_value};
use crate::cert::logic::{Math, Number};
use crate::random::Random;

type Host = fn(f64) -> f64;

/// Each function, with the host's value and slope, and the size of its arguments.
const FUNCTIONS: [(Math, Host, Host, f64); 7] = [
    (Math::Exp, f64::exp, f64::exp, 6.0),
    (Math::Log, f64::ln, f64::recip, 6.0),
    (Math::Sin, f64::sin, f64::cos, 6.0),
    (Math::Cos, f64::cos, |x| -x.sin(), 6.0),
    (Math::Atan, f64::atan, |x| 1.0 / (1.0 + x * x), 6.0),
    (Math::Asin, f64::asin, |x| 1.0 / (1.0 - x * x).sqrt(), 0.99),
    (Math::Erf, erf, erf_slope, 3.0),
];

fn erf_slope(x: f64) -> f64 {
    std::f64::consts::FRAC_2_SQRT_PI * (-x * x).exp()
}

/// By the midpoint rule.
fn erf(x: f64) -> f64 {
    (0..1000).map(|i| erf_slope(x * (f64::from(i) + 0.5) / 1000.0) * x / 1000.0).sum()
}

fn exact(value: f64) -> Number {
    Number::from_float((value * 1048576.0).round() / 1048576.0).unwrap()
}

#[test]
fn true_bounds_are_accepted_and_false_ones_are_not() {
    let mut random = Random::new(1);
    for (function, value, slope, size) in FUNCTIONS {
        for _ in 0..12 {
            let least = if function == Math::Log { 1 } else { -63 };
            let mut ends =
                [(); 2].map(|()| (random.between(least, 63) as f64 * size).round() / 64.0);
            ends.sort_by(f64::total_cmp);
            ends[1] = ends[1].min(ends[0] + 2.0);
            let [low, high] = ends.map(exact);
            let slopes =
                (0..=4000).map(|i| slope(ends[0] + (ends[1] - ends[0]) * f64::from(i) / 4000.0));
            for (side, sign) in [(Above, 1.0), (Below, -1.0)] {
                let extreme =
                    sign * slopes.clone().map(|slope| sign * slope).fold(f64::MIN, f64::max);
                for (margin, is_true) in [(1e-3 * sign, true), (-1e-3 * sign, false)] {
                    let of_value =
                        bounds_value(function, &low, side, &exact(value(ends[0]) + margin));
                    assert_eq!(of_value, Some(is_true), "{function:?} {ends:?} {side:?}");
                    let of_slope = bounds_slope(
                        function,
                        [Some(&low), Some(&high)],
                        side,
                        &exact(extreme + margin),
                    );
                    assert_eq!(of_slope, Some(is_true), "{function:?} {ends:?} {side:?}");
                }
            }
        }
    }
}

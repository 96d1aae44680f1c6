//! The mathematical functions that all others are built from.
//!
//! Each is total: outside its domain it is 0. A language that leaves that case open must test for
//! it, as it must for a division by zero.

use super::{Op, Rational, Sort, Term, TermStore};

/// A function from reals to reals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Math {
    /// The square root, of a number that is not negative.
    Sqrt,
    /// `e` to a power.
    Exp,
    /// The natural logarithm, of a positive number.
    Log,
    /// The sine of an angle in radians.
    Sin,
    /// The cosine of an angle in radians.
    Cos,
    /// The arc tangent. π is `4 atan 1`.
    Atan,
    /// The arc sine, of a number within ±1.
    Asin,
    /// The error function.
    Erf,
}

impl Math {
    /// Every function.
    pub const ALL: [Math; 8] =
        [Math::Sqrt, Math::Exp, Math::Log, Math::Sin, Math::Cos, Math::Atan, Math::Asin, Math::Erf];

    /// The name in C.
    pub fn name(self) -> &'static str {
        match self {
            Math::Sqrt => "sqrt",
            Math::Exp => "exp",
            Math::Log => "log",
            Math::Sin => "sin",
            Math::Cos => "cos",
            Math::Atan => "atan",
            Math::Asin => "asin",
            Math::Erf => "erf",
        }
    }

    /// Whether `point` is in the domain.
    pub fn is_defined_at(self, point: &Rational) -> bool {
        match self {
            Math::Sqrt => !point.is_negative(),
            Math::Log => point.is_positive(),
            Math::Asin => point.abs() <= Rational::ONE,
            Math::Exp | Math::Sin | Math::Cos | Math::Atan | Math::Erf => true,
        }
    }

    /// The value at `point`, if it is known to be rational. By Lindemann's theorem only `erf` might
    /// have other cases.
    pub fn rational_value(self, point: &Rational) -> Option<Rational> {
        match self {
            _ if !self.is_defined_at(point) => Some(Rational::ZERO),
            Math::Sqrt => {
                let [above, below] = [point.numerator(), point.denominator()]
                    .map(|part| Rational::from(part.to_bigint().sqrt()));
                Some(&above / &below).filter(|root| &(root * root) == point)
            }
            Math::Log => point.is_one().then_some(Rational::ZERO),
            Math::Exp | Math::Cos => point.is_zero().then_some(Rational::ONE),
            Math::Sin | Math::Atan | Math::Asin | Math::Erf => {
                point.is_zero().then_some(Rational::ZERO)
            }
        }
    }

    /// The host's value, for heuristics.
    pub fn estimate(self, point: f64) -> f64 {
        match self {
            Math::Sqrt if point >= 0.0 => point.sqrt(),
            Math::Log if point > 0.0 => point.ln(),
            Math::Asin if point.abs() <= 1.0 => point.asin(),
            Math::Sqrt | Math::Log | Math::Asin => 0.0,
            Math::Exp => point.exp(),
            Math::Sin => point.sin(),
            Math::Cos => point.cos(),
            Math::Atan => point.atan(),
            Math::Erf if point.abs() > 6.0 => point.signum(),
            // The host has none. This series has only positive terms, so nothing cancels.
            Math::Erf => {
                let term = |last: &mut f64, n: u32| {
                    Some(std::mem::replace(
                        last,
                        *last * 2.0 * point * point / f64::from(2 * n + 1),
                    ))
                };
                let sum: f64 = (1..150).scan(point, term).sum();
                std::f64::consts::FRAC_2_SQRT_PI * (-point * point).exp() * sum
            }
        }
    }
}

impl TermStore {
    /// `function(argument)`, a real.
    pub(crate) fn math(&mut self, function: Math, argument: Term) -> Term {
        if let Some(value) = self.as_constant(argument).and_then(|at| function.rational_value(at)) {
            return self.number(Sort::Real, value);
        }
        let argument = self.as_real(argument);
        self.intern(Op::Math(function), Sort::Real, &[argument], &[])
    }
}

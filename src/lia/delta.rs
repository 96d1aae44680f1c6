//! Numbers with an infinitesimal part, which turn strict bounds into weak ones.

use crate::term::Rational;

/// `real + epsilon * δ` for an arbitrarily small positive δ. The derived order is the right one.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Delta {
    pub real: Rational,
    pub epsilon: Rational,
}

impl From<Rational> for Delta {
    fn from(real: Rational) -> Self {
        Delta { real, epsilon: Rational::ZERO }
    }
}

impl Delta {
    /// Adds `factor * other`.
    #[inline]
    pub fn add_product(&mut self, factor: &Rational, other: &Delta) {
        self.real.add_product(factor, &other.real);
        if !other.epsilon.is_zero() {
            self.epsilon.add_product(factor, &other.epsilon);
        }
    }

    #[inline]
    pub fn minus(&self, other: &Delta) -> Delta {
        Delta { real: &self.real - &other.real, epsilon: &self.epsilon - &other.epsilon }
    }

    #[inline]
    pub fn times(&self, factor: &Rational) -> Delta {
        Delta { real: &self.real * factor, epsilon: &self.epsilon * factor }
    }

    pub fn is_integer(&self) -> bool {
        self.real.is_integer() && self.epsilon.is_zero()
    }

    pub fn floor(&self) -> Rational {
        if self.real.is_integer() && self.epsilon.is_negative() {
            &self.real - &Rational::ONE
        } else {
            self.real.floor()
        }
    }

    pub fn ceil(&self) -> Rational {
        -self.times(&Rational::MINUS_ONE).floor()
    }

    /// The number that this is for a chosen δ.
    pub fn at(&self, delta: &Rational) -> Rational {
        let mut value = self.real.clone();
        value.add_product(&self.epsilon, delta);
        value
    }
}

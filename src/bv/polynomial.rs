//! Words as polynomials modulo a power of two.
//!
//! Two words with one polynomial are equal, however their sums and products are arranged. Bits
//! hide such identities: a SAT solver cannot show `a * (b + c) = a * b + a * c` at 16 bits.
//!
//! Invariant: monomials are sorted and distinct, and coefficients lie in `1..2^width`.

use smallvec::{SmallVec, smallvec};

use crate::term::{Rational, Term};

/// Limits that keep the cost of each node constant.
const MOST_MONOMIALS: usize = 32;
const HIGHEST_DEGREE: usize = 8;

/// A sorted product of words; empty for 1.
type Monomial = SmallVec<[Term; 4]>;

/// A sum of products of words of one width.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Polynomial {
    width: u32,
    monomials: Vec<(Monomial, Rational)>,
}

impl Polynomial {
    fn new(width: u32, mut monomials: Vec<(Monomial, Rational)>) -> Self {
        monomials.sort_unstable();
        monomials.dedup_by(|later, kept| {
            let same = later.0 == kept.0;
            if same {
                kept.1 += &later.1;
            }
            same
        });
        let modulus = Rational::power_of_two(width);
        monomials.retain_mut(|(_, coefficient)| {
            *coefficient = coefficient.rem_euclid(&modulus);
            !coefficient.is_zero()
        });
        debug_assert!(monomials.iter().all(|(factors, _)| factors.is_sorted()));
        debug_assert!(monomials.iter().all(|(_, coefficient)| coefficient.is_integer()));
        Polynomial { width, monomials }
    }

    /// The constant that `value` wraps to.
    pub fn constant(width: u32, value: Rational) -> Self {
        Polynomial::new(width, vec![(Monomial::new(), value)])
    }

    /// A word taken as a whole.
    pub fn word(width: u32, word: Term) -> Self {
        Polynomial { width, monomials: vec![(smallvec![word], Rational::ONE)] }
    }

    /// `self + other`.
    pub fn plus(&self, other: &Polynomial) -> Self {
        debug_assert_eq!(self.width, other.width);
        Polynomial::new(self.width, [&self.monomials[..], &other.monomials[..]].concat())
    }

    /// `-self`.
    pub fn negated(&self) -> Self {
        self.times(&Polynomial::constant(self.width, Rational::MINUS_ONE))
    }

    /// `self * other`.
    pub fn times(&self, other: &Polynomial) -> Self {
        debug_assert_eq!(self.width, other.width);
        let mut products = Vec::new();
        for (left, a) in &self.monomials {
            for (right, b) in &other.monomials {
                let mut factors: Monomial = left.iter().chain(right).copied().collect();
                factors.sort_unstable();
                products.push((factors, a * b));
            }
        }
        Polynomial::new(self.width, products)
    }

    /// Whether this is small enough to build on.
    pub fn is_small(&self) -> bool {
        self.monomials.len() <= MOST_MONOMIALS
            && self.monomials.iter().all(|(factors, _)| factors.len() <= HIGHEST_DEGREE)
    }

    /// The constant summand, and the other monomials.
    pub fn split_constant(&self) -> (Rational, &[(Monomial, Rational)]) {
        match &self.monomials[..] {
            [(factors, constant), rest @ ..] if factors.is_empty() => (constant.clone(), rest),
            all => (Rational::ZERO, all),
        }
    }
}

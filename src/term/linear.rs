//! Sparse linear expressions, over terms or any other ordered key.
//!
//! Invariant: monomials are sorted by key, keys are distinct, and no coefficient is zero.

use super::{Rational, Term};

/// `Σ coefficient * key + constant`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Linear<K = Term> {
    monomials: Vec<(K, Rational)>,
    /// The constant summand.
    pub constant: Rational,
}

impl<K> Default for Linear<K> {
    fn default() -> Self {
        Linear { monomials: Vec::new(), constant: Rational::ZERO }
    }
}

impl<K: Copy + Ord> Linear<K> {
    /// A constant.
    pub fn from_constant(constant: Rational) -> Self {
        Linear { monomials: Vec::new(), constant }
    }

    /// `1 * key`.
    pub fn from_key(key: K) -> Self {
        Linear { monomials: vec![(key, Rational::ONE)], constant: Rational::ZERO }
    }

    /// The sum of `constant` and of monomials in any order, with repeats and zeros allowed.
    pub fn new(mut monomials: Vec<(K, Rational)>, constant: Rational) -> Self {
        monomials.sort_unstable_by_key(|monomial| monomial.0);
        monomials.dedup_by(|later, kept| {
            let same = later.0 == kept.0;
            if same {
                kept.1 += &later.1;
            }
            same
        });
        monomials.retain(|monomial| !monomial.1.is_zero());
        Linear { monomials, constant }
    }

    /// The keys with their coefficients, in order.
    #[inline]
    pub fn monomials(&self) -> &[(K, Rational)] {
        &self.monomials
    }

    /// The keys, in order.
    pub fn keys(&self) -> impl Iterator<Item = K> + '_ {
        self.monomials.iter().map(|monomial| monomial.0)
    }

    /// Whether there is no key.
    pub fn is_constant(&self) -> bool {
        self.monomials.is_empty()
    }

    /// The coefficient of `key`, unless it is zero.
    pub fn coefficient(&self, key: K) -> Option<&Rational> {
        let position = self.monomials.binary_search_by_key(&key, |monomial| monomial.0).ok()?;
        Some(&self.monomials[position].1)
    }

    /// Takes `key` out, and returns the coefficient that it had.
    pub fn remove(&mut self, key: K) -> Option<Rational> {
        let position = self.monomials.binary_search_by_key(&key, |monomial| monomial.0).ok()?;
        Some(self.monomials.remove(position).1)
    }

    /// Adds `coefficient * key`.
    pub fn add_monomial(&mut self, key: K, coefficient: &Rational) {
        match self.monomials.binary_search_by_key(&key, |monomial| monomial.0) {
            Ok(position) => {
                self.monomials[position].1 += coefficient;
                if self.monomials[position].1.is_zero() {
                    self.monomials.remove(position);
                }
            }
            Err(_) if coefficient.is_zero() => {}
            Err(position) => self.monomials.insert(position, (key, coefficient.clone())),
        }
    }

    /// Adds `factor * other`.
    pub fn add_scaled(&mut self, factor: &Rational, other: &Linear<K>) {
        self.constant.add_product(factor, &other.constant);
        if factor.is_zero() || other.is_constant() {
            return;
        }
        let mut merged = Vec::with_capacity(self.monomials.len() + other.monomials.len());
        let mut own = std::mem::take(&mut self.monomials).into_iter().peekable();
        for (key, coefficient) in &other.monomials {
            while let Some(earlier) = own.next_if(|monomial| monomial.0 < *key) {
                merged.push(earlier);
            }
            let mut sum =
                own.next_if(|monomial| monomial.0 == *key).map_or(Rational::ZERO, |m| m.1);
            sum.add_product(factor, coefficient);
            if !sum.is_zero() {
                merged.push((*key, sum));
            }
        }
        merged.extend(own);
        self.monomials = merged;
        debug_assert!(self.is_normal());
    }

    /// Whether the invariant holds.
    fn is_normal(&self) -> bool {
        self.monomials.is_sorted_by(|(a, _), (b, _)| a < b)
            && self.monomials.iter().all(|(_, coefficient)| !coefficient.is_zero())
    }

    /// Multiplies by `factor`.
    pub fn scale(&mut self, factor: &Rational) {
        if factor.is_zero() {
            self.monomials.clear();
        } else if factor.is_one() {
            return;
        }
        self.constant *= factor;
        for monomial in &mut self.monomials {
            monomial.1 *= factor;
        }
    }

    /// `factor * self`.
    pub fn scaled(mut self, factor: &Rational) -> Self {
        self.scale(factor);
        self
    }

    /// Replaces `key` by `replacement`.
    pub fn substitute(&mut self, key: K, replacement: &Linear<K>) {
        if let Some(coefficient) = self.remove(key) {
            self.add_scaled(&coefficient, replacement);
        }
    }

    /// The GCD of the coefficients: dividing by it leaves coprime integers.
    pub fn content(&self) -> Rational {
        self.monomials.iter().fold(Rational::ZERO, |gcd, monomial| gcd.gcd(&monomial.1))
    }

    /// The value, given the value of each key.
    pub fn evaluate(&self, mut value_of: impl FnMut(K) -> Rational) -> Rational {
        let mut total = self.constant.clone();
        for (key, coefficient) in &self.monomials {
            total.add_product(coefficient, &value_of(*key));
        }
        total
    }
}

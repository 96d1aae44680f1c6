//! The numbers that irrationals are polynomials in.
//!
//! A root narrows its interval when asked for bits, and drops a factor of its polynomial whenever
//! a computation meets one (Della Dora, Dicrescenzo and Duval, EUROCAL 1985). Neither changes the
//! number. A generator is named by the SHA-256 digest of its definition, so that a number that is
//! computed twice cancels itself although only its enclosure is known.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

use sha2::{Digest, Sha256};

use super::{Enclosure, Real, polynomial};
use crate::term::Rational;

#[derive(Debug)]
pub struct Generator {
    /// Greater than that of every generator in the definition.
    height: u32,
    name: [u8; 32],
    kind: Kind,
}

#[derive(Debug)]
enum Kind {
    Root(Mutex<Root>),
    Enclosed(Enclosure),
}

/// The only root of a monic, square-free polynomial in an interval. The interval is that point,
/// or neither of its ends is a root.
#[derive(Debug)]
struct Root {
    polynomial: Vec<Real>,
    interval: Enclosure,
    /// The sign at the interval's lower end, once computed.
    sign_below: Option<Ordering>,
}

impl Root {
    fn bisect(&mut self) {
        let sign_at = |point| polynomial::value_at(&self.polynomial, point).exact_sign();
        let below = *self.sign_below.get_or_insert_with(|| sign_at(&self.interval.low));
        let middle = self.interval.middle();
        match polynomial::value_at(&self.polynomial, &middle).exact_sign() {
            Ordering::Equal => self.become_rational(middle),
            sign if sign == below => self.interval.low = middle,
            _ => self.interval.high = middle,
        }
    }

    fn become_rational(&mut self, value: Rational) {
        self.polynomial = vec![(-&value).into(), Real::ONE];
        self.interval = value.into();
    }

    /// Keeps `factor` or its cofactor, whichever has the root. Returns whether `factor` has.
    fn split(&mut self, factor: Vec<Real>) -> bool {
        let [low, high] = [&self.interval.low, &self.interval.high]
            .map(|end| polynomial::value_at(&factor, end).exact_sign());
        let has_root = low != high || low.is_eq();
        self.polynomial =
            if has_root { factor } else { polynomial::divide(&mut self.polynomial, &factor) };
        self.sign_below = None;
        has_root
    }
}

struct Digester(Sha256);

impl Hasher for Digester {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.clone().finalize()[..8].iter().fold(0, |word, &byte| word << 8 | u64::from(byte))
    }
}

pub fn digest(definition: impl Hash) -> [u8; 32] {
    let mut digester = Digester(Sha256::new());
    definition.hash(&mut digester);
    digester.0.finalize().into()
}

impl PartialEq for Generator {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Generator {
    /// The root that `interval` isolates; see [`Root`].
    pub fn root(polynomial: Vec<Real>, interval: Enclosure) -> Generator {
        let height_of = |coefficient: &Real| match coefficient {
            Real::Rational(_) => 0,
            Real::Irrational(number) => number.generator.height,
        };
        Generator {
            height: 1 + polynomial.iter().map(height_of).fold(0, u32::max),
            name: digest(("root", &polynomial, &interval)),
            kind: Kind::Root(Mutex::new(Root { polynomial, interval, sign_below: None })),
        }
    }

    /// The number within `enclosure` that is computed as `origin` says.
    pub fn enclosed(origin: impl Hash, enclosure: Enclosure) -> Generator {
        // Above all roots, so that whatever is built on a root is exact.
        Generator { height: u32::MAX, name: digest(origin), kind: Kind::Enclosed(enclosure) }
    }

    /// Orders all generators, each above those in its definition.
    pub fn rank(&self) -> (u32, &[u8; 32]) {
        (self.height, &self.name)
    }

    pub fn is_exact(&self) -> bool {
        matches!(self.kind, Kind::Root(_))
    }

    /// Locks are taken from higher generators to lower ones, so they cannot deadlock.
    fn as_root(&self) -> Option<MutexGuard<'_, Root>> {
        match &self.kind {
            Kind::Root(root) => Some(root.lock().unwrap_or_else(PoisonError::into_inner)),
            Kind::Enclosed(_) => None,
        }
    }

    fn exact(&self) -> MutexGuard<'_, Root> {
        self.as_root().expect("only roots generate exact numbers")
    }

    /// The polynomial of a root.
    pub fn definition(&self) -> Vec<Real> {
        self.exact().polynomial.clone()
    }

    /// The degree of a root.
    pub fn degree(&self) -> usize {
        self.exact().polynomial.len() - 1
    }

    /// For a root, an interval no wider than `2^-bits`.
    pub fn enclosure(&self, bits: u32) -> Enclosure {
        if let Kind::Enclosed(enclosure) = &self.kind {
            return enclosure.clone();
        }
        let mut root = self.exact();
        let widest = Rational::two_to(-i64::from(bits));
        while root.interval.width() > widest {
            root.bisect();
        }
        root.interval.clone()
    }

    /// Brings a polynomial in this generator to a form of low degree, without a leading 0.
    pub fn reduce(&self, coefficients: &mut Vec<Real>) {
        if let Some(root) = self.as_root() {
            polynomial::divide(coefficients, &root.polynomial);
        }
        while coefficients.last() == Some(&Real::ZERO) {
            coefficients.pop();
        }
    }

    /// Whether a polynomial with exact coefficients is 0 at this root.
    pub fn is_root_of(&self, coefficients: &[Real]) -> bool {
        let mut root = self.exact();
        let common = polynomial::gcd(&root.polynomial, coefficients);
        common.len() > 1 && root.split(common)
    }

    /// The reciprocal of a polynomial that is not 0 at this root.
    pub fn invert(&self, coefficients: &[Real]) -> Vec<Real> {
        let mut root = self.exact();
        loop {
            match polynomial::inverse_modulo(coefficients, &root.polynomial) {
                Ok(inverse) => return inverse,
                Err(common) => assert!(!root.split(common), "0 has no inverse"),
            }
        }
    }
}

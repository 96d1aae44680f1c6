//! The numbers of terms, as long runs use them.

use num_bigint::BigInt;

use super::Rational;
use crate::segments::Exact;

impl Exact for Rational {
    fn from_count(count: u64) -> Self {
        i64::try_from(count).map_or_else(|_| BigInt::from(count).into(), Rational::from)
    }

    fn to_count(&self) -> u64 {
        self.to_big().to_count()
    }

    fn over(&self, divisor: &Self) -> Self {
        self / divisor
    }

    fn rounded_down(&self) -> Self {
        self.floor()
    }
}

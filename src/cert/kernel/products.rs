//! Rules about products. After them, each monomial can be taken for an unknown of its own.

use super::{Inequality, Kernel, Polynomial};

impl Kernel<'_> {
    /// The product of two numbers that are not positive is not negative; of two negative ones,
    /// it is positive.
    pub fn add_product(&mut self, a: &Inequality, b: &Inequality) {
        let [first, second] = [a, b].map(|factor| self.atom(factor.left.clone(), factor.is_strict));
        let product = self.atom(a.left.times(&b.left).negated(), a.is_strict && b.is_strict);
        self.add(vec![!first, !second, product]);
    }

    /// A square is not negative.
    pub fn add_square(&mut self, root: &Polynomial) {
        let square = self.atom(root.times(root).negated(), false);
        self.add(vec![square]);
    }

    /// A multiple of zero is zero.
    pub fn add_multiple(&mut self, zero: &Polynomial, factor: &Polynomial) {
        let [below, above] = [zero.clone(), zero.negated()].map(|side| self.atom(side, false));
        let product = zero.times(factor);
        for side in [product.negated(), product] {
            let side = self.atom(side, false);
            self.add(vec![!below, !above, side]);
        }
    }
}

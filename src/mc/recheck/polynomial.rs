//! Polynomial claims, made linear for their recheck.
//!
//! Products are multiplied out, and each monomial becomes a variable of its own. That forgets what
//! a product is, so a formula that is then unsatisfiable was so before. One rule is kept: a sum of
//! products is not negative if each is a square, or has factors of one sign. This is enough to
//! check a sum of squares (Parrilo, 2003), and it is what the certificate's checker does too.

use crate::collections::Map;
use crate::term::{Linear, Op, Rational, Relation, Substitution, Term, TermStore};

/// A product with more monomials than this stays as it is.
const MOST_MONOMIALS: usize = 2_000;

/// Replaces products by sums of monomials, alike in all the formulas that it is given.
#[derive(Default)]
pub struct Relaxation {
    images: Substitution,
    monomials: Monomials,
}

/// The variable of each sorted list of factors, and the converse.
#[derive(Default)]
struct Monomials {
    variables: Map<Vec<Term>, Term>,
    factors: Map<Term, Vec<Term>>,
}

impl Relaxation {
    /// A formula that is equivalent to `formula` if each monomial's variable has its value.
    pub fn apply(&mut self, terms: &mut TermStore, formula: Term) -> Term {
        self.images.apply_with(terms, formula, |terms, node| match terms.op(node) {
            Op::Product => self.monomials.expand(terms, node),
            Op::Sum => terms.sum(terms.sort(node), &flattened(terms, node)),
            _ => node,
        })
    }
}

/// A number as a linear form, even through the long sums that stay operands.
pub fn flattened(terms: &TermStore, number: Term) -> Linear {
    let mut form = terms.linear(number);
    loop {
        let Some(sum) = form.keys().find(|&key| terms.op(key) == Op::Sum) else { return form };
        form.substitute(sum, &terms.linear(sum));
    }
}

impl Monomials {
    fn expand(&mut self, terms: &mut TermStore, product: Term) -> Term {
        let [left, right] = [0, 1].map(|side| flattened(terms, terms.args(product)[side]));
        if left.monomials().len() * right.monomials().len() > MOST_MONOMIALS {
            return product;
        }
        // (l + a)(r + b) is l·r + a·(r + b) + b·l, for the constants a and b.
        let mut summands = Vec::new();
        for (a, own) in left.monomials() {
            summands.push((*a, own * &right.constant));
            for (b, other) in right.monomials() {
                summands.push((self.product(terms, *a, *b), own * other));
            }
        }
        let mut expansion = Linear::new(summands, Rational::ZERO);
        expansion.add_scaled(&left.constant, &right);
        terms.sum(terms.sort(product), &expansion)
    }

    fn product(&mut self, terms: &mut TermStore, a: Term, b: Term) -> Term {
        let factors_of = |term: Term| self.factors.get(&term).cloned().unwrap_or(vec![term]);
        let mut factors = [factors_of(a), factors_of(b)].concat();
        factors.sort_unstable();
        *self.variables.entry(factors).or_insert_with_key(|factors| {
            let variable = terms.variable(terms.common_sort(factors.iter().copied()));
            self.factors.insert(variable, factors.clone());
            variable
        })
    }
}

/// Whether a formula multiplies two terms.
pub fn has_product(terms: &TermStore, formula: Term) -> bool {
    terms.subterms([formula]).into_iter().any(|node| terms.op(node) == Op::Product)
}

/// Valid formulas: for each sum of products that `claims` compare, when it has which sign.
pub fn sign_lemmas(terms: &mut TermStore, claims: &[Term]) -> Vec<Term> {
    let mut lemmas = Vec::new();
    for atom in terms.subterms(claims.iter().copied()) {
        let Op::Compare(_) = terms.op(atom) else { continue };
        let sum = terms.linear(terms.args(atom)[0]);
        debug_assert!(sum.constant.is_zero());
        if sum.keys().any(|key| terms.op(key) != Op::Product) {
            continue;
        }
        for sum in [sum.clone().scaled(&Rational::MINUS_ONE), sum] {
            let summands = sum.monomials().iter();
            let premises =
                summands.map(|(product, weight)| is_nonnegative(terms, weight, *product));
            let premises: Vec<Term> = premises.collect();
            let premise = terms.all(premises);
            let is_negative = terms.compare_to_zero(sum, Relation::Less);
            lemmas.push(terms.implies(premise, !is_negative));
        }
    }
    lemmas
}

/// A linear condition under which `weight * product` is not negative.
fn is_nonnegative(terms: &mut TermStore, weight: &Rational, product: Term) -> Term {
    let [a, b] = [0, 1].map(|side| terms.args(product)[side]);
    if a == b {
        return weight.is_positive().into();
    }
    let b = if weight.is_negative() { terms.negate(b) } else { b };
    let [a_negative, b_negative] =
        [a, b].map(|factor| terms.compare_to(factor, Relation::Less, &Rational::ZERO));
    let [a_positive, b_positive] =
        [a, b].map(|factor| !terms.compare_to(factor, Relation::AtMost, &Rational::ZERO));
    let opposite = [terms.and(a_negative, b_positive), terms.and(a_positive, b_negative)];
    !terms.any(opposite)
}

#[cfg(test)]
mod tests {
    use crate::budget::Budget;
    use crate::mc::recheck::{Proof, first_fault};
    use crate::smt::Solver;
    use crate::system::System;
    use crate::term::{Rational, Relation, Sort};

    /// Whether the recheck takes `(x - y)² + weight * y * other >= 0`, and from it `2xy <= x² + y²`.
    fn is_accepted(weight: i64, is_square: bool) -> bool {
        let mut system = System::default();
        let [x, y] = [(); 2].map(|()| system.add_input(Sort::Real));
        let terms = &mut system.terms;
        let gap = terms.subtract(x, y);
        let square = terms.multiply(gap, gap);
        let product = terms.multiply(y, if is_square { y } else { x });
        let weighted = terms.scale(&weight.into(), product);
        let sum = terms.add(square, weighted);
        let lemma = !terms.compare_to(sum, Relation::Less, &Rational::ZERO);
        let [xx, xy, yy] = [(x, x), (x, y), (y, y)].map(|(a, b)| terms.multiply(a, b));
        let [twice, squares] = [terms.add(xy, xy), terms.add(xx, yy)];
        let claims = [lemma, terms.at_most(twice, squares)];
        let mut proofs =
            claims.map(|claim| Proof { is_polynomial: true, ..Proof::new(vec![claim], 0) });
        first_fault(&mut system, &mut proofs, 0, &Solver::new, &Budget::unlimited()) == Ok(None)
    }

    #[test]
    fn a_sum_of_squares_is_accepted_and_only_for_what_follows_from_it() {
        assert!(is_accepted(0, true));
        assert!(!is_accepted(1, true), "the lemma holds, but is too weak");
        assert!(!is_accepted(-1, true), "a square has a negative weight");
        assert!(!is_accepted(5, false), "a product has factors of any sign");
    }
}

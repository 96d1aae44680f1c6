//! Linear lemmas about products: signs, tangent planes and monotonicity.
//!
//! The simplex sees a product as an unknown. Where a model gives it a wrong value, facts about
//! multiplication that the model breaks are added.

use crate::budget::{Budget, Stop};
use crate::nra::split_point;
use crate::smt::refiner::{self, Lemma};
use crate::term::{Linear, Op, Rational, Relation, Sort, Term, TermStore};

/// A product is expanded only to so many monomials, of at most this degree.
const MOST_MONOMIALS: usize = 36;
const HIGHEST_DEGREE: usize = 8;

/// Tangents at longer numbers only make the next model's longer still.
const LONGEST_POINT: u64 = 200;

/// A product, and the values that a model gives its factors and itself.
struct Sample {
    product: Term,
    factors: [Factor; 2],
    value: Rational,
}

struct Factor {
    term: Term,
    value: Rational,
}

impl Sample {
    /// Whether the model multiplies correctly.
    fn is_exact(&self) -> bool {
        &self.factors[0].value * &self.factors[1].value == self.value
    }
}

/// The rule of signs for a product, and its expansion.
pub fn axioms(terms: &mut TermStore, product: Term) -> Term {
    let signs = tangent(terms, product, &Rational::ZERO, &Rational::ZERO);
    let expanded = expansion(terms, product);
    terms.and(signs, expanded)
}

/// Lemmas against each wrong product.
pub fn lemmas(
    terms: &mut TermStore,
    samples: &[refiner::Sample],
    budget: &Budget,
) -> Result<Vec<Lemma>, Stop> {
    let product = |sample: &refiner::Sample| Sample {
        product: sample.term,
        factors: [0, 1].map(|i| Factor {
            term: terms.args(sample.term)[i],
            value: sample.args[i].number().clone(),
        }),
        value: sample.value.number().clone(),
    };
    let products = samples.iter().filter(|sample| terms.op(sample.term) == Op::Product);
    let products: Vec<Sample> = products.map(product).collect();
    let mut found = Vec::new();
    for (position, sample) in products.iter().enumerate().filter(|(_, s)| !s.is_exact()) {
        budget.spend(4000)?;
        // Comparing all pairs would be quadratic, and products made together tend to share factors.
        let most = budget.tuning().nonlinear_products_most_compared as usize;
        let mut near = products.iter().skip(position.saturating_sub(most / 2)).take(most);
        let broken = near.find_map(|other| {
            monotonicity(terms, sample, other).or_else(|| monotonicity(terms, other, sample))
        });
        let formulas = broken.into_iter().chain(refutation(terms, sample));
        found.extend(formulas.map(|formula| Lemma { owner: sample.product, formula }));
    }
    Ok(found)
}

/// Whether `a` is below, at and above `point`.
fn sides(terms: &mut TermStore, a: Term, point: &Rational) -> [Term; 3] {
    let [below, at, not_above] =
        [Relation::Less, Relation::Equal, Relation::AtMost].map(|r| terms.compare_to(a, r, point));
    [below, at, !not_above]
}

/// That `quotient` is `a` divided by `b`, said with multiplication.
pub fn quotient_definition(terms: &mut TermStore, quotient: Term, a: Term, b: Term) -> Term {
    let [negative, by_zero, _] = sides(terms, b, &Rational::ZERO);
    let multiple = terms.multiply(b, quotient);
    let exact = if terms.sort(quotient) == Sort::Real {
        terms.equal(multiple, a)
    } else {
        let (remainder, opposite) = (terms.subtract(a, multiple), terms.negate(b));
        let limits = [terms.less(remainder, opposite), terms.less(remainder, b)];
        let small = terms.ite(negative, limits[0], limits[1]);
        let covered = terms.at_most(multiple, a);
        terms.and(small, covered)
    };
    let zero = terms.compare_to(quotient, Relation::Equal, &Rational::ZERO);
    terms.ite(by_zero, zero, exact)
}

/// The factors of a nest of products, if they are few.
fn factors_of(terms: &TermStore, roots: [Option<Term>; 2]) -> Option<Vec<Term>> {
    let (mut pending, mut factors): (Vec<Term>, _) =
        (roots.into_iter().flatten().collect(), vec![]);
    while let Some(term) = pending.pop() {
        match terms.op(term) {
            _ if factors.len() + pending.len() >= HIGHEST_DEGREE => return None,
            Op::Product => pending.extend(terms.args(term)),
            _ => factors.push(term),
        }
    }
    factors.sort_unstable();
    Some(factors)
}

/// That a product equals its expansion into sorted monomials, so that `(x + 1) * y` meets
/// `y * x + y`. It is true if there is nothing to expand.
fn expansion(terms: &mut TermStore, product: Term) -> Term {
    let [left, right] = [0, 1].map(|position| {
        let linear = terms.linear(terms.args(product)[position]);
        let keys = linear.monomials().iter().map(|(key, factor)| (Some(*key), factor.clone()));
        keys.chain([(None, linear.constant.clone())]).filter(|m| !m.1.is_zero()).collect::<Vec<_>>()
    });
    if left.len() * right.len() > MOST_MONOMIALS {
        return Term::TRUE;
    }
    let mut parts = Vec::new();
    for (a, c) in &left {
        for (b, d) in &right {
            let Some(factors) = factors_of(terms, [*a, *b]) else { return Term::TRUE };
            let one = terms.integer(1);
            parts.push((factors.into_iter().fold(one, |x, y| terms.multiply(x, y)), c * d));
        }
    }
    parts.push((product, Rational::MINUS_ONE));
    let difference = terms.combine(parts.iter().map(|part| (part.0, &part.1)), Rational::ZERO);
    terms.compare_to_zero(difference, Relation::Equal)
}

/// The sign of `(a - x) * (b - y)`, which is linear in `a`, `b` and their product. At the origin
/// this is the rule of signs; elsewhere it is the tangent plane.
fn tangent(terms: &mut TermStore, product: Term, x: &Rational, y: &Rational) -> Term {
    let (a, b) = (terms.args(product)[0], terms.args(product)[1]);
    let gap: Linear = terms.combine([(product, &Rational::ONE), (a, &-y), (b, &-x)], x * y);
    let negative = terms.compare_to_zero(gap.clone(), Relation::Less);
    let positive = !terms.compare_to_zero(gap, Relation::AtMost);
    let ([a_below, _, a_above], [b_below, _, b_above]) = (sides(terms, a, x), sides(terms, b, y));
    let mut cases = |pairs: [(Term, Term); 2], sign: Term| {
        let quadrants = pairs.map(|(p, q)| terms.and(p, q));
        let either = terms.any(quadrants);
        terms.equal(either, sign)
    };
    let same = cases([(a_below, b_below), (a_above, b_above)], positive);
    let opposite = cases([(a_below, b_above), (a_above, b_below)], negative);
    terms.and(same, opposite)
}

/// A tangent plane, or for a square a chord, that `sample` breaks. An integer's is at the very
/// point, where it settles the product for all values of the other factor.
fn refutation(terms: &mut TermStore, sample: &Sample) -> Option<Term> {
    let [Factor { term: a, value: x }, Factor { term: b, value: y }] = &sample.factors;
    let point = match terms.sort(sample.product) {
        Sort::Int if a != b => [x.clone(), y.clone()],
        Sort::Int if sample.value > x * y => [x.clone(), x + &Rational::ONE],
        _ => split_point(x, y, &sample.value),
    };
    let [x, y] = &point;
    (x.bits().max(y.bits()) <= LONGEST_POINT).then(|| tangent(terms, sample.product, x, y))
}

/// A lemma on how two products compare, if their samples break it: smaller factors give a
/// smaller product, and a common factor keeps or reverses the order of the others.
fn monotonicity(terms: &mut TermStore, first: &Sample, second: &Sample) -> Option<Term> {
    for (i, j) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        let [a, b] = [i, 1 - i].map(|k| &first.factors[k]);
        let [c, d] = [j, 1 - j].map(|k| &second.factors[k]);
        let expected = (&a.value * &(&b.value - &d.value)).cmp(&Rational::ZERO);
        if a.term == c.term && first.value.cmp(&second.value) != expected {
            let products = [first.product, second.product];
            return Some(ordered_by_factor(terms, a.term, [b.term, d.term], products));
        }
        if a.value.abs() <= c.value.abs()
            && b.value.abs() <= d.value.abs()
            && first.value.abs() > second.value.abs()
        {
            // Each factor with the sign that makes it nonnegative in the model.
            let [(a, a_negative), (b, b_negative), (c, _), (d, _)] = [a, b, c, d].map(|factor| {
                let size = if factor.value.is_negative() {
                    terms.negate(factor.term)
                } else {
                    factor.term
                };
                (size, terms.compare_to(size, Relation::Less, &Rational::ZERO))
            });
            let [p, q] = [first, second].map(|sample| {
                let [x, y] = &sample.factors;
                let opposite = x.value.is_negative() != y.value.is_negative();
                if opposite { terms.negate(sample.product) } else { sample.product }
            });
            let escapes =
                [a_negative, b_negative, terms.less(c, a), terms.less(d, b), terms.at_most(p, q)];
            return Some(terms.any(escapes));
        }
    }
    None
}

/// How `factor * others[0]` and `factor * others[1]`, which are `products`, compare.
fn ordered_by_factor(
    terms: &mut TermStore,
    factor: Term,
    others: [Term; 2],
    products: [Term; 2],
) -> Term {
    let [negative, _, positive] = sides(terms, factor, &Rational::ZERO);
    let directions = [(0, 1), (1, 0)].map(|(i, j)| {
        let (rising, falling) =
            (terms.less(others[i], others[j]), terms.less(others[j], others[i]));
        let cases = [terms.and(positive, rising), terms.and(negative, falling)];
        let (expected, actual) = (terms.any(cases), terms.less(products[i], products[j]));
        terms.equal(expected, actual)
    });
    terms.all(directions)
}

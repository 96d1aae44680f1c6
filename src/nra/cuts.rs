//! Valid facts that a point of the linear relaxation breaks.
//!
//! Products of inequalities give the envelopes of McCormick (1976) and all that Sherali and Adams
//! (1999) add to them; squares give the smallest cuts of the semidefinite relaxation. Floats only
//! choose among facts, so their errors cost nothing but time.

use std::collections::BTreeMap;

use super::{Monomial, Polynomial, fraction_near};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::term::Rational;
use crate::term::real::Enclosure;

/// Inequalities tried for each factor of a wrong monomial, and cuts kept for that monomial.
const MOST_FACTORS: usize = 10;
const MOST_PER_MONOMIAL: usize = 3;
/// A relative violation below this is taken for a rounding error.
const TOLERANCE: f64 = 1e-11;

/// `polynomial <= 0`, or `< 0` if strict.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Inequality {
    pub polynomial: Polynomial,
    pub is_strict: bool,
}

/// A nonlinear step of a proof. Given these, the rest is linear in the monomials.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// If both hold, their product is not negative; it is positive if both are strict.
    Product([Inequality; 2]),
    /// The square of this is not negative.
    Square(Polynomial),
    /// If `zero` is 0, so is its product with `factor`.
    Multiple { zero: Polynomial, factor: Polynomial },
}

/// A point of the relaxation, and what holds there.
pub struct Separation<'a> {
    pub values: BTreeMap<Monomial, f64>,
    pub inequalities: Vec<&'a Inequality>,
    pub equations: &'a [Polynomial],
    /// The steps that have been taken.
    pub taken: &'a Set<Step>,
    /// No cut has a monomial of a higher degree.
    pub degree: u32,
}

/// A product of two polynomials, as the relaxation sees it.
struct Linearised {
    /// Relative to the size of its terms.
    value: f64,
    new_monomials: usize,
}

impl Separation<'_> {
    fn value(&self, monomial: &Monomial) -> Option<f64> {
        if monomial.degree() == 0 { Some(1.0) } else { self.values.get(monomial).copied() }
    }

    /// A monomial that is new to the relaxation counts as the product that it should be.
    fn linearise(
        &self,
        a: &Polynomial,
        b: &Polynomial,
        budget: &Budget,
    ) -> Result<Option<Linearised>, Stop> {
        budget.spend(20 + 30 * (a.terms().len() * b.terms().len()) as u64)?;
        let mut sum = 0.0;
        let mut size = f64::MIN_POSITIVE;
        let mut new_monomials = 0;
        for (left, c) in a.terms() {
            for (right, d) in b.terms() {
                let product = left.times(right);
                let value = self.value(&product).or_else(|| {
                    new_monomials += 1;
                    let fits = new_monomials
                        <= (budget.tuning().nra_cuts_most_new_monomials as usize)
                        && product.degree() <= self.degree;
                    Some(self.value(left)? * self.value(right)?).filter(|_| fits)
                });
                let Some(value) = value else { return Ok(None) };
                let term = c.to_f64() * d.to_f64() * value;
                sum += term;
                size += term.abs();
            }
        }
        Ok(Some(Linearised { value: sum / size, new_monomials }))
    }

    /// By monomial: the inequalities that have it, the shortest first. Of its own bounds, only the
    /// tightest on each side.
    fn inequalities_by_monomial(&self) -> Map<&Monomial, Vec<&Inequality>> {
        let mut tightest: BTreeMap<(&Monomial, bool), (Rational, &Inequality)> = BTreeMap::new();
        let mut others = Vec::new();
        for &inequality in &self.inequalities {
            let polynomial = &inequality.polynomial;
            let [only] = polynomial.monomials().collect::<Vec<_>>()[..] else {
                others.push(inequality);
                continue;
            };
            let factor = polynomial.coefficient(only);
            let offset = &polynomial.coefficient(&Monomial::default()) / &factor.abs();
            let best = tightest
                .entry((only, factor.is_negative()))
                .or_insert((offset.clone(), inequality));
            if (&offset, inequality.is_strict) > (&best.0, best.1.is_strict) {
                *best = (offset, inequality);
            }
        }
        others.sort_by_key(|inequality| inequality.polynomial.terms().len());
        let mut index: Map<&Monomial, Vec<&Inequality>> = Map::default();
        for inequality in tightest.into_values().map(|(_, bound)| bound).chain(others) {
            for monomial in inequality.polynomial.monomials() {
                let listed = index.entry(monomial).or_default();
                listed.extend((listed.len() < MOST_FACTORS).then_some(inequality));
            }
        }
        index
    }

    /// Cuts that bear on the `wrong` monomials.
    pub fn cuts(&self, wrong: &[Monomial], budget: &Budget) -> Result<Vec<Step>, Stop> {
        let index = self.inequalities_by_monomial();
        let having = |monomial: &Monomial| index.get(monomial).into_iter().flatten().copied();
        let mut cuts = Vec::new();
        for monomial in wrong {
            // Each with its new monomials, and then its value, which is the lower the better.
            let mut found: Vec<(Linearised, Step)> = Vec::new();
            for [left, right] in factorisations(monomial) {
                for (a, b) in having(&left).flat_map(|a| having(&right).map(move |b| (a, b))) {
                    let limit = if a.is_strict && b.is_strict { TOLERANCE } else { -TOLERANCE };
                    let product = self.linearise(&a.polynomial, &b.polynomial, budget)?;
                    if let Some(product) = product.filter(|product| product.value < limit) {
                        found.push((product, Step::Product([a.min(b).clone(), a.max(b).clone()])));
                    }
                }
                cuts.extend(self.square(&left, &right, budget)?.map(Step::Square));
            }
            for zero in self.equations {
                budget.spend(5 * zero.terms().len() as u64)?;
                for factor in
                    zero.monomials().filter_map(|own| monomial.over(own)).filter(|m| m.degree() > 0)
                {
                    let factor = Polynomial::from(factor);
                    if let Some(mut product) = self.linearise(zero, &factor, budget)?
                        && product.value.abs() > TOLERANCE
                    {
                        product.value = -2.0 * product.value.abs();
                        found.push((product, Step::Multiple { zero: zero.clone(), factor }));
                    }
                }
            }
            found.retain(|(_, step)| !self.taken.contains(step));
            found.sort_by(|(a, _), (b, _)| {
                a.new_monomials.cmp(&b.new_monomials).then(a.value.total_cmp(&b.value))
            });
            found.dedup_by(|(_, a), (_, b)| a == b);
            cuts.extend(found.into_iter().take(MOST_PER_MONOMIAL).map(|(_, step)| step));
        }
        cuts.retain(|step| !self.taken.contains(step));
        Ok(cuts)
    }

    /// A polynomial in `u`, `v` and 1 whose square the point makes negative.
    fn square(
        &self,
        u: &Monomial,
        v: &Monomial,
        budget: &Budget,
    ) -> Result<Option<Polynomial>, Stop> {
        let moments =
            [u.clone(), v.clone(), u.times(u), u.times(v), v.times(v)].map(|m| self.value(&m));
        let [Some(mean_u), Some(mean_v), Some(uu), Some(uv), Some(vv)] = moments else {
            return Ok(None);
        };
        // The square of `u - slope * v - offset` is least for the line of least squares. Where `v`
        // has no spread, a steep line serves.
        let slope =
            |uu: f64, uv: f64, vv: f64| if vv > 0.0 { uv / vv } else { (uu.abs() + 1.0) / uv };
        let centred = slope(uu - mean_u * mean_u, uv - mean_u * mean_v, vv - mean_v * mean_v);
        let lines = match u == v {
            true => [[0.0, 0.0], [0.0, mean_u]],
            false => [[slope(uu, uv, vv), 0.0], [centred, mean_u - centred * mean_v]],
        };
        for precision in [0.1, 1e-2, 1e-4, 1e-7] {
            for line in lines {
                let [Some(slope), Some(offset)] =
                    line.map(|number| fraction_near(-number, precision * number.abs()))
                else {
                    continue;
                };
                let terms = vec![
                    (u.clone(), Rational::ONE),
                    (v.clone(), slope),
                    (Monomial::default(), offset),
                ];
                let root = Polynomial::new(terms).normalized();
                if self
                    .linearise(&root, &root, budget)?
                    .is_some_and(|square| square.value < -TOLERANCE)
                {
                    return Ok(Some(root));
                }
            }
        }
        Ok(None)
    }
}

/// Ways to write a monomial of degree 2 or more as a product. The first is the one to split on.
pub fn factorisations(monomial: &Monomial) -> Vec<[Monomial; 2]> {
    let mut ways: Vec<[Monomial; 2]> =
        monomial.square_root().map(|root| [root.clone(), root]).into_iter().collect();
    let mut powers: Vec<_> = monomial.powers().collect();
    powers.sort_by_key(|&(_, exponent)| exponent % 2 == 0);
    for (variable, _) in powers {
        let single = Monomial::power(variable, 1);
        let rest = monomial.over(&single).expect("the variable occurs");
        if !ways.contains(&[rest.clone(), single.clone()]) {
            ways.push([single, rest]);
        }
    }
    ways
}

/// Short numbers `[a, b]` such that the sign of `(x - a) * (y - b)` shows that `product` is not
/// `x * y`, with half the error to spare.
pub fn split_point(x: &Rational, y: &Rational, product: &Rational) -> [Rational; 2] {
    let error = product - &(x * y);
    // The reaches are in proportion to the factors, and multiply to at most half the error.
    let area = error.magnitude() - 2;
    let size = |factor: &Rational| (&factor.abs() + &Rational::ONE).magnitude();
    let first = (area + size(x) - size(y)).div_euclid(2);
    let beside = |value: &Rational, reach: &Rational| {
        let other = value + reach;
        Enclosure { low: value.min(&other).clone(), high: value.max(&other).clone() }.simplest()
    };
    let x_reach = Rational::two_to(first);
    let y_reach = Rational::two_to(area - first);
    let y_reach = if error.is_positive() { -y_reach } else { y_reach };
    let one = [beside(x, &x_reach), beside(y, &y_reach)];
    let other = [beside(x, &-x_reach), beside(y, &-y_reach)];
    let length = |[a, b]: &[Rational; 2]| a.bits() + b.bits();
    if length(&other) < length(&one) { other } else { one }
}

//! The range of each operator, and of linear forms over them.
//!
//! Intervals alone forget that `y + k * (x - y)` reads `y` twice. So a form is also rewritten
//! symbolically (Miné, VMCAI 2006): a choice into its branches, each under its condition; a floor
//! into its argument less a fraction; and a product at the two ends of one factor, since the form
//! is linear in that factor. *Fuel* bounds the number of forms that one of them is rewritten into.

use super::Interval;
use super::knowledge::{Knowledge, is_integral, truth_range};
use crate::term::real::Enclosure;
use crate::term::{BitOp, Linear, Math, Op, Rational, Relation, Sort, Term, TermStore};

/// The precision of a mathematical function's bounds.
const FUNCTION_BITS: u32 = 16;

/// `factor` and `offset`, if `form` is `factor * base + offset`.
fn as_multiple(form: &Linear, base: &Linear) -> Option<[Rational; 2]> {
    let (key, coefficient) = base.monomials().first()?;
    let factor = form.coefficient(*key)? / coefficient;
    let mut rest = form.clone();
    rest.add_scaled(&-&factor, base);
    rest.is_constant().then_some([factor, rest.constant])
}

impl Knowledge {
    /// Records the range of a node, given those of the older ones.
    pub fn evaluate(&mut self, terms: &TermStore, node: Term, fuel: usize) -> Option<()> {
        let range = match terms.sort(node) {
            Sort::Bool => match self.decide(terms, node, fuel)? {
                Some(truth) => truth_range(truth),
                None => return Some(()),
            },
            Sort::Int | Sort::Real => self.operation(terms, node, fuel)?,
            _ => return Some(()),
        };
        self.narrow(terms, node, &range).map(drop)
    }

    /// The truth of a Boolean node, if its arguments settle it.
    fn decide(&mut self, terms: &TermStore, node: Term, fuel: usize) -> Option<Option<bool>> {
        self.work += 5 + terms.args(node).len() as u64;
        Some(match (terms.op(node), terms.args(node)) {
            (Op::And, args) if args.iter().any(|&arg| self.truth(arg) == Some(false)) => {
                Some(false)
            }
            (Op::And, args) => args.iter().all(|&a| self.truth(a) == Some(true)).then_some(true),
            (Op::Xor, &[a, b]) => self.truth(a).zip(self.truth(b)).map(|(a, b)| a != b),
            (Op::Ite, &[test, a, b]) => match self.truth(test) {
                Some(test) => self.truth(if test { a } else { b }),
                None => self.truth(a).filter(|_| self.truth(a) == self.truth(b)),
            },
            (Op::Compare(relation), &[left]) => {
                // The left side has been rewritten already, as a node of its own.
                let mut range = self.enclose(terms, terms.atom_form(node), fuel.min(1))?;
                let mut recorded = Interval::point(-&terms.numbers(node)[0]);
                recorded.add_scaled(&Rational::ONE, &self.range(left));
                range = range.meet(&recorded)?;
                let (holds, fails) = match relation {
                    Relation::AtMost => (range.is_nonpositive(), range.is_positive()),
                    Relation::Less => (range.is_negative(), range.is_nonnegative()),
                    Relation::Equal => (
                        range.is_nonnegative() && range.is_nonpositive(),
                        !range.contains(&Rational::ZERO),
                    ),
                };
                (holds || fails).then_some(holds)
            }
            _ => None,
        })
    }

    /// The range of a numeric node. An operator with a meaning of its own gets its case here.
    fn operation(&mut self, terms: &TermStore, node: Term, fuel: usize) -> Option<Interval> {
        let args = terms.args(node);
        Some(match terms.op(node) {
            Op::Constant | Op::Sum | Op::Ite => self.enclose(terms, terms.linear(node), fuel)?,
            Op::Floor => self.range(args[0]).floor(),
            Op::Product if args[0] == args[1] => self.range(args[0]).power(2),
            Op::Product => self.range(args[0]).times(&self.range(args[1])),
            Op::Quotient => self.quotient(terms, node, fuel)?,
            Op::Math(function) => image(function, &self.range(args[0])),
            Op::Bits(BitOp::ToNatural) => {
                let size = Rational::power_of_two(terms.width(args[0]));
                Interval::between(Rational::ZERO, &size - &Rational::ONE)
            }
            _ => Interval::default(),
        })
    }

    fn quotient(&mut self, terms: &TermStore, node: Term, fuel: usize) -> Option<Interval> {
        let [dividend, divisor] = [0, 1].map(|position| terms.args(node)[position]);
        let divisors = self.range(divisor);
        let is_whole = terms.sort(node) == Sort::Int;
        let mut inverses = divisors.reciprocal();
        if is_whole {
            inverses = inverses.meet(&Interval::between(Rational::MINUS_ONE, Rational::ONE))?;
        }
        let mut range = self.range(dividend).times(&inverses);
        if divisors.is_positive() {
            // A share of a whole is bounded by how the two are related, not by their ranges.
            let [dividend, divisor] =
                [dividend, divisor].map(|term| self.resolved(terms, terms.linear(term)));
            let shared = divisor.monomials().iter();
            let shared = shared.filter_map(|(key, own)| Some(dividend.coefficient(*key)? / own));
            for ratio in [Rational::ONE, Rational::MINUS_ONE].into_iter().chain(shared.take(2)) {
                let mut excess = dividend.clone();
                excess.add_scaled(&-&ratio, &divisor);
                let mut related = Interval::point(ratio);
                let excess = self.enclose(terms, excess, fuel)?;
                related.add_scaled(&Rational::ONE, &excess.times(&inverses));
                range = range.meet(&related)?;
            }
        }
        if !is_whole {
            return Some(range);
        }
        // The Euclidean quotient is rounded down for a positive divisor, and else up.
        let rounded_up = (!divisors.is_nonnegative()).then(|| range.negated().floor().negated());
        Interval::hull_of([Some(range.floor()), rounded_up])
    }

    /// The range of a form over nodes that have been evaluated.
    pub fn enclose(&mut self, terms: &TermStore, form: Linear, fuel: usize) -> Option<Interval> {
        let form = self.resolved(terms, form);
        let plain = self.linear_range(terms, &form)?;
        let is_compound =
            |key: &Term| matches!(terms.op(*key), Op::Ite | Op::Floor | Op::Product | Op::Sum);
        // The newest operand comes first, since rewriting it can bring out the older ones.
        let newest = form.keys().filter(is_compound).last();
        let Some(key) = newest.filter(|_| fuel > 1 && plain.as_point().is_none()) else {
            return Some(plain);
        };
        let replaced = |term: Term| {
            let mut form = form.clone();
            form.substitute(key, &terms.linear(term));
            form
        };
        let finer = match (terms.op(key), terms.args(key)) {
            (Op::Ite, &[test, a, b]) => {
                Interval::hull_of([(test, a), (!test, b)].map(|(test, branch)| {
                    self.supposing(|this| {
                        this.assume(terms, test, 0)?;
                        this.enclose(terms, replaced(branch), fuel / 2)
                    })
                }))?
            }
            (Op::Floor, &[argument]) => {
                let mut range = self.enclose(terms, replaced(argument), fuel - 1)?;
                range.add_scaled(&-form.coefficient(key)?.clone(), &fractions(terms, argument));
                range
            }
            (Op::Product, &[a, b]) => {
                let by_first = self.at_both_ends(terms, &form, a, fuel / 4)?;
                by_first.meet(&self.at_both_ends(terms, &form, b, fuel / 4)?)?
            }
            _ => self.enclose(terms, replaced(key), fuel / 2)?,
        };
        let range = plain.meet(&finer)?;
        if is_integral(terms, &form) { range.integers() } else { Some(range) }
    }

    /// The range of `form` when `factor`, in the products that have it, is at either of its ends.
    fn at_both_ends(
        &mut self,
        terms: &TermStore,
        form: &Linear,
        factor: Term,
        fuel: usize,
    ) -> Option<Interval> {
        let base = self.resolved(terms, terms.linear(factor));
        let values = self.linear_range(terms, &base)?.meet(&self.range(factor))?;
        let Some(ends) = values.ends() else { return Some(Interval::default()) };
        // The form is `fixed + factor * slope`.
        let mut fixed = Linear::from_constant(form.constant.clone());
        let mut slope = Linear::default();
        for (key, coefficient) in form.monomials() {
            let splits = match (terms.op(*key), terms.args(*key)) {
                (Op::Product, &[a, b]) => vec![(a, terms.linear(b)), (b, terms.linear(a))],
                _ => vec![(*key, Linear::from_constant(Rational::ONE))],
            };
            let multiple = splits.into_iter().find_map(|(own, other)| match own == factor {
                true => Some(([Rational::ONE, Rational::ZERO], other)),
                false => {
                    Some((as_multiple(&self.resolved(terms, terms.linear(own)), &base)?, other))
                }
            });
            match multiple {
                Some(([times, offset], other)) => {
                    slope.add_scaled(&(coefficient * &times), &other);
                    fixed.add_scaled(&(coefficient * &offset), &other);
                }
                None => fixed.add_monomial(*key, coefficient),
            }
        }
        let [low, high] = ends.map(|end| {
            let mut form = fixed.clone();
            form.add_scaled(end, &slope);
            self.enclose(terms, form, fuel)
        });
        Some(low?.hull(&high?))
    }
}

/// The values of `function` over `arguments`. Outside its domain it is 0.
fn image(function: Math, arguments: &Interval) -> Interval {
    let within = |size: i64| Interval::between((-size).into(), size.into());
    let everywhere = match function {
        Math::Sin | Math::Cos | Math::Erf => within(1),
        Math::Atan | Math::Asin => within(8).scaled(&Rational::from(5).reciprocal()),
        Math::Sqrt | Math::Exp => Interval::at_least(Rational::ZERO),
        Math::Log => Interval::default(),
    };
    let enclosed = || {
        let [low, high] = arguments.ends()?.map(Rational::clone);
        let Enclosure { low, high } = function.enclose(&Enclosure { low, high }, FUNCTION_BITS)?;
        // The solver confirms a bound by linear pieces, which never reach a tight one.
        let room = &(&high - &low) / &Rational::power_of_two(FUNCTION_BITS / 2);
        everywhere.meet(&Interval::between(&low - &room, &high + &room))
    };
    enclosed().unwrap_or(everywhere.clone())
}

/// The range of what rounding down takes from `argument`.
fn fractions(terms: &TermStore, argument: Term) -> Interval {
    let form = terms.linear(argument);
    let grain = match terms.common_sort(form.keys()) {
        Sort::Int => form.content().gcd(&form.constant).denominator().reciprocal(),
        _ => Rational::ZERO,
    };
    Interval::between(Rational::ZERO, &Rational::ONE - &grain)
}

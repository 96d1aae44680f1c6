//! Conversions between floats, which are bits, and numbers, which the simplex holds.
//!
//! Both directions are monotone. A wrong model gets lemmas that tie a bound on one side to a bound
//! on the other, at the values that it chose. There are finitely many floats, so this ends.

use super::refiner::{Candidate, Lemma, Refiner, Sample};
use crate::budget::{Budget, Stop};
use crate::term::{FloatOp, Format, Op, Rational, Relation, Rounding, Term, TermStore};

/// The refiner of [`FloatOp::ToReal`] and [`FloatOp::FromNumber`].
pub struct Conversions;

impl Refiner for Conversions {
    fn axioms(&mut self, terms: &mut TermStore, term: Term) -> Term {
        let arg = terms.args(term)[0];
        let Some(format) = terms.format(arg) else {
            let is_negative = terms.float_op(FloatOp::IsNegative, &[term]);
            let is_below = terms.compare_to(arg, Relation::Less, &Rational::ZERO);
            let facts =
                [terms.equal(is_negative, is_below), !terms.float_op(FloatOp::IsNan, &[term])];
            return terms.all(facts);
        };
        let is_nan = terms.float_op(FloatOp::IsNan, &[arg]);
        let has_code = terms.compare_to(term, Relation::Equal, &format.real(&format.nan()));
        terms.implies(is_nan, has_code)
    }

    fn refine(
        &mut self,
        terms: &mut TermStore,
        samples: &[Sample],
        _: &mut Candidate,
        budget: &Budget,
    ) -> Result<Vec<Lemma>, Stop> {
        let mut lemmas = Vec::new();
        for Sample { term, args, value } in samples {
            budget.spend(500)?;
            let Op::Float(op) = terms.op(*term) else { unreachable!("a conversion") };
            let arg = terms.args(*term)[0];
            let right = op.evaluate(terms.sort(arg), &[args[0].number()]);
            if right == *value {
                continue;
            }
            let facts: Vec<Term> = match (op, terms.format(arg)) {
                (FloatOp::FromNumber(mode, format), _) => {
                    let ordinals = [right.number(), value.number()];
                    let around =
                        ordinals.into_iter().flat_map(|at| [at - &Rational::ONE, at.clone()]);
                    let inside = around.filter(|at| *at >= format.negate(&format.infinity()));
                    inside.map(|at| rounding_at(terms, *term, (mode, format), at)).collect()
                }
                (_, Some(format)) => {
                    let near = [Rounding::Down, Rounding::Up]
                        .map(|mode| format.nearest(mode, value.number()));
                    let ordinals = near.into_iter().chain([args[0].number().clone()]);
                    ordinals.map(|at| value_at(terms, *term, format, at)).collect()
                }
                _ => unreachable!("a conversion"),
            };
            lemmas.push(Lemma { owner: *term, formula: terms.all(facts) });
        }
        Ok(lemmas)
    }
}

/// When the float `rounded` is at most the one with this ordinal.
fn rounding_at(
    terms: &mut TermStore,
    rounded: Term,
    (mode, format): (Rounding, Format),
    ordinal: Rational,
) -> Term {
    let number = terms.args(rounded)[0];
    let is_low = match format.boundary(mode, &ordinal) {
        Ok((relation, boundary)) => terms.compare_to(number, relation, &boundary),
        Err(always) => always.into(),
    };
    let bound = terms.float(format, ordinal);
    let rounds_low = terms.float_op(FloatOp::AtMost, &[rounded, bound]);
    terms.equal(is_low, rounds_low)
}

/// That `real` is on the same side of the float with this ordinal as its argument is.
fn value_at(terms: &mut TermStore, real: Term, format: Format, ordinal: Rational) -> Term {
    let float = terms.args(real)[0];
    let number = terms.number(terms.sort(real), format.real(&ordinal));
    let bound = terms.float(format, ordinal);
    let sides = [([float, bound], [real, number]), ([bound, float], [number, real])];
    let facts = sides.map(|(floats, [a, b])| {
        let premise = terms.float_op(FloatOp::AtMost, &floats);
        let conclusion = terms.at_most(a, b);
        terms.implies(premise, conclusion)
    });
    terms.all(facts)
}

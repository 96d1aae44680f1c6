//! Floats as reals: each rounded result is the exact one plus a bounded error (Miné, ESOP 2004).
//!
//! A float becomes the number that [`Format::real`] gives it, so the infinities and NaN are numbers
//! too, beyond the finite ones. Their cases are spelt out, except where intervals show that they
//! cannot arise. A variable gets a real variable, and so does an operation that has no rule here.
//!
//! Invariant: every model of the original terms and of what the ranges assume extends to one of the
//! relaxed terms, the axioms and all lemmas, in which each formula keeps its truth value.

use smallvec::SmallVec;

use super::exact::{Exact, Number, Shape, Specials};
use super::exact::{integral, lies_in, product, signed_infinity, specials_of, sum};
use super::rounding::{self, Rounded};
use super::{Interval, Ranges};
use crate::collections::Map;
use crate::term::{
    BitOp, FloatOp, Format, Op, Rational, Relation, Rounding, Sort, Substitution, Term, TermStore,
    Value,
};

/// A comparison is traced back to roundings through at most so many branches.
const MOST_BRANCHES: usize = 24;

#[derive(Default)]
pub struct Relaxation {
    pub ranges: Ranges,
    /// The images of the nodes that use floats but are none.
    images: Map<Term, Term>,
    numbers: Map<Term, Number>,
    /// For a float whose sign matters: whether it is -0, if it is a zero.
    zero_signs: Map<Term, Term>,
    rounded: Vec<Rounded>,
    /// The position there of each float that is rounded.
    positions: Map<Term, usize>,
    /// What holds of the new variables, since this was last taken.
    pub axioms: Vec<Term>,
}

impl Relaxation {
    /// Whether every format in `roots` has a range that fractions can be written for.
    pub fn can_relax(terms: &TermStore, roots: &[Term]) -> bool {
        let mut formats =
            terms.subterms(roots.iter().copied()).into_iter().filter_map(|term| terms.format(term));
        formats.all(|format| format.exponent_bits() <= Format::WIDEST_REAL_EXPONENT)
    }

    /// A term without floats that stands for `root`; for a float, its number.
    pub fn relax(&mut self, terms: &mut TermStore, root: Term) -> Term {
        let mut pending = vec![root.positive()];
        while let Some(&term) = pending.last() {
            if self.image(terms, term).is_some() {
                pending.pop();
                continue;
            }
            let waiting = pending.len();
            let args = terms.args(term).iter().map(|arg| arg.positive());
            pending.extend(args.filter(|&arg| self.image(terms, arg).is_none()));
            if pending.len() > waiting {
                continue;
            }
            if let Some(format) = terms.format(term) {
                let number = self.number(terms, term, format);
                self.numbers.insert(term, number);
            } else {
                let image = self.other(terms, term);
                self.images.insert(term, image);
            }
        }
        self.relaxed(terms, root)
    }

    /// What stands for a term, if that has been relaxed.
    pub fn image(&self, terms: &TermStore, term: Term) -> Option<Term> {
        match terms.format(term) {
            _ if !terms.uses_floats(term) => Some(term),
            Some(_) => self.numbers.get(&term).map(|number| number.value),
            None => Some(self.images.get(&term.positive())?.negated_if(term.is_negated())),
        }
    }

    fn relaxed(&self, terms: &TermStore, term: Term) -> Term {
        self.image(terms, term).expect("arguments are relaxed first")
    }

    /// The value nearest to what a model of the relaxed terms gives an original variable.
    pub fn nearest_value(
        &self,
        terms: &TermStore,
        variable: Term,
        model: &mut dyn FnMut(&TermStore, Term) -> Value,
    ) -> Value {
        let Some(format) = terms.format(variable) else { return model(terms, variable) };
        let Some(number) = self.numbers.get(&variable) else {
            return Value::Number(Rational::ZERO);
        };
        let value = model(terms, number.value);
        let sign = self.zero_signs.get(&variable);
        Value::Number(if model(terms, number.specials.is_nan).is_true() {
            format.nan()
        } else if value.number().is_zero() && sign.is_some_and(|&s| model(terms, s).is_true()) {
            Rational::MINUS_ONE
        } else {
            format.nearest(Rounding::NearestEven, value.number())
        })
    }

    /// What each real variable of the relaxed terms stands for, in the words of floats.
    pub fn meanings(&self, terms: &mut TermStore) -> Substitution {
        let mut floats: Vec<Term> = self.numbers.keys().copied().collect();
        // Arguments come first.
        floats.sort_unstable();
        let mut meanings = Substitution::default();
        for float in floats {
            let mut meaning = terms.float_op(FloatOp::ToReal, &[float]);
            let mut variable = self.numbers[&float].value;
            if let Some(&position) = self.positions.get(&float) {
                let Rounded { result, exact, .. } = self.rounded[position];
                variable = result;
                if !terms.is_variable(result) {
                    variable = terms.subtract(result, exact);
                    let exact = meanings.apply(terms, exact);
                    meaning = terms.subtract(meaning, exact);
                }
            }
            if terms.is_variable(variable) && meanings.image(variable).is_none() {
                meanings.bind(variable, meaning);
            }
        }
        meanings
    }

    /// Facts of IEEE arithmetic that a model of the relaxed terms breaks.
    pub fn lemmas(
        &mut self,
        terms: &mut TermStore,
        model: &mut dyn FnMut(&TermStore, Term) -> Value,
    ) -> Vec<Term> {
        rounding::lemmas(terms, &mut self.rounded, model)
    }

    /// The facts about every operation that are worth having before a model asks for them.
    pub fn general_lemmas(&mut self, terms: &mut TermStore) -> Vec<Term> {
        let of_one = |rounded: &mut Rounded| {
            [rounded.general_lemmas(terms), rounded.take_thresholds(terms)].concat()
        };
        self.rounded.iter_mut().flat_map(of_one).collect()
    }

    /// How many floats are rounded or free.
    pub fn size(&self) -> usize {
        self.rounded.len()
    }

    /// The image of a node that is no float.
    fn other(&mut self, terms: &mut TermStore, term: Term) -> Term {
        let args: SmallVec<[Term; 4]> = terms.args(term).into();
        let operands: SmallVec<[Number; 2]> =
            args.iter().filter_map(|arg| self.numbers.get(arg).copied()).collect();
        match (terms.op(term), &operands[..]) {
            (op, []) if !matches!(op, Op::Variable(_)) => {
                let images: SmallVec<[Term; 4]> =
                    args.iter().map(|&arg| self.relaxed(terms, arg)).collect();
                terms.rebuild(term, &images)
            }
            (Op::Float(op @ (FloatOp::Less | FloatOp::AtMost)), [a, b]) => {
                self.note_threshold(terms, args[0], args[1]);
                self.note_threshold(terms, args[1], args[0]);
                let relation = if op == FloatOp::Less { Relation::Less } else { Relation::AtMost };
                let is_ordered = terms.compare(a.value, relation, b.value);
                terms.all([is_ordered, !a.specials.is_nan, !b.specials.is_nan])
            }
            (Op::Float(FloatOp::IsNan), [a]) => a.specials.is_nan,
            (Op::Float(FloatOp::IsNegative), _) => self.is_negative(terms, args[0]),
            (Op::Float(FloatOp::ToReal), [a]) => a.value,
            (Op::Float(FloatOp::ToWord(width)), [a]) => {
                let whole = integral(terms, Rounding::TowardsZero, a.value);
                let Specials { is_nan, is_top, is_bottom } = a.specials;
                let is_special = terms.any([is_nan, is_top, is_bottom]);
                let zero = terms.integer(0);
                let whole = terms.ite(is_special, zero, whole);
                terms.bit_op(BitOp::FromInteger(width), &[whole])
            }
            (Op::Equal, [a, b]) => {
                let signs = [args[0], args[1]].map(|arg| self.is_negative(terms, arg));
                let same = [terms.equal(a.value, b.value), terms.equal(signs[0], signs[1])];
                terms.all(same)
            }
            _ => terms.variable(terms.sort(term)),
        }
    }

    /// If `bound` is a constant, tells the roundings that `float` may be of it.
    fn note_threshold(&mut self, terms: &TermStore, float: Term, bound: Term) {
        let (Some(ordinal), Some(format)) = (terms.as_constant(bound), terms.format(bound)) else {
            return;
        };
        let mut pending = vec![(float, ordinal.clone())];
        for _ in 0..MOST_BRANCHES {
            let Some((term, ordinal)) = pending.pop() else { break };
            match (terms.op(term), terms.args(term)) {
                (Op::Ite, &[_, a, b]) => pending.extend([(a, ordinal.clone()), (b, ordinal)]),
                (Op::Float(FloatOp::Negate), &[a]) => pending.push((a, format.negate(&ordinal))),
                (Op::Float(FloatOp::Absolute), &[a]) => {
                    pending.extend([(a, format.negate(&ordinal)), (a, ordinal)]);
                }
                _ => {
                    if let Some(&position) = self.positions.get(&term) {
                        self.rounded[position].thresholds.insert(ordinal);
                    }
                }
            }
        }
    }

    /// Whether a float has the negative sign. That of a zero is free unless its range tells.
    fn is_negative(&mut self, terms: &mut TermStore, float: Term) -> Term {
        let value = self.numbers[&float].value;
        let range = self.ranges.of(terms, float);
        let may_be = [Rational::MINUS_ONE, Rational::ZERO].map(|zero| range.contains(&zero));
        let sign = match may_be {
            [true, true] => {
                *self.zero_signs.entry(float).or_insert_with(|| terms.variable(Sort::Bool))
            }
            [is_minus_zero, _] => is_minus_zero.into(),
        };
        let [at_most, less] = [Relation::AtMost, Relation::Less]
            .map(|relation| terms.compare_to(value, relation, &Rational::ZERO));
        terms.ite(sign, at_most, less)
    }

    fn number(&mut self, terms: &mut TermStore, term: Term, format: Format) -> Number {
        let range = self.ranges.of(terms, term);
        let args: SmallVec<[Term; 3]> = terms.args(term).into();
        let operands: SmallVec<[Number; 3]> =
            args.iter().filter_map(|arg| self.numbers.get(arg).copied()).collect();
        match (terms.op(term), &operands[..]) {
            (Op::Constant, _) => {
                let value = terms.number(Sort::Real, format.real(&terms.numbers(term)[0]));
                Number { value, specials: specials_of(terms, value, &range) }
            }
            (Op::Ite, [a, b]) => {
                let test = self.relaxed(terms, args[0]);
                let specials = Specials {
                    is_nan: terms.ite(test, a.specials.is_nan, b.specials.is_nan),
                    is_top: terms.ite(test, a.specials.is_top, b.specials.is_top),
                    is_bottom: terms.ite(test, a.specials.is_bottom, b.specials.is_bottom),
                };
                let specials = self.within(specials, &range);
                Number { value: terms.ite(test, a.value, b.value), specials }
            }
            (Op::Float(op @ (FloatOp::Negate | FloatOp::Absolute)), [a]) => {
                let Specials { is_nan, is_top, is_bottom } = a.specials;
                let flips = match op {
                    FloatOp::Negate => Term::TRUE,
                    _ => terms.compare_to(a.value, Relation::Less, &Rational::ZERO),
                };
                let specials = Specials {
                    is_nan,
                    is_top: terms.ite(flips, is_bottom, is_top),
                    is_bottom: if op == FloatOp::Negate { is_top } else { Term::FALSE },
                };
                let negated = terms.negate(a.value);
                let flips = terms.and(flips, !is_nan);
                Number { value: terms.ite(flips, negated, a.value), specials }
            }
            (Op::Float(op), _) => match self.operation(terms, op, &args, &operands) {
                Some(exact) => {
                    self.positions.insert(term, self.rounded.len());
                    self.round(terms, exact, &range)
                }
                None => self.free(terms, &range),
            },
            _ => self.free(terms, &range),
        }
    }

    /// `specials` without the cases that `range` excludes, which become axioms.
    fn within(&mut self, specials: Specials, range: &Interval) -> Specials {
        let mut keep = |case: Term, is_possible: bool| {
            if !is_possible && case != Term::FALSE {
                self.axioms.push(!case);
            }
            if is_possible { case } else { Term::FALSE }
        };
        Specials {
            is_nan: keep(specials.is_nan, range.has_nan),
            is_top: keep(specials.is_top, range.has_infinity(false)),
            is_bottom: keep(specials.is_bottom, range.has_infinity(true)),
        }
    }

    /// Any float of `range`.
    fn free(&mut self, terms: &mut TermStore, range: &Interval) -> Number {
        let value = terms.variable(Sort::Real);
        let specials = specials_of(terms, value, range);
        let Specials { is_nan, is_top, is_bottom } = specials;
        let is_ordinary = !terms.any([is_nan, is_top, is_bottom]);
        let is_within = lies_in(terms, value, range);
        self.axioms.push(terms.implies(is_ordinary, is_within));
        self.rounded.push(Rounded::free(range.format, value, is_ordinary));
        Number { value, specials }
    }

    /// The exact result of `op`, if there is a rule for it.
    fn operation(
        &mut self,
        terms: &mut TermStore,
        op: FloatOp,
        args: &[Term],
        operands: &[Number],
    ) -> Option<Exact> {
        let none = Specials { is_nan: Term::FALSE, is_top: Term::FALSE, is_bottom: Term::FALSE };
        let plain = |mode, value, specials| Exact { mode, value, specials, shape: Shape::Other };
        Some(match (op, operands) {
            (FloatOp::Add(mode), &[a, b]) => {
                Exact { shape: Shape::Sum([a.value, b.value]), ..sum(terms, mode, a, b) }
            }
            (FloatOp::Multiply(mode), &[a, b]) => {
                let Number { value, specials } = product(terms, a, b);
                let factor = terms.as_constant(a.value).or(terms.as_constant(b.value));
                Exact { mode, value, specials, shape: Shape::scaled_by(factor.cloned()) }
            }
            (FloatOp::FusedMultiplyAdd(mode), &[a, b, c]) => {
                let product = product(terms, a, b);
                sum(terms, mode, product, c)
            }
            (FloatOp::Divide(mode), &[a, b]) => {
                let factor = terms.as_constant(b.value).map(Rational::reciprocal);
                let specials = self.specials_of_quotient(terms, a, args[1]);
                let zero = terms.number(Sort::Real, Rational::ZERO);
                let quotient = terms.divide(a.value, b.value);
                let vanishes = b.specials.is_infinite(terms);
                let value = terms.ite(vanishes, zero, quotient);
                Exact { mode, value, specials, shape: Shape::scaled_by(factor) }
            }
            (FloatOp::SquareRoot(mode), &[a]) => {
                let is_negative = terms.compare_to(a.value, Relation::Less, &Rational::ZERO);
                let is_nan = terms.or(a.specials.is_nan, is_negative);
                let specials = Specials { is_nan, is_top: a.specials.is_top, ..none };
                Exact { mode, value: a.value, specials, shape: Shape::Root }
            }
            (FloatOp::RoundToIntegral(mode), &[a]) if !mode.is_to_nearest() => {
                let whole = integral(terms, mode, a.value);
                Exact { shape: Shape::Exact, ..plain(mode, terms.as_real(whole), a.specials) }
            }
            (FloatOp::FromFloat(mode, to), &[a]) => {
                let shape =
                    if to.includes(terms.format(args[0])?) { Shape::Exact } else { Shape::Other };
                Exact { shape, ..plain(mode, a.value, a.specials) }
            }
            (FloatOp::FromNumber(mode, _), _) => {
                let number = self.relaxed(terms, args[0]);
                let is_whole = terms.sort(number) == Sort::Int;
                let shape = if is_whole { Shape::Integer } else { Shape::Other };
                Exact { shape, ..plain(mode, terms.as_real(number), none) }
            }
            (FloatOp::FromUnsigned(mode, _) | FloatOp::FromSigned(mode, _), _) => {
                let word = self.relaxed(terms, args[0]);
                let number = match op {
                    FloatOp::FromSigned(..) => terms.signed_value(word),
                    _ => terms.bit_op(BitOp::ToNatural, &[word]),
                };
                Exact { shape: Shape::Integer, ..plain(mode, terms.as_real(number), none) }
            }
            _ => return None,
        })
    }

    fn specials_of_quotient(
        &mut self,
        terms: &mut TermStore,
        a: Number,
        divisor: Term,
    ) -> Specials {
        let b = self.numbers[&divisor];
        let by_zero = match self.ranges.of(terms, divisor).has_zero() {
            true => terms.compare_to(b.value, Relation::Equal, &Rational::ZERO),
            false => Term::FALSE,
        };
        let is_zero = terms.compare_to(a.value, Relation::Equal, &Rational::ZERO);
        let infinities = [a, b].map(|operand| operand.specials.is_infinite(terms));
        let invalid = [terms.and(is_zero, by_zero), terms.all(infinities)];
        let is_nan = terms.any([a.specials.is_nan, b.specials.is_nan, invalid[0], invalid[1]]);
        let is_infinite = terms.or(infinities[0], by_zero);
        let signs = [
            terms.compare_to(a.value, Relation::Less, &Rational::ZERO),
            self.is_negative(terms, divisor),
        ];
        signed_infinity(terms, is_nan, is_infinite, signs)
    }

    /// The float that an exact result rounds to, which is known to be in `range`.
    fn round(&mut self, terms: &mut TermStore, exact: Exact, range: &Interval) -> Number {
        let format = range.format;
        let Specials { is_nan, is_top, is_bottom } = exact.specials;
        let is_number = !terms.any([is_nan, is_top, is_bottom]);
        let mut rounded = Rounded::new(terms, &exact, format);
        let [over, under] = [false, true].map(|negative| {
            let overflows = match range.has_infinity(negative) {
                true => rounded.overflows(terms, negative),
                false => Term::FALSE,
            };
            terms.and(is_number, overflows)
        });
        let specials = Specials {
            is_nan,
            is_top: terms.or(is_top, over),
            is_bottom: terms.or(is_bottom, under),
        };
        let specials = self.within(specials, range);
        rounded.is_ordinary = !terms.any([specials.is_nan, specials.is_top, specials.is_bottom]);
        let is_within = lies_in(terms, rounded.result, range);
        self.axioms.push(terms.implies(rounded.is_ordinary, is_within));
        self.axioms.push(rounded.error_within(terms, range));

        let mut value = rounded.result;
        let infinity = format.infinity();
        let cases = [
            (specials.is_bottom, format.negate(&infinity)),
            (specials.is_top, infinity),
            (specials.is_nan, format.nan()),
        ];
        for (case, ordinal) in cases.into_iter().filter(|(case, _)| *case != Term::FALSE) {
            let code = terms.number(Sort::Real, format.real(&ordinal));
            value = terms.ite(case, code, value);
        }
        self.rounded.push(rounded);
        Number { value, specials }
    }
}

//! The `FloatingPoint` theory, in terms of the fewer operations that the term store has.
//!
//! A rounding mode that is no constant becomes a choice among the five. What the standard leaves
//! unspecified is an uninterpreted function of the arguments.

use super::Call;
use crate::diagnostic::Diagnostic;
use crate::smtlib::elaborate::Context;
use crate::smtlib::reader::Expression;
use crate::smtlib::scope::word_width;
use crate::term::{BitOp, FloatOp, Format, Rational, Rounding, Sort, Term, TermStore};

/// The short and long names of the modes, in the order of [`Rounding::ALL`].
pub const MODES: [[&str; 2]; 5] = [
    ["RNE", "roundNearestTiesToEven"],
    ["RNA", "roundNearestTiesToAway"],
    ["RTP", "roundTowardPositive"],
    ["RTN", "roundTowardNegative"],
    ["RTZ", "roundTowardZero"],
];

/// An operation, given its rounding mode.
type InMode = fn(Rounding) -> FloatOp;

/// The sort that has this name in the theory.
pub fn named_sort(name: &str) -> Option<Sort> {
    match name {
        "RoundingMode" => Some(Sort::RoundingMode),
        "Float16" => Format::new(5, 11).map(Sort::Float),
        "Float32" => Some(Sort::Float(Format::SINGLE)),
        "Float64" => Some(Sort::Float(Format::DOUBLE)),
        "Float128" => Format::new(15, 113).map(Sort::Float),
        _ => None,
    }
}

/// The format with so many bits, if it is within the limits.
pub fn format(at: Expression, exponent_bits: u32, precision: u32) -> Result<Format, Diagnostic> {
    Format::new(exponent_bits, precision).ok_or_else(|| {
        at.error(format!(
            "a float has 2 to {} bits of exponent, and 2 to {} of significand",
            Format::WIDEST_EXPONENT,
            Format::WIDEST_SIGNIFICAND
        ))
    })
}

/// The rounding mode with this name.
pub fn named_mode(terms: &mut TermStore, name: &str) -> Option<Term> {
    let position = MODES.iter().position(|names| names.contains(&name))?;
    Some(mode_term(terms, position))
}

fn mode_term(terms: &mut TermStore, position: usize) -> Term {
    terms.constant(Sort::RoundingMode, crate::term::Value::Number((position as i64).into()))
}

/// The ordinal of `(_ name exponent precision)`.
pub fn special_value(name: &str, format: Format) -> Option<Rational> {
    match name {
        "+zero" => Some(Rational::ZERO),
        "-zero" => Some(Rational::MINUS_ONE),
        "+oo" => Some(format.infinity()),
        "-oo" => Some(format.negate(&format.infinity())),
        "NaN" => Some(format.nan()),
        _ => None,
    }
}

/// The format of the arguments, if they are floats and have one.
fn common_format(terms: &TermStore, call: Call) -> Result<Format, Diagnostic> {
    let format = call.args.first().and_then(|&first| terms.format(first));
    let is_shared = |&format: &Format| call.args.iter().all(|&a| terms.format(a) == Some(format));
    format.filter(is_shared).ok_or_else(|| call.expects("floats of one format"))
}

/// The rounding mode that a call starts with, and the rest of the call.
fn split_mode<'a>(terms: &TermStore, call: Call<'a>) -> Result<(Term, Call<'a>), Diagnostic> {
    match call.args.split_first() {
        Some((&mode, args)) if terms.sort(mode) == Sort::RoundingMode => {
            Ok((mode, Call { args, ..call }))
        }
        _ => Err(call.expects("a rounding mode first")),
    }
}

/// What `build` gives for the value of the term `mode`.
fn by_mode(
    terms: &mut TermStore,
    mode: Term,
    mut build: impl FnMut(&mut TermStore, Rounding) -> Term,
) -> Term {
    let mut result = None;
    for (position, rounding) in Rounding::ALL.into_iter().enumerate() {
        let constant = mode_term(terms, position);
        let is_meant = terms.equal(mode, constant);
        if is_meant != Term::FALSE {
            let own = build(terms, rounding);
            result = Some(result.map_or(own, |other| terms.ite(is_meant, own, other)));
        }
    }
    result.expect("a mode is one of the five")
}

/// Refuses a format whose floats cannot all be written as fractions.
fn require_fractions(call: Call, format: Format) -> Result<(), Diagnostic> {
    match Format::WIDEST_REAL_EXPONENT {
        most if format.exponent_bits() <= most => Ok(()),
        most => Err(call.expects(&format!("at most {most} bits of exponent, to convert a real"))),
    }
}

impl Context {
    /// The term for a call of `fp`, or of an operator whose name starts with `fp.`.
    pub(super) fn float_operator(&mut self, call: Call) -> Result<Term, Diagnostic> {
        let terms = &mut self.terms;
        let rounded: Option<(InMode, usize)> = match call.name {
            "fp" => return literal(terms, call),
            "fp.add" | "fp.sub" => Some((FloatOp::Add, 2)),
            "fp.mul" => Some((FloatOp::Multiply, 2)),
            "fp.div" => Some((FloatOp::Divide, 2)),
            "fp.fma" => Some((FloatOp::FusedMultiplyAdd, 3)),
            "fp.sqrt" => Some((FloatOp::SquareRoot, 1)),
            "fp.roundToIntegral" => Some((FloatOp::RoundToIntegral, 1)),
            _ => None,
        };
        let Some((op, arity)) = rounded else { return self.unrounded(call) };
        let (mode, rest) = split_mode(terms, call)?;
        common_format(terms, rest)?;
        if rest.args.len() != arity {
            return Err(call.expects(&format!("{} arguments", arity + 1)));
        }
        let mut args = rest.args.to_vec();
        if call.name == "fp.sub" {
            args[1] = terms.float_op(FloatOp::Negate, &args[1..]);
        }
        Ok(by_mode(terms, mode, |terms, mode| terms.float_op(op(mode), &args)))
    }

    fn unrounded(&mut self, call: Call) -> Result<Term, Diagnostic> {
        let terms = &mut self.terms;
        let format = common_format(terms, call)?;
        let compare = |op, swaps: bool| {
            move |terms: &mut TermStore, a, b| {
                terms.float_op(op, &if swaps { [b, a] } else { [a, b] })
            }
        };
        match call.name {
            "fp.lt" => return call.chain(terms, compare(FloatOp::Less, false)),
            "fp.gt" => return call.chain(terms, compare(FloatOp::Less, true)),
            "fp.leq" => return call.chain(terms, compare(FloatOp::AtMost, false)),
            "fp.geq" => return call.chain(terms, compare(FloatOp::AtMost, true)),
            "fp.eq" => return call.chain(terms, TermStore::float_equal),
            "fp.rem" => return Ok(terms.float_op(FloatOp::Remainder, &call.exactly::<2>()?)),
            "fp.min" | "fp.max" => return Ok(self.extremum(call.name, format, call.exactly()?)),
            _ => {}
        }
        let a = call.args[0];
        let result = match call.name {
            "fp.abs" => terms.float_op(FloatOp::Absolute, &[a]),
            "fp.neg" => terms.float_op(FloatOp::Negate, &[a]),
            "fp.to_ieee_bv" => terms.float_op(FloatOp::ToBits, &[a]),
            "fp.isNaN" => terms.float_op(FloatOp::IsNan, &[a]),
            "fp.isNegative" => terms.float_op(FloatOp::IsNegative, &[a]),
            "fp.isPositive" => {
                let others =
                    [FloatOp::IsNan, FloatOp::IsNegative].map(|op| terms.float_op(op, &[a]));
                !terms.any(others)
            }
            "fp.isZero" => terms.float_has_size(format, a, Rational::ZERO),
            "fp.isInfinite" => terms.float_has_size(format, a, format.infinity()),
            "fp.isNormal" | "fp.isSubnormal" => {
                let least_normal = Rational::power_of_two(format.precision() - 1);
                let [low, high] = match call.name {
                    "fp.isNormal" => [least_normal, format.infinity()],
                    _ => [Rational::ONE, least_normal],
                };
                let [low, high] = [low, high].map(|ordinal| terms.float(format, ordinal));
                let size = terms.float_op(FloatOp::Absolute, &[a]);
                let is_above = terms.float_op(FloatOp::AtMost, &[low, size]);
                let is_below = terms.float_op(FloatOp::Less, &[size, high]);
                terms.and(is_above, is_below)
            }
            "fp.to_real" => {
                require_fractions(call, format)?;
                let is_finite = terms.float_is_finite(format, a);
                let real = terms.float_op(FloatOp::ToReal, &[a]);
                self.or_unspecified("fp.to_real_unspecified", &[a], is_finite, real)
            }
            name => return Err(call.at.error(format!("unknown or unsupported function `{name}`"))),
        };
        call.exactly().map(|[_]| result)
    }

    /// `fp.min` or `fp.max`. NaN loses, and of two opposite zeros either may win.
    fn extremum(&mut self, name: &str, format: Format, [a, b]: [Term; 2]) -> Term {
        let terms = &mut self.terms;
        let (order, label) = match name {
            "fp.min" => ([b, a], "fp.min_unspecified"),
            _ => ([a, b], "fp.max_unspecified"),
        };
        let reasons = [terms.float_op(FloatOp::Less, &order), terms.float_op(FloatOp::IsNan, &[a])];
        let takes_b = terms.any(reasons);
        let [a_zero, b_zero] = [a, b].map(|x| terms.float_has_size(format, x, Rational::ZERO));
        let are_same = terms.equal(a, b);
        let are_opposite_zeros = terms.all([a_zero, b_zero, !are_same]);
        let takes_b = self.or_unspecified(label, &[a, b], !are_opposite_zeros, takes_b);
        self.terms.ite(takes_b, b, a)
    }

    /// The term for a call of `(_ name indices…)`, where the name is that of a conversion.
    pub(super) fn float_conversion(
        &mut self,
        call: Call,
        indices: &[Expression],
    ) -> Result<Term, Diagnostic> {
        let terms = &mut self.terms;
        let to = match (call.name, indices) {
            ("fp.to_ubv" | "fp.to_sbv", &[index]) => {
                return self.conversion_to_word(call, word_width(index, index.count()?.into())?);
            }
            ("fp.to_ubv" | "fp.to_sbv", _) => return Err(call.expects("one index")),
            (_, [exponent, precision]) => format(call.at, exponent.count()?, precision.count()?)?,
            _ => return Err(call.expects("two indices")),
        };
        if let ("to_fp", &[word]) = (call.name, call.args) {
            let what = format!("a rounding mode, or a bit-vector of {} bits", to.width());
            call.over(terms, &what, |sort| sort == Sort::BitVec(to.width()))?;
            return Ok(terms.float_op(FloatOp::FromBits(to), &[word]));
        }
        let (mode, _) = split_mode(terms, call)?;
        let [_, source] = call.exactly()?;
        let op = match (call.name, terms.sort(source)) {
            ("to_fp_unsigned", Sort::BitVec(_)) => FloatOp::FromUnsigned,
            ("to_fp", Sort::BitVec(_)) => FloatOp::FromSigned,
            ("to_fp", Sort::Float(_)) => FloatOp::FromFloat,
            ("to_fp", Sort::Int | Sort::Real) => {
                if terms.as_constant(source).is_none() {
                    require_fractions(call, to)?;
                }
                FloatOp::FromNumber
            }
            ("to_fp", _) => return Err(call.expects("a float, a bit-vector or a number")),
            _ => return Err(call.expects("a bit-vector")),
        };
        Ok(by_mode(terms, mode, |terms, mode| terms.float_op(op(mode, to), &[source])))
    }

    fn conversion_to_word(&mut self, call: Call, width: u32) -> Result<Term, Diagnostic> {
        let terms = &mut self.terms;
        let (mode, rest) = split_mode(terms, call)?;
        let format = common_format(terms, rest)?;
        let [_, float] = call.exactly()?;
        let is_signed = call.name == "fp.to_sbv";
        let beyond = Rational::power_of_two(width - u32::from(is_signed));
        let least = if is_signed { -&beyond } else { Rational::ZERO };
        // With very few exponents, rounding to a whole number could overflow.
        let exponent_bits = format.exponent_bits().max(format.precision().ilog2() + 2);
        let format = self::format(call.at, exponent_bits, format.precision())?;
        let float = terms.float_op(FloatOp::FromFloat(Rounding::NearestEven, format), &[float]);
        let whole = by_mode(terms, mode, |terms, mode| {
            terms.float_op(FloatOp::RoundToIntegral(mode), &[float])
        });
        let low = terms.float(format, format.nearest(Rounding::Up, &least));
        let high = terms.float(format, format.nearest(Rounding::Down, &(&beyond - &Rational::ONE)));
        let sides =
            [[low, whole], [whole, high]].map(|pair| terms.float_op(FloatOp::AtMost, &pair));
        let fits = terms.all(sides);
        let word = terms.float_op(FloatOp::ToWord(width), &[whole]);
        let label = if is_signed { "fp.to_sbv_unspecified" } else { "fp.to_ubv_unspecified" };
        Ok(self.or_unspecified(label, call.args, fits, word))
    }
}

/// `(fp sign exponent fraction)`.
fn literal(terms: &mut TermStore, call: Call) -> Result<Term, Diagnostic> {
    let [sign, exponent, fraction] = call.exactly()?;
    if terms.width(sign) != 1 || terms.width(exponent) == 0 || terms.width(fraction) == 0 {
        return Err(call.expects("three bit-vectors, the first of one bit"));
    }
    let to = format(call.at, terms.width(exponent), terms.width(fraction) + 1)?;
    let high = terms.bit_op(BitOp::Concat, &[sign, exponent]);
    let word = terms.bit_op(BitOp::Concat, &[high, fraction]);
    Ok(terms.float_op(FloatOp::FromBits(to), &[word]))
}

/// A float as text.
pub fn value_text(format: Format, ordinal: &Rational) -> String {
    if format.is_nan(ordinal) {
        return format!("(_ NaN {} {})", format.exponent_bits(), format.precision());
    }
    let width = format.width() as usize;
    let digits = format!("{:0>width$}", format.bits(ordinal).to_bigint().to_str_radix(2));
    let (exponent, fraction) = digits[1..].split_at(format.exponent_bits() as usize);
    format!("(fp #b{} #b{exponent} #b{fraction})", &digits[..1])
}

/// What stands before the arguments of `op`, unless SMT-LIB has no operator that means just it.
pub fn operator_text(op: FloatOp) -> Option<String> {
    let name = |mode: Rounding| MODES[mode as usize][0];
    let indexed =
        |name, to: Format| format!("(_ {name} {} {})", to.exponent_bits(), to.precision());
    Some(match op {
        FloatOp::Negate => "fp.neg".into(),
        FloatOp::Absolute => "fp.abs".into(),
        FloatOp::Add(mode) => format!("fp.add {}", name(mode)),
        FloatOp::Multiply(mode) => format!("fp.mul {}", name(mode)),
        FloatOp::Divide(mode) => format!("fp.div {}", name(mode)),
        FloatOp::FusedMultiplyAdd(mode) => format!("fp.fma {}", name(mode)),
        FloatOp::SquareRoot(mode) => format!("fp.sqrt {}", name(mode)),
        FloatOp::Remainder => "fp.rem".into(),
        FloatOp::RoundToIntegral(mode) => format!("fp.roundToIntegral {}", name(mode)),
        FloatOp::FromFloat(mode, to)
        | FloatOp::FromNumber(mode, to)
        | FloatOp::FromSigned(mode, to) => {
            format!("{} {}", indexed("to_fp", to), name(mode))
        }
        FloatOp::FromUnsigned(mode, to) => {
            format!("{} {}", indexed("to_fp_unsigned", to), name(mode))
        }
        FloatOp::FromBits(to) => indexed("to_fp", to),
        FloatOp::ToBits => "fp.to_ieee_bv".into(),
        FloatOp::Less => "fp.lt".into(),
        FloatOp::AtMost => "fp.leq".into(),
        FloatOp::IsNan => "fp.isNaN".into(),
        FloatOp::IsNegative => "fp.isNegative".into(),
        FloatOp::ToWord(_) | FloatOp::ToReal => return None,
    })
}

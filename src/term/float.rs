//! Operations on floats: their sorts and their meaning, as in SMT-LIB's `FloatingPoint`.
//!
//! A float's value is its ordinal (see `ieee`). Every operation here is total; a language that
//! leaves a case open must test for it. The constructor folds constants, and otherwise applies
//! only identities that hold for every float, NaN and the signed zeros included.

use smallvec::SmallVec;

use super::{Format, Op, Rational, Rounding, Sort, Term, TermStore, Value};

/// An operation on floats. The float arguments of one operation have one format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FloatOp {
    /// The opposite sign.
    Negate,
    /// The positive sign.
    Absolute,
    /// The sum. A difference is the sum with the negation.
    Add(Rounding),
    /// The product.
    Multiply(Rounding),
    /// The quotient.
    Divide(Rounding),
    /// `a * b + c`, rounded once.
    FusedMultiplyAdd(Rounding),
    /// The square root.
    SquareRoot(Rounding),
    /// The exact remainder of a division that rounds to the nearest integer.
    Remainder,
    /// The whole number that it rounds to.
    RoundToIntegral(Rounding),
    /// A float of any format, in this one.
    FromFloat(Rounding, Format),
    /// An integer or a real, in this format.
    FromNumber(Rounding, Format),
    /// A word in two's complement, in this format.
    FromSigned(Rounding, Format),
    /// An unsigned word, in this format.
    FromUnsigned(Rounding, Format),
    /// The float that a word encodes.
    FromBits(Format),
    /// The encoding; see [`Format::bits`].
    ToBits,
    /// The whole part, wrapped to a word of this width; 0 unless it is finite.
    ToWord(u32),
    /// The number; see [`Format::real`].
    ToReal,
    /// `<`; false if either is NaN.
    Less,
    /// `<=`; false if either is NaN.
    AtMost,
    /// Whether it is NaN.
    IsNan,
    /// Whether it has the negative sign, which NaN has not.
    IsNegative,
}

impl FloatOp {
    /// The result's sort, given that of the first argument.
    fn sort(self, operand: Sort) -> Sort {
        use FloatOp::*;
        match (self, operand) {
            (Less | AtMost | IsNan | IsNegative, _) => Sort::Bool,
            (ToReal, _) => Sort::Real,
            (ToWord(width), _) => Sort::BitVec(width),
            (ToBits, Sort::Float(format)) => Sort::BitVec(format.width()),
            (FromBits(to) | FromFloat(_, to) | FromNumber(_, to), _)
            | (FromSigned(_, to) | FromUnsigned(_, to), _) => Sort::Float(to),
            _ => operand,
        }
    }

    /// The result for arguments of which the first has the sort `operand`.
    #[inline]
    pub(crate) fn evaluate(self, operand: Sort, args: &[&Rational]) -> Value {
        let on_host = match operand {
            Sort::Float(format) => self.evaluate_on_host(format, args),
            _ => None,
        };
        on_host.unwrap_or_else(|| self.evaluate_exactly(operand, args))
    }

    /// The common cases, in the host's arithmetic. A single-precision result is rounded twice,
    /// which changes nothing for these operations (Figueroa, 1995).
    #[inline]
    fn evaluate_on_host(self, format: Format, args: &[&Rational]) -> Option<Value> {
        let a = format.on_host(args[0])?;
        let b = format.on_host(args[args.len() - 1])?;
        let result = match self {
            FloatOp::Less => return Some(Value::Bool(a < b)),
            FloatOp::AtMost => return Some(Value::Bool(a <= b)),
            FloatOp::Negate => -a,
            FloatOp::Add(Rounding::NearestEven) => a + b,
            FloatOp::Multiply(Rounding::NearestEven) => a * b,
            FloatOp::Divide(Rounding::NearestEven) => a / b,
            FloatOp::SquareRoot(Rounding::NearestEven) => a.sqrt(),
            _ => return None,
        };
        format.of_host(result).map(Value::Number)
    }

    /// [`Self::evaluate`] without the host's arithmetic.
    pub(crate) fn evaluate_exactly(self, operand: Sort, args: &[&Rational]) -> Value {
        use FloatOp::*;
        let a = args[0];
        let b = args[args.len() - 1];
        Value::Number(match (self, operand) {
            (FromBits(to), _) => to.read_bits(a),
            (FromSigned(mode, to), Sort::BitVec(width))
                if a.to_bigint().bit(u64::from(width) - 1) =>
            {
                to.nearest(mode, &(a - &Rational::power_of_two(width)))
            }
            (FromNumber(mode, to) | FromSigned(mode, to) | FromUnsigned(mode, to), _) => {
                to.nearest(mode, a)
            }
            (FromFloat(mode, to), Sort::Float(from)) => to.convert(mode, from, a),
            (Negate, Sort::Float(format)) => format.negate(a),
            (Absolute, Sort::Float(format)) => format.absolute(a),
            (Add(mode), Sort::Float(format)) => format.add(mode, a, b),
            (Multiply(mode), Sort::Float(format)) => format.multiply(mode, a, b),
            (Divide(mode), Sort::Float(format)) => format.divide(mode, a, b),
            (FusedMultiplyAdd(mode), Sort::Float(format)) => format.fuse(mode, [a, args[1], b]),
            (SquareRoot(mode), Sort::Float(format)) => format.square_root(mode, a),
            (Remainder, Sort::Float(format)) => format.remainder(a, b),
            (RoundToIntegral(mode), Sort::Float(format)) => format.integral(mode, a),
            (ToBits, Sort::Float(format)) => format.bits(a),
            (ToWord(width), Sort::Float(format)) => format.wrapped(a, width),
            (ToReal, Sort::Float(format)) => format.real(a),
            (Less, Sort::Float(format)) => {
                return Value::Bool(format.compare(a, b).is_some_and(|order| order.is_lt()));
            }
            (AtMost, Sort::Float(format)) => {
                return Value::Bool(format.compare(a, b).is_some_and(|order| order.is_le()));
            }
            (IsNan, Sort::Float(format)) => return Value::Bool(format.is_nan(a)),
            (IsNegative, _) => return Value::Bool(a.is_negative()),
            _ => unreachable!("terms are well sorted"),
        })
    }
}

impl TermStore {
    /// The float of `format` with this ordinal.
    pub(crate) fn float(&mut self, format: Format, ordinal: Rational) -> Term {
        self.intern(Op::Constant, Sort::Float(format), &[], &[ordinal])
    }

    /// The format of a float.
    pub(crate) fn format(&self, term: Term) -> Option<Format> {
        if let Sort::Float(format) = self.sort(term) { Some(format) } else { None }
    }

    /// `op` applied to its arguments.
    pub(crate) fn float_op(&mut self, op: FloatOp, args: &[Term]) -> Term {
        let operand = self.sort(args[0]);
        let sort = op.sort(operand);
        let constants: Option<SmallVec<[&Rational; 3]>> =
            args.iter().map(|&arg| self.as_constant(arg)).collect();
        if let Some(value) = constants.map(|constants| op.evaluate(operand, &constants)) {
            return self.constant(sort, value);
        }
        if let Some(simpler) = self.float_identity(op, args) {
            return simpler;
        }
        let mut args: SmallVec<[Term; 3]> = args.into();
        if matches!(op, FloatOp::Add(_) | FloatOp::Multiply(_) | FloatOp::FusedMultiplyAdd(_)) {
            args[..2].sort_unstable();
        }
        self.intern(Op::Float(op), sort, &args, &[])
    }

    fn float_identity(&mut self, op: FloatOp, args: &[Term]) -> Option<Term> {
        use FloatOp::*;
        let a = args[0];
        Some(match (op, self.op(a)) {
            (Negate, Op::Float(Negate)) => self.args(a)[0],
            (Absolute | IsNan, Op::Float(Negate | Absolute)) => {
                self.float_op(op, &[self.args(a)[0]])
            }
            (FromFloat(_, to), _) if self.format(a) == Some(to) => a,
            (Less, _) if a == args[1] => Term::FALSE,
            (AtMost, _) if a == args[1] => !self.float_op(IsNan, &[a]),
            _ => return None,
        })
    }

    /// `a - b`.
    pub(crate) fn float_subtract(&mut self, mode: Rounding, a: Term, b: Term) -> Term {
        let negated = self.float_op(FloatOp::Negate, &[b]);
        self.float_op(FloatOp::Add(mode), &[a, negated])
    }

    /// C's `a == b`: the zeros are equal, and NaN is not equal to itself.
    pub(crate) fn float_equal(&mut self, a: Term, b: Term) -> Term {
        let sides = [[a, b], [b, a]].map(|args| self.float_op(FloatOp::AtMost, &args));
        self.all(sides)
    }

    /// Whether `a`, of `format`, is neither infinite nor NaN.
    pub(crate) fn float_is_finite(&mut self, format: Format, a: Term) -> Term {
        let size = self.float_op(FloatOp::Absolute, &[a]);
        let infinity = self.float(format, format.infinity());
        self.float_op(FloatOp::Less, &[size, infinity])
    }

    /// Whether `|a|`, of `format`, has this ordinal.
    pub(crate) fn float_has_size(&mut self, format: Format, a: Term, ordinal: Rational) -> Term {
        let size = self.float_op(FloatOp::Absolute, &[a]);
        let expected = self.float(format, ordinal);
        self.equal(size, expected)
    }
}

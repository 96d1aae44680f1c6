//! Circuits for the operations on floats. A float is its IEEE 754 encoding, lowest bit first.
//!
//! Each operation finds enough bits of the exact result, with a sticky one for the rest, and
//! leaves them to the rounder.

use super::circuit::{Circuit, Sum, top};
use super::rounding::{Unpacked, constant, exponent_width, padded};
use crate::budget::Stop;
use crate::term::{BitOp, FloatOp, Format, Rounding, Sort, Term};

/// The bits that a sum keeps below its operands: guard, round and sticky.
const GUARD_BITS: usize = 3;

impl Circuit<'_> {
    /// The bits of `op`; one bit, for a test. The first argument has the sort `operand`.
    pub fn apply_float(
        &mut self,
        op: FloatOp,
        operand: Sort,
        args: &[&[Term]],
    ) -> Result<Vec<Term>, Stop> {
        let a = args[0];
        match (op, operand) {
            (FloatOp::FromBits(_), _) => Ok(a.to_vec()),
            (FloatOp::FromUnsigned(mode, to), _) => self.pack_integer(mode, to, Term::FALSE, a),
            (FloatOp::FromSigned(mode, to), _) => {
                let size = self.negate_if(top(a), a)?;
                self.pack_integer(mode, to, top(a), &size)
            }
            (_, Sort::Float(format)) => self.on_floats(op, format, args),
            _ => unreachable!("a conversion from numbers is a leaf"),
        }
    }

    /// Whether two floats are the same: NaN is itself, and the zeros differ.
    pub fn same_float(&mut self, format: Format, a: &[Term], b: &[Term]) -> Result<Term, Stop> {
        let nans = [a, b].map(|bits| self.is_nan(format, bits));
        let both_nan = self.terms.all(nans);
        let same_bits = self.equal(a, b)?;
        Ok(self.terms.or(both_nan, same_bits))
    }

    /// Whether two rounding modes are the same. The highest bit alone means the last mode.
    pub fn same_mode(&mut self, a: &[Term], b: &[Term]) -> Result<Term, Stop> {
        let both_last = self.terms.and(top(a), top(b));
        let same_bits = self.equal(a, b)?;
        Ok(self.terms.or(both_last, same_bits))
    }

    fn on_floats(
        &mut self,
        op: FloatOp,
        format: Format,
        args: &[&[Term]],
    ) -> Result<Vec<Term>, Stop> {
        let a = args[0];
        let b = args[args.len() - 1];
        let size = &a[..a.len() - 1];
        let width = exponent_width(format);
        let (mode, exact) = match op {
            FloatOp::Negate => return Ok([size, &[!top(a)]].concat()),
            FloatOp::Absolute => return Ok(padded(0, size, 1)),
            FloatOp::IsNan => return Ok(vec![self.is_nan(format, a)]),
            FloatOp::IsNegative => {
                let is_nan = self.is_nan(format, a);
                return Ok(vec![self.terms.and(top(a), !is_nan)]);
            }
            FloatOp::Less | FloatOp::AtMost => {
                let holds = match op {
                    FloatOp::Less => self.precedes(a, b)?,
                    _ => !self.precedes(b, a)?,
                };
                let conditions = [holds, !self.is_nan(format, a), !self.is_nan(format, b)];
                return Ok(vec![self.terms.all(conditions)]);
            }
            FloatOp::ToBits => {
                let quiet = constant(-1, format.exponent_bits() as usize + 1);
                let is_nan = self.is_nan(format, a);
                return self.select(is_nan, &padded(format.precision() as usize - 2, &quiet, 1), a);
            }
            FloatOp::ToWord(bits) => return self.wrapped(format, a, bits as usize),
            FloatOp::RoundToIntegral(mode) => return self.integral(mode, format, a),
            FloatOp::Remainder => return self.remainder(format, a, b),
            FloatOp::FromFloat(mode, to) => {
                let number = self.normalised(format, a, width.max(exponent_width(to)))?;
                return self.pack(mode, to, &number);
            }
            FloatOp::Add(mode) => {
                let a = self.unpack(format, a, width)?;
                let b = self.unpack(format, b, width)?;
                (mode, self.sum(mode, &a, &b)?)
            }
            FloatOp::Multiply(mode) => (mode, self.product(format, a, b)?),
            FloatOp::FusedMultiplyAdd(mode) => {
                let product = self.product(format, a, args[1])?;
                let mut summand = self.normalised(format, b, width)?;
                summand.significand = padded(summand.significand.len(), &summand.significand, 0);
                (mode, self.sum(mode, &product, &summand)?)
            }
            FloatOp::Divide(mode) => (mode, self.quotient(format, a, b)?),
            FloatOp::SquareRoot(mode) => (mode, self.root(format, a)?),
            _ => unreachable!("the blaster relates floats to numbers and words"),
        };
        self.pack(mode, format, &exact)
    }

    fn normalised(&mut self, format: Format, a: &[Term], width: usize) -> Result<Unpacked, Stop> {
        let number = self.unpack(format, a, width)?;
        self.normalise(number, usize::MAX)
    }

    /// `a < b`, if neither is NaN.
    fn precedes(&mut self, a: &[Term], b: &[Term]) -> Result<Term, Stop> {
        let sizes = [a, b].map(|bits| &bits[..bits.len() - 1]);
        let is_smaller = self.less(sizes[0], sizes[1], false)?;
        let is_larger = self.less(sizes[1], sizes[0], false)?;
        let not_both_zero = self.terms.any(sizes.concat());
        let if_negative = self.terms.ite(top(b), is_larger, not_both_zero);
        let if_positive = self.terms.and(!top(b), is_smaller);
        Ok(self.terms.ite(top(a), if_negative, if_positive))
    }

    /// The significands have one length, and are normalised unless they have the least exponent.
    fn sum(&mut self, mode: Rounding, a: &Unpacked, b: &Unpacked) -> Result<Unpacked, Stop> {
        let key = |number: &Unpacked| {
            let (low, sign) = number.exponent.split_at(number.exponent.len() - 1);
            [&number.significand, low, &[!sign[0], !number.is_zero]].concat()
        };
        let swap = self.less(&key(a), &key(b), false)?;
        let exponent = self.select(swap, &b.exponent, &a.exponent)?;
        let lesser_exponent = self.select(swap, &a.exponent, &b.exponent)?;
        let large = self.select(swap, &b.significand, &a.significand)?;
        let small = self.select(swap, &a.significand, &b.significand)?;

        let distance = self.subtract(&exponent, &lesser_exponent)?.bits;
        let aligned = self.shift_sticky(&padded(GUARD_BITS, &small, 0), &distance)?;
        let subtracts = self.terms.xor(a.is_negative, b.is_negative);
        let signed: Vec<Term> =
            padded(0, &aligned, 1).iter().map(|&bit| self.terms.xor(bit, subtracts)).collect();
        let significand = self.add(&padded(GUARD_BITS, &large, 1), &signed, subtracts)?.bits;

        let is_zero = !self.terms.any(significand.iter().copied());
        let sign_of_zero =
            self.terms.ite(subtracts, (mode == Rounding::Down).into(), a.is_negative);
        let sign = self.terms.ite(swap, b.is_negative, a.is_negative);
        let sign = self.terms.ite(is_zero, sign_of_zero, sign);
        let sign = self.terms.ite(b.is_infinite, b.is_negative, sign);
        let is_invalid = self.terms.all([a.is_infinite, b.is_infinite, subtracts]);
        let total = Unpacked {
            is_nan: self.terms.any([a.is_nan, b.is_nan, is_invalid]),
            is_infinite: self.terms.or(a.is_infinite, b.is_infinite),
            is_zero,
            is_negative: self.terms.ite(a.is_infinite, a.is_negative, sign),
            exponent: self.offset(&exponent, 1)?,
            significand,
        };
        self.normalise(total, usize::MAX)
    }

    fn product(&mut self, format: Format, a: &[Term], b: &[Term]) -> Result<Unpacked, Stop> {
        let a = self.normalised(format, a, exponent_width(format))?;
        let b = self.normalised(format, b, exponent_width(format))?;
        let [x, y] = [&a, &b].map(|factor| padded(0, &factor.significand, a.significand.len()));
        let is_zero = self.terms.or(a.is_zero, b.is_zero);
        let is_infinite = self.terms.or(a.is_infinite, b.is_infinite);
        let is_invalid = self.terms.and(is_zero, is_infinite);
        let product = Unpacked {
            is_nan: self.terms.any([a.is_nan, b.is_nan, is_invalid]),
            is_infinite,
            is_zero,
            is_negative: self.terms.xor(a.is_negative, b.is_negative),
            exponent: self.add(&a.exponent, &b.exponent, Term::TRUE)?.bits,
            significand: self.apply(BitOp::Multiply, &x, &y)?,
        };
        self.normalise(product, 1)
    }

    /// Restoring division, one bit of the quotient to a row.
    fn quotient(&mut self, format: Format, a: &[Term], b: &[Term]) -> Result<Unpacked, Stop> {
        let a = self.normalised(format, a, exponent_width(format))?;
        let b = self.normalised(format, b, exponent_width(format))?;
        let precision = a.significand.len();
        let divisor = padded(0, &b.significand, 1);
        let mut rest = padded(0, &a.significand, 1);
        let mut significand = constant(0, precision + 3);
        for position in (1..significand.len()).rev() {
            let Sum { bits: reduced, carry: fits } = self.subtract(&rest, &divisor)?;
            significand[position] = fits;
            rest = padded(1, &self.select(fits, &reduced[..precision], &rest)?, 0);
        }
        significand[0] = self.terms.any(rest);
        let both_zero = self.terms.and(a.is_zero, b.is_zero);
        let both_infinite = self.terms.and(a.is_infinite, b.is_infinite);
        let quotient = Unpacked {
            is_nan: self.terms.any([a.is_nan, b.is_nan, both_zero, both_infinite]),
            is_infinite: self.terms.or(a.is_infinite, b.is_zero),
            is_zero: self.terms.or(a.is_zero, b.is_infinite),
            is_negative: self.terms.xor(a.is_negative, b.is_negative),
            exponent: self.subtract(&a.exponent, &b.exponent)?.bits,
            significand,
        };
        self.normalise(quotient, 1)
    }

    /// The root by hand: two bits of the radicand give one of the root.
    fn root(&mut self, format: Format, a: &[Term]) -> Result<Unpacked, Stop> {
        let a = self.normalised(format, a, exponent_width(format))?;
        let digits = a.significand.len() + 1;
        let [odd, even] = [1, 0].map(|low| padded(digits + low, &a.significand, 1 - low));
        let radicand = self.select(a.exponent[0], &odd, &even)?;
        let mut root: Vec<Term> = Vec::new();
        let mut rest: Vec<Term> = vec![Term::FALSE];
        for pair in radicand.chunks(2).rev() {
            let minuend = [pair, &rest].concat();
            let trial = [&[Term::TRUE, Term::FALSE], &root[..], &[Term::FALSE]].concat();
            let Sum { bits: reduced, carry: fits } = self.subtract(&minuend, &trial)?;
            root.insert(0, fits);
            // The rest is at most twice the root.
            rest = self.select(fits, &reduced[..=root.len()], &minuend)?;
        }
        root.insert(0, self.terms.any(rest));
        let is_invalid = self.terms.and(a.is_negative, !a.is_zero);
        Ok(Unpacked {
            is_nan: self.terms.or(a.is_nan, is_invalid),
            exponent: [&a.exponent[1..], &[top(&a.exponent)]].concat(),
            significand: root,
            ..a
        })
    }

    /// The power of two between the operands is reduced by squaring, so that the circuit does not
    /// grow with the range of exponents.
    fn remainder(&mut self, format: Format, x: &[Term], y: &[Term]) -> Result<Vec<Term>, Stop> {
        let a = self.normalised(format, x, exponent_width(format))?;
        let b = self.normalised(format, y, exponent_width(format))?;
        // The unit is half the last place of `b`. Modulo twice `b`, the quotient's parity shows.
        let [half, step, period] = [0, 1, 2].map(|low| padded(low, &b.significand, 2 - low));
        let gap = self.subtract(&a.exponent, &b.exponent)?.bits;
        let gap = self.offset(&gap, 1)?;
        let widest_gap = format.greatest_exponent() + 1 - format.least_quantum();
        let mut scale = constant(1, period.len());
        for &bit in gap[..=widest_gap.ilog2() as usize].iter().rev() {
            scale = self.product_modulo([&scale, &scale], bit, &period)?;
        }
        let rest = self.product_modulo([&a.significand, &scale], Term::FALSE, &period)?;
        let Sum { bits: reduced, carry: is_odd } = self.subtract(&rest, &step)?;
        let rest = self.select(is_odd, &reduced, &rest)?;
        let goes_up = self.less(&padded(1, &half, 0), &[&[is_odd], &rest[..]].concat(), false)?;
        let opposite = self.subtract(&step, &rest)?.bits;
        let is_invalid = self.terms.any([a.is_nan, b.is_nan, a.is_infinite, b.is_zero]);
        let exact = Unpacked {
            is_nan: is_invalid,
            is_infinite: Term::FALSE,
            is_zero: !self.terms.any(rest.iter().copied()),
            is_negative: self.terms.xor(a.is_negative, goes_up),
            exponent: self.offset(&b.exponent, 1)?,
            significand: self.select(goes_up, &opposite, &rest)?,
        };
        let exact = self.normalise(exact, usize::MAX)?;
        let result = self.pack(Rounding::NearestEven, format, &exact)?;
        let is_small = self.terms.any([top(&gap), a.is_zero, b.is_infinite]);
        let stays = self.terms.and(is_small, !is_invalid);
        self.select(stays, x, &result)
    }

    /// The product of `factors`, doubled if `doubles`, modulo `modulus`.
    fn product_modulo(
        &mut self,
        factors: [&[Term]; 2],
        doubles: Term,
        modulus: &[Term],
    ) -> Result<Vec<Term>, Stop> {
        let width = 2 * modulus.len() + 1;
        let [a, b, m] = [factors[0], factors[1], modulus].map(|w| padded(0, w, width - w.len()));
        let product = self.apply(BitOp::Multiply, &a, &b)?;
        let product = self.select(doubles, &padded(1, &product[..width - 1], 0), &product)?;
        Ok(self.apply(BitOp::UnsignedRemainder, &product, &m)?[..modulus.len()].to_vec())
    }

    fn pack_integer(
        &mut self,
        mode: Rounding,
        format: Format,
        is_negative: Term,
        size: &[Term],
    ) -> Result<Vec<Term>, Stop> {
        let width = exponent_width(format).max(size.len().ilog2() as usize + 4);
        let number = Unpacked {
            is_nan: Term::FALSE,
            is_infinite: Term::FALSE,
            is_zero: !self.terms.any(size.iter().copied()),
            is_negative,
            exponent: constant(size.len() as i64 - 1, width),
            significand: padded(1, size, 0),
        };
        let number = self.normalise(number, usize::MAX)?;
        self.pack(mode, format, &number)
    }

    fn integral(&mut self, mode: Rounding, format: Format, a: &[Term]) -> Result<Vec<Term>, Stop> {
        let number = self.unpack(format, a, exponent_width(format))?;
        let places = constant(i64::from(format.precision()) - 1, number.exponent.len());
        let fraction_bits = self.subtract(&places, &number.exponent)?.bits;
        let fixed = self.shift_sticky(&padded(2, &number.significand, 1), &fraction_bits)?;
        let whole = self.round_off(mode, number.is_negative, &fixed)?;
        let rounded = self.pack_integer(mode, format, number.is_negative, &whole)?;
        let stays = self.terms.any([number.is_nan, number.is_infinite, top(&fraction_bits)]);
        self.select(stays, a, &rounded)
    }

    fn wrapped(&mut self, format: Format, a: &[Term], bits: usize) -> Result<Vec<Term>, Stop> {
        let width = exponent_width(format).max(bits.ilog2() as usize + 4);
        let number = self.unpack(format, a, width)?;
        // The significand starts just above the word, and moves down to its place.
        let start = constant(bits as i64 + i64::from(format.precision()) - 1, width);
        let distance = self.subtract(&start, &number.exponent)?.bits;
        let moved = self.shift_sticky(&padded(bits + 1, &number.significand, 0), &distance)?;
        let whole = self.negate_if(number.is_negative, &moved[1..=bits])?;
        let is_zero = self.terms.any([number.is_nan, number.is_infinite, top(&distance)]);
        self.select(is_zero, &constant(0, bits), &whole)
    }
}

//! Floats as bits: unpacking, normalising, and the one rounder that all operations share.
//!
//! This follows the plan of Brain, Schanda and Sun (TACAS 2019), except that floats stay packed
//! between operations. Any payload may stand for NaN, so no circuit may tell two NaNs apart.

use super::circuit::{Circuit, top};
use crate::budget::Stop;
use crate::term::{Format, Rounding, Term};

/// `±significand * 2^exponent`, with the point after the significand's highest bit, unless a flag
/// says otherwise. Of the flags, the earlier one wins.
#[derive(Clone)]
pub struct Unpacked {
    pub is_nan: Term,
    pub is_infinite: Term,
    pub is_zero: Term,
    pub is_negative: Term,
    /// In two's complement, without bias.
    pub exponent: Vec<Term>,
    pub significand: Vec<Term>,
}

/// `value` in two's complement.
pub fn constant(value: i64, width: usize) -> Vec<Term> {
    (0..width).map(|position| (value >> position.min(63) & 1 == 1).into()).collect()
}

/// `bits` with `low` zeros below and `high` zeros above.
pub fn padded(low: usize, bits: &[Term], high: usize) -> Vec<Term> {
    [&vec![Term::FALSE; low], bits, &vec![Term::FALSE; high]].concat()
}

/// A width for exponents in which no sum of two, nor any shift of a significand, overflows.
pub fn exponent_width(format: Format) -> usize {
    format.exponent_bits().max(format.precision().ilog2() + 2) as usize + 3
}

impl Circuit<'_> {
    /// `word + offset`.
    pub(super) fn offset(&mut self, word: &[Term], offset: i64) -> Result<Vec<Term>, Stop> {
        Ok(self.add(word, &constant(offset, word.len()), Term::FALSE)?.bits)
    }

    /// Whether a packed float is NaN.
    pub(super) fn is_nan(&mut self, format: Format, bits: &[Term]) -> Term {
        let (fraction, field) = bits[..bits.len() - 1].split_at(format.precision() as usize - 1);
        let is_special = self.terms.all(field.iter().copied());
        let has_fraction = self.terms.any(fraction.iter().copied());
        self.terms.and(is_special, has_fraction)
    }

    /// The parts of a packed float, with an exponent of `width` bits. The significand of a
    /// subnormal number starts with a zero.
    pub(super) fn unpack(
        &mut self,
        format: Format,
        bits: &[Term],
        width: usize,
    ) -> Result<Unpacked, Stop> {
        let (fraction, field) = bits[..bits.len() - 1].split_at(format.precision() as usize - 1);
        let is_normal = self.terms.any(field.iter().copied());
        let has_fraction = self.terms.any(fraction.iter().copied());
        let is_special = self.terms.all(field.iter().copied());
        let mut biased = padded(0, field, width - field.len());
        biased[0] = self.terms.or(biased[0], !is_normal);
        Ok(Unpacked {
            is_nan: self.terms.and(is_special, has_fraction),
            is_infinite: self.terms.and(is_special, !has_fraction),
            is_zero: self.terms.and(!is_normal, !has_fraction),
            is_negative: top(bits),
            exponent: self.offset(&biased, -format.greatest_exponent())?,
            significand: [fraction, &[is_normal]].concat(),
        })
    }

    /// The same number with the highest bit of its significand set, given that at most `most`
    /// zeros lead. A significand of zeros stays so.
    pub(super) fn normalise(&mut self, number: Unpacked, most: usize) -> Result<Unpacked, Stop> {
        let mut significand = number.significand;
        let mut distance = constant(0, number.exponent.len());
        let length = significand.len();
        for stage in (0..=most.min(length - 1).max(1).ilog2() as usize).rev() {
            let (low, high) = significand.split_at(length - (1 << stage));
            distance[stage] = !self.terms.any(high.iter().copied());
            significand =
                self.select(distance[stage], &padded(high.len(), low, 0), &significand)?;
        }
        let exponent = self.subtract(&number.exponent, &distance)?.bits;
        Ok(Unpacked { significand, exponent, ..number })
    }

    /// `word` shifted down by an unsigned `distance`. The lowest bit gathers all that is lost.
    pub(super) fn shift_sticky(
        &mut self,
        word: &[Term],
        distance: &[Term],
    ) -> Result<Vec<Term>, Stop> {
        let stages = (word.len().next_power_of_two().ilog2() as usize).min(distance.len());
        let too_far = self.terms.any(distance[stages..].iter().copied());
        let mut word = word.to_vec();
        for (stage, &bit) in distance[..stages].iter().enumerate().rev() {
            let mut shifted = padded(0, &word[1 << stage..], 1 << stage);
            shifted[0] = self.terms.any(word[..=1 << stage].iter().copied());
            // All stages together shift at least to the lowest bit.
            let is_taken = self.terms.or(bit, too_far);
            word = self.select(is_taken, &shifted, &word)?;
        }
        Ok(word)
    }

    /// `word` without its two lowest bits, the sticky one and the half, but rounded by them.
    pub(super) fn round_off(
        &mut self,
        mode: Rounding,
        is_negative: Term,
        word: &[Term],
    ) -> Result<Vec<Term>, Stop> {
        let (has_more, has_half, kept) = (word[0], word[1], &word[2..]);
        let is_inexact = self.terms.or(has_half, has_more);
        let goes_out = match mode {
            Rounding::NearestEven => {
                let breaks_tie = self.terms.or(has_more, kept[0]);
                self.terms.and(has_half, breaks_tie)
            }
            Rounding::NearestAway => has_half,
            Rounding::Up => self.terms.and(is_inexact, !is_negative),
            Rounding::Down => self.terms.and(is_inexact, is_negative),
            Rounding::TowardsZero => Term::FALSE,
        };
        Ok(self.add(kept, &constant(0, kept.len()), goes_out)?.bits)
    }

    /// Rounds and packs a normalised number.
    pub(super) fn pack(
        &mut self,
        mode: Rounding,
        format: Format,
        number: &Unpacked,
    ) -> Result<Vec<Term>, Stop> {
        let precision = format.precision() as usize;
        let field_bits = format.exponent_bits() as usize;
        let width = number.exponent.len();
        let greatest = format.greatest_exponent();

        let long = padded(precision + 2, &number.significand, 0);
        let (lost, kept) = long.split_at(long.len() - precision - 1);
        let word = [&[self.terms.any(lost.iter().copied())], kept].concat();

        // Below the least exponent the significand gives way, and the field is zero.
        let shortfall = self.subtract(&constant(1 - greatest, width), &number.exponent)?.bits;
        let distance = self.select(top(&shortfall), &constant(0, width), &shortfall)?;
        let word = self.shift_sticky(&word, &distance)?;
        let biased = self.offset(&number.exponent[..field_bits], greatest)?;
        let field = self.select(top(&word), &biased, &constant(0, field_bits))?;
        // A carry out of the fraction moves on to the next binade, or to infinity.
        let unrounded = [&word[..=precision], &field].concat();
        let rounded = self.round_off(mode, number.is_negative, &unrounded)?;

        let infinity = padded(precision - 1, &constant(-1, field_bits), 0);
        let largest = self.offset(&infinity, -1)?;
        let goes_out = match mode {
            Rounding::NearestEven | Rounding::NearestAway => Term::TRUE,
            Rounding::Up => !number.is_negative,
            Rounding::Down => number.is_negative,
            Rounding::TowardsZero => Term::FALSE,
        };
        let overflows = self.less(&constant(greatest, width), &number.exponent, true)?;
        let overflowed = self.select(goes_out, &infinity, &largest)?;
        let size = self.select(overflows, &overflowed, &rounded)?;
        let size = self.select(number.is_zero, &constant(0, size.len()), &size)?;
        let is_special = self.terms.or(number.is_nan, number.is_infinite);
        let mut bits = self.select(is_special, &infinity, &size)?;
        bits[precision - 2] = self.terms.or(bits[precision - 2], number.is_nan);
        bits.push(number.is_negative);
        Ok(bits)
    }
}

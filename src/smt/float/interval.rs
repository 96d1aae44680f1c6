//! Sets of floats of the form "from here to there, and perhaps NaN", and their arithmetic.
//!
//! Rounding is monotone, so an operation's extremes are its results at the operands' ends, found
//! in the very arithmetic that it describes (Miné, ESOP 2004). Every result contains all that the
//! operation can give.

use smallvec::SmallVec;

use crate::random::Random;
use crate::term::{FloatOp, Format, Rational, Rounding, Sort};

/// The floats with ordinals in `low..=high`, which may be none, and NaN if `has_nan`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Interval {
    pub format: Format,
    pub low: Rational,
    pub high: Rational,
    pub has_nan: bool,
}

/// The ordinals of -0 and +0.
const ZEROS: [Rational; 2] = [Rational::MINUS_ONE, Rational::ZERO];

impl Interval {
    /// Every float.
    pub fn full(format: Format) -> Interval {
        let high = format.infinity();
        Interval { format, low: format.negate(&high), high, has_nan: true }
    }

    /// No float.
    pub fn empty(format: Format) -> Interval {
        let low = format.infinity();
        Interval { format, high: format.negate(&low), low, has_nan: false }
    }

    /// One float.
    pub fn point(format: Format, ordinal: &Rational) -> Interval {
        match format.is_nan(ordinal) {
            true => Interval { has_nan: true, ..Interval::empty(format) },
            false => Interval::between(format, ordinal.clone(), ordinal.clone()),
        }
    }

    /// The floats from `low` to `high`.
    pub fn between(format: Format, low: Rational, high: Rational) -> Interval {
        if low > high {
            return Interval::empty(format);
        }
        Interval { format, low, high, has_nan: false }
    }

    /// Whether it has a member other than NaN.
    pub fn has_numbers(&self) -> bool {
        self.low <= self.high
    }

    pub fn is_empty(&self) -> bool {
        !self.has_nan && !self.has_numbers()
    }

    pub fn contains(&self, ordinal: &Rational) -> bool {
        self.low <= *ordinal && *ordinal <= self.high || self.has_nan && self.format.is_nan(ordinal)
    }

    /// Whether it has the infinity of this sign.
    pub fn has_infinity(&self, negative: bool) -> bool {
        self.has_numbers() && {
            let end = if negative { &self.low } else { &self.high };
            end.is_negative() == negative && !self.format.is_finite(end)
        }
    }

    fn has_any_infinity(&self) -> bool {
        self.has_infinity(false) || self.has_infinity(true)
    }

    pub fn has_zero(&self) -> bool {
        ZEROS.iter().any(|zero| self.contains(zero))
    }

    /// Whether all its members are finite.
    pub fn is_finite(&self) -> bool {
        !self.has_nan && !self.has_any_infinity()
    }

    /// Its finite members.
    pub fn finite_part(&self) -> Interval {
        let largest = self.format.largest();
        self.meet(&Interval::between(self.format, self.format.negate(&largest), largest))
    }

    pub fn meet(&self, other: &Interval) -> Interval {
        let low = (&self.low).max(&other.low).clone();
        let high = (&self.high).min(&other.high).clone();
        let has_nan = self.has_nan && other.has_nan;
        Interval { has_nan, ..Interval::between(self.format, low, high) }
    }

    pub fn join(&self, other: &Interval) -> Interval {
        Interval {
            format: self.format,
            low: (&self.low).min(&other.low).clone(),
            high: (&self.high).max(&other.high).clone(),
            has_nan: self.has_nan || other.has_nan,
        }
    }

    pub fn negated(&self) -> Interval {
        let [low, high] = [&self.high, &self.low].map(|end| self.format.negate(end));
        Interval { low, high, ..*self }
    }

    /// Its members with the positive sign.
    fn positive_part(&self) -> Interval {
        self.meet(&Interval { low: Rational::ZERO, ..Interval::full(self.format) })
    }

    pub fn absolute(&self) -> Interval {
        self.positive_part().join(&self.negated().positive_part())
    }

    /// The floats that are less than some member, or also equal to one unless `is_strict`.
    pub fn below(&self, is_strict: bool) -> Interval {
        if !self.has_numbers() {
            return Interval::empty(self.format);
        }
        let high = match (ZEROS.contains(&self.high), is_strict) {
            (true, true) => Rational::from(-2),
            (true, false) => Rational::ZERO,
            (false, true) => &self.high - &Rational::ONE,
            (false, false) => self.high.clone(),
        };
        Interval::between(self.format, self.format.negate(&self.format.infinity()), high)
    }

    /// The floats that are greater than some member, or also equal to one unless `is_strict`.
    pub fn above(&self, is_strict: bool) -> Interval {
        self.negated().below(is_strict).negated()
    }

    /// What `op` can give in the format `result`.
    pub fn apply(op: FloatOp, result: Format, args: &[Interval]) -> Interval {
        let (Some(a), Some(b)) = (args.first(), args.last()) else { return Interval::full(result) };
        let mut numbers = match op {
            FloatOp::Negate => return a.negated(),
            FloatOp::Absolute => return a.absolute(),
            FloatOp::FromFloat(..) | FloatOp::RoundToIntegral(_) => a.at_ends(op, result, a),
            FloatOp::SquareRoot(_) => {
                let allowed = Interval::point(result, &Rational::ZERO).above(false);
                let radicand = a.meet(&allowed);
                Interval { has_nan: a.low < allowed.low, ..radicand.at_ends(op, result, &radicand) }
            }
            FloatOp::Add(_) => a.at_ends(op, result, b),
            // The sign of a product or quotient is constant on each pair of halves.
            FloatOp::Multiply(_) | FloatOp::Divide(_) => {
                let mut hull = Interval::empty(result);
                for x in a.halves() {
                    hull = b.halves().fold(hull, |hull, y| hull.join(&x.at_ends(op, result, &y)));
                }
                hull
            }
            _ => Interval::full(result),
        };
        numbers.has_nan |= a.has_nan || b.has_nan;
        numbers
    }

    /// What `op` can give on two operands that are the same, if more can be said of that.
    pub fn apply_to_itself(&self, op: FloatOp) -> Option<Interval> {
        let size = self.absolute();
        matches!(op, FloatOp::Multiply(_)).then(|| Interval {
            has_nan: self.has_nan,
            ..Interval::apply(op, self.format, &[size.clone(), size])
        })
    }

    fn halves(&self) -> impl Iterator<Item = Interval> {
        let halves = [self.positive_part(), self.negated().positive_part().negated()];
        halves.into_iter().filter(Interval::has_numbers)
    }

    /// The hull of the results at the ends, between which `op` must be monotone. Where two ends
    /// give NaN, the results next to them are those at the other ends, or else at the neighbours.
    fn at_ends(&self, op: FloatOp, result: Format, other: &Interval) -> Interval {
        let mut hull = Interval::empty(result);
        if !self.has_numbers() || !other.has_numbers() {
            return hull;
        }
        for a in [&self.low, &self.high] {
            for b in [&other.low, &other.high] {
                let value = op.evaluate(Sort::Float(self.format), &[a, b]);
                hull = hull.join(&Interval::point(result, value.number()));
            }
        }
        if hull.has_nan {
            for a in self.ends_and_neighbours() {
                for b in other.ends_and_neighbours() {
                    let value = op.evaluate(Sort::Float(self.format), &[&a, &b]);
                    hull = hull.join(&Interval::point(result, value.number()));
                }
            }
        }
        hull
    }

    fn ends_and_neighbours(&self) -> SmallVec<[Rational; 4]> {
        let inner = [&self.low + &Rational::ONE, &self.high - &Rational::ONE];
        let inner = inner.into_iter().filter(|x| self.low <= *x && *x <= self.high);
        inner.chain([self.low.clone(), self.high.clone()]).collect()
    }

    /// The member that lies at `share` of the way from the least to the greatest, by value if the
    /// host can tell, and else by ordinal. There must be one.
    pub fn at_share(&self, share: f64) -> Rational {
        let ends = self.format.on_host(&self.low).zip(self.format.on_host(&self.high));
        let by_value = ends.map(|(low, high)| low * (1.0 - share) + high * share);
        match by_value.filter(|x| x.is_finite()).and_then(|x| self.format.of_host(x)) {
            Some(member) => member.clamp(self.low.clone(), self.high.clone()),
            None => self.at_share_of_ordinals(share),
        }
    }

    /// The member that has this `share` of the others below it.
    pub fn at_share_of_ordinals(&self, share: f64) -> Rational {
        let steps = Rational::from(1_i64 << 30);
        let share = &Rational::nearest_integer(share * steps.to_f64()) / &steps;
        &self.low + &(&(&self.high - &self.low) * &share).floor()
    }

    /// A random member. Ends, small numbers and special values all get their turn.
    pub fn draw(&self, random: &mut Random) -> Rational {
        if !self.has_numbers() || self.has_nan && random.chance(3) {
            return self.format.nan();
        }
        let share = (random.word() >> 11) as f64 / (1_u64 << 53) as f64;
        let finite = Some(self.finite_part()).filter(Interval::has_numbers);
        let member = match (random.below(10), finite) {
            (0, _) | (_, None) => [&self.low, &self.high][random.below(2)].clone(),
            (1 | 2, Some(finite)) => finite.at_share_of_ordinals(share),
            (3, Some(_)) => {
                self.format.nearest(Rounding::NearestEven, &random.between(-2, 2).into())
            }
            (_, Some(finite)) if self.is_finite() => finite.at_share(share),
            (_, Some(_)) => {
                let number = &Rational::from(random.between(-30_000, 30_000)) / &1000.into();
                self.format.nearest(Rounding::NearestEven, &number)
            }
        };
        member.clamp(self.low.clone(), self.high.clone())
    }
}

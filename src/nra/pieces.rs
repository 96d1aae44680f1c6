//! Lines that bound a mathematical function, by Taylor's theorem of the first order.
//!
//! Between a centre `c` and `x`, `f(x) = f(c) + f'(t) (x - c)` for some `t`. Enclosures of `f(c)`
//! and of the slopes therefore bound `f` by lines, whose error shrinks with the square of the
//! distance. Centres lie on a binary grid, as coarse as still excludes a wrong value.

use crate::budget::{Budget, Stop};
use crate::term::real::Enclosure;
use crate::term::real::elementary::steepest_of_erf;
use crate::term::{Math, Rational};

/// A value that is right to so many bits is not refined, and no grid is finer.
const FINEST_BITS: i64 = 44;

/// The line `slope * x + offset` is above the function, or below it, from `low` to `high` within
/// its domain. A missing end is infinite.
#[derive(Clone, Debug)]
pub struct Piece {
    pub low: Option<Rational>,
    pub high: Option<Rational>,
    /// Whether the line was drawn from the lower end.
    pub is_to_right: bool,
    pub slope: Rational,
    pub offset: Rational,
    pub is_above: bool,
}

/// Bounds on all values of a function, if it has any.
pub fn range_of(function: Math) -> Option<Enclosure> {
    let size = match function {
        Math::Sin | Math::Cos | Math::Erf => Rational::ONE,
        // A little above π/2.
        Math::Atan | Math::Asin => &Rational::from(15_707_963_268) / &10_000_000_000.into(),
        Math::Sqrt | Math::Exp | Math::Log => return None,
    };
    Some(Enclosure::around(&Rational::ZERO, &size))
}

/// The least or the `greatest` slope between two points of the domain, if it is finite.
fn slope(
    function: Math,
    low: Option<&Rational>,
    high: Option<&Rational>,
    greatest: bool,
    bits: u32,
) -> Option<Rational> {
    let at = |function: Math, x: &Rational| function.enclose(&x.clone().into(), bits);
    let pick = |range: Enclosure| if greatest { range.high } else { range.low };
    let farthest = low.zip(high).map(|(low, high)| low.abs().max(high.abs()));
    let nearest = [low.cloned(), high.map(|high| -high)]
        .into_iter()
        .flatten()
        .fold(Rational::ZERO, Rational::max);
    let exact = match (function, greatest) {
        (Math::Exp, true) => at(function, high?)?.high,
        (Math::Exp, false) => low.and_then(|low| at(function, low)).map_or(Rational::ZERO, pick),
        (Math::Log, true) => low.filter(|low| low.is_positive())?.reciprocal(),
        (Math::Log, false) => high.map_or(Rational::ZERO, Rational::reciprocal),
        (Math::Atan, _) => {
            let x = if greatest { Some(nearest) } else { farthest };
            x.map_or(Rational::ZERO, |x| (&Rational::ONE + &(&x * &x)).reciprocal())
        }
        (Math::Erf, _) => match if greatest { Some(nearest) } else { farthest } {
            Some(x) => pick(&at(Math::Exp, &-(&x * &x))? * &steepest_of_erf(bits)?),
            None => Rational::ZERO,
        },
        (Math::Asin, _) => {
            let x = if greatest { farthest? } else { nearest };
            let slope =
                at(Math::Sqrt, &(&Rational::ONE - &(&x * &x))).and_then(|root| root.reciprocal());
            if greatest { slope?.high } else { slope.map_or(Rational::ONE, pick) }
        }
        (Math::Sin | Math::Cos, _) => {
            let extreme = if greatest { Rational::ONE } else { Rational::MINUS_ONE };
            let Some((low, high)) = low.zip(high).filter(|&(low, high)| high - low <= 3.into())
            else {
                return Some(extreme);
            };
            // The slope changes as the opposite of the function, which has at most one zero here.
            let [first, last] =
                [at(function, low)?, at(function, high)?].map(|value| value.scaled(&extreme));
            if first.low.is_negative() && last.high.is_positive() {
                return Some(extreme);
            }
            let slope_at = |x| {
                if function == Math::Sin { at(Math::Cos, x) } else { Some(-&at(Math::Sin, x)?) }
            };
            let [first, last] = [slope_at(low)?, slope_at(high)?].map(pick);
            if greatest { first.max(last) } else { first.min(last) }
        }
        (Math::Sqrt, _) => return None,
    };
    Some(if greatest { exact.rounded_up(bits) } else { exact.rounded_down(bits) })
}

impl Piece {
    /// The piece from `centre` to `end`, which lies to the right or left of it.
    fn new(
        function: Math,
        centre: &Rational,
        end: Option<&Rational>,
        to_right: bool,
        is_above: bool,
        bits: u32,
    ) -> Option<Piece> {
        let [low, high] = if to_right { [Some(centre), end] } else { [end, Some(centre)] };
        let value = function.enclose(&centre.clone().into(), bits)?;
        let slope = slope(function, low, high, is_above == to_right, bits)?;
        let offset = &(if is_above { value.high } else { value.low }) - &(&slope * centre);
        Some(Piece {
            low: low.cloned(),
            high: high.cloned(),
            is_to_right: to_right,
            slope,
            offset,
            is_above,
        })
    }
}

/// Pieces of which one excludes `y` as the value at `x`; none if `y` is very nearly right.
pub fn pieces_against(
    function: Math,
    x: &Rational,
    y: &Rational,
    budget: &Budget,
) -> Result<Vec<Piece>, Stop> {
    // Far out, the exponential is too long to write, and a nearer point refutes `y` as well.
    let x = match function {
        Math::Exp => {
            x.clamp(&(y.magnitude().min(0) - 8).into(), &(y.magnitude().max(0) + 8).into()).clone()
        }
        _ => x.clone(),
    };
    budget.spend(budget.tuning().nra_pieces_work)?;
    let Some(truth) = function.enclose(&x.clone().into(), FINEST_BITS as u32 + 8) else {
        return Ok(Vec::new());
    };
    let error = y - &truth.middle();
    let right_bits = (&truth.low.abs() + &Rational::two_to(-12)).magnitude() - error.magnitude();
    if truth.contains(y) || right_bits > FINEST_BITS {
        return Ok(Vec::new());
    }
    let is_above = error.is_positive();
    let bits = (right_bits.max(0) + 12) as u32;
    let halfway = y.midpoint(&truth.middle());
    let is_wave = matches!(function, Math::Sin | Math::Cos);
    let coarsest = match function {
        Math::Sin | Math::Cos | Math::Asin => 0,
        Math::Exp => 1,
        _ => x.magnitude().max(0) + 1,
    };
    for grid in (x.magnitude().min(0) - FINEST_BITS..=coarsest).rev().map(Rational::two_to) {
        budget.spend(6 * budget.tuning().nra_pieces_work)?;
        let low = &(&x / &grid).floor() * &grid;
        let high =
            if function == Math::Asin { (&low + &grid).min(Rational::ONE) } else { &low + &grid };
        let piece =
            |centre, end, to_right| Piece::new(function, centre, end, to_right, is_above, bits);
        let mut pieces: Vec<Piece> =
            [piece(&low, Some(&high), true), piece(&high, Some(&low), false)]
                .into_iter()
                .flatten()
                .collect();
        let excludes =
            |piece: &Piece| (&(&piece.slope * &x) + &piece.offset <= halfway) == is_above;
        if pieces.iter().any(excludes) {
            // What holds from these ends to infinity keeps the search from trying cell after cell.
            for (centre, to_right) in [(&low, true), (&low, false), (&high, true), (&high, false)] {
                pieces.extend(piece(centre, None, to_right).filter(|_| !is_wave));
            }
            return Ok(pieces);
        }
    }
    Ok(Vec::new())
}

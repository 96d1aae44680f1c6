//! Rounding to the nearest float, and the facts about it that a proof may use.
//!
//! Ties go to the even float. Infinity counts as the power of two that would follow the largest
//! float, and whatever lies beyond it rounds to it. The rules bound the error, as a relaxation
//! needs; and the cuts among them fix every result exactly, as circuits do.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};

use super::logic::{FALSE, Logic, Node, Number, Op};

/// C's `float` and `double`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Format {
    Single,
    Double,
}

fn power(exponent: i64) -> Number {
    let size = Number::from_integer(BigInt::one() << exponent.unsigned_abs());
    if exponent < 0 { size.recip() } else { size }
}

/// The `e` with `2^e <= |number| < 2^(e + 1)`, unless the number is 0.
fn binade(number: &Number) -> i64 {
    let estimate = number.numer().bits() as i64 - number.denom().bits() as i64;
    if number.abs() < power(estimate) { estimate - 1 } else { estimate }
}

impl Format {
    /// The format of so many bits.
    pub fn of_width(width: u32) -> Option<Format> {
        [Format::Single, Format::Double].into_iter().find(|format| format.width() == width)
    }

    pub fn width(self) -> u32 {
        if self == Format::Single { 32 } else { 64 }
    }

    /// The bits of a significand.
    pub fn precision(self) -> i64 {
        if self == Format::Single { 24 } else { 53 }
    }

    /// Infinity is 2 to this power.
    pub fn top(self) -> i64 {
        if self == Format::Single { 128 } else { 1024 }
    }

    /// The distance between the floats of a binade.
    fn spacing(self, binade: i64) -> Number {
        power(binade.max(2 - self.top()) + 1 - self.precision())
    }

    /// The distance between the floats around zero.
    pub fn least(self) -> Number {
        self.spacing(-self.top())
    }

    /// So many times infinity.
    pub fn infinities(self, logic: &mut Logic, times: i32) -> Node {
        logic.integer(BigInt::from(times) << self.top())
    }

    /// The float nearest to `number`.
    pub fn round(self, number: &Number) -> Number {
        let spacing = self.spacing(binade(number));
        let steps = number / &spacing;
        let (below, rest) = steps.numer().div_mod_floor(steps.denom());
        let twice = rest * 2_u8;
        let goes_up = twice > *steps.denom() || twice == *steps.denom() && below.is_odd();
        let infinity = power(self.top());
        (spacing * (below + u8::from(goes_up))).clamp(-&infinity, infinity)
    }

    /// The float nearest to the square root of `number`; 0 unless that is positive.
    pub fn root(self, number: &Number) -> Number {
        if !number.is_positive() {
            return Number::zero();
        }
        // No float, and no tie between two, lies strictly inside one step of this grid.
        let step = self.spacing(binade(number).div_euclid(2)) / BigInt::from(2);
        let below = &step * (number / (&step * &step)).to_integer().sqrt();
        let is_exact = &below * &below == *number;
        self.round(&if is_exact { below } else { below + step / BigInt::from(2) })
    }
}

/// A number with the float that it rounds to, both made from one node `round(x)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Point {
    pub node: Node,
    /// Whether the number is the result, which rounds to itself, rather than `x`.
    pub is_result: bool,
    /// Whether both are negated, as rounding is symmetric.
    pub is_negated: bool,
}

/// A fact about a node that rounds a number or its root.
pub enum Rule {
    /// The result is at most infinity in size, and the error at most a share of the number, plus
    /// half the least float.
    Relative(Node),
    /// Up to this power of two, the error is at most half the spacing just below it.
    Absolute(Node, i64),
    /// The result is on one side or the other of the gap just above this number.
    Cut(Node, Number),
    /// Rounding keeps order.
    Order(Point, Point),
}

/// `result = round(exact)`, or if `is_root` the rounded root of `exact`.
struct Rounding {
    format: Format,
    is_root: bool,
    exact: Node,
    result: Node,
}

impl Rounding {
    fn of(logic: &Logic, result: Node) -> Option<Rounding> {
        let (Op::Round(format) | Op::Root(format)) = logic[result].op else { return None };
        let is_root = logic[result].op == Op::Root(format);
        Some(Rounding { format, is_root, exact: logic[result].args[0], result })
    }

    /// That the error is at most `bound` if the number's size is at most `size`.
    fn bounded_error(&self, logic: &mut Logic, size: Number, bound: Node) -> Node {
        let size = logic.number(size);
        let error = logic.subtract(self.result, self.exact);
        let [premise, conclusion] = [(self.exact, size), (error, bound)].map(|(value, limit)| {
            let negated = logic.scaled(-1, value);
            let sides = [logic.at_most(value, limit), logic.at_most(negated, limit)];
            logic.all(sides)
        });
        logic.implies(premise, conclusion)
    }
}

fn times(logic: &mut Logic, factor: Number, node: Node) -> Node {
    let factor = logic.number(factor);
    logic.make(Op::Multiply, vec![factor, node])
}

/// That a result is at most infinity in size.
fn range(logic: &mut Logic, format: Format, result: Node) -> Node {
    let [bottom, top] = [-1, 1].map(|times| format.infinities(logic, times));
    let sides = [logic.at_most(bottom, result), logic.at_most(result, top)];
    logic.all(sides)
}

impl Rule {
    /// The fact, a valid formula; `None` if the rule does not apply.
    pub fn formula(&self, logic: &mut Logic) -> Option<Node> {
        match self {
            &Rule::Relative(node) => {
                let rounding = Rounding::of(logic, node)?;
                let facts = [range(logic, rounding.format, node), relative(logic, &rounding)];
                Some(logic.all(facts))
            }
            &Rule::Absolute(node, exponent) => {
                let rounding = Rounding::of(logic, node).filter(|rounding| !rounding.is_root)?;
                let format = rounding.format;
                let exponent = exponent.clamp(-format.top(), format.top());
                let bound = logic.number(format.spacing(exponent - 1) / BigInt::from(2));
                Some(rounding.bounded_error(logic, power(exponent), bound))
            }
            Rule::Cut(node, number) => cut(logic, &Rounding::of(logic, *node)?, number),
            Rule::Order(a, b) => {
                let [a, b] = [a, b].map(|point| {
                    let own = Rounding::of(logic, point.node)?;
                    let exact = if point.is_result { own.result } else { own.exact };
                    let sign = if point.is_negated { -1 } else { 1 };
                    let [exact, result] = [exact, own.result].map(|node| logic.scaled(sign, node));
                    (point.is_result || !own.is_root).then_some(Rounding { exact, result, ..own })
                });
                let (a, b) = a.zip(b).filter(|(a, b)| a.format == b.format)?;
                let before = logic.at_most(a.exact, b.exact);
                let after = logic.at_most(a.result, b.result);
                Some(logic.implies(before, after))
            }
        }
    }
}

fn relative(logic: &mut Logic, rounding: &Rounding) -> Node {
    let &Rounding { format, exact, result, is_root } = rounding;
    let unit = power(-format.precision());
    if is_root {
        // Within these bounds the root is a normal number.
        let [least, top] = [format.least(), power(format.top())].map(|end| logic.number(end));
        let bounds = [logic.at_most(least, exact), logic.at_most(exact, top)];
        let square = logic.make(Op::Multiply, vec![result, result]);
        let factors = [Number::one() - &unit, Number::one() + &unit];
        let [low, high] = factors.map(|factor| times(logic, &factor * &factor, square));
        let sides = [logic.at_most(low, exact), logic.at_most(exact, high)];
        let [premise, conclusion] = [bounds, sides].map(|both| logic.all(both));
        return logic.implies(premise, conclusion);
    }
    let tiny = logic.number(format.least() / BigInt::from(2));
    let [if_negative, if_positive] = [-&unit, unit].map(|factor| {
        let share = times(logic, factor, exact);
        let bound = logic.make(Op::Add, vec![share, tiny]);
        rounding.bounded_error(logic, power(format.top()), bound)
    });
    let zero = logic.integer(0);
    let is_negative = logic.less(exact, zero);
    logic.choose(is_negative, if_negative, if_positive)
}

fn cut(logic: &mut Logic, rounding: &Rounding, number: &Number) -> Option<Node> {
    let format = rounding.format;
    let infinity = power(format.top());
    // Strictly inside the gap, since floats are multiples of the least one.
    let least = format.least();
    let inside = ((number / &least).floor() + Number::new(1.into(), 2.into())) * least;
    if inside.abs() > infinity {
        return None;
    }
    let spacing = format.spacing(binade(&inside));
    let lower = (inside / &spacing).floor() * &spacing;
    let upper = &lower + spacing;
    let middle = (&lower + &upper) / BigInt::from(2);
    let tie_goes_down = format.round(&middle) == lower;
    let boundary = logic.number(if rounding.is_root { &middle * &middle } else { middle.clone() });
    let goes_down = match tie_goes_down {
        _ if rounding.is_root && middle.is_negative() => FALSE,
        true => logic.at_most(rounding.exact, boundary),
        false => logic.less(rounding.exact, boundary),
    };
    let [lower, upper] = [lower, upper].map(|float| logic.number(float));
    let sides = [logic.at_most(rounding.result, lower), logic.at_most(upper, rounding.result)];
    Some(logic.choose(goes_down, sides[0], sides[1]))
}

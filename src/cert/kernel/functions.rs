//! Rules about the mathematical functions. Their ranges are in [`Logic::definition`].
//!
//! [`Logic::definition`]: crate::cert::logic::Logic::definition

use num_traits::{One, Signed};

use super::Kernel;
pub use super::series::Side;
use super::series::{bounds_slope, bounds_value};
use crate::cert::Fault;
use crate::cert::logic::{Math, Node, Number, Op};

/// The line `slope * x + offset` lies on `side` of a function, from `centre` to `end`.
#[derive(Clone, Debug)]
pub struct Line {
    pub centre: Number,
    /// Infinite if missing.
    pub end: Option<Number>,
    /// The side of the centre on which the end is.
    pub direction: Side,
    pub slope: Number,
    pub offset: Number,
    pub side: Side,
}

impl Kernel<'_> {
    /// Rounding: a fact about the nearest float. Says whether the fact is new.
    pub fn add_rounding(&mut self, rule: &crate::cert::rounding::Rule) -> Result<bool, Fault> {
        let fact = rule.formula(self.logic).filter(|fact| !self.images.contains_key(fact));
        fact.map_or(Ok(false), |fact| self.assert(fact).map(|()| true))
    }

    /// The function and the argument of an application that the formula has.
    fn as_math(&self, node: Node) -> Result<(Math, Node), Fault> {
        match self.applications.contains(&node).then(|| &self.logic[node].op) {
            Some(&Op::Math(function)) => Ok((function, self.logic[node].args[0])),
            _ => Err(Fault::unchecked("a hint is about no mathematical function")),
        }
    }

    fn add_implication(&mut self, premises: Vec<Node>, conclusion: Node) -> Result<(), Fault> {
        let premise = self.logic.all(premises);
        let implication = self.logic.implies(premise, conclusion);
        self.assert(implication)
    }

    /// Taylor's theorem: a line that starts above the function and is nowhere less steep stays
    /// above it to the right; and likewise below, and to the left.
    pub fn add_line(&mut self, y: Node, line: &Line) -> Result<(), Fault> {
        let Line { centre, end, direction, slope, offset, side } = line;
        let (function, x) = self.as_math(y)?;
        let is_inside = match function {
            Math::Log => centre.is_positive(),
            Math::Asin => centre.abs() <= Number::one(),
            _ => true,
        };
        let (ends, slope_side) = match direction {
            Side::Above => ([Some(centre), end.as_ref()], *side),
            Side::Below => ([end.as_ref(), Some(centre)], side.opposite()),
        };
        self.budget.spend(100_000)?;
        let holds = is_inside
            && bounds_value(function, centre, *side, &(slope * centre + offset)) == Some(true)
            && bounds_slope(function, ends, slope_side, slope) == Some(true);
        if !holds {
            return Err(Fault::unchecked("a hint is not a Taylor bound"));
        }
        let logic = &mut *self.logic;
        let [low, high] = ends.map(|end| end.map_or(x, |end| logic.number(end.clone())));
        let premises =
            vec![logic.domain(function, x), logic.at_most(low, x), logic.at_most(x, high)];
        let [slope, offset] = [slope, offset].map(|number| logic.number(number.clone()));
        let rise = logic.make(Op::Multiply, vec![slope, x]);
        let height = logic.make(Op::Add, vec![rise, offset]);
        let conclusion =
            if *side == Side::Above { logic.at_most(y, height) } else { logic.at_most(height, y) };
        self.add_implication(premises, conclusion)
    }

    /// What two applications say of each other.
    pub fn add_relation(&mut self, y: Node, z: Node) -> Result<(), Fault> {
        let [(function, a), (other, b)] = [self.as_math(y)?, self.as_math(z)?];
        let logic = &mut *self.logic;
        let mut facts = Vec::new();
        match (function, other) {
            // sin² + cos² = 1
            (Math::Sin, Math::Cos) => {
                let squares = [y, z].map(|factor| logic.make(Op::Multiply, vec![factor, factor]));
                let [sum, one] = [logic.make(Op::Add, squares.into()), logic.integer(1)];
                facts.push((vec![logic.equal(a, b)], logic.equal(sum, one)));
            }
            _ if function != other => return Err(Fault::unchecked("a hint relates two functions")),
            // Sine and cosine change no faster than their argument.
            (Math::Sin | Math::Cos, _) => {
                let run = logic.subtract(b, a);
                for rise in [logic.subtract(y, z), logic.subtract(z, y)] {
                    facts.push((vec![logic.at_most(a, b)], logic.at_most(rise, run)));
                }
            }
            // The others rise strictly.
            _ => {
                let sides = [logic.at_most(a, b), logic.at_most(y, z)];
                let domains = vec![logic.domain(function, a), logic.domain(function, b)];
                facts.push((domains, logic.equal(sides[0], sides[1])));
            }
        }
        // The cosine is even, and `sin`, `atan`, `asin` and `erf` are odd.
        if function == other && !matches!(function, Math::Sqrt | Math::Exp | Math::Log) {
            let opposite = logic.scaled(-1, b);
            let mirrored = if function == Math::Cos { z } else { logic.scaled(-1, z) };
            facts.push((vec![logic.equal(a, opposite)], logic.equal(y, mirrored)));
        }
        facts
            .into_iter()
            .try_for_each(|(premises, conclusion)| self.add_implication(premises, conclusion))
    }
}

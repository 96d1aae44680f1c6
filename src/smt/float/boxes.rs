//! Branch and prune: the variables' ranges are split until intervals refute a formula in each box.
//!
//! It decides range claims about a few variables, however many products lie between them (Haller,
//! Griggio, Brain and Kroening, FMCAD 2012). The centre of each box is also tried as a model.

use super::{Interval, Ranges};
use crate::budget::{Budget, Stop};
use crate::term::{Evaluator, Model, Rational, Term, TermStore, Value};

/// The end of a search.
pub enum Finding {
    /// No box holds a model.
    Refuted,
    Model(Model),
    /// Intervals cannot tell.
    Stuck,
}

/// The search for one formula. It can be stopped and taken up again.
pub struct Boxes {
    formula: Term,
    variables: Vec<Term>,
    /// The boxes that are not refuted yet: an interval for each variable.
    open: Vec<Vec<Interval>>,
}

impl Boxes {
    pub fn new(terms: &TermStore, formula: Term) -> Boxes {
        let mut variables = terms.variables_of([formula]);
        variables.retain(|&variable| terms.format(variable).is_some());
        let whole = variables.iter().filter_map(|&v| terms.format(v)).map(Interval::full).collect();
        Boxes { formula, variables, open: vec![whole] }
    }

    /// Goes on with the search. Variables of other sorts are tried as they are in `others`.
    pub fn search(
        &mut self,
        terms: &TermStore,
        others: &Model,
        budget: &Budget,
    ) -> Result<Finding, Stop> {
        let mut evaluator = Evaluator::default();
        let mut model = others.clone();
        while let Some(sides) = self.open.pop() {
            let mut ranges = Ranges::default();
            self.variables.iter().zip(&sides).for_each(|(&v, side)| ranges.confine(v, side));
            if ranges.assume(terms, &[self.formula]) {
                let sides: Vec<_> = self.variables.iter().map(|&v| ranges.of(terms, v)).collect();
                for (&variable, side) in self.variables.iter().zip(&sides) {
                    let centre = if side.has_numbers() { middle(side) } else { side.format.nan() };
                    model.variables.insert(variable, Value::Number(centre));
                }
                evaluator.reset();
                if evaluator.holds(terms, &model, self.formula) {
                    return Ok(Finding::Model(model));
                }
                if !sides.iter().any(Interval::is_empty) {
                    let Some(halves) = split(&sides).filter(|_| {
                        sides.len() <= budget.tuning().float_boxes_most_variables as usize
                    }) else {
                        self.open.push(sides);
                        return Ok(Finding::Stuck);
                    };
                    self.open.extend(halves);
                }
            }
            budget.spend(200 + ranges.take_work())?;
        }
        Ok(Finding::Refuted)
    }
}

/// A member that is not the greatest, unless it is the only one.
fn middle(side: &Interval) -> Rational {
    let by_value = side.at_share(0.5);
    if side.is_finite() && by_value < side.high {
        return by_value;
    }
    (&(&side.low + &side.high) / &2.into()).floor()
}

/// Two boxes that cover this one, cut across its longest side; `None` for a point.
fn split(sides: &[Interval]) -> Option<[Vec<Interval>; 2]> {
    let length = |side: &Interval| {
        let ends = side.format.on_host(&side.low).zip(side.format.on_host(&side.high));
        let by_ordinal = (&side.high - &side.low).to_f64();
        if side.has_nan { f64::INFINITY } else { ends.map_or(by_ordinal, |(low, high)| high - low) }
    };
    let can_split = |side: &Interval| side.low < side.high || side.has_nan && side.has_numbers();
    let candidates = sides.iter().enumerate().filter(|(_, side)| can_split(side));
    let (position, side) = candidates.max_by(|(_, a), (_, b)| length(a).total_cmp(&length(b)))?;
    let halves = if side.has_nan {
        [
            Interval::point(side.format, &side.format.nan()),
            Interval { has_nan: false, ..side.clone() },
        ]
    } else {
        let middle = middle(side);
        let upper = Interval { low: &middle + &Rational::ONE, ..side.clone() };
        [Interval { high: middle, ..side.clone() }, upper]
    };
    Some(halves.map(|half| {
        let mut sides = sides.to_vec();
        sides[position] = half;
        sides
    }))
}

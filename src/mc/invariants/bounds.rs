//! Bounds on a linear form, widened through the system's own constants (Blanchet et al., PLDI 2003).

use crate::term::Rational;

/// Proposals that follow the greatest value seen exactly.
const EXACT_PROPOSALS: u8 = 2;

/// The values that a broken bound is widened to.
pub struct Thresholds {
    /// Sorted.
    pub values: Vec<Rational>,
    /// Proposals for one bound, after which its form is taken to be unbounded.
    pub most_proposals: u8,
}

/// An upper bound; a lower one is an upper bound on the negated form.
#[derive(Clone)]
pub struct Ceiling {
    /// At least every value seen, or `None` once given up.
    limit: Option<Rational>,
    proposals: u8,
    was_broken: bool,
}

impl Ceiling {
    pub fn at(value: Rational) -> Self {
        Ceiling { limit: Some(value), proposals: 0, was_broken: true }
    }

    /// Raises the bound to `value`, and says whether that changed it.
    pub fn cover(&mut self, value: &Rational) -> bool {
        let is_broken = self.limit.as_ref().is_some_and(|limit| limit < value);
        if is_broken {
            self.limit = Some(value.clone());
            self.was_broken = true;
        }
        is_broken
    }

    /// The bound to try next.
    pub fn propose(&mut self, thresholds: &Thresholds) -> Option<&Rational> {
        if std::mem::take(&mut self.was_broken) && self.limit.is_some() {
            self.proposals += 1;
            if self.proposals > EXACT_PROPOSALS {
                let values = &thresholds.values;
                let above = |limit| values.get(values.partition_point(|t| *t < limit)).cloned();
                let goes_on = self.proposals <= thresholds.most_proposals;
                self.limit = self.limit.take().and_then(above).filter(|_| goes_on);
            }
        }
        self.limit.as_ref()
    }
}

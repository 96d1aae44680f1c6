//! How far a bound that keeps growing is moved, so that the iteration ends.
//!
//! A filter's bound grows less and less, and the secant through two iterates gives its limit. A
//! counter's bound grows steadily, and jumps to the next constant that could stop it (Blanchet et
//! al., PLDI 2003). A bound that is still growing after some such moves is given up.

use crate::term::Rational;

/// Moves of one bound, after which it is given up.
const MOST_MOVES: u32 = 18;
/// After so many moves, the secant is not trusted to arrive, and thresholds are skipped.
const CAREFUL_MOVES: u32 = 8;

/// One iterate: a bound, and by how much a step exceeded it.
struct Iterate {
    bound: Rational,
    excess: Rational,
}

/// The history of an upper bound. A lower one is an upper bound on the negated value.
#[derive(Default)]
pub struct Widening {
    last: Option<Iterate>,
    moves: u32,
}

impl Widening {
    /// Forgets the last iterate, since what feeds the bound has changed.
    pub fn restart(&mut self) {
        self.last = None;
    }

    /// A bound of at least `reached`, which one step has led to from `bound`. The `thresholds` are
    /// sorted.
    pub fn widen(
        &mut self,
        bound: &Rational,
        reached: &Rational,
        thresholds: &[Rational],
    ) -> Option<Rational> {
        debug_assert!(bound < reached);
        self.moves += 1;
        let excess = reached - bound;
        if self.moves > MOST_MOVES {
            return None;
        }
        // Every other move is exact: a counter may stop one step beyond its threshold.
        let Some(last) = self.last.take() else {
            self.last = Some(Iterate { bound: bound.clone(), excess });
            return Some(reached.clone());
        };
        let haste = self.moves.saturating_sub(CAREFUL_MOVES);
        if excess < last.excess && last.bound < *bound {
            let slope = &(&last.excess - &excess) / &(bound - &last.bound);
            // Coupled filters only approach their limits, so later moves overshoot them.
            let stretch = Rational::power_of_two(haste / 2);
            return Some((bound + &(&(&excess / &slope) * &stretch)).max(reached.clone()));
        }
        let above = &thresholds[thresholds.partition_point(|threshold| threshold < reached)..];
        let skipped = above.len() * haste as usize / (MOST_MOVES - CAREFUL_MOVES) as usize;
        above.get(skipped).or(above.last()).cloned()
    }
}

//! Lemmas about the low bits of words.
//!
//! Sums and products carry only upwards, so the low bits of a word often have a law of their own:
//! a pointer stays aligned, and a count in steps of four stays even. Projection finds one value of
//! such a word at a time, and a lemma about its low bits excludes them all.

use super::Ic3;
use super::frames::Cube;
use crate::budget::{Budget, Stop};
use crate::system::System;
use crate::term::{BitOp, Op, Term, TermStore};

/// The two words that `literal` says are equal, if it does.
fn equated_words(terms: &TermStore, literal: Term) -> Option<[Term; 2]> {
    let sides: [Term; 2] = terms.args(literal).try_into().ok()?;
    let is_equation = terms.op(literal) == Op::Equal && !literal.is_negated();
    (is_equation && terms.width(sides[0]) > 1).then_some(sides)
}

impl Ic3 {
    /// `cube`, in which each equation of words keeps only as many low bits as block it at `level`.
    pub(super) fn with_fewest_low_bits(
        &mut self,
        system: &mut System,
        mut cube: Cube,
        level: usize,
        budget: &Budget,
    ) -> Result<Cube, Stop> {
        for mut literal in cube.clone() {
            let Some(sides) = equated_words(&system.terms, literal) else { continue };
            let most = budget.tuning().ic3_most_low_bits as u32;
            for high in (0..most.min(system.terms.width(sides[0]) - 1)).rev() {
                let Some(position) = cube.iter().position(|&own| own == literal) else { break };
                let terms = &mut system.terms;
                let lows = sides.map(|word| terms.bit_op(BitOp::Extract { high, low: 0 }, &[word]));
                literal = terms.equal(lows[0], lows[1]);
                let mut wider = cube.clone();
                wider[position] = literal;
                let Some(part) = self.try_block(system, &wider, level, budget)? else { break };
                cube = part;
            }
        }
        Ok(cube)
    }
}

//! Inductive generalisation, for IC3 and Spacer: from one blocked cube to a much larger one.
//!
//! Literals are dropped as in Bradley and Manna's MIC (FMCAD 2007). Two bounds are replaced by their
//! sum, which finds relations such as `x <= y` that no single obligation mentions. A cube that
//! differs from an earlier one in its constants alone is carried on to their limit. An equation of
//! words keeps only its low bits: carries go upwards, so those often have a law of their own.
//!
//! Invariant: every cube that is returned has been found blocked.

use super::accel::extrapolate;
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::term::{BitOp, Op, Rational, Relation, Term, TermStore};

/// A conjunction of literals.
pub type Cube = Vec<Term>;

/// An engine's query of relative induction, at one level.
pub trait Frame {
    fn terms(&mut self) -> &mut TermStore;

    /// Whether `literal` is never to be dropped.
    fn keeps(&self, _literal: Term) -> bool {
        false
    }

    /// If `cube` is blocked: a part of it that is too.
    fn blocked_part(&mut self, cube: &[Term], budget: &Budget) -> Result<Option<Cube>, Stop>;
}

/// What earlier lemmas about the same variables have taught.
#[derive(Default)]
pub struct Generaliser {
    /// How often each subject has stayed in a lemma; rarely useful ones are dropped first.
    usefulness: Map<Term, u64>,
    last_of_shape: Map<Shape, Cube>,
}

/// The subjects of a cube's literals, negated as they are. It ignores the constants of bounds.
pub type Shape = Vec<(Term, bool)>;

/// What a literal is about: its left side if it is a bound.
pub fn subject(terms: &TermStore, literal: Term) -> Term {
    if is_bound(terms, literal) { terms.args(literal)[0] } else { literal.positive() }
}

pub fn is_bound(terms: &TermStore, literal: Term) -> bool {
    matches!(terms.op(literal), Op::Compare(_))
}

pub fn shape(terms: &TermStore, cube: &[Term]) -> Shape {
    let mut shape: Shape =
        cube.iter().map(|&own| (subject(terms, own), own.is_negated())).collect();
    shape.sort_unstable();
    shape
}

/// Whether the literal `a` implies `b` by being the same, or a tighter bound on the same form.
fn literal_implies(terms: &TermStore, a: Term, b: Term) -> bool {
    let (Op::Compare(first), Op::Compare(second)) = (terms.op(a), terms.op(b)) else {
        return a == b;
    };
    if a.is_negated() != b.is_negated() || terms.args(a) != terms.args(b) {
        return false;
    }
    let limit = |literal, relation| (&terms.numbers(literal)[0], relation == Relation::AtMost);
    match (first, second) {
        (Relation::Equal, _) | (_, Relation::Equal) => a == b,
        _ if a.is_negated() => limit(a, first) >= limit(b, second),
        _ => limit(a, first) <= limit(b, second),
    }
}

/// Whether every state in `small` is evidently in `large`.
pub fn contains(terms: &TermStore, large: &[Term], small: &[Term]) -> bool {
    large.iter().all(|&wanted| small.iter().any(|&known| literal_implies(terms, known, wanted)))
}

impl Generaliser {
    /// Applies every method to the blocked `cube`.
    pub fn generalise(
        &mut self,
        frame: &mut dyn Frame,
        cube: Cube,
        budget: &Budget,
    ) -> Result<Cube, Stop> {
        let mut cube = self.drop_literals(frame, cube, budget)?;
        while let Some(wider) = self.combine_two_bounds(frame, &cube, budget)? {
            cube = wider;
        }
        if let Some(wider) = self.extrapolated(frame, &cube, budget)? {
            cube = self.drop_literals(frame, wider, budget)?;
        }
        with_fewest_low_bits(frame, cube, budget)
    }

    /// Notes that `cube` has become a lemma.
    pub fn note(&mut self, terms: &TermStore, cube: &[Term]) {
        cube.iter().for_each(|&own| *self.usefulness.entry(subject(terms, own)).or_default() += 1);
    }

    pub fn drop_literals(
        &self,
        frame: &mut dyn Frame,
        mut cube: Cube,
        budget: &Budget,
    ) -> Result<Cube, Stop> {
        let mut order = cube.clone();
        order.retain(|&literal| !frame.keeps(literal));
        let terms = frame.terms();
        order.sort_by_key(|&literal| self.usefulness.get(&subject(terms, literal)).copied());
        for literal in order {
            if cube.contains(&literal) {
                let rest: Cube = cube.iter().copied().filter(|&other| other != literal).collect();
                cube = frame.blocked_part(&rest, budget)?.unwrap_or(cube);
            }
        }
        Ok(cube)
    }

    fn combine_two_bounds(
        &self,
        frame: &mut dyn Frame,
        cube: &[Term],
        budget: &Budget,
    ) -> Result<Option<Cube>, Stop> {
        let own: Cube = cube.iter().copied().filter(|&literal| !frame.keeps(literal)).collect();
        let terms = frame.terms();
        let bounds: Vec<_> =
            own.into_iter().filter_map(|l| Some((l, terms.as_constraint(l)?))).collect();
        if bounds.len() as u64 > budget.tuning().ic3_generalize_most_bounds_to_combine {
            return Ok(None);
        }
        for (position, (a, (a_form, a_relation))) in bounds.iter().enumerate() {
            for (b, (b_form, b_relation)) in &bounds[..position] {
                let mut sum = a_form.clone();
                sum.add_scaled(&Rational::ONE, b_form);
                if sum.is_constant() {
                    continue;
                }
                let mut wider: Cube =
                    cube.iter().copied().filter(|other| other != a && other != b).collect();
                wider.push(frame.terms().compare_to_zero(sum, *a_relation.max(b_relation)));
                if let Some(part) = frame.blocked_part(&wider, budget)? {
                    return Ok(Some(part));
                }
            }
        }
        Ok(None)
    }

    /// A blocked part of the limit of `cube` and of the last one of its shape.
    fn extrapolated(
        &mut self,
        frame: &mut dyn Frame,
        cube: &[Term],
        budget: &Budget,
    ) -> Result<Option<Cube>, Stop> {
        let terms = frame.terms();
        let bounds = cube.iter().filter(|&&literal| is_bound(terms, literal)).count();
        if !(2..=budget.tuning().ic3_generalize_most_bounds_to_combine).contains(&(bounds as u64)) {
            return Ok(None);
        }
        let last = self.last_of_shape.insert(shape(terms, cube), cube.to_vec());
        match last.and_then(|last| extrapolate::limit(terms, &last, cube)) {
            // A limit that relates nothing is a part of the cube, and those have been tried.
            Some(limit) if limit.relates => frame.blocked_part(&limit.cube, budget),
            _ => Ok(None),
        }
    }
}

/// The two words that `literal` says are equal, if it does.
fn equated_words(terms: &TermStore, literal: Term) -> Option<[Term; 2]> {
    let sides: [Term; 2] = terms.args(literal).try_into().ok()?;
    let is_equation = terms.op(literal) == Op::Equal && !literal.is_negated();
    (is_equation && terms.width(sides[0]) > 1).then_some(sides)
}

/// `cube`, in which each equation of words keeps only as many low bits as block it.
fn with_fewest_low_bits(
    frame: &mut dyn Frame,
    mut cube: Cube,
    budget: &Budget,
) -> Result<Cube, Stop> {
    for mut literal in cube.clone() {
        let Some(sides) = equated_words(frame.terms(), literal) else { continue };
        let most = budget.tuning().ic3_most_low_bits as u32;
        for high in (0..most.min(frame.terms().width(sides[0]) - 1)).rev() {
            let Some(position) = cube.iter().position(|&own| own == literal) else { break };
            let terms = frame.terms();
            let lows = sides.map(|word| terms.bit_op(BitOp::Extract { high, low: 0 }, &[word]));
            literal = terms.equal(lows[0], lows[1]);
            let mut wider = cube.clone();
            wider[position] = literal;
            let Some(part) = frame.blocked_part(&wider, budget)? else { break };
            cube = part;
        }
    }
    Ok(cube)
}

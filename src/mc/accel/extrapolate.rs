//! The limit of cubes that differ only in their constants.
//!
//! Going back along a timer gives `x >= 98 and y <= 5`, then `x >= 96 and y <= 2`, and so on. Such
//! cubes lie on a line, and the union of all that follow is a cube too. This is the rule Subsume of
//! Spacer's global guidance (Krishnan, Chen, Shoham and Gurfinkel, CAV 2020), carried on for ever.

use crate::term::{Linear, Op, Rational, Relation, Term, TermStore};

/// The cubes on a line, from one of them on.
pub struct Limit {
    /// Their union, if places between them count too. It is sorted.
    pub cube: Vec<Term>,
    /// Whether it relates two bounds, and so is more than a part of the first cube.
    pub relates: bool,
    /// For each bound that loosens: how many cubes on it admits a state.
    pub distances: Vec<Linear>,
}

/// A bound `form relation 0` of the newer cube, whose constant has grown by `drift` since the older.
struct Moving {
    form: Linear,
    relation: Relation,
    drift: Rational,
}

/// The line from `older` through `newer`, if they differ in constants alone and some bound loosens.
pub fn limit(terms: &mut TermStore, older: &[Term], newer: &[Term]) -> Option<Limit> {
    if older.len() != newer.len() {
        return None;
    }
    let mut cube = Vec::new();
    let mut tightening = Vec::new();
    let mut loosening = Vec::new();
    for &literal in newer {
        if older.contains(&literal) {
            cube.push(literal);
            continue;
        }
        let is_like = |other: &&Term| {
            matches!(terms.op(**other), Op::Compare(Relation::AtMost | Relation::Less))
                && other.is_negated() == literal.is_negated()
                && terms.args(**other) == terms.args(literal)
        };
        let (before, _) = terms.as_constraint(*older.iter().find(is_like)?)?;
        let (form, relation) =
            terms.as_constraint(literal).filter(|(_, relation)| *relation != Relation::Equal)?;
        let drift = &form.constant - &before.constant;
        if drift.is_negative() {
            loosening.push(Moving { form, relation, drift });
        } else {
            cube.push(literal);
            tightening.extend(drift.is_positive().then_some(Moving { form, relation, drift }));
        }
    }
    let mut relates = false;
    for tight in &tightening {
        for loose in &loosening {
            let mut sum = tight.form.clone().scaled(&-&loose.drift);
            sum.add_scaled(&tight.drift, &loose.form);
            if !sum.is_constant() {
                relates = true;
                cube.push(terms.compare_to_zero(sum, tight.relation.max(loose.relation)));
            }
        }
    }
    cube.sort_unstable();
    cube.dedup();
    let distance = |bound: Moving| bound.form.scaled(&-bound.drift.reciprocal());
    let distances: Vec<Linear> = loosening.into_iter().map(distance).collect();
    (!distances.is_empty()).then_some(Limit { cube, relates, distances })
}

/// The `literals`, with each equation of numbers as two bounds, so that either can move or go.
pub fn with_equations_split(terms: &mut TermStore, literals: Vec<Term>) -> Vec<Term> {
    let mut all = Vec::new();
    for literal in literals {
        if terms.op(literal) == Op::Compare(Relation::Equal) && !literal.is_negated() {
            let left = terms.args(literal)[0];
            let bound = terms.numbers(literal)[0].clone();
            all.push(terms.compare_to(left, Relation::AtMost, &bound));
            all.push(!terms.compare_to(left, Relation::Less, &bound));
        } else {
            all.push(literal);
        }
    }
    all
}

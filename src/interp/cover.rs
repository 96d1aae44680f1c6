//! Interpolants without a proof: the earlier side is covered by projections, each cut down to the
//! literals that the later side contradicts (Chockler, Ivrii and Matsliah, HVC 2012).
//!
//! This ends wherever projection is finite: for Booleans, linear arithmetic and words.

use super::colour::Colouring;
use super::eliminate::Patience;
use super::project;
use super::simplify::minimal_core;
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::smt::{Answer, Solver};
use crate::term::{Op, Relation, Sort, Term, TermStore};

/// Sequence interpolants for `parts`, which must contradict each other.
pub fn interpolants(
    terms: &mut TermStore,
    parts: &[Term],
    budget: &Budget,
) -> Result<Vec<Term>, Stop> {
    let mut colouring = Colouring::new(terms, parts);
    let (mut solver, mut found) = (Solver::new(), Vec::new());
    for cut in 0..parts.len() - 1 {
        let earlier = terms.and(found.last().copied().unwrap_or(Term::TRUE), parts[cut]);
        let later = terms.all(parts[cut + 1..].iter().copied());
        let mut local: Set<Term> = terms.variables_of([earlier]).into_iter().collect();
        local.retain(|&variable| !colouring.of(terms, variable).spans(cut));
        let mut patience = Patience::new(terms, earlier, &local);
        let (mut cubes, uncovered) = (Vec::new(), terms.variable(Sort::Bool));
        solver.assert_under(terms, uncovered, earlier, budget)?;
        while solver.check(terms, &[uncovered], budget)? == Answer::Sat {
            patience.spend()?;
            let mut model = |terms: &TermStore, term| solver.value(terms, term);
            let cube = project(terms, &[earlier], &mut model, &|v| !local.contains(&v), budget)?;
            let mut cube: Vec<Term> = cube.into_iter().flat_map(|l| as_bounds(terms, l)).collect();
            cube.retain(|&l| colouring.of(terms, l).spans(cut) && !names_an_element(terms, l));
            let core = minimal_core(terms, &mut solver, later, cube, budget)?;
            let core =
                core.ok_or(Stop::Incomplete("no interpolant found over uninterpreted functions"))?;
            cubes.push(terms.all(core));
            solver.assert_under(terms, uncovered, !cubes[cubes.len() - 1], budget)?;
        }
        solver.retire(uncovered);
        found.push(terms.any(cubes));
    }
    Ok(found)
}

/// The same, by covering the later side, which may take far fewer projections.
pub fn backward_interpolants(
    terms: &mut TermStore,
    parts: &[Term],
    budget: &Budget,
) -> Result<Vec<Term>, Stop> {
    let reversed: Vec<Term> = parts.iter().rev().copied().collect();
    Ok(interpolants(terms, &reversed, budget)?.into_iter().rev().map(|term| !term).collect())
}

/// An equation as two bounds, of which a core may need only one; any other literal twice.
fn as_bounds(terms: &mut TermStore, literal: Term) -> [Term; 2] {
    if terms.op(literal) != Op::Compare(Relation::Equal) || literal.is_negated() {
        return [literal; 2];
    }
    let (left, bound) = (terms.args(literal)[0], terms.numbers(literal)[0].clone());
    [
        terms.compare_to(left, Relation::AtMost, &bound),
        !terms.compare_to(left, Relation::Less, &bound),
    ]
}

/// Whether a literal has a model's value of an opaque sort, which means nothing outside it.
fn names_an_element(terms: &TermStore, literal: Term) -> bool {
    let is_element =
        |&t: &Term| terms.op(t) == Op::Constant && matches!(terms.sort(t), Sort::Opaque(_));
    terms.subterms([literal]).iter().any(is_element)
}

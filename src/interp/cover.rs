//! Interpolants without a proof: the earlier side is covered by projections, each cut down to the
//! literals that the later side contradicts (Chockler, Ivrii and Matsliah, HVC 2012).
//!
//! This ends wherever projection is finite: for Booleans, linear arithmetic and words. A function
//! of a local variable is first taken to have any value. It matters only where the shared terms
//! leave that variable no room, and there a shared term stands for it (compare Yorsh and
//! Musuvathi, CADE 2005).

use super::colour::Colouring;
use super::eliminate::{ProjectionLimit, dependents};
use super::project;
use super::simplify::minimal_core;
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::smt::{Answer, Solver};
use crate::term::{Op, Relation, Sort, Substitution, Term, TermStore, Value};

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
        let mut limit = ProjectionLimit::new(terms, earlier, &local);
        let (mut cubes, uncovered) = (Vec::new(), terms.variable(Sort::Bool));
        let naming = Naming::of_applications(terms, earlier, &mut local);
        let given = terms.and(earlier, naming.definitions);
        solver.assert_under(terms, uncovered, given, budget)?;
        while solver.check(terms, &[uncovered], budget)? == Answer::Sat {
            limit.spend()?;
            let mut model = |terms: &TermStore, term| solver.value(terms, term);
            let is_kept = |variable| !local.contains(&variable);
            let mut candidates = Vec::new();
            if naming.formula != earlier {
                let cube = project(terms, &[naming.formula], &mut model, &is_kept, budget)?;
                let sharper = cube.iter().filter_map(|&own| sharpened(terms, own, &mut model));
                candidates.push(sharper.chain(cube.iter().copied()).collect());
            }
            candidates.push(project(terms, &[earlier], &mut model, &is_kept, budget)?);
            let mut core = None;
            for cube in candidates {
                let mut cube: Vec<Term> =
                    cube.into_iter().flat_map(|l| as_bounds(terms, l)).collect();
                cube.retain(|&l| colouring.of(terms, l).spans(cut) && !names_an_element(terms, l));
                if core.is_none() {
                    core = minimal_core(terms, &mut solver, later, cube, budget)?;
                }
            }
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

/// A formula with new variables in the place of some of its terms.
struct Naming {
    formula: Term,
    /// That each of those variables is its term.
    definitions: Term,
}

impl Naming {
    /// Names the applications that mention a `local` variable, and makes the names local too.
    fn of_applications(terms: &mut TermStore, formula: Term, local: &mut Set<Term>) -> Naming {
        let mut applications: Vec<Term> = dependents(terms, formula, local).into_iter().collect();
        applications.retain(|&node| matches!(terms.op(node), Op::Apply(_)));
        applications.sort_unstable();
        let mut names = Substitution::default();
        let mut definitions = Vec::new();
        for application in applications {
            let name = terms.variable(terms.sort(application));
            local.insert(name);
            names.bind(application, name);
            definitions.push(terms.equal(name, application));
        }
        Naming { formula: names.apply(terms, formula), definitions: terms.all(definitions) }
    }
}

/// The strict form of an inequality, if that holds in the model too.
fn sharpened(
    terms: &mut TermStore,
    literal: Term,
    model: &mut dyn FnMut(&TermStore, Term) -> Value,
) -> Option<Term> {
    let (form, Relation::AtMost) = terms.as_constraint(literal)? else { return None };
    let strict = terms.compare_to_zero(form, Relation::Less);
    model(terms, strict).is_true().then_some(strict)
}

/// The same as [`interpolants`], by covering the later side, which may take far fewer projections.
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

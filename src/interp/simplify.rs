//! Semantic simplification: a formula's smallest form among itself and its prime, irredundant
//! disjunctive and conjunctive forms (Quine, 1952), as far as a limited effort finds them.

use super::project;
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::smt::{Answer, Solver};
use crate::term::{Op, Relation, Sort, Term, TermStore};

/// An equivalent of `formula` that is no larger.
pub fn simplify(terms: &mut TermStore, formula: Term, budget: &Budget) -> Result<Term, Stop> {
    simplify_within(terms, formula, budget.tuning().interp_simplify_usual_work, budget)
}

/// The same, with `work` for each normal form.
pub fn simplify_within(
    terms: &mut TermStore,
    formula: Term,
    work: u64,
    budget: &Budget,
) -> Result<Term, Stop> {
    let mut best = formula;
    for negate in [false, true] {
        if best.as_bool().is_some() {
            break;
        }
        let most_cubes = size(terms, best);
        match budget
            .limited(work, || prime_cover(terms, best.negated_if(negate), most_cubes, budget))
        {
            Ok(Some(Some(cover))) if size(terms, cover) < most_cubes => {
                best = cover.negated_if(negate)
            }
            Ok(_) | Err(Stop::Incomplete(_)) => {}
            Err(stop) => return Err(stop),
        }
    }
    Ok(best)
}

fn size(terms: &TermStore, formula: Term) -> usize {
    let edges: usize = terms.subterms([formula]).iter().map(|&node| terms.args(node).len()).sum();
    edges + usize::from(formula.as_bool().is_none())
}

/// A disjunction of prime implicants, none of them redundant, unless that takes too many.
fn prime_cover(
    terms: &mut TermStore,
    formula: Term,
    most_cubes: usize,
    budget: &Budget,
) -> Result<Option<Term>, Stop> {
    let (mut solver, uncovered) = (Solver::new(), terms.variable(Sort::Bool));
    let mut cubes = Vec::new();
    while solver.check(terms, &[uncovered, formula], budget)? == Answer::Sat {
        let mut model = |terms: &TermStore, term| solver.value(terms, term);
        let implicant = project(terms, &[formula], &mut model, &|_| true, budget)?;
        let prime = minimal_core(terms, &mut solver, !formula, implicant, budget)?;
        let Some(prime) = prime.filter(|_| cubes.len() < most_cubes) else { return Ok(None) };
        let cube = conjunction(terms, &prime);
        solver.assert_under(terms, uncovered, !cube, budget)?;
        cubes.push(cube);
    }
    for position in (0..cubes.len()).rev() {
        let alone = cubes.iter().enumerate().map(|(i, cube)| cube.negated_if(i != position));
        if solver.check(terms, &alone.collect::<Vec<_>>(), budget)? == Answer::Unsat {
            cubes.remove(position);
        }
    }
    Ok(Some(terms.any(cubes)))
}

/// The conjunction of `literals`, with two bounds that meet written as one equation.
fn conjunction(terms: &mut TermStore, literals: &[Term]) -> Term {
    let mut remaining: Set<Term> = literals.iter().copied().collect();
    for &upper in literals {
        if terms.op(upper) == Op::Compare(Relation::AtMost) && !upper.is_negated() {
            let (left, bound) = (terms.args(upper)[0], terms.numbers(upper)[0].clone());
            if remaining.remove(&!terms.compare_to(left, Relation::Less, &bound)) {
                remaining.remove(&upper);
                remaining.insert(terms.compare_to(left, Relation::Equal, &bound));
            }
        }
    }
    terms.all(remaining)
}

/// Some of `literals` that contradict `context`, none of them needless; `None` if all do not.
pub fn minimal_core(
    terms: &mut TermStore,
    solver: &mut Solver,
    context: Term,
    mut literals: Vec<Term>,
    budget: &Budget,
) -> Result<Option<Vec<Term>>, Stop> {
    literals.sort_unstable();
    literals.dedup();
    let mut core_of = |literals: &[Term]| {
        let answer = solver.check(terms, &[&[context], literals].concat(), budget)?;
        let core = solver.core();
        let kept = literals.iter().copied().filter(|literal| core.contains(literal));
        Ok((answer == Answer::Unsat).then(|| kept.collect::<Vec<Term>>()))
    };
    let Some(mut core) = core_of(&literals)? else { return Ok(None) };
    for literal in core.clone().into_iter().rev() {
        let others: Vec<Term> = core.iter().copied().filter(|&other| other != literal).collect();
        if others.len() < core.len()
            && let Some(smaller) = core_of(&others)?
        {
            core = smaller;
        }
    }
    Ok(Some(core))
}

//! Quantifier elimination by repeated projection (Monniaux, LPAR 2008).
//!
//! Equations that define a variable are used first. Whatever does not mention the variables is
//! kept whole, so that only the part that does is ever brought into disjunctive form.

use super::project;
use super::simplify::simplify_within;
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::smt::{Answer, Definitions, Solver};
use crate::term::{Op, Sort, Substitution, Term, TermStore};

/// Projections after which a cover that need not be finite is given up.
const MOST_UNCERTAIN_PROJECTIONS: usize = 200;

/// A simplified formula without `variables` that is equivalent to `exists variables. formula`.
///
/// It succeeds for Booleans, words and linear arithmetic. With a variable below a product or a
/// function, it may stop with [`Stop::Incomplete`].
pub fn eliminate(
    terms: &mut TermStore,
    variables: &[Term],
    formula: Term,
    budget: &Budget,
) -> Result<Term, Stop> {
    let bound: Set<Term> = variables.iter().copied().collect();
    let formula = Definitions::default().solve(terms, formula, &|v| bound.contains(&v), budget)?;
    let dependent = dependents(terms, formula, &bound);
    // A projection takes a declared sort to have elements to spare, though it may have only one.
    // It needs one for such a variable, and for the index at which two arrays differ.
    let needs_element = |&node: &Term| match (terms.op(node), terms.args(node)) {
        (Op::Variable(_), _) => terms.has_unknown_size(terms.sort(node)),
        (Op::Equal, &[side, _]) => {
            terms.shape(side).is_some() && terms.has_unknown_size(terms.sort(side))
        }
        _ => false,
    };
    if dependent.iter().any(needs_element) {
        return Err(Stop::Incomplete("a quantifier over an uninterpreted sort is unsupported"));
    }
    let (inside, outside): (Vec<Term>, Vec<Term>) =
        terms.conjuncts(formula).into_iter().partition(|c| dependent.contains(&c.positive()));
    let before = budget.spent();
    let inside = terms.all(inside);
    let projected = cover(terms, inside, &bound, &dependent, budget)?;
    let work = budget.tuning().interp_eliminate_least_simplifying_work + budget.spent() - before;
    let projected = simplify_within(terms, projected, work, budget)?;
    if outside.is_empty() {
        return Ok(projected);
    }
    let whole = terms.all(outside.into_iter().chain([projected]));
    simplify_within(terms, whole, budget.tuning().interp_eliminate_least_simplifying_work, budget)
}

/// The nodes of `formula` that mention one of `variables`.
pub fn dependents(terms: &TermStore, formula: Term, variables: &Set<Term>) -> Set<Term> {
    let mut found = Set::default();
    for node in terms.subterms([formula]) {
        if variables.contains(&node)
            || terms.args(node).iter().any(|a| found.contains(&a.positive()))
        {
            found.insert(node);
        }
    }
    found
}

/// The disjunction of enough projections to cover `formula`.
fn cover(
    terms: &mut TermStore,
    formula: Term,
    bound: &Set<Term>,
    dependent: &Set<Term>,
    budget: &Budget,
) -> Result<Term, Stop> {
    let mut solver = Solver::new();
    let (mut hiding, mut revealing) = (Substitution::default(), Substitution::default());
    for node in terms.subterms([formula]).into_iter().filter(|node| dependent.contains(node)) {
        for arg in terms.args(node).to_vec().into_iter().map(Term::positive) {
            let is_compound = matches!(terms.op(arg), Op::And | Op::Xor | Op::Ite);
            if is_compound
                && terms.sort(arg) == Sort::Bool
                && !dependent.contains(&arg)
                && hiding.image(arg).is_none()
            {
                let name = terms.variable(Sort::Bool);
                hiding.bind(arg, name);
                revealing.bind(name, arg);
                let definition = terms.equal(name, arg);
                solver.assert(terms, definition, budget)?;
            }
        }
    }
    let formula = hiding.apply(terms, formula);
    let mut limit = ProjectionLimit::new(terms, formula, bound);
    let mut cubes = Vec::new();
    solver.assert(terms, formula, budget)?;
    while solver.check(terms, &[], budget)? == Answer::Sat {
        limit.spend()?;
        let mut model = |terms: &TermStore, term| solver.value(terms, term);
        let cube = project(terms, &[formula], &mut model, &|v| !bound.contains(&v), budget)?;
        let cube = terms.all(cube);
        solver.assert(terms, !cube, budget)?;
        cubes.push(cube);
    }
    let projected = terms.any(cubes);
    Ok(revealing.apply(terms, projected))
}

/// Limits the number of projections, where there may be infinitely many.
pub struct ProjectionLimit(Option<usize>);

impl ProjectionLimit {
    /// For projecting `variables` out of `formula`.
    pub fn new(terms: &TermStore, formula: Term, variables: &Set<Term>) -> Self {
        let mut infinite = variables.clone();
        infinite.retain(|&v| !matches!(terms.sort(v), Sort::Bool | Sort::BitVec(_)));
        let is_foreign = |&node: &Term| {
            matches!(
                terms.op(node),
                Op::Product
                    | Op::Quotient
                    | Op::Math(_)
                    | Op::Apply(_)
                    | Op::Bits(_)
                    | Op::Equal
                    | Op::Array(_)
            )
        };
        let is_uncertain = dependents(terms, formula, &infinite).iter().any(is_foreign);
        ProjectionLimit(is_uncertain.then_some(MOST_UNCERTAIN_PROJECTIONS))
    }

    /// Counts one projection.
    pub fn spend(&mut self) -> Result<(), Stop> {
        if let Some(left) = &mut self.0 {
            let reason = "a variable below a product, a function, an array or a conversion was not eliminated";
            *left = left.checked_sub(1).ok_or(Stop::Incomplete(reason))?;
        }
        Ok(())
    }
}

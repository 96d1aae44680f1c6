//! Instances of universal formulas about uninterpreted functions, by matching (Detlefs, Nelson and
//! Saxe, JACM 2005).
//!
//! A variable that is an argument of a function, perhaps shifted or negated, takes each value at
//! which that function is applied elsewhere. Instances follow from their formula, so what is proved
//! with them holds. They say less than it, so a model of them proves nothing.

use super::dependents;
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::term::{Function, Op, Substitution, Term, TermStore};

/// That `body` holds for all values of `variables`, wherever `name` holds.
pub struct Universal {
    pub name: Term,
    pub variables: Vec<Term>,
    pub body: Term,
}

/// By function and position: the arguments that it is applied to.
type Points = Map<(Function, usize), Vec<Term>>;

/// Consequences of `universals`, for the points at which `roots` apply functions.
pub fn instances(
    terms: &mut TermStore,
    universals: &[Universal],
    roots: &[Term],
    budget: &Budget,
) -> Result<Vec<Term>, Stop> {
    let mut found = Vec::new();
    let mut seen = Set::default();
    for _ in 0..(budget.tuning().interp_instantiate_rounds as usize) {
        let points = points(terms, roots.iter().chain(&found).copied());
        for universal in universals {
            let values = universal.candidates(terms, &points);
            let count = values.iter().fold(1, |count, own| own.len().saturating_mul(count));
            for mut number in
                0..count.min(budget.tuning().interp_instantiate_most_instances as usize)
            {
                let mut substitution = Substitution::default();
                for (&variable, own) in universal.variables.iter().zip(&values) {
                    substitution.bind(variable, own[number % own.len()]);
                    number /= own.len();
                }
                let body = substitution.apply(terms, universal.body);
                budget.spend(60 * substitution.size() as u64)?;
                let instance = terms.implies(universal.name, body);
                found.extend(seen.insert(instance).then_some(instance));
            }
        }
    }
    Ok(found)
}

fn points(terms: &TermStore, roots: impl Iterator<Item = Term>) -> Points {
    let mut points = Points::default();
    for node in terms.subterms(roots) {
        if let Op::Apply(function) = terms.op(node) {
            for (position, &argument) in terms.args(node).iter().enumerate() {
                points.entry((function, position)).or_default().push(argument);
            }
        }
    }
    points
}

impl Universal {
    /// By variable: values that make some argument in the body one of the `points`.
    fn candidates(&self, terms: &mut TermStore, points: &Points) -> Vec<Vec<Term>> {
        let open = dependents(terms, self.body, &self.variables.iter().copied().collect());
        let patterns = self::points(terms, [self.body].into_iter());
        let values_of = |&variable: &Term| {
            let mut values = Vec::new();
            for (place, own) in &patterns {
                // The body's own closed arguments are points too, as in `f(0) <= f(k)`.
                let closed = own.iter().filter(|argument| !open.contains(&argument.positive()));
                for &point in points.get(place).into_iter().flatten().chain(closed) {
                    let solved = |&pattern| solution(terms, variable, &open, pattern, point);
                    values.extend(own.iter().filter_map(solved));
                }
            }
            values.sort_unstable();
            values.dedup();
            if values.is_empty() {
                let sort = terms.sort(variable);
                values.push(terms.constant(sort, crate::term::Value::default_of(sort)));
            }
            values
        };
        self.variables.iter().map(values_of).collect()
    }
}

/// The value of `variable` that makes `pattern` equal to `point`, if no other `open` term is in it.
fn solution(
    terms: &mut TermStore,
    variable: Term,
    open: &Set<Term>,
    pattern: Term,
    point: Term,
) -> Option<Term> {
    if pattern == variable {
        return Some(point);
    }
    let sort = Some(terms.sort(variable)).filter(|own| own.is_numeric())?;
    let mut rest = terms.linear(Some(pattern).filter(|&own| terms.sort(own) == sort)?);
    let coefficient = rest.remove(variable).filter(|own| own.abs().is_one())?;
    rest.keys().all(|key| !open.contains(&key)).then(|| {
        let rest = terms.sum(sort, &rest);
        let gap = terms.subtract(point, rest);
        terms.scale(&coefficient, gap)
    })
}

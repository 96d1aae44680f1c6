//! Recovers functions from relations: a constraint `v = e` puts `e` in the place of `v`.
//!
//! A model that states its start and its steps as relations leaves engines to rediscover in every
//! query what substitution shows once. Definitions are sought apart for the first step, where
//! latches are free too, and for later ones. Every run of the given system is one of the result,
//! with the same values, so claims carry over as they are.

use super::{Transform, Transformed};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::mc::Proofs;
use crate::system::{Constraint, System, Trace};
use crate::term::{Op, Rational, Relation, Sort, Substitution, Term, TermStore};

/// The work of visiting one term.
const TERM_WORK: u64 = 20;

pub struct Definitions {
    /// The transformed system, and in it the value of each given latch and then of each input.
    system: System,
    values: Vec<Term>,
}

/// The definitions that hold at the first step, or at all others.
struct Frame {
    substitution: Substitution,
    count: usize,
}

impl Definitions {
    /// `None` unless some constraint on the first step, or on all others, defines a variable.
    pub fn apply(given: &System, budget: &Budget) -> Result<Option<Transformed<Self>>, Stop> {
        let is_guarded = |constraint: &Constraint| {
            let holds = constraint.holds;
            holds.is_negated()
                && given.terms.op(holds) == Op::And
                && given.terms.args(holds).iter().any(|arg| arg.positive() == given.first)
        };
        if !given.constraints.iter().any(is_guarded) {
            return Ok(None);
        }
        let mut system = given.clone();
        let mut start = Frame::solve(&mut system, true, budget)?;
        let mut later = Frame::solve(&mut system, false, budget)?;
        if start.count + later.count == 0 {
            return Ok(None);
        }

        let System { terms, first, latches, constraints, properties, .. } = &mut system;
        let mut in_frames = |terms: &mut TermStore, term: Term| {
            [start.substitution.apply(terms, term), later.substitution.apply(terms, term)]
        };
        let mut both = Substitution::default();
        let mut values = Vec::new();
        for variable in given.variables() {
            let [at_start, afterwards] = in_frames(terms, variable);
            let value = terms.ite(*first, at_start, afterwards);
            both.bind(variable, value);
            values.push(value);
        }
        for constraint in constraints.iter_mut() {
            // Within one frame a definition folds to true, which it would not in both at once.
            constraint.holds = match in_frames(terms, constraint.holds) {
                [Term::TRUE, afterwards] => terms.or(*first, afterwards),
                [at_start, Term::TRUE] => terms.implies(*first, at_start),
                _ => both.apply(terms, constraint.holds),
            };
        }
        constraints.retain(|constraint| constraint.holds != Term::TRUE);
        for root in latches.iter_mut().map(|latch| &mut latch.next).chain(properties) {
            *root = both.apply(terms, *root);
        }
        budget.spend(TERM_WORK * terms.len() as u64)?;
        Ok(Some(Transformed { system: system.clone(), transform: Definitions { system, values } }))
    }
}

impl Frame {
    fn solve(system: &mut System, is_first: bool, budget: &Budget) -> Result<Frame, Stop> {
        let mut free: Set<Term> = system.inputs.iter().copied().collect();
        free.extend(system.latches.iter().filter(|_| is_first).map(|latch| latch.state));
        let terms = &mut system.terms;
        let mut substitution = Substitution::default();
        substitution.bind(system.first, is_first.into());

        let mut specialised = substitution.clone();
        let mut candidates: Vec<Definition> = Vec::new();
        for constraint in &system.constraints {
            let holds = specialised.apply(terms, constraint.holds);
            for literal in terms.conjuncts(holds) {
                if let Some(definition) = definition(terms, literal, &|own| free.contains(&own)) {
                    free.remove(&definition.variable);
                    candidates.push(definition);
                }
            }
        }

        let ordered = in_order(terms, &candidates, budget)?;
        for &Definition { variable, value } in &ordered {
            let value = substitution.apply(terms, value);
            substitution.bind(variable, value);
        }
        Ok(Frame { substitution, count: ordered.len() })
    }
}

#[derive(Clone, Copy)]
pub struct Definition {
    pub variable: Term,
    pub value: Term,
}

/// `literal` solved for a variable that `is_free` accepts. The value may mention it too.
pub fn definition(
    terms: &mut TermStore,
    literal: Term,
    is_free: &dyn Fn(Term) -> bool,
) -> Option<Definition> {
    if is_free(literal.positive()) {
        let value = Term::from(!literal.is_negated());
        return Some(Definition { variable: literal.positive(), value });
    }
    let op = terms.op(literal);
    if op == Op::Xor || (op == Op::Equal && !literal.is_negated()) {
        let args = terms.args(literal);
        let side = args.iter().rposition(|&arg| is_free(arg))?;
        let value = args[1 - side].negated_if(op == Op::Xor && !literal.is_negated());
        return Some(Definition { variable: args[side], value });
    }
    let (mut form, Relation::Equal) = terms.as_constraint(literal)? else { return None };
    let is_integral = terms.common_sort(form.keys()) == Sort::Int && form.constant.is_integer();
    let is_solvable = |(key, coefficient): &&(Term, Rational)| {
        is_free(*key)
            && (terms.sort(*key) == Sort::Real || is_integral && coefficient.abs().is_one())
    };
    let variable = form.monomials().iter().rfind(is_solvable)?.0;
    let coefficient = form.remove(variable)?;
    form.scale(&-coefficient.reciprocal());
    Some(Definition { variable, value: terms.sum(terms.sort(variable), &form) })
}

/// The definitions that lead to no cycle, each after those that it uses.
fn in_order(
    terms: &TermStore,
    all: &[Definition],
    budget: &Budget,
) -> Result<Vec<Definition>, Stop> {
    let positions: Map<Term, usize> = all.iter().map(|own| own.variable).zip(0..).collect();
    let mut users = vec![Vec::new(); all.len()];
    let mut waiting = vec![0; all.len()];
    for (position, definition) in all.iter().enumerate() {
        let subterms = terms.subterms([definition.value]);
        budget.spend(TERM_WORK * subterms.len() as u64)?;
        for &used in subterms.iter().filter_map(|term| positions.get(term)) {
            users[used].push(position);
            waiting[position] += 1;
        }
    }
    let mut order: Vec<usize> = (0..all.len()).filter(|&at| waiting[at] == 0).collect();
    let mut done = 0;
    while let Some(&position) = order.get(done) {
        done += 1;
        for &user in &users[position] {
            waiting[user] -= 1;
            order.extend((waiting[user] == 0).then_some(user));
        }
    }
    Ok(order.into_iter().map(|position| all[position]).collect())
}

impl Transform for Definitions {
    fn trace_back(&self, mut trace: Trace) -> Trace {
        // A trace that is no run stays as it is, and fails the front end's replay.
        let Some(run) = self.system.replay(&trace, &self.values) else { return trace };
        for (time, (step, snapshot)) in trace.steps.iter_mut().zip(run).enumerate() {
            let mut latches = snapshot.watched;
            *step = latches.split_off(self.system.latches.len());
            if time == 0 {
                trace.initial = latches;
            }
        }
        trace
    }

    fn proofs_back(&self, _: &mut Proofs) {}
}

//! A system in which one step can stand for any number of rounds of a loop.
//!
//! A *round* is `period` steps. It is a loop if it leaves the mode as it is and adds a constant,
//! its rate, to each number. After `n` rounds with the same inputs a number has gained `n` times
//! its rate, which is linear in `n` because the rates are chosen among constants. If every test
//! comes out alike in the first round and in the last, then by convexity it does in all between.
//!
//! Accelerated BMC (Frohn and Giesl, FM 2024) learns such closed forms one loop at a time. Here a
//! single formula, about twice the size of a round, covers every loop at once.
//!
//! Invariant: both systems reach the same states. The rates are only guessed from the terms, and
//! a wrong guess makes a leap impossible rather than wrong.

use super::cone::operands;
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::mc::unroll::{Origin, Unrolling};
use crate::segments::{Exact, Segment};
use crate::source::Span;
use crate::system::{Constraint, System, Trace};
use crate::term::{Linear, Op, Rational, Relation, Sort, Substitution, Term, TermStore};

/// Makes `system` able to leap. Its inputs become those of each step of a round, then whether it
/// leaps, and then the number of rounds. Returns the second of those.
pub fn add_leaps(system: &mut System, period: usize, budget: &Budget) -> Result<Term, Stop> {
    let mut round = Unrolling::new(Origin::Later);
    let mut allowed = Vec::new();
    for step in 0..period {
        allowed.push(round.constraint_at(system, step, budget)?);
    }
    let states: Vec<Term> = system.latches.iter().map(|latch| latch.state).collect();
    let results: Vec<Term> = states.iter().map(|&state| round.at(system, period, state)).collect();
    system.inputs = round.inputs(period);
    let leaps = system.add_input(Sort::Bool);
    let rounds = system.add_input(Sort::Int);

    let terms = &mut system.terms;
    let gains = gains(terms, &states, &results, &allowed, rounds);
    let one = terms.integer(1);
    let mut once = Substitution::default();
    once.bind(rounds, one);
    let mut conditions = vec![!system.first, terms.at_most(one, rounds)];
    conditions.extend(&allowed);
    let mut in_last_round = Substitution::default();
    let mut ends = states.clone();
    for ((end, &state), &result) in ends.iter_mut().zip(&states).zip(&results) {
        let mut after_one = state;
        if let Some(&gain) = gains.get(&state) {
            let rate = once.apply(terms, gain);
            after_one = terms.add(state, rate);
            *end = terms.add(state, gain);
            in_last_round.bind(state, terms.subtract(*end, rate));
        }
        conditions.push(terms.equal(result, after_one));
    }
    for term in terms.subterms(results.iter().chain(&allowed).copied()) {
        budget.spend(200)?;
        conditions.extend(alike(terms, term, &mut in_last_round));
    }
    for (latch, (&end, &result)) in system.latches.iter_mut().zip(ends.iter().zip(&results)) {
        if end != latch.state {
            let last_result = in_last_round.apply(terms, result);
            conditions.push(terms.equal(last_result, end));
        }
        latch.next = terms.ite(leaps, end, latch.next);
    }
    let conditions = terms.all(conditions);
    let holds = terms.implies(leaps, conditions);
    system.constraints.push(Constraint { holds, origin: Span::default() });
    Ok(leaps)
}

/// If `term` is not linear, the condition that it is the same in every round. From then on it
/// stands for itself `in_last_round`.
fn alike(terms: &mut TermStore, term: Term, in_last_round: &mut Substitution) -> Option<Term> {
    let op = terms.op(term);
    let args = terms.args(term).to_vec();
    if args.is_empty() || matches!(op, Op::And | Op::Xor | Op::Ite | Op::Sum) {
        return None;
    }
    let mut kept = match op {
        // A number that is unequal at both ends may have been equal in between.
        Op::Compare(Relation::Equal) => {
            let bound = terms.numbers(term)[0].clone();
            let last = in_last_round.apply(terms, args[0]);
            let same_side = |relation| {
                let [early, late] =
                    [args[0], last].map(|side| terms.compare_to(side, relation, &bound));
                terms.equal(early, late)
            };
            let both = [Relation::AtMost, Relation::Less].map(same_side);
            in_last_round.bind(term, term);
            return Some(terms.all(both));
        }
        Op::Compare(_) | Op::Floor => vec![term],
        _ => args,
    };
    for part in &mut kept {
        let last = in_last_round.apply(terms, *part);
        *part = terms.equal(*part, last);
    }
    in_last_round.bind(term, term);
    Some(terms.all(kept))
}

/// For each numeric latch among `states`, what it gains in so many `rounds` if its value after one,
/// among `results`, is that of a loop.
fn gains(
    terms: &mut TermStore,
    states: &[Term],
    results: &[Term],
    allowed: &[Term],
    rounds: Term,
) -> Map<Term, Term> {
    let limits = limits(terms, allowed);
    let mut gains: Map<Term, Term> = Map::default();
    let mut copies = Vec::new();
    for (&state, &result) in states.iter().zip(results) {
        if !terms.sort(state).is_numeric() {
            continue;
        }
        let operands = operands(terms, result);
        if !operands.contains(&state) {
            copies.push((state, operands));
            continue;
        }
        let gain =
            mapped(terms, &operands, Some(rounds), |terms, leaf| match states.contains(&leaf) {
                true => None,
                false => Some(extreme_multiple(terms, leaf, limits.get(&leaf), rounds)),
            });
        // A latch that is set to a constant has no rate, but it can stay there.
        let rests = terms.equal(result, state);
        let zero = terms.number(terms.sort(state), Rational::ZERO);
        gains.insert(state, terms.ite(rests, zero, gain));
    }
    // A latch that is computed from others moves with them. One in a cycle of such gains nothing.
    while let Some(ready) = copies
        .iter()
        .position(|(_, operands)| !copies.iter().any(|(waiting, _)| operands.contains(waiting)))
    {
        let (state, operands) = copies.swap_remove(ready);
        let gain = mapped(terms, &operands, None, |_, leaf| gains.get(&leaf).copied());
        gains.insert(state, gain);
    }
    gains
}

/// The last of `operands`, with each constant times `unit` and each other leaf replaced. What has
/// no replacement becomes zero.
fn mapped(
    terms: &mut TermStore,
    operands: &[Term],
    unit: Option<Term>,
    mut replacement: impl FnMut(&mut TermStore, Term) -> Option<Term>,
) -> Term {
    let mut images: Map<Term, Term> = Map::default();
    let mut image = Term::FALSE;
    for &term in operands {
        let sort = terms.sort(term);
        image = match (terms.op(term), terms.args(term)) {
            (Op::Ite, &[test, a, b]) => terms.ite(test, images[&a], images[&b]),
            (Op::Sum | Op::Constant, args) => {
                let parts = args.iter().map(|arg| images[arg]).chain(unit).zip(terms.numbers(term));
                terms.sum(sort, &terms.combine(parts, Rational::ZERO))
            }
            _ => replacement(terms, term).unwrap_or_else(|| terms.number(sort, Rational::ZERO)),
        };
        images.insert(term, image);
    }
    image
}

/// `rounds` times `leaf` where that is at one of its `limits`, and else zero. The product would not
/// be linear, and the extreme rates are those that bound a timer.
fn extreme_multiple(
    terms: &mut TermStore,
    leaf: Term,
    limits: Option<&Vec<Rational>>,
    rounds: Term,
) -> Term {
    let sort = terms.sort(leaf);
    let units = vec![Rational::MINUS_ONE, Rational::ONE];
    let mut multiple = terms.number(sort, Rational::ZERO);
    for rate in limits.filter(|limits| limits.len() > 1).unwrap_or(&units) {
        let is_at = terms.compare_to(leaf, Relation::Equal, rate);
        let gain = terms.sum(sort, &Linear::from_key(rounds).scaled(rate));
        multiple = terms.ite(is_at, gain, multiple);
    }
    multiple
}

/// The least and the greatest value of each term that the `constraints` bound by constants.
fn limits(terms: &TermStore, constraints: &[Term]) -> Map<Term, Vec<Rational>> {
    let mut tightest: Map<Term, [Option<Rational>; 2]> = Map::default();
    for conjunct in constraints.iter().flat_map(|&constraint| terms.conjuncts(constraint)) {
        let Some((form, Relation::AtMost)) = terms.as_constraint(conjunct) else { continue };
        let [(term, factor)] = form.monomials() else { continue };
        let limit = -(&form.constant / factor);
        let [lowest, highest] = tightest.entry(*term).or_default();
        match factor.is_positive() {
            true => *highest = highest.take().into_iter().chain([limit]).min(),
            false => *lowest = lowest.take().into_iter().chain([limit]).max(),
        }
    }
    tightest.into_iter().map(|(term, ends)| (term, ends.into_iter().flatten().collect())).collect()
}

/// A run of a system with [`add_leaps`], as one of the system before, which had `width` inputs.
pub fn unfolded(leaping: Trace, width: usize, period: usize) -> Trace {
    let mut trace = Trace { steps: Vec::new(), ..leaping };
    for inputs in leaping.steps {
        let (round, control) = inputs.split_at(width * period);
        let listed = trace.steps.len();
        trace.steps.extend((0..period).map(|step| round[step * width..][..width].to_vec()));
        trace.segments.push(match control {
            [leaps, rounds] if leaps.is_true() => Segment::Repeat {
                count: rounds.number().to_count(),
                body: (listed..listed + period).map(Segment::Step).collect(),
            },
            _ => Segment::Step(listed),
        });
    }
    trace
}

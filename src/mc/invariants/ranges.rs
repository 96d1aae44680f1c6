//! Ranges of real signals that feed back on themselves, as in filters and control laws.
//!
//! Such a signal nears its bound without reaching it, and the bound is no constant of the program.
//! So octagon templates (Miné, 2006) are widened along a geometric scale until they are inductive,
//! and each bound is then tightened by bisection.

use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::mc::stepper::Stepper;
use crate::mc::unroll::{Origin, Unrolling};
use crate::smt::Answer;
use crate::system::System;
use crate::term::{Op, Rational, Relation, Sort, Term};

/// Signals of one feedback loop, up to which their sums and differences are bounded too.
const MOST_RELATED_SIGNALS: usize = 5;
const MOST_SIGNALS: usize = 60;
/// The scale has eight points in each doubling, from 2^-10 to 2^40.
const SCALE_EXPONENTS: std::ops::Range<u32> = 0..50;
const SCALE_UNIT_EXPONENT: u32 = 13;
const BISECTIONS: usize = 6;

/// The points of the geometric scale, in no order.
pub fn scale() -> impl Iterator<Item = Rational> {
    let points = SCALE_EXPONENTS.flat_map(|exponent| {
        let step = &Rational::power_of_two(exponent) / &Rational::power_of_two(SCALE_UNIT_EXPONENT);
        (8..16).map(move |eighths| &step * &Rational::from(eighths))
    });
    points.flat_map(|point| [-&point, point])
}

/// The real signals of the state, and the sums and differences of those that depend on each other.
///
/// Where a latch accumulates other latches, its next value is the signal, and they are only its
/// summands.
pub fn forms(system: &mut System) -> Vec<Term> {
    let (mut later, inputs) = (Unrolling::new(Origin::Later), system.inputs.clone());
    let inputs: Set<Term> = inputs.into_iter().collect();
    let mut reals = system.latches.clone();
    reals.retain(|latch| system.terms.sort(latch.state) == Sort::Real);
    reals.truncate(MOST_SIGNALS);
    let (mut signals, mut summands) = (Vec::new(), Set::default());
    for latch in reals {
        let next = later.at(system, 0, latch.next);
        let sources = system.terms.variables_of([next]);
        let accumulates = system.terms.op(next) == Op::Sum && sources.contains(&latch.state);
        if accumulates && sources.iter().all(|v| !inputs.contains(v)) {
            signals.push((latch.state, next, sources.clone()));
            summands.extend(sources.into_iter().filter(|&source| source != latch.state));
        } else {
            signals.push((latch.state, latch.state, sources));
        }
    }
    signals.retain(|(latch, _, sources)| sources.contains(latch) || !summands.contains(latch));
    if !signals.iter().any(|(latch, _, sources)| sources.contains(latch)) {
        return Vec::new();
    }
    let loops: Vec<Vec<bool>> = signals.iter().map(|signal| system.influence([signal.0])).collect();
    let mut forms: Vec<Term> = signals.iter().map(|signal| signal.1).collect();
    for (a, (latch, signal, _)) in signals.iter().enumerate() {
        let shares_loop = |&b: &usize| loops[a][signals[b].0.index()] && loops[b][latch.index()];
        let partners: Vec<usize> = (0..signals.len()).filter(shares_loop).collect();
        if partners.len() > MOST_RELATED_SIGNALS {
            continue;
        }
        let partners: Vec<Term> = partners.into_iter().map(|b| signals[b].1).collect();
        for &other in partners.iter().take_while(|&other| other != signal) {
            forms.extend([system.terms.add(other, *signal), system.terms.subtract(other, *signal)]);
        }
        forms.push(system.terms.add_all(&partners));
    }
    forms
}

/// For each of `bounds`, which `stepper` knows to hold in the `relevant` states, a tighter one that
/// is inductive, or else itself. Each may assume those before it.
pub fn tightened(
    system: &mut System,
    stepper: &mut Stepper,
    relevant: Term,
    bounds: &[Term],
    budget: &Budget,
) -> Result<Vec<Term>, Stop> {
    let mut found = Vec::new();
    for &bound in bounds {
        let Some((mut form, Relation::AtMost)) = system.terms.as_constraint(bound) else {
            continue;
        };
        // The bound is `form <= 0`, and the search lies between its constant and 0.
        let (mut gain, mut best) = (&form.constant.abs() / &Rational::from(2), bound);
        for _ in 0..BISECTIONS {
            let mut tighter = form.clone();
            tighter.constant += &gain;
            let candidate = system.terms.compare_to_zero(tighter.clone(), Relation::AtMost);
            let after = stepper.after_step(system, &[relevant, !candidate]);
            let entering = [relevant, candidate, after[0], after[1]];
            if stepper.step_solver.check(&mut system.terms, &entering, budget)? == Answer::Unsat
                && stepper
                    .excluded_at(system, (1, Term::TRUE), &[relevant, !candidate], budget)?
                    .is_some()
            {
                (form, best) = (tighter, candidate);
            }
            gain = &gain / &Rational::from(2);
        }
        let known = system.terms.implies(relevant, best);
        stepper.step_solver.assert(&mut system.terms, known, budget)?;
        found.push(best);
    }
    Ok(found)
}

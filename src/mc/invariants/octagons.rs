//! Bounds on real signals that feed back on themselves, as in filters and control laws.
//!
//! Such a signal nears its bound without reaching it, and the bound is no constant of the program.
//! So octagon templates (Miné, 2006) are widened along a geometric scale until they are inductive,
//! and each bound is then tightened by bisection.

use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::mc::stepper::Stepper;
use crate::mc::unroll::{Origin, Unrolling};
use crate::smt::Answer;
use crate::system::{Latch, System};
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

/// A real quantity that the state holds.
struct Signal {
    latch: Term,
    /// The latch, or its next value if it accumulates other latches.
    value: Term,
    /// Whether the latch's next value reads the latch.
    feeds_itself: bool,
}

/// The signals of `system`. Latches that another accumulates are only its summands, unless they
/// feed themselves.
fn signals(system: &mut System) -> Vec<Signal> {
    let mut later = Unrolling::new(Origin::Later);
    let inputs: Set<Term> = system.inputs.iter().copied().collect();
    let mut reals = system.latches.clone();
    reals.retain(|latch| system.terms.sort(latch.state) == Sort::Real);
    reals.truncate(MOST_SIGNALS);
    let mut signals = Vec::new();
    let mut summands = Set::default();
    for Latch { state: latch, next } in reals {
        let next = later.at(system, 0, next);
        let sources = system.terms.variables_of([next]);
        let feeds_itself = sources.contains(&latch);
        let accumulates = feeds_itself
            && system.terms.op(next) == Op::Sum
            && sources.iter().all(|source| !inputs.contains(source));
        if accumulates {
            summands.extend(sources);
        }
        signals.push(Signal { latch, value: if accumulates { next } else { latch }, feeds_itself });
    }
    signals.retain(|signal| signal.feeds_itself || !summands.contains(&signal.latch));
    signals
}

/// The signals, and the sums and differences of those that depend on each other. There are none
/// without feedback, since the plain templates then find the bounds.
pub fn forms(system: &mut System) -> Vec<Term> {
    let signals = signals(system);
    if !signals.iter().any(|signal| signal.feeds_itself) {
        return Vec::new();
    }
    let cones: Vec<Vec<bool>> = signals.iter().map(|own| system.influence([own.latch])).collect();
    let reads = |a: usize, b: usize| cones[a][signals[b].latch.index()];
    let terms = &mut system.terms;
    let mut forms: Vec<Term> = signals.iter().map(|signal| signal.value).collect();
    for (a, &Signal { value, .. }) in signals.iter().enumerate() {
        let in_loop = (0..signals.len()).filter(|&b| reads(a, b) && reads(b, a));
        let partners: Vec<Term> = in_loop.map(|b| signals[b].value).collect();
        if partners.len() > MOST_RELATED_SIGNALS {
            continue;
        }
        for &other in partners.iter().take_while(|&&other| other != value) {
            forms.extend([terms.add(other, value), terms.subtract(other, value)]);
        }
        forms.push(terms.add_all(&partners));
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
        let mut gain = &form.constant.abs() / &Rational::from(2);
        let mut best = bound;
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
                form = tighter;
                best = candidate;
            }
            gain = &gain / &Rational::from(2);
        }
        let known = system.terms.implies(relevant, best);
        stepper.step_solver.assert(&mut system.terms, known, budget)?;
        found.push(best);
    }
    Ok(found)
}

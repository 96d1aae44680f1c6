//! Bounds on real signals that feed back on themselves, as in filters and control laws.
//!
//! Such a signal nears its bound without reaching it, and the bound is no constant of the program.
//! So octagon templates (Miné, 2006) climb a geometric scale until they are inductive. They skip
//! no point of it, since bounds that lean on each other would then overtake each other for ever.
//! They climb again on a finer grid below that (Halbwachs and Henry, SAS 2012), and at last each is
//! tightened by bisection. Feedback loops are taken one by one, the upstream ones first.

use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::mc::stepper::{Entry, Stepper};
use crate::mc::unroll::{Origin, Unrolling};
use crate::mc::worker::Worker;
use crate::smt::Answer;
use crate::system::{Latch, System};
use crate::term::{Evaluator, Linear, Model, Op, Rational, Relation, Sort, Term};

/// Signals of one feedback loop, up to which their sums and differences are bounded too.
const MOST_RELATED_SIGNALS: usize = 5;
const MOST_SIGNALS: usize = 60;
/// The scale has a point for each doubling, from 2^-10 to 2^40.
pub const SCALE_POINTS: u8 = 50;
const SCALE_UNIT_EXPONENT: u32 = 10;
/// The finer grid divides a bound into so many parts, and the climb starts so many below it.
const GRID_PARTS: i64 = 16;
const GRID_DEPTH: i64 = 10;
const BISECTIONS: usize = 6;

/// The points of the geometric scale, in no order.
pub fn scale() -> impl Iterator<Item = Rational> {
    let unit = Rational::power_of_two(SCALE_UNIT_EXPONENT);
    let point = move |exponent: u8| &Rational::power_of_two(exponent.into()) / &unit;
    (0..=SCALE_POINTS).map(point).flat_map(|point| [-&point, point]).chain([Rational::ZERO])
}

/// Signals that are bounded together.
pub struct Cluster {
    /// The signals, and the sums and differences of those that depend on each other.
    pub forms: Vec<Term>,
    /// The latches of the feedback loops that they do not read.
    pub foreign: Set<Term>,
}

/// A real quantity that the state holds.
struct Signal {
    latch: Term,
    /// The latch, or its next value if it accumulates other latches.
    value: Term,
    /// Whether the latch's next value reads the latch.
    feeds_itself: bool,
}

/// Whether a system remembers a real.
pub fn applies_to(system: &System) -> bool {
    system.latches.iter().any(|latch| system.terms.sort(latch.state) == Sort::Real)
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

/// Each feedback loop, after those that it reads and with the other signals that it is the first to
/// read; and then the rest. There are none without feedback, since the plain templates then do.
pub fn clusters(system: &mut System) -> Vec<Cluster> {
    let signals = signals(system);
    let cones: Vec<Vec<bool>> = signals.iter().map(|own| system.influence([own.latch])).collect();
    let reads = |a: usize, b: usize| cones[a][signals[b].latch.index()];
    let all = 0..signals.len();
    let mut looping: Vec<usize> = all.clone().filter(|&own| signals[own].feeds_itself).collect();
    looping.sort_by_key(|&own| all.clone().filter(|&other| reads(own, other)).count());

    let mut forms_of = |members: Vec<usize>| {
        let terms = &mut system.terms;
        let mut forms: Vec<Term> = members.iter().map(|&own| signals[own].value).collect();
        for own in members {
            let in_loop = all.clone().filter(|&other| reads(own, other) && reads(other, own));
            let mut partners: Vec<usize> = in_loop.collect();
            // In a larger loop, the accumulators hold what lasts.
            if partners.len() > MOST_RELATED_SIGNALS {
                partners.retain(|&other| signals[other].value != signals[other].latch);
            }
            if partners.len() > MOST_RELATED_SIGNALS || !partners.contains(&own) {
                continue;
            }
            let partners: Vec<Term> = partners.iter().map(|&other| signals[other].value).collect();
            let value = signals[own].value;
            for &other in partners.iter().take_while(|&&other| other != value) {
                forms.extend([terms.add(other, value), terms.subtract(other, value)]);
            }
            forms.push(terms.add_all(&partners));
        }
        forms
    };
    let mut left: Vec<usize> = all.clone().collect();
    let mut clusters = Vec::new();
    for &own in &looping {
        let forms = forms_of(left.extract_if(.., |other| reads(own, *other)).collect());
        let unread = looping.iter().filter(|&&other| !reads(own, other));
        let foreign = unread.map(|&other| signals[other].latch).collect();
        clusters.push(Cluster { forms, foreign });
    }
    if !looping.is_empty() {
        clusters.push(Cluster { forms: forms_of(left), foreign: Set::default() });
    }
    clusters.retain(|cluster| !cluster.forms.is_empty());
    clusters
}

/// Drops the `forms` that can start beyond both ends of the scale, to spare them the climb.
pub fn drop_unbounded(
    worker: &mut Worker,
    forms: &mut Vec<Term>,
    budget: &Budget,
) -> Result<(), Stop> {
    let top = Rational::power_of_two(u32::from(SCALE_POINTS) - SCALE_UNIT_EXPONENT);
    let mut solver = worker.solver();
    let system = &mut worker.system;
    let mut run = Unrolling::new(Origin::Start);
    let constraint = run.constraint_at(system, 0, budget)?;
    for form in std::mem::take(forms) {
        let value = run.at(system, 1, form);
        let terms = &mut system.terms;
        let below = terms.compare_to(value, Relation::Less, &-&top);
        let above = !terms.compare_to(value, Relation::AtMost, &top);
        if solver.check(terms, &[below, constraint], budget)? == Answer::Unsat
            || solver.check(terms, &[above, constraint], budget)? == Answer::Unsat
        {
            forms.push(form);
        }
    }
    Ok(())
}

/// A bound `form + height * step <= 0` on a grid. At height 0 it is known to hold.
struct Rung {
    form: Linear,
    step: Rational,
    height: i64,
}

impl Rung {
    fn bound(&self, system: &mut System) -> Term {
        let mut form = self.form.clone();
        form.constant.add_product(&self.step, &self.height.into());
        system.terms.compare_to_zero(form, Relation::AtMost)
    }
}

/// The tightest bounds on a grid below `bounds` that are inductive together. `stepper` knows those
/// to hold in the `relevant` states.
pub fn refined(
    system: &mut System,
    stepper: &mut Stepper,
    relevant: Term,
    bounds: &[Term],
    budget: &Budget,
) -> Result<Vec<Term>, Stop> {
    let rung = |form: Linear| {
        let step = &form.constant.abs() / &GRID_PARTS.into();
        Rung { form, step, height: GRID_DEPTH }
    };
    let mut rungs: Vec<Rung> = inequalities(system, bounds).into_iter().map(rung).collect();
    let mut candidates: Vec<Term> = rungs.iter().map(|rung| rung.bound(system)).collect();
    for entry in [Entry::Initial, Entry::Step] {
        while let Some(state) = stepper.escape(system, entry, relevant, &candidates, budget)? {
            let mut evaluator = Evaluator::default();
            system.load_step(&mut evaluator, false, &state, &[]);
            let mut has_moved = false;
            for (rung, candidate) in rungs.iter_mut().zip(&mut candidates) {
                while rung.height > 0
                    && !evaluator.holds(&system.terms, &Model::default(), *candidate)
                {
                    budget.spend(200)?;
                    rung.height -= 1;
                    *candidate = rung.bound(system);
                    has_moved = true;
                }
            }
            // The known bounds may be inductive only with facts that `stepper` leaves out.
            if !has_moved {
                return Ok(bounds.to_vec());
            }
        }
    }
    Ok(candidates)
}

/// The `bounds` that say `form <= 0`, as those forms.
fn inequalities(system: &System, bounds: &[Term]) -> Vec<Linear> {
    let constraints = bounds.iter().filter_map(|&bound| system.terms.as_constraint(bound));
    constraints
        .filter(|(_, relation)| *relation == Relation::AtMost)
        .map(|(form, _)| form)
        .collect()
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
    for mut form in inequalities(system, bounds) {
        // The bound is `form <= 0`, and the search lies between its constant and 0.
        let mut gain = &form.constant.abs() / &Rational::from(2);
        let mut best = system.terms.compare_to_zero(form.clone(), Relation::AtMost);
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

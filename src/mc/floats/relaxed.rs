//! The other engines, run on a relaxation in which floats are reals and rounding errors are inputs.
//!
//! A relaxation may take some latches to be finite and within a guessed bound. Intervals then rule
//! out overflow and NaN, and bound each error by a constant, which leaves a linear system with
//! bounded noise. The guess joins every property, so the same induction proves it.
//!
//! A counterexample is rounded and replayed exactly. If that fails, the roundings that it got wrong
//! are refined. A proof is put back in the words of floats, and counts only if it holds of them.

use std::collections::VecDeque;

use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::mc::board::Proved;
use crate::mc::recheck::Proof;
use crate::mc::simulate::Walker;
use crate::mc::worker::{Progress, Search, Worker};
use crate::mc::{Event, Options, Outcome, Verdict, run_engines};
use crate::smt::float::{Interval, Relaxation};
use crate::system::{Constraint, Latch, System, Trace};
use crate::term::{
    Evaluator, FloatOp, Model, Op, Rational, Rounding, Substitution, Term, TermStore,
};

/// The random runs that bounds are guessed from, and their length.
const SAMPLE_RUNS: usize = 6;
const SAMPLE_LENGTH: usize = 40;
/// A guessed bound is so many doublings above what was seen. Errors grow with it.
const HEADROOM: u32 = 3;

/// A bound on the size of each of some latches, as an ordinal.
type Bounds = Map<Term, Rational>;

/// The engine: relaxations from the boldest guess to none take turns.
pub struct Relaxations {
    options: Options,
    turns: VecDeque<Turn>,
}

struct Turn {
    bounds: Bounds,
    relaxed: Option<Relaxed>,
    allowance: u64,
}

/// A system without floats. It has every run of the given one, up to the first that breaks `guess`.
struct Relaxed {
    /// It has the given latches and inputs in order, and then further inputs. Its store grew from
    /// the given one.
    system: System,
    /// The size of the given store when that happened.
    common: usize,
    relaxation: Relaxation,
    /// That the latches are within their bounds, in the words of floats.
    guess: Vec<Term>,
    is_refined: bool,
}

impl Relaxations {
    pub fn new(worker: &mut Worker, options: Options, budget: &Budget) -> Result<Self, Stop> {
        let system = &mut worker.system;
        if !Relaxation::can_relax(&system.terms, &system.roots().collect::<Vec<_>>()) {
            return Err(Stop::Incomplete("a format of floats is too wide to relax"));
        }
        let seen = sampled_sizes(system, budget)?;
        let mut guesses = vec![
            with_headroom(system, &seen, false),
            with_headroom(system, &seen, true),
            Bounds::default(),
        ];
        guesses.dedup();
        let turn = |bounds| Turn {
            bounds,
            relaxed: None,
            allowance: budget.tuning().floats_first_allowance,
        };
        Ok(Relaxations { options, turns: guesses.into_iter().map(turn).collect() })
    }

    /// Runs the engines once, and says whether another run could show more.
    fn run(
        &self,
        worker: &mut Worker,
        relaxed: &mut Relaxed,
        allowance: u64,
        budget: &Budget,
    ) -> Result<Outlook, Stop> {
        let open = worker.board.open();
        let properties = open.iter().map(|&property| relaxed.system.properties[property]).collect();
        let system = System { properties, ..relaxed.system.clone() };
        let mut outcomes: Vec<(usize, Outcome)> = Vec::new();
        let mut report = |event| {
            if let Event::Decided(position, outcome) = event {
                outcomes.push((open[position], outcome));
            }
        };
        let search = || Ok(run_engines(&system, &[], &self.options, budget, &mut report));
        let proved = budget.limited(allowance, search)?.expect("the engines return what they have");
        budget.poll()?;

        let mut outlook = Outlook::Spent;
        let mut valid = Vec::new();
        let mut shown_depth = 0;
        for (property, Outcome { verdict, engine, depth }) in outcomes {
            worker.engine = engine.unwrap_or(worker.engine);
            match verdict {
                Verdict::Valid => {
                    valid.push(property);
                    shown_depth = shown_depth.max(depth);
                }
                Verdict::Falsified(trace) => {
                    match relaxed.exact_run(&worker.system, &trace, property) {
                        Some(run) => worker.refute(property, run),
                        None if relaxed.refine(&trace, budget)? => outlook = Outlook::Refined,
                        None => {}
                    }
                }
                Verdict::Unknown(Stop::Incomplete(_)) => {}
                Verdict::Unknown(_) => outlook = outlook.max(Outlook::NeedsWork),
                fault @ Verdict::InternalError(_) => {
                    worker.board.decide(property, fault, engine, 0)
                }
            }
        }
        if !valid.is_empty() {
            let proofs = relaxed.proofs_back(&mut worker.system, &proved, &valid);
            // A guess about the first step can make them fail.
            match budget.limited(allowance, || worker.share_if_proved(proofs, budget))? {
                Some(true) => worker.prove(&valid, 0, shown_depth, budget)?,
                Some(false) => {}
                None => outlook = outlook.max(Outlook::NeedsWork),
            }
        }
        Ok(outlook)
    }
}

/// What another run on a relaxation could bring.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outlook {
    Spent,
    NeedsWork,
    Refined,
}

impl Search for Relaxations {
    fn advance(&mut self, worker: &mut Worker, budget: &Budget) -> Result<Progress, Stop> {
        let Some(mut turn) = self.turns.pop_front() else { return Ok(Progress::Finished) };
        let relaxed =
            turn.relaxed.get_or_insert_with(|| Relaxed::new(&worker.system, &turn.bounds));
        let mut outlook = Outlook::Refined;
        for _ in 0..budget.tuning().floats_relaxed_refinements_in_a_turn {
            if outlook == Outlook::Refined && !worker.board.is_finished() {
                outlook = self.run(worker, relaxed, turn.allowance, budget)?;
            }
        }
        if outlook != Outlook::Spent {
            turn.allowance =
                turn.allowance.saturating_mul(budget.tuning().allowance_growth).min(u64::MAX / 2);
            self.turns.push_back(turn);
        }
        Ok(Progress::Continuing)
    }
}

impl Relaxed {
    fn new(given: &System, bounds: &Bounds) -> Relaxed {
        let mut system = super::without_idle_choices(given);
        let terms = &mut system.terms;
        let mut relaxation = Relaxation::default();
        let mut guess = Vec::new();
        let mut keeps_guess = Vec::new();
        for latch in &system.latches {
            let Some((format, size)) = terms.format(latch.state).zip(bounds.get(&latch.state))
            else {
                continue;
            };
            let range = Interval::between(format, format.negate(size), size.clone());
            relaxation.ranges.confine(latch.state, &range);
            let is_within = lies_in(terms, latch.state, &range);
            guess.push(terms.or(given.first, is_within));
            keeps_guess.push(lies_in(terms, latch.next, &range));
        }
        let constraints: Vec<Term> = system.constraints.iter().map(|own| own.holds).collect();
        relaxation.ranges.assume(terms, &constraints);

        for property in &mut system.properties {
            let with_guess = terms.all([&keeps_guess[..], &[*property]].concat());
            *property = relaxation.relax(terms, with_guess);
        }
        let memory = system.latches.iter_mut().flat_map(|Latch { state, next }| [state, next]);
        let conditions = system.constraints.iter_mut().map(|constraint| &mut constraint.holds);
        for root in memory.chain(&mut system.inputs).chain(conditions) {
            *root = relaxation.relax(terms, *root);
        }
        let axioms = std::mem::take(&mut relaxation.axioms);
        let mut relaxed =
            Relaxed { system, common: given.terms.len(), relaxation, guess, is_refined: false };
        relaxed.constrain(axioms);
        relaxed
    }

    /// Adds constraints, and makes inputs of the variables that are new. Says whether any was new.
    fn constrain(&mut self, facts: Vec<Term>) -> bool {
        let system = &mut self.system;
        let mut known: Set<Term> = system.constraints.iter().map(|own| own.holds).collect();
        let count = system.constraints.len();
        let conjuncts = facts.into_iter().flat_map(|fact| system.terms.conjuncts(fact));
        let new = conjuncts.filter(|&holds| known.insert(holds));
        system
            .constraints
            .extend(new.map(|holds| Constraint { holds, origin: Default::default() }));
        let declared: Set<Term> = system.variables().chain([system.first]).collect();
        let variables = system.terms.variables_of(system.roots());
        system.inputs.extend(variables.into_iter().filter(|variable| !declared.contains(variable)));
        system.constraints.len() > count
    }

    /// Calls `visit` at each step of `trace`, with an evaluator that has that step loaded.
    fn walk(
        system: &mut System,
        trace: &Trace,
        mut visit: impl FnMut(&mut System, &mut Evaluator, &Model),
    ) {
        let functions = Model { functions: trace.functions.clone(), ..Model::default() };
        let mut evaluator = Evaluator::default();
        let mut state = trace.initial.clone();
        for (step, inputs) in trace.steps.iter().enumerate() {
            system.load_step(&mut evaluator, step == 0, &state, inputs);
            visit(system, &mut evaluator, &functions);
            let next = |latch: &Latch| evaluator.value(&system.terms, &functions, latch.next);
            state = system.latches.iter().map(next).collect();
        }
    }

    /// The run of `given` nearest to `trace`, up to where it fails `property`, if it does.
    fn exact_run(&mut self, given: &System, trace: &Trace, property: usize) -> Option<Trace> {
        let mut run = Trace { functions: trace.functions.clone(), ..Trace::default() };
        Relaxed::walk(&mut self.system, trace, |system, evaluator, functions| {
            let mut model = |terms: &TermStore, term| evaluator.value(terms, functions, term);
            let mut nearest =
                |variable| self.relaxation.nearest_value(&system.terms, variable, &mut model);
            if run.steps.is_empty() {
                run.initial = given.latches.iter().map(|latch| nearest(latch.state)).collect();
            }
            run.steps.push(given.inputs.iter().map(|&input| nearest(input)).collect());
        });
        let steps = given.replay(&run, &[given.properties[property]])?;
        let last =
            steps.iter().position(|step| step.watched.iter().any(|holds| !holds.is_true()))?;
        run.steps.truncate(last + 1);
        Some(run)
    }

    /// Adds lemmas against the roundings that `trace` gets wrong, and says whether there were any.
    fn refine(&mut self, trace: &Trace, budget: &Budget) -> Result<bool, Stop> {
        budget.spend(2000 * (trace.steps.len() * self.relaxation.size()) as u64)?;
        let mut lemmas = Vec::new();
        if std::mem::replace(&mut self.is_refined, true) {
            Relaxed::walk(&mut self.system, trace, |system, evaluator, functions| {
                let mut model = |terms: &TermStore, term| evaluator.value(terms, functions, term);
                lemmas.extend(self.relaxation.lemmas(&mut system.terms, &mut model));
            });
        } else {
            lemmas = self.relaxation.general_lemmas(&mut self.system.terms);
        }
        Ok(self.constrain(lemmas))
    }

    /// The proofs in the words of floats. The last is of `properties`, the guess and the invariants
    /// about states, which may all need each other. Before it come the sums of squares, which hold
    /// whatever their variables stand for.
    fn proofs_back(&self, given: &mut System, proved: &Proved, properties: &[usize]) -> Vec<Proof> {
        let mut system = self.system.clone();
        let (sums, others): (Vec<Proof>, Vec<Proof>) = (proved.import_proofs(&mut system.terms))
            .into_iter()
            .partition(|proof| proof.is_polynomial && proof.depth == 0);
        let claims = system.about_states(others.into_iter().flat_map(|own| own.claims).collect());
        let mut back = self.meanings(given, &mut system.terms);
        let mut in_floats = |claims: Vec<Term>| -> Vec<Term> {
            let restate = |claim| {
                let claim = back.apply(&mut system.terms, claim);
                given.terms.import(&system.terms, self.common, claim)
            };
            claims.into_iter().map(restate).collect()
        };
        let restate = |proof: Proof| Proof { claims: in_floats(proof.claims), ..proof };
        let mut proofs: Vec<Proof> = sums.into_iter().map(restate).collect();
        let mut claims = in_floats([claims, self.guess.clone()].concat());
        claims.extend(properties.iter().map(|&property| given.properties[property]));
        proofs
            .push(Proof { is_polynomial: !proofs.is_empty(), ..Proof::new(claims, proved.depth) });
        proofs
    }

    /// What the variables stand for. A choice of a next value stands for that value as a whole,
    /// since a product with it is no product with its branches.
    fn meanings(&self, given: &System, terms: &mut TermStore) -> Substitution {
        let mut meanings = self.relaxation.meanings(terms);
        let mut later = Substitution::default();
        later.bind(given.first, Term::FALSE);
        for (original, latch) in given.latches.iter().zip(&self.system.latches) {
            let [float, real] = [original, latch].map(|own| later.apply(terms, own.next));
            if terms.format(float).is_some() && terms.op(real) == Op::Ite {
                meanings.bind(real, terms.float_op(FloatOp::ToReal, &[float]));
            }
        }
        meanings
    }
}

fn lies_in(terms: &mut TermStore, float: Term, range: &Interval) -> Term {
    let [low, high] = [&range.low, &range.high].map(|end| terms.float(range.format, end.clone()));
    let sides = [[low, float], [float, high]].map(|pair| terms.float_op(FloatOp::AtMost, &pair));
    terms.all(sides)
}

/// The greatest size that random runs give each float latch that they move.
fn sampled_sizes(system: &mut System, budget: &Budget) -> Result<Bounds, Stop> {
    let mut walker = Walker::new(system, Term::TRUE);
    let mut sizes = Bounds::default();
    for _ in 0..SAMPLE_RUNS {
        let mut state = walker.begin(system);
        for step in 0..SAMPLE_LENGTH {
            let Some(next) = walker.step(system, step == 0, &state, budget)? else { break };
            for ((latch, value), old) in system.latches.iter().zip(&next).zip(&state) {
                // A value that is only kept may be the arbitrary one from before the first step.
                if let Some(format) = system.terms.format(latch.state).filter(|_| value != old) {
                    let size = sizes.entry(latch.state).or_default();
                    *size = format.absolute(value.number()).max(size.clone());
                }
            }
            state = next;
        }
    }
    Ok(sizes)
}

/// Bounds above the sizes that were `seen`; if `is_wary`, also above the system's constants, which
/// a slow integrator may reach. A latch that comes near overflow gets none.
fn with_headroom(system: &System, seen: &Bounds, is_wary: bool) -> Bounds {
    let terms = &system.terms;
    let mut constants = if is_wary { terms.subterms(system.roots()) } else { Vec::new() };
    constants.retain(|&term| terms.as_constant(term).is_some());
    let bound = |(&latch, size): (&Term, &Rational)| {
        let format = terms.format(latch)?;
        let one = format.nearest(Rounding::NearestEven, &Rational::ONE);
        // Its square is finite.
        let limit = &(&one + &format.infinity()) / &2.into();
        let own = constants.iter().filter(|&&constant| terms.format(constant) == Some(format));
        let sizes = own.map(|&constant| format.absolute(&terms.numbers(constant)[0]));
        let size = sizes
            .filter(|size| *size < limit)
            .chain(is_wary.then_some(one))
            .fold(size.clone(), Rational::max);
        let binade = Rational::power_of_two(format.precision() - 1);
        let bound = &(&(&size / &binade).ceil() + &i64::from(HEADROOM).into()) * &binade;
        (bound < limit).then_some((latch, bound))
    };
    seen.iter().filter_map(bound).collect()
}

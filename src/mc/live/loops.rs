//! One concrete loop of a run, generalised to the path that it takes: can it go on for ever, what
//! ranks it, or what tells its two ends apart?

use super::evidence::{falls, implies};
use super::graph::{Edge, Graph, Measured};
use super::lasso::SavedRun;
use super::problem::Problem;
use super::{Evidence, Undecided, limited, ranking, recurrence};
use crate::budget::{Budget, Stop};
use crate::interp::{eliminate, project, sequence_interpolants};
use crate::mc::relevance::atoms_of_states;
use crate::mc::unroll::{Origin, Unrolling};
use crate::smt::{Answer, Solver};
use crate::term::{
    Evaluator, Model, Rational, Relation, Sort, Substitution, Term, TermStore, Value,
};

pub struct Loop {
    period: usize,
    window: Unrolling,
    /// Literals over the state and the loop's inputs under which the loop takes this path.
    guard: Vec<Term>,
    /// The same, and the values of `measured` after the loop.
    relation: Vec<Term>,
    measured: Measured,
    /// The state at both ends of the concrete loop.
    pub ends: [Vec<Value>; 2],
    /// The concrete loop's state and inputs.
    sample: Model,
}

impl Loop {
    /// The loop of `run`, whose path also decides the `observed` terms at both ends.
    pub fn new(
        problem: &mut Problem,
        run: &SavedRun,
        observed: &[Term],
        budget: &Budget,
    ) -> Result<Loop, Stop> {
        let steps = &run.trace.steps[run.saved..];
        let period = steps.len();
        let mut window = Unrolling::new(Origin::Later);
        let ends = [run.saved, run.saved + period].map(|step| run.snapshots[step].state.clone());
        let measured = Measured::new(problem, &[]);
        let mut formulas = measured.bind_to(problem, &mut window, period);
        let system = &mut problem.system;
        formulas.push(window.at(system, 0, problem.accept));
        for step in 0..period {
            formulas.push(window.constraint_at(system, step, budget)?);
        }
        let mut sample = Model { functions: run.trace.functions.clone(), ..Model::default() };
        sample
            .variables
            .extend(system.latches.iter().map(|latch| latch.state).zip(ends[0].iter().cloned()));
        sample
            .variables
            .extend(window.inputs(period).into_iter().zip(steps.iter().flatten().cloned()));
        let mut evaluator = Evaluator::default();
        for (&latch, &variable) in measured.latches.iter().zip(&measured.next_variables) {
            let next = window.at(system, period, latch);
            sample.variables.insert(variable, evaluator.value(&system.terms, &sample, next));
        }
        let flags = observed.iter().filter(|&&term| system.terms.sort(term) == Sort::Bool);
        for (&flag, step) in flags.flat_map(|flag| [(flag, 0), (flag, period)]).collect::<Vec<_>>()
        {
            let flag = window.at(system, step, flag);
            formulas.push(flag.negated_if(!evaluator.holds(&system.terms, &sample, flag)));
        }
        let mut model = |terms: &_, term| evaluator.value(terms, &sample, term);
        let relation = project(&mut system.terms, &formulas, &mut model, &|_| true, budget)?;
        let guard = project(
            &mut system.terms,
            &formulas,
            &mut model,
            &|v| !measured.next_variables.contains(&v),
            budget,
        )?;
        Ok(Loop { period, window, guard, relation, measured, ends, sample })
    }

    /// Looks for a reachable set from which this path can be taken for ever.
    pub fn recurrent_set(
        &mut self,
        problem: &mut Problem,
        budget: &Budget,
    ) -> Result<Option<Evidence>, Undecided> {
        let inputs = self.window.inputs(self.period);
        let mut tried = Vec::new();
        let most = budget.tuning().live_loops_strengthenings as usize;
        for plain_rounds in [None, Some(0), Some(1), Some(2), Some(most)] {
            let literals = match plain_rounds {
                // The inputs may differ from turn to turn.
                None => Some(self.guard.clone()),
                Some(rounds) => self.preserved_guard(problem, rounds, budget)?,
            };
            let Some(literals) = literals else { continue };
            let terms = &mut problem.system.terms;
            let guard = terms.all(literals);
            let set = eliminate(terms, &inputs, guard, budget)?;
            let after = self.window.at(&mut problem.system, self.period, set);
            let is_new = !tried.contains(&set);
            let terms = &mut problem.system.terms;
            let returning = terms.and(guard, after);
            let returning = eliminate(terms, &inputs, returning, budget)?;
            if is_new && implies(terms, set, returning, budget)? {
                tried.push(set);
                let reach = || recurrence::reach(problem, set, self.period, Vec::new(), budget);
                let work = budget.tuning().live_loops_reaching_work;
                if let Some(evidence) = limited(budget, work, reach)?.flatten() {
                    return Ok(Some(evidence));
                }
            }
        }
        Ok(None)
    }

    /// Strengthens the guard until the loop preserves it when its inputs repeat. For `plain_rounds`
    /// a literal that is lost must hold after the loop too; from then on, a bound that is lost must
    /// not be approached (Frohn and Giesl, FMCAD 2019).
    fn preserved_guard(
        &mut self,
        problem: &mut Problem,
        plain_rounds: usize,
        budget: &Budget,
    ) -> Result<Option<Vec<Term>>, Stop> {
        let system = &mut problem.system;
        let mut advance = Substitution::default();
        for latch in system.latches.clone() {
            advance.bind(latch.state, self.window.at(system, self.period, latch.state));
        }
        let terms = &mut system.terms;
        let mut solver = Solver::new();
        let mut guard = self.guard.clone();
        for round in 0..=(budget.tuning().live_loops_strengthenings as usize) {
            let known = guard.clone();
            if solver.check(terms, &known, budget)? == Answer::Unsat {
                break;
            }
            for &literal in &known {
                let after = advance.apply(terms, literal);
                if solver.check(terms, &[&guard[..], &[!after]].concat(), budget)? == Answer::Unsat
                {
                    continue;
                }
                guard.push(match terms.as_constraint(literal) {
                    Some((form, Relation::AtMost | Relation::Less)) if round >= plain_rounds => {
                        let before = terms.sum(Sort::Real, &form);
                        let after = advance.apply(terms, before);
                        terms.at_most(after, before)
                    }
                    _ => after,
                });
            }
            if guard.len() == known.len() {
                return Ok(Some(guard));
            }
        }
        Ok(None)
    }

    /// Whether `rank` falls from one end of the concrete loop to the other.
    pub fn lowers(&self, problem: &mut Problem, rank: Term) -> bool {
        let system = &mut problem.system;
        let [before, after] =
            [0, 1].map(|end| system.value_in(&self.ends[end], &self.sample.functions, rank));
        let [before, after] = [before, after].map(|value| system.terms.constant(Sort::Real, value));
        falls(&mut system.terms, before, after) == Term::TRUE
    }

    /// Whether `predicate` differs between the ends of the concrete loop.
    pub fn separates(&self, problem: &Problem, predicate: Term) -> bool {
        let [before, after] = [0, 1]
            .map(|end| problem.system.value_in(&self.ends[end], &self.sample.functions, predicate));
        before != after
    }

    /// Functions that rank this path. If it has none by itself, the signs that its latches have
    /// and keep are assumed. They are only guesses, which a safety check must bear out.
    pub fn ranks(&mut self, problem: &mut Problem, budget: &Budget) -> Result<Vec<Term>, Stop> {
        let system = &mut problem.system;
        let mut literals = self.relation.clone();
        let mut evaluator = Evaluator::default();
        let facts = Unrolling::new(Origin::Later).all_at(system, 0, &problem.facts);
        let mut model = |terms: &_, term| evaluator.value(terms, &self.sample, term);
        if model(&system.terms, facts).is_true() {
            literals.extend(project(&mut system.terms, &[facts], &mut model, &|_| true, budget)?);
        }
        let terms = &mut system.terms;
        let mut signs = Vec::new();
        for (&latch, &next) in self.measured.latches.iter().zip(&self.measured.next_variables) {
            for limit in [Rational::MINUS_ONE, Rational::ZERO] {
                let pair = [latch, next]
                    .map(|variable| terms.compare_to(variable, Relation::AtMost, &limit));
                let negate = !evaluator.holds(terms, &self.sample, pair[0]);
                signs.push(pair.map(|sign| sign.negated_if(negate)));
            }
        }
        let graph = Graph {
            locations: vec![Term::TRUE],
            edges: Vec::new(),
            measured: self.measured.clone(),
        };
        for with_signs in [false, true] {
            if with_signs {
                literals.extend(kept_signs(terms, &literals, signs.clone(), budget)?);
            }
            let edge = Edge { source: 0, target: 0, accepts: true, literals: literals.clone() };
            let ranked = ranking::rank(terms, &graph, vec![edge], budget)?;
            if ranked.remaining.is_empty() {
                return Ok(ranked.functions);
            }
        }
        Ok(Vec::new())
    }

    /// Predicates from the proof that this path cannot be repeated often from the concrete start.
    pub fn predicates(
        &mut self,
        problem: &mut Problem,
        budget: &Budget,
    ) -> Result<Vec<Term>, Stop> {
        let system = &mut problem.system;
        let mut found = self.guard.clone();
        let mut start = Vec::new();
        for (latch, value) in system.latches.iter().zip(&self.ends[0]) {
            let constant = system.terms.constant(system.terms.sort(latch.state), value.clone());
            start.push(system.terms.equal(latch.state, constant));
        }
        let mut parts = vec![system.terms.all(start)];
        let mut renamings = vec![Substitution::default()];
        let relation = system.terms.all(self.relation.iter().copied());
        let inputs = self.window.inputs(self.period);
        let terms = &mut system.terms;
        let mut current = self.measured.latches.clone();
        for _ in 0..budget.tuning().live_loops_most_repetitions {
            let mut copy = Substitution::default();
            let mut back = Substitution::default();
            inputs.iter().for_each(|&input| copy.bind(input, terms.variable(terms.sort(input))));
            for ((&latch, &next), now) in
                self.measured.latches.iter().zip(&self.measured.next_variables).zip(&mut current)
            {
                copy.bind(latch, *now);
                *now = terms.variable(terms.sort(latch));
                copy.bind(next, *now);
                back.bind(*now, latch);
            }
            parts.push(copy.apply(terms, relation));
            renamings.push(back);
        }
        let interpolants = sequence_interpolants(terms, &parts, budget)?.unwrap_or_default();
        found.extend(
            interpolants
                .into_iter()
                .zip(renamings)
                .map(|(formula, mut back)| back.apply(terms, formula)),
        );
        let mut atoms = atoms_of_states(system, &found);
        let is_latch =
            |variable: &Term| system.latches.iter().any(|latch| latch.state == *variable);
        atoms.retain(|&atom| system.terms.variables_of([atom]).iter().all(is_latch));
        Ok(atoms)
    }
}

/// The most signs, each as it is before and after, that the path keeps if all hold before.
fn kept_signs(
    terms: &mut TermStore,
    path: &[Term],
    mut signs: Vec<[Term; 2]>,
    budget: &Budget,
) -> Result<Vec<Term>, Stop> {
    let mut solver = Solver::new();
    loop {
        let (before, lost): (Vec<Term>, Vec<Term>) =
            signs.iter().map(|&[before, after]| (before, !after)).unzip();
        if solver.check_with(terms, &[path, &before].concat(), Some(&lost), budget)?
            == Answer::Unsat
        {
            return Ok(before);
        }
        signs.retain(|&[_, after]| solver.holds(terms, after));
    }
}

//! The search for refinement types.
//!
//! `templates` lays out types with unknown requirements, and the typing rules turn them into goals.
//! `strategy` and `clauses` make Horn clauses of those, which Spacer saturates: it learns the guards
//! of the types by projection. If the clauses have open choices or ranks, `guess` proposes them, and
//! each derivation of false improves the next guess. Nothing here is trusted.

mod clauses;
mod export;
mod guess;
mod strategy;
mod templates;
mod usage;

pub use clauses::Direction;
pub use templates::Precision;

use super::evidence::obligation::Typing;
use super::evidence::proof::Proof;
use super::limited;
use super::program::{Player, Program};
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::guard::{Fallible, Guard, refuse};
use crate::horn::{self, Atom, Decision, Firing, Rules};
use crate::interp::project;
use crate::source::Span;
use crate::term::{Evaluator, Model, Sort, Substitution, Term, TermStore, Value};
use clauses::{Clause, Descent};
use export::Exporter;
use guess::{Guess, Guesser, Series};
use strategy::Strategy;
use templates::Templates;

const UNTYPABLE: Stop = Stop::Incomplete("no refinement types or refutation were found");

/// Guesses that may be postponed before all of them are tried again, for longer.
const MOST_POSTPONED: usize = 4;

/// One way to look for types.
#[derive(Clone, Copy, Debug)]
pub struct Method {
    pub precision: Precision,
    pub direction: Direction,
    /// Whether Spacer starts from the invariants that `horn` finds by itself.
    pub has_invariants: bool,
}

/// By binding and level: whether that level of its component is of least fixpoints.
fn ranked_levels(program: &Program, templates: &Templates) -> Vec<Vec<bool>> {
    let levels = |rule: usize| {
        let rule = &program.rules[rule];
        let is_least = rule.favours == Player::Refuter;
        (0..=rule.level).map(|level| is_least == (level % 2 == rule.level % 2)).collect()
    };
    templates.bindings.iter().map(|binding| levels(binding.rule)).collect()
}

/// Types for `program`, which have yet to be checked.
pub fn infer(program: &Program, method: Method, guard: &Guard) -> Fallible<Proof> {
    let work = guard.budget.tuning().hes_typing_work;
    let mut templates = Templates::new(program, method.precision);
    let typing = match limited(guard.budget, work, || Typing::of(program, &mut templates, guard))? {
        Some(_) if templates.is_redundant() => return Err(UNTYPABLE.into()),
        Some(typing) => typing,
        // Unfolding can take exponential room.
        None if method.precision == Precision::Shared => {
            templates = Templates::new(program, Precision::Flat);
            Typing::of(program, &mut templates, guard)?
        }
        None => return Err(UNTYPABLE.into()),
    };
    let mut strategy = Strategy::new(&typing, &templates)?;
    if method.direction == Direction::Backwards && !clauses::has_open_disjunction(&strategy) {
        return Err(UNTYPABLE.into());
    }
    let clauses = clauses::clauses(&mut strategy, method.direction)?;
    let is_ranked = ranked_levels(program, &templates);
    // The stores below are clones, so every term that they share must exist by now.
    for witness in &templates.witnesses {
        strategy.term(witness.value)?;
        strategy.all_terms(&witness.scope)?;
    }
    let variables = clauses.iter().map(|clause| variables(clause, &strategy)).collect();
    let guesser = Guesser::new(strategy.terms.clone(), strategy.choices.clone(), is_ranked);
    let prepared = None;
    Inference { method, templates: &templates, strategy, clauses, variables, guesser, prepared }
        .run()
}

/// The variables of a clause that are not guessed.
fn variables(clause: &Clause, strategy: &Strategy) -> Vec<Term> {
    let calls = clause.body.descents.iter().flat_map(|descent| [&descent.from, &descent.to]);
    let atoms = clause.body.atoms.iter().chain(&clause.head).chain(calls);
    let roots = atoms.flat_map(|atom| &atom.args).chain(&clause.body.guards);
    let mut variables = strategy.terms.variables_of(roots.copied());
    variables.retain(|variable| !strategy.guessed.contains(variable));
    variables
}

/// The clauses under one strategy, without their descents.
struct Prepared {
    /// The values of the choices.
    key: Vec<Term>,
    terms: TermStore,
    constraints: Vec<Term>,
    /// By predicate.
    invariants: Vec<Term>,
}

/// A series of guesses that has not ended, with the work that it has had.
struct Share {
    series: Series,
    spent: u64,
}

/// The loop of guessing, solving and learning, for one typing.
struct Inference<'a> {
    method: Method,
    templates: &'a Templates,
    strategy: Strategy<'a>,
    clauses: Vec<Clause>,
    /// By clause.
    variables: Vec<Vec<Term>>,
    guesser: Guesser,
    prepared: Option<Prepared>,
}

impl<'a> Inference<'a> {
    fn budget(&self) -> &'a Budget {
        self.strategy.typing.guard.budget
    }

    fn run(mut self) -> Fallible<Proof> {
        let budget = self.budget();
        let is_open = !self.strategy.choices.is_empty()
            || self.clauses.iter().any(|clause| !clause.body.descents.is_empty());
        let mut work = if is_open { budget.tuning().hes_guess_work } else { u64::MAX };
        let mut postponed = 0;
        let all_shares = || [Series::Plain, Series::Rich].map(|series| Share { series, spent: 0 });
        let mut shares = Vec::from(all_shares());
        loop {
            if postponed >= MOST_POSTPONED || postponed > 0 && shares.is_empty() {
                self.guesser.forgive();
                shares = all_shares().into();
                work = work.saturating_mul(4);
                postponed = 0;
            }
            shares.sort_by_key(|share| share.spent);
            let Some(Share { series, spent }) = shares.first_mut() else {
                return Err(UNTYPABLE.into());
            };
            let started = budget.spent();
            let Some(guess) = self.guesser.next(*series, budget)? else {
                shares.remove(0);
                continue;
            };
            match budget.limited(work, || self.attempt(&guess))? {
                Some(Decision::Model { terms, meanings }) => {
                    return self.proof(&guess, *terms, &meanings);
                }
                Some(Decision::Derivation(_)) if !is_open => return Err(UNTYPABLE.into()),
                Some(Decision::Derivation(firings)) => self.learn(&guess, &firings)?,
                Some(Decision::InternalError(cause)) => return refuse(Span::default(), cause),
                None => {
                    self.guesser.postpone(&guess, budget)?;
                    postponed += 1;
                }
            }
            *spent += budget.spent() - started;
        }
    }

    /// Replaces the variable of each choice by its value.
    fn choices(&self, guess: &Guess, terms: &mut TermStore) -> Substitution {
        let mut substitution = Substitution::default();
        for &unknown in &self.strategy.guessed {
            substitution.bind(unknown, terms.number(Sort::Int, guess.value(unknown)));
        }
        substitution
    }

    fn clause(&self, number: usize, body: Vec<Atom>, constraint: Term) -> horn::Clause {
        let variables = self.variables[number].clone();
        horn::Clause { variables, body, constraint, head: self.clauses[number].head.clone() }
    }

    fn prepare(&mut self, guess: &Guess) -> Result<Prepared, Stop> {
        let budget = self.budget();
        let mut key = Vec::new();
        for &unknown in &self.strategy.guessed {
            key.push(self.guesser.terms.number(Sort::Int, guess.value(unknown)));
        }
        if let Some(prepared) = self.prepared.take().filter(|prepared| prepared.key == key) {
            return Ok(prepared);
        }
        let mut terms = self.strategy.terms.clone();
        budget.spend(terms.len() as u64)?;
        let mut choices = self.choices(guess, &mut terms);
        let mut constraints = Vec::new();
        for clause in &self.clauses {
            let constraint = terms.all(clause.body.guards.iter().copied());
            constraints.push(choices.apply(&mut terms, constraint));
        }
        budget.spend(30 * choices.size() as u64)?;
        let parameters = self.strategy.parameters.clone();
        let mut invariants = vec![Term::TRUE; parameters.len()];
        let mut rules = Rules::new(terms, parameters);
        if self.method.has_invariants {
            for (number, clause) in
                self.clauses.iter().enumerate().filter(|(_, c)| c.head.is_some())
            {
                let clause = self.clause(number, clause.body.atoms.clone(), constraints[number]);
                rules.add(number, clause, budget)?;
            }
            invariants = rules.invariants(budget)?;
        }
        Ok(Prepared { key, terms: rules.terms, constraints, invariants })
    }

    /// The atoms of a clause that Spacer is given. A result is needed only where its call is made,
    /// so it can be summarised without asking whether that call is.
    fn premises(&self, clause: &Clause) -> Vec<Atom> {
        let is_implied = |atom: &Atom| {
            clause.head.as_ref().is_some_and(|head| {
                let parent = |&inner: &usize| self.templates.templates[inner].parent;
                let mut around = std::iter::successors(parent(&head.predicate), parent);
                self.method.direction == Direction::Forwards
                    && around.any(|outer| outer == atom.predicate)
                    && head.args.starts_with(&atom.args)
            })
        };
        clause.body.atoms.iter().filter(|atom| !is_implied(atom)).cloned().collect()
    }

    /// Decides the clauses under `guess`.
    fn attempt(&mut self, guess: &Guess) -> Result<Decision, Stop> {
        let budget = self.budget();
        let prepared = self.prepare(guess)?;
        let Prepared { terms, constraints, invariants, .. } = &*self.prepared.insert(prepared);
        let constraints = constraints.clone();
        let invariants = invariants.clone();
        budget.spend(terms.len() as u64)?;
        let parameters = self.strategy.parameters.clone();
        let mut rules = Rules::new(terms.clone(), parameters);
        for (number, clause) in self.clauses.iter().enumerate() {
            let mut conjuncts = vec![constraints[number]];
            for atom in &clause.body.atoms {
                conjuncts.push(rules.at(atom, invariants[atom.predicate]));
            }
            for descent in &clause.body.descents {
                conjuncts.push(!self.guesser.descends(guess, descent, &mut rules.terms));
            }
            let constraint = rules.terms.all(conjuncts);
            if constraint != Term::FALSE {
                rules.add(
                    number,
                    self.clause(number, self.premises(clause), constraint),
                    budget,
                )?;
            }
        }
        let mut decision = rules.decide(budget)?;
        if let Decision::Model { terms, meanings } = &mut decision {
            for (meaning, invariant) in meanings.iter_mut().zip(invariants) {
                *meaning = terms.and(*meaning, invariant);
            }
        }
        Ok(decision)
    }

    /// Tells the guesser which strategies have this derivation, and which ranks it has compared.
    fn learn(&mut self, guess: &Guess, firings: &[Firing]) -> Result<(), Stop> {
        let budget = self.budget();
        let premises: Vec<Vec<Atom>> =
            firings.iter().map(|firing| self.premises(&self.clauses[firing.clause])).collect();
        let terms = &mut self.guesser.terms;
        let mut model = Model::default();
        let guessed = &self.strategy.guessed;
        model.variables.extend(guessed.iter().map(|&own| (own, Value::Number(guess.value(own)))));
        let mut evaluator = Evaluator::default();
        let mut derived: Map<(usize, Vec<Value>), Vec<Term>> = Map::default();
        let mut formulas = Vec::new();
        let mut descents = Vec::new();
        for (firing, premises) in firings.iter().zip(premises) {
            let clause = &self.clauses[firing.clause];
            let mut copy = Substitution::default();
            for (&variable, value) in self.variables[firing.clause].iter().zip(&firing.values) {
                let fresh = terms.variable(Sort::Int);
                copy.bind(variable, fresh);
                model.variables.insert(fresh, value.clone());
            }
            formulas.extend(clause.body.guards.iter().map(|&guard| copy.apply(terms, guard)));
            let mut instance = |atom: &Atom, terms: &mut TermStore| {
                let args: Vec<Term> = atom.args.iter().map(|&arg| copy.apply(terms, arg)).collect();
                let values = args.iter().map(|&arg| evaluator.value(terms, &model, arg)).collect();
                ((atom.predicate, values), args)
            };
            for atom in &premises {
                let (fact, args) = instance(atom, terms);
                let earlier = derived.get(&fact).into_iter().flatten();
                formulas.extend(earlier.zip(args).map(|(&earlier, arg)| terms.equal(earlier, arg)));
            }
            for descent in &clause.body.descents {
                let [from, to] = [&descent.from, &descent.to].map(|call| {
                    let ((predicate, values), args): ((_, Vec<Value>), _) = instance(call, terms);
                    let constant = |(value, arg)| {
                        let constant = terms.constant(Sort::Int, value);
                        formulas.push(terms.equal(arg, constant));
                        constant
                    };
                    Atom { predicate, args: values.into_iter().zip(args).map(constant).collect() }
                });
                descents.push(Descent { from, to, ..*descent });
            }
            derived.extend(clause.head.iter().map(|head| instance(head, terms)));
            budget.spend(30 * copy.size() as u64)?;
        }
        let mut reaching = Vec::new();
        if !guessed.is_empty() {
            let value = &mut |terms: &TermStore, term| evaluator.value(terms, &model, term);
            reaching = project(terms, &formulas, value, &|own| guessed.contains(&own), budget)?;
        }
        self.guesser.learn(reaching, &descents, budget)
    }

    fn proof(&mut self, guess: &Guess, mut terms: TermStore, meanings: &[Term]) -> Fallible<Proof> {
        let Templates { types, bindings, calls, witnesses, .. } = self.templates;
        let mut exporter = Exporter::new(self.strategy.typing.guard);
        let mut proof = Proof {
            types: types.clone(),
            bindings: bindings.clone(),
            calls: calls.clone(),
            ..Proof::default()
        };
        let is_negated = self.method.direction == Direction::Backwards;
        for (meaning, parameters) in meanings.iter().zip(&self.strategy.parameters) {
            let requirement = meaning.negated_if(is_negated);
            proof.requirements.push(exporter.export(requirement, parameters, &terms)?);
        }
        for (number, binding) in bindings.iter().enumerate() {
            let parameters = &self.strategy.parameters[binding.has];
            let mut levels = Vec::new();
            for (level, &is_ranked) in self.guesser.ranked_levels(number).iter().enumerate() {
                let mut rank = self.guesser.rank(guess, number, level, parameters, &mut terms);
                rank.retain(|_| is_ranked);
                let export = |term| exporter.export(term, parameters, &terms);
                levels.push(rank.into_iter().map(export).collect::<Fallible<_>>()?);
            }
            proof.ranks.push(levels);
        }
        let mut choices = self.choices(guess, &mut terms);
        for witness in witnesses {
            let scope = self.strategy.all_terms(&witness.scope)?;
            let mut value = self.strategy.term(witness.value)?;
            // A ghost may be the variable of an `∃`, which is then in scope.
            if !scope.contains(&value) {
                value = self.strategy.definitions.get(&value).copied().unwrap_or(value);
            }
            let value = choices.apply(&mut terms, value);
            proof.witnesses.push(exporter.export(value, &scope, &terms)?);
        }
        proof.formulas = exporter.formulas;
        Ok(proof)
    }
}

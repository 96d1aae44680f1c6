//! Linear rules as a transition system, in which a run is a derivation.
//!
//! Each step uses one rule: the first a fact, and every later one a rule whose body is what the step
//! before has derived. The predicate that a step derives and its arguments are inputs, which latches
//! hold for the next. Predicates share those slots. The property is that no query applies.

use super::Solution;
use super::rules::{Atom, Rules, Use};
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::mc::{self, Event, Proofs, Verdict};
use crate::source::Span;
use crate::system::{Constraint, Latch, System, Trace};
use crate::term::{Sort, Substitution, Term};

struct Encoding {
    system: System,
    /// By predicate that is left: a latch for each argument, whose next value is the input for it.
    slots: Map<usize, Vec<Latch>>,
    /// The predicate's number, if more than one is left.
    location: Option<Latch>,
    /// By rule: that a step can use it, and the values of its variables then.
    applies: Vec<Term>,
    values: Vec<Vec<Term>>,
}

pub fn solve(rules: &mut Rules, options: &mc::Options, budget: &Budget) -> Result<Solution, Stop> {
    let encoding = Encoding::new(rules, budget)?;
    let mut verdict = Verdict::Unknown(Stop::Cancelled);
    let proofs = mc::check(&encoding.system, options, budget, &mut |event| {
        if let Event::Decided(_, outcome) = event {
            verdict = outcome.verdict;
        }
    });
    let no_run = || Solution::InternalError("a counterexample is no derivation".into());
    match verdict {
        Verdict::Valid if proofs.iter().flat_map(|own| &own.list).any(|own| own.is_quantified) => {
            Ok(Solution::Quantified)
        }
        Verdict::Valid => Ok(Solution::Hints(encoding.hints(rules, &proofs))),
        Verdict::Falsified(trace) => {
            Ok(encoding.uses(rules, &trace).map_or_else(no_run, Solution::Derivation))
        }
        Verdict::Unknown(stop) => Err(stop),
        Verdict::InternalError(cause) => Ok(Solution::InternalError(cause)),
    }
}

fn add_slot(system: &mut System, sort: Sort) -> Latch {
    let latch = Latch { state: system.terms.variable(sort), next: system.add_input(sort) };
    system.latches.push(latch);
    latch
}

impl Encoding {
    fn new(rules: &Rules, budget: &Budget) -> Result<Self, Stop> {
        let mut terms = rules.terms.clone();
        let mut system = System { first: terms.variable(Sort::Bool), terms, ..System::default() };
        let mut pools: Map<Sort, Vec<Latch>> = Map::default();
        let mut slots: Map<usize, Vec<Latch>> = Map::default();
        for atom in rules.rules.iter().flat_map(|rule| rule.body.iter().chain(&rule.head)) {
            let mut taken: Map<Sort, usize> = Map::default();
            let slot = |&parameter: &Term| {
                let sort = rules.terms.sort(parameter);
                let (pool, position) =
                    (pools.entry(sort).or_default(), taken.entry(sort).or_default());
                if *position == pool.len() {
                    pool.push(add_slot(&mut system, sort));
                }
                *position += 1;
                pool[*position - 1]
            };
            slots.insert(
                atom.predicate,
                rules.parameters[atom.predicate].iter().map(slot).collect(),
            );
        }
        let location = (slots.len() > 1).then(|| add_slot(&mut system, Sort::Int));
        let mut this =
            Encoding { system, slots, location, applies: Vec::new(), values: Vec::new() };

        let (mut facts, mut steps, mut queries) = (Vec::new(), Vec::new(), Vec::new());
        for rule in &rules.rules {
            // A query is about what this step has derived, and any other body about the step before.
            let of_body = |slot: Latch| if rule.head.is_some() { slot.state } else { slot.next };
            let mut bindings = Vec::new();
            let mut conditions = Vec::new();
            for atom in &rule.body {
                this.place(atom, &of_body, &mut bindings, &mut conditions);
            }
            if let Some(atom) = &rule.head {
                this.place(atom, &|slot| slot.next, &mut bindings, &mut conditions);
            }
            let (bound, values) = rule.bound(&mut this.system.terms, bindings, budget)?;
            this.system.inputs.extend(bound.variables);
            let applies = this.system.terms.all(conditions.into_iter().chain([bound.constraint]));
            match (&rule.head, rule.body.is_empty()) {
                (None, _) => queries.push(applies),
                (_, true) => facts.push(applies),
                (_, false) => steps.push(applies),
            }
            this.applies.push(applies);
            this.values.push(values);
        }
        let System { terms, first, constraints, properties, .. } = &mut this.system;
        properties.push(!terms.any(queries));
        for (is_excused, ways) in [(!*first, facts), (*first, steps)] {
            let some = terms.any(ways);
            for conjunct in terms.conjuncts(some) {
                constraints.push(Constraint {
                    holds: terms.or(is_excused, conjunct),
                    origin: Span::default(),
                });
            }
        }
        Ok(this)
    }

    /// Says that one `side` of the slots holds `atom`.
    fn place(
        &mut self,
        atom: &Atom,
        side: &dyn Fn(Latch) -> Term,
        bindings: &mut Vec<(Term, Term)>,
        conditions: &mut Vec<Term>,
    ) {
        bindings.extend(
            atom.args
                .iter()
                .copied()
                .zip(self.slots[&atom.predicate].iter().map(|&slot| side(slot))),
        );
        if let Some(location) = self.location {
            let number = self.system.terms.integer(atom.predicate as i64);
            conditions.push(self.system.terms.equal(side(location), number));
        }
    }

    /// The rule that each step of `trace` uses, and then the query.
    fn uses(&self, rules: &Rules, trace: &Trace) -> Option<Vec<Use>> {
        let watched: Vec<Term> =
            self.applies.iter().chain(self.values.iter().flatten()).copied().collect();
        let mut run = self.system.replay(trace, &watched)?;
        run.pop();
        let used = |step: usize, is_query: bool| {
            let watched = &run[step].watched;
            let rule = rules.rules.iter().zip(watched).position(|(rule, applies)| {
                let is_in_place = is_query || rule.body.is_empty() == (step == 0);
                applies.is_true() && rule.head.is_none() == is_query && is_in_place
            })?;
            let start =
                self.applies.len() + self.values[..rule].iter().map(Vec::len).sum::<usize>();
            Some(Use { rule, values: watched[start..][..self.values[rule].len()].to_vec() })
        };
        (0..run.len())
            .map(|step| used(step, false))
            .chain([used(run.len().checked_sub(1)?, true)])
            .collect()
    }

    /// By predicate: what the claims say of its arguments, where they speak of nothing else.
    fn hints(&self, rules: &mut Rules, proofs: &[Proofs]) -> Vec<Vec<Term>> {
        let mut hints = vec![Vec::new(); rules.parameters.len()];
        let mut terms = self.system.terms.clone();
        let mut claims = Vec::new();
        for own in proofs {
            let mut copies = own.origins.clone();
            // An integer that stands for a word becomes a new variable, so its claims are dropped.
            copies.retain(|&variable, origin| own.terms.sort(variable) == terms.sort(*origin));
            let stated: Vec<Term> =
                own.list.iter().flat_map(|proof| proof.claims.clone()).collect();
            claims.extend(terms.copy(&own.terms, &stated, &mut copies));
        }
        for (&predicate, slots) in &self.slots {
            let parameters = &rules.parameters[predicate];
            let mut renaming = Substitution::default();
            renaming.bind(self.system.first, Term::FALSE);
            slots.iter().zip(parameters).for_each(|(slot, &own)| renaming.bind(slot.state, own));
            self.location
                .iter()
                .for_each(|own| renaming.bind(own.state, terms.integer(predicate as i64)));
            for &claim in &claims {
                let claim = renaming.apply(&mut terms, claim);
                let is_about_it =
                    |own: &Term| terms.variables_of([*own]).iter().all(|v| parameters.contains(v));
                hints[predicate].extend(terms.conjuncts(claim).into_iter().filter(is_about_it));
            }
        }
        rules.terms = terms;
        hints
    }
}

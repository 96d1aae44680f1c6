//! Linear rules as a transition system, in which a run is a derivation.
//!
//! Each step uses one rule: the first a fact, and every later one a rule whose body is what the step
//! before has derived. Latches hold that predicate's number and each parameter, and the rule's other
//! variables are inputs. The property is that no query applies to what a step derives. The rules
//! must be normal.

use std::collections::BTreeMap;

use super::Solution;
use super::origin::Use;
use super::rules::{Bound, Rule, Rules};
use super::simplify::{Case, Choice, select};
use crate::budget::{Budget, Stop};
use crate::mc::{self, Event, Proofs, Selection, Slice, Transform, Verdict};
use crate::smt::{Answer, Solver};
use crate::source::Span;
use crate::system::{Constraint, Latch, System, Trace};
use crate::term::{Sort, Substitution, Term, Value};

/// A rule over the system's variables.
struct Move {
    rule: Rule,
    /// That a step uses it.
    taken: Term,
    /// What each of the given rule's variables has become.
    values: Vec<Term>,
}

struct Encoding {
    /// The state of each parameter's latch is that parameter.
    system: System,
    /// The number of the predicate that the step before has derived.
    location: Term,
    /// By rule.
    moves: Vec<Move>,
}

pub fn solve(rules: &mut Rules, options: &mc::Options, budget: &Budget) -> Result<Solution, Stop> {
    if let Some(query) = bare_query(rules, budget)? {
        return Ok(Solution::Derivation(vec![query]));
    }
    let encoding = Encoding::new(rules, budget)?;
    // Every engine copies the store, and most of this one is what simplification has left behind.
    let System { latches, inputs, constraints, .. } = &encoding.system;
    let [latches, inputs, constraints, properties] =
        [latches.len(), inputs.len(), constraints.len(), 1].map(|count| (0..count).collect());
    let whole =
        Slice::apply(&encoding.system, Selection { latches, inputs, constraints, properties });
    let mut verdict = Verdict::Unknown(Stop::Cancelled);
    let mut proofs = mc::check(&whole.system, options, budget, &mut |event| {
        if let Event::Decided(_, outcome) = event {
            verdict = outcome.verdict;
        }
    });
    proofs.iter_mut().for_each(|own| whole.transform.proofs_back(own));
    let no_run = || Solution::InternalError("a counterexample is no derivation".into());
    match verdict {
        Verdict::Valid if proofs.iter().flat_map(|own| &own.list).any(|own| own.is_quantified) => {
            Ok(Solution::Quantified)
        }
        Verdict::Valid => Ok(Solution::Hints(encoding.hints(rules, &proofs))),
        Verdict::Falsified(trace) => {
            Ok(encoding.uses(&trace).map_or_else(no_run, Solution::Derivation))
        }
        Verdict::Unknown(stop) => Err(stop),
        Verdict::InternalError(cause) => Ok(Solution::InternalError(cause)),
    }
}

/// A use of a query without a body. It needs no derivation, so no run would show it.
fn bare_query(
    Rules { terms, rules, .. }: &mut Rules,
    budget: &Budget,
) -> Result<Option<Use>, Stop> {
    for (position, rule) in rules.iter().enumerate().filter(|(_, own)| own.atoms().next().is_none())
    {
        let mut solver = Solver::new();
        solver.assert(terms, rule.constraint, budget)?;
        if solver.check(terms, &[], budget)? == Answer::Sat {
            let values = rule.variables.iter().map(|&own| solver.value(terms, own)).collect();
            return Ok(Some(Use { rule: position, values }));
        }
    }
    Ok(None)
}

impl Encoding {
    fn new(rules: &Rules, budget: &Budget) -> Result<Self, Stop> {
        let mut terms = rules.terms.clone();
        let mut parameters: Vec<Term> = (rules.rules.iter().flat_map(Rule::atoms))
            .flat_map(|atom| rules.parameters[atom.predicate].iter().copied())
            .collect();
        parameters.sort_unstable();
        parameters.dedup();
        let mut heads: Vec<usize> =
            rules.rules.iter().flat_map(|rule| &rule.head).map(|head| head.predicate).collect();
        heads.dedup();
        let location = match heads[..] {
            [only] => terms.integer(only as i64),
            _ => terms.variable(Sort::Int),
        };
        let mut system = System { first: terms.variable(Sort::Bool), terms, ..System::default() };
        let mut moves = Vec::new();
        for rule in &rules.rules {
            let states = rule.body.iter().flat_map(|atom| &rules.parameters[atom.predicate]);
            let Bound { rule, values } =
                rule.bound(&mut system.terms, rule.premises().zip(states.copied()), budget)?;
            system.inputs.extend(&rule.variables);
            moves.push(Move { rule, taken: Term::FALSE, values });
        }
        let mut this = Encoding { system, location, moves };
        this.choose_moves(budget)?;
        this.add_latches(rules, parameters);
        this.add_property();
        Ok(this)
    }

    /// Says when each rule but a query is taken, and that one is, and that its constraint then holds.
    fn choose_moves(&mut self, budget: &Budget) -> Result<(), Stop> {
        let System { terms, first, inputs, constraints, .. } = &mut self.system;
        let mut by_body: BTreeMap<Option<usize>, Vec<&mut Move>> = BTreeMap::new();
        for own in self.moves.iter_mut().filter(|own| own.rule.head.is_some()) {
            by_body.entry(own.rule.body.first().map(|atom| atom.predicate)).or_default().push(own);
        }
        let mut required = Vec::new();
        let mut places = Vec::new();
        for (body, moves) in by_body {
            let here = body.map_or(*first, |predicate| {
                let number = terms.integer(predicate as i64);
                let is_there = terms.equal(self.location, number);
                terms.and(!*first, is_there)
            });
            places.push(here);
            let guards: Vec<Term> = moves.iter().map(|own| own.rule.constraint).collect();
            let choice = Choice::among(&guards, &mut Solver::new(), terms, budget)?;
            inputs.extend(choice.selectors);
            for (own, condition) in moves.into_iter().zip(choice.conditions) {
                own.taken = terms.and(here, condition);
                let conjuncts = terms.conjuncts(own.rule.constraint).into_iter();
                required.extend(conjuncts.map(|conjunct| terms.implies(own.taken, conjunct)));
            }
        }
        required.push(terms.any(places));
        required.retain(|&holds| holds != Term::TRUE);
        constraints.extend(
            required.into_iter().map(|holds| Constraint { holds, origin: Span::default() }),
        );
        Ok(())
    }

    /// A parameter of another predicate than the one derived keeps its value, and starts as zero.
    fn add_latches(&mut self, rules: &Rules, parameters: Vec<Term>) {
        let System { terms, first, latches, .. } = &mut self.system;
        let mut updates: BTreeMap<Term, [Vec<Case>; 2]> =
            parameters.into_iter().map(|own| (own, Default::default())).collect();
        if terms.is_variable(self.location) {
            updates.insert(self.location, Default::default());
        }
        for Move { rule, taken, .. } in &self.moves {
            let Some(head) = &rule.head else { continue };
            let mut derived = Substitution::default();
            let own = rules.parameters[head.predicate].iter().zip(&head.args);
            own.for_each(|(&parameter, &arg)| derived.bind(parameter, arg));
            derived.bind(self.location, terms.integer(head.predicate as i64));
            for (&state, [at_first, later]) in &mut updates {
                let sort = terms.sort(state);
                let (cases, idle) = match rule.body.is_empty() {
                    true => (at_first, terms.constant(sort, Value::default_of(sort))),
                    false => (later, state),
                };
                cases.push(Case { when: *taken, value: derived.image(state).unwrap_or(idle) });
            }
        }
        for (state, cases) in updates {
            let [at_first, later] = cases.map(|cases| match cases.is_empty() {
                true => state,
                false => select(terms, cases),
            });
            latches.push(Latch { state, next: terms.ite(*first, at_first, later) });
        }
    }

    fn add_property(&mut self) {
        let System { terms, latches, properties, .. } = &mut self.system;
        let mut after = Substitution::default();
        latches.iter().for_each(|latch| after.bind(latch.state, latch.next));
        let mut failures = Vec::new();
        for own in self.moves.iter_mut().filter(|own| own.rule.head.is_none()) {
            let Some(atom) = own.rule.body.first() else { continue };
            let number = terms.integer(atom.predicate as i64);
            let is_there = terms.equal(self.location, number);
            own.taken = terms.and(is_there, own.rule.constraint);
            for term in own.values.iter_mut().chain([&mut own.taken]) {
                *term = after.apply(terms, *term);
            }
            failures.push(own.taken);
        }
        properties.push(!terms.any(failures));
    }

    /// The rule that each step of `trace` uses, and then the query.
    fn uses(&self, trace: &Trace) -> Option<Vec<Use>> {
        let watched = |own: &Move| [&[own.taken], &own.values[..]].concat();
        let mut run =
            self.system.replay(trace, &self.moves.iter().flat_map(watched).collect::<Vec<_>>())?;
        run.pop();
        let used = |step: usize, is_query: bool| {
            let mut rest = &run[step].watched[..];
            self.moves.iter().enumerate().find_map(|(rule, own)| {
                let (taken, values) = rest.split_off(..=own.values.len())?.split_first()?;
                (taken.is_true() && own.rule.head.is_none() == is_query)
                    .then(|| Use { rule, values: values.to_vec() })
            })
        };
        let query = used(run.len().checked_sub(1)?, true);
        (0..run.len()).map(|step| used(step, false)).chain([query]).collect()
    }

    /// By predicate: what the claims say of its parameters, where they speak of nothing else.
    fn hints(&self, rules: &mut Rules, proofs: &[Proofs]) -> Vec<Vec<Term>> {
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
        let mut hints = vec![Vec::new(); rules.parameters.len()];
        for head in self.moves.iter().flat_map(|own| &own.rule.head) {
            let (parameters, hints) =
                (&rules.parameters[head.predicate], &mut hints[head.predicate]);
            if !hints.is_empty() {
                continue;
            }
            let mut here = Substitution::default();
            here.bind(self.system.first, Term::FALSE);
            if terms.is_variable(self.location) {
                here.bind(self.location, terms.integer(head.predicate as i64));
            }
            for &claim in &claims {
                let claim = here.apply(&mut terms, claim);
                let is_about_it =
                    |own: &Term| terms.variables_of([*own]).iter().all(|v| parameters.contains(v));
                hints.extend(terms.conjuncts(claim).into_iter().filter(is_about_it));
            }
        }
        rules.terms = terms;
        hints
    }
}

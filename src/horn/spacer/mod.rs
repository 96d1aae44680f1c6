//! Spacer (Komuravelli, Gurfinkel and Chaki, CAV 2014): IC3 with frames for each predicate.
//!
//! A *lemma* at level n holds of all that derivations of height up to n give. A *fact* is a set of
//! arguments that can all be derived. An obligation asks whether a cube can be derived within some
//! height: it ends with a new lemma, with a new fact, or with an obligation for one atom of a body.
//! Facts let the atoms of a nonlinear body be settled one after another. Queries derive one more
//! predicate, the *goal*.

mod derive;
mod guidance;
mod lemmas;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Solution;
use super::rules::{Atom, Bound, Rules};
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::interp::project;
use crate::mc::generalise::{Cube, Generaliser};
use crate::mc::with_equations_split;
use crate::smt::{Answer, Solver};
use crate::term::{Substitution, Term, TermStore};
use guidance::Clusters;
use lemmas::{Induction, Lemma, Reach};

struct Fact {
    holds: Term,
    /// The rule that derives it, from these facts about the atoms of its body.
    rule: usize,
    premises: Vec<usize>,
}

/// One rule, whose head is over its predicate's parameters and whose atoms have variables of their own.
struct Site {
    predicate: usize,
    body: Vec<Atom>,
    constraint: Term,
    /// What each of the rule's variables has become.
    values: Vec<Term>,
    /// Has the constraint, and each lemma at each atom under the guard of its level.
    solver: Solver,
}

struct Obligation {
    predicate: usize,
    cube: Cube,
    level: usize,
}

enum Outcome {
    /// These literals of the cube cannot be derived at its level.
    Blocked(Cube),
    Reached,
    Needs(Obligation),
}

#[derive(Default)]
struct Predicate {
    /// The sites that derive it, and those that have it in their bodies.
    definitions: Vec<usize>,
    users: Vec<usize>,
    lemmas: Vec<Lemma>,
    facts: Vec<Fact>,
    /// By level: the time at which its frame last grew stronger.
    changed_at: Vec<u64>,
    generaliser: Generaliser,
    clusters: Clusters,
}

pub struct Spacer<'a> {
    rules: &'a mut Rules,
    /// By rule.
    sites: Vec<Site>,
    /// The goal is the last.
    predicates: Vec<Predicate>,
    /// By level: the variable under which its lemmas are asserted.
    guards: Vec<Term>,
    /// Grows with every lemma.
    time: u64,
    seeks_invariants: bool,
}

impl<'a> Spacer<'a> {
    pub fn new(rules: &'a mut Rules, budget: &Budget) -> Result<Self, Stop> {
        let goal = rules.parameters.len();
        let mut predicates: Vec<Predicate> = (0..=goal).map(|_| Predicate::default()).collect();
        let mut sites = Vec::new();
        for rule in &rules.rules {
            let terms = &mut rules.terms;
            let mut bindings = Vec::new();
            if let Some(head) = &rule.head {
                bindings.extend(
                    head.args.iter().copied().zip(rules.parameters[head.predicate].iter().copied()),
                );
            }
            let mut body = Vec::new();
            for atom in &rule.body {
                let args: Vec<Term> =
                    atom.args.iter().map(|&arg| terms.variable(terms.sort(arg))).collect();
                bindings.extend(atom.args.iter().copied().zip(args.iter().copied()));
                body.push(Atom { predicate: atom.predicate, args });
            }
            let Bound { rule: bound, values } = rule.bound(terms, bindings, budget)?;
            let mut solver = Solver::new();
            solver.assert(terms, bound.constraint, budget)?;
            let predicate = rule.head.as_ref().map_or(goal, |head| head.predicate);
            predicates[predicate].definitions.push(sites.len());
            body.iter().for_each(|atom| predicates[atom.predicate].users.push(sites.len()));
            sites.push(Site { predicate, body, constraint: bound.constraint, values, solver });
        }
        for own in &mut predicates {
            own.users.dedup();
            // A rule without a body settles an obligation soonest.
            own.definitions.sort_by_key(|&site| sites[site].body.len());
        }
        Ok(Spacer {
            rules,
            sites,
            predicates,
            guards: Vec::new(),
            time: 1,
            seeks_invariants: false,
        })
    }

    /// This engine, which also looks for linear invariants if the first levels settle nothing.
    pub fn with_invariants(self) -> Self {
        Spacer { seeks_invariants: true, ..self }
    }

    pub(super) fn solve(mut self, budget: &Budget) -> Result<Solution, Stop> {
        let goal = self.predicates.len() - 1;
        loop {
            let top = self.guards.len();
            self.add_level(budget)?;
            if self.seeks_invariants && top as u64 == budget.tuning().spacer_invariants_level {
                let work = budget.tuning().spacer_invariants_work;
                if let Some(found) = budget.limited(work, || self.rules.invariants(budget))? {
                    let hints = found.into_iter().map(|own| self.rules.terms.conjuncts(own));
                    let hints = hints.collect();
                    self.assume(hints, budget)?;
                }
            }
            if !self.block(Obligation { predicate: goal, cube: Vec::new(), level: top }, budget)? {
                return self.derivation(budget);
            }
            if let Some(level) = self.propagate(budget)? {
                let above = |own: &Predicate| {
                    let lemmas = own.lemmas.iter().filter(|lemma| lemma.level > level);
                    lemmas.map(|lemma| lemma.holds).collect()
                };
                let model: Vec<Vec<Term>> = self.predicates[..goal].iter().map(above).collect();
                return Ok(match self.rules.hold_under(&model, budget)? {
                    true => Solution::Model(model),
                    false => Solution::InternalError("a model failed its recheck".into()),
                });
            }
        }
    }

    /// Whether `root` cannot be derived at its level. Otherwise a fact now meets it.
    fn block(&mut self, root: Obligation, budget: &Budget) -> Result<bool, Stop> {
        let mut obligations = vec![root];
        // Lowest level first, and among equals the newest.
        let mut queue = BinaryHeap::from([(Reverse(obligations[0].level), 0)]);
        while let Some(&(_, index)) = queue.peek() {
            let next = match self.examine(&obligations[index], budget)? {
                Outcome::Reached if index == 0 => return Ok(false),
                Outcome::Reached => {
                    queue.pop();
                    None
                }
                Outcome::Blocked(part) => {
                    queue.pop();
                    self.learn(&obligations[index], part, budget)?
                }
                Outcome::Needs(child) => Some(child),
            };
            if let Some(next) = next {
                queue.push((Reverse(next.level), obligations.len()));
                obligations.push(next);
            }
        }
        Ok(true)
    }

    fn examine(&mut self, obligation: &Obligation, budget: &Budget) -> Result<Outcome, Stop> {
        let &Obligation { predicate, ref cube, level } = obligation;
        let site = match self.reach(predicate, cube, level, Induction::NotAssumed, budget)? {
            Reach::Through(site) => site,
            Reach::Blocked(part) => return Ok(Outcome::Blocked(part)),
        };
        // Atoms are tied to their facts for as long as the cube stays derivable.
        let body = self.sites[site].body.clone();
        let mut query = [&[self.frame(level)], &cube[..]].concat();
        let mut open = None;
        let mut has_model = true;
        for (position, atom) in body.iter().enumerate() {
            let any = self
                .rules
                .terms
                .any(self.predicates[atom.predicate].facts.iter().map(|fact| fact.holds));
            query.push(self.rules.at(atom, any));
            has_model = any == Term::FALSE || self.is_satisfiable(site, &query, budget)?;
            if any == Term::FALSE || !has_model {
                query.pop();
                open = Some(position);
                break;
            }
        }
        if !has_model && !self.is_satisfiable(site, &query, budget)? {
            return Err(Stop::Incomplete("the solver has contradicted itself"));
        }

        let mut formulas = vec![self.sites[site].constraint];
        let mut premises = Vec::new();
        for atom in &body[..open.unwrap_or(body.len())] {
            let (premise, holds) = self.fact_in_model(site, atom)?;
            premises.push(premise);
            formulas.push(holds);
        }
        let Some(open) = open else {
            let parameters = self.rules.parameters.get(predicate).cloned().unwrap_or_default();
            let literals = self.project(site, &formulas, &parameters, budget)?;
            let holds = self.rules.terms.all(literals);
            self.predicates[predicate].facts.push(Fact { holds, rule: site, premises });
            return Ok(Outcome::Reached);
        };
        formulas.extend(cube);
        for atom in &body[open + 1..] {
            let known = self.predicates[atom.predicate]
                .lemmas
                .iter()
                .filter(|lemma| lemma.level >= level - 1);
            let known = self.rules.terms.all(known.map(|lemma| lemma.holds));
            formulas.push(self.rules.at(atom, known));
        }
        let literals = self.project(site, &formulas, &body[open].args, budget)?;
        Ok(Outcome::Needs(Obligation {
            predicate: body[open].predicate,
            cube: self.as_cube(site, &body[open], literals),
            level: level - 1,
        }))
    }

    /// The position of a fact that the model of `site` meets at `atom`, and that fact there.
    fn fact_in_model(&mut self, site: usize, atom: &Atom) -> Result<(usize, Term), Stop> {
        for (position, fact) in self.predicates[atom.predicate].facts.iter().enumerate() {
            let holds = self.rules.at(atom, fact.holds);
            if self.sites[site].solver.holds(&self.rules.terms, holds) {
                return Ok((position, holds));
            }
        }
        Err(Stop::Incomplete("the solver has contradicted itself"))
    }

    fn project(
        &mut self,
        site: usize,
        formulas: &[Term],
        onto: &[Term],
        budget: &Budget,
    ) -> Result<Vec<Term>, Stop> {
        let solver = &mut self.sites[site].solver;
        let kept: Set<Term> = onto.iter().copied().collect();
        let keep = |variable| kept.contains(&variable);
        project(
            &mut self.rules.terms,
            formulas,
            &mut |terms, term| solver.value(terms, term),
            &keep,
            budget,
        )
    }

    /// Literals over the variables of `atom`, which hold in the model of `site`, as a cube over its
    /// predicate's parameters.
    fn as_cube(&mut self, site: usize, atom: &Atom, literals: Vec<Term>) -> Cube {
        let Rules { terms, parameters, .. } = &mut *self.rules;
        let (mut outwards, mut inwards) = (Substitution::default(), Substitution::default());
        for (&arg, &parameter) in atom.args.iter().zip(&parameters[atom.predicate]) {
            outwards.bind(arg, parameter);
            inwards.bind(parameter, arg);
        }
        let literals = literals.into_iter().map(|own| outwards.apply(terms, own)).collect();
        let cube = with_equations_split(terms, literals);
        let solver = &mut self.sites[site].solver;
        let value = &mut |terms: &mut TermStore, term| {
            let term = inwards.apply(terms, term);
            solver.value(terms, term).number().clone()
        };
        let mut cube = self.predicates[atom.predicate].clusters.concretised(terms, cube, value);
        cube.sort_unstable();
        cube.dedup();
        cube
    }

    fn is_satisfiable(
        &mut self,
        site: usize,
        query: &[Term],
        budget: &Budget,
    ) -> Result<bool, Stop> {
        Ok(self.sites[site].solver.check(&mut self.rules.terms, query, budget)? == Answer::Sat)
    }
}

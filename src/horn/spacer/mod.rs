//! Spacer (Komuravelli, Gurfinkel and Chaki, CAV 2014): IC3 with frames for each predicate.
//!
//! A *lemma* at level n holds of all that derivations of height up to n give. A *fact* is a set of
//! arguments that can all be derived. An obligation asks whether a cube can be derived within some
//! height: it ends with a new lemma, with a new fact, or with an obligation for one atom of a body.
//! Facts let the atoms of a nonlinear body be settled one after another. Queries derive one more
//! predicate, the *goal*.

mod derive;
mod generalise;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Solution;
use super::rules::{Atom, Rules};
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::interp::project;
use crate::smt::{Answer, Solver};
use crate::term::{Op, Relation, Sort, Substitution, Term};

/// The level of the lemmas that hold at every height.
const FOR_EVER: usize = usize::MAX;

type Cube = Vec<Term>;

struct Lemma {
    holds: Term,
    level: usize,
}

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

pub struct Spacer<'a> {
    rules: &'a mut Rules,
    sites: Vec<Site>,
    /// By predicate, the goal last: its sites, its lemmas and its facts.
    definitions: Vec<Vec<usize>>,
    lemmas: Vec<Vec<Lemma>>,
    facts: Vec<Vec<Fact>>,
    /// By level: the variable under which its lemmas are asserted.
    guards: Vec<Term>,
}

impl<'a> Spacer<'a> {
    pub fn new(rules: &'a mut Rules, budget: &Budget) -> Result<Self, Stop> {
        let goal = rules.parameters.len();
        let mut definitions = vec![Vec::new(); goal + 1];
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
            let (bound, values) = rule.bound(terms, bindings, budget)?;
            let mut solver = Solver::new();
            solver.assert(terms, bound.constraint, budget)?;
            let predicate = rule.head.as_ref().map_or(goal, |head| head.predicate);
            definitions[predicate].push(sites.len());
            sites.push(Site { predicate, body, constraint: bound.constraint, values, solver });
        }
        // A rule without a body settles an obligation soonest.
        definitions.iter_mut().for_each(|own| own.sort_by_key(|&site| sites[site].body.len()));
        let (lemmas, facts) = (0..=goal).map(|_| (Vec::new(), Vec::new())).unzip();
        Ok(Spacer { rules, sites, definitions, lemmas, facts, guards: Vec::new() })
    }

    /// Takes the largest inductive part of `hints`, which are by predicate, as lemmas for ever.
    pub fn assume(&mut self, mut hints: Vec<Vec<Term>>, budget: &Budget) -> Result<(), Stop> {
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for site in self
                .sites
                .iter_mut()
                .filter(|site| site.predicate < self.rules.parameters.len())
                .collect::<Vec<_>>()
            {
                loop {
                    let mut query =
                        vec![!self.rules.terms.all(hints[site.predicate].iter().copied())];
                    for atom in &site.body {
                        let all = self.rules.terms.all(hints[atom.predicate].iter().copied());
                        query.push(self.rules.at(atom, all));
                    }
                    if site.solver.check(&mut self.rules.terms, &query, budget)? == Answer::Unsat {
                        break;
                    }
                    hints[site.predicate]
                        .retain(|&hint| site.solver.holds(&self.rules.terms, hint));
                    has_changed = true;
                }
            }
        }
        for (predicate, own) in hints.into_iter().enumerate() {
            own.into_iter()
                .try_for_each(|holds| self.add_lemma(predicate, holds, FOR_EVER, budget))?;
        }
        Ok(())
    }

    pub(super) fn solve(mut self, budget: &Budget) -> Result<Solution, Stop> {
        let goal = self.definitions.len() - 1;
        loop {
            let top = self.guards.len();
            self.guards.push(self.rules.terms.variable(Sort::Bool));
            if !self.block(Obligation { predicate: goal, cube: Vec::new(), level: top }, budget)? {
                return self.derivation(budget);
            }
            if let Some(level) = self.propagate(budget)? {
                let above = |own: &Vec<Lemma>| {
                    own.iter()
                        .filter(|lemma| lemma.level > level)
                        .map(|lemma| lemma.holds)
                        .collect()
                };
                let model: Vec<Vec<Term>> = self.lemmas[..goal].iter().map(above).collect();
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
            match self.examine(&obligations[index], budget)? {
                Outcome::Reached if index == 0 => return Ok(false),
                Outcome::Reached => _ = queue.pop(),
                Outcome::Blocked(cube) => {
                    let Obligation { predicate, level, .. } = obligations[index];
                    self.learn(predicate, cube, level, budget)?;
                    queue.pop();
                }
                Outcome::Needs(child) => {
                    queue.push((Reverse(child.level), obligations.len()));
                    obligations.push(child);
                }
            }
        }
        Ok(true)
    }

    fn examine(&mut self, obligation: &Obligation, budget: &Budget) -> Result<Outcome, Stop> {
        let &Obligation { predicate, ref cube, level } = obligation;
        let site = match self.derivable(predicate, cube, level, false, budget)? {
            Ok(site) => site,
            Err(core) => return Ok(Outcome::Blocked(core)),
        };
        // Atoms are tied to their facts for as long as the cube stays derivable.
        let body = self.sites[site].body.clone();
        let mut query = [cube, self.frame(level)].concat();
        let mut open = None;
        for (position, atom) in body.iter().enumerate() {
            let any =
                self.rules.terms.any(self.facts[atom.predicate].iter().map(|fact| fact.holds));
            query.push(self.rules.at(atom, any));
            if any == Term::FALSE || !self.is_satisfiable(site, &query, budget)? {
                query.pop();
                open = Some(position);
                break;
            }
        }
        if !self.is_satisfiable(site, &query, budget)? {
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
            self.facts[predicate].push(Fact { holds, rule: site, premises });
            return Ok(Outcome::Reached);
        };
        formulas.extend(cube);
        for atom in &body[open + 1..] {
            let known = self.lemmas[atom.predicate].iter().filter(|lemma| lemma.level >= level - 1);
            let known = self.rules.terms.all(known.map(|lemma| lemma.holds));
            formulas.push(self.rules.at(atom, known));
        }
        let literals = self.project(site, &formulas, &body[open].args, budget)?;
        Ok(Outcome::Needs(Obligation {
            predicate: body[open].predicate,
            cube: self.as_cube(&body[open], literals),
            level: level - 1,
        }))
    }

    /// The position of a fact that the model of `site` meets at `atom`, and that fact there.
    fn fact_in_model(&mut self, site: usize, atom: &Atom) -> Result<(usize, Term), Stop> {
        for (position, fact) in self.facts[atom.predicate].iter().enumerate() {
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

    /// Literals over the variables of `atom`, as a cube over its predicate's parameters.
    fn as_cube(&mut self, atom: &Atom, literals: Vec<Term>) -> Cube {
        let Rules { terms, parameters, .. } = &mut *self.rules;
        let mut renaming = Substitution::default();
        atom.args
            .iter()
            .zip(&parameters[atom.predicate])
            .for_each(|(&own, &to)| renaming.bind(own, to));
        let mut cube = Vec::new();
        for literal in literals {
            let literal = renaming.apply(terms, literal);
            // An equality becomes two bounds, so that generalisation can drop either.
            if terms.op(literal) == Op::Compare(Relation::Equal) && !literal.is_negated() {
                let (left, bound) = (terms.args(literal)[0], terms.numbers(literal)[0].clone());
                cube.push(terms.compare_to(left, Relation::AtMost, &bound));
                cube.push(!terms.compare_to(left, Relation::Less, &bound));
            } else {
                cube.push(literal);
            }
        }
        cube.sort_unstable();
        cube.dedup();
        cube
    }

    /// The guards of the lemmas that hold of the body of a derivation at `level`.
    fn frame(&self, level: usize) -> &[Term] {
        &self.guards[level.saturating_sub(1).min(self.guards.len())..]
    }

    fn is_satisfiable(
        &mut self,
        site: usize,
        query: &[Term],
        budget: &Budget,
    ) -> Result<bool, Stop> {
        Ok(self.sites[site].solver.check(&mut self.rules.terms, query, budget)? == Answer::Sat)
    }

    /// A site that may derive `cube` at `level`, or else literals of it that none can. With
    /// `inductively`, atoms of the same predicate are taken to be outside the cube.
    fn derivable(
        &mut self,
        predicate: usize,
        cube: &[Term],
        level: usize,
        inductively: bool,
        budget: &Budget,
    ) -> Result<Result<usize, Cube>, Stop> {
        let mut needed: Set<Term> = Set::default();
        for site in self.definitions[predicate].clone() {
            if level == 0 && !self.sites[site].body.is_empty() {
                continue;
            }
            let mut query = [self.frame(level), cube].concat();
            for atom in self.sites[site]
                .body
                .iter()
                .filter(|atom| inductively && atom.predicate == predicate)
            {
                let inside = self.rules.terms.all(cube.iter().copied());
                query.push(!self.rules.at(atom, inside));
            }
            if self.is_satisfiable(site, &query, budget)? {
                return Ok(Ok(site));
            }
            needed.extend(self.sites[site].solver.core());
        }
        Ok(Err(cube.iter().copied().filter(|literal| needed.contains(literal)).collect()))
    }

    fn add_lemma(
        &mut self,
        predicate: usize,
        holds: Term,
        level: usize,
        budget: &Budget,
    ) -> Result<(), Stop> {
        match self.lemmas[predicate].iter_mut().find(|lemma| lemma.holds == holds) {
            Some(known) if known.level >= level => return Ok(()),
            Some(known) => known.level = level,
            None => self.lemmas[predicate].push(Lemma { holds, level }),
        }
        for Site { body, solver, .. } in &mut self.sites {
            for atom in body.iter().filter(|atom| atom.predicate == predicate) {
                let holds = self.rules.at(atom, holds);
                match self.guards.get(level) {
                    Some(&guard) => {
                        solver.assert_under(&mut self.rules.terms, guard, holds, budget)?
                    }
                    None => solver.assert(&mut self.rules.terms, holds, budget)?,
                }
            }
        }
        Ok(())
    }

    /// Moves lemmas up as far as they hold. If a level is left without any, those above are a model.
    fn propagate(&mut self, budget: &Budget) -> Result<Option<usize>, Stop> {
        for level in 0..self.guards.len() - 1 {
            let mut is_empty = true;
            for predicate in 0..self.lemmas.len() {
                let own = self.lemmas[predicate].iter().filter(|lemma| lemma.level == level);
                for holds in own.map(|lemma| lemma.holds).collect::<Vec<_>>() {
                    let cube = self.rules.terms.conjuncts(!holds);
                    match self.derivable(predicate, &cube, level + 1, false, budget)? {
                        Ok(_) => is_empty = false,
                        Err(_) => self.add_lemma(predicate, holds, level + 1, budget)?,
                    }
                }
            }
            if is_empty {
                return Ok(Some(level));
            }
        }
        Ok(None)
    }
}

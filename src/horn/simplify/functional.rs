//! Recovers functional updates: the equations of a rule become definitions of its variables.
//!
//! A constraint is read as a tree of *branches*, each of which asserts its facts when its condition
//! holds. A variable that equations in several branches determine becomes an `ite` over their
//! conditions, and stays itself where none does. Variables are taken in the order of the data flow,
//! and defined only from those before, so no definition is circular.
//!
//! Invariant: the new rule derives exactly what the old one did.

use super::choice::{Case, Choice, evidently_conflict, first_of, grouped};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::horn::rules::{Rule, Rules, TERM_WORK};
use crate::mc::definition;
use crate::smt::Solver;
use crate::term::{Op, Substitution, Term, TermStore};

/// Shared disjunctions are expanded at each place, so the tree is cut off at this many branches.
const MOST_BRANCHES: usize = 4_000;
/// One pass may show equations that the next can solve.
const MOST_PASSES: usize = 4;

/// Where equations are looked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Conjuncts,
    Branches,
}

struct Branch {
    /// Its condition, given that of the branch above; and with it.
    local: Term,
    when: Term,
    facts: Vec<Term>,
    forks: Vec<Fork>,
}

/// A disjunction, which holds if each of its branches does.
struct Fork {
    formula: Term,
    branches: std::ops::Range<usize>,
}

struct Equation {
    branch: usize,
    fact: Term,
    /// The variables that it or its condition mentions, and that have not had their turn.
    unknowns: Vec<Term>,
    /// Those that it can be solved for.
    candidates: Vec<Term>,
}

/// An equation that has been solved for a variable.
struct Assignment {
    equation: usize,
    value: Term,
}

#[derive(Default)]
struct Unknown {
    mentions: Vec<usize>,
    assignments: Vec<Assignment>,
    /// Equations that may yet be solved for it.
    awaited: usize,
    /// The conditions under which its value matters.
    read_when: Vec<Term>,
    is_result: bool,
}

struct Pass<'a> {
    terms: &'a mut TermStore,
    budget: &'a Budget,
    solver: Solver,
    branches: Vec<Branch>,
    equations: Vec<Equation>,
    unknowns: Map<Term, Unknown>,
    /// Unknowns that can learn nothing more by waiting.
    ripe: Vec<Term>,
    images: Substitution,
    /// The facts, by branch, that the definitions make true.
    implied: Set<(usize, Term)>,
}

/// A normal rule that does what `rule` does, with as few variables as its equations allow.
pub fn normalised(
    rules: &mut Rules,
    mut rule: Rule,
    depth: Depth,
    budget: &Budget,
) -> Result<Rule, Stop> {
    let terms = &mut rules.terms;
    let mut premises = Set::default();
    let mut conjuncts = vec![rule.constraint];
    for arg in rule.body.iter_mut().flat_map(|atom| &mut atom.args) {
        if arg.is_negated() || !terms.is_variable(*arg) || !premises.insert(*arg) {
            let name = terms.variable(terms.sort(*arg));
            conjuncts.push(terms.equal(name, std::mem::replace(arg, name)));
            premises.insert(name);
        }
    }
    rule.constraint = terms.all(conjuncts);
    for _ in 0..MOST_PASSES {
        if !Pass::run(terms, &mut rule, &premises, Depth::Conjuncts, budget)? {
            break;
        }
    }
    if depth == Depth::Branches {
        Pass::run(terms, &mut rule, &premises, depth, budget)?;
    }
    rules.sealed(rule, budget)
}

impl Pass<'_> {
    /// Defines variables other than the `premises`, and says whether it found any to define.
    fn run(
        terms: &mut TermStore,
        rule: &mut Rule,
        premises: &Set<Term>,
        depth: Depth,
        budget: &Budget,
    ) -> Result<bool, Stop> {
        let mut order = terms.variables_of([rule.constraint]);
        budget.spend(TERM_WORK * order.len() as u64)?;
        order.retain(|own| !premises.contains(own));
        let unknowns = order.iter().map(|&own| (own, Unknown::default())).collect();
        let facts = terms.conjuncts(rule.constraint);
        let branches = vec![Branch { local: Term::TRUE, when: Term::TRUE, facts, forks: vec![] }];
        let (equations, ripe, images, implied) = Default::default();
        let solver = Solver::new();
        let mut pass =
            Pass { terms, budget, solver, branches, equations, unknowns, ripe, images, implied };
        let mut done = 0;
        while done < pass.branches.len() {
            if depth == Depth::Branches && pass.branches.len() < MOST_BRANCHES {
                pass.fork(done)?;
            }
            pass.list_equations(done)?;
            done += 1;
        }
        if pass.equations.is_empty() {
            return Ok(false);
        }
        let results = rule.head.iter().flat_map(|head| head.args.iter().copied());
        for variable in pass.terms.variables_of(results) {
            pass.unknowns.entry(variable).and_modify(|own| own.is_result = true);
        }
        pass.note_reads()?;
        pass.define_all(order)?;
        if pass.implied.is_empty() {
            return Ok(false);
        }
        rule.constraint = pass.rest();
        rule.substitute(pass.terms, &mut pass.images);
        budget.spend(TERM_WORK * pass.images.size() as u64)?;
        Ok(true)
    }

    /// The unknowns that `fact` can be solved for.
    fn candidates(&mut self, fact: Term) -> Vec<Term> {
        let mut found = Vec::new();
        while let Some(solved) = definition(self.terms, fact, &|own| {
            self.unknowns.contains_key(&own) && !found.contains(&own)
        }) {
            found.push(solved.variable);
        }
        found
    }

    /// Whether `formula` is an equation for an unknown, or has one within its connectives.
    fn has_equation(&mut self, formula: Term) -> bool {
        let mut seen = Set::default();
        let mut pending = vec![formula];
        while let Some(next) = pending.pop() {
            match self.terms.op(next) {
                _ if !seen.insert(next) => {}
                Op::And => {
                    let args = self.terms.args(next).iter();
                    pending.extend(args.map(|arg| arg.negated_if(next.is_negated())));
                }
                Op::Ite => {
                    let args = self.terms.args(next)[1..].iter();
                    pending.extend(args.map(|arg| arg.negated_if(next.is_negated())));
                }
                // A truth value alone is far more often tested than assigned.
                _ if self.terms.is_variable(next) => {}
                _ if !self.candidates(next).is_empty() => return true,
                _ => {}
            }
        }
        false
    }

    /// Gives each disjunction of a branch that has equations its own branches.
    fn fork(&mut self, branch: usize) -> Result<(), Stop> {
        for formula in std::mem::take(&mut self.branches[branch].facts) {
            let is_fork = matches!(self.terms.op(formula), Op::And | Op::Ite);
            if !is_fork || !self.has_equation(formula) {
                self.branches[branch].facts.push(formula);
                continue;
            }
            let start = self.branches.len();
            for Case { when: local, value } in self.cases(formula)? {
                let when = self.terms.and(self.branches[branch].when, local);
                let known = self.terms.conjuncts(local);
                let mut facts = self.terms.conjuncts(value);
                facts.retain(|fact| !known.contains(fact));
                self.budget.spend(TERM_WORK * (1 + facts.len() as u64))?;
                self.branches.push(Branch { local, when, facts, forks: Vec::new() });
            }
            let branches = start..self.branches.len();
            self.branches[branch].forks.push(Fork { formula, branches });
        }
        Ok(())
    }

    /// Formulas with conditions, such that `formula` holds if each does under its condition.
    fn cases(&mut self, formula: Term) -> Result<Vec<Case>, Stop> {
        if let (Op::Ite, &[condition, a, b]) = (self.terms.op(formula), self.terms.args(formula)) {
            let case =
                |when, value: Term| Case { when, value: value.negated_if(formula.is_negated()) };
            return Ok(vec![case(condition, a), case(!condition, b)]);
        }
        let disjuncts = self.terms.conjuncts(!formula).into_iter().map(|own| !own);
        let (moves, tests): (Vec<Term>, Vec<Term>) =
            disjuncts.partition(|&own| self.has_equation(own));
        let is_needed = !self.terms.any(tests);
        let mut guards = Vec::new();
        for &own in &moves {
            let mut conjuncts = self.terms.conjuncts(own);
            conjuncts.retain(|&conjunct| {
                let is_unknown = self.unknowns.contains_key(&conjunct.positive());
                !is_unknown && !self.has_equation(conjunct)
            });
            guards.push(self.terms.all(conjuncts));
        }
        let choice = Choice::among(&guards, &mut self.solver, self.terms, self.budget)?;
        let case = |(when, value)| Case { when: self.terms.and(is_needed, when), value };
        Ok(choice.conditions.into_iter().zip(moves).map(case).collect())
    }

    fn unknowns_of(&self, roots: impl IntoIterator<Item = Term>) -> Result<Vec<Term>, Stop> {
        let mut found = self.terms.subterms(roots);
        self.budget.spend(TERM_WORK * found.len() as u64)?;
        found.retain(|own| self.unknowns.contains_key(own));
        Ok(found)
    }

    fn list_equations(&mut self, branch: usize) -> Result<(), Stop> {
        let tested = self.unknowns_of([self.branches[branch].when])?;
        for fact in self.branches[branch].facts.clone() {
            let mut candidates = self.candidates(fact);
            candidates.retain(|own| !tested.contains(own));
            if candidates.is_empty() {
                continue;
            }
            let mut unknowns = self.unknowns_of([fact])?;
            unknowns.retain(|own| !tested.contains(own));
            unknowns.extend(&tested);
            for variable in &unknowns {
                let own = self.unknowns.entry(*variable).or_default();
                own.mentions.push(self.equations.len());
                own.awaited += usize::from(candidates.contains(variable));
            }
            self.equations.push(Equation { branch, fact, unknowns, candidates });
        }
        Ok(())
    }

    fn note_reads(&mut self) -> Result<(), Stop> {
        for Branch { when, facts, forks, .. } in &self.branches {
            let below = forks.iter().flat_map(|fork| &self.branches[fork.branches.clone()]);
            let read = self.unknowns_of(below.map(|own| own.local).chain(facts.iter().copied()))?;
            read.into_iter()
                .for_each(|own| self.unknowns.entry(own).or_default().read_when.push(*when));
        }
        Ok(())
    }

    /// Gives each unknown its turn.
    fn define_all(&mut self, mut order: Vec<Term>) -> Result<(), Stop> {
        self.ripe.extend(order.iter().filter(|own| self.unknowns[*own].awaited == 0));
        (0..self.equations.len()).try_for_each(|equation| self.solve_if_last(equation))?;
        loop {
            while let Some(variable) = self.ripe.pop() {
                self.take_turn(variable)?;
            }
            order.retain(|own| self.unknowns.contains_key(own));
            self.budget.spend(5 * order.len() as u64)?;
            // The rest wait for each other. Results are read last, and so go last. Among the others
            // goes first the one that is nearest to being defined.
            let urgency = |own: &&Term| {
                let Unknown { assignments, awaited, is_result, .. } = &self.unknowns[*own];
                (*is_result, 1_000 * awaited / (awaited + assignments.len()))
            };
            match order.iter().min_by_key(urgency) {
                Some(&variable) => self.ripe.push(variable),
                None => return Ok(()),
            }
        }
    }

    /// Solves an equation if it has one unknown left.
    fn solve_if_last(&mut self, equation: usize) -> Result<(), Stop> {
        let Equation { branch, fact, ref unknowns, ref candidates } = self.equations[equation];
        let [variable] = unknowns[..] else { return Ok(()) };
        if !candidates.contains(&variable) {
            return Ok(());
        }
        let mut value = definition(self.terms, fact, &|own| own == variable).map(|own| own.value);
        if !self.unknowns_of(value)?.is_empty() {
            value = None;
        }
        let own = self.unknowns.entry(variable).or_default();
        own.awaited -= 1;
        own.assignments.extend(value.map(|value| Assignment { equation, value }));
        if own.awaited == 0 || branch == 0 && value.is_some() {
            self.ripe.push(variable);
        }
        Ok(())
    }

    fn take_turn(&mut self, variable: Term) -> Result<(), Stop> {
        let Some(unknown) = self.unknowns.remove(&variable) else { return Ok(()) };
        if !unknown.assignments.is_empty() {
            let value = self.value(variable, &unknown)?;
            self.images.bind(variable, value);
        }
        for equation in unknown.mentions {
            self.equations[equation].unknowns.retain(|&own| own != variable);
            self.solve_if_last(equation)?;
        }
        Ok(())
    }

    /// What its assignments make of `variable`. Notes the equations that this makes true.
    fn value(&mut self, variable: Term, unknown: &Unknown) -> Result<Term, Stop> {
        let Pass { terms, budget, solver, branches, equations, images, implied, .. } = self;
        let mut assignments = &unknown.assignments[..];
        if let Some(always) = assignments.iter().find(|own| equations[own.equation].branch == 0) {
            assignments = std::slice::from_ref(always);
        }
        let when = |own: &Assignment| branches[equations[own.equation].branch].when;
        let mut cases = grouped(
            terms,
            assignments.iter().map(|own| Case { when: when(own), value: own.value }),
        );
        let mut earlier = Term::FALSE;
        for case in &cases {
            if evidently_conflict(solver, terms, &[earlier, case.when], budget)? {
                let own = assignments.iter().filter(|own| own.value == case.value);
                let own = own.map(|own| &equations[own.equation]);
                implied.extend(own.map(|equation| (equation.branch, equation.fact)));
            }
            earlier = terms.or(earlier, case.when);
        }
        let matters = match unknown.is_result {
            true => Term::TRUE,
            false => terms.any(unknown.read_when.iter().copied()),
        };
        let is_total = evidently_conflict(solver, terms, &[matters, !earlier], budget)?;
        for Case { when, value } in &mut cases {
            (*when, *value) = (images.apply(terms, *when), images.apply(terms, *value));
        }
        let default = if is_total { cases[cases.len() - 1].value } else { variable };
        Ok(first_of(terms, &cases, default))
    }

    /// The constraint without the facts that are implied. A disjunction without any stays as it was.
    fn rest(&mut self) -> Term {
        let mut contents = vec![Term::TRUE; self.branches.len()];
        let mut has_changed = vec![false; self.branches.len()];
        for (position, Branch { facts, forks, .. }) in self.branches.iter().enumerate().rev() {
            let mut conjuncts = facts.clone();
            conjuncts.retain(|&fact| !self.implied.contains(&(position, fact)));
            has_changed[position] = conjuncts.len() < facts.len();
            for Fork { formula, branches } in forks {
                if has_changed[branches.clone()].contains(&true) {
                    has_changed[position] = true;
                    for below in branches.clone() {
                        conjuncts
                            .push(self.terms.implies(self.branches[below].local, contents[below]));
                    }
                } else {
                    conjuncts.push(*formula);
                }
            }
            contents[position] = self.terms.all(conjuncts);
        }
        contents[0]
    }
}

//! The goals of a typing as terms, with a strategy for the prover's moves.
//!
//! Horn clauses have no `∃`, and no disjunction of two unknowns. So each such move is made by a
//! term over the integers in scope. The constraints below a move rule out some of its options, and
//! often leave just one. What they leave open is decided by a [`Choice`], which is guessed.

use super::templates::Templates;
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::guard::{Fallible, Guard};
use crate::hes::evidence::obligation::{Goal, GoalId, Typing};
use crate::problem::{Expr, Frames};
use crate::smt::{Answer, Solver};
use crate::source::Span;
use crate::term::{Op, Rational, Sort, Substitution, Term, TermStore};

/// The term `offset`, plus the candidate that `selector` numbers from 1, if any.
#[derive(Clone, Copy)]
pub struct Choice {
    pub selector: Term,
    pub candidates: usize,
    pub offset: Term,
}

/// What the constraints in a goal say.
#[derive(Clone, Copy)]
pub struct Outline {
    /// The whole goal, if it has no unknown.
    pub fact: Option<Term>,
    /// It holds whenever the goal does.
    necessary: Term,
}

pub struct Strategy<'a> {
    pub typing: &'a Typing<'a>,
    pub terms: TermStore,
    frames: Frames,
    solver: Solver,
    /// By type: the parameters of its requirement.
    pub parameters: Vec<Vec<Term>>,
    /// By goal.
    pub outlines: Vec<Outline>,
    pub choices: Vec<Choice>,
    /// The variables of all choices.
    pub guessed: Set<Term>,
    /// By the variable of an `∃`: its witness.
    pub definitions: Map<Term, Term>,
}

impl<'a> Strategy<'a> {
    pub fn new(typing: &'a Typing, templates: &Templates) -> Fallible<Self> {
        let mut terms = TermStore::new();
        let mut frames = Frames::default();
        for _ in &typing.graph.variables {
            let variable = terms.variable(Sort::Int);
            frames.declare(variable, variable);
        }
        let mut variables = |count| (0..count).map(|_| terms.variable(Sort::Int)).collect();
        let parameters = templates.templates.iter().map(|own| variables(own.arity)).collect();
        let mut strategy = Strategy {
            typing,
            terms,
            frames,
            solver: Solver::new(),
            parameters,
            outlines: Vec::new(),
            choices: Vec::new(),
            guessed: Set::default(),
            definitions: Map::default(),
        };
        for goal in &typing.goals {
            let outline = strategy.outline(goal)?;
            strategy.outlines.push(outline);
        }
        Ok(strategy)
    }

    fn budget(&self) -> &'a Budget {
        self.typing.guard.budget
    }

    pub fn term(&mut self, expr: Expr) -> Result<Term, Stop> {
        self.frames.term(&self.typing.graph, &mut self.terms, expr, self.typing.guard.budget)
    }

    pub fn all_terms(&mut self, exprs: &[Expr]) -> Result<Vec<Term>, Stop> {
        exprs.iter().map(|&expr| self.term(expr)).collect()
    }

    fn outline(&mut self, goal: &Goal) -> Fallible<Outline> {
        let exactly = |fact| Outline { fact: Some(fact), necessary: fact };
        Ok(match goal {
            &Goal::Fact(fact) => exactly(self.term(fact)?),
            Goal::All(parts) => self.conjunction(parts, false),
            Goal::Any { options, .. } => self.conjunction(options, true),
            Goal::Assuming(_, body) if self.outlines[*body].fact == Some(Term::TRUE) => {
                exactly(Term::TRUE)
            }
            Goal::Requires(_) | Goal::Assuming(..) | Goal::Descends(_) => {
                Outline { fact: None, necessary: Term::TRUE }
            }
            Goal::Chosen { witness, body, scope } => {
                let variable = self.term(*witness)?;
                let scope = self.all_terms(scope)?;
                let body = self.outlines[*body];
                let witness = self.witness(variable, body.necessary, &scope)?;
                self.definitions.insert(variable, witness);
                match body.fact {
                    Some(fact) => exactly(self.replace(fact, variable, witness)?),
                    None => body,
                }
            }
        })
    }

    /// The outline of a conjunction or, if `is_dual`, of a disjunction.
    fn conjunction(&mut self, parts: &[GoalId], is_dual: bool) -> Outline {
        let outlines = parts.iter().map(|&part| self.outlines[part]);
        let necessary = outlines.clone().map(|own| own.necessary.negated_if(is_dual));
        let necessary = self.terms.all(necessary).negated_if(is_dual);
        let facts = outlines.clone().filter_map(|own| Some(own.fact?.negated_if(is_dual)));
        let facts = self.terms.all(facts);
        let is_known = facts == Term::FALSE || outlines.clone().all(|own| own.fact.is_some());
        Outline { fact: is_known.then_some(facts.negated_if(is_dual)), necessary }
    }

    fn replace(&mut self, formula: Term, variable: Term, by: Term) -> Result<Term, Stop> {
        let mut substitution = Substitution::default();
        substitution.bind(variable, by);
        let image = substitution.apply(&mut self.terms, formula);
        self.budget().spend(30 * substitution.size() as u64).map(|()| image)
    }

    /// A consequence of `formula` that mentions only `scope` and guessed variables.
    fn within(&mut self, formula: Term, scope: &[Term]) -> Fallible<Term> {
        let is_known = |own: &Term| scope.contains(own) || self.guessed.contains(own);
        weaken(formula, &is_known, &mut self.terms, &mut Map::default(), self.typing.guard)
    }

    /// A term to be guessed: a constant, perhaps plus or minus an integer of `scope`, or plus one
    /// of the `others`.
    fn choice(&mut self, scope: &[Term], others: &[Term]) -> Term {
        let most = self.budget().tuning().hes_most_candidates as usize;
        let mut candidates = others.to_vec();
        for &integer in scope.iter().rev().take(most) {
            candidates.extend([integer, self.terms.negate(integer)]);
        }
        let selector = self.terms.variable(Sort::Int);
        let offset = self.terms.variable(Sort::Int);
        self.guessed.extend([selector, offset]);
        self.choices.push(Choice { selector, candidates: candidates.len(), offset });
        let mut selected = self.terms.integer(0);
        for (candidate, number) in candidates.into_iter().zip(1..) {
            let number = self.terms.integer(number);
            let is_selected = self.terms.equal(selector, number);
            selected = self.terms.ite(is_selected, candidate, selected);
        }
        self.terms.add(selected, offset)
    }

    /// A value for `variable`: the guess if that meets the `necessary` condition, and otherwise the
    /// first of the points near its bounds that does (Cooper, Machine Intelligence 1972).
    fn witness(&mut self, variable: Term, necessary: Term, scope: &[Term]) -> Fallible<Term> {
        let necessary = self.within(necessary, &[scope, &[variable]].concat())?;
        let mut roots = Vec::new();
        for atom in self.terms.subterms([necessary]) {
            let Some((mut form, _)) = self.terms.as_constraint(atom) else { continue };
            let Some(factor) = form.remove(variable) else { continue };
            let root = self.terms.floor_of(form.scaled(&-factor.reciprocal()));
            if !roots.contains(&root) && !self.terms.variables_of([root]).contains(&variable) {
                roots.push(root);
            }
        }
        roots.truncate(self.budget().tuning().hes_most_candidates as usize);
        let is_compound =
            |&root: &Term| self.terms.op(root) != Op::Constant && !scope.contains(&root);
        let compound: Vec<Term> = roots.iter().copied().filter(is_compound).collect();
        let guess = self.choice(scope, &compound);
        let mut points = vec![guess];
        for root in roots {
            for shift in [Rational::ZERO, Rational::ONE, Rational::MINUS_ONE] {
                let shift = self.terms.number(Sort::Int, shift);
                points.push(self.terms.add(root, shift));
            }
        }
        let mut witness = guess;
        for point in points.into_iter().rev() {
            let fits = self.replace(necessary, variable, point)?;
            witness = self.terms.ite(fits, point, witness);
        }
        Ok(witness)
    }

    /// When to take the option `first` and none of the `others`, where `context` holds.
    pub fn preference(
        &mut self,
        first: GoalId,
        others: &[GoalId],
        scope: &[Expr],
        context: &[Term],
    ) -> Fallible<Term> {
        let scope = self.all_terms(scope)?;
        let may_win = self.within(self.outlines[first].necessary, &scope)?;
        let others = self.terms.any(others.iter().map(|&own| self.outlines[own].necessary));
        let others_may_win = self.within(others, &scope)?;
        let query = [context, &[may_win, others_may_win]].concat();
        if self.solver.check(&mut self.terms, &query, self.typing.guard.budget)? == Answer::Unsat {
            return Ok(may_win);
        }
        let guess = self.choice(&scope, &[]);
        let zero = self.terms.integer(0);
        let is_guessed = self.terms.at_most(zero, guess);
        let is_preferred = self.terms.or(!others_may_win, is_guessed);
        Ok(self.terms.and(may_win, is_preferred))
    }
}

/// `formula`, with true in the place of each literal that has a variable that is not known.
fn weaken(
    formula: Term,
    is_known: &dyn Fn(&Term) -> bool,
    terms: &mut TermStore,
    done: &mut Map<Term, Term>,
    guard: &Guard,
) -> Fallible<Term> {
    guard.descend(Span::default())?;
    if let Some(&weaker) = done.get(&formula) {
        return Ok(weaker);
    }
    let weaker = if terms.op(formula) == Op::And {
        let is_dual = formula.is_negated();
        let mut parts = terms.args(formula).to_vec();
        for part in &mut parts {
            *part = weaken(part.negated_if(is_dual), is_known, terms, done, guard)?;
        }
        if is_dual { terms.any(parts) } else { terms.all(parts) }
    } else if terms.variables_of([formula]).iter().all(is_known) {
        formula
    } else {
        Term::TRUE
    };
    done.insert(formula, weaker);
    Ok(weaker)
}

//! Clauses as terms. A *rule* is a clause, or what several resolve to.
//!
//! Invariant: no two rules share a variable. Predicates may share parameters.

use super::clauses::{self, Clauses};
use super::origin::{Instance, Recipe};
use crate::budget::{Budget, Stop};
use crate::problem::Frames;
use crate::smt::{Answer, Solver};
use crate::term::{Substitution, Term, TermStore};

/// The work of copying one term of a rule.
pub const TERM_WORK: u64 = 30;

#[derive(Clone, PartialEq, Eq)]
pub struct Atom {
    pub predicate: usize,
    pub args: Vec<Term>,
}

#[derive(Clone)]
pub struct Rule {
    pub variables: Vec<Term>,
    pub body: Vec<Atom>,
    pub constraint: Term,
    /// `None` in a *query*.
    pub head: Option<Atom>,
    pub origin: Vec<Instance>,
    /// The arguments of all its terms, as last counted.
    pub size: usize,
}

#[derive(Clone)]
pub struct Rules {
    pub terms: TermStore,
    /// By predicate: the variables in which formulas about it are written.
    pub parameters: Vec<Vec<Term>>,
    pub rules: Vec<Rule>,
    pub(super) recipes: Vec<Recipe>,
}

/// A copy of a rule in new variables.
pub struct Bound {
    pub rule: Rule,
    /// What each of the given rule's variables has become.
    pub values: Vec<Term>,
}

impl Rule {
    pub fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.body.iter().chain(&self.head)
    }

    /// Its constraint and the arguments of its atoms.
    pub fn roots(&self) -> impl Iterator<Item = Term> {
        self.atoms().flat_map(|atom| &atom.args).copied().chain([self.constraint])
    }

    /// The arguments of its body, atom by atom.
    pub fn premises(&self) -> impl Iterator<Item = Term> {
        self.body.iter().flat_map(|atom| &atom.args).copied()
    }

    /// Replaces each of its terms, but not its list of variables.
    pub fn substitute(&mut self, terms: &mut TermStore, images: &mut Substitution) {
        let args = self.body.iter_mut().chain(&mut self.head).flat_map(|atom| &mut atom.args);
        let origin =
            self.origin.iter_mut().flat_map(|own| own.values.iter_mut().chain([&mut own.taken]));
        for term in args.chain(origin).chain([&mut self.constraint]) {
            *term = images.apply(terms, *term);
        }
    }

    /// A copy in new variables, in which the first term of each of `bindings` equals the second. A
    /// variable there is replaced; any other term adds an equation.
    pub fn bound(
        &self,
        terms: &mut TermStore,
        bindings: impl IntoIterator<Item = (Term, Term)>,
        budget: &Budget,
    ) -> Result<Bound, Stop> {
        let mut images = Substitution::default();
        let mut equations = Vec::new();
        for (own, value) in bindings {
            if terms.is_variable(own) && images.image(own).is_none() {
                images.bind(own, value);
            } else {
                equations.push((own, value));
            }
        }
        let mut variables = Vec::new();
        for &own in &self.variables {
            if images.image(own).is_none() {
                let fresh = terms.variable(terms.sort(own));
                images.bind(own, fresh);
                variables.push(fresh);
            }
        }
        let mut copy = Rule { variables, ..self.clone() };
        copy.substitute(terms, &mut images);
        let mut conjuncts = vec![copy.constraint];
        for (own, value) in equations {
            let own = images.apply(terms, own);
            conjuncts.push(terms.equal(own, value));
        }
        copy.constraint = terms.all(conjuncts);
        let values = self.variables.iter().map(|&own| images.apply(terms, own)).collect();
        budget.spend(TERM_WORK * images.size() as u64)?;
        Ok(Bound { rule: copy, values })
    }
}

impl Rules {
    /// No rules yet about predicates with these parameters.
    pub fn new(terms: TermStore, parameters: Vec<Vec<Term>>) -> Rules {
        Rules { terms, parameters, rules: Vec::new(), recipes: Vec::new() }
    }

    pub fn of(clauses: &Clauses, budget: &Budget) -> Result<Rules, Stop> {
        let mut graph = clauses.graph().clone();
        let mut terms = TermStore::new();
        terms.array_sorts = graph.array_sorts.clone();
        let predicates = std::mem::take(&mut graph.functions);
        let parameters = (predicates.iter())
            .map(|predicate| {
                predicate.parameters.iter().map(|&sort| terms.variable(sort)).collect()
            })
            .collect();
        let variables: Vec<Term> =
            graph.variables.iter().map(|own| terms.variable(own.sort)).collect();
        let mut frames = Frames::default();
        variables.iter().for_each(|&own| frames.declare(own, own));

        let mut rules = Vec::new();
        for (position, clause) in clauses.clauses.iter().enumerate() {
            let constraint = frames.term(&graph, &mut terms, clause.constraint, budget)?;
            let mut atom = |atom: &clauses::Atom| {
                let args =
                    atom.args.iter().map(|&arg| frames.term(&graph, &mut terms, arg, budget));
                Ok(Atom { predicate: atom.predicate, args: args.collect::<Result<_, Stop>>()? })
            };
            let own: Vec<Term> = clause.variables.iter().map(|&at| variables[at]).collect();
            rules.push(Rule {
                body: clause.body.iter().map(&mut atom).collect::<Result<_, Stop>>()?,
                head: clause.head.as_ref().map(atom).transpose()?,
                origin: vec![Instance::of_clause(position, own.clone())],
                size: 0,
                variables: own,
                constraint,
            });
        }
        Ok(Rules { rules, ..Rules::new(terms, parameters) })
    }

    /// `formula`, which is over the parameters of the atom's predicate, at the atom's arguments.
    pub fn at(&mut self, atom: &Atom, formula: Term) -> Term {
        let mut arguments = Substitution::default();
        self.parameters[atom.predicate]
            .iter()
            .zip(&atom.args)
            .for_each(|(&own, &arg)| arguments.bind(own, arg));
        arguments.apply(&mut self.terms, formula)
    }

    /// Whether every rule holds if each predicate means the conjunction of its formulas in `model`.
    pub fn hold_under(&mut self, model: &[Vec<Term>], budget: &Budget) -> Result<bool, Stop> {
        let meanings: Vec<Term> =
            model.iter().map(|own| self.terms.all(own.iter().copied())).collect();
        for rule in self.rules.clone() {
            let mut failure = vec![rule.constraint];
            failure.extend(rule.body.iter().map(|atom| self.at(atom, meanings[atom.predicate])));
            failure.extend(rule.head.iter().map(|atom| !self.at(atom, meanings[atom.predicate])));
            let failure = self.terms.all(failure);
            let mut solver = Solver::new();
            solver.assert(&mut self.terms, failure, budget)?;
            if solver.check(&mut self.terms, &[], budget)? == Answer::Sat {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

//! A model, with the variables that a projection makes on its way.

use crate::collections::Set;
use crate::term::{Evaluator, Model, Op, Substitution, Term, TermStore, Value};

#[derive(Default)]
pub struct Extended {
    model: Model,
    evaluator: Evaluator,
    added: Set<Term>,
    /// Maps each added variable to what it names, in the given variables.
    meanings: Substitution,
}

impl Extended {
    /// What `given` says of the variables and functions of `formulas`.
    pub fn of(
        terms: &TermStore,
        formulas: &[Term],
        given: &mut dyn FnMut(&TermStore, Term) -> Value,
    ) -> Extended {
        let mut model = Model::default();
        for node in terms.subterms(formulas.iter().copied()) {
            match terms.op(node) {
                Op::Variable(_) => _ = model.variables.insert(node, given(terms, node)),
                Op::Apply(function) => {
                    let point = terms.args(node).iter().map(|&arg| given(terms, arg)).collect();
                    model.functions.insert((function, point), given(terms, node));
                }
                _ => {}
            }
        }
        Extended { model, ..Extended::default() }
    }

    pub fn value(&mut self, terms: &TermStore, term: Term) -> Value {
        self.evaluator.value(terms, &self.model, term)
    }

    /// A new variable that has the value of `term`.
    pub fn name(&mut self, terms: &mut TermStore, term: Term) -> Term {
        let variable = terms.variable(terms.sort(term));
        let value = self.value(terms, term);
        self.model.variables.insert(variable, value);
        let meaning = self.meaning(terms, term);
        self.meanings.bind(variable, meaning);
        self.added.insert(variable);
        variable
    }

    /// Gives a variable that is no longer in use the value of `term`.
    pub fn reuse(&mut self, terms: &TermStore, variable: Term, term: Term) {
        let value = self.value(terms, term);
        self.model.variables.insert(variable, value);
        self.evaluator.reset();
    }

    pub fn is_added(&self, variable: Term) -> bool {
        self.added.contains(&variable)
    }

    /// `term` without added variables.
    pub fn meaning(&mut self, terms: &mut TermStore, term: Term) -> Term {
        self.meanings.apply(terms, term)
    }
}

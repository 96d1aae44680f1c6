//! Puts questions about a circuit to the SAT core, and takes its word. `verify` does not use this.

use super::evidence::{Closure, Fault};
use super::scheme::Problem;
use super::types::Types;
use crate::budget::{Budget, Stop};
use crate::cert::resolution::{Clauses, Lit};
use crate::sat::{self, Answer, NoTheory, Var};

/// Questions about one circuit, which may grow between them.
#[derive(Default)]
pub struct Questions {
    solver: sat::Solver,
    /// How many of the circuit's variables and clauses the solver has.
    variables: usize,
    clauses: usize,
}

fn translated(literal: &Lit) -> sat::Lit {
    Var::from_index(literal.variable()).lit(literal.is_positive())
}

impl Questions {
    /// Whether all `assumptions` can hold.
    pub fn is_satisfiable(
        &mut self,
        clauses: &Clauses,
        assumptions: &[Lit],
        budget: &Budget,
    ) -> Result<bool, Stop> {
        self.solver.reset(&mut NoTheory);
        (self.variables..clauses.variable_count()).for_each(|_| _ = self.solver.new_var(true));
        let mut clause = Vec::new();
        for id in self.clauses..clauses.count() {
            clause.clear();
            clause.extend(clauses[id].iter().map(translated));
            self.solver.assert_clause(&clause);
        }
        self.variables = clauses.variable_count();
        self.clauses = clauses.count();
        let assumptions: Vec<sat::Lit> = assumptions.iter().map(translated).collect();
        Ok(self.solver.solve(&assumptions, &mut NoTheory, budget)? == Answer::Sat)
    }

    /// After a satisfiable question: whether `literal` holds.
    pub fn holds(&self, literal: Lit) -> bool {
        self.solver.trail().is_true(translated(&literal))
    }
}

impl Closure {
    /// Checks that the environment is closed and does not reject the start symbol.
    pub fn check(&self, problem: &Problem, types: &Types, budget: &Budget) -> Result<(), Fault> {
        let is_unsatisfiable =
            |clauses: Clauses| Ok(!Questions::default().is_satisfiable(&clauses, &[], budget)?);
        self.check_with(&is_unsatisfiable, problem, types, budget)
    }
}

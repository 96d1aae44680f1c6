//! Propositional questions about which types terms have, put to the SAT core.

use varisat::ExtendFormula;

use super::automaton::Gate;
use super::types::{Type, Types, Value};
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::sat::{Answer, Lit, NoTheory, Solver};

/// Gates in a solver.
pub struct Circuit {
    solver: Solver,
    truth: Lit,
    /// If present, this gets the clauses and the questions, and `solver` only numbers the gates.
    varisat: Option<varisat::Solver<'static>>,
}

fn for_varisat(literals: &[Lit]) -> Vec<varisat::Lit> {
    literals
        .iter()
        .map(|own| varisat::Lit::from_index(own.var().index(), own.is_positive()))
        .collect()
}

impl Circuit {
    /// No gates.
    pub fn new() -> Circuit {
        let mut solver = Solver::default();
        let truth = solver.new_var(true).lit(true);
        solver.assert_clause(&[truth]);
        Circuit { solver, truth, varisat: None }
    }

    /// No gates, and no use of the SAT core's search. It has no models and ignores the budget.
    pub fn independent() -> Circuit {
        let mut circuit = Circuit { varisat: Some(varisat::Solver::new()), ..Circuit::new() };
        circuit.require(&[circuit.truth]);
        circuit
    }

    /// The literal that always holds.
    pub fn truth(&self) -> Lit {
        self.truth
    }

    /// A free literal.
    pub fn input(&mut self) -> Lit {
        self.solver.new_var(true).lit(true)
    }

    /// Requires one of `literals` from now on.
    pub fn require(&mut self, literals: &[Lit]) {
        if let Some(varisat) = &mut self.varisat {
            return varisat.add_clause(&for_varisat(literals));
        }
        self.solver.reset(&mut NoTheory);
        self.solver.assert_clause(literals);
    }

    /// The conjunction.
    pub fn all(&mut self, mut literals: Vec<Lit>) -> Lit {
        literals.retain(|&literal| literal != self.truth);
        match literals[..] {
            [] => return self.truth,
            [only] => return only,
            _ if literals.contains(&!self.truth) => return !self.truth,
            _ => {}
        }
        let gate = self.input();
        for literal in &mut literals {
            self.require(&[!gate, *literal]);
            *literal = !*literal;
        }
        literals.push(gate);
        self.require(&literals);
        gate
    }

    /// The disjunction.
    pub fn any(&mut self, literals: Vec<Lit>) -> Lit {
        !self.all(literals.into_iter().map(|literal| !literal).collect())
    }

    /// The condition for `has` in `conditions`; false if there is none.
    pub fn condition(&self, conditions: &Map<Type, Lit>, has: Type) -> Lit {
        conditions.get(&has).copied().unwrap_or(!self.truth)
    }

    /// A free choice of a subset of one of `bounds`: for each type, whether it is chosen.
    pub fn subset_of_one(&mut self, bounds: &[Value], types: &Types) -> Map<Type, Lit> {
        let mut supports: Map<Type, Vec<Lit>> = Map::default();
        let mut none_earlier = self.truth;
        for &bound in bounds {
            let choice = self.input();
            let selected = self.all(vec![none_earlier, choice]);
            none_earlier = self.all(vec![none_earlier, !choice]);
            for &member in types.members(bound) {
                supports.entry(member).or_default().push(selected);
            }
        }
        let choose = |(member, mut clause): (Type, Vec<Lit>)| {
            let chosen = self.input();
            clause.push(!chosen);
            self.require(&clause);
            (member, chosen)
        };
        supports.into_iter().map(choose).collect()
    }

    /// Whether `formula` is false, given the conditions under which each child is rejected.
    pub fn refutes(&mut self, formula: &[Gate], children: &[Map<Type, Lit>]) -> Lit {
        let mut refuted: Vec<Lit> = Vec::with_capacity(formula.len());
        for &gate in formula {
            refuted.push(match gate {
                Gate::Constant(truth) => self.truth.negated_if(truth),
                Gate::Atom(child, state) => self.condition(&children[child as usize], Type(state)),
                Gate::And(a, b) => self.any(vec![refuted[a as usize], refuted[b as usize]]),
                Gate::Or(a, b) => self.all(vec![refuted[a as usize], refuted[b as usize]]),
            });
        }
        refuted[formula.len() - 1]
    }

    /// Whether all `assumptions` can hold.
    pub fn is_satisfiable(&mut self, assumptions: &[Lit], budget: &Budget) -> Result<bool, Stop> {
        if assumptions.contains(&!self.truth) {
            return Ok(false);
        }
        if let Some(varisat) = &mut self.varisat {
            varisat.assume(&for_varisat(assumptions));
            return Ok(!matches!(varisat.solve(), Ok(false)));
        }
        Ok(self.solver.solve(assumptions, &mut NoTheory, budget)? == Answer::Sat)
    }

    /// After a satisfiable query: whether `literal` holds.
    pub fn holds(&self, literal: Lit) -> bool {
        self.solver.trail().is_true(literal)
    }
}

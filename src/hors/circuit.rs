//! Propositional formulas about which types terms have, as clauses (Tseitin, 1968).

use super::automaton::Gate;
use super::types::{Type, Types, Value};
use crate::cert::resolution::{Clauses, Lit};
use crate::collections::Map;

/// Gates, and the clauses that define them.
pub struct Circuit {
    pub clauses: Clauses,
    truth: Lit,
}

impl Circuit {
    /// No gates.
    pub fn new() -> Circuit {
        let mut clauses = Clauses::default();
        let truth = clauses.new_variable();
        clauses.add(&[truth]);
        Circuit { clauses, truth }
    }

    /// The literal that always holds.
    pub fn truth(&self) -> Lit {
        self.truth
    }

    /// A free literal.
    pub fn input(&mut self) -> Lit {
        self.clauses.new_variable()
    }

    /// Requires one of `literals` from now on.
    pub fn require(&mut self, literals: &[Lit]) {
        self.clauses.add(literals);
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
                Gate::Constant(truth) => self.truth ^ truth,
                Gate::Atom(child, state) => self.condition(&children[child as usize], Type(state)),
                Gate::And(a, b) => self.any(vec![refuted[a as usize], refuted[b as usize]]),
                Gate::Or(a, b) => self.all(vec![refuted[a as usize], refuted[b as usize]]),
            });
        }
        refuted[formula.len() - 1]
    }
}

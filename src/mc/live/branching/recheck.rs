//! The second look at evidence: each obligation goes to a solver that has seen no diagram.

use super::Decision;
use super::bits::Bits;
use crate::budget::Budget;
use crate::collections::{Map, Set};
use crate::mc::live::Undecided;
use crate::problem::ctl::{Choices, Prover};
use crate::problem::symbolic::ranges::Ranges;
use crate::problem::{Branching, Kripke};
use crate::smt::{Answer, Solver};
use crate::term::{Op, Rational, Relation, Sort, Term};

/// The work of making one node of a circuit.
const NODE_WORK: u64 = 20;

pub struct Recheck {
    solver: Solver,
    bits: Bits,
    /// By integer variable: the least and the greatest value that its bits can give it.
    encodable: Map<Term, [Rational; 2]>,
    /// Goals share obligations, above all those about the reachable and the fair states.
    refuted: Set<Vec<Term>>,
    /// By node, for those that have been asked about: whether it depends on the state alone.
    of_state: Map<Term, bool>,
}

struct Obligations<'a> {
    recheck: &'a mut Recheck,
    kripke: &'a mut Kripke,
    atoms: &'a [Term],
    table: &'a [Term],
    budget: &'a Budget,
}

impl Recheck {
    /// Every initial state and every allowed step must be within `ranges`.
    pub fn new(kripke: &mut Kripke, ranges: &Ranges) -> Recheck {
        let mut bits = Bits::default();
        let mut encodable = Map::default();
        for variable in kripke.system.variables().collect::<Vec<_>>() {
            if let Some((low, high)) = ranges.get(&variable).and_then(|range| range.finite()) {
                encodable.insert(
                    variable,
                    [low.into(), bits.declare(&mut kripke.system.terms, variable, (low, high))],
                );
            }
        }
        let of_state = kripke.system.latches.iter().map(|latch| (latch.state, true)).collect();
        Recheck { solver: Solver::new(), bits, encodable, refuted: Set::default(), of_state }
    }

    pub fn confirm(
        &mut self,
        kripke: &mut Kripke,
        branching: &Branching,
        atoms: &[Term],
        Decision { evidence, table, .. }: &Decision,
        budget: &Budget,
    ) -> Result<(), Undecided> {
        let mut obligations = Obligations { recheck: self, kripke, atoms, table, budget };
        evidence.check(&branching.formula, branching.question, &mut obligations)
    }
}

impl Obligations<'_> {
    /// The entry of the table, if it has this sort and depends on the state alone.
    fn state_term(&mut self, entry: usize, sort: Sort) -> Result<Term, Undecided> {
        let terms = &self.kripke.system.terms;
        let known = &mut self.recheck.of_state;
        let is_of_state = |term: &Term| {
            let mut pending = vec![term.positive()];
            while let Some(&node) = pending.last() {
                let args = || terms.args(node).iter().map(|arg| arg.positive());
                let waiting = pending.len();
                pending.extend(args().filter(|arg| !known.contains_key(arg)));
                if pending.len() == waiting {
                    let is_of_state = !terms.is_variable(node) && args().all(|arg| known[&arg]);
                    known.entry(node).or_insert(is_of_state);
                    pending.pop();
                }
            }
            known[&term.positive()]
        };
        let term = self
            .table
            .get(entry)
            .copied()
            .filter(|&term| terms.sort(term) == sort)
            .filter(is_of_state);
        term.ok_or_else(|| self.malformed("a term has the wrong type, or depends on a choice"))
    }

    /// That each variable of `values` equals its term. `own` lists those that may be given one.
    fn equations(
        &mut self,
        values: &Choices,
        own: impl Fn(&Kripke, usize) -> Option<Term>,
    ) -> Result<Term, Undecided> {
        let mut equations = Vec::new();
        let mut seen = Set::default();
        for &(position, entry) in values {
            let variable = own(self.kripke, position).filter(|_| seen.insert(position));
            let variable =
                variable.ok_or_else(|| self.malformed("a variable cannot be set here"))?;
            let value = self.state_term(entry, self.kripke.system.terms.sort(variable))?;
            if let Some([least, greatest]) = self.recheck.encodable.get(&variable) {
                let terms = &mut self.kripke.system.terms;
                let within = [
                    !terms.compare_to(value, Relation::Less, least),
                    terms.compare_to(value, Relation::AtMost, greatest),
                ];
                let strays = !self.all(&within);
                self.refute("the bits of each variable can hold its value", &[strays])?;
            }
            equations.push(self.kripke.system.terms.equal(variable, value));
        }
        Ok(self.all(&equations))
    }
}

impl Prover for Obligations<'_> {
    type Formula = Term;
    type Fault = Undecided;

    fn all(&mut self, parts: &[Term]) -> Term {
        self.kripke.system.terms.all(parts.iter().copied())
    }

    fn not(&mut self, formula: Term) -> Term {
        !formula
    }

    fn atom(&mut self, atom: usize) -> Term {
        self.atoms[atom]
    }

    fn initial(&mut self) -> Term {
        self.all(&[&self.kripke.initially[..], &self.kripke.of_states].concat())
    }

    fn transition(&mut self) -> Term {
        self.all(&self.kripke.of_steps.clone())
    }

    fn fairness(&mut self) -> Vec<Term> {
        self.kripke.fairness.clone()
    }

    fn states(&mut self, entry: usize) -> Result<Term, Undecided> {
        self.state_term(entry, Sort::Bool)
    }

    fn after(&mut self, formula: Term) -> Result<Term, Undecided> {
        Ok(self.kripke.after(formula))
    }

    fn takes(&mut self, choices: &Choices) -> Result<Term, Undecided> {
        self.equations(choices, |kripke, position| {
            Some(kripke.system.inputs[kripke.input_variables.binary_search(&position).ok()?])
        })
    }

    fn has(&mut self, values: &Choices) -> Result<Term, Undecided> {
        let terms = &self.kripke.system.terms;
        let is_constant = |&term: &Term| matches!(terms.op(term), Op::True | Op::Constant);
        if !values.iter().all(|&(_, entry)| self.table.get(entry).is_some_and(is_constant)) {
            return Err(self.malformed("an initial value is not constant"));
        }
        self.equations(values, |kripke, position| {
            Some(kripke.system.latches[kripke.latch_variables.binary_search(&position).ok()?].state)
        })
    }

    fn refute(&mut self, title: &str, parts: &[Term]) -> Result<(), Undecided> {
        let Recheck { solver, bits, refuted, .. } = &mut *self.recheck;
        if parts.iter().any(|&part| part == Term::FALSE || parts.contains(&!part))
            || refuted.contains(parts)
        {
            return Ok(());
        }
        let terms = &mut self.kripke.system.terms;
        let size = terms.len();
        let translated: Vec<Term> = parts.iter().map(|&part| bits.translate(terms, part)).collect();
        self.budget.spend(NODE_WORK * (terms.len() - size) as u64)?;
        let answer = solver.check(terms, &translated, self.budget)?;
        if answer == Answer::Sat {
            return Err(self.malformed(&format!("it is not so that {title}")));
        }
        self.recheck.refuted.insert(parts.to_vec());
        Ok(())
    }

    fn malformed(&self, cause: &str) -> Undecided {
        Undecided::InternalError(format!("evidence failed its recheck: {cause}"))
    }
}

//! Random incremental problems, against varisat.

use varisat::ExtendFormula;

use super::*;
use crate::budget::Budget;
use crate::random::Random;

/// Our solver and varisat, given the same clauses.
struct Pair {
    ours: Solver,
    oracle: varisat::Solver<'static>,
    vars: Vec<Var>,
    random: Random,
}

fn translate(literals: &[Lit]) -> Vec<varisat::Lit> {
    literals.iter().map(|l| varisat::Lit::from_index(l.var().index(), l.is_positive())).collect()
}

impl Pair {
    fn new(seed: u64, size: usize) -> Pair {
        let mut ours = Solver::default();
        let vars = (0..size).map(|_| ours.new_var(true)).collect();
        Pair { ours, oracle: varisat::Solver::new(), vars, random: Random::new(seed) }
    }

    fn literals(&mut self, count: usize) -> Vec<Lit> {
        (0..count).map(|_| self.random.pick(&self.vars).lit(self.random.chance(50))).collect()
    }

    fn assert_random_clause(&mut self) {
        let clause = self.literals(3);
        self.ours.reset(&mut NoTheory);
        self.ours.assert_clause(&clause);
        self.oracle.add_clause(&translate(&clause));
    }

    fn define_random_gate(&mut self) {
        let (inputs, gate) = (self.literals(2), self.ours.new_var(true).lit(true));
        self.ours.reset(&mut NoTheory);
        for clause in
            [&[gate, !inputs[0], !inputs[1]][..], &[!gate, inputs[0]], &[!gate, inputs[1]]]
        {
            self.ours.define(gate.var(), clause);
            self.oracle.add_clause(&translate(clause));
        }
        self.vars.push(gate.var());
    }

    fn oracle_accepts(&mut self, assumptions: &[Lit]) -> bool {
        self.oracle.assume(&translate(assumptions));
        self.oracle.solve().unwrap()
    }

    /// A model must extend to one of varisat's, and varisat must refute a core.
    fn compare(&mut self, assumptions: &[Lit], clause: &[Lit]) -> Answer {
        let mut with_guard = assumptions.to_vec();
        if !clause.is_empty() {
            self.ours.reset(&mut NoTheory);
            with_guard.push(self.ours.add_query_clause(clause));
        }
        let budget = Budget::unlimited();
        // An interrupted search must leave the solver usable.
        budget.limited(500, || self.ours.solve(&with_guard, &mut NoTheory, &budget)).unwrap();
        let answer = self.ours.solve(&with_guard, &mut NoTheory, &budget).unwrap();
        if answer == Answer::Sat {
            let mut model = self.ours.trail().literals().to_vec();
            model.retain(|literal| self.vars.contains(&literal.var()));
            assert!(assumptions.iter().all(|literal| model.contains(literal)));
            assert!(clause.is_empty() || clause.iter().any(|literal| model.contains(literal)));
            assert!(self.oracle_accepts(&model));
        } else {
            let mut core = self.ours.core().to_vec();
            assert!(core.iter().all(|literal| with_guard.contains(literal)));
            core.retain(|literal| assumptions.contains(literal));
            assert!(!clause.is_empty() || !self.oracle_accepts(&core));
            assert!(clause.iter().all(|&l| !self.oracle_accepts(&[&core[..], &[l]].concat())));
        }
        answer
    }
}

#[test]
fn incremental_queries_over_circuits_agree_with_varisat() {
    let mut satisfiable = 0;
    for seed in 0..60 {
        let mut pair = Pair::new(seed, 12);
        for round in 0..200 {
            match pair.random.below(10) {
                0 | 1 => pair.assert_random_clause(),
                _ => pair.define_random_gate(),
            }
            let (assumptions, clause) = (pair.literals(round % 5), pair.literals(round % 4));
            satisfiable += usize::from(pair.compare(&assumptions, &clause) == Answer::Sat);
        }
    }
    assert!((2000..10000).contains(&satisfiable), "both answers are common: {satisfiable}");
}

#[test]
fn clauses_against_a_kept_assignment_agree_with_varisat() {
    let (budget, mut resumed) = (Budget::unlimited(), 0);
    for seed in 0..150 {
        let mut pair = Pair::new(seed, 14);
        (0..20).for_each(|_| pair.assert_random_clause());
        (0..6).for_each(|_| pair.define_random_gate());
        let (assumptions, owner) = (pair.literals(2), pair.ours.new_var(false));
        pair.ours.add_root(owner);
        let mut clauses: Vec<Vec<Lit>> = Vec::new();
        while pair.ours.resume(&assumptions, &mut NoTheory, &budget) == Ok(Answer::Sat) {
            let model = pair.ours.trail().literals().to_vec();
            assert!(clauses.iter().all(|clause| clause.iter().any(|own| model.contains(own))));
            assert!(pair.oracle_accepts(&model), "{seed}");
            pair.ours.suspend();
            for count in [3, 2 + seed as usize % 3] {
                clauses.push(pair.literals(count));
                pair.ours.define(owner, &clauses[clauses.len() - 1]);
                pair.oracle.add_clause(&translate(&clauses[clauses.len() - 1]));
            }
            resumed += 1;
        }
        assert!(!pair.oracle_accepts(&assumptions), "{seed}");
        resumed -= pair.ours.statistics().queries - 1;
    }
    assert!(resumed > 500, "most queries go on without a restart: {resumed}");
}

#[test]
fn hard_formulas_agree_with_varisat_across_clause_deletion() {
    let mut most_conflicts = 0;
    for seed in 0..4 {
        let mut pair = Pair::new(seed, 170);
        (0..710).for_each(|_| pair.assert_random_clause());
        for count in [4, 2, 0] {
            let assumptions = pair.literals(count);
            pair.compare(&assumptions, &[]);
        }
        most_conflicts = most_conflicts.max(pair.ours.statistics().conflicts);
    }
    assert!(most_conflicts > 3000, "some formula must be hard enough for a reduction");
}

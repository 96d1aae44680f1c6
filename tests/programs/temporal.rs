//! Random temporal formulas, and their truth on a graph.
//!
//! A state of the graph is paired with one bit for each temporal operator: what a past operator
//! remembers, or what a future one has promised. A fair cycle among those pairs is sought by the
//! fixpoint of Emerson and Lei (LICS 1986). The operators are those of `docs/liveness.md`.

use std::collections::{BTreeMap, BTreeSet};

use crate::claims::Atom;
use crate::graph::Graph;
use crate::random::Random;

pub enum Formula {
    Atom(Atom),
    Prefix(&'static str, Box<Formula>),
    Infix(&'static str, Box<[Formula; 2]>),
}

/// The evaluation of a formula at one step.
struct Evaluation<'a> {
    observed: &'a [i64],
    is_first: bool,
    /// A bit for each operator: from the step before, guessed for this one, and for the next.
    before: u32,
    guesses: u32,
    after: u32,
    /// The operators that have put nothing off at this step.
    settled: u32,
    /// Whether the promises of the step before are kept.
    is_consistent: bool,
    operators: u32,
}

impl Formula {
    pub fn random(random: &mut Random, size: usize, atoms: &[Atom]) -> Formula {
        if size == 0 {
            return Formula::Atom(random.pick(atoms).clone());
        }
        if random.chance(60) {
            let operator = *random.pick(&["not", "X", "F", "G", "F", "G", "Y", "Z", "O", "H"]);
            return Formula::Prefix(operator, Formula::random(random, size - 1, atoms).into());
        }
        let operator =
            *random.pick(&["and", "or", "=>", "=>", "xor", "=", "U", "W", "R", "S", "T"]);
        let left = random.below(size);
        Formula::Infix(
            operator,
            [left, size - 1 - left].map(|n| Formula::random(random, n, atoms)).into(),
        )
    }

    pub fn text(&self) -> String {
        match self {
            Formula::Atom(atom) => format!("({})", atom.text),
            Formula::Prefix(operator, a) => format!("({operator} {})", a.text()),
            Formula::Infix(operator, sides) => {
                format!("({} {operator} {})", sides[0].text(), sides[1].text())
            }
        }
    }

    fn operators(&self) -> u32 {
        let own = |operator: &str| u32::from(operator.chars().all(|c| c.is_ascii_uppercase()));
        match self {
            Formula::Atom(_) => 0,
            Formula::Prefix(operator, a) => own(operator) + a.operators(),
            Formula::Infix(operator, sides) => {
                own(operator) + sides[0].operators() + sides[1].operators()
            }
        }
    }

    /// Whether some infinite run violates this formula, and meets each of `fairness` for ever.
    pub fn is_violated(&self, graph: &Graph, fairness: &[Atom]) -> bool {
        let operators = self.operators();
        // Each pair of a state and its bits gets a number; each arc says which conditions it meets.
        let (mut pairs, mut numbers) = (vec![(0, 0)], BTreeMap::new());
        let (mut arcs, mut source) = (BTreeSet::new(), 0);
        while let Some(&(state, before)) = pairs.get(source) {
            for edge in &graph.edges[state] {
                for guesses in 0..1 << operators {
                    let mut step = Evaluation::new(&edge.observed, source == 0, before, guesses);
                    let holds = step.truth(self);
                    if !step.is_consistent || source == 0 && holds {
                        continue;
                    }
                    let target = *numbers.entry((edge.target, step.after)).or_insert_with(|| {
                        pairs.push((edge.target, step.after));
                        pairs.len() - 1
                    });
                    let is_met = |atom: &Atom| u32::from(atom.holds(&edge.observed));
                    let met =
                        fairness.iter().fold(step.settled, |met, atom| met << 1 | is_met(atom));
                    arcs.insert((source, target, met << 1 | 1));
                }
            }
            source += 1;
        }
        has_fair_run(pairs.len(), &arcs, operators + fairness.len() as u32 + 1)
    }
}

/// Whether a run from vertex 0 passes arcs with each of so many bits infinitely often.
fn has_fair_run(vertices: usize, arcs: &BTreeSet<(usize, usize, u32)>, bits: u32) -> bool {
    let mut fair = vec![true; vertices];
    loop {
        let before = fair.clone();
        for bit in 0..bits {
            let (mut reaches, mut grew) = (vec![false; vertices], true);
            while std::mem::take(&mut grew) {
                for &(source, target, met) in arcs.iter().rev() {
                    let leads_on = fair[target] && (met >> bit & 1 == 1 || reaches[target]);
                    if leads_on && fair[source] && !reaches[source] {
                        (reaches[source], grew) = (true, true);
                    }
                }
            }
            fair = reaches;
        }
        if fair == before {
            return fair[0];
        }
    }
}

impl<'a> Evaluation<'a> {
    fn new(observed: &'a [i64], is_first: bool, before: u32, guesses: u32) -> Self {
        Evaluation {
            observed,
            is_first,
            before,
            guesses,
            after: 0,
            settled: 0,
            is_consistent: true,
            operators: 0,
        }
    }

    fn truth(&mut self, formula: &Formula) -> bool {
        let (operator, a, b) = match formula {
            Formula::Atom(atom) => return atom.holds(self.observed),
            Formula::Prefix(operator, b) => (*operator, false, self.truth(b)),
            Formula::Infix(operator, sides) => {
                (*operator, self.truth(&sides[0]), self.truth(&sides[1]))
            }
        };
        match operator {
            "not" => !b,
            "and" => a && b,
            "or" => a || b,
            "=>" => !a || b,
            "xor" => a != b,
            "=" => a == b,
            _ => self.temporal(operator, a, b),
        }
    }

    fn temporal(&mut self, operator: &str, a: bool, b: bool) -> bool {
        let bit = 1 << self.operators;
        self.operators += 1;
        let (earlier, later) = (self.before & bit != 0, self.guesses & bit != 0);
        let truth = match operator {
            "X" => later,
            "F" => b || later,
            "G" => b && later,
            "U" | "W" => b || a && later,
            "R" => b && (a || later),
            "Y" => earlier,
            "Z" => earlier || self.is_first,
            "O" => b || earlier,
            "H" => b && (earlier || self.is_first),
            "S" => b || a && earlier,
            "T" => b && (a || earlier || self.is_first),
            _ => panic!("no operator is written {operator}"),
        };
        // What may not hold for ever by promises alone, or fail for ever by promises alone.
        let is_settled = match operator {
            "F" | "U" => !truth || b,
            "G" | "R" => truth || !b,
            "W" => truth || !a,
            _ => true,
        };
        let is_future = "XFGUWR".contains(operator);
        let passed_on = if "XYZ".contains(operator) { b } else { truth };
        self.is_consistent &=
            if is_future { self.is_first || earlier == passed_on } else { !later };
        self.after |= bit * u32::from(if is_future { later } else { passed_on });
        self.settled |= bit * u32::from(is_settled);
        truth
    }
}

//! Properties for a program, with the verdicts that its graph gives them.
//!
//! They are chosen after the graph is known, to lie on the border between true and false: one says
//! exactly what can be observed, and another leaves out only what takes longest to reach.

use std::collections::BTreeMap;

use crate::graph::{Graph, States};
use crate::print::{self, Additions};
use crate::random::Random;
use crate::syntax::{Flavour, Program, Statement};
use crate::temporal::Formula;

/// That an input or an output has a value.
#[derive(Clone)]
pub struct Atom {
    position: usize,
    value: i64,
    pub text: String,
}

impl Atom {
    pub fn holds(&self, observed: &[i64]) -> bool {
        observed[self.position] == self.value
    }
}

pub struct Claims<'a> {
    program: &'a Program,
    graph: &'a Graph,
    pub additions: Additions,
    /// By the name of each property, its verdict. One in a called node is false if any call is.
    pub verdicts: BTreeMap<String, &'static str>,
}

fn validity(is_false: bool) -> &'static str {
    if is_false { "falsifiable" } else { "valid" }
}

fn reachability(is_reached: bool) -> &'static str {
    if is_reached { "reachable" } else { "unreachable" }
}

impl<'a> Claims<'a> {
    pub fn new(program: &'a Program, graph: &'a Graph, random: &mut Random) -> Claims<'a> {
        let mut claims =
            Claims { program, graph, additions: Additions::default(), verdicts: BTreeMap::new() };
        claims.add_observations();
        claims.add_succession(random);
        if program.flavour != Flavour::JKind {
            claims.add_reachability(random);
        }
        if program.flavour == Flavour::Own && random.chance(60) {
            claims.add_liveness(random);
        }
        claims.add_clauses();
        claims
    }

    fn atom(&self, position: usize, value: i64) -> Atom {
        let variable = self.program.observed()[position];
        let constant = print::constant(self.program.main().types[variable], [value, 0]);
        Atom { position, value, text: format!("v{variable} = {constant}") }
    }

    /// An atom that some step bears out, if there is a step. Most are about outputs.
    fn random_atom(&self, random: &mut Random) -> Atom {
        let count = self.program.observed().len();
        let position = random.below(count).max(random.below(count));
        let seen: Vec<i64> =
            self.graph.edges.iter().flatten().map(|e| e.observed[position]).collect();
        self.atom(position, seen.get(random.below(seen.len())).copied().unwrap_or(0))
    }

    fn invariant(&mut self, name: &str, condition: &str, is_false: bool) {
        if self.program.flavour == Flavour::JKind {
            self.additions.flags.push(name.to_owned());
            self.additions.statements +=
                &format!("  {name} = {condition};\n  --%PROPERTY {name};\n");
        } else {
            self.additions.statements += &format!("  check \"{name}\" {condition};\n");
        }
        self.verdicts.insert(name.to_owned(), validity(is_false));
    }

    /// That what is observed, from `first` on, is one of `cases`.
    fn one_of(&self, first: usize, cases: &[&[i64]]) -> String {
        let case = |values: &&[i64]| {
            let atoms = values.iter().zip(first..).map(|(&value, at)| self.atom(at, value).text);
            atoms.collect::<Vec<_>>().join(" and ")
        };
        if cases.is_empty() {
            "false".into()
        } else {
            cases.iter().map(case).collect::<Vec<_>>().join(" or ")
        }
    }

    fn add_observations(&mut self) {
        let seen = distinct(self.graph.edges.iter().flatten().map(|edge| &edge.observed[..]));
        self.invariant("exact", &self.one_of(0, &seen), false);
        if let Some((_, earlier)) = seen.split_last() {
            self.invariant("deepest", &self.one_of(0, earlier), true);
        }
    }

    /// Exactly which outputs can follow an atom.
    fn add_succession(&mut self, random: &mut Random) {
        let (atom, inputs) = (self.random_atom(random), self.program.main().inputs.len());
        let states =
            self.graph.after(&(0..self.graph.edges.len()).collect(), |seen| atom.holds(seen));
        let mut next = distinct(self.graph.leaving(&states).map(|edge| &edge.observed[inputs..]));
        let is_false = random.chance(30) && next.pop().is_some();
        let condition = format!("true -> pre ({}) => {}", atom.text, self.one_of(inputs, &next));
        self.invariant("then_next", &condition, is_false);
    }

    fn add_reachability(&mut self, random: &mut Random) {
        let atoms = [self.random_atom(random), self.random_atom(random)];
        let from = random.below(5);
        let (bounds, steps) = match random.below(3) {
            0 => (format!("at {from}"), from..=from),
            1 => (format!("within {from}"), 0..=from),
            _ => (format!("from {from} within {}", from + 2), from..=from + 2),
        };
        let (mut states, mut is_reached) = (States::from([0]), false);
        for step in 0..=*steps.end() {
            let goal = self.graph.after(&states, |seen| atoms.iter().all(|atom| atom.holds(seen)));
            is_reached |= steps.contains(&step) && !goal.is_empty();
            states = self.graph.after(&states, |_| true);
        }
        let [a, b] = atoms.map(|atom| atom.text);
        self.additions.statements +=
            &format!("  check reachable \"timely\" {a} and {b} {bounds};\n");
        self.verdicts.insert("timely".into(), reachability(is_reached));
    }

    fn add_liveness(&mut self, random: &mut Random) {
        let atoms: Vec<Atom> = (0..3).map(|_| self.random_atom(random)).collect();
        let fairness: Vec<Atom> =
            (0..random.below(5) / 2).map(|_| self.random_atom(random)).collect();
        for atom in &fairness {
            self.additions.statements += &format!("  --%FAIRNESS {};\n", atom.text);
        }
        let size = 1 + random.below(4);
        let mut formula = Formula::random(random, size, &atoms);
        let mut text = format!("LTL \"ltl\" {}", formula.text());
        if random.chance(20) {
            let avoided = Formula::Prefix("not", Formula::Atom(atoms[0].clone()).into());
            text = format!("Live \"ltl\" {}", avoided.text());
            formula = Formula::Prefix("F", Formula::Prefix("G", avoided.into()).into());
        }
        self.additions.statements += &format!("  --%PROPERTY {text};\n");
        self.verdicts.insert("ltl".into(), validity(formula.is_violated(self.graph, &fairness)));
    }

    /// The verdicts of what the program states itself.
    fn add_clauses(&mut self) {
        let is_witnessed = |name: &String| self.graph.witnessed.contains(name);
        for node in &self.program.nodes {
            let contract = &node.contract;
            let checks = node.body.iter().filter_map(|statement| match statement {
                Statement::Check(clause) => Some(clause),
                _ => None,
            });
            let ensures = contract.modes.iter().map(|mode| &mode.ensure);
            for clause in
                checks.chain(ensures).chain(&contract.assumptions).chain(&contract.guarantees)
            {
                self.verdicts.insert(clause.name.clone(), validity(is_witnessed(&clause.name)));
            }
        }
        for mode in &self.program.main().contract.modes {
            self.verdicts.insert(mode.name.clone(), reachability(is_witnessed(&mode.name)));
        }
    }
}

/// Each of `cases` once, in the order of their first occurrences.
fn distinct<'a>(cases: impl Iterator<Item = &'a [i64]>) -> Vec<&'a [i64]> {
    let mut seen = std::collections::BTreeSet::new();
    cases.filter(|&case| seen.insert(case)).collect()
}

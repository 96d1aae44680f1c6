//! Random problems as text, and bounded reduction of them that shares no code with the product.

use std::fmt::{self, Write};
use std::rc::Rc;

use crate::random::Random;

/// Names and arities.
const TERMINALS: [(&str, usize); 5] = [("c", 0), ("d", 0), ("a", 1), ("b", 1), ("br", 2)];

/// The number of numerals.
const WIDTH: usize = 3;

#[derive(Clone, PartialEq)]
enum Sort {
    Data,
    /// Takes these arguments to a tree.
    To(Vec<Sort>),
}

const TREE: Sort = Sort::To(Vec::new());

/// Variables are numbered from the outside in.
enum Term {
    Variable(usize),
    Terminal(usize),
    Nonterminal(usize),
    Numeral(usize),
    Apply(Box<Term>, Vec<Term>),
    Lambda(std::ops::Range<usize>, Box<Term>),
    Case(Box<Term>, Vec<Term>),
}

enum Formula {
    Constant(bool),
    Atom(usize, usize),
    And(Box<Formula>, Box<Formula>),
    Or(Box<Formula>, Box<Formula>),
}

/// A scheme and an automaton.
pub struct Sample {
    /// The number of written parameters, and the body.
    rules: Vec<(usize, Term)>,
    /// By state and terminal.
    transitions: Vec<Vec<Formula>>,
    deterministic: bool,
}

struct Generator<'a> {
    random: &'a mut Random,
    nonterminals: Vec<Vec<Sort>>,
    /// The rule being written.
    current: usize,
    scope: Vec<Sort>,
}

impl Generator<'_> {
    fn parameters(&mut self, order: usize) -> Vec<Sort> {
        let count = if order == 0 { 0 } else { self.random.below(order.min(2) + 2) };
        let sort = |_| match self.random.chance(8) {
            true => Sort::Data,
            false => Sort::To(self.parameters(order - 1)),
        };
        (0..count).map(sort).collect()
    }

    fn term(&mut self, sort: &Sort, depth: usize) -> Term {
        let Sort::To(missing) = sort else {
            let variable = self.scope.iter().rposition(|sort| *sort == Sort::Data);
            let numeral = Term::Numeral(self.random.below(WIDTH));
            return variable.filter(|_| self.random.chance(60)).map_or(numeral, Term::Variable);
        };
        if depth > 0 && self.random.chance(5) {
            let branches = (0..WIDTH).map(|_| self.term(sort, depth - 1)).collect();
            return Term::Case(Box::new(self.term(&Sort::Data, 0)), branches);
        }
        let mut heads = Vec::new();
        for (number, sort) in self.scope.iter().enumerate() {
            if let Sort::To(taken) = sort {
                heads.extend([(); 2].map(|()| (Term::Variable(number), taken.clone())));
            }
        }
        // Most schemes with free recursion would produce no terminal at all.
        let first = if self.random.chance(20) { 1 } else { self.current + 1 };
        let nonterminals = self.nonterminals.iter().cloned().enumerate().skip(first);
        heads.extend(nonterminals.map(|(number, taken)| (Term::Nonterminal(number), taken)));
        let terminals = TERMINALS.iter().enumerate().skip(if depth > 1 { 2 } else { 0 });
        heads.extend(terminals.map(|(n, &(_, arity))| (Term::Terminal(n), vec![TREE; arity])));
        heads.retain(|(_, taken)| taken.ends_with(missing) && (depth > 0 || taken == missing));
        if heads.is_empty() || !missing.is_empty() && self.random.chance(15) {
            let first = self.scope.len();
            self.scope.extend(missing.iter().cloned());
            let body = self.term(&TREE, depth);
            self.scope.truncate(first);
            return Term::Lambda(first..first + missing.len(), Box::new(body));
        }
        let (head, taken) = heads.swap_remove(self.random.below(heads.len()));
        let given = taken[..taken.len() - missing.len()].iter();
        Term::Apply(Box::new(head), given.map(|sort| self.term(sort, depth - 1)).collect())
    }

    fn rule(&mut self, number: usize) -> (usize, Term) {
        (self.current, self.scope) = (number, self.nonterminals[number].clone());
        let written = self.scope.len().saturating_sub(usize::from(self.random.chance(15)));
        let rest = Sort::To(self.scope.split_off(written));
        let depth = 2 + self.random.below(2);
        (written, self.term(&rest, depth))
    }

    fn formula(&mut self, arity: usize, states: usize, depth: usize) -> Formula {
        if arity == 0 || self.random.chance(8) {
            return Formula::Constant(self.random.chance(60));
        }
        if depth == 0 || self.random.chance(30) {
            return Formula::Atom(self.random.below(arity), self.random.below(states));
        }
        let [left, right] = [(); 2].map(|()| Box::new(self.formula(arity, states, depth - 1)));
        if self.random.chance(60) { Formula::And(left, right) } else { Formula::Or(left, right) }
    }

    fn conjunction(&mut self, arity: usize, states: usize) -> Formula {
        (0..arity).fold(Formula::Constant(true), |earlier, child| {
            let atom = Formula::Atom(child, self.random.below(states));
            Formula::And(Box::new(earlier), Box::new(atom))
        })
    }
}

/// A term with the values of its variables.
#[derive(Clone)]
struct Thunk<'a>(&'a Term, Rc<Vec<Thunk<'a>>>);

impl Sample {
    /// The sample that `seed` names.
    pub fn new(seed: u64) -> Sample {
        let random = &mut Random::new(seed);
        let (count, order) = (2 + random.below(8), 1 + random.below(4));
        let (states, deterministic) = (1 + random.below(3), random.chance(50));
        let mut generator =
            Generator { random, nonterminals: vec![Vec::new()], current: 0, scope: Vec::new() };
        for _ in 1..count {
            let parameters = generator.parameters(order);
            generator.nonterminals.push(parameters);
        }
        let rules = (0..count).map(|number| generator.rule(number)).collect();
        let mut transition = |state: usize, (name, arity): (&str, usize)| match deterministic {
            true if (state, name) != (0, "c") && generator.random.chance(15) => {
                Formula::Constant(false)
            }
            true => generator.conjunction(arity, states),
            false => generator.formula(arity, states, 2),
        };
        let row = |state| TERMINALS.map(|terminal| transition(state, terminal)).into();
        Sample { rules, transitions: (0..states).map(row).collect(), deterministic }
    }

    /// Whether the tree is accepted, if its top few levels tell.
    pub fn bounded_verdict(&self) -> Option<bool> {
        self.accepts(Thunk(&self.rules[0].1, Rc::default()), 0, 9, &mut 20_000)
    }

    fn accepts(&self, tree: Thunk, state: usize, depth: usize, fuel: &mut usize) -> Option<bool> {
        let (terminal, children) = self.reduce(tree, fuel)?;
        self.holds(&self.transitions[state][terminal], &children, depth.checked_sub(1)?, fuel)
    }

    fn holds(
        &self,
        formula: &Formula,
        children: &[Thunk],
        depth: usize,
        fuel: &mut usize,
    ) -> Option<bool> {
        let (left, right, decisive) = match formula {
            Formula::Constant(truth) => return Some(*truth),
            Formula::Atom(child, state) => {
                return self.accepts(children[*child].clone(), *state, depth, fuel);
            }
            Formula::And(left, right) => (left, right, false),
            Formula::Or(left, right) => (left, right, true),
        };
        let sides = [left, right].map(|side| self.holds(side, children, depth, fuel));
        if sides.contains(&Some(decisive)) { Some(decisive) } else { sides[0].and(sides[1]) }
    }

    /// The terminal at the root, and its children.
    fn reduce<'a>(
        &'a self,
        mut tree: Thunk<'a>,
        fuel: &mut usize,
    ) -> Option<(usize, Vec<Thunk<'a>>)> {
        let mut stack: Vec<Thunk> = Vec::new();
        for _ in 0..200 {
            *fuel = fuel.checked_sub(1)?;
            let Thunk(term, values) = tree;
            let mut take = |count: usize| stack.split_off(stack.len() - count).into_iter().rev();
            tree = match term {
                Term::Variable(number) => values[*number].clone(),
                Term::Terminal(number) => {
                    return Some((*number, take(TERMINALS[*number].1).collect()));
                }
                Term::Nonterminal(number) => {
                    let (parameters, body) = &self.rules[*number];
                    Thunk(body, Rc::new(take(*parameters).collect()))
                }
                Term::Lambda(parameters, body) => Thunk(
                    body,
                    Rc::new(values.iter().cloned().chain(take(parameters.len())).collect()),
                ),
                Term::Apply(head, arguments) => {
                    stack.extend(arguments.iter().rev().map(|term| Thunk(term, values.clone())));
                    Thunk(head, values)
                }
                Term::Case(data, branches) => {
                    stack.extend(branches.iter().rev().map(|term| Thunk(term, values.clone())));
                    Thunk(data, values)
                }
                Term::Numeral(number) => take(WIDTH).nth(*number)?,
            };
        }
        None
    }
}

fn variables(numbers: std::ops::Range<usize>) -> String {
    numbers.map(|number| format!(" x{number}")).collect()
}

impl fmt::Display for Term {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let arguments = match self {
            Term::Variable(number) => return write!(out, "x{number}"),
            Term::Terminal(number) => return out.write_str(TERMINALS[*number].0),
            Term::Nonterminal(number) => return write!(out, "F{number}"),
            Term::Numeral(number) => return write!(out, "{number}"),
            Term::Lambda(parameters, body) => {
                return write!(out, "(_fun{} -> {body})", variables(parameters.clone()));
            }
            Term::Apply(head, arguments) if arguments.is_empty() => return head.fmt(out),
            Term::Apply(head, arguments) => write!(out, "({head}").map(|()| arguments)?,
            Term::Case(data, branches) => {
                write!(out, "(_case {WIDTH} {data}").map(|()| branches)?
            }
        };
        arguments.iter().try_for_each(|argument| write!(out, " {argument}"))?;
        out.write_char(')')
    }
}

impl Formula {
    fn text(&self, deterministic: bool) -> String {
        let text = |formula: &Formula| formula.text(deterministic);
        match self {
            Formula::Constant(_) if deterministic => String::new(),
            Formula::Atom(_, state) if deterministic => format!(" q{state}"),
            Formula::And(left, right) if deterministic => text(left) + &text(right),
            Formula::Constant(truth) => truth.to_string(),
            Formula::Atom(child, state) => format!("({},q{state})", child + 1),
            Formula::And(left, right) => format!("{} /\\ {}", text(left), text(right)),
            Formula::Or(left, right) => format!("({} \\/ {})", text(left), text(right)),
        }
    }
}

impl fmt::Display for Sample {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "%BEGING")?;
        for (number, (parameters, body)) in self.rules.iter().enumerate() {
            writeln!(out, "F{number}{} -> {body}.", variables(0..*parameters))?;
        }
        writeln!(out, "%ENDG")?;
        let section = if self.deterministic { "A" } else { "ATA" };
        if !self.deterministic {
            let arities = TERMINALS.map(|(name, arity)| format!("{name} -> {arity}. "));
            writeln!(out, "%BEGINR {}%ENDR", arities.concat())?;
        }
        writeln!(out, "%BEGIN{section}")?;
        for (state, row) in self.transitions.iter().enumerate() {
            for (formula, (name, _)) in row.iter().zip(TERMINALS) {
                if !self.deterministic || !matches!(formula, Formula::Constant(false)) {
                    writeln!(out, "q{state} {name} -> {}.", formula.text(self.deterministic))?;
                }
            }
        }
        writeln!(out, "%END{section}")
    }
}

//! The type checker for acceptance (Kobayashi, POPL 2009).
//!
//! A binding promises that a non-terminal, given arguments of certain types, generates a tree that
//! is accepted from certain states. If the body of each keeps its promise while assuming all the
//! bindings, no reduction ever reaches a rejection. Every application in a body comes with its
//! type, so the checker infers nothing. It begins with the start symbol, and checks each binding
//! that it assumes.

use super::Fault;
use crate::budget::Budget;
use crate::collections::Set;
use crate::hors::automaton::INITIAL;
use crate::hors::pool::{Item, Pool};
use crate::hors::scheme::{Head, Problem, Symbol};
use crate::hors::types::{Type, Types, Value};

/// An acceptance type: that of a tree or of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Promise(u32);

impl Item for Promise {}

/// What a [`Promise`] says.
#[derive(Clone, Copy)]
pub enum Meaning {
    /// A tree that is accepted from every state except these.
    Tree(Value),
    /// A function that has all the rows of this number.
    Function(u32),
}

impl Promise {
    /// A tree that is accepted from every state but those in `except`.
    pub fn tree(except: Value) -> Promise {
        Promise(except.0 << 1)
    }

    /// A function that has the rows of `number`.
    pub fn function(number: u32) -> Promise {
        Promise(number << 1 | 1)
    }

    /// What it says.
    #[inline]
    pub fn meaning(self) -> Meaning {
        match self.0 & 1 {
            0 => Meaning::Tree(Value(self.0 >> 1)),
            _ => Meaning::Function(self.0 >> 1),
        }
    }
}

/// One conjunct of a function's type.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// The types of all its arguments, in [`Environment::tuples`].
    pub arguments: u32,
    /// The result is accepted from every state except these.
    pub except: Value,
}

/// One type of a non-terminal, with the types in its body.
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    /// Where the types of its slots start in [`Environment::slots`].
    pub slots: u32,
    /// The result is accepted from every state except these.
    pub except: Value,
}

/// An environment of acceptance types.
#[derive(Clone, Debug)]
pub struct Environment {
    /// The arguments of rows.
    pub tuples: Pool<Promise>,
    /// The rows of all function types, each type's sorted by arguments.
    pub rows: Vec<Row>,
    /// By function type, and once more at the end: where its rows start.
    pub row_starts: Vec<u32>,
    /// By function type: a label that helps to find bindings, and has no meaning.
    pub labels: Vec<Value>,
    /// The types of the parameters and applications of all bindings.
    pub slots: Vec<Promise>,
    /// The bindings. Those of terminals are never assumed.
    pub bindings: Vec<Binding>,
    /// By binding: its symbol, then the labels of its parameters' types.
    pub keys: Pool<u32>,
    /// The bindings that make up the proof, as [`Self::check`] gave them. It does not read this.
    pub proof: Vec<u32>,
}

impl Environment {
    /// The rows of a function type.
    #[inline]
    pub fn rows(&self, function: u32) -> &[Row] {
        let start = |function: u32| self.row_starts[function as usize] as usize;
        &self.rows[start(function)..start(function + 1)]
    }

    /// The symbol of a binding, the types of its slots, and its exceptions.
    pub fn typing(&self, problem: &Problem, number: u32) -> (Symbol, &[Promise], Value) {
        let symbol = self.keys.get(number)[0];
        let binding = self.bindings[number as usize];
        let count = problem.scheme.rule(symbol).slots() as usize;
        (symbol, &self.slots[binding.slots as usize..][..count], binding.except)
    }

    /// Checks that the start symbol is accepted, and gives the bindings that this rests on.
    pub fn check(
        &self,
        problem: &Problem,
        types: &Types,
        budget: &Budget,
    ) -> Result<Vec<u32>, Fault> {
        let (assumed, subtypes, judgements, key) = Default::default();
        let is_assumed = vec![false; self.bindings.len()];
        let mut checker = Checker {
            problem,
            types,
            environment: self,
            budget,
            assumed,
            is_assumed,
            subtypes,
            judgements,
            key,
        };
        let start = checker.result_of(problem.scheme.start, &[])?;
        if types.contains(start, Type(INITIAL)) {
            return Err(Fault::Wrong("the start symbol is not promised to be accepted"));
        }
        let mut used = Vec::new();
        let mut arguments = Vec::new();
        let mut checked = 0;
        while let Some(&number) = checker.assumed.get(checked) {
            checked += 1;
            let (symbol, slots, except) = self.typing(problem, number);
            let rule = problem.scheme.rule(symbol);
            if !checker.is_subtype(slots[slots.len() - 1], Promise::tree(except))? {
                return Err(Fault::Wrong("a body promises less than its binding"));
            }
            used.clear();
            used.resize(slots.len(), false);
            used[slots.len() - 1] = true;
            for slot in (rule.arity as usize..slots.len()).rev() {
                if !used[slot] || checker.promises_nothing(slots[slot]) {
                    continue;
                }
                let node = problem.scheme.node(rule, slot as u32);
                arguments.clear();
                for &argument in problem.scheme.arguments(node) {
                    used[argument as usize] = true;
                    arguments.push(slots[argument as usize]);
                }
                checker.application(node.head, slots, &mut arguments, slots[slot])?;
            }
        }
        Ok(checker.assumed)
    }
}

struct Checker<'a> {
    problem: &'a Problem,
    types: &'a Types,
    environment: &'a Environment,
    budget: &'a Budget,
    /// The bindings that have been assumed, and so have to be checked.
    assumed: Vec<u32>,
    /// By binding.
    is_assumed: Vec<bool>,
    /// Pairs of function types known to be subtypes.
    subtypes: Set<(u32, u32)>,
    /// Applications of terminals, and partial ones, that have been checked.
    judgements: Pool<u32>,
    key: Vec<u32>,
}

impl Checker<'_> {
    fn promises_nothing(&self, promise: Promise) -> bool {
        matches!(promise.meaning(), Meaning::Tree(except)
            if self.types.members(except).len() == self.problem.automaton.states.len())
    }

    /// The exceptions in the row of `function` for exactly the tuple `arguments`.
    fn row(&self, function: u32, arguments: u32) -> Option<Value> {
        let rows = self.environment.rows(function);
        let position = rows.binary_search_by_key(&arguments, |row| row.arguments).ok()?;
        Some(rows[position].except)
    }

    fn is_subtype(&mut self, strong: Promise, weak: Promise) -> Result<bool, Fault> {
        Ok(match (strong.meaning(), weak.meaning()) {
            _ if strong == weak => true,
            (Meaning::Tree(strong), Meaning::Tree(weak)) => self.types.includes(weak, strong),
            (Meaning::Function(strong), Meaning::Function(weak)) => {
                let rows = self.environment.rows(weak);
                // Remembering a short comparison costs more than repeating it. A failed one ends
                // the check, so it does no harm that it is remembered too.
                if rows.len() > 4 && !self.subtypes.insert((strong, weak)) {
                    return Ok(true);
                }
                self.budget.spend(2 * rows.len() as u64)?;
                rows.iter().all(|row| {
                    let except = self.row(strong, row.arguments);
                    except.is_some_and(|except| self.types.includes(row.except, except))
                })
            }
            _ => false,
        })
    }

    /// Checks that `head`, in a body with these `slots`, has the type `claim` on `arguments`.
    fn application(
        &mut self,
        head: Head,
        slots: &[Promise],
        arguments: &mut Vec<Promise>,
        claim: Promise,
    ) -> Result<(), Fault> {
        self.budget.spend(8 + 2 * arguments.len() as u64)?;
        // A tree from a rule or a parameter takes one look-up, and is not worth remembering.
        let (kind, number, costly) = match head {
            Head::Parameter(slot) => (0, slots[slot as usize].0, false),
            Head::Symbol(symbol) => (1, symbol, self.problem.scheme.is_terminal(symbol)),
        };
        if costly || matches!(claim.meaning(), Meaning::Function(_)) {
            self.key.clear();
            self.key.extend([number, kind, claim.0]);
            self.key.extend(arguments.iter().map(|argument| argument.0));
            if !self.judgements.insert(&self.key) {
                return Ok(());
            }
        }
        match claim.meaning() {
            Meaning::Tree(except) => self.tree(head, slots, arguments, except),
            Meaning::Function(function) => {
                let given = arguments.len();
                self.environment.rows(function).iter().try_for_each(|row| {
                    self.budget.spend(8)?;
                    arguments.truncate(given);
                    arguments.extend(self.environment.tuples.get(row.arguments));
                    self.tree(head, slots, arguments, row.except)
                })
            }
        }
    }

    /// Checks that `head` on all its `arguments` is accepted from the states outside `except`.
    fn tree(
        &mut self,
        head: Head,
        slots: &[Promise],
        arguments: &[Promise],
        except: Value,
    ) -> Result<(), Fault> {
        let found = match head {
            Head::Symbol(symbol) if self.problem.scheme.is_terminal(symbol) => {
                return self.terminal(symbol, arguments, except);
            }
            Head::Symbol(symbol) => Some(self.result_of(symbol, arguments)?),
            Head::Parameter(slot) => match slots[slot as usize].meaning() {
                Meaning::Tree(except) => arguments.is_empty().then_some(except),
                Meaning::Function(function) => self
                    .environment
                    .tuples
                    .find(arguments)
                    .and_then(|tuple| self.row(function, tuple)),
            },
        };
        match found {
            Some(found) if self.types.includes(except, found) => Ok(()),
            _ => Err(Fault::Wrong("an application does not have its type")),
        }
    }

    fn terminal(&self, terminal: Symbol, children: &[Promise], except: Value) -> Result<(), Fault> {
        let automaton = &self.problem.automaton;
        self.budget.spend(automaton.cost(terminal))?;
        let rejected = |child: u32, state| match children.get(child as usize).map(|c| c.meaning()) {
            Some(Meaning::Tree(except)) => self.types.contains(except, Type(state)),
            _ => true,
        };
        let mut promised =
            automaton.all_states().filter(|&q| !self.types.contains(except, Type(q)));
        match promised.any(|state| automaton.rejects(terminal, state, rejected)) {
            true => Err(Fault::Wrong("a terminal does not have its type")),
            false => Ok(()),
        }
    }

    /// The exceptions of a binding of `symbol` whose parameters `arguments` fit.
    fn result_of(&mut self, symbol: Symbol, arguments: &[Promise]) -> Result<Value, Fault> {
        const UNBOUND: Fault = Fault::Wrong("a call has no binding");
        let environment = self.environment;
        self.key.clear();
        self.key.push(symbol);
        self.key.extend(arguments.iter().map(|argument| match argument.meaning() {
            Meaning::Tree(except) => except.0,
            Meaning::Function(function) => environment.labels[function as usize].0,
        }));
        let number = environment.keys.find(&self.key).ok_or(UNBOUND)?;
        let binding = environment.bindings.get(number as usize).ok_or(UNBOUND)?;
        if !std::mem::replace(&mut self.is_assumed[number as usize], true) {
            self.assumed.push(number);
        }
        if arguments.len() != self.problem.scheme.rule(symbol).arity as usize {
            return Err(UNBOUND);
        }
        for (&argument, &parameter) in
            arguments.iter().zip(&environment.slots[binding.slots as usize..])
        {
            if !self.is_subtype(argument, parameter)? {
                return Err(UNBOUND);
            }
        }
        Ok(binding.except)
    }
}

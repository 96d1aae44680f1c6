//! From sorted rules to a [`Scheme`]: rules get their missing parameters, and data is encoded.
//!
//! With `n` the most branches of any `_case`, the numeral `i` is the function that picks argument
//! `i` of `n` trees. Where there is no such branch, it gives the terminal `_stuck`, which has no
//! transition, so that this is a violation and never passes unseen.
//!
//! Two rules for one non-terminal become the children of the terminal `_choice`, which passes each
//! state on to both.

use super::Unread;
use super::grammar::{Atom, Definition, Grammar, Term};
use super::sorts::Sorting;
use crate::budget::Budget;
use crate::collections::Map;
use crate::hors::automaton::{Automaton, Gate};
use crate::hors::scheme::{Head, Node, Problem, Rule, Scheme, Sort, Symbol, TREE};

/// A rule that the encoding of data needs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Helper {
    Numeral(u32),
    /// `_case` with this many branches of this sort.
    Case(u32, Sort),
}

struct Lowering<'a> {
    grammar: &'a Grammar<'a>,
    sorting: Sorting,
    scheme: Scheme,
    helpers: Vec<Helper>,
    helper_symbols: Map<Helper, Symbol>,
    /// The arities of the current rule's parameters.
    arities: Vec<u32>,
    /// Where the current rule's body starts.
    first_node: u32,
}

/// Builds the problem.
pub fn lower(
    grammar: &Grammar,
    sorting: Sorting,
    mut automaton: Automaton,
    budget: &Budget,
) -> Result<Problem, Unread> {
    let (scheme, helpers, helper_symbols, arities) = Default::default();
    let mut lowering =
        Lowering { grammar, sorting, scheme, helpers, helper_symbols, arities, first_node: 0 };
    for (number, terminal) in grammar.terminals.list.iter().enumerate() {
        lowering.end_rule(terminal.name.into(), lowering.sorting.terminals[number]);
    }
    if grammar.first_repetition.is_some() {
        let unary = lowering.sorting.arrow(TREE, TREE);
        let binary = lowering.sorting.arrow(TREE, unary);
        lowering.end_rule(Scheme::CHOICE.into(), binary);
        let both =
            |state| (state, vec![Gate::Atom(0, state), Gate::Atom(1, state), Gate::And(0, 1)]);
        automaton.transitions.push(automaton.all_states().map(both).collect());
    }
    if grammar.widest_case > 0 {
        lowering.end_rule("_stuck".into(), TREE);
        automaton.transitions.push(Vec::new());
    }
    lowering.scheme.start = lowering.scheme.rules.len() as Symbol;
    let mut slots = Vec::new();
    for (number, definition) in grammar.definitions.iter().enumerate() {
        let before = lowering.scheme.arguments.len();
        lowering.rule(number, definition, &mut slots);
        budget.spend(4 * (1 + lowering.scheme.arguments.len() - before) as u64)?;
    }
    for helper in std::mem::take(&mut lowering.helpers) {
        lowering.helper(helper);
        budget.spend(lowering.arities.len() as u64)?;
    }
    let scheme = Scheme { sorts: lowering.sorting.table, ..lowering.scheme };
    let written_rules = grammar.definitions.len();
    let written_size = grammar.terms.len();
    Ok(Problem { scheme, automaton, written_rules, written_size })
}

impl Lowering<'_> {
    fn arity(&self, sort: Sort) -> u32 {
        self.sorting.table[sort as usize].arity
    }

    fn begin_rule(&mut self, mut sort: Sort) -> u32 {
        self.arities.clear();
        while sort != TREE {
            let arrow = self.sorting.table[sort as usize];
            self.arities.push(self.arity(arrow.argument));
            sort = arrow.result;
        }
        self.arities.len() as u32
    }

    fn end_rule(&mut self, name: Box<str>, sort: Sort) {
        let end = self.scheme.nodes.len() as u32;
        let body = std::mem::replace(&mut self.first_node, end)..end;
        self.scheme.rules.push(Rule { name, sort, arity: self.arity(sort), body });
    }

    /// Adds an application of a head of the given arity, and gives its slot.
    fn apply(&mut self, head: Head, arity: u32, slots: impl IntoIterator<Item = u32>) -> u32 {
        let start = self.scheme.arguments.len() as u32;
        self.scheme.arguments.extend(slots);
        let arguments = start..self.scheme.arguments.len() as u32;
        let is_tree = arguments.len() as u32 == arity;
        self.scheme.nodes.push(Node { head, arguments, is_tree });
        (self.arities.len() + self.scheme.nodes.len()) as u32 - self.first_node - 1
    }

    /// Applies the data in the parameter `data` to `branches`, filled up to the full width.
    fn select(&mut self, data: u32, mut branches: Vec<u32>) -> u32 {
        while branches.len() < self.grammar.widest_case as usize {
            branches.push(self.apply(Head::Symbol(self.scheme.start - 1), 0, []));
        }
        self.apply(Head::Parameter(data), self.grammar.widest_case, branches)
    }

    fn rule(&mut self, number: usize, definition: &Definition, slots: &mut Vec<u32>) {
        let sort = self.sorting.nonterminals[number];
        let arity = self.begin_rule(sort);
        let body = self.grammar.body(definition);
        slots.clear();
        for (position, term) in body.iter().enumerate() {
            let is_root = position + 1 == body.len();
            let given = self.grammar.arguments(term).iter().map(|&term| slots[term as usize]);
            let slot = match term.atom {
                Atom::Variable(parameter) if term.arguments.is_empty() && !is_root => parameter,
                Atom::Case(_)
                    if self.sorting.branches[&term.span.start] == TREE
                        && given.clone().next().is_some_and(|data| data < arity) =>
                {
                    let given: Vec<u32> = given.collect();
                    self.select(given[0], given[1..].to_vec())
                }
                _ => {
                    let (head, head_arity) = self.head(term);
                    let added = if is_root { definition.parameters..arity } else { 0..0 };
                    self.apply(head, head_arity, given.chain(added))
                }
            };
            slots.push(slot);
        }
        if let Some(other) = definition.alternative {
            let other = self.apply(Head::Symbol(self.scheme.start + other), arity, 0..arity);
            let choice = Head::Symbol(self.grammar.terminals.list.len() as Symbol);
            self.apply(choice, 2, [other - 1, other]);
        }
        let name = match definition.name {
            made @ ("_fun" | "_pair") => format!("{made}{number}").into(),
            name => name.into(),
        };
        self.end_rule(name, sort);
    }

    /// The head of `term`, and its arity.
    fn head(&mut self, term: &Term) -> (Head, u32) {
        let width = self.grammar.widest_case;
        let (symbol, arity) = match term.atom {
            Atom::Variable(slot) => {
                return (Head::Parameter(slot), self.arities[slot as usize]);
            }
            Atom::Terminal(number) => (number, self.scheme.rule(number).arity),
            Atom::Nonterminal(number) => {
                (self.scheme.start + number, self.arity(self.sorting.nonterminals[number as usize]))
            }
            // Without any `_case`, nothing can tell numerals apart.
            Atom::Numeral(_) if width == 0 => (self.helper_symbol(Helper::Numeral(0)), 1),
            Atom::Numeral(number) => (self.helper_symbol(Helper::Numeral(number)), width),
            Atom::Case(count) => {
                let branch = self.sorting.branches[&term.span.start];
                (self.helper_symbol(Helper::Case(count, branch)), 1 + count + self.arity(branch))
            }
        };
        (Head::Symbol(symbol), arity)
    }

    fn helper_symbol(&mut self, helper: Helper) -> Symbol {
        *self.helper_symbols.entry(helper).or_insert_with(|| {
            self.helpers.push(helper);
            self.scheme.start + (self.grammar.definitions.len() + self.helpers.len() - 1) as Symbol
        })
    }

    fn helper(&mut self, helper: Helper) {
        let data = self.sorting.data;
        match helper {
            Helper::Numeral(number) => {
                self.begin_rule(data);
                let has_branch = number < self.arity(data);
                let stuck = Head::Symbol(self.scheme.start.wrapping_sub(1));
                self.apply(if has_branch { Head::Parameter(number) } else { stuck }, 0, []);
                self.end_rule(format!("_{number}").into(), data);
            }
            Helper::Case(count, branch) => {
                let choice = (0..count).fold(branch, |rest, _| self.sorting.arrow(branch, rest));
                let sort = self.sorting.arrow(data, choice);
                let rest = count + 1..self.begin_rule(sort);
                let apply =
                    |slot| self.apply(Head::Parameter(slot), rest.len() as u32, rest.clone());
                let branches = (1..=count).map(apply).collect();
                self.select(0, branches);
                self.end_rule(format!("_case{count}_{branch}").into(), sort);
            }
        }
    }
}

//! Inference of simple sorts by unification. What nothing constrains is a tree.
//!
//! Unification makes no occurs check, which keeps it nearly linear; cycles are found at the end.

use super::grammar::{Atom, Definition, Grammar, Term};
use super::{Unread, arguments};
use crate::budget::Budget;
use crate::collections::Map;
use crate::diagnostic::Diagnostic;
use crate::hors::pool::NONE;
use crate::hors::scheme::{Arrow, Sort, TREE};
use crate::source::Span;

/// The highest order. Comparing two types recurses once for each order.
const MAX_ORDER: u32 = 200;

/// The inferred sorts, in which data is a choice among as many trees as the widest `_case` has.
#[derive(Default)]
pub struct Sorting {
    pub table: Vec<Arrow>,
    numbers: Map<(Sort, Sort), Sort>,
    pub terminals: Vec<Sort>,
    pub nonterminals: Vec<Sort>,
    /// The sort of the branches of each `_case`, by the offset of the keyword.
    pub branches: Map<u32, Sort>,
    pub data: Sort,
}

impl Sorting {
    /// The sort `argument -> result`.
    pub fn arrow(&mut self, argument: Sort, result: Sort) -> Sort {
        *self.numbers.entry((argument, result)).or_insert_with(|| {
            let left = self.table[argument as usize];
            let right = self.table[result as usize];
            let arity = right.arity + 1;
            let order = right.order.max(left.order + 1);
            self.table.push(Arrow { argument, result, arity, order });
            self.table.len() as Sort - 1
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Unknown,
    Tree,
    Data,
    Function(u32, u32),
    Same(u32),
}

const TREE_SHAPE: u32 = 0;
const DATA_SHAPE: u32 = 1;

/// Marks a shape whose parts are being resolved.
const VISITING: Sort = NONE - 1;

struct Inference<'a> {
    grammar: &'a Grammar<'a>,
    shapes: Vec<Shape>,
    terminals: Vec<u32>,
    nonterminals: Vec<u32>,
    branches: Vec<(Span, u32)>,
    /// The shapes of the parameters and then the terms of the current rule.
    slots: Vec<u32>,
    equations: Vec<(u32, u32)>,
}

/// Infers the sort of every symbol.
pub fn infer(grammar: &Grammar, budget: &Budget) -> Result<Sorting, Unread> {
    let (terminals, nonterminals, branches, slots, equations) = Default::default();
    let shapes = vec![Shape::Tree, Shape::Data];
    let mut inference =
        Inference { grammar, shapes, terminals, nonterminals, branches, slots, equations };
    inference.declare(budget)?;
    for (number, definition) in grammar.definitions.iter().enumerate() {
        budget.spend(4 * definition.body.len() as u64)?;
        inference.rule(definition, inference.nonterminals[number])?;
    }
    inference.finish(budget)
}

impl Inference<'_> {
    fn fresh(&mut self, shape: Shape) -> u32 {
        self.shapes.push(shape);
        self.shapes.len() as u32 - 1
    }

    /// `count` arguments of the shape `argument`, or of unknown shapes, and then `result`.
    fn function(&mut self, count: u32, argument: Option<u32>, result: u32) -> u32 {
        (0..count).fold(result, |result, _| {
            let argument = argument.unwrap_or_else(|| self.fresh(Shape::Unknown));
            self.fresh(Shape::Function(argument, result))
        })
    }

    fn declare(&mut self, budget: &Budget) -> Result<(), Unread> {
        for terminal in &self.grammar.terminals.list {
            budget.spend(terminal.arity.unwrap_or(terminal.least_arity).into())?;
            let shape = match terminal.arity {
                Some(arity) => self.function(arity, Some(TREE_SHAPE), TREE_SHAPE),
                None => {
                    let rest = self.fresh(Shape::Unknown);
                    self.function(terminal.least_arity, Some(TREE_SHAPE), rest)
                }
            };
            self.terminals.push(shape);
        }
        let Definition { name, span, parameters, .. } = self.grammar.definitions[0];
        if parameters > 0 {
            let message = format!("the start symbol `{name}` must have no parameters");
            return Err(Diagnostic::error(span, message).into());
        }
        self.nonterminals.push(TREE_SHAPE);
        for definition in &self.grammar.definitions[1..] {
            let result = self.fresh(Shape::Unknown);
            let shape = self.function(definition.parameters, None, result);
            self.nonterminals.push(shape);
        }
        for (number, definition) in self.grammar.definitions.iter().enumerate() {
            let Some(other) = definition.alternative.map(|other| other as usize) else { continue };
            let later = &self.grammar.definitions[other];
            self.unify(self.nonterminals[number], self.nonterminals[other])
                .map_err(|clash| ill_sorted(later, later.span, format!("it {clash}")))?;
        }
        Ok(())
    }

    fn find(&mut self, mut shape: u32) -> u32 {
        while let Shape::Same(parent) = self.shapes[shape as usize] {
            if let grandparent @ Shape::Same(_) = self.shapes[parent as usize] {
                self.shapes[shape as usize] = grandparent;
            }
            shape = parent;
        }
        shape
    }

    /// Makes two shapes equal, or says how they clash.
    fn unify(&mut self, expected: u32, found: u32) -> Result<(), String> {
        self.equations.push((expected, found));
        let mut outermost = true;
        while let Some((left, right)) = self.equations.pop() {
            let left = self.find(left);
            let right = self.find(right);
            match (self.shapes[left as usize], self.shapes[right as usize]) {
                _ if left == right => {}
                (Shape::Unknown, _) => self.shapes[left as usize] = Shape::Same(right),
                (_, Shape::Unknown) => self.shapes[right as usize] = Shape::Same(left),
                (Shape::Function(a, b), Shape::Function(c, d)) => {
                    self.shapes[left as usize] = Shape::Same(right);
                    self.equations.extend([(b, d), (a, c)]);
                }
                (expected, found) => {
                    let expected = describe(expected);
                    let found = describe(found);
                    let verb = if outermost { "is" } else { "is a function whose sort has" };
                    return Err(format!("{verb} {found} where {expected} is needed"));
                }
            }
            outermost = false;
        }
        Ok(())
    }

    /// The argument and the result of `shape`, if it can be a function.
    fn split(&mut self, shape: u32) -> Option<(u32, u32)> {
        let shape = self.find(shape) as usize;
        if self.shapes[shape] == Shape::Unknown {
            let argument = self.fresh(Shape::Unknown);
            let result = self.fresh(Shape::Unknown);
            self.shapes[shape] = Shape::Function(argument, result);
        }
        match self.shapes[shape] {
            Shape::Function(argument, result) => Some((argument, result)),
            _ => None,
        }
    }

    fn rule(&mut self, definition: &Definition, mut shape: u32) -> Result<(), Diagnostic> {
        self.slots.clear();
        for _ in 0..definition.parameters {
            let (parameter, result) =
                self.split(shape).expect("it was declared with its parameters");
            self.slots.push(parameter);
            shape = result;
        }
        let mut root = (TREE_SHAPE, definition.span);
        for term in self.grammar.body(definition) {
            root = (self.term(term, definition)?, term.span);
            self.slots.push(root.0);
        }
        self.unify(shape, root.0)
            .map_err(|clash| ill_sorted(definition, root.1, format!("its body {clash}")))
    }

    fn term(&mut self, term: &Term, definition: &Definition) -> Result<u32, Diagnostic> {
        let given = self.grammar.arguments(term);
        let mut shape = match term.atom {
            Atom::Variable(position) => self.slots[position as usize],
            Atom::Terminal(number) => self.terminals[number as usize],
            Atom::Nonterminal(number) => self.nonterminals[number as usize],
            Atom::Numeral(_) => DATA_SHAPE,
            Atom::Case(count) if given.len() <= count as usize => {
                let needed = count + 1;
                let given = given.len();
                let cause =
                    format!("`_case {count}` takes {needed} arguments, but is given {given}");
                return Err(ill_sorted(definition, term.span, cause));
            }
            Atom::Case(count) => {
                let branch = self.fresh(Shape::Unknown);
                self.branches.push((term.span, branch));
                let choice = self.function(count, Some(branch), branch);
                self.function(1, Some(DATA_SHAPE), choice)
            }
        };
        for (index, &position) in given.iter().enumerate() {
            let Some((expected, result)) = self.split(shape) else {
                let head = self.name(term.atom);
                let taken = arguments(index);
                let given = given.len();
                let cause = format!("{head} takes {taken}, but is given {given}");
                return Err(ill_sorted(definition, term.span, cause));
            };
            let found = self.slots[(definition.parameters + position) as usize];
            self.unify(expected, found).map_err(|clash| {
                let cause = format!("argument {} of {} {clash}", index + 1, self.name(term.atom));
                ill_sorted(definition, self.grammar.body(definition)[position as usize].span, cause)
            })?;
            shape = result;
        }
        Ok(shape)
    }

    fn name(&self, atom: Atom) -> String {
        match atom {
            Atom::Variable(_) => "the variable".into(),
            Atom::Terminal(n) => format!("`{}`", self.grammar.terminals.list[n as usize].name),
            Atom::Nonterminal(n) => format!("`{}`", self.grammar.definitions[n as usize].name),
            Atom::Numeral(number) => format!("`{number}`"),
            Atom::Case(count) => format!("`_case {count}`"),
        }
    }

    fn finish(mut self, budget: &Budget) -> Result<Sorting, Unread> {
        let mut sorting = Sorting { table: vec![Arrow::default()], ..Sorting::default() };
        let width = self.grammar.widest_case.max(1);
        sorting.data = (0..width).fold(TREE, |result, _| sorting.arrow(TREE, result));
        let mut sorts = vec![NONE; self.shapes.len()];
        for (number, Definition { name, span, .. }) in self.grammar.definitions.iter().enumerate() {
            budget.spend(8)?;
            let shape = self.nonterminals[number];
            let sort = self.resolve(shape, &mut sorts, &mut sorting, name, *span)?;
            sorting.nonterminals.push(sort);
        }
        for (number, terminal) in self.grammar.terminals.list.iter().enumerate() {
            let shape = self.terminals[number];
            let name = terminal.name;
            let sort = self.resolve(shape, &mut sorts, &mut sorting, name, terminal.span)?;
            if !self.is_constructor(shape) {
                let message = format!("the terminal `{name}` must take trees and give a tree");
                return Err(Diagnostic::error(terminal.span, message).into());
            }
            sorting.terminals.push(sort);
        }
        for (span, shape) in std::mem::take(&mut self.branches) {
            let sort = self.resolve(shape, &mut sorts, &mut sorting, "_case", span)?;
            sorting.branches.insert(span.start, sort);
        }
        Ok(sorting)
    }

    /// Whether an acyclic shape is `o -> … -> o`.
    fn is_constructor(&mut self, mut shape: u32) -> bool {
        loop {
            shape = self.find(shape);
            let Shape::Function(argument, result) = self.shapes[shape as usize] else {
                return shape != DATA_SHAPE;
            };
            let argument = self.find(argument);
            if !matches!(self.shapes[argument as usize], Shape::Tree | Shape::Unknown) {
                return false;
            }
            shape = result;
        }
    }

    /// The sort of `shape`, which belongs to `name`. `sorts` holds those already known, by shape.
    fn resolve(
        &mut self,
        shape: u32,
        sorts: &mut [Sort],
        sorting: &mut Sorting,
        name: &str,
        span: Span,
    ) -> Result<Sort, Diagnostic> {
        let root = self.find(shape) as usize;
        let mut path = smallvec::SmallVec::<[usize; 16]>::from_slice(&[root]);
        while let Some(&shape) = path.last().filter(|_| sorts[root] >= VISITING) {
            sorts[shape] = match self.shapes[shape] {
                Shape::Function(argument, result) => {
                    let parts = [argument, result].map(|part| self.find(part) as usize);
                    sorts[shape] = VISITING;
                    if parts.iter().any(|&part| sorts[part] == VISITING) {
                        let cause = "its sort would have to contain itself";
                        let message = format!("`{name}` is ill-sorted: {cause}");
                        return Err(Diagnostic::error(span, message));
                    }
                    if let Some(part) = parts.into_iter().find(|&part| sorts[part] == NONE) {
                        path.push(part);
                        continue;
                    }
                    sorting.arrow(sorts[parts[0]], sorts[parts[1]])
                }
                Shape::Data => sorting.data,
                _ => TREE,
            };
            path.pop();
        }
        if sorting.table[sorts[root] as usize].order > MAX_ORDER {
            let message = format!("the order of `{name}` is above the limit of {MAX_ORDER}");
            return Err(Diagnostic::error(span, message));
        }
        Ok(sorts[root])
    }
}

fn describe(shape: Shape) -> &'static str {
    match shape {
        Shape::Data => "a numeral",
        Shape::Function(..) => "a function",
        _ => "a tree",
    }
}

fn ill_sorted(definition: &Definition, span: Span, cause: String) -> Diagnostic {
    Diagnostic::error(span, format!("the rule of `{}` is ill-sorted: {cause}", definition.name))
}

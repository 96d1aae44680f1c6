//! What names mean: sorts, declared and defined functions, and local bindings.
//!
//! Bindings are undone in the reverse order of their making, which serves `let` and `pop` alike.

use std::rc::Rc;

use super::elaborate::Context;
use super::lexer::Token;
use super::operators::floats;
use super::print::quote;
use super::reader::Expression;
use crate::collections::Map;
use crate::diagnostic::Diagnostic;
use crate::term::{Function, Sort, Term, TermStore};

/// The widest word, in bits.
pub const WIDEST_WORD: u32 = 1 << 24;

/// The meaning of a name.
#[derive(Clone)]
pub enum Meaning {
    /// A constant, a definition without parameters, or a local name.
    Term(Term),
    /// An uninterpreted function.
    Function(Function),
    /// A definition: its parameters and its body.
    Macro(Rc<[Term]>, Term),
    /// A sort.
    Sort(Sort),
    /// A declared sort with this many parameters.
    SortFamily(usize),
}

/// One name space.
#[derive(Default)]
pub struct Names {
    slots: Map<String, usize>,
    meanings: Vec<Option<Meaning>>,
    /// Each binding's slot, with what it hid.
    trail: Vec<(usize, Option<Meaning>)>,
}

impl Names {
    /// What `name` means now.
    pub fn get(&self, name: &str) -> Option<&Meaning> {
        self.meanings[*self.slots.get(name)?].as_ref()
    }

    /// Gives `name` a meaning, hiding any that it had.
    pub fn bind(&mut self, name: &str, meaning: Meaning) {
        let slot = *self.slots.entry_ref(name).or_insert(self.meanings.len());
        if slot == self.meanings.len() {
            self.meanings.push(None);
        }
        self.trail.push((slot, self.meanings[slot].replace(meaning)));
    }

    /// Gives a meaning to a symbol that must have none.
    pub fn declare(&mut self, symbol: Expression, meaning: Meaning) -> Result<(), Diagnostic> {
        let name = symbol.symbol()?;
        if self.get(name).is_some() {
            return Err(symbol.error(format!("`{name}` is already declared")));
        }
        self.bind(name, meaning);
        Ok(())
    }

    /// A point to come back to.
    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    /// Undoes the bindings made since `mark`.
    pub fn restore(&mut self, mark: usize) {
        for (slot, hidden) in self.trail.drain(mark..).rev() {
            self.meanings[slot] = hidden;
        }
    }
}

/// `width`, if a word may have it.
pub fn word_width(at: Expression, width: u64) -> Result<u32, Diagnostic> {
    match u32::try_from(width) {
        Ok(width @ 1..=WIDEST_WORD) => Ok(width),
        _ => Err(at.error(format!("a bit-vector has 1 to {WIDEST_WORD} bits, not {width}"))),
    }
}

/// The most sorts that one sort of arrays may be written with, itself included.
const MOST_PARTS: usize = 63;

/// How many sorts it takes to write `sort` out.
fn parts(terms: &TermStore, sort: Sort) -> usize {
    let Sort::Array(sort) = sort else { return 1 };
    let shape = terms.array_shape(sort);
    1 + parts(terms, shape.index) + parts(terms, shape.element)
}

impl Context {
    /// The sort that `expression` denotes.
    pub fn sort(&mut self, expression: Expression) -> Result<Sort, Diagnostic> {
        self.sort_at_depth(expression, 0)
    }

    fn sort_at_depth(&mut self, expression: Expression, depth: usize) -> Result<Sort, Diagnostic> {
        if expression.token() != Token::Open {
            return match (expression.symbol()?, self.sorts.get(expression.symbol()?)) {
                (_, Some(Meaning::Sort(sort))) => Ok(*sort),
                ("Bool", _) => Ok(Sort::Bool),
                ("Int", _) => Ok(Sort::Int),
                ("Real", _) => Ok(Sort::Real),
                (name, _) => floats::named_sort(name).ok_or_else(|| {
                    expression.error(format!("unknown or unsupported sort `{name}`"))
                }),
            };
        }
        let too_large = || expression.error(format!("a sort has at most {MOST_PARTS} parts"));
        let elements: Vec<Expression> = expression.elements().collect();
        let is_indexed = |name| elements[0].text() == "_" && elements[1].text() == name;
        match elements[..] {
            _ if depth > MOST_PARTS => Err(too_large()),
            [_, _, width] if is_indexed("BitVec") => {
                Ok(Sort::BitVec(word_width(width, width.count()?.into())?))
            }
            [_, _, exponent, precision] if is_indexed("FloatingPoint") => {
                Ok(Sort::Float(floats::format(expression, exponent.count()?, precision.count()?)?))
            }
            [name, index, element] if name.text() == "Array" => {
                let index = self.sort_at_depth(index, depth + 1)?;
                let element = self.sort_at_depth(element, depth + 1)?;
                let sort = self.terms.array_sort(index, element);
                if parts(&self.terms, sort) > MOST_PARTS { Err(too_large()) } else { Ok(sort) }
            }
            [name, ref arguments @ ..]
                if matches!(self.sorts.get(name.symbol().unwrap_or("")),
                    Some(&Meaning::SortFamily(arity)) if arity == arguments.len()) =>
            {
                let mut written = format!("({}", quote(name.symbol()?));
                for &argument in arguments {
                    let sort = self.sort_at_depth(argument, depth + 1)?;
                    written += &format!(" {}", self.symbols.sort(&self.terms, sort));
                }
                if written.matches(' ').count() >= MOST_PARTS {
                    return Err(too_large());
                }
                Ok(self.symbols.applied_sort(&(written + ")")))
            }
            _ => Err(expression.error(format!("unsupported sort `{}`", expression.tidy_text()))),
        }
    }
}

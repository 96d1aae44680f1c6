//! What names mean: sorts, declared and defined functions, and local bindings.
//!
//! Bindings are undone in the reverse order of their making, which serves `let` and `pop` alike.

use std::rc::Rc;

use super::lexer::Token;
use super::reader::Expression;
use crate::collections::Map;
use crate::diagnostic::Diagnostic;
use crate::term::{Function, Sort, Term};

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

    /// The sort that `expression` denotes, in the name space of sorts.
    pub fn sort(&self, expression: Expression) -> Result<Sort, Diagnostic> {
        if expression.token() == Token::Open {
            return match expression.elements().exactly() {
                Some([mark, name, width]) if mark.text() == "_" && name.text() == "BitVec" => {
                    Ok(Sort::BitVec(word_width(width, width.count()?.into())?))
                }
                _ => {
                    Err(expression.error(format!("unsupported sort `{}`", expression.tidy_text())))
                }
            };
        }
        match (expression.symbol()?, self.get(expression.symbol()?)) {
            (_, Some(Meaning::Sort(sort))) => Ok(*sort),
            ("Bool", _) => Ok(Sort::Bool),
            ("Int", _) => Ok(Sort::Int),
            ("Real", _) => Ok(Sort::Real),
            (name, _) => Err(expression.error(format!("unknown or unsupported sort `{name}`"))),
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

//! Which names a program declares, for the parser: a declaration wins over a built-in type or a
//! contextual keyword.
//!
//! Declarations come in any order, so the parser may ask about a name before it is declared. Each
//! negative answer is noted. If one turns out wrong, the whole program is read again, knowing more.
//! Invariant: the tree that is kept was built from answers that are all true.

use std::borrow::Cow;

use super::ast::{Ast, Name};
use super::names::Symbol;
use super::parser::Parser;
use crate::collections::Set;
use crate::guard::Fallible;
use crate::source::Span;

/// A kind of name. Each has a name space of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Space {
    Type,
    Node,
    Value,
    /// A node with static parameters, which is also a [`Space::Node`].
    Template,
    Package,
}

/// What the parser knows of the program's names.
#[derive(Default)]
pub struct Declarations {
    /// Every name that is declared, in any scope.
    known: Set<(Space, Symbol)>,
    /// The names that this reading has taken to be undeclared.
    presumed_absent: Vec<(Space, String)>,
    /// What the types of an earlier reading have shown.
    pub corrections: Corrections,
}

/// Spellings whose usual reading is ill typed, and that have another.
#[derive(Default)]
pub struct Corrections {
    /// The conversions that take in only the operand next to them, by their type's place.
    pub narrow_casts: Set<Span>,
    /// Whether `&&` and `||` are `and` and `or`, as in lustrec.
    pub logical_ampersands: bool,
}

impl Ast {
    fn declares(&self, space: Space, word: &str) -> bool {
        let symbol = self.names.find(word);
        symbol.is_some_and(|symbol| self.declarations.known.contains(&(space, symbol)))
    }

    /// Whether a word was read as a keyword, and then declared.
    pub(super) fn was_misread(&self) -> bool {
        self.declarations.presumed_absent.iter().any(|(space, word)| self.declares(*space, word))
    }

    /// Takes in `found`, and says whether it calls for another reading.
    pub(super) fn correct(&mut self, found: Corrections) -> bool {
        let known = &mut self.declarations.corrections;
        let is_news = !found.narrow_casts.is_subset(&known.narrow_casts)
            || (found.logical_ampersands && !known.logical_ampersands);
        known.narrow_casts.extend(found.narrow_casts);
        known.logical_ampersands |= found.logical_ampersands;
        is_news
    }

    /// An empty tree for another reading, which knows the declarations that this one found.
    pub(super) fn reread(self) -> Ast {
        let declarations = Declarations { presumed_absent: Vec::new(), ..self.declarations };
        Ast { names: self.names, declarations, ..Ast::new(self.dialect) }
    }
}

impl<'a> Parser<'a> {
    /// Whether the program declares `word`. A library means the same in every program.
    pub fn is_declared(&self, space: Space, word: impl Into<Cow<'a, str>>) -> bool {
        let word = word.into();
        if self.in_library {
            return false;
        }
        let found = self.ast.declares(space, &word);
        if !found {
            self.presumed_absent.borrow_mut().insert((space, word));
        }
        found
    }

    /// Whether the program declares the next word.
    pub fn at_declared(&self, space: Space) -> bool {
        self.is_declared(space, self.spelling(0))
    }

    /// The name that a local declaration introduces.
    pub fn declaration(&mut self, space: Space) -> Fallible<Name> {
        let name = self.name()?;
        self.declare(space, name);
        Ok(self.in_package(space, name))
    }

    /// The name that a global declaration introduces, with its package before it.
    pub fn global_declaration(&mut self, space: Space) -> Fallible<Name> {
        let name = self.declared_name(space)?;
        let name = self.as_member(name);
        Ok(self.declare(space, name))
    }

    pub fn declare(&mut self, space: Space, name: Name) -> Name {
        self.ast.declarations.known.insert((space, name.symbol));
        name
    }

    /// Hands this file's negative answers to the tree.
    pub fn record_presumptions(&mut self) {
        let answers = self.presumed_absent.take().into_iter();
        let owned = answers.map(|(space, word)| (space, word.into_owned()));
        self.ast.declarations.presumed_absent.extend(owned);
    }
}

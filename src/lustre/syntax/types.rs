//! Parsing of types, type parameters and typed variables.

use super::ast::{ExprId, Name, Type, TypeId, TypeKind, Variable};
use super::declared::Space;
use super::expressions::Level;
use super::lexer::Kind;
use super::names::Symbol;
use super::parser::{ANGLE, CURLY, Parser, SQUARE};
use crate::guard::{Fallible, refuse};
use crate::lustre::float::named_format;
use crate::lustre::types::MAX_WIDTH;
use crate::source::Span;

/// The machine integer that a word such as `uint8` names.
pub fn short_word_type(word: &str) -> Option<TypeKind> {
    let unsigned = word.strip_prefix('u');
    let digits = unsigned.unwrap_or(word).strip_prefix("int")?;
    let width = digits.parse().ok().filter(|_| matches!(digits, "8" | "16" | "32" | "64"))?;
    Some(TypeKind::Word { signed: unsigned.is_none(), width })
}

impl Parser<'_> {
    pub fn finish_type(&mut self, start: Span, kind: TypeKind) -> TypeId {
        let span = self.since(start);
        self.ast.types.add(Type { kind, span })
    }

    pub fn ty(&mut self) -> Fallible<TypeId> {
        let start = self.here();
        let mut ty = self.nested(Self::element_type)?;
        loop {
            if self.eat(Kind::Caret) {
                self.ast.hints.kind2_only = true;
                let position = self.position();
                let mut size = self.binary(Level::Postfix)?;
                // In Lustre v4 `bool^n + 1` has one element more; in a type it could mean nothing else.
                if matches!(self.peek(0), Kind::Plus | Kind::Minus | Kind::Star) {
                    self.jump(position);
                    size = self.binary(Level::Sum)?;
                }
                ty = self.finish_type(start, TypeKind::Array(ty, size));
            } else if self.eat(Kind::OpenSquare) {
                self.ast.hints.jkind_only = true;
                let size = self.expr()?;
                self.expect(Kind::CloseSquare, "]")?;
                ty = self.finish_type(start, TypeKind::Array(ty, size));
            } else {
                return Ok(ty);
            }
        }
    }

    pub fn element_type(&mut self) -> Fallible<TypeId> {
        let start = self.here();
        let kind = match (self.peek(0), self.spelling(0), self.peek(1)) {
            (Kind::OpenSquare, ..) => {
                self.advance();
                TypeKind::Tuple(self.until(SQUARE, Self::ty)?)
            }
            (Kind::Word, "subrange", Kind::OpenSquare) if self.at_bounds() => self.subrange()?,
            (Kind::Word, "sint" | "uint", Kind::At) => self.sized_word()?,
            (Kind::Word, "subtype", Kind::OpenCurly) => {
                self.advance();
                return self.refinement();
            }
            (Kind::Word, ..) if self.at_declared(Space::Type) || self.name_length() > 1 => {
                self.named_type()?
            }
            (Kind::Word, "subrange", Kind::OpenSquare) => self.subrange()?,
            (Kind::Word, "sint" | "uint", Kind::Less) => self.sized_word()?,
            (Kind::Word, "map" | "set", Kind::Less) => self.collection_type()?,
            (Kind::Word, "history", Kind::Open) => {
                self.advance();
                TypeKind::History(self.operand()?)
            }
            (Kind::Word, word, _) => match self.built_in_type(word) {
                Some(kind) => {
                    self.ast.hints.has_floats |= matches!(kind, TypeKind::Float(_));
                    self.advance();
                    kind
                }
                None => self.named_type()?,
            },
            _ => return self.expected("a type"),
        };
        Ok(self.finish_type(start, kind))
    }

    fn named_type(&mut self) -> Fallible<TypeKind> {
        Ok(TypeKind::Named(self.reference(Space::Type)?.symbol, self.angled(Self::ty)?))
    }

    /// Whether the next word names a type.
    pub fn at_type_name(&self) -> bool {
        self.built_in_type(self.spelling(0)).is_some()
            || self.is_declared(Space::Type, self.spelling(self.name_length() - 1))
    }

    /// Whether the brackets after the next word hold two bounds, and not an array's size.
    fn at_bounds(&self) -> bool {
        let decisive = |kind: &Kind| matches!(kind, Kind::Comma | Kind::CloseSquare | Kind::End);
        (2..).map(|ahead| self.peek(ahead)).find(decisive) == Some(Kind::Comma)
    }

    fn built_in_type(&self, word: &str) -> Option<TypeKind> {
        match word {
            "bool" => Some(TypeKind::Bool),
            "int" => Some(TypeKind::Int),
            "real" => Some(TypeKind::Real),
            "float32" | "float64" => named_format(word).map(TypeKind::Float),
            _ => short_word_type(word).filter(|_| !self.is_jkind()),
        }
    }

    fn subrange(&mut self) -> Fallible<TypeKind> {
        let bound = |parser: &mut Self| -> Fallible<Option<ExprId>> {
            if parser.eat(Kind::Star) { Ok(None) } else { parser.expr().map(Some) }
        };
        self.advance();
        self.advance();
        let low = bound(self)?;
        self.expect(Kind::Comma, ",")?;
        let high = bound(self)?;
        self.expect(Kind::CloseSquare, "]")?;
        self.expect_word("of")?;
        self.expect_word("int")?;
        Ok(TypeKind::Subrange(low, high))
    }

    /// `sint<N>` or `uint<N>`, with or without `@`.
    fn sized_word(&mut self) -> Fallible<TypeKind> {
        let signed = self.at_word("sint");
        self.advance();
        self.eat(Kind::At);
        self.expect(Kind::Less, "<")?;
        let width = self.spelling(0).parse().ok().filter(|width| (1..=MAX_WIDTH).contains(width));
        let Some(width) = width else { return self.expected("a width from 1 to 4096") };
        self.advance();
        self.expect(Kind::Greater, ">")?;
        Ok(TypeKind::Word { signed, width })
    }

    /// `{ x: T | P }`, or `{ x: T }`.
    pub fn refinement(&mut self) -> Fallible<TypeId> {
        self.expect(Kind::OpenCurly, "{")?;
        let variable = self.declaration(Space::Value)?;
        self.expect(Kind::Colon, ":")?;
        let base = self.ty()?;
        let ty = self.refine(variable, base)?;
        self.expect(Kind::CloseCurly, "}")?;
        Ok(ty)
    }

    /// `base`, restricted by `| P` if that comes next.
    pub fn refine(&mut self, variable: Name, base: TypeId) -> Fallible<TypeId> {
        if !self.eat(Kind::Bar) {
            return Ok(base);
        }
        let kind = TypeKind::Refined { variable: variable.symbol, base, predicate: self.expr()? };
        Ok(self.finish_type(self.ast.types[base].span, kind))
    }

    /// What follows `type name =`.
    pub fn type_definition(&mut self, name: Symbol) -> Fallible<TypeId> {
        let start = self.here();
        let kind = if self.eat_word_before("enum", Kind::OpenCurly) {
            self.advance();
            let values = self.until(CURLY, |p| p.global_declaration(Space::Value))?;
            if values.is_empty() {
                return refuse(self.since(start), "an enumeration needs at least one value");
            }
            TypeKind::Enum(name, values)
        } else if self.eat_word_before("struct", Kind::OpenCurly) || self.at(Kind::OpenCurly) {
            self.advance();
            TypeKind::Record(name, self.fields(CURLY)?)
        } else {
            return self.ty();
        };
        Ok(self.finish_type(start, kind))
    }

    /// Items in `<…>` or `<<…>>`, if either comes next.
    pub fn angled<T>(&mut self, item: fn(&mut Self) -> Fallible<T>) -> Fallible<Vec<T>> {
        if !self.eat(Kind::Less) {
            return Ok(Vec::new());
        }
        let doubled = self.eat(Kind::Less);
        let items = self.until(ANGLE, item)?;
        if doubled {
            self.expect(Kind::Greater, ">")?;
        }
        Ok(items)
    }

    pub fn type_parameters(&mut self) -> Fallible<Vec<Name>> {
        self.angled(|parser| {
            parser.eat(Kind::Type);
            parser.declaration(Space::Type)
        })
    }

    /// `@<…>` or `<<…>>` after a name in an expression, if either comes next.
    pub fn type_arguments(&mut self) -> Fallible<Vec<TypeId>> {
        let modern = self.eat(Kind::At);
        self.ast.hints.kind2_v3_only |= modern;
        if modern || (self.at(Kind::Less) && self.peek(1) == Kind::Less) {
            return self.angled(Self::ty);
        }
        Ok(Vec::new())
    }

    /// `[const] a, b: T [| P] [when c]`, or Lustre v4's `(a, b: T) when c`.
    pub fn variable_group(&mut self) -> Fallible<Vec<Variable>> {
        let bracketed = self.eat(Kind::Open);
        let constant = self.eat(Kind::Const);
        let names = self.separated(Kind::Comma, |p| p.declared_name(Space::Value))?;
        let ty = self.type_of_group(&names)?;
        // lustrec marks the variables that serve as clocks.
        self.eat_word("clock");
        if bracketed {
            self.expect(Kind::Close, ")")?;
        }
        let clock = if self.eat_word("when") { Some(self.clock_condition()?) } else { None };
        Ok(names.into_iter().map(|name| Variable { name, ty, constant, clock }).collect())
    }

    /// `: T [| P]`, after `names`.
    pub fn type_of_group(&mut self, names: &[Name]) -> Fallible<TypeId> {
        self.expect(Kind::Colon, ":")?;
        let ty = self.ty()?;
        match *names {
            [only] => self.refine(only, ty),
            _ if self.at(Kind::Bar) => {
                refuse(self.here(), "`|` refines one variable; declare these apart")
            }
            _ => Ok(ty),
        }
    }
}

//! Parsing of datatypes and `match`, and of the literals of records, sets and maps.

use super::ast::{
    Call, Constructor, ExprId, ExprKind, Name, Selector, TypeDeclaration, TypeId, TypeKind,
};
use super::declared::Space;
use super::expressions::Level;
use super::lexer::Kind;
use super::parser::{CURLY, PARENTHESIS, Parser, SQUARE};
use crate::guard::Fallible;

impl Parser<'_> {
    /// `datatype T<A> = C(field: A, …) | …;`
    pub fn datatype(&mut self) -> Fallible<()> {
        self.ast.hints.kind2_v3_only = true;
        self.advance();
        let name = self.global_declaration(Space::Type)?;
        let parameters = self.type_parameters()?;
        self.expect(Kind::Equal, "=")?;
        let start = self.here();
        self.eat(Kind::Bar);
        let constructors = self.separated(Kind::Bar, |parser| {
            let name = parser.global_declaration(Space::Value)?;
            parser.declare(Space::Node, name);
            let fields =
                if parser.eat(Kind::Open) { parser.fields(PARENTHESIS)? } else { Vec::new() };
            Ok(Constructor { name, fields })
        })?;
        let definition = Some(self.finish_type(start, TypeKind::Data(name.symbol, constructors)));
        self.ast.type_declarations.push(TypeDeclaration { name, parameters, definition });
        self.semicolon()
    }

    /// Groups `a, b: T [= default]`, up to and including `close`.
    pub fn fields(&mut self, close: (Kind, &str)) -> Fallible<Vec<(Name, TypeId)>> {
        let groups = self.until(close, |parser| {
            let names = parser.separated(Kind::Comma, Self::name)?;
            let ty = parser.type_of_group(&names)?;
            if parser.eat(Kind::Equal) {
                let default = parser.expr()?;
                parser.ast.field_defaults.insert(ty, default);
            }
            Ok(Vec::from_iter(names.into_iter().map(|name| (name, ty))))
        })?;
        Ok(groups.concat())
    }

    /// `{ field = value; … }` or `{ record with field = value; … }`, after the type `ty`.
    pub fn record_literal(&mut self, ty: TypeId) -> Fallible<ExprKind> {
        let start = self.ast.types[ty].span;
        self.advance();
        let original = (self.spelling(1) == "with").then(|| self.variable()).transpose()?;
        if original.is_some() {
            self.advance();
        }
        let fields = self.until(CURLY, |parser| {
            let field = parser.name()?;
            parser.expect(Kind::Equal, "=")?;
            Ok((field, parser.expr()?))
        })?;
        let Some(mut record) = original else { return Ok(ExprKind::Record(ty, fields)) };
        for (field, value) in fields {
            record =
                self.finish(start, ExprKind::Update(record, vec![Selector::Field(field)], value));
        }
        Ok(ExprKind::Ascription(record, ty))
    }

    /// `match e with | pattern : result … end`.
    pub fn matching(&mut self) -> Fallible<ExprKind> {
        self.advance();
        let value = self.expr()?;
        self.expect_word("with")?;
        self.eat(Kind::Bar);
        let arms = self.separated(Kind::Bar, |parser| {
            let pattern = parser.pattern()?;
            parser.expect(Kind::Colon, ":")?;
            Ok((pattern, parser.binary(Level::Arrow)?))
        })?;
        self.expect_word("end")?;
        Ok(ExprKind::Match(value, arms))
    }

    fn pattern(&mut self) -> Fallible<ExprId> {
        let name = self.declaration(Space::Value)?;
        if !self.eat(Kind::Open) {
            return Ok(self.finish(name.span, ExprKind::Name(name.symbol)));
        }
        let arguments = self.nested(|parser| parser.until(PARENTHESIS, Self::pattern))?;
        Ok(self.finish(name.span, ExprKind::Call(Box::new(Call { arguments, ..Call::of(name) }))))
    }

    /// `{a, b}` or `{}@<T>`.
    pub fn braces(&mut self) -> Fallible<ExprKind> {
        let start = self.advance();
        let items = self.until(CURLY, Self::expr)?;
        if !items.is_empty() {
            return Ok(ExprKind::Braces(items));
        }
        match self.type_arguments()?[..] {
            [element] => Ok(ExprKind::Empty(self.finish_type(start, TypeKind::Set(element)))),
            _ => self.expected("the type of the empty set's elements, as in `{}@<int>`"),
        }
    }

    /// `map[key := value; …]` or `map[]@<K, V>`.
    pub fn map_literal(&mut self) -> Fallible<ExprKind> {
        self.ast.hints.kind2_v3_only = true;
        let start = self.advance();
        self.advance();
        let bindings = self.until(SQUARE, |parser| {
            let key = parser.expr()?;
            parser.expect(Kind::Assign, ":=")?;
            Ok((key, parser.expr()?))
        })?;
        if !bindings.is_empty() {
            return Ok(ExprKind::Map(bindings));
        }
        match self.type_arguments()?[..] {
            [key, value] => Ok(ExprKind::Empty(self.finish_type(start, TypeKind::Map(key, value)))),
            _ => self.expected("the empty map's types, as in `map[]@<int, bool>`"),
        }
    }

    /// `set<T>` or `map<K, V>`.
    pub fn collection_type(&mut self) -> Fallible<TypeKind> {
        self.ast.hints.kind2_v3_only = true;
        let is_map = self.at_word("map");
        self.advance();
        self.advance();
        let key = self.ty()?;
        if is_map && !self.eat(Kind::Semicolon) {
            self.expect(Kind::Comma, ",")?;
        }
        let kind = if is_map { TypeKind::Map(key, self.ty()?) } else { TypeKind::Set(key) };
        self.expect(Kind::Greater, ">")?;
        Ok(kind)
    }
}

//! The parser's cursor, and the small steps that every rule uses.
//!
//! Parsing is by recursive descent and, after an error, goes on at the next statement or declaration.

use std::borrow::Cow;
use std::cell::RefCell;

use super::ast::{Ast, Expr, ExprId, ExprKind, Name};
use super::declared::Space;
use super::lexer::{Kind, Token};
use super::packages::Model;
use crate::collections::{Map, Set};
use crate::diagnostic::MAX_ERRORS;
use crate::guard::{Failure, Fallible, Guard, refuse};
use crate::lustre::Dialect;
use crate::source::Span;

/// The most brackets, prefix operators, conditionals and blocks that may enclose one another.
const MAX_NESTING: usize = 250_000;

/// The most tokens in one name.
const LONGEST_FLATTENED_NAME: usize = 100;

pub struct Parser<'a> {
    pub ast: &'a mut Ast,
    pub guard: &'a Guard<'a>,
    /// Whether the node being read has a `--%MAIN`.
    pub saw_main: bool,
    /// Whether temporal operators may occur here.
    pub in_formula: bool,
    /// Whether the text is one of the built-in libraries.
    pub in_library: bool,
    /// The words that have been taken to be undeclared.
    pub presumed_absent: RefCell<Set<(Space, Cow<'a, str>)>>,
    /// The package being read, and then those that it uses.
    pub packages: Vec<&'a str>,
    pub models: Map<&'a str, Model<'a>>,
    /// How many `<<` are open.
    pub static_depth: usize,
    text: &'a str,
    tokens: &'a [Token],
    next: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(ast: &'a mut Ast, text: &'a str, tokens: &'a [Token], guard: &'a Guard) -> Self {
        Parser {
            ast,
            guard,
            saw_main: false,
            in_formula: false,
            in_library: false,
            presumed_absent: RefCell::default(),
            packages: Vec::new(),
            models: Map::default(),
            static_depth: 0,
            text,
            tokens,
            next: 0,
            depth: 0,
        }
    }

    fn token(&self, ahead: usize) -> Token {
        self.tokens[(self.next + ahead).min(self.tokens.len() - 1)]
    }

    /// The kind of the token so far ahead.
    pub fn peek(&self, ahead: usize) -> Kind {
        self.token(ahead).kind
    }

    /// The text of the token so far ahead.
    pub fn spelling(&self, ahead: usize) -> &'a str {
        let span = self.token(ahead).span;
        &self.text[span.start as usize..span.end as usize]
    }

    /// The place of the next token.
    pub fn here(&self) -> Span {
        self.token(0).span
    }

    /// From `start` to the last token read.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.next.saturating_sub(1)].span)
    }

    /// The position of the next token.
    pub fn position(&self) -> usize {
        self.next
    }

    pub fn jump(&mut self, position: usize) {
        self.next = position;
    }

    /// Notes a syntax error, so that parsing can go on. Any other failure is final.
    pub fn recover(&mut self, failure: Failure) -> Fallible<()> {
        match failure {
            Failure::Refused(error) if self.ast.errors.len() + 1 < MAX_ERRORS => {
                self.in_formula = false;
                self.ast.errors.push(*error);
                Ok(())
            }
            failure => Err(failure),
        }
    }

    pub fn skip_past_semicolon(&mut self) {
        while !self.eat(Kind::Semicolon) && !self.at(Kind::End) {
            self.advance();
        }
    }

    pub fn is_jkind(&self) -> bool {
        self.ast.dialect == Dialect::JKind
    }

    pub fn advance(&mut self) -> Span {
        let span = self.here();
        self.next = (self.next + 1).min(self.tokens.len() - 1);
        span
    }

    pub fn at(&self, kind: Kind) -> bool {
        self.peek(0) == kind
    }

    pub fn at_word(&self, word: &str) -> bool {
        self.at(Kind::Word) && self.spelling(0) == word
    }

    fn advance_if(&mut self, found: bool) -> bool {
        if found {
            self.advance();
        }
        found
    }

    pub fn eat(&mut self, kind: Kind) -> bool {
        self.advance_if(self.at(kind))
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.advance_if(self.at_word(word))
    }

    /// Reads `word` only if the token after it is of kind `next`.
    pub fn eat_word_before(&mut self, word: &str, next: Kind) -> bool {
        self.advance_if(self.at_word(word) && self.peek(1) == next)
    }

    /// Fails at the next token, which is not what was `wanted`.
    pub fn expected<T>(&self, wanted: &str) -> Fallible<T> {
        let found = match self.peek(0) {
            Kind::End => "the end of the file".to_owned(),
            _ => format!("`{}`", self.spelling(0).chars().take(40).collect::<String>()),
        };
        refuse(self.here(), format!("expected {wanted}, found {found}"))
    }

    pub fn expect(&mut self, kind: Kind, spelling: &str) -> Fallible<()> {
        if self.eat(kind) { Ok(()) } else { self.expected(&format!("`{spelling}`")) }
    }

    pub fn expect_word(&mut self, word: &str) -> Fallible<()> {
        if self.eat_word(word) { Ok(()) } else { self.expected(&format!("`{word}`")) }
    }

    pub fn semicolon(&mut self) -> Fallible<()> {
        self.expect(Kind::Semicolon, ";")
    }

    pub fn name(&mut self) -> Fallible<Name> {
        if !self.at(Kind::Word) {
            self.ast.hints.jkind_only |= self.at(Kind::Bang);
            return self.expected("a name");
        }
        let text = self.spelling(0);
        self.ast.hints.jkind_only |= text.bytes().any(|byte| matches!(byte, b'~' | b'!'));
        Ok(Name { symbol: self.ast.names.intern(text), span: self.advance() })
    }

    /// The next name with each longer run of the `.field`s and `[number]`s after it, and the number
    /// of tokens in each. JKind declares such names when it flattens a program.
    fn flattened_names(&self) -> impl Iterator<Item = (String, usize)> {
        let extend =
            |(text, at): &(String, usize)| match [0, 1, 2].map(|ahead| self.peek(at + ahead)) {
                _ if *at > LONGEST_FLATTENED_NAME => None,
                [Kind::Dot, Kind::Word, _] => {
                    Some((format!("{text}.{}", self.spelling(at + 1)), at + 2))
                }
                [Kind::OpenSquare, Kind::Integer, Kind::CloseSquare] => {
                    Some((format!("{text}[{}]", self.spelling(at + 1)), at + 3))
                }
                _ => None,
            };
        let possible = self.at(Kind::Word) && matches!(self.peek(1), Kind::Dot | Kind::OpenSquare);
        std::iter::successors(possible.then(|| (self.spelling(0).to_owned(), 1)), extend).skip(1)
    }

    fn flattened_or_plain(&mut self, flattened: Option<(String, usize)>) -> Fallible<Name> {
        let Some((text, tokens)) = flattened else { return self.name() };
        let start = self.here();
        self.next += tokens;
        self.ast.hints.jkind_only = true;
        Ok(Name { symbol: self.ast.names.intern(&text), span: self.since(start) })
    }

    /// The name, perhaps flattened, of a node or a variable that is being declared.
    pub fn declared_name(&mut self, space: Space) -> Fallible<Name> {
        let name = self.flattened_or_plain(self.flattened_names().last())?;
        self.declare(space, name);
        Ok(self.in_package(space, name))
    }

    /// A name, with as many selectors as are part of its declaration.
    pub fn used_name(&mut self) -> Fallible<Name> {
        if !self.ast.hints.jkind_only {
            return self.name();
        }
        let declared = self.flattened_names().filter(|name| self.ast.names.find(&name.0).is_some());
        self.flattened_or_plain(declared.last())
    }

    /// The contents of a quotation, if one comes next.
    pub fn quotation(&mut self) -> Option<String> {
        let text = self.spelling(0);
        self.eat(Kind::Text).then(|| text[1..text.len() - 1].replace("\\\"", "\""))
    }

    /// One or more items between separators.
    pub fn separated<T>(
        &mut self,
        separator: Kind,
        mut item: impl FnMut(&mut Self) -> Fallible<T>,
    ) -> Fallible<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number of items up to and including `close`, each followed by `,` or `;` or by nothing
    /// if it is the last.
    pub fn until<T>(
        &mut self,
        (close, spelling): (Kind, &str),
        mut item: impl FnMut(&mut Self) -> Fallible<T>,
    ) -> Fallible<Vec<T>> {
        let mut items = Vec::new();
        while !self.at(close) {
            items.push(item(self)?);
            if !self.eat(Kind::Comma) && !self.eat(Kind::Semicolon) {
                break;
            }
        }
        self.expect(close, spelling)?;
        Ok(items)
    }

    /// Runs `rule` one level of nesting deeper.
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<T> {
        self.guard.descend(self.here())?;
        if self.depth == MAX_NESTING {
            return refuse(self.here(), "nesting exceeds the limit of 250,000 levels");
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    /// Adds an expression that began at `start` and has just been read.
    pub fn finish(&mut self, start: Span, kind: ExprKind) -> ExprId {
        let span = self.since(start);
        self.ast.exprs.add(Expr { kind, span })
    }
}

pub const PARENTHESIS: (Kind, &str) = (Kind::Close, ")");
pub const SQUARE: (Kind, &str) = (Kind::CloseSquare, "]");
pub const CURLY: (Kind, &str) = (Kind::CloseCurly, "}");
pub const ANGLE: (Kind, &str) = (Kind::Greater, ">");

//! Tokens, with one of look-ahead.

use logos::{FilterResult, Lexer, Logos};

use super::Unread;
use crate::budget::Budget;
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Span};

/// The largest arity, numeral or number of cases.
const MAX_NUMBER: u32 = 100_000;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\f\u{a0}]+")]
pub enum Token {
    #[regex("[A-Z][A-Za-z0-9_']*")]
    Upper,
    #[regex("[a-z][A-Za-z0-9_']*")]
    Lower,
    #[regex("[0-9]+")]
    Number,
    #[regex("%[A-Za-z]+")]
    Section,
    #[token("->")]
    #[token("=")]
    Arrow,
    #[token(".")]
    Dot,
    #[token(",")]
    Comma,
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[token("/\\")]
    #[token("\\land")]
    And,
    #[token("\\/")]
    #[token("\\lor")]
    Or,
    #[token("\\true")]
    #[token("\\false")]
    Truth,
    #[token(":")]
    Colon,
    #[token("_fun")]
    Fun,
    #[token("_case")]
    Case,
    #[token("_dcons")]
    Unpair,
    #[token("/*", skip_comment)]
    UnclosedComment,
    End,
}

/// Skips the rest of a comment that has just been opened. One that is never closed becomes a token.
pub fn skip_comment<'a, T: Logos<'a, Source = str>>(
    lexer: &mut Lexer<'a, T>,
) -> FilterResult<(), ()> {
    let Some(length) = comment_length(lexer.remainder()) else { return FilterResult::Emit(()) };
    lexer.bump(length);
    FilterResult::Skip
}

/// How much of `rest`, which follows `/*`, is part of that comment and those nested in it.
fn comment_length(rest: &str) -> Option<usize> {
    let text = rest.as_bytes();
    let mut position = 0;
    let mut depth = 1_usize;
    while depth > 0 {
        match text[position..] {
            [] => return None,
            [b'/', b'*', ..] => (position, depth) = (position + 2, depth + 1),
            [b'*', b'/', ..] => (position, depth) = (position + 2, depth - 1),
            _ => position += 1,
        }
    }
    Some(position)
}

/// The tokens of a file.
pub struct Tokens<'a> {
    lexer: Lexer<'a, Token>,
    /// What reading spends.
    pub budget: &'a Budget,
    /// The next token.
    pub next: Token,
    /// Its place.
    pub span: Span,
}

impl<'a> Tokens<'a> {
    /// Starts at the first token of `text`.
    pub fn new(text: &'a str, file: FileId, budget: &'a Budget) -> Result<Self, Unread> {
        let span = Span { file, start: 0, end: 0 };
        let mut tokens = Tokens { lexer: Token::lexer(text), budget, next: Token::End, span };
        tokens.advance()?;
        Ok(tokens)
    }

    /// The text of the next token.
    pub fn text(&self) -> &'a str {
        &self.lexer.source()[self.span.start as usize..self.span.end as usize]
    }

    /// Moves on by one token.
    pub fn advance(&mut self) -> Result<(), Unread> {
        self.budget.spend(4)?;
        let Some(token) = self.lexer.next() else {
            (self.next, self.span.start) = (Token::End, self.span.end);
            return Ok(());
        };
        let range = self.lexer.span();
        self.span.start = range.start as u32;
        self.span.end = range.end as u32;
        self.next = match token {
            Ok(Token::UnclosedComment) => return Err(self.error("this comment is never closed")),
            Ok(Token::Section) if ["%RANK", "%GRAMMAR", "%BEGINP"].contains(&self.text()) => {
                let section = self.text();
                let form = "write parity automata with `%HORS` and `%APT`";
                return Err(self.error(format!("`{section}` is not supported; {form}")));
            }
            Ok(token) => token,
            Err(()) => {
                let character = self.lexer.source()[range.start..].chars().next().unwrap_or(' ');
                self.span.end = self.span.start + character.len_utf8() as u32;
                return Err(self.error(format!("unexpected character {character:?}")));
            }
        };
        Ok(())
    }

    /// An error at the next token.
    pub fn error(&self, message: impl Into<String>) -> Unread {
        Unread::Syntax(Diagnostic::error(self.span, message))
    }

    /// The error that the next token is not what was `expected`.
    pub fn unexpected(&self, expected: &str) -> Unread {
        match self.next {
            Token::End => self.error(format!("expected {expected}, but the file ends")),
            _ => self.error(format!("expected {expected}, found `{}`", self.text())),
        }
    }

    /// Takes a token that must come next, and gives its text and place.
    pub fn expect(&mut self, token: Token, expected: &str) -> Result<(&'a str, Span), Unread> {
        if self.next != token {
            return Err(self.unexpected(expected));
        }
        let taken = (self.text(), self.span);
        self.advance()?;
        Ok(taken)
    }

    /// Takes a number that must come next.
    pub fn number(&mut self, expected: &str) -> Result<(u32, Span), Unread> {
        let (digits, span) = self.expect(Token::Number, expected)?;
        match digits.parse() {
            Ok(number) if number <= MAX_NUMBER => Ok((number, span)),
            _ => {
                Err(Diagnostic::error(span, format!("numbers are limited to {MAX_NUMBER}")).into())
            }
        }
    }

    /// Takes the section mark `mark` if it comes next.
    pub fn section(&mut self, mark: &str) -> Result<bool, Unread> {
        let found = self.next == Token::Section && self.text() == mark;
        if found {
            self.advance()?;
        }
        Ok(found)
    }
}

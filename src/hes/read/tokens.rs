//! Tokens, with one of look-ahead.

use logos::{Lexer, Logos};

use crate::diagnostic::Diagnostic;
use crate::guard::{Failure, Fallible};
use crate::hors::skip_comment;
use crate::source::{FileId, Span};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\f\u{a0}]+")]
pub enum Token {
    #[regex("[A-Z][A-Za-z0-9_']*")]
    Upper,
    #[regex("[a-z_][A-Za-z0-9_']*")]
    Lower,
    #[regex("[0-9]+")]
    Number,
    #[token("%HES")]
    Start,
    #[token("true")]
    True,
    #[token("false")]
    False,
    #[token("ν")]
    Nu,
    #[token("μ")]
    #[token("µ")]
    Mu,
    #[token("\\")]
    #[token("λ")]
    Lambda,
    #[token("∀")]
    Forall,
    #[token("∃")]
    Exists,
    #[token("\\/")]
    #[token("||")]
    Or,
    #[token("/\\")]
    #[token("&&")]
    And,
    #[token("=")]
    Equal,
    #[token("!=")]
    #[token("<>")]
    Unequal,
    #[token("<")]
    Less,
    #[token("<=")]
    AtMost,
    #[token(">")]
    Greater,
    #[token(">=")]
    AtLeast,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("*")]
    Times,
    #[token("/")]
    Slash,
    #[token("%")]
    Percent,
    #[token(".")]
    Dot,
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[token("=>")]
    #[token("%ENV")]
    #[token("[")]
    #[token("::")]
    Foreign,
    #[token("/*", skip_comment)]
    UnclosedComment,
    /// The end of the text, or the start of a transition system, which no formula can mention.
    #[token("%LTS")]
    End,
}

/// Whether `text` begins as an equation system does.
pub fn is_equation_system(text: &str) -> bool {
    Token::lexer(text).next() == Some(Ok(Token::Start))
}

pub struct Tokens<'a> {
    lexer: Lexer<'a, Token>,
    pub next: Token,
    /// The place of the next token.
    pub span: Span,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str, file: FileId) -> Fallible<Self> {
        let span = Span { file, start: 0, end: 0 };
        let mut tokens = Tokens { lexer: Token::lexer(text), next: Token::End, span };
        tokens.advance()?;
        Ok(tokens)
    }

    /// The text of the next token.
    pub fn text(&self) -> &'a str {
        &self.lexer.source()[self.span.start as usize..self.span.end as usize]
    }

    pub fn advance(&mut self) -> Fallible<()> {
        let Some(token) = self.lexer.next() else {
            self.next = Token::End;
            self.span.start = self.span.end;
            return Ok(());
        };
        let range = self.lexer.span();
        self.span.start = range.start as u32;
        self.span.end = range.end as u32;
        self.next = match token {
            Ok(Token::UnclosedComment) => return Err(self.error("this comment is never closed")),
            Ok(Token::Foreign) => {
                return Err(self.error(match self.text() {
                    "=>" => "`=>` is not supported; negate the comparison, and use `\\/`",
                    "%ENV" => "hints in `%ENV` are not supported",
                    _ => "lists and modal operators are not supported",
                }));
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
    pub fn error(&self, message: impl Into<String>) -> Failure {
        Diagnostic::error(self.span, message).into()
    }

    pub fn unexpected(&self, expected: &str) -> Failure {
        match self.text() {
            "" => self.error(format!("expected {expected}, but the file ends")),
            found => self.error(format!("expected {expected}, found `{found}`")),
        }
    }

    /// Takes `token` if it comes next.
    pub fn accept(&mut self, token: Token) -> Fallible<bool> {
        let is_next = self.next == token;
        if is_next {
            self.advance()?;
        }
        Ok(is_next)
    }

    /// Takes a token that must come next, and gives its text.
    pub fn expect(&mut self, token: Token, expected: &str) -> Fallible<&'a str> {
        let text = self.text();
        if self.accept(token)? { Ok(text) } else { Err(self.unexpected(expected)) }
    }
}

//! Splits text, which may arrive in pieces, into commands.
//!
//! A command is a flat array of nodes in which each list knows where it ends, so nothing recurses
//! on depth. The text of commands already handed out is dropped.

use logos::Logos;

use super::lexer::Token;
use crate::diagnostic::Diagnostic;
use crate::source::Span;

/// The longest command, in bytes.
const LONGEST_COMMAND: usize = 256 << 20;

struct Node {
    /// `Open` for a list.
    token: Token,
    start: u32,
    end: u32,
    /// The index past this node's last descendant.
    after: u32,
}

/// A list or a token.
#[derive(Clone, Copy)]
pub struct Expression<'a> {
    reader: &'a Reader,
    index: u32,
}

/// The elements of a list.
#[derive(Clone, Copy)]
pub struct Elements<'a> {
    next: Expression<'a>,
    end: u32,
}

impl<'a> Iterator for Elements<'a> {
    type Item = Expression<'a>;

    fn next(&mut self) -> Option<Expression<'a>> {
        let element = (self.next.index < self.end).then_some(self.next)?;
        self.next.index = element.node().after;
        Some(element)
    }
}

impl<'a> Elements<'a> {
    /// The remaining elements, if there are exactly `N`.
    pub fn exactly<const N: usize>(mut self) -> Option<[Expression<'a>; N]> {
        let mut found = [self.next; N];
        for slot in &mut found {
            *slot = self.next()?;
        }
        self.next().is_none().then_some(found)
    }
}

impl<'a> Expression<'a> {
    fn node(self) -> &'a Node {
        &self.reader.nodes[self.index as usize]
    }

    /// The kind of token; `Open` for a list.
    pub fn token(self) -> Token {
        self.node().token
    }

    /// The text as written.
    pub fn text(self) -> &'a str {
        &self.reader.text[self.node().start as usize..self.node().end as usize]
    }

    /// The elements of a list; none for a token.
    pub fn elements(self) -> Elements<'a> {
        Elements { next: Expression { index: self.index + 1, ..self }, end: self.node().after }
    }

    /// The elements of what must be a list of `what`.
    pub fn list(self, what: &str) -> Result<Elements<'a>, Diagnostic> {
        match self.token() {
            Token::Open => Ok(self.elements()),
            _ => Err(self.error(format!("expected a list of {what}"))),
        }
    }

    /// The name of what must be a symbol, without bars.
    pub fn symbol(self) -> Result<&'a str, Diagnostic> {
        match self.token() {
            Token::Symbol => Ok(self.text()),
            Token::QuotedSymbol => Ok(self.text().trim_matches('|')),
            _ => Err(self.error("expected a symbol")),
        }
    }

    /// The value of what must be a numeral of 32 bits.
    pub fn count(self) -> Result<u32, Diagnostic> {
        let value = (self.token() == Token::Numeral).then(|| self.text().parse().ok());
        value.flatten().ok_or_else(|| self.error("expected a numeral below 2^32"))
    }

    /// The text on one line, without comments.
    pub fn tidy_text(self) -> String {
        let mut text = String::new();
        for (token, range) in Token::lexer(self.text()).spanned() {
            if token != Ok(Token::Comment) {
                if !text.is_empty() && !text.ends_with('(') && token != Ok(Token::Close) {
                    text.push(' ');
                }
                text.push_str(&self.text()[range]);
            }
        }
        text
    }

    /// Where it is in the text that has been fed.
    pub fn span(self) -> Span {
        Span { start: self.node().start, end: self.node().end, ..Span::default() }
    }

    /// An error here.
    pub fn error(self, message: impl Into<String>) -> Diagnostic {
        error_at(self.node().start as usize, message)
    }
}

fn error_at(offset: usize, message: impl Into<String>) -> Diagnostic {
    let offset = offset as u32;
    Diagnostic::error(Span { start: offset, end: offset, ..Span::default() }, message)
}

/// A place in the text, with the lines and the characters of its line that come before it.
#[derive(Clone, Copy, Default)]
struct Place {
    offset: usize,
    line: usize,
    column: usize,
}

/// Holds the text not yet read, and the command being read.
#[derive(Default)]
pub struct Reader {
    text: String,
    /// Where lexing resumes.
    offset: usize,
    /// A place not after the current command, from which positions are counted.
    known: Place,
    nodes: Vec<Node>,
    open_lists: Vec<u32>,
    /// The first fault in the current command, reported when the command ends.
    fault: Option<Diagnostic>,
}

impl Reader {
    /// Appends more text.
    pub fn feed(&mut self, text: &str) {
        if self.open_lists.is_empty() {
            self.locate(self.offset);
            self.text.drain(..self.offset);
            (self.offset, self.known.offset) = (0, 0);
        }
        self.text.push_str(text);
    }

    /// The line and column of an offset in the current command, counted from 1.
    pub fn locate(&mut self, offset: usize) -> (usize, usize) {
        let passed = self.text.get(self.known.offset..offset).unwrap_or_default();
        match passed.rsplit_once('\n') {
            Some((_, last)) => {
                self.known.line += passed.bytes().filter(|&byte| byte == b'\n').count();
                self.known.column = last.chars().count();
            }
            None => self.known.column += passed.chars().count(),
        }
        self.known.offset += passed.len();
        (self.known.line + 1, self.known.column + 1)
    }

    /// The command that [`Self::advance`] has just read.
    pub fn command(&self) -> Expression<'_> {
        Expression { reader: self, index: 0 }
    }

    /// Reads one more command, or gives `None` if the text holds no whole one. `at_end` says that
    /// no more text will come.
    pub fn advance(&mut self, at_end: bool) -> Option<Result<(), Diagnostic>> {
        if self.open_lists.is_empty() {
            self.nodes.clear();
        }
        let text = std::mem::take(&mut self.text);
        let mut lexer = Token::lexer(&text);
        lexer.bump(self.offset);
        let mut complete = false;
        while !complete && let Some(token) = lexer.next() {
            let range = lexer.span();
            if range.end == text.len() && !at_end && token != Ok(Token::Close) {
                break;
            }
            self.offset = range.end;
            complete = self.take(token, range.start, lexer.slice());
        }
        self.text = text;
        if complete {
            return Some(self.fault.take().map_or(Ok(()), Err));
        }
        let start = self.nodes.first().map_or(self.offset, |node| node.start as usize);
        let message = match self.text.len() - start > LONGEST_COMMAND {
            true => "the command is longer than 256 MB",
            false if at_end && !self.open_lists.is_empty() => "this parenthesis is never closed",
            false => return None,
        };
        self.open_lists.clear();
        self.offset = self.text.len();
        Some(Err(self.fault.take().unwrap_or_else(|| error_at(start, message))))
    }

    /// Adds the token that ends at `self.offset`, and says whether it ends a command.
    fn take(&mut self, token: Result<Token, ()>, start: usize, text: &str) -> bool {
        let (end, count) = (self.offset as u32, self.nodes.len() as u32);
        let fault = match token {
            Ok(Token::Comment) => return false,
            Ok(Token::Close) => match self.open_lists.pop() {
                Some(list) => {
                    let list = &mut self.nodes[list as usize];
                    (list.end, list.after) = (end, count);
                    return self.open_lists.is_empty();
                }
                None => "this parenthesis closes nothing".to_owned(),
            },
            Ok(Token::Unterminated) => format!("this `{}` is never closed", &text[..1]),
            Ok(token) => {
                self.nodes.push(Node { token, start: start as u32, end, after: count + 1 });
                if token == Token::Open {
                    self.open_lists.push(count);
                }
                return self.open_lists.is_empty();
            }
            Err(()) => format!("unexpected character `{}`", text.escape_debug()),
        };
        self.fault.get_or_insert_with(|| error_at(start, fault));
        self.open_lists.is_empty()
    }
}

//! Splits a BTOR2 file into lines of words.

use std::collections::VecDeque;

use logos::Logos;

use crate::guard::{Fallible, refuse};
use crate::source::{FileId, Span};

#[derive(Logos, Clone, Copy, PartialEq, Eq)]
#[logos(skip r"[ \t\r\x0C]+")]
#[logos(skip(r";[^\n]*", allow_greedy = true))]
enum Token {
    #[token("\n")]
    End,
    #[regex(r"[^ \t\r\x0C\n;]+")]
    Word,
}

#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub text: &'a str,
    pub span: Span,
}

/// The words of one line that are still to be read.
#[derive(Clone)]
pub struct Line<'a> {
    words: VecDeque<Word<'a>>,
    /// The place of its last word.
    pub end: Span,
}

/// The lines that are neither empty nor comments.
pub fn split(text: &str, file: FileId) -> impl Iterator<Item = Line<'_>> {
    let mut tokens = Token::lexer(text).spanned().peekable();
    std::iter::from_fn(move || {
        while tokens.next_if(|(token, _)| *token == Ok(Token::End)).is_some() {}
        let on_line = tokens.by_ref().take_while(|(token, _)| *token != Ok(Token::End));
        let words: VecDeque<Word> = on_line
            .map(|(_, at)| Word {
                span: Span { file, start: at.start as u32, end: at.end as u32 },
                text: &text[at],
            })
            .collect();
        Some(Line { end: words.back()?.span, words })
    })
}

impl<'a> Line<'a> {
    pub fn peek(&self) -> Option<Word<'a>> {
        self.words.front().copied()
    }

    pub fn next(&mut self) -> Option<Word<'a>> {
        self.words.pop_front()
    }

    /// The next word, which must be there and is to be `what`.
    pub fn take(&mut self, what: &str) -> Fallible<Word<'a>> {
        self.next().map_or_else(|| refuse(self.end, format!("expected {what} after this")), Ok)
    }
}

impl Word<'_> {
    pub fn number(self) -> Fallible<u64> {
        self.text.parse().or_else(|_| refuse(self.span, "expected a number"))
    }
}

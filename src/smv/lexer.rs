//! The tokens of one file.

use logos::Logos;

use crate::collections::Set;
use crate::guard::{Fallible, refuse};
use crate::source::{FileId, Sources, Span};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[\s\u{a0}\u{feff}\u{1a}]+|\\\n")]
#[logos(skip(r"(--|//)[^\n]*", allow_greedy = true))]
pub enum Kind {
    /// A hyphen joins two words into one, as in `read-shared`.
    #[regex(r"[A-Za-z_]([A-Za-z0-9_$#]|\\+[A-Za-z0-9_$#]|-[A-Za-z0-9_$#])*")]
    Word,
    #[regex(r"[0-9]+")]
    Integer,
    #[regex(r"[0-9]+\.[0-9]+([eE][+-]?[0-9]+)?|[0-9]+[eE][+-]?[0-9]+|[fF]'[0-9]+/[0-9]+")]
    Real,
    #[regex(r"0[us]?[bBoOdDhH][0-9]*_[0-9a-fA-F_]+")]
    WordConstant,
    #[regex(r"<->|->|:=|::|\.\.|[!<>]=|<<|>>|&&|\|\||[-+*/!&|=<>?:;,.^@(){}\[\]]")]
    Mark,
    #[regex(r"#[ \t]*[a-z]+")]
    Directive,
    /// The name of a file, or any name; the quotes are part of the latter.
    #[regex(r#""[^"\n]*""#)]
    Quoted,
    #[token("/--", |lexer| skip_past(lexer, "--/"))]
    #[token("/*", |lexer| skip_past(lexer, "*/"))]
    Comment,
    End,
}

fn skip_past(lexer: &mut logos::Lexer<Kind>, end: &str) -> bool {
    lexer.remainder().find(end).map(|at| lexer.bump(at + end.len())).is_some()
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    /// Where its text is.
    pub spelling: Span,
    /// Where messages place it: for a token of a macro, where that is used.
    pub span: Span,
}

impl Token {
    pub fn new(kind: Kind, span: Span) -> Token {
        Token { kind, spelling: span, span }
    }
}

/// The tokens of one file, then an end. A word is cut at its first hyphen unless `is_whole`.
pub fn tokens(
    sources: &Sources,
    file: FileId,
    is_whole: &dyn Fn(&str) -> bool,
) -> Fallible<Vec<Token>> {
    let text = sources.text(file);
    let (mut tokens, mut lexer) = (Vec::new(), Kind::lexer(text));
    while let Some(kind) = lexer.next() {
        let (word, range) = (lexer.slice(), lexer.span());
        let mut span = Span { file, start: range.start as u32, end: range.end as u32 };
        let kind = match kind {
            Ok(Kind::Comment) => continue,
            Ok(kind) => kind,
            Err(()) if word.starts_with('/') => return refuse(span, "this comment never ends"),
            Err(()) => return refuse(span, format!("unexpected `{}`", word.escape_debug())),
        };
        if let Some(hyphen) = word.find('-').filter(|_| kind == Kind::Word && !is_whole(word)) {
            span.end = span.start + hyphen as u32;
            lexer = Kind::lexer(text);
            lexer.bump(span.end as usize);
        }
        tokens.push(Token::new(kind, span));
    }
    let end = tokens.last().map_or(0, |last| last.span.end);
    tokens.push(Token::new(Kind::End, Span { file, start: end, end }));
    Ok(tokens)
}

/// The word `word`, with the hyphen that follows it at once, if `next` is one.
fn with_hyphen(sources: &Sources, word: Token, next: Token) -> Option<Span> {
    let touches =
        word.spelling.file == next.spelling.file && word.spelling.end == next.spelling.start;
    let fits = word.kind == Kind::Word && touches && sources.slice(next.spelling) == "-";
    fits.then(|| word.spelling.to(next.spelling))
}

/// The names with a hyphen. One that ends in it, such as `on-`, is told from a subtraction by
/// standing somewhere before a mark that ends a declared name.
pub fn hyphenated(sources: &Sources, tokens: &[Token]) -> Set<String> {
    let declared = tokens.windows(3).filter_map(|three| {
        let name = with_hyphen(sources, three[0], three[1])?;
        matches!(sources.slice(three[2].spelling), ":" | ":=" | "," | "}" | ")" | ";")
            .then_some(name)
    });
    let words = tokens.iter().filter(|token| token.kind == Kind::Word).map(|token| token.spelling);
    let names = words.chain(declared).map(|span| sources.slice(span));
    names.filter(|name| name.contains('-')).map(str::to_owned).collect()
}

/// Makes one token of each of `names` that ends in a hyphen.
pub fn join_hyphens(sources: &Sources, tokens: &mut Vec<Token>, names: &Set<String>) {
    tokens.dedup_by(|next, word| {
        let name =
            with_hyphen(sources, *word, *next).filter(|&at| names.contains(sources.slice(at)));
        word.spelling = name.unwrap_or(word.spelling);
        name.is_some()
    });
}

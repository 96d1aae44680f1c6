//! Tokens, with `#include` replaced by the tokens of the file that it names.

use logos::Logos;

use crate::guard::{Fallible, refuse};
use crate::source::{FileId, MAX_INPUT_BYTES, Sources, Span, decode};

/// Given the including file's name and a path as written, gives the name and contents of that file.
pub type Includer<'a> = dyn FnMut(&str, &str) -> Result<(String, Vec<u8>), String> + 'a;

const MOST_INCLUDES: usize = 10_000;
const DEEPEST_INCLUDE: usize = 200;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[\s\u{a0}\u{feff}\u{1a}]+")]
#[logos(skip(r"(--|//)[^\n]*", allow_greedy = true))]
pub enum Kind {
    /// A hyphen joins two words into one, as in `read-shared`.
    #[regex(r"[A-Za-z_][A-Za-z0-9_$#]*(-[A-Za-z0-9_$#]+)*")]
    Word,
    #[regex(r"[0-9]+")]
    Integer,
    #[regex(r"[0-9]+\.[0-9]+([eE][+-]?[0-9]+)?|[0-9]+[eE][+-]?[0-9]+|[fF]'[0-9]+/[0-9]+")]
    Real,
    #[regex(r"0[us]?[bBoOdDhH][0-9]*_[0-9a-fA-F_]+")]
    WordConstant,
    #[regex(r"<->|->|:=|::|\.\.|[!<>]=|<<|>>|&&|\|\||[-+*/!&|=<>?:;,.^(){}\[\]]")]
    Mark,
    #[regex(r"#[ \t]*[a-z]+")]
    Directive,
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
    pub span: Span,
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
            Ok(Kind::WordConstant) => return refuse(span, "`word` constants are not supported"),
            Ok(kind) => kind,
            Err(()) if word.starts_with('/') => return refuse(span, "this comment never ends"),
            Err(()) => return refuse(span, format!("unexpected `{}`", word.escape_debug())),
        };
        if let Some(hyphen) = word.find('-').filter(|_| kind == Kind::Word && !is_whole(word)) {
            span.end = span.start + hyphen as u32;
            lexer = Kind::lexer(text);
            lexer.bump(span.end as usize);
        }
        tokens.push(Token { kind, span });
    }
    let end = tokens.last().map_or(0, |last| last.span.end);
    tokens.push(Token { kind: Kind::End, span: Span { file, start: end, end } });
    Ok(tokens)
}

/// The tokens of `file` and of all that it includes.
pub fn expand(
    sources: &mut Sources,
    file: FileId,
    includer: &mut Includer,
) -> Fallible<Vec<Token>> {
    let mut open = vec![(file, tokens(sources, file, &|_| true)?.into_iter())];
    let (mut expanded, mut count, mut bytes) = (Vec::new(), 0, 0);
    while let Some((file, rest)) = open.last_mut() {
        let (file, Some(token)) = (*file, rest.next()) else {
            open.pop();
            continue;
        };
        if token.kind != Kind::Directive {
            expanded.extend((token.kind != Kind::End || open.len() == 1).then_some(token));
            continue;
        }
        let directive = sources.slice(token.span)[1..].trim_start();
        if directive != "include" {
            return refuse(token.span, format!("`#{directive}` is not supported, only `#include`"));
        }
        let Some(Token { kind: Kind::Quoted, span }) = rest.next() else {
            return refuse(token.span, "expected a file name in double quotes after `#include`");
        };
        let path = sources.slice(span).trim_matches('"');
        let (name, contents) = match includer(sources.name(file), path) {
            Ok(found) => found,
            Err(cause) => return refuse(span, format!("cannot include `{path}`: {cause}")),
        };
        if open.iter().any(|entry| sources.name(entry.0) == name) {
            return refuse(span, format!("`{path}` includes itself"));
        }
        (count, bytes) = (count + 1, bytes + contents.len());
        if count > MOST_INCLUDES || open.len() > DEEPEST_INCLUDE || bytes > MAX_INPUT_BYTES {
            return refuse(span, "the includes exceed 10,000 files, 200 levels or 256 MB");
        }
        let included = sources.add(name, decode(contents));
        open.push((included, tokens(sources, included, &|_| true)?.into_iter()));
    }
    Ok(expanded)
}

//! Tokens, comments, annotations and numerals.

use logos::{FilterResult, Lexer, Logos};
use num_bigint::BigInt;

use crate::budget::Budget;
use crate::diagnostic::Diagnostic;
use crate::guard::{Fallible, refuse};
use crate::lustre::Dialect;
use crate::source::{FileId, Span};
use crate::term::Rational;

/// The most characters in a numeral, and the largest exponent.
const LONGEST_NUMERAL: usize = 10_000;

/// What a token is. Its text is in the source. The lexer's extra says if the dialect is JKind's.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(extras = bool)]
#[logos(skip r"[ \t\n\x0b\x0c\x1a\u{a0}\u{feff}]+")]
#[rustfmt::skip]
pub enum Kind {
    #[regex(r"[a-zA-Z_~](!*[a-zA-Z0-9_~])*")] Word,
    #[regex(r"[0-9]+|0[xX][0-9a-fA-F]+")] Integer,
    #[regex(r"([0-9]+\.[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|[0-9]+[eE][+-]?[0-9]+")]
    #[regex(r"0[xX]([0-9a-fA-F]+\.[0-9a-fA-F]*|\.[0-9a-fA-F]+)([pP][+-]?[0-9]+)?")]
    #[regex(r"0[xX][0-9a-fA-F]+[pP][+-]?[0-9]+")] Decimal,
    /// The start of a slice, which must not be read as the decimal `1.` and a dot.
    #[regex(r"[0-9]+\.\.")] IntegerAndDots,
    #[regex(r#""([^"]|\\")*""#)] Text,

    #[token("and")] And, #[token("assert")] Assert, #[token("const")] Const, #[token("div")] Div,
    #[token("else")] Else, #[token("false")] False, #[token("function")] Function,
    #[token("if")] If, #[token("let")] Let, #[token("mod")] Mod, #[token("node")] Node,
    #[token("not")] Not, #[token("or")] Or, #[token("pre")] Pre, #[token("returns")] Returns,
    #[token("tel")] Tel, #[token("then")] Then, #[token("true")] True, #[token("type")] Type,
    #[token("var")] Var, #[token("xor")] Xor,

    #[token("(")] Open, #[token(")")] Close, #[token("[")] OpenSquare, #[token("]")] CloseSquare,
    #[token("{")] OpenCurly, #[token("}")] CloseCurly, #[token("'(")] OpenTuple,
    #[token(",")] Comma, #[token(";")] Semicolon, #[token(":")] Colon, #[token("::")] Colons,
    #[token(":=")] Assign, #[token(".")] Dot, #[token("..")] Dots, #[token(".%")] DotPercent,
    #[token("=")] Equal, #[token("<>")] #[token("!=")] Unequal, #[token("<")] Less, #[token("<=")] AtMost,
    #[token(">")] Greater, #[token(">=")] AtLeast, #[token("+")] Plus, #[token("-")] Minus,
    #[token("*")] Star, #[token("/")] Slash, #[token("^")] Caret, #[token("->")] Arrow,
    #[token("=>")] Implies, #[token("==>")] LazyImplies, #[token("&&")] BitAnd,
    #[token("||")] BitOr, #[token("!")] Bang, #[token("++")] Concat, #[token("|")] Bar,
    #[token("@")] At, #[token("#")] Hash, #[token("?")] Question,

    #[token("--%PROPERTY")] #[token("--!PROPERTY", kind2_annotation)] Property,
    #[token("--%FAIRNESS")] #[token("--!FAIRNESS", kind2_annotation)] Fairness,
    #[token("--%MAIN")] #[token("--!MAIN", kind2_annotation)] Main,
    #[regex(r"[(/]\*[%!]PROPERTY", kind2_annotation)] BlockProperty,
    #[regex(r"[(/]\*[%!]MAIN", kind2_annotation)] BlockMain,
    #[regex(r"[(/]\*@contract", kind2_annotation)] BlockContract,
    #[regex(r"\*[)/]")] BlockEnd,
    /// JKind's directives for other analyses, whose lists may span lines.
    #[regex(r"--%(IVC|REALIZABLE)[a-zA-Z0-9_~!,.\[\] \t\n]*;")] Directive,
    #[token("--", line_comment)]
    #[token("//", line_comment)]
    #[token("(*", |lexer| block_comment(lexer, "*)"))]
    #[token("/*", |lexer| block_comment(lexer, "*/"))]
    /// A comment that looks as if it were meant as an annotation.
    Suspect,
    /// The end of the file.
    End,
}

/// In JKind's dialect, extends an annotation that only Kind 2 knows over the comment that it is.
fn kind2_annotation(lexer: &mut Lexer<Kind>) -> Result<(), ()> {
    if lexer.extras {
        let rest = lexer.remainder();
        let length = match &lexer.slice()[..2] {
            "--" => rest.find('\n').unwrap_or(rest.len()),
            "(*" => rest.find("*)").ok_or(())? + 2,
            _ => rest.find("*/").ok_or(())? + 2,
        };
        lexer.bump(length);
    }
    Ok(())
}

/// Whether a token is an annotation that JKind reads as a comment.
fn is_kind2_annotation(kind: Kind, text: &str) -> bool {
    match kind {
        Kind::Property | Kind::Fairness | Kind::Main => text.starts_with("--!"),
        kind => matches!(kind, Kind::BlockProperty | Kind::BlockMain | Kind::BlockContract),
    }
}

/// Skips a comment with this `text`, unless it looks as if it were meant as an annotation.
fn skip_unless_suspect(text: &str) -> FilterResult<(), ()> {
    let Some(word) = text.trim_start().strip_prefix(['%', '!', '@']) else {
        return FilterResult::Skip;
    };
    let starts_with = |start: &str| {
        word.trim_start().get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start))
    };
    match ["property", "fairness", "main", "contract"].into_iter().any(starts_with) {
        true => FilterResult::Emit(()),
        false => FilterResult::Skip,
    }
}

fn line_comment(lexer: &mut Lexer<Kind>) -> FilterResult<(), ()> {
    let rest = lexer.remainder();
    let line = &rest[..rest.find('\n').unwrap_or(rest.len())];
    lexer.bump(line.len());
    skip_unless_suspect(line)
}

fn block_comment(lexer: &mut Lexer<Kind>, end: &str) -> FilterResult<(), ()> {
    let rest = lexer.remainder();
    let Some(length) = rest.find(end) else { return FilterResult::Error(()) };
    lexer.bump(length + end.len());
    skip_unless_suspect(&rest[..length])
}

/// A token and its place.
#[derive(Clone, Copy, Debug)]
pub struct Token {
    /// What it is.
    pub kind: Kind,
    /// Where it is.
    pub span: Span,
}

/// The tokens of a file, the last of which is [`Kind::End`].
pub fn tokenize(
    text: &str,
    file: FileId,
    dialect: Dialect,
    warnings: &mut Vec<Diagnostic>,
    budget: &Budget,
) -> Fallible<Vec<Token>> {
    let mut tokens: Vec<Token> = Vec::with_capacity(text.len() / 4);
    let mut warned = false;
    let is_jkind = dialect == Dialect::JKind;
    for (kind, range) in Kind::lexer_with_extras(text, is_jkind).spanned() {
        budget.spend(4)?;
        let span = Span { file, start: range.start as u32, end: range.end as u32 };
        match (kind, tokens.last_mut()) {
            (Err(()), _) => return unreadable(&text[range.start..], span),
            (Ok(Kind::Directive), _) => {}
            (Ok(kind), _)
                if is_jkind && is_kind2_annotation(kind, &text[range.start..range.end]) =>
            {
                let message = "JKind reads this annotation as a comment, so it is ignored; \
                               `--dialect kind2` obeys it";
                warnings.push(Diagnostic::warning(span, message));
            }
            (Ok(Kind::Suspect), _) if warned => {}
            (Ok(Kind::Suspect), _) => {
                warned = true;
                let message = "this is read as a comment; annotations are spelt exactly \
                               `--%PROPERTY`, `--%FAIRNESS`, `--%MAIN` and `(*@contract`";
                warnings.push(Diagnostic::warning(span, message));
            }
            (Ok(Kind::IntegerAndDots), _) => {
                let middle = span.end - 2;
                tokens.push(Token { kind: Kind::Integer, span: Span { end: middle, ..span } });
                tokens.push(Token { kind: Kind::Dots, span: Span { start: middle, ..span } });
            }
            (Ok(Kind::Word), Some(last))
                if is_jkind && last.kind == Kind::Bang && last.span.end == span.start =>
            {
                *last = Token { kind: Kind::Word, span: last.span.to(span) };
            }
            (Ok(kind), _) => tokens.push(Token { kind, span }),
        }
    }
    let end = tokens.last().map_or(0, |last| last.span.end);
    tokens.push(Token { kind: Kind::End, span: Span { file, start: end, end } });
    Ok(tokens)
}

/// The places of a file's directives, which the parser does not see.
pub fn directives(text: &str, file: FileId) -> impl Iterator<Item = Span> {
    let found = Kind::lexer(text).spanned().filter(|token| token.0 == Ok(Kind::Directive));
    found.map(move |(_, range)| Span { file, start: range.start as u32, end: range.end as u32 })
}

fn unreadable<T>(rest: &str, span: Span) -> Fallible<T> {
    let Some(character) = rest.chars().next() else {
        unreachable!("the lexer fails at a character")
    };
    let span = Span { end: span.start + character.len_utf8() as u32, ..span };
    match character {
        '(' | '/' => refuse(span, "this comment is never closed"),
        '"' => refuse(span, "this quotation is never closed"),
        _ => refuse(span, format!("the character {character:?} cannot be used here")),
    }
}

/// The value of an unsigned decimal or hexadecimal numeral, with any fraction and exponent.
pub fn number(text: &str) -> Option<Rational> {
    if let Ok(small) = text.parse::<u32>() {
        return Some(i64::from(small).into());
    }
    let hexadecimal = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
    let (text, radix, marks, base) = match hexadecimal {
        Some(digits) => (digits, 16, ['p', 'P'], 2),
        None => (text, 10, ['e', 'E'], 10),
    };
    let (mantissa, exponent) = text.split_once(marks).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let (digits, exponent) = (format!("{whole}{fraction}"), exponent.parse::<i32>().ok()?);
    let too_long = text.len().max(exponent.unsigned_abs() as usize) > LONGEST_NUMERAL;
    if too_long || !digits.chars().all(|digit| digit.is_digit(radix)) {
        return None;
    }
    let power = |base: u32, exponent: u32| Rational::from(BigInt::from(base).pow(exponent));
    let digits = Rational::from(BigInt::parse_bytes(digits.as_bytes(), radix)?);
    let value = &digits / &power(radix, fraction.len() as u32);
    let scale = power(base, exponent.unsigned_abs());
    Some(if exponent < 0 { &value / &scale } else { &value * &scale })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numerals_are_exact() {
        let cases = [
            ("0xA0f", "2575"),
            ("0x1.8p-2", "3/8"),
            (".25e1", "5/2"),
            ("3.", "3"),
            ("18446744073709551616", "18446744073709551616"),
        ];
        for (text, value) in cases {
            assert_eq!(number(text).unwrap().to_string(), value);
        }
        assert!(["1e999999999", "", "1.-2", "1_0"].into_iter().all(|text| number(text).is_none()));
    }
}

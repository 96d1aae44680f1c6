//! The tokens of SMT-LIB 2.6.

use logos::Logos;

/// A token. Comments are tokens too, because one may be cut short by the end of a chunk.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\f\u{feff}]+")]
pub enum Token {
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[regex(r";[^\r\n]*", allow_greedy = true)]
    Comment,
    #[regex("[0-9]+")]
    Numeral,
    #[regex(r"[0-9]+\.[0-9]*")]
    Decimal,
    #[regex("#x[0-9a-fA-F]+")]
    Hexadecimal,
    #[regex("#b[01]+")]
    Binary,
    #[regex(r#""([^"]|"")*""#)]
    String,
    #[regex(r"[a-zA-Z~!@$%^&*_+=<>.?/-][0-9a-zA-Z~!@$%^&*_+=<>.?/'#-]*")]
    // No term of SMT-LIB looks so, but a real of Kind 2's native format may.
    #[regex(r"[0-9]+\.[0-9]+e-?[0-9]+")]
    Symbol,
    #[regex(r"\|[^|]*\|")]
    QuotedSymbol,
    #[regex(r":[0-9a-zA-Z~!@$%^&*_+=<>.?/-]+")]
    Keyword,
    /// A string or quoted symbol that runs to the end of the text.
    #[regex(r#""([^"]|"")*"#)]
    #[regex(r"\|[^|]*")]
    Unterminated,
}

/// Whether `name` can be written without bars.
pub fn is_simple_symbol(name: &str) -> bool {
    let mut lexer = Token::lexer(name);
    !name.starts_with(|c: char| c.is_ascii_digit())
        && lexer.next() == Some(Ok(Token::Symbol))
        && lexer.slice() == name
        && !name.contains(['\'', '#'])
}

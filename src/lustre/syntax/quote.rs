//! Source text as a name: of a property, a clause, an obligation or a type.

use crate::source::{Sources, Span};

/// The most characters of source text that name a property.
const LONGEST_NAME: usize = 200;

/// The text at `span`, on one line and well formed: without comments, and with the brackets that the
/// span or the limit on its length has cut off.
pub fn quote(sources: &Sources, span: Span) -> String {
    let text = one_line(&without_comments(sources.slice(span)));
    let mut opening = String::new();
    let mut closing = Vec::new();
    for character in text.chars() {
        if let Some(kind) = "([{".find(character) {
            closing.push(&")]}"[kind..=kind]);
        } else if let Some(kind) = ")]}".find(character)
            && closing.pop().is_none()
        {
            opening.insert_str(0, &"([{"[kind..=kind]);
        }
    }
    closing.into_iter().rfold(opening + &text, |whole, bracket| whole + bracket)
}

fn without_comments(mut rest: &str) -> String {
    let mut text = String::new();
    // What comes after so much text is cut off anyway.
    while let Some(character) = rest.chars().next().filter(|_| text.len() < 100 * LONGEST_NAME) {
        let delimiters = [("--", "\n"), ("//", "\n"), ("(*", "*)"), ("/*", "*/")];
        match delimiters.iter().find_map(|(start, end)| Some((rest.strip_prefix(start)?, end))) {
            Some((comment, end)) => {
                rest = comment.split_once(end).map_or("", |(_, after)| after);
                text.push(' ');
            }
            None => {
                rest = &rest[character.len_utf8()..];
                text.push(character);
            }
        }
    }
    text
}

/// `source` with single spaces, cut off if it is long.
pub fn one_line(source: &str) -> String {
    let mut text = String::new();
    for word in source.split_whitespace() {
        if text.len() > LONGEST_NAME {
            return text + " …";
        }
        text.extend((!text.is_empty()).then_some(' '));
        text.extend(word.chars().take(10 * LONGEST_NAME));
    }
    text
}

//! The words of NuRV's command lines, and their flags.

use std::iter::Peekable;
use std::str::Chars;

/// The commands of a line, each as its words. `;` separates commands, and `#` starts a comment.
pub fn commands(line: &str) -> Result<Vec<Vec<String>>, String> {
    let (mut rest, mut commands) = (line.chars().peekable(), vec![Vec::new()]);
    while let Some(&next) = rest.peek().filter(|&&next| next != '#') {
        if next == ';' || next.is_whitespace() {
            commands.extend((next == ';').then(Vec::new));
            rest.next();
        } else if let Some(command) = commands.last_mut() {
            command.push(word(&mut rest)?);
        }
    }
    commands.retain(|command| !command.is_empty());
    Ok(commands)
}

fn word(rest: &mut Peekable<Chars>) -> Result<String, String> {
    let (mut word, mut quote) = (String::new(), None);
    while let Some(next) = rest.next_if(|&c| quote.is_some() || !(c == ';' || c.is_whitespace())) {
        match (next, quote) {
            ('"', None) => quote = Some(next),
            ('\'', None) if word.is_empty() => quote = Some(next),
            _ if quote == Some(next) => quote = None,
            _ => word.push(next),
        }
    }
    if quote.is_some() { Err("a quotation is not closed".to_owned()) } else { Ok(word) }
}

/// A command's flags, and its other arguments.
pub struct Flags<'a> {
    given: Vec<(char, &'a str)>,
    pub operands: Vec<&'a str>,
}

impl<'a> Flags<'a> {
    /// Reads `words` as `getopt` would: in `known`, a letter before `:` takes a value.
    pub fn parse(
        words: &'a [String],
        known: &str,
        most_operands: usize,
    ) -> Result<Flags<'a>, String> {
        let (mut flags, mut words) =
            (Flags { given: Vec::new(), operands: Vec::new() }, words.iter());
        while let Some(word) = words.next() {
            let Some(letters) = word.strip_prefix('-').filter(|letters| !letters.is_empty()) else {
                flags.operands.push(word);
                continue;
            };
            for (at, letter) in letters.char_indices() {
                let found = known.find(letter).filter(|_| letter != ':');
                let position =
                    found.ok_or_else(|| format!("the flag `-{letter}` is not supported"))?;
                if !known[position + 1..].starts_with(':') {
                    flags.given.push((letter, ""));
                    continue;
                }
                let attached = Some(&letters[at + 1..]).filter(|value| !value.is_empty());
                let value = attached.or_else(|| words.next().map(String::as_str));
                flags
                    .given
                    .push((letter, value.ok_or_else(|| format!("`-{letter}` needs a value"))?));
                break;
            }
        }
        match flags.operands.get(most_operands) {
            Some(extra) => Err(format!("unexpected argument `{extra}`")),
            None => Ok(flags),
        }
    }

    pub fn get(&self, letter: char) -> Option<&'a str> {
        self.given.iter().rfind(|flag| flag.0 == letter).map(|flag| flag.1)
    }

    pub fn has(&self, letter: char) -> bool {
        self.get(letter).is_some()
    }
}

/// The parts of `p & (q & r)` between the `&`s that no bracket encloses.
pub fn conjuncts(text: &str) -> Vec<&str> {
    let mut depth = 0_isize;
    let separates = |c: char| {
        depth += isize::from("([{".contains(c)) - isize::from(")]}".contains(c));
        c == '&' && depth == 0
    };
    text.split(separates).map(str::trim).collect()
}

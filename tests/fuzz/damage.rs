//! Damages a text token by token. That gets past a lexer more often than changing bytes does.

use crate::random::Random;

/// Pieces that readers tend to mishandle.
const TROUBLE: [&[u8]; 16] = [
    b"0",
    b"-1",
    b"4294967296",
    b"99999999999999999999999",
    b"1e999999999",
    b"1/0",
    b"\"",
    b"\0",
    b"\xff\xfe",
    b"\r",
    "é𝛌".as_bytes(),
    b"(",
    b"[",
    b"(*",
    b"|",
    b"\n",
];

/// Words and single other bytes, each with the spaces after it.
fn tokens(input: &[u8]) -> Vec<&[u8]> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    input.chunk_by(|a, b| is_word(a) && is_word(b) || *b == b' ').collect()
}

/// `input` after one to three edits, some of which take tokens from `donor`.
pub fn damaged(input: &[u8], donor: &[u8], random: &mut Random) -> Vec<u8> {
    let mut own = tokens(input);
    let other = tokens(donor);
    let is_name = |token: &[u8]| token[0].is_ascii_alphabetic();
    for _ in 0..=random.below(3) {
        let (at, from) = (random.below(own.len()), random.below(other.len()));
        let stretch = at..own.len().min(at + 1 + random.below(6));
        let single = at..own.len().min(at + 1);
        match random.below(10) {
            0 => drop(own.drain(stretch)),
            1 => own.truncate(at),
            2 => drop(
                own.splice(at..at, other.iter().copied().skip(from).take(1 + random.below(12))),
            ),
            3 => drop(own.splice(at..at, own[stretch].repeat([1, 2, 40, 3000][random.below(4)]))),
            4 | 5 => drop(own.splice(single, [TROUBLE[random.below(TROUBLE.len())]])),
            // A token of the same sort often leaves the input well formed.
            _ => {
                let source = if random.below(2) == 0 { own.clone() } else { other.clone() };
                let sort = |token: &[u8]| (is_name(token), token[0].is_ascii_digit());
                let alike = |token: &&[u8]| own.get(at).is_some_and(|old| sort(old) == sort(token));
                let choices: Vec<&[u8]> = source.into_iter().filter(alike).collect();
                own.splice(single, choices.get(random.below(choices.len())).copied());
            }
        }
    }
    own.concat()
}

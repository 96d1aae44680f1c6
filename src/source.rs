//! Source files and positions in them.
//!
//! Text is held as UTF-8 with `\n` line ends, and spans are byte ranges of that text.

use std::sync::OnceLock;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// The most bytes of input that a run reads.
pub const MAX_INPUT_BYTES: usize = 256 << 20;

/// A file in a [`Sources`] table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(u32);

/// A range of bytes in one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The file.
    pub file: FileId,
    /// Offset of the first byte.
    pub start: u32,
    /// Offset past the last byte.
    pub end: u32,
}

impl Span {
    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end.max(self.end), ..self }
    }
}

/// A place as a user names it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Position {
    /// The file's name.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The character in the line, from 1.
    pub column: usize,
}

impl std::fmt::Display for Position {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}:{}:{}", self.file, self.line, self.column)
    }
}

#[derive(Clone, Debug)]
struct File {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<u32>>,
}

/// The files that a run has read.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<File>,
}

impl Sources {
    /// Adds a file under the name that messages will show.
    pub fn add(&mut self, name: String, text: String) -> FileId {
        self.files.push(File { name, text, line_starts: OnceLock::new() });
        FileId(self.files.len() as u32 - 1)
    }

    /// The files, in the order in which they were added.
    pub fn files(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.files.len() as u32).map(FileId)
    }

    /// The name of a file.
    pub fn name(&self, file: FileId) -> &str {
        &self.files[file.0 as usize].name
    }

    /// The text of a file.
    pub fn text(&self, file: FileId) -> &str {
        &self.files[file.0 as usize].text
    }

    /// The text of a span.
    pub fn slice(&self, span: Span) -> &str {
        &self.text(span.file)[span.start as usize..span.end as usize]
    }

    /// The number of the line on which `span` starts, and that line without its end.
    pub fn line(&self, span: Span) -> (usize, Span) {
        let file = &self.files[span.file.0 as usize];
        let starts = file.line_starts.get_or_init(|| {
            let later = file.text.match_indices('\n').map(|(offset, _)| offset as u32 + 1);
            std::iter::once(0).chain(later).collect()
        });
        let number = starts.partition_point(|&start| start <= span.start);
        let end = starts.get(number).map_or(file.text.len() as u32, |next| next - 1);
        (number, Span { file: span.file, start: starts[number - 1], end })
    }

    /// Where `span` starts.
    pub fn position(&self, span: Span) -> Position {
        let (line, whole) = self.line(span);
        let column = self.slice(Span { end: span.start, ..whole }).chars().count() + 1;
        Position { file: self.name(span.file).to_owned(), line, column }
    }
}

/// UTF-16 without a byte-order mark, which shows in the zero byte of an opening ASCII character.
pub fn unmarked_utf16(opening: &[u8]) -> Option<&'static Encoding> {
    match opening {
        [1..=127, 0, ..] => Some(UTF_16LE),
        [0, 1..=127, ..] => Some(UTF_16BE),
        _ => None,
    }
}

/// Text as editors save it: UTF-8, UTF-16 or Latin-1, with any system's line ends.
///
/// A certificate holds the hash of this text, so what a file decodes to must never change.
pub fn decode(bytes: Vec<u8>) -> String {
    let mut text = match unmarked_utf16(&bytes).unwrap_or(UTF_8).decode(&bytes) {
        (_, encoding, true) if encoding == UTF_8 => {
            let unmarked = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
            encoding_rs::mem::decode_latin1(unmarked).into_owned()
        }
        (text, ..) => text.into_owned(),
    };
    if text.contains('\r') {
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let text = "-- é\nnode";
        let marked = "\u{feff}-- é\r\nnode";
        assert_eq!(decode(marked.into()), text);
        assert_eq!(decode(b"-- \xe9\rnode".into()), text);
        assert_eq!(decode(marked.encode_utf16().flat_map(u16::to_le_bytes).collect()), text);
        assert_eq!(decode(text.encode_utf16().flat_map(u16::to_be_bytes).collect()), text);
    }

    #[test]
    fn columns_count_characters() {
        let mut sources = Sources::default();
        let file = sources.add("a".into(), "x\né y".into());
        assert_eq!(sources.position(Span { file, start: 5, end: 6 }).to_string(), "a:2:3");
    }
}

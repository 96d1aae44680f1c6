//! Between the protocol's places and lustrate's. The protocol counts lines from 0, and columns from
//! 0 in units of UTF-16.

use lsp_types::{Position, Range, Uri};

use crate::source::{self, FileId, Sources, Span};

/// The path of a file, or else the URI itself.
pub fn name_of(uri: &Uri) -> String {
    if !uri.scheme().is_some_and(|scheme| scheme.eq_lowercase("file")) {
        return uri.as_str().to_owned();
    }
    let path = uri.path().as_estr().decode().into_string_lossy();
    // There a path starts with its drive.
    path.strip_prefix('/').filter(|_| cfg!(windows)).unwrap_or(&path).to_owned()
}

/// The URI of a file; none for a library, whose name is no path.
pub fn uri_of(name: &str) -> Option<Uri> {
    let path = std::path::absolute(name).ok().filter(|_| !name.starts_with('<'))?;
    let path = path.canonicalize().ok().filter(|_| !cfg!(windows)).unwrap_or(path);
    let mut uri = if cfg!(windows) { "file:///" } else { "file://" }.to_owned();
    for byte in path.to_string_lossy().bytes() {
        match byte {
            b'\\' if cfg!(windows) => uri.push('/'),
            _ if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) => uri.push(byte.into()),
            _ => uri += &format!("%{byte:02X}"),
        }
    }
    uri.parse().ok()
}

fn units(text: &str) -> u32 {
    text.encode_utf16().count() as u32
}

pub fn range(sources: &Sources, span: Span) -> Range {
    let position = |offset: u32| {
        let (number, line) = sources.line(Span { start: offset, end: offset, ..span });
        Position::new(number as u32 - 1, units(sources.slice(Span { end: offset, ..line })))
    };
    Range::new(position(span.start), position(span.end))
}

/// The empty span at `position` in the first file, or as near to it as there is one.
pub fn cursor(sources: &Sources, position: Position) -> Span {
    let file = FileId::default();
    let mut lines = sources.text(file).split_inclusive('\n');
    let mut offset: usize = lines.by_ref().take(position.line as usize).map(str::len).sum();
    let mut left = position.character as usize;
    for character in lines.next().unwrap_or("").chars().take_while(|&own| own != '\n') {
        let Some(fewer) = left.checked_sub(character.len_utf16()) else { break };
        left = fewer;
        offset += character.len_utf8();
    }
    Span { file, start: offset as u32, end: offset as u32 }
}

/// The lines of a document.
pub struct Lines<'a>(Vec<&'a str>);

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        Lines(text.split('\n').collect())
    }

    /// From `start` over as many bytes as `length` gives for the rest of that line.
    pub fn range(&self, start: &source::Position, length: impl Fn(&str) -> usize) -> Range {
        let number = start.line.clamp(1, self.0.len()) - 1;
        let line = self.0[number];
        let offset = line.char_indices().nth(start.column - 1).map_or(line.len(), |own| own.0);
        let (before, rest) = line.split_at(offset);
        let marked = rest.get(..length(rest)).unwrap_or(rest);
        let at = |column| Position::new(number as u32, column);
        Range::new(at(units(before)), at(units(before) + units(marked)))
    }

    /// The first `include`, which stands for all that is said of other files; or else the start.
    pub fn of_other_files(&self) -> Range {
        let found = self.0.iter().position(|line| line.trim_start().starts_with("include"));
        let number = found.unwrap_or(0);
        let at = |column| Position::new(number as u32, column);
        Range::new(at(0), at(units(self.0[number])))
    }

    pub fn end_of(&self, line: u32) -> Position {
        Position::new(line, self.0.get(line as usize).map_or(0, |text| units(text)))
    }
}

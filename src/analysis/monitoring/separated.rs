//! Tables of separated values, and the one rule for their headers.
//!
//! A line is a header if one of its cells names a variable. Its separator is the one that gives the
//! most names. It may stand after a `#`, unless a plain header follows.

/// Of those that fit a header equally well, the last is taken.
pub const SEPARATORS: [u8; 5] = *b" |\t;,";

/// Reads rows of any length, and passes over comments.
pub fn reader<R: std::io::Read>(input: R, separator: u8) -> csv::Reader<R> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator).comment(Some(b'#'));
    builder.terminator(csv::Terminator::Any(b'\n')).from_reader(input)
}

/// The cells of `record`, without the space around them. Many spaces separate as one does.
#[inline]
pub fn trimmed(record: &csv::StringRecord, separator: u8) -> impl Iterator<Item = &str> {
    let cells = record.iter().map(|cell| {
        // After a space, a quote is no longer the format's.
        let cell = cell.trim();
        cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map_or(cell, str::trim)
    });
    cells.filter(move |cell| separator != b' ' || !cell.is_empty())
}

/// The cells of one line.
pub fn cells(line: &str, separator: u8) -> Vec<String> {
    let records = reader(line.as_bytes(), separator).into_records().flatten().take(1);
    records
        .flat_map(|record| trimmed(&record, separator).map(str::to_owned).collect::<Vec<_>>())
        .collect()
}

pub struct Header {
    pub cells: Vec<String>,
    pub separator: u8,
    /// How many cells name variables.
    pub names: usize,
    /// Whether it stands after a `#`.
    pub is_comment: bool,
}

/// `line` as a header, if it is one.
pub fn header(line: &str, mut is_name: impl FnMut(&str) -> bool) -> Option<Header> {
    let comment = line.trim_start().strip_prefix('#');
    let mut best: Option<Header> = None;
    for separator in SEPARATORS {
        let cells = cells(comment.unwrap_or(line), separator);
        let names = cells.iter().filter(|cell| !cell.is_empty() && is_name(cell)).count();
        // A sentence that mentions a variable is not a header.
        let is_prose = separator == b' ' && names < cells.len();
        if names > 0 && !is_prose && best.as_ref().is_none_or(|best| names >= best.names) {
            best = Some(Header { cells, separator, names, is_comment: comment.is_some() });
        }
    }
    best
}

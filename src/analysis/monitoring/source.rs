//! The pieces of a trace as a stream of bytes, for the libraries that read its formats.

use std::io::{BufRead, Read};

use crate::analysis::LoadError;

/// Gives a trace piece by piece, decoded. A piece ends with a line, or in XML with a tag.
pub type Chunks<'a> = dyn FnMut() -> Result<Option<String>, LoadError> + 'a;

pub struct Source<'a, 'b> {
    chunks: &'a mut Chunks<'b>,
    chunk: Vec<u8>,
    at: usize,
    /// The place that has been reached.
    pub line: usize,
    pub column: usize,
    pub has_ended: bool,
    /// How many more bytes may be read. A reader renews this after each step.
    pub allowance: usize,
    /// Why reading failed, which an I/O error cannot carry.
    failure: Option<LoadError>,
}

impl<'a, 'b> Source<'a, 'b> {
    pub fn new(opening: String, chunks: &'a mut Chunks<'b>) -> Self {
        let chunk = opening.into_bytes();
        let allowance = usize::MAX;
        Source {
            chunks,
            chunk,
            at: 0,
            line: 1,
            column: 1,
            has_ended: false,
            allowance,
            failure: None,
        }
    }

    /// What made a read fail, if it was not the text.
    pub fn failure(&mut self) -> Option<LoadError> {
        self.failure.take()
    }

    /// The next line with its end, if there is one.
    pub fn next_line(&mut self) -> Result<Option<String>, LoadError> {
        let mut line = String::new();
        match self.read_line(&mut line) {
            Ok(length) => Ok((length > 0).then_some(line)),
            Err(error) => {
                Err(self.failure().unwrap_or_else(|| LoadError::unplaced(error.to_string())))
            }
        }
    }
}

impl BufRead for Source<'_, '_> {
    fn fill_buf(&mut self) -> std::io::Result<&[u8]> {
        while self.at == self.chunk.len() && !self.has_ended {
            if self.allowance == 0 {
                return Err(std::io::Error::other(
                    "a row exceeds the limit of 16 MB; is a quote left open?",
                ));
            }
            match (self.chunks)() {
                Ok(Some(chunk)) => (self.chunk, self.at) = (chunk.into_bytes(), 0),
                Ok(None) => self.has_ended = true,
                Err(failure) => {
                    self.failure = Some(failure);
                    return Err(std::io::ErrorKind::Other.into());
                }
            }
        }
        Ok(&self.chunk[self.at..])
    }

    fn consume(&mut self, amount: usize) {
        let passed = &self.chunk[self.at..self.at + amount];
        self.line += passed.iter().filter(|&&byte| byte == b'\n').count();
        let last_break = passed.iter().rposition(|&byte| byte == b'\n');
        self.column = last_break.map_or(self.column + amount, |last| amount - last);
        self.at += amount;
        self.allowance = self.allowance.saturating_sub(amount);
    }
}

impl Read for Source<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

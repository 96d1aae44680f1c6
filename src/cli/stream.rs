//! Text that is decoded as it arrives, to what [`source::decode`] gives for a whole file.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use crate::source;

const CHUNK_BYTES: usize = 1 << 16;

pub struct Stream<R> {
    decoder: DecodeReaderBytes<BufReader<R>, Vec<u8>>,
    buffer: Vec<u8>,
    /// What came after the last ASCII character, and so may be only a part of a character.
    pending: Vec<u8>,
    /// Whether the last piece ended in the middle of what may be a CRLF.
    follows_return: bool,
}

impl<R: Read> Stream<R> {
    /// Waits for the first bytes of `input`.
    pub fn open(input: R) -> io::Result<Self> {
        let mut input = BufReader::new(input);
        let wide = source::unmarked_utf16(input.fill_buf()?);
        let mut builder = DecodeReaderBytesBuilder::new();
        builder.encoding(wide).utf8_passthru(true).strip_bom(true);
        Ok(Stream {
            decoder: builder.build(input),
            buffer: vec![0; CHUNK_BYTES],
            pending: Vec::new(),
            follows_return: false,
        })
    }

    /// Waits for more text, which may be empty; none at the end.
    pub fn next(&mut self) -> io::Result<Option<String>> {
        let count = match self.decoder.read(&mut self.buffer) {
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(Some(String::new())),
            Ok(0) if self.pending.is_empty() => return Ok(None),
            other => other?,
        };
        let read = &self.buffer[..count];
        let whole = read.iter().rposition(u8::is_ascii).map_or(count, |last| last + 1);
        let mut bytes = std::mem::replace(&mut self.pending, read[whole..].to_vec());
        bytes.extend_from_slice(&read[..whole]);
        let ends_in_return = bytes.ends_with(b"\r");
        if std::mem::replace(&mut self.follows_return, ends_in_return) && bytes.starts_with(b"\n") {
            bytes.remove(0);
        }
        Ok(Some(source::decode(bytes)))
    }
}

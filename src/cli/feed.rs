//! A trace as it arrives, in decoded pieces that end with a line or a tag.
//!
//! A thread does the reading, so that a time-out or Ctrl-C is noticed while the input is silent.

use std::io::{ErrorKind, Read};
use std::path::Path;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

use crate::analysis::LoadError;
use crate::budget::Budget;
use crate::source::decode;

const CHUNK_BYTES: usize = 1 << 16;
const LONGEST_LINE: usize = 16 << 20;
const PATIENCE: Duration = Duration::from_millis(50);

pub struct Feed {
    pub name: String,
    pieces: Receiver<std::io::Result<String>>,
}

impl Feed {
    /// Starts to read a file, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Feed, LoadError> {
        let name =
            if path == Path::new("-") { "<stdin>".to_owned() } else { path.display().to_string() };
        let ((sender, pieces), path) = (sync_channel(4), path.to_owned());
        let reader = move || {
            let outcome = match path == Path::new("-") {
                true => pump(std::io::stdin().lock(), &sender),
                false => std::fs::File::open(path).and_then(|file| pump(file, &sender)),
            };
            drop(outcome.map_err(|error| sender.send(Err(error))));
        };
        match std::thread::Builder::new().spawn(reader) {
            Ok(_) => Ok(Feed { name, pieces }),
            Err(error) => Err(LoadError::unplaced(format!("cannot read {name}: {error}"))),
        }
    }

    /// Waits for the next piece.
    pub fn next(&self, budget: &Budget) -> Result<Option<String>, LoadError> {
        loop {
            budget.poll().map_err(LoadError::Stopped)?;
            match self.pieces.recv_timeout(PATIENCE) {
                Ok(Ok(piece)) => return Ok(Some(piece)),
                Ok(Err(error)) => {
                    return Err(LoadError::unplaced(format!("cannot read {}: {error}", self.name)));
                }
                Err(RecvTimeoutError::Disconnected) => return Ok(None),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }
}

/// The byte-order mark of a stream that starts with `bytes`, if it is in UTF-16.
fn wide_mark(bytes: &[u8]) -> &'static [u8] {
    match bytes {
        [0xff, 0xfe, ..] | [1..=255, 0, ..] => &[0xff, 0xfe],
        [0xfe, 0xff, ..] | [0, 1..=255, ..] => &[0xfe, 0xff],
        _ => &[],
    }
}

fn pump(mut input: impl Read, sender: &SyncSender<std::io::Result<String>>) -> std::io::Result<()> {
    let (mut pending, mut buffer) = (Vec::new(), vec![0; CHUNK_BYTES]);
    let (mut format, mut ended_in_return) = (None, false);
    loop {
        let count = match input.read(&mut buffer) {
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            other => other?,
        };
        let searched = pending.len();
        pending.extend_from_slice(&buffer[..count]);
        if pending.len() < 2 && count > 0 && format.is_none() {
            continue;
        }
        let (mark, is_xml) = *format.get_or_insert_with(|| {
            (
                wide_mark(&pending),
                pending.iter().find(|byte| byte.is_ascii_graphic()) == Some(&b'<'),
            )
        });
        let ends_piece = |unit: &[u8]| match (unit, mark) {
            (&[byte], _) | (&[byte, 0], [0xff, _]) | (&[0, byte], [0xfe, _]) => {
                byte == b'\n' || byte == b'\r' || (is_xml && byte == b'>')
            }
            _ => false,
        };
        let width = mark.len().max(1);
        let start = searched - searched % width;
        let last = pending[start..].chunks_exact(width).rposition(ends_piece);
        let end = if count == 0 {
            pending.len()
        } else {
            last.map_or(0, |last| start + (last + 1) * width)
        };
        if end > 0 {
            let opening = if pending.starts_with(mark) { &[] } else { mark };
            let is_return = pending[end.saturating_sub(width)..end].contains(&b'\r');
            let follows_return = std::mem::replace(&mut ended_in_return, is_return);
            let skipped = if follows_return && pending[..width.min(end)].contains(&b'\n') {
                width.min(end)
            } else {
                0
            };
            let rest = pending.split_off(end);
            pending.splice(..skipped, opening.iter().copied());
            let piece = decode(std::mem::replace(&mut pending, rest));
            if sender.send(Ok(piece)).is_err() {
                return Ok(());
            }
        }
        if count == 0 {
            return Ok(());
        } else if pending.len() > LONGEST_LINE {
            return Err(std::io::Error::other("a line exceeds the limit of 16 MB"));
        }
    }
}

//! A trace as it arrives, in decoded pieces that end with a line or a tag.
//!
//! A thread does the reading, so that a time-out or Ctrl-C is noticed while the input is silent.

use std::io::Read;
use std::path::Path;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

use super::stream::Stream;
use crate::analysis::LoadError;
use crate::budget::Budget;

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

/// Sends `input` on, until it ends or nobody listens.
fn pump(input: impl Read, sender: &SyncSender<std::io::Result<String>>) -> std::io::Result<()> {
    let mut stream = Stream::open(input)?;
    let mut pending = String::new();
    let mut is_xml = None;
    while let Some(text) = stream.next()? {
        is_xml = is_xml.or_else(|| text.trim_start().chars().next().map(|first| first == '<'));
        let Some(last) = text.rfind(|c| c == '\n' || (c == '>' && is_xml == Some(true))) else {
            pending += &text;
            if pending.len() > LONGEST_LINE {
                return Err(std::io::Error::other("a line exceeds the limit of 16 MB"));
            }
            continue;
        };
        let piece = std::mem::replace(&mut pending, text[last + 1..].to_owned()) + &text[..=last];
        if sender.send(Ok(piece)).is_err() {
            return Ok(());
        }
    }
    if !pending.is_empty() {
        drop(sender.send(Ok(pending + "\n")));
    }
    Ok(())
}

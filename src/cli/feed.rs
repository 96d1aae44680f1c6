//! A trace as it arrives, in decoded pieces that end with a line or a tag.
//!
//! A thread does the reading, so that a time-out or Ctrl-C is noticed while the input is silent.

use std::io::{self, Read};
use std::path::Path;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

use super::stream::Stream;
use crate::analysis::LoadError;
use crate::budget::Budget;

const LONGEST_LINE: usize = 16 << 20;
/// The reader is at most so many pieces ahead, which bounds the memory.
const PIECES_AHEAD: usize = 4;
/// How long the input is waited for between two looks at the budget.
const PATIENCE: Duration = Duration::from_millis(50);

pub struct Feed {
    pub name: String,
    pieces: Receiver<io::Result<String>>,
}

impl Feed {
    /// Starts to read a file, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Feed, LoadError> {
        let name =
            if path == Path::new("-") { "<stdin>".to_owned() } else { path.display().to_string() };
        let (sender, pieces) = sync_channel(PIECES_AHEAD);
        let path = path.to_owned();
        // Opening a named pipe may block too, so the thread does that.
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

/// Sends `input` on in pieces, until it ends or nobody listens.
fn pump(input: impl Read, sender: &SyncSender<io::Result<String>>) -> io::Result<()> {
    let mut stream = Stream::open(input)?;
    let mut cutter = Cutter::default();
    while let Some(text) = stream.next()? {
        if let Some(piece) = cutter.add(&text)?
            && sender.send(Ok(piece)).is_err()
        {
            return Ok(());
        }
    }
    if let Some(piece) = cutter.finish() {
        drop(sender.send(Ok(piece)));
    }
    Ok(())
}

/// Holds back the end of the text so far, so that no reader sees half a row.
#[derive(Default)]
struct Cutter {
    unfinished: String,
    /// Known from the first character that is no space.
    is_xml: Option<bool>,
}

impl Cutter {
    /// Takes more `text`, and gives all that is whole by then.
    fn add(&mut self, text: &str) -> io::Result<Option<String>> {
        let opening = || text.trim_start().chars().next();
        self.is_xml = self.is_xml.or_else(|| opening().map(|first| first == '<'));
        // A writer of XML may never end a line, and still waits for its verdicts.
        let ends_piece = |own: char| own == '\n' || (own == '>' && self.is_xml == Some(true));
        let Some(last) = text.rfind(ends_piece) else {
            self.unfinished += text;
            return match self.unfinished.len() > LONGEST_LINE {
                true => Err(io::Error::other("a line exceeds the limit of 16 MB")),
                false => Ok(None),
            };
        };
        let (whole, rest) = text.split_at(last + 1);
        Ok(Some(std::mem::replace(&mut self.unfinished, rest.to_owned()) + whole))
    }

    /// The last line, if it has no end. It gets one, since readers count on that.
    fn finish(self) -> Option<String> {
        (!self.unfinished.is_empty()).then(|| self.unfinished + "\n")
    }
}

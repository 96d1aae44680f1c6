//! The open documents, and what is known of the present text of each.
//!
//! Invariant: an edit drops all that was known of a document but its cache, which is bounded by the
//! model. So memory does not grow with edits.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::Uri;

use super::places;
use crate::analysis::{Cache, Message, Model, Property};
use crate::budget::{Interrupter, Stop};
use crate::cli::input;
use crate::lustre::survey::Survey;

/// What the checker has yet to do with a document, the most urgent first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    #[default]
    Unread,
    Unchecked,
    Done,
}

/// What has been found out about one text.
#[derive(Default)]
pub struct Knowledge {
    pub stage: Stage,
    pub model: Option<Arc<Model>>,
    pub messages: Vec<Message>,
    pub properties: Vec<Property>,
    /// Made when a request first needs it.
    pub survey: Option<Arc<Survey>>,
}

pub struct Document {
    pub uri: Uri,
    /// What messages call it, and where its includes are sought.
    pub name: String,
    /// The client's number for this text.
    pub version: i32,
    /// The server's, which also changes with an included file. No two are alike.
    pub revision: u64,
    pub text: Arc<str>,
    pub cache: Arc<Cache>,
    /// The identities of the files that it was last seen to include; absent if one was not found.
    pub included: Option<Vec<PathBuf>>,
    pub known: Knowledge,
}

#[derive(Default)]
pub struct Workspace {
    /// By the text of their URIs.
    pub documents: BTreeMap<String, Document>,
    /// Ends what the checker is doing.
    pub running: Option<Interrupter>,
    pub is_closed: bool,
    revisions: u64,
}

/// The same for every name of one file.
pub fn identity(name: &str) -> PathBuf {
    Path::new(name).canonicalize().unwrap_or_else(|_| name.into())
}

/// `text` with the line ends of sources. Every line and column stays where the client has it.
fn normalised(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    text.strip_prefix('\u{feff}').map(|rest| format!(" {rest}")).unwrap_or(text)
}

impl Workspace {
    pub fn set_text(&mut self, uri: Uri, version: i32, text: &str) {
        let key = uri.as_str().to_owned();
        let name = places::name_of(&uri);
        let earlier = self.documents.remove(&key);
        let cache = earlier.map_or_else(Arc::default, |document| document.cache);
        self.reread_those_including(&name);
        self.revisions += 1;
        let document = Document {
            uri,
            name,
            version,
            revision: self.revisions,
            text: normalised(text).into(),
            cache,
            included: Some(Vec::new()),
            known: Knowledge::default(),
        };
        self.documents.insert(key, document);
    }

    pub fn remove(&mut self, uri: &Uri) {
        if let Some(document) = self.documents.remove(uri.as_str()) {
            self.reread_those_including(&document.name);
        }
    }

    /// After a change to files that are not open.
    pub fn reread_includers(&mut self) {
        self.reread(|included| !included.is_empty());
    }

    fn reread_those_including(&mut self, name: &str) {
        let identity = identity(name);
        self.reread(|included| included.contains(&identity));
    }

    /// Cancels the checker, and forgets what is known of documents with such included files.
    fn reread(&mut self, is_affected: impl Fn(&[PathBuf]) -> bool) {
        self.cancel();
        for document in self.documents.values_mut() {
            // One that is unread may be on its way to include anything.
            let is_unread = document.known.stage == Stage::Unread;
            if is_unread || document.included.as_deref().is_none_or(&is_affected) {
                self.revisions += 1;
                document.revision = self.revisions;
                document.known = Knowledge::default();
            }
        }
    }

    fn cancel(&mut self) {
        self.running.take().iter().for_each(|running| running.stop(Stop::Cancelled));
    }

    pub fn close(&mut self) {
        self.is_closed = true;
        self.cancel();
    }

    /// The document that the checker should turn to: errors come before verdicts, and then the
    /// document that was edited last.
    pub fn most_urgent(&self) -> Option<&Document> {
        let waiting = self.documents.values().filter(|own| own.known.stage != Stage::Done);
        waiting.min_by_key(|own| (own.known.stage, std::cmp::Reverse(own.revision)))
    }

    /// The document that is still at `revision`, if one is.
    pub fn at(&mut self, revision: u64) -> Option<&mut Document> {
        self.documents.values_mut().find(|document| document.revision == revision)
    }

    pub fn buffers(&self) -> Buffers {
        Buffers(self.documents.values().map(|own| (own.name.clone(), own.text.clone())).collect())
    }
}

/// By name, texts that count in the place of files.
#[derive(Default)]
pub struct Buffers(pub BTreeMap<String, Arc<str>>);

impl Buffers {
    pub fn text_of(&self, name: &str) -> Option<&Arc<str>> {
        let wanted = identity(name);
        self.0.iter().find(|(own, _)| identity(own) == wanted).map(|(_, text)| text)
    }

    /// Reads what the document `name` includes.
    pub fn includer<'a>(
        &'a self,
        name: &'a str,
        folders: &'a [PathBuf],
    ) -> impl FnMut(&str, &str) -> Result<(String, Vec<u8>), String> + 'a {
        let mut from_disk = input::includer(Path::new(name), folders);
        move |from: &str, written: &str| {
            let (name, saved) = from_disk(from, written)?;
            let contents = self.text_of(&name).map_or(saved, |text| text.as_bytes().to_vec());
            Ok((name, contents))
        }
    }
}

//! The files that a run writes: each is whole or absent, and none takes the place of an input.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

use crate::source::Sources;

/// Knows the inputs of a run. Its clones share them.
#[derive(Clone, Default)]
pub struct Files {
    inputs: Arc<Mutex<Vec<PathBuf>>>,
}

impl Files {
    fn inputs(&self) -> MutexGuard<'_, Vec<PathBuf>> {
        self.inputs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes that `path` is an input.
    pub fn protect(&self, path: impl Into<PathBuf>) {
        self.inputs().push(path.into());
    }

    /// Notes that a model's files, the included ones too, are inputs.
    pub fn protect_sources(&self, sources: &Sources) {
        sources.files().for_each(|file| self.protect(sources.name(file)));
    }

    /// Fails if `path` leads to an input, under whatever name.
    pub fn permit(&self, path: &Path) -> io::Result<()> {
        // A terminal or a pipe may well be both read and written.
        let Some(target) = path.canonicalize().ok().filter(|target| target.is_file()) else {
            return Ok(());
        };
        let is_target = |input: &PathBuf| input.canonicalize().is_ok_and(|real| real == target);
        match self.inputs().iter().any(is_target) {
            true => Err(io::Error::other("it is an input of this run")),
            false => Ok(()),
        }
    }

    /// Writes a file whole or not at all, unless it is an input.
    pub fn write(&self, path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
        self.permit(path)?;
        write_whole(path, contents)
    }
}

/// A file that becomes `path` when it is persisted, and is removed otherwise.
pub fn draft(path: &Path) -> io::Result<NamedTempFile> {
    // Made in this way, it has the permissions of an ordinary new file.
    let create = |name: &Path| File::create_new(name);
    tempfile::Builder::new().suffix(".part").make_in(path.with_file_name(""), create)
}

/// Writes a file whole or not at all. A link, a pipe or a device is not replaced, but written to.
pub fn write_whole(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    if path.symlink_metadata().is_ok_and(|existing| !existing.is_file()) {
        return std::fs::write(path, contents);
    }
    let mut draft = draft(path)?;
    draft.as_file_mut().write_all(contents.as_ref())?;
    draft.persist(path)?;
    Ok(())
}

//! The files of a cache. What is wrong with one costs time and a warning, and nothing else.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::{Console, input};
use crate::analysis::Cache;
use crate::cert::format::hash;

/// So many digits of a hash tell apart models that have the same name.
const DIGITS: usize = 12;

/// The file in `folder` for the model at `path`. The path counts as it is written, so that a folder
/// which is kept between the runs of a CI job serves every checkout.
pub fn file_in(folder: &Path, path: &Path) -> PathBuf {
    let path = path.strip_prefix(".").unwrap_or(path);
    let stem = path.file_stem().unwrap_or(path.as_os_str()).to_string_lossy();
    let stem: String = stem.chars().filter(char::is_ascii_alphanumeric).take(40).collect();
    folder.join(format!("{stem}-{}.json", &hash([&*path.to_string_lossy()])[..DIGITS]))
}

/// The cache in `file`; an empty one if there is none, or if it cannot be used.
pub fn read(file: &Path, console: &mut Console) -> Cache {
    if file.metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
        return Cache::default();
    }
    input::read(file).ok().and_then(|contents| Cache::from_json(&contents)).unwrap_or_else(|| {
        let file = file.display();
        console.note(&format!("warning: {file} is no cache of this version, so it is not used\n"));
        Cache::default()
    })
}

pub fn write(file: &Path, cache: &Cache, console: &Console) -> std::io::Result<()> {
    std::fs::create_dir_all(file.with_file_name(""))?;
    console.files.write(file, cache.to_json())
}

//! Reading SMV models.

use std::path::{Path, PathBuf};

use super::input;
use crate::analysis::LoadError;
use crate::analysis::monitoring::Assumption;
use crate::budget::Budget;

/// Loads a model. Its includes are sought beside the including file, and then in `folders`.
pub fn load(path: &Path, folders: &[PathBuf], budget: &Budget) -> Result<Assumption, LoadError> {
    let mut includer = input::includer(path, folders);
    Assumption::from_smv(&path.to_string_lossy(), input::read(path)?, &mut includer, budget)
}

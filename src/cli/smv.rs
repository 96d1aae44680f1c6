//! Reading SMV models.

use std::path::{Path, PathBuf};

use super::check::Arguments;
use super::input;
use crate::analysis::LoadError;
use crate::analysis::monitoring::Assumption;
use crate::budget::Budget;

pub fn is_smv(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("smv"))
}

/// Loads a model. Its includes are sought beside the including file, and then in `folders`.
pub fn load(path: &Path, folders: &[PathBuf], budget: &Budget) -> Result<Assumption, LoadError> {
    let mut includer = input::includer(path, folders);
    Assumption::from_smv(&path.to_string_lossy(), input::read(path)?, &mut includer, budget)
}

/// A flag that was given, but has a meaning only for Lustre.
pub fn foreign_flag(arguments: &Arguments) -> Option<&'static str> {
    let Arguments { reading, .. } = arguments;
    let flags = [
        ("--main", !reading.main.is_empty()),
        ("--dialect", reading.dialect.is_some()),
        ("--strict", reading.strict),
        ("--check-overflow", reading.check_overflow),
        ("--check-division", reading.check_division),
        ("--check-bounds", reading.check_bounds),
        ("--modular", arguments.modular),
        ("--compositional", arguments.compositional),
        ("--no-subproperties", arguments.no_subproperties),
        ("--smooth", arguments.smooth),
        ("--certificate", arguments.certificate.is_some()),
    ];
    flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
}

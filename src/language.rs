//! What the reader of a language registers, so that `check` and `verify` take its files.

use crate::budget::Budget;
use crate::guard::Fallible;
use crate::problem::{Problem, Run};
use crate::source::FileId;

/// A language whose models are problems.
#[derive(Clone, Copy)]
pub struct Language {
    pub name: &'static str,
    /// Of its files, in lower case.
    pub extensions: &'static [&'static str],
    /// Fills in a problem that has only its first source file.
    pub read: fn(&mut Problem, FileId, &mut Includer, &Budget) -> Fallible<()>,
    /// Writes a run that refutes the goal at a position, if the language has a format for that.
    pub witness: Option<fn(&Problem, usize, &Run) -> String>,
}

/// Finds an included file, given the including file's name and the path as written. It returns a
/// name that is the same however the file is reached, and its contents; or why it cannot.
pub type Includer<'a> = dyn FnMut(&str, &str) -> Result<(String, Vec<u8>), String> + 'a;

//! The reader of `%HES`, the format of ReTHFL, MuHFL and HoPDR. This folder is trusted.
//!
//! `parse` resolves names as it reads, `sorts` infers simple sorts, and `walks` turns the rules
//! that spell out a quantifier into that quantifier.

mod parse;
mod sorts;
mod tokens;
mod walks;

pub use tokens::is_equation_system;

use super::program::Program;
use crate::budget::Budget;
use crate::guard::{Fallible, Guard};
use crate::source::{FileId, Sources};

/// Reads an equation system.
pub fn read(sources: &Sources, file: FileId, budget: &Budget) -> Fallible<Program> {
    Guard::run(budget, |guard| {
        let mut program = parse::parse(sources.text(file), file, guard)?;
        sorts::infer(&mut program, guard)?;
        walks::accelerate(&mut program);
        program.stratify();
        Ok(program)
    })
}

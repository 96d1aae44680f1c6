//! The VMT-LIB front end (Cimatti, Griggio and Tonetta, 2021): SMT-LIB with annotations.
//!
//! Only `:next` says which constants are states, and it may come after their use. So terms are first
//! read into a draft in which every constant is a variable, and `assemble` then makes the problem.

mod assemble;

use crate::budget::Budget;
use crate::guard::Fallible;
use crate::language::Language;
use crate::problem::Problem;
use crate::script::Script;
use crate::smtlib::{Expression, Reader};
use crate::source::FileId;

pub const LANGUAGE: Language = Language {
    name: "VMT",
    extensions: &["vmt"],
    read: |problem, file, _, budget| read(problem, file, budget),
    witness: None,
};

fn read(problem: &mut Problem, file: FileId, budget: &Budget) -> Fallible<()> {
    let mut reader = Reader::default();
    reader.feed(problem.sources.text(file));
    debug_assert_eq!(file, FileId::default(), "the reader's spans are in the first file");
    let mut draft = Script::default();
    while let Some(outcome) = reader.advance(true) {
        outcome?;
        let command = reader.command();
        let words: Vec<&str> = command.elements().take(3).map(Expression::text).collect();
        match words[..] {
            ["set-info" | "set-logic" | "set-option" | "check-sat" | "exit", ..]
            | ["assert", "true"] => {}
            ["assert", ..] => {
                return Err(command.error("a VMT model asserts nothing but `true`").into());
            }
            _ => draft.command(command, budget)?,
        }
    }
    Ok(assemble::assemble(&draft, problem)?)
}

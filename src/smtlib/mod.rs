//! SMT-LIB 2.6 (Barrett, Fontaine and Tinelli): reading, running and writing scripts.
//!
//! Nothing here does I/O, and nothing recurses on the depth of a term.

mod commands;
mod elaborate;
mod lexer;
mod operators;
mod print;
mod queries;
mod reader;
mod scope;
mod soft;
mod stack;
#[cfg(test)]
mod tests;
mod transcript;
mod words;

pub use commands::Interpreter;
pub use lexer::Token;
pub use print::{Symbols, quote};
pub use reader::{Elements, Expression, Reader};
pub use transcript::{Transcript, logic_of};
pub use words::NAMED as WORD_OPERATORS;

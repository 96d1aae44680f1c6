//! From text to a syntax tree. One grammar covers every dialect.
//!
//! Only words that all dialects reserve are tokens of their own; the rest are keywords where an
//! identifier could not stand, or where the program declares none that could.

pub mod ast;
mod contracts;
mod declarations;
mod declared;
mod expressions;
mod lexer;
mod names;
mod operands;
mod parser;
mod statements;
mod temporal;
mod types;
mod wrappers;

pub use lexer::{directives, number};
pub use names::Symbol;

use super::Dialect;
use super::guard::{Failure, Fallible, Guard, refuse};
use crate::budget::Budget;
use crate::collections::Set;
use crate::source::{FileId, MAX_INPUT_BYTES, Sources, decode};
use ast::Ast;

/// Finds an included file, given the including file's name and the path as written. It returns a
/// name that is the same however the file is reached, and its contents; or why it cannot.
pub type Includer<'a> = dyn FnMut(&str, &str) -> Result<(String, Vec<u8>), String> + 'a;

/// The libraries of lustrec that have a definition in Lustre.
const LIBRARIES: [(&str, &str); 2] = [
    ("<conv>", include_str!("libraries/conv.lus")),
    ("<simulink_math_fcn>", include_str!("libraries/simulink_math_fcn.lus")),
];

/// Parses `main` and all that it includes, each file once. Without a `dialect`, the syntax decides.
pub fn parse(
    sources: &mut Sources,
    main: FileId,
    dialect: Option<Dialect>,
    includer: &mut Includer,
    budget: &Budget,
) -> Fallible<Ast> {
    let mut files = vec![main];
    let mut seen: Set<String> = [sources.name(main).to_owned()].into_iter().collect();
    let mut bytes = sources.text(main).len();
    let mut ast = Ast::new(dialect.unwrap_or(Dialect::Kind2));
    let mut parsed = 0;
    loop {
        // Kind 2's grammar is tried first, as far as it goes.
        let outcome = files.get(parsed).map(|&file| parse_file(&mut ast, sources, file, budget));
        let may_switch = !matches!(outcome, Some(Ok(()))) && ast.dialect == Dialect::Kind2;
        if may_switch && dialect.is_none() && ast.looks_like_jkind() {
            (ast, parsed) = (Ast::new(Dialect::JKind), 0);
            continue;
        }
        if !matches!(outcome, Some(Ok(()))) && ast.was_misread() {
            (ast, parsed) = (ast.reread(), 0);
            continue;
        }
        let Some(file) = outcome.transpose()?.map(|()| files[parsed]) else { break };
        parsed += 1;
        for (path, span) in std::mem::take(&mut ast.includes) {
            let found = match LIBRARIES.iter().find(|library| library.0 == path) {
                Some(&(name, text)) => Ok((name.to_owned(), text.into())),
                None if path.starts_with('<') => {
                    Err("this lustrec library is not supported".into())
                }
                None => includer(sources.name(file), &path),
            };
            let (name, contents) =
                found.or_else(|cause| refuse(span, format!("cannot include `{path}`: {cause}")))?;
            if seen.insert(name.clone()) {
                bytes += contents.len();
                if bytes > MAX_INPUT_BYTES {
                    return refuse(span, "the included files exceed the limit of 256 MB");
                }
                files.push(sources.add(name, decode(contents)));
            }
        }
    }
    let in_library = |node: &ast::Node| is_library(sources, node.name.span.file);
    let own: Set<Symbol> =
        ast.nodes.iter().filter(|node| !in_library(node)).map(|node| node.name.symbol).collect();
    ast.nodes.retain(|node| !in_library(node) || !own.contains(&node.name.symbol));
    // A library's function is never a main node.
    ast.called
        .extend(ast.nodes.iter().filter(|node| in_library(node)).map(|node| node.name.symbol));
    ast.refuse_set_literals()?;
    Ok(ast)
}

fn is_library(sources: &Sources, file: FileId) -> bool {
    LIBRARIES.iter().any(|library| library.0 == sources.name(file))
}

/// Adds one file's declarations to `ast`.
fn parse_file(ast: &mut Ast, sources: &Sources, file: FileId, budget: &Budget) -> Fallible<()> {
    let text = sources.text(file);
    let tokens = lexer::tokenize(text, file, ast.dialect, &mut ast.warnings, budget)?;
    let extent = ast.extent();
    let shared = std::sync::Mutex::new(ast);
    Guard::run(budget, |guard| -> Result<(), Failure> {
        let mut ast = shared.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        ast.truncate(extent);
        let mut parser = parser::Parser::new(&mut ast, text, &tokens, guard);
        parser.in_library = is_library(sources, file);
        let outcome = parser.file();
        parser.record_presumptions();
        outcome
    })
}

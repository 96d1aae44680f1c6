//! From text to a syntax tree. One grammar covers every dialect.
//!
//! Only words that all dialects reserve are tokens of their own; the rest are keywords where an
//! identifier could not stand, or where the program declares none that could.

mod amend;
pub mod ast;
mod clocks;
mod contracts;
mod data;
mod declarations;
mod declared;
mod expressions;
mod lexer;
mod names;
mod operands;
mod packages;
mod parser;
mod quote;
mod statements;
mod statics;
mod temporal;
mod types;
mod wrappers;

pub use amend::{Amendment, Target};
pub use declared::Corrections;
pub use lexer::{directives, number};
pub use names::Symbol;
pub use quote::{one_line, quote};
pub use statics::{APPLY, ITERATORS};

use super::{Dialect, check};
use crate::budget::Budget;
use crate::collections::{Map, Set};
use crate::diagnostic::Diagnostic;
use crate::guard::{Failure, Fallible, Guard, refuse};
use crate::language::Includer;
use crate::source::{FileId, MAX_INPUT_BYTES, Sources, Span, decode};
use ast::Ast;

/// The library of mathematical functions, which `<lustrec_math>` names too.
pub const MATH_LIBRARY: &str = "<math>";

/// The libraries of lustrec.
const LIBRARIES: [(&str, &str); 3] = [
    (MATH_LIBRARY, include_str!("libraries/math.lus")),
    ("<conv>", include_str!("libraries/conv.lus")),
    ("<simulink_math_fcn>", include_str!("libraries/simulink_math_fcn.lus")),
];

/// Parses `main` and all that it includes, each file once, and checks the names and types of the
/// whole. Without a `dialect`, the syntax decides.
pub fn parse(
    sources: &mut Sources,
    main: FileId,
    dialect: Option<Dialect>,
    amendments: &[Amendment],
    includer: &mut Includer,
    budget: &Budget,
) -> Fallible<Ast> {
    let Draft { mut ast, errors, .. } = read(sources, main, dialect, amendments, includer, budget)?;
    if let Some(error) = Diagnostic::of_all(errors) {
        return Err(error.into());
    }
    with_clocks(&mut ast, budget)?;
    ast.amendments = amendments.to_vec();
    Ok(ast)
}

/// A program that may be wrong.
pub(super) struct Draft {
    pub ast: Ast,
    pub errors: Vec<Diagnostic>,
    pub has_syntax_errors: bool,
}

/// What [`parse`] does, as far as the errors of the text allow.
pub(super) fn read(
    sources: &mut Sources,
    main: FileId,
    dialect: Option<Dialect>,
    amendments: &[Amendment],
    includer: &mut Includer,
    budget: &Budget,
) -> Fallible<Draft> {
    let seen = [(sources.name(main).to_owned(), main)].into_iter().collect();
    let bytes = sources.text(main).len();
    let add = |own: &Amendment| {
        (own.target.clone(), sources.add(own.target.source_name(), own.text.clone()))
    };
    let amendments = amendments.iter().map(add).collect();
    let mut reader =
        Reader { sources, includer, budget, files: vec![main], amendments, seen, bytes };
    // Kind 2's grammar is tried first. Each further reading knows more than the one before.
    let mut ast = Ast::new(dialect.unwrap_or(Dialect::Kind2));
    loop {
        match reader.read(&mut ast) {
            Ok(()) => {}
            Err(Failure::Refused(error)) => {
                ast.errors.push(*error);
                ast.hints.lost_declaration = true;
            }
            Err(failure) => return Err(failure),
        }
        if dialect.is_none() && ast.dialect == Dialect::Kind2 && ast.looks_like_jkind() {
            ast = Ast::new(Dialect::JKind);
            continue;
        }
        if ast.was_misread() {
            ast = ast.reread();
            continue;
        }
        let has_syntax_errors = !ast.errors.is_empty();
        // What uses a lost declaration would be reported too, and wrongly.
        if !ast.hints.lost_declaration {
            let report = check::check(&ast, budget)?;
            if ast.correct(report.corrections) {
                ast = ast.reread();
                continue;
            }
            ast.errors.extend(report.errors);
            ast.float_numerals = report.float_numerals;
            ast.lifted_calls = report.lifted_calls;
        }
        return Ok(Draft { errors: std::mem::take(&mut ast.errors), ast, has_syntax_errors });
    }
}

/// Gives variables the clocks that their equations imply.
pub(super) fn with_clocks(ast: &mut Ast, budget: &Budget) -> Fallible<()> {
    if ast.hints.has_clocks { change(ast, budget, Ast::infer_clocks) } else { Ok(()) }
}

/// Runs `pass` on `ast`. It may be run again from the start, with a larger stack.
fn change(
    ast: &mut Ast,
    budget: &Budget,
    pass: impl Fn(&mut Ast, &Guard) -> Fallible<()> + Sync,
) -> Fallible<()> {
    let shared = std::sync::Mutex::new(ast);
    Guard::run(budget, |guard| {
        pass(&mut shared.lock().unwrap_or_else(std::sync::PoisonError::into_inner), guard)
    })
}

/// The files of a program.
struct Reader<'a, 'b> {
    sources: &'a mut Sources,
    includer: &'a mut Includer<'b>,
    budget: &'a Budget,
    files: Vec<FileId>,
    amendments: Vec<(Target, FileId)>,
    seen: Map<String, FileId>,
    bytes: usize,
}

impl Reader<'_, '_> {
    /// Adds every file's declarations to `ast`.
    fn read(&mut self, ast: &mut Ast) -> Fallible<()> {
        let mut parsed = 0;
        while let Some(&file) = self.files.get(parsed) {
            parsed += 1;
            parse_file(ast, self.sources, file, self.budget, |parser| parser.declarations())?;
            for (path, span) in std::mem::take(&mut ast.includes) {
                let found = self.include(file, &path, span)?;
                ast.included.insert((self.sources.name(file).to_owned(), path), found);
            }
        }
        for (target, file) in &self.amendments {
            // Its constant may be among what was lost.
            if !ast.hints.lost_declaration {
                parse_file(ast, self.sources, *file, self.budget, |parser| {
                    parser.amendment(target)
                })?;
            }
        }
        let in_library = |node: &ast::Node| is_library(self.sources, node.name.span.file);
        let own_nodes = ast.nodes.iter().filter(|node| !in_library(node));
        let own: Set<Symbol> = own_nodes.map(|node| node.name.symbol).collect();
        ast.nodes.retain(|node| !in_library(node) || !own.contains(&node.name.symbol));
        // A library's function is never a main node.
        let functions = ast.nodes.iter().filter(|node| in_library(node));
        ast.called.extend(functions.map(|node| node.name.symbol));
        Ok(())
    }

    fn include(&mut self, from: FileId, path: &str, span: Span) -> Fallible<FileId> {
        let path = if path == "<lustrec_math>" { MATH_LIBRARY } else { path };
        let found = match LIBRARIES.iter().find(|library| library.0 == path) {
            Some(&(name, text)) => Ok((name.to_owned(), text.into())),
            None if path.starts_with('<') => Err("this lustrec library is not supported".into()),
            None => (self.includer)(self.sources.name(from), path),
        };
        let (name, contents) =
            found.or_else(|cause| refuse(span, format!("cannot include `{path}`: {cause}")))?;
        if !self.seen.contains_key(&name) {
            self.bytes += contents.len();
            if self.bytes > MAX_INPUT_BYTES {
                return refuse(span, "the included files exceed the limit of 256 MB");
            }
            let file = self.sources.add(name.clone(), decode(contents));
            self.seen.insert(name.clone(), file);
            self.files.push(file);
        }
        Ok(self.seen[&name])
    }
}

fn is_library(sources: &Sources, file: FileId) -> bool {
    LIBRARIES.iter().any(|library| library.0 == sources.name(file))
}

/// Adds to `ast` what `rule` reads of one file.
fn parse_file(
    ast: &mut Ast,
    sources: &Sources,
    file: FileId,
    budget: &Budget,
    rule: impl Fn(&mut parser::Parser) -> Fallible<()> + Sync,
) -> Fallible<()> {
    let text = sources.text(file);
    let tokens = lexer::tokenize(text, file, ast.dialect, &mut ast.warnings, budget)?;
    let extent = ast.extent();
    change(ast, budget, |ast, guard| {
        ast.truncate(extent);
        let mut parser = parser::Parser::new(ast, text, &tokens, guard);
        parser.in_library = is_library(sources, file);
        let outcome = rule(&mut parser);
        parser.record_presumptions();
        outcome
    })
}

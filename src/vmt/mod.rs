//! The VMT-LIB front end (Cimatti, Griggio and Tonetta, 2021): SMT-LIB with annotations.
//!
//! Only `:next` says which constants are states, and it may come after their use. So terms are first
//! read into a draft in which every constant is a variable, and `assemble` then makes the problem.

mod assemble;
mod operators;
mod terms;

use crate::budget::Budget;
use crate::collections::Map;
use crate::diagnostic::Diagnostic;
use crate::guard::Fallible;
use crate::language::Language;
use crate::problem::{Expr, Function, Graph, Op, Problem, Role};
use crate::smtlib::{Expression, Reader};
use crate::source::{FileId, Span};
use crate::term::Sort;

pub const LANGUAGE: Language = Language {
    name: "VMT",
    extensions: &["vmt"],
    read: |problem, file, _, budget| read(problem, file, budget),
    witness: None,
};

type Checked<T> = Result<T, Diagnostic>;

#[derive(Clone)]
enum Meaning {
    Term(Expr),
    /// The function at this position in the draft.
    Function(usize),
    Macro {
        parameters: Vec<Expr>,
        body: Expr,
    },
}

/// What an annotation says of its term.
enum Mark {
    /// It is a state, whose next value has this name.
    Next(String),
    Init,
    Trans,
    Invariant(String),
    Live(String),
}

struct Annotation {
    term: Expr,
    mark: Mark,
    span: Span,
}

#[derive(Default)]
struct Draft {
    graph: Graph,
    /// For each name its meanings, the innermost last.
    names: Map<String, Vec<Meaning>>,
    sorts: Map<String, Sort>,
    /// The variables that are declared constants, and not parameters.
    constants: Vec<usize>,
    annotations: Vec<Annotation>,
}

fn read(problem: &mut Problem, file: FileId, budget: &Budget) -> Fallible<()> {
    let mut reader = Reader::default();
    reader.feed(problem.sources.text(file));
    debug_assert_eq!(file, FileId::default(), "the reader's spans are in the first file");
    let mut draft = Draft::default();
    while let Some(outcome) = reader.advance(true) {
        outcome?;
        draft.command(reader.command(), budget)?;
    }
    Ok(assemble::assemble(&draft, problem)?)
}

impl Draft {
    fn command(&mut self, command: Expression, budget: &Budget) -> Fallible<()> {
        let parts: Vec<Expression> = command.list("words")?.collect();
        let Some((head, rest)) = parts.split_first() else {
            return Err(command.error("expected a command").into());
        };
        match (head.text(), rest) {
            ("set-info" | "set-logic" | "set-option" | "check-sat" | "exit", _) => {}
            ("assert", [formula]) if formula.text() == "true" => {}
            ("assert", _) => {
                return Err(head.error("a VMT model asserts nothing but `true`").into());
            }
            ("declare-const", &[name, sort]) => self.declare(name, Vec::new(), sort)?,
            ("declare-fun", &[name, parameters, sort]) => {
                let parameters = parameters.list("sorts")?.map(|own| self.sort(own));
                self.declare(name, parameters.collect::<Checked<_>>()?, sort)?;
            }
            ("define-sort", &[name, parameters, sort])
                if parameters.elements().next().is_none() =>
            {
                self.sorts.insert(name.symbol()?.to_owned(), self.sort(sort)?);
            }
            ("define-fun", &[name, parameters, sort, body]) => {
                let meaning = self.definition(parameters, sort, body, budget)?;
                self.introduce(name, meaning)?;
            }
            (name @ ("declare-const" | "declare-fun" | "define-fun"), _) => {
                return Err(head.error(format!("`{name}` has the wrong number of parts")).into());
            }
            _ => {
                return Err(head
                    .error(format!("unsupported command `{}`", head.tidy_text()))
                    .into());
            }
        }
        Ok(())
    }

    fn declare(
        &mut self,
        name: Expression,
        parameters: Vec<Sort>,
        sort: Expression,
    ) -> Checked<()> {
        let result = self.sort(sort)?;
        let text = name.symbol()?.to_owned();
        if parameters.is_empty() {
            let position = self.graph.declare(text, result, Role::Input);
            self.constants.push(position);
            let constant = self.graph.make(Op::Variable(position), &[]);
            return self.introduce(name, Meaning::Term(constant));
        }
        self.graph.functions.push(Function { name: text, parameters, result });
        self.introduce(name, Meaning::Function(self.graph.functions.len() - 1))
    }

    fn definition(
        &mut self,
        parameters: Expression,
        sort: Expression,
        body: Expression,
        budget: &Budget,
    ) -> Fallible<Meaning> {
        let bindings = parameters.list("parameters")?;
        let mut parameters = Vec::new();
        for binding in bindings {
            let (name, sort) = terms::pair(binding)?;
            let position = self.graph.declare(name.to_owned(), self.sort(sort)?, Role::Input);
            let parameter = self.graph.make(Op::Variable(position), &[]);
            self.bind(name, Meaning::Term(parameter));
            parameters.push(parameter);
        }
        let annotated = self.annotations.len();
        let value = self.term(body, budget)?;
        self.unbind(bindings)?;
        if !parameters.is_empty() && self.annotations.len() > annotated {
            return Err(body.error("a definition with parameters cannot have annotations").into());
        }
        let sort = self.sort(sort)?;
        let misfit = || body.error("this term does not have the declared sort");
        let body = operators::coerced(&mut self.graph, value, sort).ok_or_else(misfit)?;
        Ok(if parameters.is_empty() {
            Meaning::Term(body)
        } else {
            Meaning::Macro { parameters, body }
        })
    }

    fn meaning(&self, name: &str) -> Option<&Meaning> {
        self.names.get(name)?.last()
    }

    fn bind(&mut self, name: &str, meaning: Meaning) {
        self.names.entry_ref(name).or_default().push(meaning);
    }

    /// Ends the scope of a list of `(name …)`.
    fn unbind<'a>(&mut self, bindings: impl Iterator<Item = Expression<'a>>) -> Checked<()> {
        for binding in bindings {
            self.names.get_mut(terms::pair(binding)?.0).and_then(Vec::pop);
        }
        Ok(())
    }

    fn introduce(&mut self, name: Expression, meaning: Meaning) -> Checked<()> {
        let text = name.symbol()?;
        if self.meaning(text).is_some() {
            return Err(name.error(format!("`{text}` is already declared")));
        }
        self.bind(text, meaning);
        Ok(())
    }

    fn sort(&self, sort: Expression) -> Checked<Sort> {
        let parts: Vec<Expression> = sort.elements().collect();
        match parts[..] {
            [mark, name, width] if mark.text() == "_" && name.text() == "BitVec" => {
                Ok(Sort::BitVec(operators::width(width, width.count()?.into())?))
            }
            [head, ..] if head.text() == "Array" => Err(head.error("arrays are not supported")),
            [] if self.sorts.contains_key(sort.symbol()?) => Ok(self.sorts[sort.symbol()?]),
            [] if sort.text() == "Bool" => Ok(Sort::Bool),
            [] if sort.text() == "Int" => Ok(Sort::Int),
            [] if sort.text() == "Real" => Ok(Sort::Real),
            _ => Err(sort.error(format!("unknown or unsupported sort `{}`", sort.tidy_text()))),
        }
    }
}

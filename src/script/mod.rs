//! SMT-LIB's declarations, definitions and terms, read into a problem's graph as they are written.
//!
//! VMT, Kind 2's native format and Horn clauses are made of these. `smtlib` reads the same syntax
//! for the solver, and simplifies as it goes, which a certificate's checker could not trust.

mod export;
mod operators;
mod terms;

pub use terms::expand;

use crate::budget::Budget;
use crate::collections::Map;
use crate::diagnostic::Diagnostic;
use crate::guard::Fallible;
use crate::problem::{Expr, Function, Graph, Op, Role};
use crate::smtlib::{Elements, Expression};
use crate::source::Span;
use crate::term::Sort;

/// How many sorts of arrays one may be made of.
const MOST_DIMENSIONS: usize = 16;

pub type Checked<T> = Result<T, Diagnostic>;

#[derive(Clone)]
pub enum Meaning {
    Term(Expr),
    /// The function at this position in the graph.
    Function(usize),
    Macro {
        parameters: Vec<Expr>,
        body: Expr,
    },
}

/// An attribute that `!` has given to a term.
pub struct Annotation {
    pub term: Expr,
    pub keyword: String,
    /// A symbol is without its bars.
    pub value: Option<String>,
    pub span: Span,
}

#[derive(Default)]
pub struct Script {
    pub graph: Graph,
    /// For each name its meanings, the innermost last.
    names: Map<String, Vec<Meaning>>,
    sorts: Map<String, Sort>,
    /// Those of the definition that is being read.
    parameters: Vec<Expr>,
    /// The variables that are declared constants, and not bound ones.
    pub constants: Vec<usize>,
    pub annotations: Vec<Annotation>,
}

impl From<Graph> for Script {
    /// A script that adds to `graph`, and in which nothing has a name yet.
    fn from(graph: Graph) -> Self {
        Script { graph, ..Script::default() }
    }
}

impl Script {
    /// Carries out a declaration or a definition. Any other command is refused.
    pub fn command(&mut self, command: Expression, budget: &Budget) -> Fallible<()> {
        let parts: Vec<Expression> = command.list("words")?.collect();
        let Some((head, rest)) = parts.split_first() else {
            return Err(command.error("expected a command").into());
        };
        match (head.text(), rest) {
            ("declare-const", &[name, sort]) => self.declare(name, Vec::new(), sort)?,
            ("declare-fun", &[name, parameters, sort]) => {
                let parameters =
                    parameters.list("sorts")?.map(|own| self.sort(own)).collect::<Checked<_>>()?;
                self.declare(name, parameters, sort)?;
            }
            ("define-sort", &[name, parameters, sort])
                if parameters.elements().next().is_none() =>
            {
                let sort = self.sort(sort)?;
                self.sorts.insert(name.symbol()?.to_owned(), sort);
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
        if parameters.iter().chain([&result]).any(|sort| matches!(sort, Sort::Array(_))) {
            return Err(name.error("an uninterpreted function cannot take or give an array"));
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
        self.parameters = self.bind_variables(bindings)?;
        let annotated = self.annotations.len();
        let value = self.term(body, budget)?;
        let parameters = std::mem::take(&mut self.parameters);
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

    /// Binds each `(name sort)` to a new variable, and returns the variables.
    pub fn bind_variables(&mut self, bindings: Elements) -> Checked<Vec<Expr>> {
        let mut variables = Vec::new();
        for binding in bindings {
            let (name, sort) = terms::pair(binding)?;
            let sort = self.sort(sort)?;
            let position = self.graph.declare(name.to_owned(), sort, Role::Input);
            let variable = self.graph.make(Op::Variable(position), &[]);
            self.bind(name, Meaning::Term(variable));
            variables.push(variable);
        }
        Ok(variables)
    }

    pub fn meaning(&self, name: &str) -> Option<&Meaning> {
        self.names.get(name)?.last()
    }

    pub fn bind(&mut self, name: &str, meaning: Meaning) {
        self.names.entry_ref(name).or_default().push(meaning);
    }

    /// Ends the scope of the innermost meaning of `name`.
    pub fn forget(&mut self, name: &str) {
        self.names.get_mut(name).and_then(Vec::pop);
    }

    /// Ends the scope of a list of `(name …)`.
    pub fn unbind<'a>(&mut self, bindings: impl Iterator<Item = Expression<'a>>) -> Checked<()> {
        for binding in bindings {
            self.forget(terms::pair(binding)?.0);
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

    pub fn sort(&mut self, written: Expression) -> Checked<Sort> {
        self.sort_within(written, MOST_DIMENSIONS)
    }

    /// A sort that is made of at most `most` sorts of arrays.
    fn sort_within(&mut self, written: Expression, most: usize) -> Checked<Sort> {
        let too_large =
            || written.error(format!("an array has at most {MOST_DIMENSIONS} dimensions"));
        let sort = match written.elements().exactly() {
            Some([head, index, element]) if head.text() == "Array" => {
                let rest = most.checked_sub(1).ok_or_else(too_large)?;
                let index = self.sort_within(index, rest)?;
                let element = self.sort_within(element, rest)?;
                self.graph.array_sorts.sort(index, element)
            }
            _ => self.simple_sort(written)?,
        };
        if self.dimensions(sort) > most { Err(too_large()) } else { Ok(sort) }
    }

    /// Those of an index count too.
    fn dimensions(&self, sort: Sort) -> usize {
        let shape = self.graph.array_sorts.shape_of(sort);
        shape.map_or(0, |own| 1 + self.dimensions(own.index) + self.dimensions(own.element))
    }

    /// A sort that is not written with `Array`.
    fn simple_sort(&self, sort: Expression) -> Checked<Sort> {
        let parts: Vec<Expression> = sort.elements().collect();
        match parts[..] {
            [mark, name, width] if mark.text() == "_" && name.text() == "BitVec" => {
                Ok(Sort::BitVec(operators::width(width, width.count()?.into())?))
            }
            [] if self.sorts.contains_key(sort.symbol()?) => Ok(self.sorts[sort.symbol()?]),
            [] if sort.text() == "Bool" => Ok(Sort::Bool),
            [] if sort.text() == "Int" => Ok(Sort::Int),
            [] if sort.text() == "Real" => Ok(Sort::Real),
            _ => Err(sort.error(format!("unknown or unsupported sort `{}`", sort.tidy_text()))),
        }
    }
}

//! Reads a script of Horn clauses. This file is trusted.
//!
//! An assertion is a closed formula that amounts to one disjunction, in which predicates occur only
//! as literals, and at most one of them positively. It is taken apart, and nothing is simplified.

use crate::budget::Budget;
use crate::collections::Set;
use crate::guard::{Fallible, refuse};
use crate::problem::{Expr, Function, Graph, Op};
use crate::script::{Meaning, Script};
use crate::smtlib::{Expression, Reader};
use crate::source::Span;
use crate::term::Sort;

/// A predicate, by its position among the graph's functions, at some arguments.
#[derive(Clone)]
pub struct Atom {
    pub predicate: usize,
    pub args: Vec<Expr>,
}

/// For all values of the variables, the body and the constraint imply the head; or without one, false.
pub struct Clause {
    /// Positions among the graph's variables.
    pub variables: Vec<usize>,
    pub body: Vec<Atom>,
    pub constraint: Expr,
    pub head: Option<Atom>,
    pub span: Span,
}

/// The clauses of a script, as far as it has been read. Each function of the graph is a predicate.
#[derive(Default)]
pub struct Clauses {
    pub clauses: Vec<Clause>,
    script: Script,
    reader: Reader,
}

/// A command that needs an answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Request {
    CheckSat,
    GetModel,
    Exit,
}

/// Whether a script sets the logic `HORN`; `None` if its start does not tell yet.
pub fn is_horn(start: &str) -> Option<bool> {
    let mut reader = Reader::default();
    reader.feed(start);
    while reader.advance(false)?.is_ok() {
        let words: Vec<&str> = reader.command().elements().take(2).map(Expression::text).collect();
        if !matches!(words[..], ["set-info" | "set-option", ..]) {
            return Some(words == ["set-logic", "HORN"]);
        }
    }
    Some(false)
}

impl Clauses {
    pub fn graph(&self) -> &Graph {
        &self.script.graph
    }

    /// Appends text to the script.
    pub fn feed(&mut self, text: &str) {
        self.reader.feed(text);
    }

    /// The line and column of an offset in the command that was read last.
    pub fn locate(&mut self, offset: usize) -> (usize, usize) {
        self.reader.locate(offset)
    }

    /// Reads up to the next request, if the text has one. `at_end` says that no more text will come.
    pub fn advance(&mut self, at_end: bool, budget: &Budget) -> Fallible<Option<Request>> {
        while let Some(outcome) = self.reader.advance(at_end) {
            outcome?;
            let command = self.reader.command();
            let parts: Vec<Expression> = command.elements().collect();
            let words: Vec<&str> = parts.iter().map(|part| part.text()).collect();
            match words[..] {
                ["set-option", ":print-success", "true"] => {
                    return refuse(
                        command.span(),
                        "`:print-success` is not supported with Horn clauses",
                    );
                }
                ["set-logic", "HORN"] | ["set-info" | "set-option", ..] => {}
                ["set-logic", ..] => {
                    return refuse(command.span(), "the logic of Horn clauses is `HORN`");
                }
                ["check-sat"] => return Ok(Some(Request::CheckSat)),
                ["get-model"] => return Ok(Some(Request::GetModel)),
                ["exit"] => return Ok(Some(Request::Exit)),
                ["declare-fun", _, _, "Bool"] => declare(&mut self.script, parts[1], parts[2])?,
                ["declare-fun" | "declare-const", ..] => {
                    return refuse(
                        command.span(),
                        "only predicates can be declared, with `declare-fun`",
                    );
                }
                ["assert", _] => self.clauses.push(clause(&mut self.script, parts[1], budget)?),
                _ => self.script.command(command, budget)?,
            }
        }
        Ok(None)
    }
}

fn declare(script: &mut Script, symbol: Expression, sorts: Expression) -> Fallible<()> {
    let name = symbol.symbol()?;
    if script.meaning(name).is_some() {
        return refuse(symbol.span(), format!("`{name}` is already declared"));
    }
    let parameters =
        sorts.list("sorts")?.map(|sort| script.sort(sort)).collect::<Result<_, _>>()?;
    script.bind(name, Meaning::Function(script.graph.functions.len()));
    script.graph.functions.push(Function { name: name.to_owned(), parameters, result: Sort::Bool });
    Ok(())
}

fn clause(script: &mut Script, assertion: Expression, budget: &Budget) -> Fallible<Clause> {
    let span = assertion.span();
    let (first_variable, predicates) = (script.graph.variables.len(), script.graph.functions.len());
    let (mut matrix, mut is_positive) = (assertion, true);
    let mut scopes = Vec::new();
    loop {
        let parts: Vec<Expression> = matrix.elements().take(5).collect();
        match parts[..] {
            [head, inner] if head.text() == "not" => (matrix, is_positive) = (inner, !is_positive),
            [head, inner, key, _] if head.text() == "!" && key.text() == ":named" => matrix = inner,
            [head, bindings, inner]
                if head.text() == if is_positive { "forall" } else { "exists" } =>
            {
                scopes.push(bindings.list("variables")?);
                script.bind_variables(bindings.elements())?;
                matrix = inner;
            }
            _ => break,
        }
    }
    let formula = script.term(matrix, budget)?;
    scopes.into_iter().try_for_each(|bindings| script.unbind(bindings))?;
    let graph = &mut script.graph;
    if graph.functions.len() > predicates {
        return refuse(span, "division by a term that is not a non-zero constant is not supported");
    }
    if graph.sort(formula) != Sort::Bool {
        return refuse(span, "an assertion must be Boolean");
    }

    let variables = (first_variable..graph.variables.len()).collect();
    let (mut body, mut heads, mut conditions) = (Vec::new(), Vec::new(), Vec::new());
    let mut literals = vec![(formula, is_positive)];
    let mut seen = Set::default();
    while let Some((expr, is_positive)) = literals.pop() {
        let args = graph.args(expr).to_vec();
        match (graph.op(expr), is_positive) {
            _ if !seen.insert((expr, is_positive)) => {}
            (Op::Not, _) => literals.push((args[0], !is_positive)),
            (Op::Or, true) | (Op::And, false) => {
                literals.extend(args.iter().rev().map(|&arg| (arg, is_positive)))
            }
            (Op::Or | Op::And, _) if args.len() == 1 => literals.push((args[0], is_positive)),
            (&Op::Apply(predicate), true) => heads.push(Atom { predicate, args }),
            (&Op::Apply(predicate), false) => body.push(Atom { predicate, args }),
            (_, true) => conditions.push(graph.not(expr)),
            (_, false) => conditions.push(expr),
        }
    }
    let constraint = graph.make(Op::And, &conditions);
    let args = body.iter().chain(&heads).flat_map(|atom| atom.args.iter().copied());
    let rest = graph.cone(&args.chain([constraint]).collect::<Vec<_>>(), |_| false);
    if heads.len() > 1 || rest.iter().any(|&expr| matches!(graph.op(expr), Op::Apply(_))) {
        return refuse(
            span,
            "this is not a Horn clause: a predicate is neither a conjunct of its body nor its one head",
        );
    }
    if rest.iter().any(|&expr| matches!(*graph.op(expr), Op::Variable(at) if at < first_variable)) {
        return refuse(span, "this clause uses a variable that another one binds");
    }
    Ok(Clause { variables, body, constraint, head: heads.pop(), span })
}

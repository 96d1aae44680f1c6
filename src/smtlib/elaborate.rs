//! From expressions to well-sorted terms, with an explicit stack in place of recursion.

use num_bigint::BigInt;

use super::lexer::Token;
use super::operators::floats;
use super::operators::{Call, coerce};
use super::print::Symbols;
use super::reader::{Elements, Expression};
use super::scope::{Meaning, Names, word_width};
use crate::collections::Map;
use crate::diagnostic::Diagnostic;
use crate::interp::Quantifiers;
use crate::term::{Function, Rational, Sort, Substitution, Term, TermStore};

/// Everything that gives an expression its meaning.
#[derive(Default)]
pub struct Context {
    pub terms: TermStore,
    pub names: Names,
    pub sorts: Names,
    pub symbols: Symbols,
    pub quantifiers: Quantifiers,
    /// The functions that stand for what the standard leaves open, by name and signature.
    pub unspecified: Map<(&'static str, Vec<Sort>), Function>,
    /// Whether the logic has reals and no integers.
    pub numerals_are_real: bool,
}

/// A `:named` annotation.
pub struct Label<'a> {
    pub name: Expression<'a>,
    pub term: Term,
}

enum Task<'a> {
    /// Push the value of an expression.
    Read(Expression<'a>),
    /// Read the remaining arguments, then apply the head to the values from this height.
    Apply { head: Expression<'a>, unread: Elements<'a>, height: usize },
    /// Read the remaining definitions of the list, then bind them all and read the body.
    Let { bindings: Elements<'a>, unread: Elements<'a>, body: Expression<'a>, height: usize },
    /// Undo the bindings made since this mark.
    Leave(usize),
    /// Quantify the top value over the variables that lie below it, from this height.
    Quantify { head: Expression<'a>, height: usize },
    /// Give the top value these attributes.
    Annotate(Elements<'a>),
}

#[derive(Default)]
struct Stacks<'a> {
    tasks: Vec<Task<'a>>,
    values: Vec<Term>,
    labels: Vec<Label<'a>>,
}

/// The two parts of `(name x)`.
fn pair<'a>(binding: Expression<'a>, what: &str) -> Result<(&'a str, Expression<'a>), Diagnostic> {
    match binding.elements().exactly() {
        Some([name, second]) => Ok((name.symbol()?, second)),
        None => Err(binding.error(format!("expected `(name {what})`"))),
    }
}

impl Context {
    /// The term for `expression` and its labels, innermost first, which are declared.
    pub fn labelled_term<'a>(
        &mut self,
        expression: Expression<'a>,
    ) -> Result<(Term, Vec<Label<'a>>), Diagnostic> {
        let mark = self.names.mark();
        let mut stacks = Stacks::default();
        let mut outcome = self.read(expression, &mut stacks);
        while outcome.is_ok()
            && let Some(task) = stacks.tasks.pop()
        {
            outcome = self.perform(task, &mut stacks);
        }
        self.names.restore(mark);
        outcome?;
        for &Label { name, term } in &stacks.labels {
            self.names.declare(name, Meaning::Term(term))?;
        }
        Ok((stacks.values[0], stacks.labels))
    }

    /// The term for `expression`, which must have `sort`.
    pub fn term_of_sort(&mut self, expression: Expression, sort: Sort) -> Result<Term, Diagnostic> {
        let (term, _) = self.labelled_term(expression)?;
        self.expect_sort(expression, term, sort)
    }

    /// `term` as a term of `sort`.
    pub fn expect_sort(
        &mut self,
        at: Expression,
        term: Term,
        sort: Sort,
    ) -> Result<Term, Diagnostic> {
        coerce(&mut self.terms, term, sort).ok_or_else(|| {
            let [expected, found] =
                [sort, self.terms.sort(term)].map(|s| self.symbols.sort(&self.terms, s));
            at.error(format!("expected a term of sort {expected}, found one of sort {found}"))
        })
    }

    /// Binds each `(name sort)` of a list to a new variable, and returns the variables.
    pub fn bind_variables(&mut self, list: Expression) -> Result<Vec<Term>, Diagnostic> {
        let mut variables = Vec::new();
        for binding in list.list("sorted variables")? {
            let (name, sort) = pair(binding, "sort")?;
            let sort = self.sort(sort)?;
            let variable = self.terms.variable(sort);
            self.names.bind(name, Meaning::Term(variable));
            variables.push(variable);
        }
        Ok(variables)
    }

    fn perform<'a>(&mut self, task: Task<'a>, stacks: &mut Stacks<'a>) -> Result<(), Diagnostic> {
        let Stacks { tasks, values, labels } = stacks;
        match task {
            Task::Read(expression) => self.read(expression, stacks)?,
            Task::Apply { head, mut unread, height } => {
                while let Some(argument) = unread.next() {
                    if argument.token() == Token::Open {
                        tasks.push(Task::Apply { head, unread, height });
                        return self.read(argument, stacks);
                    }
                    values.push(self.atom(argument)?);
                }
                let result = self.apply(head, &values[height..])?;
                values.truncate(height);
                values.push(result);
            }
            Task::Let { bindings, mut unread, body, height } => match unread.next() {
                Some(binding) => {
                    tasks.push(Task::Let { bindings, unread, body, height });
                    self.read(pair(binding, "term")?.1, stacks)?;
                }
                None => {
                    tasks.extend([Task::Leave(self.names.mark()), Task::Read(body)]);
                    for (binding, value) in bindings.zip(values.drain(height..)) {
                        self.names.bind(pair(binding, "term")?.0, Meaning::Term(value));
                    }
                }
            },
            Task::Leave(mark) => self.names.restore(mark),
            Task::Quantify { head, height } => {
                let body = self.expect_sort(head, values[values.len() - 1], Sort::Bool)?;
                let universal = head.text() == "forall";
                let (bound, body) = (&values[height..values.len() - 1], body.negated_if(universal));
                let formula = self.quantifiers.exists(&mut self.terms, bound, body);
                values.truncate(height);
                values.push(formula.negated_if(universal));
            }
            Task::Annotate(mut attributes) => {
                while let Some(keyword) = attributes.find(|item| item.text() == ":named") {
                    let name = attributes.next().ok_or_else(|| keyword.error("expected a name"))?;
                    labels.push(Label { name, term: values[values.len() - 1] });
                }
            }
        }
        Ok(())
    }

    /// Pushes the value of a leaf, or the tasks for a list.
    fn read<'a>(
        &mut self,
        list: Expression<'a>,
        stacks: &mut Stacks<'a>,
    ) -> Result<(), Diagnostic> {
        let Stacks { tasks, values, .. } = stacks;
        let mut rest = list.elements();
        let Some(head) = rest.next() else {
            values.push(self.atom(list)?);
            return Ok(());
        };
        let height = values.len();
        let malformed = |shape: &str| list.error(format!("expected `({} {shape})`", head.text()));
        match head.text() {
            "let" => {
                let [bindings, body] =
                    rest.exactly().ok_or_else(|| malformed("(bindings) term"))?;
                let bindings = bindings.list("bindings")?;
                tasks.push(Task::Let { bindings, unread: bindings, body, height });
            }
            "forall" | "exists" => {
                let [bound, body] = rest.exactly().ok_or_else(|| malformed("(variables) term"))?;
                let leave = Task::Leave(self.names.mark());
                tasks.extend([Task::Quantify { head, height }, leave, Task::Read(body)]);
                values.extend(self.bind_variables(bound)?);
            }
            "!" => {
                let body = rest.next().ok_or_else(|| malformed("term attributes"))?;
                tasks.extend([Task::Annotate(rest), Task::Read(body)]);
            }
            "as" => {
                let [name, sort] = rest.exactly().ok_or_else(|| malformed("name sort"))?;
                let (term, sort) = (self.atom(name)?, self.sort(sort)?);
                values.push(self.expect_sort(name, term, sort)?);
            }
            "_" => values.push(self.indexed_constant(list, rest)?),
            "match" | "lambda" => return Err(head.error(format!("unsupported `{}`", head.text()))),
            _ => tasks.push(Task::Apply { head, unread: rest, height }),
        }
        Ok(())
    }

    fn atom(&mut self, atom: Expression) -> Result<Term, Diagnostic> {
        let text = atom.text();
        match atom.token() {
            Token::Symbol | Token::QuotedSymbol => self.apply(atom, &[]),
            Token::Numeral | Token::Decimal => self.number(atom),
            token @ (Token::Binary | Token::Hexadecimal) => {
                let (digits, bits) = (&text[2..], if token == Token::Binary { 1 } else { 4 });
                let width = word_width(atom, digits.len() as u64 * bits)?;
                let value = BigInt::parse_bytes(digits.as_bytes(), 1 << bits)
                    .expect("the lexer admits only digits");
                Ok(self.terms.word(width, &value.into()))
            }
            Token::String => Err(atom.error("strings are unsupported")),
            _ => Err(atom.error("expected a term")),
        }
    }

    /// A numeral or decimal. A symbol such as `-1` is read as one too, as other solvers do.
    fn number(&mut self, atom: Expression) -> Result<Term, Diagnostic> {
        let text = atom.text();
        let is_number = text.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit());
        let value = Rational::from_decimal(text).filter(|_| is_number);
        let value = value.ok_or_else(|| atom.error(format!("unknown constant `{text}`")))?;
        let is_real = self.numerals_are_real || text.contains('.');
        Ok(self.terms.number(if is_real { Sort::Real } else { Sort::Int }, value))
    }

    /// `(_ bv5 8)` or `(_ NaN 8 24)`.
    fn indexed_constant(&mut self, list: Expression, rest: Elements) -> Result<Term, Diagnostic> {
        let unknown = || list.error(format!("unsupported constant `{}`", list.tidy_text()));
        if let Some([name, exponent, precision]) = rest.exactly() {
            let format = floats::format(list, exponent.count()?, precision.count()?)?;
            let ordinal = floats::special_value(name.text(), format).ok_or_else(unknown)?;
            return Ok(self.terms.float(format, ordinal));
        }
        let [name, width] = rest.exactly().ok_or_else(unknown)?;
        let digits =
            name.text().strip_prefix("bv").filter(|d| d.bytes().all(|b| b.is_ascii_digit()));
        let value = digits.and_then(Rational::from_decimal).ok_or_else(unknown)?;
        Ok(self.terms.word(word_width(width, width.count()?.into())?, &value))
    }

    fn apply(&mut self, head: Expression, args: &[Term]) -> Result<Term, Diagnostic> {
        if head.token() == Token::Open {
            let parts: Vec<Expression> = head.elements().collect();
            return match &parts[..] {
                [mark, name, indices @ ..] if mark.text() == "_" => {
                    self.indexed_operator(Call { at: head, name: name.symbol()?, args }, indices)
                }
                &[mark, name, sort] if mark.text() == "as" && name.text() == "const" => {
                    self.constant_array(Call { at: head, name: "const", args }, sort)
                }
                _ => Err(head.error(format!("unsupported function `{}`", head.tidy_text()))),
            };
        }
        let call = Call { at: head, name: head.symbol()?, args };
        match self.names.get(call.name).cloned() {
            Some(Meaning::Term(term)) if args.is_empty() => Ok(term),
            Some(Meaning::Function(function)) => {
                let args = self.arguments(call, self.terms.signature(function).0.to_vec())?;
                Ok(self.terms.apply(function, &args))
            }
            Some(Meaning::Macro(parameters, body)) => {
                let sorts = parameters.iter().map(|&p| self.terms.sort(p)).collect();
                let mut substitution = Substitution::default();
                for (&parameter, arg) in parameters.iter().zip(self.arguments(call, sorts)?) {
                    substitution.bind(parameter, arg);
                }
                Ok(substitution.apply(&mut self.terms, body))
            }
            Some(_) => self.operator(call).map_err(|_| call.expects("no arguments")),
            None if !args.is_empty() => self.operator(call),
            None => match call.name {
                "true" | "and" => Ok(Term::TRUE),
                "false" | "or" => Ok(Term::FALSE),
                name => {
                    floats::named_mode(&mut self.terms, name).map_or_else(|| self.number(head), Ok)
                }
            },
        }
    }

    /// The arguments of a call, as terms of the parameters' sorts.
    fn arguments(&mut self, call: Call, sorts: Vec<Sort>) -> Result<Vec<Term>, Diagnostic> {
        let coerced: Option<Vec<Term>> = call
            .args
            .iter()
            .zip(&sorts)
            .map(|(&a, &sort)| coerce(&mut self.terms, a, sort))
            .collect();
        coerced.filter(|_| call.args.len() == sorts.len()).ok_or_else(|| {
            let names: Vec<String> =
                sorts.iter().map(|&sort| self.symbols.sort(&self.terms, sort)).collect();
            call.expects(&format!("arguments of sorts ({})", names.join(" ")))
        })
    }
}

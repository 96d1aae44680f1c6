//! The interpreter, and the commands that change its state.
//!
//! A refused command changes nothing, and the script goes on.

use super::elaborate::Context;
use super::lexer::Token;
use super::reader::{Elements, Expression, Reader};
use super::scope::Meaning;
use super::stack::{Assertion, AssertionStack, Outcome, SoftAssertion};
use crate::budget::Budget;
use crate::collections::Set;
use crate::diagnostic::Diagnostic;
use crate::smt::Statistics;
use crate::term::Sort;

/// What a command prints, if anything but `success`.
pub type Response = Result<Option<String>, Diagnostic>;

/// The options whose value is true or false. Most only permit what is always available.
pub const SWITCHES: [&str; 12] = [
    ":print-success",
    ":global-declarations",
    ":produce-unsat-cores",
    ":produce-models",
    ":produce-unsat-assumptions",
    ":produce-interpolants",
    ":produce-assignments",
    ":produce-assertions",
    ":interactive-mode",
    ":incremental",
    ":smt.core.minimize",
    ":sat.core.minimize",
];

/// Runs a script, which may arrive in pieces.
#[derive(Default)]
pub struct Interpreter {
    reader: Reader,
    session: Session,
    /// Whether the script was written without seeing the responses.
    is_batch: bool,
    has_refused: bool,
    has_given_up: bool,
}

/// The state that `reset` clears.
#[derive(Default)]
pub struct Session {
    pub context: Context,
    pub stack: AssertionStack,
    /// The result of the last check, until the assertions change.
    pub outcome: Option<Outcome>,
    pub switches: Set<&'static str>,
    has_exited: bool,
}

impl Interpreter {
    /// An interpreter for a file. Its author cannot react to an error, so while a refused
    /// assertion is missing from the stack, `unknown` is answered in place of `sat`.
    pub fn for_batch() -> Self {
        Interpreter { is_batch: true, ..Interpreter::default() }
    }

    /// Appends text to the script.
    pub fn feed(&mut self, text: &str) {
        self.reader.feed(text);
    }

    /// Runs the next whole command, if there is one, and appends its response to `output`.
    /// `at_end` says that no more text will come. `before_check` is called if it is a check.
    pub fn step(
        &mut self,
        at_end: bool,
        budget: &Budget,
        output: &mut String,
        before_check: impl FnOnce(),
    ) -> bool {
        let Some(read) = (!self.has_exited()).then(|| self.reader.advance(at_end)).flatten() else {
            return false;
        };
        let is_readable = read.is_ok();
        let checks = |head: Expression| head.text().starts_with("check-sat");
        if is_readable && self.reader.command().elements().take(1).any(checks) {
            before_check();
        }
        let line = match read.and_then(|()| self.session.run(self.reader.command(), budget)) {
            Ok(Some(text)) => text,
            Ok(None) if self.session.switches.contains(":print-success") => "success".to_owned(),
            Ok(None) => return true,
            Err(error) => {
                let asserts = |head: Expression| head.text() == "assert";
                if self.is_batch
                    && (!is_readable || self.reader.command().elements().take(1).any(asserts))
                {
                    self.session.stack.note_refusal();
                }
                self.refusal(&error)
            }
        };
        self.has_given_up |= line == "unknown";
        output.extend([&line, "\n"]);
        true
    }

    fn refusal(&mut self, error: &Diagnostic) -> String {
        self.has_refused = true;
        let (line, column) = self.reader.locate(error.span.map_or(0, |span| span.start as usize));
        format!("(error \"line {line} column {column}: {}\")", error.message.replace('"', "\"\""))
    }

    /// Whether the script has run `exit`.
    pub fn has_exited(&self) -> bool {
        self.session.has_exited
    }

    /// Whether any command got an error.
    pub fn has_refused(&self) -> bool {
        self.has_refused
    }

    /// Whether any check was answered `unknown`.
    pub fn has_given_up(&self) -> bool {
        self.has_given_up
    }

    /// The solver's counters.
    pub fn statistics(&self) -> Statistics {
        self.session.stack.solver.statistics()
    }
}

/// The `N` arguments of `command`, whose usage is `shape`.
pub fn arguments<'a, const N: usize>(
    command: Expression<'a>,
    shape: &str,
) -> Result<[Expression<'a>; N], Diagnostic> {
    let mut rest = command.elements();
    let name = rest.next().map_or("", Expression::text);
    let usage = || format!("expected `({})`", format!("{name} {shape}").trim_end());
    rest.exactly().ok_or_else(|| command.error(usage()))
}

impl Session {
    fn run(&mut self, command: Expression, budget: &Budget) -> Response {
        let mut rest = command.elements();
        let head = rest.next().ok_or_else(|| command.error("expected a command in parentheses"))?;
        let mark = self.context.names.mark();
        match head.text() {
            "assert" => self.assert(command).inspect_err(|_| self.context.names.restore(mark))?,
            "assert-soft" => {
                self.assert_soft(command).inspect_err(|_| self.context.names.restore(mark))?
            }
            "declare-const" => {
                let [name, sort] = arguments(command, "name sort")?;
                self.declare(name, &[], sort)?;
            }
            "declare-fun" => {
                let [name, parameters, sort] = arguments(command, "name (sorts) sort")?;
                let sorts = parameters.list("sorts")?.map(|sort| self.context.sort(sort));
                let sorts = sorts.collect::<Result<Vec<_>, _>>()?;
                self.declare(name, &sorts, sort)?;
            }
            "define-fun" => {
                let [name, parameters, sort, body] =
                    arguments(command, "name (variables) sort term")?;
                self.define(name, Some(parameters), sort, body)?;
            }
            "define-const" => {
                let [name, sort, body] = arguments(command, "name sort term")?;
                self.define(name, None, sort, body)?;
            }
            "declare-sort" | "define-sort" => self.declare_sort(command, head, rest)?,
            "push" | "pop" => self.push_or_pop(command, head, rest)?,
            "set-logic" => self.set_logic(arguments::<1>(command, "name")?[0])?,
            "set-option" => return self.set_option(command),
            "set-info" => {}
            "reset-assertions" => self.reset_assertions(),
            "reset" => {
                let acknowledge = self.switches.contains(":print-success");
                *self = Session::default();
                return Ok(acknowledge.then(|| "success".to_owned()));
            }
            "exit" => self.has_exited = true,
            _ => return self.query(command, head, rest, budget).map(Some),
        }
        Ok(None)
    }

    fn assert(&mut self, command: Expression) -> Result<(), Diagnostic> {
        let [body] = arguments(command, "term")?;
        let (formula, labels) = self.context.labelled_term(body)?;
        self.context.expect_sort(body, formula, Sort::Bool)?;
        let is_labelled = body.elements().next().is_some_and(|head| head.text() == "!");
        let label = labels.last().filter(|label| is_labelled && label.term == formula);
        let keeps_text =
            [":produce-assertions", ":interactive-mode"].iter().any(|s| self.switches.contains(s));
        self.stack.assert(Assertion {
            formula,
            label: label.map(|label| label.name.text().to_owned()),
            is_tracked: label.is_some() && self.switches.contains(":produce-unsat-cores"),
            text: keeps_text.then(|| body.tidy_text()),
        });
        for label in labels {
            self.stack.labels.push((label.name.text().to_owned(), label.term));
        }
        self.outcome = None;
        Ok(())
    }

    fn assert_soft(&mut self, command: Expression) -> Result<(), Diagnostic> {
        let (body, weight) = match command.elements().collect::<Vec<_>>()[..] {
            [_, body] => (body, 1),
            [_, body, keyword, weight] if keyword.text() == ":weight" => (body, weight.count()?),
            _ => {
                let usage = "expected `(assert-soft term)` or `(assert-soft term :weight numeral)`";
                return Err(command.error(usage));
            }
        };
        let formula = self.context.term_of_sort(body, Sort::Bool)?;
        self.stack.soft.extend((weight > 0).then_some(SoftAssertion { formula, weight }));
        self.outcome = None;
        Ok(())
    }

    fn declare(
        &mut self,
        name: Expression,
        parameters: &[Sort],
        sort: Expression,
    ) -> Result<(), Diagnostic> {
        let sort = self.context.sort(sort)?;
        let Context { terms, names, symbols, .. } = &mut self.context;
        let meaning = if parameters.is_empty() {
            let variable = terms.variable(sort);
            symbols.name_variable(variable, name.symbol()?);
            Meaning::Term(variable)
        } else {
            let function = terms.function(parameters, sort);
            symbols.name_function(function, name.symbol()?);
            Meaning::Function(function)
        };
        names.declare(name, meaning.clone())?;
        self.stack.declared.push(meaning);
        Ok(())
    }

    fn define(
        &mut self,
        name: Expression,
        parameters: Option<Expression>,
        sort: Expression,
        body: Expression,
    ) -> Result<(), Diagnostic> {
        let context = &mut self.context;
        let (sort, mark) = (context.sort(sort)?, context.names.mark());
        let parameters = parameters.map_or(Ok(Vec::new()), |list| context.bind_variables(list));
        let meaning = parameters.and_then(|parameters| {
            let body = context.term_of_sort(body, sort)?;
            Ok(match parameters.is_empty() {
                true => Meaning::Term(body),
                false => Meaning::Macro(parameters.into(), body),
            })
        });
        // Without parameters, the only new names are the body's labels, and they stay.
        if !matches!(meaning, Ok(Meaning::Term(_))) {
            context.names.restore(mark);
        }
        context.names.declare(name, meaning?)
    }

    fn declare_sort(
        &mut self,
        command: Expression,
        head: Expression,
        rest: Elements,
    ) -> Result<(), Diagnostic> {
        let symbols = &mut self.context.symbols;
        let (name, sort) = match (head.text(), &rest.collect::<Vec<_>>()[..]) {
            ("declare-sort", &[name]) => (name, symbols.new_sort(name.symbol()?)),
            ("declare-sort", &[name, arity]) if arity.count()? == 0 => {
                (name, symbols.new_sort(name.symbol()?))
            }
            ("declare-sort", &[name, arity]) => {
                return self
                    .context
                    .sorts
                    .declare(name, Meaning::SortFamily(arity.count()? as usize));
            }
            ("define-sort", &[name, parameters, sort]) if parameters.tidy_text() == "()" => {
                (name, self.context.sort(sort)?)
            }
            (name, _) => {
                return Err(command.error(format!("`{name}` is unsupported with parameters")));
            }
        };
        self.context.sorts.declare(name, Meaning::Sort(sort))
    }

    fn push_or_pop(
        &mut self,
        command: Expression,
        head: Expression,
        mut rest: Elements,
    ) -> Result<(), Diagnostic> {
        let count = match rest.next() {
            Some(_) => arguments::<1>(command, "count")?[0].count()?.into(),
            None => 1,
        };
        if head.text() == "push" {
            self.stack.push(&self.context, count);
        } else if count > self.stack.depth() {
            let depth = self.stack.depth();
            return Err(command.error(format!("cannot pop {count} levels of {depth}")));
        } else {
            self.stack.pop(
                &mut self.context,
                count,
                self.switches.contains(":global-declarations"),
            );
        }
        self.outcome = None;
        Ok(())
    }

    fn reset_assertions(&mut self) {
        let old = std::mem::take(&mut self.stack);
        if self.switches.contains(":global-declarations") {
            self.stack.declared = old.declared;
        } else {
            self.context.names.restore(0);
            self.context.sorts.restore(0);
        }
        self.outcome = None;
    }

    fn set_logic(&mut self, logic: Expression) -> Result<(), Diagnostic> {
        let name = logic.symbol()?;
        let prefixes = ["QF_", "AX", "A", "UF", "BV", "FP"].into_iter();
        let strip = |rest, prefix| str::strip_prefix(rest, prefix).unwrap_or(rest);
        match if name == "ALL" { "" } else { prefixes.fold(name, strip) } {
            "LRA" | "NRA" | "RDL" => self.context.numerals_are_real = true,
            "" | "BOOL" | "LIA" | "NIA" | "IDL" | "LIRA" | "NIRA" => {
                self.context.numerals_are_real = false;
            }
            _ => return Err(logic.error(format!("unsupported logic `{name}`"))),
        }
        Ok(())
    }

    fn set_option(&mut self, command: Expression) -> Response {
        let [keyword, value] = arguments(command, ":keyword value")?;
        if keyword.token() != Token::Keyword {
            return Err(keyword.error("expected a keyword"));
        }
        match (SWITCHES.iter().find(|&&switch| switch == keyword.text()), value.text()) {
            (Some(switch), "true") => self.switches.extend([switch]),
            (Some(switch), "false") => self.switches.retain(|other| other != switch),
            (Some(_), _) => return Err(value.error("expected `true` or `false`")),
            // The solver is deterministic and silent, so these have nothing to change.
            _ if [":random-seed", ":verbosity", ":diagnostic-output-channel"]
                .contains(&keyword.text()) => {}
            _ => return Ok(Some("unsupported".to_owned())),
        }
        Ok(None)
    }
}

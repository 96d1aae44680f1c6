//! Kind 2's native format: transition systems over SMT-LIB's terms, in which `(prime x)` is the next
//! value of `x`.
//!
//! It has two spellings. Copilot writes `define-pred` and `check-prop`; Kind 2 itself has
//! `define-node`, with `props` inside. In both, the last system is the one to check, and an earlier
//! one is a pair of macros that later ones may apply.

use crate::budget::Budget;
use crate::collections::Map;
use crate::diagnostic::Diagnostic;
use crate::guard::{Fallible, refuse};
use crate::language::Language;
use crate::lustre::number;
use crate::problem::{Claim, Expr, Goal, Notation, Op, Problem, Role, Signal, When};
use crate::script::{Meaning, Script};
use crate::smtlib::{Expression, Reader};
use crate::source::{FileId, Span};
use crate::term::Sort;

pub const LANGUAGE: Language = Language {
    name: "Kind 2 native",
    extensions: &["kind2"],
    read: |problem, file, _, budget| read(problem, file, budget),
    witness: None,
};

/// A variable, with its values in the draft. For a constant they are the same.
struct Variable {
    name: String,
    is_input: bool,
    now: Expr,
    next: Expr,
}

struct Condition {
    holds: Expr,
    span: Span,
}

struct Definition {
    variables: Vec<Variable>,
    initial: Condition,
    step: Condition,
    properties: Vec<(String, Condition)>,
}

/// The systems so far. Only the variables of the last are in scope.
#[derive(Default)]
struct Draft {
    script: Script,
    last: Option<Definition>,
}

fn read(problem: &mut Problem, file: FileId, budget: &Budget) -> Fallible<()> {
    let mut reader = Reader::default();
    reader.feed(problem.sources.text(file));
    let mut draft = Draft::default();
    while let Some(outcome) = reader.advance(true) {
        outcome?;
        let command = reader.command();
        draft.bind_numerals(command, budget)?;
        let parts: Vec<Expression> = command.list("words")?.collect();
        match (parts.first().map_or("", |head| head.text()), &parts[..]) {
            (form @ ("define-pred" | "define-node"), &[_, name, variables, ref sections @ ..]) => {
                draft.define(form == "define-node", name, variables, sections, budget)?
            }
            ("check-prop", &[_, list]) => {
                let properties = draft.properties(list, budget)?;
                let absent = || command.error("no system is defined before this");
                draft.last.as_mut().ok_or_else(absent)?.properties.extend(properties);
            }
            _ => draft.script.command(command, budget)?,
        }
    }
    let top = draft.last.ok_or_else(|| Diagnostic::unplaced("the file defines no system"))?;
    assemble(&draft.script, &top, problem)
}

impl Draft {
    /// Copilot writes `-1` and `1.0e-2`, which to SMT-LIB are symbols.
    fn bind_numerals(&mut self, command: Expression, budget: &Budget) -> Fallible<()> {
        let mut pending = vec![command];
        while let Some(expression) = pending.pop() {
            budget.spend(4)?;
            pending.extend(expression.elements());
            let Ok(text) = expression.symbol() else { continue };
            let digits = text.strip_prefix('-').unwrap_or(text);
            if digits.starts_with(|c: char| c.is_ascii_digit())
                && self.script.meaning(text).is_none()
                && let Some(value) = number(digits)
            {
                let sort = if digits.contains(['.', 'e']) { Sort::Real } else { Sort::Int };
                let value = if digits == text { value } else { -value };
                let term = self.script.graph.number(sort, value);
                self.script.bind(text, Meaning::Term(term));
            }
        }
        Ok(())
    }

    fn define(
        &mut self,
        is_node: bool,
        name: Expression,
        declarations: Expression,
        sections: &[Expression],
        budget: &Budget,
    ) -> Fallible<()> {
        if let Some(earlier) = self.last.take() {
            if let Some((_, property)) = earlier.properties.first() {
                return refuse(property.span, "properties of subsystems are not supported");
            }
            for Variable { name, .. } in &earlier.variables {
                self.script.forget(name);
                self.script.forget(&primed(name));
            }
        }
        let declared = declarations.list("variables")?.map(|own| self.declare(own));
        let variables: Vec<Variable> = declared.collect::<Fallible<_>>()?;
        let mut initial = None;
        let mut step = None;
        let mut properties = Vec::new();
        for &section in sections {
            let parts: Vec<Expression> = section.list("a keyword and its value")?.collect();
            match (parts.first().map_or("", |head| head.text()), &parts[..]) {
                ("init", &[_, body]) if initial.is_none() => {
                    initial = Some(self.condition(body, budget)?)
                }
                ("trans", &[_, body]) if step.is_none() => {
                    step = Some(self.condition(body, budget)?)
                }
                ("props", &[_, list]) => properties.extend(self.properties(list, budget)?),
                // It only says whose variables are whose, for Kind 2's own traces.
                ("subsystems", _) => {}
                _ => return refuse(section.span(), "expected one `init`, one `trans` or `props`"),
            }
        }
        let Some((initial, step)) = initial.zip(step) else {
            return refuse(name.span(), "a system needs an `init` and a `trans`");
        };
        let is_next =
            |node: &Expr| variables.iter().any(|own| own.next == *node && own.now != *node);
        if self.script.graph.cone(&[initial.holds], |_| false).iter().any(is_next) {
            return refuse(initial.span, "an initial condition mentions a next value");
        }

        let now: Vec<Expr> = variables.iter().map(|own| own.now).collect();
        let next = variables.iter().map(|own| own.next);
        let changing = variables.iter().filter(|own| own.now != own.next).map(|own| own.now);
        let name = name.symbol()?;
        let ([starts, steps], both): (_, Vec<Expr>) = match is_node {
            true => (
                [format!("__node_init_{name}_0"), format!("__node_trans_{name}_0")],
                next.chain(changing).collect(),
            ),
            false => (
                [format!("{name}.init"), format!("{name}.trans")],
                now.iter().copied().chain(next).collect(),
            ),
        };
        self.script.bind(&starts, Meaning::Macro { parameters: now, body: initial.holds });
        self.script.bind(&steps, Meaning::Macro { parameters: both, body: step.holds });
        self.last = Some(Definition { variables, initial, step, properties });
        Ok(())
    }

    /// Brings `(name sort :attribute …)` into scope.
    fn declare(&mut self, declaration: Expression) -> Fallible<Variable> {
        let parts: Vec<Expression> = declaration.list("a name and a sort")?.collect();
        let &[name, sort, ref attributes @ ..] = &parts[..] else {
            return refuse(declaration.span(), "expected a name and a sort");
        };
        if self.script.meaning(name.symbol()?).is_some() {
            return refuse(name.span(), format!("`{}` is already declared", name.symbol()?));
        }
        // The bounds of a range are stated again as conditions, if they are to hold.
        let is_range = sort.elements().next().is_some_and(|head| head.text() == "IntRange");
        let sort = if is_range { Sort::Int } else { self.script.sort(sort)? };
        let has = |keyword: &str| attributes.iter().any(|own| own.text() == keyword);
        let name = name.symbol()?.to_owned();
        let graph = &mut self.script.graph;
        let mut variable = |name: String| {
            let position = graph.declare(name, sort, Role::Input);
            graph.make(Op::Variable(position), &[])
        };
        let now = variable(name.clone());
        let next = if has(":const") { now } else { variable(primed(&name)) };
        self.script.bind(&name, Meaning::Term(now));
        self.script.bind(&primed(&name), Meaning::Term(next));
        Ok(Variable { name, is_input: has(":input"), now, next })
    }

    fn condition(&mut self, body: Expression, budget: &Budget) -> Fallible<Condition> {
        let holds = self.script.term(body, budget)?;
        match self.script.graph.sort(holds) {
            Sort::Bool => Ok(Condition { holds, span: body.span() }),
            _ => refuse(body.span(), "this term must be Boolean"),
        }
    }

    /// A list of `(name term :attribute …)`.
    fn properties(
        &mut self,
        list: Expression,
        budget: &Budget,
    ) -> Fallible<Vec<(String, Condition)>> {
        let mut properties = Vec::new();
        for property in list.list("properties")? {
            let parts: Vec<Expression> = property.elements().collect();
            let &[name, body, ..] = &parts[..] else {
                return refuse(property.span(), "expected a name and a term");
            };
            properties.push((name.symbol()?.to_owned(), self.condition(body, budget)?));
        }
        Ok(properties)
    }
}

/// The name under which the script knows the next value of a variable.
fn primed(name: &str) -> String {
    format!("(prime {name})")
}

/// Copies `top` out of the draft, with its variables as states.
fn assemble(draft: &Script, top: &Definition, problem: &mut Problem) -> Fallible<()> {
    problem.graph = draft.bare_graph();
    let mut copies: Map<Expr, Expr> = Map::default();
    for Variable { name, is_input, now, next } in &top.variables {
        let sort = draft.graph.sort(*now);
        let position = problem.graph.declare(name.clone(), sort, Role::State);
        let value = problem.graph.make(Op::Variable(position), &[]);
        copies.insert(*next, problem.graph.make(Op::Next(position), &[]));
        copies.insert(*now, value);
        if now == next {
            problem.graph.variables[position].next = Some(value);
        }
        problem.signals.push(Signal {
            instance: String::new(),
            name: name.clone(),
            type_name: draft.sort_name(sort),
            notation: Notation::Plain,
            is_input: *is_input,
            value,
        });
    }
    let mut copy = |problem: &mut Problem, condition: &Condition| {
        let copy = draft.copy(condition.holds, &mut problem.graph, &Map::default(), &mut copies);
        copy.ok_or_else(|| {
            Diagnostic::error(condition.span, "constants outside a system are not supported")
        })
    };
    for (when, condition) in [(When::Initially, &top.initial), (When::Step, &top.step)] {
        let holds = copy(problem, condition)?;
        problem.require(when, holds, condition.span);
    }
    for (name, condition) in &top.properties {
        let claim = Claim::Invariant(copy(problem, condition)?);
        let goal = Goal {
            name: name.clone(),
            instance: String::new(),
            claim,
            is_range_check: false,
            span: condition.span,
        };
        problem.goals.push(goal);
    }
    Ok(())
}

//! The verdict on an equation system, with its counterexample or its types.

use std::fmt::Write;

use num_traits::Signed;
use serde_json::{Value as Json, json};

use super::hors_types::{Listing, bounded};
use crate::budget::{Budget, Stop};
use crate::guard::{Failure, Fallible, Guard};
use crate::hes::evidence::obligation::{Argument, TypeId};
use crate::hes::evidence::proof::{Formula, FormulaId, Operation, Proof};
use crate::hes::evidence::replay::{Choice, Event, replay};
use crate::hes::{Evidence, Fault, Program};
use crate::source::{Sources, Span};

/// The text of a longer counterexample leaves out the calls in its middle.
const MOST_CALLS_SHOWN: usize = 40;

/// Why there is no verdict.
pub fn reason(fault: &Fault) -> String {
    match fault {
        Fault::Stopped(stop) => stop.to_string(),
        Fault::Wrong(cause) => format!("internal error: {cause}"),
    }
}

fn as_stop(failure: Failure) -> Stop {
    if let Failure::Stopped(stop) = failure { stop } else { Stop::Memory }
}

/// What happens under `choices`, which have been replayed once already.
fn events(program: &Program, choices: &[Choice]) -> Vec<Event> {
    let events = Guard::run(&Budget::unlimited(), |guard| replay(program, choices, guard));
    events.expect("the choices have passed this check")
}

fn event_text(event: &Event, program: &Program, sources: &Sources) -> String {
    match event {
        Event::Picked { variable, value } => {
            format!("{} = {}", program.variables[*variable].name, value)
        }
        Event::Called { rule, arguments } => {
            let mut text = program.rules[*rule].name.clone();
            for argument in arguments {
                _ = match argument {
                    Some(number) if number.is_negative() => {
                        write!(text, " ({})", number)
                    }
                    Some(number) => write!(text, " {}", number),
                    None => write!(text, " _"),
                };
            }
            text
        }
        Event::Failed(node) => format!("false at {}", sources.position(program.spans[*node])),
    }
}

/// The report for people. A verdict by types is followed by their `listing`, if given.
pub fn text(
    program: &Program,
    sources: &Sources,
    result: &Result<Evidence, Fault>,
    listing: Option<Listing>,
) -> String {
    let types = listing.map_or(String::new(), |listing| listing.text());
    let choices = match result {
        Err(fault) => return format!("unknown: {}\n", reason(fault)),
        Ok(Evidence::Types(_)) => return format!("valid: the formula holds\n{types}"),
        Ok(Evidence::ChoicesOfNegation(_)) => {
            return "valid: the formula holds, after finitely many unfoldings\n".to_owned();
        }
        Ok(Evidence::TypesOfNegation(_)) => {
            return format!("invalid: the formula fails, since its negation holds\n{types}");
        }
        Ok(Evidence::Choices(choices)) => choices,
    };
    let events = events(program, choices);
    let is_call = |event: &&Event| matches!(event, Event::Called { .. });
    let total = events.iter().filter(is_call).count();
    let hidden = MOST_CALLS_SHOWN / 2..total.saturating_sub(MOST_CALLS_SHOWN / 2);
    let mut text = "invalid: the formula fails\ncounterexample:\n".to_owned();
    let mut calls = 0;
    for event in &events {
        if !is_call(&event) || !hidden.contains(&calls) {
            _ = writeln!(text, "  {}", event_text(event, program, sources));
        } else if calls == hidden.start {
            _ = writeln!(text, "  ... {} more calls", hidden.len());
        }
        calls += usize::from(is_call(&event));
    }
    text
}

/// The `result` member of the JSON report.
pub fn json(
    program: &Program,
    sources: &Sources,
    result: &Result<Evidence, Fault>,
    listing: Option<Listing>,
) -> Json {
    let evidence = match result {
        Ok(evidence) => evidence,
        Err(fault) => return super::hors::json_without_verdict(&reason(fault)),
    };
    let verdict = if evidence.is_proof() { "valid" } else { "invalid" };
    let mut json = json!({ "verdict": verdict, "rules": program.rules.len() });
    let step = |event: &Event| match event {
        Event::Picked { variable, value } => {
            let name = &program.variables[*variable].name;
            json!({ "variable": name, "value": value.to_string() })
        }
        Event::Called { rule, arguments } => {
            let shown = arguments.iter().map(|own| own.as_ref().map(|n| n.to_string()));
            json!({ "call": program.rules[*rule].name, "arguments": shown.collect::<Vec<_>>() })
        }
        Event::Failed(node) => {
            let place = sources.position(program.spans[*node]);
            json!({ "false": { "line": place.line, "column": place.column } })
        }
    };
    if let Evidence::Choices(choices) = evidence {
        let steps: Vec<Json> = events(program, choices).iter().map(step).collect();
        json["counterexample"] = json!({ "steps": steps });
    } else if let Some(listing) = listing {
        json["environment"] = listing.json();
    }
    json
}

/// The types in `evidence`; none for an unfolding.
pub fn environment(
    program: &Program,
    evidence: &Evidence,
    budget: &Budget,
) -> Result<Listing, Stop> {
    let (Evidence::Types(proof) | Evidence::TypesOfNegation(proof)) = evidence else {
        return Ok(Listing::default());
    };
    let list = |guard: &Guard| Writer { proof, guard, names: Vec::new() }.listing(program);
    bounded(budget, || Guard::run(budget, list).map_err(as_stop))
}

struct Writer<'a> {
    proof: &'a Proof,
    guard: &'a Guard<'a>,
    /// Of the values in scope.
    names: Vec<String>,
}

/// How tightly an operation binds.
fn precedence(operation: Operation) -> u8 {
    match operation {
        Operation::If => 0,
        Operation::Or => 1,
        Operation::And => 2,
        Operation::Not | Operation::Equal | Operation::Less | Operation::AtMost => 3,
        Operation::Add => 4,
        Operation::Multiply | Operation::Divide => 5,
    }
}

impl Writer<'_> {
    fn listing(mut self, program: &Program) -> Fallible<Listing> {
        let mut listing = Listing { kind: "refinement", ..Listing::default() };
        let bindings = &self.proof.bindings;
        for (number, (binding, levels)) in bindings.iter().zip(&self.proof.ranks).enumerate() {
            let rule = &program.rules[binding.rule];
            let has_others = bindings.iter().filter(|own| own.rule == binding.rule).count() > 1;
            let name =
                if has_others { format!("{}#{number}", rule.name) } else { rule.name.clone() };
            let (parameters, _) = program.parameters(rule.body);
            let written = parameters.iter().map(|&own| &*program.variables[own].name);
            self.names.clear();
            listing
                .bindings
                .push((name.clone(), self.signature(binding.has, &Vec::from_iter(written))?));
            let mut terms = Vec::new();
            for &term in levels.iter().flatten() {
                // A constant that all ranks share decides nothing.
                let is_constant = matches!(self.proof.formulas[term], Formula::Number(_));
                terms.push((self.formula(term, 0)?, is_constant));
            }
            while terms.len() > 1 && terms.last().is_some_and(|&(_, is_constant)| is_constant) {
                let position = terms.len() - 1;
                let at =
                    |levels: &Vec<Vec<FormulaId>>| levels.iter().flatten().nth(position).copied();
                if self
                    .proof
                    .ranks
                    .iter()
                    .any(|other| at(other).is_some_and(|own| Some(own) != at(levels)))
                {
                    break;
                }
                terms.pop();
            }
            if !terms.is_empty() {
                let terms: Vec<String> = terms.into_iter().map(|(text, _)| text).collect();
                listing.ranks.push((name, format!("({})", terms.join(", "))));
            }
        }
        Ok(listing)
    }

    /// Brings a value into scope, under a name that is `preferred` or begins with `stem`.
    fn name(&mut self, preferred: Option<&str>, stem: &str) -> String {
        let numbered = (1..).map(|number| format!("{stem}{number}"));
        let mut names = preferred.map(str::to_owned).into_iter().chain(numbered);
        let name = names.find(|name| !self.names.contains(name)).expect("there is no end to them");
        self.names.push(name.clone());
        name
    }

    /// A type, whose own values stay in scope.
    fn signature(&mut self, of: TypeId, parameters: &[&str]) -> Fallible<String> {
        self.guard.descend(Span::default())?;
        let own = &self.proof.types[of];
        let ghosts: String =
            (0..own.ghosts).map(|_| format!("∀{}. ", self.name(None, "g"))).collect();
        let mut parts = Vec::new();
        for (position, argument) in own.arguments.iter().enumerate() {
            let preferred = parameters.get(position).copied();
            parts.push(match argument {
                Argument::Integer => format!("{}:int", self.name(preferred, "v")),
                Argument::Truth => format!("{{0 < {}}}", self.name(preferred, "b")),
                Argument::Ignored | Argument::Typed(_) => "_".to_owned(),
            });
        }
        for (part, argument) in parts.iter_mut().zip(&own.arguments) {
            if let &Argument::Typed(inner) = argument {
                let depth = self.names.len();
                *part = format!("({})", self.signature(inner, &[])?);
                self.names.truncate(depth);
            }
        }
        parts.push(format!("{{{}}}", self.formula(self.proof.requirements[of], 0)?));
        Ok(ghosts + &parts.join(" -> "))
    }

    /// A formula, in parentheses if it binds less tightly than `least`.
    fn formula(&self, formula: FormulaId, least: u8) -> Fallible<String> {
        self.guard.descend(Span::default())?;
        let (operation, operands) = match &self.proof.formulas[formula] {
            Formula::Number(number) => return Ok(number.clone()),
            Formula::Value(position) => return Ok(self.names[*position].clone()),
            Formula::Apply(operation, operands) => (*operation, &operands[..]),
        };
        let own = precedence(operation);
        let joined = |operands: &[FormulaId], separator: &str| {
            let each = operands.iter().map(|&operand| self.formula(operand, own + 1));
            each.collect::<Fallible<Vec<String>>>().map(|parts| parts.join(separator))
        };
        let text = match (operation, operands) {
            (Operation::And, []) => return Ok("true".to_owned()),
            (Operation::Or, []) => return Ok("false".to_owned()),
            (Operation::If, &[condition, first, second]) => {
                let condition = self.formula(condition, 1)?;
                format!("if {condition} then {}", joined(&[first, second], " else ")?)
            }
            (Operation::Not | Operation::If, _) => match &self.proof.formulas[operands[0]] {
                Formula::Apply(Operation::Equal, sides) => joined(sides, " != ")?,
                _ => format!("not {}", joined(operands, "")?),
            },
            (Operation::And, _) => joined(operands, " /\\ ")?,
            (Operation::Or, _) => joined(operands, " \\/ ")?,
            (Operation::Equal, _) => joined(operands, " = ")?,
            (Operation::Less, _) => joined(operands, " < ")?,
            (Operation::AtMost, _) => joined(operands, " <= ")?,
            (Operation::Add, _) => joined(operands, " + ")?.replace("+ -", "- "),
            (Operation::Multiply, _) => {
                let product = joined(operands, " * ")?;
                product.strip_prefix("-1 * ").map_or(product.clone(), |rest| format!("-{rest}"))
            }
            (Operation::Divide, _) => joined(operands, " div ")?,
        };
        self.guard.budget.spend(text.len() as u64)?;
        Ok(if own < least { format!("({text})") } else { text })
    }
}

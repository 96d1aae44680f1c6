//! The commands that ask something: checks, models, cores, interpolants and eliminations.

use std::collections::BTreeMap;

use super::commands::{SWITCHES, Session, arguments};
use super::elaborate::Context;
use super::lexer::Token;
use super::reader::{Elements, Expression};
use super::scope::Meaning;
use super::stack::{Named, Outcome};
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::diagnostic::Diagnostic;
use crate::interp;
use crate::term::{Function, Sort, Term, Value};

/// Those of Z3's tactics that may give any equivalent formula, and so are all one here.
const TACTICS: [&str; 6] =
    ["qe", "qe2", "qe-light", "simplify", "ctx-simplify", "ctx-solver-simplify"];

type Reply = Result<String, Diagnostic>;

fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("({})", items.into_iter().collect::<Vec<_>>().join(" "))
}

fn gave_up(at: Expression) -> impl Fn(Stop) -> Diagnostic {
    move |stop| at.error(format!("gave up: {stop}"))
}

impl Session {
    /// The response to a command that changes no assertion.
    pub(super) fn query(
        &mut self,
        command: Expression,
        head: Expression,
        rest: Elements,
        budget: &Budget,
    ) -> Reply {
        let only = |shape| arguments::<1>(command, shape).map(|[argument]| argument);
        match head.text() {
            "check-sat" => {
                let answer = self.check(rest, budget)?;
                // Literals after `check-sat` are Z3's extension, in which the core names them.
                if let Some(Outcome::Unsat { labels, assumptions }) = &mut self.outcome {
                    labels.extend(assumptions.iter().cloned());
                }
                Ok(answer)
            }
            "get-assertions" => {
                self.stack.texts().map(list).ok_or_else(|| {
                    command.error("set `:produce-assertions` to true before asserting")
                })
            }
            "check-sat-assuming" => self.check(only("(literals)")?.list("literals")?, budget),
            "get-model" => self.model(command),
            "get-value" => self.values(only("(terms)")?, budget),
            "get-assignment" => self.assignment(command, budget),
            "get-unsat-core" if !self.switches.contains(":produce-unsat-cores") => {
                Err(command.error("set `:produce-unsat-cores` to true before asserting"))
            }
            name @ ("get-unsat-core" | "get-unsat-assumptions") => self.core(command, name, budget),
            "apply" => self.apply(only("tactic")?, budget),
            "get-interpolants" => self.interpolants(command, rest, budget),
            "get-qe" => {
                let formula = self.quantifier_free(only("term")?, budget)?;
                let simple = interp::simplify(&mut self.context.terms, formula, budget);
                Ok(self.print(simple.map_err(gave_up(command))?))
            }
            "get-info" => self.info(only(":keyword")?),
            "get-option" => Ok(match only(":keyword")?.text() {
                switch if SWITCHES.contains(&switch) => self.switches.contains(switch).to_string(),
                _ => "unsupported".to_owned(),
            }),
            "echo" => match only("string")? {
                text if text.token() == Token::String => Ok(text.text().to_owned()),
                other => Err(other.error("expected a string")),
            },
            _ => Err(head.error(format!("unsupported command `{}`", head.tidy_text()))),
        }
    }

    fn print(&self, term: Term) -> String {
        self.context.symbols.term(&self.context.terms, term)
    }

    fn quantifier_free(
        &mut self,
        expression: Expression,
        budget: &Budget,
    ) -> Result<Term, Diagnostic> {
        let formula = self.context.term_of_sort(expression, Sort::Bool)?;
        self.eliminate(expression, formula, budget)
    }

    fn eliminate(
        &mut self,
        at: Expression,
        term: Term,
        budget: &Budget,
    ) -> Result<Term, Diagnostic> {
        self.context
            .quantifiers
            .eliminate(&mut self.context.terms, term, budget)
            .map_err(gave_up(at))
    }

    fn check(&mut self, literals: Elements, budget: &Budget) -> Reply {
        let mut assumptions = Vec::new();
        for literal in literals {
            let term = self.context.term_of_sort(literal, Sort::Bool)?;
            assumptions.push(Named { term, text: literal.tidy_text() });
        }
        let outcome = self.stack.check(&mut self.context, assumptions, budget);
        Ok(match self.outcome.insert(outcome) {
            Outcome::Sat => "sat",
            Outcome::Unsat { .. } => "unsat",
            Outcome::Unknown(_) => "unknown",
        }
        .to_owned())
    }

    /// The response to the command `name`, which asks what the last refutation used.
    fn core(&mut self, command: Expression, name: &str, budget: &Budget) -> Reply {
        let Some(Outcome::Unsat { labels, assumptions }) = &mut self.outcome else {
            return Err(command.error(format!("`{name}` must follow an answer `unsat`")));
        };
        if self.switches.iter().any(|switch| switch.ends_with(".core.minimize")) {
            let used = labels.iter().chain(&*assumptions).map(|own| own.term).collect();
            let needed = self.stack.minimal_core(&mut self.context.terms, used, budget);
            let needed = needed.map_err(gave_up(command))?;
            labels.retain(|own| needed.contains(&own.term));
            assumptions.retain(|own| needed.contains(&own.term));
        }
        let text = |own: &Named| own.text.clone();
        Ok(match name {
            "get-unsat-core" => list(self.stack.untracked_labels().chain(labels.iter().map(text))),
            _ => list(assumptions.iter().map(text)),
        })
    }

    /// The assertions without their quantifiers, as Z3 prints the result of a tactic.
    fn apply(&mut self, tactic: Expression, budget: &Budget) -> Reply {
        let steps = match tactic.elements().collect::<Vec<_>>().split_first() {
            Some((head, steps)) if head.text() == "then" => steps.to_vec(),
            _ => vec![tactic],
        };
        if let Some(other) = steps.iter().find(|step| !TACTICS.contains(&step.text())) {
            return Err(other.error(format!("unsupported tactic `{}`", other.tidy_text())));
        }
        let asserted = self.context.terms.all(self.stack.formulas());
        let formula = self.eliminate(tactic, asserted, budget)?;
        let simple = interp::simplify(&mut self.context.terms, formula, budget);
        let mut conjuncts = self.context.terms.conjuncts(simple.map_err(gave_up(tactic))?);
        conjuncts.retain(|&conjunct| conjunct != Term::TRUE);
        let goal: String = conjuncts.into_iter().map(|own| self.print(own) + " ").collect();
        Ok(format!("(goals (goal {goal}:precision precise :depth 1))"))
    }

    fn require_model(&self, at: Expression) -> Result<(), Diagnostic> {
        match self.outcome {
            Some(Outcome::Sat) => Ok(()),
            // JKind asks for a model after every check, and knows this error by its first words.
            _ => Err(at.error("model is not available, except straight after an answer `sat`")),
        }
    }

    fn value(&mut self, term: Term) -> String {
        let value = self.stack.value(&mut self.context.terms, term);
        let Context { terms, symbols, .. } = &self.context;
        symbols.value(terms, terms.sort(term), &value)
    }

    fn values(&mut self, expressions: Expression, budget: &Budget) -> Reply {
        self.require_model(expressions)?;
        let mut pairs = Vec::new();
        for expression in expressions.list("terms")? {
            let (term, _) = self.context.labelled_term(expression)?;
            let term = self.eliminate(expression, term, budget)?;
            pairs.push(list([expression.tidy_text(), self.value(term)]));
        }
        Ok(list(pairs))
    }

    fn assignment(&mut self, command: Expression, budget: &Budget) -> Reply {
        self.require_model(command)?;
        let mut pairs = Vec::new();
        for (label, term) in self.stack.labels.clone() {
            if self.context.terms.sort(term) == Sort::Bool {
                let term = self.eliminate(command, term, budget)?;
                pairs.push(list([label, self.value(term)]));
            }
        }
        Ok(list(pairs))
    }

    fn model(&mut self, command: Expression) -> Reply {
        self.require_model(command)?;
        let mut tables: BTreeMap<Function, BTreeMap<Vec<Value>, Value>> = BTreeMap::new();
        for ((function, point), value) in self.stack.solver.function_tables() {
            tables.entry(*function).or_default().insert(point.clone(), value.clone());
        }
        let unspecified = self.context.unspecified.values().filter(|f| tables.contains_key(f));
        let mut symbols = self.stack.declared.clone();
        symbols.extend(unspecified.map(|&function| Meaning::Function(function)));
        let mut text = "(\n".to_owned();
        for symbol in symbols {
            let definition = match symbol {
                Meaning::Term(variable) => {
                    let sort = self
                        .context
                        .symbols
                        .sort(&self.context.terms, self.context.terms.sort(variable));
                    format!("{} () {sort} {}", self.print(variable), self.value(variable))
                }
                Meaning::Function(f) => self.table(f, tables.remove(&f).unwrap_or_default()),
                Meaning::Macro(..) | Meaning::Sort(_) | Meaning::SortFamily(_) => continue,
            };
            text.push_str(&format!("  (define-fun {definition})\n"));
        }
        Ok(text + ")")
    }

    /// A function's name, signature and table, as a chain of `ite`.
    fn table(&self, function: Function, mut points: BTreeMap<Vec<Value>, Value>) -> String {
        let Context { terms, symbols, .. } = &self.context;
        let (parameters, sort) = terms.signature(function);
        let default = Value::default_of(sort);
        points.retain(|_, value| *value != default);
        let variables = parameters
            .iter()
            .enumerate()
            .map(|(i, &s)| format!("(x!{i} {})", symbols.sort(terms, s)));
        let mut text = format!(
            "{} {} {} ",
            symbols.function(function),
            list(variables),
            symbols.sort(terms, sort)
        );
        for (point, value) in &points {
            let mut tests: Vec<String> = (point.iter().zip(parameters).enumerate())
                .map(|(i, (value, &sort))| {
                    format!("(= x!{i} {})", symbols.value(terms, sort, value))
                })
                .collect();
            let test = if tests.len() == 1 {
                tests.remove(0)
            } else {
                format!("(and {})", tests.join(" "))
            };
            text.push_str(&format!("(ite {test} {} ", symbols.value(terms, sort, value)));
        }
        text + &symbols.value(terms, sort, &default) + &")".repeat(points.len())
    }

    /// Sequence interpolants. The assertions that no part mentions belong to the last part.
    fn interpolants(
        &mut self,
        command: Expression,
        expressions: Elements,
        budget: &Budget,
    ) -> Reply {
        let parts = expressions.map(|part| self.context.term_of_sort(part, Sort::Bool));
        let mut parts = parts.collect::<Result<Vec<Term>, _>>()?;
        let terms = &mut self.context.terms;
        let mentioned: Set<Term> = parts.iter().flat_map(|&part| terms.conjuncts(part)).collect();
        let [_, .., last] = &mut parts[..] else {
            return Err(command.error("`get-interpolants` expects at least 2 formulas"));
        };
        let asserted = self.stack.formulas().flat_map(|formula| terms.conjuncts(formula));
        let others: Vec<Term> = asserted.filter(|formula| !mentioned.contains(formula)).collect();
        *last = terms.all(others.into_iter().chain([*last]));
        for part in &mut parts {
            *part = self.eliminate(command, *part, budget)?;
        }
        let found = interp::sequence_interpolants(&mut self.context.terms, &parts, budget);
        match found.map_err(gave_up(command))? {
            Some(interpolants) => Ok(list(interpolants.into_iter().map(|term| self.print(term)))),
            None => Err(command.error("the formulas are satisfiable together")),
        }
    }

    fn info(&self, keyword: Expression) -> Reply {
        let value = match (keyword.text(), &self.outcome) {
            (":name", _) => "\"lustrate\"".to_owned(),
            (":authors", _) => "\"the lustrate project\"".to_owned(),
            (":version", _) => format!("\"{}\"", env!("CARGO_PKG_VERSION")),
            (":error-behavior", _) => "continued-execution".to_owned(),
            (":assertion-stack-levels", _) => self.stack.depth().to_string(),
            (":reason-unknown", Some(Outcome::Unknown(stop))) => format!("\"{stop}\""),
            (":reason-unknown", _) => {
                return Err(keyword.error("the last answer was not `unknown`"));
            }
            (":all-statistics", _) => {
                let counters = self.stack.solver.statistics().counters();
                return Ok(list(counters.iter().map(|(name, count)| format!(":{name} {count}"))));
            }
            _ => return Ok("unsupported".to_owned()),
        };
        Ok(format!("({} {value})", keyword.text()))
    }
}

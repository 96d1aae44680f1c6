//! Formulas and observations that are given apart from the model, and read in the scope of `main`.

use std::sync::{Mutex, PoisonError};

use super::ast::{Expr, ExprId, Function, Op, Operator, Statement};
use super::evaluate::Evaluation;
use super::lexer::{self, Kind};
use super::parser::Parser;
use super::{Domain, Logic, Model, Observable, Specification, Temporal};
use crate::budget::Budget;
use crate::collections::Map;
use crate::guard::{Fallible, Guard, refuse};
use crate::source::Span;
use crate::term::Term;

impl Model {
    /// Reads `text`, which messages call `name`, with `parse`, and passes the result to `task`.
    fn with_syntax<S, T: Send>(
        &mut self,
        (name, text): (&str, &str),
        budget: &Budget,
        parse: impl Fn(&mut Parser) -> Fallible<S> + Sync,
        task: impl Fn(&mut Evaluation, S) -> Fallible<T> + Sync,
    ) -> Fallible<T> {
        let file = self.sources.add(name.to_owned(), text.replace('\r', " "));
        let mut tokens =
            lexer::tokens(&self.sources, file, &|word| self.hyphenated.contains(word))?;
        lexer::join_hyphens(&self.sources, &mut tokens, &self.hyphenated);
        // A pass that is run again finds only more syntax and more remembered definitions.
        let shared = Mutex::new(self);
        Guard::run(budget, |guard| {
            let model = &mut **shared.lock().unwrap_or_else(PoisonError::into_inner);
            let mut parser = Parser::new(&model.sources, &tokens, &mut model.syntax, guard);
            let syntax = parse(&mut parser)?;
            parser.accept(";");
            if parser.token(0).kind != Kind::End {
                return parser.expected("an operator or the end");
            }
            let mut evaluation = Evaluation::new(model, guard);
            let result = task(&mut evaluation, syntax)?;
            evaluation.exclude_faults().map(|()| result)
        })
    }

    pub(super) fn with_expression<T: Send>(
        &mut self,
        source: (&str, &str),
        logic: Logic,
        budget: &Budget,
        task: impl Fn(&mut Evaluation, ExprId) -> Fallible<T> + Sync,
    ) -> Fallible<T> {
        self.with_syntax(source, budget, |parser| parser.formula(logic), task)
    }

    /// Reads an LTL formula. With `declares`, each unknown name becomes a free variable.
    pub fn formula(
        &mut self,
        source: (&str, &str),
        declares: bool,
        budget: &Budget,
    ) -> Fallible<Temporal> {
        self.with_expression(source, Logic::Ltl, budget, |evaluation, id| {
            if declares {
                evaluation.declare_free_variables(id)?;
            }
            evaluation.temporal(id, "")
        })
    }

    /// Reads a specification in `logic`, and perhaps `IN instance`.
    pub fn specification(
        &mut self,
        source: (&str, &str),
        logic: Logic,
        budget: &Budget,
    ) -> Fallible<Specification> {
        let parse = |parser: &mut Parser| -> Fallible<(Statement, String, Option<ExprId>, Span)> {
            let statement = parser.statement(logic)?;
            let text = parser.written_from(0);
            let context = if parser.accept("IN") { Some(parser.path()?) } else { None };
            Ok((statement, text, context, parser.span_from(0)))
        };
        self.with_syntax(source, budget, parse, |evaluation, (statement, text, context, span)| {
            let scope = context.map_or(Ok(String::new()), |path| evaluation.scope_of(path, ""))?;
            let claim = evaluation.claim(&statement, &scope, span)?;
            let instance = scope.trim_end_matches('.').to_owned();
            Ok(Specification { name: None, text, instance, logic, claim, span })
        })
    }

    /// Reads a Boolean expression about one step.
    pub fn condition(&mut self, source: (&str, &str), budget: &Budget) -> Fallible<Term> {
        self.with_expression(source, Logic::None, budget, |evaluation, id| {
            let truth = evaluation.truth(id, "")?;
            evaluation.require_present(evaluation.span(id))?;
            Ok(evaluation.model.term(truth, evaluation.guard.budget)?)
        })
    }

    /// Reads a variable, or any expression about one step.
    pub fn observable(&mut self, source: (&str, &str), budget: &Budget) -> Fallible<Observable> {
        if let Some(variable) = self.variable(source.1.trim()) {
            return Ok(variable.observable());
        }
        let (domain, expr) =
            self.with_expression(source, Logic::None, budget, |evaluation, id| {
                let (value, span) = (evaluation.value(id, "")?, evaluation.span(id));
                evaluation.require_present(span)?;
                let domain = value.domain(evaluation.build());
                match value.encoded(&domain, evaluation.build()) {
                    Some(expr) => Ok((domain, expr)),
                    None => refuse(
                        span,
                        "a set, an array, or a mixture of symbols and numbers cannot be observed",
                    ),
                }
            })?;
        let term = self.term(expr, budget)?;
        let own = self.variables.iter().find(|variable| variable.now == term);
        let own = own.filter(|_| domain == Domain::Integer).map(|variable| variable.domain.clone());
        Ok(Observable { name: source.1.trim().to_owned(), domain: own.unwrap_or(domain), term })
    }

    /// The comparisons in `formula` that mention a variable of an infinite type, as written.
    pub fn comparisons(&mut self, formula: &Temporal, budget: &Budget) -> Vec<Observable> {
        use Operator::*;
        let Span { file, start, end } = formula.span;
        let is_comparison = |expr: &&Expr| {
            matches!(expr.op, Op::Binary(Equal | Unequal | Less | AtMost | Greater | AtLeast | In))
                && (expr.span.file == file && start <= expr.span.start && expr.span.end <= end)
        };
        let written = self.syntax.iter().filter(is_comparison).map(|e| self.sources.slice(e.span));
        let written: Vec<String> = written.map(str::to_owned).collect();
        let mut found: Vec<Observable> = Vec::new();
        for text in written {
            let Ok(observable) = self.observable(("formula", &text), budget) else { continue };
            let mentioned = self.base.terms.variables_of([observable.term]);
            let mut infinite = self.variables.iter().filter(|variable| variable.is_infinite());
            if infinite.any(|variable| mentioned.contains(&variable.now))
                && found.iter().all(|other| other.term.positive() != observable.term.positive())
            {
                found.push(observable);
            }
        }
        found
    }
}

impl super::Variable {
    pub fn observable(&self) -> Observable {
        Observable { name: self.name.clone(), domain: self.domain.clone(), term: self.now }
    }

    /// Whether generated monitors see it only through comparisons.
    pub fn is_infinite(&self) -> bool {
        matches!(self.domain, Domain::Integer | Domain::Real | Domain::Word { .. })
    }
}

impl Evaluation<'_> {
    /// Declares the unknown names under `root`: as integers under `mod`, as reals in other
    /// arithmetic, and else as Booleans.
    pub(super) fn declare_free_variables(&mut self, root: ExprId) -> Fallible<()> {
        let mut domains: Map<String, Domain> = Map::default();
        let mut order = Vec::new();
        // A name that is compared with another is typed once that one is, so this may repeat.
        let mut known = None;
        while known.replace(domains.len()) != Some(domains.len()) {
            order.clear();
            self.infer(root, None, &mut domains, &mut order)?;
        }
        for (name, span) in order {
            if !self.model.declares(&name) {
                let domain = domains.get(&name).cloned().unwrap_or(Domain::Boolean);
                let now = self.model.base.terms.variable(domain.sort());
                self.model.add_variable(name, domain, now, span);
            }
        }
        Ok(())
    }

    /// Notes the unknown names under `id`, and says whether it is known to be a number. `numeric`
    /// is the type that its place asks for.
    fn infer(
        &mut self,
        id: ExprId,
        numeric: Option<&Domain>,
        domains: &mut Map<String, Domain>,
        order: &mut Vec<(String, Span)>,
    ) -> Fallible<bool> {
        use Operator::*;
        let Expr { op, args, span, .. } = self.model.syntax[id].clone();
        self.guard.descend(span)?;
        let (asked, is_number) = match op {
            Op::Name(word) if self.model.symbols.contains(&word) => return Ok(false),
            Op::Name(word) if matches!(&*word, "true" | "false") => return Ok(false),
            Op::Name(_) | Op::Field(_) | Op::Index => {
                let Ok(name) = self.full_name(id, "") else { return Ok(false) };
                if let Some(variable) = self.model.variable(&name) {
                    return Ok(!matches!(variable.domain, Domain::Boolean | Domain::Symbols(_)));
                }
                if let Some(domain) = numeric
                    && domains.get(&name) != Some(&Domain::Integer)
                {
                    domains.insert(name.clone(), domain.clone());
                }
                order.push((name.clone(), span));
                return Ok(domains.contains_key(&name));
            }
            Op::Binary(Modulo | Range) => (Some(&Domain::Integer), true),
            Op::Binary(Less | AtMost | Greater | AtLeast) => (Some(&Domain::Real), false),
            Op::Call(Function::Count | Function::ToInteger) => (None, true),
            Op::Call(Function::ToBoolean) => (None, false),
            Op::Call(Function::Next | Function::Previous) => {
                return self.infer(args[0], numeric, domains, order);
            }
            Op::Number(..)
            | Op::Minus
            | Op::Call(_)
            | Op::Binary(Add | Subtract | Multiply | Divide) => {
                (numeric.or(Some(&Domain::Real)), true)
            }
            Op::Binary(Equal | Unequal | In | Union) | Op::Set | Op::Case => {
                let is_compared = matches!(op, Op::Binary(Equal | Unequal | In));
                let is_value = |at: usize| !matches!(op, Op::Case) || at % 2 == 1;
                let (mut has_number, mut others) = (numeric.is_some() && !is_compared, Vec::new());
                for (at, &arg) in args.iter().enumerate() {
                    match self.infer(arg, None, domains, order)? {
                        true => has_number = true,
                        false => others.extend(is_value(at).then_some(arg)),
                    }
                }
                for arg in others.into_iter().filter(|_| has_number) {
                    self.infer(arg, Some(&Domain::Real), domains, order)?;
                }
                return Ok(has_number && !is_compared);
            }
            _ => (None, false),
        };
        args.iter().try_for_each(|&arg| self.infer(arg, asked, domains, order).map(drop))?;
        Ok(is_number)
    }
}

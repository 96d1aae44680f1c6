//! Formulas and observations that are given apart from the model, and read in the scope of `main`.

use std::sync::{Mutex, PoisonError};

use super::ast::{Expr, ExprId, Function, Op, Operator};
use super::evaluate::Evaluation;
use super::lexer::{self, Kind};
use super::parser::Parser;
use super::values::Scalar;
use super::{Domain, Model, Observable, Temporal};
use crate::budget::Budget;
use crate::collections::Map;
use crate::guard::{Fallible, Guard, refuse};
use crate::ltl::{Binary, Formula, Node, Unary};
use crate::source::Span;
use crate::term::{Sort, Term};

/// The most operators of a formula, once bounded ones are spelt out.
const MOST_OPERATORS: usize = 1_000_000;

impl Model {
    /// Parses `text`, which messages call `name`, and passes the expression to `task`.
    fn with_expression<T: Send>(
        &mut self,
        (name, text): (&str, &str),
        in_ltl: bool,
        budget: &Budget,
        task: impl Fn(&mut Evaluation, ExprId) -> Fallible<T> + Sync,
    ) -> Fallible<T> {
        let file = self.sources.add(name.to_owned(), text.replace('\r', " "));
        let tokens = &lexer::tokens(&self.sources, file, &|word| self.hyphenated.contains(word))?;
        // A pass that is run again finds only more syntax and more remembered definitions.
        let shared = Mutex::new(self);
        Guard::run(budget, |guard| {
            let model = &mut **shared.lock().unwrap_or_else(PoisonError::into_inner);
            let (sources, syntax) = (&model.sources, &mut model.syntax);
            let mut parser = Parser { sources, tokens, at: 0, syntax, in_ltl, guard };
            let id = parser.expression()?;
            parser.accept(";");
            if parser.token(0).kind != Kind::End {
                return parser.expected("an operator or the end");
            }
            let mut evaluation = Evaluation::new(model, guard);
            let result = task(&mut evaluation, id)?;
            evaluation.exclude_faults().map(|()| result)
        })
    }

    /// Reads an LTL formula. With `declares`, each unknown name becomes a free variable.
    pub fn formula(
        &mut self,
        source: (&str, &str),
        declares: bool,
        budget: &Budget,
    ) -> Fallible<Temporal> {
        self.with_expression(source, true, budget, |evaluation, id| {
            if declares {
                evaluation.declare_free_variables(id)?;
            }
            evaluation.temporal(id, "")
        })
    }

    /// Reads a Boolean expression about a step or a transition.
    pub fn invariant(&mut self, source: (&str, &str), budget: &Budget) -> Fallible<(Term, Span)> {
        self.with_expression(source, false, budget, |evaluation, id| {
            Ok((evaluation.truth(id, "")?, evaluation.model.syntax[id].span))
        })
    }

    /// Reads a Boolean expression about one step.
    pub fn condition(&mut self, source: (&str, &str), budget: &Budget) -> Fallible<Term> {
        self.with_expression(source, false, budget, |evaluation, id| {
            let truth = evaluation.truth(id, "")?;
            evaluation.require_present(evaluation.model.syntax[id].span).map(|()| truth)
        })
    }

    /// Reads a variable, or any expression about one step.
    pub fn observable(&mut self, source: (&str, &str), budget: &Budget) -> Fallible<Observable> {
        if let Some(variable) = self.variable(source.1.trim()) {
            return Ok(variable.observable());
        }
        let (domain, term) = self.with_expression(source, false, budget, |evaluation, id| {
            let (value, span) = (evaluation.value(id, "")?, evaluation.model.syntax[id].span);
            evaluation.require_present(span)?;
            let symbols = value.options.iter().filter_map(|option| match &option.1 {
                Scalar::Symbol(symbol) => Some(symbol.clone()),
                _ => None,
            });
            let terms = evaluation.terms();
            let domain = match (value.number(), value.truth(terms)) {
                (Some(number), _) if terms.sort(number) == Sort::Int => Domain::Integer,
                (Some(_), _) => Domain::Real,
                (_, Some(_)) => Domain::Boolean,
                _ => Domain::Symbols(symbols.collect()),
            };
            match value.encoded(&domain, terms) {
                Some(term) => Ok((domain, term)),
                None => {
                    refuse(span, "a set, or a mixture of symbols and numbers, cannot be observed")
                }
            }
        })?;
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

    pub fn is_infinite(&self) -> bool {
        matches!(self.domain, Domain::Integer | Domain::Real)
    }
}

impl Evaluation<'_> {
    /// Refuses the expression at `span` if it has mentioned a next value.
    pub fn require_present(&self, span: Span) -> Fallible<()> {
        if self.effects.looks_ahead { refuse(span, "`next` is not allowed here") } else { Ok(()) }
    }

    pub fn temporal(&mut self, id: ExprId, scope: &str) -> Fallible<Temporal> {
        let span = self.model.syntax[id].span;
        let mut temporal = Temporal { formula: Formula::default(), atoms: Vec::new(), span };
        let whole = self.subformula(id, scope, &mut temporal)?;
        // The last node has to be the whole, which an empty window does not ensure.
        temporal.formula.push(Node::Binary(Binary::And, whole, whole));
        Ok(temporal)
    }

    fn subformula(&mut self, id: ExprId, scope: &str, into: &mut Temporal) -> Fallible<usize> {
        let Expr { op, args, is_temporal, span } = self.model.syntax[id].clone();
        self.guard.descend(span)?;
        if !is_temporal {
            into.atoms.push(self.truth(id, scope)?);
            return Ok(into.formula.push(Node::Atom(into.atoms.len() - 1)));
        }
        let connective = match op {
            Op::Not | Op::Prefix(..) | Op::Infix(..) | Op::Call(Function::Next) => None,
            Op::Binary(Operator::And) => Some(Binary::And),
            Op::Binary(Operator::Or) => Some(Binary::Or),
            Op::Binary(Operator::Implies) => Some(Binary::Implies),
            Op::Binary(Operator::Xor | Operator::Unequal | Operator::Iff | Operator::Equal) => {
                Some(Binary::Xor)
            }
            _ => return refuse(span, "a temporal operator can only be under Boolean connectives"),
        };
        let a = self.subformula(args[0], scope, into)?;
        let b = args.get(1).map_or(Ok(a), |&right| self.subformula(right, scope, into))?;
        let formula = &mut into.formula;
        let node = match (op, connective) {
            (Op::Binary(Operator::Iff | Operator::Equal), _) => {
                let differ = formula.push(Node::Binary(Binary::Xor, a, b));
                formula.push(Node::Unary(Unary::Not, differ))
            }
            (_, Some(connective)) => formula.push(Node::Binary(connective, a, b)),
            (Op::Prefix(operator, Some(window)), _) => {
                formula.push_bounded_unary(operator, window, a)
            }
            (Op::Prefix(operator, None), _) => formula.push(Node::Unary(operator, a)),
            (Op::Infix(operator, Some(window)), _) => {
                formula.push_bounded_binary(operator, window, (a, b))
            }
            (Op::Infix(operator, None), _) => formula.push(Node::Binary(operator, a, b)),
            (Op::Not, _) => formula.push(Node::Unary(Unary::Not, a)),
            _ => formula.push(Node::Unary(Unary::Next, a)),
        };
        if node > MOST_OPERATORS {
            return refuse(span, "the formula exceeds the limit of a million operators");
        }
        Ok(node)
    }

    /// Declares the unknown names under `root`: as integers under `mod`, as reals in other
    /// arithmetic, and else as Booleans.
    fn declare_free_variables(&mut self, root: ExprId) -> Fallible<()> {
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
                let now = self.terms().variable(domain.sort());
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
            Op::Call(Function::Next) => return self.infer(args[0], numeric, domains, order),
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

//! Parsing of operands: literals, names, calls, brackets, and whatever starts with a keyword.

use super::ast::{Call, ExprId, ExprKind, Name, TypeKind, Unary};
use super::declared::Space;
use super::expressions::Level;
use super::lexer::{Kind, number};
use super::parser::{PARENTHESIS, Parser, SQUARE};
use super::types::short_word_type;
use crate::diagnostic::Diagnostic;
use crate::guard::{Fallible, refuse};
use crate::lustre::float::named_format;
use crate::source::Span;

/// Words that can follow a complete expression.
const FOLLOWERS: [&str; 16] = [
    "end", "when", "fby", "lsh", "rsh", "in", "with", "provided", "from", "within", "at",
    "restart", "resume", "every", "initial", "step",
];

/// Whether an operand that starts with `word` may be something other than a name.
fn is_operand_keyword(word: &str) -> bool {
    const KEYWORDS: [&str; 17] = [
        "match", "with", "int", "real", "condact", "sint", "uint", "any", "choose", "forall",
        "exists", "merge", "fby", "map", "when", "current", "last",
    ];
    KEYWORDS.contains(&word) || short_word_type(word).is_some() || named_format(word).is_some()
}

impl Parser<'_> {
    /// Whether a token of this kind starts an operand, and cannot continue an expression.
    pub fn only_starts_operand(kind: Kind) -> bool {
        use Kind::*;
        matches!(kind, Integer | Decimal | True | False | Not | Pre | If | Bang | Colons | Hash)
    }

    /// Whether a name that could be an operand comes after the next token.
    fn before_name(&self) -> bool {
        let next = self.spelling(1);
        let is_follower = || {
            let starts_operand = is_operand_keyword(next) || self.is_declared(Space::Value, next);
            FOLLOWERS.contains(&next) && (self.at_declared(Space::Value) || !starts_operand)
        };
        self.peek(1) == Kind::Word && !is_follower()
    }

    /// Whether the next word is declared, as something that the token after it can follow.
    pub fn at_own_name(&self) -> bool {
        match self.peek(1) {
            Kind::Open => self.at_declared(Space::Node),
            Kind::At => self.at_declared(Space::Node) || self.at_declared(Space::Type),
            Kind::OpenCurly => self.at_declared(Space::Type) || (self.peek(3) == Kind::Assign),
            Kind::Less if self.peek(2) == Kind::Less => self.at_declared(Space::Node),
            Kind::Question => true,
            Kind::Colons => self.name_length() > 1,
            Kind::Word => !self.before_name() && self.at_declared(Space::Value),
            next => !Self::only_starts_operand(next) && self.at_declared(Space::Value),
        }
    }

    pub fn before_operand(&self) -> bool {
        self.before_name() || self.peek(1) == Kind::Open || Self::only_starts_operand(self.peek(1))
    }

    pub fn operand(&mut self) -> Fallible<ExprId> {
        let start = self.here();
        let kind = match self.peek(0) {
            Kind::Word => self.word_operand()?,
            Kind::Open => return self.parenthesised(),
            Kind::Integer | Kind::Decimal => return self.numeral(),
            Kind::True | Kind::False => {
                let truth = self.at(Kind::True);
                self.advance();
                ExprKind::Bool(truth)
            }
            Kind::Not => self.prefix(Unary::Not, Level::Repetition)?,
            Kind::Bang => self.prefix(Unary::BitNot, Level::Repetition)?,
            Kind::Pre => self.prefix(Unary::Pre, Level::Repetition)?,
            Kind::Minus if self.is_jkind() => self.prefix(Unary::Negate, Level::Repetition)?,
            Kind::Minus => self.prefix(Unary::Negate, Level::Product)?,
            Kind::If => self.conditional(false)?,
            Kind::OpenSquare => ExprKind::Array(self.bracketed(SQUARE)?),
            Kind::OpenTuple => {
                self.ast.hints.kind2_v3_only = true;
                ExprKind::Tuple(self.bracketed(PARENTHESIS)?)
            }
            Kind::OpenCurly => self.braces()?,
            Kind::Colons => {
                self.advance();
                ExprKind::ModeReference(self.separated(Kind::Colons, |p| Ok(p.name()?.symbol))?)
            }
            Kind::Hash => {
                self.advance();
                ExprKind::AtMostOne(self.arguments()?)
            }
            _ => return self.expected("an expression"),
        };
        Ok(self.finish(start, kind))
    }

    pub fn numeral(&mut self) -> Fallible<ExprId> {
        let make = match self.peek(0) {
            Kind::Integer => ExprKind::Integer,
            Kind::Decimal => ExprKind::Real,
            _ => return self.expected("a number"),
        };
        let Some(value) = number(self.spelling(0)) else {
            return refuse(self.here(), "this number exceeds the limit of 10,000 digits");
        };
        let span = self.advance();
        Ok(self.finish(span, make(value)))
    }

    fn bracketed(&mut self, close: (Kind, &str)) -> Fallible<Vec<ExprId>> {
        self.advance();
        self.until(close, Self::expr)
    }

    fn prefix(&mut self, op: Unary, level: Level) -> Fallible<ExprKind> {
        self.advance();
        Ok(ExprKind::Unary(op, self.binary(level)?))
    }

    fn conditional(&mut self, lazy: bool) -> Fallible<ExprKind> {
        let [condition, then, otherwise] = self.conditional_parts(Level::Arrow)?;
        Ok(ExprKind::If { lazy, condition, then, otherwise })
    }

    /// The last part takes in the operators down to `level`.
    fn conditional_parts(&mut self, level: Level) -> Fallible<[ExprId; 3]> {
        self.advance();
        let condition = self.expr()?;
        self.expect(Kind::Then, "then")?;
        let then = self.expr()?;
        self.expect(Kind::Else, "else")?;
        Ok([condition, then, self.binary(level)?])
    }

    fn word_operand(&mut self) -> Fallible<ExprKind> {
        if self.in_formula
            && let Some(kind) = self.temporal_prefix()?
        {
            return Ok(kind);
        }
        if !is_operand_keyword(self.spelling(0)) || self.at_own_name() {
            return self.named();
        }
        match (self.spelling(0), self.peek(1)) {
            ("int" | "real", _) => self.cast(Level::Repetition),
            ("float32" | "float64", Kind::Open) => self.cast(Level::Repetition),
            ("condact", Kind::Open) => self.condact(),
            _ if self.is_jkind() => self.named(),
            ("sint" | "uint", Kind::At) => self.cast(Level::Sum),
            ("sint" | "uint", Kind::Less) if self.peek(3) == Kind::Greater => self.cast(Level::Sum),
            ("any" | "choose", Kind::OpenCurly | Kind::At) => self.any(),
            ("forall" | "exists", Kind::Open) => self.quantifier(),
            ("merge", _) if self.peek(1) == Kind::Open || self.before_name() => self.merge(),
            ("fby", Kind::Open) => self.delay(),
            ("map", Kind::OpenSquare) if self.at_map_literal() => self.map_literal(),
            ("match", next) if self.before_operand() || next == Kind::OpenTuple => self.matching(),
            ("with", _) if self.before_operand() => {
                let [condition, then, otherwise] = self.conditional_parts(Level::Concatenation)?;
                Ok(ExprKind::With { condition, then, otherwise })
            }
            ("when", next) if self.before_operand() || next == Kind::Minus => {
                self.conditional(true)
            }
            ("current", _) if self.before_operand() => {
                self.prefix(Unary::Current, Level::Repetition)
            }
            ("last", _) if self.before_name() => {
                self.advance();
                Ok(ExprKind::Last(self.reference(Space::Value)?))
            }
            (word, next)
                if short_word_type(word).is_some()
                    && (self.before_operand() || next == Kind::Minus) =>
            {
                self.cast(Level::Sum)
            }
            _ => self.named(),
        }
    }

    /// Whether `map[` opens a map.
    fn at_map_literal(&self) -> bool {
        let ends = |kind: &Kind| matches!(kind, Kind::CloseSquare | Kind::Assign | Kind::End);
        self.peek(2) == Kind::CloseSquare
            || (2..).map(|ahead| self.peek(ahead)).find(ends) == Some(Kind::Assign)
    }

    /// A conversion, which takes in the operators down to `level` unless that is ill typed.
    fn cast(&mut self, mut level: Level) -> Fallible<ExprKind> {
        let ty = self.element_type()?;
        let place = self.ast.types[ty].span;
        if self.ast.declarations.corrections.narrow_casts.contains(&place) {
            level = Level::Repetition;
        }
        let looks_like_call = self.at(Kind::Open);
        let operand = self.binary(level)?;
        let written = &self.ast.exprs[operand];
        let is_bracketed = written.span.end != self.since(place).end;
        if level == Level::Sum && !is_bracketed && matches!(written.kind, ExprKind::Binary(..)) {
            self.ast.hints.wide_casts.insert(place);
            if looks_like_call {
                let message = "as in Kind 2, this converts the whole sum or product after it, and \
                               not just the parentheses";
                self.ast.warnings.push(Diagnostic::warning(place, message));
            }
        }
        Ok(ExprKind::Cast(ty, operand))
    }

    /// A variable, a call, a record, or a datatype's constructor or tester.
    fn named(&mut self) -> Fallible<ExprKind> {
        let length = self.name_length();
        let is_record =
            self.peek(length) == Kind::OpenCurly && self.peek(length + 2) != Kind::Assign;
        let name = self.reference(match () {
            () if is_record => Space::Type,
            () if self.peek(length) == Kind::Open || self.at_statics(length) => Space::Node,
            () => Space::Value,
        })?;
        if self.eat(Kind::Question) {
            return match self.arguments()?[..] {
                [value] => Ok(ExprKind::Tester(name, value)),
                _ => refuse(self.since(name.span), "a tester takes one value"),
            };
        }
        let mut call = self.instantiated(name)?;
        if self.at(Kind::Open) {
            self.ast.called.insert(name.symbol);
            call.arguments = self.arguments()?;
            if self.eat_word("every") {
                call.restart = Some(self.binary(Level::Arrow)?);
            }
        } else if !call.statics.is_empty() {
            return self.expected("`(`");
        } else if self.at(Kind::OpenCurly) && self.peek(2) != Kind::Assign {
            let ty = self.finish_type(name.span, TypeKind::Named(name.symbol, call.type_arguments));
            return self.record_literal(ty);
        } else if call.type_arguments.is_empty() {
            return Ok(ExprKind::Name(name.symbol));
        } else if !self.is_declared(Space::Value, self.ast.names.text(name.symbol).to_owned()) {
            // Only a constructor, as in `None@<int>`, needs no arguments.
            return self.expected("`(`");
        }
        Ok(ExprKind::Call(Box::new(call)))
    }

    /// A call of `callee` with the type arguments or static arguments that come next.
    fn instantiated(&mut self, callee: Name) -> Fallible<Call> {
        Ok(match self.takes_statics(callee) {
            true => Call { statics: self.static_arguments()?, ..Call::of(callee) },
            false => Call { type_arguments: self.type_arguments()?, ..Call::of(callee) },
        })
    }

    /// A node's name and type arguments.
    fn callee(&mut self) -> Fallible<Call> {
        let name = self.reference(Space::Node)?;
        self.ast.called.insert(name.symbol);
        self.instantiated(name)
    }

    /// `condact(c, [restart r,] f(…), defaults…)`.
    fn condact(&mut self) -> Fallible<ExprKind> {
        self.advance();
        self.advance();
        let activation = Some(self.expr()?);
        self.expect(Kind::Comma, ",")?;
        let mut call = match self.at(Kind::Open) {
            true => self.restarted()?,
            false => self.callee()?,
        };
        call.activation = activation;
        call.arguments = self.arguments()?;
        self.eat(Kind::Comma);
        call.defaults = self.until(PARENTHESIS, Self::expr)?;
        Ok(ExprKind::Call(Box::new(call)))
    }

    /// `(restart f every r)`.
    fn restarted(&mut self) -> Fallible<Call> {
        self.advance();
        self.expect_word("restart")?;
        let mut call = self.callee()?;
        self.expect_word("every")?;
        call.restart = Some(self.expr()?);
        self.expect(Kind::Close, ")")?;
        Ok(call)
    }

    /// `(activate f every c [initial default d] [restart every r])`.
    fn activated(&mut self) -> Fallible<Call> {
        self.advance();
        self.advance();
        let mut call = if self.at(Kind::Open) { self.restarted()? } else { self.callee()? };
        self.expect_word("every")?;
        call.activation = Some(self.expr()?);
        while !self.eat(Kind::Close) {
            if call.defaults.is_empty() && self.eat_word("initial") {
                self.expect_word("default")?;
                call.defaults = self.separated(Kind::Comma, Self::expr)?;
            } else if call.restart.is_none() && self.eat_word("restart") {
                self.expect_word("every")?;
                call.restart = Some(self.expr()?);
            } else {
                return self.expected("`)`");
            }
        }
        Ok(call)
    }

    fn parenthesised(&mut self) -> Fallible<ExprId> {
        let start = self.here();
        let names_node = self.spelling(3) == "every"
            || (self.peek(2) == Kind::Word && matches!(self.peek(3), Kind::At | Kind::Less));
        let call = match self.spelling(1) {
            "activate" if names_node || self.spelling(3) == "restart" => self.activated()?,
            "restart" if names_node => self.restarted()?,
            _ => match self.scade_iterator()? {
                Some(call) => call,
                None => return self.group(start),
            },
        };
        let call = Call { arguments: self.arguments()?, ..call };
        Ok(self.finish(start, ExprKind::Call(Box::new(call))))
    }

    /// `(e)`, `(a, b)`, `(e: T)` or `(e with path = v)`.
    fn group(&mut self, start: Span) -> Fallible<ExprId> {
        self.advance();
        if self.eat(Kind::Close) {
            return Ok(self.finish(start, ExprKind::List(Vec::new())));
        }
        let first = self.expr()?;
        let kind = if self.eat(Kind::Close) {
            return Ok(first);
        } else if self.eat(Kind::Comma) {
            let rest = self.separated(Kind::Comma, Self::expr)?;
            ExprKind::List(std::iter::once(first).chain(rest).collect())
        } else if self.eat(Kind::Colon) {
            ExprKind::Ascription(first, self.ty()?)
        } else if self.eat_word("with") {
            let path = self.path()?;
            self.expect(Kind::Equal, "=")?;
            ExprKind::Update(first, path, self.expr()?)
        } else {
            return self.expected("`)`");
        };
        self.expect(Kind::Close, ")")?;
        Ok(self.finish(start, kind))
    }

    fn any(&mut self) -> Fallible<ExprKind> {
        let functional = self.at_word("choose");
        self.advance();
        if self.at(Kind::OpenCurly) {
            return Ok(ExprKind::Any { functional, ty: self.refinement()? });
        }
        match self.type_arguments()?[..] {
            [ty] => Ok(ExprKind::Any { functional, ty }),
            _ => self.expected("one type in `@<…>`"),
        }
    }

    fn quantifier(&mut self) -> Fallible<ExprKind> {
        let universal = self.at_word("forall");
        self.advance();
        let variables = self.parameters()?;
        Ok(ExprKind::Quantifier { universal, variables, body: self.binary(Level::Implication)? })
    }

    fn delay(&mut self) -> Fallible<ExprKind> {
        let start = self.advance();
        match self.arguments()?[..] {
            [value, steps, initial] => Ok(ExprKind::Delay { value, steps, initial }),
            _ => refuse(self.since(start), "expected `fby(value; steps; initial)`"),
        }
    }

    /// `merge(c; a; b)`, or `merge c (A -> a) (B -> b)`.
    fn merge(&mut self) -> Fallible<ExprKind> {
        let start = self.advance();
        if self.at(Kind::Open) {
            let [selector, high, low] = self.arguments()?[..] else {
                return refuse(self.since(start), "expected `merge(clock; a; b)`");
            };
            let mut case = |truth, value| (self.finish(start, ExprKind::Bool(truth)), value);
            return Ok(ExprKind::Merge(selector, vec![case(true, high), case(false, low)]));
        }
        let selector = self.variable()?;
        let mut cases = Vec::new();
        while self.eat(Kind::Open) {
            let pattern = self.nested(Self::operand)?;
            self.expect(Kind::Arrow, "->")?;
            cases.push((pattern, self.expr()?));
            self.expect(Kind::Close, ")")?;
        }
        Ok(ExprKind::Merge(selector, cases))
    }
}

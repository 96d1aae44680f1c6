//! Modules and their sections.

use super::ast::{Expr, ExprId, Item, Module, Name, Op, Operator, Statement, Storage, Type};
use super::lexer::{Kind, Token};
use crate::guard::{Fallible, Guard, refuse};
use crate::ltl::Unary;
use crate::problem::When;
use crate::source::{Sources, Span};

/// The words that start a section.
const SECTIONS: [&str; 24] = [
    "MODULE",
    "VAR",
    "IVAR",
    "FROZENVAR",
    "DEFINE",
    "ASSIGN",
    "INIT",
    "INVAR",
    "TRANS",
    "FAIRNESS",
    "JUSTICE",
    "COMPASSION",
    "CONSTANTS",
    "ISA",
    "LTLSPEC",
    "INVARSPEC",
    "SPEC",
    "CTLSPEC",
    "COMPUTE",
    "PSLSPEC",
    "FUN",
    "PRED",
    "MIRROR",
    "MDEFINE",
];

/// The logic whose operators are recognised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logic {
    None,
    Ltl,
    Ctl,
    Psl,
    /// `MIN` or `MAX`, of two formulas of CTL.
    Compute,
}

pub struct Parser<'a> {
    pub sources: &'a Sources,
    /// The last is the end.
    pub tokens: &'a [Token],
    pub at: usize,
    pub syntax: &'a mut Vec<Expr>,
    pub logic: Logic,
    /// The values of the names that PSL's `forall` binds.
    pub bound: Vec<(Name, Op)>,
    pub guard: &'a Guard<'a>,
}

impl<'a> Parser<'a> {
    pub fn new(
        sources: &'a Sources,
        tokens: &'a [Token],
        syntax: &'a mut Vec<Expr>,
        guard: &'a Guard<'a>,
    ) -> Self {
        Parser { sources, tokens, at: 0, syntax, logic: Logic::None, bound: Vec::new(), guard }
    }

    pub fn token(&self, ahead: usize) -> Token {
        self.tokens[(self.at + ahead).min(self.tokens.len() - 1)]
    }

    pub fn text(&self, ahead: usize) -> &'a str {
        self.sources.slice(self.token(ahead).spelling)
    }

    /// Whether the token so far ahead starts a section, or is the end.
    pub fn ends_section(&self, ahead: usize) -> bool {
        self.token(ahead).kind == Kind::End || SECTIONS.contains(&self.text(ahead))
    }

    pub fn accept(&mut self, text: &str) -> bool {
        let found = self.text(0) == text;
        self.at += usize::from(found);
        found
    }

    pub fn expected<T>(&self, what: &str) -> Fallible<T> {
        let found = match self.token(0).kind {
            Kind::End => "the end".to_owned(),
            _ => format!("`{}`", self.text(0)),
        };
        refuse(self.token(0).span, format!("expected {what}, found {found}"))
    }

    pub fn expect(&mut self, text: &str) -> Fallible<()> {
        if self.accept(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    pub fn name(&mut self) -> Fallible<Name> {
        if !matches!(self.token(0).kind, Kind::Word | Kind::Quoted) || self.ends_section(0) {
            return self.expected("a name");
        }
        let name = self.text(0).into();
        self.at += 1;
        Ok(name)
    }

    /// From the token at `start` to the last one taken, if they are in one file.
    pub fn span_from(&self, start: usize) -> Span {
        let (first, last) = (self.tokens[start].span, self.tokens[self.at.max(1) - 1].span);
        if first.file == last.file { first.to(last) } else { first }
    }

    /// Items that commas separate, and then `close`.
    pub fn list<T>(
        &mut self,
        close: &str,
        item: impl Fn(&mut Self) -> Fallible<T>,
    ) -> Fallible<Vec<T>> {
        let mut items = Vec::new();
        while !self.accept(close) {
            if !items.is_empty() && !self.accept(",") {
                return self.expected(&format!("`,` or `{close}`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn modules(&mut self) -> Fallible<Vec<Module>> {
        let mut modules = Vec::new();
        while modules.is_empty() || self.token(0).kind != Kind::End {
            self.expect("MODULE")?;
            let (span, name) = (self.token(0).span, self.name()?);
            let parameters =
                if self.accept("(") { self.list(")", Self::name)? } else { Vec::new() };
            let mut items = Vec::new();
            while self.token(0).kind != Kind::End && self.text(0) != "MODULE" {
                self.section(&mut items)?;
            }
            modules.push(Module { name, parameters, items, span });
        }
        Ok(modules)
    }

    fn section(&mut self, items: &mut Vec<Item>) -> Fallible<()> {
        if !self.ends_section(0) {
            return self.expected("a section, such as `VAR` or `ASSIGN`");
        }
        let (start, keyword) = (self.at, self.text(0));
        self.at += 1;
        match keyword {
            "VAR" | "IVAR" | "FROZENVAR" | "DEFINE" | "ASSIGN" => {
                while !self.ends_section(0) {
                    items.push(self.declaration(keyword)?);
                    self.expect(";")?;
                }
            }
            "INIT" => items.push(Item::Constraint(When::Initially, self.expression()?)),
            "INVAR" => items.push(Item::Constraint(When::Always, self.expression()?)),
            "TRANS" => items.push(Item::Constraint(When::Step, self.expression()?)),
            "FAIRNESS" | "JUSTICE" => items.push(Item::Fairness(self.expression()?)),
            "COMPASSION" => items.push(Item::Assume(self.compassion()?)),
            "CONSTANTS" => {
                items.extend(self.list(";", Self::name)?.into_iter().map(Item::Constant))
            }
            "ISA" => items.push(Item::Isa(self.name()?, self.span_from(start))),
            "LTLSPEC" | "INVARSPEC" | "SPEC" | "CTLSPEC" | "COMPUTE" | "PSLSPEC" => {
                items.push(self.specification(keyword)?);
            }
            _ => return refuse(self.span_from(start), format!("`{keyword}` is not supported")),
        }
        self.accept(";");
        Ok(())
    }

    fn declaration(&mut self, section: &str) -> Fallible<Item> {
        let when = match (section, self.text(0), self.text(1)) {
            ("ASSIGN", "init", "(") => When::Initially,
            ("ASSIGN", "next", "(") => When::Step,
            _ => When::Always,
        };
        self.at += if when == When::Always { 0 } else { 2 };
        let path = self.path()?;
        if when != When::Always {
            self.expect(")")?;
        }
        self.expect(if section.ends_with("VAR") { ":" } else { ":=" })?;
        Ok(match section {
            "ASSIGN" => Item::Assign(when, path, self.expression()?),
            "DEFINE" => Item::Define(path, self.expression()?),
            "IVAR" => Item::Variable(path, Storage::Input, self.ty()?),
            "FROZENVAR" => Item::Variable(path, Storage::Frozen, self.ty()?),
            _ => Item::Variable(path, Storage::State, self.ty()?),
        })
    }

    pub fn ty(&mut self) -> Fallible<Type> {
        let (span, word) = (self.token(0).span, self.text(0));
        self.guard.descend(span)?;
        let simple = match word {
            "boolean" => Some(Type::Boolean),
            "integer" | "Integer" => Some(Type::Integer),
            "real" | "Real" => Some(Type::Real),
            "word" | "Word" if self.text(1) == "[" => return self.word_type(),
            "signed" | "unsigned" if self.text(1) == "word" => return self.word_type(),
            "clock" if self.text(1) == ";" => return refuse(span, "clocks are not supported"),
            _ => None,
        };
        if let Some(simple) = simple {
            self.at += 1;
            return Ok(simple);
        }
        if self.accept("array") {
            let indices = Box::new(self.ty()?);
            self.expect("of")?;
            return Ok(Type::Array(indices, Box::new(self.ty()?)));
        }
        let is_process = self.accept("process");
        if is_process || (self.token(0).kind == Kind::Word && matches!(self.text(1), "(" | ";")) {
            let module = self.name()?;
            let arguments =
                if self.accept("(") { self.list(")", Self::expression)? } else { Vec::new() };
            return Ok(Type::Instance { module, arguments, is_process });
        }
        Ok(Type::Values(self.expression()?))
    }

    fn word_type(&mut self) -> Fallible<Type> {
        let is_signed = self.accept("signed");
        self.accept("unsigned");
        self.at += 1;
        self.expect("[")?;
        let width = self.expression()?;
        self.expect("]").map(|()| Type::Word { width, is_signed })
    }

    /// `(p, q)`, as the formula `G F p -> G F q`.
    fn compassion(&mut self) -> Fallible<ExprId> {
        let (start, mut sides) = (self.at, Vec::new());
        for opening in ["(", ","] {
            self.expect(opening)?;
            let condition = self.expression()?;
            let again = self.push(Op::Prefix(Unary::Eventually, None), vec![condition], start);
            sides.push(self.push(Op::Prefix(Unary::Always, None), vec![again], start));
        }
        self.expect(")")?;
        Ok(self.push(Op::Binary(Operator::Implies), sides, start))
    }

    fn specification(&mut self, keyword: &str) -> Fallible<Item> {
        let (opening, mut name) = (self.at - 1, None);
        if self.accept("NAME") {
            let start = self.at;
            self.path()?;
            name = Some(self.written_from(start));
            self.expect(":=")?;
        }
        let start = self.at;
        let logic = match keyword {
            "LTLSPEC" => Logic::Ltl,
            "INVARSPEC" => Logic::None,
            "COMPUTE" => Logic::Compute,
            "PSLSPEC" => Logic::Psl,
            _ => Logic::Ctl,
        };
        let statement = self.statement(logic)?;
        let text = self.written_from(start).trim_end_matches([';', ' ']).to_owned();
        let context = if self.accept("IN") { Some(self.path()?) } else { None };
        Ok(Item::Specification {
            name,
            text,
            logic,
            statement,
            context,
            span: self.span_from(opening),
        })
    }

    pub fn statement(&mut self, logic: Logic) -> Fallible<Statement> {
        Ok(match logic {
            Logic::None => Statement::Invariant(self.expression()?),
            Logic::Ltl => Statement::Temporal(self.formula(logic)?),
            Logic::Ctl => Statement::Branching(self.formula(logic)?),
            Logic::Psl => self.psl_statement()?,
            Logic::Compute => self.distance_question()?,
        })
    }

    /// The tokens from `start` on, with one space wherever the text has a gap.
    pub fn written_from(&self, start: usize) -> String {
        let (mut text, mut end) = (String::new(), self.tokens[start].spelling.start);
        for token in &self.tokens[start..self.at] {
            text.extend(
                (std::mem::replace(&mut end, token.spelling.end) != token.spelling.start)
                    .then_some(' '),
            );
            text += self.sources.slice(token.spelling);
        }
        text
    }
}

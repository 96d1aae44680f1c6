//! Parsing of what stands between `let` and `tel`: equations, annotations, blocks and automata.

use super::ast::{
    Automaton, BlockId, Body, Claim, Equation, ExprId, Name, PropertyKind, Selector, State,
    Statement, Target, Transition,
};
use super::declared::Space;
use super::lexer::Kind;
use super::parser::{PARENTHESIS, Parser};
use crate::guard::{Fallible, refuse};
use crate::source::Span;

impl Parser<'_> {
    /// The next word, unless what follows shows it to be the variable that an equation defines.
    fn statement_keyword(&self) -> &str {
        let defined = matches!(self.peek(1), Kind::Equal | Kind::Comma | Kind::Dot);
        // After a keyword, as in `elsif [a, b] = c then`, the bracket opens an array.
        let indexed = self.peek(1) == Kind::OpenSquare && self.at_declared(Space::Value);
        if self.at(Kind::Word) && !defined && !indexed { self.spelling(0) } else { "" }
    }

    /// Statements, up to whatever closes them.
    pub fn block(&mut self) -> Fallible<BlockId> {
        let mut statements = Vec::new();
        loop {
            let statement = match (self.peek(0), self.statement_keyword()) {
                (Kind::Main | Kind::BlockMain, _) => {
                    self.main_annotation()?;
                    continue;
                }
                // In a lemma's proof, this marks a case that needs no help.
                (_, "auto") if self.peek(1) == Kind::Semicolon => {
                    self.advance();
                    self.advance();
                    continue;
                }
                (Kind::If, _) => self.nested(|parser| parser.branches(false))?,
                (_, "when") => self.nested(|parser| parser.branches(true))?,
                (_, "cond") => self.nested(Self::cond_block)?,
                (_, "frame") => self.nested(Self::frame)?,
                (_, "automaton") => self.nested(Self::automaton)?,
                (_, "fi" | "elsif" | "end" | "otherwise") => break,
                (Kind::Property | Kind::BlockProperty | Kind::Fairness | Kind::Assert, _)
                | (Kind::Word | Kind::Open, _) => {
                    statements.extend(self.simple_statement_or_skip()?);
                    continue;
                }
                _ => break,
            };
            statements.push(statement);
        }
        Ok(self.ast.blocks.add(statements))
    }

    /// A statement that ends at a `;`. One with a syntax error is noted and skipped.
    fn simple_statement_or_skip(&mut self) -> Fallible<Option<Statement>> {
        let start = self.position();
        let failure = match self.simple_statement() {
            Ok(statement) => return Ok(Some(statement)),
            Err(failure) => failure,
        };
        let failed = self.position();
        self.jump(start);
        // A `;` within brackets does not end the statement, unless they are never closed.
        let mut open = 0_usize;
        loop {
            match self.peek(0) {
                Kind::Tel => break,
                Kind::Let | Kind::Node | Kind::Function | Kind::End => {
                    self.jump(failed);
                    return Err(failure);
                }
                Kind::Open | Kind::OpenTuple | Kind::OpenSquare | Kind::OpenCurly => open += 1,
                Kind::Close | Kind::CloseSquare | Kind::CloseCurly => open = open.saturating_sub(1),
                Kind::Semicolon
                    if self.position() == failed || (open == 0 && self.position() > failed) =>
                {
                    self.advance();
                    self.eat(Kind::BlockEnd);
                    break;
                }
                _ => {}
            }
            self.advance();
        }
        self.recover(failure).map(|()| None)
    }

    fn simple_statement(&mut self) -> Fallible<Statement> {
        match (self.peek(0), self.statement_keyword()) {
            (Kind::Property | Kind::BlockProperty, _) | (_, "check") => self.property(),
            (keyword @ (Kind::Fairness | Kind::Assert), _) => {
                let start = self.advance();
                let claim = self.claim(start)?;
                self.semicolon()?;
                Ok(match keyword {
                    Kind::Assert => Statement::Assert(claim),
                    _ => Statement::Property(claim, PropertyKind::Fairness),
                })
            }
            _ => self.equation().map(Statement::Equation),
        }
    }

    fn main_annotation(&mut self) -> Fallible<()> {
        let in_comment = self.at(Kind::BlockMain);
        self.ast.hints.kind2_only |= self.spelling(0) != "--%MAIN";
        self.advance();
        let disabled = self.eat(Kind::Colon) && !self.eat(Kind::True) && self.eat(Kind::False);
        self.saw_main |= !disabled;
        self.eat(Kind::Semicolon);
        if in_comment { self.expect(Kind::BlockEnd, "*)") } else { Ok(()) }
    }

    /// Whether the next word qualifies a property, and is not the start of its expression.
    pub fn at_qualifier(&self, word: &str) -> bool {
        let infix = matches!(self.spelling(1), "provided" | "fby" | "when" | "lsh" | "rsh");
        self.at_word(word)
            && match self.peek(1) {
                Kind::Word => !infix || !self.at_declared(Space::Value),
                Kind::Open | Kind::Minus => !self.at_own_name(),
                kind => kind == Kind::Text || Self::only_starts_operand(kind),
            }
    }

    fn property(&mut self) -> Fallible<Statement> {
        let in_comment = self.at(Kind::BlockProperty);
        self.ast.hints.kind2_only |= self.spelling(0) != "--%PROPERTY";
        let start = self.advance();
        self.eat(Kind::Colon);
        let (claim, kind) = match self.temporal_claim(start)? {
            Some(temporal) => temporal,
            None => self.safety_claim(start)?,
        };
        self.semicolon()?;
        if in_comment {
            self.expect(Kind::BlockEnd, "*)")?;
        }
        Ok(Statement::Property(claim, kind))
    }

    fn safety_claim(&mut self, start: Span) -> Fallible<(Claim, PropertyKind)> {
        let reachable = self.at_qualifier("reachable");
        if reachable || (self.at_word("Safe") && self.at_qualifier("Safe")) {
            self.advance();
        }
        let claim = self.claim(start)?;
        let mut clause = |word| self.eat_word(word).then(|| self.expr()).transpose();
        let kind = if !reachable {
            PropertyKind::Invariant { provided: clause("provided")? }
        } else if let Some(step) = clause("at")? {
            PropertyKind::Reachable { from: Some(step), within: Some(step) }
        } else {
            let (from, within) = (clause("from")?, clause("within")?);
            let from = if from.is_none() { clause("from")? } else { from };
            PropertyKind::Reachable { from, within }
        };
        Ok((claim, kind))
    }

    fn equation(&mut self) -> Fallible<Equation> {
        let start = self.here();
        let length = self.name_length();
        let is_call = self.at(Kind::Word)
            && (matches!(self.peek(length), Kind::Open | Kind::At) || self.at_statics(length));
        let targets = match () {
            () if is_call => Vec::new(),
            () if self.eat(Kind::Open) => self.until(PARENTHESIS, Self::target)?,
            () => self.separated(Kind::Comma, Self::target)?,
        };
        if !is_call {
            self.expect(Kind::Equal, "=")?;
        }
        let value = if is_call { self.operand()? } else { self.expr()? };
        let span = self.since(start);
        self.semicolon()?;
        Ok(Equation { targets, is_call, value, span })
    }

    fn target(&mut self) -> Fallible<Target> {
        Ok(Target { name: self.reference(Space::Value)?, path: self.path()? })
    }

    /// Any number of `.field`, `[index]` and `[first..last]`.
    pub fn path(&mut self) -> Fallible<Vec<Selector>> {
        let mut path = Vec::new();
        loop {
            if self.eat(Kind::Dot) {
                path.push(Selector::Field(self.name()?));
            } else if self.eat(Kind::DotPercent) {
                path.push(Selector::Index(self.numeral()?));
            } else if self.eat(Kind::OpenSquare) {
                if self.at(Kind::Word) && self.peek(1) == Kind::CloseSquare {
                    // An index variable is declared by being written here.
                    let symbol = self.ast.names.intern(self.spelling(0));
                    self.declare(Space::Value, Name { symbol, span: self.here() });
                }
                let first = self.expr()?;
                path.push(self.index_or_slice(first)?);
                while matches!(path.last(), Some(Selector::Index(_))) && self.eat(Kind::Comma) {
                    let first = self.expr()?;
                    path.push(self.index_or_slice(first)?);
                }
                self.expect(Kind::CloseSquare, "]")?;
            } else {
                return Ok(path);
            }
        }
    }

    /// `if … fi`, or if lazy `when … end`.
    fn branches(&mut self, lazy: bool) -> Fallible<Statement> {
        let span = self.advance();
        let mut arms = Vec::new();
        while arms.is_empty() || self.eat_word("elsif") {
            let condition = self.expr()?;
            self.expect(Kind::Then, "then")?;
            arms.push((condition, self.block()?));
        }
        let present = self.eat(Kind::Else);
        self.last_branch(lazy, arms, present, span)
    }

    fn cond_block(&mut self) -> Fallible<Statement> {
        let span = self.advance();
        let mut arms = Vec::new();
        while self.eat(Kind::Bar) {
            let condition = self.expr()?;
            self.expect(Kind::Colon, ":")?;
            arms.push((condition, self.block()?));
        }
        let present = self.eat_word("otherwise");
        if present {
            self.expect(Kind::Colon, ":")?;
        }
        self.last_branch(true, arms, present, span)
    }

    fn last_branch(
        &mut self,
        lazy: bool,
        arms: Vec<(ExprId, BlockId)>,
        present: bool,
        span: Span,
    ) -> Fallible<Statement> {
        let otherwise = if present { self.block()? } else { self.ast.blocks.add(Vec::new()) };
        self.expect_word(if lazy { "end" } else { "fi" })?;
        self.eat(Kind::Semicolon);
        Ok(Statement::Branch { lazy, arms, otherwise, span })
    }

    fn frame(&mut self) -> Fallible<Statement> {
        let span = self.advance();
        self.expect(Kind::Open, "(")?;
        let variables = self.until(PARENTHESIS, |p| p.reference(Space::Value))?;
        let initial = self.block()?;
        self.expect(Kind::Let, "let")?;
        let body = self.block()?;
        self.expect(Kind::Tel, "tel")?;
        self.eat(Kind::Semicolon);
        Ok(Statement::Frame { variables, initial, body, span })
    }

    fn at_state(&self) -> bool {
        (self.at_word("state") && self.peek(1) == Kind::Word)
            || (self.at_word("initial") && self.spelling(1) == "state")
    }

    fn automaton(&mut self) -> Fallible<Statement> {
        let span = self.advance();
        let name = if self.at_state() { None } else { Some(self.name()?) };
        let mut states = Vec::new();
        while self.at_state() {
            states.push(self.state()?);
        }
        if states.is_empty() {
            return self.expected("`state`");
        }
        // The variables that `returns` lists follow from the states' equations.
        if self.eat(Kind::Returns) {
            if !self.eat(Kind::Dots) {
                self.separated(Kind::Comma, Self::name)?;
            }
            self.semicolon()?;
        }
        Ok(Statement::Automaton(Automaton { name, span, states }))
    }

    fn state(&mut self) -> Fallible<State> {
        let is_initial = self.eat_word("initial");
        self.advance();
        let name = self.name()?;
        self.eat(Kind::Colon);
        let unless = self.transitions("unless")?;
        let body = if matches!(self.peek(0), Kind::Var | Kind::Const | Kind::Let) {
            self.body()?
        } else {
            let statements = self.ast.blocks.add(Vec::new());
            Body { constants: Vec::new(), locals: Vec::new(), statements }
        };
        self.eat(Kind::Semicolon);
        Ok(State { name, is_initial, unless, body, until: self.transitions("until")? })
    }

    fn transitions(&mut self, keyword: &str) -> Fallible<Vec<Transition>> {
        let mut transitions = Vec::new();
        while self.statement_keyword() == keyword {
            self.advance();
            self.transition(&[], &mut transitions)?;
            self.eat(Kind::Semicolon);
        }
        Ok(transitions)
    }

    fn at_destination(&self) -> bool {
        // In `restart resume S`, the first word is a variable.
        let is_condition =
            matches!(self.spelling(1), "restart" | "resume") && self.at_declared(Space::Value);
        matches!(self.spelling(0), "restart" | "resume")
            && self.peek(1) == Kind::Word
            && !is_condition
    }

    /// A destination, lustrec's `c restart S`, or Kind 2's `if c … elsif … else … end`.
    fn transition(
        &mut self,
        outer: &[(ExprId, bool)],
        found: &mut Vec<Transition>,
    ) -> Fallible<()> {
        let mut conditions = outer.to_vec();
        if conditions.len() > 1000 {
            return refuse(self.here(), "a transition exceeds the limit of 1,000 conditions");
        }
        if self.eat(Kind::If) {
            loop {
                let condition = self.expr()?;
                self.eat(Kind::Then);
                conditions.push((condition, true));
                self.nested(|parser| parser.transition(&conditions, found))?;
                conditions.pop();
                conditions.push((condition, false));
                if !self.eat_word("elsif") {
                    break;
                }
            }
            if self.eat(Kind::Else) {
                self.nested(|parser| parser.transition(&conditions, found))?;
            }
            if self.statement_keyword() == "end" {
                self.advance();
            }
            return Ok(());
        }
        if !self.at_destination() {
            conditions.push((self.expr()?, true));
        }
        let restart = self.eat_word("restart");
        if !restart && !self.eat_word("resume") {
            return self.expected("`restart` or `resume`");
        }
        found.push(Transition { conditions, restart, target: self.name()? });
        Ok(())
    }
}

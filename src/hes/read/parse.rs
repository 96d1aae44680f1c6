//! From text to nodes, by recursive descent. Names are resolved on the way.

use super::tokens::{Token, Tokens};
use crate::collections::Map;
use crate::guard::{Fallible, Guard, refuse};
use crate::hes::program::{
    Comparison, Node, NodeId, Operator, PROPOSITION, Player, Program, Rule, RuleId, VariableId,
};
use crate::source::{FileId, Span};
use crate::term::Rational;

/// The body of a rule that has been mentioned but not yet read.
const UNDEFINED: NodeId = NodeId::MAX;

struct Parser<'a> {
    tokens: Tokens<'a>,
    guard: &'a Guard<'a>,
    program: Program,
    rules: Map<&'a str, RuleId>,
    /// By name: the variables in scope that have it, the innermost last.
    scope: Map<&'a str, Vec<VariableId>>,
    /// The rules that have been read, in the order of the text.
    order: Vec<RuleId>,
    /// The unbound names of the first rule, each with its first use.
    inputs: Vec<(VariableId, Span)>,
}

/// The rules of `text`, without sorts. The goal is the first rule, not yet applied to anything.
pub fn parse(text: &str, file: FileId, guard: &Guard) -> Fallible<Program> {
    let mut parser = Parser {
        tokens: Tokens::new(text, file)?,
        guard,
        program: Program::default(),
        rules: Map::default(),
        scope: Map::default(),
        order: Vec::new(),
        inputs: Vec::new(),
    };
    parser.tokens.expect(Token::Start, "`%HES`")?;
    parser.rule()?;
    parser.scope.clear();
    while parser.tokens.next != Token::End {
        parser.rule()?;
    }
    parser.finish()
}

impl<'a> Parser<'a> {
    /// Puts the rules in the order of the text, which says how the fixpoints nest.
    fn finish(self) -> Fallible<Program> {
        let Parser { mut program, order, inputs, .. } = self;
        if let Some(Rule { name, span, .. }) = program.rules.iter().find(|r| r.body == UNDEFINED) {
            return refuse(*span, format!("`{name}` has no rule"));
        }
        let mut positions = vec![0; order.len()];
        order.iter().enumerate().for_each(|(position, &rule)| positions[rule] = position);
        program.rules = order.iter().map(|&rule| program.rules[rule].clone()).collect();
        for node in &mut program.nodes {
            if let Node::Rule(rule) = node {
                *rule = positions[*rule];
            }
        }
        if let Some(&(input, span)) = inputs.first()
            && program.nodes.contains(&Node::Rule(0))
        {
            let name = &program.variables[input].name;
            let goal = &program.rules[0].name;
            let cause = format!("`{name}` is unbound, and `{goal}` is called; make it a parameter");
            return refuse(span, cause);
        }
        for &(input, span) in inputs.iter().rev() {
            let bound = program.add(Node::Lambda(input, program.rules[0].body), span);
            program.rules[0].body = bound;
        }
        program.goal = program.add(Node::Rule(0), program.rules[0].span);
        Ok(program)
    }

    fn mention(&mut self, name: &'a str, span: Span) -> RuleId {
        *self.rules.entry(name).or_insert_with(|| {
            self.program.rules.push(Rule {
                name: name.to_owned(),
                span,
                favours: Player::Prover,
                body: UNDEFINED,
                sort: PROPOSITION,
                component: 0,
                level: 0,
            });
            self.program.rules.len() - 1
        })
    }

    fn rule(&mut self) -> Fallible<()> {
        let span = self.tokens.span;
        let name = self.tokens.expect(Token::Upper, "a rule")?;
        let rule = self.mention(name, span);
        if self.program.rules[rule].body != UNDEFINED {
            return refuse(span, format!("`{name}` already has a rule"));
        }
        let parameters = self.bind()?;
        self.tokens.expect(Token::Equal, "a parameter, `=v` or `=u`")?;
        let favours = match (self.tokens.next, self.tokens.text()) {
            (Token::Nu, _) | (_, "v") => Player::Prover,
            (Token::Mu, _) | (_, "u") => Player::Refuter,
            (_, "_") => {
                return Err(self.tokens.error("HomuSat's modal formulas (`=_`) are not supported"));
            }
            _ => return Err(self.tokens.unexpected("`v` or `u` after `=`")),
        };
        self.tokens.advance()?;
        let body = self.term()?;
        let body = self.close(parameters, body, span, Node::Lambda);
        self.tokens.expect(Token::Dot, "an operator or the `.` that ends the rule")?;
        let own = &mut self.program.rules[rule];
        own.span = span;
        own.favours = favours;
        own.body = body;
        self.order.push(rule);
        Ok(())
    }

    /// Reads names, and brings them into scope.
    fn bind(&mut self) -> Fallible<Vec<(&'a str, VariableId)>> {
        let mut bound = Vec::new();
        while self.tokens.next == Token::Lower {
            let name = self.tokens.expect(Token::Lower, "a name")?;
            let variable = self.program.declare(name);
            self.scope.entry(name).or_default().push(variable);
            bound.push((name, variable));
        }
        Ok(bound)
    }

    /// Puts a binder for each of `bound` around `body`, and takes them out of scope.
    fn close(
        &mut self,
        bound: Vec<(&'a str, VariableId)>,
        body: NodeId,
        span: Span,
        binder: impl Fn(VariableId, NodeId) -> Node,
    ) -> NodeId {
        bound.into_iter().rfold(body, |body, (name, variable)| {
            self.scope.get_mut(name).and_then(Vec::pop);
            self.program.add(binder(variable, body), span)
        })
    }

    /// A lambda or a quantifier, which reaches as far right as it can.
    fn binder(&mut self, binder: impl Fn(VariableId, NodeId) -> Node) -> Fallible<NodeId> {
        let span = self.tokens.span;
        self.tokens.advance()?;
        let bound = self.bind()?;
        self.tokens.expect(Token::Dot, "a name or `.`")?;
        let body = self.term()?;
        Ok(self.close(bound, body, span, binder))
    }

    fn term(&mut self) -> Fallible<NodeId> {
        self.guard.descend(self.tokens.span)?;
        self.junction(Player::Prover, Token::Or, |parser| {
            parser.junction(Player::Refuter, Token::And, Parser::conjunct)
        })
    }

    fn junction(
        &mut self,
        player: Player,
        separator: Token,
        part: fn(&mut Self) -> Fallible<NodeId>,
    ) -> Fallible<NodeId> {
        let mut parts = vec![part(self)?];
        let span = self.tokens.span;
        while self.tokens.accept(separator)? {
            parts.push(part(self)?);
        }
        Ok(match parts[..] {
            [only] => only,
            _ => self.program.add(Node::Junction(player, parts), span),
        })
    }

    fn conjunct(&mut self) -> Fallible<NodeId> {
        let player = match (self.tokens.next, self.tokens.text()) {
            // The words are keywords only where no variable has that name.
            (_, word) if self.scope.get(word).is_some_and(|bound| !bound.is_empty()) => {
                return self.comparison();
            }
            (Token::Forall, _) | (_, "forall") => Player::Refuter,
            (Token::Exists, _) | (_, "exists") => Player::Prover,
            _ => return self.comparison(),
        };
        self.binder(|variable, body| Node::Quantifier(player, variable, body))
    }

    fn comparison(&mut self) -> Fallible<NodeId> {
        let left = self.sum()?;
        let token = self.tokens.next;
        let span = self.tokens.span;
        let comparison = match token {
            Token::Equal => Comparison::Equal,
            Token::Unequal => Comparison::Unequal,
            Token::Less | Token::Greater => Comparison::Less,
            Token::AtMost | Token::AtLeast => Comparison::AtMost,
            _ => return Ok(left),
        };
        self.tokens.advance()?;
        let right = self.sum()?;
        let node = match token {
            Token::Greater | Token::AtLeast => Node::Compare(comparison, right, left),
            _ => Node::Compare(comparison, left, right),
        };
        Ok(self.program.add(node, span))
    }

    fn sum(&mut self) -> Fallible<NodeId> {
        let operators = [(Token::Plus, Operator::Add), (Token::Minus, Operator::Subtract)];
        self.chain(&operators, |parser| {
            let operators = [
                (Token::Times, Operator::Multiply),
                (Token::Slash, Operator::Divide),
                (Token::Percent, Operator::Remainder),
            ];
            parser.chain(&operators, Parser::unary)
        })
    }

    /// Operands with `operators` between them, which group to the left.
    fn chain(
        &mut self,
        operators: &[(Token, Operator)],
        operand: fn(&mut Self) -> Fallible<NodeId>,
    ) -> Fallible<NodeId> {
        let mut left = operand(self)?;
        while let Some(&(_, operator)) = operators.iter().find(|own| own.0 == self.tokens.next) {
            let span = self.tokens.span;
            self.tokens.advance()?;
            let right = operand(self)?;
            let is_divisor = matches!(&self.program.nodes[right], Node::Number(n) if !n.is_zero());
            if matches!(operator, Operator::Divide | Operator::Remainder) && !is_divisor {
                return refuse(span, "only division by a numeral other than 0 is supported");
            }
            left = self.program.add(Node::Arithmetic(operator, left, right), span);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Fallible<NodeId> {
        let span = self.tokens.span;
        self.guard.descend(span)?;
        if self.tokens.accept(Token::Minus)? {
            let operand = self.unary()?;
            if let Node::Number(number) = &self.program.nodes[operand] {
                return Ok(self.program.add(Node::Number(-number), span));
            }
            let zero = self.program.add(Node::Number(Rational::ZERO), span);
            return Ok(self.program.add(Node::Arithmetic(Operator::Subtract, zero, operand), span));
        }
        let Some(head) = self.atom()? else {
            return Err(match self.tokens.next {
                Token::Less => self.tokens.error("modal operators are not supported"),
                _ => self.tokens.unexpected("a term"),
            });
        };
        let mut arguments = Vec::new();
        while let Some(argument) = self.atom()? {
            arguments.push(argument);
        }
        Ok(if arguments.is_empty() {
            head
        } else {
            self.program.add(Node::Apply(head, arguments), span)
        })
    }

    fn atom(&mut self) -> Fallible<Option<NodeId>> {
        let text = self.tokens.text();
        let span = self.tokens.span;
        self.guard.budget.spend(text.len() as u64)?;
        let node = match self.tokens.next {
            Token::Number => match Rational::from_decimal(text) {
                Some(number) => Node::Number(number),
                None => return refuse(span, "this numeral is too long"),
            },
            Token::True => Node::Truth(true),
            Token::False => Node::Truth(false),
            Token::Upper => Node::Rule(self.mention(text, span)),
            Token::Lower => Node::Variable(self.variable(text, span)?),
            Token::Lambda => return self.binder(Node::Lambda).map(Some),
            Token::Open => {
                self.tokens.advance()?;
                let inner = self.term()?;
                self.tokens.expect(Token::Close, "an operator or `)`")?;
                return Ok(Some(inner));
            }
            _ => return Ok(None),
        };
        self.tokens.advance()?;
        Ok(Some(self.program.add(node, span)))
    }

    fn variable(&mut self, name: &'a str, span: Span) -> Fallible<VariableId> {
        let bound = self.scope.entry(name).or_default();
        if let Some(&variable) = bound.last() {
            return Ok(variable);
        }
        if !self.order.is_empty() {
            return refuse(span, format!("`{name}` is unbound; only the first rule has inputs"));
        }
        let variable = self.program.declare(name);
        bound.push(variable);
        self.inputs.push((variable, span));
        Ok(variable)
    }
}

//! The `%BEGING` or `%HORS` section. Names are resolved and each `_fun` is lifted to a rule as it is
//! read. A pair is the function that gives its two parts to another, so `_dcons p f` is `p f`.

use std::ops::Range;

use super::Unread;
use super::tokens::{Token, Tokens};
use crate::collections::Map;
use crate::diagnostic::Diagnostic;
use crate::hors::pool::NONE;
use crate::source::Span;

/// What a written term applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atom {
    Variable(u32),
    Terminal(u32),
    Nonterminal(u32),
    Numeral(u32),
    /// `_case` with this many branches.
    Case(u32),
}

/// An atom applied to earlier terms of its rule.
#[derive(Clone, Debug)]
pub struct Term {
    pub atom: Atom,
    /// Where the atom is.
    pub span: Span,
    /// A range of [`Grammar::arguments`].
    pub arguments: Range<u32>,
}

/// A non-terminal with its rule.
#[derive(Clone, Debug)]
pub struct Definition<'a> {
    pub name: &'a str,
    /// The name in the rule or, until that is read, its first use.
    pub span: Span,
    pub parameters: u32,
    /// A range of [`Grammar::terms`], with the root last; empty until the rule is read.
    pub body: Range<u32>,
    /// The next rule for the same non-terminal, which may be taken in the place of this one.
    pub alternative: Option<u32>,
}

/// A terminal, from its first mention.
#[derive(Clone, Debug)]
pub struct Terminal<'a> {
    pub name: &'a str,
    pub span: Span,
    /// As the automaton fixes it.
    pub arity: Option<u32>,
    /// The last child that a transition mentions, if the automaton fixes no arity.
    pub least_arity: u32,
}

/// The terminals of the grammar and of the automaton.
#[derive(Default)]
pub struct Terminals<'a> {
    pub list: Vec<Terminal<'a>>,
    numbers: Map<&'a str, u32>,
}

impl<'a> Terminals<'a> {
    /// The number of the terminal `name`, mentioned at `span`.
    pub fn mention(&mut self, name: &'a str, span: Span) -> u32 {
        *self.numbers.entry(name).or_insert_with(|| {
            self.list.push(Terminal { name, span, arity: None, least_arity: 0 });
            self.list.len() as u32 - 1
        })
    }
}

/// The rules as written. The first defines the start symbol.
#[derive(Default)]
pub struct Grammar<'a> {
    pub definitions: Vec<Definition<'a>>,
    pub terminals: Terminals<'a>,
    pub terms: Vec<Term>,
    /// Positions of terms in their rule's body.
    pub arguments: Vec<u32>,
    /// The most branches of any `_case`.
    pub widest_case: u32,
    /// The first rule whose non-terminal has an earlier one.
    pub first_repetition: Option<Span>,
    /// Whether a parity automaton follows.
    pub has_parity: bool,
}

impl Grammar<'_> {
    /// The terms of a rule.
    pub fn body(&self, definition: &Definition) -> &[Term] {
        &self.terms[definition.body.start as usize..definition.body.end as usize]
    }

    /// The positions of the arguments of `term`.
    pub fn arguments(&self, term: &Term) -> &[u32] {
        &self.arguments[term.arguments.start as usize..term.arguments.end as usize]
    }
}

/// What began an unfinished application.
enum Opener {
    Rule,
    Parenthesis,
    /// The comma of a pair, after the term that is its first part.
    Comma(u32),
    /// With the numbers of variables in scope and of finished terms before it.
    Lambda {
        span: Span,
        scope: usize,
        terms: usize,
    },
}

struct Application {
    opener: Opener,
    head: Option<(Atom, Span)>,
    /// Where its arguments start in [`Parser::operands`].
    operands: usize,
}

#[derive(Default)]
struct Parser<'a> {
    grammar: Grammar<'a>,
    nonterminals: Map<&'a str, u32>,
    /// By name: the position in `scope` that it refers to, or `NONE`.
    variables: Map<&'a str, u32>,
    /// Variables in scope, each with what its name meant before.
    scope: Vec<(&'a str, u32)>,
    open: Vec<Application>,
    operands: Vec<u32>,
    /// The finished terms of the rule and the lambdas being read.
    terms: Vec<Term>,
    /// By non-terminal with several rules: the last of them.
    last_rules: Map<usize, usize>,
}

/// Reads the section.
pub fn parse<'a>(
    tokens: &mut Tokens<'a>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Grammar<'a>, Unread> {
    let has_parity = tokens.section("%HORS")?;
    if !has_parity && !tokens.section("%BEGING")? {
        return Err(tokens.unexpected("`%BEGING`, `%HORS` or `%HES`"));
    }
    let (end, expected) =
        if has_parity { ("%APT", "a rule or `%APT`") } else { ("%ENDG", "a rule or `%ENDG`") };
    let mut parser = Parser::default();
    parser.rule(tokens, "a rule")?;
    while !tokens.section(end)? {
        parser.rule(tokens, expected)?;
    }
    parser.grammar.has_parity = has_parity;
    if let Some(span) = parser.grammar.first_repetition {
        let message = "this non-terminal already has a rule, and either may be taken";
        warnings.push(Diagnostic::warning(span, message));
    }
    match parser.grammar.definitions.iter().find(|definition| definition.body.is_empty()) {
        Some(Definition { name, span, .. }) => {
            Err(Diagnostic::error(*span, format!("the non-terminal `{name}` has no rule")).into())
        }
        None => Ok(parser.grammar),
    }
}

impl<'a> Parser<'a> {
    fn nonterminal(&mut self, name: &'a str, span: Span) -> u32 {
        let definitions = &mut self.grammar.definitions;
        *self.nonterminals.entry(name).or_insert_with(|| {
            definitions.push(Definition {
                name,
                span,
                parameters: 0,
                body: 0..0,
                alternative: None,
            });
            definitions.len() as u32 - 1
        })
    }

    fn rule(&mut self, tokens: &mut Tokens<'a>, expected: &str) -> Result<(), Unread> {
        let (name, span) = tokens.expect(Token::Upper, expected)?;
        let mut number = self.nonterminal(name, span) as usize;
        if !self.grammar.definitions[number].body.is_empty() {
            let definitions = &mut self.grammar.definitions;
            let last = self.last_rules.insert(number, definitions.len()).unwrap_or(number);
            number = definitions.len();
            definitions[last].alternative = Some(number as u32);
            definitions.push(definitions[last].clone());
            self.grammar.first_repetition.get_or_insert(span);
        }
        let parameters = self.parameters(tokens)?;
        self.begin(Opener::Rule);
        while !self.open.is_empty() {
            self.step(tokens)?;
        }
        let body = self.take_body(0);
        self.leave_scope(0);
        self.grammar.definitions[number] =
            Definition { name, span, parameters, body, alternative: None };
        Ok(())
    }

    /// Reads parameters and the arrow after them. Of two with one name, the first is meant.
    fn parameters(&mut self, tokens: &mut Tokens<'a>) -> Result<u32, Unread> {
        let first = self.scope.len() as u32;
        while tokens.next == Token::Lower {
            let meaning = self.variables.entry(tokens.text()).or_insert(NONE);
            self.scope.push((tokens.text(), *meaning));
            if *meaning == NONE || *meaning < first {
                *meaning = self.scope.len() as u32 - 1;
            }
            tokens.advance()?;
        }
        tokens.expect(Token::Arrow, "a parameter or `->`")?;
        Ok(self.scope.len() as u32 - first)
    }

    fn leave_scope(&mut self, size: usize) {
        for (name, meaning) in self.scope.drain(size..).rev() {
            self.variables.insert(name, meaning);
        }
    }

    fn begin(&mut self, opener: Opener) {
        self.open.push(Application { opener, head: None, operands: self.operands.len() });
    }

    /// Reads one more part of a body.
    fn step(&mut self, tokens: &mut Tokens<'a>) -> Result<(), Unread> {
        let text = tokens.text();
        let span = tokens.span;
        let atom = match tokens.next {
            Token::Upper => Atom::Nonterminal(self.nonterminal(text, span)),
            Token::Lower => match self.variables.get(text) {
                Some(&position) if position != NONE => Atom::Variable(position),
                _ => Atom::Terminal(self.grammar.terminals.mention(text, span)),
            },
            Token::Number | Token::Case => return self.data(tokens),
            Token::Open => {
                self.begin(Opener::Parenthesis);
                return tokens.advance();
            }
            Token::Fun => return self.begin_lambda(tokens),
            Token::Unpair if self.open.last().is_some_and(|open| open.head.is_none()) => {
                return tokens.advance();
            }
            _ => return self.end(tokens),
        };
        self.add(atom, span, self.operands.len());
        tokens.advance()
    }

    fn data(&mut self, tokens: &mut Tokens<'a>) -> Result<(), Unread> {
        let span = tokens.span;
        let atom = if tokens.next == Token::Case {
            tokens.advance()?;
            let (branches, span) = tokens.number("the number of branches")?;
            if branches == 0 {
                return Err(Diagnostic::error(span, "`_case` needs at least one branch").into());
            }
            self.grammar.widest_case = self.grammar.widest_case.max(branches);
            Atom::Case(branches)
        } else {
            Atom::Numeral(tokens.number("a numeral")?.0)
        };
        self.add(atom, span, self.operands.len());
        Ok(())
    }

    fn begin_lambda(&mut self, tokens: &mut Tokens<'a>) -> Result<(), Unread> {
        let span = tokens.span;
        let scope = self.scope.len();
        let terms = self.terms.len();
        tokens.advance()?;
        if tokens.next != Token::Lower {
            return Err(tokens.unexpected("a parameter"));
        }
        self.parameters(tokens)?;
        self.begin(Opener::Lambda { span, scope, terms });
        Ok(())
    }

    /// Gives the innermost application `atom` applied to the operands from `first` on: as its
    /// beginning if it has none, so that `(f x) y` is `f x y`, and otherwise as an argument.
    fn add(&mut self, atom: Atom, span: Span, first: usize) {
        match self.open.last_mut() {
            Some(Application { head: head @ None, .. }) => *head = Some((atom, span)),
            _ => {
                let term = self.finish(atom, span, first);
                self.operands.push(term);
            }
        }
    }

    fn finish(&mut self, atom: Atom, span: Span, first: usize) -> u32 {
        let start = self.grammar.arguments.len() as u32;
        self.grammar.arguments.extend(self.operands.drain(first..));
        self.terms.push(Term { atom, span, arguments: start..self.grammar.arguments.len() as u32 });
        self.terms.len() as u32 - 1
    }

    /// Ends the innermost application at a token that cannot continue it.
    fn end(&mut self, tokens: &mut Tokens<'a>) -> Result<(), Unread> {
        let Some(Application { opener, head: Some((atom, span)), operands }) = self.open.pop()
        else {
            return Err(tokens.unexpected("a term"));
        };
        match opener {
            Opener::Rule => {
                tokens.expect(Token::Dot, "an argument or the `.` that ends the rule")?;
                self.finish(atom, span, operands);
            }
            Opener::Parenthesis if tokens.next == Token::Comma => {
                let first = self.finish(atom, span, operands);
                self.begin(Opener::Comma(first));
                tokens.advance()?;
            }
            Opener::Comma(first) => {
                tokens.expect(Token::Close, "an argument or the `)` that ends the pair")?;
                let second = self.finish(atom, span, operands);
                self.operands.extend([first, second]);
                let pair = self.pair_rule(span);
                self.add(Atom::Nonterminal(pair), span, operands);
            }
            Opener::Parenthesis => {
                tokens.expect(Token::Close, "an argument or `)`")?;
                self.add(atom, span, operands);
            }
            Opener::Lambda { span: keyword, scope, terms } => {
                self.finish(atom, span, operands);
                tokens.budget.spend((self.terms.len() - terms) as u64)?;
                self.lift(keyword, scope, terms);
            }
        }
        Ok(())
    }

    /// A new rule `_pair x y f -> f x y`. Each pair has its own, since sorts are not polymorphic.
    fn pair_rule(&mut self, span: Span) -> u32 {
        let terms = self.terms.len();
        let operands = self.operands.len();
        for part in [0, 1] {
            let term = self.finish(Atom::Variable(part), span, self.operands.len());
            self.operands.push(term);
        }
        self.finish(Atom::Variable(2), span, operands);
        let body = self.take_body(terms);
        let pair = Definition { name: "_pair", span, parameters: 3, body, alternative: None };
        self.grammar.definitions.push(pair);
        self.grammar.definitions.len() as u32 - 1
    }

    /// Makes a rule of the lambda just read, and applies it to the variables that it captures.
    fn lift(&mut self, span: Span, scope: usize, first_term: usize) {
        let free = self.terms[first_term..].iter().filter_map(|term| match term.atom {
            Atom::Variable(position) if (position as usize) < scope => Some((position, term.span)),
            _ => None,
        });
        let mut captured: Vec<(u32, Span)> = free.collect();
        captured.sort_unstable();
        captured.dedup_by_key(|variable| variable.0);
        for term in &mut self.terms[first_term..] {
            if let Atom::Variable(position) = &mut term.atom {
                let before = captured.partition_point(|variable| variable.0 < *position);
                *position = before as u32 + position.saturating_sub(scope as u32);
            }
        }
        let parameters = (captured.len() + self.scope.len() - scope) as u32;
        let body = self.take_body(first_term);
        self.leave_scope(scope);
        let lambda = Definition { name: "_fun", span, parameters, body, alternative: None };
        self.grammar.definitions.push(lambda);
        let first = self.operands.len();
        for (position, span) in captured {
            let term = self.finish(Atom::Variable(position), span, self.operands.len());
            self.operands.push(term);
        }
        self.add(Atom::Nonterminal(self.grammar.definitions.len() as u32 - 1), span, first);
    }

    /// Moves the finished terms from `first` on into the grammar, as one body.
    fn take_body(&mut self, first: usize) -> Range<u32> {
        let start = self.grammar.terms.len() as u32;
        for term in self.terms.drain(first..) {
            for position in term.arguments.clone() {
                self.grammar.arguments[position as usize] -= first as u32;
            }
            self.grammar.terms.push(term);
        }
        start..self.grammar.terms.len() as u32
    }
}

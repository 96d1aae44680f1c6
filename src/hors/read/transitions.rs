//! The automaton: a `%BEGINA` section, `%BEGINR` followed by `%BEGINATA`, or an `%APT` section.

use super::grammar::{Grammar, Terminals};
use super::tokens::{Token, Tokens};
use super::{Unread, arguments};
use crate::collections::Map;
use crate::diagnostic::Diagnostic;
use crate::hors::automaton::{Automaton, Gate, State};
use crate::source::Span;

struct Parser<'a, 'b> {
    tokens: &'b mut Tokens<'a>,
    terminals: &'b mut Terminals<'a>,
    warnings: &'b mut Vec<Diagnostic>,
    automaton: Automaton,
    states: Map<&'a str, State>,
    formulas: Map<(u32, State), Vec<Gate>>,
}

/// Reads the automaton, and records the arities that it gives to terminals.
pub fn parse<'a>(
    tokens: &mut Tokens<'a>,
    grammar: &mut Grammar<'a>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Automaton, Unread> {
    let (automaton, states, formulas) = Default::default();
    let terminals = &mut grammar.terminals;
    let mut parser = Parser { tokens, terminals, warnings, automaton, states, formulas };
    if grammar.has_parity {
        parser.parity()?;
    } else if parser.tokens.section("%BEGINA")? {
        parser.automaton.deterministic = true;
        parser.entries("%ENDA", Parser::deterministic_transition)?;
    } else if parser.tokens.section("%BEGINR")? {
        parser.entries("%ENDR", Parser::declaration)?;
        (0..parser.terminals.list.len()).try_for_each(|t| parser.arity(t as u32).map(drop))?;
        if !parser.tokens.section("%BEGINATA")? {
            return Err(parser.tokens.unexpected("`%BEGINATA`"));
        }
        parser.entries("%ENDATA", Parser::alternating_transition)?;
    } else {
        return Err(parser.tokens.unexpected("`%BEGINA` or `%BEGINR`"));
    }
    let mut automaton = parser.automaton;
    automaton.transitions = vec![Vec::new(); parser.terminals.list.len()];
    for ((terminal, state), formula) in parser.formulas {
        automaton.transitions[terminal as usize].push((state, formula));
    }
    automaton.transitions.iter_mut().for_each(|list| list.sort_unstable_by_key(|entry| entry.0));
    Ok(automaton)
}

fn push(formula: &mut Vec<Gate>, gate: Gate) -> u32 {
    formula.push(gate);
    formula.len() as u32 - 1
}

/// A parenthesis being read: its finished disjuncts, and the conjuncts of the last one.
#[derive(Default)]
struct Group {
    disjunction: Option<u32>,
    conjunction: Option<u32>,
}

impl Parser<'_, '_> {
    fn entries(
        &mut self,
        end: &str,
        entry: fn(&mut Self) -> Result<(), Unread>,
    ) -> Result<(), Unread> {
        loop {
            entry(self)?;
            if self.tokens.section(end)? {
                return Ok(());
            }
            if self.tokens.next != Token::Lower {
                return Err(self.tokens.unexpected(&format!("a lower-case name or `{end}`")));
            }
        }
    }

    fn state(&mut self) -> Result<State, Unread> {
        let (name, _) = self.tokens.expect(Token::Lower, "a state")?;
        Ok(*self.states.entry(name).or_insert_with(|| {
            self.automaton.states.push(name.into());
            self.automaton.states.len() as State - 1
        }))
    }

    /// Reads a terminal and the arrow after it.
    fn terminal(&mut self) -> Result<(u32, Span), Unread> {
        let (name, span) = self.tokens.expect(Token::Lower, "a terminal")?;
        self.tokens.expect(Token::Arrow, "`->`")?;
        Ok((self.terminals.mention(name, span), span))
    }

    fn fix_arity(&mut self, terminal: u32, arity: u32, span: Span) -> Result<(), Unread> {
        let terminal = &mut self.terminals.list[terminal as usize];
        let earlier = *terminal.arity.get_or_insert(arity);
        if earlier == arity {
            return Ok(());
        }
        let name = terminal.name;
        let here = arguments(arity as usize);
        let message = format!("the terminal `{name}` has {here} here, but {earlier} earlier");
        Err(Diagnostic::error(span, message).into())
    }

    fn arity(&self, terminal: u32) -> Result<u32, Unread> {
        let terminal = &self.terminals.list[terminal as usize];
        terminal.arity.ok_or_else(|| {
            let message = format!("the terminal `{}` is not declared in `%BEGINR`", terminal.name);
            Diagnostic::error(terminal.span, message).into()
        })
    }

    fn declaration(&mut self) -> Result<(), Unread> {
        let (terminal, span) = self.terminal()?;
        let (arity, _) = self.tokens.number("an arity")?;
        self.tokens.expect(Token::Dot, "`.`")?;
        self.fix_arity(terminal, arity, span)
    }

    /// Repeated transitions must all hold, and the target `top` asks nothing.
    fn deterministic_transition(&mut self) -> Result<(), Unread> {
        let state = self.state()?;
        let (terminal, span) = self.terminal()?;
        let earlier = self.formulas.remove(&(terminal, state));
        if earlier.is_some() {
            let message = "the state already has a transition for this terminal, and both must \
                hold; a choice needs `\\/` in `%BEGINATA`";
            self.warnings.push(Diagnostic::warning(span, message));
        }
        let mut formula = earlier.unwrap_or_else(|| vec![Gate::Constant(true)]);
        let mut child = 0;
        while self.tokens.next == Token::Lower {
            if self.tokens.text() == "top" {
                self.tokens.advance()?;
            } else {
                let atom = push(&mut formula, Gate::Atom(child, self.state()?));
                formula.push(Gate::And(atom - 1, atom));
            }
            child += 1;
        }
        self.tokens.expect(Token::Dot, "a state or `.`")?;
        self.formulas.insert((terminal, state), formula);
        self.fix_arity(terminal, child, span)
    }

    fn alternating_transition(&mut self) -> Result<(), Unread> {
        let state = self.state()?;
        let (terminal, span) = self.terminal()?;
        let formula = self.formula(self.arity(terminal)?)?;
        self.tokens.expect(Token::Dot, "`/\\`, `\\/` or `.`")?;
        if self.formulas.contains_key(&(terminal, state)) {
            let message = "this transition is ignored: the state already has one for the terminal";
            self.warnings.push(Diagnostic::warning(span, message));
        }
        self.formulas.entry((terminal, state)).or_insert(formula);
        Ok(())
    }

    /// Takes these words, and then a colon.
    fn heading(&mut self, words: &[&[&str]], expected: &str) -> Result<(), Unread> {
        for spellings in words {
            if !spellings.contains(&self.tokens.text()) {
                return Err(self.tokens.unexpected(expected));
            }
            self.tokens.advance()?;
        }
        self.tokens.expect(Token::Colon, expected).map(drop)
    }

    /// Reads an `%APT` section. Its translator writes `intial`.
    fn parity(&mut self) -> Result<(), Unread> {
        self.heading(&[&["intial", "initial"], &["state"]], "`initial state:`")?;
        self.state()?;
        self.heading(&[&["transitions"]], "`transitions:`")?;
        let mut sources = Vec::new();
        while self.tokens.text() != "priorities" {
            if self.tokens.next != Token::Lower {
                return Err(self.tokens.unexpected("a transition or `priorities:`"));
            }
            let place = self.tokens.span;
            let state = self.state()?;
            sources.push((state, place));
            let (terminal, span) = self.terminal()?;
            let formula = self.formula(u32::MAX)?;
            self.tokens.expect(Token::Dot, "`\\land`, `\\lor` or `.`")?;
            let least = &mut self.terminals.list[terminal as usize].least_arity;
            for gate in &formula {
                if let Gate::Atom(child, _) = gate {
                    *least = (*least).max(child + 1);
                }
            }
            if self.formulas.insert((terminal, state), formula).is_some() {
                let message = "the state already has a transition for this terminal";
                return Err(Diagnostic::error(span, message).into());
            }
        }
        self.heading(&[&["priorities"]], "`priorities:`")?;
        self.priorities(&sources)
    }

    /// Reads the priorities. Each of the `sources` of transitions needs one.
    fn priorities(&mut self, sources: &[(State, Span)]) -> Result<(), Unread> {
        let mut written: Map<State, u32> = Map::default();
        while self.tokens.next != Token::End {
            let span = self.tokens.span;
            let state = self.state()?;
            self.tokens.expect(Token::Arrow, "`->`")?;
            if written.insert(state, self.tokens.number("a priority")?.0).is_some() {
                return Err(Diagnostic::error(span, "the state already has a priority").into());
            }
            self.tokens.expect(Token::Dot, "`.`")?;
        }
        if let Some(&(_, span)) = sources.iter().find(|(state, _)| !written.contains_key(state)) {
            return Err(Diagnostic::error(span, "this state has no priority").into());
        }
        let mut ascending: Vec<(State, u32)> = written.into_iter().collect();
        ascending.sort_unstable_by_key(|&(_, priority)| priority);
        self.automaton.priorities = vec![0; self.automaton.states.len()];
        let mut level = 0;
        for (state, priority) in ascending {
            level += u32::from(level % 2 != priority % 2);
            self.automaton.priorities[state as usize] = level;
        }
        Ok(())
    }

    fn formula(&mut self, arity: u32) -> Result<Vec<Gate>, Unread> {
        let mut formula = Vec::new();
        let mut outer = Vec::new();
        let mut group = Group::default();
        loop {
            let gate = if self.tokens.next == Token::Open {
                self.tokens.advance()?;
                if self.tokens.next != Token::Number {
                    outer.push(std::mem::take(&mut group));
                    continue;
                }
                self.atom(arity)?
            } else {
                self.constant()?
            };
            let mut operand = push(&mut formula, gate);
            // Each round takes the operand into its group, and closes the group if it ends.
            loop {
                if let Some(left) = group.conjunction.take() {
                    operand = push(&mut formula, Gate::And(left, operand));
                }
                if self.tokens.next == Token::And {
                    group.conjunction = Some(operand);
                    break;
                }
                if let Some(left) = group.disjunction.take() {
                    operand = push(&mut formula, Gate::Or(left, operand));
                }
                if self.tokens.next == Token::Or {
                    group.disjunction = Some(operand);
                    break;
                }
                let Some(enclosing) = outer.pop() else { return Ok(formula) };
                self.tokens.expect(Token::Close, "`/\\`, `\\/` or `)`")?;
                group = enclosing;
            }
            self.tokens.advance()?;
        }
    }

    /// Reads `(child, state)` after its opening parenthesis.
    fn atom(&mut self, arity: u32) -> Result<Gate, Unread> {
        let (child, span) = self.tokens.number("a child")?;
        if !(1..=arity).contains(&child) {
            let message = match child {
                0 => "there is no child 0: children count from 1".to_owned(),
                _ => format!(
                    "there is no child {child}: the terminal has {}",
                    arguments(arity as usize)
                ),
            };
            return Err(Diagnostic::error(span, message).into());
        }
        self.tokens.expect(Token::Comma, "`,`")?;
        let state = self.state()?;
        self.tokens.expect(Token::Close, "`)`")?;
        Ok(Gate::Atom(child - 1, state))
    }

    fn constant(&mut self) -> Result<Gate, Unread> {
        if self.tokens.next == Token::Truth {
            return Ok(Gate::Constant(
                self.tokens.expect(Token::Truth, "a constant")?.0 == "\\true",
            ));
        }
        let (word, span) = self.tokens.expect(Token::Lower, "`true`, `false` or `(`")?;
        if word != "true" && word != "false" {
            self.warnings.push(Diagnostic::warning(span, format!("`{word}` is read as `false`")));
        }
        Ok(Gate::Constant(word == "true"))
    }
}

//! The parts of PSL that are LTL or CTL under other names, as IEEE 1850 defines them.
//!
//! Runs are infinite, so a strong `next!` and a weak `next` mean the same.

use super::ast::{ExprId, Op, Operator, Statement};
use super::expressions::PSL_BINARY;
use super::parser::{Logic, Parser};
use crate::guard::{Fallible, refuse};
use crate::ltl::{Binary, Interval, Unary};
use crate::term::Sort;

/// The most nodes of syntax that `forall` may make.
const MOST_REPLICATED: usize = 4_000_000;

impl Parser<'_> {
    pub fn psl_statement(&mut self) -> Fallible<Statement> {
        let length = (0..).take_while(|&ahead| !self.ends_section(ahead)).count();
        // A brace opens a sequence, unless it opens the set of an `in`.
        let opens_sequence = |ahead: usize| {
            self.text(ahead) == "{"
                && (ahead == 0 || !matches!(self.text(ahead - 1), "in" | "union"))
        };
        let is_foreign = |ahead: usize| {
            let word = self.text(ahead);
            opens_sequence(ahead)
                || (word == "[" && matches!(self.text(ahead + 1), "*" | "+" | "=" | "->"))
                || matches!(
                    word,
                    "@" | "abort" | "within" | "whilenot" | "next_event_a" | "next_event_e"
                )
        };
        if (0..length).any(is_foreign) {
            self.at += length;
            return Ok(Statement::Unchecked("PSL is checked only where it is LTL or CTL"));
        }
        let (first_node, span) = (self.syntax.len(), self.token(0).span);
        let formula = self.formula(Logic::Psl)?;
        let ops = || self.syntax[first_node..].iter().map(|expr| &expr.op);
        let is_branching = ops().any(|op| matches!(op, Op::Quantified { .. }));
        match (is_branching, ops().any(|op| matches!(op, Op::Prefix(..) | Op::Infix(..)))) {
            (true, true) => refuse(span, "this property mixes linear and branching operators"),
            (true, false) => Ok(Statement::Branching(formula)),
            (false, _) => Ok(Statement::Temporal(formula)),
        }
    }

    /// Takes `text` if it follows the last token without a gap, as the `!` of `until!` does.
    fn accept_suffix(&mut self, text: &str) -> bool {
        self.tokens[self.at - 1].spelling.end == self.token(0).spelling.start && self.accept(text)
    }

    fn connect(&mut self, operator: Operator, args: [ExprId; 2], start: usize) -> ExprId {
        self.push(Op::Binary(operator), args.into(), start)
    }

    fn until(&mut self, is_strong: bool, args: [ExprId; 2], start: usize) -> ExprId {
        let operator = if is_strong { Binary::Until } else { Binary::WeakUntil };
        self.push(Op::Infix(operator, None), args.into(), start)
    }

    /// NuSMV and the standard disagree on whether the operand of `operator` ends here, if an `until`
    /// or a `before` follows, or perhaps an arrow. Either reading would surprise someone.
    fn refuse_ambiguity(&self, operator: &str, also_arrows: bool) -> Fallible<()> {
        let following = self.text(0);
        let is_binary = matches!(following, "until" | "until_" | "before" | "before_");
        if is_binary || (also_arrows && matches!(following, "->" | "<->")) {
            let message =
                format!("tools differ on `{following}` after `{operator}`; add parentheses");
            return refuse(self.token(0).span, message);
        }
        Ok(())
    }

    pub fn psl_infix(&mut self, a: ExprId, start: usize, least: u8) -> Fallible<Option<ExprId>> {
        let word = self.text(0);
        if least > PSL_BINARY || !matches!(word, "until" | "until_" | "before" | "before_") {
            return Ok(None);
        }
        self.at += 1;
        let is_strong = self.accept_suffix("!");
        let is_inclusive = word.ends_with('_') || self.accept_suffix("_");
        let b = self.above(PSL_BINARY + 1)?;
        self.refuse_ambiguity(word, false)?;
        let not_b = self.push(Op::Not, vec![b], start);
        let args = match (word.starts_with("until"), is_inclusive) {
            (true, false) => [a, b],
            (true, true) => [a, self.connect(Operator::And, [a, b], start)],
            (false, false) => [not_b, self.connect(Operator::And, [a, not_b], start)],
            (false, true) => [not_b, a],
        };
        Ok(Some(self.until(is_strong, args, start)))
    }

    pub fn psl_prefix(&mut self) -> Fallible<Option<ExprId>> {
        let (start, word) = (self.at, self.text(0));
        let operator = match word {
            "always" | "never" | "G" | "next_a" => Unary::Always,
            "eventually" | "F" | "next_e" => Unary::Eventually,
            "next" | "X" => Unary::Next,
            "[" => return self.bracketed_until().map(Some),
            "next_event" => return self.next_event().map(Some),
            "forall" | "forany" => return self.replicated().map(Some),
            _ => return self.ctl_prefix(PSL_BINARY + 1),
        };
        self.at += 1;
        if !matches!(word, "always" | "never" | "G" | "F") {
            self.accept_suffix("!");
        }
        let window = match word {
            "next_a" | "next_e" => {
                self.expect("[")?;
                let window = self.steps(":")?;
                self.expect("]")
                    .map(|()| Some(Interval::closed(window.near.into(), window.far.into())))?
            }
            "next" | "X" if self.text(2) == "]" => self.window(true)?,
            _ => None,
        };
        let is_invariance = matches!(word, "always" | "never" | "G");
        let mut operand = self.above(if is_invariance { 0 } else { PSL_BINARY + 1 })?;
        if matches!(word, "next" | "eventually") && window.is_none() {
            self.refuse_ambiguity(word, word == "next")?;
        }
        if word == "never" {
            operand = self.push(Op::Not, vec![operand], start);
        }
        Ok(Some(self.push(Op::Prefix(operator, window), vec![operand], start)))
    }

    /// `[a U b]` or `[a W b]`.
    fn bracketed_until(&mut self) -> Fallible<ExprId> {
        let start = self.at;
        self.at += 1;
        let a = self.expression()?;
        let is_strong = !self.accept("W");
        if is_strong {
            self.expect("U")?;
        }
        let b = self.expression()?;
        self.expect("]")?;
        Ok(self.until(is_strong, [a, b], start))
    }

    /// `next_event (event) [count] (formula)`.
    fn next_event(&mut self) -> Fallible<ExprId> {
        let start = self.at;
        self.at += 1;
        let is_strong = self.accept_suffix("!");
        self.expect("(")?;
        let event = self.expression()?;
        self.expect(")")?;
        let count = self.window(true)?.map_or(1, |window| window.near);
        if count == 0 {
            return refuse(self.span_from(start), "occurrences are counted from 1");
        }
        self.expect("(")?;
        let mut formula = self.expression()?;
        self.expect(")")?;
        let waiting = self.push(Op::Not, vec![event], start);
        for occurrence in 0..count {
            if occurrence > 0 {
                formula = self.push(Op::Prefix(Unary::Next, None), vec![formula], start);
            }
            let met = self.connect(Operator::And, [event, formula], start);
            formula = self.until(is_strong, [waiting, met], start);
        }
        Ok(formula)
    }

    /// `forall name in values : formula`, which is read once for each value; or `forany`.
    fn replicated(&mut self) -> Fallible<ExprId> {
        let start = self.at;
        let connective = if self.text(0) == "forall" { Operator::And } else { Operator::Or };
        self.at += 1;
        let name = self.name()?;
        self.expect("in")?;
        let values = if self.accept("boolean") {
            vec![Op::Truth(false), Op::Truth(true)]
        } else {
            self.expect("{")?;
            self.list("}", Self::replicated_values)?.concat()
        };
        self.expect(":")?;
        let body = self.at;
        let mut whole = None;
        for value in values {
            self.at = body;
            self.bound.push((name.clone(), value));
            let copy = self.expression()?;
            self.bound.pop();
            whole =
                Some(whole.map_or(copy, |others| self.connect(connective, [others, copy], start)));
            if self.syntax.len() > MOST_REPLICATED {
                return refuse(self.span_from(start), "the copies exceed 4 million operators");
            }
        }
        whole.map_or_else(|| refuse(self.span_from(start), "this set is empty"), Ok)
    }

    /// A number, or those from one to another.
    fn replicated_values(&mut self) -> Fallible<Vec<Op>> {
        let range = match self.text(1) {
            ":" => self.steps(":").map(|window| window.near..=window.far)?,
            _ => self.distance().map(|value| value..=value)?,
        };
        Ok(range.map(|value| Op::Number(i64::from(value).into(), Sort::Int)).collect())
    }
}

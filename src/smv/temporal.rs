//! The syntax of LTL and CTL. Their letters are operators only in a formula, and only where a name
//! could not stand.

use super::ast::{ExprId, Modality, Op, Statement};
use super::expressions::{COMPARISON, LTL_BINARY};
use super::parser::{Logic, Parser};
use crate::guard::{Fallible, refuse};
use crate::ltl::{Binary, Interval, Unary, Window};

/// The farthest that a bounded operator looks. Each step takes a latch.
pub const FARTHEST: u32 = 10_000;

impl Parser<'_> {
    pub fn formula(&mut self, logic: Logic) -> Fallible<ExprId> {
        let outer = std::mem::replace(&mut self.logic, logic);
        let formula = self.expression();
        self.logic = outer;
        formula
    }

    /// `MIN [from, to]` or `MAX [from, to]`.
    pub fn distance_question(&mut self) -> Fallible<Statement> {
        let is_longest = self.accept("MAX");
        if !is_longest && !self.accept("MIN") {
            return self.expected("`MIN` or `MAX`");
        }
        self.expect("[")?;
        let from = self.formula(Logic::Ctl)?;
        self.expect(",")?;
        let to = self.formula(Logic::Ctl)?;
        self.expect("]").map(|()| Statement::Distance { is_longest, from, to })
    }

    /// The formula that starts with `left`, if a temporal operator of at least the level `least`
    /// follows that.
    pub fn temporal_infix(
        &mut self,
        left: ExprId,
        start: usize,
        least: u8,
    ) -> Fallible<Option<ExprId>> {
        let operator = match self.text(0) {
            _ if self.logic == Logic::Psl => return self.psl_infix(left, start, least),
            _ if self.logic != Logic::Ltl || least > LTL_BINARY => return Ok(None),
            "U" => Binary::Until,
            "W" => Binary::WeakUntil,
            "V" | "R" => Binary::Release,
            "S" => Binary::Since,
            "T" => Binary::Triggered,
            _ => return Ok(None),
        };
        self.at += 1;
        let window = if operator == Binary::WeakUntil { None } else { self.window(false)? };
        let right = self.above(LTL_BINARY + 1)?;
        Ok(Some(self.push(Op::Infix(operator, window), vec![left, right], start)))
    }

    /// The formula here, if it starts with a temporal operator.
    pub fn temporal_prefix(&mut self) -> Fallible<Option<ExprId>> {
        match self.logic {
            _ if matches!(self.text(1), "." | "=" | "!=" | "<" | "<=" | ">" | ">=" | "+" | "*") => {
                Ok(None)
            }
            Logic::None => Ok(None),
            Logic::Ltl => self.ltl_prefix(),
            Logic::Ctl | Logic::Compute => self.ctl_prefix(COMPARISON),
            Logic::Psl => self.psl_prefix(),
        }
    }

    fn ltl_prefix(&mut self) -> Fallible<Option<ExprId>> {
        let start = self.at;
        let operator = match self.text(0) {
            "X" => Unary::Next,
            "F" => Unary::Eventually,
            "G" => Unary::Always,
            "Y" => Unary::Yesterday,
            "Z" => Unary::WeakYesterday,
            "O" => Unary::Once,
            "H" => Unary::Historically,
            _ => return Ok(None),
        };
        self.at += 1;
        let is_one_step = matches!(operator, Unary::Next | Unary::Yesterday | Unary::WeakYesterday);
        let window = self.window(is_one_step)?;
        let operand = self.above(COMPARISON)?;
        Ok(Some(self.push(Op::Prefix(operator, window), vec![operand], start)))
    }

    /// The formula here, if it starts with a path quantifier. An operand has at least that `level`.
    pub fn ctl_prefix(&mut self, level: u8) -> Fallible<Option<ExprId>> {
        let (start, word) = (self.at, self.text(0));
        let modality = match word.strip_prefix(['A', 'E']) {
            Some("X") => Modality::Next,
            Some("F" | "BF") => Modality::Eventually,
            Some("G" | "BG") => Modality::Always,
            Some("") if self.text(1) == "[" => Modality::Until,
            _ => return Ok(None),
        };
        self.at += 1;
        let mut args = Vec::new();
        let mut is_bounded = word.contains('B');
        if modality == Modality::Until {
            self.expect("[")?;
            args.push(self.expression()?);
            is_bounded = self.accept("BU");
            if !is_bounded {
                self.expect("U")?;
            }
        }
        let window = if is_bounded { Some(self.steps("..")?) } else { None };
        args.push(self.above(if modality == Modality::Until { 0 } else { level })?);
        if modality == Modality::Until {
            self.expect("]")?;
        }
        let is_universal = word.starts_with('A');
        Ok(Some(self.push(Op::Quantified { is_universal, modality, window }, args, start)))
    }

    /// `[near, far]` or `[near,]`; or for an operator of one step, `^count` or `[count]`.
    pub fn window(&mut self, is_one_step: bool) -> Fallible<Option<Interval>> {
        let is_power = is_one_step && self.accept("^");
        if !is_power && !self.accept("[") {
            return Ok(None);
        }
        let (start, near) = (self.at, self.bound()?);
        let mut far = Some(near);
        if !is_one_step {
            self.expect(",")?;
            far = if self.text(0) == "]" { None } else { Some(self.bound()?) };
        }
        if far.is_some_and(|far| near > far) {
            return refuse(self.span_from(start), "the lower bound exceeds the upper one");
        }
        if !is_power {
            self.expect("]")?;
        }
        Ok(Some(Interval { near, far }))
    }

    /// An end of a window. Only a monitor takes one beyond [`FARTHEST`].
    fn bound(&mut self) -> Fallible<u64> {
        if self.logic != Logic::Ltl {
            return self.distance().map(u64::from);
        }
        let Some(steps) = self.text(0).parse().ok().filter(|&steps| steps <= 1 << 32) else {
            return self.expected("a whole number, at most 2^32");
        };
        self.at += 1;
        Ok(steps)
    }

    /// Two numbers of steps, with `separator` between them.
    pub fn steps(&mut self, separator: &str) -> Fallible<Window> {
        let (start, near) = (self.at, self.distance()?);
        self.expect(separator)?;
        let far = self.distance()?;
        if near > far {
            return refuse(self.span_from(start), "the lower bound exceeds the upper one");
        }
        Ok(Window { near, far })
    }

    pub fn distance(&mut self) -> Fallible<u32> {
        let Some(steps) = self.text(0).parse().ok().filter(|&steps| steps <= FARTHEST) else {
            return self.expected("a number of steps, at most 10,000");
        };
        self.at += 1;
        Ok(steps)
    }
}

//! Parsing of temporal operators. They are capital letters, and operators only within a formula.

use super::ast::{Claim, ExprId, ExprKind, PropertyKind};
use super::expressions::Level;
use super::parser::Parser;
use crate::guard::Fallible;
use crate::ltl;
use crate::source::Span;

fn prefix_operator(letter: char) -> Option<ltl::Unary> {
    Some(match letter {
        'X' => ltl::Unary::Next,
        'F' => ltl::Unary::Eventually,
        'G' => ltl::Unary::Always,
        'Y' => ltl::Unary::Yesterday,
        'Z' => ltl::Unary::WeakYesterday,
        'O' => ltl::Unary::Once,
        'H' => ltl::Unary::Historically,
        _ => return None,
    })
}

fn infix_operator(word: &str) -> Option<ltl::Binary> {
    Some(match word {
        "U" => ltl::Binary::Until,
        "W" => ltl::Binary::WeakUntil,
        "R" => ltl::Binary::Release,
        "S" => ltl::Binary::Since,
        "T" => ltl::Binary::Triggered,
        _ => return None,
    })
}

impl Parser<'_> {
    /// A liveness property after its `Live` or `LTL`, if the next word is one of those.
    pub fn temporal_claim(&mut self, start: Span) -> Fallible<Option<(Claim, PropertyKind)>> {
        let Some(word) = ["Live", "LTL"].into_iter().find(|word| self.at_qualifier(word)) else {
            return Ok(None);
        };
        self.advance();
        self.in_formula = word == "LTL";
        let claim = self.claim(start);
        let kind = if std::mem::take(&mut self.in_formula) {
            PropertyKind::Formula
        } else {
            PropertyKind::Live
        };
        Ok(Some((claim?, kind)))
    }

    /// Prefix operators with their operand, as in `G p` or `FG p`, if the next word is such.
    pub fn temporal_prefix(&mut self) -> Fallible<Option<ExprKind>> {
        let word = self.spelling(0);
        let is_operand = || infix_operator(self.spelling(1)).is_some() || self.at_own_name();
        let operators: Option<Vec<ltl::Unary>> = word.chars().map(prefix_operator).collect();
        let Some([outermost, inner @ ..]) =
            operators.as_deref().filter(|_| self.before_operand() && !is_operand())
        else {
            return Ok(None);
        };
        let start = self.advance();
        let mut operand = self.binary(Level::Comparison)?;
        for &operator in inner.iter().rev() {
            self.guard.descend(start)?;
            operand = self.finish(start, ExprKind::TemporalUnary(operator, operand));
        }
        Ok(Some(ExprKind::TemporalUnary(*outermost, operand)))
    }

    /// The infix operator that comes next within a formula, if one does.
    pub fn temporal_operator(&self) -> Option<ltl::Binary> {
        infix_operator(self.spelling(0)).filter(|_| self.in_formula)
    }

    /// The rest of `left operator right`. Such operators group to the right.
    pub fn temporal_infix(&mut self, operator: ltl::Binary, left: ExprId) -> Fallible<ExprKind> {
        self.advance();
        let right = self.nested(|parser| parser.binary(Level::Temporal))?;
        Ok(ExprKind::TemporalBinary(operator, left, right))
    }
}

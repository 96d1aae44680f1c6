//! The truth of a formula on a run that repeats, straight from the definitions.
//!
//! This shares nothing with the tableau, so it can check the counterexamples that come from it.

use super::{Binary, Formula, Node, Unary};

/// A truth value for every step: `values[..loop_start]` once, and then the rest for ever.
#[derive(Clone, Debug)]
pub struct Lasso {
    pub values: Vec<bool>,
    pub loop_start: usize,
}

impl Lasso {
    fn period(&self) -> usize {
        self.values.len() - self.loop_start
    }

    fn at(&self, step: usize) -> bool {
        match step.checked_sub(self.loop_start) {
            Some(offset) => self.values[self.loop_start + offset % self.period()],
            None => self.values[step],
        }
    }

    /// The sequence `value_at`, which repeats with this one's period from `loop_start` on.
    fn sample(&self, loop_start: usize, value_at: impl FnMut(usize) -> bool) -> Lasso {
        Lasso { values: (0..loop_start + self.period()).map(value_at).collect(), loop_start }
    }

    /// `value(step) = rule(step, value(step + 1))`, with `otherwise` where that never settles.
    fn backwards(
        &self,
        loop_start: usize,
        otherwise: bool,
        rule: impl Fn(usize, bool) -> bool,
    ) -> Lasso {
        let end = loop_start + self.period();
        let mut later = (loop_start..end).rev().fold(otherwise, |later, step| rule(step, later));
        let mut result = self.sample(loop_start, |_| false);
        for step in (0..end).rev() {
            later = rule(step, later);
            result.values[step] = later;
        }
        result
    }

    /// `value(step) = rule(step, value(step - 1))`, with `before` ahead of the first step. It
    /// repeats one period later than its operands do.
    fn forwards(
        &self,
        loop_start: usize,
        mut before: bool,
        rule: impl Fn(usize, bool) -> bool,
    ) -> Lasso {
        self.sample(loop_start + self.period(), |step| {
            before = rule(step, before);
            before
        })
    }
}

impl Formula {
    /// Whether this formula holds at the first step, given atoms that share one non-zero period.
    pub fn holds_on(&self, atoms: &[Lasso]) -> bool {
        debug_assert!(atoms.iter().all(|atom| atom.period() == atoms[0].period()));
        let mut truths: Vec<Lasso> = Vec::new();
        for node in &self.nodes {
            truths.push(match *node {
                Node::Atom(atom) => atoms[atom].clone(),
                Node::Unary(operator, a) => unary(operator, &truths[a]),
                Node::Binary(operator, a, b) => binary(operator, &truths[a], &truths[b]),
            });
        }
        truths.last().is_none_or(|whole| whole.at(0))
    }
}

fn unary(operator: Unary, a: &Lasso) -> Lasso {
    let start = a.loop_start;
    match operator {
        Unary::Not => a.sample(start, |step| !a.at(step)),
        Unary::Next => a.sample(start, |step| a.at(step + 1)),
        Unary::Eventually => a.backwards(start, false, |step, later| a.at(step) || later),
        Unary::Always => a.backwards(start, true, |step, later| a.at(step) && later),
        Unary::Yesterday => a.sample(start + 1, |step| step > 0 && a.at(step - 1)),
        Unary::WeakYesterday => a.sample(start + 1, |step| step == 0 || a.at(step - 1)),
        Unary::Once => a.forwards(start, false, |step, before| a.at(step) || before),
        Unary::Historically => a.forwards(start, true, |step, before| a.at(step) && before),
    }
}

fn binary(operator: Binary, a: &Lasso, b: &Lasso) -> Lasso {
    let start = a.loop_start.max(b.loop_start);
    let b_or_else_a = |step, other| b.at(step) || (a.at(step) && other);
    let b_unless_a = |step, other| b.at(step) && (a.at(step) || other);
    match operator {
        Binary::And => a.sample(start, |step| a.at(step) && b.at(step)),
        Binary::Or => a.sample(start, |step| a.at(step) || b.at(step)),
        Binary::Implies => a.sample(start, |step| !a.at(step) || b.at(step)),
        Binary::Xor => a.sample(start, |step| a.at(step) != b.at(step)),
        Binary::Until => a.backwards(start, false, b_or_else_a),
        Binary::WeakUntil => a.backwards(start, true, b_or_else_a),
        Binary::Release => a.backwards(start, true, b_unless_a),
        Binary::Since => a.forwards(start, false, b_or_else_a),
        Binary::Triggered => a.forwards(start, true, b_unless_a),
    }
}

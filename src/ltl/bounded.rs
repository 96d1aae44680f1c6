//! Operators that look only at a window of steps, spelt out with `Next` and `Yesterday`.

use super::{Binary, Formula, Node, Unary};

/// The steps from `near` to `far` away, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub near: u32,
    pub far: u32,
}

impl Formula {
    /// Adds `operator[near, far] a`: for example, `F[1,2] a` is `X (a | X a)`. An operator of one
    /// step is repeated `near` times.
    pub fn push_bounded_unary(&mut self, operator: Unary, window: Window, a: usize) -> usize {
        let (shift, join) = match operator {
            Unary::Eventually => (Unary::Next, Binary::Or),
            Unary::Always => (Unary::Next, Binary::And),
            Unary::Once => (Unary::Yesterday, Binary::Or),
            Unary::Historically => (Unary::WeakYesterday, Binary::And),
            one_step => (one_step, Binary::And),
        };
        (0..window.far).rev().fold(a, |rest, distance| {
            let shifted = self.push(Node::Unary(shift, rest));
            if distance < window.near { shifted } else { self.push(Node::Binary(join, a, shifted)) }
        })
    }

    /// Adds `a operator[near, far] b`, for `Until`, `Since` and their duals: `b` holds within the
    /// window, and `a` at every step from now up to that one.
    pub fn push_bounded_binary(
        &mut self,
        operator: Binary,
        window: Window,
        a: usize,
        b: usize,
    ) -> usize {
        let (shift, meanwhile, finally) = match operator {
            Binary::Release => (Unary::Next, Binary::Or, Binary::And),
            Binary::Since => (Unary::Yesterday, Binary::And, Binary::Or),
            Binary::Triggered => (Unary::WeakYesterday, Binary::Or, Binary::And),
            _ => (Unary::Next, Binary::And, Binary::Or),
        };
        (0..window.far).rev().fold(b, |rest, distance| {
            let shifted = self.push(Node::Unary(shift, rest));
            let waits = self.push(Node::Binary(meanwhile, a, shifted));
            if distance < window.near { waits } else { self.push(Node::Binary(finally, b, waits)) }
        })
    }
}

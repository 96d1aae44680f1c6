//! Temporal formulas whose windows are kept as numbers, for monitors that count (Koymans's metric
//! temporal logic, with past operators).
//!
//! Every operator is written with the seven of [`Core`]. Operands come before their users, and
//! equal parts are stored once.

use super::{Binary, Formula, Node, Unary, Window};
use crate::collections::Map;

/// The distances from `near` to `far`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    pub near: u64,
    /// Absent if there is no end.
    pub far: Option<u64>,
}

impl Interval {
    pub const ALL: Interval = Interval { near: 0, far: None };

    pub fn closed(near: u64, far: u64) -> Interval {
        debug_assert!(near <= far);
        Interval { near, far: Some(far) }
    }

    /// Its greatest finite end.
    pub fn reach(self) -> u64 {
        self.far.unwrap_or(self.near)
    }
}

/// A part of a [`Timed`] formula, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    pub position: usize,
    pub is_negated: bool,
}

impl Part {
    pub const TRUE: Part = Part { position: 0, is_negated: false };

    pub fn negated_if(self, negate: bool) -> Part {
        if negate { !self } else { self }
    }
}

impl std::ops::Not for Part {
    type Output = Part;

    fn not(self) -> Part {
        Part { is_negated: !self.is_negated, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Core {
    True,
    Atom(usize),
    And(Part, Part),
    /// So many steps later.
    Next(u64, Part),
    /// So many steps earlier; false if there is no such step.
    Previous(u64, Part),
    /// The second holds at a distance in the interval, and the first at every step before that.
    Until(Interval, Part, Part),
    /// The second held at a distance in the interval, and the first at every step after that.
    Since(Interval, Part, Part),
}

impl Core {
    /// The same operator on other operands.
    pub fn map(self, mut image: impl FnMut(Part) -> Part) -> Core {
        match self {
            Core::True | Core::Atom(_) => self,
            Core::And(a, b) => Core::And(image(a), image(b)),
            Core::Next(steps, a) => Core::Next(steps, image(a)),
            Core::Previous(steps, a) => Core::Previous(steps, image(a)),
            Core::Until(interval, a, b) => Core::Until(interval, image(a), image(b)),
            Core::Since(interval, a, b) => Core::Since(interval, image(a), image(b)),
        }
    }

    pub fn operands(self) -> impl Iterator<Item = Part> {
        let both = match self {
            Core::True | Core::Atom(_) => [None, None],
            Core::Next(_, a) | Core::Previous(_, a) => [Some(a), None],
            Core::And(a, b) | Core::Until(_, a, b) | Core::Since(_, a, b) => [Some(a), Some(b)],
        };
        both.into_iter().flatten()
    }
}

#[derive(Clone, Debug)]
pub struct Timed {
    nodes: Vec<Core>,
    positions: Map<Core, usize>,
    pub whole: Part,
}

impl Default for Timed {
    fn default() -> Timed {
        let positions = Map::from_iter([(Core::True, 0)]);
        Timed { nodes: vec![Core::True], positions, whole: Part::TRUE }
    }
}

impl Timed {
    /// The parts, operands first.
    pub fn nodes(&self) -> &[Core] {
        &self.nodes
    }

    pub fn add(&mut self, node: Core) -> Part {
        let position = *self.positions.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        });
        Part { position, is_negated: false }
    }

    pub fn or(&mut self, a: Part, b: Part) -> Part {
        !self.add(Core::And(!a, !b))
    }

    /// Adds `operator a`. An operator of one step is repeated as often as `window` starts.
    pub fn unary(&mut self, operator: Unary, window: Option<Interval>, a: Part) -> Part {
        let steps = window.map_or(1, |window| window.near);
        let interval = window.unwrap_or(Interval::ALL);
        match operator {
            Unary::Not => !a,
            Unary::Next => self.add(Core::Next(steps, a)),
            Unary::Yesterday => self.add(Core::Previous(steps, a)),
            Unary::WeakYesterday => !self.add(Core::Previous(steps, !a)),
            Unary::Eventually => self.add(Core::Until(interval, Part::TRUE, a)),
            Unary::Always => !self.add(Core::Until(interval, Part::TRUE, !a)),
            Unary::Once => self.add(Core::Since(interval, Part::TRUE, a)),
            Unary::Historically => !self.add(Core::Since(interval, Part::TRUE, !a)),
        }
    }

    /// Adds `a operator b`.
    pub fn binary(&mut self, operator: Binary, window: Option<Interval>, a: Part, b: Part) -> Part {
        let interval = window.unwrap_or(Interval::ALL);
        match operator {
            Binary::And => self.add(Core::And(a, b)),
            Binary::Or => self.or(a, b),
            Binary::Implies => self.or(!a, b),
            Binary::Xor => {
                let either = self.or(a, b);
                let both = self.add(Core::And(a, b));
                self.add(Core::And(either, !both))
            }
            Binary::Until => self.add(Core::Until(interval, a, b)),
            Binary::WeakUntil => {
                let either = self.or(a, b);
                !self.add(Core::Until(interval, !b, !either))
            }
            Binary::Release => !self.add(Core::Until(interval, !a, !b)),
            Binary::Since => self.add(Core::Since(interval, a, b)),
            Binary::Triggered => !self.add(Core::Since(interval, !a, !b)),
        }
    }

    /// The positions of the parts under `roots`, in order.
    pub fn cone(&self, roots: impl IntoIterator<Item = Part>) -> Vec<usize> {
        let mut is_used = vec![false; self.nodes.len()];
        roots.into_iter().for_each(|root| is_used[root.position] = true);
        for position in (0..self.nodes.len()).rev() {
            if is_used[position] {
                self.nodes[position].operands().for_each(|used| is_used[used.position] = true);
            }
        }
        (0..self.nodes.len()).filter(|&position| is_used[position]).collect()
    }

    /// The operators of the whole.
    pub fn operators(&self) -> impl Iterator<Item = Core> {
        self.cone([self.whole]).into_iter().map(|position| self.nodes[position])
    }

    /// The steps of all windows together, which is the memory of an automaton in bits.
    pub fn reach(&self) -> u64 {
        let own = |node| match node {
            Core::Next(steps, _) | Core::Previous(steps, _) => steps,
            Core::Until(interval, ..) | Core::Since(interval, ..) => interval.reach(),
            _ => 0,
        };
        self.operators().map(own).fold(0, u64::saturating_add)
    }

    pub fn looks_ahead(&self) -> bool {
        self.operators().any(|node| matches!(node, Core::Next(..) | Core::Until(..)))
    }

    /// If the whole is `G a`: `a`.
    pub fn invariant(&self) -> Option<Part> {
        match self.nodes[self.whole.position] {
            Core::Until(Interval::ALL, Part::TRUE, a) if self.whole.is_negated => Some(!a),
            _ => None,
        }
    }

    /// If the whole is `H a`: `a`.
    pub fn historical(&self) -> Option<Part> {
        match self.nodes[self.whole.position] {
            Core::Since(Interval::ALL, Part::TRUE, a) if self.whole.is_negated => Some(!a),
            _ => None,
        }
    }

    /// This formula with what `replace` adds in the place of each atom.
    pub fn with_atoms(&self, mut replace: impl FnMut(&mut Timed, usize) -> Part) -> Timed {
        let mut result = Timed::default();
        let mut images = vec![Part::TRUE; self.nodes.len()];
        for position in self.cone([self.whole]) {
            images[position] = match self.nodes[position] {
                Core::Atom(atom) => replace(&mut result, atom),
                node => result.add(node.map(|a| images[a.position].negated_if(a.is_negated))),
            };
        }
        result.whole = images[self.whole.position].negated_if(self.whole.is_negated);
        result
    }

    /// The same formula with every window spelt out, in which the atom `truth` is always true.
    /// It has about three nodes for each step of [`Timed::reach`], which must fit in 32 bits.
    pub fn unrolled(&self, truth: usize) -> Formula {
        let mut formula = Formula::default();
        let mut images = vec![0; self.nodes.len()];
        let signed = |formula: &mut Formula, images: &[usize], part: Part| match part.is_negated {
            true => formula.push(Node::Unary(Unary::Not, images[part.position])),
            false => images[part.position],
        };
        for position in self.cone([self.whole]) {
            let node = self.nodes[position];
            let operands: Vec<usize> =
                node.operands().map(|part| signed(&mut formula, &images, part)).collect();
            images[position] = match node {
                Core::True => formula.push(Node::Atom(truth)),
                Core::Atom(atom) => formula.push(Node::Atom(atom)),
                Core::And(..) => formula.push(Node::Binary(Binary::And, operands[0], operands[1])),
                Core::Next(steps, _) => repeated(&mut formula, Unary::Next, steps, operands[0]),
                Core::Previous(steps, _) => {
                    repeated(&mut formula, Unary::Yesterday, steps, operands[0])
                }
                Core::Until(interval, ..) => {
                    formula.push_interval(Binary::Until, interval, operands[0], operands[1])
                }
                Core::Since(interval, ..) => {
                    formula.push_interval(Binary::Since, interval, operands[0], operands[1])
                }
            };
        }
        // The last node has to be the whole.
        let whole = signed(&mut formula, &images, self.whole);
        formula.push(Node::Binary(Binary::And, whole, whole));
        formula
    }
}

fn repeated(formula: &mut Formula, operator: Unary, steps: u64, a: usize) -> usize {
    (0..steps).fold(a, |rest, _| formula.push(Node::Unary(operator, rest)))
}

impl Formula {
    /// Adds `a Until b` or `a Since b` over an interval that may have no end.
    fn push_interval(&mut self, operator: Binary, interval: Interval, a: usize, b: usize) -> usize {
        let near = interval.near as u32;
        let (far, last) = match interval.far {
            Some(far) => (far as u32, b),
            None => (near, self.push(Node::Binary(operator, a, b))),
        };
        self.push_bounded_binary(operator, Window { near, far }, a, last)
    }
}

impl From<&Formula> for Timed {
    fn from(formula: &Formula) -> Timed {
        let mut timed = Timed::default();
        let mut images: Vec<Part> = Vec::new();
        for &node in formula.nodes() {
            timed.whole = match node {
                Node::Atom(atom) => timed.add(Core::Atom(atom)),
                Node::Unary(operator, a) => timed.unary(operator, None, images[a]),
                Node::Binary(Binary::And, a, b) if a == b => images[a],
                Node::Binary(operator, a, b) => timed.binary(operator, None, images[a], images[b]),
            };
            images.push(timed.whole);
        }
        timed
    }
}

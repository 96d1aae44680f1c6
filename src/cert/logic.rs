//! The checker's own formulas: truth values, exact numbers and `arrays`.
//!
//! An integer is a real, a machine word is an integer within a range, and a float is a real that
//! stands for it (see `floats`). A node's arguments are
//! older than it. The only simplifications are those in [`Logic::simplified`].

use std::hash::{Hash, Hasher};

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, Signed, Zero};

use super::arrays::Shape;
use super::floats::{self, FloatOp};
use super::rounding::Format;
use crate::collections::{Map, Set};

/// A range with longer bounds is forgotten.
const LONGEST_BOUND: u64 = 20_000;

pub type Number = BigRational;
/// The least value and the greatest.
pub type Range = (BigInt, BigInt);

/// A formula or a number, by its position in a [`Logic`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(pub usize);

pub const FALSE: Node = Node(0);
pub const TRUE: Node = Node(1);

/// A type of machine integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Word {
    pub signed: bool,
    pub width: u32,
}

impl Word {
    pub fn modulus(self) -> BigInt {
        BigInt::one() << self.width
    }

    pub fn least(self) -> BigInt {
        if self.signed { -self.modulus() / 2 } else { BigInt::zero() }
    }

    pub fn range(self) -> Range {
        (self.least(), self.least() + self.modulus() - 1)
    }
}

/// No node has the sort `Word` or `Float`; their values are `Int` with a range, and `Real`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Bool,
    Int,
    Real,
    Word(Word),
    Float(Format),
    /// The arrays at this position in the [`Logic`].
    Array(usize),
}

impl Sort {
    /// The sort of a node that has a value of this one.
    fn of_nodes(self) -> Sort {
        match self {
            Sort::Word(_) => Sort::Int,
            Sort::Float(_) => Sort::Real,
            own => own,
        }
    }
}

/// An uninterpreted function; without parameters, a variable.
pub struct Symbol {
    pub name: String,
    pub parameters: Vec<Sort>,
    pub sort: Sort,
}

/// A function of one real, as in C. Outside its [`Logic::domain`] it is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Math {
    Sqrt,
    Exp,
    Log,
    Sin,
    Cos,
    Atan,
    Asin,
    Erf,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Op {
    Truth(bool),
    Number(Number),
    /// The symbol at this position, applied to the arguments.
    Symbol(usize),
    Not,
    And,
    If,
    Equal,
    AtMost,
    Add,
    Multiply,
    /// The exact quotient; 0 if the divisor is.
    Divide,
    /// The Euclidean quotient of integers; 0 if the divisor is.
    Div,
    Floor,
    Math(Math),
    /// The value of this type that is congruent to an integer.
    Wrap(Word),
    /// The bitwise conjunction of two integers in two's complement.
    BitAnd,
    /// An operation on the codes of floats.
    Float(FloatOp, Format),
    /// The nearest float; see [`Format::round`].
    Round(Format),
    /// The float nearest to the square root; see [`Format::root`].
    Root(Format),
    /// The element of an array at an index.
    Select,
    /// An array, but at an index with a new element.
    Store,
    /// The array of this sort that has its argument everywhere.
    Fill(Sort),
    /// The last argument holds for all values of the others. No rule reasons about this.
    Forall,
}

/// A number is hashed by its parts, which are in lowest terms. Its own hash expands a continued
/// fraction, at a cost that grows with the square of its length.
impl Hash for Op {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Op::Truth(truth) => truth.hash(state),
            Op::Number(number) => (number.numer(), number.denom()).hash(state),
            Op::Symbol(symbol) => symbol.hash(state),
            // The other parameters have few values, which equality tells apart.
            _ => {}
        }
    }
}

pub struct Entry {
    pub op: Op,
    pub args: Vec<Node>,
    pub sort: Sort,
    /// Bounds on an integer, given that every symbol is within its sort.
    pub range: Option<Range>,
}

/// Owns nodes, and makes each only once.
pub struct Logic {
    entries: Vec<Entry>,
    known: Map<(Op, Vec<Node>), Node>,
    pub symbols: Vec<Symbol>,
    pub arrays: Vec<Shape>,
}

impl std::ops::Index<Node> for Logic {
    type Output = Entry;
    fn index(&self, node: Node) -> &Entry {
        &self.entries[node.0]
    }
}

impl Default for Logic {
    fn default() -> Self {
        let truth =
            |value| Entry { op: Op::Truth(value), args: vec![], sort: Sort::Bool, range: None };
        Logic {
            entries: vec![truth(false), truth(true)],
            known: Map::default(),
            symbols: vec![],
            arrays: vec![],
        }
    }
}

impl Logic {
    /// `op` applied to arguments for which it is [`Self::well_sorted`].
    pub fn make(&mut self, op: Op, mut args: Vec<Node>) -> Node {
        if op == Op::And {
            args.retain(|&arg| arg != TRUE);
            args.sort_unstable();
            args.dedup();
        }
        if let Some(simpler) = self.simplified(&op, &args) {
            return simpler;
        }
        let key = (op, args);
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let (op, args) = key.clone();
        let sort = self.sort_of(&op, &args);
        let range = self.range_of(&op, &args);
        let range = range.filter(|(low, high)| low.bits().max(high.bits()) <= LONGEST_BOUND);
        self.entries.push(Entry { op, args, sort, range });
        *self.known.entry(key).or_insert(Node(self.entries.len() - 1))
    }

    fn simplified(&mut self, op: &Op, args: &[Node]) -> Option<Node> {
        let truth = |value| if value { TRUE } else { FALSE };
        Some(match (op, args) {
            (&Op::Truth(value), _) => truth(value),
            (Op::Not, &[a]) if a <= TRUE => truth(a == FALSE),
            (Op::Not, &[a]) if self[a].op == Op::Not => self[a].args[0],
            (Op::And, []) => TRUE,
            (Op::And, &[a, ..]) if a == FALSE || args.len() == 1 => a,
            (Op::If, &[test, a, b]) if test == TRUE || a == b => a,
            (Op::If, &[FALSE, _, b]) => b,
            (Op::Equal | Op::AtMost, &[a, b]) if a == b => TRUE,
            (Op::Equal, &[TRUE, a] | &[a, TRUE]) => a,
            (Op::Equal, &[FALSE, a] | &[a, FALSE]) => self.not(a),
            (Op::Equal, &[a, b]) => truth(self.value(a)? == self.value(b)?),
            (Op::AtMost, &[a, b]) => truth(self.value(a)? <= self.value(b)?),
            (Op::Select, &[array, index]) => self.evident_element(array, index)?,
            (Op::Floor, &[a]) if self[a].sort == Sort::Int => a,
            (Op::Wrap(word), &[a]) if self.is_within(a, &word.range()) => a,
            (&Op::Float(op, format), _) if args.iter().all(|&arg| self.value(arg).is_some()) => {
                floats::result(self, op, format, args)
            }
            _ => {
                let values = args.iter().map(|&arg| self.value(arg)).collect::<Option<Vec<_>>>()?;
                self.number(calculate(op, &values)?)
            }
        })
    }

    pub fn is_within(&self, node: Node, (low, high): &Range) -> bool {
        self[node].range.as_ref().is_some_and(|(least, greatest)| low <= least && greatest <= high)
    }

    /// Whether `node` may stand where `sort` is expected. Ranges are not looked at.
    pub fn has_sort(&self, node: Node, sort: Sort) -> bool {
        match self[node].sort {
            Sort::Int => !matches!(sort, Sort::Bool | Sort::Array(_)),
            Sort::Real => matches!(sort, Sort::Real | Sort::Float(_)),
            own => own == sort,
        }
    }

    pub fn well_sorted(&self, op: &Op, args: &[Node]) -> bool {
        let all = |args: &[Node], sort| args.iter().all(|&arg| self.has_sort(arg, sort));
        let alike = |args: &[Node]| all(args, self[args[0]].sort) || all(args, Sort::Real);
        match (op, args.len()) {
            (Op::Truth(_) | Op::Number(_), 0) => true,
            (&Op::Symbol(symbol), count) => {
                let sorts = &self.symbols[symbol].parameters;
                count == sorts.len() && args.iter().zip(sorts).all(|(&a, &s)| self.has_sort(a, s))
            }
            (Op::Not, 1) | (Op::And, _) => all(args, Sort::Bool),
            (Op::If, 3) => all(&args[..1], Sort::Bool) && alike(&args[1..]),
            (Op::Equal, 2) => alike(args),
            (Op::AtMost | Op::Multiply | Op::Divide, 2)
            | (Op::Floor | Op::Math(_), 1)
            | (Op::Add, 2..) => all(args, Sort::Real),
            (Op::Float(op, _), count) => count == op.arity() && all(args, Sort::Real),
            (Op::Div | Op::BitAnd, 2) | (Op::Wrap(_), 1) => all(args, Sort::Int),
            _ => false,
        }
    }

    fn sort_of(&self, op: &Op, args: &[Node]) -> Sort {
        let has_real = args.iter().any(|&arg| self[arg].sort == Sort::Real);
        match op {
            Op::Truth(_) | Op::Not | Op::And | Op::Equal | Op::AtMost | Op::Forall => Sort::Bool,
            Op::If if !self.has_sort(args[1], Sort::Real) => self[args[1]].sort,
            Op::Store => self[args[0]].sort,
            &Op::Fill(sort) => sort,
            Op::Select => {
                self.shape(self[args[0]].sort).expect("it is well sorted").element.of_nodes()
            }
            Op::If | Op::Add | Op::Multiply if has_real => Sort::Real,
            Op::Number(number) if !number.is_integer() => Sort::Real,
            Op::Float(op, _) if op.is_test() => Sort::Bool,
            Op::Divide | Op::Math(_) | Op::Float(..) | Op::Round(_) | Op::Root(_) => Sort::Real,
            &Op::Symbol(id) => self.symbols[id].sort.of_nodes(),
            _ => Sort::Int,
        }
    }

    fn range_of(&self, op: &Op, args: &[Node]) -> Option<Range> {
        let of = |position: usize| self[args[position]].range.as_ref();
        let size = |(low, high): &Range| low.abs().max(high.abs());
        Some(match op {
            Op::Number(number) if number.is_integer() => (number.to_integer(), number.to_integer()),
            &Op::Symbol(id) => match self.symbols[id].sort {
                Sort::Word(word) => word.range(),
                _ => return None,
            },
            Op::Wrap(word) => word.range(),
            Op::If => {
                let ((a, b), (c, d)) = (of(1)?, of(2)?);
                (a.min(c).clone(), b.max(d).clone())
            }
            Op::Add => (0..args.len()).try_fold(Range::default(), |(low, high), i| {
                of(i).map(|(a, b)| (low + a, high + b))
            })?,
            Op::Multiply => {
                let ((a, b), (c, d)) = (of(0)?, of(1)?);
                let corners = [a * c, a * d, b * c, b * d];
                (corners.iter().min()?.clone(), corners.iter().max()?.clone())
            }
            Op::Div => match (of(0)?, of(1)?) {
                ((a, b), (c, d)) if c == d && c.is_positive() => (a.div_floor(c), b.div_floor(c)),
                (dividend, _) => (-size(dividend), size(dividend)),
            },
            Op::BitAnd => {
                let bits = size(of(0)?).max(size(of(1)?)).bits();
                Word { signed: true, width: bits as u32 + 1 }.range()
            }
            _ => return None,
        })
    }

    /// The nodes that `roots` depend on, oldest first, without looking into those that are `done`.
    pub fn cone(&self, roots: &[Node], done: impl Fn(Node) -> bool) -> Vec<Node> {
        let (mut pending, mut seen) = (roots.to_vec(), Set::default());
        while let Some(node) = pending.pop() {
            if !done(node) && seen.insert(node) {
                pending.extend(&self[node].args);
            }
        }
        let mut found: Vec<Node> = seen.into_iter().collect();
        found.sort_unstable();
        found
    }

    /// A new variable, distinct from all others whatever its name.
    pub fn variable(&mut self, name: String, sort: Sort) -> Node {
        self.symbols.push(Symbol { name, parameters: Vec::new(), sort });
        self.make(Op::Symbol(self.symbols.len() - 1), Vec::new())
    }

    /// The symbol of a node that is a variable.
    pub fn as_variable(&self, node: Node) -> Option<&Symbol> {
        let Op::Symbol(id) = self[node].op else { return None };
        self[node].args.is_empty().then(|| &self.symbols[id])
    }

    pub fn variables(&self) -> Vec<Node> {
        (0..self.entries.len()).map(Node).filter(|&node| self.as_variable(node).is_some()).collect()
    }

    /// False or zero, or an array of that, whichever has the sort of `node`.
    pub fn default_like(&mut self, node: Node) -> Node {
        self.default_of(self[node].sort)
    }

    fn default_of(&mut self, sort: Sort) -> Node {
        match self.shape(sort) {
            Some(shape) => {
                let element = self.default_of(shape.element);
                self.make(Op::Fill(sort), vec![element])
            }
            None if sort == Sort::Bool => FALSE,
            None => self.integer(0),
        }
    }

    /// The value of a node that is a constant number.
    pub fn value(&self, node: Node) -> Option<&Number> {
        if let Op::Number(number) = &self[node].op { Some(number) } else { None }
    }

    pub fn number(&mut self, value: Number) -> Node {
        self.make(Op::Number(value), Vec::new())
    }

    pub fn integer(&mut self, value: impl Into<BigInt>) -> Node {
        self.number(value.into().into())
    }

    pub fn not(&mut self, a: Node) -> Node {
        self.make(Op::Not, vec![a])
    }

    pub fn all(&mut self, args: impl Into<Vec<Node>>) -> Node {
        self.make(Op::And, args.into())
    }

    pub fn any(&mut self, args: impl AsRef<[Node]>) -> Node {
        let denied: Vec<Node> = args.as_ref().iter().map(|&arg| self.not(arg)).collect();
        let none = self.all(denied);
        self.not(none)
    }

    /// `a and not b`.
    pub fn without(&mut self, a: Node, b: Node) -> Node {
        let denied = self.not(b);
        self.all([a, denied])
    }

    pub fn implies(&mut self, a: Node, b: Node) -> Node {
        let broken = self.without(a, b);
        self.not(broken)
    }

    pub fn choose(&mut self, test: Node, a: Node, b: Node) -> Node {
        self.make(Op::If, vec![test, a, b])
    }

    pub fn equal(&mut self, a: Node, b: Node) -> Node {
        self.make(Op::Equal, vec![a.min(b), a.max(b)])
    }

    pub fn at_most(&mut self, a: Node, b: Node) -> Node {
        self.make(Op::AtMost, vec![a, b])
    }

    pub fn less(&mut self, a: Node, b: Node) -> Node {
        let converse = self.at_most(b, a);
        self.not(converse)
    }

    pub fn between(&mut self, a: Node, (low, high): Range) -> Node {
        let (low, high) = (self.integer(low), self.integer(high));
        let sides = [self.at_most(low, a), self.at_most(a, high)];
        self.all(sides)
    }

    /// `a + offset`.
    pub fn shifted(&mut self, a: Node, offset: impl Into<BigInt>) -> Node {
        let offset = self.integer(offset);
        self.make(Op::Add, vec![a, offset])
    }

    /// `factor * a`.
    pub fn scaled(&mut self, factor: impl Into<BigInt>, a: Node) -> Node {
        let factor = self.integer(factor);
        self.make(Op::Multiply, vec![factor, a])
    }

    pub fn subtract(&mut self, a: Node, b: Node) -> Node {
        let negated = self.scaled(-1, b);
        self.make(Op::Add, vec![a, negated])
    }

    /// `a - quotient * b`.
    pub fn remainder(&mut self, a: Node, b: Node, quotient: Node) -> Node {
        let multiple = self.make(Op::Multiply, vec![b, quotient]);
        self.subtract(a, multiple)
    }
}

/// The meaning of each operator that gives a number from numbers.
fn calculate(op: &Op, values: &[&Number]) -> Option<Number> {
    let (a, b) = (*values.first()?, *values.last()?);
    Some(match op {
        Op::Add => values.iter().copied().sum(),
        Op::Multiply => a * b,
        Op::Divide | Op::Div if b.is_zero() => Number::zero(),
        Op::Divide => a / b,
        Op::Div => (a.numer().div_floor(&b.numer().abs()) * b.numer().signum()).into(),
        Op::Floor => a.floor(),
        Op::Round(format) => format.round(a),
        Op::Root(format) => format.root(a),
        Op::Wrap(word) => {
            let low = word.least();
            ((a.numer() - &low).mod_floor(&word.modulus()) + low).into()
        }
        Op::BitAnd => (a.numer() & b.numer()).into(),
        _ => return None,
    })
}

//! Typed expressions, exactly as a front end builds them.
//!
//! Equal nodes are shared, and nothing else is done to them: a certificate's checker reads this
//! graph, so it must not depend on any simplification being right.
//!
//! Invariants: a node's arguments are older than it, and have the sorts that its operator takes.

use smallvec::SmallVec;

use super::{Function, Role, Variable};
use crate::collections::{Map, Set};
use crate::term::{ArrayShape, ArraySorts, BitOp, Rational, Sort, Value};

/// A handle to a node of a [`Graph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Expr(u32);

impl Expr {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a node computes. Integers and reals do not mix without [`Op::ToReal`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A scalar of this sort; for a word, its unsigned number.
    Constant(Sort, Value),
    /// The present value of the variable at this position.
    Variable(usize),
    /// Its next value.
    Next(usize),
    /// The function at this position.
    Apply(usize),
    Not,
    /// Of any number of arguments, as `Or` is.
    And,
    Or,
    Equal,
    If,
    Less,
    AtMost,
    /// Of one argument or more.
    Add,
    Subtract,
    Negate,
    Multiply,
    /// Exact on reals and Euclidean on integers; 0 if the divisor is 0.
    Divide,
    /// The Euclidean remainder of integers; the dividend if the divisor is 0.
    Modulo,
    /// The greatest integer that is not above a real.
    Floor,
    ToReal,
    /// An operation on words, as in SMT-LIB.
    Bits(BitOp),
    /// The element of an array at an index.
    Select,
    /// An array, but at an index with a new element.
    Store,
    /// The array of this sort that has its argument everywhere.
    Fill(Sort),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Shape {
    op: Op,
    args: SmallVec<[Expr; 3]>,
}

#[derive(Clone, Debug)]
struct Entry {
    shape: Shape,
    sort: Sort,
    looks_ahead: bool,
}

#[derive(Clone, Default)]
pub struct Graph {
    entries: Vec<Entry>,
    known: Map<Shape, Expr>,
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    pub array_sorts: ArraySorts,
}

impl Graph {
    /// The number of nodes, which bounds every [`Expr::index`].
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn op(&self, expr: Expr) -> &Op {
        &self.entries[expr.index()].shape.op
    }

    pub fn args(&self, expr: Expr) -> &[Expr] {
        &self.entries[expr.index()].shape.args
    }

    pub fn sort(&self, expr: Expr) -> Sort {
        self.entries[expr.index()].sort
    }

    /// The width of a word, or 0 for an expression of another sort.
    pub fn width(&self, expr: Expr) -> u32 {
        if let Sort::BitVec(width) = self.sort(expr) { width } else { 0 }
    }

    /// Whether `expr` mentions a next value.
    pub fn looks_ahead(&self, expr: Expr) -> bool {
        self.entries[expr.index()].looks_ahead
    }

    /// Adds a variable without a `next` function, and returns its position.
    pub fn declare(&mut self, name: String, sort: Sort, role: Role) -> usize {
        self.variables.push(Variable { name, sort, role, next: None });
        self.variables.len() - 1
    }

    /// `op` applied to `args`, unless their number or their sorts do not suit it.
    pub fn checked(&mut self, op: Op, args: &[Expr]) -> Option<Expr> {
        let sort = self.result_sort(&op, args)?;
        Some(self.intern(op, args, sort))
    }

    /// `op` applied to `args`, which the caller knows to suit it.
    pub fn make(&mut self, op: Op, args: &[Expr]) -> Expr {
        let sort = self.result_sort(&op, args);
        self.intern(op, args, sort.expect("a front end checks sorts before it builds"))
    }

    fn intern(&mut self, op: Op, args: &[Expr], sort: Sort) -> Expr {
        let looks_ahead = matches!(op, Op::Next(_)) || args.iter().any(|&a| self.looks_ahead(a));
        *self.known.entry(Shape { op, args: args.into() }).or_insert_with_key(|shape| {
            self.entries.push(Entry { shape: shape.clone(), sort, looks_ahead });
            Expr(self.entries.len() as u32 - 1)
        })
    }

    fn result_sort(&self, op: &Op, args: &[Expr]) -> Option<Sort> {
        let sorts: SmallVec<[Sort; 3]> = args.iter().map(|&arg| self.sort(arg)).collect();
        let all = |sort: Sort| sorts.iter().all(|&own| own == sort);
        Some(match (op, &sorts[..]) {
            (Op::Constant(sort, _), []) => *sort,
            (Op::Variable(at) | Op::Next(at), []) => self.variables.get(*at)?.sort,
            (Op::Apply(at), _) => {
                self.functions.get(*at).filter(|own| own.parameters == sorts[..])?.result
            }
            (Op::Not, [Sort::Bool]) => Sort::Bool,
            (Op::And | Op::Or, _) if all(Sort::Bool) => Sort::Bool,
            (Op::Equal, &[a, b]) if a == b => Sort::Bool,
            (Op::If, &[Sort::Bool, a, b]) if a == b => a,
            (Op::Less | Op::AtMost, &[a, b]) if a == b && a.is_numeric() => Sort::Bool,
            (Op::Add, &[a, ..])
            | (Op::Negate, &[a])
            | (Op::Subtract | Op::Multiply | Op::Divide, &[a, _])
                if a.is_numeric() && all(a) =>
            {
                a
            }
            (Op::Modulo, [Sort::Int, Sort::Int]) | (Op::Floor, [Sort::Real]) => Sort::Int,
            (Op::ToReal, [Sort::Int]) => Sort::Real,
            (&Op::Bits(op), _) => word_sort(op, &sorts)?,
            (Op::Select, &[array, index]) => {
                self.array_sorts.shape_of(array).filter(|own| own.index == index)?.element
            }
            (Op::Store, &[array, index, element])
                if self.array_sorts.shape_of(array)? == (ArrayShape { index, element }) =>
            {
                array
            }
            (&Op::Fill(array), &[element])
                if self.array_sorts.shape_of(array)?.element == element =>
            {
                array
            }
            _ => return None,
        })
    }

    /// The nodes that `roots` depend on and that are not `done`, arguments before their users.
    pub fn cone(&self, roots: &[Expr], done: impl Fn(Expr) -> bool) -> Vec<Expr> {
        let mut pending = roots.to_vec();
        let mut seen = Set::default();
        while let Some(expr) = pending.pop() {
            if !done(expr) && seen.insert(expr) {
                pending.extend(self.args(expr));
            }
        }
        let mut found: Vec<Expr> = seen.into_iter().collect();
        found.sort_unstable();
        found
    }

    pub fn truth(&mut self, truth: bool) -> Expr {
        self.make(Op::Constant(Sort::Bool, Value::Bool(truth)), &[])
    }

    /// A number of `sort`; for a word, the one that `value` wraps to.
    pub fn number(&mut self, sort: Sort, value: Rational) -> Expr {
        debug_assert!(sort == Sort::Real || value.is_integer());
        let value = match sort {
            Sort::BitVec(width) => value.rem_euclid(&Rational::power_of_two(width)),
            _ => value,
        };
        self.make(Op::Constant(sort, Value::Number(value)), &[])
    }

    pub fn not(&mut self, a: Expr) -> Expr {
        self.make(Op::Not, &[a])
    }

    pub fn equal(&mut self, a: Expr, b: Expr) -> Expr {
        self.make(Op::Equal, &[a, b])
    }

    pub fn choose(&mut self, condition: Expr, a: Expr, b: Expr) -> Expr {
        self.make(Op::If, &[condition, a, b])
    }

    pub fn bits(&mut self, op: BitOp, args: &[Expr]) -> Expr {
        self.make(Op::Bits(op), args)
    }
}

fn word_sort(op: BitOp, sorts: &[Sort]) -> Option<Sort> {
    use {BitOp::*, Sort::BitVec};
    Some(match (op, sorts) {
        (FromInteger(width @ 1..), [Sort::Int]) | (Not | Negate, &[BitVec(width)]) => BitVec(width),
        (ToNatural, [BitVec(_)]) => Sort::Int,
        (ZeroExtend(more) | SignExtend(more), &[BitVec(width)]) => BitVec(width.checked_add(more)?),
        (Extract { high, low }, &[BitVec(width)]) if low <= high && high < width => {
            BitVec(high - low + 1)
        }
        (Concat, &[BitVec(high), BitVec(low)]) => BitVec(high.checked_add(low)?),
        (UnsignedLess | SignedLess, [BitVec(a), BitVec(b)]) if a == b => Sort::Bool,
        (
            And | Or | Xor | Add | Subtract | Multiply | UnsignedDivide | UnsignedRemainder
            | SignedDivide | SignedRemainder | SignedModulo | ShiftLeft | LogicalShiftRight
            | ArithmeticShiftRight,
            &[BitVec(a), BitVec(b)],
        ) if a == b => BitVec(a),
        _ => return None,
    })
}

//! The arena of terms: handles, sorts, operators and hash-consing.
//!
//! Every node has the same shape (operator, sort, arguments, numbers), so that traversals need
//! not know the operators.

use std::hash::BuildHasher;
use std::ops::Not;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::{
    ArrayOp, ArrayShape, ArraySort, ArraySorts, BitOp, FloatOp, Format, Math, Rational, Relation,
};
use crate::collections::Set;

/// The number of the first bound variable. No store has room for so many others.
pub(super) const FIRST_BOUND: u32 = 1 << 31;

/// A handle to a term in a [`TermStore`]. `!` negates a Boolean term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

impl Term {
    /// The constant true, in every store.
    pub const TRUE: Term = Term(0);
    /// The constant false, in every store.
    pub const FALSE: Term = Term(1);

    /// The node at this position of its store.
    pub(crate) fn from_index(index: usize) -> Term {
        Term((index as u32) << 1)
    }

    /// The node's position in its store, shared by a term and its negation.
    #[inline]
    pub(crate) fn index(self) -> usize {
        (self.0 >> 1) as usize
    }

    /// Whether this is the negation of its node.
    #[inline]
    pub(crate) fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    /// The node itself, without negation.
    #[inline]
    pub(crate) fn positive(self) -> Term {
        Term(self.0 & !1)
    }

    /// `!self` if `negate`, else `self`.
    #[inline]
    pub(crate) fn negated_if(self, negate: bool) -> Term {
        Term(self.0 ^ u32::from(negate))
    }

    /// The truth value, if this is [`Term::TRUE`] or [`Term::FALSE`].
    #[inline]
    pub(crate) fn as_bool(self) -> Option<bool> {
        (self.0 < 2).then_some(self == Term::TRUE)
    }
}

impl Not for Term {
    type Output = Term;
    #[inline]
    fn not(self) -> Term {
        Term(self.0 ^ 1)
    }
}

impl From<bool> for Term {
    fn from(truth: bool) -> Term {
        Term::TRUE.negated_if(!truth)
    }
}

/// The set of values that a term ranges over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Sort {
    /// Truth values.
    Bool,
    /// Mathematical integers.
    Int,
    /// Real numbers.
    Real,
    /// Words of so many bits, at least one.
    BitVec(u32),
    /// The uninterpreted sort with this number: infinitely many values, with only equality.
    Opaque(u32),
    /// Total maps from one sort to another.
    Array(ArraySort),
    /// IEEE 754 binary floating-point numbers, with one NaN.
    Float(Format),
    /// The five ways to round.
    RoundingMode,
}

impl Sort {
    /// Whether this is `Int` or `Real`.
    #[inline]
    pub fn is_numeric(self) -> bool {
        matches!(self, Sort::Int | Sort::Real)
    }
}

/// An uninterpreted function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Function(pub(crate) u32);

/// What a node computes from its arguments and numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The constant true.
    True,
    /// The constant `numbers[0]`: a number, an unsigned word, the ordinal of a float, or the
    /// position of a rounding mode or of an element of an opaque sort.
    Constant,
    /// A free variable, numbered in order of creation; or a bound one, from [`FIRST_BOUND`] on.
    Variable(u32),
    /// The conjunction of two or more sorted, distinct arguments.
    And,
    /// The exclusive or of two arguments, neither negated.
    Xor,
    /// If-then-else of any sort. The condition is not negated.
    Ite,
    /// `Σ numbers[i] * args[i] + numbers[last]`. A real sum may have integer arguments.
    Sum,
    /// `args[0]` in this relation to `numbers[0]`. The argument is a non-sum, or a sum with no
    /// constant and coprime integer coefficients of which the first is positive.
    Compare(Relation),
    /// The greatest integer not above a real argument; integer division is built from it.
    Floor,
    /// The product of two numbers, neither constant.
    Product,
    /// Division by a non-constant: Euclidean on integers, and 0 when the divisor is 0.
    Quotient,
    /// A mathematical function of one real.
    Math(Math),
    /// Equality of two terms that are neither Booleans nor numbers. NaN equals NaN, and the two
    /// zeros differ.
    Equal,
    /// An operation on words.
    Bits(BitOp),
    /// An operation on floats.
    Float(FloatOp),
    /// An operation on arrays.
    Array(ArrayOp),
    /// An uninterpreted function applied to the arguments.
    Apply(Function),
}

#[derive(Clone)]
struct Node {
    op: Op,
    sort: Sort,
    /// Whether it or any node below it is a float.
    uses_floats: bool,
    /// Ends of this node's ranges in the two arenas; they start where the previous node's end.
    args_end: u32,
    numbers_end: u32,
}

/// The nodes, apart from the table that finds them, so that the table can borrow them.
#[derive(Clone)]
struct Arena {
    nodes: Vec<Node>,
    args: Vec<Term>,
    numbers: Vec<Rational>,
    has_floats: bool,
}

impl Arena {
    #[inline]
    fn args(&self, index: usize) -> &[Term] {
        let start = self.nodes[index.saturating_sub(1)].args_end;
        &self.args[start as usize..self.nodes[index].args_end as usize]
    }

    #[inline]
    fn numbers(&self, index: usize) -> &[Rational] {
        let start = self.nodes[index.saturating_sub(1)].numbers_end;
        &self.numbers[start as usize..self.nodes[index].numbers_end as usize]
    }

    #[inline]
    fn key(&self, index: usize) -> (Op, Sort, &[Term], &[Rational]) {
        (self.nodes[index].op, self.nodes[index].sort, self.args(index), self.numbers(index))
    }

    fn push(&mut self, op: Op, sort: Sort, args: &[Term], numbers: &[Rational]) -> Term {
        self.args.extend_from_slice(args);
        self.numbers.extend_from_slice(numbers);
        let (args_end, numbers_end) = (self.args.len() as u32, self.numbers.len() as u32);
        let uses_floats = matches!(sort, Sort::Float(_))
            || self.has_floats && args.iter().any(|arg| self.nodes[arg.index()].uses_floats);
        self.has_floats |= uses_floats;
        self.nodes.push(Node { op, sort, uses_floats, args_end, numbers_end });
        Term((self.nodes.len() as u32 - 1) << 1)
    }
}

/// An entry of the table of nodes. With the hash at hand, growing the table reads no node.
#[derive(Clone, Copy)]
struct Slot {
    hash: u32,
    term: Term,
}

impl Slot {
    /// The table picks a bucket by the lowest bits of a hash, and a tag by the highest.
    #[inline]
    fn widened(hash: u32) -> u64 {
        u64::from(hash) << 32 | u64::from(hash)
    }
}

/// Owns terms. A clone keeps every handle valid, and grows on its own from there.
#[derive(Clone)]
pub struct TermStore {
    arena: Arena,
    table: HashTable<Slot>,
    variable_count: u32,
    signatures: Vec<(Box<[Sort]>, Sort)>,
    pub(crate) array_sorts: ArraySorts,
}

impl Default for TermStore {
    fn default() -> Self {
        TermStore::new()
    }
}

impl TermStore {
    /// A store that holds only true and false.
    pub fn new() -> Self {
        let mut arena =
            Arena { nodes: Vec::new(), args: Vec::new(), numbers: Vec::new(), has_floats: false };
        arena.push(Op::True, Sort::Bool, &[], &[]);
        TermStore {
            arena,
            table: HashTable::new(),
            variable_count: 0,
            signatures: Vec::new(),
            array_sorts: ArraySorts::default(),
        }
    }

    /// A store without terms, in which this one's functions and sorts have the same handles.
    pub(crate) fn blank(&self) -> Self {
        TermStore {
            signatures: self.signatures.clone(),
            array_sorts: self.array_sorts.clone(),
            ..TermStore::new()
        }
    }

    /// The number of nodes, which bounds every [`Term::index`].
    pub(crate) fn len(&self) -> usize {
        self.arena.nodes.len()
    }

    /// The node with exactly these parts. Only constructors call this, with normalised parts.
    pub(super) fn intern(
        &mut self,
        op: Op,
        sort: Sort,
        args: &[Term],
        numbers: &[Rational],
    ) -> Term {
        let key = (op, sort, args, numbers);
        let whole = FxBuildHasher.hash_one(key);
        let hash = (whole ^ whole >> 32) as u32;
        let is_meant = |slot: &Slot| slot.hash == hash && self.arena.key(slot.term.index()) == key;
        if let Some(known) = self.table.find(Slot::widened(hash), is_meant) {
            return known.term;
        }
        let term = self.arena.push(op, sort, args, numbers);
        self.table.insert_unique(Slot::widened(hash), Slot { hash, term }, |slot| {
            Slot::widened(slot.hash)
        });
        term
    }

    /// The sort of arrays from `index` to `element`.
    pub fn array_sort(&mut self, index: Sort, element: Sort) -> Sort {
        self.array_sorts.sort(index, element)
    }

    /// What a sort of arrays is made of.
    pub fn array_shape(&self, sort: ArraySort) -> ArrayShape {
        self.array_sorts.shape(sort)
    }

    /// Whether `sort` is that of the indices or elements of arrays, or of a function's parameter.
    pub(crate) fn is_nested(&self, sort: Sort) -> bool {
        self.array_sorts.all().iter().any(|shape| shape.index == sort || shape.element == sort)
            || self.signatures.iter().any(|(parameters, _)| parameters.contains(&sort))
    }

    /// A new variable, distinct from all others.
    pub fn variable(&mut self, sort: Sort) -> Term {
        self.variable_count += 1;
        self.arena.push(Op::Variable(self.variable_count - 1), sort, &[], &[])
    }

    /// A variable over which a claim can be universally quantified. It is the same in every store,
    /// and to a solver it is like any other.
    pub(crate) fn bound_variable(&mut self, sort: Sort, number: u32) -> Term {
        self.intern(Op::Variable(FIRST_BOUND + number), sort, &[], &[])
    }

    /// The number of a [`Self::bound_variable`]; `None` for any other term.
    pub(crate) fn bound_number(&self, term: Term) -> Option<u32> {
        if let Op::Variable(number) = self.op(term) {
            number.checked_sub(FIRST_BOUND)
        } else {
            None
        }
    }

    /// The bound variables that `roots` depend on.
    pub(crate) fn bound_variables_of(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let mut found = self.subterms(roots);
        found.retain(|&term| self.bound_number(term).is_some());
        found
    }

    /// A new uninterpreted function.
    pub fn function(&mut self, parameters: &[Sort], result: Sort) -> Function {
        self.signatures.push((parameters.into(), result));
        Function(self.signatures.len() as u32 - 1)
    }

    /// Whether any uninterpreted function has been declared.
    pub(crate) fn has_functions(&self) -> bool {
        !self.signatures.is_empty()
    }

    /// A function's parameter sorts and result sort.
    pub fn signature(&self, function: Function) -> (&[Sort], Sort) {
        let (parameters, result) = &self.signatures[function.0 as usize];
        (parameters, *result)
    }

    /// `function(args)`.
    pub fn apply(&mut self, function: Function, args: &[Term]) -> Term {
        self.intern(Op::Apply(function), self.signature(function).1, args, &[])
    }

    /// The operator of a term's node; negation is in the handle.
    #[inline]
    pub(crate) fn op(&self, term: Term) -> Op {
        self.arena.nodes[term.index()].op
    }

    /// The sort of a term.
    #[inline]
    pub fn sort(&self, term: Term) -> Sort {
        self.arena.nodes[term.index()].sort
    }

    /// Whether a term or any of its subterms is a float.
    #[inline]
    pub(crate) fn uses_floats(&self, term: Term) -> bool {
        self.arena.nodes[term.index()].uses_floats
    }

    /// The arguments of a term's node.
    #[inline]
    pub(crate) fn args(&self, term: Term) -> &[Term] {
        self.arena.args(term.index())
    }

    /// The numbers of a term's node; see [`Op`].
    #[inline]
    pub(crate) fn numbers(&self, term: Term) -> &[Rational] {
        self.arena.numbers(term.index())
    }

    /// The value of an [`Op::Constant`].
    #[inline]
    pub(crate) fn as_constant(&self, term: Term) -> Option<&Rational> {
        (self.op(term) == Op::Constant).then(|| &self.numbers(term)[0])
    }

    /// Whether a term's node is a variable.
    #[inline]
    pub(crate) fn is_variable(&self, term: Term) -> bool {
        matches!(self.op(term), Op::Variable(_))
    }

    /// Every node that `roots` depend on, themselves included, arguments before their users.
    pub(crate) fn subterms(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let mut seen = Set::default();
        let mut found: Vec<Term> =
            roots.into_iter().map(Term::positive).filter(|&root| seen.insert(root)).collect();
        let mut visited = 0;
        while let Some(&term) = found.get(visited) {
            visited += 1;
            found.extend(self.args(term).iter().map(|a| a.positive()).filter(|&a| seen.insert(a)));
        }
        found.sort_unstable();
        found
    }

    /// The variables that `roots` depend on, oldest first.
    pub(crate) fn variables_of(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let mut found = self.subterms(roots);
        found.retain(|&term| self.is_variable(term));
        found
    }
}

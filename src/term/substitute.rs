//! Rebuilding terms: substitution, and copying between stores.
//!
//! Everything is rebuilt through the constructors, so results are simplified and in normal form.

use smallvec::SmallVec;

use super::store::FIRST_BOUND;
use super::{Op, Rational, Sort, Term, TermStore};
use crate::collections::Map;

/// Replaces terms by terms of the same sort, all at once, and remembers its results.
#[derive(Clone, Default)]
pub struct Substitution {
    /// Keys are never negated.
    images: Map<Term, Term>,
    pending: Vec<Term>,
}

impl Substitution {
    /// Maps `term` to `image`. Bind a term before applying this to anything that contains it.
    pub fn bind(&mut self, term: Term, image: Term) {
        self.images.insert(term.positive(), image.negated_if(term.is_negated()));
    }

    /// How many terms have been mapped so far.
    pub fn size(&self) -> usize {
        self.images.len()
    }

    /// What `term` has been mapped to so far.
    #[inline]
    pub fn image(&self, term: Term) -> Option<Term> {
        self.images.get(&term.positive()).map(|image| image.negated_if(term.is_negated()))
    }

    /// `root` with the bound terms replaced.
    pub fn apply(&mut self, terms: &mut TermStore, root: Term) -> Term {
        self.apply_with(terms, root, |_, term| term)
    }

    /// Like [`Self::apply`], and then passes each rebuilt node, and each unbound variable,
    /// through `finish`. It is called once for each node.
    pub fn apply_with(
        &mut self,
        terms: &mut TermStore,
        root: Term,
        mut finish: impl FnMut(&mut TermStore, Term) -> Term,
    ) -> Term {
        let mut args: SmallVec<[Term; 8]> = SmallVec::new();
        self.pending.push(root.positive());
        while let Some(&term) = self.pending.last() {
            if self.images.contains_key(&term) {
                self.pending.pop();
                continue;
            }
            let needed = self.needed_args(terms, term);
            args.clear();
            for &arg in needed {
                match self.image(arg) {
                    Some(image) => args.push(image),
                    None => self.pending.push(arg.positive()),
                }
            }
            if args.len() < needed.len() {
                continue;
            }
            let image = if needed.len() < terms.args(term).len() {
                args[0]
            } else {
                let rebuilt = terms.rebuild(term, &args);
                finish(terms, rebuilt)
            };
            self.images.insert(term, image);
            self.pending.pop();
        }
        self.image(root).expect("the root is mapped last")
    }

    /// The arguments to map next. An if-then-else waits for its condition, which may decide it.
    fn needed_args<'t>(&self, terms: &'t TermStore, term: Term) -> &'t [Term] {
        let args = terms.args(term);
        if terms.op(term) != Op::Ite {
            return args;
        }
        match self.image(args[0]) {
            None => &args[..1],
            Some(Term::TRUE) => &args[1..2],
            Some(Term::FALSE) => &args[2..],
            Some(_) => args,
        }
    }
}

impl TermStore {
    /// The node of `term` with other arguments, of the same sorts.
    pub(crate) fn rebuild(&mut self, term: Term, args: &[Term]) -> Term {
        if args == self.args(term) {
            return term.positive();
        }
        let numbers: SmallVec<[Rational; 4]> = self.numbers(term).iter().cloned().collect();
        self.build(self.op(term), self.sort(term), args, &numbers)
    }

    fn build(&mut self, op: Op, sort: Sort, args: &[Term], numbers: &[Rational]) -> Term {
        match op {
            Op::True => Term::TRUE,
            Op::Constant | Op::Variable(FIRST_BOUND..) => self.intern(op, sort, args, numbers),
            Op::Variable(_) => self.variable(sort),
            Op::And if args.len() == 2 => self.and(args[0], args[1]),
            Op::And => self.all(args.iter().copied()),
            Op::Xor => self.xor(args[0], args[1]),
            Op::Ite => self.ite(args[0], args[1], args[2]),
            Op::Sum => {
                let parts = args.iter().copied().zip(numbers);
                self.sum(sort, &self.combine(parts, numbers[args.len()].clone()))
            }
            Op::Compare(relation) => self.compare_to(args[0], relation, &numbers[0]),
            Op::Floor => self.floor(args[0]),
            Op::Product => self.multiply(args[0], args[1]),
            Op::Quotient => self.divide(args[0], args[1]),
            Op::Math(function) => self.math(function, args[0]),
            Op::Equal => self.equal(args[0], args[1]),
            Op::Bits(op) => self.bit_op(op, args),
            Op::Float(op) => self.float_op(op, args),
            Op::Array(op) => self.array_op(op, sort, args),
            Op::Apply(function) => self.apply(function, args),
        }
    }

    /// Copies `roots` from `source`, whose functions and sorts this store has too. `copies` says
    /// what has been copied as what; any other variable becomes a new one, in the order of theirs.
    pub(crate) fn copy(
        &mut self,
        source: &TermStore,
        roots: &[Term],
        copies: &mut Map<Term, Term>,
    ) -> Vec<Term> {
        let copy_of = |copies: &Map<Term, Term>, term: Term| {
            copies[&term.positive()].negated_if(term.is_negated())
        };
        for term in source.subterms(roots.iter().copied()) {
            if !copies.contains_key(&term) {
                let args: SmallVec<[Term; 8]> =
                    source.args(term).iter().map(|&arg| copy_of(copies, arg)).collect();
                copies.insert(
                    term,
                    self.build(source.op(term), source.sort(term), &args, source.numbers(term)),
                );
            }
        }
        roots.iter().map(|&root| copy_of(copies, root)).collect()
    }

    /// Copies `root` from `source`, where both stores grew from one of `common` nodes.
    /// A variable newer than that becomes a new variable.
    pub(crate) fn import(&mut self, source: &TermStore, common: usize, root: Term) -> Term {
        let mut copies: Map<Term, Term> = Map::default();
        let copy_of = |copies: &Map<Term, Term>, term: Term| match term.index() < common {
            true => Some(term),
            false => copies.get(&term.positive()).map(|copy| copy.negated_if(term.is_negated())),
        };
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            if copy_of(&copies, term).is_some() {
                pending.pop();
                continue;
            }
            let originals = source.args(term);
            let args: SmallVec<[Term; 8]> =
                originals.iter().filter_map(|&arg| copy_of(&copies, arg)).collect();
            if args.len() < originals.len() {
                pending.extend(originals);
            } else {
                let copy =
                    self.build(source.op(term), source.sort(term), &args, source.numbers(term));
                copies.insert(term.positive(), copy);
            }
        }
        copy_of(&copies, root).expect("the root is copied last")
    }
}

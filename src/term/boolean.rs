//! Constructors for connectives, equality and if-then-else.

use smallvec::SmallVec;

use super::{Op, Relation, Sort, Term, TermStore, Value};

impl TermStore {
    /// The term for `value`, which must belong to `sort`. No constant is irrational, so such a
    /// value gives a fraction very near it.
    pub fn constant(&mut self, sort: Sort, value: impl Into<Value>) -> Term {
        match value.into() {
            Value::Bool(truth) => truth.into(),
            Value::Number(number) => self.intern(Op::Constant, sort, &[], &[number]),
            Value::Irrational(number) => self.number(sort, number.approximation().clone()),
            array @ Value::Compound(_) => self.array_constant(sort, &array),
        }
    }

    /// The conjunction of any number of terms.
    pub fn all(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        let mut args: SmallVec<[Term; 8]> =
            terms.into_iter().filter(|&t| t != Term::TRUE).collect();
        args.sort_unstable();
        args.dedup();
        match args[..] {
            [] => Term::TRUE,
            [only] => only,
            [Term::FALSE, ..] => Term::FALSE,
            [a, b] => self.and(a, b),
            _ if args.windows(2).any(|pair| pair[0] == !pair[1]) => Term::FALSE,
            _ => self.intern(Op::And, Sort::Bool, &args, &[]),
        }
    }

    /// The disjunction of any number of terms.
    pub fn any(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        !self.all(terms.into_iter().map(|term| !term))
    }

    /// `a and b`.
    pub fn and(&mut self, a: Term, b: Term) -> Term {
        let (older, newer) = (a.min(b), a.max(b));
        if older == Term::TRUE || older == newer {
            return newer;
        }
        if older == Term::FALSE || older == !newer {
            return Term::FALSE;
        }
        // The two-level rules of Brummayer and Biere (MEMICS 2006) that add no node.
        if self.op(newer) == Op::And {
            let inner = self.args(newer);
            if inner.binary_search(&!older).is_ok() {
                return if newer.is_negated() { older } else { Term::FALSE };
            }
            if !newer.is_negated() && inner.binary_search(&older).is_ok() {
                return newer;
            }
        }
        self.intern(Op::And, Sort::Bool, &[older, newer], &[])
    }

    /// `a or b`.
    pub fn or(&mut self, a: Term, b: Term) -> Term {
        !self.and(!a, !b)
    }

    /// `a => b`.
    pub fn implies(&mut self, a: Term, b: Term) -> Term {
        !self.and(a, !b)
    }

    /// `a xor b`.
    pub fn xor(&mut self, a: Term, b: Term) -> Term {
        let flipped = a.is_negated() != b.is_negated();
        let (older, newer) = (a.min(b).positive(), a.max(b).positive());
        let plain = if older == newer {
            Term::FALSE
        } else if older == Term::TRUE {
            !newer
        } else {
            self.intern(Op::Xor, Sort::Bool, &[older, newer], &[])
        };
        plain.negated_if(flipped)
    }

    /// `a = b`, for two terms of one sort or two numbers.
    pub fn equal(&mut self, a: Term, b: Term) -> Term {
        match self.sort(a) {
            Sort::Bool => !self.xor(a, b),
            Sort::Int | Sort::Real => self.compare(a, Relation::Equal, b),
            _ if a == b => Term::TRUE,
            _ if self.op(a) == Op::Constant && self.op(b) == Op::Constant => Term::FALSE,
            _ => self.intern(Op::Equal, Sort::Bool, &[a.min(b), a.max(b)], &[]),
        }
    }

    /// `if condition then a else b`, for branches of one sort.
    pub fn ite(&mut self, condition: Term, a: Term, b: Term) -> Term {
        let (a, b) = if condition.is_negated() { (b, a) } else { (a, b) };
        let condition = condition.positive();
        if condition == Term::TRUE {
            return a;
        }
        let (a, b) = (self.branch_under(condition, a), self.branch_under(!condition, b));
        if a == b {
            return a;
        }
        let sort = self.sort(a);
        if sort != Sort::Bool {
            return self.intern(Op::Ite, sort, &[condition, a, b], &[]);
        }
        match (a, b) {
            (Term::TRUE, _) => self.or(condition, b),
            (Term::FALSE, _) => self.and(!condition, b),
            (_, Term::TRUE) => self.or(!condition, a),
            (_, Term::FALSE) => self.and(condition, a),
            _ if a == !b => self.xor(condition, b),
            _ => {
                let flip = a.is_negated();
                let args = [condition, a.negated_if(flip), b.negated_if(flip)];
                self.intern(Op::Ite, sort, &args, &[]).negated_if(flip)
            }
        }
    }

    /// `term` where `known` holds, if `term` tests it again at once.
    fn branch_under(&self, known: Term, term: Term) -> Term {
        if term.positive() == known.positive() {
            return (term == known).into();
        }
        match (self.op(term), self.args(term)) {
            (Op::Ite, &[condition, a, b]) if condition == known.positive() => {
                (if known.is_negated() { b } else { a }).negated_if(term.is_negated())
            }
            _ => term,
        }
    }

    /// The distinct terms that `term` chooses among, through nested if-then-elses.
    pub(crate) fn choices(&self, term: Term) -> Vec<Term> {
        let mut seen = crate::collections::Set::default();
        let (mut pending, mut found) = (vec![term], Vec::new());
        while let Some(next) = pending.pop() {
            match self.op(next) {
                _ if !seen.insert(next) => {}
                Op::Ite => pending
                    .extend(self.args(next)[1..].iter().map(|a| a.negated_if(next.is_negated()))),
                _ => found.push(next),
            }
        }
        found
    }

    /// The distinct conjuncts of `term`, through nested conjunctions.
    pub(crate) fn conjuncts(&self, term: Term) -> Vec<Term> {
        // Most assertions are single clauses, which need no table.
        if term.is_negated() {
            return vec![term];
        }
        let mut seen = crate::collections::Set::default();
        let (mut pending, mut found) = (vec![term], Vec::new());
        while let Some(next) = pending.pop() {
            if next == Term::TRUE || !seen.insert(next) {
                continue;
            }
            if self.op(next) == Op::And && !next.is_negated() {
                pending.extend(self.args(next).iter().rev());
            } else {
                found.push(next);
            }
        }
        found
    }
}

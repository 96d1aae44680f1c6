//! What is known of one step: an interval for each term, and linear relations among terms.
//!
//! A formula's interval is 0 or 1, once its truth is known. Assumptions are taken back in the
//! reverse order, so the two sides of a condition can be looked at in turn.
//!
//! Invariant: whatever is recorded holds at every step that satisfies the assumptions in force.
//! A method that gives `None` has found that there is no such step.

use super::Interval;
use crate::collections::Map;
use crate::term::{Linear, Op, Rational, Relation, Sort, Term, TermStore};

/// The parts of one assumption that are looked at. Conditions can be as large as the system.
const MOST_LITERALS: usize = 24;
/// An inequality over more operands than this, or a disjunction of more cases, teaches nothing.
const MOST_OPERANDS: usize = 8;
/// The newest relations of an operand that are tried on a form.
const MOST_RELATIONS: usize = 8;
/// Operands that are replaced in one form, so that a long chain of them is not quadratic.
const MOST_REPLACEMENTS: usize = 32;

/// A latch whose range is known only where some literal holds.
pub struct Guarded {
    pub latch: Term,
    /// `None` if the literal never holds.
    pub range: Option<Interval>,
}

enum Change {
    /// The term had this interval before.
    Range(Term, Interval),
    Relation,
}

#[derive(Default)]
pub struct Knowledge {
    /// By node. One that is absent may have any value.
    ranges: Map<Term, Interval>,
    /// Forms of several operands that are at most 0, and their positions by operand.
    relations: Vec<Linear>,
    relations_of: Map<Term, Vec<usize>>,
    /// By literal.
    pub guarded: Map<Term, Vec<Guarded>>,
    changes: Vec<Change>,
    /// The effort since it was last charged to a budget.
    pub work: u64,
}

pub fn truth_range(truth: bool) -> Interval {
    Interval::point(i64::from(truth).into())
}

/// Whether a form has whole values only.
pub fn is_integral(terms: &TermStore, form: &Linear) -> bool {
    let is_whole =
        |(key, factor): &(Term, Rational)| factor.is_integer() && terms.sort(*key) == Sort::Int;
    form.constant.is_integer() && form.monomials().iter().all(is_whole)
}

impl Knowledge {
    pub fn range(&self, node: Term) -> Interval {
        self.ranges.get(&node).cloned().unwrap_or_default()
    }

    pub fn truth(&self, formula: Term) -> Option<bool> {
        let known = || Some(self.ranges.get(&formula.positive())?.as_point()?.is_one());
        formula.as_bool().or_else(|| Some(known()? != formula.is_negated()))
    }

    /// Notes that `node` lies in `range`, and says whether that is news.
    pub fn narrow(&mut self, terms: &TermStore, node: Term, range: &Interval) -> Option<bool> {
        debug_assert!(!node.is_negated());
        self.work += 10;
        let before = self.range(node);
        let mut after = before.meet(range)?;
        if terms.sort(node) == Sort::Int {
            after = after.integers()?;
        }
        let is_news = after != before;
        if is_news {
            self.ranges.insert(node, after.shortened());
            self.changes.push(Change::Range(node, before));
        }
        Some(is_news)
    }

    /// The result of `task`, whose assumptions are then taken back.
    pub fn supposing<T>(&mut self, task: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.changes.len();
        let result = task(self);
        for change in self.changes.drain(mark..).rev() {
            match change {
                Change::Range(node, before) => _ = self.ranges.insert(node, before),
                Change::Relation => {
                    for key in self.relations.pop().iter().flat_map(Linear::keys) {
                        self.relations_of.entry(key).or_default().pop();
                    }
                }
            }
        }
        result
    }

    /// Assumes `formula`, looking into disjunctions that are nested up to `splits` deep.
    pub fn assume(&mut self, terms: &TermStore, formula: Term, splits: usize) -> Option<()> {
        match self.truth(formula) {
            Some(truth) => truth.then_some(()),
            None => self.learn(terms, formula, splits),
        }
    }

    /// Like [`Self::assume`], and looks at the formula again even if it is known to hold.
    pub fn learn(&mut self, terms: &TermStore, formula: Term, splits: usize) -> Option<()> {
        let mut pending = vec![formula];
        for _ in 0..MOST_LITERALS {
            let Some(literal) = pending.pop() else { break };
            let truth = !literal.is_negated();
            if literal.as_bool().is_some() {
                truth.then_some(())?;
                continue;
            }
            if !self.narrow(terms, literal.positive(), &truth_range(truth))? && literal != formula {
                continue;
            }
            match (terms.op(literal), terms.args(literal)) {
                (Op::And, args) if truth => pending.extend(args),
                (Op::And, args) => {
                    let open = args.iter().filter(|&&arg| self.truth(arg) != Some(true));
                    let cases: Vec<[Term; 2]> = open.map(|&arg| [!arg, Term::TRUE]).collect();
                    self.assume_one_of(terms, &cases, splits, &mut pending)?;
                }
                (Op::Ite, &[test, a, b]) => {
                    let cases = [[test, a.negated_if(!truth)], [!test, b.negated_if(!truth)]];
                    self.assume_one_of(terms, &cases, splits, &mut pending)?;
                }
                (Op::Xor, &[a, b]) => {
                    let cases = [[a, b.negated_if(truth)], [!a, b.negated_if(!truth)]];
                    self.assume_one_of(terms, &cases, splits, &mut pending)?;
                }
                (Op::Compare(_), _) => self.assume_comparison(terms, literal, splits)?,
                (Op::Variable(_), _) => self.reveal_guarded(terms, literal)?,
                _ => {}
            }
        }
        Some(())
    }

    /// Narrows the latches that `literal` guards, now that it holds.
    pub fn reveal_guarded(&mut self, terms: &TermStore, literal: Term) -> Option<()> {
        for position in 0..self.guarded.get(&literal).map_or(0, Vec::len) {
            let Guarded { latch, range } = &self.guarded[&literal][position];
            self.narrow(terms, *latch, &range.clone()?)?;
        }
        Some(())
    }

    /// Assumes that both literals of some case hold. If just one case can, they become `pending`.
    fn assume_one_of(
        &mut self,
        terms: &TermStore,
        cases: &[[Term; 2]],
        splits: usize,
        pending: &mut Vec<Term>,
    ) -> Option<()> {
        self.work += 5 * cases.len() as u64;
        let is_open = |case: &&[Term; 2]| case.iter().all(|&part| self.truth(part) != Some(false));
        let open: Vec<[Term; 2]> = cases.iter().filter(is_open).copied().collect();
        match open[..] {
            [] => return None,
            [only] => pending.extend(only),
            _ if splits == 0 || open.len() > MOST_OPERANDS => {}
            _ => self.join_cases(terms, &open, |this, case| {
                case.iter().try_for_each(|&part| this.assume(terms, part, splits - 1))
            })?,
        }
        Some(())
    }

    /// Keeps what all those of `cases` that can be assumed say about ranges.
    fn join_cases<C>(
        &mut self,
        terms: &TermStore,
        cases: &[C],
        assume: impl Fn(&mut Self, &C) -> Option<()>,
    ) -> Option<()> {
        let mut common: Option<Vec<(Term, Interval)>> = None;
        for case in cases {
            self.supposing(|this| {
                let mark = this.changes.len();
                if assume(this, case).is_none() {
                    return;
                }
                let changed = this.changes[mark..].iter().filter_map(|change| match change {
                    Change::Range(node, _) => Some((*node, this.range(*node))),
                    Change::Relation => None,
                });
                for (node, range) in common.get_or_insert_with(|| changed.collect()) {
                    *range = range.hull(&this.range(*node));
                }
            });
        }
        common?.iter().try_for_each(|(node, range)| self.narrow(terms, *node, range).map(drop))
    }

    fn assume_comparison(&mut self, terms: &TermStore, literal: Term, splits: usize) -> Option<()> {
        let zero = Rational::ZERO;
        let Some((form, relation)) = terms.as_constraint(literal) else {
            // Two numbers differ, which moves an end of an integer's range.
            let form = self.resolved(terms, terms.atom_form(literal));
            let range = self.linear_range(terms, &form)?;
            let rest = match is_integral(terms, &form) {
                _ if range.as_point() == Some(&zero) => return None,
                true if range.is_nonnegative() => Interval::at_least(Rational::ONE),
                true if range.is_nonpositive() => Interval::at_most(Rational::MINUS_ONE),
                _ => return Some(()),
            };
            return self.confine(terms, form, &rest, splits);
        };
        let form = self.resolved(terms, form);
        match relation {
            Relation::Less if self.linear_range(terms, &form)?.is_nonnegative() => None,
            Relation::Equal => self.confine(terms, form, &Interval::point(zero), splits),
            _ => self.confine(terms, form, &Interval::at_most(zero), splits),
        }
    }

    /// Assumes that a resolved form lies in `range`, and narrows each operand given the others.
    fn confine(
        &mut self,
        terms: &TermStore,
        form: Linear,
        range: &Interval,
        splits: usize,
    ) -> Option<()> {
        self.linear_range(terms, &form)?.meet(range)?;
        if form.monomials().len() > MOST_OPERANDS {
            return Some(());
        }
        for (key, factor) in form.monomials() {
            let mut rest = form.clone();
            rest.remove(*key);
            let mut own = range.clone();
            own.add_scaled(&Rational::MINUS_ONE, &self.plain_range(&rest));
            let own = own.scaled(&factor.reciprocal());
            let is_news = self.narrow(terms, *key, &own)?;
            if let (Op::Ite, &[test, a, b], true) =
                (terms.op(*key), terms.args(*key), is_news && splits > 0)
            {
                self.join_cases(terms, &[(test, a), (!test, b)], |this, &(test, branch)| {
                    this.assume(terms, test, 0)?;
                    let branch = this.resolved(terms, terms.linear(branch));
                    this.confine(terms, branch, &own, splits - 1)
                })?;
            }
        }
        if form.monomials().len() > 1 {
            for (end, sign) in [(&range.high, Rational::ONE), (&range.low, Rational::MINUS_ONE)] {
                let Some(end) = end else { continue };
                let mut excess = form.clone();
                excess.constant -= end;
                self.relate(excess.scaled(&sign));
            }
        }
        Some(())
    }

    fn relate(&mut self, form: Linear) {
        for key in form.keys() {
            self.relations_of.entry(key).or_default().push(self.relations.len());
        }
        self.relations.push(form);
        self.changes.push(Change::Relation);
    }

    /// An equal form, without the operands whose value or branch is known.
    pub fn resolved(&mut self, terms: &TermStore, mut form: Linear) -> Linear {
        for _ in 0..MOST_REPLACEMENTS {
            self.work += 5 + 3 * form.monomials().len() as u64;
            let replacement = |key: Term| match (terms.op(key), terms.args(key)) {
                (Op::Ite, &[test, a, b]) if self.truth(test).is_some() => {
                    Some(terms.linear(if self.truth(test)? { a } else { b }))
                }
                _ => Some(Linear::from_constant(self.ranges.get(&key)?.as_point()?.clone())),
            };
            let found = form.keys().find_map(|key| Some((key, replacement(key)?)));
            let Some((key, replacement)) = found else { break };
            form.substitute(key, &replacement);
        }
        form
    }

    /// The range of a form, by those of its operands alone.
    fn plain_range(&mut self, form: &Linear) -> Interval {
        self.work += 10 + 10 * form.monomials().len() as u64;
        let mut range = Interval::point(form.constant.clone());
        for (key, factor) in form.monomials() {
            let Some(own) = self.ranges.get(key) else { return Interval::default() };
            range.add_scaled(factor, own);
        }
        range
    }

    /// The range of a form, also as a multiple of one relation plus a rest.
    pub fn linear_range(&mut self, terms: &TermStore, form: &Linear) -> Option<Interval> {
        let mut range = self.plain_range(form);
        for (key, factor) in form.monomials().iter().take(MOST_OPERANDS) {
            let count = self.relations_of.get(key).map_or(0, Vec::len);
            for position in count.saturating_sub(MOST_RELATIONS)..count {
                let relation = &self.relations[self.relations_of[key][position]];
                let Some(own) = relation.coefficient(*key) else { continue };
                let multiple = factor / own;
                let mut rest = form.clone();
                rest.add_scaled(&-&multiple, relation);
                let mut related = self.plain_range(&rest);
                related.add_scaled(&multiple, &Interval::at_most(Rational::ZERO));
                range = range.meet(&related)?;
            }
        }
        if is_integral(terms, form) { range.integers() } else { Some(range) }
    }
}

//! An interval for every float term, given formulas that hold.
//!
//! Intervals flow up from the leaves, and each formula narrows the terms that it compares (as in
//! Benhamou and others, ICLP 1999). A branch of an if-then-else is read under its condition, so
//! that a clamp has the range that its author meant.
//!
//! Invariant: in every model of the assumed formulas, each term's value is in its interval.

use smallvec::SmallVec;

use super::Interval;
use crate::collections::Map;
use crate::term::{FloatOp, Format, Op, Term, TermStore};

/// How deep a formula is read for what it implies, and a branch under its condition.
const DEEPEST_CASE: usize = 4;
/// A longer disjunction is taken to imply nothing.
const MOST_CASES: usize = 8;
/// Passes over the formulas, each of which may narrow what the next one compares with.
const PASSES: usize = 3;

/// What some terms are known to lie in.
type Facts = SmallVec<[(Term, Interval); 4]>;

#[derive(Clone, Default)]
pub struct Ranges {
    assumed: Map<Term, Interval>,
    computed: Map<Term, Interval>,
    truths: Map<Term, Option<bool>>,
    /// The terms visited since this was last taken.
    work: u64,
}

impl Ranges {
    /// The work done since the last call, in the budget's units.
    pub fn take_work(&mut self) -> u64 {
        40 * std::mem::take(&mut self.work)
    }

    /// Takes it that `term` is in `interval`.
    pub fn confine(&mut self, term: Term, interval: &Interval) {
        let known = self.assumed.entry(term).or_insert_with(|| interval.clone());
        *known = known.meet(interval);
        self.computed.clear();
        self.truths.clear();
    }

    /// Takes it that `formulas` hold. Says whether they still can.
    pub fn assume(&mut self, terms: &TermStore, formulas: &[Term]) -> bool {
        let mut literals: Vec<Term> = formulas.iter().flat_map(|&f| terms.conjuncts(f)).collect();
        literals.retain(|&literal| terms.uses_floats(literal) || literal == Term::FALSE);
        for _ in 0..PASSES {
            let mut facts = Facts::new();
            for &literal in &literals {
                self.compute(terms, literal);
                let Some(implied) = self.implied(terms, literal, DEEPEST_CASE) else {
                    return false;
                };
                facts.extend(implied);
            }
            facts.retain(|(term, interval)| *interval != self.computed[&*term]);
            if facts.is_empty() {
                break;
            }
            facts.iter().for_each(|(term, interval)| self.confine(*term, interval));
        }
        true
    }

    /// The interval of a float.
    pub fn of(&mut self, terms: &TermStore, term: Term) -> Interval {
        self.compute(terms, term);
        self.computed[&term].clone()
    }

    fn is_known(&self, terms: &TermStore, term: Term) -> bool {
        !terms.uses_floats(term)
            || self.computed.contains_key(&term)
            || self.truths.contains_key(&term.positive())
    }

    fn compute(&mut self, terms: &TermStore, root: Term) {
        let mut pending = vec![root.positive()];
        while let Some(&term) = pending.last() {
            if self.is_known(terms, term) {
                pending.pop();
                continue;
            }
            let waiting = pending.len();
            let args = terms.args(term).iter().map(|arg| arg.positive());
            pending.extend(args.filter(|&arg| !self.is_known(terms, arg)));
            if pending.len() > waiting {
                continue;
            }
            self.work += 1;
            match terms.format(term) {
                Some(format) => {
                    let interval = self.combine(terms, (term, format), &[], DEEPEST_CASE);
                    self.computed.insert(term, interval);
                }
                None => _ = self.truths.insert(term, self.decide(terms, term)),
            }
        }
    }

    /// The truth value of a formula that has been computed, if it has only one.
    fn truth(&self, formula: Term) -> Option<bool> {
        let node = formula.positive();
        let truth = node.as_bool().or_else(|| *self.truths.get(&node)?)?;
        Some(truth != formula.is_negated())
    }

    fn decide(&self, terms: &TermStore, node: Term) -> Option<bool> {
        match (terms.op(node), terms.args(node)) {
            (Op::And, args) if args.iter().any(|&arg| self.truth(arg) == Some(false)) => {
                Some(false)
            }
            (Op::And, args) => args.iter().all(|&arg| self.truth(arg).is_some()).then_some(true),
            (Op::Xor, &[a, b]) => Some(self.truth(a)? != self.truth(b)?),
            (Op::Ite, &[test, a, b]) => self.truth(if self.truth(test)? { a } else { b }),
            _ => [false, true].into_iter().find(|&truth| {
                let denial = self.demands(terms, node.negated_if(truth));
                denial.iter().any(|(term, needed)| self.computed[term].meet(needed).is_empty())
            }),
        }
    }

    /// The interval of a term whose arguments have theirs, where `facts` hold.
    fn combine(
        &mut self,
        terms: &TermStore,
        (term, format): (Term, Format),
        facts: &[(Term, Interval)],
        depth: usize,
    ) -> Interval {
        let interval = match (terms.op(term), terms.args(term)) {
            (Op::Constant, _) => Interval::point(format, &terms.numbers(term)[0]),
            (Op::Ite, &[test, a, b]) => {
                let mut hull = Interval::empty(format);
                for (taken, branch) in [(test, a), (!test, b)] {
                    if let Some(mut implied) = self.implied(terms, taken, depth) {
                        implied.extend(facts.iter().cloned());
                        hull = hull.join(&self.given(terms, branch, &implied, depth));
                    }
                }
                hull
            }
            (Op::Float(op), args) if terms.format(args[0]).is_some() => {
                let operands: SmallVec<[Interval; 3]> =
                    args.iter().map(|&arg| self.given(terms, arg, facts, depth)).collect();
                let is_square = matches!(args, [a, b] if a == b);
                let square = is_square.then(|| operands[0].apply_to_itself(op)).flatten();
                square.unwrap_or_else(|| Interval::apply(op, format, &operands))
            }
            (Op::Float(FloatOp::FromUnsigned(mode, _) | FloatOp::FromSigned(mode, _)), &[word]) => {
                let modulus = crate::term::Rational::power_of_two(terms.width(word));
                let [low, high] = [-&modulus, modulus].map(|end| format.nearest(mode, &end));
                Interval::between(format, low, high)
            }
            (Op::Float(FloatOp::FromNumber(..)), _) => {
                Interval { has_nan: false, ..Interval::full(format) }
            }
            _ => Interval::full(format),
        };
        self.assumed.get(&term).map_or(interval.clone(), |assumed| assumed.meet(&interval))
    }

    /// The interval of a term that has one, where `facts` hold.
    fn given(
        &mut self,
        terms: &TermStore,
        term: Term,
        facts: &[(Term, Interval)],
        depth: usize,
    ) -> Interval {
        self.work += 1;
        let mut interval = self.computed[&term].clone();
        if depth > 0 && !facts.is_empty() && !terms.args(term).is_empty() {
            interval =
                interval.meet(&self.combine(terms, (term, interval.format), facts, depth - 1));
        }
        let about_it = facts.iter().filter(|(subject, _)| *subject == term);
        about_it.fold(interval, |interval, (_, known)| interval.meet(known))
    }

    /// What a literal that is no connective asks of its operands.
    fn demands(&self, terms: &TermStore, literal: Term) -> Facts {
        let holds = !literal.is_negated();
        let args = terms.args(literal);
        let operand = |position: usize| self.computed.get(args.get(position)?);
        match (terms.op(literal), operand(0), operand(1)) {
            (Op::Float(op @ (FloatOp::Less | FloatOp::AtMost)), Some(a), Some(b)) => {
                let is_strict = op == FloatOp::Less;
                if holds {
                    return [(args[0], b.below(is_strict)), (args[1], a.above(is_strict))]
                        .into_iter()
                        .collect();
                }
                // A comparison also fails if either side is NaN.
                let or_nan = |interval| Interval { has_nan: true, ..interval };
                let left = (!b.has_nan).then(|| (args[0], or_nan(b.above(!is_strict))));
                let right = (!a.has_nan).then(|| (args[1], or_nan(a.below(!is_strict))));
                left.into_iter().chain(right).collect()
            }
            (Op::Float(FloatOp::IsNan), Some(a), _) => {
                let numbers = if holds { Interval::empty(a.format) } else { a.clone() };
                [(args[0], Interval { has_nan: holds, ..numbers })].into_iter().collect()
            }
            (Op::Equal, Some(a), Some(b)) if holds => {
                [(args[0], b.clone()), (args[1], a.clone())].into_iter().collect()
            }
            _ => Facts::new(),
        }
    }

    /// What follows from a formula that has been computed; `None` if it cannot hold.
    fn implied(&mut self, terms: &TermStore, formula: Term, depth: usize) -> Option<Facts> {
        self.work += 1;
        match self.truth(formula) {
            Some(truth) => return truth.then(Facts::new),
            None if !terms.uses_floats(formula) => return Some(Facts::new()),
            None => {}
        }
        let args = terms.args(formula);
        if terms.op(formula) != Op::And {
            let mut facts = Facts::new();
            for (term, interval) in self.demands(terms, formula) {
                facts.extend(self.narrowed(terms, term, &interval, depth)?);
            }
            return Some(facts);
        }
        if depth == 0 || args.len() > MOST_CASES {
            return Some(Facts::new());
        }
        let negated = formula.is_negated();
        let parts = args.iter().map(|&arg| self.implied(terms, arg.negated_if(negated), depth - 1));
        match negated {
            true => parts.flatten().reduce(common),
            false => Some(parts.collect::<Option<Vec<Facts>>>()?.into_iter().flatten().collect()),
        }
    }

    /// What follows if `term` is in `interval`; `None` if it cannot be.
    fn narrowed(
        &mut self,
        terms: &TermStore,
        term: Term,
        interval: &Interval,
        depth: usize,
    ) -> Option<Facts> {
        let interval = Some(self.computed[&term].meet(interval)).filter(|i| !i.is_empty())?;
        let mut facts = match (terms.op(term), terms.args(term)) {
            (Op::Constant, _) => return Some(Facts::new()),
            _ if depth == 0 => Facts::new(),
            (Op::Float(FloatOp::Negate), &[a]) => {
                self.narrowed(terms, a, &interval.negated(), depth - 1)?
            }
            (Op::Float(FloatOp::Absolute), &[a]) => {
                self.narrowed(terms, a, &interval.join(&interval.negated()), depth - 1)?
            }
            (Op::Float(FloatOp::FromFloat(_, to)), &[a]) => match self.computed[&a].format {
                from if to.includes(from) && interval.has_numbers() => {
                    let low = from.convert(crate::term::Rounding::Up, to, &interval.low);
                    let high = from.convert(crate::term::Rounding::Down, to, &interval.high);
                    let has_nan = interval.has_nan;
                    let source = Interval { has_nan, ..Interval::between(from, low, high) };
                    self.narrowed(terms, a, &source, depth - 1)?
                }
                _ => Facts::new(),
            },
            (Op::Ite, &[test, a, b]) => {
                let cases = [(test, a), (!test, b)].into_iter().filter_map(|(taken, branch)| {
                    let mut facts = self.implied(terms, taken, depth - 1)?;
                    facts.extend(self.narrowed(terms, branch, &interval, depth - 1)?);
                    Some(facts)
                });
                cases.reduce(common)?
            }
            _ => Facts::new(),
        };
        facts.push((term, interval));
        Some(facts)
    }
}

/// What holds in either of two cases.
fn common(a: Facts, b: Facts) -> Facts {
    let known = |facts: &Facts, term: Term| {
        let about_it = facts.iter().filter(|(subject, _)| *subject == term);
        about_it.map(|(_, interval)| interval.clone()).reduce(|x, y| x.meet(&y))
    };
    let mut subjects: SmallVec<[Term; 8]> = a.iter().map(|(term, _)| *term).collect();
    subjects.sort_unstable();
    subjects.dedup();
    let either = |term| Some((term, known(&a, term)?.join(&known(&b, term)?)));
    subjects.into_iter().filter_map(either).collect()
}

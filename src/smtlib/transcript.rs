//! Writes the calls that a solver receives as an incremental script for any other solver.
//!
//! Each subterm is declared or defined once, before its first use. Guards are ordinary Boolean
//! constants, and each check is followed by a comment with the answer that it got.

use super::print::Symbols;
use crate::collections::Set;
use crate::smt::{Answer, Query};
use crate::term::{Function, Op, Sort, Term, TermStore};

/// A script that grows with each call.
#[derive(Default)]
pub struct Transcript {
    text: String,
    symbols: Symbols,
    named: Set<Term>,
    functions: Set<Function>,
    sorts: Set<Sort>,
}

/// The smallest standard logic for the variables and operators of `roots`, if they are of one
/// theory or add only functions to it; else `ALL`.
pub fn logic_of(terms: &TermStore, roots: impl IntoIterator<Item = Term>) -> String {
    let nodes = terms.subterms(roots);
    let has = |test: fn(Op, Sort) -> bool| nodes.iter().any(|&n| test(terms.op(n), terms.sort(n)));
    // No logic of floats alone would do, since the engines also ask about them as reals.
    if has(|op, sort| {
        matches!(op, Op::Math(_))
            || matches!(sort, Sort::Float(_) | Sort::RoundingMode | Sort::Array(_))
    }) {
        return "ALL".to_owned();
    }
    let functions = has(|op, sort| matches!(op, Op::Apply(_)) || matches!(sort, Sort::Opaque(_)));
    let words = has(|_, sort| matches!(sort, Sort::BitVec(_)));
    let degree = if has(|op, _| matches!(op, Op::Product | Op::Quotient)) { "N" } else { "L" };
    let integers = has(|_, sort| sort == Sort::Int);
    let reals = has(|op, sort| sort == Sort::Real && op != Op::Sum);
    let theory = match (words, integers, reals) {
        (true, false, false) => "BV".to_owned(),
        (true, ..) => return "ALL".to_owned(),
        (_, true, true) => format!("{degree}IRA"),
        (_, false, true) => format!("{degree}RA"),
        (_, _, false) => format!("{degree}IA"),
    };
    format!("QF_{}{theory}", if functions { "UF" } else { "" })
}

impl Transcript {
    /// Starts a script in `logic`.
    pub fn new(logic: &str) -> Self {
        Transcript { text: format!("(set-logic {logic})\n"), ..Transcript::default() }
    }

    /// The text since the last call of this.
    pub fn take_text(&mut self) -> String {
        std::mem::take(&mut self.text)
    }

    /// The name of `root`, or its negation, once all that it needs is defined.
    fn literal(&mut self, terms: &TermStore, root: Term) -> String {
        let (mut pending, mut fresh) = (vec![root], Vec::new());
        while let Some(node) = pending.pop().map(Term::positive) {
            if !matches!(terms.op(node), Op::True | Op::Constant) && self.named.insert(node) {
                // The real argument of an integer division is printed as part of it.
                let is_division =
                    terms.op(node) == Op::Floor && terms.op(terms.args(node)[0]) == Op::Sum;
                pending.extend(terms.args(if is_division { terms.args(node)[0] } else { node }));
                fresh.push(node);
            }
        }
        fresh.sort_unstable();
        fresh.into_iter().for_each(|node| self.define(terms, node));
        let mut text = String::new();
        self.symbols.write(terms, root, |term| self.named.contains(&term), &mut text);
        text
    }

    fn define(&mut self, terms: &TermStore, node: Term) {
        let text = &mut self.text;
        let (name, sort) = (self.symbols.node(node), self.symbols.sort(terms, terms.sort(node)));
        if matches!(terms.sort(node), Sort::Opaque(_)) && self.sorts.insert(terms.sort(node)) {
            text.push_str(&format!("(declare-sort {sort} 0)\n"));
        }
        if let Op::Apply(function) = terms.op(node)
            && self.functions.insert(function)
        {
            let parameters =
                terms.signature(function).0.iter().map(|&s| self.symbols.sort(terms, s));
            let parameters = parameters.collect::<Vec<_>>().join(" ");
            let function = self.symbols.function(function);
            text.push_str(&format!("(declare-fun {function} ({parameters}) {sort})\n"));
        }
        if terms.is_variable(node) {
            text.push_str(&format!("(declare-fun {name} () {sort})\n"));
        } else {
            text.push_str(&format!("(define-fun {name} () {sort} "));
            self.symbols.write(terms, node, |t| t < node && self.named.contains(&t), text);
            text.push_str(")\n");
        }
    }

    /// Adds an assertion, which holds under `guard` if there is one.
    pub fn assert(&mut self, terms: &TermStore, guard: Option<Term>, formula: Term) {
        let formula = self.literal(terms, formula);
        let line = match guard {
            Some(guard) => format!("(assert (=> {} {formula}))\n", self.literal(terms, guard)),
            None => format!("(assert {formula})\n"),
        };
        self.text.push_str(&line);
    }

    /// Makes `guard` false.
    pub fn retire(&mut self, guard: Term) {
        if self.named.contains(&guard) {
            self.text.push_str(&format!("(assert (not {}))\n", self.symbols.node(guard)));
        }
    }

    /// Adds a query and its answer.
    pub fn check(&mut self, terms: &TermStore, query: Query, answer: Answer) {
        let mut list = |items: &[Term]| {
            items.iter().map(|&item| self.literal(terms, item)).collect::<Vec<_>>().join(" ")
        };
        // Some solvers accept no constant among the assumptions.
        let open: Vec<Term> =
            query.assumptions.iter().copied().filter(|a| a.as_bool().is_none()).collect();
        let clause = if query.assumptions.contains(&Term::FALSE) {
            Some(&[Term::FALSE][..])
        } else {
            query.clause
        };
        let mut line = format!("(check-sat-assuming ({}))", list(&open));
        if let Some(clause) = clause {
            line = format!("(push 1) (assert (or false {})) {line} (pop 1)", list(clause));
        }
        self.text
            .extend([line.as_str(), if answer == Answer::Sat { " ; sat\n" } else { " ; unsat\n" }]);
    }
}

//! The symbolic tableau (Clarke, Grumberg and Hamaguchi, CAV 1994; Kesten, Pnueli and Raviv,
//! ICALP 1998): one latch for each temporal operator.
//!
//! A past operator remembers its last value. A future operator guesses its next value, in an input,
//! and a constraint checks the guess one step later. A fairness condition for each eventuality
//! stops it from being put off for ever. On fair runs, every node's term is the node's truth.

use super::{Binary, Formula, Node, Unary};
use crate::source::Span;
use crate::system::{Constraint, System};
use crate::term::{Sort, Term};

struct Builder<'a> {
    system: &'a mut System,
    origin: Span,
    fairness: Vec<Term>,
}

impl Formula {
    /// Extends `system`, and returns conditions such that the runs on which each holds infinitely
    /// often are those that violate this formula. The system's own variables keep their positions.
    pub fn add_violations(&self, system: &mut System, atoms: &[Term], origin: Span) -> Vec<Term> {
        if let [
            Node::Atom(atom),
            Node::Unary(Unary::Always, 0),
            Node::Unary(Unary::Eventually, 1),
        ] = self.nodes[..]
        {
            return vec![!atoms[atom]];
        }
        let mut builder = Builder { system, origin, fairness: Vec::new() };
        let mut truths: Vec<Term> = Vec::new();
        for node in &self.nodes {
            truths.push(match *node {
                Node::Atom(atom) => atoms[atom],
                Node::Unary(operator, a) => builder.unary(operator, truths[a]),
                Node::Binary(operator, a, b) => builder.binary(operator, truths[a], truths[b]),
            });
        }
        let Builder { system, fairness, .. } = builder;
        let holds =
            system.terms.implies(system.first, !truths.last().copied().unwrap_or(Term::TRUE));
        system.constraints.push(Constraint { holds, origin });
        fairness
    }
}

impl Builder<'_> {
    fn unary(&mut self, operator: Unary, a: Term) -> Term {
        match operator {
            Unary::Not => !a,
            Unary::Next => {
                let guess = self.system.add_input(Sort::Bool);
                self.check_guess(guess, a);
                guess
            }
            Unary::Eventually => self.until(Term::TRUE, a),
            Unary::Always => !self.until(Term::TRUE, !a),
            Unary::Yesterday => self.system.delay(|_, _| a).0,
            Unary::WeakYesterday => !self.system.delay(|_, _| !a).0,
            Unary::Once => self.since(Term::TRUE, a),
            Unary::Historically => !self.since(Term::TRUE, !a),
        }
    }

    fn binary(&mut self, operator: Binary, a: Term, b: Term) -> Term {
        let terms = &mut self.system.terms;
        match operator {
            Binary::And => terms.and(a, b),
            Binary::Or => terms.or(a, b),
            Binary::Implies => terms.implies(a, b),
            Binary::Xor => terms.xor(a, b),
            Binary::Until => self.until(a, b),
            Binary::WeakUntil => {
                let broken = terms.and(!a, !b);
                !self.until(!b, broken)
            }
            Binary::Release => !self.until(!a, !b),
            Binary::Since => self.since(a, b),
            Binary::Triggered => !self.since(!a, !b),
        }
    }

    fn until(&mut self, a: Term, b: Term) -> Term {
        let later = self.system.add_input(Sort::Bool);
        let pending = self.system.terms.and(a, later);
        let truth = self.system.terms.or(b, pending);
        self.check_guess(later, truth);
        self.fairness.push(self.system.terms.implies(truth, b));
        truth
    }

    fn since(&mut self, a: Term, b: Term) -> Term {
        let truth = self.system.delay(|terms, earlier| {
            let continued = terms.and(a, earlier);
            terms.or(b, continued)
        });
        truth.1
    }

    /// Requires `guess` to be what `truth` is at the next step.
    fn check_guess(&mut self, guess: Term, truth: Term) {
        let promised = self.system.delay(|_, _| guess).0;
        let kept = self.system.terms.equal(promised, truth);
        let holds = self.system.terms.or(self.system.first, kept);
        self.system.constraints.push(Constraint { holds, origin: self.origin });
    }
}

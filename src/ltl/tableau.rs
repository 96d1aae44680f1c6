//! The symbolic tableau (Clarke, Grumberg and Hamaguchi, CAV 1994; Kesten, Pnueli and Raviv,
//! ICALP 1998): one latch for each temporal operator.
//!
//! A past operator remembers its last value. A future operator guesses its next value, in an input,
//! and a constraint checks the guess one step later. A fairness condition for each eventuality
//! stops it from being put off for ever. On fair runs, every node's term is the node's truth.

use super::{Binary, Formula, Node, Unary};
use crate::collections::Map;
use crate::source::Span;
use crate::system::{Constraint, System};
use crate::term::{Sort, Term};

struct Builder<'a> {
    system: &'a mut System,
    origin: Span,
    fairness: Vec<Term>,
    /// The operators that have a latch already, by their operands.
    known: Map<(Memory, Term, Term), Latched>,
    /// The position of the node that is being added.
    position: usize,
    shared: Vec<Shared>,
}

#[derive(Clone, Copy)]
struct Latched {
    position: usize,
    truth: Term,
}

/// A node of a formula that has no latch of its own, because an earlier one needs the same.
#[derive(Clone, Copy)]
pub struct Shared {
    pub node: usize,
    pub earlier: usize,
}

/// How a formula's violations show in the system that has been extended for it.
pub struct Violations {
    /// The runs on which each holds infinitely often are those that violate the formula.
    pub conditions: Vec<Term>,
    /// A certificate has to say which nodes these are.
    pub shared: Vec<Shared>,
}

/// A formula in the system that has been extended for it.
pub struct Tableau {
    /// Its truth at every step of a run on which each of the conditions holds infinitely often.
    pub truth: Term,
    pub conditions: Vec<Term>,
}

/// The operators that need a latch.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Memory {
    Next,
    Until,
    Yesterday,
    Since,
}

impl Formula {
    /// Extends `system` to look for violations of this formula. The system's own variables keep
    /// their positions.
    pub fn add_violations(&self, system: &mut System, atoms: &[Term], origin: Span) -> Violations {
        if let [
            Node::Atom(atom),
            Node::Unary(Unary::Always, 0),
            Node::Unary(Unary::Eventually, 1),
        ] = self.nodes[..]
        {
            return Violations { conditions: vec![!atoms[atom]], shared: Vec::new() };
        }
        let (truth, Builder { fairness, shared, .. }) = self.build(system, atoms, origin);
        let holds = system.terms.implies(system.first, !truth);
        system.constraints.push(Constraint { holds, origin });
        Violations { conditions: fairness, shared }
    }

    /// Extends `system` without losing a run.
    pub fn add_tableau(&self, system: &mut System, atoms: &[Term], origin: Span) -> Tableau {
        let (truth, builder) = self.build(system, atoms, origin);
        Tableau { truth, conditions: builder.fairness }
    }

    fn build<'a>(
        &self,
        system: &'a mut System,
        atoms: &[Term],
        origin: Span,
    ) -> (Term, Builder<'a>) {
        let (fairness, known, shared) = Default::default();
        let mut builder = Builder { system, origin, fairness, known, position: 0, shared };
        let mut truths: Vec<Term> = Vec::new();
        for node in &self.nodes {
            builder.position = truths.len();
            truths.push(match *node {
                Node::Atom(atom) => atoms[atom],
                Node::Unary(operator, a) => builder.unary(operator, truths[a]),
                Node::Binary(operator, a, b) => builder.binary(operator, truths[a], truths[b]),
            });
        }
        (truths.last().copied().unwrap_or(Term::TRUE), builder)
    }
}

impl Builder<'_> {
    fn unary(&mut self, operator: Unary, a: Term) -> Term {
        let positive = |memory, this: &mut Self| this.latched(memory, Term::TRUE, a);
        let dual = |memory, this: &mut Self| !this.latched(memory, Term::TRUE, !a);
        match operator {
            Unary::Not => !a,
            Unary::Next => positive(Memory::Next, self),
            Unary::Eventually => positive(Memory::Until, self),
            Unary::Always => dual(Memory::Until, self),
            Unary::Yesterday => positive(Memory::Yesterday, self),
            Unary::WeakYesterday => dual(Memory::Yesterday, self),
            Unary::Once => positive(Memory::Since, self),
            Unary::Historically => dual(Memory::Since, self),
        }
    }

    /// The truth of `a memory b`, or of `memory b`. Equal subformulas share their latch.
    fn latched(&mut self, memory: Memory, a: Term, b: Term) -> Term {
        if let Some(earlier) = self.known.get(&(memory, a, b)) {
            self.shared.push(Shared { node: self.position, earlier: earlier.position });
            return earlier.truth;
        }
        let truth = match memory {
            Memory::Next => {
                let guess = self.system.add_input(Sort::Bool);
                self.check_guess(guess, b);
                guess
            }
            Memory::Until => self.until(a, b),
            Memory::Yesterday => self.system.delay(|_, _| b).value,
            Memory::Since => self.since(a, b),
        };
        self.known.insert((memory, a, b), Latched { position: self.position, truth });
        truth
    }

    fn binary(&mut self, operator: Binary, a: Term, b: Term) -> Term {
        let terms = &mut self.system.terms;
        match operator {
            Binary::And => terms.and(a, b),
            Binary::Or => terms.or(a, b),
            Binary::Implies => terms.implies(a, b),
            Binary::Xor => terms.xor(a, b),
            Binary::Until => self.latched(Memory::Until, a, b),
            Binary::WeakUntil => {
                let broken = terms.and(!a, !b);
                !self.latched(Memory::Until, !b, broken)
            }
            Binary::Release => !self.latched(Memory::Until, !a, !b),
            Binary::Since => self.latched(Memory::Since, a, b),
            Binary::Triggered => !self.latched(Memory::Since, !a, !b),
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
        let memory = self.system.delay(|terms, earlier| {
            let continued = terms.and(a, earlier);
            terms.or(b, continued)
        });
        memory.next
    }

    /// Requires `guess` to be what `truth` is at the next step.
    fn check_guess(&mut self, guess: Term, truth: Term) {
        let promised = self.system.delay(|_, _| guess).value;
        let kept = self.system.terms.equal(promised, truth);
        let holds = self.system.terms.or(self.system.first, kept);
        self.system.constraints.push(Constraint { holds, origin: self.origin });
    }
}

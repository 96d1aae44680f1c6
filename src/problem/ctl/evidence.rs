//! Evidence for the answer to a question, and the obligations that make it a proof.
//!
//! For some nodes, the evidence names states in which the node is *sure* to be true, or to be
//! false, with a reason that speaks of one step at a time. A greatest fixpoint needs a closed set,
//! a least one a chain of growing sets, and an existential step a strategy (compare Namjoshi, CAV
//! 2001). Everything is claimed only within an inductive set that holds the initial states.
//!
//! Sets and strategies are positions in a table of terms. The [`Prover`] says what those mean, so
//! the recheck of each run and the certificate checker share these rules and nothing else.

use serde::{Deserialize, Serialize};

use super::{Answer, Formula, Node, Question};
use crate::collections::Map;

/// A position in the table of terms.
pub type Term = usize;

/// Terms for some variables, by position.
pub type Choices = Vec<(usize, Term)>;

/// One set of a chain. From each state that is in it and not in the one before, the step with
/// these choices leads into the one before.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Link {
    pub states: Term,
    pub choices: Choices,
}

/// One set of a chain. No step from a state that is new in it leaves it, and a step that satisfies
/// the fairness condition leads into the one before. Without a condition, every step does.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Descent {
    pub states: Term,
    pub condition: Option<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Reason {
    /// `Next` is true.
    Step(Link),
    /// `Next` or `Until` is false in this set.
    Closed(Term),
    /// `Until` is true. The chain starts where its second operand is.
    Reaches(Vec<Link>),
    /// `Always` or `Forever` is true in `states`. For each condition, a chain covers them whose
    /// first link has steps that satisfy the condition and end in `states`.
    Recurs { states: Term, chains: Vec<Vec<Link>> },
    /// `Always` or `Forever` is false. The chain starts where its operand is.
    Ends(Vec<Descent>),
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Evidence {
    pub answer: Answer,
    /// The inductive set.
    pub reachable: Term,
    /// Each with the position of its node.
    pub reasons: Vec<(usize, Reason)>,
    /// An initial state for each requirement that asks for one, as constants.
    pub starts: Vec<Choices>,
}

/// Formulas about one step of a model: a state, the choices that are made in it, and its successor.
pub trait Prover {
    type Formula: Copy;
    type Fault;

    fn all(&mut self, parts: &[Self::Formula]) -> Self::Formula;
    fn not(&mut self, formula: Self::Formula) -> Self::Formula;
    fn atom(&mut self, atom: usize) -> Self::Formula;
    fn initial(&mut self) -> Self::Formula;
    /// That the model allows the step.
    fn transition(&mut self) -> Self::Formula;
    fn fairness(&mut self) -> Vec<Self::Formula>;
    /// Fails unless `term` is a Boolean that depends on the state alone.
    fn states(&mut self, term: Term) -> Result<Self::Formula, Self::Fault>;
    /// A formula about the state, said of its successor.
    fn after(&mut self, formula: Self::Formula) -> Result<Self::Formula, Self::Fault>;
    /// That the step makes these choices. Fails unless some step from each state, allowed or not,
    /// does: each choice is named once at most, and its term depends on the state alone.
    fn takes(&mut self, choices: &Choices) -> Result<Self::Formula, Self::Fault>;
    /// That the state has these values. Fails unless each is one constant for one state variable.
    fn has(&mut self, values: &Choices) -> Result<Self::Formula, Self::Fault>;
    /// Fails unless `parts` contradict each other.
    fn refute(&mut self, title: &str, parts: &[Self::Formula]) -> Result<(), Self::Fault>;
    fn malformed(&self, cause: &str) -> Self::Fault;
}

struct Checker<'a, P: Prover> {
    prover: &'a mut P,
    reachable: P::Formula,
    /// That an allowed step leads from the inductive set, and so into it.
    step: [P::Formula; 3],
    nothing: P::Formula,
    /// By node and truth value.
    sure: Map<(usize, bool), P::Formula>,
}

impl Evidence {
    /// Fails unless this shows that its answer is that of `question`.
    pub fn check<P: Prover>(
        &self,
        formula: &Formula,
        question: Question,
        prover: &mut P,
    ) -> Result<(), P::Fault> {
        let mut formula = formula.clone();
        let requirements = formula.requirements(question, self.answer);
        let requirements =
            requirements.ok_or_else(|| prover.malformed("the answer does not fit the question"))?;
        let mut checker = Checker::new(prover, self.reachable)?;
        let mut reasons = self.reasons.iter().peekable();
        for (position, &node) in formula.nodes().iter().enumerate() {
            checker.connect(position, node);
            while let Some((_, reason)) = reasons.next_if(|(own, _)| *own == position) {
                let (truth, states) = checker.reason(node, reason)?;
                checker.sure.insert((position, truth), states);
            }
        }
        if reasons.next().is_some() {
            return Err(checker.prover.malformed("a reason is out of order"));
        }
        let mut starts = self.starts.iter();
        for requirement in requirements {
            let (sure, initial) =
                (checker.sure(requirement.node, requirement.is_possible), checker.prover.initial());
            if requirement.is_possible {
                let values = starts
                    .next()
                    .ok_or_else(|| checker.prover.malformed("an initial state is missing"))?;
                let start = checker.prover.has(values)?;
                let wanted = checker.prover.all(&[initial, sure]);
                let misses = checker.prover.not(wanted);
                checker
                    .prover
                    .refute("the given state is initial, and as it should be", &[start, misses])?;
            } else {
                checker.includes("every initial state is as it should be", &[initial], sure)?;
            }
        }
        Ok(())
    }
}

impl<'a, P: Prover> Checker<'a, P> {
    fn new(prover: &'a mut P, reachable: Term) -> Result<Self, P::Fault> {
        let reachable = prover.states(reachable)?;
        let (initial, transition) = (prover.initial(), prover.transition());
        let outside = prover.not(reachable);
        prover.refute("the inductive set holds the initial states", &[initial, outside])?;
        let leaves = prover.after(outside)?;
        prover.refute("no step leaves the inductive set", &[reachable, transition, leaves])?;
        let step = [reachable, transition, prover.not(leaves)];
        let everything = prover.all(&[]);
        Ok(Checker {
            nothing: prover.not(everything),
            prover,
            reachable,
            step,
            sure: Map::default(),
        })
    }

    fn sure(&self, node: usize, truth: bool) -> P::Formula {
        self.sure.get(&(node, truth)).copied().unwrap_or(self.nothing)
    }

    fn either(&mut self, a: P::Formula, b: P::Formula) -> P::Formula {
        let neither = [self.prover.not(a), self.prover.not(b)];
        let neither = self.prover.all(&neither);
        self.prover.not(neither)
    }

    /// Says where a node without a temporal operator is sure.
    fn connect(&mut self, position: usize, node: Node) {
        let (if_true, if_false) = match node {
            Node::True => (self.prover.all(&[]), self.nothing),
            Node::Atom(atom) => {
                let holds = self.prover.atom(atom);
                (holds, self.prover.not(holds))
            }
            Node::Not(a) => (self.sure(a, false), self.sure(a, true)),
            Node::And(a, b) => {
                let both = [self.sure(a, true), self.sure(b, true)];
                (self.prover.all(&both), self.either(self.sure(a, false), self.sure(b, false)))
            }
            _ => return,
        };
        self.sure.extend([((position, true), if_true), ((position, false), if_false)]);
    }

    /// Shows that `conclusion` holds wherever, within the inductive set, all of `given` do.
    fn includes(
        &mut self,
        title: &str,
        given: &[P::Formula],
        conclusion: P::Formula,
    ) -> Result<(), P::Fault> {
        let fails = self.prover.not(conclusion);
        self.prover.refute(title, &[&[self.reachable, fails], given].concat())
    }

    /// Shows that every allowed step that satisfies all of `given` ends in `target`.
    fn every_step(
        &mut self,
        title: &str,
        given: &[P::Formula],
        target: P::Formula,
    ) -> Result<(), P::Fault> {
        let arrives = self.prover.after(target)?;
        let misses = self.prover.not(arrives);
        self.prover.refute(title, &[&self.step, given, &[misses]].concat())
    }

    /// Shows that from `sources`, the step with `choices` is allowed, satisfies `condition` and
    /// ends in `target`.
    fn some_step(
        &mut self,
        sources: P::Formula,
        choices: &Choices,
        condition: P::Formula,
        target: P::Formula,
    ) -> Result<(), P::Fault> {
        let given = [sources, self.prover.takes(choices)?];
        let wanted = [self.prover.transition(), condition, self.prover.after(target)?];
        let wanted = self.prover.all(&wanted);
        self.includes("the strategy takes an allowed step to where it should", &given, wanted)
    }

    /// The states of `states` that are not `before`.
    fn fresh(&mut self, states: P::Formula, before: P::Formula) -> P::Formula {
        let is_new = self.prover.not(before);
        self.prover.all(&[states, is_new])
    }

    /// Shows that from the last of `links` a path leads to `start` through states of `along`.
    fn chain(
        &mut self,
        start: P::Formula,
        links: &[Link],
        along: P::Formula,
    ) -> Result<P::Formula, P::Fault> {
        let anything = self.prover.all(&[]);
        links.iter().try_fold(start, |before, link| {
            let states = self.prover.states(link.states)?;
            let fresh = self.fresh(states, before);
            self.includes("the path stays where it should", &[fresh], along)?;
            self.some_step(fresh, &link.choices, anything, before).map(|()| states)
        })
    }

    /// The conditions that recur on the paths of `node`. There is at least one.
    fn conditions(&mut self, node: Node) -> Vec<P::Formula> {
        let fairness =
            if matches!(node, Node::Always(_)) { self.prover.fairness() } else { Vec::new() };
        if fairness.is_empty() { vec![self.prover.all(&[])] } else { fairness }
    }

    /// The truth value that `reason` shows `node` to have, and where.
    fn reason(&mut self, node: Node, reason: &Reason) -> Result<(bool, P::Formula), P::Fault> {
        match (node, reason) {
            (Node::Next(a), Reason::Step(link)) => {
                let (states, anything) = (self.prover.states(link.states)?, self.prover.all(&[]));
                self.some_step(states, &link.choices, anything, self.sure(a, true))?;
                Ok((true, states))
            }
            (Node::Next(a), &Reason::Closed(states)) => {
                let states = self.prover.states(states)?;
                self.every_step(
                    "every successor is as it should be",
                    &[states],
                    self.sure(a, false),
                )?;
                Ok((false, states))
            }
            (Node::Until(a, b), Reason::Reaches(links)) => {
                Ok((true, self.chain(self.sure(b, true), links, self.sure(a, true))?))
            }
            (Node::Until(a, b), &Reason::Closed(states)) => {
                let states = self.prover.states(states)?;
                self.includes("the closed set has no goal", &[states], self.sure(b, false))?;
                let goes_on = self.fresh(states, self.sure(a, false));
                self.every_step("no path leaves the closed set", &[goes_on], states)?;
                Ok((false, states))
            }
            (Node::Always(a) | Node::Forever(a), Reason::Recurs { states, chains }) => {
                let (states, conditions) = (self.prover.states(*states)?, self.conditions(node));
                if chains.len() != conditions.len() {
                    return Err(self.prover.malformed("each fairness condition needs a chain"));
                }
                for (chain, condition) in chains.iter().zip(conditions) {
                    let (first, rest) = chain
                        .split_first()
                        .ok_or_else(|| self.prover.malformed("a chain is empty"))?;
                    let seeds = self.prover.states(first.states)?;
                    self.includes("the path stays where it should", &[seeds], self.sure(a, true))?;
                    self.some_step(seeds, &first.choices, condition, states)?;
                    let covered = self.chain(seeds, rest, self.sure(a, true))?;
                    self.includes("the chain covers the recurrent set", &[states], covered)?;
                }
                Ok((true, states))
            }
            (Node::Always(a) | Node::Forever(a), Reason::Ends(descents)) => {
                let conditions = self.conditions(node);
                let states = descents.iter().try_fold(self.sure(a, false), |before, descent| {
                    self.descent(before, descent, &conditions)
                })?;
                Ok((false, states))
            }
            _ => Err(self.prover.malformed("a reason does not fit its operator")),
        }
    }

    /// If no fair path of the sought kind starts `before`, one from a fresh state stays among the
    /// fresh ones, where the condition never holds. So none starts in the result either.
    fn descent(
        &mut self,
        before: P::Formula,
        descent: &Descent,
        conditions: &[P::Formula],
    ) -> Result<P::Formula, P::Fault> {
        let states = self.prover.states(descent.states)?;
        let fresh = self.fresh(states, before);
        let Some(position) = descent.condition else {
            return self.every_step("every step descends", &[fresh], before).map(|()| states);
        };
        let &condition = conditions
            .get(position)
            .ok_or_else(|| self.prover.malformed("there is no such condition"))?;
        self.every_step("a fair step descends", &[fresh, condition], before)?;
        let no_higher = self.either(states, before);
        self.every_step("no step ascends", &[fresh], no_higher).map(|()| states)
    }
}

//! What evidence about infinitely many accepting steps must satisfy.
//!
//! A rank *falls* if it is at least 0 and drops by at least 1. Steps *lower* a list of ranks if one
//! falls while none before it rises, and *keep* it if none rises. A run whose steps all do one or
//! the other lowers it finitely often (Bradley, Manna and Sipma, CAV 2005).

use super::Fault;
use super::format::{Evidence, Move, Term, Trace};
use super::logic::{FALSE, Logic, Node, Sort, TRUE};
use super::operators::fitted;
use super::safety::{Checker, DEEPEST, Run};
use super::segments::Ending;
use super::system::{System, Window};
use crate::collections::Map;

pub const COUNT: &str = "accepting steps";
pub const IS_SAVED: &str = "a state is saved";
pub const SAVE: &str = "save this state";

/// Latches that watch a run, and restrict none. Lemmas may refer to them.
pub struct Monitor {
    pub accept: Node,
    /// The number of accepting steps, this one included.
    count: Node,
    /// Whether the state of an earlier accepting step, which was not the first, has been saved.
    is_saved: Node,
    /// Each of the model's latches, with its copy from that step.
    copies: Vec<(Node, Node)>,
}

impl Monitor {
    pub fn new(system: &mut System, accept: Node) -> Monitor {
        let latches: Vec<Node> = system.next.keys().copied().collect();
        let (counter, save) =
            (system.variable(COUNT.into(), Sort::Int), system.variable(SAVE.into(), Sort::Bool));
        let (flag, is_saved) = system.flag(IS_SAVED.into());
        let (logic, first) = (&mut system.logic, system.first);
        let (zero, wished) = (logic.integer(0), logic.all([save, accept]));
        let (before, saves) = (logic.choose(first, zero, counter), logic.without(wished, first));
        let successor = logic.shifted(before, 1);
        let count = logic.choose(accept, successor, before);
        system.next.extend([(counter, count), (flag, logic.any([is_saved, saves]))]);
        let mut copies = Vec::new();
        for latch in latches {
            let Some(symbol) = system.logic.as_variable(latch) else { continue };
            let copy = system.variable(format!("saved {}", symbol.name), symbol.sort);
            system.next.insert(copy, system.logic.choose(is_saved, copy, latch));
            copies.push((latch, copy));
        }
        // A latch that several delays share has several names, and so has its copy.
        let copy_of: Map<Node, Node> = copies.iter().copied().collect();
        let alias =
            |(name, node): (&String, &Node)| Some((format!("saved {name}"), *copy_of.get(node)?));
        let aliases: Vec<(String, Node)> = system.names.iter().filter_map(alias).collect();
        system.names.extend(aliases);
        Monitor { accept, count, is_saved, copies }
    }
}

pub fn falls(logic: &mut Logic, before: Node, after: Node) -> Node {
    let (zero, successor) = (logic.integer(0), logic.shifted(after, 1));
    let both = [logic.at_most(zero, before), logic.at_most(successor, before)];
    logic.all(both)
}

impl Checker<'_> {
    /// Checks evidence that some run has infinitely many accepting steps, or that none has.
    pub fn liveness(&mut self, monitor: &Monitor, evidence: &Evidence) -> Result<(), Fault> {
        match evidence {
            Evidence::Ranking { ranks } => self.ranking(monitor.accept, ranks),
            Evidence::Bounded { bound } => {
                let logic = &mut self.system.logic;
                let most = logic.integer(*bound);
                let holds = if *bound == 0 {
                    logic.not(monitor.accept)
                } else {
                    logic.at_most(monitor.count, most)
                };
                self.follows("the number of accepting steps is bounded", holds)
            }
            Evidence::Relations { observed, constants, ranks } => {
                let observed = self.terms.get(&self.system.logic, observed, None)?;
                if observed.iter().any(|&term| self.system.logic.is_array(term)) {
                    return Err(Fault::unchecked("relations that observe arrays have no rule"));
                }
                self.finiteness(&observed, constants)?;
                self.relations(monitor, &observed, ranks)
            }
            Evidence::Lasso { trace, loop_start } => self.lasso(monitor.accept, trace, *loop_start),
            Evidence::Recurrence { trace, set, ranks, moves } => {
                self.recurrence(monitor.accept, trace, *set, ranks, moves)
            }
            _ => Err(Fault::rejected("this kind of evidence does not decide a liveness property")),
        }
    }

    /// That the first `period` steps lower the ranks, or else keep them while `excused` holds.
    fn lowers(
        &mut self,
        window: &mut Window,
        period: usize,
        ranks: &[Node],
        excused: Node,
    ) -> Result<Node, Fault> {
        let (system, mut rest) = (&mut self.system, excused);
        for &rank in ranks.iter().rev() {
            let before = window.at(system, 0, rank, self.budget)?;
            let after = window.at(system, period, rank, self.budget)?;
            let (fell, kept) =
                (falls(&mut system.logic, before, after), system.logic.at_most(after, before));
            let later = system.logic.all([kept, rest]);
            rest = system.logic.any([fell, later]);
        }
        Ok(rest)
    }

    /// Shows that `holds` is true of any two later steps of a run, which are in `window`.
    fn of_any_two(&mut self, title: &str, window: &mut Window, holds: Node) -> Result<(), Fault> {
        let mut failure = vec![self.system.logic.not(holds)];
        for step in 0..2 {
            failure.push(window.given(&mut self.system, step, self.facts, self.budget)?);
        }
        let failure = self.system.logic.all(failure);
        self.refute(title, failure)
    }

    fn ranking(&mut self, accept: Node, ranks: &[Term]) -> Result<(), Fault> {
        let ranks = self.terms.get(&self.system.logic, ranks, Some(Sort::Real))?;
        let mut window = Window::new(&self.system, FALSE, None);
        let accepts = window.at(&mut self.system, 0, accept, self.budget)?;
        let excused = self.system.logic.not(accepts);
        let holds = self.lowers(&mut window, 1, &ranks, excused)?;
        self.of_any_two("accepting steps lower the ranks, and others keep them", &mut window, holds)
    }

    /// Terms without a range take finitely many values if they only pass on each other's values
    /// and `constants`.
    fn finiteness(&mut self, observed: &[Node], constants: &[Term]) -> Result<(), Fault> {
        let (system, budget) = (&mut self.system, self.budget);
        let mut window = Window::new(system, FALSE, None);
        let mut sources = self.terms.get(&system.logic, constants, Some(Sort::Real))?;
        let are_constant = sources.iter().all(|&source| system.logic.value(source).is_some());
        Fault::require(are_constant, || "a constant of the relations is none".into())?;
        let mut numbers = observed.to_vec();
        numbers.retain(|&term| system.logic[term].sort != Sort::Bool);
        for &number in &numbers {
            sources.push(window.at(system, 0, number, budget)?);
        }
        numbers.retain(|&number| system.logic[number].range.is_none());
        let mut holds = Vec::new();
        for number in numbers {
            let next = window.at(system, 1, number, budget)?;
            let options: Vec<Node> =
                sources.iter().map(|&source| system.logic.equal(next, source)).collect();
            holds.push(system.logic.any(options));
        }
        let holds = system.logic.all(holds);
        self.of_any_two("what is observed takes finitely many values", &mut window, holds)
    }

    /// Between any two accepting steps that agree on what is observed, some rank falls. By Ramsey's
    /// theorem there are then finitely many (Podelski and Rybalchenko, LICS 2004).
    fn relations(
        &mut self,
        monitor: &Monitor,
        observed: &[Node],
        ranks: &[Term],
    ) -> Result<(), Fault> {
        let (system, budget) = (&mut self.system, self.budget);
        let ranks = self.terms.get(&system.logic, ranks, Some(Sort::Real))?;
        // Anything but a copied latch becomes a new variable, about which nothing can be proved.
        let mut saved = Window::new(system, FALSE, None);
        monitor.copies.iter().for_each(|&(latch, copy)| saved.bind(0, latch, copy));
        let mut objection = vec![monitor.is_saved, monitor.accept];
        for &term in observed {
            let before = saved.at(system, 0, term, budget)?;
            objection.push(system.logic.equal(before, term));
        }
        for rank in ranks {
            let before = saved.at(system, 0, rank, budget)?;
            let fell = falls(&mut system.logic, before, rank);
            objection.push(system.logic.not(fell));
        }
        let objection = system.logic.all(objection);
        let holds = system.logic.not(objection);
        self.follows("a rank falls between accepting steps that look alike", holds)
    }

    /// The trace ends in the set. From each of its states some move leads back into it, and has an
    /// accepting step or lowers the ranks (Gupta, Henzinger, Majumdar, Rybalchenko and Xu, 2008).
    fn recurrence(
        &mut self,
        accept: Node,
        trace: &Trace,
        set: Term,
        ranks: &[Term],
        moves: &[Move],
    ) -> Result<(), Fault> {
        let set = self.terms.get(&self.system.logic, &[set], Some(Sort::Bool))?[0];
        let ranks = self.terms.get(&self.system.logic, ranks, Some(Sort::Real))?;
        self.system.require_state(&[&ranks[..], &[set]].concat(), "the set or a rank")?;
        let (state, tables) = if trace.segments.is_empty() {
            let Run { states: [_, state], tables, .. } = self.run(trace, accept, &[set], 0)?;
            (state, tables)
        } else {
            let Ending { state, tables, .. } = self.run_segments(trace, TRUE, &[accept, set])?;
            (state, tables)
        };
        let mut end = Window::new(&self.system, FALSE, Some(&tables));
        state.iter().for_each(|&(latch, value)| end.bind(0, latch, value));
        let is_reached =
            !trace.steps.is_empty() && end.at(&mut self.system, 0, set, self.budget)? == TRUE;
        Fault::require(is_reached, || "the trace does not end in the recurrent set".into())?;
        if moves.is_empty() {
            return Err(Fault::unchecked("the certificate does not say how to stay in the set"));
        }
        let mut state = Window::new(&self.system, FALSE, None);
        let mut failure = vec![state.at(&mut self.system, 0, set, self.budget)?];
        for steps in moves {
            Fault::require((1..=DEEPEST).contains(&steps.len()), || {
                "a move has a wrong length".into()
            })?;
            let mut window = self.after_move(&mut state, steps)?;
            let mut progress = vec![self.lowers(&mut window, steps.len(), &ranks, FALSE)?];
            let (system, budget) = (&mut self.system, self.budget);
            let mut required = vec![window.at(system, steps.len(), set, budget)?];
            for step in 0..steps.len() {
                failure.push(window.typed(system, step, budget)?);
                required.push(window.given(system, step, TRUE, budget)?);
                progress.push(window.at(system, step, accept, budget)?);
            }
            required.push(system.logic.any(progress));
            let works = system.logic.all(required);
            failure.push(system.logic.not(works));
        }
        let failure = self.system.logic.all(failure);
        self.refute("a move leads from each state of the set back into it", failure)
    }

    /// A window that starts in the same later state as another, with inputs of its own.
    pub fn in_state_of(&mut self, other: &mut Window) -> Result<Window<'static>, Fault> {
        let mut window = Window::new(&self.system, FALSE, None);
        for latch in self.system.next.keys().copied().collect::<Vec<_>>() {
            window.bind(0, latch, other.at(&mut self.system, 0, latch, self.budget)?);
        }
        Ok(window)
    }

    /// The steps of a move from the state of another window. An input that the move leaves out
    /// is false or zero.
    fn after_move(&mut self, state: &mut Window, steps: &Move) -> Result<Window<'static>, Fault> {
        let mut window = self.in_state_of(state)?;
        let all_inputs = self.system.inputs();
        for (step, inputs) in steps.iter().enumerate() {
            for &input in &all_inputs {
                window.bind(step, input, self.system.logic.default_like(input));
            }
            for (name, &term) in inputs {
                let (input, sort) = self.variable(name, false)?;
                let term = self.terms.get(&self.system.logic, &[term], Some(sort))?[0];
                let value = state.at(&mut self.system, 0, term, self.budget)?;
                window.bind(step, input, fitted(&mut self.system.logic, sort, value));
            }
        }
        Ok(window)
    }
}

//! What invariants and traces must satisfy.
//!
//! A lemma is proved by k-induction (Sheeran, Singh and Stålmarck, FMCAD 2000). It holds at the
//! first k + 1 steps of every run; and on any k + 1 later steps, it holds at the last if it holds
//! at the others. A shortest run to a failure repeats no state after its first step, so the later
//! steps may be taken to differ in any latches that determine the lemma, the constraints and
//! their own next values.

use std::collections::BTreeMap;

use super::Fault;
use super::format::{self, Lemma, Terms, Trace};
use super::logic::{FALSE, Logic, Node, Op, Sort, TRUE};
use super::system::{System, Tables, Window};
use crate::budget::Budget;

/// The deepest induction, and the longest period of a recurrent set.
pub const DEEPEST: usize = 100_000;

/// Gets the title of an obligation and a formula, and fails unless that is unsatisfiable.
pub type Discharge<'d> = &'d mut dyn FnMut(&str, &mut Logic, Node) -> Result<(), Fault>;

/// The check of one part of a certificate.
pub struct Checker<'a> {
    pub system: System,
    pub terms: Terms,
    /// What has been proved of every step of every run.
    pub facts: Node,
    pub discharge: Discharge<'a>,
    pub budget: &'a Budget,
}

/// Latches with their values.
pub type State = Vec<(Node, Node)>;

/// What a trace does.
pub struct Run<Truth = bool> {
    /// Whether the watched formula holds, at each step.
    pub watched: Vec<Truth>,
    /// The state before the marked step, and after the last.
    pub states: [State; 2],
    pub tables: Tables,
}

/// How a lemma is to be proved.
#[derive(Default)]
pub struct Induction<'a> {
    pub depth: usize,
    /// What holds at any step at which the lemma does for all values of its bound variables.
    pub instances: &'a [Node],
    /// Pairs of steps that may be taken to differ in the latches of `state`.
    pub distinct: &'a [(usize, usize)],
    pub state: &'a [Node],
}

/// Fails unless `formula` is unsatisfiable. Its arrays and floats never reach `discharge`.
pub fn refute(
    logic: &mut Logic,
    title: &str,
    formula: Node,
    discharge: Discharge,
    budget: &Budget,
) -> Result<(), Fault> {
    if formula == FALSE {
        return Ok(());
    }
    let formula = super::arrays::expand(logic, formula, budget)?;
    let formula = super::floats::expand(logic, formula, budget)?;
    discharge(title, logic, formula).map_err(|fault| fault.within(title))
}

impl Checker<'_> {
    pub fn refute(&mut self, title: &str, formula: Node) -> Result<(), Fault> {
        refute(&mut self.system.logic, title, formula, self.discharge, self.budget)
    }

    /// Shows that `formula` holds at any step at which the constraints and the facts do.
    pub fn follows(&mut self, title: &str, formula: Node) -> Result<(), Fault> {
        if formula == TRUE || self.conjuncts().contains(&formula) {
            return Ok(());
        }
        let given = self.system.given(self.facts);
        let failure = self.system.logic.without(given, formula);
        self.refute(title, failure)
    }

    pub fn lemma(&mut self, title: &str, lemma: &Lemma) -> Result<(), Fault> {
        let holds = self.terms.get(&self.system.logic, &lemma.holds, Some(Sort::Bool))?;
        let is_inside = |&(a, b): &(usize, usize)| a < b && b <= lemma.depth;
        let is_formed = lemma.depth <= DEEPEST && lemma.distinct.iter().all(is_inside);
        Fault::require(is_formed, || format!("{title} has a wrong depth or pair of steps"))?;
        let state =
            lemma.state.iter().map(|name| self.variable(name, true).map(|(latch, _)| latch));
        let state: Vec<Node> = state.collect::<Result<_, _>>()?;
        if !lemma.distinct.is_empty() {
            self.require_closed(title, &holds, &state)?;
        }
        let mut instances = Vec::new();
        for bindings in &lemma.instances {
            instances.extend(self.instance(&holds, bindings)?);
        }
        let Lemma { depth, distinct, .. } = lemma;
        self.induct(
            title,
            holds,
            Induction { depth: *depth, instances: &instances, distinct, state: &state },
        )
    }

    /// Shows that the latches outside `state` make no difference at a later step: neither to
    /// `holds`, nor to the constraints, nor to the next values of those inside.
    fn require_closed(&mut self, title: &str, holds: &[Node], state: &[Node]) -> Result<(), Fault> {
        let (system, budget) = (&mut self.system, self.budget);
        let mut watched = vec![system.logic.all(holds), system.given(TRUE)];
        watched.extend(state.iter().map(|latch| system.next[latch]));
        let [mut real, mut other] = [(); 2].map(|()| Window::new(system, FALSE, None));
        for node in system.logic.cone(&watched, |_| false) {
            let is_shared = state.contains(&node) || !system.next.contains_key(&node);
            if is_shared && system.logic.as_variable(node).is_some() {
                other.bind(0, node, real.at(system, 0, node, budget)?);
            }
        }
        let mut same = Vec::new();
        for node in watched {
            let [a, b] = [real.at(system, 0, node, budget)?, other.at(system, 0, node, budget)?];
            same.push(system.logic.equal(a, b));
        }
        let (given, same) = (real.given(system, 0, self.facts, budget)?, system.logic.all(same));
        let typed = other.typed(system, 0, budget)?;
        let differs = system.logic.not(same);
        let failure = system.logic.all([given, typed, differs]);
        self.refute(&format!("the state of {title} is all that it depends on"), failure)
    }

    /// Proves `conjuncts`, and adds them to the facts.
    pub fn induct(
        &mut self,
        title: &str,
        conjuncts: Vec<Node>,
        Induction { depth, instances, distinct, state }: Induction,
    ) -> Result<(), Fault> {
        let (system, budget) = (&mut self.system, self.budget);
        let holds = system.logic.all(conjuncts.clone());
        if holds == TRUE {
            return Ok(());
        }
        let [mut start, mut later] = [TRUE, FALSE].map(|first| Window::new(system, first, None));
        let instantiated = system.logic.all(instances);
        // The base case is built from its last step back: a run may end at any failure.
        let mut base = FALSE;
        let mut step = Vec::new();
        for time in (0..=depth).rev() {
            let holds_now = start.at(system, time, holds, budget)?;
            let fails = system.logic.choose(holds_now, base, TRUE);
            let given = start.given(system, time, self.facts, budget)?;
            base = system.logic.all([given, fails]);

            let holds_now = later.at(system, time, holds, budget)?;
            step.push(if time == depth { system.logic.not(holds_now) } else { holds_now });
            step.push(later.given(system, time, self.facts, budget)?);
            if time < depth {
                step.push(later.at(system, time, instantiated, budget)?);
            }
        }

        for &(a, b) in distinct {
            let mut same = Vec::new();
            for &latch in state {
                let [a, b] =
                    [later.at(system, a, latch, budget)?, later.at(system, b, latch, budget)?];
                same.push(system.logic.equal(a, b));
            }
            let same = system.logic.all(same);
            step.push(system.logic.not(same));
        }
        let step = system.logic.all(step);
        self.refute(&format!("{title} holds at the start"), base)?;
        self.refute(&format!("{title} is {depth}-inductive"), step)?;
        self.facts = self.system.logic.all([&self.conjuncts(), &conjuncts, instances].concat());
        Ok(())
    }

    fn conjuncts(&self) -> Vec<Node> {
        let entry = &self.system.logic[self.facts];
        if entry.op == Op::And { entry.args.clone() } else { vec![self.facts] }
    }

    /// Shows that `check` fails at the last step of a run.
    pub fn violation(&mut self, check: Node, trace: &Trace) -> Result<(), Fault> {
        if !trace.segments.is_empty() {
            let fails = self.run_segments(trace, check, &[])?.fails_at_last;
            return Fault::require(fails, || {
                "the trace does not end in its first violation".into()
            });
        }
        match self.evaluate(trace, check, &[], 0)?.watched.last() {
            None | Some(&TRUE) => Err(Fault::rejected("the trace does not end in a violation")),
            // It is false, or rests on mathematical functions of constants or on equal arrays.
            Some(&holds) => self.refute("the trace ends in a violation", holds),
        }
    }

    /// Evaluates a trace, which must satisfy the constraints. The states hold every latch that
    /// those, `watched` and `also` depend on.
    pub fn run(
        &mut self,
        trace: &Trace,
        watched: Node,
        also: &[Node],
        mark: usize,
    ) -> Result<Run, Fault> {
        Fault::require(trace.segments.is_empty(), || "this trace cannot be in segments".into())?;
        let Run { watched, states, tables } = self.evaluate(trace, watched, also, mark)?;
        let logic = &self.system.logic;
        let is_constant =
            |&node: &Node| node <= TRUE || logic.value(node).is_some() || logic.is_array(node);
        if !watched.iter().chain(states.iter().flatten().map(|(_, value)| value)).all(is_constant) {
            return Err(Fault::unchecked(
                "the run rests on irrational values, or on an equation between arrays",
            ));
        }
        Ok(Run {
            watched: watched.into_iter().map(|holds| holds == TRUE).collect(),
            states,
            tables,
        })
    }

    /// The same, where a value may keep mathematical functions of constants.
    fn evaluate(
        &mut self,
        trace: &Trace,
        watched: Node,
        also: &[Node],
        mark: usize,
    ) -> Result<Run<Node>, Fault> {
        let (tables, mut state) = (self.tables(trace)?, self.values(&trace.initial, true)?);
        let latches = self.system.latches_behind(&[also, &[watched]].concat());
        let constraint = self.system.given(TRUE);
        let (mut truths, mut marked) = (Vec::new(), Vec::new());
        let mut allowed = Vec::new();
        for (time, inputs) in trace.steps.iter().enumerate() {
            let first = if time == 0 { TRUE } else { FALSE };
            let mut window = Window::new(&self.system, first, Some(&tables));
            for (variable, value) in self.values(inputs, false)?.iter().chain(&state) {
                window.bind(0, *variable, *value);
            }
            let (system, budget) = (&mut self.system, self.budget);
            let is_allowed = window.at(system, 0, constraint, budget)?;
            allowed.push(is_allowed);
            Fault::require(is_allowed != FALSE, || {
                format!("step {time} of the trace breaks a constraint")
            })?;
            truths.push(window.at(system, 0, watched, budget)?);
            let next =
                latches.iter().map(|&latch| Ok((latch, window.at(system, 1, latch, budget)?)));
            let before = std::mem::replace(&mut state, next.collect::<Result<_, Fault>>()?);
            if time == mark {
                marked = before;
            }
        }
        let is_allowed = self.system.logic.all(allowed);
        let is_broken = self.system.logic.not(is_allowed);
        self.refute("the trace meets the constraints", is_broken)?;
        Ok(Run { watched: truths, states: [marked, state], tables })
    }

    /// The variable with this name, and its sort. It must be a latch, or else an input.
    pub fn variable(&self, name: &str, is_latch: bool) -> Result<(Node, Sort), Fault> {
        let (system, node) = (&self.system, self.system.named(name)?);
        let is_right = node != system.first && system.next.contains_key(&node) == is_latch;
        let symbol = system.logic.as_variable(node).filter(|_| is_right);
        Ok((
            node,
            symbol.ok_or_else(|| Fault::rejected(format!("`{name}` cannot be set here")))?.sort,
        ))
    }

    pub fn values(
        &mut self,
        texts: &BTreeMap<String, String>,
        are_latches: bool,
    ) -> Result<State, Fault> {
        let entry = |(name, text): (&String, &String)| {
            let (variable, sort) = self.variable(name, are_latches)?;
            Ok((variable, format::value(&mut self.system.logic, sort, text)?))
        };
        texts.iter().map(entry).collect()
    }

    pub fn tables(&mut self, trace: &Trace) -> Result<Tables, Fault> {
        let (System { logic, functions, results, .. }, mut tables) =
            (&mut self.system, Tables::default());
        for (name, args, result) in &trace.functions {
            let missing = || Fault::rejected(format!("the model has no `{name}`"));
            let takes_args = |&&id: &&usize| logic.symbols[id].parameters.len() == args.len();
            let id = *functions.get(name).filter(takes_args).ok_or_else(missing)?;
            let (parameters, sort) = (logic.symbols[id].parameters.clone(), logic.symbols[id].sort);
            let point =
                parameters.iter().zip(args).map(|(&sort, arg)| format::value(logic, sort, arg));
            let point = point.collect::<Result<_, _>>()?;
            let result = format::value(logic, sort, result)?;
            // A point that no step visits may hold anything, so a wrong value there is dropped.
            if results.get(&id).is_none_or(|range| logic.is_within(result, range)) {
                tables.insert((id, point), result);
            }
        }
        Ok(tables)
    }
}

//! Watches any number of requirements on one trace, each by the engine that suits it.
//!
//! A direct monitor is proved to be prompt only on steps that it can evaluate. At any other step it
//! hands over to the automata, which are first given the steps so far. Where that would take too
//! long it goes on, and says that its `unknown` may stand for another verdict.

use super::compile::Compiler;
use super::evaluation::{Evaluation, Judgement};
use super::plan::{self, Direct, LONG_REACH, MAY_BE_LATE, Settings};
use super::{Assumption, Requirement, Row, Watch};
use crate::analysis::{LoadError, Message};
use crate::budget::{Budget, Stop};
use crate::ltl::Unary;
use crate::rv::direct::{Output, Run, Time};
use crate::rv::{Reset, Verdict};
use crate::term::{Term, TermStore};

/// Automata are slow if so many steps take this much work.
const PATIENT_STEPS: u64 = 1000;
const PATIENT_WORK: u64 = 20_000_000;
pub const UNDECIDED: &str = "a model-checking query ran out of budget";
const UNOBSERVED: &str =
    "a value is not observed, and it would take too long to work out what it can be";

/// What is known of a requirement after a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    pub verdict: Verdict,
    /// Why something may have been missed.
    doubt: Option<&'static str>,
}

enum Engine {
    Automata {
        watch: Box<Watch>,
        /// Whether it watches the body of `G` anew at each step, to find every violation.
        is_recurrent: bool,
        last: Verdict,
    },
    Direct {
        output: Box<Output>,
        /// The atoms whose absence matters, once an atom has been absent.
        fragile: Option<Vec<usize>>,
    },
}

struct Entry {
    requirement: Requirement,
    engine: Engine,
    /// The variables whose values outside their types concern it; all, under a model.
    concerns: Option<Vec<Term>>,
}

pub struct Panel {
    /// As it was before the trace added terms to it.
    assumption: Assumption,
    settings: Settings,
    entries: Vec<Entry>,
    statuses: Vec<Status>,
    evaluation: Option<Evaluation>,
    /// How many entries are watched by automata.
    automata: usize,
    time: Option<Time>,
    steps: u64,
    /// What to say if the automata turn out to be slow on a long trace.
    if_slow: Vec<Message>,
    pub warnings: Vec<Message>,
}

impl Panel {
    /// `warn` is told of a slow start before it happens.
    pub fn new(
        assumption: &Assumption,
        requirements: Vec<Requirement>,
        settings: Settings,
        warn: &mut dyn FnMut(Message),
        budget: &Budget,
    ) -> Result<Panel, LoadError> {
        let mut panel = Panel {
            assumption: assumption.clone(),
            settings,
            entries: Vec::new(),
            statuses: vec![Status { verdict: Verdict::Unknown, doubt: None }; requirements.len()],
            evaluation: None,
            automata: 0,
            time: None,
            steps: 0,
            if_slow: Vec::new(),
            warnings: Vec::new(),
        };
        let mut compiler = None;
        for mut requirement in requirements {
            if settings.mode.counts_all {
                requirement = without_memory_of_violations(requirement);
            }
            let engine = panel.engine(&requirement, &mut compiler, warn, budget)?;
            let concerns = assumption.is_free.then(|| assumption.variables_of(&requirement));
            panel.entries.push(Entry { requirement, engine, concerns });
        }
        let outputs: Vec<&Output> = panel.entries.iter().filter_map(Entry::output).collect();
        if let Some(Compiler { program, computed, .. }) = compiler.filter(|_| !outputs.is_empty()) {
            let run = Run::new(&program, &outputs, computed);
            panel.evaluation = Some(Evaluation::new(assumption, program, run));
        }
        Ok(panel)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| &entry.requirement.name[..])
    }

    pub fn statuses(&self) -> &[Status] {
        &self.statuses
    }

    fn engine(
        &mut self,
        requirement: &Requirement,
        compiler: &mut Option<Compiler>,
        warn: &mut dyn FnMut(Message),
        budget: &Budget,
    ) -> Result<Engine, LoadError> {
        let Panel { assumption, settings, .. } = self;
        let insists = settings.is_direct || settings.mode.has_clock;
        let prefers = !settings.is_prompt() || assumption.is_costly(requirement);
        if insists || (prefers && !settings.forces_automata()) {
            let compiler = compiler.get_or_insert_with(|| Compiler::new(assumption, settings.mode));
            let text = match assumption.direct(compiler, requirement, *settings, budget)? {
                Direct::Fits(output) => {
                    return Ok(Engine::Direct { output: Box::new(output), fragile: None });
                }
                Direct::NeverTrue(_) => plan::explanation(requirement, MAY_BE_LATE, true),
                Direct::Unfit { reason, is_only_late } => {
                    plan::explanation(requirement, reason, is_only_late)
                }
            };
            if insists || requirement.unrolled().is_none() {
                return Err(LoadError::unplaced(text));
            } else if requirement.formula.reach() > LONG_REACH {
                warn(Message::warning(text + ". Its automaton may be slow"));
            } else {
                self.if_slow.push(Message::warning(text + ". So monitoring is slow"));
            }
        }
        self.automata(requirement, budget)
    }

    fn automata(
        &mut self,
        requirement: &Requirement,
        budget: &Budget,
    ) -> Result<Engine, LoadError> {
        let mut watched = requirement.clone();
        let body = watched.formula.invariant().filter(|_| self.settings.mode.counts_all);
        watched.formula.whole = body.unwrap_or(watched.formula.whole);
        let is_recurrent = body.is_some() && !self.assumption.looks_ahead(&watched);
        if self.settings.mode.counts_all && !is_recurrent {
            let text = format!(
                "of `{}`, only the first violation after a reset is found",
                requirement.name
            );
            self.warnings.push(Message::warning(text));
        }
        let Some(temporal) = if is_recurrent { &watched } else { requirement }.unrolled() else {
            let text =
                format!("the windows of `{}` are too long for an automaton", requirement.name);
            return Err(LoadError::unplaced(text));
        };
        let mut watch = self
            .assumption
            .watch(&temporal, self.settings.method, budget)
            .map_err(LoadError::Stopped)?;
        if self.automata == 0 && watch.is_vacuous(budget).map_err(LoadError::Stopped)? {
            let text = "the assumption has no fair run, so every trace is out of model";
            self.warnings.push(Message::warning(text));
        }
        self.automata += 1;
        Ok(Engine::Automata { watch: Box::new(watch), is_recurrent, last: Verdict::Unknown })
    }

    /// Takes the step `row`, whose terms `source` owns.
    #[inline]
    pub fn step(
        &mut self,
        source: &TermStore,
        row: &mut Row,
        budget: &Budget,
    ) -> Result<(), LoadError> {
        if self.settings.mode.has_clock {
            self.check_time(row)?;
        }
        if self.automata < self.entries.len() {
            self.step_directly(row, budget)?;
        }
        if self.automata == 0 {
            return Ok(());
        }
        self.steps += 1;
        if self.steps == PATIENT_STEPS && budget.spent() > PATIENT_WORK {
            self.warnings.append(&mut self.if_slow);
        }
        // A letter means something only to the automaton that gave it. So a row keeps its letter
        // only if no other can ever see it, not even one that takes over later and reads the log.
        let is_alone = self.entries.len() == 1;
        for (entry, status) in self.entries.iter_mut().zip(&mut self.statuses) {
            if entry.output().is_none() {
                entry
                    .step_automata(source, row, status, self.settings, budget)
                    .map_err(LoadError::Stopped)?;
                row.letter = row.letter.filter(|_| is_alone);
            }
        }
        Ok(())
    }

    /// A step that is refused leaves the time as it was.
    fn check_time(&mut self, row: &Row) -> Result<(), LoadError> {
        if row.time.is_none() {
            return Err(LoadError::unplaced("this step has no time stamp"));
        }
        if row.time < self.time && row.reset != Reset::Hard {
            return Err(LoadError::unplaced("the time goes back here, and there is no hard reset"));
        }
        self.time = row.time;
        Ok(())
    }

    fn step_directly(&mut self, row: &mut Row, budget: &Budget) -> Result<(), LoadError> {
        let Some(evaluation) = &mut self.evaluation else { return Ok(()) };
        budget.spend(evaluation.run.size()).map_err(LoadError::Stopped)?;
        let Judgement { is_allowed, uses_all } = evaluation.step(row);
        let Evaluation { program, run, .. } = evaluation;
        // Without rules, only a prompt verdict can rest on what is not observed.
        let minds_gaps = self.settings.is_prompt()
            || (self.settings.mode.counts_all && !program.frame.rules.is_empty());
        let has_gaps = minds_gaps && !run.knows_all_atoms();
        let mut doubtful = Vec::new();
        for (number, (entry, status)) in self.entries.iter_mut().zip(&mut self.statuses).enumerate()
        {
            let is_outside = !is_allowed.possibly || entry.is_outside(row);
            let Engine::Direct { output, fragile } = &mut entry.engine else { continue };
            let seen = if is_outside { Verdict::OutOfModel } else { run.verdict(output) };
            status.advance(seen, row.reset, self.settings);
            if has_gaps && fragile.is_none() {
                *fragile = Some(program.fragile_atoms(output, budget).map_err(LoadError::Stopped)?);
            }
            let lacks_atom =
                has_gaps && fragile.iter().flatten().any(|&atom| !run.atoms[atom].is_known());
            let is_partial = !uses_all || lacks_atom || (minds_gaps && !is_allowed.is_known());
            if is_partial && status.doubt.is_none() && status.verdict != Verdict::OutOfModel {
                doubtful.push(number);
            }
        }
        doubtful.into_iter().try_for_each(|number| self.hand_over(number, budget))?;
        if let Some(evaluation) = &mut self.evaluation {
            evaluation.record(row, uses_all);
        }
        Ok(())
    }

    /// Has the automata take over an entry as it was before the step at hand, if they can.
    #[cold]
    fn hand_over(&mut self, number: usize, budget: &Budget) -> Result<(), LoadError> {
        let requirement = self.entries[number].requirement.clone();
        let Some(Evaluation { program, log, .. }) = &self.evaluation else { return Ok(()) };
        // What a model hides, only the automata can find, however long they take.
        let is_hidden = !program.frame.rules.is_empty() || !self.assumption.computed.is_empty();
        let is_affordable = requirement.formula.reach() <= LONG_REACH
            || (is_hidden && requirement.unrolled().is_some());
        let is_possible =
            is_affordable && !self.settings.is_direct && !self.settings.mode.has_clock;
        let Some(log) = log.clone().filter(|_| is_possible) else {
            self.statuses[number].doubt = Some(UNOBSERVED);
            return Ok(());
        };
        self.entries[number].engine = self.automata(&requirement, budget)?;
        let status = &mut self.statuses[number];
        *status = Status { verdict: Verdict::Unknown, doubt: None };
        for mut row in log {
            let source = &self.assumption.model.base.terms;
            let replayed =
                self.entries[number].step_automata(source, &mut row, status, self.settings, budget);
            replayed.map_err(LoadError::Stopped)?;
        }
        Ok(())
    }
}

/// `G H a` says no more than `G a`, but would be violated at every step after the first violation.
pub(super) fn without_memory_of_violations(mut requirement: Requirement) -> Requirement {
    let formula = &mut requirement.formula;
    if let Some(body) = formula.invariant() {
        formula.whole = body;
        let body = formula.historical().unwrap_or(body);
        formula.whole = formula.unary(Unary::Always, None, body);
    }
    requirement
}

impl Status {
    /// Why an `unknown` may stand for another verdict, if it may.
    #[inline]
    pub fn doubt(&self) -> Option<&'static str> {
        self.doubt.filter(|_| self.verdict == Verdict::Unknown)
    }

    /// Takes in what a step shows by itself.
    #[inline]
    fn advance(&mut self, seen: Verdict, reset: Reset, settings: Settings) {
        let lasts = match (self.verdict, reset) {
            _ if settings.mode.counts_all || seen == Verdict::OutOfModel => false,
            (Verdict::Unknown, _) | (_, Reset::Hard) => false,
            (verdict, Reset::Soft) => verdict == Verdict::OutOfModel,
            (_, Reset::None) => true,
        };
        self.verdict = if lasts { self.verdict } else { seen };
        self.doubt = self.doubt.filter(|_| reset != Reset::Hard);
    }
}

impl Entry {
    fn output(&self) -> Option<&Output> {
        if let Engine::Direct { output, .. } = &self.engine { Some(output) } else { None }
    }

    /// Whether `row` has a value outside its type that concerns this entry.
    #[inline]
    fn is_outside(&self, row: &Row) -> bool {
        let concerns = |term| self.concerns.as_ref().is_none_or(|own| own.contains(term));
        row.outside.iter().any(concerns)
    }

    #[inline]
    fn step_automata(
        &mut self,
        source: &TermStore,
        row: &mut Row,
        status: &mut Status,
        settings: Settings,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let is_outside = self.is_outside(row);
        let Engine::Automata { watch, is_recurrent, last } = &mut self.engine else {
            return Ok(());
        };
        let reset = if *is_recurrent && row.reset == Reset::None { Reset::Soft } else { row.reset };
        let given = std::mem::replace(&mut row.reset, reset);
        let answer = watch.step(source, row, budget)?;
        row.reset = given;
        let verdict = answer.unwrap_or(Verdict::Unknown);
        let is_news = std::mem::replace(last, verdict) != verdict || reset != Reset::None;
        let was_outside = status.verdict == Verdict::OutOfModel && reset != Reset::Hard;
        status.verdict = match verdict {
            _ if is_outside => Verdict::OutOfModel,
            Verdict::OutOfModel => verdict,
            Verdict::False if is_news && settings.mode.counts_all => verdict,
            _ if settings.mode.counts_all => Verdict::Unknown,
            _ if was_outside => Verdict::OutOfModel,
            _ => verdict,
        };
        status.doubt = answer.is_none().then_some(UNDECIDED);
        Ok(())
    }
}

impl Assumption {
    /// The variables whose present or next values `requirement` mentions.
    pub(super) fn variables_of(&self, requirement: &Requirement) -> Vec<Term> {
        let mentioned = self.model.base.terms.variables_of(requirement.atoms.iter().copied());
        let variables = self.model.variables.iter();
        variables
            .filter(|v| mentioned.contains(&v.now) || mentioned.contains(&v.next))
            .map(|v| v.now)
            .collect()
    }

    fn looks_ahead(&self, requirement: &Requirement) -> bool {
        let mentioned = self.model.base.terms.variables_of(requirement.atoms.iter().copied());
        requirement.formula.looks_ahead()
            || self.model.variables.iter().any(|v| mentioned.contains(&v.next))
    }
}

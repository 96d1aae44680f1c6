//! Liveness properties: runs the engines on each, replays what refutes it, and puts the argument
//! in the program's own words.

use super::execution::Tree;
use super::lasso::{self, Looping};
use super::replay::stop_of;
use super::{Execution, Property, Verdict};
use crate::budget::{Budget, Stop};
use crate::interp::simplify;
use crate::ltl::{Lasso, Shared};
use crate::lustre::{self, Lowered, Meaning, Site, Temporal};
use crate::mc::Options;
use crate::mc::live::{self, Decision, Evidence, Origin, Undecided};
use crate::system::System;
use crate::term::{Op, Sort, Substitution, Term, TermStore};

/// A delay that the source does not spell out is shown through this many others.
const DEEPEST_DELAY: usize = 1;
/// The work that may go into shortening one expression.
const SHORTENING_WORK: u64 = 1_000_000;

/// Why a liveness property holds or fails. Expressions describe every step but the first, and a
/// state is what `pre` refers to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Argument {
    /// Each violation lowers the ranks, read lexicographically, and no other step raises them.
    #[non_exhaustive]
    Ranking {
        /// The ranks, most significant first.
        ranks: Vec<String>,
        /// What holds throughout.
        invariant: Vec<String>,
    },
    /// There are at most so many violations.
    #[non_exhaustive]
    Bounded {
        /// That number.
        bound: usize,
        /// What holds throughout.
        invariant: Vec<String>,
    },
    /// Between any two violations that agree on what is observed, some rank falls.
    #[non_exhaustive]
    Relations {
        /// The ranks, in no order.
        ranks: Vec<String>,
        /// Expressions with finitely many values.
        observed: Vec<String>,
        /// What holds throughout.
        invariant: Vec<String>,
    },
    /// The trace's last steps repeat for ever.
    #[non_exhaustive]
    Lasso {
        /// The first of them.
        loop_start: usize,
    },
    /// The trace's last steps repeat for ever in all that the property depends on. No way was
    /// found for the rest of the model to repeat with them.
    #[non_exhaustive]
    ConeLasso {
        /// The first of them.
        loop_start: usize,
        /// The streams that need not repeat; none, if they could not be worked out.
        outside: Vec<String>,
    },
    /// The trace leads into a set of states from which violations can recur for ever.
    #[non_exhaustive]
    Recurrence {
        /// The set.
        set: String,
        /// The steps that lead from the set back into it.
        period: usize,
        /// What counts down to the next violation; nothing, if every period has one.
        ranks: Vec<String>,
    },
}

impl Argument {
    /// A loop in which every stream repeats but those `outside`.
    pub(super) fn lasso(loop_start: usize, outside: Vec<String>) -> Argument {
        match outside[..] {
            [] => Argument::Lasso { loop_start },
            _ => Argument::ConeLasso { loop_start, outside },
        }
    }
}

/// One liveness property of the node at the root of `tree`.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub tree: Tree<'a>,
    pub temporal: &'a Temporal,
    /// Checks that are valid.
    pub invariants: &'a [Site],
    pub options: &'a Options,
    pub trace_callees: bool,
}

/// Is shown each confirmed decision, and the nodes of its formula that share a latch.
pub type Record<'a> = &'a mut dyn FnMut(&Lowered, &[Shared], &mut Decision);

impl Question<'_> {
    /// Fills in the verdict of `property`, with its evidence. Returns whether it is valid only
    /// because no infinite run is fair.
    pub fn answer(self, property: &mut Property, record: Record, budget: &Budget) -> bool {
        self.decide(property, record, budget).unwrap_or_else(|verdict| {
            property.verdict = verdict;
            false
        })
    }

    /// The atoms, and then the fairness conditions.
    fn streams(self) -> Vec<Site> {
        let streams = self.temporal.atoms.iter().chain(&self.tree.node(0).fairness);
        streams.map(|stream| (0, stream.index())).collect()
    }

    fn decide(
        self,
        property: &mut Property,
        record: Record,
        budget: &Budget,
    ) -> Result<bool, Verdict> {
        let Tree { program, instances, .. } = self.tree;
        let mut lowered =
            lustre::lower_observing(program, instances, self.invariants, &self.streams(), budget)
                .map_err(|failure| Verdict::Unknown(stop_of(failure)))?;
        let observed = lowered.system.properties.split_off(self.invariants.len());
        let (atoms, fairness) = observed.split_at(self.temporal.atoms.len());
        let mut product = lowered.system.clone();
        let violations =
            self.temporal.formula.add_violations(&mut product, atoms, self.temporal.span);
        let conditions = [&violations.conditions, fairness].concat();
        let mut decision = live::check(&product, &conditions, &observed, self.options, budget)
            .map_err(|why| match why {
                Undecided::Stopped(stop) => Verdict::Unknown(stop),
                Undecided::InternalError(cause) => Verdict::InternalError(cause),
            })?;
        let is_valid = decision.evidence.is_proof();
        match &decision.evidence {
            Evidence::Lasso { trace, loop_start } => {
                let found = (trace, *loop_start);
                let looping = lasso::close(self.tree, &lowered, &self.streams(), found, budget)?;
                self.confirm_lasso(&looping, budget)?;
                property.trace = Some(self.replay(&looping.once, budget)?);
                property.argument = Some(looping.argument);
            }
            Evidence::Recurrence { stem, .. } => {
                let scenario = lowered.scenario(program, instances, stem);
                property.trace = Some(self.replay(&scenario, budget)?);
            }
            _ => {}
        }
        property.verdict = if is_valid { Verdict::Valid } else { Verdict::Falsifiable };
        property.depth = property.trace.as_ref().map_or(0, |trace| trace.steps);
        property.engine = Some(decision.engine);
        let name = |terms: &TermStore, variable| self.name(&lowered, terms, variable, 0);
        let first = lowered.system.first;
        property.argument.get_or_insert_with(|| argument(&mut decision, first, &name, budget));
        record(&lowered, &violations.shared, &mut decision);
        Ok(is_valid && live::has_no_fair_run(&lowered.system, fairness, self.options, budget))
    }

    fn simulate(
        self,
        scenario: &lustre::Scenario,
        watched: &[Site],
        budget: &Budget,
    ) -> Result<lustre::Run, Verdict> {
        let run =
            lustre::simulate(self.tree.program, self.tree.instances, scenario, watched, budget)
                .map_err(|failure| Verdict::Unknown(stop_of(failure)))?;
        if run.broken_constraints.is_empty() { Ok(run) } else { Err(wrong("breaks an assertion")) }
    }

    fn replay(self, scenario: &lustre::Scenario, budget: &Budget) -> Result<Execution, Verdict> {
        let watched = self.tree.visible_streams(scenario.steps, self.trace_callees);
        Ok(self.tree.execution(scenario, &watched, &self.simulate(scenario, &watched, budget)?))
    }

    /// Simulates two turns of the loop, in which the streams must repeat as is claimed, and
    /// evaluates the formula on what the simulator saw.
    fn confirm_lasso(self, looping: &Looping, budget: &Budget) -> Result<(), Verdict> {
        let (length, loop_start) = (looping.once.steps, looping.loop_start);
        let rows = self.simulate(&looping.twice, &looping.repeating, budget)?.values;
        let repeats = |row: &Vec<Option<lustre::Value>>| {
            // Whether a stream's clock ticks is up to other streams.
            let mut turns = row[loop_start..length].iter().zip(&row[length..]);
            turns.all(|(first, second)| first == second || first.is_none() || second.is_none())
        };
        if !rows.iter().all(repeats) {
            return Err(wrong("does not repeat"));
        }
        let truths = |row: &Vec<Option<lustre::Value>>| Lasso {
            values: row[..length].iter().map(|v| v.as_ref().is_some_and(|v| v.is_true())).collect(),
            loop_start,
        };
        let lassos: Vec<Lasso> = rows[..self.streams().len()].iter().map(truths).collect();
        let (atoms, fairness) = lassos.split_at(self.temporal.atoms.len());
        if !fairness.iter().all(|condition| condition.values[loop_start..].contains(&true)) {
            return Err(wrong("is not fair"));
        }
        if self.temporal.formula.holds_on(atoms) {
            Err(wrong("satisfies the property"))
        } else {
            Ok(())
        }
    }

    /// The name of a variable. One that is not the program's belongs to the formula's tableau.
    fn name(self, lowered: &Lowered, terms: &TermStore, variable: Term, delays: usize) -> String {
        let qualified = |instance: usize, name: String| match instance {
            0 => name,
            _ => format!("{}.{name}", self.tree.path(instance)),
        };
        match lowered.meaning(self.tree.program, self.tree.instances, terms, variable) {
            _ if variable == lowered.system.first => "(true -> false)".to_owned(),
            Some(Meaning::Named { instance, name }) => qualified(instance, name),
            Some(Meaning::Previous { instance, name }) => {
                format!("pre {}", qualified(instance, name))
            }
            Some(Meaning::Written { instance, span, part }) => {
                let words: Vec<&str> = self.tree.sources.slice(span).split_whitespace().collect();
                match (instance, part.is_empty()) {
                    (0, true) => words.join(" "),
                    _ => qualified(instance, format!("({}){part}", words.join(" "))),
                }
            }
            Some(Meaning::Delayed(next)) if delays < DEEPEST_DELAY => {
                format!(
                    "pre ({})",
                    lustre::expression(terms, next, &|inner| self.name(
                        lowered,
                        terms,
                        inner,
                        delays + 1
                    ))
                )
            }
            Some(Meaning::Delayed(_)) => "pre (…)".to_owned(),
            None => {
                format!("tableau_{}", variable.index().saturating_sub(lowered.system.terms.len()))
            }
        }
    }
}

/// An equal term: a formula simplified, or a piecewise rank with its conditions simplified.
fn shortened(terms: &mut TermStore, term: Term, budget: &Budget) -> Result<Term, Stop> {
    if terms.sort(term) == Sort::Bool {
        return simplify(terms, term, budget);
    }
    let mut conditions = Substitution::default();
    for part in terms.subterms([term]) {
        if terms.op(part) == Op::Ite && terms.sort(part) != Sort::Bool {
            let condition = terms.args(part)[0];
            conditions.bind(condition, simplify(terms, condition, budget)?);
        }
    }
    Ok(conditions.apply(terms, term))
}

/// The evidence of `decision`, with each variable of the system under its `name`.
pub(super) fn argument(
    decision: &mut Decision,
    first: Term,
    name: &dyn Fn(&TermStore, Term) -> String,
    budget: &Budget,
) -> Argument {
    let Decision { evidence, searched: System { terms, .. }, origins, .. } = decision;
    let mut later = Substitution::default();
    later.bind(first, Term::FALSE);
    let mut show = |formulas: &[Term]| {
        let mut texts: Vec<String> = Vec::new();
        for &formula in formulas {
            let formula = later.apply(terms, formula);
            let shorter = budget.limited(SHORTENING_WORK, || shortened(terms, formula, budget));
            let formula = shorter.ok().flatten().unwrap_or(formula);
            let name_of = |term| match origins.get(&term) {
                Some(&Origin::Saved(latch)) => {
                    format!("saved({})", name(terms, latch))
                }
                Some(Origin::IsSaved) => "is_saved".to_owned(),
                Some(Origin::Save) => "save".to_owned(),
                Some(Origin::Count) => "violations".to_owned(),
                Some(&Origin::Given(variable)) => name(terms, variable),
                None => name(terms, term),
            };
            texts.extend(
                (formula != Term::TRUE).then(|| lustre::expression(terms, formula, &name_of)),
            );
        }
        texts
    };
    match evidence {
        Evidence::Ranking { invariant, ranks } => {
            Argument::Ranking { ranks: show(ranks), invariant: show(invariant) }
        }
        Evidence::Bounded { invariant, bound } => {
            Argument::Bounded { bound: *bound, invariant: show(invariant) }
        }
        Evidence::Relations { invariant, observed, ranks } => Argument::Relations {
            ranks: show(ranks),
            observed: show(observed),
            invariant: show(invariant),
        },
        Evidence::Lasso { loop_start, .. } => Argument::Lasso { loop_start: *loop_start },
        Evidence::Recurrence { set, period, ranks, .. } => {
            let set = show(&[*set]).pop().unwrap_or_else(|| "true".to_owned());
            Argument::Recurrence { set, period: *period, ranks: show(ranks) }
        }
    }
}

fn wrong(fault: &str) -> Verdict {
    Verdict::InternalError(format!("on the simulator, the counterexample {fault}"))
}

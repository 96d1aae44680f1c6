//! From fixpoints to evidence.
//!
//! From the root down, each node is *needed* to be true or false in some states, and gets a reason
//! only if there are any. Where it is needed in a single state, the reason follows a single path.

use super::evaluate::Valuation;
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::problem::Kripke;
use crate::problem::ctl::{Answer, Choices, Descent, Evidence, Link, Node, Reason, Requirement};
use crate::problem::symbolic::{Direction, Formulas, Machine, Path, Set};
use crate::term::{Term, Value};

/// A [`Reason`] in diagrams.
enum Plan {
    Step { sources: Set, targets: Set },
    Closed(Set),
    Reaches(Vec<Set>),
    Recurs { states: Set, approaches: Vec<Approach> },
    Ends(Vec<Removed>),
}

/// The rings of the search towards one fairness condition.
struct Approach {
    condition: Set,
    rings: Vec<Set>,
}

/// A [`Descent`] in diagrams.
struct Removed {
    states: Set,
    condition: Option<usize>,
}

struct Planner<'a, 'b> {
    valuation: &'a mut Valuation<'b>,
    /// By node and truth value.
    needs: Map<(usize, bool), Set>,
    budget: &'a Budget,
}

impl Valuation<'_> {
    /// Evidence that `requirements` are met, and its terms.
    pub fn justify(
        &mut self,
        answer: Answer,
        requirements: &[Requirement],
        kripke: &mut Kripke,
        budget: &Budget,
    ) -> Result<(Evidence, Vec<Term>), Stop> {
        let initial = self.fixpoints.initial().clone();
        let mut planner = Planner { valuation: self, needs: Map::default(), budget };
        let mut starts = Vec::new();
        for &Requirement { node, is_possible } in requirements {
            let holds = planner.valuation.set(node, budget)?;
            let states = if is_possible {
                planner.machine().pick(&holds, &initial, budget)?
            } else {
                initial.clone()
            };
            planner.need(node, is_possible, &states)?;
            starts.extend(is_possible.then_some(states));
        }
        let plans = planner.plans()?;
        // Only a claim about all successors has to know that some states are unreachable.
        let is_universal =
            plans.iter().any(|(_, plan)| matches!(plan, Plan::Closed(_) | Plan::Ends(_)));
        let care = if is_universal { self.reachable.clone() } else { Set::everything() };
        let machine = self.machine();
        let formulas = Formulas::for_circuits(machine, &mut kripke.system.terms);
        let table = vec![formulas.invariant(machine, &mut kripke.system.terms, &care, budget)?];
        let mut writer = Writer { machine, kripke, formulas, care, table, budget };
        let reasons = plans.iter().rev().map(|(node, plan)| Ok((*node, writer.reason(plan)?)));
        let reasons = reasons.collect::<Result<_, Stop>>()?;
        let starts = starts.iter().map(|start| writer.constants(start)).collect();
        Ok((Evidence { answer, reachable: 0, reasons, starts }, writer.table))
    }
}

impl Planner<'_, '_> {
    fn machine(&mut self) -> &mut Machine {
        self.valuation.machine()
    }

    fn and(&mut self, a: &Set, b: &Set) -> Result<Set, Stop> {
        self.valuation.machine().sets.and(a, b, self.budget)
    }

    fn union<'s>(&mut self, sets: impl IntoIterator<Item = &'s Set>) -> Result<Set, Stop> {
        let sets_of = &mut self.valuation.machine().sets;
        sets.into_iter().try_fold(Set::nothing(), |all, own| sets_of.or(&all, own, self.budget))
    }

    fn need(&mut self, node: usize, truth: bool, states: &Set) -> Result<(), Stop> {
        let known = self.needs.remove(&(node, truth));
        let all = self.union(known.iter().chain([states]))?;
        self.needs.extend((!all.is_empty()).then_some(((node, truth), all)));
        Ok(())
    }

    /// Needs `node` wherever it has this `truth`, and returns those states.
    fn need_all(&mut self, node: usize, truth: bool) -> Result<Set, Stop> {
        let states = self.valuation.where_it_is(node, truth, self.budget)?;
        self.need(node, truth, &states).map(|()| states)
    }

    /// The plans, from the last node to the first.
    fn plans(&mut self) -> Result<Vec<(usize, Plan)>, Stop> {
        let mut plans = Vec::new();
        for position in (0..self.valuation.formula.nodes().len()).rev() {
            for truth in [true, false] {
                if let Some(needed) = self.needs.remove(&(position, truth)) {
                    let plan = if truth {
                        self.if_true(position, needed)?
                    } else {
                        self.if_false(position, needed)?
                    };
                    plans.extend(plan.map(|plan| (position, plan)));
                }
            }
        }
        Ok(plans)
    }

    fn if_true(&mut self, position: usize, needed: Set) -> Result<Option<Plan>, Stop> {
        let node = self.valuation.formula.nodes()[position];
        let budget = self.budget;
        let mut single =
            (self.machine().count(&needed) == 1_u8.into()).then(|| Path::new(needed.clone()));
        match node {
            Node::True | Node::Atom(_) => Ok(None),
            Node::Not(a) => self.need(a, false, &needed).map(|()| None),
            Node::And(a, b) => {
                self.need(a, true, &needed).and(self.need(b, true, &needed)).map(|()| None)
            }
            Node::Next(a) => {
                let mut targets = self.valuation.set(a, budget)?;
                if let Some(path) = &mut single {
                    self.machine().extend(path, &targets, None, budget)?;
                    targets = path.end().clone();
                }
                self.need(a, true, &targets)?;
                Ok(Some(Plan::Step { sources: needed, targets }))
            }
            Node::Until(a, b) => {
                let search = self.valuation.until_search(a, b, budget)?;
                let rings = match &mut single {
                    Some(path) => {
                        self.machine().descend(path, &search, budget)?;
                        path.states().rev().cloned().collect()
                    }
                    None => self.covering(search.rings, &needed)?,
                };
                let along = self.union(&rings[1..])?;
                self.need(a, true, &along)?;
                self.need(b, true, if rings.len() == 1 { &needed } else { &rings[0] })?;
                Ok(Some(Plan::Reaches(rings)))
            }
            Node::Always(a) | Node::Forever(a) => {
                let is_fair = matches!(node, Node::Always(_));
                let mut states = self.valuation.set(position, budget)?;
                if let Some(path) = &mut single {
                    let recurring = self.valuation.fixpoints.recurring(is_fair);
                    self.machine().close_loop(path, &states, &recurring, budget)?;
                    states = self.union(path.states())?;
                }
                self.need(a, true, &states)?;
                let mut conditions = self.valuation.fixpoints.conditions(is_fair);
                conditions.extend(conditions.is_empty().then(Set::everything));
                let mut approaches = Vec::new();
                for condition in conditions {
                    let mut search = self.machine().towards(&condition, &states, budget)?;
                    search.complete(self.machine(), budget)?;
                    approaches.push(Approach { condition, rings: search.rings });
                }
                Ok(Some(Plan::Recurs { states, approaches }))
            }
        }
    }

    /// As many of `rings` as it takes to cover `needed`.
    fn covering(&mut self, mut rings: Vec<Set>, needed: &Set) -> Result<Vec<Set>, Stop> {
        while rings.len() > 1 && self.and(&rings[rings.len() - 1], needed)?.is_empty() {
            rings.pop();
        }
        Ok(rings)
    }

    fn if_false(&mut self, position: usize, needed: Set) -> Result<Option<Plan>, Stop> {
        let node = self.valuation.formula.nodes()[position];
        let budget = self.budget;
        match node {
            Node::True | Node::Atom(_) => Ok(None),
            Node::Not(a) => self.need(a, true, &needed).map(|()| None),
            Node::And(a, b) => {
                let first = self.valuation.set(a, budget)?;
                let by_first = self.and(&needed, &!&first)?;
                let by_second = self.and(&needed, &first)?;
                self.need(a, false, &by_first).and(self.need(b, false, &by_second)).map(|()| None)
            }
            Node::Next(a) => {
                let successors = self.machine().neighbours(Direction::Forward, &needed, budget)?;
                self.need(a, false, &successors)?;
                Ok(Some(Plan::Closed(needed)))
            }
            Node::Until(a, b) => {
                let states = self.valuation.where_it_is(position, false, budget)?;
                let along = self.valuation.set(a, budget)?;
                let stopped = self.and(&states, &!&along)?;
                self.need(a, false, &stopped)?;
                self.need(b, false, &states)?;
                Ok(Some(Plan::Closed(states)))
            }
            Node::Always(a) | Node::Forever(a) => {
                self.need_all(a, false)?;
                let key = (self.valuation.set(a, budget)?, matches!(node, Node::Always(_)));
                let mut descents = Vec::new();
                for layer in self.valuation.fixpoints.loops[&key].layers.clone() {
                    descents
                        .push(Removed { states: !&layer.remaining, condition: layer.condition });
                    if self.and(&layer.remaining, &needed)?.is_empty() {
                        break;
                    }
                }
                Ok(Some(Plan::Ends(descents)))
            }
        }
    }
}

/// Turns plans into reasons, and fills the table of terms.
struct Writer<'a> {
    machine: &'a mut Machine,
    kripke: &'a mut Kripke,
    formulas: Formulas,
    /// The inductive set, outside which a term may say anything.
    care: Set,
    table: Vec<Term>,
    budget: &'a Budget,
}

impl Writer<'_> {
    fn entry(&mut self, term: Term) -> usize {
        self.table.push(term);
        self.table.len() - 1
    }

    fn states(&mut self, states: &Set) -> Result<usize, Stop> {
        let simpler = self.machine.sets.simplified(states, &self.care, self.budget)?;
        let term = self.formulas.term(
            self.machine,
            &mut self.kripke.system.terms,
            &simpler,
            self.budget,
        )?;
        Ok(self.entry(term))
    }

    fn constants(&mut self, state: &Set) -> Choices {
        let values = self.machine.values(state).into_iter().enumerate();
        let constant = |(latch, value): (usize, Value)| {
            let Kripke { system, latch_variables, .. } = &mut *self.kripke;
            let variable = latch_variables[latch];
            let term = system.terms.constant(system.terms.sort(system.latches[latch].state), value);
            (variable, self.entry(term))
        };
        values.map(constant).collect()
    }

    /// The link for `states`, whose strategy leads from some sources, under a condition, to targets.
    fn link(&mut self, states: &Set, task: [&Set; 3]) -> Result<Link, Stop> {
        let values = self.formulas.strategy(
            self.machine,
            &mut self.kripke.system.terms,
            task,
            self.budget,
        )?;
        let choice =
            |(input, term): (usize, Term)| (self.kripke.input_variables[input], self.entry(term));
        let choices = values.into_iter().enumerate().map(choice).collect();
        Ok(Link { states: self.states(states)?, choices })
    }

    /// A link for each of `rings` but the first.
    fn chain(&mut self, rings: &[Set]) -> Result<Vec<Link>, Stop> {
        let mut before = rings[0].clone();
        let mut links = Vec::new();
        for ring in &rings[1..] {
            let states = self.machine.sets.or(&before, ring, self.budget)?;
            links.push(self.link(&states, [ring, &Set::everything(), &before])?);
            before = states;
        }
        Ok(links)
    }

    fn reason(&mut self, plan: &Plan) -> Result<Reason, Stop> {
        Ok(match plan {
            Plan::Step { sources, targets } => {
                Reason::Step(self.link(sources, [sources, &Set::everything(), targets])?)
            }
            Plan::Closed(states) => Reason::Closed(self.states(states)?),
            Plan::Reaches(rings) => Reason::Reaches(self.chain(rings)?),
            Plan::Recurs { states, approaches } => {
                let mut chains = Vec::new();
                for Approach { condition, rings } in approaches {
                    let first = self.link(&rings[0], [&rings[0], condition, states])?;
                    chains.push([vec![first], self.chain(rings)?].concat());
                }
                Reason::Recurs { states: self.states(states)?, chains }
            }
            Plan::Ends(descents) => {
                let descent = |Removed { states, condition }: &Removed| {
                    Ok(Descent { states: self.states(states)?, condition: *condition })
                };
                Reason::Ends(descents.iter().map(descent).collect::<Result<_, Stop>>()?)
            }
        })
    }
}

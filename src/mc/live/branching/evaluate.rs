//! The states in which each node of a formula holds.

use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::problem::ctl::{Answer, Formula, Node, Question};
use crate::problem::symbolic::{Direction, FairStates, Machine, Reach, Set, Stage};

/// The searches so far, by their operands, so that all formulas share them.
pub struct Fixpoints {
    pub machine: Machine,
    /// The number of watched terms that are fairness conditions.
    fairness: usize,
    pub reachable: Reach,
    pub untils: Map<[Set; 2], Reach>,
    /// Also by whether the paths must be fair.
    pub loops: Map<(Set, bool), FairStates>,
}

/// The sets of the nodes of one formula, as far as they have been needed.
pub struct Valuation<'a> {
    pub fixpoints: &'a mut Fixpoints,
    pub formula: Formula,
    pub reachable: Set,
    first_atom: usize,
    sets: Vec<Option<Set>>,
}

impl Fixpoints {
    pub fn new(mut machine: Machine, fairness: usize, budget: &Budget) -> Result<Fixpoints, Stop> {
        let reachable = machine.reachability(budget)?;
        Ok(Fixpoints {
            machine,
            fairness,
            reachable,
            untils: Map::default(),
            loops: Map::default(),
        })
    }

    pub fn initial(&self) -> &Set {
        &self.reachable.rings[0]
    }

    /// The positions of the watched terms that recur on a path.
    pub fn recurring(&self, is_fair: bool) -> Vec<usize> {
        (0..self.fairness).filter(|_| is_fair).collect()
    }

    pub fn conditions(&self, is_fair: bool) -> Vec<Set> {
        self.machine.watched(Stage::Later)[..self.recurring(is_fair).len()].to_vec()
    }

    pub fn valuation(
        &mut self,
        formula: Formula,
        first_atom: usize,
        budget: &Budget,
    ) -> Result<Valuation<'_>, Stop> {
        let reachable = self.reachable.complete(&mut self.machine, budget)?;
        self.machine.focus_on(&reachable, budget)?;
        Ok(Valuation { fixpoints: self, formula, reachable, first_atom, sets: Vec::new() })
    }

    pub fn answer(
        &mut self,
        formula: &Formula,
        first_atom: usize,
        question: Question,
        budget: &Budget,
    ) -> Result<Answer, Stop> {
        let mut valuation = self.valuation(formula.clone(), first_atom, budget)?;
        let mut fairly = |node: usize, negate: bool| {
            let node = if negate { valuation.formula.not(node) } else { node };
            let node = valuation.formula.fairly(node);
            valuation.set(node, budget)
        };
        match question {
            Question::Holds(root) => {
                let failing = fairly(root, true)?;
                let fails = self.machine.sets.meet(&failing, &self.reachable.rings[0], budget)?;
                Ok(if fails { Answer::Fails } else { Answer::Holds })
            }
            Question::Shortest { from, to } => {
                let mut search =
                    Reach::new(Direction::Forward, fairly(from, false)?, Set::everything());
                let targets = fairly(to, false)?;
                let arrives = search.seek(&mut self.machine, &targets, budget)?;
                Ok(if arrives {
                    Answer::Steps(search.rings.len() as u32 - 1)
                } else {
                    Answer::Infinite
                })
            }
            Question::Longest { from, to } => {
                let [sources, targets, elsewhere] =
                    [fairly(from, false)?, fairly(to, false)?, fairly(to, true)?];
                match (sources.is_empty(), targets.is_empty()) {
                    (true, _) => Ok(Answer::NoSource),
                    (_, true) => Ok(Answer::NoTarget),
                    _ => self.longest(&sources, elsewhere, budget),
                }
            }
        }
    }

    /// The most states of `within` that a path from `sources` starts with.
    fn longest(&mut self, sources: &Set, within: Set, budget: &Budget) -> Result<Answer, Stop> {
        let mut staying = within;
        let mut steps = 0;
        while self.machine.sets.meet(sources, &staying, budget)? {
            let longer = self.machine.towards(&Set::everything(), &staying, budget)?.reached;
            if longer == staying {
                return Ok(Answer::Infinite);
            }
            staying = longer;
            steps += 1;
        }
        Ok(Answer::Steps(steps))
    }
}

impl Valuation<'_> {
    pub fn machine(&mut self) -> &mut Machine {
        &mut self.fixpoints.machine
    }

    /// The states in which `root` holds.
    pub fn set(&mut self, root: usize, budget: &Budget) -> Result<Set, Stop> {
        self.sets.resize(self.formula.nodes().len(), None);
        let mut pending = vec![root];
        while let Some(&position) = pending.last() {
            let node = self.formula.nodes()[position];
            let operands = node.operands();
            // A conjunction that is already empty spares its second operand, often the fair states.
            let is_moot =
                matches!(node, Node::And(a, _) if self.sets[a].as_ref().is_some_and(Set::is_empty));
            if self.sets[position].is_some() {
                pending.pop();
            } else if is_moot {
                self.sets[position] = Some(Set::nothing());
            } else if let Some(&operand) = operands.iter().find(|&&own| self.sets[own].is_none()) {
                pending.push(operand);
            } else {
                let operands: Vec<Set> =
                    operands.iter().filter_map(|&own| self.sets[own].clone()).collect();
                self.sets[position] = Some(self.apply(node, &operands, budget)?);
            }
        }
        Ok(self.sets[root].clone().expect("it has been evaluated"))
    }

    /// The states in which `node` has this `truth`.
    pub fn where_it_is(&mut self, node: usize, truth: bool, budget: &Budget) -> Result<Set, Stop> {
        let holds = self.set(node, budget)?;
        if truth {
            Ok(holds)
        } else {
            self.fixpoints.machine.sets.and(&self.reachable, &!&holds, budget)
        }
    }

    fn apply(&mut self, node: Node, operands: &[Set], budget: &Budget) -> Result<Set, Stop> {
        let is_fair = matches!(node, Node::Always(_));
        let conditions = self.fixpoints.conditions(is_fair);
        let Fixpoints { machine, untils, loops, .. } = self.fixpoints;
        let unbounded = match node {
            Node::True => Set::everything(),
            Node::Atom(atom) => machine.watched(Stage::Later)[self.first_atom + atom].clone(),
            Node::Not(_) => !&operands[0],
            Node::And(..) => return machine.sets.and(&operands[0], &operands[1], budget),
            Node::Next(_) => machine.predecessors(&operands[0], &Set::everything(), budget)?,
            Node::Until(..) => {
                let start = |[along, goal]: &[Set; 2]| {
                    Reach::new(Direction::Backward, goal.clone(), along.clone())
                };
                let key = [operands[0].clone(), operands[1].clone()];
                return untils.entry(key).or_insert_with_key(start).complete(machine, budget);
            }
            Node::Always(_) | Node::Forever(_) => {
                let search = loops.entry((operands[0].clone(), is_fair));
                return search
                    .or_insert_with(|| FairStates::new(operands[0].clone(), conditions))
                    .complete(machine, budget);
            }
        };
        machine.sets.and(&unbounded, &self.reachable, budget)
    }

    /// The search behind `Until(a, b)`, which has been evaluated.
    pub fn until_search(&mut self, a: usize, b: usize, budget: &Budget) -> Result<Reach, Stop> {
        let key = [self.set(a, budget)?, self.set(b, budget)?];
        Ok(self.fixpoints.untils[&key].clone())
    }
}

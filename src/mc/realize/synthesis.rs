//! One step of a game: in every situation that a context allows, outputs that reach a goal.
//!
//! A challenger proposes a situation that no response so far covers. A responder either finds a new
//! response, or a region around the situation in which there is none (Fedyukovich, Gurfinkel and
//! Sharygina, LPAR 2015; Bjørner and Janota, LPAR 2015). Parts of the goal that share no output are
//! handled apart, so that their responses add up and do not multiply.

use super::groups::{connected, members};
use super::witness::{Response, response, substitution};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::interp::{dependents, minimal_core};
use crate::smt::{Answer, Definitions, Solver};
use crate::term::{Op, Sort, Term, TermStore, Value};

/// After so many, a lost situation is no longer widened to a region.
const MOST_MISSES: usize = 400;

/// Told of a region without a response, in which the solver's model lies. It gives a formula that
/// holds in that model and is to be excluded from the context.
pub type Concede<'a> = &'a mut dyn FnMut(&mut TermStore, &mut Solver, Term) -> Result<Term, Stop>;

/// How a synthesis ends.
pub enum Synthesized {
    /// These outputs reach the goal, wherever nothing was conceded.
    Strategy(Response),
    /// No outputs do in this region, which holds the challenger's model.
    Lost(Term),
}

pub struct Synthesis {
    pub challenger: Solver,
    responder: Solver,
}

/// Conjuncts of a goal that share outputs.
struct Part {
    goal: Term,
    /// In order.
    outputs: Vec<Term>,
    covers: Vec<Cover>,
}

/// A response, with the condition under which it reaches the goal.
struct Cover {
    condition: Term,
    response: Response,
}

impl Synthesis {
    pub fn new(terms: &mut TermStore, context: Term, budget: &Budget) -> Result<Self, Stop> {
        let mut challenger = Solver::new();
        let mut responder = Solver::new();
        challenger.assert(terms, context, budget)?;
        responder.assert(terms, context, budget)?;
        Ok(Synthesis { challenger, responder })
    }

    /// Seeks terms for `outputs` that reach `goal`. Without `concede`, it stops at the first loss.
    /// `solved` remembers parts of goals, for contexts that are no wider than this one.
    pub fn run(
        &mut self,
        terms: &mut TermStore,
        goal: Term,
        outputs: &Set<Term>,
        solved: &mut Map<Term, Response>,
        mut concede: Option<Concede>,
        budget: &Budget,
    ) -> Result<Synthesized, Stop> {
        let mut definitions = Definitions::default();
        let rest = definitions.solve(terms, goal, &|v| outputs.contains(&v), budget)?;
        let mut chosen = Response::new();
        for mut part in parts(terms, rest, outputs, budget)? {
            if !solved.contains_key(&part.goal) {
                if let Some(region) = self.cover(terms, &mut part, &mut concede, budget)? {
                    return Ok(Synthesized::Lost(region));
                }
                solved.insert(part.goal, part.strategy(terms));
            }
            chosen.extend(&solved[&part.goal]);
        }
        let mut chosen = substitution(&chosen);
        let mut read = terms.variables_of([goal]);
        read.retain(|variable| outputs.contains(variable));
        for &output in &read {
            if chosen.image(output).is_none() {
                chosen.bind(output, any_value(terms, output));
            }
        }
        let mut value = |output| {
            let defined = definitions.expand(terms, output);
            chosen.apply(terms, defined)
        };
        Ok(Synthesized::Strategy(read.into_iter().map(|output| (output, value(output))).collect()))
    }

    /// Adds responses until they cover the context, or returns a lost region that is not conceded.
    fn cover(
        &mut self,
        terms: &mut TermStore,
        part: &mut Part,
        concede: &mut Option<Concede>,
        budget: &Budget,
    ) -> Result<Option<Term>, Stop> {
        let uncovered = terms.variable(Sort::Bool);
        let mut excluded = 0;
        let observations = part.observations(terms);
        while self.challenger.check(terms, &[uncovered], budget)? == Answer::Sat {
            let widen = concede.is_some();
            if let Some(region) = self.respond(terms, part, &observations, widen, budget)? {
                let Some(concede) = concede else { return Ok(Some(region)) };
                let conceded = concede(terms, &mut self.challenger, region)?;
                self.challenger.assert(terms, !conceded, budget)?;
            }
            for Cover { condition, .. } in &part.covers[excluded..] {
                self.challenger.assert_under(terms, uncovered, !*condition, budget)?;
            }
            excluded = part.covers.len();
        }
        self.challenger.retire(uncovered);
        Ok(None)
    }

    /// Adds responses until one covers the challenger's model; or gives a lost region around it.
    fn respond(
        &mut self,
        terms: &mut TermStore,
        part: &mut Part,
        observations: &[Term],
        widen: bool,
        budget: &Budget,
    ) -> Result<Option<Term>, Stop> {
        let mut known: Vec<Term> =
            observations.iter().map(|&o| o.negated_if(!self.challenger.holds(terms, o))).collect();
        known.extend(part.covers.iter().map(|cover| !cover.condition));
        for misses in 0..MOST_MISSES {
            budget.spend(30 * known.len() as u64)?;
            // Responses that keep missing may never come near the model, so it is asked for itself.
            let is_due = misses as u64 == budget.tuning().realize_synthesis_misses_before_pinning;
            if is_due || misses + 1 == MOST_MISSES {
                let point = model_cube(terms, &mut self.challenger, &[part.goal], &part.outputs);
                let assumed = [&point[..], &[part.goal]].concat();
                match self.responder.check(terms, &assumed, budget)? {
                    Answer::Sat => {}
                    // The point is lost, but conceding points one by one need not end.
                    Answer::Unsat if widen && is_due => continue,
                    Answer::Unsat => return Ok(Some(terms.all(point))),
                }
            } else if let Some(core) =
                minimal_core(terms, &mut self.responder, part.goal, known.clone(), budget)?
            {
                return Ok(Some(terms.all(core)));
            }
            let found = response(terms, &mut self.responder, part.goal, &part.outputs, budget)?;
            let condition = substitution(&found).apply(terms, part.goal);
            part.covers.push(Cover { condition, response: found });
            if self.challenger.holds(terms, condition) {
                return Ok(None);
            }
            known.push(!condition);
        }
        Err(Stop::Incomplete("an output below an uninterpreted function was not eliminated"))
    }
}

/// Equations that give the model's values to whatever `formulas` read, apart from `outputs`.
pub fn model_cube(
    terms: &mut TermStore,
    solver: &mut Solver,
    formulas: &[Term],
    outputs: &[Term],
) -> Vec<Term> {
    let all = terms.all(formulas.iter().copied());
    let dependent = dependents(terms, all, &outputs.iter().copied().collect());
    let mut leaves = terms.subterms(formulas.iter().copied());
    leaves.retain(|leaf| {
        matches!(terms.op(*leaf), Op::Variable(_) | Op::Apply(_)) && !dependent.contains(leaf)
    });
    leaves.retain(|leaf| !outputs.contains(leaf));
    let equation = |leaf| {
        let value = solver.value(terms, leaf);
        let value = terms.constant(terms.sort(leaf), value);
        terms.equal(leaf, value)
    };
    leaves.into_iter().map(equation).collect()
}

fn any_value(terms: &mut TermStore, output: Term) -> Term {
    terms.constant(terms.sort(output), Value::default_of(terms.sort(output)))
}

/// The parts of `goal`. Conjuncts without outputs form the first.
fn parts(
    terms: &mut TermStore,
    goal: Term,
    outputs: &Set<Term>,
    budget: &Budget,
) -> Result<Vec<Part>, Stop> {
    let dependent = dependents(terms, goal, outputs);
    let (conjuncts, fixed): (Vec<Term>, Vec<Term>) =
        terms.conjuncts(goal).into_iter().partition(|c| dependent.contains(&c.positive()));
    let mut read = Vec::new();
    for &conjunct in &conjuncts {
        let mut below = terms.subterms([conjunct]);
        budget.spend(20 * below.len() as u64)?;
        below.retain(|term| outputs.contains(term));
        read.push(below);
    }
    let mut parts = vec![Part { goal: terms.all(fixed), outputs: Vec::new(), covers: Vec::new() }];
    for class in connected(&read) {
        let outputs = members(&read, &class);
        let goal = terms.all(class.iter().map(|&c| conjuncts[c]));
        parts.push(Part { goal, outputs, covers: Vec::new() });
    }
    Ok(parts)
}

impl Part {
    /// The largest formulas within the goal that read no output.
    fn observations(&self, terms: &TermStore) -> Vec<Term> {
        let dependent = dependents(terms, self.goal, &self.outputs.iter().copied().collect());
        let below = dependent.iter().flat_map(|&node| terms.args(node)).chain([&self.goal]);
        let mut found: Vec<Term> = below.map(|term| term.positive()).collect();
        found.retain(|term| terms.sort(*term) == Sort::Bool && !dependent.contains(term));
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The outputs that follow the first response whose condition holds.
    fn strategy(&self, terms: &mut TermStore) -> Response {
        let mut value = |position: usize, output| {
            let Some((last, others)) = self.covers.split_last() else {
                return any_value(terms, output);
            };
            let chosen = |cover: &Cover| cover.response[position].1;
            let choose = |rest, cover: &Cover| terms.ite(cover.condition, chosen(cover), rest);
            others.iter().rfold(chosen(last), choose)
        };
        self.outputs.iter().enumerate().map(|(i, &output)| (output, value(i, output))).collect()
    }
}

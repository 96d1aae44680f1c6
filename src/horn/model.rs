//! From a proof about the simplified rules to a model of the clauses as they are written.
//!
//! A k-inductive proof only gives hints, from which Spacer finds a plain model. Then each change is
//! undone, the last first. An eliminated predicate gets an interpolant between the rules that
//! defined it and those that used it, since all their other predicates have their meanings by then.

use super::rules::{Atom, Rule, Rules};
use super::simplify::Change;
use super::spacer::Spacer;
use super::{Clauses, Proof, Solution};
use crate::budget::{Budget, Stop};
use crate::guard::Failure;
use crate::interp::sequence_interpolants;
use crate::problem::Lowering;
use crate::smt::{Answer, Solver};
use crate::smtlib::{Symbols, quote};
use crate::term::Term;

/// A model, or why the one that was found is wrong.
type Checked<T> = Result<Result<T, String>, Stop>;

impl Proof {
    /// A `define-fun` for each predicate, under which each clause has been found to hold.
    pub fn model(self, clauses: &Clauses, budget: &Budget) -> Checked<String> {
        let text = match self.meanings(budget)? {
            Ok((rules, meanings)) => definitions(clauses, &rules, &meanings),
            Err(cause) => return Ok(Err(cause)),
        };
        Ok(fault(clauses, &text, budget)?.map_or(Ok(text), Err))
    }

    /// By predicate, a formula over its parameters, with the rules whose store owns those.
    pub(super) fn meanings(self, budget: &Budget) -> Checked<(Rules, Vec<Term>)> {
        let Proof { mut rules, parameters, changes, solution } = self;
        let kept = match solution {
            Solution::Hints(hints) => {
                let mut spacer = Spacer::new(&mut rules, budget)?;
                spacer.assume(hints, budget)?;
                spacer.solve(budget)?
            }
            Solution::Quantified => {
                return Err(Stop::Incomplete("it would need quantifiers"));
            }
            solution => solution,
        };
        let Solution::Model(kept) = kept else { return Ok(Err("a proof has no model".into())) };
        let mut meanings: Vec<Term> = kept.into_iter().map(|own| rules.terms.all(own)).collect();
        rules.parameters = parameters;
        for change in changes.into_iter().rev() {
            match change {
                Change::Fixed { predicate, meaning } => meanings[predicate] = meaning,
                Change::Split { predicate, locations } => {
                    let cases: Vec<Term> = (locations.iter())
                        .map(|own| rules.terms.and(own.holds, meanings[own.predicate]))
                        .collect();
                    meanings[predicate] = rules.terms.any(cases);
                }
                Change::Eliminated { predicate, rules: own } => {
                    let open = |rule| with_only(predicate, rule, &meanings, &mut rules);
                    rules.rules = own.into_iter().map(open).collect();
                    match between(predicate, &mut rules, budget)? {
                        Some(meaning) => meanings[predicate] = meaning,
                        None => return Ok(Err("an inlined predicate has no meaning".into())),
                    }
                }
            }
        }
        Ok(Ok((rules, meanings)))
    }
}

/// `rule`, with their meanings in the place of all predicates but one.
fn with_only(predicate: usize, mut rule: Rule, meanings: &[Term], rules: &mut Rules) -> Rule {
    let mut conjuncts = vec![rule.constraint];
    let is_other = |atom: &mut Atom| atom.predicate != predicate;
    for atom in rule.body.extract_if(.., is_other) {
        conjuncts.push(rules.at(&atom, meanings[atom.predicate]));
    }
    if let Some(head) = rule.head.take_if(is_other) {
        conjuncts.push(!rules.at(&head, meanings[head.predicate]));
    }
    Rule { constraint: rules.terms.all(conjuncts), origin: Vec::new(), ..rule }
}

/// A model of rules that are facts and queries about one predicate, if they have one.
fn between(predicate: usize, rules: &mut Rules, budget: &Budget) -> Result<Option<Term>, Stop> {
    let by_spacer = |rules: &mut Rules| {
        Ok(match Spacer::new(rules, budget)?.solve(budget)? {
            Solution::Model(mut model) => Some(rules.terms.all(model.swap_remove(predicate))),
            _ => None,
        })
    };
    if rules.rules.iter().any(|rule| rule.body.len() > 1) {
        return by_spacer(rules);
    }
    // Spacer's lemmas are the shortest, but a wide disjunction needs very many of them.
    if let Some(found) = budget.limited(budget.tuning().horn_lemmas_work, || by_spacer(rules))? {
        return Ok(found);
    }
    let Rules { terms, parameters, rules, .. } = rules;
    let parameters = &parameters[predicate];
    let (mut derived, mut refuted) = (Vec::new(), Vec::new());
    for rule in rules.iter() {
        let args = rule.atoms().flat_map(|atom| atom.args.iter().copied());
        let bound = rule.bound(terms, args.zip(parameters.iter().copied()), budget)?.rule;
        if rule.head.is_some() { &mut derived } else { &mut refuted }.push(bound.constraint);
    }
    let [derived, refuted] = [derived, refuted].map(|cases| terms.any(cases));
    // A side without variables of its own is an interpolant as it stands.
    let is_closed =
        |&side: &Term| terms.variables_of([side]).iter().all(|v| parameters.contains(v));
    match [!refuted, derived].into_iter().find(is_closed) {
        Some(side) => Ok(Some(side)),
        None => Ok(sequence_interpolants(terms, &[derived, refuted], budget)?.map(|all| all[0])),
    }
}

fn definitions(clauses: &Clauses, rules: &Rules, meanings: &[Term]) -> String {
    let mut text = String::new();
    for ((predicate, parameters), &meaning) in
        clauses.graph().functions.iter().zip(&rules.parameters).zip(meanings)
    {
        let mut symbols = Symbols::default();
        let mut declared = Vec::new();
        for (&parameter, number) in parameters.iter().zip(1..) {
            symbols.name_variable(parameter, &format!("x{number}"));
            declared.push(format!(
                "(x{number} {})",
                symbols.sort(&rules.terms, rules.terms.sort(parameter))
            ));
        }
        let body = symbols.term(&rules.terms, meaning);
        text += &format!(
            "(define-fun {} ({}) Bool {body})\n",
            quote(&predicate.name),
            declared.join(" ")
        );
    }
    text
}

/// Reads the text of a model back, and asks a fresh solver about each clause under it.
fn fault(clauses: &Clauses, model: &str, budget: &Budget) -> Result<Option<String>, Stop> {
    let problem = match clauses.under(model, budget) {
        Ok(problem) => problem,
        Err(Failure::Stopped(stop)) => return Err(stop),
        Err(_) => return Ok(Some("the model cannot be read back".into())),
    };
    let mut lowering = Lowering::new(&problem, budget)?;
    for goal in &problem.goals {
        let holds = lowering.expressions(goal.claim.exprs())?;
        let terms = &mut lowering.lowered.system.terms;
        let mut solver = Solver::new();
        solver.assert(terms, !holds[0], budget)?;
        if solver.check(terms, &[], budget)? == Answer::Sat {
            return Ok(Some(format!("{} fails under the model", goal.name)));
        }
    }
    Ok(None)
}

//! From a proof about the simplified rules to a model of the clauses as they are written.
//!
//! A k-inductive proof only gives hints, from which Spacer finds a plain model. The predicates that
//! were eliminated do not depend on themselves once the others are fixed, so Spacer finds theirs too.

use super::inline::Fate;
use super::rules::{Rule, Rules};
use super::spacer::Spacer;
use super::{Clauses, Proof, Solution};
use crate::budget::{Budget, Stop};
use crate::guard::Failure;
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
        let Proof { original: mut rules, inlined, solution } = self;
        let original = std::mem::replace(&mut rules.rules, inlined.rules);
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
        let fixed = |(fate, own): (&Fate, Vec<Term>)| match fate {
            Fate::Kept => Some(rules.terms.all(own)),
            Fate::Empty => Some(Term::FALSE),
            Fate::Irrelevant => Some(Term::TRUE),
            Fate::Eliminated => None,
        };
        let fixed: Vec<Option<Term>> = inlined.fates.iter().zip(kept).map(fixed).collect();

        let mut others = vec![Vec::new(); fixed.len()];
        if fixed.contains(&None) {
            rules.rules =
                original.into_iter().map(|rule| with_fixed(rule, &fixed, &mut rules)).collect();
            match Spacer::new(&mut rules, budget)?.solve(budget)? {
                Solution::Model(found) => others = found,
                _ => return Ok(Err("a model does not extend to the inlined predicates".into())),
            }
        }
        let meanings: Vec<Term> = (fixed.into_iter().zip(others))
            .map(|(fixed, found)| fixed.unwrap_or_else(|| rules.terms.all(found)))
            .collect();
        Ok(Ok((rules, meanings)))
    }
}

/// `rule`, with formulas in the place of the predicates that are `fixed`.
fn with_fixed(mut rule: Rule, fixed: &[Option<Term>], rules: &mut Rules) -> Rule {
    let mut conjuncts = vec![rule.constraint];
    rule.body.retain(|atom| {
        conjuncts.extend(fixed[atom.predicate].map(|meaning| rules.at(atom, meaning)));
        fixed[atom.predicate].is_none()
    });
    if let Some(head) = rule.head.take_if(|head| fixed[head.predicate].is_some()) {
        conjuncts.extend(fixed[head.predicate].map(|meaning| !rules.at(&head, meaning)));
    }
    Rule { constraint: rules.terms.all(conjuncts), ..rule }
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

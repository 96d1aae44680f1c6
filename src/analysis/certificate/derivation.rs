//! What a derivation of false from Horn clauses must satisfy, in the checker's own arithmetic. This
//! file is trusted.

use super::verify::by_kernel;
use crate::budget::Budget;
use crate::cert::logic::{Logic, Node, TRUE};
use crate::cert::problem::Evaluation;
use crate::cert::{self, Fault};
use crate::collections::Set;
use crate::horn::{Clauses, Step};
use crate::problem::Problem;

/// The arguments at which a predicate has been derived. They are constants.
type Facts = Set<Vec<Node>>;

/// Fails unless each of `steps` is an instance of a clause whose body the earlier steps have
/// derived, and one of them has no head.
pub fn check_derivation(clauses: &Clauses, steps: &[Step], budget: &Budget) -> Result<(), Fault> {
    let problem = Problem { graph: clauses.graph().clone(), ..Problem::default() };
    let mut evaluation = Evaluation::new(&problem, budget);
    let mut facts = vec![Facts::default(); problem.graph.functions.len()];
    for (step, number) in steps.iter().zip(1..) {
        let fault = |cause: &str| Fault::rejected(format!("step {number} {cause}"));
        let clause = clauses.clauses.get(step.clause);
        let clause = clause.filter(|own| own.variables.len() == step.values.len());
        let clause = clause.ok_or_else(|| fault("fits no clause"))?;
        evaluation
            .set(clause.variables.iter().copied().zip(&step.values))
            .map_err(|_| fault("has a value of the wrong sort"))?;
        // What evaluation leaves open is an equation between arrays, which goes to the kernel.
        let require = |logic: &mut Logic, holds: Node, cause: &str| {
            let fails = logic.not(holds);
            match cert::refute(logic, cause, fails, &mut by_kernel(false, budget), budget) {
                Err(Fault::Rejected(_)) => Err(fault(cause)),
                outcome => outcome,
            }
        };
        let holds = evaluation.values(&[clause.constraint])?[0];
        require(evaluation.logic(), holds, "breaks its clause's constraint")?;
        for atom in &clause.body {
            let args = evaluation.values(&atom.args)?;
            let holds = is_among(evaluation.logic(), &args, &facts[atom.predicate], budget)?;
            require(evaluation.logic(), holds, "needs a fact that has not been derived")?;
        }
        let Some(head) = &clause.head else { return Ok(()) };
        facts[head.predicate].insert(evaluation.values(&head.args)?);
    }
    Err(Fault::rejected("no step derives false"))
}

/// That `args` are one of the `facts`. Equal arrays need not be written alike.
fn is_among(
    logic: &mut Logic,
    args: &[Node],
    facts: &Facts,
    budget: &Budget,
) -> Result<Node, Fault> {
    if facts.contains(args) {
        return Ok(TRUE);
    }
    budget.spend(20 * (facts.len() * args.len()) as u64)?;
    let mut options = Vec::new();
    for fact in facts {
        let equations: Vec<Node> =
            args.iter().zip(fact).map(|(&a, &b)| logic.equal(a, b)).collect();
        options.push(logic.all(equations));
    }
    Ok(logic.any(options))
}

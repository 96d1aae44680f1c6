//! Random inputs that keep the constraints, and that lie at the limits which the system tests.
//!
//! The solver gives one allowed choice. Each draw then changes inputs one at a time, and takes
//! back a change that breaks a constraint, so many narrow ranges are no harder than one.

use super::cone::Cone;
use super::runner::{Position, Runner};
use crate::budget::{Budget, Stop};
use crate::mc::unroll::{Origin, Unrolling};
use crate::mc::worker::Worker;
use crate::random::Random;
use crate::smt::Answer;
use crate::term::{Rational, Sort, Term, Value};

/// A real is drawn this many parts of a limit away from it, to be on either side.
const MARGIN_PARTS: i64 = 16;

/// An input that the cone's properties depend on.
struct Free {
    position: usize,
    sort: Sort,
    /// The constants that it is compared with.
    limits: Vec<Rational>,
}

pub struct Inputs {
    /// Where runs start.
    pub start: Position,
    /// Allowed at the start, with as many inputs false or zero as the solver could leave so.
    quiet: Vec<Value>,
    free: Vec<Free>,
    pub constants: Vec<Rational>,
}

impl Inputs {
    /// Inputs for `cone`, which the worker's system is arranged as. `None` if it has no run.
    pub fn new(worker: &mut Worker, cone: &Cone, budget: &Budget) -> Result<Option<Self>, Stop> {
        let mut solver = worker.solver();
        let system = &mut worker.system;
        let mut run = Unrolling::new(Origin::Start);
        let allowed = run.constraint_at(system, 0, budget)?;
        solver.assert(&mut system.terms, allowed, budget)?;
        let mut wishes: Vec<Term> = system.terms.variables_of([allowed]);
        for wish in &mut wishes {
            let sort = system.terms.sort(*wish);
            let default = system.terms.constant(sort, Value::default_of(sort));
            *wish = system.terms.equal(*wish, default);
        }
        while solver.check(&mut system.terms, &wishes, budget)? == Answer::Unsat {
            let Some(&refused) = solver.core().last() else { return Ok(None) };
            wishes.retain(|&wish| wish != refused);
        }
        let mut first = run.trace(system, &mut solver, 1, &[]);

        let terms = &system.terms;
        let matters = system.influence(cone.properties.iter().map(|&p| system.properties[p]));
        let mut atoms = terms.subterms(cone.roots(system));
        atoms.retain(|&atom| terms.sort(atom) == Sort::Bool);
        let mut free = Vec::new();
        for (position, &input) in system.inputs.iter().enumerate() {
            if !matters[input.index()] {
                continue;
            }
            budget.spend(2 * atoms.len() as u64)?;
            let mut limits = Vec::new();
            for &atom in atoms.iter().filter(|&&atom| terms.args(atom).contains(&input)) {
                let operands = terms.args(atom).iter().filter_map(|&arg| terms.as_constant(arg));
                limits.extend(operands.chain(terms.numbers(atom)).cloned());
            }
            free.push(Free { position, sort: terms.sort(input), limits });
        }
        Ok(Some(Inputs {
            start: Position { is_first: true, latches: first.initial },
            quiet: first.steps.remove(0),
            free,
            constants: cone.constants(system),
        }))
    }

    /// Adds to the runner's list some inputs like its last, and returns their position.
    pub fn draw(&self, runner: &mut Runner, random: &mut Random) -> Result<usize, Stop> {
        let mut inputs = runner.inputs.last().unwrap_or(&self.quiet).clone();
        let mut is_allowed = runner.admits(&inputs);
        let one_in_all = 100 / self.free.len().clamp(1, 50);
        let percent =
            if runner.inputs.is_empty() { 100 } else { *random.pick(&[one_in_all, 50, 100]) };
        for free in &self.free {
            if !random.chance(percent) {
                continue;
            }
            runner.budget.spend(20 + 20 * runner.system.constraints.len() as u64)?;
            let old = std::mem::replace(&mut inputs[free.position], self.value(free, random));
            if runner.admits(&inputs) {
                is_allowed = true;
            } else if is_allowed {
                inputs[free.position] = old;
            }
        }
        let known = runner.inputs.iter().position(|known| *known == inputs);
        Ok(known.unwrap_or_else(|| {
            runner.inputs.push(inputs);
            runner.inputs.len() - 1
        }))
    }

    fn value(&self, free: &Free, random: &mut Random) -> Value {
        if free.sort == Sort::Bool {
            return Value::Bool(random.chance(50));
        }
        // With nothing to go by, zero is likeliest: it keeps filters at rest.
        let quiet_percent = if free.limits.is_empty() { 50 } else { 15 };
        if random.chance(quiet_percent) {
            return self.quiet[free.position].clone();
        }
        let is_near = !free.limits.is_empty() && random.chance(85);
        let limit = random.pick(if is_near { &free.limits } else { &self.constants });
        let side = Rational::from(*random.pick(&[-1, 0, 0, 1]));
        let margin = if limit.is_zero() { Rational::ONE } else { limit / &MARGIN_PARTS.into() };
        let whole = &limit.floor() + &side;
        match free.sort {
            Sort::Real => Value::Number(limit + &(&side * &margin)),
            Sort::Int => Value::Number(whole),
            Sort::BitVec(width) => Value::Number(whole.rem_euclid(&Rational::power_of_two(width))),
            _ => self.quiet[free.position].clone(),
        }
    }
}

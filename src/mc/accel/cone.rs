//! The parts of a system that acceleration works on: cones of influence that have a long timer.

use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::mc::race::Wave;
use crate::system::{Constraint, Latch, System};
use crate::term::{BitOp, Op, Rational, Term, TermStore};

/// A timer is long if it may need this many steps to reach some constant. The other engines do
/// well on shorter ones.
pub const LONG_TIMER: i64 = 48;

/// What a cone is for, which decides the constraints that it keeps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Those that read one of its variables, and those on inputs alone.
    Proof,
    /// All of them.
    Run,
}

/// Some latches and constraints of a system, in its order. Every input is kept.
#[derive(Clone)]
pub struct Cone {
    pub latches: Vec<Latch>,
    constraints: Vec<Constraint>,
    /// The properties that depend on just these.
    pub properties: Vec<usize>,
}

impl Cone {
    pub fn whole(system: &System) -> Cone {
        Cone {
            latches: system.latches.clone(),
            constraints: system.constraints.clone(),
            properties: (0..system.properties.len()).collect(),
        }
    }

    pub fn of(
        system: &System,
        property: usize,
        purpose: Purpose,
        budget: &Budget,
    ) -> Result<Cone, Stop> {
        let terms = &system.terms;
        let states: Set<Term> = system.latches.iter().map(|latch| latch.state).collect();
        let mut read: Vec<Vec<Term>> = Vec::new();
        for constraint in &system.constraints {
            let mut variables = terms.subterms([constraint.holds]);
            budget.spend(10 * variables.len() as u64)?;
            variables.retain(|&term| terms.is_variable(term) && term != system.first);
            read.push(variables);
        }
        let mut is_kept = vec![purpose == Purpose::Run; read.len()];
        let kept = |is_kept: &[bool]| -> Vec<Constraint> {
            let marked = system.constraints.iter().zip(is_kept);
            marked.filter_map(|(constraint, &is_kept)| is_kept.then_some(*constraint)).collect()
        };
        let inside = loop {
            budget.spend(4 * terms.len() as u64)?;
            let roots = kept(&is_kept).into_iter().map(|constraint| constraint.holds);
            let inside = system.influence(roots.chain([system.properties[property]]));
            let touches = |at: &usize| read[*at].iter().any(|variable| inside[variable.index()]);
            let more: Vec<usize> =
                (0..read.len()).filter(|&at| !is_kept[at]).filter(touches).collect();
            if more.is_empty() {
                break inside;
            }
            more.into_iter().for_each(|at| is_kept[at] = true);
        };
        for (is_kept, variables) in is_kept.iter_mut().zip(&read) {
            *is_kept |= !variables.iter().any(|variable| states.contains(variable));
        }
        let mut latches = system.latches.clone();
        latches.retain(|latch| inside[latch.state.index()]);
        Ok(Cone { latches, constraints: kept(&is_kept), properties: vec![property] })
    }

    /// The distinct cones of `properties` that have a long timer, the smallest first.
    pub fn timed(
        system: &System,
        properties: Vec<usize>,
        purpose: Purpose,
        budget: &Budget,
    ) -> Result<Vec<Cone>, Stop> {
        let mut cones: Vec<Cone> = Vec::new();
        if !Cone::whole(system).has_long_timer(system, budget)? {
            return Ok(cones);
        }
        for property in properties {
            let cone = Cone::of(system, property, purpose, budget)?;
            if cone.has_long_timer(system, budget)? {
                match cones.iter_mut().find(|known| known.states().eq(cone.states())) {
                    Some(known) => known.join(cone, system),
                    None => cones.push(cone),
                }
            }
        }
        cones.sort_by_key(|cone| cone.latches.len());
        Ok(cones)
    }

    fn join(&mut self, other: Cone, system: &System) {
        let both = self.constraints.iter().chain(&other.constraints);
        let both: Set<Term> = both.map(|constraint| constraint.holds).collect();
        self.constraints = system.constraints.clone();
        self.constraints.retain(|constraint| both.contains(&constraint.holds));
        self.properties.extend(other.properties);
    }

    fn states(&self) -> impl Iterator<Item = Term> {
        self.latches.iter().map(|latch| latch.state)
    }

    /// Makes `system` this cone. Its list of properties stays, so that their positions do.
    pub fn arrange(&self, system: &mut System) {
        system.latches.clone_from(&self.latches);
        system.constraints.clone_from(&self.constraints);
    }

    /// The terms of its steps and properties.
    pub fn roots(&self, system: &System) -> Vec<Term> {
        let nexts = self.latches.iter().map(|latch| latch.next);
        let constraints = self.constraints.iter().map(|constraint| constraint.holds);
        let properties = self.properties.iter().map(|&property| system.properties[property]);
        nexts.chain(constraints).chain(properties).collect()
    }

    /// The positions of the numeric latches that its properties compute with, rather than only
    /// choose by.
    pub fn numbers_read(&self, system: &System) -> Vec<usize> {
        let terms = &system.terms;
        let mut pending: Vec<Term> =
            self.properties.iter().map(|&p| system.properties[p]).collect();
        let mut seen = Set::default();
        while let Some(term) = pending.pop() {
            let is_choice = terms.op(term) == Op::Ite && terms.sort(term).is_numeric();
            if seen.insert(term.positive()) {
                pending.extend(&terms.args(term)[usize::from(is_choice)..]);
            }
        }
        let is_read = |state: Term| seen.contains(&state) && terms.sort(state).is_numeric();
        (0..self.latches.len()).filter(|&at| is_read(self.latches[at].state)).collect()
    }

    /// The numbers that it mentions, with their negations and 0, in order.
    pub fn constants(&self, system: &System) -> Vec<Rational> {
        let terms = &system.terms;
        let subterms = terms.subterms(self.roots(system)).into_iter();
        let mentioned = subterms.filter_map(|term| terms.numbers(term).last());
        let mut constants: Vec<Rational> = mentioned.flat_map(|c| [-c, c.clone()]).collect();
        constants.push(Rational::ZERO);
        constants.sort_unstable();
        constants.dedup();
        constants
    }

    pub fn has_long_timer(&self, system: &System, budget: &Budget) -> Result<bool, Stop> {
        self.is_slow_to_reach(system, |_| true, budget)
    }

    /// Whether a timer needs long to reach some constant that `counts`.
    fn is_slow_to_reach(
        &self,
        system: &System,
        counts: impl Fn(&Rational) -> bool,
        budget: &Budget,
    ) -> Result<bool, Stop> {
        let mut slowest: Option<Rational> = None;
        for latch in &self.latches {
            let operands = operands(&system.terms, latch.next);
            budget.spend(20 * operands.len() as u64)?;
            match least_increment(&system.terms, latch.state, &operands) {
                Some(_) if system.terms.width(latch.state) > 0 => {
                    return Ok(counts(&Rational::power_of_two(system.terms.width(latch.state))));
                }
                increment => slowest = slowest.into_iter().chain(increment).min(),
            }
        }
        let Some(slowest) = slowest else { return Ok(false) };
        let far = &slowest * &LONG_TIMER.into();
        Ok(self.constants(system).iter().any(|constant| *constant >= far && counts(constant)))
    }
}

/// The size of the greatest number that `system` mentions.
pub fn largest_constant(system: &System) -> Rational {
    Cone::whole(system).constants(system).pop().expect("0 is among them")
}

/// Acceleration starts at once if a model states a long time. Every counter in a word takes long to
/// wrap, and that seldom matters, so numbers near a power of two state none.
pub fn wave(system: &System, budget: &Budget) -> Option<Wave> {
    let is_stated = |constant: &Rational| {
        let powers = [constant.magnitude() - 1, constant.magnitude(), constant.magnitude() + 1];
        powers
            .into_iter()
            .all(|power| power < 7 || (constant - &Rational::two_to(power)).abs() > 16.into())
    };
    let look = || Cone::whole(system).is_slow_to_reach(system, is_stated, budget);
    match budget.limited(budget.tuning().shortest_turn, look) {
        Ok(Some(true)) => Some(Wave::First),
        _ => Some(Wave::Second),
    }
}

/// The terms whose values flow into that of `root` through choices and sums, oldest first.
pub fn operands(terms: &TermStore, root: Term) -> Vec<Term> {
    let mut seen = Set::default();
    let mut pending = vec![root];
    while let Some(term) = pending.pop() {
        if seen.insert(term) {
            match terms.op(term) {
                Op::Ite => pending.extend(&terms.args(term)[1..]),
                Op::Sum | Op::Bits(BitOp::Add | BitOp::Subtract) => {
                    pending.extend(terms.args(term))
                }
                _ => {}
            }
        }
    }
    let mut found: Vec<Term> = seen.into_iter().collect();
    found.sort_unstable();
    found
}

/// If something is added to the latch `state` among the `operands` of its next value, about the
/// least that can be. A filter, which scales its latch, adds nothing.
fn least_increment(terms: &TermStore, state: Term, operands: &[Term]) -> Option<Rational> {
    let mut carriers = Set::from_iter([state]);
    let mut increments = Vec::new();
    for &term in operands {
        let args = terms.args(term);
        let Some(carrier) = args.iter().position(|arg| carriers.contains(arg)) else { continue };
        match terms.op(term) {
            Op::Ite => {}
            Op::Sum if terms.numbers(term)[carrier].is_one() => {
                increments.extend(terms.numbers(term).iter().map(Rational::abs));
            }
            Op::Bits(BitOp::Add | BitOp::Subtract) => increments.push(Rational::ONE),
            _ => continue,
        }
        carriers.insert(term);
    }
    if increments.is_empty() {
        return None;
    }
    let chosen = operands.iter().filter_map(|&term| terms.as_constant(term)).map(Rational::abs);
    increments.into_iter().chain(chosen).filter(Rational::is_positive).min()
}

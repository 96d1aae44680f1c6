//! From diagrams back to terms, so that the solver can recheck what they say.

use num_bigint::BigUint;

use super::{Machine, Set, Stage};
use crate::bdd::Bdd;
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::term::{BitOp, Rational, Relation, Sort, Term, TermStore};

/// A bit of an integer of at most so many bits is told by comparisons alone, which need no simplex.
const WIDEST_COMPARED: usize = 10;
const WIDEST_COMPARED_IN_CIRCUITS: usize = 3;
/// The work of making the term of one decision.
const DECISION_WORK: u64 = 40;

/// That bit `bit` of `integer - low` is set.
fn bit_by_remainder(terms: &mut TermStore, integer: Term, low: i64, bit: usize) -> Term {
    let [weight, period] =
        [bit, bit + 1].map(|own| terms.number(Sort::Int, Rational::power_of_two(own as u32)));
    let low = terms.integer(low);
    let distance = terms.subtract(integer, low);
    let lower_bits = terms.modulo(distance, period);
    terms.at_most(weight, lower_bits)
}

/// The same, where the difference has `width` bits and `integer` is at most `high`.
fn bit_by_comparisons(
    terms: &mut TermStore,
    integer: Term,
    (low, high): (i64, i64),
    width: usize,
    bit: usize,
) -> Term {
    let middle =
        (i128::from(low) + (1 << (width - 1))).try_into().ok().filter(|&middle| middle <= high);
    let is_upper = middle.map_or(Term::FALSE, |middle: i64| {
        !terms.compare_to(integer, Relation::Less, &middle.into())
    });
    if bit + 1 == width {
        return is_upper;
    }
    let mut half = |low| bit_by_comparisons(terms, integer, (low, high), width - 1, bit);
    let (lower, upper) = (half(low), middle.map_or(Term::FALSE, half));
    terms.ite(is_upper, upper, lower)
}

/// The integer whose distance from `low` has these `bits`, lowest first.
fn integer_of(terms: &mut TermStore, low: &Rational, bits: &[Term]) -> Term {
    let Some((&top, rest)) = bits.split_last() else { return terms.number(Sort::Int, low.clone()) };
    let weight = Rational::power_of_two(rest.len() as u32);
    let lower = integer_of(terms, low, rest);
    let upper = if bits.len() > WIDEST_COMPARED / 2 {
        let [weight, zero] = [weight, Rational::ZERO].map(|own| terms.number(Sort::Int, own));
        let share = terms.ite(top, weight, zero);
        return terms.add(lower, share);
    } else {
        integer_of(terms, &(low + &weight), rest)
    };
    terms.ite(top, upper, lower)
}

/// Makes the terms of sets of states, in a store that grew from the system's.
pub struct Formulas {
    /// By variable of the diagrams: that this bit of a latch is set.
    bits: Map<u32, Term>,
    /// That each integer latch is within its range. Elsewhere its bits mean nothing.
    pub within_ranges: Term,
}

impl Formulas {
    /// For a solver that takes integers as they are.
    pub fn for_arithmetic(machine: &Machine, terms: &mut TermStore) -> Formulas {
        Formulas::new(machine, terms, WIDEST_COMPARED)
    }

    /// For one that turns them into circuits, in which a remainder is only a choice of bits.
    pub fn for_circuits(machine: &Machine, terms: &mut TermStore) -> Formulas {
        Formulas::new(machine, terms, WIDEST_COMPARED_IN_CIRCUITS)
    }

    fn new(machine: &Machine, terms: &mut TermStore, widest_compared: usize) -> Formulas {
        let compiler = &machine.sets.compiler;
        let mut bits = Map::default();
        let mut bounds = Vec::new();
        for &latch in &machine.latches {
            let (variables, range) = (&compiler.bits[&latch], compiler.ranges.get(&latch).copied());
            for (bit, &variable) in variables.iter().enumerate() {
                let is_set = match (terms.sort(latch), range) {
                    (_, Some((low, _))) if variables.len() > widest_compared => {
                        bit_by_remainder(terms, latch, low, bit)
                    }
                    (_, Some(range)) => {
                        bit_by_comparisons(terms, latch, range, variables.len(), bit)
                    }
                    (Sort::Bool, _) => latch,
                    _ => {
                        let own = terms
                            .bit_op(BitOp::Extract { high: bit as u32, low: bit as u32 }, &[latch]);
                        let one = terms.word(1, &Rational::ONE);
                        terms.equal(own, one)
                    }
                };
                bits.insert(variable, is_set);
            }
            if let Some((low, high)) = range {
                bounds.push(!terms.compare_to(latch, Relation::Less, &low.into()));
                bounds.push(terms.compare_to(latch, Relation::AtMost, &high.into()));
            }
        }
        Formulas { bits, within_ranges: terms.all(bounds) }
    }

    pub fn term(
        &self,
        machine: &Machine,
        terms: &mut TermStore,
        states: &Set,
        budget: &Budget,
    ) -> Result<Term, Stop> {
        let mut known = Map::from_iter([(Bdd::FALSE, Term::FALSE), (Bdd::TRUE, Term::TRUE)]);
        let decide =
            |variable, &low: &Term, &high: &Term| terms.ite(self.bits[&variable], high, low);
        machine.sets.manager().fold(states.bdd(), &mut known, decide);
        budget.spend(DECISION_WORK * known.len() as u64)?;
        Ok(known[&states.bdd()])
    }

    /// That a state is within its ranges and in `states`.
    pub fn invariant(
        &self,
        machine: &Machine,
        terms: &mut TermStore,
        states: &Set,
        budget: &Budget,
    ) -> Result<Term, Stop> {
        let inside = self.term(machine, terms, states, budget)?;
        Ok(terms.and(self.within_ranges, inside))
    }

    /// For each encoded input, a term over the latches, such that from each of `sources` the step
    /// with those inputs satisfies `condition` and ends in `targets`. Each must have such a step.
    pub fn strategy(
        &self,
        machine: &mut Machine,
        terms: &mut TermStore,
        [sources, condition, targets]: [&Set; 3],
        budget: &Budget,
    ) -> Result<Vec<Term>, Stop> {
        let functions = machine.choices(sources, condition, targets, budget)?;
        let compiler = &machine.sets.compiler;
        let mut values = Vec::new();
        for input in &machine.inputs {
            let bit = |variable| {
                functions
                    .get(variable)
                    .map_or(Ok(Term::FALSE), |own| self.term(machine, terms, own, budget))
            };
            let bits: Vec<Term> = compiler.bits[input].iter().map(bit).collect::<Result<_, _>>()?;
            values.push(match compiler.ranges.get(input) {
                Some(&(low, _)) => integer_of(terms, &low.into(), &bits),
                None if terms.sort(*input) == Sort::Bool => bits[0],
                None => {
                    let [one, zero] =
                        [Rational::ONE, Rational::ZERO].map(|own| terms.word(1, &own));
                    let bits: Vec<Term> =
                        bits.iter().map(|&bit| terms.ite(bit, one, zero)).collect();
                    bits[1..]
                        .iter()
                        .fold(bits[0], |low, &high| terms.bit_op(BitOp::Concat, &[high, low]))
                }
            });
        }
        Ok(values)
    }
}

impl Machine {
    /// By bit of an input that matters: the states in which it is to be set.
    fn choices(
        &mut self,
        sources: &Set,
        condition: &Set,
        targets: &Set,
        budget: &Budget,
    ) -> Result<Map<u32, Set>, Stop> {
        let sets = &mut self.sets;
        let mut bits: Vec<u32> =
            self.inputs.iter().flat_map(|input| &sets.compiler.bits[input]).copied().collect();
        bits.sort_unstable();
        let computed = self
            .state_bits
            .iter()
            .map(|bit| bit + 1)
            .filter(|bit| bits.binary_search(bit).is_err());
        let computed = sets.cube(computed);
        let mut steps = sets.and(sources, condition, budget)?;
        for cluster in &self.relations[Stage::Later as usize].clusters {
            steps = sets.and(&steps, cluster, budget)?;
        }
        let arrivals = sets.swapped(targets, budget)?;
        steps = sets.and_exists(&steps, &arrivals, &computed, budget)?;
        let support = sets.manager().support(steps.bdd());
        bits.retain(|bit| support.contains(bit));
        let all = sets.cube(bits.iter().copied());
        let mut functions = Map::default();
        for bit in bits {
            let [if_clear, if_set] = [
                sets.cofactor(&steps, bit, false, budget)?,
                sets.cofactor(&steps, bit, true, budget)?,
            ];
            let can_clear = sets.and_exists(&if_clear, &Set::everything(), &all, budget)?;
            let can_set = sets.and_exists(&if_set, &Set::everything(), &all, budget)?;
            let is_forced =
                sets.make(budget, |manager| manager.xor(can_clear.bdd(), can_set.bdd(), budget))?;
            let function = if is_forced.is_empty() {
                Set::nothing()
            } else {
                sets.simplified(&can_set, &is_forced, budget)?
            };
            steps = sets.make(budget, |manager| {
                manager.ite(function.bdd(), if_set.bdd(), if_clear.bdd(), budget)
            })?;
            functions.insert(bit, function);
        }
        Ok(functions)
    }

    /// The number of states in a set.
    pub fn count(&self, states: &Set) -> BigUint {
        self.sets.manager().count(states.bdd(), self.state_bits.len())
    }
}

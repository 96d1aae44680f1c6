//! What is known to hold of a node, as Lustre: the ranges of its numeric streams, and the lemmas
//! that the proofs of its properties use.
//!
//! Invariant: a formula is listed only after it has passed the recheck in the system at hand.

use super::{Studied, is_in_body};
use crate::analysis::front::lasting_vocabulary;
use crate::analysis::replay::stop_of;
use crate::analysis::value::real;
use crate::analysis::{Cache, Model, Property};
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::lustre::observe::{Observed, Signal, Writer};
use crate::lustre::{GLOBAL_CONSTANTS, Site, Type, Types};
use crate::mc::{Lemmas, attempt};
use crate::system::System;
use crate::system::ranges::Interval;
use crate::term::{BitOp, Rational, Substitution, Term, TermStore};

/// What holds at every step of every run of one analysed node.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Invariants {
    /// The node.
    pub node: String,
    /// The called nodes whose contracts stand in for their bodies.
    pub abstracted: Vec<String>,
    /// The bounds of streams of integers, machine integers and reals.
    pub ranges: Vec<Invariant>,
    /// The node's own such streams for which no bound was proved.
    pub unbounded: Vec<String>,
    /// What the proofs of its properties use.
    pub lemmas: Vec<Invariant>,
    /// How many more lemmas there are, which Lustre has no words for.
    pub unwritten: usize,
    /// What cut these lists short, if anything did.
    pub stop: Option<Stop>,
}

/// One formula that holds at every step.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Invariant {
    /// The formula.
    pub text: String,
    /// It as a property for the body of the node, unless it reads what that cannot name.
    pub statement: Option<String>,
}

/// The proved range of one scalar of a stream, over all instances of its node.
pub struct StreamRange {
    pub name: String,
    /// A formula; absent if no bound was proved.
    pub bounds: Option<String>,
}

impl Model {
    /// The invariants of each analysed node. `properties` are the result of a check of this model,
    /// and `cache` is the one that it used; without one there are only ranges.
    pub fn invariants(
        &self,
        properties: &[Property],
        cache: Option<&Cache>,
        budget: &Budget,
    ) -> Vec<Invariants> {
        let mut all = Vec::new();
        for studied in self.bodies() {
            let tree = studied.tree();
            let node = tree.node(0).name.clone();
            let abstracted = tree.abstracted_nodes();
            let mut found = Invariants { node, abstracted, ..Invariants::default() };
            found.stop = studied.list(&mut found, properties, cache, budget).err();
            all.push(found);
        }
        all
    }

    /// The range of each numeric scalar of the `stream` of `node`, in all analyses that have it.
    pub(crate) fn ranges_of(
        &self,
        (node, stream): (&str, &str),
        properties: &[Property],
        budget: &Budget,
    ) -> Result<Vec<StreamRange>, Stop> {
        let types = &self.core.program.types;
        let mut hulls: Vec<(Signal, Interval)> = Vec::new();
        for studied in self.bodies() {
            let tree = studied.tree();
            let mut sites: Vec<Site> = Vec::new();
            for instance in (0..tree.instances.len()).filter(|&own| tree.node(own).name == node) {
                let streams = tree.node(instance).streams.iter().zip(0..);
                sites.extend(
                    streams.filter(|own| own.0.name == stream).map(|own| (instance, own.1)),
                );
            }
            if sites.is_empty() {
                continue;
            }
            let checks = studied.proved(properties);
            let Observed { lowered, mut signals } =
                Observed::new(tree.program, tree.instances, &checks, sites, budget)
                    .map_err(stop_of)?;
            signals.retain(|own| own.role.is_some() && is_numeric(types, own));
            let facts = lowered.system.properties.clone();
            let ranges = proved_ranges(lowered.system, &facts, types, &signals, budget)?;
            for (signal, range) in signals.into_iter().zip(ranges) {
                match hulls.iter_mut().find(|known| known.0.name == signal.name) {
                    Some((_, hull)) => *hull = hull.hull(&range),
                    None => hulls.push((signal, range)),
                }
            }
        }
        let written = |(signal, range): (Signal, Interval)| StreamRange {
            bounds: bounds(&signal.name, types.get(signal.ty), &range),
            name: signal.name,
        };
        Ok(hulls.into_iter().map(written).collect())
    }

    /// The analyses of nodes' bodies.
    fn bodies(&self) -> impl Iterator<Item = Studied<'_>> {
        let nodes = &self.core.program.nodes;
        let goals = self.core.goals.iter().filter(|goal| !goal.is_mode_check);
        let goals = goals.filter(|goal| nodes[goal.root].name != GLOBAL_CONSTANTS);
        goals.map(|goal| Studied::of_goal(self, goal))
    }
}

impl Studied<'_> {
    fn list(
        &self,
        found: &mut Invariants,
        properties: &[Property],
        cache: Option<&Cache>,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let tree = self.tree();
        let types = &tree.program.types;
        let observed = self.observe(&self.proved(properties), budget)?;
        let proved = &observed.lowered.system.properties;
        let mut lemmas = Lemmas::new(observed.lowered.system.clone());
        lemmas.assume(proved);
        if let Some(cache) = cache {
            let names = lasting_vocabulary(tree, &observed.lowered);
            for block in cache.lemmas(&found.node, &mut lemmas.system, &names) {
                attempt(budget, budget.tuning().cache_work, || lemmas.extend(block, budget))?;
            }
        }
        let facts = lemmas.known();
        let writers = [self.body_writer(&observed), self.full_writer(&observed)];
        let mut seen = Set::default();
        for &claim in facts.iter().filter(|claim| !proved.contains(claim)) {
            match self.written(&mut lemmas, claim, &writers, budget)? {
                Some(own) if seen.insert(own.text.clone()) => found.lemmas.push(own),
                Some(_) => {}
                None => found.unwritten += 1,
            }
        }

        // The parameters of a call repeat streams of its caller.
        let mut terms = Set::default();
        let mut signals = observed.signals.clone();
        signals
            .retain(|own| is_numeric(types, own) && (terms.insert(own.term) || own.instance == 0));
        let ranges = proved_ranges(lemmas.system, &facts, types, &signals, budget)?;
        for (signal, range) in signals.iter().zip(ranges) {
            match bounds(&self.qualified(signal), types.get(signal.ty), &range) {
                Some(text) => {
                    let statement = is_in_body(signal).then(|| self.as_property(&text));
                    found.ranges.push(Invariant { text, statement });
                }
                None if signal.instance == 0 => found.unbounded.push(signal.name.clone()),
                None => {}
            }
        }
        Ok(())
    }

    /// `claim` in words. What it says of the memory is said of the step that writes it, which
    /// saves every `pre`, if that holds too.
    fn written(
        &self,
        lemmas: &mut Lemmas,
        claim: Term,
        [body, full]: &[Writer; 2],
        budget: &Budget,
    ) -> Result<Option<Invariant>, Stop> {
        budget.spend(lemmas.system.latches.len() as u64)?;
        let system = &mut lemmas.system;
        let later = system.in_phase(false, claim);
        let mut states =
            system.about_states(vec![later]).pop().filter(|own| own.as_bool().is_none());
        if let Some(own) = states {
            let mut step = Substitution::default();
            system.latches.iter().for_each(|latch| step.bind(latch.state, latch.next));
            let sooner = step.apply(&mut system.terms, own);
            let work = budget.tuning().explain_query_work;
            attempt(budget, work, || lemmas.prove(vec![sooner], 1, budget))?;
            states = states.filter(|_| lemmas.holds(sooner));
        }
        let system = &mut lemmas.system;
        let mut write = |writer: &Writer| match states {
            Some(states) => writer.leading_into(system, states),
            None => writer.expression(system, claim),
        };
        Ok(match write(body) {
            Some(text) => Some(Invariant { statement: Some(self.as_property(&text)), text }),
            None => write(full).map(|text| Invariant { text, statement: None }),
        })
    }
}

fn is_numeric(types: &Types, signal: &Signal) -> bool {
    matches!(types.get(signal.ty), Type::Int | Type::Real | Type::Word { .. })
}

/// The proved range of each of the numeric `signals`, given the `facts`.
fn proved_ranges(
    mut system: System,
    facts: &[Term],
    types: &Types,
    signals: &[Signal],
    budget: &Budget,
) -> Result<Vec<Interval>, Stop> {
    let number = |signal: &Signal| as_number(&mut system.terms, types.get(signal.ty), signal.term);
    system.properties = signals.iter().map(number).chain(facts.iter().copied()).collect();
    // Range analysis knows nothing of bits.
    let integers = system.has_words().then(|| system.words_as_integers()).flatten();
    let system = integers.map_or(system, |own| own.system);
    let (numbers, facts) = system.properties.split_at(signals.len());
    Lemmas::about(&system, numbers.to_vec(), facts, budget)?.proved_ranges(budget)
}

fn as_number(terms: &mut TermStore, ty: &Type, term: Term) -> Term {
    match ty {
        Type::Word { signed: true, .. } => terms.signed_value(term),
        Type::Word { .. } => terms.bit_op(BitOp::ToNatural, &[term]),
        _ => term,
    }
}

/// A formula which says that `name` lies in `range`, unless its type says as much.
fn bounds(name: &str, ty: &Type, range: &Interval) -> Option<String> {
    let mut range = range.clone();
    let mut name = name.to_owned();
    if let Type::Word { signed, width } = *ty {
        let least = if signed { -Rational::power_of_two(width - 1) } else { Rational::ZERO };
        let greatest = &(&least + &Rational::power_of_two(width)) - &Rational::ONE;
        range.low = range.low.filter(|low| *low > least);
        range.high = range.high.filter(|high| *high < greatest);
        name = format!("int({name})");
    }
    let number = |value: &Rational| match *ty {
        Type::Real => match real(value).split_once('/') {
            Some((numerator, denominator)) => format!("{numerator}.0 / {denominator}.0"),
            None => real(value),
        },
        _ => value.to_string(),
    };
    Some(match (&range.low, &range.high) {
        (Some(low), Some(high)) if low == high => format!("{name} = {}", number(low)),
        (Some(low), Some(high)) => {
            format!("{} <= {name} and {name} <= {}", number(low), number(high))
        }
        (Some(low), None) => format!("{name} >= {}", number(low)),
        (None, Some(high)) => format!("{name} <= {}", number(high)),
        (None, None) => return None,
    })
}

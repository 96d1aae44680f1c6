//! A lowered system that knows the terms of the user's streams, so that its formulas can be written
//! with their names.

use super::lower::{Lowered, lower_observing, selectors};
use super::phrase::{Named, conjuncts};
use super::program::{self, BASE_CLOCK, Instances, Program, Role, Site};
use super::types::{Type, TypeId, Types};
use super::value::{Value, fit};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::guard::Fallible;
use crate::source::Span;
use crate::system::System;
use crate::term::{self, Op, Sort, Substitution, Term};

/// A stream with more scalars than this is not observed.
const MOST_SCALARS: usize = 64;
/// How many `pre` deep the definition of a latch without a name is spelled out.
const DEEPEST_DELAY: usize = 2;

/// One scalar of a stream, or of a free constant.
#[derive(Clone)]
pub struct Signal {
    pub instance: usize,
    pub stream: String,
    /// The stream's name, with the selectors that lead to the scalar.
    pub name: String,
    /// Absent for a constant, which every node sees.
    pub role: Option<Role>,
    pub ty: TypeId,
    pub term: Term,
    /// Whether it has a value at every step. If not, its term means nothing at some.
    pub is_always_present: bool,
    /// Its value at its last tick, if it is always present or a `pre` remembers that.
    pub lasting: Option<Term>,
    /// Its equation, or else its declaration.
    pub span: Span,
}

pub struct Observed {
    /// Its properties are the checks that were asked for.
    pub lowered: Lowered,
    pub signals: Vec<Signal>,
}

/// The value of a scalar of this type.
pub fn scalar_value(ty: &Type, value: &term::Value) -> Value {
    match (value, ty) {
        (term::Value::Bool(truth), _) => Value::Bool(*truth),
        (word, Type::Word { .. }) => fit(ty, word.number().clone()),
        (number, _) => number.real().into(),
    }
}

impl Observed {
    /// Lowers `checks`, and those of `streams` that the user has declared.
    pub fn new(
        program: &Program,
        instances: &Instances,
        checks: &[Site],
        mut streams: Vec<Site>,
        budget: &Budget,
    ) -> Fallible<Observed> {
        let types = &program.types;
        let node = |instance: usize| &program.nodes[instances[instance].node];
        let stream = |(instance, position): Site| &node(instance).streams.as_ref()[position];
        streams.retain(|&site| {
            matches!(
                stream(site).role,
                Some(Role::Input | Role::Output | Role::Local | Role::Ghost)
            ) && types.scalars(stream(site).ty) <= MOST_SCALARS
        });
        let mut lowered = lower_observing(program, instances, checks, &streams, budget)?;
        let scalars = lowered.system.properties.split_off(checks.len());
        if scalars.len() != streams.iter().map(|&own| types.scalars(stream(own).ty)).sum::<usize>()
        {
            return Err(Stop::Incomplete("a stream is not made of scalars").into());
        }

        let mut always_runs: Vec<bool> = Vec::new();
        for instance in instances.iter() {
            always_runs.push(instance.caller.is_none_or(|(caller, call)| {
                always_runs[caller] && node(caller).calls[call].clock == BASE_CLOCK
            }));
        }
        // By stream and scalar: what the latch of its `pre` holds after a step.
        let mut remembered: Map<(Site, usize), Term> = Map::default();
        for latch in &lowered.system.latches {
            if let Some((instance, delayed, scalar)) = lowered.delayed_by(latch.state)
                && let program::Op::Stream(stream) = node(instance).exprs[delayed].op
            {
                remembered.insert(((instance, stream.index()), scalar), latch.next);
            }
        }

        let mut signals = Vec::new();
        for id in program.functions.ids() {
            let constant = &program.functions[id];
            let leaves = types.leaves(constant.result).into_iter();
            for (scalar, (ty, &term)) in leaves.zip(lowered.constant_scalars(id)).enumerate() {
                signals.push(Signal {
                    instance: 0,
                    stream: constant.name.clone(),
                    name: constant.name.clone() + &selectors(types, constant.result, scalar),
                    role: None,
                    ty,
                    term,
                    is_always_present: true,
                    lasting: Some(term),
                    span: node(0).span,
                });
            }
        }
        let mut scalars = scalars.into_iter();
        for site @ (instance, _) in streams {
            let own = stream(site);
            let is_always_present = always_runs[instance] && own.clock == BASE_CLOCK;
            for (scalar, (ty, term)) in
                types.leaves(own.ty).into_iter().zip(&mut scalars).enumerate()
            {
                let held = remembered.get(&(site, scalar)).copied();
                signals.push(Signal {
                    instance,
                    stream: own.name.clone(),
                    name: own.name.clone() + &selectors(types, own.ty, scalar),
                    role: own.role,
                    ty,
                    term,
                    is_always_present,
                    lasting: if is_always_present { Some(term) } else { held },
                    span: own.span,
                });
            }
        }
        signals.retain(|own| !matches!(lowered.system.terms.sort(own.term), Sort::Array(_)));
        Ok(Observed { lowered, signals })
    }
}

/// Writes the terms of an observed system as Lustre. Each method gives `None` if the names that it
/// has do not suffice.
pub struct Writer<'a> {
    types: &'a Types,
    /// By node: the signals that it is, as read at this step and as read under `pre`.
    present: Map<Term, Word>,
    past: Map<Term, Word>,
    /// The latches that hold values of enumerations, which are no numbers to the user.
    enumerated: Set<Term>,
}

#[derive(Clone)]
struct Word {
    text: String,
    ty: TypeId,
    term: Term,
}

/// When a signal is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tense {
    Present,
    Past,
}

impl<'a> Writer<'a> {
    /// `name_of` says what a signal is called, if it may be read. Of equal signals the first counts.
    pub fn new(
        program: &'a Program,
        instances: &Instances,
        observed: &Observed,
        name_of: impl Fn(&Signal, Tense) -> Option<String>,
    ) -> Self {
        let types = &program.types;
        let Observed { lowered, signals } = observed;
        let words = |tense| {
            let is_constant =
                |term| matches!(lowered.system.terms.op(term), Op::True | Op::Constant);
            let word = |own: &Signal| {
                let term = own.lasting.filter(|&term| !is_constant(term))?;
                Some((term.positive(), Word { text: name_of(own, tense)?, ty: own.ty, term }))
            };
            signals.iter().rev().filter_map(word).collect()
        };
        let is_enumerated = |latch: &Term| {
            lowered.delayed_by(*latch).is_some_and(|(instance, delayed, scalar)| {
                let ty = program.nodes[instances[instance].node].exprs[delayed].ty;
                let leaf = types.leaves(ty).get(scalar).map(|&leaf| types.get(leaf));
                matches!(leaf, Some(Type::Enum { .. } | Type::Abstract(_)))
            })
        };
        let latches = lowered.system.latches.iter().map(|latch| latch.state);
        Writer {
            types,
            present: words(Tense::Present),
            past: words(Tense::Past),
            enumerated: latches.filter(is_enumerated).collect(),
        }
    }

    /// An expression with the value of `term` at each step, which is not merely its own name.
    pub fn expression(&self, system: &mut System, term: Term) -> Option<String> {
        self.in_words(system, term, &self.present, 0)
    }

    /// The same, for every step but the first.
    pub fn later_expression(&self, system: &mut System, term: Term) -> Option<String> {
        self.in_phases(system, term, &self.present, 0, &[false])
    }

    /// An expression that holds at a step if that step leads into `states`, a formula over latches.
    pub fn leading_into(&self, system: &mut System, states: Term) -> Option<String> {
        let mut names = Vec::new();
        for latch in system.terms.variables_of([states]) {
            let Word { text, ty, .. } = self.next_value(system, latch, 0)?;
            names.push(Named { variable: latch, text, ty });
        }
        self.joined(system, states, names)
    }

    fn in_words(
        &self,
        system: &mut System,
        term: Term,
        words: &Map<Term, Word>,
        depth: usize,
    ) -> Option<String> {
        self.in_phases(system, term, words, depth, &[true, false])
    }

    /// `wanted` says of each phase to write whether it is the first step.
    fn in_phases(
        &self,
        system: &mut System,
        term: Term,
        words: &Map<Term, Word>,
        depth: usize,
        wanted: &[bool],
    ) -> Option<String> {
        let mut naming = Substitution::default();
        let mut named: Map<Term, Word> = Map::default();
        for node in system.terms.subterms([term]) {
            let is_whole = node == term.positive() && !system.terms.is_variable(node);
            if let Some(word) = words.get(&node).filter(|_| !is_whole) {
                let name = system.terms.variable(system.terms.sort(node));
                naming.bind(word.term, name);
                named.insert(name, word.clone());
            }
        }
        let term = naming.apply(&mut system.terms, term);
        let mut phases = Vec::new();
        for &is_first in wanted {
            let term = system.in_phase(is_first, term);
            let mut names = Vec::new();
            for variable in system.terms.variables_of([term]) {
                names.push(match named.get(&variable) {
                    Some(word) => Named { variable, text: word.text.clone(), ty: word.ty },
                    None if is_first => return None,
                    None => {
                        let Word { text, ty, .. } = self.next_value(system, variable, depth)?;
                        Named { variable, text: format!("pre {text}"), ty }
                    }
                });
            }
            phases.push(self.joined(system, term, names)?);
        }
        let operand = |text: &String| match text.starts_with("if ") {
            true => format!("({text})"),
            false => text.clone(),
        };
        phases.dedup();
        Some(if phases.len() == 1 {
            phases.remove(0)
        } else {
            format!("{} -> {}", operand(&phases[0]), phases[1])
        })
    }

    /// An operand with the value that `latch` is about to take.
    fn next_value(&self, system: &mut System, latch: Term, depth: usize) -> Option<Word> {
        let next = system.latches.iter().find(|own| own.state == latch)?.next;
        if let Some(word) = self.past.get(&next.positive()) {
            let denied = || Word { text: format!("(not {})", word.text), ..word.clone() };
            return Some(if word.term == next { word.clone() } else { denied() });
        }
        let ty = match system.terms.sort(latch) {
            _ if depth == DEEPEST_DELAY || self.enumerated.contains(&latch) => return None,
            Sort::Bool => Types::BOOL,
            Sort::Int => Types::INT,
            Sort::Real => Types::REAL,
            _ => return None,
        };
        let text = format!("({})", self.in_words(system, next, &self.past, depth + 1)?);
        Some(Word { text, ty, term: next })
    }

    fn joined(&self, system: &mut System, term: Term, names: Vec<Named>) -> Option<String> {
        let parts = conjuncts(self.types, &mut system.terms, term, names)?;
        let needs_brackets =
            |part: &str| parts.len() > 1 && (part.contains(" or ") || part.starts_with("if "));
        let operand = |part: &String| match needs_brackets(part) {
            true => format!("({part})"),
            false => part.clone(),
        };
        let text = parts.iter().map(operand).collect::<Vec<_>>().join(" and ");
        // The printer marks where it has cut a text short.
        (!text.contains('…')).then_some(text)
    }
}

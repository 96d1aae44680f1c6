//! What the variables of a lowered system are called in the program.

use super::Lowered;
use crate::lustre::program::{ExprId, FunctionId, Instances, Op, Part, Program, Site};
use crate::lustre::types::{TypeId, Types};
use crate::source::Span;
use crate::term::{self, Term, TermStore};

/// What a variable or a function stands for.
pub enum Meaning {
    /// A stream or choice of an instance, or a scalar part of one.
    Named { instance: usize, name: String },
    /// The last value of one.
    Previous { instance: usize, name: String },
    /// The value of the `pre` at `span`, or the `part` of it that these selectors give.
    Written { instance: usize, span: Span, part: String },
    /// The last value of this term, which has no name.
    Delayed(Term),
}

/// The selectors that lead to one scalar of a type.
pub fn selectors(types: &Types, mut ty: TypeId, mut scalar: usize) -> String {
    let mut text = String::new();
    while let Some(arity) = types.arity(ty) {
        let mut position = 0;
        while position + 1 < arity && scalar >= types.scalars(types.part(ty, position)) {
            scalar -= types.scalars(types.part(ty, position));
            position += 1;
        }
        text += &types.selector(ty, position);
        ty = types.part(ty, position);
    }
    text
}

/// An instance, a part of its node, and the position of a scalar in that.
pub type Scalar = (usize, Part, usize);

impl Lowered {
    /// Each choice that matters, with the system's inputs for its scalars.
    pub fn choice_scalars(&self) -> impl Iterator<Item = (Site, &[Term])> {
        let inputs = &self.system.inputs;
        let ends = self.choices.iter().skip(1).map(|choice| choice.1).chain([inputs.len()]);
        self.choices.iter().zip(ends).map(|(&(site, start), end)| (site, &inputs[start..end]))
    }

    /// The latches of a free constant; none if nothing depends on it.
    pub fn constant_scalars(&self, constant: FunctionId) -> &[Term] {
        self.constants.get(&constant).map_or(&[], |latches| latches)
    }

    /// For the latch of a `pre`: the instance, what is delayed, and which of its scalars this is.
    pub fn delayed_by(&self, latch: Term) -> Option<(usize, ExprId, usize)> {
        self.delayed.get(&latch).copied()
    }

    /// What each variable but `first` stands for.
    pub fn variables(&self) -> Vec<(Term, Scalar)> {
        let mut all = self.memories.clone();
        for ((instance, position), inputs) in self.choice_scalars() {
            let part = Part::Choice(position);
            all.extend(
                inputs.iter().zip(0..).map(|(&input, scalar)| (input, (instance, part, scalar))),
            );
        }
        for (&id, latches) in &self.constants {
            all.extend(
                latches
                    .iter()
                    .zip(0..)
                    .map(|(&latch, scalar)| (latch, (0, Part::Function(id), scalar))),
            );
        }
        all
    }

    /// What each function stands for.
    pub fn functions(&self) -> impl Iterator<Item = (term::Function, Scalar)> {
        self.functions.iter().flat_map(|(&id, parts)| {
            parts
                .iter()
                .zip(0..)
                .map(move |(&part, scalar)| (part, (0, Part::Function(id), scalar)))
        })
    }

    /// The meaning of a variable of the system, or of the function that a term of `terms` applies.
    pub fn meaning(
        &self,
        program: &Program,
        instances: &Instances,
        terms: &TermStore,
        term: Term,
    ) -> Option<Meaning> {
        let node = |instance: usize| &program.nodes[instances[instance].node];
        let part =
            |name: &str, ty, scalar| name.to_owned() + &selectors(&program.types, ty, scalar);
        let applied =
            if let term::Op::Apply(function) = terms.op(term) { Some(function) } else { None };
        let constants = self
            .constants
            .iter()
            .map(|(id, latches)| (id, latches.iter().position(|&latch| latch == term)));
        let functions = self
            .functions
            .iter()
            .map(|(id, parts)| (id, parts.iter().position(|&own| Some(own) == applied)));
        if let Some((&id, Some(scalar))) =
            constants.chain(functions).find(|found| found.1.is_some())
        {
            let function = &program.functions[id];
            return Some(Meaning::Named {
                instance: 0,
                name: part(&function.name, function.result, scalar),
            });
        }
        if let Some(input) = self.system.inputs.iter().position(|&input| input == term) {
            let &((instance, position), start) =
                self.choices.iter().filter(|c| c.1 <= input).max_by_key(|c| c.1)?;
            let choice = &node(instance).choices.as_ref()[position];
            return Some(Meaning::Named {
                instance,
                name: part(&choice.name, choice.ty, input - start),
            });
        }
        let next = self.system.latches.iter().find(|latch| latch.state == term)?.next;
        let Some(&(instance, expr, scalar)) = self.delayed.get(&term) else {
            return Some(Meaning::Delayed(next));
        };
        let (owner, ty) = (node(instance), node(instance).exprs[expr].ty);
        let written = owner.written_delays.iter().find(|delay| delay.0 == expr);
        Some(match (&owner.exprs[expr].op, written) {
            (&Op::Stream(stream), _) if owner.streams[stream].role.is_some() => {
                Meaning::Previous { instance, name: part(&owner.streams[stream].name, ty, scalar) }
            }
            (_, Some(&(_, span))) => {
                Meaning::Written { instance, span, part: part("", ty, scalar) }
            }
            (_, None) => Meaning::Delayed(next),
        })
    }
}

//! Arrays as values. Each is the list of its elements, also where its indices are words.

use std::sync::Arc;

use super::Domain;
use super::ast::{ExprId, Function};
use super::evaluate::Evaluation;
use super::values::{Array, Indices, Member, Value};
use crate::guard::{Fallible, refuse};
use crate::problem::Expr;
use crate::source::Span;

/// The widest words that can be the indices of an array.
const WIDEST_INDEX: u32 = 16;

/// An index that an expression may be, and the condition under which it is.
pub struct Selection {
    pub index: i64,
    pub guard: Expr,
}

impl Indices {
    pub fn of_words(width: u32, span: Span) -> Fallible<Indices> {
        if width > WIDEST_INDEX {
            return refuse(span, "the indices of an array can have at most 16 bits");
        }
        Ok(Indices { low: 0, high: (1 << width) - 1, width: Some(width) })
    }
}

impl Array {
    /// The indices, for the expression at `span` that needs them.
    fn known_indices(&self, span: Span) -> Fallible<Indices> {
        let cause = "the alternatives for this array have different indices";
        self.indices.map_or_else(|| refuse(span, cause), Ok)
    }
}

impl Evaluation<'_> {
    /// `value`, which is that of `id`, as an integer or as a word of `width`.
    pub fn as_index(&mut self, id: ExprId, value: &Value, width: Option<u32>) -> Fallible<Expr> {
        match (value.word(), width) {
            (Some(word), Some(width)) if word.width == width => Ok(word.bits),
            (Some(_), Some(width)) => self.mismatch(id, &format!("a word of {width} bits"), value),
            (Some(word), None) => Ok(self.integer_of(word)),
            (None, _) => self.as_integer(id, value),
        }
    }

    /// Those of `indices` that `value` may be. There is at least one.
    pub fn selected(
        &mut self,
        indices: Indices,
        id: ExprId,
        value: &Value,
    ) -> Fallible<Vec<Selection>> {
        let (index, span) = (self.as_index(id, value, indices.width)?, self.span(id));
        let build = self.build();
        if build.graph.width(index) == 0 {
            let is_within = Domain::Range(indices.low, indices.high).contains(build, index);
            let is_outside = build.not(is_within);
            self.fault(is_outside, span, "this index can be outside its array");
        }
        if let Some(constant) = self.build().constant(index) {
            let index = constant.to_i64().unwrap_or(indices.low).clamp(indices.low, indices.high);
            return Ok(vec![Selection { index, guard: self.build().yes }]);
        }
        let selection = |own: i64| {
            self.guard.descend(span)?;
            Ok(Selection { index: own, guard: self.build().is(index, own) })
        };
        (indices.low..=indices.high).map(selection).collect()
    }

    /// The element of `whole` at `index`, which is the value of `id`.
    pub fn element(&mut self, whole: &Value, id: ExprId, index: &Value) -> Fallible<Value> {
        let span = self.span(id);
        let Some(array) = whole.array() else {
            return refuse(span, format!("{} has no elements", whole.description()));
        };
        let indices = array.known_indices(span)?;
        let mut found = None;
        for Selection { index, guard } in self.selected(indices, id, index)?.into_iter().rev() {
            let own = array.elements[(index - indices.low) as usize].clone();
            found = Some(match found {
                None => own,
                Some(rest) => self.merge(guard, own, rest, span)?,
            });
        }
        found.map_or_else(|| refuse(span, "this array is empty"), Ok)
    }

    pub fn array_call(
        &mut self,
        function: Function,
        args: &[ExprId],
        scope: &str,
    ) -> Fallible<Value> {
        let second = self.value(args[1], scope)?;
        let filled = |indices: Indices| Array {
            indices: Some(indices),
            elements: vec![second.clone(); (indices.high - indices.low + 1) as usize],
        };
        let result = if function == Function::FillWords {
            filled(Indices::of_words(self.width(args[0], scope)?, self.span(args[0]))?)
        } else {
            let whole = self.value(args[0], scope)?;
            let Some(array) = whole.array() else {
                return self.mismatch(args[0], "an array", &whole);
            };
            let indices = array.known_indices(self.span(args[0]))?;
            match function {
                Function::Read => return self.element(&whole, args[1], &second),
                Function::FillLike => filled(indices),
                _ => {
                    let written = self.value(args[2], scope)?;
                    let mut changed = Array::clone(array);
                    for Selection { index, guard } in self.selected(indices, args[1], &second)? {
                        let element = &mut changed.elements[(index - indices.low) as usize];
                        *element = self.merge(
                            guard,
                            written.clone(),
                            element.clone(),
                            self.span(args[2]),
                        )?;
                    }
                    changed
                }
            }
        };
        self.guard.budget.spend(result.elements.len() as u64)?;
        Ok(self.single(Member::Array(Arc::new(result))))
    }
}

//! Which instances of a generic function, known only by its contract, are one function.
//!
//! Were two with different arguments the same uninterpreted function, their contracts could
//! contradict each other and leave no run. Were two with equal arguments different, a counterexample
//! could tell them apart. Two refined types are equal if their conditions are written alike, but for
//! the name of the variable.

use super::Elaborator;
use super::nodes::Specialisation;
use super::scope::{Context, ScopeId};
use super::templates::{Argument, Operator};
use super::types::{Declared, Refinement};
use crate::guard::{Fallible, refuse};
use crate::lustre::syntax::Symbol;
use crate::lustre::syntax::ast::{self, ExprKind, Selector};
use crate::lustre::types::TypeId;
use crate::source::Span;
use crate::term::Rational;

/// A declaration with its type and static arguments, each type being the first that was like it.
#[derive(PartialEq, Eq, Hash)]
pub struct Variant {
    name: Symbol,
    types: Vec<Declared>,
    statics: Vec<Argument>,
}

/// One word of a refined type, written in prefix notation.
#[derive(PartialEq, Eq, Hash)]
pub enum Word {
    Base(TypeId),
    /// A construct, and a number that tells its operator or how many operands follow.
    Construct(&'static str, usize),
    Name(Symbol),
    Number(Rational),
    /// An expression whose meaning may depend on where it stands.
    Text(String),
}

#[derive(Default)]
struct Form {
    words: Vec<Word>,
    /// Where a [`Word::Text`] stands, if there is one.
    unclear: Option<Span>,
}

impl Elaborator<'_> {
    pub fn variant_number(&mut self, key: &Specialisation) -> Fallible<usize> {
        let Specialisation { name, mut types, mut statics, .. } = key.clone();
        for ty in &mut types {
            self.unify_type(name, ty)?;
        }
        self.unify_arguments(name, &mut statics)?;
        let next = self.variants.len();
        Ok(*self.variants.entry(Variant { name, types, statics }).or_insert(next))
    }

    fn unify_arguments(&mut self, function: Symbol, arguments: &mut [Argument]) -> Fallible<()> {
        arguments.iter_mut().try_for_each(|argument| match argument {
            Argument::Type(ty) => self.unify_type(function, ty),
            Argument::Operator(operator) => self.unify_operator(function, operator),
            Argument::Constant(_) => Ok(()),
        })
    }

    fn unify_operator(&mut self, function: Symbol, operator: &mut Operator) -> Fallible<()> {
        self.guard.descend(self.builder.node.span)?;
        match operator {
            Operator::Node(_, arguments) => self.unify_arguments(function, arguments),
            Operator::Iterator { iterated: inner, .. }
            | Operator::Condact { activated: inner, .. } => self.unify_operator(function, inner),
            Operator::Primitive { .. } | Operator::Count { .. } => Ok(()),
        }
    }

    /// Replaces `ty` by the first argument of `function` that was equal to it.
    fn unify_type(&mut self, function: Symbol, ty: &mut Declared) -> Fallible<()> {
        let mut form = Form::default();
        self.write_type(*ty, &mut form)?;
        let first = *self.type_arguments.entry((function, form.words)).or_insert(*ty);
        if let Some(span) = form.unclear.filter(|_| first != *ty) {
            let name = self.text(function);
            let cause = format!("this condition is in two type arguments of `{name}`");
            return refuse(span, cause + ", which cannot be compared; give the type one name");
        }
        *ty = first;
        Ok(())
    }

    fn write_type(&self, ty: Declared, form: &mut Form) -> Fallible<()> {
        self.guard.descend(self.builder.node.span)?;
        form.words.push(Word::Base(ty.base));
        let Some(refinement) = ty.refinement else { return Ok(()) };
        match self.refinements[refinement] {
            Refinement::Range { low, high, scope } => {
                for bound in [low, high] {
                    form.words.push(Word::Construct("bound", usize::from(bound.is_some())));
                    self.write_expressions(Vec::from_iter(bound), None, scope, form)?;
                }
                Ok(())
            }
            Refinement::Predicate { base, variable, predicate, scope } => {
                form.words.push(Word::Construct("subtype", 2));
                self.write_type(base, form)?;
                self.write_expressions(vec![predicate], Some(variable), scope, form)
            }
            Refinement::Parts(ref parts) => {
                form.words.push(Word::Construct("parts", parts.len()));
                parts.iter().try_for_each(|&part| self.write_type(part, form))
            }
            Refinement::Elements { keys, values, .. } => {
                form.words.push(Word::Construct("elements", usize::from(values.is_some())));
                [keys].into_iter().chain(values).try_for_each(|part| self.write_type(part, form))
            }
            Refinement::History { stream, scope } => {
                form.words.push(Word::Construct("history", 1));
                self.write_expressions(vec![stream], None, scope, form)
            }
        }
    }

    /// Every name but `variable` is global, since a type argument can mention no other.
    fn write_expressions(
        &self,
        mut pending: Vec<ast::ExprId>,
        variable: Option<Symbol>,
        scope: ScopeId,
        form: &mut Form,
    ) -> Fallible<()> {
        let Form { words, unclear } = form;
        while let Some(id) = pending.pop() {
            self.guard.budget.spend(4)?;
            let (construct, number) = match self.ast.exprs[id].kind {
                ExprKind::Bool(truth) => ("truth", usize::from(truth)),
                ExprKind::Integer(ref value) => {
                    words.push(Word::Number(value.clone()));
                    ("integer", 0)
                }
                ExprKind::Real(ref value) => {
                    words.push(Word::Number(value.clone()));
                    ("real", 0)
                }
                ExprKind::Name(name) if Some(name) == variable => ("variable", 0),
                ExprKind::Name(name) => {
                    words.push(Word::Name(name));
                    ("constant", 0)
                }
                ExprKind::Unary(op, operand) => {
                    pending.push(operand);
                    ("unary", op as usize)
                }
                ExprKind::Binary(op, a, b) => {
                    pending.extend([a, b]);
                    ("binary", op as usize)
                }
                ExprKind::If { lazy, condition, then, otherwise } => {
                    pending.extend([condition, then, otherwise]);
                    ("if", usize::from(lazy))
                }
                ExprKind::Access(whole, Selector::Field(field)) => {
                    words.push(Word::Name(field.symbol));
                    pending.push(whole);
                    ("field", 0)
                }
                ExprKind::Access(whole, Selector::Index(index)) => {
                    pending.extend([whole, index]);
                    ("index", 0)
                }
                ExprKind::Call(ref call) if self.is_plain_call(call, scope) => {
                    words.push(Word::Name(call.callee.symbol));
                    pending.extend(&call.arguments);
                    ("call", call.arguments.len())
                }
                _ => {
                    words.push(Word::Text(self.quote(self.span(id)).replace(' ', "")));
                    *unclear = Some(self.span(id));
                    ("other", 0)
                }
            };
            words.push(Word::Construct(construct, number));
        }
        Ok(())
    }

    /// Whether `call` is no more than a global name and its arguments.
    fn is_plain_call(&self, call: &ast::Call, scope: ScopeId) -> bool {
        call.type_arguments.is_empty()
            && call.statics.is_empty()
            && call.activation.or(call.restart).is_none()
            && self.operator_parameter(call.callee.symbol, Context::new(scope)).is_none()
    }
}

//! Statements, and the blocks that become conditional expressions: `if`, `when`, `cond`, `frame`.

use super::Elaborator;
use super::equations::{Definition, Depths};
use super::scope::Context;
use crate::collections::{Map, Set};
use crate::guard::{Fallible, refuse};
use crate::lustre::program::{ClockId, ExprId, Op, StreamId};
use crate::lustre::syntax::ast::{self, Name, Statement};
use crate::source::Span;

/// What a frame says of one of its streams.
#[derive(Clone, Copy)]
pub struct Framed {
    /// The frame's own clock.
    pub clock: ClockId,
    pub initial: Option<ExprId>,
}

/// A condition, and what is defined when it is the first that holds.
pub type Arm = (ExprId, Vec<Definition>);

impl Elaborator<'_> {
    /// What a block defines. Its assertions and properties are added to the node.
    pub fn statements(
        &mut self,
        block: ast::BlockId,
        depths: &Depths,
        context: Context,
    ) -> Fallible<Vec<Definition>> {
        self.guard.descend(self.builder.node.span)?;
        let mut out = Vec::new();
        let in_pieces = self.arrays_in_pieces(block);
        for statement in &self.ast.blocks[block] {
            match statement {
                Statement::Equation(equation) => {
                    self.equation(equation, &in_pieces, context, &mut out)?
                }
                Statement::Assert(claim) => self.assertion(claim, context)?,
                Statement::Property(claim, kind) => self.property(claim, kind, context)?,
                Statement::Branch { lazy, arms, otherwise, span } => {
                    let arms = self.arms(*lazy, arms, *otherwise, depths, context)?;
                    let span = *span;
                    out.extend(self.join(arms, &mut |this, stream| this.fallback(stream, span))?);
                }
                Statement::Frame { variables, initial, body, .. } => {
                    out.extend(self.frame(variables, [*initial, *body], depths, context)?);
                }
                Statement::Automaton(automaton) => {
                    out.extend(self.automaton(automaton, depths, context)?)
                }
            }
        }
        Ok(out)
    }

    /// Like [`Self::statements`], for a block that may hold only definitions.
    fn definitions(
        &mut self,
        block: ast::BlockId,
        depths: &Depths,
        context: Context,
    ) -> Fallible<Vec<Definition>> {
        for statement in &self.ast.blocks[block] {
            if let Statement::Assert(claim) | Statement::Property(claim, _) = statement {
                return refuse(claim.span, "assertions and properties cannot stand within a block");
            }
        }
        self.statements(block, depths, context)
    }

    fn arms(
        &mut self,
        lazy: bool,
        written: &[(ast::ExprId, ast::BlockId)],
        otherwise: ast::BlockId,
        depths: &Depths,
        mut context: Context,
    ) -> Fallible<Vec<Arm>> {
        let mut arms = Vec::new();
        for &(condition, block) in written {
            let condition = self.condition(condition, context)?;
            let (taken, passed) = self.branch_contexts(condition, lazy, context);
            arms.push((condition, self.definitions(block, depths, taken)?));
            context = passed;
        }
        arms.push((super::builder::TRUE, self.definitions(otherwise, depths, context)?));
        Ok(arms)
    }

    /// One definition for each stream that some arm defines. The last arm's condition is not read,
    /// and `missing` gives a stream's value in the arms that do not define it.
    pub fn join(
        &mut self,
        arms: Vec<Arm>,
        missing: &mut dyn FnMut(&mut Self, StreamId) -> Fallible<ExprId>,
    ) -> Fallible<Vec<Definition>> {
        let (mut joined, mut seen, mut values) = (Vec::new(), Set::default(), Map::default());
        for (position, (_, definitions)) in arms.iter().enumerate() {
            for &definition in definitions {
                if values.insert((position, definition.stream), definition.value).is_some() {
                    return self.defined_twice(definition.stream, definition.span);
                }
                joined.extend(seen.insert(definition.stream).then_some(definition));
            }
        }
        for definition in &mut joined {
            let mut fallback = None;
            for (position, &(condition, _)) in arms.iter().enumerate().rev() {
                self.guard.descend(definition.span)?;
                let value = match (values.get(&(position, definition.stream)), fallback) {
                    (Some(&value), _) | (None, Some(value)) => value,
                    (None, None) => *fallback.insert(missing(self, definition.stream)?),
                };
                let is_last = position + 1 == arms.len();
                definition.value =
                    if is_last { value } else { self.choose(condition, value, definition.value) };
            }
        }
        Ok(joined)
    }

    /// The expression that reads `stream`.
    pub fn read(&mut self, stream: StreamId) -> ExprId {
        self.make(Op::Stream(stream), self.builder.node.streams[stream].ty, &[])
    }

    /// The value of `stream` where a block does not define it: in a frame it stays as it was, and
    /// elsewhere it is arbitrary.
    fn fallback(&mut self, stream: StreamId, span: Span) -> Fallible<ExprId> {
        let read = self.read(stream);
        let name = self.builder.node.streams[stream].name.clone();
        match self.builder.framed.get(&stream).copied() {
            Some(Framed { clock, initial }) => {
                self.unguarded.extend(initial.is_none().then_some(span));
                Ok(self.last_value(read, clock, span))
            }
            None if self.builder.node.is_function => {
                refuse(span, format!("a branch does not define `{name}`"))
            }
            None => {
                self.warn(
                    span,
                    format!("a branch does not define `{name}`, so there it is arbitrary"),
                );
                Ok(self.choice(&name, self.type_of(read), span, &[]))
            }
        }
    }

    fn frame(
        &mut self,
        variables: &[Name],
        [initial, body]: [ast::BlockId; 2],
        depths: &Depths,
        context: Context,
    ) -> Fallible<Vec<Definition>> {
        let mut streams = Vec::new();
        for &name in variables {
            self.require_memory("a frame", context, name.span)?;
            let target = self.assignable(name, context)?.0;
            streams.extend(self.parts_of(target).into_iter().map(|part| (part.0, name.span)));
        }
        let listed: Set<StreamId> = streams.iter().map(|&(stream, _)| stream).collect();
        let outer = self.builder.framed.clone();
        let unset = Framed { clock: context.clock, initial: None };
        self.builder.framed.extend(listed.iter().map(|&stream| (stream, unset)));
        let initial = self.definitions(initial, depths, context)?;
        self.expect_within(&listed, &initial)?;
        for Definition { stream, value, .. } in initial {
            self.builder.framed.insert(stream, Framed { initial: Some(value), ..unset });
        }
        let mut definitions = self.definitions(body, depths, context)?;
        self.expect_within(&listed, &definitions)?;
        let defined: Set<StreamId> =
            definitions.iter().map(|definition| definition.stream).collect();
        for (stream, span) in streams.into_iter().filter(|part| !defined.contains(&part.0)) {
            definitions.push(Definition { stream, value: self.fallback(stream, span)?, span });
        }
        self.builder.framed = outer;
        Ok(definitions)
    }

    fn expect_within(&self, listed: &Set<StreamId>, definitions: &[Definition]) -> Fallible<()> {
        match definitions.iter().find(|definition| !listed.contains(&definition.stream)) {
            Some(stray) => {
                refuse(stray.span, "this defines a variable that the frame does not list")
            }
            None => Ok(()),
        }
    }
}

//! What names stand for. Everything is known by its full name, such as `cell.buffer[2]`, and a
//! scope is the prefix of the names of one module instance, such as `cell.`.

use std::sync::Arc;

use super::arrays::Selection;
use super::ast::{ExprId, Name, Op};
use super::evaluate::Evaluation;
use super::values::{Array, Indices, Member, Value};
use super::{Domain, Model, Variable};
use crate::guard::{Fallible, refuse};
use crate::problem::{Expr, Role};
use crate::source::Span;
use crate::term::Term;

#[derive(Clone)]
pub enum Entity {
    Variable(usize),
    /// A definition, or an argument that is not a name; with the scope that it is written in.
    Expression(ExprId, Name),
    /// An argument that is a name, so that it may stand for an instance or an array.
    Alias(ExprId, Name),
    Instance,
    /// What comes before a dot in a flat name. It may still be declared.
    Prefix,
    Array(Indices),
    /// Whether the process with this number moves.
    Running(usize),
}

/// The variable that says which process moves.
pub const SELECTOR: &str = "_process_selector_";

/// What a path leads to, where its guard holds.
pub struct Target {
    pub guard: Expr,
    pub name: String,
    /// The path, if it is a single word, which may then be a symbol.
    word: Option<Name>,
    /// If `name` is a definition: the indices that follow it, with their values.
    indices: Vec<(ExprId, Value)>,
}

impl Model {
    /// Adds a variable, with the instances and arrays that its name implies.
    pub(super) fn add_variable(&mut self, name: String, domain: Domain, now: Term, span: Span) {
        for (at, mark) in name.match_indices(['.', '[']) {
            let index = name[at + 1..].split(']').next().and_then(|index| index.parse().ok());
            let only = |index| Entity::Array(Indices { low: index, high: index, width: None });
            let implied = index.filter(|_| mark == "[").map_or(Entity::Prefix, only);
            let entity = self.names.entry_ref(&name[..at]).or_insert(implied);
            if let (Entity::Array(indices), Some(index)) = (entity, index) {
                indices.low = index.min(indices.low);
                indices.high = index.max(indices.high);
            }
        }
        if let Domain::Symbols(symbols) = &domain {
            self.symbols.extend(symbols.iter().cloned());
        }
        let position = self.build.graph.declare(name.clone(), domain.sort(), Role::State);
        debug_assert_eq!(position, self.variables.len());
        self.names.insert(name.clone(), Entity::Variable(position));
        let next = self.base.terms.variable(domain.sort());
        self.frames.declare(now, next);
        self.variables.push(Variable { name, domain, is_input: false, now, next, span });
    }

    /// Makes a term of the base system known under `name`.
    pub fn name_term(&mut self, name: String, domain: Domain, term: Term, span: Span) {
        let is_fresh_input = self.base.inputs.contains(&term)
            && self.variables.iter().all(|variable| variable.now != term);
        let now = if is_fresh_input { term } else { self.base.add_input(domain.sort()) };
        if now != term {
            let holds = self.base.terms.equal(now, term);
            self.base.constraints.push(crate::system::Constraint { holds, origin: span });
        }
        self.add_variable(name, domain, now, span);
    }

    /// The variable with this full name.
    pub fn variable(&self, name: &str) -> Option<&Variable> {
        match self.names.get(name)? {
            Entity::Variable(position) => Some(&self.variables[*position]),
            _ => None,
        }
    }

    /// Whether `name` is the full name of anything.
    pub fn declares(&self, name: &str) -> bool {
        self.names.contains_key(name)
    }

    /// Whether `id` is a name, with any members and indices.
    pub(super) fn is_path(&self, mut id: ExprId) -> bool {
        while matches!(self.syntax[id].op, Op::Field(_) | Op::Index) {
            id = self.syntax[id].args[0];
        }
        matches!(self.syntax[id].op, Op::Name(_))
    }
}

impl Evaluation<'_> {
    fn target(&self, name: String) -> Target {
        Target { guard: self.model.build.yes, name, word: None, indices: Vec::new() }
    }

    /// Where `path` leads: to several places, if an index is not constant.
    pub fn targets(&mut self, path: ExprId, scope: &str) -> Fallible<Vec<Target>> {
        let expr = self.model.syntax[path].clone();
        self.guard.descend(expr.span)?;
        let found = match &expr.op {
            Op::Name(name) if &**name == "self" => {
                vec![self.target(scope.trim_end_matches('.').to_owned())]
            }
            Op::Name(name) => {
                vec![Target { word: Some(name.clone()), ..self.target(format!("{scope}{name}")) }]
            }
            Op::Field(field) => {
                let mut owners = self.targets(expr.args[0], scope)?;
                for owner in &mut owners {
                    if !owner.indices.is_empty() {
                        return refuse(expr.span, "only a module instance has members");
                    }
                    owner.name.extend((!owner.name.is_empty()).then_some('.'));
                    owner.name += field;
                    owner.word = None;
                }
                owners
            }
            Op::Index => self.elements(expr.args[0], expr.args[1], scope)?,
            _ => return refuse(expr.span, "expected a name"),
        };
        let mut resolved = Vec::new();
        for target in found {
            let Some(Entity::Alias(argument, outer)) = self.model.names.get(&target.name).cloned()
            else {
                resolved.push(target);
                continue;
            };
            for actual in
                self.entering(&target.name, expr.span, |this| this.targets(argument, &outer))?
            {
                let guard = self.build().all([target.guard, actual.guard]);
                resolved.push(Target { guard, ..actual });
            }
        }
        Ok(resolved)
    }

    fn elements(&mut self, array: ExprId, id: ExprId, scope: &str) -> Fallible<Vec<Target>> {
        let arrays = self.targets(array, scope)?;
        let value = self.value(id, scope)?;
        let mut found = Vec::new();
        for mut whole in arrays {
            let indices = match self.model.names.get(&whole.name) {
                Some(Entity::Expression(..)) => {
                    whole.indices.push((id, value.clone()));
                    found.push(whole);
                    continue;
                }
                Some(&Entity::Array(indices)) => Some(indices),
                _ => None,
            };
            // A constant index only makes a name, which may be one that is being declared.
            let index = self.as_index(id, &value, indices.and_then(|indices| indices.width))?;
            if let Some(constant) = self.model.build.constant(index) {
                found.push(Target {
                    guard: whole.guard,
                    ..self.target(format!("{}[{constant}]", whole.name))
                });
                continue;
            }
            let Some(indices) = indices else {
                return refuse(self.span(id), format!("`{}` is not an array", whole.name));
            };
            for Selection { index, guard } in
                self.under(whole.guard, |this| this.selected(indices, id, &value))?
            {
                let guard = self.build().all([whole.guard, guard]);
                found.push(Target { guard, ..self.target(format!("{}[{index}]", whole.name)) });
            }
        }
        Ok(found)
    }

    /// The one full name that `path` stands for.
    pub fn full_name(&mut self, path: ExprId, scope: &str) -> Fallible<String> {
        match &mut self.targets(path, scope)?[..] {
            [only] if !only.indices.is_empty() => {
                refuse(self.span(path), format!("`{}` is a definition", only.name))
            }
            [only] if only.guard == self.model.build.yes => Ok(std::mem::take(&mut only.name)),
            _ => refuse(self.span(path), "the index must be constant here"),
        }
    }

    /// The scope of the instance that `path` stands for.
    pub fn scope_of(&mut self, path: ExprId, scope: &str) -> Fallible<String> {
        let name = self.full_name(path, scope)?;
        match self.model.names.get(&name) {
            _ if name.is_empty() => Ok(name),
            Some(Entity::Instance | Entity::Prefix) => Ok(name + "."),
            _ => refuse(self.span(path), format!("`{name}` is not a module instance")),
        }
    }

    pub fn path_value(&mut self, path: ExprId, scope: &str) -> Fallible<Value> {
        let (span, mut whole) = (self.span(path), None);
        for target in self.targets(path, scope)?.into_iter().rev() {
            let value = self.under(target.guard, |this| {
                let named = this.named_value(&target.name, target.word.as_deref(), span)?;
                target
                    .indices
                    .iter()
                    .try_fold(named, |array, (id, index)| this.element(&array, *id, index))
            })?;
            whole = Some(match whole {
                None => value,
                Some(rest) => self.merge(target.guard, value, rest, span)?,
            });
        }
        whole.map_or_else(|| refuse(span, "this array is empty"), Ok)
    }

    /// The value of what has the full `name`, or else of the symbol `word`.
    pub fn named_value(&mut self, name: &str, word: Option<&str>, span: Span) -> Fallible<Value> {
        self.guard.descend(span)?;
        let member = match (self.model.names.get(name).cloned(), word) {
            (Some(Entity::Variable(position)), _) => return Ok(self.variable_value(position)),
            (Some(Entity::Expression(body, scope)), _) => {
                return self.definition(name, body, &scope);
            }
            (Some(Entity::Running(process)), _) => Member::Truth(self.is_running(process)),
            (Some(Entity::Array(indices)), _) => {
                let element = |index| self.named_value(&format!("{name}[{index}]"), None, span);
                let elements =
                    (indices.low..=indices.high).map(element).collect::<Fallible<_>>()?;
                Member::Array(Arc::new(Array { indices: Some(indices), elements }))
            }
            (Some(_), _) => {
                return refuse(span, format!("`{name}` is a module instance, not a value"));
            }
            (None, Some(word)) if self.model.symbols.contains(word) => Member::Symbol(word.into()),
            (None, Some(word @ ("true" | "false"))) => {
                Member::Truth(self.build().truth(word == "true"))
            }
            (None, Some(word)) if word.contains('-') && !word.starts_with('"') => {
                let advice = "a subtraction needs spaces around its `-`";
                return refuse(span, format!("`{word}` is not declared; {advice}"));
            }
            (None, _) => return refuse(span, format!("`{name}` is not declared")),
        };
        Ok(self.single(member))
    }

    /// That the process with this number makes the transition from this step.
    pub fn is_running(&mut self, process: usize) -> Expr {
        let Some(&Entity::Variable(position)) = self.model.names.get(SELECTOR) else {
            return self.build().yes;
        };
        self.effects.note_variable(true, self.frame);
        let selector = self.frame.of(position, &mut self.model.build);
        self.build().is(selector, process as i64)
    }
}

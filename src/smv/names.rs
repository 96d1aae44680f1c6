//! What names stand for. Everything is known by its full name, such as `cell.buffer[2]`, and a
//! scope is the prefix of the names of one module instance, such as `cell.`.

use super::ast::{ExprId, Name, Op};
use super::evaluate::Evaluation;
use super::values::{Scalar, Value};
use super::{Domain, Model, Variable};
use crate::guard::{Fallible, refuse};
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
    /// An array with these least and greatest indices.
    Array(i64, i64),
    /// Whether the process with this number moves.
    Running(usize),
}

/// The variable that says which process moves.
pub const SELECTOR: &str = "_process_selector_";

/// What a path leads to, where its guard holds.
pub struct Target {
    pub guard: Term,
    pub name: String,
    /// The path, if it is a single word, which may then be a symbol.
    word: Option<Name>,
}

impl Model {
    /// Adds a variable, with the instances and arrays that its name implies.
    pub(super) fn add_variable(&mut self, name: String, domain: Domain, now: Term, span: Span) {
        for (at, mark) in name.match_indices(['.', '[']) {
            let index = name[at + 1..].split(']').next().and_then(|index| index.parse().ok());
            let implied = index.filter(|_| mark == "[").map(|index| Entity::Array(index, index));
            let entity =
                self.names.entry_ref(&name[..at]).or_insert(implied.unwrap_or(Entity::Instance));
            if let (Entity::Array(low, high), Some(index)) = (entity, index) {
                (*low, *high) = (index.min(*low), index.max(*high));
            }
        }
        if let Domain::Symbols(symbols) = &domain {
            self.symbols.extend(symbols.iter().cloned());
        }
        self.names.insert(name.clone(), Entity::Variable(self.variables.len()));
        let next = self.base.terms.variable(domain.sort());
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
}

impl Evaluation<'_> {
    /// Where `path` leads: to several places, if an index is not constant.
    pub fn targets(&mut self, path: ExprId, scope: &str) -> Fallible<Vec<Target>> {
        let expr = self.model.syntax[path].clone();
        self.guard.descend(expr.span)?;
        let whole = |name: String, word| Target { guard: Term::TRUE, name, word };
        let found = match &expr.op {
            Op::Name(name) if &**name == "self" => {
                vec![whole(scope.trim_end_matches('.').to_owned(), None)]
            }
            Op::Name(name) => vec![whole(format!("{scope}{name}"), Some(name.clone()))],
            Op::Field(field) => {
                let mut owners = self.targets(expr.args[0], scope)?;
                for owner in &mut owners {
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
                let guard = self.terms().and(target.guard, actual.guard);
                resolved.push(Target { guard, ..actual });
            }
        }
        Ok(resolved)
    }

    fn elements(&mut self, array: ExprId, index: ExprId, scope: &str) -> Fallible<Vec<Target>> {
        let (arrays, span) = (self.targets(array, scope)?, self.model.syntax[index].span);
        let (index, mut found) = (self.integer(index, scope)?, Vec::new());
        let constant = self.terms().as_constant(index).cloned();
        for Target { guard, name, .. } in arrays {
            let bounds = match (self.model.names.get(&name), &constant) {
                (Some(&Entity::Array(low, high)), _) => Some((low, high)),
                (_, Some(_)) => None,
                _ => return refuse(span, format!("`{name}` is not an array")),
            };
            if let Some(constant) = &constant {
                found.push(Target { guard, name: format!("{name}[{constant}]"), word: None });
            } else if let Some((low, high)) = bounds {
                let within = Domain::Range(low, high).contains(self.terms(), index);
                let outside = self.terms().and(guard, !within);
                self.fault(outside, span, "this index can be outside its array");
                for position in low..=high {
                    self.guard.descend(span)?;
                    let own = self.terms().integer(position);
                    let is_own = self.terms().equal(index, own);
                    let guard = self.terms().and(guard, is_own);
                    found.push(Target { guard, name: format!("{name}[{position}]"), word: None });
                }
            }
        }
        Ok(found)
    }

    /// The one full name that `path` stands for.
    pub fn full_name(&mut self, path: ExprId, scope: &str) -> Fallible<String> {
        match &mut self.targets(path, scope)?[..] {
            [only] if only.guard == Term::TRUE => Ok(std::mem::take(&mut only.name)),
            _ => refuse(self.model.syntax[path].span, "the index must be constant here"),
        }
    }

    pub fn path_value(&mut self, path: ExprId, scope: &str) -> Fallible<Value> {
        let (span, mut whole) = (self.model.syntax[path].span, None);
        for target in self.targets(path, scope)?.into_iter().rev() {
            let value = self.under(target.guard, |this| this.target_value(&target, span))?;
            whole = Some(match whole {
                None => value,
                Some(rest) => self.merge(target.guard, value, rest, span)?,
            });
        }
        whole.map_or_else(|| refuse(span, "this array is empty"), Ok)
    }

    fn target_value(&mut self, Target { name, word, .. }: &Target, span: Span) -> Fallible<Value> {
        match (self.model.names.get(name).cloned(), word.as_deref()) {
            (Some(Entity::Variable(position)), _) => Ok(self.variable_value(position)),
            (Some(Entity::Expression(body, scope)), _) => self.definition(name, body, &scope),
            (Some(Entity::Running(process)), _) => {
                Ok(Scalar::Truth(self.is_running(process)).into())
            }
            (Some(Entity::Array(..)), _) => {
                refuse(span, format!("`{name}` is an array, not a value"))
            }
            (Some(_), _) => refuse(span, format!("`{name}` is a module instance, not a value")),
            (None, Some(word)) if self.model.symbols.contains(word) => {
                Ok(Scalar::Symbol(word.into()).into())
            }
            (None, Some(word @ ("true" | "false"))) => {
                Ok(Scalar::Truth((word == "true").into()).into())
            }
            (None, Some(word)) if word.contains('-') => refuse(
                span,
                format!("`{word}` is not declared; a subtraction needs spaces around its `-`"),
            ),
            (None, _) => refuse(span, format!("`{name}` is not declared")),
        }
    }

    /// That the process with this number makes the transition from this step.
    pub fn is_running(&mut self, process: usize) -> Term {
        let Some(selector) = self.model.variable(SELECTOR) else { return Term::TRUE };
        let (selector, own) = (self.frame.of(selector), self.terms().integer(process as i64));
        self.terms().equal(selector, own)
    }
}

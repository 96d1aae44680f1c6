//! Instantiates `main`: first every name is declared, and then every statement is evaluated.

use super::assign::Assignments;
use super::ast::{ExprId, Item, Module, Name, Op, Statement, Storage, Type};
use super::evaluate::{Evaluation, Frame};
use super::lexer::{self, Includer, Kind};
use super::names::{Entity, SELECTOR};
use super::parser::Parser;
use super::values::Scalar;
use super::{Claim, Constraint, Domain, Model, Specification, When};
use crate::budget::Budget;
use crate::collections::{Map, Set};
use crate::diagnostic::Diagnostic;
use crate::guard::{Fallible, Guard, refuse};
use crate::source::Span;
use crate::term::Term;

/// The most variables, definitions and instances.
const MOST_NAMES: usize = 1_000_000;

/// Where an item is stated.
#[derive(Clone)]
struct Place {
    scope: Name,
    process: usize,
}

struct Flattener<'a> {
    evaluation: Evaluation<'a>,
    modules: Map<Name, &'a Module>,
    /// The modules that are being instantiated.
    open: Vec<Name>,
    processes: Vec<Name>,
    /// What is left to do once every variable is declared.
    statements: Vec<(&'a Item, Place)>,
    frozen: Vec<usize>,
}

impl Model {
    /// Reads the text of a model into this empty one. `name` is used in messages.
    pub fn read(
        &mut self,
        name: &str,
        text: String,
        includer: &mut Includer,
        budget: &Budget,
    ) -> Fallible<()> {
        let file = self.sources.add(name.to_owned(), text);
        let tokens = &lexer::expand(&mut self.sources, file, includer)?;
        let sources = &self.sources;
        let mut model = Guard::run(budget, |guard| {
            let mut model = Model::default();
            let syntax = &mut model.syntax;
            let modules =
                Parser { sources, tokens, at: 0, syntax, in_ltl: false, guard }.modules()?;
            flatten(&modules, Evaluation::new(&mut model, guard))?;
            Ok(model)
        })?;
        let words = tokens.iter().filter(|t| t.kind == Kind::Word).map(|t| sources.slice(t.span));
        model.hyphenated = words.filter(|word| word.contains('-')).map(str::to_owned).collect();
        *self = Model { sources: std::mem::take(&mut self.sources), ..model };
        Ok(())
    }
}

fn flatten<'a>(modules: &'a [Module], evaluation: Evaluation<'a>) -> Fallible<()> {
    let (by_name, open, statements, frozen) = Default::default();
    let processes = vec!["main".into()];
    let mut this = Flattener { evaluation, modules: by_name, open, processes, statements, frozen };
    for module in modules {
        if this.modules.insert(module.name.clone(), module).is_some() {
            return refuse(module.span, format!("the module `{}` is declared twice", module.name));
        }
    }
    let Some(&main) = this.modules.get("main") else {
        return Err(Diagnostic::unplaced("there is no `MODULE main`").into());
    };
    if !main.parameters.is_empty() {
        return refuse(main.span, "`main` cannot have parameters");
    }
    this.instantiate(main, &Place { scope: "".into(), process: 0 })?;
    if this.processes.len() > 1 {
        let domain = Domain::Symbols(std::mem::take(&mut this.processes));
        this.scalar(SELECTOR.to_owned(), domain, Storage::Input, main.span)?;
        this.model().names.entry_ref("running").or_insert(Entity::Running(0));
    }
    this.evaluate_statements()
}

impl<'a> Flattener<'a> {
    fn model(&mut self) -> &mut Model {
        self.evaluation.model
    }

    fn span(&self, id: ExprId) -> Span {
        self.evaluation.model.syntax[id].span
    }

    fn declare(&mut self, name: String, entity: Entity, span: Span) -> Fallible<()> {
        if self.model().names.len() >= MOST_NAMES {
            return refuse(span, "the model exceeds the limit of a million names");
        }
        if self.model().names.contains_key(&name) {
            return refuse(span, format!("`{name}` is declared twice"));
        }
        self.model().names.insert(name, entity);
        Ok(())
    }

    fn module(&self, name: &Name, span: Span) -> Fallible<&'a Module> {
        self.evaluation.guard.descend(span)?;
        match self.modules.get(name) {
            None => refuse(span, format!("there is no module `{name}`")),
            Some(_) if self.open.contains(name) => {
                refuse(span, format!("the module `{name}` contains itself"))
            }
            Some(module) => Ok(module),
        }
    }

    /// The items of `module`, with those of each `ISA` in its place.
    fn items(&mut self, module: &'a Module, items: &mut Vec<&'a Item>) -> Fallible<()> {
        self.open.push(module.name.clone());
        for item in &module.items {
            match item {
                Item::Isa(name, span) => self.items(self.module(name, *span)?, items)?,
                _ => items.push(item),
            }
        }
        self.open.pop();
        Ok(())
    }

    fn instantiate(&mut self, module: &'a Module, place: &Place) -> Fallible<()> {
        let mut items = Vec::new();
        self.items(module, &mut items)?;
        // Definitions come first, because types may use them.
        for &item in &items {
            if let Item::Define(path, body) = *item
                && let Op::Name(name) = &self.evaluation.model.syntax[path].op
            {
                let entity = Entity::Expression(body, place.scope.clone());
                self.declare(format!("{}{name}", place.scope), entity, self.span(path))?;
            }
        }
        self.open.push(module.name.clone());
        for item in items {
            match item {
                Item::Variable(path, storage, ty) => {
                    let name = self.evaluation.full_name(*path, &place.scope)?;
                    self.variable(name, *storage, ty, place, self.span(*path))?;
                }
                Item::Constant(symbol) => drop(self.model().symbols.insert(symbol.clone())),
                _ => self.statements.push((item, place.clone())),
            }
        }
        self.open.pop();
        Ok(())
    }

    fn variable(
        &mut self,
        name: String,
        storage: Storage,
        ty: &Type,
        place: &Place,
        span: Span,
    ) -> Fallible<()> {
        self.evaluation.guard.descend(span)?;
        let domain = match ty {
            Type::Boolean => Domain::Boolean,
            Type::Integer => Domain::Integer,
            Type::Real => Domain::Real,
            Type::Values(values) => self.domain(*values, &place.scope)?,
            Type::Array(indices, element) => {
                let Domain::Range(low, high) = self.domain(*indices, &place.scope)? else {
                    return refuse(self.span(*indices), "expected a range of indices");
                };
                if high.abs_diff(low) >= MOST_NAMES as u64 {
                    return refuse(span, "the model exceeds the limit of a million names");
                }
                self.declare(name.clone(), Entity::Array(low, high), span)?;
                return (low..=high).try_for_each(|index| {
                    self.variable(format!("{name}[{index}]"), storage, element, place, span)
                });
            }
            Type::Instance { .. } if storage != Storage::State => {
                return refuse(span, "a module instance must be declared under `VAR`");
            }
            Type::Instance { module, arguments, is_process } => {
                let module = self.module(module, span)?;
                return self.instance(name, module, arguments, *is_process, place, span);
            }
        };
        self.scalar(name, domain, storage, span)
    }

    fn scalar(
        &mut self,
        name: String,
        domain: Domain,
        storage: Storage,
        span: Span,
    ) -> Fallible<()> {
        let position = self.model().variables.len();
        self.declare(name.clone(), Entity::Variable(position), span)?;
        let now = self.evaluation.terms().variable(domain.sort());
        self.model().add_variable(name, domain, now, span);
        self.model().variables[position].is_input = storage == Storage::Input;
        self.frozen.extend((storage == Storage::Frozen).then_some(position));
        Ok(())
    }

    fn instance(
        &mut self,
        name: String,
        module: &'a Module,
        arguments: &[ExprId],
        is_process: bool,
        outer: &Place,
        span: Span,
    ) -> Fallible<()> {
        let (wanted, given) = (module.parameters.len(), arguments.len());
        if wanted != given {
            let name = &module.name;
            return refuse(span, format!("`{name}` has {wanted} parameters, but is given {given}"));
        }
        let mut place = Place { scope: format!("{name}.").into(), process: outer.process };
        self.declare(name.clone(), Entity::Instance, span)?;
        if is_process {
            place.process = self.processes.len();
            self.declare(format!("{name}.running"), Entity::Running(place.process), span)?;
            self.processes.push(name.as_str().into());
        }
        for (parameter, &argument) in module.parameters.iter().zip(arguments) {
            let entity = match self.model().syntax[argument].op {
                Op::Name(_) | Op::Field(_) | Op::Index => Entity::Alias,
                _ => Entity::Expression,
            };
            let entity = entity(argument, outer.scope.clone());
            self.declare(format!("{name}.{parameter}"), entity, module.span)?;
        }
        self.instantiate(module, &place)
    }

    fn constant(&mut self, term: Term, span: Span) -> Fallible<i64> {
        let value = self.evaluation.terms().as_constant(term).and_then(|value| value.to_i64());
        match value.filter(|value| value.unsigned_abs() < 1 << 62) {
            Some(value) => Ok(value),
            None => refuse(span, "expected an integer constant below 2^62"),
        }
    }

    /// The type that a range or a set of constants stands for.
    fn domain(&mut self, id: ExprId, scope: &str) -> Fallible<Domain> {
        let expr = self.model().syntax[id].clone();
        if !matches!(expr.op, Op::Set) {
            let [(_, Scalar::Between(low, high))] = self.evaluation.value(id, scope)?.options[..]
            else {
                return refuse(expr.span, "expected a type");
            };
            return match (self.constant(low, expr.span)?, self.constant(high, expr.span)?) {
                (low, high) if low > high => refuse(expr.span, "this range is empty"),
                (low, high) => Ok(Domain::Range(low, high)),
            };
        }
        let (mut labels, mut integers, mut truths) =
            (Vec::<Name>::new(), Vec::new(), Set::default());
        for &element in &expr.args {
            match self.model().syntax[element].op.clone() {
                Op::Name(symbol) => labels.push(symbol),
                Op::Truth(truth) => drop(truths.insert(truth)),
                _ => {
                    let term = self.evaluation.integer(element, scope)?;
                    let integer = self.constant(term, self.span(element))?;
                    labels.push(integer.to_string().into());
                    integers.push(integer);
                }
            }
        }
        integers.sort_unstable();
        match truths.len() {
            2 if labels.is_empty() => Ok(Domain::Boolean),
            1.. => refuse(expr.span, "`TRUE` and `FALSE` cannot be values of an enumeration"),
            _ if labels.iter().collect::<Set<_>>().len() < labels.len() => {
                refuse(expr.span, "this enumeration repeats a value")
            }
            _ if integers.len() == labels.len() => Ok(Domain::Integers(integers)),
            _ => Ok(Domain::Symbols(labels)),
        }
    }

    fn evaluate_statements(mut self) -> Fallible<()> {
        let statements = std::mem::take(&mut self.statements);
        // A definition may add a member to another instance, so these wait until all exist.
        for (item, place) in &statements {
            if let Item::Define(path, body) = **item
                && !matches!(self.model().syntax[path].op, Op::Name(_))
            {
                let name = self.evaluation.full_name(path, &place.scope)?;
                self.declare(name, Entity::Expression(body, place.scope.clone()), self.span(path))?;
            }
        }
        let mut assignments = Assignments::default();
        for &position in &self.frozen {
            assignments.freeze(&mut self.evaluation, position);
        }
        for (item, Place { scope, process }) in &statements {
            self.evaluation.effects.looks_ahead = false;
            match **item {
                Item::Assign(when, path, value) => {
                    assignments.add(&mut self.evaluation, when, (path, value), scope, *process)?;
                }
                _ => self.statement(item, scope)?,
            }
        }
        assignments.finish(&mut self.evaluation)?;
        self.evaluation.exclude_faults()
    }

    fn statement(&mut self, item: &Item, scope: &str) -> Fallible<()> {
        let evaluation = &mut self.evaluation;
        let faults = evaluation.effects.faults.len();
        match *item {
            Item::Define(path, _) => {
                // It has to be well formed, but needs a value only where it is used.
                evaluation.value(path, scope)?;
                evaluation.effects.faults.truncate(faults);
            }
            Item::Constraint(when, id) => {
                let (holds, span) =
                    (evaluation.truth(id, scope)?, evaluation.model.syntax[id].span);
                if when != When::Transition {
                    evaluation.require_present(span)?;
                }
                if when == When::Always && evaluation.effects.faults.len() == faults {
                    let later = evaluation.in_frame(Frame::Next, |this| this.truth(id, scope))?;
                    evaluation.model.granted.extend([holds, later]);
                }
                evaluation.model.constraints.push(Constraint { when, holds, defines: None, span });
            }
            Item::Fairness(id) => {
                let condition = evaluation.truth(id, scope)?;
                evaluation.require_present(evaluation.model.syntax[id].span)?;
                evaluation.model.fairness.push(condition);
            }
            Item::Assume(id) => {
                let assumed = evaluation.temporal(id, scope)?;
                evaluation.model.assumed.push(assumed);
            }
            Item::Specification { ref name, ref text, ref statement, span } => {
                let claim = match *statement {
                    Statement::Invariant(id) => Claim::Invariant(evaluation.truth(id, scope)?),
                    Statement::Temporal(id) => Claim::Temporal(evaluation.temporal(id, scope)?),
                    Statement::Unchecked(reason) => Claim::Unchecked(reason),
                };
                let name = name.as_ref().map(|name| format!("{scope}{name}"));
                let (text, instance) = (text.clone(), scope.trim_end_matches('.').to_owned());
                self.model().specifications.push(Specification {
                    name,
                    text,
                    instance,
                    claim,
                    span,
                });
            }
            _ => {}
        }
        Ok(())
    }
}

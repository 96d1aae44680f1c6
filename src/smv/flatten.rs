//! Instantiates `main`: first every name is declared, and then every statement is evaluated.

use super::assign::{Assignments, Occasion};
use super::ast::{ExprId, Item, Module, Name, Op, Storage, Type};
use super::evaluate::{Evaluation, Frame};
use super::faults::Reads;
use super::names::{Entity, SELECTOR};
use super::parser::Parser;
use super::values::{Guarded, Indices, Member};
use super::{Domain, Model, Specification, lexer, preprocess};
use crate::budget::Budget;
use crate::collections::{Map, Set};
use crate::diagnostic::Diagnostic;
use crate::guard::{Fallible, Guard, refuse};
use crate::language::Includer;
use crate::problem::{Constraint, When};
use crate::source::Span;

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
        let mut tokens = preprocess::expand(&mut self.sources, file, includer)?;
        let sources = &self.sources;
        let hyphenated = lexer::hyphenated(sources, &tokens);
        lexer::join_hyphens(sources, &mut tokens, &hyphenated);
        let model = Guard::run(budget, |guard| {
            let mut model = Model { is_for_monitors: self.is_for_monitors, ..Model::default() };
            let modules = Parser::new(sources, &tokens, &mut model.syntax, guard).modules()?;
            flatten(&modules, Evaluation::new(&mut model, guard))?;
            Ok(model)
        })?;
        *self = Model { sources: std::mem::take(&mut self.sources), hyphenated, ..model };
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
        if !matches!(self.model().names.get(&name), None | Some(Entity::Prefix)) {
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
            &Type::Word { width, is_signed } => {
                Domain::Word { width: self.evaluation.width(width, &place.scope)?, is_signed }
            }
            Type::Array(indices, element) => {
                let indices = self.indices(indices, &place.scope, span)?;
                self.declare(name.clone(), Entity::Array(indices), span)?;
                return (indices.low..=indices.high).try_for_each(|index| {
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
        let now = self.model().base.terms.variable(domain.sort());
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
            let entity =
                if self.model().is_path(argument) { Entity::Alias } else { Entity::Expression };
            let entity = entity(argument, outer.scope.clone());
            self.declare(format!("{name}.{parameter}"), entity, module.span)?;
        }
        self.instantiate(module, &place)
    }

    fn indices(&mut self, ty: &Type, scope: &str, span: Span) -> Fallible<Indices> {
        match *ty {
            Type::Word { width, .. } => {
                Indices::of_words(self.evaluation.width(width, scope)?, span)
            }
            Type::Values(values) => match self.domain(values, scope)? {
                Domain::Range(low, high) if high.abs_diff(low) >= MOST_NAMES as u64 => {
                    refuse(span, "the model exceeds the limit of a million names")
                }
                Domain::Range(low, high) => Ok(Indices { low, high, width: None }),
                _ => refuse(self.span(values), "expected a range of indices"),
            },
            _ => refuse(span, "the indices of an array must be a range or a word type"),
        }
    }

    /// The type that a range or a set of constants stands for.
    fn domain(&mut self, id: ExprId, scope: &str) -> Fallible<Domain> {
        let expr = self.model().syntax[id].clone();
        if !matches!(expr.op, Op::Set) {
            let [Guarded { member: Member::Between(low, high), .. }] =
                self.evaluation.value(id, scope)?.members[..]
            else {
                return refuse(expr.span, "expected a type");
            };
            let constant = |end| self.evaluation.as_constant(end, expr.span);
            return match (constant(low)?, constant(high)?) {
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
                    let integer = self.evaluation.constant(element, scope)?;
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
        self.model().may_refuse_steps = (statements.iter())
            .any(|(item, _)| matches!(**item, Item::Constraint(When::Step | When::Always, _)));
        let mut assignments = Assignments::default();
        for &position in &self.frozen {
            assignments.freeze(&mut self.evaluation, position)?;
        }
        for (item, Place { scope, process }) in &statements {
            self.evaluation.effects.reads = Reads::default();
            match **item {
                Item::Assign(when, path, value) => {
                    let occasion = Occasion { when, process: *process, span: self.span(path) };
                    assignments.add(&mut self.evaluation, occasion, [path, value], scope)?;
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
                if when != When::Step {
                    evaluation.require_present(span)?;
                }
                evaluation.warn_of_inputs(when != When::Step, span);
                if when == When::Always && evaluation.effects.faults.len() == faults {
                    let later = evaluation.in_frame(Frame::Next, |this| this.truth(id, scope))?;
                    evaluation.model.granted.extend([holds, later]);
                }
                evaluation.model.constraints.push(Constraint { when, holds, span });
            }
            Item::Fairness(id) => {
                let condition = evaluation.truth(id, scope)?;
                evaluation.require_present(evaluation.model.syntax[id].span)?;
                evaluation.model.justice.push(condition);
            }
            Item::Assume(id) => {
                let assumed = evaluation.temporal(id, scope)?;
                evaluation.model.assumed.push(assumed);
            }
            Item::Specification { ref name, ref text, logic, ref statement, context, span } => {
                let inner = context.map(|path| evaluation.scope_of(path, scope)).transpose()?;
                let scope = inner.as_deref().unwrap_or(scope);
                let specification = Specification {
                    name: name.as_ref().map(|name| format!("{scope}{name}")),
                    text: text.clone(),
                    instance: scope.trim_end_matches('.').to_owned(),
                    logic,
                    claim: evaluation.claim(statement, scope, span)?,
                    span,
                };
                self.model().specifications.push(specification);
            }
            _ => {}
        }
        Ok(())
    }
}

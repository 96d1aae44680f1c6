//! Types with unknown requirements, made as the typing rules ask for them.
//!
//! Only enough rules to cut every cycle get types, and the others are unfolded. A call from outside
//! a group of recursive rules may get bindings of its own for that group. That makes intersection
//! types, each of whose parts is guarded by its own requirement. Ghosts let a type speak of the
//! integers inside the closures that it is given (Unno, Terauchi and Kobayashi, POPL 2013).

use super::usage::{Class, Usage};
use crate::collections::{Map, Set};
use crate::guard::Fallible;
use crate::hes::evidence::obligation::{
    Argument, Binding, Closure, Guide, Type, TypeId, Typing, Value,
};
use crate::hes::program::{INTEGER, Node, NodeId, PROPOSITION, Program, RuleId, SortId};
use crate::problem::{Expr, Op};
use crate::source::Span;

/// How finely types are told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// Each rule has one type and none is unfolded, so the conditions stay small.
    Flat,
    /// Each recursive rule has one type.
    Shared,
    /// Each call from outside has its own.
    PerCall,
    /// So has each call within a recursion, by its place in the text and those of its closures.
    PerRecursion,
    /// As `PerCall`, with ghosts for the integers that its closures capture.
    Captures,
    /// As `PerCall`, with one ghost for each function that is passed anywhere. This follows the
    /// numbers that are wrapped in closures through a recursion.
    Summaries,
}

/// What the search knows of a type.
pub struct Template {
    /// The type of whose argument this is the type.
    pub parent: Option<TypeId>,
    /// The number of values in its scope.
    pub arity: usize,
    /// The arguments that its last ghosts stand for.
    summarised: Vec<usize>,
    /// The position in scope of the ghost that stands for a predicate of this type.
    summary: Option<usize>,
    /// The place of the closure for which this type of an argument was made.
    origin: Option<NodeId>,
}

/// A term that the typing rules were given, with the integers that were bound around it.
pub struct Witness {
    pub value: Expr,
    pub scope: Vec<Expr>,
}

/// Bindings for one group of recursive rules. They pass their first ghosts on unchanged.
#[derive(Default)]
struct Family {
    ghosts: usize,
    bindings: Map<Context, usize>,
}

/// The calls that share a binding.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Context {
    rule: RuleId,
    /// If calls are told apart: the place of each argument that is a closure, and then the call's.
    places: Vec<Option<NodeId>>,
}

pub struct Templates {
    precision: Precision,
    usage: Usage,
    /// By rule: whether it gets types.
    is_typed: Vec<bool>,
    /// The first is shared by all calls that have none of their own.
    families: Vec<Family>,
    /// By binding: its family.
    membership: Vec<usize>,
    /// The family's ghosts, for the call that has just been given a binding.
    inherited: Vec<Expr>,
    pub types: Vec<Type>,
    /// By type.
    pub templates: Vec<Template>,
    pub bindings: Vec<Binding>,
    pub calls: Vec<Option<usize>>,
    pub witnesses: Vec<Witness>,
}

/// By rule: whether a search from the goal comes back to it. These rules cut every cycle.
fn cut_points(program: &Program) -> Vec<bool> {
    let mut references = program.references();
    let mut is_cut = vec![false; references.len()];
    let mut is_seen = is_cut.clone();
    let mut is_open = is_cut.clone();
    let mut path = vec![0];
    while let Some(&rule) = path.last() {
        is_seen[rule] = true;
        is_open[rule] = true;
        match references[rule].pop() {
            Some(callee) if is_seen[callee] => is_cut[callee] |= is_open[callee],
            Some(callee) => path.push(callee),
            None => {
                is_open[rule] = false;
                path.pop();
            }
        }
    }
    is_cut
}

/// Whether predicates of this sort pass a result to a continuation, and are not one themselves.
fn is_function(program: &Program, sort: SortId) -> bool {
    let arguments = program.argument_sorts(sort);
    let Some(&last) = arguments.last() else { return false };
    let results = program.argument_sorts(last);
    !results.is_empty() && (arguments.len() > 1 || results.iter().all(|&own| own == INTEGER))
}

impl Templates {
    pub fn new(program: &Program, precision: Precision) -> Templates {
        let is_typed = match precision {
            Precision::Flat => vec![true; program.rules.len()],
            _ => cut_points(program),
        };
        Templates {
            precision,
            usage: Usage::of(program),
            is_typed,
            families: vec![Family::default()],
            membership: Vec::new(),
            inherited: Vec::new(),
            types: Vec::new(),
            templates: Vec::new(),
            bindings: Vec::new(),
            calls: Vec::new(),
            witnesses: Vec::new(),
        }
    }

    /// Whether these types have nothing to offer over those of [`Precision::PerCall`].
    pub fn is_redundant(&self) -> bool {
        match self.precision {
            Precision::Flat | Precision::PerCall => false,
            Precision::PerRecursion => self.bindings.is_empty(),
            Precision::Shared => {
                let typed: Vec<usize> = self.calls.iter().flatten().copied().collect();
                typed.len() <= 2 * self.bindings.len()
            }
            _ => self.types.iter().all(|own| own.ghosts == 0),
        }
    }

    /// A new type, inside types with `outer` values.
    fn template(
        &mut self,
        sort: SortId,
        class: Class,
        outer: usize,
        inherited: usize,
        typing: &Typing,
    ) -> Fallible<TypeId> {
        typing.guard.descend(Span::default())?;
        let sorts = typing.program.argument_sorts(sort);
        let positions = self.usage.arguments(class, sorts.len());
        let mut arguments = Vec::new();
        let mut summarised = Vec::new();
        let mut typed = Vec::new();
        for (index, (&sort, position)) in sorts.iter().zip(&positions).enumerate() {
            arguments.push(match sort {
                _ if !position.is_used => Argument::Ignored,
                INTEGER => Argument::Integer,
                PROPOSITION if !position.is_opaque => Argument::Truth,
                _ => {
                    typed.push(index);
                    if self.precision == Precision::Summaries && is_function(typing.program, sort) {
                        summarised.push(index);
                    }
                    Argument::Ignored
                }
            });
        }
        let ghosts = inherited + summarised.len();
        let arity = outer + ghosts + arguments.iter().filter(|&&a| a != Argument::Ignored).count();
        let own = self.types.len();
        self.types.push(Type { ghosts, arguments });
        self.templates.push(Template {
            parent: None,
            arity,
            summarised,
            summary: None,
            origin: None,
        });
        for index in typed {
            let inner = self.template(sorts[index], positions[index].class, arity, 0, typing)?;
            let ghost = self.templates[own].summarised.iter().position(|&other| other == index);
            self.templates[inner].parent = Some(own);
            self.templates[inner].summary = ghost.map(|ghost| outer + inherited + ghost);
            self.types[own].arguments[index] = Argument::Typed(inner);
        }
        Ok(own)
    }

    /// The family for a call, whose ghosts are left in `inherited`.
    fn family(&mut self, rule: RuleId, arguments: &[Value], typing: &Typing) -> Fallible<usize> {
        let rules = &typing.program.rules;
        if let Some(caller) = &typing.current
            && rules[self.bindings[caller.binding].rule].component == rules[rule].component
        {
            let family = self.membership[caller.binding];
            self.inherited = caller.values[..self.families[family].ghosts].to_vec();
            return Ok(family);
        }
        let tuning = typing.guard.budget.tuning();
        if matches!(self.precision, Precision::Flat | Precision::Shared)
            || self.bindings.len() as u64 >= tuning.hes_most_bindings
        {
            return Ok(0);
        }
        if self.precision == Precision::Captures {
            let sorts = typing.program.argument_sorts(rules[rule].sort);
            // What a plain continuation captures is known where its result is assumed.
            let is_plain = |&sort: &SortId| {
                typing.program.argument_sorts(sort).iter().all(|&own| own <= PROPOSITION)
            };
            let count = arguments.len() - usize::from(sorts.last().is_some_and(is_plain));
            self.inherited = captured(&arguments[..count], typing)?;
            self.inherited.truncate(tuning.hes_most_ghosts as usize);
        }
        self.families.push(Family { ghosts: self.inherited.len(), bindings: Map::default() });
        Ok(self.families.len() - 1)
    }

    /// An integer that stands for a function: the first that it passes on, if it captures that.
    fn summary(&self, function: Value, typing: &mut Typing) -> Fallible<Option<Expr>> {
        typing.guard.descend(Span::default())?;
        let closure = match function {
            Value::Assumed { has, outer } => {
                return Ok(self.templates[has].summary.map(|ghost| typing.scopes[outer][ghost]));
            }
            Value::Closure(closure) => closure,
            _ => return Ok(None),
        };
        let program = typing.program;
        let mut constant = None;
        for node in program.below(closure.node) {
            let Node::Apply(_, arguments) = &program.nodes[node] else { continue };
            for &argument in arguments.iter().filter(|&&own| program.is_integer(own)) {
                let variables =
                    program.below(argument).filter_map(|own| match program.nodes[own] {
                        Node::Variable(variable) => typing
                            .environments
                            .find(closure.environment, variable)
                            .map(|value| matches!(value, Value::Integer(_)))
                            .or(Some(false)),
                        _ => None,
                    });
                let is_captured: Vec<bool> = variables.collect();
                if !is_captured.contains(&false)
                    && let Value::Integer(value) = typing.value(closure.at(argument))?
                {
                    if !is_captured.is_empty() {
                        return Ok(Some(value));
                    }
                    constant = Some(value);
                }
            }
        }
        for inner in free_values(closure, typing) {
            if let Some(summary) = self.summary(inner, typing)? {
                return Ok(Some(summary));
            }
        }
        Ok(constant)
    }
}

/// The values of the variables that `closure` captures.
fn free_values(closure: Closure, typing: &Typing) -> Vec<Value> {
    let mut seen = Set::default();
    let value = |node| match typing.program.nodes[node] {
        Node::Variable(variable) if seen.insert(variable) => {
            typing.environments.find(closure.environment, variable).copied()
        }
        _ => None,
    };
    typing.program.below(closure.node).filter_map(value).collect()
}

/// The bound integers that the predicates among `arguments` depend on, oldest first.
fn captured(arguments: &[Value], typing: &Typing) -> Fallible<Vec<Expr>> {
    let is_predicate = |value: &Value| !matches!(value, Value::Integer(_));
    let mut pending: Vec<Value> = arguments.iter().copied().filter(is_predicate).collect();
    let mut integers = Vec::new();
    while let Some(value) = pending.pop() {
        typing.guard.budget.spend(100)?;
        match value {
            Value::Integer(expr) => integers.push(expr),
            Value::Closure(closure) => pending.extend(free_values(closure, typing)),
            Value::Assumed { outer, .. } => integers.extend(&typing.scopes[outer]),
            Value::Truth(_) | Value::Unknown => {}
        }
    }
    let mut found = typing.graph.cone(&integers, |_| false);
    found.retain(|&expr| matches!(typing.graph.op(expr), Op::Variable(_)));
    Ok(found)
}

impl Guide for Templates {
    fn types(&self) -> &[Type] {
        &self.types
    }

    fn bindings(&self) -> &[Binding] {
        &self.bindings
    }

    fn binding(
        &mut self,
        rule: RuleId,
        site: NodeId,
        arguments: &[Value],
        typing: &mut Typing,
    ) -> Fallible<Option<usize>> {
        if !self.is_typed[rule] {
            self.calls.push(None);
            return Ok(None);
        }
        let family = self.family(rule, arguments, typing)?;
        let origin = |argument: &Value| match *argument {
            Value::Closure(closure) => Some(closure.node),
            Value::Assumed { has, .. } => self.templates[has].origin,
            _ => None,
        };
        let places = arguments.iter().map(origin).chain([Some(site)]).collect();
        let mut key = Context { rule, places };
        let has_room =
            (self.bindings.len() as u64) < typing.guard.budget.tuning().hes_most_bindings;
        let is_known = self.families[family].bindings.contains_key(&key);
        if self.precision != Precision::PerRecursion || !(is_known || has_room) {
            key.places.clear();
        }
        if !self.families[family].bindings.contains_key(&key) {
            let sort = typing.program.rules[rule].sort;
            let class = self.usage.rule(rule);
            let has = self.template(sort, class, 0, self.families[family].ghosts, typing)?;
            for (argument, &origin) in self.types[has].arguments.iter().zip(&key.places) {
                if let &Argument::Typed(inner) = argument {
                    self.templates[inner].origin = origin;
                }
            }
            self.families[family].bindings.insert(key.clone(), self.bindings.len());
            self.bindings.push(Binding { rule, has });
            self.membership.push(family);
        }
        let binding = Some(self.families[family].bindings[&key]);
        self.calls.push(binding);
        Ok(binding)
    }

    fn ghosts(
        &mut self,
        of: TypeId,
        arguments: &[Value],
        typing: &mut Typing,
    ) -> Fallible<Vec<Expr>> {
        let mut ghosts = std::mem::take(&mut self.inherited);
        for &index in &self.templates[of].summarised {
            let summary = self.summary(arguments[index], typing)?;
            ghosts.push(summary.unwrap_or_else(|| typing.number(0)));
        }
        let witness = |&value: &Expr| Witness { value, scope: typing.scope.clone() };
        self.witnesses.extend(ghosts.iter().map(witness));
        Ok(ghosts)
    }

    /// The variable is given a definition once its body is known.
    fn witness(&mut self, typing: &mut Typing) -> Fallible<Expr> {
        let value = typing.variable();
        self.witnesses.push(Witness { value, scope: typing.scope.clone() });
        Ok(value)
    }
}

//! The static parameters, aliases and iterators of Lustre v6 (Jahier, Raymond and Halbwachs, *The
//! Lustre V6 Reference Manual*).
//!
//! Static arguments are evaluated to closed values, which are part of a node's specialisation. An
//! iterator is unrolled: each element gets its own instance of the iterated operator.

use super::Elaborator;
use super::builder::{Exprs, FALSE, TRUE};
use super::calls::Activation;
use super::scope::{Binding, Context, ScopeId};
use super::types::Declared;
use crate::guard::{Fallible, refuse};
use crate::lustre::program::{ExprId, Op};
use crate::lustre::syntax::ast::{self, Name, Static, StaticKind, StaticParameter};
use crate::lustre::syntax::{APPLY, Symbol};
use crate::lustre::types::{Type, TypeId, Types};
use crate::lustre::value::Value;
use crate::source::Span;

/// The value of a static argument.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Argument {
    Type(Declared),
    Constant(Constant),
    Operator(Operator),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Constant {
    ty: TypeId,
    value: Value,
}

/// Something that can be called, with all its static arguments.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Operator {
    Node(Symbol, Vec<Argument>),
    Primitive {
        parameters: Vec<Symbol>,
        body: ast::ExprId,
    },
    /// `map`; or, with an accumulator as the first input and output, `red`, `fill` and `fillred`.
    Iterator {
        iterated: Box<Operator>,
        size: usize,
        accumulates: bool,
    },
    /// `boolred`: whether the number of true elements is within these bounds.
    Count {
        least: usize,
        most: usize,
        size: usize,
    },
    Condact {
        activated: Box<Operator>,
        defaults: Vec<Constant>,
    },
}

impl Elaborator<'_> {
    /// What `name<<statics>>` stands for.
    pub fn operator(
        &mut self,
        name: Name,
        statics: &[Static],
        context: Context,
    ) -> Fallible<Operator> {
        self.guard.descend(name.span)?;
        if let Some(parameter) = self.operator_parameter(name.symbol, context) {
            let parameter = parameter.clone();
            return self.static_arguments(name, &[], statics, context).map(|_| parameter);
        }
        if let Some(&node) = self.globals.nodes.get(&name.symbol) {
            let types = node.signature.type_parameters.iter().filter(|_| !statics.is_empty());
            let types = types.map(|&name| StaticParameter { name, kind: StaticKind::Type });
            let parameters: Vec<_> = types.chain(node.statics.iter().copied()).collect();
            let arguments = self.static_arguments(name, &parameters, statics, context)?;
            return Ok(Operator::Node(name.symbol, arguments));
        }
        if let Some(&alias) = self.globals.aliases.get(&name.symbol) {
            let arguments = self.static_arguments(name, &alias.statics, statics, context)?;
            let inner = self.global_context();
            self.bind_statics(&alias.statics, &arguments, inner.scope, name.span)?;
            return self.expand(alias.name, |this| {
                this.static_operator(&alias.operator, inner, name.span)
            });
        }
        self.built_in_operator(name, statics, context)
    }

    pub fn operator_parameter(&self, name: Symbol, context: Context) -> Option<&Operator> {
        let mut parameters = self.enclosing(context.scope).flat_map(|scope| &scope.operators);
        parameters.find(|(parameter, _)| *parameter == name).map(|(_, operator)| operator)
    }

    fn built_in_operator(
        &mut self,
        name: Name,
        statics: &[Static],
        context: Context,
    ) -> Fallible<Operator> {
        let span = name.span;
        Ok(match (self.text(name.symbol), statics) {
            (APPLY, [operator]) => self.static_operator(operator, context, span)?,
            (
                word @ ("map" | "red" | "fill" | "fillred" | "fold" | "mapfold"),
                [iterated, size],
            ) => Operator::Iterator {
                iterated: Box::new(self.static_operator(iterated, context, span)?),
                size: self.size(static_value(size, span)?, context)?,
                accumulates: word != "map",
            },
            ("boolred", [least, most, size]) => Operator::Count {
                least: self.size(static_value(least, span)?, context)?,
                most: self.size(static_value(most, span)?, context)?,
                size: self.size(static_value(size, span)?, context)?,
            },
            ("condact", [activated, defaults]) => {
                let activated = Box::new(self.static_operator(activated, context, span)?);
                let written = static_value(defaults, span)?;
                let defaults = self.values(written, context)?.into_iter();
                let defaults = defaults.map(|value| self.constant(value, self.span(written)));
                Operator::Condact { activated, defaults: defaults.collect::<Fallible<_>>()? }
            }
            (text, _) => {
                let count = statics.len();
                return refuse(
                    span,
                    format!("there is no node `{text}` with {count} static arguments"),
                );
            }
        })
    }

    fn static_operator(
        &mut self,
        written: &Static,
        context: Context,
        span: Span,
    ) -> Fallible<Operator> {
        match *written {
            Static::Name { node, .. } => self.operator(node, &[], context),
            Static::Operator(name, ref statics) => self.operator(name, statics, context),
            Static::Primitive { ref parameters, body } => {
                Ok(Operator::Primitive { parameters: parameters.clone(), body })
            }
            Static::Type(_) | Static::Value(_) => {
                refuse(span, "a static argument here must be a node")
            }
        }
    }

    fn static_arguments(
        &mut self,
        owner: Name,
        parameters: &[StaticParameter],
        written: &[Static],
        context: Context,
    ) -> Fallible<Vec<Argument>> {
        let (wanted, given, span) = (parameters.len(), written.len(), owner.span);
        if wanted != given {
            let text = self.text(owner.symbol);
            return refuse(span, format!("`{text}` takes {wanted} static arguments, not {given}"));
        }
        let argument =
            |(parameter, written): (&StaticParameter, &Static)| match (parameter.kind, written) {
                (StaticKind::Type, &(Static::Type(ty) | Static::Name { ty, .. })) => {
                    self.resolve(ty, context).map(Argument::Type)
                }
                (StaticKind::Type, _) => refuse(span, "a static argument here must be a type"),
                (StaticKind::Node, _) => {
                    self.static_operator(written, context, span).map(Argument::Operator)
                }
                (StaticKind::Constant(_), _) => {
                    let written = static_value(written, span)?;
                    let value = self.single(written, context)?;
                    self.constant(value, self.span(written)).map(Argument::Constant)
                }
            };
        parameters.iter().zip(written).map(argument).collect()
    }

    fn constant(&self, expr: ExprId, span: Span) -> Fallible<Constant> {
        match self.literal_value(expr) {
            Some(value) => Ok(Constant { ty: self.type_of(expr), value }),
            None => self.not_known(expr, span),
        }
    }

    /// The expression for a value of any type.
    pub fn spell(&mut self, ty: TypeId, value: &Value) -> ExprId {
        let Value::Compound(parts) = value else { return self.literal(ty, value.clone()) };
        let part = |(position, part)| self.spell(self.program.types.part(ty, position), part);
        let parts: Exprs = parts.iter().enumerate().map(part).collect();
        self.make(Op::Construct, ty, &parts)
    }

    /// Gives static `parameters` their `arguments` in `scope`, for the call at `span`.
    pub fn bind_statics(
        &mut self,
        parameters: &[StaticParameter],
        arguments: &[Argument],
        scope: ScopeId,
        span: Span,
    ) -> Fallible<()> {
        debug_assert_eq!(parameters.len(), arguments.len());
        for (parameter, argument) in parameters.iter().zip(arguments) {
            let symbol = parameter.name.symbol;
            match argument {
                Argument::Type(ty) => self.scopes[scope].types.push((symbol, *ty)),
                Argument::Operator(operator) => {
                    self.scopes[scope].operators.push((symbol, operator.clone()))
                }
                Argument::Constant(_) => {}
            }
        }
        for (parameter, argument) in parameters.iter().zip(arguments) {
            if let (StaticKind::Constant(ty), Argument::Constant(constant)) =
                (parameter.kind, argument)
            {
                let context = Context::new(scope);
                let declared = self.resolve(ty, context)?;
                let value = self.spell(constant.ty, &constant.value);
                self.expect_type(value, declared.base, span)?;
                self.bind(scope, parameter.name, Binding::constant(value));
                self.check_type(declared, value, parameter.name, context)?;
            }
        }
        Ok(())
    }

    /// The outputs of a new instance of `operator`.
    pub fn operate(
        &mut self,
        operator: &Operator,
        arguments: &[ExprId],
        context: Context,
        span: Span,
    ) -> Fallible<Exprs> {
        self.guard.descend(span)?;
        match *operator {
            Operator::Node(symbol, ref statics) => {
                let call = ast::Call::of(Name { symbol, span });
                self.instance(&call, statics, arguments, Activation::ALWAYS, context, span)
            }
            Operator::Primitive { ref parameters, body } => {
                self.expect_count(parameters.len(), arguments.len(), span)?;
                let bind = |context, (&name, &value)| self.shadow(context, name, value);
                let inner = parameters.iter().zip(arguments).fold(context, bind);
                self.values(body, inner)
            }
            Operator::Iterator { ref iterated, size, accumulates } => {
                self.iterate(iterated, size, usize::from(accumulates), arguments, context, span)
            }
            Operator::Count { least, most, size } => {
                self.expect_count(1, arguments.len(), span)?;
                let ty = self.intern_type(Type::Array(Types::BOOL, size), span)?;
                let array = self.expect_type(arguments[0], ty, span)?;
                let [zero, one, least, most] = [0, 1, least, most].map(|n| self.integer(n));
                let mut counted: Exprs = smallvec::smallvec![zero];
                for position in 0..size {
                    let element = self.select(array, position);
                    counted.push(self.choose(element, one, zero));
                }
                let count = self.make(Op::Add, Types::INT, &counted);
                let sides =
                    [[least, count], [count, most]].map(|pair| self.test(Op::AtMost, &pair));
                Ok(smallvec::smallvec![self.test(Op::And, &sides)])
            }
            Operator::Condact { ref activated, ref defaults } => {
                self.require_memory("`condact`", context, span)?;
                let Some((&active, arguments)) = arguments.split_first() else {
                    return refuse(span, "`condact` needs a condition");
                };
                self.expect_type(active, Types::BOOL, span)?;
                let activation = Activation { active, restart: FALSE };
                let outputs = self.operate_when(activated, arguments, activation, context, span)?;
                let defaults: Exprs = defaults.iter().map(|c| self.spell(c.ty, &c.value)).collect();
                self.expect_like(&outputs, &defaults, span)?;
                let hold = |(output, default)| {
                    self.hold(output, active, Some(default), context.clock, span)
                };
                outputs.into_iter().zip(defaults).map(hold).collect()
            }
        }
    }

    /// `operator`, mapped over the outer `dimensions` of an `array`.
    pub fn lifted(
        &self,
        operator: Operator,
        array: TypeId,
        dimensions: usize,
        span: Span,
    ) -> Fallible<Operator> {
        match *self.program.types.get(array) {
            _ if dimensions == 0 => Ok(operator),
            Type::Array(element, size) => {
                let iterated = Box::new(self.lifted(operator, element, dimensions - 1, span)?);
                Ok(Operator::Iterator { iterated, size, accumulates: false })
            }
            _ => refuse(span, "a call cannot be lifted over an array of symbolic size"),
        }
    }

    /// Like [`Self::operate`], for an instance that may rest or be restarted.
    pub fn operate_when(
        &mut self,
        operator: &Operator,
        arguments: &[ExprId],
        activation: Activation,
        mut context: Context,
        span: Span,
    ) -> Fallible<Exprs> {
        let Activation { active, restart } = activation;
        if self.is_open(active) || self.is_open(restart) {
            return refuse(span, "a clock cannot depend on a quantified variable");
        }
        if active != TRUE || restart != FALSE {
            context = context.on(self.new_clock(context.clock, active, restart));
        }
        self.operate(operator, arguments, context, span)
    }

    /// Applies `iterated` at each of `size` positions. The first `carried` arguments and results
    /// pass from one position to the next, and the others are arrays.
    fn iterate(
        &mut self,
        iterated: &Operator,
        size: usize,
        carried: usize,
        arguments: &[ExprId],
        context: Context,
        span: Span,
    ) -> Fallible<Exprs> {
        let Some((initial, arrays)) = arguments.split_at_checked(carried).filter(|_| size > 0)
        else {
            return refuse(
                span,
                "an iterator needs a positive size, and a first value to accumulate",
            );
        };
        for &array in arrays {
            let ty = self.type_of(array);
            if !matches!(*self.program.types.get(ty), Type::Array(_, length) if length == size) {
                let found = self.show(ty);
                return refuse(
                    span,
                    format!("expected an array of {size} elements, found `{found}`"),
                );
            }
        }
        let mut accumulators = Exprs::from(initial);
        let mut columns: Vec<Exprs> = Vec::new();
        for position in 0..size {
            let mut inputs = accumulators.clone();
            inputs.extend(arrays.iter().map(|&array| self.select(array, position)));
            let outputs = self.operate(iterated, &inputs, context, span)?;
            let Some((next, elements)) = outputs.split_at_checked(carried) else {
                return refuse(span, "the iterated node has no output to accumulate");
            };
            self.expect_like(&accumulators, next, span)?;
            accumulators = next.into();
            columns.resize(elements.len(), Exprs::new());
            columns.iter_mut().zip(elements).for_each(|(column, &element)| column.push(element));
        }
        for column in columns {
            accumulators.push(self.array(self.type_of(column[0]), &column, span)?);
        }
        Ok(accumulators)
    }
}

fn static_value(written: &Static, span: Span) -> Fallible<ast::ExprId> {
    match *written {
        Static::Name { value, .. } | Static::Value(value) => Ok(value),
        _ => refuse(span, "a static argument here must be a constant"),
    }
}

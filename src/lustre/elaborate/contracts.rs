//! Contracts: ghost variables, modes and imports, and what a contract means in each view.
//!
//! The language is CoCoSpec (Champion, Gurfinkel, Kahsai and Tinelli, SEFM 2016). A contract is
//! read in two passes, because ghost variables and modes may be used before they are declared.

mod premise;

use super::Elaborator;
use super::builder::{Exprs, TRUE};
use super::equations::Depths;
use super::nodes::{Parameter, Summary, View};
use super::properties::Title;
use super::scope::{Binding, Context};
use crate::guard::{Fallible, refuse};
use crate::lustre::program::{BASE_CLOCK, CheckKind, ExprId, Op, Role, StreamId};
use crate::lustre::syntax::Symbol;
use crate::lustre::syntax::ast::{self, Claim, ContractItem, ContractNode, Import};
use crate::lustre::types::Types;
use crate::source::Span;

/// One condition of a contract.
struct Clause {
    title: Title,
    kind: CheckKind,
    holds: ExprId,
    span: Span,
}

/// The conditions of a node's contract, its imports and its declared types.
#[derive(Default)]
pub struct Contract {
    assumptions: Vec<Clause>,
    guarantees: Vec<Clause>,
    /// For each mode, that it is active.
    modes: Vec<Clause>,
}

impl Contract {
    /// Adds the condition that an input or an output is of its declared type.
    pub fn add_type(&mut self, variable: &str, holds: ExprId, is_input: bool, span: Span) {
        let (clauses, kind) = match is_input {
            true => (&mut self.assumptions, CheckKind::Assumption),
            false => (&mut self.guarantees, CheckKind::Type),
        };
        if holds != TRUE {
            clauses.push(Clause { title: format!("type of {variable}").into(), kind, holds, span });
        }
    }
}

/// The modes of a contract and of its imports, by path.
type Modes = Vec<(Vec<Symbol>, ExprId)>;

/// The imports that lead to an item.
#[derive(Clone, Default)]
struct Imports {
    /// As traces show them: `Spec::`.
    prefix: String,
    /// With their places: `Spec[L9C3].`
    scope: String,
}

/// An item whose names have been declared, and whose expressions are still to be read.
enum Pending<'a> {
    Ghosts(Vec<Parameter>, ast::ExprId),
    Assume(&'a Claim),
    Guarantee(&'a Claim),
    Mode(&'a ast::Mode, StreamId),
    /// An import, and the streams for the parameters of its contract.
    Import(&'a Import, Vec<Parameter>, Context),
}

impl<'a> Elaborator<'a> {
    pub fn read_contract(
        &mut self,
        items: &'a [ContractItem],
        outer: Context,
        contract: &mut Contract,
    ) -> Fallible<()> {
        if items.is_empty() {
            return Ok(());
        }
        let mut pending = Vec::new();
        self.declare_items(items, &Imports::default(), outer, &mut pending)?;
        pending.into_iter().try_for_each(|(item, scope, context)| {
            self.define_item(item, &scope, context, contract)
        })
    }

    /// Declares the names of `items`.
    fn declare_items(
        &mut self,
        items: &'a [ContractItem],
        imports: &Imports,
        outer: Context,
        pending: &mut Vec<(Pending<'a>, String, Context)>,
    ) -> Fallible<Modes> {
        let context = Context { scope: self.new_scope(Some(outer.scope)), ..outer };
        let (mut modes, prefix) = (Modes::new(), &imports.prefix);
        for item in items {
            let item = match item {
                ContractItem::Constant(constant) => {
                    self.local_constant(constant, context)?;
                    continue;
                }
                ContractItem::Import(_)
                | ContractItem::Decreases(..)
                | ContractItem::AssumptionVariables(_) => continue,
                ContractItem::Assume(claim) => Pending::Assume(claim),
                ContractItem::Guarantee(claim) => Pending::Guarantee(claim),
                ContractItem::Ghosts(variables, value) => {
                    let mut ghosts = Vec::new();
                    for variable in variables {
                        let ghost =
                            self.declare(variable, Role::Ghost, &Depths::default(), context)?;
                        self.builder.node.streams[ghost.stream].name.insert_str(0, prefix);
                        ghosts.push(ghost);
                    }
                    Pending::Ghosts(ghosts, *value)
                }
                ContractItem::Mode(mode) => {
                    let name =
                        (format!("{prefix}{}", self.text(mode.name.symbol)), Some(Role::Mode));
                    let (stream, active) = self.stream(name, Types::BOOL, BASE_CLOCK, mode.span);
                    if self.scopes[context.scope]
                        .modes
                        .insert(vec![mode.name.symbol], active)
                        .is_some()
                    {
                        return refuse(mode.name.span, "this mode is declared twice");
                    }
                    modes.push((vec![mode.name.symbol], active));
                    Pending::Mode(mode, stream)
                }
            };
            pending.push((item, imports.scope.clone(), context));
        }
        for item in items {
            if let ContractItem::Import(import) = item {
                let imported = self.declare_import(import, imports, context, pending)?;
                self.scopes[context.scope].modes.extend(imported.iter().cloned());
                modes.extend(imported);
            }
        }
        Ok(modes)
    }

    fn declare_import(
        &mut self,
        import: &'a Import,
        imports: &Imports,
        outer: Context,
        pending: &mut Vec<(Pending<'a>, String, Context)>,
    ) -> Fallible<Modes> {
        let name = self.text(import.name.symbol);
        let contract = self.globals.contracts[&import.name.symbol];
        self.imported.insert(import.name.symbol);
        let signature = &contract.signature;
        // Arguments can refer to the modes of later imports, so they are read last; but those
        // that determine types must be read now.
        let infers = import.type_arguments.is_empty() && !signature.type_parameters.is_empty();
        let early = infers || signature.inputs.iter().any(|input| input.constant);
        let arguments = if early { self.all_values(&import.inputs, outer)? } else { Exprs::new() };
        let types = match early {
            true => self.type_arguments(
                import.name,
                signature,
                &import.type_arguments,
                &arguments,
                outer,
            )?,
            false => self.resolve_all(&import.type_arguments, outer)?,
        };
        let context =
            Context::new(self.type_scope(import.name, &signature.type_parameters, &types)?);
        let mut parameters = Vec::new();
        for (position, variable) in signature.inputs.iter().chain(&signature.outputs).enumerate() {
            let (declared, name) = (self.resolve(variable.ty, context)?, variable.name);
            let (stream, mut expr) =
                self.hidden_stream(self.text(name.symbol), declared.base, name.span);
            if let Some(&argument) = arguments.get(position) {
                expr = self.expect_type(argument, declared.base, import.name.span)?;
                self.define(stream, expr);
            }
            self.bind(context.scope, name, Binding::constant(expr));
            parameters.push(Parameter { name, declared, stream, expr });
        }
        pending.push((Pending::Import(import, parameters, context), String::new(), outer));
        let at = self.sources.position(import.keyword);
        let imports = Imports {
            prefix: format!("{}{name}::", imports.prefix),
            scope: format!("{}{name}[L{}C{}].", imports.scope, at.line, at.column),
        };
        let modes = self.expand(contract.name, |this| {
            this.declare_items(&contract.items, &imports, context, pending)
        })?;
        Ok(modes
            .into_iter()
            .map(|(path, mode)| ([&[import.name.symbol], &path[..]].concat(), mode))
            .collect())
    }

    fn clause(
        &mut self,
        claim: &Claim,
        scope: &str,
        kind: CheckKind,
        context: Context,
    ) -> Fallible<Clause> {
        Ok(Clause {
            title: self.title(claim, scope),
            kind,
            holds: self.condition(claim.expr, context)?,
            span: claim.span,
        })
    }

    fn define_item(
        &mut self,
        item: Pending,
        scope: &str,
        context: Context,
        contract: &mut Contract,
    ) -> Fallible<()> {
        match item {
            Pending::Assume(claim) => contract.assumptions.push(self.clause(
                claim,
                scope,
                CheckKind::Assumption,
                context,
            )?),
            Pending::Guarantee(claim) => contract.guarantees.push(Clause {
                title: self.title(claim, scope),
                kind: CheckKind::Guarantee,
                holds: self.guarantee(claim, context)?,
                span: claim.span,
            }),
            Pending::Ghosts(ghosts, written) => {
                let values = self.values(written, context)?;
                self.define_parameters(&ghosts, &values, self.span(written))?;
                for ghost in ghosts {
                    self.check_type(ghost.declared, ghost.expr, ghost.name, context)?;
                }
            }
            Pending::Mode(mode, stream) => {
                let requires =
                    mode.requires.iter().map(|claim| self.condition(claim.expr, context));
                let requires: Exprs = requires.collect::<Fallible<_>>()?;
                let (definition, active) = (self.test(Op::And, &requires), self.read(stream));
                self.define(stream, definition);
                let mut title = Title::from(self.builder.node.streams[stream].name.clone());
                title.wording.scope = scope.to_owned();
                let in_mode = format!("{scope}{}.", self.text(mode.name.symbol));
                for claim in &mode.ensures {
                    let scope = if claim.label.is_some() { scope } else { &in_mode };
                    let ensure = self.clause(claim, scope, CheckKind::Ensure, context)?;
                    contract
                        .guarantees
                        .push(Clause { holds: self.implies(active, ensure.holds), ..ensure });
                }
                contract.modes.push(Clause {
                    title,
                    kind: CheckKind::NonVacuity,
                    holds: active,
                    span: mode.span,
                });
            }
            Pending::Import(import, parameters, inner) => {
                let count = self.globals.contracts[&import.name.symbol].signature.inputs.len();
                let (inputs, outputs) = parameters.split_at(count);
                for (parameters, written) in [(inputs, &import.inputs), (outputs, &import.outputs)]
                {
                    if parameters
                        .first()
                        .is_none_or(|first| !self.builder.defined[first.stream.index()])
                    {
                        let values = self.all_values(written, context)?;
                        self.define_parameters(parameters, &values, import.name.span)?;
                    }
                }
                for (position, parameter) in parameters.iter().enumerate() {
                    let holds = self.conforms(parameter.declared, parameter.expr, inner)?;
                    contract.add_type(
                        self.text(parameter.name.symbol),
                        holds,
                        position < count,
                        parameter.name.span,
                    );
                }
            }
        }
        Ok(())
    }

    fn define_parameters(
        &mut self,
        parameters: &[Parameter],
        values: &[ExprId],
        span: Span,
    ) -> Fallible<()> {
        self.expect_like(
            &parameters.iter().map(|parameter| parameter.expr).collect::<Exprs>(),
            values,
            span,
        )?;
        for (parameter, &value) in parameters.iter().zip(values) {
            self.define(parameter.stream, value);
        }
        Ok(())
    }

    /// Turns a contract into the constraints and checks of `view`, and says whether it has modes.
    pub fn apply_contract(
        &mut self,
        contract: Contract,
        view: View,
        has_body: bool,
        context: Context,
    ) -> Fallible<bool> {
        let Contract { assumptions, guarantees, modes } = contract;
        let mut licence = TRUE;
        if view == View::Abstracted {
            licence = self.assumptions_so_far(&assumptions);
        }
        for Clause { title, kind, holds, span } in assumptions {
            match view {
                View::Top | View::Modes => self.constrain(holds, context, span),
                View::Called | View::Abstracted => self.check(title, kind, holds, context, span)?,
            }
        }
        for Clause { title, kind, holds, span } in guarantees {
            let holds = self.implies(licence, holds);
            match view {
                View::Modes | View::Abstracted => self.constrain(holds, context, span),
                View::Top | View::Called => self.check(title, kind, holds, context, span)?,
            }
        }
        let Some(span) = modes.first().map(|mode| mode.span) else { return Ok(false) };
        if view == View::Modes {
            let some = self.test(Op::Or, &modes.iter().map(|mode| mode.holds).collect::<Exprs>());
            self.check(
                "some mode is active".to_owned(),
                CheckKind::Exhaustiveness,
                some,
                context,
                span,
            )?;
        }
        if view == View::Top || !has_body {
            for Clause { title, holds, span, .. } in modes {
                self.check_non_vacuity(title, holds, context, span)?;
            }
        }
        Ok(true)
    }

    /// Whether the assumptions hold now and, for a node, have always held.
    fn assumptions_so_far(&mut self, assumptions: &[Clause]) -> ExprId {
        let now =
            self.test(Op::And, &assumptions.iter().map(|clause| clause.holds).collect::<Exprs>());
        if self.builder.node.is_function || now == TRUE {
            return now;
        }
        let (stream, so_far) = self.hidden_stream("", Types::BOOL, self.builder.node.span);
        let before = self.followed_by(BASE_CLOCK, TRUE, so_far);
        let definition = self.test(Op::And, &[now, before]);
        self.define(stream, definition);
        so_far
    }

    /// Reports errors in a contract that no node imports.
    pub fn check_contract_node(&mut self, contract: &'a ContractNode) -> Fallible<()> {
        let signature = &contract.signature;
        let built = self.build(self.text(contract.name.symbol), contract.name.span, |this| {
            this.builder.is_top = true;
            let types = this.abstract_arguments(&signature.type_parameters);
            let context =
                Context::new(this.type_scope(contract.name, &signature.type_parameters, &types)?);
            this.inputs(&[&signature.inputs[..], &signature.outputs].concat(), &[], context)?;
            this.read_contract(&contract.items, context, &mut Contract::default())?;
            Ok(Summary::default())
        });
        built.map(drop)
    }
}

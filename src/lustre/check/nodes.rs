//! Nodes, contracts and statements.
//!
//! A scope's variables are all bound before the conditions in their types and clocks are checked,
//! since those may mention one another.

use super::expressions::Values;
use super::types::{BOOL, Head, INT, Ty, UNKNOWN};
use super::{Checker, Scope};
use crate::collections::{Map, Set};
use crate::guard::Fallible;
use crate::lustre::syntax::Symbol;
use crate::lustre::syntax::ast::{
    self, ContractItem, ExprKind, Name, PropertyKind, Selector, Statement, StaticKind, Variable,
};
use crate::source::Span;

/// The names of one scope, none of which may be declared again in it.
type Taken = Set<Symbol>;

impl Checker<'_> {
    pub fn node(&mut self, node: &ast::Node) -> Fallible<()> {
        self.enter(&node.signature.type_parameters, &node.statics)?;
        self.scope.is_template = node.is_template;
        let taken = self.signature(&node.signature)?;
        self.contract(&node.contract)?;
        self.recursion(node);
        node.body.iter().try_for_each(|body| self.body(body, taken.clone()))
    }

    pub fn alias(&mut self, alias: &ast::Alias) -> Fallible<()> {
        self.enter(&[], &alias.statics)?;
        self.static_argument(&alias.operator)
    }

    pub fn contract_node(&mut self, contract: &ast::ContractNode) -> Fallible<()> {
        self.enter(&contract.signature.type_parameters, &[])?;
        self.signature(&contract.signature)?;
        self.contract(&contract.items)
    }

    /// Starts the scope of a declaration.
    fn enter(&mut self, types: &[Name], statics: &[ast::StaticParameter]) -> Fallible<()> {
        let is_template = !statics.is_empty();
        self.scope = Scope { types: types.to_vec(), is_template, ..Scope::default() };
        for parameter in statics {
            match parameter.kind {
                StaticKind::Type => self.scope.types.push(parameter.name),
                StaticKind::Node => self.scope.nodes.push(parameter.name),
                StaticKind::Constant(_) => {}
            }
        }
        for parameter in statics {
            if let StaticKind::Constant(ty) = parameter.kind {
                let ty = self.written_type(ty)?;
                self.bind(parameter.name, ty, false);
            }
        }
        Ok(())
    }

    fn declare(&mut self, name: Name, ty: Ty, is_assignable: bool, taken: &mut Taken) {
        match taken.insert(name.symbol) {
            true => self.bind(name, ty, is_assignable),
            false => self.declared_twice(name),
        }
    }

    fn variables(
        &mut self,
        variables: &[Variable],
        is_assignable: bool,
        taken: &mut Taken,
    ) -> Fallible<()> {
        for variable in variables {
            let ty = self.resolve(variable.ty)?;
            self.declare(variable.name, ty, is_assignable, taken);
        }
        Ok(())
    }

    fn variable_conditions(&mut self, variables: &[Variable]) -> Fallible<()> {
        // The variables of a group share their type and clock.
        for group in variables.chunk_by(|a, b| a.ty == b.ty) {
            self.type_conditions(group[0].ty)?;
            group[0].clock.map(|clock| self.expect(clock, BOOL)).transpose()?;
        }
        Ok(())
    }

    fn signature(&mut self, signature: &ast::Signature) -> Fallible<Taken> {
        let mut taken = Taken::default();
        self.variables(&signature.inputs, false, &mut taken)?;
        self.variables(&signature.outputs, true, &mut taken)?;
        self.variable_conditions(&signature.inputs)?;
        self.variable_conditions(&signature.outputs)?;
        Ok(taken)
    }

    fn local_constant(&mut self, constant: &ast::Constant, taken: &mut Taken) -> Fallible<()> {
        let ty = self.constant(constant)?;
        self.declare(constant.name, ty, false, taken);
        constant.ty.map_or(Ok(()), |ty| self.type_conditions(ty))
    }

    /// Binds the locals of `body`, which may not repeat the `parameters`, and checks it.
    fn body(&mut self, body: &ast::Body, mut parameters: Taken) -> Fallible<()> {
        // A constant may hide a parameter.
        let mut constants = Taken::default();
        body.constants.iter().try_for_each(|c| self.local_constant(c, &mut constants))?;
        parameters.extend(constants);
        self.variables(&body.locals, true, &mut parameters)?;
        self.variable_conditions(&body.locals)?;
        self.block(body.statements)
    }

    fn contract(&mut self, items: &[ContractItem]) -> Fallible<()> {
        self.scoped(|this| {
            let mut taken = Taken::default();
            for item in items {
                match item {
                    ContractItem::Constant(constant) => {
                        this.local_constant(constant, &mut taken)?
                    }
                    ContractItem::Ghosts(ghosts, _) => this.variables(ghosts, false, &mut taken)?,
                    _ => {}
                }
            }
            items.iter().try_for_each(|item| this.contract_item(item))
        })
    }

    fn contract_item(&mut self, item: &ContractItem) -> Fallible<()> {
        match item {
            ContractItem::Constant(_) => Ok(()),
            ContractItem::Assume(claim) | ContractItem::Guarantee(claim) => {
                self.expect(claim.expr, BOOL)
            }
            ContractItem::Mode(mode) => {
                let mut claims = mode.requires.iter().chain(&mode.ensures);
                claims.try_for_each(|claim| self.expect(claim.expr, BOOL))
            }
            ContractItem::Ghosts(ghosts, value) => {
                self.variable_conditions(ghosts)?;
                let wanted =
                    ghosts.iter().map(|ghost| self.resolve(ghost.ty)).collect::<Fallible<_>>()?;
                let found = self.values(*value)?;
                self.unify_all(Some(wanted), found, self.span(*value)).map(drop)
            }
            ContractItem::Decreases(_, measures) => {
                measures.iter().try_for_each(|&measure| self.expect(measure, INT))
            }
            ContractItem::AssumptionVariables(names) => {
                names.iter().try_for_each(|&name| self.value(name).map(drop))
            }
            ContractItem::Import(import) => self.import(import),
        }
    }

    fn import(&mut self, import: &ast::Import) -> Fallible<()> {
        let name = import.name;
        let Some(&contract) = self.contracts.get(&name.symbol) else {
            self.error(name.span, format!("there is no contract `{}`", self.text(name.symbol)));
            return Ok(());
        };
        self.refer(name.span, contract.name.span);
        let ast::Signature { type_parameters, inputs, outputs } = &contract.signature;
        let inputs: Vec<_> = inputs.iter().map(|input| input.ty).collect();
        let bindings =
            self.arguments(name, type_parameters, &inputs, &import.type_arguments, &import.inputs)?;
        let wanted = self.instances(type_parameters, outputs, &bindings)?;
        let found = self.all_values(&import.outputs)?;
        self.unify_all(Some(wanted), found, name.span).map(drop)
    }

    /// A recursive function has one `decreases`, and no other node has any.
    fn recursion(&mut self, node: &ast::Node) {
        // Its contract stands in for it, and only an analysis of its own can prove that.
        if let Some(parameter) = node.statics.first().filter(|_| node.is_recursive) {
            let cause = "a `function rec` or a `lemma` cannot have a static constant or node";
            self.error(parameter.name.span, cause);
        }
        let mut is_wanted = node.is_recursive;
        for item in &node.contract {
            if let ContractItem::Decreases(span, _) = item
                && !std::mem::take(&mut is_wanted)
            {
                self.error(
                    *span,
                    "only a `function rec` or a `lemma` has a `decreases`, and just one",
                );
            }
        }
    }

    fn block(&mut self, block: ast::BlockId) -> Fallible<()> {
        self.ast.blocks[block].iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement) -> Fallible<()> {
        match statement {
            Statement::Equation(equation) => self.scoped(|this| this.equation(equation)),
            Statement::Assert(claim) => self.expect(claim.expr, BOOL),
            Statement::Property(claim, kind) => {
                self.expect(claim.expr, BOOL)?;
                match *kind {
                    PropertyKind::Invariant { provided: Some(premise) } => {
                        self.expect(premise, BOOL)
                    }
                    PropertyKind::Reachable { from, within } => {
                        from.into_iter().chain(within).try_for_each(|step| self.expect(step, INT))
                    }
                    _ => Ok(()),
                }
            }
            Statement::Branch { arms, otherwise, span, .. } => {
                self.guard.descend(*span)?;
                for &(condition, block) in arms {
                    self.expect(condition, BOOL)?;
                    self.block(block)?;
                }
                self.block(*otherwise)
            }
            Statement::Frame { variables, initial, body, span } => {
                self.guard.descend(*span)?;
                variables.iter().try_for_each(|&name| self.assignable(name).map(drop))?;
                self.block(*initial)?;
                self.block(*body)
            }
            Statement::Automaton(automaton) => self.automaton(automaton),
        }
    }

    fn automaton(&mut self, automaton: &ast::Automaton) -> Fallible<()> {
        self.guard.descend(automaton.span)?;
        let states = automaton.states.iter().map(|state| (state.name.symbol, state.name.span));
        let states: Map<Symbol, Span> = states.collect();
        for state in &automaton.states {
            self.transitions(&state.unless, &states)?;
            self.scoped(|this| {
                this.body(&state.body, Taken::default())?;
                this.transitions(&state.until, &states)
            })?;
        }
        Ok(())
    }

    fn transitions(
        &mut self,
        transitions: &[ast::Transition],
        states: &Map<Symbol, Span>,
    ) -> Fallible<()> {
        let mut seen = Set::default();
        for ast::Transition { conditions, target, .. } in transitions {
            for &(condition, _) in
                conditions.iter().filter(|(condition, _)| seen.insert(*condition))
            {
                self.expect(condition, BOOL)?;
            }
            match states.get(&target.symbol) {
                Some(&declared) => self.refer(target.span, declared),
                None => _ = self.error(target.span, "this automaton has no such state"),
            }
        }
        Ok(())
    }

    /// The type of the variable that `name` defines.
    fn assignable(&mut self, name: Name) -> Fallible<Ty> {
        let faults = self.faults;
        let ty = self.value(name)?;
        let is_assignable =
            self.scope.values.get(&name.symbol).is_some_and(|local| local.is_assignable);
        if is_assignable || self.faults > faults {
            return Ok(ty);
        }
        let text = self.text(name.symbol);
        Ok(self.error(name.span, format!("`{text}` is not an output or a local variable")))
    }

    fn equation(&mut self, equation: &ast::Equation) -> Fallible<()> {
        let targets =
            equation.targets.iter().map(|target| self.target(target, equation.targets.len() == 1));
        let wanted: Values = Some(targets.collect::<Fallible<_>>()?);
        if self.is_hole(equation.value) {
            return Ok(());
        }
        let found = self.values(equation.value)?;
        self.unify_all(wanted.filter(|_| !equation.is_call), found, self.span(equation.value))
            .map(drop)
    }

    /// The type of what `target` defines. If it stands alone, its index variables are bound.
    fn target(&mut self, target: &ast::Target, is_alone: bool) -> Fallible<Ty> {
        if self.is_blank(target.name.symbol) {
            return Ok(UNKNOWN);
        }
        let mut ty = self.assignable(target.name)?;
        for &selector in &target.path {
            if let Selector::Index(index) = selector
                && let ExprKind::Name(symbol) = self.ast.exprs[index].kind
                && is_alone
                && matches!(self.head(ty), Head::Array(_) | Head::Unknown)
            {
                self.bind(Name { symbol, span: self.span(index) }, INT, false);
            }
            ty = self.part(ty, selector)?;
        }
        Ok(ty)
    }
}

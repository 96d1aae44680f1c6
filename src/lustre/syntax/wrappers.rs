//! Nodes that stand for types and constants, so that one can ask whether those have a value.

use super::ast::{Ast, Name, Node, Opacity, Signature, TypeId, TypeKind, Variable};
use crate::collections::{Map, Set};
use crate::source::Span;

impl Ast {
    /// The written types that have a refinement in them, perhaps through an alias.
    pub fn refined_types(&self) -> Set<TypeId> {
        let aliases: Map<_, _> = self
            .type_declarations
            .iter()
            .map(|alias| (alias.name.symbol, alias.definition))
            .collect();
        let mut users: Map<TypeId, Vec<TypeId>> = Map::default();
        let mut pending = Vec::new();
        for ty in self.types.ids() {
            let mut parts = self.types[ty].kind.parts();
            match &self.types[ty].kind {
                TypeKind::Named(name, _) => parts.extend(aliases.get(name).copied().flatten()),
                TypeKind::Refined { .. } => pending.push(ty),
                _ => {}
            }
            parts.into_iter().for_each(|part| users.entry(part).or_default().push(ty));
        }
        let mut refined = Set::default();
        while let Some(ty) = pending.pop() {
            refined.insert(ty);
            pending.extend(users.remove(&ty).into_iter().flatten());
        }
        refined
    }

    /// Adds the imported nodes `type T` and `const c`, each with one output of that type, for the
    /// refined types and free constants and for any others that are `wanted` under those names.
    pub fn wrap_declarations(&mut self, wanted: &[String]) {
        let refined = self.refined_types();
        let types = self
            .type_declarations
            .iter()
            .map(|ty| ("type", ty.name, ty.definition, ty.parameters.clone()));
        let constants = self.constants.iter().map(|constant| {
            ("const", constant.name, constant.ty.filter(|_| constant.value.is_none()), Vec::new())
        });
        for (keyword, name, ty, type_parameters) in types.chain(constants).collect::<Vec<_>>() {
            let title = format!("{keyword} {}", self.names.text(name.symbol));
            if !ty.is_some_and(|ty| refined.contains(&ty)) && !wanted.contains(&title) {
                continue;
            }
            // The node must not have the place of the declaration, which identifies that.
            let span = Span { end: name.span.start, ..name.span };
            let outputs = ty.map(|ty| Variable { name, ty, constant: false, clock: None });
            self.nodes.push(Node {
                name: Name { symbol: self.names.intern(&title), span },
                span,
                is_function: false,
                is_main: false,
                is_recursive: false,
                is_template: false,
                statics: Vec::new(),
                opacity: Opacity::Translucent,
                signature: Signature {
                    type_parameters,
                    inputs: Vec::new(),
                    outputs: Vec::from_iter(outputs),
                },
                contract: Vec::new(),
                contract_start: None,
                body: None,
            });
        }
    }
}

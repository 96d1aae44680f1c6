//! A Lustre node as an assumption.
//!
//! Its equations, assertions, assumptions and fairness conditions restrict the runs; its properties
//! do not. Formulas and traces can name each scalar of its streams on the base clock.

use super::{Assumption, Requirement};
use crate::analysis::testing::main_nodes;
use crate::analysis::{LoadError, Message, Model};
use crate::budget::Budget;
use crate::lustre::{self, BASE_CLOCK, Check, CheckKind, Instances, Site, Type, TypeId, Types};
use crate::rv::direct::Computed;
use crate::smv::{self, Domain};
use crate::term::Term;

/// The name of each scalar of a value, with its domain if formulas have one for it.
fn scalars(types: &Types, name: String, ty: TypeId) -> Vec<(String, Option<Domain>)> {
    let (mut pending, mut found) = (vec![(name, ty)], Vec::new());
    while let Some((name, ty)) = pending.pop() {
        if let Some(arity) = types.arity(ty) {
            let selector = |at: usize| match types.get(ty) {
                Type::Tuple(_) => format!("[{at}]"),
                _ => types.selector(ty, at),
            };
            pending.extend(
                (0..arity).rev().map(|at| (name.clone() + &selector(at), types.part(ty, at))),
            );
            continue;
        }
        let domain = match types.get(ty) {
            Type::Bool => Some(Domain::Boolean),
            Type::Int => Some(Domain::Integer),
            Type::Real => Some(Domain::Real),
            Type::Enum { values, .. } => {
                Some(Domain::Symbols(values.iter().map(|value| value.as_str().into()).collect()))
            }
            _ => None,
        };
        found.push((name, domain));
    }
    found
}

impl Assumption {
    /// With `states_checks`, the node's own properties and guarantees are what it states.
    pub fn from_node(
        source: &Model,
        states_checks: bool,
        budget: &Budget,
    ) -> Result<Assumption, LoadError> {
        let program = &source.core.program;
        let roots: Vec<_> = main_nodes(&source.core).collect();
        let [root] = roots[..] else {
            return Err(LoadError::unplaced("choose the one node to assume with `--main`"));
        };
        let (node, instances) = (&program.nodes[root], Instances::new(program, root));
        let streams = node.streams.iter().enumerate();
        let visible: Vec<_> =
            streams.filter(|(_, s)| s.role.is_some() && s.clock == BASE_CLOCK).collect();
        let wanted =
            visible.iter().map(|entry| entry.0).chain(node.fairness.iter().map(|id| id.index()));
        let sites: Vec<Site> = wanted.map(|position| (0, position)).collect();
        let is_stated = |&at: &usize| {
            use CheckKind::*;
            states_checks && matches!(node.checks[at].kind, Invariant | Guarantee | Ensure)
        };
        let stated: Vec<Site> =
            (0..node.checks.len()).filter(is_stated).map(|at| (0, at)).collect();
        let lowered = lustre::lower_observing(program, &instances, &stated, &sites, budget);
        let mut model = smv::Model::default();
        model.sources = source.sources.clone();
        model.base = lowered.map_err(|failure| LoadError::new(&source.sources, failure))?.system;
        let mut terms = std::mem::take(&mut model.base.properties).into_iter();
        let requirement = |(&(_, at), holds): (&Site, Term)| {
            let Check { name, span, .. } = &node.checks[at];
            Requirement::invariant(name.clone(), name.clone(), holds, *span)
        };
        let checks = stated.iter().zip(&mut terms).map(requirement).collect();
        let mut computed = Vec::new();
        for (_, stream) in visible {
            for ((name, domain), term) in
                scalars(&program.types, stream.name.clone(), stream.ty).into_iter().zip(&mut terms)
            {
                if let Some(domain) = domain.filter(|_| !model.declares(&name)) {
                    model.name_term(name, domain, term, stream.span);
                    let variable =
                        model.variables.last().map(|own| own.now).filter(|&now| now != term);
                    computed.extend(variable.map(|variable| Computed { variable, value: term }));
                }
            }
        }
        model.fairness.extend(terms);
        let mut warnings = source.warnings();
        for temporal in node.temporal.iter().filter(|_| states_checks) {
            let text = "this is not monitored; `--ltl` takes a temporal property";
            warnings.push(Message::warning(text).at(source.sources.position(temporal.span)));
        }
        Ok(Assumption { computed, checks, warnings, ..Assumption::new(model, false) })
    }
}

//! A Lustre node as an assumption.
//!
//! Its equations, assertions, assumptions and fairness conditions restrict the runs; its properties
//! do not. Formulas and traces can name each scalar of its streams on the base clock.

use super::Assumption;
use crate::analysis::{LoadError, Model};
use crate::budget::Budget;
use crate::lustre::{self, BASE_CLOCK, Instances, Site, Type, TypeId, Types};
use crate::smv::{self, Domain};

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
    pub fn from_node(source: &Model, budget: &Budget) -> Result<Assumption, LoadError> {
        let program = &source.core.program;
        let goals: Vec<_> = source.core.goals.iter().filter(|goal| !goal.is_mode_check).collect();
        let [goal] = goals[..] else {
            return Err(LoadError::unplaced("choose the one node to assume with `--main`"));
        };
        let (node, instances) = (&program.nodes[goal.root], Instances::new(program, goal.root));
        let streams = node.streams.iter().enumerate();
        let visible: Vec<_> =
            streams.filter(|(_, s)| s.role.is_some() && s.clock == BASE_CLOCK).collect();
        let wanted =
            visible.iter().map(|entry| entry.0).chain(node.fairness.iter().map(|id| id.index()));
        let sites: Vec<Site> = wanted.map(|position| (0, position)).collect();
        let lowered = lustre::lower_observing(program, &instances, &[], &sites, budget);
        let mut model = smv::Model::default();
        model.sources = source.sources.clone();
        model.base = lowered.map_err(|failure| LoadError::new(&source.sources, failure))?.system;
        let mut terms = std::mem::take(&mut model.base.properties).into_iter();
        for (_, stream) in visible {
            for ((name, domain), term) in
                scalars(&program.types, stream.name.clone(), stream.ty).into_iter().zip(&mut terms)
            {
                if let Some(domain) = domain.filter(|_| !model.declares(&name)) {
                    model.name_term(name, domain, term, stream.span);
                }
            }
        }
        model.fairness.extend(terms);
        Ok(Assumption { warnings: source.warnings(), ..Assumption::new(model, false) })
    }
}

//! What one part of a certificate is about, in a Lustre program.

use super::format::Part;
use super::names::Names;
use super::part::{Meaning, Question};
use super::translate::{Translation, translate};
use super::{Fault, game};
use crate::budget::Budget;
use crate::lustre::contract::Roles;
use crate::lustre::layout::Layout;
use crate::lustre::{self, Failure, StreamId};

/// The meaning of a call tree. With `roles`, the claims of `part` are about that game.
pub fn meaning(
    names: &Names,
    part: &Part,
    roles: Option<&Roles>,
    budget: &Budget,
) -> Result<Meaning, Fault> {
    // A strategy could see the free index at which a duty is stated for whole arrays.
    let layout = match roles {
        Some(_) => Layout::default(),
        None => Layout::named(names.program, &part.arrays),
    };
    let Translation { system, checks, observed, choices, constants, agreements } =
        translate(names, &part.same, &layout, budget).map_err(|failure| match failure {
            Failure::Stopped(stop) => stop.into(),
            _ => Fault::unchecked("the model is nested too deeply"),
        })?;
    let root = &names.program.nodes[names.instances[0].node];
    let is_claimed = |&at: &usize| part.claims_only(&names.of(0, lustre::Part::Temporal(at), 0));
    let values = |streams: &[StreamId]| streams.iter().map(|own| observed[&own.index()]).collect();
    let clauses = |all: &[usize]| {
        all.iter().map(|&at| checks[&names.of(0, lustre::Part::Check(at), 0)]).collect()
    };
    let question = match (roles, (0..root.temporal.len()).find(is_claimed)) {
        (Some(roles), _) => {
            let chosen = choices.iter().filter(|(position, _)| roles.choices.contains(position));
            let constants = constants.into_iter().filter(|_| roles.is_environment);
            Question::Game(game::Roles {
                controlled: chosen.map(|&(_, scalar)| scalar).chain(constants).collect(),
                assumed: clauses(&roles.assumed),
                duties: clauses(&roles.duties),
                is_component: !roles.is_environment,
            })
        }
        (None, Some(at)) => Question::Temporal {
            formula: root.temporal[at].formula.clone(),
            atoms: values(&root.temporal[at].atoms),
            fairness: values(&root.fairness),
        },
        (None, None) => Question::Safety,
    };
    let is_refinable =
        names.instances.iter().skip(1).any(|own| names.program.nodes[own.node].is_refinable);
    let is_approximate = names.instances.are_approximate(names.program);
    Ok(Meaning {
        system,
        checks,
        question,
        agreements,
        abstracted: Vec::new(),
        is_refinable,
        is_approximate,
    })
}

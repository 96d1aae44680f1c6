//! What a certificate has to speak of, and what its reading of the model leaves out. This file is
//! trusted.
//!
//! Both come from the model alone. An analysis owes every check of every instance, except that a
//! check which holds in every context, or is asked in another analysis, is owed only there.

use crate::analysis::certificate::{Duty, Omitted, Standing};
use crate::analysis::{Model, Party};
use crate::budget::Budget;
use crate::cert::Names;
use crate::cert::format::Part;
use crate::collections::Set;
use crate::lustre::outline::Outline;
use crate::lustre::{self, Check, CheckKind, Goal, Instances, Node, Program, contract};
use crate::source::Span;

/// Names a property within an analysis, whichever callees have their bodies.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Place {
    calls: Vec<Span>,
    span: Span,
    kind: CheckKind,
    /// How many others come before it here.
    ordinal: usize,
}

/// The nodes whose own checks an analysis need not repeat at their calls.
pub struct Exemptions<'a> {
    /// In a modular reading, the nodes that have an analysis of their own.
    analysed_alone: Set<&'a str>,
    /// The checks under the main nodes that state something. A main node that states nothing is a
    /// library node that happens not to be called, and does not repeat these.
    asked_elsewhere: Set<Span>,
}

impl Model {
    /// The properties that `parts` claim nothing of.
    pub(super) fn unclaimed(&self, command: &str, parts: &[Part], budget: &Budget) -> Vec<Duty> {
        if command == "realize" {
            return self.unclaimed_contracts(parts);
        }
        let (exemptions, mut unclaimed) = (self.exemptions(), Vec::new());
        for (analysis, &goal) in self.core.goals.iter().enumerate() {
            let node = &self.core.program.nodes[goal.root].name;
            let own: Vec<&Part> = parts.iter().filter(|part| part.analysis == analysis).collect();
            let mut refinements: Vec<&[String]> = own.iter().map(|p| &p.concrete[..]).collect();
            refinements.push(&[]);
            refinements.sort_unstable();
            refinements.dedup();
            let (mut owed, mut settled) = (Vec::new(), Set::default());
            for concrete in refinements {
                let bodies = concrete.iter().cloned().collect();
                let stated = match concrete {
                    [] => exemptions.duties(&self.core.program, goal, analysis),
                    // The claims of a part that has no program are not accepted.
                    _ => match self.refined(node, goal.is_mode_check, bodies, budget) {
                        Ok((core, goal)) => exemptions.duties(&core.program, goal, analysis),
                        Err(_) => continue,
                    },
                };
                let claims = own.iter().filter(|p| p.concrete == concrete).flat_map(|p| &p.claims);
                let claimed: Set<&String> = claims.map(|claim| &claim.property).collect();
                for (place, duty) in stated {
                    if claimed.contains(&duty.property) {
                        settled.insert(place);
                    } else {
                        owed.push((place, duty));
                    }
                }
            }
            // A property that several refinements have is listed once.
            let open = owed.into_iter().filter(|(place, _)| settled.insert(place.clone()));
            unclaimed.extend(open.map(|(_, duty)| duty));
        }
        unclaimed
    }

    fn unclaimed_contracts(&self, parts: &[Part]) -> Vec<Duty> {
        let (outline, property) = (Outline::new(&self.ast, &self.sources), Party::Component.name());
        let is_claimed = |analysis: usize| {
            let own = parts.iter().filter(|part| part.analysis == analysis);
            own.flat_map(|part| &part.claims).any(|claim| claim.property == property)
        };
        let subjects = contract::subjects(&outline, &self.rules.main).into_iter();
        let open = subjects.filter(|subject| subject.is_explicit && !is_claimed(subject.node));
        let duty = |subject: contract::Subject| Duty {
            analysis: subject.node,
            node: outline.text(self.ast.nodes[subject.node].name).to_owned(),
            property: property.to_owned(),
            standing: Standing::Own,
        };
        open.map(duty).collect()
    }

    pub(super) fn exemptions(&self) -> Exemptions<'_> {
        let (program, goals) = (&self.core.program, &self.core.goals);
        let alone = goals.iter().filter(|_| self.rules.modular);
        let stating =
            goals.iter().filter(|g| !g.is_mode_check && !program.nodes[g.root].checks.is_empty());
        Exemptions {
            analysed_alone: alone.map(|goal| &program.nodes[goal.root].name[..]).collect(),
            asked_elsewhere: checks_under(program, stating.copied()),
        }
    }

    /// The properties in the text that this reading asks in no analysis of `command`, unless in
    /// one of `parts` a body has replaced its node's contract.
    pub(super) fn left_out(&self, command: &str, parts: &[Part]) -> Vec<Omitted> {
        let program = &self.core.program;
        let goals = self.core.goals.iter().copied().filter(|_| command != "realize");
        let mut seen = checks_under(program, goals.clone());
        seen.extend(goals.flat_map(|goal| &program.nodes[goal.root].temporal).map(|t| t.span));
        let refined: Set<&String> = parts.iter().flat_map(|part| &part.concrete).collect();
        let mut found = Vec::new();
        for node in program.nodes.iter() {
            // Assumptions are owed by calls, and the rest tells nothing without a guarantee.
            let checks = node.checks.iter().filter(|check| {
                let is_stated =
                    !matches!(check.kind, CheckKind::Assumption | CheckKind::NonVacuity);
                is_stated && !refined.contains(&node.name)
            });
            let checks = checks.map(|check| (check.span, check.kind, &check.name));
            let temporal = node.temporal.iter().map(|t| (t.span, CheckKind::Liveness, &t.name));
            for (span, kind, name) in checks.chain(temporal) {
                if seen.insert(span) {
                    let property = format!("{} {name}", kind.name());
                    found.push((span, Omitted { node: node.name.clone(), property }));
                }
            }
        }
        found.sort_by_key(|(span, _)| *span);
        found.into_iter().map(|(_, omitted)| omitted).collect()
    }
}

/// Where the checks of `goals` and of all that they call are written.
fn checks_under(program: &Program, goals: impl Iterator<Item = Goal>) -> Set<Span> {
    let mut nodes: Set<_> = goals.map(|goal| goal.root).collect();
    for id in program.nodes.ids().rev() {
        if nodes.contains(&id) {
            nodes.extend(program.nodes[id].calls.iter().map(|call| call.callee));
        }
    }
    nodes.into_iter().flat_map(|id| &program.nodes[id].checks).map(|check| check.span).collect()
}

/// Whether a check of this kind depends so much on its caller that no other analysis settles it.
pub fn is_owed_at_each_call(kind: CheckKind) -> bool {
    use CheckKind::{Assumption, Bounds, Division, NonVacuity, Overflow};
    matches!(kind, Assumption | Overflow | Division | Bounds | NonVacuity)
}

impl Exemptions<'_> {
    /// Whether the analysis of `root` may leave a `check` of the called `node` to another.
    pub fn cover(&self, root: &Node, node: &Node, check: &Check) -> bool {
        self.analysed_alone.contains(&node.name[..])
            || root.checks.is_empty() && self.asked_elsewhere.contains(&check.span)
    }

    fn duties(&self, program: &Program, goal: Goal, analysis: usize) -> Vec<(Place, Duty)> {
        let (root, instances) = (&program.nodes[goal.root], Instances::new(program, goal.root));
        let names = Names::new(program, &instances);
        let (mut duties, mut taken) = (Vec::new(), Set::default());
        let mut add = |instance: usize, part: lustre::Part, span: Span, kind: CheckKind| {
            let calls = instances.path(program, instance).iter().map(|call| call.span).collect();
            let mut place = Place { calls, span, kind, ordinal: 0 };
            while !taken.insert(place.clone()) {
                place.ordinal += 1;
            }
            let standing = match (kind, instance) {
                (CheckKind::NonVacuity, _) => Standing::Optional,
                (_, 0) => Standing::Own,
                _ => Standing::Called,
            };
            let property = names.of(instance, part, 0);
            duties.push((place, Duty { analysis, node: root.name.clone(), property, standing }));
        };
        for instance in 0..instances.len() {
            let node = &program.nodes[instances[instance].node];
            for (position, check) in node.checks.iter().enumerate() {
                if instance == 0
                    || is_owed_at_each_call(check.kind)
                    || !self.cover(root, node, check)
                {
                    add(instance, lustre::Part::Check(position), check.span, check.kind);
                }
            }
        }
        for (position, temporal) in root.temporal.iter().enumerate() {
            add(0, lustre::Part::Temporal(position), temporal.span, CheckKind::Liveness);
        }
        duties
    }
}

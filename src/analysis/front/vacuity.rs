//! Guarantees that hold only because their premises never do (antecedent failure; Beatty and
//! Bryant, DAC 1994).
//!
//! This is advice, and changes no verdict. It comes after the verdicts and gets a fixed allowance of
//! work, so a premise that is hard to rule out draws no warning. A warning rests on a rechecked proof.

use crate::analysis::{CheckOptions, Message, Model, Property, Verdict};
use crate::budget::Budget;
use crate::diagnostic::Diagnostic;
use crate::lustre::{self, CheckKind, Goal, Instances, Site};
use crate::mc::{self, Event};
use crate::source::Span;

/// The work for the premises of one node: about a tenth of a second. Most premises are seen to hold
/// within a step or two, at a tiny part of this.
const PREMISE_WORK: u64 = 30_000_000;

impl Model {
    /// A warning for each valid guarantee `a => b` among `properties` whose `a` is found never to
    /// hold. Only the guarantees of analysed nodes count, not those of the nodes that they call.
    pub fn vacuous_guarantees(
        &self,
        properties: &[Property],
        options: &CheckOptions,
        budget: &Budget,
    ) -> Vec<Message> {
        let mut warnings = Vec::new();
        let goals = self.core.goals.iter().filter(|goal| !goal.is_mode_check);
        for &goal in goals.filter(|_| options.non_vacuity) {
            let node = &self.core.program.nodes[goal.root];
            let proved = |guarantee: Span| {
                let position = self.sources.position(guarantee);
                properties.iter().find(|own| {
                    let is_own = own.node == node.name && own.instance.is_empty();
                    let is_proved =
                        own.kind == CheckKind::Guarantee && own.verdict == Verdict::Valid;
                    is_own && is_proved && own.position == position
                })
            };
            let (mut premises, mut drafts) = (Vec::new(), Vec::new());
            for (stream, span) in node.premises() {
                let Some(Property { name, node, .. }) = proved(span) else { continue };
                let text = format!(
                    "the guarantee `{name}` of `{node}` holds vacuously: its premise is never true"
                );
                premises.push((0, stream.index()));
                drafts.push(Diagnostic::warning(span, text));
            }
            let never = self.unreachable(goal, &premises, options, budget);
            warnings.extend(never.into_iter().map(|at| Message::new(&self.sources, &drafts[at])));
        }
        warnings
    }

    /// The positions of the premises that are proved to be false at every step, in order.
    fn unreachable(
        &self,
        goal: Goal,
        premises: &[Site],
        options: &CheckOptions,
        budget: &Budget,
    ) -> Vec<usize> {
        if premises.is_empty() || budget.poll().is_err() {
            return Vec::new();
        }
        let program = &self.core.program;
        let instances = Instances::new(program, goal.root);
        let Ok(mut lowered) = lustre::lower_observing(program, &instances, &[], premises, budget)
        else {
            return Vec::new();
        };
        lowered.system.properties.iter_mut().for_each(|premise| *premise = !*premise);
        // One job and no watcher: the warnings are the same in every run, and no progress is shown.
        let options = CheckOptions { jobs: 1, watch: None, ..options.clone() }.for_engines();
        let (mut found, mut has_run) = (Vec::new(), true);
        let search = || {
            mc::check(&lowered.system, &options, budget, &mut |event| match event {
                Event::Decided(position, outcome)
                    if matches!(outcome.verdict, mc::Verdict::Valid) =>
                {
                    found.push(position)
                }
                Event::NoRun { steps: 1 } => has_run = false,
                _ => {}
            });
            Ok(())
        };
        // A stop only cuts the advice short.
        let _ = budget.limited(PREMISE_WORK, search);
        found.sort_unstable();
        // That there is no run at all has its own warning.
        if has_run { found } else { Vec::new() }
    }
}

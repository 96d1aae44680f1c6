//! `lustrate realize`.

use std::path::PathBuf;

use clap::Args;

use super::{Common, gravest, run};
use crate::analysis::front::Lustre;
use crate::analysis::{ContractCheck, Message, RealizeOptions};
use crate::cli::check::Detail;
use crate::cli::{Console, Exit, console, verify};
use crate::mc::realize::Realizability;
use crate::report::html::Page;
use crate::report::{explanation, explanation_json};

#[derive(Args)]
pub struct Realize {
    #[command(flatten)]
    common: Common,
    /// Skip the check that the environment can keep the assumptions
    #[arg(long)]
    no_environment: bool,
    /// Give only the verdicts, without deadlocks, conflicts or satisfiability
    #[arg(long)]
    no_explanation: bool,
    /// Print the viable states of each realizable contract
    #[arg(long)]
    viable: bool,
    /// Write evidence for every verdict in this folder, for `verify` and other SMT solvers
    #[arg(long, value_name = "DIR")]
    certificate: Option<PathBuf>,
    /// How much of each trace to show
    #[arg(long, value_name = "DETAIL", default_value = "main")]
    traces: Detail,
}

pub fn realize(arguments: &'static Realize, console: &mut Console) -> Exit {
    let (common, traces) = (&arguments.common, arguments.traces != Detail::None);
    let options = RealizeOptions {
        jobs: console::jobs(common.jobs),
        environment: !arguments.no_environment,
        deadlocks: !arguments.no_explanation,
        satisfiability: !arguments.no_explanation,
        viable_states: arguments.viable,
        ..RealizeOptions::default()
    };
    run((common, common.reading.options()), ["contracts"], console, |model, budget, session| {
        let mut observer = |check: &ContractCheck| {
            session.tell(|| explanation::contract(check, traces));
            if arguments.viable
                && check.verdict == Realizability::Realizable
                && check.viable.is_none()
            {
                let cause =
                    "depend on a clocked memory or on something else that Lustre cannot name";
                session.warn(Message::warning(format!(
                    "the viable states of `{}` {cause}",
                    check.node
                )));
            }
        };
        let (checks, is_saved) = match &arguments.certificate {
            Some(folder) => {
                let (checks, certificate) =
                    model.certify_contracts(&options, budget, &mut observer)?;
                (
                    checks,
                    verify::save(
                        folder,
                        &Lustre::new(model),
                        &certificate,
                        budget,
                        session.console,
                    ),
                )
            }
            None => (model.realize(&options, budget, &mut observer)?, true),
        };
        if checks.is_empty() {
            session.warn(Message::warning("there is no contract and no `--%REALIZABLE` to check"));
        }
        let published =
            session.publish(Some(model), Page { contracts: &checks, ..Page::default() });
        let exit = gravest(checks.iter().map(|check| match check.verdict {
            Realizability::Realizable => Exit::Holds,
            Realizability::Unrealizable => Exit::Refuted,
            Realizability::Unknown(_) => Exit::Undecided,
            Realizability::InternalError(_) => Exit::Failed,
        }));
        let exit = if is_saved { gravest([exit, published]) } else { Exit::Failed };
        Ok((exit, [checks.iter().map(|check| explanation_json::contract(check, traces)).collect()]))
    })
}

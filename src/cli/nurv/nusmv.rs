//! `lustrate nusmv`: the same shell, with NuSMV's flags, batch mode and traces.

use super::arguments::{Arguments, Given, Syntax};
use super::checks::bound;
use super::session::Session;
use super::{Outcome, conclude};
use crate::cli::{Console, Exit};
use crate::smv::Logic;

const USAGE: &str = "usage: nusmv [-int] [-source SCRIPT] [-dcx] [-r] [-ctt] [-lp] [-n INDEX] [-bmc] [-bmc_length K]
             [-is] [-ic] [-ils] [-ips] [-ii] [MODEL]\n";
/// Flags that only tune NuSMV's own engines, without a value and with one.
const TUNING: [&str; 13] = [
    "-dynamic",
    "-reorder",
    "-coi",
    "-f",
    "-df",
    "-flt",
    "-AG",
    "-mono",
    "-cpp",
    "-quiet",
    "-old",
    "-disable_sexp2bdd_caching",
    "-noaffinity",
];
const TUNING_WITH_VALUE: [&str; 8] =
    ["-v", "-m", "-pre", "-thresh", "-cp", "-iwls95", "-sat_solver", "-bdd_soh"];
/// The order in which batch mode checks, and the flag that skips each kind.
const BATCH: [(Logic, &str); 5] = [
    (Logic::Ctl, "-is"),
    (Logic::Compute, "-ic"),
    (Logic::Ltl, "-ils"),
    (Logic::Psl, "-ips"),
    (Logic::None, "-ii"),
];

impl Session<'_> {
    /// What NuSMV does without a shell.
    fn batch(&mut self, given: &Given) -> Outcome {
        let has = |flag| given.has(flag);
        self.line("go")?;
        if has("-lp") {
            return self.line("show_property");
        }
        if has("-ctt") {
            self.check_fsm()?;
        }
        let all = &self.parts()?.0.assumption.model.specifications;
        let only = given.value(&["-n"]).map(|text| {
            text.parse()
                .ok()
                .filter(|&own: &usize| own < all.len())
                .ok_or(format!("there is no property `{text}`"))
        });
        let only = only.transpose()?;
        let kinds = BATCH
            .into_iter()
            .filter(|&(logic, skip)| !has(skip) && (!has("-bmc") || logic == Logic::Ltl));
        let of_kind = |(logic, _)| (0..all.len()).filter(move |&own| all[own].logic == logic);
        let indices: Vec<usize> =
            kinds.flat_map(of_kind).filter(|&own| only.is_none_or(|only| only == own)).collect();
        let bound = has("-bmc").then(|| bound(given.value(&["-bmc_length"]))).transpose()?;
        self.decide(&indices, only.is_none() && bound.is_none(), bound)?;
        if has("-r") { self.print_reachable_states() } else { Ok(()) }
    }
}

pub fn run_nusmv(arguments: &Arguments, console: &mut Console) -> Exit {
    let mut session = Session::new(console.plain_budget(None), console);
    session.style.is_nusmv = true;
    let skips = BATCH.map(|(_, skip)| skip);
    let switches = [&["-dcx", "-r", "-ctt", "-lp", "-bmc"][..], &TUNING, &skips].concat();
    let with_value = [&["-n", "-bmc_length"][..], &TUNING_WITH_VALUE].concat();
    let syntax = Syntax { usage: USAGE, switches: &switches, with_value: &with_value };
    let given = match arguments.read(&syntax, &mut session) {
        Ok(given) => given,
        Err(exit) => return exit,
    };
    session.style.hides_traces = given.has("-dcx");
    let outcome = match given.script() {
        Some(script) => session.source(script),
        None if given.has("-int") => Ok(()),
        None => {
            session.input_file.get_or_insert_with(|| "-".into());
            session.batch(&given)
        }
    };
    conclude(&mut session, outcome, given.has("-int"))
}

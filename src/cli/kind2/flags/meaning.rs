//! What Kind 2's flags ask of the analyses and of the reports.

use clap::ValueEnum;

use super::{Flags, Module, Output};
use crate::analysis::{CheckOptions, LoadOptions};
use crate::cli::console;
use crate::lustre::Dialect;
use crate::mc::Engine;
use crate::report::kind2::{Format, Level, Search, Settings, Style};

impl Module {
    /// The modules that run unless some are enabled.
    const USUAL: [Module; 10] = {
        use Module::*;
        [Bmc, Ind, Ind2, Ic3qe, Ic3ia, Invgen, InvgenOs, InvgenIntOs, InvgenMachOs, InvgenRealOs]
    };

    fn engines(self) -> &'static [Engine] {
        match self {
            Module::Bmc | Module::BmcSkip => &[
                Engine::Bmc,
                Engine::Simulation,
                Engine::Extremes,
                Engine::Acceleration,
                Engine::Lasso,
                Engine::Recurrence,
            ],
            Module::Ind | Module::Ind2 => &[Engine::Induction, Engine::Ranking],
            Module::Ic3 | Module::Ic3qe => &[Engine::Ic3, Engine::KLiveness],
            Module::Ic3ia => &[Engine::Ic3ia, Engine::L2s],
            Module::Interpreter | Module::ContractMonitor | Module::ContractCk => &[],
            Module::Mcs => Engine::ALL,
            _ => &[Engine::Ranges, Engine::Quadratic, Engine::Invariants],
        }
    }
}

fn names<T: ValueEnum>(values: &[T]) -> Vec<String> {
    let names = values.iter().filter_map(T::to_possible_value);
    names.map(|value| value.get_name().to_lowercase()).collect()
}

impl Flags {
    /// The first flag that asks for something that lustrate does not do.
    pub fn unsupported(&self) -> Option<&'static str> {
        let lacking = &self.lacking;
        let asked = [
            (lacking.certif, "--certif"),
            (lacking.proof, "--proof"),
            (lacking.contract_gen, "--contract_gen"),
            (lacking.log_invs, "--log_invs"),
            (lacking.lus_push_pre, "--lus_push_pre"),
            (lacking.translate_contracts != "off", "--translate_contracts"),
            (self.is_native() && self.needs_lustre(), "this analysis of the native format"),
            (
                !self.lus_main_type.is_empty() && !self.runs(Module::ContractCk),
                "--lus_main_type without CONTRACTCK",
            ),
        ];
        asked.into_iter().find(|flag| flag.0).map(|flag| flag.1)
    }

    pub fn is_native(&self) -> bool {
        match &self.input_format[..] {
            "extension" => self.file.extension().is_some_and(|own| own == "kind2"),
            format => format == "native",
        }
    }

    /// Whether anything but a plain check is asked for.
    fn needs_lustre(&self) -> bool {
        let others =
            [Module::Interpreter, Module::ContractMonitor, Module::ContractCk, Module::Mcs];
        let switches =
            [self.cores.ivc, self.ind_print_cex, self.print_invs, self.assumption_gen, self.lsp];
        others.into_iter().any(|module| self.runs(module))
            || switches.contains(&true)
            || self.testing.testgen
            || !self.lus_main.is_empty()
            || !self.lus_main_const.is_empty()
    }

    fn modules(&self) -> Vec<Module> {
        let each = |modules: &[Module]| -> Vec<Module> {
            let both = modules.contains(&Module::Ic3).then_some([Module::Ic3qe, Module::Ic3ia]);
            modules
                .iter()
                .copied()
                .chain(both.into_iter().flatten())
                .filter(|&m| m != Module::Ic3)
                .collect()
        };
        let mut modules = each(if self.enable.is_empty() { &Module::USUAL } else { &self.enable });
        modules.retain(|module| !each(&self.disable).contains(module));
        modules
    }

    pub fn runs(&self, module: Module) -> bool {
        self.modules().contains(&module)
    }

    pub fn load_options(&self) -> LoadOptions {
        let realizes = self.runs(Module::ContractCk);
        let mut main = self.lus_main.clone();
        main.extend(self.lus_main_type.iter().map(|name| format!("type {name}")));
        main.extend(self.lus_main_const.iter().map(|name| format!("const {name}")));
        LoadOptions {
            dialect: Some(Dialect::Kind2),
            main,
            modular: self.modular,
            compositional: self.compositional,
            strict: self.lus_strict,
            declarations_as_nodes: realizes || !self.lus_main_const.is_empty(),
            ..LoadOptions::default()
        }
    }

    pub fn check_options(&self) -> CheckOptions {
        let reachability = self.check_reach && !self.cores.ivc && !self.runs(Module::Mcs);
        CheckOptions {
            engines: self.modules().into_iter().flat_map(Module::engines).copied().collect(),
            jobs: console::jobs(None),
            subproperties: self.check_subproperties,
            reachability,
            non_vacuity: reachability && self.check_nonvacuity,
            mode_checks: self.check_modes,
            bodies: self.check_implem,
            refinement: self.refinement && self.modular,
            max_steps: (self.unroll_max > 0).then(|| self.unroll_max.saturating_add(1)),
            time_per_node: Some(self.timeout_analysis).filter(|time| !time.is_zero()),
            cache: self.print_invs.then(Default::default),
            ..CheckOptions::default()
        }
    }

    pub fn settings(&self) -> Settings {
        let Flags { cores, cuts, .. } = self;
        let of_cores = vec![
            ("all", cores.ivc_all),
            ("approximate", cores.ivc_approximate),
            ("smallest_first", cores.ivc_smallest_first),
            ("only_main_node", cores.ivc_only_main_node),
            ("must_set", cores.ivc_must_set),
        ];
        let of_cuts = vec![("all", cuts.mcs_all), ("only_main_node", cuts.mcs_only_main_node)];
        let searches = [
            cores.ivc.then(|| Search {
                name: "ivc",
                categories: names(&cores.ivc_category),
                switches: of_cores,
            }),
            self.runs(Module::Mcs).then(|| Search {
                name: "mcs",
                categories: names(&cuts.mcs_category),
                switches: of_cuts,
            }),
        ];
        let reported = |name: String| name.replace("contract_monitor", "cmonitor");
        Settings {
            enabled: names(&self.modules()).into_iter().map(reported).collect(),
            timeout: self.timeout,
            depth: self.unroll_max,
            compositional: self.compositional,
            modular: self.modular,
            searches: searches.into_iter().flatten().collect(),
        }
    }
}

impl Output {
    pub fn style(&self) -> Style {
        let formats =
            [(self.json, Format::Json), (self.ijson, Format::JsonStream), (self.xml, Format::Xml)];
        Style {
            format: formats.iter().find(|format| format.0).map_or(Format::Text, |format| format.1),
            rounds_reals: self.real_precision.as_deref() == Some("float"),
            counterexamples: self.print_cex,
            witnesses: self.print_witness,
            expressions: self.show_props,
        }
    }

    /// The least important level that is printed, if any is.
    pub fn level(&self) -> Option<Level> {
        let quiet = [(self.qq, None), (self.q, Some(Level::Fatal)), (self.s, Some(Level::Error))];
        quiet.iter().find(|flag| flag.0).map_or(Some(Level::Information), |flag| flag.1)
    }
}

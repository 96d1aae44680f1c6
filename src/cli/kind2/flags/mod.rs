//! Kind 2's flags, as they are written.

mod meaning;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, ValueEnum};

use crate::cli::console::seconds;
use crate::cli::foreign::Unused;

/// A flag that is followed by `true` or `false`. Under its own name, `bool` would take no value.
type Switch = bool;

pub const UNUSED: Unused = Unused {
    with_value: "smt_solver smt_qe_solver smt_itp_solver smt_logic smt_short_names smt_arrays
        check_sat_assume z3_bin cvc4_bin cvc5_bin yices_bin yices2_bin mathsat_bin opensmt_bin
        bitwuzla_bin boolector_bin smtinterpol_jar jkind_bin enforce_func_congruence slice_nodes
        bmc_check_unroll ind_compress ind_compress_equal ind_compress_same_succ
        ind_compress_same_pred ind_lazy_invariants ic3qe_check_inductive ic3qe_print_to_file
        ic3qe_inductively_generalize ic3qe_block_in_future ic3qe_block_in_future_first
        ic3qe_fwd_prop_non_gen ic3qe_fwd_prop_ind_gen ic3qe_fwd_prop_subsume ic3qe_use_invgen
        ic3ia_max invgen_prune_trivial invgen_max_depth invgen_max_succ invgen_lift_candidates
        invgen_top_only invgen_all_out invgen_mine_trans invgen_two_state invgen_bool_eq_only
        invgen_arith_eq_only invgen_renice c2i_dnf c2i_int_cubes c2i_real_cubes c2i_modes qe_method
        qe_extract ae_val_use_ctx order_var_by_elim general_lbound inline_arrays arrays_rec
        var_array_size only_user_candidates ivc_precomputed_mcs ivc_uc_timeout ivc_disable_must_opt
        mcs_approximate certif_mink certif_mininvs certif_slicing
        contract_gen_depth two_state_assumption assumption_gen_iter dump_cex dump_witness
        dump_deadlock debug debug_log",
    bare: "smt_trace",
};

/// What `--help_of` takes.
const HELP_TOPICS: [&str; 17] = [
    "smt",
    "ind",
    "ic3qe",
    "ic3ia",
    "invgen",
    "c2i",
    "test",
    "interpreter",
    "contract_monitor",
    "qe",
    "contracts",
    "ivc",
    "mcs",
    "arrays",
    "certif",
    "lsp",
    "all",
];

/// Check a Lustre program, with Kind 2's flags, output and exit codes
#[derive(Parser)]
#[command(name = "kind2", version = concat!("v3.0.0 (lustrate ", env!("CARGO_PKG_VERSION"), ")"))]
#[command(rename_all = "snake_case", allow_negative_numbers = true)]
#[command(
    after_help = "Flags that choose or tune an SMT solver or an engine are accepted, and have no effect."
)]
pub struct Flags {
    /// The Lustre program
    #[arg(default_value = "-")]
    pub file: PathBuf,
    /// The name of a program that is read from standard input
    #[arg(long, value_name = "PATH")]
    pub fake_filepath: Option<PathBuf>,
    /// Also look for included files in this folder
    #[arg(long, value_name = "DIR")]
    pub include_dir: Vec<PathBuf>,
    /// Analyse this node
    #[arg(long, value_name = "NODE")]
    lus_main: Vec<String>,
    /// With CONTRACTCK, check that this type has a value
    #[arg(long, value_name = "TYPE")]
    lus_main_type: Vec<String>,
    /// Analyse only the global constants; with CONTRACTCK, check that this one has a value
    #[arg(long, value_name = "CONSTANT")]
    lus_main_const: Vec<String>,
    /// Refuse a `pre` that no `->` guards
    #[arg(long, default_value = "false")]
    lus_strict: Switch,
    /// Only read the program
    #[arg(long, default_value = "false")]
    pub only_parse: Switch,
    /// List the declarations, in JSON
    #[arg(long, default_value = "false")]
    pub lsp: Switch,
    /// Stop after this long; 0 for never
    #[arg(long, alias = "timeout_wall", value_name = "SECONDS", value_parser = seconds, default_value = "0")]
    pub timeout: Duration,
    /// Stop the analysis of each node after this long; 0 for never
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "0")]
    timeout_analysis: Duration,
    /// The last step for bounded model checking and induction; 0 for no limit
    #[arg(long, alias = "bmc_max", value_name = "STEP", default_value_t = 0)]
    unroll_max: usize,
    /// Run only these modules
    #[arg(long, value_name = "MODULE", ignore_case = true)]
    enable: Vec<Module>,
    /// Do not run this module
    #[arg(long, value_name = "MODULE", ignore_case = true, hide_possible_values = true)]
    disable: Vec<Module>,
    /// Also analyse each called node on its own
    #[arg(long, default_value = "false")]
    modular: Switch,
    /// Replace called nodes by their contracts
    #[arg(long, default_value = "false")]
    compositional: Switch,
    /// In a modular analysis, put a body back when a contract is too weak
    #[arg(long, default_value = "true")]
    refinement: Switch,
    /// Check the properties of called nodes
    #[arg(long, default_value = "true")]
    check_subproperties: Switch,
    /// Check reachability properties, those of non-vacuity included
    #[arg(long, default_value = "true")]
    check_reach: Switch,
    /// Check that modes and `provided` conditions can be reached
    #[arg(long, default_value = "true")]
    check_nonvacuity: Switch,
    /// Check that the modes of a contract cover every case
    #[arg(long, default_value = "true")]
    check_modes: Switch,
    /// Check the bodies of nodes
    #[arg(long, default_value = "true")]
    check_implem: Switch,
    /// The interpreter's inputs, in JSON or CSV
    #[arg(long, value_name = "FILE")]
    pub interpreter_input_file: Option<PathBuf>,
    /// The steps to interpret; 0 for as many as there are inputs for
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u32).range(..=10_000_000))]
    pub interpreter_steps: u32,
    /// Whether results, or only errors, give an exit code other than 0
    #[arg(long, value_parser = ["results_and_errors", "only_errors"])]
    pub exit_code_mode: Option<String>,
    /// The language of the file; by default its extension tells
    #[arg(long, alias = "input-format", default_value = "extension", value_parser = ["lustre", "native", "extension"])]
    input_format: String,
    /// Show a counterexample to induction for each unknown property
    #[arg(long, default_value = "false")]
    pub ind_print_cex: Switch,
    /// Show what has been proved, as Lustre
    #[arg(long, default_value = "false")]
    pub print_invs: Switch,
    /// Find an assumption under which the invalid properties hold
    #[arg(long, default_value = "false")]
    pub assumption_gen: Switch,
    /// Show the flags; they are few enough to be shown for all modules at once
    #[arg(long, value_name = "MODULE", value_parser = HELP_TOPICS)]
    pub help_of: Option<String>,
    #[command(flatten, next_help_heading = "Output")]
    pub output: Output,
    #[command(flatten, next_help_heading = "Realizability (--enable CONTRACTCK)")]
    pub contracts: Contracts,
    #[command(flatten, next_help_heading = "Inductive validity cores")]
    pub cores: Cores,
    #[command(flatten, next_help_heading = "Minimal cut sets (--enable MCS)")]
    pub cuts: Cuts,
    #[command(flatten, next_help_heading = "Test generation, and --enable contract_monitor")]
    pub testing: Testing,
    #[command(flatten)]
    lacking: Lacking,
}

#[derive(Args)]
#[command(rename_all = "snake_case")]
pub struct Output {
    /// Print one JSON array
    #[arg(long, overrides_with_all = ["ijson", "xml"])]
    json: bool,
    /// Print JSON objects, one after another
    #[arg(long, overrides_with_all = ["json", "xml"])]
    ijson: bool,
    /// Print XML
    #[arg(long, overrides_with_all = ["json", "ijson"])]
    xml: bool,
    /// Print nothing
    #[arg(long)]
    qq: bool,
    /// Print only fatal errors
    #[arg(long)]
    q: bool,
    /// Print only errors
    #[arg(long)]
    s: bool,
    #[arg(long = "v", aliases = ["vv", "vvv"], hide = true)]
    _verbose: bool,
    #[arg(long = "color", default_value = "false", hide = true)]
    _color: Switch,
    /// How reals are written in JSON and XML
    #[arg(long, value_parser = ["rational", "float"])]
    real_precision: Option<String>,
    /// Show counterexamples in plain text
    #[arg(long, default_value = "true")]
    print_cex: Switch,
    /// Show witnesses in plain text
    #[arg(long, default_value = "false")]
    print_witness: Switch,
    /// Show expressions in the summary
    #[arg(long, default_value = "true")]
    show_props: Switch,
}

#[derive(Args)]
#[command(rename_all = "snake_case")]
pub struct Contracts {
    /// Also check that the assumptions can be kept
    #[arg(long, default_value = "true")]
    pub check_environment: Switch,
    /// Ask whether an unrealizable contract is satisfiable
    #[arg(long, default_value = "true")]
    pub check_contract_is_sat: Switch,
    /// Show a deadlock and a conflict
    #[arg(long, default_value = "true")]
    pub print_deadlock: Switch,
    /// Show the viable states of a realizable contract
    #[arg(long, default_value = "false")]
    pub print_viable_states: Switch,
}

#[derive(Args)]
#[command(rename_all = "snake_case")]
pub struct Cores {
    /// Find a core of the valid properties
    #[arg(long, default_value = "false")]
    pub ivc: Switch,
    /// What may be removed; may be repeated [default: everything]
    #[arg(long, value_name = "CATEGORY")]
    pub ivc_category: Vec<Category>,
    /// Remove only from the main node
    #[arg(long, default_value = "false")]
    pub ivc_only_main_node: Switch,
    /// Find every minimal core
    #[arg(long, default_value = "false")]
    pub ivc_all: Switch,
    /// Settle for what one proof uses
    #[arg(long, default_value = "true")]
    pub ivc_approximate: Switch,
    /// Find a smallest core first
    #[arg(long, default_value = "false")]
    pub ivc_smallest_first: Switch,
    /// Also find what all cores have
    #[arg(long, default_value = "false")]
    pub ivc_must_set: Switch,
    /// Show each core
    #[arg(long, default_value = "true")]
    pub print_ivc: Switch,
    /// Show what each core lacks
    #[arg(long, default_value = "false")]
    pub print_ivc_complement: Switch,
    /// Write the program without what each core lacks
    #[arg(long, value_parser = ["no", "valid_lustre", "concise"], default_value = "no")]
    pub minimize_program: String,
    /// Where to write it [default: the program's name, without its extension]
    #[arg(long, value_name = "DIR")]
    pub ivc_output_dir: Option<PathBuf>,
}

#[derive(Args)]
#[command(rename_all = "snake_case")]
pub struct Cuts {
    /// What may fail; may be repeated
    #[arg(long, value_name = "CATEGORY", default_value = "annotations")]
    pub mcs_category: Vec<Category>,
    /// Let only elements of the main node fail
    #[arg(long, default_value = "false")]
    pub mcs_only_main_node: Switch,
    /// Find every minimal cut set
    #[arg(long, default_value = "false")]
    pub mcs_all: Switch,
    /// The size of the largest set to seek; -1 for no limit
    #[arg(long, value_name = "N", default_value_t = -1)]
    pub mcs_max_cardinality: i64,
    /// Seek sets for each property on its own
    #[arg(long, default_value = "true")]
    pub mcs_per_property: Switch,
    /// Show each set
    #[arg(long, default_value = "true")]
    pub print_mcs: Switch,
    /// Show what each set lacks
    #[arg(long, default_value = "false")]
    pub print_mcs_complement: Switch,
    /// Show each set as a falsified property, with its weak assumptions
    #[arg(long, default_value = "false")]
    pub print_mcs_legacy: Switch,
    /// Show a counterexample with each set
    #[arg(long, alias = "print_mcs_counterexample", default_value = "false")]
    pub print_mcs_cex: Switch,
}

#[derive(Args)]
#[command(rename_all = "snake_case")]
pub struct Testing {
    /// Write a test for each path through the modes of each node that is proved correct
    #[arg(long, default_value = "false")]
    pub testgen: Switch,
    /// Write only the graph of those paths
    #[arg(long, default_value = "false")]
    pub testgen_graph_only: Switch,
    /// The last step of each test
    #[arg(long, value_name = "STEP", default_value_t = 5)]
    pub testgen_len: u16,
    /// Where the tests go [default: the program's name, with `.out` after it]
    #[arg(long, value_name = "DIR")]
    pub output_dir: Option<PathBuf>,
    /// The inputs and outputs to monitor, in JSON or CSV
    #[arg(long, value_name = "FILE")]
    pub monitor_trace_file: Option<PathBuf>,
    /// The steps to monitor; 0 for as many as the trace has
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u32).range(..=10_000_000))]
    pub monitor_steps: u32,
}

// What lustrate does not do. These flags are accepted only with the value that turns them off.
#[derive(Args)]
#[command(rename_all = "snake_case")]
struct Lacking {
    #[arg(long, hide = true, default_value = "false")]
    certif: Switch,
    #[arg(long, hide = true, default_value = "false")]
    proof: Switch,
    #[arg(long, hide = true, default_value = "false")]
    contract_gen: Switch,
    #[arg(long, hide = true, default_value = "false")]
    log_invs: Switch,
    #[arg(long, hide = true, default_value = "false")]
    lus_push_pre: Switch,
    #[arg(long, hide = true, default_value = "off")]
    translate_contracts: String,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Category {
    NodeCalls,
    Contracts,
    Equations,
    Assertions,
    Annotations,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "UPPER")]
pub enum Module {
    Bmc,
    BmcSkip,
    Ind,
    Ind2,
    Ic3,
    Ic3qe,
    Ic3ia,
    Invgen,
    InvgenOs,
    InvgenInt,
    InvgenIntOs,
    InvgenMach,
    InvgenMachOs,
    InvgenReal,
    InvgenRealOs,
    C2i,
    #[value(name = "interpreter")]
    Interpreter,
    #[value(name = "contract_monitor")]
    ContractMonitor,
    Mcs,
    ContractCk,
}

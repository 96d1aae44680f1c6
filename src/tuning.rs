//! The one table of tuning constants. None of them can change a verdict, only whether and when one
//! is found. Work is counted in the units of [`crate::Budget`], a few nanoseconds each.
//!
//! The table has every constant that shares out work. Limits on the size of a data structure, and
//! the prices of steps in work, stand beside their code.

use std::ops::RangeInclusive;

/// One row of the table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Setting {
    /// What `--set` calls it.
    pub name: &'static str,
    /// Its value unless it is set.
    pub default: u64,
    /// The values that it may have.
    pub range: RangeInclusive<u64>,
    /// What it decides.
    pub meaning: &'static str,
}

/// Why a setting is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SettingError {
    /// The table has no such row.
    #[error("there is no option `{0}`")]
    Unknown(String),
    /// The option, and the values that it may have.
    #[error("`{0}` must be from {start} to {end}", start = .1.start(), end = .1.end())]
    OutOfRange(&'static str, RangeInclusive<u64>),
}

macro_rules! table {
    ($($name:ident = $default:literal in $range:expr, $meaning:literal;)*) => {
        /// A value for each row of [`Tuning::TABLE`].
        #[derive(Clone, Debug)]
        pub struct Tuning {
            $(pub(crate) $name: u64,)*
        }

        impl Default for Tuning {
            fn default() -> Self {
                Tuning { $($name: $default,)* }
            }
        }

        impl Tuning {
            /// Every option. Rows may come and go between releases.
            pub const TABLE: &[Setting] = &[$(Setting {
                name: stringify!($name),
                default: $default,
                range: $range,
                meaning: $meaning,
            },)*];

            /// Changes the option `name`.
            pub fn set(&mut self, name: &str, value: u64) -> Result<(), SettingError> {
                match name {
                    $(stringify!($name) if ($range).contains(&value) => self.$name = value,
                    stringify!($name) => {
                        return Err(SettingError::OutOfRange(stringify!($name), $range));
                    })*
                    _ => return Err(SettingError::Unknown(name.to_owned())),
                }
                Ok(())
            }
        }
    };
}

/// The range of any amount of work: up to about an hour.
const WORK: RangeInclusive<u64> = 1_000..=1_000_000_000_000;
/// The range of a weight, or of what one is divided by.
const SHARE: RangeInclusive<u64> = 1..=1_000;

table! {
    shortest_turn = 100_000 in WORK, "The work of a thread's first turns";
    longest_turn = 4_000_000 in WORK, "The most work in one turn";
    most_running = 16 in 1..=1_000, "Analyses, or groups of properties, under way at once";
    analysis_quantum = 50_000_000 in WORK, "The work for which an analysis holds back the next";
    group_quantum = 2_000_000 in WORK, "The work for which a group of properties holds back the next";
    split_work = 100_000_000 in WORK, "The work after which a group's properties are also tried alone";
    bundle_size = 16 in 1..=10_000, "Independent groups that share one opening";
    bundle_steps = 6 in 0..=100, "The most steps of a bundle's opening";
    bundle_work = 400_000 in WORK, "The work of a bundle's opening";
    late_start = 25_000_000 in WORK, "The work of the general engines before the special ones start";
    starting_work = 400_000 in WORK, "An engine waits for its first turn as if it had done this work";
    opening_work = 150_000 in WORK, "The work of BMC and induction before any engine's thread starts";
    opening_steps = 3 in 0..=100, "The most steps of BMC and induction before any engine's thread starts";

    share_ranges = 6 in SHARE, "The share of range analysis";
    share_invgen = 6 in SHARE, "The share of invariant generation";
    share_octagons = 24 in SHARE, "The share of bounds on real signals with feedback";
    share_ic3 = 20 in SHARE, "The share of IC3";
    share_ic3_quantified = 22 in SHARE, "The share of IC3 with quantified lemmas, over arrays";
    share_bmc = 3 in SHARE, "The share of BMC";
    share_kind = 2 in SHARE, "The share of k-induction";
    share_sim = 1 in SHARE, "The share of random runs";
    share_explore = 1 in SHARE, "The share of the search tree of states";
    share_local = 3 in SHARE, "The share of localisation";
    share_local_large = 14 in SHARE, "The share of localisation on a large system";
    share_walks = 2 in SHARE, "The share of walks from event to event";
    share_rates = 4 in SHARE, "The share of invariants from rates";
    share_leaps = 3 in SHARE, "The share of BMC and IC3 with leaps";
    share_ic3ia = 1 in SHARE, "The share of IC3 over predicates";
    share_bdd = 2 in SHARE, "The share of decision diagrams";
    share_quad = 14 in SHARE, "The share of ellipsoids";
    share_extremes = 2 in SHARE, "The share of extreme inputs";
    share_custom = 6 in SHARE,
        "The share of each engine that a program has added";
    share_float_closure = 6 in SHARE,
        "The share of listing the states of floats";
    share_float_relaxation = 10 in SHARE,
        "The share of all engines on the relaxation of floats";
    share_float_sim = 4 in SHARE,
        "The share of random runs with floats, which find drift and absorption";

    recheck_urgency = 8 in SHARE, "The factor on an engine's share while its proof is rechecked";
    allowance_growth = 4 in 2..=16,
        "The factor from one round's allowance of work to the next";
    ctl_first_allowance = 100_000_000 in WORK,
        "The work for each goal in CTL in the first round";
    accel_first_allowance = 8_000_000 in WORK,
        "The work for each system with leaps in the first round";
    floats_first_allowance = 8_000_000 in WORK,
        "The work for each relaxation of floats in the first round";
    localise_first_allowance = 4_000_000 in WORK,
        "The work for each property's abstraction in the first round";
    live_growth = 3 in 2..=16,
        "The factor from one round of the liveness engines to the next";
    live_first_allowance = 1_500_000 in WORK,
        "The work for each liveness engine in the first round";
    live_vacuity_allowance = 5_000_000 in WORK,
        "The allowance up to which a proof of liveness is examined for vacuity";
    live_moves_work = 500_000_000 in WORK,
        "The most work that goes into the moves of a recurrent set, for a certificate";
    nonlinear_opening = 50 in 1..=1_000,
        "The factor by which the opening of a nonlinear system is longer";
    alone_dilution = 3 in SHARE,
        "Properties that are tried alone together get one part in this many of what their group gets";
    views_linear_dilution = 6 in SHARE,
        "By how much the share of the bits is divided, if words are only added, scaled and compared";
    views_linear_head_start = 3_000_000 in WORK,
        "The work for which words are integers alone, if they are only added, scaled and compared";
    ranges_step_work = 3_000_000 in WORK,
        "The work for confirming one range within a step";
    ranges_confirming_work = 30_000_000 in WORK,
        "The work for confirming the ranges of the latches through nonlinear terms";
    realize_first_turn = 5_000_000 in WORK,
        "The work of the first turn of each group of guarantees";
    realize_last_turn_after_loss = 20_000_000 in WORK,
        "Once a group of guarantees is unrealizable, the others get no turn longer than this";
    realize_satisfiability_work = 60_000_000 in WORK,
        "The work that may go into whether an unrealizable contract is satisfiable";
    realize_fixpoint_least_domain_work = 5_000_000 in WORK,
        "The search for a game's invariant gets this much work more than the rounds have had";
    realize_fixpoint_least_descent_work = 2_000_000 in WORK,
        "A ranked round gets this much work more than the plain ones have had";
    realize_keeping_work = 50_000_000 in WORK,
        "The work that may go into keeping the other groups of guarantees on the way to a deadlock";
    cores_first_pass_work = 300_000_000 in WORK,
        "The work for each set of elements in the first pass of a search for cores or cuts";
    accel_simplifying_work = 3_000_000 in WORK,
        "The work that may go into simplifying a long counterexample";
    float_first_work = 400_000 in WORK,
        "The work of the relaxation's first turn in a query about floats";
    nonlinear_most_work = 8_000_000_000 in WORK,
        "A nonlinear query is given up after this much work: about half a minute";
    bdd_range_work = 30_000_000 in WORK,
        "The work that may go into finding that a system's integers are bounded";
    sat_restart_unit = 100 in 1..=100_000,
        "The conflicts in the shortest interval between restarts";
    fresh_share = 256 in SHARE,
        "The weight of a job that has not yet had its quantum";
    full_share = 48 in SHARE,
        "The weight of any other job, before it is diluted";
    cores_premise_work = 30_000_000 in WORK,
        "The work that may go into the premises of one analysis";
    driver_branching_vacuity_work = 20_000_000 in WORK,
        "The work that may go into finding that no run is fair";
    liveness_shortening_work = 1_000_000 in WORK,
        "The work that may go into shortening one expression";
    long_usual_shown_steps = 100 in 6..=1_600,
        "A long run is taken to show about this many steps, when room is made for its callees";
    replay_smoothing_work = 500_000_000 in WORK,
        "The most work that goes into smoothing one trace: a few seconds";
    hes_opening_work = 100_000 in WORK, "The search for a refutation before any other starts";
    hes_refute_first_work = 200_000 in WORK, "A symbolic unfolding, before its work is first doubled";
    hes_refute_random_work = 20_000 in WORK, "The shortest random unfolding";
    hes_typing_work = 20_000_000 in WORK,
        "Laying out types with rules unfolded, which can take exponential room";
    hes_guess_work = 30_000_000 in WORK,
        "Deciding one guess of a strategy and ranks, before it is first postponed";
    hes_most_bindings = 48 in 1..=4_096, "With more types, further calls share one for each rule";
    hes_most_ghosts = 6 in 1..=64, "The captured integers that one type may speak of";
    hes_most_candidates = 6 in 1..=64, "The integers in scope, and the bounds, that a choice may follow";
    horn_invariants_most_paired = 10 in 0..=64,
        "A predicate with more parameters gets no bounds on their differences";
    horn_invariants_most_flags = 2 in 0..=6,
        "A predicate with more Boolean parameters gets no invariant for each of their cases";
    horn_spacer_dilution = 2 in SHARE,
        "On linear clauses Spacer gets one part in this many of what the other engines get together";
    horn_largest_rule = 200_000 in 0..=100_000_000,
        "No predicate is inlined into a rule whose terms would then have more arguments than this";
    horn_split_rounds = 2 in 0..=8, "How often program counters are looked for";
    horn_most_locations = 500 in 2..=100_000, "The most values of all program counters";
    horn_split_growth = 4 in 1..=1_000, "The factor by which the rules may grow when they are split";
    horn_split_work = 300_000_000 in WORK, "The work that may go into one such split";
    horn_guard_work = 200_000 in WORK, "The work of finding that two guards exclude each other";
    horn_lemmas_work = 3_000_000 in WORK,
        "The work of finding short lemmas for an inlined predicate, before it is interpolated";
    spacer_invariants_level = 4 in 1..=1_000, "The level at which Spacer looks for linear invariants";
    spacer_invariants_work = 30_000_000 in WORK, "The work that may go into those";
    spacer_cluster_size = 3 in 2..=1_000_000,
        "So many lemmas of one pattern call for a conjecture, or for plainer obligations";
    interp_eliminate_least_simplifying_work = 300_000 in WORK,
        "Simplification gets this much work more than the elimination took";
    interp_instantiate_rounds = 2 in 2..=8,
        "An instance can apply functions at new points, which the next round matches";
    interp_instantiate_most_instances = 512 in 32..=8_192,
        "The instances of one formula in one round";
    interp_interpolate_word_level_work = 2_000_000 in WORK,
        "The work granted to word-level interpolants, which say more than those over bits";
    project_witness_most_solved = 12 in 1..=192,
        "The literals of one variable that are solved for it";
    interp_simplify_usual_work = 20_000_000 in WORK,
        "The work granted to each of the two normal forms";
    lia_integers_plain_rounds = 4 in 2..=16,
        "Rounds of one query in which branching is the only step";
    lia_integers_first_complete_work = 500_000 in WORK,
        "The allowance of the complete search, which doubles whenever it runs out";
    accel_invariants_most_idle_claims = 24 in 1..=384,
        "Every claim slows every engine, so only this many are shared of an invariant that proves nothing";
    accel_search_bmc_parts = 4 in 2..=16,
        "BMC gets one part in this many of a turn";
    accel_walks_most_walks = 600 in 37..=9_600,
        "A cone is left to the other engines after this many walks";
    bmc_most_terms = 300_000 in 18_750..=4_800_000,
        "Unrolling ends at this many terms, which bounds its memory when every step is trivial";
    bmc_least_steps = 100 in 6..=1_600,
        "A large system is unrolled this far all the same";
    cores_oracle_attempt_work = 10_000_000 in WORK,
        "The work for each attempt that comes before the engines";
    cores_oracle_shrinking_work = 400_000_000 in WORK,
        "The work for making a known answer smaller";
    explore_extremes_shortest_run = 32 in 2..=512,
        "The lengths of runs are this, times powers of two in Luby's order";
    explore_extremes_largest_value_bits = 60_000 in 3_750..=960_000,
        "A run is too costly to confirm and to show once a value has more bits than this";
    explore_patience = 10 in 1..=160,
        "Steps in a row that find nothing new, after which a state counts as expanded";
    explore_widest_expansion = 12 in 1..=192,
        "The most successors taken from one state at a time";
    explore_largest_tree = 1_048_576 in 65_536..=16_777_216,
        "The search ends once its tree holds this many values";
    floats_closure_most_states = 5_000 in 312..=80_000,
        "A longer list of states is no use to the solver that must recheck it";
    floats_closure_longest_value = 200 in 12..=3_200,
        "A number of more bits than this is taken to grow for ever";
    floats_closure_most_switches = 8 in 2..=32,
        "Every state is stepped under every setting of the switches";
    floats_relaxed_refinements_in_a_turn = 3 in 2..=12,
        "Spurious counterexamples after which a relaxation gives way to the next one";
    ic3_frames_stale_clause_slack = 50 in 3..=800,
        "Clauses in the solver, beyond twice the live ones, at which the guards are renewed";
    ic3_generalize_most_bounds_to_combine = 6 in 2..=24,
        "Sums are tried only in cubes with at most this many bounds";
    ic3_most_low_bits = 4 in 0..=64,
        "A lemma about one value of a word is tried on this many low bits, and then on fewer";
    ic3_propagate_subset_share = 6 in 2..=24,
        "The search for an inductive subset may take one part in this many of the engine's work";
    table_least_length = 128 in 33..=1_000_000,
        "A Lustre table of this length gets facts about its bounds, its order and its comparisons";
    table_most_lookups = 16 in 0..=256, "So many reads of tables get those facts";
    table_most_runs = 16 in 1..=1_000,
        "A comparison is tabulated until it has changed its value so often";
    ic3_quantified_handicap = 3_000_000 in WORK,
        "IC3 with quantified lemmas waits for its first turn as if it had done this work";
    ic3_quantified_most_instances = 60 in 1..=1_000,
        "IC3 with quantified lemmas ends once they have this many instances";
    ic3_quantified_most_variables = 2 in 1..=8, "Bound variables of one sort in a quantified lemma";
    invariants_induction_depth = 1 in 1..=4,
        "After each stage, the properties are tried by induction up to this depth";
    invariants_most_tightenings = 4 in 2..=12,
        "A tighter range for one signal may allow a tighter one for those that read it";
    invariants_quadratic_most_comparisons = 8 in 2..=32,
        "The comparisons of one property that are tried";
    invariants_quadratic_attempt_work = 300_000_000 in WORK,
        "The work granted to one ellipsoid";
    isolate_filler_work = 100_000 in WORK,
        "The work that may go into finding a filler, for each constraint";
    live_closure_most_added_steps = 1_100 in 68..=17_600,
        "The most steps that closing adds to a trace. A longer loop would help no reader";
    live_closure_most_steered_turns = 4 in 2..=16,
        "The most turns for which the solver is asked for inputs";
    live_closure_closing_work = 20_000_000 in WORK,
        "The work for each way of closing: some tens of milliseconds";
    live_k_liveness_bounds_per_attempt = 4 in 2..=16,
        "Counterexamples to one attempt, after which the other engines get their turn first";
    live_loops_strengthenings = 6 in 2..=24,
        "Times that a guard is strengthened on the way to a recurrent set";
    live_loops_reaching_work = 3_000_000 in WORK,
        "The work granted to reaching one candidate set";
    live_loops_most_repetitions = 8 in 2..=32,
        "Repetitions of a loop in the search for a contradiction";
    live_ranking_most_phases = 4 in 2..=16,
        "Rounds that may split an edge at one location into phases";
    live_recurrence_most_rounds = 6 in 2..=24,
        "Shrinking a set need not end, so it is given up after this many rounds beyond the graph's size";
    localise_large_latches = 48 in 1..=1_000_000, "A system with so many latches is large";
    localise_largest_percent = 70 in 1..=100,
        "An abstraction with more than this share of the system's latches is left to the other engines";
    localise_largest_unrolling = 100_000 in 6_250..=1_600_000,
        "A refinement unrolls at most this many latches and inputs";
    portfolio_reachability_most_rings = 100_000 in 6_250..=1_600_000,
        "A search this deep is counting, which other engines do better";
    portfolio_reachability_nodes_per_surcharge = 500_000 in 31_250..=8_000_000,
        "For each so many nodes, a step is charged its work once more, so that an engine whose diagrams grow gives way to the others";
    cover_first_round = 2_000_000 in WORK,
        "The least work of the first round of test generation; each later one gets three times as much";
    cover_first_steps = 400 in 1..=1_000_000, "That round is worth at least so many simulated steps";
    cover_least_engines_work = 40_000_000 in WORK,
        "The least work of the engines in such a round; they start afresh in each, which is dear";
    cover_deepest_tour = 16 in 1..=1_000, "The most steps by which one query extends a test";
    cover_shortening_work = 8_000_000 in WORK,
        "The work that may go into shortening tests, unless half of the search's is more";
    cover_lemma_round = 3 in 1..=100,
        "The round from which the model's own properties are proved too, to serve as lemmas";
    cover_faults_work = 2_000_000_000 in WORK,
        "The work that may go into tests that show stuck conditions at the outputs";
    cover_longest_short_test = 2_048 in 1..=2_000_000,
        "What a test of at most so many steps covers is never left to a longer one";
    realize_fixpoint_first_round_with_domain = 4 in 2..=16,
        "An invariant is sought before this round, and before each that is a power of two after it";
    realize_fixpoint_plain_rounds_before_descent = 4 in 2..=16,
        "A ranked round is first tried after so many plain ones in a row, and then at each doubling";
    realize_fixpoint_patient_rounds = 32 in 0..=1024,
        "Before so many rounds, a ranked round is tried only for a long descent";
    realize_fixpoint_most_narrowings = 4 in 2..=16,
        "How often the states of a descent are narrowed to those that are lost, before it is given up";
    realize_fixpoint_least_filter_work = 40_000_000 in WORK,
        "The search for bounds on filters gets this much work more than the rounds have had";
    realize_synthesis_misses_before_pinning = 4 in 2..=16,
        "After so many responses that miss the challenger's situation, the responder is held to it";
    simulate_attempts = 12 in 1..=192,
        "Draws of the inputs for one step, before the run is given up";
    simulate_largest_value_bits = 200 in 12..=3_200,
        "A run ends once a value needs more bits than this";
    simulate_most_array_scalars = 1_000 in 0..=1_000_000,
        "A run ends once its arrays list more indices and elements than this";
    simulate_largest_trace = 524_288 in 32_768..=8_388_608,
        "The engine's runs hold at most this many input values";
    simulate_shortening_work = 1_000_000 in WORK,
        "The work that may go into shortening a counterexample";
    cache_work = 2_000_000_000 in WORK,
        "The most work that goes into the hints of a cache, for one analysis";
    cache_least_trimming_work = 3_000_000 in WORK,
        "Shortening the proofs for a cache may take this, or as much as their search";
    causes_work = 20_000_000 in WORK,
        "The work of finding what one counterexample rests on";
    explain_work = 200_000_000 in WORK,
        "The work of saying why the properties of one analysis are undecided";
    explain_query_work = 4_000_000 in WORK,
        "A query of an explanation that takes more than this counts as stalled";
    assume_work = 1_000_000_000 in WORK,
        "The work of each way to find an assumption, and of its recheck";
    assume_attempt_work = 50_000_000 in WORK,
        "The work of one attempt to rule out a counterexample, or to drop a clause";
    vacuity_allowance = 200_000 in WORK,
        "Work allowed after the first step, which is always decided";
    views_head_start = 300_000 in WORK,
        "The work for which words are integers alone, if they are also multiplied or masked";
    nra_cuts_most_new_monomials = 6 in 2..=24,
        "Monomials that one cut may bring into the relaxation";
    nra_descent_most_idle_steps = 6 in 2..=24,
        "Steps without real progress after which a margin is given up";
    nra_elimination_most_terms = 400 in 25..=6_400,
        "A substitution is not made if it could give a constraint more terms than this";
    nra_pieces_work = 8_000 in WORK,
        "What one enclosure costs";
    nra_propagation_most_sweeps = 8 in 2..=32,
        "Bounds may creep towards a limit for ever, so only so many sweeps are made";
    nra_propagation_largest_minimised = 24 in 1..=384,
        "A conflict with more constraints is not made smaller";
    nra_relaxation_rounds_per_split = 4 in 2..=16,
        "Cuts alone may creep, so every so many rounds there is a split anyway";
    nra_relaxation_longest_split = 160 in 10..=2_560,
        "A relaxation whose numbers have grown so long is converging on a tie that it cannot decide";
    nra_resultant_most_pairs = 400_000 in 25_000..=6_400_000,
        "A product with more pairs of terms is not attempted: it could not be stopped in time";
    nra_rounding_largest_field = 16 in 1..=256,
        "No root is taken over a field of a higher degree";
    nra_signs_most_terms = 3_000 in 187..=48_000,
        "No step is made that could give a constraint more terms than this";
    smt_definitions_most_rounds = 8 in 2..=32,
        "Each round may expose more equations, at the cost of one more pass";
    float_boxes_most_variables = 12 in 1..=192,
        "With more variables, the boxes that are needed are too many";
    float_descent_patience = 150 in 9..=2_400,
        "Moves without gain, for each variable, after which the search starts elsewhere";
    nonlinear_methods_largest_covering = 120 in 7..=1_920,
        "Coverings of more variables are hopeless, and would nest too deeply";
    smt_nonlinear_most_irrational_models = 6 in 2..=24,
        "Exact models that the solver's user cannot take, after which a query is given up";
    nonlinear_products_most_compared = 24 in 1..=384,
        "Products that each wrong one is compared with";
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_taken_only_within_its_range() {
        let mut tuning = Tuning::default();
        for Setting { name, default, range, .. } in Tuning::TABLE {
            assert_eq!(tuning.set(name, *default), Ok(()));
            assert_eq!(
                tuning.set(name, range.end() + 1),
                Err(SettingError::OutOfRange(name, range.clone()))
            );
        }
        assert_eq!((tuning.set("opening_steps", 7), tuning.opening_steps), (Ok(()), 7));
        assert!(tuning.set("opening", 7).is_err());
    }
}

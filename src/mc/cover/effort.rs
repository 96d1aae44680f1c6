//! How test generation shares out its work. None of this can change a status, only whether and
//! when one is found.

/// The least work of the first round of test generation; each later one gets three times as much.
pub const FIRST_ROUND: u64 = 2_000_000;
/// The first round is worth at least so many simulated steps.
pub const FIRST_STEPS: u64 = 400;
/// The least work of the engines in a round; they start afresh in each, which is dear.
pub const LEAST_ENGINES_WORK: u64 = 40_000_000;
/// The most steps by which one query extends a test.
pub const DEEPEST_TOUR: u64 = 16;
/// The work that may go into shortening tests, unless half of the search's is more.
pub const SHORTENING_WORK: u64 = 8_000_000;
/// The round from which the model's own properties are proved too, to serve as lemmas.
pub const LEMMA_ROUND: u64 = 3;
/// The most steps of a test.
pub const LONGEST_TEST: u64 = 2_000_000;
/// The work that may go into tests that show stuck conditions at the outputs.
pub const FAULTS_WORK: u64 = 2_000_000_000;
/// A run of at most so many steps takes the simulator no time to speak of.
pub const LONGEST_SHORT_TEST: u64 = 2_048;

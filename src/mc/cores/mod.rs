//! Inductive validity cores and cut sets, of a system whose elements can be removed by flags.
//!
//! A *core* is a set of elements with which the properties hold when all others are removed. A
//! *cut* is a set whose removal lets one fail. Removing more never removes a counterexample, so the
//! minimal cores and the minimal cuts are each other's minimal hitting sets (Reiter, 1987). Each
//! kind is enumerated by proposing a hitting set of what is known of the other: it is either an
//! answer, minimal by construction, or gives a new set to hit (Larraz, Laurent and Tinelli, FMICS
//! 2021). All sets are in increasing order.

mod hitting;
mod oracle;
mod search;
mod switched;

pub use oracle::Oracle;

use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::system::Trace;
use search::Search;

/// Why a search is incomplete.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Shortfall {
    /// The budget ended, or the engines could not decide some set of elements.
    #[error(transparent)]
    Stopped(#[from] Stop),
    /// Evidence failed its recheck.
    #[error("internal error: {0}")]
    Internal(String),
}

/// Which cores are wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Extent {
    /// What one proof uses.
    Quick,
    /// One from which no element can be taken.
    #[default]
    Minimal,
    /// One with as few elements as any.
    Smallest,
    /// Every minimal one.
    All,
    /// Every minimal one, smaller ones first. That takes longer.
    AllBySize,
}

/// Elements with which the properties hold when all others are removed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Core {
    /// Their positions, in increasing order.
    pub elements: Vec<usize>,
    /// Whether each of them was shown to be needed.
    pub is_minimal: bool,
}

pub struct Cut {
    pub elements: Vec<usize>,
    /// A counterexample with just those elements removed.
    pub trace: Trace,
}

/// In how many of the minimal cores an element is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Need {
    /// In all.
    Must,
    /// In some, but not in all.
    May,
    /// In none.
    Irrelevant,
    /// The search did not tell.
    Undetermined,
}

impl Need {
    /// The name used in reports.
    pub fn name(self) -> &'static str {
        match self {
            Need::Must => "must",
            Need::May => "may",
            Need::Irrelevant => "irrelevant",
            Need::Undetermined => "undetermined",
        }
    }
}

/// Tells `report` of cores of the properties `goal`, which are valid. If `must`, it also finds each
/// element that all cores have. Returns each element's need, and why something may be missing.
pub fn cores(
    oracle: &mut Oracle,
    goal: &[usize],
    extent: Extent,
    must: bool,
    budget: &Budget,
    report: &mut dyn FnMut(Core),
) -> (Vec<Need>, Option<Shortfall>) {
    let (relevant, is_all) = (oracle.aim(goal), matches!(extent, Extent::All | Extent::AllBySize));
    let enumerates = is_all || extent == Extent::Smallest;
    let mut search = Search::new(oracle, budget, enumerates);
    let (mut first, mut minimal) =
        (Core { elements: relevant.clone(), is_minimal: false }, Vec::new());
    let mut tell = |core: Core| {
        minimal.extend(core.is_minimal.then(|| core.elements.clone()));
        report(core);
    };
    let mut outcome = search.first_core(&mut first, extent != Extent::Quick, must || enumerates);
    if outcome.is_ok() && extent == Extent::Smallest {
        outcome = search.smallest_core(&mut first);
    }
    match outcome {
        Ok(()) if is_all => {
            outcome = search.all_cores(first, extent == Extent::AllBySize, &mut tell)
        }
        _ => tell(first),
    }
    let shortfall = outcome.err().or(search.undecided.take());
    let (mut needs, mut uses) = (vec![Need::Irrelevant; search.is_must.len()], Map::default());
    minimal.iter().flatten().for_each(|&element| *uses.entry(element).or_insert(0) += 1);
    for element in relevant {
        needs[element] = match (search.is_must[element], uses.get(&element)) {
            (Some(true), _) => Need::Must,
            (Some(false), Some(_)) => Need::May,
            (None, Some(&count)) if count < minimal.len() => Need::May,
            (_, None) if is_all && shortfall.is_none() => Need::Irrelevant,
            _ => Need::Undetermined,
        };
    }
    (needs, shortfall)
}

/// Tells `report` of one smallest cut of the valid properties `goal`, or of `all` minimal ones, with
/// at most `most` elements. The result says why cuts may have been missed.
pub fn cuts(
    oracle: &mut Oracle,
    goal: &[usize],
    all: bool,
    most: usize,
    budget: &Budget,
    report: &mut dyn FnMut(Cut) -> Result<(), Shortfall>,
) -> Option<Shortfall> {
    let relevant = oracle.aim(goal);
    let mut search = Search::new(oracle, budget, false);
    search.cuts(&relevant, all, most, report).err().or(search.undecided)
}

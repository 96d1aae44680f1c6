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
mod switched;

pub use oracle::Oracle;

use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::system::Trace;
use hitting::Hitting;
use oracle::Reply;

/// One set of elements gets at most one of so many parts of the time that is left.
const PARTS_OF_TIME: usize = 3;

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
    (extent, must): (Extent, bool),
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

/// Reports the minimal cuts of the valid properties `goal` that have at most `most` elements,
/// smaller ones first, until `report` returns false. The result says why cuts may have been missed.
pub fn cuts(
    oracle: &mut Oracle,
    goal: &[usize],
    most: usize,
    budget: &Budget,
    report: &mut dyn FnMut(Cut) -> Result<bool, Shortfall>,
) -> Option<Shortfall> {
    let relevant = oracle.aim(goal);
    let mut search = Search::new(oracle, budget, false);
    let mut enumerate = || {
        let core = search.quick_core(&relevant)?;
        search.hitting.require(&core, budget)?;
        while let Some(removed) = search.hitting.smallest(most, budget)? {
            let reply = search.decide(&search.oracle.others(&removed))?;
            if let Some(Reply::Valid(core)) = &reply {
                search.hitting.require(core, budget)?;
                continue;
            }
            search.hitting.forbid(&removed, budget)?;
            if let Some(Reply::Invalid(cut)) = reply
                && !report(cut)?
            {
                break;
            }
        }
        Ok(())
    };
    let outcome: Result<(), Shortfall> = enumerate();
    outcome.err().or(search.undecided)
}

struct Search<'s, 'a> {
    oracle: &'s mut Oracle<'a>,
    budget: &'s Budget,
    /// Whether counterexamples are wanted as cuts, for `hitting` to meet.
    collects_cuts: bool,
    /// By element: whether its removal alone breaks the goal, if that is known.
    is_must: Vec<Option<bool>>,
    hitting: Hitting,
    /// Why some set was passed over.
    undecided: Option<Shortfall>,
}

impl<'s, 'a> Search<'s, 'a> {
    fn new(oracle: &'s mut Oracle<'a>, budget: &'s Budget, collects_cuts: bool) -> Self {
        let count = oracle.element_count();
        let (hitting, is_must) = (Hitting::new(count), vec![None; count]);
        Search { oracle, budget, collects_cuts, is_must, hitting, undecided: None }
    }

    /// The reply for the elements `kept`; `None` if their share of the time was not enough.
    fn decide(&mut self, kept: &[usize]) -> Result<Option<Reply>, Shortfall> {
        match self.oracle.decide(kept, self.collects_cuts, &self.budget.share(PARTS_OF_TIME)) {
            Err(Shortfall::Stopped(stop)) => {
                self.budget.poll()?;
                self.undecided.get_or_insert(stop.into());
                Ok(None)
            }
            Ok(Reply::Invalid(cut)) if self.collects_cuts => {
                self.hitting.require(&cut.elements, self.budget)?;
                Ok(Some(Reply::Invalid(cut)))
            }
            reply => reply.map(Some),
        }
    }

    /// What one proof uses of all the `relevant` elements.
    fn quick_core(&mut self, relevant: &[usize]) -> Result<Vec<usize>, Shortfall> {
        match self.oracle.decide(relevant, false, self.budget)? {
            Reply::Valid(core) => Ok(core),
            Reply::Invalid(_) => Err(Shortfall::Internal("a valid property failed".into())),
        }
    }

    /// Shrinks `core` to what one proof uses. Then, if `must`, it tries the whole program without
    /// each of those elements, and if `minimal` the core without each.
    fn first_core(&mut self, core: &mut Core, minimal: bool, must: bool) -> Result<(), Shortfall> {
        core.elements = self.quick_core(&core.elements)?;
        for element in core.elements.clone().into_iter().filter(|_| must) {
            if self.is_must[element].is_some() {
                continue;
            }
            match self.decide(&self.oracle.others(&[element]))? {
                Some(Reply::Invalid(_)) => self.is_must[element] = Some(true),
                Some(Reply::Valid(other)) => {
                    self.oracle
                        .others(&other)
                        .into_iter()
                        .for_each(|e| self.is_must[e] = Some(false));
                    if other.len() < core.elements.len() {
                        core.elements = other;
                    }
                }
                None => {}
            }
        }
        let mut is_minimal = true;
        for element in core.elements.clone() {
            let rest: Vec<usize> =
                core.elements.iter().copied().filter(|&e| e != element).collect();
            if rest.len() == core.elements.len() || self.is_must[element] == Some(true) {
                continue;
            }
            match if minimal { self.decide(&rest)? } else { None } {
                Some(Reply::Valid(smaller)) => core.elements = smaller,
                Some(Reply::Invalid(_)) => {}
                None => is_minimal = false,
            }
        }
        core.is_minimal = is_minimal;
        Ok(())
    }

    fn smallest_core(&mut self, best: &mut Core) -> Result<(), Shortfall> {
        let Some(most) = best.elements.len().checked_sub(1) else { return Ok(()) };
        while let Some(elements) = self.hitting.smallest(most, self.budget)? {
            match self.decide(&elements)? {
                Some(Reply::Valid(_)) => {
                    *best = Core { elements, is_minimal: true };
                    break;
                }
                Some(Reply::Invalid(_)) => {}
                None => self.hitting.forbid(&elements, self.budget)?,
            }
        }
        Ok(())
    }

    /// Reports each minimal core once. If none is found, `first` is reported as it is.
    fn all_cores(
        &mut self,
        first: Core,
        by_size: bool,
        report: &mut dyn FnMut(Core),
    ) -> Result<(), Shortfall> {
        let mut fallback = Some(first);
        let mut enumerate = || {
            if let Some(core) = fallback.take_if(|core| core.is_minimal && !by_size) {
                let elements = core.elements.clone();
                report(core);
                self.hitting.forbid(&elements, self.budget)?;
            }
            while let Some(elements) = match by_size {
                true => self.hitting.smallest(usize::MAX, self.budget)?,
                false => self.hitting.minimal(self.budget)?,
            } {
                match self.decide(&elements)? {
                    Some(Reply::Invalid(_)) => continue,
                    Some(Reply::Valid(_)) => {
                        fallback = None;
                        report(Core { elements: elements.clone(), is_minimal: true });
                    }
                    None => {}
                }
                self.hitting.forbid(&elements, self.budget)?;
            }
            Ok(())
        };
        let outcome = enumerate();
        fallback.into_iter().for_each(report);
        outcome
    }
}

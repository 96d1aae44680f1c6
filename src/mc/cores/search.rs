//! The searches over sets of elements.
//!
//! Each makes two passes. The first puts off any set that is hard to decide, so that one such set
//! does not hold up every other answer. The second gives those all the time that is left.

use super::hitting::Hitting;
use super::oracle::{Oracle, Reply};
use super::{Core, Cut, Shortfall};
use crate::budget::{Budget, Stop};
use crate::collections::Set;

/// In a first pass, a set gets one of so many parts of the time that is left.
const PARTS_OF_TIME: usize = 3;

type Outcome = Result<(), Shortfall>;

pub struct Search<'s, 'a> {
    oracle: &'s mut Oracle<'a>,
    budget: &'s Budget,
    /// Whether counterexamples are wanted as cuts, for `hitting` to meet.
    collects_cuts: bool,
    hitting: Hitting,
    is_first_pass: bool,
    /// Why some set was put off in this pass.
    postponed: Option<Stop>,
    /// By element: whether its removal alone breaks the goal, if that is known.
    pub is_must: Vec<Option<bool>>,
    /// Why some set was never decided.
    pub undecided: Option<Shortfall>,
}

impl<'s, 'a> Search<'s, 'a> {
    pub fn new(oracle: &'s mut Oracle<'a>, budget: &'s Budget, collects_cuts: bool) -> Self {
        let count = oracle.element_count();
        let (hitting, is_must) = (Hitting::new(count), vec![None; count]);
        let (is_first_pass, postponed, undecided) = (true, None, None);
        Search {
            oracle,
            budget,
            collects_cuts,
            hitting,
            is_first_pass,
            postponed,
            is_must,
            undecided,
        }
    }

    /// Runs `pass`, and again if it put anything off. It must go on from what it has found.
    fn in_two_passes(&mut self, mut pass: impl FnMut(&mut Self) -> Outcome) -> Outcome {
        self.is_first_pass = true;
        pass(self)?;
        if self.postponed.take().is_some() {
            self.is_first_pass = false;
            self.hitting.resume();
            pass(self)?;
        }
        self.undecided = self.undecided.take().or(self.postponed.take().map(Shortfall::from));
        Ok(())
    }

    /// The reply for the elements `kept`; `None` if it is put off.
    fn decide(&mut self, kept: &[usize]) -> Result<Option<Reply>, Shortfall> {
        let (parts, work) = if self.is_first_pass {
            (PARTS_OF_TIME, self.budget.tuning().cores_first_pass_work)
        } else {
            (1, u64::MAX)
        };
        let budget = &self.budget.share(parts);
        let reply =
            budget.limited(work, || Ok(self.oracle.decide(kept, self.collects_cuts, budget)))?;
        match reply.unwrap_or(Err(Stop::Exhausted.into())) {
            Err(Shortfall::Stopped(stop)) => {
                self.budget.poll()?;
                self.postponed = Some(stop);
                Ok(None)
            }
            Ok(Reply::Invalid(cut)) if self.collects_cuts => {
                self.hitting.require(&cut.elements, self.budget)?;
                Ok(Some(Reply::Invalid(cut)))
            }
            reply => reply.map(Some),
        }
    }

    /// A smallest hitting set of at most `most` elements. A first pass does not go on to larger
    /// sets than one that it has put off.
    fn next_in_order(&mut self, most: usize) -> Result<Option<Vec<usize>>, Stop> {
        let limit = self.hitting.smallest_postponed().filter(|_| self.is_first_pass);
        self.hitting.smallest(limit.unwrap_or(most), self.budget)
    }

    /// Ends a search for one smallest set with `found`. Others of its size no longer matter.
    fn settle_for(&mut self, found: &[usize]) {
        if self.hitting.smallest_postponed().is_none_or(|size| size >= found.len()) {
            self.postponed = None;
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
    pub fn first_core(&mut self, core: &mut Core, minimal: bool, must: bool) -> Outcome {
        core.elements = self.quick_core(&core.elements)?;
        let mut needed = Set::default();
        let outcome = self.in_two_passes(|search| {
            for element in core.elements.clone().into_iter().filter(|_| must) {
                if search.is_must[element].is_none() && search.is_indispensable(element, core)? {
                    needed.insert(element);
                }
            }
            for element in core.elements.clone().into_iter().filter(|_| minimal) {
                let rest: Vec<usize> =
                    core.elements.iter().copied().filter(|&e| e != element).collect();
                if rest.len() < core.elements.len() && !needed.contains(&element) {
                    match search.decide(&rest)? {
                        Some(Reply::Valid(smaller)) => core.elements = smaller,
                        Some(Reply::Invalid(_)) => drop(needed.insert(element)),
                        None => {}
                    }
                }
            }
            // A set that was put off no longer matters once its element has left the core.
            let is_settled = |e: &usize| {
                (!minimal || needed.contains(e)) && (!must || search.is_must[*e].is_some())
            };
            if core.elements.iter().all(is_settled) {
                search.postponed = None;
            }
            Ok(())
        });
        core.is_minimal = core.elements.iter().all(|element| needed.contains(element));
        outcome
    }

    /// Whether the goal is found to fail without `element` alone. If not, `core` may get smaller.
    fn is_indispensable(&mut self, element: usize, core: &mut Core) -> Result<bool, Shortfall> {
        match self.decide(&self.oracle.others(&[element]))? {
            Some(Reply::Invalid(_)) => self.is_must[element] = Some(true),
            Some(Reply::Valid(other)) => {
                for spare in self.oracle.others(&other) {
                    self.is_must[spare] = Some(false);
                }
                if other.iter().all(|kept| core.elements.binary_search(kept).is_ok()) {
                    core.elements = other;
                }
            }
            None => {}
        }
        Ok(self.is_must[element] == Some(true))
    }

    pub fn smallest_core(&mut self, best: &mut Core) -> Outcome {
        let Some(most) = best.elements.len().checked_sub(1) else { return Ok(()) };
        self.in_two_passes(|search| {
            while let Some(elements) = search.next_in_order(most)? {
                match search.decide(&elements)? {
                    Some(Reply::Valid(_)) => {
                        search.settle_for(&elements);
                        *best = Core { elements, is_minimal: true };
                        break;
                    }
                    Some(Reply::Invalid(_)) => {}
                    None => search.hitting.postpone(elements),
                }
            }
            Ok(())
        })
    }

    /// Reports each minimal core once. If none is found, `first` is reported as it is.
    pub fn all_cores(
        &mut self,
        first: Core,
        by_size: bool,
        report: &mut dyn FnMut(Core),
    ) -> Outcome {
        let mut fallback = Some(first);
        let outcome = self.in_two_passes(|search| {
            let mut found =
                fallback.take_if(|core| core.is_minimal && !by_size).map(|core| core.elements);
            loop {
                if let Some(elements) = found.take() {
                    fallback = None;
                    report(Core { elements: elements.clone(), is_minimal: true });
                    search.hitting.forbid(&elements, search.budget)?;
                }
                let next = match by_size {
                    true => search.next_in_order(usize::MAX)?,
                    false => search.hitting.minimal(search.budget)?,
                };
                let Some(elements) = next else { return Ok(()) };
                match search.decide(&elements)? {
                    Some(Reply::Invalid(_)) => {}
                    Some(Reply::Valid(_)) => found = Some(elements),
                    None => search.hitting.postpone(elements),
                }
            }
        });
        fallback.into_iter().for_each(report);
        outcome
    }

    /// Reports one smallest cut or `all` minimal ones, of at most `most` elements.
    pub fn cuts(
        &mut self,
        relevant: &[usize],
        all: bool,
        most: usize,
        report: &mut dyn FnMut(Cut) -> Outcome,
    ) -> Outcome {
        let core = self.quick_core(relevant)?;
        self.hitting.require(&core, self.budget)?;
        self.in_two_passes(|search| {
            while let Some(removed) = match all {
                true => search.hitting.smallest(most, search.budget)?,
                false => search.next_in_order(most)?,
            } {
                match search.decide(&search.oracle.others(&removed))? {
                    Some(Reply::Valid(core)) => search.hitting.require(&core, search.budget)?,
                    Some(Reply::Invalid(cut)) if all => {
                        report(cut)?;
                        search.hitting.forbid(&removed, search.budget)?;
                    }
                    Some(Reply::Invalid(cut)) => {
                        search.settle_for(&removed);
                        return report(cut);
                    }
                    None => search.hitting.postpone(removed),
                }
            }
            Ok(())
        })
    }
}

//! Minimal cut sets: which elements must fail for a property to.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::removable::{Removable, SmvModel, Weaken};
use super::removal::{Removal, analyses, complement, goals};
use super::{CheckOptions, Element, Execution, LoadError, Model, Progress, Property, Verdict};
use crate::budget::Budget;
use crate::lustre::weaken::Selection;
use crate::mc::cores::{Oracle, Shortfall, cuts};

/// Which cut sets to compute.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CutOptions {
    /// The elements that may be removed; by default [`Model::usual_selection`] with `weakly`.
    pub selection: Option<Selection>,
    /// Every minimal cut set, smaller ones first, and not just one smallest.
    pub all: bool,
    /// Only those with at most this many elements.
    pub max_size: Option<usize>,
    /// Seek sets that break any property of a node, and not sets for each on its own.
    pub together: bool,
    /// The engines, how many may run at once, and whether traces record called nodes.
    pub check: CheckOptions,
}

/// Elements whose removal breaks a property. It holds if any one of them is put back.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cut {
    /// Their positions, in increasing order; none if the property fails in the program as it is.
    pub elements: Vec<usize>,
    /// The property, as a position among those that were given.
    pub property: usize,
    /// A counterexample to it with just those elements removed, which has been replayed.
    pub trace: Execution,
}

/// The minimal cut sets of some properties of one node.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cuts {
    /// The node that was analysed.
    pub node: String,
    /// The properties, as positions among those that were given.
    pub properties: Vec<usize>,
    /// Every element that could be removed, in source order.
    pub elements: Arc<[Element]>,
    /// The cut sets. Once the search has ended, smaller ones come first.
    pub cuts: Vec<Cut>,
    /// Why there may be more of them, or smaller ones.
    pub shortfall: Option<Shortfall>,
    /// The time from the start of this search.
    pub time: Duration,
}

impl Cuts {
    /// The elements that are not in `cut`.
    pub fn complement(&self, cut: &Cut) -> Vec<usize> {
        complement(self.elements.len(), &cut.elements)
    }
}

impl Model {
    /// Finds cut sets for the safety properties among `properties`, which come from
    /// [`Model::check`]. It is refused only for a wrong `--%IVC`.
    pub fn cuts(
        &self,
        properties: &[Property],
        options: &CutOptions,
        budget: &Budget,
        observer: &mut dyn FnMut(Progress<Cuts>),
    ) -> Result<Vec<Cuts>, LoadError> {
        let selection = options.selection.clone().unwrap_or_else(|| self.usual_selection(true));
        let outline = self.outline_for(&selection)?;
        let classes = analyses(properties, |property| !property.kind.seeks_witness());
        let weaken = |class: &[usize], budget: &Budget| {
            Ok(Box::new(Removal::new(self, &outline, (properties, class), &selection, budget)?)
                as _)
        };
        Ok(Search { properties, options, observer, all: Vec::new() }.run(&classes, &weaken, budget))
    }
}

impl SmvModel {
    pub fn cuts(
        &self,
        properties: &[Property],
        options: &CutOptions,
        budget: &Budget,
        observer: &mut dyn FnMut(Progress<Cuts>),
    ) -> Vec<Cuts> {
        let classes = SmvModel::classes(properties, |_| true);
        let weaken = |class: &[usize], budget: &Budget| {
            self.weaken((properties, class), options.selection.as_ref(), budget).map(|own| own as _)
        };
        Search { properties, options, observer, all: Vec::new() }.run(&classes, &weaken, budget)
    }
}

struct Search<'a> {
    properties: &'a [Property],
    options: &'a CutOptions,
    observer: &'a mut dyn FnMut(Progress<Cuts>),
    all: Vec<Cuts>,
}

impl Search<'_> {
    fn run(mut self, classes: &[Vec<usize>], weaken: Weaken, budget: &Budget) -> Vec<Cuts> {
        let options = self.options;
        for (left, class) in (1..=classes.len()).rev().zip(classes) {
            let (budget, goals) = (&budget.share(left), goals(class.len(), !options.together));
            match weaken(class, budget) {
                Ok(removal) => removal.with_oracle(&options.check, &mut |oracle| {
                    for (left, goal) in (1..=goals.len()).rev().zip(&goals) {
                        self.answer(class, goal, Ok((&*removal, oracle)), &budget.share(left));
                    }
                }),
                Err(stop) => {
                    goals.iter().for_each(|goal| self.answer(class, goal, Err(stop.into()), budget))
                }
            }
        }
        self.all
    }

    /// Finds the cut sets for the positions `goal` of `class`.
    fn answer(
        &mut self,
        class: &[usize],
        goal: &[usize],
        means: Result<(&dyn Removable, &mut Oracle), Shortfall>,
        budget: &Budget,
    ) {
        let started = Instant::now();
        let Search { properties, options, .. } = *self;
        let mut found = Cuts {
            node: properties[class[0]].node.clone(),
            properties: goal.iter().map(|&property| class[property]).collect(),
            elements: means.as_ref().map(|(removal, _)| removal.elements()).unwrap_or_default(),
            cuts: Vec::new(),
            shortfall: None,
            time: Duration::ZERO,
        };
        let mut asked =
            goal.iter().map(|&property| (class[property], &properties[class[property]]));
        let failing = asked.clone().find_map(|(at, property)| Some((at, property.trace.clone()?)));
        let undecided = asked.find_map(|(_, property)| match &property.verdict {
            Verdict::Unknown(stop) => Some(Shortfall::Stopped(*stop)),
            Verdict::InternalError(cause) => Some(Shortfall::Internal(cause.clone())),
            _ => None,
        });
        let mut add = |cut: Cut| {
            found.cuts.push(cut);
            found.time = started.elapsed();
            (self.observer)(Progress::Found(&found));
        };
        found.shortfall = match (failing, undecided.map_or(means, Err)) {
            (Some((property, trace)), _) => {
                add(Cut { elements: Vec::new(), property, trace });
                None
            }
            (None, Err(shortfall)) => Some(shortfall),
            (None, Ok((removal, oracle))) => {
                let most = options.max_size.unwrap_or(usize::MAX);
                cuts(oracle, goal, options.all, most, budget, &mut |cut| {
                    let callees = options.check.trace_callees;
                    let (broken, trace) = removal.execution(&cut, goal, callees, budget)?;
                    add(Cut { elements: cut.elements, property: class[broken], trace });
                    Ok(())
                })
            }
        };
        found.cuts.sort_by_key(|cut| cut.elements.len());
        found.time = started.elapsed();
        (self.observer)(Progress::Finished(&found));
        self.all.push(found);
    }
}

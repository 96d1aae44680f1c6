//! Inductive validity cores: which elements the valid properties rest on.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::removable::{SmvModel, Weaken};
use super::removal::{Removal, analyses, complement, goals};
use super::{CheckOptions, Element, LoadError, Model, Progress, Property, Verdict};
use crate::budget::{Budget, Stop};
use crate::lustre::outline::Outline;
use crate::lustre::reduce::reduce;
use crate::lustre::weaken::{Selection, add_premise_check};
use crate::lustre::{self, Instances};
use crate::mc::cores::{Core, Extent, Need, Shortfall, cores};
use crate::mc::{self, Event, Outcome};

/// Which cores to compute.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CoreOptions {
    /// The elements that may be removed; by default [`Model::usual_selection`] without `weakly`.
    pub selection: Option<Selection>,
    /// How many cores are wanted, and how small.
    pub extent: Extent,
    /// Find every element that all cores have. A search for smallest or all cores always does.
    pub must: bool,
    /// Explain each property on its own, and not all valid properties of a node together.
    pub per_property: bool,
    /// The engines, and how many may run at once.
    pub check: CheckOptions,
}

/// The cores of some valid properties of one node.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cores {
    /// The node that was analysed.
    pub node: String,
    /// The properties, as positions among those that were given.
    pub properties: Vec<usize>,
    /// Every element that could be removed, in source order.
    pub elements: Arc<[Element]>,
    /// The cores, in the order in which they were found.
    pub cores: Vec<Core>,
    /// By element, once the search has ended: in how many minimal cores it is.
    pub needs: Vec<Need>,
    /// Why there may be more cores than these, or smaller ones than were asked for.
    pub shortfall: Option<Shortfall>,
    /// The time from the start of this search.
    pub time: Duration,
}

impl Cores {
    /// The elements that are not in `core`.
    pub fn complement(&self, core: &Core) -> Vec<usize> {
        complement(self.elements.len(), &core.elements)
    }

    /// The elements that have this need.
    pub fn with_need(&self, need: Need) -> Vec<usize> {
        (0..self.needs.len()).filter(|&element| self.needs[element] == need).collect()
    }
}

impl Model {
    /// Explains the valid safety properties among `properties`, which come from [`Model::check`].
    /// It is refused only for a wrong `--%IVC`.
    ///
    /// ```
    /// use lustrate::{Budget, CheckOptions, CoreOptions, LoadOptions, Model};
    ///
    /// let text = "node n() returns (a, b: int); let a = 1; b = 2; check b > 0; tel";
    /// let budget = Budget::unlimited();
    /// let model = Model::load("n.lus", text.into(), &LoadOptions::default(), &budget)?;
    /// let properties = model.check(&CheckOptions::default(), &budget, &mut |_| {});
    /// let found = &model.cores(&properties, &CoreOptions::default(), &budget, &mut |_| {})?[0];
    /// let [only] = found.cores[0].elements[..] else { panic!() };
    /// assert_eq!(found.elements[only].name, "b");
    /// # Ok::<(), lustrate::LoadError>(())
    /// ```
    pub fn cores(
        &self,
        properties: &[Property],
        options: &CoreOptions,
        budget: &Budget,
        observer: &mut dyn FnMut(Progress<Cores>),
    ) -> Result<Vec<Cores>, LoadError> {
        let selection = options.selection.clone().unwrap_or_else(|| self.usual_selection(false));
        let outline = self.outline_for(&selection)?;
        let classes = analyses(properties, |property| property.verdict == Verdict::Valid);
        let weaken = |class: &[usize], budget: &Budget| {
            Ok(Box::new(Removal::new(self, &outline, (properties, class), &selection, budget)?)
                as _)
        };
        Ok(search(properties, &classes, &weaken, options, budget, observer))
    }

    /// The name and text of each file of the program, without the elements that `core` lacks.
    /// Lines keep their numbers.
    pub fn reduced(&self, found: &Cores, core: &Core) -> Vec<(String, String)> {
        let outline = Outline::new(&self.ast, &self.sources);
        let written = |set: &[usize]| -> Vec<_> {
            set.iter().filter_map(|&e| Some(&found.elements.get(e)?.written)).collect()
        };
        let (dropped, kept) = (written(&found.complement(core)), written(&core.elements));
        let file = |file| {
            let text = reduce((&outline, &self.core.program), (file, &found.node), &dropped, &kept);
            (self.sources.name(file).to_owned(), text)
        };
        self.sources.files().map(file).filter(|(name, _)| !name.starts_with('<')).collect()
    }

    /// The positions of the valid `properties` that are implications whose premise never holds, or
    /// disjunctions whose left side always does, as far as a fixed effort can tell.
    pub fn vacuous(
        &self,
        properties: &[Property],
        options: &CheckOptions,
        budget: &Budget,
    ) -> Vec<usize> {
        let mut vacuous = Vec::new();
        for class in analyses(properties, |property| property.verdict == Verdict::Valid) {
            let Ok((mut program, root, sites)) = self.program_of((properties, &class), budget)
            else {
                continue;
            };
            let instances = Instances::new(&program, root);
            let premise = |(&property, (instance, at)): (&usize, lustre::Site)| {
                let node = &mut program.nodes[instances[instance].node];
                Some((property, (instance, add_premise_check(node, at)?)))
            };
            let (owners, sites): (Vec<usize>, Vec<_>) =
                class.iter().zip(sites).filter_map(premise).unzip();
            let lowered =
                (!sites.is_empty()).then(|| lustre::lower(&program, &instances, &sites, budget));
            let Some(Ok(lowered)) = lowered else { continue };
            let mut note = |event| {
                if let Event::Decided(at, Outcome { verdict: mc::Verdict::Valid, .. }) = event {
                    vacuous.push(owners[at]);
                }
            };
            let _: Result<_, Stop> = budget.limited(budget.tuning().cores_premise_work, || {
                mc::check(&lowered.system, &options.for_engines(), budget, &mut note);
                Ok(())
            });
        }
        vacuous.sort_unstable();
        vacuous
    }
}

impl SmvModel {
    pub fn cores(
        &self,
        properties: &[Property],
        options: &CoreOptions,
        budget: &Budget,
        observer: &mut dyn FnMut(Progress<Cores>),
    ) -> Vec<Cores> {
        let classes = SmvModel::classes(properties, |property| property.verdict == Verdict::Valid);
        let weaken = |class: &[usize], budget: &Budget| {
            self.weaken((properties, class), options.selection.as_ref(), budget).map(|own| own as _)
        };
        search(properties, &classes, &weaken, options, budget, observer)
    }
}

fn search(
    properties: &[Property],
    classes: &[Vec<usize>],
    weaken: Weaken,
    options: &CoreOptions,
    budget: &Budget,
    observer: &mut dyn FnMut(Progress<Cores>),
) -> Vec<Cores> {
    let mut all = Vec::new();
    for (left, class) in (1..=classes.len()).rev().zip(classes) {
        let (budget, goals) = (&budget.share(left), goals(class.len(), options.per_property));
        let nothing = |goal: &[usize], elements| Cores {
            node: properties[class[0]].node.clone(),
            properties: goal.iter().map(|&property| class[property]).collect(),
            elements,
            cores: Vec::new(),
            needs: Vec::new(),
            shortfall: None,
            time: Duration::ZERO,
        };
        match weaken(class, budget) {
            Ok(removal) => removal.with_oracle(&options.check, &mut |oracle| {
                for (left, goal) in (1..=goals.len()).rev().zip(&goals) {
                    let started = Instant::now();
                    let mut found = nothing(goal, removal.elements());
                    (found.needs, found.shortfall) = cores(
                        oracle,
                        goal,
                        options.extent,
                        options.must,
                        &budget.share(left),
                        &mut |core| {
                            found.cores.push(core);
                            found.time = started.elapsed();
                            observer(Progress::Found(&found));
                        },
                    );
                    found.time = started.elapsed();
                    observer(Progress::Finished(&found));
                    all.push(found);
                }
            }),
            Err(stop) => {
                for goal in &goals {
                    let shortfall = Some(stop.into());
                    all.push(Cores { shortfall, ..nothing(goal, Arc::default()) });
                    observer(Progress::Finished(&all[all.len() - 1]));
                }
            }
        }
    }
    all
}

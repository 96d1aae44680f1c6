//! The models that can be explained: Lustre, and for cores and cuts SMV too.

use crate::analysis::certificate::{Justifier, Request, Source};
use crate::analysis::removable::SmvModel;
use crate::analysis::{
    CheckOptions, CoreOptions, Cores, CutOptions, Cuts, Finding, LoadError, Message, Model,
    Progress, Property, driver,
};
use crate::budget::Budget;
use crate::source::Sources;

#[derive(Clone, Copy)]
pub enum Explained {
    Lustre(&'static Model),
    Smv(&'static SmvModel),
}

impl Explained {
    pub fn lustre(self) -> Option<&'static Model> {
        match self {
            Explained::Lustre(model) => Some(model),
            Explained::Smv(_) => None,
        }
    }

    pub fn sources(self) -> &'static Sources {
        match self {
            Explained::Lustre(model) => model.sources(),
            Explained::Smv(model) => &model.front.problem.sources,
        }
    }

    /// What finds the evidence for the sets that `request` has led to.
    pub fn justifier<'a>(
        self,
        request: Request,
        properties: &'a [Property],
        options: &'a CheckOptions,
        budget: &'a Budget,
    ) -> Justifier<'a> {
        let source = match self {
            Explained::Lustre(model) => Source::Lustre(model),
            Explained::Smv(own) => Source::Smv(&own.model),
        };
        Justifier { source, request, properties, options, budget }
    }

    pub fn warnings(self) -> Vec<Message> {
        match self {
            Explained::Lustre(model) => model.warnings(),
            Explained::Smv(model) => model.front.warnings(),
        }
    }

    pub fn check(
        self,
        options: &CheckOptions,
        budget: &Budget,
        observer: &mut dyn FnMut(Finding),
    ) -> Vec<Property> {
        match self {
            Explained::Lustre(model) => model.check(options, budget, observer),
            Explained::Smv(model) => driver::check(&model.front, options, budget, observer),
        }
    }

    pub fn cores(
        self,
        properties: &[Property],
        options: &CoreOptions,
        budget: &Budget,
        observer: &mut dyn FnMut(Progress<Cores>),
    ) -> Result<Vec<Cores>, LoadError> {
        match self {
            Explained::Lustre(model) => model.cores(properties, options, budget, observer),
            Explained::Smv(model) => Ok(model.cores(properties, options, budget, observer)),
        }
    }

    pub fn cuts(
        self,
        properties: &[Property],
        options: &CutOptions,
        budget: &Budget,
        observer: &mut dyn FnMut(Progress<Cuts>),
    ) -> Result<Vec<Cuts>, LoadError> {
        match self {
            Explained::Lustre(model) => model.cuts(properties, options, budget, observer),
            Explained::Smv(model) => Ok(model.cuts(properties, options, budget, observer)),
        }
    }
}

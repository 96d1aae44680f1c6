//! Adding an engine, and watching the built-in ones.

use std::fmt;
use std::sync::Arc;

use super::{Run, TransitionSystem};
use crate::analysis::CheckOptions;
use crate::budget::{Budget, Stop};
use crate::mc::{Engine, Guest, Host, Watch};
use crate::smt::Observer;
use crate::system::System;
use crate::term::Term;

/// A safety engine of your own. It races the built-in ones, and reports call it `custom`.
pub trait CustomEngine: Send + Sync {
    /// Works on `assignment` until no property is open or there is nothing more to try. It is called
    /// once for each group of properties that the first steps of BMC and induction leave open, on a
    /// thread of its own. It takes turns and is stopped through `budget`, so every query must get
    /// that, and every long loop must spend from it.
    fn run(&self, assignment: &mut Assignment, budget: &Budget) -> Result<(), Stop>;
}

/// A system to work on, and the way to report results. Evidence is checked as it is handed in, and
/// then treated like that of any engine: rechecked, replayed on the model, and certified.
pub struct Assignment<'a> {
    system: TransitionSystem,
    host: Host<'a>,
}

impl Assignment<'_> {
    /// The system, after slicing and the other transforms.
    pub fn system(&mut self) -> &mut TransitionSystem {
        &mut self.system
    }

    /// The positions of the properties that no engine has decided yet.
    pub fn open_properties(&self) -> Vec<usize> {
        self.host.open()
    }

    /// What the other engines have so far proved of every step.
    pub fn facts(&mut self) -> Vec<Term> {
        self.host.facts(&mut self.system.system)
    }

    /// Hands in a proof: formulas over the system's variables that are inductive together, given
    /// the facts, and imply `property`. Returns whether they are and do.
    pub fn prove(
        &mut self,
        property: usize,
        invariant: &[Term],
        budget: &Budget,
    ) -> Result<bool, Stop> {
        self.host.prove(&mut self.system.system, property, invariant, budget)
    }

    /// Hands in a run at whose last step `property` fails. Returns whether it is one.
    pub fn refute(&mut self, property: usize, run: Run) -> bool {
        self.host.refute(property, run.0)
    }
}

/// Gives a value the `Debug` that options need.
struct Opaque<T>(T);

impl<T> fmt::Debug for Opaque<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(std::any::type_name::<T>())
    }
}

impl<E: CustomEngine> Guest for Opaque<E> {
    fn run(&self, host: Host, budget: &Budget) -> Result<(), Stop> {
        let system = TransitionSystem::unnamed(host.system());
        self.0.run(&mut Assignment { system, host }, budget)
    }
}

impl<F: Fn(Engine) -> Option<Box<dyn Observer>> + Send + Sync> Watch for Opaque<F> {
    fn observer(&self, engine: Engine, _: &System) -> Option<Box<dyn Observer>> {
        (self.0)(engine)
    }
}

impl CheckOptions {
    /// Lets `engine` race those in [`Self::engines`].
    pub fn add_engine(&mut self, engine: impl CustomEngine + 'static) {
        self.guests.push(Arc::new(Opaque(engine)));
    }

    /// Asks `observers` for an observer of each solver that a built-in engine makes.
    pub fn observe(
        &mut self,
        observers: impl Fn(Engine) -> Option<Box<dyn Observer>> + Send + Sync + 'static,
    ) {
        self.watch = Some(Arc::new(Opaque(observers)));
    }
}

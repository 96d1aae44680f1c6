//! Checking a Lustre program; the driver does the work.

use super::front::Lustre;
use super::{Certificate, CheckOptions, Finding, Model, Property, driver};
use crate::budget::Budget;

impl Model {
    /// Checks every property, tells `observer` of each finding at once, and returns the
    /// properties, callees' analyses first and in source order within each.
    pub fn check(
        &self,
        options: &CheckOptions,
        budget: &Budget,
        observer: &mut dyn FnMut(Finding),
    ) -> Vec<Property> {
        driver::check(&Lustre::new(self), &with_segments(options), budget, observer)
    }

    /// The same, with a certificate for every property that is decided.
    pub fn certify(
        &self,
        options: &CheckOptions,
        budget: &Budget,
        observer: &mut dyn FnMut(Finding),
    ) -> (Vec<Property>, Certificate) {
        driver::certify(&Lustre::new(self), &with_segments(options), budget, observer)
    }
}

/// The reference simulator can skip along a long run.
fn with_segments(options: &CheckOptions) -> CheckOptions {
    CheckOptions { reads_segments: true, ..options.clone() }
}

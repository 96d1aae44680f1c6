//! Certificates of analyses: `collect`, `justify` and `export` write them, and `verify`, `sets`
//! and `derivation` check them.

mod collect;
mod derivation;
mod export;
mod justify;
mod scripts;
mod sets;
mod verify;
mod vocabulary;
mod weakened;

pub(super) use collect::{About, Collector, Decided, Endless};
pub(super) use derivation::check_derivation;
pub(crate) use justify::{Claimed, Justifier};
pub(crate) use scripts::scripts;
pub(crate) use sets::{Request, Sought, verify_sets};
pub(super) use verify::check_part;
pub use verify::{Checked, Omitted, Reading, Verification};
pub(crate) use verify::{Coverage, Duty, Standing, hash, verify};
pub(crate) use vocabulary::Vocabulary;
pub(crate) use weakened::Source;
pub(super) use weakened::{smv_category, smv_element};

use super::front::Lustre;
use super::{LoadOptions, Model};
use crate::budget::Budget;
use crate::cert::Fault;
use crate::cert::format;
use crate::lustre::{Abstraction, Dialect, FloatType, RuntimeChecks, WordType};

/// Evidence for the verdicts of one check, which can be checked without trusting the solver.
///
/// ```
/// use lustrate::{Budget, Certificate, CheckOptions, LoadOptions, Model};
///
/// let text = "node count() returns (n: int); let n = 0 -> pre n + 1; check n >= 0; tel";
/// let budget = Budget::unlimited();
/// let model = Model::load("count.lus", text.into(), &LoadOptions::default(), &budget)?;
/// let (_, certificate) = model.certify(&CheckOptions::default(), &budget, &mut |_| {});
///
/// let certificate = Certificate::from_json(&certificate.to_json()).expect("it is whole");
/// let verification = model.verify(&certificate, &budget).expect("it is for this model");
/// assert_eq!(verification.claims[0].outcome, Ok(()));
/// # Ok::<(), lustrate::LoadError>(())
/// ```
pub struct Certificate(pub(crate) format::Certificate);

impl Certificate {
    /// Reads the text of `certificate.json`.
    pub fn from_json(text: &str) -> Result<Certificate, Fault> {
        format::parse(text).map(Certificate)
    }

    /// The text of `certificate.json`.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(&self.0).expect("the keys of its maps are strings") + "\n"
    }

    /// How the model was loaded, and must be loaded again.
    pub fn load_options(&self) -> LoadOptions {
        let format::Reading { dialect, main, flags } = &self.0.reading;
        let has = |flag: &str| flags.iter().any(|own| own == flag);
        let [overflow, division, bounds, domain] =
            ["check-overflow", "check-division", "check-bounds", "check-domain"].map(has);
        LoadOptions {
            dialect: [Dialect::Kind2, Dialect::JKind].into_iter().find(|own| own.name() == dialect),
            main: main.clone(),
            modular: has("modular"),
            compositional: has("compositional"),
            runtime_checks: RuntimeChecks { overflow, division, bounds, domain },
            check_float: has("check-float"),
            real_as: FloatType::ALL
                .iter()
                .copied()
                .find(|ty| has(&format!("real-as {}", ty.name()))),
            int_as: WordType::ALL.iter().copied().find(|ty| has(&format!("int-as {}", ty.name()))),
            constants: (flags.iter())
                .filter_map(|flag| flag.strip_prefix("const ")?.split_once('='))
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .collect(),
            ..LoadOptions::default()
        }
    }
}

impl Model {
    /// Checks every claim of `certificate`. The model must have been loaded with
    /// [`Certificate::load_options`].
    pub fn verify(
        &self,
        certificate: &Certificate,
        budget: &Budget,
    ) -> Result<Verification, Fault> {
        match Request::of_command(&certificate.0.command) {
            Some(request) => verify_sets(Source::Lustre(self), &request, certificate, budget),
            None => verify(&Lustre::new(self), certificate, budget),
        }
    }

    /// For each part of `certificate` that has obligations, its position and an SMT-LIB script in
    /// which every `check-sat` must answer `unsat`; or why there is none.
    pub fn scripts(
        &self,
        certificate: &Certificate,
        budget: &Budget,
    ) -> Vec<(usize, Result<String, Fault>)> {
        scripts(&Lustre::new(self), certificate, budget)
    }

    pub(super) fn reading(&self) -> format::Reading {
        let RuntimeChecks { overflow, division, bounds, domain } = self.rules.runtime_checks;
        let flags = [
            ("modular", self.rules.modular),
            ("compositional", !matches!(self.rules.abstraction, Abstraction::None)),
            ("check-overflow", overflow),
            ("check-division", division),
            ("check-bounds", bounds),
            ("check-domain", domain),
            ("check-float", self.rules.check_float),
        ];
        let flags =
            flags.into_iter().filter(|(_, is_given)| *is_given).map(|(flag, _)| flag.to_owned());
        let real_as = self.rules.real_as.map(|ty| format!("real-as {}", ty.name()));
        let int_as = self.rules.int_as.map(|ty| format!("int-as {}", ty.name()));
        let constants = self.ast.amendments.iter().filter_map(|own| match &own.target {
            crate::lustre::Target::Constant(name) => Some(format!("const {name}={}", own.text)),
            crate::lustre::Target::Assertion(_) => None,
        });
        format::Reading {
            dialect: self.dialect().name().into(),
            main: self.rules.main.clone(),
            flags: flags.chain(real_as).chain(int_as).chain(constants).collect(),
        }
    }
}

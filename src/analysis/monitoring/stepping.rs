//! Generated monitors that evaluate data and count windows.

use super::compile::Compiler;
use super::panel::without_memory_of_violations;
use super::plan::{self, Direct, LONG_REACH, Settings};
use super::{Assumption, Generation, Requirement};
use crate::analysis::{LoadError, Message};
use crate::budget::{Budget, Stop};
use crate::rv::Level;
use crate::rv::emit::{self, Field, Files, Language, Listed, StepListing};
use crate::smv::{Domain, Variable};

/// The work that a table gets where a step function could take its place: about a second.
const TABLE_WORK: u64 = 150_000_000;

impl Assumption {
    /// A table for one formula wherever that can be made, as its interface is NuRV's; and else a
    /// step function.
    pub fn generate_any(
        &mut self,
        requirements: &[Requirement],
        settings: Settings,
        generation: Generation,
        budget: &Budget,
    ) -> Result<Files, LoadError> {
        let needs_table = generation.is_ternary
            || generation.observed.is_some()
            || generation.encoded.is_some()
            || generation.level != Level::Resettable
            || settings.forces_automata()
            || !matches!(generation.language, Language::C | Language::Rust | Language::Fmu);
        let needs_step = settings.is_direct || !settings.is_prompt();
        let requirement = match (requirements, needs_table, needs_step) {
            ([only], _, false) => only,
            (_, false, _) => {
                return self.generate_step(requirements, settings, &generation, budget);
            }
            _ => {
                return Err(LoadError::unplaced(
                    "several requirements, `--late`, `--violations`, `--time` and `--engine direct` need a \
                     step function, which exists in C and Rust and as an FMU, and has no `--level`, `--ternary` or `--observe`",
                ));
            }
        };
        let temporal = requirement
            .unrolled()
            .filter(|_| needs_table || requirement.formula.reach() <= LONG_REACH);
        let too_long = || {
            LoadError::unplaced("no code can be generated: the windows are too long for a table")
        };
        let table = |this: &mut Self| match &temporal {
            Some(temporal) => {
                this.generate((temporal, &requirement.text), generation.clone(), budget)
            }
            None => Err(too_long()),
        };
        if needs_table {
            return table(self);
        }
        let known_warnings = self.warnings.len();
        let step = match self.generate_step(requirements, settings, &generation, budget) {
            Ok(files) => files,
            Err(refusal @ LoadError::Refused(_)) if temporal.is_some() => {
                self.warnings.truncate(known_warnings);
                return table(self).map_err(|error| together(error, refusal));
            }
            Err(error) => return Err(error),
        };
        let limited = || match table(self) {
            Err(LoadError::Stopped(stop)) => Err(stop),
            other => Ok(other.ok()),
        };
        if let Some(files) =
            budget.limited(TABLE_WORK, limited).map_err(LoadError::Stopped)?.flatten()
        {
            self.warnings.truncate(known_warnings);
            return Ok(files);
        }
        Ok(step)
    }

    fn generate_step(
        &mut self,
        requirements: &[Requirement],
        settings: Settings,
        generation: &Generation,
        budget: &Budget,
    ) -> Result<Files, LoadError> {
        let name = &generation.checked_name()?;
        let mut compiler = Compiler::new(self, settings.mode);
        let mut listed = Vec::new();
        let mut remark = match settings {
            _ if settings.mode.counts_all => {
                "A verdict is false at each step that shows a violation, and else unknown."
            }
            _ if settings.is_prompt() => {
                "A verdict comes at the first step at which it is certain."
            }
            _ => "A verdict comes at the first step that shows it.",
        }
        .to_owned();
        for requirement in requirements {
            let watched = match settings.mode.counts_all {
                true => without_memory_of_violations(requirement.clone()),
                false => requirement.clone(),
            };
            let output = match self.direct(&mut compiler, &watched, settings, budget)? {
                Direct::Fits(output) => output,
                Direct::NeverTrue(output) => {
                    let text = format!(
                        "the monitor of `{}` never says `true`, even where the \
                        assumption leaves no way to violate it",
                        requirement.name
                    );
                    self.warnings.push(Message::warning(text));
                    remark = "The verdict false comes at the first step at which it is certain."
                        .to_owned();
                    output
                }
                Direct::Unfit { reason, is_only_late } => {
                    return Err(LoadError::unplaced(plan::explanation(
                        requirement,
                        reason,
                        is_only_late,
                    )));
                }
            };
            let concerns = self.is_free.then(|| self.variables_of(requirement));
            listed.push(Listed {
                name: &requirement.name,
                text: &requirement.text,
                output,
                concerns,
            });
        }
        let field = |variable: &Variable| Field {
            name: variable.name.clone(),
            term: variable.now,
            domain: match &variable.domain {
                symbols @ Domain::Symbols(_) => format!("a position in {symbols}, from 0"),
                other => other.to_string(),
            },
        };
        let fields: Vec<Field> = self.model.variables.iter().map(field).collect();
        let (program, stem) = (&compiler.program, generation.stem);
        let listing = StepListing {
            program,
            requirements: &listed,
            fields: &fields,
            stem,
            name,
            remark: &remark,
        };
        listing.files(generation.language).map_err(refusal)
    }
}

impl Generation<'_> {
    /// The name of the function, class or module.
    pub(super) fn checked_name(&self) -> Result<String, LoadError> {
        let is_java = self.language == Language::Java;
        let name = emit::identifier(self.name.unwrap_or(self.stem));
        match self.name.or(is_java.then_some(self.stem)).filter(|&chosen| chosen != name) {
            Some(chosen) => {
                Err(LoadError::unplaced(format!("`{chosen}` cannot name a monitor; try `{name}`")))
            }
            None if is_java && name != self.stem => {
                Err(LoadError::unplaced("a Java class must have the name of its file"))
            }
            None => Ok(name),
        }
    }
}

pub(super) fn refusal(stop: Stop) -> LoadError {
    match stop {
        Stop::Incomplete(reason) => {
            LoadError::unplaced(format!("no code can be generated: {reason}"))
        }
        other => LoadError::Stopped(other),
    }
}

/// Why there is neither a table nor a step function.
fn together(table: LoadError, step: LoadError) -> LoadError {
    match (table, step) {
        (LoadError::Refused(table), LoadError::Refused(step)) if table.text != step.text => {
            LoadError::unplaced(format!("{}. As a step function: {}", table.text, step.text))
        }
        (table, _) => table,
    }
}

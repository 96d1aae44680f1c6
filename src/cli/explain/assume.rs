//! `lustrate assume`.

use clap::Args;

use super::{Common, gravest, run};
use crate::analysis::{AssumeOptions, CheckOptions, LoadError, Message, Property, Remedy, Verdict};
use crate::cli::check::{exit_code, unmatched};
use crate::cli::{Console, Exit, console};
use crate::report::html::Page;
use crate::report::{insight, json, text};

#[derive(Args)]
pub struct Assume {
    #[command(flatten)]
    common: Common,
    /// Repair only the properties with this name, in which * and ? are wildcards; may be repeated
    #[arg(long, value_name = "NAME")]
    property: Vec<String>,
    /// Restrict only these inputs; a list with commas [default: those after `assumption_vars`, or all]
    #[arg(long, value_name = "INPUT", value_delimiter = ',')]
    inputs: Vec<String>,
}

pub fn assume(arguments: &'static Assume, console: &mut Console) -> Exit {
    let common = &arguments.common;
    let check = CheckOptions {
        jobs: console::jobs(common.jobs),
        properties: arguments.property.clone(),
        ..CheckOptions::default()
    };
    let options = AssumeOptions { inputs: arguments.inputs.clone(), check };
    let keys = ["properties", "assumptions"];
    run((common, common.reading.options()), keys, console, |model, budget, session| {
        // A counterexample comes soon or not at all, and the search needs most of the time.
        let properties = model.check(&options.check, &budget.share(3), &mut |finding| {
            session.tell(|| text::finding(finding, false));
        });
        if let Some(cause) = unmatched(&arguments.property, &properties, budget) {
            return Err(LoadError::unplaced(cause));
        }
        let found = model.assume(&properties, &options, budget)?;
        for assumption in &found {
            session.tell(|| insight::assumption(assumption, &properties));
        }
        let mut rest: Vec<Property> = Vec::new();
        for (position, property) in properties.iter().enumerate() {
            if found.iter().all(|own| !own.properties.contains(&position)) {
                rest.push(property.clone());
            }
        }
        if found.is_empty() {
            session.warn(Message::warning("no safety property is falsifiable"));
        }
        for property in rest.iter().filter(|own| own.verdict == Verdict::Falsifiable) {
            let name = &property.name;
            let text = format!("`{name}` is no safety property of a node, so it is not repaired");
            session.warn(Message::warning(text));
        }
        let exits = found.iter().map(|own| match own.remedy {
            Remedy::Found(_) => Exit::Holds,
            Remedy::Impossible => Exit::Refuted,
            Remedy::Unknown(_) => Exit::Undecided,
        });
        let page = Page { properties: &properties, assumptions: &found, ..Page::default() };
        let published = session.publish(Some(model), page);
        let results = [
            properties.iter().map(|own| json::property(own, false)).collect(),
            found.iter().map(insight::assumption_json).collect(),
        ];
        Ok((gravest(exits.chain([exit_code(&rest), published])), results))
    })
}

//! Properties, traces and results, as NuRV's shell shows them.

pub mod boolean_model;
pub mod nusmv;

use std::ops::Range;

use super::text;
use crate::analysis::monitoring::Row;
use crate::analysis::{Property, Value, signals};
use crate::smv::{Domain, Logic, Model, Specification};
use crate::term;

const DEMONSTRATED: &str = "-- as demonstrated by the following execution sequence\n";

pub const PROPERTY_LIST: &str = "\
**** PROPERTY LIST [ Type, Status, Counter-example Number, Name ] ****
--------------------------  PROPERTY LIST  -------------------------
";

pub fn property(index: usize, specification: &Specification, status: &str) -> String {
    let kind = match specification.logic {
        Logic::None => "Invar",
        Logic::Ltl => "LTL",
        Logic::Ctl => "CTL",
        Logic::Psl => "PSL",
        Logic::Compute => "Quantitative",
    };
    let name = specification.name.as_deref().unwrap_or("N/A");
    format!("{index:03} : {} \n  [{kind:<15}{status:<15}N/A    {name}]\n", specification.text)
}

/// The variables that some `steps` of the trace with this `number` observe.
pub fn trace(model: &Model, number: usize, rows: &[Row], steps: Range<usize>) -> String {
    let mut text =
        format!("    <!-- ################### Trace number: {number} ################### -->\n");
    for step in steps {
        text += &format!("  -> State: {number}.{} <-\n", step + 1);
        for variable in &model.variables {
            for (_, value) in rows[step].values.iter().filter(|entry| entry.0 == variable.now) {
                let value =
                    nusmv::constant(&shown(&variable.domain, value), &variable.domain.to_string());
                text += &format!("    {} = {value}\n", variable.name);
            }
        }
    }
    text
}

/// The counterexample of `property` in the form of `check`, if it has one.
pub fn counterexample(property: &Property) -> Option<String> {
    let trace = property.trace.as_ref()?;
    let ending =
        property.argument.iter().map(|argument| super::argument::text(argument, trace.steps));
    Some(format!("{DEMONSTRATED}{}{}", text::execution(trace), ending.collect::<String>()))
}

/// A value of a variable of `domain`, as reports show it.
pub fn shown(domain: &Domain, value: &term::Value) -> Value {
    signals::shown(domain.sort(), &domain.notation(), value)
}

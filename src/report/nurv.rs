//! Properties, traces and results, as NuRV's shell shows them.

use std::ops::Range;

use super::text;
use crate::analysis::monitoring::Row;
use crate::analysis::{Property, Value, Verdict, specifications};
use crate::smv::{Claim, Logic, Model, Specification};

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
                let value = match specifications::shown(&variable.domain, value) {
                    Value::Bool(truth) => truth.to_string().to_uppercase(),
                    other => other.to_string(),
                };
                text += &format!("    {} = {value}\n", variable.name);
            }
        }
    }
    text
}

pub fn result(specification: &Specification, property: &Property) -> String {
    let kind = if matches!(specification.claim, Claim::Invariant(_)) {
        "invariant"
    } else {
        "specification"
    };
    let answer = match &property.verdict {
        Verdict::Valid => "true".to_owned(),
        Verdict::Unknown(stop) => format!("unknown ({stop})"),
        Verdict::InternalError(cause) => format!("unknown (internal error: {cause})"),
        _ => "false".to_owned(),
    };
    let evidence = property.trace.as_ref().map(|trace| {
        let ending =
            property.argument.as_ref().map(|argument| super::argument::text(argument, trace.steps));
        let opening = "-- as demonstrated by the following execution sequence";
        format!("{opening}\n{}{}", text::execution(trace), ending.unwrap_or_default())
    });
    format!("-- {kind} {}  is {answer}\n{}", specification.text, evidence.unwrap_or_default())
}

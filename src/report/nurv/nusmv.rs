//! Results, traces and facts about the states, in the lines that NuSMV prints.

use num_bigint::BigUint;
use num_traits::{ToPrimitive, Zero};

use super::DEMONSTRATED;
use crate::analysis::{Argument, Property, Value, Verdict};
use crate::mc::live::branching::{Census, Deadlock};
use crate::smv::{Domain, Logic, Model, Specification};

const RULE: &str = "######################################################################\n";

/// The values of one variable along a trace.
pub struct Column<'a> {
    pub name: &'a str,
    pub type_name: String,
    pub is_input: bool,
    pub values: Vec<Option<Value>>,
}

/// A trace that is to be printed.
pub struct Trace<'a> {
    pub number: usize,
    pub description: &'a str,
    pub kind: &'a str,
    pub columns: Vec<Column<'a>>,
    /// The steps that are shown, in order. The last of a lasso is the start of its loop again.
    pub steps: Vec<usize>,
    pub loop_start: Option<usize>,
    /// Whether a value is shown also where it has not changed.
    pub is_verbose: bool,
}

/// `value` as a constant of the type `type_name`.
pub fn constant(value: &Value, type_name: &str) -> String {
    let word = type_name.strip_suffix(']').and_then(|rest| rest.split_once("signed word["));
    match (value, word) {
        (Value::Bool(truth), _) => truth.to_string().to_uppercase(),
        (_, Some((signedness, width))) => {
            let number = value.to_string();
            let (sign, digits) = number.split_at(usize::from(number.starts_with('-')));
            format!("{sign}0{}d{width}_{digits}", if signedness.is_empty() { 's' } else { 'u' })
        }
        _ => value.to_string(),
    }
}

impl Trace<'_> {
    /// The lines for the inputs, or for the others, at the shown step at this `position`.
    fn values(&self, position: usize, are_inputs: bool) -> String {
        let before =
            position.checked_sub(1).filter(|_| !self.is_verbose).map(|own| self.steps[own]);
        let line = |column: &Column| {
            let value = &column.values[self.steps[position]];
            let shown = value
                .as_ref()
                .filter(|_| before.is_none_or(|step| column.values[step] != *value))?;
            Some(format!("    {} = {}\n", column.name, constant(shown, &column.type_name)))
        };
        self.columns
            .iter()
            .filter(|column| column.is_input == are_inputs)
            .filter_map(line)
            .collect()
    }

    pub fn text(&self) -> String {
        let Trace { number, description, kind, .. } = self;
        let mut text = format!("Trace Description: {description} \nTrace Type: {kind} \n");
        let has_inputs = self.columns.iter().any(|column| column.is_input);
        for position in 0..self.steps.len() {
            let count = self.steps[0] + position + 1;
            if position > 0 && has_inputs {
                text += &format!(
                    "  -> Input: {number}.{count} <-\n{}",
                    self.values(position - 1, true)
                );
            }
            text.extend((Some(position) == self.loop_start).then_some("  -- Loop starts here\n"));
            text += &format!("  -> State: {number}.{count} <-\n{}", self.values(position, false));
        }
        text
    }
}

/// The line with the verdict of `property`, which a range check has no `specification` for.
pub fn result(specification: Option<&Specification>, property: &Property) -> String {
    let answer = match (&property.verdict, &property.argument) {
        (_, Some(Argument::Distance { value })) => value.clone(),
        (Verdict::Valid, _) => "true".to_owned(),
        (Verdict::Unknown(stop), _) => format!("unknown ({stop})"),
        (Verdict::InternalError(cause), _) => format!("unknown (internal error: {cause})"),
        _ => "false".to_owned(),
    };
    let kind = match specification.map_or(Logic::None, |own| own.logic) {
        Logic::None => "invariant",
        Logic::Compute => "the result of",
        _ => "specification",
    };
    let text = specification.map_or(&property.name, |own| &own.text);
    let context = if property.instance.is_empty() {
        String::new()
    } else {
        format!(" IN {}", property.instance)
    };
    format!("-- {kind} {text}{context}  is {answer}\n")
}

/// The counterexample of `property` as the trace with this `number`, if it has one.
pub fn counterexample(property: &Property, description: &str, number: usize) -> Option<String> {
    let execution = property.trace.as_ref()?;
    let streams = execution.nodes.iter().flat_map(|node| &node.streams);
    let columns = streams.map(|stream| Column {
        name: &stream.name,
        type_name: stream.type_name.clone(),
        is_input: stream.role == crate::lustre::Role::Input,
        values: stream.values.clone(),
    });
    let (loop_start, remark) = match &property.argument {
        Some(Argument::Lasso { loop_start }) => (Some(*loop_start), String::new()),
        other => (
            None,
            other.iter().map(|own| crate::report::argument::text(own, execution.steps)).collect(),
        ),
    };
    let steps = (0..execution.steps).chain(loop_start).collect();
    let kind = "Counterexample";
    let trace = Trace {
        number,
        description,
        kind,
        columns: columns.collect(),
        steps,
        loop_start,
        is_verbose: false,
    };
    Some(format!("{DEMONSTRATED}{}{remark}", trace.text()))
}

/// `count`, and its logarithm to six digits.
fn with_logarithm(count: &BigUint) -> String {
    let dropped = count.bits().saturating_sub(64);
    let logarithm = (count >> dropped).to_f64().map_or(0.0, f64::log2) + dropped as f64;
    let places = 5_usize.saturating_sub(logarithm.max(1.0).log10() as usize);
    let digits = format!("{logarithm:.places$}");
    match count.is_zero() {
        true => "0 (2^-inf)".to_owned(),
        false => format!("{count} (2^{})", digits.trim_end_matches('0').trim_end_matches('.')),
    }
}

pub fn census(model: &Model, Census { reachable, diameter }: &Census) -> String {
    let size = |domain: &Domain| match (domain, domain.bounds()) {
        (Domain::Integers(values), _) => BigUint::from(values.len()),
        (_, Some((low, high))) => BigUint::from(high.abs_diff(low)) + 1_u8,
        (&Domain::Word { width, .. }, _) => BigUint::from(1_u8) << width,
        _ => BigUint::from(2_u8),
    };
    let all: BigUint =
        model.variables.iter().filter(|own| !own.is_input).map(|own| size(&own.domain)).product();
    let (reachable, all) = (with_logarithm(reachable), with_logarithm(&all));
    format!("{RULE}system diameter: {diameter}\nreachable states: {reachable} out of {all}\n{RULE}")
}

pub fn totality(model: &Model, deadlock: Option<&Deadlock>) -> String {
    let Some(Deadlock { values, is_reachable }) = deadlock else {
        return format!("{RULE}The transition relation is total: No deadlock state exists\n{RULE}");
    };
    let line = |(position, value): &(usize, _)| {
        let variable = &model.variables[*position];
        let shown = super::shown(&variable.domain, value);
        format!("{} = {}\n", variable.name, constant(&shown, &variable.domain.to_string()))
    };
    let state: String = values.iter().map(line).collect();
    let consequence = match is_reachable {
        true => format!("The transition relation is not deadlock-free.\nA deadlock state is:\n{state}"),
        false => "However, all the states without successors are\nnon-reachable, so the machine is deadlock-free.\n".to_owned(),
    };
    format!(
        "{RULE}The transition relation is not total. A state without\nsuccessors is:\n{state}{consequence}{RULE}"
    )
}

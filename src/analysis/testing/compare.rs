//! The back-to-back test: the outputs that a trace records, against those of the model.

use serde_json::Value as Json;

use crate::analysis::execution::Tree;
use crate::analysis::staged::{Staged, TraceFile};
use crate::analysis::stimulus::{self, Step, variable_of};
use crate::analysis::{Inputs, LoadError, Message, Model, Simulation, Value};
use crate::budget::Budget;
use crate::collections::Set;
use crate::lustre::{self, Instances, Role, Type, TypeId, Types, coverage};
use crate::term::Rational;

/// A real or a float may differ from the model's by this much, times its size if that is over 1.
#[derive(Clone)]
pub struct Tolerance(Rational);

impl std::str::FromStr for Tolerance {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = stimulus::number(text).filter(|number| !number.is_negative());
        number.map(Tolerance).ok_or("expected a number that is not negative")
    }
}

/// Scalars are counted once for each step.
#[derive(Default)]
pub struct Comparison {
    pub compared: usize,
    pub different: usize,
    pub first: Option<Difference>,
    pub warnings: Vec<Message>,
}

pub struct Difference {
    /// The output, with the selectors of the scalar.
    pub signal: String,
    pub step: usize,
    /// Where the step is in the trace's file.
    pub place: String,
    pub model: Value,
    pub trace: Value,
}

struct Comparer<'a> {
    types: &'a Types,
    tolerance: Option<&'a Tolerance>,
    /// A column of just such a name is no other stream's, whatever their cases.
    streams: Set<&'a str>,
    step: usize,
    found: Comparison,
    /// The values in the trace for which the model has none.
    skipped: usize,
    /// Whether the output at hand has a column.
    has_column: bool,
}

impl Model {
    /// Simulates `inputs`, and compares each output that it has a value for. Nothing is compared
    /// from the step on that breaks a constraint.
    pub(crate) fn compare(
        &self,
        inputs: &Inputs,
        tolerance: Option<&Tolerance>,
        budget: &Budget,
    ) -> Result<(Simulation, Comparison), LoadError> {
        let in_model = |failure| LoadError::new(&self.sources, failure);
        let program = &self.core.program;
        let instances = &Instances::new(program, self.tested_root().map_err(in_model)?);
        let tree = Tree { sources: &self.sources, program, instances };
        let file = TraceFile::read(inputs)?;
        if file.stimulus.node.is_some() {
            return Err(inputs.refusal("a saved counterexample has no outputs to compare"));
        }
        let staged = Staged::new(tree, inputs, file, budget)?;
        let simulation = staged.simulate(tree, inputs, budget)?;
        let root = tree.node(0);
        let outputs =
            root.outputs.iter().filter(|&&own| root.streams[own].role == Some(Role::Output));
        let outputs: Vec<usize> = outputs.map(|output| output.index()).collect();
        let rows = coverage::measure(program, instances, &[], &staged.scenario, &outputs, budget)
            .map_err(in_model)?
            .values;

        let mut comparer = Comparer {
            types: &program.types,
            tolerance,
            streams: root.streams.iter().map(|stream| &stream.name[..]).collect(),
            step: 0,
            found: Comparison::default(),
            skipped: 0,
            has_column: false,
        };
        let steps = &staged.stimulus.steps;
        let mut has_column: Vec<bool> =
            outputs.iter().map(|&at| steps.names(&root.streams.as_ref()[at].name)).collect();
        for at in 0..steps.count().min(staged.scenario.steps) {
            budget.spend(100 * outputs.len() as u64).map_err(LoadError::Stopped)?;
            let step = steps.get(at).map_err(|cause| inputs.refusal(cause))?;
            comparer.step = at;
            for (position, (&output, row)) in outputs.iter().zip(&rows).enumerate() {
                let stream = &root.streams.as_ref()[output];
                let value = row.get(at).and_then(Option::as_ref);
                (comparer.signal(&step, &stream.name, stream.ty, value))
                    .map_err(|cause| inputs.refusal(format!("{}: {cause}", step.place)))?;
                has_column[position] |= std::mem::take(&mut comparer.has_column);
            }
        }

        let lacking = outputs.iter().zip(&has_column).filter(|(_, has_column)| !**has_column);
        let lacking: Vec<&str> =
            lacking.map(|(&at, _)| &root.streams.as_ref()[at].name[..]).collect();
        let lack = format!("there is no column for the outputs `{}`", lacking.join(","));
        if !lacking.is_empty() && lacking.len() == outputs.len() {
            return Err(inputs.refusal(lack));
        }
        let Comparer { mut found, skipped, .. } = comparer;
        let warnings = [
            outputs.is_empty().then(|| format!("`{}` has no outputs to compare", root.name)),
            (!lacking.is_empty()).then(|| format!("{}: {lack}", inputs.name)),
            (skipped > 0).then(|| {
                format!(
                    "{skipped} of the trace's values are not compared: there the model's are \
                     undefined or absent, or a constraint has failed"
                )
            }),
        ];
        found.warnings.extend(self.choice_of_node());
        found.warnings.extend(warnings.into_iter().flatten().map(Message::warning));
        Ok((simulation, found))
    }
}

impl Comparer<'_> {
    /// Compares `name`, which the trace may give whole or by any of its parts.
    fn signal(
        &mut self,
        step: &Step,
        name: &str,
        ty: TypeId,
        model: Option<&lustre::Value>,
    ) -> Result<(), String> {
        let is_alike = |key: &str| {
            key.eq_ignore_ascii_case(name)
                && (variable_of(key) == variable_of(name)
                    || !self.streams.contains(variable_of(key)))
        };
        let alike = || step.values.iter().find(|(key, _)| is_alike(key)).map(|(_, cell)| cell);
        let Some(cell) = step.values.get(name).or_else(alike) else {
            for (position, part) in self.types.parts(ty).enumerate() {
                let name = format!("{name}{}", self.types.selector(ty, position));
                self.signal(step, &name, part, model.map(|whole| &whole.parts()[position]))?;
            }
            return Ok(());
        };
        self.has_column = true;
        let text = cell.as_str().map(str::trim);
        if cell.is_null() || matches!(text, Some("" | "-")) {
            return Ok(());
        }
        let Some(model) = model else {
            self.skipped += self.types.scalars(ty);
            return Ok(());
        };
        // An irrational number is written as `~` and its first digits.
        let digits = text.and_then(|text| text.strip_prefix('~')).map(Json::from);
        let is_as_written =
            digits.is_some() && text == Some(&Value::new(self.types, ty, model).to_string());
        let given = stimulus::value(self.types, ty, digits.as_ref().unwrap_or(cell))
            .map_err(|cause| format!("`{name}`: {cause}"))?;
        self.values(step, name, ty, model, if is_as_written { model } else { &given });
        Ok(())
    }

    fn values(
        &mut self,
        step: &Step,
        name: &str,
        ty: TypeId,
        model: &lustre::Value,
        given: &lustre::Value,
    ) {
        let types = self.types;
        if types.arity(ty).is_some() {
            for (at, part) in types.parts(ty).enumerate() {
                let name = format!("{name}{}", types.selector(ty, at));
                self.values(step, &name, part, &model.parts()[at], &given.parts()[at]);
            }
            return;
        }
        self.found.compared += 1;
        if model != given && !self.are_near(ty, model, given) {
            self.found.different += 1;
            self.found.first.get_or_insert_with(|| Difference {
                signal: name.to_owned(),
                step: self.step,
                place: step.place.clone(),
                model: Value::new(types, ty, model),
                trace: Value::new(types, ty, given),
            });
        }
    }

    /// The two zeros of a float are near, even without a tolerance.
    fn are_near(&self, ty: TypeId, model: &lustre::Value, given: &lustre::Value) -> bool {
        let number = |value: &lustre::Value| match self.types.get(ty) {
            Type::Real => Some(value.number().clone()),
            Type::Float(format) if format.is_finite(value.number()) => {
                Some(format.real(value.number()))
            }
            _ => None,
        };
        number(model).zip(number(given)).is_some_and(|(model, given)| {
            let size = model.abs().max(Rational::ONE);
            (&model - &given).abs() <= self.tolerance.map_or(Rational::ZERO, |own| &own.0 * &size)
        })
    }
}

//! Reads a trace of the lowered system as a scenario of the program.

use super::Lowered;
use crate::collections::Map;
use crate::lustre::layout::Layout;
use crate::lustre::program::{FunctionId, Instances, Program, Site};
use crate::lustre::simulate::Scenario;
use crate::lustre::types::{Type, TypeId, Types};
use crate::lustre::value::{Value, fit};
use crate::system::Trace;
use crate::term::{self, Function, Sort, Table, Term};

impl Lowered {
    /// The choices that `trace` makes.
    pub fn scenario(&self, program: &Program, instances: &Instances, trace: &Trace) -> Scenario {
        let types = &program.types;
        let mut scenario = Scenario { steps: trace.steps.len(), ..Scenario::default() };
        for &((instance, position), first_input) in &self.choices {
            let ty = program.nodes[instances[instance].node].choices.as_ref()[position].ty;
            let at = |step: &Vec<_>| {
                assemble(&self.layout, types, ty, &mut step.iter().skip(first_input).map(Some))
            };
            scenario.choices.insert((instance, position), trace.steps.iter().map(at).collect());
        }
        let initial: Map<Term, &term::Value> =
            self.system.latches.iter().map(|latch| latch.state).zip(&trace.initial).collect();
        for (&id, latches) in &self.constants {
            let function = &program.functions[id];
            let point =
                function.parameters.iter().map(|&ty| Value::default_of(types, ty)).collect();
            let mut scalars = latches.iter().map(|latch| initial.get(latch).copied());
            scenario
                .functions
                .insert((id, point), assemble(&self.layout, types, function.result, &mut scalars));
        }
        self.add_function_tables(program, trace, &mut scenario);
        scenario
    }

    /// The system's inputs that stand for those of the main node.
    pub fn declared_inputs(&self, program: &Program, instances: &Instances) -> Vec<Term> {
        let choices = program.nodes[instances[0].node].choices.as_ref();
        let own = self
            .choices
            .iter()
            .filter(|((instance, at), _)| *instance == 0 && choices[*at].is_input);
        let scalars = |&((_, at), first): &(Site, usize)| {
            &self.system.inputs[first..][..self.layout.width(&program.types, choices[at].ty)]
        };
        own.flat_map(scalars).copied().collect()
    }

    fn add_function_tables(&self, program: &Program, trace: &Trace, scenario: &mut Scenario) {
        let types = &program.types;
        let owners: Map<Function, FunctionId> = (self.functions.iter())
            .flat_map(|(&id, parts)| parts.iter().map(move |&part| (part, id)))
            .collect();
        for (part, args) in trace.functions.keys() {
            let Some(&id) = owners.get(part) else { continue };
            let function = &program.functions[id];
            let mut flat = args.iter().map(Some);
            let point =
                function.parameters.iter().map(|&ty| assemble(&self.layout, types, ty, &mut flat));
            let parts = self.functions[&id].iter();
            let mut scalars = parts.map(|&part| trace.functions.get(&(part, args.clone())));
            let result = || assemble(&self.layout, types, function.result, &mut scalars);
            scenario.functions.entry((id, point.collect())).or_insert_with(result);
        }
    }
}

/// The value of type `ty` that the next scalars make up.
fn assemble(
    layout: &Layout,
    types: &Types,
    ty: TypeId,
    scalars: &mut dyn Iterator<Item = Option<&term::Value>>,
) -> Value {
    if layout.is_whole(ty) {
        let arrays: Vec<Option<&term::Value>> = scalars.take(layout.width(types, ty)).collect();
        let element = |(part, position): (TypeId, i64)| {
            let index = term::Value::Number(position.into());
            // An array that lists nothing has the default everywhere, whatever its sort.
            let read = |array: &Option<&term::Value>| {
                array
                    .filter(|own| own.listed_scalars() > 0)
                    .map(|own| Table::read(own, Sort::Int, &index))
            };
            let cells: Vec<Option<term::Value>> = arrays.iter().map(read).collect();
            assemble(layout, types, part, &mut cells.iter().map(Option::as_ref))
        };
        return Value::Compound(types.parts(ty).zip(0..).map(element).collect());
    }
    if types.arity(ty).is_some() {
        return Value::Compound(
            types.parts(ty).map(|part| assemble(layout, types, part, scalars)).collect(),
        );
    }
    match (scalars.next().flatten(), types.get(ty)) {
        (None, _) => Value::default_of(types, ty),
        (Some(term::Value::Bool(truth)), _) => Value::Bool(*truth),
        (Some(word), word_type @ Type::Word { .. }) => fit(word_type, word.number().clone()),
        (Some(number), Type::Enum { values, .. })
            if Value::from(number.real()).position(values.len()).is_none() =>
        {
            Value::default_of(types, ty)
        }
        (Some(number), _) => number.real().into(),
    }
}

//! Counterexamples in BTOR2's witness format, which `btorsim` replays.

use crate::problem::{Claim, Graph, Problem, Role, Run, Variable};
use crate::term::{Sort, Table, Value};

/// The witness that `run` refutes the goal at `position`.
pub fn write(problem: &Problem, position: usize, run: &Run) -> String {
    let is_bad = |at: usize| matches!(problem.goals[at].claim, Claim::Invariant(_));
    let number = (0..position).filter(|&at| is_bad(at) == is_bad(position)).count();
    let mut text = format!("sat\n{}{number}\n", if is_bad(position) { 'b' } else { 'j' });
    for (step, state) in run.states.iter().enumerate() {
        let lines = |role: Role, mark: char| -> String {
            let own =
                problem.graph.variables.iter().zip(state).filter(|entry| entry.0.role == role);
            let is_free = |variable: &Variable| step == 0 || variable.next.is_none();
            let mut lines = String::new();
            let mut count = 0;
            for (variable, value) in own {
                // The cells of an array share its number.
                let (name, index) = variable.name.split_once(' ').unwrap_or((&variable.name, ""));
                count += usize::from(!index.contains('1'));
                if is_free(variable) {
                    for words in assignments(&problem.graph, variable.sort, index, value) {
                        lines += &format!("{} {words} {name}{mark}{step}\n", count - 1);
                    }
                }
            }
            lines
        };
        let states = lines(Role::State, '#');
        if !states.is_empty() {
            text += &format!("#{step}\n{states}");
        }
        text += &format!("@{step}\n{}", lines(Role::Input, '@'));
    }
    text + ".\n"
}

/// What stands between the number and the name of a variable, on each of its lines. A cell has an
/// `index`. In a whole array `[*]` is every index, and what no line sets is zero.
fn assignments(graph: &Graph, sort: Sort, index: &str, value: &Value) -> Vec<String> {
    let Some(shape) = graph.array_sorts.shape_of(sort) else {
        return vec![format!("{index} {}", bits(sort, value)).trim_start().to_owned()];
    };
    let Table { fill, places } = Table::of(value, shape.element);
    let everywhere =
        (!fill.number().is_zero()).then(|| format!("[*] {}", bits(shape.element, &fill)));
    let place = |(at, it)| format!("[{}] {}", bits(shape.index, at), bits(shape.element, it));
    everywhere.into_iter().chain(places.iter().map(place)).collect()
}

fn bits(sort: Sort, value: &Value) -> String {
    let width = super::width_of(sort) as usize;
    let digits = value.number().to_bigint().to_str_radix(2);
    "0".repeat(width - digits.len()) + &digits
}

//! Counterexamples in BTOR2's witness format, which `btorsim` replays.

use crate::problem::{Claim, Problem, Role, Run, Variable};
use crate::term::{Sort, Value};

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
                    let space = if index.is_empty() { "" } else { " " };
                    let bits = bits(variable.sort, value);
                    lines += &format!("{}{space}{index} {bits} {name}{mark}{step}\n", count - 1);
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

fn bits(sort: Sort, value: &Value) -> String {
    let width = if let Sort::BitVec(width) = sort { width as usize } else { 1 };
    let digits = value.number().to_bigint().to_str_radix(2);
    "0".repeat(width - digits.len()) + &digits
}

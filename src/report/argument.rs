//! The argument behind a liveness verdict, for people and for programs.

use serde_json::{Value as Json, json};

use crate::analysis::Argument;

/// The characters of a section that text shows. JSON has the rest.
const LONGEST_SECTION: usize = 1200;

fn section(title: &str, lines: &[String]) -> String {
    let by_cases =
        |line: &String| format!("    {}\n", line.replace(" else if ", "\n      else if "));
    let mut body: String = lines.iter().map(by_cases).collect();
    if let Some((end, _)) = body.char_indices().nth(LONGEST_SECTION) {
        body.replace_range(end.., " … (see --json)\n");
    }
    if lines.is_empty() { body } else { format!("  {title}:\n{body}") }
}

fn repeated_steps(loop_start: usize, steps: usize) -> String {
    match steps.saturating_sub(1) {
        last if last == loop_start => format!("  loop: step {last} repeats for ever"),
        last => format!("  loop: steps {loop_start} to {last} repeat for ever"),
    }
}

/// Indented lines that follow the verdict, and the trace of `steps` steps if there is one.
pub fn text(argument: &Argument, steps: usize) -> String {
    match argument {
        Argument::Ranking { ranks, invariant } if ranks.is_empty() => {
            "  no violation is possible after the first step\n".to_owned()
                + &section("invariant", invariant)
        }
        Argument::Ranking { ranks, invariant } => {
            section("each violation lowers these ranks, and no step raises them", ranks)
                + &section("invariant", invariant)
        }
        Argument::Bounded { bound, invariant } => {
            format!("  violations on any run: at most {bound}\n") + &section("invariant", invariant)
        }
        Argument::Relations { ranks, observed, invariant } => {
            section("no two violations agree on all of these", observed)
                + &section("unless one of these ranks falls between them", ranks)
                + &section("invariant", invariant)
        }
        Argument::Distance { value } => format!("  distance: {value}\n"),
        Argument::Fixpoints => "  its equivalent in CTL holds in every initial state\n".to_owned(),
        Argument::Lasso { loop_start } => repeated_steps(*loop_start, steps) + "\n",
        Argument::ConeLasso { loop_start, outside } => {
            repeated_steps(*loop_start, steps)
                + ", but only in the property's cone of influence\n"
                + &section("these streams need not repeat", outside)
        }
        Argument::Recurrence { set, period, ranks } => {
            let title = format!(
                "from step {steps} on, violations can recur for ever, in this set (period {period})"
            );
            section(&title, std::slice::from_ref(set))
                + &section("these ranks count down to the next violation", ranks)
        }
    }
}

pub fn json(argument: &Argument) -> Json {
    match argument {
        Argument::Ranking { ranks, invariant } => {
            json!({ "kind": "ranking", "ranks": ranks, "invariant": invariant })
        }
        Argument::Bounded { bound, invariant } => {
            json!({ "kind": "bounded", "bound": bound, "invariant": invariant })
        }
        Argument::Relations { ranks, observed, invariant } => {
            json!({ "kind": "relations", "ranks": ranks, "observed": observed, "invariant": invariant })
        }
        Argument::Distance { value } => json!({ "kind": "distance", "value": value }),
        Argument::Fixpoints => json!({ "kind": "fixpoints" }),
        Argument::Lasso { loop_start } => json!({ "kind": "lasso", "loop_start": loop_start }),
        Argument::ConeLasso { loop_start, outside } => {
            json!({ "kind": "lasso", "loop_start": loop_start, "cone_only": true, "outside": outside })
        }
        Argument::Recurrence { set, period, ranks } => {
            json!({ "kind": "recurrence", "set": set, "period": period, "ranks": ranks })
        }
    }
}

//! Monitors as models to be verified, and as drawings. Each decision becomes one definition.

use std::collections::BTreeMap;

use super::{Digit, Listing, distinct, identifier, inert};
use crate::budget::Stop;
use crate::rv::automaton::{Decision, Edge};
use crate::rv::{Automaton, Verdict};

const MOST_DRAWN_PATHS: usize = 100_000;
const TOO_LARGE_TO_DRAW: Stop = Stop::Incomplete(
    "the drawing exceeds 100,000 labels; observe less, or choose another language",
);

/// A name for each digit that is a parameter of its own.
fn parameters(digits: &[Digit]) -> Vec<String> {
    distinct(digits.iter().map(|digit| match digit.bit {
        Some(bit) => identifier(&format!("in_{}_{}", digit.name, bit.position)),
        None => identifier(&format!("in_{}", digit.name)),
    }))
}

/// The locations with this verdict, counted from 1.
fn with_verdict(automaton: &Automaton, verdict: Verdict) -> impl Iterator<Item = usize> {
    automaton.verdicts.iter().zip(1..).filter(move |entry| *entry.0 == verdict).map(|entry| entry.1)
}

/// A module whose location is that before the present step, so that its verdict lags by one.
pub fn smv(listing: &Listing) -> String {
    let Listing { automaton, name, digits, .. } = *listing;
    let is_path = |digit: &Digit| {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.[]".contains(c);
        let starts_well = digit.name.starts_with(|c: char| c.is_ascii_alphabetic());
        automaton.radix == 2
            && digit.bit.is_none()
            && starts_well
            && digit.name.chars().all(is_plain)
    };
    // As in NuRV, a member such as `s.x` is reached through the parameter `s`.
    let inputs = digits.iter().zip(parameters(digits));
    let inputs: Vec<String> =
        inputs.map(|(digit, own)| if is_path(digit) { digit.name.clone() } else { own }).collect();
    let mut formals: Vec<&str> = Vec::new();
    for root in inputs.iter().filter_map(|input| input.split(['.', '[']).next()) {
        formals.extend((!formals.contains(&root)).then_some(root));
    }
    formals.extend((!automaton.soft_steps.is_empty()).then_some("_reset"));
    let shown = |edge: Edge| match edge {
        Edge::Location(at) if automaton.verdicts[at as usize] == Verdict::OutOfModel => {
            "0".to_owned()
        }
        Edge::Location(at) => (at + 1).to_string(),
        Edge::Decision(at) => format!("_d{at}"),
    };
    let last = automaton.verdicts.iter().filter(|&&verdict| verdict != Verdict::OutOfModel).count();
    let mut text = listing.preamble("--", &|position| Some(inputs[position].clone()));
    text +=
        "-- The verdict is that of the steps before this one. `_reset`, if present, is soft.\n\n";
    let formals =
        if formals.is_empty() { String::new() } else { format!("({})", formals.join(", ")) };
    text += &format!("MODULE {name}{formals}\nVAR\n  _loc : 0 .. {last};\n");
    text += "  _out : {true, false, unknown, error};\nDEFINE\n";
    for verdict in [Verdict::True, Verdict::False, Verdict::Unknown] {
        let locations: Vec<String> =
            with_verdict(automaton, verdict).map(|at| at.to_string()).collect();
        text += &match &locations[..] {
            [] => format!("  _{} := FALSE;\n", verdict.name()),
            _ => format!("  _{} := _loc in {{{}}};\n", verdict.name(), locations.join(", ")),
        };
    }
    text += "  _error := _loc = 0;\n  _valid := !_error;\n  _concl := _true | _false;\n";
    for (at, Decision { position, branches }) in automaton.decisions.iter().enumerate() {
        let (input, to) = (&inputs[*position], |digit: usize| shown(branches[digit]));
        text += &match automaton.radix {
            2 => format!("  _d{at} := {input} ? {} : {};\n", to(1), to(0)),
            _ => format!(
                "  _d{at} := {input} = 1 ? {} : {input} = 2 ? {} : {};\n",
                to(1),
                to(2),
                to(0)
            ),
        };
    }
    text += "ASSIGN\n  _out := case _true : true; _false : false; _unknown : unknown; TRUE : error; esac;\n";
    text += "  init(_loc) := 1;\n  next(_loc) := case\n";
    for at in 0..last {
        let soft = automaton.soft_steps.get(at).map(|&soft| format!("_reset ? {} : ", shown(soft)));
        text += &format!(
            "    _loc = {} : {}{};\n",
            at + 1,
            soft.unwrap_or_default(),
            shown(automaton.steps[at])
        );
    }
    text + "    TRUE : 0;\n  esac;\n"
}

/// A node with the codes of the C function, and no lag.
pub fn lustre(listing: &Listing) -> String {
    let (Listing { automaton, name, digits, .. }, inputs) = (listing, parameters(listing.digits));
    let shown = |edge: Edge| match edge {
        Edge::Location(at) => (at + 1).to_string(),
        Edge::Decision(at) => format!("d{at}"),
    };
    let ty = if automaton.radix == 2 { "bool" } else { "int" };
    let observed = inputs.iter().zip(*digits).filter(|entry| entry.1.is_observed);
    let formals: String = observed.map(|entry| format!("{}: {ty}; ", entry.0)).collect();
    let mut text = listing.preamble("--", &|at| digits[at].is_observed.then(|| inputs[at].clone()));
    text += "-- Resets: 0 none, 1 hard, 2 soft. Verdicts: 0 unknown, 1 true, 2 false, 3 out of model.\n\n";
    text += &format!("node {name}({formals}reset_kind: int) returns (verdict: int);\n");
    text += "var\n  source, location: int;\n";
    text.extend((0..automaton.decisions.len()).map(|at| format!("  d{at}: int;\n")));
    text += "let\n  source = 1 -> if reset_kind = 1 then 1 else pre location;\n";
    for (at, Decision { position, branches }) in automaton.decisions.iter().enumerate() {
        let (input, to) = (&inputs[*position], |digit: usize| shown(branches[digit]));
        text += &match automaton.radix {
            2 => format!("  d{at} = if {input} then {} else {};\n", to(1), to(0)),
            _ => format!(
                "  d{at} = if {input} = 1 then {} else if {input} = 2 then {} else {};\n",
                to(1),
                to(2),
                to(0)
            ),
        };
    }
    text += "  location =\n";
    for (at, &step) in automaton.steps.iter().enumerate() {
        let target = match automaton.soft_steps.get(at).filter(|&&soft| soft != step) {
            Some(&soft) => format!("(if reset_kind = 2 then {} else {})", shown(soft), shown(step)),
            None => shown(step),
        };
        text += &match at + 1 {
            last if last == automaton.steps.len() => format!("    {target};\n"),
            own => format!("    if source = {own} then {target} else\n"),
        };
    }
    text += "  verdict =\n";
    for verdict in [Verdict::True, Verdict::False, Verdict::OutOfModel] {
        let tests: Vec<String> =
            with_verdict(automaton, verdict).map(|at| format!("location = {at}")).collect();
        if !tests.is_empty() {
            text += &format!("    if {} then {} else\n", tests.join(" or "), verdict as u8);
        }
    }
    text + "    0;\ntel\n"
}

/// A Graphviz drawing. Dashed edges are taken after a soft reset.
pub fn dot(listing: &Listing) -> Result<String, Stop> {
    let (automaton, mut paths) = (listing.automaton, 0);
    let mut text = listing.preamble("//", &|_| None);
    text += &format!(
        "digraph \"{}\" {{\n  rankdir=LR;\n  start [shape=point];\n  start -> 1;\n",
        listing.name
    );
    for (verdict, at) in automaton.verdicts.iter().zip(1..) {
        let shape = if *verdict == Verdict::Unknown { "ellipse" } else { "box" };
        text += &format!("  {at} [label=\"{at}\\n{}\", shape={shape}];\n", verdict.name());
    }
    for (steps, style) in [(&automaton.steps, "solid"), (&automaton.soft_steps, "dashed")] {
        for (&step, source) in steps.iter().zip(1..) {
            let mut labels: BTreeMap<u32, Vec<String>> = BTreeMap::new();
            let mut pending = vec![(step, Vec::new())];
            while let Some((edge, literals)) = pending.pop() {
                match edge {
                    Edge::Location(_) if paths >= MOST_DRAWN_PATHS => {
                        return Err(TOO_LARGE_TO_DRAW);
                    }
                    Edge::Location(target) => {
                        let label = if literals.is_empty() {
                            "TRUE".to_owned()
                        } else {
                            literals.join(" & ")
                        };
                        labels.entry(target + 1).or_default().push(label);
                        paths += 1;
                    }
                    Edge::Decision(at) => {
                        let Decision { position, branches } = &automaton.decisions[at as usize];
                        let label = inert(&listing.digits[*position].label());
                        let label = if label.contains(' ') { format!("({label})") } else { label };
                        let signs: &[&str] =
                            if automaton.radix == 2 { &["!", ""] } else { &["?", "", "!"] };
                        for (&branch, sign) in branches.iter().zip(signs) {
                            pending.push((
                                branch,
                                [&literals[..], &[format!("{sign}{label}")]].concat(),
                            ));
                        }
                    }
                }
            }
            for (target, ways) in labels {
                text += &format!(
                    "  {source} -> {target} [label=\"{}\", style={style}];\n",
                    ways.join("\\n")
                );
            }
        }
    }
    Ok(text + "}\n")
}

//! `hors` and `horsat2`, on the cases in this folder and on the examples.
//!
//! A file holds cases, each starting at a line `/* case: title */`, and each run in every mode.
//! Comments that open with `/*-->` say what must happen:
//!
//! - `satisfied`, or `violated: counterexample`. If that ends in `...`, it is only a beginning.
//! - `violated by a strategy`, if only an infinite path is rejected.
//! - `valid`, `invalid: part of the counterexample`, or `invalid by types`, for `%HES`.
//! - `error: text` and `warning: text` give part of a message about their line.

mod evidence;
mod formulas;
mod games;

use std::fs;

use serde_json::Value;

use super::{files, folder, items, run, scratch};

const MODES: [&str; 3] = ["--mode=auto", "--mode=correlated", "--mode=merged"];

fn check(case: &str, mode: &str) {
    let room = scratch(if case.contains("%HES") { "formula" } else { "scheme" });
    let certificate = format!("--certificate={}", room.display());
    let outcome =
        run(&["hors", "-", "--json", "--environment", "--timeout=60", mode, &certificate], case);
    let (report, mut code) = (outcome.json(), None);
    let context = format!("{mode}\n{case}\n{}{:.2000}", outcome.err, outcome.out);
    for (line, number) in case.lines().zip(1..) {
        let Some((_, note)) = line.split_once("/*--> ") else { continue };
        let note = note.trim_end_matches(" */");
        let (kind, text) = note.split_once(": ").unwrap_or((note, ""));
        let says = |m: &Value| {
            m["severity"] == kind
                && m["line"] == number
                && m["text"].as_str().unwrap().contains(text)
        };
        let found = &report["result"]["counterexample"];
        let (holds, exit) = match kind {
            "warning" => (items(&report["messages"]).iter().any(says), code),
            "error" => (items(&report["messages"]).iter().any(says), Some(3)),
            "violated by a strategy" => {
                (report["result"]["environment"]["kind"] == "strategy", Some(40))
            }
            "invalid by types" => (report["result"]["environment"].is_object(), Some(40)),
            "invalid" => (run(&["hors", "-"], case).out.contains(text), Some(40)),
            "satisfied" | "valid" => (report["result"]["environment"].is_object(), Some(0)),
            _ => match (text.strip_suffix("..."), found["text"].as_str().unwrap_or_default()) {
                (Some(start), all) => {
                    let is_marked = all.ends_with("...") && found["complete"] == false;
                    (all.starts_with(start) && is_marked, Some(40))
                }
                (None, all) => (all == text && found["complete"] == true, Some(40)),
            },
        };
        assert!(holds, "no `{note}` in {context}");
        code = exit;
    }
    assert_eq!(Some(outcome.code), code, "{context}");
    if outcome.code != 3 {
        let verdict = report["result"]["verdict"].as_str().unwrap();
        assert_eq!(["satisfied", "valid"].contains(&verdict), outcome.code == 0, "{context}");
        assert_eq!(super::certificates::fault(&room, case, &[verdict]), None, "{context}");
    }
}

#[test]
fn cases_and_examples() {
    let mut count = 0;
    for file in [files(&folder("tests/hors"), "hrs"), files(&folder("examples"), "hrs")].concat() {
        let text = fs::read_to_string(file).unwrap().replace("\n/* case:", "\0/* case:");
        for case in text.split('\0') {
            MODES.iter().for_each(|mode| check(case, mode));
            count += 1;
        }
    }
    assert!(count > 40);
}

#[test]
fn formulas_and_examples() {
    let mut count = 0;
    for file in [files(&folder("tests/hors"), "hes"), files(&folder("examples"), "hes")].concat() {
        let text = fs::read_to_string(file).unwrap().replace("\n/* case:", "\0/* case:");
        count += text.split('\0').map(|case| check(case, "--jobs=1")).count();
    }
    assert!(count > 40);
}

#[test]
fn deep_and_long_formulas_are_decided() {
    let count = 20_000;
    let nested = format!("S =v {}n <= n{}.", "(".repeat(count), ")".repeat(count));
    let sum = format!("S =v n{} > n.", " + 1".repeat(count));
    let chain: String = (0..count).map(|n| format!("F{n} x =v F{} (x + 1). ", n + 1)).collect();
    let chain = format!("S =v F0 n. {chain} F{count} x =v x != 0.");
    let doubling: String =
        (0..60).map(|n| format!("F{n} k =v F{0} k /\\ F{0} k. ", n + 1)).collect();
    let doubling = format!("S =v F0 (\\x. x > 0). {doubling} F60 k =v k 1.");
    for (rules, code) in [(nested, 0), (sum, 0), (chain, 40), (doubling, 0)] {
        assert_eq!(run(&["hors", "-"], format!("%HES {rules}")).code, code, "{rules:.60}");
    }
}

#[test]
fn the_bounded_search_finds_violations_and_proves_nothing() {
    let search = |text: &str| run(&["hors", "-", "--mode=bounded"], text);
    assert_eq!(search(VIOLATED).out, run(&["hors", "-"], VIOLATED).out);
    assert_eq!(search(SATISFIED).code, 30);
    let past_divergence =
        "%BEGING S -> br L (a d). L -> L. %ENDG %BEGINA q br -> q q. q a -> q. %ENDA";
    assert!(search(past_divergence).out.ends_with("(br,2)(a,1)(d,0)\n"));
}

const VIOLATED: &str = "%BEGING S -> a (b c). %ENDG\n%BEGINA q a -> q. q c -> . %ENDA\n";
const SATISFIED: &str = "%BEGING S -> F c. F x -> a x. %ENDG\n%BEGINA q a -> q. q c -> . %ENDA\n";

#[test]
fn horsat2_keeps_its_lines_flags_and_exit_codes() {
    let saved = scratch("horsat2").join("result");
    let horsat2 = |flags: &[&str], input: &str| {
        let outcome = run(&[&["horsat2", "-o", saved.to_str().unwrap()], flags].concat(), input);
        assert_eq!(outcome.code, 0, "{}", outcome.err);
        (
            outcome.out.lines().map(str::to_owned).collect::<Vec<_>>(),
            fs::read_to_string(&saved).unwrap(),
        )
    };
    let (lines, file) = horsat2(&[], VIOLATED);
    assert!(lines[0].starts_with("HorSat2 0.95") && lines[9].starts_with("Elapsed Time: "));
    assert_eq!(lines[1], "reading standard input ...");
    assert_eq!(
        lines[6..9],
        ["The property is NOT satisfied.", "A counterexample is:", "(a,1)(b,0)"]
    );
    assert_eq!(file, "VIOLATED\n(a,1)(b,0)\n");
    let (lines, file) = horsat2(&["-merge", "-noce", "-n", "3"], VIOLATED);
    assert_eq!((lines.len(), &*file), (8, "VIOLATED\n"));
    let (lines, file) = horsat2(&["-cert"], SATISFIED);
    assert_eq!(lines[6..8], ["The property is satisfied.", "Constant types:"]);
    assert_eq!(file, "SATISFIED\n");

    let code = |flags: &[&str], input: &str| run(&[&["horsat2"], flags].concat(), input).code;
    assert_eq!(code(&["absent.hrs"], ""), 255);
    assert_eq!(code(&["-n", "x"], SATISFIED), 255);
    assert_eq!(code(&[], "%BEGING S -> ."), 255);
    assert_eq!(code(&[], "%HES S =v true."), 255);
    assert_eq!(code(&[], &SATISFIED.replace("F c", "G c")), 2);
}

#[test]
fn evidence_is_written_for_people_and_for_graphviz() {
    let path = scratch("graphviz").join("tree.dot");
    assert_eq!(run(&["hors", "-", "--dot", path.to_str().unwrap()], VIOLATED).code, 40);
    let graph = fs::read_to_string(path).unwrap();
    assert!(graph.contains("n1 [label=\"b\", color=red]") && graph.contains("n0 -> n1"), "{graph}");
    assert!(run(&["hors", "-", "--environment"], SATISFIED).out.contains("\nF : q -> q\n"));
}

#[test]
fn files_are_read_as_editors_save_them() {
    let reference = run(&["hors", "-"], VIOLATED).out;
    let windows = format!("\u{feff}{}", VIOLATED.replace('\n', "\r\n"));
    let wide = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for form in [windows.into_bytes(), wide, [b"/* Schr\xf6der */", VIOLATED.as_bytes()].concat()] {
        assert_eq!(run(&["hors", "-"], form).out, reference);
    }
}

#[test]
fn deep_and_long_schemes_are_decided() {
    let count = 100_000;
    let nested = format!("S -> {}c{}.", "a (".repeat(count), ")".repeat(count));
    let chain: String = (0..count).map(|n| format!("F{n} f -> F{} f. ", n + 1)).collect();
    for rules in [nested, format!("S -> F0 a. {chain} F{count} f -> f c.")] {
        for (leaf, code) in [("c", 0), ("d", 40)] {
            let text = format!("%BEGING {rules} %ENDG %BEGINA q a -> q. q {leaf} -> . %ENDA");
            let outcome = run(&["hors", "-"], text);
            assert!(outcome.code == code && !outcome.out.contains("..."), "{}", outcome.err);
        }
    }
}

#[test]
fn a_transition_with_an_exponential_normal_form_is_decided() {
    let pairs = 40;
    let ways: Vec<_> =
        (0..pairs).map(|n| format!("({},q) /\\ ({},q)", 2 * n + 1, 2 * n + 2)).collect();
    for (last, code) in [("c", 0), ("d", 40)] {
        let text = format!(
            "%BEGING S -> wide {} c {last}. %ENDG %BEGINR wide -> {}. c -> 0. d -> 0. %ENDR
             %BEGINATA q wide -> {}. q c -> true. %ENDATA",
            "c d ".repeat(pairs - 1),
            2 * pairs,
            ways.join(" \\/ "),
        );
        MODES.iter().for_each(|mode| assert_eq!(run(&["hors", "-", mode], &text).code, code));
    }
}

#[test]
fn many_independent_arguments_need_no_flag() {
    let count = 40;
    let bits = |count: usize| (0..count).map(|n| format!(" b{n}")).collect::<String>();
    let choose = |n| format!("C{n}{0} -> br (C{1}{0} Yes) (C{1}{0} No). ", bits(n), n + 1);
    let body = (0..count).fold("c".to_owned(), |rest, n| format!("Test b{n} ({rest})"));
    let text = format!(
        "%BEGING {} C{count}{} -> {body}. Test b k -> b (b k fail) k. Yes x y -> x. No x y -> y. %ENDG
         %BEGINA q br -> q q. q c -> . %ENDA",
        (0..count).map(choose).collect::<String>(),
        bits(count),
    );
    assert_eq!(run(&["hors", "-", "--timeout=60"], &text).code, 0);
    assert_eq!(run(&["hors", "-", "--timeout=0.05", "--mode=correlated"], &text).code, 30);
}

//! Runs that are stopped in a step that cannot look at the budget: here, waiting for input. Each
//! must end by itself, with the report that it gives on any other stop.

use std::fs;
use std::path::Path;

use super::{Outcome, start};

/// Runs a command whose standard input stays open and silent.
fn starved(command: &str) -> Outcome {
    let words: Vec<&str> = command.split(' ').collect();
    let mut child = start(Path::new(env!("CARGO_TARGET_TMPDIR")), &words);
    let _kept_open = child.stdin.take();
    Outcome::of(child)
}

#[test]
fn json_reports_name_the_stop() {
    for command in ["check -", "realize -", "cores -", "cuts -", "simulate - --steps=1", "hors -"] {
        let outcome = starved(&format!("{command} --json --timeout=0.01"));
        assert_eq!(outcome.code, 30, "{command}");
        assert_eq!(outcome.json()["messages"][0]["text"], "stopped before any result: time-out");
    }
}

#[test]
fn the_files_of_an_earlier_run_are_replaced() {
    let junit = Path::new(env!("CARGO_TARGET_TMPDIR")).join("starved.xml");
    fs::write(&junit, "earlier").unwrap();
    assert_eq!(starved("check - --junit=starved.xml --timeout=0.01").code, 30);
    let written = fs::read_to_string(junit).unwrap();
    assert!(roxmltree::Document::parse(&written).is_ok() && written.contains("time-out"));
}

#[test]
fn the_frames_of_other_tools_are_closed() {
    let json = starved("kind2 -json --timeout 0.01");
    assert_eq!(json.code, 30);
    assert_eq!(json.json().as_array().unwrap().last().unwrap()["value"], "Wallclock timeout.");
    for command in ["kind2 -xml --timeout 0.01", "jkind -xml_to_stdout -timeout 0.01 -"] {
        let out = starved(command).out;
        assert_eq!(
            roxmltree::Document::parse(&out).unwrap().root_element().tag_name().name(),
            "Results"
        );
    }
}

#[test]
fn a_silent_script_is_cut_short() {
    let outcome = starved("smt --timeout=0.01");
    assert_eq!((outcome.code, &outcome.out[..]), (30, ""));
    assert!(outcome.err.contains("time-out"));
}

#[test]
fn a_long_chain_of_calls_is_listed_as_far_as_there_is_room() {
    let link = |n: usize| {
        format!(
            "node f{}(x: int) returns (y: int); con assume true; noc let y = f{n}(x); tel\n",
            n + 1
        )
    };
    let chain: String = (0..1200).map(link).collect();
    let model = format!("node f0(x: int) returns (y: int); let y = x; tel\n{chain}");
    let outcome = crate::run(&["check", "-", "--timeout=60"], model);
    assert_eq!(outcome.code, 30, "{}", outcome.err);
    assert!(outcome.out.contains("nested too deeply") && outcome.out.contains(" valid, 1 unknown"));
}

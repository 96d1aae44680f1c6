//! Long traces: their files, their replay against one that takes every step, and their certificates.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{Outcome, files, items, run, scratch};

/// It needs 2,000 steps with `a` alone, and then 10^9 with `b` alone.
const LATE: &str = "node late(a, b: bool) returns (x, y: int);
let
  assert a xor b;
  x = (0 -> pre x) + (if a then 1 else 0);
  y = if b and x = 2000 then (0 -> pre y) + 1 else 0;
  check \"early\" y < 1000000000;
tel";

const DEADLINE: &str = "node imported valve(fault: bool) returns (stop: bool);
(*@contract
  var a: int = 0 -> if fault then (if pre a < 20000 then pre a + 1 else pre a) else 0;
  var b: int = 0 -> if a >= 20000 then pre b + 1 else 0;
  guarantee \"in time\" b >= 50000 => stop;
  guarantee \"not under a fault\" fault => not stop;
*)";

/// Runs `command` on `model`, and returns its outcome and its certificate.
fn certified(room: &Path, command: &str, model: &str) -> (Outcome, Value) {
    let outcome = run(&[command, "-", "--certificate", room.to_str().unwrap()], model);
    let text = fs::read_to_string(room.join("certificate.json")).unwrap();
    (outcome, serde_json::from_str(&text).unwrap())
}

fn verify(room: &Path, model: &str, certificate: &Value) -> i32 {
    fs::write(room.join("certificate.json"), certificate.to_string()).unwrap();
    run(&["verify", room.to_str().unwrap(), "-"], model).code
}

fn simulate(room: &Path, model: &str, trace: &Value, flags: &[&str]) -> Outcome {
    let path = room.join("trace.json");
    fs::write(&path, trace.to_string()).unwrap();
    run(&[&["simulate", "-", path.to_str().unwrap(), "--json"], flags].concat(), model)
}

#[test]
fn a_changed_count_is_rejected_even_with_its_length() {
    let room = scratch("long-certificate");
    let (outcome, certificate) = certified(&room, "check", LATE);
    assert_eq!((outcome.code, verify(&room, LATE, &certificate)), (40, 0), "{}", outcome.out);
    let place = "/parts/0/claims/0/evidence/trace";
    let segments = items(&certificate.pointer(place).unwrap()["segments"]);
    let mut changes = 0;
    for (position, segment) in segments.iter().enumerate() {
        let Some(count) = segment["count"].as_i64().filter(|&count| count > 100) else { continue };
        for (change, mends_length) in [(1, false), (-1, false), (1, true), (-1, true)] {
            let mut changed = certificate.clone();
            let trace = changed.pointer_mut(place).unwrap();
            trace["segments"][position]["count"] = (count + change).into();
            if mends_length {
                trace["length"] = (trace["length"].as_i64().unwrap() + change).into();
            }
            assert_eq!(verify(&room, LATE, &changed), 40, "{changed}");
            changes += 1;
        }
    }
    assert!(changes >= 8, "{certificate}");
}

#[test]
fn a_long_deadline_is_explained_and_its_ranks_are_checked() {
    let room = scratch("long-deadline");
    let (outcome, certificate) = certified(&room, "realize", DEADLINE);
    assert_eq!((outcome.code, verify(&room, DEADLINE, &certificate)), (40, 0), "{}", outcome.out);
    assert!(outcome.out.contains("in conflict at step 69999"), "{}", outcome.out);
    let place = "/parts/0/claims/0/evidence/rounds";
    let rounds = items(certificate.pointer(place).unwrap());
    let ranked: Vec<usize> = (0..rounds.len()).filter(|&at| rounds[at]["rank"].is_u64()).collect();
    assert!(!ranked.is_empty());
    for position in ranked {
        let mut unranked = certificate.clone();
        unranked.pointer_mut(place).unwrap()[position].as_object_mut().unwrap().remove("rank");
        assert_eq!(verify(&room, DEADLINE, &unranked), 40);
    }
}

#[test]
fn a_strategy_may_rest_on_an_ellipsoid_but_only_with_its_lemmas() {
    let model = "node resonator(u: real) returns (y: real); var y1, y2: real;
        let y1 = 0.0 -> pre y; y2 = 0.0 -> pre y1; y = 1.96 * y1 - 0.9801 * y2 + 0.01 * u; tel
        node imported follow(u: real) returns (out: real);
        con assume -1.0 <= u and u <= 1.0; guarantee out >= resonator(u); guarantee out <= 20.0; noc";
    let room = scratch("ellipsoid-game");
    let (outcome, mut certificate) = certified(&room, "realize", model);
    assert_eq!((outcome.code, verify(&room, model, &certificate)), (0, 0), "{}", outcome.out);
    assert_eq!(certified(&room, "realize", &model.replace("20.0", "0.2")).0.code, 40);
    certified(&room, "realize", model);
    for part in certificate["parts"].as_array_mut().unwrap() {
        part["lemmas"] = json!([]);
    }
    assert_eq!(verify(&room, model, &certificate), 40);
}

#[test]
fn every_format_of_a_long_trace_is_small_and_has_the_true_steps() {
    let room = scratch("long-formats");
    let page = room.join("page.html");
    let flags = ["--save-traces", room.to_str().unwrap(), "--html", page.to_str().unwrap()];
    let outcome = run(&[&["check", "-", "--trace-format=json,csv,vcd"], &flags[..]].concat(), LATE);
    assert!(
        outcome.out.contains("1000002000 steps") && outcome.out.len() < 2000,
        "{}",
        outcome.out
    );
    let read = |extension| fs::read_to_string(&files(&room, extension)[0]).unwrap();
    for (extension, last) in
        [("html", "<th>1000001999"), ("vcd", "#1000001999\n"), ("csv", "\n1000001999,")]
    {
        assert!(read(extension).contains(last) && read(extension).len() < 50_000, "{extension}");
    }
    let table = files(&room, "csv").remove(0);
    assert_eq!(run(&["simulate", "-", table.to_str().unwrap()], LATE).code, 3);

    let saved: Value = serde_json::from_str(&read("json")).unwrap();
    assert_eq!(saved["version"], 2);
    let replay = simulate(&room, LATE, &saved, &[]).json();
    assert_eq!(replay["violations"][0]["steps"], json!([1_000_001_999]));
    let cut = simulate(&room, LATE, &saved, &["--steps=5000"]);
    assert_eq!((cut.code, &cut.json()["trace"]["steps"]), (0, &json!(5000)));
    for damaged in
        [json!([]), json!([99]), json!([{ "count": 0, "body": [0] }]), json!([{ "count": 2 }])]
    {
        let mut trace = saved.clone();
        trace["segments"] = damaged;
        assert_eq!(simulate(&room, LATE, &trace, &[]).code, 3, "{trace}");
    }
}

#[test]
fn a_run_of_some_thousand_steps_keeps_its_plain_json() {
    let report = run(&["check", "-", "--json"], LATE.replace("1000000000", "3000")).json();
    let trace = &report["properties"][0]["trace"];
    assert_eq!((&trace["steps"], &trace["version"]), (&json!(5000), &Value::Null));
    assert_eq!(items(&trace["nodes"][0]["streams"][0]["values"]).len(), 5000);
}

/// Each condition is counted, so that a step skipped wrongly changes the values after it.
#[test]
fn skipping_shows_the_values_that_stepping_does() {
    let conditions = [
        "n = 700",
        "n div 64 = 3",
        "(900 - n) mod 7 = 2",
        "n * n > 100000 - n",
        "n * u < 2000",
        "100000 div (n + 1) < 150",
        "int(real(n) * 0.013) = 5",
        "w > (int8 17)",
        "w div (int8 50) = (int8 (-1))",
        "w mod (int8 40) < (int8 (-30))",
        "(w rsh (uint8 5)) = (int8 2)",
        "(w lsh (uint8 1)) < (int8 0)",
        "(w && (int8 64)) = (int8 0)",
        "(uint8 n) * (uint8 3) < (uint8 40)",
        "[5, 6, 7][n div 400] = 6",
        "[n, 1] = [333, 1]",
        "forall (i: int) i > 600 => i > n",
        "false -> pre (false -> pre (n > 500))",
    ];
    let room = scratch("long-operators");
    let long = json!({ "version": 2, "inputs": [{ "u": 1 }, { "u": 3 }],
        "segments": [{ "count": 2, "body": [{ "count": 150, "body": [0] }, 1] }, { "count": 100, "body": [1, 0, 0] }, { "count": 300, "body": [0] }] });
    let opening = [vec![1; 150], vec![3]].concat().repeat(2);
    let inputs = [opening, [3, 1, 1].repeat(100), vec![1; 300]].concat();
    let listed: Value = inputs.iter().map(|u| json!({ "u": u })).collect();
    let mut steps_shown = 0;
    for condition in conditions {
        let word = if condition.contains('w') { "(int8 0) -> pre w + (int8 1)" } else { "int8 0" };
        let model = format!(
            "node n(u: int) returns (count: int); var n: int; w: int8; let n = 0 -> pre n + u; w = {word};
             count = (0 -> pre count) + (if {condition} then 1 else 0); tel"
        );
        let [skipped, stepped] =
            [&long, &listed].map(|trace| simulate(&room, &model, trace, &[]).json());
        assert!(skipped["trace"]["shown"].is_array(), "{condition}: {skipped}");
        let counts =
            |report: &Value| items(&report["trace"]["nodes"][0]["streams"][1]["values"]).to_vec();
        let (shown, all) = (items(&skipped["trace"]["shown"]), counts(&stepped));
        let expected: Vec<Value> =
            shown.iter().map(|step| all[step.as_u64().unwrap() as usize].clone()).collect();
        assert_eq!(counts(&skipped), expected, "{condition}");
        assert_eq!(shown.last().unwrap(), inputs.len() - 1);
        steps_shown += shown.len();
    }
    assert!(steps_shown < conditions.len() * inputs.len() / 2, "{steps_shown}");
}

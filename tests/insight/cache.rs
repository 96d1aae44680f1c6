//! `--cache`: it is used where it still applies, and whatever is in it changes no verdict.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::verdicts;
use crate::{files, items, run_in, scratch};

const MODEL: &str = "type Gear = enum { Low, High };
node m(a: bool; g: Gear; i: int) returns (x, y, log: int; w: uint8; sum: int);
let
  log = i;
  x = 0 -> if a then pre x + 1 else pre x;
  y = 0 -> if a then pre (y + 3) else pre y;
  w = uint8 0 -> if pre w < uint8 200 then pre w + uint8 2 else uint8 0;
  sum = 0 -> pre sum + 1;
  check \"ratio\" x = 5 => y = 15;
  check \"short\" x < 3 or g = Low;
  check \"word\" w <> uint8 251;
  check \"gear\" g = Low or g = High;
  check \"long\" sum < 50000 or g = Low;
tel";
const VERDICTS: [&str; 5] = ["valid", "falsifiable", "valid", "valid", "falsifiable"];

fn check(home: &Path, model: &str, flags: &[&str]) -> Value {
    let fixed = ["check", "-", "--json", "--jobs=1", "--cache=kept"];
    run_in(home, &[&fixed[..], flags].concat(), model).json()
}

fn reused(report: &Value) -> Vec<bool> {
    items(&report["properties"]).iter().map(|own| own["engine"] == "cache").collect()
}

fn stored(home: &Path) -> PathBuf {
    let [file] = files(&home.join("kept"), "json").try_into().unwrap();
    file
}

#[test]
fn an_edit_costs_only_what_it_touches() {
    let home = scratch("cache-edits");
    let is_certified = |model: &str| run_in(&home, &["verify", "proofs", "-"], model).code == 0;
    assert_eq!(reused(&check(&home, MODEL, &[])), [false; 5]);
    let edits = [
        ("  log = i;", "\n\n  log = 7 -> pre (i + log);", VERDICTS, [true; 5]),
        (
            "(y + 3)",
            "(y + 4)",
            ["falsifiable", "falsifiable", "valid", "valid", "falsifiable"],
            [false, true, true, true, true],
        ),
        (
            "x < 3 or",
            "x >= 0 or",
            ["valid", "valid", "valid", "valid", "falsifiable"],
            [false, false, true, true, true],
        ),
    ];
    for (old, new, wanted, from_cache) in edits {
        let model = MODEL.replace(old, new);
        let report = check(&home, &model, &["--certificate=proofs"]);
        assert_eq!(
            (verdicts(&report), reused(&report)),
            (wanted.into(), from_cache.into()),
            "{new}"
        );
        assert!(is_certified(&model), "{new}");
    }
}

#[test]
fn a_damaged_or_foreign_cache_changes_no_verdict() {
    let home = scratch("cache-damage");
    // Here the properties of the same names have the opposite verdicts.
    let opposite =
        MODEL.replace("y = 15", "y = 16").replace("x < 3", "x >= 0").replace("251", "20");
    let opposite =
        opposite.replace("g = Low or g = High", "g = Low").replace("sum < 50000", "sum >= 0");
    check(&home, &opposite, &[]);
    let foreign = fs::read_to_string(stored(&home)).unwrap();
    fs::remove_file(stored(&home)).unwrap();
    check(&home, MODEL, &[]);
    let own = fs::read_to_string(stored(&home)).unwrap();

    let mut damaged =
        vec![foreign.clone(), String::new(), "[]".into(), own[..own.len() / 2].into()];
    // No gear has this number, so a run with it would refute what is valid.
    let no_gear = |cache: &str| cache.replace("\"input g\":\"1\"", "\"input g\":\"7\"");
    assert_ne!(no_gear(&own), own);
    damaged.push(no_gear(&foreign));
    damaged.push(
        no_gear(&own).replace("property gear", "gone").replace("property long", "property gear"),
    );
    let digits: Vec<usize> =
        own.match_indices(|c: char| c.is_ascii_digit()).map(|own| own.0).collect();
    for (round, &at) in digits.iter().step_by(digits.len() / 12 + 1).enumerate() {
        let new = ["0", "1", "9", "77", "-3", "1/0", "4000000000"][round % 7];
        damaged.push(format!("{}{new}{}", &own[..at], &own[at + 1..]));
    }
    for contents in damaged {
        fs::write(stored(&home), &contents).unwrap();
        assert_eq!(verdicts(&check(&home, MODEL, &[])), VERDICTS, "{contents}");
    }
}

#[test]
fn a_cache_that_cannot_be_written_costs_a_warning() {
    let home = scratch("cache-blocked");
    fs::write(home.join("kept"), "").unwrap();
    let report = check(&home, MODEL, &[]);
    assert!(
        verdicts(&report) == VERDICTS && report["messages"].to_string().contains("cannot write")
    );
}

#[test]
fn other_languages_and_contracts_use_it_too() {
    let home = scratch("cache-others");
    let smv = "MODULE main VAR n: 0..9; ASSIGN init(n) := 0; next(n) := (n + 2) mod 10;
        INVARSPEC n != 5 INVARSPEC n != 6";
    let contracts = "node f(i: int) returns (o: int); (*@contract guarantee o >= 0; *)
        let o = if i > 0 then 1 else 0; tel node m(i: int) returns (); let check f(i) < 2; tel";
    fs::write(home.join("a.smv"), smv).unwrap();
    fs::write(home.join("b.lus"), contracts).unwrap();
    for command in [&["a.smv"][..], &["b.lus", "--modular", "--compositional"]] {
        let arguments = [&["check", "--json", "--cache=kept"], command].concat();
        let [first, second] = [(); 2].map(|()| run_in(&home, &arguments, "").json());
        assert_eq!(verdicts(&first), verdicts(&second));
        assert!(!reused(&second).contains(&false), "{second}");
    }
}

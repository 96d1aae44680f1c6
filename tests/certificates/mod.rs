//! `verify`, on the certificates in `v1`. Every later release must accept those, so they are never
//! written again.

mod coverage;
mod lassos;
mod quantified;
mod sets;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub use self::sets::sets_fault;
use super::{Outcome, files, folder, items, run, scratch};

/// Each folder, with the command that wrote it. Together they hold every kind of evidence.
const KEPT: [(&str, &[&str]); 12] = [
    ("safety", &["check"]),
    ("paths", &["check", "--engine=kind"]),
    ("words", &["check"]),
    ("modular", &["check", "--modular", "--compositional"]),
    ("liveness", &["check"]),
    ("lasso", &["check", "--engine=lasso"]),
    ("counted", &["check", "--engine=klive"]),
    ("related", &["check", "--engine=l2s"]),
    ("contract", &["realize"]),
    ("accepted", &["hors", "--mode=correlated"]),
    ("closed", &["hors", "--mode=merged"]),
    ("rejected", &["hors"]),
];

/// The model and the certificate with this name.
fn kept(name: &str) -> (String, Value) {
    let path = folder("tests/certificates/v1").join(name);
    let model = [files(&path, "lus"), files(&path, "hrs")].concat();
    let certificate = fs::read_to_string(path.join("certificate.json")).unwrap();
    (fs::read_to_string(&model[0]).unwrap(), serde_json::from_str(&certificate).unwrap())
}

fn verify(room: &Path, model: &str, certificate: &impl ToString) -> Outcome {
    fs::write(room.join("certificate.json"), certificate.to_string()).unwrap();
    run(&["verify", room.to_str().unwrap(), "-", "--json"], model)
}

/// What is wrong with the certificate in `room`, given the verdicts that it should bear out.
pub fn fault(room: &Path, model: &str, verdicts: &[&str]) -> Option<String> {
    let outcome = run(&["verify", room.to_str()?, "-", "--json", "--timeout=60"], model);
    let report = outcome.json();
    let is_excused = |claim: &Value| claim["cause"].as_str().is_some_and(|c| c.contains("no rule"));
    let claims =
        items(&report["claims"]).iter().filter(|c| c["result"] == "accepted" || is_excused(c));
    let mut found: Vec<&str> = claims.filter_map(|claim| claim["verdict"].as_str()).collect();
    let mut wanted: Vec<&str> = verdicts.iter().copied().filter(|&v| v != "unknown").collect();
    found.sort_unstable();
    wanted.sort_unstable();
    (found != wanted || outcome.code == 40).then(|| format!("its certificate gets {}", outcome.out))
}

#[test]
fn version_1_is_accepted_however_the_files_are_saved() {
    let room = scratch("version-1");
    for (name, _) in KEPT {
        let (model, certificate) = kept(name);
        for start in ["", "\u{feff}"] {
            let saved = |text: &str| {
                format!("{start}{text}").replace('\n', if start.is_empty() { "\n" } else { "\r\n" })
            };
            let outcome = verify(&room, &saved(&model), &saved(&format!("{certificate:#}")));
            assert_eq!(outcome.code, 0, "{name}: {}{}", outcome.out, outcome.err);
        }
    }
}

#[test]
fn each_command_writes_a_folder_that_is_accepted() {
    let room = scratch("written");
    fs::write(room.join("part-99.smt2"), "stale").unwrap();
    for (name, command) in KEPT {
        let (model, path) = (kept(name).0, room.to_str().unwrap());
        run(&[command, &["-", "--certificate", path]].concat(), &model);
        let outcome = run(&["verify", path, "-"], &model);
        assert_eq!(outcome.code, 0, "{name}: {}{}", outcome.out, outcome.err);
        let scripts = files(&room, "smt2");
        assert_eq!(scripts.is_empty(), command[0] == "hors" || name == "lasso");
        for script in scripts {
            let checks = fs::read_to_string(&script).unwrap().matches("(check-sat)").count();
            assert_eq!(run(&["smt", script.to_str().unwrap()], "").out, "unsat\n".repeat(checks));
        }
    }
}

#[test]
fn a_changed_model_is_rejected_even_with_its_hash() {
    let room = scratch("changed");
    let changes = [
        ("safety", "pre n + 2", "pre n + 1"),
        ("safety", "count(up), 0)", "count(up), -1)"),
        ("safety", "2.0 * r - r", "3.0 * r - r"),
        ("safety", "a < 4", "a < 4 or true"),
        ("safety", "check reachable", "check \"new\" false; check reachable"),
        ("words", "down - (int8 3)", "down - (int8 2)"),
        ("words", "|| (x && (uint8 12))", "|| (x && (uint8 28))"),
        ("modular", "y = 2 * x", "y = 3 * x"),
        ("modular", "n = 0 ->", "n = -1 ->"),
        ("liveness", "pre x - 1", "pre x + 1"),
        ("liveness", "y > pre x", "y > pre x and y < 9"),
        ("liveness", "-> pre ask", "-> pre ask and ask"),
        ("contract", "y >= pre y", "y <= pre y"),
        ("contract", "inflow - 1", "inflow - 2"),
        ("accepted", "r b -> r.", ""),
        ("closed", "r b -> r.", ""),
        ("rejected", "r c -> .", "r c -> . q c -> ."),
    ];
    for (name, old, new) in changes {
        let (model, mut certificate) = kept(name);
        let changed = model.replace(old, new);
        let outcome = verify(&room, &changed, &certificate);
        assert!(outcome.code == 40 && outcome.out.contains("another model"), "{}", outcome.out);
        certificate["sha256"] = format!("{:x}", Sha256::digest(&changed)).into();
        let outcome = verify(&room, &changed, &certificate);
        assert!(
            outcome.code == 40 && !outcome.out.contains("another model"),
            "{new}: {}",
            outcome.out
        );
    }
}

/// Applies `damage` to each member with this name, however deep. Returns how many there were.
fn damage_each(value: &mut Value, name: &str, damage: &dyn Fn(&mut Value)) -> usize {
    let own = value.get_mut(name).map(damage).into_iter().count();
    let inner: Vec<&mut Value> = match value {
        Value::Array(all) => all.iter_mut().collect(),
        Value::Object(all) => all.values_mut().collect(),
        _ => Vec::new(),
    };
    own + inner.into_iter().map(|value| damage_each(value, name, damage)).sum::<usize>()
}

#[test]
fn damaged_evidence_is_rejected() {
    type Damage<'a> = &'a dyn Fn(&mut Value);
    let empty: Damage = &|list| *list = json!([]);
    let shorten: Damage = &|list| drop(list.as_array_mut().unwrap().pop());
    let numbers: Damage = &|terms| {
        *terms = serde_json::from_str(&terms.to_string().replace("value : 1\"", "value : -3\""))
            .unwrap();
    };
    let cases: [(&str, &str, Damage); 20] = [
        ("safety", "lemmas", empty),
        ("safety", "terms", numbers),
        ("safety", "terms", shorten),
        ("safety", "steps", shorten),
        ("safety", "functions", empty),
        ("safety", "claims", shorten),
        ("words", "depth", &|depth| *depth = 0.into()),
        ("modular", "concrete", empty),
        ("liveness", "ranks", empty),
        ("liveness", "terms", numbers),
        ("lasso", "loop_start", &|start| *start = 0.into()),
        ("counted", "lemmas", empty),
        ("related", "ranks", empty),
        ("paths", "state", empty),
        ("paths", "distinct", empty),
        ("contract", "strategies", &|both| *both = json!([{}, {}])),
        ("contract", "rounds", shorten),
        ("accepted", "bindings", shorten),
        ("closed", "symbols", &|all| {
            all.as_array_mut().unwrap().iter_mut().for_each(|s| s[0] = json!([]))
        }),
        ("rejected", "rejection", shorten),
    ];
    let room = scratch("damaged");
    for (name, member, damage) in cases {
        let (model, mut certificate) = kept(name);
        assert!(damage_each(&mut certificate, member, damage) > 0, "{name} has no {member}");
        let outcome = verify(&room, &model, &certificate);
        assert_eq!(outcome.code, 40, "{name}, {member}: {}{}", outcome.out, outcome.err);
    }
    for (name, _) in KEPT {
        let (model, mut certificate) = kept(name);
        let text = certificate.to_string();
        for length in [0, text.len() / 2, text.len() - 1] {
            assert_eq!(verify(&room, &model, &&text[..length]).code, 40);
        }
        certificate["version"] = 2.into();
        assert_eq!(verify(&room, &model, &certificate).code, 30);
    }
}

#[test]
fn no_wrong_number_crashes_the_checker() {
    let room = scratch("numbers");
    for (name, _) in KEPT {
        let (model, certificate) = kept(name);
        let text = certificate.to_string();
        let digits: Vec<usize> =
            text.match_indices(|c: char| c.is_ascii_digit()).map(|found| found.0).collect();
        for (&at, turn) in digits.iter().step_by(digits.len() / 50 + 1).zip(0..) {
            let damaged = format!(
                "{}{}{}",
                &text[..at],
                ["0", "1", "2", "7", "99"][turn % 5],
                &text[at + 1..]
            );
            let outcome = verify(&room, &model, &damaged);
            assert!([0, 30, 40].contains(&outcome.code), "{damaged}\n{}", outcome.err);
        }
    }
}

#[test]
fn what_has_no_rule_is_unchecked_and_not_accepted() {
    let model = "node n(x: int) returns (); let check forall (i: int) i < x or i >= x; tel";
    let room = scratch("unchecked");
    let path = room.to_str().unwrap();
    assert_eq!(run(&["check", "-", "--certificate", path], model).code, 0);
    let outcome = run(&["verify", path, "-"], model);
    assert!(outcome.code == 30 && outcome.out.starts_with("unchecked"), "{}", outcome.out);
    assert_eq!(run(&["verify", "absent", "-"], model).code, 3);
}

#[test]
fn the_self_test_passes_and_has_cases_of_both_kinds_for_just_the_stated_requirements() {
    let outcome = run(&["verify", "--self-test"], "");
    assert!(outcome.code == 0 && outcome.err.is_empty(), "{}{}", outcome.out, outcome.err);
    let case = |line| match str::split_whitespace(line).collect::<Vec<_>>()[..] {
        ["passed", requirement, expected, ..] => Some((requirement, expected == "accept")),
        _ => None,
    };
    let tested: BTreeSet<(&str, bool)> = outcome.out.lines().filter_map(case).collect();
    let manual = fs::read_to_string(folder("docs/qualification.md")).unwrap();
    let mut stated = BTreeSet::new();
    for row in manual.lines() {
        let cells: Vec<&str> = row.split('|').map(str::trim).collect();
        let ["", requirement, .., code, ""] = cells[..] else { continue };
        if requirement.get(1..).is_some_and(|number| number.parse::<u8>().is_ok()) {
            stated.extend([(requirement, true), (requirement, false)]);
            let mut paths = code.split(", ").map(|path| path.trim_matches('`'));
            assert!(paths.all(|path| folder("src").join(path).is_file()), "{row}");
        }
    }
    assert_eq!(tested, stated);
}

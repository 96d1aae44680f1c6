//! A lasso closes on the whole model, or says that it does not; and its certificate shows no more.

use std::fs;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::verify;
use crate::{items, run, scratch};

/// The argument against the only property of `model`, and the length of its trace.
fn lasso(file: &str, model: &str) -> (Value, u64) {
    let path = scratch(&format!("lasso-{file}")).join(file);
    fs::write(&path, model).unwrap();
    let outcome = run(&["check", path.to_str().unwrap(), "--json", "--jobs=1"], "");
    assert_eq!(outcome.code, 40, "{}", outcome.out);
    let report = outcome.json();
    let [property] = items(&report["properties"]) else { panic!("{report}") };
    assert_eq!(property["argument"]["kind"], "lasso");
    let steps = property["trace"]["steps"].as_u64().unwrap();
    let period = steps - property["argument"]["loop_start"].as_u64().unwrap();
    (property["argument"]["outside"].clone(), period)
}

#[test]
fn the_rest_of_a_program_repeats_or_is_named() {
    let with = |rest: &str| {
        let start = "node n(req, hold: bool) returns (ack: bool; k: int); let ack = false;";
        lasso("a.lus", &format!("{start} k = {rest};\n--%PROPERTY LTL G (req => F ack);\ntel"))
    };
    assert_eq!(with("0 -> (pre k + 1) mod 7"), (Value::Null, 7));
    assert_eq!(with("0 -> if hold then pre k else pre k + 1"), (Value::Null, 1));
    assert_eq!(with("0 -> pre k + 1"), (json!(["k"]), 1));
}

#[test]
fn the_rest_of_an_smv_model_repeats_or_is_named() {
    let with = |rest: &str| {
        let start = "MODULE main VAR req: boolean; ack: boolean; ASSIGN ack := FALSE;";
        lasso("a.smv", &format!("{start} {rest} LTLSPEC G (req -> F ack)"))
    };
    assert_eq!(with("VAR b: boolean; ASSIGN next(b) := !b;"), (Value::Null, 2));
    assert_eq!(with("VAR k: integer; ASSIGN next(k) := k + 1;"), (json!(["k"]), 1));
}

#[test]
fn a_loop_of_the_cone_is_accepted_only_while_the_rest_is_irrelevant() {
    let model = "node n(req: bool) returns (ack: bool); var age: int;
        let age = 0 -> pre age + 1; ack = 0 * age > 30;
        --%PROPERTY LTL G (req => F ack);
        tel";
    let room = scratch("cone");
    run(&["check", "-", "--certificate", room.to_str().unwrap()], model);
    let text = fs::read_to_string(room.join("certificate.json")).unwrap();
    let mut certificate: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(verify(&room, model, &certificate).code, 0);
    let changed = model.replace("0 * age", "1 * age");
    certificate["sha256"] = format!("{:x}", Sha256::digest(&changed)).into();
    let outcome = verify(&room, &changed, &certificate);
    assert!(outcome.code == 40 && outcome.out.contains("the loop closes"), "{}", outcome.out);
}

#[test]
fn nodes_of_a_formula_share_a_latch_only_if_their_operands_agree() {
    let model = "node n(a, b: bool) returns (); let\n--%PROPERTY LTL \"p\" (F a) => (F a);\ntel";
    let room = scratch("shared");
    run(&["check", "-", "--certificate", room.to_str().unwrap()], model);
    let text = fs::read_to_string(room.join("certificate.json")).unwrap();
    let mut certificate: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(verify(&room, model, &certificate).code, 0);
    for other in ["(F b);", "(O a);"] {
        let changed = model.replace("(F a);", other);
        certificate["sha256"] = format!("{:x}", Sha256::digest(&changed)).into();
        assert_eq!(verify(&room, &changed, &certificate).code, 40, "{other}");
    }
}

//! Generated SMV models: `check` against an interpreter of their syntax, and `verify` on every
//! certificate. `LUSTRATE_SMV_MODELS=0..5000` chooses other seeds than the usual few. With
//! `LUSTRATE_KEEP` set the models stay in `target/tmp`, for `tests/differential/peers.py`.

mod generate;
mod interpret;
#[allow(dead_code)]
#[path = "../../src/random.rs"]
mod random;
mod syntax;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

fn run_in(place: &Path, arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_lustrate"))
        .args(arguments)
        .current_dir(place)
        .output()
        .unwrap()
}

fn scratch(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(&path).unwrap();
    path
}

fn check_and_certify(place: &Path, model: &str, flags: &[&str]) -> Value {
    fs::write(place.join("case.smv"), model).unwrap();
    drop(fs::remove_dir_all(place.join("proof")));
    let fixed = ["check", "case.smv", "--json", "--jobs=1", "--timeout=60", "--certificate=proof"];
    serde_json::from_slice(&run_in(place, &[&fixed, flags].concat()).stdout).expect(model)
}

fn faults(place: &Path, seed: u64) -> Vec<String> {
    let model = generate::Generator::model(seed);
    let interpreter = interpret::Interpreter::new(&model);
    let mut expected = interpreter.answers();
    expected
        .extend(interpreter.escaping().into_iter().map(|name| (name, "falsifiable".to_owned())));
    if std::env::var_os("LUSTRATE_KEEP").is_some() {
        let notes = expected.iter().map(|(name, answer)| format!("-- expected: {name} {answer}\n"));
        let text = notes.collect::<String>() + &model.to_string();
        fs::write(place.join(format!("model-{seed}.smv")), text).unwrap();
    }
    // The other engines would decide most goals before diagrams have a turn.
    let flags: &[&str] = if seed.is_multiple_of(2) { &[] } else { &["--engine=bdd"] };
    let report = check_and_certify(place, &model.to_string(), flags);
    let mut faults = Vec::new();
    for property in report["properties"].as_array().unwrap() {
        let name = property["name"].as_str().unwrap();
        let wanted = expected.remove(name).unwrap_or_else(|| "valid".into());
        let found = property["argument"]["value"].as_str().or(property["verdict"].as_str());
        if found != Some(&wanted) {
            faults
                .push(format!("{name}: expected {wanted}, found {found:?} {}", property["reason"]));
        }
    }
    faults.extend(expected.keys().map(|name| format!("{name} is missing: {}", report["messages"])));
    let certificate = fs::read_to_string(place.join("proof/certificate.json")).unwrap();
    let undecided = &serde_json::from_str::<Value>(&certificate).unwrap()["undecided"];
    faults.extend(
        undecided.as_array().unwrap().iter().map(|property| format!("{property} has no evidence")),
    );
    let verified = run_in(place, &["verify", "proof", "case.smv"]);
    if !verified.status.success() {
        faults.push(format!("verify: {}", String::from_utf8_lossy(&verified.stdout)));
    }
    faults.extend((!faults.is_empty()).then(|| format!("in the model with seed {seed}:\n{model}")));
    faults
}

#[test]
fn generated_models_agree_with_explicit_search() {
    let seeds = std::env::var("LUSTRATE_SMV_MODELS").unwrap_or_else(|_| "0..60".into());
    let (first, end) = seeds.split_once("..").expect("a range of seeds");
    let place = scratch(&format!("generated-smv-{first}"));
    let seeds = first.parse().unwrap()..end.parse().unwrap();
    let faults: Vec<String> = seeds.flat_map(|seed| faults(&place, seed)).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn an_invariant_is_about_transitions_even_if_its_next_is_simplified_away() {
    let model = "MODULE main VAR x : boolean; INIT !x TRANS x INVARSPEC FALSE ? next(x) : x";
    let report = check_and_certify(&scratch("smv-next-kept"), model, &[]);
    assert_eq!(report["properties"][0]["verdict"], "valid");
}

#[test]
fn diagrams_decide_a_model_whose_constraint_is_false() {
    assert_eq!(faults(&scratch("smv-no-run"), 165), Vec::<String>::new());
}

/// The evidence for each formula on one model must not pass for a model on which it is false.
#[test]
fn evidence_for_another_model_is_rejected() {
    let model = |steps: &str, formula: &str| {
        format!(
            "MODULE main VAR n : 0..3; ASSIGN init(n) := 0; next(n) := [{steps}][n];\n{formula}\n"
        )
    };
    let cases = [
        ("SPEC EX n = 1", "{1, 2}, 0, 0, 0", "2, 0, 0, 0"),
        ("SPEC AX EX n = 0", "{1, 2}, 0, 0, 0", "{1, 2}, 0, 1, 0"),
        ("SPEC AG EF n = 0", "1, 2, {0, 3}, 2", "1, 2, {0, 3}, 3"),
        ("SPEC EG n < 3", "1, 2, {1, 3}, 3", "1, 2, 3, 3"),
        ("SPEC EG TRUE -> EG n < 3 FAIRNESS n > 1", "1, {1, 2}, {1, 3}, 3", "1, {1, 2}, 3, 3"),
        ("SPEC AF EX n = 3", "1, 2, 3, 3", "1, {1, 2}, 3, 3"),
        ("SPEC AF EX n = 3 FAIRNESS n != 1", "1, {1, 2}, 3, 3", "1, {0, 1, 2}, 3, 3"),
        ("LTLSPEC G (n = 1 -> F n = 3)", "1, 2, 3, 3", "1, {1, 2}, 3, 3"),
        ("COMPUTE MIN[n = 0, n = 3]", "1, 2, 3, 3", "{1, 2}, 2, 3, 3"),
        ("COMPUTE MAX[n = 0, n = 3]", "2, 3, 3, 3", "{1, 2}, 2, 3, 3"),
    ];
    let place = scratch("branching-evidence");
    let path = place.join("proof/certificate.json");
    let read = || serde_json::from_str::<Value>(&fs::read_to_string(&path).unwrap()).unwrap();
    for (formula, steps, other_steps) in cases {
        let report = check_and_certify(&place, &model(steps, formula), &["--engine=bdd"]);
        assert_eq!(report["properties"][0]["verdict"], "valid", "{formula}");
        assert_eq!(
            run_in(&place, &["verify", "proof", "case.smv"]).status.code(),
            Some(0),
            "{formula}"
        );
        let parts = read()["parts"].take();
        check_and_certify(&place, &model(other_steps, formula), &["--engine=bdd"]);
        let mut forged = read();
        forged["parts"] = parts;
        fs::write(&path, forged.to_string()).unwrap();
        let outcome = run_in(&place, &["verify", "proof", "case.smv"]);
        assert_eq!(outcome.status.code(), Some(40), "{formula}");
    }
}

#[test]
fn ltl_is_proved_as_ctl_only_where_both_say_the_same() {
    // A run stays at 0, or passes 1 and stays at 2.
    let model = "MODULE main IVAR go : boolean; VAR n : 0..2;
        ASSIGN init(n) := 0; next(n) := case n = 0 & !go : 0; n = 0 : 1; TRUE : 2; esac;";
    let cases = [
        ("G (n = 1 -> X G n = 2)", "valid", true),
        ("G F n != 1 & !(n = 0 U n = 2)", "valid", true),
        ("n = 1 V n < 2", "valid", true),
        ("F G n != 1", "valid", false),
        ("G n = 0 | F n = 2", "valid", false),
        ("G (n = 0 & go -> X n = 1)", "valid", false),
        ("G (n = 2 -> O n = 1)", "valid", false),
        ("G (n = 0 -> F n = 2)", "falsifiable", false),
        ("!G n = 0", "falsifiable", false),
    ];
    let place = scratch("ltl-as-ctl");
    for (formula, verdict, is_by_fixpoints) in cases {
        let text = format!("{model} LTLSPEC {formula}");
        let property = check_and_certify(&place, &text, &["--engine=bdd"])["properties"][0].take();
        assert_eq!(property["verdict"], verdict, "{formula}");
        assert_eq!(property["argument"]["kind"] == "fixpoints", is_by_fixpoints, "{formula}");
        let outcome = run_in(&place, &["verify", "proof", "case.smv"]);
        assert_eq!(outcome.status.code(), Some(0), "{formula}");
    }
}

#[test]
fn a_proof_without_a_fair_run_is_called_vacuous_whichever_job_finds_it() {
    let place = scratch("vacuous");
    for numbers in ["integer", "0..3"] {
        for goal in ["LTLSPEC G n < 0", "LTLSPEC F G n < 0", "SPEC AG n < 0"] {
            let model = format!(
                "MODULE main VAR n : {numbers}; b : boolean;
                ASSIGN init(n) := 0; init(b) := FALSE; next(b) := b; FAIRNESS b {goal}"
            );
            fs::write(place.join("case.smv"), &model).unwrap();
            let outcome = run_in(&place, &["check", "case.smv", "--jobs=1"]);
            assert_eq!(outcome.status.code(), Some(0), "{model}");
            assert!(String::from_utf8_lossy(&outcome.stderr).contains("vacuously"), "{model}");
        }
    }
}

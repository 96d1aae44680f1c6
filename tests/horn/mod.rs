//! `horn`. A case's title starts with its answer, or is a part of the message that refuses it.

use super::*;

fn cases() -> Vec<String> {
    let text = fs::read_to_string(folder("tests/horn/cases.smt2")).unwrap();
    let example = fs::read_to_string(folder("examples/fibonacci.smt2")).unwrap();
    text.split("; case: ")
        .skip(1)
        .map(|case| format!(";{case}"))
        .chain([format!(";sat, the example\n{example}")])
        .collect()
}

#[test]
fn cases_get_their_answers_and_certificates() {
    let place = scratch("horn");
    for case in cases() {
        let title = &case.lines().next().unwrap()[1..];
        let saved = format!("\u{feff}{}", case.replace('\n', "\r\n"));
        let outcome =
            run_in(&place, &["horn", "-", "--jobs=1", "--timeout=60", "--certificate=c"], saved);
        match title.split_once(',') {
            Some((answer, _)) => {
                assert_eq!(
                    (outcome.out.trim(), outcome.code),
                    (answer, if answer == "sat" { 0 } else { 40 }),
                    "{title}"
                );
                let verified = run_in(&place, &["verify", "c", "-"], &case);
                assert_eq!(verified.code, 0, "{title}: {}", verified.out);
            }
            None => assert!(
                outcome.code == 3 && outcome.err.contains(title),
                "{title}: {}",
                outcome.err
            ),
        }
    }
}

#[test]
fn wrong_evidence_is_rejected() {
    let (place, cases) = (scratch("horn-wrong"), cases());
    let path = place.join("c/certificate.json");
    let model = |start: &str, body: &str| {
        json!(format!(
            "(define-fun start () Bool {start}) (define-fun |loop head| ((i Int) (s Int)) Bool {body})"
        ))
    };
    let steps = |values: &[&[&str]]| {
        let step = |(at, values): (usize, &&[&str])| json!({"clause": if values.is_empty() { 2 * at.min(1) } else { 1 }, "values": values});
        Value::Array(values.iter().enumerate().map(step).collect())
    };
    let edits = [
        (0, "model", model("true", "(>= s i)"), 0),
        (0, "model", model("true", "true"), 40),
        (0, "model", model("true", "(= s i)"), 40),
        (0, "model", model("false", "false"), 40),
        (0, "model", json!("(define-fun start () Bool true)"), 40),
        (3, "derivation", steps(&[&[], &["3", "3"], &["7", "7"], &[]]), 0),
        (3, "derivation", steps(&[&[], &["7", "7"], &[]]), 40),
        (3, "derivation", steps(&[&[], &["3", "3"], &["7", "7"]]), 40),
    ];
    for (case, member, evidence, code) in edits {
        run_in(&place, &["horn", "-", "--certificate=c"], &cases[case]);
        let mut certificate: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        certificate[member] = evidence;
        fs::write(&path, certificate.to_string()).unwrap();
        assert_eq!(run_in(&place, &["verify", "c", "-"], &cases[case]).code, code, "{certificate}");
    }
}

#[test]
fn the_solver_answers_the_logic_with_models() {
    let script = format!(
        "(set-info :source |x|){}(check-sat)(get-model)(assert (not (|loop head| 2 4)))(check-sat)(get-model)",
        cases()[0]
    );
    let outcome = run(&["smt"], script);
    assert!(outcome.out.starts_with("sat\n(\n(define-fun start () Bool"), "{}", outcome.out);
    assert!(outcome.out.ends_with(")\nunsat\n(error \"there is no model\")\n"), "{}", outcome.out);
}

//! `lustrate jkind` and `lustrate jrealizability`, as AGREE and FRET call them.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::{all, attributes, call, named, parse, texts};
use crate::{Outcome, run, scratch};

const AGREE: &str = include_str!("agree.lus");
const FRET: &str = include_str!("fret.lus");

/// A model in a folder of its own, beside which results are written.
struct Model(PathBuf);

impl Model {
    fn new(folder: &str, text: &str) -> Model {
        let path = scratch(folder).join("model.lus");
        fs::write(&path, text).unwrap();
        Model(path)
    }

    /// Runs a command line on it, which must succeed.
    fn call(&self, line: &str, input: &str) -> Outcome {
        let words: Vec<&str> = line.split_whitespace().chain(self.0.to_str()).collect();
        let outcome = run(&words, input);
        assert_eq!(outcome.code, 0, "{line}: {}", outcome.err);
        outcome
    }

    fn result(&self, extension: &str) -> String {
        fs::read_to_string(self.0.with_extension(format!("lus.{extension}"))).unwrap()
    }
}

#[test]
fn agree_checks_properties() {
    let model = Model::new("agree", AGREE);
    let line = "jkind -jkind -xml -solver z3 -n 5 -timeout 60 -pdr_max 0 -induct_cex -smooth -ivc";
    model.call(&format!("{line} -no_inv_gen -no_slicing -read_advice a"), "");
    let xml = model.result("xml");
    // The reader cuts properties out by lines.
    assert_eq!(xml.lines().filter(|line| line.trim() == "</Property>").count(), 5);
    let document = parse(&xml);
    let property = |name| named(document.root(), "Property", name);
    assert_eq!(texts(property("copy~1.same"), "Ivc"), ["copy~0.y", "copy~1.y"]);
    assert_eq!(
        (texts(property("ok"), "Answer"), texts(property("ok"), "Ivc").len()),
        (vec!["valid"], 1)
    );
    assert_eq!(
        [texts(property("far"), "Answer"), texts(property("far"), "TrueFor")],
        [["unknown"], ["5"]]
    );
    let bad = property("bad");
    assert_eq!(texts(bad, "Answer"), ["falsifiable"]);
    for (name, ty, value) in [
        ("c", "Colour", "Green"),
        ("p.x", "real", "-1/3"),
        ("p.tags[1]", "bool", "1"),
        ("copy~0.y", "int", "1"),
    ] {
        let signal = named(bad, "Signal", name);
        assert_eq!(
            (signal.attribute("type"), texts(signal, "Value").pop()),
            (Some(ty), Some(value))
        );
    }
    assert!(texts(named(bad, "Function", "price.cost"), "OutputValue").contains(&"1/2"));
}

#[test]
fn all_cores_are_listed() {
    let model = Model::new("all_cores", &AGREE.replace("--%PROPERTY far;", ""));
    let xml =
        model.call("jkind -xml_to_stdout -all_ivcs -no_bmc -no_k_induction -main main", "").out;
    let document = parse(&xml);
    let ok = named(document.root(), "Property", "ok");
    let mut cores: Vec<_> = all(ok, "IvcSet").into_iter().map(|set| texts(set, "Ivc")).collect();
    cores.sort();
    assert_eq!((cores, texts(ok, "NumberOfIVCs")), (vec![vec!["a"], vec!["b"]], vec!["2"]));
    let text = model.call("jkind", "").out;
    assert!(
        text.contains("+\nINVALID PROPERTY: bad || ")
            && text.contains("\nINVALID PROPERTIES: [bad]")
    );
}

#[test]
fn a_byte_cancels_the_run_and_the_file_is_closed() {
    let model = Model::new("cancelled", AGREE);
    model.call("jkind -xml", "\u{3}");
    let xml = model.result("xml");
    let document = parse(&xml);
    let far = all(document.root(), "Property")
        .into_iter()
        .filter(|found| found.attribute("name") == Some("far"));
    assert!(far.flat_map(|found| texts(found, "Answer")).all(|answer| answer == "unknown"));
}

#[test]
fn errors_have_jkinds_codes() {
    let lines = [
        ("jkind -frobnicate @agree.lus", 254, "frobnicate"),
        ("jkind -excel @agree.lus", 254, "does not support -excel"),
        ("jkind absent.lus", 253, "absent.lus"),
        ("jkind -main absent @agree.lus", 254, "no node `absent`"),
        ("jrealizability @agree.lus", 250, "--%REALIZABLE"),
    ];
    for (line, code, cause) in lines {
        let outcome = call(line, "");
        assert!(outcome.code == code && outcome.err.contains(cause), "{line}: {}", outcome.err);
    }
}

#[test]
fn agree_checks_realizability() {
    let cases = [
        (FRET.to_owned(), "falsifiable", &["follows", "limited"][..]),
        (FRET.replace("< 3", "> 0"), "valid", &[]),
        (FRET.replace("demand > 0", "demand > demand"), "inconsistent", &[]),
    ];
    for (text, answer, conflict) in cases {
        let model = Model::new("agree_realizability", &text);
        model.call("jkind -jrealizability -xml -n 200 -timeout 60 -extend_cex -reduce", "");
        let xml = model.result("xml");
        let document = parse(&xml);
        let contract = named(document.root(), "Property", "%REALIZABLE");
        assert_eq!(
            (texts(contract, "Answer"), &texts(contract, "Conflict")[..]),
            (vec![answer], conflict)
        );
        assert_eq!(
            attributes(contract, "Signal", "name").contains(&"demand"),
            !conflict.is_empty()
        );
    }
}

#[test]
fn fret_checks_realizability() {
    let model = Model::new("fret", FRET);
    let text = model.call("jrealizability -json -fixpoint -timeout 60", "").out;
    assert!(text.contains("+\nUNREALIZABLE || K = 2 || Time = "), "{text}");
    let result: Value = serde_json::from_str(&model.result("json")).unwrap();
    let demand = &result["Counterexample"][0];
    assert!(demand["name"] == "demand" && demand["Step 1"].as_i64() >= Some(3), "{result}");

    let model = Model::new("fret", &FRET.replace("< 3", "> pre opening"));
    assert!(
        model.call("jrealizability -fixpoint -solver aeval", "").out.contains("+\nREALIZABLE || K")
    );
    model.call("jrealizability -json -fixpoint -timeout 60 -tracelength 4", "");
    let result: Value = serde_json::from_str(&model.result("json")).unwrap();
    let opening =
        |step: usize| result["Counterexample"][1][format!("Step {step}")].as_i64().unwrap();
    assert!(result["K"] == 4 && (1..4).all(|step| opening(step) > opening(step - 1)), "{result}");
}

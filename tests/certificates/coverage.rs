//! `verify` says what it did not check, and under which reading.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::{Outcome, items, run, scratch};

const CALLS: &str = r#"
node divide(a, b: int) returns (q: int);
con assume "positive" b > 0; guarantee "small" q <= 100; noc
let q = a div b; tel
node main(x, y: int) returns (z: int);
let z = divide(x, y); check "alive" true; tel
node other(x: int) returns ();
let check "elsewhere" x > 0; tel
"#;

/// The certificate of one run on [`CALLS`].
struct Written {
    room: PathBuf,
    certificate: Value,
}

impl Written {
    fn new(name: &str, flags: &[&str]) -> Written {
        let room = scratch(name);
        run(&[&["check", "-", "--certificate", room.to_str().unwrap()], flags].concat(), CALLS);
        let text = fs::read_to_string(room.join("certificate.json")).unwrap();
        Written { certificate: serde_json::from_str(&text).unwrap(), room }
    }

    fn verify(&self, flags: &[&str]) -> Outcome {
        fs::write(self.room.join("certificate.json"), self.certificate.to_string()).unwrap();
        run(&[&["verify", self.room.to_str().unwrap(), "-"], flags].concat(), CALLS)
    }

    fn drop_claims(&mut self, name: &str) {
        for part in self.certificate["parts"].as_array_mut().unwrap() {
            let claims = part["claims"].as_array_mut().unwrap();
            claims.retain(|claim| !claim["property"].as_str().unwrap().contains(name));
        }
    }

    fn listed(&self, member: &str) -> Vec<String> {
        let report = self.verify(&["--json"]).json();
        items(&report[member]).iter().map(|own| own["property"].as_str().unwrap().into()).collect()
    }
}

#[test]
fn a_dropped_claim_about_a_called_node_is_not_accepted() {
    for flags in [&[][..], &["--compositional"], &["--modular", "--compositional"]] {
        let mut written = Written::new("dropped", flags);
        assert_eq!(written.verify(&[]).code, 0, "{flags:?}");
        assert_eq!(written.listed("undecided"), [""; 0], "{flags:?}");
        written.drop_claims("positive");
        assert_eq!(written.verify(&[]).code, 30, "{flags:?}");
        assert_eq!(written.listed("not_covered"), ["assumption positive in divide#1"]);
        written.drop_claims("alive");
        assert_eq!(written.verify(&[]).code, 40, "{flags:?}");
    }
}

#[test]
fn what_a_run_skips_or_a_reading_leaves_out_is_listed() {
    let written = Written::new("skipped", &["--no-subproperties", "--main", "main"]);
    assert_eq!(written.listed("undecided"), ["guarantee small in divide#1"]);
    assert_eq!(written.listed("left_out"), ["property elsewhere"]);
    let Outcome { code, out, .. } = written.verify(&[]);
    assert_eq!(code, 0);
    assert!(out.contains("Reading: check --dialect kind2 --main main, which analyses main.\n"));
    assert!(out.ends_with("2 of 2 claims accepted; 2 properties are not covered.\n"), "{out}");
}

#[test]
fn a_certificate_of_nothing_or_of_an_unknown_reading_is_not_accepted() {
    let edits = [
        ("/command", json!("realize"), 40),
        ("/command", json!("prove"), 40),
        ("/reading/flags", json!(["trust-me"]), 30),
        ("/reading/dialect", json!("scade"), 30),
    ];
    for (member, value, code) in edits {
        let mut written = Written::new("nothing", &["--main", "other"]);
        written.certificate["parts"] = json!([]);
        *written.certificate.pointer_mut(member).unwrap() = value;
        assert_eq!(written.verify(&[]).code, code, "{member}");
    }
    let (room, silent) = (scratch("nothing"), "node n(x: int) returns (); let tel");
    run(&["check", "-", "--certificate", room.to_str().unwrap()], silent);
    let outcome = run(&["verify", room.to_str().unwrap(), "-"], silent);
    assert!(outcome.code == 30 && outcome.out.contains("claims nothing"), "{}", outcome.out);
}

#[test]
fn a_pinned_reading_admits_no_other() {
    let written = Written::new("pinned", &["--main=main", "--check-division"]);
    let cases: [(&[&str], i32); 9] = [
        (&["--main=main", "--dialect=kind2", "--command=check"], 0),
        (&["--main=main", "--check-division", "--exact-reading"], 0),
        (&["--main=other"], 40),
        (&["--main=main", "--main=other"], 40),
        (&["--dialect=jkind"], 40),
        (&["--command=realize"], 40),
        (&["--modular"], 40),
        (&["--main=main", "--exact-reading"], 40),
        (&["--check-division", "--exact-reading"], 40),
    ];
    for (flags, code) in cases {
        assert_eq!(written.verify(flags).code, code, "{flags:?}");
    }
    let foreign = Written::new("pinned", &["--dialect=jkind"]);
    assert_eq!([foreign.verify(&[]).code, foreign.verify(&["--exact-reading"]).code], [0, 40]);
}

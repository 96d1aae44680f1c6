//! `tests`, `coverage`, `simulate --compare`, and Kind 2's test generation.

mod compare;
mod kind2;
mod random;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::{Outcome, files, folder, items, run_in, scratch};

/// A folder that has `model` as `m.lus`.
fn place(name: &str, model: &str) -> PathBuf {
    let place = scratch(&format!("testing-{name}"));
    fs::write(place.join("m.lus"), model).unwrap();
    place
}

fn call(place: &Path, line: &str) -> Outcome {
    run_in(place, &line.split_whitespace().collect::<Vec<_>>(), "")
}

fn read(place: &Path, name: &str) -> String {
    fs::read_to_string(place.join(name)).unwrap()
}

fn statuses(report: &Value) -> Vec<&str> {
    let obligations = items(&report["coverage"]["obligations"]).iter();
    obligations.map(|own| own["status"].as_str().unwrap()).collect()
}

/// Generates a suite in `out` that leaves nothing open, and has the other commands confirm it.
fn confirmed_suite(place: &Path, flags: &str) -> Value {
    let model = read(place, "m.lus");
    let made = call(place, &format!("tests m.lus --out out --json --jobs 1 --timeout 60 {flags}"));
    assert_eq!(made.code, 0, "{model}\n{}{}", made.out, made.err);
    let report = made.json();
    let proof =
        if report["coverage"]["infeasible"] == 0 { "" } else { "--infeasible out/certificate" };
    let measured = call(place, &format!("coverage m.lus out --json {flags} {proof}"));
    assert_eq!(statuses(&measured.json()), statuses(&report), "{model}\n{}", measured.out);
    for test in files(&place.join("out"), "csv") {
        let compared =
            run_in(place, &["simulate", "--compare", "m.lus", test.to_str().unwrap()], "");
        assert_eq!(compared.code, 0, "{model}\n{}{}", compared.out, compared.err);
    }
    report
}

#[test]
fn each_case_has_the_obligations_that_it_notes() {
    let cases = read(&folder("tests/testing"), "cases.lus");
    let mut faults = Vec::new();
    for case in cases.split("\n-- case:").skip(1) {
        let case = format!("--{case}");
        let flags = case.lines().find_map(|line| line.strip_prefix("-- flags:")).unwrap_or("");
        let report = confirmed_suite(&place("cases", &case), flags);
        for (line, number) in case.lines().zip(1..) {
            let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
            let all = items(&report["coverage"]["obligations"]).iter();
            for obligation in all.filter(|own| own["line"] == number) {
                *counts.entry(obligation["status"].as_str().unwrap()).or_default() += 1;
            }
            let found: Vec<String> = counts.iter().map(|(name, n)| format!("{n} {name}")).collect();
            let is_right = match line.split_once("--> ") {
                Some((_, "0 covered")) => found.is_empty(),
                Some((_, note)) => note == found.join(", "),
                None => counts.keys().all(|&status| status == "covered"),
            };
            faults.extend((!is_right).then(|| format!("{line}\n    has {found:?}")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

const GATE: &str = "node gate(a, b: bool; x: int) returns (y, z: bool);
con assume x < 10; guarantee \"<b>&\" a and b => y; noc
let y = a and b;
    z = x > 20; tel";

#[test]
fn given_tests_are_measured_and_only_completed() {
    let place = place("given", GATE);
    fs::create_dir(place.join("out")).unwrap();
    // Its last step breaks the assumption.
    let own = "\u{feff}A;B;x\r\n1;1;0\r\n0;1;0\r\n1;0;30\r\n";
    fs::write(place.join("out/test-001.csv"), own).unwrap();
    fs::write(place.join("out/test-007.csv"), "stale").unwrap();
    let measured = call(&place, "coverage m.lus out/test-001.csv --json");
    assert_eq!(measured.code, 30);
    assert!(measured.err.contains("counts only before its step 2"), "{}", measured.err);
    assert_eq!(
        statuses(&measured.json()),
        ["covered", "covered", "covered", "open", "open", "covered"]
    );
    assert_eq!(measured.json()["coverage"]["obligations"][1]["step"], 1);

    let made = call(&place, "tests m.lus --out out --from out/test-001.csv --json").json();
    let new = &made["coverage"]["tests"][1];
    assert_eq!((&new["file"], &new["steps"]), (&json!("out/test-002.csv"), &json!(1)));
    assert_eq!(read(&place, "out/test-001.csv"), own);
    assert_eq!(files(&place.join("out"), "csv").len(), 2);

    fs::write(place.join("bad.csv"), "a,b,x\n1,1,0\n1,perhaps,0\n").unwrap();
    let refused = call(&place, "coverage m.lus bad.csv");
    assert!(refused.code == 3 && refused.err.contains("bad.csv: line 3: `b`"), "{}", refused.err);
    assert_eq!(call(&place, "coverage m.lus out --lcov out/test-001.csv").code, 1);
    assert_eq!(read(&place, "out/test-001.csv"), own);
}

#[test]
fn wrong_evidence_of_infeasibility_is_rejected() {
    let place = place("evidence", GATE);
    confirmed_suite(&place, "");
    assert_eq!(call(&place, "verify out/certificate m.lus --command tests").code, 0);
    assert_eq!(call(&place, "verify out/certificate m.lus --command check").code, 40);
    let measure = "coverage m.lus out --infeasible out/certificate";
    assert_eq!(call(&place, &format!("{measure} --coverage decision")).code, 3);

    let path = "out/certificate/certificate.json";
    let honest = read(&place, path);
    let forged = honest.replace("5: condition `x > 20` is true", "1: condition `a` is true");
    assert_ne!(forged, honest);
    fs::write(place.join(path), forged).unwrap();
    assert_eq!(call(&place, "verify out/certificate m.lus").code, 40);
    assert_eq!(call(&place, measure).code, 30);
    fs::write(place.join(path), honest.replace("tests --coverage mcdc", "check")).unwrap();
    assert_eq!(call(&place, "verify out/certificate m.lus").code, 40);

    fs::write(place.join(path), honest).unwrap();
    fs::write(place.join("m.lus"), GATE.replace("10", "99")).unwrap();
    assert_eq!(call(&place, measure).code, 3);
}

#[test]
fn reports_show_every_status() {
    let place = place("reports", GATE);
    let made = call(&place, "tests m.lus --out out --html r.html --lcov r.info --verbose");
    let dead = "infeasible  condition `x > 20` is true  [in gate, m.lus:4:9; dead logic]";
    assert!(
        made.out.contains(dead) && made.out.contains("covered     condition `b`"),
        "{}",
        made.out
    );
    let lcov = read(&place, "r.info");
    assert!(lcov.starts_with("TN:mcdc\nSF:m.lus\nBRDA:3,0,0,"), "{lcov}");
    assert!(lcov.contains("BRF:5\nBRH:5\n") && lcov.ends_with("LF:2\nLH:2\nend_of_record\n"));
    let page = read(&place, "r.html");
    assert!(page.contains("<span class=\"may\">x &gt; 20</span>"), "{page}");
    assert!(page.contains("guarantee `&lt;b&gt;&amp;` is exercised") && !page.contains("<b>"));
    assert!(page.contains("<code>lustrate tests m.lus --out out"), "{page}");
    assert!(page.contains("<th>out/test-001.csv") && page.contains(">step "));
}

#[test]
fn what_is_too_far_stays_open() {
    let model =
        "node far() returns (y: bool); var n: int; let n = 0 -> pre n + 1; y = n > 9000000000; tel";
    let made = call(&place("far", model), "tests m.lus --out out --timeout 60");
    assert_eq!(made.code, 30);
    assert!(made.out.contains("too long to be a test"), "{}", made.out);
}

/// The two effects of a stuck `a` cancel at `y`, so only a search for the fault finds `z`'s.
#[test]
fn an_observable_suite_kills_a_mutant_whose_effects_cancel() {
    let model = "node top(a, b: bool; k: int) returns (y, z: bool); var c, d: bool;
        let c = a and b; d = c; y = c xor d; z = if k = 123456 then c else false; tel";
    let place = place("mutant", model);
    confirmed_suite(&place, "--coverage omcdc");
    for mutant in ["true and b", "false and b", "a and true"] {
        fs::write(place.join("mutant.lus"), model.replace("a and b", mutant)).unwrap();
        let kills = |test: &PathBuf| {
            run_in(&place, &["simulate", "--compare", "mutant.lus", test.to_str().unwrap()], "")
                .code
                == 40
        };
        assert!(files(&place.join("out"), "csv").iter().any(kills), "{mutant}");
    }
}

/// Compiles the harness in `out` with `code`, and runs it.
#[cfg(unix)]
fn run_harness(place: &Path, code: &str) -> (bool, String) {
    use std::process::Command;
    fs::write(place.join("step.c"), code).unwrap();
    let flags = "-std=c99 -pedantic -Wall -Wextra -Werror -Iout out/harness.c step.c -o run";
    let built = Command::new("cc").args(flags.split(' ')).current_dir(place).output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let ran = Command::new(place.join("run")).output().unwrap();
    (ran.status.success(), String::from_utf8(ran.stdout).unwrap())
}

#[test]
#[cfg(unix)]
fn the_manuals_harness_passes_right_code_and_fails_wrong_code() {
    let place = place("harness", &read(&folder("examples"), "heater.lus"));
    confirmed_suite(&place, "--coverage omcdc");
    assert_eq!(call(&place, "tests m.lus --coverage omcdc --out out --harness c").code, 0);
    let code = read(&folder("examples"), "heater.c");
    let (passes, said) = run_harness(&place, &code);
    assert!(passes && said.ends_with(" 0 failed\n"), "{said}");
    let (passes, said) = run_harness(&place, &code.replace(" && !in->door_open", ""));
    assert!(!passes && said.starts_with("FAIL out/test-"), "{said}");
}

#[test]
#[cfg(unix)]
fn a_harness_has_every_type_under_a_name_that_c_allows() {
    let model = "type E = enum { A, B }; type P = struct { x: real; e: E };
        node top(double: P; w: uint64; f: float32; v: int8^2) returns (p: P; EOF: uint64; g: float32; o: bool);
        let p = double; EOF = w; g = f;
          o = pre (double.e = B and double.x * 3.0 = 1.0 and w > uint64 18446744073709551610
                   and f > 2.5 and v[1] < int8 0); tel";
    let place = place("types", model);
    assert_eq!(call(&place, "tests m.lus --out out --harness c").code, 0);
    let code = "#include \"harness.h\"
        static bool last;
        void top_reset(void) { last = true; }
        void top_step(const top_inputs *in, top_outputs *out) {
            *out = (top_outputs){.p_x = in->double_x, .p_e = in->double_e, .EOF_ = in->w, .g = in->f, .o = last};
            last = in->double_e == E_B && in->double_x * 3 == 1 && in->w > UINT64_MAX - 5 && in->f > 2.5f && in->v_1 < 0;
        }\n";
    let (passes, said) = run_harness(&place, code);
    assert!(passes, "{said}");
}

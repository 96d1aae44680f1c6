//! What Copilot and AGREE rely on, and the flags of Kind 2 and JKind that explain.

use std::fs;

use crate::{run, run_in, scratch};

const ODD: &str = "node m(i: bool) returns (x: int); var p: bool;
    let x = 0 -> pre x + 2; p = x <> 101; --%PROPERTY p;\ntel";

/// Each property's name and answer, in XML of either tool.
fn answers(xml: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(xml).unwrap();
    let properties = document.descendants().filter(|own| own.has_tag_name("Property"));
    let answer = |own: roxmltree::Node| {
        let answer = own.children().find(|child| child.has_tag_name("Answer")).unwrap();
        format!("{} {}", own.attribute("name").unwrap(), answer.text().unwrap())
    };
    let mut all: Vec<String> = properties.map(answer).collect();
    all.sort();
    all
}

#[test]
fn copilot_is_answered() {
    let system = "(define-pred down ((n Int)) (init (= n -1)) (trans (= (prime n) (- n 2))))
        (define-pred top ((s.0 Int) (r Real) (ok Bool))
          (init (and (down.init s.0) (= r 1.0e-2) (= ok (< s.0 0))))
          (trans (and (down.trans s.0 (prime s.0)) (= (prime r) (* r -2.5))
                      (= (prime ok) (< (prime s.0) 0)))))
        (check-prop ((negative ok) (small (< r 6.25e-2)) (shallow (> s.0 -7))))";
    let outcome = run(&["kind2", "--input-format", "native", "-xml", "--bmc_max", "0"], system);
    assert_eq!(
        answers(&outcome.out),
        ["negative valid", "shallow falsifiable", "small falsifiable"]
    );
}

#[test]
fn the_native_format_has_traces_certificates_and_errors() {
    let system = "(define-node count ((n Int) (top Int :const :input))
          (init (= n 0)) (trans (= (prime n) (ite (< n top) (+ n 1) 0))))
        (define-node main ((c Int) (top (IntRange 3 3) :const) (free Int :const))
          (init (and (= top 3) (= free c) (__node_init_count_0 c top)))
          (trans (__node_trans_count_0 (prime c) top c))
          (subsystems (count ((c n) (top top))))
          (props ((within (<= c 3) :user) (held (= free 0)) (below (< c 3)))))";
    let home = scratch("native");
    fs::write(home.join("m.kind2"), system).unwrap();
    let through_kind2 = run_in(&home, &["kind2", "-xml", "m.kind2"], "");
    assert_eq!(answers(&through_kind2.out), ["below falsifiable", "held valid", "within valid"]);
    let report = run_in(&home, &["check", "m.kind2", "--json", "--certificate=c"], "").json();
    assert_eq!(report["properties"][2]["trace"]["steps"], 4);
    assert_eq!(run_in(&home, &["verify", "c", "m.kind2"], "").code, 0);
    let wrong = [
        ("(= n 0)", "(= (prime n) 0)", ":2:17"),
        ("(= free c)", "(= free n)", ":4:40"),
        ("(subsystems", "(callers", ":6:11"),
        ("(+ n 1) 0))))", "(+ n 1) 0))) (props ((p true))))", "subsystems are not supported"),
    ];
    for (old, new, said) in wrong {
        fs::write(home.join("m.kind2"), system.replacen(old, new, 1)).unwrap();
        let outcome = run_in(&home, &["check", "m.kind2"], "");
        assert!(outcome.code == 3 && outcome.err.contains(said), "{new}: {}", outcome.err);
    }
}

#[test]
fn kind2_explains() {
    let said = |flags: &str, model: &str| run(&flags.split(' ').collect::<Vec<_>>(), model).out;
    let bounded = "kind2 --enable BMCSKIP --enable IND --unroll_max 3";
    assert!(said(&format!("{bounded} --ind_print_cex true"), ODD).contains("at step 0: x = 99"));
    assert!(!said(bounded, ODD).contains("x = 99"));
    assert!(said("kind2 --print_invs true", ODD).contains("check x >= 0;"));
    let failing = "node m(i: int) returns (); let check i > 0; tel";
    let report = run(&["kind2", "-json", "--assumption_gen", "true"], failing);
    assert!(
        report.code == 40 && report.json().to_string().contains("assert i >= 1;"),
        "{}",
        report.out
    );
    assert!(said("kind2 --help_of ivc", "").contains("--ivc_all"));
    assert_eq!(run(&["kind2", "--help_of", "nothing"], "").code, 2);
}

#[test]
fn jkind_shows_inductions_and_takes_advice() {
    let home = scratch("advice");
    fs::write(home.join("m.lus"), ODD).unwrap();
    let jkind = |flags: &str| {
        run_in(
            &home,
            &format!("jkind -xml_to_stdout m.lus {flags}").split(' ').collect::<Vec<_>>(),
            "",
        )
    };
    let bounded = "-n 2 -pdr_max 0 -no_inv_gen -timeout 0.3";
    let unknown = jkind(&format!("{bounded} -induct_cex")).out;
    assert!(
        answers(&unknown) == ["p unknown"] && unknown.contains("<Value time=\"0\">99<"),
        "{unknown}"
    );
    assert_eq!(answers(&jkind("-write_advice m.adv").out), ["p valid"]);
    assert!(jkind("-read_advice m.adv").out.contains("source=\"cache\""));
    assert_eq!(answers(&jkind("-read_advice m.lus").out), ["p valid"]);
    assert_eq!(answers(&jkind("-read_advice absent").out), ["p valid"]);
    assert_eq!(jkind("-write_advice m.lus").code, 255);
}

#[test]
fn jkind_has_its_names_under_condact_and_its_codes() {
    let model =
        "node leaf(x: int) returns (y: int); var ok: bool; let y = x; ok = x = x; --%PROPERTY ok;
        tel node two(x: int) returns (y: int); let y = leaf(x) + condact(x > 0, leaf(x), 0); tel
        node main(c: bool; x: int) returns (a, b, d, e: int);
        let a = leaf(1); b = condact(c, leaf(x), 0); d = condact(c, two(x), 0); e = leaf(2); tel";
    let names = [
        "leaf~0.ok",
        "leaf~1.ok",
        "leaf~condact~0.ok~clocked_property",
        "two~condact~0.leaf~clocked~0.ok~clocked_property",
        "two~condact~0.leaf~condact~0.ok~clocked_property",
    ];
    let home = scratch("condact");
    let jkind = |model: &str, flags: &[&str]| {
        fs::write(home.join("m.lus"), model).unwrap();
        run_in(&home, &[&["jkind", "m.lus"], flags].concat(), "")
    };
    assert_eq!(
        answers(&jkind(model, &["-xml_to_stdout"]).out),
        names.map(|name| format!("{name} valid"))
    );
    assert_eq!(jkind("node main( x", &[]).code, 251);
    assert_eq!(jkind("node main() returns (x: int); let x = true; tel", &[]).code, 250);
    assert_eq!(jkind(model, &["-main", "absent"]).code, 254);
}

//! VMT, BTOR2 and Kind 2's native format. Cases start at `; case:`, and have the comments of those
//! for Lustre.

use super::*;

fn cases(name: &str) -> Vec<String> {
    let text = fs::read_to_string(folder("tests/formats").join(name)).unwrap();
    text.split("; case:").skip(1).map(|case| format!("; case:{case}")).collect()
}

#[test]
fn cases_get_their_verdicts_and_certificates_however_they_are_saved() {
    let (place, mut faults) = (scratch("formats"), Vec::new());
    for name in ["cases.vmt", "cases.btor2", "cases.kind2"] {
        for case in cases(name) {
            let title = case.lines().next().unwrap();
            for saved in [case.clone(), format!("\u{feff}{}", case.replace('\n', "\r\n"))] {
                fs::write(place.join(name), saved).unwrap();
                let flags =
                    ["check", name, "--json", "--jobs=1", "--timeout=60", "--certificate=c"];
                let outcome = run_in(&place, &flags, "");
                let mut own = annotation_faults(&case, name, &outcome);
                let verified = run_in(&place, &["verify", "c", name], "");
                own.extend((outcome.code != 3 && verified.code != 0).then_some(verified.out));
                faults.extend(own.iter().map(|fault| format!("{name} {title}: {fault}")));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_witness_gives_the_free_states_and_the_inputs_by_position() {
    let place = scratch("witness");
    let model = "1 sort bitvec 1\n2 sort bitvec 2\n3 state 2 n\n4 input 1 go\n5 zero 2\n6 init 2 3 5\n\
        7 uext 2 4 1\n8 add 2 3 7\n9 next 2 3 8\n10 zero 1\n11 bad 10\n12 slice 1 3 0 0\n\
        13 and 1 12 -4\n14 bad 13\n";
    fs::write(place.join("m.btor2"), model).unwrap();
    let flags = [
        "check",
        "m.btor2",
        "--witness=w",
        "--html=r.html",
        "--save-traces=t",
        "--trace-format=vcd,csv,json",
    ];
    assert_eq!(run_in(&place, &flags, "").code, 40);
    let witness = fs::read_to_string(place.join("w")).unwrap();
    assert_eq!(witness, "sat\nb1\n#0\n0 00 n#0\n@0\n0 1 go@0\n@1\n0 0 go@1\n.\n");
    assert_eq!(fs::read_dir(place.join("t")).unwrap().count(), 3);
    assert!(fs::read_to_string(place.join("r.html")).unwrap().contains("slice"));
    for misuse in [&["check", "m.btor2", "--modular"], &["check", "m.lus", "--witness=w"]] {
        assert_eq!(run_in(&place, misuse, "").code, 2);
    }
}

#[test]
fn a_large_array_is_shown_by_the_places_that_differ_from_the_rest() {
    let place = scratch("array-witness");
    let model = "1 sort bitvec 1\n2 sort bitvec 8\n3 sort array 2 1\n4 state 3 start\n5 one 1\n6 init 3 4 5\n\
                 7 constd 2 5\n8 write 3 4 7 -5\n9 next 3 4 8\n10 read 1 4 7\n11 bad -10\n";
    fs::write(place.join("m.btor2"), model).unwrap();
    let outcome = run_in(&place, &["check", "m.btor2", "--witness=w"], "");
    assert!(outcome.out.contains("[5: false, else: true]"), "{}", outcome.out);
    assert_eq!(
        fs::read_to_string(place.join("w")).unwrap(),
        "sat\nb0\n#0\n0 [*] 1 start#0\n@0\n@1\n.\n"
    );
    let report = run_in(&place, &["check", "m.btor2", "--json"], "").json().to_string();
    assert!(report.contains(r#""places":[["5",false]]"#), "{report}");
}

//! Lemmas with bound variables, and what the checker must not take from them.

use super::*;

const MODEL: &str = "node main(i, j: subrange [0, 99] of int; v: int) returns ();
var m: int^100;
let m = (0^100 -> pre m)[i := if v > 0 then v else 1]; check \"p\" m[j] >= 0; tel";

/// The terms of the lemma that every element of the memory is at least 0, and some to spare.
const TERMS: [&str; 13] = [
    "name : first step",
    "not 0",
    "name : pre m",
    "bound : 0 int",
    "select 2 3",
    "value : 0",
    "<= 5 4",
    "not 6",
    "and 1 7",
    "not 8",
    "name : input j",
    "bound : 1 bool",
    "value : 1",
];

#[test]
fn a_quantified_lemma_needs_its_instances_and_its_truth() {
    let room = scratch("quantified");
    run(&["check", "-", "--certificate", room.to_str().unwrap()], MODEL);
    let written: Value =
        serde_json::from_slice(&fs::read(room.join("certificate.json")).unwrap()).unwrap();
    let code = |edit: Option<(usize, &str)>, instances: Value| {
        let mut certificate = written.clone();
        let part = &mut certificate["parts"][0];
        part["terms"] = json!(TERMS);
        edit.into_iter().for_each(|(position, term)| part["terms"][position] = term.into());
        part["lemmas"] = json!([{"holds": [9], "depth": 1, "instances": instances}]);
        verify(&room, MODEL, &certificate).code
    };
    assert_eq!(code(None, json!([[[3, 10]]])), 0);
    for instances in
        [json!([]), json!([[[3, 12]]]), json!([[[3, 10]], [[10, 3]]]), json!([[[3, 11]]])]
    {
        assert_eq!(code(None, instances.clone()), 40, "{instances}");
    }
    for edit in [
        (5, "value : 1"),
        (4, "select 2 0"),
        (4, "select 3 2"),
        (4, "store 2 3 3"),
        (12, "fill 5 : int"),
        (12, "+ 2 2"),
        (12, "= 2 5"),
    ] {
        assert_eq!(code(Some(edit), json!([[[3, 10]]])), 40, "{edit:?}");
    }
}

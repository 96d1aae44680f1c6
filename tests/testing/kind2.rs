//! `--testgen` and `--enable contract_monitor`.

use serde_json::json;

use super::{call, place, read};
use crate::{files, items};

const LATCH: &str = "contract Spec(set: bool) returns (on: bool);
let
  guarantee \"stays\" true -> (pre on => on);
  mode idle (require not set and not (false -> pre on); ensure not on;);
  mode held (require set or (false -> pre on); ensure on;);
tel
node latch(set: bool; r: real) returns (on: bool);
con assume r > 0.0 and r < 1.0; import Spec(set) returns (on); noc
let on = set or (false -> pre on); tel";

#[test]
fn there_is_a_test_for_each_path_through_the_modes() {
    let place = place("testgen", LATCH);
    let outcome = call(&place, "kind2 --testgen true --testgen_len 2 -json m.lus");
    assert_eq!(outcome.code, 0, "{}", outcome.out);
    assert!(items(&outcome.json()).iter().any(|record| record["name"] == "testgen"));
    let folder = place.join("m.lus.out/latch/tests");
    let list = read(&folder, "unit.xml");
    let list = roxmltree::Document::parse(&list).unwrap();
    let cases: Vec<_> = list.descendants().filter(|own| own.has_tag_name("testcase")).collect();
    let mut held: Vec<usize> = Vec::new();
    for case in &cases {
        let path = format!("m.lus.out/latch/tests/{}", case.attribute("path").unwrap());
        let run = call(&place, &format!("simulate m.lus {path} --json")).json();
        assert_eq!(run["violations"], json!([]));
        let on = items(&run["trace"]["nodes"][0]["streams"][2]["values"]);
        held.push(case.text().unwrap().matches("activates Spec.held").count());
        assert_eq!(held.last(), Some(&on.iter().filter(|&value| value == true).count()));
    }
    held.sort_unstable();
    assert_eq!(held, [0, 1, 2, 3]);
    assert_eq!(read(&folder, "unit.dot").matches(" -> ").count(), 6);

    call(&place, "kind2 --testgen true --testgen_graph_only true --output_dir graph m.lus");
    assert!(files(&place.join("graph/latch/tests"), "xml").is_empty());
    assert!(
        read(&place, "graph/latch/tests/unit.dot")
            .contains("\"Spec.idle\\n@4\" -> \"Spec.held\\n@5\"")
    );

    std::fs::write(place.join("wrong.lus"), LATCH.replace("let on = set or", "let on = set and"))
        .unwrap();
    let outcome = call(&place, "kind2 --testgen true wrong.lus");
    assert!(outcome.code == 40 && outcome.out.contains("not proved correct"), "{}", outcome.out);
    assert!(!place.join("wrong.lus.out").exists());
}

#[test]
fn a_contract_is_monitored_on_the_outputs_of_the_trace() {
    let place = place("contract-monitor", LATCH);
    let trace = r#"[{"set": true, "r": "1/2", "on": true}, {"set": false, "r": 2, "on": false}]"#;
    std::fs::write(place.join("t.json"), trace).unwrap();
    let monitor = "kind2 --enable contract_monitor m.lus --monitor_trace_file t.json";
    let report = call(&place, &format!("{monitor} -json")).json();
    let block = &items(&report).last().unwrap()["trace"][0];
    let rows = [
        ("assumptionsTrace", 0, "assume[L8C5]", [true, false]),
        ("guaranteesTrace", 0, "stays", [true, false]),
        ("modesTrace", 1, "idle.ensures", [false, true]),
        ("modesTrace", 2, "held.requires", [true, true]),
    ];
    for (section, position, name, [first, second]) in rows {
        assert_eq!(block[section][position]["name"], name, "{block}");
        assert_eq!(block[section][position]["instantValues"], json!([[0, first], [1, second]]));
    }
    assert!(
        call(&place, &format!("{monitor} -xml")).out.contains("<Contract name=\"Guarantees\">")
    );
    assert!(call(&place, monitor).out.contains("held.ensures"));
    std::fs::write(place.join("t.json"), r#"[{"set": true, "r": 0.5}]"#).unwrap();
    let outcome = call(&place, monitor);
    assert!(outcome.code == 1 && outcome.out.contains("no value for `on`"), "{}", outcome.out);
}

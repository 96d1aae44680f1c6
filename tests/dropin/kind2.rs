//! `lustrate kind2`, as FRET, CoCoSim, VERDICT and the VS Code extension call it.

use std::fs;

use serde_json::{Value, json};

use super::{all, attributes, call, named, parse, texts};
use crate::{Outcome, items, run, scratch};

const TANK: &str = include_str!("tank.lus");
const ENDLESS: &str = "node n() returns (s: int); let s = 0 -> pre s + 1; check s >= 0; tel";

/// The objects of `-json` or `-ijson`. Some callers merge standard error in, so it must be empty.
fn objects(outcome: &Outcome) -> Vec<Value> {
    assert_eq!(outcome.err, "");
    let values = serde_json::Deserializer::from_str(&outcome.out).into_iter::<Value>();
    match &values.map(Result::unwrap).collect::<Vec<_>>()[..] {
        [Value::Array(objects)] => objects.clone(),
        objects => objects.to_vec(),
    }
}

fn of_type(outcome: &Outcome, kind: &str) -> Vec<Value> {
    objects(outcome).into_iter().filter(|object| object["objectType"] == kind).collect()
}

/// One member of each of those objects, by its JSON pointer.
fn each(outcome: &Outcome, kind: &str, pointer: &str) -> Value {
    let member = |object: &Value| object.pointer(pointer).cloned().unwrap_or_default();
    of_type(outcome, kind).iter().map(member).collect()
}

/// `name=answer` for each property, sorted.
fn answers(outcome: &Outcome) -> Vec<String> {
    let text = |json: &Value| json.as_str().unwrap().to_owned();
    let answer =
        |found: &Value| format!("{}={}", text(&found["name"]), text(&found["answer"]["value"]));
    let mut answers: Vec<String> = of_type(outcome, "property").iter().map(answer).collect();
    answers.sort();
    answers
}

/// `class: element, element` for each set, sorted.
fn sets(outcome: &Outcome) -> Vec<String> {
    let show = |set: &Value| {
        let elements = items(&set["nodes"]).iter().flat_map(|node| items(&node["elements"]));
        let names: Vec<&str> = elements.map(|element| element["name"].as_str().unwrap()).collect();
        assert_eq!(set["size"], names.len());
        format!("{}: {}", set["class"].as_str().unwrap(), names.join(", "))
    };
    let mut sets: Vec<String> = of_type(outcome, "modelElementSet").iter().map(show).collect();
    sets.sort();
    sets
}

#[test]
fn fret_checks_realizability() {
    let line = "kind2 --lus_main valve -json --enable CONTRACTCK --ae_val_use_ctx false --timeout 60 @valve.lus";
    let outcome = call(line, "");
    assert!(outcome.code == 40 && outcome.json().is_array());
    assert_eq!(each(&outcome, "analysisStart", "/context"), json!(["environment", "contract"]));
    assert_eq!(
        each(&outcome, "realizabilityCheck", "/result"),
        json!(["realizable", "unrealizable"])
    );
    assert_eq!(each(&outcome, "satisfiabilityCheck", "/result"), json!(["satisfiable"]));
    let check = &of_type(&outcome, "realizabilityCheck")[1];
    assert!(check["runtime"]["value"].is_number() && check["runtime"]["unit"] == "sec");
    let demand = &check["deadlockingTrace"][0]["streams"][0];
    assert!(demand["name"] == "demand" && demand["instantValues"][1][1].as_i64() >= Some(3));
    assert_eq!(check["conflictingSet"]["nodes"][0]["elements"][1]["name"], "limited");
    assert_eq!(
        call("kind2 --lus_main relay -json --enable CONTRACTCK --timeout 60 @valve.lus", "").code,
        0
    );
}

#[test]
fn types_and_constants_are_checked_for_a_value() {
    let check = |flags| call(&format!("kind2 -ijson --enable CONTRACTCK {flags} @valve.lus"), "");
    assert_eq!(check("--lus_main_type Never").code, 40);
    assert_eq!(check("--lus_main_const gain").code, 0);
    assert_eq!(check("--lus_main_type Absent").code, 3);
    let everything = check("--check_environment false --print_viable_states true");
    assert_eq!(
        each(&everything, "analysisStart", "/top"),
        json!(["valve", "relay", "Never", "gain"])
    );
    assert_eq!(each(&everything, "realizabilityCheck", "/viableStates")[1], "true");
}

#[test]
fn fret_reads_counterexamples() {
    let outcome = call("kind2 -json --disable IC3IA --lus_main tank @tank.lus", "");
    let expected = [
        "Guard of ProvProp[L18C3]=reachable",
        "InvProp[L16C3]=falsifiable",
        "ProvProp[L18C3]=valid",
        "ReachProp[L17C3]=reachable",
        "double[L15C7].Doubles[L10C5].any_input.ensure[L7C34]=valid",
        "double[L15C7].Doubles[L10C5].assume[L5C3]=valid",
        "double[L15C7].Doubles[L10C5].guarantee[L6C3]=valid",
        "double[L15C7].InvProp[L11C16]=valid",
        "exact=valid",
    ];
    assert_eq!((outcome.code, answers(&outcome)), (40, expected.map(String::from).to_vec()));
    let properties = of_type(&outcome, "property");
    let failed = properties.iter().find(|found| found["name"] == "InvProp[L16C3]").unwrap();
    let (k, node) = (failed["k"].as_u64().unwrap() as usize, &failed["counterExample"][0]);
    let last = |s: &Value| json!([s["name"], s["type"], s["instantValues"][k]]);
    let streams: Vec<Value> = items(&node["streams"]).iter().map(last).collect();
    assert_eq!(streams[0], json!(["m", "enum", [k, "On"]]));
    assert_eq!(streams[1], json!(["s.level", "array", [k, [{ "num": 1, "den": 3 }]]]));
    assert_eq!(streams[3], json!(["w", "uint8", [k, 200]]));
    assert_eq!(node["streams"][2]["typeInfo"], json!({ "baseType": "bool", "sizes": [1, 2] }));
    assert_eq!(node["subnodes"][0]["modesTrace"][0]["name"], "Doubles::any_input.requires");
}

#[test]
fn the_output_is_whole_however_the_run_ends() {
    let endings = [
        (
            "--enable BMC --enable IC3IA --disable IC3 --timeout 0.001",
            ENDLESS,
            30,
            "Wallclock timeout.",
        ),
        ("--enable BMC --unroll_max 2 --timeout 20", ENDLESS, 30, "cannot decide"),
        ("", "node n(\n x", 3, "expected `:`"),
        ("absent.lus", "", 1, "cannot read absent.lus"),
        ("--frobnicate true", "", 2, "--frobnicate"),
        ("--modular perhaps", "", 2, "perhaps"),
        ("--certif true", "", 2, "does not support --certif"),
        ("--lus_push_pre true", "", 2, "does not support --lus_push_pre"),
    ];
    for (flags, model, code, cause) in endings {
        let outcome = call(&format!("kind2 -json {flags}"), model);
        let last = of_type(&outcome, "log").pop().unwrap();
        assert!(outcome.code == code && outcome.json().is_array(), "{}", outcome.out);
        assert!(last["value"].as_str().unwrap().contains(cause), "{last}");
        assert_eq!(
            of_type(&outcome, "analysisStart").len(),
            of_type(&outcome, "analysisStop").len()
        );
        let xml = call(&format!("kind2 {flags} -xml"), model).out;
        assert!(texts(parse(&xml).root(), "Log").pop().unwrap().contains(cause), "{xml}");
    }
    let bounded = call("kind2 -json --enable BMC --unroll_max 2", ENDLESS);
    assert_eq!(each(&bounded, "property", "/trueFor"), json!([2]));
}

#[test]
fn cocosim_checks_models() {
    let start = "kind2 -xml --timeout 60 --timeout_analysis 30 --lus_main tank";
    let flat = "--smt_solver Z3 --z3_bin /no/z3 --slice_nodes false --check_subproperties true";
    let xml = call(&format!("{start} {flat} @tank.lus"), "").out;
    assert!(
        xml.contains(r#"<AnalysisStart top="tank" concrete="double" abstract="" assumptions=""/>"#)
    );
    let document = parse(&xml);
    assert!(texts(document.root(), "Log").iter().any(|note| note.contains("smt_solver, z3_bin")));
    let failed = named(document.root(), "Property", "InvProp[L16C3]");
    assert_eq!(texts(failed, "Answer"), ["falsifiable"]);
    let word = named(all(failed, "CounterExample")[0], "Stream", "w");
    assert_eq!([word.attribute("type"), word.attribute("class")], [Some("uint8"), Some("input")]);
    assert_eq!(texts(named(failed, "Stream", "s.level"), "Item").pop(), Some("1/3"));

    let modular = "--smt_solver Yices2 --yices2_bin /no/yices --modular true --compositional true";
    let xml = call(&format!("{start} {modular} @tank.lus"), "").out;
    let document = parse(&xml);
    let tops = attributes(document.root(), "AnalysisStart", "top");
    assert_eq!(tops, ["double", "double", "tank", "tank"]);
    assert_eq!(attributes(document.root(), "AnalysisStart", "abstract"), ["", "", "double", ""]);
    assert_eq!(texts(named(document.root(), "Property", "exact"), "Answer"), ["valid"]);
    assert_eq!(call("kind2 -xml --only_parse true @tank.lus", "").code, 0);
}

#[test]
fn flags_select_properties_and_exit_codes() {
    let with = |flags: &str| answers(&call(&format!("kind2 -json {flags}"), TANK)).join(" ");
    assert!(!with("--check_subproperties false").contains("InvProp[L11C16]"));
    assert!(!with("--check_reach off").contains("reachable"));
    assert!(!with("--check_nonvacuity false").contains("Guard of"));
    assert!(with("--compositional true").contains("exact=falsifiable"));
    assert!(
        with("--compositional true --modular true --refinement false")
            .contains("exact=falsifiable")
    );
    assert!(!with("--modular true --check_modes false").contains("_one_mode_active"));
    let contract_alone = "Doubles[L10C5].any_input[L7C3]=reachable _one_mode_active=valid";
    assert!(contract_alone.ends_with(&with("--modular true --check_implem false")));
    assert_eq!(call("kind2 -qq --exit_code_mode only_errors", TANK).code, 0);
    assert_eq!(
        call("kind2 --lus_strict true", "node n(x: int) returns (y: int); let y = pre x; tel").code,
        3
    );
    let text = call("kind2 --color false", TANK).out;
    assert!(
        text.contains("<Success> Property exact is valid by")
            && text.contains("InvProp[L16C3]: invalid after")
    );
}

#[test]
fn an_analysis_that_runs_out_of_time_holds_up_no_other() {
    let model = format!("{ENDLESS} node m(x: bool) returns (); let check x; tel");
    let slow = model.replace("check s >= 0", "check s <> -1 - s * s");
    let outcome = call("kind2 -json --enable BMC --timeout_analysis 0.05", &slow);
    let kinds: Vec<Value> =
        objects(&outcome).iter().map(|found| found["objectType"].clone()).collect();
    let kinds: Vec<&Value> = kinds.iter().filter(|kind| *kind != "log").skip(1).collect();
    assert_eq!(kinds, ["analysisStart", "property", "analysisStop"].repeat(2));
    assert_eq!(each(&outcome, "property", "/answer/value"), json!(["unknown", "falsifiable"]));
}

#[test]
fn verdict_assigns_blame() {
    let start = "kind2 --check_subproperties false --enforce_func_congruence true @threats.lus";
    let flags = "--enable MCS --print_mcs_legacy true --mcs_approximate false";
    let outcome = call(&format!("{start} -xml {flags}"), "");
    let document = parse(&outcome.out);
    let broken = named(document.root(), "Property", "available");
    assert_eq!((outcome.code, texts(broken, "Answer")), (0, vec!["falsifiable"]));
    assert_eq!(attributes(broken, "Answer", "source"), ["mcs"]);
    assert_eq!(
        attributes(broken, "WeakAssumption", "name"),
        ["no spoofing", "no jamming", "weakly_assume[L5C3]"]
    );
    assert_eq!(attributes(broken, "WeakAssumption", "satisfied"), ["false", "false", "true"]);
    assert_eq!(
        answers(&call(&format!("{start} -json {flags}"), "")),
        ["available=falsifiable", "trivial=valid"]
    );
}

#[test]
fn verdict_assigns_merit() {
    let start = "kind2 --check_subproperties false --enforce_func_congruence true @threats.lus";
    let flags = "--ivc true --ivc_approximate false --ivc_all true --ivc_must_set true --ivc_category contracts";
    let xml = call(&format!("{start} -xml {flags}"), "").out;
    let document = parse(&xml);
    assert_eq!(attributes(document.root(), "ModelElementSet", "class"), ["must", "ivc", "ivc"]);
    assert_eq!(attributes(document.root(), "Element", "category"), ["assumption"; 2]);
    assert_eq!(
        sets(&call(&format!("{start} -json {flags}"), "")),
        ["ivc: no jamming", "ivc: no spoofing", "must: "]
    );
}

#[test]
fn every_flag_of_cores_and_cuts_has_its_effect() {
    let with = |flags: &str| call(&format!("kind2 -ijson {flags} @threats.lus"), "");
    let flags =
        "--ivc true --ivc_category equations --ivc_smallest_first true --ivc_only_main_node true";
    let tuning = "--ivc_uc_timeout 1 --ivc_precomputed_mcs 2 --print_ivc_complement true";
    assert_eq!(sets(&with(&format!("{flags} {tuning}"))), ["ivc complement: unused", "ivc: safe"]);
    assert_eq!(each(&with("--ivc true"), "modelElementSet", "/approximate"), json!([true]));
    assert!(sets(&with("--ivc true --print_ivc false")).is_empty());

    assert_eq!(sets(&with("--enable MCS")), ["mcs: no spoofing, no jamming"]);
    let too_small = with("--enable MCS --mcs_max_cardinality 1");
    assert_eq!(
        each(&too_small, "noModelElementSet", "/answer"),
        json!(["noSolution", "noSolution"])
    );
    let both = "--enable MCS --mcs_category annotations --mcs_category equations --mcs_only_main_node true";
    let every =
        with(&format!("{both} --mcs_all true --mcs_per_property false --mcs_max_cardinality -1"));
    assert_eq!(sets(&every), ["mcs: no spoofing, no jamming", "mcs: safe"]);
    assert_eq!(each(&every, "modelSetEnumeration", "/isComplete"), json!([true]));
    let rest = with(
        "--enable MCS --print_mcs false --print_mcs_complement true --print_mcs_counterexample true",
    );
    assert_eq!(sets(&rest), ["mcs complement: weakly_assume[L5C3]"]);
    assert_eq!(
        each(&rest, "modelElementSet", "/counterExample/0/streams/0/instantValues/0"),
        json!([[0, false]])
    );
}

#[test]
fn a_minimized_program_stands_alone() {
    let folder = scratch("minimized");
    let model = "include \"included/clamp.lus\"\nnode n(x: int) returns (a, b: int);
        let a = clamp(x); b = 777; check a <= 9; tel";
    let flags =
        ["kind2", "--ivc", "true", "--minimize_program", "valid_lustre", "--ivc_output_dir"];
    assert_eq!(run(&[&flags[..], &[folder.to_str().unwrap()]].concat(), model).code, 0);
    let program = folder.join("all_0.lus");
    assert!(!fs::read_to_string(&program).unwrap().contains("777"));
    assert!(run(&["check", program.to_str().unwrap()], "").out.contains("1 valid"));
}

#[test]
fn the_editor_outlines_checks_and_interprets() {
    let start = "kind2 -ijson --fake_filepath open/tank.lus --include_dir included";
    let outline = call(&format!("{start} --lsp true --only_parse true"), TANK);
    assert!(!outline.out.starts_with('['));
    assert_eq!(
        each(&outline, "lsp", "/kind"),
        json!(["typeDecl", "typeDecl", "contract", "node", "node"])
    );
    let node = &of_type(&outline, "lsp")[3];
    assert_eq!(
        json!([node["startLine"], node["contractStartLine"], node["endLine"]]),
        json!([9, 10, 11])
    );

    let wrong = call(start, "include \"clamp.lus\"\nconst c = clamp(true);");
    let error = of_type(&wrong, "log").pop().unwrap();
    assert_eq!(
        json!([error["level"], error["file"], error["line"], error["column"]]),
        json!(["error", "open/tank.lus", 2, 17])
    );

    let inputs = scratch("interpreter").join("inputs.json");
    fs::write(&inputs, r#"[{"x": "2"}, {"x": 5}, {"x": 7}]"#).unwrap();
    let flags = [
        "kind2",
        "-ijson",
        "--lus_main",
        "double",
        "--enable",
        "interpreter",
        "--interpreter_steps",
        "2",
    ];
    let outcome =
        run(&[&flags[..], &["--interpreter_input_file", inputs.to_str().unwrap()]].concat(), TANK);
    assert_eq!(
        each(&outcome, "execution", "/trace/0/streams/1/instantValues"),
        json!([[[0, 4], [1, 10]]])
    );
}

#[test]
fn a_name_stays_text() {
    let name = "</Property><script>'&\n\\ ]]>";
    let model = format!("node n(x: bool) returns (); let check \"{name}\" x; tel");
    assert_eq!(each(&call("kind2 -json", &model), "property", "/name"), json!([name]));
    for line in ["kind2 -xml", "jkind -xml_to_stdout -- -"] {
        assert_eq!(attributes(parse(&call(line, &model).out).root(), "Property", "name"), [name]);
    }
}

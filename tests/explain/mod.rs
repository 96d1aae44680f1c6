//! `realize`, `cores` and `cuts`, on the cases in this folder.
//!
//! In a case, `-- run: …` gives a command, and the lines after it say what must happen:
//!
//! - `-- exit: N`; without it, 0.
//! - `-- says: text` and `-- omits: text`, of the output and the messages, with spaces run together.
//! - `-- sets: a, b | c` gives every conflict, core or cut set by its names, in any order.
//!
//! Every core and cut set of a search that ends must have a certificate that `verify` accepts.

use std::fs;

use serde_json::Value;

use super::{files, folder, items, run, scratch};

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn normal<'a>(sets: impl Iterator<Item = Vec<&'a str>>) -> Vec<Vec<&'a str>> {
    let mut sets: Vec<Vec<&str>> = sets.collect();
    sets.iter_mut().for_each(|set| set.sort_unstable());
    sets.sort();
    sets
}

fn sets(report: &Value) -> Vec<Vec<&str>> {
    fn list(value: &Value) -> &[Value] {
        value.as_array().map_or(&[], |list| list)
    }
    fn name(element: &Value) -> &str {
        element["name"].as_str().unwrap()
    }
    let groups = list(&report["contracts"]).iter().flat_map(|check| items(&check["groups"]));
    let deadlocks = groups.map(|group| &group["deadlock"]).filter(|found| !found.is_null());
    let mut sets: Vec<Vec<&str>> =
        deadlocks.map(|found| items(&found["conflict"]).iter().map(name).collect()).collect();
    for key in ["cores", "cuts"] {
        for search in list(&report[key]) {
            let named = |at: &Value| name(&search["elements"][at.as_u64().unwrap() as usize]);
            let names = |set: &Value| items(&set["elements"]).iter().map(named).collect();
            sets.extend(items(&search[key]).iter().map(names));
        }
    }
    normal(sets.into_iter())
}

/// Runs the command on the first of `lines`, and describes each way in which it goes wrong.
fn faults(case: &str, lines: &str) -> Vec<String> {
    let mut command: Vec<&str> = lines.lines().next().unwrap().split_whitespace().collect();
    if !command.iter().any(|word| word.ends_with(".lus")) {
        command.push("-");
    }
    let room = scratch("explained");
    let is_certified = ["cores", "cuts"].contains(&command[0]);
    let certificate = is_certified.then(|| format!("--certificate={}", room.display()));
    let in_json = command.iter().copied().chain(["--json"]).chain(certificate.as_deref());
    let outcome = run(&command, case);
    let json = run(&in_json.collect::<Vec<_>>(), case);
    let (said, report) = (words(&format!("{} {}", outcome.out, outcome.err)), json.json());
    let (mut faults, mut code) = (Vec::new(), 0);
    for (key, text) in lines.lines().filter_map(|line| line.strip_prefix("-- ")?.split_once(':')) {
        let holds = match key {
            "exit" => text.trim().parse().map(|wanted| code = wanted).is_ok(),
            "says" => said.contains(&words(text)),
            "omits" => !said.contains(&words(text)),
            "sets" => {
                let names = |set| str::split(set, ',').map(str::trim).filter(|n| !n.is_empty());
                sets(&report) == normal(text.split('|').map(|set| names(set).collect()))
            }
            _ => false,
        };
        faults.extend((!holds).then(|| format!("{command:?} fails `{key}:{text}`:\n{said}")));
    }
    if is_certified && [0, 40].contains(&code) {
        let file = command.iter().find(|word| word.ends_with(".lus")).unwrap_or(&"-");
        faults.extend(super::certificates::sets_fault(&room, file, case, sets(&report).len()));
    }
    let is_wrong = [outcome.code, json.code] != [code; 2];
    faults.extend(is_wrong.then(|| format!("{command:?} exits with {}:\n{said}", outcome.code)));
    faults
}

#[test]
fn cases() {
    let (mut count, mut all) = (0, Vec::new());
    for file in files(&folder("tests/explain"), "lus") {
        for case in fs::read_to_string(&file).unwrap().split("-- case:").skip(1) {
            let (title, case) = (case.lines().next().unwrap(), format!("-- case:{case}"));
            for lines in case.split("-- run:").skip(1) {
                all.extend(faults(&case, lines).iter().map(|fault| format!("{title}: {fault}")));
                count += 1;
            }
        }
    }
    assert!(count > 50 && all.is_empty(), "{count} runs\n{}", all.join("\n"));
}

#[test]
fn a_reduced_program_keeps_its_files_and_its_proof() {
    let home = scratch("reduce");
    fs::create_dir(home.join("lib")).unwrap();
    let library =
        "node floor(x: int) returns (y, z: int);\r\nlet y = x; z = 2 * x; assert x > 0; tel
        node count() returns (n: int); let n = 0 -> pre n + 1; check n >= 0; tel";
    let main = "include \"lib/parts.lus\"
        node top(x: int) returns (a, b, c: int; r: int^2);
        con assume x < 99; noc
        let (a, b) = floor(x); c = count() + 1; r[i] = x + i; check \"p\" x > 0; tel";
    fs::write(home.join("lib/parts.lus"), library).unwrap();
    fs::write(home.join("top.lus"), main).unwrap();
    let path = |name: &str| home.join(name).to_str().unwrap().to_owned();
    for elements in ["all", "equations", "calls", "assertions,assumptions"] {
        let flags = ["--property=p", "--elements", elements, "--reduce", &path("out")];
        assert_eq!(run(&[&["cores", &path("top.lus")], &flags[..]].concat(), "").code, 0);
        let report = run(&["check", &path("out/core1/top.lus"), "--json"], "").json();
        let own = items(&report["properties"]).iter().find(|p| p["name"] == "p").unwrap();
        assert!(own["verdict"] == "valid" && own["line"] == 4, "{elements}: {report}");
        let reduced = fs::read_to_string(path("out/core1/lib/parts.lus")).unwrap();
        assert_eq!(reduced.contains("2 * x"), !["all", "equations"].contains(&elements));
    }
    let blocked = run(&["cores", &path("top.lus"), "--reduce", &path("top.lus")], "");
    assert!(blocked.code == 1 && blocked.err.contains("cannot write"), "{}", blocked.err);
}

#[test]
fn a_reduced_jkind_program_is_one_too() {
    let model = "node n(x: int[2]) returns (a, b: int); var ok: bool;
        let a = 1; b = x[0]; ok = a > 0; --%PROPERTY ok;\n--%IVC a, b;\ntel";
    let home = scratch("reduce-jkind");
    assert_eq!(run(&["cores", "-", "--reduce", home.to_str().unwrap()], model).code, 0);
    let reduced = fs::read_to_string(home.join("core1/main.lus")).unwrap();
    assert!(!reduced.contains("x[0]") && run(&["check", "-"], &reduced).code == 0, "{reduced}");
}

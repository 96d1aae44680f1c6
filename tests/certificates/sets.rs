//! Certificates of cores and cut sets, and what `verify` must not take from them.

use super::*;

const VOTE: &str = "MODULE main VAR a : boolean; b : boolean; on : boolean;
ASSIGN a := TRUE; init(b) := TRUE; next(b) := b; on := a | b;
INVARSPEC on";

/// What is wrong with the certificate in `room` of so many `sets` of the model in `file`.
pub fn sets_fault(room: &Path, file: &str, model: &str, sets: usize) -> Option<String> {
    let outcome = run(&["verify", room.to_str()?, file, "--json", "--timeout=60"], model);
    let report = outcome.json();
    let claimed = items(&report["claims"]).iter().filter(|claim| claim["verdict"] != "minimal");
    let is_right = claimed.count() == sets && outcome.code == if sets == 0 { 30 } else { 0 };
    (!is_right).then(|| format!("its certificate gets {}", outcome.out))
}

#[test]
fn no_set_is_accepted_with_an_element_more_or_less() {
    let room = scratch("sets");
    let vote = room.join("vote.smv");
    fs::write(&vote, VOTE).unwrap();
    let overspeed = folder("examples/overspeed.lus");
    let runs = [
        ("cores", &overspeed, 4, "equation lamp"),
        ("cuts", &overspeed, 3, "assumption sensor c"),
        ("cores", &vote, 2, "equation next(b)"),
        ("cuts", &vote, 3, "equation a"),
    ];
    for (command, file, count, spare) in runs {
        let [path, file] = [&room, file].map(|path| path.to_str().unwrap());
        assert_eq!(run(&[command, file, "--all", "--certificate", path], "").code, 0);
        assert_eq!(sets_fault(&room, file, "", count), None);
        let stored = room.join("certificate.json");
        let mut written: Value = serde_json::from_slice(&fs::read(&stored).unwrap()).unwrap();
        let sets = written["searches"][0]["sets"].take();
        let set = items(&sets).iter().find(|set| !items(&set["elements"]).contains(&json!(spare)));
        let mut code = |edit: &dyn Fn(&mut Vec<Value>, Value)| {
            let mut set = set.unwrap().clone();
            let part = set["minimal"][0].clone();
            edit(set["elements"].as_array_mut().unwrap(), json!(spare));
            edit(set["minimal"].as_array_mut().unwrap(), part);
            written["searches"][0]["sets"] = json!([set]);
            fs::write(&stored, written.to_string()).unwrap();
            run(&["verify", path, file, "--command", command], "").code
        };
        assert_eq!(code(&|_, _| {}), 0, "{command} {file}");
        assert_eq!(code(&|list, _| drop(list.pop())), 40, "{command} {file}");
        assert_eq!(code(&|list, more| list.push(more)), 40, "{command} {file}");
        assert_eq!(run(&["verify", path, file, "--command=check"], "").code, 40);
    }
}

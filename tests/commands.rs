//! Runs the binary on the cases in `tests/lustre` and on the examples, and tests what a case file
//! cannot say.
//!
//! A file holds cases, each starting at a line `-- case: title`. Comments say what must happen:
//!
//! - `-- flags: …` gives the flags of `check`.
//! - `--> valid falsifiable …` gives the verdicts of all properties on its line, in any order.
//! - `--> error: text` and `--> warning: text` give part of a message about its line.
//!
//! Every counterexample is also saved, and must replay through `simulate`. Every verdict must
//! have a certificate that `verify` accepts.

mod certificates;
mod dropin;
mod explain;
mod formats;
mod horn;
mod hors;
mod insight;
mod isolation;
mod limits;
mod monitor;
#[allow(dead_code)]
#[path = "../src/random.rs"]
mod random;
mod reports;
mod testing;
mod timers;

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

struct Outcome {
    code: i32,
    out: String,
    err: String,
}

impl Outcome {
    fn of(child: Child) -> Outcome {
        let output = child.wait_with_output().unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
        Outcome {
            code: output.status.code().expect("no signal"),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{}{}", self.out, self.err))
    }
}

/// Runs `lustrate` in `tests/lustre`, with `input` on its standard input.
fn run(arguments: &[&str], input: impl AsRef<[u8]>) -> Outcome {
    run_in(&folder("tests/lustre"), arguments, input)
}

/// Starts `lustrate` with a pipe on each of its streams.
fn start(place: &Path, arguments: &[&str]) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lustrate"));
    command.args(arguments).current_dir(place);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn run_in(place: &Path, arguments: &[&str], input: impl AsRef<[u8]>) -> Outcome {
    let mut child = start(place, arguments);
    // A command with wrong flags ends without reading.
    drop(child.stdin.take().unwrap().write_all(input.as_ref()));
    Outcome::of(child)
}

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

/// An empty folder.
fn scratch(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    drop(fs::remove_dir_all(&path));
    fs::create_dir_all(&path).unwrap();
    path
}

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

/// Runs one case, and describes each way in which it goes wrong.
fn faults(case: &str) -> Vec<String> {
    let flags = case.lines().filter_map(|line| line.strip_prefix("-- flags:"));
    let flags: Vec<&str> = flags.flat_map(str::split_whitespace).collect();
    let (saved, certified) = (scratch("saved"), scratch("certified"));
    let fixed = [
        "check",
        "-",
        "--json",
        "--jobs=1",
        "--timeout=60",
        "--save-traces",
        saved.to_str().unwrap(),
        "--certificate",
        certified.to_str().unwrap(),
    ];
    let outcome = run(&[&fixed, &flags[..]].concat(), case);
    let (report, mut faults) = (outcome.json(), annotation_faults(case, "-", &outcome));
    if outcome.code != 3 {
        let all = items(&report["properties"]).iter().filter_map(|found| found["verdict"].as_str());
        faults.extend(certificates::fault(&certified, case, &all.collect::<Vec<_>>()));
    }
    faults.extend(
        files(&saved, "json").iter().filter_map(|trace| replay_fault(case, &flags, trace, &report)),
    );
    faults
}

/// Describes each way in which the check of `case`, under the name `file`, defies its comments.
fn annotation_faults(case: &str, file: &str, outcome: &Outcome) -> Vec<String> {
    let (report, mut faults) = (outcome.json(), Vec::new());
    let mut verdicts: BTreeMap<u64, Vec<&str>> = BTreeMap::new();
    for property in items(&report["properties"]).iter().filter(|property| property["file"] == file)
    {
        verdicts
            .entry(property["line"].as_u64().unwrap())
            .or_default()
            .push(property["verdict"].as_str().unwrap());
    }
    for (line, number) in case.lines().zip(1..) {
        let mut notes: Vec<&str> = line.split("--> ").skip(1).map(str::trim).collect();
        for (severity, text) in notes
            .extract_if(.., |note| note.contains(": "))
            .filter_map(|note| note.split_once(": "))
        {
            let says = |m: &Value| {
                m["severity"] == severity
                    && m["line"] == number
                    && m["text"].as_str().unwrap().contains(text)
            };
            if !items(&report["messages"]).iter().any(says) {
                faults.push(format!("line {number}: no {severity} `{text}` in\n{}", outcome.err));
            }
        }
        let mut wanted: Vec<&str> = notes.iter().flat_map(|note| note.split(' ')).collect();
        let mut found = verdicts.remove(&number).unwrap_or_default();
        wanted.sort_unstable();
        found.sort_unstable();
        if wanted != found {
            faults.push(format!("line {number}: expected {wanted:?}, found {found:?}"));
        }
    }
    let codes = [("--> error", 3), (" falsifiable", 40), (" unreachable", 40), (" unknown", 30)];
    let noted = |word: &str| {
        case.lines().any(|line| line.find("-->").is_some_and(|at| line[at..].contains(word)))
    };
    let code = codes.iter().find(|entry| noted(entry.0)).map_or(0, |entry| entry.1);
    if outcome.code != code {
        faults.push(format!("expected exit {code}, found {}\n{}", outcome.code, outcome.err));
    }
    faults
}

/// A saved trace must break no constraint, and a counterexample must fail its property at the end.
fn replay_fault(case: &str, flags: &[&str], trace: &Path, report: &Value) -> Option<String> {
    let name = trace.file_stem()?.to_str()?;
    let property = &report["properties"][name.split('-').next()?.parse::<usize>().unwrap() - 1];
    let reading = flags.iter().copied().filter(|flag| {
        ["--check-", "--dialect", "--real-as", "--int-as"].iter().any(|own| flag.starts_with(own))
    });
    let arguments: Vec<&str> =
        ["simulate", "-", trace.to_str()?, "--json"].into_iter().chain(reading).collect();
    let replay = run(&arguments, case).json();
    let last = json!(property["trace"]["steps"].as_u64().unwrap() - 1);
    let same = |v: &Value| {
        ["name", "line", "instance"].iter().all(|key| v[key] == property[key])
            && items(&v["steps"]).contains(&last)
    };
    let sound = replay["trace"] == property["trace"]
        && items(&replay["violations"]).iter().all(|violation| violation["kind"] != "constraint")
        && (property["verdict"] == "reachable"
            || property["kind"] == "liveness"
            || items(&replay["violations"]).iter().any(same));
    (!sound).then(|| format!("the trace {name} replays as {replay}"))
}

#[test]
fn cases_and_examples() {
    let (mut count, mut all) = (0, Vec::new());
    for file in [files(&folder("tests/lustre"), "lus"), files(&folder("examples"), "lus")].concat()
    {
        for case in fs::read_to_string(&file).unwrap().split("\n-- case:") {
            let case =
                if case.starts_with(' ') { format!("-- case:{case}") } else { case.to_owned() };
            let title = case.lines().next().unwrap_or_default();
            all.extend(
                faults(&case).iter().map(|fault| format!("{} {title}: {fault}", file.display())),
            );
            count += 1;
        }
    }
    assert!(count > 100 && all.is_empty(), "{count} cases\n{}", all.join("\n"));
}

/// Each script in `tests/smt` gives its responses in comments that begin with `;>`.
#[test]
fn smt_scripts_get_their_responses_however_they_are_saved() {
    for file in files(&folder("tests/smt"), "smt2") {
        let script = fs::read_to_string(&file).unwrap();
        let lines = script.lines().filter_map(|line| line.split_once(";> "));
        let expected: String = lines.flat_map(|(_, response)| [response, "\n"]).collect();
        let code = if expected.contains("(error") { 3 } else { 0 };
        let saved = scratch("smt").join("saved.smt2");
        fs::write(&saved, format!("\u{feff}{}", script.replace('\n', "\r\n"))).unwrap();
        for path in [&file, &saved] {
            let outcome = run(&["smt", path.to_str().unwrap()], "");
            assert_eq!((outcome.code, &outcome.out), (code, &expected), "{file:?}");
        }
        assert!(code != 0 || run(&["smt"], &script).out == expected, "{file:?}");
    }
}

const SUM: &str = "type Mode = enum { Off, On }; type Point = struct { x: real; tags: bool^2 };
node sum(n: int; m: Mode; p: Point) returns (s: int; x: real);
con assume \"small\" n < 10; guarantee \"positive\" s > 0; noc
let s = (if m = On and p.tags[1] then n else 0) + (0 -> pre s); x = p.x; tel";

fn simulate(model: &str, name: &str, trace: impl AsRef<[u8]>) -> Outcome {
    let path = scratch(name).join("trace");
    fs::write(&path, trace).unwrap();
    run(&["simulate", "-", path.to_str().unwrap(), "--json"], model)
}

#[test]
fn every_form_of_a_trace_gives_the_same_run() {
    let plain = "n,m,p.x,p.tags[0],p.tags[1]\n3,On,0.5,false,true\n-4,On,-1/3,false,true\n";
    let reference = simulate(SUM, "forms", plain);
    let report = reference.json();
    assert_eq!(reference.code, 40);
    assert_eq!(report["trace"]["nodes"][0]["streams"][3]["values"], json!(["3", "-1"]));
    assert_eq!(report["trace"]["nodes"][0]["streams"][4]["values"], json!(["0.5", "-1/3"]));
    assert_eq!(report["violations"][0]["name"], "positive");
    assert_eq!(report["violations"][0]["steps"], json!([1]));
    let forms: [Vec<u8>; 6] = [
        format!("\u{feff}Run of Monday\r\n\r\n{}\r\n", plain.replace('\n', ",\r\n")).into(),
        plain.to_uppercase().replace(',', ";").replace("0.5", "0,5").into(),
        plain.replace(',', "\t").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "step, m, n, p.x, p.tags\n0, on, 3, 5e-1, \"[0, 1]\"\n1, on, -4.0, -2/6, \"[0, 1]\""
            .replace(", \"", ",\"")
            .into(),
        "n,3,-4\nm,On,On\np.x,.5,-1/3\np.tags[0],f,f\np.tags[1],t,t\n".into(),
        r#"[{"n": 3, "m": "On", "p": {"x": 0.5, "tags": [false, true]}},
            {"n": "-4", "m": "On", "p": {"x": "-1.0/3.0", "tags": [false, true]}}]"#
            .into(),
    ];
    for form in forms {
        assert_eq!(
            simulate(SUM, "forms", &form).json(),
            report,
            "{}",
            String::from_utf8_lossy(&form)
        );
    }
}

#[test]
fn a_bad_trace_is_refused_with_its_cause() {
    let model = "node n(x: int8; b: bool) returns (); let tel";
    let cases = [
        ("x,b\n1,true\n128,true\n", "line 3: `x`: expected a value of type `int8`"),
        ("x,b\n1.5,true\n", "line 2: `x`"),
        ("x,b\n1\n", "line 2: there is no value for `b`"),
        ("x,b\n1,5,true\n", "line 2: there are more cells"),
        ("x,b,x\n1,true,2\n", "`x` is given twice"),
        ("a,c\n1,true\n", "expected the header `x,b`"),
        ("x,b\n", "only 0 steps"),
        ("[{\"x\": 1,", "line 1 column 9"),
        ("{\"version\": 3}", "version 3"),
        (
            "{\"version\": 1, \"inputs\": [{\"x\": 1, \"b\": true}], \"choices\": {\"c\": []}}",
            "no choice `c`",
        ),
    ];
    for (trace, cause) in cases {
        let outcome = simulate(model, "bad", trace);
        assert!(outcome.code == 3 && outcome.err.contains(cause), "{trace}: {}", outcome.err);
    }
}

#[test]
fn text_shows_the_source_of_an_error_and_the_table_of_a_trace() {
    let error = run(&["check", "-"], "node n(x: int) returns (y: int);\nlet y = x + true; tel");
    assert!(
        error.err.contains("-:2:13") && error.err.contains("let y = x + true; tel"),
        "{}",
        error.err
    );
    let model = "type R = struct { on: bool; n: int };
        node count() returns (r: R); con mode low (require r.n < 1;); mode high (require r.n >= 1;); noc
        let r = R { on = true; n = 0 -> pre r.n + 1 }; check r.n < 1; tel";
    let table = "  count             0     1\n    output r.on  true  true\n    output r.n      0     1\n    active modes  low  high\n";
    let shown = run(&["check", "-"], model).out;
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words(&shown).contains(&words(table)), "{shown}");
}

#[test]
fn vacuous_and_empty_checks_are_said_to_be_so() {
    assert!(run(&["check", "-"], "node n() returns (); let tel").out.contains("no property"));
    let vacuous =
        run(&["check", "-"], "node n(x: int) returns (); let assert x > x; check x = 0; tel");
    assert!(vacuous.code == 0 && vacuous.err.contains("no execution"), "{}", vacuous.err);
}

#[test]
fn smoothing_keeps_inputs_constant() {
    let model = "node n(x, y: int) returns (s: int); let s = 0 -> pre s + 1; check not (s = 4 and x = 7 and y < -x); tel";
    let report = run(&["check", "-", "--json", "--smooth"], model).json();
    assert_eq!(
        report["properties"][0]["trace"]["nodes"][0]["streams"][0]["values"],
        json!(vec!["7"; 5])
    );
}

#[test]
fn exit_codes_follow_kind2() {
    let model = "node sub(x: int) returns (y: int); let y = pre x; check x > 0; tel
                 node top(x: int) returns (y: int); let y = sub(x); check true; tel";
    let code = |flags: &[&str]| run(flags, model).code;
    assert_eq!(code(&["check", "-"]), 40);
    assert_eq!(code(&["check", "-", "--no-subproperties"]), 0);
    assert_eq!(code(&["check", "-", "--testgen"]), 2);
    assert_eq!(code(&["check", "-", "--main", "absent"]), 3);
    assert_eq!(code(&["check", "absent.lus"]), 3);
    let endless = "node n() returns (s: int); let s = 0 -> pre s + 1; check s >= 0; tel";
    assert_eq!(run(&["check", "-", "--engine", "bmc", "--timeout", "0.05"], endless).code, 30);
}

#[test]
fn deep_and_long_programs_are_read() {
    let count = 100_000;
    let check = |locals: &str, body: String| {
        let model = format!("node n(x: int; b: bool) returns (); {locals} let {body} tel");
        run(&["check", "-", "--traces=none"], model)
    };
    let nested = |count| format!("check {}b{};", "(".repeat(count), ")".repeat(count));
    assert_eq!(check("", nested(count)).code, 40);
    assert_eq!(check("", format!("check {}b;", "if x = 0 then b else ".repeat(count))).code, 40);
    assert_eq!(check("", format!("check x{} < x;", " * 1".repeat(count))).code, 40);
    assert_eq!(check("", format!("check x{} > x;", " + 1".repeat(count))).code, 0);
    let locals: String = (0..=count).map(|n| format!("v{n}: int; ")).collect();
    let chain: String = (0..count).map(|n| format!("v{n} = v{} + 1; ", n + 1)).collect();
    assert_eq!(
        check(&format!("var {locals}"), format!("{chain} v{count} = x; check v0 < x;")).code,
        40
    );
    let refused = check("", nested(3 * count));
    assert!(refused.code == 3 && refused.err.contains("nesting exceeds the limit"));
}

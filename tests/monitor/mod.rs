//! `monitor`, `nurv`, and `check` on SMV models.
//!
//! The cases in `tests/smv` are annotated like those in `tests/lustre`. Those in this folder are
//! sessions, each starting at a line `=== title` and run in an empty folder:
//!
//! - `--- name` starts a file, which holds the lines that follow.
//! - `$ arguments` runs `lustrate`. Single quotes keep words together.
//! - After that, `< text` is a line of input, `! text` is part of standard error, `? code` is the
//!   exit code if it is not 0, and `~ text` is part of the output. Other lines are the whole output.
//!   Standard error must be empty unless something is expected there.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use super::{annotation_faults, files, folder, run, run_in, scratch};

fn words(line: &str) -> Vec<&str> {
    let parts = line.split('\'').enumerate();
    parts
        .flat_map(
            |(at, part)| if at % 2 == 1 { vec![part] } else { part.split_whitespace().collect() },
        )
        .collect()
}

fn session_faults(session: &str) -> Vec<String> {
    let (place, mut faults) = (scratch("session"), Vec::new());
    for block in session.replace("\n--- ", "\n\0--- ").replace("\n$ ", "\n\0$ ").split('\0').skip(1)
    {
        let (head, body) = block.split_once('\n').unwrap();
        if let Some(name) = head.strip_prefix("--- ") {
            fs::write(place.join(name), body).unwrap();
            continue;
        }
        let marked =
            |mark: &'static str| body.lines().filter_map(move |line| line.strip_prefix(mark));
        let input: String = marked("< ").map(|line| format!("{line}\n")).collect();
        let outcome = run_in(&place, &words(&head[2..]), input);
        let is_plain = |line: &&str| {
            !line.is_empty() && !["< ", "! ", "? ", "~ "].iter().any(|m| line.starts_with(m))
        };
        let printed = outcome.out.lines().map(str::trim_end).filter(|line| !line.is_empty());
        let holds = outcome.code == marked("? ").next().map_or(0, |code| code.parse().unwrap())
            && marked("! ").all(|part| outcome.err.contains(part))
            && (outcome.err.is_empty() || marked("! ").next().is_some())
            && marked("~ ").all(|part| outcome.out.contains(part))
            && (marked("~ ").next().is_some() || printed.eq(body.lines().filter(is_plain)));
        faults.extend(
            (!holds)
                .then(|| format!("{head}\nexit {}\n{}{}", outcome.code, outcome.out, outcome.err)),
        );
    }
    faults
}

#[test]
fn sessions() {
    let (mut count, mut faults) = (0, Vec::new());
    for file in files(&folder("tests/monitor"), "session") {
        for session in fs::read_to_string(file).unwrap().replace("\n=== ", "\n\0").split('\0') {
            let title = session.lines().next().unwrap();
            faults.extend(session_faults(session).iter().map(|fault| format!("{title}: {fault}")));
            count += 1;
        }
    }
    assert!(count > 25 && faults.is_empty(), "{count} sessions\n{}", faults.join("\n"));
}

#[test]
fn smv_cases_and_examples() {
    let (place, mut count, mut faults) = (scratch("smv"), 0, Vec::new());
    for file in [files(&folder("tests/smv"), "smv"), files(&folder("examples"), "smv")].concat() {
        for case in
            fs::read_to_string(file).unwrap().replace("\n-- case:", "\0-- case:").split('\0')
        {
            fs::write(place.join("case.smv"), case).unwrap();
            let outcome =
                run_in(&place, &["check", "case.smv", "--json", "--jobs=1", "--timeout=60"], "");
            let title = case.lines().next().unwrap();
            faults.extend(
                annotation_faults(case, "case.smv", &outcome)
                    .iter()
                    .map(|f| format!("{title}: {f}")),
            );
            count += 1;
        }
    }
    assert!(count > 30 && faults.is_empty(), "{count} cases\n{}", faults.join("\n"));
}

#[test]
fn each_verdict_is_printed_before_the_next_row_is_sent() {
    let xml = |p| format!("<node><state><value variable=\"p\">{p}</value></state></node>");
    let inputs =
        [["p\n0\n".to_owned(), "1\n".to_owned()], [format!("<counter-example>{}", xml(0)), xml(1)]];
    for rows in inputs {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lustrate"));
        command.args(["monitor", "--ltl", "F p", "--timeout", "60"]).stderr(Stdio::null());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut input, mut output) =
            (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
        for (row, verdict) in rows.iter().zip(["1, unknown", "2, true"]) {
            input.write_all(row.as_bytes()).unwrap();
            assert_eq!(output.next().unwrap().unwrap(), verdict);
        }
        drop(input);
        child.wait().unwrap();
    }
}

#[test]
fn traces_as_people_save_them() {
    let clean = "p,x\nTRUE,0.5\nTRUE,?\nFALSE,2.5\n";
    let wide = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let variants: [Vec<u8>; 9] = [
        clean.into(),
        wide.clone().into(),
        wide.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        clean.replace('\n', "\r").trim_end().into(),
        b"Run of p, \xe9t\xe9\n\nP;X;\nyes;0,5;\n\n# pause\nyes;;\nno;2,5;\n".into(),
        "\"time\",\"p\",\"x\"\n\"1, early\",\"true\",\"1/2\"\n2,true,\n3,false,25e-1\n".into(),
        "x\tp\n.5\t1\n?\t1\nx\tp\n+2.5\t0\n".into(),
        "p   x\nT   0.5\nT   ?\nF   2.5\n".into(),
        "sep=|\n# p|x\n1.0|0.5\n1.0|?\n0.0|2.5".into(),
    ];
    for variant in variants {
        let outcome = run(&["monitor", "--ltl", "p U (!p & x > 2)"], &variant);
        let context = format!("{}{}", String::from_utf8_lossy(&variant), outcome.err);
        assert_eq!(outcome.out, "1, unknown\n2, unknown\n3, true\n", "{context}");
    }
}

#[test]
fn long_traces_keep_their_place() {
    // Nearly every row is new, and the file has many chunks. The 29,000th row ends the wait.
    let rows =
        (1..=30_000).map(|step| format!("{step},{}.{},{}\r\n", step / 100, step % 10, step % 7));
    let path = scratch("long").join("trace.csv");
    fs::write(&path, format!("time,x,y\r\n{}1,2,three\r\n", rows.collect::<String>())).unwrap();
    let outcome =
        run(&["monitor", "--ltl", "F (x - y >= 284 & x >= 290)", path.to_str().unwrap()], "");
    assert!(
        outcome.out.contains("\n28999, unknown\n29000, true\n")
            && outcome.out.ends_with("\n30000, true\n")
    );
    assert!(outcome.code == 3 && outcome.err.contains("trace.csv:30002:5"), "{}", outcome.err);
}

#[test]
fn formulas_that_explicit_tools_cannot_start_on() {
    let names: Vec<String> = (1..=30).map(|number| format!("p{number}")).collect();
    let eventually = names.iter().map(|name| format!("F {name}")).collect::<Vec<_>>().join(" & ");
    let row = |step: usize| {
        (0..30).map(|at| if at == step { "1" } else { "0" }).collect::<Vec<_>>().join(",")
    };
    let trace =
        [names.join(",")].into_iter().chain((0..30).map(row)).collect::<Vec<_>>().join("\n");
    assert!(
        run(&["monitor", "--ltl", &eventually], trace).out.ends_with("29, unknown\n30, true\n")
    );
    let trace = format!("p,q\n1,0\n{}", "0,0\n".repeat(30));
    assert!(
        run(&["monitor", "--ltl", "G (p -> X^30 q)"], trace)
            .out
            .ends_with("30, unknown\n31, false\n")
    );
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let (place, depth) = (scratch("deep-smv"), 100_000);
    let text = format!(
        "MODULE main VAR p: boolean; INVAR {}p{} INVARSPEC p",
        "!(".repeat(depth),
        ")".repeat(depth)
    );
    fs::write(place.join("deep.smv"), text).unwrap();
    assert_eq!(run_in(&place, &["check", "deep.smv"], "").code, 0);
}

#[test]
fn the_example_is_monitored_as_the_manual_says() {
    let outcome = run_in(
        &folder("examples"),
        &["monitor", "--assume", "pump.smv", "--property", "sound", "pump.csv"],
        "",
    );
    assert_eq!(
        (outcome.code, &outcome.out[..]),
        (40, "1, unknown\n2, unknown\n3, unknown\n4, false\n")
    );
}

#[test]
fn the_library_monitors_a_lustre_observer_and_time_stamps() {
    use lustrate::monitor::{Assumed, Monitor, Observed, Options, Reset, Step, Verdict};
    use lustrate::{Budget, LoadOptions, Model};

    let budget = Budget::unlimited();
    let text = "node sum(x: int) returns (total: int); let total = x + (0 -> pre total); tel";
    let model = Model::load("sum.lus", text.into(), &LoadOptions::default(), &budget).unwrap();
    let mut options = Options::default();
    options.timed = true;
    let formulas = ["G total < 10", "G (x > 0 -> F[0,2] x = 0)"];
    let mut monitor = Monitor::new(&formulas, Assumed::Lustre(&model), options, &budget).unwrap();
    let mut step = |name, value, time, reset| {
        let step = Step { values: &[(name, value)], reset, time: Some(time) };
        monitor.step(step, &budget).map(<[Verdict]>::to_vec).ok()
    };
    let [open, broken] = [Verdict::Unknown, Verdict::False];
    assert_eq!(step("x", Observed::Integer(9), 0.5, Reset::None), Some(vec![open, open]));
    assert_eq!(step("y", Observed::Integer(9), 1.0, Reset::None), None);
    for earlier in [0.1, 0.2] {
        assert_eq!(step("x", Observed::Integer(0), earlier, Reset::None), None);
    }
    assert_eq!(step("x", Observed::Text("1"), 2.5, Reset::None), Some(vec![broken, open]));
    assert_eq!(step("x", Observed::Real(0.0), 2.6, Reset::None), Some(vec![broken, broken]));
    assert_eq!(step("x", Observed::Integer(1), 0.0, Reset::Hard), Some(vec![open, open]));
    assert_eq!(
        step("x", Observed::Real(f64::NAN), 1.0, Reset::None),
        Some(vec![Verdict::OutOfModel; 2])
    );
}

//! The files that a run writes, the limits on a run, and output that cannot be written.

use std::fs;
use std::io::Read;
use std::process::{Command, Stdio};

use crate::{files, run, run_in, scratch};

/// Each property's name would do harm if it were not escaped.
const HOSTILE: &str = "type Mode = enum { Off, On }; type Pair = struct { n: int; r: real };
node main(on: bool) returns (mode: Mode; pair: Pair; spare: int);
let
  mode = if on then On else Off;
  pair = Pair { n = -1 -> pre pair.n - 1; r = 1.0 / 4.0 };
  spare = 7; -- </pre><script>alert(1)</script>
  assert on;
  check \"<script>alert('&')</script>\" pair.n > -2;
  check \"=1+1
</testcase>\" mode = On;
tel";

/// Never decided by BMC, which then runs until it is stopped.
const ENDLESS: &str = "node n(i: int) returns (s: int); let s = 0 -> if i > pre s then i else pre s + 1; check s >= 0; tel";

fn page(command: &[&str], model: &str) -> String {
    let path = scratch(&format!("page-{}-{}", command[0], model.len())).join("page.html");
    run(&[command, &["-", "--html", path.to_str().unwrap()]].concat(), model);
    fs::read_to_string(path).unwrap()
}

#[test]
fn the_page_shows_verdicts_waveforms_and_cores_and_no_markup_of_the_model() {
    let page = page(&["check"], HOSTILE);
    for part in [
        "&lt;script&gt;alert(&apos;&amp;&apos;)&lt;/script&gt;",
        "1 valid, 1 falsifiable",
        "<col><col><col class=\"failing\">",
        "<td class=\"high\" colspan=\"2\">true",
        "pair.n<td class=\"bus\" colspan=\"1\">-1<td class=\"bus\" colspan=\"1\">-2",
        "<span class=\"must\">assert on",
        "<span class=\"irrelevant\">spare = 7",
    ] {
        assert!(page.contains(part), "no `{part}` in\n{page}");
    }
    assert!(!page.contains("<script") && !page.contains("http"));
}

#[test]
fn the_page_shows_loops_conflicts_cuts_and_refusals() {
    let blinking = "node n() returns (b: bool); let b = true -> not pre b; check Live b; tel";
    assert!(page(&["check"], blinking).contains("<col class=\"loop\"><col class=\"loop\">"));
    let torn =
        "node imported n(x: int) returns (y: int); con guarantee y > x; guarantee y < 0; noc";
    let conflict = page(&["realize"], torn);
    assert!(
        conflict.contains("deadlock")
            && conflict.contains("<span class=\"conflict\">guarantee y &gt; x")
    );
    assert!(page(&["cuts"], HOSTILE).contains("Cut set 1: 1 element"));
    assert!(page(&["cores"], "node <b>").contains("node &lt;b&gt;"));
}

#[test]
fn junit_counts_failures_and_keeps_names() {
    let path = scratch("junit").join("results.xml");
    let cases = |model: &str| {
        run(&["check", "-", "--junit", path.to_str().unwrap()], model);
        let text = fs::read_to_string(&path).unwrap();
        let document = roxmltree::Document::parse(&text).unwrap();
        let cases = document.descendants().filter(|node| node.has_tag_name("testcase"));
        let describe = |case: roxmltree::Node| {
            let fault = case.first_element_child().map_or("", |fault| fault.tag_name().name());
            format!("{}: {fault}", case.attribute("name").unwrap())
        };
        cases.map(describe).collect::<Vec<_>>()
    };
    let hostile = [
        "<script>alert('&')</script> (property, line 8): failure",
        "=1+1\n</testcase> (property, line 9): ",
    ];
    assert_eq!(cases(HOSTILE), hostile);
    assert_eq!(cases("node"), ["reading: error"]);
}

#[test]
fn traces_are_saved_as_csv_that_replays_and_as_vcd() {
    let folder = scratch("formats");
    run(
        &["check", "-", "--save-traces", folder.to_str().unwrap(), "--trace-format=csv,vcd"],
        HOSTILE,
    );
    let [csv, vcd] = ["csv", "vcd"].map(|extension| files(&folder, extension).remove(0));
    let rows = "step,on,mode,pair.n,pair.r,spare\n0,true,On,-1,0.25,7\n1,true,On,-2,0.25,7\n";
    assert_eq!(fs::read_to_string(&csv).unwrap(), rows);
    assert_eq!(run(&["simulate", "-", csv.to_str().unwrap()], HOSTILE).code, 40);
    let (vcd, ones) = (fs::read_to_string(vcd).unwrap(), "1".repeat(63));
    assert!(vcd.contains("$var wire 1 ! on $end\n$var string 1 \" mode $end\n"), "{vcd}");
    let changes = format!("#0\n1!\nsOn \"\nb{ones}1 #\nr0.25 $\nb111 %\n#1\nb{ones}0 #\n#2\n");
    assert!(vcd.ends_with(&changes), "{vcd}");
}

#[test]
fn a_file_that_cannot_be_written_is_a_failure_and_leaves_nothing() {
    let folder = scratch("unwritable");
    let path = folder.join("absent").join("page.html");
    let outcome = run(&["check", "-", "--html", path.to_str().unwrap()], HOSTILE);
    assert!(outcome.code == 1 && outcome.err.contains("cannot write"), "{}", outcome.err);
    assert!(outcome.out.contains("1 valid") && fs::read_dir(folder).unwrap().count() == 0);
}

#[test]
fn the_limit_on_memory_ends_a_run_with_its_report() {
    let outcome = run(&["check", "-", "--engine=bmc", "--memory=1", "--json"], ENDLESS);
    assert!(outcome.code == 30 && outcome.json().to_string().contains("memory limit reached"));
}

#[test]
fn a_closed_pipe_ends_a_run_quietly() {
    let path = scratch("pipe").join("model.lus");
    fs::write(&path, ENDLESS.replace("tel", "check s < 0; tel")).unwrap();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(env!("CARGO_BIN_EXE_lustrate"));
    command.args(["check", "--engine=bmc"]).arg(path).stdout(writer).stderr(Stdio::piped());
    let (mut child, mut errors) = (command.spawn().unwrap(), String::new());
    child.stderr.take().unwrap().read_to_string(&mut errors).unwrap();
    assert_eq!((child.wait().unwrap().code(), &errors[..]), (Some(1), ""));
}

#[test]
fn colour_is_for_terminals_and_yields_to_no_color() {
    let output = |variables: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lustrate"));
        command.arg("check").arg(crate::folder("examples/thermostat.lus"));
        command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        command.envs(variables.iter().map(|name| (name, "1"))).output().unwrap().stdout
    };
    assert!(output(&[]).starts_with(b"valid"));
    assert!(output(&["CLICOLOR_FORCE"]).starts_with(b"\x1b["));
    assert!(output(&["CLICOLOR_FORCE", "NO_COLOR"]).starts_with(b"valid"));
}

#[test]
fn completions_name_the_commands_and_their_flags() {
    let script = run(&["completions", "bash"], "").out;
    assert!(script.contains("realize") && script.contains("--save-traces"));
}

#[test]
fn each_command_has_the_description_that_the_overview_gives() {
    let overview = run(&["--help"], "").out;
    for command in ["check", "realize", "cores", "cuts", "simulate", "hors", "monitor", "smt"] {
        let help = run(&[command, "--help"], "").out;
        let description = help.lines().next().unwrap();
        assert!(overview.contains(description), "{command}: {description}");
    }
}

#[test]
fn the_scope_of_a_call_is_within_that_of_its_caller() {
    let model = "node g(x: int) returns (y: int); let y = x; tel
node f(x: int) returns (y: int); let y = g(x); tel
node top(x: int) returns (y: int); let y = f(x) + g(x); check y = 0; tel";
    let folder = scratch("scopes");
    run(&["check", "-", "--save-traces", folder.to_str().unwrap(), "--trace-format=vcd"], model);
    let text = fs::read(files(&folder, "vcd").remove(0)).unwrap();
    let header = vcd::Parser::new(&text[..]).parse_header().unwrap();
    assert!(header.find_var(&["top", "f(L3C44)", "g(L2C42)", "y"]).is_some());
    assert!(header.find_var(&["top", "g(L3C51)", "y"]).is_some());
}

#[test]
fn every_format_says_that_a_verdict_rests_on_an_unproved_contract() {
    let model = "node low() returns (y: int); con guarantee y < 5; noc let y = 0; tel
        node top() returns (y: int); con guarantee y < 6; noc let y = low(); tel";
    let path = scratch("conditional").join("report");
    for format in ["--junit", "--html"] {
        for (flag, is_conditional) in [("--smooth", true), ("--modular", false)] {
            let flags = ["check", "-", "--compositional", "--json", flag, format];
            let outcome = run(&[&flags[..], &[path.to_str().unwrap()]].concat(), model);
            let written = fs::read_to_string(&path).unwrap();
            assert_eq!(written.contains("of low, which this run did not prove"), is_conditional);
            assert_eq!(outcome.out.contains(r#""unproved":["low"]"#), is_conditional);
        }
    }
    let kind2 = run(&["kind2", "-xml", "--compositional", "true"], model).out;
    assert!(kind2.contains("of low, which this run did not prove"), "{kind2}");
    let empty = "node n(x: int) returns (); let assert x < x; check x = 0; tel";
    assert!(run(&["kind2", "-xml"], empty).out.contains("the system has no reachable states"));
}

#[test]
fn a_contract_is_not_proved_by_some_of_its_guarantees() {
    let model = r#"node low() returns (y: int);
        con guarantee "wide" y < 50; guarantee "narrow" y < 5; noc let y = 10; tel
        node top() returns (y: int); con guarantee "top" y < 6; noc let y = low(); tel"#;
    let flags = "check - --modular --compositional --json --property wide --property top";
    let out = run(&Vec::from_iter(flags.split(' ')), model).out;
    assert!(out.contains(r#""unproved":["low"]"#), "{out}");
}

#[test]
fn no_name_steers_the_terminal() {
    let folder = scratch("control");
    fs::write(folder.join("m.btor2"), "1 sort bitvec 1\n2 input 1 a\x1b[31mb\n3 bad 2\n").unwrap();
    let out = run_in(&folder, &["check", "m.btor2"], "").out;
    assert!(out.contains("a\u{fffd}[31mb"), "{out}");
    let err = run_in(&folder, &["check", "no\x1b[31m.lus"], "").err;
    assert!(err.contains("no\u{fffd}[31m.lus"), "{err}");
}

#[test]
fn no_output_replaces_an_input() {
    let folder = scratch("inputs");
    let inputs = [
        ("m.lus", "include \"part.txt\"\nnode n() returns (); let check c = 1; tel"),
        ("part.txt", "const c = 1;"),
        ("m.smv", "MODULE main VAR p: boolean; LTLSPEC G p"),
        ("m.hrs", "%BEGING S -> c. %ENDG %BEGINA q d -> . %ENDA"),
        ("script", "go\ngenerate_monitor -n 0 -L smv -o m\n"),
    ];
    inputs.iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
    for command in [
        "check m.lus --html m.lus",
        "check m.lus --junit ../inputs/part.txt",
        "cores m.lus --html part.txt",
        "hors m.hrs --dot m.hrs",
        "monitor --assume m.smv --emit smv -o m",
        "nurv -source script m.smv",
    ] {
        let outcome = run_in(&folder, &command.split(' ').collect::<Vec<_>>(), "");
        assert!(outcome.code == 1 && outcome.err.contains("cannot write"), "{command}");
        for (name, text) in inputs {
            assert_eq!(fs::read_to_string(folder.join(name)).unwrap(), text, "{command}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_signal_ends_a_run_with_its_reports() {
    use nix::sys::signal::{Signal, kill};
    use std::io::BufRead;

    let folder = scratch("signals");
    fs::write(folder.join("m.lus"), ENDLESS.replace("tel", "check s < 0; tel")).unwrap();
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lustrate"));
        command.args(["check", "m.lus", "--engine=bmc", "--timeout=20", "--junit=j.xml"]);
        let mut child = command.current_dir(&folder).stdout(Stdio::piped()).spawn().unwrap();
        // The first verdict shows that the run has begun.
        let mut output = std::io::BufReader::new(child.stdout.take().unwrap());
        output.read_line(&mut String::new()).unwrap();
        let process = nix::unistd::Pid::from_raw(child.id() as i32);
        kill(process, signal).unwrap();
        // Under `nohup`, only this one counts.
        kill(process, Signal::SIGTERM).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(40), "{signal}");
        assert!(fs::read_to_string(folder.join("j.xml")).unwrap().contains("interrupted"));
    }
}

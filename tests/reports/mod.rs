//! The files that a run writes, the limits on a run, and output that cannot be written.

use std::fs;
use std::io::Read;
use std::process::{Command, Stdio};

use crate::{files, run, scratch};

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
    assert!(vcd.contains("$var wire 1 v0 on $end\n$var string 1 v1 mode $end\n"), "{vcd}");
    let changes =
        format!("#0\n1v0\nsOn v1\nb{ones}1 v2\nr2.5e-1 v3\nb111 v4\n#1\nb{ones}0 v2\n#2\n");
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

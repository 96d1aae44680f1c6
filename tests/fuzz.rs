//! Feeds every reader damaged copies of the project's own test inputs. Whatever it gets, lustrate
//! must end in time, with one of its exit codes, and without a panic.
//!
//! `cargo test` runs a short, seeded slice. For a long run of one reader:
//!
//!     LUSTRATE_FUZZ_SECONDS=600 cargo test --release --test fuzz -- lustre
//!
//! An input that draws a new kind of message is kept and damaged further, which leads the search
//! past the first errors. An input that fails is left in `target/tmp/fuzz-READER`.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// Inputs for each reader in the short slice.
const QUICK_RUNS: usize = 60;
/// A run that takes this long has ignored its time-out.
const HANG: Duration = Duration::from_secs(60);

/// Pieces that readers tend to mishandle.
const TROUBLE: [&[u8]; 16] = [
    b"0",
    b"-1",
    b"4294967296",
    b"99999999999999999999999",
    b"1e999999999",
    b"1/0",
    b"\"",
    b"\0",
    b"\xff\xfe",
    b"\r",
    "é𝛌".as_bytes(),
    b"(",
    b"[",
    b"(*",
    b"|",
    b"\n",
];

/// Marsaglia's xorshift.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 16) as usize % bound.max(1)
    }
}

/// Words and single other bytes, each with the spaces after it.
fn tokens(input: &[u8]) -> Vec<&[u8]> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    input.chunk_by(|a, b| is_word(a) && is_word(b) || *b == b' ').collect()
}

fn damaged(pool: &[Vec<u8>], random: &mut Random) -> Vec<u8> {
    let mut own = tokens(&pool[random.below(pool.len())]);
    let other = tokens(&pool[random.below(pool.len())]);
    let is_name = |token: &[u8]| token[0].is_ascii_alphabetic();
    for _ in 0..=random.below(3) {
        let (at, from) = (random.below(own.len()), random.below(other.len()));
        let stretch = at..own.len().min(at + 1 + random.below(6));
        let single = at..own.len().min(at + 1);
        match random.below(10) {
            0 => drop(own.drain(stretch)),
            1 => own.truncate(at),
            2 => drop(
                own.splice(at..at, other.iter().copied().skip(from).take(1 + random.below(12))),
            ),
            3 => drop(own.splice(at..at, own[stretch].repeat([1, 2, 40, 3000][random.below(4)]))),
            4 | 5 => drop(own.splice(single, [TROUBLE[random.below(TROUBLE.len())]])),
            // A token of the same sort often leaves the input well formed.
            _ => {
                let source = if random.below(2) == 0 { own.clone() } else { other.clone() };
                let sort = |token: &[u8]| (is_name(token), token[0].is_ascii_digit());
                let alike = |token: &&[u8]| own.get(at).is_some_and(|old| sort(old) == sort(token));
                let choices: Vec<&[u8]> = source.into_iter().filter(alike).collect();
                own.splice(single, choices.get(random.below(choices.len())).copied());
            }
        }
    }
    own.concat()
}

/// The cases in the files of `folder` that have this extension.
fn cases(folder: &str, extension: &str, separator: &str) -> Vec<Vec<u8>> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    let texts = paths.iter().map(|path| fs::read_to_string(path).unwrap());
    let split = |text: String| {
        let mut starts: Vec<usize> = text.match_indices(separator).map(|found| found.0).collect();
        starts.push(text.len());
        let mut previous = 0;
        let case = |end| text.as_bytes()[std::mem::replace(&mut previous, end)..end].to_vec();
        starts.into_iter().map(case).collect::<Vec<_>>()
    };
    texts.flat_map(split).collect()
}

fn texts(inputs: &[&str]) -> Vec<Vec<u8>> {
    inputs.iter().map(|input| input.as_bytes().to_vec()).collect()
}

/// Runs `commands` in turn, in a folder that holds the `fixed` files and a damaged `file`.
fn fuzz(file: &str, fixed: &[(&str, &str)], commands: &[&str], pool: Vec<Vec<u8>>) {
    fuzz_share(1, file, fixed, commands, pool);
}

/// The same, for one of so many `shares` of a reader's runs.
fn fuzz_share(
    shares: usize,
    file: &str,
    fixed: &[(&str, &str)],
    commands: &[&str],
    mut pool: Vec<Vec<u8>>,
) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("fuzz-{file}"));
    fs::create_dir_all(&folder).unwrap();
    fixed.iter().for_each(|(name, contents)| fs::write(folder.join(name), contents).unwrap());
    let seconds = std::env::var("LUSTRATE_FUZZ_SECONDS").ok().map(|text| text.parse().unwrap());
    let (started, mut random) =
        (Instant::now(), Random(0x9e37_79b9_7f4a_7c15 ^ seconds.unwrap_or(0)));
    let (mut runs, mut messages) = (0, HashSet::new());
    let has_time =
        |seconds: u64| started.elapsed() * (shares as u32) < Duration::from_secs(seconds);
    while seconds.map_or(runs * shares < QUICK_RUNS, has_time) {
        let (input, command) = (damaged(&pool, &mut random), commands[runs % commands.len()]);
        fs::write(folder.join(file), &input).unwrap();
        let (code, errors) = outcome(command, &folder);
        let is_clean = !errors.contains("panicked at") && !errors.contains("internal error");
        assert!(
            is_clean && [Some(0), Some(3), Some(30), Some(40)].contains(&code),
            "`{command}` in {} ended with {code:?}:\n{errors}",
            folder.display()
        );
        // Quoted names and numbers do not make a message new.
        let kind =
            errors.lines().next().unwrap_or_default().split('`').step_by(2).collect::<String>();
        if messages.insert(kind.replace(char::is_numeric, "")) && input.len() < 4000 {
            pool.push(input);
        }
        runs += 1;
    }
    println!("{file}: {runs} runs, {} kinds of message", messages.len());
}

/// The exit code and standard error of a run; no code if it crashed or hung.
fn outcome(command: &str, folder: &Path) -> (Option<i32>, String) {
    let (log, started) = (folder.join("errors"), Instant::now());
    let mut child = Command::new(env!("CARGO_BIN_EXE_lustrate"))
        .args(command.split(' ').chain(["--timeout=0.05", "--memory=2000"]))
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(File::create(&log).unwrap())
        .spawn()
        .unwrap();
    while child.try_wait().unwrap().is_none() {
        if started.elapsed() > HANG {
            child.kill().unwrap();
        }
        std::thread::sleep(started.elapsed() / 8);
    }
    let errors = String::from_utf8_lossy(&fs::read(log).unwrap()).into_owned();
    (child.wait().unwrap().code(), errors)
}

#[test]
fn lustre() {
    let pool = [cases("tests/lustre", "lus", "-- case:"), cases("examples", "lus", "-- case:")];
    let commands = [
        "check in.lus --jobs=1",
        "check in.lus --jobs=1 --dialect=jkind --html=page.html",
        "check in.lus --jobs=1 --modular --compositional --check-overflow --check-bounds",
        "simulate in.lus --steps=3",
        "realize in.lus --jobs=1",
        "cores in.lus --jobs=1 --all",
    ];
    fuzz("in.lus", &[], &commands, pool.concat());
}

#[test]
fn schemes() {
    fuzz("in.hrs", &[], &["hors in.hrs"], cases("tests/hors", "hrs", "/* case:"));
}

#[test]
fn equation_systems() {
    fuzz("in.hes", &[], &["hors in.hes"], cases("tests/hors", "hes", "/* case:"));
}

#[test]
fn smtlib() {
    fuzz("in.smt2", &[], &["smt in.smt2"], cases("tests/smt", "smt2", "(reset)"));
}

#[test]
fn transition_systems() {
    fuzz("in.vmt", &[], &["check in.vmt --jobs=1"], cases("tests/formats", "vmt", "; case:"));
    fuzz("in.btor2", &[], &["check in.btor2 --jobs=1"], cases("tests/formats", "btor2", "; case:"));
}

#[test]
fn horn_clauses() {
    let commands = ["horn clauses.smt2 --jobs=1 --model"];
    fuzz("clauses.smt2", &[], &commands, cases("tests/horn", "smt2", "; case:"));
}

#[test]
fn traces() {
    let model = "type Mode = enum { Off, On }; type Point = struct { x: real; tags: bool^2 };
        node main(n: int8; m: Mode; p: Point) returns (s: real); let s = pre s + p.x; tel";
    let pool = texts(&[
        "n,m,p.x,p.tags[0],p.tags[1]\n3,On,0.5,false,true\n-4,Off,-1/3,0,1\n",
        "Title\nn;3;-4\nm;On;On\np.x;0,5;1e3\np.tags;\"[0, 1]\";\"[1, 1]\"\n",
        r#"[{"n": 3, "m": "On", "p": {"x": "1/2", "tags": [false, true]}}]"#,
        r#"{"version": 1, "node": "main", "abstracted": [], "functions": [], "choices": {},
            "inputs": [{"n": "3", "m": "On", "p": {"x": "0.5", "tags": [false, true]}}]}"#,
    ]);
    fuzz("trace", &[("model.lus", model)], &["simulate model.lus trace"], pool);
}

#[test]
fn smv() {
    let pool = [cases("tests/smv", "smv", "-- case:"), cases("examples", "smv", "-- case:")];
    let commands = ["check in.smv --jobs=1", "monitor --assume=in.smv --ltl=TRUE steps.csv"];
    fuzz("in.smv", &[("steps.csv", "@reset\nnone\nsoft\n")], &commands, pool.concat());
}

const TANK: &str = "MODULE main VAR on : boolean; level : 0..3; mode : {idle, busy}; flow : real;
    ASSIGN next(level) := on ? min(level + 1, 3) : level;";

#[test]
fn formulas() {
    let pool = texts(&[
        "LTLSPEC G (on -> F[0,3] level = 3)",
        "LTLSPEC (mode = idle U on) W (Y on S[1,2] flow > 1.5) | X^3 !on",
        "LTLSPEC H (O on <-> Z level in 1..2) V G next(level) >= level",
    ]);
    let model = format!("{TANK}\n#include \"formula\"\n");
    let fixed = [("tank.smv", &model[..]), ("steps.csv", "on,level\n1,0\n0,?\n")];
    let commands = [
        "monitor --assume=tank.smv steps.csv",
        "monitor --assume=tank.smv --emit=c -o generated",
        "check tank.smv --jobs=1",
    ];
    fuzz("formula", &fixed, &commands, pool);
}

#[test]
fn observations() {
    let pool = texts(&[
        "on,level,mode,flow,@reset,@constraint\nTRUE,0,idle,0.5,,\n0,?,busy,-1/3,soft,level < 2\n",
        "Title\non;flow > 1;flow\nyes;t;1,5\n\n# note\n;;\n",
        r#"<?xml version="1.0"?><counter-example type="0" id="1"><node><state id="1">
            <value variable="on">TRUE</value><value variable="level">2</value></state></node>
            <node><state id="2"><value variable="mode">busy</value></state></node>
            <loops> 1 </loops></counter-example>"#,
    ]);
    let command = "monitor --assume=tank.smv --ltl=G(on->flow>1) observed";
    fuzz("observed", &[("tank.smv", TANK)], &[command], pool);
}

/// Each run is of one model and a damaged copy of its own certificate.
#[test]
fn certificates() {
    let kept = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/certificates/v1");
    let mut names: Vec<_> = fs::read_dir(&kept).unwrap().map(|e| e.unwrap().file_name()).collect();
    names.sort();
    for name in &names {
        let folder = kept.join(name);
        let model = ["model.lus", "model.hrs"].map(|file| fs::read_to_string(folder.join(file)));
        let model = model.into_iter().find_map(Result::ok).unwrap();
        let pool = vec![fs::read(folder.join("certificate.json")).unwrap()];
        fuzz_share(
            names.len(),
            "certificate.json",
            &[("model", &model)],
            &["verify . model"],
            pool,
        );
    }
}

//! Every reader of files, with the commands that reach it and inputs to start from. The tests in
//! this folder and the targets of `fuzz/` both go by this table.
//!
//! Most seeds are the cases of other tests; the rest are in `seeds`. The undamaged files that a
//! command names are in `files`.

use std::fs;
use std::path::{Path, PathBuf};

pub struct Reader {
    /// The name under which the damaged input is saved.
    file: &'static str,
    pub settings: Vec<Setting>,
    /// Seed `i` is well formed in setting `i`, counted round and round.
    pub seeds: Vec<Vec<u8>>,
}

/// One way to reach a reader.
pub struct Setting {
    /// The arguments, with a space between them.
    pub command: &'static str,
    /// The files that are copied beside the input.
    companions: Vec<PathBuf>,
}

impl Reader {
    /// The reader of this name, with seeds from the project at `root`.
    pub fn named(name: &str, root: &Path) -> Reader {
        let cases = |folder: &str, extension: &str, start: &str| {
            let texts = texts(&root.join(folder), extension);
            texts.iter().flat_map(|text| split_before(text, start)).collect::<Vec<_>>()
        };
        let own = |extension: &str| texts(&root.join("tests/fuzz/seeds"), extension);
        let in_sessions = |extension: &str| session_files(root, extension);
        let reader = |file,
                      companions: &[&str],
                      commands: &[&'static str],
                      seeds: &[Vec<String>]| {
            let companions: Vec<_> =
                companions.iter().map(|name| root.join("tests/fuzz/files").join(name)).collect();
            let setting = |&command| Setting { command, companions: companions.clone() };
            let seeds = seeds.concat().into_iter().map(String::into_bytes).collect();
            Reader { file, settings: commands.iter().map(setting).collect(), seeds }
        };
        match name {
            "lustre" => reader(
                "in.lus",
                &[],
                &[
                    "check in.lus --jobs=1",
                    "check in.lus --jobs=1 --dialect=jkind --html=page.html",
                    "check in.lus --jobs=1 --modular --compositional --check-overflow --check-bounds",
                    "check in.lus --jobs=1 --json --certificate=out",
                    "simulate in.lus --steps=3",
                    "realize in.lus --jobs=1",
                    "cores in.lus --jobs=1 --all",
                    "tests in.lus --jobs=1 --out=out",
                ],
                &["tests/lustre", "tests/explain", "tests/testing", "examples"]
                    .map(|folder| cases(folder, "lus", "-- case:")),
            ),
            "smv" => reader(
                "in.smv",
                &["resets.csv"],
                &["check in.smv --jobs=1", "monitor --assume=in.smv --ltl=TRUE resets.csv"],
                &[cases("tests/smv", "smv", "-- case:"), in_sessions("smv")],
            ),
            "vmt" => reader(
                "in.vmt",
                &[],
                &["check in.vmt --jobs=1"],
                &[cases("tests/formats", "vmt", "; case:")],
            ),
            "btor2" => reader(
                "in.btor2",
                &[],
                &["check in.btor2 --jobs=1"],
                &[cases("tests/formats", "btor2", "; case:")],
            ),
            "native" => reader(
                "in.kind2",
                &[],
                &["check in.kind2 --jobs=1"],
                &[own("kind2"), cases("tests/formats", "kind2", "; case:")],
            ),
            "horn" => reader(
                "in.smt2",
                &[],
                &["horn in.smt2 --jobs=1 --model"],
                &[cases("tests/horn", "smt2", "; case:")],
            ),
            "smtlib" => {
                reader("in.smt2", &[], &["smt in.smt2"], &[cases("tests/smt", "smt2", "(reset)")])
            }
            "hors" => reader(
                "in.hrs",
                &[],
                &["hors in.hrs --jobs=1"],
                &[cases("tests/hors", "hrs", "/* case:")],
            ),
            "hes" => reader(
                "in.hes",
                &[],
                &["hors in.hes --jobs=1"],
                &[cases("tests/hors", "hes", "/* case:")],
            ),
            "requirements" => reader(
                "in",
                &["tank.smv", "tank.csv", "resets.csv"],
                &[
                    "monitor --requirements=in --assume=tank.smv tank.csv",
                    "monitor --requirements=in --assume=tank.smv --emit=c -o out",
                    "monitor --requirements=in tank.csv --engine=direct --violations",
                    "monitor --requirements=in resets.csv",
                ],
                &[own("ltl"), in_sessions("ltl"), in_sessions("json")],
            ),
            "observations" => reader(
                "in",
                &["tank.smv"],
                &[
                    "monitor --assume=tank.smv --ltl=G(on->flow>1) in",
                    "monitor --ltl=G(on->F[0,3]flow>level) --violations in",
                    "monitor --ltl=G(on->O[1,3]flow>1) --time=level in",
                ],
                &[own("log"), in_sessions("csv"), in_sessions("xml")],
            ),
            "traces" => reader(
                "in",
                &["points.lus"],
                &["simulate points.lus in", "coverage points.lus in"],
                &[own("trace")],
            ),
            // The file's name has a hash of the model's.
            "cache" => reader(
                "counter-966fc6666109.json",
                &["counter.lus"],
                &["check counter.lus --jobs=1 --cache=."],
                &[own("cache")],
            ),
            "nurv" => reader(
                "in.cmd",
                &["apart.smv", "m.smv", "t.xml", "vars.ord", "seen.txt"],
                &["nurv -source in.cmd m.smv"],
                &[in_sessions("cmd")],
            ),
            "certificates" => certificates(root),
            _ => panic!("there is no reader `{name}`"),
        }
    }

    /// The setting at `index`, counted round and round.
    pub fn setting(&self, index: usize) -> &Setting {
        &self.settings[index % self.settings.len()]
    }

    /// Whether the input is a script of NuRV's shell, which names files to write, takes no time-out
    /// and fails with exit code 1.
    pub fn is_shell(&self) -> bool {
        self.file.ends_with(".cmd")
    }

    /// Whether `input` names no file outside its folder. No other input is run.
    pub fn is_confined(&self, input: &[u8]) -> bool {
        // Without its zeros, UTF-16 reads as ASCII.
        let text = String::from_utf8_lossy(input).replace('\0', "");
        let ways_out: &[&str] = if self.is_shell() { &["/", "\\"] } else { &["\"/", "../"] };
        !ways_out.iter().any(|way| text.replace("\\\n", "").contains(way))
    }

    /// Exit code 1 is otherwise how an internal error shows.
    pub fn may_exit_with(&self, code: i32) -> bool {
        if self.is_shell() { [0, 1].contains(&code) } else { [0, 3, 30, 40].contains(&code) }
    }

    /// Fills `folder` with all that the command of `setting` reads.
    pub fn lay_out(&self, setting: &Setting, input: &[u8], folder: &Path) {
        for companion in &setting.companions {
            fs::copy(companion, folder.join(companion.file_name().unwrap())).unwrap();
        }
        fs::write(folder.join(self.file), input).unwrap();
    }
}

/// Each stored certificate is a seed, and its model a setting.
fn certificates(root: &Path) -> Reader {
    let mut reader = Reader { file: "certificate.json", settings: Vec::new(), seeds: Vec::new() };
    for folder in entries(&root.join("tests/certificates/v1")) {
        let command = match folder.join("model.lus").exists() {
            true => "verify . model.lus",
            false => "verify . model.hrs",
        };
        reader.seeds.push(fs::read(folder.join(reader.file)).unwrap());
        reader.settings.push(Setting { command, companions: entries(&folder) });
    }
    reader
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|e| e.unwrap().path()).collect();
    paths.sort();
    paths
}

/// The contents of the files in `folder` that have this extension.
fn texts(folder: &Path, extension: &str) -> Vec<String> {
    let has_it = |path: &PathBuf| path.extension().is_some_and(|found| found == extension);
    let paths = entries(folder).into_iter().filter(has_it);
    paths.map(|path| fs::read_to_string(path).unwrap()).collect()
}

fn split_before(text: &str, start: &str) -> Vec<String> {
    text.replace(start, &format!("\0{start}")).split('\0').map(str::to_owned).collect()
}

/// The files with this extension that the sessions of `tests/monitor` write.
fn session_files(root: &Path, extension: &str) -> Vec<String> {
    let sessions = texts(&root.join("tests/monitor"), "session").concat();
    let file = |block: &str| {
        let (name, rest) = block.split_once('\n')?;
        let contents = rest.split("\n$ ").next()?;
        name.ends_with(extension).then(|| format!("{contents}\n"))
    };
    sessions.split("\n--- ").skip(1).filter_map(file).collect()
}

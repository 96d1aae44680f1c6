//! Feeds every reader a few damaged inputs, the same on every run. Whatever it gets, lustrate must
//! end in time, with one of its exit codes, and without a panic. `fuzz/` has the long runs.
//!
//! An input that fails is left in `target/tmp/fuzz-READER`.

mod damage;
#[allow(dead_code)]
#[path = "../../src/random.rs"]
mod random;
mod readers;

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use damage::damaged;
use random::Random;
use readers::Reader;

const RUNS: usize = 50;
/// A run that takes this long has ignored its time-out.
const HANG: Duration = Duration::from_secs(60);

fn fuzz(name: &str) {
    let reader = Reader::named(name, Path::new(env!("CARGO_MANIFEST_DIR")));
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("fuzz-{name}"));
    fs::create_dir_all(&folder).unwrap();
    let mut random = Random::new(0);
    for _ in 0..RUNS {
        let index = random.below(reader.seeds.len());
        let donor = &reader.seeds[random.below(reader.seeds.len())];
        let input = damaged(&reader.seeds[index], donor, &mut random);
        if !reader.is_confined(&input) {
            continue;
        }
        let setting = reader.setting(index);
        reader.lay_out(setting, &input, &folder);
        let timeout = if reader.is_shell() { "" } else { " --timeout=0.05" };
        let command = format!("--memory=2000 {}{timeout}", setting.command);
        let (code, errors) = outcome(&command, &folder);
        let is_clean = !errors.contains("panicked at") && !errors.contains("internal error");
        assert!(
            is_clean && code.is_some_and(|code| reader.may_exit_with(code)),
            "`{command}` in {} ended with {code:?}:\n{errors}",
            folder.display()
        );
    }
}

/// The exit code and standard error of a run; no code if it crashed or hung.
fn outcome(command: &str, folder: &Path) -> (Option<i32>, String) {
    let (log, started) = (folder.join("errors"), Instant::now());
    let mut child = Command::new(env!("CARGO_BIN_EXE_lustrate"))
        .args(command.split(' '))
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

macro_rules! tests {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            fuzz(stringify!($name));
        }
    )*};
}

tests!(lustre smv vmt btor2 native horn smtlib hors hes);
tests!(requirements observations traces certificates cache nurv);

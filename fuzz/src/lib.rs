//! Runs the readers of `tests/fuzz/readers.rs` under libFuzzer, in its own process.
//!
//! The first byte of an input chooses one of the reader's settings, and the rest is the file.

#[path = "../../tests/fuzz/damage.rs"]
mod damage;
#[allow(dead_code)]
#[path = "../../src/random.rs"]
mod random;
#[path = "../../tests/fuzz/readers.rs"]
mod readers;

use std::path::Path;
use std::{env, fs};

use damage::damaged;
use random::Random;
use readers::Reader;

/// Defines the entry points for the reader of this name.
#[macro_export]
macro_rules! target {
    ($name:literal) => {
        static TARGET: std::sync::LazyLock<$crate::Target> =
            std::sync::LazyLock::new(|| $crate::Target::new($name));

        libfuzzer_sys::fuzz_target!(init: TARGET.sow(), |input: &[u8]| TARGET.run(input));
        libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], length: usize, most: usize, seed: u32| {
            TARGET.mutate(buffer, length, most, seed)
        });
    };
}

/// The folder of this package.
fn home() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub struct Target {
    name: &'static str,
    reader: Reader,
}

impl Target {
    pub fn new(name: &'static str) -> Target {
        Target { name, reader: Reader::named(name, &home().join("..")) }
    }

    /// Puts the seeds in the corpus that `cargo fuzz` uses.
    pub fn sow(&self) {
        let corpus = home().join("corpus").join(self.name);
        fs::create_dir_all(&corpus).unwrap();
        for (index, seed) in self.reader.seeds.iter().enumerate() {
            let choice = (index % self.reader.settings.len()) as u8;
            fs::write(corpus.join(format!("seed-{index}")), [&[choice], &seed[..]].concat())
                .unwrap();
        }
    }

    /// Panics unless the command ends as it may. A failure leaves its folder behind.
    pub fn run(&self, input: &[u8]) {
        let Some((&choice, contents)) = input.split_first() else { return };
        if !self.reader.is_confined(contents) {
            return;
        }
        let setting = self.reader.setting(choice.into());
        let folder = tempfile::tempdir().unwrap();
        self.reader.lay_out(setting, contents, folder.path());
        eprintln!("cd {} && lustrate {}", folder.path().display(), setting.command);

        // libFuzzer may have been given relative paths.
        let origin = env::current_dir().unwrap();
        env::set_current_dir(folder.path()).unwrap();
        let words = ["lustrate"].into_iter().chain(setting.command.split(' '));
        let code = lustrate::run_command(words.map(Into::into).collect());
        env::set_current_dir(origin).unwrap();
        assert!(self.reader.may_exit_with(code.into()), "exit code {code}");
    }

    /// Changes tokens or, as often, leaves the bytes to libFuzzer. Returns the new length.
    pub fn mutate(&self, buffer: &mut [u8], length: usize, most: usize, seed: u32) -> usize {
        if length == 0 || most == 0 || seed % 2 == 0 {
            return libfuzzer_sys::fuzzer_mutate(buffer, length, most);
        }
        let mut random = Random::new(seed.into());
        let donor = &self.reader.seeds[random.below(self.reader.seeds.len())];
        let mut contents = damaged(&buffer[1..length], donor, &mut random);
        contents.truncate(most - 1);
        buffer[1..=contents.len()].copy_from_slice(&contents);
        if random.below(8) == 0 {
            buffer[0] = random.below(self.reader.settings.len()) as u8;
        }
        1 + contents.len()
    }
}

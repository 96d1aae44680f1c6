//! Reads the command lines of the tools that lustrate stands in for.
//!
//! Their long flags may have one dash. Some only tune that tool's own engines and solvers: those
//! are accepted, and named in a note. Any flag that is not listed is refused.

use std::ffi::OsString;

use clap::builder::BoolishValueParser;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, Args, Parser};

// The words after a command's name, as they were given.
#[derive(Args)]
pub struct Words {
    /// That tool's flags; see `--help`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    pub words: Vec<OsString>,
}

/// Flags that a command knows only by name. Each list is separated by white space.
pub struct Unused {
    /// Without effect, and followed by a value.
    pub with_value: &'static str,
    /// Without effect, and on their own.
    pub bare: &'static str,
}

impl Words {
    /// The flags, and a note on those that have no effect if there are any.
    pub fn parse<T: Parser>(&self, unused: &Unused) -> Result<(T, Option<String>), clap::Error> {
        let hidden = |name: &'static str| Arg::new(name).long(name).hide(true);
        let with_value = unused.with_value.split_whitespace();
        let bare = unused.bare.split_whitespace();
        let command = T::command()
            .no_binary_name(true)
            .args_override_self(true)
            .mut_args(lenient_switch)
            .args(with_value.clone().map(|name| hidden(name).allow_negative_numbers(true)))
            .args(bare.clone().map(|name| hidden(name).action(ArgAction::SetTrue)));
        let matches = command.try_get_matches_from(self.with_two_dashes())?;
        let is_given = |name: &&str| matches.value_source(name) == Some(ValueSource::CommandLine);
        let given: Vec<&str> = with_value.chain(bare).filter(is_given).collect();
        let note =
            format!("Without effect on lustrate's own solver and engines: {}", given.join(", "));
        Ok((T::from_arg_matches(&matches)?, (!given.is_empty()).then_some(note)))
    }

    /// Whether the flag `name` is there, even if the others cannot be read.
    pub fn has(&self, name: &str) -> bool {
        self.with_two_dashes()
            .any(|word| word.to_str().and_then(|w| w.strip_prefix("--")) == Some(name))
    }

    fn with_two_dashes(&self) -> impl Iterator<Item = OsString> {
        let flags = self.words.iter().position(|word| word == "--").unwrap_or(self.words.len());
        self.words.iter().enumerate().map(move |(at, word)| match word.as_encoded_bytes() {
            [b'-', letter, ..] if at < flags && letter.is_ascii_alphabetic() && word != "-h" => {
                [OsString::from("-"), word.clone()].into_iter().collect()
            }
            _ => word.clone(),
        })
    }
}

/// Lets a flag whose value is `true` or `false` take `on` and `off` too.
fn lenient_switch(flag: Arg) -> Arg {
    match flag.get_default_values() {
        [default] if default == "true" || default == "false" => flag
            .value_parser(BoolishValueParser::new())
            .value_name("BOOL")
            .hide_possible_values(true),
        _ => flag,
    }
}

/// What is wrong with a command line, in one line.
pub fn cause(error: &clap::Error) -> String {
    let text = error.to_string();
    let lines = text.lines().take_while(|line| !line.is_empty()).map(str::trim);
    lines.collect::<Vec<_>>().join(" ").trim_start_matches("error: ").to_owned()
}

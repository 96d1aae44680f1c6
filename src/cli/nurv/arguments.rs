//! The command lines of NuRV and NuSMV.

use std::ffi::OsString;

use clap::Args;

use super::session::Session;
use crate::cli::Exit;

#[derive(Args)]
pub struct Arguments {
    /// [-int] [-source SCRIPT] [-i ORDER_FILE] [-allow-shell] [-quiet] [-cpp] [MODEL]
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

/// What is particular to one tool's command line.
pub struct Syntax<'a> {
    pub usage: &'a str,
    pub switches: &'a [&'a str],
    pub with_value: &'a [&'a str],
}

/// The flags of a command line, each with its value or else an empty text.
pub struct Given(Vec<(String, String)>);

impl Given {
    /// The value of the last of these `flags`.
    pub fn value(&self, flags: &[&str]) -> Option<&str> {
        self.0.iter().rfind(|(flag, _)| flags.contains(&&flag[..])).map(|(_, value)| &value[..])
    }

    pub fn has(&self, flag: &str) -> bool {
        self.value(&[flag]).is_some()
    }

    pub fn script(&self) -> Option<&str> {
        self.value(&["-source", "-load"])
    }
}

impl Arguments {
    /// Gives `session` what both tools' command lines may set, and returns every flag. Beside those
    /// common ones, there are those of the `syntax`.
    pub(super) fn read(&self, syntax: &Syntax, session: &mut Session) -> Result<Given, Exit> {
        self.parse(syntax, session).map_err(|cause| {
            session.console.note(&format!("error: {cause}\n{}", syntax.usage));
            Exit::Usage
        })
    }

    fn parse(&self, syntax: &Syntax, session: &mut Session) -> Result<Given, String> {
        let mut given = Given(Vec::new());
        let mut words = self.words.iter().map(|word| word.to_string_lossy().into_owned());
        while let Some(word) = words.next() {
            let is_among = |flags: &[&str]| flags.contains(&&word[..]);
            if is_among(&["-int", "-allow-shell", "--allow-shell"]) || is_among(syntax.switches) {
                given.0.push((word, String::new()));
            } else if is_among(&["-source", "-load", "-i"]) || is_among(syntax.with_value) {
                let value = words.next().ok_or_else(|| format!("`{word}` needs a value"))?;
                given.0.push((word, value));
            } else if !word.starts_with('-') && session.input_file.is_none() {
                session.input_file = Some(word);
            } else {
                return Err(format!("the argument `{word}` is not supported"));
            }
        }
        session.order_file = given.value(&["-i"]).map(str::to_owned);
        session.allows_shell = given.has("-allow-shell") || given.has("--allow-shell");
        Ok(given)
    }
}

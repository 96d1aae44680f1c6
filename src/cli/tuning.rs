//! `--set`, and `lustrate options`.

use super::{Console, Exit};
use crate::tuning::{Setting, Tuning};

/// The tuning that a list of `NAME=VALUE` asks for.
pub fn parse(settings: &[String]) -> Result<Tuning, String> {
    let mut tuning = Tuning::default();
    for setting in settings {
        let parts =
            setting.split_once('=').and_then(|(name, value)| Some((name, value.parse().ok()?)));
        let (name, value) = parts
            .ok_or_else(|| format!("`--set {setting}` is not a name, `=` and a whole number"))?;
        tuning.set(name, value).map_err(|error| format!("{error}; see `lustrate options`"))?;
    }
    Ok(tuning)
}

pub fn list(console: &mut Console) -> Exit {
    for Setting { name, default, range, meaning } in Tuning::TABLE {
        console.print(&format!(
            "{name}={default}  ({} to {})\n    {meaning}\n",
            range.start(),
            range.end()
        ));
    }
    Exit::Holds
}

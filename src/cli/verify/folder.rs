//! The folders that `--certificate` writes. `verify` trusts nothing in them.

use std::path::Path;
use std::time::Duration;

use super::FILE;
use crate::analysis::front::FrontEnd;
use crate::analysis::{Certificate, certificate};
use crate::budget::Budget;
use crate::cli::{Console, console};

/// Scripts get this long even after a time-out or Ctrl-C, so that the command still ends promptly.
const GRACE: Duration = Duration::from_millis(300);

/// Writes a certificate and its scripts, or says why not.
pub fn save(
    folder: &Path,
    front: &dyn FrontEnd,
    certificate: &Certificate,
    budget: &Budget,
    console: &mut Console,
) -> bool {
    let grace = budget.poll().is_err().then(|| Budget::with_timeout(GRACE));
    let budget = grace.as_ref().unwrap_or(budget);
    replace(folder, Some(certificate.to_json()), console, |console| {
        write_scripts(folder, front, certificate, budget, console)
    })
}

/// Likewise, but without scripts. Without a verdict, the folder is left without a certificate.
pub fn save_stored(
    folder: &Path,
    stored: Option<impl serde::Serialize>,
    console: &mut Console,
) -> bool {
    let text = stored.and_then(|stored| serde_json::to_string(&stored).ok());
    save_text(folder, text.map(|text| text + "\n"), console)
}

/// The same, for the text of a certificate.
pub fn save_text(folder: &Path, text: Option<String>, console: &mut Console) -> bool {
    replace(folder, text, console, |_| clear(folder))
}

/// An earlier certificate goes first and the new one comes last, so a folder that has one is whole.
fn replace(
    folder: &Path,
    text: Option<String>,
    console: &mut Console,
    prepare: impl FnOnce(&mut Console) -> std::io::Result<()>,
) -> bool {
    let path = folder.join(FILE);
    drop(std::fs::remove_file(&path));
    let written = prepare(console)
        .and_then(|()| text.map_or(Ok(()), |text| console::write_whole(&path, &text)));
    let complain = |error| {
        console.note(&format!(
            "error: cannot write the certificate in {}: {error}\n",
            folder.display()
        ));
    };
    written.map_err(complain).is_ok()
}

/// Replaces the scripts of any earlier run.
pub fn write_scripts(
    folder: &Path,
    front: &dyn FrontEnd,
    certificate: &Certificate,
    budget: &Budget,
    console: &mut Console,
) -> std::io::Result<()> {
    clear(folder)?;
    for (position, script) in certificate::scripts(front, certificate, budget) {
        let name = format!("part-{}.smt2", position + 1);
        match script {
            Ok(text) => console::write_whole(&folder.join(name), &text)?,
            Err(fault) => {
                console.note(&format!("warning: {name} is not written: {}\n", fault.cause()))
            }
        }
    }
    Ok(())
}

/// Makes sure that `folder` exists, and has no script of an earlier run.
fn clear(folder: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    for entry in std::fs::read_dir(folder)? {
        let name = entry?.file_name();
        let number =
            name.to_str().and_then(|name| name.strip_prefix("part-")?.strip_suffix(".smt2"));
        if number.is_some_and(|number| number.parse::<usize>().is_ok()) {
            std::fs::remove_file(folder.join(name))?;
        }
    }
    Ok(())
}

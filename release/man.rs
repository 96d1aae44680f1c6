//! Writes a man page for `lustrate` and for each of its commands, for `release/package.py`.
//!
//!     cargo run --example man -- FOLDER

use std::io;

fn main() -> io::Result<()> {
    let folder = std::env::args_os().nth(1).ok_or_else(|| io::Error::other("name a folder"))?;
    std::fs::create_dir_all(&folder)?;
    clap_mangen::generate_to(lustrate::command_definition(), folder)
}

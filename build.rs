//! Links the Linux binary at a fixed address. Relocating it would take a sixth of a small model's time.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_static = var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|all| all.contains("crt-static"));
    if var("TARGET").is_ok_and(|target| target == "x86_64-unknown-linux-gnu") && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}

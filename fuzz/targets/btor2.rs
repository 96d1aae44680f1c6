#![no_main]

lustrate_fuzz::target!("btor2");

#![no_main]

lustrate_fuzz::target!("traces");

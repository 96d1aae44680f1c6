#![no_main]

lustrate_fuzz::target!("cache");

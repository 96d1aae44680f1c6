//! Ctrl-C, SIGTERM and SIGHUP, which all end a run with its reports.

use std::time::{Duration, Instant};

use super::Exit;

/// One request often comes as several signals: `timeout` tells the process and then its group, and
/// systemd adds SIGHUP to SIGTERM. Only a signal that comes later than this is a second request.
const ONE_REQUEST: Duration = Duration::from_millis(500);

/// Calls `stop` at the first request to end, and exits at once at the second.
pub fn on_request(mut stop: impl FnMut() + Send + 'static) {
    let mut first: Option<Instant> = None;
    // Without a handler, a signal still ends the process; it only loses the report.
    drop(ctrlc::set_handler(move || {
        if first.get_or_insert_with(Instant::now).elapsed() > ONE_REQUEST {
            std::process::exit(Exit::Undecided as i32);
        }
        stop();
    }));
}

/// Under `nohup`, keeps SIGHUP away from the handler, which would undo that. Threads inherit this
/// from the one that starts them.
#[cfg(target_os = "linux")]
pub fn respect_nohup() {
    use nix::sys::signal::{SigSet, Signal};

    let status = std::fs::read_to_string("/proc/self/status").ok();
    let mask = status.as_ref().and_then(|status| {
        let digits = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
        u64::from_str_radix(digits.trim(), 16).ok()
    });
    if mask.is_some_and(|ignored| ignored & (1 << (Signal::SIGHUP as u32 - 1)) != 0) {
        _ = SigSet::from(Signal::SIGHUP).thread_block();
    }
}

/// Other systems do not tell safe code which signals are ignored.
#[cfg(not(target_os = "linux"))]
pub fn respect_nohup() {}

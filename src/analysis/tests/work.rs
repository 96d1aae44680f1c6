//! Bounds on the counted work for models of real size. With one job it is the same on every machine,
//! so a change that makes the engines much slower fails here. Each bound is about twice the work.

use super::*;

/// Requires that `text` gets `expected` verdicts, as counts of valid and of falsified properties.
fn assert_within(most_work: u64, text: &str, expected: [usize; 2]) {
    let budget = Budget::unlimited();
    let found =
        load(text, &LoadOptions::default()).check(&CheckOptions::default(), &budget, &mut |_| {});
    let count = |verdict: Verdict| found.iter().filter(|own| own.verdict == verdict).count();
    assert_eq!([count(Verdict::Valid), count(Verdict::Falsifiable)], expected);
    assert!(budget.spent() <= most_work, "the work is now {}", budget.spent());
}

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

#[test]
fn a_ring_of_stations_has_one_owner() {
    let size = 16;
    let text = format!(
        "node station(const starts: bool; wants, gets: bool) returns (owns, passes: bool);
         let owns = starts -> (pre gets or pre (owns and not passes)); passes = owns and not wants; tel
         node ring(wants: bool^{size}) returns (owners: int); var {}
         let {} owners = 0 {}; check owners = 1; check not owns{}; tel",
        each(size, |at| format!("owns{at}, passes{at}: bool; ")),
        each(size, |at| format!(
            "owns{at}, passes{at} = station({}, wants[{at}], passes{}); ",
            at == 0,
            (at + size - 1) % size
        )),
        each(size, |at| format!("+ (if owns{at} then 1 else 0)")),
        size - 1
    );
    assert_within(2_000_000, &text, [1, 1]);
}

#[test]
fn two_hundred_channels_stay_within_their_limits() {
    let size = 200;
    let text = format!(
        "node limit(u, most: real) returns (y: real);
         let y = if u > most then most else if u < -most then -most else u; tel
         node channel(u: real; const most: real) returns (y: real); var last_y: real;
         let last_y = 0.0 -> pre y; y = last_y + limit(limit(u, most) - last_y, 0.5); tel
         node bank(u: real^{size}) returns (ok: bool); let ok = true; {} tel",
        each(size, |at| format!("check channel(u[{at}], {at}.5) <= {at}.5; "))
    );
    assert_within(50_000_000, &text, [size, 0]);
}

#[test]
fn cascaded_timers_of_minutes_are_not_stepped_through() {
    let text = "node held(on: bool; const ticks: int) returns (done: bool; n: int);
        let n = if not on then 0 else 1 -> if pre n < ticks then pre n + 1 else ticks; done = n = ticks; tel
        node alarm(fault: bool) returns (warns, trips: bool); var a, b: int;
        let warns, a = held(fault, 6000); trips, b = held(warns, 30000);
            check b > 0 => a = 6000; check b <= 30000; check not trips; tel";
    assert_within(70_000_000, text, [2, 1]);
}

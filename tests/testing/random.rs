//! The generator against the measuring simulator, on seeded programs.
//!
//! If instrumentation took a step for meeting an obligation that the simulator does not, that
//! obligation would stay open. If it missed one, a random test would meet what is proved infeasible.

use super::{call, confirmed_suite, place, statuses};
use crate::random::Random;

/// A formula over the inputs and the first `known` variables, and the past of all of them.
fn formula(random: &mut Random, depth: usize, known: usize) -> String {
    let names = ["a", "b", "u", "v", "y"];
    if depth == 0 {
        return match random.below(8) {
            0 => format!("(pre {})", names[random.below(5)]),
            1 | 2 => format!("(false -> pre {})", names[random.below(5)]),
            _ => names[random.below(2 + known)].to_owned(),
        };
    }
    let [p, q, r] = [1, 1, depth].map(|less| formula(random, depth - less, known));
    match random.below(11) {
        0 | 1 => format!("({p} and {q})"),
        2 | 3 => format!("({p} or not {q})"),
        4 => format!("({p} xor {q})"),
        5 => format!("({p} => {q})"),
        6 => format!("(if {r} then {p} else {q})"),
        7 => format!("({p} and then {q})"),
        8 => format!("({r} -> {p})"),
        9 => format!("condact({r}, edge({p}), false)"),
        _ => format!("(restart edge every {r})({p})"),
    }
}

#[test]
fn what_is_proved_infeasible_no_random_test_meets() {
    let random = &mut Random::new(1);
    let mut infeasible = 0;
    for round in 0..24 {
        let [u, v, y] = [0, 1, 2].map(|known| formula(random, 2, known));
        let model = format!(
            "node edge(x: bool) returns (e: bool); let e = x and (true -> not pre x); tel
             node top(a, b: bool) returns (y: bool); var u, v: bool;
             let u = {u};\n v = {v};\n y = {y}; tel"
        );
        let place = place("random", &model);
        let flags = ["--coverage mcdc", "--coverage omcdc", "--coverage decision"][round % 3];
        let flags = format!("{flags} --main top");
        let report = confirmed_suite(&place, &flags);
        std::fs::create_dir(place.join("random")).unwrap();
        for test in 0..12 {
            let row = |_| format!("{},{}\n", random.below(2), random.below(2));
            let rows: String = (0..12).map(row).collect();
            std::fs::write(place.join(format!("random/{test}.csv")), format!("a,b\n{rows}"))
                .unwrap();
        }
        let measured = call(&place, &format!("coverage m.lus random --json {flags}")).json();
        for pair in statuses(&report).into_iter().zip(statuses(&measured)) {
            assert_ne!(pair, ("infeasible", "covered"), "{model}");
            infeasible += usize::from(pair.0 == "infeasible");
        }
    }
    assert!(infeasible > 20, "{infeasible}");
}

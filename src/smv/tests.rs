//! Wrong counterexamples that replay must reject, and bounded operators against their definitions.

use super::{Claim, Model};
use crate::budget::Budget;
use crate::ltl::Lasso;
use crate::random::Random;
use crate::term::Value;

fn model(text: &str) -> Model {
    let mut model = Model::default();
    model.read("test", text.into(), &mut |_, _| Err(String::new()), &Budget::unlimited()).unwrap();
    model
}

#[test]
fn replay_rejects_what_is_no_counterexample() {
    let model = model(
        "MODULE main VAR n: 0..3; INIT n = 0 INVAR n != 3 TRANS next(n) <= n + 1 FAIRNESS n = 0
         INVARSPEC n < 2  LTLSPEC G n < 2",
    );
    let [Claim::Invariant(invariant), Claim::Temporal(temporal)] =
        [0, 1].map(|at| &model.specifications[at].claim)
    else {
        panic!("the specifications are out of order");
    };
    let states = |values: &[i64]| -> Vec<_> {
        values.iter().map(|&n| vec![Value::Number(n.into())]).collect()
    };
    let finite = |values: &[i64]| model.violation_fault(&states(values), *invariant);
    assert_eq!(finite(&[0, 1, 2]), None);
    assert_eq!(finite(&[]), Some("does not start in an initial state"));
    assert_eq!(finite(&[1, 2]), Some("does not start in an initial state"));
    assert_eq!(finite(&[0, -1, 0, 1, 2]), Some("has a value outside its type"));
    assert_eq!(finite(&[0, 1, 2, 3]), Some("breaks an invariant constraint"));
    assert_eq!(finite(&[0, 2]), Some("takes a step that is not a transition"));
    assert_eq!(finite(&[0, 1, 2, 1]), Some("satisfies the property"));
    let lasso = |values: &[i64], start| model.lasso_fault(&states(values), start, temporal);
    assert_eq!(lasso(&[0, 1, 2, 0], 1), None);
    assert_eq!(lasso(&[0, 1, 2, 0], 2), Some("takes a step that is not a transition"));
    assert_eq!(lasso(&[0, 1, 2], 1), Some("is not fair"));
    assert_eq!(lasso(&[0, 1], 0), Some("satisfies the property"));
    assert_eq!(lasso(&[0, 1, 2], 3), Some("has no loop"));
}

#[test]
fn bounded_operators_look_at_their_windows() {
    const NOW: usize = 3;
    let (mut model, mut random) =
        (model("MODULE main VAR a: boolean; b: boolean;"), Random::new(3));
    for _ in 0..400 {
        let [a, b] =
            [70, 40].map(|percent| (0..12).map(|_| random.chance(percent)).collect::<Vec<_>>());
        let (near, operator) =
            (random.below(4), *random.pick(&["F", "G", "O", "H", "U", "V", "S", "T"]));
        let far = near + random.below(3);
        let (is_past, is_dual) = ("OHST".contains(operator), "GHVT".contains(operator));
        let is_binary = "UVST".contains(operator);
        let at = |distance: usize| {
            if is_past { NOW.checked_sub(distance) } else { Some(NOW + distance) }
        };
        let holds =
            |values: &[bool], distance| at(distance).is_some_and(|step| values[step] != is_dual);
        let is_met =
            |distance| holds(&b, distance) && (!is_binary || (0..distance).all(|d| holds(&a, d)));
        let text =
            format!("X^{NOW} ({} {operator}[{near},{far}] b)", if is_binary { "a" } else { "" });
        let temporal = model.formula(("test", &text), false, &Budget::unlimited()).unwrap();
        let values = |atom| if atom == model.variables[0].now { a.clone() } else { b.clone() };
        let atoms: Vec<Lasso> = temporal
            .atoms
            .iter()
            .map(|&atom| Lasso { values: values(atom), loop_start: 11 })
            .collect();
        assert_eq!(
            temporal.formula.holds_on(&atoms),
            (near..=far).any(is_met) != is_dual,
            "{text}"
        );
    }
}

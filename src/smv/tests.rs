//! Bounded operators against their definitions.

use super::Model;
use crate::budget::Budget;
use crate::ltl::Lasso;
use crate::random::Random;

fn model(text: &str) -> Model {
    let mut model = Model::default();
    model.read("test", text.into(), &mut |_, _| Err(String::new()), &Budget::unlimited()).unwrap();
    model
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

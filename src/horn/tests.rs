//! Random clauses over a small range against their least model, and wrong evidence.

use super::*;
use crate::collections::Set;
use crate::random::Random;

const SIZE: i64 = 4;

/// `body[0](x) and body[1](y) and x + a*y + b = z and x <> c` gives `head(z)`, for values in range.
struct Toy {
    body: Vec<usize>,
    numbers: [i64; 3],
    head: Option<usize>,
}

fn text(toys: &[Toy]) -> String {
    let mut text = "(set-logic HORN)".to_owned();
    text.extend((0..3).map(|predicate| format!("(declare-fun p{predicate} (Int) Bool)")));
    for Toy { body, numbers: [a, b, c], head } in toys {
        let atoms: String =
            body.iter().zip(["x", "y"]).map(|(p, v)| format!("(p{p} {v})")).collect();
        let fixed = ["(= x 0) (= y 0)", "(= y 1)", ""][body.len()];
        let head = head.map_or("false".into(), |p| format!("(p{p} (+ x (* {a} y) {b}))"));
        text += &format!(
            "(assert (forall ((x Int) (y Int)) (=> (and {atoms} {fixed} (< (+ x (* {a} y) {b}) {SIZE}) (distinct x {c})) {head})))\n"
        );
    }
    text
}

fn is_satisfiable(toys: &[Toy]) -> bool {
    let mut facts: Set<(usize, i64)> = Set::default();
    for _ in 0..=3 * SIZE {
        for Toy { body, numbers: [a, b, c], head } in toys {
            for (x, y) in (0..SIZE).flat_map(|x| (0..SIZE).map(move |y| (x, y))) {
                let is_fixed = [x == 0 && y == 0, y == 1, true][body.len()];
                let is_derived =
                    body.iter().zip([x, y]).all(|(&p, value)| facts.contains(&(p, value)));
                if is_fixed && is_derived && x + a * y + b < SIZE && x != *c {
                    let Some(head) = head else { return false };
                    facts.insert((*head, x + a * y + b));
                }
            }
        }
    }
    true
}

fn read(text: &str) -> Clauses {
    let mut clauses = Clauses::default();
    clauses.feed(text);
    assert!(clauses.advance(true, &Budget::unlimited()).unwrap().is_none());
    clauses
}

#[test]
fn answers_agree_with_the_least_model_and_their_evidence_holds() {
    let budget = Budget::unlimited();
    let options =
        mc::Options { engines: mc::Engine::ALL.to_vec(), jobs: 1, ..mc::Options::default() };
    let mut counts = [0, 0];
    for seed in 0..400 {
        let random = &mut Random::new(seed);
        let mut toy = |atoms: usize, is_query: bool| Toy {
            body: (0..atoms).map(|_| random.below(3)).collect(),
            numbers: [
                random.between(0, 2),
                random.between(0, 2),
                random.between(i64::from(atoms == 0), 2),
            ],
            head: (!is_query).then(|| random.below(3)),
        };
        let most = 1 + seed as usize % 2;
        let toys = [
            toy(0, false),
            toy(0, false),
            toy(1, false),
            toy(1, false),
            toy(most, false),
            toy(most, false),
            toy(most, true),
        ];
        let clauses = read(&text(&toys));
        let is_sat = match solve(&clauses, &options, &budget).unwrap() {
            Answer::Sat(proof) => proof.model(&clauses, &budget).unwrap().map(|_| true).unwrap(),
            Answer::Unsat(steps) => {
                for wrong in [&steps[1..], &steps[..steps.len() - 1]] {
                    let needs_it = steps.len() == 2 || wrong.last().unwrap().clause < 6;
                    assert!(
                        !needs_it || clauses.derivation_fault(wrong, &budget).unwrap().is_some()
                    );
                }
                false
            }
            Answer::InternalError(cause) => panic!("seed {seed}: {cause}"),
        };
        assert_eq!(is_sat, is_satisfiable(&toys), "seed {seed}");
        counts[usize::from(is_sat)] += 1;
    }
    assert!(counts.iter().all(|&count| count > 80), "{counts:?}");
}

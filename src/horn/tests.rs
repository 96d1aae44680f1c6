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

/// Writes programs as verifiers do: one predicate for many locations, and updates as relations.
struct Programs(Random);

impl Programs {
    fn number(&mut self) -> String {
        let variable = *self.0.pick(&["x", "y", "x", "y", "t", "X"]);
        match self.0.below(4) {
            0 => self.0.below(3).to_string(),
            1 => format!("(+ {variable} 1)"),
            _ => variable.to_owned(),
        }
    }

    fn test(&mut self) -> String {
        let relation = *self.0.pick(&["=", "<=", ">", "distinct"]);
        format!("({relation} {} {})", self.0.pick(&["x", "y", "t"]), self.number())
    }

    fn update(&mut self, variable: &str, depth: usize) -> String {
        if depth == 0 || self.0.chance(50) {
            return format!("(= {variable} {})", self.number());
        }
        let test = self.test();
        let [a, b] = [(); 2].map(|()| self.update(variable, depth - 1));
        match self.0.below(4) {
            0 => format!("(or {test} {a})"),
            1 => format!("(or {a} (and {b} {}))", self.update("t", 0)),
            2 => format!("(ite {test} {a} {b})"),
            _ => format!("(and (=> {test} {a}) (or {test} {b}))"),
        }
    }

    fn edge(&mut self) -> String {
        let [from, to] = [(); 2].map(|()| self.0.below(3));
        let updates = [self.test(), self.update("X", 2), self.update("Y", 2)].join(" ");
        format!("(and (= at {from}) (= to {to}) {updates})")
    }

    /// The last argument only counts steps, so it is sliced away and must be restored.
    fn script(&mut self) -> String {
        let variables =
            ["at", "to", "x", "y", "X", "Y", "t", "n"].map(|own| format!("({own} Int)"));
        let clause = |body: String, head: &str| {
            format!("(assert (forall ({}) (=> (and {body}) {head})))", variables.join(" "))
        };
        let mut text = "(declare-fun p (Int Int Int Int) Bool) (assert (p 0 0 1 0))".to_owned();
        for _ in 0..=self.0.below(2) {
            let edges: String = (0..=self.0.below(4)).map(|_| self.edge()).collect();
            let body = format!("(p at x y n) (or {edges}) (<= 0 X 4) (<= 0 Y 4)");
            text += &clause(body, "(p to X Y (+ n 1))");
        }
        let failure = format!("(p {} x y n) {} {}", 1 + self.0.below(2), self.test(), self.test());
        text + &clause(failure, "false")
    }
}

/// A model is checked, and a derivation replayed, on the clauses as written. So evidence that passes
/// shows that simplification has kept the answer.
#[test]
fn evidence_for_simplified_programs_holds_of_their_clauses() {
    let budget = Budget::unlimited();
    let options =
        mc::Options { engines: mc::Engine::usual().collect(), jobs: 1, ..mc::Options::default() };
    let mut counts = [0, 0];
    for seed in 0..300 {
        let text = Programs(Random::new(seed)).script();
        let clauses = read(&text);
        let outcome = match solve(&clauses, &options, &budget).unwrap() {
            Answer::Sat(proof) => proof.model(&clauses, &budget).unwrap().map(|_| 0),
            Answer::Unsat(_) => Ok(1),
            Answer::InternalError(cause) => Err(cause),
        };
        counts[outcome.unwrap_or_else(|cause| panic!("{cause}\n{text}"))] += 1;
    }
    assert!(counts.iter().all(|&count| count > 40), "{counts:?}");
}

#[test]
fn a_long_program_is_contracted_to_its_loop_and_loses_its_dead_argument() {
    let statement = |at: usize| {
        format!("(and (= at {at}) (= to {}) (= X (+ x {})) (= N (+ n x)))", (at + 1) % 100, at % 3)
    };
    let clauses = read(&format!(
        "(declare-fun p (Int Int Int) Bool) (assert (p 0 0 0))
         (assert (forall ((at Int) (to Int) (x Int) (X Int) (n Int) (N Int))
            (=> (and (p at x n) (or {})) (p to X N))))
         (assert (forall ((x Int) (n Int)) (=> (p 50 x n) (>= x 49))))",
        (0..100).map(statement).collect::<String>()
    ));
    let budget = Budget::unlimited();
    let mut rules = Rules::of(&clauses, &budget).unwrap();
    simplify::fully(&mut rules, &budget).unwrap();
    Slice::apply(&mut rules, &budget).unwrap();
    assert_eq!(rules.rules.len(), 3);
    assert!(rules.rules.iter().flat_map(|rule| rule.atoms()).all(|atom| atom.args.len() == 1));
}

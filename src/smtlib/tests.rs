//! Scripts with their expected responses, and the reader on awkward input.

use super::Interpreter;
use crate::budget::Budget;

/// The responses to a script that arrives in these pieces.
fn respond<'a>(mut interpreter: Interpreter, pieces: impl IntoIterator<Item = &'a str>) -> String {
    let (budget, mut output) = (Budget::unlimited(), String::new());
    for piece in pieces {
        interpreter.feed(piece);
        while interpreter.step(false, &budget, &mut output, || {}) {}
    }
    while interpreter.step(true, &budget, &mut output, || {}) {}
    output
}

fn run(script: &str) -> String {
    respond(Interpreter::for_batch(), [script])
}

/// Each file in `tests/smt` gives its responses in comments that begin with `;>`.
#[test]
fn scripts_get_their_responses_character_by_character() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/smt");
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let script = std::fs::read_to_string(&path).unwrap();
        let lines = script.lines().filter_map(|line| line.split_once(";> "));
        let expected: String = lines.flat_map(|(_, response)| [response, "\n"]).collect();

        let characters = script.split_inclusive(|_| true);
        assert_eq!(respond(Interpreter::for_batch(), characters), expected, "{path:?}");
    }
}

#[test]
fn a_command_is_answered_as_soon_as_it_closes() {
    let (mut interpreter, mut output) = (Interpreter::default(), String::new());
    interpreter.feed("(assert oops)(check-sat)");
    while interpreter.step(false, &Budget::unlimited(), &mut output, || {}) {}
    assert_eq!(output, "(error \"line 1 column 9: unknown constant `oops`\")\nsat\n");
}

#[test]
fn unfinished_text_is_refused_where_it_begins() {
    assert_eq!(
        run("\n (assert (and"),
        "(error \"line 2 column 2: this parenthesis is never closed\")\n"
    );
    assert_eq!(run("(assert |x)"), "(error \"line 1 column 9: this `|` is never closed\")\n");
}

#[test]
fn deep_terms_need_no_deep_stack() {
    let depth = 100_000;
    let declare = "(declare-const p Bool)(declare-const q Bool)(declare-const w (_ BitVec 1))";
    for (open, core) in [("(xor p ", "q"), ("(let ((p (xor p q))) ", "p")] {
        let term = format!("{}{core}{}", open.repeat(depth), ")".repeat(depth));
        assert_eq!(run(&format!("{declare}(assert {term})(check-sat)")), "sat\n");
    }
    let word = format!("{}w{}", "(bvnot ".repeat(depth), ")".repeat(depth));
    assert_eq!(run(&format!("{declare}(assert (distinct w {word}))(check-sat)")), "unsat\n");
}

#[test]
fn damaged_scripts_never_panic() {
    let script =
        include_str!("../../tests/smt/commands.smt2").replace('(', " ( ").replace(')', " ) ");
    let lines = script.lines().map(|line| line.split(';').next().unwrap());
    let tokens: Vec<&str> = lines.flat_map(str::split_whitespace).collect();
    let mut random = crate::random::Random::new(3);
    let mut refused = 0;
    for _ in 0..300 {
        let mut damaged = tokens.clone();
        for _ in 0..8 {
            let (position, token) = (random.below(tokens.len()), *random.pick(&tokens));
            if !"()".contains(damaged[position]) && !"()".contains(token) {
                damaged[position] = if random.chance(20) { "" } else { token };
            }
        }
        refused += usize::from(run(&damaged.join(" ")).contains("(error"));
    }
    assert!(refused > 200);
}

#[test]
fn the_logic_of_a_transcript_has_all_its_sorts() {
    use crate::term::{Format, Sort, TermStore};
    let mut terms = TermStore::new();
    let array = terms.array_sort(Sort::Int, Sort::Int);
    for (sort, logic) in [
        (Sort::Int, "QF_LIA"),
        (Sort::BitVec(8), "QF_BV"),
        (Sort::Float(Format::SINGLE), "ALL"),
        (array, "ALL"),
    ] {
        let variable = terms.variable(sort);
        assert_eq!(super::logic_of(&terms, [variable]), logic);
    }
}

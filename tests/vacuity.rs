//! A guarantee that holds only because its premise never does draws a warning, and no other does.

use lustrate::{Budget, CheckOptions, LoadOptions, Model};

/// The lines of `text` that draw the warning.
fn warned_lines(text: &str) -> Vec<usize> {
    let (budget, options) = (Budget::unlimited(), CheckOptions::default());
    let model = Model::load("n.lus", text.into(), &LoadOptions::default(), &budget).unwrap();
    let properties = model.check(&options, &budget, &mut |_| {});
    let warnings = model.vacuous_guarantees(&properties, &options, &budget);
    warnings.into_iter().map(|warning| warning.position.unwrap().line).collect()
}

#[test]
fn only_a_premise_that_never_holds_is_reported() {
    let text = "const ENABLED = false;
        node count(x: int) returns (y: int);
        con assume x > 0;
          guarantee x < 0 => y = 77;
          guarantee x > 5 => y >= 0;
          guarantee ENABLED => y = 77;
          guarantee x > 5 => x < 3 => false;
          guarantee true -> pre y < 0 => y = 77;
          guarantee true -> pre y = 9 => y = 10;
          guarantee x < 0 or y >= 0;
          guarantee x = 1 => y = 77;
        noc
        let y = 0 -> pre y + 1; tel";
    assert_eq!(warned_lines(text), [4, 6, 7, 8]);
}

#[test]
fn a_premise_that_one_caller_never_meets_is_not_reported() {
    let text = "node f(x: int) returns (y: int); con guarantee x < 0 => y = 0; noc let y = 0; tel
        node main() returns (y: int); let y = f(1); tel";
    assert!(warned_lines(text).is_empty());
}

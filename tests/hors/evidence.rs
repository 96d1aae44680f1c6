//! Certificates that have been changed, which `verify` must reject.

use lustrate::higher_order::{Mode, Options, Program, Verdict};
use lustrate::{Budget, Fault};
use serde_json::{Value, json};

/// The work after which a generated problem is left undecided.
const WORK: u64 = 40_000_000;

/// A program with its verdict and its certificate, which has been accepted.
pub struct Certified {
    program: Program,
    pub holds: bool,
    certificate: Value,
}

impl Certified {
    pub fn of(text: &str, mode: Mode) -> Option<Certified> {
        let budget = Budget::unlimited();
        let program =
            Program::load("test", text.into(), &budget).unwrap_or_else(|_| panic!("{text}"));
        let mut options = Options::default();
        options.mode = mode;
        let decision = budget.limited(WORK, || Ok(program.decide(&options, &budget))).unwrap()?;
        let holds = match decision.verdict() {
            Verdict::Holds => true,
            Verdict::Fails => false,
            Verdict::Unknown(_) => return None,
            other => panic!("{other:?} for\n{text}"),
        };
        let certificate = serde_json::from_str(&decision.certificate().unwrap()).unwrap();
        let certified = Certified { program, holds, certificate };
        assert_eq!(certified.outcome(&certified.certificate), Ok(()), "{text}");
        Some(certified)
    }

    fn outcome(&self, certificate: &Value) -> Result<(), Fault> {
        self.program.verify(&certificate.to_string(), &Budget::unlimited())?.overall()
    }

    /// Whether the evidence of `other` is rejected for this program, though its hash is made to fit.
    pub fn rejects_evidence_of(&self, other: &Certified) -> bool {
        let mut forged = other.certificate.clone();
        forged["sha256"] = self.certificate["sha256"].clone();
        matches!(self.outcome(&forged), Err(Fault::Rejected(_)))
    }

    /// Requires that the evidence is rejected for `cause` once `change` is made at `pointer` in it.
    fn rejects(&self, pointer: &str, change: impl FnOnce(&mut Value), cause: &str) {
        let mut changed = self.certificate.clone();
        change(changed["evidence"].pointer_mut(pointer).unwrap_or_else(|| panic!("no {pointer}")));
        let outcome = self.outcome(&changed);
        let is_rejected = matches!(&outcome, Err(Fault::Rejected(own)) if own.contains(cause));
        assert!(is_rejected, "{pointer}: {outcome:?} for {changed}");
    }
}

fn certified(text: &str) -> Certified {
    Certified::of(text, Mode::Auto).unwrap()
}

/// Makes `pointer` in a proof refer to a new formula.
fn replace(pointer: &str, formula: Value) -> impl FnOnce(&mut Value) {
    move |proof| {
        let formulas = proof["formulas"].as_array_mut().unwrap();
        formulas.push(formula);
        let last = formulas.len() - 1;
        *proof.pointer_mut(pointer).unwrap() = last.into();
    }
}

#[test]
fn changed_types_ranks_and_witnesses_are_rejected() {
    let sum = certified(include_str!("../../examples/sum.hes"));
    let [truth, falsity] = ["and", "or"].map(|operation| json!({ "apply": [operation, []] }));
    sum.rejects("/types", replace("/requirements/1", truth.clone()), "");
    sum.rejects("/types", replace("/requirements/1", falsity.clone()), "");
    sum.rejects("/types", replace("/requirements/0", falsity), "");
    sum.rejects("/types", replace("/requirements/0", json!({ "value": 0 })), "sort");
    sum.rejects("/types", replace("/ranks/0/0/0", json!({ "number": "5" })), "");
    sum.rejects("/types/ranks/0", |rank| *rank = json!([]), "");
    sum.rejects("/types/types/0/arguments/0", |own| *own = json!("ignored"), "ignores an integer");
    sum.rejects("/types/types/0/arguments/1", |own| *own = json!({ "typed": 0 }), "sort");
    sum.rejects("/types/calls", |calls| *calls = json!([0, 0, 0]), "another rule");
    sum.rejects("/types/calls", |calls| *calls = json!([null, null]), "missing");
    sum.rejects("", |all| *all = json!({ "types_of_negation": all["types"] }), "");

    // A witness may not look at a variable that is bound further in.
    let chosen = certified("%HES S =v ∃x. ∀y. x > 3 \\/ y = x.");
    chosen.rejects("/types", replace("/witnesses/0", json!({ "number": "3" })), "");
    chosen.rejects("/types", replace("/witnesses/0", json!({ "value": 0 })), "missing");
}

#[test]
fn changed_choices_are_rejected() {
    let refuted = certified("%HES S =v F n /\\ F 1. F x =v x != 5.");
    refuted.rejects("/choices/0/value", |value| *value = json!("4"), "holds");
    refuted.rejects("/choices/0/value", |value| *value = json!("4.5"), "no integer");
    refuted.rejects("/choices/1/conjunct", |part| *part = json!(1), "holds");
    refuted.rejects("/choices/1/conjunct", |part| *part = json!(2), "no part");
    refuted.rejects("/choices", |all| *all = json!([]), "no integer");
}

#[test]
fn changed_strategies_and_trees_are_rejected() {
    let text = |priority: u32| {
        format!(
            "%HORS S -> F c. F x -> br (a (F x)) x. %APT initial state: q transitions:
             q br -> (1, q) \\land (2, q). q a -> (1, q). q c -> \\true. priorities: q -> {priority}."
        )
    };
    let (even, odd) = (certified(&text(2)), certified(&text(1)));
    assert!(even.holds && !odd.holds && odd.rejects_evidence_of(&even));
    odd.rejects("/strategy/side", |side| *side = json!("automaton"), "does not have its type");
    odd.rejects("/strategy/positions/1/uses", |uses| *uses = json!([]), "does not have its type");
    odd.rejects("/strategy/positions/1/uses/0/priority", |own| *own = json!(3), "its type");
    odd.rejects("/strategy/positions/1/uses/0/priority", |own| *own = json!(2), "cycle");
    odd.rejects("/strategy/positions/1/uses/0/of", |own| *own = json!(9), "missing");
    odd.rejects("/strategy/positions", |all| all.as_array_mut().unwrap().reverse(), "start");

    let tree = Certified::of(super::VIOLATED, Mode::Bounded).unwrap();
    tree.rejects("/tree", |nodes| *nodes = json!([0, null]), "does not reject");
    tree.rejects("/tree", |nodes| *nodes = json!([1, null]), "another terminal");
    tree.rejects("/tree", |nodes| *nodes = json!([0]), "missing");
}

/// The seeds of generated problems. `LUSTRATE_HORS_SAMPLES` sets their number.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("LUSTRATE_HORS_SAMPLES").map_or(usual, |count| count.parse().unwrap())
}

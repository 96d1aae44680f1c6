//! Properties do not hold each other up. Limits are in counted work, so no clock decides these.

use lustrate::research::{Assignment, CustomEngine, Observer, Query, View, to_smtlib, view};
use lustrate::solver::{Answer, Statistics, Term, TermStore};
use lustrate::{Budget, CheckOptions, Engine, LoadOptions, Model, Property, Stop, Tuning, Verdict};

use super::*;

#[allow(dead_code)]
#[path = "../../examples/imc.rs"]
mod imc;

fn load(text: &str, compositional: bool) -> Model {
    let mut options = LoadOptions::default();
    options.compositional = compositional;
    Model::load("m.lus", text.into(), &options, &Budget::unlimited()).unwrap()
}

/// The properties after at most so much work, and the work that was done.
fn check_within(model: &Model, options: &CheckOptions, work: u64) -> (Vec<Property>, u64) {
    let mut tuning = Tuning::default();
    ["split_work", "analysis_quantum"].iter().for_each(|name| tuning.set(name, 2_000_000).unwrap());
    let budget = Budget::unlimited().tuned(tuning);
    let properties = budget.limited(work, || Ok(model.check(options, &budget, &mut |_| {})));
    (properties.unwrap().unwrap(), budget.spent())
}

fn verdicts(properties: &[Property]) -> Vec<&str> {
    properties.iter().map(|property| property.verdict.name()).collect()
}

const HARD: &str = "check a*a*a + b*b*b + c*c*c <> 114;";

#[test]
fn an_easy_property_is_decided_beside_one_that_stalls_its_queries() {
    // In the second model they are one group, since `a` is in both cones.
    for step in ["1", "if a > 0 then 1 else 2"] {
        let text = format!(
            "node m(a, b, c: int) returns (n: int); let n = 0 -> pre n + ({step}); {HARD} check n <> -3; check n < 30; tel"
        );
        let (properties, spent) =
            check_within(&load(&text, false), &CheckOptions::default(), 60_000_000);
        assert_eq!(verdicts(&properties), ["unknown", "valid", "falsifiable"], "{step}");
        assert!(spent < 66_000_000, "{spent}");
    }
}

#[test]
fn an_abstract_run_does_not_take_the_time_of_its_refinement() {
    let text = format!(
        "function twice(x: int) returns (y: int); con guarantee x >= 0 => y >= 0; noc let y = 2 * x; tel
         node m(x, a, b, c: int) returns (); let {HARD} check twice(x) = x + x; check twice(x) <> 4; tel"
    );
    let properties = check_within(&load(&text, true), &CheckOptions::default(), 30_000_000).0;
    assert_eq!(verdicts(&properties)[..3], ["unknown", "valid", "falsifiable"]);
}

fn counters(count: usize) -> String {
    let inputs: Vec<String> = (0..count).map(|n| format!("r{n}: subrange [1, 2] of int")).collect();
    let locals: String = (0..count).map(|n| format!("n{n}: int; ")).collect();
    let bounds = ["<> -3", "< 2", "< 9"];
    let body =
        |n: usize| format!("n{n} = 0 -> pre n{n} + r{n}; check \"p{n}\" n{n} {};\n", bounds[n % 3]);
    let bodies: String = (0..count).map(body).collect();
    format!("node m({}) returns (); var {locals} let {bodies} tel", inputs.join("; "))
}

#[test]
fn work_grows_with_the_number_of_independent_properties() {
    let mut options = CheckOptions::default();
    options.trace_cone = true;
    let [few, many] = [90, 900].map(|count| {
        let (properties, spent) =
            check_within(&load(&counters(count), false), &options, u64::MAX / 2);
        assert_eq!(
            verdicts(&properties),
            ["valid", "falsifiable", "falsifiable"].repeat(count / 3)
        );
        let streams = &properties[4].trace.as_ref().unwrap().nodes[0].streams;
        assert_eq!(streams.iter().map(|stream| &stream.name).collect::<Vec<_>>(), ["r4", "n4"]);
        spent
    });
    assert!(many < 13 * few, "{few} and {many}");
}

#[test]
fn one_job_gives_one_output_and_every_group_has_its_evidence() {
    let (model, place) = (counters(40), scratch("isolated"));
    let check = || {
        let out = run_in(&place, &["check", "-", "--jobs=1", "--certificate=c"], &model).out;
        out.lines()
            .map(|line| line.rsplit_once(';').map_or(line, |parts| parts.0).to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(check(), check());
    assert_eq!(run_in(&place, &["verify", "c", "-"], &model).code, 0);
}

#[test]
fn a_constraint_outside_the_cone_can_still_end_every_run() {
    for assertion in ["k < 2", "true -> y <> y"] {
        let text = format!(
            "node m(y: int) returns (k, n, m: int); let k = 0 -> pre k + 1; assert {assertion};
             n = 0 -> pre n + 1; m = 0 -> pre m + 2; check n < 2; check m > 0; tel"
        );
        let properties = check_within(&load(&text, false), &CheckOptions::default(), 50_000_000).0;
        assert_eq!(verdicts(&properties), ["valid", "falsifiable"], "{assertion}");
    }
}

#[test]
fn properties_are_selected_by_name_and_options_are_set_within_their_range() {
    let model = counters(12);
    let selected = run(
        &["check", "-", "--json", "--property=p?1", "--property=*0", "--set=bundle_size=1"],
        &model,
    );
    let names: Vec<Value> =
        items(&selected.json()["properties"]).iter().map(|own| own["name"].clone()).collect();
    assert_eq!(names, ["p0", "p10", "p11"]);
    for wrong in ["--property=q*", "--set=bundle_size=0", "--set=bundle=1", "--set=bundle_size"] {
        assert_eq!(run(&["check", "-", wrong], &model).code, 2, "{wrong}");
    }
    assert!(run(&["options"], "").out.contains("bundle_size=16"));
}

const RAMP: &str = "node m(up: bool) returns (n, k: int); let
    n = 0 -> if up and pre n < 5 then pre n + 1 else pre n; k = 0 -> pre n;
    check \"bounded\" k <= 5; check \"low\" k < 4; tel";

#[test]
fn an_engine_on_the_public_interface_decides_alone_and_is_certified() {
    let (model, budget) = (load(RAMP, false), Budget::unlimited());
    let mut options = CheckOptions::default();
    options.engines.clear();
    options.add_engine(imc::Imc);
    let (properties, certificate) = model.certify(&options, &budget, &mut |_| {});
    assert_eq!(verdicts(&properties), ["valid", "falsifiable"]);
    assert!(properties.iter().all(|property| property.engine == Some(Engine::Custom)));
    assert_eq!(model.verify(&certificate, &budget).unwrap().overall(), Ok(()));
}

struct Liar;

impl CustomEngine for Liar {
    fn run(&self, assignment: &mut Assignment, budget: &Budget) -> Result<(), Stop> {
        for property in assignment.open_properties() {
            let holds = assignment.system().properties()[property];
            for invariant in [Term::TRUE, Term::FALSE, holds] {
                assert!(!assignment.prove(property, &[invariant], budget)?);
            }
        }
        Ok(())
    }
}

#[test]
fn a_wrong_proof_from_outside_is_handed_back() {
    let mut options = CheckOptions::default();
    options.engines.clear();
    options.add_engine(Liar);
    options.properties = vec!["low".into()];
    for property in load(RAMP, false).check(&options, &Budget::unlimited(), &mut |_| {}) {
        assert!(matches!(property.verdict, Verdict::Unknown(_)), "{:?}", property.verdict);
    }
}

struct Counter(std::sync::mpsc::Sender<()>);

impl Observer for Counter {
    fn assert(&mut self, _: &TermStore, _: Option<Term>, _: Term) {}
    fn retire(&mut self, _: Term) {}
    fn check(&mut self, _: &TermStore, _: Query, _: Option<Answer>, _: Statistics) {
        self.0.send(()).unwrap();
    }
}

#[test]
fn a_system_can_be_inspected_checked_and_observed() {
    let (budget, mut options) = (Budget::unlimited(), CheckOptions::default());
    let (sender, queries) = std::sync::mpsc::channel();
    options.observe(move |_| Some(Box::new(Counter(sender.clone()))));
    let mut system = load(RAMP, false).transition_systems(&options, &budget).unwrap().remove(0);
    assert_eq!(
        (system.name(system.inputs()[0]), system.property_name(1)),
        (Some("up"), Some("low"))
    );
    assert_eq!(view(system.terms(), system.first()), View::Variable);
    let name = |variable| system.name(variable).map(str::to_owned);
    assert!(to_smtlib(system.terms(), system.properties()[0], &name).contains("|pre n|"));

    let conclusions = system.check(&options, &budget);
    assert_eq!(conclusions[0].verdict, Verdict::Valid);
    assert!(conclusions[0].invariant.contains(&system.properties()[0]));
    assert!(conclusions[1].run.as_ref().unwrap().steps().len() >= 6);
    assert!(queries.try_iter().count() > 5);
}

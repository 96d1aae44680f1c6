//! Generated Lustre programs, against an interpreter of their syntax.
//!
//! The prover, the simulator and the certificate's checker all read what the elaborator makes of a
//! program, so they agree with each other even where it is wrong. This is the second opinion. It
//! shares no code with them: `generate` makes a finite-state program, `interpret` runs its syntax as
//! the manual describes it, `graph` collects all its runs, and `claims` derives properties with
//! known verdicts. Each verdict must be right, each trace must be a run of the graph, and each
//! certificate must be accepted.
//!
//! `cargo test` runs a short slice. For others:
//!
//!     LUSTRATE_PROGRAMS=0..20000 cargo test --release --test programs -- --nocapture own
//!
//! A program that fails is left in `target/tmp/programs`. With `LUSTRATE_KEEP` set all are, and
//! `tests/differential/peers.py` can then give them to Kind 2 or JKind.

mod claims;
mod expressions;
mod generate;
mod graph;
mod interpret;
mod operators;
mod print;
#[path = "../../src/random.rs"]
mod random;
mod syntax;
mod temporal;

use std::collections::BTreeMap;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::Duration;

use lustrate::{
    Argument, Budget, Certificate, CheckOptions, Dialect, Engine, LoadOptions, Model, Property,
    Value, Verdict,
};

use claims::Claims;
use graph::Graph;
use random::Random;
use syntax::{Flavour, Program};

/// Most programs take milliseconds. What is undecided after this long is counted, and no failure.
const PATIENCE: Duration = Duration::from_secs(10);

/// Sets of engines that decide every finite program. The default would leave most to the quickest.
const ENGINES: [&[Engine]; 4] = [
    Engine::ALL,
    &[Engine::Ic3, Engine::KLiveness, Engine::Lasso],
    &[Engine::Ic3, Engine::Ic3ia, Engine::L2s],
    &[Engine::Ic3, Engine::Induction, Engine::Ranking, Engine::Recurrence, Engine::L2s],
];

struct Case {
    program: Program,
    graph: Graph,
    text: String,
    verdicts: BTreeMap<String, &'static str>,
    reading: LoadOptions,
    options: CheckOptions,
}

/// How many properties got each verdict.
type Tally = BTreeMap<&'static str, usize>;

impl Case {
    fn new(flavour: Flavour, seed: u64) -> Case {
        let random = &mut Random::new(seed);
        let (program, graph) = loop {
            let Some(program) = generate::program(flavour, random) else { continue };
            // A program without memory, or without a run, has little to get wrong.
            match Graph::explore(&program) {
                Some(graph) if graph.edges.len() > 2 || random.chance(10) => {
                    break (program, graph);
                }
                _ => {}
            }
        };
        let Claims { additions, verdicts, .. } = Claims::new(&program, &graph, random);
        let (mut reading, mut options) = (LoadOptions::default(), CheckOptions::default());
        reading.dialect =
            Some(if flavour == Flavour::JKind { Dialect::JKind } else { Dialect::Kind2 });
        // Contracts may stand in for their nodes as long as they are true.
        let is_false =
            |(name, verdict): (&String, &&str)| name.starts_with('c') && *verdict != "valid";
        reading.compositional = random.chance(50) && !verdicts.iter().any(is_false);
        options.engines = random.pick(&ENGINES).to_vec();
        let engines: Vec<&str> = options.engines.iter().map(|engine| engine.name()).collect();
        let compositional = if reading.compositional { " --compositional" } else { "" };
        let mut text =
            format!("-- flags: --jobs=1 --engine={}{compositional}\n", engines.join(","));
        text.extend(
            verdicts.iter().map(|(name, verdict)| format!("-- expected: {name} {verdict}\n")),
        );
        text += &print::program(&program, &additions);
        Case { program, graph, text, verdicts, reading, options }
    }

    /// Checks, certifies and verifies the program, and says what is wrong.
    fn run(&self, tally: &mut Tally) -> Result<(), String> {
        let budget = || Budget::with_timeout(PATIENCE);
        let load = |options: &LoadOptions| {
            Model::load("generated.lus", self.text.clone().into(), options, &budget())
                .map_err(|error| format!("it is refused: {error}"))
        };
        let (properties, certificate) =
            load(&self.reading)?.certify(&self.options, &budget(), &mut |_| {});
        for property in &properties {
            *tally.entry(property.verdict.name()).or_default() += 1;
            if let Verdict::InternalError(cause) = &property.verdict {
                return Err(format!("{}: internal error: {cause}", property.name));
            }
            if !self.is_run(property) {
                return Err(format!("{}: the trace is no run of the program", property.name));
            }
        }
        self.compare(&properties)?;
        let certificate = Certificate::from_json(&certificate.to_json()).unwrap();
        let verification = load(&certificate.load_options())?.verify(&certificate, &budget());
        let verification = verification.map_err(|fault| format!("the certificate: {fault:?}"))?;
        let counts = [verification.claims.len(), verification.undecided.len()];
        let decided = properties.iter().filter(|own| own.verdict.name() != "unknown").count();
        // A certificate that claims nothing is rightly not accepted.
        if decided > 0 {
            verification.overall().map_err(|fault| format!("the certificate: {fault:?}"))?;
        }
        match counts == [decided, properties.len() - decided] {
            true => Ok(()),
            false => Err(format!(
                "{decided} of {} are decided, but claimed and not are {counts:?}",
                properties.len()
            )),
        }
    }

    fn compare(&self, properties: &[Property]) -> Result<(), String> {
        for (name, &expected) in &self.verdicts {
            let named = properties.iter().filter(|own| own.name.rsplit("::").next() == Some(name));
            let found: Vec<&str> = named.map(|own| own.verdict.name()).collect();
            // A clause of a called node is valid, too, if no call reaches it or asks for it.
            let is_right = match expected {
                _ if found.contains(&"unknown") => true,
                "valid" if name.starts_with('c') => !found.contains(&"falsifiable"),
                _ => found.contains(&expected),
            };
            if !is_right {
                return Err(format!("WRONG: {name} is {expected}, not {found:?}"));
            }
        }
        Ok(())
    }

    /// Whether the interpreter can do what the trace of `property` shows, loop and all.
    fn is_run(&self, property: &Property) -> bool {
        // The modes of a contract are examined without the node's body.
        let Some(trace) = property.trace.as_ref().filter(|own| own.abstracted.is_empty()) else {
            return true;
        };
        let number = |variable: &usize, step: usize| {
            let stream =
                trace.nodes[0].streams.iter().find(|own| own.name == format!("v{variable}"));
            match stream.unwrap().values[step].as_ref().unwrap() {
                Value::Bool(truth) => i64::from(*truth),
                Value::Enumerator(name) => {
                    print::COLOURS.iter().position(|own| own == name).unwrap() as i64
                }
                other => other.to_string().parse().unwrap(),
            }
        };
        let observed = self.program.observed();
        let steps: Vec<Vec<i64>> = (0..trace.steps)
            .map(|step| observed.iter().map(|v| number(v, step)).collect())
            .collect();
        let (stem, cycle) = match property.argument {
            Some(Argument::Lasso { loop_start, .. }) => steps.split_at(loop_start),
            _ => (&steps[..], &[][..]),
        };
        self.graph.has_run(stem, cycle)
    }
}

fn run(name: &str, flavour: Flavour, quick: u64) {
    let seeds = std::env::var("LUSTRATE_PROGRAMS").map_or(0..quick, |range| {
        let (first, end) =
            range.split_once("..").expect("LUSTRATE_PROGRAMS is a range, such as 0..100");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs");
    fs::create_dir_all(&folder).unwrap();
    let (mut tally, mut failures) = (Tally::new(), 0);
    for seed in seeds.clone() {
        let (case, path) = (Case::new(flavour, seed), folder.join(format!("{name}-{seed}.lus")));
        let outcome = catch_unwind(AssertUnwindSafe(|| case.run(&mut tally)));
        let outcome = outcome.unwrap_or_else(|_| Err("it panics".into()));
        if outcome.is_err() || std::env::var_os("LUSTRATE_KEEP").is_some() {
            fs::write(&path, &case.text).unwrap();
        }
        if let Err(fault) = outcome {
            println!("{}: {fault}", path.display());
            failures += 1;
        }
    }
    println!("{name} {seeds:?}: {failures} failed; {tally:?}");
    assert_eq!(failures, 0);
    let undecided = tally.get("unknown").copied().unwrap_or(0);
    assert!(20 * undecided < tally.values().sum(), "too much is undecided to show anything");
    assert!(tally["valid"] > 0 && tally["falsifiable"] > 0);
}

#[test]
fn own_language() {
    run("own", Flavour::Own, 100);
}

#[test]
fn kind2_subset() {
    run("kind2", Flavour::Kind2, 20);
}

#[test]
fn jkind_dialect() {
    run("jkind", Flavour::JKind, 30);
}

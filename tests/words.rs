//! Every contextual word, declared in every place, must mean what any other name would.

use lustrate::{Budget, CheckOptions, LoadOptions, Model, Verdict};

const WORDS: &str = "int8 int16 int32 int64 uint8 uint16 uint32 uint64 sint uint real subrange \
    subtype enum struct map set history any choose forall exists merge fby when current last \
    condact activate restart resume every initial default with in step lsh rsh floor check \
    reachable provided from within at Safe Live LTL G F X Y U S frame cond otherwise end fi elsif \
    automaton state unless until con noc contract mode assume guarantee require ensure import \
    weakly imported extern opaque transparent include open match datatype lemma rec decreases red fill fold package model clock unsafe";

/// Programs whose checks hold, with `%` for a name. Uses come before declarations where they can.
const PLACES: [&str; 12] = [
    "node n(a: %; b: %^2) returns (); let check a - 256 < 0 * b[0]; tel
     type % = subrange [0, 255] of int;",
    "node n() returns (); let check (% { f = 1 }).f = 1; tel type % = struct { f: int };",
    "node n(a: %<int>) returns (); let check a - 1 < a; tel type %<A> = A;",
    "node n() returns (); let check f(300) = 300; tel
     node f<%>(a: %) returns (b: %); let b = a; tel",
    "node n() returns (); let check %(1) + 1 = 1001; --%PROPERTY %(2) = 2000;
     tel node %(a: int) returns (b: int); let b = 1000 * a; tel",
    "node n() returns (); let check % - 1 = 6; check (% + 1) * % = 56; tel const % = 7;",
    "node n() returns (); let check % <> other; tel type e = enum { %, other };",
    "node n(%: int) returns (); let check % - 1 < %; check true -> pre % = pre (%); tel",
    "node n() returns (); var %: int^2; let %[0] = 3; %[1] = %[0] - 1; check %[1] = 2; tel",
    "node n() returns (%: int); con guarantee % - 1 = 0; noc let % = 1; tel",
    "node n() returns (a: int^2); let a[%] = % - 1; check forall (%: bool) % or a[0] < 0; tel",
    "node n() returns (r: t); let r = t { % = 1 }; check r.% - 1 = 0; tel type t = { %: int };",
];

/// The number of properties of `text`, if all are valid.
fn checks_that_hold(text: &str) -> Result<usize, String> {
    let budget = Budget::unlimited();
    let model = Model::load("n.lus", text.into(), &LoadOptions::default(), &budget);
    let model = model.map_err(|error| error.to_string())?;
    let properties = model.check(&CheckOptions::default(), &budget, &mut |_| {});
    match properties.iter().find(|property| property.verdict != Verdict::Valid) {
        Some(other) => Err(format!("{} is {:?}", other.name, other.verdict)),
        None => Ok(properties.len()),
    }
}

#[test]
fn declarations_win_over_contextual_words() {
    let mut faults = Vec::new();
    for place in PLACES {
        let program = |word: &str| place.replace('%', word).replace(&format!("--{word}"), "--%");
        let expected = checks_that_hold(&program("ordinary"));
        assert!(matches!(expected, Ok(1..)), "{place}: {expected:?}");
        for word in WORDS.split_whitespace() {
            let found = checks_that_hold(&program(word));
            faults.extend((found != expected).then(|| format!("{}: {found:?}", program(word))));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

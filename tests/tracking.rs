//! Random programs over sets, maps and arrays, each checked twice: with tracked keys, and with a key
//! type or a size that makes the same program exact. The two must never disagree.

#[allow(dead_code)]
#[path = "../src/random.rs"]
mod random;

use lustrate::{Budget, CheckKind, CheckOptions, LoadOptions, Model, Verdict};
use random::Random;

/// Programs of each family. `LUSTRATE_PROGRAMS` asks for more.
const PROGRAMS: u64 = 12;

/// A grammar: each capital letter after `$` has alternatives, of which the first two end at once.
type Grammar = &'static [(char, &'static [&'static str])];

const COLLECTIONS: Grammar = &[
    ('K', &["a", "b", "k0", "k1", "(a -> pre b)"]),
    ('S', &["u", "{$K}", "({}@<K> -> pre s)", "($S + $S)", "($S * $S)", "($S - $S)"]),
    ('M', &["map[$K := 1]", "(map[$K := 0] -> pre m)", "$M[$K := $V]", "($M - $S)"]),
    ('V', &["0", "1", "(if $K in $S then 1 else 2)"]),
    (
        'P',
        &[
            "($K in s)",
            "($K in m)",
            "($S = s)",
            "($M = m)",
            "(not $P)",
            "($P or $P)",
            "($P => $P)",
            "(a in m and m[a] = $V)",
            "(forall (i: K) i in $S => i in s)",
            "(exists (i: K) i in m and m[i] > 0)",
            "(forall (i, j: K) i in s and j in s => i = j)",
            "(true -> pre $P)",
            "has(s, $K)",
        ],
    ),
];

const SETS_AND_MAPS: &str = "
    function has(s: set<K>; k: K) returns (b: bool); let b = k in s; tel
    node top(a, b: K; u: set<K>) returns (s: set<K>; m: map<K, int>);
    let s = $S; m = $M; assert $P or a = k0; check $P; check $P; check $P or $P; tel";

const ARRAYS: Grammar = &[
    ('I', &["k", "5", "0", "(N - 1)"]),
    (
        'E',
        &[
            "u[i]",
            "i",
            "(0 -> pre a[i])",
            "(if i = 0 then 0 else a[i - 1])",
            "($E + $E)",
            "u[$I]",
            "(if i = $I then $E else $E)",
        ],
    ),
    ('A', &["a", "u", "$A[$I := 0]", "(0^N)"]),
    (
        'P',
        &[
            "(a[$I] >= 0)",
            "($A[$I] = $A[$I])",
            "($A = $A)",
            "(not $P)",
            "($P or $P)",
            "(forall (i: Index) $A[i] >= 0)",
            "(exists (i: Index) a[i] = u[k])",
            "(true -> pre $P)",
        ],
    ),
];

const ARRAY: &str = "
    type Index = subrange [0, N - 1] of int;
    node top(k: Index; u: subrange [0, 1] of int^N) returns (a: int^N);
    let a[i] = $E; check $P; check $P; check $P or $P; tel";

fn expand(template: &str, grammar: Grammar, depth: usize, random: &mut Random) -> String {
    let mut pieces = template.split('$');
    let mut text = String::from_iter(pieces.next());
    for piece in pieces {
        let (_, options) = grammar.iter().find(|(letter, _)| piece.starts_with(*letter)).unwrap();
        let choice = random.below(if depth == 0 { 2 } else { options.len() });
        text += &expand(options[choice], grammar, depth.saturating_sub(1), random);
        text += &piece[1..];
    }
    text
}

/// For each `check`, whether it is valid, if that is decided.
fn verdicts(text: &str) -> Vec<Option<bool>> {
    let budget = Budget::unlimited();
    let model = Model::load("random.lus", text.into(), &LoadOptions::default(), &budget);
    let model = model.unwrap_or_else(|error| panic!("{error}\n{text}"));
    let budget = Budget::with_timeout(std::time::Duration::from_millis(500));
    let verdict = |property: lustrate::Property| match property.verdict {
        Verdict::Valid => Some(true),
        Verdict::Falsifiable => Some(false),
        Verdict::Unknown(_) => None,
        other => panic!("{other:?}\n{text}"),
    };
    let properties = model.check(&CheckOptions::default(), &budget, &mut |_| {}).into_iter();
    properties.filter(|property| property.kind == CheckKind::Invariant).map(verdict).collect()
}

fn compare(template: &str, grammar: Grammar, [tracked, exact]: [&str; 2]) {
    let count = std::env::var("LUSTRATE_PROGRAMS").map_or(PROGRAMS, |text| text.parse().unwrap());
    let mut agreed = [0, 0];
    for seed in 0..count {
        let program = expand(template, grammar, 2, &mut Random::new(seed));
        let [found, wanted] = [tracked, exact].map(|head| verdicts(&format!("{head}{program}")));
        assert_eq!([found.len(), wanted.len()], [3, 3], "{program}");
        for (found, wanted) in found.iter().zip(&wanted) {
            if let (Some(found), Some(wanted)) = (found, wanted) {
                assert_eq!(found, wanted, "{tracked}{program}");
                agreed[usize::from(*found)] += 1;
            }
        }
    }
    println!("{} refuted and {} proved alike, of {}", agreed[0], agreed[1], 3 * count);
    assert!(agreed[0] + agreed[1] > 0);
}

#[test]
fn tracked_sets_and_maps_agree_with_exact_ones() {
    let tracked = "type K = subrange [0, 2] of int; const k0 = 0; k1 = 1;";
    compare(SETS_AND_MAPS, COLLECTIONS, [tracked, "type K = enum { k0, k1, k2 };"]);
}

#[test]
fn arrays_of_symbolic_size_agree_with_those_of_known_size() {
    compare(ARRAY, ARRAYS, ["const N: subrange [7, 7] of int;", "const N = 7;"]);
}

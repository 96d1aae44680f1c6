//! Cores and cut sets of random Boolean programs, against a search of every subset and state.

use super::finite::{Expr, Formulas, Kind, declarations, valuations};
use super::load;
use crate::analysis::{CheckOptions, CoreOptions, CutOptions, LoadOptions, Model, Verdict};
use crate::budget::Budget;
use crate::mc::cores::{Extent, Need};
use crate::random::Random;

const INPUTS: usize = 1;
const KINDS: [Kind; 5] = [Kind::Bool; 5];
/// The equations, and then the assertions.
const ELEMENTS: usize = 7;
const ALL: usize = (1 << ELEMENTS) - 1;

struct Program {
    elements: Vec<Expr>,
    properties: [Expr; 2],
}

impl Program {
    fn new(random: &mut Random) -> Program {
        let mut formula =
            |present, depth| Formulas { random, kinds: &KINDS, present }.formula(depth);
        let mut elements: Vec<Expr> = (INPUTS..KINDS.len()).map(|v| formula(v, 1)).collect();
        let mut either = || Expr::Binary("or", [formula(5, 0), formula(5, 1)].into());
        elements.resize_with(ELEMENTS, &mut either);
        Program { elements, properties: [either(), either()] }
    }

    fn text(&self) -> String {
        let line = |(at, element): (usize, &Expr)| match at + INPUTS {
            variable if variable < KINDS.len() => format!("v{variable} = {element};\n"),
            _ => format!("assert {element};\n"),
        };
        format!(
            "node n({}) returns ({});\nlet\n{}check {};\ncheck {};\ntel",
            declarations(&KINDS, 0..INPUTS),
            declarations(&KINDS, INPUTS..KINDS.len()),
            self.elements.iter().enumerate().map(line).collect::<String>(),
            self.properties[0],
            self.properties[1],
        )
    }

    /// By set of elements: the properties that can fail with just those, as a mask.
    fn failures(&self) -> Vec<usize> {
        let all = valuations(&KINDS);
        let step = |before: Option<&[usize]>, now: &[usize]| {
            let keeps = |&at: &usize| {
                self.elements[at].value(before, now) == now.get(at + INPUTS).copied().unwrap_or(1)
            };
            let broken = (0..2).filter(|&at| !self.properties[at].holds(before, now));
            (mask((0..ELEMENTS).filter(keeps)), mask(broken))
        };
        let states = all.iter().map(|state| Some(&state[..])).chain([None]);
        let steps: Vec<Vec<_>> =
            states.map(|s| all.iter().map(|now| step(s, now)).collect()).collect();
        let explore = |kept: usize| {
            let (mut pending, mut seen, mut failing) = (vec![all.len()], vec![false; all.len()], 0);
            while let Some(state) = pending.pop() {
                for (next, step) in steps[state].iter().enumerate().filter(|s| s.1.0 & kept == kept)
                {
                    failing |= step.1;
                    pending.extend((!std::mem::replace(&mut seen[next], true)).then_some(next));
                }
            }
            failing
        };
        (0..=ALL).map(explore).collect()
    }
}

fn mask(set: impl IntoIterator<Item = usize>) -> usize {
    set.into_iter().map(|element| 1 << element).sum()
}

fn minimal_sets(test: impl Fn(usize) -> bool) -> Vec<usize> {
    let is_minimal = |set: usize| (0..ELEMENTS).all(|e| set >> e & 1 == 0 || !test(set ^ 1 << e));
    (0..=ALL).filter(|&set| test(set) && is_minimal(set)).collect()
}

fn hitting_sets(family: &[usize]) -> Vec<usize> {
    minimal_sets(|set| family.iter().all(|other| other & set != 0))
}

fn sorted(mut sets: Vec<usize>) -> Vec<usize> {
    sets.sort_unstable();
    sets
}

fn sizes(sets: &[usize]) -> Vec<u32> {
    sets.iter().map(|set| set.count_ones()).collect()
}

/// Compares every kind of search, and returns the most cores that a goal has.
fn compare(model: &Model, failures: &[usize], per_property: bool) -> usize {
    let (budget, mut most) = (&Budget::unlimited(), 0);
    let properties = model.check(&CheckOptions::default(), budget, &mut |_| {});
    let cores = |extent, must| {
        let options = CoreOptions { extent, must, per_property, ..CoreOptions::default() };
        model.cores(&properties, &options, budget, &mut |_| {}).unwrap()
    };
    let cuts = |all, max_size| {
        let options =
            CutOptions { all, max_size, together: !per_property, ..CutOptions::default() };
        model.cuts(&properties, &options, budget, &mut |_| {}).unwrap()
    };
    for extent in [Extent::Quick, Extent::Minimal, Extent::Smallest, Extent::All, Extent::AllBySize]
    {
        for (must, found) in [false, true]
            .into_iter()
            .flat_map(|must| cores(extent, must).into_iter().map(move |found| (must, found)))
        {
            let goal = mask(found.properties.clone());
            let expected = minimal_sets(|kept| failures[kept] & goal == 0);
            let sets: Vec<usize> = found.cores.iter().map(|c| mask(c.elements.clone())).collect();
            assert!(found.shortfall.is_none() && found.elements.len() == ELEMENTS);
            for (core, set) in found.cores.iter().zip(&sets) {
                assert!(failures[*set] & goal == 0 && (core.is_minimal || extent == Extent::Quick));
                assert!(!core.is_minimal || expected.contains(set));
            }
            match extent {
                Extent::All | Extent::AllBySize => assert_eq!(sorted(sets.clone()), expected),
                Extent::Smallest => {
                    assert_eq!(sizes(&sets).pop(), sizes(&expected).into_iter().min())
                }
                _ => assert_eq!(sets.len(), 1),
            }
            assert!(extent != Extent::AllBySize || sizes(&sets).is_sorted());
            for (element, &need) in found.needs.iter().enumerate() {
                let truth = match expected.iter().filter(|&set| set >> element & 1 == 1).count() {
                    0 => Need::Irrelevant,
                    count if count == expected.len() => Need::Must,
                    _ => Need::May,
                };
                let is_owed = extent == Extent::All || (must && truth == Need::Must);
                assert!(need == truth || (need == Need::Undetermined && !is_owed));
            }
            if extent == Extent::Minimal && !must {
                let reduced =
                    load(&model.reduced(&found, &found.cores[0])[0].1, &LoadOptions::default());
                let again = reduced.check(&CheckOptions::default(), budget, &mut |_| {});
                let failing = (0..2).filter(|&at| again[at].verdict != Verdict::Valid);
                assert_eq!(mask(failing), failures[sets[0]]);
            }
            most = most.max(expected.len());
        }
    }
    for (all, max_size) in [(false, None), (true, None), (true, Some(1))] {
        for found in cuts(all, max_size) {
            let goal = mask(found.properties.clone());
            let mut expected = minimal_sets(|removed| failures[ALL ^ removed] & goal != 0);
            let sets: Vec<usize> = found.cuts.iter().map(|c| mask(c.elements.clone())).collect();
            assert!(found.shortfall.is_none() && sizes(&sets).is_sorted());
            if all && max_size.is_none() {
                let cores = minimal_sets(|kept| failures[kept] & goal == 0);
                assert_eq!(
                    (hitting_sets(&sets), hitting_sets(&cores)),
                    (cores, sorted(sets.clone()))
                );
            }
            expected.retain(|set| max_size.is_none_or(|most| set.count_ones() as usize <= most));
            match all {
                true => assert_eq!(sorted(sets), expected),
                false => {
                    assert!(sets.iter().all(|set| expected.contains(set)));
                    assert_eq!(sizes(&sets), Vec::from_iter(sizes(&expected).into_iter().min()));
                }
            }
        }
    }
    most
}

#[test]
fn cores_and_cuts_equal_those_from_every_subset() {
    let (mut random, mut compared, mut with_choice) = (Random::new(6), 0, 0);
    while compared < 100 {
        let program = Program::new(&mut random);
        let failures = program.failures();
        // Some property must hold only because of the elements, and no assertion may fold away.
        let all = valuations(&KINDS);
        let can_fail = |element: &Expr| all.iter().any(|now| !element.holds(None, now));
        let assertions = &program.elements[KINDS.len() - INPUTS..];
        if failures[0] & !failures[ALL] != 0 && assertions.iter().all(can_fail) {
            println!("{}", program.text());
            let model = load(&program.text(), &LoadOptions::default());
            with_choice += usize::from(compare(&model, &failures, compared % 2 == 0) > 1);
            compared += 1;
        }
    }
    assert!(with_choice > 30, "{with_choice}");
}

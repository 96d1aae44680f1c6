//! Wrong strategies, which the recheck must reject.

use super::fixpoint::{Attack, Fixpoint, Plan, Winner};
use super::{Arena, recheck};
use crate::budget::Budget;
use crate::source::Span;
use crate::system::{Constraint, Game, System};
use crate::term::{Sort, Term};
use crate::tuning::Tuning;

/// A level starts at 0 and must stay at most 3. Each step adds an input up to 2, less an output up
/// to `drain`. Also returns the input and the output.
fn tank(drain: i64) -> (Game, Term, Term) {
    let mut system = System::default();
    let (input, output) = (system.add_input(Sort::Int), system.add_input(Sort::Int));
    system.add_latch(Sort::Int);
    let terms = &mut system.terms;
    let [zero, two, three, drain] = [0, 2, 3, drain].map(|number| terms.integer(number));
    let (before, gain) =
        (terms.ite(system.first, zero, system.latches[0].state), terms.subtract(input, output));
    system.latches[0].next = terms.add(before, gain);
    system.properties = vec![terms.at_most(before, three), terms.at_most(output, drain)];
    system
        .constraints
        .push(Constraint { holds: terms.at_most(input, two), origin: Span::default() });
    (
        Game { system, controlled: [output].into_iter().collect(), stated: 2, types: Vec::new() },
        input,
        output,
    )
}

fn solve(arena: &mut Arena) -> Winner {
    Fixpoint::new(&[0, 1]).solve(arena, &Budget::unlimited()).unwrap()
}

#[test]
fn a_wrong_plan_is_rejected() {
    let (mut game, input, output) = tank(2);
    let arena = &mut Arena::new(&mut game);
    let Winner::Component(plan) = solve(arena) else { panic!() };
    let zero = arena.system.terms.integer(0);
    let is_small = arena.system.terms.at_most(input, zero);
    let later =
        |strategy| Plan { strategies: [plan.strategies[0].clone(), strategy], ..plan.clone() };
    let wrong = [
        Plan { remaining: Term::TRUE, ..plan.clone() },
        Plan { remaining: Term::FALSE, ..plan.clone() },
        Plan { domain: is_small, ..plan.clone() },
        later(vec![(output, zero)]),
        later(vec![(output, zero), (input, zero)]),
    ];
    let mut fault = |plan| recheck::plans(arena, &[plan], &Budget::unlimited()).unwrap();
    assert_eq!(fault(plan), None);
    assert!(wrong.into_iter().all(|plan| fault(plan).is_some()));
}

#[test]
fn a_wrong_attack_is_rejected() {
    let (mut game, input, output) = tank(1);
    let arena = &mut Arena::new(&mut game);
    // A ranked round would lose every state, and so make some of these changes harmless.
    let mut tuning = Tuning::default();
    tuning.set("realize_fixpoint_plain_rounds_before_descent", 16).unwrap();
    let winner = Fixpoint::new(&[0, 1]).solve(arena, &Budget::unlimited().tuned(tuning));
    let Ok(Winner::Environment(attack)) = winner else { panic!() };
    let terms = &mut arena.system.terms;
    let two = terms.integer(2);
    let (forbidden, cheating) = (terms.less(two, input), terms.less(two, output));
    let changed = |change: &dyn Fn(&mut Attack)| {
        let mut attack = attack.clone();
        change(&mut attack);
        attack
    };
    let wrong = [
        changed(&|attack| drop(attack.rounds.pop())),
        changed(&|attack| drop(attack.rounds.remove(0))),
        changed(&|attack| attack.rounds[0].remaining = Term::FALSE),
        changed(&|attack| attack.rounds[0].losses[0].region = Term::TRUE),
        changed(&|attack| attack.rounds[0].losses[0].region = cheating),
        changed(&|attack| attack.rounds[0].losses[0].states = Term::TRUE),
        changed(&|attack| attack.domain = Term::FALSE),
        changed(&|attack| attack.opening = Term::TRUE),
        changed(&|attack| attack.opening = forbidden),
        changed(&|attack| attack.opening = cheating),
    ];
    let mut fault = |attack| recheck::attack(arena, attack, &Budget::unlimited()).unwrap();
    assert_eq!(fault(&attack), None);
    assert!(wrong.iter().all(|attack| fault(attack).is_some()));
}

#[test]
fn a_wrong_rank_is_rejected() {
    let (mut game, input, _) = tank(1);
    let arena = &mut Arena::new(&mut game);
    // So short a descent would be left to plain rounds.
    let mut tuning = Tuning::default();
    tuning.set("realize_fixpoint_patient_rounds", 0).unwrap();
    let winner = Fixpoint::new(&[0, 1]).solve(arena, &Budget::unlimited().tuned(tuning));
    let Ok(Winner::Environment(attack)) = winner else { panic!() };
    let ranked = attack.rounds.iter().position(|round| round.rank.is_some()).unwrap();
    let constant = arena.system.terms.integer(5);
    assert_eq!(recheck::attack(arena, &attack, &Budget::unlimited()).unwrap(), None);
    for rank in [None, Some(constant), Some(input)] {
        let mut wrong = attack.clone();
        wrong.rounds[ranked].rank = rank;
        assert!(recheck::attack(arena, &wrong, &Budget::unlimited()).unwrap().is_some());
    }
}

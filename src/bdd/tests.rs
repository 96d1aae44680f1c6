//! Diagrams against truth tables, and words against machine integers.

use super::{Bdd, Manager, Word};
use crate::budget::Budget;
use crate::random::Random;

const VARIABLES: u32 = 6;

fn holds(manager: &Manager, mut f: Bdd, point: u32) -> bool {
    while !f.is_constant() {
        let (low, high) = manager.branches(f, manager.level(f));
        f = if point >> manager.nodes[f.index()].variable & 1 == 1 { high } else { low };
    }
    f == Bdd::TRUE
}

fn table_of(truth: impl Fn(u32) -> bool) -> u64 {
    (0..1 << VARIABLES).map(|point| u64::from(truth(point)) << point).sum()
}

#[test]
fn operations_match_truth_tables_across_collection_and_sifting() {
    let (budget, mut random) = (&Budget::unlimited(), Random::new(1));
    for _ in 0..60 {
        let mut manager = Manager::new(VARIABLES as usize / 2);
        let mut pool: Vec<(Bdd, u64)> =
            (0..VARIABLES).map(|v| (manager.variable(v), table_of(|p| p >> v & 1 == 1))).collect();
        for round in 1..=120 {
            let [(f, a), (g, b), (h, c)] = [(); 3].map(|()| *random.pick(&pool));
            let (result, table) = match random.below(6) {
                0 => (manager.and(f, !g, budget), a & !b),
                1 => (manager.or(f, g, budget), a | b),
                2 => (manager.xor(!f, g, budget), !a ^ b),
                3 => (manager.ite(f, g, h, budget), a & b | !a & c),
                4 => {
                    let restricted = manager.restrict(f, g, budget).unwrap();
                    assert!(manager.support(restricted).is_subset(&manager.support(f)));
                    (manager.and(restricted, g, budget), a & b)
                }
                _ => {
                    let bound = random.word() as u32 & random.word() as u32 & 63;
                    let cube = manager.cube((0..VARIABLES).filter(|v| bound >> v & 1 == 1));
                    let some =
                        |p: u32| (0..64).any(|q| (p ^ q) & !bound == 0 && (a & b) >> q & 1 == 1);
                    (manager.and_exists(f, g, cube, budget), table_of(some))
                }
            };
            pool.push((result.unwrap(), table));
            if round % 30 == 0 {
                pool.drain(VARIABLES as usize..VARIABLES as usize + 10);
                let roots: Vec<Bdd> = pool.iter().map(|entry| entry.0).collect();
                manager.collect(&roots);
                let before = manager.len();
                manager.sift(&roots, u64::MAX, budget).unwrap();
                assert!(manager.len() <= before);
            }
        }
        for &(f, table) in &pool {
            assert_eq!(table_of(|point| holds(&manager, f, point)), table);
            assert_eq!(manager.count(f, VARIABLES as usize), table.count_ones().into());
            assert!(pool.iter().all(|other| (other.0 == f) == (other.1 == table)));
            let odd = manager.cube([1, 3, 5]);
            let even = manager.and_exists(f, Bdd::TRUE, odd, budget).unwrap();
            let swapped = manager.swap_pairs(even, budget).unwrap();
            assert!((0..64).all(|p| holds(&manager, swapped, p) == holds(&manager, even, p >> 1)));
        }
    }
}

#[test]
fn sifting_repairs_an_exponential_order() {
    let (budget, mut manager, mut f) = (&Budget::unlimited(), Manager::new(20), Bdd::FALSE);
    for pair in 0..10 {
        let both = manager.cube([2 * pair, 2 * pair + 20]);
        f = manager.or(f, both, budget).unwrap();
    }
    assert!(manager.size(f) > 2000);
    manager.sift(&[f], u64::MAX, budget).unwrap();
    assert_eq!(manager.size(f), 20);
}

#[test]
fn words_match_machine_integers() {
    let (budget, mut manager) = (&Budget::unlimited(), Manager::new(4));
    let mut operand = |first: u32, offset: i64| {
        let bits = Word::unsigned((first..first + 4).map(|v| manager.variable(v)));
        manager.add(&bits, &Word::constant(&offset.into()), false, budget).unwrap()
    };
    let (a, b) = (operand(0, -9), operand(4, -5));
    type Rule = fn(i64, i64) -> i64;
    let results: [(_, Rule); 4] = [
        (manager.add(&a, &b, true, budget), |a, b| a - b),
        (manager.multiply(&a, &b, budget), |a, b| a * b),
        (manager.add_multiple(&a, &(-6).into(), &b, budget), |a, b| a - 6 * b),
        (manager.divide(&a, &b, budget), |a, b| a.checked_div_euclid(b).unwrap_or(0)),
    ];
    for (word, rule) in results {
        let word = word.unwrap();
        for point in 0..256 {
            let found: i64 = (0..64)
                .fold(0, |sum, at| sum | i64::from(holds(&manager, word.bit(at), point)) << at);
            assert_eq!(found, rule(i64::from(point & 15) - 9, i64::from(point >> 4) - 5));
        }
    }
}

//! Skipping, against taking every step.

use num_rational::BigRational;

use super::*;
use crate::random::Random;

const REGISTERS: usize = 4;

/// What is added to a register at each step, and from which other register that is computed.
#[derive(Clone)]
enum Rule {
    /// The input, and the register is reset once it has reached this limit.
    Counter { limit: i64 },
    /// One, when the other register is zero.
    Carry { from: usize },
    /// The input while the other register is above this limit, and else minus one half.
    Ramp { from: usize, limit: i64 },
    /// The other register's remainder.
    Remainder { from: usize, divisor: i64 },
    /// One, when the product of two registers is above this limit.
    Area { sides: [usize; 2], limit: i64 },
}

#[derive(Clone)]
struct Registers {
    rules: Vec<Rule>,
    values: Vec<BigRational>,
    steps_taken: u64,
}

fn number(value: i64) -> BigRational {
    BigRational::from_integer(value.into())
}

impl Machine for Registers {
    type Mode = ();
    type Number = BigRational;
    type Halt = ();

    fn state(&self) -> State<(), BigRational> {
        State { mode: (), numbers: self.values.clone() }
    }

    fn set_numbers(&mut self, numbers: Vec<BigRational>) {
        self.values = numbers;
    }

    fn step(&mut self, listed: usize, seen: &mut Vec<Operation<BigRational>>) -> Result<(), ()> {
        let old = self.values.clone();
        let input = number(listed as i64);
        let sign = |seen: &mut Vec<_>, value: BigRational, limit: i64| {
            seen.push(Operation::Sign(&value - number(limit)));
            value.cmp(&number(limit))
        };
        for (value, rule) in self.values.iter_mut().zip(&self.rules) {
            *value += match *rule {
                Rule::Counter { limit } if sign(seen, value.clone(), limit).is_ge() => -&*value,
                Rule::Counter { .. } => input.clone(),
                Rule::Carry { from } => number(sign(seen, old[from].clone(), 0).is_eq().into()),
                Rule::Ramp { from, limit } if sign(seen, old[from].clone(), limit).is_gt() => {
                    input.clone()
                }
                Rule::Ramp { .. } => number(-1) / number(2),
                Rule::Remainder { from, divisor } => {
                    let quotient = &old[from] / number(divisor);
                    seen.push(Operation::Floor(quotient.clone()));
                    &old[from] - quotient.floor() * number(divisor) - &*value
                }
                Rule::Area { sides: [a, b], limit } => {
                    seen.push(Operation::Product(old[a].clone(), old[b].clone()));
                    number(sign(seen, &old[a] * &old[b], limit).is_gt().into())
                }
            };
        }
        self.steps_taken += 1;
        Ok(())
    }
}

fn registers(rules: Vec<Rule>) -> Registers {
    Registers { values: vec![number(0); rules.len()], rules, steps_taken: 0 }
}

fn random_rule(random: &mut Random) -> Rule {
    let from = random.below(REGISTERS);
    match random.below(7) {
        0 | 1 => Rule::Counter { limit: random.between(2, 30) },
        2 | 3 => Rule::Carry { from },
        4 => Rule::Ramp { from, limit: random.between(-40, 60) },
        5 => Rule::Remainder { from, divisor: random.between(2, 25) },
        _ => Rule::Area { sides: [from, random.below(REGISTERS)], limit: random.between(-50, 200) },
    }
}

fn random_plan(random: &mut Random, depth: usize) -> Vec<Segment> {
    let segment = |random: &mut Random| match depth > 0 && random.chance(70) {
        true => Segment::Repeat {
            count: random.between(1, 24) as u64,
            body: random_plan(random, depth - 1),
        },
        false => Segment::Step(random.below(3)),
    };
    (0..random.between(1, 2)).map(|_| segment(random)).collect()
}

#[test]
fn skipping_ends_where_stepping_does_and_the_outline_meets_the_same_states() {
    let mut steps_skipped = 0;
    for seed in 0..300 {
        let random = &mut Random::new(seed);
        let start = registers((0..REGISTERS).map(|_| random_rule(random)).collect());
        let mut plan = random_plan(random, 2);
        plan.push(Segment::held(1, 150));
        let mut stepped = start.clone();
        for listed in expanded(&plan) {
            stepped.step(listed, &mut Vec::new()).unwrap();
        }
        let mut skipped = start.clone();
        let mut taken = Vec::new();
        run(&mut skipped, &plan, &mut taken).unwrap();
        assert_eq!(skipped.values, stepped.values, "seed {seed}");
        assert_eq!(expanded(&taken), expanded(&plan), "seed {seed}");
        steps_skipped += stepped.steps_taken - skipped.steps_taken;

        let mut outlined = start;
        outline(&mut outlined, &taken).unwrap();
        assert_eq!(outlined.values, stepped.values, "seed {seed}");
        let steps = outlined_steps(&taken);
        assert_eq!(steps.len() as u64, outlined.steps_taken, "seed {seed}");
        assert!(steps.is_sorted() && steps.last() == Some(&(length(&plan) - 1)), "seed {seed}");
        let left_out = gaps(&taken).into_iter().flat_map(|gap| gap.steps);
        let mut all: Vec<u64> = left_out.chain(steps).collect();
        all.sort_unstable();
        assert!(all.into_iter().eq(0..length(&plan)), "seed {seed}");

        let mut listed = expanded(&plan);
        assert_eq!(pop(&mut taken), listed.pop());
        assert_eq!(expanded(&taken), listed, "seed {seed}");
        let cut = random.below(listed.len());
        assert_eq!(expanded(&prefix(&taken, cut as u64)), listed[..cut], "seed {seed}");
    }
    assert!(steps_skipped > 20_000, "{steps_skipped}");
}

#[test]
fn a_prescaler_under_a_held_input_is_skipped_as_a_whole() {
    let mut machine = registers(vec![Rule::Counter { limit: 999 }, Rule::Carry { from: 0 }]);
    run(&mut machine, &[Segment::held(1, 1_000_000_000_007)], &mut Vec::new()).unwrap();
    assert_eq!(machine.values, [number(7), number(1_000_000_001)]);
    assert!(machine.steps_taken < 30, "{}", machine.steps_taken);
}

#[test]
fn malformed_segments_are_named() {
    let repeat = |count, body| vec![Segment::Repeat { count, body }];
    let step = || vec![Segment::Step(0)];
    assert_eq!(fault(&repeat(5, step()), 1), None);
    let deep = (0..=DEEPEST_NESTING).fold(step(), |body, _| repeat(1, body));
    let long = repeat(1 << 40, repeat(1 << 40, step()));
    for wrong in [Vec::new(), repeat(0, step()), repeat(2, Vec::new()), deep, long] {
        assert!(fault(&wrong, 1).is_some(), "{wrong:?}");
    }
    assert!(fault(&step(), 0).is_some());
}

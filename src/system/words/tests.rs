//! The translation against the words' own evaluation, at every input.

use super::*;
use crate::random::Random;
use crate::term::{Evaluator, Model};
use BitOp::*;

const WIDTH: u32 = 4;

fn random_word(system: &mut System, random: &mut Random, depth: usize) -> Term {
    let constant = system.terms.word(WIDTH, &random.between(1, 7).into());
    if depth == 0 {
        let any = system.terms.word(WIDTH, &random.between(0, 15).into());
        return *random.pick(&[system.inputs[0], system.inputs[1], system.inputs[0], any]);
    }
    let [a, b] = [(); 2].map(|()| random_word(system, random, depth - 1));
    let terms = &mut system.terms;
    let (op, args) = match random.below(12) {
        8 => {
            let any = terms.word(WIDTH, &random.between(0, 15).into());
            (*random.pick(&[And, Or, Xor]), vec![a, any])
        }
        9 => (
            *random.pick(&[Multiply, ShiftLeft, LogicalShiftRight, ArithmeticShiftRight]),
            vec![a, b],
        ),
        10 => (
            *random.pick(&[UnsignedDivide, UnsignedRemainder, SignedDivide, SignedRemainder]),
            vec![a, b],
        ),
        11 => {
            let [two, three] = [2, 3].map(|number| terms.word(WIDTH, &number.into()));
            let fields = [terms.bit_op(ShiftLeft, &[a, two]), terms.bit_op(And, &[b, three])];
            (*random.pick(&[And, Or, Xor]), fields.into())
        }
        0 | 1 => (*random.pick(&[Add, Subtract]), vec![a, b]),
        2 => (*random.pick(&[Not, Negate]), vec![a]),
        3 => (
            *random.pick(&[Multiply, ShiftLeft, LogicalShiftRight, ArithmeticShiftRight]),
            vec![a, constant],
        ),
        4 => (
            *random.pick(&[
                UnsignedDivide,
                UnsignedRemainder,
                SignedDivide,
                SignedRemainder,
                SignedModulo,
            ]),
            vec![a, constant],
        ),
        5 => {
            let wide = match random.below(3) {
                0 => terms.bit_op(Concat, &[a, b]),
                choice => terms.bit_op([ZeroExtend, SignExtend][choice - 1](WIDTH), &[a]),
            };
            let low = random.below(5) as u32;
            (Extract { high: low + WIDTH - 1, low }, vec![wide])
        }
        6 => {
            let natural = terms.bit_op(ToNatural, &[a]);
            (FromInteger(WIDTH), vec![terms.scale(&(-3).into(), natural)])
        }
        _ => {
            let tests = [
                terms.bit_op(SignedLess, &[a, b]),
                terms.bit_op(UnsignedLess, &[a, b]),
                terms.equal(a, b),
            ];
            return terms.ite(*random.pick(&tests), b, constant);
        }
    };
    terms.bit_op(op, &args)
}

#[test]
fn the_integers_compute_what_the_words_do_at_every_input() {
    for seed in 0..600 {
        let mut words = System::default();
        (0..2).for_each(|_| _ = words.add_input(Sort::BitVec(WIDTH)));
        let latch = words.add_latch(Sort::BitVec(WIDTH));
        words.latches[latch].next = random_word(&mut words, &mut Random::new(seed), 3);
        let integers = words.words_as_integers().expect("each operation has a counterpart").system;
        let mut admitted = 0;
        for (x, y) in (-8..16).flat_map(|x| (-8..16).map(move |y| (x, y))) {
            let model = |system: &System, inputs: &[Value]| Model {
                variables: system.inputs.iter().copied().zip(inputs.iter().cloned()).collect(),
                ..Model::default()
            };
            let inputs = [x, y].map(|n| Value::Number(n.into()));
            let (point, mut evaluator) = (model(&integers, &inputs), Evaluator::default());
            if integers
                .constraints
                .iter()
                .all(|c| evaluator.holds(&integers.terms, &point, c.holds))
            {
                admitted += 1;
                let initial =
                    vec![evaluator.value(&integers.terms, &point, integers.latches[0].next)];
                let trace = Trace { initial, steps: vec![inputs.to_vec()], ..Trace::default() }
                    .with_integers_as_words(&words);
                let expected = Evaluator::default().value(
                    &words.terms,
                    &model(&words, &trace.steps[0]),
                    words.latches[0].next,
                );
                assert_eq!(trace.initial[0], expected, "seed {seed} at {x}, {y}");
            }
        }
        assert_eq!(admitted, 256);
    }
}

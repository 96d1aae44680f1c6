//! Circuits and rewriting against the evaluator, exhaustively at small widths.

use super::Blaster;
use super::rewrite::Rewriter;
use crate::budget::Budget;
use crate::random::Random;
use crate::term::{BitOp, Evaluator, Model, Rational, Sort, Term, TermStore, Value};

/// Checks that `op` lowers correctly for all values of those `args` that are variables.
fn check_exhaustively(terms: &mut TermStore, op: BitOp, args: &[Term]) {
    let (mut blaster, budget) = (Blaster::default(), Budget::unlimited());
    let mut term = terms.bit_op(op, args);
    if terms.width(term) > 0 {
        term = terms.bit_op(BitOp::ToNatural, &[term]);
    }
    let lowered = blaster.lower(terms, term, &budget).unwrap();
    let variables = terms.variables_of(args.iter().copied());
    let width = terms.width(args[0]) as usize;
    let mut evaluator = Evaluator::default();
    for point in 0..1_i64 << (width * variables.len()) {
        let (mut words, mut bits) = (Model::default(), Model::default());
        for (position, &variable) in variables.iter().enumerate() {
            let value = point >> (position * width) & !(-1 << width);
            words.variables.insert(variable, Value::Number(value.into()));
            for (index, &bit) in
                blaster.bits_of(terms, variable, &budget).unwrap().iter().enumerate()
            {
                bits.variables.insert(bit, Value::Bool(value >> index & 1 == 1));
            }
        }
        evaluator.reset();
        let expected = evaluator.value(terms, &words, term);
        evaluator.reset();
        assert_eq!(evaluator.value(terms, &bits, lowered), expected, "{op:?} on {words:?}");
    }
}

#[test]
fn every_operation_is_right_on_all_small_words() {
    for width in 1..=5 {
        let mut terms = TermStore::new();
        let [x, y] = [(); 2].map(|()| terms.variable(Sort::BitVec(width)));
        for op in BitOp::samples(width) {
            check_exhaustively(&mut terms, op, &[x, y][..op.arity()]);
            if op.arity() == 2 {
                check_exhaustively(&mut terms, op, &[x, x]);
                for value in 0..1 << width {
                    let constant = terms.word(width, &value.into());
                    check_exhaustively(&mut terms, op, &[x, constant]);
                    check_exhaustively(&mut terms, op, &[constant, x]);
                }
            }
        }
    }
}

/// A random word over `words`, which may pass through the integers.
fn random_word(terms: &mut TermStore, random: &mut Random, words: &[Term]) -> Term {
    use BitOp::*;
    let args = [*random.pick(words), *random.pick(words)];
    if random.chance(85) {
        let op = *random.pick(&[Add, Add, Subtract, Multiply, Negate, Not, ShiftLeft, And, Xor]);
        return terms.bit_op(op, &args[..op.arity()]);
    }
    let [a, b] = args.map(|arg| terms.bit_op(ToNatural, &[arg]));
    let bound = terms.integer(random.between(-1, 9));
    let (small, product) = (terms.at_most(a, bound), terms.multiply(a, b));
    let difference = terms.subtract(bound, b);
    let integer = terms.ite(small, product, difference);
    terms.bit_op(FromInteger(terms.width(args[0])), &[integer])
}

#[test]
fn rewriting_keeps_the_meaning() {
    for seed in 0..300 {
        let (mut terms, mut random) = (TermStore::new(), Random::new(seed));
        let width = random.between(1, 3) as u32;
        let [x, y] = [(); 2].map(|()| terms.variable(Sort::BitVec(width)));
        let mut words = vec![x, y, terms.word(width, &random.between(0, 7).into())];
        let mut atoms = Vec::new();
        for _ in 0..15 {
            words.push(random_word(&mut terms, &mut random, &words));
            atoms.push(terms.equal(*random.pick(&words), *random.pick(&words)));
        }
        let mut rewriter = Rewriter::default();
        let pairs: Vec<(Term, Term)> =
            words.iter().chain(&atoms).map(|&t| (t, rewriter.rewrite(&mut terms, t))).collect();
        for point in 0..1_i64 << (2 * width) {
            let (mut evaluator, model) = (Evaluator::default(), Model::default());
            evaluator.assign(x, Value::Number((point >> width).into()));
            evaluator.assign(y, Value::Number((point % (1 << width)).into()));
            for &(term, rewritten) in &pairs {
                let expected = evaluator.value(&terms, &model, term);
                assert_eq!(evaluator.value(&terms, &model, rewritten), expected, "seed {seed}");
            }
        }
    }
}

#[test]
fn ring_identities_need_no_search() {
    let mut terms = TermStore::new();
    let [a, b] = [(); 2].map(|()| terms.variable(Sort::BitVec(64)));
    let one = terms.word(64, &Rational::ONE);
    let (next, product) =
        (terms.bit_op(BitOp::Add, &[b, one]), terms.bit_op(BitOp::Multiply, &[a, b]));
    let (left, right) =
        (terms.bit_op(BitOp::Multiply, &[a, next]), terms.bit_op(BitOp::Add, &[product, a]));
    let identity = terms.equal(left, right);
    assert_eq!(
        Blaster::default().lower(&mut terms, identity, &Budget::unlimited()),
        Ok(Term::TRUE)
    );
}

//! Property tests of numbers and constructors.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, Zero};

use super::{BitOp, Evaluator, Model, Rational, Sort, Substitution, Term, TermStore, Value};
use crate::random::Random;

/// An integer near a place where the representation or an intermediate result overflows.
fn edge(random: &mut Random) -> BigInt {
    let base = match random.below(4) {
        0 => BigInt::zero(),
        1 => BigInt::from(random.word() >> random.below(64)),
        _ => BigInt::from(1) << *random.pick(&[31_u32, 32, 62, 63, 64, 126, 127]),
    };
    (base + random.between(-3, 3)) * *random.pick(&[1, -1])
}

fn fraction(random: &mut Random) -> BigRational {
    let denominator = if random.chance(40) { 1.into() } else { edge(random).abs().max(1.into()) };
    BigRational::new(edge(random), denominator)
}

#[test]
fn rationals_agree_with_num_rational_round_the_overflow_edges() {
    let mut random = Random::new(1);
    for _ in 0..10_000 {
        let [a, b, c] = [(); 3].map(|()| fraction(&mut random));
        let [x, y, mut z] = [&a, &b, &c].map(|big| Rational::from(big.clone()));
        // Comparing as `Rational` also checks that each result has the one representation.
        assert_eq!(*x.to_big(), a);
        assert_eq!(&x + &y, (&a + &b).into());
        assert_eq!(&x - &y, (&a - &b).into());
        assert_eq!(&x * &y, (&a * &b).into());
        assert_eq!(-&x, (-&a).into());
        assert_eq!(x.cmp(&y), a.cmp(&b));
        assert_eq!((x.floor(), x.ceil()), (a.floor().into(), a.ceil().into()));
        z.add_product(&x, &y);
        assert_eq!(z, (&c + &a * &b).into());
        if !b.is_zero() {
            assert_eq!(&x / &y, (&a / &b).into());
            let remainder = x.rem_euclid(&y);
            assert!(!remainder.is_negative() && remainder < y.abs());
            assert_eq!(&(&x.div_euclid(&y) * &y) + &remainder, x);
            let (p, q) = (&x / &x.gcd(&y), &y / &x.gcd(&y));
            assert!(p.is_integer() && q.is_integer() && p.gcd(&q).is_one());
        }
    }
}

#[test]
fn long_gcds_agree_with_num_integer() {
    let mut random = Random::new(4);
    for _ in 0..3000 {
        let [a, b, common] =
            [(); 3].map(|()| (0..random.below(6)).map(|_| edge(&mut random)).product::<BigInt>());
        let (a, b) = (a * &common, b * &common);
        assert_eq!(super::fractions::gcd(&a, &b), num_integer::Integer::gcd(&a, &b));
    }
}

#[test]
fn decimals_are_read_exactly() {
    let read = |text| Rational::from_decimal(text).map(|number| number.to_string());
    assert_eq!(read("-0.50").as_deref(), Some("-1/2"));
    assert_eq!(read("9223372036854775808").as_deref(), Some("9223372036854775808"));
    assert_eq!([read("1e3"), read("."), read("1.-2")], [None, None, None]);
}

#[test]
fn machine_words_evaluate_like_big_ones() {
    let mut random = Random::new(2);
    for _ in 0..2000 {
        let width = *random.pick(&[1, 2, 8, 31, 32, 33, 62, 63, 64]);
        let modulus = Rational::power_of_two(width);
        let [a, b] = [(); 2].map(|()| Rational::from(edge(&mut random)).rem_euclid(&modulus));
        for op in BitOp::samples(width) {
            let (first, last) = ((&a, width), (&b, width));
            assert_eq!(op.evaluate(first, last), op.evaluate_big(first, last), "{op:?} {a} {b}");
        }
        let (integer, wrap) = (edge(&mut random).into(), BitOp::FromInteger(width));
        let argument = (&integer, 0);
        assert_eq!(wrap.evaluate(argument, argument), wrap.evaluate_big(argument, argument));
    }
}

impl BitOp {
    /// Every operation that takes words of `width`, with sample indices.
    pub(crate) fn samples(width: u32) -> Vec<BitOp> {
        use BitOp::*;
        let mut ops = vec![Not, Negate, ZeroExtend(2), SignExtend(2), ToNatural];
        ops.extend([Extract { high: width - 1, low: width / 2 }, Extract { high: 0, low: 0 }]);
        ops.extend([And, Or, Xor, Add, Subtract, Multiply, UnsignedDivide, UnsignedRemainder]);
        ops.extend([SignedDivide, SignedRemainder, SignedModulo, Concat, UnsignedLess, SignedLess]);
        ops.extend([ShiftLeft, LogicalShiftRight, ArithmeticShiftRight]);
        ops
    }

    /// The number of arguments.
    pub(crate) fn arity(self) -> usize {
        use BitOp::*;
        let resizes = matches!(self, Extract { .. } | ZeroExtend(_) | SignExtend(_));
        if resizes || matches!(self, Not | Negate | ToNatural | FromInteger(_)) { 1 } else { 2 }
    }
}

/// Terms with the values that they should have, computed without the store.
struct Pool {
    terms: TermStore,
    model: Model,
    truths: Vec<(Term, bool)>,
    numbers: Vec<(Term, Rational)>,
}

impl Pool {
    fn new(random: &mut Random) -> Pool {
        let (mut terms, mut model) = (TermStore::new(), Model::default());
        let (mut truths, mut numbers) = (vec![(Term::TRUE, true)], Vec::new());
        for sort in [Sort::Int, Sort::Real, Sort::Int] {
            let (variable, truth) = (terms.variable(Sort::Bool), random.chance(50));
            model.variables.insert(variable, Value::Bool(truth));
            truths.push((variable, truth));
            let scale = Rational::from(if sort == Sort::Int { 1 } else { 2 });
            let [value, constant] =
                [(); 2].map(|()| &Rational::from(random.between(-4, 4)) / &scale);
            let variable = terms.variable(sort);
            model.variables.insert(variable, Value::Number(value.clone()));
            numbers.extend([(variable, value), (terms.number(sort, constant.clone()), constant)]);
        }
        Pool { terms, model, truths, numbers }
    }

    fn grow(&mut self, random: &mut Random) {
        let [(p, pv), (q, qv), (r, rv)] = [(); 3].map(|()| {
            let (&(term, truth), negate) = (random.pick(&self.truths), random.chance(50));
            (term.negated_if(negate), truth != negate)
        });
        let [(a, av), (b, bv)] = [(); 2].map(|()| random.pick(&self.numbers).clone());
        let terms = &mut self.terms;
        self.truths.push(match random.below(9) {
            0 => (terms.and(p, q), pv && qv),
            1 => (terms.any([p, q, r]), pv || qv || rv),
            2 => (terms.xor(p, q), pv != qv),
            3 => (terms.implies(p, q), !pv || qv),
            4 | 5 => (terms.ite(p, q, r), if pv { qv } else { rv }),
            6 => (terms.at_most(a, b), av <= bv),
            7 => (terms.less(a, b), av < bv),
            _ => (terms.equal(a, b), av == bv),
        });
        let integers = terms.common_sort([a, b]) == Sort::Int;
        self.numbers.push(match random.below(8) {
            0 => (terms.add(a, b), &av + &bv),
            1 => (terms.multiply(a, b), &av * &bv),
            2 => (terms.divide(a, b), if integers { av.div_euclid(&bv) } else { &av / &bv }),
            3 if integers => (terms.modulo(a, b), av.rem_euclid(&bv)),
            4 => (terms.floor(a), av.floor()),
            5 if terms.sort(a) == terms.sort(b) => (terms.ite(p, a, b), if pv { av } else { bv }),
            6 => (terms.as_real(a), av),
            _ => (terms.subtract(a, b), &av - &bv),
        });
    }
}

#[test]
fn constructors_and_substitution_keep_the_meaning() {
    for seed in 0..1000 {
        let mut random = Random::new(seed);
        let mut pool = Pool::new(&mut random);
        (0..30).for_each(|_| pool.grow(&mut random));
        let Pool { mut terms, model, truths, numbers } = pool;
        let (mut evaluator, mut grounding) = (Evaluator::default(), Substitution::default());
        for (&variable, value) in &model.variables {
            grounding.bind(variable, terms.constant(terms.sort(variable), value.clone()));
        }
        let truths = truths.into_iter().map(|(term, truth)| (term, Value::Bool(truth)));
        for (term, value) in truths.chain(numbers.into_iter().map(|(t, n)| (t, Value::Number(n)))) {
            assert_eq!(evaluator.value(&terms, &model, term), value, "seed {seed}");
            let constant = terms.constant(terms.sort(term), value);
            assert_eq!(grounding.apply(&mut terms, term), constant, "seed {seed}");
        }
    }
}

/// Neighbouring Fibonacci numbers have the longest continued fraction for their size.
#[test]
fn a_long_fraction_is_found_again_without_recursion() {
    let (mut small, mut large) = (BigInt::from(1), BigInt::from(2));
    for _ in 0..20_000 {
        small += &large;
        std::mem::swap(&mut small, &mut large);
    }
    let golden = Rational::from(BigRational::new_raw(large, small));
    let intern_twice = move || {
        let mut terms = TermStore::new();
        let [first, second, other] = [golden.clone(), golden.clone(), golden.reciprocal()]
            .map(|number| terms.number(Sort::Real, number));
        first == second && first != other
    };
    let thread = std::thread::Builder::new().stack_size(64 << 10).spawn(intern_twice);
    assert!(thread.unwrap().join().unwrap());
}

//! Exact arithmetic against the host's, and everything else against exact arithmetic.

use super::{Interval, Ranges, Relaxation};
use crate::budget::Budget;
use crate::bv::Blaster;
use crate::random::Random;
use crate::smt::{Answer, Solver};
use crate::term::{
    BitOp, Evaluator, FloatOp, Format, Model, Op, Rational, Rounding, Sort, Term, TermStore, Value,
};

const EVEN: Rounding = Rounding::NearestEven;

fn format(exponent_bits: u32, precision: u32) -> Format {
    Format::new(exponent_bits, precision).unwrap()
}

/// The operations on floats of `own` that have circuits, each with its number of arguments.
fn operations(own: Format, mode: Rounding) -> Vec<(FloatOp, usize)> {
    use FloatOp::*;
    let other = if own == Format::SINGLE { Format::DOUBLE } else { Format::SINGLE };
    let unary = [Negate, Absolute, SquareRoot(mode), RoundToIntegral(mode), IsNan, IsNegative];
    let conversions = [FromFloat(mode, other), FromFloat(mode, format(2, 3)), ToWord(5), ToBits];
    let binary = [Add(mode), Multiply(mode), Divide(mode), Less, AtMost, Remainder];
    let unary = unary.into_iter().chain(conversions).map(|op| (op, 1));
    unary.chain(binary.map(|op| (op, 2))).chain([(FusedMultiplyAdd(mode), 3)]).collect()
}

/// Operands that meet the corners: special values, subnormals, ties, and near cancellation.
fn operands(random: &mut Random, format: Format) -> [Rational; 3] {
    let fraction_bits = format.precision() - 1;
    let last_field = (1_i64 << format.exponent_bits()) - 1;
    let mut field = random.between(0, last_field);
    [(); 3].map(|()| {
        field = match random.below(8) {
            0 => *random.pick(&[0, 0, 1, last_field - 1, last_field, last_field / 2]),
            1 | 2 => random.between(0, last_field),
            3 => last_field / 2 + random.between(-2, fraction_bits.into()),
            4 => field + random.between(-3, 3) * i64::from(fraction_bits) / 2,
            _ => field + random.between(-1, 1),
        }
        .clamp(0, last_field);
        let run = u64::MAX << random.below(fraction_bits as usize + 1);
        let fraction = match random.below(6) {
            0 => run,
            1 => !run,
            2 => random.word() & run,
            3 => random.below(3) as u64,
            _ => random.word(),
        };
        let size = field << fraction_bits | (fraction & ((1 << fraction_bits) - 1)) as i64;
        let ordinal = Rational::from(size).min(format.nan());
        if random.chance(50) { format.negate(&ordinal) } else { ordinal }
    })
}

/// What the host's own `float` or `double` gives, for the operations that it has.
fn on_host(op: FloatOp, format: Format, args: &[Rational; 3]) -> Option<Value> {
    macro_rules! compute {
        ($float:ty) => {{
            let [a, b, c] = [0, 1, 2].map(|at| format.on_host(&args[at]).unwrap() as $float);
            f64::from(match op {
                FloatOp::Negate => -a,
                FloatOp::Absolute => a.abs(),
                FloatOp::Add(_) => a + b,
                FloatOp::Multiply(_) => a * b,
                FloatOp::Divide(_) => a / b,
                FloatOp::SquareRoot(_) => a.sqrt(),
                FloatOp::FusedMultiplyAdd(_) => a.mul_add(b, c),
                FloatOp::RoundToIntegral(_) => a.round_ties_even(),
                FloatOp::FromFloat(_, to) => return to.of_host(a.into()).map(Value::Number),
                FloatOp::Less => return Some(Value::Bool(a < b)),
                FloatOp::AtMost => return Some(Value::Bool(a <= b)),
                FloatOp::IsNan => return Some(Value::Bool(a.is_nan())),
                _ => return None,
            })
        }};
    }
    let result = if format == Format::SINGLE { compute!(f32) } else { compute!(f64) };
    format.of_host(result).map(Value::Number)
}

/// The circuit of one operation, which runs on 64 rows of operands at once.
struct Bench {
    terms: TermStore,
    inputs: Vec<Vec<Term>>,
    outputs: Vec<Term>,
    gates: Vec<Term>,
    operand: Sort,
    result: Sort,
}

impl Bench {
    fn new(op: FloatOp, operand: Sort, arity: usize) -> Bench {
        let mut terms = TermStore::new();
        let budget = Budget::unlimited();
        let args: Vec<Term> = (0..arity).map(|_| terms.variable(operand)).collect();
        let result = terms.float_op(op, &args);
        let mut blaster = Blaster::default();
        let outputs = match terms.sort(result) {
            Sort::Bool => vec![blaster.lower(&mut terms, result, &budget).unwrap()],
            _ => blaster.bits_of(&mut terms, result, &budget).unwrap().to_vec(),
        };
        let inputs = args.iter().map(|&arg| blaster.bits(arg).to_vec()).collect();
        let gates = terms.subterms(outputs.iter().copied());
        Bench { result: terms.sort(result), terms, inputs, outputs, gates, operand }
    }

    fn run(&self, rows: &[[Rational; 3]]) -> Vec<Value> {
        let mut wires = vec![0_u64; self.terms.len()];
        for (lane, row) in rows.iter().enumerate() {
            for (bits, value) in self.inputs.iter().zip(row) {
                let pattern = if let Sort::Float(format) = self.operand {
                    format.bits(value)
                } else {
                    value.clone()
                };
                let pattern = u64::try_from(pattern.to_bigint()).unwrap();
                (0..)
                    .zip(bits)
                    .for_each(|(at, bit)| wires[bit.index()] |= (pattern >> at & 1) << lane);
            }
        }
        let read =
            |wires: &[u64], bit: Term| wires[bit.index()] ^ (-i64::from(bit.is_negated()) as u64);
        for &gate in &self.gates {
            let args = self.terms.args(gate);
            let arg = |at: usize| read(&wires, args[at]);
            wires[gate.index()] = match self.terms.op(gate) {
                Op::True | Op::And => (0..args.len()).fold(u64::MAX, |all, at| all & arg(at)),
                Op::Xor => arg(0) ^ arg(1),
                Op::Ite => arg(0) & arg(1) | !arg(0) & arg(2),
                _ => continue,
            };
        }
        let value = |lane| {
            let word =
                crate::bv::unsigned_value(&self.outputs, |&bit| read(&wires, bit) >> lane & 1 == 1);
            match self.result {
                Sort::Bool => Value::Bool(word.is_one()),
                sort => Value::Number(crate::bv::value_of_bits(sort, word)),
            }
        };
        (0..rows.len()).map(value).collect()
    }
}

/// Compares the circuit and exact arithmetic with the host's, on so many batches of 64 operands.
fn agree_with_the_host(batches: usize) {
    for format in [Format::SINGLE, Format::DOUBLE] {
        for (op, arity) in operations(format, EVEN) {
            let bench = Bench::new(op, Sort::Float(format), arity);
            let mut random = Random::new(1);
            // The circuit of a remainder is a hundred times the size of the others.
            for _ in 0..if op == FloatOp::Remainder { batches.div_ceil(16) } else { batches } {
                let rows: Vec<_> = (0..64).map(|_| operands(&mut random, format)).collect();
                for (row, blasted) in rows.iter().zip(bench.run(&rows)) {
                    let args: Vec<&Rational> = row[..arity].iter().collect();
                    let exact = op.evaluate_exactly(Sort::Float(format), &args);
                    assert_eq!(blasted, exact, "{op:?} of {args:?} in {format:?}");
                    assert_eq!(op.evaluate(Sort::Float(format), &args), exact);
                    let host = on_host(op, format, row);
                    assert!(host.is_none_or(|host| host == exact), "{op:?} of {args:?}");
                }
            }
        }
    }
}

#[test]
fn circuits_and_exact_arithmetic_agree_with_the_host() {
    agree_with_the_host(32);
}

#[test]
#[ignore = "takes a minute"]
fn circuits_and_exact_arithmetic_agree_with_the_host_on_a_million_operands() {
    agree_with_the_host(1 << 14);
}

#[test]
fn circuits_agree_with_exact_arithmetic_on_all_of_some_tiny_formats() {
    for (format, mode) in [format(2, 2), format(3, 3), format(2, 4)]
        .into_iter()
        .flat_map(|f| Rounding::ALL.map(|mode| (f, mode)))
    {
        let on_floats = operations(format, mode)
            .into_iter()
            .map(|(op, arity)| (op, Sort::Float(format), arity));
        let from_words = [FloatOp::FromSigned(mode, format), FloatOp::FromUnsigned(mode, format)];
        for (op, operand, arity) in on_floats.chain(from_words.map(|op| (op, Sort::BitVec(6), 1))) {
            let bench = Bench::new(op, operand, arity);
            let all = bench.terms.array_sorts.all_values(operand, 64).unwrap();
            let row = |number: usize| {
                [0, 1, 2].map(|at| all[number / all.len().pow(at) % all.len()].number().clone())
            };
            let stride = if arity == 3 && all.len() > 16 { 17 } else { 1 };
            let rows: Vec<_> = (0..all.len().pow(arity as u32)).step_by(stride).map(row).collect();
            for (row, blasted) in rows.iter().zip(rows.chunks(64).flat_map(|rows| bench.run(rows)))
            {
                let args: Vec<&Rational> = row[..arity].iter().collect();
                assert_eq!(
                    blasted,
                    op.evaluate(operand, &args),
                    "{op:?} of {args:?} in {format:?}"
                );
            }
        }
    }
}

/// A few variables, and comparisons of random expressions over them.
fn random_literals(
    terms: &mut TermStore,
    random: &mut Random,
    format: Format,
) -> (Vec<Term>, Vec<Term>) {
    let variables = vec![terms.variable(Sort::Float(format)), terms.variable(Sort::Float(format))];
    let mut floats = variables.clone();
    floats.extend(operands(random, format).map(|ordinal| terms.float(format, ordinal)));
    let mut literals = Vec::new();
    while literals.len() < 4 {
        let mode = if random.chance(60) { EVEN } else { *random.pick(&Rounding::ALL) };
        let (op, arity) = *random.pick(&operations(format, mode));
        let args: Vec<Term> = (0..3).map(|_| *random.pick(&floats)).collect();
        let result = match random.below(8) {
            0 => terms.equal(args[0], args[1]),
            1 if !literals.is_empty() => terms.ite(*random.pick(&literals), args[0], args[1]),
            2 => terms.float_op(FloatOp::Add(mode), &args[..2]),
            _ => terms.float_op(op, &args[..arity]),
        };
        let result = match terms.sort(result) {
            Sort::Bool => {
                literals.push(result.negated_if(random.chance(30)));
                continue;
            }
            Sort::Float(_) => terms.float_op(FloatOp::FromFloat(mode, format), &[result]),
            _ if random.chance(50) => terms.float_op(FloatOp::FromSigned(mode, format), &[result]),
            _ => {
                let number = terms.bit_op(BitOp::ToNatural, &[result]);
                terms.float_op(FloatOp::FromNumber(mode, format), &[number])
            }
        };
        floats.extend([result, result]);
    }
    (variables, literals)
}

/// Every valuation of `variables` in which `formula` holds.
fn models(terms: &TermStore, variables: &[Term], formula: Term) -> Vec<Model> {
    let all = terms.array_sorts.all_values(terms.sort(variables[0]), 64).unwrap();
    let pairs = all.iter().flat_map(|a| all.iter().map(move |b| [a.clone(), b.clone()]));
    let model = |pair: [Value; 2]| Model {
        variables: variables.iter().copied().zip(pair).collect(),
        ..Model::default()
    };
    let mut evaluator = Evaluator::default();
    let is_model = |model: &Model| {
        evaluator.reset();
        evaluator.holds(terms, model, formula)
    };
    pairs.map(model).filter(is_model).collect()
}

#[test]
fn intervals_contain_every_value() {
    for seed in 0..300 {
        let mut terms = TermStore::new();
        let (variables, literals) =
            random_literals(&mut terms, &mut Random::new(seed), format(3, 2));
        let either = terms.or(literals[0], literals[1]);
        let formula = terms.and(either, literals[3]);
        let mut ranges = Ranges::default();
        let may_hold = ranges.assume(&terms, &[formula]);
        let mut floats = terms.subterms(literals);
        floats.retain(|&term| terms.format(term).is_some());
        let intervals: Vec<Interval> = floats.iter().map(|&term| ranges.of(&terms, term)).collect();
        for model in models(&terms, &variables, formula) {
            assert!(may_hold, "seed {seed}");
            let mut evaluator = Evaluator::default();
            for (&term, interval) in floats.iter().zip(&intervals) {
                let value = evaluator.value(&terms, &model, term);
                assert!(interval.contains(value.number()), "seed {seed}: {value:?}, {interval:?}");
            }
        }
    }
}

#[test]
fn no_lemma_of_the_relaxation_excludes_a_model() {
    let budget = Budget::unlimited();
    for seed in 0..250 {
        let mut terms = TermStore::new();
        let mut random = Random::new(seed);
        let format = *random.pick(&[format(3, 2), format(2, 3)]);
        let (variables, literals) = random_literals(&mut terms, &mut random, format);
        let formula = terms.all(literals[2..].iter().copied());
        let models = models(&terms, &variables, formula);
        if models.is_empty() {
            continue;
        }
        // The variables are pinned to a model, so every lemma is about a real behaviour.
        let chosen = random.pick(&models);
        let mut relaxation = Relaxation::default();
        relaxation.ranges.assume(&terms, &[formula]);
        let mut facts = vec![relaxation.relax(&mut terms, formula)];
        let mut evaluator = Evaluator::default();
        for node in terms.subterms([formula]) {
            let Some(own) = terms.format(node) else { continue };
            let value = own.real(evaluator.value(&terms, chosen, node).number());
            let image = relaxation.relax(&mut terms, node);
            facts.push(terms.compare_to(image, crate::term::Relation::Equal, &value));
        }
        let pinned = terms.all(facts);
        let mut solver = Solver::new();
        let mut lemmas =
            [relaxation.general_lemmas(&mut terms), relaxation.axioms.clone()].concat();
        for _ in 0..5 {
            let all = terms.all(lemmas);
            solver.assert(&mut terms, all, &budget).unwrap();
            assert_ne!(
                solver.check(&mut terms, &[pinned], &budget),
                Ok(Answer::Unsat),
                "seed {seed}"
            );
            if solver.check(&mut terms, &[!pinned], &budget) != Ok(Answer::Sat) {
                break;
            }
            lemmas = relaxation.lemmas(&mut terms, &mut |terms, term| solver.value(terms, term));
        }
    }
}

#[test]
fn the_solver_agrees_with_enumeration() {
    let budget = Budget::unlimited();
    for seed in 0..300 {
        let mut terms = TermStore::new();
        let (variables, literals) =
            random_literals(&mut terms, &mut Random::new(seed), format(3, 2));
        let formula = terms.all(literals.iter().copied());
        let is_satisfiable = !models(&terms, &variables, formula).is_empty();
        // A solver that logs its proof uses circuits alone.
        for mut solver in [Solver::new(), Solver::with_proof()] {
            solver.assert(&mut terms, literals[0], &budget).unwrap();
            let answer = solver.check(&mut terms, &literals[1..], &budget).unwrap();
            assert_eq!(answer == Answer::Sat, is_satisfiable, "seed {seed}");
            if is_satisfiable {
                assert!(solver.holds(&terms, formula), "seed {seed}");
            } else {
                let core = terms.all(solver.core().into_iter().chain([literals[0]]));
                assert!(models(&terms, &variables, core).is_empty(), "seed {seed}");
            }
        }
    }
}

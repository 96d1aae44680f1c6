//! Interpolants and eliminations of random formulas, checked against their definitions.

use super::{cover, eliminate, sequence_interpolants, simplify};
use crate::budget::Budget;
use crate::smt::{Answer, Solver};
use crate::term::generate::Generator;
use crate::term::{BitOp, Sort, Substitution, Term, TermStore, Value};

const WORD: Sort = Sort::BitVec(3);

fn is_satisfiable(terms: &mut TermStore, formulas: &[Term]) -> bool {
    Solver::new().check(terms, formulas, &Budget::unlimited()).unwrap() == Answer::Sat
}

fn word(source: &mut Generator, depth: usize) -> Term {
    if depth == 0 {
        let constant = source.terms.word(3, &source.random.between(0, 7).into());
        return if source.random.chance(25) {
            constant
        } else {
            *source.random.pick(&source.variables)
        };
    }
    let op = *source.random.pick(&BitOp::samples(3));
    let args = [(); 2].map(|()| word(source, depth - 1));
    let result = source.terms.bit_op(op, &args[..op.arity()]);
    match source.terms.width(result) {
        3 => result,
        4.. => source.terms.bit_op(BitOp::Extract { high: 3, low: 1 }, &[result]),
        _ => args[0],
    }
}

/// A formula over the generator's variables, which are all words or all of other sorts.
fn formula(source: &mut Generator) -> Term {
    if source.terms.sort(source.variables[0]) != WORD {
        return source.formula(2);
    }
    let args = [2, 0].map(|depth| word(source, depth));
    let atom = match source.random.below(3) {
        0 => source.terms.equal(args[0], args[1]),
        1 => source.terms.bit_op(BitOp::UnsignedLess, &args),
        _ => source.terms.bit_op(BitOp::SignedLess, &args),
    };
    atom.negated_if(source.random.chance(40))
}

/// Satisfiable parts over overlapping windows of the variables, which contradict each other.
fn contradictory_parts(source: &mut Generator, count: usize) -> Option<Vec<Term>> {
    let variables = source.variables.clone();
    let mut parts = vec![Term::TRUE; count];
    for round in 0..12 * count {
        let position = round % count;
        source.variables = variables[2 * position..][..5].to_vec();
        let addition = formula(source);
        if is_satisfiable(&mut source.terms, &[parts[position], addition]) {
            parts[position] = source.terms.and(parts[position], addition);
            if !is_satisfiable(&mut source.terms, &parts) {
                return Some(parts);
            }
        }
    }
    None
}

fn are_interpolants(terms: &mut TermStore, parts: &[Term], interpolants: &[Term]) -> bool {
    let chain = [&[Term::TRUE], interpolants, &[Term::FALSE]].concat();
    let is_shared = |cut: usize| {
        let sides =
            [&parts[..=cut], &parts[cut + 1..]].map(|side| terms.variables_of(side.to_vec()));
        terms
            .variables_of([interpolants[cut]])
            .iter()
            .all(|v| sides.iter().all(|side| side.contains(v)))
    };
    interpolants.len() + 1 == parts.len()
        && (0..interpolants.len()).all(is_shared)
        && (0..parts.len()).all(|k| !is_satisfiable(terms, &[chain[k], parts[k], !chain[k + 1]]))
}

const THEORIES: [[Sort; 3]; 4] = [
    [Sort::Real, Sort::Bool, Sort::Real],
    [Sort::Int, Sort::Bool, Sort::Int],
    [Sort::Int, Sort::Real, Sort::Int],
    [WORD; 3],
];

#[test]
fn interpolants_from_proofs_and_from_projections_meet_their_definition() {
    let (budget, mut checked) = (Budget::unlimited(), 0);
    for seed in 0..400 {
        let mut source = Generator::new(seed, &THEORIES[seed as usize % 4].repeat(4));
        let count = 2 + source.random.below(3);
        let Some(parts) = contradictory_parts(&mut source, count) else { continue };
        let terms = &mut source.terms;
        let found = [
            sequence_interpolants(terms, &parts, &budget).unwrap(),
            super::interpolate::from_proof_alone(terms, &parts, &budget).unwrap(),
            Some(cover::interpolants(terms, &parts, &budget).unwrap()),
            Some(cover::backward_interpolants(terms, &parts, &budget).unwrap()),
        ];
        for interpolants in found.into_iter().flatten() {
            assert!(are_interpolants(terms, &parts, &interpolants), "seed {seed}");
            checked += 1;
        }
    }
    assert!(checked > 1400, "{checked}");
}

#[test]
fn parity_needs_a_divisibility_and_wrong_interpolants_are_rejected() {
    let (mut terms, budget) = (TermStore::new(), Budget::unlimited());
    let [x, y, z] = [(); 3].map(|()| terms.variable(Sort::Int));
    let one = terms.integer(1);
    let parts = [terms.add(y, y), terms.add_all(&[z, z, one])].map(|value| terms.equal(x, value));
    let found = sequence_interpolants(&mut terms, &parts, &budget).unwrap().unwrap();
    assert!(are_interpolants(&mut terms, &parts, &found));
    for wrong in [Term::TRUE, Term::FALSE, parts[0], !parts[1]] {
        assert!(!are_interpolants(&mut terms, &parts, &[wrong]));
    }
    assert_eq!(sequence_interpolants(&mut terms, &[parts[0]; 2], &budget), Ok(None));
}

#[test]
fn eliminations_are_equivalent() {
    let budget = Budget::unlimited();
    for seed in 0..400 {
        let mut source = Generator::new(seed, &THEORIES[seed as usize % 4].repeat(2));
        let conjuncts = [(); 3].map(|()| formula(&mut source));
        let (body, variables) = (source.terms.all(conjuncts), source.variables.clone());
        let (kept, bound) = variables.split_at(3);
        let result = eliminate(&mut source.terms, bound, body, &budget).unwrap();
        let simple = simplify(&mut source.terms, result, &budget).unwrap();
        let differ = source.terms.xor(result, simple);
        assert!(!is_satisfiable(&mut source.terms, &[differ]), "seed {seed}");
        assert!(
            source.terms.variables_of([result]).iter().all(|v| kept.contains(v)),
            "seed {seed}"
        );
        assert!(!is_satisfiable(&mut source.terms, &[body, !result]), "seed {seed}");
        // The other direction, at random points: wherever the result holds, there is a witness.
        for _ in 0..20 {
            let (point, mut fixed) = (source.point(), Substitution::default());
            let terms = &mut source.terms;
            for variable in kept {
                fixed.bind(
                    *variable,
                    match (terms.sort(*variable), &point.variables[variable]) {
                        (WORD, Value::Number(number)) => terms.word(3, number),
                        (sort, value) => terms.constant(sort, value.clone()),
                    },
                );
            }
            let [expected, actual] = [body, result].map(|formula| fixed.apply(terms, formula));
            assert_eq!(actual, is_satisfiable(terms, &[expected]).into(), "seed {seed}");
        }
    }
}

#[test]
fn wide_words_project_without_enumeration() {
    let (mut terms, budget) = (TermStore::new(), Budget::unlimited());
    let [low, x, high] = [(); 3].map(|()| terms.variable(Sort::BitVec(32)));
    let shifted = terms.bit_op(BitOp::Add, &[x, high]);
    let bounds =
        [[shifted, low], [high, shifted]].map(|pair| !terms.bit_op(BitOp::UnsignedLess, &pair));
    let body = terms.all(bounds);
    let result = budget.limited(100_000_000, || eliminate(&mut terms, &[x], body, &budget));
    let empty = terms.bit_op(BitOp::UnsignedLess, &[high, low]);
    let agree = terms.equal(result.unwrap().unwrap(), empty);
    assert!(!is_satisfiable(&mut terms, &[agree]));
}

//! The kernel and both encodings of words against evaluation, and against wrong hints.

use super::kernel::{self, Kernel, Polynomial};
use super::logic::{FALSE, Logic, Node, Number, Op, Sort, TRUE, Word};
use super::resolution::{Chain, Clauses, Lit};
use super::{Fault, operators, words};
use crate::budget::Budget;
use crate::collections::Map;
use crate::hints;
use crate::lustre;
use crate::random::Random;

/// `None` if the search gives up.
fn is_refuted(logic: &mut Logic, formula: Node, as_bits: bool) -> Option<bool> {
    let budget = Budget::unlimited();
    let formula = words::expand(logic, formula, as_bits, &budget).unwrap();
    match kernel::refute(logic, formula, &hints::prove, &budget) {
        Ok(()) => Some(true),
        Err(Fault::Rejected(_)) => Some(false),
        Err(Fault::Unchecked(_)) => None,
    }
}

#[test]
fn both_encodings_of_each_word_operator_give_its_value_and_no_other() {
    use lustre::Op::*;
    let binary =
        [Add, Subtract, Multiply, Divide, Modulo, BitAnd, BitOr, ShiftLeft, ShiftRight, Concat];
    let all =
        binary.map(|op| (op, 2)).into_iter().chain([Negate, BitNot, Extract(1)].map(|op| (op, 1)));
    for ((op, arity), signed) in all.flat_map(|op| [(op.clone(), false), (op, true)]) {
        let (mut logic, sort) = (Logic::default(), Sort::Word(Word { signed, width: 3 }));
        let [x, y] = [(); 2].map(|()| logic.variable(String::new(), sort));
        let apply = |logic: &mut Logic, args: [Node; 2]| {
            operators::operate(logic, &op, [sort, sort], args[..arity].to_vec()).unwrap()
        };
        let result = apply(&mut logic, [x, y]);
        for code in 0..64 {
            let [a, b] = [code / 8, code % 8].map(|n| logic.integer(n - 4 * i32::from(signed)));
            let expected = apply(&mut logic, [a, b]);
            let point = [logic.equal(x, a), logic.equal(y, b)];
            let (point, right) = (logic.all(point), logic.equal(result, expected));
            let (met, missed) = (logic.all([point, right]), logic.without(point, right));
            for as_bits in [false, true] {
                assert_eq!(is_refuted(&mut logic, met, as_bits), Some(false));
                assert_eq!(is_refuted(&mut logic, missed, as_bits), Some(true));
            }
        }
    }
}

fn random_number(logic: &mut Logic, random: &mut Random, leaves: &[Node], depth: usize) -> Node {
    let constant = logic.integer(random.between(-4, 4));
    if depth == 0 {
        return *random.pick(leaves);
    }
    let [a, b] = [(); 2].map(|()| random_number(logic, random, leaves, depth - 1));
    match random.below(8) {
        0 | 1 => logic.make(Op::Add, vec![a, b, constant]),
        2 | 3 => logic.make(Op::Multiply, vec![constant, a]),
        4 => logic.make(Op::Div, vec![a, constant]),
        5 => logic.make(Op::Multiply, vec![a, leaves[0]]),
        6 => {
            let quotient = logic.make(Op::Divide, vec![a, constant]);
            logic.make(Op::Floor, vec![quotient])
        }
        _ => {
            let test = logic.at_most(a, constant);
            logic.choose(test, a, b)
        }
    }
}

/// A formula over three small words, and whether some values satisfy it.
fn random_formula(logic: &mut Logic, random: &mut Random) -> (Node, bool) {
    let sort = Sort::Word(Word { signed: true, width: 2 });
    let leaves = [(); 3].map(|()| logic.variable(String::new(), sort));
    let mut literal = |_| {
        let [a, b] = [2, 1].map(|depth| random_number(logic, random, &leaves, depth));
        let atom = if random.chance(50) { logic.equal(a, b) } else { logic.at_most(a, b) };
        if random.chance(30) { logic.not(atom) } else { atom }
    };
    let literals: Vec<Node> = (0..4).map(&mut literal).collect();
    let formula = logic.all(literals);
    let holds_at = |code: i32| {
        let mut values: Map<Node, Node> = Map::default();
        values.extend([0, 1, 2].map(|at| (leaves[at], logic.integer((code >> (2 * at)) % 4 - 2))));
        for node in logic.cone(&[formula], |node| leaves.contains(&node)) {
            let args = logic[node].args.iter().map(|arg| values[arg]).collect();
            values.insert(node, logic.make(logic[node].op.clone(), args));
        }
        values[&formula] == TRUE
    };
    (formula, (0..64).any(holds_at))
}

#[test]
fn exactly_the_formulas_without_a_solution_are_refuted() {
    let mut refuted = 0;
    for seed in 0..400 {
        let mut logic = Logic::default();
        let (formula, has_solution) = random_formula(&mut logic, &mut Random::new(seed));
        for as_bits in [false, true] {
            assert_eq!(
                is_refuted(&mut logic, formula, as_bits),
                Some(!has_solution),
                "seed {seed}"
            );
        }
        refuted += usize::from(!has_solution);
    }
    assert!((100..300).contains(&refuted), "{refuted}");
}

#[test]
fn no_hints_refute_a_formula_that_has_a_solution() {
    let (budget, admitted) = (Budget::unlimited(), std::cell::Cell::new(0));
    for seed in 0..400 {
        let mut logic = Logic::default();
        let (formula, true) = random_formula(&mut logic, &mut Random::new(seed)) else { continue };
        let formula = words::expand(&mut logic, formula, false, &budget).unwrap();
        let prover = |kernel: &mut Kernel, _: &Budget| {
            let mut random = Random::new(seed);
            let clauses = kernel.clauses();
            let literals: Vec<Lit> =
                (0..clauses.count()).flat_map(|id| &clauses[id]).copied().collect();
            let nodes = [kernel.applications(), &[FALSE]].concat();
            for _ in 0..300 {
                let mut weighted = |_| {
                    let weight = Number::from_integer(random.between(-1, 3).into());
                    (*random.pick(&literals) ^ random.chance(50), weight)
                };
                let hint: Vec<(Lit, Number)> = (0..2 + seed % 2).map(&mut weighted).collect();
                admitted.set(admitted.get() + usize::from(kernel.add_farkas(&hint).is_ok()));
                let count = kernel.clauses().count();
                let premises: Vec<usize> = (0..4).map(|_| random.below(count + 1)).collect();
                _ = kernel.derive(&Chain { clause: vec![hint[0].0], premises: premises.clone() });
                _ = kernel.derive(&Chain { clause: Vec::new(), premises });
                _ = kernel.add_congruence(*random.pick(&nodes), *random.pick(&nodes));
                if let (Some(a), Some(b), true) =
                    (kernel.meaning(hint[0].0), kernel.meaning(hint[1].0), random.chance(3))
                {
                    kernel.add_product(&a, &b);
                }
            }
            hints::prove(kernel, &budget)
        };
        assert!(kernel::refute(&mut logic, formula, &prover, &budget).is_err(), "seed {seed}");
    }
    assert!(admitted.get() > 5, "{admitted:?}");
}

#[test]
fn a_farkas_sum_needs_exact_weights_and_a_cut_needs_integers() {
    for (sort, is_integer) in [(Sort::Int, true), (Sort::Real, false)] {
        let mut logic = Logic::default();
        let [x, y] = [(); 2].map(|()| logic.variable(String::new(), sort));
        let formula = logic.at_most(x, y);
        let prover = |kernel: &mut Kernel, _: &Budget| {
            let number = |n: i64| Number::from_integer(n.into());
            let mut atom = |[x, y, constant]: [i64; 3]| {
                let terms = [(vec![0], x), (vec![1], y), (vec![], constant)];
                kernel.atom(Polynomial::from_terms(terms.map(|(m, c)| (m, number(c)))), false)
            };
            let sum = [[1, 2, 0], [-1, 0, 1], [0, -1, 0]].map(&mut atom);
            let half = [[2, 0, -1], [-2, 0, 1]].map(&mut atom);
            let mut admits = |literals: &[Lit], weights: &[i64]| {
                let weighted = literals.iter().copied().zip(weights.iter().map(|&w| number(w)));
                kernel.add_farkas(&weighted.collect::<Vec<_>>()).is_ok()
            };
            assert!(admits(&sum, &[1, 1, 2]));
            for wrong in [&[1, 1, 1][..], &[1, 2, 2], &[-1, -1, -2], &[0, 0, 0], &[1, 1], &[]] {
                assert!(!admits(&sum, wrong), "{wrong:?}");
            }
            assert_eq!(admits(&half, &[1, 1]), is_integer);
            Ok(())
        };
        assert!(kernel::refute(&mut logic, formula, &prover, &Budget::unlimited()).is_err());
    }
}

#[test]
fn divisibility_and_congruence_are_proved_without_bounds() {
    let mut logic = Logic::default();
    let [x, y, z] = [(); 3].map(|()| logic.variable(String::new(), Sort::Int));
    let parameters = vec![Sort::Int];
    logic.symbols.push(super::logic::Symbol { name: String::new(), parameters, sort: Sort::Real });
    let (even, odd) = (logic.scaled(6, y), logic.scaled(4, z));
    let odd = logic.shifted(odd, 1);
    let parity = [logic.equal(x, even), logic.equal(x, odd)];
    let [at_x, at_y] = [x, y].map(|point| logic.make(Op::Symbol(3), vec![point]));
    let function = [logic.at_most(x, y), logic.at_most(y, x), logic.less(at_x, at_y)];
    for conjuncts in [&parity[..], &function] {
        let [all, most] = [conjuncts, &conjuncts[1..]].map(|some| logic.all(some));
        assert_eq!(is_refuted(&mut logic, all, false), Some(true));
        assert_eq!(is_refuted(&mut logic, most, false), Some(false));
    }
}

/// Random clauses of three literals over so many variables, near the threshold of satisfiability.
fn random_clauses(random: &mut Random, variables: usize) -> Clauses {
    let mut clauses = Clauses::default();
    let all: Vec<Lit> = (0..variables).map(|_| clauses.new_variable()).collect();
    for _ in 0..5 * variables {
        clauses.add(&[(); 3].map(|()| *random.pick(&all) ^ random.chance(50)));
    }
    clauses
}

/// Whether `clause` follows from the first so many `clauses`, by varisat.
fn follows(clauses: &Clauses, count: usize, clause: &[Lit]) -> bool {
    use varisat::ExtendFormula;
    let translated = |own: &Lit| varisat::Lit::from_index(own.variable(), own.is_positive());
    let mut solver = varisat::Solver::new();
    for id in 0..count {
        solver.add_clause(&clauses[id].iter().map(translated).collect::<Vec<_>>());
    }
    clause.iter().for_each(|literal| solver.add_clause(&[!translated(literal)]));
    !solver.solve().unwrap()
}

#[test]
fn chains_refute_exactly_the_clauses_that_varisat_does() {
    let budget = Budget::unlimited();
    let mut refuted = 0;
    for seed in 0..100 {
        let mut clauses = random_clauses(&mut Random::new(seed), 25);
        let is_unsatisfiable = follows(&clauses, clauses.count(), &[]);
        for chain in hints::chains::refutation(&clauses, &budget).unwrap() {
            clauses.derive(&chain, &budget).unwrap();
        }
        assert_eq!(clauses.is_refuted(), is_unsatisfiable, "seed {seed}");
        refuted += usize::from(is_unsatisfiable);
    }
    assert!((20..95).contains(&refuted), "{refuted}");
}

#[test]
fn a_damaged_chain_is_rejected_unless_its_clause_follows_from_its_premises() {
    let budget = Budget::unlimited();
    let mut rejected = [0; 5];
    for seed in 0..30 {
        let mut random = Random::new(seed);
        let mut clauses = random_clauses(&mut random, 12);
        let chains = hints::chains::refutation(&clauses, &budget).unwrap();
        for chain in chains {
            for (damage, count) in rejected.iter_mut().enumerate() {
                // Only the premises are at hand, since anything follows from all the clauses.
                let mut cited = Clauses::default();
                (0..clauses.variable_count()).for_each(|_| _ = cited.new_variable());
                let premises = chain.premises.iter().map(|&id| cited.add(&clauses[id])).collect();
                let mut wrong = Chain { clause: chain.clause.clone(), premises };
                let known = cited.count();
                match damage {
                    0 => _ = wrong.clause.pop(),
                    1 => wrong.clause.iter_mut().take(1).for_each(|own| *own = !*own),
                    2 => _ = wrong.premises.remove(random.below(known)),
                    3 => wrong.premises.reverse(),
                    _ => wrong.premises[random.below(known)] = known,
                }
                match cited.derive(&wrong, &budget) {
                    Ok(_) => assert!(follows(&cited, known, &wrong.clause), "seed {seed}"),
                    Err(_) => *count += 1,
                }
            }
            clauses.derive(&chain, &budget).unwrap();
        }
    }
    assert!(rejected.iter().all(|&count| count > 30), "{rejected:?}");
}

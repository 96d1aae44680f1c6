//! Projections of random formulas over arrays: true in the model, over kept variables, and implying
//! the formulas for some values of the others.

use super::{project, project_with_indices};
use crate::budget::Budget;
use crate::random::Random;
use crate::smt::{Answer, Solver};
use crate::term::{Sort, Substitution, Term, TermStore};

/// Random literals over `pools` of integers, rows and matrices, which grow by the terms made.
fn literals(terms: &mut TermStore, mut pools: [Vec<Term>; 3], random: &mut Random) -> Vec<Term> {
    let literal = |_| {
        for _ in 0..3 {
            let level = random.below(2);
            let [index, element, array] =
                [0, level, level + 1].map(|pool| *random.pick(&pools[pool]));
            match random.below(6) {
                0 => pools[level + 1].push(terms.fill(terms.sort(array), element)),
                1 | 2 => pools[level + 1].push(terms.store(array, index, element)),
                3 => {
                    let other = *random.pick(&pools[0]);
                    pools[0].push(terms.add(index, other))
                }
                _ => pools[level].push(terms.select(array, index)),
            }
        }
        let pool = &pools[random.below(3)];
        terms.equal(pool[pool.len() - 1], *random.pick(pool)).negated_if(random.chance(35))
    };
    (0..4).map(literal).collect()
}

#[test]
fn array_projections_are_sound() {
    let budget = Budget::unlimited();
    for seed in 0..400 {
        let mut terms = TermStore::new();
        let row = terms.array_sort(Sort::Int, Sort::Int);
        let sorts = [Sort::Int, row, terms.array_sort(Sort::Int, row)];
        let pools = sorts.map(|sort| Vec::from_iter((0..3).map(|_| terms.variable(sort))));
        let kept = [pools[0][0], pools[0][2], pools[1][1], pools[2][1]];
        let keep = |variable| kept.contains(&variable);
        let formulas = literals(&mut terms, pools, &mut Random::new(seed));
        let mut solver = Solver::new();
        if solver.check(&mut terms, &formulas, &budget).unwrap() == Answer::Unsat {
            continue;
        }
        let model = &mut |terms: &TermStore, term| solver.value(terms, term);
        let (cube, instance) = match seed % 2 {
            0 => {
                (project(&mut terms, &formulas, model, &keep, &budget).unwrap(), Default::default())
            }
            _ => project_with_indices(&mut terms, &formulas, model, &keep, 2, &budget).unwrap(),
        };
        let cube = terms.all(cube);
        let at_model = instance.substitution().apply(&mut terms, cube);
        assert!(solver.holds(&terms, at_model), "seed {seed}");
        let is_allowed = |&own: &Term| keep(own) || terms.bound_number(own).is_some();
        assert!(terms.variables_of([cube]).iter().all(is_allowed), "seed {seed}");

        // Another solver finds other points of the projection, from which the formulas must hold too.
        let mut other = Solver::new();
        let mut query = vec![cube];
        while query.len() < 5 && other.check(&mut terms, &query, &budget).unwrap() == Answer::Sat {
            let mut fixed = Substitution::default();
            for variable in kept {
                let value = other.value(&terms, variable);
                fixed.bind(variable, terms.constant(terms.sort(variable), value));
            }
            let rest: Vec<Term> =
                formulas.iter().map(|&own| fixed.apply(&mut terms, own)).collect();
            assert_eq!(
                Solver::new().check(&mut terms, &rest, &budget),
                Ok(Answer::Sat),
                "seed {seed}"
            );
            let varied = kept[query.len() - 1];
            query.push(!terms.equal(varied, fixed.image(varied).unwrap()));
        }
    }
}

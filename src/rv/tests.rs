//! Both representations against explicit search, and automata against the symbolic monitor.

use super::automaton::Edge;
use super::{Automaton, INITIAL_BELIEF, Level, Method, Monitor, Problem, Reset, Verdict};
use crate::budget::Budget;
use crate::collections::{Map, Set};
use crate::ltl::Formula;
use crate::random::Random;
use crate::source::Span;
use crate::system::{Constraint, System};
use crate::term::{Evaluator, Model, Rational, Relation, Sort, Term, Value};

const RESETS: [Reset; 6] =
    [Reset::None, Reset::None, Reset::None, Reset::None, Reset::Soft, Reset::Hard];

/// A problem with two Boolean inputs, and a number `x` that a counter may store. It is an integer
/// in `0..=2`, or else any real. Also returns conditions that can be observed.
fn random_problem(random: &mut Random, sort: Sort) -> (Problem, Vec<Term>) {
    let mut system = System::default();
    let [p, q, x] = [Sort::Bool, Sort::Bool, sort].map(|sort| system.add_input(sort));
    let at = system.add_latch(Sort::Int);
    let System { terms, first, latches, .. } = &mut system;
    let [zero, one, two, three] = [0, 1, 2, 3].map(|n| terms.integer(n));
    let count = terms.ite(*first, zero, latches[at].state);
    let raised = terms.add(count, if sort == Sort::Int { x } else { one });
    let wrapped = if random.chance(50) { terms.modulo(raised, three) } else { two };
    let is_small = terms.less(raised, three);
    let bounded = terms.ite(is_small, raised, wrapped);
    latches[at].next = terms.ite(p, bounded, count);
    let observable = vec![p, q, terms.less(x, one), terms.at_most(two, x)];
    let mut pool =
        [&observable[..], &[terms.equal(count, two), terms.less(count, x), *first]].concat();
    for _ in 0..4 {
        let [a, b] = [(); 2].map(|()| random.pick(&pool).negated_if(random.chance(50)));
        pool.push(terms.or(a, b));
    }
    let mut required: Vec<Term> = (0..random.below(3)).map(|_| *random.pick(&pool[7..])).collect();
    if sort == Sort::Int {
        required.extend([terms.at_most(zero, x), terms.at_most(x, two)]);
    }
    system
        .constraints
        .extend(required.into_iter().map(|holds| Constraint { holds, origin: Span::default() }));
    let fairness = (0..random.below(3)).map(|_| *random.pick(&pool)).collect();
    let (atoms, size) = ([*random.pick(&pool), *random.pick(&pool)], 1 + random.below(4));
    (Problem::new(system, fairness, &Formula::random(random, 2, size), &atoms), observable)
}

/// Empty before the first step.
type State = Vec<Value>;

struct Step {
    target: State,
    /// The goal, the observable conditions, and the fairness conditions.
    truths: Vec<bool>,
}

/// Every step from every reachable state, without those that have no fair future.
fn fair_graph(problem: &Problem, observable: &[Term]) -> Map<State, Vec<Step>> {
    let (system, model, mut evaluator) = (&problem.system, Model::default(), Evaluator::default());
    let watched = [&[problem.goal], observable, &problem.fairness, &[Term::TRUE]].concat();
    let (mut graph, mut pending) = (Map::<State, Vec<Step>>::default(), vec![State::new()]);
    while let Some(state) = pending.pop() {
        if graph.contains_key(&state) {
            continue;
        }
        let mut steps = Vec::new();
        for choice in 0..3_i64 << system.inputs.len() {
            let input = |at: usize| match at {
                2 => Value::Number((choice >> system.inputs.len()).into()),
                _ => Value::Bool(choice >> at & 1 == 1),
            };
            let inputs: Vec<Value> = (0..system.inputs.len()).map(input).collect();
            system.load_step(&mut evaluator, state.is_empty(), &state, &inputs);
            let mut value = |term| evaluator.value(&system.terms, &model, term);
            if choice & 4 == 0 && system.constraints.iter().all(|c| value(c.holds).is_true()) {
                let target: State = system.latches.iter().map(|latch| value(latch.next)).collect();
                pending.push(target.clone());
                steps.push(Step {
                    target,
                    truths: watched.iter().map(|&t| value(t).is_true()).collect(),
                });
            }
        }
        graph.insert(state, steps);
    }
    loop {
        let before: usize = graph.values().map(Vec::len).sum();
        for condition in 1 + observable.len()..watched.len() {
            let mut reaching: Set<State> = Set::default();
            let leads = |step: &Step, reaching: &Set<State>| {
                step.truths[condition] || reaching.contains(&step.target)
            };
            while let Some((state, _)) = graph.iter().find(|(state, steps)| {
                !reaching.contains(*state) && steps.iter().any(|step| leads(step, &reaching))
            }) {
                reaching.insert(state.clone());
            }
            graph
                .values_mut()
                .for_each(|steps| steps.retain(|step| reaching.contains(&step.target)));
        }
        if graph.values().map(Vec::len).sum::<usize>() == before {
            return graph;
        }
    }
}

/// For each condition, its value if it is observed.
fn random_observation(random: &mut Random, count: usize, percent: usize) -> Vec<Option<bool>> {
    (0..count).map(|_| Some(random.chance(40)).filter(|_| random.chance(percent))).collect()
}

fn literals(observable: &[Term], seen: &[Option<bool>]) -> Vec<Term> {
    observable
        .iter()
        .zip(seen)
        .filter_map(|(term, seen)| Some(term.negated_if(!(*seen)?)))
        .collect()
}

#[test]
fn verdicts_match_explicit_search() {
    let (budget, mut random, mut met) = (&Budget::unlimited(), Random::new(8), Set::default());
    for round in 0..120 {
        let (problem, observable) = random_problem(&mut random, Sort::Int);
        let graph = fair_graph(&problem, &observable);
        let method = if round % 3 == 0 { Method::Formulas } else { Method::Diagrams };
        let mut space = problem.space(method, budget).unwrap();
        let (mut belief, mut sides) = (INITIAL_BELIEF, [Set::default(), Set::default()]);
        for step in 0..20 {
            let (seen, reset) = (random_observation(&mut random, 4, 40), *random.pick(&RESETS));
            let is_fresh = step == 0 || reset == Reset::Hard;
            let history =
                if is_fresh { Set::from_iter([State::new()]) } else { &sides[0] | &sides[1] };
            sides = [0, 1].map(|side| {
                let is_judged = is_fresh || reset == Reset::Soft;
                let steps =
                    if is_judged { &history } else { &sides[side] }.iter().flat_map(|s| &graph[s]);
                let fits = |step: &&Step| {
                    (!is_judged || step.truths[0] == (side == 0))
                        && seen
                            .iter()
                            .zip(&step.truths[1..])
                            .all(|(seen, &is)| seen.is_none_or(|s| s == is))
                };
                steps.filter(fits).map(|step| step.target.clone()).collect()
            });
            let given = space.terms().all(literals(&observable, &seen));
            belief = space.advance(belief, given, reset, budget).unwrap();
            if random.chance(10) {
                space.forget(&mut belief, budget).unwrap();
            }
            let expected =
                [[Verdict::OutOfModel, Verdict::False], [Verdict::True, Verdict::Unknown]];
            let expected =
                expected[usize::from(!sides[0].is_empty())][usize::from(!sides[1].is_empty())];
            assert_eq!(space.verdict(belief), Some(expected), "round {round}, step {step}");
            met.insert((expected, round % 3 == 0));
        }
    }
    assert_eq!(met.len(), 8);
}

#[test]
fn hiding_real_inputs_changes_no_verdict() {
    let (budget, mut random) = (&Budget::unlimited(), Random::new(9));
    for round in 0..30 {
        let (problem, observable) = random_problem(&mut random, Sort::Real);
        let mut monitors = [Method::Diagrams, Method::Formulas]
            .map(|method| Monitor::new(problem.clone(), method, budget).unwrap());
        for letter in 0..12 {
            let (seen, reset) = (random_observation(&mut random, 2, 60), *random.pick(&RESETS));
            let bound = &Rational::from(random.between(-1, 6)) / &2.into();
            let (relation, negate) =
                (*random.pick(&[Relation::Equal, Relation::Less]), random.chance(25));
            let [hidden, direct] = monitors.each_mut().map(|monitor| {
                let observe = |terms: &mut crate::term::TermStore| {
                    let test = terms.compare_to(problem.system.inputs[2], relation, &bound);
                    terms.all(
                        [test.negated_if(negate)].into_iter().chain(literals(&observable, &seen)),
                    )
                };
                monitor.step(letter, reset, observe, budget).unwrap().unwrap()
            });
            assert_eq!(hidden, direct, "round {round}, step {letter}");
        }
    }
}

fn successor(automaton: &Automaton, location: usize, letter: usize, reset: Reset) -> usize {
    let location = if reset == Reset::Hard { 0 } else { location };
    let soft = automaton.soft_steps.get(location).filter(|_| reset == Reset::Soft);
    let digit = |position: usize| letter / automaton.radix.pow(position as u32) % automaton.radix;
    match automaton.follow(*soft.unwrap_or(&automaton.steps[location]), usize::MAX, digit) {
        Edge::Location(next) => next as usize,
        Edge::Decision(_) => unreachable!(),
    }
}

/// Whether some trace tells any two locations apart, by filling a table of pairs.
fn is_minimal(automaton: &Automaton, letters: usize) -> bool {
    let count = automaton.verdicts.len();
    let pairs = (0..count).flat_map(|a| (0..count).map(move |b| (a, b)));
    let mut alike: Set<_> =
        pairs.filter(|&(a, b)| automaton.verdicts[a] == automaton.verdicts[b]).collect();
    loop {
        let before = alike.clone();
        alike.retain(|&(a, b)| {
            let mut moves =
                (0..letters).flat_map(|letter| [(letter, Reset::None), (letter, Reset::Soft)]);
            moves.all(|(letter, reset)| {
                before.contains(&(
                    successor(automaton, a, letter, reset),
                    successor(automaton, b, letter, reset),
                ))
            })
        });
        if alike.len() == before.len() {
            return alike.len() == count;
        }
    }
}

#[test]
fn automata_are_minimal_and_agree_with_the_symbolic_monitor() {
    let (budget, mut random, mut built) = (&Budget::unlimited(), Random::new(10), 0);
    for round in 0..96 {
        let (problem, observable) =
            random_problem(&mut random, if round % 5 == 0 { Sort::Real } else { Sort::Int });
        let (level, is_ternary) = (Level::from_number(1 + round % 4).unwrap(), round % 8 < 4);
        let conditions: Vec<Option<Term>> =
            observable[..3].iter().map(|&c| random.chance(80).then_some(c)).collect();
        let method = if round % 13 == 0 { Method::Formulas } else { Method::Diagrams };
        let mut monitor = Monitor::new(problem.clone(), Method::Automatic, budget).unwrap();
        let Ok(automaton) =
            Automaton::new(problem, &conditions, (level, is_ternary), method, budget)
        else {
            assert!(monitor.is_vacuous(budget).unwrap());
            continue;
        };
        let (letters, mut location, mut standing) = (automaton.radix.pow(3), 0, None);
        assert!(automaton.verdicts.len() > 40 || is_minimal(&automaton, letters), "round {round}");
        for _ in 0..60 {
            let (letter, reset) = (random.below(letters), *random.pick(&RESETS));
            let value = |at: usize| match letter / automaton.radix.pow(at as u32) % automaton.radix
            {
                0 if is_ternary => None,
                digit => conditions[at].map(|_| digit == 1),
            };
            let given = literals(&observable, &[0, 1, 2].map(value));
            let meant = match (level, reset) {
                (_, Reset::Hard) | (Level::Resettable, _) => reset,
                (Level::Recurrent, _) => Reset::Soft,
                _ => Reset::None,
            };
            let verdict = monitor
                .step(letter as u64, meant, |terms| terms.all(given), budget)
                .unwrap()
                .unwrap();
            let verdict = standing.filter(|_| reset != Reset::Hard).unwrap_or(verdict);
            standing =
                Some(verdict).filter(|_| level == Level::Conclusive && verdict != Verdict::Unknown);
            location = successor(&automaton, location, letter, reset);
            assert_eq!(automaton.verdicts[location], verdict, "round {round}");
        }
        built += 1;
    }
    assert!(built > 60);
}

//! Random finite contracts, against a solver that lists every state.

use super::finite::{Expr, Formulas, Kind, PRELUDE, declarations, valuations};
use super::load;
use crate::analysis::{
    CheckOptions, ContractCheck, Deadlock, Element, LoadOptions, Party, RealizeOptions, Value,
    Verdict,
};
use crate::budget::Budget;
use crate::mc::realize::Realizability;
use crate::random::Random;

const INPUTS: usize = 2;

/// The values at the step before, by position among all valuations; none at the first step.
type State = Option<usize>;

struct Game {
    kinds: Vec<Kind>,
    assumptions: Vec<Expr>,
    guarantees: Vec<Expr>,
    valuations: Vec<Vec<usize>>,
    /// How many consecutive valuations share their inputs.
    outputs: usize,
}

impl Game {
    fn new(random: &mut Random) -> Game {
        let palette =
            [Kind::Bool, *random.pick(&[Kind::Bool, Kind::Range, Kind::Enum, Kind::Word])];
        let mut kinds: Vec<Kind> = (0..4).map(|_| *random.pick(&palette)).collect();
        kinds.extend(random.chance(30).then_some(Kind::Bool));
        let counts = [random.below(3), 2 + random.below(3)];
        let mut formulas = |count, present| -> Vec<Expr> {
            let mut formulas = Formulas { random, kinds: &kinds, present };
            let either = |_| Expr::Binary("or", [formulas.formula(1), formulas.formula(0)].into());
            (0..count).map(either).collect()
        };
        let (assumptions, guarantees) = (formulas(counts[0], INPUTS), formulas(counts[1], 5));
        let outputs = kinds[INPUTS..].iter().map(|kind| kind.size()).product();
        Game { valuations: valuations(&kinds), kinds, assumptions, guarantees, outputs }
    }

    fn text(&self) -> String {
        let assumptions = self.assumptions.iter().map(|holds| format!("assume {holds};\n"));
        let guarantees = self.guarantees.iter().enumerate();
        let guarantees = guarantees.map(|(at, holds)| format!("guarantee \"{at}\" {holds};\n"));
        format!(
            "{PRELUDE}node imported n({}) returns ({});\ncon\n{}noc",
            declarations(&self.kinds, 0..INPUTS),
            declarations(&self.kinds, INPUTS..self.kinds.len()),
            assumptions.chain(guarantees).collect::<String>()
        )
    }

    fn holds(&self, formula: &Expr, state: State, step: usize) -> bool {
        formula.holds(state.map(|before| &self.valuations[before][..]), &self.valuations[step])
    }

    fn keeps(&self, guarantees: &[usize], state: State, step: usize) -> bool {
        guarantees.iter().all(|&guarantee| self.holds(&self.guarantees[guarantee], state, step))
    }

    /// The steps with the same inputs as `step`.
    fn responses(&self, step: usize) -> std::ops::Range<usize> {
        let first = step - step % self.outputs;
        first..first + self.outputs
    }

    /// For each move that the assumptions allow, the steps that then keep `guarantees`.
    fn moves(&self, guarantees: &[usize], state: State) -> Vec<Vec<usize>> {
        let firsts = (0..self.valuations.len()).step_by(self.outputs);
        let allowed = firsts.filter(|&s| self.assumptions.iter().all(|a| self.holds(a, state, s)));
        let answers = |first| self.responses(first).filter(|&s| self.keeps(guarantees, state, s));
        allowed.map(|first| answers(first).collect()).collect()
    }

    /// The greatest set of states whose moves pass `test`, with the start as its last.
    fn fixpoint(&self, guarantees: &[usize], test: fn(&[bool]) -> bool) -> Vec<bool> {
        let states = (0..self.valuations.len()).map(Some).chain([None]);
        let moves: Vec<_> = states.map(|state| self.moves(guarantees, state)).collect();
        let mut good = vec![true; moves.len()];
        loop {
            let answered = |steps: &Vec<usize>| steps.iter().any(|&step| good[step]);
            let passes =
                |own: &Vec<Vec<usize>>| test(&own.iter().map(answered).collect::<Vec<_>>());
            let next: Vec<bool> = moves.iter().map(passes).collect();
            if next == good {
                return good;
            }
            good = next;
        }
    }

    fn viable(&self, guarantees: &[usize]) -> Vec<bool> {
        self.fixpoint(guarantees, |answered| answered.iter().all(|&a| a))
    }

    /// The states that runs keeping `guarantees` reach, by the length of the shortest.
    fn layers(&self, guarantees: &[usize]) -> Vec<Vec<State>> {
        let (mut layers, mut seen) = (vec![vec![None]], vec![false; self.valuations.len()]);
        while let Some(last) = layers.last().filter(|last| !last.is_empty()) {
            let next = last.iter().flat_map(|&state| self.moves(guarantees, state).concat());
            let next = next.filter(|&step| !std::mem::replace(&mut seen[step], true));
            layers.push(next.map(Some).collect());
        }
        layers
    }

    fn is_environment_realizable(&self) -> bool {
        let mut good = vec![true; self.valuations.len() + 1];
        for _ in 0..good.len() {
            let states = (0..self.valuations.len()).map(Some).chain([None]);
            // The roles are swapped, so the environment sees the outputs of the same step.
            let has_move = |state| {
                let moves = self.moves(&[], state);
                (0..self.outputs).all(|outputs| moves.iter().any(|steps| good[steps[outputs]]))
            };
            let next: Vec<bool> = states.map(has_move).collect();
            if std::mem::replace(&mut good, next) == good {
                break;
            }
        }
        good[self.valuations.len()]
    }

    /// The valuation at one step of a deadlock.
    fn step(&self, deadlock: &Deadlock, step: usize) -> usize {
        let streams = &deadlock.trace.nodes[0].streams;
        let value = |variable: usize| {
            let stream = streams.iter().find(|s| s.name == format!("v{variable}")).unwrap();
            match stream.values[step].as_ref().unwrap() {
                Value::Bool(truth) => usize::from(*truth),
                other => other.to_string().trim_start_matches('C').parse().unwrap(),
            }
        };
        let values: Vec<usize> = (0..self.kinds.len()).map(value).collect();
        self.valuations.iter().position(|own| *own == values).unwrap()
    }

    fn check_deadlock(&self, group: &[usize], deadlock: &Deadlock) {
        let is_stuck = |&state: &State| self.moves(group, state).iter().any(Vec::is_empty);
        let shortest = self.layers(group).iter().position(|layer| layer.iter().any(is_stuck));
        let last = deadlock.trace.steps - 1;
        assert_eq!(shortest, Some(last));
        let (state, end) =
            (last.checked_sub(1).map(|s| self.step(deadlock, s)), self.step(deadlock, last));
        let can_keep = |set: &[usize]| self.responses(end).any(|step| self.keeps(set, state, step));
        let conflict = numbers(&deadlock.conflict);
        assert!(!can_keep(&conflict));
        for spared in 0..conflict.len() {
            assert!(can_keep(&[&conflict[..spared], &conflict[spared + 1..]].concat()));
        }
        let broken =
            |step| (0..self.guarantees.len()).filter(move |&g| !self.keeps(&[g], state, step));
        assert_eq!(broken(end).collect::<Vec<_>>(), numbers(&deadlock.violated));
        let fewest = self.responses(end).map(|step| broken(step).count()).min();
        assert_eq!(fewest, Some(deadlock.violated.len()));
    }

    /// The printed expression must pick the viable states among the reachable ones.
    fn check_viable(&self, all: &[usize], expression: &str) {
        let (viable, reached) = (self.viable(all), self.layers(all).concat());
        let set = |is_viable: bool| -> String {
            let states = reached.iter().flatten().filter(|&&state| viable[state] == is_viable);
            let literals = |&state: &usize| {
                let values = self.valuations[state].iter().zip(&self.kinds).enumerate();
                let tests = values
                    .map(|(v, (&value, kind))| format!(" and v{v} = {}", kind.literal(value)));
                format!(" or (true{})", tests.collect::<String>())
            };
            states.map(literals).collect()
        };
        let text = format!(
            "{PRELUDE}node n({}) returns (); var ok: bool; let ok = {expression};
             check false{} => ok; check false{} => not ok; tel",
            declarations(&self.kinds, 0..self.kinds.len()),
            set(true),
            set(false)
        );
        let model = load(&text, &LoadOptions::default());
        let properties = model.check(&CheckOptions::default(), &Budget::unlimited(), &mut |_| {});
        assert!(properties.iter().all(|property| property.verdict == Verdict::Valid), "{text}");
    }

    fn compare(&self, check: &ContractCheck) {
        let answer =
            |is_won| if is_won { Realizability::Realizable } else { Realizability::Unrealizable };
        if check.party == Party::Environment {
            return assert_eq!(check.verdict, answer(self.is_environment_realizable()));
        }
        let (all, start): (Vec<usize>, _) =
            ((0..self.guarantees.len()).collect(), self.valuations.len());
        assert_eq!(check.verdict, answer(self.viable(&all)[start]));
        if check.verdict == Realizability::Realizable {
            return self.check_viable(&all, check.viable.as_ref().unwrap());
        }
        let endless = self.fixpoint(&all, |answered| answered.iter().any(|&a| a));
        assert_eq!(check.satisfiable, Some(endless[start]));
        for group in &check.groups {
            let guarantees = numbers(&group.duties);
            assert_eq!(group.verdict, answer(self.viable(&guarantees)[start]));
            if group.verdict == Realizability::Unrealizable {
                self.check_deadlock(
                    &guarantees,
                    group.deadlock.as_ref().unwrap().as_ref().unwrap(),
                );
            }
        }
    }
}

/// The numbers in the guarantees' names. The types of outputs have none.
fn numbers(guarantees: &[Element]) -> Vec<usize> {
    guarantees.iter().filter_map(|guarantee| guarantee.name.parse().ok()).collect()
}

#[test]
fn realizability_agrees_with_an_explicit_game_solver() {
    let (mut realizable, mut late_deadlocks, mut traps) = (0, 0, 0);
    let options = RealizeOptions { viable_states: true, ..RealizeOptions::default() };
    for seed in 0..400 {
        let game = Game::new(&mut Random::new(seed));
        println!("seed {seed}\n{}", game.text());
        let model = load(&game.text(), &LoadOptions::default());
        let checks = model.realize(&options, &Budget::unlimited(), &mut |_| {}).unwrap();
        checks.iter().for_each(|check| game.compare(check));
        let own = &checks[checks.len() - 1];
        realizable += usize::from(own.verdict == Realizability::Realizable);
        traps += usize::from(own.viable.as_ref().is_some_and(|viable| viable != "true"));
        late_deadlocks += usize::from(own.deadlock().is_some_and(|found| found.trace.steps > 1));
    }
    assert!(
        realizable > 80 && late_deadlocks > 20 && traps > 20,
        "{realizable} {late_deadlocks} {traps}"
    );
}

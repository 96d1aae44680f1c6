//! Generated parity problems, against the game on a finite graph. The tree is regular, and its
//! scheme hides that behind functions of order up to three.

use lustrate::higher_order::Mode;

use super::evidence::{Certified, seeds};
use crate::random::Random;

const NODES: usize = 4;
const STATES: usize = 3;
const TERMINALS: usize = 2;
const PRIORITIES: usize = 5;

/// Ways to write the terminal `T` with the children `L` and `R`.
const DISGUISES: [&str; 6] = [
    "T L R",
    "Flip T R L",
    "Apply (T L) R",
    "With (Flip T R) (Pass L)",
    "Twice Id (T (First L R) R)",
    "Again Id (Apply (T L) (Id R))",
];

const HELPERS: &str = "Flip f x y -> f y x. Apply f x -> f x. With f g -> g f. Pass x f -> f x.
    Twice f x -> f (f x). Id x -> x. First x y -> x. Again f x -> Use Twice f x. Use h f -> h f.";

#[derive(Clone, Copy)]
struct Node {
    terminal: usize,
    children: [usize; 2],
    disguise: usize,
}

/// Two moves, each to a child in a state.
#[derive(Clone, Copy)]
struct Transition {
    is_and: bool,
    moves: [(usize, usize); 2],
}

struct Game {
    nodes: [Node; NODES],
    transitions: [[Transition; TERMINALS]; STATES],
    priorities: [usize; STATES],
}

impl Game {
    fn new(random: &mut Random) -> Game {
        let nodes = [0; NODES].map(|_| Node {
            terminal: random.below(TERMINALS),
            children: [0; 2].map(|_| random.below(NODES)),
            disguise: random.below(DISGUISES.len()),
        });
        let mut transition = |_| Transition {
            is_and: random.below(2) == 0,
            moves: [0; 2].map(|_| (random.below(2), random.below(STATES))),
        };
        let transitions = [0; STATES].map(|_| [0; TERMINALS].map(&mut transition));
        Game { nodes, transitions, priorities: [0; STATES].map(|_| random.below(PRIORITIES)) }
    }

    fn text(&self) -> String {
        let mut text = "%HORS\n".to_owned();
        for (number, node) in self.nodes.iter().enumerate() {
            let body = DISGUISES[node.disguise].replace("T ", &format!("t{} ", node.terminal));
            let body = body.replace('L', &format!("N{}", node.children[0]));
            text += &format!(
                "N{number} -> {}.\n",
                body.replace('R', &format!("N{}", node.children[1]))
            );
        }
        text += &format!("{HELPERS}\n%APT\ninitial state: q0\ntransitions:\n");
        for (state, transitions) in self.transitions.iter().enumerate() {
            for (terminal, own) in transitions.iter().enumerate() {
                let moves = own.moves.map(|(child, next)| format!("({}, q{next})", child + 1));
                let formula = moves.join(if own.is_and { " \\land " } else { " \\lor " });
                text += &format!("q{state} t{terminal} -> {formula}.\n");
            }
        }
        let priorities =
            self.priorities.iter().zip(0..).map(|(own, q)| format!("q{q} -> {own}.\n"));
        text + "priorities:\n" + &priorities.collect::<String>()
    }

    /// A bit for each node and state that the automaton wins, with `sets` for the larger priorities.
    fn won(&self, levels: usize, sets: &mut [u32; PRIORITIES]) -> u32 {
        let Some(priority) = levels.checked_sub(1) else {
            let wins = |&position: &usize| {
                let (node, state) = (self.nodes[position / STATES], position % STATES);
                let Transition { is_and, moves } = self.transitions[state][node.terminal];
                let set = sets[self.priorities[state]];
                let won =
                    moves.map(|(child, q)| set >> (node.children[child] * STATES + q) & 1 == 1);
                won.contains(&!is_and) != is_and
            };
            return (0..NODES * STATES).filter(wins).map(|position| 1 << position).sum();
        };
        sets[priority] = if priority % 2 == 0 { u32::MAX } else { 0 };
        loop {
            let next = self.won(priority, sets);
            if std::mem::replace(&mut sets[priority], next) == next {
                return next;
            }
        }
    }

    /// The checked verdict, which must be the true one.
    fn decided(&self) -> Certified {
        let text = self.text();
        let certified = Certified::of(&text, Mode::Game).unwrap_or_else(|| panic!("{text}"));
        assert_eq!(certified.holds, self.won(PRIORITIES, &mut [0; PRIORITIES]) & 1 == 1, "{text}");
        certified
    }
}

#[test]
fn verdicts_are_true_and_strategies_fail_where_other_priorities_change_them() {
    let mut changed = 0;
    let all = seeds(100);
    for seed in all.clone() {
        let random = &mut Random::new(seed);
        let mut game = Game::new(random);
        let first = game.decided();
        game.priorities[random.below(STATES)] = random.below(PRIORITIES);
        let second = game.decided();
        if first.holds != second.holds {
            let is_sound = second.rejects_evidence_of(&first) && first.rejects_evidence_of(&second);
            assert!(is_sound, "{}", game.text());
            changed += 1;
        }
    }
    assert!(changed > all.end / 12, "{changed}");
}

//! Searches for a continuation that reaches goals, whatever came before it.
//!
//! A candidate is a few *phases*, in each of which every atom is constant or left open, and of
//! which the last never ends. A formula is evaluated on it as sets of positions, so the lengths of
//! windows cost nothing. Every part is taken to be unknown before position 0.

use super::future::Goal;
use crate::ltl::{Core, Interval, Part, Timed};
use crate::random::Random;

const TRIES: usize = 1500;
const MOST_PHASES: usize = 4;
/// Longer than any sum of windows. It is even, so a phase of this length can alternate two rows.
const LONG: i128 = 1 << 64;
const INFINITY: i128 = 1 << 100;

#[derive(Clone)]
pub struct Phase {
    /// If not, it is one step.
    pub is_long: bool,
    /// By atom.
    pub letter: Vec<Option<bool>>,
}

/// Positions, as ranges with both ends included, in order and apart.
#[derive(Clone, Default)]
struct Positions(Vec<(i128, i128)>);

fn moved(position: i128, distance: i128) -> i128 {
    if position.abs() == INFINITY { position } else { position + distance }
}

impl Positions {
    fn new(ranges: impl IntoIterator<Item = (i128, i128)>) -> Positions {
        let mut ranges: Vec<_> = ranges.into_iter().filter(|(start, end)| start <= end).collect();
        ranges.sort_unstable();
        ranges.dedup_by(|(start, end), (_, kept_end)| {
            let touches = *start <= *kept_end + 1;
            if touches {
                *kept_end = (*kept_end).max(*end);
            }
            touches
        });
        Positions(ranges)
    }

    fn ranges(&self) -> impl Iterator<Item = (i128, i128)> {
        self.0.iter().copied()
    }

    fn complement(&self) -> Positions {
        let starts = [-INFINITY].into_iter().chain(self.ranges().map(|(_, end)| end + 1));
        let ends = self.ranges().map(|(start, _)| start - 1).chain([INFINITY]);
        Positions::new(starts.zip(ends))
    }

    fn intersection(&self, other: &Positions) -> Positions {
        let overlaps =
            |(a, b): (i128, i128)| other.ranges().map(move |(c, d)| (a.max(c), b.min(d)));
        Positions::new(self.ranges().flat_map(overlaps))
    }

    fn shifted(&self, distance: i128) -> Positions {
        Positions::new(
            self.ranges().map(|(start, end)| (moved(start, distance), moved(end, distance))),
        )
    }

    fn mirrored(&self) -> Positions {
        Positions::new(self.ranges().map(|(start, end)| (-end, -start)))
    }

    /// Where `self U[window] goal` holds.
    fn until(&self, window: Interval, goal: &Positions) -> Positions {
        let mut ranges = if window.near == 0 { goal.0.clone() } else { Vec::new() };
        for (start, end) in self.ranges() {
            for (first, last) in goal.intersection(&Positions(vec![(start, moved(end, 1))])).0 {
                let earliest = window.far.map_or(-INFINITY, |far| moved(first, -i128::from(far)));
                ranges.push((earliest.max(start), moved(last, -i128::from(window.near)).min(end)));
            }
        }
        Positions::new(ranges)
    }
}

/// Where each part of a formula surely holds, and where it surely fails.
struct Evaluation(Vec<[Positions; 2]>);

impl Evaluation {
    fn new(formula: &Timed, cone: &[usize], phases: &[Phase]) -> Evaluation {
        let mut this = Evaluation(vec![Default::default(); formula.nodes().len()]);
        let word = Positions(vec![(0, INFINITY)]);
        for &position in cone {
            let node = formula.nodes()[position];
            let surely =
                apply(node, |part| this.surely(part).clone(), |atom| with(phases, atom, true));
            let possibly = apply(
                node,
                |part| this.surely(!part).complement(),
                |atom| with(phases, atom, false).complement(),
            );
            this.0[position] = [surely, possibly.complement()].map(|set| set.intersection(&word));
        }
        this
    }

    fn surely(&self, part: Part) -> &Positions {
        &self.0[part.position][usize::from(part.is_negated)]
    }
}

/// Where `node` holds. Every operator grows with its operands.
fn apply(
    node: Core,
    of: impl Fn(Part) -> Positions,
    atom: impl Fn(usize) -> Positions,
) -> Positions {
    match node {
        Core::True => Positions::default().complement(),
        Core::Atom(number) => atom(number),
        Core::And(a, b) => of(a).intersection(&of(b)),
        Core::Next(steps, a) => of(a).shifted(-i128::from(steps)),
        Core::Previous(steps, a) => of(a).shifted(steps.into()),
        Core::Until(window, a, b) => of(a).until(window, &of(b)),
        Core::Since(window, a, b) => of(a).mirrored().until(window, &of(b).mirrored()).mirrored(),
    }
}

/// Where `atom` is given this value.
fn with(phases: &[Phase], atom: usize, value: bool) -> Positions {
    let mut ranges = Vec::new();
    let mut start = 0;
    for (at, phase) in phases.iter().enumerate() {
        let length = if phase.is_long { LONG } else { 1 };
        let end = if at + 1 == phases.len() { INFINITY } else { start + length - 1 };
        ranges.extend((phase.letter[atom] == Some(value)).then_some((start, end)));
        start += length;
    }
    Positions::new(ranges)
}

/// What a continuation has to do.
pub struct Search<'a> {
    pub formula: &'a Timed,
    /// By atom: whether a phase may give it a value.
    pub is_free: &'a [bool],
    /// One goal of each list has to come.
    pub goals: &'a [Vec<Goal>],
    /// Whether they have to come for ever, in a single phase.
    pub is_steady: bool,
}

impl Search<'_> {
    /// Continuations that reach the goals, with as many atoms left open as can be.
    pub fn witnesses(&self) -> impl Iterator<Item = Vec<Phase>> {
        let cone = self.formula.cone(self.goals.iter().flatten().map(|goal| goal.part));
        let mut random = Random::new(0);
        (0..TRIES).filter_map(move |attempt| {
            let count = if self.is_steady { 1 } else { 1 + attempt % MOST_PHASES };
            let mut phases: Vec<Phase> = (1..=count)
                .map(|number| Phase {
                    is_long: number == count || random.chance(40),
                    letter: self
                        .is_free
                        .iter()
                        .map(|free| free.then(|| random.chance(50)))
                        .collect(),
                })
                .collect();
            if !self.succeeds(&cone, &phases) {
                return None;
            }
            for (phase, atom) in
                (0..count).flat_map(|p| (0..self.is_free.len()).map(move |a| (p, a)))
            {
                let value = phases[phase].letter[atom].take();
                if value.is_some() && !self.succeeds(&cone, &phases) {
                    phases[phase].letter[atom] = value;
                }
            }
            Some(phases)
        })
    }

    fn succeeds(&self, cone: &[usize], phases: &[Phase]) -> bool {
        let evaluation = Evaluation::new(self.formula, cone, phases);
        let comes = |goal: &Goal| {
            let last = evaluation.surely(goal.part).ranges().last();
            last.is_some_and(|(_, end)| !self.is_steady || end == INFINITY)
        };
        self.goals.iter().all(|options| options.iter().any(comes))
    }
}

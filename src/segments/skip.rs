//! Takes the steps of some segments, and finds the cycles among them that can be skipped.
//!
//! Invariant: a cycle is skipped only after two rounds of it have been taken, and only as far as
//! `steady` allows.

use super::{Machine, Operation, Segment, State, steady};

/// The most stretches that make up one repetition which [`run`] finds by itself, as it must when
/// a prescaler or a blinker turns under inputs that are held.
const LONGEST_CYCLE: usize = 48;
/// A stretch with more operations than this is never skipped, which bounds the memory.
const MOST_OPERATIONS: usize = 1 << 18;

/// Takes the steps of `plan`. Those that were taken, even before a halt, are added to `taken`,
/// where every repetition is a steady one.
pub fn run<M: Machine>(
    machine: &mut M,
    plan: &[Segment],
    taken: &mut Vec<Segment>,
) -> Result<(), M::Halt> {
    let mut record = Record { segments: std::mem::take(taken), operations: None };
    let outcome = follow(machine, plan, &mut record);
    *taken = record.segments;
    outcome
}

/// Steps that have been taken.
struct Record<Number> {
    segments: Vec<Segment>,
    /// Absent once it is clear that these steps will not be skipped.
    operations: Option<Vec<Operation<Number>>>,
}

impl<Number> Record<Number> {
    fn new() -> Self {
        Record { segments: Vec::new(), operations: Some(Vec::new()) }
    }

    fn append(&mut self, later: Record<Number>) {
        self.segments.extend(later.segments);
        match (&mut self.operations, later.operations) {
            (Some(own), Some(more)) if own.len() + more.len() <= MOST_OPERATIONS => {
                own.extend(more)
            }
            _ => self.operations = None,
        }
    }
}

/// Some whole passes through the body of a repetition.
struct Stretch<M: Machine> {
    before: State<M::Mode, M::Number>,
    passes: u64,
    record: Record<M::Number>,
}

fn follow<M: Machine>(
    machine: &mut M,
    plan: &[Segment],
    record: &mut Record<M::Number>,
) -> Result<(), M::Halt> {
    for segment in plan {
        match segment {
            Segment::Step(listed) => {
                let mut operations = Vec::new();
                machine.step(*listed, &mut operations)?;
                let segments = vec![segment.clone()];
                record.append(Record { segments, operations: Some(operations) });
            }
            Segment::Repeat { count, body } => repeat(machine, body, *count, record)?,
        }
    }
    Ok(())
}

fn repeat<M: Machine>(
    machine: &mut M,
    body: &[Segment],
    count: u64,
    record: &mut Record<M::Number>,
) -> Result<(), M::Halt> {
    let mut recent: Vec<Stretch<M>> = Vec::new();
    let mut passes_left = count;
    let mut outcome = Ok(());
    while passes_left > 0 && outcome.is_ok() {
        let mut pass = Stretch { before: machine.state(), passes: 1, record: Record::new() };
        outcome = follow(machine, body, &mut pass.record);
        recent.push(pass);
        passes_left -= 1;
        while outcome.is_ok()
            && let Some(skipped) = skip(machine, &mut recent, passes_left)
        {
            passes_left -= skipped;
        }
        if recent.len() > 2 * LONGEST_CYCLE {
            record.append(recent.remove(0).record);
        }
    }
    recent.into_iter().for_each(|stretch| record.append(stretch.record));
    outcome
}

/// If the `recent` stretches end in two rounds of one cycle, skips as many more rounds as go alike
/// and fit in `passes_left`. Returns the number of passes skipped.
fn skip<M: Machine>(
    machine: &mut M,
    recent: &mut Vec<Stretch<M>>,
    passes_left: u64,
) -> Option<u64> {
    let now = machine.state();
    let cycle = |size: usize| {
        let start = recent.len() - 2 * size;
        let (first, second) = recent[start..].split_at(size);
        let drift = steady::drift([&first[0].before, &second[0].before, &now])?;
        if !segments_of(first).eq(segments_of(second)) {
            return None;
        }
        let passes: u64 = first.iter().map(|stretch| stretch.passes).sum();
        let operations = [operations_of(first)?, operations_of(second)?];
        let rounds = steady::rounds_alike(&operations).min(2 + passes_left / passes);
        let summary = (rounds > 2).then(|| steady::summary(&operations, &drift, rounds))?;
        let body = segments_of(first).cloned().collect();
        let segments = vec![Segment::Repeat { count: rounds, body }];
        Some(Leap {
            start,
            drift,
            rounds,
            passes,
            record: Record { segments, operations: Some(summary) },
        })
    };
    let Leap { start, drift, rounds, passes, record } = (1..=recent.len() / 2).find_map(cycle)?;
    machine.set_numbers(steady::moved(&recent[start].before.numbers, &drift, rounds));
    recent.truncate(start + 1);
    recent[start].passes = rounds * passes;
    recent[start].record = record;
    Some((rounds - 2) * passes)
}

/// A cycle that begins with the stretch at `start`, and goes round steadily.
struct Leap<Number> {
    start: usize,
    /// What one round adds to the numbers of the state.
    drift: Vec<Number>,
    rounds: u64,
    /// The passes in one round.
    passes: u64,
    record: Record<Number>,
}

fn segments_of<M: Machine>(stretches: &[Stretch<M>]) -> impl Iterator<Item = &Segment> {
    stretches.iter().flat_map(|stretch| &stretch.record.segments)
}

fn operations_of<M: Machine>(stretches: &[Stretch<M>]) -> Option<Vec<&Operation<M::Number>>> {
    let mut all = Vec::new();
    for stretch in stretches {
        all.extend(stretch.record.operations.as_ref()?);
    }
    Some(all)
}

//! The transitions as one array, which is read in stages.
//!
//! Each stage looks at a few neighbouring digits of the input. It adds their value to the offset
//! of a row, and finds there the offset of a row of the next stage, or in the end a location. The
//! rows of the first stage come first: one for each location, and again for soft resets.

use crate::budget::Stop;
use crate::collections::Map;
use crate::rv::Automaton;
use crate::rv::automaton::{Edge, TOO_LARGE};

/// Stages are as wide as a table of this size allows.
const PREFERRED_ENTRIES: usize = 1 << 14;
const MOST_ENTRIES: usize = 1 << 22;

/// Digits from `first` on, within one word.
#[derive(Clone, Copy)]
pub struct Stage {
    pub first: usize,
    pub count: usize,
    /// The length of a row.
    pub size: usize,
}

pub struct Table {
    /// There is at least one.
    pub stages: Vec<Stage>,
    pub entries: Vec<usize>,
}

/// How many digits fit in a word of 31 bits.
pub fn digits_per_word(radix: usize) -> usize {
    if radix == 2 { 31 } else { 19 }
}

impl Table {
    pub fn new(automaton: &Automaton) -> Result<Table, Stop> {
        let widths: &[usize] = if automaton.radix == 2 { &[8, 4, 2] } else { &[5, 3, 2] };
        let wide =
            widths.iter().find_map(|&width| Table::of_width(automaton, width, PREFERRED_ENTRIES));
        wide.or_else(|| Table::of_width(automaton, 1, MOST_ENTRIES)).ok_or(TOO_LARGE)
    }

    fn of_width(automaton: &Automaton, width: usize, most: usize) -> Option<Table> {
        let (stages, radix) = (stages(automaton, width), automaton.radix);
        let mut rows: Vec<Edge> = [&automaton.steps[..], &automaton.soft_steps].concat();
        let mut entries = Vec::new();
        for (at, &Stage { first, count, size }) in stages.iter().enumerate() {
            let end = Some(entries.len() + rows.len() * size).filter(|&end| end <= most)?;
            let (mut later_rows, mut offsets) = (Vec::new(), Map::default());
            for (&row, value) in
                rows.iter().flat_map(|row| (0..size).map(move |value| (row, value)))
            {
                let digit = |position: usize| value / radix.pow((position - first) as u32) % radix;
                entries.push(
                    match (automaton.follow(row, first + count, digit), stages.get(at + 1)) {
                        (Edge::Location(location), None) => location as usize + 1,
                        (edge, later) => *offsets.entry(edge).or_insert_with(|| {
                            later_rows.push(edge);
                            end + (later_rows.len() - 1) * later.map_or(0, |stage| stage.size)
                        }),
                    },
                );
            }
            rows = later_rows;
        }
        Some(Table { stages, entries })
    }
}

/// Covers the positions that matter.
fn stages(automaton: &Automaton, width: usize) -> Vec<Stage> {
    let mut positions: Vec<usize> = automaton.decisions.iter().map(|d| d.position).collect();
    positions.sort_unstable();
    positions.dedup();
    let word = |position: usize| position / digits_per_word(automaton.radix);
    let mut stages = vec![Stage { first: *positions.first().unwrap_or(&0), count: 0, size: 1 }];
    for position in positions {
        let open = stages
            .pop_if(|last| position < last.first + width && word(position) == word(last.first));
        let first = open.map_or(position, |stage| stage.first);
        let count = position + 1 - first;
        stages.push(Stage { first, count, size: automaton.radix.pow(count as u32) });
    }
    stages
}

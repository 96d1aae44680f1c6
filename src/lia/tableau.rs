//! The sparse matrix of the simplex method.
//!
//! Each row says `basic = Σ coefficient * non-basic`, and is named by its basic unknown. Rows and
//! columns point into each other, so that an entry is added or removed in constant time, and one
//! scratch array finds an unknown in the row being changed. No coefficient is zero.
//!
//! A pivot on long numbers can take seconds, so it is done row by row and may be left unfinished.
//! Until it is finished, only unknowns may be added.

use crate::budget::{Budget, Stop};
use crate::term::Rational;

const ABSENT: u32 = u32::MAX;

/// A variable of the arithmetic solver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Unknown(pub(super) u32);

impl Unknown {
    #[inline]
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

/// One summand of a row.
#[derive(Clone)]
pub struct Entry {
    pub unknown: Unknown,
    pub coefficient: Rational,
    position_in_column: u32,
}

/// Where an unknown occurs.
#[derive(Clone, Copy)]
pub struct Occurrence {
    pub basic: Unknown,
    position_in_row: u32,
}

#[derive(Default)]
pub struct Tableau {
    /// By unknown; empty unless it is basic.
    rows: Vec<Vec<Entry>>,
    /// By unknown; empty unless it is non-basic.
    columns: Vec<Vec<Occurrence>>,
    /// By unknown: its position in the open row. All `ABSENT` between operations.
    positions: Vec<u32>,
    /// The basic unknown that other rows still mention, and the work of adding its row to one.
    unfinished: Option<(Unknown, u64)>,
}

impl Tableau {
    pub fn add_unknown(&mut self) -> Unknown {
        self.rows.push(Vec::new());
        self.columns.push(Vec::new());
        self.positions.push(ABSENT);
        Unknown(self.rows.len() as u32 - 1)
    }

    #[inline]
    pub fn is_basic(&self, unknown: Unknown) -> bool {
        !self.rows[unknown.index()].is_empty()
    }

    #[inline]
    pub fn row(&self, basic: Unknown) -> &[Entry] {
        &self.rows[basic.index()]
    }

    #[inline]
    pub fn column(&self, unknown: Unknown) -> &[Occurrence] {
        &self.columns[unknown.index()]
    }

    #[inline]
    pub fn coefficient(&self, occurrence: Occurrence) -> &Rational {
        &self.rows[occurrence.basic.index()][occurrence.position_in_row as usize].coefficient
    }

    /// Adds the row `basic = Σ monomials`, whose unknowns may be basic. Returns the work done.
    pub fn add_row(&mut self, basic: Unknown, monomials: &[(Unknown, Rational)]) -> u64 {
        let mut work = 0;
        for (unknown, factor) in monomials {
            let source = std::mem::take(&mut self.rows[unknown.index()]);
            if source.is_empty() {
                self.accumulate(basic, *unknown, factor, &Rational::ONE);
            }
            for entry in &source {
                self.accumulate(basic, entry.unknown, factor, &entry.coefficient);
            }
            work += 1 + source.len() as u64;
            self.rows[unknown.index()] = source;
        }
        self.close_row(basic);
        work
    }

    pub fn remove_row(&mut self, basic: Unknown) {
        while let Some(last) = self.rows[basic.index()].len().checked_sub(1) {
            self.remove_entry(basic, last);
        }
    }

    /// Starts to make `entering`, which occurs in the row of `leaving`, basic in its place. Returns
    /// the work done, in which long numbers weigh more.
    pub fn start_pivot(&mut self, leaving: Unknown, entering: Unknown) -> u64 {
        let position = self.row(leaving).iter().position(|entry| entry.unknown == entering);
        let position = position.expect("the entering unknown is in the row");
        let inverse = self.remove_entry(leaving, position).reciprocal();
        let mut source = std::mem::take(&mut self.rows[leaving.index()]);
        let factor = -&inverse;
        let mut weight = 1;
        for entry in &mut source {
            entry.coefficient *= &factor;
            self.columns[entry.unknown.index()][entry.position_in_column as usize].basic = entering;
            weight += cost_of(&entry.coefficient);
        }
        self.rows[entering.index()] = source;
        self.push_entry(entering, leaving, inverse);

        self.unfinished = Some((entering, weight));
        weight
    }

    /// Finishes the last pivot, if it is not finished.
    #[inline]
    pub fn finish_pivot(&mut self, budget: &Budget) -> Result<(), Stop> {
        if let Some((entering, weight)) = self.unfinished {
            self.substitute(entering, weight, budget)?;
            self.unfinished = None;
        }
        Ok(())
    }

    /// Replaces the basic unknown `entering` by its row, wherever it occurs.
    fn substitute(&mut self, entering: Unknown, weight: u64, budget: &Budget) -> Result<(), Stop> {
        while let Some(&Occurrence { basic, position_in_row }) = self.column(entering).last() {
            let factor = self.remove_entry(basic, position_in_row as usize);
            let source = std::mem::take(&mut self.rows[entering.index()]);
            for (position, entry) in self.rows[basic.index()].iter().enumerate() {
                self.positions[entry.unknown.index()] = position as u32;
            }
            for entry in &source {
                self.accumulate(basic, entry.unknown, &factor, &entry.coefficient);
            }
            self.rows[entering.index()] = source;
            self.close_row(basic);
            budget.spend(4 + weight.max(cost_of(&factor)) + self.row(basic).len() as u64)?;
        }
        Ok(())
    }

    /// Adds `a * b * unknown` to the open row.
    #[inline]
    fn accumulate(&mut self, basic: Unknown, unknown: Unknown, a: &Rational, b: &Rational) {
        match self.positions[unknown.index()] {
            ABSENT => {
                self.positions[unknown.index()] = self.row(basic).len() as u32;
                self.push_entry(basic, unknown, a * b);
            }
            position => self.rows[basic.index()][position as usize].coefficient.add_product(a, b),
        }
    }

    /// Clears the scratch array and drops the entries that cancelled.
    fn close_row(&mut self, basic: Unknown) {
        for position in (0..self.row(basic).len()).rev() {
            let entry = &self.rows[basic.index()][position];
            self.positions[entry.unknown.index()] = ABSENT;
            if entry.coefficient.is_zero() {
                self.remove_entry(basic, position);
            }
        }
    }

    #[inline]
    fn push_entry(&mut self, basic: Unknown, unknown: Unknown, coefficient: Rational) {
        let (row, column) = (&mut self.rows[basic.index()], &mut self.columns[unknown.index()]);
        row.push(Entry { unknown, coefficient, position_in_column: column.len() as u32 });
        column.push(Occurrence { basic, position_in_row: row.len() as u32 - 1 });
    }

    #[inline]
    fn remove_entry(&mut self, basic: Unknown, position: usize) -> Rational {
        let row = &mut self.rows[basic.index()];
        let removed = row.swap_remove(position);
        if let Some(moved) = row.get(position) {
            let twin = &mut self.columns[moved.unknown.index()][moved.position_in_column as usize];
            twin.position_in_row = position as u32;
        }
        let column = &mut self.columns[removed.unknown.index()];
        column.swap_remove(removed.position_in_column as usize);
        if let Some(moved) = column.get(removed.position_in_column as usize) {
            let twin = &mut self.rows[moved.basic.index()][moved.position_in_row as usize];
            twin.position_in_column = removed.position_in_column;
        }
        removed.coefficient
    }
}

/// Roughly what one multiplication and addition with `number` costs, in units of work.
fn cost_of(number: &Rational) -> u64 {
    match number.bits() {
        0..32 if number.is_integer() => 3,
        0..32 => 12,
        bits => 8 * bits,
    }
}

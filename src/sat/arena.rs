//! Clauses of three or more literals, stored end to end in one array.
//!
//! A clause is a length, a word of metadata, and then its literals, of which the first two are
//! watched. The two header words are stored as `Lit`s so that the array has one type.

use super::Lit;

const HEADER: usize = 2;
/// In the metadata: the clause took part in a conflict since the last reduction.
const USED: u32 = 1 << 31;

/// The position of a clause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClauseRef(u32);

impl ClauseRef {
    /// Stands for a binary clause, which lives in its two watches alone.
    pub const BINARY: ClauseRef = ClauseRef(u32::MAX);
}

/// The clause store.
#[derive(Default)]
pub struct Arena {
    words: Vec<Lit>,
    learnt_count: usize,
}

impl Arena {
    /// Stores a clause. A learnt one has a glue: the number of decision levels among its literals.
    pub fn add(&mut self, literals: &[Lit], glue: Option<u32>) -> ClauseRef {
        let clause = ClauseRef(self.words.len() as u32);
        self.learnt_count += usize::from(glue.is_some());
        self.words.extend([Lit(literals.len() as u32), Lit(glue.map_or(0, |glue| glue.max(1)))]);
        self.words.extend_from_slice(literals);
        clause
    }

    /// The size of the store, in words.
    pub fn size(&self) -> usize {
        self.words.len()
    }

    /// How many of the clauses are learnt.
    pub fn learnt_count(&self) -> usize {
        self.learnt_count
    }

    #[inline]
    pub fn literals(&self, clause: ClauseRef) -> &[Lit] {
        let start = clause.0 as usize + HEADER;
        &self.words[start..start + self.words[clause.0 as usize].index()]
    }

    #[inline]
    pub fn literals_mut(&mut self, clause: ClauseRef) -> &mut [Lit] {
        let start = clause.0 as usize + HEADER;
        let length = self.words[clause.0 as usize].index();
        &mut self.words[start..start + length]
    }

    /// The glue, if the clause is learnt.
    pub fn glue(&self, clause: ClauseRef) -> Option<u32> {
        Some(self.words[clause.0 as usize + 1].0 & !USED).filter(|&glue| glue > 0)
    }

    pub fn is_used(&self, clause: ClauseRef) -> bool {
        self.words[clause.0 as usize + 1].0 & USED != 0
    }

    #[inline]
    pub fn mark_used(&mut self, clause: ClauseRef) {
        self.words[clause.0 as usize + 1].0 |= USED;
    }

    /// Every clause, oldest first.
    pub fn clauses(&self) -> impl Iterator<Item = ClauseRef> + '_ {
        let mut position = 0;
        std::iter::from_fn(move || {
            let clause = ClauseRef(position as u32);
            position += HEADER + self.words.get(position)?.index();
            Some(clause)
        })
    }
}

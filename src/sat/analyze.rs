//! Conflict analysis: the first unique implication point, recursive minimisation (Sörensson and
//! Biere, SAT 2009), and the assumptions behind a failure.
//!
//! Invariant: between calls, no variable is marked.

use super::arena::Arena;
use super::trail::Reason;
use super::{Lit, Solver, Trail, Var};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    None,
    /// In the clause being learnt, resolved away, or implied by the clause's other literals.
    Seen,
    /// Not implied by the literals of the clause.
    Needed,
}

#[derive(Default)]
pub struct Analysis {
    marks: Vec<Mark>,
    marked: Vec<Var>,
    /// The result: the asserting literal, then a literal of the highest other level, then the rest.
    pub learnt: Vec<Lit>,
    /// Variables whose reasons are being explored, with the next antecedent to look at.
    path: Vec<(Var, usize)>,
    levels: Vec<u32>,
}

/// The false literals that made `var` take its value.
#[inline]
fn antecedents<'a>(trail: &'a Trail, arena: &'a Arena, var: Var) -> &'a [Lit] {
    match trail.reason(var) {
        Reason::Decision => &[],
        Reason::Binary(other) => std::slice::from_ref(other),
        Reason::Clause(clause) => &arena.literals(*clause)[1..],
        Reason::Theory(start) => trail.explanation(*start),
    }
}

/// One bit for each level modulo 64: a quick test that a level is not in the clause.
fn level_bit(level: u32) -> u64 {
    1 << (level % 64)
}

impl Analysis {
    pub fn add_var(&mut self) {
        self.marks.push(Mark::None);
    }

    #[inline]
    fn mark(&mut self, var: Var, mark: Mark) {
        self.marks[var.index()] = mark;
        self.marked.push(var);
    }

    /// Marks `var` if it is new and above level 0.
    #[inline]
    fn meet(&mut self, trail: &Trail, var: Var) -> bool {
        let is_new = self.marks[var.index()] == Mark::None && trail.level_of(var) > 0;
        if is_new {
            self.mark(var, Mark::Seen);
        }
        is_new
    }

    /// Returns how many variables were marked, as a measure of work.
    fn clear_marks(&mut self) -> u64 {
        let count = self.marked.len() as u64;
        for var in self.marked.drain(..) {
            self.marks[var.index()] = Mark::None;
        }
        count
    }

    /// Whether the clause's other literals imply its literal of `root`.
    fn is_redundant(&mut self, trail: &Trail, arena: &Arena, root: Var, levels: u64) -> bool {
        if *trail.reason(root) == Reason::Decision {
            return false;
        }
        let (mut var, mut next) = (root, 0);
        loop {
            let Some(antecedent) = antecedents(trail, arena, var).get(next) else {
                let Some(parent) = self.path.pop() else { return true };
                self.mark(var, Mark::Seen);
                (var, next) = parent;
                continue;
            };
            next += 1;
            let (cause, level) = (antecedent.var(), trail.level_of(antecedent.var()));
            if level == 0 || self.marks[cause.index()] == Mark::Seen {
                continue;
            }
            self.path.push((var, next));
            if self.marks[cause.index()] == Mark::Needed
                || *trail.reason(cause) == Reason::Decision
                || levels & level_bit(level) == 0
            {
                while let Some((ancestor, _)) = self.path.pop() {
                    if ancestor != root {
                        self.mark(ancestor, Mark::Needed);
                    }
                }
                return false;
            }
            (var, next) = (cause, 0);
        }
    }

    fn minimize(&mut self, trail: &Trail, arena: &Arena) {
        let mut learnt = std::mem::take(&mut self.learnt);
        let levels =
            learnt[1..].iter().fold(0, |bits, l| bits | level_bit(trail.level_of(l.var())));
        let asserting = learnt[0];
        learnt.retain(|&l| l == asserting || !self.is_redundant(trail, arena, l.var(), levels));
        self.learnt = learnt;
    }

    /// The number of levels in the learnt clause, with all the assumptions counted as one.
    pub fn glue(&mut self, trail: &Trail, assumption_levels: u32) -> u32 {
        self.levels.clear();
        self.levels
            .extend(self.learnt.iter().map(|l| trail.level_of(l.var()).max(assumption_levels)));
        self.levels.sort_unstable();
        self.levels.dedup();
        self.levels.len() as u32
    }
}

impl Solver {
    /// Learns from `self.conflict`, which has a literal at the current level. Returns the level
    /// at which the clause asserts its first literal.
    pub(super) fn analyze(&mut self, work: &mut u64) -> u32 {
        let Solver { analysis, trail, arena, order, conflict, .. } = self;
        debug_assert!(analysis.marked.is_empty());
        debug_assert!(conflict.iter().all(|&literal| trail.is_false(literal)));
        analysis.learnt.clear();
        analysis.learnt.push(conflict[0]);
        let (mut unresolved, mut position) = (0, trail.literals().len());
        let mut causes = &conflict[..];
        loop {
            for &cause in causes {
                if analysis.meet(trail, cause.var()) {
                    order.bump(cause.var());
                    if trail.level_of(cause.var()) == trail.level() {
                        unresolved += 1;
                    } else {
                        analysis.learnt.push(cause);
                    }
                }
            }
            position -= 1;
            while analysis.marks[trail.literals()[position].var().index()] == Mark::None {
                position -= 1;
            }
            let pivot = trail.literals()[position];
            unresolved -= 1;
            if unresolved == 0 {
                analysis.learnt[0] = !pivot;
                break;
            }
            if let Reason::Clause(clause) = trail.reason(pivot.var()) {
                arena.mark_used(*clause);
            }
            causes = antecedents(trail, arena, pivot.var());
        }
        analysis.minimize(trail, arena);
        *work += 8 * analysis.clear_marks();
        let learnt = &mut analysis.learnt;
        let Some(deepest) = (1..learnt.len()).max_by_key(|&i| trail.level_of(learnt[i].var()))
        else {
            return 0;
        };
        learnt.swap(1, deepest);
        trail.level_of(learnt[1].var())
    }

    /// Adds to the core the assumptions that made the literals of `self.conflict` false. Every
    /// decision so far is an assumption.
    pub(super) fn collect_core(&mut self) {
        let Solver { analysis, trail, arena, conflict, core, .. } = self;
        debug_assert!(analysis.marked.is_empty());
        for literal in conflict.iter() {
            analysis.meet(trail, literal.var());
        }
        let mut visited = 0;
        while let Some(&var) = analysis.marked.get(visited) {
            visited += 1;
            if *trail.reason(var) == Reason::Decision {
                core.push(var.lit(trail.is_true(var.lit(true))));
            }
            for cause in antecedents(trail, arena, var) {
                analysis.meet(trail, cause.var());
            }
        }
        analysis.clear_marks();
    }
}

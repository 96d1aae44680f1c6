//! Hitting sets of a family that grows, by an incremental solver.

use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::mc::count::at_most;
use crate::smt::{Answer, Solver};
use crate::term::{Sort, Term, TermStore};

/// Proposes sets of elements that meet every required set, and contain no forbidden one.
pub struct Hitting {
    terms: TermStore,
    solver: Solver,
    /// By element: whether it is in the set.
    members: Vec<Term>,
    required: Vec<Vec<usize>>,
    postponed: Vec<Postponed>,
    /// No such set is smaller than this.
    least: usize,
}

/// A set that is forbidden for now.
struct Postponed {
    size: usize,
    /// That some element of it is missing.
    is_missed: Term,
}

impl Hitting {
    pub fn new(elements: usize) -> Self {
        let mut terms = TermStore::new();
        let members = (0..elements).map(|_| terms.variable(Sort::Bool)).collect();
        Hitting {
            terms,
            solver: Solver::new(),
            members,
            required: Vec::new(),
            postponed: Vec::new(),
            least: 0,
        }
    }

    pub fn require(&mut self, set: &[usize], budget: &Budget) -> Result<(), Stop> {
        self.required.push(set.to_vec());
        let some = self.terms.any(set.iter().map(|&element| self.members[element]));
        self.solver.assert(&mut self.terms, some, budget)
    }

    pub fn forbid(&mut self, set: &[usize], budget: &Budget) -> Result<(), Stop> {
        let all = self.terms.all(set.iter().map(|&element| self.members[element]));
        self.solver.assert(&mut self.terms, !all, budget)
    }

    /// Forbids `set` until [`Self::resume`].
    pub fn postpone(&mut self, set: Vec<usize>) {
        let all = self.terms.all(set.iter().map(|&element| self.members[element]));
        self.postponed.push(Postponed { size: set.len(), is_missed: !all });
    }

    pub fn resume(&mut self) {
        (self.postponed, self.least) = (Vec::new(), 0);
    }

    pub fn smallest_postponed(&self) -> Option<usize> {
        self.postponed.iter().map(|set| set.size).min()
    }

    /// A set of which every proper subset misses a required set.
    pub fn minimal(&mut self, budget: &Budget) -> Result<Option<Vec<usize>>, Stop> {
        self.within(Term::TRUE, budget)
    }

    /// A set that is as small as any, if it has at most `most` elements.
    pub fn smallest(&mut self, most: usize, budget: &Budget) -> Result<Option<Vec<usize>>, Stop> {
        let Some(known) = self.minimal(budget)? else { return Ok(None) };
        self.required.sort_by_key(Vec::len);
        let forced: Set<usize> =
            self.required.iter().filter(|s| s.len() == 1).map(|s| s[0]).collect();
        let open = self.required.iter().filter(|set| !set.iter().any(|e| forced.contains(e)));
        let mut counted: Vec<Term> = open.flatten().map(|&element| self.members[element]).collect();
        counted.sort_unstable();
        counted.dedup();
        self.least = self.least.max(self.disjoint_sets());
        while self.least < known.len() && self.least <= most {
            budget.spend(100 * (counted.len() * self.least) as u64)?;
            let few = at_most(&mut self.terms, &counted, self.least - forced.len());
            match self.within(few, budget)? {
                Some(set) => return Ok(Some(set)),
                None => self.least += 1,
            }
        }
        Ok(Some(known).filter(|known| known.len() <= most))
    }

    /// The number of some required sets that share no element, shortest first. Counting them is
    /// a pigeonhole argument, which the solver would find hard.
    fn disjoint_sets(&self) -> usize {
        let mut used = Set::default();
        let is_apart = |set: &&Vec<usize>| {
            let is_apart = !set.iter().any(|element| used.contains(element));
            used.extend(set.iter().copied().filter(|_| is_apart));
            is_apart
        };
        self.required.iter().filter(is_apart).count()
    }

    fn within(&mut self, limit: Term, budget: &Budget) -> Result<Option<Vec<usize>>, Stop> {
        let assumed: Vec<Term> =
            self.postponed.iter().map(|set| set.is_missed).chain([limit]).collect();
        if self.solver.check(&mut self.terms, &assumed, budget)? == Answer::Unsat {
            return Ok(None);
        }
        budget.spend(self.required.iter().map(|set| 4 * set.len() as u64).sum())?;
        let mut meets = vec![Vec::new(); self.members.len()];
        let mut hits = vec![0_usize; self.required.len()];
        for (position, set) in self.required.iter().enumerate() {
            for &element in set.iter().filter(|&&e| self.solver.holds(&self.terms, self.members[e]))
            {
                meets[element].push(position);
                hits[position] += 1;
            }
        }
        let is_needed = |element: &usize| {
            let is_needed = meets[*element].iter().any(|&set| hits[set] == 1);
            meets[*element].iter().filter(|_| !is_needed).for_each(|&set| hits[set] -= 1);
            is_needed
        };
        Ok(Some((0..self.members.len()).filter(is_needed).collect()))
    }
}

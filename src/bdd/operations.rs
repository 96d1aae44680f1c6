//! Connectives, quantification and renaming.

use super::{Bdd, MOST_NODES, Manager, TOO_LARGE, slot};
use crate::budget::{Budget, Stop};

/// The work of one step of an operation that the cache did not answer.
const STEP_WORK: u64 = 8;
/// In a cache key, these take the place of the third operand.
const AND: u32 = u32::MAX;
const XOR: u32 = u32::MAX - 1;
const SWAP: u32 = u32::MAX - 2;

impl Manager {
    /// The cached result for `key`, or else that of `compute`.
    #[inline]
    fn cached(
        &mut self,
        key: [u32; 3],
        budget: &Budget,
        compute: impl FnOnce(&mut Manager) -> Result<Bdd, Stop>,
    ) -> Result<Bdd, Stop> {
        let (known, result) = self.cache[slot(key, self.cache.len())];
        if known == key {
            return Ok(result);
        }
        budget.spend(STEP_WORK)?;
        if self.len() > MOST_NODES - 4 * super::MOST_PAIRS {
            return Err(TOO_LARGE);
        }
        let result = compute(self)?;
        let at = slot(key, self.cache.len());
        self.cache[at] = (key, result);
        Ok(result)
    }

    pub fn and(&mut self, f: Bdd, g: Bdd, budget: &Budget) -> Result<Bdd, Stop> {
        let (f, g) = (f.min(g), f.max(g));
        if f == Bdd::FALSE || f == !g {
            return Ok(Bdd::FALSE);
        }
        if f == Bdd::TRUE || f == g {
            return Ok(g);
        }
        self.cached([f.0, g.0, AND], budget, |this| {
            let level = this.level(f).min(this.level(g));
            let ((f0, f1), (g0, g1)) = (this.branches(f, level), this.branches(g, level));
            let (low, high) = (this.and(f0, g0, budget)?, this.and(f1, g1, budget)?);
            Ok(this.node(this.variable_at[level as usize], low, high))
        })
    }

    pub fn or(&mut self, f: Bdd, g: Bdd, budget: &Budget) -> Result<Bdd, Stop> {
        Ok(!self.and(!f, !g, budget)?)
    }

    pub fn xor(&mut self, f: Bdd, g: Bdd, budget: &Budget) -> Result<Bdd, Stop> {
        let flip = f.is_complemented() != g.is_complemented();
        let (f, g) = (Bdd(f.min(g).0 & !1), Bdd(f.max(g).0 & !1));
        if f == g {
            return Ok(Bdd::FALSE.negated_if(flip));
        }
        if f == Bdd::FALSE {
            return Ok(g.negated_if(flip));
        }
        let plain = self.cached([f.0, g.0, XOR], budget, |this| {
            let level = this.level(f).min(this.level(g));
            let ((f0, f1), (g0, g1)) = (this.branches(f, level), this.branches(g, level));
            let (low, high) = (this.xor(f0, g0, budget)?, this.xor(f1, g1, budget)?);
            Ok(this.node(this.variable_at[level as usize], low, high))
        })?;
        Ok(plain.negated_if(flip))
    }

    pub fn ite(&mut self, condition: Bdd, f: Bdd, g: Bdd, budget: &Budget) -> Result<Bdd, Stop> {
        let (then, otherwise) = (self.and(condition, f, budget)?, self.and(!condition, g, budget)?);
        self.or(then, otherwise, budget)
    }

    /// `exists cube. f and g`, without building the conjunction.
    pub fn and_exists(
        &mut self,
        f: Bdd,
        g: Bdd,
        mut cube: Bdd,
        budget: &Budget,
    ) -> Result<Bdd, Stop> {
        let (f, g) = (f.min(g), f.max(g));
        if f == Bdd::FALSE || f == !g {
            return Ok(Bdd::FALSE);
        }
        if g == Bdd::TRUE {
            return Ok(Bdd::TRUE);
        }
        let level = self.level(f).min(self.level(g));
        while self.level(cube) < level {
            cube = self.branches(cube, self.level(cube)).1;
        }
        if cube == Bdd::TRUE {
            return self.and(f, g, budget);
        }
        self.cached([f.0, g.0, cube.0], budget, |this| {
            let ((f0, f1), (g0, g1)) = (this.branches(f, level), this.branches(g, level));
            let is_bound = this.level(cube) == level;
            let low = this.and_exists(f0, g0, cube, budget)?;
            if is_bound && low == Bdd::TRUE {
                return Ok(low);
            }
            let high = this.and_exists(f1, g1, cube, budget)?;
            match is_bound {
                true => this.or(low, high, budget),
                false => Ok(this.node(this.variable_at[level as usize], low, high)),
            }
        })
    }

    /// `f` with each variable replaced by the other of its pair. It must not depend on both.
    pub fn swap_pairs(&mut self, f: Bdd, budget: &Budget) -> Result<Bdd, Stop> {
        if f.is_constant() {
            return Ok(f);
        }
        let swapped = self.cached([f.0 & !1, 0, SWAP], budget, |this| {
            let node = this.nodes[f.index()];
            let low = this.swap_pairs(node.low, budget)?;
            let high = this.swap_pairs(node.high, budget)?;
            Ok(this.node(node.variable ^ 1, low, high))
        })?;
        Ok(swapped.negated_if(f.is_complemented()))
    }
}

//! Connectives, quantification and renaming.

use super::{Bdd, Computed, Manager, TOO_LARGE, slot};
use crate::budget::{Budget, Stop};

/// The work of one step of an operation that the cache did not answer.
const STEP_WORK: u64 = 8;
/// In a cache key, these take the place of the third operand.
const AND: u32 = u32::MAX;
const XOR: u32 = u32::MAX - 1;
const SWAP: u32 = u32::MAX - 2;
const RESTRICT: u32 = u32::MAX - 3;
/// This bit of the third operand tells an if-then-else from a quantification.
const ITE: u32 = 1 << 30;

impl Manager {
    /// The cached result for `key`, or else that of `compute`.
    #[inline]
    fn cached(
        &mut self,
        key: [u32; 3],
        budget: &Budget,
        compute: impl FnOnce(&mut Manager) -> Result<Bdd, Stop>,
    ) -> Result<Bdd, Stop> {
        let Computed { key: known, result } = self.cache[slot(key, self.cache.len())];
        if known == key {
            return Ok(result);
        }
        budget.spend(STEP_WORK)?;
        if self.len() > self.ceiling {
            return Err(TOO_LARGE);
        }
        let result = compute(self)?;
        let at = slot(key, self.cache.len());
        self.cache[at] = Computed { key, result };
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
        match (f, g) {
            _ if condition == Bdd::TRUE || f == g => Ok(f),
            _ if condition == Bdd::FALSE => Ok(g),
            (Bdd::TRUE | Bdd::FALSE, _) => Ok(self
                .and(!condition, g.negated_if(f == Bdd::TRUE), budget)?
                .negated_if(f == Bdd::TRUE)),
            (_, Bdd::TRUE | Bdd::FALSE) => self.ite(!condition, g, f, budget),
            _ => self.cached([condition.0, f.0, g.0 | ITE], budget, |this| {
                let level = this.level(condition).min(this.level(f)).min(this.level(g));
                let [(c0, c1), (f0, f1), (g0, g1)] =
                    [condition, f, g].map(|own| this.branches(own, level));
                let low = this.ite(c0, f0, g0, budget)?;
                let high = this.ite(c1, f1, g1, budget)?;
                Ok(this.node(this.variable_at[level as usize], low, high))
            }),
        }
    }

    /// A function that is `f` wherever `care` holds, and is usually smaller (Coudert and Madre,
    /// ICCAD 1990). It depends on no variable that `f` does not.
    pub fn restrict(&mut self, f: Bdd, care: Bdd, budget: &Budget) -> Result<Bdd, Stop> {
        if f.is_constant() || care.is_constant() {
            return Ok(f);
        }
        if f.index() == care.index() {
            return Ok(Bdd::FALSE.negated_if(f == care));
        }
        let plain = Bdd(f.0 & !1);
        let restricted = self.cached([plain.0, care.0, RESTRICT], budget, |this| {
            let level = this.level(plain).min(this.level(care));
            let (f0, f1) = this.branches(plain, level);
            let (care0, care1) = this.branches(care, level);
            if f0 == f1 {
                let either = this.or(care0, care1, budget)?;
                return this.restrict(plain, either, budget);
            }
            match (care0, care1) {
                (Bdd::FALSE, _) => this.restrict(f1, care1, budget),
                (_, Bdd::FALSE) => this.restrict(f0, care0, budget),
                _ => {
                    let low = this.restrict(f0, care0, budget)?;
                    let high = this.restrict(f1, care1, budget)?;
                    Ok(this.node(this.variable_at[level as usize], low, high))
                }
            }
        })?;
        Ok(restricted.negated_if(f.is_complemented()))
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

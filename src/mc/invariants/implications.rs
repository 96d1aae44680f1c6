//! Constants, equivalences and implications among predicates, from the states seen.
//!
//! Predicate `p` has the literals `2p` and, negated, `2p + 1`.

use crate::term::{Term, TermStore};

type Bits = Vec<u64>;

fn has(bits: &[u64], position: usize) -> bool {
    bits[position / 64] >> (position % 64) & 1 == 1
}

pub struct Implications {
    predicates: Vec<Term>,
    /// By literal: the literals that were true whenever it was. All of them, if it never was.
    implied: Vec<Bits>,
}

impl Implications {
    pub fn new(predicates: Vec<Term>) -> Self {
        let literals = 2 * predicates.len();
        Implications { predicates, implied: vec![vec![u64::MAX; literals.div_ceil(64)]; literals] }
    }

    /// The cost of covering one state.
    pub fn size(&self) -> usize {
        self.predicates.len() * (4 + self.predicates.len() / 64)
    }

    /// Takes in a state, and says whether it was news.
    pub fn cover(&mut self, mut holds: impl FnMut(Term) -> bool) -> bool {
        let literal_of =
            |(position, &predicate): (usize, &Term)| 2 * position + usize::from(!holds(predicate));
        let literals: Vec<usize> = self.predicates.iter().enumerate().map(literal_of).collect();
        let mut truths = vec![0; self.implied.len().div_ceil(64)];
        literals.iter().for_each(|literal| truths[literal / 64] |= 1 << (literal % 64));
        let mut lost = 0;
        for literal in literals {
            for (word, truth) in self.implied[literal].iter_mut().zip(&truths) {
                lost |= *word & !truth;
                *word &= truth;
            }
        }
        lost != 0
    }

    /// What has held so far: constants and equivalences, and if wanted the implications that do
    /// not follow from others.
    pub fn candidates(&self, terms: &mut TermStore, with_implications: bool) -> Vec<Term> {
        let term = |literal: usize| self.predicates[literal / 2].negated_if(literal % 2 == 1);
        let implies = |a: usize, b: usize| has(&self.implied[a], b);
        let mut found = Vec::new();
        let mut leaders = Vec::new();
        for literal in (0..self.implied.len()).step_by(2) {
            if let Some(never) = [literal, literal + 1].into_iter().find(|&l| implies(l, l ^ 1)) {
                found.push(!term(never));
            } else if let Some(&leader) =
                leaders.iter().find(|&&l| implies(l, literal) && implies(literal, l))
            {
                found.push(terms.equal(term(leader), term(literal)));
            } else {
                leaders.extend([literal, literal + 1]);
            }
        }
        if !with_implications {
            return found;
        }
        // Strongest first, so that a consequence is met after the literal that implies it.
        leaders.sort_by_cached_key(|&l| {
            self.implied[l].iter().map(|word| word.count_zeros()).sum::<u32>()
        });
        for &premise in &leaders {
            let mut covered: Bits = vec![0; self.implied[premise].len()];
            for &conclusion in leaders.iter().filter(|&&l| l != premise && implies(premise, l)) {
                if !has(&covered, conclusion) {
                    covered
                        .iter_mut()
                        .zip(&self.implied[conclusion])
                        .for_each(|(word, more)| *word |= more);
                    // The contrapositive is the same clause.
                    if premise < conclusion ^ 1 {
                        found.push(terms.implies(term(premise), term(conclusion)));
                    }
                }
            }
        }
        found
    }
}

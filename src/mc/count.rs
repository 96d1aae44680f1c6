//! Cardinality constraints, as a sequential counter (Sinz, CP 2005).

use crate::term::{Term, TermStore};

/// At most `most` of `formulas` hold.
pub fn at_most(terms: &mut TermStore, formulas: &[Term], most: usize) -> Term {
    // By `n`: more than `n` of the formulas so far hold.
    let mut more_than = vec![Term::FALSE; most + 1];
    for &formula in formulas {
        let mut one_fewer = Term::TRUE;
        for count in &mut more_than {
            let reached = terms.and(one_fewer, formula);
            one_fewer = *count;
            *count = terms.or(*count, reached);
        }
    }
    !more_than[most]
}

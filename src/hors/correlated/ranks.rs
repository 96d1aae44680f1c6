//! An order of the symbols with callees before their callers, as far as recursion allows.

use crate::hors::pool::NONE;
use crate::hors::scheme::{Head, Scheme};

/// By symbol: its position in the post-order of a depth-first search from the start symbol.
pub fn ranks(scheme: &Scheme) -> Vec<u32> {
    let mut ranks = vec![NONE; scheme.rules.len()];
    let mut next = 0;
    let mut path = vec![(scheme.start, scheme.rule(scheme.start).body.clone())];
    ranks[scheme.start as usize] = 0;
    while let Some((symbol, nodes)) = path.last_mut() {
        match nodes.next().map(|node| scheme.nodes[node as usize].head) {
            Some(Head::Symbol(callee)) if ranks[callee as usize] == NONE => {
                ranks[callee as usize] = 0;
                path.push((callee, scheme.rule(callee).body.clone()));
            }
            Some(_) => {}
            None => {
                ranks[*symbol as usize] = next;
                next += 1;
                path.pop();
            }
        }
    }
    ranks
}

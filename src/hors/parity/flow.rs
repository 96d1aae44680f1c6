//! Which closures may be passed to which parameters (Shivers, PLDI 1988).

use std::collections::BTreeSet;

use crate::budget::{Budget, Stop};
use crate::hors::scheme::{Head, Scheme, Symbol};

/// A symbol with so many of its arguments.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Closure {
    pub symbol: Symbol,
    pub given: usize,
}

/// By symbol, unless the start symbol never leads to it, and by parameter: the closures that lack
/// arguments and may get there.
pub fn sources(
    scheme: &Scheme,
    budget: &Budget,
) -> Result<Vec<Option<Vec<BTreeSet<Closure>>>>, Stop> {
    let mut sources = vec![None; scheme.rules.len()];
    sources[scheme.start as usize] = Some(Vec::new());
    let mut dirty = BTreeSet::from([scheme.start]);
    while let Some(owner) = dirty.pop_first() {
        let mut slots: Vec<BTreeSet<Closure>> =
            sources[owner as usize].clone().expect("it has been reached");
        for node in scheme.body(scheme.rule(owner)) {
            let heads = match node.head {
                Head::Symbol(symbol) => BTreeSet::from([Closure { symbol, given: 0 }]),
                Head::Parameter(slot) => slots[slot as usize].clone(),
            };
            let arguments = scheme.arguments(node);
            let mut results = BTreeSet::new();
            for Closure { symbol, given } in heads {
                let parameters = sources[symbol as usize].get_or_insert_with(|| {
                    dirty.insert(symbol);
                    vec![BTreeSet::new(); scheme.rule(symbol).arity as usize]
                });
                budget.spend(16)?;
                for (parameter, &slot) in parameters[given..].iter_mut().zip(arguments) {
                    let before = parameter.len();
                    let passed = &slots[slot as usize];
                    budget.spend(16 * passed.len() as u64)?;
                    parameter.extend(passed);
                    if parameter.len() > before {
                        dirty.insert(symbol);
                    }
                }
                if !node.is_tree {
                    results.insert(Closure { symbol, given: given + arguments.len() });
                }
            }
            slots.push(results);
        }
    }
    Ok(sources)
}

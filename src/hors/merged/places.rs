//! Flow analysis by subtyping (Heintze and McAllester, PLDI 1997).
//!
//! Each parameter has a place for itself and, following its sort, for each argument that it takes.
//! Passing a function connects its places to the parameter's, in alternating directions. Bounds
//! flow along these edges. This is as precise as 0CFA, without listing any closures.

use std::ops::Range;

use crate::budget::{Budget, Stop};
use crate::hors::evidence::Place;
use crate::hors::pool::{List, Lists, NONE};
use crate::hors::scheme::{Head, Scheme, Sort, Symbol};
use crate::hors::types::{Types, Value};

/// Sorts can be exponentially larger than the scheme.
const MAX_PLACES: usize = 50_000_000;

/// The places of a scheme, and the edges between them.
#[derive(Default)]
pub struct Places {
    /// By number.
    pub list: Vec<Place>,
    /// By symbol: the places of its parameters.
    pub parameters: Vec<Range<u32>>,
    /// By place: the symbol whose parameter it is, or `NONE`.
    owners: Vec<Symbol>,
    successors: Vec<List>,
    edges: Lists<u32>,
    offers: Vec<(u32, Value)>,
}

/// Adds `value` to sets none of which includes another. False if one includes it already.
pub fn add_bound(bounds: &mut Vec<Value>, value: Value, types: &Types) -> bool {
    let is_new = value != Value::EMPTY && !bounds.iter().any(|&bound| types.includes(bound, value));
    if is_new {
        bounds.retain(|&bound| !types.includes(value, bound));
        bounds.push(value);
    }
    is_new
}

impl Places {
    /// The places of `scheme`, without bounds.
    pub fn new(scheme: &Scheme, budget: &Budget) -> Result<Places, Stop> {
        let mut places = Places::default();
        for symbol in scheme.symbols() {
            let parameters = places.allocate(scheme, scheme.rule(symbol).sort, symbol, budget)?;
            places.parameters.push(parameters);
        }
        for symbol in scheme.symbols() {
            let parameter = |place: u32| places.list[place as usize].arguments.clone();
            let mut rests: Vec<_> =
                places.parameters[symbol as usize].clone().map(parameter).collect();
            for node in scheme.body(scheme.rule(symbol)) {
                let mut rest = places.of_arguments(symbol, node.head);
                for (&argument, place) in scheme.arguments(node).iter().zip(&mut rest) {
                    places.connect(rests[argument as usize].clone(), place, budget)?;
                }
                rests.push(rest);
            }
        }
        Ok(places)
    }

    /// Places for the arguments of `sort`. Recurses once for each order.
    fn allocate(
        &mut self,
        scheme: &Scheme,
        sort: Sort,
        owner: Symbol,
        budget: &Budget,
    ) -> Result<Range<u32>, Stop> {
        let first = self.list.len();
        let end = first + scheme.sorts[sort as usize].arity as usize;
        budget.spend(8 + 16 * (end - first) as u64)?;
        if end > MAX_PLACES {
            return Err(Stop::Incomplete("the sorts are too large for the merged mode"));
        }
        self.list.resize(end, Place::default());
        self.owners.resize(end, owner);
        self.successors.resize(end, List::EMPTY);
        for (place, argument) in (first..).zip(scheme.argument_sorts(sort)) {
            self.list[place].arguments = self.allocate(scheme, argument, NONE, budget)?;
        }
        Ok(first as u32..end as u32)
    }

    /// A function whose missing arguments have the places `rest` is passed to `place`.
    fn connect(&mut self, rest: Range<u32>, place: u32, budget: &Budget) -> Result<(), Stop> {
        for (given, taken) in self.list[place as usize].arguments.clone().zip(rest) {
            budget.spend(8)?;
            self.edges.push(&mut self.successors[given as usize], taken);
            self.connect(self.list[given as usize].arguments.clone(), taken, budget)?;
        }
        Ok(())
    }

    /// The places to which the arguments of `head` go, in the rule of `symbol`.
    pub fn of_arguments(&self, symbol: Symbol, head: Head) -> Range<u32> {
        match head {
            Head::Symbol(head) => self.parameters[head as usize].clone(),
            Head::Parameter(slot) => self.list
                [(self.parameters[symbol as usize].start + slot) as usize]
                .arguments
                .clone(),
        }
    }

    /// Notes that a term with `value` goes to `place`.
    pub fn offer(&mut self, place: u32, value: Value) {
        self.offers.push((place, value));
    }

    /// Moves offers on until a parameter gets a new bound, and gives the symbol that it belongs to.
    pub fn propagate(&mut self, types: &Types, budget: &Budget) -> Result<Option<Symbol>, Stop> {
        while let Some(&(place, value)) = self.offers.last() {
            let place = place as usize;
            budget.spend(8 + 8 * self.list[place].bounds.len() as u64)?;
            self.offers.pop();
            if add_bound(&mut self.list[place].bounds, value, types) {
                self.offers
                    .extend(self.edges.iter(self.successors[place]).map(|next| (next, value)));
                if self.owners[place] != NONE {
                    return Ok(Some(self.owners[place]));
                }
            }
        }
        Ok(None)
    }
}

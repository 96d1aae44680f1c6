//! The search for one side's winning strategy in the game of `evidence::strategy`.
//!
//! The positions that a side wins are a nested fixpoint, with one level for each priority (Emerson
//! and Jutla, FOCS 1991). It is computed for each group of recursive rules, callees first, on sets
//! of strongest types. The moves that first entered a least fixpoint, or last stayed in a greatest
//! one, make up the strategy.
//!
//! As in Suzuki, Fujima, Kobayashi and Tsukada (FSCD 2017), a parameter is assumed to have only
//! types that some closure which flows there has had. These candidates grow from round to round.
//! Whatever a round finds is won, and once they stop growing it finds all that matters.

mod derive;
mod flow;
mod table;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::automaton::INITIAL;
use super::evidence::{GameType, Need, Position, Side, Strategy};
use super::scheme::{Head, Problem, Symbol};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, components};
use crate::guard::{Failure, Fallible, Guard};
use crate::source::Span;
use derive::{Candidate, Derived, Deriver, Use};
use flow::Closure;
use table::Table;

/// Sorted types of one symbol, of which none follows from another.
type Strongest = Rc<[u32]>;

/// The types of each member of a group.
type Layer = Vec<Strongest>;

/// By symbol and type.
type Moves = Map<(Symbol, u32), Rc<[Use]>>;

/// What is kept for a symbol that the start symbol leads to.
#[derive(Default)]
struct Entry {
    /// The symbols in its body.
    callees: Vec<Symbol>,
    group: usize,
    /// Its position in that group.
    member: usize,
    /// By parameter.
    sources: Vec<BTreeSet<Closure>>,
    candidates: Vec<Vec<Candidate>>,
    /// Every type that it has had.
    history: BTreeSet<u32>,
    /// Its types once its group is solved.
    won: Strongest,
    /// By the types of its callees: what it got from them with the present candidates.
    derived: Map<Vec<Strongest>, Rc<[Derived]>>,
}

struct Game<'a> {
    problem: &'a Problem,
    guard: &'a Guard<'a>,
    table: Table,
    /// By symbol.
    entries: Vec<Entry>,
    /// Symbols that depend on each other, callees first.
    groups: Vec<Vec<Symbol>>,
    /// By priority: the present approximation of the group being solved.
    layers: Vec<Layer>,
}

/// A strategy for `side`, which has yet to be checked; `None` if the other side wins.
pub fn strategy(problem: &Problem, side: Side, budget: &Budget) -> Result<Option<Strategy>, Stop> {
    let found = Guard::run(budget, |guard| Game::new(problem, side, guard)?.play());
    found.map_err(|failure| if let Failure::Stopped(stop) = failure { stop } else { Stop::Memory })
}

impl<'a> Game<'a> {
    fn new(problem: &'a Problem, side: Side, guard: &'a Guard) -> Fallible<Self> {
        let scheme = &problem.scheme;
        let callees = |symbol: Symbol| {
            let heads =
                scheme.body(scheme.rule(symbol)).iter().filter_map(|node| match node.head {
                    Head::Symbol(callee) => Some(callee),
                    Head::Parameter(_) => None,
                });
            Vec::from_iter(heads.collect::<BTreeSet<Symbol>>())
        };
        let successors = |symbol| callees(symbol).into_iter().map(|own| own as usize).collect();
        let numbers = components(scheme.symbols().map(successors).collect());
        let mut groups = vec![Vec::new(); numbers.len()];
        let mut entries = Vec::new();
        for (sources, symbol) in flow::sources(scheme, guard.budget)?.into_iter().zip(0..) {
            let Some(sources) = sources else {
                entries.push(Entry::default());
                continue;
            };
            let group = numbers[symbol as usize];
            entries.push(Entry {
                callees: callees(symbol),
                group,
                member: groups[group].len(),
                candidates: vec![Vec::new(); sources.len()],
                sources,
                ..Entry::default()
            });
            groups[group].push(symbol);
        }
        let automaton = &problem.automaton;
        let largest = automaton.all_states().map(|state| automaton.priority(state)).max();
        let layers = vec![Layer::new(); largest.expect("there is an initial state") as usize + 1];
        let table = Table::new(side, automaton.states.len() as u32);
        Ok(Game { problem, guard, table, entries, groups, layers })
    }

    fn play(mut self) -> Fallible<Option<Strategy>> {
        loop {
            let mut moves = Moves::default();
            for group in 0..self.groups.len() {
                let Some(&first) = self.groups[group].first() else { continue };
                let is_recursive = self.groups[group].len() > 1
                    || self.entries[first as usize].callees.contains(&first);
                let levels = if is_recursive { self.layers.len() } else { 0 };
                let (won, own) = self.solve(group, levels)?;
                for (&symbol, won) in self.groups[group].iter().zip(won) {
                    self.entries[symbol as usize].won = won;
                }
                moves.extend(own);
            }
            if self.entries[self.problem.scheme.start as usize].won.contains(&INITIAL) {
                return Ok(Some(self.extract(&moves)));
            }
            if !self.renew_candidates()? {
                return Ok(None);
            }
        }
    }

    /// The fixpoint of a group over the lowest priorities, of which there are so many `levels`.
    fn solve(&mut self, group: usize, levels: usize) -> Fallible<(Layer, Moves)> {
        self.guard.descend(Span::default())?;
        let Some(priority) = levels.checked_sub(1) else { return self.step(group) };
        let is_greatest = self.table.side.wins(priority as u32);
        // The next fixpoint of the same kind further out already bounds this one.
        self.layers[priority] = match self.layers.get(priority + 2) {
            Some(outer) => outer.clone(),
            None if is_greatest => self.everything(group),
            None => vec![Strongest::default(); self.groups[group].len()],
        };
        let mut moves = Moves::default();
        loop {
            let (mut next, found) = self.solve(group, priority)?;
            if is_greatest {
                moves = found;
            } else {
                for (position, uses) in found {
                    moves.entry(position).or_insert(uses);
                }
                for (new, old) in next.iter_mut().zip(&self.layers[priority]) {
                    self.guard.budget.spend((1 + 4 * new.len() * old.len()) as u64)?;
                    let mut both = old.to_vec();
                    new.iter().for_each(|&has| self.table.insert(&mut both, has));
                    *new = both.into();
                }
            }
            if next == self.layers[priority] {
                return Ok((next, moves));
            }
            self.layers[priority] = next;
        }
    }

    /// For each member of a group, the types that need nothing.
    fn everything(&mut self, group: usize) -> Layer {
        let mut layer = Layer::new();
        for &symbol in &self.groups[group] {
            let arguments = vec![Vec::new(); self.problem.scheme.rule(symbol).arity as usize];
            let free = |state| self.table.intern(GameType { arguments: arguments.clone(), state });
            let types: BTreeSet<u32> = self.problem.automaton.all_states().map(free).collect();
            self.entries[symbol as usize].history.extend(&types);
            layer.push(types.into_iter().collect());
        }
        layer
    }

    /// The types that the members of a group get from the present layers.
    fn step(&mut self, group: usize) -> Fallible<(Layer, Moves)> {
        let mut layer = Layer::new();
        let mut moves = Moves::default();
        for &symbol in &self.groups[group] {
            let known = |callee: Symbol, priority: u32| {
                let entry = &self.entries[callee as usize];
                let is_open = entry.group == group;
                Rc::clone(if is_open {
                    &self.layers[priority as usize][entry.member]
                } else {
                    &entry.won
                })
            };
            let entry = &self.entries[symbol as usize];
            let priorities = 0..self.layers.len() as u32;
            let inputs = |&callee: &Symbol| priorities.clone().map(move |own| known(callee, own));
            let key: Vec<Strongest> = entry.callees.iter().flat_map(inputs).collect();
            self.guard.budget.spend(key.iter().map(|own| 8 + own.len() as u64).sum())?;
            let derived = match entry.derived.get(&key) {
                Some(derived) => Rc::clone(derived),
                None => {
                    let deriver = Deriver {
                        problem: self.problem,
                        guard: self.guard,
                        table: &mut self.table,
                        symbol,
                        candidates: &entry.candidates,
                        known: &known,
                    };
                    let derived: Rc<[Derived]> = deriver.derive()?.into();
                    let entry = &mut self.entries[symbol as usize];
                    entry.history.extend(derived.iter().map(|own| own.has));
                    entry.derived.insert(key, Rc::clone(&derived));
                    derived
                }
            };
            self.guard.budget.spend(16 * derived.len() as u64)?;
            layer.push(derived.iter().map(|own| own.has).collect());
            moves.extend(derived.iter().map(|own| ((symbol, own.has), Rc::clone(&own.uses))));
        }
        Ok((layer, moves))
    }

    /// Gives each parameter the types that its closures have had. False if none is new.
    fn renew_candidates(&mut self) -> Fallible<bool> {
        let mut has_grown = false;
        let mut remainders: Map<(Symbol, usize), BTreeSet<u32>> = Map::default();
        for symbol in 0..self.entries.len() {
            let mut candidates = Vec::new();
            for sources in &self.entries[symbol].sources {
                let mut origins: BTreeMap<u32, u64> = BTreeMap::new();
                for (position, &Closure { symbol, given }) in sources.iter().enumerate() {
                    let history = &self.entries[symbol as usize].history;
                    self.guard.budget.spend(40 * (1 + history.len() as u64))?;
                    let remainder = |&has: &u32| {
                        let whole = self.table.get(has);
                        let arguments = whole.arguments[given..].to_vec();
                        self.table.intern(GameType { arguments, state: whole.state })
                    };
                    let all = || history.iter().map(remainder).collect();
                    for &has in &*remainders.entry((symbol, given)).or_insert_with(all) {
                        *origins.entry(has).or_default() |= 1 << (position % 64);
                    }
                }
                let own = origins.into_iter().map(|(has, origins)| Candidate { has, origins });
                candidates.push(own.collect());
            }
            let entry = &mut self.entries[symbol];
            if candidates != entry.candidates {
                entry.candidates = candidates;
                entry.derived.clear();
                has_grown = true;
            }
        }
        Ok(has_grown)
    }

    /// The positions that the moves reach from the start, with the types that they mention.
    fn extract(&self, moves: &Moves) -> Strategy {
        let mut reached = vec![(self.problem.scheme.start, INITIAL)];
        let mut numbers: Map<(Symbol, u32), u32> = Map::from_iter([(reached[0], 0)]);
        let mut positions = Vec::new();
        while let Some(&(symbol, has)) = reached.get(positions.len()) {
            let numbered = |used: &Use| {
                let position = (used.symbol, used.need.of);
                let of = *numbers.entry(position).or_insert_with(|| {
                    reached.push(position);
                    reached.len() as u32 - 1
                });
                Need { of, ..used.need }
            };
            // A missing move would be a fault here, and the checker finds it.
            let uses = moves.get(&(symbol, has)).into_iter().flat_map(|uses| uses.iter());
            positions.push(Position { symbol, has, uses: uses.map(numbered).collect() });
        }
        let mut kept = BTreeSet::new();
        let mut pending: Vec<u32> = positions.iter().map(|position| position.has).collect();
        pending.extend(self.problem.automaton.all_states());
        while let Some(has) = pending.pop() {
            if kept.insert(has) {
                pending.extend(self.table.get(has).arguments.iter().flatten().map(|need| need.of));
            }
        }
        let renumbered: Map<u32, u32> = kept.iter().copied().zip(0..).collect();
        let mut types: Vec<GameType> =
            kept.iter().map(|&has| (*self.table.get(has)).clone()).collect();
        let needs = types.iter_mut().flat_map(|own| own.arguments.iter_mut().flatten());
        needs.for_each(|need| need.of = renumbered[&need.of]);
        positions.iter_mut().for_each(|position| position.has = renumbered[&position.has]);
        Strategy { side: self.table.side, types, positions }
    }
}

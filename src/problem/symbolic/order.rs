//! A first order for the variables of diagrams.
//!
//! Each new variable of a constraint is put beside one that the constraint shares with earlier ones
//! (Fujii, Ootomo and Hori, ICCAD 1993). If the order of the declarations keeps related variables
//! closer than that does, it is taken instead. Wide numbers that meet in arithmetic are interleaved.

use super::finite::Finite;
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::term::{Op, Sort, Term, TermStore};

/// Integers of more bits than this are interleaved.
const WIDEST_PLAIN: u32 = 5;
/// The work of meeting one term on a walk.
const WALK_WORK: u64 = 6;

/// A partition of terms.
#[derive(Default)]
pub struct Groups {
    members: Vec<Vec<Term>>,
    group_of: Map<Term, usize>,
}

impl Groups {
    /// Puts `terms` in one group.
    pub fn join(&mut self, terms: &[Term]) {
        let known = terms.iter().filter_map(|term| self.group_of.get(term).copied());
        let target = known.max_by_key(|&group| self.members[group].len()).unwrap_or_else(|| {
            self.members.push(Vec::new());
            self.members.len() - 1
        });
        for term in terms {
            let moved = match self.group_of.get(term) {
                Some(&group) if group == target => continue,
                Some(&group) => std::mem::take(&mut self.members[group]),
                None => vec![*term],
            };
            self.group_of.extend(moved.iter().map(|&member| (member, target)));
            self.members[target].extend(moved);
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Vec<Term>> {
        self.members.iter().filter(|group| !group.is_empty())
    }
}

/// The variables of diagrams that stand for each latch and input, least significant first.
pub struct Layout {
    pub bits: Map<Term, Vec<u32>>,
    pub pairs: usize,
}

/// The variables of `root`, as a depth-first walk meets them.
fn walk(terms: &TermStore, root: Term, budget: &Budget) -> Result<Vec<Term>, Stop> {
    let (mut seen, mut pending, mut found) = (Set::default(), vec![root.positive()], Vec::new());
    while let Some(term) = pending.pop() {
        if seen.insert(term) {
            found.extend(terms.is_variable(term).then_some(term));
            pending.extend(terms.args(term).iter().rev().map(|arg| arg.positive()));
        }
    }
    budget.spend(WALK_WORK * seen.len() as u64).map(|()| found)
}

/// Merges lists into one order, without changing that of what is placed already.
fn interleave(lists: impl Iterator<Item = Vec<Term>>) -> Vec<Term> {
    // A circular list, which the constant starts.
    let (mut after, mut last) = (Map::from_iter([(Term::TRUE, Term::TRUE)]), Term::TRUE);
    for list in lists {
        let mut anchor = list.iter().copied().find(|term| after.contains_key(term)).unwrap_or(last);
        for term in list {
            if !after.contains_key(&term) {
                after.insert(term, after[&anchor]);
                after.insert(anchor, term);
                last = if anchor == last { term } else { last };
            }
            anchor = term;
        }
    }
    let all = std::iter::successors(Some(after[&Term::TRUE]), |term| Some(after[term]));
    all.take_while(|&term| term != Term::TRUE).collect()
}

/// The latches from oldest to youngest, each after the other inputs that it is first linked with.
fn as_declared(finite: &Finite, stored_in: &Map<Term, Term>, links: &[Vec<Term>]) -> Vec<Term> {
    let mut ages: Map<Term, Term> = finite.latches.iter().map(|&latch| (latch, latch)).collect();
    ages.extend(stored_in.iter().map(|(&input, &latch)| (latch, input.min(latch))));
    let mut places = ages.clone();
    let is_plain_input = |variable: &&Term| !ages.contains_key(*variable);
    for link in links {
        // An update ends with its latch.
        if let Some(&age) = link.iter().rev().find_map(|variable| ages.get(variable)) {
            for &input in link.iter().filter(is_plain_input) {
                places.entry(input).and_modify(|place| *place = age.min(*place)).or_insert(age);
            }
        }
    }
    let inputs = finite.inputs.iter().filter(|input| !stored_in.contains_key(*input));
    let mut order: Vec<Term> = inputs.chain(&finite.latches).copied().collect();
    order.sort_by_key(|variable| *places.get(variable).unwrap_or(variable));
    order
}

/// The sum of the distances between the outermost variables of each link.
fn total_span(order: &[Term], links: &[Vec<Term>]) -> usize {
    let positions: Map<Term, usize> = order.iter().copied().zip(0..).collect();
    let span = |link: &Vec<Term>| {
        let own = || link.iter().map(|variable| positions[variable]);
        Some(own().max()? - own().min()?)
    };
    links.iter().filter_map(span).sum()
}

/// A latch gets even variables. An input that a latch stores is that latch's odd variables; any
/// other gets even ones.
pub fn layout(finite: &Finite, budget: &Budget) -> Result<Layout, Stop> {
    let Finite { terms, phases: [first, later], latches, inputs, ranges, .. } = finite;
    let (is_input, mut stored_in): (Set<&Term>, Map<Term, Term>) =
        (inputs.iter().collect(), Map::default());
    let read_at_first: Set<Term> = terms.variables_of(first.roots()).into_iter().collect();
    for ((&latch, next), first_next) in latches.iter().zip(&later.nexts).zip(&first.nexts) {
        let is_always_stored = next == first_next || !read_at_first.contains(next);
        if is_input.contains(next) && is_always_stored && ranges.get(next) == ranges.get(&latch) {
            stored_in.entry(*next).or_insert(latch);
        }
    }
    let owners = |variables: Vec<Term>| -> Vec<Term> {
        variables
            .into_iter()
            .map(|variable| *stored_in.get(&variable).unwrap_or(&variable))
            .collect()
    };
    let width = |variable: &Term| {
        ranges.get(variable).map_or(terms.width(*variable).max(1), |(low, high)| {
            u64::BITS - high.abs_diff(*low).leading_zeros()
        })
    };
    let of = |root: Term| walk(terms, root, budget).map(owners);
    let update = |(&latch, &next): (&Term, &Term)| Ok([of(next)?, vec![latch]].concat());
    let updates: Vec<Vec<Term>> =
        latches.iter().zip(&later.nexts).map(update).collect::<Result<_, Stop>>()?;
    let mut wide = Groups::default();
    let is_atom = |&node: &Term| {
        terms.sort(node) == Sort::Bool
            && matches!(terms.op(node), Op::Compare(_) | Op::Equal | Op::Bits(_))
    };
    let atoms = terms.subterms(first.roots().chain(later.roots())).into_iter().filter(is_atom);
    for together in atoms.map(of).chain(updates.iter().cloned().map(Ok)) {
        let mut together = together?;
        together.retain(|variable| width(variable) > WIDEST_PLAIN);
        if together.len() > 1 {
            wide.join(&together);
        }
    }
    let others = later.watched.iter().take(1).chain(&first.constraints).copied().map(of);
    let links =
        later.constraints.iter().copied().map(of).chain(updates.into_iter().map(Ok)).chain(others);
    let mut links: Vec<Vec<Term>> = links.collect::<Result<_, Stop>>()?;
    links.retain(|list| list.iter().any(|variable| *variable != list[0]));
    let wanted: Vec<Term> =
        finite.order.iter().copied().filter(|input| is_input.contains(input)).collect();
    let rest = latches.iter().chain(inputs).map(|&variable| owners(vec![variable]));
    let mut layout = Layout { bits: Map::default(), pairs: 0 };
    let is_free = wanted.is_empty();
    let mut order =
        interleave([owners(wanted)].into_iter().chain(links.iter().cloned()).chain(rest));
    let declared = as_declared(finite, &stored_in, &links);
    if is_free && total_span(&declared, &links) < total_span(&order, &links) {
        order = declared;
    }
    for variable in order {
        if !layout.bits.contains_key(&variable) {
            let group = wide.group_of.get(&variable).map(|&group| &wide.members[group][..]);
            layout.place(group.unwrap_or(&[variable]), &width);
        }
    }
    for (input, latch) in stored_in {
        layout.bits.insert(input, layout.bits[&latch].iter().map(|bit| bit + 1).collect());
    }
    Ok(layout)
}

impl Layout {
    /// Adds the bits of `group`, most significant first.
    fn place(&mut self, group: &[Term], width: &dyn Fn(&Term) -> u32) {
        self.bits.extend(group.iter().map(|&member| (member, Vec::new())));
        for bit in (0..group.iter().map(width).max().unwrap_or(0)).rev() {
            for member in group.iter().filter(|member| width(member) > bit) {
                self.bits.entry(*member).or_default().insert(0, 2 * self.pairs as u32);
                self.pairs += 1;
            }
        }
    }
}

//! A first order for the variables of diagrams.
//!
//! Each new variable of a constraint is put beside one that the constraint shares with earlier ones
//! (Fujii, Ootomo and Hori, ICCAD 1993). Wide integers that meet in arithmetic are interleaved.

use super::finite::Finite;
use crate::collections::{Map, Set};
use crate::term::{Op, Term, TermStore};

/// Integers of more bits than this are interleaved.
const WIDEST_PLAIN: u32 = 5;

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
fn walk(terms: &TermStore, root: Term) -> Vec<Term> {
    let (mut seen, mut pending, mut found) = (Set::default(), vec![root.positive()], Vec::new());
    while let Some(term) = pending.pop() {
        if seen.insert(term) {
            found.extend(terms.is_variable(term).then_some(term));
            pending.extend(terms.args(term).iter().rev().map(|arg| arg.positive()));
        }
    }
    found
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

/// A latch gets even variables. An input that a latch stores is that latch's odd variables; any
/// other gets even ones.
pub fn layout(finite: &Finite) -> Layout {
    let Finite { terms, phases: [first, later], latches, inputs, ranges, .. } = finite;
    let (is_input, mut stored_in): (Set<&Term>, Map<Term, Term>) =
        (inputs.iter().collect(), Map::default());
    for ((&latch, next), first_next) in latches.iter().zip(&later.nexts).zip(&first.nexts) {
        if is_input.contains(next) && next == first_next && ranges.get(next) == ranges.get(&latch) {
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
        ranges
            .get(variable)
            .map_or(1, |(low, high)| u64::BITS - high.abs_diff(*low).leading_zeros())
    };
    let updates = || {
        let pairs = latches.iter().zip(&later.nexts);
        pairs.map(|(&latch, &next)| owners([walk(terms, next), vec![latch]].concat()))
    };
    let mut wide = Groups::default();
    let atoms = terms.subterms(first.roots().chain(later.roots())).into_iter();
    let atoms = atoms.filter(|&node| matches!(terms.op(node), Op::Compare(_)));
    for mut together in atoms.map(|atom| owners(walk(terms, atom))).chain(updates()) {
        together.retain(|variable| width(variable) > WIDEST_PLAIN);
        if together.len() > 1 {
            wide.join(&together);
        }
    }
    let of = |root: &Term| owners(walk(terms, *root));
    let links = later.constraints.iter().map(of).chain(updates());
    let links =
        links.chain([later.goal].iter().chain(&first.constraints).map(of).collect::<Vec<_>>());
    let links = links.filter(|list| list.iter().any(|variable| *variable != list[0]));
    let wanted = finite.order.iter().copied().filter(|input| is_input.contains(input)).collect();
    let rest = latches.iter().chain(inputs).map(|&variable| owners(vec![variable]));
    let mut layout = Layout { bits: Map::default(), pairs: 0 };
    for variable in interleave([owners(wanted)].into_iter().chain(links).chain(rest)) {
        if !layout.bits.contains_key(&variable) {
            let group = wide.group_of.get(&variable).map(|&group| &wide.members[group][..]);
            layout.place(group.unwrap_or(&[variable]), &width);
        }
    }
    for (input, latch) in stored_in {
        layout.bits.insert(input, layout.bits[&latch].iter().map(|bit| bit + 1).collect());
    }
    layout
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

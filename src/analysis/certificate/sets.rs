//! What a core and a cut set must satisfy. This file is trusted.
//!
//! A core needs a proof of the properties with every other element removed, and a cut set a
//! counterexample with its own removed. Either is minimal if, for each of its elements, the set
//! without that one has the opposite evidence.

use super::verify::{Checked, Verification, check_part, require_model};
use super::weakened::{Source, Weakened};
use super::{Certificate, Reading};
use crate::budget::Budget;
use crate::cert::Fault;
use crate::cert::format::{self, ElementSet, Evidence, Part, Search};
use crate::collections::Map;
use crate::lustre::outline::Category;
use crate::lustre::weaken::Selection;

/// What the one claim of a part calls the conjunction of a search's properties.
pub const PROPERTIES: &str = "the properties";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sought {
    Cores,
    Cuts,
}

/// The command that wrote a certificate. It says which elements there are.
pub struct Request {
    pub sought: Sought,
    pub selection: Selection,
}

impl Request {
    pub fn command(&self) -> String {
        let Selection { categories, weak, listed, main_only } = &self.selection;
        let selected = Category::ALL.iter().filter(|own| categories.contains(own));
        let mut kinds: Vec<String> = selected.map(|own| format!("{}s", own.name())).collect();
        if kinds.len() == Category::ALL.len() {
            kinds = vec!["all".into()];
        }
        kinds.extend(weak.then(|| "weak".into()));
        kinds.extend(listed.then(|| "listed".into()));
        let name = if self.sought == Sought::Cores { "cores" } else { "cuts" };
        let scope = if *main_only { " --main-only" } else { "" };
        format!("{name} --elements {}{scope}", kinds.join(","))
    }

    /// The request whose [`Self::command`] is exactly `command`.
    pub fn of_command(command: &str) -> Option<Request> {
        let has = |word: &str| command.split([' ', ',']).any(|own| own == word);
        let is_selected = |own: &Category| has("all") || has(&format!("{}s", own.name()));
        let selection = Selection {
            categories: Category::ALL.iter().copied().filter(is_selected).collect(),
            weak: has("weak"),
            listed: has("listed"),
            main_only: has("--main-only"),
        };
        let sought = if has("cores") { Sought::Cores } else { Sought::Cuts };
        Some(Request { sought, selection }).filter(|request| request.command() == command)
    }
}

/// A model with some elements removed, and what is to be shown of the properties there.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Variant {
    pub removed: Vec<bool>,
    pub holds: bool,
}

impl Variant {
    /// What makes the elements at `members`, of `count` in all, a set of the kind that is `sought`.
    pub fn of_set(sought: Sought, count: usize, members: &[usize]) -> Variant {
        let is_core = sought == Sought::Cores;
        let mut removed = vec![is_core; count];
        members.iter().for_each(|&member| removed[member] = !is_core);
        Variant { removed, holds: is_core }
    }

    /// What shows that this variant's set needs `member`.
    pub fn without(&self, member: usize) -> Variant {
        let mut removed = self.removed.clone();
        removed[member] = !removed[member];
        Variant { removed, holds: !self.holds }
    }
}

/// The check of one search.
struct Checker<'a> {
    sought: Sought,
    search: &'a Search,
    parts: &'a [Part],
    weakened: Weakened,
    /// By part and variant. Cut sets that overlap share their proofs.
    outcomes: Map<(usize, Variant), Result<(), Fault>>,
    budget: &'a Budget,
}

impl Checker<'_> {
    /// The positions of the elements of `set`, and what makes it one of its kind.
    fn read(&self, set: &ElementSet) -> Result<(Vec<usize>, Variant), Fault> {
        let all = &self.weakened.elements;
        let position = |name: &String| {
            let missing = || Fault::rejected(format!("the model has no element `{name}`"));
            all.iter().position(|own| own == name).ok_or_else(missing)
        };
        let members: Vec<usize> = set.elements.iter().map(position).collect::<Result<_, _>>()?;
        let variant = Variant::of_set(self.sought, all.len(), &members);
        Ok((members, variant))
    }

    fn is_of_its_kind(&mut self, set: &ElementSet) -> Result<(), Fault> {
        let (_, variant) = self.read(set)?;
        self.shows(set.part, variant)
    }

    fn is_minimal(&mut self, set: &ElementSet, parts: &[Option<usize>]) -> Result<(), Fault> {
        let (members, variant) = self.read(set)?;
        Fault::require(parts.len() == members.len(), || "not every element has a part".into())?;
        let mut faults = Vec::new();
        for ((name, member), &part) in set.elements.iter().zip(members).zip(parts) {
            let outcome = self.shows(part, variant.without(member));
            faults
                .extend(outcome.err().map(|fault| fault.within(&format!("the set needs {name}"))));
        }
        Fault::gravest(faults).map_or(Ok(()), Err)
    }

    fn shows(&mut self, part: Option<usize>, variant: Variant) -> Result<(), Fault> {
        let lacking = || Fault::unchecked("the certificate has no evidence for this");
        let key = (part.ok_or_else(lacking)?, variant);
        if let Some(known) = self.outcomes.get(&key) {
            return known.clone();
        }
        let (position, variant) = &key;
        let outcome = self.check(*position, variant);
        self.outcomes.entry(key).or_insert(outcome).clone()
    }

    fn check(&mut self, position: usize, variant: &Variant) -> Result<(), Fault> {
        let part = self.parts.get(position).filter(|part| part.claims_only(PROPERTIES));
        let part = part.ok_or_else(|| Fault::rejected("a part is missing"))?;
        let is_fitting = match part.claims[0].evidence {
            Evidence::Invariant {} => variant.holds,
            Evidence::Trace { .. } => !variant.holds,
            _ => false,
        };
        Fault::require(is_fitting, || "a part has the wrong kind of evidence".into())?;
        let mut meaning = self.weakened.meaning(&variant.removed, part, self.budget)?;
        let check = |name: &String| {
            let missing = || Fault::rejected(format!("the model has no {name}"));
            meaning.checks.get(name).copied().ok_or_else(missing)
        };
        let checks: Vec<_> = self.search.properties.iter().map(check).collect::<Result<_, _>>()?;
        Fault::require(!checks.is_empty(), || "the set is for no property".into())?;
        let all = meaning.system.logic.all(checks);
        meaning.checks.insert(PROPERTIES.into(), all);
        meaning.system.names.insert(PROPERTIES.into(), all);
        check_part(meaning, part, self.budget)?.into_iter().collect()
    }
}

/// Checks every set of `certificate`, which `request` wrote, and lists what that leaves open.
pub fn verify_sets(
    source: Source,
    request: &Request,
    certificate: &Certificate,
    budget: &Budget,
) -> Result<Verification, Fault> {
    let format::Certificate { parts, searches, .. } = &certificate.0;
    require_model(certificate, source.sources(), &source.reading())?;
    let mut found = Verification::new(Reading::of(certificate, source.nodes()), Vec::new());
    let Request { sought, selection } = request;
    let (kind, beyond) = match sought {
        Sought::Cores => ("a core", "whether there are other or smaller cores"),
        Sought::Cuts => ("a cut set", "whether there are other or smaller cut sets"),
    };
    for search in searches {
        let mut checker = source.weakened(search, selection, budget).map(|weakened| Checker {
            sought: *sought,
            search,
            parts,
            weakened,
            outcomes: Map::default(),
            budget,
        });
        let abstracted = checker.as_ref().map(|own| own.weakened.abstracted.clone());
        let abstracted = abstracted.unwrap_or_else(|_| search.abstracted.clone());
        let goal = format!("for {}", search.properties.join(" and "));
        for set in &search.sets {
            let subject = format!("{goal}, the set {{{}}}", set.elements.join(", "));
            let mut claim = |verdict, check: &dyn Fn(&mut Checker) -> Result<(), Fault>| {
                found.claims.push(Checked {
                    node: search.node.clone(),
                    property: subject.clone(),
                    verdict,
                    abstracted: abstracted.clone(),
                    outcome: checker.as_mut().map_err(|fault| fault.clone()).and_then(check),
                });
            };
            claim(kind, &|checker| checker.is_of_its_kind(set));
            match &set.minimal {
                Some(parts) => claim("minimal", &|checker| checker.is_minimal(set, parts)),
                None => found
                    .undecided
                    .push((search.node.clone(), format!("{subject}: whether it is minimal"))),
            }
        }
        found.undecided.push((search.node.clone(), format!("{goal}, {beyond}")));
    }
    Ok(found)
}

//! Gathers the evidence of a running check. `verify` trusts none of this.

use std::collections::BTreeMap;

use super::Certificate;
use super::export::{Draft, Exporter, Vocabulary};
use crate::analysis::execution::Tree;
use crate::analysis::{ContractCheck, Model};
use crate::budget::Budget;
use crate::cert::format::{self, Claim, Evidence, Lemma, Part, Round};
use crate::cert::logic::Node;
use crate::cert::{COUNT, IS_SAVED, Names, SAVE, node_name};
use crate::collections::{Map, Set};
use crate::ltl::Shared;
use crate::lustre::contract::Contract;
use crate::lustre::{self, Lowered, Site};
use crate::mc::live::{self, Decision, Origin};
use crate::mc::realize::Strategy;
use crate::mc::{Proof, Proofs};
use crate::system::{System, Trace};
use crate::term::{Sort, Term};

/// The most work that goes into the moves of a recurrent set: a few seconds.
const MOVES_WORK: u64 = 500_000_000;

/// An analysis, and the callees whose bodies have replaced their contracts in it.
type Subject = (usize, Vec<String>);

/// A lemma, with the nodes of a draft in place of its formulas.
type Drafted = (Vec<Node>, Lemma);

/// What has been proved about one subject, which later evidence may rest on.
#[derive(Default)]
struct Knowledge {
    draft: Draft,
    lemmas: Vec<Drafted>,
    same: BTreeMap<String, String>,
}

#[derive(Default)]
pub struct Collector {
    parts: Vec<Part>,
    subject: Subject,
    knowledge: Map<Subject, Knowledge>,
}

impl Collector {
    /// Says what the evidence that follows is about.
    pub fn turn_to(&mut self, analysis: usize, concrete: &Set<String>) {
        self.subject = (analysis, concrete.iter().cloned().collect());
        self.subject.1.sort_unstable();
    }

    pub fn finish(self, model: &Model, command: &str) -> Certificate {
        Certificate(format::Certificate {
            version: format::VERSION,
            command: command.into(),
            sha256: model.hash(),
            reading: model.reading(),
            // The list must be whole even if the run has no time left.
            undecided: (model.unclaimed(command, &self.parts, &Budget::unlimited()).into_iter())
                .map(|duty| (duty.analysis, duty.property))
                .collect(),
            parts: self.parts,
        })
    }

    /// Adds the `decided` ones of the checks at `sites`: each position, with its counterexample.
    pub fn add_safety(
        &mut self,
        tree: Tree,
        lowered: &Lowered,
        sites: &[Site],
        mut decided: Vec<(usize, Option<Trace>)>,
        proofs: &Proofs,
    ) {
        if decided.is_empty() {
            return;
        }
        let names = Names::new(tree.program, tree.instances);
        let name = |position: usize| {
            names.of(sites[position].0, lustre::Part::Check(sites[position].1), 0)
        };
        let mut vocabulary = Vocabulary::new(&names, lowered);
        for (&integer, word) in &proofs.words {
            let name = vocabulary.variables[word].clone();
            vocabulary.variables.insert(integer, name);
        }
        let knowledge = self.knowledge.entry(self.subject.clone()).or_default();
        knowledge.share(lowered, &vocabulary);
        let mut exporter =
            Exporter::new(&mut knowledge.draft, &proofs.terms, &vocabulary, &proofs.signed_widths);
        proofs.words.iter().for_each(|(&integer, &word)| exporter.stands_for(integer, word));
        proofs
            .properties
            .iter()
            .enumerate()
            .for_each(|(at, &own)| exporter.name_property(own, &name(at)));
        knowledge.lemmas.extend(drafted(&mut exporter, &proofs.list));
        decided.sort_by_key(|entry| entry.0);
        let claim = |(position, trace): (usize, Option<Trace>)| Claim {
            property: name(position),
            evidence: match trace {
                Some(trace) => Evidence::Trace { trace: vocabulary.trace(&lowered.system, &trace) },
                None => Evidence::Invariant {},
            },
        };
        let claims = decided.into_iter().map(claim).collect();
        let part = knowledge.part(&knowledge.lemmas, &[]).0;
        let bits = proofs.words.is_empty() && lowered.system.has_words();
        self.push(&tree.node(0).name, Part { claims, bits, ..part });
    }

    /// Adds the evidence for the root's temporal property at `position`.
    pub fn add_liveness(
        &mut self,
        tree: Tree,
        lowered: &Lowered,
        position: usize,
        shared: &[Shared],
        decision: &mut Decision,
        budget: &Budget,
    ) {
        let names = Names::new(tree.program, tree.instances);
        let vocabulary = extended_vocabulary(&names, lowered, decision);
        // Without moves, the evidence is reported as unchecked.
        let moves = budget.limited(MOVES_WORK, || decision.moves(budget)).ok().flatten();
        let (moves, constants) = (moves.unwrap_or_default(), decision.constants());
        let knowledge = self.knowledge.entry(self.subject.clone()).or_default();
        knowledge.share(lowered, &vocabulary);
        let Decision { searched, extended, .. } = &*decision;
        let mut exporter = Exporter::new(
            &mut knowledge.draft,
            &searched.terms,
            &vocabulary,
            &decision.signed_widths,
        );
        for (&own, origin) in &decision.origins {
            if let Origin::Given(original) | Origin::Saved(original) = *origin {
                exporter.stands_for(own, original);
            }
        }
        let mut lemmas = Vec::new();
        if decision.evidence.is_proof() {
            lemmas = [knowledge.lemmas.clone(), drafted(&mut exporter, &decision.proofs)].concat();
        }
        let mut roots = Roots { exporter, nodes: Vec::new() };
        let mut evidence = match &decision.evidence {
            live::Evidence::Ranking { ranks, .. } => {
                Evidence::Ranking { ranks: roots.refer(ranks) }
            }
            &live::Evidence::Bounded { bound, .. } => Evidence::Bounded { bound },
            live::Evidence::Relations { observed, ranks, .. } => Evidence::Relations {
                observed: roots.refer(observed),
                constants: roots.refer(&constants),
                ranks: roots.refer(ranks),
            },
            live::Evidence::Lasso { trace, loop_start } => Evidence::Lasso {
                trace: vocabulary.trace(extended, trace),
                loop_start: *loop_start,
            },
            live::Evidence::Recurrence { stem, set, ranks, .. } => {
                let mut inputs = |values: &Vec<_>| roots.choices(values);
                Evidence::Recurrence {
                    moves: moves
                        .iter()
                        .map(|steps| steps.iter().map(&mut inputs).collect())
                        .collect(),
                    trace: vocabulary.trace(extended, stem),
                    set: roots.refer(&[*set])[0],
                    ranks: roots.refer(ranks),
                }
            }
        };
        let roots = roots.nodes;
        let (mut part, positions) = knowledge.part(&lemmas, &roots);
        part.same.extend(shared.iter().map(|own| (node_name(own.node), node_name(own.earlier))));
        references(&mut evidence).into_iter().for_each(|term| *term = positions[*term]);
        let claims =
            vec![Claim { property: names.of(0, lustre::Part::Temporal(position), 0), evidence }];
        let bits = searched
            .variables()
            .any(|variable| matches!(searched.terms.sort(variable), Sort::BitVec(_)));
        self.push(&tree.node(0).name, Part { claims, bits, ..part });
    }

    /// Adds the winner's strategy in one game of a contract.
    pub fn add_game(
        &mut self,
        contract: &Contract,
        system: &System,
        check: &ContractCheck,
        strategy: &Strategy,
    ) {
        let names = Names::new(&contract.program, &contract.instances);
        let (vocabulary, signed_widths) =
            (Vocabulary::new(&names, &contract.lowered), system.signed_widths());
        let mut knowledge = Knowledge::default();
        knowledge.share(&contract.lowered, &vocabulary);
        let exporter =
            Exporter::new(&mut knowledge.draft, &system.terms, &vocabulary, &signed_widths);
        let mut roots = Roots { exporter, nodes: Vec::new() };
        let mut evidence = match strategy {
            Strategy::Component { viable, outputs } => Evidence::Viable {
                region: roots.refer(&[*viable])[0],
                strategies: outputs.each_ref().map(|outputs| roots.choices(outputs)),
            },
            Strategy::Environment { domain, rounds, opening } => {
                let round = |(remaining, moves): &(Term, Vec<Vec<_>>)| Round {
                    remaining: roots.refer(&[*remaining])[0],
                    moves: moves.iter().map(|inputs| roots.choices(inputs)).collect(),
                };
                let (rounds, opening) =
                    (rounds.iter().map(round).collect(), vocabulary.trace(system, opening));
                Evidence::Deadlock { domain: roots.refer(&[*domain])[0], rounds, opening }
            }
        };
        let roots = roots.nodes;
        let (part, positions) = knowledge.part(&[], &roots);
        references(&mut evidence).into_iter().for_each(|term| *term = positions[*term]);
        let claims = vec![Claim { property: check.party.name().into(), evidence }];
        self.push(&check.node, Part { claims, bits: system.has_words(), ..part });
    }

    fn push(&mut self, node: &str, part: Part) {
        let (analysis, concrete) = self.subject.clone();
        self.parts.push(Part { analysis, concrete, node: node.into(), ..part });
    }
}

/// The terms of some evidence. Until the table is made, each is referred to by its position here.
struct Roots<'a> {
    exporter: Exporter<'a>,
    nodes: Vec<Node>,
}

impl Roots<'_> {
    fn refer(&mut self, terms: &[Term]) -> Vec<format::Term> {
        self.nodes.extend(self.exporter.nodes(terms));
        (self.nodes.len() - terms.len()..self.nodes.len()).collect()
    }

    fn choices(&mut self, choices: &[(Term, Term)]) -> format::Choices {
        let (variables, values): (Vec<Term>, Vec<Term>) = choices.iter().copied().unzip();
        let vocabulary = self.exporter.vocabulary;
        variables
            .iter()
            .map(|own| vocabulary.variables[own].clone())
            .zip(self.refer(&values))
            .collect()
    }
}

impl Knowledge {
    fn representative<'a>(&'a self, mut name: &'a String) -> &'a String {
        while let Some(next) = self.same.get(name) {
            name = next;
        }
        name
    }

    /// Notes the latches that lowering has merged.
    fn share(&mut self, lowered: &Lowered, vocabulary: &Vocabulary) {
        for (merged, kept) in &lowered.merged {
            let [merged, kept] = [merged, kept]
                .map(|latch| self.representative(&vocabulary.variables[latch]).clone());
            if merged != kept {
                self.same.insert(merged, kept);
            }
        }
    }

    /// A part with these lemmas, and the position of each of `roots` among its terms.
    fn part(&self, lemmas: &[Drafted], roots: &[Node]) -> (Part, Vec<format::Term>) {
        let all: Vec<Node> =
            lemmas.iter().flat_map(|lemma| &lemma.0).chain(roots).copied().collect();
        let (terms, positions) = self.draft.table(&all);
        let place = |nodes: &[Node]| nodes.iter().map(|node| positions[node]).collect();
        let lemma = |(holds, rest): &Drafted| Lemma { holds: place(holds), ..rest.clone() };
        let same = self
            .same
            .keys()
            .map(|name| (name.clone(), self.representative(name).clone()))
            .collect();
        (
            Part { same, terms, lemmas: lemmas.iter().map(lemma).collect(), ..Part::default() },
            place(roots),
        )
    }
}

fn drafted(exporter: &mut Exporter, proofs: &[Proof]) -> Vec<Drafted> {
    let stated = proofs.iter().filter(|proof| !proof.claims.is_empty());
    let draft = |Proof { claims, depth, distinct, compared }: &Proof| {
        let names = &exporter.vocabulary.variables;
        let state = compared.iter().filter_map(|latch| names.get(latch).cloned()).collect();
        let rest = Lemma { holds: Vec::new(), depth: *depth, distinct: distinct.clone(), state };
        (exporter.nodes(claims), rest)
    };
    stated.map(draft).collect()
}

/// The model's names, and those of the tableau and the monitors.
fn extended_vocabulary(names: &Names, lowered: &Lowered, decision: &Decision) -> Vocabulary {
    let mut vocabulary = Vocabulary::new(names, lowered);
    let (given, extended, variables) =
        (&lowered.system, &decision.extended, &mut vocabulary.variables);
    let latches = extended.latches[given.latches.len()..].iter().zip(1..);
    variables
        .extend(latches.map(|(latch, number)| (latch.state, format!("tableau latch {number}"))));
    let inputs = extended.inputs[given.inputs.len()..].iter().zip(1..);
    variables.extend(inputs.map(|(&input, number)| (input, format!("tableau input {number}"))));
    for (&own, origin) in &decision.origins {
        let name = match origin {
            Origin::Given(original) => variables[original].clone(),
            Origin::Saved(original) => format!("saved {}", variables[original]),
            Origin::IsSaved => IS_SAVED.into(),
            Origin::Save => SAVE.into(),
            Origin::Count => COUNT.into(),
        };
        variables.insert(own, name);
    }
    vocabulary
}

/// Every reference of evidence to a term.
fn references(evidence: &mut Evidence) -> Vec<&mut format::Term> {
    match evidence {
        Evidence::Ranking { ranks } => ranks.iter_mut().collect(),
        Evidence::Relations { observed, constants, ranks } => {
            observed.iter_mut().chain(constants).chain(ranks).collect()
        }
        Evidence::Recurrence { set, ranks, moves, .. } => moves
            .iter_mut()
            .flatten()
            .flat_map(BTreeMap::values_mut)
            .chain(ranks)
            .chain([set])
            .collect(),
        Evidence::Viable { region, strategies } => {
            strategies.iter_mut().flat_map(BTreeMap::values_mut).chain([region]).collect()
        }
        Evidence::Deadlock { domain, rounds, .. } => {
            let own = rounds.iter_mut().flat_map(|Round { remaining, moves }| {
                moves.iter_mut().flat_map(BTreeMap::values_mut).chain([remaining])
            });
            own.chain([domain]).collect()
        }
        _ => Vec::new(),
    }
}

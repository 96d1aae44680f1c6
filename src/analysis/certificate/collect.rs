//! Gathers the evidence of a running check. `verify` trusts none of this.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::export::{Draft, Exporter};
use super::{Certificate, Vocabulary, verify};
use crate::analysis::front::FrontEnd;
use crate::budget::Budget;
use crate::cert::format::{self, Claim, Evidence, Lemma, Part, Round};
use crate::cert::logic::Node;
use crate::cert::problem::{goal_names, variable_name};
use crate::cert::{COUNT, IS_SAVED, SAVE, node_name};
use crate::collections::Map;
use crate::interp::Binding;
use crate::ltl::Shared;
use crate::mc::live::branching;
use crate::mc::live::{self, Decision, Origin};
use crate::mc::realize::{Removal, Strategy};
use crate::mc::{Proof, Proofs};
use crate::problem::{Kripke, Problem};
use crate::system::{System, Trace};
use crate::term::{Sort, Term};

/// What some evidence is about.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct About {
    /// The position of the analysis among the model's, and the name of its node.
    pub analysis: usize,
    pub node: String,
    /// The parts that are no longer abstract, in order.
    pub concrete: Vec<String>,
}

/// A safety property that has its verdict.
pub struct Decided {
    /// Its position in the system.
    pub position: usize,
    /// Its counterexample, unless it is valid.
    pub trace: Option<Arc<Trace>>,
}

/// The evidence for a temporal goal.
pub struct Endless<'a> {
    pub decision: &'a mut Decision,
    /// The moves of a recurrent set: for each of some steps, a term for each input.
    pub moves: Vec<Vec<Vec<(Term, Term)>>>,
    pub shared: &'a [Shared],
}

/// A lemma whose terms are nodes of a draft, by their positions in that.
type Drafted = Lemma;

/// What has been proved about one subject, which later evidence may rest on.
#[derive(Default)]
struct Knowledge {
    draft: Draft,
    lemmas: Vec<Drafted>,
    same: BTreeMap<String, String>,
}

#[derive(Default)]
pub struct Collector {
    pub(super) parts: Vec<Part>,
    knowledge: Map<About, Knowledge>,
}

impl Collector {
    pub fn finish(self, front: &dyn FrontEnd, command: &str) -> Certificate {
        // The list must be whole even if the run has no time left.
        let unclaimed = front.coverage(command, &self.parts, &Budget::unlimited()).unclaimed;
        Certificate(format::Certificate {
            version: format::VERSION,
            command: command.into(),
            sha256: verify::hash(front.sources()),
            reading: front.reading(),
            undecided: unclaimed.into_iter().map(|duty| (duty.analysis, duty.property)).collect(),
            parts: self.parts,
            searches: Vec::new(),
        })
    }

    /// Adds the `decided` properties of `system`, of which `proofs` cover the valid ones.
    pub fn add_safety(
        &mut self,
        about: &About,
        system: &System,
        vocabulary: &Vocabulary,
        mut decided: Vec<Decided>,
        proofs: &[Proofs],
    ) {
        let knowledge = self.knowledge.entry(about.clone()).or_default();
        knowledge.share(vocabulary);
        let signed_in_system =
            if system.has_words() { system.signed_widths() } else { Default::default() };
        let mut bits = false;
        for own in proofs {
            let renamed = vocabulary.renamed(&own.origins);
            let signed_widths = own.signed_widths.as_ref().unwrap_or(&signed_in_system);
            let mut exporter =
                Exporter::new(&mut knowledge.draft, &own.terms, &renamed, signed_widths);
            for (&variable, &origin) in &own.origins {
                exporter.stands_for(variable, system.terms.sort(origin));
                bits |= own.terms.width(variable) > 0;
            }
            for property in &own.properties {
                exporter.name_property(property.holds, &vocabulary.goals[property.position]);
            }
            knowledge.lemmas.extend(drafted(&mut exporter, &own.list));
        }
        decided.sort_by_key(|own| own.position);
        let claim = |Decided { position, trace }| Claim {
            property: vocabulary.goals[position].clone(),
            evidence: match trace {
                Some(trace) => Evidence::Trace { trace: vocabulary.trace(system, &trace) },
                None => Evidence::Invariant {},
            },
        };
        let claims = decided.into_iter().map(claim).collect();
        let (part, _) = knowledge.part(&knowledge.lemmas, &[]);
        self.push(about, Part { claims, bits, arrays: vocabulary.arrays.clone(), ..part });
    }

    /// Adds the evidence for the temporal goal of `system`, which is the last in `vocabulary`.
    pub fn add_liveness(
        &mut self,
        about: &About,
        system: &System,
        mut vocabulary: Vocabulary,
        evidence: Endless,
    ) {
        let Endless { decision, moves, shared } = evidence;
        name_additions(&mut vocabulary, system, decision);
        let constants = decision.constants();
        let knowledge = self.knowledge.entry(about.clone()).or_default();
        knowledge.share(&vocabulary);
        let Decision { searched, extended, .. } = &*decision;
        let mut exporter = Exporter::new(
            &mut knowledge.draft,
            &searched.terms,
            &vocabulary,
            &decision.signed_widths,
        );
        for (&own, origin) in &decision.origins {
            if let Origin::Given(original) | Origin::Saved(original) = *origin {
                exporter.stands_for(own, searched.terms.sort(original));
            }
        }
        let mut lemmas = Vec::new();
        let mut inherited = 0;
        if decision.evidence.is_proof() {
            inherited = knowledge.lemmas.len();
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
        let claims = vec![Claim {
            property: vocabulary.goals[vocabulary.goals.len() - 1].clone(),
            evidence,
        }];
        let bits = searched
            .variables()
            .any(|variable| matches!(searched.terms.sort(variable), Sort::BitVec(_)));
        self.push(about, Part { claims, bits, inherited, ..part });
    }

    /// Adds the evidence for the goal of `problem` at this position, which is in CTL.
    pub fn add_branching(
        &mut self,
        about: &About,
        problem: &Problem,
        goal: usize,
        kripke: &Kripke,
        decision: &branching::Decision,
    ) {
        let (system, signed_widths) = (&kripke.system, Default::default());
        let mut vocabulary = Vocabulary::of(system);
        for (latch, &position) in system.latches.iter().zip(&kripke.latch_variables) {
            vocabulary
                .variables
                .insert(latch.state, variable_name(&problem.graph.variables[position]));
        }
        let mut knowledge = Knowledge::default();
        let mut exporter =
            Exporter::new(&mut knowledge.draft, &system.terms, &vocabulary, &signed_widths);
        let roots = exporter.nodes(&decision.table);
        let (part, table) = knowledge.part(&[], &roots);
        let evidence = Evidence::Branching { table, evidence: decision.evidence.clone() };
        let claims = vec![Claim { property: goal_names(problem).swap_remove(goal), evidence }];
        self.push(about, Part { claims, bits: system.has_words(), ..part });
    }

    /// Adds the winner's strategy in the game of one `party` to a contract.
    pub fn add_game(
        &mut self,
        about: &About,
        system: &System,
        vocabulary: &Vocabulary,
        party: &str,
        strategy: &Strategy,
    ) {
        let signed_widths = system.signed_widths();
        let mut knowledge = Knowledge::default();
        knowledge.share(vocabulary);
        let mut exporter =
            Exporter::new(&mut knowledge.draft, &system.terms, vocabulary, &signed_widths);
        let lemmas = match strategy {
            Strategy::Component { lemmas, .. } => drafted(&mut exporter, lemmas),
            Strategy::Environment { .. } => Vec::new(),
        };
        let mut roots = Roots { exporter, nodes: Vec::new() };
        let mut evidence = match strategy {
            Strategy::Component { viable, outputs, .. } => Evidence::Viable {
                region: roots.refer(&[*viable])[0],
                strategies: outputs.each_ref().map(|outputs| roots.choices(outputs)),
            },
            Strategy::Environment { domain, rounds, opening } => {
                let round = |Removal { remaining, moves, rank }: &Removal| Round {
                    rank: rank.map(|rank| roots.refer(&[rank])[0]),
                    remaining: roots.refer(&[*remaining])[0],
                    moves: moves.iter().map(|inputs| roots.choices(inputs)).collect(),
                };
                let (rounds, opening) =
                    (rounds.iter().map(round).collect(), vocabulary.trace(system, opening));
                Evidence::Deadlock { domain: roots.refer(&[*domain])[0], rounds, opening }
            }
        };
        let roots = roots.nodes;
        let (part, positions) = knowledge.part(&lemmas, &roots);
        references(&mut evidence).into_iter().for_each(|term| *term = positions[*term]);
        let claims = vec![Claim { property: party.into(), evidence }];
        self.push(about, Part { claims, bits: system.has_words(), ..part });
    }

    fn push(&mut self, about: &About, part: Part) {
        let About { analysis, node, concrete } = about.clone();
        let part = Part { analysis, node, concrete, ..part };
        // A goal in CTL may have two jobs, and both may decide it.
        let is_repeated = |known: &Part| {
            matches!(&part.claims[..], [only] if known.claims_only(&only.property))
                && (known.analysis, &known.concrete) == (part.analysis, &part.concrete)
        };
        if !self.parts.iter().any(is_repeated) {
            self.parts.push(part);
        }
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
    fn share(&mut self, vocabulary: &Vocabulary) {
        for (merged, kept) in &vocabulary.merged {
            let [merged, kept] = [merged, kept]
                .map(|latch| self.representative(&vocabulary.variables[latch]).clone());
            if merged != kept {
                self.same.insert(merged, kept);
            }
        }
    }

    /// A part with these lemmas, and the position of each of `roots` among its terms.
    fn part(&self, lemmas: &[Drafted], roots: &[Node]) -> (Part, Vec<format::Term>) {
        let mut lemmas = lemmas.to_vec();
        let all: Vec<Node> = lemmas
            .iter_mut()
            .flat_map(terms_of)
            .map(|term| Node(*term))
            .chain(roots.iter().copied())
            .collect();
        let (terms, positions) = self.draft.table(&all);
        lemmas.iter_mut().flat_map(terms_of).for_each(|term| *term = positions[&Node(*term)]);
        let same = self
            .same
            .keys()
            .map(|name| (name.clone(), self.representative(name).clone()))
            .collect();
        (
            Part { same, terms, lemmas, ..Part::default() },
            roots.iter().map(|root| positions[root]).collect(),
        )
    }
}

fn drafted(exporter: &mut Exporter, proofs: &[Proof]) -> Vec<Drafted> {
    let stated = proofs.iter().filter(|proof| !proof.claims.is_empty());
    let draft = |Proof { claims, depth, distinct, compared, instances, .. }: &Proof| {
        let names = &exporter.vocabulary.variables;
        let state = compared.iter().filter_map(|latch| names.get(latch).cloned()).collect();
        let holds = exporter.nodes(claims).into_iter().map(|node| node.0).collect();
        let mut binding =
            |own: &Binding| [own.variable, own.value].map(|term| exporter.nodes(&[term])[0].0);
        let instances =
            instances.iter().map(|own| own.0.iter().map(&mut binding).collect()).collect();
        Lemma { holds, depth: *depth, distinct: distinct.clone(), state, instances }
    };
    stated.map(draft).collect()
}

/// Every reference of a lemma to a term.
fn terms_of(lemma: &mut Lemma) -> impl Iterator<Item = &mut format::Term> {
    lemma.holds.iter_mut().chain(lemma.instances.iter_mut().flatten().flatten())
}

/// Names what the tableau and the monitors have added to the `given` system.
fn name_additions(vocabulary: &mut Vocabulary, given: &System, decision: &Decision) {
    let (extended, variables) = (&decision.extended, &mut vocabulary.variables);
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
            let own = rounds.iter_mut().flat_map(|Round { remaining, moves, rank }| {
                moves.iter_mut().flat_map(BTreeMap::values_mut).chain([remaining]).chain(rank)
            });
            own.chain([domain]).collect()
        }
        _ => Vec::new(),
    }
}

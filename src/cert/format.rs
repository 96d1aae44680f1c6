//! What `certificate.json` holds; see `docs/certificates.md`. Nothing in it is believed.

use std::collections::BTreeMap;

use num_bigint::BigInt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Fault;
use super::floats::{self, FloatOp};
use super::logic::{FALSE, Logic, Math, Node, Number, Op, Sort, TRUE, Word};
use super::operators::fitted;
use super::rounding::Format;
use super::system::System;
use crate::problem::{WrittenArray, ctl};
use crate::segments::Segment;

pub const VERSION: u64 = 1;
const WIDEST_WORD: u32 = 1 << 14;
const MOST_DIMENSIONS: usize = 16;

/// A position among a part's terms.
pub type Term = usize;

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Certificate {
    pub version: u64,
    /// The command, with the flags that say what its claims are about but not how the model is read.
    pub command: String,
    /// See [`hash`].
    pub sha256: String,
    pub reading: Reading,
    pub parts: Vec<Part>,
    /// The analyses and properties of which nothing is claimed.
    pub undecided: Vec<(usize, String)>,
    /// What `cores` or `cuts` has found. The parts then are only what these refer to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub searches: Vec<Search>,
}

/// The cores or the cut sets of some properties of one node.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Search {
    pub node: String,
    /// The called nodes whose contracts stand in for their bodies.
    pub abstracted: Vec<String>,
    pub properties: Vec<String>,
    pub sets: Vec<ElementSet>,
}

/// A core or a cut set. Each piece of its evidence is the position of a part, unless it is lacking.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ElementSet {
    pub elements: Vec<String>,
    pub part: Option<usize>,
    /// If the set is claimed to be minimal: for each element, the evidence that it is needed.
    pub minimal: Option<Vec<Option<usize>>>,
}

/// The flags that the model was read with.
#[derive(Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reading {
    pub dialect: String,
    pub main: Vec<String>,
    pub flags: Vec<String>,
}

/// Evidence about one node.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Part {
    /// The position of the analysis among the model's, and the name of its node.
    pub analysis: usize,
    pub node: String,
    /// In a compositional analysis, the callees whose bodies have replaced their contracts.
    pub concrete: Vec<String>,
    /// Whether words are better treated as bits than as integers.
    pub bits: bool,
    /// Delays, and nodes of a temporal formula, that share the latch of another.
    pub same: BTreeMap<String, String>,
    /// The types of Lustre whose values are arrays here, and not lists of scalars.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub arrays: Vec<String>,
    pub terms: Vec<String>,
    pub lemmas: Vec<Lemma>,
    /// So many of the first lemmas hold of the model alone, without the tableau of a formula.
    #[serde(skip_serializing_if = "num_traits::Zero::is_zero")]
    pub inherited: usize,
    pub claims: Vec<Claim>,
}

/// Formulas that are `depth`-inductive together, given the lemmas before.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lemma {
    pub holds: Vec<Term>,
    pub depth: usize,
    /// Steps of the induction that may be taken to be in different states.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub distinct: Vec<(usize, usize)>,
    /// The latches that make up such a state.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub state: Vec<String>,
    /// The uses of a lemma with bound variables. Each pairs some of those with terms.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub instances: Vec<Vec<[Term; 2]>>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    pub property: String,
    pub evidence: Evidence,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Evidence {
    Invariant {},
    Trace {
        trace: Trace,
    },
    Ranking {
        ranks: Vec<Term>,
    },
    Bounded {
        bound: usize,
    },
    Relations {
        observed: Vec<Term>,
        constants: Vec<Term>,
        ranks: Vec<Term>,
    },
    Lasso {
        trace: Trace,
        loop_start: usize,
    },
    Recurrence {
        trace: Trace,
        set: Term,
        ranks: Vec<Term>,
        moves: Vec<Move>,
    },
    /// The evidence's terms are positions in `table`.
    Branching {
        table: Vec<Term>,
        evidence: ctl::Evidence,
    },
    Viable {
        region: Term,
        strategies: [Choices; 2],
    },
    Deadlock {
        domain: Term,
        rounds: Vec<Round>,
        opening: Trace,
    },
}

/// For each of some steps, the inputs as terms over the state before them all.
pub type Move = Vec<Choices>;

/// Terms for variables, by name.
pub type Choices = BTreeMap<String, Term>;

/// The states that are not lost yet, and moves that win from those that this round removes.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Round {
    pub remaining: Term,
    pub moves: Vec<Choices>,
    /// If present, a move also wins if it leads to a removed state while this falls.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rank: Option<Term>,
}

/// Values by name. One that is left out is false or zero.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trace {
    pub initial: BTreeMap<String, String>,
    pub steps: Vec<BTreeMap<String, String>>,
    /// A function, its arguments and its result.
    pub functions: Vec<(String, Vec<String>, String)>,
    /// If there are any, these are the run, and they refer to the `steps`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub segments: Vec<Segment>,
    /// The number of steps that the segments stand for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub length: Option<u64>,
}

/// What every certificate starts with.
#[derive(Deserialize)]
pub struct Header {
    version: u64,
    #[serde(default)]
    pub command: String,
}

/// Reads a certificate, or only its header.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Fault> {
    let damaged = |error| Fault::rejected(format!("the certificate is damaged: {error}"));
    match serde_json::from_str::<Header>(text).map_err(damaged)?.version {
        VERSION => serde_json::from_str(text).map_err(damaged),
        other => Err(Fault::unchecked(format!(
            "the certificate has version {other}, and this release reads version {VERSION}"
        ))),
    }
}

/// Rejects a certificate whose hash is not the model's.
pub fn require_hash(stated: &str, actual: &str) -> Result<(), Fault> {
    Fault::require(stated == actual, || {
        format!("the certificate is for another model; this one's SHA-256 is {actual}")
    })
}

/// The SHA-256 of some texts, one after another and without carriage returns.
pub fn hash<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    let mut hasher = Sha256::new();
    texts.into_iter().flat_map(|text| text.split('\r')).for_each(|piece| hasher.update(piece));
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The operators that need no more than a name.
pub const OPERATORS: [(&str, Op); 21] = [
    ("not", Op::Not),
    ("and", Op::And),
    ("ite", Op::If),
    ("=", Op::Equal),
    ("<=", Op::AtMost),
    ("+", Op::Add),
    ("*", Op::Multiply),
    ("/", Op::Divide),
    ("div", Op::Div),
    ("floor", Op::Floor),
    ("bitand", Op::BitAnd),
    ("select", Op::Select),
    ("store", Op::Store),
    ("sqrt", Op::Math(Math::Sqrt)),
    ("exp", Op::Math(Math::Exp)),
    ("log", Op::Math(Math::Log)),
    ("sin", Op::Math(Math::Sin)),
    ("cos", Op::Math(Math::Cos)),
    ("atan", Op::Math(Math::Atan)),
    ("asin", Op::Math(Math::Asin)),
    ("erf", Op::Math(Math::Erf)),
];

/// The operator with this name.
pub fn operator(name: &str) -> Option<Op> {
    OPERATORS.into_iter().find_map(|(own, op)| (own == name).then_some(op))
}

/// `true`, `false`, an integer or a fraction.
fn constant(logic: &mut Logic, text: &str) -> Option<Node> {
    let (numerator, denominator) = text.split_once('/').unwrap_or((text, "1"));
    Some(match text {
        "true" => TRUE,
        "false" => FALSE,
        _ => {
            let denominator = denominator.parse().ok().filter(|d| *d != BigInt::ZERO)?;
            logic.number(Number::new(numerator.parse().ok()?, denominator))
        }
    })
}

/// `bool`, `int`, `real`, the width of an unsigned word, or `array` and the sorts of its indices
/// and its elements.
fn sort(logic: &mut Logic, text: &str) -> Option<Sort> {
    if text.matches("array").count() > MOST_DIMENSIONS {
        return None;
    }
    let mut sorts = Vec::new();
    for word in text.rsplit(' ') {
        let sort = match word {
            "array" => logic.array_sort(sorts.pop()?, sorts.pop()?),
            "bool" => Sort::Bool,
            "int" => Sort::Int,
            "real" => Sort::Real,
            _ => Sort::Word(Word { signed: false, width: width(word)? }),
        };
        sorts.push(sort);
    }
    sorts.pop().filter(|_| sorts.is_empty())
}

fn width(text: &str) -> Option<u32> {
    text.parse().ok().filter(|width| (1..=WIDEST_WORD).contains(width))
}

/// Stands before a fraction that is only near an irrational value.
pub const ABOUT: char = '~';

/// A constant of `sort`. A word is wrapped. A float that no fraction gives is `nan`, `inf`, `-inf`
/// or `-0`.
pub fn value(logic: &mut Logic, sort: Sort, text: &str) -> Result<Node, Fault> {
    if let (Some(shape), Some(written)) = (logic.shape(sort), WrittenArray::parse(text)) {
        let fill = value(logic, shape.element, written.fill)?;
        let mut array = logic.make(Op::Fill(sort), vec![fill]);
        for [at, it] in written.places {
            let args =
                vec![array, value(logic, shape.index, at)?, value(logic, shape.element, it)?];
            array = logic.make(Op::Store, args);
        }
        return Ok(array);
    }
    if text.starts_with(ABOUT) {
        return Err(Fault::unchecked("the trace gives an input an irrational value"));
    }
    if let (Sort::Float(format), "nan" | "inf" | "-inf" | "-0", Ok(number)) =
        (sort, text, text.parse())
    {
        return Ok(floats::code(logic, format, number));
    }
    let node = constant(logic, text).filter(|&node| logic.has_sort(node, sort));
    let misfit = || Fault::rejected(format!("the value `{text}` does not fit its type"));
    Ok(fitted(logic, sort, node.ok_or_else(misfit)?))
}

/// The nodes of a part's terms.
pub struct Terms(Vec<Node>);

impl Terms {
    /// Reads terms of the form `operator arguments… : detail`.
    pub fn read(system: &mut System, texts: &[String]) -> Result<Terms, Fault> {
        let mut terms = Terms(Vec::new());
        for (position, text) in texts.iter().enumerate() {
            let malformed = || format!("term {position}, `{text}`, makes no sense in this model");
            let node = terms.term(system, text).ok_or_else(|| Fault::rejected(malformed()))?;
            terms.0.push(node);
        }
        Ok(terms)
    }

    fn term(&self, system: &mut System, text: &str) -> Option<Node> {
        let (head, detail) = text.split_once(" : ").unwrap_or((text, ""));
        let mut words = head.split(' ');
        let op = match words.next()? {
            "name" => return system.names.get(detail).copied(),
            "value" => return constant(&mut system.logic, detail),
            "apply" => Op::Symbol(*system.functions.get(detail)?),
            kind @ ("signed" | "unsigned") => {
                Op::Wrap(Word { signed: kind == "signed", width: width(detail)? })
            }
            "bound" => {
                let (_number, written) = detail.split_once(' ')?;
                let sort = sort(&mut system.logic, written)?;
                return Some(system.bound_variable(detail, sort));
            }
            "fill" => Op::Fill(sort(&mut system.logic, detail)?),
            name if name != "floor" && name.starts_with('f') => {
                let (_, op) = FloatOp::NAMED.into_iter().find(|(own, _)| *own == name)?;
                Op::Float(op, Format::of_width(detail.parse().ok()?)?)
            }
            name => operator(name)?,
        };
        let args = words.map(|word| self.0.get(word.parse::<usize>().ok()?).copied());
        let args: Vec<Node> = args.collect::<Option<_>>()?;
        if matches!(op, Op::Select | Op::Store | Op::Fill(_)) {
            return system.logic.on_arrays(op, &args);
        }
        system.logic.well_sorted(&op, &args).then(|| system.logic.make(op, args))
    }

    /// Terms that must have `sort`, if one is given.
    pub fn get(
        &self,
        logic: &Logic,
        terms: &[Term],
        sort: Option<Sort>,
    ) -> Result<Vec<Node>, Fault> {
        let fits = |&node: &Node| sort.is_none_or(|sort| logic.has_sort(node, sort));
        let node = |&term: &Term| {
            let node = self.0.get(term).copied().filter(fits);
            node.ok_or_else(|| {
                Fault::rejected(format!("term {term} is missing, or of the wrong type"))
            })
        };
        terms.iter().map(node).collect()
    }
}

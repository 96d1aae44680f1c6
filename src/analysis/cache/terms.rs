//! Proofs as tables of nodes over names, and back.
//!
//! Reading checks every sort, and leaves out what has no meaning in the present system. The
//! operators that engines build are spelled out. Any other is taken only if the system itself
//! applies it to arguments of the same sorts.

use num_rational::BigRational;
use serde::{Deserialize, Serialize};

use crate::analysis::certificate::Vocabulary;
use crate::collections::Map;
use crate::lustre::nearest_float;
use crate::mc::{Proof, Proofs};
use crate::system::System;
use crate::term::{BitOp, Op, Rational, Relation, Sort, Term, TermStore, Value};

/// The most characters of a number, and the greatest depth of a proof, that are read.
const LONGEST_NUMBER: usize = 20_000;
const DEEPEST_PROOF: usize = 10_000;

/// Twice the position of an earlier node, and one more if it is negated.
type Reference = usize;

#[derive(Clone, Serialize, Deserialize)]
pub struct Table {
    nodes: Vec<Node>,
    lemmas: Vec<Lemma>,
}

/// An operator, its arguments and its numbers. A variable or a goal has its name for an operator.
#[derive(Clone, Serialize, Deserialize)]
struct Node(String, Vec<Reference>, Vec<String>);

#[derive(Clone, Serialize, Deserialize)]
struct Lemma {
    claims: Vec<Reference>,
    depth: usize,
    is_polynomial: bool,
}

/// What the variables and the properties of one store are called.
#[derive(Default)]
pub struct Names {
    variables: Map<Term, String>,
    goals: Map<Term, String>,
    terms: Map<String, Term>,
    /// By signature: a node of the system whose operator is not spelled out.
    precedents: Map<String, Term>,
}

impl Names {
    /// For `system`, whose variables stand for their `origins` and whose properties have `labels`.
    pub fn new(
        system: &System,
        vocabulary: &Vocabulary,
        origins: Option<&Map<Term, Term>>,
        labels: &[String],
    ) -> Names {
        let mut names = Names::default();
        for variable in system.variables().chain([system.first]) {
            let origin = origins.and_then(|origins| origins.get(&variable)).unwrap_or(&variable);
            names.add_variable(variable, vocabulary.variables.get(origin));
        }
        // Which of two equal latches is kept depends on the order of the equations.
        for (merged, kept) in &vocabulary.merged {
            let name = |latch| vocabulary.variables.get(latch).map(|own| format!("variable {own}"));
            let known = name(kept).and_then(|kept| names.terms.get(&kept).copied());
            names.terms.extend(name(merged).zip(known));
        }
        system
            .properties
            .iter()
            .zip(labels)
            .for_each(|(&holds, label)| names.add_goal(holds, label));
        for node in system.terms.subterms(system.roots()) {
            if spelling(&system.terms, node).is_none() && !system.terms.is_variable(node) {
                let terms = &system.terms;
                let signature = signature(terms, &operator(terms, node), terms.args(node));
                names.precedents.entry(signature).or_insert(node);
            }
        }
        names
    }

    /// For writing `proofs`.
    pub fn of_proofs(proofs: &Proofs, vocabulary: &Vocabulary, labels: &[String]) -> Names {
        let mut names = Names::default();
        for (&variable, origin) in &proofs.origins {
            names.add_variable(variable, vocabulary.variables.get(origin));
        }
        proofs.properties.iter().for_each(|own| names.add_goal(own.holds, &labels[own.position]));
        names
    }

    fn add_variable(&mut self, variable: Term, name: Option<&String>) {
        if let Some(name) = name.map(|name| format!("variable {name}")) {
            self.variables.insert(variable, name.clone());
            self.terms.insert(name, variable);
        }
    }

    fn add_goal(&mut self, holds: Term, label: &str) {
        let name = format!("goal {label}");
        self.goals.insert(holds, name.clone());
        self.terms.insert(name, holds);
    }
}

/// The name of an operator that engines build.
fn spelling(terms: &TermStore, node: Term) -> Option<&'static str> {
    Some(match (terms.op(node), terms.sort(node)) {
        (Op::True, _) => "true",
        (Op::And, _) => "and",
        (Op::Xor, _) => "xor",
        (Op::Ite, _) => "if",
        (Op::Equal, _) => "same",
        (Op::Constant | Op::Sum, Sort::Int) => "int",
        (Op::Constant | Op::Sum, Sort::Real) => "real",
        (Op::Constant, Sort::BitVec(_)) => "word",
        (Op::Compare(Relation::AtMost), _) => "<=",
        (Op::Compare(Relation::Less), _) => "<",
        (Op::Compare(Relation::Equal), _) => "=",
        (Op::Floor, _) => "floor",
        (Op::Product, _) => "*",
        (Op::Bits(BitOp::Extract { .. }), _) => "bits",
        (Op::Bits(BitOp::UnsignedLess), _) => "below",
        _ => return None,
    })
}

fn operator(terms: &TermStore, node: Term) -> String {
    match spelling(terms, node) {
        Some(name) => name.to_owned(),
        None => format!("{:?} {:?} {:?}", terms.op(node), terms.sort(node), terms.numbers(node)),
    }
}

fn signature(terms: &TermStore, operator: &str, args: &[Term]) -> String {
    let sorts: Vec<Sort> = args.iter().map(|&arg| terms.sort(arg)).collect();
    format!("{operator} {sorts:?}")
}

impl Table {
    pub fn new(terms: &TermStore, proofs: &[Proof], names: &Names) -> Table {
        let claims = proofs.iter().flat_map(|proof| proof.claims.iter().copied());
        let mut nodes = Vec::new();
        let mut positions: Map<Term, usize> = Map::default();
        let refer = |positions: &Map<Term, usize>, term: Term| {
            2 * positions[&term.positive()] + usize::from(term.is_negated())
        };
        for node in terms.subterms(claims.filter(|claim| !names.goals.contains_key(claim))) {
            let args = terms.args(node).iter().map(|&arg| refer(&positions, arg)).collect();
            let numbers = terms.numbers(node).iter().map(|own| own.to_big().to_string());
            let mut numbers: Vec<String> = numbers.collect();
            match (terms.op(node), terms.sort(node)) {
                (Op::Constant, Sort::BitVec(width)) => numbers.push(width.to_string()),
                (Op::Bits(BitOp::Extract { high, low }), _) => {
                    numbers.extend([high, low].map(|bit| bit.to_string()))
                }
                _ => {}
            }
            let name = names.variables.get(&node).cloned().unwrap_or_else(|| operator(terms, node));
            positions.insert(node, nodes.len());
            nodes.push(Node(name, args, numbers));
        }
        // A goal is kept by its name, so that the proof is offered for whatever it says next time.
        let mut claim = |claim: &Term| match names.goals.get(claim) {
            Some(name) => {
                nodes.push(Node(name.clone(), Vec::new(), Vec::new()));
                2 * (nodes.len() - 1)
            }
            None => refer(&positions, *claim),
        };
        let lemma = |proof: &Proof| Lemma {
            claims: proof.claims.iter().map(&mut claim).collect(),
            depth: proof.depth,
            is_polynomial: proof.is_polynomial,
        };
        let lemmas = proofs.iter().map(lemma).collect();
        Table { nodes, lemmas }
    }

    /// The proofs, with those claims that are formulas over what `names` has.
    pub fn read(&self, terms: &mut TermStore, names: &Names) -> Vec<Proof> {
        let mut built: Vec<Option<Term>> = Vec::new();
        for Node(operator, args, numbers) in &self.nodes {
            let args: Option<Vec<Term>> =
                args.iter().map(|&arg| find(terms, &built, arg)).collect();
            let numbers: Option<Vec<Rational>> = numbers.iter().map(|own| number(own)).collect();
            let parts = args.zip(numbers);
            built.push(
                parts.and_then(|(args, numbers)| build(terms, names, operator, &args, &numbers)),
            );
        }
        let proof = |lemma: &Lemma| {
            let claims = lemma.claims.iter().filter_map(|&claim| find(terms, &built, claim));
            let claims = claims.filter(|&claim| terms.sort(claim) == Sort::Bool).collect();
            Proof { is_polynomial: lemma.is_polynomial, ..Proof::new(claims, lemma.depth) }
        };
        self.lemmas.iter().filter(|lemma| lemma.depth <= DEEPEST_PROOF).map(proof).collect()
    }
}

fn find(terms: &TermStore, built: &[Option<Term>], reference: Reference) -> Option<Term> {
    let term = (*built.get(reference / 2)?)?;
    let is_negated = reference % 2 == 1;
    (!is_negated || terms.sort(term) == Sort::Bool).then(|| term.negated_if(is_negated))
}

fn build(
    terms: &mut TermStore,
    names: &Names,
    operator: &str,
    args: &[Term],
    numbers: &[Rational],
) -> Option<Term> {
    let sorts: Vec<Sort> = args.iter().map(|&arg| terms.sort(arg)).collect();
    let all_are = |sort: Sort| sorts.iter().all(|&own| own == sort);
    let are_numbers = sorts.iter().all(|sort| sort.is_numeric());
    let small = |number: &Rational| u16::try_from(number.to_i64()?).ok().map(u32::from);
    Some(match (operator, args, numbers) {
        ("true", [], []) => Term::TRUE,
        ("and", _, []) if all_are(Sort::Bool) => terms.all(args.iter().copied()),
        ("xor", &[a, b], []) if all_are(Sort::Bool) => terms.xor(a, b),
        ("if", &[test, a, b], []) if sorts[0] == Sort::Bool && sorts[1] == sorts[2] => {
            terms.ite(test, a, b)
        }
        ("same", &[a, b], []) if sorts[0] == sorts[1] => terms.equal(a, b),
        ("int" | "real", _, [factors @ .., constant]) if factors.len() == args.len() => {
            let is_integer = all_are(Sort::Int) && numbers.iter().all(Rational::is_integer);
            let sort = match operator {
                "int" => is_integer.then_some(Sort::Int)?,
                _ => are_numbers.then_some(Sort::Real)?,
            };
            let linear = terms.combine(args.iter().copied().zip(factors), constant.clone());
            terms.sum(sort, &linear)
        }
        ("<=", &[a], [bound]) if are_numbers => terms.compare_to(a, Relation::AtMost, bound),
        ("<", &[a], [bound]) if are_numbers => terms.compare_to(a, Relation::Less, bound),
        ("=", &[a], [bound]) if are_numbers => terms.compare_to(a, Relation::Equal, bound),
        ("floor", &[a], []) if are_numbers => terms.floor(a),
        ("*", &[a, b], []) if are_numbers => terms.multiply(a, b),
        ("word", [], [number, width]) => {
            let sort = Sort::BitVec(small(width).filter(|&width| width > 0)?);
            terms.constant(sort, fitting(sort, number.clone())?)
        }
        ("bits", &[word], [high, low]) => {
            let (high, low) = small(high).zip(small(low))?;
            let is_within = matches!(sorts[0], Sort::BitVec(width) if low <= high && high < width);
            is_within.then(|| terms.bit_op(BitOp::Extract { high, low }, &[word]))?
        }
        ("below", [_, _], []) if matches!(sorts[0], Sort::BitVec(_)) && all_are(sorts[0]) => {
            terms.bit_op(BitOp::UnsignedLess, args)
        }
        _ => match names.terms.get(operator) {
            Some(&named) => named,
            None => terms.rebuild(*names.precedents.get(&signature(terms, operator, args))?, args),
        },
    })
}

fn number(text: &str) -> Option<Rational> {
    let number: BigRational =
        Some(text).filter(|text| text.len() <= LONGEST_NUMBER)?.parse().ok()?;
    Some(number.into())
}

/// The value of `sort` that a stored trace spells so.
pub fn value(sort: Sort, text: &str) -> Option<Value> {
    match sort {
        Sort::Bool => text.parse().ok().map(Value::Bool),
        _ => fitting(sort, number(text)?),
    }
}

fn fitting(sort: Sort, number: Rational) -> Option<Value> {
    let fits = match sort {
        Sort::Real => true,
        Sort::Int => number.is_integer(),
        Sort::BitVec(width) => {
            number.is_integer() && !number.is_negative() && number < Rational::power_of_two(width)
        }
        Sort::Float(format) => {
            return Some(Value::Number(nearest_float(format, &number).number().clone()));
        }
        _ => false,
    };
    fits.then_some(Value::Number(number))
}

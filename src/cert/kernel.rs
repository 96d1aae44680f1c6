//! Refutes a formula. Only this module adds clauses, and each is a definition or has been checked.
//!
//! A formula becomes clauses over gates and linear inequalities (Tseitin, 1968). An untrusted
//! prover then calls the public methods, as in LCF (Gordon, Milner and Wadsworth, 1979). Whatever
//! it does, the clauses stay satisfiable if the formula is. Every rule only checks; none searches.

mod functions;
mod products;
mod series;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};

pub use self::functions::{Line, Side};
use super::Fault;
use super::logic::{Logic, Node, Number, Op, Sort};
use super::resolution::{Chain, ClauseId, Clauses, Lit};
use crate::budget::{Budget, Stop};
use crate::collections::Map;

/// A product of unknowns, in order. The empty one is the number 1.
pub type Monomial = Vec<usize>;

/// A sum of monomials, with no coefficient zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Polynomial(BTreeMap<Monomial, Number>);

impl Polynomial {
    pub fn from_terms(terms: impl IntoIterator<Item = (Monomial, Number)>) -> Polynomial {
        let mut sum: BTreeMap<Monomial, Number> = BTreeMap::new();
        for (mut monomial, coefficient) in terms {
            monomial.sort_unstable();
            sum.entry(monomial).and_modify(|known| *known += &coefficient).or_insert(coefficient);
        }
        sum.retain(|_, coefficient| !coefficient.is_zero());
        Polynomial(sum)
    }

    pub fn constant(number: Number) -> Polynomial {
        Polynomial::from_terms([(Vec::new(), number)])
    }

    pub fn terms(&self) -> impl Iterator<Item = (Monomial, Number)> {
        self.0.iter().map(|(monomial, coefficient)| (monomial.clone(), coefficient.clone()))
    }

    pub fn negated(&self) -> Polynomial {
        Polynomial(self.terms().map(|(monomial, coefficient)| (monomial, -coefficient)).collect())
    }

    pub fn minus(&self, other: &Polynomial) -> Polynomial {
        Polynomial::from_terms(self.terms().chain(other.negated().0))
    }

    pub fn times(&self, other: &Polynomial) -> Polynomial {
        Polynomial::from_terms(self.0.iter().flat_map(|(left, a)| {
            other.0.iter().map(move |(right, b)| ([&left[..], right].concat(), a * b))
        }))
    }
}

/// `left <= 0`, or `left < 0` if strict.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inequality {
    pub left: Polynomial,
    pub is_strict: bool,
}

/// What stands for a node.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Image {
    Literal(Lit),
    Number(Polynomial),
}

/// `if test then a else b`, with a positive test.
#[derive(PartialEq, Eq, Hash)]
struct Choice {
    test: Lit,
    a: Image,
    b: Image,
}

pub struct Kernel<'a> {
    logic: &'a mut Logic,
    budget: &'a Budget,
    clauses: Clauses,
    /// By variable: the inequality that it stands for, if any. Variable 0 is true.
    meanings: Vec<Option<Inequality>>,
    /// By unknown: whether it is an integer.
    integers: Vec<bool>,
    atoms: Map<Inequality, Lit>,
    conjunctions: Map<Vec<Lit>, Lit>,
    choices: Map<Choice, Image>,
    images: Map<Node, Image>,
    applications: Vec<Node>,
}

/// Looks for a refutation, and says why if it finds none.
pub type Prover<'p> = &'p dyn Fn(&mut Kernel, &Budget) -> Result<(), Fault>;

/// Succeeds only if `formula`, which has no words, is unsatisfiable.
pub fn refute(
    logic: &mut Logic,
    formula: Node,
    prover: Prover,
    budget: &Budget,
) -> Result<(), Fault> {
    let mut kernel = Kernel {
        logic,
        budget,
        clauses: Clauses::default(),
        meanings: Vec::new(),
        integers: Vec::new(),
        atoms: Map::default(),
        conjunctions: Map::default(),
        choices: Map::default(),
        images: Map::default(),
        applications: Vec::new(),
    };
    let truth = kernel.new_literal(None);
    kernel.add(vec![truth]);
    kernel.assert(formula)?;
    prover(&mut kernel, budget)?;
    if kernel.clauses.is_refuted() {
        Ok(())
    } else {
        Err(Fault::unchecked("no refutation was found"))
    }
}

/// What a prover may read.
impl Kernel<'_> {
    pub fn logic(&self) -> &Logic {
        self.logic
    }

    /// The definitions, the theory lemmas and what has been derived. The first says that truth holds.
    pub fn clauses(&self) -> &Clauses {
        &self.clauses
    }

    pub fn image(&self, node: Node) -> &Image {
        &self.images[&node]
    }

    /// The nodes that have an image, in no order.
    pub fn nodes(&self) -> impl Iterator<Item = Node> {
        self.images.keys().copied()
    }

    /// The nodes for which [`Self::add_congruence`] may help.
    pub fn applications(&self) -> &[Node] {
        &self.applications
    }

    pub fn is_integer(&self, monomial: &[usize]) -> bool {
        monomial.iter().all(|&unknown| self.integers.get(unknown) == Some(&true))
    }

    /// What a literal says, if it is an atom's. An integer above 0 is at least 1: this is the split.
    pub fn meaning(&self, literal: Lit) -> Option<Inequality> {
        let atom = self.meanings.get(literal.variable())?.as_ref()?;
        Some(match (literal.is_positive(), self.is_whole(&atom.left)) {
            (true, _) => atom.clone(),
            (false, true) => Inequality {
                left: Polynomial::constant(Number::one()).minus(&atom.left),
                is_strict: false,
            },
            (false, false) => Inequality { left: atom.left.negated(), is_strict: !atom.is_strict },
        })
    }
}

/// The rules.
impl Kernel<'_> {
    /// The literal for `left <= 0`, or `left < 0`. Coefficients are scaled to coprime integers, the
    /// first of them positive. Over integers the constant is then rounded: this is the cut.
    pub fn atom(&mut self, mut left: Polynomial, is_strict: bool) -> Lit {
        let constant = left.0.remove(&Vec::new()).unwrap_or_default();
        let Some(is_flipped) = left.0.values().next().map(Number::is_negative) else {
            return truth(constant.is_negative() || constant.is_zero() && !is_strict);
        };
        let multiple = left.0.values().fold(BigInt::one(), |lcm, c| lcm.lcm(c.denom()));
        let divisor = left.0.values().fold(BigInt::zero(), |gcd, c| gcd.gcd(c.numer()));
        let factor = Number::new(multiple, if is_flipped { -divisor } else { divisor });
        let (mut constant, mut is_strict) = (constant * &factor, is_strict != is_flipped);
        if self.is_whole(&left) {
            constant = if is_strict { constant.floor() + BigInt::one() } else { constant.ceil() };
            is_strict = false;
        }
        let scaled = left.terms().map(|(monomial, coefficient)| (monomial, coefficient * &factor));
        let left = Polynomial::from_terms(scaled.chain([(Vec::new(), constant)]));
        let atom = Inequality { left, is_strict };
        let known = self.atoms.get(&atom).copied();
        let literal = known.unwrap_or_else(|| self.new_literal(Some(atom)));
        literal ^ is_flipped
    }

    /// Farkas: inequalities whose sum, under positive weights, is false cannot all hold.
    pub fn add_farkas(&mut self, weighted: &[(Lit, Number)]) -> Result<ClauseId, Fault> {
        let wrong = || Fault::unchecked("a hint is not a Farkas sum");
        let (mut terms, mut is_strict) = (Vec::new(), false);
        for (literal, weight) in weighted {
            let meaning =
                self.meaning(*literal).filter(|_| weight.is_positive()).ok_or_else(wrong)?;
            terms.extend(meaning.left.terms().map(|(monomial, c)| (monomial, c * weight)));
            is_strict |= meaning.is_strict;
        }
        if self.atom(Polynomial::from_terms(terms), is_strict) != truth(false) {
            return Err(wrong());
        }
        Ok(self.clauses.add(&weighted.iter().map(|&(literal, _)| !literal).collect::<Vec<_>>()))
    }

    /// Congruence: one operator gives equal results on equal arguments.
    pub fn add_congruence(&mut self, a: Node, b: Node) -> Result<(), Fault> {
        let is_listed = |node| self.applications.contains(node);
        if !is_listed(&a) || !is_listed(&b) || self.logic[a].op != self.logic[b].op {
            return Err(Fault::unchecked("a hint is not a congruence"));
        }
        let pairs = self.logic[a].args.clone().into_iter().zip(self.logic[b].args.clone());
        let mut clause: Vec<Lit> = pairs.map(|(x, y)| !self.equal(x, y)).collect();
        clause.push(self.equal(a, b));
        self.add(clause);
        Ok(())
    }

    /// Resolution: a clause that follows by unit propagation. The empty one ends the proof.
    pub fn derive(&mut self, chain: &Chain) -> Result<ClauseId, Fault> {
        Ok(self.clauses.derive(chain, self.budget)?)
    }
}

fn truth(value: bool) -> Lit {
    Lit::new(0, value)
}

/// The encoding.
impl Kernel<'_> {
    fn add(&mut self, clause: Vec<Lit>) {
        self.clauses.add(&clause);
    }

    fn is_whole(&self, sum: &Polynomial) -> bool {
        sum.0.keys().all(|monomial| self.is_integer(monomial))
    }

    fn new_literal(&mut self, meaning: Option<Inequality>) -> Lit {
        let literal = self.clauses.new_variable();
        self.atoms.extend(meaning.clone().map(|atom| (atom, literal)));
        self.meanings.push(meaning);
        literal
    }

    fn new_image(&mut self, sort: Sort) -> Image {
        if sort == Sort::Bool {
            return Image::Literal(self.new_literal(None));
        }
        self.integers.push(sort == Sort::Int);
        Image::Number(Polynomial::from_terms([(vec![self.integers.len() - 1], Number::one())]))
    }

    fn assert(&mut self, formula: Node) -> Result<(), Fault> {
        let mut pending = vec![formula];
        while let Some(root) = pending.pop() {
            for node in self.logic.cone(&[root], |node| self.images.contains_key(&node)) {
                if self.logic[node].op == Op::Forall {
                    return Err(Fault::unchecked("quantifiers over numbers have no rule"));
                }
                let image = self.encode(node)?;
                self.images.insert(node, image);
                if matches!(self.logic[node].op, Op::Floor | Op::Divide | Op::Div | Op::Math(_)) {
                    pending.push(self.logic.definition(node));
                }
            }
            self.add(vec![self.literal(root)]);
        }
        Ok(())
    }

    fn literal(&self, formula: Node) -> Lit {
        match self.images[&formula] {
            Image::Literal(literal) => literal,
            Image::Number(_) => unreachable!("nodes are well sorted"),
        }
    }

    fn number(&self, number: Node) -> &Polynomial {
        match &self.images[&number] {
            Image::Number(sum) => sum,
            Image::Literal(_) => unreachable!("nodes are well sorted"),
        }
    }

    fn encode(&mut self, node: Node) -> Result<Image, Stop> {
        self.budget.spend(300)?;
        let (args, sort) = (self.logic[node].args.clone(), self.logic[node].sort);
        Ok(match (self.logic[node].op.clone(), &args[..]) {
            (Op::Truth(value), _) => Image::Literal(truth(value)),
            (Op::Not, &[a]) => Image::Literal(!self.literal(a)),
            (Op::And, _) => {
                Image::Literal(self.all(args.iter().map(|&a| self.literal(a)).collect()))
            }
            (Op::Equal, &[a, b]) => Image::Literal(self.equal(a, b)),
            (Op::AtMost, &[a, b]) => {
                Image::Literal(self.atom(self.number(a).minus(self.number(b)), false))
            }
            (Op::If, &[test, a, b]) => {
                self.choose(self.literal(test), self.image(a).clone(), self.image(b).clone(), sort)
            }
            (Op::Number(number), _) => Image::Number(Polynomial::constant(number)),
            (Op::Add, _) => Image::Number(Polynomial::from_terms(
                args.iter().flat_map(|&a| self.number(a).terms()),
            )),
            (Op::Multiply, &[a, b]) => {
                let size = |node| self.number(node).0.keys().map(|m| m.len() + 1).sum::<usize>();
                if size(a).min(size(b)) > 1 && size(a).saturating_mul(size(b)) > 100_000 {
                    return Err(Stop::Incomplete("a product is too large to expand"));
                }
                Image::Number(self.number(a).times(self.number(b)))
            }
            _ => {
                self.applications.extend((!args.is_empty()).then_some(node));
                self.new_image(sort)
            }
        })
    }

    fn all(&mut self, mut inputs: Vec<Lit>) -> Lit {
        inputs.retain(|&input| input != truth(true));
        inputs.sort_unstable();
        inputs.dedup();
        match (&inputs[..], self.conjunctions.get(&inputs)) {
            (_, Some(&known)) | (&[known], _) => return known,
            ([], _) => return truth(true),
            _ if inputs.contains(&truth(false)) => return truth(false),
            _ => {}
        }
        let gate = self.new_literal(None);
        inputs.iter().for_each(|&input| self.add(vec![!gate, input]));
        self.add(inputs.iter().map(|&input| !input).chain([gate]).collect());
        self.conjunctions.insert(inputs, gate);
        gate
    }

    /// Two clauses which say together that `a` and `b` are equal.
    fn equation(&mut self, a: &Image, b: &Image) -> [Vec<Lit>; 2] {
        match (a, b) {
            (Image::Number(a), Image::Number(b)) => {
                [a.minus(b), b.minus(a)].map(|left| vec![self.atom(left, false)])
            }
            (&Image::Literal(a), &Image::Literal(b)) => [vec![!a, b], vec![a, !b]],
            _ => unreachable!("nodes are well sorted"),
        }
    }

    fn equal(&mut self, a: Node, b: Node) -> Lit {
        let clauses = self.equation(&self.image(a).clone(), &self.image(b).clone());
        let sides = clauses.map(|clause| !self.all(clause.into_iter().map(|l| !l).collect()));
        self.all(sides.into())
    }

    fn choose(&mut self, test: Lit, a: Image, b: Image, sort: Sort) -> Image {
        if !test.is_positive() {
            return self.choose(!test, b, a, sort);
        }
        if test == truth(true) || a == b {
            return a;
        }
        let choice = Choice { test, a, b };
        if let Some(known) = self.choices.get(&choice) {
            return known.clone();
        }
        let result = self.new_image(sort);
        for (test, value) in [(test, &choice.a), (!test, &choice.b)] {
            for clause in self.equation(&result, value) {
                self.add([vec![!test], clause].concat());
            }
        }
        self.choices.insert(choice, result.clone());
        result
    }
}

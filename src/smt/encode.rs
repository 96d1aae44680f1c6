//! From terms to clauses and arithmetic atoms (Tseitin, 1968).
//!
//! A term gets its literal or unknown at once, and its definition from a work list, so nothing
//! recurses on depth. Every definition is total, as the SAT solver's domains require.

use std::collections::BTreeMap;

use smallvec::{SmallVec, smallvec};

use super::abstraction::{Abstractions, Probe};
use super::congruence::NodeId;
use super::equality::Theories;
use super::formulas::Formulas;
use super::functions::Symbols;
use super::lift::Lifter;
use super::refiner::Theory;
use crate::budget::{Budget, Stop};
use crate::bv::Blaster;
use crate::collections::Map;
use crate::lia::Unknown;
use crate::sat::{self, Lit, Var};
use crate::term::{BitOp, Linear, Op, Rational, Relation, Sort, Term, TermStore};

/// How many nested if-then-elses may share one unknown.
const LARGEST_CHOICE: usize = 64;

/// What stands for a term.
#[derive(Clone, Copy)]
pub enum Image {
    None,
    Literal(Lit),
    Unknown(Unknown),
    /// With the variable that stands for the node in the domain.
    Node(NodeId, Var),
    /// The variable that stands for the array in the domain.
    Array(Var),
}

/// The SAT solver and the theory, with the terms that they represent.
#[derive(Default)]
pub struct Encoding {
    pub sat: sat::Solver,
    pub theories: Theories,
    /// By node.
    pub images: Vec<Image>,
    /// Terms with an image but no definition yet.
    pub pending: Vec<Term>,
    pub blaster: Blaster,
    pub symbols: Symbols,
    pub abstractions: Abstractions,
    pub formulas: Formulas,
    /// The node of each gate, kept only for proofs.
    pub gates: Option<Map<Var, Term>>,
    lifter: Lifter,
}

impl Encoding {
    /// Drops the last query's assignment, so that more can be encoded.
    pub fn reset(&mut self) {
        self.sat.reset(&mut self.theories);
    }

    pub(super) fn image(&self, term: Term) -> Image {
        self.images.get(term.index()).copied().unwrap_or(Image::None)
    }

    pub(super) fn set_image(&mut self, term: Term, image: Image) {
        if self.images.len() <= term.index() {
            self.images.resize(term.index() + 1, Image::None);
        }
        self.images[term.index()] = image;
    }

    /// The literal of a formula that has been encoded.
    pub fn known_literal(&self, formula: Term) -> Option<Lit> {
        match self.image(formula) {
            Image::Literal(literal) => Some(literal.negated_if(formula.is_negated())),
            _ => None,
        }
    }

    /// The literal of a formula. Call [`Self::define_pending`] before solving.
    pub fn literal(&mut self, terms: &mut TermStore, formula: Term) -> Lit {
        if let Some(literal) = self.known_literal(formula) {
            return literal;
        }
        let node = formula.positive();
        let literal = match terms.op(node) {
            _ if Blaster::reads_words(terms, node) => self.new_gate(node),
            Op::Compare(relation) => match self.lifter.lift(terms, node) {
                lifted if lifted != node => self.literal(terms, lifted),
                _ if relation == Relation::Equal => self.new_gate(node),
                _ => {
                    let form = self.form(terms, &terms.atom_form(node));
                    let atom = self.theories.arithmetic.literal(
                        &mut self.sat,
                        form,
                        relation == Relation::Less,
                    );
                    self.sat.set_decided(atom.var());
                    atom
                }
            },
            _ => self.new_gate(node),
        };
        self.set_image(node, Image::Literal(literal));
        literal.negated_if(formula.is_negated())
    }

    fn new_gate(&mut self, node: Term) -> Lit {
        self.pending.push(node);
        let gate = self.sat.new_var(true);
        if let Some(gates) = &mut self.gates {
            gates.insert(gate, node);
        }
        gate.lit(true)
    }

    /// A clause for a formula that is no conjunction; a disjunction needs no variable of its own.
    pub fn clause(&mut self, terms: &mut TermStore, formula: Term) -> SmallVec<[Lit; 8]> {
        match terms.op(formula) {
            Op::And => (0..terms.args(formula).len())
                .map(|i| !self.literal(terms, terms.args(formula)[i]))
                .collect(),
            _ => smallvec![self.literal(terms, formula)],
        }
    }

    /// The unknown of a numeric term.
    fn unknown(&mut self, terms: &TermStore, term: Term) -> Unknown {
        if let Image::Unknown(unknown) = self.image(term) {
            return unknown;
        }
        let unknown =
            self.theories.arithmetic.add_unknown(&mut self.sat, terms.sort(term) == Sort::Int);
        self.set_image(term, Image::Unknown(unknown));
        self.pending.push(term);
        unknown
    }

    pub(super) fn form(&mut self, terms: &TermStore, linear: &Linear) -> Linear<Unknown> {
        let monomials =
            linear.monomials().iter().map(|(key, c)| (self.unknown(terms, *key), c.clone()));
        Linear::new(monomials.collect(), linear.constant.clone())
    }

    /// The literals for `form <= 0` and `form >= 0`.
    fn equality(&mut self, form: Linear<Unknown>) -> [Lit; 2] {
        let negated = form.clone().scaled(&Rational::MINUS_ONE);
        [form, negated].map(|form| self.theories.arithmetic.literal(&mut self.sat, form, false))
    }

    /// Defines every term that has been given an image.
    pub fn define_pending(&mut self, terms: &mut TermStore, budget: &Budget) -> Result<(), Stop> {
        while let Some(term) = self.pending.pop().or_else(|| self.blaster.take_leaf()) {
            let paid = budget.spend(100 + self.lifter.take_work());
            paid.and_then(|()| self.define(terms, term, budget))
                .inspect_err(|_| self.pending.push(term))?;
        }
        Ok(())
    }

    /// Defines one term. If that is stopped, it can be done again.
    fn define(&mut self, terms: &mut TermStore, term: Term, budget: &Budget) -> Result<(), Stop> {
        let op = terms.op(term);
        let reads_words = Blaster::reads_words(terms, term);
        let theory = Theory::of(terms, term);
        let is_free = theory.is_some();
        // The congruence graph takes new nodes only between queries.
        let has_nodes = theory == Some(Theory::Functions)
            || op == Op::Equal && !reads_words
            || matches!(self.image(term), Image::Node(..));
        if has_nodes && self.sat.is_suspended() {
            self.reset();
        }
        // The arms that return have defined the term in full. The others may leave it to a refiner.
        let (anchor, probe) = match self.image(term) {
            _ if terms.is_variable(term) => return Ok(()),
            Image::None => return self.define_word(terms, term, budget),
            Image::Literal(gate) if reads_words => {
                let lowered = self.blaster.lower(terms, term, budget)?;
                let input = self.literal(terms, lowered);
                self.sat.add_dependency(gate.var(), input.var());
                define_conjunction(&mut self.sat, gate, &[input]);
                return Ok(());
            }
            Image::Array(anchor) => (anchor, Probe::Array),
            Image::Literal(gate) if op == Op::Equal && !is_free || matches!(op, Op::Apply(_)) => {
                self.define_opaque_atom(terms, term, gate);
                (gate.var(), Probe::Literal(gate))
            }
            Image::Literal(gate) if is_free => (gate.var(), Probe::Literal(gate)),
            Image::Literal(gate) => {
                self.define_gate(terms, term, gate);
                return Ok(());
            }
            Image::Unknown(unknown) if reads_words => {
                let lowered = self.blaster.lower(terms, term, budget)?;
                self.define_value(terms, unknown, Term::TRUE, &terms.linear(lowered));
                return Ok(());
            }
            Image::Unknown(unknown) => {
                self.define_unknown(terms, term, unknown);
                (self.theories.arithmetic.anchor(unknown), Probe::Form(Linear::from_key(unknown)))
            }
            Image::Node(node, anchor) => {
                self.define_node(terms, term, node, anchor);
                (anchor, Probe::Node(node))
            }
        };
        if is_free { self.abstract_term(terms, term, anchor, probe, budget) } else { Ok(()) }
    }

    fn define_gate(&mut self, terms: &mut TermStore, node: Term, gate: Lit) {
        let op = terms.op(node);
        let inputs: SmallVec<[Lit; 4]> = match op {
            Op::Compare(_) => {
                let form = self.form(terms, &terms.atom_form(node));
                let sides = self.equality(form);
                self.theories.arithmetic.add_equation(gate.var(), sides);
                self.share_equations(terms, Some((node, gate)));

                sides.into_iter().collect()
            }
            _ => (0..terms.args(node).len())
                .map(|i| self.literal(terms, terms.args(node)[i]))
                .collect(),
        };
        let sat = &mut self.sat;
        inputs.iter().for_each(|input| sat.add_dependency(gate.var(), input.var()));
        match (op, &inputs[..]) {
            (Op::Xor, &[a, b]) => {
                for clause in [[!gate, a, b], [!gate, !a, !b], [gate, !a, b], [gate, a, !b]] {
                    sat.add_clause(&clause);
                }
            }
            (Op::Ite, &[c, a, b]) => {
                for clause in [[!gate, !c, a], [!gate, c, b], [gate, !c, !a], [gate, c, !b]] {
                    sat.add_clause(&clause);
                }
                // Redundant, but branches that agree then decide the gate without the condition.
                sat.add_clause(&[!gate, a, b]);
                sat.add_clause(&[gate, !a, !b]);
            }
            // Of its arguments, of an equality's two sides, or of nothing for true.
            (Op::And | Op::Compare(_) | Op::True, _) => define_conjunction(sat, gate, &inputs),
            _ => unreachable!("{op:?} is no gate"),
        }
    }

    fn define_unknown(&mut self, terms: &mut TermStore, term: Term, unknown: Unknown) {
        let anchor = self.theories.arithmetic.anchor(unknown);
        match terms.op(term) {
            Op::Ite => self.define_choice(terms, term, unknown),
            Op::Sum => self.define_value(terms, unknown, Term::TRUE, &terms.linear(term)),
            Op::Floor => {
                let mut excess = self.form(terms, &terms.linear(terms.args(term)[0]));
                excess.add_monomial(unknown, &Rational::MINUS_ONE);
                self.define_bound(anchor, excess.clone().scaled(&Rational::MINUS_ONE), false);
                excess.constant -= &Rational::ONE;
                self.define_bound(anchor, excess, true);
            }
            Op::Apply(_) | Op::Array(_) => self.share_equations(terms, None),
            Op::Constant => self.define_value(terms, unknown, Term::TRUE, &terms.linear(term)),
            // Free, or left to a refiner.
            Op::Variable(_) | Op::Product | Op::Quotient | Op::Math(_) | Op::Float(_) => {}
            Op::True | Op::And | Op::Xor | Op::Compare(_) | Op::Equal | Op::Bits(_) => {
                unreachable!("only numbers have unknowns, and the blaster defines those of words")
            }
        }
    }

    /// Defines a word that the blaster took as a leaf, though it is no variable. Its bits enter
    /// the domain together with its definition.
    fn define_word(
        &mut self,
        terms: &mut TermStore,
        word: Term,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let bits = self.blaster.bits(word).to_vec();
        let bits: Vec<Lit> = bits.into_iter().map(|bit| self.literal(terms, bit)).collect();
        let anchor = self.sat.new_var(false);
        for bit in &bits {
            self.sat.add_dependency(bit.var(), anchor);
            self.sat.add_dependency(anchor, bit.var());
        }
        let Op::Bits(BitOp::FromInteger(width)) = terms.op(word) else {
            return self.abstract_term(
                terms,
                word,
                anchor,
                Probe::Bits(terms.sort(word), bits),
                budget,
            );
        };
        let modulus = terms.number(Sort::Int, Rational::power_of_two(width));
        let wrapped = terms.modulo(terms.args(word)[0], modulus);
        let natural = self.blaster.natural(terms, word, budget)?;
        let difference = self.form(terms, &terms.difference(natural, wrapped));
        for side in self.equality(difference) {
            self.sat.define(anchor, &[side]);
        }
        Ok(())
    }

    fn define_bound(&mut self, anchor: Var, form: Linear<Unknown>, strict: bool) {
        let bound = self.theories.arithmetic.literal(&mut self.sat, form, strict);
        self.sat.define(anchor, &[bound]);
    }

    /// Says that `unknown` is `value` under `condition`. The two atoms are not decided: when the
    /// condition is false, they stay out of the simplex.
    fn define_value(
        &mut self,
        terms: &mut TermStore,
        unknown: Unknown,
        condition: Term,
        value: &Linear,
    ) {
        let (anchor, condition) =
            (self.theories.arithmetic.anchor(unknown), self.literal(terms, condition));
        let mut difference = self.form(terms, value);
        difference.add_monomial(unknown, &Rational::MINUS_ONE);
        for side in self.equality(difference) {
            self.sat.define(anchor, &[!condition, side]);
        }
    }

    /// Defines an if-then-else by the condition under which it takes each of its values, looking
    /// through nested ones that have no unknown of their own.
    fn define_choice(&mut self, terms: &mut TermStore, root: Term, unknown: Unknown) {
        // Newest first, so that all ways to a branch are known when it is reached.
        let mut ways: BTreeMap<Term, Vec<Term>> = BTreeMap::from([(root, vec![Term::TRUE])]);
        let mut room = LARGEST_CHOICE;
        let mut constants = Some(Vec::new());
        while let Some((branch, conditions)) = ways.pop_last() {
            let reached = terms.any(conditions);
            let is_own = branch == root || matches!(self.image(branch), Image::None);
            if let (Op::Ite, &[condition, a, b], true) =
                (terms.op(branch), terms.args(branch), is_own && room > 0)
            {
                room -= 1;
                ways.entry(a).or_default().push(terms.and(reached, condition));
                ways.entry(b).or_default().push(terms.and(reached, !condition));
                continue;
            }
            self.define_value(terms, unknown, reached, &terms.linear(branch));
            match (&mut constants, terms.as_constant(branch)) {
                (Some(constants), Some(constant)) => constants.push(constant.clone()),
                _ => constants = None,
            }
        }
        // A choice among constants is bounded before any condition is decided.
        let constants = constants.unwrap_or_default();
        if let (Some(least), Some(greatest)) = (constants.iter().min(), constants.iter().max()) {
            let anchor = self.theories.arithmetic.anchor(unknown);
            let form = |sign, constant| Linear::new(vec![(unknown, sign)], constant);
            self.define_bound(anchor, form(Rational::MINUS_ONE, least.clone()), false);
            self.define_bound(anchor, form(Rational::ONE, -greatest), false);
        }
    }
}

fn define_conjunction(sat: &mut sat::Solver, gate: Lit, inputs: &[Lit]) {
    inputs.iter().for_each(|&input| sat.add_clause(&[!gate, input]));
    let all: SmallVec<[Lit; 8]> = inputs.iter().map(|&input| !input).chain([gate]).collect();
    sat.add_clause(&all);
}

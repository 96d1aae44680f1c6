//! Encoding uninterpreted functions and terms of opaque sorts, as nodes of the congruence graph.
//!
//! An application to opaque terms and Booleans is left to congruence closure. Any other is a leaf
//! there, and is related to its like by the lemmas of `applications`.

use super::congruence::{NodeId, Shape};
use super::encode::{Encoding, Image};

use crate::collections::Map;
use crate::sat::{Lit, Var};
use crate::term::{Function, Op, Rational, Sort, Term, TermStore};

/// The nodes of the congruence graph that stand for no opaque term.
#[derive(Default)]
pub struct Symbols {
    functions: Map<Function, NodeId>,
    partial_applications: Map<Shape, NodeId>,
    booleans: Map<Lit, NodeId>,
    numbers: Map<Term, NodeId>,
    /// Equations between numbers that the graph has not been given, each with its gate.
    equations: Vec<(Term, Lit)>,
    has_numeric_functions: bool,
    /// The value of each constant, and a number above them all.
    constants: Map<NodeId, Rational>,
    above_constants: Rational,
}

fn is_opaque(terms: &TermStore, term: Term) -> bool {
    matches!(terms.sort(term), Sort::Opaque(_))
}

/// The function of an application that congruence closure can handle alone.
fn pure_function(terms: &TermStore, term: Term) -> Option<Function> {
    let is_pure = |&arg: &Term| is_opaque(terms, arg) || terms.sort(arg) == Sort::Bool;
    match terms.op(term) {
        Op::Apply(function) if terms.args(term).iter().all(is_pure) => Some(function),
        _ => None,
    }
}

impl Encoding {
    /// The node of an opaque term, and the variable that stands for it in the domain.
    pub(super) fn node(&mut self, terms: &mut TermStore, root: Term) -> (NodeId, Var) {
        let mut pending = Vec::new();
        let mut term = root;
        loop {
            if let Image::Node(node, anchor) = self.image(term) {
                let Some(user) = pending.pop() else { return (node, anchor) };
                term = user;
                continue;
            }
            let is_new =
                |&&arg: &&Term| is_opaque(terms, arg) && matches!(self.image(arg), Image::None);
            if let Some(&arg) = terms.args(term).iter().find(is_new) {
                pending.push(std::mem::replace(&mut term, arg));
                continue;
            }
            let shape = self.shape(terms, term);
            let image = Image::Node(self.theories.equality.add(shape), self.sat.new_var(false));
            self.set_image(term, image);
            self.pending.push(term);
        }
    }

    fn shape(&mut self, terms: &mut TermStore, term: Term) -> Shape {
        let Some(function) = pure_function(terms, term) else {
            return if terms.op(term) == Op::Constant { Shape::Constant } else { Shape::Leaf };
        };
        let mut shape = None;
        let equality = &mut self.theories.equality;
        let symbol =
            *self.symbols.functions.entry(function).or_insert_with(|| equality.add(Shape::Leaf));
        for position in 0..terms.args(term).len() {
            let argument = self.argument(terms, terms.args(term)[position]);
            let (known, equality) =
                (&mut self.symbols.partial_applications, &mut self.theories.equality);
            let head = shape.map_or(symbol, |s| *known.entry(s).or_insert_with(|| equality.add(s)));
            shape = Some(Shape::Apply(head, argument));
        }
        shape.unwrap_or(Shape::Leaf)
    }

    fn argument(&mut self, terms: &mut TermStore, term: Term) -> NodeId {
        if is_opaque(terms, term) {
            return self.node(terms, term).0;
        }
        let literal = self.literal(terms, term);
        self.sat.set_decided(literal.var());
        let (equality, trail) = (&mut self.theories.equality, self.sat.trail());
        *self
            .symbols
            .booleans
            .entry(literal)
            .or_insert_with(|| equality.add_boolean(Shape::Leaf, literal, trail))
    }

    /// The value of an opaque term's node in the last model: a number for its class.
    pub(super) fn element(&self, node: NodeId) -> Rational {
        let root = self.theories.equality.graph.root(node);
        let fresh = || &self.symbols.above_constants + &(root.index() as i64).into();
        self.symbols.constants.get(&root).cloned().unwrap_or_else(fresh)
    }

    pub(super) fn define_node(
        &mut self,
        terms: &mut TermStore,
        term: Term,
        node: NodeId,
        anchor: Var,
    ) {
        if let (Op::Ite, &[condition, a, b]) = (terms.op(term), terms.args(term)) {
            for (taken, branch) in [(condition, a), (!condition, b)] {
                let clause = [!taken, terms.equal(term, branch)].map(|t| self.literal(terms, t));
                self.sat.define(anchor, &clause);
            }
        } else if let Some(value) = terms.as_constant(term) {
            let above = &mut self.symbols.above_constants;
            *above = value.max(above).clone();
            self.symbols.constants.insert(node, value.clone());
        }
    }

    /// Ties the gate of a predicate, or of an equality between opaque terms, to the graph.
    pub(super) fn define_opaque_atom(&mut self, terms: &mut TermStore, atom: Term, gate: Lit) {
        let shape = match (terms.op(atom), terms.args(atom)) {
            (Op::Equal, &[a, b]) => {
                let [a, b] = [a, b].map(|side| self.node(terms, side));
                self.sat.add_dependency(gate.var(), a.1);
                self.sat.add_dependency(gate.var(), b.1);
                Shape::Equal(a.0, b.0)
            }
            _ => self.shape(terms, atom),
        };
        if shape != Shape::Leaf {
            self.theories.equality.add_boolean(shape, gate, self.sat.trail());
        }
    }

    /// Notes an equation, or an application that gives a number. Once there is such an
    /// application, the graph gets every `x = y` and `x = 3`: problems with functions are full of
    /// them, and the simplex finds their transitivity only through conflicts.
    pub(super) fn share_equations(&mut self, terms: &mut TermStore, equation: Option<(Term, Lit)>) {
        let Symbols { numbers, equations, has_numeric_functions, .. } = &mut self.symbols;
        equations.extend(equation);
        *has_numeric_functions |= equation.is_none();
        while *has_numeric_functions
            && !self.sat.is_suspended()
            && let Some((atom, gate)) = equations.pop()
        {
            let (left, bound) = (terms.args(atom)[0], terms.numbers(atom)[0].clone());
            let sides = match terms.linear(left).monomials() {
                [_] => [left, terms.number(terms.sort(left), bound)],
                [(a, c), (b, d)] if bound.is_zero() && (c + d).is_zero() => [*a, *b],
                _ => continue,
            };
            let equality = &mut self.theories.equality;
            let [a, b] = sides.map(|side| {
                let (key, shape) = match terms.as_constant(side) {
                    Some(value) => (terms.number(Sort::Real, value.clone()), Shape::Constant),
                    None => (side, Shape::Leaf),
                };
                *numbers.entry(key).or_insert_with(|| equality.add(shape))
            });
            equality.add_boolean(Shape::Equal(a, b), gate, self.sat.trail());
        }
    }
}

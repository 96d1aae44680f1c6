//! Arrays in the checker, and their removal from a formula in a way that keeps it satisfiable
//! (Bradley, Manna and Sipma, VMCAI 2006).
//!
//! A read goes past writes and choices to a variable, which becomes a function of its indices. An
//! equation becomes a new truth value. If that is true, the sides agree at every index that the
//! formula mentions; if it is false, they differ at a new one.
//!
//! Invariant: every index and element of a read or a write is within its sort.

use std::collections::{BTreeMap, BTreeSet};

use super::logic::{Logic, Node, Op, Sort, Symbol, TRUE};
use super::operators::fitted;
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};

const NO_COMPOUND_INDEX: &str = "there is no rule for arrays that are indexed by arrays";

/// What the arrays of one sort are made of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    pub index: Sort,
    pub element: Sort,
}

impl Logic {
    /// The sort of arrays from `index` to `element`. It is newer than that of its elements.
    pub fn array_sort(&mut self, index: Sort, element: Sort) -> Sort {
        let shape = Shape { index, element };
        Sort::Array(self.arrays.iter().position(|known| *known == shape).unwrap_or_else(|| {
            self.arrays.push(shape);
            self.arrays.len() - 1
        }))
    }

    /// What `sort` is made of, if it is one of arrays.
    pub fn shape(&self, sort: Sort) -> Option<Shape> {
        if let Sort::Array(position) = sort { Some(self.arrays[position]) } else { None }
    }

    pub fn is_array(&self, node: Node) -> bool {
        matches!(self[node].sort, Sort::Array(_))
    }

    /// An operation on arrays, with its index and element fitted to their sorts; `None` if it is
    /// not well sorted.
    pub fn on_arrays(&mut self, op: Op, args: &[Node]) -> Option<Node> {
        let array = if let Op::Fill(sort) = op { sort } else { self[*args.first()?].sort };
        let Shape { index, element } = self.shape(array)?;
        let sorts: &[Sort] = match op {
            Op::Select => &[array, index],
            Op::Store => &[array, index, element],
            _ => &[element],
        };
        if args.len() != sorts.len()
            || !args.iter().zip(sorts).all(|(&arg, &sort)| self.has_sort(arg, sort))
        {
            return None;
        }
        let args = args.iter().zip(sorts).map(|(&arg, &sort)| fitted(self, sort, arg)).collect();
        Some(self.make(op, args))
    }

    /// The element of `array` at `index`, if only writes to other constants come before it.
    pub(super) fn evident_element(&self, mut array: Node, index: Node) -> Option<Node> {
        let is_constant = |node: Node| node <= TRUE || self.value(node).is_some();
        loop {
            array = match (&self[array].op, &self[array].args[..]) {
                (Op::Fill(_), &[element]) => return Some(element),
                (Op::Store, &[_, place, element]) if place == index => return Some(element),
                (Op::Store, &[older, place, _]) if is_constant(place) && is_constant(index) => {
                    older
                }
                _ => return None,
            };
        }
    }
}

/// Two arrays, and the variable that stands for their equality.
struct Equation {
    name: Node,
    sides: [Node; 2],
    /// Whether the formula could gain from its being false.
    is_denied: bool,
}

struct Removal<'a> {
    logic: &'a mut Logic,
    budget: &'a Budget,
    /// By array and index.
    elements: Map<(Node, Node), Node>,
    /// By the symbol of a variable: its function.
    functions: Map<usize, usize>,
    /// By sort.
    indices: Map<usize, BTreeSet<Node>>,
    equations: BTreeMap<usize, Vec<Equation>>,
}

/// A formula without arrays that is satisfiable if `formula` is.
pub fn expand(logic: &mut Logic, formula: Node, budget: &Budget) -> Result<Node, Stop> {
    if logic.arrays.is_empty() {
        return Ok(formula);
    }
    let nodes = logic.cone(&[formula], |_| false);
    let has_compound_index = |&node: &Node| {
        logic.shape(logic[node].sort).is_some_and(|own| logic.shape(own.index).is_some())
    };
    if nodes.iter().any(has_compound_index) {
        return Err(Stop::Incomplete(NO_COMPOUND_INDEX));
    }
    let denied = denied_nodes(logic, formula, &nodes);
    let mut this = Removal {
        logic,
        budget,
        elements: Map::default(),
        functions: Map::default(),
        indices: Map::default(),
        equations: BTreeMap::new(),
    };
    let mut images: Map<Node, Node> = Map::default();
    for node in nodes {
        budget.spend(50)?;
        let args: Vec<Node> = this.logic[node].args.iter().map(|arg| images[arg]).collect();
        let image = match (this.logic[node].op.clone(), &args[..]) {
            (Op::Select, &[array, index]) => this.read(array, index)?,
            (Op::Equal, &[a, b]) => this.equal([a, b], denied.contains(&node)),
            (Op::Store, &[array, index, _]) => {
                this.note_index(array, index);
                this.logic.make(Op::Store, args)
            }
            (Op::Symbol(_), _) if args.iter().any(|&arg| this.logic.is_array(arg)) => {
                return Err(Stop::Incomplete("functions of arrays have no rule"));
            }
            (op, _) => this.logic.make(op, args),
        };
        images.insert(node, image);
    }
    let mut conjuncts = vec![images[&formula]];
    // The newest sort goes first, because its equations make more between its elements.
    while let Some((sort, equations)) = this.equations.pop_last() {
        this.define(sort, &equations, &mut conjuncts)?;
    }
    Ok(this.logic.all(conjuncts))
}

/// Those of `nodes` that `formula` may need to be false. This only spares work.
fn denied_nodes(logic: &Logic, formula: Node, nodes: &[Node]) -> Set<Node> {
    let mut affirmed = Set::from_iter([formula]);
    let mut denied = Set::default();
    for node in nodes.iter().rev() {
        let [is_affirmed, is_denied] = match logic[*node].op {
            Op::And => [affirmed.contains(node), denied.contains(node)],
            Op::Not => [denied.contains(node), affirmed.contains(node)],
            _ => [true, true],
        };
        affirmed.extend(logic[*node].args.iter().filter(|_| is_affirmed));
        denied.extend(logic[*node].args.iter().filter(|_| is_denied));
    }
    denied
}

impl Removal<'_> {
    fn note_index(&mut self, array: Node, index: Node) {
        let Sort::Array(sort) = self.logic[array].sort else {
            unreachable!("nodes are well sorted")
        };
        self.indices.entry(sort).or_default().insert(index);
    }

    fn equal(&mut self, sides @ [a, b]: [Node; 2], is_denied: bool) -> Node {
        match self.logic[a].sort {
            Sort::Array(sort) if a != b => {
                let name = self.logic.variable("equal arrays".into(), Sort::Bool);
                self.equations.entry(sort).or_default().push(Equation { name, sides, is_denied });
                name
            }
            _ => self.logic.equal(a, b),
        }
    }

    fn read(&mut self, array: Node, index: Node) -> Result<Node, Stop> {
        self.note_index(array, index);
        let sort = self.logic[array].sort;
        let is_done = |node: Node| {
            self.logic[node].sort != sort || self.elements.contains_key(&(node, index))
        };
        for node in self.logic.cone(&[array], is_done) {
            self.budget.spend(100)?;
            let of = |array: Node| self.elements[&(array, index)];
            let element = match (self.logic[node].op.clone(), &self.logic[node].args.clone()[..]) {
                (Op::Fill(_), &[element]) => element,
                (Op::If, &[test, a, b]) => self.logic.choose(test, of(a), of(b)),
                (Op::Store, &[older, place, element]) => {
                    let is_here = self.logic.equal(place, index);
                    self.logic.choose(is_here, element, of(older))
                }
                _ => self.read_variable(node, index),
            };
            self.elements.insert((node, index), element);
        }
        Ok(self.elements[&(array, index)])
    }

    /// An element of a variable, or of a row of one.
    fn read_variable(&mut self, row: Node, index: Node) -> Node {
        let read = self.logic.make(Op::Select, vec![row, index]);
        if self.logic.is_array(read) {
            return read;
        }
        let mut args = Vec::new();
        let mut variable = read;
        while let (Op::Select, &[outer, index]) =
            (&self.logic[variable].op, &self.logic[variable].args[..])
        {
            args.insert(0, index);
            variable = outer;
        }
        let Op::Symbol(id) = self.logic[variable].op else {
            unreachable!("every other array has been read through")
        };
        args.splice(..0, self.logic[variable].args.iter().copied());
        let function = *self.functions.entry(id).or_insert_with(|| {
            let Symbol { name, parameters, sort } = &self.logic.symbols[id];
            let mut function =
                Symbol { name: name.clone(), parameters: parameters.clone(), sort: *sort };
            while let Some(Shape { index, element }) = self.logic.shape(function.sort) {
                function.parameters.push(index);
                function.sort = element;
            }
            self.logic.symbols.push(function);
            self.logic.symbols.len() - 1
        });
        self.logic.make(Op::Symbol(function), args)
    }

    /// That two arrays agree at `index`.
    fn agree(&mut self, [a, b]: [Node; 2], index: Node, is_denied: bool) -> Result<Node, Stop> {
        let elements = [self.read(a, index)?, self.read(b, index)?];
        Ok(self.equal(elements, is_denied))
    }

    /// Adds what ties the names of `equations`, which are all those of `sort`, to their sides.
    fn define(
        &mut self,
        sort: usize,
        equations: &[Equation],
        conjuncts: &mut Vec<Node>,
    ) -> Result<(), Stop> {
        let index_sort = self.logic.arrays[sort].index;
        if self.logic.shape(index_sort).is_some() {
            return Err(Stop::Incomplete(NO_COMPOUND_INDEX));
        }
        for equation in equations.iter().filter(|equation| equation.is_denied) {
            let witness = self.logic.variable("index of a difference".into(), index_sort);
            let agree = self.agree(equation.sides, witness, true)?;
            conjuncts.push(self.logic.implies(agree, equation.name));
        }
        let mut indices = Vec::from_iter(self.indices.remove(&sort).unwrap_or_default());
        // One more index shows whether constant arrays agree. It is another, if there is room.
        let other = self.logic.variable("another index".into(), index_sort);
        let has_room = match index_sort {
            Sort::Word(word) => word.modulus() > indices.len().into(),
            sort => sort != Sort::Bool,
        };
        for &index in indices.iter().filter(|_| has_room) {
            let is_same = self.logic.equal(other, index);
            conjuncts.push(self.logic.not(is_same));
        }
        indices.push(other);
        for equation in equations {
            for &index in &indices {
                let agree = self.agree(equation.sides, index, false)?;
                conjuncts.push(self.logic.implies(equation.name, agree));
            }
        }
        Ok(())
    }
}

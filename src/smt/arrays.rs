//! Extensional arrays by lemmas on demand, along weak equivalences (Christ and Hoenicke, FroCoS
//! 2015; Brummayer and Biere, JSAT 2009).
//!
//! In a model, arrays form a graph. A true equation and the branch that an if-then-else takes join
//! two arrays that agree everywhere; a write joins two that agree except at its index. Two reads of
//! one index must agree if a path joins them that passes no write to it. A false equation gets a
//! new index at which its sides differ. When nothing is broken, the graph gives each array a value.

use std::collections::{BTreeMap, VecDeque};

use super::refiner::{Candidate, Lemma, Refiner, Sample};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::term::{ArrayOp, ArrayShape, ArraySort, Op, Sort, Table, Term, TermStore, Value};

/// The refiner of arrays.
#[derive(Default)]
pub struct Arrays {
    /// The equations that have an index at which their sides differ if they are false.
    witnessed: Set<Term>,
}

/// Why two arrays are joined.
#[derive(Clone)]
enum Link {
    /// They are equal if this formula holds, as it does in the model.
    Because(Term),
    /// They are equal except at this index.
    Except { index: Term, value: Value },
}

#[derive(Clone)]
struct Edge {
    to: usize,
    link: Link,
}

/// What is known of an array at one index or, for a constant array, at all.
#[derive(Clone)]
struct Read {
    node: usize,
    /// The free term that it comes from.
    origin: Term,
    index: Option<Term>,
    element: Term,
    value: Value,
}

/// How a search came to a node.
#[derive(Clone, Copy)]
struct Visit {
    /// The position of the read that it set out from.
    root: usize,
    /// The node before, and the position of the edge from there.
    step: Option<(usize, usize)>,
}

/// The arrays of one sort.
#[derive(Default)]
struct Graph {
    arrays: Vec<Term>,
    positions: Map<Term, usize>,
    edges: Vec<Vec<Edge>>,
    /// By the value of the index.
    reads: BTreeMap<Value, Vec<Read>>,
    fills: Vec<Read>,
    writes: usize,
}

impl Refiner for Arrays {
    fn refine(
        &mut self,
        terms: &mut TermStore,
        samples: &[Sample],
        candidate: &mut Candidate,
        budget: &Budget,
    ) -> Result<Vec<Lemma>, Stop> {
        let mut lemmas = Vec::new();
        // A sort is newer than its parts, so indices and elements get their values first.
        let mut by_sort: BTreeMap<ArraySort, Vec<&Sample>> = BTreeMap::new();
        for sample in samples {
            let array = match terms.op(sample.term) {
                Op::Equal | Op::Array(ArrayOp::Select) => terms.args(sample.term)[0],
                _ => sample.term,
            };
            let Sort::Array(sort) = terms.sort(array) else { unreachable!("a term of arrays") };
            by_sort.entry(sort).or_default().push(sample);
            let is_denied = terms.op(sample.term) == Op::Equal && !sample.value.is_true();
            if is_denied && self.witnessed.insert(sample.term) {
                lemmas.push(extensionality(terms, sample.term, terms.array_shape(sort)));
            }
        }
        for (sort, samples) in by_sort {
            let mut graph = Graph::default();
            samples.into_iter().for_each(|sample| graph.add(terms, sample, candidate));
            let shape = terms.array_shape(sort);
            let tables = graph.tables(terms, sort, &mut lemmas, budget)?;
            if !lemmas.is_empty() {
                break;
            }
            for (array, table) in tables {
                candidate.set(terms, array, terms.array_sorts.value(shape, table));
            }
        }
        Ok(lemmas)
    }
}

/// Whether an array with this operator is made from no others of its sort.
pub fn is_leaf(op: Op) -> bool {
    !matches!(op, Op::Ite | Op::Array(ArrayOp::Store | ArrayOp::Fill))
}

/// That the sides of `equation` are equal, or else differ at a new index.
fn extensionality(terms: &mut TermStore, equation: Term, shape: ArrayShape) -> Lemma {
    let index = terms.variable(shape.index);
    let [a, b] = [0, 1].map(|side| terms.select(terms.args(equation)[side], index));
    let agree = terms.equal(a, b);
    Lemma { owner: equation, formula: terms.or(equation, !agree) }
}

impl Graph {
    fn node(&mut self, array: Term) -> usize {
        *self.positions.entry(array).or_insert_with(|| {
            self.arrays.push(array);
            self.edges.push(Vec::new());
            self.arrays.len() - 1
        })
    }

    fn join(&mut self, arrays: [Term; 2], link: Link) {
        let [a, b] = arrays.map(|array| self.node(array));
        self.edges[a].push(Edge { to: b, link: link.clone() });
        self.edges[b].push(Edge { to: a, link });
    }

    fn add(&mut self, terms: &TermStore, sample: &Sample, candidate: &mut Candidate) {
        let origin = sample.term;
        let args = terms.args(origin);
        let mut arg = |position: usize| candidate.argument(terms, sample, position);
        match terms.op(origin) {
            Op::Equal if sample.value.is_true() => {
                self.join([args[0], args[1]], Link::Because(origin));
            }
            Op::Ite if arg(0).is_true() => self.join([origin, args[1]], Link::Because(args[0])),
            Op::Ite => self.join([origin, args[2]], Link::Because(!args[0])),
            Op::Array(ArrayOp::Fill) => {
                let node = self.node(origin);
                self.fills.push(Read {
                    node,
                    origin,
                    index: None,
                    element: args[0],
                    value: arg(0),
                });
            }
            Op::Array(ArrayOp::Store) => {
                self.join([origin, args[0]], Link::Except { index: args[1], value: arg(1) });
                self.writes += 1;
                let (node, index) = (self.node(origin), Some(args[1]));
                let read = Read { node, origin, index, element: args[2], value: arg(2) };
                self.reads.entry(arg(1)).or_default().push(read);
            }
            Op::Array(ArrayOp::Select) => {
                let place = arg(1);
                let (node, index) = (self.node(args[0]), Some(args[1]));
                let value = candidate.result(terms, sample);
                let read = Read { node, origin, index, element: origin, value };
                self.reads.entry(place).or_default().push(read);
            }
            _ => {}
        }
    }

    /// Tables from which every array gets its value, unless `lemmas` are found instead.
    fn tables(
        mut self,
        terms: &mut TermStore,
        sort: ArraySort,
        lemmas: &mut Vec<Lemma>,
        budget: &Budget,
    ) -> Result<Vec<(Term, Table)>, Stop> {
        let shape = terms.array_shape(sort);
        // Writes can cover a small sort, and so join constant arrays that differ.
        let all_indices =
            terms.array_sorts.all_values(shape.index, self.writes).filter(|_| self.fills.len() > 1);
        let is_covered = all_indices.is_some();
        all_indices
            .into_iter()
            .flatten()
            .for_each(|index| _ = self.reads.entry(index).or_default());

        let visits = self.spread(&self.fills, None, budget)?;
        for fill in self.fills.iter().filter(|_| !is_covered) {
            lemmas.extend(self.clash(terms, &self.fills, fill, &visits, None)?);
        }
        // Evaluation finds the others, but only once every theory has its model.
        let is_nested = terms.is_nested(Sort::Array(sort));
        let needs_table = |array: Term| is_nested || is_leaf(terms.op(array));
        let table = |node: usize| {
            let fill = visits.get(&node).map(|visit| self.fills[visit.root].value.clone());
            let fill = fill.unwrap_or_else(|| Value::default_of(shape.element));
            (node, Table { fill, places: BTreeMap::new() })
        };
        let leaves = (0..self.arrays.len()).filter(|&node| needs_table(self.arrays[node]));
        let mut tables: Map<usize, Table> = leaves.map(table).collect();

        for (place, mut reads) in std::mem::take(&mut self.reads) {
            // Constant arrays come first, and then writes, since they make the strongest lemmas.
            reads.sort_by_key(|read| read.element == read.origin);
            reads.splice(..0, self.fills.iter().cloned());
            let visits = self.spread(&reads, Some(&place), budget)?;
            for read in &reads {
                lemmas.extend(self.clash(
                    terms,
                    &reads,
                    read,
                    &visits,
                    Some((shape.index, &place)),
                )?);
            }
            for (node, visit) in visits.iter().filter(|_| lemmas.is_empty()) {
                if let Some(table) = tables.get_mut(node) {
                    table.places.insert(place.clone(), reads[visit.root].value.clone());
                }
            }
        }
        Ok(tables.into_iter().map(|(node, table)| (self.arrays[node], table)).collect())
    }

    /// Searches from each read in turn, breadth first and past no write to `place`.
    fn spread(
        &self,
        reads: &[Read],
        place: Option<&Value>,
        budget: &Budget,
    ) -> Result<Map<usize, Visit>, Stop> {
        let mut visits: Map<usize, Visit> = Map::default();
        let mut queue = VecDeque::new();
        for (root, read) in reads.iter().enumerate() {
            queue.push_back((read.node, None));
            while let Some((node, step)) = queue.pop_front() {
                if visits.contains_key(&node) {
                    continue;
                }
                visits.insert(node, Visit { root, step });
                budget.spend(10 + 4 * self.edges[node].len() as u64)?;
                for (position, edge) in self.edges[node].iter().enumerate() {
                    if !matches!(&edge.link, Link::Except { value, .. } if Some(value) == place) {
                        queue.push_back((edge.to, Some((node, position))));
                    }
                }
            }
        }
        Ok(visits)
    }

    /// The lemma that `read` agrees with the one whose search reached it, if it does not. Without
    /// a `place`, both are constant arrays, and some index is taken to be written nowhere.
    fn clash(
        &self,
        terms: &mut TermStore,
        reads: &[Read],
        read: &Read,
        visits: &Map<usize, Visit>,
        place: Option<(Sort, &Value)>,
    ) -> Result<Option<Lemma>, Stop> {
        let mut visit = visits[&read.node];
        let root = &reads[visit.root];
        if root.value == read.value {
            return Ok(None);
        }
        let constant =
            |terms: &mut TermStore| place.map(|(sort, at)| terms.constant(sort, at.clone()));
        let index = read.index.or(root.index).or_else(|| constant(terms));
        let mut clause = vec![terms.equal(root.element, read.element)];
        clause.extend(read.index.zip(root.index).map(|(a, b)| !terms.equal(a, b)));
        while let Some((node, position)) = visit.step {
            match (&self.edges[node][position].link, index) {
                (&Link::Because(reason), _) => clause.push(!reason),
                (&Link::Except { index: written, .. }, Some(index)) => {
                    clause.push(terms.equal(index, written));
                }
                (&Link::Except { index: written, .. }, None)
                    if terms.has_unknown_size(terms.sort(written)) =>
                {
                    return Err(Stop::Incomplete("constant arrays over a sort of unknown size"));
                }
                (Link::Except { .. }, None) => {}
            }
            visit = visits[&node];
        }
        Ok(Some(Lemma { owner: read.origin, formula: terms.any(clause) }))
    }
}

//! How a value of Lustre is laid out as a list of terms.
//!
//! A scalar is one term, and a compound value is the list of its parts. But an array of a *whole*
//! type has one term for each scalar of its element: an array over all integers, of which only the
//! indices in range mean anything, and in which a number that is none of an enumeration stands for
//! its first value. Every choice of whole types gives a program the same runs.

use super::program::{Check, Expr, ExprId, Instances, Node, Op, Program};
use super::types::{Type, TypeId, Types};
use crate::collections::{Map, Set};

/// The shortest array that may be whole, and the most scalars of its element. So an element has no
/// whole part.
pub const LEAST_LENGTH: usize = 64;
const MOST_ELEMENT_SCALARS: usize = 32;
/// An array is better off in cells if more than one in so many is read at a constant index.
const LENGTH_PER_CONSTANT_READ: usize = 4;

/// The whole types. By default there are none.
#[derive(Default)]
pub struct Layout {
    whole: Set<TypeId>,
}

/// One term of a value.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub scalar: TypeId,
    /// Present if it is an array of such scalars.
    pub length: Option<usize>,
}

/// By the condition of a check: one that does not read every element of a long array. It has choices
/// of its own, and holds for all their values exactly if the check does.
pub type LongArrayForms = Map<ExprId, Unexpanded>;

/// A condition that is of use if these types of `arrays` are whole.
pub struct Unexpanded {
    pub holds: ExprId,
    pub arrays: Vec<TypeId>,
}

/// What a program does with the arrays of one type.
#[derive(Default)]
struct Uses {
    is_indexed: bool,
    is_updated: bool,
    /// Whether one is made of different elements.
    is_listed: bool,
    constant_reads: usize,
}

impl Layout {
    /// The layout that suits proofs about a call tree: an array is whole if it is large, and is
    /// used at variable indices and not element by element.
    pub fn for_proof(program: &Program, instances: &Instances) -> Layout {
        let mut uses: Map<TypeId, Uses> = Map::default();
        let nodes: Set<_> = instances.iter().map(|instance| instance.node).collect();
        let nodes = || nodes.iter().map(|&node| &program.nodes[node]);
        let types = &program.types;
        let is_long = |ty: TypeId| matches!(*types.get(ty), Type::Array(_, LEAST_LENGTH..));
        let is_access = |(node, expr): (&Node, &Expr)| {
            matches!(expr.op, Op::Index | Op::Update) && is_long(operand(node, expr))
        };
        if !expressions(nodes()).any(is_access) {
            return Layout::default();
        }
        for (node, expr) in
            nodes().flat_map(|node| needed_if_whole(node).map(move |expr| (node, expr)))
        {
            let array = if expr.op == Op::Construct { expr.ty } else { operand(node, expr) };
            if is_long(array) {
                let own = uses.entry(array).or_default();
                match expr.op {
                    Op::Index => own.is_indexed = true,
                    Op::Update => own.is_updated = true,
                    Op::Construct => {
                        own.is_listed |= expr.args.iter().any(|&arg| arg != expr.args[0])
                    }
                    Op::Select(_) => own.constant_reads += 1,
                    _ => {}
                }
            }
        }
        uses.retain(|&ty, own| {
            let is_read_little =
                types.arity(ty) >= Some(own.constant_reads * LENGTH_PER_CONSTANT_READ);
            is_read_little
                && (own.is_updated || own.is_indexed && !own.is_listed)
                && may_be_whole(types, ty)
        });
        // Quantifiers, floats and temporal properties have methods that know nothing of arrays.
        let needs_cells =
            |(_, expr): (&Node, &Expr)| expr.op == Op::Forall || types.has_floats(expr.ty);
        if expressions(nodes()).any(needs_cells) || nodes().any(|node| !node.temporal.is_empty()) {
            return Layout::default();
        }
        Layout::of(program, uses.into_keys())
    }

    /// The layout that has these [`Self::names`].
    pub fn named(program: &Program, names: &[String]) -> Layout {
        let exprs = expressions(program.nodes.iter().filter(|_| !names.is_empty()));
        let indexed = exprs.filter(|(_, expr)| matches!(expr.op, Op::Index | Op::Update));
        let arrays = indexed.map(|(node, expr)| operand(node, expr));
        Layout::of(program, arrays.filter(|&ty| names.contains(&program.types.show(ty))))
    }

    /// Makes each of the `wanted` types whole, if it may be and no function takes or gives it.
    fn of(program: &Program, wanted: impl Iterator<Item = TypeId>) -> Layout {
        let types = &program.types;
        let functions = program.functions.iter().filter(|own| !own.parameters.is_empty());
        let signatures = functions.flat_map(|own| own.parameters.iter().chain([&own.result]));
        let mut whole: Set<TypeId> = wanted.filter(|&ty| may_be_whole(types, ty)).collect();
        for &ty in signatures {
            whole.retain(|&array| !contains(types, ty, array));
        }
        Layout { whole }
    }

    /// The whole types, as Lustre writes them.
    pub fn names(&self, types: &Types) -> Vec<String> {
        let mut names: Vec<String> = self.whole.iter().map(|&ty| types.show(ty)).collect();
        names.sort_unstable();
        names
    }

    pub fn is_whole(&self, ty: TypeId) -> bool {
        self.whole.contains(&ty)
    }

    /// The form in which `check`, which is one of `node`, is to be proved.
    pub fn condition(&self, node: &Node, check: &Check) -> ExprId {
        let suits = |form: &&Unexpanded| form.arrays.iter().all(|&ty| self.is_whole(ty));
        let form = node.long_arrays.get(&check.holds).filter(suits);
        form.map_or(check.holds, |form| form.holds)
    }

    /// Whether `ty` or any type within it is whole.
    pub fn has_whole_part(&self, types: &Types, ty: TypeId) -> bool {
        self.whole.iter().any(|&array| contains(types, ty, array))
    }

    /// How many terms make up a value.
    pub fn width(&self, types: &Types, ty: TypeId) -> usize {
        match *types.get(ty) {
            _ if !self.has_whole_part(types, ty) => types.scalars(ty),
            Type::Array(element, _) if self.is_whole(ty) => types.scalars(element),
            Type::Array(element, length) => length * self.width(types, element),
            _ => types.parts(ty).map(|part| self.width(types, part)).sum(),
        }
    }

    /// How many terms come before the part at `position`, in a value that is not whole.
    pub fn offset(&self, types: &Types, ty: TypeId, position: usize) -> usize {
        debug_assert!(!self.is_whole(ty));
        match *types.get(ty) {
            Type::Array(element, _) => position * self.width(types, element),
            _ => types.parts(ty).take(position).map(|part| self.width(types, part)).sum(),
        }
    }

    /// Each term of a value, in order.
    pub fn leaves(&self, types: &Types, ty: TypeId) -> Vec<Leaf> {
        let length = types.arity(ty).filter(|_| self.is_whole(ty));
        if length.is_none() && self.has_whole_part(types, ty) {
            return types.parts(ty).flat_map(|part| self.leaves(types, part)).collect();
        }
        let scalars = types.leaves(if length.is_some() { types.part(ty, 0) } else { ty });
        scalars.into_iter().map(|scalar| Leaf { scalar, length }).collect()
    }
}

fn expressions<'a>(
    nodes: impl Iterator<Item = &'a Node>,
) -> impl Iterator<Item = (&'a Node, &'a Expr)> {
    nodes.flat_map(|node| node.exprs.iter().map(move |expr| (node, expr)))
}

/// The expressions of `node` that have a use if its checks are not expanded.
fn needed_if_whole(node: &Node) -> impl Iterator<Item = &Expr> {
    let unexpanded = |holds| node.long_arrays.get(&holds).map_or(holds, |form| form.holds);
    let roots = (node.streams.iter().map(|stream| stream.definition))
        .chain(node.calls.iter().flat_map(|call| call.arguments.iter().copied()))
        .chain(node.clocks.iter().flat_map(|clock| [clock.active, clock.restart]))
        .chain(node.constraints.iter().map(|constraint| constraint.holds))
        .chain(node.checks.iter().map(|check| unexpanded(check.holds)));
    let mut needed: Set<ExprId> = roots.collect();
    for id in node.exprs.ids().rev() {
        if needed.contains(&id) {
            needed.extend(&node.exprs[id].args);
        }
    }
    needed.into_iter().map(|id| &node.exprs[id])
}

/// The type of the first argument, if there is one.
fn operand(node: &Node, expr: &Expr) -> TypeId {
    expr.args.first().map_or(expr.ty, |&arg| node.exprs[arg].ty)
}

fn contains(types: &Types, ty: TypeId, wanted: TypeId) -> bool {
    ty == wanted
        || match *types.get(ty) {
            Type::Array(element, _) => contains(types, element, wanted),
            _ => types.parts(ty).any(|part| contains(types, part, wanted)),
        }
}

fn may_be_whole(types: &Types, ty: TypeId) -> bool {
    let Type::Array(element, LEAST_LENGTH..) = *types.get(ty) else { return false };
    (1..=MOST_ELEMENT_SCALARS).contains(&types.scalars(element)) && !types.has_floats(element)
}

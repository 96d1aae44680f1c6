//! Congruence closure with explanations and backtracking (Nieuwenhuis and Oliveras, RTA 2005).
//!
//! Applications are curried, so every signature is a pair of classes. An equality is a node too,
//! with a symmetric signature; it joins the class of true or false, which makes congruence find
//! implied disequalities as well.
//!
//! Invariants: a class with a constant has it as its root; `signatures` maps the current pair of
//! roots of every node with children to a node of its class; entries for former roots stay, and
//! are right again after backtracking. Nodes are added only when nothing can be undone.

use smallvec::{SmallVec, smallvec};

use crate::collections::Map;
use crate::sat::Lit;

/// A node of the graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

impl NodeId {
    pub const TRUE: NodeId = NodeId(0);
    pub const FALSE: NodeId = NodeId(1);

    /// The node's position, in order of creation.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a node stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shape {
    /// A value that differs from every other constant.
    Constant,
    /// An unknown value, or a function.
    Leaf,
    /// A function, perhaps partly applied, and one more argument.
    Apply(NodeId, NodeId),
    /// Whether two nodes are equal.
    Equal(NodeId, NodeId),
}

/// Equal nodes that are still to be explained.
type Pairs = SmallVec<[(NodeId, NodeId); 16]>;

/// Why two nodes were merged.
#[derive(Clone, Copy)]
enum Reason {
    Asserted(Lit),
    /// Two pairs of nodes were equal.
    Equal([(NodeId, NodeId); 2]),
}

struct Node {
    shape: Shape,
    root: NodeId,
    /// The next in the ring of this class.
    next: NodeId,
    size: u32,
    /// The literal that is true when this node is.
    literal: Option<Lit>,
    /// On a root, the nodes with a child in the class.
    parents: Vec<NodeId>,
    /// The edge towards the root of this node's tree in the proof forest.
    edge: Option<(NodeId, Reason)>,
    /// The last search for an ancestor that passed here, and the last explanation that did.
    visited: u64,
    explained: u64,
}

enum Undo {
    Merge { absorbed: NodeId, edge: (NodeId, NodeId), parents: usize },
    Signature(Shape),
}

/// Classes of equal nodes.
pub struct Congruence {
    nodes: Vec<Node>,
    signatures: Map<Shape, NodeId>,
    pending: Vec<(NodeId, NodeId, Reason)>,
    trail: Vec<Undo>,
    clock: u64,
    /// The literals that merging has made true, each with its node. The caller takes them.
    pub implied: Vec<(Lit, NodeId)>,
    /// The work done. The caller takes it.
    pub work: u64,
}

impl Default for Congruence {
    fn default() -> Self {
        let mut graph = Congruence {
            nodes: Vec::new(),
            signatures: Map::default(),
            pending: Vec::new(),
            trail: Vec::new(),
            clock: 0,
            implied: Vec::new(),
            work: 0,
        };
        graph.add(Shape::Constant, None);
        graph.add(Shape::Constant, None);
        graph
    }
}

impl Congruence {
    /// A new node. Its consequences follow at the next [`Self::close`].
    pub fn add(&mut self, shape: Shape, literal: Option<Lit>) -> NodeId {
        let id = NodeId(self.nodes.len() as u32);
        self.nodes.push(Node {
            shape,
            root: id,
            next: id,
            size: 1,
            literal,
            parents: Vec::new(),
            edge: None,
            visited: 0,
            explained: 0,
        });
        if let Shape::Apply(a, b) | Shape::Equal(a, b) = shape {
            for child in [a, b] {
                let root = self.root(child);
                self.nodes[root.index()].parents.push(id);
            }
            self.look_up(id);
        }
        id
    }

    /// The representative of a node's class.
    #[inline]
    pub fn root(&self, node: NodeId) -> NodeId {
        self.nodes[node.index()].root
    }

    /// Records that the Boolean `node` has this `truth`, because `literal` holds.
    pub fn assert(&mut self, node: NodeId, truth: bool, literal: Lit) {
        let (a, b) = match (self.nodes[node.index()].shape, truth) {
            (Shape::Equal(a, b), true) => (a, b),
            (_, true) => (node, NodeId::TRUE),
            (_, false) => (node, NodeId::FALSE),
        };
        self.pending.push((a, b, Reason::Asserted(literal)));
    }

    /// Merges all that must be equal. On a contradiction, gives false and appends its causes.
    pub fn close(&mut self, causes: &mut Vec<Lit>) -> bool {
        let mut done = 0;
        while let Some(&(a, b, reason)) = self.pending.get(done) {
            done += 1;
            let (root_a, root_b) = (self.root(a), self.root(b));
            let weight = |root: NodeId| {
                let node = &self.nodes[root.index()];
                (node.shape == Shape::Constant, node.size as usize + node.parents.len())
            };
            match (weight(root_a), weight(root_b)) {
                _ if root_a == root_b => {}
                ((true, _), (true, _)) => {
                    let mut pairs = smallvec![(a, root_a), (b, root_b)];
                    reason.unfold(&mut pairs, causes);
                    self.explain_pairs(pairs, causes);
                    self.pending.clear();
                    return false;
                }
                (left, right) if left <= right => self.merge(a, b, reason),
                _ => self.merge(b, a, reason),
            }
        }
        self.pending.clear();
        true
    }

    /// Moves the class of `a` into that of `b`.
    fn merge(&mut self, a: NodeId, b: NodeId, reason: Reason) {
        let (absorbed, root) = (self.root(a), self.root(b));
        debug_assert!(self.nodes[absorbed.index()].shape != Shape::Constant);
        let (mut node, mut edge) = (a, (b, reason));
        while let Some((next, reason)) = self.nodes[node.index()].edge.replace(edge) {
            (node, edge) = (next, (node, reason));
        }
        self.set_root(absorbed, root, root <= NodeId::FALSE);
        self.splice(absorbed, root);
        self.nodes[root.index()].size += self.nodes[absorbed.index()].size;
        let parents = self.nodes[root.index()].parents.len();
        self.trail.push(Undo::Merge { absorbed, edge: (a, b), parents });
        for position in 0..self.nodes[absorbed.index()].parents.len() {
            let parent = self.nodes[absorbed.index()].parents[position];
            if self.look_up(parent) {
                self.nodes[root.index()].parents.push(parent);
            }
        }
    }

    fn set_root(&mut self, ring: NodeId, root: NodeId, imply: bool) {
        let mut member = ring;
        for _ in 0..self.nodes[ring.index()].size {
            let node = &mut self.nodes[member.index()];
            node.root = root;
            if let (true, Some(literal)) = (imply, node.literal) {
                self.implied.push((if root == NodeId::TRUE { literal } else { !literal }, member));
            }
            member = node.next;
            self.work += 1;
        }
    }

    /// Joins two rings, or parts them again.
    fn splice(&mut self, a: NodeId, b: NodeId) {
        let after_a = self.nodes[a.index()].next;
        self.nodes[a.index()].next = std::mem::replace(&mut self.nodes[b.index()].next, after_a);
    }

    /// Files `node` under its signature, and gives true, or queues its merge with the node there.
    fn look_up(&mut self, node: NodeId) -> bool {
        self.work += 4;
        let shape = self.nodes[node.index()].shape;
        let (Shape::Apply(a, b) | Shape::Equal(a, b)) = shape else { return false };
        let (root_a, root_b) = (self.root(a), self.root(b));
        let signature = match shape {
            Shape::Equal(..) if root_a == root_b => {
                if self.root(node) != NodeId::TRUE {
                    self.pending.push((node, NodeId::TRUE, Reason::Equal([(a, b), (a, a)])));
                }
                return false;
            }
            Shape::Equal(..) => Shape::Equal(root_a.min(root_b), root_a.max(root_b)),
            _ => Shape::Apply(root_a, root_b),
        };
        let Err(taken) = self.signatures.try_insert(signature, node) else {
            self.trail.push(Undo::Signature(signature));
            return true;
        };
        let twin = *taken.entry.get();
        if let Shape::Apply(c, d) | Shape::Equal(c, d) = self.nodes[twin.index()].shape
            && self.root(twin) != self.root(node)
        {
            let pairs = if self.root(c) == root_a { [(a, c), (b, d)] } else { [(a, d), (b, c)] };
            self.pending.push((node, twin, Reason::Equal(pairs)));
        }
        false
    }

    /// A point to backtrack to.
    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    /// Undoes everything since `mark`.
    pub fn backtrack(&mut self, mark: usize) {
        self.pending.clear();
        self.implied.clear();
        while self.trail.len() > mark
            && let Some(undo) = self.trail.pop()
        {
            match undo {
                Undo::Signature(signature) => {
                    self.signatures.remove(&signature);
                }
                Undo::Merge { absorbed, edge: (a, b), parents } => {
                    let root = self.root(absorbed);
                    self.nodes[root.index()].parents.truncate(parents);
                    self.nodes[root.index()].size -= self.nodes[absorbed.index()].size;
                    self.splice(absorbed, root);
                    self.set_root(absorbed, absorbed, false);
                    // Later merges may have turned the edge round.
                    let source = if self.above(a) == Some(b) { a } else { b };
                    self.nodes[source.index()].edge = None;
                }
            }
        }
    }

    fn above(&self, node: NodeId) -> Option<NodeId> {
        self.nodes[node.index()].edge.map(|edge| edge.0)
    }

    /// Appends the asserted literals that put `node` in the class of its root.
    pub fn explain(&mut self, node: NodeId, causes: &mut Vec<Lit>) {
        self.explain_pairs(smallvec![(node, self.root(node))], causes);
    }

    fn explain_pairs(&mut self, mut pairs: Pairs, causes: &mut Vec<Lit>) {
        self.clock += 1;
        let explanation = self.clock;
        while let Some((a, b)) = pairs.pop() {
            debug_assert_eq!(self.root(a), self.root(b));
            let ancestor = self.common_ancestor(a, b);
            for mut id in [a, b] {
                while id != ancestor
                    && let Some((next, reason)) = self.nodes[id.index()].edge
                {
                    let explained = &mut self.nodes[id.index()].explained;
                    if std::mem::replace(explained, explanation) != explanation {
                        reason.unfold(&mut pairs, causes);
                    }
                    id = next;
                    self.work += 2;
                }
            }
        }
    }

    fn common_ancestor(&mut self, a: NodeId, mut b: NodeId) -> NodeId {
        self.clock += 1;
        let mut cursor = Some(a);
        while let Some(node) = cursor {
            self.nodes[node.index()].visited = self.clock;
            cursor = self.above(node);
        }
        while self.nodes[b.index()].visited != self.clock
            && let Some(next) = self.above(b)
        {
            b = next;
        }
        b
    }
}

impl Reason {
    fn unfold(self, pairs: &mut Pairs, causes: &mut Vec<Lit>) {
        match self {
            Reason::Asserted(literal) => causes.push(literal),
            Reason::Equal(equal) => pairs.extend(equal.into_iter().filter(|(a, b)| a != b)),
        }
    }
}

//! Hash tables with a fixed hasher, so that iteration order is the same on every run, and the
//! components of graphs.

use rustc_hash::FxBuildHasher;

/// A deterministic hash map.
pub type Map<K, V> = hashbrown::HashMap<K, V, FxBuildHasher>;

/// A deterministic hash set.
pub type Set<T> = hashbrown::HashSet<T, FxBuildHasher>;

/// For each vertex of the graph with these `successors`, the number of its strongly connected
/// component (Tarjan, 1972). No edge leads to a higher number.
pub fn components(mut successors: Vec<Vec<usize>>) -> Vec<usize> {
    let count = successors.len();
    let (mut order, mut lowest, mut component) =
        (vec![None; count], vec![0; count], vec![None; count]);
    let (mut unfinished, mut visited, mut finished) = (Vec::new(), 0, 0);
    for root in 0..count {
        let mut path = if order[root].is_none() { vec![root] } else { Vec::new() };
        while let Some(&vertex) = path.last() {
            if order[vertex].is_none() {
                (order[vertex], lowest[vertex]) = (Some(visited), visited);
                visited += 1;
                unfinished.push(vertex);
            }
            match successors[vertex].last().copied() {
                Some(next) if order[next].is_none() => path.push(next),
                Some(next) => {
                    successors[vertex].pop();
                    if component[next].is_none() {
                        lowest[vertex] = lowest[vertex].min(lowest[next]);
                    }
                }
                None => {
                    path.pop();
                    if order[vertex] == Some(lowest[vertex]) {
                        while component[vertex].is_none() {
                            unfinished
                                .pop()
                                .into_iter()
                                .for_each(|member| component[member] = Some(finished));
                        }
                        finished += 1;
                    }
                }
            }
        }
    }
    component.into_iter().flatten().collect()
}

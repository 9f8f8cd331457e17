//! What the graph alone says about the paths between two nodes.

use std::collections::VecDeque;
use std::sync::Arc;

use ir::{Block, EntityRef};
use rustc_hash::FxHashMap;
use symbolic::Graph;

/// How many nodes all remembered regions may list.
const MOST_REMEMBERED: usize = 1 << 22;

/// The paths of at least one edge from one node to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub from: Block,
    pub to: Block,
    /// A node that they do not pass through. If it is `to`, they end as soon as they get there.
    pub avoid: Option<Block>,
}

#[derive(Debug)]
pub struct Region {
    /// The nodes that some path passes through, in increasing order.
    pub between: Vec<Block>,
    /// Those that every path does, in the order in which it first meets them.
    pub crossed: Vec<Block>,
    /// Whether there is any path.
    pub is_connected: bool,
}

#[derive(Default)]
pub struct Regions {
    known: FxHashMap<Span, Arc<Region>>,
    size: usize,
    pub work: u64,
}

impl Regions {
    pub fn get(&mut self, graph: &Graph, span: Span) -> Arc<Region> {
        if let Some(region) = self.known.get(&span) {
            return Arc::clone(region);
        }
        if self.size > MOST_REMEMBERED {
            (self.known, self.size) = Default::default();
        }
        let region = Arc::new(Region::new(graph, span));
        self.size += region.between.len() + 32;
        self.work += (region.between.len() / 2 + graph.order.len() / 32) as u64;
        self.known.insert(span, Arc::clone(&region));
        region
    }
}

impl Region {
    pub fn contains(&self, node: Block) -> bool {
        self.between.binary_search(&node).is_ok()
    }

    fn new(graph: &Graph, span: Span) -> Region {
        let count = graph.function.blocks.len();
        let mut leads_there = vec![false; count];
        let mut pending = vec![span.to];
        while let Some(node) = pending.pop() {
            for link in graph.nodes[node].incoming.iter().filter(|link| Some(link.from) != span.avoid) {
                if !std::mem::replace(&mut leads_there[link.from.index()], true) {
                    pending.push(link.from);
                }
            }
        }
        // Breadth first, so that the parents give a shortest path. The start has no name, as it may be met again.
        let mut parents: FxHashMap<Block, Option<Block>> = FxHashMap::default();
        let (mut last, mut pending) = (None, VecDeque::from([None]));
        while let Some(node) = pending.pop_front() {
            for link in &graph.nodes[node.unwrap_or(span.from)].outgoing {
                if link.to == span.to {
                    last.get_or_insert(node);
                }
                if leads_there[link.to.index()] && !parents.contains_key(&link.to) {
                    parents.insert(link.to, node);
                    pending.push_back(Some(link.to));
                }
            }
        }
        let mut shortest: Vec<Block> = std::iter::successors(last.flatten(), |node| parents[node]).collect();
        shortest.reverse();
        let mut between: Vec<Block> = parents.into_keys().collect();
        between.sort_unstable();
        let crossed = cut_nodes(graph, span, &shortest, leads_there);
        Region { between, crossed, is_connected: last.is_some() }
    }
}

/// The nodes of one path that no detour through the `unseen` nodes gets around.
fn cut_nodes(graph: &Graph, span: Span, path: &[Block], mut unseen: Vec<bool>) -> Vec<Block> {
    let places: FxHashMap<Block, usize> = path.iter().copied().chain([span.to]).zip(0..).collect();
    let (mut crossed, mut farthest, mut pending) = (Vec::new(), 0, vec![span.from]);
    for (place, &next) in path.iter().enumerate() {
        while let Some(node) = pending.pop() {
            for link in &graph.nodes[node].outgoing {
                match places.get(&link.to) {
                    Some(&place) => farthest = farthest.max(place),
                    None if std::mem::take(&mut unseen[link.to.index()]) => pending.push(link.to),
                    None => {}
                }
            }
        }
        if farthest == place {
            crossed.push(next);
        }
        pending.push(next);
    }
    crossed
}

//! The shape of a function's control flow: order, dominators, loops and liveness.

use cranelift_entity::SecondaryMap;

use crate::{Block, Function, Value};

const UNREACHED: u32 = u32::MAX;

/// Only blocks that the entry reaches take part.
#[derive(Clone, Debug, Default)]
pub struct Cfg {
    order: Vec<Block>,
    nodes: SecondaryMap<Block, Node>,
}

#[derive(Clone, Debug)]
struct Node {
    /// The index in reverse postorder.
    rank: u32,
    predecessors: Vec<Block>,
    dominator: Option<Block>,
    children: Vec<Block>,
    /// In preorder of the dominator tree, this block and those it dominates take `size` places from `first` on.
    first: u32,
    size: u32,
}

impl Default for Node {
    fn default() -> Self {
        Node { rank: UNREACHED, predecessors: Vec::new(), dominator: None, children: Vec::new(), first: 0, size: 1 }
    }
}

impl Cfg {
    pub fn new(function: &Function) -> Cfg {
        if !function.is_defined() {
            return Cfg::default();
        }
        let search = DepthFirst::new(function);
        let mut nodes: SecondaryMap<Block, Node> = SecondaryMap::new();
        nodes.resize(function.blocks.len());
        let order: Vec<Block> = search.postorder.iter().rev().copied().collect();
        for (rank, &block) in order.iter().enumerate() {
            nodes[block].rank = rank as u32;
            for edge in function.blocks[block].exit.edges() {
                let predecessors = &mut nodes[edge.block].predecessors;
                if predecessors.last() != Some(&block) {
                    predecessors.push(block);
                }
            }
        }
        let dominators = search.dominators(&nodes);
        let dominator_of = |block: Block| search.preorder[dominators[search.number[block] as usize]];
        for &block in order[1..].iter().rev() {
            nodes[dominator_of(block)].size += nodes[block].size;
        }
        for &block in &order[1..] {
            let parent = dominator_of(block);
            nodes[block].dominator = Some(parent);
            nodes[block].first = match nodes[parent].children.last() {
                Some(&sibling) => nodes[sibling].first + nodes[sibling].size,
                None => nodes[parent].first + 1,
            };
            nodes[parent].children.push(block);
        }
        Cfg { order, nodes }
    }

    /// Each block comes after its dominators, and after all its predecessors but those on retreating edges.
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.order
    }

    /// The block's index in reverse postorder.
    pub fn rank(&self, block: Block) -> Option<usize> {
        self.is_reachable(block).then(|| self.nodes[block].rank as usize)
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block].rank != UNREACHED
    }

    /// In reverse postorder, each once however many edges it has to the block.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.nodes[block].predecessors
    }

    pub fn immediate_dominator(&self, block: Block) -> Option<Block> {
        self.nodes[block].dominator
    }

    /// The blocks that this one immediately dominates, in reverse postorder.
    pub fn dominator_children(&self, block: Block) -> &[Block] {
        &self.nodes[block].children
    }

    /// A reachable block dominates itself. Takes constant time.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let Node { first, size, .. } = self.nodes[above];
        self.is_reachable(above) && self.is_reachable(below) && (first..first + size).contains(&self.nodes[below].first)
    }

    /// Whether an edge goes backward in reverse postorder. Every cycle has such an edge, an irreducible one too.
    pub fn is_retreating(&self, from: Block, to: Block) -> bool {
        self.is_reachable(from) && self.nodes[to].rank <= self.nodes[from].rank
    }

    pub fn retreating_edges(&self) -> impl Iterator<Item = (Block, Block)> {
        let edges = self.order.iter().flat_map(|&to| self.predecessors(to).iter().map(move |&from| (from, to)));
        edges.filter(|&(from, to)| self.is_retreating(from, to))
    }

    /// Whether a retreating edge leads here. Every cycle passes through a loop header.
    pub fn is_loop_header(&self, block: Block) -> bool {
        self.predecessors(block).last().is_some_and(|&from| self.is_retreating(from, block))
    }

    pub fn loop_headers(&self) -> impl Iterator<Item = Block> {
        self.order.iter().copied().filter(|&block| self.is_loop_header(block))
    }

    /// For each block, in increasing order, the values defined elsewhere that may be read from its start on.
    /// Its own parameters are not among them. Takes time in proportion to the answer.
    pub fn live_in(&self, function: &Function) -> SecondaryMap<Block, Vec<Value>> {
        let mut homes: SecondaryMap<Value, Option<Block>> = SecondaryMap::new();
        let mut reads = Vec::new();
        for &block in &self.order {
            let data = &function.blocks[block];
            let mut read = |value, homes: &SecondaryMap<Value, Option<Block>>| {
                if homes[value] != Some(block) {
                    reads.push((value, block));
                }
            };
            data.parameters.iter().for_each(|&value| homes[value] = Some(block));
            for inst in &data.insts {
                inst.op.for_each_operand(|value| read(value, &homes));
                inst.results.iter().for_each(|&value| homes[value] = Some(block));
            }
            data.exit.for_each_operand(|value| read(value, &homes));
        }
        reads.sort_unstable();
        let mut live: SecondaryMap<Block, Vec<Value>> = SecondaryMap::new();
        let mut pending = Vec::new();
        for (value, reader) in reads {
            pending.push(reader);
            while let Some(block) = pending.pop() {
                if homes[value] != Some(block) && live[block].last() != Some(&value) {
                    live[block].push(value);
                    pending.extend(self.predecessors(block));
                }
            }
        }
        live
    }
}

struct DepthFirst {
    preorder: Vec<Block>,
    postorder: Vec<Block>,
    /// Each block's index in `preorder`.
    number: SecondaryMap<Block, u32>,
    /// The parent in the search tree, from number to number.
    parents: Vec<usize>,
}

impl DepthFirst {
    fn new(function: &Function) -> DepthFirst {
        let mut number = SecondaryMap::with_default(UNREACHED);
        let (mut preorder, mut postorder, mut parents) = (Vec::new(), Vec::new(), Vec::new());
        // A step with a parent enters its block, and one with none leaves it. Taking the last edge first
        // puts the true side of a branch, and so the body of a loop, first in reverse postorder.
        let mut steps = vec![(Block::ENTRY, Some(0))];
        while let Some((block, parent)) = steps.pop() {
            match parent {
                None => postorder.push(block),
                Some(parent) if number[block] == UNREACHED => {
                    let own = preorder.len();
                    number[block] = own as u32;
                    preorder.push(block);
                    parents.push(parent);
                    steps.push((block, None));
                    steps.extend(function.blocks[block].exit.edges().map(|edge| (edge.block, Some(own))));
                }
                Some(_) => {}
            }
        }
        DepthFirst { preorder, postorder, number, parents }
    }

    /// Immediate dominators, from number to number, by Lengauer and Tarjan's simple algorithm (1979).
    fn dominators(&self, nodes: &SecondaryMap<Block, Node>) -> Vec<usize> {
        let count = self.preorder.len();
        let mut forest = Forest {
            ancestor: vec![None; count],
            best: (0..count).collect(),
            semi: (0..count).collect(),
            path: Vec::new(),
        };
        let mut dominators = vec![0; count];
        let (mut bucket, mut next_in_bucket) = (vec![None; count], vec![None; count]);
        for node in (1..count).rev() {
            for &predecessor in &nodes[self.preorder[node]].predecessors {
                let best = forest.least_semidominated(self.number[predecessor] as usize);
                forest.semi[node] = forest.semi[node].min(forest.semi[best]);
            }
            next_in_bucket[node] = bucket[forest.semi[node]].replace(node);
            let parent = self.parents[node];
            forest.ancestor[node] = Some(parent);
            for waiting in std::iter::successors(bucket[parent].take(), |&waiting| next_in_bucket[waiting]) {
                let best = forest.least_semidominated(waiting);
                dominators[waiting] = if forest.semi[best] < forest.semi[waiting] { best } else { parent };
            }
        }
        for node in 1..count {
            if dominators[node] != forest.semi[node] {
                dominators[node] = dominators[dominators[node]];
            }
        }
        dominators
    }
}

struct Forest {
    ancestor: Vec<Option<usize>>,
    best: Vec<usize>,
    semi: Vec<usize>,
    path: Vec<(usize, usize)>,
}

impl Forest {
    /// The node with the least semidominator on the way to the root, the root excepted. Compresses that way.
    fn least_semidominated(&mut self, start: usize) -> usize {
        let mut node = start;
        while let Some(above) = self.ancestor[node].filter(|&above| self.ancestor[above].is_some()) {
            self.path.push((node, above));
            node = above;
        }
        while let Some((node, above)) = self.path.pop() {
            if self.semi[self.best[above]] < self.semi[self.best[node]] {
                self.best[node] = self.best[above];
            }
            self.ancestor[node] = self.ancestor[above];
        }
        self.best[start]
    }
}

#[cfg(test)]
mod tests;

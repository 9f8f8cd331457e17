//! A weak topological order of a function's blocks (Bourdoncle, 1993), by nested strongly connected components.

use ir::{Block, Cfg, Function, SecondaryMap};

/// Iteration recurses once for each level of loops.
const DEEPEST: usize = 48;

/// A block's index in the order.
pub(crate) type Place = usize;

/// An edge leads to a later place, or to the head of a loop that it starts in. Dominators come first.
pub(crate) struct Order {
    pub blocks: Vec<Block>,
    pub places: SecondaryMap<Block, Place>,
    /// The head of the innermost loop around each place. A head is inside its own loop.
    innermost: Vec<Option<Place>>,
    /// By their heads' places.
    loops: Vec<Option<Loop>>,
}

/// The places `head..end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Loop {
    pub head: Place,
    pub end: Place,
    pub parent: Option<Place>,
    /// How many levels of loops it holds.
    pub height: usize,
}

impl Loop {
    pub fn contains(&self, place: Place) -> bool {
        (self.head..self.end).contains(&place)
    }
}

impl Order {
    /// `None` if loops nest too deeply.
    pub fn new(function: &Function, cfg: &Cfg) -> Option<Order> {
        let mut order =
            Order { blocks: Vec::new(), places: SecondaryMap::new(), innermost: Vec::new(), loops: Vec::new() };
        let mut unassigned = SecondaryMap::with_capacity(function.blocks.len());
        order.arrange(cfg, cfg.reverse_postorder(), None, 0, &mut unassigned)?;
        Some(order)
    }

    /// Appends blocks that are given in reverse postorder, and returns how many levels of loops they hold.
    fn arrange(
        &mut self,
        cfg: &Cfg,
        blocks: &[Block],
        parent: Option<Place>,
        depth: usize,
        unassigned: &mut SecondaryMap<Block, bool>,
    ) -> Option<usize> {
        if depth > DEEPEST {
            return None;
        }
        let mut levels = 0;
        for component in components(cfg, blocks, unassigned) {
            let (first, head) = (component[0], self.blocks.len());
            let is_loop = component.len() > 1 || cfg.predecessors(first).contains(&first);
            self.blocks.push(first);
            self.places[first] = head;
            self.innermost.push(if is_loop { Some(head) } else { parent });
            self.loops.push(None);
            if is_loop {
                let height = self.arrange(cfg, &component[1..], Some(head), depth + 1, unassigned)?;
                self.loops[head] = Some(Loop { head, end: self.blocks.len(), parent, height });
                levels = levels.max(height + 1);
            }
        }
        Some(levels)
    }

    /// The outermost loop around a place that lies strictly inside the loop with the head `within`.
    pub fn loop_around(&self, place: Place, within: Option<Place>) -> Option<Loop> {
        self.loops_around(place).take_while(|found| Some(found.head) != within).last()
    }

    /// From the innermost outward.
    pub fn loops_around(&self, place: Place) -> impl Iterator<Item = Loop> {
        let at = |head: Option<Place>| self.loops[head?];
        std::iter::successors(at(self.innermost[place]), move |inner| at(inner.parent))
    }

    pub fn is_head(&self, place: Place) -> bool {
        self.loops[place].is_some()
    }

    pub fn has_loops(&self) -> bool {
        self.loops.iter().any(Option::is_some)
    }
}

/// The strongly connected components among `blocks`, in topological order, each in reverse postorder (Kosaraju).
///
/// The function's own reverse postorder serves at every level: what is left of a component without its head is a
/// forest of the same depth-first search.
fn components(cfg: &Cfg, blocks: &[Block], unassigned: &mut SecondaryMap<Block, bool>) -> Vec<Vec<Block>> {
    blocks.iter().for_each(|&block| unassigned[block] = true);
    let mut components = Vec::new();
    for &root in blocks {
        if !std::mem::take(&mut unassigned[root]) {
            continue;
        }
        let (mut component, mut next) = (vec![root], 0);
        while let Some(&block) = component.get(next) {
            component.extend(cfg.predecessors(block).iter().filter(|&&from| std::mem::take(&mut unassigned[from])));
            next += 1;
        }
        component.sort_unstable_by_key(|&block| cfg.rank(block));
        components.push(component);
    }
    components
}

//! Local decreasing iterations (Granger, 1992): what a test says of one value spreads to its operands and its users.
//!
//! A function here that returns `None` has found that no execution is left.

use std::collections::VecDeque;

use domains::Lattice;
use ir::{BinaryOp, Op, OverflowOp, Type};

use crate::Set;
use crate::graph::{Definition, Graph, Key, Node};
use crate::ranges::Ranges;

const MOST_REVISIONS: usize = 160;
/// Of a value's users, only the latest are revised, so that a test costs the same in a long program.
const LATEST_USERS: usize = 40;
const DEEPEST_CASES: usize = 3;
/// A longer part of a table stands for all of it.
const MOST_ENTRIES: u128 = 1024;
const REVISION_WORK: u64 = 4;

impl Ranges {
    /// Computes a value from its operands.
    pub fn evaluate(&mut self, graph: &Graph, key: Key) -> Option<()> {
        let node = &graph.nodes[key];
        let mut set = self.image(graph, node, &self.operands(graph, node));
        if let Definition::Pure(Op::Select { .. }) = node.definition
            && self.truth(graph, node.operands[0]).is_none()
            && !graph.picks_cell(node.operands[0])
            && node.operands[1..].iter().any(|&arm| graph.are_akin(node.operands[0], arm))
        {
            let arm = |truth: bool, arm: Key| {
                let mut case = self.clone();
                case.assume(graph, node.operands[0], truth).map_or(Set::bottom(node.ty), |()| case.get(graph, arm))
            };
            set = set.meet(&arm(true, node.operands[1]).join(&arm(false, node.operands[2])));
        }
        (!set.is_bottom()).then(|| self.define(key, set))
    }

    pub fn assume(&mut self, graph: &Graph, condition: Key, truth: bool) -> Option<()> {
        if let Some(known) = self.truth(graph, condition) {
            return (known == truth).then_some(());
        }
        self.refine(graph, [(condition, Set::boolean(truth))])?;
        self.take_cases(graph, condition, DEEPEST_CASES)
    }

    /// Where a settled condition is a disjunction, assumes each side in turn and joins.
    fn take_cases(&mut self, graph: &Graph, key: Key, depth: usize) -> Option<()> {
        let node = &graph.nodes[key];
        let (Definition::Pure(op), Some(truth), Type::BOOL, 1..) =
            (&node.definition, self.truth(graph, key), node.ty, depth)
        else {
            return Some(());
        };
        let is_open = |at: usize| self.truth(graph, node.operands[at]).is_none();
        let splits = match op {
            Op::Binary(BinaryOp::Or, ..) => truth && is_open(0) && is_open(1),
            Op::Binary(BinaryOp::And, ..) => !truth && is_open(0) && is_open(1),
            Op::Select { .. } => is_open(0),
            Op::Binary(BinaryOp::Xor, ..) => false,
            _ => return Some(()),
        };
        let descend = |ranges: &mut Ranges, depth: usize| {
            node.operands.iter().try_for_each(|&operand| ranges.take_cases(graph, operand, depth))
        };
        if !splits {
            return descend(self, depth - 1);
        }
        let cases = [true, false].into_iter().filter_map(|first| {
            let mut case = self.clone();
            case.refine(graph, [(node.operands[0], Set::boolean(first))])?;
            descend(&mut case, depth - 1).map(|()| case)
        });
        *self = cases.reduce(|a, b| a.join(graph, &b))?;
        Some(())
    }

    /// Meets values with sets, and spreads what that changes.
    pub fn refine(&mut self, graph: &Graph, facts: impl IntoIterator<Item = (Key, Set)>) -> Option<()> {
        let mut agenda = VecDeque::new();
        for (key, set) in facts {
            self.meet(graph, key, &set, None, &mut agenda)?;
        }
        for _ in 0..MOST_REVISIONS + agenda.len() {
            let Some(key) = agenda.pop_front() else { break };
            self.revise(graph, key, &mut agenda)?;
        }
        Some(())
    }

    /// If the value shrinks, its definition and those of its users are due, but for the one that is being revised.
    fn meet(&mut self, graph: &Graph, key: Key, set: &Set, by: Option<Key>, agenda: &mut VecDeque<Key>) -> Option<()> {
        let node = &graph.nodes[key];
        if let Some(bits) = graph.constant(key) {
            return set.contains(bits).then_some(());
        }
        let Some(old) = self.stored(key).filter(|old| node.ty != Type::Ptr && !old.leq(set)) else { return Some(()) };
        let new = old.meet(set);
        if new.is_bottom() {
            return None;
        }
        if new == *old {
            return Some(());
        }
        graph.meter.charge(REVISION_WORK);
        self.shrink(key, new);
        // Operands go first: they are what a test is about.
        if by != Some(key) {
            agenda.push_front(key);
        }
        let defined = &node.users[..node.users.partition_point(|&user| user < self.end())];
        for &user in defined.iter().rev().take(LATEST_USERS) {
            if by != Some(user) && self.stored(user).is_some() && !agenda.iter().rev().take(64).any(|&due| due == user)
            {
                agenda.push_back(user);
            }
        }
        Some(())
    }

    fn revise(&mut self, graph: &Graph, key: Key, agenda: &mut VecDeque<Key>) -> Option<()> {
        let node = &graph.nodes[key];
        if let Some(original) = self.original(key) {
            return self.meet(graph, original, &self.get(graph, key), None, agenda);
        }
        if node.operands.is_empty() {
            return Some(());
        }
        let mut operands = self.operands(graph, node);
        let image = self.image(graph, node, &operands);
        self.meet(graph, key, &image, Some(key), agenda)?;
        let result = self.get(graph, key);
        if image.leq(&result) {
            return Some(());
        }
        self.preimage(graph, node, &mut operands, &result).then_some(())?;
        node.operands
            .iter()
            .zip(&operands)
            .try_for_each(|(&operand, set)| self.meet(graph, operand, set, Some(key), agenda))
    }

    fn operands(&self, graph: &Graph, node: &Node) -> Vec<Set> {
        node.operands.iter().map(|&operand| self.get(graph, operand)).collect()
    }

    /// The kinds of overflow that this operation is known to be free of.
    fn exactness(&self, graph: &Graph, node: &Node) -> impl Iterator<Item = OverflowOp> {
        node.overflows.iter().filter(|&&(_, test)| self.truth(graph, test) == Some(false)).map(|&(op, _)| op)
    }

    fn image(&self, graph: &Graph, node: &Node, operands: &[Set]) -> Set {
        graph.meter.charge(REVISION_WORK);
        match &node.definition {
            Definition::Pure(op) => {
                self.exactness(graph, node).fold(domains::forward(op, operands, node.ty), |set, op| {
                    let same = node.operands[0] == node.operands[1];
                    set.meet(&domains::without_overflow(op, &operands[0], &operands[1], same))
                })
            }
            Definition::Table(entries, all) => match indices(graph, entries, &operands[0]) {
                Some(indices) => {
                    indices.fold(Set::bottom(node.ty), |set, at| set.join(&Set::constant(node.ty, entries[at])))
                }
                None if operands[0].unsigned_bounds().is_some_and(|(_, high)| high < entries.len() as u128) => **all,
                None => Set::top(node.ty),
            },
            Definition::Opaque | Definition::Constant(_) => Set::top(node.ty),
        }
    }

    fn preimage(&self, graph: &Graph, node: &Node, operands: &mut [Set], result: &Set) -> bool {
        graph.meter.charge(2 * REVISION_WORK);
        match &node.definition {
            Definition::Pure(op) => {
                domains::backward(op, operands, result)
                    && self.exactness(graph, node).all(|op| {
                        domains::backward_without_overflow(op, operands, result, node.operands[0] == node.operands[1])
                    })
            }
            Definition::Table(entries, _) => {
                let (index, ty) = (operands[0], operands[0].ty());
                if let Some(indices) = indices(graph, entries, &index) {
                    let fitting = indices.filter(|&at| result.contains(entries[at] & node.ty.mask()));
                    operands[0] = fitting.fold(Set::bottom(ty), |set, at| set.join(&Set::constant(ty, at as u128)));
                }
                !operands[0].is_bottom()
            }
            Definition::Opaque | Definition::Constant(_) => true,
        }
    }
}

/// The members of `index`, if they are few and all lie in the table.
fn indices(graph: &Graph, entries: &[u128], index: &Set) -> Option<impl Iterator<Item = usize>> {
    let (low, high) = index.unsigned_bounds()?;
    (high < entries.len() as u128 && high - low < MOST_ENTRIES).then(|| {
        graph.meter.charge((high - low) as u64);
        (low as usize..=high as usize).filter(|&at| index.contains(at as u128))
    })
}

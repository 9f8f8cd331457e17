//! The executions that reach a point along some paths: ranges, and perhaps relations between them.
//!
//! A function here that returns `None` has found that no execution is left.

use domains::Thresholds;
use ir::{Edge, Type, Value};
use relations::{Octagons, Polyhedra, Relational, View};

use crate::Set;
use crate::graph::Graph;
use crate::ranges::Ranges;

const CHOICE_BITS: u32 = 4;

#[derive(Clone)]
pub(crate) struct Path<R> {
    pub ranges: Ranges,
    pub relations: Option<R>,
    /// The latest choices that led here, the last in the lowest bits. Paths that share the most are joined first.
    pub trail: u64,
}

/// Relations with a rough price for one operation.
pub(crate) trait Priced: Relational {
    const WORK: u64;
}

impl Priced for Octagons {
    const WORK: u64 = 60;
}

impl Priced for Polyhedra {
    const WORK: u64 = 120;
}

impl<R: Priced> Path<R> {
    /// Runs an operation of the relations, if there are any.
    pub fn relate<T>(&mut self, graph: &Graph, operation: impl FnOnce(&mut R, &View) -> T) -> Option<T> {
        let relations = self.relations.as_mut()?;
        graph.meter.charge(R::WORK);
        let range = |value: Value| self.ranges.of(graph, value);
        Some(operation(relations, &View { outline: &graph.outline, range: &range }))
    }

    /// Tells the relations of a value whose range was just set.
    pub fn introduce(&mut self, graph: &Graph, value: Value) -> Option<()> {
        if graph.function.values[value] != Type::Ptr {
            self.relate(graph, |relations, view| relations.define(value, view));
        }
        self.tighten(graph, value)
    }

    /// Lets the relations shrink a value's range.
    pub fn tighten(&mut self, graph: &Graph, value: Value) -> Option<()> {
        let (key, ty) = (graph.key(value), graph.function.values[value]);
        if self.relations.is_none() || ty == Type::Ptr || self.ranges.get(graph, key).as_constant().is_some() {
            return Some(());
        }
        let tighter = self.relate(graph, |relations, view| match ty {
            Type::BOOL => relations.decide(value, view).map(Set::boolean),
            _ => Some(relations.bounds(value, view)),
        });
        self.ranges.refine(graph, tighter.flatten().map(|set| (key, set)))
    }

    pub fn assume(&mut self, graph: &Graph, condition: Value, truth: bool) -> Option<()> {
        self.ranges.assume(graph, graph.key(condition), truth)?;
        self.relate(graph, |relations, view| relations.assume(condition, truth, view));
        (!self.relations.as_ref().is_some_and(R::is_bottom)).then_some(())
    }

    pub fn assuming(&self, graph: &Graph, condition: Value, truth: bool) -> Option<Path<R>> {
        if self.ranges.truth(graph, graph.key(condition)) == Some(!truth) {
            return None;
        }
        let mut path = self.clone();
        path.assume(graph, condition, truth).map(|()| path)
    }

    /// Enters the edge's block.
    pub fn pass(&mut self, graph: &Graph, edge: &Edge, kept: &[Value]) -> Option<()> {
        let parameters = &graph.function.blocks[edge.block].parameters;
        let live = |value| graph.is_live_into(edge.block, value) || kept.contains(&value);
        self.relate(graph, |relations, view| relations.pass(&edge.arguments, parameters, &live, view));
        self.ranges.pass(graph, edge);
        (!self.relations.as_ref().is_some_and(R::is_bottom)).then_some(())
    }

    pub fn choose(&mut self, choice: usize) {
        self.trail = self.trail << CHOICE_BITS | (choice % (1 << CHOICE_BITS)) as u64;
    }

    pub fn join(&self, graph: &Graph, other: &Path<R>) -> Path<R> {
        let relations = self.both(graph, other, R::join);
        Path { ranges: self.ranges.join(graph, &other.ranges), relations, trail: self.trail }
    }

    pub fn widen(&self, graph: &Graph, newer: &Path<R>, thresholds: &Thresholds) -> Path<R> {
        let relations = self.both(graph, newer, |old, new| old.widen(new, thresholds));
        Path { ranges: self.ranges.widen(graph, &newer.ranges, thresholds), relations, trail: self.trail }
    }

    pub fn narrow(&self, graph: &Graph, newer: Path<R>) -> Path<R> {
        Path { relations: self.both(graph, &newer, R::narrow), ..newer }
    }

    pub fn leq(&self, graph: &Graph, other: &Path<R>) -> bool {
        self.ranges.leq(graph, &other.ranges) && self.both(graph, other, R::leq).unwrap_or(true)
    }

    fn both<T>(&self, graph: &Graph, other: &Path<R>, operation: impl FnOnce(&R, &R) -> T) -> Option<T> {
        let (own, theirs) = self.relations.as_ref().zip(other.relations.as_ref())?;
        graph.meter.charge(4 * R::WORK);
        Some(operation(own, theirs))
    }
}

pub(crate) fn join_all<R: Priced>(graph: &Graph, paths: Vec<Path<R>>) -> Option<Path<R>> {
    paths.into_iter().reduce(|all, path| all.join(graph, &path))
}

/// Joins paths until at most `width` are left, forgetting the oldest choices first (Mauborgne and Rival, 2005).
pub(crate) fn gather<R: Priced>(graph: &Graph, paths: Vec<Path<R>>, width: usize) -> Vec<Path<R>> {
    if paths.len() <= width {
        return paths;
    }
    let fits = |&mask: &u64| {
        let mut trails: Vec<u64> = paths.iter().map(|path| path.trail & mask).collect();
        trails.sort_unstable();
        trails.dedup();
        trails.len() <= width
    };
    let masks = (1..u64::BITS / CHOICE_BITS).map(|choices| (1 << (choices * CHOICE_BITS)) - 1);
    let mask = masks.take_while(fits).last().unwrap_or(0);
    join_by(graph, paths, |path| path.trail & mask)
}

fn join_by<R: Priced, K: PartialEq>(graph: &Graph, paths: Vec<Path<R>>, class: impl Fn(&Path<R>) -> K) -> Vec<Path<R>> {
    let mut classes: Vec<(K, Path<R>)> = Vec::new();
    for path in paths {
        let own = class(&path);
        match classes.iter_mut().find(|(class, _)| *class == own) {
            Some((_, all)) => *all = all.join(graph, &path),
            None => classes.push((own, path)),
        }
    }
    classes.into_iter().map(|(_, path)| path).collect()
}

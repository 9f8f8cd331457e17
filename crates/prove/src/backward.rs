//! Backward analyses of the entry function: the states of a forward invariant from which something can still happen.

use std::collections::{BTreeMap, BTreeSet};

use domains::Thresholds;
use ir::{Edge, Type};
use rustc_hash::FxHashMap;

use crate::Set;
use crate::findings::{Invariant, Point};
use crate::forward::Restriction;
use crate::graph::{Graph, Key};
use crate::meter::Spent;
use crate::order::Place;
use crate::ranges::{self, Ranges};
use crate::thresholds::thresholds;

const UPDATES_BY_JOIN: usize = 2;
const UPDATES_WITH_THRESHOLDS: usize = 24;
const MOST_DESCENTS: usize = 4;

pub(crate) struct Backward<'a> {
    graph: &'a Graph<'a>,
    invariant: &'a Invariant,
    /// The states that need go no further.
    seeds: FxHashMap<Place, Ranges>,
    /// For each place that is of use, what the values up to its end must be.
    useful: BTreeMap<Place, Ranges>,
}

impl<'a> Backward<'a> {
    /// The states that can lead to a seed: a least fixpoint.
    pub fn reaching(
        graph: &'a Graph<'a>,
        invariant: &'a Invariant,
        seeds: impl Iterator<Item = (Place, Ranges)>,
    ) -> Result<Backward<'a>, Spent> {
        let mut backward = Backward::new(graph, invariant, seeds);
        backward.ascend()?;
        if graph.order.has_loops() {
            backward.descend(backward.useful.keys().copied().filter(|&place| graph.order.is_head(place)).collect())?;
        }
        Ok(backward)
    }

    /// The states that can lead to a seed or go on for ever: a greatest fixpoint.
    pub fn surviving(
        graph: &'a Graph<'a>,
        invariant: &'a Invariant,
        seeds: impl Iterator<Item = (Place, Ranges)>,
    ) -> Result<Backward<'a>, Spent> {
        let mut backward = Backward::new(graph, invariant, seeds);
        backward.useful = (0..graph.order.blocks.len()).map(|place| (place, Ranges::new(graph))).collect();
        backward.descend(backward.useful.keys().copied().collect())?;
        Ok(backward)
    }

    fn new(graph: &'a Graph<'a>, invariant: &'a Invariant, all: impl Iterator<Item = (Place, Ranges)>) -> Backward<'a> {
        let mut seeds: FxHashMap<Place, Ranges> = FxHashMap::default();
        for (place, ranges) in all {
            seeds.entry(place).and_modify(|known| *known = known.join(graph, &ranges)).or_insert(ranges);
        }
        Backward { graph, invariant, seeds, useful: BTreeMap::new() }
    }

    /// The latest place goes first, so a loop is stable before anything above it runs.
    fn ascend(&mut self) -> Result<(), Spent> {
        let graph = self.graph;
        let mut due: BTreeSet<Place> = self.seeds.keys().copied().collect();
        let mut updates: FxHashMap<Place, usize> = FxHashMap::default();
        while let Some(place) = due.pop_last() {
            graph.meter.check()?;
            let Some(mut new) = self.pull(place) else { continue };
            if let Some(old) = self.useful.get(&place) {
                if new.leq(graph, old) {
                    continue;
                }
                if graph.order.is_head(place) {
                    let count = updates.entry(place).or_default();
                    new = self.widen(place, old, &new, *count);
                    *count += 1;
                }
            }
            self.useful.insert(place, new);
            due.extend(self.sources(place));
        }
        Ok(())
    }

    /// Values from before the loop do not change in it, so at first only its own are widened.
    fn widen(&self, head: Place, old: &Ranges, new: &Ranges, updates: usize) -> Ranges {
        let graph = self.graph;
        if updates >= UPDATES_WITH_THRESHOLDS {
            return old.widen(graph, new, &Thresholds::default());
        }
        let mut all = old.join(graph, new);
        if let Some(own) = graph.order.loops_around(head).next().filter(|_| updates >= UPDATES_BY_JOIN) {
            let stops = thresholds(graph, own.head..own.end, new);
            for key in graph.keys_of(head) {
                if let (Some(old), Some(new)) = (old.stored(key), new.stored(key)) {
                    all.define(key, ranges::widen(old, new, &stops));
                }
            }
        }
        all
    }

    /// Each step keeps every state that is truly of use, so it may stop at any time.
    fn descend(&mut self, mut due: BTreeSet<Place>) -> Result<(), Spent> {
        let mut descents: FxHashMap<Place, usize> = FxHashMap::default();
        while let Some(place) = due.pop_last() {
            self.graph.meter.check()?;
            let count = descents.entry(place).or_default();
            let is_worn = *count >= MOST_DESCENTS && self.graph.order.is_head(place);
            let Some(old) = self.useful.get(&place).filter(|_| !is_worn) else { continue };
            match self.pull(place) {
                Some(new) if old.leq(self.graph, &new) => continue,
                Some(new) => self.useful.insert(place, new),
                None => self.useful.remove(&place),
            };
            *count += 1;
            due.extend(self.sources(place));
        }
        Ok(())
    }

    fn sources(&self, place: Place) -> impl Iterator<Item = Place> + use<'a> {
        let Graph { cfg, order, .. } = self.graph;
        cfg.predecessors(order.blocks[place]).iter().map(|&block| order.places[block])
    }

    fn pull(&self, place: Place) -> Option<Ranges> {
        self.graph.meter.charge(5);
        let edges = self.graph.block(place).exit.edges().enumerate();
        let ways = edges.filter_map(|(index, edge)| self.along(self.invariant.at(place, Point::Edge(index))?, edge));
        ways.chain(self.seeds.get(&place).cloned()).reduce(|all, way| all.join(self.graph, &way))
    }

    /// The part of the forward state on an edge that is of use at its target. Local iterations then carry that back
    /// through the instructions.
    fn along(&self, forward: &Ranges, edge: &Edge) -> Option<Ranges> {
        let graph = self.graph;
        let target = graph.order.places[edge.block];
        let wanted = self.useful.get(&target)?;
        let arguments = graph.keys_of(target).zip(&edge.arguments);
        let arguments =
            arguments.filter_map(|(parameter, &argument)| Some((graph.key(argument), *wanted.stored(parameter)?)));
        let mut ranges = forward.clone();
        let earlier = forward.news(graph, wanted, graph.keys_of(target).start);
        ranges.refine(graph, earlier.into_iter().chain(arguments)).map(|()| ranges)
    }

    /// The part of a state inside a block that is of use.
    pub fn part_of(&self, place: Place, mut state: Ranges) -> Option<(Place, Ranges)> {
        let news = state.news(self.graph, self.useful.get(&place)?, Key::MAX);
        state.refine(self.graph, news).map(|()| (place, state))
    }

    /// The inputs that may be of use, if there are any.
    pub fn inputs(&self) -> Option<Vec<Set>> {
        Some(self.useful.get(&0)?.inputs(self.graph))
    }

    /// Makes a forward analysis follow only executions that are of use.
    pub fn restrict(&self, restriction: &Restriction) -> Restriction {
        let mut restriction = restriction.with_inputs(&self.inputs().unwrap_or_default());
        for (&place, ranges) in &self.useful {
            for key in self.graph.keys_of(place).filter(|&key| self.graph.nodes[key].ty != Type::Ptr) {
                if let Some(&set) = ranges.stored(key).filter(|set| !set.is_top()) {
                    restriction.limit(key, set);
                }
            }
        }
        restriction.places = Some(self.useful.keys().copied().collect());
        restriction
    }
}

//! The forward analysis: a least fixpoint, by Bourdoncle's recursive strategy, with trace partitioning.

mod calls;
mod loops;
mod step;

use std::collections::BTreeMap;

use domains::Lattice;
use ir::{Edge, Exit, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Set;
use crate::findings::{Event, Findings, Point};
use crate::graph::{Graph, Key};
use crate::meter::Spent;
use crate::order::Place;
use crate::path::{Path, Priced, gather};
use crate::program::Program;
use crate::ranges::Ranges;
use calls::{Calls, Returned};

/// Loops and calls inside each other, each of which takes some of the native stack.
const DEEPEST: usize = 150;
/// How many of a block's boolean parameters keep paths apart, whatever the width.
const MOST_FLAGS: usize = 2;
/// Paths that wait at a block are joined early beyond this many.
const MOST_WAITING: usize = 128;

#[derive(Clone, Copy)]
pub(crate) struct Setting {
    /// How many paths a block keeps apart.
    pub width: usize,
    /// How often a loop is unrolled while it may or may not end.
    pub unrolling: usize,
    /// After this much work, paths are no longer kept apart.
    pub fuel: u64,
    /// Until this much work, loops with a constant count are unrolled even so.
    pub stamina: u64,
    /// Whether relations keep the inputs to the end, and so can bound those that lead to a goal.
    pub relates_inputs: bool,
    pub detail: Detail,
}

/// Which states of the entry function are kept.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Detail {
    None,
    /// The inputs at each event.
    Inputs,
    Edges,
    Instructions,
}

impl Setting {
    pub const PLAIN: Setting =
        Setting { width: 1, unrolling: 0, fuel: 0, stamina: 0, relates_inputs: false, detail: Detail::Edges };
}

/// Which executions of the entry function are followed.
#[derive(Clone, Default)]
pub(crate) struct Restriction {
    /// A value is met with its set where it is defined.
    pub values: FxHashMap<Key, Set>,
    /// If given, no other place is entered.
    pub places: Option<FxHashSet<Place>>,
}

impl Restriction {
    pub fn limit(&mut self, key: Key, set: Set) {
        self.values.entry(key).and_modify(|known| *known = known.meet(&set)).or_insert(set);
    }

    pub fn with_inputs(&self, inputs: &[Set]) -> Restriction {
        let mut restriction = self.clone();
        inputs.iter().enumerate().for_each(|(key, &set)| restriction.limit(key, set));
        restriction
    }
}

/// Analyses the whole program. What it finds comes from verified post-fixpoints alone.
pub(crate) fn analyse<R: Priced>(
    program: &Program,
    relations: Option<R>,
    setting: Setting,
    restriction: &Restriction,
) -> Result<Findings, Spent> {
    let graph = program.entry();
    let start = graph.meter.work();
    let mut forward = Forward { program, setting, start, depth: 0, calls: Calls::new(relations.clone()) };
    let mut frame = Frame::new(graph, Some(restriction));
    let mut path = Path { ranges: Ranges::new(graph), relations, trail: 0 };
    let inputs = 0..graph.inputs.len();
    inputs.clone().for_each(|key| path.ranges.define(key, Set::top(graph.nodes[key].ty)));
    if frame.restrict(&mut path, inputs).is_some() {
        forward.sweep(&mut frame, None, Flow::from([(0, vec![path])]))?;
    }
    Ok(frame.findings)
}

/// Paths that have entered a block and wait for it to run.
type Flow<R> = BTreeMap<Place, Vec<Path<R>>>;

struct Forward<'a, R> {
    program: &'a Program<'a>,
    setting: Setting,
    /// The meter's reading at the start.
    start: u64,
    depth: usize,
    calls: Calls<R>,
}

/// The analysis of one call.
struct Frame<'a, R> {
    graph: &'a Graph<'a>,
    /// The entry function has one.
    restriction: Option<&'a Restriction>,
    findings: Findings,
    returned: Option<Returned<R>>,
    /// The heads of loops with an exit that was found closed.
    held: FxHashSet<Place>,
    /// For some loops, the ranges that their parameters last had.
    remembered: FxHashMap<Place, Vec<Set>>,
}

impl<'a, R: Priced> Frame<'a, R> {
    fn new(graph: &'a Graph<'a>, restriction: Option<&'a Restriction>) -> Frame<'a, R> {
        let (held, remembered) = Default::default();
        Frame { graph, restriction, findings: Findings::default(), returned: None, held, remembered }
    }

    fn restrict(&self, path: &mut Path<R>, keys: impl Iterator<Item = Key>) -> Option<()> {
        let Some(Restriction { values, .. }) = self.restriction else { return Some(()) };
        path.ranges.refine(self.graph, keys.filter_map(|key| Some((key, *values.get(&key)?))))
    }
}

impl<'a, R: Priced> Forward<'a, R> {
    /// Runs the body of the loop with the head `within` once, or else the whole function. Returns the paths that leave
    /// it or come back to its head.
    fn sweep(&mut self, frame: &mut Frame<'a, R>, within: Option<Place>, mut flow: Flow<R>) -> Result<Flow<R>, Spent> {
        if self.depth >= DEEPEST {
            return Err(Spent);
        }
        self.depth += 1;
        let (graph, order) = (frame.graph, &frame.graph.order);
        let own = within.and_then(|head| order.loops_around(head).next());
        let (mut next, end) = own.map_or((0, order.blocks.len()), |own| (own.head, own.end));
        while let Some((&place, _)) = flow.range(next..end).next() {
            graph.meter.check()?;
            if let Some(inner) = order.loop_around(place, within) {
                let entries = flow.extract_if(inner.head..inner.end, |_, _| true).collect();
                let exits = self.run_loop(frame, inner, entries)?;
                self.pour(graph, exits, &mut flow);
                next = inner.end;
            } else {
                let paths = self.merge(graph, place, flow.remove(&place).unwrap_or_default());
                for path in self.run_instructions(frame, place, paths)? {
                    self.leave(frame, place, path, &mut flow);
                }
                next = place + 1;
            }
        }
        self.depth -= 1;
        Ok(flow)
    }

    fn has_fuel(&self) -> bool {
        self.program.meter.work() < self.start + self.setting.fuel
    }

    fn width(&self) -> usize {
        if self.has_fuel() { self.setting.width } else { 1 }
    }

    /// The parameters that hold `a && b` keep paths apart, so that a branch on them still says something of `a`.
    fn merge(&self, graph: &Graph, place: Place, paths: Vec<Path<R>>) -> Vec<Path<R>> {
        let parameters = &graph.block(place).parameters;
        let flags: Vec<Key> = flags(graph, parameters).map(|flag| graph.key(flag)).collect();
        if flags.is_empty() || paths.len() <= self.width() {
            return gather(graph, paths, self.width());
        }
        let truths = |path: &Path<R>| flags.iter().map(|&flag| path.ranges.truth(graph, flag)).collect::<Vec<_>>();
        let mut classes: BTreeMap<_, Vec<Path<R>>> = BTreeMap::new();
        paths.into_iter().for_each(|path| classes.entry(truths(&path)).or_default().push(path));
        let width = self.width().div_ceil(classes.len());
        classes.into_values().flat_map(|class| gather(graph, class, width)).collect()
    }

    fn pour(&self, graph: &Graph, from: Flow<R>, into: &mut Flow<R>) {
        for (place, paths) in from {
            let waiting = into.entry(place).or_default();
            waiting.extend(paths);
            if waiting.len() > MOST_WAITING {
                *waiting = self.merge(graph, place, std::mem::take(waiting));
            }
        }
    }

    fn record(&self, frame: &mut Frame<R>, place: Place, point: Point, ranges: &Ranges) {
        let needed = match point {
            Point::Event(_) => Detail::Inputs,
            Point::Edge(_) => Detail::Edges,
            Point::Inst(_) => Detail::Instructions,
        };
        if frame.restriction.is_some() && self.setting.detail >= needed {
            let mut ranges = ranges.clone();
            if self.setting.detail == Detail::Inputs {
                ranges.truncate(frame.graph.inputs.len());
            }
            frame.findings.states.push((place, point, ranges));
        }
    }

    fn note(&self, frame: &mut Frame<R>, place: Place, event: Event, ranges: &Ranges) {
        frame.findings.events.insert(event);
        self.record(frame, place, Point::Event(event), ranges);
    }

    fn arrive(&self, frame: &mut Frame<R>, place: Place, event: Event, mut path: Path<R>) {
        if self.kept(frame.graph).iter().all(|&input| path.tighten(frame.graph, input).is_some()) {
            self.note(frame, place, event, &path.ranges);
        }
    }

    /// The values that relations keep although they are dead.
    fn kept<'g>(&self, graph: &'g Graph) -> &'g [Value] {
        if self.setting.relates_inputs { &graph.input_values } else { &[] }
    }

    fn escape(&self, frame: &mut Frame<R>, place: Place, why: &str, ranges: &Ranges) {
        frame.findings.unsupported.get_or_insert_with(|| why.to_owned());
        self.note(frame, place, Event::Escape, ranges);
    }

    fn leave(&self, frame: &mut Frame<'a, R>, place: Place, path: Path<R>, flow: &mut Flow<R>) {
        let graph = frame.graph;
        let exit = &graph.block(place).exit;
        let taken: Vec<Option<Path<R>>> = match exit {
            Exit::Jump(_) => vec![Some(path)],
            Exit::Branch { condition, .. } => [true, false].map(|truth| path.assuming(graph, *condition, truth)).into(),
            Exit::Switch { value, cases, .. } => {
                let ty = graph.function.values[*value];
                let mut labels: Vec<u128> = cases.iter().map(|&(bits, _)| bits).collect();
                let sets: Vec<Set> = labels.iter().map(|&bits| Set::constant(ty, bits)).collect();
                labels.sort_unstable();
                let all = path.ranges.of(graph, *value);
                let others = labels.iter().fold(all, |rest, &bits| rest.without(&Set::constant(ty, bits)));
                let case = |set: Set| {
                    let mut path = path.clone();
                    path.ranges.refine(graph, [(graph.key(*value), set)]).map(|()| path)
                };
                sets.into_iter().chain([others]).map(case).collect()
            }
            Exit::Return(_) if frame.restriction.is_some() => {
                return self.arrive(frame, place, Event::Return, path);
            }
            Exit::Return(results) => return frame.returns(path, results),
            Exit::Fail(fault) => return self.note(frame, place, Event::Failure(*fault), &path.ranges),
            Exit::Unsupported(why) => return self.escape(frame, place, why, &path.ranges),
        };
        for (index, (edge, path)) in exit.edges().zip(taken).enumerate() {
            match path {
                Some(path) => self.cross(frame, (place, index), edge, path, flow),
                None => {
                    let target = graph.order.places[edge.block];
                    let left = graph.order.loops_around(place).next().filter(|own| !own.contains(target));
                    frame.held.extend(left.filter(|_| !graph.always_fails(edge.block)).map(|own| own.head));
                }
            }
        }
    }

    fn cross(&self, frame: &mut Frame<R>, from: (Place, usize), edge: &Edge, mut path: Path<R>, flow: &mut Flow<R>) {
        let (graph, (place, index)) = (frame.graph, from);
        let target = graph.order.places[edge.block];
        let is_barred =
            frame.restriction.and_then(|only| only.places.as_ref()).is_some_and(|only| !only.contains(&target));
        if is_barred || edge.arguments.iter().try_for_each(|&argument| path.tighten(graph, argument)).is_none() {
            return;
        }
        self.record(frame, place, Point::Edge(index), &path.ranges);
        let sources = graph.cfg.predecessors(edge.block);
        if sources.len() > 1 {
            path.choose(
                sources.partition_point(|&source| graph.cfg.rank(source) < graph.cfg.rank(graph.order.blocks[place])),
            );
        }
        let mut paths = vec![path];
        for flag in flags(graph, &edge.arguments).filter(|_| target > place) {
            let cases = |path: Path<R>| match path.ranges.truth(graph, graph.key(flag)) {
                Some(_) => [Some(path), None],
                None => [true, false].map(|truth| path.assuming(graph, flag, truth)),
            };
            paths = paths.into_iter().flat_map(cases).flatten().collect();
        }
        for mut path in paths {
            let parameters = graph.keys_of(target).take(edge.arguments.len());
            if path.pass(graph, edge, self.kept(graph)).and_then(|()| frame.restrict(&mut path, parameters)).is_some() {
                flow.entry(target).or_default().push(path);
            }
        }
    }
}

fn flags(graph: &Graph, values: &[Value]) -> impl Iterator<Item = Value> {
    values.iter().copied().filter(|&value| graph.function.values[value] == Type::BOOL).take(MOST_FLAGS)
}

//! Calls, analysed in the context of their arguments' ranges. Recursion is a fixpoint over summaries.

use std::rc::Rc;

use domains::Thresholds;
use ir::{Func, Value};
use rustc_hash::FxHashMap;

use super::{Flow, Forward, Frame};
use crate::Set;
use crate::findings::{Event, Findings};
use crate::graph::Graph;
use crate::meter::Spent;
use crate::order::Place;
use crate::path::{Path, Priced};
use crate::ranges::{self, Ranges};
use crate::thresholds::thresholds;

/// How many calls of one function may be active before arguments are widened.
const EXACT_CONTEXTS: usize = 3;
const CONTEXTS_WITH_THRESHOLDS: usize = 8;
const DEEPEST_UNROLLING: usize = 50;
const ROUNDS_OF_JOINS: usize = 2;
const ROUNDS_WITH_THRESHOLDS: usize = 12;
const ROUNDS_OF_NARROWING: usize = 2;
/// After a function was analysed in this many contexts, they are shared, or calls of calls take exponential time.
const SEPARATE_CONTEXTS: usize = 64;
/// How many summaries of one function are kept.
const MOST_SUMMARIES: usize = 4 * SEPARATE_CONTEXTS;

pub(super) struct Calls<R> {
    /// What a callee starts with.
    unconstrained: Option<R>,
    active: Vec<Context<R>>,
    /// By their arguments. None rests on an assumption.
    summaries: FxHashMap<Func, Vec<Entry<R>>>,
}

type Entry<R> = (Vec<Set>, Rc<Summary<R>>);

struct Context<R> {
    callee: Func,
    arguments: Vec<Set>,
    /// What recursive calls within these arguments are taken to return.
    assumed: Option<Returned<R>>,
    is_assumed: bool,
    /// The outermost active context whose assumption this one has used.
    rests_on: usize,
}

struct Summary<R> {
    returned: Option<Returned<R>>,
    findings: Findings,
}

/// The parameters, then the results, of the calls that return.
#[derive(Clone)]
pub(super) struct Returned<R> {
    sets: Vec<Set>,
    relations: Option<R>,
}

impl<R> Calls<R> {
    pub fn new(unconstrained: Option<R>) -> Calls<R> {
        Calls { unconstrained, active: Vec::new(), summaries: FxHashMap::default() }
    }
}

impl<R: Priced> Frame<'_, R> {
    pub(super) fn returns(&mut self, mut path: Path<R>, results: &[Value]) {
        let graph = self.graph;
        let values = [&graph.block(0).parameters, results].concat();
        if values.iter().try_for_each(|&value| path.tighten(graph, value)).is_some() {
            let sets = values.iter().map(|&value| path.ranges.of(graph, value)).collect();
            let new =
                Returned { sets, relations: path.relate(graph, |relations, view| relations.export(&values, view)) };
            self.returned = Some(self.returned.take().map_or_else(|| new.clone(), |old| old.merge(&new, None)));
        }
    }
}

impl<'a, R: Priced> Forward<'a, R> {
    /// `None` if no execution goes on.
    pub(super) fn call(
        &mut self,
        frame: &mut Frame<'a, R>,
        place: Place,
        path: &mut Path<R>,
        (callee, arguments): (Func, &[Value]),
        results: &[Value],
    ) -> Result<Option<()>, Spent> {
        let graph = frame.graph;
        if arguments.iter().try_for_each(|&argument| path.tighten(graph, argument)).is_none() {
            return Ok(None);
        }
        let summary =
            self.summary(callee, arguments.iter().map(|&argument| path.ranges.of(graph, argument)).collect())?;
        frame.findings.include(&summary.findings);
        summary.findings.events.iter().for_each(|&event| self.note(frame, place, event, &path.ranges));
        Ok(summary.returned.as_ref().and_then(|returned| returned.apply(graph, path, arguments, results)))
    }

    fn summary(&mut self, callee: Func, mut arguments: Vec<Set>) -> Result<Rc<Summary<R>>, Spent> {
        let graph = &self.program.graphs[&callee];
        let known = self.calls.summaries.get(&callee).map_or(&[][..], Vec::as_slice);
        graph.meter.charge(10 + (known.len() + self.calls.active.len()) as u64 / 4);
        let shares = known.len() >= SEPARATE_CONTEXTS && !self.has_fuel();
        let holds = |context: &[Set]| shares && arguments.iter().zip(context).all(|(new, old)| ranges::leq(new, old));
        let same = known.iter().find(|(context, _)| *context == arguments);
        if let Some((_, summary)) = same.or_else(|| known.iter().find(|(context, _)| holds(context))) {
            return Ok(summary.clone());
        }
        if let Some((last, _)) = known.last().filter(|_| shares) {
            arguments = widen(last, &arguments, &Thresholds::default());
        }
        let unrolls = self.has_fuel() && self.setting.unrolling > 0 && self.calls.active.len() < DEEPEST_UNROLLING;
        let covers = |context: &Context<R>| {
            let within = |(new, old)| if unrolls { new == old } else { ranges::leq(new, old) };
            context.callee == callee && arguments.iter().zip(&context.arguments).all(within)
        };
        if let Some(index) = self.calls.active.iter().rposition(covers) {
            self.calls.active[index..].iter_mut().for_each(|context| context.rests_on = context.rests_on.min(index));
            let context = &mut self.calls.active[index];
            context.is_assumed = true;
            // What else these calls may do is found in the covering context, whose findings reach every caller.
            let findings = Findings { events: [Event::Divergence].into_iter().collect(), ..Findings::default() };
            return Ok(Rc::new(Summary { returned: context.assumed.clone(), findings }));
        }
        let near = thresholds(graph, 0..graph.order.blocks.len(), &Ranges::new(graph));
        let own: Vec<&Context<R>> = self.calls.active.iter().filter(|context| context.callee == callee).collect();
        if let Some(last) = own.last().filter(|_| !unrolls && own.len() >= EXACT_CONTEXTS) {
            let stops = if own.len() < CONTEXTS_WITH_THRESHOLDS { &near } else { &Thresholds::default() };
            arguments = widen(&last.arguments, &arguments, stops);
        }

        let index = self.calls.active.len();
        self.calls.active.push(Context { callee, arguments, assumed: None, is_assumed: false, rests_on: index });
        let summary = Rc::new(self.solve(graph, index, &near)?);
        if let Some(context) = self.calls.active.pop().filter(|context| context.rests_on == index) {
            let known = self.calls.summaries.entry(callee).or_default();
            if known.len() == MOST_SUMMARIES {
                known.drain(..MOST_SUMMARIES / 2);
            }
            known.push((context.arguments, summary.clone()));
        }
        Ok(summary)
    }

    /// Runs the body until it returns no more than its recursive calls were assumed to.
    fn solve(&mut self, graph: &'a Graph<'a>, index: usize, near: &Thresholds) -> Result<Summary<R>, Spent> {
        let far = Thresholds::default();
        let mut rounds = 0;
        let mut verified = loop {
            let summary = self.run_body(graph, index)?;
            let context = &mut self.calls.active[index];
            let Some(new) = summary.returned.as_ref().filter(|new| context.is_assumed && !new.leq(&context.assumed))
            else {
                break summary;
            };
            let stops = (rounds > ROUNDS_OF_JOINS).then_some(if rounds < ROUNDS_WITH_THRESHOLDS { near } else { &far });
            context.assumed = Some(context.assumed.as_ref().map_or_else(|| new.clone(), |old| old.merge(new, stops)));
            rounds += 1;
        };
        for _ in 0..if rounds > ROUNDS_OF_JOINS + 1 { ROUNDS_OF_NARROWING } else { 0 } {
            self.calls.active[index].assumed.clone_from(&verified.returned);
            let summary = self.run_body(graph, index)?;
            if summary.returned.as_ref().is_some_and(|new| !new.leq(&verified.returned)) {
                break;
            }
            verified = summary;
        }
        Ok(verified)
    }

    fn run_body(&mut self, graph: &'a Graph<'a>, index: usize) -> Result<Summary<R>, Spent> {
        let mut path = Path { ranges: Ranges::new(graph), relations: self.calls.unconstrained.clone(), trail: 0 };
        graph.keys_of(0).zip(&self.calls.active[index].arguments).for_each(|(key, &set)| path.ranges.define(key, set));
        let mut frame = Frame::new(graph, None);
        if graph.block(0).parameters.iter().try_for_each(|&parameter| path.introduce(graph, parameter)).is_some() {
            self.sweep(&mut frame, None, Flow::from([(0, vec![path])]))?;
        }
        frame.findings.events.extend(graph.order.has_loops().then_some(Event::Divergence));
        Ok(Summary { returned: frame.returned, findings: frame.findings })
    }
}

fn widen(old: &[Set], new: &[Set], stops: &Thresholds) -> Vec<Set> {
    old.iter().zip(new).map(|(old, new)| ranges::widen(old, new, stops)).collect()
}

impl<R: Priced> Returned<R> {
    /// Joins, or with thresholds widens.
    fn merge(&self, newer: &Returned<R>, stops: Option<&Thresholds>) -> Returned<R> {
        let set = |(old, new)| stops.map_or_else(|| ranges::join(old, new), |stops| ranges::widen(old, new, stops));
        let relations = |(old, new): (&R, &R)| stops.map_or_else(|| old.join(new), |stops| old.widen(new, stops));
        Returned {
            sets: self.sets.iter().zip(&newer.sets).map(set).collect(),
            relations: self.relations.as_ref().zip(newer.relations.as_ref()).map(relations),
        }
    }

    fn leq(&self, other: &Option<Returned<R>>) -> bool {
        other.as_ref().is_some_and(|other| {
            self.sets.iter().zip(&other.sets).all(|(own, theirs)| ranges::leq(own, theirs))
                && self.relations.as_ref().zip(other.relations.as_ref()).is_none_or(|(own, theirs)| own.leq(theirs))
        })
    }

    fn apply(&self, graph: &Graph, path: &mut Path<R>, arguments: &[Value], results: &[Value]) -> Option<()> {
        let (before, after) = self.sets.split_at(arguments.len());
        path.ranges.refine(graph, arguments.iter().zip(before).map(|(&argument, &set)| (graph.key(argument), set)))?;
        results.iter().zip(after).for_each(|(&result, &set)| path.ranges.define(graph.key(result), set));
        results.iter().try_for_each(|&result| path.introduce(graph, result))?;
        if let Some(summary) = &self.relations {
            path.relate(graph, |relations, view| relations.import(summary, &[arguments, results].concat(), view));
        }
        results.iter().try_for_each(|&result| path.tighten(graph, result))
    }
}

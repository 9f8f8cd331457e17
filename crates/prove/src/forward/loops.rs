//! Loops: unrolling, then widening and narrowing to a verified invariant.

use domains::Thresholds;

use super::{Flow, Forward, Frame};
use crate::findings::Findings;
use crate::meter::Spent;
use crate::order::Loop;
use crate::path::{Path, Priced, gather, join_all};
use crate::ranges;
use crate::thresholds::thresholds;

const ROUNDS_OF_JOINS: usize = 2;
const ROUNDS_WITH_THRESHOLDS: usize = 24;
const ROUNDS_OF_NARROWING: usize = 3;
/// How many paths an unrolled round hands to the next.
const UNROLLED_WIDTH: usize = 4;
/// In a nest, the counts of rounds multiply.
const NESTED_UNROLLING: usize = 8;

/// One run of a loop's body.
struct Round<R> {
    back: Option<Path<R>>,
    exits: Flow<R>,
    findings: Findings,
}

impl<'a, R: Priced> Forward<'a, R> {
    /// Returns the paths that leave the loop.
    pub(super) fn run_loop(
        &mut self,
        frame: &mut Frame<'a, R>,
        own: Loop,
        mut entries: Flow<R>,
    ) -> Result<Flow<R>, Spent> {
        let end = self.start + self.setting.fuel.max(self.setting.stamina);
        if frame.graph.meter.work() >= end || entries.keys().any(|&place| place != own.head) {
            return self.stabilise(frame, own, entries);
        }
        let mut exits = Flow::new();
        let mut paths = gather(frame.graph, entries.remove(&own.head).unwrap_or_default(), self.width());
        while let Some(path) = paths.pop() {
            // Half of what is left is kept for later loops.
            let rest = self.unroll(frame, own, path, frame.graph.meter.work().midpoint(end), &mut exits)?;
            let left = self.stabilise(frame, own, Flow::from([(own.head, rest)]))?;
            self.pour(frame.graph, left, &mut exits);
            paths = gather(frame.graph, paths, self.width());
        }
        Ok(exits)
    }

    /// Runs rounds one by one, and returns the paths that are still in the loop. A round in which some exit is known
    /// to be closed, as in a loop with a constant count, is not counted.
    fn unroll(
        &mut self,
        frame: &mut Frame<'a, R>,
        own: Loop,
        path: Path<R>,
        end: u64,
        exits: &mut Flow<R>,
    ) -> Result<Vec<Path<R>>, Spent> {
        let graph = frame.graph;
        let fuel_end = graph.meter.work().midpoint(self.start + self.setting.fuel);
        let is_nested = own.height > 0 || own.parent.is_some();
        let mut allowance =
            if is_nested { self.setting.unrolling.min(NESTED_UNROLLING) } else { self.setting.unrolling };
        let mut paths = vec![path];
        while allowance > 0 && graph.meter.work() < end && !paths.is_empty() {
            let before = paths.clone();
            let mut left = self.sweep(frame, Some(own.head), Flow::from([(own.head, paths)]))?;
            paths = gather(graph, left.remove(&own.head).unwrap_or_default(), UNROLLED_WIDTH.min(self.width()));
            self.pour(graph, left, exits);
            if !frame.held.remove(&own.head) {
                allowance = if graph.meter.work() < fuel_end { allowance - 1 } else { 0 };
            }
            // What an earlier round has covered need not run again.
            paths.retain(|path| !before.iter().any(|old| path.leq(graph, old)));
        }
        Ok(paths)
    }

    fn stabilise(&mut self, frame: &mut Frame<'a, R>, own: Loop, mut sides: Flow<R>) -> Result<Flow<R>, Spent> {
        let graph = frame.graph;
        let entry = join_all(graph, sides.remove(&own.head).unwrap_or_default());
        let Some(sample) = entry.as_ref().or(sides.values().flatten().next()) else { return Ok(Flow::new()) };
        let (near, far) = (thresholds(graph, own.head..own.end, &sample.ranges), Thresholds::default());
        // Starting afresh at each level of a nest takes exponential time, so the middle levels resume, and never narrow.
        let resumes = own.parent.is_some() && own.height > 1;
        let parameters = graph.keys_of(own.head).take(graph.block(own.head).parameters.len());

        let mut head = entry.clone();
        let mut rounds = 0;
        if let (Some(head), Some(last)) = (&mut head, frame.remembered.get(&own.head)) {
            for (key, last) in parameters.clone().zip(last) {
                head.ranges.define(key, ranges::join(last, &head.ranges.get(graph, key)));
            }
            rounds = ROUNDS_OF_JOINS;
        }
        let mut verified = loop {
            let round = self.round(frame, own, &head, &sides)?;
            head = match (head, &round.back) {
                (Some(old), Some(back)) if !back.leq(graph, &old) => Some(match rounds {
                    ..ROUNDS_OF_JOINS => old.join(graph, back),
                    ROUNDS_OF_JOINS..ROUNDS_WITH_THRESHOLDS => old.widen(graph, back, &near),
                    _ => old.widen(graph, back, &far),
                }),
                (None, Some(back)) => Some(back.clone()),
                (stable, _) => {
                    head = stable;
                    break round;
                }
            };
            rounds += 1;
        };
        match head {
            Some(head) if resumes => {
                frame.remembered.insert(own.head, parameters.map(|key| head.ranges.get(graph, key)).collect());
            }
            Some(head) if rounds > ROUNDS_OF_JOINS => {
                verified = self.narrow(frame, own, (&entry, &sides), head, verified)?
            }
            _ => {}
        }
        frame.findings.absorb(verified.findings);
        Ok(verified.exits)
    }

    /// Returns the round of the least invariant that it could verify.
    fn narrow(
        &mut self,
        frame: &mut Frame<'a, R>,
        own: Loop,
        (entry, sides): (&Option<Path<R>>, &Flow<R>),
        mut invariant: Path<R>,
        mut verified: Round<R>,
    ) -> Result<Round<R>, Spent> {
        let graph = frame.graph;
        let mut arriving: Vec<Path<R>> = verified.back.iter().cloned().collect();
        for _ in 0..ROUNDS_OF_NARROWING {
            let Some(all) = join_all(graph, entry.iter().cloned().chain(arriving).collect()) else { break };
            let candidate = invariant.narrow(graph, all);
            if invariant.leq(graph, &candidate) {
                break;
            }
            let round = self.round(frame, own, &Some(candidate.clone()), sides)?;
            arriving = round.back.iter().cloned().collect();
            if arriving.iter().all(|back| back.leq(graph, &candidate)) {
                (invariant, verified) = (candidate, round);
            } else {
                arriving.push(candidate);
            }
        }
        Ok(verified)
    }

    /// `sides` enter an irreducible loop elsewhere than at its head.
    fn round(
        &mut self,
        frame: &mut Frame<'a, R>,
        own: Loop,
        head: &Option<Path<R>>,
        sides: &Flow<R>,
    ) -> Result<Round<R>, Spent> {
        let mut flow = sides.clone();
        flow.extend(head.iter().map(|head| (own.head, vec![head.clone()])));
        let outer = std::mem::take(&mut frame.findings);
        let mut exits = self.sweep(frame, Some(own.head), flow)?;
        let back = join_all(frame.graph, exits.remove(&own.head).unwrap_or_default());
        Ok(Round { back, exits, findings: std::mem::replace(&mut frame.findings, outer) })
    }
}

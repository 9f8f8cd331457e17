//! Whether every two neighbouring inputs in one cell have outputs that agree.

use domains::Interval;
use ir::{Loc, Order};
use subject::{Scalar, WatchedOutput};

use super::graph::{Flaw, Graph, Id, Kind, Node, inputs_in};
use super::tie::Agreement;
use super::unfold::Plan;
use super::{Measure, tie};
use crate::region::Region;

/// What holds in a cell that has passed.
#[derive(Clone, Debug, PartialEq)]
pub struct Bounds {
    /// Of any float output, along each input, between jumps.
    pub slopes: Vec<f64>,
    pub rounding: f64,
    /// The largest step that only `within` excuses.
    pub tolerated: f64,
    pub is_safe: bool,
    /// Whether some slope is known only roughly.
    pub is_loose: bool,
}

/// Why a cell has not passed.
#[derive(Clone, Debug)]
pub struct Obstacle {
    /// Reads on from "it".
    pub reason: String,
    /// The inputs whose splitting may help.
    pub inputs: u64,
    /// The decision whose boundary crosses the cell.
    pub decision: Option<Loc>,
}

pub struct Examiner<'a> {
    pub plan: &'a Plan<'a>,
    pub measure: Measure,
    pub excused: Vec<Loc>,
    /// Since it was last taken.
    pub work: u64,
}

/// The watched values in one cell.
struct Sight {
    watches: Vec<Option<Id>>,
    is_waived: bool,
    absolute: f64,
    relative: f64,
}

impl Bounds {
    pub fn none(input_count: usize) -> Bounds {
        Bounds { slopes: vec![0.0; input_count], rounding: 0.0, tolerated: 0.0, is_safe: true, is_loose: false }
    }

    pub fn include(&mut self, other: &Bounds) {
        self.slopes.iter_mut().zip(&other.slopes).for_each(|(slope, other)| *slope = slope.max(*other));
        self.rounding = self.rounding.max(other.rounding);
        self.tolerated = self.tolerated.max(other.tolerated);
        self.is_safe &= other.is_safe;
    }
}

impl From<Flaw> for Obstacle {
    fn from(flaw: Flaw) -> Obstacle {
        Obstacle { reason: flaw.reason.into(), inputs: flaw.inputs, decision: None }
    }
}

impl Obstacle {
    pub const STEP: &'static str = "has a boundary whose sides were not shown to agree";

    fn step(at: Loc, inputs: u64) -> Obstacle {
        Obstacle { reason: Obstacle::STEP.into(), inputs, decision: Some(at) }
    }
}

impl Examiner<'_> {
    pub fn cell(&mut self, region: &Region) -> Result<Bounds, Obstacle> {
        let mut graph = Graph::new(region, self.measure, &self.excused);
        let mut bounds = Bounds::none(region.len());
        let outcome = self.look(&mut graph, region, &mut bounds).and_then(|sight| {
            let Some(sight) = sight else { return Ok(()) };
            self.measure
                .outputs(self.plan.flat)
                .try_for_each(|output| self.output(&mut graph, &sight, output, &mut bounds))
        });
        self.work += graph.work;
        outcome.map(|()| bounds)
    }

    /// Compares the two faces of a cell that is one step wide. `None` unless they agree.
    pub fn across(&mut self, faces: &[Region; 2]) -> Option<Bounds> {
        let mut graph = Graph::new(&faces[0], self.measure, &self.excused);
        graph.cell = None;
        let bounds = self.compare_faces(&mut graph, faces);
        self.work += graph.work;
        bounds
    }

    fn compare_faces(&self, graph: &mut Graph, faces: &[Region; 2]) -> Option<Bounds> {
        let mut bounds = Bounds::none(faces[0].len());
        let sights = [self.look(graph, &faces[0], &mut bounds).ok()?, self.look(graph, &faces[1], &mut bounds).ok()?];
        let [Some(first), Some(second)] = sights else { return Some(bounds) };
        if first.is_waived || second.is_waived {
            return Some(bounds);
        }
        for output in self.measure.outputs(self.plan.flat) {
            let (Some(a), Some(b)) = (first.watches[output.watch], second.watches[output.watch]) else { continue };
            let order = order_of(output.scalar);
            let limit = first.limit(graph, [a, b], order).min(second.limit(graph, [a, b], order));
            if self.measure == Measure::Steps {
                let gap = graph.nodes[a].set.reals(order)? - graph.nodes[b].set.reals(order)?;
                (gap.magnitude() <= limit.max(1.0)).then_some(())?;
                continue;
            }
            for pair in pairs(graph, [a, b]) {
                pair.iter().all(|&id| graph.nodes[id].flaw.is_none()).then_some(())?;
                bounds.tolerated = bounds.tolerated.max(tie::excess(graph, None, pair, order, limit)?.step);
            }
        }
        Some(bounds)
    }

    /// `None` if no call in the cell returns.
    fn look(&self, graph: &mut Graph, region: &Region, bounds: &mut Bounds) -> Result<Option<Sight>, Obstacle> {
        let unfolded = self.plan.unfold(graph, region);
        let too_long = graph.is_spent().then(|| "has a loop that may not end, or too many paths".into());
        if let Some(reason) = too_long.or(unfolded.unsupported) {
            return Err(Obstacle { reason, inputs: u64::MAX, decision: None });
        }
        bounds.is_safe &= unfolded.is_safe;
        let clause = &self.plan.flat.claims.continuity;
        Ok(unfolded.watches.map(|watches| {
            let node = |watch: Option<usize>| Some(&graph.nodes[watches[watch?]?]);
            let least = |watch| node(watch).filter(|node| node.set.is_finite()).map_or(0.0, |node| node.reals().lo);
            Sight {
                is_waived: node(clause.waived_when).is_some_and(|node| node.set.as_constant() == Some(1)),
                absolute: least(clause.absolute_tolerance).max(0.0),
                relative: least(clause.relative_tolerance).max(0.0),
                watches,
            }
        }))
    }

    fn output(
        &self,
        graph: &mut Graph,
        sight: &Sight,
        output: &WatchedOutput,
        bounds: &mut Bounds,
    ) -> Result<(), Obstacle> {
        let Some(id) = sight.watches[output.watch] else { return Ok(()) };
        let node = graph.nodes[id].clone();
        let order = order_of(output.scalar);
        if self.measure == Measure::Steps {
            let limit = sight.limit(graph, [id, id], order).max(1.0);
            let reals = node.set.reals(order).unwrap_or(Interval::ALL);
            if sight.is_waived || domains::round::add_up(reals.hi, -reals.lo) <= limit {
                return Ok(());
            }
            node.flaw.map_or(Ok(()), Err)?;
            let is_steep = |&input: &usize| !node.reads_as(order) || node.slopes[input].magnitude() > limit;
            let steep = inputs_in(node.inputs & graph.moving).filter(is_steep).fold(0, |mask, input| mask | 1 << input);
            return if steep == 0 { Ok(()) } else { Err(Obstacle::step(graph.last_step, steep)) };
        }
        let mut error = node.error;
        if !sight.is_waived {
            if let Some(flaw) = node.flaw {
                return Err(Obstacle { decision: graph.open(id).map(|(guard, _)| guard.at), ..flaw.into() });
            }
            // A sum or a product overflows somewhere if an input has no limit. That is no boundary.
            let is_unlimited = |input: &Node| matches!(input.kind, Kind::Input) && input.reals().magnitude() > 1e37;
            if !node.set.is_finite() && !graph.nodes.iter().any(|n| n.inputs & node.inputs != 0 && is_unlimited(n)) {
                return Err(Flaw { reason: "may give an infinite output", inputs: node.inputs }.into());
            }
            let Agreement { step, shift } = self.boundaries(graph, sight, id)?;
            bounds.tolerated = bounds.tolerated.max(step);
            error += shift;
        }
        for (bound, slope) in bounds.slopes.iter_mut().zip(&node.slopes) {
            *bound = bound.max(slope.magnitude());
            bounds.is_loose |= slope.lo != slope.hi;
        }
        bounds.rounding = if node.set.is_finite() { bounds.rounding.max(error) } else { f64::INFINITY };
        Ok(())
    }

    /// The largest step at the open choices. Two neighbours first part at one of them, and are then both at its tie.
    fn boundaries(&self, graph: &mut Graph, sight: &Sight, id: Id) -> Result<Agreement, Obstacle> {
        let Some((guard, arms)) = graph.open(id) else { return Ok(Agreement::default()) };
        let mut largest = self.boundaries(graph, sight, arms[0])?.max(self.boundaries(graph, sight, arms[1])?);
        let inputs = graph.inputs_of(&guard);
        let flaw = graph.nodes[guard.left].flaw.or(graph.nodes[guard.right].flaw);
        if let Some(flaw) = flaw.filter(|flaw| flaw.inputs == 0) {
            return Err(flaw.into());
        }
        if inputs & graph.moving == 0 || self.excused.contains(&guard.at) {
            return Ok(largest);
        }
        let on_tie = graph.has_tie(&guard).then_some(&guard);
        for pair in pairs(graph, arms) {
            let limit = sight.limit(graph, pair, Order::Float);
            let by_models = || (limit > 0.0).then(|| graph.difference(pair))?.map(Interval::magnitude);
            let step = by_models().filter(|&step| step <= limit).map(|step| Agreement { step, shift: 0.0 });
            let step = step.or_else(|| tie::excess(graph, on_tie, pair, Order::Float, limit));
            largest = largest.max(step.ok_or_else(|| Obstacle::step(guard.at, inputs))?);
        }
        Ok(largest)
    }
}

impl Sight {
    /// The least that `within` allows between these two values.
    fn limit(&self, graph: &Graph, pair: [Id; 2], order: Order) -> f64 {
        let [a, b] = pair.map(|id| graph.nodes[id].set.reals(order).map_or(0.0, |reals| reals.abs().lo));
        self.absolute + self.relative * a.max(b)
    }
}

fn order_of(scalar: Scalar) -> Order {
    match scalar {
        Scalar::F32 | Scalar::F64 => Order::Float,
        Scalar::Int { signed: true, .. } => Order::Signed,
        _ => Order::Unsigned,
    }
}

/// Each path of the first value with each of the second.
fn pairs(graph: &Graph, values: [Id; 2]) -> impl Iterator<Item = [Id; 2]> + use<> {
    let [firsts, seconds] = values.map(|value| {
        let (mut paths, mut pending) = (Vec::new(), vec![value]);
        while let Some(id) = pending.pop() {
            match graph.open(id) {
                Some((_, arms)) => pending.extend(arms),
                None => paths.push(id),
            }
        }
        paths
    });
    (0..firsts.len() * seconds.len()).map(move |i| [firsts[i / seconds.len()], seconds[i % seconds.len()]])
}

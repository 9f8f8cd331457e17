//! Rounding in a guard moves its boundary off the tie, to where the two sides have already parted.

use ir::Type;
use subject::Scalar;

use super::Measure;
use super::graph::{Graph, Guard, Id, Kind, inputs_in};

/// How far the sides may have parted.
pub enum Shift {
    Rounding(f64),
    /// As in `x + 1e16 > 1e16 ? x : 0`, which steps at 1.
    Step(f64),
}

/// The sides may part by this many times their own rounding.
const OWN_ROUNDINGS: f64 = 4.0;
/// A step where a guard underflows is measured against an output of this size.
const SIZE_NEAR_ZERO: f64 = 0.01;

impl Shift {
    /// To first order, the way from the boundary to the tie is the guard's error over its slope.
    pub fn new(graph: &mut Graph, guard: &Guard, pair: [Id; 2]) -> Shift {
        let error = graph.nodes[guard.left].error + graph.nodes[guard.right].error;
        if error == 0.0 || graph.measure == Measure::Steps {
            return Shift::Rounding(0.0);
        }
        let sizes = sizes_on_tie(graph, guard);
        let [left, right, first, second] = [guard.left, guard.right, pair[0], pair[1]].map(|id| &graph.nodes[id]);
        let scalar = if first.set.ty() == Type::F32 { Scalar::F32 } else { Scalar::F64 };
        let (mut shift, mut is_near) = ((first.reals() - second.reals()).magnitude(), false);
        for input in inputs_in(graph.inputs_of(guard)) {
            let way = error / (left.slopes[input] - right.slopes[input]).abs().lo;
            shift = shift.min(way * (first.slopes[input] - second.slopes[input]).magnitude());
            is_near |= way <= scalar.rounding_noise(sizes[input]);
        }
        let is_underflow = error <= scalar.rounding_noise(0.0) && shift <= scalar.rounding_noise(SIZE_NEAR_ZERO);
        let is_small = shift <= OWN_ROUNDINGS * (first.error + second.error);
        if is_near || is_underflow || is_small { Shift::Rounding(shift) } else { Shift::Step(shift) }
    }
}

/// How large each input is on the tie. One that is below 1 there counts as far as the cell reaches towards 1.
fn sizes_on_tie(graph: &mut Graph, guard: &Guard) -> Vec<f64> {
    let sizes = |graph: &Graph| {
        let mut sizes = vec![0.0; graph.input_count];
        let inputs = graph.nodes.iter().filter(|node| matches!(node.kind, Kind::Input));
        for node in inputs.take(graph.input_count) {
            sizes[node.inputs.trailing_zeros() as usize] = node.reals().magnitude();
        }
        sizes
    };
    let tie = Guard { predicate: guard.predicate.order.eq(), ..*guard };
    let in_cell = sizes(graph);
    let on_tie = graph.under(tie, |graph| Some(sizes(graph))).unwrap_or_else(|| in_cell.clone());
    on_tie.into_iter().zip(in_cell).map(|(on_tie, in_cell)| on_tie.max(in_cell.min(1.0))).collect()
}

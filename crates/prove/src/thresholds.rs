//! Chooses the bounds at which widening stops.

use domains::Thresholds;
use ir::{Op, Type};

use crate::graph::{Definition, Graph, Key};
use crate::order::Place;
use crate::ranges::Ranges;

/// Each can cost a round.
const MOST_OWN: usize = 12;
const MOST_LATER: usize = 4;
/// How many values after the places are searched for a bound that a contract states.
const LOOKAHEAD: usize = 200;
/// A stable float recurrence settles at any bound that is large enough.
const RAMP: [f64; 6] = [1e1, 1e3, 1e6, 1e12, 1e30, 1e150];

/// The bounds of what some places compare with, as far as it is constant or `known`, and constants compared soon after.
pub(crate) fn thresholds(graph: &Graph, places: std::ops::Range<Place>, known: &Ranges) -> Thresholds {
    let (start, end) = (graph.keys_of(places.start).start, graph.keys_of(places.end - 1).end);
    let compared = |keys: std::ops::Range<Key>| {
        let tests = keys.filter(|&key| matches!(graph.nodes[key].definition, Definition::Pure(Op::Compare(..))));
        tests.filter(|&key| !graph.picks_cell(key)).flat_map(|key| graph.nodes[key].operands.iter().copied())
    };
    let ends = |key: Key| {
        let (set, ty) = (known.get(graph, key), graph.nodes[key].ty);
        let ends = match ty {
            _ if set.is_top() || (key >= start && graph.constant(key).is_none()) => None,
            Type::Int(_) => set.signed_bounds().map(|(low, high)| [low as u128 & ty.mask(), high as u128 & ty.mask()]),
            _ => set.float_bounds().map(|(low, high)| [ty.float_bits(low), ty.float_bits(high)]),
        };
        ends.into_iter().flatten().map(move |bits| (ty, bits))
    };
    let mut bounds = Vec::new();
    let has_floats = graph.nodes[start..end].iter().any(|node| node.ty.is_float());
    let later = end..graph.nodes.len().min(end + LOOKAHEAD);
    for (keys, most) in [(start..end, MOST_OWN), (later, MOST_LATER)] {
        let limit = bounds.len() + most;
        for bound in compared(keys).flat_map(ends).filter(|bound| has_floats || bound.0.is_int()) {
            if bounds.len() == limit {
                break;
            }
            if !bounds.contains(&bound) {
                bounds.push(bound);
            }
        }
    }
    graph.meter.charge((end - start) as u64 / 4);
    Thresholds::new(bounds.into_iter().chain(RAMP.map(|bound| (Type::F64, bound.to_bits().into()))))
}

//! Turns what a probe saw into a signed margin: how far a comparison or a check is from flipping.

use exec::Event;
use ir::{MathFn, Order, OverflowOp, Probe, ProbeId, ProbeKind, Type};

use crate::Reading;

/// One threshold that a probe's values can be below, at or above.
#[derive(Clone, Copy, Debug)]
pub struct Gauge {
    pub probe: ProbeId,
    ty: Type,
    measure: Measure,
}

#[derive(Clone, Copy, Debug)]
enum Measure {
    /// The first operand less the second.
    Difference(Order),
    /// The first operand, a float, less this.
    Float(f64),
    /// The first operand, a signed integer, less this.
    Int(i128),
    /// The exact result of the arithmetic, less this.
    Exact(OverflowOp, i128),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Below,
    At,
    Above,
}

const MOST_CASES: usize = 256;

impl Gauge {
    /// The gauges of a probe, each with the sides that are worth a search.
    pub fn of(id: ProbeId, probe: &Probe) -> Vec<(Gauge, &'static [Side])> {
        use Side::*;
        let ty = probe.ty;
        let gauge = |measure: Measure, sides: &'static [Side]| (Gauge { probe: id, ty, measure }, sides);
        let threshold = |value: f64| gauge(Measure::Float(value), &Side::ALL);
        match &probe.kind {
            ProbeKind::Compare(predicate) => vec![gauge(Measure::Difference(predicate.order), &Side::ALL)],
            ProbeKind::Overflow(op) => {
                let max = (ty.mask() >> u32::from(is_signed(*op))) as i128;
                let (upper, lower) =
                    (Measure::Exact(*op, max), Measure::Exact(*op, if is_signed(*op) { !max } else { 0 }));
                match op {
                    OverflowOp::UAdd | OverflowOp::UMul => vec![gauge(upper, &[Above])],
                    OverflowOp::USub => vec![gauge(lower, &[Below])],
                    _ => vec![gauge(upper, &[Above]), gauge(lower, &[Below])],
                }
            }
            ProbeKind::Switch(cases) => {
                cases.iter().take(MOST_CASES).map(|&case| gauge(Measure::Int(ty.signed(case.into())), &[At])).collect()
            }
            ProbeKind::Mark => vec![gauge(Measure::Int(0), &[At])],
            ProbeKind::Step | ProbeKind::Binade => Vec::new(),
            ProbeKind::Index => {
                vec![gauge(Measure::Int(0), &[Below]), gauge(Measure::Difference(Order::Signed), &[Above])]
            }
            ProbeKind::Domain(Some(MathFn::Asin | MathFn::Acos | MathFn::Atanh)) => {
                vec![threshold(-1.0), threshold(1.0)]
            }
            ProbeKind::Domain(Some(MathFn::Acosh)) => vec![threshold(1.0)],
            ProbeKind::Domain(Some(MathFn::Log1p)) => vec![threshold(-1.0)],
            ProbeKind::Domain(_) | ProbeKind::Sign => vec![threshold(0.0)],
        }
    }

    /// Finite, or NaN where the operands are unordered. The sign is exact.
    #[inline]
    pub fn margin(&self, [a, b]: [u64; 2]) -> f64 {
        let (ty, a, b) = (self.ty, u128::from(a), u128::from(b));
        let float_difference = |a: f64, b: f64| if a == b { 0.0 } else { (a - b).clamp(f64::MIN, f64::MAX) };
        match self.measure {
            Measure::Difference(Order::Float) => float_difference(ty.float(a), ty.float(b)),
            Measure::Difference(Order::Signed) => to_float(ty.signed(a) - ty.signed(b)),
            Measure::Difference(Order::Unsigned) => to_float(a as i128 - b as i128),
            Measure::Float(threshold) => float_difference(ty.float(a), threshold),
            Measure::Int(threshold) => to_float(ty.signed(a) - threshold),
            Measure::Exact(op, threshold) => {
                let (a, b) = if is_signed(op) { (ty.signed(a), ty.signed(b)) } else { (a as i128, b as i128) };
                to_float(match op {
                    OverflowOp::SAdd | OverflowOp::UAdd => a + b - threshold,
                    OverflowOp::SSub | OverflowOp::USub => a - b - threshold,
                    OverflowOp::SMul | OverflowOp::UMul => a.saturating_mul(b).saturating_sub(threshold),
                })
            }
        }
    }

    /// How near the nearest of these events came to a side.
    pub fn read<'a>(&self, side: Side, events: impl IntoIterator<Item = &'a Event>) -> Reading {
        let own = events.into_iter().filter(|event| event.probe == self.probe);
        let readings = own.map(|event| side.read(self.margin(event.operands)));
        readings.fold(Reading::NONE, |best, next| if next.distance < best.distance { next } else { best })
    }
}

impl Side {
    pub const ALL: [Side; 3] = [Side::Below, Side::At, Side::Above];

    pub fn of(margin: f64) -> Option<Side> {
        margin.partial_cmp(&0.0).map(|ordering| Side::ALL[(ordering as i8 + 1) as usize])
    }

    #[inline]
    pub fn read(self, margin: f64) -> Reading {
        let distance = match Side::of(margin) {
            None => return Reading::NONE,
            Some(side) if side == self => 0.0,
            Some(Side::At) => f64::from_bits(1),
            Some(_) => margin.abs(),
        };
        Reading { distance, margin }
    }
}

fn is_signed(op: OverflowOp) -> bool {
    matches!(op, OverflowOp::SAdd | OverflowOp::SSub | OverflowOp::SMul)
}

/// Converting from 128 bits is a library call, which most margins can do without.
#[inline]
fn to_float(value: i128) -> f64 {
    i64::try_from(value).map_or_else(|_| value as f64, |small| small as f64)
}

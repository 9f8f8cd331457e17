//! Turns what the ladder knows into a [`Proof`].

use domains::Lattice;
use ir::{Exit, FaultId, Op, Order, Phase, Type};
use rustc_hash::FxHashMap;
use subject::{Scalar, Universal, Watch};

use super::{Check, Ladder};
use crate::findings::{Event, Findings};
use crate::{Proof, Range, Region, Seen, Set, Stop, Verdict, Watched};

const MOST_REGIONS: usize = 16;

/// The proof of nothing.
pub(crate) fn nothing_known(universal: &Universal, stop: Stop) -> Proof {
    let allowed: Region = universal.inputs.iter().map(|input| whole(input.scalar)).collect();
    Proof {
        checks: vec![Verdict::Open { fails_if_reached: false, suspects: allowed.clone() }; universal.checks.len()],
        necessary: Some(allowed.clone()),
        allowed,
        failing: Vec::new(),
        watches: vec![Watched { forward: Seen::Reached, specified: Seen::Reached }; universal.watches.len()],
        unsatisfiable: false,
        is_whole: false,
        domains: Vec::new(),
        stop,
    }
}

impl Ladder<'_> {
    pub(super) fn answer(&self) -> Proof {
        let universal = self.program.universal;
        let mut proof = Proof { domains: self.domains.clone(), ..nothing_known(universal, self.stop()) };
        if let Some(allowed) = &self.allowed {
            proof.allowed = self.region(allowed);
        }
        proof.necessary = self.necessary.as_ref().map(|inputs| self.region(inputs));
        proof.failing = self.failing().iter().take(MOST_REGIONS).map(|inputs| self.region(inputs)).collect();
        let Some(known) = self.known.as_ref().filter(|known| !known.may(Event::Escape)) else { return proof };

        let tested = self.tested();
        let verdict = |check: &Check| {
            let is_never_passed = tested.get(&check.fault) == Some(&true) && !known.passed.contains(&check.fault);
            match (&check.suspects, check.settled_by) {
                (Some(inputs), _) => Verdict::Open { fails_if_reached: is_never_passed, suspects: self.region(inputs) },
                (None, Some(domain)) if is_never_passed => Verdict::Unreachable(domain),
                (None, Some(domain)) => Verdict::Proved(domain),
                (None, None) => Verdict::ProvedBackward,
            }
        };
        proof.checks = self.checks.iter().map(verdict).collect();

        let mut specified = if self.necessary.is_some() { known.clone() } else { Findings::default() };
        self.specified.iter().for_each(|findings| specified.meet(findings));
        let seen = |findings: &Findings, index: usize| match (findings.watches.get(&index), &universal.watches[index]) {
            (None, _) => Seen::Unreachable,
            (Some(Some(set)), &Watch::Variable { scalar, .. }) => Seen::Within(range(set, scalar)),
            (Some(_), _) => Seen::Reached,
        };
        let watched = |index| Watched { forward: seen(known, index), specified: seen(&specified, index) };
        proof.watches = (0..universal.watches.len()).map(watched).collect();
        proof.is_whole = true;
        proof.unsatisfiable = self.is_unsatisfiable(known);
        proof
    }

    fn stop(&self) -> Stop {
        let meter = self.program.meter;
        match &self.known {
            _ if !self.has_open() => Stop::Settled,
            _ if meter.is_interrupted() => Stop::Interrupted,
            Some(known) if known.may(Event::Escape) => Stop::Unsupported(known.unsupported.clone().unwrap_or_default()),
            Some(_) if !meter.was_cut_short() => Stop::Exhausted,
            _ => Stop::Budget,
        }
    }

    /// For each fault in the code, whether it is always tested where it stands. If branches lead to its failure, nothing
    /// says where it is passed.
    fn tested(&self) -> FxHashMap<FaultId, bool> {
        let mut tested = FxHashMap::default();
        for graph in self.program.graphs.values() {
            for block in (0..graph.order.blocks.len()).map(|place| graph.block(place)) {
                for inst in &block.insts {
                    if let Op::Check { ok, fault } = inst.op {
                        *tested.entry(fault).or_insert(true) &= graph.constant(graph.key(ok)) != Some(0);
                    }
                }
                if let Exit::Fail(fault) = block.exit {
                    tested.insert(fault, false);
                }
            }
        }
        tested
    }

    /// Simplifying may have removed the start of the subject. Then every execution must be seen to end in an `Assume`.
    fn is_unsatisfiable(&self, known: &Findings) -> bool {
        let graph = self.program.entry();
        if graph.function.insts().any(|inst| inst.op == Op::Phase(Phase::Subject)) {
            !known.may(Event::Start)
        } else {
            known.events.is_empty() && !graph.order.has_loops()
        }
    }

    /// What `allowed` has beyond `necessary`, input by input, and then the doomed boxes inside.
    fn failing(&self) -> Vec<Vec<Set>> {
        let Some(allowed) = &self.allowed else { return Vec::new() };
        let Some(necessary) = &self.necessary else { return vec![allowed.clone()] };
        let mut boxes = Vec::new();
        for (key, (all, kept)) in allowed.iter().zip(necessary).enumerate() {
            for part in convex_parts(&all.without(kept), self.scalar(key)) {
                if part.meet(kept).is_bottom() {
                    boxes.push([&allowed[..key], &[part], &allowed[key + 1..]].concat());
                }
            }
        }
        // A region is a hull, which must add nothing.
        let is_convex = |(key, set): (usize, &Set)| hull(set, self.scalar(key)).meet(&allowed[key]).leq(set);
        boxes.extend(self.doomed.iter().filter(|inputs| inputs.iter().enumerate().all(is_convex)).cloned());
        boxes
    }

    fn scalar(&self, key: usize) -> Scalar {
        self.program.universal.inputs[self.program.entry().inputs[key]].scalar
    }

    fn region(&self, sets: &[Set]) -> Region {
        let inputs = &self.program.universal.inputs;
        let mut region: Region = inputs.iter().map(|input| whole(input.scalar)).collect();
        for (&index, set) in self.program.entry().inputs.iter().zip(sets) {
            region[index] = range(set, inputs[index].scalar);
        }
        region
    }
}

pub(super) fn is_signed(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::Int { signed: true, .. })
}

fn whole(scalar: Scalar) -> Range {
    match scalar {
        Scalar::Bool => Range::Int { low: 0, high: 1 },
        Scalar::Int { bits, signed: true } => Range::Int { low: -1 << (bits - 1), high: (1 << (bits - 1)) - 1 },
        Scalar::Int { bits, signed: false } => Range::Int { low: 0, high: (1 << bits) - 1 },
        Scalar::F32 | Scalar::F64 => Range::Float { low: f64::NEG_INFINITY, high: f64::INFINITY, nan: true },
    }
}

fn range(set: &Set, scalar: Scalar) -> Range {
    if set.ty().is_float() {
        let (low, high) = set.float_bounds().unwrap_or((f64::INFINITY, f64::NEG_INFINITY));
        return Range::Float { low, high, nan: set.may_be_nan() };
    }
    let unsigned = set.unsigned_bounds().and_then(|(low, high)| low.try_into().ok().zip(high.try_into().ok()));
    let bounds = if is_signed(scalar) { set.signed_bounds() } else { unsigned };
    bounds.map_or(whole(scalar), |(low, high)| Range::Int { low, high })
}

/// All that the set's [`Range`] stands for.
fn hull(set: &Set, scalar: Scalar) -> Set {
    let ty = set.ty();
    match range(set, scalar) {
        Range::Int { low, high } if is_signed(scalar) => Set::signed(ty, low, high),
        Range::Int { low, high } => Set::unsigned(ty, low as u128, high as u128),
        Range::Float { low, high, nan: true } => Set::floats(ty, low, high).join(&Set::nans(ty)),
        Range::Float { low, high, nan: false } => Set::floats(ty, low, high),
    }
}

/// Sets that a [`Range`] describes exactly, and that hold the given one together.
fn convex_parts(set: &Set, scalar: Scalar) -> Vec<Set> {
    let ty = set.ty();
    let order = match ty {
        Type::F32 | Type::F64 => Order::Float,
        _ if is_signed(scalar) => Order::Signed,
        _ => Order::Unsigned,
    };
    let part = |(low, high)| hull(&Set::constant(ty, low).join(&Set::constant(ty, high)), scalar);
    set.ranges(order).into_iter().map(part).chain(set.may_be_nan().then(|| Set::nans(ty))).collect()
}

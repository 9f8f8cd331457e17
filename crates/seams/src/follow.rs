//! With several inputs a boundary is a surface. These searches move along it.

use boundary::{Boundary, Decision, ORDINARY, is_ordinary};
use exec::Executor;
use ir::Phase;
use search::{Gauge, Ordinal, Point, Reading, Session, Side, Spent, Work, descend, shrink};

use crate::Jump;
use crate::collection::{Collection, Found};

const SCOUTING_WORK: Work = 6_000_000;
const CLIMBING_WORK: Work = 8_000_000;
const MOST_WORK_PER_WALK: Work = 1_000_000;
const GAUGES_PER_BOUNDARY: usize = 8;
/// A simpler witness may be this much smaller.
const NEARLY: f64 = 0.99;

/// Looks for the parts of each boundary where some other comparison goes the other way, since a jump may be there alone.
pub fn scout(session: &mut Session, collection: &mut Collection) -> Result<(), Spent> {
    let mut walks = Vec::new();
    for (boundary, decision) in collection.examples.values() {
        let mut goals: Vec<(Gauge, Side)> = Vec::new();
        for point in boundary.points(session) {
            session.trace(&point)?;
            let firsts =
                session.last().events().iter().filter(|event| event.phase == Phase::Subject && event.occurrence == 0);
            for event in firsts.filter(|event| event.probe != decision.probe) {
                let probe = &session.program.probes[event.probe];
                let gauge =
                    Gauge::of(event.probe, probe).first().map(|(gauge, _)| *gauge).filter(|_| probe.ty.is_float());
                let is_new = goals.iter().all(|(known, _)| known.probe != event.probe);
                if let Some(gauge) = gauge.filter(|_| is_new) {
                    goals.push((gauge, if gauge.margin(event.operands) < 0.0 { Side::Above } else { Side::Below }));
                }
            }
        }
        // The last comparisons are the nearest to the output.
        let goals = goals.into_iter().rev().take(GAUGES_PER_BOUNDARY).enumerate();
        walks.extend(goals.map(|(rank, goal)| (rank, boundary.clone(), *decision, goal)));
    }
    walks.sort_by_key(|(rank, ..)| *rank);
    let work = (SCOUTING_WORK / walks.len().max(1) as Work).clamp(MOST_WORK_PER_WALK / 8, MOST_WORK_PER_WALK);
    for (_, boundary, decision, (gauge, side)) in walks.into_iter().take((SCOUTING_WORK / work) as usize) {
        walk(session, &boundary, decision, work, &mut |session, boundary| {
            collection.examine(session, boundary)?;
            let mut nearest = Reading::NONE;
            for point in boundary.points(session) {
                session.trace(&point)?;
                let reading = gauge.read(side, session.last().events());
                nearest = if reading.distance < nearest.distance { reading } else { nearest };
            }
            Ok(nearest)
        })?;
    }
    Ok(())
}

/// Moves each jump to where it is largest, and then to the simplest inputs at which it is nearly as large.
pub fn sharpen(session: &mut Session, collection: &mut Collection) -> Result<(), Spent> {
    let work = (CLIMBING_WORK / collection.found.len().max(1) as Work).min(MOST_WORK_PER_WALK);
    for cause in collection.found.keys().cloned().collect::<Vec<_>>() {
        let Found { jump, decision: Some(decision) } = collection.found[&cause].clone() else { continue };
        let stays_ordinary = is_ordinary(session, &jump.inputs[0]);
        walk(session, &lower_side(&jump), decision, work, &mut |session, boundary| {
            let is_allowed = stays_ordinary && is_ordinary(session, &boundary.point);
            let size = if is_allowed { collection.examine(session, boundary)? } else { 0.0 };
            Ok(Reading { distance: 1.0 / size, margin: f64::NAN })
        })?;
        simplify(session, collection, collection.found[&cause].clone(), |collection, found| {
            collection.found.insert(cause.clone(), found);
        })?;
    }
    Ok(())
}

fn simplify(
    session: &mut Session,
    collection: &mut Collection,
    found: Found,
    mut keep: impl FnMut(&mut Collection, Found),
) -> Result<(), Spent> {
    let Found { jump: mut best, decision: Some(decision) } = found else { return Ok(()) };
    let (space, start) = (session.space(), lower_side(&best));
    let cells = other_cells(session, &start)?;
    let mut least = NEARLY * best.size;
    shrink(session, start.point, &cells, &mut |session, point| {
        let mut near = point.clone();
        let axis = space.same_axis(best.cell, &best.inputs[0], point);
        near[axis] = best.inputs[0][best.cell];
        let Some(boundary) = slide(session, &near, axis, decision)? else { return Ok(false) };
        let Some((shores, gaps)) = collection.gaps(session, &boundary)? else { return Ok(false) };
        // A jump that merely grows with an input that has no range is as telling at 1 as at 1000.
        let was_far_out = |&cell: &usize| {
            let domain = &space.domains[cell];
            point[cell] == best.inputs[0][cell]
                || (!domain.is_bounded() && domain.scalar.number(best.inputs[0][cell]).abs() > ORDINARY / 10.0)
        };
        let may_scale = cells.iter().all(was_far_out);
        let Some(&gap) = gaps.first().filter(|gap| gap.size >= least || may_scale) else { return Ok(false) };
        if boundary.decision(session)?.map(|now| now.probe) != Some(decision.probe) {
            return Ok(false);
        }
        let judged = collection.judged(session, &shores, axis, Some(decision), gap)?;
        let Some(jump) = judged.filter(|jump| jump.size >= least || jump.relative_size >= best.relative_size / 2.0)
        else {
            return Ok(false);
        };
        if jump.size < least {
            least = NEARLY * jump.size;
        }
        best = Jump { at: best.at, ..jump };
        keep(collection, Found { jump: best.clone(), decision: Some(decision) });
        Ok(true)
    })
}

fn lower_side(jump: &Jump) -> Boundary {
    Boundary { point: jump.inputs[0].clone(), cell: jump.cell }
}

fn other_cells(session: &mut Session, boundary: &Boundary) -> Result<Vec<usize>, Spent> {
    session.run(&boundary.point)?;
    let mut cells = session.space().free_cells(&boundary.point, session.last().words());
    cells.retain(|&cell| cell != boundary.cell);
    Ok(cells)
}

/// Minimises a reading over the other cells, while the boundary's own cell keeps the input on the boundary.
fn walk(
    session: &mut Session,
    start: &Boundary,
    decision: Decision,
    work: Work,
    read: &mut dyn FnMut(&mut Session, &Boundary) -> Result<Reading, Spent>,
) -> Result<(), Spent> {
    let cells = other_cells(session, start)?;
    if !cells.is_empty() {
        descend(session, start.point.clone(), &cells, work, &mut |session, point, _| {
            let Some(boundary) = slide(session, point, start.cell, decision)? else { return Ok(Reading::NONE) };
            point.clone_from(&boundary.point);
            read(session, &boundary)
        })?;
    }
    Ok(())
}

/// The boundary of a decision that is nearest to an input, along one cell.
fn slide(session: &mut Session, near: &Point, cell: usize, decision: Decision) -> Result<Option<Boundary>, Spent> {
    let (space, mut point) = (session.space(), near.clone());
    let domain = &space.domains[cell];
    let mut outcome_at = |session: &mut Session, ordinal: Ordinal| -> Result<Option<u64>, Spent> {
        point[cell] = domain.bits(ordinal);
        Ok(decision.observe(session, &point)?.map(|event| event.outcome))
    };
    let origin = domain.ordinal(near[cell]);
    let Some(outcome) = outcome_at(session, origin)? else { return Ok(None) };
    // Far steps go by value as well as by count, since from zero a count gets nowhere for long.
    let scale = domain.value(origin).abs().max(domain.unit());
    let counts = [0, 8, 16, 24, 32]
        .map(|power| 1 << power)
        .into_iter()
        .filter(|&count| count == 1 || count < origin.abs() >> 20);
    let by_count = counts.flat_map(|count: Ordinal| [origin + count, origin - count]);
    let by_value = (-18..=12)
        .step_by(2)
        .flat_map(|power| [1.0, -1.0].map(|sign| domain.moved(origin, sign * scale * 2f64.powi(power))));
    for ordinal in by_count.chain(by_value).chain([domain.low, domain.high]).filter(|&ordinal| domain.contains(ordinal))
    {
        if outcome_at(session, ordinal)?.is_none_or(|there| there == outcome) {
            continue;
        }
        let (mut same, mut other) = (origin, ordinal);
        while (other - same).abs() > 1 {
            let middle = same.midpoint(other);
            *(if outcome_at(session, middle)? == Some(outcome) { &mut same } else { &mut other }) = middle;
        }
        return Ok(Some(Boundary::at(session, near, cell, same.min(other))));
    }
    Ok(None)
}

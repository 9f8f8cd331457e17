//! Where a refuted contract holds and where it fails (Hamlet, section 2.4).

use std::collections::BinaryHeap;

use search::{Session, Work};
use subject::Universal;

use super::examine::{Doubt, deciding_inputs};
use crate::Region;
use crate::walk::{End, Walk, Walker};

/// Its status is that of each of its inputs that `requires` admits.
#[derive(Clone, Debug, PartialEq)]
pub struct Zone {
    pub region: Region,
    pub status: Status,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Holds,
    Fails,
    Undecided,
}

const MOST_WORK: Work = 30_000_000;
const MOST_CELLS: usize = 2048;
/// The share of the range below which a cell is left undecided, unless the failure is as narrow.
const RESOLUTION: f64 = 1.0 / (1 << 24) as f64;
const RESOLUTION_AT_FAILURE: f64 = 1.0 / 256.0;

/// Halves the cell around the witness until it fails as a whole, and then the largest undecided cells.
pub(crate) fn zones(flat: &Universal, session: &mut Session, range: &Region, witness: Option<&[u64]>) -> Vec<Zone> {
    let (walker, end) = (Walker::new(flat), session.meter.work() + MOST_WORK);
    let has_witness = |region: &Region| witness.is_some_and(|witness| region.contains(witness));
    let mut cells = vec![(range.clone(), vec![0u16; range.len()])];
    let (mut queue, mut zones, mut resolution) = (BinaryHeap::from([(0u64, 0)]), Vec::new(), RESOLUTION);
    while let Some((_, index)) = queue.pop() {
        let (region, mut halvings) = cells[index].clone();
        let share = region.share_of(range);
        let is_wanted = cells.len() < MOST_CELLS && (share >= resolution || has_witness(&region));
        if !is_wanted || session.meter.work() > end || session.meter.start_run().is_err() {
            zones.push(Zone { region, status: Status::Undecided });
            continue;
        }
        let walk = walker.walk(&region);
        session.meter.charge(walk.work);
        let Some(status) = status(&walk) else { continue };
        let inputs = walk.paths.iter().fold(0, |all, path| all | deciding_inputs(path));
        let split = Doubt { inputs, ..Doubt::new("") }.split(&region, &halvings, false);
        let Some((input, last, _)) = split.filter(|_| status == Status::Undecided) else {
            if has_witness(&region) && status == Status::Fails {
                resolution = resolution.min(share * RESOLUTION_AT_FAILURE);
            }
            zones.push(Zone { region, status });
            continue;
        };
        halvings[input] += 1;
        for part in region.split(input, last) {
            queue.push((if has_witness(&part) { u64::MAX } else { part.share_of(range).to_bits() }, cells.len()));
            cells.push((part, halvings.clone()));
        }
    }
    merged(zones, range.len())
}

/// None if no input is admitted.
fn status(walk: &Walk) -> Option<Status> {
    let statuses = walk.paths.iter().filter_map(|path| match path.end {
        End::Rejected => None,
        End::Returned | End::Excused => Some(Status::Holds),
        End::Failed(_) => Some(Status::Fails),
        End::Unsupported(_) | End::OutOfSteps => Some(Status::Undecided),
    });
    let rest = (!walk.is_complete).then_some(Status::Undecided);
    statuses.chain(rest).reduce(|a, b| if a == b { a } else { Status::Undecided })
}

/// Joins neighbours that make a box, and sorts all by their lowest corners.
fn merged(mut zones: Vec<Zone>, inputs: usize) -> Vec<Zone> {
    loop {
        let count = zones.len();
        for axis in 0..inputs {
            let across = |zone: &Zone| {
                let others = zone.region.iter().enumerate().filter(|&(input, _)| input != axis);
                (zone.status, others.map(|(_, span)| (span.low, span.high)).collect::<Vec<_>>())
            };
            zones.sort_by_cached_key(|zone| (across(zone), zone.region[axis].low));
            zones.dedup_by(|next, zone| {
                let joins = zone.region[axis].high + 1 == next.region[axis].low && across(zone) == across(next);
                if joins {
                    zone.region.0[axis].high = next.region[axis].high;
                }
                joins
            });
        }
        if zones.len() == count {
            zones.sort_by_cached_key(|zone| zone.region.iter().map(|span| span.low).collect::<Vec<_>>());
            return zones;
        }
    }
}

//! Matches a keyword or a header, item by item. A loop such as `strcmp`'s has one comparison for all of them, which soon
//! has gone both ways, so no distance is left to steer by.

use exec::{Event, Executor, Outcome};
use ir::{Phase, ProbeKind};
use rand::seq::IndexedRandom;

use crate::lists::List;
use crate::{Point, Session, Spent};

/// Learns from the last run, which was a trace of this input.
pub type Record<'a> = dyn FnMut(&mut Session, &Point, Outcome) -> Result<(), Spent> + 'a;

const LONGEST_MATCH: usize = 64;

/// Picks a failed test of an item for equality in the last run, which was a trace of `point`. Gives the item the value
/// that it was compared with, and goes on in the same way with the items after it.
pub fn substitute(session: &mut Session, point: &mut Point, record: &mut Record) -> Result<(), Spent> {
    let space = session.space();
    let Some(list) = space.lists.choose(&mut session.rng).filter(|list| list.width() == 1) else { return Ok(()) };
    let events = session.last().events();
    let tests = events.iter().enumerate().filter(|(_, event)| is_failed_equality(session, event)).take(LONGEST_MATCH);
    let starts = tests.filter_map(|(at, event)| {
        Some((at, (0..list.used(point)).find(|&item| other(event, point, list, item).is_some())?))
    });
    let Some(&(mut at, first)) = starts.collect::<Vec<_>>().choose(&mut session.rng) else { return Ok(()) };
    for item in (first..list.items.len()).take(LONGEST_MATCH) {
        if item >= list.used(point) {
            list.length.into_iter().for_each(|cell| space.set(point, cell, space.domains[cell].high));
            session.trace_deep(point, 4 * LONGEST_MATCH as u32)?;
        }
        let rest =
            session.last().events().iter().enumerate().skip(at).filter(|(_, event)| is_failed_equality(session, event));
        // A test for the terminator comes with each item, and is the one to meet only when no other is left.
        let mut candidates: Vec<_> =
            rest.filter_map(|(at, event)| Some((at, other(event, point, list, item)?))).take(2).collect();
        candidates.sort_by_key(|&(_, value)| value == 0);
        let Some(&(found_at, value)) = candidates.first() else { continue };
        let (cell, domain) = (list.items[item][0], &space.domains[list.items[item][0]]);
        let bits = value & domain.scalar.ty().mask() as u64;
        match list.length {
            _ if domain.contains(domain.ordinal(bits)) => point[cell] = bits,
            Some(length) => space.set(point, length, space.domains[length].clamp(item as i128)),
            None => break,
        }
        let outcome = session.trace_deep(point, 4 * LONGEST_MATCH as u32)?;
        record(session, point, outcome)?;
        at = found_at + 1;
    }
    Ok(())
}

fn is_failed_equality(session: &Session, event: &Event) -> bool {
    let probe = &session.program.probes[event.probe];
    let is_equality = matches!(probe.kind, ProbeKind::Compare(predicate) if predicate.less == predicate.greater);
    is_equality && probe.ty.is_int() && event.phase == Phase::Subject && event.operands[0] != event.operands[1]
}

/// What an item was compared with, if its value is one of the operands.
fn other(event: &Event, point: &[u64], list: &List, item: usize) -> Option<u64> {
    let side = event.operands.iter().position(|&operand| operand == point[list.items[item][0]])?;
    Some(event.operands[1 - side])
}

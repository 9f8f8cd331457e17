//! Keeps an input on the way to a goal. When a move makes an earlier comparison go the other way, as any move does that
//! breaks an equality, other cells make up for it.

use exec::{Event, Executor, Outcome};
use ir::{Phase, ProbeId, ProbeKind};

use crate::{Gauge, Point, Reading, Session, Side, Spent, Work, descend};

const MOST_REPAIRS: usize = 3;

/// The decisions that a run made before it first came to a probe.
pub struct Route(Vec<Event>);

impl Route {
    /// From the last run, which was a trace.
    pub fn to(session: &Session, probe: ProbeId) -> Route {
        Route(decisions(session).take_while(|event| event.probe != probe).copied().collect())
    }

    /// Changes some of `cells` to bring the input, whose trace was the last run, back onto the route.
    pub fn restore(
        &self,
        session: &mut Session,
        point: &mut Point,
        cells: &[usize],
        work: Work,
    ) -> Result<Outcome, Spent> {
        for _ in 0..MOST_REPAIRS {
            let Some((event, gauge, side)) = self.first_departure(session) else { break };
            let (restored, reading) = descend(session, point.clone(), cells, work, &mut |session, point, _| {
                let is_admitted = session.trace(point)? != Outcome::Rejected;
                let same = |now: &&Event| is_admitted && (now.probe, now.occurrence) == (event.probe, event.occurrence);
                Ok(session
                    .last()
                    .events()
                    .iter()
                    .find(same)
                    .map_or(Reading::NONE, |now| side.read(gauge.margin(now.operands))))
            })?;
            if !reading.is_found() {
                break;
            }
            *point = restored;
        }
        session.trace(point)
    }

    /// The first comparison that the last run decided otherwise, and the side that it was on.
    fn first_departure(&self, session: &Session) -> Option<(Event, Gauge, Side)> {
        let is_comparison = |event: &Event| matches!(session.program.probes[event.probe].kind, ProbeKind::Compare(_));
        let mut in_step = self.0.iter().zip(decisions(session)).take_while(|(then, now)| then.probe == now.probe);
        let (event, _) = in_step.find(|(then, now)| then.outcome != now.outcome && is_comparison(then))?;
        let (gauge, _) = *Gauge::of(event.probe, &session.program.probes[event.probe]).first()?;
        Some((*event, gauge, Side::of(gauge.margin(event.operands))?))
    }
}

fn decisions<'a>(session: &'a Session) -> impl Iterator<Item = &'a Event> {
    session
        .last()
        .events()
        .iter()
        .filter(|event| event.phase == Phase::Subject && session.program.probes[event.probe].decides)
}

//! Two neighbouring inputs, and the decision that tells them apart.

use exec::{Event, Executor, Outcome};
use ir::{Phase, Probe, ProbeId, ProbeKind};
use search::{Ordinal, Point, Session, Spent};

/// `point`, and the input that is one step higher in `cell`.
#[derive(Clone, Debug)]
pub struct Boundary {
    pub point: Point,
    pub cell: usize,
}

/// One passage through a probe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decision {
    pub probe: ProbeId,
    pub occurrence: u32,
}

/// A returning run on one side of a boundary.
pub struct Shore {
    pub point: Point,
    pub path: u64,
    pub words: Vec<u64>,
}

/// How deep into loops two traces are compared.
const EVENTS_PER_PROBE: u32 = 1 << 16;

impl Boundary {
    pub fn at(session: &Session, base: &Point, cell: usize, ordinal: Ordinal) -> Boundary {
        let mut point = base.clone();
        session.space().set(&mut point, cell, ordinal);
        Boundary { point, cell }
    }

    pub fn points(&self, session: &Session) -> [Point; 2] {
        let (space, mut higher) = (session.space(), self.point.clone());
        space.set(&mut higher, self.cell, space.ordinal(&self.point, self.cell) + 1);
        [self.point.clone(), higher]
    }

    /// The first decision that differs. A change of sign or exponent is named only if nothing plainer follows from it.
    pub fn decision(&self, session: &mut Session) -> Result<Option<Decision>, Spent> {
        let [lower, higher] = self.points(session);
        let mut decisions = |point: &Point| -> Result<Vec<Event>, Spent> {
            session.trace_deep(point, EVENTS_PER_PROBE)?;
            Ok(session.last().events().iter().filter(|event| is_decision(session, event)).copied().collect())
        };
        let (lower, higher) = (decisions(&lower)?, decisions(&higher)?);
        let in_step = lower.iter().zip(&higher).take_while(|(a, b)| a.probe == b.probe);
        let differing = in_step.filter(|(a, b)| a.outcome != b.outcome).map(|(event, _)| event);
        let is_incidental =
            |event: &&Event| matches!(session.program.probes[event.probe].kind, ProbeKind::Binade | ProbeKind::Sign);
        Ok(differing
            .min_by_key(is_incidental)
            .map(|event| Decision { probe: event.probe, occurrence: event.occurrence }))
    }
}

impl Shore {
    /// Runs two inputs. None unless both return.
    pub fn pair(session: &mut Session, [lower, higher]: [Point; 2]) -> Result<Option<[Shore; 2]>, Spent> {
        let mut shore = |point: Point| -> Result<Option<Shore>, Spent> {
            let returned = session.run(&point)? == Outcome::Returned;
            Ok(returned.then(|| Shore { point, path: session.last().path(), words: session.last().words().to_vec() }))
        };
        Ok(shore(lower)?.zip(shore(higher)?).map(Into::into))
    }
}

impl Decision {
    /// The float whose passing of a threshold decides, or NaN if the decision is about bits or integers.
    pub fn margin(probe: &Probe, operands: [u64; 2]) -> f64 {
        let [a, b] = operands.map(|bits| probe.ty.float(bits.into()));
        match probe.kind {
            _ if !probe.ty.is_float() => f64::NAN,
            ProbeKind::Compare(_) => a - b,
            ProbeKind::Step | ProbeKind::Sign => a,
            _ => f64::NAN,
        }
    }

    /// This decision in a run of the input, if that returns and makes it.
    pub fn observe(self, session: &mut Session, point: &Point) -> Result<Option<Event>, Spent> {
        if session.trace_deep(point, self.occurrence + 1)? != Outcome::Returned {
            return Ok(None);
        }
        let is_this = |event: &&Event| (event.probe, event.occurrence) == (self.probe, self.occurrence);
        Ok(session.last().events().iter().find(is_this).copied())
    }
}

pub fn is_decision(session: &Session, event: &Event) -> bool {
    event.phase == Phase::Subject && session.program.probes[event.probe].decides
}

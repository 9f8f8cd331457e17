//! What `prove` knows of a function, in the terms that the other methods ask in.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use front::Options;
use ir::{FaultKind, Position};
use prove::{Proof, Range, Region, Seen, Stop, Verdict};
use report::{Note, Prove};
use search::{Failure, Meter, Session};
use subject::{Universal, WatchedOutput};

use crate::proving::{checks_failed_by, request_within, summarise};
use crate::target::{Target, flattened};

/// Under `--runs` alone, the parts of the work that `prove` would have by itself.
const FIRST_WORK: f64 = 0.15;
const SECOND_WORK: f64 = 0.5;

pub struct Facts {
    /// With the watches that `certify` needs.
    pub flat: Universal,
    /// As under `prove`, it speaks of the infinities and NaNs too.
    proof: Proof,
    /// The time that the first analysis had.
    allowance: Option<Duration>,
}

impl Facts {
    /// What the cheap domains show.
    pub fn gather(target: &Target, meter: &mut Meter) -> Option<Facts> {
        let options = Options { claims: true, ..target.options };
        let universal = meter.uncounted(|| target.project.universal(target.function, options));
        let flat = flattened(universal.ok()?, meter.budget(), meter.deadline()).ok()?;
        let request = prove::Request { is_brief: true, ..request_within(meter, FIRST_WORK) };
        let proof = prove::prove(&flat, &request, |_| Vec::new());
        // The search then admits nothing either, and says so.
        (!proof.unsatisfiable).then_some(Facts { flat, proof, allowance: request.time })
    }

    /// Tries the costly domains on the checks that no run has failed.
    pub fn deepen(&mut self, session: &Session, failures: &[Failure]) {
        let violated = self.violated(session, failures.iter());
        let request = request_within(&session.meter, SECOND_WORK);
        // It starts again from intervals, so it gets further only with clearly more time.
        let has_more_time = self.allowance.zip(request.time).is_none_or(|(first, second)| second > 2 * first);
        let is_hopeless = match self.proof.stop {
            Stop::Unsupported(_) | Stop::Interrupted => true,
            Stop::Budget => !has_more_time,
            Stop::Settled | Stop::Exhausted => false,
        };
        if is_hopeless || self.is_whole() && self.open().all(|(index, _)| violated.contains(&index)) {
            return;
        }
        let deeper = prove::prove(&self.flat, &request, |_| violated.iter().copied().collect());
        let open = |proof: &Proof| proof.checks.iter().filter(|it| matches!(it, Verdict::Open { .. })).count();
        if !deeper.domains.is_empty() && open(&deeper) <= open(&self.proof) {
            self.proof = deeper;
        }
    }

    pub fn summarise(&self, session: &Session, failures: &[Failure], notes: &mut Vec<Note>) -> Prove {
        let violated = self.violated(session, failures.iter());
        Prove { listing: Vec::new(), ..summarise(&self.flat, &self.proof, &violated, notes) }
    }

    /// Whether the analysis followed all the code that may run. If not, the list of checks may lack some.
    pub fn is_whole(&self) -> bool {
        self.proof.is_whole
    }

    /// The kinds of the checks that a finite input may fail.
    pub fn open_kinds(&self) -> impl Iterator<Item = FaultKind> {
        self.open().map(|(index, _)| self.flat.program.faults[self.flat.checks[index].fault].kind)
    }

    pub fn has_open_clause(&self) -> bool {
        let claims = &self.flat.claims;
        (claims.has_ensures || !claims.approximations.is_empty())
            && self.open_kinds().any(|kind| kind == FaultKind::Contract)
    }

    pub fn may_return_nan(&self) -> bool {
        let claims = &self.flat.claims;
        let mut floats = claims.outputs.iter().filter(|output| output.scalar.is_float());
        let is_number = |seen: Seen| matches!(seen, Seen::Within(Range::Float { nan: false, .. }));
        !claims.unwatched.is_empty()
            || floats.clone().next().is_none()
            || floats.any(|output| !is_number(self.proof.watches[output.watch].forward))
    }

    /// The largest step that is no jump: the `within`, or what rounding explains in outputs as large as these can be.
    pub fn harmless_step(&self) -> f64 {
        let tolerance = match self.flat.claims.continuity.absolute_tolerance.map(|it| self.proof.watches[it].forward) {
            Some(Seen::Within(Range::Float { low, .. })) => low,
            _ => 0.0,
        };
        let noise = |output: &WatchedOutput| match self.proof.watches[output.watch].forward {
            Seen::Within(Range::Float { low, high, .. }) => output.scalar.rounding_noise(low.abs().max(high.abs())),
            Seen::Unreachable => 0.0,
            _ => output.scalar.rounding_noise(f64::INFINITY),
        };
        self.flat.claims.outputs.iter().map(noise).fold(tolerance, f64::max)
    }

    /// The places that have checks, none of which a finite input can fail.
    pub fn safe_places(&self) -> BTreeSet<Position> {
        let open: BTreeSet<usize> = self.open().map(|(index, _)| index).collect();
        let mut places: BTreeMap<Position, bool> = BTreeMap::new();
        for (index, site) in self.flat.checks.iter().enumerate() {
            if let Some(position) = self.flat.program.sources.position(site.at) {
                *places.entry(position).or_insert(true) &= !open.contains(&index);
            }
        }
        places.into_iter().filter_map(|(position, is_safe)| is_safe.then_some(position)).collect()
    }

    /// For the checks that no run has failed so far, the finite inputs that may, where those are not all of them.
    pub fn suspects(&self, session: &Session) -> Vec<Region> {
        let (violated, allowed) = (self.violated(session, session.sighted()), finite(&self.proof.allowed));
        let mut regions = Vec::new();
        for region in self.open().filter(|(index, _)| !violated.contains(index)).map(|(_, region)| finite(region)) {
            if region != allowed && !regions.contains(&region) {
                regions.push(region);
            }
        }
        regions
    }

    /// Each check that a finite input may fail, by its index, with the inputs that may.
    fn open(&self) -> impl Iterator<Item = (usize, &Region)> {
        let has_finite = |region: &Region| {
            let mut ranges = self.flat.inputs.iter().zip(finite(region));
            ranges
                .all(|(input, it)| input.cell.is_none() || !matches!(it, Range::Float { low, high, .. } if low > high))
        };
        self.proof.checks.iter().enumerate().filter_map(move |(index, verdict)| match verdict {
            Verdict::Open { suspects, .. } if has_finite(suspects) => Some((index, suspects)),
            _ => None,
        })
    }

    fn violated<'a>(&self, session: &Session, failures: impl Iterator<Item = &'a Failure>) -> BTreeSet<usize> {
        failures.flat_map(|failure| checks_failed_by(&self.flat, &self.proof, &session.program, failure)).collect()
    }
}

fn finite(region: &Region) -> Region {
    let finite = |&range: &Range| match range {
        Range::Float { low, high, .. } => Range::Float { low: low.max(f64::MIN), high: high.min(f64::MAX), nan: false },
        Range::Int { .. } => range,
    };
    region.iter().map(finite).collect()
}

//! Why a point tolerates perturbation: the seven reasons of Danglot, Preux, Baudry and Monperrus, "Correctness
//! attraction" (2018). They read the code; here a few correct runs of each point are traced beside their references.

mod compare;
mod convergence;
mod evidence;
mod logging;
mod others;
mod overfit;
mod tracer;

use std::collections::BTreeMap;

use rand::SeedableRng;
use resume::{Ending, Reference, Rerunner};
use search::Rng;
use subject::{Point, PointValue};

use self::compare::Baseline;
use self::evidence::Evidence;
use self::tracer::{Edit, MOST_STEPS, Tracer};
use crate::schedule::run_cost;
use crate::shuffle::mix;
use crate::{Plan, Study, Tally};

pub struct Reason {
    pub kind: ReasonKind,
    /// What was measured, in a sentence.
    pub evidence: String,
    /// For `Overfit`: a fresh input, and the evaluation of the point that fails on it.
    pub witness: Option<(Reference, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReasonKind {
    Nullified,
    FixedPoint,
    AlternativeExecution,
    ExtraResources,
    RelaxedProblem,
    NaturalRandomization,
    Overfit,
    Unexplained,
}

/// A traced run costs some dozens of the study's, so there is one for this many of those.
const STUDY_RUNS_A_TRACE: f64 = 1000.0;
/// In the units of `run_cost`: what any study may spend on traces, and the most that the least samples may take.
const FREE_WORK: f64 = 1e6;
const MOST_WORK: f64 = 5e7;
const LEAST_SAMPLES: usize = 2;

impl Plan<'_> {
    /// For each point, its reasons, which are none only if no run of it was correct. The clock has no say in them.
    pub fn explain(&self, study: &Study, points: &[Point], rerunner: &mut Rerunner) -> Vec<Vec<Reason>> {
        let is_needed = study.tallies.iter().any(|tally| tally.counts.correct > 0) && !self.is_interrupted();
        let mut tracer = is_needed.then(|| Tracer::new(self.experiment, points).ok()).flatten();
        let mut evidence: Vec<Evidence> = points.iter().map(|_| Evidence::default()).collect();
        if let Some(tracer) = &mut tracer {
            self.gather(study, points, tracer, &mut evidence);
        }
        let explain = |(index, overfit): (usize, Option<Reason>)| {
            let (tally, evidence) = (&study.tallies[index], &evidence[index]);
            let is_boolean = points[index].value == PointValue::Boolean;
            let mut reasons = tracer.as_ref().map_or(Vec::new(), |tracer| evidence.reasons(tracer, tally, is_boolean));
            reasons.extend(overfit);
            if reasons.is_empty() && tally.counts.correct > 0 {
                let seen = tracer.as_ref().and_then(|tracer| evidence.unexplained(tracer));
                reasons.push(Reason::new(ReasonKind::Unexplained, seen.unwrap_or("no run was traced".into())));
            }
            reasons
        };
        overfit::on_fresh_inputs(self, study, rerunner).into_iter().enumerate().map(explain).collect()
    }

    /// Goes input by input, so that each reference run is traced once.
    fn gather(&self, study: &Study, points: &[Point], tracer: &mut Tracer, evidence: &mut [Evidence]) {
        let (samples, mut work_left) = (samples(study), MOST_WORK.max(2.0 * allowance(study)));
        let mut cases = BTreeMap::<usize, Vec<_>>::new();
        for (point, tally) in study.tallies.iter().enumerate() {
            // The fewer inputs there are among the cases, the fewer references are traced.
            let mut tolerated = tally.tolerated.clone();
            tolerated.sort();
            for (rank, case) in tolerated.iter().take(samples).enumerate() {
                let tries_others = rank % 2 == 0 && may_take_any_value(tally);
                cases.entry(case.input).or_default().push((point, case.evaluation, tries_others));
            }
        }
        for (input, cases) in cases {
            let reference = &study.inputs.references[input];
            let mut afford = |runs: usize| {
                work_left -= runs as f64 * run_cost(reference);
                work_left >= 0.0 && !self.is_interrupted()
            };
            let Some(base) = afford(1).then(|| Baseline::new(tracer, reference)).flatten() else { continue };
            for (point, evaluation, tries_others) in cases {
                let (evidence, events) = (&mut evidence[point], base.evaluations(point));
                let Some(&event) = events.get(evaluation as usize).filter(|_| afford(1)) else { continue };
                if tracer.run(reference, Some(Edit::Change { event }), MOST_STEPS) == Ending::Correct
                    && let Some(trace) = tracer.trace()
                {
                    evidence.runs.push(base.compare(&self.experiment.subject, tracer, &trace, event));
                }
                let is_number = points[point].value != PointValue::Boolean;
                if tries_others && is_number && !evidence.others.is_refuted && afford(others::MOST_VALUES) {
                    let mut rng = Rng::seed_from_u64(mix(self.budget.seed ^ input as u64) ^ event as u64);
                    evidence.others.try_at(tracer, &base, event, events, &mut rng);
                }
            }
        }
    }
}

/// How many runs of each point to trace.
fn samples(study: &Study) -> usize {
    let traces = |tally: &Tally| if may_take_any_value(tally) { 1 + others::MOST_VALUES / 4 } else { 1 };
    let traces_a_sample: usize = study.tallies.iter().filter(|tally| tally.counts.correct > 0).map(traces).sum();
    LEAST_SAMPLES.max((allowance(study) / mean_cost(study) / traces_a_sample as f64) as usize)
}

/// The work that is in proportion to the study's.
fn allowance(study: &Study) -> f64 {
    let runs: u64 = study.tallies.iter().map(|tally| tally.counts.runs()).sum();
    FREE_WORK.max(runs as f64 / STUDY_RUNS_A_TRACE * mean_cost(study))
}

fn mean_cost(study: &Study) -> f64 {
    study.inputs.references.iter().map(run_cost).sum::<f64>() / study.inputs.references.len() as f64
}

/// A value that gave a wrong result, or none, was valid and did not do.
fn may_take_any_value(tally: &Tally) -> bool {
    tally.counts.wrong + tally.counts.hung == 0
}

impl Reason {
    fn new(kind: ReasonKind, evidence: String) -> Reason {
        Reason { kind, evidence, witness: None }
    }
}

impl ReasonKind {
    pub fn name(self) -> &'static str {
        match self {
            ReasonKind::Nullified => "nullified",
            ReasonKind::FixedPoint => "fixed-point",
            ReasonKind::AlternativeExecution => "alternative-execution",
            ReasonKind::ExtraResources => "extra-resources",
            ReasonKind::RelaxedProblem => "relaxed-problem",
            ReasonKind::NaturalRandomization => "natural-randomization",
            ReasonKind::Overfit => "overfit",
            ReasonKind::Unexplained => "unexplained",
        }
    }
}

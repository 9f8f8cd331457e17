//! Tries the points that never failed on inputs that the study did not have.

use std::cell::Cell;

use rand::SeedableRng;
use resume::{Ending, Reference, Rerunner, Run};
use search::Rng;

use super::evidence::count;
use super::{Reason, ReasonKind, allowance};
use crate::schedule::run_cost;
use crate::shuffle::mix;
use crate::{Inputs, Plan, Study, Tally};

const FRESH_INPUTS: usize = 10;
const MOST_DRAWS: usize = 60;
/// Of one point on one input.
const MOST_EVALUATIONS: usize = 6;

/// One for each point.
pub fn on_fresh_inputs(plan: &Plan, study: &Study, rerunner: &mut Rerunner) -> Vec<Option<Reason>> {
    // After a mere sample, the point might fail on the study's own inputs too.
    let never_fails = |tally: &Tally| tally.evaluations > 0 && tally.counts.correct == tally.evaluations;
    let mut reasons: Vec<Option<Reason>> = study.tallies.iter().map(|_| None).collect();
    if !study.tallies.iter().any(never_fails) {
        return reasons;
    }
    let (seed, draws) = (mix(plan.budget.seed), Cell::new(0));
    let is_spent = || draws.replace(draws.get() + 1) >= MOST_DRAWS || plan.is_interrupted();
    let mut fresh = Inputs::drawn(plan.experiment, rerunner, (FRESH_INPUTS, seed), &study.inputs.references, &is_spent);

    // Cheap inputs first: more of them fit, and they make simpler witnesses.
    fresh.references.sort_by(|a, b| run_cost(a).total_cmp(&run_cost(b)));
    let (mut rng, mut work_left) = (Rng::seed_from_u64(seed), 2.0 * allowance(study));
    for reference in &fresh.references {
        for (point, tally) in study.tallies.iter().enumerate().filter(|(_, tally)| never_fails(tally)) {
            if reasons[point].is_none() && work_left > 0.0 && !plan.is_interrupted() {
                let evaluations = choose(reference.evaluations[point], &mut rng);
                work_left -= evaluations.len() as f64 * run_cost(reference);
                let mut runs = evaluations.into_iter().map(|evaluation| Run { point, evaluation });
                reasons[point] = runs.find_map(|run| failure(rerunner, reference, run, tally));
            }
        }
    }
    reasons
}

/// The first and the last, which are the likeliest to be special, and a few between.
fn choose(evaluations: u64, rng: &mut Rng) -> Vec<u64> {
    let between = (evaluations as usize).saturating_sub(2);
    let drawn = rand::seq::index::sample(rng, between, between.min(MOST_EVALUATIONS - 2));
    let ends = [0, evaluations.saturating_sub(1)].into_iter().take(evaluations as usize);
    ends.chain(drawn.into_iter().map(|index| index as u64 + 1)).collect()
}

fn failure(rerunner: &mut Rerunner, reference: &Reference, run: Run, tally: &Tally) -> Option<Reason> {
    let fate = match rerunner.run(reference, run) {
        Ending::Correct => return None,
        Ending::Wrong => "is wrong",
        Ending::Crashed => "crashes",
        Ending::Hung => "hangs",
    };
    let evidence = format!("after {} without a failure, one on a fresh input {fate}", count(tally.evaluations, "run"));
    Some(Reason { kind: ReasonKind::Overfit, evidence, witness: Some((reference.clone(), run.evaluation)) })
}

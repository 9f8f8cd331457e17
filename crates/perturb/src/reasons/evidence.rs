//! Turns what was measured at a point into its reasons.

use super::compare::{Course, Difference};
use super::others::OtherValues;
use super::tracer::Tracer;
use super::{Reason, ReasonKind};
use crate::Tally;

/// What the sampled runs of one point showed.
#[derive(Default)]
pub struct Evidence {
    pub runs: Vec<Difference>,
    pub others: OtherValues,
}

impl Evidence {
    /// Each reason that at least one run bears out.
    pub fn reasons(&self, tracer: &Tracer, tally: &Tally, is_boolean: bool) -> Vec<Reason> {
        let any_value = if is_boolean { self.either_value(tally) } else { self.any_value() };
        let found = [
            (ReasonKind::Nullified, self.nullified()),
            (ReasonKind::FixedPoint, self.fixed_point(tracer)),
            (ReasonKind::AlternativeExecution, self.alternative_execution(tracer)),
            (ReasonKind::ExtraResources, self.extra_resources()),
            (ReasonKind::RelaxedProblem, self.relaxed_problem()),
            (ReasonKind::NaturalRandomization, any_value),
        ];
        found.into_iter().filter_map(|(kind, evidence)| Some(Reason::new(kind, evidence?))).collect()
    }

    /// What there is to say when no reason fits.
    pub fn unexplained(&self, tracer: &Tracer) -> Option<String> {
        let (share, places) = self.select(|run| match run.course {
            Course::Lingers { until } => Some(until),
            _ => None,
        })?;
        let place = tracer.place(places[0]);
        Some(format!("{share} the change spreads, but to no decision and no output; in one it is last seen at {place}"))
    }

    fn nullified(&self) -> Option<String> {
        let (share, altered) = self.select(|run| match (run.course, &run.output) {
            (Course::Erased { altered }, None) => Some(altered),
            _ => None,
        })?;
        let reach = match altered.into_iter().max()? {
            0 => "no other value".into(),
            most => format!("at most {}", count(most as u64, "other value")),
        };
        Some(format!("{share} it is gone at once, having altered {reach}"))
    }

    fn fixed_point(&self, tracer: &Tracer) -> Option<String> {
        let (share, found) = self.select(|run| run.convergence.as_ref())?;
        let longest = found.into_iter().max_by_key(|found| (found.variable.is_some(), found.turns))?;
        let what = longest.variable.as_ref().map_or("a value".into(), |name| format!("`{name}`"));
        let end = if longest.is_exact { "ends the same" } else { "ends over 1,000 times nearer" };
        let (turns, place) = (count(longest.turns as u64, "turn"), tracer.place(longest.at));
        Some(format!("{share} a loop converges again; in one, {what} is off for {turns} at {place} and {end}"))
    }

    fn alternative_execution(&self, tracer: &Tracer) -> Option<String> {
        let (share, places) = self.select(|run| match (run.course, &run.output) {
            (Course::Parts { at }, None) => Some(at),
            _ => None,
        })?;
        Some(format!("{share} another path gives the same outputs; one parts at {}", tracer.place(places[0])))
    }

    fn extra_resources(&self) -> Option<String> {
        let (share, runs) = self.select(|run| {
            (run.cost.steps > run.reference_cost.steps || run.cost.bytes > run.reference_cost.bytes).then_some(run)
        })?;
        let most = |measure: fn(&Difference) -> [u64; 2], unit: &str| {
            let costs = runs.iter().map(|run| measure(run)).filter(|[ours, theirs]| ours > theirs);
            let [ours, theirs] = costs.max_by_key(|[ours, theirs]| ours - theirs)?;
            Some(format!("{} against {theirs}", count(ours, unit)))
        };
        let steps = most(|run| [run.cost.steps, run.reference_cost.steps], "step");
        let bytes = most(|run| [run.cost.bytes, run.reference_cost.bytes], "allocated byte");
        let amounts: Vec<String> = steps.into_iter().chain(bytes).collect();
        Some(format!("{share} it costs more: up to {}", amounts.join(", and ")))
    }

    fn relaxed_problem(&self) -> Option<String> {
        let (share, outputs) = self.select(|run| run.output.as_ref())?;
        Some(format!("{share} the contract accepts other outputs; in one, {}", outputs[0]))
    }

    fn any_value(&self) -> Option<String> {
        let OtherValues { correct, crashed, executions, .. } = self.others;
        let crashes = if crashed > 0 { format!(", besides {} that crashed", crashed) } else { String::new() };

        self.others.all_do().then(|| {
            format!(
                "all {correct} other values tried are correct{crashes}; they give up to {executions} distinct executions"
            )
        })
    }

    /// A truth value has one other value, which the study itself has tried.
    fn either_value(&self, tally: &Tally) -> Option<String> {
        let (share, _) = self.select(|run| matches!(run.course, Course::Parts { .. }).then_some(()))?;
        (tally.counts.correct == tally.evaluations)
            .then(|| format!("either value is correct at every evaluation, though {share} it changes the path"))
    }

    /// What `pick` takes from the runs, if anything, and "in 2 of 6 sampled runs".
    fn select<'a, T>(&'a self, pick: impl Fn(&'a Difference) -> Option<T>) -> Option<(String, Vec<T>)> {
        let picked: Vec<T> = self.runs.iter().filter_map(pick).collect();
        let share = format!("in {} of {}", picked.len(), count(self.runs.len() as u64, "sampled run"));
        (!picked.is_empty()).then_some((share, picked))
    }
}

pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

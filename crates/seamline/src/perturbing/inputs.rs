//! Gathers the inputs of a study, and reports those that are left out.

use std::sync::atomic::Ordering;
use std::time::Duration;

use exec::{Outcome, Stop};
use front::Refusal;
use ir::{Diagnostic, Phase};
use perturb::{Inputs, LeftOut, Plan, TooMany};
use report::Function;
use resume::{Experiment, Oracle, Reference, Rerunner};
use search::{Budget, Session};
use subject::{Length, Shape, Subject};

use super::Perturbing;
use super::given::Given;
use super::options::Source;
use crate::findings::{note, of_failure, place_of};

/// Of the time, so that some is left for perturbing them.
const SHARE_FOR_GENERATING: f64 = 0.5;
/// However short the time, the inputs get this much: with some missing, the runs are no sample of them all.
const LEAST_TIME: Duration = Duration::from_millis(250);
const MOST_LINES_NOTED: usize = 5;

impl Perturbing<'_> {
    pub(super) fn gather(
        &self,
        plan: &Plan,
        rerunner: &mut Rerunner,
        given: Option<&Given>,
    ) -> Result<Inputs, Refusal> {
        let (subject, seed) = (&plan.experiment.subject, plan.budget.seed);
        match (given, &self.source) {
            (Some(given), _) => self.read(given, plan, rerunner),
            (None, &Source::Generated(count)) => {
                Ok(Inputs::drawn(plan.experiment, rerunner, (count, seed), &[], &|| {
                    is_late(plan, SHARE_FOR_GENERATING)
                }))
            }
            (None, _) => Inputs::all(subject, rerunner, &|| is_late(plan, 1.0)).map_err(|it| self.refuse(subject, it)),
        }
    }

    fn read(&self, given: &Given, plan: &Plan, rerunner: &mut Rerunner) -> Result<Inputs, Refusal> {
        let (subject, mut inputs) = (&plan.experiment.subject, Inputs::default());
        for (index, (line, input)) in given.inputs.iter().enumerate() {
            if index > 0 && is_late(plan, 1.0) {
                inputs.is_cut_short = true;
                break;
            }
            if inputs.is_full() {
                let error = Diagnostic::new("this input and those before it are more than one study can hold");
                return Err(Refusal::Invalid(given.at(*line, error.help("split the file"))));
            }
            let refuse = |error: Diagnostic| match index {
                // The file may be meant for another of the functions.
                0 if !self.is_alone => Refusal::Skipped(format!("does not take the given inputs: {}", error.message)),
                _ => Refusal::Invalid(given.at(*line, error)),
            };
            inputs.add(rerunner, &subject.input_from_json(input, &[]).map_err(refuse)?, *line);
            if rerunner.executor().stop().phase != Phase::Setup {
                subject.check_list_lengths(input, &[], rerunner.executor().words()).map_err(refuse)?;
            }
        }
        Ok(inputs)
    }

    fn refuse(&self, subject: &Subject, too_many: TooMany) -> Refusal {
        let (reason, widest) = match too_many {
            TooMany::Admitted(most) => (format!("`requires` admits more than {most}"), None),
            TooMany::Candidates { most, widest } => (format!("their ranges hold more than {most}"), Some(widest)),
        };
        let reason = format!("has too many inputs for `--inputs all`: {reason}");
        if !self.is_alone {
            return Refusal::Skipped(reason);
        }
        let mut leaves = subject.inputs.iter().flat_map(|(name, shape)| shape.leaves(name));
        let name = leaves.find(|leaf| Some(leaf.index) == widest).map_or("them".into(), |it| format!("`{}`", it.name));
        let help = format!("narrow {name} with `requires` or --range, or give a count, as in `--inputs 100`");
        Refusal::Invalid(Diagnostic::new(format!("`{}` {reason}", subject.name)).help(help))
    }

    /// Adds notes, and a finding for each failure. Refuses if no input is left.
    pub(super) fn account_for(
        &self,
        inputs: &Inputs,
        subject: &Subject,
        given: Option<&Given>,
        entry: &mut Function,
    ) -> Result<(), Refusal> {
        let (name, count) = (&subject.name, inputs.references.len());
        self.add_findings(&inputs.left_out, subject, entry);
        let mut remarks = Vec::new();
        if let Some(given) = given.filter(|given| given.path.is_some()) {
            let remark = |it: &LeftOut| {
                given.at(it.number, Diagnostic::new(format!("this input is left out: {}", why(subject, it))))
            };
            remarks.extend(inputs.left_out.iter().take(MOST_LINES_NOTED).map(remark));
        }
        if let Some(first) = inputs.left_out.first().filter(|_| inputs.left_out_count > remarks.len() as u64) {
            let (all, why) = (inputs.left_out_count, why(subject, first));
            remarks.push(Diagnostic::new(format!("inputs of `{name}` that are left out: {all}; on the first, {why}")));
        }
        match self.source {
            _ if inputs.is_cut_short => {
                remarks.push(Diagnostic::new(format!("there was time for only the first {count} inputs of `{name}`")));
            }
            Source::Generated(wanted)
                if self.options.input.is_none() && (1..wanted).contains(&count) && !subject.inputs.is_empty() =>
            {
                let message = format!("of {wanted} distinct inputs for `{name}`, only {count} could be found");
                remarks.push(Diagnostic::new(message));
            }
            _ => {}
        }
        entry.notes.extend(remarks.iter().map(note));
        Err(Refusal::Skipped(match (inputs.left_out.first(), &inputs.first_rejection) {
            _ if count > 0 => return Ok(()),
            (Some(first), _) => format!("has no input to perturb: on the first, {}", why(subject, first)),
            _ if inputs.is_cut_short => "was out of budget before its first run".to_owned(),
            (_, Some(stop)) if stop.phase != Phase::Setup => format!("never returned: {}", located(subject, stop)),
            _ => "has a `requires` that no input was found to satisfy".to_owned(),
        }))
    }

    /// The function as it is, without markers, has the last word on what fails and where.
    fn add_findings(&self, left_out: &[LeftOut], subject: &Subject, entry: &mut Function) {
        let is_new_failure = |&(index, it): &(usize, &LeftOut)| {
            matches!(it.outcome, Outcome::Faulted | Outcome::OutOfSteps)
                && it.stop.phase != Phase::Setup
                && left_out[..index].iter().all(|other| !other.stops_as(&it.stop))
        };
        for (_, LeftOut { cells, words, .. }) in left_out.iter().enumerate().filter(is_new_failure) {
            let input = subject.input_to_json(cells, words);
            let options = front::Options { given: Some(&input), ..self.target.options };
            let finding = self.target.project.subject_with(self.target.function, options).ok().and_then(|plain| {
                let mut session = Session::new(&plain, Budget::default()).ok()?;
                let failure = session.replay(&plain.input_from_json(&input, &[]).ok()?).ok()?.1?;
                Some(of_failure(&plain, &failure, self.replay))
            });
            let is_new = |it: &report::Finding| {
                entry.findings.iter().all(|old| (&old.kind, &old.place) != (&it.kind, &it.place))
            };
            entry.findings.extend(finding.filter(is_new));
        }
        entry.findings.sort_by(report::Finding::by_rank);
    }
}

fn is_late(plan: &Plan, share: f64) -> bool {
    plan.has_spent(share) && (plan.start.elapsed() > LEAST_TIME || plan.budget.interrupt.load(Ordering::Relaxed))
}

/// Whether an output has more items than the words hold, so that the oracle would miss a change to the rest.
pub fn is_cut_off(Experiment { subject, oracle, .. }: &Experiment, inputs: &Inputs) -> bool {
    let outputs = || subject.result.iter().chain(subject.effects.iter().map(|(_, shape)| shape));
    let has_one = |reference: &Reference| outputs().any(|shape| overflows(shape, &reference.words));
    *oracle == Oracle::Same && inputs.references.iter().any(has_one)
}

fn overflows(shape: &Shape, words: &[u64]) -> bool {
    match shape {
        Shape::List { items, length: Length::Word(word) } if words[*word] > items.len() as u64 => true,
        Shape::Text { bytes, length: Length::Word(word) } => words[*word] > bytes.len() as u64,
        Shape::List { items, length } => {
            let used = if let Length::Word(word) = length { words[*word] as usize } else { items.len() };
            items[..used].iter().any(|item| overflows(item, words))
        }
        Shape::Choice { tag, .. } => shape.parts().nth(words[*tag] as usize).is_some_and(|it| overflows(it, words)),
        _ => shape.parts().any(|part| overflows(part, words)),
    }
}

fn why(subject: &Subject, LeftOut { outcome, stop, .. }: &LeftOut) -> String {
    match outcome {
        Outcome::Rejected | Outcome::Faulted if stop.phase == Phase::Setup => {
            located(subject, &Stop { message: "`requires` does not hold".to_owned(), ..stop.clone() })
        }
        Outcome::Unsupported | Outcome::Exhausted => format!("the function {}", located(subject, stop)),
        _ => format!("even unperturbed, {}", located(subject, stop)),
    }
}

/// Why and where a run ended.
pub fn located(subject: &Subject, stop: &Stop) -> String {
    let place = place_of(subject, subject.program.blame(stop.stack.iter().copied()));
    format!("{}, at {}:{}", stop.message, place.file, place.line)
}

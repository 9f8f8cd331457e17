//! `learn` for one function, whoever executes it.

mod axes;
mod reals;
mod referee;
mod summary;
mod trial;

use std::time::Instant;

use exec::{Executor, Outcome};
use front::{Options, Refusal};
use ir::{Diagnostic, FaultKind, Phase};
use learn::{End, Learned, Problem, Settings};
use report::{Finding, Function, Level};
use search::{Budget, Point, Session};
use subject::Subject;

use crate::analysis::{account_for_runs, describe, uncompiled};
use crate::findings::{note, of_failure};
use crate::replay::Replay;
use crate::target::Target;
use crate::task::Task;
pub use referee::Referee;
pub use trial::Trial;

/// Makes the real executions.
pub trait Runner {
    /// Runs an admitted input. `None` ends the search, for a reason that the runner keeps.
    fn execute(&mut self, referee: &mut Referee, cells: &[u64]) -> Option<Executed>;
}

pub struct Executed {
    /// Present if the function returned.
    pub words: Option<Vec<u64>>,
    pub finding: Option<Finding>,
}

/// Without a contract, a quarter of the runs, up to this many, go to ends, zeros and round numbers.
const MOST_SPECIAL_RUNS: u64 = 64;
/// How many of a search's inputs the learner starts from.
const MOST_STARTS: usize = 4;

/// `learn` on a function of the user's project.
pub fn carry_out(target: &Target, replay: &Replay, budget: Budget, entry: &mut Function) -> Result<(), Refusal> {
    let options = Options { earlier_calls: 0, ..target.options };
    let subject = &target.project.subject_with(target.function, options)?;
    let judge = &target.project.judge(target.function, options)?;
    describe(&judge.subject, entry);
    let mut referee = Referee::new(judge, budget.seed).map_err(uncompiled)?;
    let session = &mut Session::new(subject, Budget::default()).map_err(uncompiled)?;
    let mut runner = InProcess { session, replay, runs: 0 };
    search_for_violation(&mut referee, &mut runner, &budget, &[], entry);
    entry.runs = runner.runs;
    let is_admitted = referee.session.tally.returned > 0;
    account_for_runs(entry, if is_admitted { runner.session } else { &referee.session }, &Task::Learn)
}

/// `learn` within a session's current share, from those of some inputs that have the thinnest margins. It gives an
/// entry of its own, or none if the contract measures no margin.
pub fn go_on_from(target: &Target, replay: &Replay, session: &mut Session, inputs: &[Point]) -> Option<Function> {
    let judge = &target.project.judge(target.function, target.options).ok()?;
    let mut referee = Referee::new(judge, session.meter.budget().seed).ok()?;
    if !referee.has_margin() || judge.input_count != session.subject.cells.len() {
        return None;
    }
    let mut margins: Vec<(f64, &Point)> = Vec::new();
    for input in inputs {
        if session.run(input) == Ok(Outcome::Returned) {
            margins.push((referee.margin(input, session.last().words()), input));
        }
    }
    margins.retain(|(margin, _)| margin.is_finite());
    margins.sort_by(|a, b| a.0.total_cmp(&b.0));
    let starts: Vec<Point> = margins.into_iter().take(MOST_STARTS).map(|(_, input)| input.clone()).collect();
    let (budget, mut entry) = (session.meter.rest(), Function::default());
    search_for_violation(&mut referee, &mut InProcess { session, replay, runs: 0 }, &budget, &starts, &mut entry);
    Some(entry)
}

/// Fills in all but the count of runs. The `starts` are run first.
pub fn search_for_violation(
    referee: &mut Referee,
    runner: &mut dyn Runner,
    budget: &Budget,
    starts: &[Point],
    entry: &mut Function,
) {
    let (start, subject) = (Instant::now(), &referee.judge.subject);
    let is_guided = referee.has_margin();
    let mut trial = Trial::new(referee, runner, budget);
    let mut settings = settings(budget);
    let mut first: Vec<Vec<f64>> = starts.iter().map(|cells| trial.inputs.numbers(cells)).collect();
    if !is_guided {
        let count = budget.runs.map_or(MOST_SPECIAL_RUNS, |runs| (runs / 4).min(MOST_SPECIAL_RUNS));
        first.extend((0..count).map(|_| trial.special_input()));
    }
    settings.earlier = try_each(&mut trial, first, || budget.time.is_some_and(|it| start.elapsed() > it));
    settings.runs = budget.runs.map(|runs| runs.saturating_sub(settings.earlier.len() as u64));
    settings.time = budget.time.map(|time| time.saturating_sub(start.elapsed()));
    if trial.is_over() {
        settings.runs = Some(0);
    }
    let learned = learn::learn(&mut trial, &settings);
    entry.cut_short = learned.end == End::Budget && !trial.is_over();
    let summary = summary::summarise(&trial, &learned);
    let is_unguided = !is_guided && summary.least_margin.is_none();
    entry.notes.extend(remarks(subject, &trial, &learned, is_unguided).iter().map(note));
    (entry.learn, entry.findings) = (Some(summary), trial.findings);
    entry.findings.sort_by(Finding::by_rank);
}

pub fn settings(budget: &Budget) -> Settings {
    let Budget { seed, runs, time, interrupt } = budget.clone();
    Settings { seed, runs, time, interrupt, ..Settings::default() }
}

fn try_each(trial: &mut Trial, inputs: Vec<Vec<f64>>, is_late: impl Fn() -> bool) -> Vec<learn::Point> {
    let mut points: Vec<learn::Point> = Vec::new();
    for input in inputs {
        if is_late() || points.iter().any(|point| point.input == input) || !trial.admits(&input) {
            continue;
        }
        let Some(outcome) = trial.execute(&input) else { break };
        points.push(learn::Point { input, outcome });
    }
    points
}

fn remarks(subject: &Subject, trial: &Trial, learned: &Learned, is_unguided: bool) -> Vec<Diagnostic> {
    let (name, mut remarks) = (&subject.name, Vec::new());
    if is_unguided {
        let help = "an inequality in `ensures`, or `approximates`, would guide it";
        remarks.push(Diagnostic::new("with no distance to a violation, `learn` only explores").help(help));
    }
    if subject.continuity.required || !subject.monotonic.is_empty() {
        let message = format!(
            "`learn` judges one run at a time, so it passes over `continuous`, `increasing` and `decreasing` in `{name}`"
        );
        remarks.push(Diagnostic::new(message));
    }
    if trial.inputs.has_followers() {
        remarks.push(Diagnostic::new(format!("`{name}` has so many inputs that long lists repeat their first items")));
    }
    if learned.end == End::NoInput && !learned.points.is_empty() {
        remarks.push(Diagnostic::new(format!("`learn` found no further input of `{name}` to try")));
    }
    remarks
}

/// Whether a finding ends the search. One stall is costly enough.
fn is_final(finding: &Finding) -> bool {
    finding.level == Level::Error || finding.kind == FaultKind::Hang.name()
}

/// Checked execution of the user's own code.
struct InProcess<'a, 's> {
    session: &'a mut Session<'s>,
    replay: &'a Replay<'a>,
    runs: u64,
}

impl Runner for InProcess<'_, '_> {
    fn execute(&mut self, _: &mut Referee, cells: &[u64]) -> Option<Executed> {
        let (outcome, failure) = self.session.replay(cells).ok()?;
        self.runs += 1;
        let last = self.session.last();
        let has_returned =
            outcome == Outcome::Returned || outcome == Outcome::Faulted && last.stop().phase == Phase::Verdict;
        (outcome != Outcome::Unsupported).then(|| Executed {
            words: has_returned.then(|| last.words().to_vec()),
            finding: failure.map(|failure| of_failure(self.session.subject, &failure, self.replay)),
        })
    }
}

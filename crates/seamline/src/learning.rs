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
use search::{Budget, Session};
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

/// `learn` on a function of the user's project.
pub fn carry_out(target: &Target, replay: &Replay, budget: Budget, entry: &mut Function) -> Result<(), Refusal> {
    let options = Options { earlier_calls: 0, ..target.options };
    let subject = &target.project.subject_with(target.function, options)?;
    let judge = &target.project.judge(target.function, options)?;
    describe(&judge.subject, entry);
    let mut referee = Referee::new(judge, budget.seed).map_err(uncompiled)?;
    let session = Session::new(subject, Budget::default()).map_err(uncompiled)?;
    let mut runner = InProcess { session, replay, runs: 0 };
    search_for_violation(&mut referee, &mut runner, &budget, entry);
    entry.runs = runner.runs;
    let is_admitted = referee.session.tally.returned > 0;
    account_for_runs(entry, if is_admitted { &runner.session } else { &referee.session }, &Task::Learn)
}

/// Fills in all but the count of runs.
pub fn search_for_violation(referee: &mut Referee, runner: &mut dyn Runner, budget: &Budget, entry: &mut Function) {
    let (start, subject) = (Instant::now(), &referee.judge.subject);
    let is_guided = referee.has_margin();
    let mut trial = Trial::new(referee, runner, budget);
    let mut settings = settings(budget);
    if !is_guided {
        let count = budget.runs.map_or(MOST_SPECIAL_RUNS, |runs| (runs / 4).min(MOST_SPECIAL_RUNS));
        settings.earlier = try_special_values(&mut trial, count, || budget.time.is_some_and(|it| start.elapsed() > it));
    }
    settings.runs = budget.runs.map(|runs| runs - settings.earlier.len() as u64);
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

fn try_special_values(trial: &mut Trial, count: u64, is_late: impl Fn() -> bool) -> Vec<learn::Point> {
    let mut points: Vec<learn::Point> = Vec::new();
    for _ in 0..count {
        let input = trial.special_input();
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
struct InProcess<'a> {
    session: Session<'a>,
    replay: &'a Replay<'a>,
    runs: u64,
}

impl Runner for InProcess<'_> {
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

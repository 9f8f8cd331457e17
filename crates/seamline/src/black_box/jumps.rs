//! `seams` on a black box: a model says where to bisect.

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::time::Instant;

use ir::{Diagnostic, FaultKind};
use report::{Finding, Function};
use seams::Jump;
use search::{Budget, Point, Spent};

use super::runner::ChildRunner;
use crate::findings::{note, of_jump};
use crate::learning::{self, Executed, Referee, Runner, Trial};

pub fn find(referee: &mut Referee, child: &mut ChildRunner, budget: &Budget, entry: &mut Function) {
    let (start, subject) = (Instant::now(), &referee.judge.subject);
    let mut survey = Survey { child, answers: HashMap::new(), failures: Vec::new(), breaks_contract: false };
    let (time, runs) = (budget.time.map(|time| time / 2), budget.runs.map(|runs| runs.div_ceil(2)));
    let mut trial = Trial::new(referee, &mut survey, budget);
    trial.is_guided = false;
    let learned = learn::learn(&mut trial, &learning::settings(&Budget { time, runs, ..budget.clone() }));
    let cells = |point: usize| trial.inputs.cells(&learned.points[point].input);
    let pairs: Vec<[Point; 2]> = learned.disagreements.iter().map(|pair| pair.map(cells)).collect();
    let found = seams::find_between(subject, &pairs, &mut |cells| {
        if let Some(known) = survey.answers.get(cells) {
            return Ok(known.clone());
        }
        entry.cut_short |= budget.runs.is_some_and(|runs| survey.answers.len() as u64 >= runs)
            || budget.time.is_some_and(|time| start.elapsed() >= time)
            || budget.interrupt.load(Ordering::Relaxed);
        match referee.admission(cells) {
            _ if entry.cut_short => Err(Spent),
            None => Ok(None),
            Some(_) => survey.execute(referee, cells).map(|executed| executed.words).ok_or(Spent),
        }
    });
    entry.seams = Some(report::Seams { boundaries: found.boundaries });
    for jump in &found.jumps {
        let finding = of_jump(subject, jump, survey.child.replay);
        match is_repeated(referee, survey.child, jump) {
            Some(false) => {
                survey.child.disown(&finding);
                break;
            }
            _ => entry.findings.push(finding),
        }
    }
    entry.findings.extend(survey.failures);
    entry.findings.sort_by(Finding::by_rank);
    if survey.breaks_contract {
        let message = format!("`{}` gives NaN or breaks its contract on some inputs", subject.name);
        entry.notes.push(note(&Diagnostic::new(message).help("`seamline learn` looks for them")));
    }
}

/// Whether a fresh process makes at least half the jump, as its replay must. None if it did not answer.
fn is_repeated(referee: &mut Referee, child: &mut ChildRunner, jump: &Jump) -> Option<bool> {
    let sides = [child.answer_afresh(referee, &jump.inputs[0])?, child.answer_afresh(referee, &jump.inputs[1])?];
    let [Some(a), Some(b)] = sides.map(|side| Some(jump.output.scalar.number(side.words?[jump.output.index]))) else {
        return Some(false);
    };
    Some((a - b).abs() >= jump.size / 2.0)
}

/// The jump between two inputs that were run, if there is one.
pub fn between(
    referee: &mut Referee,
    child: &mut ChildRunner,
    pair: [(Point, Option<Vec<u64>>); 2],
) -> Result<Option<Finding>, Diagnostic> {
    let (subject, [a, b]) = (&referee.judge.subject, pair.clone().map(|(cells, _)| cells));
    let mut run = |cells: &[u64]| match pair.iter().find(|(known, _)| known == cells) {
        Some((_, words)) => Ok(words.clone()),
        None if referee.admission(cells).is_none() => Ok(None),
        None => child.answer(referee, cells).map(|executed| executed.words).ok_or(Spent),
    };
    let jump = seams::judge_neighbours(subject, &a, &b, &mut run).map_err(|_| {
        Diagnostic::new("--neighbor is not next to --input")
            .help("the two must differ in one value, by one step of its type")
    })?;
    Ok(jump.map(|jump| of_jump(subject, &jump, child.replay)))
}

/// Remembers every answer, and goes on past failures, but not past a stall.
struct Survey<'a, 'c> {
    child: &'a mut ChildRunner<'c>,
    answers: HashMap<Point, Option<Vec<u64>>>,
    /// The first crash, and the stall.
    failures: Vec<Finding>,
    breaks_contract: bool,
}

impl Runner for Survey<'_, '_> {
    fn execute(&mut self, referee: &mut Referee, cells: &[u64]) -> Option<Executed> {
        if self.failures.iter().any(|failure| failure.kind == FaultKind::Hang.name()) {
            return None;
        }
        let Executed { words, finding } = self.child.answer(referee, cells)?;
        match finding {
            Some(_) if words.is_some() => self.breaks_contract = true,
            Some(new) if self.failures.iter().all(|known| known.kind != new.kind) => self.failures.push(new),
            _ => {}
        }
        self.answers.insert(cells.to_vec(), words.clone());
        Some(Executed { words, finding: None })
    }
}

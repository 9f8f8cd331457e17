//! `cover` for one function, from its subject to its suite.

use ir::ProbeId;
use search::{Meter, Point, Seed, Session};
use subject::Subject;

use crate::independence::Decisions;
use crate::proof::Verdict;
use crate::schedule::Schedule;
use crate::suite::{Builder, Suite};
use crate::trail::{Tracker, Trail};
use crate::{Condition, mark_conditions};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strategy {
    #[default]
    Auto,
    /// Sampling alone.
    Random,
    /// Sampling and guided search.
    Search,
    /// Path constraints alone.
    Paths,
    /// As `Auto`, but sparing: the caller has searched, and has other uses for its budget.
    AfterSearch,
}

/// What is asked besides every outcome of every condition.
#[derive(Clone, Copy, Debug, Default)]
pub struct Criteria {
    pub independence: bool,
    pub boundaries: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Request {
    pub strategy: Strategy,
    pub criteria: Criteria,
    /// This many tests along random paths, in place of a suite that covers.
    pub paths: Option<usize>,
}

/// Finds marks that no call can reach, by other means than ours, within the current share of a budget.
pub type DeadMarks<'a> = &'a dyn Fn(&Meter) -> Vec<ProbeId>;

/// A subject with its outcomes marked.
pub struct Marked {
    pub original: Subject,
    /// The one to make a session of.
    pub simplified: Subject,
    pub conditions: Vec<Condition>,
    decisions: Decisions,
}

pub struct Coverage {
    /// For each outcome of each condition.
    pub statuses: Vec<Vec<Status>>,
    pub tests: Vec<Test>,
    pub independence: Option<Vec<Pair>>,
    pub boundaries: Option<Vec<Pair>>,
    /// For tests along random paths, the length of each one's.
    pub path_lengths: Option<Vec<usize>>,
    /// The SMT solver that was at hand.
    pub solver: Option<String>,
    /// The inputs that the tests were chosen from.
    pub seeds: Vec<Seed>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    /// By these tests.
    Covered(Vec<usize>),
    Infeasible(String),
    Open(String),
}

/// A run that returned.
pub struct Test {
    pub cells: Point,
    pub words: Vec<u64>,
}

/// The two tests that a criterion asks for a condition, if they were found.
pub struct Pair {
    pub condition: usize,
    pub tests: Option<[usize; 2]>,
}

impl Marked {
    /// `subject` must not have been simplified.
    pub fn new(mut subject: Subject) -> Marked {
        let unmarked = subject.program.functions[subject.function].clone();
        let conditions = mark_conditions(&mut subject.program, subject.function);
        let mut simplified = subject.clone();
        passes::simplify(&mut simplified.program, simplified.entry);
        Marked { decisions: Decisions::new(&conditions, &unmarked), original: subject, simplified, conditions }
    }

    /// Goes on from the `known` inputs.
    pub fn cover(&self, session: &mut Session, request: Request, known: &[Seed], dead_marks: DeadMarks) -> Coverage {
        session.allow_every_float();
        let marks =
            self.conditions.iter().flat_map(|condition| &condition.outcomes).map(|outcome| outcome.mark).collect();
        let mut schedule = Schedule::new(session, &self.original, marks);
        schedule.adopt(known);
        let drawn = request.paths.map(|count| schedule.draw(0.9, count));
        if drawn.is_none() {
            schedule.settle(request.strategy, dead_marks);
        }
        let points: Vec<Point> = match &drawn {
            Some(drawn) => drawn.iter().map(|(point, _)| point.clone()).collect(),
            None => schedule.explorer.seeds().map(|seed| seed.point.clone()).collect(),
        };
        let (solver, obstacle) =
            (schedule.smt.as_ref().map(|smt| smt.name().to_string()), schedule.obstacle().cloned());
        let seeds = schedule.explorer.seeds().cloned().collect();
        let Schedule { verdicts, .. } = schedule;

        // What was found must reach the report, even after an interrupt or with no time left.
        session.meter.allow(1.0);
        let tracker = Tracker::new(&self.conditions);
        let trails: Vec<Option<Trail>> = session
            .regardless_of_time(|session| points.iter().map(|point| tracker.follow(session, point).ok()?).collect());
        let path_lengths = drawn.map(|drawn| {
            drawn.iter().zip(&trails).filter(|(_, trail)| trail.is_some()).map(|((_, length), _)| *length).collect()
        });
        let trails: Vec<Trail> = trails.into_iter().flatten().collect();
        let Suite { tests, independence, boundaries } = match path_lengths {
            Some(_) => Suite { tests: trails, independence: None, boundaries: None },
            None => Builder { tracker: &tracker, decisions: &self.decisions, criteria: request.criteria, trails }
                .build(session),
        };

        let status = |condition: usize, outcome: usize| {
            let takers: Vec<usize> =
                (0..tests.len()).filter(|&test| tests[test].taken.contains(&(condition, outcome))).collect();
            match verdicts.get(&self.conditions[condition].outcomes[outcome].mark) {
                _ if !takers.is_empty() => Status::Covered(takers),
                Some(Verdict::Infeasible(reason)) => Status::Infeasible(reason.clone()),
                Some(Verdict::Open(reason)) => Status::Open(reason.clone()),
                Some(Verdict::Candidate(_)) => {
                    Status::Open("it may be reachable, but no run that takes it returns".to_owned())
                }
                None => Status::Open(
                    obstacle.clone().unwrap_or_else(|| "no input was found, and no proof was tried".to_owned()),
                ),
            }
        };
        let statuses = self.conditions.iter().enumerate();
        let statuses = statuses
            .map(|(index, condition)| (0..condition.outcomes.len()).map(|outcome| status(index, outcome)).collect())
            .collect();
        let tests = tests.into_iter().map(|trail| Test { cells: trail.point, words: trail.words }).collect();
        Coverage { statuses, tests, independence, boundaries, path_lengths, solver, seeds }
    }
}

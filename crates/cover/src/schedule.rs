//! Settles each outcome, by the cheapest means first: sampling, guided search, our own solver, then an SMT solver.

use std::collections::BTreeMap;

use exec::{Executor, Outcome};
use ir::ProbeId;
use search::{Aim, Explorer, Point, Seed, Session};
use solve::smt::Smt;
use subject::Subject;

use crate::coverage::DeadMarks;
use crate::paths::{Paths, Settings, Target};
use crate::proof::{Prover, Verdict};
use crate::{Effort, Strategy};

const FIRST_PATIENCE: u32 = 2;
const LAST_PATIENCE: u32 = 24;
const RANDOM_PATIENCE: u32 = 64;
const PROOF_WORK: u64 = 200_000;
/// Each round of path construction has this much for each open outcome, so that a hard one does not starve the rest.
const PATH_WORK: [u64; 3] = [100_000, 1_000_000, 8_000_000];
/// After a search, so many open outcomes are worth the costlier means. More would mostly stay open.
const FEW_OUTCOMES: usize = 8;

pub struct Schedule<'a, 'b> {
    pub session: &'a mut Session<'b>,
    pub explorer: Explorer,
    /// What is known of the outcomes that no test takes.
    pub verdicts: BTreeMap<ProbeId, Verdict>,
    pub smt: Option<Smt>,
    marks: Vec<ProbeId>,
    /// The marked subject, not simplified.
    original: &'a Subject,
    prover: Option<Prover>,
    paths: Option<Result<Paths, String>>,
}

impl<'a, 'b> Schedule<'a, 'b> {
    pub fn new(session: &'a mut Session<'b>, original: &'a Subject, marks: Vec<ProbeId>) -> Schedule<'a, 'b> {
        let explorer = Explorer::new(session, Aim::Marks);
        let mut smt = Smt::find();
        smt.iter_mut().for_each(|smt| smt.stop_on(session.meter.budget().interrupt.clone()));
        Schedule { session, explorer, verdicts: BTreeMap::new(), smt, marks, original, prover: None, paths: None }
    }

    pub fn adopt(&mut self, known: &[Seed]) {
        self.session.meter.allow(0.4);
        let _ = known.iter().try_for_each(|seed| self.explorer.learn(self.session, &seed.point).map(drop));
    }

    pub fn settle(&mut self, strategy: Strategy, dead_marks: DeadMarks) {
        match strategy {
            Strategy::Random => {
                self.explorer.steers = false;
                self.search(0.8, RANDOM_PATIENCE);
            }
            Strategy::Search => self.search(0.8, LAST_PATIENCE),
            Strategy::Paths => {
                self.construct(0.3, &PATH_WORK[..1], false);
                self.prove(0.4, false);
                self.construct(0.7, &PATH_WORK[1..], true);
                self.prove(0.85, true);
            }
            Strategy::AfterSearch => {
                self.search(0.4, FIRST_PATIENCE);
                self.prove(0.5, false);
                self.accept(0.6, dead_marks);
                self.construct(0.7, &PATH_WORK[..1], false);
                if self.open().len() <= FEW_OUTCOMES {
                    self.prove(0.8, true);
                    self.construct(0.9, &PATH_WORK[1..2], false);
                }
            }
            Strategy::Auto => {
                self.search(0.2, FIRST_PATIENCE);
                self.prove(0.3, false);
                self.accept(0.35, dead_marks);
                self.construct(0.4, &PATH_WORK[..1], false);
                self.search(0.6, LAST_PATIENCE);
                self.prove(0.75, true);
                self.construct(0.85, &PATH_WORK[1..], true);
            }
        }
        if strategy == Strategy::Paths && self.explorer.seeds().next().is_none() {
            self.draw(0.9, 1);
        }
    }

    /// Inputs along randomly drawn feasible paths, each with its path's length.
    pub fn draw(&mut self, share: f64, count: usize) -> Vec<(Point, usize)> {
        let effort = self.effort(share, PATH_WORK[1]);
        let (mut drawn, mut failures) = (Vec::new(), 0);
        let Ok(paths) = self.paths.get_or_insert_with(|| new_paths(self.session)) else { return drawn };
        while drawn.len() < count && failures < 16 + drawn.len() && !effort.is_late() {
            let path = paths.draw(&effort, self.smt.as_mut());
            match path.filter(|path| self.explorer.learn(self.session, &path.cells) == Ok(Outcome::Returned)) {
                Some(path) => drawn.push((path.cells, path.length)),
                None => failures += 1,
            }
        }
        drawn
    }

    /// Why no path could be built at all.
    pub fn obstacle(&self) -> Option<&String> {
        self.paths.as_ref()?.as_ref().err()
    }

    fn open(&self) -> Vec<ProbeId> {
        let is_open = |mark: &ProbeId| {
            !self.explorer.has_taken(*mark) && !matches!(self.verdicts.get(mark), Some(Verdict::Infeasible(_)))
        };
        self.marks.iter().copied().filter(is_open).collect()
    }

    fn search(&mut self, share: f64, patience: u32) {
        self.session.meter.allow(share);
        // The end of this share leaves the open outcomes to the next means.
        let _ = self.explorer.search(self.session, patience);
    }

    fn prove(&mut self, share: f64, with_smt: bool) {
        let open = if with_smt && self.smt.is_none() { Vec::new() } else { self.open() };
        for (index, &mark) in open.iter().enumerate() {
            let effort = self.effort(share, PROOF_WORK).one_of(open.len() - index);
            if effort.is_late() {
                continue;
            }
            let prover = self.prover.get_or_insert_with(|| Prover::new(self.original));
            let verdict = prover.decide(mark, &effort, self.smt.as_mut().filter(|_| with_smt));
            match &verdict {
                Verdict::Infeasible(_) => self.explorer.give_up(mark),
                Verdict::Candidate(cells) => drop(self.explorer.learn(self.session, cells)),
                Verdict::Open(_) => {}
            }
            self.verdicts.insert(mark, verdict);
        }
    }

    fn accept(&mut self, share: f64, dead_marks: DeadMarks) {
        let open = self.open();
        if open.is_empty() || self.effort(share, 0).is_late() {
            return;
        }
        for mark in dead_marks(&self.session.meter).into_iter().filter(|mark| open.contains(mark)) {
            self.explorer.give_up(mark);
            self.verdicts.insert(mark, Verdict::Infeasible("the ranges of the variables rule it out".to_owned()));
        }
    }

    fn construct(&mut self, share: f64, rounds: &[u64], with_smt: bool) {
        for &work in rounds {
            let open = self.open();
            for (index, &mark) in open.iter().enumerate() {
                let effort = self.effort(share, work).one_of(open.len() - index);
                if self.explorer.has_taken(mark) || effort.is_late() {
                    continue;
                }
                let Ok(paths) = self.paths.get_or_insert_with(|| new_paths(self.session)) else { return };
                paths.reach(Target::Mark(mark), &effort, self.smt.as_mut().filter(|_| with_smt), &mut |cells| {
                    let outcome = self.explorer.learn(self.session, &cells.to_vec());
                    // A path can be far longer than the runs that a search makes.
                    if outcome == Ok(Outcome::OutOfSteps)
                        && self.session.run_for(cells, search::STEP_LIMIT / 50) == Ok(Outcome::Returned)
                    {
                        self.session.raise_step_limit(self.session.last().steps() + 1);
                        let _ = self.explorer.learn(self.session, &cells.to_vec());
                    }
                    outcome.is_err() || self.explorer.has_taken(mark)
                });
            }
        }
    }

    fn effort(&mut self, share: f64, work: u64) -> Effort {
        self.session.meter.allow(share);
        Effort::within(&self.session.meter, work)
    }
}

pub fn new_paths(session: &Session) -> Result<Paths, String> {
    Paths::new(session.subject, session.meter.budget().seed, Settings::default())
}

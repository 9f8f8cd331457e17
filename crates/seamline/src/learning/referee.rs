//! Asks a function's contract about inputs and outputs, without executing the function.

use exec::{Executor, Outcome};
use search::{Budget, Failure, Point, Session, Work};
use subject::{Ask, Judge};

pub struct Referee<'a> {
    pub judge: &'a Judge,
    pub session: Session<'a>,
    row: Vec<u64>,
}

/// A margin is asked for hundreds of times a run, so a contract that is slower than this gives none.
const STEPS_FOR_A_MARGIN: u64 = 500_000;
const STEPS_FOR_ADMISSION: u64 = 10_000_000;
const WORK_TO_MEND: Work = 400_000;
const TRIES_TO_DRAW: usize = 16;

impl<'a> Referee<'a> {
    pub fn new(judge: &'a Judge, seed: u64) -> Result<Referee<'a>, String> {
        let session = Session::new(&judge.subject, Budget { seed, ..Budget::default() })?;
        Ok(Referee { judge, session, row: Vec::new() })
    }

    /// If `requires` admits the input, words that hold the lengths of its lists.
    pub fn admission(&mut self, cells: &[u64]) -> Option<&[u64]> {
        self.ask(Ask::Admission, cells, &[], STEPS_FOR_ADMISSION)
    }

    /// By how much these outputs meet the contract. NaN or infinity says nothing.
    pub fn margin(&mut self, cells: &[u64], outputs: &[u64]) -> f64 {
        let judge = self.judge;
        self.ask(Ask::Margin, cells, outputs, STEPS_FOR_A_MARGIN).map_or(f64::NAN, |words| judge.ensures_margin(words))
    }

    /// How a run with these outputs would have ended. `session.last()` then has its words.
    pub fn verdict(&mut self, cells: &[u64], outputs: &[u64]) -> Option<(Outcome, Option<Failure>)> {
        self.judge.pose(Ask::Verdict, cells, outputs, &mut self.row);
        self.session.replay(&self.row).ok()
    }

    /// Whether the contract seems to measure the outputs at all.
    pub fn has_margin(&mut self) -> bool {
        self.draw_admitted().is_some_and(|cells| self.margin(&cells, &[]) != f64::INFINITY)
    }

    /// An input that favours ends, zeros and round numbers. `requires` may reject it.
    pub fn draw(&mut self) -> Point {
        let mut cells = Point::new();
        self.session.space().sample(&mut self.session.rng, &mut cells);
        cells.truncate(self.judge.input_count);
        cells
    }

    pub fn draw_admitted(&mut self) -> Option<Point> {
        (0..TRIES_TO_DRAW).find_map(|_| {
            let cells = self.draw();
            if self.admission(&cells).is_some() { Some(cells) } else { self.mended(&cells) }
        })
    }

    /// An admitted input near this one.
    pub fn mended(&mut self, cells: &[u64]) -> Option<Point> {
        let mut point = Point::new();
        self.judge.pose(Ask::Admission, cells, &[], &mut point);
        search::admit(&mut self.session, &mut point, &[], WORK_TO_MEND).ok()?;
        point.truncate(self.judge.input_count);
        self.admission(&point).is_some().then_some(point)
    }

    fn ask(&mut self, ask: Ask, cells: &[u64], outputs: &[u64], steps: u64) -> Option<&[u64]> {
        self.judge.pose(ask, cells, outputs, &mut self.row);
        (self.session.run_for(&self.row, steps) == Ok(Outcome::Returned)).then(|| self.session.last().words())
    }
}

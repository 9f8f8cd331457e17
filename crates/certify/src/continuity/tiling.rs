//! Splits the range until every cell passes, or follows splits that were stored.

use search::Meter;
use serde::{Deserialize, Serialize};

use super::examine::{Bounds, Examiner, Obstacle};
use super::graph::inputs_in;
use super::unfold::Plan;
use super::{Continuity, Measure, Step};
use crate::region::Region;

/// A cell that has passed is still split this many times, if it is cheap, for a closer bound on its slopes.
const SHARPENING_SPLITS: u32 = 4;
const CHEAP_CELL: u64 = 400;
/// After so many places that cannot be proved, the rest of the range is left alone.
const MOST_SETBACKS: usize = 24;
/// A node of a graph costs about this much of the meter's work.
const WORK_OF_A_NODE: u64 = 1_000;
/// How many nodes count as one run, for a budget in runs.
const NODES_OF_A_RUN: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tile {
    /// It passes as it is.
    Whole,
    /// Two parts follow, which meet at the value with these bits.
    Split { input: usize, at: u64 },
    /// It is one step wide, and its two faces agree. They follow.
    Faces { input: usize },
}

pub struct Tiler<'a> {
    examiner: Examiner<'a>,
    meter: &'a mut Meter,
    found: &'a mut Continuity,
    bounds: &'a mut Bounds,
    setbacks: usize,
}

/// The bounds of a cell, and what they cost.
type Passed = (Bounds, u64);

struct Cell {
    region: Region,
    /// How often each input has been split.
    splits: Vec<u32>,
    /// Present if it is known to pass.
    passed: Option<Passed>,
}

impl<'a> Tiler<'a> {
    pub fn new(
        plan: &'a Plan,
        measure: Measure,
        meter: &'a mut Meter,
        found: &'a mut Continuity,
        bounds: &'a mut Bounds,
    ) -> Tiler<'a> {
        Tiler { examiner: Examiner { plan, measure, excused: Vec::new(), work: 0 }, meter, found, bounds, setbacks: 0 }
    }

    /// It goes on past a step, which it notes. The error says why it could not get through the range.
    pub fn search(&mut self, range: &Region) -> Result<Vec<Tile>, String> {
        let mut pending = vec![Cell { region: range.clone(), splits: vec![0; range.len()], passed: None }];
        let mut tiles = Vec::new();
        let mut last_reason = None;
        while let Some(mut cell) = pending.pop() {
            if self.pay().is_err() {
                let so_far = last_reason.map_or(String::new(), |reason| format!(", and so far {reason}"));
                return Err(format!("needs a larger budget{so_far}"));
            }
            let (tile, passed) = match cell.passed.take().map_or_else(|| self.examine(&cell.region), Ok) {
                Ok((bounds, work)) => self.sharpen(&cell, &bounds, work).unwrap_or_else(|| {
                    self.accept(&bounds);
                    (Tile::Whole, [None, None])
                }),
                Err(obstacle) => {
                    let tile = self.overcome(&cell, &obstacle)?;
                    last_reason = Some(obstacle.reason);
                    (tile, [None, None])
                }
            };
            tiles.push(tile);
            if let (Tile::Split { input, .. } | Tile::Faces { input }, Some(parts)) =
                (tile, self.parts(&cell.region, tile))
            {
                cell.splits[input] += 1;
                let parts = parts.into_iter().zip(passed).rev();
                pending.extend(parts.map(|(region, passed)| Cell { region, splits: cell.splits.clone(), passed }));
            }
        }
        Ok(tiles)
    }

    pub fn replay(&mut self, range: &Region, tiles: &[Tile]) -> Result<Vec<Tile>, String> {
        const MISFIT: &str = "has cells that do not tile its range";
        let mut pending = vec![range.clone()];
        for &tile in tiles {
            self.pay().map_err(|_| "needs a larger budget")?;
            let region = pending.pop().ok_or(MISFIT)?;
            if tile == Tile::Whole {
                let bounds = self.examiner.cell(&region).map_err(|obstacle| obstacle.reason)?;
                self.accept(&bounds);
                continue;
            }
            let parts = self.parts(&region, tile).ok_or(MISFIT)?;
            if matches!(tile, Tile::Faces { .. }) && !self.faces_agree(&parts) {
                return Err("has neighbouring inputs whose outputs do not agree".into());
            }
            pending.extend(parts.into_iter().rev());
        }
        if pending.is_empty() { Ok(tiles.to_vec()) } else { Err(MISFIT.into()) }
    }

    fn pay(&mut self) -> Result<(), search::Spent> {
        let work = std::mem::take(&mut self.examiner.work);
        self.meter.charge(work * WORK_OF_A_NODE);
        (0..=work / NODES_OF_A_RUN).try_for_each(|_| self.meter.start_run())
    }

    fn examine(&mut self, region: &Region) -> Result<Passed, Obstacle> {
        let before = self.examiner.work;
        self.examiner.cell(region).map(|bounds| (bounds, self.examiner.work - before))
    }

    fn accept(&mut self, bounds: &Bounds) {
        self.bounds.include(bounds);
        self.found.cells += 1;
    }

    fn faces_agree(&mut self, faces: &[Region; 2]) -> bool {
        self.examiner.across(faces).map(|bounds| self.bounds.include(&bounds)).is_some()
    }

    /// Two halves that pass too, if they may give better slopes or settle a check.
    fn sharpen(&mut self, cell: &Cell, bounds: &Bounds, work: u64) -> Option<(Tile, [Option<Passed>; 2])> {
        let is_worthwhile = bounds.is_loose && cell.splits.iter().sum::<u32>() < SHARPENING_SPLITS && work < CHEAP_CELL;
        let tile = self.split(cell, u64::MAX).filter(|_| is_worthwhile)?;
        let [lower, upper] = self.parts(&cell.region, tile)?;
        Some((tile, [Some(self.examine(&lower).ok()?), Some(self.examine(&upper).ok()?)]))
    }

    /// What to do with a cell that has not passed.
    fn overcome(&mut self, cell: &Cell, obstacle: &Obstacle) -> Result<Tile, String> {
        if obstacle.inputs == 0 {
            return Err(obstacle.reason.clone());
        }
        let region = &cell.region;
        let mut failing = None;
        for inputs in [obstacle.inputs, !obstacle.inputs] {
            let wide = self.split(cell, inputs);
            for input in inputs_in(inputs).take_while(|&input| input < region.len()) {
                let tile = Tile::Faces { input };
                match self.parts(region, tile) {
                    Some(faces) if self.faces_agree(&faces) => return Ok(tile),
                    Some(faces) => failing = failing.or(Some((tile, faces))),
                    None => {}
                }
            }
            if let Some(tile) = wide {
                return Ok(tile);
            }
        }
        let (Some((tile, faces)), Some(at)) = (failing, obstacle.decision) else { return Err(obstacle.reason.clone()) };
        let reason = self.found.doubt.get_or_insert_with(|| Obstacle::STEP.into()).clone();
        if self.found.steps.iter().all(|step| step.at != at) {
            self.found.steps.push(Step { at, inputs: faces.each_ref().map(Region::centre) });
            self.examiner.excused.push(at);
        }
        self.setbacks += 1;
        if self.setbacks > MOST_SETBACKS || self.examiner.measure == Measure::Steps { Err(reason) } else { Ok(tile) }
    }

    /// Halves the one of these inputs that has been split least.
    fn split(&self, cell: &Cell, inputs: u64) -> Option<Tile> {
        let tile = |input: usize| {
            let span = cell.region.get(input).filter(|span| span.count() > 1)?;
            let shares_border = self.examiner.measure.runs_along(span);
            let tile = Tile::Split { input, at: span.bits(span.cut().max(span.low + i128::from(shares_border))) };
            self.parts(&cell.region, tile).map(|_| (cell.splits[input], tile))
        };
        inputs_in(inputs).filter_map(tile).min_by_key(|&(splits, _)| splits).map(|(_, tile)| tile)
    }

    /// `None` unless they are smaller than the region, and leave no two neighbours apart but the faces'.
    fn parts(&self, region: &Region, tile: Tile) -> Option<[Region; 2]> {
        let (Tile::Split { input, .. } | Tile::Faces { input }) = tile else { return None };
        let span = region.get(input)?;
        let shares_border = self.examiner.measure.runs_along(span);
        let Tile::Split { at, .. } = tile else {
            return (shares_border && span.count() == 2).then(|| region.split(input, span.low));
        };
        let rank = span.rank(at);
        let is_inside = span.bits(rank) == at && (span.low + i128::from(shares_border)..span.high).contains(&rank);
        let mut parts = is_inside.then(|| region.split(input, rank))?;
        parts[1].0[input].low -= i128::from(shares_border);
        Some(parts)
    }
}

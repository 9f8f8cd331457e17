//! Jumps of a black box, which shows no paths: they are found and judged by the outputs alone, in few executions.

mod narrow;
#[cfg(test)]
mod tests;
mod verdict;

use boundary::{Outputs, rounding};
use ir::FaultKind;
use rustc_hash::FxHashMap;
use search::{Domain, Ordinal, Point, Spent};
use subject::{Leaf, Subject};

use crate::{Jump, NotNeighbours, Seams};

/// The words of an execution on these cells. None if `requires` does not admit them, or the execution fails.
pub type Run<'a> = dyn FnMut(&[u64]) -> Result<Option<Vec<u64>>, Spent> + 'a;

/// With no decisions to name, one surface in many inputs can pass for any number of jumps.
const MOST_JUMPS: usize = 5;

/// Looks for a jump between the inputs of each pair in turn, until the runs are spent.
pub fn find_between(subject: &Subject, pairs: &[[Point; 2]], run: &mut Run) -> Seams {
    let mut seams = Seams::default();
    if let Some(mut opaque) = Opaque::new(subject, run) {
        let _ = pairs.iter().try_for_each(|pair| opaque.examine(pair, &mut seams));
    }
    seams.jumps.sort_by(|a, b| b.relative_size.total_cmp(&a.relative_size));
    seams
}

/// Judges one pair of inputs, as `find_between` would.
pub fn judge_neighbours(subject: &Subject, a: &Point, b: &Point, run: &mut Run) -> Result<Option<Jump>, NotNeighbours> {
    let Some(mut opaque) = Opaque::new(subject, run) else { return Ok(None) };
    let [cell] = opaque.differing(a, b)[..] else { return Err(NotNeighbours) };
    if (opaque.ordinal(a, cell) - opaque.ordinal(b, cell)).abs() != 1 {
        return Err(NotNeighbours);
    }
    Ok(opaque.judge([a.clone(), b.clone()], cell).unwrap_or(None))
}

struct Opaque<'a, 'r> {
    subject: &'a Subject,
    domains: Vec<Domain>,
    outputs: Outputs,
    run: &'a mut Run<'r>,
    known: FxHashMap<Point, Option<Vec<u64>>>,
}

impl<'a, 'r> Opaque<'a, 'r> {
    /// None if there is nothing to examine.
    fn new(subject: &'a Subject, run: &'a mut Run<'r>) -> Option<Self> {
        let (domains, outputs) = (subject.cells.iter().map(Domain::new).collect(), Outputs::new(subject));
        let is_waived = subject.continuity.waived || subject.allowed.contains(&FaultKind::Jump);
        (!is_waived && !outputs.leaves.is_empty()).then(|| Opaque {
            subject,
            domains,
            outputs,
            run,
            known: FxHashMap::default(),
        })
    }

    fn examine(&mut self, [a, b]: &[Point; 2], seams: &mut Seams) -> Result<(), Spent> {
        let straddles = |jump: &Jump| {
            let is_below = |point: &Point| self.ordinal(point, jump.cell) <= self.ordinal(&jump.inputs[0], jump.cell);
            is_below(a) != is_below(b)
        };
        if seams.jumps.len() >= MOST_JUMPS || seams.jumps.iter().any(straddles) {
            return Ok(());
        }
        let mut b = b.clone();
        for cell in self.differing(a, &b) {
            let domain = &self.domains[cell];
            if !domain.is_numeric() || !self.outputs.vary_along(domain.scalar) {
                b[cell] = a[cell];
            }
        }
        if *a == b {
            return Ok(());
        }
        let quarters = self.quarters(a, &b);
        let Some(output) = self.oddest_output(&quarters)? else { return Ok(()) };
        let Some(step) = self.step_among(&quarters, &output)? else { return Ok(()) };
        seams.boundaries += 1;
        if let Some(jump) = self.judge(step.sides, step.cell)? {
            let is_twin = |it: &Jump| it.output == jump.output && (it.size / jump.size - 1.0).abs() < 0.01;
            if !seams.jumps.iter().any(is_twin) {
                seams.jumps.push(jump);
            }
        }
        Ok(())
    }

    fn words(&mut self, point: &Point) -> Result<Option<&Vec<u64>>, Spent> {
        if !self.known.contains_key(point) {
            self.known.insert(point.clone(), (self.run)(point)?);
        }
        Ok(self.known[point].as_ref())
    }

    /// An output, if it is finite.
    fn value(&mut self, point: &Point, output: &Leaf) -> Result<Option<f64>, Spent> {
        Ok(self.words(point)?.map(|words| output.scalar.number(words[output.index])).filter(|value| value.is_finite()))
    }

    fn ordinal(&self, point: &Point, cell: usize) -> Ordinal {
        self.domains[cell].ordinal(point[cell])
    }

    fn with(&self, point: &Point, cell: usize, ordinal: Ordinal) -> Point {
        let mut point = point.clone();
        point[cell] = self.domains[cell].bits(ordinal);
        point
    }

    fn differing(&self, a: &Point, b: &Point) -> Vec<usize> {
        (0..a.len()).filter(|&cell| self.ordinal(a, cell) != self.ordinal(b, cell)).collect()
    }
}

/// A change of no more than this, in an output of this magnitude, is no jump.
fn noise(output: &Leaf, magnitude: f64) -> f64 {
    if output.scalar.is_float() { rounding(output.scalar, output.scalar, magnitude) } else { 1.0 }
}

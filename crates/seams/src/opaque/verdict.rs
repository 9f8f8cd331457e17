//! The rules of `judge` that need no paths, each with as few executions as will do.

use boundary::{CONTRAST, rounding, window};
use search::{Ordinal, Point, Spent};
use subject::Leaf;

use super::Opaque;
use super::narrow::{Bracket, Mark};
use crate::Jump;

const MOST_GAPS: usize = 3;
const MOST_OTHER_CELLS: usize = 8;
const NEAREST_STEPS: Ordinal = 2;
/// Each rung of a ladder is this much nearer than the last. It is no power of two, as the period of rounding is.
const RUNG: f64 = 7.3;
const MOST_RUNGS: usize = 24;
/// So many straight rungs in a row show that the output is smooth from there on.
const STRAIGHT_RUNGS: usize = 3;

/// One side of a gap. Steps count away from it.
#[derive(Clone)]
struct Side<'a> {
    point: Point,
    cell: usize,
    outward: Ordinal,
    output: &'a Leaf,
    /// A change of this size nearby explains the gap.
    noise_limit: f64,
}

impl Opaque<'_, '_> {
    /// The jump between two neighbours in a cell, if it is one.
    pub(super) fn judge(&mut self, mut inputs: [Point; 2], cell: usize) -> Result<Option<Jump>, Spent> {
        inputs.sort_by_key(|point| self.ordinal(point, cell));
        let (Some(lower), Some(higher)) = (self.words(&inputs[0])?.cloned(), self.words(&inputs[1])?.cloned()) else {
            return Ok(None);
        };
        let axis = self.domains[cell].scalar;
        for gap in self.outputs.gaps(self.subject, axis, &inputs[0], [&lower, &higher]).into_iter().take(MOST_GAPS) {
            let (output, mut magnitude) = (self.outputs.leaves[gap.output].clone(), gap.magnitude);
            if output.scalar.is_float() {
                let noise_limit = gap.size / CONTRAST;
                let side = |(point, outward): (&Point, _)| Side {
                    point: point.clone(),
                    cell,
                    outward,
                    output: &output,
                    noise_limit,
                };
                let sides = [(&inputs[0], -1), (&inputs[1], 1)].map(side);
                if self.is_steep(&sides[0])? || self.is_steep(&sides[1])? {
                    continue;
                }
                for side in &sides {
                    magnitude = magnitude.max(self.outward(side, self.rung(side, 0))?.map_or(0.0, f64::abs));
                }
                if gap.size <= rounding(output.scalar, axis, magnitude)
                    || self.is_steep_across(&sides)?
                    || self.is_rough(&sides)?
                {
                    continue;
                }
            }
            let (at, words, relative_size) = (self.subject.at, [lower, higher], gap.size / magnitude);
            return Ok(Some(Jump { at, cell, inputs, words, output, size: gap.size, relative_size }));
        }
        Ok(None)
    }

    /// Whether one of the next steps is large too, as at a pole or a cusp, or if the output is random.
    fn is_steep(&mut self, side: &Side) -> Result<bool, Spent> {
        for steps in 1..=NEAREST_STEPS {
            if let (Some(a), Some(b)) = (self.outward(side, steps - 1)?, self.outward(side, steps)?)
                && (a - b).abs() >= side.noise_limit
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether one step of another input leads to a value that is like neither side's.
    fn is_steep_across(&mut self, sides: &[Side; 2]) -> Result<bool, Spent> {
        let shores = [self.outward(&sides[0], 0)?, self.outward(&sides[1], 0)?];
        let is_other = |&cell: &usize| cell != sides[0].cell && self.domains[cell].scalar.is_float();
        let mut others: Vec<usize> = (0..sides[0].point.len()).filter(is_other).collect();
        others.sort_by_key(|other| other.abs_diff(sides[0].cell));
        for cell in others.into_iter().take(MOST_OTHER_CELLS) {
            if let Some(value) = self.outward(&Side { cell, ..sides[0].clone() }, 1)?
                && shores.iter().flatten().all(|shore| (value - shore).abs() >= sides[0].noise_limit)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether two more large steps lie nearby, as on the stairs that rounding makes. One is let off, for the far side
    /// of a narrow window.
    fn is_rough(&mut self, sides: &[Side; 2]) -> Result<bool, Spent> {
        let mut found = 0;
        for mut side in sides.clone() {
            while let Some(beyond) = self.nearby_step(&side)? {
                (found, side.point) = (found + 1, beyond);
                if found == 2 {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// The far side of a large step in the surroundings. Going down a ladder of distances finds the least at which the
    /// output is not straight, where a step stands out best from the curve. If it is never straight, that is the side.
    fn nearby_step(&mut self, side: &Side) -> Result<Option<Point>, Spent> {
        let Some(own) = self.outward(side, 0)? else { return Ok(None) };
        let (mut last, mut crooked, mut straight) = (None, None, 0);
        for rung in 0..MOST_RUNGS {
            let steps = self.rung(side, rung);
            if steps == 0 || straight == STRAIGHT_RUNGS {
                break;
            }
            let Some(value) = self.outward(side, steps)? else { continue };
            let here = self.ordinal(&side.point, side.cell);
            let distance = self.domains[side.cell].difference(here, here + side.outward * steps);
            let mark = Mark { point: self.with(&side.point, side.cell, here + side.outward * steps), value };
            let Some((far, far_distance)) = last.replace((mark, distance)) else { continue };
            let ratio = far_distance / distance;
            let explained = (value - own) * ratio;
            if (far.value - own - explained).abs() < ratio * side.noise_limit / 2.0 {
                straight += 1;
            } else {
                let near = Mark { point: side.point.clone(), value: own };
                (crooked, straight) = (Some(Bracket { ends: [near, far], explained }), 0);
            }
        }
        let Some(bracket) = crooked else { return Ok(None) };
        if straight == 0 {
            return Ok(Some(side.point.clone()));
        }
        let step = self.narrow(bracket, side.output, Some(side.noise_limit / 2.0))?;
        Ok(step.filter(|step| step.size >= side.noise_limit).map(|step| step.sides[1].clone()))
    }

    /// How many steps away a rung is. The first is at the edge of the surroundings, or of the range.
    fn rung(&self, side: &Side, rung: usize) -> Ordinal {
        let (domain, here) = (&self.domains[side.cell], self.ordinal(&side.point, side.cell));
        let edge = domain.moved(here, side.outward as f64 * window(domain, here));
        (domain.between(here, edge, RUNG.powi(-(rung as i32))) - here).abs()
    }

    /// The output so many steps away, if that is in range.
    fn outward(&mut self, side: &Side, steps: Ordinal) -> Result<Option<f64>, Spent> {
        let ordinal = self.ordinal(&side.point, side.cell) + side.outward * steps;
        if !self.domains[side.cell].contains(ordinal) {
            return Ok(None);
        }
        self.value(&self.with(&side.point, side.cell, ordinal), side.output)
    }
}

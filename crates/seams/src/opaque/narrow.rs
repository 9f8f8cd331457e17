//! Closes in on a step, by following the part of an interval whose change the slope beside it does not explain.

use search::{Domain, Ordinal, Point, Spent};
use subject::Leaf;

use super::{Opaque, noise};

/// Even cuts would keep in step with a staircase, whose period is a power of two.
const QUARTERS: [f64; 3] = [0.23, 0.51, 0.74];
/// What is unexplained stays as it is at a step, and shrinks with the interval on a slope, however steep.
const FADED: f64 = 32.0;
/// An end that has stayed for so many turns may be the threshold itself.
const STAYS: u32 = 5;
/// By value it could take a thousand turns to close in on a tiny number.
const TURNS_BY_VALUE: u32 = 48;

/// Two inputs that are neighbours in one cell.
pub struct Step {
    pub sides: [Point; 2],
    pub cell: usize,
    pub size: f64,
}

#[derive(Clone)]
pub struct Mark {
    pub point: Point,
    pub value: f64,
}

/// The ends of an interval, and what is known of the output beside it.
pub struct Bracket {
    pub ends: [Mark; 2],
    /// The change that the slope would make from one end to the other.
    pub explained: f64,
}

impl Bracket {
    fn unexplained(&self) -> f64 {
        (self.ends[1].value - self.ends[0].value - self.explained).abs()
    }
}

impl Opaque<'_, '_> {
    /// Two inputs, and up to three between them.
    pub(super) fn quarters(&self, a: &Point, b: &Point) -> Vec<Point> {
        let mut points = vec![a.clone()];
        points.extend(QUARTERS.map(|fraction| self.between(a, b, fraction)));
        points.push(b.clone());
        points.dedup_by(|a, b| self.differing(a, b).is_empty());
        points
    }

    /// The output in which one quarter stands out most from the others.
    pub(super) fn oddest_output(&mut self, quarters: &[Point]) -> Result<Option<Leaf>, Spent> {
        let (mut oddest, mut most) = (None, 0.0);
        for output in self.outputs.leaves.clone() {
            let Some(Bracket { ends: [a, b], explained }) = self.oddest_part(quarters, &output)? else { continue };
            let unexplained = (b.value - a.value - explained).abs();
            let share = unexplained / (unexplained + explained.abs());
            if unexplained > noise(&output, a.value.abs().max(b.value.abs())) && share > most {
                (oddest, most) = (Some(output), share);
            }
        }
        Ok(oddest)
    }

    /// A step in the quarter that stands out. Gives up once the unexplained change has faded.
    pub(super) fn step_among(&mut self, quarters: &[Point], output: &Leaf) -> Result<Option<Step>, Spent> {
        self.oddest_part(quarters, output)?.map_or(Ok(None), |bracket| self.narrow(bracket, output, None))
    }

    /// With `least`, gives up only below that, and keeps to the bracket's slope, since stairs would pass for another.
    pub(super) fn narrow(
        &mut self,
        mut bracket: Bracket,
        output: &Leaf,
        least: Option<f64>,
    ) -> Result<Option<Step>, Spent> {
        let (mut turn, mut largest, mut stays) = (0, 0.0f64, [0; 2]);
        loop {
            let ([a, b], unexplained) = (&bracket.ends, bracket.unexplained());
            let (cells, size) = (self.differing(&a.point, &b.point), (b.value - a.value).abs());
            let apart = |cell: usize| self.ordinal(&b.point, cell) - self.ordinal(&a.point, cell);
            let is_tight = cells.iter().all(|&cell| apart(cell).abs() == 1);
            match cells[..] {
                [] => return Ok(None),
                [cell] if is_tight => return Ok(Some(Step { sides: bracket.ends.map(|end| end.point), cell, size })),
                _ => {}
            }
            largest = largest.max(unexplained);
            if unexplained <= least.unwrap_or((largest / FADED).max(noise(output, a.value.abs()))) {
                return Ok(None);
            }
            let is_plain = turn >= STAYS && size > FADED * bracket.explained.abs();
            let (cut, fraction) = match cells[..] {
                [cell] => {
                    let ends = [a, b].map(|end| self.ordinal(&end.point, cell));
                    let cut = cut(&self.domains[cell], ends, turn, stays);
                    let cut = self.with(&a.point, cell, cut);
                    let fraction = self.fraction(&a.point, &cut, &b.point);
                    (cut, fraction)
                }
                // The step now outweighs every slope, so the cells can cross it one after another.
                _ if is_plain || is_tight || turn >= TURNS_BY_VALUE => {
                    let mut cut = a.point.clone();
                    cells[..cells.len() / 2].iter().for_each(|&cell| cut[cell] = b.point[cell]);
                    (bracket.explained, stays) = (0.0, [0; 2]);
                    (cut, 0.0)
                }
                _ => (self.between(&a.point, &b.point, 0.5), 0.5),
            };
            let Some(value) = self.value(&cut, output)? else { return Ok(None) };
            let stayed;
            (bracket, stayed) = halve(bracket, Mark { point: cut, value }, fraction, least.is_none());
            (stays[stayed], stays[1 - stayed], turn) = (stays[stayed] + 1, 0, turn + 1);
        }
    }

    /// The part whose change is furthest from what the typical slope would make.
    fn oddest_part(&mut self, points: &[Point], output: &Leaf) -> Result<Option<Bracket>, Spent> {
        let mut marks = Vec::new();
        for point in points {
            marks.extend(self.value(point, output)?.map(|value| Mark { point: point.clone(), value }));
        }
        let place = |mark: &Mark| self.fraction(&points[0], &mark.point, &points[points.len() - 1]);
        let width = |pair: &[Mark]| place(&pair[1]) - place(&pair[0]);
        let mut slopes: Vec<f64> = marks.windows(2).map(|pair| (pair[1].value - pair[0].value) / width(pair)).collect();
        slopes.sort_by(f64::total_cmp);
        let typical = match slopes[..] {
            [_, a, b, _] => a.midpoint(b),
            [_, middle, _] => middle,
            _ => 0.0,
        };
        let typical = if typical.is_finite() { typical } else { 0.0 };
        let part =
            |pair: &[Mark]| Bracket { ends: [pair[0].clone(), pair[1].clone()], explained: typical * width(pair) };
        Ok(marks.windows(2).map(part).max_by(|a, b| a.unexplained().total_cmp(&b.unexplained())))
    }

    fn between(&self, a: &Point, b: &Point, fraction: f64) -> Point {
        let mut point = a.clone();
        for cell in self.differing(a, b) {
            let domain = &self.domains[cell];
            point[cell] = domain.bits(domain.between(self.ordinal(a, cell), self.ordinal(b, cell), fraction));
        }
        point
    }

    /// How far `point` is on the way from `a` to `b`, in the cell that has most steps to go.
    fn fraction(&self, a: &Point, point: &Point, b: &Point) -> f64 {
        let steps = |&cell: &usize| (self.ordinal(a, cell) - self.ordinal(b, cell)).abs();
        let Some(cell) = (0..a.len()).max_by_key(steps) else { return 0.0 };
        let to = |other: &Point| self.domains[cell].difference(self.ordinal(a, cell), self.ordinal(other, cell));
        to(point) / to(b)
    }
}

/// The part with more that is unexplained, and which of the old ends it has. The other part may tell the slope.
fn halve(Bracket { ends: [a, b], explained }: Bracket, cut: Mark, fraction: f64, learns: bool) -> (Bracket, usize) {
    let shares = [fraction, 1.0 - fraction];
    let changes = [cut.value - a.value, b.value - cut.value];
    let [first, second] = [0, 1].map(|part| (changes[part] - explained * shares[part]).abs());
    let (kept, other) = if first >= second { (0, 1) } else { (1, 0) };
    // The change in a sliver is mostly rounding.
    let whole = if learns && shares[other] > 0.05 { changes[other] / shares[other] } else { explained };
    (Bracket { ends: if kept == 0 { [a, cut] } else { [cut, b] }, explained: whole * shares[kept] }, kept)
}

/// Where to cut between two values that are no neighbours. Thresholds tend to be short decimals, and trying those first
/// saves most of the fifty halvings of a double.
fn cut(domain: &Domain, [from, to]: [Ordinal; 2], turn: u32, stays: [u32; 2]) -> Ordinal {
    let (low, high) = (from.min(to), from.max(to));
    let wanted = match stays {
        [STAYS, _] => from,
        [_, STAYS] => to,
        _ if turn >= TURNS_BY_VALUE => low.midpoint(high),
        _ => {
            let [least, middle, most] = [0.15, 0.5, 0.85].map(|share| domain.value(domain.between(low, high, share)));
            let rounded = (0..17).filter_map(|digits| format!("{middle:.digits$e}").parse().ok());
            let short = [0.0].into_iter().chain(rounded).find(|short| (least..=most).contains(short));
            domain.round(short.unwrap_or(middle))
        }
    };
    wanted.clamp(low + 1, high - 1)
}

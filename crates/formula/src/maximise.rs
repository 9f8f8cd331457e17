//! A search for the greatest value in the unit cube: even samples, then the simplex method from the best of them
//! (Nelder and Mead, 1965). It draws no random numbers.

use smallvec::{SmallVec, smallvec};

type Point = SmallVec<[f64; 4]>;

const SAMPLES_PER_DIMENSION: usize = 16;
const ROUNDS_PER_DIMENSION: usize = 40;
const RESOLUTION: f64 = 1e-8;

/// `function` gives a value, and whether to stop. NaN is the least of values, and comes back as minus infinity.
pub fn maximise(dimensions: usize, function: &mut dyn FnMut(&[f64]) -> (f64, bool)) -> (f64, Point) {
    let mut search = Search { function, best: (f64::NEG_INFINITY, smallvec![0.5; dimensions]), is_over: false };
    for fraction in [0.5, 0.0, 1.0].into_iter().take(1 + 2 * dimensions) {
        search.visit(smallvec![fraction; dimensions]);
    }
    // The powers of this root make strides that fill the cube evenly (Roberts, 2018).
    let root = (0..12).fold(1.5, |x: f64, _| {
        let power = (0..dimensions).fold(1.0, |power, _| power * x);
        x - (power * x - x - 1.0) / ((dimensions + 1) as f64 * power - 1.0)
    });
    let strides: Point = std::iter::successors(Some(1.0 / root), |it| Some(it / root)).take(dimensions).collect();
    for k in 1..=SAMPLES_PER_DIMENSION * dimensions {
        search.visit(strides.iter().map(|stride| (0.5 + stride * k as f64).fract()).collect());
    }
    if dimensions > 0 {
        search.climb(if dimensions == 1 { 0.04 } else { 0.15 });
    }
    search.best
}

struct Search<'a> {
    function: &'a mut dyn FnMut(&[f64]) -> (f64, bool),
    best: (f64, Point),
    is_over: bool,
}

impl Search<'_> {
    /// The cube's faces are mirrors, so a simplex does not flatten against them.
    fn visit(&mut self, point: Point) -> (f64, Point) {
        if self.is_over {
            return (f64::NEG_INFINITY, point);
        }
        let folded: Point = point.iter().map(|x| 1.0 - (x.abs() % 2.0 - 1.0).abs()).collect();
        let value;
        (value, self.is_over) = (self.function)(&folded);
        if value > self.best.0 {
            self.best = (value, folded);
        }
        (value.max(f64::NEG_INFINITY), point)
    }

    fn climb(&mut self, size: f64) {
        let last = self.best.1.len();
        let mut simplex = vec![self.best.clone()];
        for k in 0..last {
            let mut point = simplex[0].1.clone();
            point[k] += size;
            simplex.push(self.visit(point));
        }
        let towards = |from: &Point, to: &Point, share: f64| -> Point {
            from.iter().zip(to).map(|(from, to)| from + (to - from) * share).collect()
        };
        for _ in 0..ROUNDS_PER_DIMENSION * last {
            simplex.sort_by(|a, b| b.0.total_cmp(&a.0));
            let (best, worst) = (simplex[0].clone(), simplex[last].clone());
            if self.is_over || best.1.iter().zip(&worst.1).all(|(a, b)| (a - b).abs() < RESOLUTION) {
                return;
            }
            let centre: Point =
                (0..last).map(|k| simplex[..last].iter().map(|it| it.1[k]).sum::<f64>() / last as f64).collect();
            let mut next = self.visit(towards(&centre, &worst.1, -1.0));
            if next.0 > best.0 {
                next = std::cmp::max_by(self.visit(towards(&centre, &worst.1, -2.0)), next, |a, b| a.0.total_cmp(&b.0));
            } else if next.0 <= simplex[last - 1].0 {
                next = self.visit(towards(&centre, &worst.1, if next.0 > worst.0 { -0.5 } else { 0.5 }));
            }
            if next.0 > worst.0 {
                simplex[last] = next;
            } else {
                for vertex in &mut simplex[1..] {
                    *vertex = self.visit(towards(&best.1, &vertex.1, 0.5));
                }
            }
        }
    }
}

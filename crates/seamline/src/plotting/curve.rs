//! Samples one line, and cuts it wherever drawing it would hide a jump.

use std::collections::BTreeSet;

use report::{Curve, Piece, SampleEnding};
use search::{Ordinal, Spent};

use super::Witness;
use super::line::{Line, Sample};
use super::sampler::{Sampler, label};
use super::window::Window;

/// The share of a plot's height from which a step can be seen.
const VISIBLE: f64 = 0.003;
/// A rise of this share between two samples may hide a jump that no decision accounts for.
const STEEP: f64 = 0.2;
/// With more seams than this, each is located only to a fraction of a pixel.
const MOST_EXACT_SEAMS: usize = 32;

pub fn draw(
    sampler: &mut Sampler,
    line: &Line,
    window: Window,
    count: usize,
    witnesses: &[Witness],
) -> Result<Curve, Spent> {
    let domain = sampler.domain(&line.input);
    let mut slice = sampler.slice(&line.point, &[&line.input], witnesses)?;
    slice.witnesses.retain(|witness| window.contains(witness.at[0]));
    // Every known jump is tried here too: on another slice it may well be in the same place.
    let (mut known, mut jumps) = (BTreeSet::new(), BTreeSet::new());
    for witness in witnesses {
        let step = witness.jump.as_ref().filter(|step| step.cell == line.input.index);
        let ordinal = domain.ordinal(witness.point[line.input.index]);
        let neighbor = step.map(|step| domain.ordinal(step.neighbor));
        known.extend(neighbor.into_iter().chain([ordinal]).filter(|&it| window.contains(domain.value(it))));
        if slice.witnesses.iter().any(|it| it.input == *witness.input) {
            jumps.extend(neighbor.filter(|other| other.abs_diff(ordinal) == 1).map(|other| other.min(ordinal)));
        }
    }
    let even = window.ordinals(&domain, count);
    let mut all: BTreeSet<Ordinal> = even.iter().copied().collect();
    all.extend(known.iter().filter(|&&ordinal| domain.contains(ordinal)));
    let samples = all.into_iter().map(|ordinal| line.sample(sampler, ordinal)).collect::<Result<Vec<_>, _>>()?;
    let values = |is_known| samples.iter().filter(move |it| known.contains(&it.ordinal) == is_known).map(|it| it.value);
    let heights = Window::of_values(values.clone()(false), values(true));

    let is_crowded = samples.windows(2).filter(|pair| is_seam(&pair[0], &pair[1])).count() > MOST_EXACT_SEAMS;
    let (rounds, depth) = if is_crowded { (8, 1) } else { (128, 3) };
    let mut pen = Pen { line, heights, rounds, jumps, strokes: vec![samples[..1].to_vec()], seams: Vec::new() };
    for pair in samples.windows(2) {
        pen.join(sampler, pair[0], pair[1], depth)?;
    }
    let exhaustive = window.is_within(&domain, count);
    Ok(Curve {
        x: window.axis(label(sampler.subject, &line.input)),
        y: heights.axis(line.output.leaf.name.clone()),
        slice,
        exhaustive,
        pieces: pen.strokes.iter().map(|stroke| piece(stroke, (!exhaustive).then_some([window, heights]))).collect(),
        seams: pen.seams,
    })
}

struct Pen<'a> {
    line: &'a Line<'a>,
    heights: Window,
    /// Of bisection.
    rounds: usize,
    /// The left side of each jump that is a finding.
    jumps: BTreeSet<Ordinal>,
    strokes: Vec<Vec<Sample>>,
    seams: Vec<f64>,
}

impl Pen<'_> {
    /// Goes on from `from`, where the pen is, to `to`.
    fn join(&mut self, sampler: &mut Sampler, from: Sample, to: Sample, depth: usize) -> Result<(), Spent> {
        let is_next = to.ordinal - from.ordinal == 1;
        if from.ordinal == to.ordinal {
            return Ok(());
        }
        if !is_seam(&from, &to) && self.rise(&from, &to) < STEEP && !(is_next && self.jumps.contains(&from.ordinal)) {
            self.put(to, false);
        } else if is_next || depth == 0 && is_seam(&from, &to) {
            // Seams that are too many to tell apart may hide a jump, so no line is drawn that would rise across them.
            self.step(from, to, is_next);
        } else {
            let [left, right] = self.narrow(sampler, from, to)?;
            if !is_seam(&from, &to) && !is_seam(&left, &right) && self.rise(&left, &right) <= VISIBLE {
                // It is only steep.
                self.put(to, false);
            } else if depth == 0 {
                self.step(from, to, false);
            } else {
                self.join(sampler, from, left, depth - 1)?;
                self.step(left, right, true);
                self.join(sampler, right, to, depth - 1)?;
            }
        }
        Ok(())
    }

    fn step(&mut self, from: Sample, to: Sample, is_located: bool) {
        let is_known = to.ordinal - from.ordinal == 1 && self.jumps.contains(&from.ordinal);
        // The edge of where a contract holds is no decision of the function's.
        let is_edge = (from.ending == SampleEnding::Broken) != (to.ending == SampleEnding::Broken);
        if is_located && is_seam(&from, &to) && (is_known || !is_edge) {
            self.seams.push(if from.x.abs() < to.x.abs() { from.x } else { to.x });
        }
        self.put(to, is_known || from.ending != to.ending || self.rise(&from, &to) > VISIBLE);
    }

    fn put(&mut self, sample: Sample, is_lifted: bool) {
        match self.strokes.last_mut() {
            Some(stroke) if !is_lifted => stroke.push(sample),
            _ => self.strokes.push(vec![sample]),
        }
    }

    /// Bisects toward a seam, and among seams or without any toward the greater change.
    fn narrow(&self, sampler: &mut Sampler, mut left: Sample, mut right: Sample) -> Result<[Sample; 2], Spent> {
        for _ in 0..self.rounds {
            if right.ordinal - left.ordinal <= 1 {
                break;
            }
            let middle = self.line.sample(sampler, left.ordinal.midpoint(right.ordinal))?;
            let draw = |a: &Sample, b: &Sample| (a.ending != b.ending, is_seam(a, b), self.rise(a, b));
            *(if draw(&left, &middle) >= draw(&middle, &right) { &mut right } else { &mut left }) = middle;
        }
        Ok([left, right])
    }

    fn rise(&self, from: &Sample, to: &Sample) -> f64 {
        if from.value.is_nan() || to.value.is_nan() { 0.0 } else { self.heights.distance(from.value, to.value) }
    }
}

fn is_seam(a: &Sample, b: &Sample) -> bool {
    a.ending != b.ending || a.path != b.path && !a.value.is_nan()
}

/// The ends stay exact, since they are the sides of jumps.
fn piece(stroke: &[Sample], rounding: Option<[Window; 2]>) -> Piece {
    let (first, last) = (stroke[0], stroke[stroke.len() - 1]);
    if first.value.is_nan() {
        return Piece { ending: first.ending, x: vec![first.x, last.x], y: Vec::new() };
    }
    let point = |sample: &Sample| match rounding {
        Some([x, y]) if ![first.ordinal, last.ordinal].contains(&sample.ordinal) => {
            (x.shortened(sample.x).clamp(first.x, last.x), y.shortened(sample.value))
        }
        _ => (sample.x, sample.value),
    };
    let mut points: Vec<(f64, f64)> = stroke.iter().map(point).collect();
    points.dedup();
    let (x, y) = points.into_iter().unzip();
    Piece { ending: first.ending, x, y }
}

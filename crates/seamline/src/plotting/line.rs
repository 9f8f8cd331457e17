//! Chooses what to plot: which output, along which input, through which point.

use report::{Function, SampleEnding};
use search::{Domain, Ordinal, Point, Spent};
use subject::Leaf;

use super::Witness;
use super::sampler::{Output, Sampler, label};
use super::window::Window;

const MOST_LINES: usize = 3;
const MOST_INPUTS: usize = 8;
const MOST_OUTPUTS: usize = 16;
/// Of each origin: findings, tests and random draws.
const MOST_POINTS: usize = 3;
const ORDINARY_SIZES: [f64; 2] = [1.0, 0.0625];
const PROBES: usize = 12;
/// A line through a finding is preferred if it shows this many values.
const FAIR_VARIETY: usize = 4;

pub struct Line<'a> {
    pub point: Point,
    pub input: Leaf,
    pub output: Output<'a>,
}

/// Where a point comes from.
#[derive(Clone, Copy)]
enum Origin {
    Report,
    Ordinary,
    Other,
}

#[derive(Clone, Copy)]
pub struct Sample {
    pub ordinal: Ordinal,
    pub x: f64,
    pub ending: SampleEnding,
    /// NaN if there is none.
    pub value: f64,
    pub path: u64,
}

impl<'a> Line<'a> {
    pub fn across_jump(sampler: &Sampler<'a>, witness: &Witness) -> Option<Line<'a>> {
        let step = witness.jump.as_ref()?;
        Some(Line {
            point: witness.point.clone(),
            input: sampler.inputs().find(|leaf| leaf.index == step.cell)?,
            output: sampler.outputs().find(|output| output.leaf.name == step.output)?,
        })
    }

    pub fn sample(&self, sampler: &mut Sampler, ordinal: Ordinal) -> Result<Sample, Spent> {
        let mut point = self.point.clone();
        sampler.space.set(&mut point, self.input.index, ordinal);
        let outcome = sampler.run(&point)?;
        let (ending, value) = sampler.read(&point, outcome, &self.output);
        let x = sampler.space.domains[self.input.index].value(ordinal);
        Ok(Sample { ordinal, x, ending, value, path: sampler.path() })
    }
}

/// Lines across jumps, then those along which an output varies most. Each has an input of its own.
pub fn choose<'a>(sampler: &mut Sampler<'a>, entry: &Function, witnesses: &[Witness]) -> Result<Vec<Line<'a>>, Spent> {
    let mut lines: Vec<Line> = witnesses.iter().filter_map(|witness| Line::across_jump(sampler, witness)).collect();
    let outputs: Vec<Output> = sampler.outputs().take(MOST_OUTPUTS).collect();
    let mut rated = Vec::new();
    for (point, origin) in points(sampler, entry, witnesses)? {
        if !sampler.admits(&point)? {
            continue;
        }
        for input in inputs_in_use(sampler, &point) {
            let Some((variety, output)) = most_varied(sampler, &point, &input, &outputs)? else { continue };
            let preference = match origin {
                Origin::Report if variety >= FAIR_VARIETY => 2,
                Origin::Ordinary if variety >= 2 => 1,
                _ => 0,
            };
            let rating = (preference, variety);
            rated.push((rating, Line { point: point.clone(), input, output }));
        }
    }
    rated.sort_by_key(|(rating, _)| std::cmp::Reverse(*rating));
    // A constant is worth a plot only where nothing else is.
    let least = if lines.is_empty() && rated.iter().all(|((_, variety), _)| *variety < 2) { 1 } else { 2 };
    lines.extend(rated.into_iter().filter(|((_, variety), _)| *variety >= least).map(|(_, line)| line));
    let mut seen = std::collections::BTreeSet::new();
    lines.retain(|line| seen.insert(line.input.index));
    lines.truncate(if least == 1 { 1 } else { MOST_LINES });
    Ok(lines)
}

/// Points to pass through.
fn points(sampler: &mut Sampler, entry: &Function, witnesses: &[Witness]) -> Result<Vec<(Point, Origin)>, Spent> {
    let subject = sampler.subject;
    let given = entry.execution.iter().filter_map(|run| subject.input_from_json(&run.input, &[]).ok());
    let found = witnesses.iter().take(MOST_POINTS).map(|witness| witness.point.clone());
    let mut points: Vec<_> = given.chain(found).map(|point| (point, Origin::Report)).collect();
    for size in ORDINARY_SIZES {
        let cells = sampler.space.domains.iter().enumerate().map(|(cell, domain)| ordinary(cell, domain, size));
        points.extend(sampler.mended(cells.collect())?.map(|point| (point, Origin::Ordinary)));
    }
    let tests = entry.cover.iter().flat_map(|cover| &cover.tests).take(MOST_POINTS);
    points.extend(
        tests.filter_map(|test| Some((subject.input_from_json(&test.input, &test.earlier).ok()?, Origin::Other))),
    );
    for _ in 0..MOST_POINTS {
        let point = sampler.random();
        points.extend(sampler.mended(point)?.map(|point| (point, Origin::Other)));
    }
    Ok(points)
}

/// A round value that is neither zero nor that of the cells next to it, either of which tends to flatten a function.
fn ordinary(cell: usize, domain: &Domain, size: f64) -> u64 {
    let wanted = [2.0, 3.0, 1.0, 4.0][cell % 4] * size;
    let is_inside = (domain.low + 1..domain.high).contains(&domain.round(wanted));
    if is_inside || !domain.is_bounded() {
        return domain.bits(domain.nearest(wanted));
    }
    domain.bits(domain.between(domain.low, domain.high, [0.75, 0.625][cell % 2]))
}

/// Of the last run. Each parameter's first number comes before any parameter's second.
fn inputs_in_use(sampler: &Sampler, point: &[u64]) -> Vec<Leaf> {
    let axes: std::collections::BTreeSet<usize> = sampler.space.axes(point, sampler.words()).into_iter().collect();
    let of_parameter = |(name, shape): &(String, subject::Shape)| {
        shape.leaves(name).into_iter().filter(|leaf| axes.contains(&leaf.index)).take(MOST_INPUTS).enumerate()
    };
    let mut inputs: Vec<(usize, Leaf)> = sampler.subject.inputs.iter().flat_map(of_parameter).collect();
    inputs.sort_by_key(|(rank, leaf)| (leaf.name.contains(['.', '[']), *rank));
    inputs.into_iter().map(|(_, leaf)| leaf).take(MOST_INPUTS).collect()
}

/// The first output that takes many values along an input, or else the most, and how many. A failure is a value.
fn most_varied<'a>(
    sampler: &mut Sampler,
    point: &[u64],
    input: &Leaf,
    outputs: &[Output<'a>],
) -> Result<Option<(usize, Output<'a>)>, Spent> {
    let domain = sampler.domain(input);
    let window = Window::focus(&domain, &[], &[]).unwrap_or_else(|| Window::whole(&domain));
    let mut values = vec![std::collections::BTreeSet::new(); outputs.len()];
    // A field that the function leaves alone varies too, and says nothing.
    let mut is_copy: Vec<bool> =
        outputs.iter().map(|output| output.leaf.name == label(sampler.subject, input)).collect();
    let mut point = point.to_vec();
    for ordinal in window.ordinals(&domain, PROBES) {
        point[input.index] = domain.bits(ordinal);
        let outcome = sampler.run(&point)?;
        for ((output, values), is_copy) in outputs.iter().zip(&mut values).zip(&mut is_copy) {
            let (ending, value) = sampler.read(&point, outcome, output);
            *is_copy &= value.is_nan() || value == domain.value(ordinal);
            values.extend((!matches!(ending, SampleEnding::Excluded | SampleEnding::Unknown)).then(|| value.to_bits()));
        }
    }
    let varieties = (0..outputs.len()).rev().filter(|&k| !is_copy[k]).map(|k| (values[k].len(), outputs[k].clone()));
    Ok(varieties.max_by_key(|(variety, _)| FAIR_VARIETY.min(*variety)))
}

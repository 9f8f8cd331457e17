//! Gathers what only the page shows. It runs after the analysis, on a fixed amount of work, and changes no result.

mod curve;
mod line;
mod map;
mod sampler;
mod window;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use report::{Curve, Function, Page};
use search::{Budget, Point, Spent};
use serde_json::Value;

use crate::job::without_panic;
use crate::proving;
use crate::target::Target;
use line::Line;
use sampler::Sampler;
use window::Window;

const MOST_MAGNIFIED: usize = 32;
const SAMPLES: usize = 161;
const MAGNIFIED_SAMPLES: usize = 49;

/// A finding's input as cells.
struct Witness<'a> {
    input: &'a Value,
    point: Point,
    jump: Option<Step<'a>>,
}

/// The other side of a jump.
struct Step<'a> {
    cell: usize,
    neighbor: u64,
    output: &'a str,
}

pub fn add_page(target: &Target, interrupt: &Arc<AtomicBool>, entry: &mut Function) {
    let budget = Budget { interrupt: interrupt.clone(), ..Budget::default() };
    let mut page = Page::default();
    // The findings stand whatever happens here, and so do the plots that were finished.
    let _ = without_panic(|| {
        if entry.prove.as_ref().is_some_and(|proof| proof.listing.is_empty()) {
            page.listing = proving::listing_alone(target, &budget).unwrap_or_default();
        }
        let subject = target.subject().ok()?;
        let mut sampler = Sampler::new(&subject, budget)?;
        plot(&mut sampler, entry, &mut page).ok()
    });
    entry.page = Some(page);
}

fn plot(sampler: &mut Sampler, entry: &Function, page: &mut Page) -> Result<(), Spent> {
    let witnesses = witnesses(sampler, entry);
    for witness in witnesses.iter().filter(|witness| witness.jump.is_some()).take(MOST_MAGNIFIED) {
        page.magnified.extend(magnify(sampler, witness)?);
    }
    let lines = line::choose(sampler, entry, &witnesses)?;
    let mut windows = Vec::new();
    for line in &lines {
        let (window, curves) = views(sampler, line, &witnesses, windows.is_empty())?;
        page.curves.extend(curves);
        windows.push(window);
    }
    if let ([across, up, ..], [x, y, ..]) = (&lines[..], &windows[..]) {
        page.map = Some(map::draw(sampler, across, &up.input, [*x, *y], &witnesses)?);
    }
    Ok(())
}

fn witnesses<'a>(sampler: &Sampler, entry: &'a Function) -> Vec<Witness<'a>> {
    let read = |finding: &'a report::Finding| {
        let cells = |input| sampler.subject.input_from_json(input, &finding.earlier).ok();
        let point = cells(&finding.input)?;
        let jump = finding.jump.as_ref().and_then(|jump| {
            let other = cells(&jump.neighbor)?;
            let cell = (0..point.len()).find(|&cell| point[cell] != other[cell])?;
            Some(Step { cell, neighbor: other[cell], output: &jump.output })
        });
        Some(Witness { input: &finding.input, point, jump })
    };
    entry.findings.iter().filter_map(read).collect()
}

/// The part of a line where things happen, and the whole of it if that is much more.
fn views(
    sampler: &mut Sampler,
    line: &Line,
    witnesses: &[Witness],
    is_main: bool,
) -> Result<(Window, Vec<Curve>), Spent> {
    let domain = sampler.domain(&line.input);
    let all = Window::whole(&domain);
    let whole = curve::draw(sampler, line, all, SAMPLES, witnesses)?;
    let found: Vec<f64> = whole.slice.witnesses.iter().map(|witness| witness.at[0]).collect();
    let Some(focus) = Window::focus(&domain, &found, &whole.seams) else { return Ok((all, vec![whole])) };
    let near = curve::draw(sampler, line, focus, SAMPLES, witnesses)?;
    if domain.is_bounded() {
        return Ok((all, vec![whole, near]));
    }
    Ok((focus, if is_main { vec![near, whole] } else { vec![near] }))
}

/// Narrows the window until the function changes no more on either side than it does at the jump.
fn magnify(sampler: &mut Sampler, witness: &Witness) -> Result<Option<Curve>, Spent> {
    const LEAST_STEPS: i128 = 12;
    let Some((line, step)) = Line::across_jump(sampler, witness).zip(witness.jump.as_ref()) else { return Ok(None) };
    let domain = sampler.domain(&line.input);
    let mut sides = [witness.point[step.cell], step.neighbor].map(|bits| domain.ordinal(bits));
    sides.sort_unstable();
    sampler.admits(&witness.point)?;
    let [left, right] = [line.sample(sampler, sides[0])?, line.sample(sampler, sides[1])?];
    let size = (right.value - left.value).abs();
    let magnitude = if left.x.abs().min(right.x.abs()) < f64::MIN_POSITIVE { domain.unit() } else { left.x.abs() };
    let mut reach = (magnitude / 4.0).min(domain.difference(domain.low, domain.high) / 8.0);
    loop {
        let least = [domain.clamp(sides[0] - LEAST_STEPS), domain.clamp(sides[1] + LEAST_STEPS)];
        let ends = [domain.moved(sides[0], -reach).min(least[0]), domain.moved(sides[1], reach).max(least[1])];
        let mut is_calm = true;
        for (end, side) in ends.into_iter().zip([left, right]) {
            let far = line.sample(sampler, end)?;
            is_calm &= far.path == side.path && (far.value - side.value).abs() <= size;
        }
        if is_calm || ends == least {
            let window = Window::linear(domain.value(ends[0]), domain.value(ends[1]));
            return curve::draw(sampler, &line, window, MAGNIFIED_SAMPLES, std::slice::from_ref(witness)).map(Some);
        }
        reach /= 4.0;
    }
}

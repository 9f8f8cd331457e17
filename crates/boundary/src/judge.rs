//! Tells a jump from a steep slope, a cusp and rounding noise, by what the output does around the boundary.

use exec::{Event, Executor, Outcome};
use ir::Type;
use search::{Domain, Ordinal, Point, Session, Spent, returns_error_code};
use subject::{Leaf, Scalar, Subject};

use crate::between::hides_a_ramp;
use crate::gap::{Gap, rounding};
use crate::jitter::measure;
use crate::shores::{Decision, Shore};
use crate::zoom::zoom;

/// A jump is this many times larger than any change that the output makes without crossing the boundary.
pub const CONTRAST: f64 = 16.0;
/// And this many times larger than what rounding every value the wrong way makes, which is itself a generous measure.
pub const ROUNDING_CONTRAST: f64 = 4.0;
/// The surroundings of an input, as a share of it.
const WINDOW: f64 = 0.01;
/// An input this much smaller than an ordinary one has the surroundings of zero.
const NEAR_ZERO: f64 = 1e-9;
const CHANGES: usize = 8;
const MOST_OTHER_CELLS: usize = 32;
const MOST_BENT_CELLS: usize = 8;

/// The relative size of the gap, if it is a jump.
pub fn judge(
    session: &mut Session,
    shores: &[Shore; 2],
    cell: usize,
    decision: Option<Decision>,
    output: &Leaf,
    gap: Gap,
) -> Result<Option<f64>, Spent> {
    if !output.scalar.is_float() {
        return Ok(Some(gap.size / gap.magnitude));
    }
    // Without a decision, the step is the arithmetic's own rounding, however large cancellation has made it.
    let Some(decision) = decision else { return Ok(None) };
    if is_placeholder(session.subject, shores, output) || is_unwritten(session, shores, output)? {
        return Ok(None);
    }
    let space = session.space();
    let domain = &space.domains[cell];
    let mut others = space.free_cells(&shores[0].point, &shores[0].words);
    others.retain(|&other| other != cell && space.domains[other].scalar.is_float());
    others.sort_by_key(|other| other.abs_diff(cell));
    others.truncate(MOST_OTHER_CELLS);
    let sides = [(&shores[0], -1), (&shores[1], 1)].map(|(shore, outward)| Side {
        shore,
        cell,
        domain,
        outward,
        output,
        noise_limit: gap.size / CONTRAST,
    });

    let mut magnitude = gap.magnitude;
    for side in &sides {
        magnitude = magnitude.max(side.largest_magnitude(session, &others)?);
    }
    if gap.size <= rounding(output.scalar, domain.scalar, magnitude) || is_erratic(session, &sides)? {
        return Ok(None);
    }
    for (side, other) in sides.iter().zip(sides.iter().rev()) {
        if side.runs_away(session, other)?
            || side.is_steep(session)?
            || side.is_unresolved(session)?
            || side.is_steep_across(session, &others)?
            || side.is_rough(session)?
        {
            return Ok(None);
        }
    }
    let jitter = [measure(session, &shores[0], decision, output)?, measure(session, &shores[1], decision, output)?];
    let mut rounded = ROUNDING_CONTRAST * (jitter[0].output + jitter[1].output);
    let (uncertainty, mut largest_bend) = (jitter[0].margin.max(jitter[1].margin), 0.0f64);
    for &cell in std::iter::once(&cell).chain(others.iter().take(MOST_BENT_CELLS)) {
        largest_bend = largest_bend.max(bend(session, &sides, cell, decision, uncertainty)?);
    }
    rounded += largest_bend;
    Ok((gap.size > rounded && !hides_a_ramp(session, shores, decision, output)?).then_some(gap.size / magnitude))
}

/// Whether one side alone returns an error code, and clears the output or leaves it as it was.
fn is_placeholder(subject: &Subject, shores: &[Shore; 2], output: &Leaf) -> bool {
    let failed: Vec<&Shore> = shores.iter().filter(|shore| returns_error_code(subject, &shore.words)).collect();
    let [shore] = failed[..] else { return false };
    let (bits, mut inputs) = (shore.words[output.index], subject.inputs.iter().flat_map(|(name, it)| it.leaves(name)));
    !subject.continuity.required
        && (bits == 0 || inputs.any(|input| input.name == output.name && shore.point[input.index] == bits))
}

/// An output parameter that one side leaves alone, as on returning an error code, has no value there to jump from.
fn is_unwritten(session: &mut Session, shores: &[Shore; 2], output: &Leaf) -> Result<bool, Spent> {
    let Some(&(cell, word)) = session.subject.output_only.iter().find(|(_, word)| *word == output.index) else {
        return Ok(false);
    };
    // In a sequence, what is left alone is what the call before wrote.
    let count_cell = session.subject.calls.as_ref().map(|calls| calls.count_cell);
    for (shore, count_cell) in
        shores.iter().filter_map(|shore| Some((shore, count_cell.filter(|&count| shore.point[count] > 1)?)))
    {
        let mut shorter = shore.point.clone();
        shorter[count_cell] -= 1;
        if session.run(&shorter)? == Outcome::Returned && session.last().words()[word] == shore.words[word] {
            return Ok(true);
        }
    }
    for shore in shores.iter().filter(|shore| shore.words[word] == shore.point[cell]) {
        let mut marked = shore.point.clone();
        marked[cell] ^= 1;
        if session.run(&marked)? == Outcome::Returned && session.last().words()[word] == marked[cell] {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Where paths are only a few steps wide, the changes on one path say little, so this looks across them. Three large ones
/// close by are a staircase of rounding. Two are let off, for the far side of a single wrong point or a narrow window.
fn is_erratic(session: &mut Session, sides: &[Side; 2]) -> Result<bool, Spent> {
    let mut large = 0;
    for side in sides {
        let close_by = if side.domain.scalar == Scalar::F32 { 1 << 10 } else { 1 << 18 };
        let changes = side.next_changes(session, close_by, Side::on_any_path)?;
        large += changes.iter().filter(|&&change| change >= side.noise_limit).count();
    }
    Ok(large > 2)
}

/// A decision on a rounded value, such as `x + 1e9 > limit`, falls a little beside where it was meant to, and at a mere
/// bend that leaves a gap. This is how far the two sides part when `cell` moves that value by a few times its rounding.
fn bend(
    session: &mut Session,
    sides: &[Side; 2],
    cell: usize,
    decision: Decision,
    uncertainty: f64,
) -> Result<f64, Spent> {
    let (space, program) = (session.space(), session.program.clone());
    let (domain, probe) = (&space.domains[cell], &program.probes[decision.probe]);
    let mut parting = 0.0;
    for side in sides {
        let Some(event) = decision.observe(session, &side.shore.point)? else { continue };
        let margin = Decision::margin(probe, event.operands);
        let epsilon = if probe.ty == Type::F32 { f32::EPSILON.into() } else { f64::EPSILON };
        let wanted = ROUNDING_CONTRAST * uncertainty.max(epsilon * probe.ty.float(event.operands[0].into()).abs());
        for outward in [-1, 1].into_iter().filter(|_| !margin.is_nan()) {
            let along = Side { cell, domain, outward, ..*side };
            let reach = along.reach(WINDOW * domain.value(along.ordinal()).abs().max(domain.unit()));
            let steps = first_failure(reach, |steps| {
                let Some(point) = along.point_at(steps) else { return Ok(false) };
                let moved = |event: Event| (Decision::margin(probe, event.operands) - margin).abs();
                Ok(decision.observe(session, &point)?.is_some_and(|event| moved(event) <= wanted))
            })?;
            // Of the two directions, the one away from the boundary keeps the path.
            if let Some(steps) = steps
                && let Some(value) = along.on_path(session, steps)?
            {
                parting += value - side.value();
                break;
            }
        }
    }
    Ok(parting.abs())
}

/// One side of the boundary. Steps count away from it.
struct Side<'a> {
    shore: &'a Shore,
    cell: usize,
    domain: &'a Domain,
    outward: Ordinal,
    output: &'a Leaf,
    /// A change of this size on one path explains the gap.
    noise_limit: f64,
}

/// A way to read the output some steps away.
type Output<S> = fn(&S, &mut Session, Ordinal) -> Result<Option<f64>, Spent>;

impl Side<'_> {
    /// The output's largest magnitude in the surroundings of each input. Against it, noise at a root is small.
    fn largest_magnitude(&self, session: &mut Session, others: &[usize]) -> Result<f64, Spent> {
        let (space, mut largest) = (session.space(), 0.0f64);
        let own = [1.0, 0.6, 0.2].map(|share| (self.cell, share));
        for (cell, share) in own.into_iter().chain(others.iter().map(|&other| (other, 1.0))) {
            let (domain, mut point) = (&space.domains[cell], self.shore.point.clone());
            let here = domain.ordinal(point[cell]);
            point[cell] = domain.bits(domain.moved(here, self.outward as f64 * share * window(domain, here)));
            largest = largest.max(self.anywhere(session, Some(point))?.map_or(0.0, f64::abs));
        }
        Ok(largest)
    }

    /// Whether the next step, on any path, goes the same way many times as far, or overflows. A power can cross all floats
    /// in a few steps, each on a path of its own.
    fn runs_away(&self, session: &mut Session, other: &Side) -> Result<bool, Spent> {
        let Some(point) = self.point_at(1) else { return Ok(false) };
        let returned = session.run(&point)? == Outcome::Returned;
        let next = self.output.scalar.number(session.last().words()[self.output.index]);
        Ok(returned && (next - self.value()) / (self.value() - other.value()) >= CONTRAST)
    }

    /// Whether one of the output's next few changes is large. Cancellation makes a staircase, so they may lie far out.
    fn is_steep(&self, session: &mut Session) -> Result<bool, Spent> {
        let reach = self.reach(self.domain.value(self.ordinal()).abs().max(self.domain.unit()));
        Ok(self.next_changes(session, reach, Side::on_path)?.iter().any(|&change| change >= self.noise_limit))
    }

    /// The sizes of the first few changes of the output within `reach` steps.
    fn next_changes(&self, session: &mut Session, reach: Ordinal, output: Output<Self>) -> Result<Vec<f64>, Spent> {
        let (mut from, mut value, mut changes) = (0, self.value(), Vec::new());
        while changes.len() < CHANGES {
            let same = |steps| Ok(output(self, session, from + steps)? == Some(value));
            let Some(steps) = first_failure(reach - from, same)? else { break };
            let Some(next) = output(self, session, from + steps)? else { break };
            changes.push((next - value).abs());
            (from, value) = (from + steps, next);
        }
        Ok(changes)
    }

    /// Whether a typical step changes the output by a good part of its usual size, as at a pole or in the tangent of a huge
    /// number. The floats are then too coarse to show the function, and one value that stands out means nothing.
    fn is_unresolved(&self, session: &mut Session) -> Result<bool, Spent> {
        let (mut near, mut far) = (Vec::new(), Vec::new());
        let stride = self.reach(window(self.domain, self.ordinal())) / CHANGES as Ordinal;
        for steps in 1..=CHANGES as Ordinal {
            near.extend(self.on_any_path(session, steps)?);
            far.extend(self.on_any_path(session, steps * stride)?.map(f64::abs));
        }
        let changes = near.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
        let usual = median(far).max(median(near.into_iter().map(f64::abs).collect()));
        Ok(stride > CHANGES as Ordinal && median(changes) > usual / (CONTRAST * CONTRAST))
    }

    /// Whether one step of another input changes the output as much: the gap is then that input's rounding.
    fn is_steep_across(&self, session: &mut Session, others: &[usize]) -> Result<bool, Spent> {
        let space = session.space();
        for (&cell, step) in others.iter().flat_map(|cell| [(cell, -1), (cell, 1)]) {
            let (domain, mut point) = (&space.domains[cell], self.shore.point.clone());
            point[cell] = domain.bits(domain.clamp(domain.ordinal(point[cell]) + step));
            let value = self.anywhere(session, Some(point))?.filter(|_| session.last().path() == self.shore.path);
            if value.is_some_and(|value| (value - self.value()).abs() >= self.noise_limit) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the path has a large step of its own nearby: a tooth of the saw that cancellation lays over a slope.
    fn is_rough(&self, session: &mut Session) -> Result<bool, Spent> {
        let reach = self.reach(window(self.domain, self.ordinal()));
        let end = first_failure(reach, |steps| Ok(self.on_path(session, steps)?.is_some()))?;
        // The path may end in a pole, whose steps say nothing about noise here.
        let mut span = end.map_or(reach, |end| end / 2);
        while span > CHANGES as Ordinal {
            let ends = [self.ordinal(), self.ordinal() + self.outward * span];
            let step = zoom(session, self.domain, ends, self.noise_limit / 2.0, &mut |session, ordinal| {
                self.on_path(session, (ordinal - self.ordinal()).abs())
            })?;
            if step.is_some_and(|(_, size)| size >= self.noise_limit) {
                return Ok(true);
            }
            span /= 7;
        }
        Ok(false)
    }

    fn ordinal(&self) -> Ordinal {
        self.domain.ordinal(self.shore.point[self.cell])
    }

    fn value(&self) -> f64 {
        self.output.scalar.number(self.shore.words[self.output.index])
    }

    /// How many steps it takes to go this far, or to the end of the range.
    fn reach(&self, distance: f64) -> Ordinal {
        (self.domain.moved(self.ordinal(), self.outward as f64 * distance) - self.ordinal()).abs()
    }

    fn point_at(&self, steps: Ordinal) -> Option<Point> {
        let (ordinal, mut point) = (self.ordinal() + self.outward * steps, self.shore.point.clone());
        point[self.cell] = self.domain.bits(ordinal);
        self.domain.contains(ordinal).then_some(point)
    }

    /// The output, if the run returns a finite one.
    fn anywhere(&self, session: &mut Session, point: Option<Point>) -> Result<Option<f64>, Spent> {
        let Some(point) = point else { return Ok(None) };
        let returned = session.run(&point)? == Outcome::Returned;
        let value = self.output.scalar.number(session.last().words()[self.output.index]);
        Ok((returned && value.is_finite()).then_some(value))
    }

    fn on_any_path(&self, session: &mut Session, steps: Ordinal) -> Result<Option<f64>, Spent> {
        self.anywhere(session, self.point_at(steps))
    }

    fn on_path(&self, session: &mut Session, steps: Ordinal) -> Result<Option<f64>, Spent> {
        Ok(self.on_any_path(session, steps)?.filter(|_| session.last().path() == self.shore.path))
    }
}

/// NaN if there are none.
fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

/// How far the surroundings of a value go.
pub fn window(domain: &Domain, ordinal: Ordinal) -> f64 {
    let magnitude = domain.value(ordinal).abs();
    WINDOW * if magnitude < NEAR_ZERO * domain.unit() { domain.unit() } else { magnitude }
}

/// The first count in `1..=limit` for which `holds` fails, on the assumption that it stays false from there on.
fn first_failure(
    limit: Ordinal,
    mut holds: impl FnMut(Ordinal) -> Result<bool, Spent>,
) -> Result<Option<Ordinal>, Spent> {
    let (mut good, mut bad) = (0, 1);
    loop {
        if good >= limit {
            return Ok(None);
        }
        if !holds(bad)? {
            break;
        }
        (good, bad) = (bad, (4 * bad).min(limit));
    }
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        *(if holds(middle)? { &mut good } else { &mut bad }) = middle;
    }
    Ok(Some(bad))
}

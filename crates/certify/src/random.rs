//! Random structural testing (Hamlet, "Continuity in software systems", 2002, section 3.2): independent runs in the
//! part of the range that no cell settles, and a bound on the probability of failure.

mod profile;
#[cfg(test)]
mod tests;

use exec::Executor;
use ir::{Exit, FaultKind, Op, Phase};
use rand::Rng as _;
use search::{Rng, Session};
use subject::{Cell, Subject, Universal};

use crate::certifier::unserved;
use crate::runs::run;
use crate::walk::{End, Walker};
use crate::{Ran, Region, Runner, Span};
use profile::Distribution;
pub use profile::Profile;

#[derive(Clone, Debug)]
pub struct Sampling {
    pub confidence: f64,
    pub profile: Option<Profile>,
}

/// What runs that all passed have shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub draws: u64,
    /// An upper bound, among the inputs that `requires` admits.
    pub failure_probability: f64,
    pub confidence: f64,
}

const MOST_DRAWS: u64 = 10_000_000;
/// Covers the rounding in the shares and in the bound.
const SLACK: f64 = 1.0 + 1e-9;

impl Default for Sampling {
    fn default() -> Sampling {
        Sampling { confidence: 0.99, profile: None }
    }
}

/// Draws until the budget ends or a run does not pass. No input of `range` outside `open` can fail.
pub(crate) fn sample(
    flat: &Universal,
    session: &mut Session,
    range: &Region,
    open: &[Region],
    sampling: &Sampling,
) -> Result<Sample, String> {
    let subject = session.subject;
    if let Some(input) = flat.inputs.iter().find(|input| input.cell.is_none()) {
        return Err(format!("random runs do not vary `{}`", input.name));
    }
    if unserved(flat).is_some() || subject.program.functions.values().any(|function| function.host.is_some()) {
        return Err("a run may leave a clause undecided".to_owned());
    }
    let shares: Vec<f64> = open.iter().map(|region| region.share_of(range)).collect();
    let open_share: f64 = shares.iter().sum();
    // Where the probability of the open part is not its share of the range, the draws come from the whole.
    let is_weighed = sampling.profile.is_none()
        && open_share.is_normal()
        && subject.cells.iter().all(|cell| cell.choices.is_empty())
        && Runner::new(flat, subject, range).is_exact
        && admits_all(flat, range);
    let (regions, shares) = if is_weighed { (open, shares) } else { (std::slice::from_ref(range), vec![1.0]) };
    let boxes: Vec<Vec<Span>> = regions.iter().map(|region| cell_spans(flat, subject, region)).collect();
    let choice = Weighted::new(shares);
    let distributions = sampling.profile.as_ref().map_or(vec![None; subject.cells.len()], |it| it.by_cell(subject));
    let (mut draws, mut point) = (0, vec![0; subject.cells.len()]);
    while draws < MOST_DRAWS {
        let spans = &boxes[choice.draw(&mut session.rng)];
        let ran = match draw(&subject.cells, spans, &distributions, &mut session.rng, &mut point) {
            Some(()) => run(session, &point),
            None => session.meter.start_run().map(|()| Ran::Rejected),
        };
        // After any other failure that is allowed, such as an overflow, the real code goes on where this run stopped.
        let is_excused =
            || session.last().stop().kind == Some(FaultKind::Panic) && subject.allowed.contains(&FaultKind::Panic);
        match ran {
            Ok(Ran::Rejected) => {}
            Ok(Ran::Passed) => draws += 1,
            Ok(Ran::Unsettled) if is_excused() => draws += 1,
            Ok(Ran::Unsettled | Ran::Failed) => return Err("a random run neither passed nor showed an error".into()),
            Err(_) => break,
        }
    }
    if draws == 0 {
        return Err("no random input that `requires` admits was drawn".into());
    }
    let failure_probability = (choice.total() * failure_bound(draws, sampling.confidence) * SLACK).min(1.0);
    Ok(Sample { draws, failure_probability, confidence: sampling.confidence })
}

/// The probability of failure at which so many passes in a row have the chance `1 - confidence`.
///
/// It holds however the budget decides when to stop. To understate a probability `p`, the first `n` draws must pass,
/// where `(1 - p)^n < 1 - confidence`, and that `n` depends on `p` alone.
fn failure_bound(draws: u64, confidence: f64) -> f64 {
    -((-confidence).ln_1p() / draws as f64).exp_m1()
}

/// Whether `requires` is shown to admit every input of a region.
pub fn admits_all(flat: &Universal, region: &Region) -> bool {
    let mut setup = flat.clone();
    for block in setup.program.functions[flat.entry].blocks.values_mut() {
        if let Some(start) = block.insts.iter().position(|inst| matches!(inst.op, Op::Phase(Phase::Subject))) {
            block.insts.truncate(start);
            block.exit = Exit::Return(Vec::new());
        }
    }
    let walk = Walker::new(&setup).walk(region);
    walk.is_complete && walk.paths.iter().all(|path| matches!(path.end, End::Returned))
}

/// What each of the subject's cells can hold, with the named inputs inside a region.
fn cell_spans(flat: &Universal, subject: &Subject, region: &Region) -> Vec<Span> {
    let narrowed = |span: Span, low: i128, high: i128| Span {
        low: low.clamp(span.low, span.high),
        high: high.clamp(span.low, span.high),
        ..span
    };
    let of_cell = |cell: &Cell| {
        let whole = Span::whole(cell.scalar);
        narrowed(whole, whole.rank(cell.low), whole.rank(cell.high))
    };
    let mut spans: Vec<Span> = subject.cells.iter().map(of_cell).collect();
    for (input, span) in flat.inputs.iter().zip(region.iter()) {
        if let Some(cell) = input.cell.and_then(|cell| spans.get_mut(cell)).filter(|cell| cell.scalar == span.scalar) {
            *cell = narrowed(*cell, span.low, span.high);
        }
    }
    spans
}

fn draw(
    cells: &[Cell],
    spans: &[Span],
    distributions: &[Option<&Distribution>],
    rng: &mut Rng,
    point: &mut [u64],
) -> Option<()> {
    for (index, (Cell { choices, .. }, span)) in cells.iter().zip(spans).enumerate() {
        point[index] = match distributions[index] {
            Some(distribution) => Some(span.bits(distribution.draw(span, rng)?))
                .filter(|bits| choices.is_empty() || choices.contains(bits))?,
            None if choices.is_empty() => span.bits(uniform(span, rng)),
            None => choices[rng.random_range(0..choices.len())],
        };
    }
    Some(())
}

/// A rank, where each float is as likely as the gap to the next is wide.
fn uniform(span: &Span, rng: &mut Rng) -> i128 {
    if !span.scalar.is_float() || span.extent() < f64::MIN_POSITIVE {
        return rng.random_range(span.low..=span.high.max(span.low));
    }
    // In halves, which cannot overflow.
    let (start, offset) = (span.value(span.low) / 2.0, span.extent() * rng.random::<f64>());
    let rank = span.nearest(2.0 * (start + offset));
    (rank - i128::from(span.value(rank) / 2.0 - start > offset)).max(span.low)
}

/// The running sums of some weights.
#[derive(Clone, Debug, PartialEq)]
struct Weighted(Vec<f64>);

impl Weighted {
    fn new(mut weights: Vec<f64>) -> Weighted {
        (1..weights.len()).for_each(|index| weights[index] += weights[index - 1]);
        Weighted(weights)
    }

    fn total(&self) -> f64 {
        self.0.last().copied().unwrap_or(0.0)
    }

    fn draw(&self, rng: &mut Rng) -> usize {
        let mark = self.total() * rng.random::<f64>();
        self.0.partition_point(|&sum| sum <= mark).min(self.0.len() - 1)
    }
}

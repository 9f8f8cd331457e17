//! One state has an inductive interval, even if its gain changes from step to step.

use domains::Interval;

/// A gain that is negative by less than this is one of zero with a rounding error, and does not flip the state.
const NEGLIGIBLE: f64 = 1e-6;

/// `x' = gain * x + drive`.
pub(crate) struct Step {
    pub gain: Interval,
    pub drive: Interval,
}

/// An interval that holds `start`, and that no step leads out of.
pub(crate) fn invariant(start: Interval, steps: &[Step], is_integer: bool) -> Option<Interval> {
    let greatest_gain = steps.iter().map(|step| step.gain.magnitude()).fold(0.0, f64::max);
    if greatest_gain >= 1.0 {
        return None;
    }
    // An integer stays put unless it is driven a whole unit.
    let unit = if is_integer { 1.0 } else { 0.0 };
    let (mut lo, mut hi) = (f64::INFINITY, f64::NEG_INFINITY);
    for Step { gain, drive } in steps {
        if gain.lo < -NEGLIGIBLE {
            let size = (drive.magnitude() / (1.0 - gain.magnitude())).max(start.magnitude());
            (lo, hi) = (lo.min(-size), hi.max(size));
        }
        for gain in [gain.lo, gain.hi] {
            (lo, hi) = (lo.min((drive.lo + unit) / (1.0 - gain)), hi.max((drive.hi - unit) / (1.0 - gain)));
        }
    }
    let (lo, hi) = (lo.min(start.lo + unit), hi.max(start.hi - unit));
    let least_gain = steps.iter().map(|step| step.gain.lo).fold(0.0, f64::min);
    let share = (1e-14 + if least_gain < -NEGLIGIBLE { 0.0 } else { -2.0 * least_gain }) / (1.0 - greatest_gain);
    let margin = lo.abs().max(hi.abs()) * share + f64::MIN_POSITIVE;
    let (lo, hi) = (lo - margin, hi + margin);
    let (lo, hi) = if is_integer { (lo.floor(), hi.ceil()) } else { (lo, hi) };
    let guess = Interval::new(lo.min(start.lo), hi.max(start.hi));

    // Only this check needs to be exact.
    let holds = |bound: &Interval| {
        bound.is_bounded()
            && steps.iter().all(|step| {
                let next = step.gain * *bound + step.drive;
                let (lo, hi) = if is_integer { (next.lo.ceil(), next.hi.floor()) } else { (next.lo, next.hi) };
                bound.lo <= lo && hi <= bound.hi
            })
    };
    [start, guess, Interval::symmetric(guess.magnitude())].into_iter().find(holds)
}

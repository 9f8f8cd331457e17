//! Finds a step in an output from its values alone.

use rand::Rng as _;
use search::{Domain, Ordinal, Session, Spent};

/// The output at an ordinal, if it has a usable one.
pub type Curve<'a> = dyn FnMut(&mut Session, Ordinal) -> Result<Option<f64>, Spent> + 'a;

/// Dividing by value for longer than this would take a thousand turns to close in on zero.
const TURNS_BY_VALUE: u32 = 12;

/// Cuts the span in four, and goes on with the part whose rise is least like the others', down to neighbours. Gives the
/// lower one and the size of the step, or none as soon as no part stands out by `least`.
pub fn zoom(
    session: &mut Session,
    domain: &Domain,
    [from, to]: [Ordinal; 2],
    least: f64,
    curve: &mut Curve,
) -> Result<Option<(Ordinal, f64)>, Spent> {
    let (mut low, mut high) = (from.min(to), from.max(to));
    let (Some(mut at_low), Some(mut at_high)) = (curve(session, low)?, curve(session, high)?) else { return Ok(None) };
    let mut turn = 0;
    while high - low > 1 {
        let mut marks = vec![(low, at_low)];
        for quarter in [0.25, 0.5, 0.75] {
            // Even cuts would keep in step with a staircase, whose period is a power of two.
            let fraction = quarter + session.rng.random_range(-0.05..0.05);
            let by_count = low + ((high - low) as f64 * fraction).round() as Ordinal;
            let cut = if turn < TURNS_BY_VALUE { domain.between(low, high, fraction) } else { by_count };
            if cut > marks[marks.len() - 1].0 && cut < high {
                let Some(value) = curve(session, cut)? else { return Ok(None) };
                marks.push((cut, value));
            }
        }
        marks.push((high, at_high));
        let (part, deviation) = oddest_part(domain, &marks);
        if marks.len() == 5 && deviation < least {
            return Ok(None);
        }
        ((low, at_low), (high, at_high)) = (marks[part], marks[part + 1]);
        turn += 1;
    }
    Ok((high > low).then_some((low, (at_high - at_low).abs())))
}

/// The part that strays furthest from the typical slope, and how far.
fn oddest_part(domain: &Domain, marks: &[(Ordinal, f64)]) -> (usize, f64) {
    let parts: Vec<(f64, f64)> =
        marks.windows(2).map(|pair| (domain.difference(pair[0].0, pair[1].0), pair[1].1 - pair[0].1)).collect();
    let mut slopes: Vec<f64> = parts.iter().map(|(width, rise)| rise / width).collect();
    slopes.sort_by(f64::total_cmp);
    let typical = if slopes.len() == 4 { slopes[1].midpoint(slopes[2]) } else { 0.0 };
    let typical = if typical.is_finite() { typical } else { 0.0 };
    let deviations = parts.iter().map(|(width, rise)| (rise - typical * width).abs());
    deviations.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((0, 0.0))
}

//! Which part of an input or an output a plot shows, and on what scale.

use report::Axis;
use search::{Domain, Ordinal};

/// Magnitudes that quantities usually have. Seams outside it guard against overflow and underflow.
const EVERYDAY: std::ops::RangeInclusive<f64> = 1e-3..=1e6;
/// A range whose ends are this many times apart is shown by magnitude.
const MANY_MAGNITUDES: f64 = 1e4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    low: f64,
    high: f64,
    scale: Scale,
}

/// As in `learn`.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Scale {
    Linear,
    Log,
    DoubleAsinh,
}

impl Window {
    pub fn linear(low: f64, high: f64) -> Window {
        Window { low, high, scale: Scale::Linear }
    }

    fn by_magnitude(low: f64, high: f64) -> Window {
        Window { low, high, scale: if low > 1e-30 && high < 1e30 { Scale::Log } else { Scale::DoubleAsinh } }
    }

    pub fn whole(domain: &Domain) -> Window {
        let (low, high) = (domain.value(domain.low), domain.value(domain.high));
        let is_wide = domain.scalar.is_float() && low > 1e-30 && high > low * MANY_MAGNITUDES;
        if is_wide || !domain.is_bounded() { Window::by_magnitude(low, high) } else { Window::linear(low, high) }
    }

    /// Around the findings and the seams of everyday size. None if the whole range shows them well enough.
    pub fn focus(domain: &Domain, findings: &[f64], seams: &[f64]) -> Option<Window> {
        let whole = Window::whole(domain);
        let everyday = |all: &[f64]| all.iter().copied().filter(|x| EVERYDAY.contains(&x.abs())).collect::<Vec<_>>();
        let (found, seams) = (everyday(findings), everyday(seams));
        let mut sizes: Vec<f64> = if found.is_empty() { &seams } else { &found }.iter().map(|x| x.abs()).collect();
        sizes.sort_by(f64::total_cmp);
        let least_reach: f64 = if domain.scalar.is_float() { 0.0 } else { 8.0 };
        let (low, high) = match sizes.get(sizes.len().saturating_sub(1) / 2) {
            None if domain.is_bounded() => return None,
            None => (-2.0 * least_reach.max(5.0), 2.0 * least_reach.max(5.0)),
            Some(&usual) => {
                let near = found.iter().chain(&seams).filter(|x| x.abs() <= 12.0 * usual);
                let (low, high) = near.fold((0.0f64, 0.0f64), |(low, high), &x| (low.min(x), high.max(x)));
                let margin = ((high - low) * 0.4).max(least_reach);
                (low - margin, high + margin)
            }
        };
        let (low, high) = match (low.max(whole.low), high.min(whole.high)) {
            (low, high) if low < high => (low, high),
            _ if whole.low > 0.0 => (whole.low, whole.high.min(10.0 * whole.low)),
            _ => (whole.low.max(10.0 * whole.high), whole.high),
        };
        let is_small = whole.scale == Scale::Linear && high - low < (whole.high - whole.low) / 12.0;
        (is_small || !domain.is_bounded()).then_some(Window::linear(low, high))
    }

    /// For evenly spaced values. A few far outliers are left out, unless they are among `kept`.
    pub fn of_values(values: impl Iterator<Item = f64>, kept: impl Iterator<Item = f64>) -> Window {
        let kept: Vec<f64> = kept.filter(|value| value.is_finite()).collect();
        let mut values: Vec<f64> = values.filter(|value| value.is_finite()).chain(kept.iter().copied()).collect();
        values.sort_by(f64::total_cmp);
        let (Some(&low), Some(&high)) = (values.first(), values.last()) else { return Window::linear(-1.0, 1.0) };
        let share = |part: usize| [values[values.len() / part], values[values.len() - 1 - values.len() / part]];
        let ([lower, upper], [first, third]) = (share(20), share(4));
        let (bulk, middle, largest) = (upper - lower, third - first, high.max(-low));
        let spans_magnitudes = middle > 0.0 && bulk > 300.0 * middle || middle > 1e15 && high - low > 300.0 * middle;
        if spans_magnitudes && (largest > MANY_MAGNITUDES || low > 1e-30) || high - low > 1e300 {
            return Window::by_magnitude(low, high);
        }
        if bulk == 0.0 || high - low < 8.0 * bulk {
            return Window::linear(low, high);
        }
        let near = kept.into_iter().filter(|value| (value - lower).abs() < 100.0 * bulk);
        let ends = (low.max(lower - bulk), high.min(upper + bulk));
        let (low, high) = near.fold(ends, |(low, high), value| (low.min(value), high.max(value)));
        Window::linear(low, high)
    }

    pub fn contains(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// Whether it holds no more than `count` values.
    pub fn is_within(&self, domain: &Domain, count: usize) -> bool {
        domain.nearest(self.high) - domain.nearest(self.low) < count as Ordinal
    }

    /// At most `count` values from end to end, even on the scale.
    pub fn ordinals(&self, domain: &Domain, count: usize) -> Vec<Ordinal> {
        let (first, last) = (domain.nearest(self.low), domain.nearest(self.high));
        if self.is_within(domain, count) {
            return (first..=last).collect();
        }
        let inner = (1..count - 1).map(|k| domain.round(self.value(k as f64 / (count - 1) as f64)).clamp(first, last));
        let mut all: Vec<Ordinal> = [first].into_iter().chain(inner).chain([last]).collect();
        all.sort_unstable();
        all.dedup();
        all
    }

    /// As a share of the window.
    pub fn distance(&self, from: f64, to: f64) -> f64 {
        let span = |from: f64, to: f64| (self.warped(to) - self.warped(from)).abs();
        if from == to { 0.0 } else { span(from, to) / span(self.low, self.high) }
    }

    /// With no more digits than it takes to place it within a hundred-thousandth of the window.
    pub fn shortened(&self, value: f64) -> f64 {
        let size = if self.scale == Scale::Linear { self.high - self.low } else { value.abs() };
        let digits = (5.0 + (value.abs() / size).log10().ceil()).clamp(3.0, 17.0) as usize;
        let short = format!("{value:.digits$e}").parse().unwrap_or(value);
        if digits > 0 && short.is_finite() { short } else { value }
    }

    pub fn axis(&self, name: String) -> Axis {
        let scale = match self.scale {
            Scale::Linear => "linear",
            Scale::Log => "log",
            Scale::DoubleAsinh => "asinh-asinh",
        };
        Axis { name, range: [self.low, self.high], scale: scale.to_owned() }
    }

    fn value(&self, fraction: f64) -> f64 {
        let warped = self.warped(self.low) * (1.0 - fraction) + self.warped(self.high) * fraction;
        match self.scale {
            Scale::Linear => warped,
            Scale::Log => warped.exp(),
            Scale::DoubleAsinh => warped.sinh().sinh(),
        }
    }

    fn warped(&self, value: f64) -> f64 {
        match self.scale {
            Scale::Linear => value,
            Scale::Log => value.max(f64::MIN_POSITIVE).ln(),
            // The library's asinh overflows near the largest doubles.
            Scale::DoubleAsinh => value.clamp(-1e307, 1e307).asinh().asinh(),
        }
    }
}

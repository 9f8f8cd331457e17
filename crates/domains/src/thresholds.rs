//! Where a widened bound stops before it gives up (Blanchet et al., "A static analyzer for large safety-critical
//! software", 2003).

use ir::Type;

/// A finite set of bounds, closed under negation. Each can cost a loop one more round, so keep them few.
#[derive(Clone, Debug)]
pub struct Thresholds {
    /// Ascending.
    integers: Vec<i128>,
    /// Ascending and finite; they include the integers.
    reals: Vec<f64>,
    /// Ascending, finite and not negative.
    magnitudes: Vec<f64>,
}

impl Thresholds {
    /// From constants, as bits. An integer brings its two neighbours. 0 and 1 are always there.
    pub fn new(constants: impl IntoIterator<Item = (Type, u128)>) -> Thresholds {
        let (mut integers, mut magnitudes) = (vec![-1, 0, 1], vec![0.0, 1.0]);
        for (ty, bits) in constants {
            if !ty.is_float() {
                let near = [-1, 0, 1].map(|step| ty.signed(bits).saturating_add(step));
                integers.extend(near.into_iter().flat_map(|bound| [bound, bound.saturating_neg()]));
            } else if ty.float(bits).is_finite() {
                magnitudes.push(ty.float(bits).abs());
            }
        }
        integers.sort_unstable();
        integers.dedup();
        let ascending = |mut bounds: Vec<f64>| {
            bounds.sort_unstable_by(f64::total_cmp);
            bounds.dedup();
            bounds
        };
        let signed = magnitudes.iter().flat_map(|&bound| [bound, 0.0 - bound]);
        let reals = ascending(signed.chain(integers.iter().map(|&bound| bound as f64)).collect());
        Thresholds { integers, reals, magnitudes: ascending(magnitudes) }
    }

    /// The least threshold from `bound` on, or infinity.
    pub fn above(&self, bound: f64) -> f64 {
        first_from(&self.reals, bound).unwrap_or(f64::INFINITY)
    }

    /// The greatest threshold up to `bound`, or minus infinity.
    pub fn below(&self, bound: f64) -> f64 {
        last_until(&self.reals, bound).unwrap_or(f64::NEG_INFINITY)
    }

    /// The nearest integer thresholds on both sides, or the number itself if it is one.
    pub(crate) fn around_integer(&self, number: i128) -> (Option<i128>, Option<i128>) {
        (last_until(&self.integers, number), first_from(&self.integers, number))
    }

    pub(crate) fn around_magnitude(&self, magnitude: f64) -> (Option<f64>, Option<f64>) {
        (last_until(&self.magnitudes, magnitude), first_from(&self.magnitudes, magnitude))
    }
}

impl Default for Thresholds {
    fn default() -> Thresholds {
        Thresholds::new([])
    }
}

fn first_from<T: PartialOrd + Copy>(ascending: &[T], bound: T) -> Option<T> {
    ascending.get(ascending.partition_point(|&at| at < bound)).copied().filter(|&at| at >= bound)
}

fn last_until<T: PartialOrd + Copy>(ascending: &[T], bound: T) -> Option<T> {
    ascending[..ascending.partition_point(|&at| at <= bound)].last().copied()
}

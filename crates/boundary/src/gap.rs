//! The outputs that are watched, and how two runs differ in them.

use subject::{Leaf, Scalar, Subject};

use crate::estimate::find_estimates;

pub struct Outputs {
    pub leaves: Vec<Leaf>,
}

/// A difference in one output that the contract does not tolerate, and that rounding alone seldom makes.
#[derive(Clone, Copy, Debug)]
pub struct Gap {
    /// An index into `Outputs::leaves`.
    pub output: usize,
    pub size: f64,
    /// The larger magnitude of the two values.
    pub magnitude: f64,
}

impl Outputs {
    pub fn new(subject: &Subject) -> Outputs {
        let mut leaves: Vec<Leaf> = subject.result.iter().flat_map(|shape| shape.leaves("result")).collect();
        leaves.retain(|leaf| leaf.scalar.is_float() || subject.continuity.required);
        let effects = subject.effects.iter().flat_map(|(name, shape)| shape.leaves(name));
        leaves.extend(effects.filter(|leaf| leaf.scalar.is_float()));
        if !subject.continuity.required {
            let (shapes, mut estimates) = (subject.effects.iter().map(|(_, shape)| shape), Vec::new());
            subject.result.iter().chain(shapes).for_each(|shape| find_estimates(shape, &mut estimates));
            estimates.sort_unstable();
            leaves.retain(|leaf| estimates.binary_search(&leaf.index).is_err());
        }
        Outputs { leaves }
    }

    /// Whether any output is examined along an input of this type.
    pub fn vary_along(&self, axis: Scalar) -> bool {
        self.leaves.iter().any(|leaf| is_examined(leaf.scalar, axis))
    }

    /// The gaps between two returning runs whose inputs differ in a cell of type `axis`, the largest first.
    pub fn gaps(&self, subject: &Subject, axis: Scalar, point: &[u64], words: [&[u64]; 2]) -> Vec<Gap> {
        let continuity = &subject.continuity;
        if continuity.waived_when.is_some_and(|word| words.iter().any(|words| words[word] != 0)) {
            return Vec::new();
        }
        let tolerance = |word: Option<usize>| word.map(|word| f64::from_bits(words[0][word]));
        let (absolute, relative) = (tolerance(continuity.absolute_tolerance), tolerance(continuity.relative_tolerance));
        let mut gaps = Vec::new();
        for (output, &Leaf { index, scalar, .. }) in self.leaves.iter().enumerate() {
            let [a, b] = words.map(|words| words[index]);
            if a == b || !is_examined(scalar, axis) {
                continue;
            }
            let magnitude = scalar.number(a).abs().max(scalar.number(b).abs());
            let stated = absolute.unwrap_or(0.0) + relative.unwrap_or(0.0) * magnitude;
            let (size, least) = if scalar.is_float() {
                ((scalar.number(a) - scalar.number(b)).abs(), rounding(scalar, axis, magnitude))
            } else {
                (scalar.integer(a).abs_diff(scalar.integer(b)) as f64, 1.0)
            };
            if size.is_finite() && size > least.max(stated) {
                gaps.push(Gap { output, size, magnitude });
            }
        }
        if !gaps.is_empty() {
            let in_use = words.map(|words| words_in_use(subject, point, words));
            // Where a list has grown or a variant has changed, equal places no longer hold the same quantity.
            let has_one_shape = in_use[0] == in_use[1];
            gaps.retain(|gap| has_one_shape && in_use[0][self.leaves[gap.output].index]);
            gaps.sort_by(|a, b| b.size.total_cmp(&a.size));
        }
        gaps
    }
}

/// Floats are examined along floats. Integers, after Rosenfeld, along any number.
pub fn is_examined(output: Scalar, axis: Scalar) -> bool {
    axis.is_float() || !output.is_float()
}

/// The largest difference that is put down to rounding in an output of this magnitude. It never falls to the level of
/// underflow, where code cuts off on purpose.
pub fn rounding(output: Scalar, axis: Scalar, magnitude: f64) -> f64 {
    let power_of_two = f64::from_bits(magnitude.to_bits() & f64::INFINITY.to_bits());
    coarser(output, axis).rounding_noise(power_of_two)
}

/// The type whose rounding shows in an output.
pub fn coarser(output: Scalar, axis: Scalar) -> Scalar {
    if output.is_float() && axis == Scalar::F32 { axis } else { output }
}

fn words_in_use(subject: &Subject, point: &[u64], words: &[u64]) -> Vec<bool> {
    let mut in_use = vec![false; words.len()];
    for shape in subject.result.iter().chain(subject.effects.iter().map(|(_, shape)| shape)) {
        shape.for_each_output(point, words, &mut |word, _| in_use[word] = true);
    }
    in_use
}

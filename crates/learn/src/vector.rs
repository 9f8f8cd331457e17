//! Arithmetic on positions.

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt()
}

pub fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

/// `from + times * direction`
pub fn moved(from: &[f64], direction: &[f64], times: f64) -> Vec<f64> {
    from.iter().zip(direction).map(|(from, direction)| from + times * direction).collect()
}

pub fn between(from: &[f64], to: &[f64], share: f64) -> Vec<f64> {
    from.iter().zip(to).map(|(from, to)| from + share * (to - from)).collect()
}

pub fn add_multiple(sum: &mut [f64], addend: &[f64], times: f64) {
    for (sum, addend) in sum.iter_mut().zip(addend) {
        *sum += times * addend;
    }
}

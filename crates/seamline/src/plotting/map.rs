//! Samples a grid of two inputs.

use report::{InputMap, SampleEnding};
use search::Spent;
use subject::Leaf;

use super::Witness;
use super::line::Line;
use super::sampler::{Sampler, label};
use super::window::Window;

/// Odd, so that a range around zero has a sample there.
const SIDE: usize = 41;

pub fn draw(
    sampler: &mut Sampler,
    across: &Line,
    up: &Leaf,
    windows: [Window; 2],
    witnesses: &[Witness],
) -> Result<InputMap, Spent> {
    let mut slice = sampler.slice(&across.point, &[&across.input, up], witnesses)?;
    slice.witnesses.retain(|witness| windows.iter().zip(&witness.at).all(|(window, &at)| window.contains(at)));
    let domains = [&across.input, up].map(|input| sampler.domain(input));
    let grid = [0, 1].map(|axis| windows[axis].ordinals(&domains[axis], SIDE));
    let mut line = Line { point: across.point.clone(), input: across.input.clone(), output: across.output.clone() };
    let (mut paths, mut values, mut seen) = (Vec::new(), Vec::new(), std::collections::HashMap::new());
    for &row in &grid[1] {
        line.point[up.index] = domains[1].bits(row);
        let mut letters = String::new();
        for &column in &grid[0] {
            let sample = line.sample(sampler, column)?;
            letters.push(match sample.ending {
                SampleEnding::Value => {
                    values.push(sample.value);
                    let next = char::from(b'a' + (seen.len() % 26) as u8);
                    *seen.entry(sample.path).or_insert(next)
                }
                SampleEnding::Broken => 'B',
                SampleEnding::Nan => 'N',
                SampleEnding::Infinite => 'I',
                SampleEnding::Failed => 'F',
                SampleEnding::Excluded => 'E',
                SampleEnding::Unknown => 'U',
            });
        }
        paths.push(letters);
    }
    let shades = Window::of_values(values.iter().copied(), std::iter::empty());
    Ok(InputMap {
        x: windows[0].axis(label(sampler.subject, &across.input)),
        y: windows[1].axis(label(sampler.subject, up)),
        output: shades.axis(across.output.leaf.name.clone()),
        slice,
        grid: [0, 1].map(|axis| grid[axis].iter().map(|&ordinal| domains[axis].value(ordinal)).collect()),
        paths,
        values: values.into_iter().map(|value| shades.shortened(value)).collect(),
    })
}

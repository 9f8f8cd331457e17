//! An operational profile: how often each input takes each value in use.

use std::f64::consts::TAU;
use std::path::{Path, PathBuf};

use ir::{Diagnostic, Position};
use rand::Rng as _;
use search::Rng;
use subject::{Leaf, Subject};

use super::{Weighted, uniform};
use crate::Span;

#[derive(Clone, Debug)]
pub struct Profile {
    path: PathBuf,
    entries: Vec<Entry>,
}

#[derive(Clone, Debug)]
struct Entry {
    input: String,
    line: u32,
    distribution: Distribution,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Distribution {
    Histogram { bins: Vec<[f64; 2]>, weights: Weighted },
    Normal { mean: f64, deviation: f64 },
    LogUniform([f64; 2]),
}

const HEADER: &str = "seamline profile 1";
const FORMS: &str = "write `x uniform LOW HIGH`, `x normal MEAN DEVIATION`, `x log-uniform LOW HIGH` or \
                     `x histogram LOW..HIGH:WEIGHT VALUE:WEIGHT ...`";
/// After so many values outside an input's range, the whole draw is rejected.
const MOST_TRIES: usize = 16;

impl Profile {
    pub fn parse(path: &Path, text: &str) -> Result<Profile, Diagnostic> {
        let mut profile = Profile { path: path.to_owned(), entries: Vec::new() };
        let words = |line| str::split(line, '#').next().unwrap_or_default().split_whitespace().collect::<Vec<_>>();
        let mut lines = text.trim_start_matches('\u{feff}').lines().map(words).zip(1..).filter(|it| !it.0.is_empty());
        let (header, line) = lines.next().unwrap_or((Vec::new(), 1));
        if header.join(" ") != HEADER {
            let message = match header[..] {
                ["seamline", "profile", version] => format!("this seamline cannot read a profile of version {version}"),
                _ => "this is not a profile".to_owned(),
            };
            return Err(profile.at(line, message).help(format!("its first line must be `{HEADER}`")));
        }
        for (words, line) in lines {
            let input = words[0].replace("->", ".");
            if let Some(first) = profile.entries.iter().find(|entry| entry.input == input) {
                let message = format!("`{input}` already has a distribution, on line {}", first.line);
                return Err(profile.at(line, message).help("remove one of the two"));
            }
            let distribution = Distribution::parse(&words[1..]).map_err(|why| profile.at(line, why).help(FORMS))?;
            profile.entries.push(Entry { input, line, distribution });
        }
        Ok(profile)
    }

    /// A complaint about each line that names no input of a subject.
    pub fn strangers(&self, subject: &Subject) -> Vec<Diagnostic> {
        let names: Vec<String> = leaves(subject).map(|leaf| leaf.name).collect();
        let complaint = |entry: &Entry| {
            let message = format!("`{}` has no input `{}`", subject.name, entry.input);
            self.at(entry.line, message)
                .help(format!("its inputs include `{}`", names[..names.len().min(8)].join("`, `")))
        };
        self.entries.iter().filter(|entry| !names.contains(&entry.input)).map(complaint).collect()
    }

    pub(super) fn by_cell(&self, subject: &Subject) -> Vec<Option<&Distribution>> {
        let mut cells = vec![None; subject.cells.len()];
        for leaf in leaves(subject) {
            cells[leaf.index] = self.entries.iter().find(|it| it.input == leaf.name).map(|it| &it.distribution);
        }
        cells
    }

    fn at(&self, line: u32, message: String) -> Diagnostic {
        let position = Position { path: self.path.clone(), line, column: 1, text: None };
        Diagnostic { position: Some(Box::new(position)), ..Diagnostic::new(message) }
    }
}

fn leaves(subject: &Subject) -> impl Iterator<Item = Leaf> {
    subject.inputs.iter().flat_map(|(name, shape)| shape.leaves(name))
}

impl Distribution {
    pub(super) fn parse(words: &[&str]) -> Result<Distribution, String> {
        let positive = |word: &str| match number(word)? {
            value if value > 0.0 => Ok(value),
            _ => Err(format!("`{word}` must be above 0")),
        };
        let bin = |word: &&str| {
            let (values, weight) = word.rsplit_once(':').ok_or(format!("the bin `{word}` has no weight"))?;
            let (low, high) = values.split_once("..").unwrap_or((values, values));
            Ok::<_, String>((ends(low, high)?, positive(weight)?))
        };
        let histogram = |(bins, weights)| match Weighted::new(weights) {
            weights if weights.total().is_finite() => Ok(Distribution::Histogram { bins, weights }),
            _ => Err("the weights are too large to add up".to_owned()),
        };
        match *words {
            ["uniform", low, high] => histogram((vec![ends(low, high)?], vec![1.0])),
            ["normal", mean, spread] => Ok(Distribution::Normal { mean: number(mean)?, deviation: positive(spread)? }),
            ["log-uniform", low, high] => positive(low).and(ends(low, high)).map(Distribution::LogUniform),
            ["histogram", _, ..] => histogram(words[1..].iter().map(bin).collect::<Result<_, _>>()?),
            _ => Err("this line gives no distribution".to_owned()),
        }
    }

    /// A rank in the span, with the distribution cut off at its ends.
    pub(super) fn draw(&self, span: &Span, rng: &mut Rng) -> Option<i128> {
        (0..MOST_TRIES).find_map(|_| self.draw_any(span, rng).filter(|rank| (span.low..=span.high).contains(rank)))
    }

    fn draw_any(&self, span: &Span, rng: &mut Rng) -> Option<i128> {
        // Wider than the type, so that a value beyond it is rejected and not clamped.
        let (whole, is_float) = (Span::whole(span.scalar), span.scalar.is_float());
        let room = if is_float { 1 } else { 1 << 100 };
        let wide = Span { low: whole.low - room, high: whole.high + room, ..whole };
        let value = match *self {
            Distribution::Histogram { ref bins, ref weights } => {
                let [low, high] = bins[weights.draw(rng)];
                if !is_float {
                    let (low, high) = (wide.nearest(low.ceil()), wide.nearest(high.floor()));
                    return (low <= high).then(|| rng.random_range(low..=high));
                }
                return Some(uniform(&Span { low: whole.nearest(low), high: whole.nearest(high), ..whole }, rng));
            }
            // Box and Muller, 1958.
            Distribution::Normal { mean, deviation } => {
                let radius = libm::sqrt(-2.0 * libm::log(1.0 - rng.random::<f64>()));
                mean + deviation * radius * libm::cos(TAU * rng.random::<f64>())
            }
            Distribution::LogUniform(ends) => {
                let [low, high] = ends.map(libm::log);
                libm::exp(low + (high - low) * rng.random::<f64>())
            }
        };
        Some(wide.nearest(value))
    }
}

fn ends(low: &str, high: &str) -> Result<[f64; 2], String> {
    let ends = [number(low)?, number(high)?];
    if ends[0] <= ends[1] { Ok(ends) } else { Err(format!("the low end, {low}, is above the high end, {high}")) }
}

fn number(word: &str) -> Result<f64, String> {
    word.parse().ok().filter(|value: &f64| value.is_finite()).ok_or(format!("`{word}` is not a finite number"))
}

//! The options of `perturb`.

use std::fmt;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::str::FromStr;

use clap::{ArgGroup, Args, ValueEnum};
use perturb::Model;
use serde::Deserialize;
use serde_json::Value;

use crate::arguments::json_object;

#[derive(Args, Clone)]
#[command(group = ArgGroup::new("one_input").args(["input", "pick"]))]
pub struct PerturbOptions {
    /// For integers: plus-one, minus-one, zero, bit-flip[:BIT]. For conditions: negate. For floats: ulp, nudge[:SHARE], float-bit-flip[:BIT]
    #[arg(long, default_value_t)]
    pub model: Model,
    /// All that `requires` admits, N generated ones, or a file with a JSON object on each line; only N has a time limit by default [default: 20]
    #[arg(long, value_name = "all|N|FILE")]
    pub inputs: Option<Source>,
    /// When a run is correct [default: contract if there is an `ensures` or `approximates`, else same]
    #[arg(long, value_enum)]
    pub oracle: Option<Oracle>,
    /// How runs are made; the results are the same
    #[arg(long, value_enum, default_value_t)]
    pub mode: Mode,
    /// Replay one run, perturbed at the expression that starts here, or the Kth that does from the outermost
    #[arg(long, value_name = "[FILE:]LINE:COLUMN[/K]", requires = "one_input", help_heading = REPLAY)]
    pub point: Option<Spot>,
    /// Which of its evaluations to perturb [default: 1]
    #[arg(long, value_name = "N", requires = "point", help_heading = REPLAY)]
    pub evaluation: Option<NonZeroU64>,
    /// The parameters by name, such as '{"n": 5}'
    #[arg(long, value_name = "JSON", value_parser = json_object, conflicts_with = "inputs", help_heading = REPLAY)]
    pub input: Option<Value>,
    /// Take only one of --inputs: this line of the file, or the Kth input
    #[arg(long, value_name = "K", help_heading = REPLAY)]
    pub pick: Option<NonZeroUsize>,
}

const REPLAY: &str = "One run";

/// Where the inputs come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    All,
    Generated(usize),
    File(PathBuf),
}

const USUAL_INPUTS: usize = 20;
const MOST_GENERATED: usize = 1_000_000;

#[derive(Clone, Copy, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Oracle {
    /// All outputs equal those of the unperturbed run
    Same,
    /// The contract holds
    Contract,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Mode {
    /// Whichever promises to be faster
    #[default]
    Auto,
    /// From the perturbation, until the state is one that is known
    Resume,
    /// From the start to the end
    Rerun,
}

/// Names a point by where it starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spot {
    /// The end of its file's path, which may be empty.
    pub file: PathBuf,
    pub line: u32,
    pub column: u32,
    /// How many others start there and come before it.
    pub depth: usize,
}

impl Default for Source {
    fn default() -> Source {
        Source::Generated(USUAL_INPUTS)
    }
}

impl FromStr for Source {
    type Err = String;

    fn from_str(text: &str) -> Result<Source, String> {
        match text.parse() {
            _ if text == "all" => Ok(Source::All),
            Ok(count @ 1..=MOST_GENERATED) => Ok(Source::Generated(count)),
            _ if text.chars().all(|c| c.is_ascii_digit() || c == '-') => {
                Err(format!("give `all`, a count from 1 to {MOST_GENERATED}, or a file"))
            }
            _ => Ok(Source::File(text.into())),
        }
    }
}

impl FromStr for Spot {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Spot, Self::Err> {
        let parse = || {
            let (rest, column) = text.rsplit_once(':')?;
            let (file, line) = rest.rsplit_once(':').unwrap_or(("", rest));
            let (column, rank) = column.split_once('/').unwrap_or((column, "1"));
            let depth = rank.parse::<usize>().ok()?.checked_sub(1)?;
            Some(Spot { file: file.into(), line: line.parse().ok()?, column: column.parse().ok()?, depth })
        };
        parse().ok_or("write it as LINE:COLUMN or FILE:LINE:COLUMN, such as 12:9, or 12:9/2 for the next one inside")
    }
}

impl fmt::Display for Spot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.file.as_os_str().is_empty() {
            write!(f, "{}:", self.file.display())?;
        }
        write!(f, "{}:{}", self.line, self.column)?;
        if self.depth > 0 { write!(f, "/{}", self.depth + 1) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spots_read_back() {
        for text in ["3:4", "3:4/2", "a:b/c.c:10:1", "src/f.c:3:4/12"] {
            assert_eq!(text.parse::<Spot>().unwrap().to_string(), text);
        }
        assert!(["", "3", "f.c:3", "3:4/0", "3:x"].iter().all(|text| text.parse::<Spot>().is_err()));
    }

    #[test]
    fn a_bad_count_is_not_taken_for_a_file() {
        assert!(["", "0", "-3", "99999999999999999999999"].iter().all(|text| text.parse::<Source>().is_err()));
        assert_eq!("20.jsonl".parse(), Ok(Source::File("20.jsonl".into())));
    }
}

//! The commands and their options.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::RangedU64ValueParser;
use clap::{Args, Parser, Subcommand, ValueEnum};
use front::Source;
use search::Budget;
use serde_json::Value;

use crate::black_box::BlackBoxOptions;
use crate::certifying::CertifyOptions;
use crate::covering::CoverOptions;
use crate::perturbing::PerturbOptions;
use crate::policy::{self, PolicyOptions};
use crate::proving::ProveOptions;
use crate::shard::Part;

#[derive(Parser)]
#[command(
    name = "seamline",
    version,
    about,
    after_help = "Exit status: 0, no error found. 1, at least one. 2, the job could not be done."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub verb: Verb,
}

#[derive(Subcommand)]
pub enum Verb {
    /// Find errors, broken contracts and jumps, and prove what can be: every method but `perturb`
    Check {
        #[command(flatten)]
        subjects: Subjects,
        #[command(flatten)]
        limits: Limits,
    },
    /// Find where the output jumps
    Seams {
        #[command(flatten)]
        subjects: Subjects,
        #[command(flatten)]
        limits: Limits,
        #[command(flatten)]
        black_box: BlackBoxOptions,
    },
    /// Find few tests that take every branch, and prove the rest infeasible
    Cover {
        #[command(flatten)]
        subjects: Subjects,
        #[command(flatten)]
        limits: Limits,
        #[command(flatten)]
        options: CoverOptions,
    },
    /// Prove errors impossible or inevitable, and say what the caller must ensure
    Prove {
        #[command(flatten)]
        subjects: Subjects,
        #[command(flatten)]
        limits: Limits,
        #[command(flatten)]
        options: ProveOptions,
    },
    /// Show that the contract holds between the tested points too
    Certify {
        #[command(flatten)]
        subjects: Subjects,
        #[command(flatten)]
        limits: Limits,
        #[command(flatten)]
        options: CertifyOptions,
    },
    /// Break the contract in few runs, by learning a model; also for a program in any language
    Learn {
        #[command(flatten)]
        subjects: Subjects,
        #[command(flatten)]
        limits: Limits,
        #[command(flatten)]
        black_box: BlackBoxOptions,
    },
    /// Find which values can be wrong without the result being wrong
    Perturb {
        #[command(flatten)]
        subjects: Subjects,
        #[command(flatten)]
        limits: Limits,
        #[command(flatten)]
        options: PerturbOptions,
    },
    /// Run one input, with every check; replays any finding
    Run {
        #[command(flatten)]
        subjects: Subjects,
        /// The parameters by name, such as '{"x": 0.5}'
        #[arg(long, value_name = "JSON", value_parser = json_object, default_value = "{}")]
        input: Value,
        /// A second input: tells whether the output jumps between the two, or goes the wrong way
        #[arg(long, value_name = "JSON", value_parser = json_object)]
        neighbor: Option<Value>,
        /// The inputs of the calls before, as a list
        #[arg(long, value_name = "JSON", value_parser = json_list, default_value = "[]")]
        earlier: Calls,
        #[command(flatten)]
        black_box: BlackBoxOptions,
    },
    /// Join JSON reports, such as those of --shard
    Merge(crate::merge::MergeOptions),
    /// Say what a kind of finding means and what to do about it, or list the kinds
    Explain {
        #[arg(value_parser = crate::reference::kind_names())]
        kind: Option<String>,
    },
    /// Print a script that completes seamline's commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Say which compilers and solvers were found, and how to get the rest
    Doctor {
        #[arg(long, value_enum, default_value_t)]
        format: crate::doctor::Format,
    },
}

#[derive(Args)]
pub struct Subjects {
    /// C or Rust files, headers, folders, or projects with compile_commands.json or Cargo.toml [default: from seamline.toml]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The settings to use [default: the nearest seamline.toml in or above the first PATH]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Choose functions, as NAME or FILE:NAME with * and ?; may be repeated
    #[arg(short, long = "function", value_name = "GLOB")]
    pub functions: Vec<String>,
    /// More contract clauses, such as 'requires x > 0; continuous;'
    #[arg(long, value_name = "CLAUSES")]
    pub spec: Vec<String>,
    /// Short for a `requires`; either end may be left out
    #[arg(long, value_name = "x=0..1", value_parser = range)]
    pub range: Vec<Range>,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Also write the report as one self-contained page, with sources and plots
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// How many cores to use [default: all cores]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Analyse every function again, and keep no result; SEAMLINE_NO_CACHE=1 does the same
    #[arg(long)]
    pub no_cache: bool,
    /// Run again whenever a source or a setting is saved, until Ctrl-C
    #[arg(long, conflicts_with = "write_baseline")]
    pub watch: bool,
    /// Do only the Kth of N parts of the job; `merge` joins their JSON reports
    #[arg(long, value_name = "K/N", value_parser = Part::parse, help_heading = policy::HEADING)]
    pub shard: Option<Part>,
    #[command(flatten)]
    pub policy: PolicyOptions,
    #[command(flatten)]
    pub witness: crate::witness::WitnessOptions,
    /// Flags for the compiler
    #[arg(last = true, value_name = "COMPILER FLAGS")]
    pub compiler_flags: Vec<String>,
}

#[derive(Args, Clone, Copy, Default)]
pub struct Limits {
    /// Most time for one function [default: 2, or none with --runs or for a black box]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub time: Option<Duration>,
    /// Most executions of one function; without --time, the results then depend on the seed alone [default for a black box: 300, or 1000 for seams]
    #[arg(long, value_name = "N")]
    pub runs: Option<NonZeroU64>,
    /// [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Search sequences of up to N calls, with state carried over [default: 1]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=MOST_CALLS as u64))]
    pub calls: Option<usize>,
}

/// The inputs of some calls. clap would take a plain `Vec` for a repeated option.
#[derive(Clone)]
pub struct Calls(pub Vec<Value>);

pub const MOST_CALLS: usize = 1000;

const DEFAULT_TIME: Duration = Duration::from_secs(2);

impl Limits {
    pub fn budget(self) -> Budget {
        let time = self.time.or(self.runs.is_none().then_some(DEFAULT_TIME));
        Budget { time, runs: self.runs.map(u64::from), seed: self.seed.unwrap_or(0), ..Budget::default() }
    }

    /// These, with what they leave open taken from `others`. Time and runs are one budget: `--runs` alone means no clock.
    pub fn or(self, others: Limits) -> Limits {
        let Limits { time, runs, .. } = if self.time.is_some() || self.runs.is_some() { self } else { others };
        Limits { time, runs, seed: self.seed.or(others.seed), calls: self.calls.or(others.calls) }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Sarif,
    Junit,
}

#[derive(Clone)]
pub struct Range {
    pub as_written: String,
    clause: String,
}

impl Subjects {
    /// The clauses from the command line.
    pub fn clauses(&self) -> Vec<Source> {
        let ranges = self.range.iter().map(|range| Source::labelled("--range", &range.clause));
        ranges.chain(self.spec.iter().map(|spec| Source::labelled("--spec", spec))).collect()
    }
}

pub fn range(text: &str) -> Result<Range, String> {
    let parts = text.split_once('=').and_then(|(name, ends)| Some((name.trim(), ends.split_once("..")?)));
    let Some((name, (low, high))) = parts.filter(|(name, _)| !name.is_empty()) else {
        return Err("write it as NAME=LOW..HIGH, such as x=0..1".to_owned());
    };
    if high.starts_with('.') {
        return Err("three dots are ambiguous: write 0.5 for .5, and 1.0 for 1.".to_owned());
    }
    let clause = match (low.trim(), high.trim_start_matches('=').trim()) {
        ("", "") => return Err("give at least one end, such as x=0..".to_owned()),
        ("", high) => format!("requires {name} <= {high};"),
        (low, "") => format!("requires {low} <= {name};"),
        (low, high) => format!("requires {low} <= {name} <= {high};"),
    };
    Ok(Range { as_written: text.to_owned(), clause })
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    to_duration(text.parse().unwrap_or(f64::NAN))
}

pub fn to_duration(seconds: f64) -> Result<Duration, String> {
    let seconds = Some(seconds).filter(|seconds| (f64::MIN_POSITIVE..1e9).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or_else(|| "give a positive number of seconds, such as 0.5".to_owned())
}

fn json_list(text: &str) -> Result<Calls, String> {
    let hint = r#"write a list of inputs, such as '[{"x": 1}, {"x": 2}]'"#;
    let calls: Vec<Value> = serde_json::from_str(text).map_err(|error| format!("{error}; {hint}"))?;
    if calls.len() < MOST_CALLS { Ok(Calls(calls)) } else { Err(format!("give fewer than {MOST_CALLS} calls")) }
}

pub fn json_object(text: &str) -> Result<Value, String> {
    let hint = r#"write the parameters by name, such as '{"x": 0.5}'"#;
    match serde_json::from_str(text) {
        Ok(object @ Value::Object(_)) => Ok(object),
        Ok(_) => Err(hint.to_owned()),
        Err(error) => Err(format!("{error}; {hint}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_become_clauses() {
        let clause = |text| range(text).map(|range| range.clause);
        assert_eq!(clause("x=-1.5..2e3").unwrap(), "requires -1.5 <= x <= 2e3;");
        assert_eq!(clause("s.gain = 0..=1").unwrap(), "requires 0 <= s.gain <= 1;");
        assert_eq!(clause("n=..9").unwrap(), "requires n <= 9;");
        assert!(["x", "x=1", "=0..1", "x=..", "x=1...5"].into_iter().all(|text| clause(text).is_err()));
    }
}

//! Sets `seamline cover` beside libFuzzer and uniform sampling on fdlibm, as gcov counts native replays. Then measures
//! what prediction saves in building paths.
//!
//! `cargo bench --bench cover [-- OPTIONS] [FUNCTION...]`

mod gcov;
mod prediction;
mod product;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, value_parser};
use front::{Project, Request};
use gcov::{Outcome, Replayer, items};
use seamline_bench::checked::Checked;
use seamline_bench::peers::Library;
use seamline_bench::{FUNCTIONS, Input, Result, arguments, exit_code, fetch_fdlibm};
use serde_json::Value;

/// The outcomes of all the functions that some input is known to take.
const KNOWN_REACHABLE: usize = 856;
const MOST_MEGABYTES: f64 = 500.0;

#[derive(Parser)]
#[command(about = "Measures `seamline cover` beside libFuzzer and uniform sampling")]
struct Arguments {
    /// Functions of fdlibm, in place of all 38
    #[arg(value_parser = FUNCTIONS.split(' ').collect::<Vec<_>>(), hide_possible_values = true)]
    functions: Vec<String>,
    /// Seconds a function for seamline
    #[arg(long, default_value_t = 1.0)]
    time: f64,
    /// Seconds a function for libFuzzer
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u32).range(1..))]
    fuzz_time: u32,
    /// Seconds a function for uniform sampling
    #[arg(long, default_value_t = 1.0)]
    sample_time: f64,
    #[arg(long)]
    no_fuzzer: bool,
    /// Seeds for the table of prediction, or 0 for no table
    #[arg(long, default_value_t = 5)]
    seeds: u64,
    /// Print the table of prediction alone
    #[arg(long)]
    only_prediction: bool,
    /// The binary to measure, in place of this workspace's release build
    #[arg(long)]
    seamline: Option<PathBuf>,
}

/// The figures of one function, or their sums.
#[derive(Clone, Copy, Default)]
struct Row {
    outcomes: usize,
    seamline: usize,
    tests: usize,
    /// By seamline's own count, in which outcomes need not be gcov's.
    infeasible: usize,
    open: usize,
    fuzzer: Option<(usize, usize)>,
    uniform: usize,
    samples: usize,
}

fn main() -> ExitCode {
    exit_code(run(Arguments::parse_from(arguments())))
}

/// Whether the targets are met.
fn run(arguments: Arguments) -> Result<bool> {
    let is_met = arguments.only_prediction || compare(&arguments)?;
    if arguments.seeds > 0 {
        prediction::print_table(arguments.seeds)?;
    }
    Ok(is_met)
}

fn compare(arguments: &Arguments) -> Result<bool> {
    let is_whole = arguments.functions.is_empty();
    let names = if is_whole { FUNCTIONS.split(' ').map(String::from).collect() } else { arguments.functions.clone() };
    let binary = match &arguments.seamline {
        Some(binary) => binary.clone(),
        None if cfg!(debug_assertions) => return Err("use `cargo bench`, or name a binary with --seamline".into()),
        None => product::build()?,
    };
    let root = fetch_fdlibm()?;
    let project = Project::load(&Request { paths: vec![root.clone()], ..Request::default() }, &|_, _| {})?;
    let native = Library::native(&root)?;
    let instrumented = (!arguments.no_fuzzer).then(|| Library::for_fuzzing(&root)).transpose()?;
    let run = product::Run::new(&binary, &root, &names, arguments.time)?;

    print_head(arguments);
    let (mut total, mut untaken, mut is_small) = (Row::default(), Vec::new(), true);
    for name in &names {
        let entry = project.functions().iter().find(|entry| entry.name == *name).ok_or(format!("no `{name}`"))?;
        let (prototype, cover) = (Checked::new(&project, name)?.prototype, run.cover(name)?);
        let subject = project.subject(entry, &[], None).map_err(|refusal| format!("{refusal:?}"))?;
        let input = |test: &Value| -> Result<Input> {
            let cells = subject.input_from_json(&test["input"], &[])?;
            Ok([0, 1].map(|k| cells.get(k).copied().unwrap_or(0)))
        };
        let tests = items(&cover["tests"]).map(input).collect::<Result<Vec<_>>>()?;
        let corpus = instrumented.as_ref().map(|it| it.corpus(&prototype, arguments.fuzz_time)).transpose()?;
        let replayer = Replayer::new(&root, &entry.file, &prototype, &native)?;
        let (own, (uniform, samples)) = (replayer.replay(&tests)?, replayer.sample(arguments.sample_time)?);
        let fuzzed = corpus.as_ref().map(|inputs| replayer.replay(inputs)).transpose()?;
        let count =
            |key: &str| cover[key].as_u64().map(|count| count as usize).ok_or(format!("no `{key}` for `{name}`"));
        let row = Row {
            outcomes: own.len(),
            seamline: taken(&own),
            tests: tests.len(),
            infeasible: count("infeasible")?,
            open: count("branches")?.saturating_sub(count("covered")? + count("infeasible")?),
            fuzzer: fuzzed.as_deref().map(taken).zip(corpus.map(|inputs| inputs.len())),
            uniform: taken(&uniform),
            samples,
        };
        row.print(name);
        is_small &= row.tests <= row.outcomes.max(1);
        total.add(row);
        untaken.extend(untaken_lines(name, &own, [Some(uniform), fuzzed].iter().flatten(), cover));
    }
    total.print("total");
    println!("\nOutcomes that seamline's tests do not take\n{}", untaken.concat());
    println!("seamline took {:.1} s in all, and its largest process {:.0} MB", run.seconds, run.megabytes);
    let mut targets = vec![
        ("at most one test an outcome".to_owned(), is_small),
        ("half of the rest proved infeasible".into(), 2 * total.infeasible >= total.outcomes - total.seamline),
        (format!("under {MOST_MEGABYTES} MB"), run.megabytes < MOST_MEGABYTES),
    ];
    targets.extend(is_whole.then(|| (format!("{KNOWN_REACHABLE} outcomes"), total.seamline >= KNOWN_REACHABLE)));
    targets.iter().for_each(|(target, is_met)| println!("{target}: {}", if *is_met { "met" } else { "MISSED" }));
    Ok(targets.iter().all(|(_, is_met)| *is_met))
}

fn taken(outcomes: &[Outcome]) -> usize {
    outcomes.iter().filter(|outcome| outcome.is_taken).count()
}

/// For each source line: how many outcomes stay untaken, how many of those a peer takes, and what seamline says there.
fn untaken_lines<'a>(
    name: &str,
    own: &[Outcome],
    peers: impl Iterator<Item = &'a Vec<Outcome>> + Clone,
    cover: &Value,
) -> Vec<String> {
    let mut lines: BTreeMap<u64, (usize, usize)> = BTreeMap::new();
    for (index, outcome) in own.iter().enumerate().filter(|(_, outcome)| !outcome.is_taken) {
        let (untaken, by_peers) = lines.entry(outcome.line).or_default();
        *untaken += 1;
        *by_peers += usize::from(peers.clone().any(|peer| peer[index].is_taken));
    }
    let text = |(line, (untaken, by_peers)): (u64, (usize, usize))| {
        let here = items(&cover["outcomes"]).filter(|outcome| outcome["line"] == line);
        let said: Vec<_> = here.filter_map(|it| it["status"].as_str()).filter(|&status| status != "covered").collect();
        let peers = if by_peers > 0 { format!("; A PEER TAKES {by_peers}") } else { String::new() };
        format!("  {name:20} line {line:<5}{untaken} untaken ({}){peers}\n", said.join(", "))
    };
    lines.into_iter().map(text).collect()
}

fn print_head(Arguments { time, fuzz_time, sample_time, .. }: &Arguments) {
    let methods =
        [format!("seamline, {time} s"), format!("libFuzzer, {fuzz_time} s"), format!("uniform, {sample_time} s")];
    println!("{:31}{:>44}{:>22}{:>22}", "", methods[0], methods[1], methods[2]);
    let titles = ["outcomes", "taken", "tests", "infeasible", "open", "taken", "inputs", "taken", "samples"];
    println!("{:20}{}", "", titles.map(|title| format!("{title:>11}")).concat());
}

impl Row {
    fn add(&mut self, other: Row) {
        self.outcomes += other.outcomes;
        self.seamline += other.seamline;
        self.tests += other.tests;
        self.infeasible += other.infeasible;
        self.open += other.open;
        let before = self.fuzzer.unwrap_or_default();
        self.fuzzer = other.fuzzer.map(|(taken, inputs)| (before.0 + taken, before.1 + inputs));
        self.uniform += other.uniform;
        self.samples += other.samples;
    }

    fn print(&self, name: &str) {
        let own = [self.outcomes, self.seamline, self.tests, self.infeasible, self.open].map(Some);
        let (taken, inputs) = self.fuzzer.unzip();
        let figures = own.into_iter().chain([taken, inputs, Some(self.uniform), Some(self.samples)]);
        let cells = figures.map(|figure| format!("{:>11}", figure.map_or("-".into(), |it| it.to_string())));
        println!("{name:20}{}", cells.collect::<String>());
    }
}

//! Makes sure that reports are the shards of one job, and puts their functions back in order.

use ir::Diagnostic;
use report::{Function, Report, Shard};

use super::{Input, paths};
use crate::shard::MOST_SHARDS;

const MOST_NAMED: usize = 20;

/// The reports, if none is a shard or they are all the shards of one job.
pub(super) fn in_order(mut inputs: Vec<Input>) -> Result<Vec<Report>, Diagnostic> {
    inputs.sort_by_key(|input| input.report.job.shard.as_ref().map_or(usize::MAX, |shard| shard.index));
    let shards: Vec<(&Input, &Shard)> =
        inputs.iter().filter_map(|input| Some((input, input.report.job.shard.as_ref()?))).collect();
    if let Some(&(first, shard)) = shards.first() {
        if let Some(plain) = inputs.get(shards.len()) {
            let message = format!("{} is no shard, and {} is one", plain.path.display(), first.path.display());
            return Err(Diagnostic::new(message).help("merge the shards first, and then their report with the others"));
        }
        for &(input, other) in &shards {
            if let Some(difference) = difference((input, other), (first, shard)) {
                let message =
                    format!("{} and {} are shards of different jobs", input.path.display(), first.path.display());
                let help = "run every shard with the same command, sources and release";
                return Err(Diagnostic::new(format!("{message}: {difference}")).help(help));
            }
            if !is_whole(input, other) {
                let message = format!("{} does not hold the functions of its shard", input.path.display());
                return Err(Diagnostic::new(message).help("run that shard again"));
            }
        }
        check_each_is_there_once(&shards, shard.count)?;
        return Ok(paths::aligned(inputs.into_iter().map(|input| input.report).collect()));
    }
    Ok(inputs.into_iter().map(|input| input.report).collect())
}

fn difference((a, a_shard): (&Input, &Shard), (b, b_shard): (&Input, &Shard)) -> Option<String> {
    let has_one_baseline = a.report.baseline.is_some() != b.report.baseline.is_some();
    let (a, b) = (&a.report.job, &b.report.job);
    let mut names = a_shard.options.keys().chain(b_shard.options.keys());
    let option = names.find(|&name| a_shard.options.get(name) != b_shard.options.get(name));
    Some(match () {
        () if a.version != b.version => format!("their versions of seamline are {} and {}", a.version, b.version),
        () if a.verb != b.verb => format!("their verbs are `{}` and `{}`", a.verb, b.verb),
        () if a_shard.count != b_shard.count => {
            format!("they are {}/{} and {}/{}", a_shard.index, a_shard.count, b_shard.index, b_shard.count)
        }
        () if let Some(name) = option => {
            let [a, b] = [a_shard, b_shard].map(|shard| match shard.options.get(name) {
                Some(values) => format!("`{name} {}`", values.join(" ")),
                None => format!("no `{name}`"),
            });
            format!("their options differ, with {a} and {b}")
        }
        () if a.deny_warnings != b.deny_warnings => "their options differ, and only one denies warnings".to_owned(),
        () if has_one_baseline => "their options differ, and only one has a baseline".to_owned(),
        () if (a_shard.functions, &a_shard.sources) != (b_shard.functions, &b_shard.sources) => {
            "their sources or settings differ".to_owned()
        }
        () => return None,
    })
}

fn is_whole(input: &Input, &Shard { index, count, functions, .. }: &Shard) -> bool {
    (1..=count).contains(&index)
        && count <= MOST_SHARDS
        && input.report.functions.len() == functions.saturating_sub(index - 1).div_ceil(count)
}

/// The shards are sorted.
fn check_each_is_there_once(shards: &[(&Input, &Shard)], count: usize) -> Result<(), Diagnostic> {
    let repeats = shards.windows(2).filter(|pair| pair[0].1.index == pair[1].1.index).map(|pair| {
        let [first, second] = [pair[0].0.path.display(), pair[1].0.path.display()];
        format!("shard {}/{count} is given twice, in {first} and {second}", pair[0].1.index)
    });
    let mut faults: Vec<String> = repeats.take(MOST_NAMED).collect();
    let missing = (1..=count).filter(|index| shards.binary_search_by_key(index, |(_, shard)| shard.index).is_err());
    let named: Vec<String> = missing.clone().take(MOST_NAMED).map(|index| format!("{index}/{count}")).collect();
    match missing.count() {
        0 => {}
        1 => faults.push(format!("shard {} is missing", named[0])),
        2..=MOST_NAMED => faults.push(format!("shards {} are missing", named.join(", "))),
        all => faults.push(format!("shards {} and {} more are missing", named.join(", "), all - MOST_NAMED)),
    }
    let help = format!("give one report for each of the {count} shards");
    if faults.is_empty() { Ok(()) } else { Err(Diagnostic::new(faults.join("; ")).help(help)) }
}

/// Undoes the dealing.
pub(super) fn interleaved(shards: Vec<Vec<Function>>) -> Vec<Function> {
    let mut all: Vec<(usize, Function)> = shards.into_iter().flat_map(|shard| shard.into_iter().enumerate()).collect();
    all.sort_by_key(|(round, _)| *round);
    all.into_iter().map(|(_, function)| function).collect()
}

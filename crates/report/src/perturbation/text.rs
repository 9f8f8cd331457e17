//! A perturbation study for a person.

use super::listing::listing;
use super::{Case, Class, Counts, Ending, Extent, Oracle, Perturb, Point, Replayed};
use crate::Function;
use crate::summary::{counted, grouped_digits};
use crate::text::{assignments, execution, printable, show};

const MOST_LISTED_FUNCTIONS: usize = 8;

/// The paragraphs on all the functions that were perturbed.
pub fn paragraphs(functions: &[Function], colour: bool) -> Vec<String> {
    let studies: Vec<(&Function, &Perturb)> = functions.iter().filter_map(|f| Some((f, f.perturb.as_ref()?))).collect();
    let mut paragraphs = Vec::new();
    for &(function, perturb) in studies.iter().filter(|_| studies.len() <= MOST_LISTED_FUNCTIONS) {
        if let (Some(replayed), [point]) = (&perturb.replayed, &perturb.points[..]) {
            return vec![printable(&replay(function, perturb, point, replayed))];
        }
        if perturb.counts.runs > 0 {
            paragraphs.push(listing(perturb, colour));
            paragraphs.extend(failing_cases(perturb).filter(|_| studies.len() == 1));
            paragraphs.push(printable(&overview(function, perturb)));
        }
    }
    paragraphs.extend((studies.len() > 1).then(|| printable(&table(&studies))));
    paragraphs
}

/// For the last line of the report.
pub fn totals(studies: &[&Perturb]) -> String {
    let (correct, runs) = pooled(studies.iter().copied());
    if runs == 0 { "nothing perturbed".to_owned() } else { format!("{} correct", percent(correct / runs as f64)) }
}

pub fn overview(function: &Function, perturb: &Perturb) -> String {
    let Counts { runs, correct, wrong, crashed, hung, .. } = perturb.counts;
    let oracle = if perturb.oracle == Oracle::Same { "equal outputs" } else { "the contract" };
    let (name, model, inputs) = (&function.name, &perturb.model, counted(perturb.inputs, "input"));
    let (runs, space) = (counted(runs, "run"), grouped_digits(perturb.space));
    let extent = match perturb.extent {
        Extent::Exhaustive => format!("all {runs}"),
        Extent::Sample => format!("a random sample, {runs} of {space}"),
        Extent::Partial => format!("cut short after {runs}, which are no random sample"),
    };
    let [correct, wrong, crashed, hung] = [correct, wrong, crashed, hung].map(grouped_digits);
    let classes = Class::ALL.map(|class| format!("{} {}", count_of(class, perturb), class.name())).join(", ");
    let confidence = interval(&perturb.counts).map_or(String::new(), |it| format!(" ({it} with 95% confidence)"));
    let untried = Some(perturb.untried.len()).filter(|&count| count > 0).map(|count| format!("; {count} more untried"));
    format!(
        "{name}: {} correct{confidence} under {model} on {inputs}, judged by {oracle}\n  \
         {extent}: {correct} correct, {wrong} wrong, {crashed} crashed, {hung} hung\n  {}: {classes}{}",
        percent(perturb.counts.ratio()),
        counted(perturb.points.len() as u64, "point"),
        untried.unwrap_or_default(),
    )
}

fn failing_cases(perturb: &Perturb) -> Option<String> {
    let case = |point: &Point| {
        let case = point.failing.iter().chain(point.reasons.iter().flat_map(|reason| &reason.failing)).next()?;
        let input = if case.input.is_null() { String::new() } else { format!(" on {}", brief(&case.input)) };
        Some(format!("{}{input}: {}\n  replay: {}", subject_of(point, case), case.message, case.replay))
    };
    let cases: Vec<String> = perturb.points.iter().filter_map(case).collect();
    (!cases.is_empty())
        .then(|| printable(&format!("A failing case for each point that has one:\n{}", cases.join("\n"))))
}

fn brief(input: &serde_json::Value) -> String {
    shortened(&assignments(input), 48)
}

fn subject_of(point: &Point, case: &Case) -> String {
    let at = &point.expression;
    format!("{}:{}:{}: `{}`, evaluation {}", at.file, at.line, at.column, shortened(&at.text, 40), case.evaluation)
}

fn replay(function: &Function, perturb: &Perturb, point: &Point, replayed: &Replayed) -> String {
    let ending = match replayed.case.ending {
        Ending::Correct => "correct",
        Ending::Wrong => "wrong",
        Ending::Crashed => "crashed",
        Ending::Hung => "hung",
    };
    let value = if replayed.value.is_null() { String::new() } else { format!(" to {}", show(&replayed.value)) };
    format!(
        "{} of {}: {} is applied{value}\nunperturbed: {}\nperturbed:   {}\n{ending}: {}",
        subject_of(point, &replayed.case),
        point.expression.evaluations,
        perturb.model,
        execution(function, &replayed.unperturbed),
        execution(function, &replayed.perturbed),
        replayed.case.message,
    )
}

/// The columns of the tables in Danglot and others, "Correctness Attraction".
fn table(studies: &[(&Function, &Perturb)]) -> String {
    let head =
        ["function", "points", "space", "runs"].into_iter().chain(Class::ALL.map(Class::name)).chain(["correct"]);
    let row = |(function, perturb): &(&Function, &Perturb)| {
        let counts = &perturb.counts;
        let numbers = [perturb.points.len() as u64, perturb.space, counts.runs].into_iter();
        let numbers = numbers.chain(Class::ALL.map(|class| count_of(class, perturb))).map(grouped_digits);
        let ratio = if counts.runs == 0 { "-".to_owned() } else { percent(counts.ratio()) };
        let remark = match perturb.extent {
            Extent::Partial => Some("cut short".to_owned()),
            _ => interval(counts).map(|interval| format!("sampled: {interval}")),
        };
        [function.name.clone()].into_iter().chain(numbers).chain([ratio]).chain(remark).collect()
    };
    let rows: Vec<Vec<String>> =
        [head.map(String::from).collect()].into_iter().chain(studies.iter().map(row)).collect();
    let width = |column: usize| rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let padded = |(column, cell): (usize, &String)| match widths.get(column) {
        Some(width) if column == 0 => format!("{cell:width$}"),
        Some(width) => format!("{cell:>width$}"),
        None => cell.clone(),
    };
    let mut lines: Vec<String> =
        rows.iter().map(|row| row.iter().enumerate().map(padded).collect::<Vec<_>>().join("  ")).collect();
    let ratios: Vec<f64> = studies.iter().map(|(_, it)| it.counts.ratio()).filter(|ratio| !ratio.is_nan()).collect();
    if !ratios.is_empty() {
        let (correct, runs) = pooled(studies.iter().map(|&(_, perturb)| perturb));
        let mean = percent(ratios.iter().sum::<f64>() / ratios.len() as f64);
        lines.push(format!(
            "the mean of the ratios is {mean}; pooled over all runs, {}",
            percent(correct / runs as f64)
        ));
        lines.push("choose one function with -f to see its points and their failing cases".to_owned());
    }
    lines.join("\n")
}

fn pooled<'a>(studies: impl Iterator<Item = &'a Perturb>) -> (f64, u64) {
    studies.fold((0.0, 0), |(correct, runs), it| (correct + it.counts.correct as f64, runs + it.counts.runs))
}

fn count_of(class: Class, perturb: &Perturb) -> u64 {
    perturb.points.iter().filter(|point| point.class == class).count() as u64
}

pub fn interval(counts: &Counts) -> Option<String> {
    counts.interval.map(|[low, high]| format!("{} to {}", percent(low), percent(high)))
}

/// Never rounded across the threshold of a class.
pub fn percent(ratio: f64) -> String {
    let shown = match ratio {
        0.0 | 1.0 => return format!("{}%", 100.0 * ratio),
        ..0.75 => ratio.clamp(0.001, 0.749),
        _ => ratio.min(0.999),
    };
    format!("{:.1}%", 100.0 * shown)
}

pub fn shortened(text: &str, most: usize) -> String {
    if text.chars().count() <= most {
        text.to_owned()
    } else {
        text.chars().take(most - 3).chain("...".chars()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentage_stays_in_its_class() {
        let shown = [0.0, 1e-9, 0.74999, 0.75, 0.99999, 1.0].map(percent);
        assert_eq!(shown, ["0%", "0.1%", "74.9%", "75.0%", "99.9%", "100%"]);
    }
}

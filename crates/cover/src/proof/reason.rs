//! Says to a person why facts conflict.

use std::collections::BTreeSet;

use ir::Loc;

use super::facts::{Facts, Origin, Point};
use super::general::General;

const MOST_LINES: usize = 6;

/// `premises` are the facts that rule out the outcome at `mark`.
pub fn explain(general: &General, facts: &Facts, premises: &[Point], mark: Loc) -> String {
    let [mut conditions, mut checks, mut loops]: [BTreeSet<u32>; 3] = Default::default();
    let (mut by_requires, mut by_type) = (false, false);
    let mut pending: Vec<(Point, bool)> = premises.iter().map(|&point| (point, true)).collect();
    let mut seen = BTreeSet::new();
    while let Some((point, is_premise)) = pending.pop() {
        let fact = &facts[point];
        let line = own_line(general, fact.at, mark);
        match fact.origin {
            _ if !seen.insert(point) => {}
            Origin::Join(_) => pending.extend(facts.cases(point).concat().into_iter().map(|point| (point, false))),
            _ if general.requires.contains(&fact.at) => by_requires = true,
            Origin::Branch => conditions.extend(line),
            _ if !is_premise => {}
            Origin::Check => checks.extend(line.or(Some(0))),
            Origin::Invariant { .. } => loops.extend(line.or(Some(0))),
            Origin::Type => by_type = true,
        }
    }
    let contradicted: Vec<String> = [("the condition", conditions), ("the range of the loop", loops)]
        .iter()
        .filter_map(|(it, lines)| at_lines(it, lines))
        .collect();
    let given = [(by_requires, "`requires`"), (by_type, "a parameter's type")];
    let given = given.iter().filter(|it| it.0).map(|it| it.1).collect::<Vec<_>>().join(" and ");
    let main = match (contradicted.join(" and ").as_str(), given.as_str()) {
        ("", "") => None,
        ("", given) => Some(format!("excluded by {given}")),
        (contradicted, "") => Some(format!("contradicts {contradicted}")),
        (contradicted, given) => Some(format!("contradicts {contradicted}, given {given}")),
    };
    match (main, at_lines("the check", &checks)) {
        (Some(main), Some(checks)) => format!("{main}, unless a run fails {checks}"),
        (Some(main), None) => main,
        (None, Some(checks)) => format!("a run would have to fail {checks} first"),
        (None, None) if premises.is_empty() => "no value gives the condition this outcome".into(),
        (None, None) => "contradicts earlier conditions".into(),
    }
}

/// The line in the mark's file that this comes from, through any calls.
fn own_line(general: &General, at: Loc, mark: Loc) -> Option<u32> {
    let sources = &general.program.sources;
    let file = sources.location(mark)?.file;
    let mut chain = sources.inlining_chain(at).filter_map(|at| sources.location(at));
    chain.find(|location| location.file == file && location.line > 0).map(|location| location.line)
}

/// Line 0 stands for one elsewhere.
fn at_lines(noun: &str, lines: &BTreeSet<u32>) -> Option<String> {
    let known: Vec<String> = lines.iter().filter(|&&line| line > 0).map(u32::to_string).collect();
    Some(match &known[..] {
        [] if lines.is_empty() => return None,
        [] => format!("{noun} in a callee"),
        [line] => format!("{noun} at line {line}"),
        [first, .., last] if known.len() > MOST_LINES => format!("{noun}s from line {first} to line {last}"),
        [others @ .., last] => format!("{noun}s at lines {} and {last}", others.join(", ")),
    })
}

//! What each method says of a function, in the words of the text report, for a renderer with a layout of its own.

use crate::{Function, ListedLine, Prove};

/// The method's name and its lines of text, without listings of the source.
pub fn accounts(function: &Function) -> Vec<(&'static str, String)> {
    let unlisted = |proof: &Prove| Prove { listing: Vec::new(), ..proof.clone() };
    let study = function.perturb.as_ref().filter(|study| study.counts.runs > 0);
    let proof = function.prove.as_ref().filter(|proof| function.verdict.is_none() || !proof.checks.is_empty());
    let all = [
        ("run", function.execution.as_ref().map(|run| crate::text::execution(function, run))),
        ("prove", proof.map(|proof| crate::proof::text(function, &unlisted(proof), true))),
        ("cover", function.cover.as_ref().map(|cover| crate::coverage::text(function, cover, true))),
        ("certify", function.certify.as_ref().map(|found| crate::certification::text(function, found, true))),
        ("learn", function.learn.as_ref().and_then(|learn| crate::learning::text(function, learn))),
        ("perturb", study.map(|study| crate::perturbation::text::overview(function, study))),
    ];
    all.into_iter().filter_map(|(method, text)| Some((method, text?))).collect()
}

/// What is worth saying before each line, and with no line on return.
pub fn annotations(listing: &[ListedLine]) -> Vec<(Option<u32>, String)> {
    let annotated = listing.iter().enumerate().filter_map(|(index, state)| {
        let before = listing[..index].last().filter(|before| before.reachable && state.line.is_some());
        Some((state.line, crate::proof::annotation(state, before)?))
    });
    annotated.collect()
}

//! A proof, in the report's terms.

use std::collections::{BTreeMap, BTreeSet};

use ir::{Diagnostic, Loc};
use prove::{Domain, Proof, Range, Seen, Stop, Verdict};
use report::{Check, CheckStatus, ListedLine, Note, Prove, Region};
use subject::{Universal, Watch};

use super::ranges::{condition, ends, has_nan, is_whole};
use crate::findings::{note, place};

/// `violated` are the indices of the checks that a run was seen to fail.
pub fn summarise(universal: &Universal, proof: &Proof, violated: &BTreeSet<usize>, notes: &mut Vec<Note>) -> Prove {
    let inputs = &universal.inputs;
    let region = |ranges: &[Range], is_shown: &dyn Fn(usize) -> bool| {
        let shown = inputs.iter().zip(ranges).enumerate().filter(|(index, _)| is_shown(*index));
        Region(shown.map(|(_, (input, &range))| (input.name.clone(), ends(range, input.scalar))).collect())
    };
    let needed = proof.necessary.as_deref().unwrap_or_default();
    let conditions: Vec<String> = (inputs.iter().zip(needed).zip(&proof.allowed))
        .filter_map(|((input, &needed), &allowed)| condition(&input.name, input.scalar, needed, allowed))
        .collect();
    let may_be_nan = inputs.iter().zip(needed).filter(|(_, range)| has_nan(**range));
    Prove {
        checks: checks(universal, proof, violated, notes),
        necessary: region(needed, &|_| true),
        or_nan: may_be_nan.map(|(input, _)| input.name.clone()).collect(),
        requires: (!conditions.is_empty()).then(|| format!("requires {};", conditions.join(" && "))),
        doomed: proof.necessary.is_none(),
        must_fail: proof.failing.iter().map(|it| region(it, &|index| it[index] != proof.allowed[index])).collect(),
        assumptions: universal.assumptions.clone(),
        stopped: match &proof.stop {
            Stop::Unsupported(reason) => Some(format!("it {reason}")),
            Stop::Budget => Some("the budget ran out".to_owned()),
            Stop::Interrupted => Some("it was interrupted".to_owned()),
            Stop::Settled | Stop::Exhausted => None,
        },
        listing: listing(universal, proof),
    }
}

/// One for each kind at each place. It holds if all the checks there do, by the finest domain that one of them took.
fn checks(universal: &Universal, proof: &Proof, violated: &BTreeSet<usize>, notes: &mut Vec<Note>) -> Vec<Check> {
    let rung = |domain: Domain| Domain::ALL.iter().position(|&other| other == domain).unwrap_or(0);
    let mut checks: BTreeMap<_, (usize, Check)> = BTreeMap::new();
    for (index, (site, verdict)) in universal.checks.iter().zip(&proof.checks).enumerate() {
        let (fault, position) = (&universal.program.faults[site.fault], universal.program.sources.position(site.at));
        let (status, rung, domain) = match *verdict {
            _ if violated.contains(&index) => (CheckStatus::Violated, 0, None),
            Verdict::Open { .. } => (CheckStatus::Unknown, 0, None),
            Verdict::Proved(domain) => (CheckStatus::Proved, rung(domain), Some(domain.name())),
            Verdict::Unreachable(domain) => (CheckStatus::Unreachable, rung(domain), Some(domain.name())),
            Verdict::ProvedBackward => (CheckStatus::Proved, Domain::ALL.len(), Some("backward analysis")),
        };
        let check = Check {
            kind: fault.kind.name().to_owned(),
            place: position.map(place).unwrap_or_default(),
            status,
            domain: domain.map(str::to_owned),
            message: fault.message.clone(),
        };
        let key = (check.place.file.clone(), check.place.line, check.place.column, fault.kind);
        let weight = |rung: usize, check: &Check| (check.status, std::cmp::Reverse(rung));
        if checks.get(&key).is_none_or(|(known_rung, known)| weight(rung, &check) < weight(*known_rung, known)) {
            checks.insert(key, (rung, check));
        }
    }
    if let Some(&refuted) = violated.iter().find(|&&index| !matches!(proof.checks[index], Verdict::Open { .. })) {
        let position = universal.program.sources.position(universal.checks[refuted].at).map(Box::new);
        let message = "a run fails this check, which the analysis had proved: a fault in seamline, worth reporting";
        notes.push(note(&Diagnostic { position, ..Diagnostic::new(message) }));
    }
    checks.into_values().map(|(_, check)| check).collect()
}

fn listing(universal: &Universal, proof: &Proof) -> Vec<ListedLine> {
    let line_of = |at: Loc| universal.program.sources.location(at).map_or(0, |location| location.line);
    let mut lines: BTreeMap<u32, ListedLine> = BTreeMap::new();
    let watched = || universal.watches.iter().zip(&proof.watches);
    for (watch, seen) in watched() {
        let &Watch::Line(at) = watch else { continue };
        let (reachable, may_succeed) = (seen.forward != Seen::Unreachable, seen.specified != Seen::Unreachable);
        let necessary = may_succeed.then(Region::default);
        let line = line_of(at);
        lines.insert(line, ListedLine { line, reachable, ranges: Region::default(), or_nan: Vec::new(), necessary });
    }
    for (watch, seen) in watched() {
        let (Watch::Variable { at, name, scalar }, Seen::Within(range)) = (watch, seen.forward) else { continue };
        let Some(line) = lines.get_mut(&line_of(*at)) else { continue };
        if !is_whole(range, *scalar) {
            line.ranges.0.push((name.clone(), ends(range, *scalar)));
            line.or_nan.extend(has_nan(range).then(|| name.clone()));
        }
        if let (Seen::Within(needed), Some(necessary)) = (seen.specified, &mut line.necessary)
            && ends(needed, *scalar) != ends(range, *scalar)
        {
            necessary.0.push((name.clone(), ends(needed, *scalar)));
        }
    }
    lines.into_values().collect()
}

//! A proof, in the report's terms.

use std::collections::{BTreeMap, BTreeSet};

use ir::Diagnostic;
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

pub fn listing(universal: &Universal, proof: &Proof) -> Vec<ListedLine> {
    let line_of = |watch: &Watch| match watch {
        Watch::Variable { name, .. } if name == "\\result" => Some(None),
        Watch::Line(at) | Watch::Variable { at, .. } => Some(Some(universal.program.sources.location(*at)?.line)),
        Watch::Mark(_) => None,
    };
    let mut lines: BTreeMap<u32, ListedLine> = BTreeMap::new();
    for (watch, seen) in universal.watches.iter().zip(&proof.watches) {
        let Some(line) = line_of(watch) else { continue };
        let listed = lines.entry(line.unwrap_or(u32::MAX)).or_insert_with(|| ListedLine { line, ..Default::default() });
        listed.reachable |= seen.forward != Seen::Unreachable;
        if seen.specified != Seen::Unreachable {
            listed.necessary.get_or_insert_default();
        }
        let (Watch::Variable { name, scalar, .. }, Seen::Within(range)) = (watch, seen.forward) else { continue };
        if !is_whole(range, *scalar) {
            listed.ranges.0.push((name.clone(), ends(range, *scalar)));
            listed.or_nan.extend(has_nan(range).then(|| name.clone()));
        }
        if let (Seen::Within(needed), Some(necessary)) = (seen.specified, &mut listed.necessary)
            && ends(needed, *scalar) != ends(range, *scalar)
        {
            necessary.0.push((name.clone(), ends(needed, *scalar)));
        }
    }
    lines.into_values().collect()
}

//! A certification, in the report's terms.

use certify::continuity::Class;
use certify::{Bounds, Certification, Claim, Method, Piece, Region, Request, Span, Status, Verdict, Zone};
use report::{Cell, Certify, Probability};
use seams::Jump;
use subject::{NamedInput, Subject, Universal};

use crate::findings::place_of;

const MOST_CELLS: usize = 256;

pub fn summarise(
    flat: Option<&Universal>,
    subject: &Subject,
    found: &Certification,
    jumps: &[Jump],
    request: &Request,
) -> Certify {
    let sample = found.sample.filter(|_| found.verdict == Verdict::Probable);
    let summary = Certify {
        verdict: found.verdict.name().to_owned(),
        reason: found.reason.clone(),
        method: if sample.is_some() { Method::Random } else { found.method }.name().to_owned(),
        tests: found.tests,
        probability: sample.map(|sample| Probability {
            failure_probability: sample.failure_probability,
            confidence: sample.confidence,
            distribution: if request.sampling.profile.is_some() { "profile" } else { "uniform" }.to_owned(),
        }),
        share: found.share,
        tests_needed: found.tests_needed.filter(|tests| tests.is_finite() && found.reason.is_some()),
        ..Certify::default()
    };
    let Some((flat, range)) = flat.zip(found.range.as_ref()) else { return summary };
    let cover = found.covers.iter().find(|cover| cover.claim == Claim::Checks);
    let mut cells = cover.and_then(|cover| cover.cells(range)).unwrap_or_default();
    cells.retain(|(_, piece)| **piece != Piece::Rejected);
    let greatest = |bound: &dyn Fn(&Bounds) -> Option<f64>| {
        let bounds = cells.iter().map(|(_, piece)| if let Piece::Bounded(it) = piece { bound(it) } else { None });
        bounds.reduce(|a, b| Some(a?.max(b?))).flatten()
    };
    let continuity = found.continuity.as_ref();
    let slope = |input: usize| match continuity {
        Some(proof) => proof.lipschitz.get(input).copied().flatten(),
        None => greatest(&|bounds| bounds.slopes.get(input).copied().flatten()),
    };
    let slopes = flat.inputs.iter().enumerate().filter_map(|(k, input)| Some((input.name.clone(), slope(k)?.into())));
    // Sides that are not shown to agree make no step until a real jump confirms it.
    let is_confirmed = !jumps.is_empty() || certify::continuity::is_asked(flat) == Some(false);
    let class = continuity.and_then(|proof| proof.class).filter(|&class| class == Class::Continuous || is_confirmed);
    let steps = continuity.filter(|_| class == Some(Class::Mixed)).into_iter().flat_map(|proof| &proof.steps);
    let mut separate: Vec<_> = match jumps {
        [] => steps.filter_map(|step| flat.program.sources.position(step.at)).map(crate::findings::place).collect(),
        _ if class == Some(Class::Mixed) => jumps.iter().map(|jump| place_of(subject, jump.at)).collect(),
        _ => Vec::new(),
    };
    separate.dedup();
    let mut assumptions = certify::file::assumptions(flat);
    if sample.is_some() && !certify::Runner::new(flat, subject, range).is_exact {
        assumptions.push("arrays, and lists of values from outside, are no longer than a search makes them".to_owned());
    }
    Certify {
        range: named(flat, range),
        lipschitz: slopes.collect(),
        rounding: continuity.map_or_else(|| greatest(&|bounds| bounds.rounding), |proof| proof.rounding),
        class: class.map(|class| class.name().to_owned()),
        separate,
        regions: regions(flat, range, &found.zones),
        assumptions,
        cell_count: if cover.is_some() { cells.len() } else { continuity.map_or(0, |proof| proof.cells as usize) },
        cells: cells
            .iter()
            .step_by(cells.len().div_ceil(MOST_CELLS).max(1))
            .map(|it| cell(flat, &it.0, it.1))
            .collect(),
        ..summary
    }
}

fn cell(flat: &Universal, region: &Region, piece: &Piece) -> Cell {
    let (status, result, margin) = match piece {
        Piece::Bounded(bounds) => ("holds", bounds.result, bounds.margin),
        Piece::Exhausted => ("holds", None, None),
        _ => ("undecided", None, None),
    };
    Cell { range: named(flat, region), status: status.to_owned(), result, margin }
}

/// The largest of each status, in the order of their inputs.
fn regions(flat: &Universal, range: &Region, zones: &[Zone]) -> Vec<Cell> {
    let mut shown = Vec::new();
    for (status, name) in [(Status::Fails, "fails"), (Status::Holds, "holds"), (Status::Undecided, "undecided")] {
        let mut regions: Vec<&Region> = zones.iter().filter(|it| it.status == status).map(|it| &it.region).collect();
        regions.sort_by(|a, b| b.share_of(range).total_cmp(&a.share_of(range)));
        shown.extend(regions.into_iter().take(MOST_CELLS / 3).map(|region| (region, name)));
    }
    shown.sort_by_cached_key(|(region, _)| region.iter().map(|span| span.low).collect::<Vec<_>>());
    let cell = |(region, status): (&Region, &str)| Cell {
        range: named(flat, region),
        status: status.to_owned(),
        result: None,
        margin: None,
    };
    shown.into_iter().map(cell).collect()
}

fn named(flat: &Universal, region: &Region) -> report::Region {
    let ends = |(input, span): (&NamedInput, &Span)| {
        // A range from -0 upward reads better from 0.
        let low = if span.scalar.is_float() && span.low == -1 && span.high >= 0 { 0 } else { span.low };
        (input.name.clone(), [low, span.high].map(|rank| span.scalar.to_json(span.bits(rank))))
    };
    report::Region(flat.inputs.iter().zip(region.iter()).map(ends).collect())
}

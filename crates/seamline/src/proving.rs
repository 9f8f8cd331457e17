//! `prove` for one function: the analysis, and the search for witnesses against what it leaves open.

mod ranges;
mod summary;
mod witnesses;

use std::cell::OnceCell;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use front::{Options, Refusal};
use ir::{Diagnostic, ProbeId};
use prove::{Domain, Seen, Stop};
use report::{Function, ListedLine};
use search::{Budget, Meter};
use subject::{Universal, Watch};

use crate::findings::{note, of_failure};
use crate::replay::Replay;
use crate::target::{Target, flattened};
pub use summary::summarise;
use witnesses::Witnesses;
pub use witnesses::{checks_failed_by, confine};

#[derive(Args, Clone, Debug)]
pub struct ProveOptions {
    /// Use this one domain [default: each in turn, while checks are open]
    #[arg(long, value_parser = PossibleValuesParser::new(Domain::ALL.map(Domain::name)).try_map(domain_named))]
    domain: Option<Domain>,
    /// List the source with the variables' ranges [default: in a text report on one function]
    #[arg(long)]
    pub listing: bool,
}

/// The analysis may do this much work for each run that `--runs` allows.
const WORK_PER_RUN: u64 = 200;
const LEAST_WORK: u64 = 20_000_000;
const LISTING_WORK: u64 = 2_000_000;
const DEAD_BRANCH_WORK: u64 = 2_000_000;
/// The rest of the time is the search's.
const ANALYSIS_SHARE: f64 = 0.7;

pub fn carry_out(
    target: &Target,
    asked: &ProveOptions,
    listing: bool,
    budget: Budget,
    replay: &Replay,
    entry: &mut Function,
) -> Result<(), Refusal> {
    let options = Options { listing, ..target.options };
    let flat = flattened(target.project.universal(target.function, options)?, &budget, None)?;
    entry.notes = flat.notes.iter().map(note).collect();
    let request = prove::Request {
        domain: asked.domain,
        time: budget.time.map(|time| time.mul_f64(ANALYSIS_SHARE)),
        work: work(&budget),
        interrupt: budget.interrupt.clone(),
        ..prove::Request::default()
    };
    // Where every check is proved, nothing is compiled or run.
    let subject = OnceCell::new();
    let build = || subject.get_or_init(|| target.subject().ok()).as_ref();
    let mut witnesses = Witnesses::new(&flat, &build, budget);
    let proof = prove::prove(&flat, &request, |so_far| witnesses.glance(so_far));
    if proof.unsatisfiable {
        let error = Diagnostic::new(format!("no input satisfies the `requires` of `{}`", entry.name));
        let position = flat.program.sources.position(flat.program.functions[flat.entry].at).map(Box::new);
        return Err(Refusal::Invalid(Diagnostic { position, ..error.help("widen one of its clauses") }));
    }
    let (failures, violated) = witnesses.search(&proof);
    if let Some(Some(subject)) = subject.get() {
        entry.findings = failures.iter().map(|failure| of_failure(subject, failure, replay)).collect();
        entry.findings.sort_by(report::Finding::by_rank);
    }
    entry.runs = witnesses.runs();
    entry.cut_short = proof.stop == Stop::Budget;
    entry.prove = Some(summarise(&flat, &proof, &violated, &mut entry.notes));
    Ok(())
}

/// The variables' ranges, as far as a small and fixed amount of work proves them.
pub fn listing_alone(target: &Target, budget: &Budget) -> Option<Vec<ListedLine>> {
    let universal = target.project.universal(target.function, Options { listing: true, ..target.options }).ok()?;
    let flat = flattened(universal, budget, None).ok()?;
    let interrupt = budget.interrupt.clone();
    let request = prove::Request { work: Some(LISTING_WORK), is_brief: true, interrupt, ..prove::Request::default() };
    let proof = prove::prove(&flat, &request, |_| Vec::new());
    (!proof.unsatisfiable).then(|| summary::listing(&flat, &proof))
}

/// The outcomes, as `cover` marks them, that no call can take.
pub fn dead_marks(target: &Target, meter: &Meter) -> Vec<ProbeId> {
    let mut mark = |program: &mut _, function| drop(cover::mark_conditions(program, function));
    let universal = target.project.universal_marked(target.function, target.options, &mut mark);
    // `infeasible` rests on no guess, and flattening may add one.
    let is_sure = |universal: &Universal| universal.assumptions.is_empty();
    let flat = universal.ok().filter(is_sure).and_then(|it| flattened(it, meter.budget(), meter.deadline()).ok());
    let Some(flat) = flat.filter(is_sure) else { return Vec::new() };
    let request =
        prove::Request { work: Some(DEAD_BRANCH_WORK), reachability_only: true, ..request_within(meter, 1.0) };
    let proof = prove::prove(&flat, &request, |_| Vec::new());
    let dead = flat.watches.iter().zip(&proof.watches).filter_map(|(watch, seen)| match (watch, seen.forward) {
        (&Watch::Mark(mark), Seen::Unreachable) if !proof.unsatisfiable => Some(mark),
        _ => None,
    });
    dead.collect()
}

/// For an analysis that ends with the meter's current share, and has this part of the work that `--runs` allows.
pub fn request_within(meter: &Meter, part: f64) -> prove::Request {
    let Budget { time, interrupt, .. } = meter.rest();
    let work = work(meter.budget()).map(|work| (work as f64 * part) as u64);
    prove::Request { time, work, interrupt, ..prove::Request::default() }
}

fn work(budget: &Budget) -> Option<u64> {
    budget.runs.map(|runs| runs.saturating_mul(WORK_PER_RUN).max(LEAST_WORK))
}

fn domain_named(name: String) -> Result<Domain, String> {
    Domain::ALL.into_iter().find(|domain| domain.name() == name).ok_or(name)
}

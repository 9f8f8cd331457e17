//! Whatever `prove` says of all executions is true of each one that the interpreter carries out.

mod programs;
mod runs;

use std::collections::BTreeMap;
use std::ops::Range as Seeds;
use std::path::Path;

use front::{FunctionEntry, Options, Project, Request};
use ir::FaultKind;
use prove::{Domain, Proof, Range, Seen, Verdict};
use rayon::prelude::*;
use subject::Universal;

use crate::{generator, seeds};
use runs::{Ending, Run, Site};

/// For one analysis, times 1 to 8 by the seed. A proof that is cut short must be sound too.
const WORK: u64 = 400_000;

#[test]
fn proofs_hold_of_random_numerical_programs() {
    let tally = examine_programs("numerical", seeds(2), programs::numerical_program, 100);
    for wanted in ["proved checks", "failing runs", "narrow ranges", "narrowed inputs", "goals met"] {
        assert!(tally.counts.contains_key(wanted), "no {wanted}: {tally:?}");
    }
}

#[test]
fn proofs_hold_of_random_programs_with_planted_faults() {
    let tally = examine_programs("planted", seeds(1), generator::small_faulty_program, 40);
    assert!(tally.counts.contains_key("proved checks") && tally.counts.contains_key("failing runs"), "{tally:?}");
}

/// Each seed takes a sixteenth of the functions.
#[cfg(feature = "corpus")]
#[test]
fn proofs_hold_of_fdlibm() {
    let project = load(&crate::corpus::unpack("fdlibm").root);
    let examine_one = |seed| {
        let functions = project.functions().iter().skip(seed as usize % 16).step_by(16);
        examine_functions(&project, functions.collect(), seed, 300)
    };
    let tally = seeds(1).map(examine_one).fold(Tally::default(), Tally::join);
    println!("{tally:#?}");
    assert!(tally.lies.is_empty() && tally.counts.contains_key("proved checks"), "see the tally above");
}

#[derive(Debug, Default)]
struct Tally {
    /// What the proofs claimed and the runs did, which shows that they had something to disagree on.
    counts: BTreeMap<&'static str, usize>,
    /// The first for each function.
    lies: Vec<String>,
}

impl Tally {
    fn count(&mut self, what: &'static str, count: usize) {
        if count > 0 {
            *self.counts.entry(what).or_default() += count;
        }
    }

    fn join(mut self, other: Tally) -> Tally {
        other.counts.into_iter().for_each(|(what, count)| self.count(what, count));
        self.lies.extend(other.lies);
        self
    }
}

/// A file that fails stays, to be looked at.
fn examine_programs(label: &str, seeds: Seeds<u64>, generate: fn(u64) -> String, runs: usize) -> Tally {
    let examine_one = |seed| {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{label}{seed}.c"));
        std::fs::write(&path, generate(seed)).unwrap();
        let project = load(&path);
        let entries = project.functions().iter().filter(|function| function.name.starts_with("entry"));
        let tally = examine_functions(&project, entries.collect(), seed, runs);
        tally.lies.iter().for_each(|lie| println!("{lie}"));
        if tally.lies.is_empty() {
            std::fs::remove_file(path).unwrap();
        }
        tally
    };
    let tally = seeds.into_par_iter().map(examine_one).reduce(Tally::default, Tally::join);
    println!("{:?}", tally.counts);
    assert!(tally.lies.is_empty(), "{} proofs are wrong: see above", tally.lies.len());
    tally
}

pub fn load(path: &Path) -> Project {
    let request = Request { paths: vec![path.into()], ..Request::default() };
    Project::load_in(&front::Environment::default(), &request, &|_, _| {}).unwrap_or_else(|error| panic!("{error}"))
}

fn examine_functions(project: &Project, functions: Vec<&FunctionEntry>, seed: u64, runs: usize) -> Tally {
    let examine_one = |function: &FunctionEntry| {
        let name = format!("{}: {}", function.file.display(), function.name);
        let examined =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| examine(project, function, seed, runs)));
        let mut tally = examined.unwrap_or_else(|_| Tally { lies: vec!["panics".into()], ..Tally::default() });
        tally.lies.truncate(1);
        tally.lies.iter_mut().for_each(|lie| *lie = format!("{name}: {lie}"));
        tally
    };
    functions.into_par_iter().map(examine_one).reduce(Tally::default, Tally::join)
}

fn examine(project: &Project, function: &FunctionEntry, seed: u64, count: usize) -> Tally {
    let mut tally = Tally::default();
    // Watches keep values alive, and so change the program that is analysed.
    for listing in [true, false] {
        let universal = project.universal(function, Options { listing, ..Options::default() });
        let (Ok(subject), Ok(universal)) = (project.subject(function, &[], None), universal) else {
            tally.count("refused", 1);
            break;
        };
        let runs = runs::runs(&subject, &universal, seed, count);
        let flat = flatten::flatten(universal, flatten::Limits::default()).unwrap();

        ir::verify(&flat.program).unwrap();
        tally.count("functions", listing.into());
        tally.count("failing runs", runs.iter().filter(|run| matches!(run.ending, Ending::Failed(_))).count());
        let meeting = runs.iter().filter(|run| run.ending == Ending::MetSpecification).count();
        tally.count(if flat.goals.is_empty() { "returning runs" } else { "goals met" }, meeting);
        // Each domain and the ladder get one of the two programs, by turns.
        let domains = Domain::ALL.map(Some).into_iter().chain([None]);
        for domain in domains.skip((seed as usize + function.line as usize + usize::from(listing)) % 2).step_by(2) {
            let request = prove::Request { domain, work: Some(WORK * (1 + seed % 8)), ..prove::Request::default() };
            let proof = prove::prove(&flat, &request, |_| Vec::new());
            count_claims(&proof, &mut tally);
            tally.lies.extend(runs.iter().find_map(|run| {
                let lie = contradiction(&flat, &proof, run).err()?;
                Some(format!("{}: {lie}, on {}", domain.map_or("ladder", Domain::name), runs::shown(&flat, run)))
            }));
        }
    }
    tally
}

fn count_claims(proof: &Proof, tally: &mut Tally) {
    let open = proof.checks.iter().filter(|verdict| matches!(verdict, Verdict::Open { .. })).count();
    tally.count("open checks", open);
    tally.count("proved checks", proof.checks.len() - open);
    let is_narrow = |seen: Seen| match seen {
        Seen::Within(Range::Int { low, high }) => (1..100).contains(&(high - low)),
        Seen::Within(Range::Float { low, high, .. }) => low < high && high - low < 1e6,
        Seen::Reached | Seen::Unreachable => false,
    };
    tally.count("narrow ranges", proof.watches.iter().filter(|watched| is_narrow(watched.forward)).count());
    tally.count("narrowed inputs", proof.necessary.as_ref().is_some_and(|region| *region != proof.allowed).into());
    tally.count("failing regions", proof.failing.len());
    tally.count("cut short", (proof.stop == prove::Stop::Budget).into());
}

fn contradiction(flat: &Universal, proof: &Proof, run: &Run) -> Result<(), String> {
    let require = |holds: bool, lie: &dyn Fn() -> String| if holds { Ok(()) } else { Err(lie()) };
    // An input that the run does not know is taken to be where it does the proof no harm.
    let may_be_in =
        |region: &[Range]| run.inputs.iter().zip(region).all(|(it, all)| it.is_none_or(|it| holds(*all, it)));
    let is_in = |region: &[Range]| run.inputs.iter().all(Option::is_some) && may_be_in(region);
    let place = |at| flat.program.sources.position(at).map(|at| (at.line, at.column));
    let is_specified = run.ending == Ending::MetSpecification;

    require(!proof.unsatisfiable && may_be_in(&proof.allowed), &|| format!("allows only {:?}", proof.allowed))?;
    for (&index, &value) in &run.watches {
        let watched = proof.watches[index];
        for seen in [watched.forward].into_iter().chain(is_specified.then_some(watched.specified)) {
            let admitted = match (seen, value) {
                (Seen::Within(range), Some(value)) => holds(range, value),
                _ => seen != Seen::Unreachable,
            };
            require(admitted, &|| {
                let (what, at) = match &flat.watches[index] {
                    subject::Watch::Variable { at, name, .. } => (&name[..], *at),
                    &subject::Watch::Line(at) => ("the line", at),
                    subject::Watch::Mark(_) => ("a mark", ir::Loc::UNKNOWN),
                };
                format!("{what} at {:?} is {value:?}, but {watched:?}", place(at))
            })?;
        }
    }
    for (check, verdict) in flat.checks.iter().zip(&proof.checks).filter(|(check, _)| run.passed.contains(&check.fault))
    {
        let is_never_passed = matches!(verdict, Verdict::Unreachable(_) | Verdict::Open { fails_if_reached: true, .. });
        require(!is_never_passed, &|| format!("the check at {:?} is passed, but {verdict:?}", place(check.at)))?;
    }
    if let Ending::Failed(site) = &run.ending {
        let verdicts: Vec<&Verdict> = checks_at(flat, site).into_iter().map(|index| &proof.checks[index]).collect();
        let is_open = |verdict: &&Verdict| matches!(verdict, Verdict::Open { suspects, .. } if may_be_in(suspects));
        require(verdicts.iter().any(is_open), &|| format!("{site:?} fails, but its checks are {verdicts:?}"))?;
    }
    if is_specified {
        let necessary = &proof.necessary;
        require(necessary.as_deref().is_some_and(may_be_in), &|| format!("succeeds outside {necessary:?}"))?;
        let failing = proof.failing.iter().find(|region| is_in(region));
        require(failing.is_none(), &|| format!("succeeds inside the failing region {failing:?}"))?;
    }
    Ok(())
}

/// The checks that a failure may be of: those at its very place, or else those on its line.
fn checks_at(flat: &Universal, site: &Site) -> Vec<usize> {
    // A bad access is of one kind or the other by where it lands.
    let class = |kind| if kind == FaultKind::Bounds { FaultKind::Memory } else { kind };
    let on_line = flat.checks.iter().enumerate().filter_map(|(index, check)| {
        let at = flat.program.sources.position(check.at)?;
        let is_alike = class(flat.program.faults[check.fault].kind) == class(site.kind);
        (is_alike && at.line == site.line).then_some((index, at.column == site.column))
    });
    let (here, beside): (Vec<_>, Vec<_>) = on_line.partition(|&(_, is_here)| is_here);
    if here.is_empty() { beside } else { here }.into_iter().map(|(index, _)| index).collect()
}

fn holds(outer: Range, inner: Range) -> bool {
    match (outer, inner) {
        (Range::Int { low, high }, Range::Int { low: least, high: most }) => low <= least && most <= high,
        (Range::Float { low, high, nan }, Range::Float { low: least, high: most, nan: has_nan }) => {
            (nan || !has_nan) && (least > most || low <= least && most <= high)
        }
        _ => false,
    }
}

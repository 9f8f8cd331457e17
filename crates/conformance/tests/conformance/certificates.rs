//! `certify` never certifies a planted flaw, nor refutes its sound twin, and agrees with trying every `float` natively.

mod functions;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use certify::{Method, Verdict};
use front::{Options, Project, Source};
use rayon::prelude::*;
use search::{Budget, Session};

use crate::native::output;
use crate::seeds;
use crate::soundness::load;
use functions::{Clause, Flaw, Piecewise};

const RUNS: u64 = 30_000;

#[test]
fn planted_flaws_are_never_certified_and_their_twins_mostly_are() {
    let trials: Vec<Trial> = seeds(3).into_par_iter().flat_map(try_flaws).collect();
    judge(&trials);
}

#[test]
fn verdicts_on_floats_are_those_of_trying_every_input() {
    let trials: Vec<Trial> = seeds(2).into_par_iter().flat_map(try_tolerances).collect();
    judge(&trials);
}

#[test]
fn near_misses_are_never_certified() {
    let project = load(&write("near_misses.c", include_str!("c/near_misses.c")));
    let try_one = |name: &String| attempt(&project, name, "", Method::Auto, name.clone(), Truth::Fails);
    let trials: Vec<Trial> = project.functions().par_iter().map(|function| try_one(&function.name)).collect();
    judge(&trials);
    assert!(2 * trials.iter().filter(|it| it.verdict == Verdict::Refuted).count() > trials.len());
}

struct Trial {
    /// What was tried, for the tally.
    kind: String,
    truth: Truth,
    verdict: Verdict,
    /// A command that shows it, and the reason that was given.
    details: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Truth {
    Fails,
    HoldsBarely,
    HoldsWithRoom,
}

fn judge(trials: &[Trial]) {
    let mut tally: BTreeMap<&str, BTreeMap<&str, usize>> = BTreeMap::new();
    trials.iter().for_each(|it| *tally.entry(&it.kind).or_default().entry(it.verdict.name()).or_default() += 1);
    tally.iter().for_each(|(kind, verdicts)| println!("{kind}: {verdicts:?}"));
    let roomy: Vec<_> = trials.iter().filter(|it| it.truth == Truth::HoldsWithRoom).collect();
    let missed: Vec<_> = roomy.iter().filter(|it| it.verdict != Verdict::Certified).collect();
    missed.iter().for_each(|it| println!("not certified: {}", it.details));
    let is_lie =
        |it: &&Trial| it.verdict == if it.truth == Truth::Fails { Verdict::Certified } else { Verdict::Refuted };
    let lies: Vec<_> =
        trials.iter().filter(is_lie).map(|it| format!("wrongly {}: {}", it.verdict.name(), it.details)).collect();
    assert!(lies.is_empty(), "{}", lies.join("\n"));
    assert!(2 * missed.len() <= roomy.len(), "too few are certified to show anything");
}

fn try_flaws(seed: u64) -> Vec<Trial> {
    let mut function = Piecewise::new(seed, seed % 2 == 1, [1, 1, 2, 2, 1, 1, 3, 3][seed as usize % 8]);
    let (mut text, mut cases) = (format!("#include <math.h>\n{}", function.source("twin", "")), Vec::new());
    for (turn, clause) in Clause::ALL.into_iter().enumerate() {
        cases.push(("twin".to_owned(), clause, Truth::HoldsWithRoom));
        for &flaw in clause.flaws().iter().cycle().skip(seed as usize + turn).step_by(2).take(2) {
            let (name, statement) = (format!("{flaw:?}_{clause:?}").to_lowercase(), function.plant(flaw, clause));
            text += &function.source(&name, &statement);
            cases.push((name, clause, Truth::Fails));
        }
    }
    let project = load(&write(&format!("piecewise{seed}.c"), &text));
    let try_one = |(name, clause, truth): (String, Clause, Truth)| {
        let kind = if truth == Truth::Fails { name.clone() } else { format!("twin_{clause:?}").to_lowercase() };
        attempt(&project, &name, &function.contract(clause), Method::Auto, kind, truth)
    };
    cases.into_par_iter().map(try_one).collect()
}

fn try_tolerances(seed: u64) -> Vec<Trial> {
    let mut function = Piecewise::new(seed, true, 1);
    let centre = function.inside(0) as f32;
    let half_width = centre.abs().max(0.5) / (1 << (3 + seed % 11)) as f32;
    let (low, high) = ((centre - half_width).max(-2.0), (centre + half_width).min(2.0));
    // A range around zero has a billion floats.
    let (low, high) = if low < 0.01 && high > -0.01 { (0.25, 0.25 + half_width) } else { (low, high) };
    let flaw = match seed % 3 {
        0 => String::new(),
        1 => function.plant(Flaw::Cancellation, Clause::Approximates),
        _ => "r += 1e-5f * sinf(3e3f * x);".into(),
    };
    let path = write(&format!("narrow{seed}.c"), &format!("#include <math.h>\n{}", function.source("subject", &flaw)));
    let (low, high, program) = (f64::from(low), f64::from(high), path.with_extension("run"));
    let driver = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/conformance/c/largest_error.c");
    let macros = [format!("-DLOW={low:?}"), format!("-DHIGH={high:?}"), format!("-DREFERENCE={}", function.reference)];
    output(
        Command::new("gcc")
            .arg("-ffp-contract=off")
            .args(macros)
            .args([&driver, &path])
            .args(["-lm", "-o"])
            .arg(&program),
    );
    let largest: f64 = output(&mut Command::new(&program)).parse().unwrap();
    std::fs::remove_file(program).unwrap();

    let project = load(&path);
    let mut trials = Vec::new();
    for (factor, truth) in
        [(0.9, Truth::Fails), (0.999_999, Truth::Fails), (1.000_001, Truth::HoldsBarely), (30.0, Truth::HoldsWithRoom)]
    {
        let spec = format!("requires {low:?} <= x <= {high:?}; {};", function.approximates(factor * largest));
        for method in
            [Method::Auto, Method::Polynomial].into_iter().take(if truth == Truth::HoldsWithRoom { 1 } else { 2 })
        {
            trials.push(attempt(
                &project,
                "subject",
                &spec,
                method,
                format!("{factor} times the error, {}", method.name()),
                truth,
            ));
        }
    }
    trials
}

/// The file stays, for the commands that a failure prints.
fn write(name: &str, text: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&path, text).unwrap();
    path
}

fn attempt(project: &Project, name: &str, spec: &str, method: Method, kind: String, truth: Truth) -> Trial {
    let function = project.functions().iter().find(|function| function.name == name).unwrap();
    let position = ir::Position { path: "--spec".into(), line: 1, column: 1, text: Some(spec.into()) };
    let options = Options { specs: &[Source { text: spec.into(), position }], claims: true, ..Options::default() };
    let subject = project.subject_with(function, options).unwrap();
    let flat = flatten::flatten(project.universal(function, options).unwrap(), flatten::Limits::default()).unwrap();
    let mut session = Session::new(&subject, Budget { runs: Some(RUNS), ..Budget::default() }).unwrap();
    let found = certify::certify(&flat, &mut session, &certify::Request { method, ..Default::default() });
    let (file, method, reason) = (function.file.display(), method.name(), found.reason.unwrap_or_default());
    let details =
        format!("seamline certify {file} -f {name} --method {method} --runs {RUNS} --spec '{spec}' # {reason}");
    Trial { kind, truth, verdict: found.verdict, details }
}

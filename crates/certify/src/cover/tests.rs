use std::path::PathBuf;
use std::sync::LazyLock;

use exec::Executor;
use front::{Options, Project};
use rand::Rng;
use search::{Budget, Session};
use subject::{Subject, Universal};

use crate::walk::{End, Walker};
use crate::{Certification, Method, Piece, Ran, Region, Request, Runner, Span, Status, Verdict, certify, check_cover};

static SUBJECTS: LazyLock<Vec<(Universal, Subject)>> = LazyLock::new(|| {
    let path = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("src/cover/subjects.c");
    let project = Project::load(&front::Request { paths: vec![path], ..Default::default() }, &|_, _| {}).unwrap();
    let both = |function| {
        let universal = project.universal(function, Options { claims: true, ..Options::default() }).unwrap();
        (flatten::flatten(universal, Default::default()).unwrap(), project.subject(function, &[], None).unwrap())
    };
    project.functions().iter().map(both).collect()
});

fn named(prefix: &str) -> impl Iterator<Item = &'static (Universal, Subject)> {
    assert!(SUBJECTS.iter().any(|(_, subject)| subject.name.starts_with(prefix)));
    SUBJECTS.iter().filter(move |(_, subject)| subject.name.starts_with(prefix))
}

fn session(subject: &Subject, runs: u64) -> Session<'_> {
    Session::new(subject, Budget { runs: Some(runs), ..Budget::default() }).unwrap()
}

fn covered((flat, subject): &(Universal, Subject), runs: u64) -> Certification {
    certify(flat, &mut session(subject, runs), &Request { method: Method::Lipschitz, ..Request::default() })
}

fn wrong_verdicts(prefix: &str, is_right: impl Fn(Verdict) -> bool) -> Vec<(&'static str, Option<String>)> {
    let all = named(prefix).map(|both| (both.1.name.as_str(), covered(both, 200_000)));
    all.filter(|(_, found)| !is_right(found.verdict)).map(|(name, found)| (name, found.reason)).collect()
}

#[test]
fn true_contracts_are_certified() {
    assert_eq!(wrong_verdicts("certified", |verdict| verdict == Verdict::Certified), []);
}

#[test]
fn false_contracts_are_refuted() {
    assert_eq!(wrong_verdicts("refuted", |verdict| verdict == Verdict::Refuted), []);
}

#[test]
fn runs_do_not_certify_what_depends_on_the_outside() {
    assert_ne!(covered(named("unproved").next().unwrap(), 2000).verdict, Verdict::Certified);
}

#[test]
fn every_run_takes_one_of_the_paths() {
    for (flat, subject) in SUBJECTS.iter() {
        let (walker, mut session) = (Walker::new(flat), session(subject, 100_000));
        let (range, output) = (walker.range().unwrap(), &flat.claims.outputs[0]);
        let runner = Runner::new(flat, subject, &range);
        for depth in 0..24 {
            let mut region = range.clone();
            for input in (0..depth * depth / 8 * range.len()).map(|round| round % range.len()) {
                if region[input].count() > 1 {
                    region = region.split(input, region[input].cut())[session.rng.random_range(0..2)].clone();
                }
            }
            let walk = walker.walk(&region);
            for _ in (0..24).filter(|_| walk.is_complete) {
                let mut draw = |span: &Span| {
                    let (part, any) = (session.rng.random::<f64>(), session.rng.random_range(span.low..=span.high));
                    let by_value = span.nearest(span.reals().lo * part + span.reals().hi * (1.0 - part));
                    span.bits([span.low, span.high, any, by_value][session.rng.random_range(0..4)])
                };
                let bits: Vec<u64> = region.iter().map(&mut draw).collect();
                let ran = runner.run(&mut session, &bits).unwrap();
                let result = session.last().words()[output.word.unwrap()].into();
                let is_taken =
                    walk.paths.iter().filter(|it| it.narrowed(&region).contains(&bits)).any(|path| match path.end {
                        End::Returned => {
                            ran == Ran::Passed && path.trace.set(path.watched(output.watch).unwrap()).contains(result)
                        }
                        End::Rejected => ran == Ran::Rejected,
                        _ => !matches!(ran, Ran::Passed | Ran::Rejected),
                    });
                assert!(is_taken, "{}: {ran:?} at {bits:x?} in {region:?}", subject.name);
            }
        }
    }
}

#[test]
fn zero_passes_for_sine_near_its_roots() {
    let zones = covered(named("refuted_zero").next().unwrap(), 20_000).zones;
    let ends = |status| zones.iter().filter(move |zone| zone.status == status).map(|zone| zone.region[0].reals());
    let end = zones.iter().map(|zone| zone.region[0].reals().hi).fold(0.0, f64::max);
    let (edge, pi) = (0.01f64.asin(), std::f64::consts::PI);
    assert_eq!((ends(Status::Holds).count(), ends(Status::Fails).count()), (3, 2));
    for (found, (low, high)) in ends(Status::Holds).zip([(0.0, edge), (pi - edge, pi + edge), (2.0 * pi - edge, end)]) {
        assert!((0.0..1e-5).contains(&(found.lo - low)) && (0.0..1e-5).contains(&(high - found.hi)), "{found:?}");
    }
}

#[test]
fn a_cover_is_checked_again_and_an_altered_one_is_refused() {
    let both @ (flat, subject) = named("certified_table").next().unwrap();
    let mut session = session(subject, 1_000_000);
    for cover in covered(both, 200_000).covers {
        assert_eq!(check_cover(flat, &mut session, &cover), Ok(()));
        let bounded = cover.tree.iter().position(|piece| matches!(piece, Piece::Bounded(_))).unwrap();
        let [mut short, mut rejected, mut tighter] = [(); 3].map(|()| cover.clone());
        short.tree.pop();
        rejected.tree[bounded] = Piece::Rejected;
        if let Piece::Bounded(bounds) = &mut tighter.tree[bounded] {
            bounds.margin = Some(1e9);
        }
        for altered in [short, rejected, tighter] {
            assert!(check_cover(flat, &mut session, &altered).is_err());
        }
    }
}

#[test]
fn a_spent_budget_leaves_a_share_and_an_estimate() {
    let part = covered(named("costly").next().unwrap(), 20_000);
    assert_ne!(part.verdict, Verdict::Certified);
    // The upper half must be run input by input.
    assert!((0.5..0.51).contains(&part.share), "{}", part.share);
    assert!(part.tests_needed.is_some_and(|needed| (3e5..3e6).contains(&needed)), "{:?}", part.tests_needed);
}

#[test]
fn halves_share_out_any_span() {
    use subject::Scalar::*;
    for scalar in [F32, F64, Bool, Int { bits: 64, signed: false }, Int { bits: 8, signed: true }] {
        for side in [0, 1] {
            let mut region = Region(vec![Span::whole(scalar)]);
            let mut depth = 0;
            while region[0].count() > 1 {
                let parts = region.split(0, region[0].cut());
                assert!((parts[0].share_of(&region) + parts[1].share_of(&region) - 1.0).abs() < 1e-9, "{region:?}");
                assert!(parts.iter().all(|part| part.contains(&part.centre())));
                region = parts[if depth == 0 { 1 } else { side }].clone();
                depth += 1;
            }
            assert!(depth < 120, "{scalar:?} takes {depth} halvings");
        }
    }
}

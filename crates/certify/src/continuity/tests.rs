use std::fmt::Write;
use std::sync::LazyLock;

use exec::{Executor, Outcome};
use front::{Environment, Options, Project, Request};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use search::{Budget, Session};

use super::*;
use crate::Runner;
use crate::walk::Walker;

const SUBJECTS: &str = include_str!("subjects.c");

static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| cases(SUBJECTS));

struct Case {
    name: String,
    /// The word in the comment above it.
    expected: String,
    flat: Universal,
    subject: subject::Subject,
    range: Region,
    found: Continuity,
}

fn meter() -> Meter {
    Meter::new(Budget { runs: Some(100_000), ..Budget::default() })
}

fn cases(source: &str) -> Vec<Case> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("subjects.c");
    std::fs::write(&path, source).unwrap();
    let request = Request { paths: vec![path], ..Request::default() };
    let project = Project::load_in(&Environment::default(), &request, &|_, _| {}).unwrap();
    let case = |function: &front::FunctionEntry| {
        let above = source.lines().take(function.line as usize - 1);
        let expected = above.filter_map(|line| line.strip_prefix("// ")).last()?.to_owned();
        let universal = project.universal(function, Options { claims: true, ..Options::default() }).unwrap();
        let flat = flatten::flatten(universal, flatten::Limits::default()).unwrap();
        let range = Walker::new(&flat).range().unwrap();
        let found = prove(&flat, &range, &mut meter());
        let subject = project.subject(function, &[], None).unwrap();
        Some(Case { name: function.name.clone(), expected, flat, subject, range, found })
    };
    project.functions().iter().filter_map(case).collect()
}

fn named(name: &str) -> &'static Case {
    CASES.iter().find(|case| case.name == name).unwrap()
}

fn assert_verdicts(cases: &[Case]) {
    let wrong = cases.iter().filter(|case| case.verdict() != case.expected);
    assert_eq!(wrong.map(|case| (&case.name, &case.found.doubt)).collect::<Vec<_>>(), []);
    cases.iter().for_each(Case::assert_borne_out);
}

impl Case {
    fn result(&self, session: &mut Session, bits: &[u64]) -> Option<f64> {
        let point = Runner::new(&self.flat, &self.subject, &self.range).point(bits)?;
        let output = &self.flat.claims.outputs[0];
        let has_returned = session.run(&point).unwrap() == Outcome::Returned;
        has_returned.then(|| output.scalar.number(session.last().words()[output.word.unwrap()]))
    }

    fn verdict(&self) -> &str {
        match self.found.doubt {
            None => "certified",
            Some(_) if self.found.steps.is_empty() => "unknown",
            Some(_) => "refuted",
        }
    }

    fn assert_borne_out(&self) {
        let (name, found) = (&self.name, &self.found);
        let mut session = Session::new(&self.subject, Budget::default()).unwrap();
        for step in &found.steps {
            let [a, b] = step.inputs.each_ref().map(|bits| self.result(&mut session, bits));
            let distances =
                (0..self.range.len()).map(|i| step.inputs.each_ref().map(|bits| self.range[i].rank(bits[i])));
            assert_eq!(distances.map(|[a, b]| a.abs_diff(b)).sum::<u128>(), 1, "{name}");
            assert!(a.is_some() && b.is_some(), "{name}");
        }
        if found.doubt.is_none() && found.tolerated == 0.0 && self.flat.claims.continuity.waived_when.is_none() {
            self.assert_slopes_hold(&mut session);
        }
    }

    fn assert_slopes_hold(&self, session: &mut Session) {
        let mut random = Random::seed_from_u64(1);
        for (input, slope) in self.found.lipschitz.iter().enumerate().cycle().take(200) {
            let (Some(slope), Some(rounding)) = (slope, self.found.rounding) else { continue };
            let mut pick = |span: &Span| {
                span.bits(span.nearest(random.random_range(span.reals().lo.max(-100.0)..=span.reals().hi.min(100.0))))
            };
            let first: Vec<u64> = self.range.iter().map(&mut pick).collect();
            let (span, mut second) = (&self.range[input], first.clone());
            let [from, far] = [first[input], pick(span)].map(|bits| span.scalar.number(bits));
            second[input] = span.bits(span.nearest(from + (far - from) / 50.0));
            if let (Some(a), Some(b)) = (self.result(session, &first), self.result(session, &second)) {
                let allowed = slope * (span.scalar.number(second[input]) - from).abs() + 4.0 * rounding;
                assert!((a - b).abs() <= allowed, "{}: {a} and {b} at {from}", self.name);
            }
        }
    }
}

#[test]
fn each_subject_has_its_verdict() {
    assert_eq!(CASES.len(), SUBJECTS.matches("\n// ").count());
    assert_verdicts(&CASES);
}

#[test]
fn chained_calls_do_not_multiply_cells() {
    for name in ["chained", "chained_tables"] {
        let found = &named(name).found;
        assert!(found.cells <= 16 && found.is_safe, "{name}: {found:?}");
    }
}

#[test]
fn slopes_are_close() {
    let slope = |name: &str| named(name).found.lipschitz[0];
    assert_eq!(slope("nested_median"), Some(1.0));
    assert!((1.0..1.1).contains(&slope("reduced").unwrap()));
    assert!((2.0..2.1).contains(&slope("huber").unwrap()));
    assert!(slope("bowl").is_some_and(|slope| (4.0..10.0).contains(&slope)));
    assert_eq!(slope("signed_square"), None);
}

#[test]
fn a_boundary_that_rounding_moves_counts_as_rounding() {
    // The sum first exceeds 273.15 at half its ulp.
    let rounding = named("above_freezing").found.rounding.unwrap();
    assert!((2.8e-14..1e-12).contains(&rounding), "{rounding}");
    assert!(named("rim").found.rounding.is_some_and(|rounding| rounding < 1e-12));
}

#[test]
fn functions_are_classed_and_their_steps_are_named() {
    let classes = ["huber", "stairs", "small_step"].map(|name| named(name).found.class);
    assert_eq!(classes, [Class::Continuous, Class::Stepwise, Class::Mixed].map(Some));
    let case = named("small_step");
    let [step] = &case.found.steps[..] else { panic!("{:?}", case.found.steps) };
    let position = case.flat.program.sources.position(step.at).unwrap();
    let line = SUBJECTS.lines().nth(position.line as usize - 1).unwrap();
    assert!(line[position.column as usize - 1..].starts_with("> 0.77"), "{line}");
}

#[test]
fn evidence_is_checked_again() {
    let again = |case: &Case, evidence: &Evidence| check(&case.flat, &case.range, evidence, &mut meter());
    for case in ["sinc", "bowl", "counts"].map(named) {
        assert_eq!(again(case, &case.found.evidence).as_ref(), Ok(&case.found));
        assert!(again(case, &Evidence::default()).is_err());
    }
    let sinc = named("sinc");
    let mut cut_short = sinc.found.evidence.clone();
    cut_short.floats.pop();
    assert!(again(sinc, &cut_short).is_err());
    for case in ["small_step", "stairs", "twice_tested"].map(named) {
        assert!(again(case, &case.found.evidence).is_err());
        assert!(again(case, &Evidence { floats: vec![Tile::Whole], integers: Vec::new() }).is_err());
    }
    assert!(again(named("strict_series"), &named("series").found.evidence).is_err());
}

/// Each bend adds a multiple of its own guard, which is zero on the boundary. A planted step is tiny, or in a window.
#[test]
fn planted_steps_are_never_certified() {
    let guards = ["x", "x + y", "x * x + y * y", "x * y", "sin(x) + y / 3", "exp(x) - 1", "fabs(x - y)", "fmax(x, y)"];
    let factors = ["2", "y", "cos(x * y)", "(x - 0.1) / 3", "fmin(x, 0.2)", "1 / (2 + x)"];
    let mut random = Random::seed_from_u64(6);
    let mut source = String::from("#include <math.h>\n");
    for index in 0..10 {
        let is_planted = index % 2 == 1;
        let expected = if is_planted { "refuted" } else { "certified" };
        writeln!(source, "// {expected}\n/*@ requires -1 <= x <= 1 && -1 <= y <= 1; */").unwrap();
        writeln!(source, "double f{index}(double x, double y) {{\ndouble g, r = 1 + x / 8;").unwrap();
        let planted = random.random_range(0..3);
        for bend in 0..3 {
            let (guard, factor) = (guards.choose(&mut random).unwrap(), factors.choose(&mut random).unwrap());
            let level: f64 = random.random_range(0.1..0.7);
            let test = ["<", "<=", ">", ">="].choose(&mut random).unwrap();
            writeln!(source, "g = {guard};\nif (g {test} {level}) r += ({factor}) * (g - {level});").unwrap();
            if is_planted && bend == planted {
                let tests = [format!("g {test} {level}"), format!("g > {level} && g < {level} + 1e-7")];
                writeln!(source, "if ({}) r += 1e-9;", tests.choose(&mut random).unwrap()).unwrap();
            }
        }
        source += "return r;\n}\n";
    }
    let cases = cases(&source);
    assert_eq!(cases.len(), 10);
    assert_verdicts(&cases);
}

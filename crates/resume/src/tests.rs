//! Resumed runs end as plain reruns do.

mod generator;

use std::cell::Cell;
use std::collections::BTreeMap;

use front::{Environment, Options, Project, Request};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use subject::Wanted;

use crate::{Batch, Change, Ending, Experiment, Oracle, Reference, Rerunner, Resumer, Run};

const ALL: Batch = Batch { sample: None, share: 0, shares: 1 };

/// Beyond this, only some of the endings are checked by plain reruns.
const MOST_PLAIN_STEPS: u64 = 3 << 20;

type Endings = BTreeMap<Run, Ending>;

/// Runs a test on the functions of a C file, on a thread that has the stack which executors ask for.
fn with_code(code: &str, test: impl FnOnce(&Project) + Send) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("code.c");
    std::fs::write(&path, code).unwrap();
    let environment = Environment { cache: Some(folder.path().join("cache")), ..Environment::default() };
    let project = Project::load_in(&environment, &Request { paths: vec![path], ..Request::default() }, &|_, _| {});
    let project = project.unwrap_or_else(|error| panic!("{error}"));
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(exec::STACK_BYTES).spawn_scoped(scope, || test(&project)).unwrap();
    });
}

fn with_subjects(test: impl FnOnce(&Project) + Send) {
    with_code(include_str!("tests/subjects.c"), test);
}

fn experiment(project: &Project, name: &str, change: Change, oracle: Oracle) -> Experiment {
    let wanted = match change {
        Change::Negate => Wanted::Booleans,
        Change::Ulp | Change::Scale(_) => Wanted::Floats,
        _ => Wanted::Integers,
    };
    let function = project.functions().iter().find(|function| function.name == name).unwrap();
    Experiment::new(&project.perturbable(function, Options::default(), wanted).unwrap(), change, oracle)
}

struct Both<'a> {
    experiment: &'a Experiment,
    rerunner: Rerunner<'a>,
    resumer: Resumer<'a>,
}

impl<'a> Both<'a> {
    fn new(experiment: &'a Experiment) -> Both<'a> {
        Both { experiment, rerunner: Rerunner::new(experiment).unwrap(), resumer: Resumer::new(experiment) }
    }

    fn reference(&mut self, seed: u64) -> Reference {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let cells = self.experiment.subject.cells.iter().map(|cell| match random.random_range(1..250) {
            number if cell.scalar.is_float() => cell.scalar.ty().float_bits(number as f64) as u64,
            number => number,
        });
        self.rerunner.reference(&cells.collect::<Vec<_>>(), 1 << 24).unwrap()
    }

    /// Also says whether any run was left to the rerunner.
    fn resumed(&mut self, reference: &Reference, batch: Batch) -> (Endings, bool) {
        // A run with no steps shows afterwards whether there was another.
        _ = self.rerunner.reference(&reference.cells, 0);
        let mut endings = Endings::new();
        let mut visit = |run, ending| assert_eq!(endings.insert(run, ending), None, "{run:?} is made twice");
        assert!(self.resumer.run(reference, batch, &mut self.rerunner, &|| false, &mut visit));
        (endings, self.rerunner.executor().steps() > 0)
    }

    fn compare(&mut self, reference: &Reference, endings: &Endings) {
        let work = endings.len() as u64 * reference.steps;
        for (&run, &ending) in endings.iter().step_by(1 + (work / MOST_PLAIN_STEPS) as usize) {
            assert_eq!(ending, self.rerunner.run(reference, run), "{run:?} of {}", self.experiment.subject.name);
        }
    }

    /// Makes every run of an input, and gives how many are correct, wrong, crashed and hung.
    fn compare_all(&mut self, seed: u64) -> [usize; 4] {
        let reference = self.reference(seed);
        let (endings, fell_back) = self.resumed(&reference, ALL);
        assert!(endings.keys().copied().eq(all_runs(&reference)));
        assert!(!fell_back || endings.len() < 64 || !cfg!(all(unix, target_arch = "x86_64")));
        self.compare(&reference, &endings);
        let kinds = [Ending::Correct, Ending::Wrong, Ending::Crashed, Ending::Hung];
        kinds.map(|kind| endings.values().filter(|&&ending| ending == kind).count())
    }
}

fn all_runs(reference: &Reference) -> impl Iterator<Item = Run> {
    let counts = reference.evaluations.iter().enumerate();
    counts.flat_map(|(point, &count)| (0..count).map(move |evaluation| Run { point, evaluation }))
}

#[test]
fn each_kind_of_state_is_resumed() {
    use {Change::*, Oracle::*};
    with_subjects(|project| {
        for (name, change, oracle) in [
            ("sort", Add(1), Same),
            ("sort", Negate, Contract),
            ("heap", Add(-1), Same),
            ("locals", FlipBit(32), Same),
            ("outside", Zero, Same),
            ("root", Ulp, Same),
            ("root", Scale(1.3), Contract),
        ] {
            let experiment = experiment(project, name, change, oracle);
            let mut both = Both::new(&experiment);
            let [first, second] = [1, 2].map(|seed| both.compare_all(seed));
            assert!(first[0] > 0 && first[1] + second[1] > 0, "{name}, {change:?}: {first:?}, {second:?}");
        }
    });
}

#[test]
fn limits_are_met_at_the_same_runs() {
    with_subjects(|project| {
        let waiting = experiment(project, "near_the_limit", Change::Add(1), Oracle::Same);
        let mut both = Both::new(&waiting);
        let [.., hung] = both.compare_all(0);
        // Three points make it wait, in each of 100 turns.
        assert!((30..270).contains(&hung), "{hung}");

        let deep = experiment(project, "deep", Change::Add(1), Oracle::Same);
        let mut both = Both::new(&deep);
        let reference = both.reference(0);
        let sample: Vec<Run> = all_runs(&reference).step_by(13).collect();
        let (endings, _) = both.resumed(&reference, Batch { sample: Some(&sample), ..ALL });
        both.compare(&reference, &endings);
        assert!(endings.values().any(|&ending| ending == Ending::Crashed));

        let chain = experiment(project, "chain", Change::Add(1), Oracle::Same);
        let mut both = Both::new(&chain);
        let reference = both.reference(0);
        let sample: Vec<Run> = all_runs(&reference).step_by(17).collect();
        let (endings, _) = both.resumed(&reference, Batch { sample: Some(&sample), ..ALL });
        both.compare(&reference, &endings);

        let greedy = experiment(project, "greedy", Change::FlipBit(27), Oracle::Same);
        let mut both = Both::new(&greedy);
        let reference = both.reference(0);
        let sample: Vec<Run> = all_runs(&reference).filter(|run| run.evaluation % 1500 == 0).collect();
        let (endings, fell_back) = both.resumed(&reference, Batch { sample: Some(&sample), ..ALL });
        both.compare(&reference, &endings);
        assert!(fell_back);
    });
}

#[test]
fn shares_of_a_sample_make_up_the_sample_and_a_budget_stops_them() {
    with_subjects(|project| {
        let experiment = experiment(project, "sort", Change::Add(1), Oracle::Same);
        let mut both = Both::new(&experiment);
        let reference = both.reference(3);
        for spacing in [5, 61, 500] {
            let sample: Vec<Run> = all_runs(&reference).step_by(spacing).collect();
            let shares =
                [0, 1, 2].map(|share| both.resumed(&reference, Batch { sample: Some(&sample), share, shares: 3 }).0);
            assert_eq!(shares.iter().map(Endings::len).sum::<usize>(), sample.len());
            let endings: Endings = shares.into_iter().flatten().collect();
            assert!(endings.keys().eq(&sample));
            both.compare(&reference, &endings);
        }
        let made = Cell::new(0);
        let mut visit = |_, _| made.set(made.get() + 1);
        assert!(!both.resumer.run(&reference, ALL, &mut both.rerunner, &|| made.get() > 0, &mut visit));
        assert!((1..500).contains(&made.get()), "{made:?}");
    });
}

/// `SEAMLINE_RANDOM_PROGRAMS` asks for a longer run.
#[test]
fn random_programs_end_alike() {
    let count = std::env::var("SEAMLINE_RANDOM_PROGRAMS").map_or(4, |count| count.parse().expect("a number"));
    let functions: String = (0..count).map(generator::random_function).collect();
    with_code(&format!("#include <stdlib.h>\n#include <string.h>\n{functions}"), |project| {
        let mut totals = [0; 4];
        for seed in 0..count {
            let change = [Change::Add(1), Change::Add(-1), Change::Zero, Change::FlipBit(3)][seed as usize % 4];
            let experiment = experiment(project, &format!("random_{seed}"), change, Oracle::Same);
            let counts = Both::new(&experiment).compare_all(seed);
            totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
        }
        assert!(totals.iter().all(|&total| total > 0), "{totals:?}");
    });
}

//! Path construction alone, checked by running what it offers on the interpreter.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use exec::{Executor, Interpreter, Outcome};
use ir::{FaultKind, Op, ProbeId};
use seamline_cover::paths::{Paths, Settings, Target};
use seamline_cover::{Effort, mark_conditions};
use subject::Subject;

struct Case {
    subject: Subject,
    /// Each outcome's mark, and its line and label.
    marks: Vec<(ProbeId, String)>,
    interpreter: Interpreter,
}

impl Case {
    fn new(name: &str) -> Case {
        let paths = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/paths/subjects.c")];
        let request = front::Request { paths, ..Default::default() };
        let environment =
            front::Environment { clang: std::env::var_os("SEAMLINE_CLANG").map(Into::into), ..Default::default() };
        let project = front::Project::load_in(&environment, &request, &|_, _| {}).unwrap();
        let entry = project.functions().iter().find(|entry| entry.name == name).unwrap();
        let options = front::Options { unsimplified: true, ..Default::default() };
        let mut subject = project.subject_with(entry, options).unwrap();
        let mut marks = Vec::new();
        for condition in mark_conditions(&mut subject.program, subject.function) {
            let line = subject.program.sources.location(condition.at).unwrap().line - entry.line;
            marks.extend(condition.outcomes.iter().map(|outcome| (outcome.mark, format!("+{line} {}", outcome.label))));
        }
        passes::simplify(&mut subject.program, subject.entry);

        let interpreter = Interpreter::new(Arc::new(subject.program.clone()), subject.entry, subject.word_count);
        Case { subject, marks, interpreter }
    }

    fn paths(&self, seed: u64, settings: Settings) -> Paths {
        Paths::new(&self.subject, seed, settings).unwrap()
    }

    /// The marks that a run passes, if it returns.
    fn run(&mut self, cells: &[u64]) -> Option<Vec<ProbeId>> {
        let mut passed = Vec::new();
        let outcome = self.interpreter.run_observed(cells, &mut |step| {
            if let Op::Probe { probe, .. } = step.inst.op {
                passed.push(probe);
            }
        });
        passed.retain(|probe| self.marks.iter().any(|(mark, _)| mark == probe));
        (outcome == Outcome::Returned).then_some(passed)
    }

    /// The outcomes that are not reached, with no SMT solver.
    fn missed(&mut self, seed: u64, settings: Settings) -> Vec<String> {
        let (mut paths, mut missed) = (self.paths(seed, settings), Vec::new());
        for (mark, name) in self.marks.clone() {
            let mut takes = |cells: &[u64]| self.run(cells).is_some_and(|passed| passed.contains(&mark));
            if !paths.reach(Target::Mark(mark), &effort(), None, &mut takes) {
                missed.push(name);
            }
        }
        missed
    }
}

fn effort() -> Effort {
    Effort { work: 10_000_000, ..Effort::default() }
}

fn assert_all_reached(names: &[&str]) {
    for name in names {
        let mut case = Case::new(name);
        assert!(!case.marks.is_empty(), "{name}");
        for seed in 0..3 {
            assert_eq!(case.missed(seed, Settings::default()), [""; 0], "{name}, seed {seed}");
        }
    }
}

#[test]
fn a_rare_exit_of_a_loop_is_reached() {
    assert_all_reached(&["steps"]);
}

#[test]
fn indices_and_pointers_may_alias() {
    assert_all_reached(&["aliasing", "either"]);
}

#[test]
fn bytes_are_followed_through_copies_and_tables() {
    assert_all_reached(&["copied", "chosen", "heap"]);
}

#[test]
fn the_path_decides_the_length_of_an_argument() {
    assert_all_reached(&["length", "word"]);
}

#[test]
fn recursion_is_followed() {
    assert_all_reached(&["recursive"]);
}

#[test]
fn nested_loops_over_an_array_are_followed() {
    assert_all_reached(&["swaps"]);
}

#[test]
fn arithmetic_is_solved() {
    assert_all_reached(&["scramble", "triangle"]);
}

#[test]
fn only_a_dead_outcome_is_missed() {
    let mut case = Case::new("contradiction");
    for predict in [true, false] {
        assert_eq!(case.missed(1, Settings { predict, ..Settings::default() }), ["+2 true"]);
    }
}

#[test]
fn prediction_sees_a_contradiction_before_any_choice() {
    let case = Case::new("late_contradiction");
    let (dead, _) = case.marks[case.marks.len() - 2];
    let [with, without] = [true, false].map(|predict| {
        let mut paths = case.paths(1, Settings { predict, ..Settings::default() });
        assert!(!paths.reach(Target::Mark(dead), &Effort { work: 200_000, ..effort() }, None, &mut |_| true));
        paths.statistics().steps
    });
    assert!(with == 0 && without > 0, "{with} steps with prediction, {without} without");
}

#[test]
fn failures_are_reached() {
    use FaultKind::*;
    let kinds = [
        ("midpoint", Overflow),
        ("lookup", Bounds),
        ("ratio", DivisionByZero),
        ("mask", Shift),
        ("millis", Conversion),
        ("stale", Memory),
        ("clear", Bounds),
    ];
    for (name, kind) in kinds {
        let mut case = Case::new(name);
        let mut paths = case.paths(1, Settings::default());
        let mut fails = |cells: &[u64]| {
            case.interpreter.run(cells) == Outcome::Faulted && case.interpreter.stop().kind == Some(kind)
        };
        assert!(paths.failures().into_iter().any(|target| paths.reach(target, &effort(), None, &mut fails)), "{name}");
    }
}

#[test]
fn drawn_paths_are_varied_and_followed() {
    for name in ["gcd", "swaps"] {
        let mut case = Case::new(name);
        for predict in [true, false] {
            let mut paths = case.paths(1, Settings { predict, ..Settings::default() });
            let drawn: Vec<_> = (0..30).map(|_| paths.draw(&effort(), None).expect(name)).collect();
            for path in &drawn {
                assert_eq!(case.run(&path.cells).as_ref(), Some(&path.marks));
            }
            let lengths: BTreeSet<_> = drawn.iter().map(|path| path.length).collect();
            let distinct: BTreeSet<_> = drawn.iter().map(|path| &path.marks).collect();
            assert!(lengths.len() >= 5 && distinct.len() >= 10, "{name}: {lengths:?}, {} paths", distinct.len());
            assert_eq!(paths.statistics().diverged, 0, "{name}");
        }
    }
}

#[test]
fn the_weight_of_loops_sets_the_length_of_paths() {
    let case = Case::new("gcd");
    let [short, long] = [0.2, 8.0].map(|weight| {
        let mut paths = case.paths(1, Settings { loop_weight: Some(weight), ..Settings::default() });
        (0..30).map(|_| paths.draw(&effort(), None).unwrap().length).sum::<usize>()
    });
    assert!(long > 3 * short, "{short} and {long}");
}

#[test]
fn a_seed_settles_what_is_drawn() {
    let case = Case::new("gcd");
    let draws = |seed| {
        let mut paths = case.paths(seed, Settings::default());
        (0..8).map(|_| paths.draw(&effort(), None).unwrap().cells).collect::<Vec<_>>()
    };
    assert_eq!(draws(1), draws(1));
    assert_ne!(draws(1), draws(2));
}

#[test]
fn exact_solutions_follow_their_paths_through_memory_and_calls() {
    for name in ["aliasing", "either", "copied", "chosen", "word", "heap", "recursive", "length"] {
        let mut paths = Case::new(name).paths(2, Settings::default());
        assert!((0..40).all(|_| paths.draw(&effort(), None).is_some()), "{name}");
        assert_eq!(paths.statistics().diverged, 0, "{name}");
    }
}

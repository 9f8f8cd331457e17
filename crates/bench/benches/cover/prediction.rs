//! What it saves to constrain early the nodes that every path must cross. No SMT solver takes part.

use std::fs;
use std::sync::Arc;

use cover::Effort;
use cover::paths::{Paths, Settings, Statistics, Target};
use exec::{Executor, Interpreter, Outcome};
use front::{Options, Project, Request};
use ir::ProbeId;
use seamline_bench::Result;
use subject::Subject;
use tempfile::TempDir;

const DRAWS: usize = 20;

/// For one outcome or one draw.
const WORK: u64 = 2_000_000;

#[derive(Clone, Copy)]
enum Task {
    EachOutcome,
    Draws,
}

pub fn print_table(seeds: u64) -> Result<()> {
    let folder = TempDir::new()?;
    let source = folder.path().join("prediction.c");
    fs::write(&source, include_str!("../../drivers/prediction.c"))?;
    let project = Project::load(&Request { paths: vec![source], ..Request::default() }, &|_, _| {})?;
    println!("\nPrediction: totals over {seeds} seeds, with at most {WORK} units of work for an outcome or a draw");
    let titles = ["predict", "found", "begun", "completed", "backtracks", "work"];
    println!("{:32}{}", "", titles.map(|title| format!("{title:>12}")).concat());
    for entry in project.functions() {
        let options = Options { unsimplified: true, ..Options::default() };
        let mut subject = project.subject_with(entry, options).map_err(|refusal| format!("{refusal:?}"))?;
        let conditions = cover::mark_conditions(&mut subject.program, subject.function);
        let marks: Vec<ProbeId> = conditions.iter().flat_map(|it| &it.outcomes).map(|outcome| outcome.mark).collect();
        passes::simplify(&mut subject.program, subject.entry);
        for (task, title, wanted) in [(Task::EachOutcome, "outcomes", marks.len()), (Task::Draws, "draws", DRAWS)] {
            for predict in [false, true] {
                let runs = (1..=seeds).map(|seed| measure(&subject, &marks, task, seed, predict));
                let runs = runs.collect::<Result<Vec<_>>>()?;
                let found = format!("{}/{}", runs.iter().map(|run| run.0).sum::<usize>(), wanted * runs.len());
                let columns: [fn(&Statistics) -> u64; 4] =
                    [|it| it.attempts, |it| it.paths, |it| it.backtracks, |it| it.work];
                let totals = columns.map(|column| format!("{:12}", runs.iter().map(|run| column(&run.1)).sum::<u64>()));
                let (name, predict) = (format!("{}, {title}", entry.name), if predict { "on" } else { "off" });
                println!("{name:32}{predict:>12}{found:>12}{}", totals.concat());
            }
        }
    }
    Ok(())
}

/// How many inputs were found, and at what cost.
fn measure(subject: &Subject, marks: &[ProbeId], task: Task, seed: u64, predict: bool) -> Result<(usize, Statistics)> {
    let mut paths = Paths::new(subject, seed, Settings { predict, ..Settings::default() })?;
    let mut interpreter = Interpreter::new(Arc::new(subject.program.clone()), subject.entry, subject.word_count);
    let effort = Effort { work: WORK, ..Effort::default() };
    let mut reaches = |mark| {
        paths.reach(Target::Mark(mark), &effort, None, &mut |cells| {
            interpreter.run(cells) == Outcome::Returned && interpreter.events().iter().any(|event| event.probe == mark)
        })
    };
    let found = match task {
        Task::EachOutcome => marks.iter().filter(|&&mark| reaches(mark)).count(),
        Task::Draws => (0..DRAWS).filter_map(|_| paths.draw(&effort, None)).count(),
    };
    Ok((found, paths.statistics()))
}

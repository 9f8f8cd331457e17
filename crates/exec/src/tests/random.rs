//! The interpreter and compiled code agree on random programs.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use ir::{FaultKind, Type};
use rand::SeedableRng;
use rand::seq::IndexedRandom;

use super::generator::{CELLS, Random, interesting, random_program};
use super::{Executors, WORDS, with_large_stack};
use crate::jit::{Effort, Mode};
use crate::{Jit, Outcome, RepeatFinder};

/// `SEAMLINE_RANDOM_PROGRAMS` asks for a longer run.
pub fn program_count() -> u64 {
    std::env::var("SEAMLINE_RANDOM_PROGRAMS").map_or(384, |count| count.parse().expect("a number of programs"))
}

pub fn random_cells(random: &mut Random) -> Vec<u64> {
    let types: Vec<Type> =
        (0..CELLS).map(|_| *[Type::I32, Type::I64, Type::F32, Type::F64].choose(random).unwrap()).collect();
    types.into_iter().map(|ty| interesting(random, ty) as u64).collect()
}

#[test]
fn executors_agree() {
    with_large_stack(|| {
        let mut seen = HashMap::<(Outcome, Option<FaultKind>), u64>::new();
        for seed in 0..program_count() {
            let (program, entry) = random_program(seed);
            let compare = AssertUnwindSafe(|| {
                let mut executors = Executors::new(program.clone(), entry);
                if seed % 5 == 0 {
                    executors.fast =
                        Jit::build(Arc::new(program.clone()), entry, WORDS, Mode::Path, Effort::Plain).unwrap();
                }
                let mut executors = executors.limited(200, 3);
                let mut random = Random::seed_from_u64(seed);
                for _ in 0..24 {
                    let run = executors.run(&random_cells(&mut random));
                    *seen.entry((run.outcome, run.stop.kind)).or_default() += 1;
                }
            });
            if let Err(panic) = catch_unwind(compare) {
                eprintln!("seed {seed}:\n{program}");
                resume_unwind(panic);
            }
        }
        // The comparison means little unless many runs get far, and the rest end in all sorts of ways.
        assert!(seen[&(Outcome::Returned, None)] > seen.values().sum::<u64>() / 6, "{seen:?}");
        assert!(seen.len() >= 7, "{seen:?}");
    });
}

#[test]
fn a_run_that_repeats_does_not_end() {
    with_large_stack(|| {
        let mut repeats = 0;
        for seed in 0..program_count() / 3 {
            let (program, entry) = random_program(seed);
            let mut finder = RepeatFinder::compile(Arc::new(program.clone()), entry, WORDS).unwrap();
            let mut random = Random::seed_from_u64(seed);
            let Some(cells) =
                (0..24).map(|_| random_cells(&mut random)).find(|cells| finder.find(cells, 300).is_some())
            else {
                continue;
            };
            let run = Executors::new(program, entry).limited(3000, 1).run(&cells);
            assert_eq!(run.outcome, Outcome::OutOfSteps, "seed {seed}");
            repeats += 1;
        }
        assert!(repeats >= 5, "{repeats}");
    });
}

//! A run that pauses, or is rewound, ends as it does in the interpreter.
#![cfg(all(unix, target_arch = "x86_64"))]

use std::collections::BTreeMap;
use std::sync::Arc;

use rand::SeedableRng;

use super::WORDS;
use super::generator::{Random, random_program};
use super::random::{program_count, random_cells};
use crate::{CHUNK_BYTES, Executor, Interpreter, Limits, Pause, Rewindable};

const STEP_LIMIT: u64 = 100;

type Chunks = BTreeMap<usize, [u8; CHUNK_BYTES]>;

fn note_dirty(machine: &mut Rewindable, chunks: &mut Chunks) {
    chunks.extend(machine.dirty_chunks().iter().map(|&chunk| (chunk, machine.row()[chunk])));
    machine.clean();
}

fn ending(machine: &Rewindable, pause: Pause) -> (Pause, u64, Vec<u64>) {
    let words = machine.row().as_flattened()[machine.words()].as_chunks().0;
    (pause, machine.steps(), words.iter().map(|&bytes| u64::from_le_bytes(bytes)).collect())
}

#[test]
fn each_moment_leads_to_the_same_end() {
    let mut rewinds = 0;
    for seed in 0..program_count() / 6 {
        let (program, entry) = random_program(seed);
        if program.target.pointer_bytes < 8 {
            continue;
        }
        let program = Arc::new(program);
        let mut machine = Rewindable::compile(program.clone(), entry, WORDS, &[]).unwrap();
        let mut random = Random::seed_from_u64(seed);
        for _ in 0..8 {
            let (cells, mut interpreter) = (random_cells(&mut random), Interpreter::new(program.clone(), entry, WORDS));
            interpreter.set_limits(Limits { steps: STEP_LIMIT, ..Limits::default() });
            let expected = (Pause::Ended(interpreter.run(&cells)), interpreter.steps(), interpreter.words().to_vec());

            let (mut written, mut moments) = (Chunks::new(), Vec::new());
            let mut pause = machine.start(&cells, STEP_LIMIT);
            while pause == Pause::Checkpoint {
                machine.save();
                note_dirty(&mut machine, &mut written);
                moments.push((machine.steps(), written.clone()));
                machine.pause_after(0, false);
                pause = machine.resume();
            }
            if pause == Pause::Outgrown {
                continue;
            }
            assert_eq!(ending(&machine, pause), expected, "seed {seed}");

            for (moment, (steps, chunks)) in moments.iter().enumerate().rev().step_by(3) {
                note_dirty(&mut machine, &mut written);
                for &chunk in written.keys() {
                    *machine.chunk_mut(chunk) = *chunks.get(&chunk).unwrap_or(machine.initial_chunk(chunk));
                }
                machine.restore(moment, *steps);
                machine.set_quick(moment % 2 == 0);
                let pause = std::iter::repeat_with(|| machine.resume()).find(|&pause| pause != Pause::Checkpoint);
                assert_eq!(ending(&machine, pause.unwrap()), expected, "seed {seed}, moment {moment}");
                rewinds += 1;
            }
        }
    }
    assert!(rewinds > 500, "{rewinds}");
}
